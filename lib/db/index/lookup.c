// Reading an index: what it is on, and looking rows up.
#include <float.h>
#include <math.h>

#include "db/index/index.h"
#include "db/loan/loan.h"
#include "db/seam.h"
#include "schema/text.h"

tl_index *tl_table_index(const tl_table *table, size_t number) {
    const tli_table_state *state = table ? table->owner : NULL;
    TLI_EACH_NODE (tl_index, index, state ? state->indexes : NULL)
        if (index->count && !number--) return index;
    return NULL;
}

tl_index_info tl_index_describe(const tl_index *index) {
    return index ? (tl_index_info){index->count, index->unique, index->ordered, index->natural}
                 : (tl_index_info){0};
}

size_t tl_index_field(const tl_index *index, size_t number, char *path, size_t capacity) {
    tli_sink sink = {path, path ? capacity : 0, 0};
    tli_shape part;
    if (index && number < index->count)
        (void)tli_shape_at(index->table_state->table->schema, index->parts[number].offset, &part, &sink);
    if (path && capacity) path[sink.length < capacity ? sink.length : capacity - 1] = '\0';
    return sink.length;
}

// Makes a value that a program gave comparable with those of a part.
static tl_status adapt(const tl_index *index, const tli_shape *part, tl_value *value) {
    if (tli_is_named(part) && value->type == TL_TEXT &&
        tli_parse_names(part, value->as.text.chars, value->as.text.length, TL_ERR_ARG, value) != TL_OK)
        return tli_in_table(tli_name(index->table_state));
    if (part->type == TL_REF && value->type == TL_ID && tl_id_is_nil(value->as.id)) *value = tl_null();
    if (part->type == TL_F32 && value->type == TL_F64 && fabs(value->as.real) <= FLT_MAX)
        value->as.real = (double)(float)value->as.real;
    if (tli_values_comparable(tli_read_type(part), value->type)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': %s cannot be compared with %s",
                    tli_name(index->table_state), part->field->name, tli_type_name(part->type),
                    tli_type_name(value->type));
}

static bool adapt_key(const tl_index *index, const tl_value *given, size_t count, tl_value *key) {
    if (count > index->count || (count && !given))
        return tli_set_error(TL_ERR_ARG, "table '%s': a key is NULL, or has more than the index's %zu fields",
                             tli_name(index->table_state), index->count),
               false;
    for (size_t i = 0; i < count; i++) {
        key[i] = given[i];
        if (!(key[i].type == TL_TEXT && tli_is_textual(&index->parts[i])) &&
            adapt(index, &index->parts[i], &key[i]) != TL_OK)
            return false;
    }
    return true;
}

// A digest needs a number in the part's own type. False if that type has no such number.
static bool retype(const tli_shape *part, tl_value *value) {
    if (value->type != TL_I64 && value->type != TL_U64 && value->type != TL_F64) return true;
    const tl_value given = *value;
    value->type = tli_read_type(part);
    if (value->type == given.type) return true;
    if (value->type == TL_F64)
        value->as.real = given.type == TL_I64 ? (double)given.as.integer : (double)given.as.natural;
    if (given.type == TL_F64) {
        if (!(given.as.real >= -0x1p63 && given.as.real < 0x1p64)) return false;
        value->as.natural = given.as.real < 0 ? (uint64_t)(int64_t)given.as.real : (uint64_t)given.as.real;
    }
    return tli_value_order(value, &given) == 0;
}

// The events of settling wait for the next write or flush, so that a look-up runs no callback. Inside a loop
// nothing can settle, and the caller may be one of many workers.
static bool is_ready(tl_index *index) {
    if (!index) {
        tli_set_error(TL_ERR_ARG, "cannot look a key up: index is NULL");
        return false;
    }
    tli_table_state *state = index->table_state;
    return tli_in_loop(state->db) || !tli_has_loans(state) || tli_settle_lent(state, NULL, 0) == TL_OK;
}

static size_t find(tl_index *index, const tl_value *given, tl_id *ids, size_t capacity, size_t limit) {
    tl_value key[TL_MAX_KEY_FIELDS];
    if (!is_ready(index) || !adapt_key(index, given, index->count, key)) return 0;
    if (index->ordered) {
        const size_t first = tli_tree_rank(index, key, index->count, false),
                     count = tli_tree_rank(index, key, index->count, true) - first;
        tli_tree_list(index, first, first + (count < capacity ? count : capacity), false, ids);
        return count;
    }
    for (size_t i = 0; i < index->count; i++)
        if (!retype(&index->parts[i], &key[i])) return 0;
    return tli_digests_list(&index->digests, tli_digest(index, key), ids, capacity, limit);
}

// The commonest look-up has a short path, so that several can wait for memory at once.
tl_id tl_index_find(tl_index *index, const tl_value *key) {
    if (index && key && key->type == TL_TEXT && key->as.text.chars && index->count == 1 && !index->ordered &&
        tli_is_textual(index->parts) && !tli_has_loans(index->table_state))
        return tli_digests_find_text(index, key->as.text.chars, key->as.text.length);
    tl_id id = tl_id_nil();
    (void)find(index, key, &id, 1, 1);
    return id;
}

size_t tl_index_find_all(tl_index *index, const tl_value *key, tl_id *ids, size_t capacity) {
    return find(index, key, ids, ids ? capacity : 0, SIZE_MAX);
}

size_t tl_index_range(tl_index *index, const tl_range *range, tl_id *ids, size_t capacity) {
    const tl_range own = range ? *range : (tl_range){0};
    tl_value low[TL_MAX_KEY_FIELDS], high[TL_MAX_KEY_FIELDS];
    if (!is_ready(index) || !adapt_key(index, own.low, own.low_count, low) ||
        !adapt_key(index, own.high, own.high_count, high))
        return 0;
    if (!index->ordered)
        return tli_set_error(TL_ERR_ARG, "table '%s': a range needs an ordered index",
                             tli_name(index->table_state)),
               0;
    const size_t first = own.low_count ? tli_tree_rank(index, low, own.low_count, own.exclude_low) : 0;
    const size_t end =
        own.high_count ? tli_tree_rank(index, high, own.high_count, !own.exclude_high) : tli_tree_size(index);
    if (end <= first || end - first <= own.skip) return 0;
    const size_t count = end - first - own.skip, listed = !ids ? 0 : count < capacity ? count : capacity;
    const size_t start = own.descending ? end - own.skip - listed : first + own.skip;
    tli_tree_list(index, start, start + listed, own.descending, ids);
    return count;
}

// Reading an index: what it is on, and looking rows up.
#include <float.h>
#include <math.h>

#include "db/index/index.h"
#include "db/loan/loan.h"
#include "db/seam.h"
#include "schema/text.h"

tl_index *tl_table_index(const tl_table *table, size_t number) {
    if (!table || !table->owner) return NULL;
    TLI_EACH_NODE (tl_index, index, tli_state_of(table)->indexes) {
        if (!index->count) continue; // the library's own index of a layer's cells
        if (!number) return index;
        number--;
    }
    return NULL;
}

tl_index_info tl_index_describe(const tl_index *index) {
    if (!index) return (tl_index_info){0};
    return (tl_index_info){index->count, index->unique, index->ordered, index->natural, index->name};
}

size_t tl_index_field(const tl_index *index, size_t number, char *path, size_t capacity) {
    if (!path) capacity = 0;
    tli_sink sink = {path, capacity, 0};
    tli_shape part;
    if (index && number < index->count)
        (void)tli_shape_at(index->table_state->table->schema, index->parts[number].offset, &part, &sink);
    if (capacity) path[tli_min(sink.length, capacity - 1)] = '\0';
    return sink.length;
}

/* ---- The keys that programs give ---- */

// Makes a value comparable with those of one of the index's parts.
static tl_status adapt_value(const tl_index *index, const tli_shape *part, tl_value *value) {
    if (value->type == TL_TEXT && tli_is_textual(part)) return TL_OK;
    if (value->type == TL_TEXT && tli_is_named(part)) {
        const tl_status status =
            tli_parse_names(part, value->as.text.chars, value->as.text.length, TL_ERR_ARG, value);
        if (status != TL_OK) return tli_in_table(tli_name(index->table_state));
    }
    if (part->type == TL_REF && value->type == TL_ID && tl_id_is_nil(value->as.id)) *value = tl_null();
    if (part->type == TL_F32 && value->type == TL_F64 && fabs(value->as.real) <= FLT_MAX)
        value->as.real = (double)(float)value->as.real;
    if (tli_values_comparable(tli_read_type(part), value->type)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': %s cannot be compared with %s",
                    tli_name(index->table_state), part->field->name, tli_type_name(part->type),
                    tli_type_name(value->type));
}

static tl_status adapt_key(const tl_index *index, const tl_value *given, size_t count, tl_value *key) {
    if (count > index->count || (count && !given))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a key is NULL, or has more than the index's %zu fields",
                        tli_name(index->table_state), index->count);
    for (size_t i = 0; i < count; i++) {
        key[i] = given[i];
        TLI_TRY(adapt_value(index, &index->parts[i], &key[i]));
    }
    return TL_OK;
}

// A digest needs a number in the part's own type. False if that type has no such number.
static bool convert_for_digest(const tli_shape *part, tl_value *value) {
    if (value->type != TL_I64 && value->type != TL_U64 && value->type != TL_F64) return true;
    const tl_value given = *value;
    value->type = tli_read_type(part);
    if (value->type == given.type) return true;
    if (value->type == TL_F64) {
        value->as.real = given.type == TL_I64 ? (double)given.as.integer : (double)given.as.natural;
    } else if (given.type == TL_F64) {
        const bool in_range = given.as.real >= -0x1p63 && given.as.real < 0x1p64;
        if (!in_range) return false;
        value->as.natural = given.as.real < 0 ? (uint64_t)(int64_t)given.as.real : (uint64_t)given.as.real;
    }
    return tli_value_order(value, &given) == 0;
}

/* ---- Look-ups ---- */

// Brings the index up to date with writes through pointers. Their events wait for the next write or flush, so
// that a look-up runs no callback. Inside a loop nothing can be settled, and the caller may be one of many
// threads.
static tl_status prepare_look_up(tl_index *index) {
    if (!index) return TLI_FAIL(TL_ERR_ARG, "cannot look a key up: index is NULL");
    tli_table_state *state = index->table_state;
    if (tli_in_loop(state->db) || !tli_has_loans(state)) return TL_OK;
    return tli_settle_lent(state, NULL, 0);
}

// Stores the first `capacity` rows that have a key, and returns how many have it.
static size_t find_key(tl_index *index, const tl_value *given, tl_id *ids, size_t capacity) {
    tl_value key[TL_MAX_KEY_FIELDS];
    if (prepare_look_up(index) != TL_OK) return 0;
    if (adapt_key(index, given, index->count, key) != TL_OK) return 0;
    if (index->ordered) {
        const size_t first = tli_tree_rank(index, key, index->count, false);
        const size_t count = tli_tree_rank(index, key, index->count, true) - first;
        tli_tree_list(index, first, first + tli_min(count, capacity), false, ids);
        return count;
    }
    for (size_t i = 0; i < index->count; i++)
        if (!convert_for_digest(&index->parts[i], &key[i])) return 0;
    return tli_digests_list(&index->digests, tli_digest(index, key), ids, capacity);
}

// The commonest look-up: one text, in a hash index that is up to date.
TLI_INLINE bool is_plain_text_look_up(const tl_index *index, const tl_value *key) {
    if (!index || !key || key->type != TL_TEXT || !key->as.text.chars) return false;
    return index->count == 1 && !index->ordered && tli_is_textual(index->parts) &&
           !tli_has_loans(index->table_state);
}

tl_id tl_index_find(tl_index *index, const tl_value *key) {
    // This path is short, so that successive calls can wait for memory at the same time.
    if (is_plain_text_look_up(index, key))
        return tli_digests_find_text(index, key->as.text.chars, key->as.text.length);
    tl_id id = tl_id_nil();
    (void)find_key(index, key, &id, 1);
    return id;
}

size_t tl_index_find_all(tl_index *index, const tl_value *key, tl_id *ids, size_t capacity) {
    if (!ids) capacity = 0;
    return find_key(index, key, ids, capacity);
}

// The ranks of the rows between a range's bounds: from `*first` up to `*end`, which may be the smaller.
static tl_status rank_bounds(tl_index *index, const tl_range *range, size_t *first, size_t *end) {
    tl_value low[TL_MAX_KEY_FIELDS];
    tl_value high[TL_MAX_KEY_FIELDS];
    TLI_TRY(prepare_look_up(index));
    TLI_TRY(adapt_key(index, range->low, range->low_count, low));
    TLI_TRY(adapt_key(index, range->high, range->high_count, high));
    if (!index->ordered)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a range needs an ordered index",
                        tli_name(index->table_state));
    *first = 0;
    *end = tli_tree_size(index);
    if (range->low_count) *first = tli_tree_rank(index, low, range->low_count, range->exclude_low);
    if (range->high_count) *end = tli_tree_rank(index, high, range->high_count, !range->exclude_high);
    return TL_OK;
}

size_t tl_index_range(tl_index *index, const tl_range *range, tl_id *ids, size_t capacity) {
    static const tl_range everything;
    if (!range) range = &everything;
    if (!ids) capacity = 0;
    size_t first;
    size_t end;
    if (rank_bounds(index, range, &first, &end) != TL_OK) return 0;
    if (end <= first || end - first <= range->skip) return 0;
    const size_t count = end - first - range->skip;
    const size_t listed = tli_min(count, capacity);
    const size_t start = range->descending ? end - range->skip - listed : first + range->skip;
    tli_tree_list(index, start, start + listed, range->descending, ids);
    return count;
}

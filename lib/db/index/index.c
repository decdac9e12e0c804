// Making indexes, and keeping them up to date.
#include "db/index/index.h"
#include "db/loan/loan.h"

#include "db/row_names.h"

// How early is more than two steps of a rehash, and not a whole number of them.
#define LEAST_KEYS_TO_GROW_EARLY 10000
#define EARLY_KEYS 161

bool tli_keys_equal(const tl_index *index, const void *a, const void *b) {
    for (size_t i = 0; i < index->count; i++)
        if (!tli_equal(&index->parts[i], a, b)) return false;
    return true;
}

void tli_key_copy(const tl_index *index, void *to, const void *from) {
    for (size_t i = 0; i < index->count; i++)
        tli_copy_value(&index->parts[i], to, from);
}

// An index with a key for each row would double in the same write as its table, and keep step with it from
// then on. So a large one doubles a little early.
static bool should_grow_early(const tl_table *firsts) {
    return firsts->head.count >= LEAST_KEYS_TO_GROW_EARLY &&
           firsts->capacity - firsts->head.count <= EARLY_KEYS;
}

tl_status tli_indexes_room(tli_table_state *state) {
    const size_t keys = state->layer ? TLI_CHUNK_CELLS : 1;
    bool one_has_grown = false;
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (index->ordered) {
            TLI_TRY(tli_tree_room(index, keys));
            continue;
        }
        TLI_TRY(tli_digests_room(index, keys));
        tl_table *firsts = index->digests.firsts;
        if (one_has_grown || !should_grow_early(firsts) || firsts->capacity == TL_MAX_ROWS) continue;
        TLI_TRY(tli_table_grow(firsts, firsts->capacity - firsts->head.count + 1, NULL));
        one_has_grown = true;
    }
    return TL_OK;
}

static void add_to_index(tl_index *index, tl_id id, const void *row) {
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    if (index->ordered) {
        tli_tree_add(index, key, id, row);
    } else {
        tli_digests_add(&index->digests, tli_digest(index, key), id);
    }
}

static void remove_from_index(tl_index *index, tl_id id, const void *row) {
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    if (index->ordered) {
        tli_tree_remove(index, key, id);
    } else {
        tli_digests_remove(&index->digests, tli_digest(index, key), id);
    }
}

void tli_indexes_update(tli_table_state *state, tl_id id, const void *before, const void *after) {
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (state->layer) {
            tli_cells_index(index, id, before, after);
            continue;
        }
        if (before && after && tli_keys_equal(index, before, after)) continue;
        if (before) remove_from_index(index, id, before);
        if (after) add_to_index(index, id, after);
    }
}

/* ---- Uniqueness ---- */

TLI_COLD static tl_status fail_duplicate(const tl_index *index, tl_id id, const void *row, tl_id other) {
    const tli_table_state *state = index->table_state;
    char text[200];
    tli_sink sink = {text, sizeof text - 1, 0};
    for (size_t i = 0; i < index->count; i++) {
        if (i) tli_sink_put(&sink, ", ");
        tli_sink_put(&sink, index->parts[i].field->name);
        tli_sink_put(&sink, " '");
        tli_format_key_part(state->db, &index->parts[i], row, &sink);
        tli_sink_put(&sink, "'");
    }
    text[tli_min(sink.length, sink.capacity)] = '\0';
    const int length = tli_quotable(text, sizeof text - 8);
    // The natural key cannot tell two rows apart if it is what they share.
    const tli_row_name own = tli_name_row(state->db, state->table, id);
    const tli_row_name holder = tli_name_row(state->db, state->table, other);
    const bool is_in_use = index->node.prev != NULL;
    if ((is_in_use && index->natural) || strcmp(own.text, holder.text) == 0)
        return TLI_FAIL(TL_ERR_EXISTS, "table '%s': row %s already has %.*s", tli_name(state),
                        tli_id_text(other).text, length, text);
    if (is_in_use)
        return TLI_FAIL(TL_ERR_EXISTS, "table '%s': row %s already has %.*s", tli_name(state), holder.text,
                        length, text);
    return TLI_FAIL(TL_ERR_EXISTS, "table '%s': rows %s and %s both have %.*s", tli_name(state), own.text,
                    holder.text, length, text);
}

// False if fewer than two rows have the key.
static bool find_two_rows(const tl_index *index, const tl_value *key, tl_id two[2]) {
    if (!index->ordered) return tli_digests_list(&index->digests, tli_digest(index, key), two, 2) >= 2;
    const size_t first = tli_tree_rank(index, key, index->count, false);
    const size_t end = tli_tree_rank(index, key, index->count, true);
    if (end - first < 2) return false;
    tli_tree_list(index, first, first + 2, false, two);
    return true;
}

tl_status tli_index_check_unique(const tl_index *index, tl_id id, const void *row) {
    if (!index->unique) return TL_OK;
    if (!index->ordered && !tl_table_count(index->digests.chains)) return TL_OK; // no key is shared
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    for (size_t i = 0; i < index->count; i++)
        if (!key[i].type) return TL_OK; // a key with a null in it may repeat
    tl_id two[2] = {id, id};
    if (!find_two_rows(index, key, two)) return TL_OK;
    const tl_id other = tl_id_equal(two[0], id) ? two[1] : two[0];
    return fail_duplicate(index, id, row, other);
}

tl_status tli_indexes_check_unique(const tli_table_state *state, tl_id id, const void *row) {
    TLI_EACH_NODE (tl_index, index, state->indexes)
        TLI_TRY(tli_index_check_unique(index, id, row));
    return TL_OK;
}

/* ---- Making and freeing ---- */

// The digest of a row's key, whose place in the index it prefetches.
TLI_INLINE tl_id fetch_digest(const tl_index *index, const void *row) {
    const tl_table *firsts = index->digests.firsts;
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    const tl_id digest = tli_digest(index, key);
    tli_prefetch(tli_index_home(&firsts->index, tli_table_hash(firsts, digest)));
    return digest;
}

// `*repeats` tells whether two rows have one key.
static tl_status fill_digests(tl_index *index, const tl_table *table, bool *repeats) {
    TLI_TRY(tli_digests_room(index, 0));
    if (index->unique) TLI_TRY(tli_table_grow(index->digests.firsts, table->head.count, NULL));
    for (size_t start = 0; start < table->head.count; start += TLI_BATCH) {
        const size_t count = tli_min(table->head.count - start, TLI_BATCH);
        TLI_TRY(tli_digests_room(index, count));
        tl_id digests[TLI_BATCH];
        for (size_t i = 0; i < count; i++)
            digests[i] = fetch_digest(index, tli_table_row(table, start + i));
        for (size_t i = 0; i < count; i++)
            tli_digests_add(&index->digests, digests[i], table->head.ids[start + i]);
    }
    *repeats = index->digests.chains->head.count != 0;
    return TL_OK;
}

tl_status tli_index_fill_from(tl_index *index, const tl_table *table) {
    bool repeats;
    if (index->ordered) {
        TLI_TRY(tli_tree_fill(index, table, &repeats));
    } else {
        TLI_TRY(fill_digests(index, table, &repeats));
    }
    if (!index->unique || !repeats) return TL_OK;
    for (size_t i = 0; i < table->head.count; i++)
        TLI_TRY(tli_index_check_unique(index, table->head.ids[i], tli_table_row(table, i)));
    return TL_OK;
}

void tli_index_empty(tl_index *index) {
    tl_table_free(index->digests.firsts);
    tl_table_free(index->digests.chains);
    index->digests = (tli_digests){0};
    tli_tree_empty(index);
}

void tli_index_destroy(tl_index *index) {
    if (!index) return;
    tli_index_empty(index);
    tli_list_remove(&index->table_state->indexes, &index->node);
    tli_db_free(index->table_state->db, index, sizeof *index);
}

static tl_status set_up_index(tl_index *index, const tl_index *model, const tl_table *table) {
    TLI_ASSERT(model->count <= TL_MAX_KEY_FIELDS);
    index->table_state = model->table_state;
    index->name = model->name;
    index->unique = model->unique;
    index->ordered = model->ordered;
    index->natural = model->natural;
    index->undeclared = model->undeclared;
    index->count = model->count;
    for (size_t i = 0; i < model->count; i++)
        if (!tli_shape_at(table->schema, model->parts[i].offset, &index->parts[i], NULL))
            return TLI_FAIL(
                TL_ERR_ARG,
                "table '%s': an index takes only single values, outside lists and nullable structs",
                tli_name(index->table_state));
    tli_tree_start(index);
    return tli_index_fill_from(index, table);
}

tl_status tli_index_new(const tl_index *model, const tl_table *table, tl_index **index) {
    if (!tli_holds_entities(model->table_state))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': only record and attribute tables have keys and indexes",
                        tli_name(model->table_state));
    tl_index *made = tli_db_alloc(model->table_state->db, sizeof *made);
    if (!made) return TL_ERR_NOMEM;
    const tl_status status = set_up_index(made, model, table);
    if (status != TL_OK) {
        tli_index_destroy(made);
        return status;
    }
    *index = made;
    return TL_OK;
}

void tli_index_trade(tl_index *index, tl_index *other) {
    TLI_ASSERT(!other->node.prev);
    TLI_ASSERT(other->table_state == index->table_state);
    const tl_index old = *index;
    *index = *other;
    index->node = old.node;
    index->doomed = old.doomed;
    *other = old;
    other->node = (tli_node){0};
}

void tli_index_replace(tl_index *index, tl_index *replacement) {
    tli_index_trade(index, replacement);
    tli_index_destroy(replacement);
}

// A tree cannot give nodes back, so it is made again if it uses less than a quarter of them.
static tl_status shrink_tree(tl_index *index) {
    const size_t used_bytes = (tli_tree_size(index) + 1) * index->tree.stride;
    if (used_bytes >= index->tree.nodes.capacity / 4) return TL_OK;
    tl_index *replacement;
    TLI_TRY(tli_index_new(index, index->table_state->table, &replacement));
    tli_index_replace(index, replacement);
    return TL_OK;
}

tl_status tli_index_shrink(tl_index *index) {
    if (index->ordered) return shrink_tree(index);
    if (index->digests.firsts) TLI_TRY(tl_table_shrink(index->digests.firsts));
    if (index->digests.chains) TLI_TRY(tl_table_shrink(index->digests.chains));
    return TL_OK;
}

tl_status tli_index_add_part(tl_index *model, size_t offset) {
    if (model->count == TL_MAX_KEY_FIELDS)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': a key has at most %d fields", tli_name(model->table_state),
                        TL_MAX_KEY_FIELDS);
    model->parts[model->count++].offset = offset;
    return TL_OK;
}

tl_status tli_natural_key(tli_table_state *state, const tl_table *table, tl_index *model) {
    *model = (tl_index){.table_state = state, .unique = true, .natural = true};
    if (!table->schema) return TL_OK;
    for (size_t i = 0; i < table->schema->row.count; i++) {
        const tli_shape *member = &table->schema->row.inner[i];
        if (member->field->key) TLI_TRY(tli_index_add_part(model, member->offset));
    }
    return TL_OK;
}

/* ---- The integrity check ---- */

// A row as its indexes know it: without what has been written through a pointer and not yet settled.
static const void *indexed_row(const tli_table_state *state, size_t number) {
    const void *row = tli_table_row(state->table, number);
    const void *before_loan = tli_lent_row(state, row);
    return before_loan ? before_loan : row;
}

static tl_status fail_wrong_row(const tli_table_state *state, tl_id id) {
    return TLI_DAMAGED("an index of '%s' is wrong about row %s%s", tli_name(state), tli_id_text(id).text,
                       tli_late_hint(state));
}

static tl_status fail_extra_rows(const tli_table_state *state) {
    return TLI_DAMAGED("an index of '%s' has rows that the table lacks", tli_name(state));
}

static tl_status check_tree(const tl_index *index) {
    const tli_table_state *state = index->table_state;
    for (size_t i = 0; i < tli_row_count(state); i++) {
        const tl_id id = state->table->head.ids[i];
        const void *row = indexed_row(state, i);
        tl_value key[TL_MAX_KEY_FIELDS];
        tli_key_of(index, row, key);
        if (!tli_tree_has(index, key, id) || tli_index_check_unique(index, id, row) != TL_OK)
            return fail_wrong_row(state, id);
    }
    if (tli_tree_size(index) != tli_row_count(state)) return fail_extra_rows(state);
    return TL_OK;
}

// What the check of a hash index has reached from the table's rows.
typedef struct digest_totals {
    size_t keys, rows;
} digest_totals;

// Whether the row is the first of its key, or else in a chain. The first counts the whole chain.
static bool digests_hold(const tl_index *index, tl_id id, uint32_t entry, digest_totals *totals) {
    const tli_digests *digests = &index->digests;
    if (entry == TLI_NO_NUMBER) return false;
    const tl_id first = tli_id_at(tli_table_row(digests->firsts, entry));
    const bool chained = digests->chains->head.count && tl_table_has(digests->chains, id);
    if (!tl_id_equal(first, id)) return chained;
    totals->keys++;
    totals->rows += tli_digests_check_chain(digests, id);
    return true;
}

// A save runs this check on tables that have handed out pointers, so it looks keys up in batches.
static tl_status check_digests(const tl_index *index) {
    const tli_table_state *state = index->table_state;
    digest_totals totals = {0};
    for (size_t start = 0; start < tli_row_count(state); start += TLI_BATCH) {
        const size_t count = tli_min(tli_row_count(state) - start, TLI_BATCH);
        const void *rows[TLI_BATCH];
        tl_id digests[TLI_BATCH];
        uint32_t entries[TLI_BATCH];
        for (size_t i = 0; i < count; i++) {
            rows[i] = indexed_row(state, start + i);
            digests[i] = fetch_digest(index, rows[i]);
        }
        tli_table_find_many(index->digests.firsts, digests, count, entries);
        for (size_t i = 0; i < count; i++) {
            const tl_id id = state->table->head.ids[start + i];
            if (!digests_hold(index, id, entries[i], &totals) ||
                tli_index_check_unique(index, id, rows[i]) != TL_OK)
                return fail_wrong_row(state, id);
        }
    }
    if (totals.rows != tli_row_count(state) || totals.keys != tl_table_count(index->digests.firsts))
        return fail_extra_rows(state);
    return TL_OK;
}

tl_status tli_indexes_check(const tli_table_state *state) {
    if (state->layer) return tli_cells_check(state);
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (index->ordered) {
            TLI_TRY(check_tree(index));
        } else {
            TLI_TRY(check_digests(index));
        }
    }
    return TL_OK;
}

// Making indexes, and keeping them up to date.
#include "db/index/index.h"
#include "db/loan/loan.h"

#include "schema/text.h"

bool tli_keys_equal(const tl_index *index, const void *a, const void *b) {
    for (size_t i = 0; i < index->count; i++)
        if (!tli_equal(&index->parts[i], a, b)) return false;
    return true;
}

void tli_key_copy(const tl_index *index, void *to, const void *from) {
    for (size_t i = 0; i < index->count; i++)
        tli_copy_value(&index->parts[i], to, from);
}

tl_status tli_indexes_room(tli_table_state *state) {
    TLI_EACH_NODE (tl_index, index, state->indexes)
        TLI_TRY(index->ordered ? tli_tree_room(index, 1)
                               : tli_digests_room(index, state->tiles ? TLI_TILE_CELLS : 1));
    return TL_OK;
}

static void update(tl_index *index, tl_id id, const void *row, bool adds) {
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    if (!index->ordered) {
        (adds ? tli_digests_add : tli_digests_remove)(&index->digests, tli_digest(index, key), id);
    } else if (adds) {
        tli_tree_add(index, key, id, row);
    } else {
        tli_tree_remove(index, key, id);
    }
}

void tli_indexes_update(tli_table_state *state, tl_id id, const void *before, const void *after) {
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (state->tiles) tli_tiles_index(index, id, before, after);
        if (state->tiles) continue;
        if (before && after && tli_keys_equal(index, before, after)) continue;
        if (before) update(index, id, before, false);
        if (after) update(index, id, after, true);
    }
}

/* ---- Uniqueness ---- */

TLI_COLD static tl_status fail_duplicate(const tl_index *index, const void *row, tl_id other) {
    char text[200];
    tli_sink sink = {text, sizeof text - 1, 0};
    for (size_t i = 0; i < index->count; i++) {
        tli_sink_put(&sink, i ? ", " : ""), tli_sink_put(&sink, index->parts[i].field->name),
            tli_sink_put(&sink, " '");
        tli_format(&index->parts[i], row, &sink);
        tli_sink_put(&sink, "'");
    }
    text[sink.length < sink.capacity ? sink.length : sink.capacity] = '\0';
    return TLI_FAIL(TL_ERR_EXISTS, "table '%s': row %s already has %.*s", tli_name(index->table_state),
                    tli_id_text(other).text, tli_quotable(text, sizeof text - 8), text);
}

tl_status tli_index_check_unique(const tl_index *index, tl_id id, const void *row) {
    if (!index->unique || (!index->ordered && !tl_table_count(index->digests.chains))) return TL_OK;
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    for (size_t i = 0; i < index->count; i++)
        if (!key[i].type) return TL_OK;
    tl_id two[2] = {id, id};
    if (index->ordered) {
        const size_t first = tli_tree_rank(index, key, index->count, false);
        if (tli_tree_rank(index, key, index->count, true) - first < 2) return TL_OK;
        tli_tree_list(index, first, first + 2, false, two);
    } else if (tli_digests_list(&index->digests, tli_digest(index, key), two, 2, 2) < 2) {
        return TL_OK;
    }
    return fail_duplicate(index, row, two[tl_id_equal(two[0], id)]);
}

tl_status tli_indexes_check_unique(const tli_table_state *state, tl_id id, const void *row) {
    TLI_EACH_NODE (tl_index, index, state->indexes)
        TLI_TRY(tli_index_check_unique(index, id, row));
    return TL_OK;
}

/* ---- Making and freeing ---- */

static tl_status fill_digests(tl_index *index, const tl_table *table) {
    TLI_TRY(tli_digests_room(index, 0));
    if (index->unique) TLI_TRY(tli_table_grow(index->digests.firsts, table->head.count, NULL));
    for (size_t start = 0; start < table->head.count; start += TLI_BATCH) {
        const size_t count = table->head.count - start < TLI_BATCH ? table->head.count - start : TLI_BATCH;
        const tl_table *firsts = index->digests.firsts;
        tl_id digests[TLI_BATCH];
        TLI_TRY(tli_digests_room(index, count));

        for (size_t i = 0; i < count; i++) {
            tl_value key[TL_MAX_KEY_FIELDS];
            tli_key_of(index, tli_table_row(table, start + i), key);
            digests[i] = tli_digest(index, key);
            tli_prefetch(tli_index_home(&firsts->index, tli_table_hash(firsts, digests[i])));
        }
        for (size_t i = 0; i < count; i++)
            tli_digests_add(&index->digests, digests[i], table->head.ids[start + i]);
    }
    return TL_OK;
}

tl_status tli_index_fill_from(tl_index *index, const tl_table *table) {
    bool repeats = !index->ordered;
    TLI_TRY(index->ordered ? tli_tree_fill(index, table, &repeats) : fill_digests(index, table));
    repeats = index->unique && (index->ordered ? repeats : index->digests.chains->head.count != 0);
    for (size_t i = 0; repeats && i < table->head.count; i++)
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

tl_status tli_index_new(const tl_index *model, const tl_table *table, tl_index **index) {
    if (!tli_holds_entities(model->table_state))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': only record and attribute tables have keys and indexes",
                        tli_name(model->table_state));
    tl_index *own = tli_db_alloc(model->table_state->db, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own->table_state = model->table_state;
    own->unique = model->unique, own->ordered = model->ordered, own->natural = model->natural;
    own->undeclared = model->undeclared;
    tl_status status = TL_OK;
    for (; own->count < model->count && status == TL_OK; own->count++)
        if (!tli_shape_at(table->schema, model->parts[own->count].offset, &own->parts[own->count], NULL))
            status =
                TLI_FAIL(TL_ERR_ARG,
                         "table '%s': an index takes only single values, outside lists and nullable structs",
                         tli_name(own->table_state));
    if (status == TL_OK) tli_tree_start(own), status = tli_index_fill_from(own, table);
    if (status == TL_OK) *index = own;
    if (status != TL_OK) tli_index_destroy(own);
    return status;
}

void tli_index_replace(tl_index *index, tl_index *replacement) {
    const tl_index old = *index;
    *index = *replacement, index->node = old.node;
    *replacement = old, replacement->node = (tli_node){0};
    tli_index_destroy(replacement);
}

tl_status tli_index_shrink(tl_index *index) {
    if (!index->ordered) {
        if (index->digests.firsts) TLI_TRY(tl_table_shrink(index->digests.firsts));
        return index->digests.chains ? tl_table_shrink(index->digests.chains) : TL_OK;
    }
    tl_index *replacement;
    if (index->tree.nodes.capacity / 4 <= (tli_tree_size(index) + 1) * index->tree.stride) return TL_OK;
    TLI_TRY(tli_index_new(index, index->table_state->table, &replacement));
    return tli_index_replace(index, replacement), TL_OK;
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
    for (size_t i = 0; table->schema && i < table->schema->row.count; i++)
        if (table->schema->row.inner[i].field->key)
            TLI_TRY(tli_index_add_part(model, table->schema->row.inner[i].offset));
    return TL_OK;
}

/* ---- The integrity check ---- */

static bool holds(const tl_index *index, tl_id id, const void *row, size_t *listed) {
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    if (index->ordered) return tli_tree_has(index, key, id);
    const tl_id digest = tli_digest(index, key), *first = tl_table_get(index->digests.firsts, digest);
    if (!first || !tl_id_equal(*first, id)) return first && tl_table_has(index->digests.chains, id);
    *listed += tli_digests_list(&index->digests, digest, NULL, 0, index->table_state->table->head.count + 1);
    return true;
}

tl_status tli_indexes_check(const tli_table_state *state) {
    if (state->tiles) return tli_tiles_check(state);
    const tl_table *table = state->table;
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        size_t listed = index->ordered ? tli_tree_size(index) : 0, keys = 0;
        for (size_t i = 0; i < table->head.count; i++) {
            const tl_id id = table->head.ids[i];
            const void *old = tli_lent_row(state, tli_table_row(table, i)),
                       *row = old ? old : tli_table_row(table, i);
            const size_t before = listed;
            if (!holds(index, id, row, &listed) || tli_index_check_unique(index, id, row) != TL_OK)
                return TLI_DAMAGED("an index of '%s' is wrong about row %s%s", table->name,
                                   tli_id_text(id).text, tli_late_hint(state));
            keys += listed != before;
        }
        if (listed != table->head.count || keys != tl_table_count(index->digests.firsts))
            return TLI_DAMAGED("an index of '%s' has rows that the table lacks", table->name);
    }
    return TL_OK;
}

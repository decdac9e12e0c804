// Grid cells that hold entities. An index leads from each entity to its cells, so that a destroy need not
// search. It is a hash index whose digests are the entities' ids.
#include "db/index/index.h"

static const tli_digests *cells_of(const tli_table_state *state) {
    TLI_ASSERT(state->layer->refers);
    const tl_index *index = (const void *)state->indexes;
    return &index->digests;
}

static tl_id cell_name(tl_id chunk, uint64_t cell) {
    TLI_ASSERT(!(chunk.hi & TLI_CELL_NUMBER));
    return (tl_id){chunk.hi | cell, chunk.lo};
}

static tl_id chunk_of_cell(tl_id cell) {
    return (tl_id){cell.hi & ~TLI_CELL_NUMBER, cell.lo};
}

// Whether a cell of `cells` holds an entity that the same cell of `other`, which may be NULL, does not.
static bool holds_another(const tl_id *cells, const tl_id *other, uint64_t cell) {
    if (tl_id_is_nil(cells[cell])) return false;
    return !other || !tl_id_equal(cells[cell], other[cell]);
}

// The old entries all go before any new one comes, so that a rollback needs no more room.
void tli_cells_index(tl_index *index, tl_id chunk, const tl_id *before, const tl_id *after) {
    for (uint64_t cell = 0; before && cell < TLI_CHUNK_CELLS; cell++)
        if (holds_another(before, after, cell))
            tli_digests_remove(&index->digests, before[cell], cell_name(chunk, cell));
    for (uint64_t cell = 0; after && cell < TLI_CHUNK_CELLS; cell++)
        if (holds_another(after, before, cell))
            tli_digests_add(&index->digests, after[cell], cell_name(chunk, cell));
}

tl_id tli_cells_find_chunk(const tli_table_state *state, tl_id entity) {
    tl_id cell;
    if (!tli_digests_list(cells_of(state), entity, &cell, 1)) return tl_id_nil();
    return chunk_of_cell(cell);
}

size_t tli_cells_count(const tli_table_state *state, tl_id entity) {
    return tli_digests_list(cells_of(state), entity, NULL, 0);
}

const tli_table_state *tli_cells_hold(const tl_db *db, tl_id entity) {
    TLI_EACH_NODE (tli_layer_base, layer, db->catalog.referring_layers) {
        const tli_table_state *state = layer->table_state;
        if (!state->transient && tli_cells_count(state, entity)) return state;
    }
    return NULL;
}

tl_status tli_cells_check_unused(const tl_db *db, tl_id entity) {
    const tli_table_state *layer = tli_cells_hold(db, entity);
    if (!layer) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT, "a cell of '%s' holds entity %s", tli_name(layer), entity);
}

// A cell is written at once, even in a loop, so it may get an entity that the loop has only queued.
static bool is_or_will_be_transient(const tl_db *db, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    if (queued && queued->created_by) return queued->created_transient;
    return tli_is_transient(db, id);
}

tl_status tli_cells_check_refs(const tli_table_state *state, const void *ids, size_t count) {
    if (!ids || !state->layer->refers) return TL_OK;
    for (size_t i = 0; i < count; i++) {
        const tl_id id = tli_id_at((const unsigned char *)ids + i * sizeof id);
        if (tl_id_is_nil(id)) continue;
        if (!tl_entity_alive(state->db, id))
            return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "layer '%s': there is no entity %s", tli_name(state), id);
        if (!state->transient && is_or_will_be_transient(state->db, id))
            return TLI_FAIL_ID(TL_ERR_ARG, "layer '%s' is saved, so it cannot hold the transient entity %s",
                               tli_name(state), id);
    }
    return TL_OK;
}

tl_status tli_cells_check_all_refs(const tli_table_state *state) {
    if (!state->layer->refers) return TL_OK;
    const tl_table *entities = cells_of(state)->firsts;
    return tli_cells_check_refs(state, tl_table_ids(entities), tl_table_count(entities));
}

static size_t count_filled_cells(const tl_table *chunks) {
    const tl_id *cells = tl_table_rows(chunks);
    size_t filled = 0;
    for (size_t i = 0; i < chunks->head.count * TLI_CHUNK_CELLS; i++)
        if (!tl_id_is_nil(cells[i])) filled++;
    return filled;
}

// Inside a loop, cells may hold entities whose creation or destruction is still queued.
tl_status tli_cells_check(const tli_table_state *state) {
    if (!state->layer->refers) return TL_OK;
    const bool in_loop = tli_in_loop(state->db);
    const tl_table *entities = cells_of(state)->firsts;
    const tl_id *first_cells = tl_table_rows(entities);
    size_t indexed = 0;
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        const tl_id entity = entities->head.ids[i];
        const tl_id *chunk = tl_table_get_or_default(state->table, chunk_of_cell(first_cells[i]));
        const bool held = tl_id_equal(chunk[first_cells[i].hi & TLI_CELL_NUMBER], entity);
        if (!held || (!in_loop && !tli_entity(state->db, entity)))
            return TLI_DAMAGED("a cell of '%s' is wrong about entity %s", tli_name(state),
                               tli_id_text(entity).text);
        indexed += tli_digests_check_chain(cells_of(state), first_cells[i]);
    }
    if (!in_loop && tli_cells_check_all_refs(state) != TL_OK) return TLI_DAMAGED("%s", tl_last_error());
    if (indexed != count_filled_cells(state->table))
        return TLI_DAMAGED("'%s' has lost track of its cells", tli_name(state));
    return TL_OK;
}

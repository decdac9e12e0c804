// Cells that hold entities. An index leads from each entity to its cells, so that a destroy need not search.
#include "db/index/index.h"

static const tli_digests *cells_of(const tli_table_state *state) {
    return &((const tl_index *)state->indexes)->digests;
}

// All go before any comes, so that the way back needs no more room.
void tli_tiles_index(tl_index *index, tl_id chunk, const tl_id *before, const tl_id *after) {
    for (int adds = 0; adds < 2; adds++) {
        const tl_id *own = adds ? after : before, *other = adds ? before : after;
        for (uint64_t cell = 0; own && cell < TLI_TILE_CELLS; cell++)
            if (!tl_id_is_nil(own[cell]) && !(other && tl_id_equal(own[cell], other[cell])))
                (adds ? tli_digests_add : tli_digests_remove)(&index->digests, own[cell],
                                                              (tl_id){chunk.hi | cell, chunk.lo});
    }
}

tl_id tli_tiles_find_chunk(const tli_table_state *state, tl_id entity) {
    tl_id cell;
    if (!tli_digests_list(cells_of(state), entity, &cell, 1, 1)) return tl_id_nil();
    return (tl_id){cell.hi & ~TLI_CELL_NUMBER, cell.lo};
}

size_t tli_tiles_count_cells(const tli_table_state *state, tl_id entity) {
    return tli_digests_list(cells_of(state), entity, NULL, 0, SIZE_MAX);
}

const tli_table_state *tli_tiles_hold(const tl_db *db, tl_id entity) {
    TLI_EACH_NODE (tli_tiles, tiles, db->catalog.referring_tiles)
        if (!tiles->table_state->transient &&
            tli_digests_list(cells_of(tiles->table_state), entity, NULL, 0, 1))
            return tiles->table_state;
    return NULL;
}

tl_status tli_tiles_check_unused(const tl_db *db, tl_id entity) {
    const tli_table_state *layer = tli_tiles_hold(db, entity);
    return layer ? TLI_FAIL_ID(TL_ERR_CONFLICT, "a cell of '%s' holds entity %s", tli_name(layer), entity)
                 : TL_OK;
}

// A cell is written at once, so it may get an entity that a loop has only queued.
static bool is_or_will_be_fleeting(const tl_db *db, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    return queued && queued->created_by ? queued->created_transient : tli_is_transient(db, id);
}

tl_status tli_tiles_check_refs(const tli_table_state *state, const void *ids, size_t count) {
    for (size_t i = 0; ids && state->tiles->refers && i < count; i++) {
        const tl_id id = tli_id_at((const unsigned char *)ids + i * sizeof id);
        if (tl_id_is_nil(id)) continue;
        if (!tl_entity_alive(state->db, id))
            return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "layer '%s': there is no entity %s", tli_name(state), id);
        if (!state->transient && is_or_will_be_fleeting(state->db, id))
            return TLI_FAIL_ID(TL_ERR_ARG, "layer '%s' is saved, so it cannot hold the transient entity %s",
                               tli_name(state), id);
    }
    return TL_OK;
}

tl_status tli_tiles_check_all_refs(const tli_table_state *state) {
    const tl_table *entities = state->tiles->refers ? cells_of(state)->firsts : NULL;
    return tli_tiles_check_refs(state, tl_table_ids(entities), tl_table_count(entities));
}

tl_status tli_tiles_check(const tli_table_state *state) {
    if (!state->tiles->refers) return TL_OK;
    const tl_table *table = state->table, *entities = cells_of(state)->firsts;
    size_t held = 0;
    for (size_t i = 0; i < table->head.count * TLI_TILE_CELLS; i++)
        held += !tl_id_is_nil(((const tl_id *)tl_table_rows(table))[i]);
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        const tl_id entity = entities->head.ids[i], first = ((const tl_id *)tl_table_rows(entities))[i];
        const tl_id *cells = tl_table_get_or_default(table, (tl_id){first.hi & ~TLI_CELL_NUMBER, first.lo});
        if (!tl_id_equal(cells[first.hi & TLI_CELL_NUMBER], entity) ||
            (!state->db->write.loops && !tli_entity(state->db, entity)))
            return TLI_DAMAGED("a cell of '%s' is wrong about entity %s", table->name,
                               tli_id_text(entity).text);
        held -= tli_digests_list(cells_of(state), entity, NULL, 0, SIZE_MAX);
    }
    if (!state->db->write.loops && tli_tiles_check_all_refs(state) != TL_OK)
        return TLI_DAMAGED("%s", tl_last_error());
    return held ? TLI_DAMAGED("'%s' has lost track of its cells", table->name) : TL_OK;
}

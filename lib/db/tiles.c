// Cells that hold entities. An index leads from each entity to its cells, so that a destroy need not search.
#include "db/tiles.h"

#include "db/defer.h"
#include "db/index.h"
#include "db/rows.h"

static const tli_digests *cells_of(const tli_store *store) {
    return &((const tl_index *)store->indexes)->digests;
}

tl_status tli_tiles_track(tli_tiles *tiles) {
    tli_store *store = tiles->store;
    tl_index *index = tli_db_alloc(store->db, sizeof *index);
    if (!index) return TL_ERR_NOMEM;
    index->store = store;
    index->natural = true;
    tli_list_append(&store->indexes, &index->node);
    tli_list_append(&store->db->referring_tiles, &tiles->node);
    tli_store_review(store);
    return TL_OK;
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

static tl_status clear_cells(tl_db *db, tl_id entity, bool all) {
    TLI_EACH_NODE (tli_tiles, tiles, db->referring_tiles) {
        const tl_table *table = tiles->store->table;
        if (!all && !tiles->store->transient) continue;
        for (tl_id chunk; tli_digests_list(cells_of(tiles->store), entity, &chunk, 1, 1);) {
            tl_id cells[TLI_TILE_CELLS];
            chunk.hi &= ~TLI_CELL_NUMBER;
            memcpy(cells, tl_table_get_or_default(table, chunk), sizeof cells);
            for (size_t cell = 0; cell < TLI_TILE_CELLS; cell++)
                if (tl_id_equal(cells[cell], entity)) cells[cell] = tl_id_nil();
            TLI_TRY(tiles->put(tiles->store, chunk, cells));
        }
    }
    return TL_OK;
}

tl_status tli_tiles_clear(tl_db *db, tl_id entity, bool all) {
    return tl_table_has(db->respawned, entity) ? TL_OK : clear_cells(db, entity, all);
}

tl_status tli_tiles_prepare_respawn(tl_db *db, tl_id entity) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, entity);
    if (!queued || !queued->alive || !queued->destroyed || queued->keeps_cells) return TL_OK;
    TLI_TRY(tli_db_ensure(db, &db->respawned, "$respawned", 0, 0));
    TLI_TRY(tl_table_set(db->respawned, entity, NULL));
    TLI_TRY(clear_cells(db, entity, true));
    return tli_defer(db, &(tli_command){.verb = TLI_KEEP_CELLS, .id = entity});
}

const tli_store *tli_tiles_hold(const tl_db *db, tl_id entity) {
    TLI_EACH_NODE (tli_tiles, tiles, db->referring_tiles)
        if (!tiles->store->transient && tli_digests_list(cells_of(tiles->store), entity, NULL, 0, 1))
            return tiles->store;
    return NULL;
}

tl_status tli_tiles_check_unused(const tl_db *db, tl_id entity) {
    const tli_store *layer = tli_tiles_hold(db, entity);
    return layer ? TLI_FAIL_ID(TL_ERR_CONFLICT, "a cell of '%s' holds entity %s", tli_name(layer), entity)
                 : TL_OK;
}

// A cell is written at once, so it may get an entity that a loop has only queued.
static bool is_or_will_be_fleeting(const tl_db *db, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    return queued && queued->born_at ? queued->born_transient : tli_is_fleeting(db, id);
}

tl_status tli_tiles_check_refs(const tli_store *store, const void *ids, size_t count) {
    for (size_t i = 0; ids && store->tiles->refers && i < count; i++) {
        const tl_id id = tli_id_at((const unsigned char *)ids + i * sizeof id);
        if (tl_id_is_nil(id)) continue;
        if (!tl_entity_alive(store->db, id))
            return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "layer '%s': there is no entity %s", tli_name(store), id);
        if (!store->transient && is_or_will_be_fleeting(store->db, id))
            return TLI_FAIL_ID(TL_ERR_ARG, "layer '%s' is saved, so it cannot hold the transient entity %s",
                               tli_name(store), id);
    }
    return TL_OK;
}

tl_status tli_tiles_check_all_refs(const tli_store *store) {
    const tl_table *entities = store->tiles->refers ? cells_of(store)->firsts : NULL;
    return tli_tiles_check_refs(store, tl_table_ids(entities), tl_table_count(entities));
}

tl_status tli_tiles_check(const tli_store *store) {
    if (!store->tiles->refers) return TL_OK;
    const tl_table *table = store->table, *entities = cells_of(store)->firsts;
    size_t held = 0;
    for (size_t i = 0; i < table->head.count * TLI_TILE_CELLS; i++)
        held += !tl_id_is_nil(((const tl_id *)tl_table_rows(table))[i]);
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        const tl_id entity = entities->head.ids[i], first = ((const tl_id *)tl_table_rows(entities))[i];
        const tl_id *cells = tl_table_get_or_default(table, (tl_id){first.hi & ~TLI_CELL_NUMBER, first.lo});
        if (!tl_id_equal(cells[first.hi & TLI_CELL_NUMBER], entity) ||
            (!store->db->loops && !tli_entity(store->db, entity)))
            return TLI_DAMAGED("a cell of '%s' is wrong about entity %s", table->name,
                               tli_id_text(entity).text);
        held -= tli_digests_list(cells_of(store), entity, NULL, 0, SIZE_MAX);
    }
    if (!store->db->loops && tli_tiles_check_all_refs(store) != TL_OK)
        return TLI_DAMAGED("%s", tl_last_error());
    return held ? TLI_DAMAGED("'%s' has lost track of its cells", table->name) : TL_OK;
}

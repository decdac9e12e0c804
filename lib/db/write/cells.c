// Clearing the cells of grids that hold an entity which goes.
#include "db/index/index.h"
#include "db/write/write.h"

static tl_status clear_layer(const tli_layer_base *layer, tl_id entity) {
    tli_table_state *state = layer->table_state;
    for (;;) {
        const tl_id chunk = tli_cells_find_chunk(state, entity);
        if (tl_id_is_nil(chunk)) return TL_OK;
        tl_id cells[TLI_CHUNK_CELLS];
        memcpy(cells, tl_table_get_or_default(state->table, chunk), sizeof cells);
        for (size_t cell = 0; cell < TLI_CHUNK_CELLS; cell++)
            if (tl_id_equal(cells[cell], entity)) cells[cell] = tl_id_nil();
        TLI_TRY(layer->put(state, chunk, cells));
    }
}

static tl_status clear_layers(tl_db *db, tl_id entity, bool all) {
    TLI_EACH_NODE (const tli_layer_base, layer, db->catalog.referring_layers)
        if (all || layer->table_state->transient) TLI_TRY(clear_layer(layer, entity));
    return TL_OK;
}

tl_status tli_cells_clear(tl_db *db, tl_id entity, bool all) {
    return tl_table_has(db->write.respawned, entity) ? TL_OK : clear_layers(db, entity, all);
}

tl_status tli_cells_prepare_respawn(tl_db *db, tl_id entity) {
    TLI_ASSERT(tli_in_loop(db));
    const tli_queued_entity *queued = tli_queued_entity_of(db, entity);
    if (!queued || !queued->alive || !queued->destroyed || queued->keeps_cells) return TL_OK;
    TLI_TRY(tli_ensure_table(db, &db->write.respawned, "$respawned", 0));
    TLI_TRY(tl_table_set(db->write.respawned, entity, NULL));
    TLI_TRY(clear_layers(db, entity, true));
    return tli_defer(db, &(tli_command){.verb = TLI_KEEP_CELLS, .id = entity});
}

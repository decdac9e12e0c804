// Writing one database's rows into another, as the fewest changes that it takes.
#include "db/bridge.h"
#include "db/log.h"
#include "db/refs.h"
#include "db/rows.h"
#include "db/tiles.h"

tl_id tli_counterpart(const tli_bridge *bridge, tl_id id) {
    const tl_id *copy = tl_table_get(bridge->copies, id);
    return copy ? *copy : id;
}

tl_status tli_reach_target(tli_bridge *bridge, tl_id id, tl_id *target) {
    *target = tli_counterpart(bridge, id);
    if (!bridge->copies || tl_id_is_nil(id)) return TL_OK;
    if (tli_is_fleeting(bridge->to, *target))
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy a reference to %s, which is transient here", "",
                           id);
    return tli_entity(bridge->to, *target) ? TL_OK : tli_add_stand_in(bridge, id);
}

// A copy lays its values over those of a row that is there. A load starts from the defaults, and keeps only
// the members that no field describes.
static tl_status put_row(tli_bridge *bridge, tli_store *to, const tli_conversion *conversion, tl_id id,
                         const void *row) {
    const tl_table *table = to->table;
    const void *present = tli_table_stored(table, id);
    void *carried;
    TLI_TRY(tli_carry(bridge, conversion, id, present && bridge->copies ? present : table->defaults, row,
                      &carried));
    if (present && !bridge->copies) {
        if (tli_rows_equal(table, present, carried)) return TL_OK;
        TLI_TRY(tli_keep_undescribed(table, present, &carried, &bridge->passing));
    }
    for (size_t i = 0; bridge->copies && i < to->refs.count; i++) {
        tl_id target = tli_ref_in(to->refs.data[i], carried);
        TLI_TRY(tli_note_outsider(bridge, target));
        TLI_TRY(tli_reach_target(bridge, target, &target));
        tli_set_ref_in(to->refs.data[i], carried, target);
    }
    tli_store *record = to->kind == TL_RECORD_TABLE ? tli_entity_record(to->db, id) : NULL;
    if (record && record != to) TLI_TRY(tli_unstore_row(record, id));
    return tli_store_rows(to, &id, 1, carried, false);
}

// Rows that only supplement others need those to be there.
static tl_status transfer_row(tli_bridge *bridge, const tli_crossing *own, tl_id id, const void *row) {
    tli_arena_reset(&bridge->passing);
    if (own->from->supplements && !tli_table_stored(own->to->table, id)) return TL_OK;
    if (!own->kept || !own->from->supplements) TLI_TRY(put_row(bridge, own->to, &own->rows, id, row));
    return own->kept ? put_row(bridge, own->kept, &own->kept_rows, id, row) : TL_OK;
}

static tl_status clear_absent_chunks(tli_store *store, const tl_table *source) {
    for (size_t left = store->table->head.count; left--;)
        if (!tl_table_has(source, store->table->head.ids[left]))
            TLI_TRY(store->tiles->put(store, store->table->head.ids[left], store->table->defaults));
    return TL_OK;
}

// A layer is carried over whole.
static tl_status transfer_chunks(tli_bridge *bridge, const tli_store *from) {
    const tli_crossing *own;
    TLI_TRY(tli_cross(bridge, from, &own));
    if (!own->to) return TL_OK;
    const tli_tiles *tiles = own->to->tiles;
    TLI_TRY(clear_absent_chunks(own->to, from->table));
    for (size_t i = 0; i < from->table->head.count; i++) {
        const tl_id id = from->table->head.ids[i];
        void *cells;
        tli_arena_reset(&bridge->passing);
        TLI_TRY(tli_carry(bridge, &own->rows, id, own->to->table->defaults, tli_table_row(from->table, i),
                          &cells));
        for (size_t cell = 0; bridge->copies && tiles->refers && cell < TLI_TILE_CELLS; cell++)
            TLI_TRY(tli_reach_target(bridge, ((tl_id *)cells)[cell], (tl_id *)cells + cell));
        TLI_TRY(tli_tiles_check_refs(own->to, cells, TLI_TILE_CELLS));
        TLI_TRY(tiles->put(own->to, id, cells));
    }
    return TL_OK;
}

tl_status tli_transfer_rows(tli_bridge *bridge, const tli_store *from) {
    if (from->tiles) return tli_as_conflict(transfer_chunks(bridge, from));
    const tl_table *copies = bridge->copies;
    const tli_crossing *own = NULL;
    const bool whole = !copies || from->kind == TL_RESOURCE_TABLE;
    const tl_table *shorter = whole || from->table->head.count < copies->head.count ? from->table : copies;
    for (size_t i = 0; i < shorter->head.count; i++) {
        const tl_id id = shorter->head.ids[i], *copy = whole ? &id : tl_table_get(copies, id);
        const void *row = copy ? tli_table_stored(from->table, id) : NULL;
        if (row && !own) TLI_TRY(tli_cross(bridge, from, &own));
        if (row && own->to) TLI_TRY(tli_as_conflict(transfer_row(bridge, own, *copy, row)));
    }
    return TL_OK;
}

/* ---- Replacing. Every saved table and link of the source has been crossed. ---- */

static const tl_table *source_of(const tli_bridge *bridge, const tli_store *store) {
    const tli_crossing *const *known =
        tl_table_get(bridge->crossings, (store->supplements ? store->supplements : store)->id);
    return known && ((*known)->to == store || (*known)->kept == store) ? (*known)->from->table : NULL;
}

static tl_status remove_the_absent(tli_bridge *bridge, tli_store *store) {
    const tl_table *table = store->table, *source = source_of(bridge, store);
    if (!tli_holds_entities(store) && !(store->link && !store->link->edges->holder)) return TL_OK;
    for (size_t left = table->head.count; left--;) {
        const tl_id id = table->head.ids[left];
        if (tl_table_has(source, id)) continue;
        TLI_TRY(store->link ? tli_edge_remove(store->link->edges, (uint32_t)left)
                            : tli_unstore_row(store, id));
    }
    return TL_OK;
}

// References are in step with the rows whenever an entity is destroyed, so nothing is left to cascade.
tl_status tli_replace_entities(tli_bridge *bridge) {
    tl_db *db = bridge->to;
    const tl_table *entities = db->entities->table, *wanted = bridge->from->entities->table;
    const size_t start = db->log.changes.count;
    while (tl_table_count(db->fleeting)) {
        const tl_id id = *db->fleeting->head.ids;
        TLI_TRY(tli_apply_destroy(db, id));
    }
    for (size_t number = 0; number < db->catalog->table->head.count; number++)
        TLI_TRY(remove_the_absent(bridge, tli_store_at(db, number)));
    for (size_t i = 0; i < wanted->head.count; i++)
        if (!tli_entity(db, wanted->head.ids[i])) TLI_TRY(tli_entity_insert(db, wanted->head.ids[i]));
    for (size_t number = 0; number < bridge->from->catalog->table->head.count; number++)
        if (tli_holds_entities(tli_store_at(bridge->from, number)))
            TLI_TRY(tli_transfer_rows(bridge, tli_store_at(bridge->from, number)));
    TLI_TRY(tli_verify(db, start));
    for (size_t left = entities->head.count; left--;)
        if (!tl_table_has(wanted, entities->head.ids[left]))
            TLI_TRY(tli_apply_destroy(db, entities->head.ids[left]));
    return tli_transfer_edges(bridge);
}

static tl_status reset_resource(tli_bridge *bridge, tli_store *store) {
    const tl_id nil = tl_id_nil();
    void *row = store->table->defaults;
    TLI_TRY(tli_keep_undescribed(store->table, store->table->head.rows, &row, &bridge->passing));
    return tli_store_rows(store, &nil, 1, row, false);
}

tl_status tli_replace_resources(tli_bridge *bridge) {
    for (size_t number = 0; number < bridge->to->catalog->table->head.count; number++) {
        tli_store *store = tli_store_at(bridge->to, number);
        const tl_table *table = store->table, *source = source_of(bridge, store);
        if (store->kind == TL_EVENT_TABLE && table->head.count)
            TLI_TRY(tli_remove_rows(store, table->head.ids, table->head.count));
        if (store->tiles)
            TLI_TRY(source ? tli_transfer_rows(bridge, tli_store_of(source))
                           : clear_absent_chunks(store, NULL));
        if (store->transient || store->supplements) continue;
        if (!source) TLI_TRY(tli_bridge_supplement(bridge, store, NULL));
        if (store->kind == TL_RESOURCE_TABLE)
            TLI_TRY(source ? tli_transfer_rows(bridge, tli_store_of(source)) : reset_resource(bridge, store));
    }
    return TL_OK;
}

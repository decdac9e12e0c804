// Writing one database's rows into another, as the fewest changes that it takes.
#include "db/exchange/exchange.h"

tl_id tli_counterpart(const tli_schema_map *map, tl_id id) {
    const tl_id *copy = tl_table_get(map->copies, id);
    return copy ? *copy : id;
}

tl_status tli_map_target(tli_schema_map *map, tl_id id, tl_id *target) {
    *target = tli_counterpart(map, id);
    if (!map->copies || tl_id_is_nil(id)) return TL_OK;
    if (tli_is_transient(map->to, *target))
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy a reference to %s, which is transient here", "",
                           id);
    return tli_entity(map->to, *target) ? TL_OK : tli_add_stand_in(map, id);
}

// A copy lays its values over those of a row that is there. A load starts from the defaults, and keeps only
// the members that no field describes.
static tl_status put_row(tli_schema_map *map, tli_table_state *to, const tli_conversion *conversion, tl_id id,
                         const void *row) {
    const tl_table *table = to->table;
    const void *present = tli_table_stored(table, id);
    void *carried;
    TLI_TRY(
        tli_map_row(map, conversion, id, present && map->copies ? present : table->defaults, row, &carried));
    if (present && !map->copies) {
        if (tli_rows_equal(table, present, carried)) return TL_OK;
        TLI_TRY(tli_keep_undescribed(table, present, &carried, &map->row_arena));
    }
    for (size_t i = 0; map->copies && i < to->refs.count; i++) {
        tl_id target = tli_ref_in(to->refs.data[i], carried);
        TLI_TRY(tli_note_outsider(map, target));
        TLI_TRY(tli_map_target(map, target, &target));
        tli_set_ref_in(to->refs.data[i], carried, target);
    }
    tli_table_state *record = to->kind == TL_RECORD_TABLE ? tli_entity_record(to->db, id) : NULL;
    if (record && record != to) TLI_TRY(tli_remove_row_raw(record, id));
    return tli_write_rows_raw(to, &id, 1, carried, false);
}

// Rows that only unknown-field table others need those to be there.
static tl_status transfer_row(tli_schema_map *map, const tli_table_map *own, tl_id id, const void *row) {
    tli_arena_reset(&map->row_arena);
    if (own->from->unknown_fields_of && !tli_table_stored(own->to->table, id)) return TL_OK;
    if (!own->kept || !own->from->unknown_fields_of) TLI_TRY(put_row(map, own->to, &own->rows, id, row));
    return own->kept ? put_row(map, own->kept, &own->kept_rows, id, row) : TL_OK;
}

static tl_status clear_absent_chunks(tli_table_state *state, const tl_table *source) {
    for (size_t left = state->table->head.count; left--;)
        if (!tl_table_has(source, state->table->head.ids[left]))
            TLI_TRY(state->tiles->put(state, state->table->head.ids[left], state->table->defaults));
    return TL_OK;
}

// A layer is carried over whole.
static tl_status transfer_chunks(tli_schema_map *map, const tli_table_state *from) {
    const tli_table_map *own;
    TLI_TRY(tli_map_table(map, from, &own));
    if (!own->to) return TL_OK;
    const tli_tiles *tiles = own->to->tiles;
    TLI_TRY(clear_absent_chunks(own->to, from->table));
    for (size_t i = 0; i < from->table->head.count; i++) {
        const tl_id id = from->table->head.ids[i];
        void *cells;
        tli_arena_reset(&map->row_arena);
        TLI_TRY(tli_map_row(map, &own->rows, id, own->to->table->defaults, tli_table_row(from->table, i),
                            &cells));
        for (size_t cell = 0; map->copies && tiles->refers && cell < TLI_TILE_CELLS; cell++)
            TLI_TRY(tli_map_target(map, ((tl_id *)cells)[cell], (tl_id *)cells + cell));
        TLI_TRY(tli_tiles_check_refs(own->to, cells, TLI_TILE_CELLS));
        TLI_TRY(tiles->put(own->to, id, cells));
    }
    return TL_OK;
}

tl_status tli_transfer_rows(tli_schema_map *map, const tli_table_state *from) {
    if (from->tiles) return tli_as_conflict(transfer_chunks(map, from));
    const tl_table *copies = map->copies;
    const tli_table_map *own = NULL;
    const bool whole = !copies || from->kind == TL_RESOURCE_TABLE;
    const tl_table *shorter = whole || from->table->head.count < copies->head.count ? from->table : copies;
    for (size_t i = 0; i < shorter->head.count; i++) {
        const tl_id id = shorter->head.ids[i], *copy = whole ? &id : tl_table_get(copies, id);
        const void *row = copy ? tli_table_stored(from->table, id) : NULL;
        if (row && !own) TLI_TRY(tli_map_table(map, from, &own));
        if (row && own->to) TLI_TRY(tli_as_conflict(transfer_row(map, own, *copy, row)));
    }
    return TL_OK;
}

/* ---- Replacing. Every saved table and link of the source has been crossed. ---- */

static const tl_table *source_of(const tli_schema_map *map, const tli_table_state *state) {
    const tli_table_map *const *known =
        tl_table_get(map->tables, (state->unknown_fields_of ? state->unknown_fields_of : state)->id);
    return known && ((*known)->to == state || (*known)->kept == state) ? (*known)->from->table : NULL;
}

static tl_status remove_the_absent(tli_schema_map *map, tli_table_state *state) {
    const tl_table *table = state->table, *source = source_of(map, state);
    if (!tli_holds_entities(state) && !(state->link && !state->link->edges->holder)) return TL_OK;
    for (size_t left = table->head.count; left--;) {
        const tl_id id = table->head.ids[left];
        if (tl_table_has(source, id)) continue;
        TLI_TRY(state->link ? tli_edge_remove(state->link->edges, (uint32_t)left)
                            : tli_remove_row_raw(state, id));
    }
    return TL_OK;
}

// References are in step with the rows whenever an entity is destroyed, so nothing is left to cascade.
tl_status tli_replace_entities(tli_schema_map *map) {
    tl_db *db = map->to;
    const tl_table *entities = db->entities->table, *wanted = map->from->entities->table;
    const size_t start = tli_log_count(db);
    while (tl_table_count(db->storage.transient)) {
        const tl_id id = *db->storage.transient->head.ids;
        TLI_TRY(tli_apply_destroy(db, id));
    }
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        TLI_TRY(remove_the_absent(map, tli_state_at(db, number)));
    for (size_t i = 0; i < wanted->head.count; i++)
        if (!tli_entity(db, wanted->head.ids[i])) TLI_TRY(tli_entity_insert(db, wanted->head.ids[i]));
    for (size_t number = 0; number < tli_catalog_count(map->from); number++)
        if (tli_holds_entities(tli_state_at(map->from, number)))
            TLI_TRY(tli_transfer_rows(map, tli_state_at(map->from, number)));
    TLI_TRY(tli_verify(db, start));
    for (size_t left = entities->head.count; left--;)
        if (!tl_table_has(wanted, entities->head.ids[left]))
            TLI_TRY(tli_apply_destroy(db, entities->head.ids[left]));
    return tli_transfer_edges(map);
}

static tl_status reset_resource(tli_schema_map *map, tli_table_state *state) {
    const tl_id nil = tl_id_nil();
    void *row = state->table->defaults;
    TLI_TRY(tli_keep_undescribed(state->table, state->table->head.rows, &row, &map->row_arena));
    return tli_write_rows_raw(state, &nil, 1, row, false);
}

tl_status tli_replace_resources(tli_schema_map *map) {
    for (size_t number = 0; number < tli_catalog_count(map->to); number++) {
        tli_table_state *state = tli_state_at(map->to, number);
        const tl_table *table = state->table, *source = source_of(map, state);
        if (state->kind == TL_EVENT_TABLE && table->head.count)
            TLI_TRY(tli_remove_rows(state, table->head.ids, table->head.count));
        if (state->tiles)
            TLI_TRY(source ? tli_transfer_rows(map, tli_state_of(source)) : clear_absent_chunks(state, NULL));
        if (state->transient || state->unknown_fields_of) continue;
        if (!source) TLI_TRY(tli_map_unknown_fields(map, state, NULL));
        if (state->kind == TL_RESOURCE_TABLE)
            TLI_TRY(source ? tli_transfer_rows(map, tli_state_of(source)) : reset_resource(map, state));
    }
    return TL_OK;
}

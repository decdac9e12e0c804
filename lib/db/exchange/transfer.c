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
    if (tli_entity(map->to, *target)) return TL_OK;
    return tli_add_stand_in(map, id);
}

/* ---- Rows ---- */

static tl_status map_copied_target(void *map, tl_id *target) {
    TLI_TRY(tli_note_outsider(map, *target));
    return tli_map_target(map, *target, target);
}

// In a copy: points the references of a row at the copies of their targets, or at stand-ins.
static tl_status map_refs(tli_schema_map *map, const tli_table_state *to, void *row) {
    for (size_t i = 0; i < tli_ref_count(to->table); i++)
        TLI_TRY(tli_ref_map(&to->table->schema->refs[i], row, &map->row_arena, map_copied_target, map));
    return TL_OK;
}

// A copy lays its values over those of a row that is there. A load starts from the defaults, and keeps only
// the members that no field describes.
static tl_status put_mapped_row(tli_schema_map *map, tli_table_state *to, const tli_conversion *conversion,
                                tl_id id, const void *row) {
    const tl_table *table = to->table;
    const void *present = tli_table_stored(table, id);
    const void *base = present && map->copies ? present : table->defaults;
    void *carried;
    TLI_TRY(tli_map_row(map, conversion, id, base, row, &carried));
    if (map->copies) {
        TLI_TRY(map_refs(map, to, carried));
    } else if (present) {
        if (tli_rows_equal(table, present, carried)) return TL_OK;
        TLI_TRY(tli_keep_undescribed(table, present, &carried, &map->row_arena));
    }
    if (to->kind == TL_RECORD_TABLE) {
        tli_table_state *record = tli_entity_record(to->db, id);
        if (record && record != to) TLI_TRY(tli_remove_row_raw(record, id));
    }
    return tli_write_rows_raw(to, &id, 1, carried, false);
}

// Writes a row of the source to the destination's table and to its unknown fields.
static tl_status transfer_row(tli_schema_map *map, const tli_table_map *table, tl_id id, const void *row) {
    tli_arena_reset(&map->row_arena);
    const bool of_unknown_fields = table->from->unknown_fields_of != NULL;
    // Those only add to a row that is there.
    if (of_unknown_fields && !tli_table_stored(table->to->table, id)) return TL_OK;
    if (!of_unknown_fields || !table->kept) TLI_TRY(put_mapped_row(map, table->to, &table->rows, id, row));
    if (table->kept) TLI_TRY(put_mapped_row(map, table->kept, &table->kept_rows, id, row));
    return TL_OK;
}

// Clears the chunks of a layer that `source`, which may be NULL, lacks.
static tl_status clear_absent_chunks(tli_table_state *state, const tl_table *source) {
    const tl_table *table = state->table;
    for (size_t left = table->head.count; left > 0; left--) {
        const tl_id id = table->head.ids[left - 1];
        if (!tl_table_has(source, id)) TLI_TRY(state->layer->put(state, id, table->defaults));
    }
    return TL_OK;
}

static tl_status map_cell_refs(tli_schema_map *map, tl_id *cells) {
    for (size_t cell = 0; cell < TLI_CHUNK_CELLS; cell++)
        TLI_TRY(tli_map_target(map, cells[cell], &cells[cell]));
    return TL_OK;
}

// A layer is carried over whole.
static tl_status transfer_chunks(tli_schema_map *map, const tli_table_state *from) {
    const tli_table_map *table;
    TLI_TRY(tli_map_table(map, from, &table));
    tli_table_state *to = table->to;
    if (!to) return TL_OK;
    TLI_TRY(clear_absent_chunks(to, from->table));
    for (size_t i = 0; i < tli_row_count(from); i++) {
        const tl_id id = from->table->head.ids[i];
        void *cells;
        tli_arena_reset(&map->row_arena);
        TLI_TRY(
            tli_map_row(map, &table->rows, id, to->table->defaults, tli_table_row(from->table, i), &cells));
        if (map->copies && to->layer->refers) TLI_TRY(map_cell_refs(map, cells));
        TLI_TRY(tli_cells_check_refs(to, cells, TLI_CHUNK_CELLS));
        TLI_TRY(to->layer->put(to, id, cells));
    }
    return TL_OK;
}

// The table is mapped only when a row needs it, so that a copy adds no table that it does not use.
tl_status tli_transfer_rows(tli_schema_map *map, const tli_table_state *from) {
    TLI_ASSERT(tli_in_transaction(map->to));
    if (from->layer) return tli_as_conflict(transfer_chunks(map, from));
    const tl_table *copies = from->kind == TL_RESOURCE_TABLE ? NULL : map->copies; // NULL: every row
    // It goes through the rows or through the originals, whichever are fewer.
    const tl_table *shorter = !copies || tli_row_count(from) < copies->head.count ? from->table : copies;
    const tl_id *ids = shorter->head.ids;
    size_t count = shorter->head.count;
    if (from->order) {
        ids = tli_list_carried_rows(map, from, &count);
        if (!ids) return TL_ERR_NOMEM;
    }
    const tli_table_map *table = NULL;
    for (size_t i = 0; i < count; i++) {
        const tl_id id = ids[i];
        const tl_id *copy = copies ? tl_table_get(copies, id) : &id;
        if (!copy) continue;
        const void *row = tli_table_stored(from->table, id);
        if (!row) continue;
        if (!table) TLI_TRY(tli_map_table(map, from, &table));
        if (!table->to) return TL_OK;
        TLI_TRY(tli_as_conflict(transfer_row(map, table, *copy, row)));
    }
    // A file without an order gives that of its rows, as it does in a load into an empty database.
    if (!table || !table->to->order || !(from->order || map->loads)) return TL_OK;
    return tli_transfer_order(map, table->to, ids, count);
}

/* ---- Replacing everything, for a load. Every saved table and link of the source has been mapped. ---- */

// The source's table from which a table of the destination gets its rows, or NULL.
static const tl_table *source_of(const tli_schema_map *map, const tli_table_state *state) {
    const tli_table_state *named = state->unknown_fields_of ? state->unknown_fields_of : state;
    const tli_table_map *table = tli_mapped(map, named);
    if (!table) return NULL;
    return table->to == state || table->kept == state ? table->from->table : NULL;
}

// Removes the rows or edges of a table that the source lacks. The edges of references follow their rows.
static tl_status remove_absent_rows(tli_schema_map *map, tli_table_state *state) {
    const bool holds_edges = state->link && !state->link->edges->holder;
    if (!tli_holds_entities(state) && !holds_edges) return TL_OK;
    const tl_table *source = source_of(map, state);
    for (size_t left = tli_row_count(state); left > 0; left--) {
        const tl_id id = state->table->head.ids[left - 1];
        if (tl_table_has(source, id)) continue;
        if (holds_edges) {
            TLI_TRY(tli_edge_remove(state->link->edges, (uint32_t)left - 1));
        } else {
            TLI_TRY(tli_remove_row_raw(state, id));
        }
    }
    return TL_OK;
}

// The entities that the source lacks are destroyed last. By then nothing refers to them, so nothing cascades.
tl_status tli_replace_entities(tli_schema_map *map) {
    tl_db *db = map->to;
    TLI_ASSERT(tli_in_transaction(db) && !map->copies);
    const tl_table *entities = db->entities->table;
    const tl_table *wanted = map->from->entities->table;
    const size_t start = tli_log_count(db);
    while (tl_table_count(db->storage.transient))
        TLI_TRY(tli_apply_destroy(db, db->storage.transient->head.ids[0]));
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        TLI_TRY(remove_absent_rows(map, tli_state_at(db, number)));

    for (size_t i = 0; i < wanted->head.count; i++)
        if (!tli_entity(db, wanted->head.ids[i])) TLI_TRY(tli_entity_insert(db, wanted->head.ids[i]));
    for (size_t number = 0; number < tli_catalog_count(map->from); number++) {
        const tli_table_state *from = tli_state_at(map->from, number);
        if (tli_holds_entities(from)) TLI_TRY(tli_transfer_rows(map, from));
    }
    TLI_TRY(tli_verify(db, start));

    for (size_t left = entities->head.count; left > 0; left--) {
        const tl_id id = entities->head.ids[left - 1];
        if (!tl_table_has(wanted, id)) TLI_TRY(tli_apply_destroy(db, id));
    }
    return tli_transfer_edges(map);
}

static tl_status reset_resource(tli_schema_map *map, tli_table_state *state) {
    const tl_id nil = tl_id_nil();
    void *row = state->table->defaults;
    TLI_TRY(tli_keep_undescribed(state->table, state->table->head.rows, &row, &map->row_arena));
    return tli_write_rows_raw(state, &nil, 1, row, false);
}

// For all that a table may have but entities and edges.
static tl_status replace_other_content(tli_schema_map *map, tli_table_state *state) {
    const tl_table *table = state->table;
    const tl_table *source = source_of(map, state);
    if (state->kind == TL_EVENT_TABLE && table->head.count)
        TLI_TRY(tli_remove_rows(state, table->head.ids, table->head.count));
    if (state->layer && source) TLI_TRY(tli_transfer_rows(map, tli_state_of(source)));
    if (state->layer && !source) TLI_TRY(clear_absent_chunks(state, NULL));
    if (state->transient || state->unknown_fields_of) return TL_OK;
    if (!source) TLI_TRY(tli_map_unknown_fields(map, state, NULL));
    if (state->kind != TL_RESOURCE_TABLE) return TL_OK;
    if (source) return tli_transfer_rows(map, tli_state_of(source));
    return reset_resource(map, state);
}

tl_status tli_replace_resources(tli_schema_map *map) {
    for (size_t number = 0; number < tli_catalog_count(map->to); number++)
        TLI_TRY(replace_other_content(map, tli_state_at(map->to, number)));
    TLI_EACH_REFERRING_RESOURCE (state, map->to)
        TLI_TRY(tli_as_conflict(tli_resource_check(state)));
    return TL_OK;
}

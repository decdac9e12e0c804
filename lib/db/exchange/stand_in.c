// Stand-ins: entities that only hold the place of one that is elsewhere, so that references to it can stay.
// They are the rows of the record table "missing", as an import's placeholders are.
#include "db/exchange/exchange.h"
#include "schema/text.h"

// The text of a row's natural key, if that is one value other than a reference; or else null.
static tl_status key_text(const tli_table_state *record, const void *row, tli_arena *arena, tl_value *text) {
    const tl_index *key = NULL;
    TLI_EACH_NODE (tl_index, index, record->indexes)
        if (index->natural) key = index;
    *text = tl_null();
    if (!key || key->count != 1 || key->parts->type == TL_REF || !tli_read(key->parts, row).type)
        return TL_OK;
    return tli_text_of(key->parts, row, arena, text);
}

// What people will know the entity by: its table and its key, where it has them.
static tl_status describe_stand_in(const tl_db *db, tl_id id, tli_arena *arena,
                                   tl_value values[TLI_STAND_IN_FIELDS]) {
    const tli_table_state *record = tli_entity_record(db, id);
    values[TLI_STAND_IN_TABLE] = tl_null();
    values[TLI_STAND_IN_KEY] = tl_null();
    if (!record) return TL_OK;
    const void *row = tli_table_stored(record->table, id);
    if (record != db->catalog.stand_ins) {
        values[TLI_STAND_IN_TABLE] = tl_text(tli_name(record));
        return key_text(record, row, arena, &values[TLI_STAND_IN_KEY]);
    }
    for (size_t i = 0; i < TLI_STAND_IN_FIELDS; i++)
        values[i] = tl_row_field(record->table, row, i);
    return TL_OK;
}

tl_status tli_add_stand_in(tli_schema_map *map, tl_id id) {
    tl_db *db = map->to;
    tli_schema_map_start(map);
    if (!db->catalog.stand_ins) TLI_TRY(tli_add_stand_ins(db));
    const tl_table *table = db->catalog.stand_ins->table;
    tl_value values[TLI_STAND_IN_FIELDS];
    TLI_TRY(describe_stand_in(map->from, id, &map->row_arena, values));
    unsigned char *row = tli_arena_alloc(&map->row_arena, table->size, 16);
    if (!row) return TL_ERR_NOMEM;
    memcpy(row, table->defaults, table->size);
    for (size_t i = 0; i < TLI_STAND_IN_FIELDS; i++)
        TLI_TRY(tli_write_value(&table->schema->row.inner[i], row, values[i], TLI_EXACT, &map->row_arena));
    if (!tli_entity(db, id)) TLI_TRY(tl_table_set(map->created, id, NULL));
    return tli_write_rows_raw(db->catalog.stand_ins, &id, 1, row, false);
}

tl_status tli_renew_stand_ins(tli_schema_map *map) {
    tl_db *db = map->to;
    const tli_table_state *stand_ins = db->catalog.stand_ins;
    if (!stand_ins) return TL_OK;
    for (size_t left = tli_row_count(stand_ins); left > 0; left--) {
        const tl_id id = stand_ins->table->head.ids[left - 1];
        tli_arena_reset(&map->row_arena);
        if (!tli_stand_in_is_used(db, id)) {
            TLI_TRY(tli_destroy_alone(db, id));
        } else if (tli_entity(map->from, id)) {
            TLI_TRY(tli_add_stand_in(map, id));
        }
    }
    return TL_OK;
}

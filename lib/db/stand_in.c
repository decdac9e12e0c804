// Stand-ins: entities that only hold the place of one that is elsewhere, so that references to it can stay.
// They are the rows of the record table "missing", as an import's placeholders are.
#include "db/bridge.h"
#include "db/defer.h"
#include "db/index.h"
#include "db/rows.h"
#include "db/tiles.h"
#include "schema/text.h"

#define NAME "missing"

enum { TABLE_FIELD, KEY_FIELD, FIELD_COUNT };
static const tl_field fields[FIELD_COUNT] = {{.name = "table", .type = TL_TEXT},
                                             {.name = "key", .type = TL_TEXT}};

bool tli_holds_stand_ins(const tli_store *store) {
    const tli_schema *schema = store->table->schema;
    if (store->kind != TL_RECORD_TABLE || store->transient || !schema || schema->row.count != FIELD_COUNT ||
        strcmp(tli_name(store), NAME) != 0)
        return false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const tli_shape *member = &schema->row.inner[i];
        if (member->type != TL_TEXT || strcmp(member->field->name, fields[i].name) != 0) return false;
    }
    return true;
}

bool tl_entity_is_stand_in(const tl_db *db, tl_id id) {
    return db && db->stand_ins && tl_table_has(db->stand_ins->table, id);
}

bool tli_stand_in_is_used(const tl_db *db, tl_id id) {
    const tl_entity_info *entity = tli_entity(db, id);
    for (size_t i = 0; i < entity->archetype->table_count; i++) {
        const tli_store *store = tli_store_of(entity->archetype->tables[i]);
        if (store != db->stand_ins && !store->transient) return true;
    }
    TLI_EACH_END (end, db, entity) {
        const tl_link *link = db->sides.data[end->side];
        TLI_EACH_EDGE (number, link, link->edges->store->transient ? NULL : end)
            if (!tli_is_fleeting(db, tli_target_at(link, number))) return true;
    }
    return tli_tiles_hold(db, id) != NULL;
}

static tl_status add_table(tl_db *db) {
    if (tl_table_has(db->catalog->table, tli_id_of_name(NAME)))
        return TLI_FAIL(TL_ERR_CONFLICT,
                        "some references lead to entities that are not here, and the table '" NAME
                        "' that is to stand in for those is used for something else");
    tli_store *store =
        tli_store_add(db, &(tl_table_desc){.name = NAME, TL_FIELDS(fields)}, TL_RECORD_TABLE, NULL);
    if (!store) return tl_last_status();
    store->adopted = true;
    tl_index model = {.store = store, .adopted = true, .count = 1}, *index;
    model.parts[0].offset = store->table->schema->row.inner[KEY_FIELD].offset;
    return tli_index_add_like(&model, &index);
}

// The text of a row's natural key, if that is one value other than a reference; or else null.
static tl_status key_text(const tli_store *record, const void *row, tli_arena *arena, tl_value *text) {
    const tl_index *key = NULL;
    TLI_EACH_NODE (tl_index, index, record->indexes)
        if (index->natural) key = index;
    *text = tl_null();
    if (!key || key->count != 1 || key->parts->type == TL_REF || !tli_read(key->parts, row).type)
        return TL_OK;
    return tli_text_of(key->parts, row, arena, text);
}

// What people will know the entity by: its table and its key, where it has them.
static tl_status describe(const tl_db *db, tl_id id, tli_arena *arena, tl_value values[FIELD_COUNT]) {
    const tli_store *record = tli_entity_record(db, id);
    values[TABLE_FIELD] = values[KEY_FIELD] = tl_null();
    if (!record) return TL_OK;
    const void *row = tli_table_stored(record->table, id);
    if (record != db->stand_ins) {
        values[TABLE_FIELD] = tl_text(tli_name(record));
        return key_text(record, row, arena, &values[KEY_FIELD]);
    }
    for (size_t i = 0; i < FIELD_COUNT; i++)
        values[i] = tl_row_field(record->table, row, i);
    return TL_OK;
}

tl_status tli_add_stand_in(tli_bridge *bridge, tl_id id) {
    tl_db *db = bridge->to;
    tli_bridge_start(bridge);
    if (!db->stand_ins) TLI_TRY(add_table(db));
    const tl_table *table = db->stand_ins->table;
    tl_value values[FIELD_COUNT];
    TLI_TRY(describe(bridge->from, id, &bridge->passing, values));
    unsigned char *row = tli_arena_alloc(&bridge->passing, table->size, 16);
    if (!row) return TL_ERR_NOMEM;
    memcpy(row, table->defaults, table->size);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        TLI_TRY(tli_write_value(&table->schema->row.inner[i], row, values[i], TLI_EXACT, &bridge->passing));
    if (!tli_entity(db, id)) TLI_TRY(tl_table_set(bridge->born, id, NULL));
    return tli_store_rows(db->stand_ins, &id, 1, row, false);
}

tl_status tli_renew_stand_ins(tli_bridge *bridge) {
    tl_db *db = bridge->to;
    for (size_t left = db->stand_ins ? db->stand_ins->table->head.count : 0; left--;) {
        const tl_id id = db->stand_ins->table->head.ids[left];
        tli_arena_reset(&bridge->passing);
        if (!tli_stand_in_is_used(db, id)) {
            TLI_TRY(tli_destroy_alone(db, id));
        } else if (tli_entity(bridge->from, id)) {
            TLI_TRY(tli_add_stand_in(bridge, id));
        }
    }
    return TL_OK;
}

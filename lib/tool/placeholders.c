// The table of placeholders, and the ids of the rows that take their places.
#include "tool/placeholders.h"

#include "base/error.h"

tl_status tli_add_missing_table(tl_db *db) {
    static const tl_field fields[] = {[TLI_MISSING_TABLE] = {.name = "table", .type = TL_TEXT},
                                      [TLI_MISSING_KEY] = {.name = "key", .type = TL_TEXT}};
    if (tli_missing_table(db)) return TL_OK;
    if (tli_info_called(db, TLI_MISSING))
        return TLI_FAIL(TL_ERR_EXISTS, "some references would be missing, and the table '" TLI_MISSING
                                       "' that is to stand in for their rows is used for something else");
    if (!tl_db_add_table(db, &(tl_table_desc){.name = TLI_MISSING, TL_FIELDS(fields)}))
        return tl_last_status();
    return TL_OK;
}

void tli_index_placeholders(tl_db *db) {
    tl_table *missing = tli_missing_table(db);
    if (missing && !tli_missing_index(missing))
        (void)tl_table_add_index(missing, &(tl_index_desc){.fields = "key"});
}

tl_status tli_placeholder_write(tl_table *missing, tl_id id, tli_placeholder placeholder) {
    TLI_TRY(tl_table_set_value(missing, id, "table", tl_text(placeholder.table)));
    return tl_table_set_value(missing, id, "key", tl_text(placeholder.key));
}

tl_status tli_placeholder_for_removal(const tl_db *db, tl_id id, tli_string *scratch, tli_arena *arena,
                                      tli_placeholder *placeholder) {
    TLI_ASSERT(tl_entity_alive(db, id));
    const tl_table *record = tli_record_table_of(db, id);
    scratch->count = 0;
    if (!tli_string_key(scratch, db, record, tl_table_get(record, id))) tli_string_value(scratch, tl_ref(id));
    TLI_TRY(tli_string_status(scratch));
    placeholder->table = record ? tl_table_name(record) : NULL;
    placeholder->key = tli_arena_text(arena, scratch->data, scratch->count);
    return placeholder->key ? TL_OK : TL_ERR_NOMEM;
}

static tl_id id_for_key(const tl_db *db, const tl_table *table, tl_value key) {
    const tl_id placeholder = tli_placeholder_of(db, tl_table_name(table), key);
    if (!tl_id_is_nil(placeholder)) return placeholder;
    // The UUID in a reference is the id of another row.
    if (tli_nth_field(table, tli_key_field(table))->type == TL_REF) return tl_id_new();
    tl_id named;
    if (!tli_key_is_id(key.as.text.chars, key.as.text.length, &named)) return tl_id_new();
    if (tl_entity_alive(db, named) && !tl_table_has(tli_missing_table(db), named)) return tl_id_new();
    return named;
}

tl_status tli_id_for_new_row(const tl_db *db, const tl_table *table, const void *row, tl_id *id) {
    tli_string key = {0};
    if (tli_string_key(&key, db, table, row)) {
        *id = id_for_key(db, table, tl_text(tli_string_text(&key)));
    } else {
        *id = tl_id_new();
    }
    const tl_status status = tli_string_status(&key);
    tli_string_free(&key);
    return status;
}

const tl_table *tli_layer_holding(const tl_db *db, tl_id id) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tl_table_get(catalog, tl_table_ids(catalog)[i]);
        if (info->kind != TL_GRID_TABLE) continue;
        const tl_layer *layer = tli_layer_of_table(db, info->table);
        if (!layer || tl_layer_describe(layer)->type != TL_REF) continue;
        if (tl_layer_count(layer, NULL, &id)) return info->table;
    }
    return NULL;
}

tl_status tli_drop_unused_placeholder(tl_db *db, tl_id id) {
    if (!tl_table_has(tli_missing_table(db), id)) return TL_OK;
    tl_edge_iter referrers = tl_entity_referrers(db, id);
    tl_edge_iter references = tl_entity_references(db, id);
    if (tl_edge_next(&referrers) || tl_edge_next(&references)) return TL_OK;
    if (tl_entity_archetype(db, id)->table_count > 1 || tli_layer_holding(db, id)) return TL_OK;
    return tli_resource_referring_to(db, id, TLI_ANY_REF) ? TL_OK : tl_entity_destroy(db, id);
}

// Whether the keys in an export are enough to identify its rows, and the rows that it refers to.
#include "export/naming.h"

#include "tool/nested.h"

/* ---- The need for a column of ids ---- */

// Whether the references of `link` to the row `id` of `table` are written as ids. Unless they are nested,
// they are if the field is inside a struct or array, or if its target is another table.
static bool link_writes_ids(const tl_db *db, const tl_link *link, const tl_table *table, tl_id id) {
    const tl_table *holder = tli_holder_of_link(db, link);
    if (!holder) return false;
    if (tli_link_is_nested(db, link)) {
        const tl_field *field = tli_field_of_nested_link(db, link);
        return !field || !tli_nested_key(db, field, id).type;
    }
    // The link of a reference is called "TABLE.PATH".
    const char *name = tl_link_describe(link)->name;
    const size_t dot = strlen(tl_table_name(holder));
    TLI_ASSERT(strlen(name) > dot && name[dot] == '.');
    size_t count;
    const tl_field *fields = tl_table_fields(holder, &count);
    const size_t number = tli_field_called(fields, count, name + dot + 1);
    if (number == count) return true;
    return fields[number].target && strcmp(fields[number].target, tl_table_name(table)) != 0;
}

static bool is_written_as_id(const tl_db *db, const tl_table *table, tl_id id) {
    const tl_link *previous = NULL;
    for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it);) {
        if (it.link != previous && link_writes_ids(db, it.link, table, id)) return true;
        previous = it.link;
    }
    return false;
}

// Whether another row or an edge names the entity. Its own reference fields do not.
static bool is_mentioned(const tl_db *db, tl_id id) {
    tl_edge_iter referrers = tl_entity_referrers(db, id);
    if (tl_edge_next(&referrers)) return true;
    for (tl_edge_iter it = tl_entity_references(db, id); tl_edge_next(&it);)
        if (!tli_holder_of_link(db, it.link)) return true;
    return false;
}

static bool key_is_own_id(const tl_table *table, const void *row, tl_id id) {
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX || tli_nth_field(table, number)->type == TL_REF) return false;
    const tl_value key = tl_row_field(table, row, number);
    if (key.type == TL_ID) return tl_id_equal(key.as.id, id);
    tl_id named;
    return key.type == TL_TEXT && tli_key_is_id(key.as.text.chars, key.as.text.length, &named) &&
           tl_id_equal(named, id);
}

static tli_id_need need_of_row(const tl_db *db, const tl_table_info *info, const void *row, tl_id id) {
    if (key_is_own_id(info->table, row, id)) return TLI_IDS_NEEDLESS;
    // Only the id says which entity an attribute's row belongs to.
    if (info->kind == TL_ATTRIBUTE_TABLE) return TLI_IDS_ESSENTIAL;
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    const bool has_key = tli_row_has_key(info->table, row, fields, count);
    if (info->kind == TL_RECORD_TABLE) {
        const bool named_by_key = has_key && tli_key_field(info->table) != SIZE_MAX;
        if (named_by_key && is_written_as_id(db, info->table, id)) return TLI_IDS_ESSENTIAL;
        if (!named_by_key && is_mentioned(db, id)) return TLI_IDS_ESSENTIAL;
    }
    if (has_key || tli_is_content_id(info->table, id)) return TLI_IDS_NEEDLESS;
    return TLI_IDS_USEFUL;
}

tli_id_need tli_export_need_for_ids(const tl_db *db, const tl_table_info *info, tl_id *row) {
    TLI_ASSERT(info->kind <= TL_EVENT_TABLE);
    if (info->kind == TL_RESOURCE_TABLE) return TLI_IDS_NEEDLESS;
    // Rows of no size have nothing but their ids.
    tli_id_need most = tl_table_row_size(info->table) ? TLI_IDS_NEEDLESS : TLI_IDS_USEFUL;
    for (size_t i = 0; i < tl_table_count(info->table) && most != TLI_IDS_ESSENTIAL; i++) {
        *row = tl_table_ids(info->table)[i];
        const tli_id_need need = need_of_row(db, info, tli_nth_row(info->table, i), *row);
        if (need > most) most = need;
    }
    return most;
}

/* ---- Columns that may lead to any table ---- */

// An entity's record table, or for a placeholder that of the absent row. NULL if there is none.
static const tl_table *table_of(const tl_db *db, tl_id id) {
    const tl_table *record = tli_record_table_of(db, id);
    if (!tl_entity_is_stand_in(db, id)) return record;
    return tli_table_called(db, tli_placeholder_read(record, id).table);
}

tl_status tli_targets_add(tli_targets *targets, const tl_db *db, tl_id id) {
    const tl_table *table = table_of(db, id);
    if (!table) return TL_OK;
    for (size_t i = 0; i < targets->tables.count; i++)
        if (targets->tables.data[i] == table) return TL_OK;
    TLI_TRY(TLI_ROOM(TLI_HEAP, targets->tables, 1));
    TLI_PUSH(targets->tables, table);
    return TL_OK;
}

void tli_targets_free(tli_targets *targets) {
    TLI_RELEASE(TLI_HEAP, targets->tables);
}

const tl_table *tli_targets_with_same_key(const tli_targets *targets, const tl_db *db, tl_id id,
                                          tl_value key) {
    if (targets->tables.count < 2) return NULL;
    const tl_table *own = table_of(db, id);
    for (size_t i = 0; i < targets->tables.count; i++) {
        const tl_table *table = targets->tables.data[i];
        if (table == own) continue;
        const tl_id other = tli_entity_of_key(db, table, key);
        if (!tl_id_is_nil(other) && !tl_id_equal(other, id)) return table;
    }
    return NULL;
}

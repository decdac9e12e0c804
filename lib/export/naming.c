#include "export/naming.h"

#include "tool/placeholders.h"

static const tl_table *holder_of(const tl_db *db, const tl_link *link) {
    return tli_info_called(db, tl_table_name(tl_link_table(link)))->holder;
}

// A reference is written as an id if it is inside a struct or array, or leads outside its target.
static bool writes_ids(const tl_db *db, const tl_link *link, const tl_table *table) {
    const tl_table *holder = holder_of(db, link);
    if (!holder) return false;
    size_t count;
    const tl_field *fields = tl_table_fields(holder, &count);
    const char *path = tl_link_describe(link)->name + strlen(tl_table_name(holder)) + 1;
    const size_t number = tli_field_called(fields, count, path);
    if (number == count) return true;
    return fields[number].target && strcmp(fields[number].target, tl_table_name(table)) != 0;
}

static bool has_edges(const tl_db *db, tl_id id) {
    tl_edge_iter it = tl_entity_referrers(db, id);
    if (tl_edge_next(&it)) return true;
    // A field of its own is no mention of the row.
    for (it = tl_entity_references(db, id); tl_edge_next(&it);)
        if (!holder_of(db, it.link)) return true;
    return false;
}

static bool is_written_as_id(const tl_db *db, const tl_table *table, tl_id id) {
    const tl_link *judged = NULL;
    for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it); judged = it.link)
        if (it.link != judged && writes_ids(db, it.link, table)) return true;
    return false;
}

static bool key_is_id(const tl_table *table, const void *row, tl_id id) {
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX || tl_table_fields(table, NULL)[number].type == TL_REF) return false;
    tl_value key = tl_row_field(table, row, number);
    tl_id named;
    if (key.type == TL_TEXT && tli_key_is_id(key.as.text.chars, key.as.text.length, &named))
        key = tl_ref(named);
    return key.type == TL_ID && tl_id_equal(key.as.id, id);
}

static tli_need need_of_row(const tl_db *db, const tl_table_info *info, const void *row, tl_id id) {
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    const bool keyed = tli_row_has_key(info->table, row, fields, count);
    if (key_is_id(info->table, row, id)) return TLI_IDS_NEEDLESS;
    // Nothing else says whose an attribute's row is.
    if (info->kind == TL_ATTRIBUTE_TABLE) return TLI_IDS_ESSENTIAL;
    if (info->kind == TL_RECORD_TABLE) {
        const bool has_name = keyed && tli_key_field(info->table) != SIZE_MAX;
        if (has_name ? is_written_as_id(db, info->table, id) : has_edges(db, id)) return TLI_IDS_ESSENTIAL;
    }
    return keyed || tli_is_content_id(tl_table_name(info->table), id) ? TLI_IDS_NEEDLESS : TLI_IDS_USEFUL;
}

tli_need tli_export_need_for_ids(const tl_db *db, const tl_table_info *info, tl_id *row) {
    if (info->kind == TL_RESOURCE_TABLE) return TLI_IDS_NEEDLESS;
    const size_t size = tl_table_row_size(info->table);
    tli_need most = size ? TLI_IDS_NEEDLESS : TLI_IDS_USEFUL;
    for (size_t i = 0; i < tl_table_count(info->table) && most != TLI_IDS_ESSENTIAL; i++) {
        *row = tl_table_ids(info->table)[i];
        const tli_need need =
            need_of_row(db, info, (const char *)tl_table_rows(info->table) + i * size, *row);
        if (need > most) most = need;
    }
    return most;
}

// The key of a stand-in for a row of another table, or of none, would be taken for one of `target`.
tl_value tli_export_key(const tl_db *db, const tl_table *target, tl_id id) {
    if (!tl_table_has(target, id) && tl_entity_is_stand_in(db, id)) {
        const tl_table *missing = tl_entity_archetype(db, id)->record;
        const tl_value name = tl_row_field(missing, tl_table_get(missing, id), TLI_MISSING_TABLE);
        if (!name.type || (target && strcmp(name.as.text.chars, tl_table_name(target)) != 0))
            return tl_ref(id);
    }
    return tli_key_of_entity(db, target, id);
}

/* ---- Columns that may lead to any table ---- */

// For a placeholder, the table of the row that it stands for. NULL if there is none.
static const tl_table *table_of(const tl_db *db, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    const tl_table *record = archetype ? archetype->record : NULL;
    if (!tl_entity_is_stand_in(db, id)) return record;
    const tl_value name = tl_row_field(record, tl_table_get(record, id), TLI_MISSING_TABLE);
    const tl_table_info *info = name.type ? tli_info_called(db, name.as.text.chars) : NULL;
    return info ? info->table : NULL;
}

tl_status tli_targets_add(tli_targets *targets, const tl_db *db, tl_id id) {
    const tl_table *table = table_of(db, id);
    for (size_t i = 0; i < targets->tables.count; i++)
        if (targets->tables.data[i] == table) return TL_OK;
    if (!table) return TL_OK;
    TLI_TRY(TLI_ROOM(TLI_HEAP, targets->tables, 1));
    TLI_PUSH(targets->tables, table);
    return TL_OK;
}

void tli_targets_free(tli_targets *targets) {
    TLI_RELEASE(TLI_HEAP, targets->tables);
}

const tl_table *tli_targets_rival(const tli_targets *targets, const tl_db *db, tl_id id, tl_value key) {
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

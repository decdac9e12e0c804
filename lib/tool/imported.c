// Telling the references and links that an import made from a program's own. An import stores ordinary tables
// and links, with no mark, so this goes by their fields and by the ids of their rows.
#include "tool/placeholders.h"

typedef struct verdict {
    bool imported;
    size_t rows; // that the table had then
} verdict;

bool tli_is_content_id(const char *table, tl_id id) {
    return !((id.hi ^ tl_id_from_name(tl_id_nil(), table).hi) & TLI_ID_FAMILY);
}

static bool is_number_or_bool(tl_type type) {
    return type == TL_BOOL || type == TL_I64 || type == TL_U64 || type == TL_F64;
}

static bool is_like_an_imported_field(const tl_field *field) {
    if (!tli_field_is_single(field) || field->min != 0 || field->max != 0) return false;
    if (field->type == TL_REF)
        return field->target && !field->inverse_name && !field->acyclic &&
               field->on_target_destroy == TL_UNLINK;
    return field->type == TL_TEXT || field->type == TL_JSON || is_number_or_bool(field->type);
}

static bool has_importable_fields(const tl_table *table) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++)
        if (!is_like_an_imported_field(&fields[i])) return false;
    return count != 0;
}

// An import makes every number nullable. A struct from `taula header` may have taken that away since.
static bool has_only_nullable_numbers(const tl_table *table) {
    size_t count, numbers = 0;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++) {
        if (!is_number_or_bool(fields[i].type)) continue;
        if (!fields[i].nullable) return false;
        numbers++;
    }
    return numbers != 0;
}

// The texts of the row's key, joined by NULs. Returns how many there are, or 0 if one is null.
static size_t join_key(tli_string *key, const tl_db *db, const tl_table *table, const void *row) {
    size_t count, parts = 0;
    const tl_field *fields = tl_table_fields(table, &count);
    key->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].key) continue;
        tl_value value = tl_row_field(table, row, i);
        if (fields[i].type == TL_REF && value.type) value = tli_key_of_entity(db, NULL, value.as.id);
        if (!value.type) return 0;
        if (parts++) tli_string_add(key, "", 1);
        tli_string_value(key, value);
    }
    return parts;
}

static bool has_imported_row(const tl_db *db, const tl_table *table) {
    const char *name = tl_table_name(table);
    const char *row = tl_table_rows(table);
    tli_string key = {0};
    bool found = false;
    for (size_t i = 0; i < tl_table_count(table) && !found; i++, row += tl_table_row_size(table)) {
        const tl_id id = tl_table_ids(table)[i];
        if (!join_key(&key, db, table, row)) {
            found = tli_is_content_id(name, id);
            continue;
        }
        const char *text = tli_string_text(&key);
        // Without the memory to tell, take the answer that loses nothing.
        found = key.failed || tl_id_equal(id, tli_id_of_key(name, text, key.count)) ||
                tl_id_equal(id, tli_id_of_reference(name, text, key.count));
    }
    tli_string_free(&key);
    return found;
}

// A table that had no imported row is searched again once it has grown by an eighth.
static bool is_imported_table(tli_origins *origins, const tl_db *db, const tl_table *table) {
    if (!table || !has_importable_fields(table)) return false;
    if (has_only_nullable_numbers(table)) return true;
    const tl_id address = {0, (uintptr_t)table};
    const verdict *known = origins ? tl_table_get(origins->verdicts, address) : NULL;
    if (known && (known->imported || tl_table_count(table) <= known->rows + known->rows / 8))
        return known->imported;

    const verdict found = {has_imported_row(db, table), tl_table_count(table)};
    if (origins && !origins->verdicts)
        origins->verdicts = tl_table_new(&(tl_table_desc){.size = sizeof found});
    if (origins && origins->verdicts) (void)tl_table_set(origins->verdicts, address, &found);
    return found.imported;
}

void tli_origins_free(tli_origins *origins) {
    tl_table_free(origins->verdicts);
    origins->verdicts = NULL;
}

// A placeholder counts as a row of the table that it names, and that table may be yet to come.
static bool is_imported_entity(tli_origins *origins, const tl_db *db, tl_id id) {
    const tl_table *record = tl_entity_archetype(db, id)->record;
    if (!record || record != tli_missing_table(db)) return is_imported_table(origins, db, record);
    const void *row = tl_table_get(record, id);
    const tl_value name = tl_row_field(record, row, TLI_MISSING_TABLE);
    if (!name.type || !tl_row_field(record, row, TLI_MISSING_KEY).type) return false;
    const tl_table_info *info = tli_info_called(db, name.as.text.chars);
    return !info || has_importable_fields(info->table);
}

bool tli_is_imported_edge(tli_origins *origins, const tl_db *db, const tl_link *link, tl_id a, tl_id b) {
    const tl_link_desc *desc = tl_link_describe(link);
    if (desc->on_target_destroy != TL_UNLINK || desc->acyclic || desc->transient || desc->data_size)
        return false;
    if (desc->inverse_name && *desc->inverse_name) return false;
    if (desc->kind == TL_MANY_TO_MANY)
        return is_imported_entity(origins, db, a) && is_imported_entity(origins, db, b);

    const tl_table *holder = tli_info_called(db, tl_table_name(tl_link_table(link)))->holder;
    if (!holder || !has_importable_fields(holder)) return false;
    // All the rows at one end may have been added by hand.
    return is_imported_entity(origins, db, b) || is_imported_table(origins, db, holder);
}

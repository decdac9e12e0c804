// Finding rows by the texts of their keys, among the rows that a table has and those that it is about to get.
// How a key is written, and which id it gives, is in tool/keys.h.
#include "import/plan/importer.h"

/* ---- Making a map ---- */

// A table's fields as they will be after the import.
static const tl_field *planned_fields(const void *ctx, const char *table, size_t *count) {
    const tli_import *import = ctx;
    const tli_table_plan *plan = tli_plan_called(import, table);
    if (!plan) return tl_table_fields(tli_table_called(import->db, table), count);
    TLI_ASSERT(plan->is_link || plan->fields);
    *count = plan->field_count;
    return plan->fields;
}

static tl_status enter_placeholders(tli_key_map *map, const tl_table *missing) {
    for (size_t i = 0; i < tl_table_count(missing); i++) {
        const tli_key_entry entry = {.id = tl_table_ids(missing)[i], .where = TLI_KEY_OF_PLACEHOLDER};
        const tli_placeholder placeholder = tli_placeholder_read(missing, entry.id);
        if (!placeholder.key || !tli_placeholder_fits(placeholder, map->table)) continue;
        const tl_id key = tli_key_map_id(map, placeholder.key, strlen(placeholder.key));
        TLI_TRY(tl_table_set(map->entries, key, &entry));
    }
    return TL_OK;
}

// `numbers` are the fields of the planned key. If the table lacks one of them, no row has a key.
static tl_status enter_rows(tli_import *import, tli_key_map *map, const size_t *numbers, size_t parts) {
    const tl_table *table = tli_table_called(import->db, map->table);
    if (!parts || numbers[parts - 1] >= tli_count_fields(table)) return TL_OK;
    tli_string *key = &import->scratch;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        key->count = 0;
        if (!tli_string_key_parts(key, import->db, table, tli_nth_row(table, i), numbers, parts)) continue;
        TLI_TRY(tli_string_status(key));
        const tli_key_entry entry = {.id = tl_table_ids(table)[i], .where = TLI_KEY_ONLY_IN_TABLE};
        TLI_TRY(tl_table_set(map->entries, tli_key_map_id(map, key->data, key->count), &entry));
    }
    return tli_string_status(key);
}

static tl_status fill_map(tli_import *import, tli_key_map *map) {
    size_t count;
    const tl_field *fields = planned_fields(import, map->table, &count);
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    map->key_is_reference = parts == 1 && fields[numbers[0]].type == TL_REF;
    const tl_field *final_key = tli_final_key_field(planned_fields, import, map->table);
    if (final_key && final_key->type != TL_REF) map->key_type = final_key->type;

    map->entries = tl_table_new(&(tl_table_desc){.size = sizeof(tli_key_entry)});
    if (!map->entries) return TL_ERR_NOMEM;
    // A row replaces the entry of a placeholder with the same key.
    TLI_TRY(enter_placeholders(map, tli_missing_table(import->db)));
    return enter_rows(import, map, numbers, parts);
}

tli_key_map *tli_key_map_of(tli_import *import, const char *table) {
    for (size_t i = 0; i < import->key_maps.count; i++)
        if (strcmp(import->key_maps.data[i]->table, table) == 0) return import->key_maps.data[i];
    tli_key_map *map = tli_arena_array(&import->reading.arena, 1, sizeof *map);
    if (!map || TLI_ROOM(TLI_HEAP, import->key_maps, 1) != TL_OK) return NULL;
    // The name may point into fields that the import replaces, and placeholders are written after that.
    map->table = tli_import_copy(import, table);
    if (!map->table) return NULL;
    map->space = tli_import_namespace(import->db, table);
    TLI_PUSH(import->key_maps, map);
    return fill_map(import, map) == TL_OK ? map : NULL;
}

/* ---- From a cell to a row ---- */

// The number that a cell is as a key of this type, or null if it stays text.
static tl_value canonical_number(const tli_table_plan *plan, size_t row, size_t column, tl_type type) {
    if (type && !tli_is_number_type(type)) return tl_null();
    const tli_numeral numeral = tli_cell_numeral(plan, row, column);
    // In a reference, "101,102" may be a list whose rows are yet to come.
    const tli_column_plan *planned = &plan->columns[column];
    if (numeral.grouped && planned->target && !(type && planned->groups_keys)) return tl_null();
    // A key of a type that is not known yet may turn out to be the text 007 or 1.10.
    if (!type && (numeral.lossy || numeral.value.type == TL_F64)) return tl_null();
    return numeral.value;
}

bool tli_add_canonical(tli_string *text, const tli_table_plan *plan, size_t row, size_t column,
                       tl_type type) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    if (!cell) return false;
    int64_t integer;
    const size_t length = tli_plain_integer(cell, &integer);
    if (length) {
        tli_string_add(text, cell, length);
        return true;
    }
    const bool keeps_blanks = (type == TL_TEXT || type == TL_JSON) && !plan->columns[column].target;
    if (!keeps_blanks && tli_is_blank(cell)) return false;
    bool truth;
    if (type == TL_BOOL && tli_read_bool(cell, &truth)) {
        tli_string_value(text, tl_bool(truth));
        return true;
    }
    const tl_value number = canonical_number(plan, row, column, type);
    tli_string_value(text, number.type ? number : tl_text(cell));
    return true;
}

typedef struct key_lookup {
    const char *text;
    tl_id id;                   // that the text gives
    const tli_key_entry *entry; // or NULL
} key_lookup;

static key_lookup look_up(const tli_key_map *map, const char *text) {
    const tl_id id = tli_key_map_id(map, text, strlen(text));
    return (key_lookup){text, id, tl_table_get(map->entries, id)};
}

static bool found_row(const key_lookup *key) {
    return key->entry && key->entry->where != TLI_KEY_OF_PLACEHOLDER;
}

// A key means what it means in the files, even if the database has given it to another row.
static bool find_row(const tli_import *import, const tli_key_map *map, const key_lookup *key, tl_id *id) {
    const bool is_in_sheet = key->entry && key->entry->where == TLI_KEY_IN_SHEET;
    *id = is_in_sheet ? tl_id_nil() : tli_row_of_former_key(import, map->table, key->text);
    if (tl_id_is_nil(*id) && found_row(key)) *id = key->entry->id;
    return !tl_id_is_nil(*id);
}

// Whether the id is that of a row in the files, or of an entity that is not a placeholder.
static bool is_real_entity(const tli_import *import, tl_id id) {
    if (tl_table_has(import->given_ids, id)) return true;
    return tl_entity_alive(import->db, id) && !tl_table_has(tli_missing_table(import->db), id);
}

static tl_id first_unused_id(const tli_import *import, tl_id id) {
    while (tl_table_has(import->given_ids, id) || tl_entity_alive(import->db, id))
        id = tli_next_id(id);
    return id;
}

// For a key that no row of the target has. It may still be the UUID of an entity in another table.
static tl_status resolve_absent(tli_import *import, const tli_key_map *target, const key_lookup *key,
                                tl_id *id, bool *is_missing) {
    TLI_ASSERT(!found_row(key));
    *id = key->entry ? key->entry->id : key->id;
    tl_id uuid;
    const bool is_uuid = !target->key_is_reference && tli_key_is_id(key->text, strlen(key->text), &uuid);
    if (is_uuid && is_real_entity(import, *id)) return TL_OK;
    if (!is_uuid && !key->entry) *id = first_unused_id(import, *id);
    *is_missing = true;
    if (tl_table_has(import->placeholders, *id)) return TL_OK;
    // A placeholder that is named by its id keeps the table and key that it has.
    if (!key->entry && tl_entity_is_stand_in(import->db, *id)) return TL_OK;
    const tli_placeholder placeholder = {.table = *target->table ? target->table : NULL,
                                         .key = tli_import_copy(import, key->text)};
    if (!placeholder.key) return TL_ERR_NOMEM;
    return tl_table_insert(import->placeholders, *id, &placeholder);
}

tl_status tli_resolve_reference(tli_import *import, const tli_key_map *target, const tli_table_plan *plan,
                                size_t row, size_t column, tl_id *id, bool *is_missing) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    TLI_ASSERT(cell);
    *is_missing = false;
    // Most cells are spelled just as the key is.
    key_lookup key = look_up(target, cell);
    if (!found_row(&key) && target->key_type != TL_TEXT) {
        import->scratch.count = 0;
        tli_add_canonical(&import->scratch, plan, row, column, target->key_type);
        const char *canonical = tli_string_text(&import->scratch);
        TLI_TRY(tli_string_status(&import->scratch));
        key = look_up(target, canonical);
    }
    if (find_row(import, target, &key, id)) return TL_OK;
    const bool is_from_unreal = strcmp(plan->sheet.names[0], "---") == 0;
    if (is_from_unreal && strcmp(key.text, "None") == 0) {
        *id = tl_id_nil();
        return TL_OK;
    }
    return resolve_absent(import, target, &key, id, is_missing);
}

tl_status tli_resolve_inner_key(tli_import *import, const tli_key_map *target, const char *text, tl_id *id,
                                bool *is_missing) {
    *is_missing = false;
    key_lookup key = look_up(target, text);
    // As in a cell, 7.0 and 007 are the key 7.
    tli_digits digits;
    if (!found_row(&key) && tli_is_number_type(target->key_type)) {
        const tli_numeral numeral = tli_read_numeral(text, '.');
        if (numeral.value.type && !numeral.grouped) {
            digits = tli_number_text(&numeral.value, false);
            key = look_up(target, digits.text);
        }
    }
    if (find_row(import, target, &key, id)) return TL_OK;
    if (tli_key_is_id(text, strlen(text), id) && is_real_entity(import, *id)) return TL_OK;
    return resolve_absent(import, target, &key, id, is_missing);
}

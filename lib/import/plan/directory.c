// Finding rows by the texts of their keys.
#include "import/plan/importer.h"
#include "schema/text.h"

tl_id tli_listing_id(const tli_directory *directory, const char *key, size_t length) {
    return tli_id_in_namespace(directory->space, directory->refers, key, length);
}

bool tli_row_key(tli_import *import, const tl_table *table, const void *row, const size_t *fields,
                 size_t count) {
    import->scratch.count = 0;
    return tli_string_key_parts(&import->scratch, import->db, table, row, fields, count) &&
           !import->scratch.failed;
}

static tl_status list_placeholders(const tl_table *missing, tli_directory *directory) {
    const unsigned char *row = tl_table_rows(missing);
    for (size_t i = 0; i < tl_table_count(missing); i++, row += tl_table_row_size(missing)) {
        const tl_value table = tl_row_field(missing, row, TLI_MISSING_TABLE),
                       key = tl_row_field(missing, row, TLI_MISSING_KEY);
        if (!table.type || !key.type || strcmp(table.as.text.chars, directory->name) != 0) continue;
        TLI_TRY(tl_table_set(directory->listings,
                             tli_listing_id(directory, key.as.text.chars, key.as.text.length),
                             &(tli_listing){tl_table_ids(missing)[i], TLI_AWAITED}));
    }
    return TL_OK;
}

static tl_status list_rows(tli_import *import, tli_directory *directory, const tl_table *table,
                           const size_t *keys, size_t key_count) {
    const unsigned char *rows = tl_table_rows(table);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        if (!tli_row_key(import, table, rows + i * tl_table_row_size(table), keys, key_count)) continue;
        const tl_id key = tli_listing_id(directory, import->scratch.data, import->scratch.count);
        TLI_TRY(tl_table_set(directory->listings, key, &(tli_listing){tl_table_ids(table)[i], TLI_NO_PLACE}));
    }
    return tli_string_status(&import->scratch);
}

// A table's fields as they will be after the import.
static const tl_field *planned_fields(const void *ctx, const char *table, size_t *count) {
    const tli_import *import = ctx;
    const tli_plan *plan = tli_plan_called(import, table);
    if (!plan) return tl_table_fields(tli_table_called(import->db, table), count);
    *count = plan->field_count;
    return plan->fields;
}

static tl_type last_key_type(const tli_import *import, const char *table) {
    const tl_field *key = tli_final_key_field(planned_fields, import, table);
    return key && key->type != TL_REF ? key->type : 0;
}

tli_directory *tli_directory_of(tli_import *import, const char *table) {
    for (size_t i = 0; i < import->directories.count; i++)
        if (strcmp(import->directories.data[i]->name, table) == 0) return import->directories.data[i];
    tli_directory *own = tli_arena_array(&import->reading.arena, 1, sizeof *own);
    if (!own || TLI_ROOM(TLI_HEAP, import->directories, 1) != TL_OK) return NULL;
    *own = (tli_directory){table, tl_id_from_name(tl_id_nil(), table),
                           tl_table_new(&(tl_table_desc){.size = sizeof(tli_listing)}),
                           .key_type = last_key_type(import, table)};
    TLI_PUSH(import->directories, own);

    const tl_table_info *info = tli_info_called(import->db, table);
    size_t keys[TL_MAX_KEY_FIELDS], count, known = 0;
    const tl_field *fields = planned_fields(import, table, &count);
    const size_t key_count = tli_key_fields(fields, count, keys);
    own->refers = key_count == 1 && fields[*keys].type == TL_REF;
    if (!own->listings || list_placeholders(tli_missing_table(import->db), own) != TL_OK) return NULL;
    if (info) (void)tl_table_fields(info->table, &known);
    if (!info || !key_count || keys[key_count - 1] >= known) return own;
    return list_rows(import, own, info->table, keys, key_count) == TL_OK ? own : NULL;
}

bool tli_add_canonical(tli_string *text, const tli_plan *plan, size_t row, size_t column, tl_type type) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    int64_t integer;
    const size_t plain = cell ? tli_plain_integer(cell, &integer) : 0;
    if (plain) return tli_string_add(text, cell, plain), true;
    const bool verbatim = (type == TL_TEXT || type == TL_JSON) && !plan->columns[column].target;
    if (!cell || (!verbatim && tli_is_blank(cell))) return false;
    const int truth = type == TL_BOOL ? tli_read_truth(cell) : -1;
    const tli_numeral numeral =
        tli_is_number_type(type) || !type ? tli_cell_numeral(plan, row, column) : (tli_numeral){0};
    // A list such as "101,102" is no key, and a key that is yet to come may be the text 007 or 1.10.
    const bool number = numeral.value.type && !(numeral.grouped && plan->columns[column].target) &&
                        (type || !(numeral.odd || numeral.value.type == TL_F64));
    tli_string_value(text, truth >= 0 ? tl_bool(truth) : number ? numeral.value : tl_text(cell));
    return true;
}

tl_status tli_resolve(tli_import *import, const tli_directory *target, const tli_plan *plan, size_t row,
                      size_t column, tl_id *id) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    const tli_listing *found =
        tl_table_get(target->listings, *id = tli_listing_id(target, cell, strlen(cell)));
    if ((!found || found->row == TLI_AWAITED) && target->key_type != TL_TEXT) {
        import->scratch.count = 0;
        (void)tli_add_canonical(&import->scratch, plan, row, column, target->key_type);
        cell = tli_string_text(&import->scratch);
        TLI_TRY(tli_string_status(&import->scratch));
        found = tl_table_get(target->listings, *id = tli_listing_id(target, cell, strlen(cell)));
    }
    if (found && found->row != TLI_AWAITED) return *id = found->id, TL_OK;
    if (strcmp(cell, "None") == 0 && strcmp(*plan->sheet.names, "---") == 0) return *id = tl_id_nil(), TL_OK;
    if (found) *id = found->id;
    tl_id named;
    const bool is_id = !target->refers && tli_key_is_id(cell, strlen(cell), &named);
    if (is_id && (tl_table_has(import->given_ids, *id) ||
                  (tl_entity_alive(import->db, *id) && !tl_table_has(tli_missing_table(import->db), *id))))
        return TL_OK;
    while (!found && !is_id && (tl_table_has(import->given_ids, *id) || tl_entity_alive(import->db, *id)))
        *id = tli_next_id(*id);
    import->counts.missing++;
    // A stand-in that is named by its id keeps the table and key that it has.
    if (tl_table_has(import->placeholders, *id) || (!found && tl_entity_is_stand_in(import->db, *id)))
        return TL_OK;
    const tli_placeholder placeholder = {target->name, tli_arena_join(&import->reading.arena, cell, "", "")};
    return placeholder.key ? tl_table_insert(import->placeholders, *id, &placeholder) : TL_ERR_NOMEM;
}

// The tokens of cells and of fields, which are equal for most values that an import stores.
#include "import/merge/merge.h"

static uint64_t token_of_scratch(const tli_import *import) {
    return tli_token_of_text(import->scratch.data, import->scratch.count);
}

// Appends JSON without the white space between its tokens.
static void add_compact_json(tli_string *text, const char *json) {
    char *to = tli_string_room(text, strlen(json));
    if (!to) return;
    bool in_string = false;
    for (const char *at = json; *at; at++) {
        if (!in_string && (unsigned char)*at <= ' ') continue;
        if (*at == '"') in_string = !in_string;
        if (*at == '\\' && at[1]) *to++ = *at++;
        *to++ = *at;
    }
    text->count = (size_t)(to - text->data);
}

uint64_t tli_token_of_cell(tli_import *import, const tli_table_plan *plan, size_t row, size_t column) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    if (!cell) return 0;
    int64_t integer;
    if (tli_plain_integer(cell, &integer) && (uint64_t)integer < TLI_EXACT_TOKENS)
        return tli_token_of_number((uint64_t)integer);
    // A reference says the same before and after the table that it refers to has been imported.
    const tli_column_plan *planned = &plan->columns[column];
    const tl_type type = planned->target ? 0 : plan->fields[planned->field].type;
    if (type == TL_TEXT && !planned->item_type) return tli_token_of_text(cell, strlen(cell));
    if (type == TL_ENUM && tli_field_is_single(&plan->fields[planned->field]))
        return tli_token_of_name(&plan->fields[planned->field], cell, strlen(cell));
    import->scratch.count = 0;
    if ((*cell == '[' || *cell == '{') && (type == TL_JSON || planned->item_type)) {
        add_compact_json(&import->scratch, cell);
        return token_of_scratch(import);
    }
    return tli_add_canonical(&import->scratch, plan, row, column, type) ? token_of_scratch(import) : 0;
}

bool tli_string_as_cell(tli_string *text, const tl_db *db, const tl_table *table, const void *row,
                        size_t field) {
    const tl_field *described = tli_nth_field(table, field);
    const tl_value value = tl_row_field(table, row, field);
    if (!value.type) return false;
    if (!tli_field_is_single(described)) {
        tli_string_field_with_keys(text, db, table, row, described);
    } else if (described->type == TL_REF) {
        tli_string_value(text,
                         tli_key_of_reference(db, tli_table_called(db, described->target), value.as.id));
    } else if (value.type == TL_TEXT) {
        tli_string_value(text, value);
    } else {
        tli_string_field(text, table, row, described->name);
    }
    return true;
}

// Many references lead to the same few rows, whose keys are slow to look up.
static uint64_t token_of_reference(tli_import *import, const tl_field *field, tl_id id) {
    tli_known_token *known = &import->known_tokens[(id.lo ^ id.hi) % TLI_KNOWN_TOKENS];
    if (known->field == field && tl_id_equal(known->id, id)) return known->token;
    *known = (tli_known_token){field, id, tli_former_key_of(import, id)};
    if (known->token) return known->token;
    import->scratch.count = 0;
    tli_string_value(&import->scratch,
                     tli_key_of_reference(import->db, tli_table_called(import->db, field->target), id));
    known->token = token_of_scratch(import);
    return known->token;
}

uint64_t tli_token_of_field(tli_import *import, const tl_table *table, const void *row, size_t field) {
    const tl_value value = tl_row_field(table, row, field);
    const tl_field *described = tli_nth_field(table, field);
    if (!value.type) return 0;
    const tl_type type = tli_field_is_single(described) ? described->type : TL_LIST;
    if (type == TL_I64 && value.as.natural < TLI_EXACT_TOKENS) return tli_token_of_number(value.as.natural);
    if (type == TL_TEXT) return tli_token_of_text(value.as.text.chars, value.as.text.length);
    if (type == TL_REF) return token_of_reference(import, described, value.as.id);
    import->scratch.count = 0;
    if (type == TL_JSON) {
        add_compact_json(&import->scratch, value.as.text.chars);
        return token_of_scratch(import);
    }
    tli_string_field(&import->scratch, table, row, described->name);
    const char *form = tli_string_text(&import->scratch);
    if (import->scratch.failed) return 0;
    if (type == TL_LIST) return tli_token_of_compound(described, form, import->scratch.count);
    return tli_token_of_name(described, form, import->scratch.count);
}

tl_status tli_find_plain_columns(tli_import *import, const tli_table_plan *plan) {
    bool *is_plain = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof *is_plain);
    if (!is_plain) return TL_ERR_NOMEM;
    plan->merge->is_plain = is_plain;
    for (size_t column = 0; column < plan->sheet.width; column++) {
        if (column == plan->id_column) continue;
        const tl_field *field = tli_nth_field(plan->layout, plan->columns[column].field);
        if (!tli_field_is_single(field)) continue;
        const char *target = plan->columns[column].target;
        const tli_table_plan *imported = target ? tli_plan_called(import, target) : NULL;
        const tli_key_map *keys =
            imported && !tl_table_count(imported->table) ? tli_key_map_of(import, target) : NULL;
        is_plain[column] = field->type == TL_TEXT || (field->type == TL_I64 && field->nullable) ||
                           (keys && keys->key_type == TL_I64 && !keys->key_is_reference);
    }
    return TL_OK;
}

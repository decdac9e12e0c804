// Making plans, and what several stages of an import ask of them.
#include "import/plan/importer.h"

void tli_import_progress(const tli_import *import, const char *stage, double from, double to, size_t done,
                         size_t count) {
    TLI_ASSERT(from <= to && done <= count);
    const tl_import_desc *desc = import->reading.desc;
    if (!desc->progress) return;
    const double advance = count ? (to - from) * (double)done / (double)count : 0;
    desc->progress(stage, from + advance, desc->ctx);
}

char *tli_import_copy(tli_import *import, const char *text) {
    return tli_arena_text(&import->reading.arena, text, strlen(text));
}

tl_status tli_import_keep_scratch(tli_import *import, const char **text) {
    TLI_TRY(tli_string_status(&import->scratch));
    *text = tli_arena_text(&import->reading.arena, import->scratch.data, import->scratch.count);
    return *text ? TL_OK : TL_ERR_NOMEM;
}

// What the table or link that had this name is called now. A present name comes before any former one.
static const char *present_name(const tl_db *db, const char *name) {
    if (tli_info_called(db, name)) return name;
    const tl_link *link = tl_db_find_link(db, name);
    const tl_link_desc *desc = link ? tl_link_describe(link) : NULL;
    const bool is_former = desc && tli_names_include(desc->former_names, name, strlen(name));
    const bool is_inverse = desc && desc->inverse_name && strcmp(desc->inverse_name, name) == 0;
    if (desc && (!is_former || is_inverse)) return name;
    const char *table = tli_present_name(db, name);
    return table == name && desc ? desc->name : table;
}

tli_table_plan *tli_plan_called(const tli_import *import, const char *table) {
    TLI_EACH_PLAN (plan, import)
        if (strcmp(plan->sheet.table, table) == 0 || strcmp(plan->given_name, table) == 0) return plan;
    return NULL;
}

tl_status tli_check_table_name(const char *path, const char *table) {
    const bool is_reserved =
        *table == '$' && strcmp(table, TL_DISABLED_TABLE) != 0 && strcmp(table, TL_CHECKS_TABLE) != 0;
    if (!*table || is_reserved || strcmp(table, TLI_MISSING) == 0)
        return TLI_FAIL_FILE(TL_ERR_ARG, path,
                             "a table cannot be called '%s'; give it another name with --table", table);
    return TL_OK;
}

// Empties `sheet` if a new plan takes its cells.
static tl_status take_sheet(tli_import *import, tli_sheet *sheet) {
    const char *given_name = sheet->table;
    sheet->table = tli_import_copy(import, present_name(import->db, given_name));
    if (!sheet->table) return TL_ERR_NOMEM;
    if (strcmp(sheet->table, given_name) != 0)
        tli_warn(&import->reading, "%s: '%s' is now called '%s'", sheet->path, given_name, sheet->table);
    tli_table_plan *plan = tli_plan_called(import, sheet->table);
    bool is_meant = import->reading.desc->table != NULL;
    if (plan && !is_meant) TLI_TRY(tli_is_known_sheet(import, sheet, &is_meant));
    if (plan && is_meant && !sheet->replaces_rows) {
        TLI_TRY(tli_add_origins(import, plan, sheet));
        return tli_sheet_append(&import->reading, &plan->sheet, sheet);
    }
    if (plan)
        return TLI_FAIL(TL_ERR_EXISTS,
                        "'%s' and '%s' would both be the table '%s'; import them one at a time with --table, "
                        "or together under one --table",
                        tli_short_path(plan->sheet.path).text, tli_short_path(sheet->path).text,
                        sheet->table);
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->plans, 1));
    TLI_PUSH(import->plans,
             ((tli_table_plan){.sheet = *sheet, .given_name = given_name, .id_column = TLI_NO_POSITION}));
    *sheet = (tli_sheet){0};
    plan = &import->plans.data[import->plans.count - 1];
    return tli_add_origins(import, plan, &plan->sheet);
}

tl_status tli_import_add_sheet(tli_import *import, tli_sheet *sheet) {
    TLI_ASSERT(sheet->cells.count == sheet->width * sheet->height && sheet->sources.count == sheet->height);
    const tl_status status = take_sheet(import, sheet);
    tli_sheet_free(sheet);
    return status;
}

bool tli_field_is_all_null(const tl_table *table, size_t field) {
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (tl_row_field(table, tli_nth_row(table, i), field).type) return false;
    return true;
}

bool tli_field_exists(const tli_table_plan *plan, size_t field) {
    return field < tli_count_fields(plan->table);
}

bool tli_plan_fills_field(const tli_table_plan *plan, size_t field) {
    TLI_ASSERT(field < plan->field_count);
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (plan->columns[i].field == field) return true;
    return false;
}

bool tli_plan_row_has_key(const tli_table_plan *plan, tl_id id) {
    const void *row = plan->key_count ? tl_table_get(plan->table, id) : NULL;
    return row && tli_row_has_key(plan->table, row, plan->fields, plan->field_count);
}

tli_table_plan *tli_plan_by_prefix(const tli_import *import, const char *text, size_t *longest) {
    tli_table_plan *found = NULL;
    *longest = 0;
    TLI_EACH_PLAN (plan, import) {
        const char *const names[] = {plan->sheet.table, plan->given_name};
        for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
            const size_t length = strlen(names[i]);
            if (length <= *longest || strncmp(text, names[i], length) != 0 || text[length] != '.') continue;
            found = plan;
            *longest = length;
        }
    }
    return found;
}

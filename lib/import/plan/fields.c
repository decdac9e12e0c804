// Giving each column a field: one that the table has, or a new one.
#include "import/plan/importer.h"
#include "tool/checks.h"

// Gives each column the existing field of its name, or TLI_NO_POSITION. Exact names are matched first, so
// that the column `Name` does not take the field of the column `name`.
static tl_status match_existing_fields(tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t count = plan->field_count;
    bool *taken = tli_arena_array(&import->reading.arena, count, sizeof *taken);
    if (!taken) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++) {
        const size_t field = tli_field_called(plan->fields, count, sheet->names[i]);
        plan->columns[i].field = field < count ? field : TLI_NO_POSITION;
        if (field < count) taken[field] = true;
    }
    for (size_t i = 0; i < sheet->width; i++) {
        for (size_t field = 0; field < count && plan->columns[i].field == TLI_NO_POSITION; field++) {
            if (taken[field] || !tli_same_letters(plan->fields[field].name, sheet->names[i])) continue;
            plan->columns[i].field = field;
            taken[field] = true;
        }
    }
    // If the table has a field called `_id`, that column is data.
    if (plan->id_column != TLI_NO_POSITION && plan->columns[plan->id_column].field != TLI_NO_POSITION)
        plan->id_column = TLI_NO_POSITION;
    return TL_OK;
}

// A file from before a rename is refused, since its other columns' names may now mean something else too.
static tl_status check_not_renamed(const tli_table_plan *plan, const char *column) {
    for (size_t i = 0; i < tli_count_fields(plan->table); i++)
        if (tli_field_was_called(&plan->fields[i], column))
            return TLI_FAIL_FILE(
                TL_ERR_CONFLICT, plan->sheet.path,
                "the column '%s' is now called '%s' in table '%s'; give the file's columns their "
                "present names",
                column, plan->fields[i].name, plan->sheet.table);
    return TL_OK;
}

static tl_status add_new_fields(const tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    for (size_t i = 0; i < sheet->width; i++) {
        if (i == plan->id_column || plan->columns[i].field != TLI_NO_POSITION) continue;
        TLI_TRY(check_not_renamed(plan, sheet->names[i]));
        if (plan->table && !import->reading.desc->reshape)
            return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "table '%s' has no field for the column '%s'",
                                 sheet->table, sheet->names[i]);
        plan->columns[i].field = plan->field_count;
        plan->fields[plan->field_count++] = (tl_field){.name = sheet->names[i]};
    }
    return TL_OK;
}

static size_t field_of_key_part(const tli_table_plan *plan, size_t part) {
    TLI_ASSERT(part < plan->key_count);
    return plan->columns[plan->keys[part]].field;
}

static void mark_key_fields(tli_table_plan *plan) {
    // An empty file may lack the key's columns, and says nothing of the key then.
    if (!plan->sheet.height && !plan->key_count) return;
    for (size_t i = 0; i < plan->field_count; i++) {
        bool is_key = false;
        for (size_t part = 0; part < plan->key_count; part++)
            if (field_of_key_part(plan, part) == i) is_key = true;
        if (plan->fields[i].key != is_key) plan->changes_fields = true;
        plan->fields[i].key = is_key;
    }
}

// The order of the columns must not matter to a row's id, so a key follows that of the fields.
static void sort_key(tli_table_plan *plan) {
    for (size_t i = 1; i < plan->key_count; i++) {
        for (size_t at = i; at > 0 && field_of_key_part(plan, at) < field_of_key_part(plan, at - 1); at--) {
            const size_t column = plan->keys[at];
            plan->keys[at] = plan->keys[at - 1];
            plan->keys[at - 1] = column;
        }
    }
}

// If the key changes to one that the table's rows do not have, the file's rows would be added beside them.
static tl_status check_new_key(const tli_import *import, const tli_table_plan *plan) {
    if (!tl_table_count(plan->table) || import->reading.desc->prune || plan->sheet.replaces_rows)
        return TL_OK;
    // New fields come last, and the key is sorted.
    if (plan->key_count && tli_field_exists(plan, field_of_key_part(plan, plan->key_count - 1))) return TL_OK;
    size_t count;
    const tl_field *old = tl_table_fields(plan->table, &count);
    const char *former_key = NULL;
    for (size_t i = 0; i < count; i++)
        if (old[i].key && !plan->fields[i].key) former_key = old[i].name;
    if (!former_key) return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, plan->sheet.path,
        "the rows of table '%s' are known by '%s', and would be doubled; %s--prune replaces them",
        plan->sheet.table, former_key,
        plan->key_count ? "import the new column under the old key first, or else " : "");
}

tl_status tli_plan_fields(tli_import *import, tli_table_plan *plan) {
    if (plan->is_link) return TL_OK;
    const tli_sheet *sheet = &plan->sheet;
    const tl_field *old = tl_table_fields(plan->table, &plan->field_count);
    if (!plan->table && strcmp(sheet->table, TL_CHECKS_TABLE) == 0)
        old = tli_check_fields(&plan->field_count);
    plan->fields = tli_arena_array(&import->reading.arena, plan->field_count + sheet->width, sizeof *old);
    if (!plan->fields) return TL_ERR_NOMEM;
    tli_copy(plan->fields, old, plan->field_count * sizeof *old);
    TLI_TRY(match_existing_fields(import, plan));
    TLI_TRY(add_new_fields(import, plan));
    mark_key_fields(plan);
    sort_key(plan);
    TLI_TRY(check_new_key(import, plan));
    TLI_TRY(tli_choose_types(import, plan));
    if (!plan->table || !plan->changes_fields || import->reading.desc->reshape) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path,
                         "the rules would change the fields of table '%s', which needs `reshape`",
                         sheet->table);
}

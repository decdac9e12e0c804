// Planning a *compound* column: one whose field is a list, array or struct, or has names. Its cells are read as
// JSON, and their outline completes what the rules, the table and the file say.
#include "import/plan/importer.h"

static bool is_compound(const tl_field *field) {
    return !tli_field_is_single(field) || tli_type_is_named(field->type);
}

// What the column's field is to be, as far as that is known without its cells, and not counting its members.
static tl_field expected_field(const tli_column_plan *column, const tl_field *field) {
    tl_field expected = *field;
    for (const tli_path_rule *rule = column->rules; rule; rule = rule->next) {
        const bool has_brackets = *rule->path == '[';
        const tl_field *wanted = &rule->field;
        const tl_type type = strchr(rule->path, '.') ? TL_STRUCT : wanted->type;
        // As a whole column, text and JSON hold the source of a list.
        const bool is_whole = !*rule->path && (type == TL_TEXT || type == TL_JSON);
        if (type != expected.type)
            expected = (tl_field){.type = type, .list = !is_whole && (expected.list || expected.count)};
        if (has_brackets || (!*rule->path && (wanted->list || wanted->count))) expected.list = true;
        if (type == TL_REF && wanted->target) expected.target = wanted->target;
        if (type == wanted->type && wanted->name_count) {
            expected.names = wanted->names;
            expected.name_count = wanted->name_count;
        }
    }
    return expected;
}

static tli_tally find_json_arrays(const tli_sheet *sheet, size_t number) {
    tli_tally arrays = {0};
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (cell && *cell == '[' && tli_json_check(cell, strlen(cell)) == TL_OK) tli_tally_add(&arrays, row);
    }
    return arrays;
}

// A JSON file has its own way to write a list, so a value that is not one is not taken for a list of one.
static tl_status check_all_lists(const tli_sheet *sheet, size_t number, tli_tally lists) {
    const char *list = tli_cell(sheet, lists.first, number);
    if (tli_kind_of_cell(sheet, lists.first, number) != TLI_CELL_JSON_SOURCE) return TL_OK;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (!cell || *cell == '[') continue;
        return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, number,
                             "'%s' is not a list, as '%s' is; with '%s.%s[]' in the option, it becomes a list",
                             tli_excerpt(cell).text, tli_excerpt(list).text, sheet->table,
                             sheet->names[number]);
    }
    return TL_OK;
}

// A rule for single values makes a list of them, if that is what the cells hold. No field becomes one unasked.
static tl_status decide_on_list(tli_import *import, tli_table_plan *plan, size_t number, tl_field *expected) {
    const tli_sheet *sheet = &plan->sheet;
    const tli_column_plan *column = &plan->columns[number];
    const bool is_list = expected->list || expected->count;
    tli_tally lists = {0};
    if (expected->type == TL_REF) {
        TLI_TRY(tli_find_key_lists(import, plan, number, expected->target, &lists));
    } else if (column->rules && !tli_type_is_textual(expected->type) && expected->type != TL_FLAGS) {
        lists = find_json_arrays(sheet, number);
    }
    if (is_list || !lists.count) return TL_OK;
    if (!column->rules || expected->key)
        return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, lists.first, number,
                             "'%s' is a list, and the field holds one key; --ref '%s.%s[]=%s' changes that",
                             tli_excerpt(tli_cell(sheet, lists.first, number)).text, sheet->table,
                             sheet->names[number], expected->target ? expected->target : "TABLE");
    expected->list = true;
    return check_all_lists(sheet, number, lists);
}

static tl_status outline_cells(const tli_member_planner *own, const tli_column_plan *column) {
    tli_string *buffer = &own->import->scratch;
    for (size_t row = 0; row < own->sheet->height; row++) {
        const char *cell = tli_cell(own->sheet, row, own->column);
        if (!cell || tli_is_blank(cell)) continue;
        const char *json = tli_cell_as_json(buffer, cell, column);
        TLI_TRY(tli_string_status(buffer));
        const tl_status status = tli_outline_cell(own->outliner, row, json);
        if (status == TL_ERR_NOMEM) return status;
        if (status != TL_OK)
            return TLI_FAIL_CELL(status, own->sheet, row, own->column, "'%s' is not an object or a list: %s",
                                 tli_excerpt(cell).text, tl_last_error());
    }
    return TL_OK;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static bool lacks_names(const tl_field *field) {
    for (size_t i = 0; i < field->field_count; i++)
        if (lacks_names(&field->fields[i])) return true;
    return tli_type_is_named(field->type) && !field->name_count;
}

// NOLINTEND(misc-no-recursion)

static bool has_names_to_find(const tli_column_plan *column, const tl_field *declared) {
    for (const tli_path_rule *rule = column->rules; rule; rule = rule->next)
        if (lacks_names(&rule->field)) return true;
    return declared && lacks_names(declared);
}

static tl_status describe(const tli_member_planner *own, const tli_column_plan *column, tl_field *field) {
    TLI_TRY(outline_cells(own, column));
    for (const tli_path_rule *rule = column->rules; rule; rule = rule->next)
        TLI_TRY(tli_follow_rule(own, rule, field));
    return tli_fit_members(own, field);
}

tl_status tli_plan_compound(tli_import *import, tli_table_plan *plan, size_t number) {
    tli_column_plan *column = &plan->columns[number];
    tl_field *field = &plan->fields[column->field];
    tl_field expected = expected_field(column, field);
    TLI_TRY(decide_on_list(import, plan, number, &expected));
    if (!is_compound(&expected) && !(column->rules && expected.type == TL_CHARS)) return TL_OK;
    column->target = NULL;
    column->item_type = expected.type;
    column->has_items = expected.list || expected.count || expected.type == TL_FLAGS;
    if (column->has_items && expected.type != TL_REF && expected.type != TL_STRUCT)
        TLI_TRY(tli_choose_separators(import, plan, number, &expected));
    const bool is_fixed = tli_field_exists(plan, column->field) && !import->reading.desc->reshape;
    if (is_fixed && !column->rules) return TL_OK;

    tli_outliner outliner = {.keeps_strings = has_names_to_find(column, tli_declared(&plan->sheet, number))};
    const tli_member_planner planner = {import, &plan->sheet, number, &outliner};
    const tl_status status = describe(&planner, column, field);
    tli_arena_free(&outliner.arena);
    if (status != TL_OK || !field->key || tli_field_is_single(field)) return status;
    return TLI_FAIL_FILE(TL_ERR_ARG, plan->sheet.path,
                         "the column '%s' is the key, and so cannot be a list or struct; see --key and --no-key",
                         field->name);
}

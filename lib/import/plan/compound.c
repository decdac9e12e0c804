// Planning a *compound* column: one whose field is a list, array or struct, or has names. Its cells are read
// as JSON, and their outline completes what the rules, the table and the file say.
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

// The first cell that is a JSON array or object, as `bracket` says.
static tli_tally find_json(const tli_sheet *sheet, size_t number, char bracket) {
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (cell && *cell == bracket && tli_json_check(cell, strlen(cell)) == TL_OK)
            return (tli_tally){1, row};
    }
    return (tli_tally){0};
}

// A JSON file has its own way to write a list, so a value that is not one is not taken for a list of one.
static tl_status check_all_lists(const tli_sheet *sheet, size_t number, tli_tally lists) {
    const char *list = tli_cell(sheet, lists.first, number);
    if (tli_kind_of_cell(sheet, lists.first, number) != TLI_CELL_JSON_SOURCE) return TL_OK;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (!cell || *cell == '[') continue;
        return TLI_FAIL_CELL(
            TL_ERR_FORMAT, sheet, row, number,
            "'%s' is not a list, as '%s' is; with '%s.%s[]' in the option, it becomes a list",
            tli_excerpt(cell).text, tli_excerpt(list).text, sheet->table, sheet->names[number]);
    }
    return TL_OK;
}

// Gives the cells that show a column of references to hold lists.
static tl_status find_key_lists(tli_import *import, tli_table_plan *plan, size_t number,
                                const tl_field *expected, tli_tally *certain) {
    const tli_sheet *sheet = &plan->sheet;
    tli_column_plan *column = &plan->columns[number];
    const tli_tally objects = sheet->tags ? find_json(sheet, number, '{') : (tli_tally){0};
    if (objects.count && tli_kind_of_cell(sheet, objects.first, number) == TLI_CELL_JSON_SOURCE)
        return TLI_FAIL_CELL(
            TL_ERR_FORMAT, sheet, objects.first, number,
            "'%s' is an object, and not a key; name one of its members, as in '%s.%s.MEMBER'",
            tli_excerpt(tli_cell(sheet, objects.first, number)).text, sheet->table, sheet->names[number]);
    tli_key_lists lists;
    TLI_TRY(tli_find_key_lists(import, plan, number, expected->target, &lists));
    *certain = lists.certain;
    column->groups_keys = lists.has_grouped_key;
    if (expected->list || expected->count || lists.certain.count)
        return lists.doubtful.count ? tli_check_one_separator(plan, number, TL_REF) : TL_OK;
    const bool is_single = column->asked_type == TL_REF || plan->fields[column->field].type == TL_REF;
    if (is_single || !lists.doubtful.count) return TL_OK;
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, lists.doubtful.first, number,
                         "'%s' may be a list of keys, or one key; add --type '%s.%s=ref[]' or "
                         "'%s.%s=ref'",
                         tli_excerpt(tli_cell(sheet, lists.doubtful.first, number)).text, sheet->table,
                         sheet->names[number], sheet->table, sheet->names[number]);
}

// A rule for single values makes a list of them, if that is what the cells hold. No field becomes one
// unasked.
static tl_status decide_on_list(tli_import *import, tli_table_plan *plan, size_t number, tl_field *expected) {
    const tli_sheet *sheet = &plan->sheet;
    const tli_column_plan *column = &plan->columns[number];
    tli_tally lists = {0};
    if (expected->type == TL_REF && !*column->separators.text) {
        TLI_TRY(find_key_lists(import, plan, number, expected, &lists));
    } else if (column->rules && expected->type != TL_TEXT && expected->type != TL_JSON &&
               expected->type != TL_FLAGS) {
        lists = find_json(sheet, number, '[');
        // Such a cell may be just a short text.
        if (lists.count && expected->type == TL_CHARS &&
            tli_kind_of_cell(sheet, lists.first, number) != TLI_CELL_JSON_SOURCE)
            return TL_OK;
    }
    if (expected->list || expected->count || !lists.count) return TL_OK;
    if (!column->rules)
        return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, lists.first, number,
                             "'%s' is a list, and the field holds one key; --ref '%s.%s[]=%s' changes that",
                             tli_excerpt(tli_cell(sheet, lists.first, number)).text, sheet->table,
                             sheet->names[number], expected->target ? expected->target : "TABLE");
    expected->list = true;
    return check_all_lists(sheet, number, lists);
}

// Those of the last rule that has any, or else those that an earlier import was given.
static tl_status take_given_separators(tli_import *import, tli_column_plan *column, const tl_field *field) {
    tli_path_rule noted;
    TLI_TRY(tli_recall_rule(&import->reading.arena, field, &noted));
    column->separators = noted.separators;
    for (const tli_path_rule *rule = column->rules; rule; rule = rule->next)
        if (rule->type && !strchr(rule->path, '.')) column->separators = rule->separators;
    return TL_OK;
}

static tl_status outline_cells(const tli_member_planner *own, const tli_table_plan *plan) {
    tli_string *buffer = &own->import->scratch;
    for (size_t row = 0; row < own->sheet->height; row++) {
        const char *cell = tli_cell(own->sheet, row, own->column);
        if (!cell || tli_is_blank(cell)) continue;
        const char *json;
        tl_status status = tli_cell_as_json(buffer, plan, row, own->column, &json);
        if (status != TL_OK)
            return TLI_FAIL_CELL(status, own->sheet, row, own->column, "%s", tl_last_error());
        if (json != cell) own->outliner->has_made_arrays = true;
        status = tli_outline_cell(own->outliner, row, json);
        if (status == TL_ERR_NOMEM) return status;
        if (status != TL_OK)
            return TLI_FAIL_CELL(status, own->sheet, row, own->column, "'%s' is not an object or a list: %s",
                                 tli_excerpt(cell).text, tl_last_error());
    }
    return TL_OK;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static bool takes_names(const tl_field *field) {
    for (size_t i = 0; i < field->field_count; i++)
        if (takes_names(&field->fields[i])) return true;
    return tli_type_is_named(field->type) && (!field->name_count || tli_is_noted_rule(field->description));
}

// NOLINTEND(misc-no-recursion)

static bool has_names_to_find(const tli_column_plan *column, const tl_field *field,
                              const tl_field *declared) {
    for (const tli_path_rule *rule = column->rules; rule; rule = rule->next)
        if (takes_names(&rule->field)) return true;
    return takes_names(field) || (declared && takes_names(declared));
}

static tl_status describe(const tli_member_planner *own, const tli_table_plan *plan, tl_field *field) {
    TLI_TRY(outline_cells(own, plan));
    for (const tli_path_rule *rule = plan->columns[own->column].rules; rule; rule = rule->next)
        TLI_TRY(tli_follow_rule(own, rule, field));
    TLI_TRY(tli_fit_members(own, field));
    const size_t number = plan->columns[own->column].field;
    return tli_field_exists(plan, number) ? tli_warn_of_renamed_members(own, plan->table, number) : TL_OK;
}

tl_status tli_plan_compound(tli_import *import, tli_table_plan *plan, size_t number) {
    const tli_sheet *sheet = &plan->sheet;
    tli_column_plan *column = &plan->columns[number];
    tl_field *field = &plan->fields[column->field];
    tl_field expected = expected_field(column, field);
    TLI_TRY(take_given_separators(import, column, field));
    TLI_TRY(decide_on_list(import, plan, number, &expected));
    if (!is_compound(&expected) && !(column->rules && expected.type == TL_CHARS)) return TL_OK;
    if (field->key && !tli_field_is_single(&expected))
        return TLI_FAIL_FILE(
            TL_ERR_ARG, sheet->path,
            "the column '%s' is the key, and so cannot be a list or struct; see --key and --no-key",
            field->name);
    column->target = NULL;
    column->item_type = expected.type;
    column->has_items = expected.list || expected.count || expected.type == TL_FLAGS;
    column->decimal = import->reading.desc->decimal;
    if (!column->decimal) column->decimal = sheet->precedent.dialect.decimal;
    if (column->has_items && expected.type != TL_REF && expected.type != TL_STRUCT &&
        !*column->separators.text)
        TLI_TRY(tli_choose_separators(plan, number, &expected));

    const bool is_fixed = tli_field_exists(plan, column->field) && !import->reading.desc->reshape;
    tli_outliner outliner = {.keeps_strings = has_names_to_find(column, field, tli_declared(sheet, number))};
    const bool may_grow = !is_fixed && (outliner.keeps_strings || !tli_field_is_single(field));
    if (!may_grow && !column->rules) return TL_OK;
    column->is_outlined = true;
    const tli_member_planner planner = {import, sheet, number, &outliner};
    const tl_status status = describe(&planner, plan, field);
    tli_arena_free(&outliner.arena);
    return status;
}

// Deciding each sheet's table, key and references: from the options, which are called rules here, then from
// the table that exists, and last from the columns' names.
#include "import/plan/importer.h"
#include "tool/checks.h"

// How many bytes of columns' names a message lists.
#define NAMES_SHOWN 160

/* ---- Reading the rules ---- */

// By its field's name or by the file's own. The sheet's width if there is none.
static size_t column_called(const tli_table_plan *plan, const char *name) {
    const size_t column = tli_find_column(&plan->sheet, name);
    if (column < plan->sheet.width || !plan->file_names) return column;
    return tli_find_name(plan->file_names, plan->sheet.width, name);
}

static tl_status find_column(const char *rule, const tli_table_plan *plan, const char *name, size_t *column) {
    *column = column_called(plan, name);
    if (*column < plan->sheet.width) return TL_OK;
    tli_string names = {0};
    for (size_t i = 0; i < plan->sheet.width && names.count < NAMES_SHOWN; i++)
        tli_string_format(&names, "%s%s", i ? ", " : "", plan->sheet.names[i]);
    tl_set_error(TL_ERR_NOT_FOUND, "%s: table '%s' has no column '%s'; it has %s%s", rule, plan->sheet.table,
                 name, tli_string_text(&names), names.count < NAMES_SHOWN ? "" : " ...");
    tli_string_free(&names);
    return TL_ERR_NOT_FOUND;
}

// "TABLE.COLUMNS" or "TABLE.COLUMN=VALUE", taken apart.
typedef struct parsed_rule {
    const char *whole; // with its option, for messages
    tli_table_plan *plan;
    char *columns;
    const char *value;
} parsed_rule;

// Not one in round brackets, as in enum(A=1). NULL if there is none.
static char *last_equals(char *text) {
    char *found = NULL;
    bool in_brackets = false;
    for (char *at = text; *at; at++) {
        if (*at == '(' || *at == ')') in_brackets = *at == '(' && found;
        if (*at == '=' && !in_brackets) found = at;
    }
    return found;
}

// `value_name` is what a message calls the value, or NULL for a rule that has none.
static tl_status parse_rule(tli_import *import, const char *option, const char *text, const char *value_name,
                            parsed_rule *rule) {
    *rule = (parsed_rule){.whole = tli_arena_join(&import->reading.arena, option, " ", text)};
    rule->columns = tli_import_copy(import, text);
    if (!rule->whole || !rule->columns) return TL_ERR_NOMEM;
    if (value_name) {
        char *equals = last_equals(rule->columns);
        if (!equals || !equals[1])
            return TLI_FAIL(TL_ERR_ARG, "%s: the form is TABLE.COLUMN=%s", rule->whole, value_name);
        *equals = '\0';
        rule->value = equals + 1;
    }
    size_t length;
    rule->plan = tli_plan_by_prefix(import, rule->columns, &length);
    if (rule->plan) {
        rule->columns += length + 1;
        return TL_OK;
    }
    if (import->plans.count != 1)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "%s: it does not start with a table that is being imported, and a dot", rule->whole);
    rule->plan = &import->plans.data[0];
    return TL_OK;
}

// A column that is named twice counts once.
static tl_status add_key_column(const parsed_rule *rule, const char *name) {
    tli_table_plan *plan = rule->plan;
    if (plan->key_count == TL_MAX_KEY_FIELDS)
        return TLI_FAIL(TL_ERR_LIMIT, "%s: a key has at most %d columns", rule->whole, TL_MAX_KEY_FIELDS);
    size_t column;
    TLI_TRY(find_column(rule->whole, plan, name, &column));
    for (size_t i = 0; i < plan->key_count; i++)
        if (plan->keys[i] == column) return TL_OK;
    plan->keys[plan->key_count++] = column;
    return TL_OK;
}

static tl_status read_key(tli_import *import, const char *text) {
    parsed_rule rule;
    TLI_TRY(parse_rule(import, "--key", text, NULL, &rule));
    if (rule.plan->key_decided)
        return TLI_FAIL(TL_ERR_ARG, "%s: the table has a key already; part the columns of one key by commas",
                        rule.whole);
    rule.plan->key_decided = true;
    // One column's name may have a comma in it.
    if (column_called(rule.plan, rule.columns) < rule.plan->sheet.width)
        return add_key_column(&rule, rule.columns);
    char *name = rule.columns;
    for (;;) {
        char *comma = strchr(name, ',');
        if (!comma) return add_key_column(&rule, name);
        *comma = '\0';
        TLI_TRY(add_key_column(&rule, name));
        name = comma + 1;
    }
}

// Finds the column that a path starts with, and steps past its name. Names may hold dots and brackets, so it
// is the longest.
static tl_status take_column(tli_import *import, const char *rule, const tli_table_plan *plan,
                             const char **path, size_t *column) {
    char *name = tli_import_copy(import, *path);
    if (!name) return TL_ERR_NOMEM;
    const size_t shortest = strcspn(name, ".[");
    size_t length = strlen(name);
    while (length > shortest && column_called(plan, name) == plan->sheet.width) {
        do {
            length--;
        } while (name[length] != '.' && name[length] != '[');
        name[length] = '\0';
    }
    *path += length;
    return find_column(rule, plan, name, column);
}

static bool is_left_out(const tli_table_plan *plan, const char *path) {
    for (size_t i = 0; i < plan->left_out.count; i++) {
        const size_t length = strlen(plan->left_out.data[i]);
        if (strncmp(path, plan->left_out.data[i], length) == 0 && strchr(".[", path[length])) return true;
    }
    return false;
}

// `rule.path` starts with the column's name.
static tl_status add_path_rule(tli_import *import, tli_table_plan *plan, tli_path_rule rule) {
    if (is_left_out(plan, rule.path)) return TL_OK;
    size_t number;
    TLI_TRY(take_column(import, rule.whole, plan, &rule.path, &number));
    tli_column_plan *column = &plan->columns[number];
    if (!*rule.path && rule.field.target) {
        column->target = rule.field.target;
    } else if (!*rule.path) {
        column->asked_type = rule.field.type;
    }
    tli_path_rule **end = &column->rules;
    while (*end)
        end = &(*end)->next;
    *end = tli_arena_array(&import->reading.arena, 1, sizeof rule);
    if (!*end) return TL_ERR_NOMEM;
    **end = rule;
    return TL_OK;
}

static tl_status read_type(tli_import *import, const char *text) {
    parsed_rule rule;
    TLI_TRY(parse_rule(import, "--type", text, "TYPE", &rule));
    tli_path_rule typed = {.whole = rule.whole, .path = rule.columns, .type = rule.value};
    const tl_status status = tli_read_type_rule(&import->reading.arena, &typed);
    if (status != TL_OK) return TLI_FAIL(status, "%s: %s", rule.whole, tl_last_error());
    return add_path_rule(import, rule.plan, typed);
}

static tl_status add_ref_rule(tli_import *import, const parsed_rule *rule) {
    const tl_field field = {.type = TL_REF, .target = rule->value};
    return add_path_rule(import, rule->plan,
                         (tli_path_rule){.whole = rule->whole, .path = rule->columns, .field = field});
}

static tl_status read_ref(tli_import *import, const char *text) {
    parsed_rule rule;
    TLI_TRY(parse_rule(import, "--ref", text, "TARGET", &rule));
    return add_ref_rule(import, &rule);
}

enum { TABLE, COLUMN, TARGET, PART_COUNT };
static const char *const ref_columns[PART_COUNT] = {"table", "column", "target"};

// One file of references serves every import of a project, so tables that are not in this one are passed
// over.
static tl_status read_ref_rows(tli_import *import, const tli_sheet *sheet) {
    size_t columns[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++) {
        columns[i] = tli_find_column(sheet, ref_columns[i]);
        if (columns[i] == sheet->width)
            return TLI_FAIL_FILE(
                TL_ERR_FORMAT, sheet->path,
                "--refs takes a table with the columns table, column and target, and this has no '%s'",
                ref_columns[i]);
    }
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cells[PART_COUNT];
        for (size_t i = 0; i < PART_COUNT; i++) {
            cells[i] = tli_cell(sheet, row, columns[i]);
            if (!cells[i])
                return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, columns[i], "%s", "the cell is empty");
        }
        tli_table_plan *plan = tli_plan_called(import, cells[TABLE]);
        if (!plan) continue;
        const parsed_rule rule = {tli_import_copy(import, tli_cell_place(sheet, row, columns[COLUMN]).text),
                                  plan, tli_cell(sheet, row, columns[COLUMN]), cells[TARGET]};
        if (!rule.whole) return TL_ERR_NOMEM;
        TLI_TRY(add_ref_rule(import, &rule));
    }
    return TL_OK;
}

static tl_status read_ref_file(tli_import *import, const char *path) {
    // The options for the data's own files do not describe this one.
    const tl_import_desc *desc = import->reading.desc;
    const tl_import_desc defaults = {.warn = desc->warn, .ctx = desc->ctx};
    import->reading.desc = &defaults;
    import->reading.precedent = (tli_precedent){.columns = ref_columns, .column_count = PART_COUNT};
    tli_sheet sheet = {.path = path};
    char *text;
    size_t size;
    tl_status status = tli_read_text(&import->reading, path, &text, &size);
    if (status == TL_OK) status = tli_csv_sheet(&import->reading, text, size, &sheet);
    import->reading.desc = desc;
    if (status == TL_OK) status = read_ref_rows(import, &sheet);
    tli_sheet_free(&sheet);
    return status;
}

static tl_status read_keyless(tli_import *import, const char *table) {
    tli_table_plan *plan = tli_plan_called(import, table);
    if (!plan) return TLI_FAIL(TL_ERR_ARG, "--no-key %s: no such table is being imported", table);
    if (plan->key_count) return TLI_FAIL(TL_ERR_ARG, "--no-key %s: it has a --key too", table);
    plan->key_decided = true;
    return TL_OK;
}

static tl_status read_link(tli_import *import, const char *table) {
    tli_table_plan *plan = tli_plan_called(import, table);
    if (!plan) return TLI_FAIL(TL_ERR_NOT_FOUND, "--link %s: no such table is being imported", table);
    plan->is_link = true;
    return TL_OK;
}

static tl_status read_each(tli_import *import, tl_texts rules,
                           tl_status (*read)(tli_import *, const char *)) {
    for (size_t i = 0; i < rules.count; i++)
        TLI_TRY(read(import, rules.items[i]));
    return TL_OK;
}

// The order matters: --no-key checks for a --key, and a --ref overrides a file of references.
static tl_status read_rules(tli_import *import) {
    const tl_import_desc *desc = import->reading.desc;
    TLI_TRY(read_each(import, desc->keys, read_key));
    TLI_TRY(read_each(import, desc->keyless, read_keyless));
    TLI_TRY(read_each(import, desc->ref_files, read_ref_file));
    TLI_TRY(read_each(import, desc->refs, read_ref));
    TLI_TRY(read_each(import, desc->types, read_type));
    return read_each(import, desc->links, read_link);
}

/* ---- What the rules leave open ---- */

static void warn_of_name_in_other_case(const tli_import *import, const tli_sheet *sheet) {
    const tl_table *catalog = tl_db_find_table(import->db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tli_nth_row(catalog, i);
        if (tli_same_letters(tl_table_name(info->table), sheet->table))
            tli_warn(&import->reading,
                     "%s: '%s' is a new table beside '%s'; --table puts the file into that one", sheet->path,
                     sheet->table, tl_table_name(info->table));
    }
}

// A new table of stored checks gets the key and the types that it always has, whatever its cells look like.
static tl_status plan_checks_table(tli_table_plan *plan) {
    size_t count;
    const tl_field *fields = tli_check_fields(&count);
    for (size_t i = 0; i < count; i++) {
        const size_t column = tli_find_column(&plan->sheet, fields[i].name);
        if (column == plan->sheet.width)
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, plan->sheet.path,
                                 "it has no column '%s', which stored checks need", fields[i].name);
        plan->columns[column].asked_type = fields[i].type;
        if (fields[i].key) plan->keys[0] = column;
    }
    plan->key_count = 1;
    plan->key_decided = true;
    return TL_OK;
}

static tl_status find_table(tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const tl_table_info *info = tli_info_called(import->db, sheet->table);
    plan->link = tl_db_find_link(import->db, sheet->table);
    if (plan->link && !info) plan->is_link = true;
    if (plan->is_link && info)
        return TLI_FAIL_FILE(TL_ERR_EXISTS, sheet->path,
                             "'%s' is a table already; give the link another name with --table",
                             sheet->table);
    if (plan->is_link) return tli_plan_link(import, plan);
    if (!info) {
        warn_of_name_in_other_case(import, sheet);
        plan->is_attribute = strcmp(sheet->table, TL_DISABLED_TABLE) == 0;
        return strcmp(sheet->table, TL_CHECKS_TABLE) == 0 ? plan_checks_table(plan) : TL_OK;
    }
    plan->table = info->table;
    plan->is_attribute = info->kind == TL_ATTRIBUTE_TABLE;
    const bool has_entities = info->kind <= TL_ATTRIBUTE_TABLE;
    const bool is_opaque = tl_table_row_size(plan->table) && !tli_count_fields(plan->table);
    if (has_entities && !is_opaque) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "table '%s' %s, so nothing can be imported into it",
                         sheet->table, has_entities ? "has no fields" : "does not hold entities");
}

static void inherit_references(tli_table_plan *plan) {
    size_t count;
    const tl_field *fields = tl_table_fields(plan->table, &count);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].type != TL_REF || !tli_field_is_single(&fields[i])) continue;
        const size_t number = tli_find_column(&plan->sheet, fields[i].name);
        if (number == plan->sheet.width) continue;
        tli_column_plan *column = &plan->columns[number];
        if (!column->target && !column->asked_type) column->target = fields[i].target ? fields[i].target : "";
    }
}

static tl_status inherit_key(tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    size_t count;
    const tl_field *fields = tl_table_fields(plan->table, &count);
    if (plan->key_decided || !count) return TL_OK;
    TLI_ASSERT(!plan->key_count);
    plan->key_decided = true;
    size_t numbers[TL_MAX_KEY_FIELDS];
    const size_t parts = tli_key_fields(fields, count, numbers);
    for (size_t i = 0; i < parts; i++) {
        const char *name = fields[numbers[i]].name;
        const size_t column = tli_find_column(sheet, name);
        if (column < sheet->width) {
            plan->keys[plan->key_count++] = column;
        } else if (sheet->height) {
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, sheet->path,
                                 "it has no column '%s', which is the key of table '%s'", name, sheet->table);
        }
    }
    // A project declares a key other than the table's only if it has been changed in the editor.
    if (sheet->replaces_rows && sheet->declared) {
        plan->key_count = 0;
        plan->key_decided = false;
    }
    return TL_OK;
}

static void guess_key(tli_table_plan *plan) {
    TLI_ASSERT(!plan->key_decided && !plan->key_count);
    for (size_t i = 0; i < plan->sheet.width && plan->key_count < TL_MAX_KEY_FIELDS; i++) {
        const tl_field *declared = tli_declared(&plan->sheet, i);
        if (declared && declared->key) plan->keys[plan->key_count++] = i;
    }
    // An editor's project declares its keys, so a sheet that declares none has none.
    plan->key_decided = plan->key_count != 0 || (plan->sheet.replaces_rows && plan->sheet.declared);
    if (plan->key_decided) return;
    // Unreal calls the column of its rows' names "---".
    const char *const usual[] = {plan->sheet.key ? plan->sheet.key : "---", "id", "guid", "uuid"};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        const size_t column = tli_find_column(&plan->sheet, usual[i]);
        if (column == plan->sheet.width) continue;
        plan->keys[0] = column;
        plan->key_count = 1;
        plan->key_decided = true;
        return;
    }
}

static bool holds_only_ids(const tli_sheet *sheet, size_t column) {
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        tl_id id;
        if (cell && (tl_id_parse(cell, &id) != TL_OK || tl_id_is_nil(id))) return false;
    }
    return true;
}

// Other programs have ids of their own by that name, so the column counts only if all its cells are UUIDs.
static void find_id_column(tli_table_plan *plan) {
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (strcmp(plan->sheet.names[i], "_id") == 0 && holds_only_ids(&plan->sheet, i)) plan->id_column = i;
}

static bool is_known_table(const tli_import *import, const char *name) {
    return tli_plan_called(import, name) || tli_info_called(import->db, tli_present_name(import->db, name));
}

// The name of the one column or field that is a table's key, or NULL.
static const char *name_of_key(const tli_import *import, const char *name) {
    const tli_table_plan *plan = tli_plan_called(import, name);
    if (plan) return plan->key_count == 1 ? plan->sheet.names[plan->keys[0]] : NULL;
    const tl_table *table = tli_table_called(import->db, tli_present_name(import->db, name));
    const size_t number = tli_key_field(table);
    return number == SIZE_MAX ? NULL : tli_nth_field(table, number)->name;
}

// The target "items.id" means "items", if `id` is its key or it is not a table yet.
static tl_status strip_key_from_target(tli_import *import, const tli_table_plan *plan, size_t column,
                                       const char **target) {
    const char *dot = strrchr(*target, '.');
    if (!dot || is_known_table(import, *target)) return TL_OK;
    const char *table = tli_arena_text(&import->reading.arena, *target, (size_t)(dot - *target));
    if (!table) return TL_ERR_NOMEM;
    *target = table;
    if (!is_known_table(import, table)) return TL_OK;
    const char *key = name_of_key(import, table);
    if (key && tli_same_letters(key, dot + 1)) return TL_OK;
    return TLI_FAIL(
        TL_ERR_ARG,
        "--ref %s.%s: a reference names a row by its key, and '%s' is not that of '%s'; see --key",
        plan->sheet.table, plan->sheet.names[column], dot + 1, table);
}

static tl_status resolve_target(tli_import *import, const tli_table_plan *plan, size_t column,
                                const char **target) {
    if (!*target) return TL_OK;
    TLI_TRY(strip_key_from_target(import, plan, column, target));
    *target = tli_present_name(import->db, *target);
    tli_table_plan *imported = tli_plan_called(import, *target);
    if (imported) imported->is_target = true;
    return TL_OK;
}

static tl_status resolve_targets(tli_import *import, tli_table_plan *plan) {
    for (size_t i = 0; i < plan->sheet.width; i++) {
        TLI_TRY(resolve_target(import, plan, i, &plan->columns[i].target));
        for (tli_path_rule *rule = plan->columns[i].rules; rule; rule = rule->next)
            TLI_TRY(resolve_target(import, plan, i, &rule->field.target));
    }
    return TL_OK;
}

// Otherwise a list of keys would be taken for one that is missing.
static tl_status check_ends_of_link(tli_import *import, tli_table_plan *plan) {
    for (size_t i = 0; i < plan->sheet.width; i++) {
        tli_key_lists lists;
        TLI_TRY(tli_find_key_lists(import, plan, i, plan->columns[i].target, &lists));
        plan->columns[i].groups_keys = lists.has_grouped_key;
        if (lists.certain.count)
            return TLI_FAIL_CELL(
                TL_ERR_FORMAT, &plan->sheet, lists.certain.first, i,
                "'%s' is a list, and a link has a row for each edge; without --link, it is kept",
                tli_excerpt(tli_cell(&plan->sheet, lists.certain.first, i)).text);
    }
    return TL_OK;
}

tl_status tli_import_apply_rules(tli_import *import) {
    TLI_EACH_PLAN (plan, import) {
        plan->columns = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof *plan->columns);
        if (!plan->columns) return TL_ERR_NOMEM;
    }
    TLI_TRY(read_rules(import));
    TLI_EACH_PLAN (plan, import) {
        TLI_TRY(find_table(import, plan));
        if (plan->is_link) continue;
        inherit_references(plan);
        TLI_TRY(inherit_key(plan));
        if (!plan->key_decided) guess_key(plan);
        find_id_column(plan);
    }
    TLI_EACH_PLAN (plan, import) {
        TLI_TRY(resolve_targets(import, plan));
        if (plan->is_link) TLI_TRY(check_ends_of_link(import, plan));
    }
    return TL_OK;
}

// Keys, references and types, from the options and from the tables that are there.
#include "import/plan/importer.h"

static tl_status fail_column(const char *rule, const tli_plan *plan, const char *column) {
    tli_string names = {0};
    for (size_t i = 0; i < plan->sheet.width && names.count < 160; i++)
        tli_string_format(&names, "%s%s", i ? ", " : "", plan->sheet.names[i]);
    tl_set_error(TL_ERR_NOT_FOUND, "%s: table '%s' has no column '%s'; it has %s%s", rule, plan->sheet.table,
                 column, tli_string_text(&names), names.count < 160 ? "" : " ...");
    tli_string_free(&names);
    return TL_ERR_NOT_FOUND;
}

static tl_status find_column(const char *rule, const tli_plan *plan, const char *name, size_t *column) {
    *column = tli_find_name(plan->sheet.names, plan->sheet.width, name);
    return *column < plan->sheet.width ? TL_OK : fail_column(rule, plan, name);
}

// A rule taken apart. Names may hold dots, so the table is the longest that fits.
typedef struct rule {
    const char *whole; // with its option, for messages
    tli_plan *plan;
    char *columns, *value;
} rule;

static tl_status read_rule(tli_import *import, const char *option, const char *text, const char *value,
                           rule *own) {
    *own = (rule){tli_arena_join(&import->reading.arena, option, " ", text), NULL,
                  tli_arena_join(&import->reading.arena, text, "", ""), NULL};
    if (!own->whole || !own->columns) return TL_ERR_NOMEM;
    if (value && (!(own->value = strrchr(own->columns, '=')) || !own->value[1]))
        return TLI_FAIL(TL_ERR_ARG, "%s: the form is TABLE.COLUMN=%s", own->whole, value);
    if (value) *own->value++ = '\0';
    size_t longest = 0;
    TLI_EACH_PLAN (plan, import) {
        const size_t length = strlen(plan->sheet.table);
        if (length >= longest && strncmp(own->columns, plan->sheet.table, length) == 0 &&
            own->columns[length] == '.')
            own->plan = plan, longest = length + 1;
    }
    own->columns += longest;
    if (!own->plan && import->plans.count == 1) own->plan = import->plans.data;
    return own->plan
               ? TL_OK
               : TLI_FAIL(TL_ERR_NOT_FOUND,
                          "%s: it does not start with a table that is being imported, and a dot", own->whole);
}

static tl_status read_key(tli_import *import, const char *text) {
    rule own;
    TLI_TRY(read_rule(import, "--key", text, NULL, &own));
    tli_plan *plan = own.plan;
    if (plan->keyed)
        return TLI_FAIL(TL_ERR_ARG, "%s: the table has a key already; part the columns of one key by commas",
                        own.whole);
    const bool one = tli_find_name(plan->sheet.names, plan->sheet.width, own.columns) < plan->sheet.width;
    plan->keyed = true;
    for (char *name = own.columns, *comma; name; name = comma) {
        if ((comma = one ? NULL : strchr(name, ','))) *comma++ = '\0';
        if (plan->key_count == TL_MAX_KEY_FIELDS)
            return TLI_FAIL(TL_ERR_LIMIT, "%s: a key has at most %d columns", own.whole, TL_MAX_KEY_FIELDS);
        size_t column, at = 0;
        TLI_TRY(find_column(own.whole, plan, name, &column));
        while (at < plan->key_count && plan->keys[at] != column)
            at++;
        if (at == plan->key_count) plan->keys[plan->key_count++] = column;
    }
    return TL_OK;
}

static tl_status read_type(tli_import *import, const char *text) {
    static const char *const names[] = {"int", "integer", "real", "float", "bool", "text", "json"};
    static const tl_type types[] = {TL_I64, TL_I64, TL_F64, TL_F64, TL_BOOL, TL_TEXT, TL_JSON, 0};
    rule own;
    size_t column;
    TLI_TRY(read_rule(import, "--type", text, "TYPE", &own));
    TLI_TRY(find_column(own.whole, own.plan, own.columns, &column));
    const tl_type type = types[tli_find_name(names, sizeof names / sizeof *names, own.value)];
    own.plan->columns[column].asked = type;
    return type ? TL_OK : TLI_FAIL(TL_ERR_ARG, "%s: the types are int, real, bool, text and json", own.whole);
}

static tl_status read_ref(tli_import *import, const char *text) {
    rule own;
    size_t column;
    TLI_TRY(read_rule(import, "--ref", text, "TARGET", &own));
    TLI_TRY(find_column(own.whole, own.plan, own.columns, &column));
    own.plan->columns[column].target = own.value;
    return TL_OK;
}

// One such file serves every import of a project, so tables that are not in this one are passed over.
static tl_status read_ref_rows(tli_import *import, const tli_sheet *sheet) {
    static const char *const wanted[] = {"table", "column", "target"};
    size_t at[3], column;
    for (size_t i = 0; i < 3; i++)
        if ((at[i] = tli_find_name(sheet->names, sheet->width, wanted[i])) == sheet->width)
            return TLI_FAIL_FILE(
                TL_ERR_FORMAT, sheet->path,
                "--refs takes a table with the columns table, column and target, and this has no '%s'",
                wanted[i]);
    for (size_t row = 0; row < sheet->height; row++) {
        for (size_t i = 0; i < 3; i++)
            if (!tli_cell(sheet, row, at[i]))
                return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, at[i], "%s", "the cell is empty");
        tli_plan *plan = tli_plan_called(import, tli_cell(sheet, row, at[0]));
        if (!plan) continue;
        TLI_TRY(
            find_column(tli_cell_place(sheet, row, at[1]).text, plan, tli_cell(sheet, row, at[1]), &column));
        plan->columns[column].target = tli_cell(sheet, row, at[2]);
    }
    return TL_OK;
}

static tl_status read_ref_file(tli_import *import, const char *path) {
    // The options for the data's own files do not describe this one.
    const tl_import_desc *desc = import->reading.desc, plain = {.warn = desc->warn, .ctx = desc->ctx};
    tli_sheet sheet = {.path = path};
    char *text;
    size_t size;
    import->reading.desc = &plain;
    tl_status status = tli_read_text(&import->reading, path, &text, &size);
    if (status == TL_OK) status = tli_csv_sheet(&import->reading, text, size, &sheet);
    import->reading.desc = desc;
    if (status == TL_OK) status = read_ref_rows(import, &sheet);
    tli_sheet_free(&sheet);
    return status;
}

static tl_status read_keyless(tli_import *import, const char *table) {
    tli_plan *plan = tli_plan_called(import, table);
    if (!plan || plan->key_count)
        return TLI_FAIL(TL_ERR_ARG, "--no-key %s: %s", table,
                        plan ? "it has a --key too" : "no such table is being imported");
    return plan->keyed = true, TL_OK;
}

static tl_status read_link(tli_import *import, const char *table) {
    tli_plan *plan = tli_plan_called(import, table);
    if (!plan) return TLI_FAIL(TL_ERR_NOT_FOUND, "--link %s: no such table is being imported", table);
    return plan->is_link = true, TL_OK;
}

/* ---- What the rules leave open ---- */

static void warn_of_namesake(const tli_import *import, const tli_sheet *sheet) {
    const tl_table *catalog = tl_db_find_table(import->db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tl_table_get(catalog, tl_table_ids(catalog)[i]);
        if (tli_same_letters(tl_table_name(info->table), sheet->table))
            tli_warn(&import->reading,
                     "%s: '%s' is a new table beside '%s'; --table puts the file into that one", sheet->path,
                     sheet->table, tl_table_name(info->table));
    }
}

static tl_status find_table(tli_import *import, tli_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const tl_table_info *info = tli_info_called(import->db, sheet->table);
    plan->link = tl_db_find_link(import->db, sheet->table);
    plan->is_link |= plan->link && !info;
    if (plan->is_link) {
        if (info)
            return TLI_FAIL_FILE(TL_ERR_EXISTS, sheet->path,
                                 "'%s' is a table already; give the link another name with --table",
                                 sheet->table);
        return tli_plan_link(import, plan);
    }
    if (!info) return warn_of_namesake(import, sheet), TL_OK;
    size_t count;
    (void)tl_table_fields(plan->table = info->table, &count);
    plan->attribute = info->kind == TL_ATTRIBUTE_TABLE;
    if (info->kind <= TL_ATTRIBUTE_TABLE && (count || !tl_table_row_size(plan->table))) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "table '%s' %s, so nothing can be imported into it",
                         sheet->table,
                         info->kind <= TL_ATTRIBUTE_TABLE ? "has no fields" : "does not hold entities");
}

static tl_status inherit(tli_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    size_t count;
    const tl_field *fields = tl_table_fields(plan->table, &count);
    for (const tl_field *field = fields; fields && field < fields + count; field++) {
        const size_t column = tli_find_name(sheet->names, sheet->width, field->name);
        const bool found = column < sheet->width;
        if (found && field->type == TL_REF && tli_field_is_single(field) && !plan->columns[column].target &&
            !plan->columns[column].asked)
            plan->columns[column].target = field->target ? field->target : "";
        if (!field->key || plan->keyed) continue;
        if (found) plan->keys[plan->key_count++] = column;
        if (!found && sheet->height)
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, sheet->path,
                                 "it has no column '%s', which is the key of table '%s'", field->name,
                                 sheet->table);
    }
    plan->keyed |= count != 0;
    return TL_OK;
}

static void choose_key(tli_plan *plan) {
    const char *const usual[] = {plan->sheet.key ? plan->sheet.key : "---", "id", "guid", "uuid"};
    for (size_t i = 0; i < sizeof usual / sizeof *usual && !plan->keyed; i++) {
        plan->keys[0] = tli_find_name(plan->sheet.names, plan->sheet.width, usual[i]);
        plan->key_count = plan->keyed = plan->keys[0] < plan->sheet.width;
    }
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (strcmp(plan->sheet.names[i], "_id") == 0) plan->id_column = i;
    // Other programs have ids of their own by that name.
    for (size_t row = 0; row < plan->sheet.height && plan->id_column != TLI_NO_PLACE; row++) {
        const char *cell = tli_cell(&plan->sheet, row, plan->id_column);
        tl_id id;
        if (cell && (tl_id_parse(cell, &id) != TL_OK || tl_id_is_nil(id))) plan->id_column = TLI_NO_PLACE;
    }
}

// "items.id" means "items", if that is its key.
static tl_status check_target(tli_import *import, const tli_plan *plan, size_t column) {
    const char *name = plan->columns[column].target, *dot = strrchr(name, '.'), *key = NULL;
    if (dot && !tli_plan_called(import, name) && !tli_info_called(import->db, name)) {
        key = dot + 1;
        if (!(name = plan->columns[column].target =
                  tli_arena_text(&import->reading.arena, name, (size_t)(dot - name))))
            return TL_ERR_NOMEM;
    }
    tli_plan *target = tli_plan_called(import, name);
    const tl_table_info *info = tli_info_called(import->db, name);
    const char *own = NULL;
    if (target)
        target->targeted = true, own = target->key_count == 1 ? target->sheet.names[*target->keys] : NULL;
    if (!target && info && tli_key_field(info->table) != SIZE_MAX)
        own = tl_table_fields(info->table, NULL)[tli_key_field(info->table)].name;
    if (!key || (own ? tli_same_letters(own, key) : !target && !info)) return TL_OK;
    return TLI_FAIL(
        TL_ERR_ARG,
        "--ref %s.%s: a reference names a row by its key, and '%s' is not that of '%s'; see --key",
        plan->sheet.table, plan->sheet.names[column], key, name);
}

tl_status tli_import_apply_rules(tli_import *import) {
    const tl_import_desc *desc = import->reading.desc;
    const struct {
        tl_texts texts;
        tl_status (*read)(tli_import *import, const char *text);
    } kinds[] = {{desc->keys, read_key}, {desc->keyless, read_keyless}, {desc->ref_files, read_ref_file},
                 {desc->refs, read_ref}, {desc->types, read_type},      {desc->links, read_link}};
    TLI_EACH_PLAN (plan, import)
        if (!(plan->columns = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof(tli_column))))
            return TL_ERR_NOMEM;
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        for (size_t i = 0; i < kinds[kind].texts.count; i++)
            TLI_TRY(kinds[kind].read(import, kinds[kind].texts.items[i]));
    TLI_EACH_PLAN (plan, import) {
        TLI_TRY(find_table(import, plan));
        TLI_TRY(inherit(plan));
        if (!plan->is_link) choose_key(plan);
    }
    TLI_EACH_PLAN (plan, import)
        for (size_t i = 0; i < plan->sheet.width; i++)
            if (plan->columns[i].target) TLI_TRY(check_target(import, plan, i));
    return TL_OK;
}

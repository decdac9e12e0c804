// CastleDB's sheets and columns, and the fields that they become.
#include "import/editors/castledb.h"

// A line's value is an integer with a bit for each flag.
#define MOST_FLAGS 53

// The namespaces of the index. A sheet's own columns are in one more for each sheet.
enum { SHEET_NAMES, COLUMN_PATHS, FIRST_SHEET };

static tl_id id_in(uint64_t space, const char *name, size_t length) {
    return tl_id_from_data((tl_id){0, space}, name, length);
}

static uint64_t space_of(const tli_cdb_reader *in, const tli_cdb_sheet *sheet) {
    return FIRST_SHEET + (uint64_t)(sheet - in->sheets);
}

static void *find(const tli_cdb_reader *in, uint64_t space, const char *name, size_t length) {
    void *const *found = (void *const *)tl_table_get(in->index, id_in(space, name, length));
    return found ? *found : NULL;
}

static tl_status enter(const tli_cdb_reader *in, uint64_t space, const char *name, const char *at,
                       void *thing) {
    if (find(in, space, name, strlen(name)))
        return TLI_FAIL_AT(TL_ERR_FORMAT, in->project, at, "the name '%s' is there twice",
                           tli_excerpt(name).text);
    return tl_table_insert(in->index, id_in(space, name, strlen(name)), (const void *)&thing);
}

tli_cdb_sheet *tli_cdb_find_sheet(const tli_cdb_reader *in, const char *name) {
    return find(in, SHEET_NAMES, name, strlen(name));
}

size_t tli_cdb_find_column(const tli_cdb_reader *in, const tli_cdb_sheet *sheet, tli_json name) {
    tl_value text = {.as.text = {name.at + 1, (size_t)(name.end - name.at) - 2}};
    const bool has_escapes = memchr(text.as.text.chars, '\\', text.as.text.length) != NULL;
    if (has_escapes && tli_json_unquote(name, &in->project->reading->arena, &text) != TL_OK)
        return sheet->column_count;
    const tli_cdb_column *column = find(in, space_of(in, sheet), text.as.text.chars, text.as.text.length);
    return column ? (size_t)(column - sheet->columns) : sheet->column_count;
}

/* ---- Reading them ---- */

// They are parted by commas.
static tl_status read_names(tli_project *project, tli_cdb_column *column) {
    size_t count = 1;
    for (const char *at = column->argument; *at; at++)
        if (*at == ',') count++;
    TLI_TRY(tli_project_spend(project, (uint64_t)count * TLI_BYTES_PER_NAME));
    tl_name *names = tli_arena_array(&project->reading->arena, count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    column->names_are_valid = count <= TLI_MOST_ENUM_NAMES;
    const char *at = column->argument;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(at, ",");
        names[i].name = tli_arena_text(&project->reading->arena, at, length);
        if (!names[i].name) return TL_ERR_NOMEM;
        names[i].value = column->type == TLI_CDB_FLAGS && i < MOST_FLAGS ? INT64_C(1) << i : (int64_t)i;
        if (!tli_can_name_value(names[i].name)) column->names_are_valid = false;
        at += length + 1;
    }
    column->names = names;
    column->name_count = count;
    return tli_find_repeated_name(names, count, &column->names_repeat);
}

// A type that is absent, or that is newer than this reader, may hold anything.
static tl_status read_type(tli_project *project, tli_json source, tli_cdb_column *column) {
    const char *text;
    TLI_TRY(tli_project_string(project, source, &text));
    const size_t digits = strspn(text, "0123456789");
    unsigned number = digits ? 0 : TLI_CDB_TYPE_COUNT;
    for (size_t i = 0; i < digits && number < TLI_CDB_TYPE_COUNT; i++)
        number = number * 10 + (unsigned)(text[i] - '0');
    column->type = number < TLI_CDB_TYPE_COUNT ? (tli_cdb_type)number : TLI_CDB_DYNAMIC;
    column->argument = text[digits] == ':' ? text + digits + 1 : "";
    if (column->type != TLI_CDB_ENUM && column->type != TLI_CDB_FLAGS) return TL_OK;
    return read_names(project, column);
}

static tl_status read_column(tli_cdb_reader *in, const tli_cdb_sheet *sheet, tli_json object,
                             tli_cdb_column *column) {
    enum { NAME, TYPE, SHARED, DESCRIPTION, MEMBER_COUNT };
    static const char *const names[] = {"name", "typeStr", "structRef", "documentation"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, 1, members));
    TLI_TRY(tli_project_string(project, members[NAME], &column->name));
    if (!*column->name)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, object.at, "%s", "this column has no name");
    TLI_TRY(tli_project_string(project, members[SHARED], &column->shared));
    TLI_TRY(tli_project_string(project, members[DESCRIPTION], &column->description));
    TLI_TRY(read_type(project, members[TYPE], column));
    TLI_TRY(tli_project_spend(project, strlen(sheet->name)));
    column->path = tli_arena_join(&project->reading->arena, sheet->name, "@", column->name);
    if (!column->path) return TL_ERR_NOMEM;
    TLI_TRY(enter(in, space_of(in, sheet), column->name, object.at, column));
    return enter(in, COLUMN_PATHS, column->path, object.at, column);
}

static size_t first_column_of_type(const tli_cdb_sheet *sheet, tli_cdb_type type) {
    size_t number = 0;
    while (number < sheet->column_count && sheet->columns[number].type != type)
        number++;
    return number;
}

static tl_status name_table(tli_project *project, tli_cdb_sheet *sheet) {
    if (strchr(sheet->name, '@')) return TL_OK;
    sheet->table = sheet->name;
    if (!tli_cannot_name_table(sheet->name)) return TL_OK;
    sheet->table = tli_project_table_name(project, sheet->name);
    if (!sheet->table) return TL_ERR_NOMEM;
    tli_warn(project->reading, "%s: a table cannot be called '%s', so that sheet is the table '%s'",
             project->file.path, sheet->name, sheet->table);
    return TL_OK;
}

static tl_status read_sheet(tli_cdb_reader *in, tli_json object, tli_cdb_sheet *sheet) {
    enum { NAME, COLUMNS, LINES, PROPS, MEMBER_COUNT };
    static const char *const names[] = {"name", "columns", "lines", "props"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, 2, members));
    *sheet = (tli_cdb_sheet){.source = object, .lines = members[LINES], .props = members[PROPS]};
    TLI_TRY(tli_project_string(project, members[NAME], &sheet->name));
    TLI_TRY(enter(in, SHEET_NAMES, sheet->name, object.at, sheet));
    TLI_TRY(tli_project_count(project, members[COLUMNS], &sheet->column_count));
    TLI_TRY(tli_sheet_check_size(project->file.path, sheet->column_count, 0, 0));
    TLI_TRY(tli_project_spend(project, (uint64_t)sheet->column_count * TLI_BYTES_PER_FIELD));
    sheet->columns = tli_arena_array(&project->reading->arena, sheet->column_count, sizeof *sheet->columns);
    if (!sheet->columns) return TL_ERR_NOMEM;
    tli_json column;
    for (size_t i = 0; tli_json_next(&members[COLUMNS], NULL, &column); i++)
        TLI_TRY(read_column(in, sheet, column, &sheet->columns[i]));
    sheet->key = first_column_of_type(sheet, TLI_CDB_ID);
    if (sheet->key == sheet->column_count) sheet->key = first_column_of_type(sheet, TLI_CDB_GUID);
    return name_table(project, sheet);
}

tl_status tli_cdb_read_sheets(tli_cdb_reader *in, tli_json sheets) {
    TLI_TRY(tli_project_count(in->project, sheets, &in->sheet_count));
    TLI_TRY(tli_project_spend(in->project, (uint64_t)in->sheet_count * TLI_BYTES_PER_FIELD));
    in->sheets = tli_arena_array(&in->project->reading->arena, in->sheet_count, sizeof *in->sheets);
    if (!in->sheets) return TL_ERR_NOMEM;
    tli_json object;
    for (size_t i = 0; tli_json_next(&sheets, NULL, &object); i++)
        TLI_TRY(read_sheet(in, object, &in->sheets[i]));
    return TL_OK;
}

/* ---- Their fields ---- */

// The column that has the type. One that shares the type of a column that is not there has none.
static const tli_cdb_column *typed_column(const tli_cdb_reader *in, const tli_cdb_column *column) {
    for (size_t steps = 0; *column->shared && steps < TL_MAX_NESTING; steps++) {
        const tli_cdb_column *other = find(in, COLUMN_PATHS, column->shared, strlen(column->shared));
        if (!other) break;
        column = other;
    }
    return column;
}

// Names that a field cannot have, such as "2x", become texts. If those are not distinct, the numbers stay.
static tl_status describe_named(tli_project *project, const tli_cdb_column *column, tl_field *field) {
    const bool is_flags = column->type == TLI_CDB_FLAGS;
    if (column->names_repeat || (is_flags && column->name_count > MOST_FLAGS)) {
        field->type = TL_I64;
    } else if (!column->names_are_valid) {
        field->type = TL_TEXT;
        field->list = is_flags;
    } else {
        field->type = is_flags ? TL_FLAGS : TL_ENUM;
        field->names = column->names;
        field->name_count = column->name_count;
    }
    return tli_project_spend(project,
                             (uint64_t)field->name_count * TLI_BYTES_PER_NAME + strlen(column->argument));
}

// Lines of a sub-sheet, and those that the editor keeps in other files, are no rows. A reference to one stays
// text.
static void describe_reference(const tli_cdb_reader *in, const tli_cdb_column *column, tl_field *field) {
    const tli_cdb_sheet *target = tli_cdb_find_sheet(in, column->argument);
    field->type = TL_TEXT;
    if (!target || !target->table || !target->lines.at || target->key == target->column_count) return;
    field->type = TL_REF;
    field->target = tli_present_name(in->project->db, target->table);
}

static void describe_tile(tl_field *field, tli_cdb_form *form) {
    static const tl_field members[] = {{.name = "file", .type = TL_TEXT, .nullable = true},
                                       {.name = "size", .type = TL_I64, .nullable = true},
                                       {.name = "x", .type = TL_I64, .nullable = true},
                                       {.name = "y", .type = TL_I64, .nullable = true},
                                       {.name = "width", .type = TL_I64, .nullable = true},
                                       {.name = "height", .type = TL_I64, .nullable = true}};
    field->type = TL_STRUCT;
    field->fields = members;
    field->field_count = sizeof members / sizeof *members;
    form->value_count = field->field_count;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_DEPTH

// A list counts as a level of its own in the core.
#define MOST_DEPTH (TL_MAX_NESTING / 2 - 1)

static tl_status describe_sheet(tli_cdb_reader *in, tli_cdb_sheet *sheet, size_t depth, tl_field *fields,
                                tli_cdb_form *form);

// No struct can be empty or contain itself, so such a value stays JSON.
static tl_status describe_struct(tli_cdb_reader *in, size_t depth, tl_field *field, tli_cdb_form *form) {
    tli_cdb_sheet *sheet = tli_cdb_find_sheet(in, form->column->path);
    if (!sheet || !sheet->column_count || sheet->is_open || depth == MOST_DEPTH) return TL_OK;
    tl_field *members = tli_arena_array(&in->project->reading->arena, sheet->column_count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    field->type = TL_STRUCT;
    field->list = form->column->type == TLI_CDB_LIST;
    field->fields = members;
    field->field_count = sheet->column_count;
    return describe_sheet(in, sheet, depth + 1, members, form);
}

static tl_status describe_column(tli_cdb_reader *in, const tli_cdb_column *column, size_t depth,
                                 tl_field *field, tli_cdb_form *form) {
    *field = (tl_field){.name = column->name, .type = TL_JSON, .nullable = true};
    if (*column->description) field->description = column->description;
    *form = (tli_cdb_form){.field = field, .column = typed_column(in, column)};
    TLI_TRY(tli_project_spend(in->project,
                              TLI_BYTES_PER_FIELD + strlen(column->path) + strlen(column->description)));
    switch (form->column->type) {
    case TLI_CDB_ID:
    case TLI_CDB_STRING:
    case TLI_CDB_IMAGE:
    case TLI_CDB_LAYER:
    case TLI_CDB_FILE:
    case TLI_CDB_GUID: field->type = TL_TEXT; break;
    case TLI_CDB_BOOL: field->type = TL_BOOL; break;
    case TLI_CDB_INT:
    case TLI_CDB_COLOR: field->type = TL_I64; break;
    case TLI_CDB_FLOAT: field->type = TL_F64; break;
    case TLI_CDB_REF: describe_reference(in, form->column, field); break;
    case TLI_CDB_TILE: describe_tile(field, form); break;
    case TLI_CDB_ENUM:
    case TLI_CDB_FLAGS: return describe_named(in->project, form->column, field);
    case TLI_CDB_LIST:
    case TLI_CDB_PROPERTIES:
    case TLI_CDB_POLYMORPH: return describe_struct(in, depth, field, form);
    default: break;
    }
    return TL_OK;
}

static tl_status describe_sheet(tli_cdb_reader *in, tli_cdb_sheet *sheet, size_t depth, tl_field *fields,
                                tli_cdb_form *form) {
    tli_cdb_form *members =
        tli_arena_array(&in->project->reading->arena, sheet->column_count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    form->sheet = sheet;
    form->members = members;
    sheet->is_open = true;
    for (size_t i = 0; i < sheet->column_count; i++) {
        TLI_TRY(describe_column(in, &sheet->columns[i], depth, &fields[i], &members[i]));
        form->value_count += fields[i].list ? 1 : 1 + members[i].value_count;
    }
    sheet->is_open = false;
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_cdb_describe(tli_cdb_reader *in, tli_cdb_sheet *sheet, tl_field *fields, tli_cdb_form *form) {
    *form = (tli_cdb_form){0};
    TLI_TRY(describe_sheet(in, sheet, 0, fields, form));
    if (sheet->key < sheet->column_count) fields[sheet->key].key = true;
    return TL_OK;
}

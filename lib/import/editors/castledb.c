// CastleDB's lines, which become the rows of a table for each sheet. One more table has the rest of the file.
#include "import/editors/castledb.h"

#define FAIL_AT(in, at, ...) TLI_FAIL_AT(TL_ERR_FORMAT, (in)->project, at, __VA_ARGS__)

/* ---- Values, which are written as the JSON of a cell ---- */

static void put_name(tli_string *out, const tl_name *name) {
    tli_string_quote(out, name->name, strlen(name->name));
}

// A line has the number of a name, which changes when the names are rearranged.
static tl_status put_enum(const tli_cdb_reader *in, const tli_cdb_column *column, tli_json value) {
    int64_t number;
    if (tli_project_integer(in->project, value, 0, (int64_t)column->name_count - 1, &number) != TL_OK)
        return FAIL_AT(in, value.at, "this is not the number of one of the %zu values of '%s'",
                       column->name_count, tli_excerpt(column->path).text);
    put_name(&in->project->scratch, &column->names[number]);
    return tli_project_spend(in->project, strlen(column->names[number].name));
}

static tl_status put_flags(const tli_cdb_reader *in, const tli_cdb_column *column, tli_json value) {
    int64_t number;
    TLI_TRY(tli_project_integer(in->project, value, INT32_MIN, INT64_MAX, &number));
    // The editor computes in 32 bits with a sign.
    const uint64_t bits = number < 0 ? (uint32_t)number : (uint64_t)number;
    if (bits >> column->name_count)
        return FAIL_AT(in, value.at, "this has a bit that is not one of the %zu flags of '%s'",
                       column->name_count, tli_excerpt(column->path).text);
    tli_string *out = &in->project->scratch;
    const size_t start = out->count;
    tli_string_put(out, "[");
    for (size_t i = 0; i < column->name_count; i++) {
        if (!(bits >> i & 1)) continue;
        tli_string_comma(out);
        put_name(out, &column->names[i]);
    }
    tli_string_put(out, "]");
    return tli_project_spend(in->project, out->count - start);
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static tl_status put_value(const tli_cdb_reader *in, const tli_cdb_form *form, tli_json value);

// A member that has no column is passed on as it is, and its struct gets a member for it.
static tl_status put_object(const tli_cdb_reader *in, const tli_cdb_form *form, tli_json object) {
    if (*object.at != '{')
        return FAIL_AT(in, object.at, "an object is expected in '%s'", tli_excerpt(form->column->path).text);
    tli_string *out = &in->project->scratch;
    tli_string_put(out, "{");
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        const size_t number = tli_cdb_find_column(in, form->sheet, name);
        tli_string_member_name(out, name);
        if (number < form->sheet->column_count) {
            TLI_TRY(put_value(in, &form->members[number], value));
        } else {
            tli_string_compact(out, value);
        }
    }
    tli_string_put(out, "}");
    return TL_OK;
}

static tl_status put_list(const tli_cdb_reader *in, const tli_cdb_form *form, tli_json array) {
    if (*array.at != '[')
        return FAIL_AT(in, array.at, "an array is expected in '%s'", tli_excerpt(form->column->path).text);
    tli_string *out = &in->project->scratch;
    tli_string_put(out, "[");
    tli_json item;
    while (tli_json_next(&array, NULL, &item)) {
        TLI_TRY(tli_project_spend(in->project, form->value_count * TLI_BYTES_PER_VALUE));
        tli_string_comma(out);
        TLI_TRY(put_object(in, form, item));
    }
    tli_string_put(out, "]");
    return TL_OK;
}

static tl_status put_value(const tli_cdb_reader *in, const tli_cdb_form *form, tli_json value) {
    const tl_field *field = form->field;
    const tli_cdb_type type = form->column->type;
    // An id that has not been filled in is "".
    const bool names_line = field->key || type == TLI_CDB_REF;
    if (tli_is_absent_or_null(value) || (names_line && tli_json_is(value, ""))) {
        tli_string_put(&in->project->scratch, "null");
        return TL_OK;
    }
    if (form->sheet) return field->list ? put_list(in, form, value) : put_object(in, form, value);
    if (type == TLI_CDB_ENUM && field->type != TL_I64) return put_enum(in, form->column, value);
    if (type == TLI_CDB_FLAGS && field->type != TL_I64) return put_flags(in, form->column, value);
    tli_string_compact(&in->project->scratch, value);
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

/* ---- Groups. A separator with a title starts one, at the line that it names by its number or its id. ----
 */

static tl_id id_of_line_number(int64_t number) {
    return (tl_id){1, (uint64_t)number};
}

// `*line` is left as it is if the separator names none.
static tl_status read_line_of_separator(tli_project *project, tli_json place, tl_id *line) {
    if (tli_is_absent_or_null(place)) return TL_OK;
    if (*place.at == '"') {
        const char *id;
        TLI_TRY(tli_project_string(project, place, &id));
        *line = tl_id_from_name(tl_id_nil(), id);
        return TL_OK;
    }
    int64_t number;
    TLI_TRY(tli_project_integer(project, place, INT32_MIN, INT32_MAX, &number));
    *line = id_of_line_number(number);
    return TL_OK;
}

// Older files have just the places, and the titles in an array of their own.
static tl_status read_titles(tli_project *project, const tli_cdb_sheet *sheet, tl_table *titles) {
    tli_json separators = tli_json_member(sheet->source, "separators");
    if (tli_is_absent_or_null(separators)) separators = tli_json_member(sheet->source, "separatorIds");
    tli_json old_titles = tli_json_member(sheet->props, "separatorTitles");
    tli_json separator;
    while (separators.at && tli_json_next(&separators, NULL, &separator)) {
        tli_json title;
        if (!old_titles.at || !tli_json_next(&old_titles, NULL, &title))
            title = tli_json_member(separator, "title");
        if (tli_is_absent_or_null(title)) continue;
        tli_json place = *separator.at == '{' ? tli_json_member(separator, "id") : separator;
        if (tli_is_absent_or_null(place)) place = tli_json_member(separator, "index");
        const char *text;
        tl_id line = id_of_line_number(-1);
        TLI_TRY(tli_project_string(project, title, &text));
        TLI_TRY(read_line_of_separator(project, place, &line));
        TLI_TRY(tl_table_set(titles, line, (const void *)&text));
    }
    return TL_OK;
}

/* ---- A sheet's table ---- */

typedef struct line_reader {
    const tli_cdb_reader *in;
    tli_cdb_form form;
    tli_sheet *rows;
    size_t group_column, other_column; // SIZE_MAX where there is none
    tl_table *titles;                  // of the groups, by their first lines
    const char *title;                 // of the present group
} line_reader;

static tl_status set_group(line_reader *own) {
    const tli_cdb_sheet *sheet = own->form.sheet;
    const size_t row = own->rows->height - 1;
    const char *key = sheet->key < sheet->column_count ? tli_cell(own->rows, row, sheet->key) : NULL;
    const void *found = key ? tl_table_get(own->titles, tl_id_from_name(tl_id_nil(), key)) : NULL;
    if (!found) found = tl_table_get(own->titles, id_of_line_number((int64_t)row));
    if (found) own->title = *(const char *const *)found;
    tli_set_text_cell(own->rows, own->group_column, own->title);
    return own->title ? tli_project_spend(own->in->project, strlen(own->title)) : TL_OK;
}

// Appends the members of a line that have no column.
static void put_strays(const tli_cdb_reader *in, const tli_cdb_sheet *sheet, tli_json line) {
    tli_json name, value;
    while (tli_json_next(&line, &name, &value)) {
        if (tli_cdb_find_column(in, sheet, name) < sheet->column_count) continue;
        tli_string_member_name(&in->project->scratch, name);
        tli_string_compact(&in->project->scratch, value);
    }
}

static bool has_strays(const tli_cdb_reader *in, const tli_cdb_sheet *sheet) {
    tli_json lines = sheet->lines;
    tli_json line, name, value;
    while (lines.at && tli_json_next(&lines, NULL, &line))
        while (tli_json_next(&line, &name, &value))
            if (tli_cdb_find_column(in, sheet, name) == sheet->column_count) return true;
    return false;
}

static tl_status read_line(line_reader *own, tli_json line) {
    tli_project *project = own->in->project;
    const tli_cdb_sheet *sheet = own->form.sheet;
    if (*line.at != '{') return FAIL_AT(own->in, line.at, "%s", "an object is expected");
    TLI_TRY(tli_project_spend(project, (own->form.value_count - sheet->column_count) * TLI_BYTES_PER_VALUE));
    TLI_TRY(tli_add_row(project, own->rows, line.at));
    tli_json rest = line;
    tli_json name, value;
    while (tli_json_next(&rest, &name, &value)) {
        const size_t column = tli_cdb_find_column(own->in, sheet, name);
        if (column == sheet->column_count) continue;
        TLI_TRY(put_value(own->in, &own->form.members[column], value));
        TLI_TRY(tli_set_cell_from_scratch(project, own->rows, column, value.at));
    }
    if (own->group_column != SIZE_MAX) TLI_TRY(set_group(own));
    if (own->other_column == SIZE_MAX) return TL_OK;
    tli_string_put(&project->scratch, "{");
    put_strays(own->in, sheet, line);
    return tli_set_object_cell(project, own->rows, own->other_column, line.at);
}

// Adds a column that the sheet does not have, under a name that none of those has.
static tl_status add_column(tli_project *project, const char *name, tl_type type, tl_field *fields,
                            size_t *count) {
    size_t other = 0;
    while (name && other < *count) {
        if (tli_same_letters(fields[other++].name, name)) {
            name = tli_arena_join(&project->reading->arena, name, "_", "");
            other = 0;
        }
    }
    fields[(*count)++] = (tl_field){.name = name, .type = type, .nullable = true};
    return name ? TL_OK : TL_ERR_NOMEM;
}

static tl_status read_lines(tli_cdb_reader *in, tli_cdb_sheet *sheet, tl_table *titles) {
    tli_project *project = in->project;
    line_reader own = {.in = in, .group_column = SIZE_MAX, .other_column = SIZE_MAX, .titles = titles};
    size_t count = sheet->column_count;
    tl_field *fields = tli_arena_array(&project->reading->arena, count + 2, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    TLI_TRY(tli_cdb_describe(in, sheet, fields, &own.form));
    if (tli_is_true(tli_json_member(sheet->props, "hasGroup"))) {
        own.group_column = count;
        TLI_TRY(add_column(project, "group", TL_TEXT, fields, &count));
        TLI_TRY(read_titles(project, sheet, titles));
    }
    if (has_strays(in, sheet)) {
        own.other_column = count;
        TLI_TRY(add_column(project, "other", TL_JSON, fields, &count));
    }
    TLI_TRY(tli_project_add_sheet(project, sheet->table, sheet->name, &own.rows));
    TLI_TRY(tli_declare_columns(project, own.rows, fields, count));
    tli_json lines = sheet->lines;
    TLI_TRY(tli_project_array(project, lines));
    tli_json line;
    while (lines.at && tli_json_next(&lines, NULL, &line))
        TLI_TRY(read_line(&own, line));
    return TL_OK;
}

static tl_status read_table(tli_cdb_reader *in, tli_cdb_sheet *sheet) {
    const tl_id id = tli_table_name_id(tli_present_name(in->project->db, sheet->table));
    if (tl_table_has(in->project->taken, id))
        return TLI_FAIL_FILE(TL_ERR_EXISTS, in->project->file.path,
                             "another file also gives the table '%s'; rename one, or import them one at a "
                             "time to join their rows",
                             sheet->table);
    if (!sheet->lines.at && !tli_is_absent_or_null(tli_json_member(sheet->props, "dataFiles")))
        tli_warn(in->project->reading, "%s: the lines of sheet '%s' are in other files, which are not read",
                 in->project->file.path, sheet->name);
    tl_table *titles = tl_table_new(&(tl_table_desc){.size = sizeof(char *)});
    if (!titles) return TL_ERR_NOMEM;
    const tl_status status = read_lines(in, sheet, titles);
    tl_table_free(titles);
    return status;
}

/* ---- The project's table ---- */

enum {
    PROJECT_NAME,
    PROJECT_SHEETS,
    PROJECT_CUSTOM_TYPES,
    PROJECT_OTHER,
    PROJECT_TYPES,
    PROJECT_COLUMN_COUNT
};

static const tl_field project_fields[PROJECT_COLUMN_COUNT] = {
    {.name = "id", .type = TL_TEXT, .nullable = true, .key = true},
    {.name = "sheets", .type = TL_JSON, .nullable = true},
    {.name = "custom_types", .type = TL_JSON, .nullable = true},
    {.name = "other", .type = TL_JSON, .nullable = true},
    {.name = "field_types", .type = TL_JSON, .nullable = true}};

// Any lines of a sub-sheet are left over from an old version of the editor, which never reads them. They stay
// here.
static void put_sheets(const tli_cdb_reader *in) {
    static const char *const lines[] = {"lines"};
    tli_string *out = &in->project->scratch;
    tli_string_put(out, "[");
    for (size_t i = 0; i < in->sheet_count; i++) {
        tli_string_comma(out);
        tli_string_put(out, "{");
        tli_string_other_members(out, in->sheets[i].source, lines, in->sheets[i].table ? 1 : 0);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

// The table of a sheet that has been deleted or renamed since the last import loses that sheet's rows.
static tl_status empty_former_tables(const tli_cdb_reader *in, const char *project_table) {
    tli_project *project = in->project;
    const char *text =
        tli_old_text(tli_project_old_table(project, project_table), 0, project_fields[PROJECT_SHEETS].name);
    if (tli_json_check(text, strlen(text)) != TL_OK) return TL_OK;
    tli_json sheets = {text, text, text + strlen(text)};
    tli_json old;
    while (tli_json_next(&sheets, NULL, &old)) {
        const tli_json name = tli_json_member(old, "name");
        tl_value content;
        if (!name.at || *name.at != '"') continue;
        TLI_TRY(tli_json_unquote(name, &project->reading->arena, &content));
        const char *part = content.as.text.chars;
        const char *table = tli_cannot_name_table(part) ? tli_project_table_name(project, part) : part;
        if (!table) return TL_ERR_NOMEM;
        if (!strchr(part, '@') && !tli_cdb_find_sheet(in, part))
            TLI_TRY(tli_project_empty_table(project, table, part));
    }
    return TL_OK;
}

static tl_status read_project(tli_cdb_reader *in, tli_json whole) {
    enum { SHEETS, CUSTOM_TYPES, MEMBER_COUNT };
    static const char *const names[] = {"sheets", "customTypes"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(project, whole, names, MEMBER_COUNT, 1, members));
    TLI_TRY(tli_cdb_read_sheets(in, members[SHEETS]));
    for (size_t i = 0; i < in->sheet_count; i++)
        if (in->sheets[i].table) TLI_TRY(read_table(in, &in->sheets[i]));

    const char *table = tli_project_table_name(project, "project");
    if (!table) return TL_ERR_NOMEM;
    tli_sheet *rows;
    TLI_TRY(tli_project_add_sheet(project, table, "@project", &rows));
    TLI_TRY(tli_declare_columns(project, rows, project_fields, PROJECT_COLUMN_COUNT));
    TLI_TRY(tli_add_row(project, rows, whole.at));
    tli_set_text_cell(rows, PROJECT_NAME, project->name);
    put_sheets(in);
    TLI_TRY(tli_set_cell_from_scratch(project, rows, PROJECT_SHEETS, members[SHEETS].at));
    TLI_TRY(tli_set_cell(project, rows, PROJECT_CUSTOM_TYPES, members[CUSTOM_TYPES]));
    TLI_TRY(tli_set_other_members(project, rows, PROJECT_OTHER, whole, names, MEMBER_COUNT));
    TLI_TRY(tli_settle_types(project, rows, PROJECT_TYPES));
    return empty_former_tables(in, table);
}

tl_status tli_read_castledb(tli_project *project, tli_json whole) {
    tli_cdb_reader in = {.project = project, .index = tl_table_new(&(tl_table_desc){.size = sizeof(void *)})};
    if (!in.index) return TL_ERR_NOMEM;
    const tl_status status = read_project(&in, whole);
    tl_table_free(in.index);
    return status;
}

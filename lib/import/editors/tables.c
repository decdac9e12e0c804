// Filling a sheet whose columns a project declares, a row at a time, from values of JSON.
#include "import/editors/project.h"
#include "schema/types.h"

/* ---- Writing JSON ---- */

void tli_string_compact(tli_string *out, tli_json value) {
    char *to = tli_string_room(out, (size_t)(value.end - value.at));
    if (!to) return;
    bool in_string = false;
    for (const char *at = value.at; at < value.end; at++) {
        if (!in_string && (unsigned char)*at <= ' ') continue;
        if (*at == '"') in_string = !in_string;
        if (*at == '\\') *to++ = *at++;
        *to++ = *at;
    }
    out->count = (size_t)(to - out->data);
}

void tli_string_comma(tli_string *out) {
    if (out->count && !strchr("[{", out->data[out->count - 1])) tli_string_put(out, ",");
}

void tli_string_member_name(tli_string *out, tli_json name) {
    tli_string_comma(out);
    tli_string_compact(out, name);
    tli_string_put(out, ":");
}

void tli_string_other_members(tli_string *out, tli_json object, const char *const *names, size_t count) {
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        size_t number = 0;
        while (number < count && !tli_json_is(name, names[number]))
            number++;
        if (number < count) continue;
        tli_string_member_name(out, name);
        tli_string_compact(out, value);
    }
}

/* ---- Columns ---- */

bool tli_can_name_value(const char *text) {
    const size_t length = strlen(text);
    if (!length || strchr("0123456789-", *text) || strchr(text, '|')) return false;
    return tli_chars_trim((tli_chars){text, length}).length == length;
}

tl_status tli_find_repeated_name(const tl_name *names, size_t count, bool *repeats) {
    tl_table *seen = tl_table_new(&(tl_table_desc){0});
    tl_status status = seen ? TL_OK : TL_ERR_NOMEM;
    for (size_t i = 0; i < count && status == TL_OK; i++)
        status = tl_table_set(seen, tl_id_from_name(tl_id_nil(), names[i].name), NULL);
    *repeats = tl_table_count(seen) < count;
    tl_table_free(seen);
    return status;
}

tl_status tli_declare_columns(tli_project *project, tli_sheet *sheet, const tl_field *fields, size_t count) {
    TLI_ASSERT(!sheet->width && !sheet->height);
    TLI_TRY(tli_sheet_check_size(project->file.path, count, 0, 0));
    TLI_TRY(tli_project_spend(project, (uint64_t)count * TLI_BYTES_PER_FIELD));
    sheet->names = tli_arena_array(&project->reading->arena, count, sizeof *sheet->names);
    sheet->file_columns = tli_arena_array(&project->reading->arena, count, sizeof *sheet->file_columns);
    if (!sheet->names || !sheet->file_columns) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        sheet->names[i] = fields[i].name;
        sheet->file_columns[i] = i + 1;
    }
    sheet->declared = fields;
    sheet->width = count;
    return TL_OK;
}

/* ---- Rows ---- */

static tl_status reserve_tags(tli_project *project, tli_sheet *sheet, size_t count) {
    if (count <= sheet->tag_capacity) return TL_OK;
    uint32_t *tags = tli_arena_array(&project->reading->arena, 2 * count, sizeof *tags);
    if (!tags) return TL_ERR_NOMEM;
    tli_copy(tags, sheet->tags, sheet->cells.count * sizeof *tags);
    sheet->tags = tags;
    sheet->tag_capacity = 2 * count;
    return TL_OK;
}

tl_status tli_add_row(tli_project *project, tli_sheet *sheet, const char *at) {
    TLI_TRY(tli_project_spend(project, (uint64_t)(sheet->width + 1) * TLI_BYTES_PER_VALUE));
    TLI_TRY(reserve_tags(project, sheet, sheet->cells.count + sheet->width));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, sheet->width));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->sources, 1));
    for (size_t i = 0; i < sheet->width; i++)
        TLI_PUSH(sheet->cells, NULL);
    const tli_row_source source = {.path = project->file.path, .line = tli_project_line(project, at)};
    TLI_PUSH(sheet->sources, source);
    sheet->height++;
    return TL_OK;
}

// With `line` 0, the cell has that of its row.
static void store_cell(tli_sheet *sheet, size_t column, const char *text, tli_cell_kind kind, size_t line) {
    TLI_ASSERT(sheet->height && column < sheet->width);
    const size_t cell = (sheet->height - 1) * sheet->width + column;
    sheet->cells.data[cell] = (char *)text;
    sheet->tags[cell] = (uint32_t)(line << TLI_CELL_KIND_BITS) | kind;
}

void tli_set_text_cell(tli_sheet *sheet, size_t column, const char *text) {
    store_cell(sheet, column, text, TLI_CELL_JSON_STRING, 0);
}

tl_status tli_set_cell_from_scratch(tli_project *project, tli_sheet *sheet, size_t column, const char *at) {
    const char *json = tli_string_text(&project->scratch);
    const size_t length = project->scratch.count;
    project->scratch.count = 0;
    TLI_TRY(tli_string_status(&project->scratch));
    if (*json == 'n') return TL_OK;
    if (length > TL_MAX_IMPORT_CELL)
        return TLI_FAIL_AT(TL_ERR_LIMIT, project, at, "this is longer than the limit of %zu bytes for a cell",
                           TL_MAX_IMPORT_CELL);
    tli_arena *arena = &project->reading->arena;
    const size_t line = tli_project_line(project, at);
    if (*json != '"') {
        const char *source = tli_arena_text(arena, json, length);
        store_cell(sheet, column, source, TLI_CELL_JSON_SOURCE, line);
        return source ? TL_OK : TL_ERR_NOMEM;
    }
    tl_value content;
    const tl_status status = tli_json_unquote((tli_json){json, json, json + length}, arena, &content);
    if (status == TL_ERR_NOMEM) return status;
    if (status != TL_OK || strlen(content.as.text.chars) != content.as.text.length)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, at, "%s",
                           "a text cannot hold a NUL, or half a surrogate pair");
    store_cell(sheet, column, content.as.text.chars, TLI_CELL_JSON_STRING, line);
    return TL_OK;
}

tl_status tli_set_cell(tli_project *project, tli_sheet *sheet, size_t column, tli_json value) {
    TLI_ASSERT(!project->scratch.count);
    if (!value.at) return TL_OK;
    tli_string_compact(&project->scratch, value);
    return tli_set_cell_from_scratch(project, sheet, column, value.at);
}

tl_status tli_set_object_cell(tli_project *project, tli_sheet *sheet, size_t column, const char *at) {
    tli_string_put(&project->scratch, "}");
    if (project->scratch.count != strlen("{}")) return tli_set_cell_from_scratch(project, sheet, column, at);
    project->scratch.count = 0;
    return tli_string_status(&project->scratch);
}

tl_status tli_set_other_members(tli_project *project, tli_sheet *sheet, size_t column, tli_json object,
                                const char *const *names, size_t count) {
    tli_string_put(&project->scratch, "{");
    tli_string_other_members(&project->scratch, object, names, count);
    return tli_set_object_cell(project, sheet, column, object.at);
}

/* ---- What the last import has left ---- */

// The field's number, or SIZE_MAX.
static size_t find_field(const tl_table *table, const char *name) {
    for (size_t i = 0; i < tli_count_fields(table); i++) {
        const tl_field *field = tli_nth_field(table, i);
        if (strcmp(field->name, name) == 0) return i;
    }
    return SIZE_MAX;
}

bool tli_has_field(const tl_table *table, const char *name) {
    return find_field(table, name) != SIZE_MAX;
}

tl_value tli_old_value(const tl_table *table, size_t row, const char *field) {
    const size_t number = find_field(table, field);
    if (number == SIZE_MAX || row >= tl_table_count(table)) return tl_null();
    return tl_row_field(table, tli_nth_row(table, row), number);
}

const char *tli_old_text(const tl_table *table, size_t row, const char *field) {
    const tl_value value = tli_old_value(table, row, field);
    return value.type == TL_TEXT || value.type == TL_JSON ? value.as.text.chars : "";
}

tl_status tli_project_empty_table(tli_project *project, const char *table, const char *part) {
    const tl_table *old = tli_project_old_table(project, table);
    if (!tl_table_count(old)) return TL_OK;
    // The table may have been renamed to follow the file.
    for (size_t i = 0; i < project->sheets.count; i++)
        if (tli_project_old_table(project, project->sheets.data[i]->table) == old) return TL_OK;
    tli_sheet *sheet;
    return tli_project_add_sheet(project, table, part, &sheet);
}

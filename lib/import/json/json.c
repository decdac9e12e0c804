// Reading JSON into a sheet, and noting the shape that it had.
#include <stdlib.h>

#include "import/json/members.h"

/* ---- Listing the cells ---- */

typedef struct listed_cell {
    char *text; // NULL for null
    uint32_t row, column, tag;
} listed_cell;

// Columns only become known as rows bring them, so cells are listed first and laid out at the end. Column 0
// holds the keys of a keyed object, or the names of files that are one row each.
typedef struct json_reader {
    tli_reading *reading;
    tli_sheet *sheet;
    const tl_table *table; // that the sheet is for; NULL if there is none yet
    tli_json_shape before; // of that table
    tli_json_shape shape;  // of what is being read
    size_t size;           // of all the files
    const char *path, *text;
    const char *counted; // lines have been counted up to here
    size_t line;         // of `counted`
    size_t own_columns;  // the first columns, which the reader adds and no member's name finds
    TLI_VEC(listed_cell) cells;
    const char *names[TL_MAX_IMPORT_COLUMNS];
    uint32_t last_rows[TL_MAX_IMPORT_COLUMNS]; // the last row, from 1, that had each member
} json_reader;

#define FAIL_AT(status, in, at, ...) TLI_FAIL_TEXT(status, (in)->path, (in)->text, at, __VA_ARGS__)

static bool is_null(tli_json value) {
    return *value.at == 'n';
}

static bool is_object(tli_json value) {
    return *value.at == '{';
}

static size_t line_at(json_reader *in, const char *at) {
    if (at > in->counted) {
        in->line += tli_count_lines(in->counted, at);
        in->counted = at;
    }
    return in->line;
}

// NULL if text cannot hold it: it has a NUL, or half of a surrogate pair.
static char *content_of(tli_arena *arena, tli_json string) {
    TLI_ASSERT(*string.at == '"');
    tl_value text;
    if (tli_json_unquote(string, arena, &text) != TL_OK) return NULL;
    return strlen(text.as.text.chars) == text.as.text.length ? (char *)text.as.text.chars : NULL;
}

// A value's source without its white space, so that the same value is the same text. NULL on failure.
static char *compact_source(tli_arena *arena, tli_json value) {
    char *const text = tli_arena_text(arena, value.at, (size_t)(value.end - value.at));
    if (!text) return NULL;
    char *out = text;
    bool in_string = false;
    for (const char *at = value.at; at < value.end; at++) {
        if (in_string || (unsigned char)*at > ' ') *out++ = *at;
        if (*at == '"') in_string = !in_string;
        if (*at == '\\') {
            at++;
            *out++ = *at;
        }
    }
    *out = '\0';
    return text;
}

// Adds a cell to the last row.
static tl_status list_cell(json_reader *in, size_t column, char *text, tli_cell_kind kind, const char *at) {
    TLI_ASSERT(in->sheet->height && column < in->sheet->width);
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->cells, 1));
    listed_cell *cell = &in->cells.data[in->cells.count++];
    cell->text = text;
    cell->row = (uint32_t)in->sheet->height - 1;
    cell->column = (uint32_t)column;
    cell->tag = (uint32_t)(line_at(in, at) << TLI_CELL_KIND_BITS | kind);
    return TL_OK;
}

// A key is a number only if that number is written in just the same way. So "7.0" and "07" stay as they are.
static tli_cell_kind kind_of_key(const char *key) {
    const char *digits = *key == '-' ? key + 1 : key;
    const bool is_integer = *digits >= '1' && *digits <= '9' && !digits[strspn(digits, "0123456789")];
    return is_integer || strcmp(key, "0") == 0 ? TLI_CELL_UNTYPED : TLI_CELL_JSON_STRING;
}

static tl_status add_cell(json_reader *in, size_t column, tli_json value) {
    if (is_null(value)) return list_cell(in, column, NULL, TLI_CELL_UNTYPED, value.at);
    char *text = NULL;
    if (*value.at == '"') text = content_of(&in->reading->arena, value);
    tli_cell_kind kind = text ? TLI_CELL_JSON_STRING : TLI_CELL_JSON_SOURCE;
    if (text && in->own_columns && column == 0) kind = kind_of_key(text);
    if (!text) text = compact_source(&in->reading->arena, value);
    if (!text) return TL_ERR_NOMEM;
    if ((size_t)(value.end - value.at) > TL_MAX_IMPORT_CELL && strlen(text) > TL_MAX_IMPORT_CELL)
        return FAIL_AT(TL_ERR_LIMIT, in, value.at, "this value is larger than the limit of %zu MiB",
                       TL_MAX_IMPORT_CELL >> 20);
    return list_cell(in, column, text, kind, value.at);
}

static tl_status start_row(json_reader *in, const char *at) {
    TLI_TRY(tli_sheet_check_size(in->sheet->path, in->sheet->width, in->sheet->height, in->size));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->sheet->sources, 1));
    TLI_PUSH(in->sheet->sources, ((tli_row_source){in->path, line_at(in, at)}));
    in->sheet->height++;
    return TL_OK;
}

// Finds or adds a member's column. Members mostly come in the order of the columns, so `*column` is tried
// first.
static tl_status find_column(json_reader *in, tli_json name, size_t *column) {
    tli_sheet *sheet = in->sheet;
    const bool has_escapes = memchr(name.at, '\\', (size_t)(name.end - name.at)) != NULL;
    if (!has_escapes && *column < sheet->width && tli_json_is(name, in->names[*column])) return TL_OK;
    const char *text = content_of(&in->reading->arena, name);
    if (!text)
        return FAIL_AT(TL_ERR_FORMAT, in, name.at, "%s",
                       "this cannot name a column, so the file is not a table");
    for (size_t i = in->own_columns; i < sheet->width; i++) {
        TLI_ASSUME(in->names[i]);
        if (*text != *in->names[i] || strcmp(text, in->names[i]) != 0) continue;
        *column = i;
        return TL_OK;
    }
    TLI_TRY(tli_sheet_check_size(in->path, sheet->width + 1, 0, 0));
    *column = sheet->width++;
    in->names[*column] = text;
    return TL_OK;
}

static tl_status add_members(json_reader *in, tli_json object) {
    size_t column = in->own_columns;
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        TLI_TRY(find_column(in, name, &column));
        if (in->last_rows[column] == in->sheet->height)
            return FAIL_AT(TL_ERR_FORMAT, in, name.at, "this row already has a member '%s'",
                           tli_excerpt(in->names[column]).text);
        in->last_rows[column] = (uint32_t)in->sheet->height;
        TLI_TRY(add_cell(in, column, value));
        column++;
    }
    return TL_OK;
}

static tl_status add_row(json_reader *in, tli_json value) {
    if (!is_object(value))
        return FAIL_AT(TL_ERR_FORMAT, in, value.at, "%s",
                       "this is valid JSON, but not a table, which is an array of objects, an object keyed "
                       "by id, or an object a line");
    TLI_TRY(start_row(in, value.at));
    return add_members(in, value);
}

// Whether an object's `id` is this number.
static bool has_id(tli_json object, size_t number) {
    const tli_json id = tli_json_member(object, "id");
    return id.at && *id.at >= '0' && *id.at <= '9' && strtoull(id.at, NULL, 10) == number;
}

// The length of an array in which each row's `id` is its index. 0 for any other.
static size_t count_places(tli_json array) {
    size_t count = 0;
    tli_json item;
    for (; tli_json_next(&array, NULL, &item); count++)
        if (!is_null(item) && !has_id(item, count)) return 0;
    return count;
}

// Nulls are passed over, since RPG Maker keeps the places of unused ids with them. But nulls alone are not a
// table.
static tl_status add_array(json_reader *in, const tli_json array) {
    tli_json last_null = {0};
    tli_json item;
    for (tli_json rest = array; tli_json_next(&rest, NULL, &item);) {
        if (is_null(item)) {
            last_null = item;
        } else {
            TLI_TRY(add_row(in, item));
        }
    }
    if (!last_null.at) return TL_OK;
    if (!in->sheet->height) return add_row(in, last_null);
    in->shape.places = count_places(array);
    return TL_OK;
}

// Whether the table has no values but its keys, and objects that were the values of those.
static bool keeps_objects_whole(const json_reader *in) {
    if (in->before.form != TLI_SHAPE_VALUES || !in->before.key || !in->before.value) return false;
    for (size_t i = 0; i < tli_count_fields(in->table); i++) {
        const tl_field *field = tli_nth_field(in->table, i);
        if (strcmp(field->name, in->before.key) == 0) continue;
        if (strcmp(field->name, in->before.value) == 0) {
            if (field->type != TL_JSON && field->type != TL_STRUCT) return false;
            continue;
        }
        for (size_t row = 0; row < tl_table_count(in->table); row++)
            if (tl_row_field(in->table, tli_nth_row(in->table, row), i).type) return false;
    }
    return true;
}

// Where the members leave it open, an object has the form that its table had before.
static tli_json_form form_of_object(const json_reader *in, const tli_members *members) {
    const tli_json_form before = in->before.form;
    if (before == TLI_SHAPE_WRAPPED && members->count == 1 && members->arrays) return TLI_SHAPE_WRAPPED;
    if (before != TLI_SHAPE_VALUES && tli_members_wrap_rows(members)) return TLI_SHAPE_WRAPPED;
    if (members->objects + members->nulls < members->count) return TLI_SHAPE_VALUES;
    if (members->objects) return keeps_objects_whole(in) ? TLI_SHAPE_VALUES : TLI_SHAPE_KEYED;
    if (before == TLI_SHAPE_KEYED || before == TLI_SHAPE_VALUES) return before;
    return members->count ? TLI_SHAPE_VALUES : TLI_SHAPE_KEYED;
}

// Each member is a row, with its name as the key. If the values are not rows, they are the one other column.
static tl_status add_keyed_object(json_reader *in, tli_json object, const tli_members *members) {
    TLI_ASSERT(!in->sheet->width && !in->sheet->height);
    in->shape.form = form_of_object(in, members);
    if (in->shape.form == TLI_SHAPE_WRAPPED) {
        in->shape.wrapper = members->last_name;
        return add_array(in, members->last_value);
    }
    const bool values_are_rows = in->shape.form == TLI_SHAPE_KEYED;
    if (!values_are_rows) in->shape.value = in->before.value ? in->before.value : "value";
    if (!members->count) return TL_OK;

    const bool is_uneven = members->objects || (members->tables && members->arrays < members->count);
    if (!values_are_rows && is_uneven && in->before.form != TLI_SHAPE_VALUES)
        tli_warn(in->reading,
                 "%s: its members are not all objects, so each is a row with its whole value in the column "
                 "'value'; see --one-row",
                 in->path);
    in->shape.null_rows = values_are_rows && members->nulls > members->empty_objects;
    in->names[0] = "";
    in->names[1] = in->shape.value;
    in->own_columns = values_are_rows ? 1 : 2;
    in->sheet->width = in->own_columns;
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        TLI_TRY(start_row(in, name.at));
        TLI_TRY(add_cell(in, 0, name));
        if (!values_are_rows) {
            TLI_TRY(add_cell(in, 1, value));
        } else if (!is_null(value)) {
            TLI_TRY(add_members(in, value));
        }
    }
    return TL_OK;
}

static tl_status add_named_row(json_reader *in, tli_json object, const char *name) {
    in->names[0] = "";
    in->own_columns = 1;
    if (!in->sheet->width) in->sheet->width = 1;
    char *key = tli_arena_text(&in->reading->arena, name, strlen(name));
    if (!key) return TL_ERR_NOMEM;
    TLI_TRY(start_row(in, object.at));
    TLI_TRY(list_cell(in, 0, key, kind_of_key(key), object.at));
    return add_members(in, object);
}

static tl_status add_values(json_reader *in, tli_json json) {
    while (tli_json_peek(&json)) {
        tli_json value;
        TLI_TRY(tli_json_skip(&json, &value));
        if (*value.at == '[') {
            TLI_TRY(add_array(in, value));
        } else {
            TLI_TRY(add_row(in, value));
        }
    }
    return TL_OK;
}

static tl_status list_cells(json_reader *in, const tli_json_file *file) {
    TLI_ASSERT(!file->text[file->size] && file->content != TLI_JSON_AN_OBJECT);
    in->path = file->path;
    in->text = file->text;
    in->counted = file->text;
    in->line = 1;
    const tli_json json = tli_json_of_file(file);
    if (file->content == TLI_JSON_ONE_ROW) return add_named_row(in, json, file->name);
    if (file->content == TLI_JSON_KEYED_ROWS) {
        const tli_members members = tli_count_members(json);
        return add_keyed_object(in, json, &members);
    }
    const bool is_lines = file->content == TLI_JSON_MANY_VALUES && *json.at == '{';
    in->shape.form = is_lines ? TLI_SHAPE_LINES : TLI_SHAPE_ARRAY;
    return add_values(in, json);
}

/* ---- Laying the cells out ---- */

// Whether every row of a keyed object repeats its key in this column.
static bool repeats_keys(const json_reader *in, size_t column) {
    size_t repeats = 0;
    const char *key = "";
    for (size_t i = 0; i < in->cells.count; i++) {
        const listed_cell *cell = &in->cells.data[i];
        if (cell->column == 0) key = cell->text;
        if (cell->column == column && cell->text && strcmp(cell->text, key) == 0) repeats++;
    }
    return repeats == in->sheet->height;
}

// Chooses the key of a keyed object's sheet. Returns the column that has the keys, which is not column 0 if
// each row repeats its key in a member.
static size_t choose_key_of_object(json_reader *in) {
    const size_t width = in->sheet->width;
    const char *const candidates[] = {in->before.key, "id", "key", "_key"};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        if (!candidates[i]) continue;
        in->names[0] = "";
        const size_t column = tli_find_name(in->names, width, candidates[i]);
        if (column < width && column >= in->own_columns && repeats_keys(in, column)) {
            in->shape.repeats_key = true;
            return column;
        }
        in->names[0] = candidates[i];
        if (column == width) break;
    }
    return 0;
}

// The same for files that are one row each: a member if some row has it, or else column 0 with the files'
// names. The width if there is to be no such key.
static size_t choose_key_of_files(json_reader *in) {
    const size_t width = in->sheet->width;
    const tli_key_names key = tli_key_names_of(in->reading->desc, in->sheet->table, in->table);
    if (!key.count) return width;
    for (size_t i = 0; i < key.count; i++) {
        const size_t column = tli_find_name(in->names, width, key.names[i]);
        if (column < width) return column;
    }
    for (size_t column = 1; key.field && column < width; column++)
        if (tli_field_was_called(key.field, in->names[column])) return column;
    in->names[0] = key.names[0];
    return 0;
}

// The cells of column 0 go to `key_column`, where a row's own member takes their place.
static void place_cells(json_reader *in, size_t first_column, size_t key_column) {
    tli_sheet *sheet = in->sheet;
    for (size_t i = 0; i < in->cells.count; i++) {
        const listed_cell *cell = &in->cells.data[i];
        const size_t column = cell->column < first_column ? key_column : cell->column;
        if (column - first_column == sheet->width) continue;
        const size_t at = cell->row * sheet->width + (column - first_column);
        TLI_ASSERT(at < sheet->cells.count);
        if (!cell->text && sheet->cells.data[at]) continue;
        sheet->cells.data[at] = cell->text;
        sheet->tags[at] = cell->tag;
    }
}

static tl_status lay_out(json_reader *in) {
    tli_sheet *sheet = in->sheet;
    tli_arena *arena = &in->reading->arena;
    const bool is_keyed = in->shape.form == TLI_SHAPE_KEYED || in->shape.form == TLI_SHAPE_VALUES;
    size_t key_column = 0;
    if (in->own_columns) key_column = is_keyed ? choose_key_of_object(in) : choose_key_of_files(in);
    if (in->own_columns && key_column < sheet->width) sheet->key = in->names[key_column];
    if (is_keyed) in->shape.key = sheet->key ? sheet->key : in->before.key;
    const size_t first_column = key_column ? 1 : 0;
    sheet->width -= first_column;
    const size_t width = sheet->width;

    TLI_TRY(tli_sheet_check_size(sheet->path, width, sheet->height, in->size));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, width * sheet->height + 1));
    sheet->cells.count = width * sheet->height;
    memset((void *)sheet->cells.data, 0, sheet->cells.count * sizeof(char *));
    sheet->tags = tli_arena_array(arena, sheet->cells.count, sizeof *sheet->tags);
    sheet->names = tli_arena_array(arena, width, sizeof(char *));
    sheet->file_columns = tli_arena_array(arena, width, sizeof(size_t));
    if (!sheet->tags || !sheet->names || !sheet->file_columns) return TL_ERR_NOMEM;

    for (size_t i = 0; i < width; i++) {
        sheet->names[i] = in->names[first_column + i];
        sheet->file_columns[i] = i + 1;
    }
    place_cells(in, first_column, key_column);
    return tli_sheet_name_columns(in->reading, sheet);
}

static tl_status read_files(json_reader *in, const tli_json_file *files, size_t count) {
    TLI_ASSERT(!in->sheet->width && !in->sheet->height);
    in->sheet->omits_nulls = true;
    tl_status status = TL_OK;
    for (size_t i = 0; i < count; i++)
        in->size += files[i].size;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        TLI_ASSERT(count == 1 || files[i].content == TLI_JSON_ONE_ROW);
        status = list_cells(in, &files[i]);
    }
    if (status == TL_OK) status = lay_out(in);
    TLI_RELEASE(TLI_HEAP, in->cells);
    return status;
}

tl_status tli_json_read(tli_reading *reading, const tl_db *db, const tli_json_file *files, size_t count,
                        tli_sheet *sheet) {
    TLI_ASSERT(count > 0);
    json_reader in = {.reading = reading, .sheet = sheet};
    in.table = tli_table_called(db, tli_present_name(db, sheet->table));
    TLI_TRY(tli_json_recall_shape(db, in.table, &reading->arena, &in.before));
    const bool shares_table = count > 1 || files->is_of_folder || in.before.form == TLI_SHAPE_FILES;
    in.shape.form = shares_table ? TLI_SHAPE_FILES : TLI_SHAPE_ROW;
    TLI_TRY(read_files(&in, files, count));
    return tli_json_describe_shape(&reading->arena, &in.shape, sheet);
}

tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet) {
    json_reader in = {.reading = reading, .sheet = sheet};
    tli_json_file file = {.path = sheet->path, .text = text, .size = size};
    tli_json_note_content(&file, lines);
    if (file.content == TLI_JSON_AN_OBJECT) file.content = TLI_JSON_KEYED_ROWS;
    return read_files(&in, &file, 1);
}

// Reading JSON into a sheet. The rows are an array of objects, an object keyed by id, or an object a line.
// First, JSON as people write it is made strict, without moving anything.
#include "import/json/json.h"

#define WHITE_SPACE " \t\r\n"

/* ---- Cleaning ---- */

// Line ends stay, so that messages give the right lines.
static void blank(char *from, const char *end) {
    for (; from < end; from++)
        if (*from != '\n' && *from != '\r') *from = ' ';
}

// A string that is not closed ends with its line.
static char *past_string(char *opening) {
    TLI_ASSERT(*opening == '"');
    char *at = opening + 1;
    for (;;) {
        at += strcspn(at, "\"\\\n");
        if (!*at) return at;
        if (*at != '\\' || !at[1]) return at + 1;
        at += 2;
    }
}

// NULL if it is never closed.
static char *past_comment(char *opening) {
    if (opening[1] == '/') return opening + strcspn(opening, "\r\n");
    char *closing = strstr(opening + 2, "*/");
    return closing ? closing + 2 : NULL;
}

static tl_status blank_comments_and_commas(const char *path, char *text) {
    char *comma = NULL; // one that follows a value, and that nothing has followed yet
    char previous = 0;
    for (char *at = text + strspn(text, WHITE_SPACE); *at; at += strspn(at, WHITE_SPACE)) {
        if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *end = past_comment(at);
            if (!end)
                return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, text, at, "%s", "this comment is never closed");
            blank(at, end);
            continue;
        }
        if (comma && (*at == ']' || *at == '}')) *comma = ' ';
        const bool comma_after_value = *at == ',' && previous && !strchr("[{,:", previous);
        comma = comma_after_value ? at : NULL;
        previous = *at;
        at = *at == '"' ? past_string(at) : at + 1;
    }
    return TL_OK;
}

static const char *hint_for(char unexpected) {
    switch (unexpected) {
    case '\0': return ", but the file ends";
    case '\'': return "; strings take double quotes";
    case 'N':
    case 'I': return "; NaN and Infinity need quotes";
    default: return "";
    }
}

// Gives the scanner's error a line and a column in place of its byte's number.
static tl_status fail_syntax(const char *path, const tli_json *json) {
    const char *cause = tl_last_error();
    const char *tail = strstr(cause, " at byte ");
    const size_t length = tail ? (size_t)(tail - cause) : strlen(cause);
    return TLI_FAIL_TEXT(tl_last_status(), path, json->start, json->at, "%.*s%s", (int)length, cause,
                         hint_for(*json->at));
}

tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *value_count) {
    TLI_ASSERT(!text[size]);
    TLI_TRY(blank_comments_and_commas(path, text));
    tli_json json = {text, text, text + size};
    *value_count = 0;
    do {
        tli_json value;
        if (tli_json_skip(&json, &value) != TL_OK) return fail_syntax(path, &json);
        ++*value_count;
    } while (tli_json_peek(&json));
    return TL_OK;
}

/* ---- Listing the cells ---- */

typedef struct listed_cell {
    char *text;
    uint32_t row, column, tag;
} listed_cell;

// Columns only become known as rows bring them, so cells are listed first and laid out at the end. In a keyed
// object, column 0 holds the keys.
typedef struct json_reader {
    tli_reading *reading;
    tli_sheet *sheet;
    const char *text;
    const char *counted; // lines have been counted up to here
    size_t line;         // of `counted`
    size_t own_columns;  // the first columns, which the reader adds and no member's name finds
    TLI_VEC(listed_cell) cells;
    const char *names[TL_MAX_IMPORT_COLUMNS];
    uint32_t last_rows[TL_MAX_IMPORT_COLUMNS]; // the last row, from 1, that had each member
} json_reader;

#define FAIL_AT(status, in, at, ...) TLI_FAIL_TEXT(status, (in)->sheet->path, (in)->text, at, __VA_ARGS__)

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

// Adds a cell to the last row. `string_kind` is its kind if it is a string.
static tl_status add_cell(json_reader *in, size_t column, tli_json value, tli_cell_kind string_kind) {
    TLI_ASSERT(in->sheet->height && column < in->sheet->width);
    if (is_null(value)) return TL_OK;
    char *text = NULL;
    if (*value.at == '"') text = content_of(&in->reading->arena, value);
    const tli_cell_kind kind = text ? string_kind : TLI_CELL_JSON_SOURCE;
    if (!text) text = compact_source(&in->reading->arena, value);
    if (!text) return TL_ERR_NOMEM;
    if ((size_t)(value.end - value.at) > TL_MAX_IMPORT_CELL && strlen(text) > TL_MAX_IMPORT_CELL)
        return FAIL_AT(TL_ERR_LIMIT, in, value.at, "this value is larger than the limit of %zu MiB",
                       TL_MAX_IMPORT_CELL >> 20);
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->cells, 1));
    const listed_cell cell = {.text = text,
                              .row = (uint32_t)in->sheet->height - 1,
                              .column = (uint32_t)column,
                              .tag = (uint32_t)(line_at(in, value.at) << TLI_CELL_KIND_BITS | kind)};
    TLI_PUSH(in->cells, cell);
    return TL_OK;
}

static tl_status start_row(json_reader *in, const char *at) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->sheet->sources, 1));
    TLI_PUSH(in->sheet->sources, ((tli_row_source){in->sheet->path, line_at(in, at)}));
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
    TLI_TRY(tli_sheet_check_size(sheet->path, sheet->width + 1, 0, 0));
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
        TLI_TRY(add_cell(in, column, value, TLI_CELL_JSON_STRING));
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

// Nulls are passed over, since RPG Maker keeps the place of id 0 with one. But nulls alone are not a table.
static tl_status add_array(json_reader *in, tli_json array) {
    tli_json last_null = {0};
    tli_json item;
    while (tli_json_next(&array, NULL, &item)) {
        if (is_null(item)) {
            last_null = item;
        } else {
            TLI_TRY(add_row(in, item));
        }
    }
    if (last_null.at && !in->sheet->height) return add_row(in, last_null);
    return TL_OK;
}

// What the members of an object are.
typedef struct member_counts {
    size_t all, objects, nulls;
    size_t tables; // arrays that start with an object
    tli_json last_name, last_value;
} member_counts;

static member_counts count_members(tli_json object) {
    member_counts counts = {0};
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        counts.all++;
        if (is_object(value)) counts.objects++;
        if (is_null(value)) counts.nulls++;
        if (*value.at == '[' && value.at[1 + strspn(value.at + 1, WHITE_SPACE)] == '{') counts.tables++;
        counts.last_name = name;
        counts.last_value = value;
    }
    return counts;
}

// Each member is a row, with its name as the key. If the values are not all objects, they are the one other
// column.
static tl_status add_keyed_object(json_reader *in, tli_json object) {
    TLI_ASSERT(!in->sheet->width && !in->sheet->height);
    const member_counts counts = count_members(object);
    if (!counts.all) return TL_OK;
    // As in {"items": [{...}]}, the object may only wrap the table. A name that is a number is a key.
    if (counts.all == 1 && counts.tables && !strchr("-0123456789", counts.last_name.at[1]))
        return add_array(in, counts.last_value);

    const bool values_are_rows = counts.objects && counts.objects + counts.nulls == counts.all;
    if (!values_are_rows && (counts.objects || (counts.tables && counts.tables < counts.all)))
        tli_warn(in->reading,
                 "%s: its members are not all objects, so each is a row with its whole value in the column "
                 "'value'",
                 in->sheet->path);
    in->names[0] = "";
    in->names[1] = "value";
    in->own_columns = values_are_rows ? 1 : 2;
    in->sheet->width = in->own_columns;
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        TLI_TRY(start_row(in, name.at));
        TLI_TRY(add_cell(in, 0, name, TLI_CELL_UNTYPED));
        if (!values_are_rows) {
            TLI_TRY(add_cell(in, 1, value, TLI_CELL_JSON_STRING));
        } else if (!is_null(value)) {
            TLI_TRY(add_members(in, value));
        }
    }
    return TL_OK;
}

static tl_status list_cells(json_reader *in, tli_json json, bool lines) {
    while (tli_json_peek(&json)) {
        tli_json value;
        TLI_TRY(tli_json_skip(&json, &value));
        if (*value.at == '[') {
            TLI_TRY(add_array(in, value));
        } else if (is_object(value) && !lines) {
            TLI_TRY(add_keyed_object(in, value));
        } else {
            TLI_TRY(add_row(in, value));
        }
    }
    return TL_OK;
}

/* ---- Laying the cells out ---- */

// Whether every row of a keyed object repeats its key in this column.
static bool repeats_keys(const json_reader *in, size_t column) {
    size_t repeats = 0;
    const char *key = "";
    for (size_t i = 0; i < in->cells.count; i++) {
        const listed_cell *cell = &in->cells.data[i];
        if (cell->column == 0) key = cell->text;
        if (cell->column == column && strcmp(cell->text, key) == 0) repeats++;
    }
    return repeats == in->sheet->height;
}

// Chooses the key of a keyed object's sheet. Returns whether column 0 is needed for it: it is not if each row
// repeats its key as `id`.
static bool name_key_column(json_reader *in) {
    const size_t width = in->sheet->width;
    const size_t id = tli_find_name(in->names, width, "id");
    if (repeats_keys(in, id)) {
        in->sheet->key = in->names[id];
        return false;
    }
    if (id == width) {
        in->sheet->key = "id";
    } else if (tli_find_name(in->names, width, "key") == width) {
        in->sheet->key = "key";
    } else {
        in->sheet->key = "_key";
    }
    in->names[0] = in->sheet->key;
    return true;
}

static tl_status lay_out(json_reader *in, size_t file_size) {
    tli_sheet *sheet = in->sheet;
    tli_arena *arena = &in->reading->arena;
    size_t first_column = 0;
    if (in->own_columns && !name_key_column(in)) first_column = 1;
    sheet->width -= first_column;
    const size_t width = sheet->width;

    TLI_TRY(tli_sheet_check_size(sheet->path, width, sheet->height, file_size));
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
    for (size_t i = 0; i < in->cells.count; i++) {
        const listed_cell *cell = &in->cells.data[i];
        if (cell->column < first_column) continue;
        const size_t at = cell->row * width + (cell->column - first_column);
        TLI_ASSERT(at < sheet->cells.count && !sheet->cells.data[at]);
        sheet->cells.data[at] = cell->text;
        sheet->tags[at] = cell->tag;
    }
    return tli_sheet_name_columns(in->reading, sheet);
}

tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet) {
    TLI_ASSERT(!text[size] && !sheet->width && !sheet->height);
    sheet->omits_nulls = true;
    json_reader in = {.reading = reading, .sheet = sheet, .text = text, .counted = text, .line = 1};
    tl_status status = list_cells(&in, (tli_json){text, text, text + size}, lines);
    if (status == TL_OK) status = lay_out(&in, size);
    TLI_RELEASE(TLI_HEAP, in.cells);
    return status;
}

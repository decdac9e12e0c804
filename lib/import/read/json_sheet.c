// JSON rows as a sheet: an array of objects, an object keyed by id, or an object a line.
#include "import/read/sheet.h"
#include "schema/text.h"

typedef struct found_cell {
    char *text;
    uint32_t row, column, mark;
} found_cell;

// Columns only become known as rows bring them, so cells are listed first and laid out at the end. In a keyed
// object, column 0 holds the keys.
typedef struct gatherer {
    tli_reading *reading;
    tli_sheet *sheet;
    const char *text, *counted; // `line` is that of `counted`
    size_t line;
    size_t reserved; // columns that no member's name finds
    TLI_VEC(found_cell) cells;
    const char *names[TL_MAX_IMPORT_COLUMNS];
    uint32_t last_rows[TL_MAX_IMPORT_COLUMNS]; // plus 1
} gatherer;

#define FAIL_AT(status, in, at, format, ...)                                                                 \
    TLI_FAIL(status, "%s: " format, tli_text_place((in)->sheet->path, (in)->text, at).text, __VA_ARGS__)

static size_t line_at(gatherer *in, const char *at) {
    if (at > in->counted) in->line += tli_count_lines(in->counted, at), in->counted = at;
    return in->line;
}

// NULL if text cannot hold it: it has a NUL, or half of a surrogate pair.
static char *content(tli_arena *arena, tli_json string) {
    tl_value text;
    return tli_json_unquote(string, arena, &text) == TL_OK &&
                   strlen(text.as.text.chars) == text.as.text.length
               ? (char *)text.as.text.chars
               : NULL;
}

// Without its layout, so that the same value is the same text.
static char *compact(tli_arena *arena, tli_json value) {
    char *const text = tli_arena_text(arena, value.at, (size_t)(value.end - value.at)), *out = text;
    bool quoted = false;
    for (const char *at = value.at; text && at < value.end; at++) {
        if (quoted || (unsigned char)*at > ' ') *out++ = *at;
        quoted ^= *at == '"';
        if (*at == '\\') *out++ = *++at;
    }
    if (text) *out = '\0';
    return text;
}

static tl_status add_cell(gatherer *in, size_t column, tli_json value, tli_cell_kind string_kind) {
    if (*value.at == 'n') return TL_OK;
    char *text = *value.at == '"' ? content(&in->reading->arena, value) : NULL;
    const tli_cell_kind kind = text ? string_kind : TLI_SOURCE;
    if (!text && !(text = compact(&in->reading->arena, value))) return TL_ERR_NOMEM;
    if ((size_t)(value.end - value.at) > TL_MAX_IMPORT_CELL && strlen(text) > TL_MAX_IMPORT_CELL)
        return FAIL_AT(TL_ERR_LIMIT, in, value.at, "this value is larger than the limit of %zu MiB",
                       TL_MAX_IMPORT_CELL >> 20);
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->cells, 1));
    TLI_PUSH(in->cells, ((found_cell){text, (uint32_t)in->sheet->height - 1, (uint32_t)column,
                                      (uint32_t)(line_at(in, value.at) << 2 | kind)}));
    return TL_OK;
}

static tl_status start_row(gatherer *in, const char *at) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->sheet->origins, 1));
    TLI_PUSH(in->sheet->origins, ((tli_origin){in->sheet->path, line_at(in, at)}));
    in->sheet->height++;
    return TL_OK;
}

// Members mostly come in the order of the columns, so the search starts at `*column`.
static tl_status find_column(gatherer *in, tli_json name, size_t *column) {
    tli_sheet *sheet = in->sheet;
    const bool plain = !memchr(name.at, '\\', (size_t)(name.end - name.at));
    if (plain && *column < sheet->width && in->names[*column] && tli_json_is(name, in->names[*column]))
        return TL_OK;
    const char *text = content(&in->reading->arena, name);
    if (!text)
        return FAIL_AT(TL_ERR_FORMAT, in, name.at, "%s",
                       "this cannot name a column, so the file is not a table");
    for (*column = in->reserved; *column < sheet->width; ++*column)
        if (in->names[*column] && *text == *in->names[*column] && strcmp(text, in->names[*column]) == 0)
            return TL_OK;
    TLI_TRY(tli_sheet_fits(sheet->path, sheet->width + 1, 0, 0));
    in->names[sheet->width++] = text;
    return TL_OK;
}

static tl_status add_members(gatherer *in, tli_json object) {
    size_t column = in->reserved;
    for (tli_json name, value; tli_json_next(&object, &name, &value); column++) {
        TLI_TRY(find_column(in, name, &column));
        if (in->last_rows[column] == in->sheet->height)
            return FAIL_AT(TL_ERR_FORMAT, in, name.at, "this row already has a member '%s'",
                           tli_excerpt(in->names[column]).text);
        in->last_rows[column] = (uint32_t)in->sheet->height;
        TLI_TRY(add_cell(in, column, value, TLI_STRING));
    }
    return TL_OK;
}

static tl_status add_object(gatherer *in, tli_json value) {
    if (*value.at != '{')
        return FAIL_AT(TL_ERR_FORMAT, in, value.at, "%s",
                       "this is valid JSON, but not a table, which is an array of objects, an object keyed "
                       "by id, or an object a line");
    TLI_TRY(start_row(in, value.at));
    return add_members(in, value);
}

// RPG Maker keeps the place of id 0 with a null.
static tl_status add_array(gatherer *in, tli_json array) {
    tli_json item, null = {0};
    while (tli_json_next(&array, NULL, &item)) {
        if (*item.at == 'n') null = item;
        if (*item.at != 'n') TLI_TRY(add_object(in, item));
    }
    return null.at && !in->sheet->height ? add_object(in, null) : TL_OK;
}

static bool is_table(tli_json value) {
    return *value.at == '[' && value.at[1 + strspn(value.at + 1, " \t\r\n")] == '{';
}

// Where not all of the values are objects, they are the one other column.
static tl_status add_keyed(gatherer *in, tli_json object) {
    tli_json name, value, rest = object, first = {0};
    size_t count = 0, objects = 0, nulls = 0, tables = 0;
    for (; tli_json_next(&rest, &name, &value); count++)
        objects += *value.at == '{', nulls += *value.at == 'n', tables += is_table(value),
            first = count ? first : value;
    const bool wraps = count == 1 && tables && !strchr("-0123456789", name.at[1]);
    if (wraps || !count) return wraps ? add_array(in, first) : TL_OK;
    const bool rows = objects && objects + nulls == count;
    if (!rows && (objects || (tables && tables < count)))
        tli_warn(in->reading,
                 "%s: its members are not all objects, so each is a row with its whole value in the column "
                 "'value'",
                 in->sheet->path);
    in->names[0] = "", in->names[1] = "value";
    in->reserved = in->sheet->width = rows ? 1 : 2;
    while (tli_json_next(&object, &name, &value)) {
        TLI_TRY(start_row(in, name.at));
        TLI_TRY(add_cell(in, 0, name, TLI_UNTYPED));
        if (*value.at != 'n') TLI_TRY(rows ? add_members(in, value) : add_cell(in, 1, value, TLI_STRING));
    }
    return TL_OK;
}

// The keys get a column unless each row repeats its own as `id`. Returns whether they do.
static bool name_keys(gatherer *in) {
    static const char *const choices[] = {"id", "key", "_key"};
    const size_t width = in->sheet->width, own = tli_find_name(in->names, width, "id");
    size_t same = 0, choice = 0;
    const char *key = "";
    for (const found_cell *cell = in->cells.data; cell < in->cells.data + in->cells.count; cell++) {
        if (!cell->column) key = cell->text;
        same += cell->column == own && strcmp(cell->text, key) == 0;
    }
    while (choice < 2 && tli_find_name(in->names, width, choices[choice]) < width)
        choice++;
    in->sheet->key = in->names[0] = same == in->sheet->height ? in->names[own] : choices[choice];
    return same < in->sheet->height;
}

static tl_status lay_out(gatherer *in, size_t size) {
    tli_sheet *sheet = in->sheet;
    tli_arena *arena = &in->reading->arena;
    const size_t dropped = in->reserved && !name_keys(in), width = sheet->width -= dropped;
    TLI_TRY(tli_sheet_fits(sheet->path, width, sheet->height, size));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, width * sheet->height + 1));
    memset((void *)sheet->cells.data, 0, (sheet->cells.count = width * sheet->height) * sizeof(char *));
    sheet->marks = tli_arena_array(arena, sheet->cells.count, sizeof(uint32_t));
    sheet->names = tli_arena_array(arena, width, sizeof(char *));
    sheet->places = tli_arena_array(arena, width, sizeof(size_t));
    if (!sheet->marks || !sheet->names || !sheet->places) return TL_ERR_NOMEM;
    for (size_t i = 0; i < width; i++)
        sheet->names[i] = in->names[i + dropped], sheet->places[i] = i + 1;
    for (size_t i = 0; i < in->cells.count; i++) {
        const found_cell *cell = &in->cells.data[i];
        const size_t at = cell->row * width + cell->column - dropped;
        if (cell->column >= dropped) sheet->cells.data[at] = cell->text, sheet->marks[at] = cell->mark;
    }
    return tli_sheet_name_columns(in->reading, sheet);
}

static tl_status gather(gatherer *in, tli_json json, bool lines) {
    for (tli_json value; *(json.at += strspn(json.at, " \t\r\n"));) {
        TLI_TRY(tli_json_skip(&json, &value));
        TLI_TRY(!lines && *value.at == '{' ? add_keyed(in, value)
                : *value.at == '['         ? add_array(in, value)
                                           : add_object(in, value));
    }
    return TL_OK;
}

tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet) {
    gatherer in = {reading, sheet, text, text, .line = 1};
    tl_status status = gather(&in, (tli_json){text, text, text + size}, lines);
    if (status == TL_OK) status = lay_out(&in, size);
    TLI_RELEASE(TLI_HEAP, in.cells);
    return status;
}

#include "import/read/sheet.h"

#include <stdio.h>

#include <taula/table.h>

#define PATH_SHOWN 120
#define CELL_SHOWN 48

tli_phrase tli_short_path(const char *path) {
    const size_t length = strlen(path);
    const char *start = length > PATH_SHOWN ? path + length - PATH_SHOWN : path;
    while ((*start & 0xc0) == 0x80 && start > path)
        start++;
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%.*s", start > path ? "..." : "", PATH_SHOWN, start);
    return phrase;
}

tli_phrase tli_excerpt(const char *text) {
    int length = tli_quotable(text, CELL_SHOWN);
    for (int i = length; i--;)
        if (text[i] == '\r' || text[i] == '\n') length = i;
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*s%s", length, text, text[length] ? "..." : "");
    return phrase;
}

size_t tli_count_lines(const char *text, const char *end) {
    size_t count = 0;
    for (; text < end; text++)
        count += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return count;
}

tli_phrase tli_cell_place(const tli_sheet *sheet, size_t row, size_t column) {
    const size_t marked = sheet->marks ? sheet->marks[row * sheet->width + column] >> 2 : 0;
    size_t line = marked ? marked : sheet->origins.data[row].line;
    for (size_t i = 0; sheet->separator && !marked && i < column; i++) {
        const char *cell = tli_cell(sheet, row, i);
        if (cell) line += tli_count_lines(cell, cell + strlen(cell));
    }
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.124s: line %zu, column %zu (%.52s)",
                   tli_short_path(sheet->origins.data[row].path).text, line, sheet->places[column],
                   tli_excerpt(sheet->names[column]).text);
    return phrase;
}

tli_phrase tli_text_place(const char *path, const char *text, const char *at) {
    size_t column = 1;
    for (const char *back = at; back > text && back[-1] != '\n' && back[-1] != '\r'; back--)
        column += (back[-1] & 0xc0) != 0x80;
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.124s: line %zu, column %zu", tli_short_path(path).text,
                   tli_count_lines(text, at) + 1, column);
    return phrase;
}

void tli_warn(const tli_reading *reading, const char *format, ...) {
    if (!reading->desc->warn) return;
    tli_string text = {0};
    va_list arguments;
    va_start(arguments, format);
    tli_string_vformat(&text, format, arguments);
    va_end(arguments);
    reading->desc->warn(tli_string_text(&text), reading->desc->ctx);
    tli_string_free(&text);
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool tli_same_letters(const char *a, const char *b) {
    while (*a && lower(*a) == lower(*b))
        a++, b++;
    return !*a && !*b;
}

size_t tli_find_name(const char *const *names, size_t count, const char *name) {
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < count; i++)
            if (exact ? strcmp(names[i], name) == 0 : tli_same_letters(names[i], name)) return i;
    return count;
}

// The file's own names are taken first, so that one that is made up never displaces them.
static tl_status name_columns(tli_reading *reading, tli_sheet *sheet, tl_table *taken) {
    for (size_t i = 0; i < sheet->width; i++) {
        const tl_id id = tl_id_from_name(tl_id_nil(), sheet->names[i]);
        if (*sheet->names[i] && !tl_table_has(taken, id)) TLI_TRY(tl_table_insert(taken, id, &i));
    }
    for (size_t i = 0; i < sheet->width; i++) {
        const char *given = sheet->names[i];
        const size_t *owner = tl_table_get(taken, tl_id_from_name(tl_id_nil(), given));
        if (owner && *owner == i) continue;
        for (size_t number = *given ? 2 : sheet->places[i];; number++) {
            char digits[24];
            (void)snprintf(digits, sizeof digits, "%zu", number);
            if (!(sheet->names[i] = tli_arena_join(&reading->arena, *given ? given : "column", "_", digits)))
                return TL_ERR_NOMEM;
            if (!tl_table_has(taken, tl_id_from_name(tl_id_nil(), sheet->names[i]))) break;
        }
        TLI_TRY(tl_table_insert(taken, tl_id_from_name(tl_id_nil(), sheet->names[i]), &i));
        if (*given)
            tli_warn(reading, "%s: column %zu has the name of an earlier one, and is now '%s'", sheet->path,
                     sheet->places[i], sheet->names[i]);
    }
    return TL_OK;
}

tl_status tli_sheet_name_columns(tli_reading *reading, tli_sheet *sheet) {
    tl_table *taken = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    const tl_status status = taken ? name_columns(reading, sheet, taken) : TL_ERR_NOMEM;
    tl_table_free(taken);
    return status;
}

tl_status tli_sheet_fits(const char *path, size_t width, size_t height, size_t file_size) {
    if (width > TL_MAX_IMPORT_COLUMNS)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it has more than the limit of %d columns",
                             TL_MAX_IMPORT_COLUMNS);
    if ((uint64_t)width * height > (UINT64_C(1) << 24) + 4 * (uint64_t)file_size)
        return TLI_FAIL_FILE(
            TL_ERR_LIMIT, path,
            "%zu rows of %zu columns, nearly all absent, are past the limit for a file of this size", height,
            width);
    return TL_OK;
}

static void copy_rows(tli_sheet *to, const tli_sheet *from, const size_t *columns) {
    for (size_t row = 0; row < from->height; row++, to->height++) {
        TLI_PUSH(to->origins, from->origins.data[row]);
        memset((void *)(to->cells.data + to->cells.count), 0, to->width * sizeof(char *));
        for (size_t i = 0; i < from->width; i++) {
            const size_t at = to->cells.count + (columns ? columns[i] : i);
            to->cells.data[at] = tli_cell(from, row, i);
            if (from->marks) to->marks[at] = from->marks[row * from->width + i];
        }
        to->cells.count += to->width;
    }
}

static tl_status join(tli_reading *reading, const tli_sheet *sheet, const tli_sheet *more, tli_sheet *both) {
    const size_t room = sheet->width + more->width, height = sheet->height + more->height;
    size_t *columns = tli_arena_array(&reading->arena, room, sizeof *columns);
    both->names = tli_arena_array(&reading->arena, room, sizeof(char *));
    both->places = tli_arena_array(&reading->arena, room, sizeof(size_t));
    if (!columns || !both->names || !both->places) return TL_ERR_NOMEM;
    for (size_t i = 0; i < room; i++) {
        const tli_sheet *from = i < sheet->width ? sheet : more;
        const size_t own = from == sheet ? i : i - sheet->width;
        size_t at = 0;
        while (at < both->width && strcmp(both->names[at], from->names[own]) != 0)
            at++;
        if (at == both->width)
            both->names[at] = from->names[own], both->places[at] = from->places[own], both->width++;
        columns[i] = at;
    }
    TLI_TRY(tli_sheet_fits(more->path, both->width, height, sheet->cells.count + more->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, both->cells, both->width * height + 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, both->origins, height));
    if ((sheet->marks || more->marks) &&
        !(both->marks = tli_arena_array(&reading->arena, both->width * height, sizeof(uint32_t))))
        return TL_ERR_NOMEM;
    copy_rows(both, sheet, NULL);
    copy_rows(both, more, columns + sheet->width);
    return TL_OK;
}

// Whether `sheet` has every column of `more`. `columns` gets their places.
static bool find_columns(const tli_sheet *sheet, const tli_sheet *more, size_t *columns) {
    for (size_t i = 0; i < more->width; i++) {
        size_t at = i < sheet->width && strcmp(sheet->names[i], more->names[i]) == 0 ? i : 0;
        while (at < sheet->width && strcmp(sheet->names[at], more->names[i]) != 0)
            at++;
        if ((columns[i] = at) == sheet->width) return false;
    }
    return sheet->width != 0;
}

// Without copying the rows so far, as a folder may have a file for each row.
static tl_status extend(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more,
                        const size_t *columns) {
    const size_t height = sheet->height + more->height, count = height * sheet->width;
    TLI_TRY(tli_sheet_fits(more->path, sheet->width, height, sheet->cells.count + more->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, count - sheet->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->origins, more->height));
    if ((sheet->marks || more->marks) && count > sheet->mark_room) {
        uint32_t *marks = tli_arena_array(&reading->arena, 2 * count, sizeof *marks);
        if (!marks) return TL_ERR_NOMEM;
        if (sheet->marks) tli_copy(marks, sheet->marks, sheet->cells.count * sizeof *marks);
        sheet->marks = marks, sheet->mark_room = 2 * count;
    }
    return copy_rows(sheet, more, columns), TL_OK;
}

tl_status tli_sheet_append(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more) {
    size_t columns[TL_MAX_IMPORT_COLUMNS];
    if (find_columns(sheet, more, columns)) return extend(reading, sheet, more, columns);
    tli_sheet both = {
        .table = sheet->table, .path = sheet->path, .separator = sheet->separator, .key = sheet->key};
    const tl_status status = join(reading, sheet, more, &both);
    tli_sheet_free(status == TL_OK ? sheet : &both);
    if (status == TL_OK) *sheet = both;
    return status;
}

void tli_sheet_free(tli_sheet *sheet) {
    TLI_RELEASE(TLI_HEAP, sheet->cells);
    TLI_RELEASE(TLI_HEAP, sheet->origins);
}

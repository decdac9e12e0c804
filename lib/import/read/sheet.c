// What is done to a sheet whatever its format: describing places in it, naming its columns, and adding rows.
#include "import/read/sheet.h"
#include "tool/words.h"

#include <stdio.h>

#include <taula/table.h>

// How many bytes a message quotes.
#define PATH_SHOWN 120
#define CELL_SHOWN 48

// A sheet may have this many cells, and so many more for each byte of its file.
#define FREE_CELLS (UINT64_C(1) << 24)
#define CELLS_PER_BYTE 4

/* ---- Messages ---- */

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

tli_phrase tli_short_path(const char *path) {
    const size_t length = strlen(path);
    const char *start = path;
    if (length > PATH_SHOWN) {
        start = path + length - PATH_SHOWN;
        while (continues_character(*start))
            start++;
    }
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%.*s", start > path ? "..." : "", PATH_SHOWN, start);
    return phrase;
}

tli_phrase tli_excerpt(const char *text) {
    const int most = tli_quotable(text, CELL_SHOWN);
    int length = 0;
    while (length < most && text[length] != '\r' && text[length] != '\n')
        length++;
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*s%s", length, text, text[length] ? "..." : "");
    return phrase;
}

size_t tli_count_lines(const char *text, const char *end) {
    TLI_ASSERT(text <= end);
    size_t count = 0;
    for (const char *at = text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    for (const char *at = text; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        if (at[1] != '\n') count++;
    return count;
}

static size_t line_of_cell(const tli_sheet *sheet, size_t row, size_t column) {
    const size_t tagged = sheet->tags ? sheet->tags[row * sheet->width + column] >> TLI_CELL_KIND_BITS : 0;
    if (tagged) return tagged;
    size_t line = sheet->sources.data[row].line;
    if (!sheet->separator) return line;
    // In CSV, the cells before it may span lines.
    for (size_t i = 0; i < column; i++) {
        const char *cell = tli_cell(sheet, row, i);
        if (cell) line += tli_count_lines(cell, cell + strlen(cell));
    }
    return line;
}

tli_phrase tli_cell_name(size_t line, size_t column) {
    TLI_ASSERT(line && column);
    char letters[16] = "";
    char *start = letters + sizeof letters - 1;
    for (; column; column = (column - 1) / 26)
        *--start = (char)('A' + (column - 1) % 26);
    tli_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%zu", start, line);
    return phrase;
}

tli_phrase tli_cell_place(const tli_sheet *sheet, size_t row, size_t column) {
    TLI_ASSERT(row < sheet->sources.count && column < sheet->width);
    const tli_phrase path = tli_short_path(sheet->sources.data[row].path);
    const tli_phrase name = tli_excerpt(sheet->names[column]);
    const size_t line = line_of_cell(sheet, row, column);
    tli_phrase phrase;
    if (sheet->is_workbook) {
        (void)snprintf(phrase.text, sizeof phrase.text, "%.124s: cell %.40s (%.52s)", path.text,
                       tli_cell_name(line, sheet->file_columns[column]).text, name.text);
    } else {
        (void)snprintf(phrase.text, sizeof phrase.text, "%.124s: line %zu, column %zu (%.52s)", path.text,
                       line, sheet->file_columns[column], name.text);
    }
    return phrase;
}

tli_phrase tli_text_place(const char *path, const char *text, const char *at) {
    size_t column = 1;
    for (const char *back = at; back > text && back[-1] != '\n' && back[-1] != '\r'; back--)
        if (!continues_character(back[-1])) column++;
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

/* ---- Names ---- */

// Not tolower(), which follows the locale.
static int ascii_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool tli_same_letters(const char *a, const char *b) {
    size_t i = 0;
    while (a[i] && ascii_lower(a[i]) == ascii_lower(b[i]))
        i++;
    return !a[i] && !b[i];
}

static size_t find_exact_name(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return i;
    return count;
}

size_t tli_find_name(const char *const *names, size_t count, const char *name) {
    const size_t exact = find_exact_name(names, count, name);
    if (exact < count) return exact;
    for (size_t i = 0; i < count; i++)
        if (tli_same_letters(names[i], name)) return i;
    return count;
}

static tl_id id_of_name(const char *name) {
    return tl_id_from_name(tl_id_nil(), name);
}

// "STEM_NUMBER", with the first number from `number` on that makes a name that is not taken. NULL on failure.
static const char *unused_name(tli_arena *arena, const tl_table *taken, const char *stem, size_t number) {
    for (;; number++) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%zu", number);
        const char *name = tli_arena_join(arena, stem, "_", digits);
        if (!name || !tl_table_has(taken, id_of_name(name))) return name;
    }
}

// `taken` maps each name to its column. The file's own names are entered first, so that one that is made up
// never displaces them.
static tl_status name_columns(tli_reading *reading, tli_sheet *sheet, tl_table *taken) {
    for (size_t i = 0; i < sheet->width; i++) {
        const tl_id id = id_of_name(sheet->names[i]);
        if (*sheet->names[i] && !tl_table_has(taken, id)) TLI_TRY(tl_table_insert(taken, id, &i));
    }
    for (size_t i = 0; i < sheet->width; i++) {
        const char *given = sheet->names[i];
        const size_t *owner = tl_table_get(taken, id_of_name(given));
        if (owner && *owner == i) continue;
        const char *stem = *given ? given : "column";
        const char *name = unused_name(&reading->arena, taken, stem, *given ? 2 : sheet->file_columns[i]);
        if (!name) return TL_ERR_NOMEM;
        sheet->names[i] = name;
        TLI_TRY(tl_table_insert(taken, id_of_name(name), &i));
        if (*given)
            tli_warn(reading, "%s: column %zu has the name of an earlier one, and is now '%s'", sheet->path,
                     sheet->file_columns[i], name);
    }
    return TL_OK;
}

tl_status tli_sheet_name_columns(tli_reading *reading, tli_sheet *sheet) {
    tl_table *taken = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!taken) return TL_ERR_NOMEM;
    const tl_status status = name_columns(reading, sheet, taken);
    tl_table_free(taken);
    return status;
}

/* ---- Adding the rows of another sheet ---- */

tl_status tli_sheet_check_size(const char *path, size_t width, size_t height, size_t file_size) {
    if (width > TL_MAX_IMPORT_COLUMNS)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it has more than the limit of %d columns",
                             TL_MAX_IMPORT_COLUMNS);
    if ((uint64_t)width * height > FREE_CELLS + CELLS_PER_BYTE * (uint64_t)file_size)
        return TLI_FAIL_FILE(
            TL_ERR_LIMIT, path,
            "%zu rows of %zu columns, nearly all absent, are past the limit for a file of this size", height,
            width);
    return TL_OK;
}

// `to` has room for them. `columns` gives the column in `to` of each column of `from`.
static void copy_rows(tli_sheet *to, const tli_sheet *from, const size_t *columns) {
    TLI_ASSERT(to->cells.capacity - to->cells.count >= from->height * to->width);
    TLI_ASSERT(to->sources.capacity - to->sources.count >= from->height);
    for (size_t row = 0; row < from->height; row++) {
        TLI_PUSH(to->sources, from->sources.data[row]);
        memset((void *)(to->cells.data + to->cells.count), 0, to->width * sizeof(char *));
        for (size_t i = 0; i < from->width; i++) {
            const size_t at = to->cells.count + columns[i];
            to->cells.data[at] = tli_cell(from, row, i);
            if (from->tags) to->tags[at] = from->tags[row * from->width + i];
        }
        to->cells.count += to->width;
        to->height++;
    }
}

// Gives `to` those columns of `from` that it lacks. `columns` gets the column in `to` of each.
static void add_columns(tli_sheet *to, const tli_sheet *from, size_t *columns) {
    for (size_t i = 0; i < from->width; i++) {
        columns[i] = find_exact_name(to->names, to->width, from->names[i]);
        if (columns[i] < to->width) continue;
        to->names[to->width] = from->names[i];
        to->file_columns[to->width] = from->file_columns[i];
        to->width++;
    }
}

// Fills the empty sheet `both` with the columns and rows of the other two.
static tl_status join(tli_reading *reading, const tli_sheet *sheet, const tli_sheet *more, tli_sheet *both) {
    const size_t most_columns = sheet->width + more->width;
    const size_t height = sheet->height + more->height;
    size_t *columns = tli_arena_array(&reading->arena, most_columns, sizeof *columns);
    both->names = tli_arena_array(&reading->arena, most_columns, sizeof(char *));
    both->file_columns = tli_arena_array(&reading->arena, most_columns, sizeof(size_t));
    if (!columns || !both->names || !both->file_columns) return TL_ERR_NOMEM;
    add_columns(both, sheet, columns);
    add_columns(both, more, columns + sheet->width);

    TLI_TRY(tli_sheet_check_size(more->path, both->width, height, sheet->cells.count + more->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, both->cells, both->width * height + 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, both->sources, height));
    if (sheet->tags || more->tags) {
        both->tags = tli_arena_array(&reading->arena, both->width * height, sizeof *both->tags);
        if (!both->tags) return TL_ERR_NOMEM;
    }
    copy_rows(both, sheet, columns);
    copy_rows(both, more, columns + sheet->width);
    return TL_OK;
}

// Whether `sheet` has columns, and among them every one of `more`. `columns` gets where each is.
static bool find_columns(const tli_sheet *sheet, const tli_sheet *more, size_t *columns) {
    for (size_t i = 0; i < more->width; i++) {
        const bool in_order = i < sheet->width && strcmp(sheet->names[i], more->names[i]) == 0;
        columns[i] = in_order ? i : find_exact_name(sheet->names, sheet->width, more->names[i]);
        if (columns[i] == sheet->width) return false;
    }
    return sheet->width != 0;
}

// Adds rows without copying the earlier ones each time, since a folder may have a file for each row.
static tl_status extend(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more,
                        const size_t *columns) {
    const size_t height = sheet->height + more->height;
    const size_t count = height * sheet->width;
    TLI_TRY(tli_sheet_check_size(more->path, sheet->width, height, sheet->cells.count + more->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, count - sheet->cells.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->sources, more->height));
    if ((sheet->tags || more->tags) && count > sheet->tag_capacity) {
        uint32_t *tags = tli_arena_array(&reading->arena, 2 * count, sizeof *tags);
        if (!tags) return TL_ERR_NOMEM;
        if (sheet->tags) tli_copy(tags, sheet->tags, sheet->cells.count * sizeof *tags);
        sheet->tags = tags;
        sheet->tag_capacity = 2 * count;
    }
    copy_rows(sheet, more, columns);
    return TL_OK;
}

// Gives the columns of `sheet` what `from` declares of them, where they have no declaration yet. Later ones
// that have more names or members win, since a file may declare only what it uses.
static tl_status take_declarations(tli_reading *reading, tli_sheet *sheet, const tli_sheet *from) {
    tl_field *declared = NULL;
    for (size_t i = 0; i < from->width; i++) {
        const tl_field *offered = tli_declared(from, i);
        if (!offered) continue;
        const size_t column = find_exact_name(sheet->names, sheet->width, from->names[i]);
        const tl_field *known = tli_declared(sheet, column);
        if (known && known->type != offered->type)
            return TLI_FAIL_FILE(TL_ERR_CONFLICT, from->path, "its column '%s' is %s, but that of '%s' is %s",
                                 from->names[i], tli_type_word(offered->type),
                                 tli_short_path(sheet->path).text, tli_type_word(known->type));
        if (known && known->name_count >= offered->name_count && known->field_count >= offered->field_count)
            continue;
        if (!declared) {
            declared = tli_arena_array(&reading->arena, sheet->width, sizeof *declared);
            if (!declared) return TL_ERR_NOMEM;
            if (sheet->declared) tli_copy(declared, sheet->declared, sheet->width * sizeof *declared);
            sheet->declared = declared;
        }
        declared[column] = *offered;
    }
    return TL_OK;
}

tl_status tli_sheet_append(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more) {
    TLI_ASSERT(more->width <= TL_MAX_IMPORT_COLUMNS);
    size_t columns[TL_MAX_IMPORT_COLUMNS];
    if (find_columns(sheet, more, columns)) {
        TLI_TRY(take_declarations(reading, sheet, more));
        return extend(reading, sheet, more, columns);
    }
    tli_sheet both = {.table = sheet->table,
                      .path = sheet->path,
                      .separator = sheet->separator,
                      .key = sheet->key,
                      .shape = sheet->shape,
                      .precedent = sheet->precedent,
                      .is_workbook = sheet->is_workbook,
                      .replaces_rows = sheet->replaces_rows};
    tl_status status = join(reading, sheet, more, &both);
    if (status == TL_OK) status = take_declarations(reading, &both, sheet);
    if (status == TL_OK) status = take_declarations(reading, &both, more);
    if (status != TL_OK) {
        tli_sheet_free(&both);
        return status;
    }
    tli_sheet_free(sheet);
    *sheet = both;
    return TL_OK;
}

void tli_sheet_free(tli_sheet *sheet) {
    TLI_RELEASE(TLI_HEAP, sheet->cells);
    TLI_RELEASE(TLI_HEAP, sheet->sources);
}

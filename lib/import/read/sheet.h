// A file's rows as texts, before they have types.
#ifndef TLI_SHEET_H
#define TLI_SHEET_H

#include <taula/import.h>

#include "base/arena.h"
#include "tool/buffer.h"

// What the readers of one import share.
typedef struct tli_reading {
    const tl_import_desc *desc;
    tli_arena arena; // lasts to the end of the import
} tli_reading;

// What a cell's text is. A CSV cell could be anything; in JSON a string is not a number.
typedef enum tli_cell_kind { TLI_UNTYPED, TLI_STRING, TLI_SOURCE } tli_cell_kind;

typedef struct tli_origin {
    const char *path;
    size_t line;
} tli_origin;

typedef struct tli_sheet {
    const char *table, *path;
    size_t width, height;
    const char **names;
    size_t *places;        // of the columns in the file, from 1
    TLI_VEC(char *) cells; // row by row; NULL is null
    uint32_t *marks;       // NULL, or for each cell: its line << 2 | its tli_cell_kind
    size_t mark_room;
    TLI_VEC(tli_origin) origins; // of the rows
    char separator;              // 0 for JSON
    const char *key;             // the column that the file's own form makes the key, or NULL
    bool whole;                  // rows that it lacks are always removed
} tli_sheet;

TLI_INLINE char *tli_cell(const tli_sheet *sheet, size_t row, size_t column) {
    return sheet->cells.data[row * sheet->width + column];
}

TLI_INLINE tli_cell_kind tli_kind_of_cell(const tli_sheet *sheet, size_t row, size_t column) {
    return sheet->marks ? (tli_cell_kind)(sheet->marks[row * sheet->width + column] & 3) : TLI_UNTYPED;
}

/* ---- sheet.c ---- */

// For messages. Each lasts to the end of the full expression.
typedef struct tli_phrase {
    char text[256];
} tli_phrase;

// The end of a path, and the start of a cell.
tli_phrase tli_short_path(const char *path);
tli_phrase tli_excerpt(const char *text);

// "items.csv: line 3, column 2 (price)".
tli_phrase tli_cell_place(const tli_sheet *sheet, size_t row, size_t column);

// The same for a byte of a file's text.
tli_phrase tli_text_place(const char *path, const char *text, const char *at);

#define TLI_FAIL_CELL(status, sheet, row, column, format, ...)                                               \
    TLI_FAIL(status, "%s: " format, tli_cell_place(sheet, row, column).text, __VA_ARGS__)
#define TLI_FAIL_FILE(status, path, format, ...)                                                             \
    TLI_FAIL(status, "%s: " format, tli_short_path(path).text, __VA_ARGS__)

TLI_PRINTF(2, 3) void tli_warn(const tli_reading *reading, const char *format, ...);

// How many line ends of any kind there are from `text` up to `end`.
size_t tli_count_lines(const char *text, const char *end);

bool tli_same_letters(const char *a, const char *b);

// The place of `name` among `names`, failing that in another case, and failing that `count`.
size_t tli_find_name(const char *const *names, size_t count, const char *name);

// Names the unnamed columns, and numbers those with one name.
tl_status tli_sheet_name_columns(tli_reading *reading, tli_sheet *sheet);

// Refuses a table so sparse that its cells would take memory out of all proportion to its file.
tl_status tli_sheet_fits(const char *path, size_t width, size_t height, size_t file_size);

// Adds the rows of `more`, matching columns by name.
tl_status tli_sheet_append(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more);
void tli_sheet_free(tli_sheet *sheet);

/* ---- decode.c ---- */

// A file as UTF-8 with no byte-order mark and no NUL but the one that ends it.
tl_status tli_read_text(tli_reading *reading, const char *path, char **text, size_t *size);

// Whether a file is lines with tabs in them, which tells a table from other `.txt` files.
bool tli_has_tabs(const char *path);

/* ---- csv_sheet.c and json_sheet.c. They write in `text`, and the sheet points into it. ---- */

tl_status tli_csv_sheet(tli_reading *reading, char *text, size_t size, tli_sheet *sheet);

// Blanks comments and trailing commas, and checks the syntax of the values that are left.
tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *values);

// From clean text. With `lines`, each value is a row.
tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet);

#endif

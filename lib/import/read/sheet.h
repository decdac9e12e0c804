// Reading CSV and JSON files into sheets. A *sheet* is a file's rows as texts, before they have types.
#ifndef TLI_SHEET_H
#define TLI_SHEET_H

#include <taula/import.h>

#include "import/source/source.h"

// What the database remembers of the file that is being read, or else of another file of its table.
typedef struct tli_precedent {
    tli_dialect dialect;        // the options of earlier imports
    const char *const *columns; // the names that its columns had
    size_t column_count;
} tli_precedent;

// What the readers of one import share.
typedef struct tli_reading {
    const tl_import_desc *desc;
    tli_precedent precedent;
    tli_arena arena; // freed at the end of the import
} tli_reading;

typedef enum tli_cell_kind {
    TLI_CELL_UNTYPED,     // from CSV, or a JSON object's key: the text could mean anything
    TLI_CELL_JSON_STRING, // the content of a JSON string, which is never a number
    TLI_CELL_JSON_SOURCE  // the source of any other JSON value
} tli_cell_kind;

// A cell from JSON has a *tag*: its line, above this many bits for its tli_cell_kind.
#define TLI_CELL_KIND_BITS 2

// Where a row starts. The rows of one sheet may come from several files.
typedef struct tli_row_source {
    const char *path;
    size_t line;
} tli_row_source;

typedef struct tli_sheet {
    const char *table, *path;
    const char *file, *part; // if `path` names a part of a file, such as a workbook's sheet: those two
    size_t width, height;
    const char **names;    // of the columns
    size_t *file_columns;  // where each column is in the file, from 1
    TLI_VEC(char *) cells; // row by row; NULL is null
    uint32_t *tags;        // one for each cell, or NULL if none is from JSON
    size_t tag_capacity;   // 0 if it is just the number of cells
    TLI_VEC(tli_row_source) sources;
    const uint16_t *lengths; // only in a raw CSV sheet: how many cells each row has in the file
    size_t header_line;      // 0 if it has no header
    char separator;          // 0 for JSON
    const char *key;         // the column that holds the keys of a keyed JSON object, or NULL
    const tl_field
        *declared;           // what the file itself says of each column, with the type 0 for nothing; or NULL
    const char *shape;       // JSON that is remembered, for an export to give the same shape; or NULL
    tli_precedent precedent; // as it was when the sheet was read
    bool is_workbook;        // its cells have tags, but are not JSON
    bool omits_nulls;        // as in JSON, a column that it lacks is null
    bool replaces_rows;      // the table's rows that the sheet lacks are always removed
} tli_sheet;

TLI_INLINE char *tli_cell(const tli_sheet *sheet, size_t row, size_t column) {
    TLI_ASSERT(column < sheet->width && row * sheet->width + column < sheet->cells.count);
    return sheet->cells.data[row * sheet->width + column];
}

TLI_INLINE tli_cell_kind tli_kind_of_cell(const tli_sheet *sheet, size_t row, size_t column) {
    TLI_ASSERT(row < sheet->height && column < sheet->width);
    if (!sheet->tags) return TLI_CELL_UNTYPED;
    return (tli_cell_kind)(sheet->tags[row * sheet->width + column] & ((1U << TLI_CELL_KIND_BITS) - 1));
}

// What the file itself says of a column, or NULL.
TLI_INLINE const tl_field *tli_declared(const tli_sheet *sheet, size_t column) {
    TLI_ASSERT(column < sheet->width);
    return sheet->declared && sheet->declared[column].type ? &sheet->declared[column] : NULL;
}

/* ---- sheet.c: messages ---- */

// A part of a message. When returned, its text lasts to the end of the full expression.
typedef struct tli_phrase {
    char text[256];
} tli_phrase;

// The end of a path.
tli_phrase tli_short_path(const char *path);

// The start of a cell's first line.
tli_phrase tli_excerpt(const char *text);

// "C7". Both numbers start from 1.
tli_phrase tli_cell_name(size_t line, size_t column);

// "items.csv: line 3, column 2 (price)", or "book.xlsx[items]: cell B3 (price)".
tli_phrase tli_cell_place(const tli_sheet *sheet, size_t row, size_t column);

// "items.json: line 3, column 14", for the byte `at` of a file's text.
tli_phrase tli_text_place(const char *path, const char *text, const char *at);

#define TLI_FAIL_CELL(status, sheet, row, column, format, ...)                                               \
    TLI_FAIL(status, "%s: " format, tli_cell_place(sheet, row, column).text, __VA_ARGS__)
#define TLI_FAIL_FILE(status, path, format, ...)                                                             \
    TLI_FAIL(status, "%s: " format, tli_short_path(path).text, __VA_ARGS__)
#define TLI_FAIL_TEXT(status, path, whole, at, format, ...)                                                  \
    TLI_FAIL(status, "%s: " format, tli_text_place(path, whole, at).text, __VA_ARGS__)

TLI_PRINTF(2, 3) void tli_warn(const tli_reading *reading, const char *format, ...);

TLI_INLINE const char *tli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

// How often something happened, and at which row or line it first did.
typedef struct tli_tally {
    size_t count, first;
} tli_tally;

TLI_INLINE void tli_tally_add(tli_tally *tally, size_t place) {
    if (!tally->count) tally->first = place;
    tally->count++;
}

// How many line ends of any kind there are from `text` up to `end`, which must be readable.
size_t tli_count_lines(const char *text, const char *end);

/* ---- sheet.c: names and rows ---- */

// Whether two texts are equal but for the case of ASCII letters.
bool tli_same_letters(const char *a, const char *b);

// The index of `name` among `names`, failing that of one in another case, and failing that `count`.
size_t tli_find_name(const char *const *names, size_t count, const char *name);

// The same among a sheet's columns: `width` if there is none.
TLI_INLINE size_t tli_find_column(const tli_sheet *sheet, const char *name) {
    return tli_find_name(sheet->names, sheet->width, name);
}

// Names the unnamed columns, and adds a number to each name that repeats an earlier one.
tl_status tli_sheet_name_columns(tli_reading *reading, tli_sheet *sheet);

// Refuses a table with too many columns, or so sparse that its cells would take memory out of all proportion
// to its file.
tl_status tli_sheet_check_size(const char *path, size_t width, size_t height, size_t file_size);

// Adds the rows of `more`, matching columns by name.
tl_status tli_sheet_append(tli_reading *reading, tli_sheet *sheet, const tli_sheet *more);

// Frees the cells and their sources. The sizes and the names stay.
void tli_sheet_free(tli_sheet *sheet);

/* ---- header.c ---- */

// Makes a table of a *raw* sheet, which has a file's rows just as they come: `width`, `height`, `cells` from
// the file's first column on, `sources`, and perhaps `tags`. Blank rows are left out of it, and it has no
// names yet. This finds the header and names the columns, removes the rows that are not data and the columns
// that are not used, and fills `declared` from a row of types. With `is_plain`, the first row is known to be
// the header, and all the others to be data. Fails, naming an option, if a row could be read in two ways.
tl_status tli_take_header(tli_reading *reading, tli_sheet *sheet, bool is_plain);

/* ---- clues.c ---- */

// Whether a CSV file must quote a text, for its row not to be taken for something else. `name` is that of its
// column, or NULL if the text is itself a name.
bool tli_is_clue(const char *text, const char *name);

/* ---- decode.c ---- */

// Reads a file into the arena as UTF-8, with no byte-order mark and no NUL but the one that ends it. The byte
// before the text can be read too. Fails if it is all white space.
tl_status tli_read_text(tli_reading *reading, const char *path, char **text, size_t *size);

// Whether most of a file's first lines have tabs, which tells a table from other `.txt` files.
bool tli_has_tabs(const char *path);

/* ---- csv.c. `text` is from tli_read_text(). `sheet` starts with no more than its table and path. ---- */

// Writes in `text`, and the sheet points into it.
tl_status tli_csv_sheet(tli_reading *reading, char *text, size_t size, tli_sheet *sheet);

#endif

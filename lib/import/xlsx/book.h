// An open workbook, and the steps from a worksheet's XML to a sheet. A file calls only those before it here.
#ifndef TLI_BOOK_H
#define TLI_BOOK_H

#include "import/xlsx/package.h"
#include "import/xlsx/xlsx.h"

/* ---- values.c ---- */

// A cell's content, as a sheet has it.
typedef struct tli_xlsx_value {
    char *text; // NULL for null
    uint32_t length;
    tli_cell_kind kind;
} tli_xlsx_value;

// What a number format says that a number is.
typedef enum tli_number_meaning {
    TLI_MEANS_NUMBER,
    TLI_MEANS_CODE, // with zeros in front
    TLI_MEANS_DATE,
    TLI_MEANS_DATE_AND_TIME,
    TLI_MEANS_TIME,
    TLI_MEANS_DURATION
} tli_number_meaning;

typedef struct tli_number_format {
    uint8_t meaning; // a tli_number_meaning
    uint8_t digits;  // of a code
} tli_number_format;

tli_number_format tli_built_in_format(size_t id);
tli_number_format tli_custom_format(const char *code);

// Room for any number, date or code.
typedef struct tli_number_spelling {
    char text[40];
    tli_cell_kind kind;
} tli_number_spelling;

// The fast path: whether a stored number is spelt as tli_spell_number() would spell it with no format.
bool tli_is_short_decimal(const char *stored);

// Spells the number that a cell stores, as its format means it. False if `stored` is no number.
bool tli_spell_number(const char *stored, tli_number_format format, bool from_1904, tli_number_spelling *out);

// Copies a string into the arena, with its _xHHHH_ escapes undone. An empty one is null.
tl_status tli_keep_string(tli_arena *arena, const char *text, size_t length, tli_xlsx_value *value);

// Follows the elements inside a string, so that `xml` keeps the text of its runs and not their readings.
// `depth` is that of the string's own element.
typedef struct tli_runs {
    size_t depth;
    bool is_phonetic;
} tli_runs;

void tli_start_run(tli_runs *runs, tli_xml *xml, const char *name);

/* ---- cells.c ---- */

struct tli_workbook {
    tli_reading *reading;
    tli_package package;
    TLI_VEC(tli_tab) tabs;
    TLI_VEC(tli_xlsx_value) strings;    // shared by the cells
    TLI_VEC(tli_number_format) formats; // for each style of cell
    bool from_1904;                     // days count from then, and not from 1900
    bool is_uncalculated;               // its writer has left the formulas to the next program that opens it
    uint64_t cell_count, text_size, item_count; // so far
};

// Lines and columns count from 1, as in a sheet's `sources` and `file_columns`.
typedef struct tli_merged_range {
    uint32_t top, left, bottom, right;
    tli_xlsx_value value; // of its first cell
} tli_merged_range;

// A cell with no value to give. In the raw sheet it is the number 0.
typedef struct tli_bad_cell {
    uint32_t line, column;
    const char *error; // such as "#N/A"; NULL for a formula with no stored value
} tli_bad_cell;

// What a worksheet has beside its values.
typedef struct tli_sheet_extras {
    TLI_VEC(tli_merged_range) merged;
    TLI_VEC(tli_bad_cell) bad_cells;
} tli_sheet_extras;

// Fills a raw sheet (see tli_take_header), which starts with its path. Free the sheet and the extras even if
// this fails.
tl_status tli_read_cells(tli_workbook *book, const char *entry, tli_sheet *sheet, tli_sheet_extras *extras);
void tli_extras_free(tli_sheet_extras *extras);

// Counts what takes a cell's memory or more: a cell with a value, a shared string, a style, a merged range.
// However well a real workbook is packed, each takes a byte of its file.
tl_status tli_count_items(tli_workbook *book, size_t count);

// Counts text that a cell is to hold. Since cells share strings, the unpacked size does not limit that.
tl_status tli_count_text(tli_workbook *book, size_t length);

/* ---- merged.c ---- */

// The first row that is on this line or below it.
size_t tli_row_from_line(const tli_sheet *sheet, size_t line);

// In a raw sheet: notes the value of each range, and clears the cells that it hides.
tl_status tli_note_merged(tli_sheet *sheet, tli_sheet_extras *extras);

// Once the header has been taken: gives each range's value to all its cells, or its name to all its columns.
tl_status tli_spread_merged(tli_workbook *book, tli_sheet *sheet, const tli_sheet_extras *extras);

/* ---- legend.c ---- */

// If one of the tabs is a legend, tells the others what it says, and removes it.
tl_status tli_read_legend(tli_workbook *book);

// Whether a raw sheet still starts with the header that the export wrote.
bool tli_starts_as_exported(const tli_tab *tab, const tli_sheet *sheet);

// In the place of tli_take_header(), for such a sheet. All its other rows are data.
tl_status tli_take_exported_header(tli_reading *reading, const tli_tab *tab, tli_sheet *sheet);

// Once the header has been taken: declares the types that the legend has for the sheet's columns.
tl_status tli_apply_legend(tli_arena *arena, const tli_tab *tab, tli_sheet *sheet);

#endif

// What a workbook can hold: texts, numbers and the names of sheets.
#ifndef TLI_WORKBOOK_TEXT_H
#define TLI_WORKBOOK_TEXT_H

#include "tool/buffer.h"

// Excel's limit, in UTF-16 code units.
#define TLI_LONGEST_CELL 32767

// The length of UTF-8 text in UTF-16 code units.
size_t tli_utf16_length(const char *text);

// The text with _xHHHH_ for what XML cannot hold: itself, or what is written in `buffer`.
const char *tli_escape_for_cell(tli_string *buffer, const char *text);

// Reads a number, if spreadsheets keep it exactly. They keep 15 digits.
bool tli_number_fits_cell(const char *text, double *number);

typedef struct tli_sheet_name {
    char text[31 * 3 + 1];
} tli_sheet_name;

// The nearest to a table's name that Excel allows, and that is not among the `taken` ones. Adds it to those.
tl_status tli_choose_sheet_name(tl_table *taken, const char *table, tli_sheet_name *name);

#endif

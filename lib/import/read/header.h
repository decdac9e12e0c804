// What is asked of a raw sheet, whose header has not yet been taken out.
#ifndef TLI_HEADER_H
#define TLI_HEADER_H

#include "import/read/clues.h"
#include "import/read/sheet.h"

#define TLI_NO_ROW SIZE_MAX

// What a row has in it.
typedef struct tli_profile {
    size_t filled;       // cells that are not blank
    size_t first;        // the column of the first of them
    size_t values;       // numbers and truth values
    bool has_usual_name; // such as "id"
    bool is_literal;     // quotes around its first filled cell say that it is no note
    tli_mark mark;       // how its first cell starts
} tli_profile;

tli_profile tli_profile_row(const tli_sheet *sheet, size_t row);

// The quick parts of a profile.
size_t tli_count_filled(const tli_sheet *sheet, size_t row);
tli_mark tli_mark_of_row(const tli_sheet *sheet, size_t row);

bool tli_follows_blank_row(const tli_sheet *sheet, size_t row);

// How many of the columns' earlier names a header is recognised by. Comparing all could take long.
TLI_INLINE size_t tli_names_to_know(const tli_precedent *precedent) {
    return precedent->column_count < 64 ? precedent->column_count : 64;
}

// How many of those names are among the cells.
size_t tli_count_known_names(const tli_precedent *precedent, char *const *cells, size_t count);

// Whether a cell has quotes that the file does not put around every text. They say that it is just a text.
bool tli_cell_is_literal(const tli_sheet *sheet, size_t row, size_t column);

bool tli_cell_is_filled(const tli_sheet *sheet, size_t row, size_t column);

// Whether a cell is a number or a truth value.
bool tli_cell_is_value(const tli_sheet *sheet, size_t row, size_t column);

// Whether a column mostly holds such values, to judge by the rows from `row` on.
bool tli_column_has_values(const tli_sheet *sheet, size_t row, size_t column);

// Whether most of a row's cells, from `first_column` on, are the names of types.
bool tli_row_names_types(const tli_sheet *sheet, size_t row, size_t first_column);

// "line", or "row" for a workbook.
TLI_INLINE const char *tli_line_word(const tli_sheet *sheet) {
    return sheet->is_workbook ? "row" : "line";
}

// Where the header is.
typedef struct tli_header {
    size_t row;     // TLI_NO_ROW if there is none
    bool has_marks; // the first column is there for marks, such as `#` or `##var`
} tli_header;

// Of the rows below the header, leaves only the data. A row of types goes into `sheet->declared`.
tl_status tli_remove_notes(tli_reading *reading, tli_sheet *sheet, tli_header header, bool is_plain);

#endif

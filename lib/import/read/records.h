// What the parts of the CSV reader share. A *record* is one row as the file writes it.
#ifndef TLI_RECORDS_H
#define TLI_RECORDS_H

#include "import/read/header.h"

typedef struct tli_csv {
    const char *path;
    char *at;    // the next byte to read
    size_t line; // of `at`
    char separator;
    bool spaced;    // a space after the separator belongs to it
    bool no_quotes; // a quotation mark is a character like any other
    bool raw;       // see tl_import_desc

    // What has been met so far:
    bool has_quoted_cells;
    bool has_lone_line_ends; // a record has ended with just one of CR and LF
} tli_csv;

typedef struct tli_record {
    size_t line;
    size_t count; // of cells, up to TL_MAX_IMPORT_COLUMNS
    bool is_blank;
    char *cells[TL_MAX_IMPORT_COLUMNS]; // NULL if empty. One that was quoted still has a quote before it.
} tli_record;

/* ---- records.c ---- */

// Reads the next record, and writes in the text. That is over when `*csv->at` is NUL.
tl_status tli_read_record(tli_csv *csv, tli_record *record);

// Passes over lines, whatever quotes they have.
void tli_skip_to_line(tli_csv *csv, size_t line);

/* ---- separator.c ---- */

// Sets the reader's separator, and passes over the lines that an option or a line such as `sep=;` rules out.
// `*width` gets the usual number of cells in a row. Fails if two separators fit equally well.
tl_status tli_choose_separator(const tli_reading *reading, tli_csv *csv, size_t *width);

/* ---- quotes.c ---- */

// Whether the text that is yet to be read shows no sign of a program that quotes cells.
bool tli_fits_no_quotes(const tli_csv *csv, size_t width);

// Fails if the quotes in a raw sheet could as well be part of its texts.
tl_status tli_check_quotes(const tli_csv *csv, const tli_sheet *sheet, size_t width);

// If the file quotes all its texts, makes its cells look unquoted, since the quotes then say nothing.
void tli_forget_habitual_quotes(tli_sheet *sheet);

#endif

// Cutting text into records and cells.
#ifndef TLI_CSV_H
#define TLI_CSV_H

#include "import/read/sheet.h"

typedef struct tli_csv {
    const char *path;
    char *at;
    size_t line; // of `at`
    char separator;
    bool spaced; // a space after the separator belongs to it
} tli_csv;

typedef struct tli_record {
    size_t line;
    size_t count;                       // of cells, though only the first TL_MAX_IMPORT_COLUMNS are kept
    size_t filled;                      // cells that are not blank
    size_t quoted;                      // cells
    bool remark;                        // starts as a comment does
    char *cells[TL_MAX_IMPORT_COLUMNS]; // NULL: empty
} tli_record;

// One pair of quotes alone makes a row of nulls.
TLI_INLINE bool tli_record_is_blank(const tli_record *record) {
    return !record->filled && record->quoted != 1;
}

// Reads the next record, and writes a NUL after each cell. The text is over when `*csv->at` is NUL.
tl_status tli_csv_next(tli_csv *csv, tli_record *record);

// Passes over a line, whatever quotes it has.
void tli_csv_skip_line(tli_csv *csv);

#endif

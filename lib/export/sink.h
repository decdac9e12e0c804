// The cells of an export, for a format that is not text.
#ifndef TLI_EXPORT_SINK_H
#define TLI_EXPORT_SINK_H

#include <taula/export.h>

// What a cell's text is to JSON. In CSV a string and a literal are alike.
typedef enum tli_cell_form { TLI_FORM_NULL, TLI_FORM_STRING, TLI_FORM_LITERAL } tli_cell_form;

typedef struct tli_export_cell {
    size_t row, column; // the header is row 0
    const char *text;   // as in CSV; always UTF-8
    tli_cell_form form;
    const tl_field *field; // NULL in the header, and in a column that is no field
} tli_export_cell;

typedef struct tli_cell_sink {
    // Returns NULL, or the reason why the format cannot hold the cell, which makes the export fail.
    const char *(*take)(void *ctx, const tli_export_cell *cell);
    void *ctx;
    bool wants_ids; // give the column `_id` even if the rows could do without
} tli_cell_sink;

// Gives the sink the cells that tl_export() would write as CSV, row by row. Fails as that does.
tl_status tli_export_cells(const tl_db *db, const tl_table *table, const tli_cell_sink *sink);

// The name by which users know a table, link or layer.
const char *tli_export_name(const tl_table_info *info);

#endif

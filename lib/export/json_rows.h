// Writing a table's cells as JSON in the shape that was imported.
#ifndef TLI_EXPORT_JSON_ROWS_H
#define TLI_EXPORT_JSON_ROWS_H

#include "export/sink.h"
#include "import/json/json.h"

// Starts as zeros, but for the first four members.
typedef struct tli_json_rows {
    tli_json_shape shape;
    const tl_table *table;
    tli_string *out;
    bool writes_all_nulls;
    tli_json_form better_form; // if not 0, the rows do not fit the shape, and `out` has only some of them

    TLI_VEC(struct tli_json_column) columns;
    const struct tli_json_column *key, *value, *label; // each may be NULL
    tli_string names, cells;                           // the texts of the columns, and of the row in hand
    tl_table *keys;    // that have been written; NULL if they are unique anyway
    size_t item_count; // written so far, with the nulls between rows
    bool has_started, failed;
} tli_json_rows;

// The `take` of a tli_cell_sink whose `ctx` is a tli_json_rows.
const char *tli_json_rows_take(void *ctx, const tli_export_cell *cell);

// Ends the text, and frees the rest. Returns `status` if that is a failure.
tl_status tli_json_rows_finish(tli_json_rows *rows, tl_status status);

#endif

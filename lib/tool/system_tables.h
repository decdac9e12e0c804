// The columns that SQL and the HTTP API show for "$catalog", "$entities" and "$archetypes". These tables have
// no fields and their rows hold pointers, so each column is computed from what the pointers lead to.
#ifndef TLI_TOOL_SYSTEM_TABLES_H
#define TLI_TOOL_SYSTEM_TABLES_H

#include "tool/buffer.h"

// The most columns that one of the tables has in one interface.
#define TLI_MAX_SYSTEM_COLUMNS 6

typedef enum tli_interface { TLI_IN_SQL = 1, TLI_IN_HTTP = 2 } tli_interface;

typedef struct tli_system_column {
    const char *table;
    const char *name;
    tl_type type;      // TL_TEXT, TL_U64 or TL_BOOL
    unsigned shown_in; // tli_interface bits

    // Text that has to be built goes into `scratch`, which must be empty. NULL for "sql_name", which only the
    // SQL library can compute.
    tl_value (*read)(const void *row, tli_string *scratch);
} tli_system_column;

// Lists the columns of the table of that name in their order, and returns how many there are: 0 for any table
// but the three.
size_t tli_system_columns(const char *table, tli_interface interface,
                          const tli_system_column *columns[TLI_MAX_SYSTEM_COLUMNS]);

#endif

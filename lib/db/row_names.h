// Naming a row in a message by its natural key.
#ifndef TLI_ROW_NAMES_H
#define TLI_ROW_NAMES_H

#include "db/db.h"
#include "schema/text.h"

typedef struct tli_row_name {
    char text[56];
} tli_row_name;

// The key of the row in `table`, which may be NULL; failing that, of the entity's record; and failing that,
// the id. A long key is cut short.
tli_row_name tli_name_row(const tl_db *db, const tl_table *table, tl_id id);

// As tli_format(), but a reference is written as its target's name.
void tli_format_key_part(const tl_db *db, const tli_shape *part, const unsigned char *row, tli_sink *sink);

#endif

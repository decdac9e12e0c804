// Stored checks: named SQL queries whose rows are problems. They are the rows of the table TL_CHECKS_TABLE,
// so undo, files and merges need no code for them. lib/sandbox runs them.
#ifndef TLI_TOOL_CHECKS_H
#define TLI_TOOL_CHECKS_H

#include "tool/catalog.h"

typedef struct tli_check {
    tl_id id;
    const char *name, *sql;
} tli_check;

// The fields of that table. The first is its key.
const tl_field *tli_check_fields(size_t *count);

// Lists the checks in `arena`, in the order of their names. Their texts are copies. TL_ERR_FORMAT if the
// table has other fields than it should.
tl_status tli_checks_list(const tl_db *db, tli_arena *arena, tli_check **checks, size_t *count);

// Stores nil if there is no such check.
tl_status tli_check_find(const tl_db *db, const char *name, tl_id *id);

// Overwrites the check `check.id`, or adds one if that is nil, and the table with the first. TL_ERR_EXISTS if
// another has its name.
tl_status tli_check_write(tl_db *db, tli_check check);

#endif

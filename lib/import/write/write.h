// Carrying out the plans of an import.
#ifndef TLI_IMPORT_WRITE_H
#define TLI_IMPORT_WRITE_H

#include "import/merge/merge.h"

/* ---- prune.c ---- */

// Writes those of `import->placeholders`.
tl_status tli_write_placeholders(tli_import *import);

// Removes the rows that the files no longer have, making placeholders of those that are still in use, and
// removes the placeholders that are no longer needed.
tl_status tli_import_prune(tli_import *import);

/* ---- field_rules.c ---- */

// Before any row is written: copies the rows that are to be replaced, and that break a rule.
tl_status tli_keep_flawed_rows(tli_import *import, tli_table_plan *plan);

// Once all are written: fails if one of the plan's rows has a problem that it did not have before.
tl_status tli_check_written_rows(tli_import *import, const tli_table_plan *plan);

// After pruning: fails if a reference has the plan's attribute as its target, and needs a row that has gone.
tl_status tli_check_pruned_rows(const tli_import *import, const tli_table_plan *plan);

/* ---- maps.c ---- */

tl_status tli_make_grid(tl_db *db, const tli_tiled_map *map);

tl_status tli_write_map(tli_import *import, const tli_tiled_map *map);

/* ---- order.c ---- */

// Gives the rows their files' order, but for the moves that only the database has made.
tl_status tli_write_order(tli_import *import, const tli_table_plan *plan);

/* ---- write.c ---- */

tl_status tli_import_write(tli_import *import);

#endif

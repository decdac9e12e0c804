// The one seam: the only calls that go from a folder of lib/db to a later one. .ci/layers reads the names
// here.
//
// One knot is inherent. A write through a pointer becomes a change record only when its table is settled, and
// settling is itself a write; yet look-ups and observers, on which writes are built, have to settle first.
#ifndef TLI_SEAM_H
#define TLI_SEAM_H

#include "db/db.h"

/* ---- write/settle.c. Inside a loop these only make rows due, and the loop's end settles them. ---- */

// Settles the rows of a table that are due, and those of `ids`. The table has loans.
tl_status tli_settle_lent(tli_table_state *state, const tl_id *ids, size_t count);

// Settles the rows that are due, in every table.
tl_status tli_settle_due(tl_db *db);

// Settles every loan of the database.
tl_status tli_settle_all(tl_db *db);

#endif

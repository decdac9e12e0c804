// An *order* is the rows that meet some criteria, sorted. It is built a slice at a time while the host goes
// on writing. It then applies changes one by one, until so many come that building another order is cheaper:
// then it is *stale*. view.h has the calls that read one.
#ifndef TLI_INSPECTOR_ORDER_H
#define TLI_INSPECTOR_ORDER_H

#include "inspector/view/criteria.h"
#include "inspector/view/roster.h"

// Rows that sort as equal are in the order of `inherited`, which may be NULL. Those that it lacks come after,
// in the table's order, and then in the order of their adding. NULL on failure.
tli_order *tli_order_new(tli_criteria *criteria, tli_roster *inherited, tli_janitor *janitor);

// Touches neither the criteria nor the database, so any thread may do it.
void tli_order_free(void *object);

// Takes at least one step, and goes on until `deadline`, or until it is built and either settled or stale.
// After a failure, free it.
tl_status tli_order_advance(tli_order *order, double deadline);

// Notes that a row has come, gone or changed.
void tli_order_note_change(tli_order *order, tl_id id);

// For when any row may have changed.
void tli_order_make_stale(tli_order *order);

bool tli_order_is_built(const tli_order *order);
bool tli_order_is_stale(const tli_order *order);

// It must be built.
tli_roster *tli_order_roster(const tli_order *order);

#endif

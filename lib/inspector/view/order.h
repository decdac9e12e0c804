// The rows that meet some criteria, in their order. It is built a slice at a time while the host goes on
// writing, and then follows changes one by one, until so many come that building another is cheaper.
#ifndef TLI_ORDER_H
#define TLI_ORDER_H

#include "inspector/view/criteria.h"
#include "inspector/view/roster.h"

typedef struct tli_order tli_order;

// Rows that sort as equals are in the order of `earlier`, which may be NULL. Those that it lacks come after,
// in the table's order, and then as they are added. NULL on failure.
tli_order *tli_order_new(tli_criteria *criteria, tli_roster *earlier, tli_janitor *janitor);

// Touches neither the criteria nor the database, so any thread may do it.
void tli_order_free(void *own);

// Does some work, and goes on until `deadline` or until it is settled or spent. After a failure, free it.
tl_status tli_order_advance(tli_order *order, double deadline);

// A row has come, gone or changed; with NULL, any may have.
void tli_order_touch(tli_order *order, const tl_id *id);

bool tli_order_is_built(const tli_order *order);

// It has stopped following the table.
bool tli_order_is_spent(const tli_order *order);
bool tli_order_is_settled(const tli_order *order);

/* ---- Once it is built. Unless it is settled, these may give rows that have gone. ---- */

tli_roster *tli_order_roster(const tli_order *order);
size_t tli_order_count(const tli_order *order);

#define TLI_MAX_PAGE 1000

size_t tli_order_read(const tli_order *order, size_t offset, tl_id *ids, size_t capacity);

// SIZE_MAX if it is not there.
size_t tli_order_position(const tli_order *order, tl_id id);

#endif

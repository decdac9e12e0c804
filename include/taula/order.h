/// The order of rows. An *ordered* table, which is one with `ordered` in its description, keeps its rows in
/// an order that its users choose. That order is content: it is undone, saved, journalled and merged. It is
/// apart from the order in memory, which tl_table_ids(), tl_table_rows() and queries follow.
///
/// A new row comes last, and removing a row leaves the others as they are. Inserting, moving or removing one
/// row, and finding a position, take logarithmic time.
#ifndef TAULA_ORDER_H
#define TAULA_ORDER_H

#include "db.h"

TL_BEGIN_C

/* ---- Writing ---- */

// These fail with TL_ERR_ARG if the table is not ordered, and with TL_ERR_NOT_FOUND if it lacks a row that
// they name. To observers, a row that moves is a TL_CHANGED event whose two rows are equal.

/// As tl_table_insert(), but puts the row just ahead of the row `before`, or last if `before` is nil.
TL_API tl_status tl_table_insert_before(tl_table *table, tl_id id, const void *row, tl_id before);

/// Puts the row `id` just ahead of the row `before`, or last if `before` is nil. No pointer becomes invalid.
/// Inside a query loop, the move is queued until the loop ends.
TL_API tl_status tl_table_move(tl_table *table, tl_id id, tl_id before);

/// Gives the rows of `ids` that order among themselves, by moving as few of them as it can. Other rows are
/// not moved. Fails with TL_ERR_ARG if an id is there twice, and with TL_ERR_BUSY inside a query loop.
TL_API tl_status tl_table_arrange(tl_table *table, const tl_id *ids, size_t count);

/* ---- Reading ---- */

// Positions count from 0. These calls take any table: one that is not ordered gives its order in memory.
// Inside a query loop, they do not yet see what the loop has queued.

#define TL_NO_POSITION SIZE_MAX ///< The position of a row that is absent.

/// Returns how many rows come before the row `id`, or TL_NO_POSITION if there is no such row.
TL_API size_t tl_table_position(const tl_table *table, tl_id id);

/// Returns the id of the row at a position, or nil if that is past the last.
TL_API tl_id tl_table_id_at(const tl_table *table, size_t position);

/// Returns the id of the row that follows the row `id`. Returns nil after the last row, or if there is no row
/// `id`.
TL_API tl_id tl_table_id_after(const tl_table *table, tl_id id);

/// Writes the ids of up to `capacity` rows, in order from the position `first`, and returns how many it
/// wrote. For many rows, this is faster than the calls above.
TL_API size_t tl_table_list(const tl_table *table, size_t first, tl_id *ids, size_t capacity);

TL_END_C
#endif

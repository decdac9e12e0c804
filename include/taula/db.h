/// The database: named tables that share entities, links, queries and observers.
///
/// Its tables take the ordinary `tl_table_*` calls, except sort and free. Their row order is the database's
/// own, and a pointer into one also ends when the database flushes or packs. A mutable pointer ends for
/// writing at an undo, redo, save or load, at a take of changes, and at the end of the outermost transaction.
/// Any write may run observers before it returns, and so may return TL_ERR_UNSETTLED.
#ifndef TAULA_DB_H
#define TAULA_DB_H

#include "table.h"

TL_BEGIN_C

typedef struct tl_db tl_db;
typedef struct tl_link tl_link;

typedef struct tl_db_desc {
    tl_allocator allocator;
} tl_db_desc;

/// `desc` may be NULL. NULL on failure.
TL_API tl_db *tl_db_new(const tl_db_desc *desc);

/// Frees the database and everything attached to it, and fires no events. Refused inside its own callback.
TL_API void tl_db_free(tl_db *db);

/* ---- Adding tables: under an unused name with no leading `$`, and no hooks. NULL on failure. ---- */

// If a load or copy has already added the table, these declare it: it gets the program's description, as by
// tl_table_set_fields(), and loses the indexes that came with it.

/// Each row is an entity: setting an unknown id creates it, and removing the row destroys it. An id is in at
/// most one such table (TL_ERR_EXISTS), and nil in none (TL_ERR_ARG). An entity that a transient table
/// creates is transient with all that it has: it cannot move to a table that is not, nor be the target of a
/// saved TL_REF.
TL_API tl_table *tl_db_add_table(tl_db *db, const tl_table_desc *desc);

/// Each row belongs to an entity: setting an id that is not alive is TL_ERR_NOT_FOUND.
TL_API tl_table *tl_db_add_attribute(tl_db *db, const tl_table_desc *desc);

/// One row, under tl_id_nil(), that starts as the defaults and cannot be removed.
TL_API tl_table *tl_db_add_resource(tl_db *db, const tl_table_desc *desc);

/// Send with tl_table_add(). The rows are not entities; they keep the order of sending, and last until a
/// flush.
TL_API tl_table *tl_db_add_events(tl_db *db, const tl_table_desc *desc);

/// NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_table *tl_db_find_table(const tl_db *db, const char *name);

/* ---- Upkeep. Flush, pack and shrink are TL_ERR_BUSY inside a transaction, loop or callback. ---- */

/// Call once a frame. Finds writes made through pointers, clears the event tables, destroys the entities of
/// released sources, runs the observers, packs a bounded number of rows, and syncs the journal. A step that
/// fails is tried again at the next flush, and the others are kept. Also reports a write through a pointer
/// that had to be put back, and a queued write that failed and that tl_iter_end() did not.
TL_API tl_status tl_db_flush(tl_db *db);

/// All the packing now, after a bulk edit.
TL_API tl_status tl_db_pack(tl_db *db);

/// Gives back the memory that the present content does not need, the library's own tables and caches
/// included. If that runs out of memory, some of it may have been given back.
TL_API tl_status tl_db_shrink(tl_db *db);

/// Finds every write made through a mutable pointer so far, so that indexes and links show it. The pointers
/// stay good, and observers hear at the next write or flush. Inside a loop it waits for the loop's end.
TL_API tl_status tl_db_settle(tl_db *db);

/// Whether a transaction, loop or callback is open.
TL_API bool tl_db_busy(const tl_db *db);

/// Verifies every invariant. TL_ERR_FORMAT names the first that is broken.
TL_API tl_status tl_db_check(const tl_db *db);

/* ---- The catalog ---- */

typedef enum tl_table_kind {
    TL_RECORD_TABLE,
    TL_ATTRIBUTE_TABLE,
    TL_RESOURCE_TABLE,
    TL_EVENT_TABLE,
    TL_LINK_TABLE,
    TL_FEED_TABLE,
    TL_SYSTEM_TABLE,
    TL_GRID_TABLE
} tl_table_kind;

/// A row of the table "$catalog", which lists every table of the database under tl_id_from_name(nil, its
/// name).
typedef struct tl_table_info {
    tl_table *table;
    tl_link *link; ///< Whose edges a TL_LINK_TABLE holds.
    tl_table_kind kind;
    bool transient;
    tl_table *holder; ///< If `link` is kept by a TL_REF field: the table that has the field.
} tl_table_info;

/// A number, never 0, that grows whenever a table, link, layer or index comes or goes, or fields change: for
/// tools that keep descriptions of them. Writing rows leaves it alone. The address lasts as long as the
/// database, so that watching it takes no call.
TL_API const uint64_t *tl_db_catalog_version(const tl_db *db);

TL_END_C
#endif

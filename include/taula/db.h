/// A database holds the data of a game or an editor: named tables that share a set of entities, with the
/// links, queries and observers that work across them.
///
/// Its tables take the ordinary `tl_table_*` calls, with these differences:
/// - They cannot be sorted or freed. The database owns them, and chooses the order of their rows.
/// - A pointer into one also becomes invalid when the database flushes or packs.
/// - A mutable pointer may no longer be written through after an undo, a redo, a save, a load,
///   tl_db_take_changes(), or the end of the outermost transaction.
/// - Any write may run observers before it returns, and so may return TL_ERR_UNSETTLED.
#ifndef TAULA_DB_H
#define TAULA_DB_H

#include "table.h"

TL_BEGIN_C

typedef struct tl_db tl_db;
typedef struct tl_link tl_link;

/// The options of tl_db_new().
typedef struct tl_db_desc {
    tl_allocator allocator; ///< For the database and everything in it.
} tl_db_desc;

/// Creates an empty database, which the caller frees with tl_db_free(). `desc` may be NULL. Returns NULL,
/// with TL_ERR_NOMEM, on failure.
TL_API tl_db *tl_db_new(const tl_db_desc *desc);

/// Frees the database and everything that is attached to it, such as its tables, links and queries. No events
/// are fired. `db` may be NULL. Inside one of the database's own callbacks, this frees nothing and sets
/// TL_ERR_BUSY.
TL_API void tl_db_free(tl_db *db);

// Private, for the `taula` program: the database is empty, and will only get new rows, be saved and be freed.
// Its fixed references then get no edges, which would take most of its memory. The file is the same.
TL_API void tl_private_db_skip_edges(tl_db *db);

/* ---- Adding tables ---- */

// Each of the next four calls adds one kind of table, which belongs to the database and lasts as long as it
// does, unless it is dropped (see schema.h). They return NULL on failure. The description must have a name
// that does not start with `$`, and no hooks (TL_ERR_ARG), and the name must be unused (TL_ERR_EXISTS).
//
// If a load or a copy has already added a table of that name, the call declares it instead. The table then
// takes the program's description, as by tl_table_set_fields(), and loses the indexes that came with it. That
// fails with TL_ERR_CONFLICT if its content does not fit the description.

/// Adds a record table, in which each row is an entity. Setting an id that is not alive creates the entity,
/// and removing the row destroys it. An entity can be in only one record table, so a write to a second fails
/// with TL_ERR_EXISTS. The nil id cannot be an entity (TL_ERR_ARG).
///
/// An entity that a transient table creates is transient itself, with everything that it has. It cannot move
/// to a table that is not transient, nor be the target of a TL_REF that is saved.
TL_API tl_table *tl_db_add_table(tl_db *db, const tl_table_desc *desc);

/// Adds an attribute table, in which each row is a part of an entity that already exists. Setting an id that
/// is not alive fails with TL_ERR_NOT_FOUND. Removing a row leaves the entity alive.
TL_API tl_table *tl_db_add_attribute(tl_db *db, const tl_table_desc *desc);

/// Adds a resource: a table with exactly one row, under tl_id_nil(). The row starts as the defaults. Removing
/// it, or setting any other id, fails with TL_ERR_ARG.
TL_API tl_table *tl_db_add_resource(tl_db *db, const tl_table_desc *desc);

/// Adds an event table, for messages. Send one with tl_table_add(). The rows are not entities. They stay in
/// the order in which they were sent, and the next flush removes them.
TL_API tl_table *tl_db_add_events(tl_db *db, const tl_table_desc *desc);

/// The record table of stored checks: SQL queries whose rows are problems, which the tools add and run. It
/// has the text fields `name` and `sql`. Although its name starts with `$`, it is added, saved and undone
/// like any other table.
#define TL_CHECKS_TABLE "$checks"

/// The resource in which tl_import() remembers what the files said. It is saved and undone like any other,
/// but diffs leave it out. Setting its row to NULL forgets all that.
#define TL_SOURCES_TABLE "$sources"

/// Returns the table of this name, or else one that has it among its former names. It belongs to the
/// database. Returns NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_table *tl_db_find_table(const tl_db *db, const char *name);

/* ---- Upkeep ---- */

// Flush, pack and shrink fail with TL_ERR_BUSY inside a transaction, a query loop or a callback.

/// Does the database's regular work. Call it once a frame. In order, it finds the writes that were made
/// through pointers, empties the event tables, destroys the entities of released sources, runs the observers,
/// packs a bounded number of rows, and syncs the journal. If one step fails, the others still take effect,
/// and that step is tried again at the next flush.
///
/// Check its status, since it also reports failures that had no call to return from: a write through a
/// pointer that had to be put back, and a loop's queued write that failed and that tl_iter_end() did not
/// report.
TL_API tl_status tl_db_flush(tl_db *db);

/// Packs all rows now, where a flush packs only some. Packing reorders rows so that queries get long batches,
/// which is worth doing after a bulk edit. It can fail with TL_ERR_NOMEM.
TL_API tl_status tl_db_pack(tl_db *db);

/// Gives back the memory that the present content does not need, including that of the library's own tables
/// and caches. If it fails with TL_ERR_NOMEM, it may have given back some of it.
TL_API tl_status tl_db_shrink(tl_db *db);

/// Finds every write that has been made through a mutable pointer so far, so that indexes and links show it.
/// The pointers stay valid. Observers are told of the writes at the next write or flush. Inside a query loop,
/// the work is put off until the loop ends.
TL_API tl_status tl_db_settle(tl_db *db);

/// Returns whether a transaction or a query loop is open, or a callback is running. Some calls then fail with
/// TL_ERR_BUSY.
TL_API bool tl_db_busy(const tl_db *db);

/// Verifies every invariant of the database. If one is broken, this fails with TL_ERR_FORMAT, and the message
/// names the first.
TL_API tl_status tl_db_check(const tl_db *db);

/* ---- The catalog ---- */

/// What a table of a database is for.
typedef enum tl_table_kind {
    TL_RECORD_TABLE,    ///< From tl_db_add_table().
    TL_ATTRIBUTE_TABLE, ///< From tl_db_add_attribute().
    TL_RESOURCE_TABLE,  ///< From tl_db_add_resource().
    TL_EVENT_TABLE,     ///< From tl_db_add_events().
    TL_LINK_TABLE,      ///< The edges of a link; see tl_link_table().
    TL_FEED_TABLE,      ///< From tl_db_add_feed().
    TL_SYSTEM_TABLE,    ///< One of the library's own, such as "$entities".
    TL_GRID_TABLE       ///< The chunks of a layer; see tl_layer_table().
} tl_table_kind;

/// A row of the table "$catalog", which lists every table of the database. The id of a table's row is
/// `tl_id_from_name(tl_id_nil(), name)`.
typedef struct tl_table_info {
    tl_table *table;
    tl_link *link; ///< For a TL_LINK_TABLE, the link whose edges it holds.
    tl_table_kind kind;
    bool transient;
    tl_table *holder; ///< If `link` belongs to a TL_REF field, the table that has the field.
    /// The program has declared the rows as a struct, or without fields, so schema edits cannot change their
    /// layout.
    bool fixed;
} tl_table_info;

/// Returns the address of a counter, for tools that cache descriptions of the database. The counter is never
/// 0. It grows whenever a table, link, layer or index is added or removed, or a table's fields change.
/// Writing rows does not change it. The address is valid as long as the database is, so watching the counter
/// takes no further call.
TL_API const uint64_t *tl_db_catalog_version(const tl_db *db);

TL_END_C
#endif

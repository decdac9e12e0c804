/// Transactions, undo, and copying between databases.
#ifndef TAULA_HISTORY_H
#define TAULA_HISTORY_H

#include "db.h"

TL_BEGIN_C

/* ---- Transactions. They nest, and all of these are TL_ERR_BUSY inside a loop. ---- */

/// If the outermost has a label, which is copied, its commit is an undo step.
TL_API tl_status tl_db_begin(tl_db *db, const char *label);

/// Ends the innermost transaction (TL_ERR_ARG if there is none). After the outermost, observers hear of the
/// net change. A commit that fails has rolled back, as one does that finds that a write through a pointer had
/// to be put back.
TL_API tl_status tl_db_commit(tl_db *db);

/// As tl_db_commit(), but joins the last undo step if that has the same label and nothing has been undone
/// since it was made: for every move of a drag but the first.
TL_API tl_status tl_db_amend(tl_db *db);

/// Takes back the innermost transaction, transient rows included. It allocates nothing.
TL_API tl_status tl_db_rollback(tl_db *db);

/* ---- Undo. All but the reading calls are TL_ERR_BUSY inside a transaction, loop or callback. ---- */

/// TL_ERR_NOT_FOUND if there is no step to take. TL_ERR_CONFLICT if something outside the history has changed
/// the same field, row or edge, or depends on an entity that would go.
TL_API tl_status tl_db_undo(tl_db *db);
TL_API tl_status tl_db_redo(tl_db *db);

/// As tl_db_undo() for any step that is done, and tl_db_redo() for any that is undone, passing over the steps
/// in between. The step moves in the list: it becomes the next to redo, or the last one done.
TL_API tl_status tl_db_undo_step(tl_db *db, size_t number);
TL_API tl_status tl_db_redo_step(tl_db *db, size_t number);

/// Forgets a step, such as one that can no longer apply, and leaves the data as it is.
TL_API tl_status tl_db_drop_step(tl_db *db, size_t number);

typedef struct tl_history {
    size_t steps; ///< The first `done` can be undone, and the rest redone.
    size_t done;
    size_t bytes;  ///< That they hold, their text and lists included.
    size_t budget; ///< 64 MiB at first.
} tl_history;

typedef struct tl_step {
    const char *label; ///< Good until the database's next write; NULL if there is no such step.
    size_t changes;    ///< To rows, entities and edges.
    size_t bytes;
    uint64_t serial; ///< Stays with the step when its number changes. A newer step has a larger one, from 1.
} tl_step;

TL_API tl_history tl_db_history(const tl_db *db);
TL_API tl_step tl_db_step(const tl_db *db, size_t number); ///< The oldest is 0.

/// Past the budget the oldest steps are forgotten, but never the last one done, nor one that can be redone.
TL_API tl_status tl_db_limit_history(tl_db *db, size_t bytes);
TL_API tl_status tl_db_clear_history(tl_db *db);

/* ---- Copying ---- */

/// With `ids` and `tables` both NULL, everything is copied, resources included.
typedef struct tl_copy_desc {
    const tl_id *ids; ///< These entities, and all that cascades from them.
    size_t id_count;
    tl_table *const *tables; ///< Only the rows of these tables; with no ids, all of their rows.
    size_t table_count;
    bool keep_ids;     ///< Rows and edges then join, or overwrite, those of entities that are there.
    const char *label; ///< Of the undo step; NULL: none.
    /// Not NULL: gets a table from each original to its copy's tl_id, which the caller frees. Stand-ins are
    /// not in it.
    tl_table **copies;
    /// A copy under a new id cannot have an edge to an outsider that takes only one and has it. That is
    /// TL_ERR_CONFLICT, unless the original has it. Not NULL: such edges are left out, and counted here.
    size_t *left_out;
    /// As `keep_ids`, and removes what the source lacks: the copied entities' other outgoing edges, and with
    /// `tables` but no `ids` those tables' other rows, as tl_table_remove() would. Stand-ins that nothing
    /// needs go too.
    bool replace;
} tl_copy_desc;

/// Copies entities with their rows and outgoing edges from another database, as one transaction. Tables,
/// links and fields match by name; tables and links that `to` lacks are added, and a field that it lacks is
/// TL_ERR_CONFLICT. Edges and references between originals join their copies. Those to an outsider are kept,
/// and if `to` lacks that entity it gets a stand-in (see tl_entity_is_stand_in). `desc` may be NULL.
TL_API tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc);

TL_END_C
#endif

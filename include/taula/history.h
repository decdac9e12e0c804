/// Transactions make several writes all or nothing, and the undo history lets a user take them back. This
/// header also has the call that copies entities between databases, as for a clipboard or a prefab.
#ifndef TAULA_HISTORY_H
#define TAULA_HISTORY_H

#include "db.h"
#include "value.h"

TL_BEGIN_C

/* ---- Transactions ---- */

// Transactions nest. These four calls fail with TL_ERR_BUSY inside a query loop. The three that end a
// transaction fail with TL_ERR_ARG if none is open.

/// Opens a transaction. Writes inside it take effect at once, so the program reads what it has written. If
/// the outermost transaction has a label, its commit becomes an undo step. The label is copied, and may be
/// NULL.
TL_API tl_status tl_db_begin(tl_db *db, const char *label);

/// Ends the innermost transaction, and keeps its writes. When the outermost one ends, observers are told of
/// the net change.
///
/// If a commit fails, it has rolled the transaction back. One cause is a write through a pointer that had to
/// be put back, for instance because it broke a unique key.
TL_API tl_status tl_db_commit(tl_db *db);

/// As tl_db_commit(), but merges the writes into the last undo step, if that has the same label and nothing
/// has been undone since it was made. Use it for every move of a drag after the first, so that the drag is
/// one step.
TL_API tl_status tl_db_amend(tl_db *db);

/// Ends the innermost transaction, and takes back its writes, including those to transient rows. It allocates
/// nothing, so it cannot run out of memory.
TL_API tl_status tl_db_rollback(tl_db *db);

/* ---- Undo ---- */

// Except for tl_db_history() and tl_db_step(), these calls fail with TL_ERR_BUSY inside a transaction, a
// query loop or a callback.

/// Takes back the last step that is done. Fails with TL_ERR_NOT_FOUND if there is none. Fails with
/// TL_ERR_CONFLICT if a write outside the history has since changed the same field, row or edge, or depends
/// on an entity that the undo would destroy.
TL_API tl_status tl_db_undo(tl_db *db);

/// Does the next step that is undone again. Fails as tl_db_undo() does.
TL_API tl_status tl_db_redo(tl_db *db);

/// As tl_db_undo(), for any step that is done. The later steps stay done. The step moves in the list, to
/// become the next one to redo. Fails with TL_ERR_NOT_FOUND if there is no such step, or it is undone
/// already.
TL_API tl_status tl_db_undo_step(tl_db *db, size_t number);

/// As tl_db_redo(), for any step that is undone. The steps in between stay undone. The step moves in the
/// list, to become the last one done. Fails with TL_ERR_NOT_FOUND if there is no such step, or it is done
/// already.
TL_API tl_status tl_db_redo_step(tl_db *db, size_t number);

/// Removes a step from the history, and leaves the data as it is. Use it for a step that can no longer be
/// applied. Fails with TL_ERR_NOT_FOUND if there is no such step.
TL_API tl_status tl_db_drop_step(tl_db *db, size_t number);

/// The state of the undo history. Its steps are numbered from 0, which is the oldest.
typedef struct tl_history {
    size_t steps;  ///< How many steps there are.
    size_t done;   ///< The first `done` steps can be undone, and the rest can be redone.
    size_t bytes;  ///< The memory that the steps hold, including their text and lists.
    size_t budget; ///< The limit on that memory, which starts as 64 MiB.
} tl_history;

/// One step of the undo history.
typedef struct tl_step {
    const char *label; ///< Valid until the next write to the database. NULL if there is no such step.
    size_t changes;    ///< How many changes it makes to rows, entities and edges.
    size_t bytes;      ///< The memory that it holds.
    /// Identifies the step even when its number changes. Serials start at 1, and a newer step has a larger
    /// one.
    uint64_t serial;
} tl_step;

/// Returns the state of the undo history.
TL_API tl_history tl_db_history(const tl_db *db);

/// Describes the step of this number, where 0 is the oldest. If there is none, the result is all zeros.
TL_API tl_step tl_db_step(const tl_db *db, size_t number);

/// Sets the history's budget. Whenever the history is over it, the oldest steps are forgotten. The last step
/// that is done, and those that can be redone, are always kept.
TL_API tl_status tl_db_limit_history(tl_db *db, size_t bytes);

/// Forgets every step, and leaves the data as it is.
TL_API tl_status tl_db_clear_history(tl_db *db);

/* ---- Conflicts ---- */

/// How the database differs from what a change expects.
typedef enum tl_mismatch_kind {
    TL_MISMATCH_VALUE = 1, ///< A value is not the expected one.
    TL_MISMATCH_LENGTH,  ///< A list that is to be spliced has another length. The values are the two lengths.
    TL_MISMATCH_ABSENT,  ///< The row, edge or entity is not there.
    TL_MISMATCH_PRESENT, ///< The row, edge or entity is there already.
    TL_MISMATCH_IN_USE,  ///< An entity that is to be destroyed has a row in `table`, or an edge in `link`.
    TL_MISMATCH_RULE, ///< The change would repeat a key, close a cycle, replace an edge, or refer to nothing.
    TL_MISMATCH_SCHEMA ///< The table or link lacks a field, or cannot hold a value.
} tl_mismatch_kind;

/// The first change that an undo, a redo or tl_db_apply() could not make.
typedef struct tl_mismatch {
    tl_mismatch_kind kind;
    const char *table; ///< The name of its table or layer, or NULL.
    const char *link;  ///< The name of its link, or NULL. If both are NULL, it is a change to an entity.
    tl_id id;          ///< Of the row, chunk or entity, or of the edge's source.
    tl_id target;      ///< Of the target of the edge or reference, or nil.
    const char *field; ///< The path of the value, such as "drops[2].chance", or NULL.
    /// For TL_MISMATCH_VALUE and TL_MISMATCH_LENGTH. Chunks, and rows and edges without fields, come as
    /// TL_BYTES.
    tl_value expected, found;
} tl_mismatch;

/// Tells why the last undo, redo or tl_db_apply() has failed with TL_ERR_CONFLICT. Returns NULL if it has met
/// no mismatch, as when the conflict was with the journal's file. The result and all that it points to are
/// valid until the next undo, redo, apply, load or shrink.
TL_API const tl_mismatch *tl_db_last_conflict(const tl_db *db);

/* ---- Copying between databases ---- */

/// What tl_db_copy() copies, and how. If `ids` and `tables` are both NULL, it copies everything, including
/// resources.
typedef struct tl_copy_desc {
    const tl_id *ids; ///< Copy these entities, and all that cascade from them.
    size_t id_count;
    /// Copy only rows of these tables, which are those of `from`. If there are no `ids`, copy all of their
    /// rows.
    tl_table *const *tables;
    size_t table_count;
    /// Give the copies the ids of their originals, and not new ones. Where such an entity already exists, the
    /// copied rows and edges are added to its own, or overwrite them.
    bool keep_ids;
    const char *label; ///< If not NULL, the copy is an undo step with this label.
    /// If not NULL, this receives a table from the id of each original to the tl_id of its copy. The caller
    /// frees it with tl_table_free(). Stand-ins are not in it.
    tl_table **copies;
    /// A copy under a new id cannot be given an edge to an outsider that can have only one such edge, and
    /// already has it. If the original has that edge, the copy goes without. Otherwise the call fails with
    /// TL_ERR_CONFLICT, unless this is not NULL: then such edges are left out, and their number is stored
    /// here.
    size_t *left_out;
    /// As `keep_ids`, and also removes what `from` lacks. The copied entities lose their other outgoing
    /// edges. With `tables` but no `ids`, those tables lose their other rows, as by tl_table_remove().
    /// Stand-ins that nothing needs any more are removed too.
    bool replace;
} tl_copy_desc;

/// Copies entities, with their rows and outgoing edges, from another database, as one transaction. `desc` may
/// be NULL.
///
/// Tables, links and fields are matched by name. Tables and links that `to` lacks are added to it. An edge or
/// reference between two originals becomes one between their copies. One that leads to an outsider, an entity
/// that is not being copied, keeps its target; if `to` lacks that entity, it gets a stand-in (see
/// tl_entity_is_stand_in()).
///
/// A copy is disabled if its original is, and enabled if not. Only an entity that was already there keeps its
/// own state, if `tables` is given.
///
/// Fails with TL_ERR_CONFLICT if `to` lacks a field, or if the copy would break one of its rules, such as a
/// unique key. Fails with TL_ERR_ARG if the two databases are the same, and with TL_ERR_BUSY inside a query
/// loop of either.
TL_API tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc);

TL_END_C
#endif

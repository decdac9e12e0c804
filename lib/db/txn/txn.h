// Transactions, the undo history, and making recorded changes again.
#ifndef TLI_TXN_H
#define TLI_TXN_H

#include "db/write/write.h"
#include "schema/convert.h"

/* ---- transaction.c ---- */

// Runs `work` as a transaction whose records have this origin.
tl_status tli_transact(tl_db *db, const char *label, tl_origin origin,
                       tl_status (*work)(tl_db *db, void *ctx), void *ctx);

// The open transaction replaces the database's content, so its commit clears the history and the sources.
TLI_INLINE void tli_transaction_loads(tl_db *db) {
    TLI_ASSERT(tli_in_transaction(db));
    db->txn.step.loads = true;
}

// Whether callbacks have written in answer to the commit that is being sealed.
TLI_INLINE bool tli_step_has_answers(const tl_db *db) {
    return db->txn.step.open && tli_cursor_is_behind(db, &db->txn.step.answers);
}

// Rolls back whatever is open, and tells no one, since the database is being freed.
void tli_transactions_abandon(tl_db *db);

// Gives back the memory that is kept between transactions. None is open.
void tli_transactions_free(tl_db *db);

/* ---- net.c: the net change of the log from `first` on ---- */

// Publishes it to the observers and feeds.
tl_status tli_publish_net(tl_db *db, size_t first);

// Whether the persistent records come to nothing. False too if there is no memory to tell.
bool tli_net_is_empty(tl_db *db, size_t first);

/* ---- history.c. The current step has a label. ---- */

// Makes room for the log from `first` on, so that adding it cannot fail.
tl_status tli_history_reserve(tl_db *db, size_t first);

// Adds it to the current step, which gets its place in the history with its first persistent change.
void tli_history_add(tl_db *db, size_t first);

// Forgets the current step, which has been taken back.
void tli_history_drop_step(tl_db *db);

// Forgets every step, whatever the current one is.
void tli_history_clear(tl_db *db);

// Gives back the memory that serves only to amend the last step quickly.
void tli_history_shrink(tl_db *db);

/* ---- apply.c. Inside a transaction, edits are made as they were recorded, and then verified together. ----
 */

// A change record with pointers to its rows, which it borrows.
typedef struct tli_edit {
    tli_table_state *table_state;
    tl_id id;
    tl_event_kind kind;
    const void *before, *after;
    unsigned moved; // as in tli_change
    union {
        tli_places places; // of an edge
        tli_row_move move; // of a row that has `moved`, which needs no `before` or `after`
    };
    tl_id to_prev; // as `places.prev`, for the place to which an edge is moved
} tli_edit;

void tli_edit_invert(tli_edit *edit);

// A mismatch that names the edit's row, edge or entity.
tl_mismatch tli_mismatch_of(const tli_edit *edit, tl_mismatch_kind kind);

// TL_ERR_CONFLICT unless the database is as the edit expects.
tl_status tli_apply(const tli_edit *edit);

// Applies and verifies the persistent records from `first` up to `end`, or their inverses from the last.
// `source` is as for tli_place_tracker_for().
tl_status tli_apply_records(tl_db *db, const tli_change_list *records, size_t first, size_t end,
                            bool backward, tl_id source);

// Destroys an entity, unless something persistent depends on it.
tl_status tli_apply_destroy(tl_db *db, tl_id id);

// Makes links agree with references, and checks keys and cells, for the log from `first` on.
tl_status tli_verify(tl_db *db, size_t first);

// The same at the end of a bulk write, unless `status` says that it has failed.
tl_status tli_verify_bulk(tl_db *db, size_t first, tl_status status);

// Whether a saved edge, cell or attribute needs a stand-in.
bool tli_stand_in_is_used(const tl_db *db, tl_id id);

// Whether two edits in a row, of any database's tables, make or destroy a stand-in and are to be left out in
// `db`: it has that entity already, or the real one has arrived, or something else has come to need it.
bool tli_skips_stand_in(const tl_db *db, const tli_edit *edit, const tli_edit *next);

/* ---- outdated.c: records from before a change of their table's description ---- */

// A description that a table, link or layer once had; see db/catalog/ghosts.c.
typedef struct tli_ghost {
    tli_node node;
    tli_table_state *table_state; // in a database of its own
    bool used;                    // for a sweep

    // To the present layout of its origin, if `converted_at` is the version of the origin's catalog.
    tli_arena arena;
    tli_conversion conversion;
    uint64_t converted_at;
} tli_ghost;

// Gives an edit the rows that it has in the conversion's new layout, in `arena`. The fields that its rows
// lack keep the values that they have now, or get their defaults.
tl_status tli_edit_convert(tli_edit *edit, const tli_conversion *conversion, tli_arena *arena);

// Turns an edit of a ghost into one of its origin. If it is of a reference that has gone, it is left with no
// table.
tl_status tli_edit_update(tli_edit *edit, tli_arena *arena);

// Copies a row of a ghost or a live table to `arena`, with the present layout and the values that fit it. The
// copy owns its text and lists.
tl_status tli_row_update(tli_table_state *state, const void *row, tli_arena *arena, void **updated);

/* ---- places.c: putting edges and rows back where they were ---- */

// Puts an edge just after the one that leads to `prev`, which is as in tli_places. If that is unknown or has
// gone, it goes just ahead of the one that leads to `next`, or else last.
tl_status tli_place_edge(const tl_link *link, tl_edge edge, tl_id prev, tl_id next);

// Follows one application of a step or a change set.
typedef struct tli_place_tracker {
    tl_db *db;
    tli_displacements found;
    const struct tli_displaced *opposite; // what the last application in the other direction has found
    size_t opposite_count;                // of those, how many are still to come
} tli_place_tracker;

TLI_INLINE tl_id tli_source_of_step(uint64_t serial) {
    return (tl_id){1, serial};
}

TLI_INLINE tl_id tli_source_of_change_set(uint64_t checksum) {
    return (tl_id){2, checksum};
}

// `source` identifies the edits, in either direction. If it is nil, nothing is tracked.
tli_place_tracker tli_place_tracker_for(tl_db *db, tl_id source, bool backward);

// Comes before each edit of an edge, and may give that another destination. `number` is the edit's position
// in the forward direction.
tl_status tli_track_place(tli_place_tracker *tracker, size_t number, tli_edit *edit);

// Likewise for a row of an ordered table. `*former` becomes the place to which the edit is to move the row,
// or at which it is to add it, if that is not the recorded one.
tl_status tli_track_row_place(tli_place_tracker *tracker, size_t number, const tli_edit *edit,
                              const tli_row_place **former);

// tli_apply() with whichever of those the edit needs. It is in apply.c.
tl_status tli_apply_tracked(tli_place_tracker *tracker, size_t number, tli_edit *edit);

// Keeps what the tracker has found, unless `status` is a failure, which it returns.
tl_status tli_place_tracker_end(tli_place_tracker *tracker, tl_status status);

void tli_displacements_free(tl_db *db);

#endif

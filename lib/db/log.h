// The log: change records in the order made, exact enough to be walked back. It is what transactions, the
// history, change sets and the journal are made from.
#ifndef TLI_LOG_H
#define TLI_LOG_H

#include "db/changes.h"

// Rows in the log and the history are never handed out, so they need no more than this.
#define TLI_LOG_ALIGN 8

// Where an edge stood when it was removed or moved: the other end of the edge after it, or nil, in the list
// of its `from` and of its `to`. The log has two of these, the first of which passes over transient entities.
typedef struct tli_places {
    tl_id next[2];
    tl_id to; // where a move put it
} tli_places;

TLI_INLINE bool tli_has_places(const tli_change *change) {
    return change->store->link && (change->kind == TL_REMOVED || change->moved);
}

TLI_INLINE tli_places *tli_places_of(const tli_queue *queue, const tli_change *change) {
    return tli_queued_row(queue, change->was.places);
}

TLI_INLINE tli_change *tli_last_logged(const tl_db *db) {
    return &db->log.changes.data[db->log.changes.count - 1];
}

// What follows committed changes to a file; see lib/store.
typedef struct tli_journal {
    tl_status (*write)(tl_db *db, bool sync); // the log from `db->journalled` on
    void (*close)(tl_db *db);
    bool stale; // the file cannot be brought up to date by appending
} tli_journal;

TLI_INLINE void tli_outdate_journal(tl_db *db) {
    if (db->journal) db->journal->stale = true;
}

/* ---- log.c ---- */

// Counts a user of the log in or out; `users` is db->exact or db->keeping.
void tli_log_hold(tl_db *db, unsigned *users, int step);

// Appends a record of a change that is about to be made, and brings the indexes up to date.
tl_status tli_log(tli_store *store, tl_event_kind kind, tl_id id, const void *before, const void *after);

// Completes the last record, of an edge that is about to be put ahead of the edge `before` in the list of
// `link`.
void tli_log_move(const tl_link *link, uint32_t number, uint32_t before);

// Erases the edges whose removal has been logged but not made, one at a time, noting where each stood.
void tli_erase_logged_edges(tl_db *db);

// Puts the records from `first` on, of removed events, in the order of sending.
void tli_log_sort_events(tl_db *db, size_t first);

// Empties the log, if all its users are done with it.
void tli_log_trim(tl_db *db);

/* ---- rollback.c ---- */

// Takes back the records from `first` on, announcing nothing and allocating nothing.
void tli_walk_back(tl_db *db, size_t first);

/* ---- net.c ---- */

// What the records of one row have in common.
tl_id tli_chain_key(const tl_db *db, uint32_t store_number, tl_id id);

// Publishes the net change of the records from `first` on.
tl_status tli_publish_net(tl_db *db, size_t first);

// Whether the lasting ones among them come to nothing.
bool tli_net_is_void(tl_db *db, size_t first);

/* ---- transaction.c ---- */

// Runs `work` as a transaction whose records have this origin.
tl_status tli_transact(tl_db *db, const char *label, tl_origin origin,
                       tl_status (*work)(tl_db *db, void *ctx), void *ctx);

// Ends the step that a commit opened, now that its callbacks have answered. Returns `status` unless that
// fails.
tl_status tli_seal(tl_db *db, tl_status status);

// Keeps this thread's last failure for the innermost commit, or else for the flush.
void tli_report(tl_db *db);

void tli_transactions_free(tl_db *db);

/* ---- history.c ---- */

// Makes room for the log from `first` on, so that adding it cannot fail.
tl_status tli_history_reserve(tl_db *db, size_t first);

// Adds it to the open step, which its first lasting change starts.
void tli_history_add(tl_db *db, size_t first);
// Forgets that step, which has been taken back.
void tli_history_drop_step(tl_db *db);
void tli_history_clear(tl_db *db);

/* ---- apply.c. Inside a transaction: edits are made as they are, and then checked together. ---- */

typedef struct tli_edit {
    tli_store *store;
    tl_id id;
    tl_event_kind kind;
    const void *before, *after; // borrowed
    unsigned moved;             // as in a record
    tli_places places;
} tli_edit;

tli_edit tli_edit_of(const tli_queue *queue, const tli_change *change);
void tli_edit_invert(tli_edit *edit);

// TL_ERR_CONFLICT unless the database is as the edit expects.
tl_status tli_apply(const tli_edit *edit);

// Whether two edits in a row, of any database's tables, make or destroy a stand-in and are to be left out in
// `db`: it has that entity already, or the real one has arrived, or something else has come to need it.
bool tli_passes_over_stand_in(const tl_db *db, const tli_edit *edit, const tli_edit *next);

// The lasting ones among these records.
tl_status tli_apply_records(tl_db *db, const tli_queue *queue, size_t first, size_t end, bool backward);

// Destroys an entity, unless something that lasts depends on it.
tl_status tli_apply_destroy(tl_db *db, tl_id id);

// Makes links agree with references, and checks keys, for the log from `first` on.
tl_status tli_verify(tl_db *db, size_t first);

// A rule that is broken by data from elsewhere is a conflict.
tl_status tli_as_conflict(tl_status status);

#endif

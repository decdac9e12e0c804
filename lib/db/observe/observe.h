// Observers and feeds.
//
// When a change is published, its record is queued, and it is decided at once which observers get it: each is
// owed a *delivery*. The callbacks run later, in a *dispatch*, once no write, loop or transaction is open.
#ifndef TLI_OBSERVE_H
#define TLI_OBSERVE_H

#include "db/link/link.h"
#include "db/log/log.h"

struct tli_observer {
    tli_node node;    // in its entity's list if it has one, or else in its subject's; later among the ended
    tli_node sibling; // among all the observers of its query, until either is freed
    tl_id id;         // `lo` gives the order of adding
    tl_observer_desc desc;
    tli_table_state *table_state; // of its table or link
    unsigned kinds;
    bool waits;   // for the end of the transaction, to replay
    bool ended;   // it gets no further deliveries
    bool removed; // nor those that are queued
};

// A feed's table has a row for each id of its subject that has changed.
struct tli_feed {
    tli_node node; // among the feeds of its subject
    tli_table_state *table_state, *subject;
    tl_table *before;    // the first old row of each id that is changed or removed
    tl_table *converted; // the same, while the subject's fields change
    uint64_t layout;     // that of the subject which `before` has
    uint64_t write_number;
    size_t promised; // rows that the write of that number may add
};

/* ---- route.c: queueing events ---- */

// A place in the queue.
typedef struct tli_queue_mark {
    size_t changes, deliveries;
} tli_queue_mark;

TLI_INLINE tli_queue_mark tli_queue_end(const tl_db *db) {
    return (tli_queue_mark){db->observe.queue.changes.items.count, db->observe.queue.deliveries.count};
}

TLI_INLINE bool tli_has_deliveries(const tl_db *db) {
    return db->observe.queue.deliveries.count != 0;
}

// Queues a change for the observers and feeds that listen for it. `had`: the tables of a destroyed entity.
tl_status tli_publish(tli_table_state *state, tl_event_kind kind, tl_origin origin, tl_id id,
                      const void *before, const void *after, const tl_archetype *had);

// A change bears on whether an entity matches a query, or with `alters` on what the query reads of it. Inside
// a transaction this only notes whether the entity matches before the change.
tl_status tli_touch_query(tl_query *query, tl_id entity, tl_id target, bool alters);

// The outermost transaction has ended, so those notes have served.
void tli_forget_matches(tl_db *db);

// Ends a write whose events start at `start`. Feeds take them, or if the write has failed they are dropped.
void tli_queue_conclude(tl_db *db, tli_queue_mark start, bool failed);

// Queues TL_ADDED for one observer alone. `row` is NULL for an entity as such, or a match of a query.
tl_status tli_publish_replayed(tli_observer *observer, tli_table_state *state, tl_id id, const void *row);

/* ---- inputs.c: from a change to the observed queries that it bears on ---- */

// A query is attached while it has observers, for which there must be room.
tl_status tli_inputs_room(tl_query *query);
void tli_inputs_attach(tl_query *query);
void tli_inputs_detach(tl_query *query);

// Touches those queries. `row` is the change's row, before or after. Inside a transaction, this takes the
// place of tli_publish().
tl_status tli_note_matches(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row);

/* ---- observer.c: the lists of observers ---- */

// Makes room for an observer like this, so that tli_observer_enlist() cannot fail.
tl_status tli_observer_room(tl_db *db, const tli_observer *observer);
void tli_observer_enlist(tl_db *db, tli_observer *observer);

// Takes back the adding of one that no delivery points at, without running its free_ctx.
void tli_observer_cancel(tl_db *db, tli_observer *observer);

// NULL if there is none with that id.
tli_observer *tli_observer_find(const tl_db *db, tl_id id);

// Takes an observer out of every list. It is freed once no delivery can point at it. With `removed`, it does
// not get the deliveries that are queued.
void tli_observer_end(tl_db *db, tli_observer *observer, bool removed);

// Ends those of a destroyed entity whose serial numbers are at most `up_to`.
void tli_observers_end_with(tl_db *db, tl_id entity, uint64_t up_to);

// Ends those that watch a table, link or layer that has been dropped, or a query that requires one.
void tli_observers_end_with_dropped(tl_db *db);

// Frees the first ended observer, which runs its free_ctx.
void tli_observer_free_ended(tl_db *db);

// The table of disabled entities has come or gone: gives every query a term for it, or takes that away, and
// has the queries' observers follow.
void tli_observed_queries_follow_disabled(tl_db *db);

// Whether the database has any observer or feed.
TLI_INLINE bool tli_is_observed(const tl_db *db) {
    return tl_table_count(db->observe.objects) || db->observe.feed_count;
}

// Frees all the observers, since the database is being freed.
void tli_observers_free(tl_db *db);

// Give back the memory that is unused, or all of it.
tl_status tli_observe_shrink(tl_db *db);
void tli_observe_free(tl_db *db);

/* ---- replay.c ---- */

// Queues TL_ADDED, for this observer alone, for all that is there.
tl_status tli_replay(tl_db *db, tli_observer *observer);

// At the end of a transaction: the observers that wait get their replay in place of their deliveries from
// `first` on. If `status` is a failure, its message is kept.
void tli_replay_waiting(tl_db *db, size_t first, tl_status status);

/* ---- feed.c ---- */

// These have a feed start and stop following its subject.
void tli_feed_attach(tli_feed *feed);
void tli_feed_detach(tli_feed *feed);

// Removes the row of `id`, which is there.
void tli_feed_forget(tli_feed *feed, tl_id id);

// Makes room in a table's feeds for a change to `id`.
tl_status tli_feeds_room(tli_table_state *state, tl_id id);
void tli_feeds_take(const tli_change_list *changes, const tli_change *change);

// Converts the old rows that a table's feeds keep, if a schema edit has changed its layout.
tl_status tli_feeds_follow_layout(const tli_table_state *state);

// For a program's own change of fields: converts the old rows that a table's feeds keep, and then uses or
// drops the results.
tl_status tli_feeds_convert(tli_table_state *state, const tl_table_desc *desc);
void tli_feeds_end_converting(tli_table_state *state, bool use);

/* ---- dispatch.c ---- */

// Runs the callbacks that are owed, unless something is open. With `settle`, it also settles lent rows until
// nothing is left. Returns `status`, with its message, unless that is TL_OK and the dispatch fails.
tl_status tli_dispatch(tl_db *db, tl_status status, bool settle);

// The end of every public call that writes.
TLI_INLINE tl_status tli_finish(tl_db *db, tl_status status) {
    if (!tli_has_deliveries(db) && !db->observe.ended) return status;
    return tli_dispatch(db, status, false);
}

TLI_INLINE void tli_start_calling(tl_db *db) {
    TLI_ASSERT(!db->write.depth && !db->observe.calling);
    db->observe.calling = true;
    db->observe.caller_has_pointers = db->loans.tables || db->loans.marked;
}

// The rest of a dispatch that has been started so, and of which `rounds` have been run.
tl_status tli_finish_calling(tl_db *db, tl_status status, bool settle, size_t rounds);

// Whether an overwrite that needs a record needs it only for one observer of the table, whose callback would
// run straight away. The table is not always logged.
TLI_INLINE bool tli_can_call_at_once(const tli_table_state *state) {
    const tl_db *db = state->db;
    const tli_observer *first = (const tli_observer *)state->observe.observers;
    TLI_ASSERT(!state->interest.always);
    if (!first || !(first->kinds & TL_CHANGED) || tli_listener_count(state, TL_CHANGED) != 1) return false;
    if (db->interest.kinds & TL_CHANGED) return false;
    return !tli_in_loop(db) && !db->observe.calling && !tli_has_deliveries(db) && !db->observe.ended;
}

// Then this calls it for an overwrite that has been made, and runs any callbacks that follow from that.
// `before` and `after` are copies, so that they stay as they are while the callback writes.
TLI_INLINE tl_status tli_call_at_once(tli_table_state *state, tl_id id, const void *before,
                                      const void *after) {
    tl_db *db = state->db;
    const tli_observer *observer = (const tli_observer *)state->observe.observers;
    tl_event event;
    event.kind = TL_CHANGED;
    event.origin = db->log.origin;
    event.table = state->table;
    event.id.hi = id.hi; // by halves, as in tli_note_moved()
    event.id.lo = id.lo;
    event.target = tl_id_nil();
    event.before = before;
    event.after = after;
    tli_start_calling(db);
    observer->desc.callback(&event, observer->desc.ctx);
    if (TLI_UNLIKELY(tli_has_deliveries(db) || db->observe.ended || db->txn.step.open))
        return tli_finish_calling(db, TL_OK, false, 1);
    db->observe.calling = false;
    return TL_OK;
}

// Between these two the database behaves as inside a callback, so no callback runs.
TLI_INLINE void tli_hold_callbacks(tl_db *db) {
    db->observe.calling = true;
}

TLI_INLINE void tli_release_callbacks(tl_db *db) {
    db->observe.calling = false;
}

// Settles every table, and ends all mutable pointers.
tl_status tli_end_pointers(tl_db *db);

// For a call that needs an idle database: settles every table and runs the callbacks. Mutable pointers stay
// good. TL_ERR_BUSY as for tli_check_idle().
tl_status tli_db_catch_up(tl_db *db, const char *what);

// The same, but it ends those pointers, after which any row may move.
tl_status tli_db_quiesce(tl_db *db, const char *what);

#endif

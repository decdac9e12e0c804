// Change records. Every write takes the same three steps:
//
//     tli_write write = tli_write_begin(db);
//     ... tli_announce() each change, and get the memory to make it: this may fail ...
//     ... make the changes, which cannot ...
//     return tli_write_end(db, write, status);
//
// Announcing copies the rows, into the log for indexes, rollback, history and the journal, and into the queue
// for observers, so nothing after it allocates. A public call then ends with tli_finish(), which runs the
// callbacks unless something outside it is still open.
#ifndef TLI_CHANGES_H
#define TLI_CHANGES_H

#include "db/loans.h"

typedef struct tli_write {
    size_t changes, deliveries, logged;
} tli_write;

// Whether anything may want such changes. If not, a write need make no record.
TLI_INLINE bool tli_heeded(const tli_store *store, unsigned kinds) {
    return ((store->any.kinds | store->db->any.kinds) & kinds) != 0;
}

// Whether an observer or feed may.
TLI_INLINE bool tli_heard(const tli_store *store, unsigned kinds) {
    return ((store->any.heard | store->db->any.heard) & kinds) != 0;
}

TLI_INLINE bool tli_logged(const tli_store *store) {
    const tl_db *db = store->db;
    return store->any.forced || db->exact || (db->keeping && !store->transient);
}

// Writes nest. If an inner one fails, so must the outer, and the outer has nothing announced while it runs.
TLI_INLINE tli_write tli_write_begin(tl_db *db) {
    db->write_number += db->write_depth++ == 0;
    return (tli_write){db->queue.changes.count, db->queue.deliveries.count, db->log.changes.count};
}

void tli_write_conclude(tl_db *db, const tli_write *write, tl_status status);

// Keeps the records. On failure it drops them, and takes back the inner writes that were logged. Returns
// `status`.
TLI_INLINE tl_status tli_write_end(tl_db *db, tli_write write, tl_status status) {
    db->write_depth--;
    if (db->queue.changes.count != write.changes || db->log.changes.count != write.logged)
        tli_write_conclude(db, &write, status);
    return status;
}

// A write in which everything is logged, so that it may fail after any inner write.
tli_write tli_atomic_begin(tl_db *db);
tl_status tli_atomic_end(tl_db *db, tli_write write, tl_status status);

tl_status tli_record(tli_store *store, tl_event_kind kind, tl_id id, const void *before, const void *after);

TLI_INLINE tl_status tli_announce(tli_store *store, tl_event_kind kind, tl_id id, const void *before,
                                  const void *after) {
    return tli_heeded(store, kind) ? tli_record(store, kind, id, before, after) : TL_OK;
}

// For an overwrite that leaves every field as it is.
tl_status tli_record_undescribed(tli_store *store, tl_id id, const void *before, const void *after);

// An overwrite, unless the rows are equal.
TLI_INLINE tl_status tli_announce_change(tli_store *store, tl_id id, const void *before, const void *after) {
    const tl_table *table = store->table;
    if (!tli_heeded(store, TL_CHANGED) || tli_same_bytes(before, after, table->size)) return TL_OK;
    if (table->schema && tli_equal(&table->schema->row, before, after))
        return tli_record_undescribed(store, id, before, after);
    return tli_record(store, TL_CHANGED, id, before, after);
}

// Queues a record for the observers and feeds that are to hear. `had`: the tables of an entity that is
// destroyed.
tl_status tli_publish(tli_store *store, tl_event_kind kind, tl_origin origin, tl_id id, const void *before,
                      const void *after, const tl_archetype *had);

// A record that no one is told of yet; it is the queue's last.
tl_status tli_record_alone(tli_store *store, tl_event_kind kind, tl_origin origin, tl_id id,
                           const void *before, const void *after);

/* ---- Queues of records, which share the text and lists of their rows ---- */

TLI_INLINE void *tli_queued_row(const tli_queue *queue, size_t offset) {
    return offset == TLI_NO_BYTES ? NULL : queue->bytes.data + offset;
}

tl_status tli_queue_room(tl_db *db, tli_queue *queue, size_t changes, size_t bytes);

// These two need room. Their offsets are multiples of `align`.
size_t tli_queue_keep(tli_queue *queue, const void *bytes, size_t size, size_t align);
tli_change *tli_queue_add(tli_queue *queue, tli_store *store, tl_event_kind kind, tl_id id,
                          const void *before, const void *after, size_t align);

// Lets go of what some records share.
void tli_queue_let_go(tli_queue *queue, size_t first, size_t end);
// Drops the records from `first` on.
void tli_queue_cut(tli_queue *queue, size_t first);
void tli_queue_release(tl_db *db, tli_queue *queue);
void tli_changes_free(tl_db *db);

/* ---- dispatch.c ---- */

// Runs the callbacks that are owed, settling lent rows along the way if `settle`. Returns `status`, with its
// error text, unless that is TL_OK and the dispatch fails.
tl_status tli_dispatch(tl_db *db, tl_status status, bool settle);

TLI_INLINE tl_status tli_finish(tl_db *db, tl_status status) {
    return db->queue.deliveries.count || db->ended ? tli_dispatch(db, status, false) : status;
}

/* ---- feed.c ---- */

// Makes room in the store's feeds for a change to `id`.
tl_status tli_feeds_prepare(tli_store *store, tl_id id);
void tli_feeds_note(const tli_queue *queue, const tli_change *change);
void tli_feeds_free(tl_db *db);

// Converts the old rows that the store's feeds keep, for a change of fields; then takes or drops the results.
tl_status tli_feeds_convert(tli_store *store, const tl_table_desc *desc);
void tli_feeds_converted(tli_store *store, bool take);

#endif

#include "db/changes.h"

#include "db/log.h"
#include "db/observer.h"

tl_status tli_queue_room(tl_db *db, tli_queue *queue, size_t changes, size_t bytes) {
    TLI_TRY(TLI_ROOM(&db->allocator, queue->changes, changes));
    return TLI_ROOM_ALIGNED(&db->allocator, queue->bytes, bytes, TL_MAX_ALIGN);
}

size_t tli_queue_keep(tli_queue *queue, const void *bytes, size_t size, size_t align) {
    if (!bytes) return TLI_NO_BYTES;
    const size_t offset = (queue->bytes.count + align - 1) & ~(align - 1);
    tli_copy(queue->bytes.data + offset, bytes, size);
    queue->bytes.count = offset + size;
    return offset;
}

tli_change *tli_queue_add(tli_queue *queue, tli_store *store, tl_event_kind kind, tl_id id,
                          const void *before, const void *after, size_t align) {
    const tl_table *table = store->table;
    tli_change *change = &queue->changes.data[queue->changes.count++];
    change->store = store;
    change->id.hi = id.hi;
    change->id.lo = id.lo;
    change->start = queue->bytes.count;
    change->before = tli_queue_keep(queue, before, table->size, align);
    change->after = tli_queue_keep(queue, after, table->size, align);
    change->kind = (uint8_t)kind;
    if (TLI_UNLIKELY(tli_owns(table))) {
        queue->shares = true;
        tli_row_retain(table, before);
        tli_row_retain(table, after);
    }
    return change;
}

void tli_queue_let_go(tli_queue *queue, size_t first, size_t end) {
    for (size_t i = first; queue->shares && i < end; i++) {
        tli_change *change = &queue->changes.data[i];
        tli_row_release(change->store->table, tli_queued_row(queue, change->before));
        tli_row_release(change->store->table, tli_queued_row(queue, change->after));
        change->before = change->after = TLI_NO_BYTES;
    }
}

void tli_queue_cut(tli_queue *queue, size_t first) {
    if (first == queue->changes.count) return;
    if (queue->shares) tli_queue_let_go(queue, first, queue->changes.count);
    queue->shares = queue->shares && first;
    queue->bytes.count = queue->changes.data[first].start;
    queue->changes.count = first;
}

void tli_queue_release(tl_db *db, tli_queue *queue) {
    tli_queue_cut(queue, 0);
    TLI_RELEASE(&db->allocator, queue->changes);
    TLI_RELEASE(&db->allocator, queue->deliveries);
    TLI_RELEASE_ALIGNED(&db->allocator, queue->bytes, TL_MAX_ALIGN);
}

tl_status tli_record_alone(tli_store *store, tl_event_kind kind, tl_origin origin, tl_id id,
                           const void *before, const void *after) {
    tl_db *db = store->db;
    const size_t align = tli_row_align(store->table);
    TLI_TRY(tli_queue_room(db, &db->queue, 1, 2 * store->table->size + align));
    tli_queue_add(&db->queue, store, kind, id, before, after, align)->origin = (uint8_t)origin;
    return TL_OK;
}

tl_status tli_publish(tli_store *store, tl_event_kind kind, tl_origin origin, tl_id id, const void *before,
                      const void *after, const tl_archetype *had) {
    const tl_db *db = store->db;
    const bool only_for_entities = !((store->broad.kinds | db->broad.kinds) & kind) && !store->watches;
    if (only_for_entities && kind != TL_DESTROYED && !store->link && !tli_observers_of_entity(db, id))
        return TL_OK;
    TLI_TRY(tli_record_alone(store, kind, origin, id, before, after));
    if (store->feeds) TLI_TRY(tli_feeds_prepare(store, id));
    return tli_address(store, kind, id, after ? after : before, had);
}

tl_status tli_record(tli_store *store, tl_event_kind kind, tl_id id, const void *before, const void *after) {
    tl_db *db = store->db;
    if (tli_logged(store)) TLI_TRY(tli_log(store, kind, id, before, after));
    if (!tli_heard(store, kind)) return TL_OK;
    if (db->levels.count) return tli_note_matches(store, id, after ? after : before);
    return tli_publish(store, kind, db->origin, id, before, after,
                       kind == TL_DESTROYED ? tli_entity(db, id)->archetype : NULL);
}

tl_status tli_record_undescribed(tli_store *store, tl_id id, const void *before, const void *after) {
    tl_db *db = store->db;
    if (!db->exact) return TL_OK;
    TLI_TRY(tli_log(store, TL_CHANGED, id, before, after));
    tli_last_logged(db)->lasting = false;
    tli_last_logged(db)->undescribed = true;
    return TL_OK;
}

static void conclude_queue(tl_db *db, const tli_write *write, tl_status status) {
    tli_queue *queue = &db->queue;
    if (status == TL_OK) {
        for (size_t i = write->changes; i < queue->changes.count; i++)
            if (queue->changes.data[i].store->feeds) tli_feeds_note(queue, &queue->changes.data[i]);
    } else {
        queue->deliveries.count = write->deliveries;
    }
    if (db->touched && db->touched->head.count) tli_judge_matches(db, write->deliveries);
    if (queue->deliveries.count == write->deliveries) tli_queue_cut(queue, write->changes);
}

void tli_write_conclude(tl_db *db, const tli_write *write, tl_status status) {
    if (db->queue.changes.count != write->changes && (status != TL_OK || !db->write_depth))
        conclude_queue(db, write, status);
    if (db->log.changes.count == write->logged) return;
    if (status != TL_OK) tli_walk_back(db, write->logged);
    db->applied = db->log.changes.count;
    if (!db->exact) tli_log_trim(db);
}

tli_write tli_atomic_begin(tl_db *db) {
    tli_log_hold(db, &db->exact, +1);
    return tli_write_begin(db);
}

tl_status tli_atomic_end(tl_db *db, tli_write write, tl_status status) {
    tli_log_hold(db, &db->exact, -1);
    return tli_write_end(db, write, status);
}

void tli_changes_free(tl_db *db) {
    tli_feeds_free(db);
    tli_queue_release(db, &db->queue);
    tli_queue_release(db, &db->running);
    tli_queue_release(db, &db->log);
    tl_table_free(db->touched);
    TLI_RELEASE(&db->allocator, db->written);
}

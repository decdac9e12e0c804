// Running the callbacks that are owed, a generation at a time. What callbacks write goes to the other queue,
// so the events in hand never move.
#include "db/log.h"
#include "db/observer.h"

// Callbacks that each cause several events would exhaust memory long before the depth limit. So the answers
// to answers may make only this many events, plus a multiple of what there was to answer.
#define SPARE_EVENTS ((size_t)1 << 20)
#define EVENTS_EACH 16

// A queue that one large write has swollen is not kept.
#define KEPT_DELIVERIES ((size_t)1 << 18)

static void call(const tli_queue *queue, const tli_delivery *delivery) {
    const tli_change *change = &queue->changes.data[delivery->change];
    const tl_event event = {
        .kind = (tl_event_kind)delivery->kind,
        .origin = (tl_origin)change->origin,
        .table = change->store->table,
        .id = delivery->id,
        .target = delivery->target,
        .before = tli_queued_row(queue, change->before),
        .after = tli_queued_row(queue, change->after),
    };
    delivery->observer->desc.callback(&event, delivery->observer->desc.ctx);
}

static void empty(tl_db *db, tli_queue *queue) {
    if (TLI_UNLIKELY(queue->deliveries.capacity > KEPT_DELIVERIES)) tli_queue_release(db, queue);
    tli_queue_cut(queue, 0);
    queue->deliveries.count = 0;
}

// False if the callbacks have queued more than `limit` deliveries.
static bool run_generation(tl_db *db, size_t limit) {
    const tli_queue owed = db->queue;
    db->queue = db->running;
    db->running = owed;
    for (size_t i = 0; i < owed.deliveries.count && db->queue.deliveries.count <= limit; i++)
        if (!owed.deliveries.data[i].observer->removed) call(&owed, &owed.deliveries.data[i]);
    empty(db, &db->running);
    return db->queue.deliveries.count <= limit;
}

TLI_COLD static tl_status give_up(tl_db *db, size_t depth) {
    const tli_change *last = &db->queue.changes.data[db->queue.changes.count - 1];
    tli_set_error(
        TL_ERR_UNSETTLED,
        "observers were still writing after %zu rounds of callbacks, last to row %s of table '%s'; the "
        "writes are kept, and %zu events are dropped",
        depth, tli_id_text(last->id).text, tli_name(last->store), db->queue.deliveries.count);
    empty(db, &db->queue);
    return TL_ERR_UNSETTLED;
}

static tl_status run_all(tl_db *db, bool settle) {
    size_t allowance = SIZE_MAX;
    for (size_t depth = 0;; depth++) {
        if (db->levels.count)
            return TL_OK; // a callback has left a transaction open, and the rest waits for that
        if (settle && !db->queue.deliveries.count) TLI_TRY(tli_settle_all(db));
        const size_t owed = db->queue.deliveries.count;
        if (!owed) return TL_OK;
        if (depth == TL_MAX_EVENT_DEPTH) return give_up(db, depth);
        if (depth == 1) allowance = SPARE_EVENTS + EVENTS_EACH * (owed + db->entities->table->head.count);
        if (depth > 1) allowance -= owed < allowance ? owed : allowance;
        if (!run_generation(db, allowance)) return give_up(db, depth + 1);
    }
}

// Callbacks may fail calls of their own, so the first error is put aside while they run.
tl_status tli_dispatch(tl_db *db, tl_status status, bool settle) {
    if (db->loops || db->calling || db->levels.count) return status;
    tli_error first;
    first.status = TL_OK;
    if (status != TL_OK) tli_save_error(&first);
    db->calling = true;
    db->caller_has_pointers = db->lending || db->marked;
    for (bool more = true; more;) {
        if (run_all(db, (settle || db->step.open) && first.status == TL_OK) != TL_OK && first.status == TL_OK)
            tli_save_error(&first);
        more = !db->levels.count &&
               (db->ended || db->queue.deliveries.count); // settling may have failed part of the way
        if (more && !db->queue.deliveries.count) tli_observer_bury(db);
    }
    db->calling = false;
    status = first.status == TL_OK ? TL_OK : tli_raise_error(&first);
    return db->step.open && !db->levels.count && !db->loops ? tli_seal(db, status) : status;
}

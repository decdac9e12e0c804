// Running the callbacks that are owed, in rounds. What the callbacks of one round write is queued for the
// next, in a second queue, so the events that are being delivered never move.
#include "db/loan/loan.h"
#include "db/observe/observe.h"
#include "db/seam.h"

// Callbacks that each cause several events would exhaust memory long before the limit on rounds. So all the
// rounds after the second may have only this many events, plus a multiple of the second's and of the
// entities.
#define SPARE_EVENTS ((size_t)1 << 20)
#define EVENTS_EACH 16

// A queue that one large write has grown past this many deliveries is not kept.
#define KEPT_DELIVERIES ((size_t)1 << 18)

static void call(const tli_change_list *changes, const tli_delivery *delivery) {
    const tli_change *change = &changes->items.data[delivery->change];
    TLI_ASSERT(delivery->kind & delivery->observer->kinds);
    const tl_event event = {
        .kind = (tl_event_kind)delivery->kind,
        .origin = (tl_origin)change->origin,
        .table = change->table_state->table,
        .id = delivery->id,
        .target = delivery->target,
        .before = tli_before(changes, change),
        .after = tli_after(changes, change),
    };
    delivery->observer->desc.callback(&event, delivery->observer->desc.ctx);
}

static void empty_queue(tl_db *db, tli_event_queue *queue) {
    if (TLI_UNLIKELY(queue->deliveries.capacity > KEPT_DELIVERIES)) {
        tli_changes_free(db, &queue->changes);
        TLI_RELEASE(&db->allocator, queue->deliveries);
    }
    tli_changes_cut(&queue->changes, 0);
    queue->deliveries.count = 0;
}

// Stops, and returns false, once the callbacks have queued more than `limit` deliveries.
static bool run_round(tl_db *db, size_t limit) {
    tli_observe_state *observe = &db->observe;
    TLI_ASSERT(!observe->running.deliveries.count);
    const tli_event_queue owed = observe->queue;
    observe->queue = observe->running;
    observe->running = owed;
    for (size_t i = 0; i < owed.deliveries.count && observe->queue.deliveries.count <= limit; i++) {
        const tli_delivery *delivery = &owed.deliveries.data[i];
        if (!delivery->observer->removed) call(&owed.changes, delivery);
    }
    empty_queue(db, &observe->running);
    return observe->queue.deliveries.count <= limit;
}

TLI_COLD static tl_status give_up(tl_db *db, size_t rounds) {
    tli_event_queue *queue = &db->observe.queue;
    const tli_change *last = &queue->changes.items.data[queue->changes.items.count - 1];
    tli_set_error(
        TL_ERR_UNSETTLED,
        "observers were still writing after %zu rounds of callbacks, last to row %s of table '%s'; the "
        "writes are kept, and %zu events are dropped",
        rounds, tli_id_text(last->id).text, tli_name(last->table_state), queue->deliveries.count);
    empty_queue(db, queue);
    return TL_ERR_UNSETTLED;
}

// If a callback leaves a transaction open, the remaining rounds wait for its end.
static tl_status run_rounds(tl_db *db, bool settle, size_t first_round) {
    size_t allowance = SIZE_MAX;
    for (size_t round = first_round; !tli_in_transaction(db); round++) {
        if (settle && !tli_has_deliveries(db)) TLI_TRY(tli_settle_all(db));
        const size_t owed = db->observe.queue.deliveries.count;
        if (!owed) break;
        if (round == TL_MAX_EVENT_DEPTH) return give_up(db, round);
        if (round == 1) allowance = SPARE_EVENTS + EVENTS_EACH * (owed + tli_row_count(db->entities));
        if (round > 1) allowance = owed < allowance ? allowance - owed : 0;
        if (!run_round(db, allowance)) return give_up(db, round + 1);
    }
    return TL_OK;
}

// Callbacks may have failures of their own, so the first error is put aside while they run.
tl_status tli_finish_calling(tl_db *db, tl_status status, bool settle, size_t rounds) {
    tli_error first;
    first.status = TL_OK;
    tli_keep_first_error(&first, status);
    for (;;) {
        const bool settles = (settle || db->txn.step.open) && first.status == TL_OK;
        tli_keep_first_error(&first, run_rounds(db, settles, rounds));
        rounds = 0;
        if (tli_in_transaction(db)) break;
        if (tli_has_deliveries(db)) continue; // settling has failed part of the way
        if (!db->observe.ended) break;
        tli_observer_free_ended(db);
    }
    db->observe.calling = false;

    status = tli_raise_first_error(&first);
    if (!db->txn.step.open || tli_in_transaction(db) || tli_in_loop(db)) return status;
    return db->txn.step.seal(db, status);
}

tl_status tli_dispatch(tl_db *db, tl_status status, bool settle) {
    if (tli_in_loop(db) || db->observe.calling || tli_in_transaction(db)) return status;
    tli_start_calling(db);
    return tli_finish_calling(db, status, settle, 0);
}

/* ---- For the calls that need a database with nothing pending ---- */

tl_status tli_end_pointers(tl_db *db) {
    TLI_TRY(tli_settle_all(db));
    tli_loans_end_all(db);
    return TL_OK;
}

// A callback may leave a loop or a transaction open, hence the second check.
tl_status tli_db_catch_up(tl_db *db, const char *what) {
    TLI_TRY(tli_check_idle(db, what));
    TLI_TRY(tli_dispatch(db, TL_OK, true));
    return tli_check_idle(db, what);
}

// The caller's pointers end before any callback runs, so that the callbacks' transactions need not compare
// them.
tl_status tli_db_quiesce(tl_db *db, const char *what) {
    TLI_TRY(tli_check_idle(db, what));
    TLI_TRY(tli_dispatch(db, tli_end_pointers(db), true));
    TLI_TRY(tli_check_idle(db, what));
    tli_loans_end_all(db);
    return TL_OK;
}

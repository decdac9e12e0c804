// Queueing a change, and deciding which observers get it. Only the lists that can concern the change are
// read, so the observers of other tables, queries and entities cost nothing.
#include <stdlib.h>

#include "db/observe/observe.h"
#include "db/query/query.h"

// Until its write ends, the `kind` of a delivery for a query has these flags.
#define UNRESOLVED 0x100U
#define MATCHED_BEFORE 0x200U

static tl_status queue_change(tli_table_state *state, tl_event_kind kind, tl_origin origin, tl_id id,
                              const void *before, const void *after) {
    tl_db *db = state->db;
    tli_change_list *changes = &db->observe.queue.changes;
    const size_t align = tli_row_align(state->table);
    TLI_TRY(tli_changes_room(db, changes, 1, 2 * state->table->size + align));
    tli_change *change = tli_changes_add(changes, state, kind, id, before, after, align);
    change->origin = (uint8_t)origin;
    return TL_OK;
}

// Queues a delivery of the last change. Ids are stored by halves, as in tli_note_moved().
TLI_INLINE tl_status deliver(tl_db *db, tli_observer *observer, unsigned kind, tl_id id, tl_id target) {
    tli_event_queue *queue = &db->observe.queue;
    TLI_ASSERT(queue->changes.items.count > 0 && !observer->ended);
    TLI_TRY(TLI_ROOM(&db->allocator, queue->deliveries, 1));
    tli_delivery *delivery = &queue->deliveries.data[queue->deliveries.count++];
    delivery->observer = observer;
    delivery->id.hi = id.hi;
    delivery->id.lo = id.lo;
    delivery->target.hi = target.hi;
    delivery->target.lo = target.lo;
    delivery->change = queue->changes.items.count - 1;
    delivery->kind = kind;
    return TL_OK;
}

/* ---- The observers of tables, links and entities. `edge` is the changed row if that is an edge. ---- */

TLI_INLINE bool reads_backward(const tli_observer *observer) {
    return observer->desc.link && observer->desc.link->backward;
}

TLI_INLINE tl_status deliver_row(tl_db *db, tli_observer *observer, unsigned kind, tl_id id,
                                 const tl_edge *edge) {
    if (!(observer->kinds & kind)) return TL_OK;
    if (!edge) return deliver(db, observer, kind, id, tl_id_nil());
    if (reads_backward(observer)) return deliver(db, observer, kind, edge->to, edge->from);
    return deliver(db, observer, kind, edge->from, edge->to);
}

static tl_status deliver_to_list(tl_db *db, tli_node *list, unsigned kind, tl_id id, const tl_edge *edge) {
    TLI_EACH_NODE (tli_observer, observer, list)
        TLI_TRY(deliver_row(db, observer, kind, id, edge));
    return TL_OK;
}

// `backward`: the entity is the edge's `to`.
static tl_status deliver_to_entity(tli_table_state *state, unsigned kind, tl_id entity, const tl_edge *edge,
                                   bool backward) {
    const bool seen_forward = backward && tl_id_equal(edge->from, edge->to);
    TLI_EACH_NODE (tli_observer, observer, tli_observers_of_entity(state->db, entity)) {
        const bool of_everything = !observer->table_state && !observer->desc.query;
        const bool of_this_table = observer->table_state == state && reads_backward(observer) == backward;
        if (kind == TL_DESTROYED || of_this_table || (of_everything && !seen_forward))
            TLI_TRY(deliver_row(state->db, observer, kind, entity, edge));
    }
    return TL_OK;
}

static tl_status deliver_destroyed(tl_db *db, tl_id id, const tl_archetype *had) {
    for (size_t i = 0; i < had->table_count; i++) {
        const tli_table_state *state = tli_state_of(had->tables[i]);
        if (state->broad_interest.kinds & TL_DESTROYED)
            TLI_TRY(deliver_to_list(db, state->observe.observers, TL_DESTROYED, id, NULL));
    }
    return TL_OK;
}

/* ---- The observers of queries ----
 *
 * A write gives each of them at most one event for an entity. The first change that bears on the pair notes
 * whether the entity matches, and the end of the write compares. */

static tl_id pair_id(const tli_observer *observer, tl_id entity) {
    const uint64_t words[] = {entity.hi, entity.lo, observer->id.lo};
    const uint64_t seed = observer->desc.query->db->key.first;
    const XXH128_hash_t hash = XXH3_128bits_withSeed(words, sizeof words, seed);
    return (tl_id){hash.high64, hash.low64};
}

static tl_status note_match_before_transaction(tl_db *db, const tli_observer *observer, tl_id entity) {
    const tl_id pair = pair_id(observer, entity);
    if (tl_table_has(db->observe.matched, pair)) return TL_OK;
    TLI_TRY(tli_ensure_table(db, &db->observe.matched, "$matched", sizeof(bool)));
    const bool matches = tli_query_matches(observer->desc.query, entity, false);
    return tli_table_push(db->observe.matched, pair, &matches);
}

// `alters`: the change is to something that the query reads, and not only to whether the entity matches.
static tl_status touch(tl_db *db, tli_observer *observer, tl_id entity, tl_id target, bool alters) {
    if (tli_in_transaction(db)) return note_match_before_transaction(db, observer, entity);
    const tl_id pair = pair_id(observer, entity);
    TLI_TRY(tli_ensure_table(db, &db->observe.touched, "$touched", sizeof(bool)));
    bool *altered = tli_table_stored(db->observe.touched, pair);
    if (altered) {
        if (alters) *altered = true;
        return TL_OK;
    }
    TLI_TRY(tli_table_push(db->observe.touched, pair, &alters));
    const bool *noted = tl_table_get(db->observe.matched, pair);
    const bool matched = noted ? *noted : tli_query_matches(observer->desc.query, entity, false);
    return deliver(db, observer, matched ? UNRESOLVED | MATCHED_BEFORE : UNRESOLVED, entity, target);
}

tl_status tli_touch_query(tl_query *query, tl_id entity, tl_id target, bool alters) {
    TLI_EACH_NODE (tli_observer, observer, query->observers)
        TLI_TRY(touch(query->db, observer, entity, target, alters));
    TLI_EACH_NODE (tli_observer, observer, tli_observers_of_entity(query->db, entity))
        if (observer->desc.query == query) TLI_TRY(touch(query->db, observer, entity, target, alters));
    return TL_OK;
}

void tli_forget_matches(tl_db *db) {
    if (db->observe.matched) tli_reset_table(db->observe.matched);
    if (db->observe.departures) tli_reset_table(db->observe.departures);
}

// The event that a delivery for a query comes to, or 0.
static unsigned resolve(const tl_db *db, const tli_delivery *delivery) {
    const bool matched = (delivery->kind & MATCHED_BEFORE) != 0;
    const bool matches = tli_query_matches(delivery->observer->desc.query, delivery->id, false);
    if (matched != matches) return matches ? TL_ADDED : TL_REMOVED;
    const bool *altered = tli_table_stored(db->observe.touched, pair_id(delivery->observer, delivery->id));
    TLI_ASSUME(altered);
    return matches && *altered ? TL_CHANGED : 0;
}

static void resolve_deliveries(tl_db *db, size_t first) {
    tli_event_queue *queue = &db->observe.queue;
    size_t kept = first;
    for (size_t i = first; i < queue->deliveries.count; i++) {
        tli_delivery delivery = queue->deliveries.data[i];
        if (delivery.kind & UNRESOLVED) delivery.kind = resolve(db, &delivery);
        if (delivery.kind & delivery.observer->kinds) queue->deliveries.data[kept++] = delivery;
    }
    queue->deliveries.count = kept;
    tli_reset_table(db->observe.touched);
}

/* ---- One change ---- */

static int by_observer(const void *left, const void *right) {
    const tli_delivery *a = left, *b = right;
    const int order = tl_id_compare(a->observer->id, b->observer->id);
    if (order || a->change == b->change) return order;
    return a->change < b->change ? -1 : 1;
}

// The deliveries of one change come from several lists, and go to the oldest observer first. To make the sort
// stable, `change` holds their places meanwhile.
static void sort_deliveries(tli_delivery *deliveries, size_t count) {
    size_t sorted = 1;
    while (sorted < count && by_observer(&deliveries[sorted - 1], &deliveries[sorted]) <= 0)
        sorted++;
    if (sorted >= count) return;
    const size_t change = deliveries->change;
    for (size_t i = 0; i < count; i++)
        deliveries[i].change = i;
    qsort(deliveries, count, sizeof *deliveries, by_observer);
    for (size_t i = 0; i < count; i++)
        deliveries[i].change = change;
}

// Queues the deliveries of the last change. `row` is its row, before or after.
static tl_status route(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row,
                       const tl_archetype *had) {
    tl_db *db = state->db;
    tli_observe_state *observe = &db->observe;
    const tl_edge *edge = state->link ? row : NULL;
    const size_t first = observe->queue.deliveries.count;
    if (state->observe.query_inputs) TLI_TRY(tli_note_matches(state, kind, id, row));
    TLI_TRY(deliver_to_list(db, state->observe.observers, kind, id, edge));
    if (observe->everywhere) TLI_TRY(deliver_to_list(db, observe->everywhere, kind, id, edge));
    if (observe->by_entity && observe->by_entity->head.count) {
        TLI_TRY(deliver_to_entity(state, kind, edge ? edge->from : id, edge, false));
        if (edge) TLI_TRY(deliver_to_entity(state, kind, edge->to, edge, true));
    }
    if (had) TLI_TRY(deliver_destroyed(db, id, had));
    const size_t count = observe->queue.deliveries.count - first;
    if (count > 1) sort_deliveries(observe->queue.deliveries.data + first, count);
    return TL_OK;
}

// False if the only listeners are tied to other entities.
static bool may_have_listener(const tli_table_state *state, tl_event_kind kind, tl_id id) {
    const tl_db *db = state->db;
    if ((state->broad_interest.kinds | db->broad_interest.kinds) & kind) return true;
    if (state->observe.query_inputs || state->link || kind == TL_DESTROYED) return true;
    return tli_observers_of_entity(db, id) != NULL;
}

tl_status tli_publish(tli_table_state *state, tl_event_kind kind, tl_origin origin, tl_id id,
                      const void *before, const void *after, const tl_archetype *had) {
    TLI_ASSERT(state->db->write.depth > 0 && !tli_in_transaction(state->db));
    if (!may_have_listener(state, kind, id)) return TL_OK;
    TLI_TRY(queue_change(state, kind, origin, id, before, after));
    if (state->observe.feeds) TLI_TRY(tli_feeds_room(state, id));
    return route(state, kind, id, after ? after : before, had);
}

tl_status tli_publish_replayed(tli_observer *observer, tli_table_state *state, tl_id id, const void *row) {
    TLI_TRY(queue_change(state, TL_ADDED, TL_BY_REPLAY, id, NULL, row));
    return deliver_row(state->db, observer, TL_ADDED, id, state->link ? row : NULL);
}

void tli_queue_conclude(tl_db *db, tli_queue_mark start, bool failed) {
    tli_event_queue *queue = &db->observe.queue;
    TLI_ASSERT(start.changes <= queue->changes.items.count && start.deliveries <= queue->deliveries.count);
    if (failed) {
        queue->deliveries.count = start.deliveries;
    } else {
        for (size_t i = start.changes; i < queue->changes.items.count; i++) {
            const tli_change *change = &queue->changes.items.data[i];
            if (change->table_state->observe.feeds) tli_feeds_take(&queue->changes, change);
        }
    }
    if (db->observe.touched && db->observe.touched->head.count) resolve_deliveries(db, start.deliveries);
    if (queue->deliveries.count == start.deliveries) tli_changes_cut(&queue->changes, start.changes);
}

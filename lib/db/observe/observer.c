// The lists that observers are in, and the end of an observer's life.
#include "db/observe/observe.h"
#include "db/query/query.h"

static bool has_entity(const tli_observer *observer) {
    return !tl_id_is_nil(observer->desc.entity);
}

/* ---- Interest ---- */

// The changes to one of a query's inputs that may give an event of these kinds.
static unsigned kinds_of_input(const tli_query_input *input, unsigned kinds) {
    if (!input->term) return TL_ADDED | TL_REMOVED | TL_DESTROYED;
    if (input->term->access == TL_WITHOUT) return TL_ADDED | TL_REMOVED;
    return TL_ADDED | TL_REMOVED | (kinds & TL_CHANGED);
}

static void count_query_interest(tl_query *query, unsigned kinds, int step) {
    if (!query->observer_count) tli_inputs_attach(query);
    query->observer_count += (size_t)step;
    if (!query->observer_count) tli_inputs_detach(query);
    for (size_t i = 0; i < query->input_count; i++) {
        tli_query_input *input = &query->inputs[i];
        tli_table_state *state = input->table_state;
        const unsigned needed = kinds_of_input(input, kinds);
        tli_interest_count(&state->interest, needed, step);
        tli_interest_count(&state->broad_interest, needed & TL_CHANGED, step);
    }
}

static void count_interest(tl_db *db, const tli_observer *observer, int step) {
    if (observer->kinds & TL_DESTROYED) tli_interest_count(&db->entities->interest, TL_DESTROYED, step);
    if (observer->desc.query) {
        count_query_interest(observer->desc.query, observer->kinds, step);
        return;
    }
    tli_table_state *state = observer->table_state;
    tli_interest_count(state ? &state->interest : &db->interest, observer->kinds, step);
    if (has_entity(observer)) return;
    tli_interest_count(state ? &state->broad_interest : &db->broad_interest, observer->kinds, step);
}

static void count_all_observers(tl_query *query, int step) {
    for (tli_node *node = query->all_observers; node; node = node->next) {
        const tli_observer *observer = (void *)((char *)node - offsetof(tli_observer, sibling));
        if (!observer->ended) count_query_interest(query, observer->kinds, step);
    }
}

void tli_observed_queries_follow_disabled(tl_db *db) {
    for (size_t number = 0; number < tli_row_count(db->queries); number++) {
        tl_query *query = tli_query_at(db, number);
        count_all_observers(query, -1);
        tli_query_follow_disabled(query);
        count_all_observers(query, +1);
    }
}

/* ---- Lists ---- */

static tli_node **list_of(tl_db *db, const tli_observer *observer) {
    if (has_entity(observer)) return tli_table_stored(db->observe.by_entity, observer->desc.entity);
    if (observer->desc.query) return &observer->desc.query->observers;
    if (observer->table_state) return &observer->table_state->observe.observers;
    return &db->observe.everywhere;
}

tl_status tli_observer_room(tl_db *db, const tli_observer *observer) {
    tli_observe_state *observe = &db->observe;
    TLI_TRY(tli_ensure_table(db, &observe->objects, "$observers", sizeof(tli_observer *)));
    TLI_TRY(tli_ensure_table(db, &observe->by_entity, "$observers", sizeof(tli_node *)));
    if (has_entity(observer)) TLI_TRY(tli_table_grow(observe->by_entity, 1, NULL));
    if (observer->desc.query) TLI_TRY(tli_inputs_room(observer->desc.query));
    if (tli_in_transaction(db)) TLI_TRY(TLI_ROOM(&db->allocator, observe->waiting, 1));
    TLI_TRY(tli_table_grow(observe->objects, 1, NULL));
    return tli_table_grow(observe->table_state->table, 1, NULL);
}

void tli_observer_enlist(tl_db *db, tli_observer *observer) {
    TLI_ASSERT(!tli_observer_find(db, observer->id));
    const tl_id entity = observer->desc.entity;
    if (has_entity(observer) && !tl_table_has(db->observe.by_entity, entity))
        TLI_CANNOT_FAIL(tl_table_set(db->observe.by_entity, entity, NULL));
    tli_list_append(list_of(db, observer), &observer->node);
    if (observer->desc.query) tli_list_append(&observer->desc.query->all_observers, &observer->sibling);
    count_interest(db, observer, +1);
    TLI_CANNOT_FAIL(tli_table_push(db->observe.table_state->table, observer->id, &observer->desc));
    TLI_CANNOT_FAIL(tl_table_set(db->observe.objects, observer->id, &observer));
}

static void delist(tl_db *db, tli_observer *observer) {
    tli_node **list = list_of(db, observer);
    tli_list_remove(list, &observer->node);
    if (has_entity(observer) && !*list) tli_table_delete(db->observe.by_entity, observer->desc.entity);
    count_interest(db, observer, -1);
    tli_table_delete(db->observe.table_state->table, observer->id);
}

tli_observer *tli_observer_find(const tl_db *db, tl_id id) {
    tli_observer *const *found = tl_table_get(db->observe.objects, id);
    return found ? *found : NULL;
}

/* ---- Ending and freeing ---- */

void tli_observer_end(tl_db *db, tli_observer *observer, bool removed) {
    if (removed) observer->removed = true;
    if (observer->ended) return;
    observer->ended = true;
    delist(db, observer);
    tli_list_append(&db->observe.ended, &observer->node);
}

void tli_observers_end_with(tl_db *db, tl_id entity, uint64_t up_to) {
    for (tli_node *node = tli_observers_of_entity(db, entity), *next; node; node = next) {
        tli_observer *observer = (tli_observer *)node;
        next = node->next;
        if (!observer->desc.outlive && observer->id.lo <= up_to) tli_observer_end(db, observer, false);
    }
}

static bool requires_dropped(const tl_query *query) {
    for (size_t i = 0; i < query->input_count; i++) {
        const tl_term *term = query->inputs[i].term;
        const bool is_required = term && term->access != TL_WITHOUT && !term->optional && !term->any_of;
        if (is_required && query->inputs[i].table_state->unlisted) return true;
    }
    return false;
}

void tli_observers_end_with_dropped(tl_db *db) {
    tli_observer *const *observers = tl_table_rows(db->observe.objects);
    for (size_t i = 0; i < tl_table_count(db->observe.objects); i++) {
        tli_observer *observer = observers[i];
        if (observer->ended) continue;
        const tl_query *query = observer->desc.query;
        const bool has_lost_table = observer->table_state && observer->table_state->unlisted;
        if (query ? requires_dropped(query) : has_lost_table) tli_observer_end(db, observer, false);
    }
}

static void free_observer(tl_db *db, tli_observer *observer) {
    TLI_ASSERT(!observer->node.prev);
    if (observer->sibling.prev) tli_list_remove(&observer->desc.query->all_observers, &observer->sibling);
    tli_table_delete(db->observe.objects, observer->id);
    tli_db_free(db, observer, sizeof *observer);
}

void tli_observer_cancel(tl_db *db, tli_observer *observer) {
    delist(db, observer);
    free_observer(db, observer);
}

void tli_observer_free_ended(tl_db *db) {
    TLI_ASSERT(db->observe.calling);
    tli_observer *observer = tli_list_pop(&db->observe.ended);
    const tl_observer_desc desc = observer->desc;
    free_observer(db, observer);
    if (desc.free_ctx) desc.free_ctx(desc.ctx);
}

// The database is still whole while the contexts are freed, and that may add observers. No callback runs
// again.
void tli_observers_free(tl_db *db) {
    tli_hold_callbacks(db);
    while (tl_table_count(db->observe.objects)) {
        tli_observer *const *observers = tl_table_rows(db->observe.objects);
        for (size_t i = 0; i < tl_table_count(db->observe.objects); i++)
            tli_observer_end(db, observers[i], true);
        while (db->observe.ended)
            tli_observer_free_ended(db);
    }
    tli_discard_table(&db->observe.objects);
    tli_discard_table(&db->observe.by_entity);
    tli_discard_table(&db->observe.by_target);
}

static void free_queue(tl_db *db, tli_event_queue *queue) {
    tli_changes_free(db, &queue->changes);
    TLI_RELEASE(&db->allocator, queue->deliveries);
}

void tli_observe_free(tl_db *db) {
    free_queue(db, &db->observe.queue);
    free_queue(db, &db->observe.running);
    TLI_RELEASE(&db->allocator, db->observe.waiting);
    tli_discard_table(&db->observe.touched);
    tli_discard_table(&db->observe.matched);
    tli_discard_table(&db->observe.departures);
}

tl_status tli_observe_shrink(tl_db *db) {
    TLI_ASSERT(!tl_db_busy(db) && !tli_has_deliveries(db));
    tli_observe_free(db);
    if (db->observe.by_entity) TLI_TRY(tl_table_shrink(db->observe.by_entity));
    if (db->observe.by_target) TLI_TRY(tl_table_shrink(db->observe.by_target));
    return db->observe.objects ? tl_table_shrink(db->observe.objects) : TL_OK;
}

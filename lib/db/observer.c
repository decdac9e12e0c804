// Adding and ending observers.
#include "db/observer.h"

#include "db/link.h"
#include "db/log.h"
#include "db/query.h"

void tli_interest_count(tli_interest *interest, unsigned kinds, int step) {
    interest->heard = 0;
    for (unsigned bit = 0; bit < 4; bit++) {
        if (kinds >> bit & 1) interest->listeners[bit] += (uint32_t)step;
        interest->heard |= (unsigned)(interest->listeners[bit] != 0) << bit;
    }
    tli_interest_force(interest, interest->forced);
}

static bool has_entity(const tli_observer *observer) {
    return !tl_id_is_nil(observer->desc.entity);
}

static void count_interest(tl_db *db, const tli_observer *observer, int step) {
    tli_store *store = observer->store;
    if (observer->kinds & TL_DESTROYED) tli_interest_count(&db->entities->any, TL_DESTROYED, step);
    if (observer->desc.query) {
        tli_query_count_observer(observer->desc.query, observer->kinds, step);
        return;
    }
    tli_interest_count(store ? &store->any : &db->any, observer->kinds, step);
    if (!has_entity(observer)) tli_interest_count(store ? &store->broad : &db->broad, observer->kinds, step);
}

static tli_node **list_of(tl_db *db, const tli_observer *observer) {
    if (has_entity(observer)) return tli_table_stored(db->by_entity, observer->desc.entity);
    if (observer->desc.query) return &observer->desc.query->observers;
    return observer->store ? &observer->store->observers : &db->everywhere;
}

// There must be room in the tables.
static void enlist(tl_db *db, tli_observer *observer) {
    const tl_id entity = observer->desc.entity;
    if (has_entity(observer) && !tl_table_has(db->by_entity, entity))
        (void)tl_table_set(db->by_entity, entity, NULL);
    tli_list_append(list_of(db, observer), &observer->node);
    if (observer->desc.query) tli_list_append(&observer->desc.query->all_observers, &observer->sibling);
    count_interest(db, observer, +1);
    (void)tli_table_push(db->observers->table, observer->id, &observer->desc);
    (void)tl_table_set(db->observer_objects, observer->id, &observer);
}

static void delist(tl_db *db, tli_observer *observer) {
    tli_node **list = list_of(db, observer);
    tli_list_remove(list, &observer->node);
    if (has_entity(observer) && !*list) tli_table_delete(db->by_entity, observer->desc.entity);
    count_interest(db, observer, -1);
    tli_table_delete(db->observers->table, observer->id);
}

void tli_observer_end(tl_db *db, tli_observer *observer, bool removed) {
    observer->removed |= removed;
    if (observer->ended) return;
    observer->ended = true;
    delist(db, observer);
    tli_list_append(&db->ended, &observer->node);
}

void tli_observers_end_with(tl_db *db, tl_id entity, uint64_t up_to) {
    for (tli_node *node = tli_observers_of_entity(db, entity), *next; node; node = next) {
        next = node->next;
        tli_observer *observer = (tli_observer *)node;
        if (!observer->desc.outlive && observer->id.lo <= up_to) tli_observer_end(db, observer, false);
    }
}

static void observer_free(tl_db *db, tli_observer *observer) {
    if (observer->sibling.prev) tli_list_remove(&observer->desc.query->all_observers, &observer->sibling);
    tli_table_delete(db->observer_objects, observer->id);
    tli_db_free(db, observer, sizeof *observer);
}

void tli_observer_bury(tl_db *db) {
    tli_observer *observer = tli_list_pop(&db->ended);
    const tl_observer_desc desc = observer->desc;
    observer_free(db, observer);
    if (desc.free_ctx) desc.free_ctx(desc.ctx);
}

// The database is still whole while the contexts are freed, but no one hears of what that does to it.
void tli_observers_free(tl_db *db) {
    db->calling = true;
    while (tl_table_count(db->observer_objects)) {
        for (size_t i = 0; i < db->observer_objects->head.count; i++)
            tli_observer_end(db, ((tli_observer *const *)tl_table_rows(db->observer_objects))[i], true);
        while (db->ended)
            tli_observer_bury(db);
    }
    tl_table_free(db->observer_objects);
    tl_table_free(db->by_entity);
    db->observer_objects = db->by_entity = NULL;
}

static tl_status check_subject(tl_db *db, const tl_observer_desc *desc, tli_store **store) {
    if ((desc->table != NULL) + (desc->link != NULL) + (desc->query != NULL) > 1)
        return TLI_FAIL(TL_ERR_ARG, "an observer has at most one of table, link and query");
    if (desc->query && (desc->query->db != db || desc->query->freed))
        return TLI_FAIL(TL_ERR_ARG, "observer: the query is not in this database");
    const tl_table *table = desc->link ? tl_link_table(desc->link) : desc->table;
    if (!table) return TL_OK;
    if (!(*store = tli_store_in(db, table, "observer"))) return TL_ERR_ARG;
    if (!tli_makes_records(*store))
        return TLI_FAIL(TL_ERR_ARG, "observer: table '%s' makes no change records", table->name);
    return TL_OK;
}

// The kinds of event that can reach such an observer, and those that it gets without asking.
static void kinds_for(const tl_db *db, const tli_observer *observer, unsigned *possible, unsigned *usual) {
    const tli_store *store = observer->store;
    const bool subject = store || observer->desc.query;
    *usual = subject && !has_entity(observer) ? TLI_ROW_EVENTS : TLI_ALL_EVENTS;
    if (store == db->entities) *usual = TL_ADDED | TL_DESTROYED;
    *possible = *usual | (store && tli_holds_entities(store) ? TL_DESTROYED : 0U);
}

// What a query matched before a transaction is noted only for the observers that it has at each write.
static bool has_missed_writes(const tl_db *db, const tl_query *query) {
    for (size_t i = db->levels.data->first; i < db->log.changes.count; i++)
        for (size_t watch = 0; watch < query->watch_count; watch++)
            if (db->log.changes.data[i].store == query->watches[watch].store &&
                !db->log.changes.data[i].undescribed)
                return true;
    return false;
}

static tl_status describe(tl_db *db, const tl_observer_desc *desc, tli_observer *observer) {
    *observer = (tli_observer){.desc = *desc};
    if (!desc->callback) return TLI_FAIL(TL_ERR_ARG, "observer: callback is NULL");
    TLI_TRY(check_subject(db, desc, &observer->store));
    unsigned possible, usual;
    kinds_for(db, observer, &possible, &usual);
    observer->kinds = desc->events ? desc->events & possible : usual;
    if (!observer->kinds || desc->events & ~(unsigned)TLI_ALL_EVENTS)
        return TLI_FAIL(TL_ERR_ARG, "observer: events %u names no event that its subject can have",
                        desc->events);
    if (has_entity(observer) && !desc->outlive && !tl_entity_alive(db, desc->entity))
        return tli_fail_dead("observer", desc->entity);
    return TL_OK;
}

static tl_status make_room(tl_db *db, const tli_observer *observer) {
    TLI_TRY(tli_db_ensure(db, &db->observer_objects, "$observers", sizeof observer, 0));
    TLI_TRY(tli_db_ensure(db, &db->by_entity, "$observers", sizeof(tli_node *), 0));
    if (has_entity(observer)) TLI_TRY(tli_table_grow(db->by_entity, 1, NULL));
    if (db->levels.count) TLI_TRY(TLI_ROOM(&db->allocator, db->waiting, 1));
    TLI_TRY(tli_table_grow(db->observer_objects, 1, NULL));
    return tli_table_grow(db->observers->table, 1, NULL);
}

static tl_status add(tl_db *db, const tl_observer_desc *desc, tl_id *id) {
    tli_observer described;
    TLI_TRY(describe(db, desc, &described));
    TLI_TRY(tli_settle_due(db)); // earlier writes are not this observer's news
    if (described.desc.query && !described.desc.replay && db->levels.count &&
        has_missed_writes(db, described.desc.query))
        return TLI_FAIL(TL_ERR_BUSY, "observer: the open transaction has already changed what its query "
                                     "reads; add it earlier or later, or with a replay");
    TLI_TRY(make_room(db, &described));
    tli_observer *observer = tli_db_alloc(db, sizeof *observer);
    if (!observer) return TL_ERR_NOMEM;
    *observer = described;
    observer->id = (tl_id){0, db->serial + 1};
    enlist(db, observer);

    const tli_write write = tli_write_begin(db);
    tl_status status = tli_lend_marked(db, observer->desc.entity);
    if (status == TL_OK && observer->desc.replay && (observer->kinds & TL_ADDED || observer->desc.query)) {
        if ((observer->waits = db->levels.count != 0)) TLI_PUSH(db->waiting, observer->id);
        if (!observer->waits) status = tli_replay(db, observer);
    }
    if (tli_write_end(db, write, status) != TL_OK)
        return delist(db, observer), observer_free(db, observer), status;
    db->serial++;
    if (id) *id = observer->id;
    return TL_OK;
}

void tli_replay_waiting(tl_db *db, size_t first, const tl_status *status) {
    tli_queue *queue = &db->queue;
    tli_error cause;
    if (*status != TL_OK) tli_save_error(&cause);
    const size_t count = queue->deliveries.count;
    queue->deliveries.count = first;
    for (size_t i = first; i < count; i++)
        if (!queue->deliveries.data[i].observer->waits)
            TLI_PUSH(queue->deliveries, queue->deliveries.data[i]);
    if (!queue->deliveries.count) tli_queue_cut(queue, 0);
    for (size_t i = 0; i < db->waiting.count; i++) {
        tli_observer *const *found = tl_table_get(db->observer_objects, db->waiting.data[i]);
        if (!found || (*found)->ended) continue;
        (*found)->waits = false;
        const tli_write write = tli_write_begin(db);
        if (tli_write_end(db, write, tli_replay(db, *found)) == TL_OK) continue;
        tli_set_error(TL_ERR_NOMEM, "an observer was removed, since its replay failed: %s", tl_last_error());
        tli_report(db);
        tli_observer_end(db, *found, true);
    }
    db->waiting.count = 0;
    if (*status != TL_OK) (void)tli_raise_error(&cause);
}

tl_status tl_observer_add(tl_db *db, const tl_observer_desc *desc, tl_id *observer) {
    if (!db || !desc) return TLI_FAIL_NULL(db ? "desc" : "db");
    return tli_finish(db, add(db, desc, observer));
}

tl_status tl_observer_remove(tl_db *db, tl_id observer) {
    if (!db) return TLI_FAIL_NULL("db");
    tli_observer *const *found = tl_table_get(db->observer_objects, observer);
    if (!found || (*found)->removed)
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "%sthere is no observer %s", "", observer);
    tli_observer_end(db, *found, true);
    return tli_finish(db, TL_OK);
}

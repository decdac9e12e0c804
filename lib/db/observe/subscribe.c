// The public calls that add and remove observers.
#include "db/loan/loan.h"
#include "db/observe/observe.h"
#include "db/query/query.h"
#include "db/seam.h"

// Stores in `*state` the observed table or link, if there is one.
static tl_status check_subject(tl_db *db, const tl_observer_desc *desc, tli_table_state **state) {
    if ((desc->table && desc->link) || ((desc->table || desc->link) && desc->query))
        return TLI_FAIL(TL_ERR_ARG, "an observer has at most one of table, link and query");
    if (desc->query && (desc->query->db != db || desc->query->freed))
        return TLI_FAIL(TL_ERR_ARG, "observer: the query is not in this database");
    const tl_table *table = desc->link ? tl_link_table(desc->link) : desc->table;
    if (!table) return TL_OK;
    *state = tli_state_in(db, table, "observer");
    if (!*state) return tl_last_status();
    if (!tli_makes_records(*state))
        return TLI_FAIL(TL_ERR_ARG, "observer: table '%s' makes no change records", table->name);
    return TL_OK;
}

// The kinds of event that an observer gets without asking.
static unsigned default_kinds(const tl_db *db, const tli_observer *observer) {
    if (observer->table_state == db->entities) return TL_ADDED | TL_DESTROYED;
    const bool has_subject = observer->table_state || observer->desc.query;
    return has_subject && tl_id_is_nil(observer->desc.entity) ? TLI_ROW_EVENTS : TLI_ALL_EVENTS;
}

// Those that it gets.
static unsigned kinds_for(const tl_db *db, const tli_observer *observer) {
    unsigned kinds = default_kinds(db, observer);
    if (!observer->desc.events) return kinds;
    if (observer->table_state && tli_holds_entities(observer->table_state)) kinds |= TL_DESTROYED;
    return kinds & observer->desc.events;
}

static tl_status read_desc(tl_db *db, const tl_observer_desc *desc, tli_observer *observer) {
    *observer = (tli_observer){.desc = *desc};
    if (!desc->callback) return TLI_FAIL(TL_ERR_ARG, "observer: callback is NULL");
    TLI_TRY(check_subject(db, desc, &observer->table_state));
    observer->kinds = kinds_for(db, observer);
    if (!observer->kinds || desc->events & ~(unsigned)TLI_ALL_EVENTS)
        return TLI_FAIL(TL_ERR_ARG, "observer: events %u names no event that its subject can have",
                        desc->events);
    if (!tl_id_is_nil(desc->entity) && !desc->outlive && !tl_entity_alive(db, desc->entity))
        return tli_fail_dead("observer", desc->entity);
    return TL_OK;
}

// What a query matched before a transaction is noted only for the observers that it has at each write.
static bool has_missed_writes(const tl_db *db, const tl_query *query) {
    if (!tli_in_transaction(db)) return false;
    for (size_t number = db->txn.levels.data->first; number < tli_log_count(db); number++) {
        const tli_change *change = tli_log_at(db, number);
        if (change->undescribed) continue;
        for (size_t i = 0; i < query->input_count; i++)
            if (change->table_state == query->inputs[i].table_state) return true;
    }
    return false;
}

// Has the pointers that are out report to a new observer, and gives it its replay.
static tl_status start_observing(tl_db *db, tli_observer *observer) {
    TLI_TRY(tli_lend_marked(db, observer->desc.entity));
    const bool replays = observer->desc.replay && (observer->kinds & TL_ADDED || observer->desc.query);
    if (!replays) return TL_OK;
    if (!tli_in_transaction(db)) return tli_replay(db, observer);
    observer->waits = true;
    TLI_PUSH(db->observe.waiting, observer->id);
    return TL_OK;
}

static tl_status add_observer(tl_db *db, const tl_observer_desc *desc, tl_id *id) {
    tli_observer model;
    TLI_TRY(read_desc(db, desc, &model));
    TLI_TRY(tli_settle_due(db)); // so that it is not told of earlier writes
    if (model.desc.query && !model.desc.replay && has_missed_writes(db, model.desc.query))
        return TLI_FAIL(TL_ERR_BUSY, "observer: the open transaction has already changed what its query "
                                     "reads; add it earlier or later, or with a replay");
    TLI_TRY(tli_observer_room(db, &model));
    tli_observer *observer = tli_db_alloc(db, sizeof *observer);
    if (!observer) return TL_ERR_NOMEM;
    *observer = model;
    observer->id = (tl_id){0, db->serial + 1};
    tli_observer_enlist(db, observer);

    const tl_status status = start_observing(db, observer);
    if (status != TL_OK) {
        tli_observer_cancel(db, observer);
        return status;
    }
    db->serial++;
    if (id) *id = observer->id;
    return TL_OK;
}

tl_status tl_observer_add(tl_db *db, const tl_observer_desc *desc, tl_id *observer) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!desc) return TLI_FAIL_NULL("desc");
    return tli_finish(db, add_observer(db, desc, observer));
}

tl_status tl_observer_remove(tl_db *db, tl_id observer) {
    if (!db) return TLI_FAIL_NULL("db");
    tli_observer *found = tli_observer_find(db, observer);
    if (!found || found->removed)
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "%sthere is no observer %s", "", observer);
    tli_observer_end(db, found, true);
    return tli_finish(db, TL_OK);
}

// This is here, and not with the queries, since it removes the query's observers.
void tl_query_free(tl_query *query) {
    if (!query) return;
    tl_db *db = query->db;
    while (query->all_observers) {
        char *sibling = tli_list_pop(&query->all_observers);
        tli_observer_end(db, (tli_observer *)(void *)(sibling - offsetof(tli_observer, sibling)), true);
    }
    query->freed = true;
    if (!query->loops) tli_query_destroy(query);
    (void)tli_finish(db, TL_OK);
}

// Replay: telling a new observer of what is already there.
#include "db/loan/loan.h"
#include "db/observe/observe.h"
#include "db/query/query.h"

// A row that is lent replays as it was, since what has been written to it is still to be reported.
static tl_status replay_row(tli_table_state *state, tli_observer *observer, size_t number) {
    const tl_id id = state->table->head.ids[number];
    if (state == state->db->entities) return tli_publish_replayed(observer, state, id, NULL);
    const void *row = tli_table_row(state->table, number);
    const void *old = tli_lent_row(state, row);
    return tli_publish_replayed(observer, state, id, old ? old : row);
}

// With `skip_loops`, an edge from the entity to itself is left out.
static tl_status replay_edges(const tl_link *link, tli_observer *observer, tl_id from, bool skip_loops) {
    TLI_EACH_EDGE (number, link, tli_edge_list_of(link, from)) {
        if (skip_loops && tl_id_equal(tli_target_at(link, number), from)) continue;
        TLI_TRY(replay_row(link->edges->table_state, observer, number));
    }
    return TL_OK;
}

// Goes list by list, so that each entity's targets come in their order.
static tl_status replay_link(const tl_link *link, tli_observer *observer) {
    if (!tl_id_is_nil(observer->desc.entity))
        return replay_edges(link, observer, observer->desc.entity, false);
    for (size_t number = 0; number < tli_row_count(link->edges->table_state); number++) {
        if (!tli_edge_is_first(link, number)) continue;
        TLI_TRY(replay_edges(link, observer, tli_target_at(tli_inverse(link), number), false));
    }
    return TL_OK;
}

static tl_status replay_table(tli_table_state *state, tli_observer *observer) {
    if (state->link) return replay_link(observer->desc.link ? observer->desc.link : state->link, observer);
    const tl_table *table = state->table;
    const tl_id entity = observer->desc.entity;
    if (!tl_id_is_nil(entity)) {
        const uint32_t number = tli_table_number(table, entity, tli_table_hash(table, entity));
        return number == TLI_NO_NUMBER ? TL_OK : replay_row(state, observer, number);
    }
    for (size_t number = 0; number < table->head.count; number++)
        TLI_TRY(replay_row(state, observer, number));
    return TL_OK;
}

static tl_status replay_match(tl_id id, void *ctx) {
    tli_observer *observer = ctx;
    return tli_publish_replayed(observer, observer->desc.query->db->entities, id, NULL);
}

static tl_status replay_query(tl_query *query, tli_observer *observer) {
    const tl_id entity = observer->desc.entity;
    if (tl_id_is_nil(entity)) return tli_query_visit(query, replay_match, observer);
    return tli_query_matches(query, entity, false) ? replay_match(entity, observer) : TL_OK;
}

static tl_status replay_entity(tl_db *db, tli_observer *observer) {
    const tl_entity_info *entity = tli_entity(db, observer->desc.entity);
    if (!entity) return TL_OK;
    // Only an observer that outlives its entity is ever told of the entity's creation.
    if (observer->desc.outlive) TLI_TRY(replay_table(db->entities, observer));
    for (size_t i = 0; i < entity->archetype->table_count; i++)
        TLI_TRY(replay_table(tli_state_of(entity->archetype->tables[i]), observer));
    TLI_EACH_EDGE_LIST (list, db, entity) {
        const tl_link *link = tli_link_of(db, list);
        TLI_TRY(replay_edges(link, observer, observer->desc.entity, link->backward));
    }
    return TL_OK;
}

static tl_status replay_database(tl_db *db, tli_observer *observer) {
    TLI_TRY(replay_table(db->entities, observer));
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        if (tli_makes_records(state) && state != db->entities) TLI_TRY(replay_table(state, observer));
    }
    return TL_OK;
}

static tl_status replay_subject(tl_db *db, tli_observer *observer) {
    if (observer->table_state) return replay_table(observer->table_state, observer);
    if (observer->desc.query) return replay_query(observer->desc.query, observer);
    if (!tl_id_is_nil(observer->desc.entity)) return replay_entity(db, observer);
    return replay_database(db, observer);
}

tl_status tli_replay(tl_db *db, tli_observer *observer) {
    TLI_ASSERT(!tli_in_transaction(db) && !db->write.depth);
    if (!(observer->kinds & TL_ADDED)) return TL_OK;
    const tli_queue_mark start = tli_queue_end(db);
    const tl_status status = replay_subject(db, observer);
    tli_queue_conclude(db, start, status != TL_OK);
    return status;
}

static void drop_deliveries_of_waiting(tli_event_queue *queue, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < queue->deliveries.count; i++)
        if (!queue->deliveries.data[i].observer->waits)
            queue->deliveries.data[kept++] = queue->deliveries.data[i];
    queue->deliveries.count = kept;
    if (!kept) tli_changes_cut(&queue->changes, 0);
}

void tli_replay_waiting(tl_db *db, size_t first, tl_status status) {
    tli_error cause;
    cause.status = TL_OK;
    tli_keep_first_error(&cause, status);
    drop_deliveries_of_waiting(&db->observe.queue, first);
    for (size_t i = 0; i < db->observe.waiting.count; i++) {
        tli_observer *observer = tli_observer_find(db, db->observe.waiting.data[i]);
        if (!observer || observer->ended) continue;
        observer->waits = false;
        if (tli_replay(db, observer) == TL_OK) continue;
        tli_set_error(TL_ERR_NOMEM, "an observer was removed, since its replay failed: %s", tl_last_error());
        tli_defer_error(db);
        tli_observer_end(db, observer, true);
    }
    db->observe.waiting.count = 0;
    (void)tli_raise_first_error(&cause);
}

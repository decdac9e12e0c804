// Replay: telling a new observer of what is already there.
#include "db/changes.h"
#include "db/link.h"
#include "db/observer.h"
#include "db/query.h"

// A row that is lent replays as it was: what has been written to it since is still to be reported.
static tl_status replay_row(tli_store *store, tli_observer *observer, size_t number) {
    const tl_id id = store->table->head.ids[number];
    const void *row = tli_table_row(store->table, number), *old = tli_lent_row(store, row);
    if (store == store->db->entities) row = NULL;
    TLI_TRY(tli_record_alone(store, TL_ADDED, TL_BY_REPLAY, id, NULL, old ? old : row));
    return tli_deliver_row(store->db, observer, TL_ADDED, id, store->link ? row : NULL);
}

static tl_status replay_edges(const tl_link *link, tli_observer *observer, tl_id from, bool skip_loops) {
    TLI_EACH_EDGE (number, link, tli_end_of(link, from))
        if (!skip_loops || !tl_id_equal(tli_target_at(link, number), from))
            TLI_TRY(replay_row(link->edges->store, observer, number));
    return TL_OK;
}

static tl_status replay_table(tli_store *store, tli_observer *observer) {
    const tl_table *table = store->table;
    const tl_link *link = observer->desc.link ? observer->desc.link : store->link;
    if (!tl_id_is_nil(observer->desc.entity)) {
        if (link) return replay_edges(link, observer, observer->desc.entity, false);
        const tli_place place =
            tli_table_find(table, observer->desc.entity, tli_table_hash(table, observer->desc.entity));
        return place.group ? replay_row(store, observer, tli_row_at(place)) : TL_OK;
    }
    for (size_t number = 0; number < table->head.count; number++) {
        if (!link) {
            TLI_TRY(replay_row(store, observer, number));
        } else if (tli_edge_is_first(link, number)) { // so that targets come in their order
            TLI_TRY(replay_edges(link, observer, tli_target_at(tli_inverse(link), number), false));
        }
    }
    return TL_OK;
}

static tl_status replay_match(tl_id id, void *observer) {
    tl_db *db = ((tli_observer *)observer)->desc.query->db;
    TLI_TRY(tli_record_alone(db->entities, TL_ADDED, TL_BY_REPLAY, id, NULL, NULL));
    return tli_deliver(db, observer, TL_ADDED, id, tl_id_nil());
}

static tl_status replay_entity(tl_db *db, tli_observer *observer, const tl_entity_info *entity) {
    if (observer->desc.outlive)
        TLI_TRY(replay_table(db->entities, observer)); // no other can hear of its creation
    for (size_t i = 0; i < entity->archetype->table_count; i++)
        TLI_TRY(replay_table(tli_store_of(entity->archetype->tables[i]), observer));
    TLI_EACH_END (end, db, entity) {
        const tl_link *link = db->sides.data[end->side];
        TLI_TRY(replay_edges(link, observer, observer->desc.entity, link->backward));
    }
    return TL_OK;
}

tl_status tli_replay(tl_db *db, tli_observer *observer) {
    const tl_id id = observer->desc.entity;
    tl_query *query = observer->desc.query;
    if (!(observer->kinds & TL_ADDED)) return TL_OK;
    if (observer->store) return replay_table(observer->store, observer);
    if (query && tl_id_is_nil(id)) return tli_query_visit(query, replay_match, observer);
    if (query) return tli_query_matches(query, id, false) ? replay_match(id, observer) : TL_OK;
    if (!tl_id_is_nil(id))
        return tli_entity(db, id) ? replay_entity(db, observer, tli_entity(db, id)) : TL_OK;
    TLI_TRY(replay_table(db->entities, observer));
    for (size_t i = 0; i < db->catalog->table->head.count; i++) {
        tli_store *store = tli_store_at(db, i);
        if (tli_makes_records(store) && store != db->entities) TLI_TRY(replay_table(store, observer));
    }
    return TL_OK;
}

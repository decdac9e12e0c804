// Destroying entities: find all that must go, see that nothing forbids it, announce, and only then erase.
#include "db/defer.h"
#include "db/log.h"
#include "db/observer.h"
#include "db/refs.h"
#include "db/rows.h"
#include "db/tiles.h"

static tli_visit *visit_at(const tl_db *db, size_t number) {
    return (tli_visit *)(void *)tli_table_row(db->work[0], number);
}

static bool has_policy(const tl_db *db, const tli_end *end, tl_on_destroy policy) {
    const tl_link *link = db->sides.data[end->side];
    return link->backward && link->edges->desc.on_target_destroy == policy;
}

// Moves a visit on to its next dependant, and returns that; nil when there is none left.
static tl_id next_dependant(const tl_db *db, tli_visit *visit, tli_reach reach) {
    for (; visit->end != TLI_NONE; visit->end = db->ends.data[visit->end].next) {
        const tli_end *end = &db->ends.data[visit->end];
        const tl_link *link = db->sides.data[end->side];
        if (!has_policy(db, end, TL_CASCADE) || (link->edges->desc.transient && reach == TLI_REACH_LASTING))
            continue;
        visit->edge = visit->edge == TLI_NONE ? end->first : tli_edge_after(link, visit->edge);
        if (visit->edge != TLI_NONE) return tli_target_at(link, visit->edge);
    }
    return tl_id_nil();
}

// Makes `id` the current visit, unless it has been met or is not alive.
static tl_status enter(tl_db *db, tl_id id, uint32_t *current) {
    if (tli_table_stored(db->work[0], id) || !tl_entity_alive(db, id)) return TL_OK;
    const tl_entity_info *entity = tli_entity(db, id);
    const tli_visit visit = {*current, entity ? entity->private_ends : TLI_NONE, TLI_NONE, 0, TLI_NONE,
                             false};
    TLI_TRY(tli_table_push(db->work[0], id, &visit));
    *current = (uint32_t)db->work[0]->head.count - 1;
    return TL_OK;
}

static bool is_in_reach(const tl_db *db, tl_id id, tli_reach reach) {
    if (reach == TLI_REACH_LASTING) return !tli_is_fleeting(db, id) && !tl_entity_is_stand_in(db, id);
    return reach == TLI_REACH_ALL || tli_is_fleeting(db, id);
}

// The table is the stack too, so a chain of any length needs no recursion.
tl_status tli_gather_cascade(tl_db *db, const tl_id *ids, size_t count, tli_reach reach, uint32_t *first) {
    TLI_TRY(tli_db_ensure(db, &db->work[0], "$work", sizeof(tli_visit), 0));
    uint32_t finished = 0, last = TLI_NONE;
    *first = TLI_NONE;
    for (size_t root = 0; root < count; root++) {
        uint32_t current = TLI_NONE;
        TLI_TRY(enter(db, ids[root], &current));
        tli_visit *entered = tli_table_stored(db->work[0], ids[root]);
        if (entered) entered->root = true;
        while (current != TLI_NONE) {
            tli_visit *visit = visit_at(db, current);
            const tl_id dependant = next_dependant(db, visit, reach);
            if (!tl_id_is_nil(dependant)) {
                if (is_in_reach(db, dependant, reach)) TLI_TRY(enter(db, dependant, &current));
                continue;
            }
            visit->rank = finished++;
            *(last == TLI_NONE ? first : &visit_at(db, last)->next) = current;
            last = current;
            current = visit->parent;
        }
    }
    return TL_OK;
}

static tl_status check_unrestricted(const tl_db *db, tl_id id) {
    TLI_EACH_END (end, db, tli_entity(db, id)) {
        if (!has_policy(db, end, TL_RESTRICT)) continue;
        const tl_link *link = db->sides.data[end->side];
        TLI_EACH_EDGE (number, link, end) {
            const tl_id from = tli_target_at(link, number);
            if (tli_table_stored(db->work[0], from)) continue;
            return TLI_FAIL(TL_ERR_RESTRICTED,
                            "cannot destroy %s: link '%s' has a restricting edge from %s to %s",
                            tli_id_text(db->work[0]->head.ids[0]).text, link->edges->desc.name,
                            tli_id_text(from).text, tli_id_text(id).text);
        }
    }
    return TL_OK;
}

// An edge between two that go is announced with the one that goes first.
static tl_status announce_edges(tl_db *db, const tli_end *end, uint32_t rank) {
    const tl_link *link = db->sides.data[end->side];
    if (!tli_heeded(link->edges->store, TL_REMOVED)) return TL_OK;
    TLI_EACH_EDGE (number, link, end) {
        const tli_visit *other = tli_table_stored(db->work[0], tli_target_at(link, number));
        if (!other || other->rank > rank || (other->rank == rank && !link->backward))
            TLI_TRY(tli_announce_unlink(link->edges, number));
    }
    return TL_OK;
}

static tl_status announce_entity(tl_db *db, tl_id id, const tl_entity_info *entity, uint32_t rank) {
    TLI_EACH_END (end, db, entity)
        TLI_TRY(announce_edges(db, end, rank));
    for (size_t i = 0; i < entity->archetype->table_count; i++) {
        tli_store *store = tli_store_of(entity->archetype->tables[i]);
        if (tli_heeded(store, TL_REMOVED))
            TLI_TRY(tli_record(store, TL_REMOVED, id, tli_table_stored(store->table, id), NULL));
    }
    return tli_announce(db->entities, TL_DESTROYED, id, NULL, NULL);
}

static tl_status clear_refs_to(tl_db *db, tl_id id) {
    TLI_EACH_END (end, db, tli_entity(db, id)) {
        const tl_link *link = db->sides.data[end->side];
        if (link->backward && link->edges->holder) TLI_TRY(tli_refs_clear(link, id, db->work[0]));
    }
    return TL_OK;
}

static void erase(tl_db *db, tl_id id, tl_entity_info *entity, uint64_t serial) {
    tli_entity_erase(db, entity);
    if (db->levels.count) return; // the commit sees to the rest
    if (db->by_entity) tli_observers_end_with(db, id, serial);
    tli_source_forget(db, id, serial);
}

static tl_status destroy_now(tl_db *db, const tl_id *ids, size_t count, tli_reach reach, bool force,
                             uint64_t serial) {
    tl_entity_info *only = count == 1 ? tli_entity(db, *ids) : NULL;
    if (only && only->private_ends == TLI_NONE) { // nothing to gather
        if (db->referring_tiles) TLI_TRY(tli_tiles_clear(db, *ids, reach == TLI_REACH_ALL));
        TLI_TRY(announce_entity(db, *ids, only, 0));
        return erase(db, *ids, only, serial), TL_OK;
    }
    uint32_t first;
    TLI_TRY(tli_gather_cascade(db, ids, count, reach, &first));
    const tl_id *doomed = db->work[0]->head.ids;
    for (uint32_t at = first; at != TLI_NONE && !force; at = visit_at(db, at)->next)
        TLI_TRY(check_unrestricted(db, doomed[at]));
    for (uint32_t at = first; at != TLI_NONE && db->has_refs; at = visit_at(db, at)->next)
        TLI_TRY(clear_refs_to(db, doomed[at]));
    for (uint32_t at = first; at != TLI_NONE && db->referring_tiles; at = visit_at(db, at)->next)
        TLI_TRY(tli_tiles_clear(db, doomed[at], reach == TLI_REACH_ALL));
    for (uint32_t at = first; at != TLI_NONE; at = visit_at(db, at)->next)
        TLI_TRY(announce_entity(db, doomed[at], tli_entity(db, doomed[at]), visit_at(db, at)->rank));
    tli_erase_logged_edges(db);
    for (uint32_t at = first; at != TLI_NONE; at = visit_at(db, at)->next)
        erase(db, doomed[at], tli_entity(db, doomed[at]), visit_at(db, at)->root ? serial : db->serial);
    return TL_OK;
}

static tl_status destroy_as_write(tl_db *db, const tl_id *ids, size_t count, tli_reach reach, bool force,
                                  uint64_t serial) {
    const tli_write write = tli_write_begin(db);
    const tl_status status = destroy_now(db, ids, count, reach, force, serial);
    tli_db_reset(db->work[0]);
    return tli_write_end(db, write, status);
}

tl_status tli_destroy_alone(tl_db *db, tl_id id) {
    return destroy_as_write(db, &id, 1, TLI_REACH_FLEETING, true, db->serial);
}

tl_status tli_destroy(tl_db *db, const tl_id *ids, size_t count, bool force, uint64_t serial) {
    if (db->lending) TLI_TRY(tli_settle_cascade(db, ids, count));
    if (db->loops)
        return tli_defer(db,
                         &(tli_command){.verb = TLI_DESTROY, .data = ids, .count = count, .serial = serial});
    return destroy_as_write(db, ids, count, TLI_REACH_ALL, force, serial);
}

tl_status tl_entity_destroy(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot destroy", id);
    return tli_finish(db, tli_destroy(db, &id, 1, false, db->serial));
}

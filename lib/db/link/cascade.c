// Finding all that cascades from some entities. The table of visits is the stack too, so a chain of any
// length needs no recursion.
#include "db/link/link.h"

tli_cascade tli_cascade_start(const tl_db *db, tl_table *visits, tli_reach reach) {
    TLI_ASSERT(visits->size == sizeof(tli_visit) && !visits->head.count);
    return (tli_cascade){.db = db,
                         .reach = reach,
                         .visits = visits,
                         .current = TLI_NONE,
                         .first = TLI_NONE,
                         .last = TLI_NONE,
                         .version = db->links.version};
}

// An entity that a loop has only queued has no lists.
static uint32_t first_list(const tl_db *db, tl_id id) {
    const tl_entity_info *entity = tli_entity(db, id);
    return entity ? entity->private_ends : TLI_NONE;
}

// Makes `id` the current visit, unless it has been met or is not alive.
static tl_status enter(tli_cascade *cascade, tl_id id) {
    if (tli_table_stored(cascade->visits, id) || !tl_entity_alive(cascade->db, id)) return TL_OK;
    const tli_visit visit = {
        .parent = cascade->current, .list = first_list(cascade->db, id), .edge = TLI_NONE, .next = TLI_NONE};
    TLI_TRY(tli_table_push(cascade->visits, id, &visit));
    cascade->current = (uint32_t)cascade->visits->head.count - 1;
    return TL_OK;
}

tl_status tli_cascade_add_root(tli_cascade *cascade, tl_id id) {
    TLI_ASSERT(cascade->current == TLI_NONE);
    TLI_TRY(enter(cascade, id));
    tli_visit *visit = tli_table_stored(cascade->visits, id);
    if (visit) visit->root = true;
    return TL_OK;
}

static bool follows_link(const tli_cascade *cascade, const tl_link *link) {
    if (cascade->reach == TLI_REACH_PERSISTENT && link->edges->desc.transient) return false;
    return tli_refers_with(link, TL_CASCADE);
}

static bool takes_entity(const tli_cascade *cascade, tl_id id) {
    const tl_db *db = cascade->db;
    switch (cascade->reach) {
    case TLI_REACH_PERSISTENT: return !tli_is_transient(db, id) && !tl_entity_is_stand_in(db, id);
    case TLI_REACH_TRANSIENT: return tli_is_transient(db, id);
    default: return true;
    }
}

// Moves a visit on to its next dependant, and returns that; nil when there is none left.
static tl_id next_dependant(const tli_cascade *cascade, tli_visit *visit) {
    const tl_db *db = cascade->db;
    while (visit->list != TLI_NONE) {
        const tli_edge_list *list = tli_edge_list_at(db, visit->list);
        const tl_link *link = tli_link_of(db, list);
        if (follows_link(cascade, link)) {
            visit->side = list->side;
            visit->edge = visit->edge == TLI_NONE ? list->first : tli_edge_after(link, visit->edge);
            if (visit->edge != TLI_NONE) return tli_target_at(link, visit->edge);
        }
        visit->list = list->next;
    }
    return tl_id_nil();
}

static void finish_current(tli_cascade *cascade) {
    const uint32_t number = cascade->current;
    tli_visit *visit = tli_visit_at(cascade, number);
    visit->rank = cascade->finished++;
    if (cascade->last == TLI_NONE) {
        cascade->first = number;
    } else {
        tli_visit_at(cascade, cascade->last)->next = number;
    }
    cascade->last = number;
    cascade->last_target = cascade->visits->head.ids[number];
    cascade->current = visit->parent;
}

TLI_INLINE tl_status advance(tli_cascade *cascade) {
    const tl_id dependant = next_dependant(cascade, tli_visit_at(cascade, cascade->current));
    if (tl_id_is_nil(dependant)) {
        finish_current(cascade);
        return TL_OK;
    }
    cascade->last_target = dependant;
    return takes_entity(cascade, dependant) ? enter(cascade, dependant) : TL_OK;
}

// Finds the current visit's list and edge again from ids. If its last edge has gone, it starts its edges
// afresh, and passes over the dependants that it has met.
static void find_place_again(tli_cascade *cascade) {
    const tl_db *db = cascade->db;
    const tl_id id = cascade->visits->head.ids[cascade->current];
    tli_visit *visit = tli_visit_at(cascade, cascade->current);
    const bool started = visit->edge != TLI_NONE && visit->side < db->links.sides.count;
    const tl_link *link = started ? db->links.sides.data[visit->side] : NULL;
    visit->edge = link ? tli_edge_find(link, id, cascade->last_target) : TLI_NONE;
    if (visit->edge == TLI_NONE) {
        visit->list = first_list(db, id);
    } else {
        visit->list = link->edges->nodes.data[visit->edge].list[link->backward];
    }
}

// The unfinished visits are the current one and its ancestors, which all come before it in the table.
tl_status tli_cascade_step(tli_cascade *cascade) {
    TLI_ASSERT(cascade->current != TLI_NONE);
    if (cascade->version != cascade->db->links.version) {
        cascade->version = cascade->db->links.version;
        cascade->stale_below = cascade->current + 1;
    }
    if (cascade->current < cascade->stale_below) {
        find_place_again(cascade);
        cascade->stale_below = cascade->current;
    }
    return advance(cascade);
}

tl_status tli_cascade_gather(tl_db *db, const tl_id *ids, size_t count, tli_reach reach,
                             tli_cascade *cascade) {
    TLI_TRY(tli_ensure_table(db, &db->work[0], "$work", sizeof(tli_visit)));
    *cascade = tli_cascade_start(db, db->work[0], reach);
    for (size_t i = 0; i < count; i++) {
        TLI_TRY(tli_cascade_add_root(cascade, ids[i]));
        while (cascade->current != TLI_NONE)
            TLI_TRY(advance(cascade));
    }
    return TL_OK;
}

// Breadth-first walks along a link. The table of the entities that a walk has met is its queue as well.
#include "db/link/link.h"

typedef struct link_walk {
    const tl_link *link;
    tl_table *met; // all but `start`
    tl_id start;
    tl_id from;      // the entity whose edges are being followed
    size_t expanded; // how many rows of `met` have been `from`
    uint32_t edge;   // the next edge of `from`
} link_walk;

static link_walk walk_from(const tl_link *link, tl_id start, tl_table *met) {
    const uint32_t edge = tli_first_edge(tli_edge_list_of(link, start));
    return (link_walk){.link = link, .met = met, .start = start, .from = start, .edge = edge};
}

// Follows one edge, and returns where it leads; nil when there is none left.
static tl_id follow_edge(link_walk *walk) {
    while (walk->edge == TLI_NONE) {
        if (walk->expanded == walk->met->head.count) return tl_id_nil();
        walk->from = walk->met->head.ids[walk->expanded++];
        walk->edge = tli_first_edge(tli_edge_list_of(walk->link, walk->from));
    }
    const tl_id target = tli_target_at(walk->link, walk->edge);
    walk->edge = tli_edge_after(walk->link, walk->edge);
    return target;
}

static bool has_met(const link_walk *walk, tl_id id) {
    return tl_id_equal(id, walk->start) || tli_table_stored(walk->met, id);
}

static tl_status reach_all(link_walk *walk) {
    for (;;) {
        const tl_id id = follow_edge(walk);
        if (tl_id_is_nil(id)) return TL_OK;
        if (has_met(walk, id)) continue;
        const tl_reached *reached = tl_table_rows(walk->met);
        const size_t depth_of_from = walk->expanded ? reached[walk->expanded - 1].depth : 0;
        TLI_TRY(tl_table_insert(walk->met, id, &(tl_reached){walk->from, depth_of_from + 1}));
    }
}

tl_table *tl_link_walk(const tl_link *link, tl_id from) {
    if (!link) {
        (void)TLI_FAIL_NULL("link");
        return NULL;
    }
    const tl_db *db = link->edges->db;
    if (!tl_entity_alive(db, from)) {
        (void)tli_fail_dead("cannot walk", from);
        return NULL;
    }
    const tl_table_desc desc = {.name = "reached", .size = sizeof(tl_reached), .allocator = db->allocator};
    tl_table *met = tl_table_new(&desc);
    if (!met) return NULL;
    link_walk walk = walk_from(link, from, met);
    if (reach_all(&walk) != TL_OK) {
        tl_table_free(met);
        return NULL;
    }
    return met;
}

// A bidirectional search. The two walks take turns, an edge at a time, so it costs about twice the smaller
// side: next to nothing for a leaf at either end of any chain.
static tl_status search_from_both_ends(link_walk *walk, link_walk *other, bool *reaches) {
    for (;;) {
        const tl_id id = follow_edge(walk);
        if (tl_id_is_nil(id)) return TL_OK;
        walk->link->edges->search_steps++;
        *reaches = has_met(other, id);
        if (*reaches) return TL_OK;
        if (!has_met(walk, id)) TLI_TRY(tl_table_insert(walk->met, id, NULL));
        link_walk *next = other;
        other = walk;
        walk = next;
    }
}

tl_status tli_link_reaches(const tl_link *link, tl_id start, tl_id goal, bool *reaches) {
    TLI_ASSERT(!tl_id_equal(start, goal));
    tl_db *db = link->edges->db;
    *reaches = false;
    link_walk forward = walk_from(link, start, NULL);
    link_walk backward = walk_from(tli_inverse(link), goal, NULL);
    if (forward.edge == TLI_NONE || backward.edge == TLI_NONE) return TL_OK;
    for (size_t i = 0; i < 2; i++) {
        TLI_TRY(tli_ensure_table(db, &db->work[i], "$work", sizeof(tli_visit)));
        TLI_ASSERT(!db->work[i]->head.count);
    }
    forward.met = db->work[0];
    backward.met = db->work[1];
    const tl_status status = search_from_both_ends(&forward, &backward, reaches);
    tli_reset_table(db->work[0]);
    tli_reset_table(db->work[1]);
    return status;
}

// Breadth-first walks along a link. The table of entities met is the queue as well.
#include "db/link/link.h"

typedef struct walk {
    const tl_link *link;
    tl_table *met;
    tl_id start, from;
    size_t expanded; // rows of `met`
    uint32_t edge;   // the next of `from`
} walk;

static walk walk_from(const tl_link *link, tl_id start, tl_table *met) {
    return (walk){link, met, start, start, 0, tli_first_edge(tli_edge_list_of(link, start))};
}

// Follows one edge, and returns where it leads; nil when there is none left.
static tl_id step(walk *own) {
    while (own->edge == TLI_NONE) {
        if (own->expanded == own->met->head.count) return tl_id_nil();
        own->from = own->met->head.ids[own->expanded++];
        own->edge = tli_first_edge(tli_edge_list_of(own->link, own->from));
    }
    const tl_id target = tli_target_at(own->link, own->edge);
    own->edge = tli_edge_after(own->link, own->edge);
    return target;
}

static bool has_met(const walk *own, tl_id id) {
    return tl_id_equal(id, own->start) || tli_table_stored(own->met, id);
}

tl_table *tl_link_walk(const tl_link *link, tl_id from) {
    if (!link) return (void)TLI_FAIL_NULL("link"), NULL;
    const tl_db *db = link->edges->db;
    if (!tl_entity_alive(db, from)) return (void)tli_fail_dead("cannot walk", from), NULL;
    tl_table *met = tl_table_new(
        &(tl_table_desc){.name = "reached", .size = sizeof(tl_reached), .allocator = db->allocator});
    if (!met) return NULL;
    walk own = walk_from(link, from, met);
    for (tl_id id; !tl_id_is_nil(id = step(&own));) {
        if (has_met(&own, id)) continue;
        const size_t depth =
            own.expanded ? ((const tl_reached *)tl_table_rows(met))[own.expanded - 1].depth : 0;
        if (tl_table_insert(met, id, &(tl_reached){own.from, depth + 1}) != TL_OK)
            return tl_table_free(met), NULL;
    }
    return met;
}

// The two walks take turns, an edge at a time, so the search costs about twice the smaller side: next to
// nothing for a leaf at either end of any chain.
static tl_status meet(walk walks[2], bool *reaches) {
    for (size_t turn = 0;; turn ^= 1) {
        const tl_id id = step(&walks[turn]);
        if (tl_id_is_nil(id) || (*reaches = has_met(&walks[!turn], id))) return TL_OK;
        if (!has_met(&walks[turn], id)) TLI_TRY(tl_table_insert(walks[turn].met, id, NULL));
    }
}

tl_status tli_link_reaches(const tl_link *link, tl_id start, tl_id goal, bool *reaches) {
    tl_db *db = link->edges->db;
    *reaches = false;
    walk walks[2] = {walk_from(link, start, NULL), walk_from(tli_inverse(link), goal, NULL)};
    if (walks[0].edge == TLI_NONE || walks[1].edge == TLI_NONE) return TL_OK;
    for (size_t i = 0; i < 2; i++) {
        TLI_TRY(tli_ensure_table(db, &db->work[i], "$work", sizeof(tli_visit)));
        walks[i].met = db->work[i];
    }
    const tl_status status = meet(walks, reaches);
    tli_reset_table(db->work[0]);
    tli_reset_table(db->work[1]);
    return status;
}

// Strips entities that nothing refers to, and their edges, until none is left or only cycles are.
tl_status tli_check_acyclic(const tl_link *link) {
    const tl_db *db = link->edges->db;
    tli_scratch scratch;
    const size_t count = tl_entity_count(db);
    TLI_TRY(tli_scratch_new(db->entities->table, count, 2 * sizeof(uint32_t), &scratch));
    uint32_t *incoming = scratch.data, *ready = incoming + count;
    size_t stripped = 0, readied = 0;
    for (size_t number = 0; number < count; number++) {
        const tli_edge_list *end = tli_edge_list_in(tli_inverse(link), tli_entity_at(db, number));
        if (!(incoming[number] = end ? end->count : 0)) ready[readied++] = (uint32_t)number;
    }
    for (; stripped < readied; stripped++) {
        TLI_EACH_EDGE (edge, link, tli_edge_list_in(link, tli_entity_at(db, ready[stripped]))) {
            const uint32_t target = tli_entity_number(db, tli_entity(db, tli_target_at(link, edge)));
            if (!--incoming[target]) ready[readied++] = target;
        }
    }
    tli_scratch_free(db->entities->table, scratch);
    return stripped == count ? TL_OK : TLI_DAMAGED("acyclic link '%s' has a cycle", link->name);
}

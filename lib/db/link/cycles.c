// Keeping cycles out of acyclic links.
//
// Each new edge is checked by a search, which may cost as much as the whole link. So in a *bulk write*, once
// the searches in a link have cost that much, the rest of its edges go in unchecked, and the link is checked
// once at the end.
#include "db/link/link.h"

// Searches that follow fewer edges than this in all are never worth replacing.
#define FREE_STEPS 256

/* ---- One edge ---- */

tl_status tli_edge_closes_cycle(const tl_link *link, tl_id from, tl_id to, bool *closes) {
    tli_edges *edges = link->edges;
    tli_link_state *links = &edges->db->links;
    *closes = tl_id_equal(from, to);
    if (*closes || edges->unchecked) return TL_OK;
    if (edges->bulk_write != links->bulk_writes) {
        edges->bulk_write = links->bulk_writes;
        edges->search_steps = 0;
    }
    if (links->in_bulk_write && edges->search_steps > edges->nodes.count + FREE_STEPS) {
        edges->unchecked = true;
        edges->next_unchecked = links->unchecked;
        links->unchecked = edges;
        return TL_OK;
    }
    return tli_link_reaches(link, to, from, closes);
}

void tli_links_begin_bulk(tl_db *db) {
    TLI_ASSERT(!db->links.in_bulk_write && !db->links.unchecked);
    db->links.in_bulk_write = true;
    db->links.bulk_writes++;
}

tl_link *tli_links_end_bulk(tl_db *db) {
    db->links.in_bulk_write = false;
    tli_edges *edges = db->links.unchecked;
    if (!edges) return NULL;
    db->links.unchecked = edges->next_unchecked;
    edges->unchecked = false;
    return edges->sides;
}

/* ---- A whole link: a depth-first search, in which an entity goes by the number of its first edge ---- */

enum { UNSEEN, ON_PATH, FINISHED };

typedef struct path_step {
    uint32_t first; // of an entity's edges
    uint32_t edge;  // the one that is being followed
} path_step;

typedef struct cycle_search {
    const tl_link *link;
    path_step *path;
    size_t depth;
    unsigned char *marks;
} cycle_search;

static void enter_entity(cycle_search *search, uint32_t first) {
    search->marks[first] = ON_PATH;
    search->path[search->depth++] = (path_step){first, first};
}

// Of the cycle that the path has closed at the entity `first`: an edge from a transient entity, or else the
// edge with the highest number, which is likely to be the newest.
static uint32_t edge_to_blame(const cycle_search *search, uint32_t first) {
    const tli_edges *edges = search->link->edges;
    uint32_t highest = 0;
    for (size_t left = search->depth; left > 0; left--) {
        const path_step step = search->path[left - 1];
        if (tli_is_transient(edges->db, tli_edge_at(edges, step.edge)->from)) return step.edge;
        if (step.edge > highest) highest = step.edge;
        if (step.first == first) break;
    }
    return highest;
}

static uint32_t search_from(cycle_search *search, uint32_t root) {
    enter_entity(search, root);
    while (search->depth) {
        path_step *step = &search->path[search->depth - 1];
        if (step->edge == TLI_NONE) {
            search->marks[step->first] = FINISHED;
            search->depth--;
            continue;
        }
        const tl_id target = tli_target_at(search->link, step->edge);
        const uint32_t next = tli_first_edge(tli_edge_list_of(search->link, target));
        if (next == TLI_NONE || search->marks[next] == FINISHED) {
            step->edge = tli_edge_after(search->link, step->edge);
        } else if (search->marks[next] == ON_PATH) {
            return edge_to_blame(search, next);
        } else {
            enter_entity(search, next);
        }
    }
    return TLI_NONE;
}

tl_status tli_find_cycle(const tl_link *link, uint32_t *edge) {
    const tl_table *table = link->edges->table_state->table;
    const size_t count = link->edges->nodes.count;
    *edge = TLI_NONE;
    if (!count) return TL_OK;
    tli_scratch scratch;
    TLI_TRY(tli_scratch_new(table, count, sizeof(path_step) + 1, &scratch));
    cycle_search search = {.link = link, .path = scratch.data};
    search.marks = memset(search.path + count, UNSEEN, count);
    for (uint32_t number = 0; number < count && *edge == TLI_NONE; number++)
        if (tli_edge_is_first(link, number) && search.marks[number] == UNSEEN)
            *edge = search_from(&search, number);
    tli_scratch_free(table, scratch);
    return TL_OK;
}

tl_status tli_check_acyclic(const tl_link *link) {
    uint32_t edge;
    TLI_TRY(tli_find_cycle(link, &edge));
    return edge == TLI_NONE ? TL_OK : TLI_DAMAGED("acyclic link '%s' has a cycle", link->name);
}

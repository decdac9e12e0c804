// How links store their edges, and walks along them. Nothing here makes a change record.
//
// An edge is a row of its link's table, under an id that is derived from its two entities. It is also in two
// doubly linked lists: the targets of its `from`, and the sources of its `to`. A link has two handles, its
// *sides*: the forward one reads the first kind of list, and the backward one the second. An entity has a
// tli_edge_list for each side on which it has ever had an edge.
#ifndef TLI_LINK_H
#define TLI_LINK_H

#include "db/db.h"

// An edge's place in its two lists. The arrays are indexed by a handle's `backward`: 0 for the list of
// `from`, and 1 for that of `to`.
typedef struct tli_edge_node {
    uint32_t list[2];          // numbers of tli_edge_lists
    uint32_t prev[2], next[2]; // numbers of edges, or TLI_NONE
} tli_edge_node;

struct tl_link {
    struct tli_edges *edges;
    const char *name;
    uint32_t number; // among the database's sides
    bool backward;
    bool single; // an entity has at most one target through this handle
};

// A run of edges to transient entities in the list of `owner`. It goes from the target `first` to just before
// the target `past`, which is nil at the list's end. It holds until an edge is added or moved.
typedef struct tli_transient_run {
    tl_id owner, first, past;
    uint64_t placements; // of the link, when the run was found
} tli_transient_run;

// What the two sides of a link share.
typedef struct tli_edges {
    tl_db *db;
    tli_table_state *table_state;
    TLI_VEC(tli_edge_node) nodes; // one for each row
    tl_link sides[2];
    tl_link_desc desc;
    tli_table_state *holder;             // the table whose TL_REF member the edges mirror, or NULL
    const tli_ref *ref;                  // that member, in the holder's schema
    size_t offset;                       // of that member, if it is fixed
    bool orphaned;                       // it mirrored a member that has been dropped
    uint64_t placements;                 // counts edges added and moved
    tli_transient_run transient_runs[2]; // the last that was skipped, on each side
    size_t bytes;                        // of this block, which ends with the names

    // See cycles.c.
    uint64_t search_steps; // edges that searches have followed, since the bulk write of this number began
    uint64_t bulk_write;
    bool unchecked;
    struct tli_edges *next_unchecked;
} tli_edges;

TLI_INLINE tl_link *tli_inverse(const tl_link *link) {
    return &link->edges->sides[!link->backward];
}

TLI_INLINE tl_edge *tli_edge_at(const tli_edges *edges, size_t number) {
    TLI_ASSERT(number < tli_row_count(edges->table_state));
    return (tl_edge *)(void *)tli_table_row(edges->table_state->table, number);
}

// An edge's row is its two ids, and then its data.
TLI_INLINE size_t tli_edge_row_size(size_t data_size) {
    const size_t align = _Alignof(tl_edge);
    return sizeof(tl_edge) + (data_size + align - 1) / align * align;
}

// One of an edge's two entities.
TLI_INLINE tl_id tli_edge_end(const tl_edge *edge, bool to) {
    const tl_id *end = to ? &edge->to : &edge->from;
    return *end;
}

// Where an edge leads, when it is followed through this side.
TLI_INLINE tl_id tli_target_at(const tl_link *link, size_t number) {
    return tli_edge_end(tli_edge_at(link->edges, number), !link->backward);
}

TLI_INLINE uint32_t tli_edge_after(const tl_link *link, size_t number) {
    return link->edges->nodes.data[number].next[link->backward];
}

TLI_INLINE uint32_t tli_edge_before(const tl_link *link, size_t number) {
    return link->edges->nodes.data[number].prev[link->backward];
}

// The same as tli_target_at(), but nil for TLI_NONE.
TLI_INLINE tl_id tli_target_or_nil(const tl_link *link, uint32_t number) {
    return number == TLI_NONE ? tl_id_nil() : tli_target_at(link, number);
}

TLI_INLINE bool tli_edge_is_first(const tl_link *link, size_t number) {
    return link->edges->nodes.data[number].prev[link->backward] == TLI_NONE;
}

TLI_INLINE tli_edge_list *tli_edge_list_at(const tl_db *db, uint32_t number) {
    TLI_ASSERT(number == TLI_NONE || number < db->links.lists.count);
    return number == TLI_NONE ? NULL : &db->links.lists.data[number];
}

// The handle through which a list is read.
TLI_INLINE tl_link *tli_link_of(const tl_db *db, const tli_edge_list *list) {
    return db->links.sides.data[list->side];
}

TLI_INLINE tli_edge_list *tli_first_edge_list(const tl_db *db, const tl_entity_info *entity) {
    return entity ? tli_edge_list_at(db, entity->private_ends) : NULL;
}

TLI_INLINE uint32_t tli_first_edge(const tli_edge_list *list) {
    return list ? list->first : TLI_NONE;
}

// `entity` and `list` may be NULL.
#define TLI_EACH_EDGE_LIST(list, db, entity)                                                                 \
    for (tli_edge_list *list = tli_first_edge_list(db, entity); list; list = tli_edge_list_at(db, list->next))
#define TLI_EACH_EDGE(number, link, list)                                                                    \
    for (uint32_t number = tli_first_edge(list); number != TLI_NONE; number = tli_edge_after(link, number))

// How many lists at the start of an entity's chain are searched in turn.
#define TLI_NEAR_LISTS 8

// Finds one of the rest.
tli_edge_list *tli_far_edge_list(const tl_link *link, const tl_entity_info *entity);

// An entity's list on one side, or NULL. `entity` may be NULL.
TLI_INLINE tli_edge_list *tli_edge_list_in(const tl_link *link, const tl_entity_info *entity) {
    size_t passed = 0;
    TLI_EACH_EDGE_LIST (list, link->edges->db, entity) {
        if (list->side == link->number) return list;
        passed++;
        if (TLI_UNLIKELY(passed > TLI_NEAR_LISTS)) return tli_far_edge_list(link, entity);
    }
    return NULL;
}

// Goes through an entity's list on the side `only`, or if that is NULL through all its lists.
#define TLI_EACH_EDGE_LIST_IN(list, db, only, entity)                                                        \
    for (tli_edge_list *list = (only) ? tli_edge_list_in(only, entity) : tli_first_edge_list(db, entity);    \
         list; list = (only) ? NULL : tli_edge_list_at(db, list->next))

TLI_INLINE tli_edge_list *tli_edge_list_of(const tl_link *link, tl_id id) {
    return tli_edge_list_in(link, tli_entity(link->edges->db, id));
}

// The edge as it is stored, which for a backward handle is the other way round.
TLI_INLINE tl_edge tli_edge_between(const tl_link *link, tl_id from, tl_id to) {
    return link->backward ? (tl_edge){to, from} : (tl_edge){from, to};
}

TLI_INLINE tl_id tli_edge_id(tl_edge edge) {
    const XXH128_hash_t hash = XXH3_128bits(&edge, sizeof edge);
    return (tl_id){hash.high64, hash.low64};
}

/* ---- References: each TL_REF member of a table has a link, whose edges mirror it ---- */

// Whether it is the link of a nested reference. The order of such edges is not content.
TLI_INLINE bool tli_is_nested(const tl_link *link) {
    return link->edges->ref && link->edges->ref->nested;
}

// The next three are for a fixed reference. `row` may be NULL.
TLI_INLINE tl_id tli_ref_in(const tl_link *link, const void *row) {
    TLI_ASSERT(link->edges->holder && !tli_is_nested(link));
    return row ? tli_id_at((const unsigned char *)row + link->edges->offset) : tl_id_nil();
}

TLI_INLINE void tli_set_ref_in(const tl_link *link, void *row, tl_id target) {
    TLI_ASSERT(link->edges->holder && !tli_is_nested(link));
    memcpy((unsigned char *)row + link->edges->offset, &target, sizeof target);
}

// What the stored row of `id` refers to; nil if it has none.
TLI_INLINE tl_id tli_ref_of(const tl_link *link, tl_id id) {
    return tli_ref_in(link, tli_table_stored(link->edges->holder->table, id));
}

// Whether the stored row of `id` has `target` in the link's reference, which may be of either kind.
TLI_INLINE bool tli_row_refers(const tl_link *link, tl_id id, tl_id target) {
    return tli_ref_holds(link->edges->ref, tli_table_stored(link->edges->holder->table, id), target);
}

/* ---- lists.c ---- */

// Makes room for two more lists in long chains.
tl_status tli_far_lists_room(tl_db *db);
// The number of an entity's list on one side. Needs tli_edge_room().
uint32_t tli_edge_list_find_or_add(tl_db *db, const tl_link *link, tl_entity_info *entity);
void tli_edge_list_drop_if_empty(const tl_link *link, tl_id id);
// Frees the lists of an entity that has some, all of them empty.
void tli_edge_lists_release(tl_db *db, tl_entity_info *entity);
tl_status tli_edge_lists_shrink(tl_db *db);

/* ---- edges.c ---- */

// The edge's row number, or TLI_NONE.
uint32_t tli_edge_find(const tl_link *link, tl_id from, tl_id to);

// Makes room for one edge and its two lists.
tl_status tli_edge_room(tli_edges *edges);
// Adds an edge at the end of both its lists. `entities` are its `from` and its `to`.
void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]);
void tli_edge_erase(tli_edges *edges, uint32_t number);

// Puts an edge just ahead of `before`, or last if that is TLI_NONE, in the list that `link` reads.
void tli_edge_reorder(const tl_link *link, uint32_t number, uint32_t before);

// Erases the edges of a list.
void tli_edge_list_clear(tl_db *db, const tli_edge_list *list);
// Erases all of an entity's edges, and frees its lists.
void tli_edge_lists_free(tl_db *db, tl_entity_info *entity);

// Lays the rows of every link out in the order of its forward lists.
tl_status tli_edges_pack(tl_db *db);

// Adds the two handles of a link whose edges have their table. Needs tli_sides_room().
void tli_sides_add(tli_edges *edges);
tl_status tli_sides_room(tl_db *db);
// Takes the last link's handles away, and frees the nodes of its edges.
void tli_sides_drop_last(tl_db *db);

// The first persistent target after the edge `number`, whose own target is transient; nil if there is none.
tl_id tli_next_persistent_target(const tl_link *link, uint32_t number);

// Makes room for this many edges in all.
tl_status tli_edges_reserve(tli_edges *edges, size_t count);

// Gives back unused memory.
tl_status tli_links_shrink(tl_db *db);
// Frees what is left once every link has gone.
void tli_links_release(tl_db *db);

/* ---- walk.c ---- */

// Whether there is a path from `start` to `goal`, which differ.
tl_status tli_link_reaches(const tl_link *link, tl_id start, tl_id goal, bool *reaches);

/* ---- cycles.c ---- */

// Whether a new edge would close a cycle. In a bulk write it may leave the question open, and say no.
tl_status tli_edge_closes_cycle(const tl_link *link, tl_id from, tl_id to, bool *closes);

// A bulk write is ended by calls until NULL. Each returns a link that has yet to be checked for cycles.
void tli_links_begin_bulk(tl_db *db);
tl_link *tli_links_end_bulk(tl_db *db);

// Gives an edge that is on a cycle, or TLI_NONE. If that cycle has a transient entity, the edge is from one.
tl_status tli_find_cycle(const tl_link *link, uint32_t *edge);

// TL_ERR_FORMAT if the link has a cycle.
tl_status tli_check_acyclic(const tl_link *link);

/* ---- cascade.c: the walk along cascading edges, for destroys, clones, copies and previews ---- */

// One entity that the walk has met.
typedef struct tli_visit {
    uint32_t parent;           // the visit from which it was reached
    uint32_t list, side, edge; // how far the walk has got among its edges
    uint32_t rank, next;       // in the order of finishing, in which dependants come before their owners
    bool root;
} tli_visit;

typedef enum tli_reach {
    TLI_REACH_ALL,
    TLI_REACH_PERSISTENT, // no transient link or entity, and no stand-in
    TLI_REACH_TRANSIENT   // only transient entities
} tli_reach;

typedef struct tli_cascade {
    const tl_db *db;
    tli_reach reach;
    tl_table *visits;     // of tli_visit, by entity, with owners before their dependants
    uint32_t current;     // TLI_NONE once the last root is finished
    uint32_t first, last; // of the finished visits
    uint32_t finished;    // how many

    // For a walk that goes on after edges have been written.
    uint64_t version;     // of the links, when it last looked
    uint32_t stale_below; // the unfinished visits before this one hold numbers from an older version
    tl_id last_target;    // of the current visit
} tli_cascade;

TLI_INLINE tli_visit *tli_visit_at(const tli_cascade *cascade, size_t number) {
    TLI_ASSERT(number < cascade->visits->head.count);
    return (tli_visit *)(void *)tli_table_row(cascade->visits, number);
}

// Goes through the numbers of the finished visits, dependants first.
#define TLI_EACH_VISIT(number, cascade)                                                                      \
    for (uint32_t number = (cascade)->first; number != TLI_NONE; number = tli_visit_at(cascade, number)->next)

// Whether these are the edges that lead to an entity, in a link with this policy for its destruction.
TLI_INLINE bool tli_refers_with(const tl_link *link, tl_on_destroy policy) {
    return link->backward && link->edges->desc.on_target_destroy == policy;
}

// A walk that has met nothing yet. `visits` is empty.
tli_cascade tli_cascade_start(const tl_db *db, tl_table *visits, tli_reach reach);

// Makes `id` the current visit, unless it has been met or is not alive. There is no current one.
tl_status tli_cascade_add_root(tli_cascade *cascade, tl_id id);

// Follows one edge of the current visit, or finishes it. The database may have been written since the last
// step.
tl_status tli_cascade_step(tli_cascade *cascade);

// The whole walk from `ids`, in db->work[0]. The caller resets that table, also after a failure.
tl_status tli_cascade_gather(tl_db *db, const tl_id *ids, size_t count, tli_reach reach,
                             tli_cascade *cascade);

#endif

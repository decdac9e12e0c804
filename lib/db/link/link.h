// Links. An edge is a row of the link's table, under an id derived from its ends, and is threaded into two
// lists: the targets of its `from`, and the sources of its `to`. An entity has a tli_edge_list for each list
// that it has ever had.
#ifndef TLI_LINK_H
#define TLI_LINK_H

#include "db/db.h"

// Index 0 is for the list of `from`, 1 for that of `to`: a handle's `backward`.
typedef struct tli_edge_node {
    uint32_t end[2], prev[2], next[2];
} tli_edge_node;

struct tl_link {
    struct tli_edges *edges;
    const char *name;
    uint32_t number; // in db->sides
    bool backward;
    bool single; // an entity has at most one target through this handle
};

// A stretch of edges to transient entities in the list of `owner`, from `first` up to `past`, which is nil at
// the list's end. It holds until an edge is added or moved.
typedef struct tli_stretch {
    tl_id owner, first, past;
    uint64_t placings;
} tli_stretch;

typedef struct tli_edges {
    tl_db *db;
    tli_table_state *table_state;
    TLI_VEC(tli_edge_node) nodes; // one for each row
    tl_link sides[2];
    tl_link_desc desc;
    tli_table_state *holder;  // whose TL_REF the edges follow, or NULL
    size_t offset;            // of that member
    bool orphaned;            // it followed one that has been dropped
    uint64_t placings;        // counts edges added and moved
    tli_stretch stretches[2]; // the last that the log passed over, on each side
    size_t bytes;             // of this block, which ends with the names
    char *declared_inverse;   // the inverse's name, if the program gave it after a load had added the link
} tli_edges;

TLI_INLINE tl_link *tli_inverse(const tl_link *link) {
    return &link->edges->sides[!link->backward];
}

TLI_INLINE tl_edge *tli_edge_at(const tli_edges *edges, size_t number) {
    return (tl_edge *)(void *)tli_table_row(edges->table_state->table, number);
}

TLI_INLINE tl_id tli_edge_end(const tl_edge *edge, bool to) {
    return *(to ? &edge->to : &edge->from);
}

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
    return number == TLI_NONE ? NULL : &db->links.lists.data[number];
}

// The handle through which a list is read.
TLI_INLINE tl_link *tli_link_of(const tl_db *db, const tli_edge_list *list) {
    return db->links.sides.data[list->side];
}

TLI_INLINE tli_edge_list *tli_first_edge_list(const tl_db *db, const tl_entity_info *entity) {
    return entity ? tli_edge_list_at(db, entity->private_ends) : NULL;
}

TLI_INLINE uint32_t tli_first_edge(const tli_edge_list *end) {
    return end ? end->first : TLI_NONE;
}

// `entity` and `end` may be NULL.
#define TLI_EACH_EDGE_LIST(end, db, entity)                                                                  \
    for (tli_edge_list *end = tli_first_edge_list(db, entity); end; end = tli_edge_list_at(db, end->next))
#define TLI_EACH_EDGE(number, link, end)                                                                     \
    for (uint32_t number = tli_first_edge(end); number != TLI_NONE; number = tli_edge_after(link, number))

TLI_INLINE tli_edge_list *tli_edge_list_in(const tl_link *link, const tl_entity_info *entity) {
    TLI_EACH_EDGE_LIST(end, link->edges->db, entity)
    if (end->side == link->number) return end;
    return NULL;
}

TLI_INLINE tli_edge_list *tli_edge_list_of(const tl_link *link, tl_id id) {
    return tli_edge_list_in(link, tli_entity(link->edges->db, id));
}

TLI_INLINE tl_edge tli_edge_between(const tl_link *link, tl_id from, tl_id to) {
    return link->backward ? (tl_edge){to, from} : (tl_edge){from, to};
}

TLI_INLINE tl_id tli_edge_id(tl_edge edge) {
    const XXH128_hash_t hash = XXH3_128bits(&edge, sizeof edge);
    return (tl_id){hash.high64, hash.low64};
}

/* ---- The links of references: each TL_REF in a table's rows has one, whose edges follow that member. ----
 */

// `row` may be NULL.
TLI_INLINE tl_id tli_ref_in(const tl_link *link, const void *row) {
    return row ? tli_id_at((const unsigned char *)row + link->edges->offset) : tl_id_nil();
}

TLI_INLINE void tli_set_ref_in(const tl_link *link, void *row, tl_id target) {
    memcpy((unsigned char *)row + link->edges->offset, &target, sizeof target);
}

// What the stored row of `id` refers to; nil if it has none.
TLI_INLINE tl_id tli_ref_of(const tl_link *link, tl_id id) {
    return tli_ref_in(link, tli_table_stored(link->edges->holder->table, id));
}

/* ---- edges.c: the storage, which makes no change records ---- */

// The row number, or TLI_NONE.
uint32_t tli_edge_find(const tl_link *link, tl_id from, tl_id to);

// Makes room for one edge and its two ends.
tl_status tli_edge_room(tli_edges *edges);
void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]);
void tli_edge_erase(tli_edges *edges, uint32_t number);

// Puts an edge just ahead of `before`, or last, in the list that `link` reads.
void tli_edge_reorder(const tl_link *link, uint32_t number, uint32_t before);

void tli_edge_list_clear(tl_db *db, const tli_edge_list *end);
void tli_edge_list_drop_if_empty(const tl_link *link, tl_id id);
// Erases all of an entity's edges, and frees its ends.
void tli_edge_lists_free(tl_db *db, tl_entity_info *entity);

// Lays the rows of every link out in the order of its forward lists.
tl_status tli_edges_pack(tl_db *db);

// Adds the two handles of a link whose edges have their table. Needs tli_sides_room().
void tli_sides_add(tli_edges *edges);
tl_status tli_sides_room(tl_db *db);
// Takes the last link's handles away, and frees the nodes of its edges.
void tli_sides_drop_last(tl_db *db);

// The first target that is persistent after the transient one of the edge `number`, or nil.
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

// TL_ERR_FORMAT if the link has a cycle.
tl_status tli_check_acyclic(const tl_link *link);

/* ---- cascade.c: the depth-first walk along cascading edges, for destroys, clones, copies and previews ----
 */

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

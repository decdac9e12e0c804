// Links. An edge is a row of the link's table, under an id derived from its ends, and is threaded into two
// lists: the targets of its `from`, and the sources of its `to`. An entity has a tli_end for each list that
// it has ever had.
#ifndef TLI_LINK_H
#define TLI_LINK_H

#include "db/db.h"

// Index 0 is for the list of `from`, 1 for that of `to`: a handle's `backward`.
typedef struct tli_thread {
    uint32_t end[2], prev[2], next[2];
} tli_thread;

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
    tli_store *store;
    TLI_VEC(tli_thread) threads; // one for each row
    tl_link sides[2];
    tl_link_desc desc;
    tli_store *holder;        // whose TL_REF the edges follow, or NULL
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
    return (tl_edge *)(void *)tli_table_row(edges->store->table, number);
}

TLI_INLINE tl_id tli_edge_end(const tl_edge *edge, bool to) {
    return *(to ? &edge->to : &edge->from);
}

TLI_INLINE tl_id tli_target_at(const tl_link *link, size_t number) {
    return tli_edge_end(tli_edge_at(link->edges, number), !link->backward);
}

TLI_INLINE uint32_t tli_edge_after(const tl_link *link, size_t number) {
    return link->edges->threads.data[number].next[link->backward];
}

TLI_INLINE bool tli_edge_is_first(const tl_link *link, size_t number) {
    return link->edges->threads.data[number].prev[link->backward] == TLI_NONE;
}

TLI_INLINE tli_end *tli_end_at(const tl_db *db, uint32_t number) {
    return number == TLI_NONE ? NULL : &db->ends.data[number];
}

TLI_INLINE tli_end *tli_first_end(const tl_db *db, const tl_entity_info *entity) {
    return entity ? tli_end_at(db, entity->private_ends) : NULL;
}

TLI_INLINE uint32_t tli_first_edge(const tli_end *end) {
    return end ? end->first : TLI_NONE;
}

// `entity` and `end` may be NULL.
#define TLI_EACH_END(end, db, entity)                                                                        \
    for (tli_end *end = tli_first_end(db, entity); end; end = tli_end_at(db, end->next))
#define TLI_EACH_EDGE(number, link, end)                                                                     \
    for (uint32_t number = tli_first_edge(end); number != TLI_NONE; number = tli_edge_after(link, number))

TLI_INLINE tli_end *tli_end_in(const tl_link *link, const tl_entity_info *entity) {
    TLI_EACH_END (end, link->edges->db, entity)
        if (end->side == link->number) return end;
    return NULL;
}

TLI_INLINE tli_end *tli_end_of(const tl_link *link, tl_id id) {
    return tli_end_in(link, tli_entity(link->edges->db, id));
}

TLI_INLINE tl_edge tli_edge_between(const tl_link *link, tl_id from, tl_id to) {
    return link->backward ? (tl_edge){to, from} : (tl_edge){from, to};
}

TLI_INLINE tl_id tli_edge_id(tl_edge edge) {
    const XXH128_hash_t hash = XXH3_128bits(&edge, sizeof edge);
    return (tl_id){hash.high64, hash.low64};
}

/* ---- edges.c: the storage, which announces nothing ---- */

// The row number, or TLI_NONE.
uint32_t tli_edge_find(const tl_link *link, tl_id from, tl_id to);

// Makes room for one edge and its two ends.
tl_status tli_edge_room(tli_edges *edges);
void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]);
void tli_edge_erase(tli_edges *edges, uint32_t number);

// Puts an edge just ahead of `before`, or last, in the list that `link` reads.
void tli_edge_reorder(const tl_link *link, uint32_t number, uint32_t before);

void tli_end_clear(tl_db *db, const tli_end *end);
void tli_end_drop_if_empty(const tl_link *link, tl_id id);
// Erases all of an entity's edges, and frees its ends.
void tli_ends_free(tl_db *db, tl_entity_info *entity);

// Lays the rows of every link out in the order of its forward lists.
tl_status tli_edges_pack(tl_db *db);

/* ---- link_write.c. These queue inside a loop, and leave it to their callers to run the callbacks. ---- */

// `data` NULL: an edge that is there keeps its data.
tl_status tli_link_put(tl_link *link, tl_id from, tl_id to, const void *data);
tl_status tli_link_remove(tl_link *link, tl_id from, tl_id to);
tl_status tli_link_move(tl_link *link, tl_id from, tl_id to, tl_id before);
tl_status tli_unlink_all(tl_db *db, tl_link *link, tl_id id);
tl_status tli_announce_unlink(tli_edges *edges, uint32_t number);

// These write at once, and leave references alone.
tl_status tli_edge_put(tl_link *link, tl_id from, tl_id to, const void *data);
tl_status tli_edge_remove(tli_edges *edges, uint32_t number);
tl_status tli_edge_move(const tl_link *link, uint32_t number, uint32_t before);

// TL_ERR_ARG if a row of `holder` that lasts would refer to an entity that does not.
tl_status tli_check_lasting_ref(const tli_store *holder, const tl_link *link, tl_id from, tl_id to);

/* ---- walk.c ---- */

// Whether there is a path from `start` to `goal`, which differ.
tl_status tli_link_reaches(const tl_link *link, tl_id start, tl_id goal, bool *reaches);

/* ---- link.c ---- */

// Takes any name. NULL on failure.
tl_link *tli_link_new(tl_db *db, const tl_link_desc *desc);
// Frees the last link, but not its store.
void tli_link_drop_last(tl_db *db);
void tli_links_free(tl_db *db);

/* ---- check.c ---- */

tl_status tli_check_acyclic(const tl_link *link);

#endif

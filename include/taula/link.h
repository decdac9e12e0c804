/// Links: ordered edges between entities, readable from both ends, that never dangle.
///
/// Every call takes a link or its inverse, and `from` and `to` are as seen through that handle. Adding,
/// testing, moving and removing an edge take constant time, whatever the degree. On the link of a TL_REF
/// field, adding and removing an edge set that field, in a row that must be there.
#ifndef TAULA_LINK_H
#define TAULA_LINK_H

#include "db.h"

TL_BEGIN_C

typedef enum tl_link_kind { TL_MANY_TO_MANY, TL_MANY_TO_ONE, TL_ONE_TO_MANY, TL_ONE_TO_ONE } tl_link_kind;

typedef struct tl_link_desc {
    const char *name;
    const char *inverse_name;        ///< May be NULL.
    tl_link_kind kind;               ///< TL_MANY_TO_ONE: each `from` has at most one `to`.
    tl_on_destroy on_target_destroy; ///< What becomes of `from` when `to` is destroyed.
    bool acyclic;
    bool transient;            ///< Run-time state: never saved, cloned or undone.
    size_t data_size;          ///< Of the data on each edge, which is aligned for any ordinary type.
    const void *data_defaults; ///< Copied; NULL: zeros.
} tl_link_desc;

/// NULL on failure. Links and their inverses share one set of names. A link that a load or copy has added
/// takes this description, or is TL_ERR_CONFLICT if its edges do not fit that.
TL_API tl_link *tl_db_add_link(tl_db *db, const tl_link_desc *desc);

/// By its name or its inverse's. NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_link *tl_db_find_link(const tl_db *db, const char *name);

/// The same edges, read from the other end.
TL_API tl_link *tl_link_inverse(tl_link *link);

/// The description that the link was added with, which is the same through its inverse.
TL_API const tl_link_desc *tl_link_describe(const tl_link *link);

/// Of this direction; "" for an inverse that was given no name.
TL_API const char *tl_link_name(const tl_link *link);

/* ---- Writing ---- */

/// Adds an edge after the other targets of `from`. On a "one" side it replaces the old edge; an edge that is
/// there is left alone. TL_ERR_NOT_FOUND if an end is not alive, TL_ERR_CYCLE on an acyclic link.
TL_API tl_status tl_link_add(tl_link *link, tl_id from, tl_id to);

/// As tl_link_add(), and sets the edge's data (NULL: the defaults).
TL_API tl_status tl_link_set(tl_link *link, tl_id from, tl_id to, const void *data);

/// TL_ERR_NOT_FOUND if there is no such edge.
TL_API tl_status tl_link_remove(tl_link *link, tl_id from, tl_id to);

/// Puts the target `to` just ahead of the target `before`, or last if that is nil.
TL_API tl_status tl_link_move(tl_link *link, tl_id from, tl_id to, tl_id before);

/// Removes the edges of `from` in this link and direction.
TL_API tl_status tl_link_clear(tl_link *link, tl_id from);

/// Removes all of an entity's edges, in every link and both directions.
TL_API tl_status tl_entity_unlink(tl_db *db, tl_id id);

/* ---- Reading ---- */

TL_API bool tl_link_has(const tl_link *link, tl_id from, tl_id to);

/// An edge's data, or NULL if there is no such edge. Good until the link's next write.
TL_API const void *tl_link_get(const tl_link *link, tl_id from, tl_id to);

/// The first target, or nil.
TL_API tl_id tl_link_target(const tl_link *link, tl_id from);

/// Writes up to `capacity` targets, in order, and returns how many there are.
TL_API size_t tl_link_targets(const tl_link *link, tl_id from, tl_id *targets, size_t capacity);

/// A row of a link's table, in the direction that the link was added in. The edge's data comes right after
/// it.
typedef struct tl_edge {
    tl_id from, to;
} tl_edge;

/// One row per edge, in no particular order; the same table for a link and its inverse.
TL_API const tl_table *tl_link_table(const tl_link *link);

/// Steps through edges with no buffer, and needs no ending:
///
///     for (tl_edge_iter it = tl_link_edges(children, node); tl_edge_next(&it);) draw(it.target);
///
/// The body may write, and remove the current edge and any that are to come. If it removes the current one,
/// the next and the last one that it had left, all at once, the walk of that link ends.
typedef struct tl_edge_iter {
    tl_link *link;    ///< The handle through which the entity has this target.
    tl_id target;     ///< The other end.
    const void *data; ///< Good until the link's next write.
    struct {
        const tl_db *db;
        tl_id from, next, kept;
        uint64_t version;
        uint32_t end, edge;
        int scope;
    } private_state;
} tl_edge_iter;

/// The targets of `from`, in order.
TL_API tl_edge_iter tl_link_edges(const tl_link *link, tl_id from);

/// What an entity refers to, across all links.
TL_API tl_edge_iter tl_entity_references(const tl_db *db, tl_id id);

/// What refers to an entity, across all links: `target` is the referrer, and `link` is an inverse.
TL_API tl_edge_iter tl_entity_referrers(const tl_db *db, tl_id id);

TL_API bool tl_edge_next(tl_edge_iter *it);

/// A row of the result of tl_link_walk().
typedef struct tl_reached {
    tl_id via;    ///< The entity before it on a shortest path.
    size_t depth; ///< 1 for a direct target.
} tl_reached;

/// Every other entity that can be reached from `from`, nearest first, as a standalone table of tl_reached
/// that the caller frees. Safe on cycles. NULL on failure.
TL_API tl_table *tl_link_walk(const tl_link *link, tl_id from);

TL_END_C
#endif

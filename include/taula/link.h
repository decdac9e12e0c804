/// Links relate entities to each other, as a parent to its children or a recipe to its ingredients. A link is
/// a named set of edges, each of which goes `from` one entity `to` another, its target. Edges are ordered,
/// can be read from both ends, and never dangle: both ends are always alive.
///
/// Every call takes either a link or its inverse, and `from` and `to` are as seen through that handle.
/// Adding, testing, moving and removing an edge take constant time, however many edges the entities have.
///
/// A TL_REF field has a link too. Adding or removing one of its edges sets the field, so the row that has the
/// field must exist. If the field is a list, or is inside a list or anything nullable, removing an edge sets
/// each of its items to nil, and adding or moving one fails with TL_ERR_ARG: write the field instead.
#ifndef TAULA_LINK_H
#define TAULA_LINK_H

#include "db.h"

TL_BEGIN_C

/// How many edges an entity can have at each end. With TL_MANY_TO_ONE, each `from` has at most one `to`. With
/// TL_ONE_TO_MANY, each `to` has at most one `from`. With TL_ONE_TO_ONE, both hold.
typedef enum tl_link_kind { TL_MANY_TO_MANY, TL_MANY_TO_ONE, TL_ONE_TO_MANY, TL_ONE_TO_ONE } tl_link_kind;

/// The description of a link, which is copied.
typedef struct tl_link_desc {
    const char *name;         ///< Required. It must not start with `$`.
    const char *inverse_name; ///< The name of the other direction. May be NULL.
    tl_link_kind kind;
    tl_on_destroy on_target_destroy; ///< What happens to `from` when `to` is destroyed.
    bool acyclic;                    ///< Refuse any edge that would close a cycle.
    bool transient;                  ///< The link is run-time state, which is never saved, cloned or undone.
    size_t data_size;          ///< The bytes of data on each edge, which are aligned for any ordinary type.
    const void *data_defaults; ///< The data that a new edge starts with. NULL means zeros.
    /// Describes the edge data, as fields do a row; see TL_FIELDS(). If `data_size` is 0, the data is laid
    /// out from them. They cannot be or hold TL_TEXT, TL_JSON, TL_BYTES, TL_REF or lists, be a key, or be
    /// called "from", "to", "source" or "target".
    const tl_field *fields;
    size_t field_count;
    const char *former_names; ///< Earlier forms of `name`, as for a table.
} tl_link_desc;

/// Adds a link, which belongs to the database and lasts as long as it does. Returns NULL on failure:
/// TL_ERR_ARG for a bad description, and TL_ERR_EXISTS if a name is taken. Links and their inverses share one
/// set of names.
///
/// If a load or a copy added a link of this name, it is returned instead, and takes this description. That
/// fails with TL_ERR_CONFLICT if its edges do not fit the description. With `fields`, their data is converted
/// as by tl_table_set_fields(), but no field may be left out.
TL_API tl_link *tl_db_add_link(tl_db *db, const tl_link_desc *desc);

/// Returns the link or inverse of this name, or else the link that once had it. Returns NULL, with
/// TL_ERR_NOT_FOUND, if there is none.
TL_API tl_link *tl_db_find_link(const tl_db *db, const char *name);

/// Returns a handle to the same edges, seen from the other end. It lasts as long as the link does.
TL_API tl_link *tl_link_inverse(tl_link *link);

/// Returns the link's own copy of the description that it was added with. The inverse gives the same
/// description.
TL_API const tl_link_desc *tl_link_describe(const tl_link *link);

/// Returns the name of this direction of the link, which is "" for an inverse that was given no name. The
/// text belongs to the link.
TL_API const char *tl_link_name(const tl_link *link);

/* ---- Writing ---- */

/// Adds an edge, after the other targets of `from`. Where an entity can have only one edge, the new one
/// replaces the old. If the edge already exists, it is left as it is. Fails with TL_ERR_NOT_FOUND if either
/// end is not alive, and with TL_ERR_CYCLE if the edge would close a cycle in an acyclic link.
TL_API tl_status tl_link_add(tl_link *link, tl_id from, tl_id to);

/// As tl_link_add(), and also copies `data` to the edge. A NULL `data` stands for the defaults.
TL_API tl_status tl_link_set(tl_link *link, tl_id from, tl_id to, const void *data);

/// Removes an edge. Fails with TL_ERR_NOT_FOUND if there is no such edge.
TL_API tl_status tl_link_remove(tl_link *link, tl_id from, tl_id to);

/// Reorders the targets of `from`: puts `to` just ahead of the target `before`, or last if `before` is nil.
/// Fails with TL_ERR_NOT_FOUND if either is not a target of `from`.
TL_API tl_status tl_link_move(tl_link *link, tl_id from, tl_id to, tl_id before);

/// Removes all the edges that `from` has in this link and direction.
TL_API tl_status tl_link_clear(tl_link *link, tl_id from);

/// Removes all of an entity's edges, in every link and in both directions.
TL_API tl_status tl_entity_unlink(tl_db *db, tl_id id);

/* ---- Reading ---- */

/// Returns whether there is an edge from `from` to `to`.
TL_API bool tl_link_has(const tl_link *link, tl_id from, tl_id to);

/// Returns an edge's data, or NULL if there is no such edge. The pointer is valid until the next write to the
/// link.
TL_API const void *tl_link_get(const tl_link *link, tl_id from, tl_id to);

/// Returns the first target of `from`, or nil if it has none.
TL_API tl_id tl_link_target(const tl_link *link, tl_id from);

/// Writes up to `capacity` targets of `from`, in order, and returns how many it has in all.
TL_API size_t tl_link_targets(const tl_link *link, tl_id from, tl_id *targets, size_t capacity);

/// A row of a link's table. It is in the direction in which the link was added, and the edge's data comes
/// right after it.
typedef struct tl_edge {
    tl_id from, to;
} tl_edge;

/// Returns the table that has a tl_edge for each edge of the link, in no particular order. A link and its
/// inverse share one table, which belongs to the database. It has the link's fields, so tl_row_get_value()
/// reads them from its rows.
TL_API const tl_table *tl_link_table(const tl_link *link);

/// The state of a loop over edges. It needs no buffer, and does not have to be ended or freed:
///
///     for (tl_edge_iter it = tl_link_edges(children, node); tl_edge_next(&it);) draw(it.target);
///
/// The body may write, and may remove the current edge and any that are still to come. There is one limit: if
/// it removes the current edge, the next one, and the last one that it had left in place, all in one turn,
/// then the loop visits no more edges of that link.
typedef struct tl_edge_iter {
    tl_link *link;    ///< The link or inverse through which the entity has this target.
    tl_id target;     ///< The other end of the edge.
    const void *data; ///< The edge's data, which is valid until the next write to the link.
    struct {
        const tl_db *db;
        tl_id from, next, kept;
        uint64_t version;
        uint32_t end, edge;
        int scope;
    } private_state;
} tl_edge_iter;

/// Starts a loop over the targets of `from`, in order.
TL_API tl_edge_iter tl_link_edges(const tl_link *link, tl_id from);

/// Starts a loop over everything that an entity refers to, in all links.
TL_API tl_edge_iter tl_entity_references(const tl_db *db, tl_id id);

/// Starts a loop over everything that refers to an entity, in all links. In this loop, `target` is the entity
/// that refers to it, and `link` is an inverse.
TL_API tl_edge_iter tl_entity_referrers(const tl_db *db, tl_id id);

/// Steps to the next edge. Returns false when there is none.
TL_API bool tl_edge_next(tl_edge_iter *it);

/// A row of the table that tl_link_walk() returns.
typedef struct tl_reached {
    tl_id via;    ///< The entity that comes before this one on a shortest path.
    size_t depth; ///< The length of that path, which is 1 for a direct target.
} tl_reached;

/// Finds every other entity that can be reached from `from` by following the link. Cycles do no harm. Returns
/// a standalone table with a tl_reached under the id of each entity, nearest first. The caller frees it with
/// tl_table_free(). Returns NULL on failure, with TL_ERR_NOT_FOUND if `from` is not alive.
TL_API tl_table *tl_link_walk(const tl_link *link, tl_id from);

TL_END_C
#endif

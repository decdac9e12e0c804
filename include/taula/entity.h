/// Entities are the things that a database describes. An entity is an id that is alive in the database, and
/// what it is comes from the tables in which it has rows. The calls here act on whole entities, and tie them
/// to objects of the host program.
#ifndef TAULA_ENTITY_H
#define TAULA_ENTITY_H

#include "db.h"

TL_BEGIN_C

/// Creates an entity that has no rows, under a new random id. Stores the id in `*id`, unless that is NULL.
TL_API tl_status tl_entity_create(tl_db *db, tl_id *id);

/// Creates an entity that has no rows, under the given id. Fails with TL_ERR_EXISTS if the id is already
/// alive and is not a stand-in, and with TL_ERR_ARG if it is nil.
TL_API tl_status tl_entity_insert(tl_db *db, tl_id id);

/// Destroys an entity, with its rows, its edges, and every entity that cascades from it. Fails with
/// TL_ERR_NOT_FOUND if it is not alive. Fails with TL_ERR_RESTRICTED if an entity that would survive has a
/// restricting edge to one that would be destroyed.
TL_API tl_status tl_entity_destroy(tl_db *db, tl_id id);

/// The rows that a batch of new entities gets in one table.
typedef struct tl_column {
    tl_table *table;  ///< An attribute, or for at most one column a record table.
    const void *rows; ///< An array with a row for each entity. NULL gives them all the table's defaults.
} tl_column;

/// Creates `count` entities under new random ids, each with a row in the table of every column. Stores the
/// ids in the array `ids`, unless that is NULL. This is several times faster than single calls, above all
/// outside a transaction and for tables that have no observers, indexes, references, text or lists.
///
/// It creates all the entities or none, and can fail as tl_table_set() can. Even then it may have moved the
/// rows of those tables. Fails with TL_ERR_ARG if a table is in two columns, or `ids` points into one.
TL_API tl_status tl_entity_create_many(tl_db *db, tl_id *ids, size_t count, const tl_column *columns,
                                       size_t column_count);

/// As tl_entity_create_many(), but under the given ids, so the rows may refer to each other. Each id is
/// checked as by tl_entity_insert(), and one that comes twice is TL_ERR_EXISTS.
TL_API tl_status tl_entity_insert_many(tl_db *db, const tl_id *ids, size_t count, const tl_column *columns,
                                       size_t column_count);

/// Destroys those of `ids` that are alive, and ignores the rest. It destroys all of them or none. An edge
/// between two of them does not restrict. `ids` may be the array of a table's ids.
TL_API tl_status tl_entity_destroy_many(tl_db *db, const tl_id *ids, size_t count);

/// Copies an entity, and every entity that destroying it would cascade to. The copies get new ids, and the
/// rows and outgoing edges of their originals. Stores the id of the entity's own copy in `*copy`, unless that
/// is NULL.
///
/// - An edge between two originals becomes an edge between their copies.
/// - An edge to any other entity is copied too, unless that entity can have only one such edge.
/// - Transient tables and links are left out.
/// - In an ordered table, a copy's row comes just after its original's.
/// - Inside a query loop, rows that the loop has queued are copied, but queued edges are not.
///
/// Fails with TL_ERR_NOT_FOUND if the entity is not alive, with TL_ERR_ARG if it is a stand-in, and with
/// TL_ERR_EXISTS if a copy would repeat a unique key.
TL_API tl_status tl_entity_clone(tl_db *db, tl_id id, tl_id *copy);

/// The options of tl_entity_clone_with().
typedef struct tl_clone_desc {
    /// The id for the entity's own copy, or nil for a random one. It must be unused or belong to a stand-in;
    /// otherwise the clone fails with TL_ERR_EXISTS.
    tl_id id;
    /// If not NULL, this is called for each row of each copy once the whole clone has been made, starting
    /// with the rows of the entity's own copy. It may write as inside a transaction. Its main use is to give
    /// the row a key of its own: a copy may repeat a unique key until the last call has returned. If it
    /// fails, the clone is rolled back, and returns its status.
    tl_status (*edit)(tl_table *table, tl_id copy, tl_id original, void *ctx);
    void *ctx; ///< Passed to `edit`.
} tl_clone_desc;

/// As tl_entity_clone(), with a way to choose the copy's id and to change its keys. With an `edit` callback
/// the clone is a transaction, and so fails with TL_ERR_BUSY inside a query loop.
TL_API tl_status tl_entity_clone_with(tl_db *db, tl_id id, const tl_clone_desc *desc, tl_id *copy);

/// Moves an entity to the record table `table`, where it gets `row`, or the defaults if that is NULL. It
/// keeps its attributes and edges. If `table` is NULL, the entity only leaves its present record table, and
/// stays alive. Fails with TL_ERR_NOT_FOUND if it is not alive, and with TL_ERR_ARG if `table` is not a
/// record table of this database.
TL_API tl_status tl_entity_move(tl_db *db, tl_id id, tl_table *table, const void *row);

/// Returns whether `id` is an entity of the database.
TL_API bool tl_entity_alive(const tl_db *db, tl_id id);

/// Returns how many entities are alive.
TL_API size_t tl_entity_count(const tl_db *db);

/// Returns whether an entity is a stand-in: one that only holds the place of an entity that is elsewhere, so
/// that references to it can be kept. A copy or an import makes stand-ins, as rows of the record table
/// "missing".
///
/// A stand-in is alive, and is saved. It is never cloned, nor given a new id. It becomes a real entity when
/// its id is inserted, is copied in, or is given a row in another record table.
TL_API bool tl_entity_is_stand_in(const tl_db *db, tl_id id);

/// An archetype is the set of tables in which an entity has rows. Entities that have the same set share one.
/// The rows of the table "$archetypes" are pointers to these.
typedef struct tl_archetype {
    tl_table *const *tables; ///< In the order in which the tables were added.
    size_t table_count;
    size_t entity_count; ///< How many entities have exactly these tables.
    tl_table *record;    ///< The one record table among them, or NULL.
} tl_archetype;

/// Returns the tables in which an entity has rows, or NULL if it is not alive. The result belongs to the
/// database, and is valid until the next flush.
TL_API const tl_archetype *tl_entity_archetype(const tl_db *db, tl_id id);

/// A row of the table "$entities", which lists every entity under its id.
typedef struct tl_entity_info {
    const tl_archetype *archetype;
    uint32_t private_member, private_ends;
} tl_entity_info;

typedef enum tl_effect_kind {
    TL_DESTROYS, ///< `id` would be destroyed.
    TL_UNLINKS,  ///< `referrer` would survive, and lose its edge to `id` in `link`.
    TL_FORBIDS,  ///< `referrer` has a restricting edge to `id` in `link`, so the destroy would fail.
    TL_CLEARS    ///< `cells` cells of `layer` hold `id`, and would become nil.
} tl_effect_kind;

/* ---- Previewing a destroy ---- */

// A preview lists what a destroy would do, so that an editor can ask before it deletes. It changes nothing.

/// One effect of a destroy. Its kind says which of the other members are set.
typedef struct tl_effect {
    tl_effect_kind kind;
    tl_id id, referrer;
    tl_link *link;
    const tl_table *layer; ///< The layer's table, as tl_layer_table() returns it.
    size_t cells;
    /// Set for a TL_CLEARS or TL_FORBIDS that is due to `cells` references in this resource. `referrer` is
    /// then nil, and `link` and `layer` are NULL.
    const tl_table *resource;
} tl_effect;

typedef struct tl_cascade tl_cascade;

/// Starts a preview of destroying these entities together. The caller frees it with tl_cascade_end(), before
/// the database is freed. Returns NULL on failure, with TL_ERR_NOT_FOUND if one of the entities is not alive.
TL_API tl_cascade *tl_cascade_new(tl_db *db, const tl_id *ids, size_t count);

/// Stores the next effect in `*effect`, or returns false if there are no more. All the TL_DESTROYS effects
/// come first, and an entity comes before those that cascade from it.
///
/// A large preview can be spread over several frames. The database may be written between calls; the preview
/// may or may not show those writes.
TL_API bool tl_cascade_next(tl_cascade *cascade, tl_effect *effect);

/// Searches for the next effect, but looks at no more than `steps` entities and edges. Returns true if
/// tl_cascade_next() can now return at once. By itself, that call may have to go through the whole cascade,
/// so use this first to keep within a frame.
TL_API bool tl_cascade_seek(tl_cascade *cascade, size_t steps);

/// Frees a preview, which may be NULL. Returns TL_ERR_NOMEM if the preview ended early for lack of memory.
TL_API tl_status tl_cascade_end(tl_cascade *cascade);

/* ---- Disabling ---- */

// A disabled entity is alive, and keeps its rows and edges, but queries pass over it unless they ask for it
// (see tl_query_desc). The state is the entity's own: its children and other linked entities are not
// affected.

/// The name of the tag attribute whose rows are the disabled entities. It is saved, undone and cloned like
/// any other. The first tl_entity_disable() adds it. To have it earlier, for example to observe it, pass just
/// this name to tl_db_add_attribute(), which returns the table if it is already there.
#define TL_DISABLED_TABLE "$disabled"

/// Disables an entity, unless it is disabled already. Inside a query loop this is queued, as adding a row is.
/// Fails with TL_ERR_NOT_FOUND if the entity is not alive.
TL_API tl_status tl_entity_disable(tl_db *db, tl_id id);

/// Enables an entity, unless it is enabled already. Inside a query loop this is queued, as removing a row is.
/// Fails with TL_ERR_NOT_FOUND if the entity is not alive.
TL_API tl_status tl_entity_enable(tl_db *db, tl_id id);

/// Returns whether `id` is an entity that has been disabled.
TL_API bool tl_entity_is_disabled(const tl_db *db, tl_id id);

/* ---- Sources ---- */

// A source is an object of the host program that an entity stands for, such as a widget or a script's value.
// The database uses the pointer only as a key, and never dereferences it.

/// Stores the entity of a host object in `*id`, unless that is NULL. If the object has no entity yet, this
/// creates one.
TL_API tl_status tl_source_attach(tl_db *db, const void *source, tl_id *id);

/// Ties a host object to an entity that already exists. If the entity's last source has been released, the
/// next flush no longer destroys it. Fails with TL_ERR_NOT_FOUND if the entity is not alive, and with
/// TL_ERR_EXISTS if the object or the entity is already tied to another.
TL_API tl_status tl_source_bind(tl_db *db, const void *source, tl_id id);

/// Tells the database that a host object has gone. It is meant for destructors and finalizers. The object's
/// entity is destroyed at the next flush, even if restricting edges lead to it. The address can be attached
/// to a new entity at once.
///
/// This is safe from any thread and inside any other call, and never allocates. It ignores a pointer that is
/// not a source.
TL_API void tl_source_release(tl_db *db, const void *source);

/// Returns the entity that a host object is tied to, or nil if there is none.
TL_API tl_id tl_source_entity(const tl_db *db, const void *source);

/// Returns the host object that an entity is tied to, or NULL if there is none.
TL_API const void *tl_entity_source(const tl_db *db, tl_id id);

TL_END_C
#endif

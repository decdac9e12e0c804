/// Entities: ids that are alive in a database, and the host objects that they stand for.
#ifndef TAULA_ENTITY_H
#define TAULA_ENTITY_H

#include "db.h"

TL_BEGIN_C

/// Creates an entity under a new random id, stored in `*id` unless that is NULL.
TL_API tl_status tl_entity_create(tl_db *db, tl_id *id);

/// Creates the entity `id`. TL_ERR_EXISTS if it is alive and no stand-in, TL_ERR_ARG for nil.
TL_API tl_status tl_entity_insert(tl_db *db, tl_id id);

/// Destroys an entity with its rows and edges, and whatever cascades from it. TL_ERR_NOT_FOUND if it is not
/// alive; TL_ERR_RESTRICTED if a survivor has a restricting edge to any of them.
TL_API tl_status tl_entity_destroy(tl_db *db, tl_id id);

/// Copies an entity, and all that a destroy would cascade to, under new ids, with their rows and outgoing
/// edges. An edge between two originals joins their copies. One to an outsider is kept, unless the outsider
/// can have only one. Transient tables and links are left out. Inside a loop, queued rows are copied, but not
/// queued edges. TL_ERR_EXISTS if a copy would repeat a unique key. `copy` may be NULL.
TL_API tl_status tl_entity_clone(tl_db *db, tl_id id, tl_id *copy);

typedef struct tl_clone_desc {
    /// The id for the copy of the entity itself. Nil: a random one. It must be unused, or a stand-in's.
    tl_id id;
    /// Called for each row of each copy once the whole clone is made, the first entity's rows first. It may
    /// write as inside a transaction, above all to give the row a key of its own: until the last call has
    /// returned, a copy may repeat a unique key. A failure takes the clone back, and is its result.
    tl_status (*edit)(tl_table *table, tl_id copy, tl_id original, void *ctx);
    void *ctx;
} tl_clone_desc;

/// tl_entity_clone(), with a way to choose the copy's id and to change keys. With `edit` it is a transaction,
/// and so TL_ERR_BUSY inside a loop.
TL_API tl_status tl_entity_clone_with(tl_db *db, tl_id id, const tl_clone_desc *desc, tl_id *copy);

/// Moves an entity to the record table `table`, with `row` (NULL: the defaults), keeping its attributes and
/// edges. A NULL `table` only takes it out of its present one.
TL_API tl_status tl_entity_move(tl_db *db, tl_id id, tl_table *table, const void *row);

TL_API bool tl_entity_alive(const tl_db *db, tl_id id);
TL_API size_t tl_entity_count(const tl_db *db);

/// Whether an entity only holds the place of one that is elsewhere, so that references to it can stay. A copy
/// or an import makes these, as rows of the record table "missing". One is alive and is saved, is never
/// cloned or given a new id, and becomes real when it is inserted, copied in, or given a row in another
/// record table.
TL_API bool tl_entity_is_stand_in(const tl_db *db, tl_id id);

/// A set of tables in which some entities have rows. The rows of the table "$archetypes" are pointers to
/// these.
typedef struct tl_archetype {
    tl_table *const *tables; ///< In the order in which the tables were added.
    size_t table_count;
    size_t entity_count;
    tl_table *record; ///< The one record table among them, or NULL.
} tl_archetype;

/// What an entity has; NULL if it is not alive. The result is good until the next flush.
TL_API const tl_archetype *tl_entity_archetype(const tl_db *db, tl_id id);

/// A row of the table "$entities".
typedef struct tl_entity_info {
    const tl_archetype *archetype;
    uint32_t private_member, private_ends;
} tl_entity_info;

/* ---- Previews: what a destroy would do. They change nothing. ---- */

typedef enum tl_effect_kind {
    TL_DESTROYS, ///< `id` would be destroyed.
    TL_UNLINKS,  ///< `referrer` would stay, and lose its edge to `id` in `link`.
    TL_FORBIDS,  ///< The same edge, but it restricts, so the destroy would fail.
    TL_CLEARS    ///< `cells` cells of a layer hold `id`, and would become nil.
} tl_effect_kind;

typedef struct tl_effect {
    tl_effect_kind kind;
    tl_id id, referrer;
    tl_link *link;
    const tl_table *layer; ///< As tl_layer_table() gives it.
    size_t cells;
} tl_effect;

typedef struct tl_cascade tl_cascade;

/// Starts a preview of destroying these entities together. NULL on failure: TL_ERR_NOT_FOUND if one is not
/// alive. End it before the database is freed.
TL_API tl_cascade *tl_cascade_new(tl_db *db, const tl_id *ids, size_t count);

/// Stores the next effect, or returns false when there is none. Every TL_DESTROYS comes first, and an owner
/// before what cascades from it. A large preview can be spread over frames: the database may be written
/// between calls, and then those writes may or may not show.
TL_API bool tl_cascade_next(tl_cascade *cascade, tl_effect *effect);

/// Searches for the next effect, past at most `steps` entities and edges. True if tl_cascade_next() can now
/// return at once. Alone, that may pass the whole cascade in one call, so use this to keep within a frame.
TL_API bool tl_cascade_seek(tl_cascade *cascade, size_t steps);

/// Frees a preview, which may be NULL. TL_ERR_NOMEM if it ended early for lack of memory.
TL_API tl_status tl_cascade_end(tl_cascade *cascade);

/* ---- Sources. The pointer is never dereferenced. ---- */

/// The entity of a host object, made on first use.
TL_API tl_status tl_source_attach(tl_db *db, const void *source, tl_id *id);

/// Ties a host object to an entity that exists. If its last source has been released, the flush no longer
/// destroys it. TL_ERR_EXISTS if either is tied to another.
TL_API tl_status tl_source_bind(tl_db *db, const void *source, tl_id id);

/// For destructors and finalizers: the entity is destroyed at the next flush, restricting edges or not, and
/// the address is free for a new one at once. Safe from any thread and inside any call; never allocates. An
/// unknown pointer is ignored.
TL_API void tl_source_release(tl_db *db, const void *source);

/// Nil, and NULL, where there is no binding.
TL_API tl_id tl_source_entity(const tl_db *db, const void *source);
TL_API const void *tl_entity_source(const tl_db *db, tl_id id);

TL_END_C
#endif

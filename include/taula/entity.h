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

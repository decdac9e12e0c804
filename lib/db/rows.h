// Writes to rows and entities. These queue inside a loop, and leave it to their callers to run the callbacks.
#ifndef TLI_ROWS_H
#define TLI_ROWS_H

#include "db/db.h"

/* ---- keeper.c ---- */

// Of record, attribute, resource and event tables.
extern const tli_table_ops tli_row_ops;

/* ---- rows.c. The ids are distinct, and no argument points into a table. ---- */

// `rows` NULL: the defaults.
tl_status tli_put_rows(tli_store *store, const tl_id *ids, size_t count, const void *rows);
// The rows are there.
tl_status tli_remove_rows(tli_store *store, const tl_id *ids, size_t count);
tl_status tli_clear_events(tl_db *db);

// For a table that is settled. These leave references alone, and keys too unless `check_keys`.
tl_status tli_store_rows(tli_store *store, const tl_id *ids, size_t count, const void *rows, bool check_keys);
tl_status tli_unstore_row(tli_store *store, tl_id id);

// What goes when a row does, while its entity stays: the edges of its references, and its unknown fields.
TLI_INLINE bool tli_has_dependents(const tli_store *store) {
    return store->refs.count || store->supplement;
}

// For rows that are about to go.
tl_status tli_settle_with_dependents(tli_store *store, const tl_id *ids, size_t count);
tl_status tli_drop_dependents(tli_store *store, tl_id id);

/* ---- reshape.c ---- */

tl_status tli_set_fields(tl_table *table, const tl_table_desc *desc);

/* ---- entity.c ---- */

// A random id that no entity has, nor any row of `table`, which may be NULL.
tl_id tli_unused_id(const tl_db *db, const tl_table *table);
tl_status tli_entity_insert(tl_db *db, tl_id id);
tl_status tli_entity_move(tl_db *db, tl_id id, tli_store *to, const void *row);

// The move itself, between tables that are settled; it leaves references alone.
tl_status tli_entity_retable(tl_db *db, tl_id id, tli_store *from, tli_store *to, const void *row);

// TL_ERR_ARG for a transient entity and a record table that is not.
tl_status tli_check_may_join(const tli_store *record, tl_id id);

// The record table of an entity, as a loop's queue will leave it; NULL if none.
tli_store *tli_entity_record(const tl_db *db, tl_id id);

// These only change the storage, and announce nothing.
tl_status tli_entity_append(tl_db *db, tl_id id, bool fleeting);
void tli_entity_erase(tl_db *db, tl_entity_info *entity); // with its rows and edges

/* ---- destroy.c ---- */

// Skips ids that are not alive. With `force`, restricting edges are cut. `serial` is the database's when the
// call was made: in a loop, later observers and sources of these ids belong to new entities that have taken
// them over.
tl_status tli_destroy(tl_db *db, const tl_id *ids, size_t count, bool force, uint64_t serial);

// Outside a loop, with everything settled. It cascades only to transient entities, and cuts all other edges.
tl_status tli_destroy_alone(tl_db *db, tl_id id);

// A row of db->work[0] in a depth-first walk along cascading edges.
typedef struct tli_visit {
    uint32_t parent, end, edge; // where the walk came from, and how far it has got
    uint32_t rank, next;        // in the order of finishing: dependants first
    bool root;
} tli_visit;

typedef enum tli_reach {
    TLI_REACH_ALL,
    TLI_REACH_LASTING, // no transient link or entity, and no stand-in
    TLI_REACH_FLEETING // only transient entities
} tli_reach;

// Fills db->work[0] with `ids` and all that cascades from them, owners before dependants, and stores the row
// that finished first. The caller resets the table, also after a failure.
tl_status tli_gather_cascade(tl_db *db, const tl_id *ids, size_t count, tli_reach reach, uint32_t *first);

#endif

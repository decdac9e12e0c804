// A database, and what it keeps beside each of its tables.
//
// Each folder of lib/db declares its part of this state in its own state.h. Any folder may read any part, but
// only the owner changes it. docs/architecture.md tells how the folders fit together.
#ifndef TLI_DB_H
#define TLI_DB_H

#include <taula/taula.h>

#include "base/vec.h"
#include "schema/schema.h"

typedef struct tli_table_state tli_table_state;

#include "db/catalog/state.h"
#include "db/link/state.h"
#include "db/loan/state.h"
#include "db/log/state.h"
#include "db/observe/state.h"
#include "db/query/state.h"
#include "db/storage/state.h"
#include "db/txn/state.h"
#include "db/write/state.h"

#define TLI_NONE UINT32_MAX
#define TLI_ROW_EVENTS (TL_ADDED | TL_CHANGED | TL_REMOVED)
#define TLI_ALL_EVENTS (TLI_ROW_EVENTS | TL_DESTROYED)

// The kinds of change for which a write has to make a record, as sets of tl_event_kind.
typedef struct tli_interest {
    unsigned kinds;        // those of `listened`, or all if `always`
    unsigned listened;     // those that have an observer, a feed or a query of changes
    bool always;           // the log wants every change
    uint32_t listeners[4]; // how many listen for each kind
} tli_interest;

// What the database knows of a grid's layer: a table of chunks, in which an absent chunk counts as all zeros.
// lib/grid fills it in.
typedef struct tli_layer_base {
    tli_node node; // among the database's layers of references
    tli_table_state *table_state;
    tl_layer_desc *desc;
    const char *grid_name;
    size_t cell_size; // 0: a bit
    bool refers;      // a chunk is TLI_CHUNK_CELLS entity ids
    // Checks a chunk from elsewhere, except for its references, and stores it.
    tl_status (*put)(tli_table_state *state, tl_id id, const void *chunk);
    // Changes just the cells that differ between `before` and `after`, either of which may be NULL.
    tl_status (*merge)(tli_table_state *state, tl_id id, const unsigned char *before,
                       const unsigned char *after);
    // Adds to `db` a layer like that of `from`.
    tl_status (*adopt)(tl_db *db, const tli_table_state *from, tli_table_state **to);
    void (*free)(tli_table_state *state);
} tli_layer_base;

#define TLI_CHUNK_CELLS 256

struct tli_table_state {
    tli_node lending; // in the database's list of tables that have loans
    tl_db *db;
    tl_table *table;
    tl_id addend; // what it adds to the id of a set of tables
    tl_table_kind kind;
    uint32_t number; // in order of adding
    bool transient;
    bool undeclared; // a load, a copy or a schema edit added it, and the program has not declared it
    bool fixed;      // as in tl_table_info
    bool unlisted;   // it has been dropped: it is not in the catalog, and refuses writes

    // A table with text, lists, references, indexes or an order is *always logged*: `interest.always` is set.
    tli_interest interest;
    tli_interest broad_interest; // of the listeners that are not tied to one entity

    uint64_t version;       // grows whenever rows come, go or move
    TLI_VEC(tl_id) moved;   // a ring of whose rows those were, by version, if a query has asked for it
    uint64_t moved_from;    // the version since which the ring is complete
    unsigned char *scratch; // rows for the length of one call; see tli_scratch_row()

    tli_table_writes write;

    // At most one of these is set, by the kind of table.
    tl_link *link; // the forward handle of the link whose edges these are
    tli_feed *feed;
    tli_layer_base *layer;

    tli_node *indexes;
    struct tli_row_order *order;        // NULL unless the table is ordered
    bool declared_ordered;              // by the program, so a load does not take the order away
    TLI_VEC(tl_link *) refs;            // the link of each reference in the schema; a resource has none
    tli_table_state *unknown_fields;    // the table that keeps the loaded fields which the program lacks
    tli_table_state *unknown_fields_of; // in such a table: the one that it belongs to

    tli_table_listeners observe;
    tli_table_watchers watchers;
    tli_table_storage storage;
    tli_loans loans;
    tl_id id;                // its key in the catalog
    uint64_t layout;         // tells its layouts apart
    tli_table_state *origin; // set only in a ghost: the table that it describes
    uint64_t described[2];   // for lib/persist: the change set, and the journal, that last described it
};

struct tl_db {
    tl_allocator allocator;
    tli_hash_key key;            // of every table, so that one hash serves them all
    tli_table_state *entities;   // "$entities"
    tli_table_state *queries;    // "$queries"
    uint64_t serial;             // numbers queries, observers, feeds and source bindings
    tli_interest interest;       // as in a table, but in every table at once
    tli_interest broad_interest; // likewise
    tl_table *work[2];           // for walks; empty between calls

    tli_loan_state loans;
    tli_link_state links;
    tli_storage_state storage;
    tli_query_state query;
    tli_log_state log;
    tli_observe_state observe;
    tli_write_state write;
    tli_txn_state txn;
    tli_catalog_state catalog;

    // For lib/persist.
    struct {
        tli_cursor recorder; // open while changes are recorded
        struct tli_journal *journal;
        tl_table *files;          // what it last saw under each path
        uint64_t series;          // numbers change sets and journals
        tl_buffer recorded;       // the change set so far, with the records that `recorder` has passed
        uint64_t recorded_series; // in which that describes its tables
    } persist;

    // For conflict.c.
    struct {
        tl_mismatch first; // its kind is 0 if there is none
        tli_arena arena;   // holds what that points to
    } conflict;

    tli_error deferred_error; // for the next flush to return
};

/* ---- Tables ---- */

// The key of a table in the catalog, or of a link among the links.
TLI_INLINE tl_id tli_id_of_name(const char *name) {
    return tl_id_from_name(tl_id_nil(), name);
}

TLI_INLINE tli_table_state *tli_state_of(const tl_table *table) {
    TLI_ASSERT(table->owner);
    return table->owner;
}

TLI_INLINE const char *tli_name(const tli_table_state *state) {
    return state->table->name;
}

TLI_INLINE size_t tli_row_count(const tli_table_state *state) {
    return state->table->head.count;
}

TLI_INLINE size_t tli_catalog_count(const tl_db *db) {
    return tli_row_count(db->catalog.table_state);
}

TLI_INLINE tli_table_state *tli_state_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < tli_catalog_count(db));
    const tl_table_info *infos = tl_table_rows(db->catalog.table_state->table);
    return tli_state_of(infos[number].table);
}

// The next two also cover the tables that have been dropped, which come last.
TLI_INLINE size_t tli_all_tables_count(const tl_db *db) {
    return tli_catalog_count(db) + db->catalog.unlisted.count;
}

TLI_INLINE tli_table_state *tli_any_state_at(const tl_db *db, size_t number) {
    const size_t listed = tli_catalog_count(db);
    return number < listed ? tli_state_at(db, number) : db->catalog.unlisted.data[number - listed];
}

// For a ghost, the table that it describes. For any other, itself.
TLI_INLINE tli_table_state *tli_live_state(tli_table_state *state) {
    return state->origin ? state->origin : state;
}

// TL_ERR_NOT_FOUND if the table has been dropped.
tl_status tli_check_listed(const tli_table_state *state);

// The state of `table`, or NULL and an error that starts with `what` if it is not a table of `db`.
tli_table_state *tli_state_in(const tl_db *db, const tl_table *table, const char *what);

// One key for an id and a number, such as that of its table.
tl_id tli_chain_key(const tl_db *db, uint32_t number, tl_id id);

TLI_INLINE bool tli_holds_entities(const tli_table_state *state) {
    return state->kind == TL_RECORD_TABLE || state->kind == TL_ATTRIBUTE_TABLE;
}

// How many of a table's links, from the first on, are those of fixed references.
TLI_INLINE size_t tli_fixed_link_count(const tli_table_state *state) {
    return state->refs.count ? state->table->schema->fixed_ref_count : 0;
}

// For a table of unknown fields, the table that they belong to. For any other, itself.
TLI_INLINE const tli_table_state *tli_named_table(const tli_table_state *state) {
    return state->unknown_fields_of ? state->unknown_fields_of : state;
}

TLI_INLINE bool tli_makes_records(const tli_table_state *state) {
    return state == state->db->entities || (state->kind != TL_SYSTEM_TABLE && state->kind != TL_FEED_TABLE);
}

// The alignment that every row of the table has, and so that a copy of one needs.
TLI_INLINE size_t tli_row_align(const tl_table *table) {
    if (!table->size) return 1;
    const size_t bits = table->size | table->align;
    return bits & (0 - bits); // the lowest
}

// A table without fields has only the first.
typedef enum tli_scratch_use {
    TLI_ARGUMENT_ROW, // a copy of a caller's row, which might otherwise move
    TLI_STAGED_ROW,   // a row that has been given its own text and lists
    TLI_SPARE_ROW,    // a row whose references are being changed
    TLI_SCRATCH_ROWS
} tli_scratch_use;

TLI_INLINE size_t tli_scratch_bytes(const tl_table *table) {
    if (!table->size) return 1;
    return table->schema ? table->size * TLI_SCRATCH_ROWS : table->size;
}

TLI_INLINE unsigned char *tli_scratch_row(const tli_table_state *state, tli_scratch_use use) {
    TLI_ASSERT(use == TLI_ARGUMENT_ROW || state->table->schema);
    return state->scratch + use * state->table->size;
}

// The row of `id` has come, gone or moved; for a link, an edge of that entity has.
TLI_INLINE void tli_note_moved(tli_table_state *state, tl_id id) {
    if (state->moved.capacity) {
        tl_id *slot = &state->moved.data[state->version & (state->moved.capacity - 1)];
        slot->hi = id.hi; // by halves, since a vector load of an id that came in registers would stall
        slot->lo = id.lo;
    }
    state->version++;
}

// The id that was noted when the table had this version. The ring must still have it.
TLI_INLINE tl_id tli_moved_at(const tli_table_state *state, uint64_t version) {
    TLI_ASSERT(version >= state->moved_from && state->version - version <= state->moved.capacity);
    return state->moved.data[version & (state->moved.capacity - 1)];
}

TLI_INLINE void tli_note_all_moved(tli_table_state *state) {
    state->version++;
    state->moved_from = state->version;
}

/* ---- Who wants change records ---- */

TLI_INLINE void tli_interest_set_always(tli_interest *interest, bool always) {
    interest->always = always;
    interest->kinds = always ? TLI_ALL_EVENTS : interest->listened;
}

// Counts a listener in or out, with `step` +1 or -1.
void tli_interest_count(tli_interest *interest, unsigned kinds, int step);

// Whether the log or a listener may want such changes. If not, a write need make no record.
TLI_INLINE bool tli_needs_record(const tli_table_state *state, unsigned kinds) {
    return ((state->interest.kinds | state->db->interest.kinds) & kinds) != 0;
}

// Whether an observer, a feed or a query of changes may.
TLI_INLINE bool tli_has_listener(const tli_table_state *state, unsigned kinds) {
    return ((state->interest.listened | state->db->interest.listened) & kinds) != 0;
}

// How many listen for one kind of change to just this table.
TLI_INLINE uint32_t tli_listener_count(const tli_table_state *state, tl_event_kind kind) {
    return state->interest.listeners[tli_lowest_bit(kind)];
}

// Whether the log wants a record.
TLI_INLINE bool tli_is_logged(const tli_table_state *state) {
    const tli_log_state *log = &state->db->log;
    return state->interest.always || log->exact || (log->cursors && !state->transient);
}

// The list of the observers that are tied to one entity.
TLI_INLINE tli_node *tli_observers_of_entity(const tl_db *db, tl_id id) {
    const tl_table *by_entity = db->observe.by_entity;
    if (!by_entity || !by_entity->head.count) return NULL;
    tli_node *const *list = tli_table_stored(by_entity, id);
    return list ? *list : NULL;
}

/* ---- What is open ---- */

TLI_INLINE bool tli_in_loop(const tl_db *db) {
    return db->write.loops != 0;
}

TLI_INLINE bool tli_in_transaction(const tl_db *db) {
    return db->txn.levels.count != 0;
}

// TL_ERR_BUSY inside a transaction, loop or callback. The message starts "cannot `what`".
tl_status tli_check_idle(const tl_db *db, const char *what);

// Keeps this thread's last failure for the innermost commit to return, or else the next flush.
void tli_defer_error(tl_db *db);

/* ---- Entities as they are stored, whatever a loop has queued ---- */

TLI_INLINE tl_entity_info *tli_entity_at(const tl_db *db, size_t number) {
    return (tl_entity_info *)(void *)db->entities->table->head.rows + number;
}

TLI_INLINE uint32_t tli_entity_number(const tl_db *db, const tl_entity_info *entity) {
    const ptrdiff_t number = entity - tli_entity_at(db, 0);
    TLI_ASSERT(number >= 0 && (size_t)number < tli_row_count(db->entities));
    return (uint32_t)number;
}

// NULL if there is no such entity.
TLI_INLINE tl_entity_info *tli_entity(const tl_db *db, tl_id id) {
    return tli_table_stored(db->entities->table, id);
}

TLI_INLINE tl_entity_info *tli_entity_by_hash(const tl_db *db, tl_id id, uint64_t hash) {
    TLI_ASSERT(hash == tli_table_hash(db->entities->table, id));
    const tli_place place = tli_table_find(db->entities->table, id, hash);
    return place.group ? tli_entity_at(db, tli_row_at(place)) : NULL;
}

// Whether a transient table created the entity.
TLI_INLINE bool tli_is_transient(const tl_db *db, tl_id id) {
    const tl_table *transient = db->storage.transient;
    return transient && transient->head.count && tli_table_stored(transient, id);
}

/* ---- Entities as a loop's queue will leave them ---- */

// NULL if the queue leaves that entity's life and record table alone.
TLI_INLINE const tli_queued_entity *tli_queued_entity_of(const tl_db *db, tl_id id) {
    return db->write.first_command ? tl_table_get(db->write.queued_entities, id) : NULL;
}

// The record table of an entity; NULL if it has none.
tli_table_state *tli_entity_record(const tl_db *db, tl_id id);

// A random id that no entity has, nor any row of `table`, which may be NULL.
tl_id tli_unused_id(const tl_db *db, const tl_table *table);

/* ---- Memory. These set an error when they fail. ---- */

// Zeroed.
void *tli_db_alloc(tl_db *db, size_t size);
void tli_db_free(tl_db *db, void *block, size_t size);

// Makes `*table`, a table for the library's own use, unless it is there.
tl_status tli_ensure_table(const tl_db *db, tl_table **table, const char *name, size_t row_size);

// Empties such a table, which may be NULL, and gives its memory back if that is a lot.
void tli_reset_table(tl_table *table);

// Frees it, and sets `*table` to NULL.
void tli_discard_table(tl_table **table);

/* ---- Messages ---- */

TLI_INLINE tl_status tli_fail_dead(const char *what, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "%s: there is no entity %s", what, id);
}

// Turns a broken rule into TL_ERR_CONFLICT, for data that comes from elsewhere.
tl_status tli_as_conflict(tl_status status);

/* ---- conflict.c. These keep the first mismatch of an undo, redo or apply. They return TL_ERR_CONFLICT and
 * leave the last error alone, or else fail with TL_ERR_NOMEM. ---- */

// The path to a value, from its last step back. NULL is the whole row.
typedef struct tli_trail {
    const struct tli_trail *outer;
    const char *member; // NULL for an item
    size_t item;
} tli_trail;

// Its values are numbers or bytes.
tl_status tli_note_mismatch(tl_db *db, tl_mismatch mismatch, const tli_trail *trail);

// Notes the innermost value in which two values of this shape differ. Unless `wanted` is NULL, members that
// it has as `expected` does are passed over, as in tli_merge().
tl_status tli_note_difference(tl_db *db, tl_mismatch mismatch, const tli_trail *trail, const tli_shape *shape,
                              const unsigned char *expected, const unsigned char *found,
                              const unsigned char *wanted);

void tli_forget_mismatch(tl_db *db);

#define TLI_DAMAGED(...) TLI_FAIL(TL_ERR_FORMAT, "the database is damaged: " __VA_ARGS__)

#endif

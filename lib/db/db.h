// The inside of a database. docs/architecture.md tells how the parts fit.
#ifndef TLI_DB_H
#define TLI_DB_H

#include <taula/taula.h>

#include "base/vec.h"
#include "schema/schema.h"

#define TLI_NONE UINT32_MAX
#define TLI_ROW_EVENTS (TL_ADDED | TL_CHANGED | TL_REMOVED)
#define TLI_ALL_EVENTS (TLI_ROW_EVENTS | TL_DESTROYED)

typedef struct tli_cohort tli_cohort;
typedef struct tli_command tli_command;
typedef struct tli_observer tli_observer;

// The kinds of change that are wanted: those that someone listens for, or all of them if that is `forced`.
typedef struct tli_interest {
    unsigned kinds, heard;
    bool forced;
    uint32_t listeners[4];
} tli_interest;

TLI_INLINE void tli_interest_force(tli_interest *interest, bool forced) {
    interest->forced = forced;
    interest->kinds = forced ? TLI_ALL_EVENTS : interest->heard;
}

// Which chunk of which cohort a block of rows is set aside for.
typedef struct tli_block {
    tli_cohort *cohort;
    uint32_t chunk, column;
} tli_block;

// How many of the rows that were handed out last every settling compares again. The manual states it.
#define TLI_RECENT_LOANS 16
#define TLI_MARK_WORDS 16

// The loans of up to 64 adjacent rows, with a bit for each.
typedef struct tli_loan_page {
    size_t first; // row
    uint64_t lent;
    uint64_t due; // to be compared at the next settling
} tli_loan_page;

// The rows that a table has handed out for writing; see loans.h.
typedef struct tli_loans {
    TLI_VEC(tli_loan_page) pages;
    TLI_VEC(unsigned char) bytes; // the old rows, a page's worth for each of `pages`
    TLI_VEC(uint32_t) directory;  // by row >> shift: 1 + the place in `pages`, or 0
    TLI_VEC(uint32_t) due;        // the places of the pages that have rows due
    unsigned shift;
    uint32_t recent[TLI_RECENT_LOANS]; // a ring of rows
    size_t recent_count;
    size_t leaving; // rows that a destroy is about to remove
    bool settle_after_loop;
    bool ever_lent; // so a pointer that has ended may still be about

    bool marked;
    struct tli_store *next_marked;
    uint64_t marks[TLI_MARK_WORDS];
} tli_loans;

// What the database keeps beside each of its tables.
typedef struct tli_store {
    tli_node lending; // in the database's list while it has old bytes
    tl_db *db;
    tl_table *table;
    tl_id id;
    tl_table_kind kind;
    uint32_t number; // in order of adding
    bool transient;
    uint64_t version;        // grows whenever rows come, go or move
    TLI_VEC(tl_id) moved;    // a ring of whose rows those were, by version, if a query has asked for it
    uint64_t moved_from;     // the version since which the ring tells all
    unsigned char *scratch;  // rows for one call; the first is for an argument that may not stay put
    tl_link *link;           // whose edges these are
    struct tli_feed *feed;   // which feed this is
    struct tli_tiles *tiles; // which layer of a grid

    // A table with text, lists, references or indexes is *strict*: `any` is forced, and every write is
    // logged.
    tli_node *indexes;
    TLI_VEC(tl_link *) refs; // one for each of the schema's

    uint64_t described[2];                      // the change set, and the journal, that last described it
    bool adopted;                               // a load or copy added it, and not the program
    struct tli_store *supplement, *supplements; // the table that keeps its unknown fields, and the converse

    tli_interest any, broad; // all listeners; those that are not tied to one entity
    tli_node *observers, *watches, *feeds;

    tl_table *queued; // inside a loop: id to the row that it will have, or NULL
    struct tli_store *next_queued, *next_eventful;
    bool eventful;

    bool grouped; // it divides cohorts: from its first query, to a full pack after its last
    size_t grouping_queries;
    TLI_VEC(tli_cohort *) cohorts;
    uint64_t cohorts_freed;
    TLI_VEC(tli_block) blocks;
    size_t packed_at; // for a full pack

    tli_loans loans;
} tli_store;

// The one change record. The rows are offsets into the queue's bytes, or TLI_NO_BYTES.
typedef struct tli_change {
    tli_store *store;
    tl_id id;
    size_t start, before, after;
    uint8_t kind, origin;

    // The rest is kept only in the log and the history.
    uint8_t moved; // for an edge that changed its place: 1 in the list of its `from`, 2 in that of its `to`
    bool lasting;  // nothing about it is transient
    bool opens_batch; // of events that were removed together
    bool undescribed; // only members that no field describes differ, so it serves only a rollback
    union {
        struct tli_archetype *archetype; // of the entity, before the write
        size_t places;                   // the offset of an edge's tli_places
        size_t position;                 // of a removed event
    } was;
} tli_change;

#define TLI_NO_BYTES SIZE_MAX

// One call that an observer is owed.
typedef struct tli_delivery {
    tli_observer *observer;
    tl_id id, target;
    size_t change;
    unsigned kind; // a tl_event_kind; for a query, until the write ends, the bits below
} tli_delivery;

#define TLI_UNJUDGED 0x100U
#define TLI_MATCHED 0x200U // before the write

typedef struct tli_queue {
    TLI_VEC(tli_change) changes;
    TLI_VEC(tli_delivery) deliveries;
    TLI_VEC(unsigned char) bytes;
    bool shares; // some of its rows may have text or lists
} tli_queue;

typedef struct tli_step_info {
    size_t first; // record
    size_t label; // the offset at which its bytes start
    size_t bytes; // that count against the budget
    uint64_t serial;
} tli_step_info;

typedef struct tli_history {
    tli_queue records;
    TLI_VEC(tli_step_info) steps;
    size_t forgotten,
        done; // steps at the start that are no longer there; those after them that can be undone
    size_t bytes, budget;
    size_t remembered; // how many records of the last step `db->folds` has seen
    uint64_t serial;   // of the newest step
    bool amendable;
} tli_history;

typedef struct tli_level {
    size_t first;      // where in the log the transaction starts
    tli_error problem; // that its commit is to report
} tli_level;

// The outermost transaction, from its beginning until the callbacks have answered its commit.
typedef struct tli_open_step {
    bool labelled, loads;
    bool open;            // committed, and being answered
    bool amends, started; // in the history
    bool abandoned;       // being taken back
    size_t first, given;  // where in the log it starts, and how far the history has it
} tli_open_step;

// One entity's edges in one direction of one link.
typedef struct tli_end {
    uint32_t side : 31; // the handle's number
    uint32_t mixed : 1; // the row numbers may not rise along the list
    uint32_t first, last, count;
    uint32_t next; // the entity's next end, or the next free one
} tli_end;

struct tl_db {
    tl_allocator allocator;
    tli_hash_key key; // of every table, so that one hash serves them all
    tli_store *entities, *catalog, *archetypes, *queries, *observers;
    uint32_t tables_added;
    uint64_t catalog_version;
    uint64_t serial; // numbers queries, observers, feeds and bindings

    struct tli_archetype *bare; // of entities with no rows
    size_t sweep_above, sweep_left, archetypes_made;
    tl_table *cohorts; // id to tli_cohort *
    tli_node *untidy;  // cohorts that packing has work in
    tli_store *eventful;

    tl_table *links; // name to tl_link *
    TLI_VEC(tl_link *) sides;
    TLI_VEC(tli_end) ends;
    uint32_t free_end;
    uint64_t link_version;

    tli_queue queue, running;
    tli_interest any, broad;    // as in a store, for listeners to every table
    tli_node *everywhere;       // observers with no subject and no entity
    tl_table *by_entity;        // id to a list of observers
    tl_table *observer_objects; // id to tli_observer *, until it is freed
    tli_node *ended;            // observers that queued deliveries may still point at
    tl_table *touched;          // the (observer, entity) pairs of query deliveries in this write
    uint64_t write_number;
    unsigned write_depth;
    bool calling;
    bool caller_has_pointers; // the call that started the running callbacks came while some were out

    tli_node *lending;         // the stores that have loans
    tli_store *marked;         // those that have marks
    TLI_VEC(uint32_t) written; // the rows that are being settled

    tli_queue log;
    size_t applied, journalled, taken; // how much of the log has been made, written, and taken
    uint64_t series;                   // numbers change sets and journals
    unsigned exact, keeping;           // users of the log: of every record, and of those that last
    bool recording;
    struct tli_journal *journal;
    tl_table *files; // what it last saw under each path; see persist/files.h
    tl_origin origin;

    TLI_VEC(tli_level) levels; // the open transactions, outermost first
    TLI_VEC(char) label;
    tli_open_step step;
    tli_history history;
    uint64_t commits;
    tl_table *matched;   // whether (observer, entity) pairs matched before the transaction
    tl_table *chains;    // for net changes; empty between calls
    tl_table *folds;     // each row's last record in the step that is being added to, counted from its first
    tl_table *destroyed; // id to the record of its first destroy in the open transactions
    size_t destroys_noted;  // how much of the log that covers
    TLI_VEC(tl_id) waiting; // observers whose replay waits for the transaction's end

    tli_node *grids, *referring_tiles;
    void (*free_grids)(tl_db *db);

    tl_table *fleeting;   // the entities that transient tables created
    tli_store *stand_ins; // the table "missing", if there is one of that shape
    size_t feeds;
    bool has_refs;

    size_t loops;

    tli_arena arena;
    uint64_t commands;
    tli_command *first_command, *last_command;
    tli_store *queued_stores;
    tl_table *queued_entities;
    tl_table *respawned;  // the entities for which a TLI_KEEP_CELLS is queued
    tli_error loop_error; // for tl_iter_end()
    tli_error unreported; // for the flush

    tl_table *work[2]; // for walks and destroys; empty between calls
    struct tli_sources *sources;
};

// The key of a table in the catalog, or of a link among the links.
TLI_INLINE tl_id tli_id_of_name(const char *name) {
    return tl_id_from_name(tl_id_nil(), name);
}

TLI_INLINE tli_store *tli_store_of(const tl_table *table) {
    return table->owner;
}

TLI_INLINE const char *tli_name(const tli_store *store) {
    return store->table->name;
}

// What a copy of one row needs, to be as well aligned as every row of the table is.
TLI_INLINE size_t tli_row_align(const tl_table *table) {
    const size_t both = table->size | table->align;
    return table->size ? both & (0 - both) : 1;
}

// The row of `id` has come, gone or moved; for a link, an edge of that entity has.
TLI_INLINE void tli_note_moved(tli_store *store, tl_id id) {
    if (store->moved.capacity) {
        tl_id *slot = &store->moved.data[store->version & (store->moved.capacity - 1)];
        slot->hi = id.hi, slot->lo = id.lo;
    }
    store->version++;
}

TLI_INLINE void tli_note_all_moved(tli_store *store) {
    store->moved_from = ++store->version;
}

// The last row is about to take the place of this one. Neither has a write that is still to be settled.
void tli_loans_follow_erase(tli_store *store, size_t row);

// Swap-remove.
TLI_INLINE void tli_store_erase(tli_store *store, tli_place place) {
    tl_table *table = store->table;
    if (TLI_UNLIKELY(store->lending.prev)) tli_loans_follow_erase(store, tli_row_at(place));
    if (TLI_UNLIKELY(table->keeps_taken)) tli_row_release(table, tli_table_row(table, tli_row_at(place)));
    if (TLI_UNLIKELY(store->moved.capacity)) {
        tli_note_moved(store, table->head.ids[tli_row_at(place)]);
        tli_note_moved(store, table->head.ids[table->head.count - 1]);
    } else {
        store->version++;
    }
    tli_table_erase(table, place);
}

TLI_INLINE void tli_store_delete(tli_store *store, tl_id id) {
    tli_store_erase(store, tli_table_locate(store->table, id));
}

TLI_INLINE bool tli_holds_entities(const tli_store *store) {
    return store->kind == TL_RECORD_TABLE || store->kind == TL_ATTRIBUTE_TABLE;
}

TLI_INLINE bool tli_makes_records(const tli_store *store) {
    return store == store->db->entities || (store->kind != TL_SYSTEM_TABLE && store->kind != TL_FEED_TABLE);
}

TLI_INLINE tli_store *tli_store_at(const tl_db *db, size_t number) {
    return tli_store_of(((const tl_table_info *)(const void *)db->catalog->table->head.rows)[number].table);
}

TLI_INLINE tl_table_info *tli_info_of(const tli_store *store) {
    const tl_table *catalog = store->db->catalog->table;
    return (tl_table_info *)(void *)tli_table_row(catalog, tli_row_at(tli_table_locate(catalog, store->id)));
}

enum { TLI_ARGUMENT_ROW, TLI_STAGED_ROW, TLI_SPARE_ROW, TLI_SCRATCH_ROWS };

TLI_INLINE size_t tli_scratch_bytes(const tl_table *table) {
    return table->size ? table->size * (table->schema ? TLI_SCRATCH_ROWS : 1) : 1;
}

TLI_INLINE unsigned char *tli_scratch_row(const tli_store *store, size_t which) {
    return store->scratch + which * store->table->size;
}

TLI_INLINE bool tli_is_fleeting(const tl_db *db, tl_id id) {
    return db->fleeting && db->fleeting->head.count && tli_table_stored(db->fleeting, id);
}

TLI_INLINE tl_entity_info *tli_entity_at(const tl_db *db, size_t number) {
    return (tl_entity_info *)(void *)db->entities->table->head.rows + number;
}

TLI_INLINE uint32_t tli_entity_number(const tl_db *db, const tl_entity_info *entity) {
    return (uint32_t)(entity - tli_entity_at(db, 0));
}

// NULL if `id` is not alive, whatever a loop has queued.
TLI_INLINE tl_entity_info *tli_entity(const tl_db *db, tl_id id) {
    return tli_table_stored(db->entities->table, id);
}

TLI_INLINE tl_entity_info *tli_entity_by_hash(const tl_db *db, tl_id id, uint64_t hash) {
    const tli_place place = tli_table_find(db->entities->table, id, hash);
    return place.group ? tli_entity_at(db, tli_row_at(place)) : NULL;
}

TLI_INLINE tl_status tli_fail_dead(const char *what, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "%s: there is no entity %s", what, id);
}

/* ---- db.c ---- */

// These set an error when they fail.
void *tli_db_alloc(tl_db *db, size_t size);
void tli_db_free(tl_db *db, void *block, size_t size);

// Makes `*table`, a table for the library's own use, unless it is there.
tl_status tli_db_ensure(tl_db *db, tl_table **table, const char *name, size_t size, size_t align);

// Empties such a table, and gives its memory back if that is a lot.
void tli_db_reset(tl_table *table);

/* ---- flush.c ---- */

// TL_ERR_BUSY inside a transaction, loop or callback.
tl_status tli_db_idle(const tl_db *db, const char *what);

// Settles every table and runs the observers. Mutable pointers stay good.
tl_status tli_db_catch_up(tl_db *db, const char *what);

// The same, and ends those pointers, after which any row may move.
tl_status tli_db_come_to_rest(tl_db *db, const char *what);

/* ---- catalog.c ---- */

// Adds a table of any kind and name. NULL on failure.
tli_store *tli_store_new(tl_db *db, const tl_table_desc *desc, tl_table_kind kind, const tli_table_ops *ops);
void tli_store_free(tli_store *store);

// Adds a table that takes rows, with the links and the key of its fields. NULL on failure.
tli_store *tli_store_add(tl_db *db, const tl_table_desc *desc, tl_table_kind kind, tli_store *supplements);

// Takes back the adding of the tables and links numbered above `number`, which are empty and unknown to the
// program.
void tli_drop_stores_after(tl_db *db, uint32_t number);

// For messages: "a record table", and so on.
const char *tli_kind_name(tl_table_kind kind);

// Decides anew whether it is strict, and whether it is the table of stand-ins.
void tli_store_review(tli_store *store);

// Frees what a store that is at rest keeps only for speed.
void tli_store_drop_caches(tli_store *store);

// Like tli_store_new(), for a table whose name is `prefix` and then `desc->name`.
tli_store *tli_store_new_prefixed(tl_db *db, const char *prefix, const tl_table_desc *desc,
                                  tl_table_kind kind, const tli_table_ops *ops);

// `table`'s store, or NULL and an error that starts with `what` if it is not a table of `db`.
tli_store *tli_store_in(const tl_db *db, const tl_table *table, const char *what);

// The keeper of tables that are written only through their own calls.
extern const tli_table_ops tli_system_ops;
tl_status tli_refuse_system(const tl_table *table);

/* ---- stand_in.c ---- */

bool tli_holds_stand_ins(const tli_store *store);

// Whether a saved edge, cell or attribute needs it.
bool tli_stand_in_is_used(const tl_db *db, tl_id id);

/* ---- source.c ---- */

tl_status tli_sources_new(tl_db *db);
void tli_sources_free(tl_db *db);
// Drops the binding of a destroyed entity, if its serial number is at most `up_to`.
void tli_source_forget(tl_db *db, tl_id id, uint64_t up_to);
// Whether an entity, dead or alive, has a binding or a released one.
bool tli_source_known(const tl_db *db, tl_id id);
// An entity whose source has been released, or nil.
tl_id tli_source_released(tl_db *db);
void tli_sources_clear(tl_db *db);
tl_status tli_sources_shrink(tl_db *db);
tl_status tli_sources_check(const tl_db *db);

#define TLI_DAMAGED(...) TLI_FAIL(TL_ERR_FORMAT, "the database is damaged: " __VA_ARGS__)

#endif

// Where the rows of entities lie. Nothing here makes a change record.
//
// An *archetype* is the set of tables in which an entity has rows. Rows stay in their own tables, so a change
// of archetype moves no data.
//
// A *cohort* is the entities that have the same *queried* tables, and so match the same table terms.
//
// A cohort's members are cut into *chunks* of 64; those that are left over are *loose*. For each chunk, a
// *block* of 64 rows is reserved in each of the cohort's tables. Blocks fill a table from its start, and
// loose rows lie after them. A member whose dirty bit is clear has its rows exactly in its chunk's blocks, so
// a clean chunk is one batch for every query at once. Joining and leaving a cohort only set dirty bits.
// *Packing* moves the rows and clears the bits.
#ifndef TLI_STORAGE_H
#define TLI_STORAGE_H

#include "db/link/link.h"
#include "db/loan/loan.h"

/* ---- cohort.c ---- */

#define TLI_CHUNK 64

// A new chunk needs this many spare loose members. Otherwise a count that wavers around a multiple of 64
// would add and drop a chunk in each frame.
#define TLI_LOOSE_SLACK 16

// One of a cohort's tables.
typedef struct tli_cohort_table {
    tli_table_state *table_state;
    size_t listed_at; // where the cohort is in that table's `cohorts`
} tli_cohort_table;

struct tli_cohort {
    tli_node unpacked_node;    // in the database's `unpacked`
    TLI_VEC(uint32_t) members; // row numbers in $entities
    TLI_VEC(uint64_t) dirty;   // a word for each chunk; every chunk is full
    TLI_VEC(uint32_t) blocks;  // for each chunk, a block number for each column
    size_t first_dirty;        // the chunks before this one are clean
    size_t promised;           // members that are about to join
    size_t users;              // archetypes
    uint64_t sweep;            // the last that has put members in order
    size_t swept;              // how many it has
    tl_id id;
    size_t width;
    tli_cohort_table columns[]; // in the order of the tables' numbers
};

// Finds or makes the cohort of the grouped tables among `tables`, and counts a user of it. `*cohort` is NULL
// if none is grouped.
tl_status tli_cohort_acquire(tl_db *db, tl_table *const *tables, size_t count, tli_cohort **cohort);
// Counts a user out, and frees the cohort after its last. `cohort` may be NULL.
void tli_cohort_release(tl_db *db, tli_cohort *cohort);

// Makes room for `chunks` more chunks.
tl_status tli_cohort_room(tl_db *db, tli_cohort *cohort, size_t chunks);
// Makes a chunk of the first loose members, all dirty.
void tli_cohort_add_chunk(tli_cohort *cohort);
// Gives up the last chunk and its blocks.
void tli_cohort_drop_chunk(tl_db *db, tli_cohort *cohort);

// Puts a member right after those that the sweep of this number has put in order. Returns whether it had to
// change places with another.
bool tli_cohort_put_next(tl_db *db, tli_cohort *cohort, tl_entity_info *entity, uint64_t sweep);

// The column of a table, or SIZE_MAX if the cohort does not have it.
size_t tli_cohort_column(const tli_cohort *cohort, const tli_table_state *state);

TLI_INLINE size_t tli_cohort_count(const tl_db *db) {
    return db->storage.cohorts->head.count;
}

TLI_INLINE tli_cohort *tli_cohort_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < tli_cohort_count(db));
    tli_cohort *const *cohorts = tl_table_rows(db->storage.cohorts);
    return cohorts[number];
}

// How many members are in chunks. The rest are loose.
TLI_INLINE size_t tli_cohort_chunked(const tli_cohort *cohort) {
    return cohort->dirty.count * TLI_CHUNK;
}

// The row that is reserved for a member in the table of a column.
TLI_INLINE uint32_t tli_cohort_row(const tli_cohort *cohort, size_t member, size_t column) {
    TLI_ASSERT(member < tli_cohort_chunked(cohort));
    TLI_ASSERT(column < cohort->width);
    const uint32_t block = cohort->blocks.data[member / TLI_CHUNK * cohort->width + column];
    return block * TLI_CHUNK + (uint32_t)(member % TLI_CHUNK);
}

TLI_INLINE bool tli_cohort_can_add_chunk(const tli_cohort *cohort) {
    return cohort->members.count >= tli_cohort_chunked(cohort) + TLI_CHUNK + TLI_LOOSE_SLACK;
}

TLI_INLINE void tli_cohort_enqueue(tl_db *db, tli_cohort *cohort) {
    if (!cohort->unpacked_node.prev) tli_list_append(&db->storage.unpacked, &cohort->unpacked_node);
}

// `members` has a bit for each member of the chunk.
TLI_INLINE void tli_cohort_mark_dirty(tl_db *db, tli_cohort *cohort, size_t chunk, uint64_t members) {
    TLI_ASSERT(chunk < cohort->dirty.count);
    cohort->dirty.data[chunk] |= members;
    cohort->first_dirty = tli_min(chunk, cohort->first_dirty);
    tli_cohort_enqueue(db, cohort);
}

TLI_INLINE void tli_cohort_join(tl_db *db, tli_cohort *cohort, tl_entity_info *entity) {
    TLI_ASSERT(cohort->members.count < cohort->members.capacity);
    entity->private_member = (uint32_t)cohort->members.count;
    TLI_PUSH(cohort->members, tli_entity_number(db, entity));
    if (!cohort->unpacked_node.prev && tli_cohort_can_add_chunk(cohort)) tli_cohort_enqueue(db, cohort);
}

// The last member, which is loose, takes the place of the one that leaves.
//
// Removing the entity's row needs no more than this. Swap-remove puts the table's last row in a slot that is
// now dirty, and that row was either loose or in a block that dropping a chunk has made dirty.
TLI_INLINE void tli_cohort_leave_chunks_whole(tl_db *db, tli_cohort *cohort, const tl_entity_info *entity) {
    const uint32_t member = entity->private_member;
    TLI_ASSERT(member < cohort->members.count && cohort->members.count > tli_cohort_chunked(cohort));
    TLI_ASSERT(cohort->members.data[member] == tli_entity_number(db, entity));
    cohort->members.count--;
    const uint32_t last = cohort->members.data[cohort->members.count];
    cohort->members.data[member] = last;
    tli_entity_at(db, last)->private_member = member;
    if (member / TLI_CHUNK < cohort->dirty.count)
        tli_cohort_mark_dirty(db, cohort, member / TLI_CHUNK, UINT64_C(1) << member % TLI_CHUNK);
}

// The same where there may be no loose member.
TLI_INLINE void tli_cohort_leave(tl_db *db, tli_cohort *cohort, const tl_entity_info *entity) {
    if (TLI_UNLIKELY(cohort->members.count == tli_cohort_chunked(cohort))) tli_cohort_drop_chunk(db, cohort);
    tli_cohort_leave_chunks_whole(db, cohort, entity);
}

/* ---- pack.c ---- */

// How many rows one flush may look at. It limits work and not time, so that the order of rows is the same on
// every machine.
#define TLI_FLUSH_BUDGET 4096

// Packs for a bounded amount of work.
tl_status tli_pack_some(tl_db *db);
tl_status tli_pack_all(tl_db *db);

/* ---- archetype.c ---- */

// The id of a set of tables is the sum of their ids, so the set with one more or one less is a single
// look-up.
TLI_INLINE tl_id tli_set_with(tl_id set, const tli_table_state *state) {
    return (tl_id){set.hi + state->addend.hi, set.lo + state->addend.lo};
}

TLI_INLINE tl_id tli_set_without(tl_id set, const tli_table_state *state) {
    return (tl_id){set.hi - state->addend.hi, set.lo - state->addend.lo};
}

// There may be nearly as many of these as there are entities, so they are kept small.
struct tli_archetype {
    tl_archetype info;
    tli_cohort *cohort; // NULL if none of its tables is grouped
    tl_id id;
    tli_archetype *next_idle; // while `idle`
    union {
        tli_cohort *next_cohort; // while `regrouping`: the one that its entities move to
        size_t packed_at;        // during a full pack: its place in the sorted entities
    };
    uint32_t handed_out; // the frame in which the program was last given it, or 0
    bool idle;           // it is in the queue of those that have lately had no entity
    bool regrouping;
    // What follows it in memory holds `info.tables`; see archetype.c.
};

TLI_INLINE tli_archetype *tli_archetype_of(const tl_entity_info *entity) {
    return (tli_archetype *)entity->archetype;
}

TLI_INLINE size_t tli_archetype_count(const tl_db *db) {
    return tli_row_count(db->storage.archetypes);
}

TLI_INLINE tli_archetype *tli_archetype_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < tli_archetype_count(db));
    tli_archetype **archetypes = (void *)db->storage.archetypes->table->head.rows;
    return archetypes[number];
}

bool tli_archetype_has(const tli_archetype *archetype, const tli_table_state *state);

// For the program, which may keep the result until the next flush.
const tl_archetype *tli_archetype_hand_out(const tl_db *db, tli_archetype *archetype);

tl_status tli_archetypes_start(tl_db *db);
void tli_archetypes_free(tl_db *db);

// Frees a bounded number of archetypes that no entity has, once there are many. With `frame_ends`, those that
// the program has been given may go too.
void tli_archetypes_sweep(tl_db *db, bool frame_ends);
void tli_archetypes_sweep_all(tl_db *db);
// Frees those that have a table which is empty, and about to go.
void tli_archetypes_drop_with(const tli_table_state *state);

// Puts an archetype in the queue of idle ones.
void tli_archetype_set_idle(tl_db *db, tli_archetype *archetype);

TLI_INLINE void tli_archetype_lose_entity(tl_db *db, tli_archetype *archetype) {
    TLI_ASSERT(archetype->info.entity_count > 0);
    archetype->info.entity_count--;
    if (!archetype->idle && !archetype->info.entity_count) tli_archetype_set_idle(db, archetype);
}

// The archetype `from` with the table `with` and without the table `without`, one of which may be NULL. It is
// made if need be; NULL on failure.
tli_archetype *tli_archetype_find(tl_db *db, const tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without);

// The same if it has been found lately, and otherwise NULL.
TLI_INLINE tli_archetype *tli_archetype_recall(const tl_db *db, const tli_archetype *from,
                                               const tli_table_state *with, const tli_table_state *without) {
    tl_id id = from->id;
    if (with) id = tli_set_with(id, with);
    if (without) id = tli_set_without(id, without);
    tli_archetype *recent = db->storage.recent[id.lo % TLI_RECENT_ARCHETYPES];
    return tl_id_equal(recent->id, id) ? recent : NULL;
}

// The new archetype's cohort must have room for the entity.
TLI_INLINE void tli_set_archetype(tl_db *db, tl_entity_info *entity, tli_archetype *to) {
    tli_archetype *from = tli_archetype_of(entity);
    if (to->cohort != from->cohort) {
        if (from->cohort) tli_cohort_leave(db, from->cohort, entity);
        if (to->cohort) tli_cohort_join(db, to->cohort, entity);
    }
    to->info.entity_count++;
    entity->archetype = &to->info;
    tli_archetype_lose_entity(db, from);
}

// Makes an entity gain the table `with` and lose the table `without`, one of which may be NULL. The caller
// adds and removes the rows. Changing straight back cannot fail.
TLI_INLINE tl_status tli_change_archetype(tl_db *db, tl_entity_info *entity, const tli_table_state *with,
                                          const tli_table_state *without) {
    TLI_ASSERT(with || without);
    const tli_archetype *from = tli_archetype_of(entity);
    tli_archetype *to = tli_archetype_recall(db, from, with, without);
    if (TLI_UNLIKELY(!to)) to = tli_archetype_find(db, from, with, without);
    if (TLI_UNLIKELY(!to)) return TL_ERR_NOMEM;
    if (to->cohort && to->cohort != from->cohort) TLI_TRY(TLI_ROOM(&db->allocator, to->cohort->members, 1));
    tli_set_archetype(db, entity, to);
    return TL_OK;
}

// The same for gaining a table, in the common case that needs no call. Otherwise it returns false, and does
// nothing.
TLI_INLINE bool tli_try_to_gain(const tli_table_state *with, size_t number) {
    tl_db *db = with->db;
    tl_entity_info *entity = tli_entity_at(db, number);
    tli_archetype *from = tli_archetype_of(entity);
    tli_archetype *to = tli_archetype_recall(db, from, with, NULL);
    if (!to || (!from->idle && from->info.entity_count == 1)) return false;
    if (to->cohort != from->cohort) {
        if (to->cohort->members.count == to->cohort->members.capacity) return false;
        if (from->cohort && from->cohort->members.count == tli_cohort_chunked(from->cohort)) return false;
        if (from->cohort) tli_cohort_leave_chunks_whole(db, from->cohort, entity);
        tli_cohort_join(db, to->cohort, entity);
    }
    from->info.entity_count--;
    to->info.entity_count++;
    entity->archetype = &to->info;
    return true;
}

/* ---- grouping.c: which tables define cohorts ---- */

// For a table that a new query reads: has it define cohorts, unless it has been left out.
tl_status tli_group_queried_table(tli_table_state *state);

// Leaves a tag out of the cohorts, if there is one that splits them too finely. Returns whether it did.
bool tli_limit_cohorts(tl_db *db);

// Before a full pack: decides afresh which tables define cohorts.
tl_status tli_regroup_all(tl_db *db);

// Entities pass through archetypes and cohorts as they gain their rows one by one. This keeps those from
// piling up between flushes. It is called as a write starts, and may free any archetype that has no entity.
void tli_storage_tidy(tl_db *db);

// How many bytes of newly idle archetypes lead to that. It is few, so that the allocator can give the blocks
// that are freed straight to the next archetypes.
#define TLI_TIDY_BYTES 512

TLI_INLINE bool tli_tidying_is_due(const tl_db *db) {
    return TLI_UNLIKELY(db->storage.newly_idle_bytes > TLI_TIDY_BYTES);
}

TLI_INLINE void tli_storage_tidy_if_due(tl_db *db) {
    if (tli_tidying_is_due(db)) tli_storage_tidy(db);
}

// Counts a query that wants the table to be grouped in or out, with `step` +1 or -1.
TLI_INLINE void tli_count_grouping_query(tli_table_state *state, int step) {
    TLI_ASSERT(step > 0 || state->storage.grouping_queries > 0);
    state->storage.grouping_queries += (size_t)step;
}

/* ---- entities.c ---- */

// Makes room for more entities. No row of another table moves.
tl_status tli_entities_grow(tl_db *db, size_t more);

// Adds an entity with no rows.
tl_status tli_entity_append(tl_db *db, tl_id id, bool transient);
// The same for a persistent one, when "$entities" has room.
TLI_INLINE void tli_entity_append_bare(tl_db *db, tl_id id, uint64_t hash) {
    tl_table *entities = db->entities->table;
    const size_t number = tli_table_push_id(entities, id);
    tli_index_add(&entities->index, hash, number);
    *tli_entity_at(db, number) =
        (tl_entity_info){.archetype = &db->storage.bare->info, .private_ends = TLI_NONE};
    db->storage.bare->info.entity_count++;
    tli_note_all_moved(db->entities);
}

// Adds `count` persistent entities of one archetype, with their rows, or on failure none. `rows` has an array
// for each of the archetype's tables, or NULL for its defaults; none lies in those tables. `*taken` tells
// whether an id was nil or in use, or came twice, in which case it adds none either.
tl_status tli_entities_append(tl_db *db, tli_archetype *archetype, const tl_id *ids, size_t count,
                              const void *const *rows, bool *taken);

// Removes one with its rows and edges. `place` is its entry in "$entities".
void tli_entity_erase_at(tl_db *db, tli_place place);
void tli_entity_erase(tl_db *db, tl_entity_info *entity);

// Prefetch for erasing the entity of this number: first where its rows are, and a while later the rows.
void tli_entity_prefetch_places(const tl_db *db, size_t number);
void tli_entity_prefetch_rows(const tl_db *db, size_t number);

// Swap-removes the row of an id, and frees what it owns. The entity's archetype is left to the caller.
void tli_delete_row(tli_table_state *state, tl_id id);

// The same for the entity of this number.
void tli_erase_row_generally(tli_table_state *state, size_t entity);

TLI_INLINE void tli_erase_row(tli_table_state *state, size_t entity) {
    tl_table *table = state->table;
    if (TLI_UNLIKELY(!tli_table_is_direct(table) || tli_has_loans(state) || table->keeps_taken ||
                     state->moved.capacity)) {
        tli_erase_row_generally(state, entity);
        return;
    }
    TLI_GUARD(tli_guard_release(state, table->keys->head.ids[entity]));
    state->version++;
    tli_direct_erase(table, entity);
}

// Gives back unused memory.
tl_status tli_storage_shrink(tl_db *db);

// Frees a table's part of the storage.
void tli_table_storage_free(tli_table_state *state);

#endif

// Where the rows of entities lie. Nothing here makes a change record.
//
// An *archetype* is the set of tables in which an entity has rows. Rows stay in their own tables, so a change
// of archetype moves no data.
//
// A *cohort* is the entities that have the same *queried* tables, and so match the same table terms.
//
// A cohort's members are cut into chunks of 64, and a rest that is loose. A chunk has a block of 64 rows set
// aside in each of the cohort's tables; blocks fill a table from its start, and loose rows lie after them. A
// member whose dirty bit is clear has its rows exactly there, so a clean chunk is one batch for every query
// at once. Joining and leaving only set bits; packing moves rows and clears them.
#ifndef TLI_STORAGE_H
#define TLI_STORAGE_H

#include "db/link/link.h"
#include "db/loan/loan.h"

/* ---- cohort.c ---- */

#define TLI_CHUNK 64

// Loose members beyond a chunk's worth before one is formed, so that a count that wavers does not form and
// dissolve it each frame.
#define TLI_LOOSE_SLACK 16

typedef struct tli_cohort_table {
    tli_table_state *table_state;
    size_t listed_at; // in the table's cohorts
} tli_cohort_table;

struct tli_cohort {
    tli_node untidy;
    TLI_VEC(uint32_t) members; // row numbers in $entities
    TLI_VEC(uint64_t) dirty;   // a word for each chunk; there are never more chunks than the members fill
    TLI_VEC(uint32_t) blocks;  // for each chunk, a block number for each column
    size_t first_dirty;        // no chunk before this one is
    size_t promised;           // members about to join
    size_t users;              // archetypes
    tl_id id;
    size_t width;
    tli_cohort_table columns[]; // in the order of the stores' numbers
};

// Stores in `*cohort` the one for the grouped tables among `tables`, or NULL if there are none, and counts a
// user.
tl_status tli_cohort_acquire(tl_db *db, tl_table *const *tables, size_t count, tli_cohort **cohort);
void tli_cohort_release(tl_db *db, tli_cohort *cohort);

// Gives up the last chunk and its blocks.
void tli_cohort_dissolve(tl_db *db, tli_cohort *cohort);

// Makes a chunk of the first loose members, all dirty. Needs tli_cohort_room().
void tli_cohort_form(tli_cohort *cohort);
tl_status tli_cohort_room(tl_db *db, tli_cohort *cohort, size_t chunks);

// The column of `store`, or SIZE_MAX.
size_t tli_cohort_column(const tli_cohort *cohort, const tli_table_state *state);

TLI_INLINE tli_cohort *tli_cohort_at(const tl_db *db, size_t number) {
    return ((tli_cohort *const *)tl_table_rows(db->storage.cohorts))[number];
}

TLI_INLINE size_t tli_cohort_block_row(const tli_cohort *cohort, size_t chunk, size_t column) {
    return (size_t)cohort->blocks.data[chunk * cohort->width + column] * TLI_CHUNK;
}

TLI_INLINE bool tli_cohort_can_form(const tli_cohort *cohort) {
    return cohort->members.count >= (cohort->dirty.count + 1) * TLI_CHUNK + TLI_LOOSE_SLACK;
}

TLI_INLINE void tli_cohort_enqueue(tl_db *db, tli_cohort *cohort) {
    if (!cohort->untidy.prev) tli_list_append(&db->storage.unpacked, &cohort->untidy);
}

TLI_INLINE void tli_cohort_mark_dirty(tl_db *db, tli_cohort *cohort, size_t chunk, uint64_t members) {
    cohort->dirty.data[chunk] |= members;
    cohort->first_dirty = chunk < cohort->first_dirty ? chunk : cohort->first_dirty;
    tli_cohort_enqueue(db, cohort);
}

// There must be room among the members.
TLI_INLINE void tli_cohort_join(tl_db *db, tli_cohort *cohort, tl_entity_info *entity) {
    entity->private_member = (uint32_t)cohort->members.count;
    TLI_PUSH(cohort->members, tli_entity_number(db, entity));
    if (!cohort->untidy.prev && tli_cohort_can_form(cohort)) tli_cohort_enqueue(db, cohort);
}

// This is all that a removed row needs. The row that swap-remove puts in its place lands in a slot that is
// now dirty, and comes from the loose rows or from a block that the dissolving has made dirty.
TLI_INLINE void tli_cohort_leave(tl_db *db, tli_cohort *cohort, const tl_entity_info *entity) {
    const uint32_t member = entity->private_member, last = cohort->members.data[--cohort->members.count];
    cohort->members.data[member] = last;
    tli_entity_at(db, last)->private_member = member;
    if (TLI_UNLIKELY(cohort->members.count < cohort->dirty.count * TLI_CHUNK))
        tli_cohort_dissolve(db, cohort);
    if (member / TLI_CHUNK < cohort->dirty.count)
        tli_cohort_mark_dirty(db, cohort, member / TLI_CHUNK, UINT64_C(1) << member % TLI_CHUNK);
}

/* ---- pack.c ---- */

tl_status tli_pack_some(tl_db *db);
tl_status tli_pack_all(tl_db *db);

// The id of a set of tables is the sum of theirs, so that adding or removing one is a single look-up.
TLI_INLINE tl_id tli_set_with(tl_id set, const tli_table_state *state) {
    return (tl_id){set.hi + state->id.hi, set.lo + state->id.lo};
}

TLI_INLINE tl_id tli_set_without(tl_id set, const tli_table_state *state) {
    return (tl_id){set.hi - state->id.hi, set.lo - state->id.lo};
}

/* ---- archetype.c ---- */

#define TLI_TRANSITIONS 8

// The archetype that gaining or losing one table leads to.
typedef struct tli_transition {
    const tli_table_state *table_state;
    struct tli_archetype *to;
} tli_transition;

struct tli_archetype {
    tl_archetype info;
    tl_id id;
    tli_cohort *cohort, *next_cohort;      // NULL if none of its tables is queried
    uint64_t steps_version;                // of "$archetypes" when `steps` was last emptied
    tli_transition steps[TLI_TRANSITIONS]; // a cache, by the table's number
    size_t packed_at;                      // for a full pack
    bool regrouping;                       // to `next_cohort`
    struct tli_table_list *list;           // holds `info.tables`
};

TLI_INLINE tli_archetype *tli_archetype_of(const tl_entity_info *entity) {
    return (tli_archetype *)entity->archetype;
}

TLI_INLINE tli_archetype *tli_archetype_at(const tl_db *db, size_t number) {
    return ((tli_archetype **)(void *)db->storage.archetypes->table->head.rows)[number];
}

tl_status tli_archetypes_start(tl_db *db);
void tli_archetypes_free(tl_db *db);

// Frees a bounded number of archetypes that no entity has, once there are many.
void tli_archetypes_sweep(tl_db *db);
void tli_archetypes_sweep_all(tl_db *db);
// Frees those that have a table which is empty, and about to go.
void tli_archetypes_drop_with(const tli_table_state *state);

// Makes `store` divide cohorts, or stop doing so, at a cost that follows its rows.
tl_status tli_set_grouped(tli_table_state *state, bool grouped);

// NULL on failure.
tli_archetype *tli_archetype_find(tl_db *db, tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without);

// There is room in its cohort.
TLI_INLINE void tli_set_archetype(tl_db *db, tl_entity_info *entity, tli_archetype *to) {
    tli_archetype *from = tli_archetype_of(entity);
    if (to->cohort != from->cohort) {
        if (from->cohort) tli_cohort_leave(db, from->cohort, entity);
        if (to->cohort) tli_cohort_join(db, to->cohort, entity);
    }
    from->info.entity_count--;
    to->info.entity_count++;
    entity->archetype = &to->info;
}

// Makes an entity gain the table `with` and lose the table `without`, one of which may be NULL; the caller
// sees to the rows. Going straight back cannot fail.
TLI_INLINE tl_status tli_change_archetype(tl_db *db, tl_entity_info *entity, const tli_table_state *with,
                                          const tli_table_state *without) {
    tli_archetype *from = tli_archetype_of(entity);
    const tli_table_state *state = with ? with : without;
    const tli_transition *step = &from->steps[state->number % TLI_TRANSITIONS];
    const bool known = !(with && without) && step->table_state == state &&
                       from->steps_version == db->storage.archetypes->version;
    tli_archetype *to = TLI_LIKELY(known) ? step->to : tli_archetype_find(db, from, with, without);
    if (TLI_UNLIKELY(!to)) return TL_ERR_NOMEM;
    if (to->cohort && to->cohort != from->cohort) TLI_TRY(TLI_ROOM(&db->allocator, to->cohort->members, 1));
    tli_set_archetype(db, entity, to);
    return TL_OK;
}

// Counts a query for which a table has to divide cohorts in or out.
TLI_INLINE void tli_count_grouping_query(tli_table_state *state, int step) {
    state->storage.grouping_queries += (size_t)step;
}

/* ---- entities.c ---- */

// Adds an entity with no rows.
tl_status tli_entity_append(tl_db *db, tl_id id, bool transient);
// Removes one with its rows and edges.
void tli_entity_erase(tl_db *db, tl_entity_info *entity);

// Swap-remove.
TLI_INLINE void tli_erase_row(tli_table_state *state, tli_place place) {
    tl_table *table = state->table;
    const size_t row = tli_row_at(place);
    TLI_GUARD(tli_guard_release(state, table->head.ids[row]));
    if (TLI_UNLIKELY(tli_has_loans(state))) tli_loans_follow_erase(state, row);
    if (TLI_UNLIKELY(table->keeps_taken)) tli_row_release(table, tli_table_row(table, row));
    if (TLI_UNLIKELY(state->moved.capacity)) {
        tli_note_moved(state, table->head.ids[row]);
        tli_note_moved(state, table->head.ids[table->head.count - 1]);
    } else {
        state->version++;
    }
    tli_table_erase(table, place);
}

// The same for an id that has a row.
TLI_INLINE void tli_delete_row(tli_table_state *state, tl_id id) {
    tli_erase_row(state, tli_table_locate(state->table, id));
}

// Gives back unused memory.
tl_status tli_storage_shrink(tl_db *db);

// Frees a table's part of the storage.
void tli_table_storage_free(tli_table_state *state);

#endif

// Packing: moving rows to the places that their cohorts have reserved.
#include "db/storage/storage.h"

// The row numbers of some entities.
static void find_rows(const tl_table *table, const uint32_t *entities, size_t count, uint32_t *rows) {
    if (tli_table_is_direct(table)) {
        for (size_t i = 0; i < count; i++)
            rows[i] = tli_direct_row(table, entities[i]);
        return;
    }
    TLI_ASSUME(count > 0);
    tl_id ids[TLI_BATCH];
    for (size_t i = 0; i < count; i++)
        ids[i] = table->keys->head.ids[entities[i]];
    tli_table_find_many(table, ids, count, rows);
}

// Brings the rows of some entities to `places`, by swapping.
static void place_rows(tli_table_state *state, const uint32_t *entities, const uint32_t *places,
                       size_t count) {
    TLI_ASSERT(count > 0 && count <= TLI_BATCH);
    tl_table *table = state->table;
    uint32_t rows[TLI_BATCH];
    find_rows(table, entities, count, rows);
    for (size_t i = 0; i < count; i++) {
        TLI_ASSERT(rows[i] < table->head.count && places[i] < table->head.count);
        if (rows[i] == places[i]) continue;
        tli_table_prefetch_row(table, rows[i]);
        tli_table_prefetch_row(table, places[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i] == places[i]) continue; // no other row is brought there
        // An earlier swap may have moved this row.
        const size_t row = tli_table_number_of_key(table, entities[i]);
        if (row == places[i]) continue;
        tli_note_moved(state, table->head.ids[row]);
        tli_note_moved(state, table->head.ids[places[i]]);
        tli_table_swap_by_key(table, row, places[i], entities[i]);
    }
}

/* ---- One cohort ---- */

// Members of one cohort whose rows may be out of place.
typedef struct dirty_members {
    size_t count;
    uint32_t members[TLI_BATCH];
} dirty_members;

// Brings their rows to their blocks, and empties the batch.
static void place_members(const tli_cohort *cohort, dirty_members *batch) {
    if (!batch->count) return;
    uint32_t entities[TLI_BATCH];
    for (size_t i = 0; i < batch->count; i++)
        entities[i] = cohort->members.data[batch->members[i]];
    for (size_t column = 0; column < cohort->width; column++) {
        uint32_t places[TLI_BATCH];
        for (size_t i = 0; i < batch->count; i++)
            places[i] = tli_cohort_row(cohort, batch->members[i], column);
        place_rows(cohort->columns[column].table_state, entities, places, batch->count);
    }
    batch->count = 0;
}

// Moves `first_dirty` past clean chunks. False if all are clean.
static bool find_dirty_chunk(tli_cohort *cohort) {
    while (cohort->first_dirty < cohort->dirty.count && !cohort->dirty.data[cohort->first_dirty])
        cohort->first_dirty++;
    return cohort->first_dirty < cohort->dirty.count;
}

// Adds the dirty members of a chunk to the batch, and returns how many rows they have.
static size_t clean_chunk(tli_cohort *cohort, size_t chunk, dirty_members *batch) {
    size_t rows = 0;
    for (uint64_t bits = cohort->dirty.data[chunk]; bits; bits &= bits - 1) {
        batch->members[batch->count++] = (uint32_t)(chunk * TLI_CHUNK + tli_lowest_bit(bits));
        if (batch->count == TLI_BATCH) place_members(cohort, batch);
        rows += cohort->width;
    }
    cohort->dirty.data[chunk] = 0;
    return rows;
}

// Cleans whole chunks, and then adds new ones, until there is no more to do or `*budget` is spent.
static tl_status pack_cohort(tl_db *db, tli_cohort *cohort, ptrdiff_t *budget) {
    dirty_members batch = {0};
    tl_status status = TL_OK;
    while (*budget > 0) {
        if (find_dirty_chunk(cohort)) {
            *budget -= (ptrdiff_t)clean_chunk(cohort, cohort->first_dirty, &batch);
            continue;
        }
        if (!tli_cohort_can_add_chunk(cohort)) break;
        status = tli_cohort_room(db, cohort, 1);
        if (status != TL_OK) break;
        tli_cohort_add_chunk(cohort);
    }
    place_members(cohort, &batch);
    return status;
}

// A cohort that is not finished goes to the back of the queue, so that a busy one cannot starve the rest.
tl_status tli_pack_some(tl_db *db) {
    TLI_ASSERT(!tli_in_loop(db));
    ptrdiff_t budget = TLI_FLUSH_BUDGET;
    while (budget > 0 && db->storage.unpacked) {
        tli_cohort *cohort = tli_list_pop(&db->storage.unpacked);
        const tl_status status = pack_cohort(db, cohort, &budget);
        if (status != TL_OK || budget <= 0) tli_cohort_enqueue(db, cohort);
        TLI_TRY(status);
        budget--; // a cohort with nothing to do is work too
    }
    return TL_OK;
}

/* ---- The whole database at once ---- */

// A counting sort: fills `order` with the entities' row numbers, by archetype. It leaves each archetype's
// `packed_at` at the end of its entities.
static void sort_by_archetype(tl_db *db, uint32_t *order) {
    size_t start = 0;
    for (size_t number = 0; number < tli_archetype_count(db); number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        archetype->packed_at = start;
        start += archetype->info.entity_count;
    }
    TLI_ASSERT(start == tli_row_count(db->entities));
    for (size_t number = 0; number < tli_row_count(db->entities); number++) {
        tli_archetype *archetype = tli_archetype_of(tli_entity_at(db, number));
        order[archetype->packed_at++] = (uint32_t)number;
    }
}

// Empties the cohorts, and has the entities join them again in `order`, all loose.
static void rejoin_cohorts(tl_db *db, const uint32_t *order) {
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        cohort->members.count = 0;
        cohort->dirty.count = 0;
        cohort->blocks.count = 0;
    }
    for (size_t number = 0; number < tli_all_tables_count(db); number++)
        tli_any_state_at(db, number)->storage.blocks.count = 0;
    const size_t count = tli_row_count(db->entities);
    for (size_t i = 0; i < count; i++) {
        tl_entity_info *entity = tli_entity_at(db, order[i]);
        tli_cohort *cohort = tli_archetype_of(entity)->cohort;
        if (cohort) tli_cohort_join(db, cohort, entity);
    }
}

// Places those rows of an archetype's `entities` that are in no block of the table, from its `packed_at` on.
static void place_loose_rows(tli_table_state *state, const tli_archetype *archetype,
                             const uint32_t *entities) {
    const tl_db *db = state->db;
    const size_t chunked = state->storage.grouped ? tli_cohort_chunked(archetype->cohort) : 0;
    uint32_t loose[TLI_BATCH];
    uint32_t places[TLI_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < archetype->info.entity_count; i++) {
        if (chunked && tli_entity_at(db, entities[i])->private_member < chunked) continue;
        loose[count] = entities[i];
        places[count] = (uint32_t)state->storage.packed_at++;
        count++;
        if (count == TLI_BATCH) {
            place_rows(state, loose, places, count);
            count = 0;
        }
    }
    if (count) place_rows(state, loose, places, count);
}

// Loose rows, and the rows of tables that no query uses yet, are sorted by archetype after the blocks. They
// too then make long batches, until they are next disturbed.
static void sort_loose_rows(tl_db *db, const uint32_t *order) {
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        tli_table_state *state = tli_any_state_at(db, number);
        state->storage.packed_at = state->storage.blocks.count * TLI_CHUNK;
        tli_note_all_moved(state);
    }
    for (size_t number = 0; number < tli_archetype_count(db); number++) {
        const tli_archetype *archetype = tli_archetype_at(db, number);
        const uint32_t *entities = order + archetype->packed_at - archetype->info.entity_count;
        for (size_t i = 0; i < archetype->info.table_count; i++)
            place_loose_rows(tli_state_of(archetype->info.tables[i]), archetype, entities);
    }
}

tl_status tli_pack_all(tl_db *db) {
    TLI_ASSERT(!tli_in_loop(db));
    TLI_TRY(tli_regroup_all(db));
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        TLI_TRY(tli_cohort_room(db, cohort, cohort->members.count / TLI_CHUNK - cohort->dirty.count));
    }
    tli_scratch order;
    TLI_TRY(tli_scratch_new(db->entities->table, tli_row_count(db->entities), sizeof(uint32_t), &order));
    if (!order.data) return TL_OK; // there are no entities

    sort_by_archetype(db, order.data);
    rejoin_cohorts(db, order.data);
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        ptrdiff_t no_limit = PTRDIFF_MAX;
        TLI_CANNOT_FAIL(pack_cohort(db, cohort, &no_limit));
        tli_list_remove(&db->storage.unpacked, &cohort->unpacked_node);
    }
    sort_loose_rows(db, order.data);
    tli_scratch_free(db->entities->table, order);
    return TL_OK;
}

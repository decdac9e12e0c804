// Packing: moving rows to the places that their cohorts have set aside.
#include "db/storage/storage.h"

// Rows that one flush may look at. Work, not time, so that the order of rows is the same on every machine.
#define FLUSH_BUDGET 4096

// Members of one cohort whose rows may be out of place.
typedef struct strays {
    size_t count;
    uint32_t members[TLI_BATCH];
} strays;

// Brings the rows of `ids` to `places`. A swap may move a row that is still to come, hence the second look.
static void place_rows(tli_table_state *state, const tl_id *ids, const uint32_t *places, size_t count) {
    tl_table *table = state->table;
    uint32_t numbers[TLI_BATCH];
    for (size_t i = 0; i < count; i++) {
        tli_prefetch(table->head.ids + places[i]);
        tli_prefetch(tli_table_row(table, places[i]));
        tli_prefetch(table->index.entries + places[i]);
    }
    tli_table_find_many(table, ids, count, numbers);
    for (size_t i = 0; i < count; i++) {
        tli_prefetch(table->index.entries + numbers[i]);
        tli_prefetch((const uint32_t *)(const void *)table->index.groups + table->index.entries[places[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = numbers[i];
        if (!tl_id_equal(table->head.ids[row], ids[i])) {
            const tli_place moved = tli_table_find(table, ids[i], tli_table_hash(table, ids[i]));
            TLI_ASSUME(moved.group); // a swap loses no row
            row = tli_row_at(moved);
        }
        if (row == places[i]) continue;
        tli_table_swap(table, row, places[i]);
        tli_note_moved(state, ids[i]);
        tli_note_moved(state, table->head.ids[row]);
    }
}

static void place_strays(tl_db *db, const tli_cohort *cohort, strays *batch) {
    tl_id ids[TLI_BATCH];
    uint32_t places[TLI_BATCH];
    if (!batch->count) return;
    for (size_t i = 0; i < batch->count; i++)
        ids[i] = db->entities->table->head.ids[cohort->members.data[batch->members[i]]];
    for (size_t column = 0; column < cohort->width; column++) {
        for (size_t i = 0; i < batch->count; i++)
            places[i] = (uint32_t)tli_cohort_block_row(cohort, batch->members[i] / TLI_CHUNK, column) +
                        batch->members[i] % TLI_CHUNK;
        place_rows(cohort->columns[column].table_state, ids, places, batch->count);
    }
    batch->count = 0;
}

// Cleans whole chunks, and then forms new ones, until the cohort is tidy or `*budget` is spent.
static tl_status tidy(tl_db *db, tli_cohort *cohort, ptrdiff_t *budget) {
    strays batch = {0};
    tl_status status = TL_OK;
    while (*budget > 0) {
        size_t chunk = cohort->first_dirty;
        while (chunk < cohort->dirty.count && !cohort->dirty.data[chunk])
            chunk++;
        cohort->first_dirty = chunk;
        if (chunk >= cohort->dirty.count) {
            if (!tli_cohort_can_form(cohort) || (status = tli_cohort_room(db, cohort, 1)) != TL_OK) break;
            tli_cohort_form(cohort);
            continue;
        }
        for (uint64_t *bits = &cohort->dirty.data[chunk]; *bits; *bits &= *bits - 1) {
            batch.members[batch.count++] = (uint32_t)(chunk * TLI_CHUNK + tli_lowest_bit(*bits));
            if (batch.count == TLI_BATCH) place_strays(db, cohort, &batch);
            *budget -= (ptrdiff_t)cohort->width;
        }
    }
    place_strays(db, cohort, &batch);
    return status;
}

// A cohort that is not finished goes to the back, so that a busy one cannot starve the rest.
tl_status tli_pack_some(tl_db *db) {
    for (ptrdiff_t budget = FLUSH_BUDGET; budget > 0 && db->storage.unpacked; budget--) {
        tli_cohort *cohort = tli_list_pop(&db->storage.unpacked);
        const tl_status status = tidy(db, cohort, &budget);
        if (status != TL_OK || budget <= 0) tli_cohort_enqueue(db, cohort);
        TLI_TRY(status);
    }
    return TL_OK;
}

/* ---- The whole database at once ---- */

// Fills `order` with the entities' row numbers, sorted by archetype, and has them join their cohorts in that
// order.
static void sort_members(tl_db *db, uint32_t *order) {
    const size_t count = db->entities->table->head.count;
    size_t start = 0;
    for (size_t number = 0; number < db->storage.archetypes->table->head.count; number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        archetype->packed_at = start;
        start += archetype->info.entity_count;
    }
    for (size_t number = 0; number < count; number++)
        order[tli_archetype_of(tli_entity_at(db, number))->packed_at++] = (uint32_t)number;
    for (size_t number = 0; number < db->storage.cohorts->head.count; number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        cohort->members.count = cohort->dirty.count = cohort->blocks.count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        tl_entity_info *entity = tli_entity_at(db, order[i]);
        if (tli_archetype_of(entity)->cohort) tli_cohort_join(db, tli_archetype_of(entity)->cohort, entity);
    }
}

// Loose rows, and rows of tables that no query uses yet, line up by archetype after the blocks. They too then
// make long batches, until they are next disturbed.
static void line_up(tl_db *db, const tli_archetype *archetype, const uint32_t *entities) {
    const size_t chunked = archetype->cohort ? archetype->cohort->dirty.count * TLI_CHUNK : 0;
    for (size_t t = 0; t < archetype->info.table_count; t++) {
        tli_table_state *state = tli_state_of(archetype->info.tables[t]);
        tl_id ids[TLI_BATCH];
        uint32_t places[TLI_BATCH];
        size_t count = 0;
        for (size_t i = 0; i < archetype->info.entity_count; i++) {
            if (state->storage.grouped && tli_entity_at(db, entities[i])->private_member < chunked) continue;
            ids[count] = db->entities->table->head.ids[entities[i]];
            places[count++] = (uint32_t)state->storage.packed_at++;
            if (count == TLI_BATCH) place_rows(state, ids, places, count), count = 0;
        }
        if (count) place_rows(state, ids, places, count);
    }
}

tl_status tli_pack_all(tl_db *db) {
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        if (!tli_state_at(db, number)->storage.grouping_queries)
            TLI_TRY(tli_set_grouped(tli_state_at(db, number), false));
    for (size_t number = 0; number < db->storage.cohorts->head.count; number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        TLI_TRY(tli_cohort_room(db, cohort, cohort->members.count / TLI_CHUNK - cohort->dirty.count));
    }
    tli_scratch order;
    TLI_TRY(tli_scratch_new(db->entities->table, db->entities->table->head.count, sizeof(uint32_t), &order));
    if (!order.data) return TL_OK;

    sort_members(db, order.data);
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        tli_state_at(db, number)->storage.blocks.count = 0;
    for (size_t number = 0; number < db->storage.cohorts->head.count; number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        (void)tidy(db, cohort, &(ptrdiff_t){PTRDIFF_MAX}); // has its room
        tli_list_remove(&db->storage.unpacked, &cohort->untidy);
    }
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        state->storage.packed_at = state->storage.blocks.count * TLI_CHUNK;
        tli_note_all_moved(state);
    }
    for (size_t number = 0; number < db->storage.archetypes->table->head.count; number++) {
        const tli_archetype *archetype = tli_archetype_at(db, number);
        line_up(db, archetype, (uint32_t *)order.data + archetype->packed_at - archetype->info.entity_count);
    }
    tli_scratch_free(db->entities->table, order);
    return TL_OK;
}

// Making and freeing cohorts and their chunks.
#include "db/storage/storage.h"

static size_t cohort_bytes(size_t width) {
    return sizeof(tli_cohort) + width * sizeof(tli_cohort_table);
}

static tl_status add_cohort(tl_db *db, tl_id id, size_t width, tl_table *const *tables, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tli_state_of(tables[i])->storage.grouped)
            TLI_TRY(TLI_ROOM(&db->allocator, tli_state_of(tables[i])->storage.cohorts, 1));
    TLI_TRY(tli_table_grow(db->storage.cohorts, 1, NULL));
    tli_cohort *cohort = tli_db_alloc(db, cohort_bytes(width));
    if (!cohort) return TL_ERR_NOMEM;
    cohort->id = id;
    for (size_t i = 0; i < count; i++) {
        tli_table_state *state = tli_state_of(tables[i]);
        if (!state->storage.grouped) continue;
        cohort->columns[cohort->width++] = (tli_cohort_table){state, state->storage.cohorts.count};
        TLI_PUSH(state->storage.cohorts, cohort);
    }
    return tli_table_push(db->storage.cohorts, id, &cohort);
}

tl_status tli_cohort_acquire(tl_db *db, tl_table *const *tables, size_t count, tli_cohort **cohort) {
    tl_id id = tl_id_nil();
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tli_state_of(tables[i])->storage.grouped) continue;
        id = tli_set_with(id, tli_state_of(tables[i]));
        width++;
    }
    *cohort = NULL;
    if (!width) return TL_OK;
    if (!tl_table_has(db->storage.cohorts, id)) TLI_TRY(add_cohort(db, id, width, tables, count));
    *cohort = *(tli_cohort *const *)tl_table_get(db->storage.cohorts, id);
    (*cohort)->users++;
    return TL_OK;
}

size_t tli_cohort_column(const tli_cohort *cohort, const tli_table_state *state) {
    for (size_t column = 0; column < cohort->width; column++)
        if (cohort->columns[column].table_state == state) return column;
    return SIZE_MAX;
}

// A cohort with no users has no members, and so no blocks, unless the whole database is going.
void tli_cohort_release(tl_db *db, tli_cohort *cohort) {
    if (!cohort || --cohort->users) return;
    for (size_t column = 0; column < cohort->width; column++) {
        const tli_cohort_table own = cohort->columns[column];
        tli_cohort *last = own.table_state->storage.cohorts.data[--own.table_state->storage.cohorts.count];
        own.table_state->storage.cohorts.data[own.listed_at] = last;
        last->columns[tli_cohort_column(last, own.table_state)].listed_at = own.listed_at;
        own.table_state->storage.cohorts_freed++;
    }
    tli_list_remove(&db->storage.unpacked, &cohort->untidy);
    tli_table_delete(db->storage.cohorts, cohort->id);
    TLI_RELEASE(&db->allocator, cohort->members);
    TLI_RELEASE(&db->allocator, cohort->dirty);
    TLI_RELEASE(&db->allocator, cohort->blocks);
    tli_db_free(db, cohort, cohort_bytes(cohort->width));
}

tl_status tli_cohort_room(tl_db *db, tli_cohort *cohort, size_t chunks) {
    TLI_TRY(TLI_ROOM(&db->allocator, cohort->dirty, chunks));
    TLI_TRY(TLI_ROOM(&db->allocator, cohort->blocks, chunks * cohort->width));
    for (size_t column = 0; column < cohort->width; column++) {
        tli_table_state *state = cohort->columns[column].table_state;
        TLI_TRY(TLI_ROOM(&db->allocator, state->storage.blocks,
                         state->table->head.count / TLI_CHUNK - state->storage.blocks.count));
    }
    return TL_OK;
}

void tli_cohort_form(tli_cohort *cohort) {
    const size_t chunk = cohort->dirty.count;
    for (size_t column = 0; column < cohort->width; column++) {
        tli_table_state *state = cohort->columns[column].table_state;
        TLI_PUSH(cohort->blocks, (uint32_t)state->storage.blocks.count);
        TLI_PUSH(state->storage.blocks, ((tli_block){cohort, (uint32_t)chunk, (uint32_t)column}));
    }
    TLI_PUSH(cohort->dirty, UINT64_MAX);
    if (chunk < cohort->first_dirty) cohort->first_dirty = chunk;
}

// Blocks stay gapless: in each table, the last one's owner takes over the place that comes free.
void tli_cohort_dissolve(tl_db *db, tli_cohort *cohort) {
    const size_t chunk = --cohort->dirty.count;
    for (size_t column = 0; column < cohort->width; column++) {
        tli_table_state *state = cohort->columns[column].table_state;
        const uint32_t freed = cohort->blocks.data[chunk * cohort->width + column];
        const tli_block last = state->storage.blocks.data[--state->storage.blocks.count];
        if (freed == state->storage.blocks.count) continue;
        state->storage.blocks.data[freed] = last;
        last.cohort->blocks.data[last.chunk * last.cohort->width + last.column] = freed;
        tli_cohort_mark_dirty(db, last.cohort, last.chunk, UINT64_MAX);
    }
    cohort->blocks.count -= cohort->width;
}

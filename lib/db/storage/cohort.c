// Making and freeing cohorts and their chunks.
#include "db/storage/storage.h"

static size_t cohort_bytes(size_t width) {
    return sizeof(tli_cohort) + width * sizeof(tli_cohort_table);
}

// `width` of the `count` tables are grouped.
static tl_status add_cohort(tl_db *db, tl_id id, size_t width, tl_table *const *tables, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tli_table_storage *storage = &tli_state_of(tables[i])->storage;
        if (storage->grouped) TLI_TRY(TLI_ROOM(&db->allocator, storage->cohorts, 1));
    }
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
    TLI_ASSERT(cohort->width == width);
    TLI_CANNOT_FAIL(tli_table_push(db->storage.cohorts, id, &cohort));
    return TL_OK;
}

tl_status tli_cohort_acquire(tl_db *db, tl_table *const *tables, size_t count, tli_cohort **cohort) {
    tl_id id = tl_id_nil();
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        const tli_table_state *state = tli_state_of(tables[i]);
        if (!state->storage.grouped) continue;
        id = tli_set_with(id, state);
        width++;
    }
    *cohort = NULL;
    if (!width) return TL_OK;
    if (!tl_table_has(db->storage.cohorts, id)) TLI_TRY(add_cohort(db, id, width, tables, count));
    tli_cohort *const *found = tl_table_get(db->storage.cohorts, id);
    *cohort = *found;
    (*cohort)->users++;
    return TL_OK;
}

size_t tli_cohort_column(const tli_cohort *cohort, const tli_table_state *state) {
    for (size_t column = 0; column < cohort->width; column++)
        if (cohort->columns[column].table_state == state) return column;
    return SIZE_MAX;
}

// Swap-removes a cohort from the list of one of its tables.
static void unlist_cohort(const tli_cohort *cohort, size_t column) {
    tli_table_state *state = cohort->columns[column].table_state;
    const size_t place = cohort->columns[column].listed_at;
    tli_table_storage *storage = &state->storage;
    TLI_ASSERT(storage->cohorts.data[place] == cohort);
    storage->cohorts.count--;
    tli_cohort *last = storage->cohorts.data[storage->cohorts.count];
    storage->cohorts.data[place] = last;
    last->columns[tli_cohort_column(last, state)].listed_at = place;
    storage->cohorts_freed++;
}

// A cohort with no users has no members, and so no blocks to give up, unless the whole database is being
// freed.
void tli_cohort_release(tl_db *db, tli_cohort *cohort) {
    if (!cohort) return;
    TLI_ASSERT(cohort->users > 0);
    cohort->users--;
    if (cohort->users) return;

    for (size_t column = 0; column < cohort->width; column++)
        unlist_cohort(cohort, column);
    tli_list_remove(&db->storage.unpacked, &cohort->unpacked_node);
    tli_table_delete(db->storage.cohorts, cohort->id);
    TLI_RELEASE(&db->allocator, cohort->members);
    TLI_RELEASE(&db->allocator, cohort->dirty);
    TLI_RELEASE(&db->allocator, cohort->blocks);
    tli_db_free(db, cohort, cohort_bytes(cohort->width));
}

// Each table gets room for as many blocks as its rows could fill, whichever cohorts come to own them.
tl_status tli_cohort_room(tl_db *db, tli_cohort *cohort, size_t chunks) {
    TLI_TRY(TLI_ROOM(&db->allocator, cohort->dirty, chunks));
    TLI_TRY(TLI_ROOM(&db->allocator, cohort->blocks, chunks * cohort->width));
    for (size_t column = 0; column < cohort->width; column++) {
        tli_table_state *state = cohort->columns[column].table_state;
        const size_t most_blocks = tli_row_count(state) / TLI_CHUNK;
        TLI_ASSERT(most_blocks >= state->storage.blocks.count);
        TLI_TRY(TLI_ROOM(&db->allocator, state->storage.blocks, most_blocks - state->storage.blocks.count));
    }
    return TL_OK;
}

void tli_cohort_add_chunk(tli_cohort *cohort) {
    TLI_ASSERT(tli_cohort_can_add_chunk(cohort));
    TLI_ASSERT(cohort->dirty.count < cohort->dirty.capacity);
    const size_t chunk = cohort->dirty.count;
    for (size_t column = 0; column < cohort->width; column++) {
        tli_table_storage *storage = &cohort->columns[column].table_state->storage;
        const tli_block owner = {cohort, (uint32_t)chunk, (uint32_t)column};
        TLI_PUSH(cohort->blocks, (uint32_t)storage->blocks.count);
        TLI_PUSH(storage->blocks, owner);
    }
    TLI_PUSH(cohort->dirty, UINT64_MAX);
    cohort->first_dirty = tli_min(chunk, cohort->first_dirty);
}

// A table's blocks have no gaps: the owner of its last block takes over the one that comes free.
static void free_block(tl_db *db, tli_table_storage *storage, uint32_t block) {
    TLI_ASSERT(block < storage->blocks.count);
    storage->blocks.count--;
    if (block == storage->blocks.count) return;
    const tli_block last = storage->blocks.data[storage->blocks.count];
    storage->blocks.data[block] = last;
    last.cohort->blocks.data[last.chunk * last.cohort->width + last.column] = block;
    tli_cohort_mark_dirty(db, last.cohort, last.chunk, UINT64_MAX);
}

void tli_cohort_drop_chunk(tl_db *db, tli_cohort *cohort) {
    TLI_ASSERT(cohort->dirty.count > 0);
    cohort->dirty.count--;
    const uint32_t *blocks = cohort->blocks.data + cohort->dirty.count * cohort->width;
    for (size_t column = 0; column < cohort->width; column++)
        free_block(db, &cohort->columns[column].table_state->storage, blocks[column]);
    cohort->blocks.count -= cohort->width;
}

static void set_member(tl_db *db, tli_cohort *cohort, size_t member, tl_entity_info *entity) {
    cohort->members.data[member] = tli_entity_number(db, entity);
    entity->private_member = (uint32_t)member;
    if (member < tli_cohort_chunked(cohort))
        tli_cohort_mark_dirty(db, cohort, member / TLI_CHUNK, UINT64_C(1) << member % TLI_CHUNK);
}

bool tli_cohort_put_next(tl_db *db, tli_cohort *cohort, tl_entity_info *entity, uint64_t sweep) {
    if (cohort->sweep != sweep) cohort->swept = 0;
    cohort->sweep = sweep;
    const size_t member = entity->private_member;
    if (member < cohort->swept) return false; // it has filled the gap of one that left
    const size_t next = cohort->swept++;
    if (member == next) return false;
    set_member(db, cohort, member, tli_entity_at(db, cohort->members.data[next]));
    set_member(db, cohort, next, entity);
    return true;
}

// Adding and removing the entities themselves.
#include "db/storage/storage.h"

tl_status tli_entities_grow(tl_db *db, size_t more) {
    tl_table *entities = db->entities->table;
    const bool has_room = more <= entities->capacity - entities->head.count;
    if (!has_room && more <= TL_MAX_ROWS - entities->head.count) {
        const size_t capacity = tli_table_grown_capacity(entities, more);
        for (size_t number = 0; number < tli_all_tables_count(db); number++) {
            tl_table *table = tli_any_state_at(db, number)->table;
            if (table->keys) TLI_TRY(tli_table_expect_keys(table, capacity));
        }
    }
    return tli_table_grow(entities, more, NULL);
}

tl_status tli_entity_append(tl_db *db, tl_id id, bool transient) {
    TLI_ASSERT(!tl_id_is_nil(id) && !tli_entity(db, id));
    if (transient) {
        TLI_TRY(tli_ensure_table(db, &db->storage.transient, "$transient", 0));
        TLI_TRY(tli_table_grow(db->storage.transient, 1, NULL));
    }
    TLI_TRY(tli_entities_grow(db, 1));
    tli_entity_append_bare(db, id, tli_table_hash(db->entities->table, id));
    if (transient)
        TLI_CANNOT_FAIL(tli_table_push(db->storage.transient, id, db->storage.transient->defaults));
    return TL_OK;
}

/* ---- Many at once ---- */

// How many ids ahead of the one in hand the groups of an index are prefetched.
#define GROUPS_AHEAD 16

static tl_status reserve_for_entities(tl_db *db, const tli_archetype *archetype, size_t count) {
    if (archetype->cohort) TLI_TRY(TLI_ROOM(&db->allocator, archetype->cohort->members, count));
    TLI_TRY(tli_entities_grow(db, count));
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        tl_table *table = archetype->info.tables[i];
        // The version tells queries that the rows may have moved, whether or not all this succeeds.
        if (table->capacity - table->head.count < count) tli_note_all_moved(tli_state_of(table));
        TLI_TRY(tli_table_grow(table, count, NULL));
    }
    return TL_OK;
}

// Appends ids to "$entities", without their rows. It stops at one that is nil or there, and returns how many.
static size_t append_entity_ids(tl_table *entities, const tl_id *ids, const uint64_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + GROUPS_AHEAD < count)
            tli_prefetch(tli_index_home(&entities->index, hashes[i + GROUPS_AHEAD]));
        if (tl_id_is_nil(ids[i]) || tli_table_find(entities, ids[i], hashes[i]).group) return i;
        const size_t number = tli_table_push_id(entities, ids[i]);
        tli_index_add(&entities->index, hashes[i], number);
    }
    return count;
}

// The ids are those of the last entities.
static void append_rows(tli_table_state *state, const tl_id *ids, const uint64_t *hashes, size_t count,
                        const unsigned char *rows) {
    tl_table *table = state->table;
    TLI_ASSERT(count <= table->capacity - table->head.count);
    const size_t first_key = table->keys->head.count - count;
    if (tli_table_is_direct(table) && rows) {
        tli_direct_append_many(table, ids, first_key, count, rows);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (i + GROUPS_AHEAD < count) tli_table_prefetch(table, hashes[i + GROUPS_AHEAD]);
            const void *row = rows ? rows + i * table->size : table->defaults;
            tli_table_append_by_key(table, ids[i], first_key + i, row);
        }
    }
    if (count > state->moved.capacity) {
        tli_note_all_moved(state);
        return;
    }
    for (size_t i = 0; i < count; i++)
        tli_note_moved(state, ids[i]);
}

// All the tables of a database share a seed, so each id is hashed once.
tl_status tli_entities_append(tl_db *db, tli_archetype *archetype, const tl_id *ids, size_t count,
                              const void *const *rows, bool *taken) {
    tl_table *entities = db->entities->table;
    tli_scratch scratch;
    TLI_TRY(reserve_for_entities(db, archetype, count));
    TLI_TRY(tli_scratch_new(entities, count, sizeof(uint64_t), &scratch));
    uint64_t *hashes = scratch.data;
    const tli_hash_key key = db->key;
    for (size_t i = 0; i < count; i++)
        hashes[i] = tli_hash_id(ids[i], &key);

    const size_t first = entities->head.count;
    *taken = append_entity_ids(entities, ids, hashes, count) < count;
    if (*taken) {
        while (entities->head.count > first)
            tli_table_erase(entities, tli_index_place_of(&entities->index, entities->head.count - 1));
    } else {
        for (size_t number = first; number < first + count; number++) {
            tl_entity_info *entity = tli_entity_at(db, number);
            *entity = (tl_entity_info){.archetype = &archetype->info, .private_ends = TLI_NONE};
            if (archetype->cohort) tli_cohort_join(db, archetype->cohort, entity);
        }
        archetype->info.entity_count += count;
        for (size_t i = 0; i < archetype->info.table_count; i++)
            append_rows(tli_state_of(archetype->info.tables[i]), ids, hashes, count, rows[i]);
    }
    tli_note_all_moved(db->entities);
    tli_scratch_free(entities, scratch);
    return TL_OK;
}

/* ---- Erasing ---- */

static uint64_t hash_of_entity(const tl_db *db, size_t number) {
    return tli_table_hash(db->entities->table, db->entities->table->head.ids[number]);
}

void tli_entity_prefetch_places(const tl_db *db, size_t number) {
    const tl_entity_info *entity = tli_entity_at(db, number);
    const tli_archetype *archetype = tli_archetype_of(entity);
    tli_table_prefetch_row(db->entities->table, number);
    if (archetype->cohort) tli_prefetch(archetype->cohort->members.data + entity->private_member);
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        const tl_table *table = archetype->info.tables[i];
        if (TLI_LIKELY(tli_table_is_direct(table))) {
            tli_prefetch(table->direct.rows + number);
        } else {
            tli_table_prefetch(table, hash_of_entity(db, number));
        }
    }
}

void tli_entity_prefetch_rows(const tl_db *db, size_t number) {
    const tl_archetype *archetype = tli_entity_at(db, number)->archetype;
    for (size_t i = 0; i < archetype->table_count; i++) {
        const tl_table *table = archetype->tables[i];
        if (TLI_LIKELY(tli_table_is_direct(table))) {
            tli_table_prefetch_row(table, tli_direct_row(table, number));
        } else {
            (void)tli_table_fetch_row(table, hash_of_entity(db, number));
        }
    }
}

// What must be told that a row is about to be swap-removed.
static void release_row(tli_table_state *state, size_t row) {
    tl_table *table = state->table;
    TLI_GUARD(tli_guard_release(state, table->head.ids[row]));
    if (tli_has_loans(state)) tli_loans_follow_erase(state, row);
    if (table->keeps_taken) tli_row_release(table, tli_table_row(table, row));
    tli_note_moved(state, table->head.ids[row]);
    tli_note_moved(state, table->head.ids[table->head.count - 1]);
}

static void erase_hashed_row(tli_table_state *state, tl_id id) {
    const tli_place place = tli_table_locate(state->table, id);
    release_row(state, tli_row_at(place));
    tli_table_erase(state->table, place);
}

void tli_delete_row(tli_table_state *state, tl_id id) {
    if (tli_table_is_direct(state->table)) {
        tli_erase_row(state, tli_row_at(tli_table_locate(state->table->keys, id)));
    } else {
        erase_hashed_row(state, id);
    }
}

TLI_NOINLINE void tli_erase_row_generally(tli_table_state *state, size_t entity) {
    tl_table *table = state->table;
    if (tli_table_is_direct(table)) {
        release_row(state, tli_direct_row(table, entity));
        tli_direct_erase(table, entity);
    } else {
        erase_hashed_row(state, table->keys->head.ids[entity]);
    }
}

// Swap-remove is about to give the last entity another number. Its cohort and its direct tables know it by
// that.
TLI_INLINE void renumber_last_entity(tl_db *db, size_t number) {
    const size_t last = tli_row_count(db->entities) - 1;
    if (last == number) return;
    tli_table_prefetch_row(db->entities->table, last - tli_min(last, TLI_ROWS_BEHIND));
    const tl_entity_info *entity = tli_entity_at(db, last);
    const tli_archetype *archetype = tli_archetype_of(entity);
    if (archetype->cohort) archetype->cohort->members.data[entity->private_member] = (uint32_t)number;
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        tl_table *table = archetype->info.tables[i];
        if (!tli_table_is_direct(table)) continue;
        tli_direct_set(table, number, tli_direct_row(table, last));
        tli_direct_set(table, last, TLI_NO_NUMBER);
    }
}

// tli_table_erase() for "$entities". Tuned: the last row is copied member by member. One of those has often
// just been stored, and a wider load would have to wait until every earlier store had reached the cache.
TLI_INLINE void erase_entity_row(tl_db *db, tli_place place) {
    tl_table *entities = db->entities->table;
    if (TLI_UNLIKELY(tli_table_is_rehashing(entities))) {
        tli_table_erase(entities, place);
        return;
    }
    tl_entity_info *entity = tli_entity_at(db, tli_row_at(place));
    const volatile tl_entity_info *last = tli_entity_at(db, tli_table_pop_id(entities, tli_row_at(place)));
    entity->archetype = last->archetype;
    entity->private_member = last->private_member;
    entity->private_ends = last->private_ends;
    tli_index_remove(&entities->index, entities->head.ids, place);
}

void tli_entity_erase_at(tl_db *db, tli_place place) {
    tl_table *entities = db->entities->table;
    const size_t number = tli_row_at(place);
    tl_entity_info *entity = tli_entity_at(db, number);
    tli_archetype *archetype = tli_archetype_of(entity);
    if (entity->private_ends != TLI_NONE) tli_edge_lists_free(db, entity);
    if (db->storage.transient) tli_table_delete(db->storage.transient, entities->head.ids[number]);
    if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
    tli_archetype_lose_entity(db, archetype);
    for (size_t i = 0; i < archetype->info.table_count; i++)
        tli_erase_row(tli_state_of(archetype->info.tables[i]), number);
    renumber_last_entity(db, number);
    erase_entity_row(db, place);
    tli_note_all_moved(db->entities);
}

void tli_entity_erase(tl_db *db, tl_entity_info *entity) {
    tli_entity_erase_at(db, tli_index_place_of(&db->entities->table->index, tli_entity_number(db, entity)));
}

/* ---- The rest ---- */

const tl_archetype *tl_entity_archetype(const tl_db *db, tl_id id) {
    if (!tl_entity_alive(db, id)) return NULL;
    const tl_entity_info *entity = tli_entity(db, id);
    return tli_archetype_hand_out(db, entity ? tli_archetype_of(entity) : db->storage.bare);
}

static tl_status shrink_cohorts(tl_db *db) {
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->members));
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->dirty));
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->blocks));
    }
    return tl_table_shrink(db->storage.cohorts);
}

tl_status tli_storage_shrink(tl_db *db) {
    if (db->storage.transient) TLI_TRY(tl_table_shrink(db->storage.transient));
    for (size_t number = 0; number < tli_all_tables_count(db); number++)
        TLI_TRY(TLI_TRIM(&db->allocator, tli_any_state_at(db, number)->storage.blocks));
    return shrink_cohorts(db);
}

void tli_table_storage_free(tli_table_state *state) {
    TLI_RELEASE(&state->db->allocator, state->storage.cohorts);
    TLI_RELEASE(&state->db->allocator, state->storage.blocks);
}

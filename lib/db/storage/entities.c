// Adding and removing the entities themselves.
#include "db/storage/storage.h"

tl_status tli_entity_append(tl_db *db, tl_id id, bool transient) {
    TLI_ASSERT(!tl_id_is_nil(id) && !tli_entity(db, id));
    if (transient) {
        TLI_TRY(tli_ensure_table(db, &db->storage.transient, "$transient", 0));
        TLI_TRY(tli_table_grow(db->storage.transient, 1, NULL));
    }
    tl_table *entities = db->entities->table;
    TLI_TRY(tli_table_grow(entities, 1, NULL));
    tli_entity_append_bare(db, id, tli_table_hash(entities, id));
    if (transient)
        TLI_CANNOT_FAIL(tli_table_push(db->storage.transient, id, db->storage.transient->defaults));
    return TL_OK;
}

/* ---- Many at once ---- */

// How many ids ahead of the one in hand the groups of an index are prefetched.
#define GROUPS_AHEAD 16

static tl_status reserve_for_entities(tl_db *db, const tli_archetype *archetype, size_t count) {
    if (archetype->cohort) TLI_TRY(TLI_ROOM(&db->allocator, archetype->cohort->members, count));
    TLI_TRY(tli_table_grow(db->entities->table, count, NULL));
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

static void append_rows(tli_table_state *state, const tl_id *ids, const uint64_t *hashes, size_t count,
                        const void *rows) {
    tl_table *table = state->table;
    const size_t first = table->head.count;
    TLI_ASSERT(count <= table->capacity - first);
    if (rows) {
        memcpy(tli_table_row(table, first), rows, count * table->size);
    } else if (table->size) {
        for (size_t i = 0; i < count; i++)
            tli_copy(tli_table_row(table, first + i), table->defaults, table->size);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + GROUPS_AHEAD < count) tli_prefetch(tli_index_home(&table->index, hashes[i + GROUPS_AHEAD]));
        const size_t row = tli_table_push_id(table, ids[i]);
        tli_index_add(&table->index, hashes[i], row);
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

#define CACHED_ENTITIES 4096
#define MOST_GUESSED_TABLES 8

// Asks for an entity's rows in all its tables at once, so that the waits for memory overlap.
TLI_INLINE void prefetch_groups_of(const tl_archetype *archetype, uint64_t hash) {
    for (size_t i = 0; i < archetype->table_count; i++)
        tli_prefetch(tli_index_home(&archetype->tables[i]->index, hash));
}

TLI_INLINE void prefetch_rows_of(const tl_archetype *archetype, uint64_t hash) {
    for (size_t i = 0; i < archetype->table_count; i++) {
        const tl_table *table = archetype->tables[i];
        tli_prefetch(table->index.entries + tli_table_fetch_row(table, hash));
    }
}

// Which tables the entity has is known only after two waits for memory. So this guesses that it is like the
// last entity, whose row is in the cache, and has the waits for those tables overlap with the entity's own.
void tli_entity_prefetch_guess(const tl_db *db, uint64_t hash) {
    const tl_table *entities = db->entities->table;
    if (entities->head.count < CACHED_ENTITIES) return;
    const tl_archetype *likely = tli_entity_at(db, entities->head.count - 1)->archetype;
    if (likely->table_count > MOST_GUESSED_TABLES) return;
    prefetch_groups_of(likely, hash);
}

void tli_entity_prefetch_rows(const tl_entity_info *entity, uint64_t hash) {
    prefetch_groups_of(entity->archetype, hash);
    prefetch_rows_of(entity->archetype, hash);
}

// Each pass asks for what the next will read. A hash that matches no entity, or the wrong one, does no harm.
void tli_entities_prefetch(const tl_db *db, const uint64_t *hashes, size_t count) {
    TLI_ASSERT(count <= TLI_BATCH);
    const tl_table *entities = db->entities->table;
    if (!entities->head.count) return;
    uint32_t numbers[TLI_BATCH];
    for (size_t i = 0; i < count; i++)
        tli_prefetch(tli_index_home(&entities->index, hashes[i]));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = tli_table_fetch_row(entities, hashes[i]);
        tli_prefetch(entities->index.entries + numbers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const tl_entity_info *entity = tli_entity_at(db, numbers[i]);
        const tli_cohort *cohort = tli_archetype_of(entity)->cohort;
        if (cohort) tli_prefetch(cohort->members.data + entity->private_member);
        prefetch_groups_of(entity->archetype, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        prefetch_rows_of(tli_entity_at(db, numbers[i])->archetype, hashes[i]);
}

void tli_entity_erase_at(tl_db *db, tli_place place, uint64_t hash) {
    tl_table *entities = db->entities->table;
    const size_t number = tli_row_at(place);
    tl_entity_info *entity = tli_entity_at(db, number);
    const tl_id id = entities->head.ids[number];
    tli_archetype *archetype = tli_archetype_of(entity);
    if (entity->private_ends != TLI_NONE) tli_edge_lists_free(db, entity);
    if (db->storage.transient) tli_table_delete(db->storage.transient, id);
    if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
    archetype->info.entity_count--;
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        const tl_table *table = archetype->info.tables[i];
        const tli_place row = tli_table_find(table, id, hash);
        TLI_ASSUME(row.group);
        tli_erase_row(tli_state_of(table), row);
    }

    // Swap-remove gives the last entity this one's number, by which its cohort knows it.
    const tl_entity_info *last = tli_entity_at(db, entities->head.count - 1);
    tli_cohort *cohort = last == entity ? NULL : tli_archetype_of(last)->cohort;
    if (cohort) cohort->members.data[last->private_member] = (uint32_t)number;
    tli_table_erase(entities, place);
    tli_note_all_moved(db->entities);
}

void tli_entity_erase(tl_db *db, tl_entity_info *entity) {
    const tl_table *entities = db->entities->table;
    const tl_id id = entities->head.ids[tli_entity_number(db, entity)];
    const uint64_t hash = tli_table_hash(entities, id);
    tli_entity_prefetch_rows(entity, hash);
    tli_entity_erase_at(db, tli_table_find(entities, id, hash), hash);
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
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        TLI_TRY(TLI_TRIM(&db->allocator, tli_state_at(db, number)->storage.blocks));
    return shrink_cohorts(db);
}

void tli_table_storage_free(tli_table_state *state) {
    TLI_RELEASE(&state->db->allocator, state->storage.cohorts);
    TLI_RELEASE(&state->db->allocator, state->storage.blocks);
}

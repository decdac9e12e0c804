// Adding and removing the entities themselves.
#include "db/storage/storage.h"

tl_status tli_entity_append(tl_db *db, tl_id id, bool transient) {
    TLI_ASSERT(!tl_id_is_nil(id) && !tli_entity(db, id));
    if (transient) {
        TLI_TRY(tli_ensure_table(db, &db->storage.transient, "$transient", 0));
        TLI_TRY(tli_table_grow(db->storage.transient, 1, NULL));
    }
    const tl_entity_info entity = {.archetype = &db->storage.bare->info, .private_ends = TLI_NONE};
    TLI_TRY(tli_table_push(db->entities->table, id, &entity));
    if (transient)
        TLI_CANNOT_FAIL(tli_table_push(db->storage.transient, id, db->storage.transient->defaults));
    db->storage.bare->info.entity_count++;
    tli_note_all_moved(db->entities);
    return TL_OK;
}

// Asks for an entity's rows in all its tables at once, so that the waits for memory overlap.
TLI_INLINE void prefetch_rows(const tl_archetype *archetype, uint64_t hash) {
    for (size_t i = 0; i < archetype->table_count; i++)
        tli_prefetch(tli_index_home(&archetype->tables[i]->index, hash));
    for (size_t i = 0; i < archetype->table_count; i++)
        (void)tli_table_fetch_row(archetype->tables[i], hash);
}

void tli_entity_erase(tl_db *db, tl_entity_info *entity) {
    tl_table *entities = db->entities->table;
    const tl_id id = entities->head.ids[tli_entity_number(db, entity)];
    const uint64_t hash = tli_table_hash(entities, id);
    const tli_place place = tli_table_locate(entities, id);
    tli_archetype *archetype = tli_archetype_of(entity);
    prefetch_rows(&archetype->info, hash);

    tli_edge_lists_free(db, entity);
    if (db->storage.transient) tli_table_delete(db->storage.transient, id);
    if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
    archetype->info.entity_count--;
    for (size_t i = 0; i < archetype->info.table_count; i++)
        tli_delete_row(tli_state_of(archetype->info.tables[i]), id);

    // Swap-remove gives the last entity this one's number, by which its cohort knows it.
    const tl_entity_info *last = tli_entity_at(db, entities->head.count - 1);
    tli_cohort *cohort = last == entity ? NULL : tli_archetype_of(last)->cohort;
    if (cohort) cohort->members.data[last->private_member] = tli_entity_number(db, entity);
    tli_table_erase(entities, place);
    tli_note_all_moved(db->entities);
}

const tl_archetype *tl_entity_archetype(const tl_db *db, tl_id id) {
    if (!tl_entity_alive(db, id)) return NULL;
    const tl_entity_info *entity = tli_entity(db, id);
    return entity ? entity->archetype : &db->storage.bare->info;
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

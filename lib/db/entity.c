// Creating entities, moving them between record tables, and asking about them.
#include "base/id.h"
#include "db/archetype.h"
#include "db/changes.h"
#include "db/defer.h"
#include "db/index.h"
#include "db/refs.h"
#include "db/rows.h"

tl_status tli_entity_append(tl_db *db, tl_id id, bool fleeting) {
    if (fleeting) {
        TLI_TRY(tli_db_ensure(db, &db->fleeting, "$fleeting", 0, 0));
        TLI_TRY(tli_table_grow(db->fleeting, 1, NULL));
    }
    TLI_TRY(tli_table_push(db->entities->table, id, &(tl_entity_info){&db->bare->info, 0, TLI_NONE}));
    if (fleeting) (void)tli_table_push(db->fleeting, id, db->fleeting->defaults);
    db->bare->info.entity_count++;
    tli_note_all_moved(db->entities);
    return TL_OK;
}

void tli_entity_erase(tl_db *db, tl_entity_info *entity) {
    tl_table *entities = db->entities->table;
    const tl_id id = entities->head.ids[tli_entity_number(db, entity)];
    const uint64_t hash = tli_table_hash(entities, id);
    const tli_place place = tli_table_locate(entities, id);
    tli_archetype *archetype = tli_archetype_of(entity);
    for (size_t i = 0; i < archetype->info.table_count; i++)
        tli_prefetch(tli_index_home(&archetype->info.tables[i]->index, hash));
    for (size_t i = 0; i < archetype->info.table_count; i++)
        (void)tli_table_fetch_row(archetype->info.tables[i], hash);
    tli_ends_free(db, entity);
    if (db->fleeting) tli_table_delete(db->fleeting, id);
    if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
    archetype->info.entity_count--;
    for (size_t i = 0; i < archetype->info.table_count; i++)
        tli_store_delete(tli_store_of(archetype->info.tables[i]), id);
    const tl_entity_info *last = tli_entity_at(db, entities->head.count - 1);
    tli_cohort *cohort = last == entity ? NULL : tli_archetype_of(last)->cohort;
    if (cohort) cohort->members.data[last->private_member] = tli_entity_number(db, entity);
    tli_table_erase(entities, place);
    tli_note_all_moved(db->entities);
}

bool tl_entity_alive(const tl_db *db, tl_id id) {
    if (!db) return false;
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    return queued ? queued->alive : tl_table_has(db->entities->table, id);
}

tli_store *tli_entity_record(const tl_db *db, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    if (queued) return queued->record;
    const tl_entity_info *entity = tli_entity(db, id);
    return entity && entity->archetype->record ? tli_store_of(entity->archetype->record) : NULL;
}

size_t tl_entity_count(const tl_db *db) {
    return db ? db->entities->table->head.count : 0;
}

const tl_archetype *tl_entity_archetype(const tl_db *db, tl_id id) {
    if (!tl_entity_alive(db, id)) return NULL;
    const tl_entity_info *entity = tli_entity(db, id);
    return entity ? entity->archetype : &db->bare->info;
}

tl_status tli_entity_insert(tl_db *db, tl_id id) {
    if (tl_id_is_nil(id)) return TLI_FAIL(TL_ERR_ARG, "nil cannot be an entity");
    if (db->stand_ins && tl_entity_is_stand_in(db, id)) return tli_entity_move(db, id, NULL, NULL);
    if (tl_entity_alive(db, id)) return TLI_FAIL_ID(TL_ERR_EXISTS, "%sentity %s is already alive", "", id);
    if (db->loops) return tli_defer(db, &(tli_command){.verb = TLI_CREATE, .id = id});
    const tli_write write = tli_write_begin(db);
    tl_status status = tli_announce(db->entities, TL_ADDED, id, NULL, NULL);
    if (status == TL_OK) status = tli_entity_append(db, id, false);
    return tli_write_end(db, write, status);
}

tl_status tl_entity_insert(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    return tli_finish(db, tli_entity_insert(db, id));
}

tl_id tli_unused_id(const tl_db *db, const tl_table *table) {
    for (bool replayed;;) {
        const tl_id id = tli_id_new(&replayed);
        if (!replayed || (!tl_entity_alive(db, id) && !tl_table_has(table, id))) return id;
    }
}

tl_status tl_entity_create(tl_db *db, tl_id *id) {
    if (!db) return TLI_FAIL_NULL("db");
    const tl_id fresh = tli_unused_id(db, NULL);
    TLI_TRY(tli_entity_insert(db, fresh));
    if (id) *id = fresh;
    return tli_finish(db, TL_OK);
}

static tl_status move_now(tl_db *db, tl_id id, tli_store *from, tli_store *to, const void *row) {
    tl_entity_info *entity = tli_entity(db, id);
    if (from) TLI_TRY(tli_announce(from, TL_REMOVED, id, tli_table_stored(from->table, id), NULL));
    if (to) TLI_TRY(tli_announce(to, TL_ADDED, id, NULL, row));
    if (to) TLI_TRY(tli_indexes_check_unique(to, id, row));
    TLI_TRY(tli_retype(db, entity, to, from));
    const tl_status status = to ? tli_table_push(to->table, id, row) : TL_OK;
    if (status != TL_OK) return (void)tli_retype(db, entity, from, to), status;
    if (to) tli_note_moved(to, id);
    if (from) tli_store_delete(from, id);
    return TL_OK;
}

tl_status tli_entity_retable(tl_db *db, tl_id id, tli_store *from, tli_store *to, const void *row) {
    const bool owns = to && tli_owns(to->table);
    if (owns) {
        row = memcpy(tli_scratch_row(to, TLI_STAGED_ROW), row, to->table->size);
        TLI_TRY(tli_row_own(to->table, &db->allocator, (void *)row, NULL));
    }
    const tli_write write = tli_write_begin(db);
    const tl_status status = move_now(db, id, from, to, row);
    if (owns && status != TL_OK) tli_row_release(to->table, row);
    return tli_write_end(db, write, status);
}

static tl_status move_with_refs(tl_db *db, tl_id id, tli_store *from, tli_store *to, const void *row) {
    if (from) TLI_TRY(tli_drop_dependents(from, id));
    TLI_TRY(tli_entity_retable(db, id, from, to, row));
    return to ? tli_refs_sync(to, &id, 1) : TL_OK;
}

tl_status tli_check_may_join(const tli_store *record, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(record->db, id);
    if (record->transient || !tli_is_fleeting(record->db, id) ||
        (queued && (!queued->alive || queued->born_at)))
        return TL_OK;
    return TLI_FAIL_ID(TL_ERR_ARG, "table '%s' is saved, so it cannot take the transient entity %s",
                       tli_name(record), id);
}

tl_status tli_entity_move(tl_db *db, tl_id id, tli_store *to, const void *row) {
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot move", id);
    tli_store *from = tli_entity_record(db, id);
    if (from == to) return to ? tli_put_rows(to, &id, 1, row) : TL_OK;
    if (to) TLI_TRY(tli_check_may_join(to, id));
    if (to) TLI_TRY(tli_refs_check(to, id, row));
    if (from) TLI_TRY(tli_settle_with_dependents(from, &id, 1));
    if (to) TLI_TRY(tli_settle(to));
    if (db->loops) return tli_defer(db, &(tli_command){.verb = TLI_MOVE, .store = to, .id = id, .data = row});
    if (!(from && tli_has_dependents(from)) && !(to && to->refs.count))
        return tli_entity_retable(db, id, from, to, row);
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, move_with_refs(db, id, from, to, row));
}

tl_status tl_entity_move(tl_db *db, tl_id id, tl_table *table, const void *row) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!table) return tli_finish(db, tli_entity_move(db, id, NULL, NULL));
    tli_store *to = tli_store_in(db, table, "cannot move an entity");
    if (!to) return TL_ERR_ARG;
    if (to->kind != TL_RECORD_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "cannot move an entity: '%s' is not a record table", table->name);
    tli_copy(to->scratch, row ? row : table->defaults, table->size);
    return tli_finish(db, tli_entity_move(db, id, to, to->scratch));
}

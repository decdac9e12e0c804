// Setting and removing rows of a database's tables, any number at once: all of them or none.
#include "db/rows.h"

#include "db/archetype.h"
#include "db/defer.h"
#include "db/index.h"
#include "db/log.h"
#include "db/refs.h"

#define AHEAD 8 // rows of a batch, whose places are asked for early

static const void *row_in(const tli_store *store, const unsigned char *rows, size_t number) {
    return rows ? rows + number * store->table->size : store->table->defaults;
}

static tl_status check_new_row(const tli_store *store, tl_id id) {
    if (store->kind == TL_RESOURCE_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "resource '%s' has one row, under the nil id", tli_name(store));
    if (store->kind == TL_ATTRIBUTE_TABLE && !tl_entity_alive(store->db, id))
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "table '%s': there is no entity %s", tli_name(store), id);
    if (store->kind != TL_RECORD_TABLE) return TL_OK;
    if (tl_id_is_nil(id)) return TLI_FAIL(TL_ERR_ARG, "table '%s': nil cannot be an entity", tli_name(store));
    const tli_store *record = tli_entity_record(store->db, id);
    if (!record) return tli_check_may_join(store, id);
    if (store->db->loops && record == store->db->stand_ins && !store->transient) return TL_OK;
    return TLI_FAIL(TL_ERR_EXISTS, "table '%s': entity %s is already a row of '%s'", tli_name(store),
                    tli_id_text(id).text, tli_name(record));
}

// Inside a loop, a stored row's new references count as written through a pointer. This is the row without
// them.
static const void *without_new_refs(const tli_store *store, const void *row, const void *old) {
    if (!store->db->loops || !store->refs.count) return row;
    void *copy = memcpy(tli_scratch_row(store, TLI_SPARE_ROW), row, store->table->size);
    for (size_t i = 0; i < store->refs.count; i++)
        tli_set_ref_in(store->refs.data[i], copy, tli_ref_in(store->refs.data[i], old));
    return copy;
}

// The row of `id` as the records know it: inside a loop it may be lent and unsettled. NULL if it is absent or
// queued.
static void *recorded_row(const tli_store *store, tl_id id, const void *present) {
    if (!present || (store->table->has_pending_writes && present != tli_table_stored(store->table, id)))
        return NULL;
    void *old = tli_lent_row(store, present);
    return old ? old : (void *)present;
}

static tl_status announce_put(tli_store *store, tl_id id, const void *row) {
    tl_db *db = store->db;
    const void *present = tl_table_get(store->table, id);
    if (db->loops && store->refs.count) {
        TLI_TRY(tli_refs_check(store, id, row));
        if (present) TLI_TRY(tli_lend(store->table, present));
        store->loans.settle_after_loop = store->lending.prev != NULL;
    }
    if (present) {
        const void *old = recorded_row(store, id, present);
        return old ? tli_announce_change(store, id, old, without_new_refs(store, row, old)) : TL_OK;
    }
    TLI_TRY(check_new_row(store, id));
    if (db->loops)
        return tli_defer(db, &(tli_command){.verb = TLI_PUT, .store = store, .id = id, .data = row});
    if (store->kind == TL_RECORD_TABLE && tli_heeded(db->entities, TL_ADDED) && !tli_entity(db, id)) {
        TLI_TRY(tli_announce(db->entities, TL_ADDED, id, NULL, NULL));
        if (store->transient && tli_logged(db->entities)) tli_last_logged(db)->lasting = false;
    }
    return tli_announce(store, TL_ADDED, id, NULL, row);
}

static tl_status gain_table(tli_store *store, tl_id id) {
    tl_db *db = store->db;
    if (!tli_entity(db, id)) TLI_TRY(tli_entity_append(db, id, store->transient));
    return tli_retype(db, tli_entity(db, id), store, NULL);
}

// Gives the new rows their entities and their room. The table grows last, so that a failure does not move it.
static tl_status prepare_new_rows(tli_store *store, const tl_id *ids, size_t count) {
    tl_db *db = store->db;
    const tl_table *entities = db->entities->table;
    const size_t entities_before = entities->head.count;
    size_t done = 0, absent = 0;
    tl_status status = TL_OK;
    for (; done < count; done++) {
        if (tli_table_stored(store->table, ids[done])) continue;
        if (tli_holds_entities(store) && (status = gain_table(store, ids[done])) != TL_OK) break;
        absent++;
    }
    if (status == TL_OK && (status = tli_table_grow(store->table, absent, NULL)) == TL_OK) return TL_OK;
    while (done-- && tli_holds_entities(store))
        if (!tli_table_stored(store->table, ids[done]))
            (void)tli_retype(db, tli_entity(db, ids[done]), NULL, store);
    while (entities->head.count > entities_before)
        tli_entity_erase(db, tli_entity_at(db, entities->head.count - 1));
    return status;
}

static void store_row(tli_store *store, tl_id id, const void *row) {
    tl_table *table = store->table;
    void *present = (void *)tl_table_get(table, id);
    if (present) {
        void *old = recorded_row(store, id, present);
        tli_row_release(table, old);
        if (old && old != present) tli_copy(old, without_new_refs(store, row, old), table->size);
        if (!old && tli_owns(table)) tli_copy((unsigned char *)present + table->size, row, table->size);
        tli_copy(present, row, table->size);
        return;
    }
    tli_table_append(table, id, tli_table_hash(table, id), row);
    tli_note_moved(store, id);
    if (store->kind != TL_EVENT_TABLE || store->eventful) return;
    store->eventful = true;
    store->next_eventful = store->db->eventful;
    store->db->eventful = store;
}

// A key that stays is not checked: in the middle of an undo it may have a duplicate, which is yet to go.
static tl_status check_new_keys(const tli_store *store, const tli_change *change) {
    const void *before = tli_queued_row(&store->db->log, change->before);
    const void *after = tli_queued_row(&store->db->log, change->after);
    TLI_EACH_NODE (tl_index, index, store->indexes)
        if (index->unique && !(before && tli_keys_equal(index, before, after)))
            TLI_TRY(tli_index_check_unique(index, change->id, after));
    return TL_OK;
}

static void ask_for(const tli_store *store, tl_id id) {
    const tl_table *const tables[] = {store->table, store->db->entities->table};
    for (size_t i = 0; i < 2; i++)
        tli_prefetch(tli_index_home(&tables[i]->index, tli_table_hash(tables[i], id)));
}

// The table takes the rows over, if this succeeds.
static tl_status store_owned(tli_store *store, const tl_id *ids, size_t count, const void *rows,
                             bool check_keys) {
    tl_db *db = store->db;
    tli_command *const last_command = db->last_command;
    const tli_write write = tli_write_begin(db);
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        if (i + AHEAD < count) ask_for(store, ids[i + AHEAD]);
        status = announce_put(store, ids[i], row_in(store, rows, i));
    }
    for (size_t i = write.logged;
         store->indexes && check_keys && status == TL_OK && i < db->log.changes.count; i++) {
        const tli_change *change = &db->log.changes.data[i];
        if (change->store == store) status = check_new_keys(store, change);
    }
    if (status == TL_OK && !db->loops) status = prepare_new_rows(store, ids, count);
    for (size_t i = 0; i < count && status == TL_OK; i++)
        store_row(store, ids[i], row_in(store, rows, i));
    if (status != TL_OK) tli_defer_cancel(db, last_command);
    return tli_write_end(db, write, status);
}

// What a loop queues has its text in the queue's memory, which is never released.
static tl_status stage_row(tli_store *store, tl_id id, void *staged, const void *row) {
    tl_db *db = store->db;
    const void *old = recorded_row(store, id, tl_table_get(store->table, id));
    const tl_allocator allocator = db->loops && !old ? tli_arena_allocator(&db->arena) : db->allocator;
    return tli_row_own(store->table, &allocator, memcpy(staged, row, store->table->size), old);
}

tl_status tli_store_rows(tli_store *store, const tl_id *ids, size_t count, const void *rows,
                         bool check_keys) {
    const tl_table *table = store->table;
    if (!tli_owns(table)) return store_owned(store, ids, count, rows, check_keys);
    tli_scratch many = {0};
    if (count > 1) TLI_TRY(tli_scratch_new(table, count, table->size, &many));
    unsigned char *staged = count > 1 ? many.data : tli_scratch_row(store, TLI_STAGED_ROW);
    size_t made = 0;
    tl_status status = TL_OK;
    for (; made < count && status == TL_OK; made += status == TL_OK)
        status = stage_row(store, ids[made], staged + made * table->size, row_in(store, rows, made));
    if (status == TL_OK) status = store_owned(store, ids, count, staged, check_keys);
    while (status != TL_OK && made--)
        if (!store->db->loops || recorded_row(store, ids[made], tl_table_get(table, ids[made])))
            tli_row_release(table, staged + made * table->size);
    tli_scratch_free(table, many);
    return status;
}

// Whether a row for one of these ids would be the real entity that a stand-in is waiting for.
static bool meets_stand_in(const tli_store *store, const tl_id *ids, size_t count) {
    const tli_store *stand_ins = store->db->stand_ins;
    if (!stand_ins || store == stand_ins || store->kind != TL_RECORD_TABLE || store->transient) return false;
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(stand_ins->table, ids[i])) return true;
    return false;
}

static tl_status put_with_refs(tli_store *store, const tl_id *ids, size_t count, const void *rows,
                               bool replaces_stand_ins) {
    for (size_t i = 0; replaces_stand_ins && i < count; i++)
        if (tl_entity_is_stand_in(store->db, ids[i])) TLI_TRY(tli_unstore_row(store->db->stand_ins, ids[i]));
    TLI_TRY(tli_store_rows(store, ids, count, rows, true));
    return tli_refs_sync(store, ids, count);
}

tl_status tli_put_rows(tli_store *store, const tl_id *ids, size_t count, const void *rows) {
    tl_db *db = store->db;
    TLI_TRY(tli_settle_rows(store, ids, count));
    const bool replaces_stand_ins = meets_stand_in(store, ids, count);
    if (db->loops || (!store->refs.count && !replaces_stand_ins))
        return tli_store_rows(store, ids, count, rows, true);
    if (replaces_stand_ins) TLI_TRY(tli_settle_with_dependents(db->stand_ins, ids, count));
    if (count == 1) TLI_TRY(tli_refs_check(store, *ids, row_in(store, rows, 0)));
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, put_with_refs(store, ids, count, rows, replaces_stand_ins));
}

static tl_status lose_table(tli_store *store, const tl_id *ids, size_t count) {
    tl_db *db = store->db;
    for (size_t done = 0; done < count; done++) {
        const tl_status status = tli_retype(db, tli_entity(db, ids[done]), NULL, store);
        if (status == TL_OK) continue;
        while (done--)
            (void)tli_retype(db, tli_entity(db, ids[done]), store, NULL);
        return status;
    }
    return TL_OK;
}

static tl_status remove_now(tli_store *store, const tl_id *ids, size_t count) {
    tl_table *table = store->table;
    const size_t logged = store->db->log.changes.count;
    for (size_t i = 0; i < count && tli_heeded(store, TL_REMOVED); i++)
        TLI_TRY(tli_announce(store, TL_REMOVED, ids[i], tli_table_stored(table, ids[i]), NULL));
    if (store->kind == TL_ATTRIBUTE_TABLE) TLI_TRY(lose_table(store, ids, count));
    if (count < table->head.count && store->kind != TL_EVENT_TABLE) {
        for (size_t i = 0; i < count; i++)
            tli_store_delete(store, ids[i]);
        return TL_OK;
    }
    if (store->kind == TL_EVENT_TABLE) tli_log_sort_events(store->db, logged);
    tli_loans_end(store);
    for (size_t i = 0; i < count && tli_owns(table); i++)
        tli_row_release(table, tli_table_stored(table, ids[i]));
    if (count < table->head.count) {
        tli_table_erase_in_order(table, ids, count);
    } else {
        tli_table_erase_all(table);
    }
    tli_note_all_moved(store);
    return TL_OK;
}

static tl_status remove_as_write(tli_store *store, const tl_id *ids, size_t count) {
    const tli_write write = tli_write_begin(store->db);
    return tli_write_end(store->db, write, remove_now(store, ids, count));
}

static tl_status drop_unknown_fields(tli_store *store, tl_id id) {
    if (!store->supplement || !tli_table_stored(store->supplement->table, id)) return TL_OK;
    TLI_TRY(tli_refs_drop(store->supplement, id));
    return remove_as_write(store->supplement, &id, 1);
}

tl_status tli_drop_dependents(tli_store *store, tl_id id) {
    TLI_TRY(drop_unknown_fields(store, id));
    return tli_refs_drop(store, id);
}

tl_status tli_settle_with_dependents(tli_store *store, const tl_id *ids, size_t count) {
    if (store->supplement) TLI_TRY(tli_settle_leaving(store->supplement, ids, count));
    return tli_settle_leaving(store, ids, count);
}

tl_status tli_unstore_row(tli_store *store, tl_id id) {
    if (store->kind == TL_RESOURCE_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "the row of resource '%s' cannot be removed", tli_name(store));
    TLI_TRY(drop_unknown_fields(store, id));
    return store->kind == TL_RECORD_TABLE ? tli_entity_retable(store->db, id, store, NULL, NULL)
                                          : remove_as_write(store, &id, 1);
}

tl_status tli_remove_rows(tli_store *store, const tl_id *ids, size_t count) {
    tl_db *db = store->db;
    if (store->kind == TL_RESOURCE_TABLE) return tli_unstore_row(store, *ids);
    if (store->kind == TL_RECORD_TABLE) return tli_destroy(db, ids, count, false, db->serial);
    TLI_TRY(tli_settle_with_dependents(store, ids, count));
    if (db->loops)
        return tli_defer(db, &(tli_command){.verb = TLI_REMOVE, .store = store, .data = ids, .count = count});
    if (!tli_has_dependents(store)) return remove_as_write(store, ids, count);
    const tli_write write = tli_atomic_begin(db);
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++)
        status = tli_drop_dependents(store, ids[i]);
    return tli_atomic_end(db, write, status == TL_OK ? remove_as_write(store, ids, count) : status);
}

// Removing every row does not need the ids to stay put.
tl_status tli_clear_events(tl_db *db) {
    for (tli_store *store; (store = db->eventful); db->eventful = store->next_eventful) {
        TLI_TRY(tli_remove_rows(store, store->table->head.ids, store->table->head.count));
        store->eventful = false;
    }
    return TL_OK;
}

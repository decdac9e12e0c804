// Creating entities, and moving them between record tables.
#include "db/index/index.h"
#include "db/storage/storage.h"
#include "db/write/write.h"

/* ---- Creating ---- */

tl_status tli_entity_insert(tl_db *db, tl_id id) {
    if (tl_id_is_nil(id)) return TLI_FAIL(TL_ERR_ARG, "nil cannot be an entity");
    if (db->catalog.stand_ins && tl_entity_is_stand_in(db, id)) return tli_entity_move(db, id, NULL, NULL);
    if (tl_entity_alive(db, id)) return TLI_FAIL_ID(TL_ERR_EXISTS, "%sentity %s is already alive", "", id);
    if (tli_in_loop(db)) return tli_defer(db, &(tli_command){.verb = TLI_CREATE, .id = id});
    const tli_write write = tli_write_begin(db);
    tl_status status = tli_record(db->entities, TL_ADDED, id, NULL, NULL);
    if (status == TL_OK) status = tli_entity_append(db, id, false);
    return tli_write_end(db, write, status);
}

// The short path, for when nothing wants a record. False if it does not apply, or the id is taken.
TLI_INLINE bool append_quietly(tl_db *db, tl_id id) {
    tl_table *entities = db->entities->table;
    if (tli_in_loop(db) || tli_needs_record(db->entities, TL_ADDED)) return false;
    if (tli_table_append_is_slow(entities) || tl_id_is_nil(id)) return false;
    const uint64_t hash = tli_table_hash(entities, id);
    if (tli_table_find(entities, id, hash).group) return false;
    tli_entity_append_bare(db, id, hash);
    return true;
}

tl_status tl_entity_insert(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (append_quietly(db, id)) return tli_finish(db, TL_OK);
    return tli_finish(db, tli_entity_insert(db, id));
}

tl_status tl_entity_create(tl_db *db, tl_id *id) {
    if (!db) return TLI_FAIL_NULL("db");
    const tl_id fresh = tli_unused_id(db, NULL);
    if (!append_quietly(db, fresh)) TLI_TRY(tli_entity_insert(db, fresh));
    if (id) {
        id->hi = fresh.hi; // by halves, as in tli_note_moved()
        id->lo = fresh.lo;
    }
    return tli_finish(db, TL_OK);
}

/* ---- Moving. Either table may be NULL. ---- */

static tl_status record_and_move(tl_db *db, tl_id id, tli_table_state *from, tli_table_state *to,
                                 const void *row) {
    if (from) TLI_TRY(tli_record(from, TL_REMOVED, id, tli_table_stored(from->table, id), NULL));
    if (to) {
        TLI_TRY(tli_record(to, TL_ADDED, id, NULL, row));
        TLI_TRY(tli_indexes_check_unique(to, id, row));
    }
    tl_entity_info *entity = tli_entity(db, id);
    TLI_TRY(tli_change_archetype(db, entity, to, from));
    if (to) {
        const tl_status status = tli_table_push(to->table, id, row);
        if (status != TL_OK) {
            // Moving between two tables is never cached, but the old archetype is still there.
            TLI_CANNOT_FAIL(tli_change_archetype(db, entity, from, to));
            return status;
        }
        tli_note_moved(to, id);
    }
    if (from) tli_delete_row(from, id);
    return TL_OK;
}

tl_status tli_entity_move_raw(tl_db *db, tl_id id, tli_table_state *from, tli_table_state *to,
                              const void *row) {
    TLI_ASSERT(!tli_in_loop(db) && tli_entity(db, id));
    TLI_ASSERT(from != to && (!to || to->kind == TL_RECORD_TABLE));
    void *staged = NULL;
    if (to && tli_owns(to->table)) {
        staged = memcpy(tli_scratch_row(to, TLI_STAGED_ROW), row, to->table->size);
        TLI_TRY(tli_row_own(to->table, &db->allocator, staged, NULL));
    }
    const tli_write write = tli_write_begin(db);
    const tl_status status = record_and_move(db, id, from, to, staged ? staged : row);
    if (staged && status != TL_OK) tli_row_release(to->table, staged);
    return tli_write_end(db, write, status);
}

static tl_status move_with_followers(tl_db *db, tl_id id, tli_table_state *from, tli_table_state *to,
                                     const void *row) {
    const size_t first = tli_log_count(db);
    if (from) TLI_TRY(tli_followers_leaving(from, id));
    TLI_TRY(tli_entity_move_raw(db, id, from, to, row));
    if (!to) return TL_OK;
    TLI_TRY(tli_followers_stored(to, &id, 1));
    return tli_nested_follow(to, first);
}

tl_status tli_check_may_join(const tli_table_state *record, tl_id id) {
    if (record->transient || !tli_is_transient(record->db, id)) return TL_OK;
    const tli_queued_entity *queued = tli_queued_entity_of(record->db, id);
    const bool will_be_another = queued && (!queued->alive || queued->created_by);
    if (will_be_another) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_ARG, "table '%s' is saved, so it cannot take the transient entity %s",
                       tli_name(record), id);
}

tl_status tli_entity_move(tl_db *db, tl_id id, tli_table_state *to, const void *row) {
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot move", id);
    tli_table_state *from = tli_entity_record(db, id);
    if (from == to) return to ? tli_write_rows(to, &id, 1, row) : TL_OK;
    if (to) {
        TLI_TRY(tli_check_may_join(to, id));
        TLI_TRY(tli_followers_check(to, id, row));
    }
    if (from) TLI_TRY(tli_settle_with_followers(from, &id, 1));
    if (to) TLI_TRY(tli_settle(to));
    if (tli_in_loop(db))
        return tli_defer(db, &(tli_command){.verb = TLI_MOVE, .table_state = to, .id = id, .data = row});

    const bool has_followers = (from && from->write.follower_count) || (to && to->write.has_write_follower);
    if (!has_followers) return tli_entity_move_raw(db, id, from, to, row);
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, move_with_followers(db, id, from, to, row));
}

tl_status tl_entity_move(tl_db *db, tl_id id, tl_table *table, const void *row) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!table) return tli_finish(db, tli_entity_move(db, id, NULL, NULL));
    tli_table_state *to = tli_state_in(db, table, "cannot move an entity");
    if (!to) return tl_last_status();
    if (to->kind != TL_RECORD_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "cannot move an entity: '%s' is not a record table", table->name);
    unsigned char *copy = tli_scratch_row(to, TLI_ARGUMENT_ROW);
    tli_copy(copy, row ? row : table->defaults, table->size);
    return tli_finish(db, tli_entity_move(db, id, to, copy));
}

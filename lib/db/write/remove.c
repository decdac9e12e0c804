// Removing rows of a database's tables, any number at once: all of them or none.
//
// From the top: the table ops, in which the commonest removal has a short path; then the general removal. To
// remove a record is to destroy its entity, which destroy.c does.
#include "db/storage/storage.h"
#include "db/write/write.h"

static tl_status erase_rows(tli_table_state *state, const tl_id *ids, size_t count);

/* ---- The table ops ---- */

// `taken` may be NULL. A row with text or lists gets its own, which the table keeps until the next is taken.
TLI_NOINLINE static tl_status take_generally(tli_table_state *state, tl_id id, void *taken) {
    tl_table *table = state->table;
    const void *row = tl_table_get(table, id);
    if (!row) return tli_table_fail_absent(table, id);
    tli_result_ptr result = {.pointer = taken};
    tli_result_track(&result, table);
    tli_result_track_lent(&result, state->db);
    unsigned char *copy = tli_scratch_row(state, TLI_ARGUMENT_ROW);
    tli_copy(copy, row, table->size);
    const bool owns = taken && tli_owns(table);
    if (owns) TLI_TRY(tli_row_own(table, &table->allocator, copy, NULL));

    const tl_status status = tli_remove_rows(state, &id, 1);
    if (status == TL_OK) {
        if (owns) tli_table_keep_taken(table, copy);
        tli_result_write(&result, copy, table->size);
    } else if (owns) {
        tli_row_release(table, copy);
    }
    return tli_finish(state->db, status);
}

// `entity` is the number of the row's entity.
TLI_NOINLINE static tl_status erase_recorded(tli_table_state *state, tl_id id, size_t entity,
                                             const void *row) {
    tl_db *db = state->db;
    const tli_write write = tli_write_begin(db);
    tl_status status = tli_make_record(state, TL_REMOVED, id, row, NULL);
    if (status == TL_OK) status = tli_change_archetype(db, tli_entity_at(db, entity), NULL, state);
    if (status == TL_OK) tli_erase_row(state, entity);
    return tli_finish(db, tli_write_end(db, write, status));
}

tl_status tli_op_take(tl_table *table, tl_id id, void *taken) {
    tli_table_state *state = tli_state_of(table);
    if (TLI_UNLIKELY(taken || !tli_is_plain_attribute(state))) return take_generally(state, id, taken);
    tli_storage_tidy_if_due(state->db);
    const uint64_t hash = tli_table_hash(table, id);
    if (!tli_table_is_direct(table)) tli_table_prefetch(table, hash);
    const tli_place place = tli_table_find(table->keys, id, hash);
    if (TLI_UNLIKELY(!place.group)) return tli_table_fail_absent(table, id);
    const size_t entity = tli_row_at(place);
    const uint32_t number = tli_table_number_of_key(table, entity);
    if (TLI_UNLIKELY(number == TLI_NO_NUMBER)) return tli_table_fail_absent(table, id);
    tli_table_prefetch_row(table, number);
    const void *row = tli_table_row(table, number);
    const bool logs = tli_needs_record(state, TL_REMOVED);
    if (logs && !tli_can_log_when_made(state, TL_REMOVED)) return erase_recorded(state, id, entity, row);

    tl_entity_info *info = tli_entity_at(state->db, entity);
    tli_archetype *old = tli_archetype_of(info);
    TLI_TRY(tli_change_archetype(state->db, info, NULL, state));
    if (logs) tli_log_append_made(state, TL_REMOVED, id, row, old);
    tli_erase_row(state, entity);
    return TL_OK;
}

static tl_status add_present(tl_table *batch, const tl_table *table, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(table, ids[i])) TLI_TRY(tl_table_set(batch, ids[i], NULL));
    return TL_OK;
}

// Removes those that are there of `ids`, and of the ids of `more`, which may be NULL. They go by way of a
// standalone table, in which each id is once, and which the write does not move.
static tl_status remove_present(tl_table *table, const tl_id *ids, size_t count, const tl_table *more,
                                size_t *removed) {
    tli_table_state *state = tli_state_of(table);
    tl_table *batch = NULL;
    TLI_TRY(tli_ensure_table(state->db, &batch, table->name, 0));
    tl_status status = add_present(batch, table, ids, count);
    if (status == TL_OK) status = add_present(batch, table, tl_table_ids(more), tl_table_count(more));
    *removed = batch->head.count;
    if (status == TL_OK && *removed) status = tli_remove_rows(state, batch->head.ids, *removed);
    tl_table_free(batch);
    return tli_finish(state->db, status);
}

tl_status tli_op_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    return remove_present(table, ids, count, NULL, removed);
}

tl_status tli_op_clear(tl_table *table) {
    size_t removed;
    return remove_present(table, table->head.ids, table->head.count, tli_state_of(table)->write.queued,
                          &removed);
}

// The ids are the table's own, which is safe where every row goes.
tl_status tli_clear_events(tl_db *db) {
    while (db->write.with_events) {
        tli_table_state *state = db->write.with_events;
        TLI_TRY(tli_remove_rows(state, state->table->head.ids, state->table->head.count));
        state->write.has_events = false;
        db->write.with_events = state->write.next_with_events;
    }
    return TL_OK;
}

/* ---- Settling, and the followers ---- */

static tl_status refuse_resource(const tli_table_state *state) {
    return TLI_FAIL(TL_ERR_ARG, "the row of resource '%s' cannot be removed", tli_name(state));
}

tl_status tli_settle_with_followers(tli_table_state *state, const tl_id *ids, size_t count) {
    TLI_EACH_FOLLOWER (follower, state)
        if ((*follower)->settle) TLI_TRY((*follower)->settle(state, ids, count));
    return tli_settle_leaving(state, ids, count);
}

static tl_status erase_with_followers(tli_table_state *state, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tli_followers_leaving(state, ids[i]));
    return erase_rows(state, ids, count);
}

tl_status tli_remove_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    tl_db *db = state->db;
    if (state->kind == TL_RESOURCE_TABLE) return refuse_resource(state);
    if (state->kind == TL_RECORD_TABLE) return tli_destroy(db, ids, count, false, db->serial);
    TLI_TRY(tli_settle_with_followers(state, ids, count));
    if (tli_in_loop(db))
        return tli_defer(
            db, &(tli_command){.verb = TLI_REMOVE, .table_state = state, .data = ids, .count = count});
    if (!state->write.follower_count) return erase_rows(state, ids, count);
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, erase_with_followers(state, ids, count));
}

// A record leaves its table, and its entity stays.
tl_status tli_remove_row_raw(tli_table_state *state, tl_id id) {
    TLI_ASSERT(!tli_in_loop(state->db));
    if (state->kind == TL_RESOURCE_TABLE) return refuse_resource(state);
    TLI_EACH_FOLLOWER (follower, state)
        if (!(*follower)->in_change_sets) TLI_TRY((*follower)->leaving(state, id));
    if (state->kind == TL_RECORD_TABLE) return tli_entity_move_raw(state->db, id, state, NULL, NULL);
    return erase_rows(state, &id, 1);
}

/* ---- Recording and erasing ---- */

static tl_status lose_table(tli_table_state *state, const tl_id *ids, size_t count) {
    tl_db *db = state->db;
    for (size_t done = 0; done < count; done++) {
        const tl_status status = tli_change_archetype(db, tli_entity(db, ids[done]), NULL, state);
        if (status == TL_OK) continue;
        while (done--)
            TLI_CANNOT_FAIL(tli_change_archetype(db, tli_entity(db, ids[done]), state, NULL));
        return status;
    }
    return TL_OK;
}

// For all the rows, or for events, which keep their order. Any row may move, so the table's pointers end.
static void erase_in_order(tli_table_state *state, const tl_id *ids, size_t count) {
    tl_table *table = state->table;
    tli_loans_end(state);
    if (tli_owns(table))
        for (size_t i = 0; i < count; i++)
            tli_row_release(table, tli_table_stored(table, ids[i]));
    if (count < table->head.count) {
        tli_table_erase_in_order(table, ids, count);
    } else {
        tli_table_erase_all(table);
    }
    tli_note_all_moved(state);
}

static tl_status record_and_erase(tli_table_state *state, const tl_id *ids, size_t count) {
    const tl_table *table = state->table;
    const size_t first_record = tli_log_count(state->db);
    if (tli_needs_record(state, TL_REMOVED))
        for (size_t i = 0; i < count; i++)
            TLI_TRY(tli_make_record(state, TL_REMOVED, ids[i], tli_table_stored(table, ids[i]), NULL));
    if (state->kind == TL_ATTRIBUTE_TABLE) TLI_TRY(lose_table(state, ids, count));

    if (state->kind == TL_EVENT_TABLE) tli_log_sort_events(state->db, first_record);
    if (state->kind == TL_EVENT_TABLE || count == table->head.count) {
        erase_in_order(state, ids, count);
        return TL_OK;
    }
    for (size_t i = 0; i < count; i++)
        tli_delete_row(state, ids[i]);
    return TL_OK;
}

static tl_status erase_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    TLI_ASSERT(state->kind != TL_RECORD_TABLE && state->kind != TL_RESOURCE_TABLE);
    TLI_ASSERT(count <= tli_row_count(state));
    tli_storage_tidy_if_due(state->db);
    const tli_write write = tli_write_begin(state->db);
    return tli_write_end(state->db, write, record_and_erase(state, ids, count));
}

// Setting rows of a database's tables, any number at once: all of them or none.
//
// From the top: the table ops, in which the commonest writes have short paths; then the general write, which
// settles, records, prepares and stores.
#include "db/index/index.h"
#include "db/storage/storage.h"
#include "db/write/write.h"

// How far ahead of the row in hand a batch prefetches.
#define PREFETCH_DISTANCE 8

#define MOST_BYTES_ON_STACK 256

static tl_status store_rows(tli_table_state *state, const tl_id *ids, size_t count, const void *rows,
                            bool check_keys);

/* ---- The table ops ---- */

// The row is copied first, since it may lie in a table that the write moves.
TLI_NOINLINE static tl_status put_generally(tli_table_state *state, tl_id id, const void *row,
                                            bool overwrite) {
    if (!overwrite && tl_table_has(state->table, id)) return tli_table_fail_present(state->table, id);
    unsigned char *copy = tli_scratch_row(state, TLI_ARGUMENT_ROW);
    tli_copy(copy, row, state->table->size);
    return tli_finish(state->db, tli_write_rows(state, &id, 1, copy));
}

TLI_NOINLINE static tl_status overwrite_recorded(tli_table_state *state, tl_id id, void *stored,
                                                 const void *row) {
    const tli_write write = tli_write_begin(state->db);
    const tl_status status = tli_record_overwrite(state, id, stored, row);
    if (status == TL_OK) tli_copy(stored, row, state->table->size);
    return tli_finish(state->db, tli_write_end(state->db, write, status));
}

// An overwrite that one observer hears skips the queue of events.
TLI_INLINE tl_status overwrite_and_call(tli_table_state *state, tl_id id, void *stored, const void *row,
                                        size_t size, bool is_bitwise) {
    if (TLI_UNLIKELY(tli_same_bytes(stored, row, size))) return TL_OK;
    _Alignas(TLI_CACHE_LINE) unsigned char before[MOST_BYTES_ON_STACK];
    _Alignas(TLI_CACHE_LINE) unsigned char after[MOST_BYTES_ON_STACK];
    tli_copy(before, stored, size);
    tli_copy(after, row, size);
    tli_copy(stored, row, size);
    if (!is_bitwise && tli_rows_equal_even_so(state->table, before, after)) return TL_OK;
    return tli_call_at_once(state, id, before, after);
}

TLI_NOINLINE static tl_status overwrite_any_and_call(tli_table_state *state, tl_id id, void *stored,
                                                     const void *row) {
    const tl_table *table = state->table;
    if (table->size > MOST_BYTES_ON_STACK || table->align > TLI_CACHE_LINE)
        return overwrite_recorded(state, id, stored, row);
    return overwrite_and_call(state, id, stored, row, table->size, false);
}

// Tuned: successive writes overlap their waits for memory only if they have few instructions. So the common
// rows, for which nothing but the callback has to be called, get code of their own.
TLI_NOINLINE static tl_status overwrite_wanted(tli_table_state *state, tl_id id, void *stored,
                                               const void *row) {
    if (TLI_UNLIKELY(!tli_can_call_at_once(state))) return overwrite_recorded(state, id, stored, row);
    const size_t size = state->table->size;
    if (TLI_UNLIKELY(size - 16 > 16 || !tli_rows_are_bitwise(state->table)))
        return overwrite_any_and_call(state, id, stored, row);
    return overwrite_and_call(state, id, stored, row, size, true);
}

// In these, `entity` is the number of the id's entity, and the table is a plain attribute that has room.
TLI_INLINE tl_status add_attribute_row(tli_table_state *state, tl_id id, const void *row, size_t entity) {
    TLI_TRY(tli_change_archetype(state->db, tli_entity_at(state->db, entity), state, NULL));
    tli_note_moved(state, id);
    tli_table_append_by_key(state->table, id, entity, row);
    return TL_OK;
}

TLI_NOINLINE static tl_status add_any_way(tli_table_state *state, tl_id id, const void *row, size_t entity) {
    tl_db *db = state->db;
    tli_storage_tidy_if_due(db);
    if (!tli_needs_record(state, TL_ADDED)) return add_attribute_row(state, id, row, entity);
    const tli_write write = tli_write_begin(db);
    tl_status status = tli_make_record(state, TL_ADDED, id, NULL, row);
    if (status == TL_OK) status = add_attribute_row(state, id, row, entity);
    return tli_finish(db, tli_write_end(db, write, status));
}

// Tuned: this calls nothing, and so saves few registers.
TLI_INLINE tl_status add_to_direct(tli_table_state *state, tl_id id, const void *row, size_t entity,
                                   bool logs) {
    tl_table *table = state->table;
    tli_archetype *old = tli_archetype_of(tli_entity_at(state->db, entity));
    if (TLI_UNLIKELY(!tli_try_to_gain(state, entity))) return add_any_way(state, id, row, entity);
    tli_note_moved(state, id);
    const size_t last = table->head.count++;
    table->head.ids[last] = id;
    tli_direct_set(table, entity, last);
    if (logs) tli_log_append_made(state, TL_ADDED, id, row, old);
    return tli_finish_with_copy(tli_table_row(table, last), row, table->size);
}

TLI_NOINLINE static tl_status add_recorded(tli_table_state *state, tl_id id, const void *row, size_t entity) {
    if (TLI_UNLIKELY(!tli_can_log_when_made(state, TL_ADDED))) return add_any_way(state, id, row, entity);
    return add_to_direct(state, id, row, entity, true);
}

TLI_NOINLINE static tl_status put_absent(tli_table_state *state, tl_id id, const void *row, size_t entity) {
    if (TLI_UNLIKELY(!tli_is_plain_attribute(state) || tli_table_append_is_slow(state->table)))
        return put_generally(state, id, row, true);
    if (TLI_UNLIKELY(!tli_table_is_direct(state->table))) return add_any_way(state, id, row, entity);
    if (tli_needs_record(state, TL_ADDED)) return add_recorded(state, id, row, entity);
    return add_to_direct(state, id, row, entity, false);
}

TLI_INLINE tl_status put_present(tli_table_state *state, tl_id id, const void *row, size_t number) {
    void *stored = tli_table_row(state->table, number);
    TLI_GUARD(tli_guard_release(state, id));
    if (tli_needs_record(state, TL_CHANGED)) return overwrite_wanted(state, id, stored, row);
    return tli_finish_with_copy(stored, row, state->table->size);
}

TLI_NOINLINE static tl_status put_by_search(tli_table_state *state, tl_id id, const void *row,
                                            bool overwrite) {
    const tl_table *table = state->table;
    const tl_table *entities = state->db->entities->table;
    const uint64_t hash = tli_table_hash(table, id);
    tli_table_prefetch(entities, hash);
    const uint32_t number = tli_table_number(table, id, hash);
    if (number != TLI_NO_NUMBER)
        return overwrite ? put_present(state, id, row, number) : tli_table_fail_present(table, id);
    const tli_place entity = tli_table_find(entities, id, hash);
    if (!entity.group) return put_generally(state, id, row, true);
    return put_absent(state, id, row, tli_row_at(entity));
}

// Tuned as the calls in table/write.c are: whatever is not a direct table's common case is a tail call.
tl_status tli_op_put(tl_table *table, tl_id id, const void *row, bool overwrite) {
    tli_table_state *state = tli_state_of(table);
    if (TLI_UNLIKELY(table->head.has_pending_writes || tli_has_loans(state) || state->interest.always))
        return put_generally(state, id, row, overwrite);
    TLI_ASSERT(!state->write.has_write_follower && !state->indexes && !tli_owns(table));
    size_t entity = 0;
    if (TLI_UNLIKELY(!tli_direct_guess_key(table, id, &entity)))
        return put_by_search(state, id, row, overwrite);
    const uint32_t number = tli_direct_row(table, entity);
    if (number == TLI_NO_NUMBER) return put_absent(state, id, row, entity);
    if (TLI_UNLIKELY(!overwrite)) return put_by_search(state, id, row, false);
    return put_present(state, id, row, number);
}

// The batch goes by way of a standalone table, in which each id is once, and which the write does not move.
tl_status tli_op_put_many(tl_table *table, const tl_id *ids, size_t count, const void *rows) {
    tli_table_state *state = tli_state_of(table);
    tl_table *batch = NULL;
    TLI_TRY(tli_ensure_table(state->db, &batch, table->name, rows ? table->size : 0));
    tl_status status = tl_table_set_many(batch, ids, count, rows);
    if (status == TL_OK)
        status = tli_write_rows(state, batch->head.ids, batch->head.count, rows ? batch->head.rows : NULL);
    tl_table_free(batch);
    return tli_finish(state->db, status);
}

tl_status tli_op_add(tl_table *table, const void *row, tl_id *id) {
    tli_table_state *state = tli_state_of(table);
    tli_result_ptr result = {.pointer = id};
    tli_result_track(&result, table);
    const tl_id fresh = tli_unused_id(state->db, table);
    unsigned char *copy = tli_scratch_row(state, TLI_ARGUMENT_ROW);
    tli_copy(copy, row ? row : table->defaults, table->size);
    const tl_status status = tli_write_rows(state, &fresh, 1, copy);
    if (status == TL_OK) tli_result_write(&result, &fresh, sizeof fresh);
    return tli_finish(state->db, status);
}

/* ---- Settling, and the followers ---- */

static const void *row_in(const tli_table_state *state, const unsigned char *rows, size_t number) {
    return rows ? rows + number * state->table->size : state->table->defaults;
}

// Whether a row for one of these ids would be the real entity that a stand-in is waiting for.
static bool replaces_stand_in(const tli_table_state *state, const tl_id *ids, size_t count) {
    const tli_table_state *stand_ins = state->db->catalog.stand_ins;
    if (!stand_ins || state == stand_ins || state->kind != TL_RECORD_TABLE || state->transient) return false;
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(stand_ins->table, ids[i])) return true;
    return false;
}

static tl_status remove_stand_in_rows(tl_db *db, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tl_entity_is_stand_in(db, ids[i])) TLI_TRY(tli_remove_row_raw(db->catalog.stand_ins, ids[i]));
    return TL_OK;
}

tl_status tli_write_rows(tli_table_state *state, const tl_id *ids, size_t count, const void *rows) {
    tl_db *db = state->db;
    const bool check_keys = !db->write.keys_unchecked;
    TLI_TRY(tli_settle_rows(state, ids, count));
    const bool replaces = replaces_stand_in(state, ids, count);
    if (tli_in_loop(db) || (!state->write.has_write_follower && !replaces))
        return tli_write_rows_raw(state, ids, count, rows, check_keys);

    if (replaces) TLI_TRY(tli_settle_with_followers(db->catalog.stand_ins, ids, count));
    // The rows of a batch may refer to each other, so those are checked only once all are stored.
    if (count == 1) TLI_TRY(tli_followers_check(state, *ids, row_in(state, rows, 0)));
    const tli_write write = tli_atomic_begin(db);
    tl_status status = replaces ? remove_stand_in_rows(db, ids, count) : TL_OK;
    if (status == TL_OK) status = tli_write_rows_raw(state, ids, count, rows, check_keys);
    if (status == TL_OK) status = tli_followers_stored(state, ids, count);
    if (status == TL_OK) status = tli_nested_follow(state, write.logged);
    return tli_atomic_end(db, write, status);
}

/* ---- Giving rows their own text and lists ---- */

// The row of `id` as the change records know it, where a look-up gives `present`. Inside a loop the row may
// be lent and not yet settled. NULL if it is absent, or only queued.
static void *recorded_row(const tli_table_state *state, tl_id id, const void *present) {
    if (!present) return NULL;
    if (state->table->head.has_pending_writes && present != tli_table_stored(state->table, id)) return NULL;
    void *old = tli_lent_row(state, present);
    return old ? old : (void *)present;
}

// Whether a write of `id` now would only be queued. Its text then lies in the queue's memory.
static bool would_be_queued(const tli_table_state *state, tl_id id) {
    return tli_in_loop(state->db) && !recorded_row(state, id, tl_table_get(state->table, id));
}

static tl_status stage_row(tli_table_state *state, tl_id id, void *staged, const void *row) {
    tl_db *db = state->db;
    const void *old = recorded_row(state, id, tl_table_get(state->table, id));
    const tl_allocator allocator =
        tli_in_loop(db) && !old ? tli_arena_allocator(&db->write.arena) : db->allocator;
    memcpy(staged, row, state->table->size);
    return tli_row_own(state->table, &allocator, staged, old);
}

static tl_status stage_and_store(tli_table_state *state, const tl_id *ids, size_t count, const void *rows,
                                 unsigned char *staged, bool check_keys) {
    const tl_table *table = state->table;
    tl_status status = TL_OK;
    size_t made = 0;
    for (; made < count; made++) {
        status = stage_row(state, ids[made], staged + made * table->size, row_in(state, rows, made));
        if (status != TL_OK) break;
    }
    if (status == TL_OK) status = store_rows(state, ids, count, staged, check_keys);
    if (status == TL_OK) return TL_OK;
    while (made--)
        if (!would_be_queued(state, ids[made])) tli_row_release(table, staged + made * table->size);
    return status;
}

tl_status tli_write_rows_raw(tli_table_state *state, const tl_id *ids, size_t count, const void *rows,
                             bool check_keys) {
    const tl_table *table = state->table;
    TLI_ASSERT(!state->link && tli_makes_records(state) && state != state->db->entities);
    if (!tli_owns(table)) return store_rows(state, ids, count, rows, check_keys);
    tli_scratch batch = {0};
    if (count > 1) TLI_TRY(tli_scratch_new(table, count, table->size, &batch));
    unsigned char *staged = count > 1 ? batch.data : tli_scratch_row(state, TLI_STAGED_ROW);
    const tl_status status = stage_and_store(state, ids, count, rows, staged, check_keys);
    tli_scratch_free(table, batch);
    return status;
}

/* ---- Recording ---- */

static tl_status check_new_row(const tli_table_state *state, tl_id id) {
    const tl_db *db = state->db;
    if (state->kind == TL_RESOURCE_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "resource '%s' has one row, under the nil id", tli_name(state));
    if (state->kind == TL_ATTRIBUTE_TABLE && !tl_entity_alive(db, id))
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "table '%s': there is no entity %s", tli_name(state), id);
    if (state->kind != TL_RECORD_TABLE) return TL_OK;
    if (tl_id_is_nil(id)) return TLI_FAIL(TL_ERR_ARG, "table '%s': nil cannot be an entity", tli_name(state));
    const tli_table_state *record = tli_entity_record(db, id);
    if (!record) return tli_check_may_join(state, id);
    // The stand-in's row goes when the queued command runs.
    if (tli_in_loop(db) && record == db->catalog.stand_ins && !state->transient) return TL_OK;
    return TLI_FAIL(TL_ERR_EXISTS, "table '%s': entity %s is already a row of '%s'", tli_name(state),
                    tli_id_text(id).text, tli_name(record));
}

// Edges cannot change inside a loop. So there a stored row's new fixed references count as written through a
// pointer, and are settled when the loop ends. This is the part of `row` that is recorded now.
static const void *part_to_record(const tli_table_state *state, const void *row, const void *old) {
    return tli_in_loop(state->db) && state->refs.count ? tli_with_old_refs(state, row, old) : row;
}

static tl_status record_new_row(tli_table_state *state, tl_id id, const void *row) {
    tl_db *db = state->db;
    TLI_TRY(check_new_row(state, id));
    if (tli_in_loop(db))
        return tli_defer(db, &(tli_command){.verb = TLI_PUT, .table_state = state, .id = id, .data = row});
    if (state->kind == TL_RECORD_TABLE && tli_needs_record(db->entities, TL_ADDED) && !tli_entity(db, id)) {
        TLI_TRY(tli_record(db->entities, TL_ADDED, id, NULL, NULL));
        if (state->transient && tli_is_logged(db->entities)) tli_log_mark_transient(db);
    }
    return tli_record(state, TL_ADDED, id, NULL, row);
}

static tl_status record_row(tli_table_state *state, tl_id id, const void *row) {
    const void *present = tl_table_get(state->table, id);
    if (tli_in_loop(state->db) && state->write.has_write_follower) {
        TLI_TRY(tli_followers_check(state, id, row));
        if (present) TLI_TRY(tli_lend(state->table, present));
        tli_loans_settle_after_loop(state);
    }
    if (!present) return record_new_row(state, id, row);
    const void *old = recorded_row(state, id, present);
    if (!old) return TL_OK;
    if (tli_in_loop(state->db)) TLI_TRY(tli_stale_note_change(state, id, old, row));
    return tli_record_overwrite(state, id, old, part_to_record(state, row, old));
}

static void prefetch_places(const tli_table_state *state, tl_id id) {
    const uint64_t hash = tli_table_hash(state->table, id);
    tli_table_prefetch(state->table, hash);
    tli_table_prefetch(state->db->entities->table, hash);
    if (state->order) tli_table_prefetch(state->order->nodes, hash);
}

static tl_status record_rows(tli_table_state *state, const tl_id *ids, size_t count, const void *rows) {
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) prefetch_places(state, ids[i + PREFETCH_DISTANCE]);
        TLI_TRY(record_row(state, ids[i], row_in(state, rows, i)));
    }
    return TL_OK;
}

// Checks the keys of the records from `first` on, which the indexes already have. A key that stays is not
// checked: in the middle of an undo it may have a duplicate that is yet to go.
static tl_status check_new_keys(const tli_table_state *state, size_t first) {
    const tl_db *db = state->db;
    for (size_t number = first; number < tli_log_count(db); number++) {
        const tli_change *change = tli_log_at(db, number);
        if (change->table_state != state) continue;
        const void *before = tli_logged_before(db, change);
        const void *after = tli_logged_after(db, change);
        TLI_EACH_NODE (tl_index, index, state->indexes) {
            if (!index->unique || (before && tli_keys_equal(index, before, after))) continue;
            TLI_TRY(tli_index_check_unique(index, change->id, after));
        }
    }
    return TL_OK;
}

/* ---- Making room, which is the last step that may fail ---- */

static tl_status gain_table(tli_table_state *state, tl_id id) {
    tl_db *db = state->db;
    if (!tli_entity(db, id)) TLI_TRY(tli_entity_append(db, id, state->transient));
    return tli_change_archetype(db, tli_entity(db, id), state, NULL);
}

// Takes back gain_table() for `count` ids, and the entities that it has made beyond `entity_count`.
static void lose_table_again(tli_table_state *state, const tl_id *ids, size_t count, size_t entity_count) {
    tl_db *db = state->db;
    while (count--)
        if (!tli_table_stored(state->table, ids[count]))
            TLI_CANNOT_FAIL(tli_change_archetype(db, tli_entity(db, ids[count]), NULL, state));
    while (tli_row_count(db->entities) > entity_count)
        tli_entity_erase(db, tli_entity_at(db, tli_row_count(db->entities) - 1));
}

// Gives the new rows their entities and their room. The table grows last, so that a failure does not move it.
static tl_status prepare_new_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    const size_t entity_count = tli_row_count(state->db->entities);
    tl_status status = TL_OK;
    size_t done = 0, absent = 0;
    for (; done < count; done++) {
        if (tli_table_stored(state->table, ids[done])) continue;
        if (tli_holds_entities(state)) status = gain_table(state, ids[done]);
        if (status != TL_OK) break;
        absent++;
    }
    if (status == TL_OK) status = tli_table_grow(state->table, absent, NULL);
    if (status != TL_OK && tli_holds_entities(state)) lose_table_again(state, ids, done, entity_count);
    return status;
}

/* ---- Storing ---- */

static void overwrite_row(tli_table_state *state, tl_id id, unsigned char *present, const void *row) {
    const tl_table *table = state->table;
    void *old = recorded_row(state, id, present);
    if (old) {
        TLI_GUARD(tli_guard_release(state, id));
        tli_row_release(table, old);
        if (old != present) tli_copy(old, part_to_record(state, row, old), table->size);
    } else if (tli_owns(table)) {
        tli_copy(present + table->size, row, table->size); // the second copy of a queued row
    }
    tli_copy(present, row, table->size);
}

static void append_row(tli_table_state *state, tl_id id, const void *row) {
    TLI_ASSERT(!tli_in_loop(state->db));
    tli_table_append(state->table, id, tli_table_hash(state->table, id), row);
    tli_note_moved(state, id);
    if (state->kind != TL_EVENT_TABLE || state->write.has_events) return;
    state->write.has_events = true;
    state->write.next_with_events = state->db->write.with_events;
    state->db->write.with_events = state;
}

// The table takes the rows' text and lists over, if this succeeds.
static tl_status store_rows(tli_table_state *state, const tl_id *ids, size_t count, const void *rows,
                            bool check_keys) {
    tl_db *db = state->db;
    tli_command *const last_command = db->write.last_command;
    tli_storage_tidy_if_due(db);
    const tli_write write = tli_write_begin(db);
    tl_status status = record_rows(state, ids, count, rows);
    if (status == TL_OK && check_keys && state->indexes) status = check_new_keys(state, write.logged);
    if (status == TL_OK && !tli_in_loop(db)) status = prepare_new_rows(state, ids, count);
    if (status != TL_OK) {
        tli_defer_cancel(db, last_command);
        return tli_write_end(db, write, status);
    }
    for (size_t i = 0; i < count; i++) {
        void *present = (void *)tl_table_get(state->table, ids[i]);
        if (present) {
            overwrite_row(state, ids[i], present, row_in(state, rows, i));
        } else {
            append_row(state, ids[i], row_in(state, rows, i));
        }
    }
    return tli_write_end(db, write, TL_OK);
}

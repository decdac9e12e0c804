// Changing the order of an ordered table's rows. No row moves in memory.
#include "base/rise.h"
#include "db/index/index.h"
#include "db/write/write.h"

/* ---- One row ---- */

// Queries of changes are not told, since no value has changed.
static tl_status record_row_move(tli_table_state *state, tl_id id, tl_id before, bool is_new) {
    tl_db *db = state->db;
    const void *row = tli_table_stored(state->table, id);
    bool moved;
    TLI_TRY(tli_log_row_move(state, id, row, before, &moved));
    if (!moved || is_new || !tli_has_listener(state, TL_CHANGED)) return TL_OK;
    if (tli_in_transaction(db)) return tli_note_matches(state, TL_CHANGED, id, row);
    return tli_publish(state, TL_CHANGED, db->log.origin, id, row, row, NULL);
}

// The move of a row that `is_new` is part of its adding, and so has no event of its own.
static tl_status move_settled_row(tli_table_state *state, tl_id id, tl_id before, bool is_new) {
    TLI_ASSERT(state->order && !tli_in_loop(state->db));
    const tli_write write = tli_write_begin(state->db);
    return tli_write_end(state->db, write, record_row_move(state, id, before, is_new));
}

static tl_status check_row_is_there(const tl_table *table, tl_id id) {
    return tl_table_has(table, id) ? TL_OK : tli_table_fail_absent(table, id);
}

tl_status tli_move_row(tli_table_state *state, tl_id id, tl_id before) {
    TLI_TRY(check_row_is_there(state->table, id));
    if (!tl_id_is_nil(before)) TLI_TRY(check_row_is_there(state->table, before));
    if (tli_in_loop(state->db))
        return tli_defer(
            state->db,
            &(tli_command){.verb = TLI_MOVE_ROW, .table_state = state, .id = id, .before = before});
    TLI_TRY(tli_settle_rows(state, &id, 1));
    return move_settled_row(state, id, before, false);
}

tl_status tli_place_new_row(tli_table_state *state, tl_id id, tli_row_place place) {
    if (!tl_table_has(state->table, id)) return TL_OK;
    if (tl_table_has(state->table, place.next)) return move_settled_row(state, id, place.next, true);
    if (!tl_table_has(state->table, place.previous)) return TL_OK;
    return move_settled_row(state, id, tli_row_order_next(state->order, place.previous), true);
}

tl_status tli_move_row_near(tli_table_state *state, tl_id id, tli_row_place place) {
    if (tl_id_is_nil(place.next) || tl_table_has(state->table, place.next))
        return tli_move_row(state, id, place.next);
    if (tl_id_is_nil(place.previous) || tl_table_has(state->table, place.previous))
        return tli_move_row(state, id, tli_row_order_next(state->order, place.previous));
    return TL_OK;
}

/* ---- Many rows ---- */

static tl_status check_listed_once(const tli_table_state *state, const tl_id *ids, size_t count,
                                   tl_table *seen) {
    for (size_t i = 0; i < count; i++) {
        if (tl_table_has(seen, ids[i]))
            return TLI_FAIL_ID(TL_ERR_ARG, "table '%s': row %s is listed twice", tli_name(state), ids[i]);
        TLI_TRY(tl_table_set(seen, ids[i], NULL));
    }
    return TL_OK;
}

static tl_status check_no_repeats(const tli_table_state *state, const tl_id *ids, size_t count) {
    tl_table *seen = NULL;
    TLI_TRY(tli_ensure_table(state->db, &seen, "$batch", 0));
    const tl_status status = check_listed_once(state, ids, count, seen);
    tl_table_free(seen);
    return status;
}

// Each row that has to move goes just after the one before it in the list, or else ahead of the first that
// stays.
static tl_status move_unless_staying(tli_table_state *state, const tl_id *ids, size_t count,
                                     const bool *stays) {
    size_t first = 0;
    while (!stays[first])
        first++;
    for (size_t i = 0; i < count; i++) {
        if (stays[i]) continue;
        const tl_id before = i < first ? ids[first] : tli_row_order_next(state->order, ids[i - 1]);
        TLI_TRY(move_settled_row(state, ids[i], before, false));
    }
    return TL_OK;
}

static tl_status arrange_with_arena(tli_table_state *state, const tl_id *ids, size_t count,
                                    tli_arena *arena) {
    uint32_t *positions = tli_arena_array(arena, count, sizeof *positions);
    if (!positions) return TL_ERR_NOMEM;
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        const size_t position = tl_table_position(state->table, ids[i]);
        if (position == TL_NO_POSITION) return tli_table_fail_absent(state->table, ids[i]);
        positions[i] = (uint32_t)position;
        if (i && positions[i - 1] >= position) in_order = false;
    }
    if (in_order) return TL_OK;
    TLI_TRY(check_no_repeats(state, ids, count));
    const bool *stays = tli_longest_rise(positions, count, arena);
    if (!stays) return TL_ERR_NOMEM;
    TLI_TRY(tli_settle_rows(state, ids, count));
    const tli_write write = tli_atomic_begin(state->db);
    return tli_atomic_end(state->db, write, move_unless_staying(state, ids, count, stays));
}

tl_status tli_arrange_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    TLI_ASSERT(state->order && !tli_in_loop(state->db));
    tli_arena arena = {.allocator = state->db->allocator};
    const tl_status status = arrange_with_arena(state, ids, count, &arena);
    tli_arena_free(&arena);
    return status;
}

/* ---- The public calls ---- */

static tl_status check_is_ordered(const tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->ordered) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is not ordered, so its rows have no places",
                    tli_table_label(table));
}

static tl_status add_and_place(tli_table_state *state, tl_id id, const void *row, tl_id before) {
    TLI_TRY(tli_write_rows(state, &id, 1, row));
    if (!tli_in_loop(state->db)) return move_settled_row(state, id, before, true);
    return tli_defer(state->db,
                     &(tli_command){.verb = TLI_PLACE_ROW, .table_state = state, .id = id, .before = before});
}

// Writes through pointers are settled first, since a failure must not take them back with the rest.
static tl_status insert_row_before(tli_table_state *state, tl_id id, const void *row, tl_id before) {
    tl_db *db = state->db;
    TLI_TRY(tli_settle(state));
    if (tl_entity_is_stand_in(db, id)) TLI_TRY(tli_settle_with_followers(db->catalog.stand_ins, &id, 1));
    if (!tli_in_loop(db)) {
        const tli_write write = tli_atomic_begin(db);
        return tli_atomic_end(db, write, add_and_place(state, id, row, before));
    }
    tli_command *const last_command = db->write.last_command;
    const tl_status status = add_and_place(state, id, row, before);
    if (status != TL_OK) tli_defer_cancel(db, last_command);
    return status;
}

tl_status tl_table_insert_before(tl_table *table, tl_id id, const void *row, tl_id before) {
    TLI_TRY(check_is_ordered(table));
    if (tl_table_has(table, id)) return tli_table_fail_present(table, id);
    if (!tl_id_is_nil(before)) TLI_TRY(check_row_is_there(table, before));
    tli_table_state *state = tli_state_of(table);
    unsigned char *copy = tli_scratch_row(state, TLI_ARGUMENT_ROW);
    tli_copy(copy, row ? row : table->defaults, table->size);
    return tli_finish(state->db, insert_row_before(state, id, copy, before));
}

tl_status tl_table_move(tl_table *table, tl_id id, tl_id before) {
    TLI_TRY(check_is_ordered(table));
    tli_table_state *state = tli_state_of(table);
    return tli_finish(state->db, tli_move_row(state, id, before));
}

tl_status tl_table_arrange(tl_table *table, const tl_id *ids, size_t count) {
    TLI_TRY(check_is_ordered(table));
    if (!ids && count) return TLI_FAIL_NULL("ids");
    tli_table_state *state = tli_state_of(table);
    if (tli_in_loop(state->db)) return tli_check_idle(state->db, "arrange rows");
    return tli_finish(state->db, tli_arrange_rows(state, ids, count));
}

// The records of an ordered table, and how its order follows them.
//
// A row is always added last, and is moved to the end before it is removed. So the records of those two need
// no place, and each is the exact inverse of the other. Only a move names its neighbours.
#include "db/index/index.h"
#include "db/log/log.h"

tli_row_place tli_persistent_row_place(const tli_table_state *state, tl_id id, tli_row_place place) {
    while (tl_id_equal(place.previous, id) || tli_is_transient(state->db, place.previous))
        place.previous = tli_row_order_previous(state->order, place.previous);
    while (tl_id_equal(place.next, id) || tli_is_transient(state->db, place.next))
        place.next = tli_row_order_next(state->order, place.next);
    return place;
}

tl_status tli_log_row_move(tli_table_state *state, tl_id id, const void *row, tl_id before, bool *moved) {
    tl_db *db = state->db;
    TLI_ASSERT(db->write.depth > 0 && tli_is_logged(state));
    tli_row_move exact = {.from.next = tli_row_order_next(state->order, id), .to.next = before};
    *moved = !tl_id_equal(before, id) && !tl_id_equal(before, exact.from.next);
    if (!*moved) return TL_OK;
    exact.from.previous = tli_row_order_previous(state->order, id);
    exact.to.previous = tli_row_order_previous(state->order, before);

    tli_row_move moves[2] = {exact, exact};
    const bool persistent = !state->transient && !tli_is_transient(db, id);
    if (persistent) {
        moves[0].from = tli_persistent_row_place(state, id, exact.from);
        moves[0].to = tli_persistent_row_place(state, id, exact.to);
    }
    tli_change_list *records = &db->log.changes;
    TLI_TRY(tli_changes_room(db, records, 1, 2 * state->table->size + sizeof moves + 3 * TLI_LOG_ALIGN));
    tli_change *change = tli_changes_add(records, state, TL_CHANGED, id, row, row, TLI_LOG_ALIGN);
    *change = (tli_change){
        .table_state = state,
        .id = id,
        .start = change->start,
        .before = change->before,
        .after = change->after,
        .kind = TL_CHANGED,
        .origin = (uint8_t)db->log.origin,
        .moved = 1,
        .persistent = persistent,
        .was.places = tli_changes_add_bytes(records, moves, sizeof moves, TLI_LOG_ALIGN),
    };
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->changing) cursor->changing(db, change);
    tli_row_order_put_after(state->order, id, exact.to.previous);
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->appended) TLI_TRY(cursor->appended(db));
    return TL_OK;
}

tl_status tli_log_prepare_order(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before) {
    if (kind == TL_ADDED) return tli_row_order_room(state);
    if (kind == TL_REMOVED) return tli_log_row_move(state, id, before, tl_id_nil(), &(bool){false});
    return TL_OK;
}

void tli_order_follow(const tli_change *change) {
    tli_row_order *order = change->table_state->order;
    if (change->kind == TL_ADDED) tli_row_order_append(order, change->id);
    if (change->kind == TL_REMOVED) tli_row_order_remove(order, change->id);
}

void tli_order_walk_back(const tl_db *db, const tli_change *change) {
    tli_row_order *order = change->table_state->order;
    if (change->kind == TL_ADDED) tli_row_order_remove(order, change->id);
    if (change->kind == TL_REMOVED) tli_row_order_append(order, change->id);
    if (change->moved)
        tli_row_order_put_after(order, change->id, tli_exact_row_move_of(db, change)->from.previous);
}

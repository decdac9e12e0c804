// Turning the log into change sets.
#include "persist/persist.h"

// For the edges of a reference, the table that holds it.
static tli_table_state *subject_of(const tli_change *change) {
    tli_table_state *holder = change->table_state->link ? change->table_state->link->edges->holder : NULL;
    return holder ? holder : change->table_state;
}

static size_t ref_number(const tli_table_state *subject, const tl_link *link) {
    for (size_t i = 0; i < subject->refs.count; i++)
        if (subject->refs.data[i] == link) return i + 1;
    return 0;
}

static void put_edge(tli_writer *out, const tli_change_list *log, const tli_change *change) {
    const tl_edge *before = tli_before(log, change), *after = tli_after(log, change);
    const size_t size = change->moved ? 0 : change->table_state->link->edges->desc.data_size;
    tli_put_id(out, (before ? before : after)->from);
    tli_put_id(out, (before ? before : after)->to);
    if (before) tli_put(out, before + 1, size);
    if (after) tli_put(out, after + 1, size);
    if (!tli_has_places(change)) return;
    const tli_places *places = tli_places_of(log, change);
    if (change->moved) tli_put_count(out, change->moved - 1U);
    tli_put_id(out, places->next[change->moved ? change->moved - 1 : 0]);
    tli_put_id(out, change->moved ? places->to : places->next[1]);
}

static void put_change(tli_writer *out, const tl_db *db, const tli_change *change) {
    const tli_table_state *state = change->table_state, *subject = subject_of(change);
    if (state == db->entities) {
        tli_put_count(out, change->kind == TL_ADDED ? TLI_OP_CREATE : TLI_OP_DESTROY);
        tli_put_id(out, change->id);
        return;
    }
    tli_put_count(out, change->moved                ? TLI_OP_MOVE
                       : change->kind == TL_ADDED   ? TLI_OP_ADD
                       : change->kind == TL_CHANGED ? TLI_OP_CHANGE
                                                    : TLI_OP_REMOVE);
    tli_put_count(out, subject->number);
    tli_put_count(out, ref_number(subject, state->link));
    if (state->link) {
        put_edge(out, &db->log.changes, change);
        return;
    }
    tli_put_id(out, change->id);
    if (change->kind != TL_ADDED) tli_put_row(out, state->table, tli_logged_before(db, change));
    if (change->kind != TL_REMOVED) tli_put_row(out, state->table, tli_logged_after(db, change));
}

size_t tli_put_changes(tli_writer *out, tl_db *db, size_t first, tli_audience audience, uint64_t series,
                       bool restart) {
    size_t count = 0;
    if (restart) tli_put_count(out, TLI_OP_FORGET);
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        tli_table_state *subject = subject_of(change);
        if (!change->persistent || subject->unknown_fields_of) continue;
        if (subject != db->entities && subject->described[audience] != series) {
            subject->described[audience] = series;
            tli_put_count(out, TLI_OP_DESCRIBE);
            tli_put_count(out, subject->number);
            tli_put_entry(out, subject, subject->table);
        }
        put_change(out, db, change);
        count++;
    }
    return count;
}

static void stop_recording(tl_db *db) {
    tli_cursor_close(db, &db->persist.recorder);
    tli_log_trim(db);
}

tl_status tl_db_record_changes(tl_db *db, bool record) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "record changes"));
    tli_cursor *recorder = &db->persist.recorder;
    if (tli_cursor_is_open(recorder) == record) return TL_OK;
    if (!record) {
        stop_recording(db);
        return TL_OK;
    }
    recorder->needs_every_record = true;
    tli_cursor_open(db, recorder, tli_log_count(db));
    const tl_status status = tli_lend_marked(db, tl_id_nil());
    if (status != TL_OK) stop_recording(db);
    return status;
}

tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes) {
    if (!db || !changes) return TLI_FAIL_NULL(db ? "changes" : "db");
    *changes = (tl_buffer){0};
    tli_cursor *recorder = &db->persist.recorder;
    if (!tli_cursor_is_open(recorder))
        return TLI_FAIL(TL_ERR_ARG, "cannot take changes: call tl_db_record_changes first");
    TLI_TRY(tli_db_quiesce(db, "take changes"));
    changes->private_state.allocator = db->allocator;
    tli_writer out;
    tli_write_to_buffer(&out, changes);
    (void)tli_put_changes(&out, db, recorder->next, TLI_FOR_TAKING, ++db->persist.series, false);
    const tl_status status = tli_write_frame(&out, TLI_CHANGES, 0, &(tli_frame){0});
    if (status != TL_OK) {
        tl_buffer_free(changes);
        return status;
    }
    tli_cursor_advance(db, recorder);
    tli_log_trim(db);
    return TL_OK;
}

bool tl_changes_empty(const void *data, size_t size) {
    return data && size == TLI_FRAME_HEADER &&
           tli_frame_open(data, size, TLI_CHANGES, TLI_INVERTED_CHANGES, &(tli_frame){0}, &(tli_reader){0}) ==
               TL_OK;
}

tl_status tl_changes_invert(void *data, size_t size) {
    if (!data && size) return TLI_FAIL_NULL("data");
    tli_frame frame;
    if (tli_frame_open(data, size, TLI_CHANGES, TLI_INVERTED_CHANGES, &frame, &(tli_reader){0}) != TL_OK)
        return TLI_FAIL(TL_ERR_FORMAT, "cannot invert a change set: %s", tl_last_error());
    frame.kind = frame.kind == TLI_CHANGES ? TLI_INVERTED_CHANGES : TLI_CHANGES;
    tli_frame_header(&frame, 0, data);
    return TL_OK;
}

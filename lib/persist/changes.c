// Turning the log into change sets.
#include "persist/persist.h"

// For the edges of a reference, the table that holds it.
static tli_store *subject_of(const tli_change *change) {
    tli_store *holder = change->store->link ? change->store->link->edges->holder : NULL;
    return holder ? holder : change->store;
}

static size_t ref_number(const tli_store *subject, const tl_link *link) {
    for (size_t i = 0; i < subject->refs.count; i++)
        if (subject->refs.data[i] == link) return i + 1;
    return 0;
}

static void put_edge(tli_writer *out, const tli_queue *log, const tli_change *change) {
    const tl_edge *before = tli_queued_row(log, change->before), *after = tli_queued_row(log, change->after);
    const size_t size = change->moved ? 0 : change->store->link->edges->desc.data_size;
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
    const tli_store *store = change->store, *subject = subject_of(change);
    if (store == db->entities) {
        tli_put_count(out, change->kind == TL_ADDED ? TLI_OP_CREATE : TLI_OP_DESTROY);
        tli_put_id(out, change->id);
        return;
    }
    tli_put_count(out, change->moved                ? TLI_OP_MOVE
                       : change->kind == TL_ADDED   ? TLI_OP_ADD
                       : change->kind == TL_CHANGED ? TLI_OP_CHANGE
                                                    : TLI_OP_REMOVE);
    tli_put_count(out, subject->number);
    tli_put_count(out, ref_number(subject, store->link));
    if (store->link) {
        put_edge(out, &db->log, change);
        return;
    }
    tli_put_id(out, change->id);
    if (change->kind != TL_ADDED) tli_put_row(out, store->table, tli_queued_row(&db->log, change->before));
    if (change->kind != TL_REMOVED) tli_put_row(out, store->table, tli_queued_row(&db->log, change->after));
}

size_t tli_put_changes(tli_writer *out, tl_db *db, size_t first, tli_audience audience, uint64_t series,
                       bool restart) {
    size_t count = 0;
    if (restart) tli_put_count(out, TLI_OP_FORGET);
    for (size_t i = first; i < db->log.changes.count; i++) {
        const tli_change *change = &db->log.changes.data[i];
        tli_store *subject = subject_of(change);
        if (!change->lasting || subject->supplements) continue;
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

// What the journal has yet to write stays in the log.
static void forget_taken(tl_db *db) {
    db->taken = db->log.changes.count;
    tli_log_trim(db);
}

tl_status tl_db_record_changes(tl_db *db, bool record) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "record changes"));
    if (db->recording == record) return TL_OK;
    db->recording = record;
    tli_log_hold(db, &db->keeping, record ? +1 : -1);
    forget_taken(db);
    const tl_status status = record ? tli_lend_marked(db, tl_id_nil()) : TL_OK;
    if (status == TL_OK) return TL_OK;
    db->recording = false;
    tli_log_hold(db, &db->keeping, -1);
    return status;
}

tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes) {
    if (!db || !changes) return TLI_FAIL_NULL(db ? "changes" : "db");
    *changes = (tl_buffer){0};
    if (!db->recording) return TLI_FAIL(TL_ERR_ARG, "cannot take changes: call tl_db_record_changes first");
    TLI_TRY(tli_db_come_to_rest(db, "take changes"));
    changes->private_state.allocator = db->allocator;
    tli_writer out;
    tli_write_to_buffer(&out, changes);
    (void)tli_put_changes(&out, db, db->taken, TLI_FOR_TAKING, ++db->series, false);
    const tl_status status = tli_write_frame(&out, TLI_CHANGES, 0, &(tli_frame){0});
    if (status == TL_OK) forget_taken(db);
    if (status != TL_OK) tl_buffer_free(changes);
    return status;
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

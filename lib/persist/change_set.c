// The public calls that record, take, inspect and apply change sets.
#include "persist/changes.h"

/* ---- Recording. Each commit is written as it ends, so that the log need not keep its rows and lists. ----
 */

static void start_change_set(tl_db *db) {
    db->persist.recorded = (tl_buffer){.private_state.allocator = db->allocator};
    db->persist.recorded_series =
        ++db->persist.series; // a new one, so that the set describes all that it uses
    db->persist.recorder.has_backlog = false;
}

// Starts a writer at the end of the change set so far.
static void resume_change_set(tl_db *db, tli_writer *out) {
    tl_buffer *recorded = &db->persist.recorded;
    tli_write_to_buffer(out, recorded);
    if (recorded->size) out->at = out->start + recorded->size;
}

// The descriptions of the last attempt have been cut off.
static void withdraw_descriptions(const tl_db *db) {
    for (size_t number = db->persist.recorder.next; number < tli_log_count(db); number++) {
        uint64_t *described =
            &tli_described_table(tli_log_at(db, number)->table_state)->described[TLI_FOR_TAKING];
        if (*described == db->persist.series) *described = 0;
    }
}

// Adds the log's new records to the change set. After a failure, both are as they were.
static tl_status extend_change_set(tl_db *db, tli_writer *out) {
    tli_cursor *recorder = &db->persist.recorder;
    TLI_TRY(tli_log_end_commit(db, NULL));
    resume_change_set(db, out);
    db->persist.series++;
    (void)tli_put_changes(out, db, recorder->next, TLI_FOR_TAKING, db->persist.recorded_series, false);
    if (out->status != TL_OK) {
        withdraw_descriptions(db);
        return out->status;
    }
    db->persist.recorded.size = (size_t)(out->at - out->start);
    recorder->has_backlog = db->persist.recorded.size > TLI_FRAME_HEADER;
    tli_cursor_advance(db, recorder);
    return TL_OK;
}

// The cursor's `committed`. Without memory, the records just stay in the log.
static void record_commit(tl_db *db) {
    if (!tli_cursor_is_behind(db, &db->persist.recorder)) return;
    tli_error earlier;
    tli_save_error(&earlier);
    tli_writer out;
    if (extend_change_set(db, &out) != TL_OK) (void)tli_raise_error(&earlier);
}

// Also the cursor's `close`.
static void stop_recording(tl_db *db) {
    tli_cursor_close(db, &db->persist.recorder);
    tl_buffer_free(&db->persist.recorded);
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
    TLI_TRY(tli_log_end_commit(db, NULL));
    *recorder = (tli_cursor){.needs_every_record = true,
                             .needs_commits = true,
                             .committed = record_commit,
                             .close = stop_recording};
    start_change_set(db);
    tli_cursor_open(db, recorder, tli_log_count(db));
    // Writes through the pointers that have been handed out already have to be noticed too.
    const tl_status status = tli_lend_marked(db, tl_id_nil());
    if (status != TL_OK) stop_recording(db);
    return status;
}

tl_status tl_db_set_author(tl_db *db, tl_id author, uint64_t count) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "set the author"));
    return tli_log_set_author(db, author, count);
}

tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!changes) return TLI_FAIL_NULL("changes");
    *changes = (tl_buffer){0};
    if (!tli_cursor_is_open(&db->persist.recorder))
        return TLI_FAIL(TL_ERR_ARG, "cannot take changes: call tl_db_record_changes first");
    TLI_TRY(tli_db_quiesce(db, "take changes"));

    tli_writer out;
    TLI_TRY(extend_change_set(db, &out));
    TLI_CANNOT_FAIL(tli_write_frame(&out, TLI_CHANGES, 0, &(tli_frame){0}));
    *changes = db->persist.recorded;
    start_change_set(db);
    tli_log_trim(db);
    return TL_OK;
}

/* ---- Reading ---- */

static tl_status open_change_set(const void *data, size_t size, tli_frame *frame, tli_reader *body) {
    return tli_frame_open(data, size, TLI_CHANGES, TLI_INVERTED_CHANGES, frame, body);
}

bool tl_changes_empty(const void *data, size_t size) {
    if (!data || size != TLI_FRAME_HEADER) return false;
    tli_frame frame;
    tli_reader body;
    return open_change_set(data, size, &frame, &body) == TL_OK;
}

static tl_status list_commits(const void *data, size_t size, tl_commit *commits, size_t capacity,
                              size_t *count) {
    tli_frame frame;
    tli_reader body;
    TLI_TRY(open_change_set(data, size, &frame, &body));
    (void)tli_take_forget(&body);
    size_t found = 0;
    for (; tli_left(&body); found++) {
        tl_commit commit;
        tli_reader operations;
        TLI_TRY(tli_take_commit(&body, &commit, &operations));
        commit.inverted = frame.kind == TLI_INVERTED_CHANGES;
        if (found < capacity) commits[found] = commit;
    }
    *count = found;
    return TL_OK;
}

tl_status tl_changes_commits(const void *data, size_t size, tl_commit *commits, size_t capacity,
                             size_t *count) {
    if (!data && size) return TLI_FAIL_NULL("data");
    if (!commits && capacity) return TLI_FAIL_NULL("commits");
    if (!count) return TLI_FAIL_NULL("count");
    *count = 0;
    if (list_commits(data, size, commits, capacity, count) == TL_OK) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "cannot list the commits of a change set: %s", tl_last_error());
}

// Only the header changes. The reader inverts the body.
tl_status tl_changes_invert(void *data, size_t size) {
    if (!data && size) return TLI_FAIL_NULL("data");
    tli_frame frame;
    tli_reader body;
    if (open_change_set(data, size, &frame, &body) != TL_OK)
        return TLI_FAIL(TL_ERR_FORMAT, "cannot invert a change set: %s", tl_last_error());
    frame.kind = frame.kind == TLI_CHANGES ? TLI_INVERTED_CHANGES : TLI_CHANGES;
    tli_frame_header(&frame, 0, data);
    return TL_OK;
}

/* ---- Applying ---- */

typedef struct change_set_reader {
    tli_replayer replayer;
    tli_frame frame;
    tli_reader body;
} change_set_reader;

static tl_status replay_change_set(tl_db *db, void *ctx) {
    change_set_reader *reader = ctx;
    TLI_ASSERT(db == reader->replayer.map.to);
    const bool backward = reader->frame.kind == TLI_INVERTED_CHANGES;
    const bool is_own_step = db->txn.levels.count == 1 && !db->txn.step.open;
    reader->replayer.source = tli_source_of_change_set(reader->frame.checksum);
    reader->replayer.keeps_commits = is_own_step && !backward;
    return tli_replay_changes(&reader->replayer, &reader->body, backward);
}

tl_status tl_db_apply(tl_db *db, const void *data, size_t size, const char *label) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!data && size) return TLI_FAIL_NULL("data");
    change_set_reader reader = {.replayer = tli_replayer_for(db)};
    tl_status status = open_change_set(data, size, &reader.frame, &reader.body);
    if (status == TL_OK) {
        status = tli_transact(db, label, TL_BY_APPLY, replay_change_set, &reader);
        status = tli_replayer_end(&reader.replayer, status);
    }
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL(status, "cannot apply a change set: %s", tl_last_error());
}

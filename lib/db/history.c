// The undo history: the lasting records of each step, one after another in a single queue. A step's bytes
// start and end at multiples of TLI_LOG_ALIGN, so that steps can move.
#include "db/log.h"

static tli_step_info *step_at(const tli_history *history, size_t number) {
    return &history->steps.data[history->forgotten + number];
}

static size_t step_count(const tli_history *history) {
    return history->steps.count - history->forgotten;
}

static size_t end_of(const tli_history *history, size_t number) {
    return number + 1 < step_count(history) ? step_at(history, number + 1)->first
                                            : history->records.changes.count;
}

static const char *label_of(const tli_history *history, size_t number) {
    return tli_queued_row(&history->records, step_at(history, number)->label);
}

// Drops the steps from `number` on.
static void cut(tli_history *history, size_t number) {
    if (number == step_count(history)) return;
    for (size_t i = number; i < step_count(history); i++)
        history->bytes -= step_at(history, i)->bytes;
    tli_queue_cut(&history->records, step_at(history, number)->first);
    history->records.bytes.count = step_at(history, number)->label;
    history->steps.count = history->forgotten + number;
    if (history->done > number) history->done = number;
    history->amendable = false;
}

static size_t bytes_end_of(const tli_history *history, size_t number) {
    return number + 1 < step_count(history) ? step_at(history, number + 1)->label
                                            : history->records.bytes.count;
}

static void shift_offset(size_t *offset, size_t by) {
    if (*offset != TLI_NO_BYTES) *offset += by;
}

// Corrects the offsets of the steps from `first` up to `end`, whose records and bytes are about to move by
// these distances. The arithmetic is unsigned, so a move down is given as its negation.
static void shift_steps(tli_history *history, size_t first, size_t end, size_t records_by, size_t bytes_by) {
    const size_t records_end = end_of(history, end - 1);
    for (size_t i = step_at(history, first)->first; i < records_end; i++) {
        tli_change *change = &history->records.changes.data[i];
        shift_offset(&change->start, bytes_by);
        shift_offset(&change->before, bytes_by);
        shift_offset(&change->after, bytes_by);
        if (tli_has_places(change)) shift_offset(&change->was.places, bytes_by);
    }
    for (size_t number = first; number < end; number++) {
        step_at(history, number)->first += records_by;
        step_at(history, number)->label += bytes_by;
    }
}

// Once forgotten steps take up half of the queue, the rest moves down.
static void compact(tli_history *history) {
    tli_queue *records = &history->records;
    const size_t changes = step_at(history, 0)->first, bytes = step_at(history, 0)->label;
    if (changes * sizeof(tli_change) + bytes <
        (records->changes.count * sizeof(tli_change) + records->bytes.count) / 2)
        return;
    shift_steps(history, 0, step_count(history), 0 - changes, 0 - bytes);
    memmove(records->changes.data, records->changes.data + changes,
            (records->changes.count -= changes) * sizeof(tli_change));
    memmove(records->bytes.data, records->bytes.data + bytes, records->bytes.count -= bytes);
    memmove(history->steps.data, step_at(history, 0),
            (history->steps.count -= history->forgotten) * sizeof(tli_step_info));
    history->forgotten = 0;
}

// Makes two adjacent runs of bytes trade places.
static void rotate(void *start, size_t left, size_t right) {
    unsigned char *at = start;
    while (left && right) {
        if (left <= right) {
            tli_swap(at, at + left, left);
            at += left;
            right -= left;
        } else {
            tli_swap(at + left - right, at + left, right);
            left -= right;
        }
    }
}

// Makes the steps from `first` up to `middle` trade places with those from there up to `end`.
static void rotate_steps(tli_history *history, size_t first, size_t middle, size_t end) {
    const tli_step_info left = *step_at(history, first), right = *step_at(history, middle);
    const size_t left_records = right.first - left.first, left_bytes = right.label - left.label;
    const size_t right_records = end_of(history, end - 1) - right.first;
    const size_t right_bytes = bytes_end_of(history, end - 1) - right.label;
    shift_steps(history, first, middle, right_records, right_bytes);
    shift_steps(history, middle, end, 0 - left_records, 0 - left_bytes);
    rotate(history->records.changes.data + left.first, left_records * sizeof(tli_change),
           right_records * sizeof(tli_change));
    rotate(history->records.bytes.data + left.label, left_bytes, right_bytes);
    rotate(step_at(history, first), (middle - first) * sizeof left, (end - middle) * sizeof left);
}

static void move_step(tli_history *history, size_t from, size_t to) {
    if (from < to) rotate_steps(history, from, from + 1, to + 1);
    if (from > to) rotate_steps(history, to, from, from + 1);
}

static void keep_to_budget(tli_history *history) {
    if (history->bytes <= history->budget || history->done < 2) return;
    for (; history->bytes > history->budget && history->done > 1; history->done--, history->forgotten++) {
        tli_queue_let_go(&history->records, step_at(history, 0)->first, end_of(history, 0));
        history->bytes -= step_at(history, 0)->bytes;
    }
    compact(history);
}

void tli_history_clear(tl_db *db) {
    tli_history *history = &db->history;
    tli_queue_release(db, &history->records);
    TLI_RELEASE(&db->allocator, history->steps);
    *history = (tli_history){.budget = history->budget, .serial = history->serial};
    tl_table_free(db->folds);
    db->folds = NULL;
}

void tli_history_drop_step(tl_db *db) {
    if (!db->step.amends) cut(&db->history, db->history.done - 1);
}

tl_status tli_history_reserve(tl_db *db, size_t first) {
    if (first == db->log.changes.count) return TL_OK;
    const size_t bytes = db->log.bytes.count - db->log.changes.data[first].start,
                 changes = db->log.changes.count - first;
    TLI_TRY(TLI_ROOM(&db->allocator, db->history.steps, 1));
    return tli_queue_room(db, &db->history.records, changes,
                          bytes + TLI_LOG_ALIGN * (3 * changes + 1) + strlen(db->label.data) + 1);
}

/* ---- Adding. An overwrite is folded into the row's earlier record, if there is memory to find that. ---- */

static tl_id key_of(const tl_db *db, const tli_change *change) {
    return tli_chain_key(db, change->store->number, change->id);
}

static tli_step_info *last_done(const tli_history *history) {
    return step_at(history, history->done - 1);
}

// Brings `db->folds` up to date with the open step.
static void remember(tl_db *db) {
    tli_history *history = &db->history;
    const size_t first = last_done(history)->first;
    for (; first + history->remembered < history->records.changes.count; history->remembered++) {
        const tli_change *change = &history->records.changes.data[first + history->remembered];
        if (!change->store->link && change->store != db->entities)
            (void)tl_table_set(db->folds, key_of(db, change), &history->remembered);
    }
}

static void forget_folds(tl_db *db) {
    tli_db_reset(db->folds);
    db->history.remembered = 0;
}

// The text and lists of a record's rows, but for those that both have, whose share is added to `*shared`.
static size_t own_bytes(const tli_queue *records, const tli_change *change, size_t *shared) {
    if (!tli_owns(change->store->table)) return 0;
    const tli_shape *shape = &change->store->table->schema->row;
    const void *before = tli_queued_row(records, change->before),
               *after = tli_queued_row(records, change->after);
    return before && after ? tli_changed_bytes(shape, before, after, shared)
                           : tli_owned_bytes(shape, before ? before : after);
}

static bool fold(tl_db *db, const tli_change *change) {
    const size_t *number = change->kind == TL_CHANGED ? tl_table_get(db->folds, key_of(db, change)) : NULL;
    if (!number) return false;
    const tli_queue *records = &db->history.records;
    tli_step_info *step = last_done(&db->history);
    const tli_change *earlier = &records->changes.data[step->first + *number];
    const tl_table *table = change->store->table;
    void *row = tli_queued_row(records, earlier->after);
    if (!row || !tli_rows_equal(table, row, tli_queued_row(&db->log, change->before))) return false;
    size_t counted = 0;
    step->bytes -= own_bytes(records, earlier, &counted);
    tli_row_release(table, row);
    tli_copy(row, tli_queued_row(&db->log, change->after), table->size);
    tli_row_retain(table, row);
    step->bytes += own_bytes(records, earlier, &counted);
    return true;
}

static void append(tl_db *db, const tli_change *change) {
    tli_queue *records = &db->history.records;
    const size_t start = records->bytes.count;
    tli_change *copy = tli_queue_add(records, change->store, change->kind, change->id,
                                     tli_queued_row(&db->log, change->before),
                                     tli_queued_row(&db->log, change->after), TLI_LOG_ALIGN);
    copy->moved = change->moved;
    copy->lasting = true;
    if (tli_has_places(change))
        copy->was.places =
            tli_queue_keep(records, tli_places_of(&db->log, change), sizeof(tli_places), TLI_LOG_ALIGN);
    size_t shared = 0;
    const size_t owned = own_bytes(records, copy, &shared);
    last_done(&db->history)->bytes += sizeof *copy + records->bytes.count - start + owned + shared;
}

static bool can_amend(const tl_db *db) {
    return db->history.amendable && strcmp(label_of(&db->history, db->history.done - 1), db->label.data) == 0;
}

static void start_step(tl_db *db) {
    tli_history *history = &db->history;
    db->step.started = true;
    db->step.amends = db->step.amends && can_amend(db);
    if (db->step.amends) return;
    cut(history, history->done);
    const size_t label = tli_queue_keep(&history->records, db->label.data, strlen(db->label.data) + 1, 1);
    const size_t bytes = sizeof(tli_step_info) + history->records.bytes.count - label;
    TLI_PUSH(history->steps,
             ((tli_step_info){history->records.changes.count, label, bytes, ++history->serial}));
    history->bytes += bytes;
    forget_folds(db);
    history->done = step_count(history);
    history->amendable = true;
}

// A step that is being amended keeps its folds, so that each amendment costs only what it adds.
void tli_history_add(tl_db *db, size_t first) {
    tli_history *history = &db->history;
    if (tli_net_is_void(db, first)) {
        // The first move of a drag may change nothing, and the rest must not join the drag before.
        if (!db->step.started && !db->step.amends && can_amend(db)) history->amendable = false;
        return;
    }
    if (!db->step.started) start_step(db);
    const tli_step_info *step = last_done(history);
    const size_t total = history->records.changes.count - step->first + db->log.changes.count - first;
    bool folds = false;
    for (size_t i = first; total > 1 && i < db->log.changes.count && !folds; i++)
        folds = db->log.changes.data[i].kind == TL_CHANGED;
    folds = folds && tli_db_ensure(db, &db->folds, "$folds", sizeof(size_t), 0) == TL_OK;
    history->bytes -= step->bytes;
    for (const tli_change *change = db->log.changes.data + first; change <= tli_last_logged(db); change++) {
        if (folds) remember(db);
        if (change->lasting && !(folds && fold(db, change))) append(db, change);
    }
    history->bytes += step->bytes;
    history->records.bytes.count += (0 - history->records.bytes.count) % TLI_LOG_ALIGN;
    if (!db->step.amends) forget_folds(db);
    keep_to_budget(history);
}

/* ---- The calls ---- */

static tl_status take_step(tl_db *db, void *backward) {
    tli_history *history = &db->history;
    const size_t number = history->done - *(bool *)backward;
    const tl_status status = tli_apply_records(db, &history->records, step_at(history, number)->first,
                                               end_of(history, number), *(bool *)backward);
    if (status == TL_OK) return history->done = number + !*(bool *)backward, TL_OK;
    return TLI_FAIL(status, "cannot %s '%s': %s", *(bool *)backward ? "undo" : "redo",
                    label_of(history, number), tl_last_error());
}

// Undoes or redoes a step, which first moves next to the boundary between the done and the undone.
static tl_status travel(tl_db *db, size_t number, bool backward) {
    tli_history *history = &db->history;
    const size_t done = history->done, next = backward ? done - 1 : done;
    move_step(history, number, next);
    const tl_status status = tli_transact(db, NULL, backward ? TL_BY_UNDO : TL_BY_REDO, take_step, &backward);
    if (status == TL_OK || status == TL_ERR_UNSETTLED) {
        history->amendable = false;
        return status;
    }
    history->done = done;
    move_step(history, next, number);
    return status;
}

tl_status tl_db_undo(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_come_to_rest(db, "undo"));
    if (!db->history.done) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is nothing to undo");
    return travel(db, db->history.done - 1, true);
}

tl_status tl_db_redo(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_come_to_rest(db, "redo"));
    if (db->history.done == step_count(&db->history))
        return TLI_FAIL(TL_ERR_NOT_FOUND, "there is nothing to redo");
    return travel(db, db->history.done, false);
}

// Catching up runs callbacks, which may add steps and push old ones out, so `*number` follows its step.
static tl_status find_step(tl_db *db, const char *what, size_t *number) {
    const uint64_t serial = tl_db_step(db, *number).serial;
    TLI_TRY(tli_db_catch_up(db, what));
    for (size_t left = serial ? *number + 1 : 0; left--;) {
        if (tl_db_step(db, left).serial != serial) continue;
        *number = left;
        return TL_OK;
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "cannot %s: there is no step %zu", what, *number);
}

tl_status tl_db_undo_step(tl_db *db, size_t number) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(find_step(db, "undo", &number));
    if (number >= db->history.done)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' is undone already", label_of(&db->history, number));
    return travel(db, number, true);
}

tl_status tl_db_redo_step(tl_db *db, size_t number) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(find_step(db, "redo", &number));
    if (number < db->history.done)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' is done already", label_of(&db->history, number));
    return travel(db, number, false);
}

tl_status tl_db_drop_step(tl_db *db, size_t number) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(find_step(db, "drop a step", &number));
    tli_history *history = &db->history;
    const size_t last = step_count(history) - 1;
    if (number < history->done) history->done--;
    move_step(history, number, last);
    cut(history, last);
    return TL_OK;
}

tl_history tl_db_history(const tl_db *db) {
    if (!db) return (tl_history){0};
    return (tl_history){step_count(&db->history), db->history.done, db->history.bytes, db->history.budget};
}

tl_step tl_db_step(const tl_db *db, size_t number) {
    if (!db || number >= step_count(&db->history)) return (tl_step){0};
    const tli_step_info *step = step_at(&db->history, number);
    return (tl_step){.label = label_of(&db->history, number),
                     .changes = end_of(&db->history, number) - step->first,
                     .bytes = step->bytes,
                     .serial = step->serial};
}

tl_status tl_db_limit_history(tl_db *db, size_t bytes) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_idle(db, "limit the history"));
    db->history.budget = bytes;
    keep_to_budget(&db->history);
    return TL_OK;
}

tl_status tl_db_clear_history(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "clear the history"));
    tli_history_clear(db);
    return TL_OK;
}

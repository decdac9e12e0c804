// The undo history: the persistent records of each step, one step after another in a single list. A step's
// bytes start and end at multiples of TLI_LOG_ALIGN, so that steps can move.
#include "db/txn/txn.h"

// What the two ghosts of a schema edit count as, against the budget.
#define GHOSTS_BYTES ((size_t)32 << 10)

/* ---- Steps, numbered from the oldest that is not forgotten ---- */

static size_t step_count(const tli_history *history) {
    return history->steps.count - history->forgotten;
}

static tli_step_info *step_at(const tli_history *history, size_t number) {
    TLI_ASSERT(number < step_count(history));
    return &history->steps.data[history->forgotten + number];
}

static tli_step_info *last_done(const tli_history *history) {
    TLI_ASSERT(history->done > 0);
    return step_at(history, history->done - 1);
}

static size_t records_end_of(const tli_history *history, size_t number) {
    return number + 1 < step_count(history) ? step_at(history, number + 1)->first
                                            : history->records.items.count;
}

static size_t bytes_end_of(const tli_history *history, size_t number) {
    return number + 1 < step_count(history) ? step_at(history, number + 1)->label
                                            : history->records.bytes.count;
}

static const char *label_of(const tli_history *history, size_t number) {
    return tli_row_at_offset(&history->records, step_at(history, number)->label);
}

// Drops the steps from `number` on.
static void cut(tli_history *history, size_t number) {
    if (number == step_count(history)) return;
    for (size_t i = number; i < step_count(history); i++)
        history->bytes -= step_at(history, i)->bytes;
    tli_changes_cut(&history->records, step_at(history, number)->first);
    history->records.bytes.count = step_at(history, number)->label;
    history->steps.count = history->forgotten + number;
    if (history->done > number) history->done = number;
    history->amendable = false;
}

void tli_history_shrink(tl_db *db) {
    tli_discard_table(&db->txn.history.folds);
    db->txn.history.remembered = 0;
}

void tli_history_clear(tl_db *db) {
    tli_history *history = &db->txn.history;
    tli_changes_free(db, &history->records);
    TLI_RELEASE(&db->allocator, history->steps);
    tli_history_shrink(db);
    *history = (tli_history){.budget = history->budget, .serial = history->serial};
}

void tli_history_drop_step(tl_db *db) {
    TLI_ASSERT(db->txn.step.in_history);
    if (!db->txn.step.amends) cut(&db->txn.history, db->txn.history.done - 1);
}

/* ---- Moving steps ---- */

static void shift_offset(size_t *offset, size_t by) {
    if (*offset != TLI_NO_BYTES) *offset += by;
}

// Corrects the offsets of the steps from `first` up to `end`, whose records and bytes are about to move by
// these distances. The arithmetic is unsigned, so a move down is given as its negation.
static void shift_steps(tli_history *history, size_t first, size_t end, size_t records_by, size_t bytes_by) {
    TLI_ASSERT(first < end && bytes_by % TLI_LOG_ALIGN == 0);
    const size_t records_end = records_end_of(history, end - 1);
    for (size_t i = step_at(history, first)->first; i < records_end; i++) {
        tli_change *change = &history->records.items.data[i];
        shift_offset(&change->start, bytes_by);
        shift_offset(&change->before, bytes_by);
        shift_offset(&change->after, bytes_by);
        if (tli_has_places(change) || tli_moves_row(change)) shift_offset(&change->was.places, bytes_by);
    }
    for (size_t number = first; number < end; number++) {
        step_at(history, number)->first += records_by;
        step_at(history, number)->label += bytes_by;
    }
}

// Once forgotten steps take up half of the memory, the rest moves down.
static void compact(tli_history *history) {
    tli_change_list *records = &history->records;
    const size_t unused_records = step_at(history, 0)->first;
    const size_t unused_bytes = step_at(history, 0)->label;
    const size_t total = records->items.count * sizeof(tli_change) + records->bytes.count;
    if (unused_records * sizeof(tli_change) + unused_bytes < total / 2) return;

    const size_t steps = step_count(history);
    shift_steps(history, 0, steps, 0 - unused_records, 0 - unused_bytes);
    records->items.count -= unused_records;
    records->bytes.count -= unused_bytes;
    memmove(records->items.data, records->items.data + unused_records,
            records->items.count * sizeof(tli_change));
    memmove(records->bytes.data, records->bytes.data + unused_bytes, records->bytes.count);
    memmove(history->steps.data, step_at(history, 0), steps * sizeof(tli_step_info));
    history->steps.count = steps;
    history->forgotten = 0;
}

// Forgets the oldest steps, but never the last that is done.
static void keep_to_budget(tli_history *history) {
    if (history->bytes <= history->budget || history->done < 2) return;
    while (history->bytes > history->budget && history->done > 1) {
        tli_changes_release_rows(&history->records, step_at(history, 0)->first, records_end_of(history, 0));
        history->bytes -= step_at(history, 0)->bytes;
        history->done--;
        history->forgotten++;
    }
    compact(history);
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
    const tli_step_info left = *step_at(history, first);
    const tli_step_info right = *step_at(history, middle);
    const size_t left_records = right.first - left.first;
    const size_t left_bytes = right.label - left.label;
    const size_t right_records = records_end_of(history, end - 1) - right.first;
    const size_t right_bytes = bytes_end_of(history, end - 1) - right.label;
    shift_steps(history, first, middle, right_records, right_bytes);
    shift_steps(history, middle, end, 0 - left_records, 0 - left_bytes);
    rotate(history->records.items.data + left.first, left_records * sizeof(tli_change),
           right_records * sizeof(tli_change));
    rotate(history->records.bytes.data + left.label, left_bytes, right_bytes);
    rotate(step_at(history, first), (middle - first) * sizeof left, (end - middle) * sizeof left);
}

static void move_step(tli_history *history, size_t from, size_t to) {
    if (from < to) rotate_steps(history, from, from + 1, to + 1);
    if (from > to) rotate_steps(history, to, from, from + 1);
}

/* ---- Folding: an overwrite joins the row's earlier record in the step, if there is memory to find that ----
 */

static tl_id key_of(const tl_db *db, const tli_change *change) {
    return tli_chain_key(db, change->table_state->number, change->id);
}

// Brings `folds` up to date with the last step. A row that it has no memory for is just not folded.
static void remember_records(tl_db *db) {
    tli_history *history = &db->txn.history;
    const size_t first = last_done(history)->first;
    for (; first + history->remembered < history->records.items.count; history->remembered++) {
        const tli_change *change = &history->records.items.data[first + history->remembered];
        if (change->table_state->link || change->table_state == db->entities) continue;
        (void)tl_table_set(history->folds, key_of(db, change), &history->remembered);
    }
}

static void forget_records(tli_history *history) {
    tli_reset_table(history->folds);
    history->remembered = 0;
}

// The size of the text and lists of a record's rows. The share of those that both rows have is not counted,
// but added to `*shared`.
static size_t owned_bytes(const tli_change_list *records, const tli_change *change, size_t *shared) {
    const tl_table *table = change->table_state->table;
    if (!tli_owns(table)) return 0;
    const void *before = tli_before(records, change);
    const void *after = tli_after(records, change);
    if (before && after) return tli_changed_bytes(&table->schema->row, before, after, shared);
    return tli_owned_bytes(&table->schema->row, before ? before : after);
}

// Returns whether it has folded a record of the log.
static bool fold(tl_db *db, const tli_change *change) {
    tli_history *history = &db->txn.history;
    if (change->kind != TL_CHANGED || change->moved) return false;
    const size_t *number = tl_table_get(history->folds, key_of(db, change));
    if (!number) return false;
    tli_step_info *step = last_done(history);
    const tli_change *earlier = &history->records.items.data[step->first + *number];
    if (earlier->table_state != change->table_state) return false; // a schema edit lies between them
    const tl_table *table = change->table_state->table;
    void *row = tli_after(&history->records, earlier);
    if (!row || earlier->moved || !tli_rows_equal(table, row, tli_logged_before(db, change))) return false;

    size_t shared = 0; // this was counted when the record was added
    step->bytes -= owned_bytes(&history->records, earlier, &shared);
    tli_row_release(table, row);
    tli_copy(row, tli_logged_after(db, change), table->size);
    tli_row_retain(table, row);
    step->bytes += owned_bytes(&history->records, earlier, &shared);
    return true;
}

/* ---- Adding ---- */

tl_status tli_history_reserve(tl_db *db, size_t first) {
    TLI_ASSERT(db->txn.step.labelled);
    if (first == tli_log_count(db)) return TL_OK;
    const size_t records = tli_log_count(db) - first;
    const size_t rows = db->log.changes.bytes.count - tli_log_at(db, first)->start;
    const size_t padding = TLI_LOG_ALIGN * (3 * records + 1);
    TLI_TRY(TLI_ROOM(&db->allocator, db->txn.history.steps, 1));
    return tli_changes_room(db, &db->txn.history.records, records,
                            rows + padding + strlen(db->txn.label.data) + 1);
}

static void append(tl_db *db, const tli_change *change) {
    tli_change_list *records = &db->txn.history.records;
    const size_t start = records->bytes.count;
    tli_change *copy =
        tli_changes_add(records, change->table_state, change->kind, change->id, tli_logged_before(db, change),
                        tli_logged_after(db, change), TLI_LOG_ALIGN);
    copy->moved = change->moved;
    copy->persistent = true;
    if (tli_has_places(change)) {
        const tli_places *places = tli_places_of(&db->log.changes, change);
        copy->was.places = tli_changes_add_bytes(records, places, sizeof *places, TLI_LOG_ALIGN);
    } else if (tli_moves_row(change)) {
        const tli_row_move *move = tli_row_move_of(&db->log.changes, change);
        copy->was.places = tli_changes_add_bytes(records, move, sizeof *move, TLI_LOG_ALIGN);
    }
    size_t shared = 0;
    const size_t owned = tli_is_schema_edit(db, copy) ? GHOSTS_BYTES : owned_bytes(records, copy, &shared);
    last_done(&db->txn.history)->bytes += sizeof *copy + records->bytes.count - start + owned + shared;
}

static bool can_amend(const tl_db *db) {
    const tli_history *history = &db->txn.history;
    return history->amendable && strcmp(label_of(history, history->done - 1), db->txn.label.data) == 0;
}

// Gives the current step its place: that of the last step if it amends that, or else a new one.
static void enter_step(tl_db *db) {
    tli_history *history = &db->txn.history;
    tli_current_step *step = &db->txn.step;
    step->in_history = true;
    step->amends = step->amends && can_amend(db);
    if (step->amends) return;

    cut(history, history->done);
    const char *label = db->txn.label.data;
    tli_step_info info = {.first = history->records.items.count, .serial = ++history->serial};
    info.label = tli_changes_add_bytes(&history->records, label, strlen(label) + 1, 1);
    info.bytes = sizeof info + history->records.bytes.count - info.label;
    TLI_PUSH(history->steps, info);
    history->bytes += info.bytes;
    forget_records(history);
    history->done = step_count(history);
    history->amendable = true;
}

// Whether the step is to have several records, of which a new one is an overwrite, and `folds` can be had.
static bool may_fold(tl_db *db, size_t first) {
    tli_history *history = &db->txn.history;
    const size_t earlier = history->records.items.count - last_done(history)->first;
    if (earlier + tli_log_count(db) - first < 2) return false;
    for (size_t i = first; i < tli_log_count(db); i++)
        if (tli_log_at(db, i)->kind == TL_CHANGED)
            return tli_ensure_table(db, &history->folds, "$folds", sizeof(size_t)) == TL_OK;
    return false;
}

void tli_history_add(tl_db *db, size_t first) {
    tli_history *history = &db->txn.history;
    const tli_current_step *step = &db->txn.step;
    TLI_ASSERT(step->labelled);
    if (tli_net_is_empty(db, first)) {
        // The first move of a drag may change nothing, and the rest must not join the drag before.
        if (!step->in_history && !step->amends && can_amend(db)) history->amendable = false;
        return;
    }
    if (!step->in_history) enter_step(db);

    const bool folds = may_fold(db, first);
    history->bytes -= last_done(history)->bytes;
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        if (folds) remember_records(db);
        if (!change->persistent || (folds && fold(db, change))) continue;
        append(db, change);
    }
    history->bytes += last_done(history)->bytes;
    history->records.bytes.count += (0 - history->records.bytes.count) % TLI_LOG_ALIGN;
    // A step that is being amended keeps its folds, so that each amendment costs only what it adds.
    if (!step->amends) forget_records(history);
    keep_to_budget(history);
}

/* ---- Undo and redo ---- */

typedef enum direction { UNDO, REDO } direction;

// Applies the step that is next to the boundary between the done and the undone, and moves the boundary.
static tl_status apply_step(tl_db *db, void *ctx) {
    tli_history *history = &db->txn.history;
    const bool undoes = *(const direction *)ctx == UNDO;
    const size_t number = undoes ? history->done - 1 : history->done;
    const size_t first = step_at(history, number)->first;
    const tl_id source = tli_source_of_step(step_at(history, number)->serial);
    const tl_status status =
        tli_apply_records(db, &history->records, first, records_end_of(history, number), undoes, source);
    if (status != TL_OK)
        return TLI_FAIL(status, "cannot %s '%s': %s", undoes ? "undo" : "redo", label_of(history, number),
                        tl_last_error());
    history->done = undoes ? number : number + 1;
    return TL_OK;
}

// Undoes or redoes any step, which first moves next to that boundary.
static tl_status undo_or_redo(tl_db *db, size_t number, direction way) {
    tli_history *history = &db->txn.history;
    TLI_ASSERT((number < history->done) == (way == UNDO));
    const size_t done = history->done;
    const size_t next = way == UNDO ? done - 1 : done;
    move_step(history, number, next);
    const tl_status status = tli_transact(db, NULL, way == UNDO ? TL_BY_UNDO : TL_BY_REDO, apply_step, &way);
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
    TLI_TRY(tli_db_quiesce(db, "undo"));
    const tli_history *history = &db->txn.history;
    if (!history->done) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is nothing to undo");
    return undo_or_redo(db, history->done - 1, UNDO);
}

tl_status tl_db_redo(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_quiesce(db, "redo"));
    const tli_history *history = &db->txn.history;
    if (history->done == step_count(history)) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is nothing to redo");
    return undo_or_redo(db, history->done, REDO);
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
    const tli_history *history = &db->txn.history;
    if (number >= history->done)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' is undone already", label_of(history, number));
    return undo_or_redo(db, number, UNDO);
}

tl_status tl_db_redo_step(tl_db *db, size_t number) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(find_step(db, "redo", &number));
    const tli_history *history = &db->txn.history;
    if (number < history->done)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' is done already", label_of(history, number));
    return undo_or_redo(db, number, REDO);
}

/* ---- Reading and limiting ---- */

tl_status tl_db_drop_step(tl_db *db, size_t number) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(find_step(db, "drop a step", &number));
    tli_history *history = &db->txn.history;
    const size_t last = step_count(history) - 1;
    if (number < history->done) history->done--;
    move_step(history, number, last);
    cut(history, last);
    return TL_OK;
}

tl_history tl_db_history(const tl_db *db) {
    if (!db) return (tl_history){0};
    const tli_history *history = &db->txn.history;
    return (tl_history){step_count(history), history->done, history->bytes, history->budget};
}

tl_step tl_db_step(const tl_db *db, size_t number) {
    if (!db || number >= step_count(&db->txn.history)) return (tl_step){0};
    const tli_history *history = &db->txn.history;
    const tli_step_info *step = step_at(history, number);
    return (tl_step){.label = label_of(history, number),
                     .changes = records_end_of(history, number) - step->first,
                     .bytes = step->bytes,
                     .serial = step->serial};
}

tl_status tl_db_limit_history(tl_db *db, size_t bytes) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_check_idle(db, "limit the history"));
    db->txn.history.budget = bytes;
    keep_to_budget(&db->txn.history);
    return TL_OK;
}

tl_status tl_db_clear_history(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "clear the history"));
    tli_history_clear(db);
    return TL_OK;
}

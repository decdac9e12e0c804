// Transactions.
//
// Inside one, changes go only to the log. The outermost commit publishes their net change. If that leaves any
// callback to run, the *step* stays open, and takes what the callbacks write too. It is *sealed* when they
// are done: only then does it go to the journal.
#include "db/storage/storage.h"
#include "db/txn/txn.h"

static tl_status check_not_in_loop(const tl_db *db, const char *what) {
    if (!db) return TLI_FAIL(TL_ERR_ARG, "cannot %s: db is NULL", what);
    return tli_in_loop(db) ? tli_check_idle(db, what) : TL_OK;
}

static tl_status check_open(const tl_db *db, const char *what) {
    TLI_TRY(check_not_in_loop(db, what));
    return tli_in_transaction(db) ? TL_OK : TLI_FAIL(TL_ERR_ARG, "cannot %s: no transaction is open", what);
}

static tli_level *innermost(const tl_db *db) {
    TLI_ASSERT(tli_in_transaction(db));
    return &db->txn.levels.data[db->txn.levels.count - 1];
}

/* ---- Observers and sources outlast a destroy that may yet be rolled back ---- */

// Whether the rollback of an open transaction would revive an entity. A note may be of a record that has
// itself been rolled back.
static bool may_be_revived(const tl_db *db, tl_id id) {
    if (!tli_in_transaction(db)) return false;
    const size_t *number = tl_table_get(db->txn.destroyed, id);
    if (!number || *number >= tli_log_count(db)) return false;
    const tli_change *change = tli_log_at(db, *number);
    return change->kind == TL_DESTROYED && tl_id_equal(change->id, id);
}

// The rollback of an inner transaction asks that question, and cannot allocate. So its beginning takes the
// notes.
static tl_status note_destroys(tl_db *db) {
    tli_txn_state *txn = &db->txn;
    for (; txn->destroys_noted < tli_log_count(db); txn->destroys_noted++) {
        const tli_change *change = tli_log_at(db, txn->destroys_noted);
        if (change->kind != TL_DESTROYED || may_be_revived(db, change->id)) continue;
        TLI_TRY(tli_ensure_table(db, &txn->destroyed, "$destroyed", sizeof txn->destroys_noted));
        TLI_TRY(tl_table_set(txn->destroyed, change->id, &txn->destroys_noted));
    }
    return TL_OK;
}

// Of the entities that these records of one kind created or destroyed, detaches those that are gone for good.
static void detach_dead_entities(tl_db *db, const tli_change *changes, size_t first, size_t end,
                                 tl_event_kind kind) {
    for (size_t i = first; i < end; i++) {
        const tl_id id = changes[i].id;
        if (changes[i].kind != kind || changes[i].table_state != db->entities || tli_entity(db, id)) continue;
        const bool attached = tli_observers_of_entity(db, id) || tli_source_known(db, id);
        if (attached && !may_be_revived(db, id)) tli_detach_dead(db, id, db->serial);
    }
}

/* ---- Beginning ---- */

static void close_level(tl_db *db) {
    TLI_ASSERT(tli_in_transaction(db));
    tli_log_release_exact(db);
    db->txn.levels.count--;
    if (tli_in_transaction(db)) return;
    tli_forget_matches(db);
    if (db->txn.destroyed) tli_reset_table(db->txn.destroyed);
}

static tl_status start_step(tl_db *db, const char *label) {
    tli_current_step *step = &db->txn.step;
    TLI_ASSERT(!step->open);
    if (db->log.cursors) TLI_TRY(tli_log_end_commit(db, NULL)); // that of the writes outside transactions
    const size_t size = label ? strlen(label) + 1 : 0;
    TLI_TRY(TLI_ROOM(&db->allocator, db->txn.label, size));
    tli_copy(db->txn.label.data, label, size);
    step->labelled = label != NULL;
    step->loads = false;
    step->amends = false;
    step->in_history = false;
    step->abandoned = false;
    return TL_OK;
}

static tl_status open_level(tl_db *db, const char *label) {
    TLI_ASSERT(!db->write.depth && !tli_in_loop(db));
    TLI_TRY(TLI_ROOM(&db->allocator, db->txn.levels, 1));
    tli_storage_tidy_if_due(db);
    if (tli_in_transaction(db)) TLI_TRY(note_destroys(db));
    db->txn.destroys_noted = tli_log_count(db);
    if (!tli_in_transaction(db) && !db->txn.step.open) TLI_TRY(start_step(db, label));

    tli_level *level = &db->txn.levels.data[db->txn.levels.count++];
    level->first = tli_log_count(db);
    level->deferred_error.status = TL_OK;
    tli_log_hold_exact(db);
    const tl_status status = db->loans.marked ? tli_lend_marked(db, tl_id_nil()) : TL_OK;
    if (status != TL_OK) close_level(db);
    return status;
}

static tl_status deliver_pending_events(tl_db *db) {
    const tl_status status = tli_dispatch(db, tli_settle_all(db), true);
    if (status != TL_ERR_UNSETTLED) return status;
    tli_defer_error(db);
    return tli_settle_all(db);
}

// The label is copied, since a callback may free it. A callback may also leave a loop open.
static tl_status open_after_delivering(tl_db *db, const char *label, tli_arena *arena) {
    if (label) {
        label = tli_arena_text(arena, label, strlen(label));
        if (!label) return TL_ERR_NOMEM;
    }
    TLI_TRY(deliver_pending_events(db));
    TLI_TRY(check_not_in_loop(db, "begin a transaction"));
    return open_level(db, label);
}

tl_status tl_db_begin(tl_db *db, const char *label) {
    TLI_TRY(check_not_in_loop(db, "begin a transaction"));
    if (!tli_may_be_unsettled(db) && !db->txn.step.open && !tli_has_deliveries(db))
        return open_level(db, label);
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN(db->allocator, buffer);
    const tl_status status = open_after_delivering(db, label, &arena);
    tli_arena_free(&arena);
    return status;
}

/* ---- Rolling back ---- */

// A callback's transaction must not end the pointers of the code whose write caused the callback.
static void end_pointers(tl_db *db) {
    if (!db->observe.calling || !db->observe.caller_has_pointers) tli_loans_end_all(db);
}

static tl_status roll_back(tl_db *db, tl_status status) {
    const size_t first = innermost(db)->first;
    const size_t end = tli_log_count(db);
    tli_loans_recall_all(db);
    tli_stale_forget(db);
    tli_walk_back(db, first);
    db->txn.destroys_noted = first;
    close_level(db);
    // The records have been cut off, but are still in the log's memory.
    detach_dead_entities(db, db->log.changes.items.data, first, end, TL_ADDED);
    if (tli_in_transaction(db)) return status;

    end_pointers(db);
    tli_log_trim(db);
    if (db->observe.waiting.count) tli_replay_waiting(db, tli_queue_end(db).deliveries, status);
    return db->txn.step.open ? tli_dispatch(db, status, true) : tli_finish(db, status);
}

tl_status tl_db_rollback(tl_db *db) {
    TLI_TRY(check_open(db, "roll back"));
    return roll_back(db, TL_OK);
}

/* ---- Committing ---- */

// The history reserves as callbacks write, so that sealing cannot fail for lack of memory.
static tl_status reserve_for_answers(tl_db *db) {
    return tli_history_reserve(db, db->txn.step.answers.next);
}

static const char *step_label(const tl_db *db) {
    return db->txn.step.labelled ? db->txn.label.data : NULL;
}

// Hands the step to the log's readers, as one commit. publish() has made room for its mark.
static tl_status commit_step(tl_db *db) {
    if (!db->log.cursors) return TL_OK;
    TLI_CANNOT_FAIL(tli_log_end_commit(db, step_label(db)));
    return tli_log_commit(db, false);
}

// Sets `*answered` if callbacks are going to run as part of the step. If none will, the log's readers commit
// now, so that an I/O error can still roll the transaction back before anyone has been told of it.
static tl_status publish(tl_db *db, size_t first, bool *answered) {
    const tli_current_step *step = &db->txn.step;
    if (step->labelled) TLI_TRY(step->open ? reserve_for_answers(db) : tli_history_reserve(db, first));
    if (db->log.cursors && !step->open) TLI_TRY(tli_log_reserve_commit(db, step_label(db)));
    const tli_write write = tli_write_begin(db);
    db->txn.levels.count = 0; // the changes are published as if they were made outside a transaction
    tl_status status = tli_is_observed(db) ? tli_publish_net(db, first) : TL_OK;
    *answered = step->open || tli_queue_end(db).deliveries != write.queued.deliveries;
    if (status == TL_OK && !*answered) status = commit_step(db);
    (void)tli_write_end(db, write, status);
    db->txn.levels.count = 1;
    return status;
}

static tl_status seal_step(tl_db *db, tl_status status);

static void keep_step_open(tl_db *db, size_t first) {
    tli_current_step *step = &db->txn.step;
    step->open = true;
    step->seal = seal_step;
    step->answers.appended = step->labelled ? reserve_for_answers : NULL;
    tli_cursor_open(db, &step->start, first);
    tli_cursor_open(db, &step->answers, tli_log_count(db));
}

static tl_status commit_outermost(tl_db *db, bool amend) {
    tli_current_step *step = &db->txn.step;
    const size_t first = innermost(db)->first;
    const size_t first_delivery = tli_queue_end(db).deliveries;
    bool answered = false;
    const tl_status status = publish(db, first, &answered);
    if (status != TL_OK) return roll_back(db, status);

    close_level(db);
    end_pointers(db);
    detach_dead_entities(db, db->log.changes.items.data, first, tli_log_count(db), TL_DESTROYED);
    db->txn.commits++;
    if (db->catalog.open_edits) db->catalog.calls->conclude(db);
    if (step->loads) {
        tli_history_clear(db);
        tli_sources_clear(db);
        step->loads = false;
    }
    // A callback's transaction is part of the step that is open.
    if (!step->open) {
        step->amends = amend;
        if (step->labelled) tli_history_add(db, first);
        if (answered) keep_step_open(db, first);
        if (!answered && db->log.cursors) tli_log_committed(db);
    }
    tli_log_trim(db);
    if (db->observe.waiting.count) tli_replay_waiting(db, first_delivery, TL_OK);
    return answered ? tli_dispatch(db, TL_OK, true) : tli_finish(db, TL_OK);
}

static tl_status commit(tl_db *db, bool amend) {
    TLI_TRY(check_open(db, "commit"));
    const bool outermost = db->txn.levels.count == 1;
    // What an inner commit does not find belongs to the outer transaction either way.
    tl_status status = TL_OK;
    if (tli_may_be_unsettled(db)) status = outermost ? tli_settle_all(db) : tli_settle_due(db);
    const tli_error *deferred = &innermost(db)->deferred_error;
    if (deferred->status != TL_OK) status = tli_raise_error(deferred);
    if (status != TL_OK) return roll_back(db, status);
    if (outermost) return commit_outermost(db, amend);
    close_level(db);
    return TL_OK;
}

tl_status tl_db_commit(tl_db *db) {
    return commit(db, false);
}

tl_status tl_db_amend(tl_db *db) {
    return commit(db, true);
}

tl_status tli_transact(tl_db *db, const char *label, tl_origin origin,
                       tl_status (*work)(tl_db *db, void *ctx), void *ctx) {
    TLI_TRY(tl_db_begin(db, label));
    if (origin != TL_BY_EDIT) tli_forget_mismatch(db);
    tli_log_set_origin(db, origin);
    const tl_status status = work(db, ctx);
    tli_log_set_origin(db, TL_BY_EDIT);
    return status == TL_OK ? commit(db, false) : roll_back(db, status);
}

/* ---- Sealing ---- */

static tl_status invert_step(tl_db *db, void *ctx) {
    (void)ctx;
    return tli_apply_records(db, &db->log.changes, db->txn.step.start.next, tli_log_count(db), true,
                             tl_id_nil());
}

// A reader of the log has refused a step of which observers have been told, so they are told of its undoing
// too. Both stay in the log, and go to that reader together when it works again.
static tl_status abandon_step(tl_db *db) {
    tli_error cause;
    tli_save_error(&cause);
    db->txn.step.abandoned = true;
    // As a callback's write, the undoing joins the open step. As a commit of its own, it would be refused
    // too.
    tli_hold_callbacks(db);
    (void)tli_transact(db, NULL, TL_BY_UNDO, invert_step, NULL);
    tli_release_callbacks(db);
    return tli_dispatch(db, tli_raise_error(&cause), false);
}

static tl_status seal_step(tl_db *db, tl_status status) {
    tli_current_step *step = &db->txn.step;
    TLI_ASSERT(step->open && !tl_db_busy(db));
    if (!step->abandoned && commit_step(db) != TL_OK) return abandon_step(db);
    if (step->labelled) tli_history_add(db, step->answers.next);
    if (step->abandoned && step->in_history) tli_history_drop_step(db);
    step->open = false;
    tli_cursor_close(db, &step->start);
    tli_cursor_close(db, &step->answers);
    tli_log_committed(db);
    tli_log_trim(db);
    return status;
}

/* ---- Freeing ---- */

void tli_transactions_abandon(tl_db *db) {
    if (!tli_in_transaction(db)) return;
    tli_loans_recall_all(db);
    tli_stale_forget(db);
    tli_walk_back(db, db->txn.levels.data->first);
    while (tli_in_transaction(db))
        close_level(db);
}

void tli_transactions_free(tl_db *db) {
    TLI_ASSERT(!tli_in_transaction(db));
    TLI_RELEASE(&db->allocator, db->txn.levels);
    TLI_RELEASE(&db->allocator, db->txn.label);
    tli_discard_table(&db->txn.chains);
    tli_discard_table(&db->txn.destroyed);
    tli_forget_mismatch(db);
}

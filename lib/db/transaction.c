// Transactions. Inside one, changes go only to the log. The outermost commit publishes their net effect and
// opens a *step*, which also takes what callbacks write in answer, and is sealed when they are done.
#include "db/log.h"
#include "db/observer.h"

static tl_status refuse_in_loop(const tl_db *db, const char *what) {
    if (!db) return TLI_FAIL(TL_ERR_ARG, "cannot %s: db is NULL", what);
    return db->loops ? tli_db_idle(db, what) : TL_OK;
}

static tl_status check_open(const tl_db *db, const char *what) {
    TLI_TRY(refuse_in_loop(db, what));
    return db->levels.count ? TL_OK : TLI_FAIL(TL_ERR_ARG, "cannot %s: no transaction is open", what);
}

static tli_level *innermost(const tl_db *db) {
    return &db->levels.data[db->levels.count - 1];
}

void tli_report(tl_db *db) {
    tli_error *first = db->levels.count ? &innermost(db)->problem : &db->unreported;
    if (first->status == TL_OK) tli_save_error(first);
}

// Whether the rollback of an open transaction would revive an entity. A record that has been rolled back may
// still be noted.
static bool may_return(const tl_db *db, tl_id id) {
    const size_t *number = db->levels.count ? tl_table_get(db->destroyed, id) : NULL;
    if (!number || *number >= db->log.changes.count) return false;
    const tli_change *change = &db->log.changes.data[*number];
    return change->kind == TL_DESTROYED && tl_id_equal(change->id, id);
}

// The rollback of an inner transaction asks that of the entities it created, and cannot allocate.
static tl_status note_destroys(tl_db *db) {
    for (size_t *number = &db->destroys_noted; *number < db->log.changes.count; ++*number) {
        const tli_change *change = &db->log.changes.data[*number];
        if (change->kind != TL_DESTROYED || may_return(db, change->id)) continue;
        TLI_TRY(tli_db_ensure(db, &db->destroyed, "$destroyed", sizeof *number, 0));
        TLI_TRY(tl_table_set(db->destroyed, change->id, number));
    }
    return TL_OK;
}

static void close_level(tl_db *db) {
    tli_log_hold(db, &db->exact, -1);
    if (--db->levels.count) return;
    if (db->matched) tli_db_reset(db->matched);
    if (db->destroyed) tli_db_reset(db->destroyed);
}

static tl_status open_level(tl_db *db, const char *label) {
    TLI_TRY(TLI_ROOM(&db->allocator, db->levels, 1));
    if (db->levels.count) TLI_TRY(note_destroys(db));
    db->destroys_noted = db->log.changes.count;
    if (!db->levels.count && !db->step.open) {
        const size_t size = label ? strlen(label) + 1 : 0;
        TLI_TRY(TLI_ROOM(&db->allocator, db->label, size));
        tli_copy(db->label.data, label, size);
        db->step = (tli_open_step){.labelled = label != NULL};
    }
    tli_level *level = &db->levels.data[db->levels.count++];
    level->first = db->log.changes.count;
    level->problem.status = TL_OK;
    tli_log_hold(db, &db->exact, +1);
    const tl_status status = db->marked ? tli_lend_marked(db, tl_id_nil()) : TL_OK;
    if (status != TL_OK) close_level(db);
    return status;
}

// What was written before is heard of before, and its callbacks may free what `label` points at.
static tl_status open_after_settling(tl_db *db, const char *label) {
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN(db->allocator, buffer);
    tl_status status =
        label && !(label = tli_arena_text(&arena, label, strlen(label))) ? TL_ERR_NOMEM : TL_OK;
    if (status == TL_OK) status = tli_dispatch(db, tli_settle_all(db), true);
    if (status == TL_ERR_UNSETTLED) tli_report(db), status = tli_settle_all(db);
    if (status == TL_OK) status = refuse_in_loop(db, "begin a transaction");
    if (status == TL_OK) status = open_level(db, label);
    tli_arena_free(&arena);
    return status;
}

tl_status tl_db_begin(tl_db *db, const char *label) {
    TLI_TRY(refuse_in_loop(db, "begin a transaction"));
    return db->lending || db->step.open || db->queue.deliveries.count ? open_after_settling(db, label)
                                                                      : open_level(db, label);
}

// Observers and sources outlast a destroy that may yet be taken back.
static void part_if_dead(tl_db *db, const tli_change *change, tl_event_kind kind) {
    if (change->kind != kind || change->store != db->entities || tli_entity(db, change->id)) return;
    const bool attached = tli_observers_of_entity(db, change->id) || tli_source_known(db, change->id);
    if (!attached || may_return(db, change->id)) return;
    if (db->by_entity) tli_observers_end_with(db, change->id, db->serial);
    tli_source_forget(db, change->id, db->serial);
}

// A callback's transaction is not to end the pointers of the code that caused the callback.
static void end_pointers(tl_db *db) {
    if (!db->calling || !db->caller_has_pointers) tli_loans_end_all(db);
}

static tl_status roll_back(tl_db *db, tl_status status) {
    const size_t first = innermost(db)->first, end = db->log.changes.count;
    tli_loans_recall_all(db);
    tli_walk_back(db, first);
    db->destroys_noted = first;
    close_level(db);
    for (size_t i = first; i < end; i++) // the records are still in the log's memory
        part_if_dead(db, &db->log.changes.data[i], TL_ADDED);
    if (db->levels.count) return status;
    end_pointers(db);
    tli_log_trim(db);
    if (db->waiting.count) tli_replay_waiting(db, db->queue.deliveries.count, &status);
    return db->step.open ? tli_dispatch(db, status, true) : tli_finish(db, status);
}

tl_status tl_db_rollback(tl_db *db) {
    TLI_TRY(check_open(db, "roll back"));
    return roll_back(db, TL_OK);
}

static tl_status write_journal(tl_db *db) {
    return db->journal ? db->journal->write(db, false) : TL_OK;
}

// With no one to answer, the journal is written while the transaction can still be rolled back unheard.
static tl_status publish(tl_db *db, size_t first, bool *answered) {
    if (db->step.labelled) TLI_TRY(tli_history_reserve(db, db->step.open ? db->step.given : first));
    const tli_write write = tli_write_begin(db);
    db->levels.count = 0;
    tl_status status = tl_table_count(db->observer_objects) || db->feeds ? tli_publish_net(db, first) : TL_OK;
    *answered = db->step.open || db->queue.deliveries.count != write.deliveries;
    if (status == TL_OK && !*answered) status = write_journal(db);
    (void)tli_write_end(db, write, status);
    db->levels.count = 1;
    return status;
}

static tl_status commit_outermost(tl_db *db, bool amend) {
    const size_t first = db->levels.data->first, deliveries = db->queue.deliveries.count;
    bool answered = false;
    tl_status status = publish(db, first, &answered);
    if (status != TL_OK) return roll_back(db, status);
    close_level(db);
    end_pointers(db);
    for (size_t i = first; i < db->log.changes.count; i++)
        part_if_dead(db, &db->log.changes.data[i], TL_DESTROYED);
    db->commits++;
    if (db->step.loads) tli_history_clear(db), tli_sources_clear(db), db->step.loads = false;
    if (!db->step.open) {
        db->step.amends = amend;
        if (db->step.labelled) tli_history_add(db, first);
        db->step.first = first;
        db->step.given = db->log.changes.count;
        if ((db->step.open = answered)) tli_log_hold(db, &db->keeping, +1);
    }
    tli_log_trim(db);
    if (db->waiting.count) tli_replay_waiting(db, deliveries, &status);
    return answered ? tli_dispatch(db, status, true) : tli_finish(db, status);
}

static tl_status commit(tl_db *db, bool amend) {
    TLI_TRY(check_open(db, "commit"));
    // What an inner commit does not find belongs to the outer transaction either way.
    tl_status status = TL_OK;
    if (db->lending) status = db->levels.count == 1 ? tli_settle_all(db) : tli_settle_due(db);
    if (innermost(db)->problem.status != TL_OK) status = tli_raise_error(&innermost(db)->problem);
    if (status != TL_OK) return roll_back(db, status);
    if (db->levels.count == 1) return commit_outermost(db, amend);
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
    db->origin = origin;
    const tl_status status = work(db, ctx);
    db->origin = TL_BY_EDIT;
    return status == TL_OK ? commit(db, false) : roll_back(db, status);
}

static tl_status take_step_back(tl_db *db, void *ctx) {
    (void)ctx;
    return tli_apply_records(db, &db->log, db->step.first, db->log.changes.count, true);
}

// Observers have heard of a step that the journal cannot take, so they hear of its undoing too. Both stay in
// the log, and go to the journal together when it works again.
static tl_status abandon_step(tl_db *db) {
    tli_error cause;
    tli_save_error(&cause);
    db->step.abandoned = true;
    // As an answer, it joins the open step. As a commit of its own, the journal would refuse it too.
    db->calling = true;
    (void)tli_transact(db, NULL, TL_BY_UNDO, take_step_back, NULL);
    db->calling = false;
    return tli_dispatch(db, tli_raise_error(&cause), false);
}

tl_status tli_seal(tl_db *db, tl_status status) {
    if (!db->step.abandoned && write_journal(db) != TL_OK) return abandon_step(db);
    if (db->step.labelled) tli_history_add(db, db->step.given);
    if (db->step.abandoned && db->step.started) tli_history_drop_step(db);
    db->step.open = false;
    tli_log_hold(db, &db->keeping, -1);
    tli_log_trim(db);
    return status;
}

void tli_transactions_free(tl_db *db) {
    if (db->levels.count) {
        tli_loans_recall_all(db);
        tli_walk_back(db, db->levels.data->first);
    }
    while (db->levels.count)
        close_level(db);
    TLI_RELEASE(&db->allocator, db->levels);
    TLI_RELEASE(&db->allocator, db->label);
    TLI_RELEASE(&db->allocator, db->waiting);
    tl_table_free(db->matched);
    tl_table_free(db->chains);
    tl_table_free(db->folds);
    tl_table_free(db->destroyed);
    db->matched = db->chains = db->folds = db->destroyed = NULL;
    db->history.remembered = 0;
}

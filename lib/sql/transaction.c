// SQL's transactions and savepoints, as ours.
//
// SQLite tells each table that a transaction has written to, and they all share one database. So each call
// names a depth to be at, and repeating it does nothing. Savepoint N is level N + 2; -1 is the transaction's
// own. A statement that may fail halfway gets a savepoint too, except for UPDATE FROM: hence the runs.
#include "sql/session.h"

static tli_sql_session *session_of(sqlite3_vtab *table) {
    return ((tli_sql_view *)table)->session;
}

static int result(sqlite3_vtab *table, tl_status status) {
    return status == TL_OK ? SQLITE_OK : tli_sql_fail((tli_sql_view *)table);
}

// The change is made, so the statement has not failed.
static tl_status forgive_unsettled(tl_status status) {
    if (status == TL_ERR_UNSETTLED) sqlite3_log(SQLITE_WARNING, "taula: %s", tl_last_error());
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}

tl_status tli_sql_catch_up(tli_sql_session *session) {
    for (; session->abandoned; session->abandoned--)
        if (tl_db_rollback(session->model.db) == TL_ERR_BUSY) return TL_ERR_BUSY;
    return TL_OK;
}

static tl_status roll_back_to(tli_sql_session *session, size_t levels) {
    session->abandoned += session->in_run + (session->levels > levels ? session->levels - levels : 0);
    session->in_run = false;
    if (session->levels > levels) session->levels = levels;
    return tli_sql_catch_up(session);
}

// A commit that fails has ended its transaction, unless it could not start.
static tl_status commit_to(tli_sql_session *session, size_t levels) {
    TLI_TRY(tli_sql_catch_up(session));
    while (session->in_run || session->levels > levels) {
        const bool in_run = session->in_run;
        session->levels -= !in_run, session->in_run = false; // observers may run SQL
        const tl_status status = forgive_unsettled(tl_db_commit(session->model.db));
        if (status == TL_ERR_BUSY) session->levels += !in_run, session->in_run = in_run;
        if (status != TL_OK) return status;
    }
    return TL_OK;
}

static tl_status open_wanted(tli_sql_session *session) {
    TLI_TRY(commit_to(session, session->levels));
    for (; session->levels < session->wanted; session->levels++)
        TLI_TRY(tl_db_begin(session->model.db, "SQL"));
    return TL_OK;
}

int tli_sql_begin(sqlite3_vtab *table) {
    tli_sql_session *session = session_of(table);
    if (session->wanted) return SQLITE_OK;
    session->wanted = 1;
    const tl_status status = open_wanted(session);
    session->wanted = status == TL_OK;
    return result(table, status);
}

// SQLite deletes a row at a time, so what referred to a deleted row may have been deleted after it.
static tl_status drop_needless_placeholders(const tli_sql_session *session) {
    for (size_t i = 0; session->levels && !session->abandoned && i < tl_table_count(session->deleted); i++)
        TLI_TRY(tli_drop_unused_placeholder(session->model.db, tl_table_ids(session->deleted)[i]));
    return TL_OK;
}

// A commit can fail, and xCommit could not say so.
int tli_sql_sync(sqlite3_vtab *table) {
    tl_status status = drop_needless_placeholders(session_of(table));
    if (status == TL_OK) status = commit_to(session_of(table), 0);
    return result(table, status);
}

// After a sync, nothing is left to roll back.
int tli_sql_end(sqlite3_vtab *table) {
    tli_sql_session *session = session_of(table);
    session->wanted = 0;
    tli_sql_forget_renames(&session->model);
    (void)roll_back_to(session, 0);
    if (session->deleted) tli_index_placeholders(session->model.db);
    tl_table_free(session->deleted);
    session->deleted = NULL;
    return SQLITE_OK;
}

// SQLite drops the message of a failure here, so a level that cannot be opened is left to the next write.
static int want(tli_sql_session *session, size_t levels) {
    if (levels > session->wanted) session->wanted = levels;
    const tl_status status = open_wanted(session);
    return status == TL_OK || status == TL_ERR_BUSY || status == TL_ERR_NOMEM ? SQLITE_OK : SQLITE_ERROR;
}

int tli_sql_savepoint(sqlite3_vtab *table, int number) {
    return session_of(table)->wanted ? want(session_of(table), (size_t)number + 2) : SQLITE_OK;
}

int tli_sql_release(sqlite3_vtab *table, int number) {
    tli_sql_session *session = session_of(table);
    const size_t levels = number < 0 ? 1 : (size_t)number + 1;
    if (session->wanted > levels) session->wanted = levels;
    return session->levels > levels ? result(table, commit_to(session, levels)) : SQLITE_OK;
}

// The savepoint stays.
int tli_sql_rollback_to(sqlite3_vtab *table, int number) {
    tli_sql_session *session = session_of(table);
    const size_t levels = number < 0 ? 1 : (size_t)number + 2;
    if (!session->wanted) return SQLITE_OK;
    if (session->levels >= levels) (void)roll_back_to(session, levels - 1);
    session->wanted = levels;
    return want(session, levels);
}

// An UPDATE opens a cursor before its first row, and none between its rows.
tl_status tli_sql_prepare_write(tli_sql_session *session, bool in_run) {
    if (in_run && session->in_run && !session->run_is_over) return TL_OK;
    tli_sql_forget_renames(&session->model);
    TLI_TRY(open_wanted(session));
    if (in_run) TLI_TRY(tl_db_begin(session->model.db, NULL));
    session->in_run = in_run, session->run_is_over = false;
    return TL_OK;
}

void tli_sql_abort_run(tli_sql_session *session) {
    if (!session->run_is_over) (void)roll_back_to(session, session->levels);
}

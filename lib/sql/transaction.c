// SQL's transactions and savepoints, as nested Taula transactions.
//
// SQLite makes each call once for every virtual table that a transaction has written to, and they all share
// one database. So each call names a depth to be at, and repeating it does nothing. SQL's transaction is
// depth 1, and savepoint N is depth N + 2. SQLite numbers the transaction itself as savepoint -1.
//
// SQLite opens a savepoint for a statement that may fail halfway, except for UPDATE FROM. So the rows of
// every UPDATE are written in one more transaction, which the next write or commit ends.
#include "sql/vtab.h"

static tli_sql_session *session_of(sqlite3_vtab *table) {
    return ((tli_sql_vtab *)table)->session;
}

static int result_code(sqlite3_vtab *table, tl_status status) {
    if (status == TL_OK) return SQLITE_OK;
    return tli_sql_fail((tli_sql_vtab *)table);
}

static size_t depth_of_savepoint(int number) {
    TLI_ASSERT(number >= -1);
    return number < 0 ? 1 : (size_t)number + 2;
}

/* ---- Changing the depth ---- */

tl_status tli_sql_finish_rollbacks(tli_sql_session *session) {
    while (session->pending_rollbacks > 0) {
        TLI_ASSERT(session->model.db);
        if (tl_db_rollback(session->model.db) == TL_ERR_BUSY) return TL_ERR_BUSY;
        session->pending_rollbacks--;
    }
    return TL_OK;
}

// Also rolls back the transaction of an UPDATE. Inside a query loop, the rollbacks stay pending.
static void roll_back_to(tli_sql_session *session, size_t depth) {
    if (session->in_update) session->pending_rollbacks++;
    session->in_update = false;
    if (session->depth > depth) {
        session->pending_rollbacks += session->depth - depth;
        session->depth = depth;
    }
    (void)tli_sql_finish_rollbacks(session);
}

// If observers never come to rest, the change has still been made, so the statement has not failed.
static tl_status commit(tl_db *db) {
    const tl_status status = tl_db_commit(db);
    if (status != TL_ERR_UNSETTLED) return status;
    sqlite3_log(SQLITE_WARNING, "taula: %s", tl_last_error());
    return TL_OK;
}

// The session is updated before the commit, since its observers may run SQL. A commit that fails has still
// ended its transaction, unless it could not start.
static tl_status commit_innermost(tli_sql_session *session) {
    const bool of_update = session->in_update;
    TLI_ASSERT(of_update || session->depth > 0);
    if (!of_update) session->depth--;
    session->in_update = false;
    const tl_status status = commit(session->model.db);
    if (status == TL_ERR_BUSY) {
        if (!of_update) session->depth++;
        session->in_update = of_update;
    }
    return status;
}

// Also commits the transaction of an UPDATE.
static tl_status commit_to(tli_sql_session *session, size_t depth) {
    TLI_TRY(tli_sql_finish_rollbacks(session));
    while (session->in_update || session->depth > depth)
        TLI_TRY(commit_innermost(session));
    return TL_OK;
}

static tl_status open_to_wanted_depth(tli_sql_session *session) {
    TLI_TRY(commit_to(session, session->depth));
    TLI_ASSERT(!session->in_update);
    while (session->depth < session->wanted_depth) {
        TLI_TRY(tl_db_begin(session->model.db, "SQL"));
        session->depth++;
    }
    return TL_OK;
}

// SQLite drops the message of a savepoint's failure. So a transaction that cannot be opened now is left to
// the next write, which can report it.
static int want_depth(tli_sql_session *session, size_t depth) {
    if (depth > session->wanted_depth) session->wanted_depth = depth;
    const tl_status status = open_to_wanted_depth(session);
    return status == TL_OK || status == TL_ERR_BUSY || status == TL_ERR_NOMEM ? SQLITE_OK : SQLITE_ERROR;
}

/* ---- The methods ---- */

int tli_sql_begin(sqlite3_vtab *table) {
    tli_sql_session *session = session_of(table);
    if (session->wanted_depth > 0) return SQLITE_OK;
    session->wanted_depth = 1;
    const tl_status status = open_to_wanted_depth(session);
    session->wanted_depth = status == TL_OK ? 1 : 0;
    return result_code(table, status);
}

// SQLite deletes a row at a time, so what referred to a deleted row may have been deleted after it.
static tl_status drop_unused_placeholders(const tli_sql_session *session) {
    if (session->depth == 0 || session->pending_rollbacks > 0) return TL_OK;
    for (size_t i = 0; i < tl_table_count(session->deleted); i++)
        TLI_TRY(tli_drop_unused_placeholder(session->model.db, tl_table_ids(session->deleted)[i]));
    return TL_OK;
}

// The commit is made in xSync, since it can fail, and xCommit could not say so.
int tli_sql_sync(sqlite3_vtab *table) {
    tli_sql_session *session = session_of(table);
    tl_status status = drop_unused_placeholders(session);
    if (status == TL_OK) status = commit_to(session, 0);
    return result_code(table, status);
}

// Both xCommit and xRollback: after xSync, nothing is left to roll back.
int tli_sql_end(sqlite3_vtab *table) {
    tli_sql_session *session = session_of(table);
    session->wanted_depth = 0;
    tli_sql_forget_former_keys(&session->model);
    roll_back_to(session, 0);
    if (session->deleted) tli_index_placeholders(session->model.db);
    tl_table_free(session->deleted);
    session->deleted = NULL;
    return SQLITE_OK;
}

int tli_sql_savepoint(sqlite3_vtab *table, int number) {
    tli_sql_session *session = session_of(table);
    if (session->wanted_depth == 0) return SQLITE_OK;
    return want_depth(session, depth_of_savepoint(number));
}

// The transaction itself is never committed here, but in xSync.
int tli_sql_release(sqlite3_vtab *table, int number) {
    tli_sql_session *session = session_of(table);
    const size_t depth = number < 0 ? 1 : depth_of_savepoint(number) - 1;
    if (session->wanted_depth > depth) session->wanted_depth = depth;
    if (session->depth <= depth) return SQLITE_OK;
    return result_code(table, commit_to(session, depth));
}

// The savepoint stays, so its transaction is opened again.
int tli_sql_rollback_to(sqlite3_vtab *table, int number) {
    tli_sql_session *session = session_of(table);
    if (session->wanted_depth == 0) return SQLITE_OK;
    const size_t depth = depth_of_savepoint(number);
    if (session->depth >= depth) roll_back_to(session, depth - 1);
    session->wanted_depth = depth;
    return want_depth(session, depth);
}

/* ---- Writes ---- */

// SQLite does not say where one UPDATE ends and the next begins. But each opens a cursor before its first
// row, and none between its rows.
tl_status tli_sql_prepare_write(tli_sql_session *session, bool is_update) {
    if (is_update && session->in_update && !session->update_is_over) return TL_OK;
    tli_sql_forget_former_keys(&session->model);
    TLI_TRY(open_to_wanted_depth(session));
    if (is_update) TLI_TRY(tl_db_begin(session->model.db, NULL));
    session->in_update = is_update;
    session->update_is_over = false;
    return TL_OK;
}

void tli_sql_abort_update(tli_sql_session *session) {
    if (!session->update_is_over) roll_back_to(session, session->depth);
}

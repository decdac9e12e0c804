// The virtual table "$checks". A database has no such table until its first check is stored, so this is a
// module of its own, which SQLite finds by that name on every connection.
#include "tool/checks.h"
#include "sql/query.h"
#include "sql/vtab.h"

enum { NAME, SQL, ID };

// It reads a copy of the checks, so they may change meanwhile.
typedef struct check_cursor {
    sqlite3_vtab_cursor base;
    tli_arena arena;
    tli_check *checks;
    size_t count, at;
} check_cursor;

static tl_status require_db(const tli_sql_vtab *vtab) {
    if (vtab->session->model.db) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "the connection has no Taula database attached");
}

/* ---- The table ---- */

// The views and triggers of an attached file must not reach the database.
static int connect_table(sqlite3 *connection, void *session, int count, const char *const *words,
                         sqlite3_vtab **table, char **message) {
    (void)count;
    (void)words;
    (void)message;
    int code = sqlite3_declare_vtab(
        connection, "CREATE TABLE x(name TEXT, sql TEXT, _id TEXT HIDDEN PRIMARY KEY) WITHOUT ROWID");
    if (code == SQLITE_OK) code = sqlite3_vtab_config(connection, SQLITE_VTAB_DIRECTONLY);
    if (code == SQLITE_OK) code = sqlite3_vtab_config(connection, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
    if (code != SQLITE_OK) return code;
    tli_sql_vtab *vtab = sqlite3_malloc64(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    *vtab = (tli_sql_vtab){.session = session};
    *table = &vtab->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table) {
    sqlite3_free(table->zErrMsg);
    sqlite3_free(table);
    return SQLITE_OK;
}

// There are few checks, so every plan reads them all.
static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *info) {
    (void)table;
    info->estimatedCost = 100;
    return SQLITE_OK;
}

/* ---- Reading ---- */

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened) {
    check_cursor *cursor = sqlite3_malloc64(sizeof *cursor);
    if (!cursor) return SQLITE_NOMEM;
    *cursor = (check_cursor){.base.pVtab = table, .arena.allocator = tli_sql_allocator};
    ((tli_sql_vtab *)table)->session->update_is_over = true;
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    tli_arena_free(&((check_cursor *)base)->arena);
    sqlite3_free(base);
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *text, int count,
                      sqlite3_value **arguments) {
    (void)plan;
    (void)text;
    (void)count;
    (void)arguments;
    check_cursor *cursor = (check_cursor *)base;
    tli_sql_vtab *vtab = (tli_sql_vtab *)base->pVtab;
    tli_arena_reset(&cursor->arena);
    cursor->at = 0;
    cursor->count = 0;
    tl_status status = require_db(vtab);
    if (status == TL_OK)
        status = tli_checks_list(vtab->session->model.db, &cursor->arena, &cursor->checks, &cursor->count);
    return status == TL_OK ? SQLITE_OK : tli_sql_fail(vtab);
}

static int next_row(sqlite3_vtab_cursor *base) {
    ((check_cursor *)base)->at++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    const check_cursor *cursor = (check_cursor *)base;
    return cursor->at >= cursor->count;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const check_cursor *cursor = (check_cursor *)base;
    TLI_ASSERT(cursor->at < cursor->count);
    const tli_check *check = &cursor->checks[cursor->at];
    const tli_id_string id = tli_id_text(check->id);
    const char *const texts[] = {[NAME] = check->name, [SQL] = check->sql, [ID] = id.text};
    sqlite3_result_text(context, texts[column], -1, TLI_SQL_COPY);
    return SQLITE_OK;
}

// SQLite requires the method, though it has no use for it on a table WITHOUT ROWID.
static int refuse_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    (void)cursor;
    *rowid = 0;
    return SQLITE_ERROR;
}

/* ---- Writing ---- */

static tl_status read_text(sqlite3_value *value, const char *column, const char **text) {
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return TLI_FAIL(TL_ERR_ARG, "table '" TL_CHECKS_TABLE "', field '%s': a value is required", column);
    *text = (const char *)sqlite3_value_text(value);
    return *text ? TL_OK : TLI_FAIL(TL_ERR_NOMEM, "no memory for a value");
}

static tl_status verify_query(sqlite3 *connection, const tli_check *check) {
    sqlite3_stmt *statement;
    const tl_status status = tli_sql_prepare_query(connection, check->sql, &statement);
    (void)sqlite3_finalize(statement);
    if (status == TL_OK) return TL_OK;
    return TLI_FAIL(status, "check '%s': %s", check->name, tl_last_error());
}

// `id` is nil for an INSERT.
static tl_status write_check(tli_sql_session *session, tl_id id, sqlite3_value **values, bool replace) {
    tli_check check = {.id = id};
    TLI_TRY(read_text(values[NAME], "name", &check.name));
    TLI_TRY(read_text(values[SQL], "sql", &check.sql));
    TLI_TRY(verify_query(session->connection, &check));
    if (replace && tl_id_is_nil(id)) TLI_TRY(tli_check_find(session->model.db, check.name, &check.id));
    session->growth += strlen(check.name) + strlen(check.sql);
    return tli_check_write(session->model.db, check);
}

static tl_status write_row(tli_sql_vtab *vtab, int count, sqlite3_value **arguments, int on_conflict) {
    tli_sql_session *session = vtab->session;
    tl_id id = tl_id_nil();
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
        const char *text;
        TLI_TRY(read_text(arguments[0], "_id", &text));
        TLI_TRY(tl_id_parse(text, &id));
    }
    if (count == 1) return tl_table_remove(tli_table_called(session->model.db, TL_CHECKS_TABLE), id);
    return write_check(session, id, arguments + 2, on_conflict == SQLITE_REPLACE);
}

// The arguments are those of tli_sql_update().
static int update(sqlite3_vtab *table, int count, sqlite3_value **arguments, sqlite3_int64 *rowid) {
    tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    tli_sql_session *session = vtab->session;
    const bool is_update = count > 1 && sqlite3_value_type(arguments[0]) != SQLITE_NULL;
    const int on_conflict = count > 1 ? sqlite3_vtab_on_conflict(session->connection) : SQLITE_ABORT;
    *rowid = sqlite3_last_insert_rowid(session->connection); // so that it stays as it is
    if (require_db(vtab) != TL_OK || tli_sql_prepare_write(session, is_update) != TL_OK)
        return tli_sql_fail(vtab);
    if (write_row(vtab, count, arguments, on_conflict) == TL_OK) return SQLITE_OK;
    return tli_sql_fail_update(vtab, on_conflict, is_update);
}

// Without xCreate, the table is there under the module's own name.
const sqlite3_module tli_sql_checks_module = {
    .iVersion = 2,
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = read_column,
    .xRowid = refuse_rowid,
    .xUpdate = update,
    .xBegin = tli_sql_begin,
    .xSync = tli_sql_sync,
    .xCommit = tli_sql_end,
    .xRollback = tli_sql_end,
    .xSavepoint = tli_sql_savepoint,
    .xRelease = tli_sql_release,
    .xRollbackTo = tli_sql_rollback_to,
};

// Giving a connection its session, and the session its views.
#include <taula/sql.h>

#include "sql/session.h"

static tl_status checked(sqlite3 *connection, int code) {
    if (code == SQLITE_OK) return TL_OK;
    const int plain = code & 0xff;
    return TLI_FAIL(plain == SQLITE_NOMEM                            ? TL_ERR_NOMEM
                    : plain == SQLITE_BUSY || plain == SQLITE_LOCKED ? TL_ERR_BUSY
                                                                     : TL_ERR_CONFLICT,
                    "cannot give SQLite the tables: %s",
                    plain == SQLITE_NOMEM ? sqlite3_errstr(code) : sqlite3_errmsg(connection));
}

static void release_session(void *ctx) {
    tli_sql_session *session = ctx;
    if (--session->owners) return;
    (void)tli_sql_catch_up(session);
    tli_sql_model_free(&session->model);
    sqlite3_free(session);
}

// A connection has nowhere else to keep a pointer. SQL cannot forge the argument, and gets nothing back.
static void reveal_session(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    void **session = sqlite3_value_pointer(*arguments, TLI_SQL_SESSION);
    if (session) *session = sqlite3_user_data(context);
}

static int order_digits(void *ctx, int a_size, const void *a, int b_size, const void *b) {
    (void)ctx;
    return a_size != b_size ? a_size - b_size : a_size ? memcmp(a, b, (size_t)a_size) : 0;
}

// SQLite releases the session even if it cannot register its owner.
static tl_status new_session(sqlite3 *connection, tli_sql_session **session) {
    TLI_TRY(checked(connection,
                    sqlite3_create_collation(connection, TLI_SQL_DIGITS, SQLITE_UTF8, NULL, order_digits)));
    if (!(*session = sqlite3_malloc64(sizeof **session)))
        return checked(connection, SQLITE_NOMEM), TL_ERR_NOMEM;
    **session = (tli_sql_session){.connection = connection, .owners = 1};
    return checked(connection,
                   sqlite3_create_function_v2(connection, TLI_SQL_SESSION, 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                              *session, reveal_session, NULL, NULL, release_session));
}

// The host may have dropped the last registration, with sqlite3_drop_modules().
static tl_status register_module(tli_sql_session *session) {
    session->owners++;
    return checked(session->connection, sqlite3_create_module_v2(session->connection, "taula",
                                                                 &tli_sql_module, session, release_session));
}

// A change of PRAGMA temp_store deletes them.
static bool has_lost_views(sqlite3 *connection) {
    sqlite3_stmt *statement;
    const int code = sqlite3_prepare_v2(connection, "SELECT 1 FROM temp.\"$catalog\"", -1, &statement, NULL);
    (void)sqlite3_finalize(statement);
    return (code & 0xff) == SQLITE_ERROR;
}

static int add_drop(void *sql, int count, char **values, char **names) {
    (void)count, (void)names;
    if (!values) return 0; // under PRAGMA empty_result_callbacks
    tli_string_put(sql, "DROP TABLE temp.");
    tli_sql_put_name(sql, *values ? *values : "");
    tli_string_put(sql, ";");
    return 0;
}

static int note_encoding(void *utf8, int count, char **values, char **names) {
    (void)count, (void)names;
    *(bool *)utf8 = sqlite3_stricmp(*values, "61") == 0;
    return 0;
}

static tl_status write_script(tli_sql_session *session, bool wanted, tli_string *sql) {
    sqlite3 *connection = session->connection;
    const tli_sql_model *model = &session->model;
    TLI_TRY(checked(connection, sqlite3_exec(connection, "SELECT hex(CAST('a' AS BLOB))", note_encoding,
                                             &session->utf8, NULL)));
    tli_string_put(sql, "BEGIN;");
    TLI_TRY(checked(connection, sqlite3_exec(connection,
                                             "SELECT name FROM sqlite_temp_master WHERE type = 'table' AND "
                                             "rootpage = 0 AND substr(sql, -52, 14) = ' USING taula('''",
                                             add_drop, sql, NULL)));
    if (wanted) TLI_TRY(tli_sql_model_refresh(&session->model));
    for (size_t i = 0; wanted && i < model->shape_count; i++) {
        const tl_id id = tl_id_from_name(tl_id_nil(), tl_table_name(model->shapes[i].info.table));
        tli_string_put(sql, "CREATE VIRTUAL TABLE temp.");
        tli_sql_put_name(sql, model->shapes[i].name);
        tli_string_format(sql, " USING taula('%s');", tli_id_text(id).text);
    }
    tli_string_put(sql, "COMMIT");
    (void)tli_string_text(sql);
    return tli_string_status(sql);
}

static tl_status replace_views(tli_sql_session *session, bool wanted) {
    sqlite3 *connection = session->connection;
    tli_string sql = {.allocator = tli_sql_allocator};
    tl_status status = write_script(session, wanted, &sql);
    session->attaching = true;
    if (status == TL_OK) status = checked(connection, sqlite3_exec(connection, sql.data, NULL, NULL, NULL));
    if (!sqlite3_get_autocommit(connection)) (void)sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
    session->attaching = false;
    tli_string_free(&sql);
    return status;
}

static tl_status check_idle(sqlite3 *connection) {
    if (!sqlite3_get_autocommit(connection))
        return TLI_FAIL(TL_ERR_BUSY,
                        "cannot give SQLite the tables while its connection has a transaction open");
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(connection, each));)
        if (sqlite3_stmt_busy(each))
            return TLI_FAIL(TL_ERR_BUSY, "cannot give SQLite the tables while a statement is running: %.200s",
                            sqlite3_sql(each) ? sqlite3_sql(each) : "");
    return TL_OK;
}

tl_status tl_sql_attach(tl_db *db, sqlite3 *connection) {
    if (!connection) return TLI_FAIL_NULL("connection");
    tli_sql_session *session;
    TLI_TRY(checked(connection, tli_sql_find_session(connection, &session)));
    const tl_db *before = session ? session->model.db : NULL;
    if (db && before && db != before)
        return TLI_FAIL(TL_ERR_EXISTS, "the connection has another database's tables: attach NULL first");
    if (session) TLI_TRY(register_module(session));
    if (db == before &&
        (!db || (session->attached == *tl_db_catalog_version(db) && !has_lost_views(connection))))
        return TL_OK;
    TLI_TRY(check_idle(connection));
    if (!session) {
        TLI_TRY(new_session(connection, &session));
        TLI_TRY(register_module(session));
    }
    TLI_TRY(tli_sql_catch_up(session));
    if (!before)
        session->model.db = db,
        session->model.most_columns = sqlite3_limit(connection, SQLITE_LIMIT_COLUMN, -1);
    const tl_status status = replace_views(session, db != NULL);
    if (status == TL_OK) session->attached = session->model.version;
    if (status == TL_OK ? !db : !before) tli_sql_model_free(&session->model), session->model.db = NULL;
    return status;
}

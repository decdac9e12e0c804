// Running statements on a database's file, and saying where they go wrong.
#include <unistd.h>

#include <taula/sql.h>

#include "cli/sql/sql.h"
#include "sandbox/ddl.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define STEPS_BETWEEN_CHECKS 1000 // of SQLite's virtual machine, between calls of the progress handler

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- Refusing what could not be saved ---- */

// What to do in place of a CREATE, or NULL for any other action.
static const char *alternative_to(int action) {
    switch (action) {
    case SQLITE_CREATE_TABLE: return "CREATE TABLE must be a statement of its own";
    case SQLITE_CREATE_VIEW: return "use CREATE TEMP VIEW";
    case SQLITE_CREATE_VTABLE: return "put 'temp.' before its name";
    default: return NULL;
    }
}

// SQLite's authorizer.
static int authorize(void *context, int action, const char *name, const char *detail, const char *schema,
                     const char *trigger) {
    (void)trigger;
    cli_sql *sql = context;
    // SQLite's main database is in memory, so what was created there would be lost without a word.
    const char *alternative = alternative_to(action);
    if (alternative && sqlite3_stricmp(schema, "main") == 0 && sqlite3_strnicmp(name, "sqlite_", 7) != 0) {
        (void)snprintf(sql->refusal, sizeof sql->refusal, "'%.*s' could not be saved in the database: %s",
                       tli_quotable(name, 100), name, alternative);
        return SQLITE_DENY;
    }
    // Taula's tables are in the temporary schema, and setting where that is stored would delete them.
    if (action == SQLITE_PRAGMA && detail && sqlite3_strnicmp(name, "temp_store", 10) == 0)
        return SQLITE_IGNORE;
    if (action == SQLITE_DROP_VTABLE && sqlite3_stricmp(detail, "taula") == 0) {
        (void)snprintf(sql->refusal, sizeof sql->refusal,
                       "to drop the database's table '%.*s', leave out 'temp.'", tli_quotable(name, 100),
                       name);
        return SQLITE_DENY;
    }
    return SQLITE_OK;
}

/* ---- The file ---- */

tl_status cli_sql_open(cli_sql *sql, const char *path) {
    TLI_ASSERT(!sql->connection);
    const tl_status status = cli_open(&sql->database, path, false);
    if (status != TL_OK && status != TL_ERR_NOT_FOUND) return status;
    if (status == TL_ERR_NOT_FOUND) {
        tl_set_error(status, "%s; CREATE TABLE would start a database", tl_last_error());
        tli_save_error(&sql->absence);
    }
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", &sql->connection, flags, NULL) != SQLITE_OK)
        return TLI_FAIL(TL_ERR_IO, "cannot start SQLite: %s", sqlite3_errmsg(sql->connection));
    TLI_TRY(tl_sql_attach(sql->database.db, sql->connection));
    if (tli_sql_find_session(sql->connection, &sql->session) != SQLITE_OK || !sql->session)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to start SQLite");
    (void)sqlite3_set_authorizer(sql->connection, authorize, sql);
    return TL_OK;
}

void cli_sql_watch(cli_sql *sql, int (*should_stop)(void *context)) {
    sql->should_stop = should_stop;
    sqlite3_progress_handler(sql->connection, STEPS_BETWEEN_CHECKS, should_stop, NULL);
}

void cli_sql_close(cli_sql *sql) {
    // It stays open if a statement has not been finalized, and would then point to a freed database.
    const int code = sqlite3_close(sql->connection);
    TLI_ASSERT(code == SQLITE_OK);
    cli_close(&sql->database);
}

bool cli_sql_in_transaction(const cli_sql *sql) {
    return !sqlite3_get_autocommit(sql->connection);
}

// Each commit that changes something is an undo step, and a save clears those.
bool cli_sql_has_unsaved_commits(const cli_sql *sql) {
    return tl_db_history(sql->database.db).steps > 0;
}

tl_status cli_sql_save(cli_sql *sql) {
    TLI_ASSERT(!cli_sql_in_transaction(sql));
    if (!cli_sql_has_unsaved_commits(sql)) return TL_OK;
    TLI_TRY(cli_save(&sql->database));
    if (sql->absence.status != TL_OK) cli_say_started(sql->database.path);
    sql->absence.status = TL_OK;
    return tl_db_clear_history(sql->database.db);
}

// Gives the connection another database, or on failure keeps the old one. That drops tables, which the
// authorizer would refuse.
static tl_status attach_instead(cli_sql *sql, tl_db *db) {
    (void)sqlite3_set_authorizer(sql->connection, NULL, NULL);
    tl_status status = tl_sql_attach(NULL, sql->connection);
    if (status == TL_OK) status = tl_sql_attach(db, sql->connection);
    if (status != TL_OK) {
        tli_error cause;
        tli_save_error(&cause);
        (void)tl_sql_attach(sql->database.db, sql->connection);
        status = tli_raise_error(&cause);
    }
    (void)sqlite3_set_authorizer(sql->connection, authorize, sql);
    return status;
}

void cli_sql_reload_if_changed(cli_sql *sql) {
    TLI_ASSERT(!cli_sql_in_transaction(sql));
    const char *path = sql->database.path;
    if (S_ISFIFO(sql->database.file.st_mode) || tl_db_check_file(sql->database.db, path) == TL_OK) return;
    if (sql->absence.status != TL_OK && access(path, F_OK) != 0) return;
    cli_database fresh;
    tl_status status = cli_open(&fresh, path, false);
    if (status == TL_OK) status = attach_instead(sql, fresh.db);
    if (status != TL_OK) {
        cli_say("warning: this is an earlier version of the file: %s", tl_last_error());
        cli_close(&fresh);
        return;
    }

    const bool unsaved = cli_sql_has_unsaved_commits(sql);
    cli_say("'%s' has changed, and has been read again%s", path,
            unsaved ? ", without the commits that could not be saved" : "");
    if (unsaved) sql->lost_commits = true;
    cli_close(&sql->database);
    sql->database = fresh;
    sql->absence.status = TL_OK;
}

/* ---- Statements ---- */

// Passes over white space, semicolons and whole comments, so that a message points at the statement itself.
static const char *skip_to_statement(const char *text) {
    while (true) {
        text += strspn(text, " \t\r\n\f;");
        if (!starts_with(text, "--") && !starts_with(text, "/*")) return text;
        const char *terminator = text[0] == '-' ? "\n" : "*/";
        const char *end = strstr(text + 2, terminator);
        if (!end) return text;
        text = end + strlen(terminator);
    }
}

static const char *cause_of(const cli_sql *sql, int code) {
    if (*sql->refusal) return sql->refusal;
    // The connection's message is of no use if the code came from printing. A code's low byte is its kind.
    if ((sqlite3_errcode(sql->connection) & 0xff) == (code & 0xff)) return sqlite3_errmsg(sql->connection);
    return sqlite3_errstr(code);
}

static void say_failure(const char *script, const char *place, const char *cause) {
    TLI_ASSERT(place >= script);
    size_t line = 1;
    size_t column = 1;
    for (const char *at = script; at < place && *at; at++) {
        if (*at == '\n') {
            line++;
            column = 1;
        } else if (cli_starts_character(*at)) {
            column++;
        }
    }
    cli_say("line %zu, column %zu: %s", line, column, cause);
}

// Where preparing the statement at `start` has just failed.
static const char *place_of_syntax_error(const cli_sql *sql, const char *start) {
    if (strcmp(sqlite3_errmsg(sql->connection), "incomplete input") == 0) return start + strlen(start);
    const int offset = sqlite3_error_offset(sql->connection);
    return offset > 0 ? start + offset : start;
}

// Returns SQLite's last code. `statement` is NULL if the text was only a comment.
static int execute(cli_sql *sql, sqlite3_stmt *statement) {
    if (!statement) return SQLITE_DONE;
    if (sqlite3_bind_parameter_count(statement) == 0) return cli_sql_print(sql, statement);
    (void)snprintf(sql->refusal, sizeof sql->refusal,
                   "a parameter has no value here; a name that starts with $ or holds a colon needs "
                   "double quotes");
    return SQLITE_ERROR;
}

// Until a CREATE has started a database, only what reads no rows can run, such as BEGIN.
static bool lacks_database(const cli_sql *sql) {
    return sql->absence.status != TL_OK && !sql->has_edited_schema;
}

// Runs the statement of `script` that starts at `*rest`, and moves that past it; or says why not.
static bool run_on_connection(cli_sql *sql, const char *script, const char **rest) {
    const char *start = *rest;
    sqlite3_stmt *statement;
    sql->refusal[0] = '\0';
    int code = sqlite3_prepare_v2(sql->connection, start, -1, &statement, rest);
    if (lacks_database(sql) && (code != SQLITE_OK || sqlite3_column_count(statement) > 0)) {
        cli_say("%s", sql->absence.text);
        code = SQLITE_ERROR;
    } else if (code != SQLITE_OK) {
        say_failure(script, place_of_syntax_error(sql, start), cause_of(sql, code));
    } else {
        code = execute(sql, statement);
        if (code != SQLITE_DONE) say_failure(script, start, cause_of(sql, code));
    }
    (void)sqlite3_finalize(statement);
    return code == SQLITE_DONE;
}

static tl_status edit_schema(cli_sql *sql, tli_ddl *ddl) {
    (void)sqlite3_set_authorizer(sql->connection, NULL, NULL);
    sqlite3_progress_handler(sql->connection, 0, NULL, NULL);
    const tl_status status = tli_ddl_run(ddl);
    (void)sqlite3_set_authorizer(sql->connection, authorize, sql);
    cli_sql_watch(sql, sql->should_stop);
    TLI_TRY(status);
    sql->has_edited_schema = true;
    if (ddl->note) cli_say("%s", ddl->note);
    return TL_OK;
}

// The same, for a statement that may be a schema edit.
static bool run_statement(cli_sql *sql, const char *script, const char **rest) {
    tli_ddl ddl;
    tl_status status = tli_ddl_prepare(&ddl, sql->session, *rest);
    if (status == TL_OK && ddl.is_edit) status = edit_schema(sql, &ddl);
    tli_ddl_free(&ddl);
    if (status != TL_OK) {
        say_failure(script, ddl.error_offset > 0 ? *rest + ddl.error_offset : *rest, tl_last_error());
        return false;
    }
    if (!ddl.is_edit) return run_on_connection(sql, script, rest);
    *rest = ddl.rest;
    return true;
}

bool cli_sql_run(cli_sql *sql, const char *text, bool save_each_commit) {
    if (starts_with(text, BYTE_ORDER_MARK)) text += strlen(BYTE_ORDER_MARK);
    const char *start = skip_to_statement(text);
    while (*start) {
        const char *rest = start;
        const bool succeeded = run_statement(sql, text, &rest);
        // A statement that fails may still have committed some rows, as with INSERT OR FAIL.
        if (save_each_commit && !cli_sql_in_transaction(sql) && cli_report(cli_sql_save(sql)) != CLI_DONE)
            return false;
        if (!succeeded) return false;
        TLI_ASSERT(rest > start);
        start = skip_to_statement(rest);
    }
    return true;
}

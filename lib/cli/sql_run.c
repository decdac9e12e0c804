// Running statements on a database's file, and saying where they go wrong.
#include <taula/sql.h>

#include "cli/sql.h"

// SQLite's own database is in memory, so what went there would be lost without a word.
static int authorize(void *ctx, int action, const char *name, const char *detail, const char *schema,
                     const char *trigger) {
    (void)trigger;
    cli_sql *own = ctx;
    const bool creates =
        action == SQLITE_CREATE_TABLE || action == SQLITE_CREATE_VIEW || action == SQLITE_CREATE_VTABLE;
    if (creates && sqlite3_stricmp(schema, "main") == 0 && sqlite3_strnicmp(name, "sqlite_", 7) != 0) {
        (void)snprintf(own->refusal, sizeof own->refusal, "'%.*s' could not be saved in the database: %s",
                       tli_quotable(name, 100), name,
                       action == SQLITE_CREATE_VIEW ? "use CREATE TEMP VIEW"
                       : action == SQLITE_CREATE_TABLE
                           ? "add tables with 'taula import', or use CREATE TEMP TABLE"
                           : "put 'temp.' before its name");
        return SQLITE_DENY;
    }
    // Moving the temporary schema deletes its tables, which are the database's.
    if (action == SQLITE_PRAGMA && detail && sqlite3_strnicmp(name, "temp_store", 10) == 0)
        return SQLITE_IGNORE;
    if (action != SQLITE_DROP_VTABLE || sqlite3_stricmp(detail, "taula") != 0) return SQLITE_OK;
    (void)snprintf(own->refusal, sizeof own->refusal, "SQL cannot drop the table '%.*s'; DELETE empties it",
                   tli_quotable(name, 100), name);
    return SQLITE_DENY;
}

bool cli_sql_open(cli_sql *own, const char *path) {
    if (cli_finish(cli_open(&own->database, path, false)) != CLI_DONE) return false;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", &own->connection, flags, NULL) != SQLITE_OK)
        return cli_say("cannot start SQLite: %s", sqlite3_errmsg(own->connection)), false;
    if (cli_finish(tl_sql_attach(own->database.db, own->connection)) != CLI_DONE) return false;
    return sqlite3_set_authorizer(own->connection, authorize, own) == SQLITE_OK;
}

void cli_sql_close(cli_sql *own) {
    (void)sqlite3_close(own->connection);
    cli_close(&own->database);
}

static tl_status attach_instead(cli_sql *own, const cli_database *fresh) {
    (void)sqlite3_set_authorizer(own->connection, NULL, NULL);
    tl_status status = tl_sql_attach(NULL, own->connection);
    if (status == TL_OK) status = tl_sql_attach(fresh->db, own->connection);
    if (status != TL_OK) {
        tli_error cause;
        tli_save_error(&cause);
        (void)tl_sql_attach(own->database.db, own->connection);
        status = tli_raise_error(&cause);
    }
    (void)sqlite3_set_authorizer(own->connection, authorize, own);
    return status;
}

void cli_sql_follow(cli_sql *own) {
    const char *path = own->database.path;
    if (S_ISFIFO(own->database.seen.st_mode) || tl_db_check_file(own->database.db, path) == TL_OK) return;
    cli_database fresh;
    tl_status status = cli_open(&fresh, path, false);
    if (status == TL_OK) status = attach_instead(own, &fresh);
    if (status != TL_OK) {
        cli_say("warning: this is an earlier version of the file: %s", tl_last_error());
        cli_close(&fresh);
        return;
    }
    const bool unsaved = tl_db_history(own->database.db).steps != 0;
    cli_say("'%s' has changed, and has been read again%s", path,
            unsaved ? ", without the commits that could not be saved" : "");
    own->dropped |= unsaved;
    cli_close(&own->database);
    own->database = fresh;
}

// Each commit that changes something is an undo step.
bool cli_sql_save(cli_sql *own) {
    if (!tl_db_history(own->database.db).steps) return true;
    return cli_finish(cli_save(&own->database)) == CLI_DONE &&
           cli_finish(tl_db_clear_history(own->database.db)) == CLI_DONE;
}

static const char *after_blanks(const char *text) {
    for (;;) {
        text += strspn(text, " \t\r\n\f;");
        const char *end = strncmp(text, "--", 2) == 0   ? strchr(text, '\n')
                          : strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/")
                                                        : NULL;
        if (!end) return text;
        text = end + (*end == '*' ? 2 : 1);
    }
}

static void say_failure(const cli_sql *own, const char *text, const char *place, int code) {
    size_t line = 1, column = 1;
    for (; text < place && *text; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xc0) != 0x80);
    }
    const bool told = (sqlite3_errcode(own->connection) & 0xff) == (code & 0xff);
    cli_say("line %zu, column %zu: %s", line, column,
            *own->refusal ? own->refusal
            : told        ? sqlite3_errmsg(own->connection)
                          : sqlite3_errstr(code));
}

bool cli_sql_run(cli_sql *own, const char *text, bool saving) {
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    for (const char *start = text, *rest = text; *(start = after_blanks(rest));) {
        sqlite3_stmt *statement;
        *own->refusal = '\0';
        int code = sqlite3_prepare_v2(own->connection, start, -1, &statement, &rest);
        if (code != SQLITE_OK) {
            const bool cut_short = strcmp(sqlite3_errmsg(own->connection), "incomplete input") == 0;
            const int offset = sqlite3_error_offset(own->connection);
            return say_failure(own, text,
                               start + (cut_short    ? strlen(start)
                                        : offset > 0 ? (size_t)offset
                                                     : 0),
                               code),
                   false;
        }
        if (sqlite3_bind_parameter_count(statement)) {
            (void)snprintf(own->refusal, sizeof own->refusal,
                           "a parameter has no value here; a name that starts with $ or holds a colon needs "
                           "double quotes");
            code = SQLITE_ERROR;
        } else {
            code = statement ? cli_sql_print(own, statement) : SQLITE_DONE;
        }
        if (code != SQLITE_DONE) say_failure(own, text, start, code);
        (void)sqlite3_finalize(statement);
        const bool saved = !saving || !sqlite3_get_autocommit(own->connection) || cli_sql_save(own);
        if (code != SQLITE_DONE || !saved) return false;
    }
    return true;
}

// The prompt of `taula sql`.
#include <signal.h>
#include <stdlib.h>

#include "cli/sql.h"

static const char help[] =
    "End each statement with a semicolon. Each commit is saved, and Ctrl-C stops a query.\n"
    "  .tables            List the tables\n"
    "  .schema [TABLE]    Show their columns\n"
    "  .help              Show this\n"
    "  .quit              Leave, as does Ctrl-D\n";

static const char tables_query[] =
    "SELECT sql_name AS \"table\", kind, CASE kind WHEN 'layer' THEN NULL ELSE rows END AS rows "
    "FROM \"$catalog\" WHERE sql_name NOT LIKE '$%' ORDER BY 1";

static const char schema_query[] =
    "SELECT 'CREATE TABLE \"' || replace(sql_name, '\"', '\"\"') || '\" (' || (SELECT group_concat(char(10) "
    "|| '  \"' || "
    "replace(c.name, '\"', '\"\"') || rtrim('\" ' || c.type) || iif(c.hidden, ' HIDDEN', ''), ',') FROM "
    "pragma_table_xinfo(sql_name, 'temp') c) || char(10) || ');' FROM \"$catalog\" "
    "WHERE iif(?1 = '', sql_name NOT LIKE '$%', sql_name = ?1 COLLATE NOCASE) ORDER BY sql_name";

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal) {
    (void)signal;
    interrupted = 1;
}

static int should_stop(void *ctx) {
    (void)ctx;
    return interrupted;
}

// Ctrl-C must break off the reading of a line, but not the writing of a result or a file.
static void catch_interrupts(bool reading) {
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = reading ? 0 : SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
    interrupted = 0;
}

static void show_schema(const cli_sql *own, const char *table) {
    sqlite3_stmt *statement;
    bool any = false;
    if (sqlite3_prepare_v2(own->connection, schema_query, -1, &statement, NULL) == SQLITE_OK)
        (void)sqlite3_bind_text(statement, 1, table, -1, SQLITE_STATIC);
    for (; statement && sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_text(statement, 0);
         any = true)
        cli_print("%s\n", (const char *)sqlite3_column_text(statement, 0));
    if (!statement || sqlite3_finalize(statement) != SQLITE_OK) {
        cli_say("%s", sqlite3_errmsg(own->connection));
    } else if (!any && *table) {
        cli_say("there is no table '%s'", table);
    }
}

// False to leave.
static bool run_command(cli_sql *own, char *line) {
    for (size_t length = strlen(line); strchr(" \t\r\n;", line[length - 1]);)
        line[--length] = '\0';
    char *end = line + strcspn(line, " \t");
    const char *argument = end + strspn(end, " \t");
    *end = '\0';
    if (strcmp(line, ".quit") == 0 || strcmp(line, ".exit") == 0) return false;
    if (strcmp(line, ".help") == 0) return cli_print("%s", help), true;
    if (strcmp(line, ".tables") == 0) return (void)cli_sql_run(own, tables_query, false), true;
    if (strcmp(line, ".schema") == 0) return show_schema(own, argument), true;
    return cli_say("there is no command '%s'; see .help", line), true;
}

// False to leave.
static bool take_line(cli_sql *own, char *line, tli_string *pending) {
    char *start = line + strspn(line, " \t\r\n");
    if (sqlite3_get_autocommit(own->connection)) cli_sql_follow(own);
    if (!pending->count && *start == '.') return run_command(own, start);
    if (!pending->count && (!*start || strncmp(start, "--", 2) == 0)) return true;
    tli_string_put(pending, line);
    const char *text = tli_string_text(pending);
    if (pending->failed) return cli_finish(tli_string_status(pending)), tli_string_free(pending), true;
    if (sqlite3_complete(text)) (void)cli_sql_run(own, text, true), pending->count = 0;
    return true;
}

int cli_sql_prompt(cli_sql *own) {
    tli_string pending = {0};
    char *line = NULL;
    size_t room = 0;
    sqlite3_progress_handler(own->connection, 1000, should_stop, NULL);
    (void)fputs("End a statement with a semicolon. See .help, or leave with .quit.\n", stderr);
    for (bool more = true; more;) {
        (void)fflush(stdout);
        catch_interrupts(true);
        (void)fputs(pending.count                             ? "  ...> "
                    : sqlite3_get_autocommit(own->connection) ? "taula> "
                                                              : "taula*> ",
                    stderr);
        if (getline(&line, &room, stdin) >= 0) {
            catch_interrupts(false);
            more = take_line(own, line, &pending);
        } else {
            (void)fputs("\n", stderr);
            if ((more = interrupted)) pending.count = 0;
            clearerr(stdin);
        }
    }
    if (pending.count) cli_say("the last statement had no semicolon, and was not run");
    if (!sqlite3_get_autocommit(own->connection)) cli_say("the open transaction was rolled back");
    free(line);
    tli_string_free(&pending);
    if (!own->dropped && !tl_db_history(own->database.db).steps) return CLI_DONE;
    return cli_say("some commits could not be saved"), CLI_FAILED;
}

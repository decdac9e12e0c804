// What the parts of `taula sql` share.
#ifndef CLI_SQL_H
#define CLI_SQL_H

#include <sqlite3.h>

#include "cli/io/io.h"

typedef enum cli_sql_format { CLI_SQL_TABLE, CLI_SQL_CSV, CLI_SQL_JSON } cli_sql_format;

// A database, attached to a connection of SQLite's.
typedef struct cli_sql {
    cli_database database;
    sqlite3 *connection;
    struct tli_sql_session *session;
    int (*should_stop)(void *context); // the connection's progress handler, or NULL
    tli_error absence;                 // TL_ERR_NOT_FOUND for as long as there is no file; otherwise TL_OK
    bool has_edited_schema;
    cli_sql_format format;
    bool raw;          // in CSV, no apostrophes before formulas
    bool lost_commits; // the file was read again while some commits could not be saved
    char refusal[256]; // why this program, and not SQLite, refuses the current statement; or ""
} cli_sql;

/* ---- run.c ---- */

// An absent file is no failure yet, since a CREATE may follow. Close it even if this fails.
tl_status cli_sql_open(cli_sql *sql, const char *path);
void cli_sql_close(cli_sql *sql);

// Has SQLite ask `should_stop` now and then while a statement runs.
void cli_sql_watch(cli_sql *sql, int (*should_stop)(void *context));

bool cli_sql_in_transaction(const cli_sql *sql);
bool cli_sql_has_unsaved_commits(const cli_sql *sql);

// Runs statements until one fails, and says why. With `save_each_commit`, a failed save also stops it.
bool cli_sql_run(cli_sql *sql, const char *text, bool save_each_commit);

// If another program has changed the file, goes on from its new version. Only outside a transaction.
void cli_sql_reload_if_changed(cli_sql *sql);

// Saves what has been committed since the last time, if anything has. Only outside a transaction.
tl_status cli_sql_save(cli_sql *sql);

/* ---- output.c and table.c ---- */

// These step a statement to its end, print its rows, and return SQLite's last code.
int cli_sql_print(cli_sql *sql, sqlite3_stmt *statement);
int cli_sql_print_table(sqlite3_stmt *statement);

// Adds a column's value in full: a real with the digits that give it back, a blob in hexadecimal.
void cli_sql_put_value(tli_string *text, sqlite3_stmt *statement, int column);

/* ---- prompt.c ---- */

// Returns the exit status.
int cli_sql_prompt(cli_sql *sql);

#endif

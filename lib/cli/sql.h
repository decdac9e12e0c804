// What the parts of `taula sql` share.
#ifndef CLI_SQL_H
#define CLI_SQL_H

#include <sqlite3.h>

#include "cli/cli.h"

typedef enum cli_sql_format { CLI_SQL_TABLE, CLI_SQL_CSV, CLI_SQL_JSON } cli_sql_format;

typedef struct cli_sql {
    cli_database database;
    sqlite3 *connection;
    cli_sql_format format;
    bool raw;
    bool dropped;      // commits that could not be saved, when the file was read again
    char refusal[256]; // why the authorizer said no
} cli_sql;

/* ---- sql_run.c ---- */

bool cli_sql_open(cli_sql *own, const char *path);
void cli_sql_close(cli_sql *own);

// Runs statements until one fails, and says why. With `saving`, each commit is saved.
bool cli_sql_run(cli_sql *own, const char *text, bool saving);

// If another program has changed the file, goes on from its new version. Outside a transaction.
void cli_sql_follow(cli_sql *own);

// Saves what has been committed since the last time, if anything has.
bool cli_sql_save(cli_sql *own);

/* ---- sql_output.c and sql_table.c ---- */

// These step a statement to its end, print its rows, and return SQLite's last code.
int cli_sql_print(cli_sql *own, sqlite3_stmt *statement);
int cli_sql_print_table(sqlite3_stmt *statement);

// Adds a column's value in full: a real with the digits that give it back, a blob in hexadecimal.
void cli_sql_put_value(tli_string *text, sqlite3_stmt *statement, int column);

/* ---- sql_prompt.c ---- */

// Returns the exit status.
int cli_sql_prompt(cli_sql *own);

#endif

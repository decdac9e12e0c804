// Running SQL that comes from a request or from a file: on a connection that can reach nothing but the
// database, and within limits of time and memory.
#ifndef TLI_SANDBOX_H
#define TLI_SANDBOX_H

#include <sqlite3.h>

#include "tool/checks.h"

// How much of SQLite's heap one request or check may take.
#define TLI_SANDBOX_MEMORY ((int64_t)256 << 20)

// How many of SQLite's instructions run between two looks at the clock and the heap.
#define TLI_SANDBOX_STEP 100

/* ---- connection.c ---- */

// The caller closes it.
tl_status tli_sandbox_open(sqlite3 **connection);

// False for the SQL functions that reach outside the connection.
bool tli_sandbox_allows_function(const char *name);

/* ---- checks.c ---- */

// One row of a check's result. What it does not say is NULL or nil.
typedef struct tli_check_problem {
    const tl_table *table;
    tl_id id;
    const char *field;
    const char *message;
} tli_check_problem;

typedef struct tli_check_run {
    const tl_db *db;
    sqlite3 *connection; // from tli_sandbox_open(), with the database attached
    double seconds;

    // May be NULL. Anything but TL_OK ends the run. The problem is good during the call.
    tl_status (*found)(void *ctx, const tli_check_problem *problem);
    void *ctx;

    bool timed_out; // set by the run
} tli_check_run;

// TL_ERR_FORMAT if the SQL is not a query or fails, and TL_ERR_LIMIT if it is stopped.
tl_status tli_run_check(tli_check_run *run, const char *sql);

// Hears of each mention of a column in a check, by the names that SQL has.
typedef struct tli_column_listener {
    void (*reads)(void *ctx, const char *table, const char *column);
    void *ctx;
} tli_column_listener;

// As tli_run_check(), but only prepares it.
tl_status tli_prepare_check(sqlite3 *connection, const char *sql, tli_column_listener listener);

/* ---- literals.c ---- */

// Whether the SQL has `name` as a text in quotes, or as one item of such a text: between the bars of flags,
// the wildcards of a pattern, or the quotes of JSON.
bool tli_sql_quotes_name(const char *sql, const char *name);

/* ---- guard.c ---- */

// Keeps schema edits from breaking a stored check.
typedef struct tli_check_guard {
    tl_db *db;
    tli_arena arena;
    tli_check *checks;
    struct tli_check_health *before;
    size_t count;
} tli_check_guard;

// Notes which checks work, and opens a transaction without a label. If it succeeds, tli_check_guard_end()
// must follow. It runs no check, and costs nothing if there are none.
tl_status tli_check_guard_begin(tli_check_guard *guard, tl_db *db);

// `status` is that of the edits. Commits them, unless they have failed, or a check that worked now names a
// table or column that is gone, or a value that has been renamed. Then it rolls back, and for a check fails
// with TL_ERR_RESTRICTED and its name.
tl_status tli_check_guard_end(tli_check_guard *guard, tl_status status);

// Calls `found` for each check of `merged` that is broken in those ways, and would be less so in `ours` or
// `theirs`.
tl_status tli_find_broken_checks(tl_db *merged, tl_db *ours, tl_db *theirs,
                                 void (*found)(const char *check, const char *cause));

#endif

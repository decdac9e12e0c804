// Running a stored check, and making a problem of each row that it gives.
#include <time.h>

#include "sandbox/sandbox.h"
#include "sql/query.h"
#include "tool/buffer.h"

typedef struct running_check {
    tli_check_run *run;
    sqlite3_stmt *statement;
    double deadline;
    int64_t memory_before;
    tli_string message, details;
} running_check;

/* ---- Limits ---- */

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// SQLite's progress handler.
static int is_over_limit(void *ctx) {
    running_check *check = ctx;
    if (now() > check->deadline) check->run->timed_out = true;
    return check->run->timed_out || sqlite3_memory_used() - check->memory_before > TLI_SANDBOX_MEMORY;
}

static tl_status fail_at_limit(const running_check *check) {
    if (check->run->timed_out)
        return TLI_FAIL(TL_ERR_LIMIT, "it was stopped after %.0f ms", check->run->seconds * 1000);
    return TLI_FAIL(TL_ERR_LIMIT, "it was stopped at its limit of %d MiB of memory",
                    (int)(TLI_SANDBOX_MEMORY >> 20));
}

// Some pragmas take effect as soon as they are prepared, so it is not enough that a statement only reads.
// SQLite asks to update its own schema when it first meets a table such as json_each.
static int authorize(void *ctx, int action, const char *first, const char *second, const char *schema,
                     const char *view) {
    (void)schema;
    (void)view;
    const tli_column_listener *listener = ctx;
    if (listener && action == SQLITE_READ && first && second) listener->reads(listener->ctx, first, second);
    bool allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    if (action == SQLITE_FUNCTION) allowed = tli_sandbox_allows_function(second);
    if (action == SQLITE_UPDATE) allowed = sqlite3_strnicmp(first, "sqlite_", 7) == 0;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

/* ---- From a row to a problem ---- */

// Gives the problem what a column says of its place or its message. False for any other column.
static bool take_column(running_check *check, const char *name, const char *text,
                        tli_check_problem *problem) {
    if (sqlite3_stricmp(name, "_id") == 0) return tl_id_parse(text, &problem->id) == TL_OK;
    if (sqlite3_stricmp(name, "table") == 0) {
        problem->table = tli_table_called(check->run->db, text);
        return problem->table != NULL;
    }
    if (sqlite3_stricmp(name, "field") == 0) {
        problem->field = text;
        return true;
    }
    if (sqlite3_stricmp(name, "message") != 0) return false;
    tli_string_put(&check->message, text);
    return true;
}

static tl_status read_column(running_check *check, int column, tli_check_problem *problem) {
    const char *name = sqlite3_column_name(check->statement, column);
    const int type = sqlite3_column_type(check->statement, column);
    const char *text = type == SQLITE_NULL ? "NULL" : "a blob";
    const bool has_text = type != SQLITE_NULL && type != SQLITE_BLOB;
    if (has_text) text = (const char *)sqlite3_column_text(check->statement, column);
    if (!name || !text) return TLI_FAIL(TL_ERR_NOMEM, "no memory to run a check");
    if (has_text && take_column(check, name, text, problem)) return TL_OK;
    tli_string_format(&check->details, "%s%s = %s", check->details.count ? ", " : "", name, text);
    return TL_OK;
}

static tl_status report_row(running_check *check) {
    const tli_check_run *run = check->run;
    tli_string *message = &check->message;
    message->count = 0;
    check->details.count = 0;
    tli_check_problem problem = {0};
    for (int column = 0; column < sqlite3_column_count(check->statement); column++)
        TLI_TRY(read_column(check, column, &problem));
    if (!problem.table) problem.table = tli_record_table_of(run->db, problem.id);

    if (message->count && check->details.count) tli_string_put(message, ": ");
    tli_string_put(message, tli_string_text(&check->details));
    if (!message->count) tli_string_put(message, "the check finds this row");
    problem.message = tli_string_text(message);
    TLI_TRY(tli_string_status(&check->details));
    TLI_TRY(tli_string_status(message));
    return run->found(run->ctx, &problem);
}

/* ---- Running ---- */

static tl_status run_query(running_check *check, const char *sql) {
    sqlite3 *connection = check->run->connection;
    TLI_TRY(tli_sql_prepare_query(connection, sql, &check->statement));
    sqlite3_progress_handler(connection, TLI_SANDBOX_STEP, is_over_limit, check);
    while (true) {
        const int code = sqlite3_step(check->statement);
        if (code == SQLITE_DONE) return TL_OK;
        if (code == SQLITE_INTERRUPT) return fail_at_limit(check);
        if (code != SQLITE_ROW) return tli_sql_fail_query(connection);
        if (check->run->found) TLI_TRY(report_row(check));
    }
}

tl_status tli_run_check(tli_check_run *run, const char *sql) {
    running_check check = {
        .run = run, .deadline = now() + run->seconds, .memory_before = sqlite3_memory_used()};
    run->timed_out = false;
    (void)sqlite3_set_authorizer(run->connection, authorize, NULL);
    const tl_status status = run_query(&check, sql);
    (void)sqlite3_finalize(check.statement);
    sqlite3_progress_handler(run->connection, 0, NULL, NULL);
    (void)sqlite3_set_authorizer(run->connection, NULL, NULL);
    tli_string_free(&check.message);
    tli_string_free(&check.details);
    return status;
}

tl_status tli_prepare_check(sqlite3 *connection, const char *sql, tli_column_listener listener) {
    sqlite3_stmt *statement;
    (void)sqlite3_set_authorizer(connection, authorize, &listener);
    const tl_status status = tli_sql_prepare_query(connection, sql, &statement);
    (void)sqlite3_finalize(statement);
    (void)sqlite3_set_authorizer(connection, NULL, NULL);
    return status;
}

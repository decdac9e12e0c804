// SQL, on a connection that can reach nothing but the database. SQLite cannot put a statement aside in the
// middle of a step, so a request has a time limit in place of slices.
#include <sqlite3.h>

#include <taula/sql.h>

#include "inspector/routes/routes.h"
#include "sandbox/ddl.h"
#include "schema/text.h"

// Of the rows in each statement's result.
#define DEFAULT_LIMIT 1000
#define MAX_LIMIT 100000

// No further row is written once the answer is this large.
#define MAX_RESULT_BYTES ((size_t)16 << 20)

// What may stand between two statements.
#define SEPARATORS " \t\r\n;"

typedef struct sql_request {
    tli_poller *poller;
    tli_job *job;
    sqlite3 *sql;
    tli_sql_session *session;
    const char *label;
    const tli_arg *next_param;
    size_t limit;
    double deadline;
    int64_t memory_before;
    bool in_edit;       // a statement has written, so a transaction is open
    bool over_memory;   // it has passed TLI_SANDBOX_MEMORY
    const char *denial; // why the authorizer has refused a statement, or NULL
} sql_request;

/* ---- The connection and its limits ---- */

void tli_route_state_clear(tli_route_state *state) {
    const int code = sqlite3_close(state->sql);
    TLI_ASSERT(code == SQLITE_OK); // no statement outlasts its request
    *state = (tli_route_state){0};
}

// SQLite's own limits on its heap hold for the whole process, and would fail the host's allocations too. So
// the heap is only watched.
static int64_t memory_in_use(const sql_request *request) {
    return sqlite3_memory_used() + (int64_t)request->session->growth;
}

static bool is_over_limit(sql_request *request) {
    if (memory_in_use(request) - request->memory_before > TLI_SANDBOX_MEMORY) request->over_memory = true;
    return request->over_memory || tli_now() > request->deadline;
}

static int on_progress(void *request) {
    return is_over_limit(request);
}

static bool is_either(const char *name, const char *first, const char *second) {
    return sqlite3_stricmp(name, first) == 0 || sqlite3_stricmp(name, second) == 0;
}

// NULL if the action is allowed.
static const char *reason_to_deny(int action, const char *first, const char *second) {
    static const char only_data[] =
        "only SELECT, INSERT, UPDATE, DELETE, and edits of the database's tables and indexes are allowed";
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return NULL;
    case SQLITE_FUNCTION: return tli_sandbox_allows_function(second) ? NULL : "that function is not allowed";
    case SQLITE_PRAGMA: return is_either(first, "table_info", "table_xinfo") ? NULL : only_data;
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT: return "a request is one transaction already";
    default: return only_data;
    }
}

static int authorize(void *ctx, int action, const char *first, const char *second, const char *schema,
                     const char *view) {
    (void)schema;
    (void)view;
    sql_request *request = ctx;
    const char *reason = reason_to_deny(action, first, second);
    if (!reason) return SQLITE_OK;
    request->denial = reason;
    return SQLITE_DENY;
}

static void restrict_connection(sql_request *request) {
    (void)sqlite3_set_authorizer(request->sql, authorize, request);
    sqlite3_progress_handler(request->sql, TLI_SANDBOX_STEP, on_progress, request);
}

static void lift_restrictions(const sql_request *request) {
    sqlite3_progress_handler(request->sql, 0, NULL, NULL);
    (void)sqlite3_set_authorizer(request->sql, NULL, NULL);
}

/* ---- Failures ---- */

static tl_status fail_with_code(sql_request *request, int status, const char *word, const char *message) {
    request->job->code = (tli_response_code){status, word};
    return TLI_FAIL(TL_ERR_ARG, "%s", message);
}

static tl_status fail_at_limit(sql_request *request) {
    if (request->over_memory)
        return TLI_FAIL(TL_ERR_LIMIT,
                        "the SQL was stopped at its limit of %d MiB of memory, and changed nothing",
                        (int)(TLI_SANDBOX_MEMORY >> 20));
    request->job->code = (tli_response_code){422, "timeout"};
    return TLI_FAIL(TL_ERR_LIMIT, "the SQL was stopped after %d ms, and changed nothing",
                    (int)(request->poller->desc->sql_seconds * 1000));
}

// Reports the connection's last error.
static tl_status fail_in_sqlite(sql_request *request) {
    sqlite3 *sql = request->sql;
    if (request->denial) return fail_with_code(request, 403, "sql_denied", request->denial);
    switch (sqlite3_errcode(sql)) {
    case SQLITE_INTERRUPT: return fail_at_limit(request);
    case SQLITE_CONSTRAINT: return fail_with_code(request, 409, "constraint", sqlite3_errmsg(sql));
    case SQLITE_NOMEM: return TLI_FAIL(TL_ERR_NOMEM, "%s", sqlite3_errmsg(sql));
    case SQLITE_TOOBIG: return TLI_FAIL(TL_ERR_LIMIT, "a value in SQL has at most 1 MiB");
    default: return fail_with_code(request, 400, "sql", sqlite3_errmsg(sql));
    }
}

// Has the error name the byte at fault, in the statement that starts at `start`. `within` is the offset that
// SQLite gives there, or -1 for the statement's first word.
static void blame_offset(sql_request *request, const char *text, const char *start, int within) {
    const size_t skipped = within >= 0 ? (size_t)within : strspn(start, SEPARATORS);
    tli_out_count(&request->job->error_details, "offset", (size_t)(start - text) + skipped);
}

/* ---- Parameters ---- */

// An array or an object is bound as its JSON, and a bool as 1 or 0.
static int bind_param(sqlite3_stmt *statement, int number, const tli_arg *param) {
    if (param->kind == TLI_ARG_NULL) return sqlite3_bind_null(statement, number);
    if (param->kind != TLI_ARG_LITERAL)
        return sqlite3_bind_text(statement, number, param->text, (int)param->length, SQLITE_STATIC);
    tl_value value;
    if (!tli_number_parse(param->text, param->length, false, &value))
        return sqlite3_bind_int64(statement, number, strcmp(param->text, "true") == 0 ? 1 : 0);
    if (value.type == TL_I64) return sqlite3_bind_int64(statement, number, value.as.integer);
    if (value.type == TL_U64) return sqlite3_bind_double(statement, number, (double)value.as.natural);
    return sqlite3_bind_double(statement, number, value.as.real);
}

// Each statement takes as many of the request's values as it has parameters.
static tl_status bind_params(sql_request *request, sqlite3_stmt *statement) {
    for (int number = 1; number <= sqlite3_bind_parameter_count(statement); number++) {
        const tli_arg *param = request->next_param;
        if (!param) return TLI_FAIL(TL_ERR_ARG, "the SQL has more parameters than 'params' has values");
        if (bind_param(statement, number, param) != SQLITE_OK) return fail_in_sqlite(request);
        request->next_param = param->next;
    }
    return TL_OK;
}

/* ---- Results ---- */

static tl_value column_value(sqlite3_stmt *statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: return tl_int(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT: return tl_real(sqlite3_column_double(statement, column));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        const size_t length = text ? (size_t)sqlite3_column_bytes(statement, column) : 0;
        return (tl_value){TL_TEXT, {.text = {text, length}}};
    }
    case SQLITE_BLOB: {
        const void *bytes = sqlite3_column_blob(statement, column);
        const size_t count = bytes ? (size_t)sqlite3_column_bytes(statement, column) : 0;
        return (tl_value){TL_BYTES, {.list = {bytes, count}}};
    }
    default: return tl_null();
    }
}

static void write_column(tli_reply *reply, sqlite3_stmt *statement, int column) {
    const tl_value value = column_value(statement, column);
    tli_out_value(&reply->out, value, false);
    if (value.type != TL_TEXT || value.as.text.length != sizeof(tli_id_string) - 1) return;
    tl_id id;
    if (tl_id_parse(value.as.text.chars, &id) == TL_OK) tli_reply_mention(reply, id);
}

static tl_status write_row(sql_request *request, sqlite3_stmt *statement, int columns) {
    tli_reply *reply = &request->job->reply;
    // The step may have run the host's callbacks, and naming entities needs the models.
    if (tli_models_outdated(reply->all)) TLI_TRY(tli_watch_sync(request->poller));
    tli_out_open(&reply->out, NULL, "[");
    for (int column = 0; column < columns; column++) {
        write_column(reply, statement, column);
        if (reply->out.count > 2 * MAX_RESULT_BYTES)
            return TLI_FAIL(TL_ERR_LIMIT, "a row of the result is larger than 16 MiB");
    }
    tli_string_put(&reply->out, "]");
    if (is_over_limit(request)) return fail_at_limit(request);
    return TL_OK;
}

// Sets `*cut` if it leaves rows out. A statement that writes is run to its end even then.
static tl_status write_rows(sql_request *request, sqlite3_stmt *statement, int columns, bool *cut) {
    const bool only_reads = sqlite3_stmt_readonly(statement);
    size_t written = 0;
    while (true) {
        const int code = sqlite3_step(statement);
        if (code == SQLITE_DONE) return TL_OK;
        if (code != SQLITE_ROW) return fail_in_sqlite(request);
        if (written == request->limit || request->job->reply.out.count > MAX_RESULT_BYTES) {
            *cut = true;
            if (only_reads) return TL_OK;
        } else {
            TLI_TRY(write_row(request, statement, columns));
            written++;
        }
    }
}

static tl_status write_result(sql_request *request, sqlite3_stmt *statement) {
    tli_string *out = &request->job->reply.out;
    const int columns = sqlite3_column_count(statement);
    const sqlite3_int64 changes_before = sqlite3_total_changes64(request->sql);
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "columns", "[");
    for (int column = 0; column < columns; column++)
        tli_out_text(out, NULL, sqlite3_column_name(statement, column));
    tli_string_put(out, "]");

    bool cut = false;
    tli_out_open(out, "rows", "[");
    TLI_TRY(write_rows(request, statement, columns, &cut));
    tli_string_put(out, "]");
    tli_out_flag(out, "cut", cut);
    tli_out_count(out, "changes", (uint64_t)(sqlite3_total_changes64(request->sql) - changes_before));
    tli_string_put(out, "}");
    return TL_OK;
}

/* ---- Running ---- */

// The first statement that writes opens the request's transaction.
static tl_status begin_writing(sql_request *request) {
    if (request->in_edit) return TL_OK;
    if (request->poller->desc->read_only) return fail_with_code(request, 403, "read_only", TLI_READ_ONLY);
    TLI_TRY(tli_begin_edit(request->poller, request->label));
    request->in_edit = true;
    return TL_OK;
}

static tl_status run_statement(sql_request *request, sqlite3_stmt *statement) {
    TLI_TRY(bind_params(request, statement));
    if (!sqlite3_stmt_readonly(statement)) TLI_TRY(begin_writing(request));
    return write_result(request, statement);
}

// The request's own SQL runs only on the twin, where there are no rows and no files.
static tl_status run_schema_edit(sql_request *request, tli_ddl *ddl) {
    TLI_TRY(begin_writing(request));
    lift_restrictions(request);
    const tl_status status = tli_ddl_run(ddl);
    restrict_connection(request);
    TLI_TRY(status);

    tli_string *out = &request->job->reply.out;
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "columns", "[");
    tli_string_put(out, "]");
    tli_out_open(out, "rows", "[");
    tli_string_put(out, "]");
    tli_out_flag(out, "cut", false);
    tli_out_count(out, "changes", 0);
    if (ddl->note) tli_out_text(out, "note", ddl->note);
    tli_string_put(out, "}");
    return TL_OK;
}

// Runs the statement of `text` that starts at `*rest` on the connection itself, and moves that past it.
static tl_status run_on_connection(sql_request *request, const char *text, const char **rest) {
    const char *start = *rest;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(request->sql, start, -1, &statement, rest) != SQLITE_OK) {
        blame_offset(request, text, start, sqlite3_error_offset(request->sql));
        return fail_in_sqlite(request);
    }
    if (!statement) return TL_OK; // only a comment or white space
    const tl_status status = run_statement(request, statement);
    (void)sqlite3_finalize(statement);
    if (status != TL_OK) blame_offset(request, text, start, -1);
    return status;
}

static tl_status run_next(sql_request *request, const char *text, const char **rest) {
    tli_ddl ddl;
    tl_status status = tli_ddl_prepare(&ddl, request->session, *rest);
    if (status == TL_ERR_FORMAT) request->job->code = (tli_response_code){400, "sql"};
    if (status == TL_OK && ddl.is_edit) status = run_schema_edit(request, &ddl);
    tli_ddl_free(&ddl);
    if (status != TL_OK) {
        blame_offset(request, text, *rest, ddl.error_offset);
        return status;
    }
    if (!ddl.is_edit) return run_on_connection(request, text, rest);
    *rest = ddl.rest;
    return TL_OK;
}

static tl_status run_all(sql_request *request, const char *text) {
    tli_string *out = &request->job->reply.out;
    tli_out_open(out, "results", "[");
    const char *rest = text;
    while (*rest) {
        TLI_TRY(run_next(request, text, &rest));
        const bool has_more = rest[strspn(rest, SEPARATORS)] != '\0';
        if (has_more && is_over_limit(request)) return fail_at_limit(request);
    }
    tli_string_put(out, "]");
    if (request->next_param)
        return TLI_FAIL(TL_ERR_ARG, "'params' has more values than the SQL has parameters");
    return TL_OK;
}

static tl_status connect_to_db(sql_request *request) {
    tli_route_state *state = request->poller->routes;
    if (!state->sql) TLI_TRY(tli_sandbox_open(&state->sql));
    request->sql = state->sql;
    TLI_TRY(tl_sql_attach(request->poller->db, request->sql));
    if (tli_sql_find_session(request->sql, &request->session) != SQLITE_OK) return fail_in_sqlite(request);
    // The call that finds it can also fail for lack of memory.
    if (!request->session) return TLI_FAIL(TL_ERR_NOMEM, "no memory to start an SQL request");
    return TL_OK;
}

tl_status tli_route_sql(tli_poller *poller, tli_job *job) {
    sql_request request = {.poller = poller, .job = job, .label = "SQL", .limit = DEFAULT_LIMIT};
    const char *text = NULL;
    const tli_arg *params;
    TLI_TRY(tli_arg_text(job->args, "sql", true, &text));
    TLI_TRY(tli_arg_text(job->args, "label", false, &request.label));
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_LIMIT, &request.limit));
    TLI_TRY(tli_arg_group(job->args, "params", TLI_ARG_ARRAY, &params));
    request.next_param = tli_arg_first(params);
    TLI_TRY(connect_to_db(&request));
    request.memory_before = memory_in_use(&request);
    request.deadline = tli_now() + poller->desc->sql_seconds;

    restrict_connection(&request);
    const tl_status status = run_all(&request, text);
    lift_restrictions(&request);
    if (!request.in_edit) return status;
    return tli_end_edit(poller, job, status, false);
}

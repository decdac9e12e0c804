// SQL, on a connection that can reach nothing but the database. SQLite cannot put a statement aside in the
// middle of a step, so a request has a time limit in place of slices.
#include <sqlite3.h>

#include <taula/sql.h>

#include "inspector/poll/api.h"
#include "sql/session.h"

#define MAX_ROWS 100000
#define MAX_RESULT ((size_t)16 << 20)
#define MAX_MEMORY ((int64_t)256 << 20)

typedef struct query {
    tl_inspector *inspector;
    tli_job *job;
    const char *label, *denied;
    const tli_arg *param; // the next
    size_t limit;
    double deadline;
    tli_sql_session *session;
    int64_t memory_before;
    bool begun, too_large;
} query;

// SQLite's own limits on its heap hold for the whole process, and would fail the host's allocations too. So
// the heap is only watched.
static int64_t memory_in_use(const query *own) {
    return sqlite3_memory_used() + (int64_t)own->session->growth;
}

static int on_progress(void *context) {
    query *own = context;
    if (memory_in_use(own) - own->memory_before > MAX_MEMORY) own->too_large = true;
    return own->too_large || tli_now() > own->deadline;
}

static int authorize(void *context, int action, const char *first, const char *second, const char *schema,
                     const char *view) {
    query *own = context;
    (void)schema, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return SQLITE_OK;
    case SQLITE_FUNCTION:
        if (sqlite3_stricmp(second, "load_extension") != 0 && sqlite3_stricmp(second, "fts3_tokenizer") != 0)
            return SQLITE_OK;
        return own->denied = "that function is not allowed", SQLITE_DENY;
    case SQLITE_PRAGMA:
        if (sqlite3_stricmp(first, "table_info") == 0 || sqlite3_stricmp(first, "table_xinfo") == 0)
            return SQLITE_OK;
        break;
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT: return own->denied = "a request is one transaction already", SQLITE_DENY;
    default: break;
    }
    own->denied = "only SELECT, INSERT, UPDATE and DELETE are allowed";
    return SQLITE_DENY;
}

static tl_status open_connection(tl_inspector *inspector) {
    sqlite3 *sql = NULL;
    int code = sqlite3_open_v2(":memory:", &sql, SQLITE_OPEN_READWRITE, NULL);
    // SQLite can be told not to count its heap. Large sorts must then go to files, to stay within the limit.
    const char *store = sqlite3_memory_used() ? "PRAGMA temp_store = MEMORY" : "PRAGMA temp_store = FILE";
    if (code == SQLITE_OK) code = sqlite3_exec(sql, store, NULL, NULL, NULL);
    if (code != SQLITE_OK) {
        (void)sqlite3_close(sql);
        return TLI_FAIL(TL_ERR_NOMEM, "cannot start SQLite");
    }
    (void)sqlite3_db_config(sql, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    (void)sqlite3_limit(sql, SQLITE_LIMIT_ATTACHED, 0);
    // The clock and the heap are read only between instructions, and these bound what a single one can do.
    (void)sqlite3_limit(sql, SQLITE_LIMIT_LENGTH, 1 << 20);
    (void)sqlite3_limit(sql, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000);
    inspector->sql = sql;
    return TL_OK;
}

void tli_sql_route_close(tl_inspector *inspector) {
    (void)sqlite3_close(inspector->sql);
    inspector->sql = NULL;
}

static tl_status refuse(query *own, int status, const char *code, const char *message) {
    own->job->refusal = (tli_refusal){status, code};
    return TLI_FAIL(TL_ERR_ARG, "%s", message);
}

static tl_status fail_at_limit(query *own) {
    if (own->too_large)
        return TLI_FAIL(TL_ERR_LIMIT,
                        "the SQL was stopped at its limit of %d MiB of memory, and changed nothing",
                        (int)(MAX_MEMORY >> 20));
    own->job->refusal = (tli_refusal){422, "timeout"};
    return TLI_FAIL(TL_ERR_LIMIT, "the SQL was stopped after %d ms, and changed nothing",
                    (int)(own->inspector->http.desc.sql_seconds * 1000));
}

static tl_status fail(query *own) {
    sqlite3 *sql = own->inspector->sql;
    if (own->denied) return refuse(own, 403, "sql_denied", own->denied);
    switch (sqlite3_errcode(sql)) {
    case SQLITE_INTERRUPT: return fail_at_limit(own);
    case SQLITE_CONSTRAINT: return refuse(own, 409, "constraint", sqlite3_errmsg(sql));
    case SQLITE_NOMEM: return TLI_FAIL(TL_ERR_NOMEM, "%s", sqlite3_errmsg(sql));
    case SQLITE_TOOBIG: return TLI_FAIL(TL_ERR_LIMIT, "a value in SQL has at most 1 MiB");
    default: return refuse(own, 400, "sql", sqlite3_errmsg(sql));
    }
}

static int bind_value(sqlite3_stmt *statement, int number, const tli_arg *param) {
    tl_value value;
    if (param->kind == TLI_ARG_NULL) return sqlite3_bind_null(statement, number);
    if (param->kind != TLI_ARG_WORD)
        return sqlite3_bind_text(statement, number, param->text, (int)param->length, SQLITE_STATIC);
    if (!tli_number_parse(param->text, param->length, false, &value)) value = tl_int(*param->text == 't');
    if (value.type == TL_I64) return sqlite3_bind_int64(statement, number, value.as.integer);
    return sqlite3_bind_double(statement, number,
                               value.type == TL_F64 ? value.as.real : (double)value.as.natural);
}

static void put_column(tli_reply *reply, sqlite3_stmt *statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    tl_value value = type == SQLITE_INTEGER ? tl_int(sqlite3_column_int64(statement, column))
                     : type == SQLITE_FLOAT ? tl_real(sqlite3_column_double(statement, column))
                                            : tl_null();
    if (type == SQLITE_TEXT)
        value = (tl_value){TL_TEXT, {.text = {(const char *)sqlite3_column_text(statement, column), 0}}};
    if (type == SQLITE_BLOB)
        value = (tl_value){TL_BYTES, {.list = {sqlite3_column_blob(statement, column), 0}}};
    if (type == SQLITE_TEXT && value.as.text.chars)
        value.as.text.length = (size_t)sqlite3_column_bytes(statement, column);
    if (type == SQLITE_BLOB && value.as.list.items)
        value.as.list.count = (size_t)sqlite3_column_bytes(statement, column);
    tli_out_value(&reply->out, value, false);
    tl_id id;
    if (type == SQLITE_TEXT && value.as.text.length == 36 && tl_id_parse(value.as.text.chars, &id) == TL_OK)
        tli_reply_mention(reply, id);
}

static tl_status put_result(query *own, sqlite3_stmt *statement) {
    tli_string *out = &own->job->reply.out;
    const int columns = sqlite3_column_count(statement);
    const bool reads = sqlite3_stmt_readonly(statement);
    const sqlite3_int64 before = sqlite3_total_changes64(own->inspector->sql);
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "columns", "[");
    for (int i = 0; i < columns; i++)
        tli_out_text(out, NULL, sqlite3_column_name(statement, i));
    tli_string_put(out, "]");
    tli_out_open(out, "rows", "[");
    int result = SQLITE_DONE;
    bool cut = false;
    for (size_t rows = 0; !(cut && reads) && (result = sqlite3_step(statement)) == SQLITE_ROW; rows++) {
        if ((cut = cut || rows == own->limit || out->count > MAX_RESULT)) continue;
        if (tli_models_outdated(own->job->reply.all)) TLI_TRY(tli_watch_sync(own->inspector));
        tli_out_open(out, NULL, "[");
        for (int i = 0; i < columns && out->count <= 2 * MAX_RESULT; i++)
            put_column(&own->job->reply, statement, i);
        if (out->count > 2 * MAX_RESULT)
            return TLI_FAIL(TL_ERR_LIMIT, "a row of the result is larger than 16 MiB");
        tli_string_put(out, "]");
        if (on_progress(own)) return fail_at_limit(own);
    }
    if (result != SQLITE_DONE && result != SQLITE_ROW) return fail(own);
    tli_string_put(out, "]");
    tli_out_flag(out, "cut", cut);
    tli_out_count(out, "changes", (uint64_t)(sqlite3_total_changes64(own->inspector->sql) - before));
    tli_string_put(out, "}");
    return TL_OK;
}

static tl_status execute(query *own, sqlite3_stmt *statement) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++, own->param = own->param->next) {
        if (!own->param) return TLI_FAIL(TL_ERR_ARG, "the SQL has more parameters than 'params' has values");
        if (bind_value(statement, i, own->param) != SQLITE_OK) return fail(own);
    }
    if (!sqlite3_stmt_readonly(statement) && !own->begun) {
        if (own->inspector->http.desc.read_only) return refuse(own, 403, "read_only", TLI_READ_ONLY);
        TLI_TRY(tli_edit_begin(own->inspector, own->label));
        own->begun = true;
    }
    return put_result(own, statement);
}

// Names the byte at fault: the one that SQLite gives within the statement at `at`, or else its start.
static void blame_offset(query *own, const char *text, const char *at, int within) {
    const size_t skipped = within >= 0 ? (size_t)within : strspn(at, " \t\r\n;");
    tli_out_count(&own->job->blame, "offset", (size_t)(at - text) + skipped);
}

static tl_status execute_all(query *own, const char *const text) {
    sqlite3 *sql = own->inspector->sql;
    tli_out_open(&own->job->reply.out, "results", "[");
    for (const char *at = text, *rest; *at; at = rest) {
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(sql, at, -1, &statement, &rest) != SQLITE_OK) {
            blame_offset(own, text, at, sqlite3_error_offset(sql));
            return fail(own);
        }
        const tl_status status = statement ? execute(own, statement) : TL_OK;
        (void)sqlite3_finalize(statement);
        if (status != TL_OK) blame_offset(own, text, at, -1);
        TLI_TRY(status);
        if (rest[strspn(rest, " \t\r\n;")] && on_progress(own)) return fail_at_limit(own);
    }
    tli_string_put(&own->job->reply.out, "]");
    return own->param ? TLI_FAIL(TL_ERR_ARG, "'params' has more values than the SQL has parameters") : TL_OK;
}

tl_status tli_route_sql(tl_inspector *inspector, tli_job *job) {
    query own = {.inspector = inspector, .job = job, .label = "SQL", .limit = 1000};
    const char *text = NULL;
    const tli_arg *params;
    TLI_TRY(tli_arg_text(job->args, "sql", true, &text));
    TLI_TRY(tli_arg_text(job->args, "label", false, &own.label));
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_ROWS, &own.limit));
    TLI_TRY(tli_arg_group(job->args, "params", TLI_ARG_ARRAY, &params));
    if (!inspector->sql) TLI_TRY(open_connection(inspector));
    TLI_TRY(tl_sql_attach(inspector->db, inspector->sql));
    if (tli_sql_find_session(inspector->sql, &own.session) != SQLITE_OK) return fail(&own);
    own.memory_before = memory_in_use(&own);
    own.param = tli_arg_first(params);
    own.deadline = tli_now() + inspector->http.desc.sql_seconds;
    (void)sqlite3_set_authorizer(inspector->sql, authorize, &own);
    sqlite3_progress_handler(inspector->sql, 100, on_progress, &own);
    const tl_status status = execute_all(&own, text);
    sqlite3_progress_handler(inspector->sql, 0, NULL, NULL);
    (void)sqlite3_set_authorizer(inspector->sql, NULL, NULL);
    return own.begun ? tli_edit_end(inspector, job, status, false) : status;
}

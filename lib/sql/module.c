// The SQLite module: attaching a database to a connection, and making, binding and dropping its virtual
// tables.
//
// tl_sql_attach(), at the end, gives the connection a session, and runs a CREATE VIRTUAL TABLE for each
// relation. Its one argument is the table's id in the catalog, which needs no escaping.
#include <taula/sql.h>

#include "sql/vtab.h"

// The length of a UUID's text.
#define ID_LENGTH 36

/* ---- Errors ---- */

static int sqlite_code_of(tl_status status) {
    switch (status) {
    case TL_ERR_NOMEM: return SQLITE_NOMEM;
    case TL_ERR_ARG:
    case TL_ERR_FORMAT: return SQLITE_MISMATCH;
    case TL_ERR_EXISTS: return SQLITE_CONSTRAINT_UNIQUE;
    case TL_ERR_NOT_FOUND:
    case TL_ERR_RESTRICTED: return SQLITE_CONSTRAINT_FOREIGNKEY;
    case TL_ERR_CYCLE: return SQLITE_CONSTRAINT_CHECK;
    case TL_ERR_BUSY: return SQLITE_LOCKED;
    case TL_ERR_LIMIT: return SQLITE_TOOBIG;
    case TL_ERR_IO: return SQLITE_IOERR;
    default: return SQLITE_ERROR;
    }
}

static int report_last_error(char **message) {
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s", tl_last_error());
    return sqlite_code_of(tl_last_status());
}

int tli_sql_fail(tli_sql_vtab *vtab) {
    return report_last_error(&vtab->base.zErrMsg);
}

static int refuse(char **message, const char *text) {
    tli_set_error(TL_ERR_CONFLICT, "%s", text);
    return report_last_error(message);
}

// Turns the result of a call to SQLite that tl_sql_attach() made into a status.
static tl_status attach_status(sqlite3 *connection, int code) {
    if (code == SQLITE_OK) return TL_OK;
    const int primary = code & 0xff;
    if (primary == SQLITE_NOMEM)
        return TLI_FAIL(TL_ERR_NOMEM, "cannot give SQLite the tables: %s", sqlite3_errstr(code));
    const tl_status status =
        primary == SQLITE_BUSY || primary == SQLITE_LOCKED ? TL_ERR_BUSY : TL_ERR_CONFLICT;
    return TLI_FAIL(status, "cannot give SQLite the tables: %s", sqlite3_errmsg(connection));
}

/* ---- Binding a virtual table to its relation ---- */

static tl_status find_relation(tli_sql_model *model, tl_id table, tli_sql_relation **relation) {
    TLI_TRY(tli_sql_model_refresh(model));
    const tl_table_info *info = tl_table_get(tl_db_find_table(model->db, "$catalog"), table);
    *relation = info ? tli_sql_relation_of(model, info->table) : NULL;
    if (!*relation) return TLI_FAIL(TL_ERR_CONFLICT, "the database no longer has this table");
    return TL_OK;
}

// A hash of all that a prepared statement assumes of the columns.
static tl_id signature_of(const tli_sql_relation *relation) {
    tl_id id = tl_id_nil();
    for (int i = 0; i < relation->column_count; i++) {
        const tli_sql_column *column = &relation->columns[i];
        const unsigned facts[] = {column->source, column->type, column->read_as, column->hidden};
        id = tl_id_from_data(tl_id_from_name(id, column->name), facts, sizeof facts);
    }
    return id;
}

static bool indexes_are_alike(const tli_sql_index *a, const tli_sql_index *b) {
    return a->count == b->count && a->info.field_count == b->info.field_count &&
           a->info.ordered == b->info.ordered && a->info.unique == b->info.unique &&
           memcmp(a->columns, b->columns, a->count * sizeof *a->columns) == 0;
}

// Points a plan's index at one like it that the relation has now, or at NULL.
static void rebind_index(const tli_sql_relation *relation, tli_sql_index *wanted) {
    wanted->index = NULL;
    for (size_t i = 0; i < relation->index_count; i++)
        if (indexes_are_alike(&relation->indexes[i], wanted)) wanted->index = relation->indexes[i].index;
}

int tli_sql_rebind(tli_sql_vtab *vtab) {
    tli_sql_relation *relation;
    if (find_relation(&vtab->session->model, vtab->table, &relation) != TL_OK) return tli_sql_fail(vtab);
    if (!tl_id_equal(signature_of(relation), vtab->signature)) {
        tli_set_error(TL_ERR_CONFLICT, "the fields of table '%s' have changed: call tl_sql_attach again",
                      relation->name);
        return tli_sql_fail(vtab);
    }
    for (int i = 0; i < relation->column_count; i++)
        relation->columns[i].affinity = vtab->affinities[i];
    for (size_t i = 0; i < vtab->plans.count; i++)
        rebind_index(relation, &vtab->plans.data[i].index);
    vtab->relation = relation;
    vtab->version = relation->model->version;
    TLI_ASSERT(tli_sql_is_bound(vtab));
    return SQLITE_OK;
}

/* ---- Making and dropping a virtual table ---- */

// An untargeted reference takes the affinity of the keys that it leads to now. Look-ups do not count on it
// always to lead to those.
static tli_sql_affinity affinity_to_declare(const tli_sql_relation *relation, const tli_sql_column *column) {
    if (!tli_sql_is_untargeted(column)) return column->affinity;
    const tli_sql_relation *usual = tli_sql_usual_target(relation, column, TLI_SQL_SURVEY_ROWS);
    return usual ? tli_sql_key_affinity(usual) : column->affinity;
}

static int declare_columns(sqlite3 *connection, tli_sql_vtab *vtab, const tli_sql_relation *relation) {
    tli_string sql = {.allocator = tli_sql_allocator};
    tli_string_put(&sql, "CREATE TABLE x(");
    for (int i = 0; i < relation->column_count; i++) {
        const tli_sql_column *column = &relation->columns[i];
        vtab->affinities[i] = affinity_to_declare(relation, column);
        if (i > 0) tli_string_put(&sql, ", ");
        tli_sql_put_name(&sql, column->name);
        tli_string_put(&sql, tli_sql_type_name(vtab->affinities[i]));
        if (column->hidden) tli_string_put(&sql, " HIDDEN");
        if (column->read_as == TL_U64) tli_string_put(&sql, " COLLATE " TLI_SQL_DIGITS);
        if (column->source == TLI_SQL_ID) tli_string_put(&sql, " PRIMARY KEY");
    }
    tli_string_put(&sql, ") WITHOUT ROWID");
    const char *text = tli_string_text(&sql);
    int code = SQLITE_NOMEM;
    if (!sql.failed) code = sqlite3_declare_vtab(connection, text);
    tli_string_free(&sql);
    if (code != SQLITE_OK) return code;
    return sqlite3_vtab_config(connection, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
}

static int disconnect_vtab(sqlite3_vtab *table) {
    tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    for (size_t i = 0; i < vtab->plans.count; i++)
        sqlite3_free(vtab->plans.data[i].text);
    TLI_RELEASE(&tli_sql_allocator, vtab->plans);
    sqlite3_free(vtab->base.zErrMsg);
    sqlite3_free(vtab);
    return SQLITE_OK;
}

// The words are the module's name, the schema's, the table's, and the id in quotes. Any schema but "temp"
// comes from a file, whose views and triggers must not reach the database.
static bool parse_words(int count, const char *const *words, tl_id *table) {
    if (count != 4 || sqlite3_stricmp(words[1], "temp") != 0 || strlen(words[3]) != ID_LENGTH + 2)
        return false;
    const tl_value text = {TL_TEXT, {.text = {words[3] + 1, ID_LENGTH}}};
    return tli_sql_is_id_text(&text, table);
}

// SQLite connects a virtual table in order to drop it, so one whose relation has gone still needs a column.
static int connect_to_drop(sqlite3 *connection, tli_sql_session *session, sqlite3_vtab **table) {
    const int code = sqlite3_declare_vtab(connection, "CREATE TABLE x(gone)");
    if (code != SQLITE_OK) return code;
    tli_sql_vtab *vtab = sqlite3_malloc64(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    *vtab = (tli_sql_vtab){.session = session, .catalog_version = tl_db_catalog_version(session->model.db)};
    *table = &vtab->base;
    return SQLITE_OK;
}

// The virtual table is bound at its first use.
static int connect_vtab(sqlite3 *connection, void *ctx, int count, const char *const *words,
                        sqlite3_vtab **table, char **message) {
    tli_sql_session *session = ctx;
    tl_id id;
    if (!session->model.db || !parse_words(count, words, &id))
        return refuse(message, "this is not a table of an attached Taula database");
    tli_sql_relation *relation;
    const tl_status status = find_relation(&session->model, id, &relation);
    if (status == TL_ERR_CONFLICT && session->attaching) return connect_to_drop(connection, session, table);
    if (status != TL_OK) return report_last_error(message);
    tli_sql_vtab *vtab =
        sqlite3_malloc64(sizeof *vtab + (size_t)relation->column_count * sizeof *vtab->affinities);
    if (!vtab) return SQLITE_NOMEM;
    *vtab = (tli_sql_vtab){.session = session,
                           .catalog_version = tl_db_catalog_version(session->model.db),
                           .table = id,
                           .signature = signature_of(relation)};
    const int code = declare_columns(connection, vtab, relation);
    if (code != SQLITE_OK) {
        (void)disconnect_vtab(&vtab->base);
        return code;
    }
    *table = &vtab->base;
    return SQLITE_OK;
}

static int create_vtab(sqlite3 *connection, void *ctx, int count, const char *const *words,
                       sqlite3_vtab **table, char **message) {
    const tli_sql_session *session = ctx;
    if (!session->attaching) return refuse(message, "only tl_sql_attach makes tables of this kind");
    return connect_vtab(connection, ctx, count, words, table, message);
}

static int destroy_vtab(sqlite3_vtab *table) {
    const tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    if (!vtab->session->attaching) return SQLITE_READONLY;
    return disconnect_vtab(table);
}

static int refuse_rename(sqlite3_vtab *table, const char *name) {
    (void)name;
    return refuse(&table->zErrMsg, "SQL cannot rename a table of a Taula database");
}

// SQLite requires the method, though it has no use for it on a table WITHOUT ROWID.
static int refuse_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = 0;
    return refuse(&cursor->pVtab->zErrMsg, "a table of a Taula database has no rowid");
}

static const sqlite3_module methods = {
    .iVersion = 2,
    .xCreate = create_vtab,
    .xConnect = connect_vtab,
    .xBestIndex = tli_sql_best_index,
    .xDisconnect = disconnect_vtab,
    .xDestroy = destroy_vtab,
    .xOpen = tli_sql_open,
    .xClose = tli_sql_close,
    .xFilter = tli_sql_filter,
    .xNext = tli_sql_next,
    .xEof = tli_sql_eof,
    .xColumn = tli_sql_column_value,
    .xRowid = refuse_rowid,
    .xUpdate = tli_sql_update,
    .xBegin = tli_sql_begin,
    .xSync = tli_sql_sync,
    .xCommit = tli_sql_end,
    .xRollback = tli_sql_end,
    .xRename = refuse_rename,
    .xSavepoint = tli_sql_savepoint,
    .xRelease = tli_sql_release,
    .xRollbackTo = tli_sql_rollback_to,
};

/* ---- The session ---- */

static void release_session(void *ctx) {
    tli_sql_session *session = ctx;
    TLI_ASSERT(session->owners > 0);
    session->owners--;
    if (session->owners > 0) return;
    TLI_ASSERT(session->open_cursors == 0);
    (void)tli_sql_finish_rollbacks(session);
    tli_sql_model_free(&session->model);
    sqlite3_free(session);
}

// The function TLI_SQL_SESSION. A connection has nowhere to keep a pointer but in the user data of a
// function. This one writes it through a pointer argument, which SQL cannot forge, and returns nothing.
static void give_session(sqlite3_context *context, int count, sqlite3_value **arguments) {
    TLI_ASSERT(count == 1);
    void **session = sqlite3_value_pointer(arguments[0], TLI_SQL_SESSION);
    if (session) *session = sqlite3_user_data(context);
}

// The collation TLI_SQL_DIGITS: a number with fewer digits is less.
static int compare_digits(void *ctx, int a_size, const void *a, int b_size, const void *b) {
    (void)ctx;
    if (a_size != b_size) return a_size - b_size;
    if (a_size == 0) return 0;
    return memcmp(a, b, (size_t)a_size);
}

static tl_status join_savepoints(tli_sql_session *session) {
    return tli_sql_prepare_write(session, false);
}

static tl_status replace_in_savepoint(tli_sql_session *session);

static tl_status new_session(sqlite3 *connection, tli_sql_session **session) {
    int code = sqlite3_create_collation(connection, TLI_SQL_DIGITS, SQLITE_UTF8, NULL, compare_digits);
    TLI_TRY(attach_status(connection, code));
    *session = sqlite3_malloc64(sizeof **session);
    if (!*session) return attach_status(connection, SQLITE_NOMEM);
    **session = (tli_sql_session){.connection = connection,
                                  .owners = 1,
                                  .refresh_model = tli_sql_model_refresh,
                                  .join_savepoints = join_savepoints,
                                  .replace_tables = replace_in_savepoint};
    // If this fails, SQLite releases the session.
    code = sqlite3_create_function_v2(connection, TLI_SQL_SESSION, 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                      *session, give_session, NULL, NULL, release_session);
    return attach_status(connection, code);
}

static void release_checks_module(void *ctx) {
    tli_sql_session *session = ctx;
    session->has_checks_module = false;
    release_session(session);
}

// Registering it again would drop its table, which a running statement may be using.
static tl_status register_checks_module(tli_sql_session *session) {
    if (session->has_checks_module) return TL_OK;
    session->owners++;
    session->has_checks_module = true;
    const int code = sqlite3_create_module_v2(session->connection, TL_CHECKS_TABLE, &tli_sql_checks_module,
                                              session, release_checks_module);
    return attach_status(session->connection, code);
}

static tl_status register_module(tli_sql_session *session) {
    TLI_TRY(register_checks_module(session));
    session->owners++;
    const int code =
        sqlite3_create_module_v2(session->connection, "taula", &methods, session, release_session);
    return attach_status(session->connection, code);
}

/* ---- Attaching ---- */

// A callback of sqlite3_exec(), for the bytes of the text 'a' in hexadecimal.
static int note_encoding(void *ctx, int count, char **values, char **names) {
    (void)count;
    (void)names;
    tli_sql_session *session = ctx;
    session->utf8 = sqlite3_stricmp(values[0], "61") == 0;
    return 0;
}

// What a script does to the session's virtual tables.
typedef enum script_kind {
    DROP_ALL,
    REPLACE_ALL,
    REPLACE_CHANGED,
} script_kind;

static tl_id catalog_id_of(const tli_sql_relation *relation) {
    return tl_id_from_name(tl_id_nil(), tl_table_name(relation->info.table));
}

// A virtual table's *stamp* is a hash of all that it was made from. It is in a comment in the table's SQL, so
// that it is rolled back with the table.
static tl_id stamp_of(const tli_sql_relation *relation) {
    const tl_id id = tl_id_from_name(signature_of(relation), relation->name);
    return tl_id_from_name(id, tl_table_name(relation->info.table));
}

typedef struct script_writer {
    tli_string *sql;
    tl_table *wanted; // from the stamp of each table that is yet to be made to the number of its relation
    bool keeps;       // a table that has such a stamp stays
} script_writer;

static tl_status list_wanted_tables(tli_sql_model *model, tl_table *wanted) {
    TLI_TRY(tli_sql_model_refresh(model));
    TLI_TRY(tl_table_reserve(wanted, model->relation_count));
    for (size_t i = 0; i < model->relation_count; i++) {
        const tli_sql_relation *relation = &model->relations[i];
        if (tli_lists_checks(relation->info.table)) continue; // checks.c shows it
        TLI_TRY(tl_table_set(wanted, stamp_of(relation), &i));
    }
    return TL_OK;
}

// A callback of sqlite3_exec(), for the name and the stamp of each virtual table that the connection has.
static int keep_or_drop_table(void *ctx, int count, char **values, char **names) {
    (void)count;
    (void)names;
    const script_writer *writer = ctx;
    if (!values) return 0; // there is no row, and PRAGMA empty_result_callbacks is on
    const tl_value text = tl_text(values[1] ? values[1] : "");
    tl_id stamp;
    if (writer->keeps && tli_sql_is_id_text(&text, &stamp) && tl_table_has(writer->wanted, stamp)) {
        (void)tl_table_remove(writer->wanted, stamp);
        return 0;
    }
    tli_string_put(writer->sql, "DROP TABLE temp.");
    tli_sql_put_name(writer->sql, values[0] ? values[0] : "");
    tli_string_put(writer->sql, ";");
    return 0;
}

static void put_create_tables(const tli_sql_model *model, const script_writer *writer) {
    const size_t *numbers = tl_table_rows(writer->wanted);
    for (size_t i = 0; i < tl_table_count(writer->wanted); i++) {
        const tli_sql_relation *relation = &model->relations[numbers[i]];
        tli_string_put(writer->sql, "CREATE VIRTUAL TABLE temp.");
        tli_sql_put_name(writer->sql, relation->name);
        tli_string_format(writer->sql, " /*%s*/ USING taula('%s');", tli_id_text(stamp_of(relation)).text,
                          tli_id_text(catalog_id_of(relation)).text);
    }
}

static tl_status put_drop_tables(sqlite3 *connection, script_writer *writer) {
    // A virtual table has no root page, and the SQL of one of ours ends as put_create_tables() wrote it.
    static const char list_tables[] =
        "SELECT name, substr(sql, -90, 36) FROM sqlite_temp_master WHERE type = 'table' AND "
        "rootpage = 0 AND substr(sql, -52, 14) = ' USING taula('''";
    return attach_status(connection, sqlite3_exec(connection, list_tables, keep_or_drop_table, writer, NULL));
}

static tl_status write_script(tli_sql_session *session, script_kind kind, tli_string *sql) {
    sqlite3 *connection = session->connection;
    const int code = sqlite3_exec(connection, "SELECT hex(CAST('a' AS BLOB))", note_encoding, session, NULL);
    TLI_TRY(attach_status(connection, code));
    script_writer writer = {.sql = sql, .keeps = kind == REPLACE_CHANGED};
    writer.wanted = tl_table_new(&(tl_table_desc){.size = sizeof(size_t), .allocator = tli_sql_allocator});
    if (!writer.wanted) return TL_ERR_NOMEM;
    tl_status status = kind == DROP_ALL ? TL_OK : list_wanted_tables(&session->model, writer.wanted);
    if (status == TL_OK) status = put_drop_tables(connection, &writer);
    if (status == TL_OK) put_create_tables(&session->model, &writer);
    tl_table_free(writer.wanted);
    return status;
}

// `before` and `after` are SQL to run around it.
static tl_status run_script(tli_sql_session *session, const char *before, script_kind kind,
                            const char *after) {
    sqlite3 *connection = session->connection;
    TLI_ASSERT(!session->attaching);
    tli_string sql = {.allocator = tli_sql_allocator};
    tli_string_put(&sql, before);
    tl_status status = write_script(session, kind, &sql);
    tli_string_put(&sql, after);
    const char *text = tli_string_text(&sql);
    if (status == TL_OK) status = tli_string_status(&sql);
    session->attaching = true;
    if (status == TL_OK) status = attach_status(connection, sqlite3_exec(connection, text, NULL, NULL, NULL));
    session->attaching = false;
    tli_string_free(&sql);
    return status;
}

static tl_status replace_tables(tli_sql_session *session, bool create) {
    sqlite3 *connection = session->connection;
    TLI_ASSERT(sqlite3_get_autocommit(connection));
    const tl_status status = run_script(session, "BEGIN;", create ? REPLACE_ALL : DROP_ALL, "COMMIT");
    if (!sqlite3_get_autocommit(connection)) (void)sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

// A rollback may bring the old tables back, so the next tl_sql_attach() cannot count on these.
static tl_status replace_in_savepoint(tli_sql_session *session) {
    TLI_ASSERT(!sqlite3_get_autocommit(session->connection));
    session->attached_version = 0;
    return run_script(session, "", REPLACE_CHANGED, "");
}

// A change of PRAGMA temp_store deletes them.
static bool has_lost_tables(sqlite3 *connection) {
    sqlite3_stmt *statement;
    const int code = sqlite3_prepare_v2(connection, "SELECT 1 FROM temp.\"$catalog\"", -1, &statement, NULL);
    (void)sqlite3_finalize(statement);
    return (code & 0xff) == SQLITE_ERROR;
}

// Whether the connection has just the tables of `db`, or for NULL has none. `session` may be NULL.
static bool is_up_to_date(const tli_sql_session *session, const tl_db *db) {
    if (!session || !session->model.db) return !db;
    return session->model.db == db && session->attached_version == *tl_db_catalog_version(db) &&
           !has_lost_tables(session->connection);
}

static tl_status check_idle(sqlite3 *connection) {
    if (!sqlite3_get_autocommit(connection))
        return TLI_FAIL(TL_ERR_BUSY,
                        "cannot give SQLite the tables while its connection has a transaction open");
    for (sqlite3_stmt *each = sqlite3_next_stmt(connection, NULL); each;
         each = sqlite3_next_stmt(connection, each)) {
        if (!sqlite3_stmt_busy(each)) continue;
        const char *sql = sqlite3_sql(each);
        return TLI_FAIL(TL_ERR_BUSY, "cannot give SQLite the tables while a statement is running: %.200s",
                        sql ? sql : "");
    }
    return TL_OK;
}

// Gives the session the tables of `db`, or for NULL none. After a failure it has the database that it had.
static tl_status set_database(tli_sql_session *session, tl_db *db) {
    tli_sql_model *model = &session->model;
    const tl_db *before = model->db;
    TLI_ASSERT(!db || !before || db == before);
    TLI_TRY(tli_sql_finish_rollbacks(session));
    if (!before) {
        model->db = db;
        model->max_columns = sqlite3_limit(session->connection, SQLITE_LIMIT_COLUMN, -1);
    }
    const tl_status status = replace_tables(session, db != NULL);
    if (status == TL_OK) session->attached_version = model->version;
    const tl_db *after = status == TL_OK ? db : before;
    if (!after) {
        tli_sql_model_free(model);
        model->db = NULL;
    }
    return status;
}

tl_status tl_sql_attach(tl_db *db, sqlite3 *connection) {
    if (!connection) return TLI_FAIL_NULL("connection");
    tli_sql_session *session;
    TLI_TRY(attach_status(connection, tli_sql_find_session(connection, &session)));
    if (db && session && session->model.db && session->model.db != db)
        return TLI_FAIL(TL_ERR_EXISTS, "the connection has another database's tables: attach NULL first");
    // The host may have dropped the module, with sqlite3_drop_modules().
    if (session) TLI_TRY(register_module(session));
    if (is_up_to_date(session, db)) return TL_OK;
    TLI_TRY(check_idle(connection));
    if (!session) {
        TLI_TRY(new_session(connection, &session));
        TLI_TRY(register_module(session));
    }
    return set_database(session, db);
}

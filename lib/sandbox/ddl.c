// Running a statement on the twin, and making the schema edits that do the same to the database.
#include "sandbox/ddl.h"

#include "tool/design.h"

#define SAVEPOINT "taula_schema_edit"

static tl_db *db_of(const tli_ddl *ddl) {
    return ddl->session->model.db;
}

// The relation that the statement is about, which the twin has.
static const tli_sql_relation *relation_of(const tli_ddl *ddl) {
    const tli_sql_relation *relation = tli_ddl_relation(ddl, ddl->table);
    TLI_ASSERT(relation);
    return relation;
}

static tl_status execute(sqlite3 *connection, const char *sql) {
    return sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK ? TL_OK : tli_ddl_fail(connection);
}

// Appends to the `fields` of an index.
static void put_key_field(tli_string *fields, const char *name) {
    if (fields->count > 0) tli_string_put(fields, ",");
    tli_string_put(fields, name);
}

/* ---- What Taula cannot keep ---- */

static const struct {
    const char *first, *second;
    const char *cause;
} refused_clauses[] = {
    {"CHECK", NULL,
     "Taula cannot keep a CHECK: use 'taula field' with --min and --max, or with --type enum --names, or "
     "store "
     "a query with 'taula check --add'"},
    {"AUTOINCREMENT", NULL,
     "Taula cannot keep AUTOINCREMENT: give each key, or leave the key out and use _id"},
    {"ON", "CONFLICT", "Taula cannot keep ON CONFLICT: write INSERT OR IGNORE or INSERT OR REPLACE instead"},
    {"INITIALLY", "DEFERRED", "Taula cannot keep a deferred reference: each write is checked at once"},
    {"DELETE", "NO", "Taula cannot keep ON DELETE NO ACTION: write RESTRICT, CASCADE or SET NULL"},
};

static tl_status check_clauses(const tli_ddl *ddl) {
    if (ddl->has_query)
        return TLI_FAIL(TL_ERR_ARG,
                        "CREATE TABLE AS gives the columns no types: create the table, and then use "
                        "INSERT INTO with the query");
    for (size_t i = 0; i < sizeof refused_clauses / sizeof *refused_clauses; i++)
        if (tli_ddl_has_words(ddl, refused_clauses[i].first, refused_clauses[i].second))
            return TLI_FAIL(TL_ERR_ARG, "%s", refused_clauses[i].cause);
    return TL_OK;
}

static tl_status require_fields(const tli_sql_relation *relation) {
    if (relation->info.kind <= TL_EVENT_TABLE) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "'%s' is a %s, whose columns are fixed, and which has no indexes",
                    relation->name, relation->layer ? "layer" : "link");
}

// NULL, with an error, for a column that is no field, such as _id.
static const tl_field *field_of(const tli_sql_relation *relation, const tli_sql_column *column) {
    if (!column->field)
        tli_set_error(TL_ERR_ARG, "table '%s': the column %s is not a field", relation->name, column->name);
    return column->field;
}

/* ---- Indexes ---- */

// The names of the columns of one of the twin's indexes. Either direction will do, since an ordered index can
// be read both ways.
static tl_status read_index_columns(tli_ddl *ddl, const char *index, tli_ddl_rows *columns) {
    enum { NAME, COLLATION };
    TLI_TRY(tli_ddl_ask(ddl, "SELECT name, coll FROM temp.pragma_index_xinfo(?1) WHERE key", index, columns));
    for (size_t i = 0; i < columns->count; i++) {
        const char *const *column = tli_ddl_row(columns, i);
        if (!column[NAME]) return TLI_FAIL(TL_ERR_ARG, "Taula cannot keep an index on an expression");
        if (sqlite3_stricmp(column[COLLATION], "BINARY") != 0)
            return TLI_FAIL(TL_ERR_ARG, "Taula cannot keep COLLATE %s: it compares text by its bytes",
                            column[COLLATION]);
    }
    return TL_OK;
}

// Those of a new table's UNIQUE constraints. The natural key has its index already.
static tl_status create_unique_indexes(tli_ddl *ddl, tl_table *table) {
    enum { NAME, ORIGIN };
    tli_ddl_rows indexes;
    TLI_TRY(tli_ddl_ask(ddl, "SELECT name, origin FROM temp.pragma_index_list(?1) ORDER BY seq DESC",
                        ddl->table, &indexes));
    for (size_t i = 0; i < indexes.count; i++) {
        tli_ddl_rows columns;
        TLI_TRY(read_index_columns(ddl, tli_ddl_row(&indexes, i)[NAME], &columns));
        if (strcmp(tli_ddl_row(&indexes, i)[ORIGIN], "pk") == 0) continue;
        tli_string fields = {.allocator = tli_arena_allocator(&ddl->arena)};
        for (size_t k = 0; k < columns.count; k++)
            put_key_field(&fields, tli_ddl_row(&columns, k)[0]);
        const tl_index_desc desc = {.fields = tli_string_text(&fields), .unique = true};
        TLI_TRY(tli_string_status(&fields));
        TLI_TRY(tl_table_create_index(table, &desc));
    }
    return TL_OK;
}

// -1 if there is none.
static int column_called(const tli_sql_relation *relation, const char *name) {
    for (int i = 0; i < relation->column_count; i++)
        if (strcmp(relation->columns[i].name, name) == 0) return i;
    return -1;
}

static tl_status create_index(tli_ddl *ddl) {
    const tli_sql_relation *relation = relation_of(ddl);
    TLI_TRY(require_fields(relation));
    if (tli_ddl_has_words(ddl, "WHERE", NULL))
        return TLI_FAIL(TL_ERR_ARG, "Taula cannot keep a partial index: leave out the WHERE");
    TLI_TRY(execute(ddl->twin, ddl->text));
    tli_ddl_rows columns;
    TLI_TRY(read_index_columns(ddl, ddl->index, &columns));
    tli_string fields = {.allocator = tli_arena_allocator(&ddl->arena)};
    for (size_t i = 0; i < columns.count; i++) {
        const int number = column_called(relation, tli_ddl_row(&columns, i)[0]);
        TLI_ASSERT(number >= 0);
        const tl_field *field = field_of(relation, &relation->columns[number]);
        if (!field) return TL_ERR_ARG;
        put_key_field(&fields, field->name);
    }
    const tl_index_desc desc = {.fields = tli_string_text(&fields),
                                .unique = tli_ddl_has_words(ddl, "CREATE", "UNIQUE"),
                                .ordered = true,
                                .name = ddl->index};
    TLI_TRY(tli_string_status(&fields));
    return tl_table_create_index(relation->info.table, &desc);
}

static tl_status drop_index(tli_ddl *ddl) {
    tli_named_index *indexes;
    size_t count;
    TLI_TRY(tli_ddl_name_indexes(ddl, &indexes, &count));
    size_t number = 0;
    while (number < count && strcmp(indexes[number].name, ddl->index) != 0)
        number++;
    TLI_ASSERT(number < count);
    return tl_index_drop(indexes[number].index);
}

/* ---- Tables ---- */

// As in any SQL, a new table may refer to one that is yet to come. But the name may also be a mistake.
static tl_status note_absent_targets(tli_ddl *ddl, const tl_field *fields, size_t count) {
    tli_string note = {.allocator = tli_arena_allocator(&ddl->arena)};
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].target || tli_table_called(db_of(ddl), fields[i].target)) continue;
        tli_string_format(&note, "%sthere is no table '%s' yet; '%s' will refer to its rows by their keys",
                          note.count > 0 ? "; " : "", fields[i].target, fields[i].name);
    }
    if (note.count > 0) ddl->note = tli_string_text(&note);
    return tli_string_status(&note);
}

static tl_status create_table(tli_ddl *ddl) {
    if (tli_ddl_relation(ddl, ddl->table)) return TL_OK; // IF NOT EXISTS
    TLI_TRY(check_clauses(ddl));
    TLI_TRY(execute(ddl->twin, ddl->text));
    tl_field *fields;
    size_t count;
    TLI_TRY(tli_ddl_read_fields(ddl, 0, &fields, &count));
    const tl_table_desc desc = {.name = ddl->table, .fields = fields, .field_count = count, .ordered = true};
    tl_table *table = tl_db_create_table(db_of(ddl), TL_RECORD_TABLE, &desc);
    if (!table) return tl_last_status();
    TLI_TRY(create_unique_indexes(ddl, table));
    return note_absent_targets(ddl, fields, count);
}

static tl_status drop_table(const tli_ddl *ddl) {
    const tli_sql_relation *relation = relation_of(ddl);
    if (relation->layer) return tl_layer_drop(relation->layer);
    if (relation->info.link) return tl_link_drop(relation->info.link);
    return tl_table_drop(relation->info.table);
}

// A layer stays in its grid. Its new name may be written with the grid's, or without.
static tl_status rename_layer(const tli_sql_relation *relation, const char *name) {
    const char *full_name = strchr(tl_table_name(relation->info.table), ':') + 1;
    const size_t prefix = strcspn(full_name, ":") + 1;
    if (strncmp(name, full_name, prefix) == 0) return tl_layer_rename(relation->layer, name + prefix);
    if (!strchr(name, ':')) return tl_layer_rename(relation->layer, name);
    return TLI_FAIL(TL_ERR_ARG, "layer '%s' cannot move to another grid", relation->name);
}

static tl_status rename_table(const tli_sql_relation *relation, const char *name) {
    if (relation->layer) return rename_layer(relation, name);
    if (relation->info.link) return tl_link_rename(relation->info.link, name);
    return tl_table_rename(relation->info.table, name);
}

/* ---- Columns ---- */

static tl_status add_column(tli_ddl *ddl, const tli_sql_relation *relation) {
    tl_table *table = relation->info.table;
    tl_field *field;
    size_t count;
    TLI_TRY(tli_ddl_read_fields(ddl, (size_t)relation->column_count, &field, &count));
    TLI_ASSERT(count == 1);
    if (field->required && !field->default_text && !field->list && tl_table_count(table) > 0)
        return TLI_FAIL(
            TL_ERR_CONFLICT,
            "column '%s': the table has rows, so NOT NULL needs a DEFAULT; or add the column, fill "
            "it, and use 'taula field' with --required",
            field->name);
    return tli_design_add(db_of(ddl), table, NULL, field);
}

// `columns` has the names that the twin's table has now.
static tl_status alter_columns(tli_ddl *ddl, const tli_sql_relation *relation, const tli_ddl_rows *columns) {
    TLI_TRY(require_fields(relation));
    const size_t count_before = (size_t)relation->column_count;
    if (columns->count > count_before) return add_column(ddl, relation);
    size_t number = 0;
    while (number < columns->count && strcmp(columns->cells[number], relation->columns[number].name) == 0)
        number++;
    if (number == count_before)
        return TLI_FAIL(TL_ERR_ARG,
                        "ALTER TABLE can add, rename and drop columns, and this does none of that; "
                        "'taula field' changes a column's type and rules");

    const tl_field *field = field_of(relation, &relation->columns[number]);
    if (!field) return TL_ERR_ARG;
    const char *path = tli_arena_text(&ddl->arena, field->name, strlen(field->name));
    if (!path) return TL_ERR_NOMEM;
    if (columns->count < count_before) return tl_table_drop_field(relation->info.table, path);
    tl_field renamed = *field;
    renamed.name = columns->cells[number];
    return tl_table_alter_field(relation->info.table, path, &renamed);
}

// A table keeps its row in SQLite's schema when it is renamed.
static tl_status alter_table(tli_ddl *ddl) {
    const tli_sql_relation *relation = relation_of(ddl);
    TLI_TRY(check_clauses(ddl));
    tli_ddl_rows row;
    tli_ddl_rows name;
    TLI_TRY(tli_ddl_ask(ddl, "SELECT rowid FROM sqlite_master WHERE name = ?1", ddl->table, &row));
    TLI_ASSERT(row.count == 1);
    TLI_TRY(execute(ddl->twin, ddl->text));
    TLI_TRY(tli_ddl_ask(ddl, "SELECT name FROM sqlite_master WHERE rowid = ?1", row.cells[0], &name));
    TLI_ASSERT(name.count == 1);
    if (strcmp(name.cells[0], ddl->table) != 0) return rename_table(relation, name.cells[0]);

    tli_ddl_rows columns;
    TLI_TRY(tli_ddl_ask(ddl, "SELECT name FROM temp.pragma_table_xinfo(?1)", ddl->table, &columns));
    return alter_columns(ddl, relation, &columns);
}

/* ---- The statement ---- */

static tl_status make_edits(tli_ddl *ddl) {
    if (*tl_db_catalog_version(db_of(ddl)) != ddl->version)
        return TLI_FAIL(TL_ERR_CONFLICT, "the program has changed its tables meanwhile: try again");
    if (ddl->action == SQLITE_DROP_INDEX) return drop_index(ddl);
    if (*ddl->table == '$')
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a name that starts with $ is the library's own", ddl->table);
    switch (ddl->action) {
    case SQLITE_CREATE_TABLE: return create_table(ddl);
    case SQLITE_ALTER_TABLE: return alter_table(ddl);
    case SQLITE_DROP_TABLE: return drop_table(ddl);
    default: TLI_ASSERT(ddl->action == SQLITE_CREATE_INDEX); return create_index(ddl);
    }
}

// Any write to a virtual table opens Taula transactions for the connection's transaction and its savepoints,
// even one that finds no row. This table alone is never replaced, so SQLite goes on telling it of their ends.
static tl_status join_transaction(sqlite3 *connection) {
    return execute(connection, "DELETE FROM main.\"" TL_CHECKS_TABLE "\" WHERE 0");
}

static tl_status edit_in_savepoint(tli_ddl *ddl) {
    tli_sql_session *session = ddl->session;
    TLI_TRY(join_transaction(session->connection));
    TLI_TRY(session->join_savepoints(session));
    tli_check_guard guard;
    TLI_TRY(tli_check_guard_begin(&guard, db_of(ddl)));
    TLI_TRY(tli_check_guard_end(&guard, make_edits(ddl)));
    if (*tl_db_catalog_version(db_of(ddl)) == ddl->version) return TL_OK;
    const tl_status status = session->replace_tables(session);
    if (status == TL_ERR_CONFLICT && strstr(tl_last_error(), "already"))
        return TLI_FAIL(TL_ERR_EXISTS, "a TEMP table, view or index has that name");
    return status;
}

tl_status tli_ddl_run(tli_ddl *ddl) {
    TLI_ASSERT(ddl->is_edit);
    if (!ddl->action) return TL_OK;
    sqlite3 *connection = ddl->session->connection;
    const bool is_outermost = sqlite3_get_autocommit(connection);
    TLI_TRY(execute(connection, "SAVEPOINT " SAVEPOINT));
    tl_status status = edit_in_savepoint(ddl);
    if (status == TL_OK) status = execute(connection, "RELEASE " SAVEPOINT);
    if (status == TL_OK) return TL_OK;

    tli_error cause;
    tli_save_error(&cause);
    // If that cannot be done, SQLite has rolled back the whole transaction, or is made to.
    if (is_outermost || execute(connection, "ROLLBACK TO " SAVEPOINT "; RELEASE " SAVEPOINT) != TL_OK)
        (void)execute(connection, "ROLLBACK");
    return tli_raise_error(&cause);
}

// Writing a database as an ordinary SQLite file, with the columns and values that the virtual tables have.
#include <math.h>
#include <sys/stat.h>

#include <taula/sql.h>

#include "base/file_replace.h"
#include "sql/model.h"

typedef struct sqlite_export {
    tli_sql_model model;
    sqlite3 *file;
    const char *path;
    tli_string sql;             // the statement that is being put together
    tli_string key;             // a copy of one value
    tli_sql_relation *relation; // that is being written
    sqlite3_stmt *insert;       // for its rows
    int insert_code;
} sqlite_export;

/* ---- Statements ---- */

static tl_status status_of(const sqlite_export *out, int code) {
    if (code == SQLITE_OK) return TL_OK;
    if (code == SQLITE_NOMEM)
        return TLI_FAIL(TL_ERR_NOMEM, "cannot write '%s': %s", out->path, sqlite3_errstr(code));
    const tl_status status = code == SQLITE_TOOBIG ? TL_ERR_LIMIT : TL_ERR_IO;
    return TLI_FAIL(status, "cannot write '%s': %s", out->path, sqlite3_errmsg(out->file));
}

// Gives the statement that has been put together, and starts the next. The text lasts until that is added to.
static tl_status take_sql(sqlite_export *out, const char **text) {
    *text = tli_string_text(&out->sql);
    out->sql.count = 0;
    return tli_string_status(&out->sql);
}

static tl_status run_sql(sqlite_export *out) {
    const char *text;
    TLI_TRY(take_sql(out, &text));
    return status_of(out, sqlite3_exec(out->file, text, NULL, NULL, NULL));
}

// The names of some columns, in brackets.
static void put_names(sqlite_export *out, const int *columns, size_t count) {
    TLI_ASSERT(count > 0);
    for (size_t i = 0; i < count; i++) {
        tli_string_put(&out->sql, i == 0 ? " (" : ", ");
        tli_sql_put_name(&out->sql, out->relation->columns[columns[i]].name);
    }
    tli_string_put(&out->sql, ")");
}

/* ---- What is exported ---- */

static bool is_exported(const tli_sql_relation *relation) {
    return tli_is_content(&relation->info);
}

static bool has_entities(const tli_sql_relation *relation) {
    return relation->info.kind <= TL_ATTRIBUTE_TABLE;
}

// The ids of edges, cells and resources mean nothing, so they are left out, unless there is no other column.
static int exported_column_count(const tli_sql_relation *relation) {
    if (has_entities(relation) || relation->column_count == 1) return relation->column_count;
    return relation->column_count - 1;
}

// Whether an index is unique by the values that are exported. Rows of different tables may have the same key,
// so it is not if it has an untargeted reference.
static bool stays_unique(const tli_sql_relation *relation, const tli_sql_index *index) {
    for (size_t i = 0; i < index->count; i++)
        if (tli_sql_is_untargeted(&relation->columns[index->columns[i]])) return false;
    return index->info.unique && index->count == index->info.field_count;
}

static bool is_primary_key(const tli_sql_relation *relation, const tli_sql_index *index) {
    return index->info.natural && stays_unique(relation, index);
}

// NULL if the relation has no natural key that can serve.
static const tli_sql_index *primary_key_of(const tli_sql_relation *relation) {
    for (size_t i = 0; i < relation->index_count; i++)
        if (is_primary_key(relation, &relation->indexes[i])) return &relation->indexes[i];
    return NULL;
}

/* ---- CREATE TABLE ---- */

typedef struct affinity_test {
    tli_sql_relation *relation;
    const tli_sql_column *column;
    bool changes_a_value;
} affinity_test;

static bool affinity_would_change(const tli_sql_column *column, tl_value value) {
    // A column of reals stores a whole one as an integer, which has no negative zero.
    if (column->affinity == TLI_SQL_REAL && !tli_sql_is_ref(column))
        return value.type == TL_F64 && value.as.real == 0 && signbit(value.as.real);
    const bool is_number = value.type == TL_I64 || value.type == TL_F64;
    return value.type && is_number != tli_sql_is_numeric(column);
}

static bool test_affinity(void *ctx, tl_id id) {
    affinity_test *test = ctx;
    const tl_value value = tli_sql_read(test->relation, test->column, id, tli_sql_row(test->relation, id));
    test->changes_a_value = affinity_would_change(test->column, value);
    return !test->changes_a_value;
}

// An ordinary table converts values to their column's affinity. A column in which that would change one gets
// none.
static tli_sql_affinity safe_affinity(tli_sql_relation *relation, const tli_sql_column *column) {
    const bool at_risk = tli_sql_is_ref(column) || column->type == TL_U64 || column->affinity == TLI_SQL_REAL;
    if (!at_risk) return column->affinity;
    affinity_test test = {.relation = relation, .column = column};
    tli_sql_each_row(relation, NULL, test_affinity, &test);
    return test.changes_a_value ? TLI_SQL_ANY : column->affinity;
}

// An INTEGER PRIMARY KEY takes nothing but integers, and makes one up for a null. An INT does neither.
static const char *declared_type(const tli_sql_column *column, tli_sql_affinity affinity) {
    const tl_field *field = column->field;
    if (affinity == TLI_SQL_INTEGER && field && field->key && (field->nullable || tli_sql_is_ref(column)))
        return " INT";
    return tli_sql_type_name(affinity);
}

static void put_foreign_key(sqlite_export *out, const tli_sql_relation *target) {
    const tli_sql_column *key = target->key ? target->key : tli_sql_id_column(target);
    tli_string_put(&out->sql, " REFERENCES ");
    tli_sql_put_name(&out->sql, target->name);
    tli_string_put(&out->sql, " (");
    tli_sql_put_name(&out->sql, key->name);
    tli_string_put(&out->sql, ")");
}

static void put_column(sqlite_export *out, tli_sql_column *column) {
    tli_sql_relation *relation = out->relation;
    const tli_sql_relation *target = NULL;
    if (tli_sql_is_ref(column)) target = tli_sql_usual_target(relation, column, SIZE_MAX);
    if (tli_sql_is_untargeted(column)) {
        if (target) column->affinity = tli_sql_key_affinity(target);
        // A link has the ids of its ends in columns of their own, so its keys need not be unambiguous.
        column->mixed_targets = !target && !relation->info.link;
    }
    tli_sql_put_name(&out->sql, column->name);
    tli_string_put(&out->sql, declared_type(column, safe_affinity(relation, column)));
    if (target && is_exported(target)) put_foreign_key(out, target);
}

static void put_keys(sqlite_export *out) {
    const tli_sql_relation *relation = out->relation;
    if (relation->info.kind == TL_RESOURCE_TABLE) return;
    const tli_sql_index *key = primary_key_of(relation);
    const int id = relation->column_count - 1;
    tli_string_put(&out->sql, ",\n  PRIMARY KEY");
    if (relation->layer) {
        put_names(out, (const int[]){0, 1, 2}, 3); // x, y and z
    } else if (relation->info.link) {
        put_names(out, (const int[]){id - 2, id - 1}, 2); // "_source" and "_target"
    } else if (key) {
        put_names(out, key->columns, key->count);
    } else {
        TLI_ASSERT(has_entities(relation));
        put_names(out, &id, 1);
    }
    // References to such a table hold its ids, and a foreign key must lead to a unique column.
    if (key && !relation->key) {
        tli_string_put(&out->sql, ",\n  UNIQUE");
        put_names(out, &id, 1);
    }
}

static tl_status create_table(sqlite_export *out) {
    tli_sql_relation *relation = out->relation;
    tli_string_put(&out->sql, "CREATE TABLE ");
    tli_sql_put_name(&out->sql, relation->name);
    for (int i = 0; i < exported_column_count(relation); i++) {
        tli_string_put(&out->sql, i == 0 ? " (\n  " : ",\n  ");
        put_column(out, &relation->columns[i]);
    }
    put_keys(out);
    tli_string_put(&out->sql, "\n)");
    return run_sql(out);
}

/* ---- INSERT ---- */

static int bind_value(sqlite3_stmt *insert, int number, tl_value value) {
    tli_id_string room;
    value = tli_sql_to_sqlite(value, &room);
    switch (value.type) {
    case TL_I64: return sqlite3_bind_int64(insert, number, value.as.integer);
    case TL_F64: return sqlite3_bind_double(insert, number, value.as.real);
    case TL_TEXT:
        return sqlite3_bind_text64(insert, number, value.as.text.chars, value.as.text.length, TLI_SQL_COPY,
                                   SQLITE_UTF8);
    case TL_BYTES:
        return sqlite3_bind_blob64(insert, number, value.as.list.count ? value.as.list.items : "",
                                   value.as.list.count, SQLITE_STATIC);
    default: return sqlite3_bind_null(insert, number);
    }
}

static bool count_up_to_two(void *ctx, tl_id id) {
    (void)id;
    int *count = ctx;
    *count += 1;
    return *count < 2;
}

// A key that rows of several tables have would not say which is meant, so the id is written instead.
static tl_value value_to_store(sqlite_export *out, const tli_sql_column *column, tl_id id,
                               const unsigned char *row) {
    tl_value value = tli_sql_read(out->relation, column, id, row);
    if (!column->mixed_targets || !value.type || value.type == TL_ID) return value;
    if (value.type == TL_TEXT) { // the search may write over the model's text
        out->key.count = 0;
        tli_string_value(&out->key, value);
        value = tl_text(tli_string_text(&out->key));
    }
    int count = 0;
    (void)tli_sql_each_entity(&out->model, column, &value, count_up_to_two, &count);
    return count > 1 ? tl_ref(tli_id_at(row + column->offset)) : value;
}

static bool insert_row(void *ctx, tl_id id) {
    sqlite_export *out = ctx;
    const tli_sql_relation *relation = out->relation;
    const unsigned char *row = tli_sql_row(relation, id);
    for (int i = 0; i < exported_column_count(relation); i++) {
        out->insert_code =
            bind_value(out->insert, i + 1, value_to_store(out, &relation->columns[i], id, row));
        if (out->insert_code != SQLITE_OK) return false;
    }
    (void)sqlite3_step(out->insert); // the reset returns its error
    out->insert_code = sqlite3_reset(out->insert);
    return out->insert_code == SQLITE_OK;
}

static tl_status insert_rows(sqlite_export *out) {
    TLI_ASSERT(out->insert_code == SQLITE_OK);
    tli_string_put(&out->sql, "INSERT INTO ");
    tli_sql_put_name(&out->sql, out->relation->name);
    for (int i = 0; i < exported_column_count(out->relation); i++)
        tli_string_put(&out->sql, i == 0 ? " VALUES (?" : ", ?");
    tli_string_put(&out->sql, ")");
    const char *text;
    TLI_TRY(take_sql(out, &text));
    TLI_TRY(status_of(out, sqlite3_prepare_v2(out->file, text, -1, &out->insert, NULL)));

    tli_sql_each_row(out->relation, NULL, insert_row, out);
    const tl_status status = status_of(out, out->insert_code);
    (void)sqlite3_finalize(out->insert);
    TLI_TRY(status);
    TLI_TRY(tli_string_status(&out->key));
    return tli_string_status(&out->model.text);
}

/* ---- CREATE INDEX ---- */

// `name` may be NULL. Indexes and tables share one namespace, in which only the library's own names start
// with a `$`.
static tl_status create_index(sqlite_export *out, const char *name, const int *columns, size_t count,
                              bool unique, size_t number) {
    tli_string_put(&out->sql, unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
    if (name) {
        tli_sql_put_name(&out->sql, name);
    } else {
        tli_string_format(&out->sql, "\"$index:%zu:%zu\"", (size_t)(out->relation - out->model.relations),
                          number);
    }
    tli_string_put(&out->sql, " ON ");
    tli_sql_put_name(&out->sql, out->relation->name);
    put_names(out, columns, count);
    return run_sql(out);
}

// One for each of the table's own indexes, and for each reference, unless the primary key serves.
static tl_status create_indexes(sqlite_export *out) {
    const tli_sql_relation *relation = out->relation;
    size_t made = 0;
    for (size_t i = 0; i < relation->index_count; i++) {
        const tli_sql_index *index = &relation->indexes[i];
        if (index->count == 0 || (!index->name && is_primary_key(relation, index))) continue;
        TLI_TRY(create_index(out, index->name, index->columns, index->count, stays_unique(relation, index),
                             made));
        made++;
    }
    for (int i = 0; i < relation->column_count; i++) {
        const tli_sql_column *column = &relation->columns[i];
        if (!tli_sql_is_ref(column) || column == relation->key) continue;
        TLI_TRY(create_index(out, NULL, &i, 1, false, made));
        made++;
    }
    return TL_OK;
}

/* ---- The file ---- */

// The file is a new one that tli_replacement locks and syncs, so SQLite need do neither, nor keep a journal.
static tl_status write_file(sqlite_export *out, const char *temporary) {
    const char *vfs = sqlite3_vfs_find("unix-none") ? "unix-none" : NULL;
    const int code = sqlite3_open_v2(temporary, &out->file, SQLITE_OPEN_READWRITE, vfs);
    TLI_TRY(status_of(out, code));
    out->model.max_columns = sqlite3_limit(out->file, SQLITE_LIMIT_COLUMN, -1);
    TLI_TRY(tli_sql_model_refresh(&out->model));
    tli_string_put(&out->sql,
                   "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; "
                   "PRAGMA cache_size = -65536; BEGIN; PRAGMA user_version = 0");
    TLI_TRY(run_sql(out));
    for (size_t i = 0; i < out->model.relation_count; i++) {
        out->relation = &out->model.relations[i];
        if (!is_exported(out->relation)) continue;
        TLI_TRY(create_table(out));
        TLI_TRY(insert_rows(out));
        TLI_TRY(create_indexes(out));
    }
    tli_string_put(&out->sql, "COMMIT");
    return run_sql(out);
}

// SQLite would play the old file's write-ahead log or journal into the new one.
static tl_status check_no_log(const tli_path *path, const char *suffix) {
    tli_path log;
    struct stat facts;
    tli_path_extend(path, suffix, &log);
    if (stat(log.text, &facts) != 0 || facts.st_size == 0) return TL_OK;
    return TLI_FAIL(TL_ERR_BUSY, "cannot replace '%s': SQLite has it open, or has left '%s' behind",
                    path->text, log.text);
}

tl_status tl_sql_export(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    tli_path resolved;
    TLI_TRY(tli_path_resolve(path, &resolved));
    TLI_TRY(check_no_log(&resolved, "-wal"));
    TLI_TRY(check_no_log(&resolved, "-journal"));

    sqlite_export out = {
        .model.db = db, .sql.allocator = tli_sql_allocator, .key.allocator = tli_sql_allocator, .path = path};
    tli_replacement replacement;
    tl_status status = tli_replacement_open(&resolved, &replacement);
    if (status == TL_OK) status = write_file(&out, replacement.name.text);
    (void)sqlite3_close(out.file);
    tli_sql_model_free(&out.model);
    tli_string_free(&out.sql);
    tli_string_free(&out.key);
    if (status == TL_OK) status = tli_replacement_commit(&replacement);
    tli_replacement_close(&replacement);
    return status;
}

// Writing a database as an ordinary SQLite file, with the columns and values that the virtual tables have.
#include <math.h>
#include <sys/stat.h>

#include <taula/sql.h>

#include "base/file_replace.h"
#include "sql/shape.h"

typedef struct exporter {
    tli_sql_model model;
    sqlite3 *file;
    const char *path;
    tli_string sql, key;
    tli_sql_shape *shape;
    const tli_sql_column *column;
    sqlite3_stmt *insert;
    int code;
} exporter;

static tl_status checked(const exporter *own, int code) {
    if (code == SQLITE_OK) return TL_OK;
    return TLI_FAIL(code == SQLITE_NOMEM    ? TL_ERR_NOMEM
                    : code == SQLITE_TOOBIG ? TL_ERR_LIMIT
                                            : TL_ERR_IO,
                    "cannot write '%s': %s", own->path,
                    code == SQLITE_NOMEM ? sqlite3_errstr(code) : sqlite3_errmsg(own->file));
}

// Runs what has been put in `own->sql`, or with `statement` prepares it.
static tl_status run(exporter *own, sqlite3_stmt **statement) {
    const char *text = tli_string_text(&own->sql);
    TLI_TRY(tli_string_status(&own->sql));
    own->sql.count = 0;
    return checked(own, statement ? sqlite3_prepare_v2(own->file, text, -1, statement, NULL)
                                  : sqlite3_exec(own->file, text, NULL, NULL, NULL));
}

static bool is_saved(const tli_sql_shape *shape) {
    return tli_is_content(&shape->info);
}

static bool is_keyed_by_id(const tli_sql_shape *shape) {
    return shape->info.kind <= TL_ATTRIBUTE_TABLE;
}

// The ids of edges, cells and resources tell nothing.
static int column_count(const tli_sql_shape *shape) {
    return shape->column_count - (!is_keyed_by_id(shape) && shape->column_count > 1);
}

static const tli_sql_index *natural_key(const tli_sql_shape *shape) {
    for (size_t i = 0; i < shape->index_count; i++)
        if (shape->indexes[i].info.natural && shape->indexes[i].count == shape->indexes[i].info.field_count)
            return &shape->indexes[i];
    return NULL;
}

static void put_names(exporter *own, const int *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tli_string_put(&own->sql, i ? ", " : " (");
        tli_sql_put_name(&own->sql, own->shape->columns[columns[i]].name);
    }
    tli_string_put(&own->sql, ")");
}

// A column of reals stores a whole one as an integer, which has no negative zero.
static bool keeps_its_value(void *ctx, tl_id id) {
    exporter *own = ctx;
    const tl_value value = tli_sql_read(own->shape, own->column, id, tli_sql_row(own->shape, id));
    const bool number = value.type == TL_I64 || value.type == TL_F64;
    bool kept = !value.type || number == tli_sql_is_numeric(own->column);
    if (own->column->affinity == TLI_SQL_REAL && !tli_sql_is_ref(own->column))
        kept = value.type != TL_F64 || value.as.real != 0 || !signbit(value.as.real);
    if (!kept) own->column = NULL;
    return own->column != NULL;
}

// A real table converts what it is given, so a column in which that would lose something gets no type.
static tli_sql_affinity safe_affinity(exporter *own, tli_sql_column *column, const tli_sql_shape *target) {
    if (!tli_sql_is_ref(column) && column->type != TL_U64 && column->affinity != TLI_SQL_REAL)
        return column->affinity;
    if (target && !column->target) column->affinity = target->key ? target->key->affinity : TLI_SQL_TEXT;
    own->column = column;
    tli_sql_each_row(own->shape, NULL, keeps_its_value, own);
    return own->column ? column->affinity : TLI_SQL_ANY;
}

// An INTEGER PRIMARY KEY takes nothing but integers, and makes one up for a null.
static void put_column(exporter *own, tli_sql_column *column) {
    const tli_sql_shape *target =
        tli_sql_is_ref(column) ? tli_sql_usual_target(own->shape, column, SIZE_MAX) : NULL;
    column->mixed = tli_sql_is_open(column) && !target && !own->shape->info.link;
    const tli_sql_affinity affinity = safe_affinity(own, column, target);
    const bool key = column->field && column->field->key;
    const bool plain = column->field && !column->field->nullable && !tli_sql_is_ref(column);
    tli_sql_put_name(&own->sql, column->name);
    tli_string_put(&own->sql,
                   key && !plain && affinity == TLI_SQL_INTEGER ? " INT" : tli_sql_type_name(affinity));
    if (!target || !is_saved(target)) return;
    tli_string_put(&own->sql, " REFERENCES ");
    tli_sql_put_name(&own->sql, target->name);
    tli_string_put(&own->sql, " (");
    tli_sql_put_name(&own->sql,
                     (target->key ? target->key : &target->columns[target->column_count - 1])->name);
    tli_string_put(&own->sql, ")");
}

// Rows of different tables may read as the same key.
static bool stays_unique(const tli_sql_shape *shape, const tli_sql_index *index) {
    for (size_t i = 0; i < index->count; i++)
        if (tli_sql_is_open(&shape->columns[index->columns[i]])) return false;
    return index->info.unique && index->count == index->info.field_count;
}

static tl_status create_table(exporter *own) {
    tli_sql_shape *shape = own->shape;
    const tli_sql_index *key = natural_key(shape);
    const int id = shape->column_count - 1;
    if (key && !stays_unique(shape, key)) key = NULL;
    tli_string_put(&own->sql, "CREATE TABLE ");
    tli_sql_put_name(&own->sql, shape->name);
    for (int i = 0; i < column_count(shape); i++)
        tli_string_put(&own->sql, i ? ",\n  " : " (\n  "), put_column(own, &shape->columns[i]);
    if (shape->info.kind != TL_RESOURCE_TABLE) tli_string_put(&own->sql, ",\n  PRIMARY KEY");
    if (shape->layer) put_names(own, (const int[]){0, 1, 2}, 3);
    if (shape->info.link) put_names(own, (const int[]){id - 2, id - 1}, 2);
    if (is_keyed_by_id(shape)) put_names(own, key ? key->columns : &id, key ? key->count : 1);
    if (key && !shape->key) tli_string_put(&own->sql, ",\n  UNIQUE"), put_names(own, &id, 1);
    tli_string_put(&own->sql, "\n)");
    return run(own, NULL);
}

static int bind(sqlite3_stmt *insert, int number, tl_value value) {
    tli_id_string room;
    value = tli_sql_spell(value, &room);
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

static bool count_entity(void *count, tl_id id) {
    (void)id;
    return ++*(int *)count < 2;
}

// A key that rows of several tables have would not say which is meant, so the id is written instead. A link
// has its ids in columns of their own.
static tl_value value_to_store(exporter *own, const tli_sql_column *column, tl_id id,
                               const unsigned char *row) {
    tl_value value = tli_sql_read(own->shape, column, id, row);
    if (!column->mixed || !value.type || value.type == TL_ID) return value;
    if (value.type == TL_TEXT) { // the search may write over the model's text
        own->key.count = 0;
        tli_string_value(&own->key, value);
        value = tl_text(tli_string_text(&own->key));
    }
    int count = 0;
    (void)tli_sql_each_entity(&own->model, column, &value, count_entity, &count);
    return count > 1 ? tl_ref(tli_id_at(row + column->offset)) : value;
}

static bool insert_row(void *ctx, tl_id id) {
    exporter *own = ctx;
    const unsigned char *row = tli_sql_row(own->shape, id);
    for (int i = 0; i < column_count(own->shape) && own->code == SQLITE_OK; i++)
        own->code = bind(own->insert, i + 1, value_to_store(own, &own->shape->columns[i], id, row));
    if (own->code == SQLITE_OK) (void)sqlite3_step(own->insert), own->code = sqlite3_reset(own->insert);
    return own->code == SQLITE_OK;
}

static tl_status insert_rows(exporter *own) {
    tli_string_put(&own->sql, "INSERT INTO ");
    tli_sql_put_name(&own->sql, own->shape->name);
    for (int i = 0; i < column_count(own->shape); i++)
        tli_string_put(&own->sql, i ? ", ?" : " VALUES (?");
    tli_string_put(&own->sql, ")");
    TLI_TRY(run(own, &own->insert));
    tli_sql_each_row(own->shape, NULL, insert_row, own);
    const tl_status status = checked(own, own->code);
    (void)sqlite3_finalize(own->insert);
    TLI_TRY(status);
    TLI_TRY(tli_string_status(&own->key));
    return tli_string_status(&own->model.text);
}

// Indexes share the tables' names, of which only the library's own start with a `$`.
static tl_status create_index(exporter *own, const int *columns, size_t count, bool unique, size_t number) {
    tli_string_format(&own->sql, "CREATE %sINDEX \"$index:%zu:%zu\" ON ", unique ? "UNIQUE " : "",
                      (size_t)(own->shape - own->model.shapes), number);
    tli_sql_put_name(&own->sql, own->shape->name);
    put_names(own, columns, count);
    return run(own, NULL);
}

static tl_status write_table(exporter *own) {
    const tli_sql_shape *shape = own->shape;
    size_t made = 0;
    TLI_TRY(create_table(own));
    TLI_TRY(insert_rows(own));
    for (const tli_sql_index *index = shape->indexes; index && index < shape->indexes + shape->index_count;
         index++)
        if (index->count && !(index->info.natural && stays_unique(shape, index)))
            TLI_TRY(create_index(own, index->columns, index->count, stays_unique(shape, index), made++));
    for (int i = 0; i < shape->column_count; i++)
        if (tli_sql_is_ref(&shape->columns[i]) && &shape->columns[i] != shape->key)
            TLI_TRY(create_index(own, &i, 1, false, made++));
    return TL_OK;
}

// The file is new, locked and synced by its replacement, so SQLite need do none of that.
static tl_status write_file(exporter *own, const char *temporary) {
    const int code = sqlite3_open_v2(temporary, &own->file, SQLITE_OPEN_READWRITE,
                                     sqlite3_vfs_find("unix-none") ? "unix-none" : NULL);
    TLI_TRY(checked(own, code));
    own->model.most_columns = sqlite3_limit(own->file, SQLITE_LIMIT_COLUMN, -1);
    TLI_TRY(tli_sql_model_refresh(&own->model));
    tli_string_put(&own->sql,
                   "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; "
                   "PRAGMA cache_size = -65536; BEGIN; PRAGMA user_version = 0");
    TLI_TRY(run(own, NULL));
    for (own->shape = own->model.shapes; own->shape < own->model.shapes + own->model.shape_count;
         own->shape++)
        if (is_saved(own->shape)) TLI_TRY(write_table(own));
    tli_string_put(&own->sql, "COMMIT");
    return run(own, NULL);
}

// SQLite would play the old file's log into the new one.
static tl_status check_unused(const tli_path *path, const char *suffix) {
    tli_path log;
    struct stat facts;
    tli_path_extend(path, suffix, &log);
    if (stat(log.text, &facts) != 0 || !facts.st_size) return TL_OK;
    return TLI_FAIL(TL_ERR_BUSY, "cannot replace '%s': SQLite has it open, or has left '%s' behind",
                    path->text, log.text);
}

tl_status tl_sql_export(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    tli_path resolved;
    tli_replacement replacement;
    TLI_TRY(tli_path_resolve(path, &resolved));
    TLI_TRY(check_unused(&resolved, "-wal"));
    TLI_TRY(check_unused(&resolved, "-journal"));
    exporter own = {
        .model.db = db, .sql.allocator = tli_sql_allocator, .key.allocator = tli_sql_allocator, .path = path};
    tl_status status = tli_replacement_open(&resolved, &replacement);
    if (status == TL_OK) status = write_file(&own, replacement.name.text);
    (void)sqlite3_close(own.file);
    tli_sql_model_free(&own.model);
    tli_string_free(&own.sql);
    tli_string_free(&own.key);
    if (status == TL_OK) status = tli_replacement_commit(&replacement);
    tli_replacement_close(&replacement);
    return status;
}

// INSERT, UPDATE and DELETE. Each row's write changes nothing if it fails, which OR IGNORE and OR FAIL count
// on.
#include "sql/session.h"

// About what the log and the indexes take for one write.
#define WRITE_OVERHEAD 128

typedef struct writing {
    tli_sql_session *session;
    tli_sql_shape *shape;
    sqlite3_value **values;   // NULL: a DELETE
    const unsigned char *old; // NULL: an INSERT
    tl_id id;
    bool replace;
} writing;

/* ---- Rows ---- */

// The row that has one of the new row's unique keys, or nil.
static tl_id rival_of(const tli_sql_shape *shape, const unsigned char *row) {
    for (const tli_sql_index *own = shape->indexes; own && own < shape->indexes + shape->index_count; own++) {
        tl_value key[TL_MAX_KEY_FIELDS];
        bool comparable = own->info.unique && own->count == own->info.field_count;
        for (size_t i = 0; comparable && i < own->count; i++)
            comparable =
                (key[i] = tl_row_field(shape->stage, row, shape->columns[own->columns[i]].number)).type != 0;
        const tl_id id = comparable ? tl_index_find(own->index, key) : tl_id_nil();
        if (!tl_id_is_nil(id)) return id;
    }
    return tl_id_nil();
}

// OR REPLACE overwrites in place, so that what refers to the row still does.
static tl_status insert_row(const writing *own, tl_id id, bool given, const unsigned char *row) {
    const tli_sql_shape *shape = own->shape;
    tl_table *table = shape->info.table;
    const tl_id rival = own->replace && !given ? rival_of(shape, row) : tl_id_nil();
    if (!tl_id_is_nil(rival)) return tl_table_set(table, rival, row);
    if (shape->info.kind == TL_RECORD_TABLE && table != shape->model->missing &&
        tl_table_has(shape->model->missing, id))
        return tl_entity_move(shape->model->db, id, table, row);
    if (shape->info.kind == TL_ATTRIBUTE_TABLE && !given)
        return TLI_FAIL(TL_ERR_ARG,
                        "table '%s' is an attribute: give the %s of the entity that the row is for",
                        shape->name, shape->columns[shape->column_count - 1].name);
    if (shape->info.kind == TL_EVENT_TABLE && !given) return tl_table_add(table, row, NULL);
    return own->replace ? tl_table_set(table, id, row) : tl_table_insert(table, id, row);
}

static tl_status delete_row(const writing *own) {
    tli_sql_model *model = own->shape->model;
    if (own->shape->info.kind != TL_RECORD_TABLE) return tl_table_remove(own->shape->info.table, own->id);
    TLI_TRY(tli_delete_entities(&model->origins, model->db, &own->id, 1));
    if (!tl_entity_alive(model->db, own->id)) return TL_OK;
    // Without the memory to note it, a needless placeholder stays until the next import.
    tl_table **deleted = &own->session->deleted;
    if (!*deleted) *deleted = tl_table_new(&(tl_table_desc){.allocator = tli_sql_allocator});
    if (*deleted) (void)tl_table_set(*deleted, own->id, NULL);
    return TL_OK;
}

static tl_status write_row(const writing *own) {
    tli_sql_shape *shape = own->shape;
    if (!own->values) return delete_row(own);
    const int last = shape->column_count - 1;
    const bool given = own->old || sqlite3_value_type(own->values[last]) != SQLITE_NULL;
    const unsigned char *row;
    tl_id id = tl_id_nil();
    if (given) TLI_TRY(tli_sql_parse_id(shape, &shape->columns[last], own->values[last], &id));
    if (own->old && !tl_id_equal(id, own->id))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a row's %s cannot be changed", shape->name,
                        shape->columns[last].name);
    TLI_TRY(tli_sql_stage(shape, own->values, own->old, &id, &row));
    if (!own->old) return insert_row(own, id, given, row);
    TLI_TRY(tli_sql_note_rename(shape, id, own->old, row));
    return tl_table_set(shape->info.table, id, row);
}

/* ---- Edges and cells, which move by a removal and an addition ---- */

static tl_status write_edge(const writing *own) {
    tl_link *link = own->shape->info.link;
    const tl_edge before = own->old ? *(const tl_edge *)(const void *)own->old : (tl_edge){0};
    if (!own->values) return tl_link_remove(link, before.from, before.to);
    const unsigned char *row;
    tl_id id = own->id;
    TLI_TRY(tli_sql_stage(own->shape, own->values, own->old, &id, &row));
    const tl_edge *edge = (const tl_edge *)(const void *)row;
    if (tl_id_is_nil(edge->from) || tl_id_is_nil(edge->to))
        return TLI_FAIL(TL_ERR_ARG, "link '%s': an edge needs a %s", own->shape->name,
                        tl_id_is_nil(edge->from) ? "source" : "target");
    const bool stays = memcmp(edge, &before, sizeof before) == 0;
    if (!stays && !own->replace && tl_link_has(link, edge->from, edge->to))
        return TLI_FAIL(TL_ERR_EXISTS, "link '%s' already has this edge", own->shape->name);
    if (own->old && !stays) TLI_TRY(tl_link_remove(link, before.from, before.to));
    return tl_link_set(link, edge->from, edge->to, edge + 1);
}

static tl_status set_cell(const tli_sql_shape *shape, tl_cell cell, const unsigned char *value) {
    return tl_layer_describe(shape->layer)->size ? tl_layer_set(shape->layer, cell, value)
                                                 : tl_layer_set_bit(shape->layer, cell, value && *value);
}

static tl_status read_axis(const writing *own, int axis, int32_t *coordinate) {
    sqlite3_value *value = own->values[axis];
    const int type = sqlite3_value_numeric_type(value);
    if (sqlite3_value_nochange(value) || (type == SQLITE_NULL && axis == 2 && !own->old)) return TL_OK;
    const double real = sqlite3_value_double(value);
    if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && real >= INT32_MIN && real <= INT32_MAX &&
        (*coordinate = (int32_t)real) == real)
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "layer '%s': %c must be a 32-bit integer", own->shape->name, "xyz"[axis]);
}

static tl_status write_cell(const writing *own) {
    tli_sql_shape *shape = own->shape;
    const tl_cell before = tli_sql_cell_of_id(own->id);
    if (!own->values) return set_cell(shape, before, NULL);
    tl_cell cell = before;
    TLI_TRY(read_axis(own, 0, &cell.x));
    TLI_TRY(read_axis(own, 1, &cell.y));
    TLI_TRY(read_axis(own, 2, &cell.z));
    if (!own->old && sqlite3_value_type(own->values[3]) == SQLITE_NULL)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s': a cell needs a value", shape->name);
    const unsigned char *value;
    tl_id id = tli_sql_id_of_cell(cell);
    const bool stays = own->old && tl_id_equal(id, own->id);
    TLI_TRY(tli_sql_stage(shape, own->values, own->old, &id, &value));
    if (!stays && !own->replace && tli_sql_row(shape, id))
        return TLI_FAIL(TL_ERR_EXISTS, "layer '%s' already has a value at %d, %d, %d", shape->name,
                        (int)cell.x, (int)cell.y, (int)cell.z);
    if (own->old && !stays) TLI_TRY(set_cell(shape, before, NULL));
    return set_cell(shape, cell, value);
}

static tl_status write_in_two_steps(const writing *own) {
    tl_db *db = own->shape->model->db;
    TLI_TRY(tl_db_begin(db, NULL));
    const tl_status status = own->shape->layer ? write_cell(own) : write_edge(own);
    if (status == TL_OK) return tl_db_commit(db);
    (void)tl_db_rollback(db);
    return status;
}

// A cascade from an earlier row of the statement may have taken this one.
static tl_status write_any(writing *own, sqlite3_value *old_id) {
    const tli_sql_shape *shape = own->shape;
    if (sqlite3_value_type(old_id) != SQLITE_NULL) {
        TLI_TRY(tli_sql_parse_id(shape, &shape->columns[shape->column_count - 1], old_id, &own->id));
        if (!(own->old = tli_sql_row(shape, own->id))) return TL_OK;
    }
    return shape->layer || shape->info.link ? write_in_two_steps(own) : write_row(own);
}

// The text of a row is counted even where it replaces other text, since the log keeps that too.
static void count_growth(const writing *own, size_t rows_before) {
    const tli_sql_shape *shape = own->shape;
    uint64_t bytes = own->old ? 0 : WRITE_OVERHEAD;
    if (shape->head->count > rows_before)
        bytes += 2 * (uint64_t)(shape->head->count - rows_before) * tl_table_row_size(shape->info.table);
    for (int i = 0; own->values && i < shape->column_count - 1; i++) {
        const int type = sqlite3_value_type(own->values[i]);
        if (type == SQLITE_TEXT || type == SQLITE_BLOB)
            bytes += (uint64_t)sqlite3_value_bytes(own->values[i]);
    }
    own->session->growth += bytes;
}

// SQLite applies a conflict clause to every constraint of a virtual table, but not to its own foreign keys.
// And it would keep the message of an ignored row for the statement's next failure.
static int fail_in_mode(tli_sql_view *view, int mode) {
    int code = tli_sql_fail(view);
    if (code == SQLITE_CONSTRAINT_FOREIGNKEY && view->shape->layer) code = SQLITE_CONSTRAINT_CHECK;
    if (code == SQLITE_CONSTRAINT_FOREIGNKEY && mode != SQLITE_ABORT && mode != SQLITE_REPLACE)
        return SQLITE_ERROR;
    if ((code & 0xff) == SQLITE_CONSTRAINT && mode == SQLITE_IGNORE)
        sqlite3_free(view->base.zErrMsg), view->base.zErrMsg = NULL;
    return code;
}

int tli_sql_update(sqlite3_vtab *table, int count, sqlite3_value **arguments, sqlite3_int64 *rowid) {
    tli_sql_view *view = (tli_sql_view *)table;
    tli_sql_session *session = view->session;
    const int mode = count > 1 ? sqlite3_vtab_on_conflict(session->connection) : SQLITE_ABORT;
    const bool updates = count > 1 && sqlite3_value_type(*arguments) != SQLITE_NULL;
    *rowid = sqlite3_last_insert_rowid(session->connection);
    if (tli_sql_prepare_write(session, updates) != TL_OK) return tli_sql_fail(view);
    int code = tli_sql_bind(view);
    if (code != SQLITE_OK) return code;
    if (view->shape->read_only) {
        tli_set_error(TL_ERR_ARG, "table '%s' is the library's own, and can only be read", view->shape->name);
        return tli_sql_fail(view), SQLITE_READONLY;
    }
    writing own = {session, view->shape, count > 1 ? arguments + 2 : NULL, .replace = mode == SQLITE_REPLACE};
    const size_t rows_before = view->shape->head->count;
    if (write_any(&own, *arguments) == TL_OK) {
        count_growth(&own, rows_before);
        return SQLITE_OK;
    }
    code = fail_in_mode(view, mode);
    const bool kept = (code & 0xff) == SQLITE_CONSTRAINT && (mode == SQLITE_IGNORE || mode == SQLITE_FAIL);
    if (updates && !kept) tli_sql_abort_run(session);
    return code;
}

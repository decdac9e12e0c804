// INSERT, UPDATE and DELETE (xUpdate), for rows, edges and cells. The write of one row changes nothing if it
// fails, which OR IGNORE and OR FAIL rely on.
#include "sql/vtab.h"

// About how many bytes the log and the indexes take for one write.
#define WRITE_OVERHEAD 128

typedef struct row_write {
    tli_sql_session *session;
    tli_sql_relation *relation;
    sqlite3_value **values;   // one for each column; NULL for a DELETE
    const unsigned char *old; // NULL for an INSERT
    tl_id id;                 // of `old`; nil for an INSERT
    bool replace;             // the statement has OR REPLACE
} row_write;

/* ---- Rows ---- */

// Reads the key that an index has for the staged row. False if part of it is null, or is not a column.
static bool read_staged_key(const tli_sql_relation *relation, const tli_sql_index *index,
                            const unsigned char *row, tl_value *key) {
    if (index->count != index->info.field_count) return false;
    for (size_t i = 0; i < index->count; i++) {
        key[i] = tl_row_field(relation->stage, row, relation->columns[index->columns[i]].number);
        if (!key[i].type) return false;
    }
    return true;
}

// The row that has one of the staged row's unique keys, or nil.
static tl_id conflicting_row(const tli_sql_relation *relation, const unsigned char *row) {
    for (size_t i = 0; i < relation->index_count; i++) {
        const tli_sql_index *index = &relation->indexes[i];
        tl_value key[TL_MAX_KEY_FIELDS];
        if (!index->info.unique || !read_staged_key(relation, index, row, key)) continue;
        const tl_id id = tl_index_find(index->index, key);
        if (!tl_id_is_nil(id)) return id;
    }
    return tl_id_nil();
}

static tl_status insert_row(const row_write *write, tl_id id, bool id_is_given, const unsigned char *row) {
    const tli_sql_relation *relation = write->relation;
    const tli_sql_model *model = relation->model;
    tl_table *table = relation->info.table;
    const tl_table_kind kind = relation->info.kind;
    if (write->replace && !id_is_given) {
        // The row is overwritten in place, so that what refers to it still does.
        const tl_id conflicting = conflicting_row(relation, row);
        if (!tl_id_is_nil(conflicting)) return tl_table_set(table, conflicting, row);
    }
    // A row takes the place of its placeholder.
    if (kind == TL_RECORD_TABLE && table != model->missing && tl_table_has(model->missing, id))
        return tl_entity_move(model->db, id, table, row);
    if (kind == TL_ATTRIBUTE_TABLE && !id_is_given)
        return TLI_FAIL(TL_ERR_ARG,
                        "table '%s' is an attribute: give the %s of the entity that the row is for",
                        relation->name, tli_sql_id_column(relation)->name);
    if (kind == TL_EVENT_TABLE && !id_is_given) return tl_table_add(table, row, NULL);
    if (write->replace) return tl_table_set(table, id, row);
    return tl_table_insert(table, id, row);
}

// Notes a row that has become a placeholder, so that the commit can drop it if nothing refers to it by then.
// Without the memory for that, it stays until the next import.
static void note_placeholder(tli_sql_session *session, tl_id id) {
    if (!session->deleted) session->deleted = tl_table_new(&(tl_table_desc){.allocator = tli_sql_allocator});
    if (session->deleted) (void)tl_table_set(session->deleted, id, NULL);
}

static tl_status delete_row(const row_write *write) {
    TLI_ASSERT(write->old);
    const tli_sql_relation *relation = write->relation;
    tli_sql_model *model = relation->model;
    if (relation->info.kind == TL_ATTRIBUTE_TABLE)
        TLI_TRY(tli_rules_allow_detach(model->db, relation->info.table, write->id));
    if (relation->info.kind != TL_RECORD_TABLE) return tl_table_remove(relation->info.table, write->id);
    TLI_TRY(tli_delete_entities(&model->origins, model->db, &write->id, 1));
    if (tl_entity_alive(model->db, write->id)) note_placeholder(write->session, write->id);
    return TL_OK;
}

static tl_status write_row(const row_write *write) {
    if (!write->values) return delete_row(write);
    tli_sql_relation *relation = write->relation;
    const tli_sql_column *id_column = tli_sql_id_column(relation);
    sqlite3_value *id_value = write->values[relation->column_count - 1];
    const bool id_is_given = write->old || sqlite3_value_type(id_value) != SQLITE_NULL;
    tl_id id = tl_id_nil();
    if (id_is_given) TLI_TRY(tli_sql_parse_id(relation, id_column, id_value, &id));
    if (write->old && !tl_id_equal(id, write->id))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a row's %s cannot be changed", relation->name,
                        id_column->name);

    const unsigned char *row;
    TLI_TRY(tli_sql_stage(relation, write->values, write->old, &id, &row));
    if (!write->old) return insert_row(write, id, id_is_given, row);
    TLI_TRY(tli_sql_note_former_key(relation, id, write->old, row));
    return tl_table_set(relation->info.table, id, row);
}

/* ---- Edges and cells. An UPDATE may move one, which is a removal and an addition. ---- */

// Writing an edge of a reference's link writes that field. `before` or `after` may be NULL.
static tl_status check_edge_rules(const tli_sql_relation *relation, const tl_edge *before,
                                  const tl_edge *after) {
    if (!relation->info.holder) return TL_OK;
    const tl_db *db = relation->model->db;
    if (after) TLI_TRY(tli_rules_allow_link(db, relation->info.link, after->from, after->to));
    if (!before || (after && tl_id_equal(before->from, after->from))) return TL_OK;
    return tli_rules_allow_unlink(db, relation->info.link, before->from, before->to);
}

static tl_status write_edge(const row_write *write) {
    tli_sql_relation *relation = write->relation;
    tl_link *link = relation->info.link;
    tl_edge before = {0};
    if (write->old) before = *(const tl_edge *)(const void *)write->old;
    if (!write->values) {
        TLI_TRY(check_edge_rules(relation, &before, NULL));
        return tl_link_remove(link, before.from, before.to);
    }

    const unsigned char *row;
    tl_id id = write->id;
    TLI_TRY(tli_sql_stage(relation, write->values, write->old, &id, &row));
    const tl_edge *edge = (const tl_edge *)(const void *)row;
    if (tl_id_is_nil(edge->from) || tl_id_is_nil(edge->to))
        return TLI_FAIL(TL_ERR_ARG, "link '%s': an edge needs a %s", relation->name,
                        tl_id_is_nil(edge->from) ? "source" : "target");
    const bool stays = memcmp(edge, &before, sizeof before) == 0;
    if (!stays && !write->replace && tl_link_has(link, edge->from, edge->to))
        return TLI_FAIL(TL_ERR_EXISTS, "link '%s' already has this edge", relation->name);
    TLI_TRY(check_edge_rules(relation, write->old ? &before : NULL, edge));
    if (write->old && !stays) TLI_TRY(tl_link_remove(link, before.from, before.to));
    return tl_link_set(link, edge->from, edge->to, edge + 1);
}

// NULL sets it to zero.
static tl_status set_cell(tl_layer *layer, tl_cell cell, const unsigned char *value) {
    if (tl_layer_describe(layer)->size == 0) return tl_layer_set_bit(layer, cell, value && *value);
    return tl_layer_set(layer, cell, value);
}

// Leaves `*coordinate` as it is if an UPDATE does not change it, or an INSERT leaves out z.
static tl_status read_coordinate(const row_write *write, int axis, int32_t *coordinate) {
    TLI_ASSERT(write->relation->columns[axis].source == TLI_SQL_AXIS);
    sqlite3_value *value = write->values[axis];
    const int type = sqlite3_value_numeric_type(value);
    if (sqlite3_value_nochange(value)) return TL_OK;
    if (type == SQLITE_NULL && axis == 2 && !write->old) return TL_OK;
    const double real = sqlite3_value_double(value);
    const bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    const bool fits = is_number && real >= INT32_MIN && real <= INT32_MAX && (int32_t)real == real;
    if (!fits)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s': %c must be a 32-bit integer", write->relation->name,
                        "xyz"[axis]);
    *coordinate = (int32_t)real;
    return TL_OK;
}

static tl_status write_cell(const row_write *write) {
    tli_sql_relation *relation = write->relation;
    const tl_cell before = tli_sql_cell_of_id(write->id);
    if (!write->values) return set_cell(relation->layer, before, NULL);

    tl_cell cell = before;
    TLI_TRY(read_coordinate(write, 0, &cell.x));
    TLI_TRY(read_coordinate(write, 1, &cell.y));
    TLI_TRY(read_coordinate(write, 2, &cell.z));
    if (!write->old && sqlite3_value_type(write->values[TLI_SQL_CELL_VALUE]) == SQLITE_NULL)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s': a cell needs a value", relation->name);
    const unsigned char *value;
    tl_id id = tli_sql_id_of_cell(cell);
    const bool stays = write->old && tl_id_equal(id, write->id);
    TLI_TRY(tli_sql_stage(relation, write->values, write->old, &id, &value));
    if (!stays && !write->replace && tli_sql_row(relation, id))
        return TLI_FAIL(TL_ERR_EXISTS, "layer '%s' already has a value at %d, %d, %d", relation->name,
                        (int)cell.x, (int)cell.y, (int)cell.z);
    if (write->old && !stays) TLI_TRY(set_cell(relation->layer, before, NULL));
    return set_cell(relation->layer, cell, value);
}

static tl_status write_in_transaction(const row_write *write, tl_status (*steps)(const row_write *write)) {
    tl_db *db = write->relation->model->db;
    TLI_TRY(tl_db_begin(db, NULL));
    const tl_status status = steps(write);
    if (status == TL_OK) return tl_db_commit(db);
    (void)tl_db_rollback(db);
    return status;
}

/* ---- xUpdate ---- */

// `old_id` is null for an INSERT.
static tl_status write_any(row_write *write, sqlite3_value *old_id) {
    const tli_sql_relation *relation = write->relation;
    if (sqlite3_value_type(old_id) != SQLITE_NULL) {
        TLI_TRY(tli_sql_parse_id(relation, tli_sql_id_column(relation), old_id, &write->id));
        write->old = tli_sql_row(relation, write->id);
        if (!write->old) return TL_OK; // a cascade from an earlier row of the statement has removed it
    }
    if (relation->layer) return write_in_transaction(write, write_cell);
    if (relation->info.link) return write_in_transaction(write, write_edge);
    return write_row(write);
}

// The text of a row is counted even where it replaces other text, since the log keeps that too.
static void count_growth(const row_write *write, size_t rows_before) {
    const tli_sql_relation *relation = write->relation;
    uint64_t bytes = write->old ? 0 : WRITE_OVERHEAD;
    if (relation->head->count > rows_before)
        bytes +=
            2 * (uint64_t)(relation->head->count - rows_before) * tl_table_row_size(relation->info.table);
    for (int i = 0; write->values && i < relation->column_count - 1; i++) {
        const int type = sqlite3_value_type(write->values[i]);
        if (type == SQLITE_TEXT || type == SQLITE_BLOB)
            bytes += (uint64_t)sqlite3_value_bytes(write->values[i]);
    }
    write->session->growth += bytes;
}

static bool is_constraint(int code) {
    return (code & 0xff) == SQLITE_CONSTRAINT;
}

// Hands the last error to SQLite, for a statement with this conflict clause.
static int fail_write(tli_sql_vtab *vtab, int on_conflict) {
    int code = tli_sql_fail(vtab);
    const bool of_layer = vtab->relation && vtab->relation->layer;
    if (code == SQLITE_CONSTRAINT_FOREIGNKEY && of_layer) code = SQLITE_CONSTRAINT_CHECK;
    // SQLite applies the clause to every constraint of a virtual table, but a foreign key must always abort.
    if (code == SQLITE_CONSTRAINT_FOREIGNKEY && on_conflict != SQLITE_ABORT && on_conflict != SQLITE_REPLACE)
        return SQLITE_ERROR;
    // SQLite would keep the message of an ignored row, and give it for the statement's next failure.
    if (is_constraint(code) && on_conflict == SQLITE_IGNORE) {
        sqlite3_free(vtab->base.zErrMsg);
        vtab->base.zErrMsg = NULL;
    }
    return code;
}

int tli_sql_fail_update(tli_sql_vtab *vtab, int on_conflict, bool is_update) {
    const int code = fail_write(vtab, on_conflict);
    const bool keeps_earlier_rows =
        is_constraint(code) && (on_conflict == SQLITE_IGNORE || on_conflict == SQLITE_FAIL);
    if (is_update && !keeps_earlier_rows) tli_sql_abort_update(vtab->session);
    return code;
}

// The arguments are the old id, and unless this is a DELETE the new id and the value of each column.
int tli_sql_update(sqlite3_vtab *table, int count, sqlite3_value **arguments, sqlite3_int64 *rowid) {
    tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    tli_sql_session *session = vtab->session;
    const bool is_delete = count == 1;
    const bool is_update = !is_delete && sqlite3_value_type(arguments[0]) != SQLITE_NULL;
    const int on_conflict = is_delete ? SQLITE_ABORT : sqlite3_vtab_on_conflict(session->connection);
    *rowid = sqlite3_last_insert_rowid(session->connection); // so that it stays as it is
    if (tli_sql_prepare_write(session, is_update) != TL_OK) return tli_sql_fail(vtab);
    int code = tli_sql_bind(vtab);
    if (code != SQLITE_OK) return code;
    tli_sql_relation *relation = vtab->relation;
    TLI_ASSERT(is_delete || count == 2 + relation->column_count);
    if (relation->read_only) {
        tli_set_error(TL_ERR_ARG, "table '%s' is the library's own, and can only be read", relation->name);
        (void)tli_sql_fail(vtab);
        return SQLITE_READONLY;
    }

    row_write write = {.session = session,
                       .relation = relation,
                       .values = is_delete ? NULL : arguments + 2,
                       .replace = on_conflict == SQLITE_REPLACE};
    const size_t rows_before = relation->head->count;
    if (write_any(&write, arguments[0]) == TL_OK) {
        count_growth(&write, rows_before);
        return SQLITE_OK;
    }
    return tli_sql_fail_update(vtab, on_conflict, is_update);
}

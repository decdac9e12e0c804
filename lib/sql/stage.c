// Turning the values of an INSERT or UPDATE into a row. That is done in a standalone table of the same
// layout, so that the writes by field convert and check each value, and the database sees only the whole row.
#include "sql/session.h"

#define REFUSE(status, shape, column, format, ...)                                                           \
    TLI_FAIL(status, "table '%s', field '%s': " format, (shape)->name, (column)->name, __VA_ARGS__)

static tl_status no_memory(void) {
    return TLI_FAIL(TL_ERR_NOMEM, "no memory for a value");
}

static tl_status make_stage(tli_sql_shape *shape) {
    tl_table_desc desc = tl_table_describe(shape->info.table);
    const tli_sql_column *last = &shape->columns[shape->column_count - 2];
    const tl_field cell = {.name = "value", .size = shape->row_size, .type = shape->layer ? last->type : 0};
    if (shape->layer)
        desc = (tl_table_desc){.size = cell.size, .fields = &cell, .field_count = cell.type != 0};
    desc.name = shape->name, desc.allocator = tli_sql_allocator;
    return (shape->stage = tl_table_new(&desc)) ? TL_OK : tl_last_status();
}

static unsigned char *staged(const tli_sql_shape *shape) {
    return tl_table_get_mut(shape->stage, tl_id_nil());
}

tl_status tli_sql_parse_id(const tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value *argument,
                           tl_id *id) {
    if (sqlite3_value_type(argument) == SQLITE_NULL)
        return REFUSE(TL_ERR_ARG, shape, column, "%s", "it cannot be null");
    const char *text = (const char *)sqlite3_value_text(argument);
    if (!text) return no_memory();
    if (strlen(text) != (size_t)sqlite3_value_bytes(argument))
        return REFUSE(TL_ERR_FORMAT, shape, column, "%s", "an id cannot hold a NUL");
    return tl_id_parse(text, id) == TL_OK ? TL_OK
                                          : REFUSE(TL_ERR_FORMAT, shape, column, "%s", tl_last_error());
}

/* ---- References ---- */

typedef struct candidates {
    const tli_sql_model *model;
    const tl_table *usual;
    bool targeted; // so that only one row can have the key
    tl_id best;
    int rank, ties;
} candidates;

// A row comes before a placeholder, and one in the table that the column usually leads to before any other.
static bool weigh(void *ctx, tl_id id) {
    candidates *own = ctx;
    const int rank = tl_table_has(own->usual, id) ? 3 : tl_table_has(own->model->missing, id) ? 1 : 2;
    own->ties = rank > own->rank ? 0 : own->ties + (rank == own->rank);
    if (rank > own->rank) own->best = id, own->rank = rank;
    return !own->targeted || rank == 1;
}

// A key may be given as its text, or a text key as a number, as a column's affinity would allow.
static candidates entities_called(const tli_sql_shape *shape, const tli_sql_column *column,
                                  const tl_value *given, const char *text, const tli_sql_shape *usual) {
    candidates found = {
        .model = shape->model, .usual = usual ? usual->info.table : NULL, .targeted = column->target != NULL};
    tl_value other = tl_text(text);
    (void)tli_sql_each_entity(shape->model, column, given, weigh, &found);
    if (given->type == TL_BYTES || (given->type == TL_TEXT && strlen(text) != given->as.text.length))
        return found; // `text` is not the whole of it
    if (!found.rank && (given->type != TL_TEXT || tli_number_parse(text, strlen(text), false, &other)))
        (void)tli_sql_each_entity(shape->model, column, &other, weigh, &found);
    if (!found.rank &&
        (found.best = tli_entity_of_key(shape->model->db, NULL, tl_text(text)), !tl_id_is_nil(found.best)))
        found.rank = 1;
    return found;
}

// A row may name itself by the key that it is being given.
static bool names_itself(tli_sql_shape *shape, const tli_sql_column *column, const tl_value *value,
                         tl_id id) {
    if (column->target != shape || !shape->key || column == shape->key) return false;
    const tl_value key = tli_sql_read(shape, shape->key, id, staged(shape));
    return tli_sql_same(&key, value);
}

static tl_status find_entity(tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value *argument,
                             tl_id self, tl_id *id) {
    tl_value value;
    if (!tli_sql_value(argument, &value)) return no_memory();
    if (!value.type) return *id = tl_id_nil(), TL_OK;
    if (names_itself(shape, column, &value, self)) return *id = self, TL_OK;
    const bool number = value.type == TL_I64 || value.type == TL_F64;
    const tli_digits digits = number ? tli_number_text(&value, false) : (tli_digits){"a blob"};
    const char *text = value.type == TL_TEXT ? value.as.text.chars : digits.text;
    candidates found = entities_called(shape, column, &value, text, NULL);
    if (found.ties)
        found = entities_called(shape, column, &value, text,
                                tli_sql_usual_target(shape, column, TLI_SQL_SURVEYED));
    if (found.ties)
        return REFUSE(TL_ERR_ARG, shape, column,
                      "several tables have a row with the key '%.*s'; give its _id", tli_quotable(text, 200),
                      text);
    if (!found.rank)
        return REFUSE(TL_ERR_NOT_FOUND, shape, column, "%s%s has %s with the key '%.*s'",
                      column->target ? "" : "no table", column->target ? column->target->name : "",
                      column->target ? "no row" : "a row", tli_quotable(text, 200), text);
    return *id = found.best, TL_OK;
}

/* ---- Values ---- */

static tl_status set_field(const tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value *argument,
                           tl_value value) {
    const bool number = value.type == TL_I64 || value.type == TL_F64;
    const bool textual = column->type == TL_TEXT || column->type == TL_CHARS || column->type == TL_JSON;
    if (number && textual && !(value = tl_text((const char *)sqlite3_value_text(argument))).type)
        return no_memory();
    if (value.type == TL_I64 && column->affinity == TLI_SQL_REAL) value = tl_real((double)value.as.integer);
    if (value.type == TL_TEXT && column->type == TL_BYTES)
        value = (tl_value){TL_BYTES, {.list = {value.as.text.chars, value.as.text.length}}};
    if (value.type == TL_TEXT && !textual && strlen(value.as.text.chars) == value.as.text.length)
        return tl_table_set_text(shape->stage, tl_id_nil(), column->path, value.as.text.chars);
    return tl_table_set_value(shape->stage, tl_id_nil(), column->path, value);
}

static tl_status set_column(tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value *argument,
                            tl_value value, tl_id self) {
    if (column->read_only) return REFUSE(TL_ERR_ARG, shape, column, "%s", "it can only be read");
    if (column->source == TLI_SQL_OPAQUE) {
        if (value.type != TL_BYTES || value.as.list.count != column->size)
            return REFUSE(TL_ERR_ARG, shape, column, "it takes a blob of %zu bytes", column->size);
        return memcpy(staged(shape) + column->offset, value.as.list.items, column->size), TL_OK;
    }
    if (!tli_sql_is_ref(column) && column->path) return set_field(shape, column, argument, value);
    tl_id id;
    TLI_TRY(tli_sql_is_ref(column) ? find_entity(shape, column, argument, self, &id)
                                   : tli_sql_parse_id(shape, column, argument, &id));
    return memcpy(staged(shape) + column->offset, &id, sizeof id), TL_OK;
}

static bool can_be_null(const tli_sql_column *column) {
    return column->field && (column->field->nullable || column->type == TL_TEXT || column->type == TL_JSON ||
                             column->type == TL_REF);
}

// SQLite gives null for a column that an INSERT leaves out, and does not always say what an UPDATE leaves
// alone.
static tl_status stage_column(tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value **values,
                              const unsigned char *old, tl_id id) {
    sqlite3_value *argument = values[column - shape->columns];
    tl_value value;
    if (column->source == TLI_SQL_ID || column->source == TLI_SQL_AXIS || sqlite3_value_nochange(argument))
        return TL_OK;
    if (!tli_sql_value(argument, &value)) return no_memory();
    if (old) {
        const tl_value before = tli_sql_read(shape, column, id, old);
        if (tli_sql_same(&before, &value) || tli_sql_used_to_read_as(shape->model, column, old, &value))
            return TL_OK;
    } else if (!value.type && !can_be_null(column) && !(column->field && column->field->key)) {
        return TL_OK;
    }
    return set_column(shape, column, argument, value, id);
}

// A new placeholder gets the id that an import would give to its row, unless another entity has that.
static void choose_placeholder_id(const tli_sql_shape *shape, tl_id *id) {
    const tl_value table = tl_row_field(shape->stage, staged(shape), TLI_MISSING_TABLE),
                   key = tl_row_field(shape->stage, staged(shape), TLI_MISSING_KEY);
    if (!table.type || !key.type) return;
    const tl_id known = tli_placeholder_of(shape->model->db, table.as.text.chars, key);
    const tl_id derived = tli_id_of_key(table.as.text.chars, key.as.text.chars, key.as.text.length);
    if (!tl_id_is_nil(known)) {
        *id = known;
    } else if (!tl_entity_alive(shape->model->db, derived)) {
        *id = derived;
    }
}

// References come last, since they may need the row's own key and id.
tl_status tli_sql_stage(tli_sql_shape *shape, sqlite3_value **values, const unsigned char *old, tl_id *id,
                        const unsigned char **row) {
    if (!shape->stage) TLI_TRY(make_stage(shape));
    TLI_TRY(tl_table_set(shape->stage, tl_id_nil(),
                         old || shape->layer ? old : tl_table_describe(shape->info.table).defaults));
    const bool needs_id = !old && tl_id_is_nil(*id) && shape->info.kind == TL_RECORD_TABLE;
    for (int late = 0; late < 2; late++) {
        for (const tli_sql_column *column = shape->columns; column < shape->columns + shape->column_count;
             column++)
            if (late == (tli_sql_is_ref(column) && column->field && !column->field->key))
                TLI_TRY(stage_column(shape, column, values, old, *id));
        if (!late && needs_id)
            TLI_TRY(tli_id_for_new_row(shape->model->db, shape->info.table, staged(shape), id));
    }
    if (needs_id && shape->info.table == shape->model->missing) choose_placeholder_id(shape, id);
    *row = staged(shape);
    const tl_status status = tli_string_status(&shape->model->text);
    return shape->model->text.failed = false, status;
}

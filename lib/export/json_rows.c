// Writing a table's cells as JSON in the shape that was imported. Where edits have made a shape unable to
// hold the rows, this names a form that can: one of values becomes a keyed object, and any other an array.
#include <stdlib.h>

#include "export/json_rows.h"
#include "tool/keys.h"

typedef struct tli_json_column {
    size_t name, name_length; // in `names`, with its quotes and colon
    const tli_null_habit *habit;
    bool is_key, is_value, is_label; // in the shape
    bool is_empty_key; // it is in the table's key, so an import must find it, but it is all null

    // Of the row in hand.
    size_t text, length; // in `cells`
    tli_cell_form form;
} column;

static const char *text_of(const tli_json_rows *rows, const column *self) {
    return rows->cells.data + self->text;
}

/* ---- The columns ---- */

static bool is_called(const char *name, const char *wanted) {
    return wanted && strcmp(name, wanted) == 0;
}

// The column that gives the members of a keyed object their names, or NULL.
static const char *name_of_key(const tli_json_rows *rows) {
    if (rows->shape.key) return rows->shape.key;
    const size_t number = tli_key_field(rows->table);
    return number == SIZE_MAX ? NULL : tli_nth_field(rows->table, number)->name;
}

// NULL if the table has no such field. `name` may be NULL.
static const tl_field *field_called(const tl_table *table, const char *name) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    const size_t number = name ? tli_field_called(fields, count, name) : count;
    return number < count ? &fields[number] : NULL;
}

static bool is_all_null(const tl_table *table, const tl_field *field) {
    const size_t number = (size_t)(field - tl_table_fields(table, NULL));
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (tl_row_field(table, tli_nth_row(table, i), number).type) return false;
    return true;
}

static tl_status add_column(tli_json_rows *rows, const char *name) {
    const tli_json_shape *shape = &rows->shape;
    const tl_field *field = field_called(rows->table, name);
    column self = {.name = rows->names.count,
                   .is_empty_key = field && field->key && is_all_null(rows->table, field),
                   .is_key = is_called(name, name_of_key(rows)),
                   .is_value = is_called(name, shape->value),
                   .is_label = is_called(name, shape->label)};
    tli_string_quote(&rows->names, name, strlen(name));
    tli_string_put(&rows->names, ":");
    self.name_length = rows->names.count - self.name;
    for (size_t i = 0; i < shape->habit_count; i++)
        if (is_called(name, shape->habits[i].column)) self.habit = &shape->habits[i];
    TLI_TRY(TLI_ROOM(TLI_HEAP, rows->columns, 1));
    TLI_PUSH(rows->columns, self);
    return tli_string_status(&rows->names);
}

static bool is_keyed(const tli_json_rows *rows) {
    return rows->shape.form == TLI_SHAPE_KEYED || rows->shape.form == TLI_SHAPE_VALUES;
}

// Whether the name of a member can stand for each value of a field, which may be NULL.
static bool can_be_names(const tl_field *field) {
    return field && tli_field_is_single(field) && field->type != TL_JSON;
}

static tli_json_form form_for_table(const tli_json_rows *rows) {
    const tli_json_form form = rows->shape.form;
    const size_t count = tl_table_count(rows->table);
    if (form == TLI_SHAPE_FILES || (form == TLI_SHAPE_ROW && count != 1)) return TLI_SHAPE_ARRAY;
    // An empty file would not import.
    if (form == TLI_SHAPE_LINES && !count) return TLI_SHAPE_ARRAY;
    if (!is_keyed(rows) || !count) return form;
    if (!can_be_names(field_called(rows->table, name_of_key(rows)))) return TLI_SHAPE_ARRAY;
    return rows->value ? form : TLI_SHAPE_KEYED;
}

static tl_status start(tli_json_rows *rows) {
    rows->has_started = true;
    for (size_t i = 0; i < rows->columns.count; i++) {
        const column *self = &rows->columns.data[i];
        if (self->is_key) rows->key = self;
        if (self->is_value) rows->value = self;
        if (self->is_label) rows->label = self;
    }
    rows->shape.form = form_for_table(rows);
    if (rows->shape.form == TLI_SHAPE_WRAPPED) {
        const tli_json wrapper = rows->shape.wrapper;
        tli_string_put(rows->out, "{");
        tli_string_add(rows->out, wrapper.at, (size_t)(wrapper.end - wrapper.at));
        tli_string_put(rows->out, ":[");
    }
    if (rows->shape.form == TLI_SHAPE_ARRAY) tli_string_put(rows->out, "[");
    if (!is_keyed(rows)) return TL_OK;
    tli_string_put(rows->out, "{");
    const tl_field *key = field_called(rows->table, name_of_key(rows));
    if (key && key->key && tli_key_field(rows->table) != SIZE_MAX) return TL_OK;
    rows->keys = tl_table_new(&(tl_table_desc){0});
    return rows->keys ? TL_OK : TL_ERR_NOMEM;
}

/* ---- One row ---- */

static void put_value(const tli_json_rows *rows, const column *self) {
    switch (self->form) {
    case TLI_FORM_NULL: tli_string_put(rows->out, "null"); break;
    case TLI_FORM_STRING: tli_string_quote(rows->out, text_of(rows, self), self->length); break;
    case TLI_FORM_LITERAL: {
        // In JSON, a line can end only in white space.
        const size_t start = rows->out->count;
        tli_string_add(rows->out, text_of(rows, self), self->length);
        for (size_t i = start; rows->shape.form == TLI_SHAPE_LINES && i < rows->out->count; i++)
            if (rows->out->data[i] == '\n' || rows->out->data[i] == '\r') rows->out->data[i] = ' ';
    }
    }
}

static bool writes_null(const tli_json_rows *rows, const column *self) {
    const tli_null_habit *habit = self->habit;
    if (rows->writes_all_nulls || self->is_empty_key) return true;
    if (!habit) return false;
    for (size_t i = 0; rows->label && i < habit->exception_count; i++)
        if (strcmp(habit->exceptions[i], text_of(rows, rows->label)) == 0) return !habit->writes_null;
    return habit->writes_null;
}

// `left_out` may be NULL.
static void put_object(const tli_json_rows *rows, const column *left_out) {
    const char *before = "{";
    for (size_t i = 0; i < rows->columns.count; i++) {
        const column *self = &rows->columns.data[i];
        if (self == left_out || (self->form == TLI_FORM_NULL && !writes_null(rows, self))) continue;
        tli_string_put(rows->out, before);
        tli_string_add(rows->out, rows->names.data + self->name, self->name_length);
        put_value(rows, self);
        before = ",";
    }
    tli_string_put(rows->out, *before == '{' ? "{}" : "}");
}

// Whether the row has a value outside its key and `other`, which may be NULL.
static bool has_further_value(const tli_json_rows *rows, const column *other) {
    for (size_t i = 0; i < rows->columns.count; i++) {
        const column *self = &rows->columns.data[i];
        if (self != rows->key && self != other && self->form != TLI_FORM_NULL) return true;
    }
    return false;
}

static void start_item(tli_json_rows *rows) {
    tli_string_put(rows->out, rows->item_count ? ",\n" : "\n");
    rows->item_count++;
}

static void put_nulls_up_to(tli_json_rows *rows, size_t index) {
    while (rows->item_count < index && rows->item_count < rows->shape.places) {
        start_item(rows);
        tli_string_put(rows->out, "null");
    }
}

static void put_item(tli_json_rows *rows) {
    if (rows->shape.places && rows->label) {
        const long long index = strtoll(text_of(rows, rows->label), NULL, 10);
        if (index > 0) put_nulls_up_to(rows, (size_t)index);
    }
    start_item(rows);
    put_object(rows, NULL);
}

// Sets `better_form` if the row cannot be a member of the object.
static tl_status check_member(tli_json_rows *rows) {
    TLI_ASSUME(rows->key);
    const tl_id id = rows->keys ? tl_id_from_name(tl_id_nil(), text_of(rows, rows->key)) : tl_id_nil();
    if (rows->key->form == TLI_FORM_NULL || (rows->keys && tl_table_has(rows->keys, id))) {
        rows->better_form = TLI_SHAPE_ARRAY;
    } else if (rows->shape.form == TLI_SHAPE_VALUES && has_further_value(rows, rows->value)) {
        rows->better_form = TLI_SHAPE_KEYED;
    } else if (rows->keys) {
        return tl_table_insert(rows->keys, id, NULL);
    }
    return TL_OK;
}

static tl_status put_member(tli_json_rows *rows) {
    TLI_TRY(check_member(rows));
    if (rows->better_form) return TL_OK;
    start_item(rows);
    tli_string_quote(rows->out, text_of(rows, rows->key), rows->key->length);
    tli_string_put(rows->out, ":");
    if (rows->shape.form == TLI_SHAPE_VALUES) {
        put_value(rows, rows->value);
    } else if (rows->shape.null_rows && !has_further_value(rows, NULL)) {
        tli_string_put(rows->out, "null");
    } else {
        put_object(rows, rows->shape.repeats_key ? NULL : rows->key);
    }
    return TL_OK;
}

static tl_status put_row(tli_json_rows *rows) {
    TLI_TRY(tli_string_status(&rows->cells));
    if (is_keyed(rows)) return put_member(rows);
    if (rows->shape.form == TLI_SHAPE_ARRAY || rows->shape.form == TLI_SHAPE_WRAPPED) {
        put_item(rows);
    } else if (rows->shape.form == TLI_SHAPE_ROW && rows->key && rows->key->form == TLI_FORM_NULL) {
        // An import would give it the file's name as its key.
        rows->better_form = TLI_SHAPE_ARRAY;
    } else {
        put_object(rows, NULL);
        tli_string_put(rows->out, "\n");
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status take_cell(tli_json_rows *rows, const tli_export_cell *cell) {
    if (!cell->row) return add_column(rows, cell->text);
    if (!rows->has_started) TLI_TRY(start(rows));
    TLI_ASSERT(cell->column < rows->columns.count);
    if (cell->column == 0) rows->cells.count = 0;
    column *self = &rows->columns.data[cell->column];
    self->text = rows->cells.count;
    self->length = strlen(cell->text);
    self->form = cell->form;
    tli_string_add(&rows->cells, cell->text, self->length + 1);
    return cell->column + 1 == rows->columns.count ? put_row(rows) : TL_OK;
}

const char *tli_json_rows_take(void *ctx, const tli_export_cell *cell) {
    tli_json_rows *rows = ctx;
    if (!rows->failed && !rows->better_form) rows->failed = take_cell(rows, cell) != TL_OK;
    return NULL;
}

static void put_end(tli_json_rows *rows) {
    const tli_json_form form = rows->shape.form;
    if (is_keyed(rows)) tli_string_put(rows->out, "\n}\n");
    if (form != TLI_SHAPE_ARRAY && form != TLI_SHAPE_WRAPPED) return;
    // Nulls alone would not import.
    if (rows->item_count) put_nulls_up_to(rows, rows->shape.places);
    tli_string_put(rows->out, form == TLI_SHAPE_ARRAY ? "\n]\n" : "\n]}\n");
}

tl_status tli_json_rows_finish(tli_json_rows *rows, tl_status status) {
    if (status == TL_OK && rows->failed) status = TL_ERR_NOMEM;
    if (status == TL_OK && !rows->has_started) status = start(rows);
    if (status == TL_OK) put_end(rows);
    TLI_RELEASE(TLI_HEAP, rows->columns);
    tli_string_free(&rows->names);
    tli_string_free(&rows->cells);
    tl_table_free(rows->keys);
    return status;
}

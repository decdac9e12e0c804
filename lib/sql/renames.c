// The keys that rows had before the running UPDATE changed them.
//
// SQLite reads all the rows of an UPDATE before it writes one, and need not say which columns it leaves
// alone. So a reference may come back as a key that its row has lost since, or that another row has by now.
#include "sql/session.h"

// The same for a reading and for the value that SQLite makes of it.
static tl_id fingerprint(tl_value value) {
    tli_id_string room;
    value = tli_sql_spell(value, &room);
    const tl_id kind = {0, value.type};
    switch (value.type) {
    case TL_I64:
    case TL_F64: return tl_id_from_data(kind, &value.as.integer, sizeof value.as.integer);
    case TL_TEXT: return tl_id_from_data(kind, value.as.text.chars, value.as.text.length);
    case TL_BYTES: return tl_id_from_data(kind, value.as.list.items, value.as.list.count);
    default: return kind;
    }
}

static tl_id fingerprint_key(tli_sql_shape *shape, tl_id id, const unsigned char *row) {
    const tl_value key = tli_sql_read(shape, shape->key, id, row);
    return fingerprint(key.type ? key : tl_ref(id));
}

static bool has_references(const tli_sql_shape *shape) {
    for (int i = 0; i < shape->column_count; i++)
        if (tli_sql_is_ref(&shape->columns[i])) return true;
    return false;
}

tl_status tli_sql_note_rename(tli_sql_shape *shape, tl_id id, const unsigned char *old,
                              const unsigned char *row) {
    tli_sql_model *model = shape->model;
    if (!shape->key || !has_references(shape) || tl_table_has(model->former_keys, id)) return TL_OK;
    const tl_id before = fingerprint_key(shape, id, old);
    if (tl_id_equal(before, fingerprint_key(shape, id, row))) return TL_OK;
    if (!model->former_keys)
        model->former_keys =
            tl_table_new(&(tl_table_desc){.size = sizeof before, .allocator = tli_sql_allocator});
    return model->former_keys ? tl_table_insert(model->former_keys, id, &before) : tl_last_status();
}

// A chain of keys that are references ends, or the shapes would have no keys.
bool tli_sql_used_to_read_as(const tli_sql_model *model, const tli_sql_column *column,
                             const unsigned char *row, const tl_value *value) {
    while (model->former_keys && row && column && tli_sql_is_ref(column)) {
        const tl_id id = tli_id_at(row + column->offset), *former = tl_table_get(model->former_keys, id);
        if (former) return tl_id_equal(*former, fingerprint(*value));
        const tli_sql_shape *home = column->target ? column->target : tli_sql_home_of(model, id);
        row = home ? tli_sql_row(home, id) : NULL, column = home ? home->key : NULL;
    }
    return false;
}

void tli_sql_forget_renames(tli_sql_model *model) {
    tl_table_free(model->former_keys);
    model->former_keys = NULL;
}

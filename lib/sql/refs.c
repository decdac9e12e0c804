// From an entity to the key that it reads as, and back. The rules are those of tool/keys.h, held tight enough
// that the way back finds every entity that the way there gives: a look-up must agree with a scan.
#include <math.h>

#include "sql/shape.h"

// A placeholder for a row of another table than the reference's target reads as its id, as that row would.
static tl_value read_placeholder(tli_sql_model *model, const tli_sql_column *column, tl_id id,
                                 const void *row) {
    const tl_value key = tl_row_field(model->missing, row, TLI_MISSING_KEY);
    const tl_value table = tl_row_field(model->missing, row, TLI_MISSING_TABLE);
    if (!key.type || !table.type) return tl_ref(id);
    if (!column->target) return tli_key_of_entity(model->db, NULL, id);
    if (strcmp(column->field->target, table.as.text.chars) != 0) return tl_ref(id);
    return tli_sql_is_numeric(column) ? tli_key_of_entity(model->db, NULL, id) : key;
}

tli_sql_shape *tli_sql_home_of(const tli_sql_model *model, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(model->db, id);
    return archetype ? tli_sql_shape_of(model, archetype->record) : NULL;
}

tl_value tli_sql_read_ref(tli_sql_model *model, const tli_sql_column *column, tl_id id) {
    if (tl_id_is_nil(id)) return (tl_value){0};
    tli_sql_shape *home = column->target ? column->target : tli_sql_home_of(model, id);
    const unsigned char *row = home && home->key ? tli_sql_follow(home, id) : NULL;
    if (row) {
        const tl_value key = tli_sql_read(home, home->key, id, row);
        return key.type ? key : tl_ref(id);
    }
    return (row = tl_table_get(model->missing, id)) ? read_placeholder(model, column, id, row) : tl_ref(id);
}

static bool is_number(const tl_value *value) {
    return value->type == TL_I64 || value->type == TL_U64 || value->type == TL_F64;
}

bool tli_sql_index_key(const tli_sql_column *column, const tl_value *value, tl_value *key) {
    *key = *value;
    if (!value->type) return true;
    if (column->affinity == TLI_SQL_REAL && value->type == TL_TEXT)
        return *key = tl_real(NAN), value->as.text.length == 3 && memcmp(value->as.text.chars, "nan", 3) == 0;
    switch (column->type) {
    case TL_BOOL:
        return value->type == TL_I64 && (*key = tl_bool(value->as.integer != 0), value->as.natural <= 1);
    case TL_ID: return key->type = TL_ID, tli_sql_is_id_text(value, &key->as.id);
    case TL_BYTES: return value->type == TL_BYTES;
    case TL_F32:
        if (value->type == TL_I64) *key = tl_real((double)value->as.integer);
        return is_number(value);
    default: return tli_sql_is_numeric(column) ? is_number(value) : value->type == TL_TEXT;
    }
}

typedef struct search {
    tli_sql_model *model;
    const tli_sql_column *column;
    const tl_value *value;
    tli_sql_visit *visit;
    void *ctx;
    const tli_sql_shape *home;
} search;

// An entity with a key is found through that, and must not be found a second time by its id.
static bool visit_if_it_reads_so(const search *own, tl_id id, bool by_key) {
    const tl_value reading = tli_sql_read_ref(own->model, own->column, id);
    const bool as_itself = reading.type == TL_ID && tl_id_equal(reading.as.id, id);
    if (!tli_sql_same(&reading, own->value)) return true;
    if (by_key) return as_itself || own->visit(own->ctx, id);
    return !as_itself || own->visit(own->ctx, id);
}

static bool visit_row_with_key(const search *own, const tl_value *key) {
    const tl_id id = tl_index_find(own->home->key_index, key);
    if (tl_id_is_nil(id)) return true;
    const tl_type type = own->home->key->type;
    const bool exact = type == TL_I32 || type == TL_I64 || type == TL_TEXT;
    return exact ? own->visit(own->ctx, id) : visit_if_it_reads_so(own, id, true);
}

static bool visit_row_that_refers(void *ctx, tl_id id) {
    const tl_value key = tl_ref(id);
    return visit_row_with_key(ctx, &key);
}

static bool search_home(search own, tli_sql_shape *home) {
    tl_value key;
    own.home = home;
    if (!home->key) return true;
    if (tli_sql_is_ref(home->key))
        return tli_sql_each_entity(own.model, home->key, own.value, visit_row_that_refers, &own);
    if (home->recent < home->head->count && home->key->type != TL_ID) {
        const tl_id id = home->head->ids[home->recent];
        key = tli_sql_read(home, home->key, id, tli_sql_row_at(home, home->recent));
        if (tli_sql_same(&key, own.value)) return own.visit(own.ctx, id);
    }
    return !tli_sql_index_key(home->key, own.value, &key) || visit_row_with_key(&own, &key);
}

static bool visit_placeholder(void *ctx, tl_id id) {
    return visit_if_it_reads_so(ctx, id, true);
}

static bool search_placeholders(search *own) {
    const tli_sql_model *model = own->model;
    const tli_digits digits = is_number(own->value) ? tli_number_text(own->value, false) : (tli_digits){""};
    const tl_value text = own->value->type == TL_TEXT ? *own->value : tl_text(digits.text);
    return tli_each_placeholder(model->missing, model->missing_index, text, visit_placeholder, own);
}

bool tli_sql_each_entity(tli_sql_model *model, const tli_sql_column *column, const tl_value *value,
                         tli_sql_visit *visit, void *ctx) {
    search own = {model, column, value, visit, ctx, NULL};
    if (!value->type) return true;
    if (column->target && !search_home(own, column->target)) return false;
    for (size_t i = 0; !column->target && i < model->shape_count; i++)
        if (model->shapes[i].info.kind == TL_RECORD_TABLE && !search_home(own, &model->shapes[i]))
            return false;
    if (model->missing && tl_table_count(model->missing) && !search_placeholders(&own)) return false;
    tl_id id;
    if (value->type != TL_TEXT || !tli_sql_is_id_text(value, &id) || !tl_entity_alive(model->db, id))
        return true;
    return visit_if_it_reads_so(&own, id, false);
}

typedef struct survey {
    const tli_sql_shape *shape;
    const tli_sql_column *column;
    size_t left;
    tli_sql_shape *usual;
} survey;

static bool survey_row(void *ctx, tl_id row_id) {
    survey *own = ctx;
    const tl_id id = tli_id_at(tli_sql_row(own->shape, row_id) + own->column->offset);
    if (tl_id_is_nil(id)) return --own->left;
    const tli_sql_model *model = own->shape->model;
    const tl_value name = tl_row_field(model->missing, tl_table_get(model->missing, id), TLI_MISSING_TABLE);
    const tl_table_info *meant = name.type ? tli_info_called(model->db, name.as.text.chars) : NULL;
    tli_sql_shape *home = meant ? tli_sql_shape_of(model, meant->table) : tli_sql_home_of(model, id);
    own->usual = !own->usual || own->usual == home ? home : NULL;
    return own->usual && --own->left;
}

tli_sql_shape *tli_sql_usual_target(const tli_sql_shape *shape, const tli_sql_column *column, size_t rows) {
    survey own = {shape, column, rows, column->target};
    if (!own.usual) tli_sql_each_row(shape, NULL, survey_row, &own);
    return own.usual;
}

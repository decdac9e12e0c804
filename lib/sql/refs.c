// From an entity to the key that a reference to it reads as in SQL, and back. The rules are those of
// tool/keys.h. This file applies them to SQL's types, through the cached relations, and makes sure that the
// way back finds every entity that reads as a value: a look-up must agree with a scan.
#include <math.h>

#include "sql/model.h"

/* ---- From an entity to its key ---- */

static tl_value read_placeholder(const tli_sql_model *model, const tli_sql_column *column, tl_id id) {
    const tli_placeholder placeholder = tli_placeholder_read(model->missing, id);
    const char *target = column->target ? column->field->target : NULL;
    if (!placeholder.key || !tli_placeholder_fits(placeholder, target)) return tl_ref(id);
    // A column of text has no numbers, even where the key looks like one.
    if (column->target && !tli_sql_is_numeric(column)) return tl_text(placeholder.key);
    return tli_key_of_entity(model->db, NULL, id);
}

tli_sql_relation *tli_sql_home_of(const tli_sql_model *model, tl_id id) {
    const tl_table *record = tli_record_table_of(model->db, id);
    return record ? tli_sql_relation_of(model, record) : NULL;
}

tl_value tli_sql_read_ref(tli_sql_model *model, const tli_sql_column *column, tl_id id) {
    TLI_ASSERT(tli_sql_is_ref(column));
    if (tl_id_is_nil(id)) return (tl_value){0};
    tli_sql_relation *home = column->target ? column->target : tli_sql_home_of(model, id);
    const unsigned char *row = home && home->key ? tli_sql_follow(home, id) : NULL;
    if (!row) return read_placeholder(model, column, id);
    const tl_value key = tli_sql_read(home, home->key, id, row);
    return key.type ? key : tl_ref(id);
}

/* ---- From a key to its entities ---- */

static bool is_number(const tl_value *value) {
    return value->type == TL_I64 || value->type == TL_U64 || value->type == TL_F64;
}

bool tli_sql_index_key(const tli_sql_column *column, const tl_value *value, tl_value *key) {
    *key = *value;
    if (!value->type) return true;
    // SQLite has no NaN, so that reads as the text "nan".
    if (column->affinity == TLI_SQL_REAL && value->type == TL_TEXT) {
        *key = tl_real(NAN);
        return value->as.text.length == 3 && memcmp(value->as.text.chars, "nan", 3) == 0;
    }
    switch (column->type) {
    case TL_BOOL:
        if (value->type != TL_I64) return false;
        *key = tl_bool(value->as.integer != 0);
        return value->as.integer == 0 || value->as.integer == 1;
    case TL_ID: key->type = TL_ID; return tli_sql_is_id_text(value, &key->as.id);
    case TL_BYTES: return value->type == TL_BYTES;
    case TL_F32:
        if (value->type == TL_I64) *key = tl_real((double)value->as.integer);
        return is_number(value);
    default: return tli_sql_is_numeric(column) ? is_number(value) : value->type == TL_TEXT;
    }
}

// A search for the entities that read as `value` in `column`. Its functions return false once `visit` has.
typedef struct key_search {
    tli_sql_model *model;
    const tli_sql_column *column;
    const tl_value *value;
    tli_sql_visit *visit;
    void *ctx;
    const tli_sql_relation *home; // the table that is being searched
} key_search;

typedef enum found_by { BY_KEY, BY_ID } found_by;

// Visits a candidate if it does read as the value. An entity whose key is the text of its own id is found
// both ways, so each entity counts only when found in the way that it reads.
static bool visit_if_equal(const key_search *search, tl_id id, found_by way) {
    const tl_value stored = tli_sql_read_ref(search->model, search->column, id);
    if (!tli_sql_same(&stored, search->value)) return true;
    const bool reads_as_id = stored.type == TL_ID && tl_id_equal(stored.as.id, id);
    if (reads_as_id != (way == BY_ID)) return true;
    return search->visit(search->ctx, id);
}

static bool visit_row_with_key(const key_search *search, const tl_value *key) {
    TLI_ASSERT(search->home->key_index);
    const tl_id id = tl_index_find(search->home->key_index, key);
    if (tl_id_is_nil(id)) return true;
    // For these types, the index finds just what SQL takes as equal.
    const tl_type type = search->home->key->type;
    if (type == TL_I32 || type == TL_I64 || type == TL_TEXT) return search->visit(search->ctx, id);
    return visit_if_equal(search, id, BY_KEY);
}

static bool visit_row_that_refers(void *ctx, tl_id id) {
    const tl_value key = tl_ref(id);
    return visit_row_with_key(ctx, &key);
}

static bool search_home(key_search search, tli_sql_relation *home) {
    search.home = home;
    if (!home->key) return true;
    if (tli_sql_is_ref(home->key))
        return tli_sql_each_entity(search.model, home->key, search.value, visit_row_that_refers, &search);
    // A join mostly asks for the row whose key was read last.
    if (home->recent < home->head->count && home->key->type != TL_ID) {
        const tl_id id = home->head->ids[home->recent];
        const tl_value recent = tli_sql_read(home, home->key, id, tli_sql_row_at(home, home->recent));
        if (tli_sql_same(&recent, search.value)) return search.visit(search.ctx, id);
    }
    tl_value key;
    if (!tli_sql_index_key(home->key, search.value, &key)) return true;
    return visit_row_with_key(&search, &key);
}

static bool search_tables(const key_search *search) {
    if (search->column->target) return search_home(*search, search->column->target);
    for (size_t i = 0; i < search->model->relation_count; i++) {
        tli_sql_relation *relation = &search->model->relations[i];
        if (relation->info.kind == TL_RECORD_TABLE && !search_home(*search, relation)) return false;
    }
    return true;
}

static bool visit_placeholder(void *ctx, tl_id id) {
    return visit_if_equal(ctx, id, BY_KEY);
}

static bool search_placeholders(key_search *search) {
    const tli_sql_model *model = search->model;
    if (!model->missing || !tl_table_count(model->missing)) return true;
    tli_digits digits = {""};
    if (is_number(search->value)) digits = tli_number_text(search->value, false);
    const tl_value text = search->value->type == TL_TEXT ? *search->value : tl_text(digits.text);
    return tli_each_placeholder(model->missing, model->missing_index, text, visit_placeholder, search);
}

static bool search_ids(const key_search *search) {
    tl_id id;
    if (search->value->type != TL_TEXT || !tli_sql_is_id_text(search->value, &id)) return true;
    if (!tl_entity_alive(search->model->db, id)) return true;
    return visit_if_equal(search, id, BY_ID);
}

bool tli_sql_each_entity(tli_sql_model *model, const tli_sql_column *column, const tl_value *value,
                         tli_sql_visit *visit, void *ctx) {
    if (!value->type) return true;
    key_search search = {.model = model, .column = column, .value = value, .visit = visit, .ctx = ctx};
    return search_tables(&search) && search_placeholders(&search) && search_ids(&search);
}

/* ---- The table that a column without a declared target leads to ---- */

typedef struct target_survey {
    const tli_sql_relation *relation;
    const tli_sql_column *column;
    size_t rows_left;
    tli_sql_relation *usual;
} target_survey;

// A placeholder counts as a row of its table, if that exists.
static tli_sql_relation *intended_home_of(const tli_sql_model *model, tl_id id) {
    const tl_table *table = tli_table_called(model->db, tli_placeholder_read(model->missing, id).table);
    return table ? tli_sql_relation_of(model, table) : tli_sql_home_of(model, id);
}

static bool survey_row(void *ctx, tl_id row_id) {
    target_survey *survey = ctx;
    const tl_id id = tli_id_at(tli_sql_row(survey->relation, row_id) + survey->column->offset);
    if (!tl_id_is_nil(id)) {
        tli_sql_relation *home = intended_home_of(survey->relation->model, id);
        const bool agrees = !survey->usual || survey->usual == home;
        survey->usual = agrees ? home : NULL;
        if (!survey->usual) return false;
    }
    survey->rows_left--;
    return survey->rows_left != 0;
}

tli_sql_relation *tli_sql_usual_target(const tli_sql_relation *relation, const tli_sql_column *column,
                                       size_t rows) {
    TLI_ASSERT(tli_sql_is_ref(column) && rows > 0);
    if (column->target) return column->target;
    target_survey survey = {.relation = relation, .column = column, .rows_left = rows};
    tli_sql_each_row(relation, NULL, survey_row, &survey);
    return survey.usual;
}

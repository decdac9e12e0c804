// Turning the values of an INSERT or UPDATE into a row. The row is put together in the *stage*, a standalone
// table of the same layout. So the writes by field convert and check each value, and the database sees only
// the whole row.
//
// From the top: the former keys of rows; finding the entity for a reference; setting one column; the whole
// row.
#include "sql/vtab.h"

#define FAIL_FIELD(status, relation, column, format, ...)                                                    \
    TLI_FAIL(status, "table '%s', field '%s': " format, (relation)->name, (column)->name, __VA_ARGS__)

// The most bytes of a key that a message quotes.
#define QUOTED_KEY_LENGTH 200

static tl_status fail_no_memory(void) {
    return TLI_FAIL(TL_ERR_NOMEM, "no memory for a value");
}

/* ---- The stage ---- */

static tl_status make_stage(tli_sql_relation *relation) {
    tl_table_desc desc = tl_table_describe(relation->info.table);
    tl_field cell = {.name = "value", .size = relation->row_size};
    if (relation->layer) {
        // A layer's table holds chunks, but its stage holds one cell.
        cell.type = relation->columns[TLI_SQL_CELL_VALUE].type;
        desc = (tl_table_desc){.size = cell.size, .fields = &cell, .field_count = cell.type ? 1 : 0};
    }
    tli_sql_model *model = relation->model;
    TLI_TRY(tli_rules_of(model->db, relation->info.table, TLI_FOR_WRITES, &model->arena, &relation->rules));
    desc.name = relation->name;
    desc.allocator = tli_sql_allocator;
    relation->stage = tl_table_new(&desc);
    if (!relation->stage) return tl_last_status();
    return TL_OK;
}

// The stage's one row is under the nil id.
static unsigned char *staged_row(const tli_sql_relation *relation) {
    TLI_ASSERT(tl_table_count(relation->stage) == 1);
    return tl_table_get_mut(relation->stage, tl_id_nil());
}

/* ---- The keys that rows had before the running UPDATE changed them ----
 *
 * SQLite reads all the rows of an UPDATE before it writes one, and need not say which columns it leaves
 * alone. So a reference may come back as a key that its row has since lost, or that another row now has. */

// A hash that is the same for an SQL value and for what SQLite hands back for it.
static tl_id fingerprint(tl_value value) {
    tli_id_string room;
    value = tli_sql_to_sqlite(value, &room);
    const tl_id kind = {0, value.type};
    switch (value.type) {
    case TL_I64:
    case TL_F64: return tl_id_from_data(kind, &value.as.integer, sizeof value.as.integer);
    case TL_TEXT: return tl_id_from_data(kind, value.as.text.chars, value.as.text.length);
    case TL_BYTES: return tl_id_from_data(kind, value.as.list.items, value.as.list.count);
    default: return kind;
    }
}

// A reference to a row whose key is null reads as its id.
static tl_id fingerprint_of_key(tli_sql_relation *relation, tl_id id, const unsigned char *row) {
    const tl_value key = tli_sql_read(relation, relation->key, id, row);
    return fingerprint(key.type ? key : tl_ref(id));
}

static bool has_references(const tli_sql_relation *relation) {
    for (int i = 0; i < relation->column_count; i++)
        if (tli_sql_is_ref(&relation->columns[i]) || relation->columns[i].has_inner_refs) return true;
    return false;
}

tl_status tli_sql_note_former_key(tli_sql_relation *relation, tl_id id, const unsigned char *old,
                                  const unsigned char *row) {
    tli_sql_model *model = relation->model;
    if (!relation->key || !has_references(relation) || tl_table_has(model->former_keys, id)) return TL_OK;
    const tl_id before = fingerprint_of_key(relation, id, old);
    if (tl_id_equal(before, fingerprint_of_key(relation, id, row))) return TL_OK;
    if (!model->former_keys) {
        model->former_keys =
            tl_table_new(&(tl_table_desc){.size = sizeof before, .allocator = tli_sql_allocator});
        if (!model->former_keys) return tl_last_status();
    }
    return tl_table_insert(model->former_keys, id, &before);
}

void tli_sql_forget_former_keys(tli_sql_model *model) {
    tl_table_free(model->former_keys);
    model->former_keys = NULL;
}

// Whether a row's reference read as `value` until the running UPDATE changed a key. The loop follows keys
// that are references. It ends, since the model gives no `key` to a relation whose keys form a cycle.
static bool used_to_read_as(const tli_sql_model *model, const tli_sql_column *column,
                            const unsigned char *row, const tl_value *value) {
    if (!model->former_keys) return false;
    while (row && column && tli_sql_is_ref(column)) {
        const tl_id id = tli_id_at(row + column->offset);
        const tl_id *former = tl_table_get(model->former_keys, id);
        if (former) return tl_id_equal(*former, fingerprint(*value));
        const tli_sql_relation *target = column->target ? column->target : tli_sql_home_of(model, id);
        if (!target) return false;
        row = tli_sql_row(target, id);
        column = target->key;
    }
    return false;
}

/* ---- References ---- */

// How well an entity suits a key that it reads as. Higher is better.
typedef enum key_rank { NO_ENTITY, PLACEHOLDER, ROW_OF_ANY_TABLE, ROW_OF_USUAL_TABLE } key_rank;

// The best of the entities that read as a key.
typedef struct key_matches {
    const tli_sql_model *model;
    const tl_table *usual; // the table that the column usually leads to, or NULL
    bool targeted;         // the column has a target, so only one row can have the key
    tl_id best;
    key_rank rank;
    bool tied; // another entity has the same rank
} key_matches;

static key_rank rank_of(const key_matches *matches, tl_id id) {
    if (tl_table_has(matches->usual, id)) return ROW_OF_USUAL_TABLE;
    if (tl_table_has(matches->model->missing, id)) return PLACEHOLDER;
    return ROW_OF_ANY_TABLE;
}

static bool add_match(void *ctx, tl_id id) {
    key_matches *matches = ctx;
    const key_rank rank = rank_of(matches, id);
    if (rank == matches->rank) {
        matches->tied = true;
    } else if (rank > matches->rank) {
        matches->best = id;
        matches->rank = rank;
        matches->tied = false;
    }
    return !matches->targeted || rank == PLACEHOLDER;
}

// Tries the key as it is given. Then, as a column's affinity would, a number as its text or a text as its
// number. And last as an entity's id. `text` is the key's text.
static key_matches match_key(const tli_sql_relation *relation, const tli_sql_column *column,
                             const tl_value *key, const char *text, const tli_sql_relation *usual) {
    tli_sql_model *model = relation->model;
    key_matches matches = {
        .model = model, .usual = usual ? usual->info.table : NULL, .targeted = column->target != NULL};
    (void)tli_sql_each_entity(model, column, key, add_match, &matches);
    if (matches.rank != NO_ENTITY) return matches;
    // A blob, or a text with a NUL in it, has no other form.
    if (key->type == TL_BYTES || (key->type == TL_TEXT && strlen(text) != key->as.text.length))
        return matches;

    tl_value converted = tl_text(text);
    if (key->type != TL_TEXT || tli_number_parse(text, strlen(text), false, &converted))
        (void)tli_sql_each_entity(model, column, &converted, add_match, &matches);
    if (matches.rank != NO_ENTITY) return matches;

    matches.best = tli_entity_of_key(model->db, NULL, tl_text(text));
    if (!tl_id_is_nil(matches.best)) matches.rank = ROW_OF_ANY_TABLE;
    return matches;
}

// A row may refer to itself by the key that it is being given.
static bool is_own_key(tli_sql_relation *relation, const tli_sql_column *column, const tl_value *value,
                       tl_id self) {
    if (column->target != relation || !relation->key || column == relation->key) return false;
    const tl_value key = tli_sql_read(relation, relation->key, self, staged_row(relation));
    return tli_sql_same(&key, value);
}

static tl_status fail_no_entity(const tli_sql_relation *relation, const tli_sql_column *column,
                                const char *key) {
    const int length = tli_quotable(key, QUOTED_KEY_LENGTH);
    if (column->target)
        return FAIL_FIELD(TL_ERR_NOT_FOUND, relation, column, "%s has no row with the key '%.*s'",
                          column->target->name, length, key);
    return FAIL_FIELD(TL_ERR_NOT_FOUND, relation, column, "no table has a row with the key '%.*s'", length,
                      key);
}

// The entity that the value of a reference means. `self` is the row that is being written.
static tl_status find_entity(tli_sql_relation *relation, const tli_sql_column *column,
                             sqlite3_value *argument, tl_id self, tl_id *id) {
    TLI_ASSERT(tli_sql_is_ref(column));
    tl_value value;
    if (!tli_sql_value(argument, &value)) return fail_no_memory();
    if (!value.type) {
        *id = tl_id_nil();
        return TL_OK;
    }
    if (is_own_key(relation, column, &value, self)) {
        *id = self;
        return TL_OK;
    }
    tli_digits digits = {"a blob"};
    if (value.type == TL_I64 || value.type == TL_F64) digits = tli_number_text(&value, false);
    const char *text = value.type == TL_TEXT ? value.as.text.chars : digits.text;

    key_matches matches = match_key(relation, column, &value, text, NULL);
    if (matches.tied) {
        const tli_sql_relation *usual = tli_sql_usual_target(relation, column, TLI_SQL_SURVEY_ROWS);
        matches = match_key(relation, column, &value, text, usual);
    }
    if (matches.tied)
        return FAIL_FIELD(TL_ERR_ARG, relation, column,
                          "several tables have a row with the key '%.*s'; give its _id",
                          tli_quotable(text, QUOTED_KEY_LENGTH), text);
    if (matches.rank == NO_ENTITY) return fail_no_entity(relation, column, text);
    *id = matches.best;
    return TL_OK;
}

/* ---- References inside JSON ---- */

typedef struct inner_search {
    tli_sql_relation *relation;
    const tli_sql_column *column;
    tl_id self;
    const unsigned char *old; // NULL for an INSERT
    tl_value key, number;     // the key in hand as text, and as a number if it is one
    tl_id found;
} inner_search;

static tl_status stop_at_former_key(void *ctx, const tl_table *table, const tl_field *field, tl_id target) {
    inner_search *search = ctx;
    (void)table;
    (void)field;
    const tl_id *former = tl_table_get(search->relation->model->former_keys, target);
    if (!former) return TL_OK;
    const bool as_number = search->number.type && tl_id_equal(*former, fingerprint(search->number));
    if (!as_number && !tl_id_equal(*former, fingerprint(search->key))) return TL_OK;
    search->found = target;
    return TL_ERR_EXISTS;
}

// Within the table that is being written, a key may be the one that a target of the old row had until this
// UPDATE, or the one that the row itself is being given. Leaves `found` nil if it is neither.
static tl_status find_in_own_table(inner_search *search) {
    tli_sql_relation *relation = search->relation;
    if (search->old && relation->model->former_keys) {
        const tl_status status = tli_each_target(relation->info.table, search->old, search->column->field,
                                                 stop_at_former_key, search);
        if (status != TL_OK) return status == TL_ERR_EXISTS ? TL_OK : status;
    }
    if (!relation->key) return TL_OK;
    const tl_value own = tli_sql_read(relation, relation->key, search->self, staged_row(relation));
    if (tli_sql_same(&own, &search->key) || (own.type && tli_sql_same(&own, &search->number)))
        search->found = search->self;
    return TL_OK;
}

static tl_status find_inner_entity(void *ctx, const tl_field *field, const char *key, tl_id *id) {
    inner_search *search = ctx;
    const tl_db *db = search->relation->model->db;
    const tl_table *target = tli_table_called(db, field->target);
    search->key = tl_text(key);
    if (!tli_number_parse(key, strlen(key), false, &search->number)) search->number = tl_null();
    search->found = tl_id_nil();
    if (target == search->relation->info.table) TLI_TRY(find_in_own_table(search));
    *id = tl_id_is_nil(search->found) ? tli_entity_of_nested_key(db, field, search->key) : search->found;
    // The core judges an id, which may be that of the new row.
    if (!tl_id_is_nil(*id) || tli_key_is_id(key, strlen(key), id)) return TL_OK;
    const int length = tli_quotable(key, QUOTED_KEY_LENGTH);
    if (!field->target)
        return FAIL_FIELD(TL_ERR_NOT_FOUND, search->relation, search->column,
                          "'%.*s' is not an id, and the field has no target table", length, key);
    return FAIL_FIELD(TL_ERR_NOT_FOUND, search->relation, search->column, "%s has no row with the key '%.*s'",
                      field->target, length, key);
}

// Otherwise the members that an object lacks would keep their values.
static tl_status clear_struct(tl_table *stage, const tli_sql_column *column) {
    if (column->field->nullable) return tl_table_set_value(stage, tl_id_nil(), column->path, tl_null());
    tli_string form = {.allocator = tli_sql_allocator};
    tli_string_field(&form, stage, tl_table_describe(stage).defaults, column->path);
    const char *text = tli_string_text(&form);
    tl_status status = tli_string_status(&form);
    if (status == TL_OK) status = tl_table_set_text(stage, tl_id_nil(), column->path, text);
    tli_string_free(&form);
    return status;
}

static tl_status set_plain_json(inner_search *search, const char *json) {
    tl_table *stage = search->relation->stage;
    const tli_sql_column *column = search->column;
    if (tli_struct_is_sparse(column->field)) TLI_TRY(clear_struct(stage, column));
    tli_string form = {.allocator = tli_sql_allocator};
    const tli_plain_reader reader = {.resolve = find_inner_entity, .ctx = search};
    tl_status status = tli_string_text_form(&form, column->field, json, &reader);
    if (status == TL_OK) status = tl_table_set_text(stage, tl_id_nil(), column->path, tli_string_text(&form));
    tli_string_free(&form);
    return status;
}

/* ---- One column ---- */

tl_status tli_sql_parse_id(const tli_sql_relation *relation, const tli_sql_column *column,
                           sqlite3_value *argument, tl_id *id) {
    if (sqlite3_value_type(argument) == SQLITE_NULL)
        return FAIL_FIELD(TL_ERR_ARG, relation, column, "%s", "it cannot be null");
    const char *text = (const char *)sqlite3_value_text(argument);
    if (!text) return fail_no_memory();
    if (strlen(text) != (size_t)sqlite3_value_bytes(argument))
        return FAIL_FIELD(TL_ERR_FORMAT, relation, column, "%s", "an id cannot hold a NUL");
    if (tl_id_parse(text, id) != TL_OK)
        return FAIL_FIELD(TL_ERR_FORMAT, relation, column, "%s", tl_last_error());
    return TL_OK;
}

// Converts a value as a column's affinity would. A text for any other type of field is parsed as its text
// form.
static tl_status set_field(const tli_sql_relation *relation, const tli_sql_column *column,
                           sqlite3_value *argument, tl_value value) {
    const bool is_number = value.type == TL_I64 || value.type == TL_F64;
    const bool holds_text = column->type == TL_TEXT || column->type == TL_CHARS || column->type == TL_JSON;
    if (is_number && holds_text) {
        value = tl_text((const char *)sqlite3_value_text(argument));
        if (!value.type) return fail_no_memory();
    }
    if (value.type == TL_I64 && column->affinity == TLI_SQL_REAL) value = tl_real((double)value.as.integer);
    if (value.type == TL_TEXT && column->type == TL_BYTES)
        value = (tl_value){TL_BYTES, {.list = {value.as.text.chars, value.as.text.length}}};
    if (value.type == TL_TEXT && !holds_text && strlen(value.as.text.chars) == value.as.text.length)
        return tl_table_set_text(relation->stage, tl_id_nil(), column->path, value.as.text.chars);
    return tl_table_set_value(relation->stage, tl_id_nil(), column->path, value);
}

static void set_bytes(const tli_sql_relation *relation, const tli_sql_column *column, const void *bytes,
                      size_t size) {
    TLI_ASSERT(column->offset + size <= tl_table_row_size(relation->stage));
    memcpy(staged_row(relation) + column->offset, bytes, size);
}

static tl_status set_column(tli_sql_relation *relation, const tli_sql_column *column, sqlite3_value *argument,
                            tl_value value, tl_id self) {
    if (column->read_only) return FAIL_FIELD(TL_ERR_ARG, relation, column, "%s", "it can only be read");
    if (column->source == TLI_SQL_OPAQUE) {
        if (value.type != TL_BYTES || value.as.list.count != column->size)
            return FAIL_FIELD(TL_ERR_ARG, relation, column, "it takes a blob of %zu bytes", column->size);
        set_bytes(relation, column, value.as.list.items, column->size);
        return TL_OK;
    }
    if (!tli_sql_is_ref(column) && column->path) return set_field(relation, column, argument, value);

    tl_id id;
    if (tli_sql_is_ref(column)) {
        TLI_TRY(find_entity(relation, column, argument, self, &id));
    } else {
        TLI_ASSERT(relation->info.link && column->type == TL_ID); // "_source" or "_target"
        TLI_TRY(tli_sql_parse_id(relation, column, argument, &id));
    }
    set_bytes(relation, column, &id, sizeof id);
    return TL_OK;
}

// SQLite gives null for a column that an INSERT leaves out. A field that cannot be null then keeps its
// default, unless it is part of the key. A required field does if it has been given one.
static bool null_means_default(const tli_sql_relation *relation, const tli_sql_column *column) {
    if (!column->field) return true;
    if (column->field->required && !column->field->key)
        return tli_field_has_default(relation->info.table, column->number);
    const bool can_be_null = column->field->nullable || column->type == TL_TEXT || column->type == TL_JSON ||
                             column->type == TL_REF;
    return !can_be_null && !column->field->key;
}

// SQLite does not always say which columns an UPDATE leaves alone, so each value is compared with the old
// row's.
static bool is_unchanged(tli_sql_relation *relation, const tli_sql_column *column, tl_id id,
                         const unsigned char *old, const tl_value *value) {
    const tl_value before = tli_sql_read(relation, column, id, old);
    return tli_sql_same(&before, value) || used_to_read_as(relation->model, column, old, value);
}

static tl_status stage_column(tli_sql_relation *relation, const tli_sql_column *column,
                              sqlite3_value *argument, const unsigned char *old, tl_id id) {
    if (column->source == TLI_SQL_ID || column->source == TLI_SQL_AXIS) return TL_OK;
    if (sqlite3_value_nochange(argument)) return TL_OK;
    tl_value value;
    if (!tli_sql_value(argument, &value)) return fail_no_memory();
    if (old && is_unchanged(relation, column, id, old, &value)) return TL_OK;
    if (!old && !value.type && null_means_default(relation, column)) return TL_OK;
    if (column->is_plain_json && value.type == TL_TEXT &&
        strlen(value.as.text.chars) == value.as.text.length) {
        inner_search search = {.relation = relation, .column = column, .self = id, .old = old};
        return set_plain_json(&search, value.as.text.chars);
    }
    return set_column(relation, column, argument, value, id);
}

/* ---- The whole row ---- */

// A reference that is not part of the key may lead to the row itself, so it is set after the key and the id.
static bool is_set_last(const tli_sql_column *column) {
    return column->has_inner_refs || (tli_sql_is_ref(column) && column->field && !column->field->key);
}

static tl_status stage_columns(tli_sql_relation *relation, sqlite3_value **values, const unsigned char *old,
                               tl_id id, bool last) {
    for (int i = 0; i < relation->column_count; i++) {
        const tli_sql_column *column = &relation->columns[i];
        if (is_set_last(column) == last) TLI_TRY(stage_column(relation, column, values[i], old, id));
    }
    return TL_OK;
}

// A new placeholder gets the id that an import would give to its row, unless another entity has that.
static void choose_placeholder_id(const tli_sql_relation *relation, tl_id *id) {
    const tl_value table = tl_row_field(relation->stage, staged_row(relation), TLI_MISSING_TABLE);
    const tl_value key = tl_row_field(relation->stage, staged_row(relation), TLI_MISSING_KEY);
    if (!table.type || !key.type) return;
    TLI_ASSERT(table.type == TL_TEXT && key.type == TL_TEXT);
    const tl_id known = tli_placeholder_of(relation->model->db, table.as.text.chars, key);
    const tl_id derived = tli_id_of_key(table.as.text.chars, key.as.text.chars, key.as.text.length);
    if (!tl_id_is_nil(known)) {
        *id = known;
    } else if (!tl_entity_alive(relation->model->db, derived)) {
        *id = derived;
    }
}

tl_status tli_sql_stage(tli_sql_relation *relation, sqlite3_value **values, const unsigned char *old,
                        tl_id *id, const unsigned char **row) {
    TLI_ASSERT(!relation->read_only);
    tli_sql_model *model = relation->model;
    tl_table *table = relation->info.table;
    if (!relation->stage) TLI_TRY(make_stage(relation));
    const void *start = old;
    if (!old && !relation->layer) start = tl_table_describe(table).defaults;
    TLI_TRY(tl_table_set(relation->stage, tl_id_nil(), start));

    const bool needs_id = !old && tl_id_is_nil(*id) && relation->info.kind == TL_RECORD_TABLE;
    TLI_TRY(stage_columns(relation, values, old, *id, false));
    if (needs_id) TLI_TRY(tli_id_for_new_row(model->db, table, staged_row(relation), id));
    TLI_TRY(stage_columns(relation, values, old, *id, true));
    if (needs_id && table == model->missing) choose_placeholder_id(relation, id);

    *row = staged_row(relation);
    const tl_status status = tli_string_status(&model->text);
    model->text.failed = false;
    TLI_TRY(status);
    return tli_rules_allow_row(&relation->rules, *id, *row, old, NULL);
}

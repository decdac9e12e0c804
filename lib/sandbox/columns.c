// Describing the columns of one of the twin's tables as fields, and refusing what a field cannot keep.
#include <stdlib.h>

#include "sandbox/ddl.h"
#include "schema/types.h"
#include "tool/words.h"

#define REFUSE(field, format, ...) TLI_FAIL(TL_ERR_ARG, "column '%s': " format, (field)->name, __VA_ARGS__)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* ---- Types ---- */

// Reads "(N)" or "[N]", where N is above 0.
static bool read_size(const char *text, size_t *size) {
    const tli_chars digits = tli_chars_trim((tli_chars){text + 1, strlen(text + 1) - 1});
    tl_value number;
    if (!tli_number_parse(digits.start, digits.length, false, &number) || number.type != TL_I64) return false;
    if (number.as.integer < 1 || number.as.integer > (int64_t)TL_MAX_FIELDED_SIZE) return false;
    *size = (size_t)number.as.integer;
    return true;
}

// `suffix` is what follows the type's word. SQLite takes "[3]" for another word of the type, in quotes.
static tl_status read_suffix(tl_field *field, const char *declared, const char *suffix) {
    if (!*suffix)
        return field->type == TL_CHARS ? REFUSE(field, "%s", "write a size, as in chars(16)") : TL_OK;
    if (field->type == TL_CHARS && *suffix == '(' && read_size(suffix, &field->item_size)) return TL_OK;
    if (*suffix == '(')
        return REFUSE(field, "Taula cannot keep the size in %s: leave it out, or write chars(N)", declared);
    field->list = strcmp(suffix, "[]") == 0;
    if (field->type != TL_CHARS && (field->list || read_size(suffix, &field->count))) return TL_OK;
    return REFUSE(field, "%s is not a type: write a list as in text[], and an array as in f32[3]", declared);
}

// A column with REFERENCES reads as its target's key, whatever type it is declared with.
static tl_status read_type(const tli_ddl *ddl, tl_field *field, const char *declared) {
    const size_t length = strcspn(declared, "([");
    field->type = tli_type_called(tli_chars_trim((tli_chars){declared, length}));
    if (field->target && (field->type || !*declared)) field->type = TL_REF;
    if (!*declared && !field->type)
        return REFUSE(field, "%s", "it needs a type, such as TEXT, INTEGER or REAL");
    if (!field->type)
        return REFUSE(field,
                      "Taula has no type %s; it has TEXT, INTEGER, REAL, BLOB, bool, i8 to i64, u8 to u64, "
                      "f32, f64, id, ref, json and chars(N)",
                      declared);
    if (tli_type_is_named(field->type))
        return REFUSE(field, "SQL cannot give its names: use 'taula field DB %s.%s --type %s --names A,B'",
                      ddl->table, field->name, tli_type_word(field->type));
    if (field->type == TL_STRUCT)
        return REFUSE(field, "SQL cannot give its members: use 'taula field DB %s.%s.MEMBER --type TYPE'",
                      ddl->table, field->name);
    return read_suffix(field, declared, declared + length);
}

/* ---- Defaults ---- */

static int deny_functions(void *ctx, int action, const char *first, const char *second, const char *schema,
                          const char *view) {
    (void)ctx;
    (void)first;
    (void)second;
    (void)schema;
    (void)view;
    return action == SQLITE_FUNCTION ? SQLITE_DENY : SQLITE_OK;
}

// The text form of what the statement gives. As in an INSERT, a text can stand for bytes.
static tl_status keep_default(tli_ddl *ddl, tl_field *field, sqlite3_stmt *statement) {
    const int type = sqlite3_column_type(statement, 0);
    if (type == SQLITE_NULL) return TL_OK;
    const bool takes_bytes = field->type == TL_BYTES && tli_field_is_single(field);
    if (type == SQLITE_BLOB && !takes_bytes)
        return REFUSE(field, "%s", "only a BLOB has a blob as its default");

    tl_value value = tl_real(sqlite3_column_double(statement, 0));
    if (type != SQLITE_FLOAT || takes_bytes || tli_type_is_textual(field->type)) {
        const char *bytes = (const char *)sqlite3_column_text(statement, 0);
        const size_t size = (size_t)sqlite3_column_bytes(statement, 0);
        if (!bytes && sqlite3_errcode(ddl->twin) == SQLITE_NOMEM) return tli_ddl_fail(ddl->twin);
        if (!takes_bytes && bytes && strlen(bytes) != size)
            return REFUSE(field, "%s", "a text cannot hold a NUL");
        value = takes_bytes ? (tl_value){TL_BYTES, {.list = {bytes, size}}} : tl_text(bytes);
    }
    tli_string text = {.allocator = tli_arena_allocator(&ddl->arena)};
    tli_string_value(&text, value);
    field->default_text = tli_string_text(&text);
    return tli_string_status(&text);
}

// A field's default is one value, so it cannot come from a function, such as CURRENT_TIMESTAMP.
static tl_status read_default(tli_ddl *ddl, tl_field *field, const char *expression) {
    const char *query = tli_arena_join(&ddl->arena, "SELECT ", expression, "");
    if (!query) return TL_ERR_NOMEM;
    sqlite3_stmt *statement;
    (void)sqlite3_set_authorizer(ddl->twin, deny_functions, NULL);
    int code = sqlite3_prepare_v2(ddl->twin, query, -1, &statement, NULL);
    if (code == SQLITE_OK) code = sqlite3_step(statement);
    tl_status status;
    if (code == SQLITE_ROW) {
        status = keep_default(ddl, field, statement);
    } else if (code == SQLITE_NOMEM) {
        status = tli_ddl_fail(ddl->twin);
    } else {
        status = REFUSE(field, "a default must be a number, a blob, or a text in single quotes, and not %s",
                        expression);
    }
    (void)sqlite3_finalize(statement);
    (void)sqlite3_set_authorizer(ddl->twin, NULL, NULL);
    return status;
}

/* ---- References ---- */

enum { FROM, PARENT, TO, PART, ON_UPDATE, ON_DELETE };
static const char references_query[] =
    "SELECT \"from\", \"table\", \"to\", seq, on_update, on_delete FROM temp.pragma_foreign_key_list(?1)";

// A reference holds the id of a row, and reads as its key. Of a table that is yet to come, nothing is known.
static tl_status check_parent_column(tli_ddl *ddl, const tl_field *field, const tli_sql_relation *parent,
                                     const char *column) {
    if (!column || sqlite3_stricmp(column, "_id") == 0) return TL_OK;
    if (!parent && field->target != ddl->table) return TL_OK;
    const char *key = parent && parent->key ? parent->key->name : NULL;
    if (!parent) {
        tli_ddl_rows keys;
        TLI_TRY(tli_ddl_ask(ddl, "SELECT name FROM temp.pragma_table_info(?1) WHERE pk", ddl->table, &keys));
        if (keys.count == 1) key = keys.cells[0];
    }
    if (key && sqlite3_stricmp(key, column) == 0) return TL_OK;
    return REFUSE(field, "a reference leads to a row by its key, and '%s' is not the key of '%s'", column,
                  field->target);
}

// SQLite shows a missing clause as NO ACTION.
static tl_status read_actions(tl_field *field, const char *on_update, const char *on_delete) {
    if (strcmp(on_update, "NO ACTION") != 0 && strcmp(on_update, "CASCADE") != 0)
        return REFUSE(field,
                      "Taula cannot keep ON UPDATE %s: a reference follows its row when the key changes",
                      on_update);
    if (strcmp(on_delete, "SET DEFAULT") == 0)
        return REFUSE(field, "%s",
                      "Taula cannot keep ON DELETE SET DEFAULT: write SET NULL, CASCADE or RESTRICT");
    if (strcmp(on_delete, "CASCADE") == 0) field->on_target_destroy = TL_CASCADE;
    if (strcmp(on_delete, "RESTRICT") == 0) field->on_target_destroy = TL_RESTRICT;
    return TL_OK;
}

static tl_status read_reference(tli_ddl *ddl, tl_field *field, const char *const *reference) {
    if (strcmp(reference[PART], "0") != 0)
        return REFUSE(field, "%s", "a reference is one column, even to a table whose key has several");
    if (field->target) return REFUSE(field, "%s", "a reference has one target");
    const tli_sql_relation *parent = tli_ddl_relation(ddl, reference[PARENT]);
    if (parent && parent->info.kind > TL_ATTRIBUTE_TABLE)
        return REFUSE(field, "the rows of '%s' are not entities", parent->name);
    field->target = parent ? tl_table_name(parent->info.table) : reference[PARENT];
    if (!parent && sqlite3_stricmp(field->target, ddl->table) == 0) field->target = ddl->table;
    return read_actions(field, reference[ON_UPDATE], reference[ON_DELETE]);
}

/* ---- Columns ---- */

enum { NAME, TYPE, NOT_NULL, DEFAULT, KEY_PLACE, HIDDEN };
static const char columns_query[] =
    "SELECT name, type, \"notnull\", dflt_value, pk, hidden FROM temp.pragma_table_xinfo(?1)";

static tl_status check_collation(const tli_ddl *ddl, const tl_field *field) {
    const char *collation;
    if (sqlite3_table_column_metadata(ddl->twin, "main", ddl->table, field->name, NULL, &collation, NULL,
                                      NULL, NULL) != SQLITE_OK)
        return tli_ddl_fail(ddl->twin);
    if (sqlite3_stricmp(collation, "BINARY") == 0) return TL_OK;
    return REFUSE(field, "Taula cannot keep COLLATE %s: it compares text by its bytes", collation);
}

// SQLite hands a column that an INSERT leaves out to Taula as null. So a default holds only for a field that
// cannot be null.
static void settle_nulls(tl_field *field) {
    const bool has_own_null = tli_type_has_null(field->type) && tli_field_is_single(field);
    if (field->default_text && has_own_null) field->required = true;
    field->nullable = !has_own_null && !field->required && !field->key && !field->default_text;
    // A list that is left out is empty.
    if (field->list) field->nullable = false;
}

static tl_status read_column(tli_ddl *ddl, tl_field *field, const char *const *column) {
    if (strcmp(column[HIDDEN], "0") != 0)
        return REFUSE(field, "%s", "Taula cannot keep a generated column: compute it in the query instead");
    TLI_TRY(read_type(ddl, field, column[TYPE] ? column[TYPE] : ""));
    TLI_TRY(check_collation(ddl, field));
    field->key = strcmp(column[KEY_PLACE], "0") != 0;
    field->required = strcmp(column[NOT_NULL], "0") != 0;
    if (column[DEFAULT]) TLI_TRY(read_default(ddl, field, column[DEFAULT]));
    if (field->default_text && field->type == TL_REF)
        return REFUSE(field, "%s", "a reference cannot have a default");
    settle_nulls(field);
    return TL_OK;
}

static tl_status check_key_order(const tli_ddl_rows *columns) {
    unsigned long expected = 1;
    for (size_t i = 0; i < columns->count; i++) {
        const unsigned long place = strtoul(tli_ddl_row(columns, i)[KEY_PLACE], NULL, 10);
        if (place == 0) continue;
        if (place != expected)
            return TLI_FAIL(TL_ERR_ARG,
                            "a PRIMARY KEY must list its columns in the order in which the table has "
                            "them");
        expected++;
    }
    return TL_OK;
}

static tl_status read_references(tli_ddl *ddl, tl_field *fields, size_t count) {
    tli_ddl_rows references;
    TLI_TRY(tli_ddl_ask(ddl, references_query, ddl->table, &references));
    for (size_t i = 0; i < references.count; i++) {
        const char *const *reference = tli_ddl_row(&references, i);
        const size_t number = tli_field_called(fields, count, reference[FROM]);
        TLI_ASSERT(number < count); // the columns that the twin began with have no references
        TLI_TRY(read_reference(ddl, &fields[number], reference));
    }
    // After all of them, so that a reference of several columns is refused as such.
    for (size_t i = 0; i < references.count; i++) {
        const char *const *reference = tli_ddl_row(&references, i);
        const tl_field *field = &fields[tli_field_called(fields, count, reference[FROM])];
        TLI_TRY(check_parent_column(ddl, field, tli_ddl_relation(ddl, reference[PARENT]), reference[TO]));
    }
    return TL_OK;
}

tl_status tli_ddl_read_fields(tli_ddl *ddl, size_t first, tl_field **fields, size_t *count) {
    tli_ddl_rows columns;
    TLI_TRY(tli_ddl_ask(ddl, columns_query, ddl->table, &columns));
    TLI_ASSERT(first < columns.count);
    TLI_TRY(check_key_order(&columns));
    *count = columns.count - first;
    *fields = tli_arena_array(&ddl->arena, *count, sizeof **fields);
    if (!*fields) return TL_ERR_NOMEM;
    for (size_t i = 0; i < *count; i++)
        (*fields)[i].name = tli_ddl_row(&columns, first + i)[NAME];
    TLI_TRY(read_references(ddl, *fields, *count));
    for (size_t i = 0; i < *count; i++)
        TLI_TRY(read_column(ddl, &(*fields)[i], tli_ddl_row(&columns, first + i)));
    return TL_OK;
}

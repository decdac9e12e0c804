// Making the schema edits for a field's new properties, and refusing those that rows would not obey.
#include "tool/design.h"

#include "schema/types.h"
#include "tool/nested.h"
#include "tool/rules.h"

// How many of the rows that break a rule a message names.
#define NAMED_ROWS 5

// In a path, after the name of a list.
#define LIST_MARK "[]"

typedef struct designer {
    tl_db *db;
    tl_table *table;
    tli_arena arena;
} designer;

/* ---- Paths ---- */

// How far a path leads through a table's fields.
typedef struct place {
    const tl_field *field; // the last that is there, or NULL
    const char *rest;      // of the path; "" if all of it is there
} place;

// Unless `plain` is NULL, it gets the path of `field`, without the marks of lists.
static place follow(const tl_table *table, const char *path, tli_string *plain) {
    tl_field whole = {0};
    whole.fields = tl_table_fields(table, &whole.field_count);
    place reached = {.rest = path};
    while (*path) {
        const size_t number = tli_path_take_member(&whole, &path);
        if (number == SIZE_MAX) break;
        const tl_field *member = &whole.fields[number];
        const bool is_sequence = member->list || member->count;
        if (is_sequence && strncmp(path, LIST_MARK, strlen(LIST_MARK)) == 0) path += strlen(LIST_MARK);
        if (*path && (*path != '.' || !path[1])) break;
        if (*path) path++;
        if (plain) tli_string_format(plain, "%s%s", reached.field ? "." : "", member->name);
        reached = (place){member, path};
        whole = *member;
    }
    return reached;
}

const tl_field *tli_field_at(const tl_table *table, const char *path) {
    const place reached = follow(table, path, NULL);
    return *reached.rest ? NULL : reached.field;
}

static tl_status fail_no_field(const tl_table *table, const char *path, const char *advice) {
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%s'%s", tl_table_name(table), path, advice);
}

static tl_status in_table(const char *table, tl_status status) {
    if (status == TL_OK || status == TL_ERR_NOMEM) return status;
    return TLI_FAIL(status, "table '%s', %s", table, tl_last_error());
}

/* ---- Testing a description ---- */

static tl_status check_target(const tl_db *db, const char *table, const tl_field *field) {
    if (!field->target || strcmp(field->target, table) == 0) return TL_OK;
    const tl_table_info *info = tli_info_called(db, field->target);
    if (!info)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s', field '%s': there is no table '%s' to refer to", table,
                        field->name, field->target);
    if (info->kind <= TL_ATTRIBUTE_TABLE) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': the rows of '%s' are not entities", table,
                    field->name, field->target);
}

// The core holds a default to the field's type and range. But it lets an enum be any number.
static tl_status check_default(const char *table, const tl_field *field) {
    if (!field->default_text || !tli_field_is_single(field)) return TL_OK;
    if (field->type == TL_REF)
        return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': a reference cannot have a default", table,
                        field->name);
    if (field->type != TL_ENUM) return TL_OK;
    const tli_chars text = tli_chars_trim((tli_chars){field->default_text, strlen(field->default_text)});
    tl_value number;
    if (!tli_number_parse(text.start, text.length, false, &number)) return TL_OK;
    if (number.type == TL_I64 && tli_name_of(field, number.as.integer)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': the default %s is not one of the enum's values",
                    table, field->name, field->default_text);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the structs, which their makers limit
static tl_status check_new_fields(const tl_db *db, const char *table, const tl_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TLI_TRY(check_target(db, table, &fields[i]));
        TLI_TRY(check_default(table, &fields[i]));
        TLI_TRY(check_new_fields(db, table, fields[i].fields, fields[i].field_count));
    }
    return TL_OK;
}

// What the edit leaves alone is not tested, so that it cannot stand in the way.
static tl_status check_changes(const designer *own, const tl_field *field, unsigned given) {
    const char *table = tl_table_name(own->table);
    if (given & TLI_GIVEN_TARGET) TLI_TRY(check_target(own->db, table, field));
    if (given & (TLI_GIVEN_DEFAULT | TLI_GIVEN_TYPE | TLI_GIVEN_NAMES)) TLI_TRY(check_default(table, field));
    if (!(given & TLI_GIVEN_FIELDS)) return TL_OK;
    return check_new_fields(own->db, table, field->fields, field->field_count);
}

/* ---- The rows that break a field's rules ---- */

typedef struct survey {
    const tl_db *db;
    const tl_field *field;
    tl_table *known; // the rows and rules that were at odds before the edit; may be NULL
    tl_id row;
    tl_id last_named;
    size_t broken_rows;
    tli_string message;
} survey;

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static bool is_within(const tl_field *whole, const tl_field *field) {
    if (whole == field) return true;
    for (size_t i = 0; i < whole->field_count; i++)
        if (is_within(&whole->fields[i], field)) return true;
    return false;
}

static bool concerns(const survey *own, const tli_problem *problem) {
    return problem->kind != TLI_PROBLEM_MISSING && is_within(own->field, problem->field);
}

static tl_id id_of_problem(const survey *own, const tli_problem *problem) {
    return tl_id_from_name(own->row, tli_problem_words[problem->kind]);
}

static tl_status note_known(void *ctx, const tli_problem *problem) {
    survey *own = ctx;
    if (!concerns(own, problem)) return TL_OK;
    return tl_table_set(own->known, id_of_problem(own, problem), NULL);
}

static tl_status name_if_new(void *ctx, const tli_problem *problem) {
    survey *own = ctx;
    if (!concerns(own, problem) || tl_table_has(own->known, id_of_problem(own, problem))) return TL_OK;
    if (own->broken_rows > 0 && tl_id_equal(own->row, own->last_named)) return TL_OK;
    own->last_named = own->row;
    own->broken_rows++;
    if (own->broken_rows > NAMED_ROWS) return TL_OK;
    if (own->broken_rows > 1) tli_string_put(&own->message, ", ");
    if (tl_id_is_nil(own->row)) {
        tli_string_put(&own->message, "the resource");
    } else {
        tli_string_entity(&own->message, own->db, own->row);
    }
    // One cause is enough, and leaves room for the keys.
    if (own->broken_rows > 1) return TL_OK;
    tli_string_put(&own->message, " (");
    tli_string_problem(&own->message, own->db, problem);
    tli_string_put(&own->message, ")");
    return TL_OK;
}

static tl_status survey_rows(designer *own, survey *found, tli_on_problem *visit) {
    TLI_ASSERT(found->field);
    tli_rules rules;
    TLI_TRY(tli_rules_of(own->db, own->table, TLI_FOR_REPORTS, &own->arena, &rules));
    for (size_t i = 0; rules.count > 0 && i < tl_table_count(own->table); i++) {
        found->row = tl_table_ids(own->table)[i];
        TLI_TRY(tli_row_problems(&rules, found->row, tli_nth_row(own->table, i), visit, found));
    }
    return TL_OK;
}

// `*known` is in the designer's arena.
static tl_status find_known_problems(designer *own, const tl_field *field, tl_table **known) {
    *known = tl_table_new(&(tl_table_desc){.allocator = tli_arena_allocator(&own->arena)});
    if (!*known) return TL_ERR_NOMEM;
    return survey_rows(own, &(survey){.db = own->db, .field = field, .known = *known}, note_known);
}

static tl_status refuse_new_problems(designer *own, const char *path, tl_table *known) {
    survey found = {.db = own->db,
                    .field = tli_field_at(own->table, path),
                    .known = known,
                    .message.allocator = tli_arena_allocator(&own->arena)};
    TLI_TRY(survey_rows(own, &found, name_if_new));
    if (found.broken_rows == 0) return TL_OK;
    if (found.broken_rows > NAMED_ROWS)
        tli_string_format(&found.message, " and %zu more", found.broken_rows - NAMED_ROWS);
    return TLI_FAIL(TL_ERR_CONFLICT, "table '%s', field '%s': %zu row%s would break its rules: %s",
                    tl_table_name(own->table), path, found.broken_rows, found.broken_rows == 1 ? "" : "s",
                    tli_string_text(&found.message));
}

/* ---- A sparse struct stays so, even if it or a member can no longer be null ---- */

static bool is_sparse_at(const designer *own, const char *path) {
    const tl_field *field = tli_field_at(own->table, path);
    return field && tli_struct_is_sparse(field);
}

// For a struct that was sparse before an edit.
static tl_status keep_sparse(designer *own, const char *path) {
    const tl_field *field = tli_field_at(own->table, path);
    if (!field || field->type != TL_STRUCT || tli_struct_is_sparse(field)) return TL_OK;
    return tl_table_add_field(own->table, path, &TLI_NULLS_MEMBER);
}

/* ---- Adding a field ---- */

// `within` is "" for the row itself.
static const char *path_within(designer *own, const char *within, const char *name) {
    return tli_arena_join(&own->arena, within, *within ? "." : "", name);
}

static tl_status add_field(designer *own, const char *within, const tl_field *field) {
    const char *path = path_within(own, within, field->name);
    if (!path) return TL_ERR_NOMEM;
    TLI_TRY(check_new_fields(own->db, tl_table_name(own->table), field, 1));
    const bool was_sparse = is_sparse_at(own, within);
    TLI_TRY(tl_table_add_field(own->table, *within ? within : NULL, field));
    if (was_sparse) TLI_TRY(keep_sparse(own, within));
    return refuse_new_problems(own, path, NULL);
}

// Describes the first field of `path`: a struct for each name but the last, which gets the edit.
static tl_status describe_path(designer *own, const char *path, const tli_field_edit *edit, tl_field *field) {
    const char *table = tl_table_name(own->table);
    for (size_t depth = 0; depth <= TL_MAX_NESTING; depth++) {
        const size_t length = strcspn(path, ".[");
        const char *name = tli_arena_text(&own->arena, path, length);
        if (!name) return TL_ERR_NOMEM;
        const bool is_list = strncmp(path + length, LIST_MARK ".", strlen(LIST_MARK ".")) == 0;
        if (length == 0 || (path[length] == '[' && !is_list))
            return TLI_FAIL(TL_ERR_ARG, "table '%s': '%s' is not a path such as drops[].item", table, path);
        if (!path[length]) return in_table(table, tli_design_describe(name, edit, &own->arena, field));

        tl_field *member = tli_arena_array(&own->arena, 1, sizeof *member);
        if (!member) return TL_ERR_NOMEM;
        *field =
            (tl_field){.name = name, .type = TL_STRUCT, .list = is_list, .fields = member, .field_count = 1};
        field = member;
        path = strchr(path, '.') + 1;
    }
    return TLI_FAIL(TL_ERR_LIMIT, "table '%s': structs nest at most %d deep", table, TL_MAX_NESTING);
}

// Appends the rest of the path to `plain`, which has the part that was there.
static tl_status add_absent_field(designer *own, place reached, tli_string *plain,
                                  const tli_field_edit *edit) {
    const char *within = tli_string_text(plain);
    if (reached.field && reached.field->type != TL_STRUCT)
        return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': it is not a struct, so it cannot have '%s'",
                        tl_table_name(own->table), within, reached.rest);
    tl_field field;
    TLI_TRY(describe_path(own, reached.rest, edit, &field));
    TLI_TRY(add_field(own, within, &field));
    const tl_field *added = &field;
    tli_string_format(plain, "%s%s", plain->count ? "." : "", added->name);
    for (const char *dot = strchr(reached.rest, '.'); dot; dot = strchr(dot + 1, '.')) {
        added = added->fields;
        tli_string_format(plain, ".%s", added->name);
    }
    return TL_OK;
}

/* ---- Between keys and references. The core turns a reference into the text of its id, and back. ---- */

static bool is_column(const designer *own, const tl_field *field) {
    const tl_field *fields = tl_table_fields(own->table, NULL);
    const size_t count = tli_count_fields(own->table);
    const size_t number = tli_field_called(fields, count, field->name);
    return number < count && &fields[number] == field && tli_field_is_single(field);
}

// The text that a value is to have on its way to another type.
typedef struct new_text {
    tl_id row;
    const char *text;
} new_text;

static tl_status fail_no_target(const designer *own, const tl_field *field, tl_id row, tl_value key) {
    tli_string text = {0};
    tli_string_put(&text, "'");
    tli_string_value(&text, key);
    tli_string_put(&text, "', which ");
    tli_string_entity(&text, own->db, row);
    tl_set_error(TL_ERR_CONFLICT, "table '%s', field '%s': '%s' has no row with the key %s has",
                 tl_table_name(own->table), field->name, field->target, tli_string_text(&text));
    tli_string_free(&text);
    return TL_ERR_CONFLICT;
}

// `reference` is the old field or the new, whichever is one. `value` is not null.
static tl_status translate(designer *own, const tl_field *reference, tl_value value, new_text *result) {
    const tl_table *target = tli_table_called(own->db, reference->target);
    tl_value translated;
    if (value.type == TL_ID) {
        translated = tli_key_of_reference(own->db, target, value.as.id);
    } else {
        translated = tl_ref(tli_entity_of_key(own->db, target, value));
        if (tl_id_is_nil(translated.as.id)) return fail_no_target(own, reference, result->row, value);
    }
    tli_string text = {.allocator = tli_arena_allocator(&own->arena)};
    tli_string_value(&text, translated);
    result->text = tli_string_text(&text);
    return tli_string_status(&text);
}

// Makes the column text, and gives it the ids for its keys, or the keys for its references.
static tl_status translate_column(designer *own, const char *path, const tl_field *old,
                                  const tl_field *reference) {
    const size_t number = (size_t)(old - tl_table_fields(own->table, NULL));
    const size_t count = tl_table_count(own->table);
    new_text *texts = tli_arena_array(&own->arena, count, sizeof *texts);
    if (!texts) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        const tl_value value = tl_row_field(own->table, tli_nth_row(own->table, i), number);
        texts[i].row = tl_table_ids(own->table)[i];
        if (value.type) TLI_TRY(translate(own, reference, value, &texts[i]));
    }
    if (old->type != TL_TEXT)
        TLI_TRY(tl_table_alter_field(own->table, path,
                                     &(tl_field){.name = path, .type = TL_TEXT, .key = old->key}));
    for (size_t i = 0; i < count; i++)
        if (texts[i].text)
            TLI_TRY(tl_table_set_value(own->table, texts[i].row, path, tl_text(texts[i].text)));
    return TL_OK;
}

// The texts of `*field` may be the table's own, which a translation would free. So it gets copies.
static tl_status keep_texts(designer *own, tl_field *field) {
    const char **texts[] = {&field->name,         &field->default_text, &field->description,
                            &field->former_names, &field->target,       &field->inverse_name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (!*texts[i]) continue;
        *texts[i] = tli_arena_text(&own->arena, *texts[i], strlen(*texts[i]));
        if (!*texts[i]) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

bool tli_type_holds_keys(tl_type type) {
    return type == TL_TEXT || (tli_is_number_type(type) && !tli_type_is_real(type));
}

// The tools show a reference as its target's key, so that is the value that has to stay the same.
static tl_status translate_if_needed(designer *own, const char *path, const tl_field *old, tl_field *field) {
    const bool to_reference = field->type == TL_REF && field->target && tli_type_holds_keys(old->type);
    const bool to_key = old->type == TL_REF && old->target && tli_type_holds_keys(field->type);
    if ((!to_reference && !to_key) || !is_column(own, old) || !tli_field_is_single(field)) return TL_OK;
    TLI_TRY(keep_texts(own, field));
    return translate_column(own, path, old, to_key ? old : field);
}

/* ---- A default follows its name, as the rows do, when the names get other numbers ---- */

// The default that a field's description gives it, in its text form. Stores NULL if the core refuses the
// field.
static tl_status described_default(designer *own, const tl_field *field, const char **text) {
    *text = NULL;
    const tl_allocator allocator = tli_arena_allocator(&own->arena);
    const tl_table *alone =
        tl_table_new(&(tl_table_desc){.fields = field, .field_count = 1, .allocator = allocator});
    if (!alone) return tl_last_status() == TL_ERR_NOMEM ? TL_ERR_NOMEM : TL_OK;
    tli_string written = {.allocator = allocator};
    tli_string_field(&written, alone, tl_table_describe(alone).defaults, field->name);
    *text = tli_string_text(&written);
    return tli_string_status(&written);
}

// Whether the table's row of defaults has another value than `described`. The core carries that over by name.
static bool has_other_default(designer *own, const char *path, const char *described) {
    tli_string actual = {.allocator = tli_arena_allocator(&own->arena)};
    tli_string_field(&actual, own->table, tl_table_describe(own->table).defaults, path);
    return actual.count > 0 && strcmp(tli_string_text(&actual), described) != 0;
}

static tl_status keep_named_default(designer *own, const char *path, const tl_field *old, tl_field *field) {
    if (!tli_type_is_named(old->type) || !tli_type_is_named(field->type)) return TL_OK;
    const char *before;
    const char *after;
    TLI_TRY(described_default(own, old, &before));
    TLI_TRY(described_default(own, field, &after));
    if (!before || !*before || (after && strcmp(before, after) == 0)) return TL_OK;
    if (has_other_default(own, path, before)) return TL_OK;
    tl_value number;
    if (tli_number_parse(before, strlen(before), false, &number) && !tli_name_called(old, before))
        return TL_OK;

    // The name may be one that the edit removes.
    tl_field kept = *field;
    kept.default_text = before;
    TLI_TRY(described_default(own, &kept, &after));
    if (after) field->default_text = before;
    return TL_OK;
}

/* ---- Changing a field ---- */

static int compare_names(const void *a, const void *b, void *ctx) {
    (void)ctx;
    return strcmp(((const tl_name *)a)->name, ((const tl_name *)b)->name);
}

// `seen` is a table of tl_name.
static tl_status note_name(designer *own, tl_table *seen, tl_value text) {
    if (!text.type) return TL_OK;
    const tl_id id = tl_id_from_data(tl_id_nil(), text.as.text.chars, text.as.text.length);
    if (tl_table_has(seen, id)) return TL_OK;
    const tl_name name = {tli_arena_text(&own->arena, text.as.text.chars, text.as.text.length),
                          TLI_ANY_VALUE};
    return name.name ? tl_table_insert(seen, id, &name) : TL_ERR_NOMEM;
}

typedef struct name_search {
    designer *own;
    const tl_field *texts;
    tl_table *seen;
    tli_arena arena; // for one row at a time
} name_search;

// `json` is the text form of `field`, or of one of its items. A struct has all its members there, in order.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static tl_status note_inner_names(name_search *search, const tl_field *field, tli_json json) {
    if (!is_within(field, search->texts)) return TL_OK;
    const char first = tli_json_peek(&json);
    if (first == '"') {
        tl_value text;
        TLI_TRY(tli_json_unquote(json, &search->arena, &text));
        return note_name(search->own, search->seen, text);
    }
    tli_json name;
    tli_json inner;
    while (first == '[' && tli_json_next(&json, NULL, &inner))
        TLI_TRY(note_inner_names(search, field, inner));
    for (size_t i = 0; first == '{' && tli_json_next(&json, &name, &inner); i++)
        TLI_TRY(note_inner_names(search, &field->fields[i], inner));
    return TL_OK;
}

// `number` is that of the table's own field that holds the texts.
static tl_status note_names_of_row(name_search *search, size_t number, const void *row) {
    const tl_table *table = search->own->table;
    const tl_field *column = tli_nth_field(table, number);
    if (tli_field_is_single(column))
        return note_name(search->own, search->seen, tl_row_field(table, row, number));
    tli_arena_reset(&search->arena);
    tli_string form = {.allocator = tli_arena_allocator(&search->arena)};
    tli_string_field(&form, table, row, column->name);
    const char *text = tli_string_text(&form);
    TLI_TRY(tli_string_status(&form));
    return note_inner_names(search, column, (tli_json){text, text, text + form.count});
}

// Gives the edit the texts that a field has as its names, in the order of their bytes.
static tl_status take_names_from_rows(designer *own, const tl_field *texts, tli_field_edit *edit) {
    tl_table *seen = tl_table_new(
        &(tl_table_desc){.size = sizeof(tl_name), .allocator = tli_arena_allocator(&own->arena)});
    if (!seen) return TL_ERR_NOMEM;
    size_t number = 0;
    while (!is_within(tli_nth_field(own->table, number), texts))
        number++;
    name_search search = {.own = own, .texts = texts, .seen = seen};
    tl_status status = TL_OK;
    for (size_t i = 0; i < tl_table_count(own->table) && status == TL_OK; i++)
        status = note_names_of_row(&search, number, tli_nth_row(own->table, i));
    tli_arena_free(&search.arena);
    TLI_TRY(status);
    if (tl_table_count(seen) == 0) return TL_OK;
    TLI_TRY(tl_table_sort(seen, compare_names, NULL));
    edit->given |= TLI_GIVEN_NAMES;
    edit->to.names = tl_table_rows(seen);
    edit->to.name_count = tl_table_count(seen);
    return TL_OK;
}

static tl_status find_names_if_none(designer *own, const tl_field *old, tli_field_edit *edit) {
    const bool has_names = (edit->given & TLI_GIVEN_NAMES) && edit->to.name_count > 0;
    if (has_names || !(edit->given & TLI_GIVEN_TYPE) || edit->to.type != TL_ENUM) return TL_OK;
    if (old->type != TL_TEXT && old->type != TL_CHARS) return TL_OK;
    return take_names_from_rows(own, old, edit);
}

static tl_status change_names(designer *own, const char *path, const tli_field_edit *edit) {
    for (size_t i = 0; i < edit->name_change_count; i++) {
        tl_field field = *tli_field_at(own->table, path);
        TLI_TRY(
            in_table(tl_table_name(own->table), tli_change_name(&field, edit->name_changes[i], &own->arena)));
        TLI_TRY(tl_table_alter_field(own->table, path, &field));
    }
    return TL_OK;
}

// Changes the end of `plain` if the field is renamed.
static tl_status change_field(designer *own, tli_string *plain, tli_field_edit edit) {
    const char *path = tli_arena_text(&own->arena, tli_string_text(plain), plain->count);
    if (!path) return TL_ERR_NOMEM;
    TLI_TRY(change_names(own, path, &edit));
    if (!(edit.given & ~(unsigned)TLI_GIVEN_PLACE)) return TL_OK;

    const tl_field *old = tli_field_at(own->table, path);
    tl_field field = *old;
    TLI_TRY(find_names_if_none(own, old, &edit));
    TLI_TRY(in_table(tl_table_name(own->table), tli_set_properties(&field, &edit, &own->arena)));
    if (!(edit.given & TLI_GIVEN_DEFAULT)) TLI_TRY(keep_named_default(own, path, old, &field));
    TLI_TRY(check_changes(own, &field, edit.given));
    plain->count -= strlen(old->name);
    const char *within = tli_arena_text(&own->arena, path, plain->count ? plain->count - 1 : 0);
    if (!within) return TL_ERR_NOMEM;
    tli_string_put(plain, field.name);
    TLI_TRY(tli_string_status(plain));

    tl_table *known;
    TLI_TRY(find_known_problems(own, old, &known));
    const bool was_sparse = tli_struct_is_sparse(old);
    const bool was_in_sparse = is_sparse_at(own, within);
    TLI_TRY(translate_if_needed(own, path, old, &field));
    TLI_TRY(tl_table_alter_field(own->table, path, &field));
    if (was_sparse) TLI_TRY(keep_sparse(own, tli_string_text(plain)));
    if (was_in_sparse) TLI_TRY(keep_sparse(own, within));
    return refuse_new_problems(own, tli_string_text(plain), known);
}

/* ---- The calls ---- */

static bool can_add(const tli_field_edit *edit) {
    if ((edit->given & TLI_GIVEN_NAME) || edit->name_change_count > 0) return false;
    return edit->given & (TLI_GIVEN_TYPE | TLI_GIVEN_TARGET | TLI_GIVEN_NAMES | TLI_GIVEN_FIELDS);
}

static tl_status design_field(designer *own, const char *path, const tli_field_edit *edit) {
    tli_string plain = {.allocator = tli_arena_allocator(&own->arena)};
    const place reached = follow(own->table, path, &plain);
    (void)tli_string_text(&plain);
    TLI_TRY(tli_string_status(&plain));
    if (reached.field && !*reached.rest) {
        TLI_TRY(change_field(own, &plain, *edit));
    } else if (can_add(edit)) {
        TLI_TRY(add_absent_field(own, reached, &plain, edit));
    } else {
        return fail_no_field(own->table, path,
                             edit->given & TLI_GIVEN_NAME ? "" : "; a new one needs a type");
    }
    if (!(edit->given & TLI_GIVEN_PLACE)) return TL_OK;
    const char *moved = tli_string_text(&plain);
    TLI_TRY(tli_string_status(&plain));
    return tl_table_move_field(own->table, moved, edit->before);
}

tl_status tli_design_field(tl_db *db, tl_table *table, const char *path, const tli_field_edit *edit) {
    TLI_TRY(tl_db_begin(db, NULL));
    designer own = {.db = db, .table = table};
    const tl_status status = design_field(&own, path, edit);
    tli_arena_free(&own.arena);
    return tli_commit_or_roll_back(db, status);
}

tl_status tli_design_add(tl_db *db, tl_table *table, const char *within, const tl_field *field) {
    TLI_TRY(tl_db_begin(db, NULL));
    designer own = {.db = db, .table = table};
    const tl_status status = add_field(&own, within ? within : "", field);
    tli_arena_free(&own.arena);
    return tli_commit_or_roll_back(db, status);
}

tl_status tli_design_drop(tl_table *table, const char *path) {
    tli_string plain = {0};
    const place reached = follow(table, path, &plain);
    const char *dropped = tli_string_text(&plain);
    tl_status status = tli_string_status(&plain);
    if (status == TL_OK && (!reached.field || *reached.rest)) status = fail_no_field(table, path, "");
    if (status == TL_OK) status = tl_table_drop_field(table, dropped);
    tli_string_free(&plain);
    return status;
}

tl_status tli_design_table(tl_db *db, tl_table_kind kind, const tl_table_desc *desc) {
    TLI_ASSERT(desc->name);
    TLI_TRY(check_new_fields(db, desc->name, desc->fields, desc->field_count));
    tl_table_desc ordered = *desc;
    ordered.ordered = kind <= TL_ATTRIBUTE_TABLE;
    return tl_db_create_table(db, kind, &ordered) ? TL_OK : tl_last_status();
}

// When a field's type, or a table's key, differs from the one that a project declares, one of the two has
// been changed. A project remembers what it declared, so the field follows a change in the editor, and keeps
// a type that someone chose.
#include "import/editors/project.h"
#include "schema/types.h"
#include "tool/words.h"

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static bool have_same_type(const tl_field *a, const tl_field *b) {
    if (a->type != b->type || a->list != b->list || a->count != b->count) return false;
    return a->target && b->target ? strcmp(a->target, b->target) == 0 : a->target == b->target;
}

// The one that has this name, or else had it, or has it in another case. NULL if there is none.
static const tl_field *find_field(const tl_field *fields, size_t count, const char *name) {
    const size_t number = tli_field_called(fields, count, name);
    if (number < count) return &fields[number];
    for (size_t i = 0; i < count; i++)
        if (tli_field_was_called(&fields[i], name) || tli_same_letters(fields[i].name, name))
            return &fields[i];
    return NULL;
}

// Gives the struct its own copy of its members. NULL on failure.
static tl_field *copy_members(tli_arena *arena, tl_field *field) {
    tl_field *members = tli_arena_array(arena, field->field_count, sizeof *members);
    if (!members) return NULL;
    tli_copy(members, field->fields, field->field_count * sizeof *members);
    field->fields = members;
    return members;
}

tl_status tli_follow_declared_type(tli_arena *arena, tl_field *field, const tl_field *declared) {
    if (!have_same_type(field, declared)) {
        const tl_field old = *field;
        *field = *declared;
        field->name = old.name;
        field->key = old.key;
        field->former_names = old.former_names;
        if (old.description) field->description = old.description;
        return TL_OK;
    }
    if (field->type != TL_STRUCT) return TL_OK;
    tl_field *members = copy_members(arena, field);
    if (!members) return TL_ERR_NOMEM;
    for (size_t i = 0; i < field->field_count; i++) {
        const size_t number = tli_field_called(declared->fields, declared->field_count, members[i].name);
        if (number < declared->field_count)
            TLI_TRY(tli_follow_declared_type(arena, &members[i], &declared->fields[number]));
    }
    return TL_OK;
}

/* ---- What was declared, which is JSON such as {"mobs":{"drops":"struct[]","drops.item":"ref items"}} ----
 */

typedef struct type_memory {
    tli_project *project;
    tl_table *declared; // the ids of the tables, and of their paths with their types, as they were
    tl_id table;
} type_memory;

static tl_id id_of_member(tl_id table, const char *source, const char *end) {
    return tl_id_from_data(table, source, (size_t)(end - source));
}

static tl_status recall(type_memory *own, const char *text) {
    if (tli_json_check(text, strlen(text)) != TL_OK) return TL_OK;
    tli_json tables = {text, text, text + strlen(text)};
    tli_json name, types;
    while (tli_json_next(&tables, &name, &types)) {
        tl_value given;
        TLI_TRY(tli_json_unquote(name, &own->project->reading->arena, &given));
        const tl_id table =
            tl_id_from_name(tl_id_nil(), tli_present_name(own->project->db, given.as.text.chars));
        TLI_TRY(tl_table_set(own->declared, table, NULL));
        tli_json path, type;
        while (tli_json_next(&types, &path, &type))
            TLI_TRY(tl_table_set(own->declared, id_of_member(table, path.at, type.end), NULL));
    }
    return TL_OK;
}

// Appends a member. `*is_new` tells whether the last import declared anything else.
static tl_status put_member(const type_memory *own, const char *path, const char *text, bool *is_new) {
    tli_string *out = &own->project->scratch;
    tli_string_comma(out);
    const size_t start = out->count;
    tli_string_quote(out, path, strlen(path));
    tli_string_put(out, ":");
    tli_string_quote(out, text, strlen(text));
    TLI_TRY(tli_string_status(out));
    const tl_id id = id_of_member(own->table, out->data + start, out->data + out->count);
    *is_new = tl_table_has(own->declared, own->table) && !tl_table_has(own->declared, id);
    return tli_project_spend(own->project, 4 * (uint64_t)(out->count - start));
}

static tl_status put_type(const type_memory *own, const char *path, const tl_field *field, bool *is_new) {
    tli_arena *arena = &own->project->reading->arena;
    const char *type = tli_arena_join(arena, tli_type_word(field->type), field->list ? "[]" : "", "");
    if (type && field->target) type = tli_arena_join(arena, type, " ", field->target);
    return type ? put_member(own, path, type, is_new) : TL_ERR_NOMEM;
}

// `old` is the struct or the row as the database has it, or NULL.
static tl_status settle_members(const type_memory *own, const char *prefix, tl_field *whole,
                                const tl_field *old) {
    tli_arena *arena = &own->project->reading->arena;
    tl_field *members = copy_members(arena, whole);
    if (!members) return TL_ERR_NOMEM;
    for (size_t i = 0; i < whole->field_count; i++) {
        tl_field *field = &members[i];
        const char *path = tli_arena_join(arena, prefix, *prefix ? "." : "", field->name);
        if (!path) return TL_ERR_NOMEM;
        bool is_new;
        TLI_TRY(put_type(own, path, field, &is_new));
        const tl_field *existing = old ? find_field(old->fields, old->field_count, field->name) : NULL;
        if (field->type == TL_STRUCT) TLI_TRY(settle_members(own, path, field, existing));
        if (!existing || is_new || have_same_type(existing, field)) continue;
        const tl_field given = *field;
        *field = *existing;
        field->name = given.name;
        field->key = given.key;
    }
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

// The key's column is remembered under the path "".
static tl_status settle_key(const type_memory *own, tl_field *row, const tl_field *old) {
    const char *key = "";
    for (size_t i = 0; i < row->field_count; i++)
        if (row->fields[i].key) key = row->fields[i].name;
    bool is_new;
    TLI_TRY(put_member(own, "", key, &is_new));
    if (is_new || !old->field_count) return TL_OK;
    tl_field *columns = copy_members(&own->project->reading->arena, row);
    if (!columns) return TL_ERR_NOMEM;
    for (size_t i = 0; i < row->field_count; i++) {
        const tl_field *existing = find_field(old->fields, old->field_count, columns[i].name);
        if (existing) columns[i].key = existing->key;
    }
    return TL_OK;
}

static tl_status settle_sheets(type_memory *own) {
    tli_project *project = own->project;
    tli_string *out = &project->scratch;
    tli_string_put(out, "{");
    for (size_t i = 0; i < project->sheets.count; i++) {
        tli_sheet *sheet = project->sheets.data[i];
        if (!sheet->declared) continue;
        const char *name = tli_present_name(project->db, sheet->table);
        own->table = tl_id_from_name(tl_id_nil(), name);
        tli_string_comma(out);
        tli_string_quote(out, name, strlen(name));
        tli_string_put(out, ":{");
        tl_field row = {.fields = sheet->declared, .field_count = sheet->width};
        tl_field old = {0};
        old.fields = tl_table_fields(tli_table_called(project->db, name), &old.field_count);
        TLI_TRY(settle_members(own, "", &row, &old));
        TLI_TRY(settle_key(own, &row, &old));
        sheet->declared = row.fields;
        tli_string_put(out, "}");
    }
    tli_string_put(out, "}");
    return TL_OK;
}

tl_status tli_settle_types(tli_project *project, tli_sheet *rows, size_t column) {
    type_memory own = {.project = project, .declared = tl_table_new(&(tl_table_desc){0})};
    if (!own.declared) return TL_ERR_NOMEM;
    tl_status status =
        recall(&own, tli_old_text(tli_project_old_table(project, rows->table), 0, rows->names[column]));
    if (status == TL_OK) status = settle_sheets(&own);
    tl_table_free(own.declared);
    TLI_TRY(status);
    return tli_set_cell_from_scratch(project, rows, column, project->file.text);
}

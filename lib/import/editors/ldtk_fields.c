// The custom fields of LDtk's entities and levels: their types, their columns and their values.
#include "import/editors/ldtk.h"
#include "schema/types.h"

static tl_id enum_key(const char *identifier, size_t length) {
    return tl_id_from_data((tl_id){0, TLI_LDTK_ENUMS}, identifier, length);
}

static tl_id column_key(const tli_ldtk_table *table, int64_t uid) {
    const int64_t numbers[] = {table->uid, uid};
    return tli_ldtk_key(TLI_LDTK_COLUMNS, numbers, 2);
}

/* ---- Types ---- */

// One whose names a field cannot have holds text.
static tl_status read_enum(tli_ldtk_reader *in, tli_json object) {
    enum { IDENTIFIER, VALUES, MEMBER_COUNT };
    static const char *const member_names[] = {"identifier", "values"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    const char *identifier;
    size_t count;
    TLI_TRY(tli_project_members(project, object, member_names, MEMBER_COUNT, MEMBER_COUNT, members));
    TLI_TRY(tli_project_string(project, members[IDENTIFIER], &identifier));
    TLI_TRY(tli_project_count(project, members[VALUES], &count));
    TLI_TRY(tli_project_spend(project, TLI_BYTES_PER_FIELD + (uint64_t)count * TLI_BYTES_PER_NAME));
    tl_name *names = tli_arena_array(&project->reading->arena, count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    bool is_valid = count && count <= TLI_MOST_ENUM_NAMES;
    tli_json value;
    for (size_t i = 0; tli_json_next(&members[VALUES], NULL, &value); i++) {
        names[i].value = (int64_t)i;
        TLI_TRY(tli_project_string(project, tli_json_member(value, "id"), &names[i].name));
        if (!tli_can_name_value(names[i].name)) is_valid = false;
    }
    bool repeats;
    TLI_TRY(tli_find_repeated_name(names, count, &repeats));
    tl_field field = {.type = TL_TEXT};
    if (is_valid && !repeats) field = (tl_field){.type = TL_ENUM, .names = names, .name_count = count};
    TLI_TRY(tl_table_set(in->index, enum_key(identifier, strlen(identifier)), &in->enums.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->enums, 1));
    TLI_PUSH(in->enums, field);
    return TL_OK;
}

tl_status tli_ldtk_read_enums(tli_ldtk_reader *in, tli_json enums) {
    tli_json object;
    while (enums.at && tli_json_next(&enums, NULL, &object))
        TLI_TRY(read_enum(in, object));
    return TL_OK;
}

// Passes over `prefix`, if the text starts with it.
static bool take_prefix(const char **text, const char *prefix) {
    if (strncmp(*text, prefix, strlen(prefix)) != 0) return false;
    *text += strlen(prefix);
    return true;
}

// `type` is such as "Int", "LocalEnum.Item" or "Array<Point>". One that is newer than this reader gives JSON.
static tl_field field_of_type(const tli_ldtk_reader *in, const char *type) {
    static const tl_field point[] = {{.name = "cx", .type = TL_I64}, {.name = "cy", .type = TL_I64}};
    static const tl_field tile[] = {{.name = "tilesetUid", .type = TL_I64},
                                    {.name = "x", .type = TL_I64},
                                    {.name = "y", .type = TL_I64},
                                    {.name = "w", .type = TL_I64},
                                    {.name = "h", .type = TL_I64}};
    static const tl_field types[] = {{.name = "Int", .type = TL_I64},
                                     {.name = "Float", .type = TL_F64},
                                     {.name = "Bool", .type = TL_BOOL},
                                     {.name = "String", .type = TL_TEXT},
                                     {.name = "Multilines", .type = TL_TEXT},
                                     {.name = "Color", .type = TL_TEXT},
                                     {.name = "FilePath", .type = TL_TEXT},
                                     {.name = "EntityRef", .type = TL_REF},
                                     {.name = "Point", .type = TL_STRUCT, TL_FIELDS(point)},
                                     {.name = "Tile", .type = TL_STRUCT, TL_FIELDS(tile)}};
    const bool is_array = take_prefix(&type, "Array<");
    const bool is_enum = take_prefix(&type, "LocalEnum.") || take_prefix(&type, "ExternEnum.");
    const size_t length = strcspn(type, ">");
    tl_field field = {.type = TL_JSON};
    if (is_enum) {
        const size_t *number = tl_table_get(in->index, enum_key(type, length));
        field = number ? in->enums.data[*number] : (tl_field){.type = TL_TEXT};
    }
    for (size_t i = 0; !is_enum && i < sizeof types / sizeof *types; i++)
        if (strlen(types[i].name) == length && memcmp(types[i].name, type, length) == 0) field = types[i];
    field.list = is_array && field.type != TL_JSON;
    field.nullable = true;
    return field;
}

/* ---- Columns ---- */

static bool is_column_name(const tl_field *fields, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (tli_same_letters(fields[i].name, name)) return true;
    return tli_same_letters(name, "other") || tli_same_letters(name, "_id") || !*name;
}

// The built-in columns are the same in every table, so a field that is called like one takes another name.
static tl_status name_column(tli_project *project, const tli_ldtk_table *table, size_t column,
                             const char *identifier) {
    const char *name = identifier;
    if (is_column_name(table->fields, column, name))
        name = tli_arena_join(&project->reading->arena, identifier, "_field", "");
    for (int64_t number = (int64_t)column; name && is_column_name(table->fields, column, name); number++)
        name = tli_project_numbered(project, identifier, number);
    if (!name) return TL_ERR_NOMEM;
    table->fields[column].name = name;
    if (name != identifier && !tli_has_field(tli_project_old_table(project, table->name), name))
        tli_warn(project->reading,
                 "%s: table '%s' has a column '%s' already, so the field of that name is '%s'",
                 project->file.path, table->name, identifier, name);
    return TL_OK;
}

static tl_status declare_field(tli_ldtk_reader *in, tli_ldtk_table *table, size_t column, tli_json object) {
    enum { IDENTIFIER, TYPE, UID, DESCRIPTION, MEMBER_COUNT };
    static const char *const names[] = {"identifier", "__type", "uid", "doc"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    const char *identifier, *type, *description;
    int64_t uid;
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, DESCRIPTION, members));
    TLI_TRY(tli_project_string(project, members[IDENTIFIER], &identifier));
    TLI_TRY(tli_project_string(project, members[TYPE], &type));
    TLI_TRY(tli_project_string(project, members[DESCRIPTION], &description));
    TLI_TRY(tli_project_integer(project, members[UID], 0, INT64_MAX, &uid));
    tl_field *field = &table->fields[column];
    *field = field_of_type(in, type);
    if (*description) field->description = description;
    if (!field->list) table->member_count += field->field_count;
    for (size_t i = 0; i < field->name_count; i++)
        TLI_TRY(tli_project_spend(project, TLI_BYTES_PER_NAME + strlen(field->names[i].name)));
    if (tl_table_has(in->index, column_key(table, uid)))
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, members[UID].at, "%s", "another field has this uid");
    TLI_TRY(tl_table_insert(in->index, column_key(table, uid), &column));
    return name_column(project, table, column, identifier);
}

tl_status tli_ldtk_declare(tli_ldtk_reader *in, tli_ldtk_table *table, const char *part,
                           const tl_field *built_in, size_t count, tli_json definitions) {
    tli_project *project = in->project;
    size_t custom_count;
    TLI_TRY(tli_project_count(project, definitions, &custom_count));
    const size_t width = count + custom_count + 1;
    TLI_TRY(tli_sheet_check_size(project->file.path, width, 0, 0));
    table->fields = tli_arena_array(&project->reading->arena, width, sizeof *table->fields);
    if (!table->fields) return TL_ERR_NOMEM;
    memcpy(table->fields, built_in, count * sizeof *built_in);
    tli_json object;
    for (size_t column = count; definitions.at && tli_json_next(&definitions, NULL, &object); column++)
        TLI_TRY(declare_field(in, table, column, object));
    table->fields[width - 1] = (tl_field){.name = "other", .type = TL_JSON, .nullable = true};
    TLI_TRY(tli_project_add_sheet(project, table->name, part, &table->rows));
    return tli_declare_columns(project, table->rows, table->fields, width);
}

/* ---- Values ---- */

// A reference also names its target's layer, level and world, which the target's own row tells.
static tl_status put_reference(tli_ldtk_reader *in, tli_json value) {
    static const char *const names[] = {"entityIid"};
    tli_string *out = &in->project->scratch;
    if (tli_is_absent_or_null(value)) {
        tli_string_put(out, "null");
        return TL_OK;
    }
    tli_json iid;
    tl_id id;
    TLI_TRY(tli_project_members(in->project, value, names, 1, 1, &iid));
    TLI_TRY(tli_ldtk_id(in, iid, &id));
    tli_string_format(out, "\"%s\"", tli_id_text(id).text);
    return TL_OK;
}

static tl_status put_references(tli_ldtk_reader *in, tli_json array) {
    tli_string *out = &in->project->scratch;
    tli_string_put(out, "[");
    tli_json item;
    while (tli_json_next(&array, NULL, &item)) {
        tli_string_comma(out);
        TLI_TRY(put_reference(in, item));
    }
    tli_string_put(out, "]");
    return TL_OK;
}

static bool has_null_item(tli_json array) {
    tli_json item;
    while (tli_json_next(&array, NULL, &item))
        if (tli_is_absent_or_null(item)) return true;
    return false;
}

static void retype(tl_field *field, tl_type type, bool is_list) {
    *field = (tl_field){.name = field->name,
                        .type = type,
                        .list = is_list,
                        .nullable = true,
                        .description = field->description};
}

// LDtk leaves a value as it is when its name is taken out of the enum, so the field gets that name too.
static tl_status admit_name(tli_ldtk_reader *in, const tli_ldtk_table *table, size_t column, tli_json value) {
    tli_project *project = in->project;
    tl_field *field = &table->fields[column];
    if (field->type != TL_ENUM) return TL_OK;
    const int64_t numbers[] = {table->uid, (int64_t)column};
    const tl_id key =
        tl_id_from_data(tli_ldtk_key(TLI_LDTK_VALUES, numbers, 2), value.at, (size_t)(value.end - value.at));
    if (tl_table_has(in->index, key)) return TL_OK;
    TLI_TRY(tl_table_insert(in->index, key, NULL));
    const char *name;
    TLI_TRY(tli_project_string(project, value, &name));
    if (tli_name_called(field, name)) return TL_OK;
    tli_warn(project->reading, "%s: line %zu: '%s' is not in the enum of '%s.%s', but is kept",
             project->file.path, tli_project_line(project, value.at), tli_excerpt(name).text, table->name,
             field->name);
    if (!tli_can_name_value(name) || field->name_count == TLI_MOST_ENUM_NAMES) {
        retype(field, TL_TEXT, field->list);
        return TL_OK;
    }
    TLI_TRY(tli_project_spend(project, (field->name_count + 1) * sizeof(tl_name)));
    tl_name *names = tli_arena_array(&project->reading->arena, field->name_count + 1, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    memcpy(names, field->names, field->name_count * sizeof *names);
    names[field->name_count] = (tl_name){name, (int64_t)field->name_count};
    field->names = names;
    field->name_count++;
    return TL_OK;
}

static tl_status read_value(tli_ldtk_reader *in, const tli_ldtk_table *table, size_t column, tli_json value) {
    tl_field *field = &table->fields[column];
    if (tli_is_absent_or_null(value)) return TL_OK;
    if (field->list && *value.at != '[')
        return TLI_FAIL_AT(TL_ERR_FORMAT, in->project, value.at, "an array is expected in '%s'",
                           tli_excerpt(field->name).text);
    if (field->type == TL_REF) {
        TLI_TRY(field->list ? put_references(in, value) : put_reference(in, value));
        return tli_set_cell_from_scratch(in->project, table->rows, column, value.at);
    }
    // Only texts and references can be null in a list.
    if (field->list && field->type != TL_TEXT && has_null_item(value)) {
        tli_warn(in->project->reading, "%s: line %zu: an item has no value, so '%s.%s' holds JSON",
                 in->project->file.path, tli_project_line(in->project, value.at), table->name, field->name);
        retype(field, TL_JSON, false);
    }
    if (!field->list) TLI_TRY(admit_name(in, table, column, value));
    tli_json rest = value;
    tli_json item;
    while (field->list && field->type == TL_ENUM && tli_json_next(&rest, NULL, &item))
        TLI_TRY(admit_name(in, table, column, item));
    return tli_set_cell(in->project, table->rows, column, value);
}

// `*column` is 0 for a field that the definitions no longer have.
static tl_status find_instance(const tli_ldtk_reader *in, const tli_ldtk_table *table, tli_json instance,
                               size_t *column, tli_json *value) {
    enum { UID, VALUE, MEMBER_COUNT };
    static const char *const names[] = {"defUid", "__value"};
    tli_json members[MEMBER_COUNT];
    int64_t uid;
    TLI_TRY(tli_project_members(in->project, instance, names, MEMBER_COUNT, 1, members));
    TLI_TRY(tli_project_integer(in->project, members[UID], 0, INT64_MAX, &uid));
    const size_t *found = tl_table_get(in->index, column_key(table, uid));
    *column = found ? *found : 0;
    *value = members[VALUE];
    return TL_OK;
}

static tl_status put_stray_instances(tli_ldtk_reader *in, const tli_ldtk_table *table, tli_json instances) {
    tli_string *out = &in->project->scratch;
    tli_string_comma(out);
    tli_string_put(out, "\"fieldInstances\":[");
    tli_json instance, value;
    while (tli_json_next(&instances, NULL, &instance)) {
        size_t column;
        TLI_TRY(find_instance(in, table, instance, &column, &value));
        if (column) continue;
        tli_string_comma(out);
        tli_string_compact(out, instance);
    }
    tli_string_put(out, "]");
    return TL_OK;
}

tl_status tli_ldtk_read_fields(tli_ldtk_reader *in, const tli_ldtk_table *table, tli_json instances,
                               tli_json object, const char *const *names, size_t count) {
    tli_project *project = in->project;
    TLI_TRY(tli_project_array(project, instances));
    TLI_TRY(tli_project_spend(project, table->member_count * TLI_BYTES_PER_VALUE));
    bool has_strays = false;
    tli_json rest = instances;
    tli_json instance, value;
    while (rest.at && tli_json_next(&rest, NULL, &instance)) {
        size_t column;
        TLI_TRY(find_instance(in, table, instance, &column, &value));
        if (column) TLI_TRY(read_value(in, table, column, value));
        if (!column) has_strays = true;
    }
    tli_string_put(&project->scratch, "{");
    tli_string_other_members(&project->scratch, object, names, count);
    if (has_strays) TLI_TRY(put_stray_instances(in, table, instances));
    return tli_set_object_cell(project, table->rows, table->rows->width - 1, object.at);
}

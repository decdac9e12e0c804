// A database's tables as C. Initialisers name their members in order, as C++ requires.
#include <math.h>

#include <taula/export.h>

#include "export/c_names.h"
#include "tool/keys.h"

typedef struct writer {
    tli_string out, members, calls; // the last two are the bodies of the struct of tables and of the function
    tli_c_names names;
    const char *prefix;
    bool all_nullable;
} writer;

static const struct {
    const char *name, *member; // NULL: by its size, or its own fields
} types[] = {
    [TL_BOOL] = {"TL_BOOL", "bool "},        [TL_I32] = {"TL_I32", "int32_t "},
    [TL_I64] = {"TL_I64", "int64_t "},       [TL_U64] = {"TL_U64", "uint64_t "},
    [TL_F32] = {"TL_F32", "float "},         [TL_F64] = {"TL_F64", "double "},
    [TL_TEXT] = {"TL_TEXT", "const char *"}, [TL_REF] = {"TL_REF", "tl_id "},
    [TL_I8] = {"TL_I8", "int8_t "},          [TL_I16] = {"TL_I16", "int16_t "},
    [TL_U8] = {"TL_U8", "uint8_t "},         [TL_U16] = {"TL_U16", "uint16_t "},
    [TL_U32] = {"TL_U32", "uint32_t "},      [TL_ID] = {"TL_ID", "tl_id "},
    [TL_ENUM] = {"TL_ENUM", NULL},           [TL_FLAGS] = {"TL_FLAGS", NULL},
    [TL_BYTES] = {"TL_BYTES", "tl_list "},   [TL_JSON] = {"TL_JSON", "const char *"},
    [TL_CHARS] = {"TL_CHARS", "char "},      [TL_STRUCT] = {"TL_STRUCT", NULL},
};
static const char *const policies[] = {"TL_UNLINK", "TL_CASCADE", "TL_RESTRICT"};

// The C names of a struct and its fields.
typedef struct declared {
    const char *type, *fields;
} declared;

typedef struct member {
    const char *name, *flag; // `flag` is NULL unless it can be null
    declared inner;          // a struct's; or in `fields`, the array of an enum's names
} member;

static void put_text(tli_string *out, const char *name, const char *text) {
    if (text && *text) tli_string_format(out, ", .%s = ", name), tli_string_literal(out, text);
}

static void put_bound(tli_string *out, const char *name, double bound) {
    tli_string_format(out, ", .%s = %s", name, bound < 0 ? "-" : "");
    const size_t start = out->count;
    if (isinf(bound)) tli_string_put(out, "HUGE_VAL");
    if (!isinf(bound)) tli_string_value(out, tl_real(fabs(bound)));
    if (!isinf(bound) && !out->failed && !strpbrk(tli_string_text(out) + start, ".e"))
        tli_string_put(out, ".0");
}

static void put_integer(tli_string *out, int64_t value) {
    tli_string_format(out, value == INT64_MIN ? "INT64_MIN" : "%lld", (long long)value);
}

static const char *put_names(writer *own, const char *stem, const tl_field *field) {
    const char *array = tli_c_name(&own->names, "", stem, field->name, "names"),
               *start = tli_c_name(&own->names, "stems", stem, field->name, "");
    for (const tl_name *name = field->names; name < field->names + field->name_count; name++) {
        tli_string_format(&own->out, "#define %s (", tli_c_name(&own->names, "", start, name->name, ""));
        put_integer(&own->out, name->value), tli_string_put(&own->out, ")\n");
    }
    tli_string_format(&own->out, "static const tl_name %s[] = {", array);
    for (const tl_name *name = field->names; name < field->names + field->name_count; name++) {
        tli_string_put(&own->out, name > field->names ? ", {" : "{"),
            tli_string_literal(&own->out, name->name);
        tli_string_put(&own->out, ", "), put_integer(&own->out, name->value), tli_string_put(&own->out, "}");
    }
    return tli_string_put(&own->out, "};\n\n"), array;
}

static void put_type(tli_string *out, const tl_field *field, const member *own) {
    bool is_signed = field->type == TL_ENUM && field->item_size == 8;
    for (size_t i = 0; field->type == TL_ENUM && i < field->name_count; i++)
        is_signed |= field->names[i].value < 0;
    if (types[field->type].member) tli_string_put(out, types[field->type].member);
    if (field->type == TL_STRUCT) tli_string_format(out, "%s ", own->inner.type);
    if (field->names) tli_string_format(out, "%sint%zu_t ", is_signed ? "" : "u", 8 * field->item_size);
}

static void put_member(tli_string *out, const tl_field *field, const member *own) {
    tli_string_put(out, "    ");
    if (field->list) tli_string_format(out, "tl_list %s; // of ", own->name);
    put_type(out, field, own);
    if (field->list) out->count -= !out->failed && out->data[out->count - 1] == ' ';
    if (!field->list) tli_string_put(out, own->name);
    if (field->count) tli_string_format(out, "[%zu]", field->count);
    if (field->type == TL_CHARS) tli_string_format(out, "[%zu]", field->item_size);
    tli_string_put(out, field->list ? "\n" : ";\n");
}

static void put_field(tli_string *out, const char *type, const tl_field *field, const member *own) {
    // TL_FIELD names a field after its member, and cannot see into arrays of arrays.
    const bool plain = strcmp(own->name, field->name) == 0 && !(field->count && field->type == TL_CHARS);
    if (plain) tli_string_format(out, "    TL_FIELD(%s, %s, %s", type, own->name, types[field->type].name);
    if (!plain) {
        tli_string_put(out, "    {.name = "), tli_string_literal(out, field->name);
        tli_string_format(out, ", .offset = offsetof(%s, %s), .size = sizeof(((%s *)0)->%s), .type = %s",
                          type, own->name, type, own->name, types[field->type].name);
    }
    if (field->count) tli_string_format(out, ", .count = %zu", field->count);
    if (field->list) tli_string_put(out, ", .list = true");
    if (field->list && field->type == TL_STRUCT)
        tli_string_format(out, ", .item_size = sizeof(%s)", own->inner.type);
    if (field->list && (field->names || field->type == TL_CHARS))
        tli_string_format(out, ", .item_size = %zu", field->item_size);
    if (own->inner.fields)
        tli_string_format(out, ", %s(%s)", field->names ? "TL_NAMES" : "TL_FIELDS", own->inner.fields);
    if (own->flag) tli_string_format(out, ", TL_NULLABLE(%s, %s)", type, own->flag);
    if (field->key) tli_string_put(out, ", .key = true");
    if (field->min != 0 || field->max != 0)
        put_bound(out, "min", field->min), put_bound(out, "max", field->max);
    put_text(out, "default_text", field->default_text), put_text(out, "description", field->description);
    put_text(out, "former_names", field->former_names), put_text(out, "target", field->target);
    put_text(out, "inverse_name", field->inverse_name);
    if (field->on_target_destroy)
        tli_string_format(out, ", .on_target_destroy = %s", policies[field->on_target_destroy]);
    tli_string_format(out, "%s%s,\n", field->acyclic ? ", .acyclic = true" : "", plain ? ")" : "}");
}

static bool needs_flag(const tl_table *table, size_t field) {
    const char *rows = tl_table_rows(table);
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (!tl_row_field(table, rows + i * tl_table_row_size(table), field).type) return true;
    return !tl_table_count(table);
}

// `table` is NULL for a struct inside a row.
static declared put_struct(writer *own, const char *stem, const tl_field *fields, size_t count,
                           const tl_table *table) {
    const declared names = {tli_c_name(&own->names, "", stem, "", table ? "row" : ""),
                            tli_c_name(&own->names, "", stem, "", "fields")};
    member *members = tli_arena_array(&own->names.arena, count, sizeof *members);
    if (!members) return own->names.failed = true, names;
    for (size_t i = 0; i < count; i++) {
        members[i].name = tli_c_name(&own->names, names.type, "", fields[i].name, "");
        if (fields[i].names) members[i].inner.fields = put_names(own, stem, &fields[i]);
        if (fields[i].type == TL_STRUCT)
            members[i].inner = put_struct(own, tli_c_name(&own->names, "stems", stem, fields[i].name, ""),
                                          fields[i].fields, fields[i].field_count, NULL);
    }
    tli_string_format(&own->out, "typedef struct %s {\n", names.type);
    for (size_t i = 0; i < count; i++)
        put_member(&own->out, &fields[i], &members[i]);
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].nullable || !(own->all_nullable || !table || needs_flag(table, i))) continue;
        members[i].flag = tli_c_name(&own->names, names.type, "has", members[i].name, "");
        tli_string_format(&own->out, "    bool %s;\n", members[i].flag);
    }
    tli_string_format(&own->out, "} %s;\n\nstatic const tl_field %s[] = {\n", names.type, names.fields);
    for (size_t i = 0; i < count; i++)
        put_field(&own->out, names.type, &fields[i], &members[i]);
    tli_string_put(&own->out, "};\n\n");
    return names;
}

// A table that the program declares has only the indexes that it adds, also when it is saved again.
static void put_indexes(writer *own, const tl_table *table, const char *handle) {
    const tl_index *index;
    tli_string fields = {0};
    for (size_t number = 0; (index = tl_table_index(table, number)); number++) {
        const tl_index_info info = tl_index_describe(index);
        if (info.natural) continue;
        fields.count = 0;
        for (size_t i = 0; i < info.field_count; i++) {
            const size_t length = tl_index_field(index, i, NULL, 0);
            tli_string_add(&fields, ",", i != 0);
            if (tli_string_room(&fields, length + 1))
                fields.count += tl_index_field(index, i, fields.data + fields.count, length + 1);
        }
        tli_string_put(&own->calls, "    {\n        const tl_index_desc desc = {.fields = ");
        tli_string_literal(&own->calls, tli_string_text(&fields));
        tli_string_format(&own->calls,
                          "%s%s};\n        if (!tl_table_add_index(tables->%s.raw, &desc)) return "
                          "tl_last_status();\n    }\n",
                          info.unique ? ", .unique = true" : "", info.ordered ? ", .ordered = true" : "",
                          handle);
    }
    own->calls.failed |= fields.failed;
    tli_string_free(&fields);
}

static void put_table(writer *own, const tl_table_info *info) {
    static const char *const adders[] = {"table", "attribute", "resource"};
    const tl_table_desc desc = tl_table_describe(info->table);
    const char *stem = tli_c_name(&own->names, "stems", own->prefix, desc.name, ""),
               *handle = tli_c_name(&own->names, "handles", "", desc.name, "");
    // TL_TABLE makes names of its own from this one.
    const char *typed = tli_c_name(&own->names, "", stem, "", "table");
    (void)tli_c_name(&own->names, "", typed, "", "row");
    declared names = {0};
    if (desc.field_count) names = put_struct(own, stem, desc.fields, desc.field_count, info->table);
    if (desc.size && !desc.field_count) {
        names.type = tli_c_name(&own->names, "", stem, "", "row");
        tli_string_format(&own->out, "typedef struct %s {\n    unsigned char bytes[%zu];\n} %s;\n\n",
                          names.type, desc.size, names.type);
    }
    if (names.type) tli_string_format(&own->out, "TL_TABLE(%s, %s)\n\n", typed, names.type);
    tli_string_format(&own->members, "    %s%s%s;\n", names.type ? typed : "tl_table",
                      names.type ? " " : " *", handle);
    tli_string_put(&own->calls, "    {\n        const tl_table_desc desc = {.name = "),
        tli_string_literal(&own->calls, desc.name);
    if (names.type) tli_string_format(&own->calls, ", .size = sizeof(%s)", names.type);
    if (names.fields) tli_string_format(&own->calls, ", TL_FIELDS(%s)", names.fields);
    tli_string_format(
        &own->calls,
        "};\n        if (!(tables->%s%s = tl_db_add_%s(db, &desc))) return tl_last_status();\n    }\n",
        handle, names.type ? ".raw" : "", adders[info->kind]);
    put_indexes(own, info->table, handle);
}

static void put_link(writer *own, const tl_link *link) {
    static const char *const kinds[] = {"TL_MANY_TO_MANY", "TL_MANY_TO_ONE", "TL_ONE_TO_MANY",
                                        "TL_ONE_TO_ONE"};
    const tl_link_desc *desc = tl_link_describe(link);
    const char *handle = tli_c_name(&own->names, "handles", "", desc->name, "");
    tli_string_format(&own->members, "    tl_link *%s;\n", handle);
    tli_string_put(&own->calls, "    {\n        const tl_link_desc desc = {.name = "),
        tli_string_literal(&own->calls, desc->name);
    put_text(&own->calls, "inverse_name", desc->inverse_name);
    tli_string_format(&own->calls, ", .kind = %s, .on_target_destroy = %s%s", kinds[desc->kind],
                      policies[desc->on_target_destroy], desc->acyclic ? ", .acyclic = true" : "");
    if (desc->data_size) tli_string_format(&own->calls, ", .data_size = %zu", desc->data_size);
    tli_string_format(
        &own->calls,
        "};\n        if (!(tables->%s = tl_db_add_link(db, &desc))) return tl_last_status();\n    }\n",
        handle);
}

static tl_status put_all(writer *own, const tl_db *db) {
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(db, &own->names.arena, &count);
    if (!infos || !own->names.taken) return TL_ERR_NOMEM;
    const char *prefix = own->prefix = tli_c_name(&own->names, "stems", "", own->prefix, "");
    const char *guard = tli_c_name(&own->names, "", "TAULA_HEADER", prefix, ""),
               *tables = tli_c_name(&own->names, "", prefix, "", "tables"),
               *declare = tli_c_name(&own->names, "", prefix, "", "declare");
    tli_string_format(&own->out,
                      "// Made by `taula header`. Call %s(), and then tl_db_load().\n#ifndef %s\n#define "
                      "%s\n\n#include <math.h>\n\n#include <taula/taula.h>\n\n",
                      declare, guard, guard);
    for (const tl_table_info *info = infos; info < infos + count; info++) {
        if (!tli_is_content(info) || info->kind == TL_GRID_TABLE) continue;
        if (info->link) put_link(own, info->link);
        if (!info->link) put_table(own, info);
    }
    if (!own->members.count) return TLI_FAIL(TL_ERR_NOT_FOUND, "the database has no tables or links");
    tli_string_format(&own->out, "typedef struct %s {\n%s} %s;\n\n", tables, tli_string_text(&own->members),
                      tables);
    tli_string_format(&own->out,
                      "TL_INLINE tl_status %s(tl_db *db, %s *tables) {\n%s    return TL_OK;\n}\n\n#endif\n",
                      declare, tables, tli_string_text(&own->calls));
    own->out.failed |= own->names.failed || own->members.failed || own->calls.failed;
    return TL_OK;
}

tl_status tl_export_header(const tl_db *db, const tl_header_desc *desc, tl_buffer *text) {
    if (!db || !text) return TLI_FAIL_NULL(db ? "text" : "db");
    writer own = {.names.taken = tl_table_new(&(tl_table_desc){0}),
                  .prefix = desc && desc->prefix ? desc->prefix : "db",
                  .all_nullable = desc && desc->nullable};
    const tl_status status = put_all(&own, db);
    tli_string_free(&own.members), tli_string_free(&own.calls);
    tl_table_free(own.names.taken);
    tli_arena_free(&own.names.arena);
    return tli_string_finish(&own.out, status, text);
}

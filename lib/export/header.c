// Writing a C header that declares a database's tables. It compiles as C++ too, so initialisers name their
// members in order.
#include <math.h>

#include <taula/export.h>

#include "export/defaults.h"
#include "schema/text.h"
#include "tool/buffer.h"
#include "tool/catalog.h"

typedef struct header_writer {
    tli_string out;
    tli_string members; // the body of the struct of tables
    tli_string calls;   // the body of the function that declares them
    tli_arena arena;
    tl_table *identifiers; // those that are taken, by the hash of their scope and text
    bool failed;           // for lack of memory
    const char *prefix;
} header_writer;

static const struct {
    const char *name;
    const char *member; // the C type; NULL if each field has its own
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

/* ---- Users' names and texts, as C and C++ can take them ---- */

// The scopes of identifiers, besides one for the members of each struct. A stem is the start of other names.
#define FILE_SCOPE ""
#define STEMS "stems"
#define HANDLES "handles"

// Keywords of either language, and lower-case or common macros of their standard headers.
static const char reserved[] = " alignas alignof and and_eq asm assert auto bitand bitor bool break case "
                               "catch char class compl complex concept const consteval constexpr constinit "
                               "const_cast continue co_await co_return co_yield decltype default delete do "
                               "double dynamic_cast else enum errno explicit export extern false far float "
                               "for friend goto i386 if imaginary inline int linux long mutable namespace "
                               "near new noexcept noreturn not not_eq nullptr offsetof operator or or_eq "
                               "private protected public register reinterpret_cast requires restrict return "
                               "short signed sizeof static static_assert static_cast stderr stdin "
                               "stdout struct switch template this thread_local throw true try typedef "
                               "typeid typename typeof union unix unsigned using virtual void volatile "
                               "while xor xor_eq BUFSIZ EOF I INFINITY NAN NULL ";

static bool ends_with(const char *name, const char *suffix) {
    const size_t length = strlen(name);
    return length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

static bool is_reserved(const char *name) {
    TLI_ASSERT(*name && !strchr(name, ' '));
    for (const char *at = strstr(reserved, name); at; at = strstr(at + 1, name))
        if (at[-1] == ' ' && at[strlen(name)] == ' ') return true;
    return ends_with(name, "_MAX") || ends_with(name, "_MIN") || ends_with(name, "_t");
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Appends the runs of ASCII letters and digits in a text, with one underscore between each and what is
// before.
static void add_words(tli_string *string, const char *text) {
    bool in_word = false;
    for (; *text; text++) {
        const bool is_word = is_digit(*text) || ((*text | 0x20) >= 'a' && (*text | 0x20) <= 'z');
        if (is_word && !in_word && string->count) tli_string_put(string, "_");
        if (is_word) tli_string_add(string, text, 1);
        in_word = is_word;
    }
}

// `before` and `name`, made into an identifier that does not start with a digit or as Taula's own do.
static void spell_start(tli_string *text, const char *before, const char *name) {
    text->count = 0;
    add_words(text, before);
    add_words(text, name);
    const char *start = tli_string_text(text);
    if (!text->count) {
        add_words(text, strcmp(name, "---") == 0 ? "row_name" : "field");
    } else if (is_digit(*start) || strncmp(start, "tl_", 3) == 0 || strncmp(start, "TL_", 3) == 0) {
        text->count = 0;
        add_words(text, "n");
        add_words(text, before);
        add_words(text, name);
    }
}

// An identifier that is like `before`, `name` and `after` joined by underscores, and new in `scope`. On
// failure, "" with `failed` set.
static const char *new_identifier(header_writer *writer, const char *scope, const char *before,
                                  const char *name, const char *after) {
    const tl_id space = tl_id_from_name(tl_id_nil(), scope);
    tli_string text = {0};
    const char *result = NULL;
    for (size_t number = 1; !result && !writer->failed; number++) {
        spell_start(&text, before, name);
        if (number > 1) tli_string_format(&text, "_%zu", number);
        add_words(&text, after);
        const char *spelled = tli_string_text(&text);
        if (!text.failed && is_reserved(spelled)) tli_string_put(&text, "_");
        const tl_id id = tl_id_from_name(space, tli_string_text(&text));
        if (!text.failed && tl_table_has(writer->identifiers, id)) continue;
        if (!text.failed && tl_table_insert(writer->identifiers, id, NULL) == TL_OK)
            result = tli_arena_text(&writer->arena, text.data, text.count);
        writer->failed = !result;
    }
    tli_string_free(&text);
    return result ? result : "";
}

static void put_literal(tli_string *out, const char *text) {
    tli_string_put(out, "\"");
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte > '~') {
            tli_string_format(out, "\\%03o", byte);
            continue;
        }
        // A question mark could start a trigraph.
        if (strchr("\"\\?", byte)) tli_string_put(out, "\\");
        tli_string_add(out, text, 1);
    }
    tli_string_put(out, "\"");
}

// A further member of an initialiser, unless the text is NULL or empty.
static void put_text_option(tli_string *out, const char *name, const char *text) {
    if (!text || !*text) return;
    tli_string_format(out, ", .%s = ", name);
    put_literal(out, text);
}

static void put_bound(tli_string *out, const char *name, double bound) {
    tli_string_format(out, ", .%s = %s", name, bound < 0 ? "-" : "");
    if (isinf(bound)) {
        tli_string_put(out, "HUGE_VAL");
        return;
    }
    const tl_value magnitude = tl_real(fabs(bound));
    const tli_digits digits = tli_number_text(&magnitude, false);
    tli_string_put(out, digits.text);
    if (!strpbrk(digits.text, ".e")) tli_string_put(out, ".0");
}

// C has no literal for the least integer.
static void put_integer(tli_string *out, int64_t value) {
    if (value == INT64_MIN) {
        tli_string_put(out, "INT64_MIN");
    } else {
        tli_string_format(out, "%lld", (long long)value);
    }
}

/* ---- Structs and their fields ---- */

// The identifiers of a struct and of its array of fields.
typedef struct struct_names {
    const char *type, *fields;
} struct_names;

// The identifiers that belong to one field.
typedef struct member_names {
    const char *member;
    const char *flag; // the member that tells whether it is null, or NULL
    const char *seen; // if it is optional, the array that has its seen flag
    size_t seen_index;
    const char *values; // for an enum or flags, the array of their names
    struct_names inner; // for a struct; an enum or flags has just the type
    const char *list;   // for a list, its type
} member_names;

static bool is_signed_enum(const tl_field *field) {
    if (field->type != TL_ENUM) return false;
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value < 0) return true;
    return field->item_size == sizeof(int64_t);
}

// The integer that an enum or flags is stored as.
static void put_integer_type(tli_string *out, const tl_field *field) {
    tli_string_format(out, "%sint%zu_t", is_signed_enum(field) ? "" : "u", 8 * field->item_size);
}

// C holds the values of an enum to the range of an int.
static bool can_be_c_enum(const tl_field *field) {
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value < INT32_MIN || field->names[i].value > INT32_MAX) return false;
    return field->type == TL_ENUM;
}

// A C enum has the size of an int. For any other size, C gets an integer with constants, and C++ an enum.
static void put_enum(header_writer *writer, const char *stem, const char *type, const tl_field *field) {
    tli_string *out = &writer->out;
    const bool is_plain = field->item_size == sizeof(int32_t);
    if (is_plain) {
        tli_string_format(out, "typedef enum %s {\n", type);
    } else {
        tli_string_format(out, "#ifdef __cplusplus\nenum %s : ", type);
        put_integer_type(out, field);
        tli_string_put(out, " {\n#else\ntypedef ");
        put_integer_type(out, field);
        tli_string_format(out, " %s;\nenum {\n#endif\n", type);
    }
    for (size_t i = 0; i < field->name_count; i++) {
        const tl_name *name = &field->names[i];
        tli_string_format(out, "    %s = ", new_identifier(writer, FILE_SCOPE, stem, name->name, ""));
        put_integer(out, name->value);
        tli_string_put(out, ",\n");
    }
    tli_string_format(out, "}%s%s;\n", is_plain ? " " : "", is_plain ? type : "");
}

// For flags, and for an enum whose values are too large: an integer, and a macro for each name.
static void put_constants(header_writer *writer, const char *stem, const char *type, const tl_field *field) {
    tli_string *out = &writer->out;
    tli_string_put(out, "typedef ");
    put_integer_type(out, field);
    tli_string_format(out, " %s;\n", type);
    for (size_t i = 0; i < field->name_count; i++) {
        const tl_name *name = &field->names[i];
        tli_string_format(out, "#define %s (", new_identifier(writer, FILE_SCOPE, stem, name->name, ""));
        if (field->type == TL_FLAGS) {
            tli_string_format(out, "UINT%zu_C(0x%llx)", 8 * field->item_size,
                              (unsigned long long)name->value);
        } else {
            put_integer(out, name->value);
        }
        tli_string_put(out, ")\n");
    }
}

// Writes the type of an enum or flags, its constants, and the array of their names.
static void put_named_type(header_writer *writer, const char *stem, const tl_field *field,
                           member_names *names) {
    tli_string *out = &writer->out;
    names->values = new_identifier(writer, FILE_SCOPE, stem, field->name, "names");
    const char *own_stem = new_identifier(writer, STEMS, stem, field->name, "");
    names->inner.type = new_identifier(writer, FILE_SCOPE, own_stem, "", "");
    if (can_be_c_enum(field)) {
        put_enum(writer, own_stem, names->inner.type, field);
    } else {
        put_constants(writer, own_stem, names->inner.type, field);
    }
    tli_string_format(out, "static const tl_name %s[] = {", names->values);
    for (size_t i = 0; i < field->name_count; i++) {
        tli_string_put(out, i ? ", {" : "{");
        put_literal(out, field->names[i].name);
        tli_string_put(out, ", ");
        put_integer(out, field->names[i].value);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "};\n\n");
}

// The C type of one item. It ends in a space or a star.
static void put_item_type(tli_string *out, const tl_field *field, const member_names *names) {
    TLI_ASSERT(field->type >= TL_BOOL && field->type <= TL_STRUCT);
    if (types[field->type].member) {
        tli_string_put(out, types[field->type].member);
    } else {
        tli_string_format(out, "%s ", names->inner.type);
    }
}

// Writes a struct that is laid out as a tl_list is, but whose items have their type.
static void put_list_type(header_writer *writer, const char *stem, const tl_field *field,
                          member_names *names) {
    tli_string *out = &writer->out;
    names->list = new_identifier(writer, FILE_SCOPE, stem, field->name, "list");
    const bool of_pointers = field->type == TL_TEXT || field->type == TL_JSON;
    tli_string_format(out, "typedef struct %s {\n    %s", names->list, of_pointers ? "" : "const ");
    put_item_type(out, field, names);
    if (field->type == TL_CHARS) {
        tli_string_format(out, "(*items)[%zu]", field->item_size);
    } else {
        tli_string_put(out, of_pointers ? "const *items" : "*items");
    }
    tli_string_format(out, ";\n    size_t count;\n} %s;\n\n", names->list);
}

static void put_member(tli_string *out, const tl_field *field, const member_names *names) {
    if (field->list) {
        tli_string_format(out, "    %s %s;\n", names->list, names->member);
        return;
    }
    tli_string_put(out, "    ");
    put_item_type(out, field, names);
    tli_string_put(out, names->member);
    if (field->count) tli_string_format(out, "[%zu]", field->count);
    if (field->type == TL_CHARS) tli_string_format(out, "[%zu]", field->item_size);
    tli_string_put(out, ";\n");
}

static void put_field_shape(tli_string *out, const tl_field *field, const member_names *names) {
    if (field->count) tli_string_format(out, ", .count = %zu", field->count);
    if (field->list) tli_string_put(out, ", .list = true");
    if (field->list && field->type == TL_STRUCT)
        tli_string_format(out, ", .item_size = sizeof(%s)", names->inner.type);
    if (field->list && (field->names || field->type == TL_CHARS))
        tli_string_format(out, ", .item_size = %zu", field->item_size);
    if (names->values) tli_string_format(out, ", TL_NAMES(%s)", names->values);
    if (names->inner.fields) tli_string_format(out, ", TL_FIELDS(%s)", names->inner.fields);
}

static void put_field_options(tli_string *out, const tl_field *field) {
    if (field->key) tli_string_put(out, ", .key = true");
    if (field->min != 0 || field->max != 0) {
        put_bound(out, "min", field->min);
        put_bound(out, "max", field->max);
    }
    put_text_option(out, "default_text", field->default_text);
    put_text_option(out, "description", field->description);
    put_text_option(out, "former_names", field->former_names);
    put_text_option(out, "target", field->target);
    put_text_option(out, "inverse_name", field->inverse_name);
    if (field->on_target_destroy)
        tli_string_format(out, ", .on_target_destroy = %s", policies[field->on_target_destroy]);
    if (field->acyclic) tli_string_put(out, ", .acyclic = true");
    if (field->required) tli_string_put(out, ", .required = true");
}

// One item of the array of the fields of the struct `type`.
static void put_field(tli_string *out, const char *type, const tl_field *field, const member_names *names) {
    // TL_FIELD names a field after its member, cannot see into arrays of arrays, and knows only tl_list.
    const bool by_macro =
        strcmp(names->member, field->name) == 0 && !field->list && !(field->count && field->type == TL_CHARS);
    if (by_macro) {
        tli_string_format(out, "    TL_FIELD(%s, %s, %s", type, names->member, types[field->type].name);
    } else {
        tli_string_put(out, "    {.name = ");
        put_literal(out, field->name);
        tli_string_format(out, ", .offset = offsetof(%s, %s), .size = sizeof(((%s *)0)->%s), .type = %s",
                          type, names->member, type, names->member, types[field->type].name);
    }
    put_field_shape(out, field, names);
    if (names->flag) tli_string_format(out, ", TL_NULLABLE(%s, %s)", type, names->flag);
    put_field_options(out, field);
    if (names->seen)
        tli_string_format(out, ", TL_OPTIONAL(%s, %s[%zu])", type, names->seen, names->seen_index);
    tli_string_put(out, by_macro ? "),\n" : "},\n");
}

static void put_null_flags(header_writer *writer, const char *type, const tl_field *fields,
                           member_names *members, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].nullable) continue;
        members[i].flag = new_identifier(writer, type, "has", members[i].member, "");
        tli_string_format(&writer->out, "    bool %s;\n", members[i].flag);
    }
}

// An import makes every number nullable, so a program may well not know that one has a flag to set. These
// make the fields optional, so that its values are not lost.
static void put_seen_flags(header_writer *writer, const char *type, member_names *members, size_t count) {
    const char *array = NULL;
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (!members[i].flag) continue;
        if (!array) array = new_identifier(writer, type, "", "private_seen", "");
        members[i].seen = array;
        members[i].seen_index = length++;
    }
    if (array)
        tli_string_format(&writer->out, "    bool %s[%zu]; // for the table's own use\n", array, length);
}

// Writes a struct and its array of fields, after all that they use.
static struct_names put_struct(header_writer *writer, const char *stem, const tl_field *fields, size_t count,
                               bool is_row) {
    TLI_ASSERT(count > 0);
    tli_string *out = &writer->out;
    struct_names names;
    names.type = new_identifier(writer, FILE_SCOPE, stem, "", is_row ? "row" : "");
    names.fields = new_identifier(writer, FILE_SCOPE, stem, "", "fields");
    member_names *members = tli_arena_array(&writer->arena, count, sizeof *members);
    if (!members) {
        writer->failed = true;
        return names;
    }
    for (size_t i = 0; i < count; i++) {
        members[i].member = new_identifier(writer, names.type, "", fields[i].name, "");
        if (fields[i].names) put_named_type(writer, stem, &fields[i], &members[i]);
        if (fields[i].type == TL_STRUCT) {
            const char *inner_stem = new_identifier(writer, STEMS, stem, fields[i].name, "");
            members[i].inner = put_struct(writer, inner_stem, fields[i].fields, fields[i].field_count, false);
        }
        if (fields[i].list) put_list_type(writer, stem, &fields[i], &members[i]);
    }

    tli_string_format(out, "typedef struct %s {\n", names.type);
    for (size_t i = 0; i < count; i++)
        put_member(out, &fields[i], &members[i]);
    put_null_flags(writer, names.type, fields, members, count);
    if (is_row) put_seen_flags(writer, names.type, members, count);
    tli_string_format(out, "} %s;\n\nstatic const tl_field %s[] = {\n", names.type, names.fields);
    for (size_t i = 0; i < count; i++)
        put_field(out, names.type, &fields[i], &members[i]);
    tli_string_put(out, "};\n\n");
    return names;
}

/* ---- The default row, where the fields do not state all of it ---- */

// What a declaration needs for that. Both are "" if there is nothing.
typedef struct default_row {
    const char *value;    // an expression for the row
    const char *clean_up; // a statement for after the declaration
} default_row;

static const default_row no_default_row = {"", ""};

static default_row put_default_bytes(tli_string *calls, const unsigned char *bytes, size_t size) {
    size_t used = size;
    while (used && !bytes[used - 1])
        used--;
    if (!used) return no_default_row;
    tli_string_format(calls, "        static const unsigned char defaults[%zu] = {", size);
    for (size_t i = 0; i < used; i++)
        tli_string_format(calls, "%s%d", i ? ", " : "", bytes[i]);
    tli_string_put(calls, "};\n");
    return (default_row){"defaults", ""};
}

// The program sets the values from their texts, in the one row of a temporary table.
static default_row put_default_row(header_writer *writer, const tl_table_desc *desc, struct_names row) {
    tli_string *calls = &writer->calls;
    if (!desc->defaults) return no_default_row;
    if (!desc->field_count) return put_default_bytes(calls, desc->defaults, desc->size);
    const char **texts;
    if (tli_unstated_defaults(desc, &writer->arena, &texts) != TL_OK) {
        writer->failed = true;
        return no_default_row;
    }
    size_t first = 0;
    while (first < desc->field_count && !texts[first])
        first++;
    if (first == desc->field_count) return no_default_row;

    tli_string_format(calls,
                      "        const tl_table_desc layout = {.size = sizeof(%s), TL_FIELDS(%s)};\n"
                      "        tl_table *defaults = tl_table_new(&layout);\n"
                      "        if (!defaults || tl_table_insert(defaults, tl_id_nil(), NULL)",
                      row.type, row.fields);
    for (size_t i = first; i < desc->field_count; i++) {
        if (!texts[i]) continue;
        tli_string_put(calls, " ||\n            tl_table_set_text(defaults, tl_id_nil(), ");
        put_literal(calls, desc->fields[i].name);
        tli_string_put(calls, ", ");
        put_literal(calls, texts[i]);
        tli_string_put(calls, ")");
    }
    tli_string_put(
        calls,
        ") {\n            tl_table_free(defaults);\n            return tl_last_status();\n        }\n");
    return (default_row){"tl_table_get(defaults, tl_id_nil())", "        tl_table_free(defaults);\n"};
}

/* ---- Tables and links ---- */

// The paths of an index's fields, with commas between them.
static void list_index_fields(tli_string *list, const tl_index *index) {
    list->count = 0;
    for (size_t i = 0; i < tl_index_describe(index).field_count; i++) {
        if (i) tli_string_put(list, ",");
        const size_t length = tl_index_field(index, i, NULL, 0);
        char *room = tli_string_room(list, length);
        if (room) list->count += tl_index_field(index, i, room, length + 1);
    }
}

// A table that the program declares has only the indexes that it adds, also when it is saved again.
static void put_indexes(header_writer *writer, const tl_table *table, const char *handle) {
    tli_string *calls = &writer->calls;
    tli_string fields = {0};
    for (size_t number = 0; tl_table_index(table, number); number++) {
        const tl_index *index = tl_table_index(table, number);
        const tl_index_info info = tl_index_describe(index);
        if (info.natural) continue;
        list_index_fields(&fields, index);
        tli_string_put(calls, "    {\n        const tl_index_desc desc = {.fields = ");
        put_literal(calls, tli_string_text(&fields));
        if (info.unique) tli_string_put(calls, ", .unique = true");
        if (info.ordered) tli_string_put(calls, ", .ordered = true");
        if (info.name) {
            tli_string_put(calls, ", .name = ");
            put_literal(calls, info.name);
        }
        tli_string_format(
            calls,
            "};\n        if (!tl_table_add_index(tables->%s.raw, &desc)) return tl_last_status();\n    }\n",
            handle);
    }
    if (fields.failed) writer->failed = true;
    tli_string_free(&fields);
}

// Writes the struct of a table's rows. There is none if they have no size, and it has no fields if they are
// opaque.
static struct_names put_row_struct(header_writer *writer, const char *stem, const tl_table *table) {
    const tl_table_desc desc = tl_table_describe(table);
    if (desc.field_count) return put_struct(writer, stem, desc.fields, desc.field_count, true);
    if (!desc.size) return (struct_names){0};
    const char *type = new_identifier(writer, FILE_SCOPE, stem, "", "row");
    tli_string_format(&writer->out, "typedef struct %s {\n    unsigned char bytes[%zu];\n} %s;\n\n", type,
                      desc.size, type);
    return (struct_names){.type = type};
}

static void put_table(header_writer *writer, const tl_table_info *info) {
    static const char *const kinds[] = {
        [TL_RECORD_TABLE] = "table", [TL_ATTRIBUTE_TABLE] = "attribute", [TL_RESOURCE_TABLE] = "resource"};
    TLI_ASSERT(info->kind <= TL_RESOURCE_TABLE);
    const char *name = tl_table_name(info->table);
    const char *stem = new_identifier(writer, STEMS, writer->prefix, name, "");
    const char *handle = new_identifier(writer, HANDLES, "", name, "");
    const char *typed_table = new_identifier(writer, FILE_SCOPE, stem, "", "table");
    // TL_TABLE makes this name itself, so nothing else may take it.
    new_identifier(writer, FILE_SCOPE, typed_table, "", "row");

    const struct_names row = put_row_struct(writer, stem, info->table);
    if (row.type) {
        tli_string_format(&writer->out, "TL_TABLE(%s, %s)\n\n", typed_table, row.type);
        tli_string_format(&writer->members, "    %s %s;\n", typed_table, handle);
    } else {
        tli_string_format(&writer->members, "    tl_table *%s;\n", handle);
    }
    tli_string *calls = &writer->calls;
    const tl_table_desc desc = tl_table_describe(info->table);
    tli_string_put(calls, "    {\n");
    const default_row defaults = put_default_row(writer, &desc, row);
    tli_string_put(calls, "        const tl_table_desc desc = {.name = ");
    put_literal(calls, name);
    if (row.type) tli_string_format(calls, ", .size = sizeof(%s)", row.type);
    if (*defaults.value) tli_string_format(calls, ", .defaults = %s", defaults.value);
    if (row.fields) tli_string_format(calls, ", TL_FIELDS(%s)", row.fields);
    if (desc.ordered) tli_string_put(calls, ", .ordered = true");
    put_text_option(calls, "former_names", desc.former_names);
    const char *kind = kinds[info->kind];
    tli_string_format(calls, "};\n        tables->%s = ", handle);
    if (row.type) {
        tli_string_format(calls, "%s_from(tl_db_add_%s(db, &desc));\n", typed_table, kind);
    } else {
        tli_string_format(calls, "tl_db_add_%s(db, &desc);\n", kind);
    }
    tli_string_put(calls, defaults.clean_up);
    tli_string_format(calls, "        if (!tables->%s%s) return tl_last_status();\n    }\n", handle,
                      row.type ? ".raw" : "");
    put_indexes(writer, info->table, handle);
}

static void put_link(header_writer *writer, const tl_link *link) {
    static const char *const kinds[] = {"TL_MANY_TO_MANY", "TL_MANY_TO_ONE", "TL_ONE_TO_MANY",
                                        "TL_ONE_TO_ONE"};
    const tl_link_desc *desc = tl_link_describe(link);
    TLI_ASSERT(desc->kind <= TL_ONE_TO_ONE && desc->on_target_destroy <= TL_RESTRICT);
    const char *handle = new_identifier(writer, HANDLES, "", desc->name, "");
    tli_string_format(&writer->members, "    tl_link *%s;\n", handle);
    tli_string *calls = &writer->calls;
    struct_names data = {0};
    if (desc->field_count) {
        const char *stem = new_identifier(writer, STEMS, writer->prefix, desc->name, "data");
        data = put_struct(writer, stem, desc->fields, desc->field_count, false);
    }
    const tl_table_desc of_data = {.size = desc->data_size,
                                   .defaults = desc->data_defaults,
                                   .fields = desc->fields,
                                   .field_count = desc->field_count};
    tli_string_put(calls, "    {\n");
    const default_row defaults = put_default_row(writer, &of_data, data);
    tli_string_put(calls, "        const tl_link_desc desc = {.name = ");
    put_literal(calls, desc->name);
    put_text_option(calls, "inverse_name", desc->inverse_name);
    tli_string_format(calls, ", .kind = %s, .on_target_destroy = %s", kinds[desc->kind],
                      policies[desc->on_target_destroy]);
    if (desc->acyclic) tli_string_put(calls, ", .acyclic = true");
    if (data.type) {
        tli_string_format(calls, ", .data_size = sizeof(%s)", data.type);
    } else if (desc->data_size) {
        tli_string_format(calls, ", .data_size = %zu", desc->data_size);
    }
    if (*defaults.value) tli_string_format(calls, ", .data_defaults = %s", defaults.value);
    if (data.fields) tli_string_format(calls, ", TL_FIELDS(%s)", data.fields);
    put_text_option(calls, "former_names", desc->former_names);
    tli_string_format(calls, "};\n        tables->%s = tl_db_add_link(db, &desc);\n%s", handle,
                      defaults.clean_up);
    tli_string_format(calls, "        if (!tables->%s) return tl_last_status();\n    }\n", handle);
}

static tl_status put_all(header_writer *writer, const tl_db *db, const char *prefix) {
    writer->identifiers = tl_table_new(&(tl_table_desc){0});
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(db, &writer->arena, &count);
    if (!infos || !writer->identifiers) return TL_ERR_NOMEM;
    writer->prefix = new_identifier(writer, STEMS, "", prefix, "");
    const char *guard = new_identifier(writer, FILE_SCOPE, "TAULA_HEADER", writer->prefix, "");
    const char *tables = new_identifier(writer, FILE_SCOPE, writer->prefix, "", "tables");
    const char *declare = new_identifier(writer, FILE_SCOPE, writer->prefix, "", "declare");

    tli_string *out = &writer->out;
    tli_string_format(out,
                      "// Made by `taula header`. Call %s(), and then tl_db_load().\n#ifndef %s\n#define "
                      "%s\n\n#include <math.h>\n\n#include <taula/taula.h>\n\n",
                      declare, guard, guard);
    for (size_t i = 0; i < count; i++) {
        if (!tli_is_content(&infos[i]) || infos[i].kind == TL_GRID_TABLE) continue;
        if (tli_lists_disabled(infos[i].table) || tli_lists_checks(infos[i].table)) continue;
        if (infos[i].link) {
            put_link(writer, infos[i].link);
        } else {
            put_table(writer, &infos[i]);
        }
    }
    TLI_TRY(tli_string_status(&writer->members));
    if (!writer->members.count) return TLI_FAIL(TL_ERR_NOT_FOUND, "the database has no tables or links");
    tli_string_format(out, "typedef struct %s {\n%s} %s;\n\n", tables, tli_string_text(&writer->members),
                      tables);
    tli_string_format(out,
                      "TL_INLINE tl_status %s(tl_db *db, %s *tables) {\n%s    return TL_OK;\n}\n\n#endif\n",
                      declare, tables, tli_string_text(&writer->calls));
    if (writer->failed || writer->members.failed || writer->calls.failed) out->failed = true;
    return TL_OK;
}

tl_status tl_export_header(const tl_db *db, const tl_header_desc *desc, tl_buffer *text) {
    if (!db || !text) return TLI_FAIL_NULL(db ? "text" : "db");
    header_writer writer = {0};
    const tl_status status = put_all(&writer, db, desc && desc->prefix ? desc->prefix : "db");
    tli_string_free(&writer.members);
    tli_string_free(&writer.calls);
    tl_table_free(writer.identifiers);
    tli_arena_free(&writer.arena);
    return tli_string_finish(&writer.out, status, text);
}

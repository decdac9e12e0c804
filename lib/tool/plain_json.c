// Between the text form of a list or struct and its plain JSON, which SQL, imports and exports use.
#include "base/error.h"
#include "schema/types.h"
#include "tool/nested.h"

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

bool tli_field_lists_nulls(const tl_field *member) {
    return member->list && member->type == TL_TEXT && strcmp(member->name, TLI_NULLS) == 0;
}

// A struct's member TLI_NULLS, or NULL.
static const tl_field *nulls_member(const tl_field *field) {
    for (size_t i = 0; i < field->field_count; i++)
        if (tli_field_lists_nulls(&field->fields[i])) return &field->fields[i];
    return NULL;
}

bool tli_struct_is_sparse(const tl_field *field) {
    if (nulls_member(field)) return true;
    if (field->type != TL_STRUCT || !field->nullable) return false;
    for (size_t i = 0; i < field->field_count; i++) {
        const tl_field *member = &field->fields[i];
        if (!member->nullable && !(tli_field_is_single(member) && tli_type_has_null(member->type)))
            return false;
    }
    return true;
}

static bool is_pointed(const tl_field *field) {
    return tli_type_is_real(field->type) && field->description &&
           strcmp(field->description, TLI_POINTED) == 0;
}

bool tli_flags_are_arrays(const tl_field *field) {
    if (field->type != TL_FLAGS || field->key || !field->description) return false;
    const char *end = strstr(field->description, TLI_IN_ARRAYS);
    return end && !end[strlen(TLI_IN_ARRAYS)];
}

static bool items_differ(const tl_field *field) {
    if (is_pointed(field) || tli_flags_are_arrays(field)) return true;
    if (field->type == TL_REF || field->type == TL_JSON || tli_struct_is_sparse(field)) return true;
    for (size_t i = 0; i < field->field_count; i++)
        if (items_differ(&field->fields[i])) return true;
    return false;
}

bool tli_plain_json_differs(const tl_field *field) {
    return tli_field_is_single(field) ? tli_flags_are_arrays(field) : items_differ(field);
}

size_t tli_find_member(const tl_field *field, const char *name) {
    const size_t number = tli_field_called(field->fields, field->field_count, name);
    for (size_t i = 0; i < field->field_count && number == field->field_count; i++)
        if (tli_field_was_called(&field->fields[i], name)) return i;
    return number;
}

tl_status tli_scalar_text(tli_arena *arena, tli_json value, const char **text) {
    if (*value.at != '"') {
        *text = tli_arena_text(arena, value.at, (size_t)(value.end - value.at));
        return *text ? TL_OK : TL_ERR_NOMEM;
    }
    tl_value string;
    TLI_TRY(tli_json_unquote(value, arena, &string));
    *text = string.as.text.chars;
    if (strlen(*text) == string.as.text.length) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "the text '%.*s' goes on with a NUL", tli_quotable(*text, 80), *text);
}

static void put_source(tli_string *out, tli_json value) {
    tli_string_add(out, value.at, (size_t)(value.end - value.at));
}

static void put_escaped(tli_string *out, const char *text, size_t length) {
    tli_json_escape(text, length, TLI_JSON_KEEP_BYTES, tli_string_add_piece, out);
}

static void put_string(tli_string *out, const char *text, size_t length) {
    tli_string_put(out, "\"");
    put_escaped(out, text, length);
    tli_string_put(out, "\"");
}

/* ---- From the text form, in which a struct has all its members in their order ---- */

typedef struct presenter {
    tli_string *out;
    const tl_db *db;
    tli_arena arena; // for one string at a time
} presenter;

static tl_status read_string(presenter *own, tli_json string, const char **text) {
    tli_arena_reset(&own->arena);
    return tli_scalar_text(&own->arena, string, text);
}

static tl_status present_reference(presenter *own, const tl_field *field, tli_json value) {
    const char *text;
    TLI_TRY(read_string(own, value, &text));
    tl_id id;
    const tl_value key =
        tli_key_is_id(text, strlen(text), &id) ? tli_nested_key(own->db, field, id) : tl_null();
    if (key.type == TL_TEXT) {
        tli_string_quote(own->out, key.as.text.chars, key.as.text.length);
    } else if (key.type) {
        tli_string_value(own->out, key);
    } else {
        put_source(own->out, value);
    }
    return TL_OK;
}

// Bits that have no name come last in a text form, as a number.
static void present_flags(tli_string *out, const char *form) {
    tli_string_put(out, "[");
    for (const char *at = strcmp(form, "0") == 0 ? "" : form; *at;) {
        const size_t length = strcspn(at, "|");
        if (at > form) tli_string_put(out, ",");
        if (*at >= '0' && *at <= '9') {
            tli_string_add(out, at, length);
        } else {
            put_string(out, at, length);
        }
        at += at[length] ? length + 1 : length;
    }
    tli_string_put(out, "]");
}

// Whether a member of a sparse struct that is null has to be written. `names` is the value of TLI_NULLS.
static tl_status is_spelled_null(presenter *own, const tl_field *member, tli_json names, bool *is_spelled) {
    *is_spelled = member->default_text != NULL;
    for (tli_json name; names.at && !*is_spelled && tli_json_next(&names, NULL, &name);) {
        const char *text;
        TLI_TRY(read_string(own, name, &text));
        *is_spelled = strcmp(text, member->name) == 0 || tli_field_was_called(member, text);
    }
    return TL_OK;
}

static tl_status present_value(presenter *own, const tl_field *field, bool nested, tli_json value);

static tl_status present_members(presenter *own, const tl_field *field, bool nested, tli_json object) {
    const bool is_sparse = tli_struct_is_sparse(field);
    const tl_field *nulls = nulls_member(field);
    const tli_json names = nulls ? tli_json_member(object, TLI_NULLS) : (tli_json){0};
    tli_string_put(own->out, "{");
    const char *comma = "";
    const tl_field *member = field->fields;
    for (tli_json name, value; tli_json_next(&object, &name, &value); member++) {
        TLI_ASSERT(member < field->fields + field->field_count);
        bool is_shown = member != nulls;
        if (is_shown && is_sparse && *value.at == 'n')
            TLI_TRY(is_spelled_null(own, member, names, &is_shown));
        if (!is_shown) continue;
        tli_string_put(own->out, comma);
        put_source(own->out, name);
        tli_string_put(own->out, ":");
        TLI_TRY(present_value(own, member, nested, value));
        comma = ",";
    }
    tli_string_put(own->out, "}");
    return TL_OK;
}

static tl_status present_item(presenter *own, const tl_field *field, bool nested, tli_json value) {
    if (*value.at == '{') return present_members(own, field, nested, value);
    const bool is_string = *value.at == '"';
    if (is_string && field->type == TL_REF && nested && own->db) return present_reference(own, field, value);
    if (is_string && tli_flags_are_arrays(field)) {
        const char *form;
        TLI_TRY(read_string(own, value, &form));
        present_flags(own->out, form);
        return TL_OK;
    }
    if (is_string && field->type == TL_JSON) {
        const char *json;
        TLI_TRY(read_string(own, value, &json));
        tli_string_put(own->out, json);
        return TL_OK;
    }
    put_source(own->out, value);
    if (own->db && is_pointed(field) && value.at + strspn(value.at, "-0123456789") == value.end)
        tli_string_put(own->out, ".0");
    return TL_OK;
}

static tl_status present_value(presenter *own, const tl_field *field, bool nested, tli_json value) {
    if (field->list || field->nullable) nested = true;
    if (*value.at != '[') return present_item(own, field, nested, value);
    tli_string_put(own->out, "[");
    const char *comma = "";
    for (tli_json item; tli_json_next(&value, NULL, &item); comma = ",") {
        tli_string_put(own->out, comma);
        TLI_TRY(present_item(own, field, nested, item));
    }
    tli_string_put(own->out, "]");
    return TL_OK;
}

void tli_string_field_with_keys(tli_string *out, const tl_db *db, const tl_table *table, const void *row,
                                const tl_field *field) {
    if (!tli_plain_json_differs(field)) {
        tli_string_field(out, table, row, field->name);
        return;
    }
    tli_string form = {0};
    tli_string_field(&form, table, row, field->name);
    const char *text = tli_string_text(&form);
    unsigned char buffer[256];
    presenter own = {out, db, TLI_ARENA_IN((tl_allocator){0}, buffer)};
    tl_status status = tli_string_status(&form);
    if (*text && tli_field_is_single(field)) {
        present_flags(out, text);
    } else if (*text) {
        status = present_value(&own, field, false, (tli_json){text, text, text + form.count});
    }
    if (status != TL_OK) out->failed = true;
    tli_arena_free(&own.arena);
    tli_string_free(&form);
}

/* ---- To the text form. What does not suit a field is left as it is, for the core to refuse. ---- */

typedef struct translator {
    tli_string *out;
    const tli_plain_reader *reader;
    tli_arena arena; // for one string at a time
} translator;

static tl_status read_scalar(translator *own, tli_json value, const char **text) {
    tli_arena_reset(&own->arena);
    return tli_scalar_text(&own->arena, value, text);
}

static tl_status translate_reference(translator *own, const tl_field *field, tli_json value) {
    const char *key;
    TLI_TRY(read_scalar(own, value, &key));
    tl_id id = tl_id_nil();
    const bool is_nil =
        strlen(key) >= TLI_SHORTEST_UUID && tl_id_parse(key, &id) == TL_OK && tl_id_is_nil(id);
    if (*key && !is_nil) TLI_TRY(own->reader->resolve(own->reader->ctx, field, key, &id));
    tli_string_put(own->out, "\"");
    tli_string_put(own->out, tli_id_text(id).text);
    tli_string_put(own->out, "\"");
    return TL_OK;
}

// Joins an array of names as a text form does. Inside JSON they are a string.
static tl_status translate_flags(translator *own, tli_json array, bool in_json) {
    if (in_json) tli_string_put(own->out, "\"");
    const char *bar = "";
    for (tli_json item; tli_json_next(&array, NULL, &item); bar = "|") {
        const char *name;
        TLI_TRY(read_scalar(own, item, &name));
        tli_string_put(own->out, bar);
        if (in_json) {
            put_escaped(own->out, name, strlen(name));
        } else {
            tli_string_put(own->out, name);
        }
    }
    if (!*bar) tli_string_put(own->out, "0");
    if (in_json) tli_string_put(own->out, "\"");
    return TL_OK;
}

// Finds the member that a name means, or NULL. `*member` starts as the one before it, or NULL.
static tl_status find_member(translator *own, const tl_field *field, tli_json name, const tl_field **member) {
    const char *text;
    TLI_TRY(read_scalar(own, name, &text));
    size_t number = *member ? (size_t)(*member - field->fields) + 1 : 0;
    if (number == field->field_count || strcmp(field->fields[number].name, text) != 0)
        number = tli_find_member(field, text);
    *member = number < field->field_count ? &field->fields[number] : NULL;
    return TL_OK;
}

// Sets a flag for each member that the object has as null. JSON has a null of its own.
static tl_status find_nulls(translator *own, const tl_field *field, tli_json object, bool *is_null) {
    const tl_field *member = NULL;
    for (tli_json name, value; tli_json_next(&object, &name, &value);) {
        if (*value.at != 'n') continue;
        TLI_TRY(find_member(own, field, name, &member));
        if (!member || (member->type == TL_JSON && tli_field_is_single(member))) continue;
        is_null[member - field->fields] = true;
    }
    return TL_OK;
}

// Adds the member TLI_NULLS, for an object that has a null in it. The names are in the order of the members,
// so that equal objects give equal values.
static tl_status list_nulls(translator *own, const tl_field *field, tli_json object) {
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN((tl_allocator){0}, buffer);
    bool *is_null = tli_arena_array(&arena, field->field_count, sizeof *is_null);
    const tl_status status = is_null ? find_nulls(own, field, object, is_null) : TL_ERR_NOMEM;
    const char *before = ",\"" TLI_NULLS "\":[";
    for (size_t i = 0; status == TL_OK && i < field->field_count; i++) {
        if (!is_null[i]) continue;
        tli_string_put(own->out, before);
        put_string(own->out, field->fields[i].name, strlen(field->fields[i].name));
        before = ",";
    }
    if (!before[1]) tli_string_put(own->out, "]");
    tli_arena_free(&arena);
    return status;
}

static tl_status translate_value(translator *own, const tl_field *field, tli_json value);

static tl_status translate_members(translator *own, const tl_field *field, tli_json object) {
    tli_string_put(own->out, "{");
    const char *comma = "";
    const tl_field *member = NULL;
    bool has_null = false;
    for (tli_json rest = object, name, value; tli_json_next(&rest, &name, &value); comma = ",") {
        TLI_TRY(find_member(own, field, name, &member));
        tli_string_put(own->out, comma);
        if (!member) {
            put_source(own->out, (tli_json){name.start, name.at, value.end});
            continue;
        }
        put_string(own->out, member->name, strlen(member->name));
        tli_string_put(own->out, ":");
        const bool is_null = *value.at == 'n';
        if (is_null) has_null = true;
        if (is_null && member->type == TL_JSON && tli_field_is_single(member) &&
            tli_struct_is_sparse(field)) {
            tli_string_put(own->out, "\"null\"");
        } else {
            TLI_TRY(translate_value(own, member, value));
        }
    }
    if (has_null && nulls_member(field)) TLI_TRY(list_nulls(own, field, object));
    tli_string_put(own->out, "}");
    return TL_OK;
}

// One of the field's items, or its value if it has none.
static tl_status translate_item(translator *own, const tl_field *field, tli_json value) {
    const char first = *value.at;
    const bool is_scalar = first != '[' && first != '{' && first != 'n';
    if (field->type == TL_STRUCT && first == '{') return translate_members(own, field, value);
    if (field->type == TL_REF && is_scalar) return translate_reference(own, field, value);
    if (field->type == TL_FLAGS && first == '[') return translate_flags(own, value, true);
    const bool makes_text = own->reader->makes_text && tli_type_is_textual(field->type);
    if (field->type == TL_JSON ? first != 'n' : makes_text && is_scalar && first != '"') {
        put_string(own->out, value.at, (size_t)(value.end - value.at));
    } else {
        put_source(own->out, value);
    }
    return TL_OK;
}

static tl_status translate_value(translator *own, const tl_field *field, tli_json value) {
    if (!field->list && !field->count) return translate_item(own, field, value);
    if (*value.at != '[') {
        put_source(own->out, value);
        return TL_OK;
    }
    tli_string_put(own->out, "[");
    const char *comma = "";
    for (tli_json item; tli_json_next(&value, NULL, &item); comma = ",") {
        tli_string_put(own->out, comma);
        TLI_TRY(translate_item(own, field, item));
    }
    tli_string_put(own->out, "]");
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_string_text_form(tli_string *out, const tl_field *field, const char *json,
                               const tli_plain_reader *reader) {
    tli_json whole = {json, json, json + strlen(json)};
    tli_json value;
    if (tli_json_skip(&whole, &value) != TL_OK || tli_json_peek(&whole)) {
        tli_string_put(out, json);
        return tli_string_status(out);
    }
    unsigned char buffer[256];
    translator own = {out, reader, TLI_ARENA_IN((tl_allocator){0}, buffer)};
    const bool is_flags = tli_field_is_single(field) && *value.at == '[';
    const tl_status status =
        is_flags ? translate_flags(&own, value, false) : translate_value(&own, field, value);
    tli_arena_free(&own.arena);
    return status == TL_OK ? tli_string_status(out) : status;
}

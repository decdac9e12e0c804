// Turning the JSON of a cell into the text form of a list or struct, which the core then parses. There a
// reference is an id, and a member that holds JSON is a string.
#include "import/plan/importer.h"

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

typedef struct translator {
    tli_string *out;
    tli_key_resolver *resolve;
    void *ctx;
    tli_arena arena;
} translator;

static void put_source(translator *own, tli_json value) {
    tli_string_add(own->out, value.at, (size_t)(value.end - value.at));
}

static void put_quoted_source(translator *own, tli_json value) {
    tli_string_quote(own->out, value.at, (size_t)(value.end - value.at));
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
    return TLI_FAIL(TL_ERR_FORMAT, "the text '%s' goes on with a NUL", tli_excerpt(*text).text);
}

static tl_status put_reference(translator *own, const tl_field *field, tli_json value) {
    const char *key;
    TLI_TRY(tli_scalar_text(&own->arena, value, &key));
    tl_id id = tl_id_nil();
    const bool is_nil =
        !*key || (strlen(key) >= TLI_SHORTEST_UUID && tl_id_parse(key, &id) == TL_OK && tl_id_is_nil(id));
    if (is_nil) {
        tli_string_put(own->out, "null");
        return TL_OK;
    }
    TLI_TRY(own->resolve(own->ctx, field, key, &id));
    tli_string_format(own->out, "\"%s\"", tli_id_text(id).text);
    return TL_OK;
}

// Joins an array of names as a text form does. Inside JSON they stay escaped, and the caller adds the quotes.
static tl_status put_flags(translator *own, tli_json array, bool in_json) {
    const char *bar = "";
    for (tli_json item; tli_json_next(&array, NULL, &item); bar = "|") {
        const char *name;
        TLI_TRY(tli_scalar_text(&own->arena, item, &name));
        tli_string_put(own->out, bar);
        if (in_json) {
            tli_json_escape(name, strlen(name), TLI_JSON_KEEP_BYTES, tli_string_add_piece, own->out);
        } else {
            tli_string_put(own->out, name);
        }
    }
    if (!*bar) tli_string_put(own->out, "0");
    return TL_OK;
}

static tl_status put_value(translator *own, const tl_field *field, tli_json value);

static tl_status put_members(translator *own, const tl_field *field, tli_json object) {
    tli_string_put(own->out, "{");
    const char *comma = "";
    for (tli_json name, value; tli_json_next(&object, &name, &value); comma = ",") {
        const char *text;
        TLI_TRY(tli_scalar_text(&own->arena, name, &text));
        const size_t number = tli_find_member(field, text);
        if (number == field->field_count)
            return TLI_FAIL(TL_ERR_NOT_FOUND, "'%s' has no member '%s'", field->name, tli_excerpt(text).text);
        const tl_field *member = &field->fields[number];
        tli_string_put(own->out, comma);
        tli_string_quote(own->out, member->name, strlen(member->name));
        tli_string_put(own->out, ":");
        TLI_TRY(put_value(own, member, value));
    }
    tli_string_put(own->out, "}");
    return TL_OK;
}

// One of the field's items, or its value if it has none. What does not suit it is left for the core to refuse.
static tl_status put_item(translator *own, const tl_field *field, tli_json value) {
    const char first = *value.at;
    const bool is_scalar = first != '[' && first != '{' && first != 'n';
    if (field->type == TL_STRUCT && first == '{') return put_members(own, field, value);
    if (field->type == TL_REF && is_scalar) return put_reference(own, field, value);
    const bool is_text = field->type == TL_TEXT || field->type == TL_CHARS;
    if (field->type == TL_FLAGS && first == '[') {
        tli_string_put(own->out, "\"");
        TLI_TRY(put_flags(own, value, true));
        tli_string_put(own->out, "\"");
    } else if (field->type == TL_JSON ? first != 'n' : is_text && is_scalar && first != '"') {
        put_quoted_source(own, value);
    } else {
        put_source(own, value);
    }
    return TL_OK;
}

static tl_status put_value(translator *own, const tl_field *field, tli_json value) {
    if (!field->list && !field->count) return put_item(own, field, value);
    if (*value.at != '[') {
        put_source(own, value);
        return TL_OK;
    }
    tli_string_put(own->out, "[");
    const char *comma = "";
    for (tli_json item; tli_json_next(&value, NULL, &item); comma = ",") {
        tli_string_put(own->out, comma);
        TLI_TRY(put_item(own, field, item));
    }
    tli_string_put(own->out, "]");
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_string_text_form(tli_string *out, const tl_field *field, const char *json,
                               tli_key_resolver *resolve, void *ctx) {
    tli_json whole = {json, json, json + strlen(json)};
    tli_json value;
    if (tli_json_skip(&whole, &value) != TL_OK || tli_json_peek(&whole)) {
        tli_string_put(out, json);
        return tli_string_status(out);
    }
    unsigned char buffer[512];
    translator own = {out, resolve, ctx, TLI_ARENA_IN((tl_allocator){0}, buffer)};
    const bool is_flags = tli_field_is_single(field) && *value.at == '[';
    const tl_status status = is_flags ? put_flags(&own, value, false) : put_value(&own, field, value);
    tli_arena_free(&own.arena);
    return status == TL_OK ? tli_string_status(out) : status;
}

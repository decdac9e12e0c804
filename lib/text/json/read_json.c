// Taking JSON apart for the reader.
#include "text/json/read.h"

tl_status tli_enter(tli_parser *parser, tli_json *json, char open, const char *what) {
    if (tli_json_peek(json) == open) return json->at++, TL_OK;
    return TLI_REFUSE(parser, json->at, "%s must be %s", what, open == '[' ? "an array" : "an object");
}

bool tli_more_lines(tli_json *json) {
    for (; tli_json_more(json); json->at += strlen("null"))
        if (*json->at != 'n') return true;
    return false;
}

static tl_status parse_escaped(tli_parser *parser, tli_json *json, tli_slice *token) {
    tli_json string;
    tl_value text;
    TLI_TRY(tli_json_skip(json, &string));
    const tl_status status = tli_json_unquote(string, &parser->temporary, &text);
    if (status == TL_ERR_FORMAT)
        return TLI_REFUSE(parser, string.at, "a string has half of a surrogate pair");
    if (status == TL_OK) *token = (tli_slice){(const unsigned char *)text.as.text.chars, text.as.text.length};
    return status;
}

tl_status tli_parse_token(tli_parser *parser, tli_json *json, tli_slice *token) {
    const bool quoted = tli_json_peek(json) == '"';
    const char *const first = json->at + quoted, *at = quoted ? tli_json_plain_end(first, json->end) : first;
    if (quoted && *at != '"') return parse_escaped(parser, json, token);
    while (!quoted && at<json->end && * at> ' ' && *at != ',' && *at != ']' && *at != '}')
        at++;
    *token = (tli_slice){(const unsigned char *)first, (size_t)(at - first)};
    json->at = at + quoted;
    return TL_OK;
}

tl_status tli_parse_key(tli_parser *parser, tli_json *json, tli_slice *key) {
    TLI_TRY(tli_parse_token(parser, json, key));
    json->at += tli_json_peek(json) == ':';
    return TL_OK;
}

static tl_status parse_member(tli_parser *parser, tli_json *json, tli_object *object) {
    tli_json name;
    tli_slice key;
    if (tli_json_peek(json) != '"') return tli_json_expect(json, '"');
    TLI_TRY(tli_json_skip(json, &name));
    const char *at = name.at;
    TLI_TRY(tli_parse_token(parser, &name, &key));
    TLI_TRY(tli_json_expect(json, ':'));
    for (size_t i = 0; i < object->count; i++)
        if (tli_slices_equal(key, object->members[i].key))
            return TLI_REFUSE(parser, at, "\"%.*s\" is there twice", TLI_QUOTED(key));
    if (object->count == sizeof object->members / sizeof *object->members)
        return TLI_REFUSE(parser, at, "this object has too many members");
    object->members[object->count].at = at;
    object->members[object->count].key = key;
    object->members[object->count].taken = false;
    return tli_json_skip(json, &object->members[object->count++].value);
}

tl_status tli_parse_object(tli_parser *parser, tli_json *json, const char *what, tli_object *object) {
    TLI_TRY(tli_enter(parser, json, '{', what));
    object->at = json->at - 1, object->count = 0;
    if (tli_json_take(json, '}')) return TL_OK;
    do
        TLI_TRY(parse_member(parser, json, object));
    while (tli_json_take(json, ','));
    return tli_json_expect(json, '}');
}

tli_json *tli_object_take(tli_object *object, const char *key) {
    for (size_t i = 0; i < object->count; i++)
        if (tli_slice_is(object->members[i].key, key))
            return object->members[i].taken = true, &object->members[i].value;
    return NULL;
}

tl_status tli_object_need(tli_parser *parser, tli_object *object, const char *key, tli_json **value) {
    *value = tli_object_take(object, key);
    return *value ? TL_OK : TLI_REFUSE(parser, object->at, "\"%s\" is missing", key);
}

tl_status tli_object_finish(tli_parser *parser, const tli_object *object) {
    for (size_t i = 0; i < object->count; i++)
        if (!object->members[i].taken)
            return TLI_REFUSE(parser, object->members[i].at, "\"%.*s\" has no meaning here",
                              TLI_QUOTED(object->members[i].key));
    return TL_OK;
}

// What the reader adds to the shared JSON walker: errors with a place, strings that are not copied, and
// objects whose members may come in any order.
#include "text/json/read.h"

tl_status tli_enter(tli_parser *parser, tli_json *json, char open, const char *what) {
    TLI_ASSERT(open == '[' || open == '{');
    if (tli_json_take(json, open)) return TL_OK;
    return TLI_REFUSE(parser, json->at, "%s must be %s", what, open == '[' ? "an array" : "an object");
}

bool tli_more_lines(tli_json *json) {
    while (tli_json_more(json)) {
        if (*json->at != 'n') return true;
        TLI_ASSERT(json->end - json->at >= 4 && memcmp(json->at, "null", 4) == 0);
        json->at += strlen("null");
    }
    return false;
}

/* ---- Tokens. These run for every value, so they use the text in place and do not check its syntax. ---- */

static tl_status parse_escaped_string(tli_parser *parser, tli_json *json, tli_slice *token) {
    tli_json string;
    tl_value text;
    TLI_TRY(tli_json_skip(json, &string));
    const tl_status status = tli_json_unquote(string, &parser->temporary, &text);
    if (status == TL_ERR_FORMAT)
        return TLI_REFUSE(parser, string.at, "a string has half of a surrogate pair");
    TLI_TRY(status);
    *token = (tli_slice){(const unsigned char *)text.as.text.chars, text.as.text.length};
    return TL_OK;
}

static bool ends_word(char next) {
    return next <= ' ' || next == ',' || next == ']' || next == '}';
}

tl_status tli_parse_token(tli_parser *parser, tli_json *json, tli_slice *token) {
    const char *first;
    const char *end;
    if (tli_json_peek(json) == '"') {
        first = json->at + 1;
        end = tli_json_plain_end(first, json->end);
        TLI_ASSERT(end < json->end);
        if (*end != '"') return parse_escaped_string(parser, json, token);
        json->at = end + 1;
    } else {
        first = json->at;
        end = first;
        while (end < json->end && !ends_word(*end))
            end++;
        json->at = end;
    }
    *token = (tli_slice){(const unsigned char *)first, (size_t)(end - first)};
    return TL_OK;
}

tl_status tli_parse_key(tli_parser *parser, tli_json *json, tli_slice *key) {
    TLI_TRY(tli_parse_token(parser, json, key));
    const char colon = tli_json_peek(json);
    TLI_ASSERT(colon == ':');
    json->at++;
    return TL_OK;
}

/* ---- Objects ---- */

static tl_status parse_member(tli_parser *parser, tli_json *json, tli_object *object) {
    tli_json name;
    TLI_TRY(tli_json_name(json, &name));
    tli_object_member member = {.at = name.at};
    TLI_TRY(tli_parse_token(parser, &name, &member.key));
    for (size_t i = 0; i < object->count; i++)
        if (tli_slices_equal(member.key, object->members[i].key))
            return TLI_REFUSE(parser, member.at, "\"%.*s\" is there twice", TLI_QUOTED(member.key));
    if (object->count == TLI_MAX_OBJECT_MEMBERS)
        return TLI_REFUSE(parser, member.at, "this object has too many members");
    TLI_TRY(tli_json_skip(json, &member.value));
    object->members[object->count++] = member;
    return TL_OK;
}

tl_status tli_parse_object(tli_parser *parser, tli_json *json, const char *what, tli_object *object) {
    TLI_TRY(tli_enter(parser, json, '{', what));
    object->at = json->at - 1;
    object->count = 0;
    bool more;
    TLI_TRY(tli_json_step(json, '}', true, &more));
    while (more) {
        TLI_TRY(parse_member(parser, json, object));
        TLI_TRY(tli_json_step(json, '}', false, &more));
    }
    return TL_OK;
}

tli_json *tli_object_take(tli_object *object, const char *key) {
    for (size_t i = 0; i < object->count; i++) {
        tli_object_member *member = &object->members[i];
        if (!tli_slice_is(member->key, key)) continue;
        TLI_ASSERT(!member->taken); // reading a value uses it up
        member->taken = true;
        return &member->value;
    }
    return NULL;
}

tl_status tli_object_need(tli_parser *parser, tli_object *object, const char *key, tli_json **value) {
    *value = tli_object_take(object, key);
    if (!*value) return TLI_REFUSE(parser, object->at, "\"%s\" is missing", key);
    return TL_OK;
}

tl_status tli_object_finish(tli_parser *parser, const tli_object *object) {
    for (size_t i = 0; i < object->count; i++) {
        const tli_object_member *member = &object->members[i];
        if (!member->taken)
            return TLI_REFUSE(parser, member->at, "\"%.*s\" has no meaning here", TLI_QUOTED(member->key));
    }
    return TL_OK;
}

// Taking apart JSON whose syntax has been checked.
#ifndef TLI_JSON_WALK_H
#define TLI_JSON_WALK_H

#include "schema/text.h"
#include "tool/buffer.h"

// The next member of an object, or with a NULL `name` item of an array. `rest` starts as the whole value.
TLI_INLINE bool tli_json_next(tli_json *rest, tli_json *name, tli_json *value) {
    if (!tli_json_take(rest, name ? '{' : '[') && !tli_json_take(rest, ',')) return false;
    if (tli_json_take(rest, name ? '}' : ']')) return rest->at = rest->end, false;
    if (name && (tli_json_skip(rest, name) != TL_OK || !tli_json_take(rest, ':'))) return false;
    return tli_json_skip(rest, value) == TL_OK;
}

// Whether a value is the string `word`, written without escapes.
TLI_INLINE bool tli_json_is(tli_json value, const char *word) {
    const size_t length = strlen(word);
    return value.at && (size_t)(value.end - value.at) == length + 2 && *value.at == '"' &&
           memcmp(value.at + 1, word, length) == 0;
}

// All zeros if `object` is none, or has no such member.
TLI_INLINE tli_json tli_json_member(tli_json object, const char *word) {
    for (tli_json name, value; object.at && tli_json_next(&object, &name, &value);)
        if (tli_json_is(name, word)) return value;
    return (tli_json){0};
}

#endif

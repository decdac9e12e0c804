// Reading JSON and writing its strings, for the core and for every library above it.
#ifndef TLI_SCHEMA_JSON_H
#define TLI_SCHEMA_JSON_H

#include <taula/value.h>

#include "base/arena.h"
#include "base/id.h"

/* ---- Characters ---- */

// The length of the UTF-8 character that `bytes` starts with, or 0 if it starts with none. `count` is not 0.
size_t tli_utf8_length(const char *bytes, size_t count);

// How many of the first bytes are UTF-8.
size_t tli_utf8_span(const char *bytes, size_t count);

// The first quote, backslash or control character, or `end`.
const char *tli_json_plain_end(const char *at, const char *end);

/* ---- Reading, with the syntax checked on the way. Each call first passes over white space. ---- */

// A cursor in JSON text, or the source of one value: from `at` up to `end`. Errors count bytes from `start`.
typedef struct tli_json {
    const char *start, *at, *end;
} tli_json;

// TL_OK if the text is exactly one JSON value.
tl_status tli_json_check(const char *text, size_t length);

// The next character, which stays unread; 0 at the end.
TLI_INLINE char tli_json_peek(tli_json *json) {
    const char *at = json->at;
    while (at < json->end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    json->at = at;
    if (at == json->end) return 0;
    return *at;
}

// Reads the next character if it is `wanted`. The second call fails if it is not.
bool tli_json_take(tli_json *json, char wanted);
tl_status tli_json_expect(tli_json *json, char wanted);

// Fails unless the text ends here.
tl_status tli_json_finish(tli_json *json);

// Passes over one value, and gives its source.
tl_status tli_json_skip(tli_json *json, tli_json *value);

// Moves to the next item of an array or object whose opening bracket has been read, and that ends with
// `close`. If there is none, it reads that bracket and sets `*more` to false. `first`: no item has been read.
tl_status tli_json_step(tli_json *json, char close, bool first, bool *more);

// Reads a member's name and the colon after it. `name` is the source of the string, with its quotes.
tl_status tli_json_name(tli_json *json, tli_json *name);

/* ---- Reading JSON whose syntax has been checked ---- */

// As tli_json_step(): whether there is a further item, which the caller then reads.
TLI_INLINE bool tli_json_more(tli_json *json) {
    const char next = tli_json_peek(json);
    if (next == ']' || next == '}') {
        json->at++;
        return false;
    }
    if (next == ',') json->at++;
    return tli_json_peek(json) != 0;
}

// Gives the source of an object's next member or, if `name` is NULL, of an array's next item. `rest` starts
// as the whole value. False at the end, and for a value of another kind.
bool tli_json_next(tli_json *rest, tli_json *name, tli_json *value);

// The value of the first member called `word`. All zeros if there is none, or if `object` is all zeros or is
// not an object.
tli_json tli_json_member(tli_json object, const char *word);

// Whether a value, which may be all zeros, is the string `word` written without escapes.
bool tli_json_is(tli_json value, const char *word);

// The content of a string, with a NUL after it, in `arena`. TL_ERR_FORMAT for half of a surrogate pair.
tl_status tli_json_unquote(tli_json string, tli_arena *arena, tl_value *text);

/* ---- Writing strings ---- */

// Every style escapes quotes, backslashes and control characters. They differ in what becomes of a byte that
// is not UTF-8, and in which control characters have a short escape such as \t instead of \u0009.
typedef enum tli_json_style {
    TLI_JSON_KEEP_BYTES,    // the text form of a value: the byte stays as it is
    TLI_JSON_REPLACE_BYTES, // files and exports: it becomes U+FFFD
    TLI_JSON_ESCAPE_BYTES   // the inspector: it becomes the lone surrogate U+DC00 plus the byte
} tli_json_style;

// Takes output, a piece at a time.
typedef void tli_put_fn(void *out, const char *bytes, size_t count);

// Writes what goes between a string's quotes. `bytes` may be NULL if `count` is 0.
void tli_json_escape(const char *bytes, size_t count, tli_json_style style, tli_put_fn *put, void *out);

// The same for text that is JSON already, so that only the bytes that are not UTF-8 are left to deal with.
void tli_json_escape_non_utf8(const char *bytes, size_t count, tli_json_style style, tli_put_fn *put,
                              void *out);

#endif

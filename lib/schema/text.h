// The text forms of values. Nothing here depends on the locale.
#ifndef TLI_TEXT_H
#define TLI_TEXT_H

#include "schema/schema.h"

/* ---- number.c ---- */

typedef struct tli_digits {
    char text[32];
} tli_digits;

// The fewest digits that read back as the number, or with `single` as the same float.
tli_digits tli_number_text(const tl_value *number, bool single);

// An integer that fits 64 bits gives TL_I64 or TL_U64, and any other number TL_F64, rounded to a float if
// `single`. False if the text is not a number, or is too large.
bool tli_number_parse(const char *text, size_t length, bool single, tl_value *number);

/* ---- json.c ---- */

typedef struct tli_json {
    const char *start, *at, *end;
} tli_json;

tl_status tli_json_check(const char *text, size_t length);

// Each of these first passes over white space.
bool tli_json_take(tli_json *json, char wanted);
tl_status tli_json_expect(tli_json *json, char wanted);
tl_status tli_json_finish(tli_json *json);
// Passes over one value, and gives its source.
tl_status tli_json_skip(tli_json *json, tli_json *value);
// The content of a string that has been skipped.
tl_status tli_json_unquote(tli_json string, tli_arena *arena, tl_value *text);

// The first quote, backslash or control character, or `end`.
const char *tli_json_plain_end(const char *at, const char *end);

// 0 to 15, or -1.
int tli_hex_digit(char digit);

/* ---- format.c ---- */

void tli_sink_put(tli_sink *sink, const char *text);
void tli_format(const tli_shape *shape, const unsigned char *base, tli_sink *sink);

// The same, as a value that lives in `arena`, and has no NUL.
tl_status tli_text_of(const tli_shape *shape, const unsigned char *base, tli_arena *arena, tl_value *text);

// The next of the names that spell the flags `*left` out of `all`, which it takes off; NULL at the end.
// `*cursor` starts at 0. Single bits come first, so that a name for several is used only where nothing else
// will do.
const tl_name *tli_next_flag(const tl_field *field, uint64_t all, uint64_t *left, size_t *cursor);
const tl_name *tli_name_of(const tl_field *field, int64_t value);

/* ---- parse.c. These write borrowed values. ---- */

const tl_name *tli_name_called(const tl_field *field, const char *text, size_t length);
tl_status tli_parse_names(const tli_shape *shape, const char *text, size_t length, tl_status failure,
                          tl_value *value);

// `text` NULL: null.
tl_status tli_parse(const tli_shape *shape, unsigned char *base, const char *text, size_t length,
                    tli_rigour rigour, tli_arena *arena);

// Applies each `default_text` in a value.
tl_status tli_apply_defaults(const tli_shape *shape, unsigned char *base, tli_arena *arena);

// Makes a list, array or struct that is null present, with its members' defaults.
tl_status tli_fill_null(const tli_shape *shape, unsigned char *base, tli_arena *arena);

// Makes a list `count` long, in `arena`. It keeps its first `kept` items, and the others get their defaults.
tl_status tli_resize_list(const tli_shape *shape, unsigned char *base, size_t kept, size_t count,
                          tli_arena *arena);

#endif

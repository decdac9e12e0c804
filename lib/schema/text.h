// The text forms of values. Nothing here depends on the locale.
#ifndef TLI_TEXT_H
#define TLI_TEXT_H

#include "schema/json.h"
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

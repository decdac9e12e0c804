// The text forms of the values in rows, which tl_table_get_text() and tl_table_set_text() use, and the
// defaults that fields give as text.
#ifndef TLI_TEXT_H
#define TLI_TEXT_H

#include "schema/schema.h"

/* ---- format.c ---- */

void tli_sink_put(tli_sink *sink, const char *text);
void tli_format(const tli_shape *shape, const unsigned char *base, tli_sink *sink);

// The same, as a value that lives in `arena`, and has no NUL.
tl_status tli_text_of(const tli_shape *shape, const unsigned char *base, tli_arena *arena, tl_value *text);

/* ---- parse.c. These write borrowed values. ---- */

// The number that names of an enum or flags spell. Otherwise it fails with the status `failure`.
tl_status tli_parse_names(const tli_shape *shape, const char *text, size_t length, tl_status failure,
                          tl_value *value);

// `text` NULL: null.
tl_status tli_parse(const tli_shape *shape, unsigned char *base, const char *text, size_t length,
                    tli_write_mode mode, tli_arena *arena);

// Applies each `default_text` in a value.
tl_status tli_apply_defaults(const tli_shape *shape, unsigned char *base, tli_arena *arena);

// Makes a list, array or struct that is null present, with its members' defaults.
tl_status tli_fill_null(const tli_shape *shape, unsigned char *base, tli_arena *arena);

// Makes a list `count` long, in `arena`. It keeps its first `kept` items, and the others get their defaults.
tl_status tli_resize_list(const tli_shape *shape, unsigned char *base, size_t kept, size_t count,
                          tli_arena *arena);

#endif

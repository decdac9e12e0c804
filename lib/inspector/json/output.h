// Writing JSON that JavaScript reads without loss. Each call puts a comma first where one is due.
#ifndef TLI_OUTPUT_H
#define TLI_OUTPUT_H

#include "tool/buffer.h"

// `source` is JSON, or the start of some.
void tli_out_raw(tli_string *out, const char *source);
void tli_out_key(tli_string *out, const char *key);

// A byte that is not UTF-8 becomes a lone surrogate, U+DC00 plus the byte, which is read back as that byte.
void tli_out_bytes(tli_string *out, const char *bytes, size_t count);

// A number that a double would spoil, or that JSON lacks, is a string. `single`: with a float's digits.
void tli_out_value(tli_string *out, tl_value value, bool single);

// The core's text form of a list or struct, under the same rules. `on_id` hears of each string that is an id.
void tli_out_nested(tli_string *out, const char *json, size_t length, void (*on_id)(void *ctx, tl_id id),
                    void *ctx);

/* ---- Members of an object, or with a NULL key items of an array ---- */

// `bracket` is "{" or "[".
void tli_out_open(tli_string *out, const char *key, const char *bracket);
void tli_out_text(tli_string *out, const char *key, const char *text);
void tli_out_count(tli_string *out, const char *key, uint64_t count);
void tli_out_flag(tli_string *out, const char *key, bool flag);
void tli_out_id(tli_string *out, const char *key, tl_id id);

#endif

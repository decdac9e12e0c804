// Text that grows. A write that finds no memory marks it as failed, so only the last use need check.
#ifndef TLI_BUFFER_H
#define TLI_BUFFER_H

#include <stdarg.h>

#include <taula/file.h>
#include <taula/value.h>

#include "base/vec.h"
#include "schema/json.h"

// The default allocator, which the tools use for their own memory.
#define TLI_HEAP (&(const tl_allocator){0})

// All zeros is empty.
typedef struct tli_string {
    char *data;
    size_t count, capacity;
    bool failed;
    tl_allocator allocator;
} tli_string;

// Makes room for `more` bytes and a NUL after the first `count`, and returns where it starts. NULL on
// failure.
char *tli_string_room(tli_string *string, size_t more);

void tli_string_add(tli_string *string, const char *bytes, size_t count);
void tli_string_put(tli_string *string, const char *text);
TLI_PRINTF(2, 3) void tli_string_format(tli_string *string, const char *format, ...);
TLI_PRINTF(2, 0) void tli_string_vformat(tli_string *string, const char *format, va_list arguments);

// tli_string_add() as a tli_put_fn.
void tli_string_add_piece(void *string, const char *bytes, size_t count);

// A JSON string with its quotes. A byte that is not UTF-8 becomes U+FFFD.
void tli_string_quote(tli_string *string, const char *bytes, size_t count);

// A spreadsheet runs a cell that starts with one of these as a formula.
#define TLI_FORMULA_STARTS "=+-@\t\r"

// One cell of a CSV file, quoted if it must be. Empty text is written as `""`, to tell it from null. With
// `safe`, a text that a spreadsheet would run as a formula gets an apostrophe first, as does one that already
// has apostrophes before such a start.
void tli_string_csv(tli_string *string, const char *text, size_t length, bool safe);

// The text form of a bool, number, id, text or bytes; nothing for null.
void tli_string_value(tli_string *string, tl_value value);

// The text form of anything in a row.
void tli_string_field(tli_string *string, const tl_table *table, const void *row, const char *path);

// Puts a NUL after the bytes and returns them, good until the next write. "" if the string has failed.
const char *tli_string_text(tli_string *string);

// TL_OK, or TL_ERR_NOMEM with an error set.
tl_status tli_string_status(const tli_string *string);
void tli_string_free(tli_string *string);

// Moves the bytes, with a NUL after them, to `buffer` if `status` is TL_OK and the string has not failed.
// Otherwise it frees them, and returns the failure.
tl_status tli_string_finish(tli_string *string, tl_status status, tl_buffer *buffer);

// Replaces a file, as a save does: it is always the old one or the new one.
tl_status tli_file_replace(const char *path, const void *data, size_t size);

#endif

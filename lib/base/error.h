// Reporting failures. A call that fails sets this thread's last error, a status with a message, and returns
// the status.
#ifndef TLI_ERROR_H
#define TLI_ERROR_H

#include <taula/id.h>

#include "base/compiler.h"

#define tli_set_error tl_set_error

// Sets the last error, but formats its message only if someone asks for that. It is for failures that
// programs meet in hot loops, such as removing an absent row. `format` must be a literal that takes two
// strings: the name, and then the id.
void tli_set_id_error(tl_status status, const char *format, const char *name, tl_id id);

// A copy of the last error, to be reported later, after calls that may overwrite it.
typedef struct tli_error {
    tl_status status;
    char text[512];
} tli_error;

// Copies this thread's last error to `error`.
TLI_COLD void tli_save_error(tli_error *error);

// Makes `error` this thread's last error again, and returns its status.
TLI_COLD tl_status tli_raise_error(const tli_error *error);

// For work that goes on after a failure: saves the last error if `status` is the first failure.
// `first->status` must start as TL_OK.
TLI_INLINE void tli_keep_first_error(tli_error *first, tl_status status) {
    if (status != TL_OK && first->status == TL_OK) tli_save_error(first);
}

// Raises the error that tli_keep_first_error() has saved, or returns TL_OK if there is none.
TLI_INLINE tl_status tli_raise_first_error(const tli_error *first) {
    if (first->status == TL_OK) return TL_OK;
    return tli_raise_error(first);
}

// How many bytes of `text`, at most `limit`, a message can quote without cutting a UTF-8 character.
int tli_quotable(const char *text, int limit);

// Copies as much of `text` as fits in `room` bytes, with a NUL, and without cutting a UTF-8 character.
void tli_keep_text(char *to, int room, const char *text);

// These set the last error, and have the value `status`: `return TLI_FAIL(...)`. They are comma expressions,
// and not functions, so that compilers and analysers can see that value.
#define TLI_FAIL(status, ...) (tli_set_error(status, __VA_ARGS__), (tl_status)(status))
#define TLI_FAIL_ID(status, format, name, id)                                                                \
    (tli_set_id_error(status, format, name, id), (tl_status)(status))
#define TLI_FAIL_NULL(argument) TLI_FAIL(TL_ERR_ARG, "%s: %s is NULL", __func__, argument)

// Returns from the calling function if `call` fails.
#define TLI_TRY(call)                                                                                        \
    do {                                                                                                     \
        tl_status tli_tried = (call);                                                                        \
        if (TLI_UNLIKELY(tli_tried != TL_OK)) return tli_tried;                                              \
    } while (0)

// Makes a call that has all the memory that it needs, and so cannot fail.
#define TLI_CANNOT_FAIL(call)                                                                                \
    do {                                                                                                     \
        const tl_status tli_outcome = (call);                                                                \
        TLI_ASSERT(tli_outcome == TL_OK);                                                                    \
    } while (0)

// An id's text, for messages. `tli_id_text(id).text` lasts to the end of the full expression.
typedef struct tli_id_string {
    char text[37];
} tli_id_string;

TLI_INLINE tli_id_string tli_id_text(tl_id id) {
    tli_id_string result;
    tl_id_format(id, result.text);
    return result;
}

#endif

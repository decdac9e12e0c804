// Each thread's last error. Only the core has this state; the libraries above it use the public calls.
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct error_state {
    tl_status status;
    const char *pending_format; // if not NULL, `text` has yet to be made from this, `name` and `id`
    tl_id id;
    char name[128];
    char text[sizeof((tli_error *)0)->text];
} error_state;

static TLI_THREAD_LOCAL error_state last_error;

void tl_set_error(tl_status status, const char *format, ...) {
    // The message is formatted elsewhere first, since one of the arguments may be the previous message.
    char text[sizeof last_error.text + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tli_keep_text(last_error.text, sizeof last_error.text, text);
    last_error.status = status;
    last_error.pending_format = NULL;
}

void tli_set_id_error(tl_status status, const char *format, const char *name, tl_id id) {
    TLI_ASSERT(status != TL_OK);
    error_state *error = &last_error;
    tli_keep_text(error->name, sizeof error->name, name);
    error->status = status;
    error->pending_format = format;
    error->id = id;
}

const char *tl_last_error(void) {
    const error_state *error = &last_error;
    if (error->pending_format)
        tl_set_error(error->status, error->pending_format, error->name, tli_id_text(error->id).text);
    return error->text;
}

tl_status tl_last_status(void) {
    return last_error.status;
}

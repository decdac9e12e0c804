// Quoting text in messages, and saving the last error for later. Unlike error.c this keeps no state, so the
// libraries above the core compile it in too.
#include <string.h>

#include "base/error.h"

static bool is_utf8_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

int tli_quotable(const char *text, int limit) {
    int length = 0;
    while (length < limit && text[length])
        length++;
    while (length && is_utf8_continuation(text[length]))
        length--;
    return length;
}

void tli_keep_text(char *to, int room, const char *text) {
    TLI_ASSERT(room > 0);
    const size_t length = (size_t)tli_quotable(text, room - 1);
    memcpy(to, text, length);
    to[length] = '\0';
}

void tli_save_error(tli_error *error) {
    tli_keep_text(error->text, sizeof error->text, tl_last_error());
    error->status = tl_last_status();
}

tl_status tli_raise_error(const tli_error *error) {
    return TLI_FAIL(error->status, "%s", error->text);
}

// Ids as text and as bytes.
#include <string.h>

#include "base/error.h"
#include "base/id.h"

tl_id tl_id_from_bytes(const uint8_t bytes[16]) {
    tl_id id = {0, 0};
    for (size_t i = 0; i < 8; i++) {
        id.hi = id.hi << 8 | bytes[i];
        id.lo = id.lo << 8 | bytes[8 + i];
    }
    return id;
}

void tl_id_to_bytes(tl_id id, uint8_t bytes[16]) {
    for (size_t i = 0; i < 8; i++) {
        bytes[i] = (uint8_t)(id.hi >> (56 - 8 * i));
        bytes[8 + i] = (uint8_t)(id.lo >> (56 - 8 * i));
    }
}

// Writes the lowest `count` hexadecimal digits of `bits` and then `after`, and returns the end.
TLI_INLINE char *write_group(char *text, uint64_t bits, size_t count, char after) {
    for (size_t i = count; i > 0; i--) {
        text[i - 1] = "0123456789abcdef"[bits & 15];
        bits >>= 4;
    }
    text[count] = after;
    return text + count + 1;
}

void tl_id_format(tl_id id, char text[37]) {
    text = write_group(text, id.hi >> 32, 8, '-');
    text = write_group(text, id.hi >> 16, 4, '-');
    text = write_group(text, id.hi, 4, '-');
    text = write_group(text, id.lo >> 48, 4, '-');
    (void)write_group(text, id.lo, 12, '\0');
}

// Not tolower(), which follows the locale.
static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static const char *after_urn(const char *text) {
    const char *at = text;
    for (const char *prefix = "urn:uuid:"; *prefix; prefix++)
        if (lower(*at++) != *prefix) return text;
    return at;
}

static tl_status malformed(const char *text, const char *at, const char *expected) {
    return TLI_FAIL(TL_ERR_FORMAT, "\"%.*s\" is not an id: expected %s at character %d%s",
                    tli_quotable(text, 64), text, expected, (int)(at - text) + 1,
                    *at ? "" : ", where the text ends");
}

tl_status tl_id_parse(const char *text, tl_id *id) {
    if (!text) return TLI_FAIL_NULL("text");
    if (!id) return TLI_FAIL_NULL("id");
    const bool braced = *text == '{';
    const char *at = braced ? text + 1 : after_urn(text);
    tl_id parsed;
    size_t length = tli_id_scan(at, true, &parsed);
    const bool dashed = length != 8; // otherwise something else stands where the first dash would
    if (!dashed) length = tli_id_scan(at, false, &parsed);
    at += length;
    if (length != (dashed ? TLI_ID_LENGTH : TLI_ID_DIGITS)) {
        const bool at_dash = dashed && (length == 13 || length == 18 || length == 23);
        return malformed(text, at, at_dash ? "'-'" : "a hexadecimal digit");
    }
    if (braced) {
        if (*at != '}') return malformed(text, at, "'}'");
        at++;
    }
    if (*at) return malformed(text, at, "the end");
    *id = parsed;
    return TL_OK;
}

// Ids as bytes and as text, and ids that are derived from names.
#include "base/id.h"

#include <string.h>

#include "base/error.h"
#include "base/hash.h"

#define ID_BYTES 16

/* ---- Bytes ---- */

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

/* ---- Text ---- */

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

// tolower() will not do, since it follows the locale.
static int ascii_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

// Returns what follows the prefix "urn:uuid:", or `text` if it has no such prefix.
static const char *skip_urn_prefix(const char *text) {
    static const char prefix[] = "urn:uuid:";
    for (size_t i = 0; prefix[i]; i++)
        if (ascii_lower(text[i]) != prefix[i]) return text;
    return text + strlen(prefix);
}

static tl_status fail_malformed_id(const char *text, const char *at, const char *expected) {
    return TLI_FAIL(TL_ERR_FORMAT, "\"%.*s\" is not an id: expected %s at character %d%s",
                    tli_quotable(text, 64), text, expected, (int)(at - text) + 1,
                    *at ? "" : ", where the text ends");
}

tl_status tl_id_parse(const char *text, tl_id *id) {
    if (!text) return TLI_FAIL_NULL("text");
    if (!id) return TLI_FAIL_NULL("id");
    const bool braced = *text == '{';
    const char *at = braced ? text + 1 : skip_urn_prefix(text);
    tl_id parsed;
    size_t length = tli_id_scan(at, true, &parsed);
    const bool dashed = length != 8; // otherwise something else stands where the first dash would
    if (!dashed) length = tli_id_scan(at, false, &parsed);
    at += length;
    if (length != (dashed ? TLI_ID_LENGTH : TLI_ID_DIGITS)) {
        const bool at_dash = dashed && (length == 13 || length == 18 || length == 23);
        return fail_malformed_id(text, at, at_dash ? "'-'" : "a hexadecimal digit");
    }
    if (braced) {
        if (*at != '}') return fail_malformed_id(text, at, "'}'");
        at++;
    }
    if (*at) return fail_malformed_id(text, at, "the end");
    *id = parsed;
    return TL_OK;
}

/* ---- Ids from names ---- */

// The id is the unseeded XXH3-128 of the space's 16 bytes followed by the name. Users store these ids, so the
// result must never change.
tl_id tl_id_from_data(tl_id space, const void *data, size_t size) {
    uint8_t message[256];
    XXH128_hash_t hash;
    if (!data) size = 0;
    tl_id_to_bytes(space, message);
    // Both ways give the same hash, but hashing in one call is faster.
    if (size <= sizeof message - ID_BYTES) {
        if (size) memcpy(message + ID_BYTES, data, size);
        hash = XXH3_128bits(message, ID_BYTES + size);
    } else {
        XXH3_state_t state;
        XXH3_INITSTATE(&state);
        XXH3_128bits_reset(&state);
        XXH3_128bits_update(&state, message, ID_BYTES);
        XXH3_128bits_update(&state, data, size);
        hash = XXH3_128bits_digest(&state);
    }
    return tli_id_with_version(hash.high64, hash.low64, 8);
}

tl_id tl_id_from_name(tl_id space, const char *name) {
    return tl_id_from_data(space, name, name ? strlen(name) : 0);
}

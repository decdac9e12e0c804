// Comparing text and numbers as people do, the same in every locale.
#include <math.h>

#include "inspector/view/criteria.h"

// Texts that agree for this long sort as equal.
#define SORTED_BYTES 1024

static unsigned lower_case(unsigned code) {
    if ((code >= 0xc0 && code <= 0xde && code != 0xd7) || (code >= 0x391 && code <= 0x3ab) ||
        (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if ((code >= 0x100 && code <= 0x137 && code != 0x130) || (code >= 0x14a && code <= 0x177))
        return code | 1;
    if ((code >= 0x139 && code <= 0x148) || (code >= 0x179 && code <= 0x17e)) return code + (code & 1);
    return code >= 0x400 && code <= 0x40f ? code + 0x50 : code;
}

static void fold(unsigned char *to, const unsigned char *from, size_t length) {
    unsigned all = 0;
    for (size_t i = 0; i < length; i++)
        all |= from[i], to[i] = (unsigned char)(from[i] + ((unsigned char)(from[i] - 'A') < 26 ? 32 : 0));
    for (size_t i = 0; all & 0x80 && i + 1 < length; i++) {
        if (to[i] >> 5 != 6 || to[i + 1] >> 6 != 2) continue;
        const unsigned code = lower_case((to[i] & 0x1fU) << 6 | (to[i + 1] & 0x3fU));
        to[i] = (unsigned char)(0xc0 | code >> 6), to[i + 1] = (unsigned char)(0x80 | (code & 0x3f));
    }
}

void tli_fold(tli_string *out, const char *text, size_t length) {
    char *room = tli_string_room(out, length);
    if (room) fold((unsigned char *)room, (const unsigned char *)text, length), out->count += length;
}

static bool is_digit(unsigned char byte) {
    return byte >= '0' && byte <= '9';
}

// A run of digits becomes a digit that tells its length, up to 9 and then a byte more, and its digits in
// pairs.
static unsigned char *put_text(unsigned char *out, const tl_value *value) {
    unsigned char text[SORTED_BYTES];
    const size_t length = value->as.text.length < sizeof text ? value->as.text.length : sizeof text;
    fold(text, (const unsigned char *)value->as.text.chars, length);
    for (size_t at = 0, end; at < length; at = end) {
        end = at + 1;
        if (!is_digit(text[at])) {
            *out++ = text[at];
            continue;
        }
        while (end < length && is_digit(text[end]) && end - at < 255)
            end++;
        while (at < end && text[at] == '0')
            at++;
        *out++ = (unsigned char)('0' + (end - at < 9 ? end - at : 9));
        if (end - at >= 9) *out++ = (unsigned char)(end - at);
        for (; at < end; at += 2)
            *out++ = (unsigned char)(text[at] << 4 | (at + 1 < end ? text[at + 1] & 15 : 0));
    }
    *out++ = 0;
    return out;
}

static unsigned char *put_word(unsigned char *out, uint64_t word) {
    for (int shift = 56; shift >= 0; shift -= 8)
        *out++ = (unsigned char)(word >> shift);
    return out;
}

static uint64_t ordered_bits(const tl_value *value) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (value->type == TL_BOOL) return value->as.boolean;
    if (value->type != TL_F64) return value->as.natural ^ (value->type == TL_I64 ? sign : 0);
    if (isnan(value->as.real) || value->as.real == 0) return value->as.real == 0 ? sign : UINT64_MAX;
    return value->as.natural & sign ? ~value->as.natural : value->as.natural | sign;
}

void tli_collate(tli_string *key, tl_value value) {
    unsigned char *const start = (unsigned char *)tli_string_room(key, 2 * SORTED_BYTES + 2), *out = start;
    if (!out) return;
    *out++ = value.type != 0;
    if (value.type == TL_TEXT) {
        out = put_text(out, &value);
    } else if (value.type == TL_ID) {
        out = put_word(put_word(out, value.as.id.hi), value.as.id.lo);
    } else if (value.type) {
        out = put_word(out, ordered_bits(&value));
    }
    key->count += (size_t)(out - start);
}

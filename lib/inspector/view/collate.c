// Comparing text and numbers as people do, the same in every locale.
#include <math.h>

#include "inspector/view/criteria.h"

// Texts that agree for this many bytes sort as equal.
#define SORTED_BYTES 1024

// A byte of text takes at most two in a key, which also has a byte at each end.
#define MAX_KEY_BYTES (2 * SORTED_BYTES + 2)

// A longer run of digits counts as several numbers.
#define MAX_DIGITS 255

/* ---- Lower case ---- */

static bool is_between(unsigned code, unsigned first, unsigned last) {
    return code >= first && code <= last;
}

// For a character that takes two bytes in UTF-8. So does the result.
static unsigned lower_case(unsigned code) {
    if (code == 0xd7 || code == 0x130) return code; // the multiplication sign, and I with a dot
    // Latin-1, Greek and basic Cyrillic have their small letters in a block after the capitals.
    if (is_between(code, 0xc0, 0xde) || is_between(code, 0x391, 0x3ab) || is_between(code, 0x410, 0x42f))
        return code + 0x20;
    if (is_between(code, 0x400, 0x40f)) return code + 0x50;
    // In Latin Extended-A a small letter follows its capital. That is even in these ranges, and odd in the
    // next.
    if (is_between(code, 0x100, 0x137) || is_between(code, 0x14a, 0x177)) return code | 1;
    if (is_between(code, 0x139, 0x148) || is_between(code, 0x179, 0x17e)) return code + (code & 1);
    return code;
}

static void fold(unsigned char *to, const unsigned char *from, size_t length) {
    // ASCII comes first, in a loop without branches that the compiler can vectorise.
    unsigned all_bits = 0;
    for (size_t i = 0; i < length; i++) {
        const bool is_capital = (unsigned char)(from[i] - 'A') < 26;
        to[i] = (unsigned char)(from[i] + (is_capital ? 'a' - 'A' : 0));
        all_bits |= from[i];
    }
    if (all_bits < 0x80) return;
    for (size_t i = 0; i + 1 < length; i++) {
        const bool has_two_bytes = (to[i] & 0xe0) == 0xc0 && (to[i + 1] & 0xc0) == 0x80;
        if (!has_two_bytes) continue;
        const unsigned code = lower_case((to[i] & 0x1fU) << 6 | (to[i + 1] & 0x3fU));
        to[i] = (unsigned char)(0xc0 | code >> 6);
        to[i + 1] = (unsigned char)(0x80 | (code & 0x3f));
    }
}

void tli_fold(tli_string *out, const char *text, size_t length) {
    char *room = tli_string_room(out, length);
    if (!room) return;
    fold((unsigned char *)room, (const unsigned char *)text, length);
    out->count += length;
}

/* ---- Sort keys. Each put_ function returns the end of what it has written. ---- */

static bool is_digit(unsigned char byte) {
    return byte >= '0' && byte <= '9';
}

// A longer number is greater, so its length comes first: as a digit, or from 9 on as '9' and a byte. Its own
// digits follow, two to a byte.
static unsigned char *put_digits(unsigned char *out, const unsigned char *digits, size_t count) {
    TLI_ASSERT(count <= MAX_DIGITS);
    while (count && *digits == '0') {
        digits++;
        count--;
    }
    if (count < 9) {
        *out++ = (unsigned char)('0' + count);
    } else {
        *out++ = '9';
        *out++ = (unsigned char)count;
    }
    for (size_t i = 0; i < count; i += 2) {
        const unsigned first = digits[i] & 15U;
        const unsigned second = i + 1 < count ? digits[i + 1] & 15U : 0;
        *out++ = (unsigned char)(first << 4 | second);
    }
    return out;
}

static unsigned char *put_text(unsigned char *out, const tl_value *value) {
    unsigned char text[SORTED_BYTES];
    const size_t length = value->as.text.length < sizeof text ? value->as.text.length : sizeof text;
    fold(text, (const unsigned char *)value->as.text.chars, length);
    size_t at = 0;
    while (at < length) {
        if (!is_digit(text[at])) {
            *out++ = text[at++];
            continue;
        }
        size_t count = 1;
        while (at + count < length && is_digit(text[at + count]) && count < MAX_DIGITS)
            count++;
        out = put_digits(out, text + at, count);
        at += count;
    }
    *out++ = 0;
    return out;
}

static unsigned char *put_big_endian(unsigned char *out, uint64_t bits) {
    for (int shift = 56; shift >= 0; shift -= 8)
        *out++ = (unsigned char)(bits >> shift);
    return out;
}

// An unsigned number that orders as the value does among those of its type.
static uint64_t ordered_bits(const tl_value *value) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (value->type == TL_BOOL) return value->as.boolean;
    const uint64_t bits = value->as.natural;
    if (value->type == TL_U64) return bits;
    if (value->type == TL_I64) return bits ^ sign;
    TLI_ASSERT(value->type == TL_F64);
    if (isnan(value->as.real)) return UINT64_MAX;
    if (value->as.real == 0) return sign; // of either sign
    return bits & sign ? ~bits : bits | sign;
}

void tli_collate(tli_string *key, tl_value value) {
    unsigned char *const start = (unsigned char *)tli_string_room(key, MAX_KEY_BYTES);
    if (!start) return;
    unsigned char *out = start;
    *out++ = value.type ? 1 : 0;
    if (value.type == TL_TEXT) {
        out = put_text(out, &value);
    } else if (value.type == TL_ID) {
        out = put_big_endian(out, value.as.id.hi);
        out = put_big_endian(out, value.as.id.lo);
    } else if (value.type) {
        out = put_big_endian(out, ordered_bits(&value));
    }
    TLI_ASSERT(out - start <= MAX_KEY_BYTES);
    key->count += (size_t)(out - start);
}

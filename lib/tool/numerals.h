// Numbers as people and spreadsheets write them.
#ifndef TLI_NUMBERS_H
#define TLI_NUMBERS_H

#include "tool/buffer.h"

typedef struct tli_numeral {
    tl_value value; // null if the text is no number
    bool grouped;   // it has marks between its thousands
    bool odd;       // a number would not keep it: 007, +15551234567, a GUID, too many digits
    bool word;      // NaN or infinity
} tli_numeral;

// `decimal` is '.' or ','; the other of the two, or a space, may stand between thousands. Spaces around the
// number do not count.
tli_numeral tli_read_numeral(const char *text, char decimal);

// The usual case, quickly: an integer of up to 18 digits in its own text form. Returns its length, or 0.
TLI_INLINE size_t tli_plain_integer(const char *text, int64_t *value) {
    const char *digits = text + (*text == '-'), *at = digits;
    int64_t sum = 0;
    for (; *at >= '0' && *at <= '9' && at - digits < 18; at++)
        sum = sum * 10 + (*at - '0');
    *value = digits > text ? -sum : sum;
    return *at || at == digits || (*digits == '0' && at - text > 1) ? 0 : (size_t)(at - text);
}

// 0 or 1 for false or true in any case, and otherwise -1.
int tli_read_truth(const char *text);

// Whether there is nothing but spaces in it.
bool tli_is_blank(const char *text);

// Make a number one of that type, if it stays the same number.
bool tli_make_real(tl_value *number);
bool tli_make_integer(tl_value *number);

#endif

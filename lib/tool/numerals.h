// Numbers and truth values as people and spreadsheets write them.
#ifndef TLI_NUMERALS_H
#define TLI_NUMERALS_H

#include "tool/buffer.h"

typedef struct tli_numeral {
    tl_value value; // null if the text is no number
    bool grouped;   // it has marks between its thousands
    bool lossy;     // a number would not keep what it says: 007, +15551234567, a GUID, too many digits
    bool word;      // it is NaN or infinity
} tli_numeral;

// `decimal` is '.' or ','; the other of the two, or a space, may stand between thousands. Spaces around the
// number do not count.
tli_numeral tli_read_numeral(const char *text, char decimal);

// The fast path for the usual case: an integer of up to 18 digits, spelled just as it would be printed.
// Returns the text's length, or 0 if it is anything else.
TLI_INLINE size_t tli_plain_integer(const char *text, int64_t *value) {
    const bool negative = *text == '-';
    const char *digits = negative ? text + 1 : text;
    const char *at = digits;
    int64_t sum = 0;
    for (; *at >= '0' && *at <= '9' && at - digits < 18; at++)
        sum = sum * 10 + (*at - '0');
    *value = negative ? -sum : sum;
    const size_t length = (size_t)(at - text);
    if (*at || at == digits || (*digits == '0' && length > 1)) return 0;
    return length;
}

// Reads "true" or "false", in any case and with any spaces around. False if the text is neither.
bool tli_read_bool(const char *text, bool *value);

// Whether there is nothing but spaces in it.
bool tli_is_blank(const char *text);

// Makes a number a TL_F64. False if that has rounded it.
bool tli_make_real(tl_value *number);

// Makes a TL_F64 an integer, or returns false and leaves it if it is not surely one. Any other value passes.
bool tli_make_integer(tl_value *number);

#endif

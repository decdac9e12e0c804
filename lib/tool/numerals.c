// Reading numbers and truth values as people and spreadsheets write them.
#include "tool/numerals.h"

#include <math.h>

#include "schema/text.h"

#define LONGEST_NUMBER 400 // a double written out in full

#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_NO_BREAK_SPACE "\xe2\x80\xaf"
#define THIN_SPACE "\xe2\x80\x89"
#define MINUS_SIGN "\xe2\x88\x92"

// The length of the space that `text` starts with, or 0.
static size_t space_length(const char *text) {
    if (*text == ' ' || *text == '\t') return 1;
    if (!(*text & 0x80)) return 0;
    if (strncmp(text, NO_BREAK_SPACE, 2) == 0) return 2;
    if (strncmp(text, NARROW_NO_BREAK_SPACE, 3) == 0 || strncmp(text, THIN_SPACE, 3) == 0) return 3;
    return 0;
}

static const char *past_spaces(const char *text) {
    for (;;) {
        const size_t length = space_length(text);
        if (!length) return text;
        text += length;
    }
}

bool tli_is_blank(const char *text) {
    return !*past_spaces(text);
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

// If `*text` starts with the lower-case `word`, in any case, passes over it.
static bool take_word(const char **text, const char *word) {
    size_t length = 0;
    for (; word[length]; length++)
        if (((*text)[length] | 0x20) != word[length]) return false;
    *text += length;
    return true;
}

bool tli_read_bool(const char *text, bool *value) {
    text = past_spaces(text);
    *value = take_word(&text, "true");
    if (!*value && !take_word(&text, "false")) return false;
    return tli_is_blank(text);
}

// A numeral being copied into the form that tli_number_parse() reads.
typedef struct numeral_reader {
    const char *at;
    char plain[LONGEST_NUMBER + 8];
    size_t length;       // of `plain`
    size_t whole_end;    // in `plain`, of the part before the point
    size_t mantissa_end; // and of the part before the exponent
} numeral_reader;

// Copies the next `count` bytes. False, as for the functions below, if the numeral is too long.
static bool copy_next(numeral_reader *in, size_t count) {
    if (in->length + count > LONGEST_NUMBER) return false;
    memcpy(in->plain + in->length, in->at, count);
    in->length += count;
    in->at += count;
    return true;
}

// The length of the mark between thousands that `text` could start with, or 0. A plain space separates lists
// more often than thousands, so it counts only in a number with a decimal comma.
static size_t group_mark_length(const char *text, char decimal) {
    const char other_mark = decimal == '.' ? ',' : '.';
    if (*text == other_mark) return 1;
    if (*text & 0x80) return space_length(text);
    return *text == ' ' && decimal == ',' && strchr(text, ',') ? 1 : 0;
}

static bool read_whole_part(numeral_reader *in, char decimal, bool *grouped) {
    const size_t first_group = count_digits(in->at);
    const bool may_group = first_group >= 1 && first_group <= 3 && *in->at != '0';
    if (!copy_next(in, first_group)) return false;
    const char *mark = in->at;
    const size_t mark_length = may_group ? group_mark_length(mark, decimal) : 0;
    while (mark_length && strncmp(in->at, mark, mark_length) == 0 &&
           count_digits(in->at + mark_length) == 3) {
        in->at += mark_length;
        *grouped = true;
        if (!copy_next(in, 3)) return false;
    }
    return true;
}

static bool read_digits(numeral_reader *in, char decimal, bool *grouped) {
    if (!read_whole_part(in, decimal, grouped)) return false;
    in->whole_end = in->length;
    if (*in->at == decimal) {
        in->plain[in->length++] = '.';
        in->at++;
        if (!copy_next(in, count_digits(in->at))) return false;
    }
    in->mantissa_end = in->length;
    if ((*in->at | 0x20) != 'e') return true;
    const size_t prefix = in->at[1] == '-' || in->at[1] == '+' ? 2 : 1;
    return copy_next(in, prefix + count_digits(in->at + prefix));
}

// Reads NaN or an infinity, if that is next.
static bool read_word(numeral_reader *in) {
    const char *end = in->at;
    if (!take_word(&end, "nan") && !take_word(&end, "infinity") && !take_word(&end, "inf")) return false;
    copy_next(in, 3);
    in->at = end;
    return true;
}

static void read_sign(numeral_reader *in) {
    if (*in->at == '+') {
        in->at++;
    } else if (*in->at == '-') {
        copy_next(in, 1);
    } else if (strncmp(in->at, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        in->plain[in->length++] = '-';
        in->at += strlen(MINUS_SIGN);
    }
}

// How many digits there are from the first that is not 0 to the last.
static size_t significant_digits(const char *text, size_t length) {
    size_t count = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '0' && count) zeros++;
        if (text[i] < '1' || text[i] > '9') continue;
        count += zeros + 1;
        zeros = 0;
    }
    return count;
}

// For a numeral that has been read. `start` is its text, and `digits` the same without its sign.
static bool is_lossy(const numeral_reader *in, const char *start, const char *digits, tl_value value) {
    if (*digits == '0' && count_digits(digits) > 1) return true;
    // A GUID without dashes may happen to have no letter but an E.
    if (in->at - start == 32 && strspn(start, "0123456789eE") == 32) return true;
    // A telephone number.
    if (value.type != TL_F64) return *start == '+' && in->whole_end > 7;
    const size_t significant = significant_digits(in->plain, in->mantissa_end);
    if (!significant) return false;
    const bool is_too_large_integer = in->whole_end == in->length;
    return is_too_large_integer || significant > 20 || value.as.real == 0;
}

tli_numeral tli_read_numeral(const char *text, char decimal) {
    TLI_ASSERT(decimal == '.' || decimal == ',');
    const char *const start = past_spaces(text);
    numeral_reader in; // Not cleared, since this runs for every cell.
    in.at = start;
    in.length = 0;
    in.whole_end = 0;
    in.mantissa_end = 0;
    read_sign(&in);
    const char *const digits = in.at;
    tli_numeral numeral = {.word = read_word(&in)};
    if (!numeral.word && !read_digits(&in, decimal, &numeral.grouped)) return (tli_numeral){0};
    if (!tli_is_blank(in.at) || !tli_number_parse(in.plain, in.length, false, &numeral.value))
        return (tli_numeral){0};
    numeral.lossy = !numeral.word && is_lossy(&in, start, digits, numeral.value);
    return numeral;
}

bool tli_make_real(tl_value *number) {
    if (number->type == TL_F64) return true;
    TLI_ASSERT(number->type == TL_I64 || number->type == TL_U64);
    const tl_value given = *number;
    const double real = given.type == TL_U64 ? (double)given.as.natural : (double)given.as.integer;
    *number = tl_real(real);
    if (real < 0) return (int64_t)real == given.as.integer;
    return real < 0x1p64 && (uint64_t)real == given.as.natural;
}

bool tli_make_integer(tl_value *number) {
    if (number->type != TL_F64) return true;
    if (isnan(number->as.real) || tli_number_may_be_rounded(number)) return false;
    if ((double)(int64_t)number->as.real != number->as.real) return false;
    *number = tl_int((int64_t)number->as.real);
    return true;
}

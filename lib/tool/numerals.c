#include "tool/numerals.h"

#include <math.h>

#include "schema/text.h"

#define LONGEST 400 // a double written out in full

// The bytes of a plain, no-break or thin space at `text`.
static size_t space_at(const char *text) {
    if (*text == ' ' || *text == '\t') return 1;
    if (!(*text & 0x80)) return 0;
    return strncmp(text, "\xc2\xa0", 2) == 0                                                ? 2
           : strncmp(text, "\xe2\x80\xaf", 3) == 0 || strncmp(text, "\xe2\x80\x89", 3) == 0 ? 3
                                                                                            : 0;
}

static const char *past_spaces(const char *text) {
    for (size_t size; (size = space_at(text));)
        text += size;
    return text;
}

bool tli_is_blank(const char *text) {
    return !*past_spaces(text);
}

static size_t digits_at(const char *text) {
    return strspn(text, "0123456789");
}

static bool starts_with(const char **text, const char *word) {
    size_t i = 0;
    while (word[i] && ((*text)[i] | 0x20) == word[i])
        i++;
    if (!word[i]) *text += i;
    return !word[i];
}

int tli_read_truth(const char *text) {
    text = past_spaces(text);
    const int truth = starts_with(&text, "true") ? 1 : starts_with(&text, "false") ? 0 : -1;
    return tli_is_blank(text) ? truth : -1;
}

typedef struct spelling {
    char text[LONGEST + 8];
    size_t length;
} spelling;

static bool keep(spelling *plain, const char **text, size_t count) {
    if (plain->length + count > LONGEST) return false;
    memcpy(plain->text + plain->length, *text, count);
    plain->length += count, *text += count;
    return true;
}

// A plain space parts lists more often than thousands, so it counts only in a number with a decimal comma.
static bool read_whole(const char **text, char decimal, spelling *plain, bool *grouped) {
    const size_t first = digits_at(*text);
    const bool may_group = first && first <= 3 && **text != '0';
    if (!keep(plain, text, first)) return false;
    const char *mark = *text;
    const size_t size = *mark == (decimal == '.' ? ',' : '.') ? 1
                        : *mark & 0x80 || (*mark == ' ' && decimal == ',' && strchr(mark, ','))
                            ? space_at(mark)
                            : 0;
    while (may_group && size && strncmp(*text, mark, size) == 0 && digits_at(*text + size) == 3) {
        *text += size, *grouped = true;
        if (!keep(plain, text, 3)) return false;
    }
    return true;
}

static size_t significant_digits(const char *digits, size_t length) {
    size_t count = 0, zeros = 0;
    for (size_t i = 0; i < length; i++) {
        if (digits[i] == '0') zeros += count != 0;
        if (digits[i] > '0' && digits[i] <= '9') count += zeros + 1, zeros = 0;
    }
    return count;
}

tli_numeral tli_read_numeral(const char *text, char decimal) {
    tli_numeral numeral = {0};
    spelling plain;
    const char *const start = text = past_spaces(text);
    const bool minus = strncmp(text, "\xe2\x88\x92", 3) == 0, plus = *text == '+';
    plain.text[0] = '-', plain.length = minus || *text == '-';
    text += minus ? 3 : plus || plain.length;
    const char *const body = text;
    numeral.word = starts_with(&text, "nan") || starts_with(&text, "infinity") || starts_with(&text, "inf");
    bool fits = numeral.word ? keep(&plain, &(const char *){body}, 3)
                             : read_whole(&text, decimal, &plain, &numeral.grouped);
    const size_t whole = plain.length;
    if (fits && !numeral.word && *text == decimal) {
        plain.text[plain.length++] = '.', text++;
        fits = keep(&plain, &text, digits_at(text));
    }
    const size_t mantissa = plain.length;
    if (fits && !numeral.word && (*text | 0x20) == 'e') {
        const size_t sign = text[1] == '-' || text[1] == '+';
        fits = keep(&plain, &text, 1 + sign + digits_at(text + 1 + sign));
    }
    if (!fits || !tli_is_blank(text) || !tli_number_parse(plain.text, plain.length, false, &numeral.value))
        return (tli_numeral){0};
    const size_t significant = significant_digits(plain.text, mantissa);
    const bool real = numeral.value.type == TL_F64;
    const bool hex = text - start == 32 && strspn(start, "0123456789eE") == 32;
    numeral.odd =
        (*body == '0' && digits_at(body) > 1) || (plus && !real && whole > 7) || hex ||
        (real && significant && (whole == plain.length || significant > 20 || numeral.value.as.real == 0));
    return numeral;
}

bool tli_make_real(tl_value *number) {
    if (number->type == TL_F64) return true;
    const tl_value given = *number;
    const double real = given.type == TL_U64 ? (double)given.as.natural : (double)given.as.integer;
    *number = tl_real(real);
    return real < 0x1p64 && (real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real) == given.as.natural;
}

// From 2^53 on, a real may have been rounded from another integer.
bool tli_make_integer(tl_value *number) {
    if (number->type != TL_F64) return true;
    if (!(fabs(number->as.real) < 0x1p53) || (double)(int64_t)number->as.real != number->as.real)
        return false;
    *number = tl_int((int64_t)number->as.real);
    return true;
}

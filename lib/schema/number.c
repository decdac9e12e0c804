// Comparing numbers, and writing and reading them as text. The C library does the rounding, but never sees or
// gives us a decimal point, which is the only part that follows the locale.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "schema/types.h"

// A double's rounding is decided within 768 digits; of the rest, it only matters whether any is not 0.
#define KEPT_DIGITS 800

// A double holds every integer below this.
#define EXACT_INTEGERS (INT64_C(1) << 53)

/* ---- Comparing ---- */

// The integer is not rounded: the real is cut to its whole part, and then its fraction decides.
static int order_with_real(const tl_value *integer, double real) {
    if (isnan(real)) return -1;
    if (integer->type == TL_U64) {
        if (real >= 0x1p64) return -1;
        if (real < 0) return 1;
        const uint64_t whole = (uint64_t)real;
        if (integer->as.natural != whole) return TLI_ORDER(integer->as.natural, whole);
        return TLI_ORDER((double)whole, real);
    }
    if (real >= 0x1p63) return -1;
    if (real < -0x1p63) return 1;
    const int64_t whole = (int64_t)real;
    if (integer->as.integer != whole) return TLI_ORDER(integer->as.integer, whole);
    return TLI_ORDER((double)whole, real);
}

int tli_number_order(const tl_value *a, const tl_value *b) {
    TLI_ASSERT(tli_is_number(a->type) && tli_is_number(b->type));
    if (a->type == TL_F64 && b->type == TL_F64) return tli_real_order(a->as.real, b->as.real);
    if (b->type == TL_F64) return order_with_real(a, b->as.real);
    if (a->type == TL_F64) return -order_with_real(b, a->as.real);
    const bool a_negative = a->type == TL_I64 && a->as.integer < 0;
    const bool b_negative = b->type == TL_I64 && b->as.integer < 0;
    if (a_negative != b_negative) return a_negative ? -1 : 1;
    // Two integers of one sign are in the order of their bits.
    return TLI_ORDER(a->as.natural, b->as.natural);
}

double tli_number_as_real(const tl_value *number) {
    TLI_ASSERT(tli_is_number(number->type));
    if (number->type == TL_I64) return (double)number->as.integer;
    if (number->type == TL_U64) return (double)number->as.natural;
    return number->as.real;
}

bool tli_number_may_be_rounded(const tl_value *number) {
    return number->type == TL_F64 && fabs(number->as.real) >= (double)EXACT_INTEGERS;
}

bool tli_number_fits_json(const tl_value *number) {
    TLI_ASSERT(tli_is_number(number->type));
    if (number->type == TL_U64) return number->as.natural < EXACT_INTEGERS;
    if (number->type == TL_I64)
        return number->as.integer > -EXACT_INTEGERS && number->as.integer < EXACT_INTEGERS;
    const bool negative_zero = number->as.real == 0 && signbit(number->as.real);
    return isfinite(number->as.real) && !negative_zero;
}

/* ---- Writing ---- */

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// The integer that `digits` spell, times ten to the `exponent`.
static double read_real(const char *digits, long exponent, bool single) {
    TLI_ASSERT(strlen(digits) <= KEPT_DIGITS + 1);
    char text[KEPT_DIGITS + 32];
    (void)snprintf(text, sizeof text, "%se%ld", digits, exponent);
    if (single) return (double)strtof(text, NULL);
    return strtod(text, NULL);
}

static void write_natural(char *out, uint64_t number) {
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    out[length] = '\0';
    for (size_t i = length; i > 0; i--) {
        out[i - 1] = (char)('0' + number % 10);
        number /= 10;
    }
}

// A real that is not negative, as significant digits and the power of ten of the first.
typedef struct decimal {
    char digits[DBL_DECIMAL_DIG + 1];
    long exponent;
} decimal;

// The quick way. Most numbers that people write are a small integer over a power of ten. Both are exact, so
// their quotient is rounded as their text would be, and no other text of so few digits reads back the same.
static bool find_few_digits(double real, bool single, decimal *found) {
    if (FLT_EVAL_METHOD != 0) return false;
    const double limit = single ? 1e6 : 1e15;
    double power = 1;
    for (long places = 0; places <= 10 && real * power < limit; places++) {
        uint64_t whole = ((uint64_t)(2 * real * power) + 1) / 2;
        double again = (double)whole / power;
        if (single) again = (double)(float)again;
        power *= 10;
        if (again != real) continue;
        long dropped_zeros = 0;
        while (whole && whole % 10 == 0) {
            whole /= 10;
            dropped_zeros++;
        }
        write_natural(found->digits, whole);
        found->exponent = (long)strlen(found->digits) - 1 + dropped_zeros - places;
        return true;
    }
    return false;
}

// Rounded to `precision` digits, and without the zeros at their end.
static decimal round_to_digits(double real, int precision) {
    TLI_ASSERT(precision >= 1 && precision <= DBL_DECIMAL_DIG);
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", precision - 1, real);
    const char *mark = strrchr(text, 'e');
    decimal rounded = {.exponent = strtol(mark + 1, NULL, 10)};
    size_t count = 0;
    for (const char *at = text; at < mark; at++)
        if (is_digit(*at)) rounded.digits[count++] = *at;
    while (count > 1 && rounded.digits[count - 1] == '0')
        count--;
    rounded.digits[count] = '\0';
    return rounded;
}

static decimal shortest_digits(double real, bool single) {
    TLI_ASSERT(isfinite(real) && real >= 0);
    decimal found = {0};
    if (find_few_digits(real, single, &found)) return found;
    // If fewer digits than the type always keeps will do, rounding to that many gives them, followed by
    // zeros. Subnormal numbers keep fewer.
    int precision = single ? FLT_DIG : DBL_DIG;
    if (real < (single ? FLT_MIN : DBL_MIN)) precision = 1;
    for (; precision < DBL_DECIMAL_DIG; precision++) {
        found = round_to_digits(real, precision);
        const long last_place = found.exponent - (long)strlen(found.digits) + 1;
        if (read_real(found.digits, last_place, single) == real) return found;
    }
    return round_to_digits(real, DBL_DECIMAL_DIG);
}

static void write_real(char *out, size_t room, double real, bool single) {
    const decimal number = shortest_digits(real, single);
    const long count = (long)strlen(number.digits);
    if (number.exponent < -6 || number.exponent > 20) {
        // The precision and the modulus cut nothing off. They show the compiler that the text fits.
        (void)snprintf(out, room, "%c%s%.16se%d", *number.digits, count > 1 ? "." : "", number.digits + 1,
                       (int)(number.exponent % 1000));
        return;
    }
    // A place is a power of ten. Those before and after the digits are zeros, as far as the units.
    const long last_digit = number.exponent - count + 1;
    const long first = number.exponent > 0 ? number.exponent : 0;
    const long last = last_digit < 0 ? last_digit : 0;
    TLI_ASSERT((size_t)(first - last) + 3 <= room);
    for (long place = first; place >= last; place--) {
        if (place == -1) *out++ = '.';
        const bool has_digit = place <= number.exponent && place >= last_digit;
        *out++ = (char)(has_digit ? number.digits[number.exponent - place] : '0');
    }
    *out = '\0';
}

tli_digits tli_number_text(const tl_value *number, bool single) {
    TLI_ASSERT(tli_is_number(number->type));
    tli_digits out = {"-"};
    if (number->type == TL_I64 && number->as.integer < 0) {
        write_natural(out.text + 1, 0 - number->as.natural);
    } else if (number->type != TL_F64) {
        write_natural(out.text, number->as.natural);
    } else if (isnan(number->as.real)) {
        out = (tli_digits){"nan"};
    } else if (isinf(number->as.real)) {
        out = number->as.real < 0 ? (tli_digits){"-inf"} : (tli_digits){"inf"};
    } else {
        const size_t sign_length = signbit(number->as.real) ? 1 : 0;
        write_real(out.text + sign_length, sizeof out.text - sign_length, fabs(number->as.real), single);
    }
    return out;
}

/* ---- Reading. Each call takes the text from `text` up to `end`. ---- */

// In either case. `word` is in lower case.
static bool is_word(const char *text, const char *end, const char *word) {
    for (; text < end && *word; text++, word++)
        if ((*text | 0x20) != *word) return false;
    return text == end && !*word;
}

// Passes over a sign, if there is one, and returns whether it was a minus.
static bool take_sign(const char **text, const char *end) {
    if (*text == end || (**text != '-' && **text != '+')) return false;
    const bool negative = **text == '-';
    (*text)++;
    return negative;
}

static bool parse_integer(const char *text, const char *end, bool negative, tl_value *number) {
    uint64_t sum = 0;
    for (; text < end; text++) {
        if (!is_digit(*text)) return false;
        const uint64_t digit = (uint64_t)(*text - '0');
        if (sum > (UINT64_MAX - digit) / 10) return false;
        sum = sum * 10 + digit;
    }
    if (!negative) {
        *number = (tl_value){sum > INT64_MAX ? TL_U64 : TL_I64, {.natural = sum}};
        return true;
    }
    if (sum == 0 || sum > UINT64_C(1) << 63) return false; // -0 is a real
    *number = (tl_value){TL_I64, {.natural = 0 - sum}};
    return true;
}

// Adds what follows the 'e' to `*exponent`. There may be no exponent at all.
static bool parse_exponent(const char *text, const char *end, long *exponent) {
    if (text == end) return true;
    if (*text != 'e' && *text != 'E') return false;
    text++;
    const bool negative = take_sign(&text, end);
    if (text == end) return false;
    long sum = 0;
    for (; text < end; text++) {
        if (!is_digit(*text)) return false;
        if (sum < 100000000) sum = sum * 10 + (*text - '0');
    }
    *exponent += negative ? -sum : sum;
    return true;
}

static bool parse_real(const char *text, const char *end, bool single, double *real) {
    char digits[KEPT_DIGITS + 2] = "0"; // this zero stands for all the leading ones
    size_t count = 1;
    long exponent = 0;
    bool after_point = false;
    bool any_digit = false;
    bool dropped_nonzero = false;
    for (; text < end; text++) {
        if (*text == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!is_digit(*text)) break;
        any_digit = true;
        if (after_point) exponent--;
        if (count == KEPT_DIGITS) {
            exponent++;
            if (*text != '0') dropped_nonzero = true;
        } else if (count > 1 || *text != '0') {
            digits[count++] = *text;
        }
    }
    if (dropped_nonzero) {
        digits[count++] = '1';
        exponent--;
    }
    digits[count] = '\0';
    if (!any_digit || !parse_exponent(text, end, &exponent)) return false;
    *real = read_real(digits, exponent, single);
    return isfinite(*real);
}

bool tli_number_parse(const char *text, size_t length, bool single, tl_value *number) {
    if (!length) return false;
    const char *const end = text + length;
    const bool negative = take_sign(&text, end);
    if (text == end) return false;
    if (!single && parse_integer(text, end, negative, number)) return true;
    double real;
    if (is_word(text, end, "nan")) {
        real = (double)NAN;
    } else if (is_word(text, end, "inf") || is_word(text, end, "infinity")) {
        real = (double)INFINITY;
    } else if (!parse_real(text, end, single, &real)) {
        return false;
    }
    *number = (tl_value){TL_F64, {.real = negative ? -real : real}};
    return true;
}

/* ---- Ranges ---- */

// A float is held to the floats nearest its bounds, so that 0.1 is within a range that ends at 0.1.
static tl_value bound_for(const tl_field *field, double bound) {
    if (field->type == TL_F32 && fabs(bound) < FLT_MAX) bound = (float)bound;
    return (tl_value){TL_F64, {.real = bound}};
}

bool tli_number_in_range(const tl_field *field, const tl_value *number) {
    if (field->min == 0 && field->max == 0) return true;
    const tl_value low = bound_for(field, field->min);
    const tl_value high = bound_for(field, field->max);
    return tli_number_order(number, &low) >= 0 && tli_number_order(number, &high) <= 0;
}

// What each field type means, wherever its values are stored: widths, numbers, the names of enums and flags,
// text forms and paths. The core applies these rules to rows in memory, and the text format to the bytes of a
// snapshot. Nothing here depends on the locale.
#ifndef TLI_TYPES_H
#define TLI_TYPES_H

#include <math.h>

#include "schema/json.h"

/* ---- Types ---- */

// The type of a fixed array. A field says that with its `count`.
#define TLI_ARRAY ((tl_type)(TL_LIST + 1))

// The bytes that a bool, number, id or reference takes; 0 for any other type.
size_t tli_type_width(tl_type type);

// The bytes that an enum or flags takes if its field gives no size; 0 for any other type.
size_t tli_type_default_width(tl_type type);

// Whether a field's values, which take `size` bytes each, are signed integers.
bool tli_field_is_signed(const tl_field *field, size_t size);

TLI_INLINE bool tli_type_is_named(tl_type type) {
    return type == TL_ENUM || type == TL_FLAGS;
}

TLI_INLINE bool tli_type_is_real(tl_type type) {
    return type == TL_F32 || type == TL_F64;
}

TLI_INLINE bool tli_type_is_textual(tl_type type) {
    return type == TL_TEXT || type == TL_JSON || type == TL_CHARS;
}

// Whether one of the type's own values stands for null, so that it never needs a null flag.
TLI_INLINE bool tli_type_has_null(tl_type type) {
    return type == TL_TEXT || type == TL_JSON || type == TL_REF;
}

/* ---- number.c: numbers, which are tl_values of TL_I64, TL_U64 or TL_F64 ---- */

TLI_INLINE bool tli_is_number(tl_type type) {
    return type == TL_I64 || type == TL_U64 || type == TL_F64;
}

// -1, 0 or 1, without a branch.
#define TLI_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// The same for reals, where NaN comes last and equals itself.
TLI_INLINE int tli_real_order(double a, double b) {
    const bool a_is_nan = isnan(a);
    const bool b_is_nan = isnan(b);
    if (a_is_nan || b_is_nan) return TLI_ORDER(a_is_nan, b_is_nan);
    return TLI_ORDER(a, b);
}

// Negative, zero or positive. Numbers of different types compare exactly, and NaN comes last.
int tli_number_order(const tl_value *a, const tl_value *b);

// Whether it is within the field's range, if that has one.
bool tli_number_in_range(const tl_field *field, const tl_value *number);

// The nearest double.
double tli_number_as_real(const tl_value *number);

// Whether a real is so large that it may have been rounded from another integer: 2^53 or more in size.
bool tli_number_may_be_rounded(const tl_value *number);

// Whether JavaScript reads it from JSON and writes it back unchanged.
bool tli_number_fits_json(const tl_value *number);

typedef struct tli_digits {
    char text[32];
} tli_digits;

// The fewest digits that read back as the number, or with `single` as the same float.
tli_digits tli_number_text(const tl_value *number, bool single);

// An integer that fits 64 bits gives TL_I64 or TL_U64, and any other number TL_F64. With `single`, every
// number gives TL_F64, rounded to a float. False if the text is not a number, or is too large.
bool tli_number_parse(const char *text, size_t length, bool single, tl_value *number);

/* ---- Scalars: bools, integers, floats, enums and flags, each as the low bits of a uint64_t ---- */

typedef struct tli_scalar {
    const tl_field *field;
    tl_type type;
    size_t size; // 1 to 8 bytes
    bool is_signed;
} tli_scalar;

// The type of the tl_value that stands for a scalar.
TLI_INLINE tl_type tli_scalar_value_type(tl_type type) {
    if (type == TL_BOOL) return TL_BOOL;
    if (tli_type_is_real(type)) return TL_F64;
    if (type == TL_U64 || type == TL_FLAGS) return TL_U64;
    return TL_I64;
}

// The bits of a float (`size` 4) or a double (8), and back.
TLI_INLINE uint64_t tli_real_to_bits(double real, size_t size) {
    TLI_ASSERT(size == 4 || size == 8);
    if (size == 4) {
        uint32_t narrow;
        memcpy(&narrow, &(float){(float)real}, sizeof narrow);
        return narrow;
    }
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

TLI_INLINE double tli_real_from_bits(uint64_t bits, size_t size) {
    TLI_ASSERT(size == 4 || size == 8);
    if (size == 4) {
        float narrow;
        memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
        return (double)narrow;
    }
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

// An integer's bits, with its sign extended to all 64.
TLI_INLINE uint64_t tli_scalar_extend(tli_scalar scalar, uint64_t bits) {
    TLI_ASSUME(scalar.size >= 1 && scalar.size <= 8);
    if (!scalar.is_signed) return bits;
    const uint64_t sign = UINT64_C(1) << (8 * scalar.size - 1);
    return (bits ^ sign) - sign;
}

TLI_INLINE tl_value tli_scalar_value(tli_scalar scalar, uint64_t bits) {
    const tl_type type = tli_scalar_value_type(scalar.type);
    if (type == TL_BOOL) return (tl_value){type, {.boolean = bits != 0}};
    if (type == TL_F64) return (tl_value){type, {.real = tli_real_from_bits(bits, scalar.size)}};
    return (tl_value){type, {.natural = tli_scalar_extend(scalar, bits)}};
}

// The bits for a number, or false if the scalar cannot hold it exactly. A bool holds 0 and 1. With
// `may_round`, a TL_F64 is rounded for a float.
bool tli_scalar_from_number(tli_scalar scalar, const tl_value *number, bool may_round, uint64_t *bits);

// An integer that the scalar can hold, from text that may spell 1000 as 1e3 or 1000.0.
bool tli_scalar_parse_integer(tli_scalar scalar, const char *text, size_t length, uint64_t *bits);

/* ---- The names of enums and flags ---- */

// The two ways to spell them. Each is fixed: programs read the first, and files in version control have the
// second.
typedef enum tli_notation {
    // Of the _text calls. Names for single bits come first, and a name for several is used only where nothing
    // else will do. A reader passes over white space, and takes "" for no flags.
    TLI_API_NOTATION,
    // Of the text format. Names come in the field's order, each if all its bits are still to be spelt. A
    // reader takes numbers as tli_scalar_parse_integer() does.
    TLI_FILE_NOTATION
} tli_notation;

// The first name for an enum's value, or NULL.
const tl_name *tli_name_of(const tl_field *field, int64_t value);

// The name with this text, or NULL.
const tl_name *tli_name_called(const tl_field *field, const char *name);

// Whether it is the first name of its value, which is the one that is written. Any others are former names.
TLI_INLINE bool tli_is_first_name(const tl_field *field, const tl_name *name) {
    return tli_name_of(field, name->value) == name;
}

// Whether two fields have the same names for the same values, in the same order.
bool tli_same_names(const tl_field *a, const tl_field *b);

// Writes an enum's name or number, or names and a number joined by '|'. Returns whether it wrote any name.
bool tli_names_format(tli_scalar scalar, const tl_value *number, tli_notation notation, tli_put_fn *put,
                      void *out);

// A stretch of text, with no NUL after it.
typedef struct tli_chars {
    const char *start;
    size_t length;
} tli_chars;

// Without the white space at its ends.
tli_chars tli_chars_trim(tli_chars text);

bool tli_chars_are(tli_chars text, const char *word);

// Reads what tli_names_format() writes. On failure it sets no error, and narrows `*text` to the part at
// fault.
bool tli_names_parse(tli_scalar scalar, tli_chars *text, tli_notation notation, tl_value *number);

// Turns a value of one enum or flags into the value of another that has the same names. TL_ERR_CONFLICT if a
// name is missing there, or a number that had no name would gain one.
tl_status tli_names_convert(tli_scalar to, tli_scalar from, tl_value *number);

/* ---- Other text forms ---- */

// Writes a bool, number, id, text or bytes; nothing for null. `single` is as for tli_number_text().
void tli_value_format(const tl_value *value, bool single, tli_put_fn *put, void *out);

// Reads pairs of hexadecimal digits into `text.length / 2` bytes.
bool tli_hex_parse(tli_chars text, unsigned char *bytes);

/* ---- Paths, such as "drops[0].chance" ---- */

// Takes the name of one of a struct's members off the start of `*path`, and returns its number; SIZE_MAX if
// none is there.
size_t tli_path_take_member(const tl_field *whole, const char **path);

// Takes "[N]" off `*path`, which starts with the bracket. False if the rest is not there.
bool tli_path_take_index(const char **path, size_t *index);

// The path of a member, or of an item, of what `path` names. NULL on failure.
const char *tli_path_of_member(tli_arena *arena, const char *path, const char *name);
const char *tli_path_of_item(tli_arena *arena, const char *path, size_t index);

#endif

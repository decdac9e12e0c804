// Single values between their stored bytes and the text format's text. The rules are those of schema/types.h.
// The format adds one of its own: a NaN keeps its sign and its payload.
#include "text/document/form.h"

/* ---- Reading the bytes ---- */

tli_slice tli_leaf_chars(const tli_form *form, const unsigned char *data) {
    TLI_ASSERT(tli_form_is_textual(form));
    if (form->type == TL_CHARS) {
        const unsigned char *end = memchr(data, 0, form->size);
        return (tli_slice){data, end ? (size_t)(end - data) : form->size};
    }
    size_t count;
    data = tli_stored_count(data, &count);
    TLI_ASSERT(count > 0);
    return (tli_slice){data, count - 1};
}

uint64_t tli_leaf_integer(const tli_form *form, const unsigned char *data) {
    return tli_scalar_extend(tli_form_scalar(form), tli_fixed_at(data, form->size));
}

tl_value tli_leaf_value(const tli_form *form, const unsigned char *data) {
    TLI_ASSERT(!form->inner);
    if (tli_form_is_id(form)) return (tl_value){TL_ID, {.id = tli_stored_id(data)}};
    if (tli_form_is_textual(form)) {
        const tli_slice chars = tli_leaf_chars(form, data);
        return (tl_value){TL_TEXT, {.text = {(const char *)chars.data, chars.size}}};
    }
    if (tli_form_is_bytes(form)) {
        size_t count = form->size;
        if (form->type == TL_BYTES) data = tli_stored_count(data, &count);
        return (tl_value){TL_BYTES, {.list = {data, count}}};
    }
    return tli_scalar_value(tli_form_scalar(form), tli_fixed_at(data, form->size));
}

/* ---- NaNs ----
 *
 * The text is "nan" or "-nan". Unless the fraction is just the quiet bit, ":" and its hexadecimal follow. */

// Masks of a float's or double's bits.
typedef struct real_masks {
    uint64_t sign, exponent, fraction;
    uint64_t quiet; // the highest bit of the fraction
} real_masks;

static real_masks masks_of(const tli_form *form) {
    TLI_ASSERT(tli_form_is_real(form));
    const uint64_t sign = UINT64_C(1) << (form->type == TL_F32 ? 31 : 63);
    const uint64_t lowest_of_exponent = UINT64_C(1) << (form->type == TL_F32 ? 23 : 52);
    return (real_masks){sign, sign - lowest_of_exponent, lowest_of_exponent - 1, lowest_of_exponent / 2};
}

static void format_nan(tli_string *out, const tli_form *form, uint64_t bits) {
    const real_masks masks = masks_of(form);
    tli_emit_text(out, bits & masks.sign ? "-nan" : "nan");
    const uint64_t fraction = bits & masks.fraction;
    if (fraction != masks.quiet) tli_string_format(out, ":%llx", (unsigned long long)fraction);
}

// `rest` is what follows "nan".
static bool parse_nan(const tli_form *form, bool negative, tli_chars rest, uint64_t *bits) {
    const real_masks masks = masks_of(form);
    uint64_t fraction = masks.quiet;
    if (rest.length) {
        const size_t digits = rest.length - 1;
        fraction = 0;
        if (*rest.start != ':' || digits > 16 || tli_hex_scan(rest.start + 1, digits, &fraction) != digits)
            return false;
    }
    *bits = masks.exponent | fraction;
    if (negative) *bits |= masks.sign;
    return fraction && fraction <= masks.fraction;
}

/* ---- Formatting ---- */

static void emit_piece(void *out, const char *bytes, size_t count) {
    tli_emit(out, bytes, count);
}

void tli_emit_id(tli_string *out, tl_id id) {
    tli_emit(out, tli_id_text(id).text, TLI_ID_LENGTH);
}

bool tli_leaf_format(tli_string *out, const tli_form *form, const unsigned char *data) {
    const tl_value value = tli_leaf_value(form, data);
    if (value.type == TL_F64 && isnan(value.as.real)) {
        format_nan(out, form, tli_fixed_at(data, form->size));
        return false;
    }
    if (!tli_form_is_named(form)) {
        tli_value_format(&value, form->type == TL_F32, emit_piece, out);
    } else if (tli_names_format(tli_form_scalar(form), &value, TLI_FILE_NOTATION, emit_piece, out)) {
        return false;
    }
    return value.type == TL_BOOL || (tli_is_number(value.type) && tli_number_fits_json(&value));
}

/* ---- Parsing ---- */

const char *tli_leaf_id(tli_slice text, tl_id *id) {
    *id = tl_id_nil();
    if (text.size == TLI_ID_LENGTH && tli_id_scan((const char *)text.data, true, id) == TLI_ID_LENGTH)
        return NULL;
    return "a UUID with dashes";
}

static const char *parse_bytes(tli_string *out, const tli_form *form, tli_chars text) {
    if (form->type == TLI_RAW && text.length != 2 * form->size)
        return "two hexadecimal digits for each of its bytes";
    if (form->type == TL_BYTES) tli_emit_count(out, text.length / 2);
    char *room = tli_string_room(out, text.length / 2);
    if (!room) return NULL; // the string has the failure
    if (!tli_hex_parse(text, (unsigned char *)room)) return "pairs of hexadecimal digits";
    out->count += text.length / 2;
    return NULL;
}

static const char *parse_chars(tli_string *out, const tli_form *form, tli_chars text) {
    if (text.length && memchr(text.start, 0, text.length)) return "text without a NUL";
    if (form->type == TL_CHARS) {
        if (text.length > form->size) return "text that fits the field's item_size";
        tli_emit(out, text.start, text.length);
        tli_emit_zeros(out, form->size - text.length);
        return NULL;
    }
    if (form->type == TL_JSON && tli_json_check(text.start, text.length) != TL_OK) return "text that is JSON";
    tli_emit_count(out, text.length + 1);
    tli_emit(out, text.start, text.length);
    return NULL;
}

static bool parse_real(const tli_form *form, tli_chars text, uint64_t *bits) {
    const bool negative = text.length && *text.start == '-';
    const size_t nan_length = strlen(negative ? "-nan" : "nan");
    if (text.length >= nan_length && memcmp(text.start + nan_length - 3, "nan", 3) == 0)
        return parse_nan(form, negative, (tli_chars){text.start + nan_length, text.length - nan_length},
                         bits);
    tl_value number;
    if (!tli_number_parse(text.start, text.length, form->type == TL_F32, &number)) return false;
    *bits = tli_real_to_bits(tli_number_as_real(&number), form->size);
    return true;
}

static const char *range_of(const tli_form *form) {
    static const char *const of_unsigned[] = {[1] = "an integer from 0 to 255",
                                              [2] = "an integer from 0 to 65535",
                                              [4] = "an integer from 0 to 2^32 - 1",
                                              [8] = "an integer from 0 to 2^64 - 1"};
    static const char *const of_signed[] = {[1] = "an integer from -128 to 127",
                                            [2] = "an integer from -32768 to 32767",
                                            [4] = "an integer from -2^31 to 2^31 - 1",
                                            [8] = "an integer from -2^63 to 2^63 - 1"};
    TLI_ASSERT(form->size == tli_type_width(form->type));
    return form->is_signed ? of_signed[form->size] : of_unsigned[form->size];
}

static const char *parse_names(const tli_form *form, tli_chars text, uint64_t *bits) {
    tl_value number;
    if (!tli_names_parse(tli_form_scalar(form), &text, TLI_FILE_NOTATION, &number))
        return form->type == TL_ENUM ? "one of the field's names"
                                     : "some of the field's names, joined by '|'";
    *bits = number.as.natural;
    return NULL;
}

static const char *parse_scalar(const tli_form *form, tli_chars text, uint64_t *bits) {
    if (tli_form_is_named(form)) return parse_names(form, text, bits);
    if (form->type == TL_BOOL) {
        *bits = tli_chars_are(text, "true");
        if (!*bits && !tli_chars_are(text, "false")) return "true or false";
    } else if (tli_form_is_real(form)) {
        if (!parse_real(form, text, bits)) return "a number within the type's range";
    } else if (!tli_scalar_parse_integer(tli_form_scalar(form), text.start, text.length, bits)) {
        return range_of(form);
    }
    return NULL;
}

const char *tli_leaf_parse(tli_string *out, const tli_form *form, tli_slice text) {
    const tli_chars chars = {(const char *)text.data, text.size};
    if (tli_form_is_textual(form)) return parse_chars(out, form, chars);
    if (tli_form_is_bytes(form)) return parse_bytes(out, form, chars);
    if (tli_form_is_id(form)) {
        tl_id id;
        const char *wanted = tli_leaf_id(text, &id);
        tli_emit_fixed(out, id.hi, 8);
        tli_emit_fixed(out, id.lo, 8);
        return wanted;
    }
    uint64_t bits = 0;
    const char *wanted = parse_scalar(form, chars, &bits);
    tli_emit_fixed(out, bits, form->size);
    return wanted;
}

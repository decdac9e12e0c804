// Single values to and from text, bit for bit.
#include <math.h>

#include "text/document/form.h"

// JavaScript keeps the integers below this.
#define SAFE (UINT64_C(1) << 53)

static const char hex[] = "0123456789abcdef";

tli_slice tli_leaf_chars(const tli_form *form, const unsigned char *data) {
    size_t count;
    if (form->type != TL_CHARS) return data = tli_stored_count(data, &count), (tli_slice){data, count - 1};
    const unsigned char *end = memchr(data, 0, form->size);
    return (tli_slice){data, end ? (size_t)(end - data) : form->size};
}

uint64_t tli_leaf_integer(const tli_form *form, const unsigned char *data) {
    TLI_ASSUME(form->size && form->size <= 8);
    const uint64_t bits = tli_fixed_at(data, form->size),
                   sign = form->is_signed ? UINT64_C(1) << (8 * form->size - 1) : 0;
    return (bits ^ sign) - sign;
}

double tli_leaf_real(const tli_form *form, const unsigned char *data) {
    const uint64_t bits = tli_fixed_at(data, form->size);
    float single;
    double real;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return form->type == TL_F32 ? (double)single : real;
}

static unsigned fraction_bits(const tli_form *form) {
    return form->type == TL_F32 ? 23 : 52;
}

/* ---- Formatting ---- */

void tli_emit_id(tli_string *out, tl_id id) {
    tli_emit(out, tli_id_text(id).text, TLI_ID_LENGTH);
}

static void emit_hex(tli_string *out, const unsigned char *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        tli_emit(out, (char[]){hex[data[i] >> 4], hex[data[i] & 15]}, 2);
}

static bool format_integer(tli_string *out, uint64_t bits, bool is_signed) {
    const tl_value number = {is_signed ? TL_I64 : TL_U64, {.natural = bits}};
    tli_emit_text(out, tli_number_text(&number, false).text);
    return (is_signed && number.as.integer < 0 ? 0 - bits : bits) < SAFE;
}

static bool format_real(tli_string *out, const tli_form *form, const unsigned char *data) {
    const tl_value number = {TL_F64, {.real = tli_leaf_real(form, data)}};
    const uint64_t bits = tli_fixed_at(data, form->size), quiet = UINT64_C(1) << (fraction_bits(form) - 1),
                   payload = bits & (2 * quiet - 1);
    const bool negative = data[form->size - 1] >> 7;
    if (isnan(number.as.real)) {
        tli_emit_text(out, negative ? "-nan" : "nan");
        if (payload != quiet) tli_string_format(out, ":%llx", (unsigned long long)payload);
        return false;
    }
    tli_emit_text(out, tli_number_text(&number, form->type == TL_F32).text);
    return isfinite(number.as.real) && !(negative && number.as.real == 0);
}

static bool format_names(tli_string *out, const tli_form *form, uint64_t left) {
    const size_t start = out->count;
    for (const tl_name *name = form->field->names; name < form->field->names + form->field->name_count;
         name++) {
        const uint64_t bits = (uint64_t)name->value;
        if (form->type == TL_ENUM ? bits != left : !bits || bits & ~left) continue;
        tli_emit_text(out, name->name);
        if (!(left &= ~bits)) return false;
        tli_emit_text(out, "|");
    }
    const bool alone = out->count == start;
    return format_integer(out, left, form->is_signed) && alone;
}

bool tli_leaf_format(tli_string *out, const tli_form *form, const unsigned char *data) {
    tli_slice bytes = {data, form->size};
    switch ((int)form->type) {
    case TL_BOOL: return tli_emit_text(out, *data ? "true" : "false"), true;
    case TL_F32:
    case TL_F64: return format_real(out, form, data);
    case TL_ENUM:
    case TL_FLAGS: return format_names(out, form, tli_leaf_integer(form, data));
    case TL_ID:
    case TL_REF: return tli_emit_id(out, tli_stored_id(data)), false;
    case TL_TEXT:
    case TL_JSON:
    case TL_CHARS: return bytes = tli_leaf_chars(form, data), tli_emit(out, bytes.data, bytes.size), false;
    case TL_BYTES:
        return bytes.data = tli_stored_count(data, &bytes.size), emit_hex(out, bytes.data, bytes.size), false;
    case TLI_RAW: return emit_hex(out, data, form->size), false;
    default: return format_integer(out, tli_leaf_integer(form, data), form->is_signed);
    }
}

/* ---- Parsing ---- */

static bool read_hex(const unsigned char *text, size_t count, uint64_t *bits) {
    return tli_hex_scan((const char *)text, count, bits) == count;
}

const char *tli_leaf_id(tli_slice text, tl_id *id) {
    *id = tl_id_nil();
    if (text.size == TLI_ID_LENGTH && tli_id_scan((const char *)text.data, true, id) == TLI_ID_LENGTH)
        return NULL;
    return "a UUID with dashes";
}

static const char *parse_bytes(tli_string *out, const tli_form *form, tli_slice text) {
    if (form->type == TLI_RAW && text.size != 2 * form->size)
        return "two hexadecimal digits for each of its bytes";
    if (form->type == TL_BYTES) tli_emit_count(out, text.size / 2);
    for (size_t i = 0; i < text.size; i += 2) {
        uint64_t byte = 0;
        if (text.size % 2 || !read_hex(text.data + i, 2, &byte)) return "pairs of hexadecimal digits";
        tli_emit_fixed(out, byte, 1);
    }
    return NULL;
}

static const char *parse_chars(tli_string *out, const tli_form *form, tli_slice text) {
    if (text.size && memchr(text.data, 0, text.size)) return "text without a NUL";
    if (form->type == TL_CHARS && text.size > form->size) return "text that fits the field's item_size";
    if (form->type == TL_JSON && tli_json_check((const char *)text.data, text.size) != TL_OK)
        return "text that is JSON";
    if (form->type != TL_CHARS) tli_emit_count(out, text.size + 1);
    tli_emit(out, text.data, text.size);
    if (form->type == TL_CHARS) tli_emit_zeros(out, form->size - text.size);
    return NULL;
}

// Other programs may write 1000 as 1e3 or 1000.0.
static bool parse_integer(const tli_form *form, tli_slice text, uint64_t *bits) {
    tl_value number;
    if (!tli_number_parse((const char *)text.data, text.size, false, &number)) return false;
    if (number.type == TL_F64) {
        if (!(fabs(number.as.real) < (double)SAFE) || (double)(int64_t)number.as.real != number.as.real)
            return false;
        number = tl_int((int64_t)number.as.real);
    }
    const uint64_t most = UINT64_MAX >> (64 - 8 * form->size + form->is_signed);
    *bits = number.as.natural;
    return number.type == TL_I64 && number.as.integer < 0 ? form->is_signed && ~*bits <= most : *bits <= most;
}

static bool parse_name(const tli_form *form, tli_slice text, uint64_t *bits) {
    for (const tl_name *name = form->field->names; name < form->field->names + form->field->name_count;
         name++)
        if (tli_slices_equal(text, (tli_slice){(const unsigned char *)name->name, strlen(name->name)}))
            return *bits = (uint64_t)name->value, true;
    return parse_integer(form, text, bits);
}

static bool parse_flags(const tli_form *form, tli_slice text, uint64_t *bits) {
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        uint64_t more;
        if (end < text.size && text.data[end] != '|') continue;
        if (!parse_name(form, (tli_slice){text.data + start, end - start}, &more)) return false;
        *bits |= more, start = end + 1;
    }
    return true;
}

static bool parse_real(const tli_form *form, tli_slice text, uint64_t *bits) {
    const size_t negative = text.size && *text.data == '-', length = text.size - negative;
    const uint64_t sign = UINT64_C(1) << (8 * form->size - 1), one = UINT64_C(1) << fraction_bits(form);
    if (length >= 3 && memcmp(text.data + negative, "nan", 3) == 0) {
        uint64_t payload = length == 3 ? one / 2 : 0;
        if (length > 3 && (length > 20 || text.data[negative + 3] != ':' ||
                           !read_hex(text.data + negative + 4, length - 4, &payload)))
            return false;
        *bits = negative * sign | (sign - one) | payload;
        return payload && payload < one;
    }
    tl_value number;
    if (!tli_number_parse((const char *)text.data, text.size, form->type == TL_F32, &number)) return false;
    const double real = number.type == TL_I64   ? (double)number.as.integer
                        : number.type == TL_U64 ? (double)number.as.natural
                                                : number.as.real;
    uint32_t single = 0;
    if (form->type == TL_F64) return memcpy(bits, &real, sizeof real), true;
    memcpy(&single, &(float){(float)real}, sizeof single);
    return *bits = single, true;
}

static const char *parse_fixed(const tli_form *form, tli_slice text, uint64_t *bits) {
    static const char *const ranges[2][4] = {
        {"an integer from 0 to 255", "an integer from 0 to 65535", "an integer from 0 to 2^32 - 1",
         "an integer from 0 to 2^64 - 1"},
        {"an integer from -128 to 127", "an integer from -32768 to 32767",
         "an integer from -2^31 to 2^31 - 1", "an integer from -2^63 to 2^63 - 1"}};
    switch (form->type) {
    case TL_BOOL:
        *bits = text.size == 4;
        return text.size == 5 - *bits && memcmp(text.data, *bits ? "true" : "false", text.size) == 0
                   ? NULL
                   : "true or false";
    case TL_F32:
    case TL_F64: return parse_real(form, text, bits) ? NULL : "a number within the type's range";
    case TL_ENUM: return parse_name(form, text, bits) ? NULL : "one of the field's names";
    case TL_FLAGS: return parse_flags(form, text, bits) ? NULL : "some of the field's names, joined by '|'";
    default:
        return parse_integer(form, text, bits) ? NULL : ranges[form->is_signed][tli_lowest_bit(form->size)];
    }
}

const char *tli_leaf_parse(tli_string *out, const tli_form *form, tli_slice text) {
    if (tli_form_is_textual(form)) return parse_chars(out, form, text);
    if (form->type == TL_BYTES || form->type == TLI_RAW) return parse_bytes(out, form, text);
    tl_id id = {0};
    const bool is_id = form->type == TL_ID || form->type == TL_REF;
    const char *wanted = is_id ? tli_leaf_id(text, &id) : parse_fixed(form, text, &id.hi);
    tli_emit_fixed(out, id.hi, is_id ? 8 : form->size);
    if (is_id) tli_emit_fixed(out, id.lo, 8);
    return wanted;
}

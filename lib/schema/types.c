// The rules of field types that hold wherever the values are stored.
#include "schema/types.h"

#include <math.h>
#include <stdio.h>

/* ---- Types ---- */

size_t tli_type_width(tl_type type) {
    static const unsigned char widths[] = {
        [TL_BOOL] = 1, [TL_I8] = 1,  [TL_U8] = 1,  [TL_I16] = 2, [TL_U16] = 2, [TL_I32] = 4, [TL_U32] = 4,
        [TL_F32] = 4,  [TL_I64] = 8, [TL_U64] = 8, [TL_F64] = 8, [TL_ID] = 16, [TL_REF] = 16};
    return (size_t)type < sizeof widths ? widths[type] : 0;
}

size_t tli_type_default_width(tl_type type) {
    if (type == TL_ENUM) return 4;
    if (type == TL_FLAGS) return 8;
    return 0;
}

bool tli_field_is_signed(const tl_field *field, size_t size) {
    const tl_type type = field->type;
    if (type != TL_ENUM) return type == TL_I8 || type == TL_I16 || type == TL_I32 || type == TL_I64;
    // Its values are read as int64_t, so at that width an enum has no room to be unsigned.
    if (size == 8) return true;
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value < 0) return true;
    return false;
}

/* ---- Scalars ---- */

// The least real that rounds to a float's infinity.
#define FLOAT_OVERFLOW 0x1.ffffffp127

static bool real_from_number(size_t size, const tl_value *number, bool may_round, uint64_t *bits) {
    const double real = tli_number_as_real(number);
    if (size == 4 && isfinite(real) && fabs(real) >= FLOAT_OVERFLOW) return false;
    *bits = tli_real_to_bits(real, size);
    if (may_round && number->type == TL_F64) return true;
    const tl_value held = {TL_F64, {.real = tli_real_from_bits(*bits, size)}};
    return tli_number_order(&held, number) == 0;
}

// The number as an integer of 64 bits, if it is one.
static bool as_integer(const tl_value *number, tl_value *integer) {
    *integer = *number;
    if (number->type != TL_F64) return true;
    const double real = number->as.real;
    if (isnan(real) || real < -0x1p63 || real >= 0x1p64) return false;
    if (real < 0) {
        *integer = (tl_value){TL_I64, {.integer = (int64_t)real}};
    } else {
        *integer = (tl_value){TL_U64, {.natural = (uint64_t)real}};
    }
    return tli_number_order(integer, number) == 0;
}

static uint64_t largest_value(tli_scalar scalar) {
    TLI_ASSUME(scalar.size >= 1 && scalar.size <= 8);
    if (scalar.type == TL_BOOL) return 1;
    const uint64_t all_bits = UINT64_MAX >> (64 - 8 * scalar.size);
    return scalar.is_signed ? all_bits >> 1 : all_bits;
}

static bool is_negative(const tl_value *integer) {
    return integer->type == TL_I64 && integer->as.integer < 0;
}

bool tli_scalar_from_number(tli_scalar scalar, const tl_value *number, bool may_round, uint64_t *bits) {
    TLI_ASSERT(tli_is_number(number->type));
    if (tli_type_is_real(scalar.type)) return real_from_number(scalar.size, number, may_round, bits);
    tl_value integer;
    if (!as_integer(number, &integer)) return false;
    *bits = integer.as.natural;
    if (is_negative(&integer)) return scalar.is_signed && ~*bits <= largest_value(scalar);
    return *bits <= largest_value(scalar);
}

bool tli_scalar_parse_integer(tli_scalar scalar, const char *text, size_t length, uint64_t *bits) {
    TLI_ASSERT(!tli_type_is_real(scalar.type));
    tl_value number;
    if (!tli_number_parse(text, length, false, &number) || tli_number_may_be_rounded(&number)) return false;
    return tli_scalar_from_number(scalar, &number, false, bits);
}

/* ---- Names ---- */

const tl_name *tli_name_of(const tl_field *field, int64_t value) {
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value == value) return &field->names[i];
    return NULL;
}

static const tl_name *name_called(const tl_field *field, tli_chars text) {
    for (size_t i = 0; i < field->name_count; i++)
        if (tli_chars_are(text, field->names[i].name)) return &field->names[i];
    return NULL;
}

const tl_name *tli_name_called(const tl_field *field, const char *name) {
    return name_called(field, (tli_chars){name, strlen(name)});
}

bool tli_same_names(const tl_field *a, const tl_field *b) {
    if (a->name_count != b->name_count) return false;
    for (size_t i = 0; i < a->name_count; i++)
        if (a->names[i].value != b->names[i].value || strcmp(a->names[i].name, b->names[i].name) != 0)
            return false;
    return true;
}

// Goes through the names that spell a value of an enum or flags.
typedef struct speller {
    tli_scalar scalar;
    tli_notation notation;
    uint64_t all;     // the value
    uint64_t left;    // the bits of it that no name has stood for yet
    size_t next;      // the number of the next name to try
    size_t found;     // how many names it has given
    bool single_bits; // this pass over the names takes only those for one bit
} speller;

static speller start_spelling(tli_scalar scalar, const tl_value *number, tli_notation notation) {
    TLI_ASSERT(tli_type_is_named(scalar.type));
    TLI_ASSERT(number->type == TL_I64 || number->type == TL_U64);
    return (speller){.scalar = scalar,
                     .notation = notation,
                     .all = number->as.natural,
                     .left = number->as.natural,
                     .single_bits = scalar.type == TL_FLAGS && notation == TLI_API_NOTATION};
}

static bool name_applies(const speller *own, uint64_t bits) {
    if (own->scalar.type == TL_ENUM) return !own->found && bits == own->all;
    if (!(bits & own->left)) return false;
    if (own->notation == TLI_FILE_NOTATION) return !(bits & ~own->left);
    if (own->single_bits && (bits & (bits - 1))) return false;
    return !(bits & ~own->all);
}

// NULL at the end.
static const tl_name *next_name(speller *own) {
    const tl_field *field = own->scalar.field;
    if (own->found && !own->left) return NULL;
    while (own->next < field->name_count) {
        const tl_name *name = &field->names[own->next++];
        if (!name_applies(own, (uint64_t)name->value)) continue;
        own->left &= ~(uint64_t)name->value;
        own->found++;
        return name;
    }
    if (!own->single_bits) return NULL;
    own->single_bits = false;
    own->next = 0;
    return next_name(own);
}

bool tli_names_format(tli_scalar scalar, const tl_value *number, tli_notation notation, tli_put_fn *put,
                      void *out) {
    speller own = start_spelling(scalar, number, notation);
    for (const tl_name *name = next_name(&own); name; name = next_name(&own)) {
        if (own.found > 1) put(out, "|", 1);
        put(out, name->name, strlen(name->name));
    }
    if (own.found && !own.left) return true;
    if (own.found) put(out, "|", 1);
    tli_value_format(&(tl_value){number->type, {.natural = own.left}}, false, put, out);
    return own.found > 0;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

tli_chars tli_chars_trim(tli_chars text) {
    while (text.length && is_blank(*text.start)) {
        text.start++;
        text.length--;
    }
    while (text.length && is_blank(text.start[text.length - 1]))
        text.length--;
    return text;
}

bool tli_chars_are(tli_chars text, const char *word) {
    return strlen(word) == text.length && (!text.length || memcmp(text.start, word, text.length) == 0);
}

static bool parse_name_or_number(tli_scalar scalar, tli_chars *text, tli_notation notation,
                                 tl_value *number) {
    if (notation == TLI_API_NOTATION) *text = tli_chars_trim(*text);
    const tl_name *name = name_called(scalar.field, *text);
    *number = (tl_value){tli_scalar_value_type(scalar.type), {.integer = name ? name->value : 0}};
    if (name) return true;
    if (notation == TLI_FILE_NOTATION)
        return tli_scalar_parse_integer(scalar, text->start, text->length, &number->as.natural);
    // Whether the field can hold it is left to the write, which has a better message for that.
    if (!tli_number_parse(text->start, text->length, false, number) || number->type == TL_F64) return false;
    return scalar.type == TL_ENUM || !is_negative(number);
}

bool tli_names_parse(tli_scalar scalar, tli_chars *text, tli_notation notation, tl_value *number) {
    TLI_ASSERT(tli_type_is_named(scalar.type));
    if (scalar.type == TL_ENUM) return parse_name_or_number(scalar, text, notation, number);
    *number = (tl_value){TL_U64, {.natural = 0}};
    if (!text->length) return notation == TLI_API_NOTATION;
    const char *at = text->start;
    const char *const end = at + text->length;
    for (;;) {
        const char *bar = memchr(at, '|', (size_t)(end - at));
        *text = (tli_chars){at, (size_t)((bar ? bar : end) - at)};
        tl_value part;
        if (!parse_name_or_number(scalar, text, notation, &part)) return false;
        number->as.natural |= part.as.natural;
        if (!bar) return true;
        at = bar + 1;
    }
}

// The name that would stand for some of `bits`, which are not 0; or NULL.
static const tl_name *name_within(tli_scalar scalar, uint64_t bits) {
    if (scalar.type == TL_ENUM) return tli_name_of(scalar.field, (int64_t)bits);
    for (size_t i = 0; i < scalar.field->name_count; i++) {
        const uint64_t named = (uint64_t)scalar.field->names[i].value;
        if (named && !(named & ~bits)) return &scalar.field->names[i];
    }
    return NULL;
}

// The name in `to` for one of `from`: the same, or else another that `from` has for its value.
static const tl_name *counterpart_of_name(const tl_field *to, const tl_field *from, const tl_name *name) {
    const tl_name *found = name_called(to, (tli_chars){name->name, strlen(name->name)});
    for (const tl_name *other = from->names; !found && other < from->names + from->name_count; other++)
        if (other->value == name->value)
            found = name_called(to, (tli_chars){other->name, strlen(other->name)});
    return found;
}

tl_status tli_names_convert(tli_scalar to, tli_scalar from, tl_value *number) {
    TLI_ASSERT(tli_type_is_named(to.type));
    const char *const field = to.field->name;
    speller own = start_spelling(from, number, TLI_API_NOTATION);
    uint64_t bits = 0;
    for (const tl_name *name = next_name(&own); name; name = next_name(&own)) {
        const tl_name *same = counterpart_of_name(to.field, from.field, name);
        if (!same)
            return TLI_FAIL(TL_ERR_CONFLICT, "field '%s': it has no value named '%s'", field, name->name);
        bits |= (uint64_t)same->value;
    }
    const bool several = own.found > 1 || (own.found && own.left);
    if (to.type == TL_ENUM && several)
        return TLI_FAIL(TL_ERR_CONFLICT, "field '%s': an enum cannot hold several flags", field);
    // 0 with no name is a value that was never set, whatever it is called now.
    const tl_name *gained = own.left ? name_within(to, own.left) : NULL;
    if (gained)
        return TLI_FAIL(TL_ERR_CONFLICT, "field '%s': a number that had no name would become '%s'", field,
                        gained->name);
    if (own.found) number->type = tli_scalar_value_type(to.type);
    number->as.natural = bits | own.left;
    return TL_OK;
}

/* ---- Other text forms ---- */

static void put_string(const char *text, tli_put_fn *put, void *out) {
    put(out, text, strlen(text));
}

static void put_hex(const unsigned char *bytes, size_t count, tli_put_fn *put, void *out) {
    static const char digits[] = "0123456789abcdef";
    char piece[128];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        piece[length++] = digits[bytes[i] >> 4];
        piece[length++] = digits[bytes[i] & 15];
        if (length < sizeof piece && i + 1 < count) continue;
        put(out, piece, length);
        length = 0;
    }
}

void tli_value_format(const tl_value *value, bool single, tli_put_fn *put, void *out) {
    switch (value->type) {
    case TL_BOOL: put_string(value->as.boolean ? "true" : "false", put, out); break;
    case TL_I64:
    case TL_U64:
    case TL_F64: put_string(tli_number_text(value, single).text, put, out); break;
    case TL_ID: put(out, tli_id_text(value->as.id).text, TLI_ID_LENGTH); break;
    case TL_TEXT: put(out, value->as.text.chars, value->as.text.length); break;
    case TL_BYTES: put_hex(value->as.list.items, value->as.list.count, put, out); break;
    default: break;
    }
}

bool tli_hex_parse(tli_chars text, unsigned char *bytes) {
    if (text.length % 2) return false;
    for (size_t i = 0; i < text.length / 2; i++) {
        uint64_t byte = 0;
        if (tli_hex_scan(text.start + 2 * i, 2, &byte) != 2) return false;
        bytes[i] = (unsigned char)byte;
    }
    return true;
}

/* ---- Paths ---- */

// A name may hold dots, brackets and commas itself, so the longest that fits is taken.
size_t tli_path_take_member(const tl_field *whole, const char **path) {
    size_t best = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; i < whole->field_count; i++) {
        const char *name = whole->fields[i].name;
        if (*name != **path) continue;
        const size_t length = strlen(name);
        if (length <= longest || strncmp(name, *path, length) != 0) continue;
        const char after = (*path)[length];
        if (after && after != '.' && after != '[' && after != ',') continue;
        best = i;
        longest = length;
    }
    *path += longest;
    return best;
}

bool tli_path_take_index(const char **path, size_t *index) {
    TLI_ASSERT(**path == '[');
    const char *const first = *path + 1;
    const char *at = first;
    *index = 0;
    for (; *at >= '0' && *at <= '9' && *index < SIZE_MAX / 16; at++)
        *index = *index * 10 + (size_t)(*at - '0');
    if (at == first || *at != ']') return false;
    *path = at + 1;
    return true;
}

const char *tli_path_of_member(tli_arena *arena, const char *path, const char *name) {
    return tli_arena_join(arena, path, *path ? "." : "", name);
}

const char *tli_path_of_item(tli_arena *arena, const char *path, size_t index) {
    char suffix[24];
    (void)snprintf(suffix, sizeof suffix, "[%zu]", index);
    return tli_arena_join(arena, path, "", suffix);
}

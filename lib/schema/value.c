// Reading a member of a row as a tl_value, and writing one to it.
#include "schema/text.h"

tl_value tl_null(void) {
    return (tl_value){0};
}

tl_value tl_bool(bool value) {
    return (tl_value){TL_BOOL, {.boolean = value}};
}

tl_value tl_int(int64_t value) {
    return (tl_value){TL_I64, {.integer = value}};
}

tl_value tl_uint(uint64_t value) {
    return (tl_value){TL_U64, {.natural = value}};
}

tl_value tl_real(double value) {
    return (tl_value){TL_F64, {.real = value}};
}

tl_value tl_text(const char *text) {
    if (!text) return tl_null();
    return (tl_value){TL_TEXT, {.text = {text, strlen(text)}}};
}

tl_value tl_ref(tl_id id) {
    return (tl_value){TL_ID, {.id = id}};
}

tl_status tli_in_table(const char *name) {
    const tl_status status = tl_last_status();
    TLI_ASSERT(status != TL_OK);
    const char *text = tl_last_error();
    const bool names_field = strncmp(text, "field ", strlen("field ")) == 0;
    return TLI_FAIL(status, "table '%s'%s %s", name, names_field ? "," : ":", text);
}

/* ---- Reading ---- */

uint64_t tli_load_bits(const unsigned char *at, size_t size) {
    if (size == 8) {
        uint64_t bits;
        memcpy(&bits, at, sizeof bits);
        return bits;
    }
    if (size == 4) {
        uint32_t bits;
        memcpy(&bits, at, sizeof bits);
        return bits;
    }
    if (size == 2) {
        uint16_t bits;
        memcpy(&bits, at, sizeof bits);
        return bits;
    }
    TLI_ASSERT(size == 1);
    return *at;
}

void tli_store_bits(unsigned char *at, size_t size, uint64_t value) {
    if (size == 8) {
        memcpy(at, &value, 8);
    } else if (size == 4) {
        memcpy(at, &(uint32_t){(uint32_t)value}, 4);
    } else if (size == 2) {
        memcpy(at, &(uint16_t){(uint16_t)value}, 2);
    } else {
        TLI_ASSERT(size == 1);
        *at = (unsigned char)value;
    }
}

tl_type tli_read_type(const tli_shape *shape) {
    if (tli_is_sequence(shape)) return TL_LIST;
    if (tli_is_textual(shape)) return TL_TEXT;
    if (shape->type == TL_ID || shape->type == TL_REF) return TL_ID;
    if (shape->type == TL_BYTES || shape->type == TL_STRUCT) return shape->type;
    return tli_scalar_value_type(shape->type);
}

static tl_value read_chars(const unsigned char *at, size_t size) {
    const unsigned char *end = memchr(at, 0, size);
    return (tl_value){TL_TEXT, {.text = {(const char *)at, end ? (size_t)(end - at) : size}}};
}

static tl_value read_ref(const unsigned char *at) {
    const tl_id target = tli_id_at(at);
    if (tl_id_is_nil(target)) return tl_null();
    return tl_ref(target);
}

tl_value tli_read(const tli_shape *shape, const unsigned char *base) {
    if (tli_is_flagged_null(shape, base)) return tl_null();
    const unsigned char *at = base + shape->offset;
    switch ((int)shape->type) {
    case TL_TEXT:
    case TL_JSON: return tl_text(tli_text_at(at));
    case TL_CHARS: return read_chars(at, shape->size);
    case TL_ID: return tl_ref(tli_id_at(at));
    case TL_REF: return read_ref(at);
    case TL_STRUCT: return (tl_value){TL_STRUCT, {.list = {at, 1}}};
    case TL_BYTES: return (tl_value){TL_BYTES, {.list = tli_items(shape, base)}};
    case TL_LIST:
    case TLI_ARRAY: return (tl_value){TL_LIST, {.list = tli_items(shape, base)}};
    default: return tli_scalar_value(tli_scalar_of(shape), tli_load_bits(at, shape->size));
    }
}

/* ---- Ranges ---- */

static tl_status check_number_range(const tli_shape *shape, const tl_value *number) {
    if (tli_number_in_range(shape->field, number)) return TL_OK;
    const tl_value min = tl_real(shape->field->min);
    const tl_value max = tl_real(shape->field->max);
    return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%s is outside the range %s to %s",
                          tli_number_text(number, shape->type == TL_F32).text,
                          tli_number_text(&min, false).text, tli_number_text(&max, false).text);
}

// Checks every number in a value.
static tl_status check_range(const tli_shape *shape, const unsigned char *base) {
    const tl_value value = tli_read(shape, base);
    if (tli_is_number(value.type)) return check_number_range(shape, &value);
    if (value.type == TL_LIST) {
        for (size_t i = 0; i < value.as.list.count; i++)
            TLI_TRY(check_range(shape->inner, tli_item(shape, value.as.list, i)));
    } else if (value.type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++)
            TLI_TRY(check_range(&shape->inner[i], base + shape->offset));
    }
    return TL_OK;
}

/* ---- Writing ---- */

static tl_status write_number(const tli_shape *shape, unsigned char *at, const tl_value *number,
                              tli_write_mode mode) {
    uint64_t bits;
    if (!tli_scalar_from_number(tli_scalar_of(shape), number, mode == TLI_USER_INPUT, &bits))
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%s cannot hold %s exactly", tli_type_name(shape->type),
                              tli_number_text(number, false).text);
    tli_store_bits(at, shape->size, bits);
    return TL_OK;
}

// Only the program itself may fill the whole array, since it may count on a NUL. What it wrote can be written
// back.
static tl_status write_chars(const tli_shape *shape, unsigned char *at, const char *text, size_t length) {
    if (length == shape->size && memcmp(at, text, length) == 0) return TL_OK;
    if (length >= shape->size)
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%zu bytes of text and a NUL do not fit %zu", length,
                              shape->size);
    tli_copy(at, text, length);
    memset(at + length, 0, shape->size - length);
    return TL_OK;
}

static tl_status write_text(const tli_shape *shape, unsigned char *at, const tl_value *value,
                            tli_arena *arena) {
    const char *text = value->as.text.chars;
    const size_t length = value->as.text.length;
    if (length && memchr(text, 0, length))
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%s", "text cannot hold a NUL");
    if (shape->type == TL_CHARS) return write_chars(shape, at, text, length);
    const char *copy = tli_arena_text(arena, text, length);
    if (!copy) return TL_ERR_NOMEM;
    memcpy(at, (const void *)&copy, sizeof copy);
    return TL_OK;
}

// A struct comes as one item.
static tl_status write_items(const tli_shape *shape, unsigned char *at, tl_list list) {
    if (list.count && !list.items)
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "count is %zu, but items is NULL", list.count);
    if (shape->type == TL_LIST || shape->type == TL_BYTES) {
        memcpy(at, &list, sizeof list);
        return TL_OK;
    }
    const size_t count = shape->type == TL_STRUCT ? 1 : shape->count;
    if (list.count != count)
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "it has %zu items, not %zu", count, list.count);
    tli_copy(at, list.items, shape->size);
    return TL_OK;
}

static tl_status write_present(const tli_shape *shape, unsigned char *at, tl_value value, tli_write_mode mode,
                               tli_arena *arena) {
    TLI_ASSERT(value.type);
    if (tli_is_named(shape) && value.type == TL_TEXT)
        TLI_TRY(tli_parse_names(shape, value.as.text.chars, value.as.text.length, TL_ERR_ARG, &value));
    // A bool is written as the number 0 or 1. Only stored data may go from a bool to a field of numbers.
    if (value.type == TL_BOOL && (shape->type == TL_BOOL || mode == TLI_EXACT))
        value = tl_int(value.as.boolean);
    const tl_type wanted = shape->type == TL_BOOL ? TL_I64 : tli_read_type(shape);
    if (!tli_values_comparable(wanted, value.type))
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%s cannot take %s", tli_type_name(shape->type),
                              tli_type_name(value.type));
    switch (wanted) {
    case TL_TEXT: return write_text(shape, at, &value, arena);
    case TL_ID: memcpy(at, &value.as.id, sizeof(tl_id)); return TL_OK;
    case TL_BYTES:
    case TL_LIST:
    case TL_STRUCT: return write_items(shape, at, value.as.list);
    default: return write_number(shape, at, &value, mode);
    }
}

tl_status tli_write_value(const tli_shape *shape, unsigned char *base, tl_value value, tli_write_mode mode,
                          tli_arena *arena) {
    TLI_ASSERT(base);
    if (value.type) {
        TLI_TRY(write_present(shape, base + shape->offset, value, mode, arena));
    } else {
        if (!tli_can_be_null(shape)) return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "%s", "it cannot be null");
        memset(base + shape->offset, 0, shape->size);
    }
    if (shape->present != TLI_ALWAYS) base[shape->present] = value.type != 0;
    if (mode == TLI_EXACT) return TL_OK;
    return check_range(shape, base);
}

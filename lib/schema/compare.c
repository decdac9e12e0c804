// Comparing and ordering values.
#include <math.h>

#include "schema/schema.h"

static bool items_equal(const tli_shape *shape, tl_list a, tl_list b) {
    if (a.count != b.count) return false;
    if (a.items == b.items || !a.count) return true;
    if (!a.items || !b.items) return false;
    if (!shape->inner || tli_is_plain(shape->inner))
        return memcmp(a.items, b.items, a.count * (shape->inner ? shape->inner->size : 1)) == 0;
    for (size_t i = 0; i < a.count; i++)
        if (!tli_equal(shape->inner, tli_item(shape, a, i), tli_item(shape, b, i))) return false;
    return true;
}

TLI_NOINLINE bool tli_equal(const tli_shape *shape, const unsigned char *a, const unsigned char *b) {
    if (tli_is_flagged_null(shape, a) || tli_is_flagged_null(shape, b))
        return tli_is_flagged_null(shape, a) == tli_is_flagged_null(shape, b);
    if (tli_is_sequence(shape) || shape->type == TL_BYTES)
        return items_equal(shape, tli_items(shape, a), tli_items(shape, b));
    a += shape->offset, b += shape->offset;
    if (tli_is_pointer(shape)) {
        const char *left = tli_text_at(a), *right = tli_text_at(b);
        return left == right || (left && right && strcmp(left, right) == 0);
    }
    if (shape->type == TL_CHARS) return strncmp((const char *)a, (const char *)b, shape->size) == 0;
    if (shape->type == TL_BOOL) return !*a == !*b;
    if (shape->type != TL_STRUCT) return tli_same_bytes(a, b, shape->size);
    for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++) {
        const bool untouched = member->present == TLI_ALWAYS &&
                               tli_same_bytes(a + member->offset, b + member->offset, member->size);
        if (!untouched && !tli_equal(member, a, b)) return false;
    }
    return true;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static bool is_number(tl_type type) {
    return type == TL_I64 || type == TL_U64 || type == TL_F64;
}

bool tli_values_comparable(tl_type a, tl_type b) {
    return !a || !b || a == b || (is_number(a) && is_number(b));
}

// The integer is not rounded: the real is cut to its whole part, and then its fraction decides.
static int order_with_real(const tl_value *integer, double real) {
    const bool natural = integer->type == TL_U64;
    if (isnan(real) || real >= (natural ? 0x1p64 : 0x1p63)) return -1;
    if (real < (natural ? 0.0 : -0x1p63)) return 1;
    const int whole =
        natural ? ORDER(integer->as.natural, (uint64_t)real) : ORDER(integer->as.integer, (int64_t)real);
    return whole ? whole : ORDER(natural ? (double)(uint64_t)real : (double)(int64_t)real, real);
}

static int order_mixed(const tl_value *a, const tl_value *b) {
    if (b->type == TL_F64) return order_with_real(a, b->as.real);
    if (a->type != TL_I64) return -order_mixed(b, a);
    return a->as.integer < 0 ? -1 : ORDER(a->as.natural, b->as.natural);
}

static int order_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    const int order = a_size && b_size ? memcmp(a, b, a_size < b_size ? a_size : b_size) : 0;
    return order ? order : ORDER(a_size, b_size);
}

int tli_value_order(const tl_value *a, const tl_value *b) {
    if (!a->type || !b->type) return (a->type != 0) - (b->type != 0);
    if (a->type != b->type) return order_mixed(a, b);
    switch (a->type) {
    case TL_BOOL: return ORDER(a->as.boolean, b->as.boolean);
    case TL_I64: return ORDER(a->as.integer, b->as.integer);
    case TL_U64: return ORDER(a->as.natural, b->as.natural);
    case TL_F64:
        if (isnan(a->as.real) || isnan(b->as.real)) return !isnan(b->as.real) - !isnan(a->as.real);
        return ORDER(a->as.real, b->as.real);
    case TL_ID: return tl_id_compare(a->as.id, b->as.id);
    case TL_TEXT:
        return order_bytes(a->as.text.chars, a->as.text.length, b->as.text.chars, b->as.text.length);
    default: return order_bytes(a->as.list.items, a->as.list.count, b->as.list.items, b->as.list.count);
    }
}

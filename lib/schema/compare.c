// Comparing the values in rows, ordering single values, and comparing layouts.
#include "schema/schema.h"

/* ---- Equality ---- */

static bool items_equal(const tli_shape *shape, tl_list a, tl_list b) {
    if (a.count != b.count) return false;
    if (a.items == b.items || !a.count) return true;
    if (!a.items || !b.items) return false;
    if (shape->type == TL_BYTES) return memcmp(a.items, b.items, a.count) == 0;
    if (tli_is_plain(shape->inner)) return memcmp(a.items, b.items, a.count * shape->inner->size) == 0;
    for (size_t i = 0; i < a.count; i++)
        if (!tli_equal(shape->inner, tli_item(shape, a, i), tli_item(shape, b, i))) return false;
    return true;
}

// `a` and `b` are the structs themselves.
TLI_INLINE bool members_equal(const tli_shape *shape, const unsigned char *a, const unsigned char *b) {
    for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++) {
        // Most members of a changed row are untouched, and this test for that takes no call.
        const bool untouched = member->present == TLI_ALWAYS &&
                               tli_same_bytes(a + member->offset, b + member->offset, member->size);
        if (!untouched && !tli_equal(member, a, b)) return false;
    }
    return true;
}

TLI_NOINLINE bool tli_equal(const tli_shape *shape, const unsigned char *a, const unsigned char *b) {
    if (tli_is_flagged_null(shape, a) || tli_is_flagged_null(shape, b))
        return tli_is_flagged_null(shape, a) == tli_is_flagged_null(shape, b);
    if (tli_is_sequence(shape) || shape->type == TL_BYTES)
        return items_equal(shape, tli_items(shape, a), tli_items(shape, b));
    a += shape->offset;
    b += shape->offset;
    if (tli_is_pointer(shape)) {
        const char *left = tli_text_at(a);
        const char *right = tli_text_at(b);
        return left == right || (left && right && strcmp(left, right) == 0);
    }
    if (shape->type == TL_CHARS) return strncmp((const char *)a, (const char *)b, shape->size) == 0;
    if (shape->type == TL_BOOL) return (*a != 0) == (*b != 0);
    if (shape->type == TL_STRUCT) return members_equal(shape, a, b);
    return tli_same_bytes(a, b, shape->size);
}

/* ---- Order ---- */

bool tli_values_comparable(tl_type a, tl_type b) {
    return !a || !b || a == b || (tli_is_number(a) && tli_is_number(b));
}

static int order_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    const size_t common = a_size < b_size ? a_size : b_size;
    const int order = common ? memcmp(a, b, common) : 0;
    return order ? order : TLI_ORDER(a_size, b_size);
}

int tli_value_order(const tl_value *a, const tl_value *b) {
    TLI_ASSERT(tli_values_comparable(a->type, b->type));
    if (!a->type || !b->type) return TLI_ORDER(a->type, b->type);
    if (a->type != b->type) return tli_number_order(a, b);
    switch (a->type) {
    case TL_BOOL: return TLI_ORDER(a->as.boolean, b->as.boolean);
    case TL_I64: return TLI_ORDER(a->as.integer, b->as.integer);
    case TL_U64: return TLI_ORDER(a->as.natural, b->as.natural);
    case TL_F64: return tli_real_order(a->as.real, b->as.real);
    case TL_ID: return tl_id_compare(a->as.id, b->as.id);
    case TL_TEXT:
        return order_bytes(a->as.text.chars, a->as.text.length, b->as.text.chars, b->as.text.length);
    default:
        TLI_ASSERT(a->type == TL_BYTES);
        return order_bytes(a->as.list.items, a->as.list.count, b->as.list.items, b->as.list.count);
    }
}

/* ---- Layouts ---- */

static const tli_shape *member_at_offset(const tli_shape *shape, size_t offset) {
    for (size_t i = 0; i < shape->count; i++)
        if (shape->inner[i].offset == offset) return &shape->inner[i];
    return NULL;
}

bool tli_same_layout(const tli_shape *a, const tli_shape *b) {
    if (a->type != b->type || a->offset != b->offset || a->size != b->size || a->present != b->present ||
        a->count != b->count)
        return false;
    if (tli_is_sequence(a)) return tli_same_layout(a->inner, b->inner);
    if (a->type != TL_STRUCT) return true;
    for (size_t i = 0; i < a->count; i++) {
        const tli_shape *other = member_at_offset(b, a->inner[i].offset);
        if (!other || !tli_same_layout(&a->inner[i], other)) return false;
    }
    return true;
}

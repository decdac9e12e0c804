// Optional fields: nullable ones in which writing a value is enough, whether or not the flag is set with it.
//
// A row with a value and a false flag has either been given the value, or had the flag cleared. The field's
// *seen* flag tells which, since it keeps what the null flag was when the table last had the row.
#include "schema/schema.h"

// Padding does not count.
// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static bool is_zero(const tli_shape *shape, const unsigned char *base) {
    const unsigned char *at = base + shape->offset;
    if (shape->type == TL_LIST || shape->type == TL_BYTES) return !tli_items(shape, base).count;
    if (shape->type == TL_CHARS) return !*at;
    if (shape->type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++) {
            const tli_shape *member = &shape->inner[i];
            if ((member->present != TLI_ALWAYS && at[member->present]) || !is_zero(member, at)) return false;
        }
        return true;
    }
    if (shape->type == TLI_ARRAY) {
        for (size_t i = 0; i < shape->count; i++)
            if (!is_zero(shape->inner, at + i * shape->inner->size)) return false;
        return true;
    }
    for (size_t i = 0; i < shape->size; i++)
        if (at[i]) return false;
    return true;
}

void tli_update_optional_members(const tli_shape *whole, unsigned char *row) {
    for (size_t i = 0; i < whole->count; i++) {
        const tli_shape *member = &whole->inner[i];
        if (!member->field->seen_offset) continue;
        unsigned char *present = row + member->present;
        unsigned char *seen = row + member->field->seen_offset;
        if (!*present && !is_zero(member, row)) {
            if (!*seen) {
                *present = true;
            } else if (member->owns) {
                continue; // The row may own these blocks, until a set takes them out of the null.
            } else {
                memset(row + member->offset, 0, member->size);
            }
        }
        *seen = *present;
    }
}

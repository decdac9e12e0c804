// Writing the fields of one row over another, and leaving alone the members that no field describes.
#include "schema/schema.h"

// The items keep their other members if the list keeps its length.
static tl_status overlay_list(const tli_shape *shape, unsigned char *base, const unsigned char *from,
                              tli_arena *arena) {
    const tl_list old = tli_items(shape, base), source = tli_items(shape, from);
    const tl_list list = {tli_arena_array(arena, source.count, shape->inner->size), source.count};
    if (!list.items) return TL_ERR_NOMEM;
    if (old.count == list.count) tli_copy((void *)list.items, old.items, list.count * shape->inner->size);
    for (size_t i = 0; i < list.count; i++)
        TLI_TRY(tli_overlay(shape->inner, tli_item(shape, list, i), tli_item(shape, source, i), arena));
    memcpy(base + shape->offset, &list, sizeof list);
    return TL_OK;
}

tl_status tli_overlay(const tli_shape *shape, unsigned char *base, const unsigned char *from,
                      tli_arena *arena) {
    if (!shape->has_gaps) {
        tli_copy_value(shape, base, from);
        return TL_OK;
    }
    if (shape->present != TLI_ALWAYS) base[shape->present] = from[shape->present];
    if (shape->type == TL_LIST) return overlay_list(shape, base, from, arena);
    for (size_t i = 0; i < shape->count; i++) {
        const bool member = shape->type == TL_STRUCT;
        const size_t offset = shape->offset + (member ? 0 : i * shape->inner->size);
        TLI_TRY(tli_overlay(member ? &shape->inner[i] : shape->inner, base + offset, from + offset, arena));
    }
    return TL_OK;
}

tl_status tli_row_overlay(const tl_table *table, void *row, const void *from, tli_arena *arena) {
    if (table->schema) return tli_overlay(&table->schema->row, row, from, arena);
    tli_copy(row, from, table->size);
    return TL_OK;
}

tl_status tli_merge(const tli_shape *shape, unsigned char *base, const unsigned char *before,
                    const unsigned char *after, tli_arena *arena, const tl_field **clash) {
    if (shape->type != TL_STRUCT || shape->present != TLI_ALWAYS) {
        if (tli_equal(shape, before, after)) return TL_OK;
        if (tli_equal(shape, base, before)) return tli_overlay(shape, base, after, arena);
        *clash = shape->field;
        return TL_ERR_CONFLICT;
    }
    const size_t offset = shape->offset;
    for (size_t i = 0; i < shape->count; i++)
        TLI_TRY(tli_merge(&shape->inner[i], base + offset, before + offset, after + offset, arena, clash));
    return TL_OK;
}

bool tli_same_layout(const tli_shape *a, const tli_shape *b) {
    if (a->type != b->type || a->offset != b->offset || a->size != b->size || a->present != b->present ||
        a->count != b->count)
        return false;
    if (tli_is_sequence(a)) return tli_same_layout(a->inner, b->inner);
    for (size_t i = 0; a->type == TL_STRUCT && i < a->count; i++) {
        const tli_shape *twin = b->inner;
        while (twin < b->inner + b->count && twin->offset != a->inner[i].offset)
            twin++;
        if (twin == b->inner + b->count || !tli_same_layout(&a->inner[i], twin)) return false;
    }
    return true;
}

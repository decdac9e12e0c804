// Writing the fields of one row over another, and leaving alone the members that no field describes.
#include "schema/schema.h"

static tl_status overlay(const tli_shape *shape, unsigned char *base, const unsigned char *from,
                         tli_arena *arena);

static tl_status overlay_items(const tli_shape *shape, tl_list items, tl_list source, tli_arena *arena) {
    TLI_ASSERT(items.count == source.count);
    for (size_t i = 0; i < items.count; i++)
        TLI_TRY(overlay(shape->inner, tli_item(shape, items, i), tli_item(shape, source, i), arena));
    return TL_OK;
}

// The items keep their undescribed members if the list keeps its length.
static tl_status overlay_list(const tli_shape *shape, unsigned char *base, const unsigned char *from,
                              tli_arena *arena) {
    const tl_list old = tli_items(shape, base);
    const tl_list source = tli_items(shape, from);
    if (old.items == source.items && old.count == source.count) return TL_OK;
    void *items = tli_arena_array(arena, source.count, shape->inner->size);
    if (!items) return TL_ERR_NOMEM;
    if (old.count == source.count) tli_copy(items, old.items, old.count * shape->inner->size);
    const tl_list list = {items, source.count};
    TLI_TRY(overlay_items(shape, list, source, arena));
    memcpy(base + shape->offset, &list, sizeof list);
    return TL_OK;
}

static tl_status overlay(const tli_shape *shape, unsigned char *base, const unsigned char *from,
                         tli_arena *arena) {
    if (!shape->has_gaps) {
        tli_copy_value(shape, base, from);
        return TL_OK;
    }
    if (shape->present != TLI_ALWAYS) base[shape->present] = from[shape->present];
    if (shape->type == TL_LIST) return overlay_list(shape, base, from, arena);
    if (shape->type == TLI_ARRAY)
        return overlay_items(shape, tli_items(shape, base), tli_items(shape, from), arena);
    TLI_ASSERT(shape->type == TL_STRUCT);
    for (size_t i = 0; i < shape->count; i++)
        TLI_TRY(overlay(&shape->inner[i], base + shape->offset, from + shape->offset, arena));
    return TL_OK;
}

tl_status tli_row_overlay(const tl_table *table, void *row, const void *from, tli_arena *arena) {
    if (table->schema) return overlay(&table->schema->row, row, from, arena);
    tli_copy(row, from, table->size);
    return TL_OK;
}

tl_status tli_keep_undescribed(const tl_table *table, const void *old, void **row, tli_arena *arena) {
    if (!table->schema || !table->schema->row.has_gaps) return TL_OK;
    void *both = tli_arena_alloc(arena, table->size, 16);
    if (!both) return TL_ERR_NOMEM;
    memcpy(both, old, table->size);
    TLI_TRY(tli_row_overlay(table, both, *row, arena));
    *row = both;
    return TL_OK;
}

tl_status tli_merge(const tli_shape *shape, unsigned char *base, const unsigned char *before,
                    const unsigned char *after, tli_arena *arena, const tl_field **clash) {
    if (shape->type == TL_STRUCT && shape->present == TLI_ALWAYS) {
        const size_t offset = shape->offset;
        for (size_t i = 0; i < shape->count; i++)
            TLI_TRY(
                tli_merge(&shape->inner[i], base + offset, before + offset, after + offset, arena, clash));
        return TL_OK;
    }
    if (tli_equal(shape, before, after)) return TL_OK;
    if (tli_equal(shape, base, before)) return overlay(shape, base, after, arena);
    *clash = shape->field;
    return TL_ERR_CONFLICT;
}

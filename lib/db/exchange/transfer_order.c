// Carrying the order of an ordered table's rows from one database into another.
#include <stdlib.h>

#include "db/exchange/exchange.h"

/* ---- Whether a table is ordered ---- */

tl_status tli_map_order(tli_schema_map *map, const tli_table_map *table) {
    tli_table_state *to = table->to;
    const bool is_ordered = to->order != NULL;
    const bool is_to_be_ordered = table->from->order || to->declared_ordered;
    if (is_ordered == is_to_be_ordered) return TL_OK;
    TLI_TRY(TLI_ROOM(&map->arena.allocator, map->order_swaps, 1));
    tli_order_swap swap = {.table_state = to};
    if (is_ordered) {
        swap.order = tli_swap_row_order(to, NULL);
    } else {
        TLI_TRY(tli_add_row_order(to));
    }
    TLI_PUSH(map->order_swaps, swap);
    return TL_OK;
}

void tli_end_order_swaps(tli_schema_map *map, bool put_back) {
    for (size_t i = 0; i < map->order_swaps.count; i++) {
        const tli_order_swap swap = map->order_swaps.data[i];
        tli_row_order *unused = put_back ? tli_swap_row_order(swap.table_state, swap.order) : swap.order;
        tli_row_order_free(map->to, unused);
    }
    TLI_RELEASE(&map->arena.allocator, map->order_swaps);
}

/* ---- The rows ---- */

static int by_row_position(const void *first, const void *second) {
    const size_t a = *(const size_t *)first;
    const size_t b = *(const size_t *)second;
    if (a == b) return 0;
    return a < b ? -1 : 1;
}

// It goes through the rows or through the originals, whichever are fewer.
static tl_id *list_originals_in_order(tli_schema_map *map, const tl_table *table, size_t *count) {
    const tl_table *shorter = table->head.count < map->copies->head.count ? table : map->copies;
    size_t *positions = tli_arena_array(&map->arena, shorter->head.count, sizeof *positions);
    tl_id *ids = tli_arena_array(&map->arena, shorter->head.count, sizeof *ids);
    if (!positions || !ids) return NULL;
    *count = 0;
    for (size_t i = 0; i < shorter->head.count; i++) {
        const tl_id id = shorter->head.ids[i];
        const size_t position = tl_table_position(table, id);
        if (position != TL_NO_POSITION && tl_table_has(map->copies, id)) positions[(*count)++] = position;
    }
    qsort(positions, *count, sizeof *positions, by_row_position);
    for (size_t i = 0; i < *count; i++)
        ids[i] = tl_table_id_at(table, positions[i]);
    return ids;
}

tl_id *tli_list_carried_rows(tli_schema_map *map, const tli_table_state *from, size_t *count) {
    TLI_ASSERT(from->order);
    if (map->copies) return list_originals_in_order(map, from->table, count);
    tl_id *ids = tli_arena_array(&map->arena, tli_row_count(from), sizeof *ids);
    *count = tl_table_list(from->table, 0, ids, tli_row_count(from));
    return ids;
}

tl_status tli_transfer_order(tli_schema_map *map, tli_table_state *to, const tl_id *ids, size_t count) {
    if (!map->copies) return tli_arrange_rows(to, ids, count);
    tl_id *counterparts = tli_arena_array(&map->arena, count, sizeof *counterparts);
    if (!counterparts) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        counterparts[i] = tli_counterpart(map, ids[i]);
    return tli_arrange_rows(to, counterparts, count);
}

// Merging orders: of edges, fields, enum names and layers.
#include <stdlib.h>

#include "text/merge/merge.h"

/* ---- Any list ---- */

static int by_sort_key(const void *first, const void *second) {
    const tli_ranked *a = first;
    const tli_ranked *b = second;
    if (a->sort_key == b->sort_key) return 0;
    return a->sort_key < b->sort_key ? -1 : 1;
}

// The items that the side lacks come last.
static void sort_as_on(tli_ranked *items, size_t count, int side) {
    for (size_t i = 0; i < count; i++)
        items[i].sort_key = (uint64_t)items[i].ranks[side] << 32 | items[i].number;
    qsort(items, count, sizeof *items, by_sort_key);
}

// For items that are sorted as on `side`: whether `other` has those that both have in the same order.
static bool orders_agree(const tli_ranked *items, size_t count, int side, int other) {
    uint32_t latest = 0;
    for (size_t i = 0; i < count && items[i].ranks[side] != TLI_ABSENT; i++) {
        TLI_ASSERT(i == 0 || items[i - 1].ranks[side] <= items[i].ranks[side]);
        const uint32_t rank = items[i].ranks[other];
        if (rank == TLI_ABSENT) continue;
        if (rank < latest) return false;
        latest = rank;
    }
    return true;
}

// Sorts items that are in the other side's order into that of `leading`. An item that `leading` lacks goes
// just before the next one that both sides have, or with no such item to the end.
static void interleave(tli_ranked *items, size_t count, int leading) {
    const int other = tli_other_side(leading);
    uint64_t next_shared = TLI_ABSENT;
    for (size_t i = count; i-- > 0;) {
        const uint64_t rank = items[i].ranks[leading];
        if (rank == TLI_ABSENT) {
            items[i].sort_key = next_shared << 32 | i;
        } else {
            items[i].sort_key = rank << 32 | UINT32_MAX;
            if (items[i].ranks[other] != TLI_ABSENT) next_shared = rank;
        }
    }
    qsort(items, count, sizeof *items, by_sort_key);
}

// The side that has moved items gives the order.
bool tli_merge_order(const tli_merger *merger, tli_ranked *items, size_t count) {
    TLI_ASSERT(count < UINT32_MAX);
    if (count < 2) return true;
    sort_as_on(items, count, TLI_OURS);
    const bool ours_unchanged = orders_agree(items, count, TLI_OURS, TLI_BASE);
    const bool sides_agree = orders_agree(items, count, TLI_OURS, TLI_THEIRS);
    sort_as_on(items, count, TLI_THEIRS);
    const bool theirs_unchanged = orders_agree(items, count, TLI_THEIRS, TLI_BASE);

    // If neither has moved the base's items and they still disagree, they have added the same items in
    // different places.
    const bool conflict = !sides_agree && ours_unchanged == theirs_unchanged;
    int leading = TLI_OURS;
    if (conflict) {
        leading = merger->winner;
    } else if (ours_unchanged && !theirs_unchanged) {
        leading = TLI_THEIRS;
    }
    if (leading == TLI_THEIRS) sort_as_on(items, count, TLI_OURS);
    interleave(items, count, leading);
    return !conflict;
}

/* ---- A list in which both sides have moved items. It is merged as the rows of an ordered table. ---- */

// A table with a row for each item that `side` has, or with TLI_NEITHER for all.
// The row's id holds the item's `number`.
static tl_status table_of_items(tli_merger *merger, tli_ranked *items, size_t count, int side,
                                tli_part **table) {
    *table = tli_part_new(&merger->result, &(tli_part){.kind = TL_RECORD_TABLE, .name = "", .ordered = true});
    if (!*table) return TL_ERR_NOMEM;
    if (side != TLI_NEITHER) sort_as_on(items, count, side);
    for (size_t i = 0; i < count; i++)
        if (side == TLI_NEITHER || items[i].ranks[side] != TLI_ABSENT)
            TLI_TRY(tli_part_add(&merger->result, *table, &(tli_line){.id = {1, items[i].number}}));
    return tli_part_index(&merger->result, *table);
}

tl_status tli_merge_arrangement(tli_merger *merger, tli_ranked *items, size_t count, bool *clean) {
    *clean = tli_merge_order(merger, items, count);
    if (*clean) return TL_OK;
    tli_part_versions table;
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(table_of_items(merger, items, count, s, &table.sides[s]));
    TLI_TRY(table_of_items(merger, items, count, TLI_NEITHER, &table.result));
    tl_id contested;
    TLI_TRY(tli_merge_places(merger, &table, &contested));
    *clean = tl_id_is_nil(contested);
    TLI_TRY(tli_part_index(&merger->result, table.result));
    for (size_t i = 0; i < count; i++)
        items[i].sort_key = tli_number_of(table.result->numbers, (tl_id){1, items[i].number});
    qsort(items, count, sizeof *items, by_sort_key);
    return TL_OK;
}

/* ---- Edges ---- */

// `adjacency` has each side's edges. It is filled at the first conflict, since most links have none.
static tl_status report_edge_order(tli_merger *merger, const tli_part_versions *link, tl_id entity, int end,
                                   tli_adjacency adjacency[TLI_SIDES]) {
    tli_name_list(&merger->subject, link->result, entity, end, merger->sides[TLI_OURS].db);
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!adjacency[s].edges)
            TLI_TRY(tli_adjacency_of(link->sides[s], end, &merger->temporary, &adjacency[s]));
        const tli_edge_list list = tli_adjacency_find(&adjacency[s], entity);
        if (!list.count) continue;
        const tli_part *compared = link->sides[s == TLI_OURS ? TLI_THEIRS : TLI_OURS];
        const size_t disorder = tli_first_disorder(list, end, compared);
        tli_show_list(&merger->shown[s], list, disorder, end, merger->sides[s].db);
    }
    return tli_report_conflict(merger, "the sides have different orders");
}

static void rank_edges(const tli_part_versions *link, tli_edge_list list, int end, tli_ranked *items) {
    for (uint32_t i = 0; i < list.count; i++) {
        items[i].number = i;
        if (list.count == 1) break; // nothing will read its ranks
        for (int s = 0; s < TLI_SIDES; s++) {
            const tli_line *edge = tli_part_find(link->sides[s], list.edges[i]);
            items[i].ranks[s] = edge ? edge->rank[end] : TLI_ABSENT;
        }
    }
}

tl_status tli_merge_edge_order(tli_merger *merger, const tli_part_versions *link, int end) {
    tli_adjacency merged;
    tli_adjacency sides[TLI_SIDES] = {{0}};
    tli_arena_reset(&merger->temporary);
    TLI_TRY(tli_adjacency_of(link->result, end, &merger->temporary, &merged));
    tli_ranked *items = tli_arena_array(&merger->temporary, merged.count, sizeof *items);
    if (!items) return TL_ERR_NOMEM;
    size_t next = 0;
    while (next < merged.count) {
        const tli_edge_list list = tli_adjacency_at(&merged, next);
        next += list.count;
        rank_edges(link, list, end, items);
        if (!tli_merge_order(merger, items, list.count))
            TLI_TRY(report_edge_order(merger, link, tli_line_end(list.edges[0], end), end, sides));
        for (uint32_t i = 0; i < list.count; i++) {
            tli_line *edge = (tli_line *)list.edges[items[i].number]; // one of the result's own
            edge->rank[end] = i;
        }
    }
    return TL_OK;
}

/* ---- Layers ---- */

#define UNPLACED SIZE_MAX

static tl_status report_layer_order(tli_merger *merger, const char *grid) {
    tli_string_format(&merger->subject, "order of the layers of %s", grid);
    for (int s = 0; s < TLI_SIDES; s++)
        tli_show_layer_order(&merger->shown[s], &merger->sides[s], grid, NULL);
    return tli_report_conflict(merger, "the sides have different orders");
}

// Places the layers of one grid, of which the result's part number `first` is the first.
static tl_status place_layers(tli_merger *merger, uint32_t first, tli_ranked *items) {
    tli_part **const parts = merger->result.parts.data;
    const char *grid = parts[first]->grid.name;
    size_t count = 0;
    for (uint32_t i = first; i < merger->result.parts.count; i++) {
        if (!tli_texts_equal(parts[i]->grid.name, grid)) continue;
        TLI_ASSERT(parts[i]->kind == TL_GRID_TABLE && parts[i]->place == UNPLACED);
        for (int s = 0; s < TLI_SIDES; s++) {
            const tli_part *layer = tli_document_find(&merger->sides[s], parts[i]);
            items[count].ranks[s] = layer ? (uint32_t)layer->place : TLI_ABSENT;
        }
        items[count].number = i;
        count++;
    }
    if (!tli_merge_order(merger, items, count)) TLI_TRY(report_layer_order(merger, grid));
    for (size_t i = 0; i < count; i++)
        parts[items[i].number]->place = i;
    return TL_OK;
}

tl_status tli_merge_layer_order(tli_merger *merger) {
    tli_part **const parts = merger->result.parts.data;
    const size_t count = merger->result.parts.count;
    tli_ranked *items = tli_arena_array(&merger->temporary, count, sizeof *items);
    if (!items) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        parts[i]->place = UNPLACED;
    for (uint32_t i = 0; i < count; i++)
        if (parts[i]->grid.name && parts[i]->place == UNPLACED) TLI_TRY(place_layers(merger, i, items));
    return TL_OK;
}

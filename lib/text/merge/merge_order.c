// Merging orders: of edges, fields, names and layers.
#include <stdlib.h>

#include "text/merge/merge.h"

static int by_key(const void *first, const void *second) {
    const tli_ranked *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_as(tli_ranked *items, size_t count, int side) {
    for (size_t i = 0; i < count; i++)
        items[i].key = (uint64_t)items[i].ranks[side] << 32 | items[i].number;
    qsort(items, count, sizeof *items, by_key);
}

// For items that are sorted as on `side`: whether `other` has those that both have in the same order.
static bool agrees(const tli_ranked *items, size_t count, int side, int other) {
    uint32_t latest = 0;
    for (size_t i = 0; i < count && items[i].ranks[side] != TLI_ABSENT; i++) {
        if (items[i].ranks[other] < latest) return false;
        if (items[i].ranks[other] != TLI_ABSENT) latest = items[i].ranks[other];
    }
    return true;
}

// The side that has moved things gives the order. What only the other has goes just ahead of what follows it
// there.
bool tli_merge_ranks(const tli_merger *merger, tli_ranked *items, size_t count) {
    if (count < 2) return true;
    sort_as(items, count, TLI_OURS);
    const bool ours_kept = agrees(items, count, TLI_OURS, TLI_BASE),
               agreed = agrees(items, count, TLI_OURS, TLI_THEIRS);
    sort_as(items, count, TLI_THEIRS);
    const bool theirs_kept = agrees(items, count, TLI_THEIRS, TLI_BASE),
               clean = agreed || ours_kept != theirs_kept;
    const int leading = !clean ? merger->winner : ours_kept && !theirs_kept ? TLI_THEIRS : TLI_OURS;
    if (leading == TLI_THEIRS) sort_as(items, count, TLI_OURS);
    uint64_t follower = TLI_ABSENT;
    for (size_t i = count; i--;) {
        const uint64_t rank = items[i].ranks[leading];
        items[i].key = rank == TLI_ABSENT ? follower << 32 | i : rank << 32 | UINT32_MAX;
        if (rank != TLI_ABSENT && items[i].ranks[tli_other_side(leading)] != TLI_ABSENT) follower = rank;
    }
    qsort(items, count, sizeof *items, by_key);
    return clean;
}

static tl_status report_lists(tli_merger *merger, const tli_trio *link, tl_id end, int side,
                              tli_lists lists[TLI_SIDES]) {
    tli_name_list(&merger->subject, link->result, end, side, merger->sides[TLI_OURS].db);
    for (int s = 0; s < TLI_SIDES; s++) {
        size_t count;
        if (!lists[s].edges) TLI_TRY(tli_lists_of(link->sides[s], side, &merger->passing, &lists[s]));
        const tli_line *const *edges = tli_lists_find(&lists[s], end, &count);
        const size_t first =
            tli_first_disorder(edges, count, side, link->sides[s == TLI_OURS ? TLI_THEIRS : TLI_OURS]);
        if (count) tli_show_list(&merger->shown[s], edges, count, first, side, merger->sides[s].db);
    }
    return tli_conflict(merger, "the sides have different orders");
}

tl_status tli_merge_lists(tli_merger *merger, const tli_trio *link, int side) {
    tli_lists own, lists[TLI_SIDES] = {{0}};
    tli_arena_reset(&merger->passing);
    TLI_TRY(tli_lists_of(link->result, side, &merger->passing, &own));
    tli_ranked *items = tli_arena_array(&merger->passing, own.count, sizeof *items);
    if (!items) return TL_ERR_NOMEM;
    for (size_t at = 0, count; at < own.count; at += count) {
        const tli_line **edges = own.edges + at;
        count = tli_list_length(edges, own.edges + own.count, side);
        for (uint32_t i = 0; i < count; i++) {
            items[i].number = i;
            for (int s = 0; count > 1 && s < TLI_SIDES; s++) {
                const tli_line *twin = tli_part_find(link->sides[s], edges[i]);
                items[i].ranks[s] = twin ? twin->rank[side] : TLI_ABSENT;
            }
        }
        if (!tli_merge_ranks(merger, items, count))
            TLI_TRY(report_lists(merger, link, tli_line_end(*edges, side), side, lists));
        for (uint32_t i = 0; i < count; i++)
            ((tli_line *)edges[items[i].number])->rank[side] = i;
    }
    return TL_OK;
}

static tl_status report_layers(tli_merger *merger, const char *grid) {
    tli_string_format(&merger->subject, "order of the layers of %s", grid);
    for (int s = 0; s < TLI_SIDES; s++)
        tli_show_layer_order(&merger->shown[s], &merger->sides[s], grid, NULL);
    return tli_conflict(merger, "the sides have different orders");
}

tl_status tli_merge_layer_order(tli_merger *merger) {
    tli_part **const parts = merger->result.parts.data;
    const size_t total = merger->result.parts.count;
    tli_ranked *items = tli_arena_array(&merger->passing, total, sizeof *items);
    if (!items) return TL_ERR_NOMEM;
    for (size_t i = 0; i < total; i++)
        parts[i]->place = SIZE_MAX;
    for (uint32_t first = 0; first < total; first++) {
        const char *grid = parts[first]->grid.name;
        size_t count = 0;
        for (uint32_t i = first; grid && parts[first]->place == SIZE_MAX && i < total; i++) {
            if (!tli_texts_equal(parts[i]->grid.name, grid)) continue;
            for (int s = 0; s < TLI_SIDES; s++) {
                const tli_part *twin = tli_document_find(&merger->sides[s], parts[i]);
                items[count].ranks[s] = twin ? (uint32_t)twin->place : TLI_ABSENT;
            }
            items[count++].number = i;
        }
        if (!tli_merge_ranks(merger, items, count)) TLI_TRY(report_layers(merger, grid));
        for (size_t i = 0; i < count; i++)
            parts[items[i].number]->place = i;
    }
    return TL_OK;
}

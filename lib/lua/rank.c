// Putting the edges of unnamed links back in their places, by their ranks (see undo.h).
//
// An edge is in two lists: that of its `from`, and backwards that of its `to`. One that belongs at an end of
// a list goes there at once. Any other is marked as misplaced, and one pass over the list then moves all that
// are.
#include <stdlib.h>

#include "world.h"

// A row of `world->undo.ranks`. Each edge has one, whose arrays are indexed by `backward`. Each list has one
// too, under the key of an edge to nil, and no edge in the list has a higher `rank` than that.
typedef struct rank_row {
    lua_Integer rank;
    lua_Integer highest_before[2]; // no edge that is ahead of it in the list has a higher rank
    bool misplaced[2];
} rank_row;

// The edges that one entity has on one side of a link.
typedef struct edge_list {
    tl_link *link;
    tl_link *side; // `link`, or if `backward` its inverse
    bool backward;
    tl_id owner;
} edge_list;

/* ---- The table of ranks ---- */

static edge_list list_of(tl_link *link, tl_edge edge, bool backward) {
    if (backward)
        return (edge_list){.link = link, .side = tl_link_inverse(link), .backward = true, .owner = edge.to};
    return (edge_list){.link = link, .side = link, .backward = false, .owner = edge.from};
}

// Each half of one id goes with the other half of the other, which keeps apart the edges of ids that only
// count up.
static tl_id key_of_edge(const tl_link *link, tl_edge edge) {
    const uint64_t salt = (uint64_t)(uintptr_t)link * 0x9E3779B97F4A7C15U;
    return (tl_id){edge.from.hi ^ edge.to.lo ^ salt, edge.from.lo ^ edge.to.hi};
}

static tl_id key_in_list(edge_list list, tl_id target) {
    if (list.backward) return key_of_edge(list.link, (tl_edge){target, list.owner});
    return key_of_edge(list.link, (tl_edge){list.owner, target});
}

static tl_id key_of_list(edge_list list) {
    return key_in_list(list, tl_id_nil());
}

static lua_Integer rank_under(const tll_world *world, tl_id key) {
    const rank_row *row = tl_table_get(world->undo.ranks, key);
    return row ? row->rank : 0;
}

static tl_status set_row(tll_world *world, tl_id key, rank_row row) {
    tll_undo_state *undo = &world->undo;
    if (!undo->ranks) undo->ranks = tl_table_new(&(tl_table_desc){.size = sizeof row});
    if (!undo->ranks) return TL_ERR_NOMEM;
    return tl_table_set(undo->ranks, key, &row);
}

lua_Integer tll_rank_of(const tll_world *world, const tl_link *link, tl_edge edge) {
    return rank_under(world, key_of_edge(link, edge));
}

/* ---- Removing and adding edges ---- */

static void remove_from_list(tl_table *ranks, edge_list list, const rank_row *removed) {
    const tl_id key = key_of_list(list);
    rank_row *list_row = tl_table_get_mut(ranks, key);
    if (!list_row) return;
    if (list_row->rank == removed->rank) list_row->rank = removed->highest_before[list.backward];
    const bool is_empty = tl_id_is_nil(tl_link_target(list.side, list.owner));
    if (is_empty) (void)tl_table_remove(ranks, key);
}

void tll_rank_forget(tll_world *world, tl_link *link, tl_edge edge) {
    tl_table *ranks = world->undo.ranks;
    const tl_id key = key_of_edge(link, edge);
    rank_row removed;
    if (!tl_table_has(ranks, key) || tl_table_take(ranks, key, &removed) != TL_OK) return;
    remove_from_list(ranks, list_of(link, edge, false), &removed);
    remove_from_list(ranks, list_of(link, edge, true), &removed);
}

// For an edge that is last in its list, but belongs further ahead. It is moved now only if it belongs first.
static tl_status move_ahead(tll_world *world, edge_list list, tl_id target, rank_row *row) {
    const tl_id first = tl_link_target(list.side, list.owner);
    rank_row *first_row = tl_table_get_mut(world->undo.ranks, key_in_list(list, first));
    const bool belongs_first = first_row && !tl_id_equal(first, target) &&
                               !first_row->misplaced[list.backward] && row->rank <= first_row->rank;
    if (!belongs_first) {
        row->misplaced[list.backward] = true;
        return TL_OK;
    }
    first_row->highest_before[list.backward] = row->rank;
    return tl_link_move(list.side, list.owner, target, first);
}

// Fills in `row` for one of the edge's lists. A "one" side has no order to keep.
static tl_status add_to_list(tll_world *world, tl_link *link, tl_edge edge, bool backward, rank_row *row) {
    if (tll_has_one_target(link, backward)) return TL_OK;
    const edge_list list = list_of(link, edge, backward);
    const tl_id key = key_of_list(list);
    const lua_Integer highest = rank_under(world, key);
    if (row->rank < highest) return move_ahead(world, list, backward ? edge.from : edge.to, row);
    row->highest_before[backward] = highest < row->rank ? highest : row->rank - 1;
    return set_row(world, key, (rank_row){.rank = row->rank});
}

tl_status tll_rank_add(tll_world *world, tl_link *link, tl_edge edge, lua_Integer rank) {
    TLI_ASSERT(rank > 0 && rank <= world->counter);
    rank_row row = {.rank = rank};
    tl_status status = add_to_list(world, link, edge, false, &row);
    if (status == TL_OK) status = add_to_list(world, link, edge, true, &row);
    if (status == TL_OK) status = set_row(world, key_of_edge(link, edge), row);
    return status;
}

tl_status tll_rank_change(tll_world *world, const tl_link *link, tl_edge edge, lua_Integer rank) {
    TLI_ASSERT(rank > 0 && rank <= world->counter);
    const rank_row row = {.rank = rank,
                          .misplaced = {!tll_has_one_target(link, false), !tll_has_one_target(link, true)}};
    return set_row(world, key_of_edge(link, edge), row);
}

/* ---- Sorting a list ---- */

typedef struct ranked_target {
    tl_id target;
    lua_Integer rank;
} ranked_target;

static int compare_ranks(const void *left, const void *right) {
    const ranked_target *a = left;
    const ranked_target *b = right;
    if (a->rank == b->rank) return 0;
    return a->rank < b->rank ? -1 : 1;
}

// Reads a list's `count` edges, and returns the highest rank. An edge that has none yet is newer than all
// that have one, so it is sorted after them.
static lua_Integer read_list(const tll_world *world, edge_list list, ranked_target *targets, size_t count) {
    lua_Integer highest = 0;
    tl_edge_iter edges = tl_link_edges(list.side, list.owner);
    for (size_t i = 0; i < count && tl_edge_next(&edges); i++) {
        const lua_Integer rank = rank_under(world, key_in_list(list, edges.target));
        targets[i].target = edges.target;
        targets[i].rank = rank != 0 ? rank : world->counter + 1 + (lua_Integer)i;
        if (rank > highest) highest = rank;
    }
    return highest;
}

// From the last to the first, moves each misplaced edge ahead of the one that should follow it.
static tl_status move_misplaced(tll_world *world, edge_list list, const ranked_target *sorted, size_t count) {
    for (size_t left = count; left > 0; left--) {
        const size_t i = left - 1;
        rank_row *row = tl_table_get_mut(world->undo.ranks, key_in_list(list, sorted[i].target));
        if (!row) continue;
        const tl_id next = i + 1 < count ? sorted[i + 1].target : tl_id_nil();
        tl_status status = TL_OK;
        if (row->misplaced[list.backward])
            status = tl_link_move(list.side, list.owner, sorted[i].target, next);
        row->misplaced[list.backward] = false;
        row->highest_before[list.backward] = i > 0 ? sorted[i - 1].rank : 0;
        if (status != TL_OK) return status;
    }
    return TL_OK;
}

static tl_status sort_list(tll_world *world, edge_list list) {
    const size_t count = tl_link_targets(list.side, list.owner, NULL, 0);
    TLI_ASSERT(count > 0);
    ranked_target *targets = calloc(count, sizeof *targets);
    if (!targets) return TL_ERR_NOMEM;
    const lua_Integer highest = read_list(world, list, targets, count);
    qsort(targets, count, sizeof *targets, compare_ranks);
    tl_status status = set_row(world, key_of_list(list), (rank_row){.rank = highest});
    if (status == TL_OK) status = move_misplaced(world, list, targets, count);
    free(targets);
    return status;
}

static tl_status place_in_list(tll_world *world, tl_link *link, tl_edge edge, bool backward) {
    const rank_row *row = tl_table_get(world->undo.ranks, key_of_edge(link, edge));
    if (!row || !row->misplaced[backward]) return TL_OK;
    return sort_list(world, list_of(link, edge, backward));
}

tl_status tll_rank_place(tll_world *world, tl_link *link, tl_edge edge) {
    if (!tl_link_has(link, edge.from, edge.to)) return TL_OK;
    const tl_status status = place_in_list(world, link, edge, false);
    if (status != TL_OK) return status;
    return place_in_list(world, link, edge, true);
}

// Putting the edges of unnamed links back in their places. An edge that belongs at an end of its list goes
// there at once. Any other is marked, and one pass over the list then moves all that are.
#include <stdlib.h>

#include "world.h"

// Of an edge; the arrays are for the list of its `from`, and of its `to`. A list has one too, under an edge
// to nil, and no edge in it has a higher rank than that.
typedef struct ranking {
    lua_Integer rank;
    lua_Integer below[2]; // no edge ahead of it has a higher rank
    bool misplaced[2];
} ranking;

typedef struct list {
    tl_link *link, *side;
    bool backward;
    tl_id owner;
} list;

static list list_of(tl_link *link, tl_edge edge, bool backward) {
    if (backward) return (list){link, tl_link_inverse(link), true, edge.to};
    return (list){link, link, false, edge.from};
}

static tl_id far_end(tl_edge edge, bool backward) {
    return backward ? edge.from : edge.to;
}

bool tll_has_one_target(const tl_link *link, bool backward) {
    const tl_link_kind kind = tl_link_describe(link)->kind;
    return kind == TL_ONE_TO_ONE || kind == (backward ? TL_ONE_TO_MANY : TL_MANY_TO_ONE);
}

// Crossing the halves keeps apart the edges of ids that only count up.
static tl_id key_of(const tl_link *link, tl_edge edge) {
    const uint64_t salt = (uint64_t)(uintptr_t)link * 0x9E3779B97F4A7C15U;
    return (tl_id){edge.from.hi ^ edge.to.lo ^ salt, edge.from.lo ^ edge.to.hi};
}

static tl_id key_in(list own, tl_id target) {
    return key_of(own.link, own.backward ? (tl_edge){target, own.owner} : (tl_edge){own.owner, target});
}

static lua_Integer rank_under(const tll_world *world, tl_id key) {
    const ranking *own = tl_table_get(world->undo.ranks, key);
    return own ? own->rank : 0;
}

lua_Integer tll_rank_of(const tll_world *world, const tl_link *link, tl_edge edge) {
    return rank_under(world, key_of(link, edge));
}

static tl_status put(tll_world *world, tl_id key, ranking row) {
    tl_table **ranks = &world->undo.ranks;
    if (!*ranks) *ranks = tl_table_new(&(tl_table_desc){.size = sizeof row});
    return *ranks ? tl_table_set(*ranks, key, &row) : TL_ERR_NOMEM;
}

void tll_rank_forget(tll_world *world, tl_link *link, tl_edge edge) {
    tl_table *ranks = world->undo.ranks;
    const tl_id key = key_of(link, edge);
    ranking gone;
    if (!tl_table_has(ranks, key) || tl_table_take(ranks, key, &gone) != TL_OK) return;
    for (int backward = 0; backward < 2; backward++) {
        const list own = list_of(link, edge, backward);
        const tl_id list_key = key_in(own, tl_id_nil());
        ranking *top = tl_table_get_mut(ranks, list_key);
        if (top && top->rank == gone.rank) top->rank = gone.below[backward];
        if (top && tl_id_is_nil(tl_link_target(own.side, own.owner))) (void)tl_table_remove(ranks, list_key);
    }
}

// For an edge that is last in the list, and that belongs further ahead.
static tl_status move_ahead(tll_world *world, list own, tl_id target, ranking *row) {
    const tl_id first = tl_link_target(own.side, own.owner);
    ranking *ahead = tl_table_get_mut(world->undo.ranks, key_in(own, first));
    if (!ahead || tl_id_equal(first, target) || ahead->misplaced[own.backward] || ahead->rank < row->rank) {
        row->misplaced[own.backward] = true;
        return TL_OK;
    }
    ahead->below[own.backward] = row->rank;
    return tl_link_move(own.side, own.owner, target, first);
}

tl_status tll_rank_add(tll_world *world, tl_link *link, tl_edge edge, lua_Integer rank) {
    ranking row = {.rank = rank};
    tl_status status = TL_OK;
    for (int backward = 0; backward < 2 && status == TL_OK; backward++) {
        if (tll_has_one_target(link, backward)) continue;
        const list own = list_of(link, edge, backward);
        const tl_id list_key = key_in(own, tl_id_nil());
        const lua_Integer top = rank_under(world, list_key);
        if (rank < top) {
            status = move_ahead(world, own, far_end(edge, backward), &row);
        } else {
            row.below[backward] = top < rank ? top : rank - 1;
            status = put(world, list_key, (ranking){.rank = rank});
        }
    }
    return status == TL_OK ? put(world, key_of(link, edge), row) : status;
}

tl_status tll_rank_change(tll_world *world, const tl_link *link, tl_edge edge, lua_Integer rank) {
    const ranking row = {.rank = rank,
                         .misplaced = {!tll_has_one_target(link, false), !tll_has_one_target(link, true)}};
    return put(world, key_of(link, edge), row);
}

typedef struct member {
    tl_id target;
    lua_Integer rank;
} member;

static int by_rank(const void *left, const void *right) {
    const member *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

// Moves every marked edge of a list that is not empty. One with no rank yet is newer than all that have one.
static tl_status sort_list(tll_world *world, list own) {
    const size_t count = tl_link_targets(own.side, own.owner, NULL, 0);
    member *members = calloc(count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    lua_Integer top = 0;
    tl_edge_iter it = tl_link_edges(own.side, own.owner);
    for (size_t i = 0; i < count && tl_edge_next(&it); i++) {
        const lua_Integer rank = rank_under(world, key_in(own, it.target));
        members[i] = (member){it.target, rank ? rank : world->tickets + 1 + (lua_Integer)i};
        if (rank > top) top = rank;
    }
    qsort(members, count, sizeof *members, by_rank);

    tl_status status = put(world, key_in(own, tl_id_nil()), (ranking){.rank = top});
    tl_id next = tl_id_nil();
    for (size_t i = count; i-- && status == TL_OK; next = members[i].target) {
        ranking *row = tl_table_get_mut(world->undo.ranks, key_in(own, members[i].target));
        if (!row) continue;
        if (row->misplaced[own.backward]) status = tl_link_move(own.side, own.owner, members[i].target, next);
        row->misplaced[own.backward] = false;
        row->below[own.backward] = i ? members[i - 1].rank : 0;
    }
    free(members);
    return status;
}

tl_status tll_rank_place(tll_world *world, tl_link *link, tl_edge edge) {
    tl_status status = TL_OK;
    if (!tl_link_has(link, edge.from, edge.to)) return TL_OK;
    for (int backward = 0; backward < 2 && status == TL_OK; backward++) {
        const ranking *row = tl_table_get(world->undo.ranks, key_of(link, edge));
        if (row && row->misplaced[backward]) status = sort_list(world, list_of(link, edge, backward));
    }
    return status;
}

// Writing one database's edges into another, and putting them in order with as few moves as it can.
#include "db/exchange/exchange.h"

tl_status tli_note_outsider(tli_schema_map *map, tl_id id) {
    if (!map->copies || tl_id_is_nil(id) || tl_table_has(map->copies, id)) return TL_OK;
    const bool several = tl_table_has(map->outsiders, id);
    return tl_table_set(map->outsiders, id, &several);
}

// Whether a new edge would take the place of one that `link` has from `id`.
static bool is_full(const tl_link *link, tl_id id) {
    return link->single && !tl_id_is_nil(tl_link_target(link, id));
}

// A load has taken away the edges that the source lacks, so one that would be replaced is the source's own.
static tl_status check_room(const tl_link *link, tl_edge edge) {
    const bool at_target = is_full(tli_inverse(link), edge.to);
    if (!at_target && !is_full(link, edge.from)) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT, "link '%s' takes one edge here, but comes with several at entity %s",
                       link->name, at_target ? edge.to : edge.from);
}

// A copy under a new id does not take an outsider's only edge. As with a clone, it is no fault if the
// original has that edge here.
static tl_status leave_out(const tli_schema_map *map, const tl_link *link, tl_edge original) {
    if (map->left_out) ++*map->left_out;
    if (map->left_out || tl_link_has(link, original.from, original.to)) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT,
                       "cannot copy an edge of link '%s': entity %s takes only one, and has another; with "
                       "left_out, the copy goes without it",
                       link->name, original.to);
}

static tl_status put_edge(tli_schema_map *map, const tl_link *source, uint32_t number, tl_link *link) {
    const tl_edge *original = tli_edge_at(source->edges, number);
    if (tli_is_transient(map->from, original->to)) return TL_OK;
    tl_edge edge = {.from = tli_counterpart(map, original->from)};
    tli_arena_reset(&map->row_arena);
    TLI_TRY(tli_map_target(map, original->to, &edge.to));
    TLI_TRY(tli_note_outsider(map, original->to));
    if (!tl_link_has(link, edge.from, edge.to)) {
        if (!map->copies) TLI_TRY(check_room(link, edge));
        const bool to_outsider =
            !tl_id_equal(edge.from, original->from) && tl_id_equal(edge.to, original->to);
        if (to_outsider && is_full(tli_inverse(link), edge.to)) return leave_out(map, link, *original);
    }
    // If the source has no data, a copy leaves that of an edge alone, and a load gives it the defaults.
    const void *data = map->copies ? NULL : link->edges->desc.data_defaults;
    if (source->edges->desc.data_size) data = original + 1;
    return tli_as_conflict(tli_edge_put(link, edge.from, edge.to, data));
}

static tl_status put_edges(tli_schema_map *map, tl_id id) {
    TLI_EACH_EDGE_LIST(end, map->from, tli_entity(map->from, id)) {
        const tl_link *source = tli_link_of(map->from, end);
        if (!end->count || source->backward || source->edges->holder || source->edges->table_state->transient)
            continue;
        const tli_table_map *own;
        TLI_TRY(tli_map_table(map, source->edges->table_state, &own));
        TLI_EACH_EDGE (number, source, own->to ? end : NULL)
            TLI_TRY(put_edge(map, source, number, own->to->link));
    }
    return TL_OK;
}

// The source's link of that name, if it is saved.
static const tl_link *source_link(const tli_schema_map *map, const tl_link *link) {
    tl_link *const *known = tl_table_get(map->from->catalog.links, tli_id_of_name(link->name));
    return known && !(*known)->backward && tli_is_saved((*known)->edges->table_state) ? *known : NULL;
}

tl_status tli_remove_other_edges(tli_schema_map *map, tl_id id, bool all) {
    tl_db *db = map->to;
    TLI_EACH_EDGE_LIST(end, db, tli_entity(db, id)) {
        tl_link *link = tli_link_of(db, end);
        if (link->backward || !end->count || !tli_is_saved(link->edges->table_state)) continue;
        const tl_link *source = source_link(map, link);
        if (!all && !(link->single && source && !tl_id_is_nil(tl_link_target(source, id)))) continue;
        for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
            if (tli_is_transient(db, it.target) || (source && tl_link_has(source, id, it.target))) continue;
            TLI_TRY(tli_edge_remove(link->edges, tli_edge_find(link, id, it.target)));
        }
    }
    return TL_OK;
}

/* ---- Order ---- */

static uint32_t edge_before(const tl_link *link, uint32_t number) {
    return link->edges->nodes.data[number].prev[link->backward];
}

// Goes through the source's list from its end. Edges that come in that order already stay where they are,
// among any others that the destination has. From the first that does not, each goes just ahead of the next.
static tl_status put_in_order(const tli_schema_map *map, const tl_link *source, const tli_edge_list *end,
                              const tl_link *link, tl_id owner) {
    const tli_edge_list *list = tli_edge_list_of(link, owner);
    uint32_t next = TLI_NONE, unseen = list ? list->last : TLI_NONE;
    for (uint32_t at = end->last; at != TLI_NONE; at = edge_before(source, at)) {
        const tl_id other = tli_target_at(source, at);
        if (source->backward && map->copies && !tl_table_has(map->copies, other)) continue;
        const uint32_t number = tli_edge_find(link, owner, tli_counterpart(map, other));
        if (number == TLI_NONE) continue;
        while (unseen != TLI_NONE && unseen != number)
            unseen = edge_before(link, unseen);
        if (unseen == TLI_NONE) TLI_TRY(tli_edge_move(link, number, next));
        next = number;
    }
    return TL_OK;
}

// The order of a reference's referrers is content only if they have a name, and the text format keeps it only
// then. So a copy does not disturb such a list of an entity that was there.
static bool keeps_own_order(const tli_schema_map *map, const tl_link *link, tl_id owner) {
    return map->copies && link->edges->holder && !*link->name && !tl_table_has(map->born, owner);
}

static tl_status order_lists(tli_schema_map *map, tl_id id, bool only_sources) {
    const tl_id owner = tli_counterpart(map, id);
    TLI_EACH_EDGE_LIST(end, map->from, tli_entity(map->from, id)) {
        const tl_link *source = tli_link_of(map->from, end);
        const tli_table_state *holder = source->edges->holder, *state = source->edges->table_state;
        if (end->count < 2 || state->transient || (only_sources && !source->backward)) continue;
        if (!tl_table_has(map->tables, (holder ? holder : state)->id)) continue;
        const tli_table_map *own;
        TLI_TRY(tli_map_table(map, state, &own));
        const tl_link *link = own->to ? &own->to->link[source->backward] : NULL;
        if (link && !keeps_own_order(map, link, owner)) TLI_TRY(put_in_order(map, source, end, link, owner));
    }
    return TL_OK;
}

tl_status tli_transfer_edges(tli_schema_map *map) {
    const tl_table *originals = map->copies ? map->copies : map->from->entities->table;
    for (size_t i = 0; i < originals->head.count; i++)
        TLI_TRY(put_edges(map, originals->head.ids[i]));
    for (size_t i = 0; i < originals->head.count; i++)
        TLI_TRY(order_lists(map, originals->head.ids[i], false));
    const bool *several = tl_table_rows(map->outsiders);
    for (size_t i = 0; i < tl_table_count(map->outsiders); i++)
        if (several[i]) TLI_TRY(order_lists(map, map->outsiders->head.ids[i], true));
    return TL_OK;
}

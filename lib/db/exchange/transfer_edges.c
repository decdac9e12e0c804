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

// A load has removed the edges that the source lacks. So if a new edge would replace another, the source has
// both, and they break the destination's kind of link.
static tl_status check_room(const tl_link *link, tl_edge edge) {
    const bool at_target = is_full(tli_inverse(link), edge.to);
    if (!at_target && !is_full(link, edge.from)) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT, "link '%s' takes one edge here, but comes with several at entity %s",
                       link->name, at_target ? edge.to : edge.from);
}

// A copy under a new id does not take an outsider's only edge. As with a clone, it is no fault if the
// original has that edge here.
static tl_status leave_out(const tli_schema_map *map, const tl_link *link, tl_edge original) {
    if (map->left_out) {
        *map->left_out += 1;
        return TL_OK;
    }
    if (tl_link_has(link, original.from, original.to)) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT,
                       "cannot copy an edge of link '%s': entity %s takes only one, and has another; with "
                       "left_out, the copy goes without it",
                       link->name, original.to);
}

// The data for the destination's `edge`. What the source lacks, a copy leaves alone, and a load gives the
// defaults.
static tl_status carry_edge_data(tli_schema_map *map, const tli_table_map *table, const tl_edge *original,
                                 tl_edge edge, const void **data) {
    const tl_link *link = table->to->link;
    const tl_link_desc *desc = &link->edges->desc;
    if (!desc->field_count) {
        *data = map->copies ? NULL : desc->data_defaults;
        if (table->from->link->edges->desc.data_size) *data = original + 1;
        return TL_OK;
    }
    const void *present = tl_link_get(link, edge.from, edge.to);
    const void *base = present && map->copies ? present : desc->data_defaults;
    const tl_edge *converted;
    TLI_TRY(tli_convert_edge(&table->rows, original, base, &map->row_arena, &converted));
    void *row = (void *)converted;
    if (present)
        TLI_TRY(tli_keep_undescribed(table->to->table, (const tl_edge *)present - 1, &row, &map->row_arena));
    *data = (const tl_edge *)row + 1;
    return TL_OK;
}

static tl_status put_edge(tli_schema_map *map, const tli_table_map *table, uint32_t number) {
    const tl_link *source = table->from->link;
    tl_link *link = table->to->link;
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
    const void *data;
    TLI_TRY(carry_edge_data(map, table, original, edge, &data));
    return tli_as_conflict(tli_edge_put(link, edge.from, edge.to, data));
}

// Writes the edges from one entity of the source. Those of references have come with its rows.
static tl_status put_edges(tli_schema_map *map, tl_id id) {
    TLI_EACH_EDGE_LIST (list, map->from, tli_entity(map->from, id)) {
        const tl_link *source = tli_link_of(map->from, list);
        const tli_edges *edges = source->edges;
        if (!list->count || source->backward || edges->holder || edges->table_state->transient) continue;
        const tli_table_map *table;
        TLI_TRY(tli_map_table(map, edges->table_state, &table));
        if (!table->to) continue;
        TLI_EACH_EDGE (number, source, list)
            TLI_TRY(put_edge(map, table, number));
    }
    return TL_OK;
}

static tl_status put_all_edges(tli_schema_map *map, const tl_table *originals) {
    tl_status status = TL_OK;
    tli_links_begin_bulk(map->to);
    for (size_t i = 0; i < originals->head.count && status == TL_OK; i++)
        status = put_edges(map, originals->head.ids[i]);
    status = tli_bulk_end(map->to, status);
    return status == TL_ERR_CYCLE ? tli_as_conflict(status) : status;
}

// The source's link of the same name, if it has one that is saved.
static const tl_link *source_link(const tli_schema_map *map, const tl_link *link) {
    const tl_link *source = tli_link_named(map->from, link->name);
    if (!source || source->backward || !tli_is_saved(source->edges->table_state)) return NULL;
    return source;
}

// Removes the edges from `id` to persistent entities that `source`, which may be NULL, lacks.
static tl_status remove_edges_not_in(const tl_link *source, const tl_link *link, tl_id id) {
    tl_edge_iter it = tl_link_edges(link, id);
    while (tl_edge_next(&it)) {
        if (tli_is_transient(link->edges->db, it.target) || tl_link_has(source, id, it.target)) continue;
        TLI_TRY(tli_edge_remove(link->edges, tli_edge_find(link, id, it.target)));
    }
    return TL_OK;
}

tl_status tli_remove_other_edges(tli_schema_map *map, tl_id id, bool all) {
    tl_db *db = map->to;
    TLI_EACH_EDGE_LIST (list, db, tli_entity(db, id)) {
        const tl_link *link = tli_link_of(db, list);
        if (link->backward || !list->count || !tli_is_saved(link->edges->table_state)) continue;
        const tl_link *source = source_link(map, link);
        const bool will_be_replaced = link->single && !tl_id_is_nil(tl_link_target(source, id));
        if (all || will_be_replaced) TLI_TRY(remove_edges_not_in(source, link, id));
    }
    return TL_OK;
}

/* ---- Order ---- */

// Goes through the source's list from its end. Edges that come in that order already stay where they are,
// among any others that the destination has. From the first that does not, each goes just ahead of the next.
static tl_status put_in_order(const tli_schema_map *map, const tl_link *source, const tli_edge_list *wanted,
                              const tl_link *link, tl_id owner) {
    const tli_edge_list *list = tli_edge_list_of(link, owner);
    uint32_t next = TLI_NONE; // the edge that was placed last
    uint32_t unseen =
        list ? list->last : TLI_NONE; // how far back the search of the destination's list has got
    for (uint32_t at = wanted->last; at != TLI_NONE; at = tli_edge_before(source, at)) {
        const tl_id other = tli_target_at(source, at);
        if (source->backward && map->copies && !tl_table_has(map->copies, other)) continue;
        const uint32_t number = tli_edge_find(link, owner, tli_counterpart(map, other));
        if (number == TLI_NONE) continue;
        while (unseen != TLI_NONE && unseen != number)
            unseen = tli_edge_before(link, unseen);
        if (unseen == TLI_NONE) TLI_TRY(tli_edge_move(link, number, next));
        next = number;
    }
    return TL_OK;
}

// The order of a reference's referrers is content only if they have a name, and the text format keeps it only
// then. So a copy does not disturb such a list of an entity that was there.
static bool keeps_own_order(const tli_schema_map *map, const tl_link *link, tl_id owner) {
    return map->copies && link->edges->holder && !*link->name && !tl_table_has(map->created, owner);
}

static tl_status order_lists(tli_schema_map *map, tl_id id, bool only_sources) {
    const tl_id owner = tli_counterpart(map, id);
    TLI_EACH_EDGE_LIST (list, map->from, tli_entity(map->from, id)) {
        const tl_link *source = tli_link_of(map->from, list);
        const tli_table_state *state = source->edges->table_state;
        if (list->count < 2 || state->transient || (only_sources && !source->backward)) continue;
        if (tli_is_nested(source)) continue;
        const tli_table_state *carrier = source->edges->holder ? source->edges->holder : state;
        if (!tli_mapped(map, carrier)) continue; // none of its edges has come
        const tli_table_map *table;
        TLI_TRY(tli_map_table(map, state, &table));
        if (!table->to) continue;
        const tl_link *link = &table->to->link->edges->sides[source->backward];
        if (!keeps_own_order(map, link, owner)) TLI_TRY(put_in_order(map, source, list, link, owner));
    }
    return TL_OK;
}

tl_status tli_transfer_edges(tli_schema_map *map) {
    const tl_table *originals = map->copies ? map->copies : map->from->entities->table;
    TLI_TRY(put_all_edges(map, originals));
    for (size_t i = 0; i < originals->head.count; i++)
        TLI_TRY(order_lists(map, originals->head.ids[i], false));
    const bool *several = tl_table_rows(map->outsiders);
    for (size_t i = 0; i < tl_table_count(map->outsiders); i++)
        if (several[i]) TLI_TRY(order_lists(map, map->outsiders->head.ids[i], true));
    return TL_OK;
}

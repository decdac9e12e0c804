// Storing edges, and keeping each in its two lists.
#include "db/link/link.h"

uint32_t tli_edge_find(const tl_link *link, tl_id from, tl_id to) {
    const tl_table *table = link->edges->table_state->table;
    const tl_edge edge = tli_edge_between(link, from, to);
    const tl_id id = tli_edge_id(edge);
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (!place.group) return TLI_NONE;
    const uint32_t number = (uint32_t)tli_row_at(place);
    const tl_edge *found = tli_edge_at(link->edges, number);
    tli_prefetch(&link->edges->nodes.data[number]);
    // The id is a hash, which another pair might share.
    const bool same = tl_id_equal(found->from, edge.from) && tl_id_equal(found->to, edge.to);
    return same ? number : TLI_NONE;
}

/* ---- An edge in one of its lists ---- */

TLI_INLINE tli_edge_list *list_of_edge(const tli_edges *edges, uint32_t number, bool side) {
    return &edges->db->links.lists.data[edges->nodes.data[number].list[side]];
}

// The member that names the edge after `prev`: the list's `first` if `prev` is TLI_NONE.
TLI_INLINE uint32_t *slot_after(tli_edge_node *nodes, tli_edge_list *list, uint32_t prev, bool side) {
    return prev == TLI_NONE ? &list->first : &nodes[prev].next[side];
}

// The member that names the edge before `next`: the list's `last` if `next` is TLI_NONE.
TLI_INLINE uint32_t *slot_before(tli_edge_node *nodes, tli_edge_list *list, uint32_t next, bool side) {
    return next == TLI_NONE ? &list->last : &nodes[next].prev[side];
}

TLI_INLINE void point_neighbours_at(tli_edges *edges, uint32_t number, bool side) {
    tli_edge_node *nodes = edges->nodes.data;
    tli_edge_list *list = list_of_edge(edges, number, side);
    *slot_after(nodes, list, nodes[number].prev[side], side) = number;
    *slot_before(nodes, list, nodes[number].next[side], side) = number;
}

// Puts an edge into its list just ahead of `before`, or last.
TLI_INLINE void link_node(tli_edges *edges, uint32_t number, bool side, uint32_t before) {
    tli_edge_node *nodes = edges->nodes.data;
    tli_edge_list *list = list_of_edge(edges, number, side);
    TLI_ASSERT(before == TLI_NONE || (before != number && list_of_edge(edges, before, side) == list));
    nodes[number].prev[side] = *slot_before(nodes, list, before, side);
    nodes[number].next[side] = before;
    list->count++;
    point_neighbours_at(edges, number, side);
}

TLI_INLINE void unlink_node(tli_edges *edges, uint32_t number, bool side) {
    tli_edge_node *nodes = edges->nodes.data;
    const uint32_t prev = nodes[number].prev[side];
    const uint32_t next = nodes[number].next[side];
    tli_edge_list *list = list_of_edge(edges, number, side);
    TLI_ASSERT(list->count > 0);
    TLI_ASSERT(*slot_after(nodes, list, prev, side) == number);
    *slot_after(nodes, list, prev, side) = next;
    *slot_before(nodes, list, next, side) = prev;
    list->count--;
}

// Moves a node to another number. The row is left to the caller.
static void renumber_node(tli_edges *edges, uint32_t from, uint32_t to) {
    edges->nodes.data[to] = edges->nodes.data[from];
    for (int side = 0; side < 2; side++) {
        tli_edge_list *list = list_of_edge(edges, to, side);
        point_neighbours_at(edges, to, side);
        list->mixed = list->count > 1;
    }
}

/* ---- An entity's lists ---- */

void tli_edge_list_clear(tl_db *db, const tli_edge_list *list) {
    while (list->count)
        tli_edge_erase(tli_link_of(db, list)->edges, list->last);
}

void tli_edge_lists_free(tl_db *db, tl_entity_info *entity) {
    if (entity->private_ends == TLI_NONE) return;
    TLI_EACH_EDGE_LIST (list, db, entity)
        tli_edge_list_clear(db, list);
    tli_edge_lists_release(db, entity);
}

/* ---- Adding, erasing and moving edges ---- */

tl_status tli_edge_room(tli_edges *edges) {
    tl_db *db = edges->db;
    tl_table *table = edges->table_state->table;
    if (db->links.lists.count >= TLI_NONE - 2)
        return TLI_FAIL(TL_ERR_LIMIT, "link '%s': the database has too many linked entities",
                        edges->desc.name);
    TLI_TRY(TLI_ROOM(&db->allocator, db->links.lists, 2));
    if (db->links.sides.count > TLI_NEAR_LISTS) TLI_TRY(tli_far_lists_room(db));
    TLI_TRY(TLI_ROOM(&db->allocator, edges->nodes, 1));
    if (table->head.count < table->capacity) return TL_OK;
    return tli_table_grow(table, 1, NULL);
}

tl_status tli_edges_reserve(tli_edges *edges, size_t count) {
    TLI_ASSERT(count >= edges->nodes.count);
    TLI_TRY(TLI_ROOM(&edges->db->allocator, edges->nodes, count - edges->nodes.count));
    return tli_table_resize(edges->table_state->table, count);
}

// Tells queries and iterators that the edges of this edge's two entities have changed. Ordered queries count
// on the ring having them in pairs.
static void note_edge_moved(tli_edges *edges, uint32_t number) {
    tli_note_moved(edges->table_state, tli_edge_at(edges, number)->from);
    tli_note_moved(edges->table_state, tli_edge_at(edges, number)->to);
    edges->db->links.version++;
}

void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]) {
    tl_table *table = edges->table_state->table;
    TLI_ASSERT(edges->nodes.count == table->head.count);
    TLI_ASSERT(edges->nodes.count < edges->nodes.capacity);
    TLI_ASSERT(entities[0] == tli_entity(edges->db, row->from));
    TLI_ASSERT(entities[1] == tli_entity(edges->db, row->to));
    const uint32_t number = (uint32_t)edges->nodes.count++;
    tli_table_append(table, id, tli_table_hash(table, id), row);
    for (int side = 0; side < 2; side++) {
        edges->nodes.data[number].list[side] =
            tli_edge_list_find_or_add(edges->db, &edges->sides[side], entities[side]);
        const uint32_t last = list_of_edge(edges, number, side)->last;
        tli_prefetch(&edges->nodes.data[last == TLI_NONE ? number : last]);
    }
    link_node(edges, number, false, TLI_NONE);
    link_node(edges, number, true, TLI_NONE);
    edges->placements++;
    note_edge_moved(edges, number);
}

// Swap-removes the node and the row.
void tli_edge_erase(tli_edges *edges, uint32_t number) {
    TLI_ASSERT(number < edges->nodes.count);
    tl_table *table = edges->table_state->table;
    edges->nodes.count--;
    const uint32_t last = (uint32_t)edges->nodes.count;
    unlink_node(edges, number, false);
    unlink_node(edges, number, true);
    if (number != last) renumber_node(edges, last, number);
    note_edge_moved(edges, number);
    tli_table_erase(table, tli_index_place_of(&table->index, number));
}

void tli_edge_reorder(const tl_link *link, uint32_t number, uint32_t before) {
    unlink_node(link->edges, number, link->backward);
    link_node(link->edges, number, link->backward, before);
    list_of_edge(link->edges, number, link->backward)->mixed = true;
    link->edges->placements++;
    note_edge_moved(link->edges, number);
}

// Edges that are removed from the last to the first all have the same run after them, so it is remembered.
tl_id tli_next_persistent_target(const tl_link *link, uint32_t number) {
    tli_edges *edges = link->edges;
    tli_transient_run *known = &edges->transient_runs[link->backward];
    const tl_id owner = tli_target_at(tli_inverse(link), number);
    const tl_id first = tli_target_at(link, number);
    const bool same_run = known->placements == edges->placements && tl_id_equal(known->owner, owner) &&
                          tl_id_equal(known->first, first);
    if (same_run && (tl_id_is_nil(known->past) || tli_edge_find(link, owner, known->past) != TLI_NONE))
        return known->past;
    while (number != TLI_NONE && tli_is_transient(edges->db, tli_target_at(link, number)))
        number = tli_edge_after(link, number);
    *known = (tli_transient_run){owner, first, tli_target_or_nil(link, number), edges->placements};
    return known->past;
}

/* ---- Packing ---- */

// The two nodes trade places by way of a spare one past the end.
static void swap_edges(tli_edges *edges, uint32_t a, uint32_t b) {
    TLI_ASSERT(edges->nodes.count < edges->nodes.capacity);
    const uint32_t spare = (uint32_t)edges->nodes.count;
    renumber_node(edges, b, spare);
    renumber_node(edges, a, b);
    renumber_node(edges, spare, a);
    tli_table_swap(edges->table_state->table, a, b);
}

// The rows before `place` are done. The list of the edge that is found there comes next, whole.
static tl_status pack_link(tl_db *db, const tl_link *link) {
    tli_edges *edges = link->edges;
    TLI_TRY(TLI_ROOM(&db->allocator, edges->nodes, 1));
    uint32_t place = 0;
    while (place < edges->nodes.count) {
        tli_edge_list *list = list_of_edge(edges, place, false);
        uint32_t number = list->first;
        while (number != TLI_NONE) {
            TLI_ASSERT(number >= place);
            if (number != place) swap_edges(edges, number, place);
            number = tli_edge_after(link, place);
            place++;
        }
        list->mixed = false;
    }
    tli_note_all_moved(edges->table_state);
    db->links.version++;
    return TL_OK;
}

tl_status tli_edges_pack(tl_db *db) {
    for (size_t number = 0; number < db->links.sides.count; number += 2)
        TLI_TRY(pack_link(db, db->links.sides.data[number]));
    return TL_OK;
}

/* ---- The database's sides and lists ---- */

tl_status tli_sides_room(tl_db *db) {
    return TLI_ROOM(&db->allocator, db->links.sides, 2);
}

void tli_sides_add(tli_edges *edges) {
    tl_db *db = edges->db;
    TLI_ASSERT(db->links.sides.count + 2 <= db->links.sides.capacity);
    for (int side = 0; side < 2; side++) {
        tl_link *link = &edges->sides[side];
        link->edges = edges;
        link->number = (uint32_t)db->links.sides.count;
        link->backward = side == 1;
        TLI_PUSH(db->links.sides, link);
    }
}

void tli_sides_drop_last(tl_db *db) {
    TLI_ASSERT(db->links.sides.count >= 2);
    db->links.sides.count -= 2;
    tli_edges *edges = db->links.sides.data[db->links.sides.count]->edges;
    TLI_RELEASE(&db->allocator, edges->nodes);
}

tl_status tli_links_shrink(tl_db *db) {
    for (size_t side = 0; side < db->links.sides.count; side += 2)
        TLI_TRY(TLI_TRIM(&db->allocator, db->links.sides.data[side]->edges->nodes));
    return tli_edge_lists_shrink(db);
}

void tli_links_release(tl_db *db) {
    TLI_ASSERT(!db->links.sides.count);
    TLI_RELEASE(&db->allocator, db->links.sides);
    TLI_RELEASE(&db->allocator, db->links.lists);
    tli_discard_table(&db->links.far_lists);
}

// How edges are stored and threaded.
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
    return tl_id_equal(found->from, edge.from) && tl_id_equal(found->to, edge.to) ? number : TLI_NONE;
}

TLI_INLINE tli_edge_list *end_of_edge(const tli_edges *edges, uint32_t number, bool side) {
    return &edges->db->links.lists.data[edges->nodes.data[number].end[side]];
}

// Points an edge's neighbours in one list, or the list's end, at it.
TLI_INLINE void point_at(tli_edges *edges, uint32_t number, bool side) {
    tli_edge_node *nodes = edges->nodes.data;
    const tli_edge_node *own = &nodes[number];
    tli_edge_list *end = end_of_edge(edges, number, side);
    *(own->prev[side] == TLI_NONE ? &end->first : &nodes[own->prev[side]].next[side]) = number;
    *(own->next[side] == TLI_NONE ? &end->last : &nodes[own->next[side]].prev[side]) = number;
}

TLI_INLINE void thread(tli_edges *edges, uint32_t number, bool side, uint32_t before) {
    tli_edge_node *own = &edges->nodes.data[number];
    tli_edge_list *end = end_of_edge(edges, number, side);
    own->prev[side] = before == TLI_NONE ? end->last : edges->nodes.data[before].prev[side];
    own->next[side] = before;
    end->count++;
    point_at(edges, number, side);
}

TLI_INLINE void unthread(tli_edges *edges, uint32_t number, bool side) {
    tli_edge_node *nodes = edges->nodes.data;
    const uint32_t prev = nodes[number].prev[side], next = nodes[number].next[side];
    tli_edge_list *end = end_of_edge(edges, number, side);
    *(prev == TLI_NONE ? &end->first : &nodes[prev].next[side]) = next;
    *(next == TLI_NONE ? &end->last : &nodes[next].prev[side]) = prev;
    end->count--;
}

tl_status tli_edge_room(tli_edges *edges) {
    tl_db *db = edges->db;
    tl_table *table = edges->table_state->table;
    if (db->links.lists.count >= TLI_NONE - 2)
        return TLI_FAIL(TL_ERR_LIMIT, "link '%s': the database has too many linked entities",
                        edges->desc.name);
    TLI_TRY(TLI_ROOM(&db->allocator, db->links.lists, 2));
    TLI_TRY(TLI_ROOM(&db->allocator, edges->nodes, 1));
    return table->head.count < table->capacity ? TL_OK : tli_table_grow(table, 1, NULL);
}

// A new end goes last, so that an entity's links keep the order in which it first had them.
static uint32_t end_number(tl_db *db, const tl_link *link, tl_entity_info *entity) {
    uint32_t *slot = &entity->private_ends;
    for (; *slot != TLI_NONE; slot = &db->links.lists.data[*slot].next)
        if (db->links.lists.data[*slot].side == link->number) return *slot;
    *slot = db->links.free_list == TLI_NONE ? (uint32_t)db->links.lists.count++ : db->links.free_list;
    if (db->links.free_list != TLI_NONE) db->links.free_list = db->links.lists.data[*slot].next;
    db->links.lists.data[*slot] =
        (tli_edge_list){link->number & INT32_MAX, false, TLI_NONE, TLI_NONE, 0, TLI_NONE};
    return *slot;
}

static void changed(tli_edges *edges, uint32_t number) {
    tli_note_moved(edges->table_state, tli_edge_at(edges, number)->from);
    tli_note_moved(edges->table_state, tli_edge_at(edges, number)->to);
    edges->db->links.version++;
}

void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]) {
    tl_table *table = edges->table_state->table;
    const uint32_t number = (uint32_t)edges->nodes.count++;
    tli_table_append(table, id, tli_table_hash(table, id), row);
    for (int side = 0; side < 2; side++) {
        edges->nodes.data[number].end[side] = end_number(edges->db, &edges->sides[side], entities[side]);
        const uint32_t last = end_of_edge(edges, number, side)->last;
        tli_prefetch(&edges->nodes.data[last == TLI_NONE ? number : last]);
    }
    thread(edges, number, false, TLI_NONE);
    thread(edges, number, true, TLI_NONE);
    edges->placings++;
    changed(edges, number);
}

static void renumber(tli_edges *edges, uint32_t from, uint32_t to) {
    edges->nodes.data[to] = edges->nodes.data[from];
    for (int side = 0; side < 2; side++) {
        tli_edge_list *end = end_of_edge(edges, to, side);
        point_at(edges, to, side);
        end->mixed = end->count > 1;
    }
}

void tli_edge_erase(tli_edges *edges, uint32_t number) {
    tl_table *table = edges->table_state->table;
    const uint32_t last = (uint32_t)--edges->nodes.count;
    unthread(edges, number, false);
    unthread(edges, number, true);
    if (number != last) renumber(edges, last, number);
    changed(edges, number);
    tli_table_erase(table, tli_index_place_of(&table->index, number));
}

void tli_edge_reorder(const tl_link *link, uint32_t number, uint32_t before) {
    unthread(link->edges, number, link->backward);
    thread(link->edges, number, link->backward, before);
    end_of_edge(link->edges, number, link->backward)->mixed = true;
    link->edges->placings++;
    changed(link->edges, number);
}

void tli_edge_list_clear(tl_db *db, const tli_edge_list *end) {
    while (end->count)
        tli_edge_erase(tli_link_of(db, end)->edges, end->last);
}

void tli_edge_list_drop_if_empty(const tl_link *link, tl_id id) {
    tl_db *db = link->edges->db;
    uint32_t *slot = &tli_entity(db, id)->private_ends;
    while (*slot != TLI_NONE && db->links.lists.data[*slot].side != link->number)
        slot = &db->links.lists.data[*slot].next;
    const uint32_t number = *slot;
    if (number == TLI_NONE || db->links.lists.data[number].count) return;
    *slot = db->links.lists.data[number].next;
    db->links.lists.data[number].next = db->links.free_list;
    db->links.free_list = number;
}

void tli_edge_lists_free(tl_db *db, tl_entity_info *entity) {
    if (entity->private_ends == TLI_NONE) return;
    tli_edge_list *last = NULL;
    TLI_EACH_EDGE_LIST(end, db, entity)
    tli_edge_list_clear(db, last = end);
    if (last) last->next = db->links.free_list;
    db->links.free_list = entity->private_ends;
    entity->private_ends = TLI_NONE;
    db->links.version++;
}

// Two threads trade places by way of a spare one past the end, which tli_edge_room() need not have left.
static tl_status pack_link(tl_db *db, const tl_link *link) {
    tli_edges *edges = link->edges;
    TLI_TRY(TLI_ROOM(&db->allocator, edges->nodes, 1));
    const uint32_t spare = (uint32_t)edges->nodes.count;
    for (uint32_t place = 0; place < spare;) {
        tli_edge_list *end = end_of_edge(edges, place, false);
        for (uint32_t number = end->first; number != TLI_NONE; number = tli_edge_after(link, place++)) {
            if (number == place) continue;
            renumber(edges, place, spare);
            renumber(edges, number, place);
            renumber(edges, spare, number);
            tli_table_swap(edges->table_state->table, number, place);
        }
        end->mixed = false;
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

// Edges that are removed from the last to
// the first all have the same stretch after them, so it is remembered.
tl_id tli_next_persistent_target(const tl_link *link, uint32_t number) {
    tli_edges *edges = link->edges;
    tli_stretch *known = &edges->stretches[link->backward];
    const tl_id owner = tli_target_at(tli_inverse(link), number), first = tli_target_at(link, number);
    if (known->placings == edges->placings && tl_id_equal(known->owner, owner) &&
        tl_id_equal(known->first, first) &&
        (tl_id_is_nil(known->past) || tli_edge_find(link, owner, known->past) != TLI_NONE))
        return known->past;
    while (number != TLI_NONE && tli_is_transient(edges->db, tli_target_at(link, number)))
        number = tli_edge_after(link, number);
    *known = (tli_stretch){owner, first, tli_target_or_nil(link, number), edges->placings};
    return known->past;
}

tl_status tli_edges_reserve(tli_edges *edges, size_t count) {
    TLI_ASSERT(count >= edges->nodes.count);
    TLI_TRY(TLI_ROOM(&edges->db->allocator, edges->nodes, count - edges->nodes.count));
    return tli_table_resize(edges->table_state->table, count);
}

tl_status tli_sides_room(tl_db *db) {
    return TLI_ROOM(&db->allocator, db->links.sides, 2);
}

void tli_sides_add(tli_edges *edges) {
    tl_db *db = edges->db;
    for (int side = 0; side < 2; side++) {
        tl_link *link = &edges->sides[side];
        link->edges = edges;
        link->number = (uint32_t)db->links.sides.count;
        link->backward = side == 1;
        TLI_PUSH(db->links.sides, link);
    }
}

void tli_sides_drop_last(tl_db *db) {
    db->links.sides.count -= 2;
    tli_edges *edges = db->links.sides.data[db->links.sides.count]->edges;
    TLI_RELEASE(&db->allocator, edges->nodes);
}

// Copies the ends that entities have to a new array, which leaves the free ones out.
static tl_status shrink_ends(tl_db *db) {
    TLI_VEC(tli_edge_list) kept = {0};
    size_t used = db->links.lists.count;
    for (const tli_edge_list *end = tli_edge_list_at(db, db->links.free_list); end;
         end = tli_edge_list_at(db, end->next))
        used--;
    TLI_TRY(TLI_ROOM(&db->allocator, kept, used));
    for (size_t number = 0; number < tl_entity_count(db) && kept.count < used; number++) {
        uint32_t *slot = &tli_entity_at(db, number)->private_ends;
        for (const tli_edge_list *end; (end = tli_edge_list_at(db, *slot)); slot = &kept.data[*slot].next) {
            const tl_link *link = tli_link_of(db, end);
            TLI_EACH_EDGE (edge, link, end)
                link->edges->nodes.data[edge].end[link->backward] = (uint32_t)kept.count;
            *slot = (uint32_t)kept.count;
            TLI_PUSH(kept, *end);
        }
    }
    TLI_RELEASE(&db->allocator, db->links.lists);
    db->links.lists.data = kept.data, db->links.lists.count = kept.count,
    db->links.lists.capacity = kept.capacity;
    db->links.free_list = TLI_NONE;
    db->links.version++;
    return TLI_TRIM(&db->allocator, db->links.lists);
}

tl_status tli_links_shrink(tl_db *db) {
    for (size_t side = 0; side < db->links.sides.count; side += 2)
        TLI_TRY(TLI_TRIM(&db->allocator, db->links.sides.data[side]->edges->nodes));
    return shrink_ends(db);
}

void tli_links_release(tl_db *db) {
    TLI_ASSERT(!db->links.sides.count);
    TLI_RELEASE(&db->allocator, db->links.sides);
    TLI_RELEASE(&db->allocator, db->links.lists);
}

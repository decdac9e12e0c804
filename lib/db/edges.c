// How edges are stored and threaded.
#include "db/link.h"

uint32_t tli_edge_find(const tl_link *link, tl_id from, tl_id to) {
    const tl_table *table = link->edges->store->table;
    const tl_edge edge = tli_edge_between(link, from, to);
    const tl_id id = tli_edge_id(edge);
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (!place.group) return TLI_NONE;
    const uint32_t number = (uint32_t)tli_row_at(place);
    const tl_edge *found = tli_edge_at(link->edges, number);
    tli_prefetch(&link->edges->threads.data[number]);
    return tl_id_equal(found->from, edge.from) && tl_id_equal(found->to, edge.to) ? number : TLI_NONE;
}

TLI_INLINE tli_end *end_of_edge(const tli_edges *edges, uint32_t number, bool side) {
    return &edges->db->ends.data[edges->threads.data[number].end[side]];
}

// Points an edge's neighbours in one list, or the list's end, at it.
TLI_INLINE void point_at(tli_edges *edges, uint32_t number, bool side) {
    tli_thread *threads = edges->threads.data;
    const tli_thread *own = &threads[number];
    tli_end *end = end_of_edge(edges, number, side);
    *(own->prev[side] == TLI_NONE ? &end->first : &threads[own->prev[side]].next[side]) = number;
    *(own->next[side] == TLI_NONE ? &end->last : &threads[own->next[side]].prev[side]) = number;
}

TLI_INLINE void thread(tli_edges *edges, uint32_t number, bool side, uint32_t before) {
    tli_thread *own = &edges->threads.data[number];
    tli_end *end = end_of_edge(edges, number, side);
    own->prev[side] = before == TLI_NONE ? end->last : edges->threads.data[before].prev[side];
    own->next[side] = before;
    end->count++;
    point_at(edges, number, side);
}

TLI_INLINE void unthread(tli_edges *edges, uint32_t number, bool side) {
    tli_thread *threads = edges->threads.data;
    const uint32_t prev = threads[number].prev[side], next = threads[number].next[side];
    tli_end *end = end_of_edge(edges, number, side);
    *(prev == TLI_NONE ? &end->first : &threads[prev].next[side]) = next;
    *(next == TLI_NONE ? &end->last : &threads[next].prev[side]) = prev;
    end->count--;
}

tl_status tli_edge_room(tli_edges *edges) {
    tl_db *db = edges->db;
    tl_table *table = edges->store->table;
    if (db->ends.count >= TLI_NONE - 2)
        return TLI_FAIL(TL_ERR_LIMIT, "link '%s': the database has too many linked entities",
                        edges->desc.name);
    TLI_TRY(TLI_ROOM(&db->allocator, db->ends, 2));
    TLI_TRY(TLI_ROOM(&db->allocator, edges->threads, 1));
    return table->head.count < table->capacity ? TL_OK : tli_table_grow(table, 1, NULL);
}

// A new end goes last, so that an entity's links keep the order in which it first had them.
static uint32_t end_number(tl_db *db, const tl_link *link, tl_entity_info *entity) {
    uint32_t *slot = &entity->private_ends;
    for (; *slot != TLI_NONE; slot = &db->ends.data[*slot].next)
        if (db->ends.data[*slot].side == link->number) return *slot;
    *slot = db->free_end == TLI_NONE ? (uint32_t)db->ends.count++ : db->free_end;
    if (db->free_end != TLI_NONE) db->free_end = db->ends.data[*slot].next;
    db->ends.data[*slot] = (tli_end){link->number & INT32_MAX, false, TLI_NONE, TLI_NONE, 0, TLI_NONE};
    return *slot;
}

static void changed(tli_edges *edges, uint32_t number) {
    tli_note_moved(edges->store, tli_edge_at(edges, number)->from);
    tli_note_moved(edges->store, tli_edge_at(edges, number)->to);
    edges->db->link_version++;
}

void tli_edge_append(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]) {
    tl_table *table = edges->store->table;
    const uint32_t number = (uint32_t)edges->threads.count++;
    tli_table_append(table, id, tli_table_hash(table, id), row);
    for (int side = 0; side < 2; side++) {
        edges->threads.data[number].end[side] = end_number(edges->db, &edges->sides[side], entities[side]);
        const uint32_t last = end_of_edge(edges, number, side)->last;
        tli_prefetch(&edges->threads.data[last == TLI_NONE ? number : last]);
    }
    thread(edges, number, false, TLI_NONE);
    thread(edges, number, true, TLI_NONE);
    edges->placings++;
    changed(edges, number);
}

static void renumber(tli_edges *edges, uint32_t from, uint32_t to) {
    edges->threads.data[to] = edges->threads.data[from];
    for (int side = 0; side < 2; side++) {
        tli_end *end = end_of_edge(edges, to, side);
        point_at(edges, to, side);
        end->mixed = end->count > 1;
    }
}

void tli_edge_erase(tli_edges *edges, uint32_t number) {
    tl_table *table = edges->store->table;
    const uint32_t last = (uint32_t)--edges->threads.count;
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

void tli_end_clear(tl_db *db, const tli_end *end) {
    while (end->count)
        tli_edge_erase(db->sides.data[end->side]->edges, end->last);
}

void tli_end_drop_if_empty(const tl_link *link, tl_id id) {
    tl_db *db = link->edges->db;
    uint32_t *slot = &tli_entity(db, id)->private_ends;
    while (*slot != TLI_NONE && db->ends.data[*slot].side != link->number)
        slot = &db->ends.data[*slot].next;
    const uint32_t number = *slot;
    if (number == TLI_NONE || db->ends.data[number].count) return;
    *slot = db->ends.data[number].next;
    db->ends.data[number].next = db->free_end;
    db->free_end = number;
}

void tli_ends_free(tl_db *db, tl_entity_info *entity) {
    if (entity->private_ends == TLI_NONE) return;
    tli_end *last = NULL;
    TLI_EACH_END (end, db, entity)
        tli_end_clear(db, last = end);
    if (last) last->next = db->free_end;
    db->free_end = entity->private_ends;
    entity->private_ends = TLI_NONE;
    db->link_version++;
}

// Two threads trade places by way of a spare one past the end, which tli_edge_room() need not have left.
static tl_status pack_link(tl_db *db, const tl_link *link) {
    tli_edges *edges = link->edges;
    TLI_TRY(TLI_ROOM(&db->allocator, edges->threads, 1));
    const uint32_t spare = (uint32_t)edges->threads.count;
    for (uint32_t place = 0; place < spare;) {
        tli_end *end = end_of_edge(edges, place, false);
        for (uint32_t number = end->first; number != TLI_NONE; number = tli_edge_after(link, place++)) {
            if (number == place) continue;
            renumber(edges, place, spare);
            renumber(edges, number, place);
            renumber(edges, spare, number);
            tli_table_swap(edges->store->table, number, place);
        }
        end->mixed = false;
    }
    tli_note_all_moved(edges->store);
    db->link_version++;
    return TL_OK;
}

tl_status tli_edges_pack(tl_db *db) {
    for (size_t number = 0; number < db->sides.count; number += 2)
        TLI_TRY(pack_link(db, db->sides.data[number]));
    return TL_OK;
}

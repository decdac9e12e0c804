// Adding, moving and removing edges.
#include "db/defer.h"
#include "db/log.h"
#include "db/refs.h"

// For a nameless inverse, messages give the link's own name.
static const char *label(const tl_link *link) {
    return *link->name ? link->name : link->edges->desc.name;
}

static tl_status fail_dead(const tl_link *link, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "link '%s': there is no entity %s", label(link), id);
}

static tl_status fail_edge(tl_status status, const tl_link *link, const char *fault, tl_id from, tl_id to) {
    return TLI_FAIL(status, "link '%s': the edge from %s to %s %s", label(link), tli_id_text(from).text,
                    tli_id_text(to).text, fault);
}

static tl_status queue(tli_command command) {
    tl_db *db = command.link->edges->db;
    if (!tl_entity_alive(db, command.id)) return fail_dead(command.link, command.id);
    if (!tl_entity_alive(db, command.to)) return fail_dead(command.link, command.to);
    return tli_defer(db, &command);
}

static tl_id id_at(const tli_edges *edges, uint32_t number) {
    return edges->store->table->head.ids[number];
}

tl_status tli_announce_unlink(tli_edges *edges, uint32_t number) {
    return tli_announce(edges->store, TL_REMOVED, id_at(edges, number), tli_edge_at(edges, number), NULL);
}

static tl_status check_acyclic(const tl_link *link, tl_id from, tl_id to) {
    bool closes = tl_id_equal(from, to);
    if (!closes) TLI_TRY(tli_link_reaches(link, to, from, &closes));
    return closes ? fail_edge(TL_ERR_CYCLE, link, "would close a cycle", from, to) : TL_OK;
}

static tl_status add(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]) {
    const tli_end *replaced[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        const tli_end *end =
            edges->sides[side].single ? tli_end_in(&edges->sides[side], entities[side]) : NULL;
        if (end && end->count) TLI_TRY(tli_announce_unlink(edges, (replaced[side] = end)->first));
    }
    TLI_TRY(tli_announce(edges->store, TL_ADDED, id, NULL, row));
    TLI_TRY(tli_edge_room(edges));
    if (replaced[0] || replaced[1]) tli_erase_logged_edges(edges->db);
    for (int side = 0; side < 2; side++) // making room may have moved the ends
        if (replaced[side]) tli_end_clear(edges->db, tli_end_in(&edges->sides[side], entities[side]));
    tli_edge_append(edges, id, row, entities);
    return TL_OK;
}

static tl_status overwrite(tli_edges *edges, uint32_t number, const tl_edge *row) {
    TLI_TRY(tli_announce_change(edges->store, id_at(edges, number), tli_edge_at(edges, number), row));
    tli_copy(tli_edge_at(edges, number), row, edges->store->table->size);
    return TL_OK;
}

tl_status tli_check_lasting_ref(const tli_store *holder, const tl_link *link, tl_id from, tl_id to) {
    if (holder->transient || !tli_is_fleeting(holder->db, to) || tli_is_fleeting(holder->db, from))
        return TL_OK;
    return fail_edge(TL_ERR_ARG, link, "is from a saved row to a transient entity", from, to);
}

// The two entities wait for memory side by side, and so do their first ends.
TLI_INLINE tl_status find_entities(const tl_link *link, tl_edge edge, tl_entity_info *entities[2]) {
    const tl_db *db = link->edges->db;
    const uint64_t hash = tli_table_hash(db->entities->table, edge.to);
    tli_prefetch(tli_index_home(&db->entities->table->index, hash));
    entities[0] = tli_entity(db, edge.from);
    entities[1] = tli_entity_by_hash(db, edge.to, hash);
    if (!entities[0] || !entities[1]) return fail_dead(link, entities[0] ? edge.to : edge.from);
    tli_prefetch(tli_first_end(db, entities[0]));
    tli_prefetch(tli_first_end(db, entities[1]));
    return TL_OK;
}

static tl_status put_now(tl_link *link, tl_id from, tl_id to, const void *data) {
    tli_edges *edges = link->edges;
    const tl_table *table = edges->store->table;
    const tl_edge edge = tli_edge_between(link, from, to);
    const tl_id id = tli_edge_id(edge);
    const uint64_t hash = tli_table_hash(table, id);
    tli_prefetch(tli_index_home(&table->index, hash));
    tl_entity_info *entities[2];
    TLI_TRY(find_entities(link, edge, entities));

    tl_edge *row = (tl_edge *)(void *)edges->store->scratch;
    *row = edge;
    tli_copy(row + 1, data ? data : edges->desc.data_defaults, edges->desc.data_size);
    const tli_place place = tli_table_find(table, id, hash);
    if (!place.group) {
        if (edges->holder) TLI_TRY(tli_check_lasting_ref(edges->holder, link, edge.from, edge.to));
        if (edges->desc.acyclic) TLI_TRY(check_acyclic(link, from, to));
        return add(edges, id, row, entities);
    }
    if (memcmp(tli_edge_at(edges, tli_row_at(place)), &edge, sizeof edge) != 0)
        return fail_edge(TL_ERR_CONFLICT, link, "has the same derived id as another", from, to);
    return data ? overwrite(edges, (uint32_t)tli_row_at(place), row) : TL_OK;
}

tl_status tli_edge_put(tl_link *link, tl_id from, tl_id to, const void *data) {
    const tli_write write = tli_write_begin(link->edges->db);
    return tli_write_end(link->edges->db, write, put_now(link, from, to, data));
}

// For the link of a reference: settles the row that holds the edge between these two.
static tl_status settle_holder(const tl_link *link, tl_id from, tl_id to) {
    return link->edges->holder ? tli_settle_rows(link->edges->holder, link->backward ? &to : &from, 1)
                               : TL_OK;
}

tl_status tli_link_put(tl_link *link, tl_id from, tl_id to, const void *data) {
    tl_db *db = link->edges->db;
    if (db->loops)
        return queue((tli_command){.verb = TLI_LINK, .link = link, .id = from, .to = to, .data = data});
    if (!link->edges->holder) return tli_edge_put(link, from, to, data);
    if (!tli_entity(db, from) || !tli_entity(db, to))
        return fail_dead(link, tli_entity(db, from) ? to : from);
    TLI_TRY(settle_holder(link, from, to));
    const tl_edge edge = tli_edge_between(link, from, to);
    return tli_ref_set(link, edge.from, edge.to);
}

static tl_status find(const tl_link *link, tl_id from, tl_id to, uint32_t *number) {
    TLI_TRY(settle_holder(link, from, to));
    *number = tli_edge_find(link, from, to);
    return *number == TLI_NONE ? fail_edge(TL_ERR_NOT_FOUND, link, "does not exist", from, to) : TL_OK;
}

tl_status tli_edge_remove(tli_edges *edges, uint32_t number) {
    const tli_write write = tli_write_begin(edges->db);
    const tl_status status = tli_announce_unlink(edges, number);
    if (status == TL_OK && tli_logged(edges->store)) {
        tli_erase_logged_edges(edges->db);
    } else if (status == TL_OK) {
        tli_edge_erase(edges, number);
    }
    return tli_write_end(edges->db, write, status);
}

tl_status tli_link_remove(tl_link *link, tl_id from, tl_id to) {
    if (link->edges->db->loops)
        return queue((tli_command){.verb = TLI_UNLINK, .link = link, .id = from, .to = to});
    uint32_t number;
    TLI_TRY(find(link, from, to, &number));
    if (link->edges->holder) return tli_ref_set(link, link->backward ? to : from, tl_id_nil());
    return tli_edge_remove(link->edges, number);
}

tl_status tli_edge_move(const tl_link *link, uint32_t number, uint32_t before) {
    tli_edges *edges = link->edges;
    if (before == number || before == tli_edge_after(link, number)) return TL_OK;
    const tli_write write = tli_write_begin(edges->db);
    const tl_edge *row = tli_edge_at(edges, number);
    const tl_status status = tli_announce(edges->store, TL_CHANGED, id_at(edges, number), row, row);
    if (status == TL_OK && tli_logged(edges->store)) tli_log_move(link, number, before);
    if (status == TL_OK) tli_edge_reorder(link, number, before);
    return tli_write_end(edges->db, write, status);
}

tl_status tli_link_move(tl_link *link, tl_id from, tl_id to, tl_id before) {
    if (link->edges->db->loops)
        return queue(
            (tli_command){.verb = TLI_REORDER, .link = link, .id = from, .to = to, .before = before});
    uint32_t number, ahead_of = TLI_NONE;
    TLI_TRY(settle_holder(link, from, before)); // first, since settling may renumber the edges
    TLI_TRY(find(link, from, to, &number));
    if (!tl_id_is_nil(before)) TLI_TRY(find(link, from, before, &ahead_of));
    return tli_edge_move(link, number, ahead_of);
}

// When both directions go, an edge from the entity to itself is met twice.
static tl_status unlink_all_now(tl_db *db, const tl_link *only, tl_id id) {
    TLI_EACH_END (end, db, db->has_refs ? tli_entity(db, id) : NULL) {
        const tl_link *link = db->sides.data[end->side];
        if (link->edges->holder && (!only || link == only)) TLI_TRY(tli_refs_clear(link, id, NULL));
    }
    TLI_EACH_END (end, db, tli_entity(db, id)) {
        const tl_link *link = db->sides.data[end->side];
        if ((only && link != only) || !tli_heeded(link->edges->store, TL_REMOVED)) continue;
        TLI_EACH_EDGE (number, link, end)
            if (only || !link->backward || !tl_id_equal(tli_target_at(link, number), id))
                TLI_TRY(tli_announce_unlink(link->edges, number));
    }
    tli_erase_logged_edges(db);
    TLI_EACH_END (end, db, tli_entity(db, id))
        if (!only || end->side == only->number) tli_end_clear(db, end);
    return TL_OK;
}

tl_status tli_unlink_all(tl_db *db, tl_link *link, tl_id id) {
    if (!tl_entity_alive(db, id)) return link ? fail_dead(link, id) : tli_fail_dead("cannot unlink", id);
    if (db->loops) return tli_defer(db, &(tli_command){.verb = TLI_UNLINK_ALL, .link = link, .id = id});
    if (db->has_refs && db->lending) TLI_TRY(tli_settle_edges(db, link, id));
    const tli_write write = tli_write_begin(db);
    return tli_write_end(db, write, unlink_all_now(db, link, id));
}

tl_status tl_link_add(tl_link *link, tl_id from, tl_id to) {
    return link ? tli_finish(link->edges->db, tli_link_put(link, from, to, NULL)) : TLI_FAIL_NULL("link");
}

tl_status tl_link_set(tl_link *link, tl_id from, tl_id to, const void *data) {
    if (!link) return TLI_FAIL_NULL("link");
    return tli_finish(link->edges->db,
                      tli_link_put(link, from, to, data ? data : link->edges->desc.data_defaults));
}

tl_status tl_link_remove(tl_link *link, tl_id from, tl_id to) {
    return link ? tli_finish(link->edges->db, tli_link_remove(link, from, to)) : TLI_FAIL_NULL("link");
}

tl_status tl_link_move(tl_link *link, tl_id from, tl_id to, tl_id before) {
    return link ? tli_finish(link->edges->db, tli_link_move(link, from, to, before)) : TLI_FAIL_NULL("link");
}

tl_status tl_link_clear(tl_link *link, tl_id from) {
    return link ? tli_finish(link->edges->db, tli_unlink_all(link->edges->db, link, from))
                : TLI_FAIL_NULL("link");
}

tl_status tl_entity_unlink(tl_db *db, tl_id id) {
    return db ? tli_finish(db, tli_unlink_all(db, NULL, id)) : TLI_FAIL_NULL("db");
}

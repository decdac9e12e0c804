// Adding, moving and removing edges.
//
// The edges of a reference follow the rows that hold it, so a call on its link sets the member in that row.
#include "db/row_names.h"
#include "db/write/write.h"

// For a nameless inverse, messages give the link's own name.
static const char *label(const tl_link *link) {
    return *link->name ? link->name : link->edges->desc.name;
}

static tl_status fail_dead(const tl_link *link, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "link '%s': there is no entity %s", label(link), id);
}

static tl_status fail_edge(tl_status status, const tl_link *link, const char *fault, tl_id from, tl_id to) {
    const tl_db *db = link->edges->db;
    return TLI_FAIL(status, "link '%s': the edge from %s to %s %s", label(link),
                    tli_name_row(db, NULL, from).text, tli_name_row(db, NULL, to).text, fault);
}

static tl_status refuse_nested(const tl_link *link, const char *what) {
    return TLI_FAIL(TL_ERR_ARG,
                    "link '%s' follows a list or a nullable field; to %s an edge, write that field",
                    label(link), what);
}

static tl_status queue(const tli_command *command) {
    tl_db *db = command->link->edges->db;
    if (!tl_entity_alive(db, command->id)) return fail_dead(command->link, command->id);
    if (!tl_entity_alive(db, command->to)) return fail_dead(command->link, command->to);
    return tli_defer(db, command);
}

static tl_id id_at(const tli_edges *edges, uint32_t number) {
    return edges->table_state->table->head.ids[number];
}

// For the link of a reference: settles the row that holds the edge between these two.
static tl_status settle_holder(const tl_link *link, tl_id from, tl_id to) {
    if (!link->edges->holder) return TL_OK;
    const tl_id owner = link->backward ? to : from;
    return tli_settle_rows(link->edges->holder, &owner, 1);
}

static tl_status find_edge(const tl_link *link, tl_id from, tl_id to, uint32_t *number) {
    TLI_TRY(settle_holder(link, from, to));
    *number = tli_edge_find(link, from, to);
    return *number == TLI_NONE ? fail_edge(TL_ERR_NOT_FOUND, link, "does not exist", from, to) : TL_OK;
}

/* ---- Adding ---- */

static tl_status check_acyclic(const tl_link *link, tl_id from, tl_id to) {
    bool closes;
    TLI_TRY(tli_edge_closes_cycle(link, from, to, &closes));
    return closes ? fail_edge(TL_ERR_CYCLE, link, "would close a cycle", from, to) : TL_OK;
}

tl_status tli_check_persistent_ref(const tli_table_state *holder, const tl_link *link, tl_id from, tl_id to) {
    if (holder->transient || !tli_is_transient(holder->db, to) || tli_is_transient(holder->db, from))
        return TL_OK;
    return fail_edge(TL_ERR_ARG, link, "is from a saved row to a transient entity", from, to);
}

// Where an entity may have only one edge, the new one replaces the old.
static tl_status add_edge(tli_edges *edges, tl_id id, const tl_edge *row, tl_entity_info *const entities[2]) {
    bool replaces[2] = {false, false};
    for (int side = 0; side < 2; side++) {
        if (!edges->sides[side].single) continue;
        const uint32_t old = tli_first_edge(tli_edge_list_in(&edges->sides[side], entities[side]));
        replaces[side] = old != TLI_NONE;
        if (replaces[side]) TLI_TRY(tli_record_unlink(edges, old));
    }
    TLI_TRY(tli_record(edges->table_state, TL_ADDED, id, NULL, row));
    TLI_TRY(tli_edge_room(edges));

    if (replaces[0] || replaces[1]) tli_erase_logged_edges(edges->db);
    for (int side = 0; side < 2; side++)
        if (replaces[side])
            tli_edge_list_clear(edges->db, tli_edge_list_in(&edges->sides[side], entities[side]));
    tli_edge_append(edges, id, row, entities);
    return TL_OK;
}

static tl_status overwrite_edge(tli_edges *edges, uint32_t number, const tl_edge *row) {
    tl_edge *stored = tli_edge_at(edges, number);
    TLI_TRY(tli_record_overwrite(edges->table_state, id_at(edges, number), stored, row));
    tli_copy(stored, row, edges->table_state->table->size);
    return TL_OK;
}

// The two look-ups overlap their cache misses, and so do the entities' first lists.
TLI_INLINE tl_status find_entities(const tl_link *link, tl_edge edge, tl_entity_info *entities[2]) {
    const tl_db *db = link->edges->db;
    const uint64_t hash = tli_table_hash(db->entities->table, edge.to);
    tli_prefetch(tli_index_home(&db->entities->table->index, hash));
    entities[0] = tli_entity(db, edge.from);
    entities[1] = tli_entity_by_hash(db, edge.to, hash);
    if (!entities[0]) return fail_dead(link, edge.from);
    if (!entities[1]) return fail_dead(link, edge.to);
    tli_prefetch(tli_first_edge_list(db, entities[0]));
    tli_prefetch(tli_first_edge_list(db, entities[1]));
    return TL_OK;
}

static tl_status put_edge(tl_link *link, tl_id from, tl_id to, const void *data) {
    tli_edges *edges = link->edges;
    const tl_table *table = edges->table_state->table;
    const tl_edge edge = tli_edge_between(link, from, to);
    const tl_id id = tli_edge_id(edge);
    const uint64_t hash = tli_table_hash(table, id);
    tli_prefetch(tli_index_home(&table->index, hash));
    tl_entity_info *entities[2];
    TLI_TRY(find_entities(link, edge, entities));

    tl_edge *row = (tl_edge *)(void *)tli_scratch_row(edges->table_state, TLI_ARGUMENT_ROW);
    *row = edge;
    tli_copy(row + 1, data ? data : edges->desc.data_defaults, edges->desc.data_size);
    const tli_place place = tli_table_find(table, id, hash);
    if (!place.group) {
        if (edges->holder) TLI_TRY(tli_check_persistent_ref(edges->holder, link, edge.from, edge.to));
        if (edges->desc.acyclic) TLI_TRY(check_acyclic(link, from, to));
        return add_edge(edges, id, row, entities);
    }
    const uint32_t number = (uint32_t)tli_row_at(place);
    if (memcmp(tli_edge_at(edges, number), &edge, sizeof edge) != 0)
        return fail_edge(TL_ERR_CONFLICT, link, "has the same derived id as another", from, to);
    return data ? overwrite_edge(edges, number, row) : TL_OK;
}

tl_status tli_edge_put(tl_link *link, tl_id from, tl_id to, const void *data) {
    tl_db *db = link->edges->db;
    TLI_ASSERT(!tli_in_loop(db));
    const tli_write write = tli_write_begin(db);
    return tli_write_end(db, write, put_edge(link, from, to, data));
}

tl_status tli_link_put(tl_link *link, tl_id from, tl_id to, const void *data) {
    tl_db *db = link->edges->db;
    if (tli_is_nested(link)) return refuse_nested(link, "add");
    if (tli_in_loop(db))
        return queue(&(tli_command){.verb = TLI_LINK, .link = link, .id = from, .to = to, .data = data});
    if (!link->edges->holder) return tli_edge_put(link, from, to, data);
    if (!tli_entity(db, from)) return fail_dead(link, from);
    if (!tli_entity(db, to)) return fail_dead(link, to);
    TLI_TRY(settle_holder(link, from, to));
    const tl_edge edge = tli_edge_between(link, from, to);
    return tli_ref_set(link, edge.from, edge.to);
}

/* ---- Moving ---- */

tl_status tli_edge_move(const tl_link *link, uint32_t number, uint32_t before) {
    tli_edges *edges = link->edges;
    TLI_ASSERT(!tli_in_loop(edges->db) && number != TLI_NONE);
    if (before == number || before == tli_edge_after(link, number)) return TL_OK;
    const tli_write write = tli_write_begin(edges->db);
    const tl_edge *row = tli_edge_at(edges, number);
    const tl_status status = tli_record(edges->table_state, TL_CHANGED, id_at(edges, number), row, row);
    if (status == TL_OK) {
        if (tli_is_logged(edges->table_state)) tli_log_move(link, number, before);
        tli_edge_reorder(link, number, before);
    }
    return tli_write_end(edges->db, write, status);
}

tl_status tli_link_move(tl_link *link, tl_id from, tl_id to, tl_id before) {
    if (tli_is_nested(link)) return refuse_nested(link, "move");
    if (tli_in_loop(link->edges->db))
        return queue(
            &(tli_command){.verb = TLI_REORDER, .link = link, .id = from, .to = to, .before = before});
    uint32_t number, ahead_of = TLI_NONE;
    TLI_TRY(settle_holder(link, from, before)); // first, since settling may renumber the edges
    TLI_TRY(find_edge(link, from, to, &number));
    if (!tl_id_is_nil(before)) TLI_TRY(find_edge(link, from, before, &ahead_of));
    return tli_edge_move(link, number, ahead_of);
}

/* ---- Removing ---- */

tl_status tli_edge_remove(tli_edges *edges, uint32_t number) {
    TLI_ASSERT(!tli_in_loop(edges->db) && number != TLI_NONE);
    const tli_write write = tli_write_begin(edges->db);
    const tl_status status = tli_record_unlink(edges, number);
    if (status != TL_OK) return tli_write_end(edges->db, write, status);
    if (tli_is_logged(edges->table_state)) {
        tli_erase_logged_edges(edges->db);
    } else {
        tli_edge_erase(edges, number);
    }
    return tli_write_end(edges->db, write, TL_OK);
}

tl_status tli_link_remove(tl_link *link, tl_id from, tl_id to) {
    if (tli_in_loop(link->edges->db))
        return queue(&(tli_command){.verb = TLI_UNLINK, .link = link, .id = from, .to = to});
    uint32_t number;
    TLI_TRY(find_edge(link, from, to, &number));
    if (!link->edges->holder) return tli_edge_remove(link->edges, number);
    const tl_edge edge = tli_edge_between(link, from, to);
    if (!tli_is_nested(link)) return tli_ref_set(link, edge.from, tl_id_nil());
    return tli_ref_clear(link->edges->holder, link->edges->ref, edge.from, edge.to, NULL);
}

// In the next three, `only` NULL stands for every link, in both directions.
static tl_status clear_refs(tl_db *db, const tl_link *only, tl_id id) {
    TLI_EACH_EDGE_LIST_IN (list, db, only, tli_entity(db, id)) {
        const tl_link *link = tli_link_of(db, list);
        if (link->edges->holder) TLI_TRY(tli_refs_clear(link, id, NULL));
    }
    return TL_OK;
}

static tl_status record_unlinks(tl_db *db, const tl_link *only, tl_id id) {
    TLI_EACH_EDGE_LIST_IN (list, db, only, tli_entity(db, id)) {
        const tl_link *link = tli_link_of(db, list);
        if (!tli_needs_record(link->edges->table_state, TL_REMOVED)) continue;
        TLI_EACH_EDGE (number, link, list) {
            const bool seen_forward = !only && link->backward && tl_id_equal(tli_target_at(link, number), id);
            if (!seen_forward) TLI_TRY(tli_record_unlink(link->edges, number));
        }
    }
    return TL_OK;
}

static tl_status remove_edges(tl_db *db, const tl_link *only, tl_id id) {
    if (db->catalog.has_refs) TLI_TRY(clear_refs(db, only, id));
    TLI_TRY(record_unlinks(db, only, id));
    tli_erase_logged_edges(db);
    TLI_EACH_EDGE_LIST_IN (list, db, only, tli_entity(db, id))
        tli_edge_list_clear(db, list);
    return TL_OK;
}

tl_status tli_unlink_all(tl_db *db, tl_link *link, tl_id id) {
    if (!tl_entity_alive(db, id)) return link ? fail_dead(link, id) : tli_fail_dead("cannot unlink", id);
    if (tli_in_loop(db)) return tli_defer(db, &(tli_command){.verb = TLI_UNLINK_ALL, .link = link, .id = id});
    if (db->catalog.has_refs && db->loans.tables) TLI_TRY(tli_settle_edges(db, link, id));
    const tli_write write = tli_write_begin(db);
    return tli_write_end(db, write, remove_edges(db, link, id));
}

/* ---- Bulk writes ---- */

static tl_status fail_cycle(const tl_link *link, tl_edge edge) {
    const tl_mismatch mismatch = {
        .kind = TL_MISMATCH_RULE, .link = label(link), .id = edge.from, .target = edge.to};
    if (tli_note_mismatch(link->edges->db, mismatch, NULL) == TL_ERR_NOMEM) return TL_ERR_NOMEM;
    return fail_edge(TL_ERR_CYCLE, link, "would close a cycle", edge.from, edge.to);
}

static tl_status refuse_cycles(tl_link *link) {
    tl_db *db = link->edges->db;
    for (;;) {
        uint32_t number;
        TLI_TRY(tli_find_cycle(link, &number));
        if (number == TLI_NONE) return TL_OK;
        const tl_edge edge = *tli_edge_at(link->edges, number);
        if (db->log.origin == TL_BY_EDIT || !tli_is_transient(db, edge.from)) return fail_cycle(link, edge);
        TLI_TRY(tli_unlink_all(db, link, edge.from));
    }
}

tl_status tli_bulk_end(tl_db *db, tl_status status) {
    TLI_ASSERT(db->log.exact);
    for (tl_link *link = tli_links_end_bulk(db); link; link = tli_links_end_bulk(db))
        if (status == TL_OK) status = refuse_cycles(link);
    return status;
}

/* ---- The public calls ---- */

tl_status tl_link_add(tl_link *link, tl_id from, tl_id to) {
    if (!link) return TLI_FAIL_NULL("link");
    return tli_finish(link->edges->db, tli_link_put(link, from, to, NULL));
}

tl_status tl_link_set(tl_link *link, tl_id from, tl_id to, const void *data) {
    if (!link) return TLI_FAIL_NULL("link");
    if (!data) data = link->edges->desc.data_defaults;
    return tli_finish(link->edges->db, tli_link_put(link, from, to, data));
}

tl_status tl_link_remove(tl_link *link, tl_id from, tl_id to) {
    if (!link) return TLI_FAIL_NULL("link");
    return tli_finish(link->edges->db, tli_link_remove(link, from, to));
}

tl_status tl_link_move(tl_link *link, tl_id from, tl_id to, tl_id before) {
    if (!link) return TLI_FAIL_NULL("link");
    return tli_finish(link->edges->db, tli_link_move(link, from, to, before));
}

tl_status tl_link_clear(tl_link *link, tl_id from) {
    if (!link) return TLI_FAIL_NULL("link");
    return tli_finish(link->edges->db, tli_unlink_all(link->edges->db, link, from));
}

tl_status tl_entity_unlink(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    return tli_finish(db, tli_unlink_all(db, NULL, id));
}

// References: each TL_REF in a table's rows has a link, whose edges follow that member.
#include "db/write/write.h"

static tl_status drop_edge(tl_link *link, tl_id id) {
    const uint32_t number = tli_first_edge(tli_edge_list_of(link, id));
    return number == TLI_NONE ? TL_OK : tli_edge_remove(link->edges, number);
}

tl_status tli_ref_sync(tl_link *link, tl_id id, tli_sync_phase phase) {
    TLI_ASSERT(link->edges->holder && !link->backward);
    const tl_id target = tli_ref_of(link, id);
    if (phase == TLI_ADD_NEW && tl_id_is_nil(target)) return TL_OK;
    if (tl_id_equal(target, tl_link_target(link, id))) return TL_OK;
    return phase == TLI_ADD_NEW ? tli_edge_put(link, id, target, NULL) : drop_edge(link, id);
}

/* ---- The follower ---- */

// A row may refer to itself, and to entities that are alive.
static tl_status check_targets(const tli_table_state *state, tl_id id, const void *row) {
    for (size_t ref = 0; ref < state->refs.count; ref++) {
        const tl_link *link = state->refs.data[ref];
        const tl_id target = tli_ref_in(link, row);
        if (tl_id_is_nil(target) || tl_id_equal(target, id) || tl_entity_alive(state->db, target)) continue;
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "reference '%s': there is no entity %s", link->name, target);
    }
    return TL_OK;
}

// A table that has been reserved for many more rows is likely to get edges at the rate that it has so far. So
// unless there is room for another batch of `batch_size`, this reserves for all of those.
static tl_status reserve_ahead(tli_edges *edges, size_t batch_size) {
    const tl_table *table = edges->table_state->table;
    const tl_table *holder = edges->holder->table;
    if (table->capacity - table->head.count >= batch_size) return TL_OK;
    if (holder->capacity / 2 <= holder->head.count) return TL_OK;
    const size_t likely = (size_t)((uint64_t)table->head.count * holder->capacity / holder->head.count);
    return likely / 2 < table->capacity ? TL_OK : tli_edges_reserve(edges, likely);
}

// An edge that is there stays as it is.
static tl_status add_edges(tl_link *link, const tl_id *ids, size_t count) {
    const tl_table *table = link->edges->table_state->table;
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t size = tli_min(count - start, TLI_BATCH);
        tl_id targets[TLI_BATCH];
        for (size_t i = 0; i < size; i++) {
            targets[i] = tli_ref_of(link, ids[start + i]);
            if (size == 1 || tl_id_is_nil(targets[i])) continue;
            const tl_id edge = tli_edge_id((tl_edge){ids[start + i], targets[i]});
            tli_prefetch(tli_index_home(&table->index, tli_table_hash(table, edge)));
        }
        for (size_t i = 0; i < size; i++)
            if (!tl_id_is_nil(targets[i])) TLI_TRY(tli_edge_put(link, ids[start + i], targets[i], NULL));
    }
    return count > TLI_BATCH ? reserve_ahead(link->edges, count) : TL_OK;
}

static tl_status sync_edges(tli_table_state *state, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!tli_first_edge_list(state->db, tli_entity(state->db, ids[i]))) continue;
        for (size_t ref = 0; ref < state->refs.count; ref++)
            TLI_TRY(tli_ref_sync(state->refs.data[ref], ids[i], TLI_REMOVE_OLD));
    }
    for (size_t ref = 0; ref < state->refs.count; ref++)
        TLI_TRY(add_edges(state->refs.data[ref], ids, count));
    return TL_OK;
}

static tl_status drop_edges(tli_table_state *state, tl_id id) {
    for (size_t ref = 0; ref < state->refs.count; ref++)
        TLI_TRY(drop_edge(state->refs.data[ref], id));
    return TL_OK;
}

const tli_follower tli_refs_follower = {
    .check = check_targets, .stored = sync_edges, .leaving = drop_edges, .in_change_sets = true};

/* ---- Writing the member ---- */

const void *tli_with_old_refs(const tli_table_state *state, const void *row, const void *old) {
    void *copy = memcpy(tli_scratch_row(state, TLI_SPARE_ROW), row, state->table->size);
    for (size_t ref = 0; ref < state->refs.count; ref++) {
        const tl_link *link = state->refs.data[ref];
        tli_set_ref_in(link, copy, tli_ref_in(link, old));
    }
    return copy;
}

tl_status tli_ref_set(const tl_link *link, tl_id id, tl_id target) {
    tli_table_state *holder = link->edges->holder;
    TLI_ASSERT(holder && !tli_in_loop(holder->db));
    const void *row = tli_table_stored(holder->table, id);
    if (!row) return tli_table_fail_absent(holder->table, id);
    void *copy = memcpy(tli_scratch_row(holder, TLI_SPARE_ROW), row, holder->table->size);
    tli_set_ref_in(link, copy, target);
    return tli_write_rows(holder, &id, 1, copy);
}

tl_status tli_refs_clear(const tl_link *link, tl_id id, const tl_table *spared) {
    for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
        const tl_id referrer = link->backward ? it.target : id;
        if (!tl_table_has(spared, referrer)) TLI_TRY(tli_ref_set(link, referrer, tl_id_nil()));
    }
    return TL_OK;
}

/* ---- The integrity check ---- */

// A lent row counts as it was when it was last settled.
static tl_status check_link(const tli_table_state *state, const tl_link *link) {
    const tl_table *table = state->table;
    size_t edges = 0;
    for (size_t i = 0; i < table->head.count; i++) {
        const tl_id id = table->head.ids[i];
        const void *row = tli_table_row(table, i);
        const void *old = tli_lent_row(state, row);
        const tl_id target = tli_ref_in(link, old ? old : row);
        if (!tl_id_equal(target, tl_link_target(link, id)))
            return TLI_DAMAGED("link '%s' disagrees with row %s%s", link->name, tli_id_text(id).text,
                               tli_late_hint(state));
        if (!tl_id_is_nil(target)) edges++;
    }
    if (edges != link->edges->nodes.count)
        return TLI_DAMAGED("link '%s' has an edge without a row", link->name);
    return TL_OK;
}

tl_status tli_check_refs(const tli_table_state *state) {
    for (size_t ref = 0; ref < state->refs.count; ref++)
        TLI_TRY(check_link(state, state->refs.data[ref]));
    return TL_OK;
}

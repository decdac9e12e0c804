// References: each TL_REF in a table's rows has a link, whose edges follow that member. The edges of fixed
// references are kept here, and those of nested ones in nested.c.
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

tl_status tli_ref_sync_at(tli_table_state *state, size_t number, tl_id id, tli_sync_phase phase) {
    if (number < tli_fixed_link_count(state)) return tli_ref_sync(state->refs.data[number], id, phase);
    return tli_nested_sync(state, number, id, tli_table_stored(state->table, id), phase);
}

tl_status tli_check_target(const tli_table_state *state, const tli_ref *ref, tl_id id, tl_id target) {
    const tl_db *db = state->db;
    const char *table = tli_name(tli_named_table(state));
    if (!tl_id_equal(target, id) && !tl_entity_alive(db, target))
        return TLI_FAIL(TL_ERR_NOT_FOUND, "reference '%s.%s': there is no entity %s", table, ref->path,
                        tli_id_text(target).text);
    // An edge is held to this rule when it is added, and a loop may yet make the entity anew.
    if (state->refs.count || state->transient || tli_in_loop(db) || !tli_is_transient(db, target))
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "reference '%s.%s': a saved row cannot refer to the transient entity %s",
                    table, ref->path, tli_id_text(target).text);
}

/* ---- The follower ---- */

// A row may refer to itself, and to entities that are alive. Outside a loop, the targets of nested references
// are checked as they get their edges.
static tl_status check_targets(const tli_table_state *state, tl_id id, const void *row) {
    for (size_t ref = 0; ref < tli_fixed_link_count(state); ref++) {
        const tl_link *link = state->refs.data[ref];
        const tl_id target = tli_ref_in(link, row);
        if (tl_id_is_nil(target) || tl_id_equal(target, id) || tl_entity_alive(state->db, target)) continue;
        return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "reference '%s': there is no entity %s", link->name, target);
    }
    return tli_in_loop(state->db) ? tli_nested_check(state, id, row) : TL_OK;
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

void tl_private_db_skip_edges(tl_db *db) {
    TLI_ASSERT(!tl_entity_count(db));
    db->links.skips_edges = true;
}

static tl_status sync_edges(tli_table_state *state, const tl_id *ids, size_t count) {
    if (state->db->links.skips_edges) return TL_OK;
    const size_t fixed = tli_fixed_link_count(state);
    for (size_t i = 0; i < count; i++) {
        if (!tli_first_edge_list(state->db, tli_entity(state->db, ids[i]))) continue;
        for (size_t ref = 0; ref < fixed; ref++)
            TLI_TRY(tli_ref_sync(state->refs.data[ref], ids[i], TLI_REMOVE_OLD));
    }
    for (size_t ref = 0; ref < fixed; ref++)
        TLI_TRY(add_edges(state->refs.data[ref], ids, count));
    return TL_OK;
}

static tl_status drop_edges(tli_table_state *state, tl_id id) {
    const size_t fixed = tli_fixed_link_count(state);
    for (size_t ref = 0; ref < fixed; ref++)
        TLI_TRY(drop_edge(state->refs.data[ref], id));
    for (size_t ref = fixed; ref < state->refs.count; ref++)
        TLI_TRY(tli_nested_sync(state, ref, id, NULL, TLI_REMOVE_OLD));
    return TL_OK;
}

const tli_follower tli_refs_follower = {
    .check = check_targets, .stored = sync_edges, .leaving = drop_edges, .in_change_sets = true};

/* ---- Writing the member ---- */

const void *tli_with_old_refs(const tli_table_state *state, const void *row, const void *old) {
    void *copy = memcpy(tli_scratch_row(state, TLI_SPARE_ROW), row, state->table->size);
    for (size_t ref = 0; ref < tli_fixed_link_count(state); ref++) {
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

// As the arguments of tli_ref_clear().
typedef struct cleared_targets {
    tl_id target;
    const tl_table *others;
} cleared_targets;

static tl_status clear_if_chosen(void *ctx, tl_id *target) {
    const cleared_targets *chosen = ctx;
    const bool is_named = tl_id_is_nil(chosen->target) || tl_id_equal(*target, chosen->target);
    if (is_named || tl_table_has(chosen->others, *target)) *target = tl_id_nil();
    return TL_OK;
}

static tl_status write_cleared_row(tli_table_state *state, const tli_ref *only, tl_id id,
                                   cleared_targets chosen, tli_arena *arena) {
    const tli_schema *schema = state->table->schema;
    const void *row = tli_table_stored(state->table, id);
    if (!row) return tli_table_fail_absent(state->table, id);
    void *copy = memcpy(tli_scratch_row(state, TLI_SPARE_ROW), row, state->table->size);
    for (const tli_ref *ref = schema->refs; ref < schema->refs + schema->ref_count; ref++)
        if (!only || ref == only) TLI_TRY(tli_ref_map(ref, copy, arena, clear_if_chosen, &chosen));
    return tli_write_rows(state, &id, 1, copy);
}

tl_status tli_ref_clear(tli_table_state *state, const tli_ref *ref, tl_id id, tl_id target,
                        const tl_table *others) {
    TLI_ASSERT(!tli_in_loop(state->db));
    TLI_TRY(tli_settle_rows(state, &id, 1));
    unsigned char buffer[1024];
    tli_arena arena = TLI_ARENA_IN(state->db->allocator, buffer);
    const tl_status status = write_cleared_row(state, ref, id, (cleared_targets){target, others}, &arena);
    tli_arena_free(&arena);
    return status;
}

tl_status tli_refs_clear(const tl_link *link, tl_id id, const tl_table *doomed) {
    const tli_edges *edges = link->edges;
    for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
        const tl_id referrer = link->backward ? it.target : id;
        if (tl_table_has(doomed, referrer)) continue;
        if (!tli_is_nested(link)) {
            TLI_TRY(tli_ref_set(link, referrer, tl_id_nil()));
        } else if (link->backward) {
            TLI_TRY(tli_ref_clear(edges->holder, edges->ref, referrer, id, doomed));
        } else {
            return tli_ref_clear(edges->holder, edges->ref, id, tl_id_nil(), NULL);
        }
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
    for (size_t ref = 0; ref < state->refs.count; ref++) {
        const tl_link *link = state->refs.data[ref];
        TLI_TRY(tli_is_nested(link) ? tli_nested_check_link(link) : check_link(state, link));
    }
    if (tli_resource_check(state) == TL_OK) return TL_OK;
    return TLI_DAMAGED("%s%s", tl_last_error(), tli_late_hint(state));
}

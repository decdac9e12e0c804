#include "db/refs.h"

#include "db/changes.h"
#include "db/rows.h"

tl_status tli_refs_allowed(const tli_store *store, const tl_table *table) {
    const tli_schema *schema = table->schema;
    if (schema && schema->hidden_ref)
        return TLI_FAIL(
            TL_ERR_ARG,
            "table '%s', field '%s': a TL_REF cannot be in a list or anything nullable; use a link, or TL_ID",
            tli_name(store), schema->hidden_ref->name);
    if (schema && schema->ref_count && !tli_holds_entities(store))
        return TLI_FAIL(TL_ERR_ARG,
                        "table '%s', field '%s': only an entity's row can hold a TL_REF; use TL_ID",
                        tli_name(store), schema->refs->path);
    return TL_OK;
}

tl_status tli_ref_link(tli_store *store, const tli_ref *ref, tl_link **link) {
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN(store->db->allocator, buffer);
    const tl_link_desc desc = {
        .name = tli_arena_join(&arena, tli_name(store), ".", ref->path),
        .inverse_name = store->supplements || strchr(ref->path, '[') ? NULL : ref->field->inverse_name,
        .kind = TL_MANY_TO_ONE,
        .transient = store->transient};
    tl_link *const *known = desc.name ? tl_table_get(store->db->links, tli_id_of_name(desc.name)) : NULL;
    *link = known && (*known)->edges->orphaned ? *known : desc.name ? tli_link_new(store->db, &desc) : NULL;
    tli_arena_free(&arena);
    return *link ? TL_OK : tl_last_status();
}

tl_link *tli_ref_source(const tli_store *store, const tli_conversion *conversion, size_t offset) {
    for (size_t i = 0; store && i < store->refs.count; i++) {
        size_t converted = store->refs.data[i]->edges->offset;
        if (tli_convert_offset(conversion, &converted) && converted == offset) return store->refs.data[i];
    }
    return NULL;
}

void tli_ref_attach(tl_link *link, tli_store *store, const tli_ref *ref) {
    tli_edges *edges = link->edges;
    edges->holder = ref ? store : NULL;
    edges->orphaned = !ref;
    edges->offset = ref ? ref->offset : 0;
    edges->desc.on_target_destroy = ref ? ref->field->on_target_destroy : TL_UNLINK;
    edges->desc.acyclic = ref && ref->field->acyclic;
    edges->desc.transient = edges->store->transient = !ref || store->transient;
    tli_info_of(edges->store)->transient = edges->store->transient;
    tli_info_of(edges->store)->holder = ref ? store->table : NULL;
    tli_interest_force(&edges->store->any, ref != NULL);
    edges->db->has_refs = true;
}

static tl_status drop_edge(tl_link *link, tl_id id) {
    const uint32_t number = tli_first_edge(tli_end_of(link, id));
    return number == TLI_NONE ? TL_OK : tli_edge_remove(link->edges, number);
}

tl_status tli_ref_sync(tl_link *link, tl_id id, bool adding) {
    const tl_id target = tli_ref_of(link, id);
    if ((adding && tl_id_is_nil(target)) || tl_id_equal(target, tl_link_target(link, id))) return TL_OK;
    return adding ? tli_edge_put(link, id, target, NULL) : drop_edge(link, id);
}

// A table that has been reserved for many more rows is likely to get edges at the rate that it has so far.
static tl_status anticipate(tli_edges *edges, size_t more) {
    tl_table *table = edges->store->table;
    const tl_table *holder = edges->holder->table;
    if (table->capacity - table->head.count >= more || holder->capacity / 2 <= holder->head.count)
        return TL_OK;
    const size_t likely = (size_t)((uint64_t)table->head.count * holder->capacity / holder->head.count);
    if (likely / 2 < table->capacity) return TL_OK;
    TLI_TRY(TLI_ROOM(&edges->db->allocator, edges->threads, likely - edges->threads.count));
    return tli_table_resize(table, likely);
}

// An edge that is there stays as it is.
static tl_status add_edges(tl_link *link, const tl_id *ids, size_t count) {
    tl_table *table = link->edges->store->table;
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t size = count - start < TLI_BATCH ? count - start : TLI_BATCH;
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
    return count > TLI_BATCH ? anticipate(link->edges, count) : TL_OK;
}

// All the old edges go first, so that a batch may turn a chain round.
tl_status tli_refs_sync(tli_store *store, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const bool linked = tli_first_end(store->db, tli_entity(store->db, ids[i])) != NULL;
        for (size_t ref = 0; ref < store->refs.count && linked; ref++)
            TLI_TRY(tli_ref_sync(store->refs.data[ref], ids[i], false));
    }
    for (size_t ref = 0; ref < store->refs.count; ref++)
        TLI_TRY(add_edges(store->refs.data[ref], ids, count));
    return TL_OK;
}

tl_status tli_refs_drop(tli_store *store, tl_id id) {
    for (size_t ref = 0; ref < store->refs.count; ref++)
        TLI_TRY(drop_edge(store->refs.data[ref], id));
    return TL_OK;
}

tl_status tli_refs_check(const tli_store *store, tl_id id, const void *row) {
    for (size_t ref = 0; ref < store->refs.count; ref++) {
        const tl_link *link = store->refs.data[ref];
        const tl_id target = tli_ref_in(link, row);
        if (!tl_id_is_nil(target) && !tl_id_equal(target, id) && !tl_entity_alive(store->db, target))
            return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "reference '%s': there is no entity %s", link->name, target);
    }
    return TL_OK;
}

tl_status tli_ref_set(const tl_link *link, tl_id id, tl_id target) {
    tli_store *store = link->edges->holder;
    const void *row = tli_table_stored(store->table, id);
    if (!row) return tli_table_fail_absent(store->table, id);
    void *copy = memcpy(tli_scratch_row(store, TLI_SPARE_ROW), row, store->table->size);
    tli_set_ref_in(link, copy, target);
    return tli_put_rows(store, &id, 1, copy);
}

tl_status tli_refs_clear(const tl_link *link, tl_id id, const tl_table *spared) {
    for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
        const tl_id holder = link->backward ? it.target : id;
        if (!tl_table_has(spared, holder)) TLI_TRY(tli_ref_set(link, holder, tl_id_nil()));
    }
    return TL_OK;
}

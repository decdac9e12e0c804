#include "db/bridge.h"

#include "db/index.h"
#include "db/tiles.h"

// NOLINTBEGIN(misc-no-recursion): a link or a supplement first crosses the table that it belongs to

typedef struct tli_swap_back {
    tli_store *store, *supplement;
} tli_swap_back;

tl_status tli_bridge_supplement(tli_bridge *bridge, tli_store *store, tli_store *supplement) {
    if (store->supplement == supplement) return TL_OK;
    TLI_TRY(TLI_ROOM(&bridge->arena.allocator, bridge->swaps, 1));
    TLI_PUSH(bridge->swaps, ((tli_swap_back){store, store->supplement}));
    store->supplement = supplement;
    tli_store_review(store);
    return TL_OK;
}

tl_status tli_carry(tli_bridge *bridge, const tli_conversion *conversion, tl_id id, const void *base,
                    const void *row, void **carried) {
    if (!(*carried = tli_arena_alloc(&bridge->passing, conversion->to->size, 16))) return TL_ERR_NOMEM;
    tli_copy(*carried, base, conversion->to->size);
    return tli_convert(conversion, id, *carried, row, &bridge->passing);
}

/* ---- Tables ---- */

static tl_status adopt_table(tli_bridge *bridge, const tli_store *from, tli_store **to) {
    if (from->tiles) {
        TLI_TRY(from->tiles->adopt(bridge->to, from, to));
        return (*to)->adopted = true, TL_OK;
    }
    const tl_table_desc desc = tl_table_describe(from->table);
    if (!(*to = tli_store_add(bridge->to, &desc, from->kind, NULL))) return tl_last_status();
    (*to)->adopted = true;
    TLI_EACH_NODE (tl_index, index, from->indexes) {
        tl_index model = *index, *added;
        model.store = *to;
        if (index->natural) continue;
        model.adopted = true;
        TLI_TRY(tli_index_add_like(&model, &added));
    }
    return TL_OK;
}

static tl_status has_fields(tli_bridge *bridge, const tli_store *store, const tl_table_desc *desc,
                            bool *same) {
    tl_table *model = tl_table_new(desc);
    if (!model) return tl_last_status();
    tli_conversion conversion;
    const tl_status status = tli_conversion_new(store->table, model, &bridge->arena, &conversion);
    *same = status == TL_OK && conversion.plan.same;
    tl_table_free(model);
    return status;
}

static tl_status keep_unknown(tli_bridge *bridge, tli_crossing *own) {
    tl_table_desc desc;
    bool same = false;
    TLI_TRY(tli_fields_unknown(own->to->table, own->from->table, &bridge->arena, &desc));
    if (own->to->supplement) TLI_TRY(has_fields(bridge, own->to->supplement, &desc, &same));
    if (same) {
        own->kept = own->to->supplement;
        return tli_conversion_new(own->kept->table, own->from->table, &bridge->arena, &own->kept_rows);
    }
    if (!bridge->loads && (own->to->supplement || !own->from->supplements))
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(own->to),
                        own->rows.unknown->name);
    own->kept_rows.from = own->from->table;
    TLI_TRY(tli_supplement_add(own->to, desc, &own->kept_rows, 1, &bridge->arena, &own->kept));
    return tli_bridge_supplement(bridge, own->to, own->kept);
}

static tl_status cross_table(tli_bridge *bridge, tli_crossing *own) {
    const tli_store *from = own->from;
    const tl_table_info *known = tl_table_get(bridge->to->catalog->table, from->id);
    const tli_crossing *whole;
    if (from->supplements) {
        TLI_TRY(tli_cross(bridge, from->supplements, &whole));
        own->to = whole->to;
    } else if (!known) {
        TLI_TRY(adopt_table(bridge, from, &own->to));
    } else if (known->kind != from->kind) {
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' is %s here, but comes as %s", tli_name(from),
                        tli_kind_name(known->kind), tli_kind_name(from->kind));
    } else if (!known->transient) {
        own->to = tli_store_of(known->table);
    }
    if (!own->to) return TL_OK;
    if (!from->supplements) TLI_TRY(tli_check_renames(own->to->table, from->table));
    TLI_TRY(tli_conversion_new(own->to->table, from->table, &bridge->arena, &own->rows));
    if (from->tiles && !from->tiles->cell_size != !own->to->tiles->cell_size)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' holds %s here", tli_name(from),
                        own->to->tiles->cell_size ? "values, not bits" : "bits");
    if (own->rows.unknown) return keep_unknown(bridge, own);
    return bridge->loads ? tli_bridge_supplement(bridge, own->to, NULL) : TL_OK;
}

/* ---- Links ---- */

static tli_store *ref_store_for(const tli_store *holder, const tli_conversion *conversion, size_t offset) {
    if (!holder || !tli_convert_offset(conversion, &offset)) return NULL;
    for (size_t i = 0; i < holder->refs.count; i++)
        if (holder->refs.data[i]->edges->offset == offset) return holder->refs.data[i]->edges->store;
    return NULL;
}

static tl_status cross_link(tli_bridge *bridge, tli_crossing *own) {
    const tli_edges *from = own->from->link->edges;
    const tli_crossing *holder;
    if (from->holder) {
        TLI_TRY(tli_cross(bridge, from->holder, &holder));
        own->to = ref_store_for(holder->to, &holder->rows, from->offset);
        if (!own->to) own->to = ref_store_for(holder->kept, &holder->kept_rows, from->offset);
        return TL_OK;
    }
    tl_link *const *known = tl_table_get(bridge->to->links, tli_id_of_name(from->desc.name));
    const tl_link *link = known ? *known : tli_link_new(bridge->to, &from->desc);
    if (!link) return tl_last_status();
    if (!known) link->edges->store->adopted = true;
    if (link->backward || link->edges->holder || link->edges->orphaned)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is %s here", link->name,
                        link->backward ? "an inverse" : "a reference's");
    if (link->edges->store->transient) return TL_OK;
    if (link->edges->desc.data_size != from->desc.data_size && from->desc.data_size)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' has %zu bytes on an edge here, but comes with %zu",
                        link->name, link->edges->desc.data_size, from->desc.data_size);
    own->to = link->edges->store;
    const tl_link_desc *desc = &link->edges->desc;
    own->rows.plan.same = desc->data_size == from->desc.data_size && desc->kind == from->desc.kind;
    return TL_OK;
}

void tli_bridge_start(tli_bridge *bridge) {
    if (bridge->tables_added) return;
    bridge->tables_added = bridge->to->tables_added;
    bridge->commits = bridge->to->commits;
}

tl_status tli_cross(tli_bridge *bridge, const tli_store *from, const tli_crossing **crossing) {
    const tli_crossing *const *known = tl_table_get(bridge->crossings, from->id);
    if (known) return *crossing = *known, TL_OK;
    tli_bridge_start(bridge);
    TLI_TRY(tli_db_ensure(bridge->to, &bridge->crossings, "$crossings", sizeof *crossing, 0));
    tli_crossing *own = tli_arena_array(&bridge->arena, 1, sizeof *own);
    if (!(*crossing = own)) return TL_ERR_NOMEM;
    own->from = from;
    TLI_TRY(from->link ? cross_link(bridge, own) : cross_table(bridge, own));
    return tl_table_set(bridge->crossings, from->id, crossing);
}

// NOLINTEND(misc-no-recursion)

tl_status tli_bridge_end(tli_bridge *bridge, tl_status status) {
    if (status != TL_OK && bridge->tables_added && bridge->commits == bridge->to->commits) {
        for (size_t left = bridge->swaps.count; left--;)
            bridge->swaps.data[left].store->supplement = bridge->swaps.data[left].supplement;
        tli_drop_stores_after(bridge->to, bridge->tables_added);
    }
    TLI_RELEASE(&bridge->arena.allocator, bridge->swaps);
    tl_table_free(bridge->crossings);
    tl_table_free(bridge->copies);
    tl_table_free(bridge->born);
    tl_table_free(bridge->outsiders);
    tli_arena_free(&bridge->arena);
    tli_arena_free(&bridge->passing);
    return status;
}

/* ---- The report ---- */

static void list(tl_unknown item, tl_unknown *unknown, size_t capacity, size_t *count) {
    if (unknown && *count < capacity) unknown[*count] = item;
    ++*count;
}

size_t tl_db_unknown(const tl_db *db, tl_unknown *unknown, size_t capacity) {
    size_t count = 0;
    for (size_t number = 0; db && number < db->catalog->table->head.count; number++) {
        const tli_store *store = tli_store_at(db, number);
        if (store->adopted)
            list((tl_unknown){store->link ? NULL : store->table, store->link, NULL}, unknown, capacity,
                 &count);
        const tli_shape *kept = store->supplement ? &store->supplement->table->schema->row : NULL;
        for (size_t i = 0; kept && i < kept->count; i++) {
            const tli_shape *heir =
                store->table->schema ? tli_heir_of(&store->table->schema->row, kept, &kept->inner[i]) : NULL;
            if (!heir || heir->field->type == TL_STRUCT)
                list((tl_unknown){store->table, NULL, (heir ? heir : &kept->inner[i])->field->name}, unknown,
                     capacity, &count);
        }
    }
    return count;
}

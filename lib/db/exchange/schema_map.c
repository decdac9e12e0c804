// Matching the tables, links and fields of two databases by name.
#include "db/exchange/exchange.h"

// NOLINTBEGIN(misc-no-recursion): a link or an unknown-field table first crosses the table that it belongs to

typedef struct tli_swap_back {
    tli_table_state *table_state, *unknown_fields;
} tli_swap_back;

tl_status tli_map_unknown_fields(tli_schema_map *map, tli_table_state *state,
                                 tli_table_state *unknown_fields) {
    if (state->unknown_fields == unknown_fields) return TL_OK;
    TLI_TRY(TLI_ROOM(&map->arena.allocator, map->swaps, 1));
    TLI_PUSH(map->swaps, ((tli_swap_back){state, state->unknown_fields}));
    tli_unknown_fields_attach(state, unknown_fields);
    return TL_OK;
}

tl_status tli_map_row(tli_schema_map *map, const tli_conversion *conversion, tl_id id, const void *base,
                      const void *row, void **carried) {
    if (!(*carried = tli_arena_alloc(&map->row_arena, conversion->to->size, 16))) return TL_ERR_NOMEM;
    tli_copy(*carried, base, conversion->to->size);
    return tli_convert(conversion, id, *carried, row, &map->row_arena);
}

/* ---- Tables ---- */

static tl_status adopt_table(tli_schema_map *map, const tli_table_state *from, tli_table_state **to) {
    if (from->tiles) {
        TLI_TRY(from->tiles->adopt(map->to, from, to));
        return (*to)->undeclared = true, TL_OK;
    }
    const tl_table_desc desc = tl_table_describe(from->table);
    if (!(*to = tli_add_table(map->to, &desc, from->kind, NULL))) return tl_last_status();
    (*to)->undeclared = true;
    TLI_EACH_NODE (tl_index, index, from->indexes) {
        tl_index model = *index, *added;
        model.table_state = *to;
        if (index->natural) continue;
        model.undeclared = true;
        TLI_TRY(tli_index_add_like(&model, &added));
    }
    return TL_OK;
}

static tl_status has_fields(tli_schema_map *map, const tli_table_state *state, const tl_table_desc *desc,
                            bool *same) {
    tl_table *model = tl_table_new(desc);
    if (!model) return tl_last_status();
    tli_conversion conversion;
    const tl_status status = tli_conversion_new(state->table, model, &map->arena, &conversion);
    *same = status == TL_OK && conversion.plan.same;
    tl_table_free(model);
    return status;
}

static tl_status keep_unknown(tli_schema_map *map, tli_table_map *own) {
    tl_table_desc desc;
    bool same = false;
    TLI_TRY(tli_fields_unknown(own->to->table, own->from->table, &map->arena, &desc));
    if (own->to->unknown_fields) TLI_TRY(has_fields(map, own->to->unknown_fields, &desc, &same));
    if (same) {
        own->kept = own->to->unknown_fields;
        return tli_conversion_new(own->kept->table, own->from->table, &map->arena, &own->kept_rows);
    }
    if (!map->loads && (own->to->unknown_fields || !own->from->unknown_fields_of))
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(own->to),
                        own->rows.unknown->name);
    own->kept_rows.from = own->from->table;
    TLI_TRY(tli_unknown_fields_add(own->to, desc, &own->kept_rows, 1, &map->arena, &own->kept));
    return tli_map_unknown_fields(map, own->to, own->kept);
}

static tl_status cross_table(tli_schema_map *map, tli_table_map *own) {
    const tli_table_state *from = own->from;
    const tl_table_info *known = tl_table_get(map->to->catalog.table_state->table, from->id);
    const tli_table_map *whole;
    if (from->unknown_fields_of) {
        TLI_TRY(tli_map_table(map, from->unknown_fields_of, &whole));
        own->to = whole->to;
    } else if (!known) {
        TLI_TRY(adopt_table(map, from, &own->to));
    } else if (known->kind != from->kind) {
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' is %s here, but comes as %s", tli_name(from),
                        tli_kind_name(known->kind), tli_kind_name(from->kind));
    } else if (!known->transient) {
        own->to = tli_state_of(known->table);
    }
    if (!own->to) return TL_OK;
    if (!from->unknown_fields_of) TLI_TRY(tli_check_renames(own->to->table, from->table));
    TLI_TRY(tli_conversion_new(own->to->table, from->table, &map->arena, &own->rows));
    if (from->tiles && !from->tiles->cell_size != !own->to->tiles->cell_size)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' holds %s here", tli_name(from),
                        own->to->tiles->cell_size ? "values, not bits" : "bits");
    if (own->rows.unknown) return keep_unknown(map, own);
    return map->loads ? tli_map_unknown_fields(map, own->to, NULL) : TL_OK;
}

/* ---- Links ---- */

static tli_table_state *ref_store_for(const tli_table_state *holder, const tli_conversion *conversion,
                                      size_t offset) {
    if (!holder || !tli_convert_offset(conversion, &offset)) return NULL;
    for (size_t i = 0; i < holder->refs.count; i++)
        if (holder->refs.data[i]->edges->offset == offset) return holder->refs.data[i]->edges->table_state;
    return NULL;
}

static tl_status cross_link(tli_schema_map *map, tli_table_map *own) {
    const tli_edges *from = own->from->link->edges;
    const tli_table_map *holder;
    if (from->holder) {
        TLI_TRY(tli_map_table(map, from->holder, &holder));
        own->to = ref_store_for(holder->to, &holder->rows, from->offset);
        if (!own->to) own->to = ref_store_for(holder->kept, &holder->kept_rows, from->offset);
        return TL_OK;
    }
    tl_link *const *known = tl_table_get(map->to->catalog.links, tli_id_of_name(from->desc.name));
    const tl_link *link = known ? *known : tli_link_new(map->to, &from->desc);
    if (!link) return tl_last_status();
    if (!known) link->edges->table_state->undeclared = true;
    if (link->backward || link->edges->holder || link->edges->orphaned)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is %s here", link->name,
                        link->backward ? "an inverse" : "a reference's");
    if (link->edges->table_state->transient) return TL_OK;
    if (link->edges->desc.data_size != from->desc.data_size && from->desc.data_size)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' has %zu bytes on an edge here, but comes with %zu",
                        link->name, link->edges->desc.data_size, from->desc.data_size);
    own->to = link->edges->table_state;
    const tl_link_desc *desc = &link->edges->desc;
    own->rows.plan.same = desc->data_size == from->desc.data_size && desc->kind == from->desc.kind;
    return TL_OK;
}

void tli_schema_map_start(tli_schema_map *map) {
    if (map->tables_added) return;
    map->tables_added = map->to->catalog.tables_added;
    map->commits = map->to->txn.commits;
}

tl_status tli_map_table(tli_schema_map *map, const tli_table_state *from, const tli_table_map **table_map) {
    const tli_table_map *const *known = tl_table_get(map->tables, from->id);
    if (known) return *table_map = *known, TL_OK;
    tli_schema_map_start(map);
    TLI_TRY(tli_ensure_table(map->to, &map->tables, "$crossings", sizeof *table_map));
    tli_table_map *own = tli_arena_array(&map->arena, 1, sizeof *own);
    if (!(*table_map = own)) return TL_ERR_NOMEM;
    own->from = from;
    TLI_TRY(from->link ? cross_link(map, own) : cross_table(map, own));
    return tl_table_set(map->tables, from->id, table_map);
}

// NOLINTEND(misc-no-recursion)

tl_status tli_schema_map_end(tli_schema_map *map, tl_status status) {
    if (status != TL_OK && map->tables_added && map->commits == map->to->txn.commits) {
        for (size_t left = map->swaps.count; left--;)
            tli_unknown_fields_attach(map->swaps.data[left].table_state,
                                      map->swaps.data[left].unknown_fields);
        tli_drop_tables_after(map->to, map->tables_added);
    }
    TLI_RELEASE(&map->arena.allocator, map->swaps);
    tl_table_free(map->tables);
    tl_table_free(map->copies);
    tl_table_free(map->born);
    tl_table_free(map->outsiders);
    tli_arena_free(&map->arena);
    tli_arena_free(&map->row_arena);
    return status;
}

// Matching the tables, links and fields of two databases by name.
#include "db/exchange/exchange.h"

// NOLINTBEGIN(misc-no-recursion): to map a reference's link, or unknown fields, it first maps their table

// What a table had before the map changed it.
typedef struct tli_catalog_swap {
    tli_table_state *table_state, *unknown_fields;
    const char *former_names;
} tli_catalog_swap;

static tl_status note_swap(tli_schema_map *map, tli_table_state *state) {
    TLI_TRY(TLI_ROOM(&map->arena.allocator, map->swaps, 1));
    TLI_PUSH(map->swaps, ((tli_catalog_swap){state, state->unknown_fields, state->table->former_names}));
    return TL_OK;
}

tl_status tli_map_unknown_fields(tli_schema_map *map, tli_table_state *state,
                                 tli_table_state *unknown_fields) {
    if (state->unknown_fields == unknown_fields) return TL_OK;
    TLI_TRY(note_swap(map, state));
    tli_unknown_fields_attach(state, unknown_fields);
    return TL_OK;
}

static tl_status map_former_names(tli_schema_map *map, const tli_table_map *table) {
    tli_label label = tli_label_of(table->to);
    TLI_TRY(tli_inherit_names(map->to, &label, tli_label_of(table->from)));
    if (tli_same_text(label.former_names, table->to->table->former_names)) return TL_OK;
    TLI_TRY(note_swap(map, table->to));
    tli_set_former_names(table->to, label.former_names);
    return TL_OK;
}

tl_status tli_map_row(tli_schema_map *map, const tli_conversion *conversion, tl_id id, const void *base,
                      const void *row, void **carried) {
    *carried = tli_arena_alloc(&map->row_arena, conversion->to->size, 16);
    if (!*carried) return TL_ERR_NOMEM;
    tli_copy(*carried, base, conversion->to->size);
    return tli_convert(conversion, id, *carried, row, &map->row_arena);
}

/* ---- Tables ---- */

// Whether a table has exactly the fields of `desc`.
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

// Finds or adds the table for the fields that the destination's table lacks.
static tl_status map_unknown_fields(tli_schema_map *map, tli_table_map *table) {
    tli_table_state *to = table->to;
    const tl_table *source = table->from->table;
    tl_table_desc desc;
    TLI_TRY(tli_fields_unknown(to->table, source, &map->arena, &desc));
    bool same = false;
    if (to->unknown_fields) TLI_TRY(has_fields(map, to->unknown_fields, &desc, &same));
    if (same) {
        table->kept = to->unknown_fields;
        return tli_conversion_new(table->kept->table, source, &map->arena, &table->kept_rows);
    }
    // A copy may bring only fields that are unknown in the source too, and only to a table that has none.
    const bool may_add = map->loads || (table->from->unknown_fields_of && !to->unknown_fields);
    if (!may_add)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(to),
                        table->rows.unknown->name);
    table->kept_rows.from = source;
    TLI_TRY(tli_unknown_fields_add(to, desc, &table->kept_rows, 1, &map->arena, &table->kept));
    return tli_map_unknown_fields(map, to, table->kept);
}

// Sets `to`, unless the destination's table of that name is transient.
static tl_status find_destination(tli_schema_map *map, tli_table_map *table) {
    const tli_table_state *from = table->from;
    if (from->unknown_fields_of) {
        const tli_table_map *owner;
        TLI_TRY(tli_map_table(map, from->unknown_fields_of, &owner));
        table->to = owner->to;
        return TL_OK;
    }
    tli_table_state *known = tli_table_like(map->to, from);
    if (!known) return tli_add_like(map->to, from, &table->to);
    if (known->kind != from->kind)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' is %s here, but comes as %s", tli_name(from),
                        tli_kind_name(known->kind), tli_kind_name(from->kind));
    if (!known->transient) table->to = known;
    return TL_OK;
}

static tl_status check_same_cells(const tli_table_state *from, const tli_table_state *to) {
    const bool comes_as_bits = !from->layer->cell_size;
    const bool holds_bits = !to->layer->cell_size;
    if (comes_as_bits == holds_bits) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' holds %s here", tli_name(from),
                    holds_bits ? "bits" : "values, not bits");
}

static tl_status map_row_table(tli_schema_map *map, tli_table_map *table) {
    const tli_table_state *from = table->from;
    TLI_TRY(find_destination(map, table));
    tli_table_state *to = table->to;
    if (!to) return TL_OK;
    if (!from->unknown_fields_of) TLI_TRY(tli_check_renames(to->table, from->table));
    TLI_TRY(tli_conversion_new(to->table, from->table, &map->arena, &table->rows));
    if (from->layer) TLI_TRY(check_same_cells(from, to));
    if (map->loads) TLI_TRY(tli_map_order(map, table));
    if (table->rows.unknown) return map_unknown_fields(map, table);
    if (map->loads) return tli_map_unknown_fields(map, to, NULL);
    return TL_OK;
}

/* ---- Links ---- */

// The edges of the reference in `holder`, which may be NULL, to which the source's `ref` converts.
static tli_table_state *ref_edges_for(const tli_table_state *holder, const tli_conversion *conversion,
                                      const tli_ref *ref) {
    for (size_t i = 0; holder && i < holder->refs.count; i++) {
        const tli_edges *edges = holder->refs.data[i]->edges;
        if (tli_ref_converts(conversion, ref, edges->ref)) return edges->table_state;
    }
    return NULL;
}

// The link of a reference is matched by its field, and not by its name.
static tl_status map_ref_link(tli_schema_map *map, tli_table_map *table) {
    const tli_edges *from = table->from->link->edges;
    const tli_table_map *holder;
    TLI_TRY(tli_map_table(map, from->holder, &holder));
    table->to = ref_edges_for(holder->to, &holder->rows, from->ref);
    if (!table->to) table->to = ref_edges_for(holder->kept, &holder->kept_rows, from->ref);
    return TL_OK;
}

static tl_status map_link(tli_schema_map *map, tli_table_map *table) {
    const tli_edges *from = table->from->link->edges;
    if (from->holder) return map_ref_link(map, table);
    const tl_link *link = tli_link_named(map->to, from->desc.name);
    if (!link) {
        tli_table_state *known = tli_table_like(map->to, table->from);
        if (!known) TLI_TRY(tli_add_like(map->to, table->from, &known));
        link = known->link;
    }
    const tli_edges *to = link->edges;
    if (link->backward || to->holder || to->orphaned)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is %s here", link->name,
                        link->backward ? "an inverse" : "a reference's");
    if (to->table_state->transient) return TL_OK;
    TLI_TRY(
        tli_edge_conversion_new(to->table_state->table, to->desc.data_size, from, &map->arena, &table->rows));
    table->to = to->table_state;
    if (to->desc.kind != from->desc.kind) table->rows.plan.same = false;
    return TL_OK;
}

/* ---- The map ---- */

void tli_schema_map_start(tli_schema_map *map) {
    if (map->tables_added) return;
    map->tables_added = map->to->catalog.tables_added;
    map->commits = map->to->txn.commits;
}

static tl_id address_of(const tli_table_state *state) {
    return (tl_id){0, (uintptr_t)state};
}

const tli_table_map *tli_mapped(const tli_schema_map *map, const tli_table_state *state) {
    const tli_table_map *const *known = tl_table_get(map->tables, address_of(state));
    return known ? *known : NULL;
}

static tl_status claim_destination(tli_schema_map *map, const tli_table_map *table) {
    const tli_table_state *from = table->from;
    const tli_table_map *rival = tli_mapped(map, table->to);
    const bool follows_field = from->link && from->link->edges->holder;
    if (map->loads && !follows_field) TLI_TRY(map_former_names(map, table));
    if (rival && rival->from->db == from->db && !follows_field)
        return TLI_FAIL(TL_ERR_CONFLICT, "%s '%s' may be either '%s' or '%s', going by their former names",
                        tli_noun_for(from), tli_label_of(table->to).name, tli_label_of(rival->from).name,
                        tli_label_of(from).name);
    return tl_table_set(map->tables, address_of(table->to), (const void *)&table);
}

tl_status tli_map_table(tli_schema_map *map, const tli_table_state *from, const tli_table_map **table_map) {
    TLI_ASSERT(from->db != map->to);
    *table_map = tli_mapped(map, from);
    if (*table_map) return TL_OK;
    tli_schema_map_start(map);
    TLI_TRY(tli_ensure_table(map->to, &map->tables, "$table_maps", sizeof *table_map));
    tli_table_map *table = tli_arena_array(&map->arena, 1, sizeof *table);
    *table_map = table;
    if (!table) return TL_ERR_NOMEM;
    table->from = from;
    if (from->link) {
        TLI_TRY(map_link(map, table));
    } else {
        TLI_TRY(map_row_table(map, table));
    }
    if (table->to && !from->unknown_fields_of) TLI_TRY(claim_destination(map, table));
    return tl_table_set(map->tables, address_of(from), table_map);
}

// NOLINTEND(misc-no-recursion)

tl_status tli_schema_map_end(tli_schema_map *map, tl_status status) {
    const bool puts_back = status != TL_OK && map->tables_added && map->commits == map->to->txn.commits;
    tli_end_order_swaps(map, puts_back);
    if (puts_back) {
        for (size_t left = map->swaps.count; left > 0; left--) {
            const tli_catalog_swap swap = map->swaps.data[left - 1];
            tli_unknown_fields_attach(swap.table_state, swap.unknown_fields);
            tli_set_former_names(swap.table_state, swap.former_names);
        }
        tli_drop_tables_after(map->to, map->tables_added);
    }
    TLI_RELEASE(&map->arena.allocator, map->swaps);
    tl_table_free(map->tables);
    tl_table_free(map->copies);
    tl_table_free(map->created);
    tl_table_free(map->outsiders);
    tli_arena_free(&map->arena);
    tli_arena_free(&map->row_arena);
    return status;
}

// Writing the grids of maps.
#include "import/write/write.h"

static tl_status make_carried_layer(tl_grid *grid, const tli_carried_layer *carried) {
    const tl_layer *layer = tl_grid_find_layer(grid, carried->desc.name);
    if (!layer) layer = tl_grid_add_layer(grid, &carried->desc);
    if (!layer) return tl_last_status();
    const tl_layer_desc *found = tl_layer_describe(layer);
    if (!carried->cells || (found->size == carried->desc.size && found->type == carried->desc.type))
        return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "the database's edits cannot follow a rename to the layer '%s' of grid '%s', which has "
                    "another type; choose another name in the editor",
                    carried->desc.name, tl_grid_describe(grid)->name);
}

// A map may grow from one import to the next, so its grid has no bounds.
tl_status tli_make_grid(tl_db *db, const tli_tiled_map *map) {
    tl_grid *grid = tl_db_find_grid(db, map->name);
    if (!grid) grid = tl_grid_new(&(tl_grid_desc){.name = map->name, .db = db});
    if (!grid) return tl_last_status();
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_type type = map->types ? map->types[i] : TL_U32;
        const tl_layer_desc desc = {
            .name = map->layers.data[i], .size = sizeof(uint32_t), .type = type, .sparse = true};
        const tl_layer *layer = tl_grid_find_layer(grid, desc.name);
        if (!layer) layer = tl_grid_add_layer(grid, &desc);
        if (!layer) return tl_last_status();
        const tl_layer_desc *found = tl_layer_describe(layer);
        if (found->size != desc.size || (found->type == TL_F32) != (type == TL_F32))
            return TLI_FAIL(TL_ERR_CONFLICT, "the layer '%s' of grid '%s' does not hold 32-bit %s", desc.name,
                            map->name, type == TL_F32 ? "floats" : "tiles");
    }
    for (const tli_carried_layer *carried = map->carried; carried; carried = carried->next)
        TLI_TRY(make_carried_layer(grid, carried));
    return TL_OK;
}

static bool is_merged(const tli_import *import, const tl_layer *layer) {
    return tl_table_has(import->merged_layers, tli_id_of_layer(layer));
}

// Whether the map has this layer, or had it at the last import. The grid's other layers are the game's own.
static bool is_layer_of_map(const tli_import *import, const tli_tiled_map *map, const tl_grid *grid,
                            const tl_layer *layer) {
    const tl_table *table = map->layer_table ? tl_db_find_table(import->db, map->layer_table) : NULL;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        tl_value name;
        if (tl_table_get_value(table, tl_table_ids(table)[i], "layer", &name) != TL_OK) continue;
        if (name.type == TL_TEXT && tl_grid_find_layer(grid, name.as.text.chars) == layer) return true;
    }
    // A layer is found by its former names too.
    for (size_t i = 0; i < map->layers.count; i++)
        if (tl_grid_find_layer(grid, map->layers.data[i]) == layer) return true;
    return tli_find_name(map->layers.data, map->layers.count, tl_layer_describe(layer)->name) <
           map->layers.count;
}

static tl_status clear_layers(const tli_import *import, const tli_tiled_map *map, const tl_grid *grid) {
    for (size_t i = 0;; i++) {
        tl_layer *layer = tl_grid_layer(grid, i);
        if (!layer) return TL_OK;
        if (!is_merged(import, layer) && is_layer_of_map(import, map, grid, layer))
            TLI_TRY(tl_layer_fill(layer, NULL, NULL));
    }
}

static tl_status write_patch(tl_layer *layer, const tli_tile_patch *patch) {
    TLI_ASSERT(layer && (patch->width || !patch->count));
    for (size_t i = 0; i < patch->count; i++) {
        if (!patch->cells[i]) continue;
        const tl_cell cell = {.x = patch->x + (int32_t)(i % patch->width),
                              .y = patch->y + (int32_t)(i / patch->width),
                              .z = patch->z};
        TLI_TRY(tl_layer_set(layer, cell, &patch->cells[i]));
    }
    return TL_OK;
}

static tl_status write_carried_cells(const tl_grid *grid, const tli_carried_layer *carried) {
    tl_layer *layer = tl_grid_find_layer(grid, carried->desc.name);
    for (const tli_carried_cell *at = carried->cells; at; at = at->next)
        TLI_TRY(carried->desc.size ? tl_layer_set(layer, at->cell, at->value)
                                   : tl_layer_set_bit(layer, at->cell, *at->value));
    return TL_OK;
}

tl_status tli_write_map(tli_import *import, const tli_tiled_map *map) {
    const tl_grid *grid = tl_db_find_grid(import->db, map->name);
    TLI_TRY(clear_layers(import, map, grid));
    for (const tli_vacated_layer *vacated = map->vacated; vacated; vacated = vacated->next)
        TLI_TRY(tl_layer_fill(vacated->layer, NULL, NULL));
    for (size_t i = 0; i < map->patches.count; i++) {
        const tli_tile_patch *patch = &map->patches.data[i];
        tl_layer *layer = tl_grid_find_layer(grid, map->layers.data[patch->layer]);
        if (!is_merged(import, layer)) TLI_TRY(write_patch(layer, patch));
    }
    for (const tli_carried_layer *carried = map->carried; carried; carried = carried->next)
        TLI_TRY(write_carried_cells(grid, carried));
    import->counts.maps++;
    import->counts.layers += map->layers.count;
    return TL_OK;
}

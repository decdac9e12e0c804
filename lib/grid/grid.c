// Making, finding and freeing grids and their layers.
#include "grid/grid.h"

static const char *name_or_none(const char *name) {
    return name ? name : "";
}

static size_t named_size(size_t size, const char *name) {
    return size + strlen(name_or_none(name)) + 1;
}

// A block of zeros that ends with a copy of `*name`, at which that then points.
static void *new_named(const tl_allocator *allocator, size_t size, const char **name) {
    char *block = tli_alloc_zeroed(allocator, named_size(size, *name), TLI_CACHE_LINE);
    if (!block) return tli_set_error(TL_ERR_NOMEM, "no memory for '%s'", name_or_none(*name)), NULL;
    *name = memcpy(block + size, name_or_none(*name), named_size(0, *name));
    return block;
}

/* ---- Grids ---- */

static tl_grid *grid_called(const tl_db *db, const char *name) {
    TLI_EACH_NODE (tl_grid, grid, db->catalog.grids)
        if (strcmp(grid->desc.name, name) == 0) return grid;
    return NULL;
}

tl_grid *tl_db_find_grid(const tl_db *db, const char *name) {
    if (!db || !name) return (void)TLI_FAIL_NULL(db ? "name" : "db"), NULL;
    tl_grid *grid = grid_called(db, name);
    if (!grid) tli_set_error(TL_ERR_NOT_FOUND, "the database has no grid '%s'", name);
    return grid;
}

static tl_status check_grid(const tl_grid_desc *desc) {
    if (!desc) return TLI_FAIL(TL_ERR_ARG, "cannot make a grid: desc is NULL");
    const char *name = name_or_none(desc->name);
    const uint32_t most = UINT32_C(1) << 31;
    if ((!desc->width || !desc->height) && (desc->width || desc->height || desc->depth))
        return TLI_FAIL(TL_ERR_ARG, "grid '%s' needs both a width and a height, or no size at all", name);
    if (desc->width > most || desc->height > most || desc->depth > most)
        return TLI_FAIL(TL_ERR_LIMIT, "grid '%s': a side has at most 2^31 cells", name);
    if (desc->db && (!*name || strchr(name, ':')))
        return TLI_FAIL(TL_ERR_ARG, "grid '%s': in a database it needs a name, without a colon", name);
    const tl_grid *taken = desc->db ? grid_called(desc->db, name) : NULL;
    if (!taken || taken->undeclared) return TL_OK;
    return TLI_FAIL(TL_ERR_EXISTS, "the database already has a grid '%s'", name);
}

static void grid_free(tl_grid *grid) {
    const tl_allocator allocator = grid->desc.allocator;
    if (grid->desc.db) tli_list_remove(&grid->desc.db->catalog.grids, &grid->node);
    TLI_RELEASE(&allocator, grid->layers);
    tli_free(&allocator, grid, named_size(sizeof *grid, grid->desc.name), TLI_CACHE_LINE);
}

static void free_all_grids(tl_db *db) {
    while (db->catalog.grids)
        grid_free((tl_grid *)db->catalog.grids);
}

static tl_box bounds_of(const tl_grid_desc *desc) {
    if (!desc->width) return (tl_box){{INT32_MIN, INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX, INT32_MAX}};
    return (tl_box){{0, 0, 0},
                    {(int32_t)(desc->width - 1), (int32_t)(desc->height - 1), (int32_t)(desc->depth - 1)}};
}

// A grid that a load or copy has added takes the program's size, if its content fits. Its layers are sparse.
static tl_status declare_grid(tl_grid *grid, const tl_grid_desc *desc) {
    const tl_box bounds = bounds_of(desc);
    TLI_TRY(tli_db_catch_up(desc->db, "declare a grid that was loaded"));
    for (size_t i = 0; i < grid->layers.count; i++) {
        const tl_layer *layer = grid->layers.data[i];
        for (size_t row = 0; row < layer->table->head.count; row++)
            TLI_TRY(tli_check_chunk_fits(layer, &bounds, layer->table->head.ids[row],
                                         tli_table_row(layer->table, row)));
    }
    grid->desc.width = desc->width;
    grid->desc.height = desc->height;
    grid->desc.depth = desc->depth;
    grid->bounds = bounds;
    grid->undeclared = false;
    for (size_t i = 0; i < grid->layers.count; i++) {
        grid->layers.data[i]->desc.sparse |= !desc->width;
        tli_state_reconfigure(grid->layers.data[i]->table_state);
    }
    return TL_OK;
}

tl_grid *tl_grid_new(const tl_grid_desc *desc) {
    if (check_grid(desc) != TL_OK) return NULL;
    tl_grid_desc own = *desc;
    if (own.db) own.allocator = own.db->allocator;
    if (own.width && !own.depth) own.depth = 1;
    tl_grid *grid = own.db ? grid_called(own.db, own.name) : NULL;
    if (grid) return declare_grid(grid, &own) == TL_OK ? grid : NULL;
    if (!(grid = new_named(&own.allocator, sizeof *grid, &own.name))) return NULL;
    grid->desc = own;
    grid->bounds = bounds_of(&own);
    if (own.db)
        tli_list_append(&own.db->catalog.grids, &grid->node), own.db->catalog.free_grids = free_all_grids;
    return grid;
}

const tl_grid_desc *tl_grid_describe(const tl_grid *grid) {
    return grid ? &grid->desc : NULL;
}

/* ---- Layers ---- */

static size_t chunk_size(const tl_layer_desc *desc) {
    return desc->size ? TLI_TILE_CELLS * desc->size : 64 * sizeof(uint64_t);
}

// Its table is the caller's to free. Layers go last first.
static void layer_free(tl_layer *layer) {
    tl_grid *grid = layer->grid;
    if (grid->layers.count && grid->layers.data[grid->layers.count - 1] == layer) grid->layers.count--;
    tli_free(&grid->desc.allocator, layer->buffer, chunk_size(&layer->desc), TLI_CACHE_LINE);
    tli_free(&grid->desc.allocator, layer, named_size(sizeof *layer, layer->desc.name), TLI_CACHE_LINE);
}

static void free_with_store(tli_table_state *state) {
    tl_grid *grid = tli_layer_of(state)->grid;
    // Freeing a feed may have changed the order of the catalog, so this one is moved to the end.
    for (size_t i = 0; i + 1 < grid->layers.count; i++)
        if (grid->layers.data[i] == tli_layer_of(state))
            tli_swap((unsigned char *)&grid->layers.data[i], (unsigned char *)&grid->layers.data[i + 1],
                     sizeof(tl_layer *));
    tli_list_remove(&state->db->catalog.referring_tiles, &state->tiles->node);
    layer_free(tli_layer_of(state));
    if (grid->undeclared && !grid->layers.count) grid_free(grid);
}

void tl_grid_free(tl_grid *grid) {
    if (!grid || grid->desc.db) return;
    while (grid->layers.count) {
        tl_layer *layer = grid->layers.data[grid->layers.count - 1];
        tl_table_free(layer->table);
        layer_free(layer);
    }
    grid_free(grid);
}

tl_layer *tl_grid_layer(const tl_grid *grid, size_t number) {
    return grid && number < grid->layers.count ? grid->layers.data[number] : NULL;
}

static tl_layer *layer_called(const tl_grid *grid, const char *name) {
    for (size_t i = 0; i < grid->layers.count; i++)
        if (strcmp(grid->layers.data[i]->desc.name, name) == 0) return grid->layers.data[i];
    return NULL;
}

tl_layer *tl_grid_find_layer(const tl_grid *grid, const char *name) {
    if (!grid || !name) return (void)TLI_FAIL_NULL(grid ? "name" : "grid"), NULL;
    tl_layer *layer = layer_called(grid, name);
    if (!layer) tli_set_error(TL_ERR_NOT_FOUND, "grid '%s' has no layer '%s'", grid->desc.name, name);
    return layer;
}

const tl_layer_desc *tl_layer_describe(const tl_layer *layer) {
    return layer ? &layer->desc : NULL;
}

tl_table *tl_layer_table(const tl_layer *layer) {
    return layer && layer->table_state ? layer->table : NULL;
}

// 0 for a type that a cell cannot have.
static size_t size_of_type(tl_type type) {
    static const unsigned char sizes[] = {
        [TL_BOOL] = 1, [TL_I8] = 1,  [TL_U8] = 1,  [TL_I16] = 2, [TL_U16] = 2, [TL_I32] = 4, [TL_U32] = 4,
        [TL_F32] = 4,  [TL_I64] = 8, [TL_U64] = 8, [TL_F64] = 8, [TL_ID] = 16, [TL_REF] = 16};
    return (size_t)type < sizeof sizes ? sizes[type] : 0;
}

static tl_status check_layer(const tl_grid *grid, const tl_layer_desc *desc) {
    if (!grid || !desc) return TLI_FAIL(TL_ERR_ARG, "cannot add a layer: %s is NULL", grid ? "desc" : "grid");
    if (!*name_or_none(desc->name))
        return TLI_FAIL(TL_ERR_ARG, "grid '%s': a layer needs a name", grid->desc.name);
    if (desc->size > TL_MAX_CELL_SIZE)
        return TLI_FAIL(TL_ERR_LIMIT, "layer '%s': a cell of %zu bytes is over the limit of %d", desc->name,
                        desc->size, TL_MAX_CELL_SIZE);
    if (!desc->type || (desc->size ? desc->size == size_of_type(desc->type) : desc->type == TL_BOOL))
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "layer '%s': %s is not a type for cells of %zu bytes", desc->name,
                    tli_type_name(desc->type), desc->size);
}

static tl_status adopt(tl_db *db, const tli_table_state *from, tli_table_state **to) {
    tl_grid_desc grid = tli_layer_of(from)->grid->desc;
    grid.db = db;
    return tli_layer_adopt(&grid, &tli_layer_of(from)->desc, to);
}

// The one field of a chunk.
static tl_field cells_field(const tl_layer_desc *desc) {
    if (!desc->size) return (tl_field){"bits", 0, chunk_size(desc), TL_U64, .count = 64};
    return (tl_field){"cells", 0, chunk_size(desc), desc->type == TL_REF ? TL_ID : desc->type,
                      .count = TLI_TILE_CELLS};
}

static tl_status make_table(tl_layer *layer, tli_arena *arena) {
    static const unsigned unwatched;
    const tl_grid_desc *grid = &layer->grid->desc;
    const tl_field cells = cells_field(&layer->desc);
    const tl_table_desc desc = {.name = tli_arena_join(arena, grid->name, ":", layer->desc.name),
                                .size = cells.size,
                                .fields = &cells,
                                .field_count = grid->db && cells.type,
                                .allocator = grid->allocator,
                                .transient = layer->desc.transient};
    if (!desc.name) return TL_ERR_NOMEM;
    layer->head.watched[0] = layer->head.watched[1] = &unwatched;
    if (!grid->db) return (layer->table = tl_table_new(&desc)) ? TL_OK : tl_last_status();
    if (!(layer->table_state =
              tli_state_new_prefixed(grid->db, "$grid:", &desc, TL_GRID_TABLE, &tli_system_ops)))
        return tl_last_status();
    layer->table = layer->table_state->table;
    layer->head.watched[0] = &layer->table_state->interest.kinds,
    layer->head.watched[1] = &grid->db->interest.kinds;
    layer->tiles = (tli_tiles){.table_state = layer->table_state,
                               .cell_size = layer->desc.size,
                               .refers = layer->desc.type == TL_REF,
                               .put = tli_tiles_put,
                               .merge = tli_tiles_merge,
                               .adopt = adopt,
                               .free = free_with_store};
    layer->table_state->tiles = &layer->tiles;
    return layer->tiles.refers ? tli_tiles_track(&layer->tiles) : TL_OK;
}

static tl_status make_dense(tl_layer *layer) {
    const tl_grid_desc *grid = &layer->grid->desc;
    const uint64_t count = tli_count_chunks(layer, &layer->grid->bounds);
    tl_table *table = layer->table;
    if (count > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "layer '%s' is too large to be dense", layer->desc.name);
    TLI_TRY(tli_table_resize(table, count > table->head.count ? (size_t)count : table->head.count));
    tli_table_erase_all(table);
    tl_private_chunks chunks;
    for (tli_chunks_start(&chunks, layer, NULL, false); tli_chunks_next(&chunks, layer);)
        (void)tli_table_push_id(table, tli_chunk_id(chunks.at));
    tli_index_fill(&table->index, table->head.ids, table->head.count);
    tl_private_layer *head = &layer->head;
    head->cells = memset(table->head.rows, 0, table->head.count * table->size);
    head->band = (size_t)(((grid->width - 1) >> layer->shift) + 1) * (layer->desc.size ? TLI_TILE_CELLS : 64);
    head->slice = head->band * (((grid->height - 1) >> layer->shift) + 1);
    head->width = grid->width, head->height = grid->height, head->depth = grid->depth;
    return TL_OK;
}

static tl_layer *add_layer(tl_grid *grid, const tl_layer_desc *desc, bool sparse) {
    if (check_layer(grid, desc) != TL_OK) return NULL;
    if (layer_called(grid, desc->name)) {
        tli_set_error(TL_ERR_EXISTS, "grid '%s' already has a layer '%s'", grid->desc.name, desc->name);
        return NULL;
    }
    if (TLI_ROOM(&grid->desc.allocator, grid->layers, 1) != TL_OK) return NULL;
    tl_layer_desc own = *desc;
    tl_layer *layer = new_named(&grid->desc.allocator, sizeof *layer, &own.name);
    if (!layer) return NULL;
    own.sparse |= !grid->desc.width;
    *layer = (tl_layer){.grid = grid, .desc = own, .shift = own.size ? 4 : 6, .sparse = sparse || own.sparse};
    tli_arena arena = {.allocator = grid->desc.allocator};
    layer->buffer = tli_alloc(&grid->desc.allocator, chunk_size(&own), TLI_CACHE_LINE);
    tl_status status = layer->buffer ? make_table(layer, &arena)
                                     : TLI_FAIL(TL_ERR_NOMEM, "no memory for layer '%s'", own.name);
    tli_arena_free(&arena);
    if (status == TL_OK && !layer->sparse) status = make_dense(layer);
    if (status == TL_OK) return TLI_PUSH(grid->layers, layer);
    if (layer->table_state) return tli_state_free(layer->table_state), NULL;
    tl_table_free(layer->table);
    layer_free(layer);
    return NULL;
}

/* ---- A layer that a load or copy has added becomes what it would be if it had been declared first. ---- */

static tl_status convert_cells(tl_layer *layer, const tl_layer_desc *desc) {
    const tl_allocator *allocator = &layer->grid->desc.allocator;
    if (!desc->size != !layer->desc.size || layer->tiles.refers || desc->type == TL_REF)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' was loaded with another kind of cell", desc->name);
    const tl_field cells = cells_field(desc);
    unsigned char *buffer = tli_alloc(allocator, cells.size, TLI_CACHE_LINE);
    if (!buffer) return TLI_FAIL(TL_ERR_NOMEM, "no memory for layer '%s'", desc->name);
    const tl_status status = tli_set_fields(
        layer->table, &(tl_table_desc){.size = cells.size, .fields = &cells, .field_count = cells.type != 0});
    if (layer->table_state->undeclared) { // it has not taken effect
        tli_free(allocator, buffer, cells.size, TLI_CACHE_LINE);
        return status;
    }
    tli_free(allocator, layer->buffer, chunk_size(&layer->desc), TLI_CACHE_LINE);
    layer->buffer = buffer;
    layer->desc.size = layer->tiles.cell_size = desc->size;
    layer->desc.type = desc->type;
    layer->table_state->undeclared = true;
    return TL_OK;
}

// The chunks that it has keep their ids and content, and the rest are zeros, so no one need hear of this.
static tl_status fill_in_chunks(tl_layer *layer) {
    tl_table *stored = tl_table_clone(layer->table);
    if (!stored) return tl_last_status();
    const tl_status status = make_dense(layer);
    layer->sparse = status != TL_OK;
    for (size_t i = 0; status == TL_OK && i < stored->head.count; i++) {
        void *chunk = tli_table_stored(layer->table, stored->head.ids[i]);
        if (chunk) memcpy(chunk, tli_table_row(stored, i), stored->size);
    }
    tl_table_free(stored);
    return status;
}

static tl_status declare_layer(tl_layer *layer, const tl_layer_desc *desc) {
    const tl_grid_desc *grid = &layer->grid->desc;
    TLI_TRY(check_layer(layer->grid, desc));
    if (desc->transient)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' was loaded, so it cannot be transient", desc->name);
    TLI_TRY(tli_db_quiesce(grid->db, "declare a layer that was loaded"));
    if (desc->size != layer->desc.size || (desc->size && desc->type != layer->desc.type))
        TLI_TRY(convert_cells(layer, desc));
    const bool sparse = desc->sparse || !grid->width;
    if (!sparse) TLI_TRY(fill_in_chunks(layer));
    layer->desc.type = desc->type;
    layer->desc.sparse = sparse;
    layer->table_state->undeclared = false;
    tli_state_reconfigure(layer->table_state);
    return TL_OK;
}

tl_layer *tl_grid_add_layer(tl_grid *grid, const tl_layer_desc *desc) {
    tl_layer *known = grid && desc && desc->name ? layer_called(grid, desc->name) : NULL;
    if (!known || !known->table_state || !known->table_state->undeclared) return add_layer(grid, desc, false);
    return declare_layer(known, desc) == TL_OK ? known : NULL;
}

// It is stored sparse, so that its size is that of its content and not whatever its description says.
tl_status tli_layer_adopt(const tl_grid_desc *grid, const tl_layer_desc *layer, tli_table_state **state) {
    tl_grid *known = grid->name ? grid_called(grid->db, grid->name) : NULL,
            *own = known ? known : tl_grid_new(grid);
    const tl_layer *added = own ? add_layer(own, layer, true) : NULL;
    if (own && !known && !added) grid_free(own);
    if (!added) return tl_last_status();
    own->undeclared |= !known;
    own->loaded = true;
    *state = added->table_state;
    return TL_OK;
}

static tl_type type_of_kind(char kind, size_t size) {
    static const tl_type integers[2][4] = {{TL_U8, TL_U16, TL_U32, TL_U64}, {TL_I8, TL_I16, TL_I32, TL_I64}};
    if (kind == 'i') return TL_REF;
    if (size > 8 || size & (size - 1)) return 0;
    if (kind == 'f') return size == 4 ? TL_F32 : TL_F64;
    return strchr("sunc", kind) ? integers[kind == 's'][tli_lowest_bit(size)] : 0;
}

tl_layer *tl_private_grid_add(tl_grid **grid, const tl_layer_desc *desc, char kind) {
    tl_layer_desc own = *desc;
    own.size = kind == 'b' ? 0 : desc->size;
    own.type = kind == 'b' ? TL_BOOL : type_of_kind(kind, desc->size);
    tl_layer *layer = *grid ? tl_grid_add_layer(*grid, &own) : NULL;
    if (layer || !*grid) return layer;
    if ((*grid)->loaded) { // its content stays
        *grid = NULL;
        return NULL;
    }
    const tl_layer *first = tl_grid_layer(*grid, 0);
    if (first && first->table_state)
        tli_drop_tables_after(first->table_state->db, first->table_state->number - 1);
    ((*grid)->desc.db ? grid_free : tl_grid_free)(*grid);
    *grid = NULL;
    return NULL;
}

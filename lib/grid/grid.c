// Making, finding and freeing grids and their layers.
//
// A load or a copy may add a grid or layer before the program does. It is then *undeclared*, and the
// program's own call later *declares* it.
#include "grid/grid.h"

static const char *name_or_none(const char *name) {
    return name ? name : "";
}

static size_t named_size(size_t size, const char *name) {
    return size + strlen(name_or_none(name)) + 1;
}

// Allocates `size` bytes of zeros, followed by a copy of `*name`, and points `*name` at that copy.
static void *new_named(const tl_allocator *allocator, size_t size, const char **name) {
    const char *original = name_or_none(*name);
    char *block = tli_alloc_zeroed(allocator, named_size(size, original), TLI_CACHE_LINE);
    if (!block) {
        tli_set_error(TL_ERR_NOMEM, "no memory for '%s'", original);
        return NULL;
    }
    *name = memcpy(block + size, original, strlen(original) + 1);
    return block;
}

/* ---- Grids ---- */

static tl_grid *grid_called(const tl_db *db, const char *name) {
    TLI_EACH_NODE (tl_grid, grid, db->catalog.grids)
        if (strcmp(grid->desc.name, name) == 0) return grid;
    return NULL;
}

tl_grid *tl_db_find_grid(const tl_db *db, const char *name) {
    if (!db || !name) {
        (void)TLI_FAIL_NULL(db ? "name" : "db");
        return NULL;
    }
    tl_grid *grid = grid_called(db, name);
    if (!grid) tli_set_error(TL_ERR_NOT_FOUND, "the database has no grid '%s'", name);
    return grid;
}

static tl_status check_grid(const tl_grid_desc *desc) {
    if (!desc) return TLI_FAIL(TL_ERR_ARG, "cannot make a grid: desc is NULL");
    const char *name = name_or_none(desc->name);
    const uint32_t most = UINT32_C(1) << 31;
    const bool is_unbounded = !desc->width && !desc->height && !desc->depth;
    if (!is_unbounded && (!desc->width || !desc->height))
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
    TLI_ASSERT(grid->layers.count == 0);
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
    TLI_ASSERT(desc->height && desc->depth);
    return (tl_box){{0, 0, 0},
                    {(int32_t)(desc->width - 1), (int32_t)(desc->height - 1), (int32_t)(desc->depth - 1)}};
}

// Gives an undeclared grid the program's size, if its content fits in that. Its layers are stored sparse, so
// no chunk has to move.
static tl_status declare_grid(tl_grid *grid, const tl_grid_desc *desc) {
    TLI_ASSERT(grid->undeclared);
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
        if (!desc->width) grid->layers.data[i]->desc.sparse = true;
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
    if (grid) {
        if (declare_grid(grid, &own) != TL_OK) return NULL;
        return grid;
    }
    grid = new_named(&own.allocator, sizeof *grid, &own.name);
    if (!grid) return NULL;
    grid->desc = own;
    grid->bounds = bounds_of(&own);
    if (own.db) {
        tli_list_append(&own.db->catalog.grids, &grid->node);
        own.db->catalog.free_grids = free_all_grids;
    }
    return grid;
}

const tl_grid_desc *tl_grid_describe(const tl_grid *grid) {
    return grid ? &grid->desc : NULL;
}

/* ---- Freeing and finding layers ---- */

static size_t chunk_size(const tl_layer_desc *desc) {
    return desc->size ? TLI_CHUNK_CELLS * desc->size : TLI_BIT_SIDE * sizeof(uint64_t);
}

// Takes a layer out of its grid's list, if it is there, and keeps the order of the others.
static void unlist_layer(tl_grid *grid, const tl_layer *layer) {
    size_t kept = 0;
    for (size_t i = 0; i < grid->layers.count; i++)
        if (grid->layers.data[i] != layer) grid->layers.data[kept++] = grid->layers.data[i];
    grid->layers.count = kept;
}

// The caller frees the layer's table.
static void layer_free(tl_layer *layer) {
    tl_grid *grid = layer->grid;
    unlist_layer(grid, layer);
    tli_free(&grid->desc.allocator, layer->buffer, chunk_size(&layer->desc), TLI_CACHE_LINE);
    tli_free(&grid->desc.allocator, layer, named_size(sizeof *layer, (const char *)(layer + 1)),
             TLI_CACHE_LINE);
}

// The `free` of tli_layer_base: the database calls it when it frees a layer's table.
static void free_layer_of_table(tli_table_state *state) {
    tl_layer *layer = tli_layer_of(state);
    tl_grid *grid = layer->grid;
    tli_list_remove(&state->db->catalog.referring_layers, &state->layer->node);
    layer_free(layer);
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

static bool is_layer_dropped(const tl_layer *layer) {
    return layer->table_state && layer->table_state->unlisted;
}

tl_layer *tl_grid_layer(const tl_grid *grid, size_t number) {
    for (size_t i = 0; grid && i < grid->layers.count; i++) {
        if (is_layer_dropped(grid->layers.data[i])) continue;
        if (!number) return grid->layers.data[i];
        number--;
    }
    return NULL;
}

static tl_layer *layer_called(const tl_grid *grid, const char *name) {
    for (size_t i = 0; i < grid->layers.count; i++) {
        tl_layer *layer = grid->layers.data[i];
        if (!is_layer_dropped(layer) && strcmp(layer->desc.name, name) == 0) return layer;
    }
    return NULL;
}

// The layer that has the label's name, or else one that is related.
static tl_layer *layer_known_as(const tl_grid *grid, tli_label label) {
    tl_layer *found = layer_called(grid, label.name);
    for (size_t i = 0; !found && grid->desc.db && i < grid->layers.count; i++) {
        tl_layer *layer = grid->layers.data[i];
        if (!is_layer_dropped(layer) && tli_labels_are_related(label, tli_label_of(layer->table_state)))
            found = layer;
    }
    return found;
}

tl_layer *tl_grid_find_layer(const tl_grid *grid, const char *name) {
    if (!grid || !name) {
        (void)TLI_FAIL_NULL(grid ? "name" : "grid");
        return NULL;
    }
    tl_layer *layer = layer_known_as(grid, (tli_label){.name = name});
    if (!layer) tli_set_error(TL_ERR_NOT_FOUND, "grid '%s' has no layer '%s'", grid->desc.name, name);
    return layer;
}

const tl_layer_desc *tl_layer_describe(const tl_layer *layer) {
    return layer ? &layer->desc : NULL;
}

tl_table *tl_layer_table(const tl_layer *layer) {
    return layer && layer->table_state ? layer->table : NULL;
}

tl_status tli_refuse_layer(const tl_layer *layer, const char *call) {
    if (!layer) return TLI_FAIL(TL_ERR_ARG, "%s: layer is NULL", call);
    return TLI_FAIL(TL_ERR_ARG, "%s: layer '%s' holds %s", call, layer->desc.name,
                    tli_holds_bits(layer) ? "bits" : "values, not bits");
}

/* ---- Adding layers ---- */

// Returns 0 for a type that a cell cannot have.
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
    const bool type_fits = desc->size ? desc->size == size_of_type(desc->type) : desc->type == TL_BOOL;
    if (!desc->type || type_fits) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "layer '%s': %s is not a type for cells of %zu bytes", desc->name,
                    tli_type_name(desc->type), desc->size);
}

// The `adopt` of tli_layer_base.
static tl_status adopt_layer_of_table(tl_db *db, const tli_table_state *from, tli_table_state **to) {
    tl_grid_desc grid = tli_layer_of(from)->grid->desc;
    grid.db = db;
    return tli_layer_adopt(&grid, &tli_layer_of(from)->desc, to);
}

// A chunk has a single field: an array of its cells. References are described as plain ids, since the layer
// tracks them itself.
static tl_field cells_field(const tl_layer_desc *desc) {
    if (!desc->size) return (tl_field){"bits", 0, chunk_size(desc), TL_U64, .count = TLI_BIT_SIDE};
    return (tl_field){"cells", 0, chunk_size(desc), desc->type == TL_REF ? TL_ID : desc->type,
                      .count = TLI_CHUNK_CELLS};
}

// Makes the table of a layer that is in a database.
static tl_status add_table_to_database(tl_layer *layer, const tl_table_desc *desc) {
    tl_db *db = layer->grid->desc.db;
    tli_table_state *state =
        tli_state_new_prefixed(db, TLI_GRID_PREFIX, desc, TL_GRID_TABLE, &tli_system_ops);
    if (!state) return tl_last_status();
    layer->table_state = state;
    layer->table = state->table;
    layer->head.watched[0] = &state->interest.kinds;
    layer->head.watched[1] = &db->interest.kinds;
    layer->desc.former_names = state->table->former_names;
    layer->base = (tli_layer_base){.table_state = state,
                                   .desc = &layer->desc,
                                   .grid_name = layer->grid->desc.name,
                                   .cell_size = layer->desc.size,
                                   .refers = layer->desc.type == TL_REF,
                                   .put = tli_layer_put_chunk,
                                   .merge = tli_layer_merge_chunk,
                                   .adopt = adopt_layer_of_table,
                                   .free = free_layer_of_table};
    state->layer = &layer->base;
    if (!layer->base.refers) return TL_OK;
    return tli_add_cell_index(&layer->base);
}

// `arena` is working space for the table's name.
static tl_status make_table(tl_layer *layer, tli_arena *arena) {
    static const unsigned unwatched = 0;
    const tl_grid_desc *grid = &layer->grid->desc;
    const tl_field cells = cells_field(&layer->desc);
    const tl_table_desc desc = {.name = tli_arena_join(arena, grid->name, ":", layer->desc.name),
                                .size = cells.size,
                                .fields = &cells,
                                .field_count = grid->db && cells.type ? 1 : 0,
                                .allocator = grid->allocator,
                                .transient = layer->desc.transient,
                                .former_names = layer->desc.former_names};
    if (!desc.name) return TL_ERR_NOMEM;
    layer->head.watched[0] = &unwatched;
    layer->head.watched[1] = &unwatched;
    if (grid->db) return add_table_to_database(layer, &desc);
    layer->desc.former_names = NULL;
    layer->table = tl_table_new(&desc);
    if (!layer->table) return tl_last_status();
    return TL_OK;
}

// Replaces the table's rows with every chunk of the grid, in order and all zeros, and sets up the arithmetic
// that finds cells in them.
static tl_status make_dense(tl_layer *layer) {
    const tl_grid_desc *grid = &layer->grid->desc;
    TLI_ASSERT(grid->width && grid->height && grid->depth);
    const uint64_t count = tli_count_chunks(layer, &layer->grid->bounds);
    tl_table *table = layer->table;
    if (count > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "layer '%s' is too large to be dense", layer->desc.name);
    TLI_TRY(tli_table_resize(table, count > table->head.count ? (size_t)count : table->head.count));
    tli_table_erase_all(table);
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, layer, NULL, false);
    while (tli_chunks_next(&chunks, layer))
        (void)tli_table_push_id(table, tli_chunk_id(chunks.at));
    TLI_ASSERT(table->head.count == count);
    tli_index_fill(&table->index, table->head.ids, table->head.count);
    memset(table->head.rows, 0, table->head.count * table->size);

    const size_t chunks_across = ((grid->width - 1) >> layer->shift) + 1;
    const size_t chunks_down = ((grid->height - 1) >> layer->shift) + 1;
    tl_private_layer *head = &layer->head;
    head->cells = table->head.rows;
    head->band = chunks_across * (tli_holds_bits(layer) ? TLI_BIT_SIDE : TLI_CHUNK_CELLS);
    head->slice = head->band * chunks_down;
    head->width = grid->width;
    head->height = grid->height;
    head->depth = grid->depth;
    return TL_OK;
}

static tl_status make_storage(tl_layer *layer) {
    const tl_allocator *allocator = &layer->grid->desc.allocator;
    layer->buffer = tli_alloc(allocator, chunk_size(&layer->desc), TLI_CACHE_LINE);
    if (!layer->buffer) return TLI_FAIL(TL_ERR_NOMEM, "no memory for layer '%s'", layer->desc.name);
    tli_arena arena = {.allocator = *allocator};
    const tl_status status = make_table(layer, &arena);
    tli_arena_free(&arena);
    if (status != TL_OK || layer->sparse) return status;
    return make_dense(layer);
}

// With `store_sparse`, the layer is stored sparse whatever its description says.
static tl_layer *add_layer(tl_grid *grid, const tl_layer_desc *desc, bool store_sparse) {
    if (check_layer(grid, desc) != TL_OK) return NULL;
    if (layer_called(grid, desc->name)) {
        tli_set_error(TL_ERR_EXISTS, "grid '%s' already has a layer '%s'", grid->desc.name, desc->name);
        return NULL;
    }
    if (TLI_ROOM(&grid->desc.allocator, grid->layers, 1) != TL_OK) return NULL;
    tl_layer_desc own = *desc;
    tl_layer *layer = new_named(&grid->desc.allocator, sizeof *layer, &own.name);
    if (!layer) return NULL;
    if (!grid->desc.width) own.sparse = true;
    *layer = (tl_layer){
        .grid = grid, .desc = own, .shift = own.size ? 4 : 6, .sparse = store_sparse || own.sparse};
    TLI_ASSERT(tli_chunk_side(layer) == (tli_holds_bits(layer) ? TLI_BIT_SIDE : TLI_VALUE_SIDE));
    if (make_storage(layer) == TL_OK) {
        TLI_PUSH(grid->layers, layer);
        return layer;
    }
    if (layer->table_state) {
        tli_state_free(layer->table_state); // which frees the layer too
    } else {
        tl_table_free(layer->table);
        layer_free(layer);
    }
    return NULL;
}

/* ---- Declaring a layer, which becomes what it would have been if it had been declared before the load ----
 */

// Converts the layer's cells to the size and type of `desc`. It stays undeclared.
static tl_status convert_cells(tl_layer *layer, const tl_layer_desc *desc) {
    const tl_allocator *allocator = &layer->grid->desc.allocator;
    const bool wants_bits = desc->size == 0;
    if (wants_bits != tli_holds_bits(layer) || layer->base.refers || desc->type == TL_REF)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' was loaded with another kind of cell", desc->name);
    const tl_field cells = cells_field(desc);
    unsigned char *buffer = tli_alloc(allocator, cells.size, TLI_CACHE_LINE);
    if (!buffer) return TLI_FAIL(TL_ERR_NOMEM, "no memory for layer '%s'", desc->name);
    const tl_status status = tli_set_fields(
        layer->table,
        &(tl_table_desc){.size = cells.size, .fields = &cells, .field_count = cells.type ? 1 : 0});
    // The change marks the table as declared if it has taken effect, even where it then reports a failure.
    if (layer->table_state->undeclared) {
        tli_free(allocator, buffer, cells.size, TLI_CACHE_LINE);
        return status;
    }
    tli_free(allocator, layer->buffer, chunk_size(&layer->desc), TLI_CACHE_LINE);
    layer->buffer = buffer;
    layer->base.cell_size = desc->size;
    layer->desc.size = desc->size;
    layer->desc.type = desc->type;
    layer->table_state->undeclared = true;
    return TL_OK;
}

// Makes a sparse layer dense. The chunks that it has keep their ids and content, and the new ones are zeros,
// so this makes no change records.
static tl_status fill_in_chunks(tl_layer *layer) {
    tl_table *stored = tl_table_clone(layer->table);
    if (!stored) return tl_last_status();
    const tl_status status = make_dense(layer);
    layer->sparse = status != TL_OK;
    if (status == TL_OK) {
        for (size_t i = 0; i < stored->head.count; i++) {
            void *chunk = tli_table_stored(layer->table, stored->head.ids[i]);
            if (chunk) memcpy(chunk, tli_table_row(stored, i), stored->size);
        }
    }
    tl_table_free(stored);
    return status;
}

static tl_status declare_layer(tl_layer *layer, const tl_layer_desc *desc) {
    const tl_grid_desc *grid = &layer->grid->desc;
    TLI_ASSERT(grid->db && layer->sparse);
    TLI_TRY(check_layer(layer->grid, desc));
    if (desc->transient)
        return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' was loaded, so it cannot be transient", desc->name);
    TLI_TRY(tli_db_quiesce(grid->db, "declare a layer that was loaded"));
    tli_naming naming;
    TLI_TRY(tli_naming_for_program(layer->table_state, (tli_label){desc->name, NULL, desc->former_names},
                                   &naming));
    if (desc->size != layer->desc.size || (desc->size && desc->type != layer->desc.type))
        TLI_TRY(convert_cells(layer, desc));
    const bool sparse = desc->sparse || !grid->width;
    if (!sparse) TLI_TRY(fill_in_chunks(layer));
    tli_swap_namings(&naming, 1);
    layer->desc.type = desc->type;
    layer->desc.sparse = sparse;
    layer->table_state->undeclared = false;
    tli_state_reconfigure(layer->table_state);
    return TL_OK;
}

tl_layer *tl_grid_add_layer(tl_grid *grid, const tl_layer_desc *desc) {
    tl_layer *known = NULL;
    if (grid && desc && desc->name)
        known = layer_known_as(grid, (tli_label){desc->name, NULL, desc->former_names});
    if (!known || !known->table_state || !known->table_state->undeclared) return add_layer(grid, desc, false);
    if (declare_layer(known, desc) != TL_OK) return NULL;
    return known;
}

// The layer is stored sparse, so that it takes memory for its content, and not for whatever size a file
// claims.
tl_status tli_layer_adopt(const tl_grid_desc *grid, const tl_layer_desc *layer, tli_table_state **state) {
    TLI_ASSERT(grid->db);
    tl_grid *own = grid->name ? grid_called(grid->db, grid->name) : NULL;
    const bool is_new = !own;
    if (is_new) own = tl_grid_new(grid);
    if (!own) return tl_last_status();
    const tl_layer *added = add_layer(own, layer, true);
    if (!added) {
        if (is_new) grid_free(own);
        return tl_last_status();
    }
    if (is_new) own->undeclared = true;
    own->loaded = true;
    *state = added->table_state;
    return TL_OK;
}

/* ---- For TL_GRID ---- */

// The type for cells of a C type, where `kind` is a letter from TL_PRIVATE_KIND in <taula/field.h>. 0 means
// opaque bytes.
static tl_type type_of_kind(char kind, size_t size) {
    static const tl_type unsigned_types[] = {TL_U8, TL_U16, TL_U32, TL_U64};
    static const tl_type signed_types[] = {TL_I8, TL_I16, TL_I32, TL_I64};
    if (kind == 'b') return TL_BOOL;
    if (kind == 'i') return TL_REF;
    if (size > 8 || !tli_is_power_of_two(size)) return 0;
    if (kind == 'f') return size == 4 ? TL_F32 : TL_F64;
    if (kind == 's') return signed_types[tli_lowest_bit(size)];
    if (kind == 'u' || kind == 'n' || kind == 'c') return unsigned_types[tli_lowest_bit(size)];
    return 0;
}

// Takes back a grid that TL_GRID has made only in part, with the layers that it has so far.
static void discard_grid(tl_grid *grid) {
    if (!grid->desc.db) {
        tl_grid_free(grid);
        return;
    }
    // Its layers are the newest tables of the database.
    const tl_layer *first = tl_grid_layer(grid, 0);
    if (first) tli_drop_tables_after(grid->desc.db, first->table_state->number - 1);
    grid_free(grid);
}

tl_layer *tl_private_grid_add(tl_grid **grid, const tl_layer_desc *desc, char kind) {
    if (!*grid) return NULL;
    tl_layer_desc own = *desc;
    own.size = kind == 'b' ? 0 : desc->size;
    own.type = type_of_kind(kind, desc->size);
    tl_layer *layer = tl_grid_add_layer(*grid, &own);
    if (layer) return layer;
    if (!(*grid)->loaded) discard_grid(*grid); // content from a load stays in the database
    *grid = NULL;
    return NULL;
}

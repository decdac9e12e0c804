// The cells of an LDtk layer: the values of an IntGrid, and tiles. Tiles that share a cell are stacked along
// z. What a tile has besides its number and its flips goes into further layers, which exist only where they
// are needed.
#include "import/editors/ldtk.h"
#include "schema/types.h"

// These are the bits that Tiled uses.
#define FLIPPED_X (UINT32_C(1) << 31)
#define FLIPPED_Y (UINT32_C(1) << 30)
#define MOST_TILE_NUMBER ((INT64_C(1) << 28) - 2)
#define MOST_STACKED 4096

// What a layer and one of its chunks are reckoned to take, in the database and while it is saved.
#define BYTES_PER_LAYER 8192
#define BYTES_PER_CHUNK 3072

// A plane is one of the grid layers that a layer's tiles go into.
typedef enum plane { TILES, OFFSET_X, OFFSET_Y, TRANSPARENCY, ORDER, PLANE_COUNT } plane;

// No identifier has a slash.
static const char *const plane_suffixes[PLANE_COUNT] = {"/tiles", "/dx", "/dy", "/transparency", "/order"};

typedef struct tile {
    tl_cell cell;
    uint32_t values[PLANE_COUNT];
} tile;

typedef struct layer_reader {
    tli_project *project;
    const tli_ldtk_cells *cells;
    tli_tiled_map *map;
    tl_table *index; // of TLI_LDTK_STACKS and TLI_LDTK_CHUNKS
    int64_t cell_size;
    bool has_values; // so the layer's own name is not for its tiles
    TLI_VEC(tile) tiles;
    bool needs[PLANE_COUNT];
} layer_reader;

tl_type tli_ldtk_layer_type(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash && strcmp(slash, plane_suffixes[TRANSPARENCY]) == 0 ? TL_F32 : TL_U32;
}

static tl_status add_layer(const layer_reader *own, const char *suffix) {
    tli_tiled_map *map = own->map;
    const char *name = tli_arena_join(&own->project->reading->arena, own->cells->identifier, suffix, "");
    if (!name) return TL_ERR_NOMEM;
    for (size_t i = 0; i < map->layers.count; i++)
        if (strcmp(map->layers.data[i], name) == 0)
            return TLI_FAIL_AT(TL_ERR_FORMAT, own->project, own->cells->at,
                               "the level has two layers called '%s'", tli_excerpt(name).text);
    TLI_TRY(tli_project_spend(own->project, BYTES_PER_LAYER));
    const char *id;
    TLI_TRY(tli_layer_id(own->project, own->cells->uid, suffix, &id));
    return tli_map_add_layer(own->project, map, own->cells->at, name, id);
}

// Adds a patch to the map's last layer.
static tl_status add_patch(const layer_reader *own, tl_cell cell, size_t width, size_t count,
                           const uint32_t *cells) {
    tli_tiled_map *map = own->map;
    const tli_tile_patch patch = {.layer = map->layers.count - 1,
                                  .x = cell.x,
                                  .y = cell.y,
                                  .z = cell.z,
                                  .width = width,
                                  .count = count,
                                  .cells = cells};
    TLI_TRY(TLI_ROOM(TLI_HEAP, map->patches, 1));
    TLI_PUSH(map->patches, patch);
    return TL_OK;
}

static int64_t divide_down(int64_t number, int64_t divisor) {
    TLI_ASSERT(divisor > 0);
    return number / divisor - (number % divisor < 0);
}

// Sets one cell of the map's last layer, and counts its chunk if that is new.
static tl_status add_cell(const layer_reader *own, tl_cell cell, uint32_t value) {
    const int64_t place[] = {(int64_t)own->map->layers.count, divide_down(cell.x, TLI_CHUNK_SIDE),
                             divide_down(cell.y, TLI_CHUNK_SIDE), cell.z};
    const tl_id chunk = tli_ldtk_key(TLI_LDTK_CHUNKS, place, sizeof place / sizeof *place);
    if (!tl_table_has(own->index, chunk)) {
        TLI_TRY(tli_project_add_chunks(own->project, own->cells->at, 1));
        TLI_TRY(tli_project_spend(own->project, BYTES_PER_CHUNK));
        TLI_TRY(tl_table_insert(own->index, chunk, NULL));
    }
    uint32_t *stored = tli_arena_alloc(&own->project->reading->arena, sizeof value, sizeof value);
    if (!stored) return TL_ERR_NOMEM;
    *stored = value;
    return add_patch(own, cell, 1, 1, stored);
}

/* ---- IntGrids ---- */

// Before version 0.8, a file lists the cells that have a value, and counts the values from 0.
static tl_status read_old_values(const layer_reader *own, int64_t width, int64_t height) {
    enum { PLACE, VALUE, MEMBER_COUNT };
    static const char *const names[] = {"coordId", "v"};
    tli_json rest = own->cells->old_values;
    tli_json item;
    while (tli_json_next(&rest, NULL, &item)) {
        tli_json members[MEMBER_COUNT];
        int64_t place, value;
        TLI_TRY(tli_project_members(own->project, item, names, MEMBER_COUNT, MEMBER_COUNT, members));
        TLI_TRY(tli_project_integer(own->project, members[PLACE], 0, width * height - 1, &place));
        TLI_TRY(tli_project_integer(own->project, members[VALUE], -1, INT32_MAX, &value));
        const tl_cell cell = {.x = (int32_t)(place % width), .y = (int32_t)(place / width)};
        TLI_TRY(add_cell(own, cell, (uint32_t)(value + 1)));
    }
    return TL_OK;
}

static tl_status read_values(const layer_reader *own) {
    tli_project *project = own->project;
    const tli_ldtk_cells *cells = own->cells;
    int64_t width, height;
    TLI_TRY(tli_project_integer(project, cells->width, 0, TLI_MOST_POSITION, &width));
    TLI_TRY(tli_project_integer(project, cells->height, 0, TLI_MOST_POSITION, &height));
    TLI_TRY(add_layer(own, ""));
    if (!cells->values.at) return cells->old_values.at ? read_old_values(own, width, height) : TL_OK;

    const uint64_t counted = project->cell_count;
    TLI_TRY(tli_project_add_area(project, cells->at, width, height));
    // Each cell takes two bytes of the file, so a size that is too large needs no memory to be refused.
    const size_t count = (size_t)(width * height);
    if (count > (size_t)(cells->values.end - cells->values.at) / 2)
        return tli_project_cells(project, cells->values, NULL, count);
    TLI_TRY(tli_project_spend(project, (project->cell_count - counted) / TLI_CHUNK_SIDE / TLI_CHUNK_SIDE *
                                           BYTES_PER_CHUNK));
    uint32_t *values = tli_arena_alloc(&project->reading->arena, count * sizeof *values, sizeof *values);
    if (!values) return TL_ERR_NOMEM;
    TLI_TRY(tli_project_cells(project, cells->values, values, count));
    return add_patch(own, (tl_cell){0}, (size_t)width, count, values);
}

/* ---- Tiles ---- */

// A cell that is not stored is 0, so that stands for an opaque tile.
static tl_status read_transparency(const layer_reader *own, tli_json alpha, uint32_t *bits) {
    tl_value number;
    const bool is_number = tli_number_parse(alpha.at, (size_t)(alpha.end - alpha.at), false, &number);
    if (!is_number || tli_number_as_real(&number) < 0 || tli_number_as_real(&number) > 1)
        return TLI_FAIL_AT(TL_ERR_FORMAT, own->project, alpha.at, "%s", "a number from 0 to 1 is expected");
    const float transparency = (float)(1 - tli_number_as_real(&number));
    memcpy(bits, &transparency, sizeof *bits);
    return TL_OK;
}

// Puts the tile on top of those in the cell that has its top left corner.
static tl_status place_tile(const layer_reader *own, tli_json position, tile *placed) {
    tli_json pixels[2];
    TLI_TRY(tli_project_pair(own->project, position, pixels));
    int64_t place[2];
    for (size_t i = 0; i < 2; i++) {
        int64_t pixel;
        TLI_TRY(tli_project_integer(own->project, pixels[i], TLI_LEAST_POSITION, TLI_MOST_POSITION, &pixel));
        place[i] = divide_down(pixel, own->cell_size);
        placed->values[OFFSET_X + i] = (uint32_t)(pixel - place[i] * own->cell_size);
    }
    const tl_id stack = tli_ldtk_key(TLI_LDTK_STACKS, place, 2);
    const size_t *below = tl_table_get(own->index, stack);
    const size_t height = below ? *below + 1 : 1;
    placed->cell = (tl_cell){.x = (int32_t)place[0], .y = (int32_t)place[1], .z = (int32_t)(height - 1)};
    // A tall stack needs a chunk for each tile, and is stopped here before the rest of it is read.
    if (height > MOST_STACKED)
        return TLI_FAIL_AT(TL_ERR_LIMIT, own->project, position.at,
                           "this cell has more than the limit of %d tiles", MOST_STACKED);
    return tl_table_set(own->index, stack, &height);
}

static tl_status read_tile(layer_reader *own, tli_json object) {
    enum { POSITION, NUMBER, FLIPS, ALPHA, MEMBER_COUNT };
    static const char *const names[] = {"px", "t", "f", "a"};
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(own->project, object, names, MEMBER_COUNT, 2, members));
    int64_t number;
    int64_t flips = 0;
    TLI_TRY(tli_project_integer(own->project, members[NUMBER], 0, MOST_TILE_NUMBER, &number));
    if (members[FLIPS].at) TLI_TRY(tli_project_integer(own->project, members[FLIPS], 0, 3, &flips));
    tile read = {.values = {[TILES] = (uint32_t)number + 1, [ORDER] = (uint32_t)own->tiles.count + 1}};
    if (flips & 1) read.values[TILES] |= FLIPPED_X;
    if (flips & 2) read.values[TILES] |= FLIPPED_Y;
    if (members[ALPHA].at) TLI_TRY(read_transparency(own, members[ALPHA], &read.values[TRANSPARENCY]));
    TLI_TRY(place_tile(own, members[POSITION], &read));
    for (size_t i = 0; i < ORDER; i++)
        if (read.values[i]) own->needs[i] = true;
    TLI_TRY(TLI_ROOM(TLI_HEAP, own->tiles, 1));
    TLI_PUSH(own->tiles, read);
    return TL_OK;
}

static tl_status read_tile_array(layer_reader *own, tli_json array) {
    TLI_TRY(tli_project_array(own->project, array));
    tli_json object;
    while (array.at && tli_json_next(&array, NULL, &object))
        TLI_TRY(read_tile(own, object));
    return TL_OK;
}

static tl_status read_layer(layer_reader *own) {
    const tli_ldtk_cells *cells = own->cells;
    TLI_TRY(tli_project_integer(own->project, cells->cell_size, 1, TLI_MOST_POSITION, &own->cell_size));
    own->has_values = tli_json_is(cells->type, "IntGrid");
    if (own->has_values) TLI_TRY(read_values(own));
    own->needs[TILES] = !own->has_values && !tli_json_is(cells->type, "Entities");
    TLI_TRY(read_tile_array(own, cells->tiles));
    TLI_TRY(read_tile_array(own, cells->auto_tiles));
    // Tiles that are off the grid overlap those of other cells, so z does not tell which is on top.
    own->needs[ORDER] = own->needs[OFFSET_X] || own->needs[OFFSET_Y];
    for (size_t number = 0; number < PLANE_COUNT; number++) {
        if (!own->needs[number]) continue;
        TLI_TRY(add_layer(own, number == TILES && !own->has_values ? "" : plane_suffixes[number]));
        for (size_t i = 0; i < own->tiles.count; i++) {
            const tile *each = &own->tiles.data[i];
            if (each->values[number]) TLI_TRY(add_cell(own, each->cell, each->values[number]));
        }
    }
    return TL_OK;
}

tl_status tli_ldtk_read_cells(tli_project *project, const tli_ldtk_cells *cells, tli_tiled_map *map) {
    layer_reader own = {.project = project, .cells = cells, .map = map};
    own.index = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!own.index) return TL_ERR_NOMEM;
    const tl_status status = read_layer(&own);
    tl_table_free(own.index);
    TLI_RELEASE(TLI_HEAP, own.tiles);
    return status;
}

// Merging a map's cells. A layer is remembered as a file, with an entry for each chunk: its position, and
// then its cells.
#include <stdlib.h>

#include "import/merge/merge.h"

#define SIDE 16
#define CHUNK_CELLS ((size_t)SIDE * SIDE)

enum { X, Y, Z, FIRST_CELL, ENTRY_CELLS = FIRST_CELL + CHUNK_CELLS };

typedef struct chunk {
    uint32_t cells[CHUNK_CELLS];
} chunk;

// Of the chunk's first cell.
static tl_id id_of_corner(tl_cell corner) {
    return (tl_id){(uint64_t)(uint32_t)corner.z << 32 | (uint32_t)corner.y, (uint32_t)corner.x};
}

static tl_cell corner_of_id(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)id.lo, (int32_t)(uint32_t)id.hi, (int32_t)(uint32_t)(id.hi >> 32)};
}

/* ---- The two versions of a layer, as tables of chunks ---- */

static tl_status add_patch(tl_table *chunks, const tli_tile_patch *patch) {
    for (size_t i = 0; i < patch->count; i++) {
        if (!patch->cells[i]) continue;
        const int32_t x = patch->x + (int32_t)(i % patch->width);
        const int32_t y = patch->y + (int32_t)(i / patch->width);
        const int32_t column = (int32_t)((uint32_t)x % SIDE);
        const int32_t row = (int32_t)((uint32_t)y % SIDE);
        const tl_id id = id_of_corner((tl_cell){x - column, y - row, patch->z});
        if (!tl_table_has(chunks, id)) TLI_TRY(tl_table_insert(chunks, id, NULL));
        ((chunk *)tl_table_get_mut(chunks, id))->cells[row * SIDE + column] = patch->cells[i];
    }
    return TL_OK;
}

static tl_status read_old_layer(tl_table *chunks, const tli_source_file *file) {
    tli_entry_reader reader = {.rows = file->rows};
    tli_entry entry;
    while (tli_next_entry(&reader, &entry)) {
        tli_cell_tokens tokens[ENTRY_CELLS];
        tli_decode_cells(entry.cells, tokens, ENTRY_CELLS);
        chunk old;
        for (size_t i = 0; i < CHUNK_CELLS; i++)
            old.cells[i] = (uint32_t)tokens[FIRST_CELL + i].said;
        const tl_cell corner = {(int32_t)(uint32_t)(tokens[X].said * SIDE),
                                (int32_t)(uint32_t)(tokens[Y].said * SIDE),
                                (int32_t)(uint32_t)tokens[Z].said};
        TLI_TRY(tl_table_set(chunks, id_of_corner(corner), &old));
    }
    return TL_OK;
}

static tl_status remember_layer(tli_import *import, const tl_table *chunks, tl_list *rows) {
    tli_entry_writer writer = {.arena = &import->entries, .column_count = ENTRY_CELLS};
    for (size_t number = 0; number < tl_table_count(chunks); number++) {
        const tl_id id = tl_table_ids(chunks)[number];
        const tl_cell corner = corner_of_id(id);
        uint32_t values[ENTRY_CELLS] = {(uint32_t)corner.x / SIDE, (uint32_t)corner.y / SIDE,
                                        (uint32_t)corner.z};
        memcpy(values + FIRST_CELL, tli_nth_row(chunks, number), sizeof(chunk));
        tli_cell_tokens tokens[ENTRY_CELLS];
        for (size_t i = 0; i < ENTRY_CELLS; i++)
            tokens[i] = (tli_cell_tokens){values[i], values[i]};
        tli_write_entry(&writer, tli_mark_of(id), tokens);
    }
    return tli_finish_entries(&writer, rows);
}

/* ---- Merging them ---- */

typedef struct layer_merger {
    tli_import *import;
    const tli_tiled_map *map;
    tl_layer *layer;
    tl_table *old_chunks, *new_chunks;
} layer_merger;

static tli_digits text_of_tile(const tl_layer *layer, uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    const bool is_real = tl_layer_describe(layer)->type == TL_F32;
    const tl_value value = is_real ? tl_real(real) : tl_int(bits);
    return tli_number_text(&value, is_real);
}

static tl_status report_tile(const layer_merger *own, tl_cell cell, uint32_t ours, uint32_t theirs) {
    tli_string *subject = &own->import->scratch;
    subject->count = 0;
    tli_string_format(subject, "%s:%s[%d,%d,%d]", own->map->name, tl_layer_describe(own->layer)->name, cell.x,
                      cell.y, cell.z);
    const tli_digits texts[] = {text_of_tile(own->layer, ours), text_of_tile(own->layer, theirs)};
    tli_import_conflict(own->import, &(tl_conflict){.subject = tli_string_text(subject),
                                                    .cause = "both have changed it",
                                                    .ours = texts[0].text,
                                                    .theirs = texts[1].text});
    return tli_string_status(subject);
}

static tl_status merge_chunk(const layer_merger *own, tl_id id) {
    static const chunk empty;
    const chunk *old = tl_table_has(own->old_chunks, id) ? tl_table_get(own->old_chunks, id) : &empty;
    const chunk *new = tl_table_has(own->new_chunks, id) ? tl_table_get(own->new_chunks, id) : &empty;
    const tl_cell corner = corner_of_id(id);
    for (size_t i = 0; i < CHUNK_CELLS; i++) {
        if (old->cells[i] == new->cells[i]) continue;
        const tl_cell cell = {corner.x + (int32_t)(i % SIDE), corner.y + (int32_t)(i / SIDE), corner.z};
        const void *found = tl_layer_get(own->layer, cell);
        uint32_t held = 0;
        if (found) memcpy(&held, found, sizeof held);
        if (held == new->cells[i]) continue;
        if (held != old->cells[i]) {
            TLI_TRY(report_tile(own, cell, held, new->cells[i]));
            if (!tli_file_wins(own->import)) continue;
        }
        TLI_TRY(TLI_ROOM(TLI_HEAP, own->import->tile_changes, 1));
        TLI_PUSH(own->import->tile_changes, ((tli_tile_change){own->layer, cell, new->cells[i]}));
    }
    return TL_OK;
}

// A layer that is empty, or of which nothing is remembered, is left to be replaced.
static tl_status merge_layer(layer_merger *own, const tli_source_file *old) {
    const tl_grid *grid = tl_db_find_grid(own->import->db, own->map->name);
    own->layer = grid && old ? tl_grid_find_layer(grid, old->path) : NULL;
    if (!own->layer || tl_layer_describe(own->layer)->size != sizeof(uint32_t)) return TL_OK;
    const bool is_dropped = !tl_table_count(own->new_chunks);
    if (!is_dropped && (own->import->reading.desc->overwrite || !tl_layer_count(own->layer, NULL, NULL)))
        return TL_OK;
    TLI_TRY(tl_table_set(own->import->merged_layers, tli_id_of_layer(own->layer), NULL));
    TLI_TRY(tl_table_clear(own->old_chunks));
    TLI_TRY(read_old_layer(own->old_chunks, old));
    for (size_t i = 0; i < tl_table_count(own->new_chunks); i++)
        TLI_TRY(merge_chunk(own, tl_table_ids(own->new_chunks)[i]));
    for (size_t i = 0; i < tl_table_count(own->old_chunks); i++) {
        const tl_id id = tl_table_ids(own->old_chunks)[i];
        if (!tl_table_has(own->new_chunks, id)) TLI_TRY(merge_chunk(own, id));
    }
    return TL_OK;
}

// `order` lists the map's patches by layer.
static tl_status merge_layers(layer_merger *own, const tli_source *old, const size_t *order,
                              tli_source_file *files) {
    const tli_tiled_map *map = own->map;
    const tl_list old_files = old ? old->files : (tl_list){0};
    size_t at = 0;
    for (size_t i = 0; i < map->layers.count; i++) {
        TLI_TRY(tl_table_clear(own->new_chunks));
        for (; at < map->patches.count && map->patches.data[order[at]].layer == i; at++)
            TLI_TRY(add_patch(own->new_chunks, &map->patches.data[order[at]]));
        files[i].path = map->layers.data[i];
        TLI_TRY(remember_layer(own->import, own->new_chunks, &files[i].rows));
        TLI_TRY(merge_layer(own, tli_find_source_file(old_files, &files[i])));
    }
    qsort(files, map->layers.count, sizeof *files, tli_compare_source_files);
    TLI_TRY(tl_table_clear(own->new_chunks));
    for (size_t i = 0; i < old_files.count; i++)
        if (!tli_find_source_file((tl_list){files, map->layers.count}, tli_source_file_at(old, i)))
            TLI_TRY(merge_layer(own, tli_source_file_at(old, i)));
    return TL_OK;
}

// NULL on failure.
static size_t *order_by_layer(tli_arena *arena, const tli_tiled_map *map) {
    size_t *starts = tli_arena_array(arena, map->layers.count + 1, sizeof *starts);
    size_t *order = tli_arena_array(arena, map->patches.count, sizeof *order);
    if (!starts || !order) return NULL;
    for (size_t i = 0; i < map->patches.count; i++)
        starts[map->patches.data[i].layer + 1]++;
    for (size_t i = 1; i < map->layers.count; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < map->patches.count; i++)
        order[starts[map->patches.data[i].layer]++] = i;
    return order;
}

tl_status tli_merge_tiles(tli_import *import, const tli_tiled_map *map) {
    tli_arena *arena = &import->reading.arena;
    const char *name = tli_arena_join(arena, TLI_GRID_SOURCE, map->name, "");
    const size_t *order = order_by_layer(arena, map);
    tli_source_file *files = tli_arena_array(arena, map->layers.count, sizeof *files);
    if (!import->merged_layers) import->merged_layers = tl_table_new(&(tl_table_desc){0});
    if (!name || !order || !files || !import->merged_layers) return TL_ERR_NOMEM;
    const tli_source *old = tli_find_source(import->db, import->sources, name);
    const tl_table_desc desc = {.size = sizeof(chunk)};
    layer_merger own = {
        .import = import, .map = map, .old_chunks = tl_table_new(&desc), .new_chunks = tl_table_new(&desc)};
    const tl_status status =
        own.old_chunks && own.new_chunks ? merge_layers(&own, old, order, files) : TL_ERR_NOMEM;
    tl_table_free(own.old_chunks);
    tl_table_free(own.new_chunks);
    TLI_TRY(status);
    return tli_replace_source(import, old,
                              (tli_source){.table.name = name, .files = {files, map->layers.count}});
}

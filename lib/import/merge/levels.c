// Finding which grid and layers of the database a map was, so that their edits follow a rename in the editor.
//
// The `shape` of a remembered layer is its id in the editor. That of the level is in one more file, which has
// no entries.
#include <stdlib.h>

#include "import/merge/tiles.h"

static const tli_source_file level_file = {.path = "-", .part = "level"};

static bool same_id(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* ---- Levels ---- */

static const char *level_of(const tli_source *source) {
    const tli_source_file *file = source ? tli_find_source_file(source->files, &level_file) : NULL;
    return file ? file->shape : NULL;
}

// NULL if it is the source of a table.
static const char *grid_of(const tli_source *source) {
    const size_t length = strlen(TLI_GRID_SOURCE);
    return strncmp(source->table.name, TLI_GRID_SOURCE, length) == 0 ? source->table.name + length : NULL;
}

// What is remembered of the map's level, under any name, or NULL. After a merge of two branches there may be
// several, and then the one with its name comes first.
static const tli_source *source_of_level(const tli_import *import, const tli_tiled_map *map) {
    const tli_source *found = NULL;
    for (size_t i = 0; map->level_id && i < import->sources.count; i++) {
        const tli_source *source = (const tli_source *)import->sources.items + i;
        if (!grid_of(source) || !same_id(level_of(source), map->level_id)) continue;
        if (!found || strcmp(grid_of(source), map->name) == 0) found = source;
    }
    return found;
}

// Whether one of the import's maps is the level that `source` remembers.
static bool level_lives_on(const tli_import *import, const tli_source *source) {
    const char *level = level_of(source);
    for (size_t i = 0; level && i < import->maps.count; i++) {
        const tli_tiled_map *map = &import->maps.data[i];
        if (same_id(map->level_id, level)) return source_of_level(import, map) == source;
    }
    return false;
}

// A grid that a level has left is emptied by the map that has its name, so there must be one.
static tl_status add_map_if_absent(tli_import *import, const char *grid, const char *path) {
    for (size_t i = 0; i < import->maps.count; i++)
        if (strcmp(import->maps.data[i].name, grid) == 0) return TL_OK;
    const char *name = tli_import_copy(import, grid);
    if (!name) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->maps, 1));
    TLI_PUSH(import->maps, ((tli_tiled_map){.name = name, .path = path}));
    return TL_OK;
}

/* ---- Pairing layers ---- */

// A grid, and what is remembered of it. Either may be NULL.
typedef struct known_grid {
    const tli_source *source;
    const tl_grid *grid;
} known_grid;

// What one of the map's layers was. Either may be NULL.
typedef struct old_layer {
    const tli_source_file *file;
    tl_layer *layer;
} old_layer;

typedef struct map_merger {
    tli_layer_merger cells;
    known_grid here;   // has the map's name
    known_grid former; // had its level. Mostly that is the same.
    bool is_left;      // the level that was here has another name now
    old_layer *olds;   // for each of the map's layers
    tl_table *paired;  // the layers in those
} map_merger;

static size_t count_files(known_grid known) {
    return known.source ? known.source->files.count : 0;
}

static tl_layer *layer_of_file(known_grid known, const tli_source_file *file) {
    return known.grid && file && !file->part ? tl_grid_find_layer(known.grid, file->path) : NULL;
}

static const tli_source_file *file_called(known_grid known, const char *name) {
    return known.source ? tli_find_source_file(known.source->files, &(tli_source_file){.path = name}) : NULL;
}

// NULL for a layer of the game's own.
static const tli_source_file *file_of_layer(known_grid known, const tl_layer *layer) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    const tli_source_file *file = file_called(known, desc->name);
    for (size_t i = 0; !file && desc->former_names && i < count_files(known); i++)
        if (layer_of_file(known, tli_source_file_at(known.source, i)) == layer)
            file = tli_source_file_at(known.source, i);
    return file;
}

static bool is_paired(const map_merger *own, const tl_layer *layer) {
    return tl_table_has(own->paired, tli_id_of_layer(layer));
}

// Does nothing if either has a partner already.
static tl_status pair(const map_merger *own, size_t number, const tli_source_file *file, tl_layer *layer) {
    if (own->olds[number].layer || !layer || !tli_holds_tiles(layer) || is_paired(own, layer)) return TL_OK;
    own->olds[number] = (old_layer){file, layer};
    return tl_table_insert(own->paired, tli_id_of_layer(layer), NULL);
}

static tl_status pair_by_id(const map_merger *own, size_t number, const tli_source_file *file) {
    if (!file || !same_id(file->shape, own->cells.map->layer_ids[number])) return TL_OK;
    return pair(own, number, file, layer_of_file(own->former, file));
}

// By id and name, since ids may repeat; then by id; and last by name.
static tl_status pair_layers(const map_merger *own) {
    const tli_tiled_map *map = own->cells.map;
    const known_grid former = own->former;
    for (size_t i = 0; i < map->layers.count; i++)
        TLI_TRY(pair_by_id(own, i, file_called(former, map->layers.data[i])));
    for (size_t i = 0; i < map->layers.count; i++)
        for (size_t file = 0; map->layer_ids[i] && !own->olds[i].layer && file < count_files(former); file++)
            TLI_TRY(pair_by_id(own, i, tli_source_file_at(former.source, file)));
    for (size_t i = 0; former.grid && i < map->layers.count; i++) {
        const tli_source_file *file = file_called(former, map->layers.data[i]);
        if (file || former.grid != own->here.grid)
            TLI_TRY(pair(own, i, file, tl_grid_find_layer(former.grid, map->layers.data[i])));
    }
    return TL_OK;
}

/* ---- What becomes of each layer ---- */

static tl_status vacate(const map_merger *own, tl_layer *layer) {
    tli_vacated_layer *vacated = tli_arena_array(&own->cells.import->reading.arena, 1, sizeof *vacated);
    if (!vacated) return TL_ERR_NOMEM;
    *vacated = (tli_vacated_layer){own->cells.map->vacated, layer};
    own->cells.map->vacated = vacated;
    return TL_OK;
}

// Merges a layer of the former grid with the new chunks, as the layer `name`.
static tl_status follow(map_merger *own, old_layer old, const char *name) {
    const bool is_same_grid = own->former.grid == own->here.grid;
    if (old.file && own->cells.import->reading.desc->overwrite)
        return is_same_grid ? vacate(own, old.layer) : TL_OK;
    own->cells.layer = old.layer;
    own->cells.name = name;
    TLI_TRY(tli_chunks_recall(own->cells.old_chunks, old.file));
    if (!is_same_grid) return tli_carry_layer(&own->cells);
    if (tl_grid_find_layer(own->here.grid, name) == old.layer) return tli_merge_layer(&own->cells);
    TLI_TRY(vacate(own, old.layer));
    return tli_carry_layer(&own->cells);
}

// For a layer whose place another takes. Its edits can neither stay nor go anywhere else.
static tl_status displace(map_merger *own, known_grid known, tl_layer *layer, const char *cause) {
    tli_import *import = own->cells.import;
    if (known.grid == own->here.grid) TLI_TRY(vacate(own, layer));
    const tli_source_file *file = file_of_layer(known, layer);
    if (file && import->reading.desc->overwrite) return TL_OK;
    own->cells.layer = layer;
    TLI_TRY(tli_chunks_recall(own->cells.old_chunks, file));
    bool is_edited;
    TLI_TRY(tli_has_painted_cells(&own->cells, &is_edited));
    if (!is_edited) return TL_OK;
    import->scratch.count = 0;
    tli_string_format(&import->scratch, "%s:%s", tl_grid_describe(known.grid)->name,
                      tl_layer_describe(layer)->name);
    const char *subject;
    TLI_TRY(tli_import_keep_scratch(import, &subject));
    tli_import_conflict(import, &(tl_conflict){.subject = subject, .cause = cause, .ours = "edited cells"});
    if (import->reading.desc->prefer != TL_PREFER_OURS) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, own->cells.map->path,
                         "the database's edits in '%s' have no place left; empty that layer, choose another "
                         "name in the editor, or drop them with --prefer file",
                         subject);
}

#define LAYER_IS_TAKEN "the database has edited it, and the file has given its name to another layer"
#define LEVEL_IS_TAKEN                                                                                       \
    "the database has edited it, and the file has deleted its level and given the name to another"

// Whether one of the map's layers comes from elsewhere, to be the layer that `grid` has under its name.
static bool is_taken(const map_merger *own, const tl_grid *grid, const tl_layer *layer) {
    const tli_tiled_map *map = own->cells.map;
    for (size_t i = 0; i < map->layers.count; i++)
        if (own->olds[i].layer && tl_grid_find_layer(grid, map->layers.data[i]) == layer) return true;
    return false;
}

// The former grid's other layers are the game's own, or the file has dropped them.
static tl_status follow_unpaired_layers(map_merger *own) {
    TLI_TRY(tl_table_clear(own->cells.new_chunks));
    for (size_t i = 0; own->former.grid && tl_grid_layer(own->former.grid, i); i++) {
        tl_layer *layer = tl_grid_layer(own->former.grid, i);
        if (is_paired(own, layer) || tl_layer_describe(layer)->transient) continue;
        const tli_source_file *file = tli_holds_tiles(layer) ? file_of_layer(own->former, layer) : NULL;
        if (is_taken(own, own->former.grid, layer)) {
            TLI_TRY(displace(own, own->former, layer, LAYER_IS_TAKEN));
        } else if (file || own->former.grid != own->here.grid) {
            TLI_TRY(follow(own, (old_layer){file, layer}, tl_layer_describe(layer)->name));
        }
    }
    return TL_OK;
}

static bool gets_carried_layer(const map_merger *own, const tl_layer *layer) {
    for (const tli_carried_layer *carried = own->cells.map->carried; carried; carried = carried->next)
        if (tl_grid_find_layer(own->here.grid, carried->desc.name) == layer) return true;
    return false;
}

// For a grid that was not this level's.
static tl_status make_way(map_merger *own) {
    for (size_t i = 0; tl_grid_layer(own->here.grid, i); i++) {
        tl_layer *layer = tl_grid_layer(own->here.grid, i);
        if (tl_layer_describe(layer)->transient) continue;
        if (own->is_left) {
            TLI_TRY(vacate(own, layer));
        } else if (level_of(own->here.source)) {
            TLI_TRY(displace(own, own->here, layer, LEVEL_IS_TAKEN));
        } else if (gets_carried_layer(own, layer)) {
            TLI_TRY(displace(own, own->here, layer, LAYER_IS_TAKEN));
        }
    }
    return TL_OK;
}

/* ---- The whole map ---- */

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

// Fills one of `files` for each of the map's layers. A layer that has no old one is left to be replaced.
static tl_status merge_layers(map_merger *own, tli_source_file *files) {
    tli_import *import = own->cells.import;
    const tli_tiled_map *map = own->cells.map;
    tl_table *chunks = own->cells.new_chunks;
    const size_t *order = order_by_layer(&import->reading.arena, map);
    own->olds = tli_arena_array(&import->reading.arena, map->layers.count, sizeof *own->olds);
    if (!order || !own->olds || !own->paired || !chunks || !own->cells.old_chunks) return TL_ERR_NOMEM;
    TLI_TRY(pair_layers(own));
    size_t at = 0;
    for (size_t i = 0; i < map->layers.count; i++) {
        TLI_TRY(tl_table_clear(chunks));
        for (; at < map->patches.count && map->patches.data[order[at]].layer == i; at++)
            TLI_TRY(tli_chunks_add_patch(chunks, &map->patches.data[order[at]]));
        files[i] = (tli_source_file){.path = map->layers.data[i], .shape = map->layer_ids[i]};
        TLI_TRY(tli_chunks_remember(import, chunks, &files[i].rows));
        if (own->olds[i].layer) TLI_TRY(follow(own, own->olds[i], files[i].path));
    }
    TLI_TRY(follow_unpaired_layers(own));
    return own->here.grid && own->here.grid != own->former.grid ? make_way(own) : TL_OK;
}

static void find_former_grid(map_merger *own) {
    const tli_import *import = own->cells.import;
    const tli_tiled_map *map = own->cells.map;
    const char *resident = level_of(own->here.source);
    if (same_id(resident, map->level_id)) {
        own->former = own->here;
        return;
    }
    own->is_left = level_lives_on(import, own->here.source);
    const tli_source *source = source_of_level(import, map);
    if (source) {
        own->former = (known_grid){source, tl_db_find_grid(import->db, grid_of(source))};
    } else if (!own->is_left && !(resident && map->level_id)) {
        own->former = own->here;
    }
}

tl_status tli_merge_tiles(tli_import *import, tli_tiled_map *map) {
    tli_arena *arena = &import->reading.arena;
    const char *name = tli_arena_join(arena, TLI_GRID_SOURCE, map->name, "");
    tli_source_file *files = tli_arena_array(arena, map->layers.count + 1, sizeof *files);
    if (!import->merged_layers) import->merged_layers = tl_table_new(&(tl_table_desc){0});
    if (!name || !files || !import->merged_layers) return TL_ERR_NOMEM;
    map_merger own = {
        .cells = {.import = import,
                  .map = map,
                  .old_chunks = tli_chunks_new(),
                  .new_chunks = tli_chunks_new()},
        .here = {tli_find_source(import->db, import->sources, name), tl_db_find_grid(import->db, map->name)},
        .paired = tl_table_new(&(tl_table_desc){0})};
    find_former_grid(&own);
    const tl_status status = merge_layers(&own, files);
    tl_table_free(own.cells.old_chunks);
    tl_table_free(own.cells.new_chunks);
    tl_table_free(own.paired);
    TLI_TRY(status);
    size_t count = map->layers.count;
    // A deleted level keeps its grid, where its edits stay.
    const bool is_deleted = !map->level_id && !map->layer_table && !own.is_left;
    const char *level = is_deleted ? level_of(own.here.source) : map->level_id;
    if (level) {
        files[count] = level_file;
        files[count++].shape = level;
    }
    qsort(files, count, sizeof *files, tli_compare_source_files);
    TLI_TRY(tli_replace_source(import, own.here.source,
                               (tli_source){.table.name = name, .files = {files, count}}));
    if (!own.former.grid || own.former.grid == own.here.grid) return TL_OK;
    return add_map_if_absent(import, grid_of(own.former.source), map->path);
}

// Merging the cells of one layer (tiles.c), once levels.c has found which layer of the database it was.
#ifndef TLI_MERGE_TILES_H
#define TLI_MERGE_TILES_H

#include "import/merge/merge.h"

/* ---- What a file says of a layer, as a table of chunks ---- */

// NULL on failure.
tl_table *tli_chunks_new(void);

tl_status tli_chunks_add_patch(tl_table *chunks, const tli_tile_patch *patch);

// Replaces the chunks with those that are remembered. `file` may be NULL.
tl_status tli_chunks_recall(tl_table *chunks, const tli_source_file *file);

tl_status tli_chunks_remember(tli_import *import, const tl_table *chunks, tl_list *rows);

/* ---- Merging ---- */

typedef struct tli_layer_merger {
    tli_import *import;
    tli_tiled_map *map;
    const char *name; // that the layer is to have, in the map's grid
    tl_layer *layer;  // where it is now
    tl_table *old_chunks, *new_chunks;
} tli_layer_merger;

TLI_INLINE bool tli_holds_tiles(const tl_layer *layer) {
    return tl_layer_describe(layer)->size == sizeof(uint32_t);
}

// For a layer that stays where it is: adds to `import->merged_layers` and `import->tile_changes`.
tl_status tli_merge_layer(const tli_layer_merger *own);

// For one that moves: adds its edits to `map->carried`, to be written over what the file has.
tl_status tli_carry_layer(const tli_layer_merger *own);

// Whether the layer has a value that its file did not give it.
tl_status tli_has_painted_cells(const tli_layer_merger *own, bool *has_any);

#endif

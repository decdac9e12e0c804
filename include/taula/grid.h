/// Grids: layers of cells that are found by position. Values lie in chunks of 16 by 16, and bits in chunks of
/// 64 by 64. Outside the grid a read gives nothing, and a write is TL_ERR_NOT_FOUND.
///
/// A pointer into a dense layer is good for the layer's life, and one into a sparse layer until its next
/// write. A layer that a load, change set or copy has added counts as sparse until the program adds it too.
/// In a database, writes apply at once even inside a query loop.
#ifndef TAULA_GRID_H
#define TAULA_GRID_H

#include "observer.h"

TL_BEGIN_C

#define TL_MAX_CELL_SIZE 4096

typedef struct tl_grid tl_grid;
typedef struct tl_layer tl_layer;

typedef struct tl_cell {
    int32_t x, y, z;
} tl_cell;

/// Both corners are in it. Calls clip a box to the grid, and take NULL for all of it.
typedef struct tl_box {
    tl_cell min, max;
} tl_box;

typedef struct tl_grid_desc {
    const char *name;              ///< Needed in a database, and then without a colon.
    tl_db *db;                     ///< NULL: standalone.
    uint32_t width, height, depth; ///< Up to 2^31. Depth 0 means 1; all 0: unbounded, with sparse layers.
    tl_allocator allocator;        ///< Standalone grids only.
} tl_grid_desc;

typedef struct tl_layer_desc {
    const char *name;
    size_t size;  ///< Of one cell; 0: one bit.
    tl_type type; ///< A bool, number or id; 0: opaque bytes. TL_REF: an entity until its destroy, or nil.
    bool sparse;  ///< Keeps only chunks that are not all zeros. An unwritten cell reads as zeros either way.
    bool transient;
} tl_layer_desc;

/// NULL on failure. A grid that a load or copy has added takes this size, if its content fits.
TL_API tl_grid *tl_grid_new(const tl_grid_desc *desc);

/// Frees a standalone grid with its layers. One in a database lasts as long as that.
TL_API void tl_grid_free(tl_grid *grid);

/// NULL on failure. A layer that a load or copy has added takes this description, if its cells convert.
TL_API tl_layer *tl_grid_add_layer(tl_grid *grid, const tl_layer_desc *desc);

/// These give NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_grid *tl_db_find_grid(const tl_db *db, const char *name);
TL_API tl_layer *tl_grid_find_layer(const tl_grid *grid, const char *name);

/// In the order of adding; NULL past the last.
TL_API tl_layer *tl_grid_layer(const tl_grid *grid, size_t number);

TL_API const tl_grid_desc *tl_grid_describe(const tl_grid *grid);
TL_API const tl_layer_desc *tl_layer_describe(const tl_layer *layer);

/* ---- One cell. A call for the other kind of layer is TL_ERR_ARG, or reads nothing. ---- */

/// A NULL `value` is zeros. A TL_REF to an entity that is not alive is TL_ERR_NOT_FOUND.
TL_API tl_status tl_layer_set(tl_layer *layer, tl_cell cell, const void *value);

/// NULL only outside the grid.
TL_API const void *tl_layer_get(const tl_layer *layer, tl_cell cell);

TL_API tl_status tl_layer_set_bit(tl_layer *layer, tl_cell cell, bool value);
TL_API bool tl_layer_get_bit(const tl_layer *layer, tl_cell cell);

/* ---- Boxes. Each write is all or nothing. For a bit layer, `value` points at a bool. ---- */

TL_API tl_status tl_layer_fill(tl_layer *layer, const tl_box *box, const void *value);

/// The cells that equal `value`, byte for byte; with NULL, those that are not zero. Stops at UINT64_MAX.
TL_API uint64_t tl_layer_count(const tl_layer *layer, const tl_box *box, const void *value);

/// Copies each cell of the box to its own position plus `shift`, where that is in `to`. The layers have the
/// same kind of cell, and may be the same one.
TL_API tl_status tl_layer_copy(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift);

typedef enum tl_bit_op { TL_AND, TL_OR, TL_AND_NOT } tl_bit_op;

/// Sets each bit of `to` in the box to `to op from`. What is outside `from` counts as 0.
TL_API tl_status tl_layer_combine(tl_layer *to, const tl_layer *from, const tl_box *box, tl_bit_op op);

/* ---- In a database ---- */

/// The table "$grid:GRID:LAYER", with a row for each chunk: for observers, feeds and tl_db_copy(). Only its
/// own calls write to it. NULL for a standalone layer.
TL_API tl_table *tl_layer_table(const tl_layer *layer);

/// The smallest box around the cells that differ between two states of the chunk `id`, as an event or a feed
/// gives them. NULL is a chunk of zeros. If none differ, the box is empty: its min is above its max.
TL_API tl_box tl_layer_changed(const tl_layer *layer, tl_id id, const void *before, const void *after);

TL_END_C
#endif

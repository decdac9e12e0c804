/// Grids store tile maps and other data that is found by position, and not by id. A grid is a set of named
/// layers. Each layer has one value, or one bit, for every cell, and a cell that has not been written is
/// zeros.
///
/// Values are stored in chunks of 16 by 16 cells, and bits in chunks of 64 by 64. A dense layer has all of
/// its chunks, and a sparse layer only those that are not all zeros.
///
/// - Outside the grid, a read gives nothing, and a write fails with TL_ERR_NOT_FOUND.
/// - A pointer into a dense layer is valid as long as the layer is. A pointer into a sparse layer is valid
///   until the next write to that layer.
/// - A layer that a load, a change set or a copy has added counts as sparse until the program adds it too.
/// - In a database, writes to a layer take effect at once, even inside a query loop.
#ifndef TAULA_GRID_H
#define TAULA_GRID_H

#include "observer.h"

TL_BEGIN_C

#define TL_MAX_CELL_SIZE 4096 ///< The most bytes in one cell.

typedef struct tl_grid tl_grid;
typedef struct tl_layer tl_layer;

/// The position of a cell. In a flat grid, `z` is 0.
typedef struct tl_cell {
    int32_t x, y, z;
} tl_cell;

/// A box of cells, which includes both of its corners. Every call clips a box to the grid, and takes NULL to
/// mean the whole grid.
typedef struct tl_box {
    tl_cell min, max;
} tl_box;

/// The description of a grid, which is copied.
typedef struct tl_grid_desc {
    const char *name; ///< Required in a database, where it must not contain a colon.
    tl_db *db;        ///< The database to add the grid to, or NULL for a standalone grid.
    /// The size in cells, up to 2^31 each way. A depth of 0 means 1. If all three are 0, the grid is
    /// unbounded, and all its layers are sparse.
    uint32_t width, height, depth;
    tl_allocator allocator; ///< Only for a standalone grid.
} tl_grid_desc;

/// The description of a layer, which is copied.
typedef struct tl_layer_desc {
    const char *name; ///< Required, and unique within the grid.
    size_t size;      ///< The bytes in one cell, or 0 for one bit.
    /// A bool, number or id type, or 0 for opaque bytes. A TL_REF cell holds a live entity or nil, and
    /// becomes nil when its entity is destroyed.
    tl_type type;
    /// Store only the chunks that are not all zeros. A cell that has not been written reads as zeros either
    /// way.
    bool sparse;
    bool transient;           ///< The layer is run-time state, which is never saved or undone.
    const char *former_names; ///< Earlier forms of `name`, as for a table.
} tl_layer_desc;

/// Creates a grid with no layers. The caller frees a standalone grid with tl_grid_free(); one in a database
/// belongs to that. Returns NULL on failure: TL_ERR_ARG or TL_ERR_LIMIT for a bad description, and
/// TL_ERR_EXISTS if the database already has a grid of this name.
///
/// If a load or a copy added that grid, it is returned instead, and takes this size. That fails with
/// TL_ERR_CONFLICT if its content does not fit.
TL_API tl_grid *tl_grid_new(const tl_grid_desc *desc);

/// Frees a standalone grid and its layers. It does nothing for NULL, nor for a grid in a database, which
/// lasts as long as the database does.
TL_API void tl_grid_free(tl_grid *grid);

/// Adds a layer, which belongs to the grid. Returns NULL on failure: TL_ERR_ARG or TL_ERR_LIMIT for a bad
/// description, and TL_ERR_EXISTS if the grid already has a layer of this name.
///
/// If a load or a copy added that layer, it is returned instead, and takes this description. That fails with
/// TL_ERR_CONFLICT if its cells cannot be converted.
TL_API tl_layer *tl_grid_add_layer(tl_grid *grid, const tl_layer_desc *desc);

/// Returns the database's grid of this name, or NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_grid *tl_db_find_grid(const tl_db *db, const char *name);

/// Returns the grid's layer of this name, or NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_layer *tl_grid_find_layer(const tl_grid *grid, const char *name);

/// Returns a layer by its number, counting from 0 in the order in which they were added. Returns NULL past
/// the last.
TL_API tl_layer *tl_grid_layer(const tl_grid *grid, size_t number);

/// Returns the grid's own copy of its description, which is valid as long as the grid is.
TL_API const tl_grid_desc *tl_grid_describe(const tl_grid *grid);

/// Returns the layer's own copy of its description, which is valid as long as the layer is.
TL_API const tl_layer_desc *tl_layer_describe(const tl_layer *layer);

/* ---- One cell ---- */

// The first two calls are for layers of values, and the `_bit` calls are for layers of bits. On the other
// kind of layer, a write fails with TL_ERR_ARG, and a read gives NULL or false.

/// Copies `value` into a cell. A NULL `value` stands for zeros. Fails with TL_ERR_NOT_FOUND if the cell is
/// outside the grid, or if the value is a TL_REF to an entity that is not alive.
TL_API tl_status tl_layer_set(tl_layer *layer, tl_cell cell, const void *value);

/// Returns a pointer to a cell's value, which belongs to the layer. Returns NULL only for a cell outside the
/// grid.
TL_API const void *tl_layer_get(const tl_layer *layer, tl_cell cell);

/// Sets or clears a cell's bit. Fails with TL_ERR_NOT_FOUND if the cell is outside the grid.
TL_API tl_status tl_layer_set_bit(tl_layer *layer, tl_cell cell, bool value);

/// Returns a cell's bit, or false for a cell outside the grid.
TL_API bool tl_layer_get_bit(const tl_layer *layer, tl_cell cell);

/* ---- Boxes ---- */

// Each of these writes is all or nothing. For a layer of bits, `value` points at a bool.

/// Sets every cell of the box to `value`, or to zeros if that is NULL. Fails with TL_ERR_LIMIT if a sparse
/// layer would need more than TL_MAX_ROWS chunks.
TL_API tl_status tl_layer_fill(tl_layer *layer, const tl_box *box, const void *value);

/// Counts the cells of the box that equal `value`, byte for byte. If `value` is NULL, it counts those that
/// are not zero. The count stops at UINT64_MAX.
TL_API uint64_t tl_layer_count(const tl_layer *layer, const tl_box *box, const void *value);

/// Copies each cell of the box in `from` to its own position plus `shift` in `to`. Cells that would land
/// outside `to` are left out. The two may be the same layer. Fails with TL_ERR_ARG unless they have the same
/// kind of cell.
TL_API tl_status tl_layer_copy(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift);

/// The operations of tl_layer_combine(): `to & from`, `to | from` and `to & ~from`.
typedef enum tl_bit_op { TL_AND, TL_OR, TL_AND_NOT } tl_bit_op;

/// Combines each bit of `to` in the box with the bit at the same position in `from`. Positions outside `from`
/// count as 0. Fails with TL_ERR_ARG unless both are layers of bits.
TL_API tl_status tl_layer_combine(tl_layer *to, const tl_layer *from, const tl_box *box, tl_bit_op op);

/* ---- In a database ---- */

/// Returns the table "$grid:GRID:LAYER", which has a row for each of the layer's chunks, and belongs to the
/// database. Pass it to observers, feeds and tl_db_copy(). Only the layer's own calls can write to it.
/// Returns NULL for a layer of a standalone grid.
TL_API tl_table *tl_layer_table(const tl_layer *layer);

/// Returns the smallest box around the cells that differ between two states of the chunk `id`, as an event or
/// a feed gives them. A NULL state stands for a chunk of zeros. If no cell differs, the box is empty: its
/// `min` is above its `max`.
TL_API tl_box tl_layer_changed(const tl_layer *layer, tl_id id, const void *before, const void *after);

TL_END_C
#endif

// The inside of grids.
//
// A layer is a table whose rows are *chunks*: squares of 16 by 16 values, or of 64 by 64 bits with one word
// for each row. A chunk is identified by its *corner*, the position of its first cell. A dense layer has
// every chunk, in the order of their positions, and a sparse one has only those that are not all zeros. Cells
// of a chunk that lie outside the grid are always zeros.
#ifndef TLI_GRID_H
#define TLI_GRID_H

#include "db/catalog/catalog.h"

// The width and height of a chunk, in cells.
#define TLI_VALUE_SIDE 16
#define TLI_BIT_SIDE 64
_Static_assert(TLI_CHUNK_CELLS == TLI_VALUE_SIDE * TLI_VALUE_SIDE, "the database counts the same cells");

struct tl_grid {
    tli_node node; // in its database's list of grids
    tl_grid_desc desc;
    tl_box bounds;
    TLI_VEC(tl_layer *) layers;
    // A load or copy added it for a layer, and the program has not declared it. It is freed with its last
    // layer.
    bool undeclared;
    bool loaded; // a load or copy has given it a layer
};

struct tl_layer {
    tl_private_layer head; // for the inline calls of the public headers
    tli_layer_base base;   // for the database
    tl_grid *grid;
    tl_layer_desc desc;
    tl_table *table;
    tli_table_state *table_state; // NULL if the grid is standalone
    unsigned char *buffer;        // working space for one chunk that is being changed
    int shift;                    // a chunk is 1 << shift cells wide and high
    // How it is stored. A layer that a load or copy has added is stored sparse, whatever `desc` says.
    bool sparse;
};

TLI_INLINE tl_layer *tli_layer_of(const tli_table_state *state) {
    TLI_ASSERT(state->kind == TL_GRID_TABLE && state->layer);
    return (tl_layer *)(void *)((char *)state->layer - offsetof(tl_layer, base));
}

TLI_INLINE bool tli_holds_bits(const tl_layer *layer) {
    return layer->desc.size == 0;
}

// The size of what a `value` argument points at. For a layer of bits, that is a bool.
TLI_INLINE size_t tli_cell_value_size(const tl_layer *layer) {
    return tli_holds_bits(layer) ? 1 : layer->desc.size;
}

/* ---- Cells and boxes ---- */

TLI_INLINE int32_t tli_min_i32(int32_t a, int32_t b) {
    return a < b ? a : b;
}

TLI_INLINE int32_t tli_max_i32(int32_t a, int32_t b) {
    return a > b ? a : b;
}

// Returns -1, 0 or 1. Cells are ordered by z, then y, then x.
TLI_INLINE int tli_cell_order(tl_cell a, tl_cell b) {
    if (a.z != b.z) return a.z < b.z ? -1 : 1;
    if (a.y != b.y) return a.y < b.y ? -1 : 1;
    if (a.x != b.x) return a.x < b.x ? -1 : 1;
    return 0;
}

TLI_INLINE bool tli_box_holds(const tl_box *box, tl_cell cell) {
    return cell.x >= box->min.x && cell.x <= box->max.x && cell.y >= box->min.y && cell.y <= box->max.y &&
           cell.z >= box->min.z && cell.z <= box->max.z;
}

TLI_INLINE bool tli_box_is_empty(const tl_box *box) {
    return box->min.x > box->max.x || box->min.y > box->max.y || box->min.z > box->max.z;
}

// The cells that are in both boxes. A NULL `b` stands for all cells.
TLI_INLINE tl_box tli_box_intersect(const tl_box *a, const tl_box *b) {
    if (!b) b = a;
    return (tl_box){
        {tli_max_i32(a->min.x, b->min.x), tli_max_i32(a->min.y, b->min.y), tli_max_i32(a->min.z, b->min.z)},
        {tli_min_i32(a->max.x, b->max.x), tli_min_i32(a->max.y, b->max.y), tli_min_i32(a->max.z, b->max.z)}};
}

// These are for a box that is not empty, and is small enough that the subtraction cannot overflow.
TLI_INLINE size_t tli_box_width(const tl_box *box) {
    TLI_ASSERT(box->min.x <= box->max.x);
    return (size_t)(box->max.x - box->min.x) + 1;
}

TLI_INLINE size_t tli_box_height(const tl_box *box) {
    TLI_ASSERT(box->min.y <= box->max.y);
    return (size_t)(box->max.y - box->min.y) + 1;
}

/* ---- Positions of chunks, and within them ---- */

TLI_INLINE int32_t tli_chunk_side(const tl_layer *layer) {
    return 1 << layer->shift;
}

// The corner of the chunk that `cell` is in.
TLI_INLINE tl_cell tli_corner(const tl_layer *layer, tl_cell cell) {
    return (tl_cell){cell.x & -tli_chunk_side(layer), cell.y & -tli_chunk_side(layer), cell.z};
}

TLI_INLINE bool tli_is_corner(const tl_layer *layer, tl_cell cell) {
    return tli_cell_order(cell, tli_corner(layer, cell)) == 0;
}

// The id of a chunk's row. It is a version 8 UUID, in which the bits that TLI_CELL_NUMBER takes are 0.
TLI_INLINE tl_id tli_chunk_id(tl_cell corner) {
    TLI_ASSERT(corner.x % TLI_VALUE_SIDE == 0 && corner.y % TLI_VALUE_SIDE == 0);
    return (tl_id){(uint64_t)(uint32_t)corner.z << 32 | 0x8000,
                   UINT64_C(1) << 63 | (uint64_t)((uint32_t)corner.y >> 4) << 32 | (uint32_t)corner.x >> 4};
}

// The inverse of tli_chunk_id().
TLI_INLINE tl_cell tli_corner_of_id(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)(id.lo << 4), (int32_t)(uint32_t)(id.lo >> 32 << 4),
                     (int32_t)(uint32_t)(id.hi >> 32)};
}

// The *piece* of a box that lies in one chunk.
TLI_INLINE tl_box tli_piece(const tl_layer *layer, tl_cell corner, const tl_box *box) {
    TLI_ASSERT(tli_is_corner(layer, corner));
    const int32_t last = tli_chunk_side(layer) - 1;
    return tli_box_intersect(&(tl_box){corner, {corner.x + last, corner.y + last, corner.z}}, box);
}

// In a chunk of values: the number of a cell among the chunk's 256.
TLI_INLINE size_t tli_place_in_chunk(tl_cell cell) {
    return (size_t)(cell.y & (TLI_VALUE_SIDE - 1)) * TLI_VALUE_SIDE + (size_t)(cell.x & (TLI_VALUE_SIDE - 1));
}

// In a chunk of bits: the number of the word that has a cell, and of the cell's bit in that word.
TLI_INLINE int32_t tli_word_in_chunk(tl_cell cell) {
    return cell.y & (TLI_BIT_SIDE - 1);
}

TLI_INLINE int32_t tli_bit_in_word(tl_cell cell) {
    return cell.x & (TLI_BIT_SIDE - 1);
}

// A word in which the bits from `first` to `last` are set.
TLI_INLINE uint64_t tli_bit_range(int32_t first, int32_t last) {
    return UINT64_MAX << first & UINT64_MAX >> (63 - last);
}

// In a chunk of bits: the bits of each word that lie in a piece.
TLI_INLINE uint64_t tli_piece_mask(const tl_box *piece) {
    return tli_bit_range(tli_bit_in_word(piece->min), tli_bit_in_word(piece->max));
}

/* ---- Finding chunks ---- */

// Returns the chunk at a corner, which must be in the grid, or NULL if a sparse layer lacks it.
TLI_INLINE unsigned char *tli_chunk(const tl_layer *layer, tl_cell corner) {
    TLI_ASSERT(tli_is_corner(layer, corner));
    if (layer->sparse) return tli_table_stored(layer->table, tli_chunk_id(corner));
    TLI_ASSERT(tl_private_layer_holds(&layer->head, corner));
    if (!tli_holds_bits(layer)) return tl_private_layer_cell(&layer->head, corner, layer->desc.size);
    return (unsigned char *)tl_private_layer_word(&layer->head, corner);
}

// A chunk that is all zeros.
TLI_INLINE const unsigned char *tli_zero_chunk(const tl_layer *layer) {
    return layer->table->defaults;
}

TLI_INLINE const unsigned char *tli_chunk_or_zeros(const tl_layer *layer, tl_cell corner) {
    const unsigned char *chunk = tli_chunk(layer, corner);
    return chunk ? chunk : tli_zero_chunk(layer);
}

TLI_INLINE bool tli_chunk_is_empty(const tl_layer *layer, const void *chunk) {
    return memcmp(chunk, tli_zero_chunk(layer), layer->table->size) == 0;
}

/* ---- grid.c ---- */

// Adds a layer that a file or another database has to the grid of that name, which is added too if need be.
// Stores the state of the layer's table in `*state`.
tl_status tli_layer_adopt(const tl_grid_desc *grid, const tl_layer_desc *layer, tli_table_state **state);

// Fails with TL_ERR_ARG, for a call that was given a NULL layer or the wrong kind of layer.
TLI_COLD tl_status tli_refuse_layer(const tl_layer *layer, const char *call);

/* ---- chunks.c ---- */

// A loop over the chunks that a box touches. After each tli_chunks_next() that returns true, `chunks->at` is
// a chunk's corner. `chunks->box` is the box, clipped to the grid.
//
// With `stored`, the loop passes over the chunks that a sparse layer lacks, and may then give the others in
// any order. Its body may remove the current chunk.
void tli_chunks_start(tl_private_chunks *chunks, const tl_layer *layer, const tl_box *box, bool stored);
bool tli_chunks_next(tl_private_chunks *chunks, const tl_layer *layer);

// Skips the chunks that come before the one at `corner`, if the loop goes in order. It may skip fewer.
void tli_chunks_skip(tl_private_chunks *chunks, const tl_layer *layer, tl_cell corner);

// How many chunks a box touches, and how many cells it has. Both saturate at UINT64_MAX.
uint64_t tli_count_chunks(const tl_layer *layer, const tl_box *box);
uint64_t tli_count_cells(const tl_box *box);

// Stores a chunk's new content, which must not point into the layer. A sparse layer gains or loses the chunk
// as need be. No callbacks run.
tl_status tli_chunk_put(tl_layer *layer, tl_cell corner, const void *chunk);

// Hands out a chunk for writing in place. A sparse layer gains it if it is absent.
tl_status tli_chunk_lend(tl_layer *layer, tl_cell corner, unsigned char **chunk);

// Settles a layer's table, even inside a query loop.
tl_status tli_settle_chunks(tli_table_state *state);

// Fails with TL_ERR_CONFLICT if a chunk has cells outside `bounds` that are not zero.
tl_status tli_check_chunk_fits(const tl_layer *layer, const tl_box *bounds, tl_id id, const void *chunk);

// The `put` and `merge` of tli_layer_base.
tl_status tli_layer_put_chunk(tli_table_state *state, tl_id id, const void *chunk);
tl_status tli_layer_merge_chunk(tli_table_state *state, tl_id id, const unsigned char *before,
                                const unsigned char *after);

/* ---- cells.c ---- */

// Checks that a cell may be given this value, which matters only for references.
tl_status tli_check_cell_value(const tl_layer *layer, const void *value);

// The same check, and the preparation that must come just before a cell is given the value. That may write
// other cells.
tl_status tli_prepare_cell_value(const tl_layer *layer, const void *value);

#endif

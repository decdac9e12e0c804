// The inside of grids. A layer is a table of chunks. A dense layer has them all, in the order of their
// positions. Cells of a chunk that lie outside the grid are always zeros.
#ifndef TLI_GRID_H
#define TLI_GRID_H

#include "db/catalog/catalog.h"

struct tl_grid {
    tli_node node; // among its database's
    tl_grid_desc desc;
    tl_box bounds;
    TLI_VEC(tl_layer *) layers;
    bool undeclared; // it came with a layer, and goes with its last
    bool loaded;     // a load or copy has given it a layer
};

struct tl_layer {
    tl_private_layer head;
    tli_tiles tiles;
    tl_grid *grid;
    tl_layer_desc desc;
    tl_table *table;
    tli_table_state *table_state; // NULL if standalone
    unsigned char *buffer;        // a chunk that is being changed
    int shift;                    // a chunk is 1 << shift cells wide and high
    bool sparse;                  // as it is stored; one that came from outside always is
};

TLI_INLINE tl_layer *tli_layer_of(const tli_table_state *state) {
    return (tl_layer *)(void *)((char *)state->tiles - offsetof(tl_layer, tiles));
}

TLI_INLINE int32_t tli_side(const tl_layer *layer) {
    return 1 << layer->shift;
}

// A chunk goes by its first cell.
TLI_INLINE tl_cell tli_corner(const tl_layer *layer, tl_cell cell) {
    return (tl_cell){cell.x & -tli_side(layer), cell.y & -tli_side(layer), cell.z};
}

TLI_INLINE size_t tli_place_in_chunk(tl_cell cell) {
    return (size_t)(cell.y & 15) * 16 + (size_t)(cell.x & 15);
}

// A version 8 UUID, in which the bits that TLI_CELL_NUMBER takes are 0.
TLI_INLINE tl_id tli_chunk_id(tl_cell corner) {
    return (tl_id){(uint64_t)(uint32_t)corner.z << 32 | 0x8000,
                   UINT64_C(1) << 63 | (uint64_t)((uint32_t)corner.y >> 4) << 32 | (uint32_t)corner.x >> 4};
}

TLI_INLINE tl_cell tli_corner_of(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)(id.lo << 4), (int32_t)(uint32_t)(id.lo >> 32 << 4),
                     (int32_t)(uint32_t)(id.hi >> 32)};
}

// By z, then y, then x.
TLI_INLINE int tli_cell_order(tl_cell a, tl_cell b) {
    if (a.z != b.z) return a.z < b.z ? -1 : 1;
    return a.y != b.y ? (a.y < b.y ? -1 : 1) : (a.x > b.x) - (a.x < b.x);
}

TLI_INLINE bool tli_box_holds(const tl_box *box, tl_cell cell) {
    return cell.x >= box->min.x && cell.x <= box->max.x && cell.y >= box->min.y && cell.y <= box->max.y &&
           cell.z >= box->min.z && cell.z <= box->max.z;
}

TLI_INLINE bool tli_box_is_empty(const tl_box *box) {
    return box->min.x > box->max.x || box->min.y > box->max.y || box->min.z > box->max.z;
}

TLI_INLINE int32_t tli_least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

TLI_INLINE int32_t tli_most(int32_t a, int32_t b) {
    return a > b ? a : b;
}

// `b` NULL: everything.
TLI_INLINE tl_box tli_box_within(const tl_box *a, const tl_box *b) {
    if (!b) b = a;
    return (tl_box){
        {tli_most(a->min.x, b->min.x), tli_most(a->min.y, b->min.y), tli_most(a->min.z, b->min.z)},
        {tli_least(a->max.x, b->max.x), tli_least(a->max.y, b->max.y), tli_least(a->max.z, b->max.z)}};
}

// The part of a box that is in a chunk.
TLI_INLINE tl_box tli_piece(const tl_layer *layer, tl_cell corner, const tl_box *box) {
    const int32_t last = tli_side(layer) - 1;
    return tli_box_within(&(tl_box){corner, {corner.x + last, corner.y + last, corner.z}}, box);
}

// The bits of a row that are in a piece.
TLI_INLINE uint64_t tli_row_mask(const tl_box *piece) {
    return UINT64_MAX << (piece->min.x & 63) & UINT64_MAX >> (63 - (piece->max.x & 63));
}

// For a corner in the grid. NULL if a sparse layer lacks it.
TLI_INLINE unsigned char *tli_chunk(const tl_layer *layer, tl_cell corner) {
    if (layer->sparse) return tli_table_stored(layer->table, tli_chunk_id(corner));
    return layer->desc.size ? tl_private_layer_cell(&layer->head, corner, layer->desc.size)
                            : (unsigned char *)tl_private_layer_word(&layer->head, corner);
}

TLI_INLINE const unsigned char *tli_chunk_or_zeros(const tl_layer *layer, tl_cell corner) {
    const unsigned char *chunk = tli_chunk(layer, corner);
    return chunk ? chunk : layer->table->defaults;
}

TLI_INLINE bool tli_chunk_is_empty(const tl_layer *layer, const void *chunk) {
    return memcmp(chunk, layer->table->defaults, layer->table->size) == 0;
}

/* ---- grid.c ---- */

// Adds a layer that a file or another database has, to the grid of that name, which is added too if need be.
tl_status tli_layer_adopt(const tl_grid_desc *grid, const tl_layer_desc *layer, tli_table_state **state);

/* ---- chunks.c ---- */

// Goes through the chunks that a box touches; with `stored`, only those that the layer has, of which the
// present one may be removed.
void tli_chunks_start(tl_private_chunks *chunks, const tl_layer *layer, const tl_box *box, bool stored);
bool tli_chunks_next(tl_private_chunks *chunks, const tl_layer *layer);

// Leaves out the chunks before that at `corner`, if they come in order.
void tli_chunks_skip(tl_private_chunks *chunks, const tl_layer *layer, tl_cell corner);

// These stop at UINT64_MAX.
uint64_t tli_count_chunks(const tl_layer *layer, const tl_box *box);
uint64_t tli_count_cells(const tl_box *box);

/* ---- write.c ---- */

// Gives a chunk its content, which is not in the layer, and adds or removes it as need be. Runs no callbacks.
tl_status tli_chunk_put(tl_layer *layer, tl_cell corner, const void *chunk);

// Settles a layer, even inside a loop.
tl_status tli_settle_chunks(tli_table_state *state);

// A chunk for writing in place, added if it is absent.
tl_status tli_chunk_lend(tl_layer *layer, tl_cell corner, unsigned char **chunk);

// Whether a cell may be given this value.
tl_status tli_check_value(const tl_layer *layer, const void *value);
// The same, just before a cell is given it. This may write other cells.
tl_status tli_admit_value(const tl_layer *layer, const void *value);

tl_status tli_refuse_kind(const tl_layer *layer, const char *call);

// TL_ERR_CONFLICT if a chunk has cells that are not zeros outside `bounds`.
tl_status tli_check_chunk_fits(const tl_layer *layer, const tl_box *bounds, tl_id id, const void *chunk);

// For tli_tiles.
tl_status tli_tiles_put(tli_table_state *state, tl_id id, const void *chunk);
tl_status tli_tiles_merge(tli_table_state *state, tl_id id, const unsigned char *before,
                          const unsigned char *after);

#endif

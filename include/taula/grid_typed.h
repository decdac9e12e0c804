/// Typed grids. TL_GRID declares a grid and its layers as one struct, with inline calls for each layer that
/// take and return its own C type.
///
///     TL_GRID(world, (tile, uint16_t), (solid, bool), (owner, tl_id, .sparse = true))
///
///     world w = world_new(&(tl_grid_desc){.width = 100, .height = 50}); // w.raw is NULL on failure
///     world_put_solid(w, (tl_cell){3, 4, 0}, true);
///     uint16_t tile = world_get_tile(w, (tl_cell){3, 4, 0});            // zeros outside the grid
#ifndef TAULA_GRID_TYPED_H
#define TAULA_GRID_TYPED_H

#include <string.h>

#include "grid.h"

/// Declares a typed grid with up to 16 layers. Use it at file scope, with no semicolon after it.
///
/// Each layer is given as `(LAYER, Type)`, which `.sparse` and `.transient` initialisers may follow. A layer
/// of `bool` takes one bit for each cell, and a layer of `tl_id` is a TL_REF. The macro declares:
/// - `typedef struct { tl_grid *raw; tl_layer *LAYER; ... } name;`, whose members the untyped calls take.
/// - `name_new(desc)`, which is tl_grid_new() followed by adding the layers. `raw` is NULL on failure.
/// - `name_free(grid)`, which is tl_grid_free().
/// - `name_get_LAYER(grid, cell)` for each layer, which returns the value, or zeros outside the grid.
/// - `name_put_LAYER(grid, cell, value)` for each layer, which returns a status as tl_layer_set() does.
#define TL_GRID(name, ...)                                                                                   \
    typedef struct {                                                                                         \
        tl_grid *raw;                                                                                        \
        TL_PRIVATE_LAYERS(TL_PRIVATE_LAYER_MEMBER, name, __VA_ARGS__)                                        \
    } name;                                                                                                  \
    TL_INLINE name name##_new(const tl_grid_desc *tl_desc) {                                                 \
        name tl_g;                                                                                           \
        tl_g.raw = tl_grid_new(tl_desc);                                                                     \
        TL_PRIVATE_LAYERS(TL_PRIVATE_LAYER_ADD, name, __VA_ARGS__)                                           \
        if (!tl_g.raw) memset(&tl_g, 0, sizeof tl_g);                                                        \
        return tl_g;                                                                                         \
    }                                                                                                        \
    TL_INLINE void name##_free(name tl_g) {                                                                  \
        tl_grid_free(tl_g.raw);                                                                              \
    }                                                                                                        \
    TL_PRIVATE_LAYERS(TL_PRIVATE_LAYER_CALLS, name, __VA_ARGS__)

/* ---- The rest of this file is private to that macro. ---- */

TL_BEGIN_C

/// The first member of every layer, which lets inline code find a cell of a dense layer by arithmetic. For a
/// sparse layer, `width` is 0 here, so that no cell is found that way.
typedef struct tl_private_layer {
    unsigned char *cells;
    // The distance from one row of chunks to the next, and from one z to the next: in cells, or in words of
    // bits.
    size_t band, slice;
    uint32_t width, height, depth;
    const unsigned *watched[2]; // if either is not 0, a write must go through the library
} tl_private_layer;

// Adds a layer whose cells have this TL_PRIVATE_KIND. On failure it sets `*grid` to NULL, and frees the grid
// unless that has content from a load.
TL_API tl_layer *tl_private_grid_add(tl_grid **grid, const tl_layer_desc *desc, char kind);

#ifdef __GNUC__
#define TL_PRIVATE_PURE __attribute__((pure))
#define TL_PRIVATE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define TL_PRIVATE_PURE
#define TL_PRIVATE_LIKELY(condition) (condition)
#endif

// Returns a pointer to a cell, or to the word that has its bit. Outside the grid it points at zeros.
TL_API TL_PRIVATE_PURE const void *tl_private_layer_read(const tl_layer *layer, int32_t x, int32_t y,
                                                         int32_t z);

TL_END_C

TL_INLINE bool tl_private_layer_holds(const tl_private_layer *head, tl_cell cell) {
    return (uint32_t)cell.x < head->width && (uint32_t)cell.y < head->height &&
           (!cell.z || (uint32_t)cell.z < head->depth);
}

// The address of a cell in a dense layer. It is computed as if the grid were 16 cells wide, plus what is
// skipped at the edge of each chunk, since that takes the fewest instructions.
TL_INLINE unsigned char *tl_private_layer_cell(const tl_private_layer *head, tl_cell cell, size_t size) {
    const size_t x = (uint32_t)cell.x, y = (uint32_t)cell.y;
    return head->cells +
           ((uint32_t)cell.z * head->slice + x + y * 16 + (x >> 4) * 240 + (y >> 4) * (head->band - 256)) *
               size;
}

TL_INLINE uint64_t *tl_private_layer_word(const tl_private_layer *head, tl_cell cell) {
    const size_t x = (uint32_t)cell.x, y = (uint32_t)cell.y;
    return (uint64_t *)(void *)head->cells + (uint32_t)cell.z * head->slice + (y >> 6) * head->band +
           (x & ~(size_t)63) + (y & 63);
}

TL_INLINE void tl_private_layer_get(const tl_layer *layer, tl_cell cell, void *value, size_t size, bool bit) {
    // The head is copied, so that the compiler can read it once for a whole loop.
    const tl_private_layer head = *(const tl_private_layer *)(const void *)layer;
    const tl_cell flat = {cell.x, cell.y, 0};
    const void *place;
    if (TL_PRIVATE_LIKELY(tl_private_layer_holds(&head, flat) && !cell.z)) {
        place = bit ? (void *)tl_private_layer_word(&head, flat)
                    : (void *)tl_private_layer_cell(&head, flat, size);
    } else if (tl_private_layer_holds(&head, cell)) {
        place = bit ? (void *)tl_private_layer_word(&head, cell)
                    : (void *)tl_private_layer_cell(&head, cell, size);
    } else {
        place = tl_private_layer_read(layer, cell.x, cell.y, cell.z);
    }
    if (bit) *(bool *)value = *(const uint64_t *)place >> (cell.x & 63) & 1;
    if (!bit) memcpy(value, place, size);
}

TL_INLINE tl_status tl_private_layer_put(tl_layer *layer, tl_cell cell, const void *value, size_t size,
                                         bool bit) {
    const tl_private_layer *head = (const tl_private_layer *)(const void *)layer;
    if (!tl_private_layer_holds(head, cell) || *head->watched[0] | *head->watched[1])
        return bit ? tl_layer_set_bit(layer, cell, *(const bool *)value) : tl_layer_set(layer, cell, value);
    if (bit) {
        uint64_t *word = tl_private_layer_word(head, cell);
        *word = (*word & ~((uint64_t)1 << (cell.x & 63))) | (uint64_t) * (const bool *)value << (cell.x & 63);
    } else {
        memcpy(tl_private_layer_cell(head, cell, size), value, size);
    }
    return TL_OK;
}

// clang-format off
// In C this cannot be TL_PRIVATE_KIND, which would mistake a pointer for an array of what it points at.
#ifdef __cplusplus
#define TL_PRIVATE_CELL_KIND(Type) tl_private_kind<Type>()
#else
#define TL_PRIVATE_CELL_KIND(Type) TL_PRIVATE_KIND_AT((Type *)0, 'o')
#endif

#define TL_PRIVATE_LAYER_MEMBER(G, layer, Type, ...) tl_layer *layer;

#define TL_PRIVATE_LAYER_ADD(G, layer, Type, ...)                                                            \
    {                                                                                                        \
        const tl_layer_desc tl_d = {.name = #layer, .size = sizeof(Type), __VA_ARGS__};                      \
        tl_g.layer = tl_private_grid_add(&tl_g.raw, &tl_d, TL_PRIVATE_CELL_KIND(Type));                      \
    }

#define TL_PRIVATE_LAYER_CALLS(G, layer, Type, ...)                                                          \
    TL_INLINE Type G##_get_##layer(G tl_g, tl_cell tl_at) {                                                  \
        Type tl_v;                                                                                           \
        tl_private_layer_get(tl_g.layer, tl_at, &tl_v, sizeof tl_v, TL_PRIVATE_CELL_KIND(Type) == 'b');      \
        return tl_v;                                                                                         \
    }                                                                                                        \
    TL_INLINE tl_status G##_put_##layer(G tl_g, tl_cell tl_at, Type tl_v) {                                  \
        return tl_private_layer_put(tl_g.layer, tl_at, &tl_v, sizeof tl_v, TL_PRIVATE_CELL_KIND(Type) == 'b');\
    }

#define TL_PRIVATE_OPENED(...) __VA_ARGS__,
#define TL_PRIVATE_INVOKE(X, ...) X(__VA_ARGS__)
#define TL_PRIVATE_LAYER(X, G, layer) TL_PRIVATE_INVOKE(X, G, TL_PRIVATE_OPENED layer)
#define TL_PRIVATE_LAYERS_0(...)
#define TL_PRIVATE_LAYERS_1(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_0(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_2(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_1(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_3(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_2(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_4(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_3(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_5(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_4(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_6(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_5(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_7(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_6(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_8(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_7(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_9(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_8(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_10(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_9(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_11(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_10(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_12(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_11(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_13(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_12(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_14(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_13(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_15(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_14(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_16(X, G, first, ...) TL_PRIVATE_LAYER(X, G, first) TL_PRIVATE_LAYERS_15(X, G, __VA_ARGS__)
#define TL_PRIVATE_LAYERS_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) TL_PRIVATE_LAYERS_##count
#define TL_PRIVATE_LAYERS(X, G, ...)                                                                         \
    TL_PRIVATE_LAYERS_PICK(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )(X, G, __VA_ARGS__, )
// clang-format on

#endif

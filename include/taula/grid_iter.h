/// Loops over the cells of a layer, which are the fast way to read or write many of them. A span loop goes
/// through a layer of values, and a bit loop through the set bits of a layer of bits. Neither needs to be
/// ended or freed.
///
/// Chunks come in the order of z, then y, then x, and the cells of a chunk come row by row. The exception is
/// a loop that skips the absent chunks of a sparse layer, which may give the other chunks in any order.
#ifndef TAULA_GRID_ITER_H
#define TAULA_GRID_ITER_H

#include "grid.h"

TL_BEGIN_C

// Private: the state of a loop over the chunks of a box.
typedef struct tl_private_chunks {
    tl_box box;
    tl_cell at;  // the first cell of the current chunk
    size_t left; // the rows still to come, if the loop goes through the layer's table
    int state;
} tl_private_chunks;

/// A span is a run of cells that lie next to each other in memory. This struct is both the current span and
/// the state of the loop:
///
///     for (tl_span it = tl_layer_spans(tiles, &box); tl_span_next(&it);)
///         for (size_t i = 0; i < it.count; i++) draw(tl_span_cell(&it, i), ((uint16_t *)it.cells)[i]);
///
/// The body may write to layers with the ordinary calls. After such a write to the loop's own layer, if that
/// is sparse, the current span is no longer valid; the next one is.
///
/// A loop that only reads may give a small box as a single span of copies, row by row. The struct itself
/// holds those copies.
typedef struct tl_span {
    void *cells; ///< An array of `count` values. Write to it only in a loop from tl_layer_spans_mut().
    size_t count;
    tl_cell first;    ///< The position of the first of them.
    tl_status status; ///< After the loop: TL_OK, or the failure that ended it early.
    struct {
        tl_layer *layer;
        size_t rows, pitch; // the chunk's remaining rows, and the bytes from one to the next
        size_t unsure_rows; // in place of `rows`, if the chunk must be looked up again for each
        uint32_t width;     // of the box if the span is `copies`, and otherwise 0
        int mode;
        tl_private_chunks chunks;
        uint64_t copies[136];
    } private_state;
} tl_span;

enum { TL_PRIVATE_SPANS, TL_PRIVATE_SPANS_STORED, TL_PRIVATE_SPANS_MUT };

// Private. It is inline, and leaves all the work to the first step, so that the large struct is not copied
// when it is returned.
TL_INLINE tl_span tl_private_spans(const tl_layer *layer, const tl_box *box, int mode) {
    const tl_box all = {{INT32_MIN, INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX, INT32_MAX}};
    tl_span it;
    it.status = TL_OK;
    it.private_state.layer = (tl_layer *)layer;
    it.private_state.rows = 0;
    it.private_state.mode = mode;
    it.private_state.chunks.box = box ? *box : all;
    return it;
}

/// Starts a loop that reads every cell of the box. For a layer of bits the loop gives no spans, and its
/// status is TL_ERR_ARG.
TL_INLINE tl_span tl_layer_spans(const tl_layer *layer, const tl_box *box) {
    return tl_private_spans(layer, box, TL_PRIVATE_SPANS);
}

/// As tl_layer_spans(), but skips the chunks that a sparse layer lacks. Use it to go through an unbounded
/// grid.
TL_INLINE tl_span tl_layer_stored_spans(const tl_layer *layer, const tl_box *box) {
    return tl_private_spans(layer, box, TL_PRIVATE_SPANS_STORED);
}

/// Starts a loop that may write every cell of the box. It cannot be used on a layer of TL_REF (TL_ERR_ARG).
///
/// A database finds these writes when it settles, as for any mutable pointer, and the current span is then no
/// longer valid. A sparse layer gains each chunk as the loop comes to it, and loses it again if the chunk is
/// all zeros when the loop moves on.
TL_INLINE tl_span tl_layer_spans_mut(tl_layer *layer, const tl_box *box) {
    return tl_private_spans(layer, box, TL_PRIVATE_SPANS_MUT);
}

// Private: every step but that to the next row of the same chunk.
TL_API bool tl_private_span_next(tl_span *it);

/// Steps to the next span. Returns false when there is none, or after a failure.
TL_INLINE bool tl_span_next(tl_span *it) {
    if (!it->private_state.rows) return tl_private_span_next(it);
    it->private_state.rows--;
    it->cells = (char *)it->cells + it->private_state.pitch;
    it->first.y++;
    return true;
}

/// Returns the position of the cell `it->cells[number]`.
TL_INLINE tl_cell tl_span_cell(const tl_span *it, size_t number) {
    const uint32_t width = it->private_state.width;
    if (width) {
        const tl_cell copied = {it->first.x + (int32_t)((uint32_t)number % width),
                                it->first.y + (int32_t)((uint32_t)number / width), it->first.z};
        return copied;
    }
    const size_t place = (size_t)((it->first.y & 15) * 16 + (it->first.x & 15)) + number;
    const tl_cell cell = {(it->first.x & ~15) + (int32_t)(place / 256 * 16 + place % 16),
                          (it->first.y & ~15) + (int32_t)(place / 16 % 16), it->first.z};
    return cell;
}

/// The state of a loop over the set bits of a box:
///
///     for (tl_bit_iter it = tl_layer_bits(solid, NULL); tl_bit_next(&it);) draw(it.cell);
///
/// The body may write to the layer. The loop sees each chunk as it was when the loop came to it. If the body
/// empties another chunk of a sparse layer, the loop may see a chunk twice.
typedef struct tl_bit_iter {
    tl_cell cell; ///< The position of the current bit.
    struct {
        const tl_layer *layer;
        uint64_t rows;        // a bit for each of `words` that is not 0
        tl_cell corner, from; // the first cell of the current chunk, and the cell that was skipped to
        tl_private_chunks chunks;
        uint64_t words[64]; // the bits of the current chunk that are still to come
    } private_state;
} tl_bit_iter;

/// Starts a loop over the set bits of the box. For a layer of values, the loop gives nothing, and this sets
/// TL_ERR_ARG.
TL_API tl_bit_iter tl_layer_bits(const tl_layer *layer, const tl_box *box);

/// Makes the loop skip every cell that comes before `cell`, in the order that the top of this file gives.
TL_API void tl_bit_skip_to(tl_bit_iter *it, tl_cell cell);

// Private: steps to the next chunk that has a set bit.
TL_API bool tl_private_bit_next(tl_bit_iter *it);

TL_END_C

TL_INLINE int32_t tl_private_lowest_bit(uint64_t bits) {
#ifdef __GNUC__
    return __builtin_ctzll(bits);
#else
    int32_t position = 0;
    while (!(bits >> position & 1))
        position++;
    return position;
#endif
}

/// Steps to the next set bit, and stores its position in `it->cell`. Returns false when there is none.
TL_INLINE bool tl_bit_next(tl_bit_iter *it) {
    if (!it->private_state.rows && !tl_private_bit_next(it)) return false;
    const uint64_t rows = it->private_state.rows;
    const int32_t row = tl_private_lowest_bit(rows);
    const uint64_t word = it->private_state.words[row];
    const uint64_t rest = word & (word - 1);
    it->private_state.words[row] = rest;
    // The row is dropped once it has no bits left. That is unpredictable, so it is done without a branch.
    it->private_state.rows = rows & (rows - (rest == 0));
    it->cell.x = it->private_state.corner.x + tl_private_lowest_bit(word);
    it->cell.y = it->private_state.corner.y + row;
    return true;
}

#endif

// Span loops and bit loops. The steps within a chunk are inline, in <taula/grid_iter.h>; this is the rest.
#include "grid/grid.h"

/* ---- A small box as a single span of copies ---- */

// A span loop's `mode` starts as one of TL_PRIVATE_SPANS*, and its first step changes it to one of these.
enum { SPANS_READING = TL_PRIVATE_SPANS_MUT + 1, SPANS_WRITING, SPANS_ENDED };

#define MOST_COPIED_BYTES 1024
#define MOST_COPIED_CELL_SIZE 4

_Static_assert(sizeof((tl_span *)0)->private_state.copies >=
                   MOST_COPIED_BYTES + TLI_VALUE_SIDE * MOST_COPIED_CELL_SIZE,
               "copy_cells() may write up to a chunk's row too much");

// Cut along its chunks, a small box would be many short spans, each of which waits for memory in turn. So its
// cells are copied instead.
//
// Tuned: each copy is of a chunk's full width, which is a constant size, and whatever is copied too much is
// overwritten by the next.
TLI_INLINE void copy_cells(unsigned char *to, const tl_layer *layer, const tl_box *box, size_t size) {
    const size_t row_bytes = TLI_VALUE_SIDE * size;
    const size_t width = tli_box_width(box);
    const size_t skipped = (size_t)(box->min.x & (TLI_VALUE_SIDE - 1)); // in the first chunk, left of the box
    const size_t chunks = (skipped + width + TLI_VALUE_SIDE - 1) / TLI_VALUE_SIDE;
    const size_t to_chunk_below = (layer->head.band - TLI_CHUNK_CELLS) * size; // from the end of a chunk
    const unsigned char *from = tl_private_layer_cell(&layer->head, box->min, size);
    const size_t end = (size_t)box->max.y + 1;
    size_t y = (size_t)box->min.y;
    while (y < end) {
        memcpy(to, from, row_bytes);
        if (chunks > 1)
            memcpy(to + (TLI_VALUE_SIDE - skipped) * size, from + (TLI_CHUNK_CELLS - skipped) * size,
                   row_bytes);
        for (size_t chunk = 2; TLI_UNLIKELY(chunk < chunks); chunk++)
            memcpy(to + (TLI_VALUE_SIDE * chunk - skipped) * size,
                   from + (TLI_CHUNK_CELLS * chunk - skipped) * size, row_bytes);
        y++;
        // Where the box crosses into the chunk below is unpredictable, so a mask takes the place of a branch.
        if (y < end) from += row_bytes + (to_chunk_below & (0 - (size_t)(y % TLI_VALUE_SIDE == 0)));
        to += width * size;
    }
}

TLI_INLINE bool suits_copying(const tl_layer *layer, const tl_box *box) {
    const size_t size = layer->desc.size;
    if (layer->sparse || (size != 1 && size != 2 && size != 4)) return false;
    if (tli_box_is_empty(box) || box->min.z != box->max.z) return false;
    const uint64_t cells =
        (uint64_t)(box->max.x - box->min.x + INT64_C(1)) * (uint64_t)(box->max.y - box->min.y + INT64_C(1));
    if (cells > MOST_COPIED_BYTES / size) return false;
    // copy_cells() reads past the end of each row, which must not take it past the end of the layer.
    const unsigned char *last_cell = tl_private_layer_cell(&layer->head, box->max, size);
    return last_cell + TLI_VALUE_SIDE * size < tli_table_row(layer->table, layer->table->head.count);
}

TLI_INLINE bool give_copies(tl_span *it, const tl_box *box) {
    const tl_layer *layer = it->private_state.layer;
    TLI_ASSERT(tli_count_cells(box) * layer->desc.size <= MOST_COPIED_BYTES);
    it->cells = it->private_state.copies;
    // One call for each size, so that each is compiled for a constant.
    if (layer->desc.size == 1) copy_cells(it->cells, layer, box, 1);
    if (layer->desc.size == 2) copy_cells(it->cells, layer, box, 2);
    if (layer->desc.size == 4) copy_cells(it->cells, layer, box, 4);
    it->first = box->min;
    it->private_state.width = (uint32_t)(box->max.x - box->min.x) + 1;
    it->count = it->private_state.width * tli_box_height(box);
    it->private_state.mode = SPANS_ENDED;
    return true;
}

/* ---- Spans that lie in the layer ---- */

TLI_INLINE tl_status check_spans(const tl_layer *layer, int mode) {
    if (!layer || tli_holds_bits(layer)) return tli_refuse_layer(layer, "a span loop");
    if (mode != TL_PRIVATE_SPANS_MUT || !layer->base.refers) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "layer '%s' holds references, which are written only by calls",
                    layer->desc.name);
}

// When a writing loop moves on from a chunk of a sparse layer, the chunk is removed if it is all zeros.
static tl_status leave_chunk(tl_layer *layer, tl_cell corner) {
    if (!layer->sparse) return TL_OK;
    const unsigned char *chunk = tli_chunk(layer, corner);
    if (!chunk || !tli_chunk_is_empty(layer, chunk)) return TL_OK;
    return tli_chunk_put(layer, corner, tli_zero_chunk(layer));
}

// Returns false, as the loop's last step does.
static bool end_spans(tl_span *it) {
    const tl_layer *layer = it->private_state.layer;
    if (it->private_state.mode == SPANS_WRITING && layer->table_state)
        it->status = tli_finish(layer->table_state->db, it->status);
    it->private_state.mode = SPANS_ENDED;
    it->count = 0;
    return false;
}

// Points the span at its first cell, which is in the current chunk. If that fails, it ends the loop.
TLI_INLINE bool find_cells(tl_span *it) {
    tl_layer *layer = it->private_state.layer;
    const tl_cell corner = it->private_state.chunks.at;
    unsigned char *chunk = (unsigned char *)tli_chunk_or_zeros(layer, corner);
    if (it->private_state.mode == SPANS_WRITING) {
        it->status = tli_chunk_lend(layer, corner, &chunk);
        if (it->status != TL_OK) return end_spans(it);
    }
    it->cells = chunk + tli_place_in_chunk(it->first) * layer->desc.size;
    return true;
}

// Steps to the next row of a chunk that has to be looked up again.
TLI_NOINLINE static bool next_row(tl_span *it) {
    it->private_state.unsure_rows--;
    it->first.y++;
    return find_cells(it);
}

// Steps to the first span of the next chunk.
TLI_NOINLINE static bool next_chunk(tl_span *it) {
    TLI_ASSERT(it->private_state.mode == SPANS_READING || it->private_state.mode == SPANS_WRITING);
    tl_layer *layer = it->private_state.layer;
    tl_private_chunks *chunks = &it->private_state.chunks;
    if (it->status != TL_OK || !tli_chunks_next(chunks, layer)) return end_spans(it);
    const tl_box piece = tli_piece(layer, chunks->at, &chunks->box);
    const size_t width = tli_box_width(&piece);
    const size_t rows = tli_box_height(&piece);
    it->first = piece.min;
    if (!find_cells(it)) return false;

    // Rows of the chunk's full width are adjacent, and make one span. Narrower ones are a span each.
    it->count = width == TLI_VALUE_SIDE ? TLI_VALUE_SIDE * rows : width;
    const size_t further_rows = width == TLI_VALUE_SIDE ? 0 : rows - 1;
    const bool lent = it->private_state.mode == SPANS_WRITING && layer->table_state;
    if (layer->sparse || lent) {
        // Between two rows, the loop's body may move a sparse layer's chunk, or end the loan of a chunk.
        it->private_state.unsure_rows = further_rows;
    } else {
        it->private_state.rows = further_rows;
    }

    // In a dense layer, the whole chunks to the right of a whole chunk follow it in memory, and join its
    // span.
    if (it->count != TLI_CHUNK_CELLS || layer->sparse) return true;
    if (lent && tli_needs_record(layer->table_state, TL_CHANGED)) return true;
    const int32_t further_chunks = (chunks->box.max.x - piece.max.x) / TLI_VALUE_SIDE;
    it->count += (size_t)further_chunks * TLI_CHUNK_CELLS;
    chunks->at.x += TLI_VALUE_SIDE * further_chunks;
    // With no record needed, lending only marks the rows.
    if (lent) TLI_CANNOT_FAIL(tli_lend_rows(layer->table_state, it->cells, (size_t)further_chunks + 1));
    return true;
}

TLI_INLINE bool start_spans(tl_span *it, int mode) {
    const tl_layer *layer = it->private_state.layer;
    it->private_state.width = 0;
    it->status = check_spans(layer, mode);
    if (it->status != TL_OK) return end_spans(it);
    const tl_box box = tli_box_intersect(&layer->grid->bounds, &it->private_state.chunks.box);
    if (mode != TL_PRIVATE_SPANS_MUT && suits_copying(layer, &box)) return give_copies(it, &box);
    it->private_state.mode = mode == TL_PRIVATE_SPANS_MUT ? SPANS_WRITING : SPANS_READING;
    it->private_state.unsure_rows = 0;
    it->private_state.pitch = TLI_VALUE_SIDE * layer->desc.size;
    tli_chunks_start(&it->private_state.chunks, layer, &box, mode == TL_PRIVATE_SPANS_STORED);
    return next_chunk(it);
}

bool tl_private_span_next(tl_span *it) {
    const int mode = it->private_state.mode;
    if (mode == SPANS_ENDED) {
        it->count = 0;
        return false;
    }
    if (mode < SPANS_READING) return start_spans(it, mode);
    if (it->private_state.unsure_rows) return next_row(it);
    if (mode == SPANS_WRITING) it->status = leave_chunk(it->private_state.layer, it->private_state.chunks.at);
    return next_chunk(it);
}

/* ---- Bit loops ---- */

// copy_masked_words() copies a chunk's 64 words through a mask, and returns a bit for each that is then not
// 0.
#if defined(__SSE2__) && !defined(TLI_PORTABLE)
#include <emmintrin.h>

TLI_INLINE __m128i copy_masked_pair(uint64_t *to, const uint64_t *from, __m128i mask) {
    const __m128i pair = _mm_and_si128(_mm_loadu_si128((const __m128i *)(const void *)from), mask);
    _mm_storeu_si128((__m128i *)(void *)to, pair);
    return pair;
}

// Packing with saturation halves the width of each number, and never turns one that is not 0 into 0. Three
// rounds of it leave one byte for each word.
TLI_INLINE uint64_t copy_masked_words(uint64_t *to, const uint64_t *from, uint64_t mask) {
    const __m128i both = _mm_set1_epi64x((long long)mask);
    uint64_t empty = 0;
    for (size_t start = 0; start < TLI_BIT_SIDE; start += 16) {
        __m128i fours[4];
        for (size_t i = 0, at = start; i < 4; i++, at += 4)
            fours[i] = _mm_packs_epi32(copy_masked_pair(to + at, from + at, both),
                                       copy_masked_pair(to + at + 2, from + at + 2, both));
        const __m128i all =
            _mm_packs_epi16(_mm_packs_epi32(fours[0], fours[1]), _mm_packs_epi32(fours[2], fours[3]));
        empty |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_setzero_si128())) << start;
    }
    return ~empty;
}
#else
// Tuned: which words are 0 is unpredictable, so the loop has no branch.
TLI_INLINE uint64_t copy_masked_words(uint64_t *to, const uint64_t *from, uint64_t mask) {
    uint64_t rows = 0;
    for (size_t row = 0; row < TLI_BIT_SIDE; row++) {
        to[row] = from[row] & mask;
        rows |= (uint64_t)(to[row] != 0) << row;
    }
    return rows;
}
#endif

tl_bit_iter tl_layer_bits(const tl_layer *layer, const tl_box *box) {
    tl_bit_iter it = {.private_state.from = {INT32_MIN, INT32_MIN, INT32_MIN}};
    if (!layer || !tli_holds_bits(layer)) {
        (void)tli_refuse_layer(layer, __func__);
        return it;
    }
    it.private_state.layer = layer;
    tli_chunks_start(&it.private_state.chunks, layer, box, true);
    return it;
}

// Drops from the loop's copy of the current chunk the bits that tl_bit_skip_to() has asked to skip.
TLI_INLINE void drop_skipped(tl_bit_iter *it) {
    const tl_cell from = it->private_state.from;
    const int order = tli_cell_order(it->private_state.corner, tli_corner(it->private_state.layer, from));
    if (order < 0) it->private_state.rows = 0;
    if (order != 0) return;
    const int32_t row = tli_word_in_chunk(from);
    it->private_state.words[row] &= UINT64_MAX << tli_bit_in_word(from);
    // The rows above go, and so does this one if none of its bits is left.
    const uint64_t kept_rows = it->private_state.words[row] ? UINT64_MAX : UINT64_MAX - 1;
    it->private_state.rows &= kept_rows << row;
}

// Copies the next chunk that has a set bit in the box. Returns false if there is none.
bool tl_private_bit_next(tl_bit_iter *it) {
    const tl_layer *layer = it->private_state.layer;
    tl_private_chunks *chunks = &it->private_state.chunks;
    while (layer && !it->private_state.rows && tli_chunks_next(chunks, layer)) {
        const tl_box piece = tli_piece(layer, chunks->at, &chunks->box);
        const uint64_t *words = (const uint64_t *)(const void *)tli_chunk_or_zeros(layer, chunks->at);
        const uint64_t rows_in_box =
            tli_bit_range(tli_word_in_chunk(piece.min), tli_word_in_chunk(piece.max));
        it->private_state.rows =
            copy_masked_words(it->private_state.words, words, tli_piece_mask(&piece)) & rows_in_box;
        it->private_state.corner.x = chunks->at.x;
        it->private_state.corner.y = chunks->at.y;
        it->private_state.corner.z = chunks->at.z;
        it->cell.z = chunks->at.z;
        drop_skipped(it);
    }
    return it->private_state.rows != 0;
}

void tl_bit_skip_to(tl_bit_iter *it, tl_cell cell) {
    if (!it || !it->private_state.layer) return;
    const tl_layer *layer = it->private_state.layer;
    // A skip never goes back. The loop's order is by chunk first, and then by cell.
    const int order = tli_cell_order(tli_corner(layer, cell), tli_corner(layer, it->private_state.from));
    if (order < 0 || (order == 0 && tli_cell_order(cell, it->private_state.from) <= 0)) return;
    it->private_state.from = cell;
    drop_skipped(it);
    tli_chunks_skip(&it->private_state.chunks, layer, tli_corner(layer, cell));
}

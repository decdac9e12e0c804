// The parts of span and bit loops that run once a chunk.
#include "grid/bits.h"
#include "grid/grid.h"

// What a span loop is doing, after the modes that it starts in.
enum { READS = TL_PRIVATE_SPANS_MUT + 1, WRITES, ENDED };

#define COPIED_BYTES 1024

// Cut along its chunks, a small box would be many short spans, each of which waits for memory in turn. Its
// cells are copied instead, a whole row of a chunk at a time: what is copied too much is overwritten next.
TLI_INLINE void copy_cells(unsigned char *to, const tl_layer *layer, const tl_box *box, size_t size) {
    const size_t width = (size_t)(box->max.x - box->min.x) + 1, lead = (size_t)(box->min.x & 15);
    const size_t chunks = (lead + width + 15) / 16, band = (layer->head.band - TLI_TILE_CELLS) * size;
    const unsigned char *from = tl_private_layer_cell(&layer->head, box->min, size);
    for (size_t y = (size_t)box->min.y, end = (size_t)box->max.y + 1; y < end; to += width * size) {
        memcpy(to, from, 16 * size);
        if (chunks > 1) memcpy(to + (16 - lead) * size, from + (TLI_TILE_CELLS - lead) * size, 16 * size);
        for (size_t chunk = 2; TLI_UNLIKELY(chunk < chunks); chunk++)
            memcpy(to + (16 * chunk - lead) * size, from + (TLI_TILE_CELLS * chunk - lead) * size, 16 * size);
        if (++y < end) from += 16 * size + (band & (0 - (size_t)(y % 16 == 0)));
    }
}

// The copying reads past a row's end, so the layer's very last row must not be in it.
TLI_INLINE bool is_small(const tl_layer *layer, const tl_box *box) {
    const size_t size = layer->desc.size;
    if (layer->sparse || (size != 1 && size != 2 && size != 4) || tli_box_is_empty(box) ||
        box->min.z != box->max.z)
        return false;
    const uint64_t cells =
        (uint64_t)(box->max.x - box->min.x + INT64_C(1)) * (uint64_t)(box->max.y - box->min.y + INT64_C(1));
    return cells <= COPIED_BYTES / size && tl_private_layer_cell(&layer->head, box->max, size) + 16 * size <
                                               tli_table_row(layer->table, layer->table->head.count);
}

TLI_INLINE bool give_copies(tl_span *it, const tl_box *box) {
    const tl_layer *layer = it->private_state.layer;
    it->cells = it->private_state.copies;
    if (layer->desc.size == 1) copy_cells(it->cells, layer, box, 1);
    if (layer->desc.size == 2) copy_cells(it->cells, layer, box, 2);
    if (layer->desc.size == 4) copy_cells(it->cells, layer, box, 4);
    it->first.x = box->min.x, it->first.y = box->min.y, it->first.z = box->min.z;
    it->private_state.width = (uint32_t)(box->max.x - box->min.x) + 1;
    it->count = it->private_state.width * ((size_t)(box->max.y - box->min.y) + 1);
    it->private_state.mode = ENDED;
    return true;
}

_Static_assert(sizeof((tl_span *)0)->private_state.copies >= COPIED_BYTES + 16 * 4,
               "a row too many must fit");

TLI_INLINE tl_status check_spans(const tl_layer *layer, int mode) {
    if (!layer || !layer->desc.size) return tli_refuse_kind(layer, "a span loop");
    if (mode != TL_PRIVATE_SPANS_MUT || !layer->tiles.refers) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "layer '%s' holds references, which are written only by calls",
                    layer->desc.name);
}

// A sparse layer's chunk that has been left empty goes again.
static tl_status leave_chunk(tl_layer *layer, tl_cell corner) {
    const unsigned char *chunk = layer->sparse ? tli_chunk(layer, corner) : NULL;
    return chunk && tli_chunk_is_empty(layer, chunk) ? tli_chunk_put(layer, corner, layer->table->defaults)
                                                     : TL_OK;
}

static bool end_spans(tl_span *it) {
    const tl_layer *layer = it->private_state.layer;
    if (it->private_state.mode == WRITES && layer->table_state)
        it->status = tli_finish(layer->table_state->db, it->status);
    it->private_state.mode = ENDED;
    it->count = 0;
    return false;
}

// Points the span at its first cell, in the present chunk.
TLI_INLINE bool find_cells(tl_span *it) {
    tl_layer *layer = it->private_state.layer;
    const tl_cell corner = it->private_state.chunks.at;
    unsigned char *chunk = (unsigned char *)tli_chunk_or_zeros(layer, corner);
    if (it->private_state.mode == WRITES && (it->status = tli_chunk_lend(layer, corner, &chunk)) != TL_OK)
        return end_spans(it);
    it->cells = chunk + tli_place_in_chunk(it->first) * layer->desc.size;
    return true;
}

TLI_NOINLINE static bool next_row(tl_span *it) {
    it->private_state.unsure_rows--;
    it->first.y++;
    return find_cells(it);
}

TLI_NOINLINE static bool next_span(tl_span *it) {
    tl_layer *layer = it->private_state.layer;
    tl_private_chunks *chunks = &it->private_state.chunks;
    if (it->status != TL_OK || !tli_chunks_next(chunks, layer)) return end_spans(it);
    const tl_box piece = tli_piece(layer, chunks->at, &chunks->box);
    const size_t width = (size_t)(piece.max.x - piece.min.x) + 1,
                 rows = (size_t)(piece.max.y - piece.min.y) + 1;
    it->first.x = piece.min.x, it->first.y = piece.min.y, it->first.z = piece.min.z;
    if (!find_cells(it)) return false;
    it->count = width == 16 ? 16 * rows : width;
    // Between two rows, the loop's body may move a sparse layer's chunk, or end the loan of one.
    const bool lent = it->private_state.mode == WRITES && layer->table_state;
    *(layer->sparse || lent ? &it->private_state.unsure_rows : &it->private_state.rows) =
        width == 16 ? 0 : rows - 1;
    if (it->count != TLI_TILE_CELLS || layer->sparse ||
        (lent && tli_needs_record(layer->table_state, TL_CHANGED)))
        return true;
    const int32_t further = (chunks->box.max.x - piece.max.x) / 16; // whole chunks, which lie right after it
    it->count += (size_t)further * TLI_TILE_CELLS;
    chunks->at.x += 16 * further;
    if (lent)
        (void)tli_lend_rows(layer->table_state, it->cells, (size_t)further + 1); // only marks, so cannot fail
    return true;
}

bool tl_private_span_next(tl_span *it) {
    tl_layer *layer = it->private_state.layer;
    const int mode = it->private_state.mode;
    if (mode == ENDED) return it->count = 0, false;
    if (mode >= READS && it->private_state.unsure_rows) return next_row(it);
    if (mode == WRITES) it->status = leave_chunk(layer, it->private_state.chunks.at);
    if (mode >= READS) return next_span(it);
    it->private_state.width = 0;
    if ((it->status = check_spans(layer, mode)) != TL_OK) return end_spans(it);
    const tl_box box = tli_box_within(&layer->grid->bounds, &it->private_state.chunks.box);
    if (mode != TL_PRIVATE_SPANS_MUT && is_small(layer, &box)) return give_copies(it, &box);
    it->private_state.mode = mode == TL_PRIVATE_SPANS_MUT ? WRITES : READS;
    it->private_state.unsure_rows = 0;
    it->private_state.pitch = 16 * layer->desc.size;
    tli_chunks_start(&it->private_state.chunks, layer, &box, mode == TL_PRIVATE_SPANS_STORED);
    return next_span(it);
}

/* ---- Bits ---- */

tl_bit_iter tl_layer_bits(const tl_layer *layer, const tl_box *box) {
    tl_bit_iter it = {.private_state.from = {INT32_MIN, INT32_MIN, INT32_MIN}};
    if (!layer || layer->desc.size) return (void)tli_refuse_kind(layer, __func__), it;
    it.private_state.layer = layer;
    tli_chunks_start(&it.private_state.chunks, layer, box, true);
    return it;
}

// Drops the bits of the present chunk that come before `from`.
static void drop_skipped(tl_bit_iter *it) {
    const tl_cell from = it->private_state.from;
    const int order = tli_cell_order(it->private_state.corner, tli_corner(it->private_state.layer, from));
    if (order < 0) it->private_state.rows = 0;
    if (order) return;
    const uint64_t left = it->private_state.words[from.y & 63] &= UINT64_MAX << (from.x & 63);
    it->private_state.rows &= (left ? UINT64_MAX : UINT64_MAX - 1) << (from.y & 63);
}

bool tl_private_bit_next(tl_bit_iter *it) {
    const tl_layer *layer = it->private_state.layer;
    tl_private_chunks *chunks = &it->private_state.chunks;
    while (layer && !it->private_state.rows && tli_chunks_next(chunks, layer)) {
        const tl_box piece = tli_piece(layer, chunks->at, &chunks->box);
        const uint64_t *words = (const uint64_t *)(const void *)tli_chunk_or_zeros(layer, chunks->at);
        const uint64_t wanted = UINT64_MAX << (piece.min.y & 63) & UINT64_MAX >> (63 - (piece.max.y & 63));
        it->private_state.rows = tli_mask_rows(it->private_state.words, words, tli_row_mask(&piece)) & wanted;
        it->private_state.corner.x = chunks->at.x, it->private_state.corner.y = chunks->at.y;
        it->cell.z = it->private_state.corner.z = chunks->at.z;
        drop_skipped(it);
    }
    return it->private_state.rows != 0;
}

void tl_bit_skip_to(tl_bit_iter *it, tl_cell cell) {
    const tl_layer *layer = it ? it->private_state.layer : NULL;
    if (!layer) return;
    const int order = tli_cell_order(tli_corner(layer, cell), tli_corner(layer, it->private_state.from));
    if (order < 0 || (!order && tli_cell_order(cell, it->private_state.from) <= 0)) return;
    it->private_state.from = cell;
    drop_skipped(it);
    tli_chunks_skip(&it->private_state.chunks, layer, tli_corner(layer, cell));
}

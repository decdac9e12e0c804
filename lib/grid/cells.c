// Reading and writing single cells, and counting the cells of a box.
#include "grid/grid.h"

/* ---- Reading ---- */

// Inlining this would cost the fast paths of the next two calls a stack frame.
TLI_NOINLINE const void *tl_private_layer_read(const tl_layer *layer, int32_t x, int32_t y, int32_t z) {
    const tl_cell cell = {x, y, z};
    if (!tli_box_holds(&layer->grid->bounds, cell)) return tli_zero_chunk(layer);
    const unsigned char *chunk = tli_chunk_or_zeros(layer, tli_corner(layer, cell));
    if (!tli_holds_bits(layer)) return chunk + tli_place_in_chunk(cell) * layer->desc.size;
    return chunk + (size_t)tli_word_in_chunk(cell) * sizeof(uint64_t);
}

const void *tl_layer_get(const tl_layer *layer, tl_cell cell) {
    if (!layer || tli_holds_bits(layer)) {
        (void)tli_refuse_layer(layer, __func__);
        return NULL;
    }
    if (tl_private_layer_holds(&layer->head, cell))
        return tl_private_layer_cell(&layer->head, cell, layer->desc.size);
    if (!tli_box_holds(&layer->grid->bounds, cell)) return NULL;
    return tl_private_layer_read(layer, cell.x, cell.y, cell.z);
}

bool tl_layer_get_bit(const tl_layer *layer, tl_cell cell) {
    if (!layer || !tli_holds_bits(layer)) {
        (void)tli_refuse_layer(layer, __func__);
        return false;
    }
    bool bit;
    tl_private_layer_get(layer, cell, &bit, sizeof bit, true);
    return bit;
}

/* ---- Writing ---- */

tl_status tli_check_cell_value(const tl_layer *layer, const void *value) {
    if (!layer->table_state) return TL_OK;
    return tli_cells_check_refs(layer->table_state, value, 1);
}

tl_status tli_prepare_cell_value(const tl_layer *layer, const void *value) {
    TLI_TRY(tli_check_cell_value(layer, value));
    if (!value || !layer->base.refers || !tli_in_loop(layer->table_state->db)) return TL_OK;
    return tli_cells_prepare_respawn(layer->table_state->db, tli_id_at(value));
}

// Whether a cell can be written straight into its chunk. In a transaction that holds even if the write needs
// a record: the chunk is lent, so that a stroke of many cells makes only one.
TLI_INLINE bool can_write_in_place(const tl_layer *layer) {
    const tli_table_state *state = layer->table_state;
    if (!state || !tli_needs_record(state, TL_CHANGED)) return true;
    return state->db->txn.levels.count && !layer->base.refers;
}

// Sets `size` bytes at `offset` in the chunk that `cell` is in.
static tl_status set_bytes(tl_layer *layer, tl_cell cell, size_t offset, const void *value, size_t size) {
    TLI_ASSERT(offset + size <= layer->table->size);
    const tl_cell corner = tli_corner(layer, cell);
    const unsigned char *zeros = tli_zero_chunk(layer);
    tli_table_state *state = layer->table_state;
    unsigned char *chunk = tli_chunk(layer, corner);
    if (memcmp((chunk ? chunk : zeros) + offset, value, size) == 0) return TL_OK;

    const bool may_remove_chunk = layer->sparse && memcmp(value, zeros, size) == 0;
    if (chunk && !may_remove_chunk && can_write_in_place(layer)) {
        if (state) TLI_TRY(tli_lend(layer->table, chunk));
        tli_copy(chunk + offset, value, size);
        return TL_OK;
    }
    memcpy(layer->buffer, chunk ? chunk : zeros, layer->table->size);
    memcpy(layer->buffer + offset, value, size);
    const tl_status status = tli_chunk_put(layer, corner, layer->buffer);
    if (!state) return status;
    return tli_finish(state->db, status);
}

static tl_status check_inside(const tl_layer *layer, tl_cell cell) {
    if (tli_box_holds(&layer->grid->bounds, cell)) return TL_OK;
    const tl_grid_desc *grid = &layer->grid->desc;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "layer '%s': (%ld, %ld, %ld) is outside its grid of %lu by %lu by %lu",
                    layer->desc.name, (long)cell.x, (long)cell.y, (long)cell.z, (unsigned long)grid->width,
                    (unsigned long)grid->height, (unsigned long)grid->depth);
}

tl_status tl_layer_set(tl_layer *layer, tl_cell cell, const void *value) {
    if (!layer || tli_holds_bits(layer)) return tli_refuse_layer(layer, __func__);
    TLI_TRY(check_inside(layer, cell));
    TLI_TRY(tli_prepare_cell_value(layer, value));
    if (!value) value = tli_zero_chunk(layer);
    return set_bytes(layer, cell, tli_place_in_chunk(cell) * layer->desc.size, value, layer->desc.size);
}

tl_status tl_layer_set_bit(tl_layer *layer, tl_cell cell, bool value) {
    if (!layer || !tli_holds_bits(layer)) return tli_refuse_layer(layer, __func__);
    TLI_TRY(check_inside(layer, cell));
    const size_t offset = (size_t)tli_word_in_chunk(cell) * sizeof(uint64_t);
    const uint64_t old =
        tli_load_bits(tli_chunk_or_zeros(layer, tli_corner(layer, cell)) + offset, sizeof old);
    const uint64_t bit = UINT64_C(1) << tli_bit_in_word(cell);
    const uint64_t word = value ? old | bit : old & ~bit;
    return set_bytes(layer, cell, offset, &word, sizeof word);
}

/* ---- Counting ---- */

// Counts the bits of `mask` that are set in each of `count` words. Tuned: the compiler vectorises this plain
// arithmetic.
static uint64_t count_bits(const uint64_t *words, size_t count, uint64_t mask) {
    TLI_ASSERT(count <= TLI_BIT_SIDE); // so the sums cannot overflow
    uint64_t lanes = 0;                // four sums of 16 bits each
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = words[i] & mask;
        bits -= bits >> 1 & UINT64_C(0x5555555555555555);
        bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
        bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
        lanes += (bits + (bits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    }
    return lanes * UINT64_C(0x0001000100010001) >> 48;
}

// For cells of the size of `Type`. Tuned: adding up the comparisons, with no branch, lets the loop be
// vectorised.
#define COUNT_AS(Type)                                                                                       \
    if (size == sizeof(Type)) {                                                                              \
        Type wanted;                                                                                         \
        memcpy(&wanted, value, sizeof wanted);                                                               \
        for (size_t i = 0; i < count; i++)                                                                   \
            others += ((const Type *)cells)[i] != wanted;                                                    \
        return others;                                                                                       \
    }

// Counts how many of `count` adjacent cells differ from `value`.
static uint32_t count_others(const void *cells, size_t count, const void *value, size_t size) {
    uint32_t others = 0;
    COUNT_AS(uint8_t)
    COUNT_AS(uint16_t)
    COUNT_AS(uint32_t)
    COUNT_AS(uint64_t)
    for (size_t i = 0; i < count; i++)
        if (memcmp((const unsigned char *)cells + i * size, value, size) != 0) others++;
    return others;
}

// Counts the cells of a piece that differ from `value`, or in a layer of bits those that are set.
static uint64_t count_in_piece(const tl_layer *layer, const unsigned char *chunk, const tl_box *piece,
                               const void *value) {
    const size_t size = layer->desc.size;
    size_t width = tli_box_width(piece);
    size_t rows = tli_box_height(piece);
    if (tli_holds_bits(layer)) {
        const uint64_t *words = (const uint64_t *)(const void *)chunk;
        return count_bits(words + tli_word_in_chunk(piece->min), rows, tli_piece_mask(piece));
    }
    if (width == TLI_VALUE_SIDE) { // whole rows are adjacent, so they count as one long row
        width *= rows;
        rows = 1;
    }
    uint64_t count = 0;
    for (size_t row = 0; row < rows; row++)
        count += count_others(chunk + (tli_place_in_chunk(piece->min) + TLI_VALUE_SIDE * row) * size, width,
                              value, size);
    return count;
}

// Only the stored chunks are read. Since the absent ones are all zeros, the cells that are zero are counted
// as all the cells less those that are not.
uint64_t tl_layer_count(const tl_layer *layer, const tl_box *box, const void *value) {
    if (!layer) return 0;
    const unsigned char *zeros = tli_zero_chunk(layer);
    const bool wants_zeros = value && memcmp(value, zeros, tli_cell_value_size(layer)) == 0;
    const bool wants_value = value && !wants_zeros && !tli_holds_bits(layer);
    uint64_t count =
        0; // of the cells that equal the value if that is wanted, and otherwise of those that are not zero
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, layer, box, true);
    while (tli_chunks_next(&chunks, layer)) {
        const tl_box piece = tli_piece(layer, chunks.at, &chunks.box);
        const uint64_t others =
            count_in_piece(layer, tli_chunk_or_zeros(layer, chunks.at), &piece, wants_value ? value : zeros);
        count += wants_value ? tli_count_cells(&piece) - others : others;
    }
    if (!wants_zeros) return count;
    const uint64_t all = tli_count_cells(&chunks.box);
    return all == UINT64_MAX ? all : all - count;
}

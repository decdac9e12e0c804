// Writing whole boxes: filling, combining and copying.
//
// Each of the three has a function that writes one piece, the part of the box that lies in one chunk, and a
// function that goes through the chunks. run_bulk_write() makes the whole write all or nothing.
#include "grid/grid.h"

typedef struct bulk_write {
    tl_layer *to;
    tl_box box;           // the cells of `to` that are written, clipped to its grid
    const tl_layer *from; // NULL for a fill
    tl_cell shift;        // of a copy
    tl_bit_op op;         // of a combine
    // Of a fill: the value 16 times over, which is one row of a chunk. To fill with zeros, it is
    // tli_zero_chunk().
    const unsigned char *value;
} bulk_write;

typedef void piece_writer(const bulk_write *bulk, unsigned char *chunk, const tl_box *piece);

static uint64_t *words_of(const unsigned char *chunk) {
    return (uint64_t *)chunk;
}

// A cell that does not change is not checked, since inside a loop its entity's destroy may be queued.
static tl_status check_new_refs(const tl_layer *layer, const tl_id *before, const tl_id *after) {
    TLI_ASSERT(layer->desc.size == sizeof(tl_id));
    for (size_t cell = 0; cell < TLI_CHUNK_CELLS; cell++)
        if (!tl_id_equal(before[cell], after[cell])) TLI_TRY(tli_check_cell_value(layer, &after[cell]));
    return TL_OK;
}

// Writes the piece of `box` that lies in one chunk. If the chunk may come or go, or the change needs a
// record, it is written in a copy, which is then stored.
static tl_status write_chunk(const bulk_write *bulk, tl_cell corner, const tl_box *box,
                             piece_writer *writer) {
    tl_layer *layer = bulk->to;
    const tl_box piece = tli_piece(layer, corner, box);
    TLI_ASSERT(!tli_box_is_empty(&piece));
    if (!layer->sparse && (!layer->table_state || !tli_needs_record(layer->table_state, TL_CHANGED))) {
        writer(bulk, tli_chunk(layer, corner), &piece);
        return TL_OK;
    }
    const void *before = tli_chunk_or_zeros(layer, corner);
    void *after = memcpy(layer->buffer, before, layer->table->size);
    writer(bulk, after, &piece);
    // The value of a fill has been checked already.
    if (layer->base.refers && bulk->from) TLI_TRY(check_new_refs(layer, before, after));
    return tli_chunk_put(layer, corner, layer->buffer);
}

// Writes every chunk of the box, or with `stored_in` only those that that layer has.
static tl_status write_chunks(const bulk_write *bulk, const tl_layer *stored_in, piece_writer *writer) {
    const tl_layer *layer = stored_in ? stored_in : bulk->to;
    TLI_ASSERT(layer->shift == bulk->to->shift);
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, layer, &bulk->box, stored_in != NULL);
    while (tli_chunks_next(&chunks, layer))
        TLI_TRY(write_chunk(bulk, chunks.at, &chunks.box, writer));
    return TL_OK;
}

static uint64_t count_stored_chunks(const tl_layer *layer, const tl_box *box) {
    uint64_t count = 0;
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, layer, box, true);
    while (tli_chunks_next(&chunks, layer))
        count++;
    return count;
}

static uint64_t count_nonzero_chunks(const tl_layer *layer, const tl_box *box) {
    uint64_t count = 0;
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, layer, box, true);
    while (tli_chunks_next(&chunks, layer))
        if (!tli_chunk_is_empty(layer, tli_chunk_or_zeros(layer, chunks.at))) count++;
    return count;
}

// Makes room in a sparse layer for the chunks that a write may add, which are at most `most_added`.
static tl_status reserve_chunks(const bulk_write *bulk, uint64_t most_added) {
    tl_layer *layer = bulk->to;
    if (most_added > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "layer '%s': the box has more than %zu chunks", layer->desc.name,
                        TL_MAX_ROWS);
    if (most_added <= layer->table->capacity - layer->table->head.count) return TL_OK;
    uint64_t added = most_added;
    // A fill adds exactly those chunks of the box that are absent.
    if (!bulk->from) added -= count_stored_chunks(layer, &bulk->box);
    TLI_ASSERT(added <= most_added);
    return tli_table_grow(layer->table, (size_t)added, NULL);
}

// Once there is room for the new chunks, only a write that makes records can fail part of the way, and that
// one can be rolled back.
static tl_status run_bulk_write(const bulk_write *bulk, uint64_t most_added,
                                tl_status (*write_box)(const bulk_write *)) {
    tli_table_state *state = bulk->to->table_state;
    if (state) TLI_TRY(tli_settle_chunks(state));
    if (bulk->to->sparse) TLI_TRY(reserve_chunks(bulk, most_added));
    if (!state || !tli_needs_record(state, TLI_ROW_EVENTS)) return write_box(bulk);
    const tli_write write = tli_atomic_begin(state->db);
    const tl_status status = write_box(bulk);
    return tli_finish(state->db, tli_atomic_end(state->db, write, status));
}

/* ---- Filling ---- */

static void fill_bits(const bulk_write *bulk, unsigned char *chunk, const tl_box *piece) {
    const uint64_t mask = tli_piece_mask(piece);
    const uint64_t bits = *bulk->value ? mask : 0;
    const int32_t last = tli_word_in_chunk(piece->max);
    uint64_t *words = words_of(chunk);
    for (int32_t y = tli_word_in_chunk(piece->min); y <= last; y++)
        words[y] = (words[y] & ~mask) | bits;
}

static void fill_values(const bulk_write *bulk, unsigned char *chunk, const tl_box *piece) {
    const size_t size = bulk->to->desc.size;
    const size_t bytes = tli_box_width(piece) * size;
    const unsigned char *value = bulk->value;
    unsigned char *row = chunk + tli_place_in_chunk(piece->min) * size;
    for (size_t left = tli_box_height(piece); left > 0; left--) {
        tli_copy(row, value, bytes);
        row += TLI_VALUE_SIDE * size;
    }
}

static tl_status fill_box(const bulk_write *bulk) {
    // Filling with zeros changes only the chunks that are stored.
    const tl_layer *stored_in = bulk->value == tli_zero_chunk(bulk->to) ? bulk->to : NULL;
    if (tli_holds_bits(bulk->to)) return write_chunks(bulk, stored_in, fill_bits);
    return write_chunks(bulk, stored_in, fill_values);
}

tl_status tl_layer_fill(tl_layer *layer, const tl_box *box, const void *value) {
    if (!layer) return TLI_FAIL_NULL("layer");
    TLI_TRY(tli_prepare_cell_value(layer, value));
    const size_t size = tli_cell_value_size(layer);
    bulk_write bulk = {
        .to = layer, .box = tli_box_intersect(&layer->grid->bounds, box), .value = tli_zero_chunk(layer)};
    if (!value || memcmp(value, bulk.value, size) == 0) return run_bulk_write(&bulk, 0, fill_box);

    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(layer->table->allocator, buffer);
    unsigned char *row = tli_arena_alloc(&arena, TLI_VALUE_SIDE * size, 16);
    if (!row) return TL_ERR_NOMEM;
    for (size_t x = 0; x < TLI_VALUE_SIDE; x++)
        memcpy(row + x * size, value, size);
    bulk.value = row;
    const tl_status status = run_bulk_write(&bulk, tli_count_chunks(layer, &bulk.box), fill_box);
    tli_arena_free(&arena);
    return status;
}

/* ---- Combining ---- */

static void combine_piece(const bulk_write *bulk, unsigned char *chunk, const tl_box *piece) {
    const tl_layer *from = bulk->from;
    const tl_cell corner = tli_corner(from, piece->min);
    const bool inside = tli_box_holds(&from->grid->bounds, corner);
    const uint64_t *other = words_of(inside ? tli_chunk_or_zeros(from, corner) : tli_zero_chunk(from));
    // Tuned: one loop with no branch serves all three operations. TL_OR sets the bits that the other word
    // has, TL_AND_NOT clears those, and TL_AND clears those that it lacks.
    const uint64_t mask = tli_piece_mask(piece);
    const uint64_t may_set = bulk->op == TL_OR ? mask : 0;
    const uint64_t may_clear = mask ^ may_set;
    const uint64_t invert = bulk->op == TL_AND ? UINT64_MAX : 0;
    const size_t end = (size_t)tli_word_in_chunk(piece->max) + 1;
    uint64_t *words = words_of(chunk);
    for (size_t y = (size_t)tli_word_in_chunk(piece->min); y < end; y++)
        words[y] = (words[y] | (other[y] & may_set)) & ~((other[y] ^ invert) & may_clear);
}

// TL_OR changes only chunks that `from` has, and TL_AND only those that `to` has. TL_AND_NOT needs both, so
// it goes by `to` if that is sparse.
static tl_status combine_box(const bulk_write *bulk) {
    const bool by_source = bulk->op == TL_OR || (bulk->op == TL_AND_NOT && !bulk->to->sparse);
    return write_chunks(bulk, by_source ? bulk->from : bulk->to, combine_piece);
}

tl_status tl_layer_combine(tl_layer *to, const tl_layer *from, const tl_box *box, tl_bit_op op) {
    if (!to || !tli_holds_bits(to)) return tli_refuse_layer(to, __func__);
    if (!from || !tli_holds_bits(from)) return tli_refuse_layer(from, __func__);
    if ((unsigned)op > TL_AND_NOT)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s': op is not a tl_bit_op", to->desc.name);
    const bulk_write bulk = {
        .to = to, .from = from, .box = tli_box_intersect(&to->grid->bounds, box), .op = op};
    uint64_t most_added = 0;
    if (op == TL_OR && to->sparse && to != from) most_added = count_nonzero_chunks(from, &bulk.box);
    return run_bulk_write(&bulk, most_added, combine_box);
}

/* ---- Copying ---- */

static int32_t saturate(int64_t value) {
    if (value < INT32_MIN) return INT32_MIN;
    if (value > INT32_MAX) return INT32_MAX;
    return (int32_t)value;
}

// Moves a box by `shift`, or back if `sign` is -1. What leaves the range of coordinates is cut off.
static tl_box shifted(const tl_box *box, tl_cell shift, int64_t sign) {
    const int64_t min[] = {box->min.x + sign * shift.x, box->min.y + sign * shift.y,
                           box->min.z + sign * shift.z};
    const int64_t max[] = {box->max.x + sign * shift.x, box->max.y + sign * shift.y,
                           box->max.z + sign * shift.z};
    for (size_t axis = 0; axis < 3; axis++)
        if (min[axis] > max[axis] || min[axis] > INT32_MAX || max[axis] < INT32_MIN)
            return (tl_box){{1, 0, 0}, {0, 0, 0}}; // an empty box
    return (tl_box){{saturate(min[0]), saturate(min[1]), saturate(min[2])},
                    {saturate(max[0]), saturate(max[1]), saturate(max[2])}};
}

// These two copy the piece `source` of the chunk `from` to the piece `target` of the chunk `to`.
static void copy_values(unsigned char *to, const tl_box *target, const unsigned char *from,
                        const tl_box *source, size_t size) {
    const size_t rows = tli_box_height(source);
    const size_t bytes = tli_box_width(source) * size;
    for (size_t y = 0; y < rows; y++)
        tli_copy(to + (tli_place_in_chunk(target->min) + TLI_VALUE_SIDE * y) * size,
                 from + (tli_place_in_chunk(source->min) + TLI_VALUE_SIDE * y) * size, bytes);
}

static void copy_bits(unsigned char *to, const tl_box *target, const unsigned char *from,
                      const tl_box *source) {
    const size_t rows = tli_box_height(source);
    const uint64_t mask = tli_piece_mask(target);
    const uint64_t *from_words = words_of(from) + tli_word_in_chunk(source->min);
    uint64_t *to_words = words_of(to) + tli_word_in_chunk(target->min);
    for (size_t y = 0; y < rows; y++) {
        const uint64_t bits = from_words[y] >> tli_bit_in_word(source->min) << tli_bit_in_word(target->min);
        to_words[y] = (to_words[y] & ~mask) | (bits & mask);
    }
}

// Unless the shift is a whole number of chunks, a piece comes from up to four of them.
static void copy_piece(const bulk_write *bulk, unsigned char *chunk, const tl_box *piece) {
    const tl_layer *from = bulk->from;
    const size_t size = from->desc.size;
    const tl_box source = shifted(piece, bulk->shift, -1);
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, from, &source, false);
    while (tli_chunks_next(&chunks, from)) {
        const tl_box part = tli_piece(from, chunks.at, &source);
        const tl_box target = shifted(&part, bulk->shift, +1);
        TLI_ASSERT(tli_box_holds(piece, target.min) && tli_box_holds(piece, target.max));
        const unsigned char *cells = tli_chunk_or_zeros(from, chunks.at);
        if (size) {
            copy_values(chunk, &target, cells, &part, size);
        } else {
            copy_bits(chunk, &target, cells, &part);
        }
    }
}

// Writes those chunks of `target` that the sparse layer `to` lacks.
static tl_status copy_to_absent_chunks(const bulk_write *bulk, const tl_box *target) {
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, bulk->to, target, false);
    while (tli_chunks_next(&chunks, bulk->to))
        if (!tli_chunk(bulk->to, chunks.at)) TLI_TRY(write_chunk(bulk, chunks.at, &bulk->box, copy_piece));
    return TL_OK;
}

// First come the chunks that `to` has. If it is sparse, it may then gain those on which a chunk of `from`
// lands that is not all zeros.
static tl_status copy_box(const bulk_write *bulk) {
    TLI_TRY(write_chunks(bulk, bulk->to, copy_piece));
    if (!bulk->to->sparse) return TL_OK;
    const tl_layer *from = bulk->from;
    const tl_box source = shifted(&bulk->box, bulk->shift, -1);
    tl_private_chunks chunks;
    tli_chunks_start(&chunks, from, &source, true);
    while (tli_chunks_next(&chunks, from)) {
        if (tli_chunk_is_empty(from, tli_chunk_or_zeros(from, chunks.at))) continue;
        const tl_box part = tli_piece(from, chunks.at, &source);
        const tl_box target = shifted(&part, bulk->shift, +1);
        TLI_TRY(copy_to_absent_chunks(bulk, &target));
    }
    return TL_OK;
}

static tl_status copy_between_layers(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift) {
    TLI_ASSERT(to != from && to->desc.size == from->desc.size);
    const tl_box source = tli_box_intersect(&from->grid->bounds, box);
    const tl_box target = shifted(&source, shift, +1);
    const bulk_write bulk = {
        .to = to, .from = from, .box = tli_box_intersect(&to->grid->bounds, &target), .shift = shift};
    uint64_t most_added = 0;
    if (to->sparse) {
        const bool is_aligned = ((shift.x | shift.y) & (tli_chunk_side(to) - 1)) == 0;
        const uint64_t reached = (is_aligned ? 1 : 4) * count_nonzero_chunks(from, &source);
        const uint64_t all = tli_count_chunks(to, &bulk.box);
        most_added = reached < all ? reached : all;
    }
    return run_bulk_write(&bulk, most_added, copy_box);
}

// The source and the target may overlap, so the cells go by way of a temporary layer.
static tl_status copy_within_layer(tl_layer *layer, const tl_box *box, tl_cell shift) {
    const tl_box source = tli_box_intersect(&layer->grid->bounds, box);
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.allocator = layer->table->allocator});
    if (!grid) return TL_ERR_NOMEM;
    tl_layer *temporary = tl_grid_add_layer(grid, &layer->desc);
    tl_status status = temporary ? TL_OK : TL_ERR_NOMEM;
    if (status == TL_OK) status = copy_between_layers(temporary, layer, &source, (tl_cell){0, 0, 0});
    if (status == TL_OK) status = copy_between_layers(layer, temporary, &source, shift);
    tl_grid_free(grid);
    return status;
}

static bool holds_ids(const tl_layer_desc *desc) {
    return desc->type == TL_ID || desc->type == TL_REF;
}

// Opaque cells, whose type is 0, match any others of the same size.
static bool have_same_kind_of_cell(const tl_layer_desc *a, const tl_layer_desc *b) {
    if (a->size != b->size) return false;
    return !a->type || !b->type || a->type == b->type || (holds_ids(a) && holds_ids(b));
}

tl_status tl_layer_copy(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    if (!have_same_kind_of_cell(&to->desc, &from->desc))
        return TLI_FAIL(TL_ERR_ARG, "layers '%s' and '%s' have different kinds of cell", to->desc.name,
                        from->desc.name);
    if (to == from) return copy_within_layer(to, box, shift);
    return copy_between_layers(to, from, box, shift);
}

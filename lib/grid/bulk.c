// Filling, copying and combining boxes, a chunk's piece at a time.
#include "grid/grid.h"

typedef struct job {
    tl_layer *to;
    const tl_layer *from;
    tl_box box;
    tl_cell shift;
    tl_bit_op op;
    const unsigned char *value; // of a fill: a chunk's row of it, or a bool
} job;

typedef void painter(const job *own, unsigned char *chunk, const tl_box *piece);

// A cell that stays is not checked: inside a loop, its entity's destroy may be queued.
static tl_status check_new_refs(const tl_layer *layer, const tl_id *before, const tl_id *after) {
    for (size_t cell = 0; cell < TLI_TILE_CELLS; cell++)
        if (!tl_id_equal(before[cell], after[cell])) TLI_TRY(tli_check_value(layer, &after[cell]));
    return TL_OK;
}

static tl_status paint(const job *own, tl_cell corner, const tl_box *box, painter *brush) {
    tl_layer *layer = own->to;
    const tl_box piece = tli_piece(layer, corner, box);
    if (!layer->sparse && (!layer->table_state || !tli_needs_record(layer->table_state, TL_CHANGED)))
        return brush(own, tli_chunk(layer, corner), &piece), TL_OK;
    const void *before = tli_chunk_or_zeros(layer, corner);
    void *after = memcpy(layer->buffer, before, layer->table->size);
    brush(own, after, &piece);
    if (layer->tiles.refers && own->from) TLI_TRY(check_new_refs(layer, before, after));
    return tli_chunk_put(layer, corner, layer->buffer);
}

// The chunks are those of the box, or only those that `guide` has.
static tl_status paint_box(const job *own, const tl_box *box, const tl_layer *guide, painter *brush) {
    const tl_layer *layer = guide ? guide : own->to;
    tl_private_chunks chunks;
    for (tli_chunks_start(&chunks, layer, box, guide != NULL); tli_chunks_next(&chunks, layer);)
        TLI_TRY(paint(own, chunks.at, &chunks.box, brush));
    return TL_OK;
}

// With room for the chunks that may be added, only a write that makes records can fail part of the way.
static tl_status run(job *own, uint64_t added, tl_status (*work)(job *)) {
    tl_layer *layer = own->to;
    tli_table_state *state = layer->table_state;
    if (state) TLI_TRY(tli_settle_chunks(state));
    if (layer->sparse && added > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "layer '%s': the box has more than %zu chunks", layer->desc.name,
                        TL_MAX_ROWS);
    if (layer->sparse && added > layer->table->capacity - layer->table->head.count) {
        tl_private_chunks chunks;
        const uint64_t all = tli_count_chunks(layer, &own->box);
        uint64_t present = 0;
        for (tli_chunks_start(&chunks, layer, &own->box, true); tli_chunks_next(&chunks, layer);)
            present++;
        TLI_TRY(tli_table_grow(layer->table, (size_t)(own->from ? added : all - present), NULL));
    }
    if (!state || !tli_needs_record(state, TLI_ROW_EVENTS)) return work(own);
    const tli_write write = tli_atomic_begin(state->db);
    return tli_finish(state->db, tli_atomic_end(state->db, write, work(own)));
}

static uint64_t *words_of(const unsigned char *chunk) {
    return (uint64_t *)chunk;
}

/* ---- Filling ---- */

static void fill_piece(const job *own, unsigned char *chunk, const tl_box *piece) {
    const size_t size = own->to->desc.size, bytes = ((size_t)(piece->max.x - piece->min.x) + 1) * size;
    const uint64_t mask = size ? 0 : tli_row_mask(piece), bits = *own->value ? mask : 0;
    for (int32_t y = piece->min.y & 63, last = piece->max.y & 63; !size && y <= last; y++)
        words_of(chunk)[y] = (words_of(chunk)[y] & ~mask) | bits;
    chunk += tli_place_in_chunk(piece->min) * size;
    for (int32_t rows = size ? piece->max.y - piece->min.y + 1 : 0; rows--; chunk += 16 * size)
        tli_copy(chunk, own->value, bytes);
}

static tl_status fill_box(job *own) {
    return paint_box(own, &own->box, own->value == own->to->table->defaults ? own->to : NULL, fill_piece);
}

tl_status tl_layer_fill(tl_layer *layer, const tl_box *box, const void *value) {
    if (!layer) return TLI_FAIL_NULL("layer");
    TLI_TRY(tli_admit_value(layer, value));
    const size_t size = layer->desc.size ? layer->desc.size : 1;
    job own = {
        .to = layer, .box = tli_box_within(&layer->grid->bounds, box), .value = layer->table->defaults};
    if (!value || memcmp(value, own.value, size) == 0) return run(&own, 0, fill_box);
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(layer->table->allocator, buffer);
    unsigned char *row = tli_arena_alloc(&arena, 16 * size, 16);
    for (size_t x = 0; row && x < 16; x++)
        memcpy(row + x * size, value, size);
    const tl_status status =
        (own.value = row) ? run(&own, tli_count_chunks(layer, &own.box), fill_box) : TL_ERR_NOMEM;
    tli_arena_free(&arena);
    return status;
}

/* ---- Combining ---- */

static void combine_piece(const job *own, unsigned char *chunk, const tl_box *piece) {
    const tl_cell corner = tli_corner(own->from, piece->min);
    const bool inside = tli_box_holds(&own->from->grid->bounds, corner);
    const uint64_t *other =
                       words_of(inside ? tli_chunk_or_zeros(own->from, corner) : own->from->table->defaults),
                   mask = tli_row_mask(piece);
    const uint64_t sets = own->op == TL_OR ? mask : 0, clears = mask ^ sets,
                   flip = own->op == TL_AND ? UINT64_MAX : 0;
    uint64_t *words = words_of(chunk);
    for (size_t y = (size_t)(piece->min.y & 63), end = (size_t)(piece->max.y & 63) + 1; y < end; y++)
        words[y] = (words[y] | (other[y] & sets)) & ~((other[y] ^ flip) & clears);
}

static tl_status combine_box(job *own) {
    const bool by_source = own->op == TL_OR || (own->op == TL_AND_NOT && !own->to->sparse);
    return paint_box(own, &own->box, by_source ? own->from : own->to, combine_piece);
}

static uint64_t count_stored(const tl_layer *layer, const tl_box *box) {
    tl_private_chunks chunks;
    uint64_t count = 0;
    for (tli_chunks_start(&chunks, layer, box, true); tli_chunks_next(&chunks, layer);)
        count += !tli_chunk_is_empty(layer, tli_chunk_or_zeros(layer, chunks.at));
    return count;
}

tl_status tl_layer_combine(tl_layer *to, const tl_layer *from, const tl_box *box, tl_bit_op op) {
    if (!to || to->desc.size) return tli_refuse_kind(to, __func__);
    if (!from || from->desc.size) return tli_refuse_kind(from, __func__);
    if ((unsigned)op > TL_AND_NOT)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s': op is not a tl_bit_op", to->desc.name);
    job own = {.to = to, .from = from, .box = tli_box_within(&to->grid->bounds, box), .op = op};
    return run(&own, op == TL_OR && to->sparse && to != from ? count_stored(from, &own.box) : 0, combine_box);
}

/* ---- Copying. The job's box is in `to`. ---- */

static int32_t saturate(int64_t value) {
    return (int32_t)(value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value);
}

// What leaves the range of coordinates is cut off.
static tl_box shifted(const tl_box *box, tl_cell shift, int64_t sign) {
    const int64_t min[] = {box->min.x + sign * shift.x, box->min.y + sign * shift.y,
                           box->min.z + sign * shift.z};
    const int64_t max[] = {box->max.x + sign * shift.x, box->max.y + sign * shift.y,
                           box->max.z + sign * shift.z};
    for (size_t axis = 0; axis < 3; axis++)
        if (min[axis] > max[axis] || min[axis] > INT32_MAX || max[axis] < INT32_MIN)
            return (tl_box){{1, 0, 0}, {0, 0, 0}};
    return (tl_box){{saturate(min[0]), saturate(min[1]), saturate(min[2])},
                    {saturate(max[0]), saturate(max[1]), saturate(max[2])}};
}

// A row of a piece comes from up to two chunks.
static void copy_piece(const job *own, unsigned char *chunk, const tl_box *piece) {
    const tl_layer *from = own->from;
    const size_t size = from->desc.size;
    const tl_box source = shifted(piece, own->shift, -1);
    tl_private_chunks chunks;
    for (tli_chunks_start(&chunks, from, &source, false); tli_chunks_next(&chunks, from);) {
        const tl_box part = tli_piece(from, chunks.at, &source), target = shifted(&part, own->shift, +1);
        const unsigned char *cells = tli_chunk_or_zeros(from, chunks.at);
        const size_t rows = (size_t)(part.max.y - part.min.y) + 1,
                     bytes = ((size_t)(part.max.x - part.min.x) + 1) * size;
        const uint64_t mask = tli_row_mask(&target);
        for (size_t y = 0; size && y < rows; y++)
            tli_copy(chunk + (tli_place_in_chunk(target.min) + 16 * y) * size,
                     cells + (tli_place_in_chunk(part.min) + 16 * y) * size, bytes);
        for (size_t y = 0; !size && y < rows; y++) {
            uint64_t *word = words_of(chunk) + (target.min.y & 63) + y;
            *word =
                (*word & ~mask) |
                ((words_of(cells) + (part.min.y & 63))[y] >> (part.min.x & 63) << (target.min.x & 63) & mask);
        }
    }
}

// First the chunks that `to` has, and then, if it is sparse, those that it gains.
static tl_status copy_box(job *own) {
    TLI_TRY(paint_box(own, &own->box, own->to, copy_piece));
    const tl_box source = shifted(&own->box, own->shift, -1);
    tl_private_chunks chunks, targets;
    for (tli_chunks_start(&chunks, own->from, &source, true);
         own->to->sparse && tli_chunks_next(&chunks, own->from);) {
        const tl_box part = tli_piece(own->from, chunks.at, &source), target = shifted(&part, own->shift, +1);
        if (tli_chunk_is_empty(own->from, tli_chunk_or_zeros(own->from, chunks.at))) continue;
        for (tli_chunks_start(&targets, own->to, &target, false); tli_chunks_next(&targets, own->to);)
            if (!tli_chunk(own->to, targets.at)) TLI_TRY(paint(own, targets.at, &own->box, copy_piece));
    }
    return TL_OK;
}

static tl_status copy(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift) {
    const tl_box source = tli_box_within(&from->grid->bounds, box), target = shifted(&source, shift, +1);
    job own = {.to = to, .from = from, .box = tli_box_within(&to->grid->bounds, &target), .shift = shift};
    const uint64_t spread = (shift.x | shift.y) & (tli_side(to) - 1) ? 4 : 1,
                   all = tli_count_chunks(to, &own.box);
    const uint64_t added = to->sparse ? spread * count_stored(from, &source) : 0;
    return run(&own, added < all ? added : all, copy_box);
}

tl_status tl_layer_copy(tl_layer *to, const tl_layer *from, const tl_box *box, tl_cell shift) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    const bool ids = (to->desc.type == TL_ID || to->desc.type == TL_REF) &&
                     (from->desc.type == TL_ID || from->desc.type == TL_REF);
    if (to->desc.size != from->desc.size ||
        (to->desc.type && from->desc.type && to->desc.type != from->desc.type && !ids))
        return TLI_FAIL(TL_ERR_ARG, "layers '%s' and '%s' have different kinds of cell", to->desc.name,
                        from->desc.name);
    if (to != from) return copy(to, from, box, shift);
    const tl_box source = tli_box_within(&from->grid->bounds, box);
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.allocator = to->table->allocator});
    tl_layer *stage = grid ? tl_grid_add_layer(grid, &to->desc) : NULL;
    tl_status status = stage ? copy(stage, from, &source, (tl_cell){0, 0, 0}) : TL_ERR_NOMEM;
    if (status == TL_OK) status = copy(to, stage, &source, shift);
    tl_grid_free(grid);
    return status;
}

// Whole chunks: going through those of a box, storing them, and comparing and merging their states.
#include "grid/grid.h"

/* ---- Counting ---- */

static uint64_t saturating_product(uint64_t a, uint64_t b) {
    TLI_ASSERT(b != 0);
    const bool may_overflow = (a | b) >> 32 != 0; // this spares most calls the division
    if (may_overflow && a > UINT64_MAX / b) return UINT64_MAX;
    return a * b;
}

// Counts the aligned squares, 1 << shift cells wide, that a box touches.
static uint64_t count_squares(const tl_box *box, int shift) {
    if (tli_box_is_empty(box)) return 0;
    const int64_t side = INT64_C(1) << shift;
    const uint64_t across = ((uint64_t)(box->max.x - (box->min.x & -side)) >> shift) + 1;
    const uint64_t down = ((uint64_t)(box->max.y - (box->min.y & -side)) >> shift) + 1;
    const uint64_t deep = (uint64_t)((int64_t)box->max.z - box->min.z) + 1;
    return saturating_product(saturating_product(across, down), deep);
}

uint64_t tli_count_chunks(const tl_layer *layer, const tl_box *box) {
    return count_squares(box, layer->shift);
}

uint64_t tli_count_cells(const tl_box *box) {
    return count_squares(box, 0);
}

/* ---- Going through the chunks of a box ---- */

// The values of `chunks->state`. In the two that end in FIRST, `chunks->at` is yet to be visited.
enum {
    CHUNKS_DONE,
    CHUNKS_ALL_FIRST,
    CHUNKS_ALL,    // every position of the box, in order
    CHUNKS_STORED, // the same, but each is looked up, and passed over if it is absent
    CHUNKS_STORED_FIRST,
    CHUNKS_BY_TABLE // the rows of the layer's table, passing over those outside the box
};

void tli_chunks_start(tl_private_chunks *chunks, const tl_layer *layer, const tl_box *box, bool stored) {
    chunks->box = tli_box_intersect(&layer->grid->bounds, box);
    chunks->at = tli_corner(layer, chunks->box.min);
    chunks->left = layer->table->head.count;
    if (tli_box_is_empty(&chunks->box)) {
        chunks->state = CHUNKS_DONE;
    } else if (!stored || !layer->sparse) {
        chunks->state = CHUNKS_ALL_FIRST;
    } else {
        // Looking a chunk up costs about as much as passing over four rows that are outside the box.
        const bool scan_is_cheaper = tli_count_chunks(layer, &chunks->box) > chunks->left / 4;
        chunks->state = scan_is_cheaper ? CHUNKS_BY_TABLE : CHUNKS_STORED_FIRST;
    }
}

static bool next_position(tl_private_chunks *chunks, const tl_layer *layer) {
    const tl_cell first = tli_corner(layer, chunks->box.min);
    const tl_cell last = tli_corner(layer, chunks->box.max);
    tl_cell *at = &chunks->at;
    if (at->x < last.x) {
        at->x += tli_chunk_side(layer);
        return true;
    }
    at->x = first.x;
    if (at->y < last.y) {
        at->y += tli_chunk_side(layer);
        return true;
    }
    at->y = first.y;
    if (at->z < last.z) {
        at->z++;
        return true;
    }
    chunks->state = CHUNKS_DONE;
    return false;
}

static bool next_stored_position(tl_private_chunks *chunks, const tl_layer *layer) {
    TLI_ASSERT(chunks->state == CHUNKS_STORED_FIRST || chunks->state == CHUNKS_STORED);
    bool found = chunks->state == CHUNKS_STORED_FIRST && tli_chunk(layer, chunks->at);
    chunks->state = CHUNKS_STORED;
    while (!found && next_position(chunks, layer))
        found = tli_chunk(layer, chunks->at) != NULL;
    return found;
}

// This goes from the last row to the first, so that removing the current row moves one that has already been
// visited.
static bool next_table_row(tl_private_chunks *chunks, const tl_layer *layer) {
    if (chunks->left > layer->table->head.count) chunks->left = layer->table->head.count;
    while (chunks->left) {
        chunks->left--;
        chunks->at = tli_corner_of_id(layer->table->head.ids[chunks->left]);
        const tl_box piece = tli_piece(layer, chunks->at, &chunks->box);
        if (!tli_box_is_empty(&piece)) return true;
    }
    chunks->state = CHUNKS_DONE;
    return false;
}

bool tli_chunks_next(tl_private_chunks *chunks, const tl_layer *layer) {
    switch (chunks->state) {
    case CHUNKS_ALL_FIRST: chunks->state = CHUNKS_ALL; return true;
    case CHUNKS_ALL: return next_position(chunks, layer);
    case CHUNKS_BY_TABLE: return next_table_row(chunks, layer);
    case CHUNKS_DONE: return false;
    default: return next_stored_position(chunks, layer);
    }
}

static int32_t clamp_i32(int32_t value, int32_t low, int32_t high) {
    return tli_min_i32(tli_max_i32(value, low), high);
}

// If `corner` is outside the box, this may stop up to a row of chunks short of it. The caller passes over
// those anyway.
void tli_chunks_skip(tl_private_chunks *chunks, const tl_layer *layer, tl_cell corner) {
    TLI_ASSERT(tli_is_corner(layer, corner));
    if (chunks->state == CHUNKS_DONE || chunks->state == CHUNKS_BY_TABLE) return;
    const tl_cell first = tli_corner(layer, chunks->box.min);
    const tl_cell last = tli_corner(layer, chunks->box.max);
    if (corner.z > last.z) {
        chunks->state = CHUNKS_DONE;
        return;
    }
    if (corner.z < first.z) return;
    const tl_cell to = {corner.y < first.y ? first.x : clamp_i32(corner.x, first.x, last.x),
                        clamp_i32(corner.y, first.y, last.y), corner.z};
    if (tli_cell_order(to, chunks->at) <= 0) return;
    const bool visits_all = chunks->state == CHUNKS_ALL_FIRST || chunks->state == CHUNKS_ALL;
    chunks->at = to;
    chunks->state = visits_all ? CHUNKS_ALL_FIRST : CHUNKS_STORED_FIRST;
}

/* ---- Storing. A query loop reads no chunks, so these writes are not deferred until its end. ---- */

tl_status tli_settle_chunks(tli_table_state *state) {
    const size_t loops = tli_loops_suspend(state->db);
    const tl_status status = tli_settle_table(state);
    tli_loops_resume(state->db, loops);
    return status;
}

static tl_status write_chunk_row(tli_table_state *state, tl_id id, const void *chunk) {
    if (!chunk) {
        TLI_TRY(tli_settle_leaving(state, &id, 1));
        return tli_remove_row_raw(state, id);
    }
    TLI_TRY(tli_settle_rows(state, &id, 1));
    return tli_write_rows_raw(state, &id, 1, chunk, false);
}

// Sets a chunk's row, or removes it if `chunk` is NULL.
static tl_status set_or_remove_chunk(tl_layer *layer, tl_cell corner, const void *chunk) {
    // The cells of a dense layer are found by arithmetic, so its table must never gain or lose a row.
    TLI_ASSERT(layer->sparse || (chunk && tli_table_stored(layer->table, tli_chunk_id(corner))));
    const tl_id id = tli_chunk_id(corner);
    tli_table_state *state = layer->table_state;
    if (state) {
        const size_t loops = tli_loops_suspend(state->db);
        const tl_status status = write_chunk_row(state, id, chunk);
        tli_loops_resume(state->db, loops);
        return status;
    }
    if (chunk) return tl_table_set(layer->table, id, chunk);
    return tl_table_remove(layer->table, id);
}

tl_status tli_chunk_put(tl_layer *layer, tl_cell corner, const void *chunk) {
    TLI_ASSERT(chunk && !tli_table_contains(layer->table, chunk));
    TLI_ASSERT(tli_is_corner(layer, corner));
    if (!layer->sparse || !tli_chunk_is_empty(layer, chunk)) return set_or_remove_chunk(layer, corner, chunk);
    if (!tli_chunk(layer, corner)) return TL_OK;
    return set_or_remove_chunk(layer, corner, NULL);
}

tl_status tli_chunk_lend(tl_layer *layer, tl_cell corner, unsigned char **chunk) {
    TLI_ASSERT(!layer->base.refers);
    if (!tli_chunk(layer, corner)) TLI_TRY(set_or_remove_chunk(layer, corner, tli_zero_chunk(layer)));
    *chunk = tli_chunk(layer, corner);
    if (!layer->table_state) return TL_OK;
    return tli_lend(layer->table, *chunk);
}

/* ---- Comparing two states of a chunk ---- */

// Returns a bit for each cell that differs between two states of one row of a chunk.
static uint64_t changed_in_row(const tl_layer *layer, const unsigned char *before,
                               const unsigned char *after) {
    if (tli_holds_bits(layer)) return tli_load_bits(before, 8) ^ tli_load_bits(after, 8);
    const size_t size = layer->desc.size;
    if (memcmp(before, after, TLI_VALUE_SIDE * size) == 0) return 0;
    uint64_t changed = 0;
    for (size_t x = 0; x < TLI_VALUE_SIDE; x++)
        if (memcmp(before + x * size, after + x * size, size) != 0) changed |= UINT64_C(1) << x;
    return changed;
}

tl_box tl_layer_changed(const tl_layer *layer, tl_id id, const void *before, const void *after) {
    const tl_cell corner = tli_corner_of_id(id);
    tl_box box = {{INT32_MAX, INT32_MAX, corner.z}, {INT32_MIN, INT32_MIN, corner.z}};
    if (!layer || !tli_is_corner(layer, corner)) return box;
    const unsigned char *old_row = before ? before : tli_zero_chunk(layer);
    const unsigned char *new_row = after ? after : tli_zero_chunk(layer);
    const size_t row_bytes = tli_holds_bits(layer) ? sizeof(uint64_t) : TLI_VALUE_SIDE * layer->desc.size;
    for (int32_t y = 0; y < tli_chunk_side(layer); y++) {
        for (uint64_t changed = changed_in_row(layer, old_row, new_row); changed; changed &= changed - 1) {
            const int32_t x = (int32_t)tli_lowest_bit(changed);
            box.min.x = tli_min_i32(box.min.x, corner.x + x);
            box.max.x = tli_max_i32(box.max.x, corner.x + x);
            box.min.y = tli_min_i32(box.min.y, corner.y + y);
            box.max.y = corner.y + y;
        }
        old_row += row_bytes;
        new_row += row_bytes;
    }
    return box;
}

/* ---- Chunks that come from a file, a change set, the history or another database ---- */

tl_status tli_check_chunk_fits(const tl_layer *layer, const tl_box *bounds, tl_id id, const void *chunk) {
    const tl_box used = tl_layer_changed(layer, id, NULL, chunk);
    if (tli_box_is_empty(&used) || (tli_box_holds(bounds, used.min) && tli_box_holds(bounds, used.max)))
        return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' has cells up to (%ld, %ld, %ld), outside grid '%s'",
                    layer->desc.name, (long)used.max.x, (long)used.max.y, (long)used.max.z,
                    layer->grid->desc.name);
}

tl_status tli_layer_put_chunk(tli_table_state *state, tl_id id, const void *chunk) {
    tl_layer *layer = tli_layer_of(state);
    const tl_cell corner = tli_corner(layer, tli_corner_of_id(id));
    const tl_box *bounds = &layer->grid->bounds;
    if (!tl_id_equal(id, tli_chunk_id(corner)))
        return TLI_FAIL_ID(TL_ERR_ARG, "layer '%s': %s is not a chunk", layer->desc.name, id);
    TLI_TRY(tli_check_chunk_fits(layer, bounds, id, chunk));
    if (!tli_box_holds(bounds, corner)) return TL_OK; // it is all zeros
    return tli_chunk_put(layer, corner, chunk);
}

// These two give `cells` the values of `after`, wherever that differs from `before`. They return whether any
// such cell had something other than its value in `before`.
static bool merge_bits(unsigned char *cells, const unsigned char *before, const unsigned char *after,
                       size_t bytes) {
    unsigned conflicts = 0;
    for (size_t at = 0; at < bytes; at++) {
        const unsigned changed = before[at] ^ after[at];
        conflicts |= (cells[at] ^ before[at]) & changed;
        cells[at] = (unsigned char)((cells[at] & ~changed) | (after[at] & changed));
    }
    return conflicts != 0;
}

static bool merge_values(unsigned char *cells, const unsigned char *before, const unsigned char *after,
                         size_t bytes, size_t cell_size) {
    bool conflicts = false;
    for (size_t at = 0; at < bytes; at += cell_size) {
        if (memcmp(before + at, after + at, cell_size) == 0) continue;
        if (memcmp(cells + at, before + at, cell_size) != 0) conflicts = true;
        memcpy(cells + at, after + at, cell_size);
    }
    return conflicts;
}

tl_status tli_layer_merge_chunk(tli_table_state *state, tl_id id, const unsigned char *before,
                                const unsigned char *after) {
    const tl_table *table = state->table;
    const size_t cell_size = state->layer->cell_size;
    unsigned char *cells = state->scratch;
    memcpy(cells, tl_table_get_or_default(table, id), table->size);
    if (!before) before = table->defaults;
    if (!after) after = table->defaults;
    bool conflicts;
    if (cell_size) {
        conflicts = merge_values(cells, before, after, table->size, cell_size);
    } else {
        conflicts = merge_bits(cells, before, after, table->size);
    }
    if (conflicts && state->db->log.origin != TL_BY_LOAD) // a journal is trusted, as it is for rows
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "a cell of '%s' has changed, in chunk %s", table->name, id);
    return tli_layer_put_chunk(state, id, cells);
}

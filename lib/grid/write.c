// Writing chunks and single cells.

#include "grid/grid.h"

tl_status tli_refuse_kind(const tl_layer *layer, const char *call) {
    if (!layer) return TLI_FAIL(TL_ERR_ARG, "%s: layer is NULL", call);
    return TLI_FAIL(TL_ERR_ARG, "%s: layer '%s' holds %s", call, layer->desc.name,
                    layer->desc.size ? "values, not bits" : "bits");
}

tl_status tli_check_value(const tl_layer *layer, const void *value) {
    return layer->table_state ? tli_tiles_check_refs(layer->table_state, value, 1) : TL_OK;
}

tl_status tli_admit_value(const tl_layer *layer, const void *value) {
    TLI_TRY(tli_check_value(layer, value));
    if (!value || !layer->tiles.refers || !layer->table_state->db->write.loops) return TL_OK;
    return tli_tiles_prepare_respawn(layer->table_state->db, tli_id_at(value));
}

// A loop reads no chunks, so it need not hold their writes back.
static tl_status put_in_database(tli_table_state *state, tl_id id, const void *chunk) {
    const size_t loops = tli_loops_suspend(state->db);
    tl_status status = chunk ? tli_settle_rows(state, &id, 1) : tli_settle_leaving(state, &id, 1);
    if (status == TL_OK)
        status = chunk ? tli_write_rows_raw(state, &id, 1, chunk, false) : tli_remove_row_raw(state, id);
    tli_loops_resume(state->db, loops);
    return status;
}

tl_status tli_settle_chunks(tli_table_state *state) {
    const size_t loops = tli_loops_suspend(state->db);
    const tl_status status = tli_settle_table(state);
    tli_loops_resume(state->db, loops);
    return status;
}

// `chunk` NULL: it goes.
static tl_status put(tl_layer *layer, tl_cell corner, const void *chunk) {
    const tl_id id = tli_chunk_id(corner);
    if (layer->table_state) return put_in_database(layer->table_state, id, chunk);
    return chunk ? tl_table_set(layer->table, id, chunk) : tl_table_remove(layer->table, id);
}

tl_status tli_chunk_put(tl_layer *layer, tl_cell corner, const void *chunk) {
    if (!layer->sparse || !tli_chunk_is_empty(layer, chunk)) return put(layer, corner, chunk);
    return tli_chunk(layer, corner) ? put(layer, corner, NULL) : TL_OK;
}

tl_status tli_chunk_lend(tl_layer *layer, tl_cell corner, unsigned char **chunk) {
    if (!tli_chunk(layer, corner)) TLI_TRY(put(layer, corner, layer->table->defaults));
    *chunk = tli_chunk(layer, corner);
    return layer->table_state ? tli_lend(layer->table, *chunk) : TL_OK;
}

tl_status tli_check_chunk_fits(const tl_layer *layer, const tl_box *bounds, tl_id id, const void *chunk) {
    const tl_box used = tl_layer_changed(layer, id, NULL, chunk);
    if (tli_box_is_empty(&used) || (tli_box_holds(bounds, used.min) && tli_box_holds(bounds, used.max)))
        return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "layer '%s' has cells up to (%ld, %ld, %ld), outside grid '%s'",
                    layer->desc.name, (long)used.max.x, (long)used.max.y, (long)used.max.z,
                    layer->grid->desc.name);
}

tl_status tli_tiles_put(tli_table_state *state, tl_id id, const void *chunk) {
    tl_layer *layer = tli_layer_of(state);
    const tl_cell corner = tli_corner(layer, tli_corner_of(id));
    const tl_box *bounds = &layer->grid->bounds;
    if (!tl_id_equal(id, tli_chunk_id(corner)))
        return TLI_FAIL_ID(TL_ERR_ARG, "layer '%s': %s is not a chunk", layer->desc.name, id);
    TLI_TRY(tli_check_chunk_fits(layer, bounds, id, chunk));
    return tli_box_holds(bounds, corner) ? tli_chunk_put(layer, corner, chunk) : TL_OK;
}

tl_status tli_tiles_merge(tli_table_state *state, tl_id id, const unsigned char *before,
                          const unsigned char *after) {
    const tl_table *table = state->table;
    const size_t size = state->tiles->cell_size;
    unsigned char *cells = memcpy(state->scratch, tl_table_get_or_default(table, id), table->size);
    bool clash = false;
    if (!before) before = table->defaults;
    if (!after) after = table->defaults;
    for (size_t at = 0; !size && at < table->size; at++) {
        const unsigned changed = before[at] ^ after[at];
        clash |= ((cells[at] ^ before[at]) & changed) != 0;
        cells[at] = (unsigned char)((cells[at] & ~changed) | (after[at] & changed));
    }
    for (size_t at = 0; size && at < table->size; at += size) {
        if (memcmp(before + at, after + at, size) == 0) continue;
        clash |= memcmp(cells + at, before + at, size) != 0;
        memcpy(cells + at, after + at, size);
    }
    if (clash && state->db->log.origin != TL_BY_LOAD) // a journal is trusted, as it is for rows
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "a cell of '%s' has changed, in chunk %s", table->name, id);
    return tli_tiles_put(state, id, cells);
}

// In a transaction a chunk is lent, so that a stroke of many cells makes one record.
static tl_status set_bytes(tl_layer *layer, tl_cell cell, size_t offset, const void *value, size_t size) {
    const tl_cell corner = tli_corner(layer, cell);
    const unsigned char *zeros = layer->table->defaults;
    tli_table_state *state = layer->table_state;
    unsigned char *chunk = tli_chunk(layer, corner);
    if (memcmp((chunk ? chunk : zeros) + offset, value, size) == 0) return TL_OK;
    const bool may_empty = layer->sparse && memcmp(value, zeros, size) == 0;
    if (chunk && !may_empty &&
        (!state || !tli_needs_record(state, TL_CHANGED) ||
         (state->db->txn.levels.count && !layer->tiles.refers))) {
        if (state) TLI_TRY(tli_lend(layer->table, chunk));
        return tli_copy(chunk + offset, value, size), TL_OK;
    }
    memcpy(layer->buffer, chunk ? chunk : zeros, layer->table->size);
    memcpy(layer->buffer + offset, value, size);
    const tl_status status = tli_chunk_put(layer, corner, layer->buffer);
    return state ? tli_finish(state->db, status) : status;
}

static tl_status check_inside(const tl_layer *layer, tl_cell cell) {
    if (tli_box_holds(&layer->grid->bounds, cell)) return TL_OK;
    const tl_grid_desc *grid = &layer->grid->desc;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "layer '%s': (%ld, %ld, %ld) is outside its grid of %lu by %lu by %lu",
                    layer->desc.name, (long)cell.x, (long)cell.y, (long)cell.z, (unsigned long)grid->width,
                    (unsigned long)grid->height, (unsigned long)grid->depth);
}

tl_status tl_layer_set(tl_layer *layer, tl_cell cell, const void *value) {
    if (!layer || !layer->desc.size) return tli_refuse_kind(layer, __func__);
    TLI_TRY(check_inside(layer, cell));
    TLI_TRY(tli_admit_value(layer, value));
    return set_bytes(layer, cell, tli_place_in_chunk(cell) * layer->desc.size,
                     value ? value : layer->table->defaults, layer->desc.size);
}

tl_status tl_layer_set_bit(tl_layer *layer, tl_cell cell, bool value) {
    if (!layer || layer->desc.size) return tli_refuse_kind(layer, __func__);
    TLI_TRY(check_inside(layer, cell));
    const size_t offset = (size_t)(cell.y & 63) * sizeof(uint64_t);
    const uint64_t old = tli_load_bits(tli_chunk_or_zeros(layer, tli_corner(layer, cell)) + offset, 8),
                   bit = UINT64_C(1) << (cell.x & 63);
    return set_bytes(layer, cell, offset, &(uint64_t){value ? old | bit : old & ~bit}, sizeof old);
}

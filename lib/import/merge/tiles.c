// Merging the cells of one layer of a map. A layer is remembered as a file, with an entry for each chunk: its
// position, and then its cells.
#include "import/merge/tiles.h"

#define SIDE 16
#define CHUNK_CELLS ((size_t)SIDE * SIDE)

enum { X, Y, Z, FIRST_CELL = TLI_CHUNK_POSITION, ENTRY_CELLS = TLI_CHUNK_TOKENS };

typedef struct chunk {
    uint32_t cells[CHUNK_CELLS];
} chunk;

// Of the chunk's first cell.
static tl_id id_of_corner(tl_cell corner) {
    return (tl_id){(uint64_t)(uint32_t)corner.z << 32 | (uint32_t)corner.y, (uint32_t)corner.x};
}

static tl_cell corner_of_id(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)id.lo, (int32_t)(uint32_t)id.hi, (int32_t)(uint32_t)(id.hi >> 32)};
}

// The chunk that has a cell, and the cell's number in that.
static tl_id locate(tl_cell cell, size_t *number) {
    const int32_t column = (int32_t)((uint32_t)cell.x % SIDE);
    const int32_t row = (int32_t)((uint32_t)cell.y % SIDE);
    *number = (size_t)row * SIDE + (size_t)column;
    return id_of_corner((tl_cell){cell.x - column, cell.y - row, cell.z});
}

static tl_cell cell_of_chunk(tl_id id, size_t number) {
    const tl_cell corner = corner_of_id(id);
    return (tl_cell){corner.x + (int32_t)(number % SIDE), corner.y + (int32_t)(number / SIDE), corner.z};
}

static uint32_t tile_at(const tl_table *chunks, tl_cell cell) {
    size_t number;
    const chunk *found = tl_table_get(chunks, locate(cell, &number));
    return found ? found->cells[number] : 0;
}

static uint32_t held_tile(const tl_layer *layer, tl_cell cell) {
    const void *found = tl_layer_get(layer, cell);
    uint32_t held = 0;
    if (found) memcpy(&held, found, sizeof held);
    return held;
}

/* ---- The two versions of a layer, as tables of chunks ---- */

tl_table *tli_chunks_new(void) {
    return tl_table_new(&(tl_table_desc){.size = sizeof(chunk)});
}

tl_status tli_chunks_add_patch(tl_table *chunks, const tli_tile_patch *patch) {
    for (size_t i = 0; i < patch->count; i++) {
        if (!patch->cells[i]) continue;
        const int32_t x = patch->x + (int32_t)(i % patch->width);
        const int32_t y = patch->y + (int32_t)(i / patch->width);
        size_t number;
        const tl_id id = locate((tl_cell){x, y, patch->z}, &number);
        if (!tl_table_has(chunks, id)) TLI_TRY(tl_table_insert(chunks, id, NULL));
        ((chunk *)tl_table_get_mut(chunks, id))->cells[number] = patch->cells[i];
    }
    return TL_OK;
}

tl_status tli_chunks_recall(tl_table *chunks, const tli_source_file *file) {
    TLI_TRY(tl_table_clear(chunks));
    if (!file) return TL_OK;
    tli_entry_reader reader = {.rows = file->rows};
    tli_entry entry;
    while (tli_next_entry(&reader, &entry)) {
        tli_cell_tokens tokens[ENTRY_CELLS];
        tli_decode_cells(entry.cells, tokens, ENTRY_CELLS);
        chunk old;
        for (size_t i = 0; i < CHUNK_CELLS; i++)
            old.cells[i] = (uint32_t)tokens[FIRST_CELL + i].said;
        const tl_cell corner = {(int32_t)(uint32_t)(tokens[X].said * SIDE),
                                (int32_t)(uint32_t)(tokens[Y].said * SIDE),
                                (int32_t)(uint32_t)tokens[Z].said};
        TLI_TRY(tl_table_set(chunks, id_of_corner(corner), &old));
    }
    return TL_OK;
}

tl_status tli_chunks_remember(tli_import *import, const tl_table *chunks, tl_list *rows) {
    tli_entry_writer writer = {.arena = &import->entries, .column_count = ENTRY_CELLS};
    for (size_t number = 0; number < tl_table_count(chunks); number++) {
        const tl_id id = tl_table_ids(chunks)[number];
        const tl_cell corner = corner_of_id(id);
        uint32_t values[ENTRY_CELLS] = {(uint32_t)corner.x / SIDE, (uint32_t)corner.y / SIDE,
                                        (uint32_t)corner.z};
        memcpy(values + FIRST_CELL, tli_nth_row(chunks, number), sizeof(chunk));
        tli_cell_tokens tokens[ENTRY_CELLS];
        for (size_t i = 0; i < ENTRY_CELLS; i++)
            tokens[i] = (tli_cell_tokens){values[i], values[i]};
        tli_write_entry(&writer, tli_mark_of(id), tokens);
    }
    return tli_finish_entries(&writer, rows);
}

/* ---- Merging them ---- */

static tli_digits text_of_tile(const tl_layer *layer, uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    const bool is_real = tl_layer_describe(layer)->type == TL_F32;
    const tl_value value = is_real ? tl_real(real) : tl_int(bits);
    return tli_number_text(&value, is_real);
}

static tl_status report_tile(const tli_layer_merger *own, tl_cell cell, uint32_t ours, uint32_t theirs) {
    tli_string *subject = &own->import->scratch;
    subject->count = 0;
    tli_string_format(subject, "%s:%s[%d,%d,%d]", own->map->name, own->name, cell.x, cell.y, cell.z);
    const tli_digits texts[] = {text_of_tile(own->layer, ours), text_of_tile(own->layer, theirs)};
    tli_import_conflict(own->import, &(tl_conflict){.subject = tli_string_text(subject),
                                                    .cause = "both have changed it",
                                                    .ours = texts[0].text,
                                                    .theirs = texts[1].text});
    return tli_string_status(subject);
}

static tl_status merge_chunk(const tli_layer_merger *own, tl_id id) {
    static const chunk empty;
    const chunk *old = tl_table_has(own->old_chunks, id) ? tl_table_get(own->old_chunks, id) : &empty;
    const chunk *new = tl_table_has(own->new_chunks, id) ? tl_table_get(own->new_chunks, id) : &empty;
    for (size_t i = 0; i < CHUNK_CELLS; i++) {
        if (old->cells[i] == new->cells[i]) continue;
        const tl_cell cell = cell_of_chunk(id, i);
        const uint32_t held = held_tile(own->layer, cell);
        if (held == new->cells[i]) continue;
        if (held != old->cells[i]) {
            TLI_TRY(report_tile(own, cell, held, new->cells[i]));
            if (!tli_file_wins(own->import)) continue;
        }
        TLI_TRY(TLI_ROOM(TLI_HEAP, own->import->tile_changes, 1));
        TLI_PUSH(own->import->tile_changes, ((tli_tile_change){own->layer, cell, new->cells[i]}));
    }
    return TL_OK;
}

tl_status tli_merge_layer(const tli_layer_merger *own) {
    TLI_ASSERT(tli_holds_tiles(own->layer));
    TLI_TRY(tl_table_set(own->import->merged_layers, tli_id_of_layer(own->layer), NULL));
    for (size_t i = 0; i < tl_table_count(own->new_chunks); i++)
        TLI_TRY(merge_chunk(own, tl_table_ids(own->new_chunks)[i]));
    for (size_t i = 0; i < tl_table_count(own->old_chunks); i++) {
        const tl_id id = tl_table_ids(own->old_chunks)[i];
        if (!tl_table_has(own->new_chunks, id)) TLI_TRY(merge_chunk(own, id));
    }
    return TL_OK;
}

/* ---- The edits of a layer that does not stay where it is ---- */

// The cell's value if the database has painted it, and otherwise NULL.
static const void *painted_value(const tli_layer_merger *own, tl_cell cell) {
    static const bool set = true;
    const size_t size = tl_layer_describe(own->layer)->size;
    if (!size) return tl_layer_get_bit(own->layer, cell) ? &set : NULL;
    if (tli_holds_tiles(own->layer) && held_tile(own->layer, cell) == tile_at(own->old_chunks, cell))
        return NULL;
    const unsigned char *value = tl_layer_get(own->layer, cell);
    for (size_t i = 0; value && i < size; i++)
        if (value[i]) return value;
    return NULL;
}

static tl_status list_cell(const tli_layer_merger *own, tl_cell cell, const void *value,
                           tli_carried_cell **list) {
    const size_t cell_size = tl_layer_describe(own->layer)->size;
    const size_t size = cell_size ? cell_size : sizeof(bool);
    tli_carried_cell *added =
        tli_arena_alloc(&own->import->reading.arena, sizeof *added + size, sizeof(void *));
    if (!added) return TL_ERR_NOMEM;
    added->next = *list;
    added->cell = cell;
    memcpy(added->value, value, size);
    *list = added;
    return TL_OK;
}

typedef tl_status edit_fn(const tli_layer_merger *own, tl_cell cell, const void *value,
                          tli_carried_cell **list);

static tl_status visit_painted_cells(const tli_layer_merger *own, edit_fn *visit, tli_carried_cell **list) {
    const tl_table *table = tl_layer_table(own->layer);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_box box = tl_layer_changed(own->layer, tl_table_ids(table)[i], NULL, tli_nth_row(table, i));
        for (int64_t y = box.min.y; y <= box.max.y; y++) {
            for (int64_t x = box.min.x; x <= box.max.x; x++) {
                const tl_cell cell = {(int32_t)x, (int32_t)y, box.min.z};
                const void *value = painted_value(own, cell);
                if (value) TLI_TRY(visit(own, cell, value, list));
            }
        }
    }
    return TL_OK;
}

tl_status tli_has_painted_cells(const tli_layer_merger *own, bool *has_any) {
    tli_carried_cell *list = NULL;
    TLI_TRY(visit_painted_cells(own, list_cell, &list));
    *has_any = list != NULL;
    return TL_OK;
}

static tl_status carry_edit(const tli_layer_merger *own, tl_cell cell, const void *value,
                            tli_carried_cell **list) {
    const uint32_t said = tile_at(own->new_chunks, cell);
    if (tli_holds_tiles(own->layer) && said != tile_at(own->old_chunks, cell)) {
        const uint32_t held = held_tile(own->layer, cell);
        if (held == said) return TL_OK;
        TLI_TRY(report_tile(own, cell, held, said));
        if (tli_file_wins(own->import)) return TL_OK;
    }
    return list_cell(own, cell, value, list);
}

static tl_status carry_erasures(const tli_layer_merger *own, tli_carried_cell **list) {
    static const uint32_t none = 0;
    for (size_t i = 0; i < tl_table_count(own->old_chunks); i++) {
        const chunk *old = tli_nth_row(own->old_chunks, i);
        for (size_t number = 0; number < CHUNK_CELLS; number++) {
            const tl_cell cell = cell_of_chunk(tl_table_ids(own->old_chunks)[i], number);
            if (old->cells[number] && !held_tile(own->layer, cell))
                TLI_TRY(carry_edit(own, cell, &none, list));
        }
    }
    return TL_OK;
}

tl_status tli_carry_layer(const tli_layer_merger *own) {
    tli_carried_cell *cells = NULL;
    TLI_TRY(visit_painted_cells(own, carry_edit, &cells));
    if (tli_holds_tiles(own->layer)) TLI_TRY(carry_erasures(own, &cells));
    const tl_layer_desc *old = tl_layer_describe(own->layer);
    tli_carried_layer *carried = tli_arena_array(&own->import->reading.arena, 1, sizeof *carried);
    const char *name = tli_import_copy(own->import, own->name);
    if (!carried || !name) return TL_ERR_NOMEM;
    *carried =
        (tli_carried_layer){.next = own->map->carried,
                            .desc = {.name = name, .size = old->size, .type = old->type, .sparse = true},
                            .cells = cells};
    own->map->carried = carried;
    return TL_OK;
}

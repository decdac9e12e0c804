// Records that were made before their table's description changed. They point at a ghost of the old
// description, and are converted to the present one when they are applied or published.
#include "db/txn/txn.h"

static tl_status conversion_from(const tli_table_state *state, const tli_conversion **conversion) {
    tli_ghost *ghost = state->db->catalog.ghost;
    TLI_ASSERT(ghost->table_state == state);
    const uint64_t version = state->origin->db->catalog.version;
    *conversion = &ghost->conversion;
    if (ghost->converted_at == version) return TL_OK;
    ghost->converted_at = 0;
    tli_arena_reset(&ghost->arena);
    TLI_TRY(tli_conversion_new(state->origin->table, state->table, &ghost->arena, &ghost->conversion));
    ghost->converted_at = version;
    return TL_OK;
}

// Replaces `*row` by a copy of `base` that is overlaid with it.
static tl_status overlay_converted(const tli_conversion *conversion, tl_id id, const void *base,
                                   const void **row, tli_arena *arena) {
    void *converted = tli_arena_alloc(arena, conversion->to->size, 16);
    if (!converted) return TL_ERR_NOMEM;
    tli_copy(converted, base, conversion->to->size);
    TLI_TRY(tli_convert(conversion, id, converted, *row, arena));
    *row = converted;
    return TL_OK;
}

tl_status tli_edit_convert(tli_edit *edit, const tli_conversion *conversion, tli_arena *arena) {
    const tl_table *table = conversion->to;
    if (edit->before) {
        const void *present = tl_table_get_or_default(table, edit->id);
        TLI_TRY(overlay_converted(conversion, edit->id, present, &edit->before, arena));
    }
    if (!edit->after) return TL_OK;
    return overlay_converted(conversion, edit->id, edit->before ? edit->before : table->defaults,
                             &edit->after, arena);
}

// A reference that was dropped and has come back has another link, so it is found by its field.
static tl_status update_edge_of_reference(tli_edit *edit) {
    const tli_edges *old = edit->table_state->link->edges;
    const tli_table_state *holder = old->holder->origin;
    const tli_conversion *conversion;
    TLI_TRY(conversion_from(old->holder, &conversion));
    edit->table_state = NULL;
    for (size_t i = 0; i < holder->refs.count; i++) {
        const tli_edges *edges = holder->refs.data[i]->edges;
        if (tli_ref_converts(conversion, old->ref, edges->ref)) edit->table_state = edges->table_state;
    }
    return TL_OK;
}

tl_status tli_edit_update(tli_edit *edit, tli_arena *arena) {
    const tli_table_state *ghost = edit->table_state;
    TLI_ASSERT(ghost->origin);
    if (ghost->link && ghost->link->edges->holder) return update_edge_of_reference(edit);
    edit->table_state = ghost->origin;
    if (ghost->link || ghost->layer) return TL_OK;
    const tli_conversion *conversion;
    TLI_TRY(conversion_from(ghost, &conversion));
    if (!conversion->plan.same) TLI_TRY(tli_check_renames(conversion->to, conversion->from));
    return tli_edit_convert(edit, conversion, arena);
}

tl_status tli_row_update(tli_table_state *state, const void *row, tli_arena *arena, void **updated) {
    const tl_table *table = tli_live_state(state)->table;
    void *copy;
    if (state->origin && !state->link) {
        const tli_conversion *conversion;
        TLI_TRY(conversion_from(state, &conversion));
        TLI_TRY(tli_convert_what_fits(conversion, row, arena, &copy));
    } else {
        copy = tli_arena_alloc(arena, table->size, 16);
        if (!copy) return TL_ERR_NOMEM;
        tli_copy(copy, row, table->size);
    }
    TLI_TRY(tli_row_own(table, &table->allocator, copy, NULL));
    *updated = copy;
    return TL_OK;
}

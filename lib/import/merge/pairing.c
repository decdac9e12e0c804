// Finding the old row of each of the sheet's rows that has a key or an id.
#include "import/merge/merge.h"

// The same for every row that said the same in the key's columns, in one file or, with TLI_NO_POSITION, in
// any.
static tl_id id_of_said_key(const uint64_t *tokens, size_t count, size_t old_file) {
    const tl_id id = tli_id_of_tokens(tokens, count);
    return (tl_id){id.hi + old_file, id.lo};
}

// Whether the table has deleted an old row, or given it another key that the sheet does not have.
static bool is_displaced(const tli_table_plan *plan, const tl_table *found, uint32_t number) {
    const tl_id id = tli_id_with_mark(plan->merge, plan->merge->old_rows.data[number].entry.mark);
    return tl_id_is_nil(id) || !tl_table_has(found, id);
}

static bool has_same_key(tli_import *import, const tli_table_plan *plan, uint32_t number) {
    const tli_table_merge *merge = plan->merge;
    const void *row =
        tl_table_get(plan->table, tli_id_with_mark(merge, merge->old_rows.data[number].entry.mark));
    for (size_t i = 0; row && i < plan->key_count; i++) {
        const size_t slot = merge->slot_of_column[plan->keys[i]];
        if (tli_token_of_field(import, plan->table, row, merge->field_of_slot[slot]) !=
            merge->cells[slot].stored)
            return false;
    }
    return row != NULL;
}

// Fills `displaced` with those old rows, by their keys as the files had them. `found` has the ids of the
// sheet's rows.
static tl_status list_displaced(tli_import *import, const tli_table_plan *plan, const tl_table *found,
                                tl_table *displaced) {
    const tli_table_merge *merge = plan->merge;
    for (uint32_t number = 0; number < merge->old_rows.count; number++) {
        if (!is_displaced(plan, found, number)) continue;
        tli_decode_old_row(merge, number, merge->cells);
        if (!tli_cells_have_key(plan, merge->cells) || has_same_key(import, plan, number)) continue;
        uint64_t key[TL_MAX_KEY_FIELDS];
        for (size_t i = 0; i < plan->key_count; i++)
            key[i] = merge->cells[merge->slot_of_column[plan->keys[i]]].said;
        const size_t file = merge->old_rows.data[number].file;
        TLI_TRY(tl_table_set(displaced, id_of_said_key(key, plan->key_count, file), &number));
        TLI_TRY(tl_table_set(displaced, id_of_said_key(key, plan->key_count, TLI_NO_POSITION), &number));
    }
    return TL_OK;
}

// Another file's row counts only if the table has none with this key now.
static uint32_t find_displaced(tli_import *import, const tli_table_plan *plan, const tli_origin *origin,
                               const tl_table *displaced, size_t row) {
    if (!tl_table_count(displaced) || tl_id_is_nil(plan->row_keys.data[row])) return TLI_UNRANKED;
    uint64_t key[TL_MAX_KEY_FIELDS];
    for (size_t i = 0; i < plan->key_count; i++)
        key[i] = tli_token_of_cell(import, plan, row, plan->keys[i]);
    const uint32_t *number = NULL;
    if (origin->old_file != TLI_NO_POSITION)
        number = tl_table_get(displaced, id_of_said_key(key, plan->key_count, origin->old_file));
    if (!number && !tl_table_has(plan->table, plan->ids[row]))
        number = tl_table_get(displaced, id_of_said_key(key, plan->key_count, TLI_NO_POSITION));
    return number ? *number : TLI_UNRANKED;
}

// `found` gets the id of a row that is paired by its former key.
static tl_status pair_row(tli_import *import, tli_table_plan *plan, const tli_origin *origin, size_t row,
                          tl_table *found, const tl_table *displaced) {
    tli_table_merge *merge = plan->merge;
    uint32_t partner = find_displaced(import, plan, origin, displaced, row);
    if (partner != TLI_UNRANKED && !is_displaced(plan, found, partner)) partner = TLI_UNRANKED;
    if (partner != TLI_UNRANKED) {
        const tl_id id = tli_id_with_mark(merge, merge->old_rows.data[partner].entry.mark);
        if (!tl_id_is_nil(id)) {
            plan->ids[row] = id;
            TLI_TRY(tl_table_insert(found, id, NULL));
        }
    } else if (!tl_id_is_nil(plan->ids[row])) {
        partner = tli_best_old_row(merge, origin, tli_mark_of(plan->ids[row]));
    }
    merge->partners[row] = partner;
    if (partner != TLI_UNRANKED) merge->old_rows.data[partner].is_paired = true;
    return TL_OK;
}

static tl_status pair_named_rows(tli_import *import, tli_table_plan *plan, tl_table *found,
                                 tl_table *displaced) {
    if (plan->key_count) {
        TLI_TRY(tl_table_reserve(found, plan->sheet.height));
        for (size_t row = 0; row < plan->sheet.height; row++)
            if (!tl_id_is_nil(plan->ids[row])) TLI_TRY(tl_table_set(found, plan->ids[row], NULL));
        TLI_TRY(list_displaced(import, plan, found, displaced));
    }
    for (size_t i = 0; i < plan->origins.count; i++) {
        const tli_origin *origin = &plan->origins.data[i];
        for (size_t row = origin->first; row < origin->end; row++)
            TLI_TRY(pair_row(import, plan, origin, row, found, displaced));
    }
    return tli_string_status(&import->scratch);
}

tl_status tli_pair_rows(tli_import *import, tli_table_plan *plan) {
    tli_table_merge *merge = plan->merge;
    if (!merge->old_rows.count && !tl_table_count(plan->table)) return TL_OK;
    merge->partners = tli_arena_array(&import->reading.arena, plan->sheet.height, sizeof *merge->partners);
    tl_table *found = tl_table_new(&(tl_table_desc){0});
    tl_table *displaced = tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t)});
    tl_status status = merge->partners && found && displaced ? TL_OK : TL_ERR_NOMEM;
    if (status == TL_OK) status = pair_named_rows(import, plan, found, displaced);
    tl_table_free(found);
    tl_table_free(displaced);
    TLI_TRY(status);
    return tli_pair_keyless_rows(import, plan);
}

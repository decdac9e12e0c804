// Finding the old row of each of the sheet's rows that has a key or an id.
//
// An old row is *displaced* if the table has deleted it or given it another key. A row of the sheet may then
// mean it by its former key, or by its present one if the sheet has followed. Keys can be swapped or used
// again, so where those two disagree, the other cells decide.
#include <stdlib.h>

#include "import/merge/merge.h"

// In the order in which they win, if the cells are as much alike.
typedef enum claim_kind { BY_NEW_KEY, BY_FORMER_KEY, BY_REUSED_KEY } claim_kind;

// That a row of the sheet is a displaced old row.
typedef struct claim {
    size_t row;
    uint32_t old_row;
    claim_kind kind;
    size_t equal_cells;
} claim;

typedef struct pairer {
    tli_import *import;
    tli_table_plan *plan;
    tl_table *by_key;    // from id_of_said_key() to a displaced old row
    tl_table *displaced; // from their marks to whether a row of the sheet has won them
    TLI_VEC(claim) claims;
} pairer;

// The same for every row that said the same in the key's columns, in one file or, with TLI_NO_POSITION, in
// any.
static tl_id id_of_said_key(const uint64_t *tokens, size_t count, size_t old_file) {
    const tl_id id = tli_id_of_tokens(tokens, count);
    return (tl_id){id.hi + old_file, id.lo};
}

static bool is_displaced(const pairer *own, tl_id id) {
    return tl_table_count(own->displaced) && tl_table_has(own->displaced, tli_id_of_mark(tli_mark_of(id)));
}

/* ---- The displaced rows ---- */

// `merge->cells` has the old row's.
static bool has_same_key(const pairer *own, uint64_t mark) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    const void *row = tl_table_get(plan->table, tli_id_with_mark(merge, mark));
    for (size_t i = 0; row && i < plan->key_count; i++) {
        const size_t slot = merge->slot_of_column[plan->keys[i]];
        const size_t field = merge->field_of_slot[slot];
        if (tli_token_of_field(own->import, plan->table, row, field) != merge->cells[slot].stored)
            return false;
        const bool is_reference = tli_nth_field(plan->table, field)->type == TL_REF;
        if (is_reference && tli_former_key_of(own->import, tl_row_field(plan->table, row, field).as.id))
            return false;
    }
    return row != NULL;
}

static tl_status list_displaced(const pairer *own) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    for (uint32_t number = 0; number < merge->old_rows.count; number++) {
        const tli_old_row *old = &merge->old_rows.data[number];
        tli_decode_old_row(merge, number, merge->cells);
        if (!tli_cells_have_key(plan, merge->cells) || has_same_key(own, old->entry.mark)) continue;
        uint64_t key[TL_MAX_KEY_FIELDS];
        for (size_t i = 0; i < plan->key_count; i++)
            key[i] = merge->cells[merge->slot_of_column[plan->keys[i]]].said;
        TLI_TRY(tl_table_set(own->by_key, id_of_said_key(key, plan->key_count, old->file), &number));
        TLI_TRY(tl_table_set(own->by_key, id_of_said_key(key, plan->key_count, TLI_NO_POSITION), &number));
        TLI_TRY(tl_table_set(own->displaced, tli_id_of_mark(old->entry.mark), NULL));
    }
    return TL_OK;
}

// A reference in the key may have followed its target's new key.
static uint32_t find_by_former_key(const pairer *own, size_t row, size_t old_file) {
    const tli_table_plan *plan = own->plan;
    uint64_t keys[2][TL_MAX_KEY_FIELDS];
    for (size_t i = 0; i < plan->key_count; i++) {
        keys[0][i] = tli_token_of_cell(own->import, plan, row, plan->keys[i]);
        keys[1][i] = tli_former_token(own->import, plan->columns[plan->keys[i]].target, keys[0][i]);
    }
    for (size_t i = 0; i < 2; i++) {
        const uint32_t *number =
            tl_table_get(own->by_key, id_of_said_key(keys[i], plan->key_count, old_file));
        if (number) return *number;
    }
    return TLI_UNRANKED;
}

/* ---- Claims on them ---- */

static tl_status add_claim(pairer *own, size_t row, uint32_t old_row, claim_kind kind) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    claim made = {row, old_row, kind, 0};
    tli_decode_old_row(merge, old_row, merge->cells);
    for (size_t column = 0; column < merge->own_width; column++) {
        if (column == plan->id_column || plan->fields[plan->columns[column].field].key) continue;
        if (tli_token_of_cell(own->import, plan, row, column) ==
            merge->cells[merge->slot_of_column[column]].said)
            made.equal_cells++;
    }
    TLI_TRY(TLI_ROOM(TLI_HEAP, own->claims, 1));
    TLI_PUSH(own->claims, made);
    return TL_OK;
}

// Gives the row the partner that it has unless it wins a claim.
static tl_status pair_or_claim(pairer *own, const tli_origin *origin, size_t row) {
    const tli_table_plan *plan = own->plan;
    const tl_id id = plan->ids[row];
    const uint32_t present =
        tl_id_is_nil(id) ? TLI_UNRANKED : tli_best_old_row(plan->merge, origin, tli_mark_of(id));
    plan->merge->partners[row] = present;
    if (!tl_table_count(own->displaced) || tl_id_is_nil(plan->row_keys.data[row])) return TL_OK;
    const bool is_there = tl_table_has(plan->table, id);
    const bool has_moved_here = is_there && is_displaced(own, id);
    uint32_t former = TLI_UNRANKED;
    if (origin->old_file != TLI_NO_POSITION) former = find_by_former_key(own, row, origin->old_file);
    // Another file's row counts only if no row is settled under this key.
    if (former == TLI_UNRANKED && (!is_there || has_moved_here))
        former = find_by_former_key(own, row, TLI_NO_POSITION);
    if (former != TLI_UNRANKED) TLI_TRY(add_claim(own, row, former, BY_FORMER_KEY));
    if (!has_moved_here) return TL_OK;
    return add_claim(own, row, present, former == TLI_UNRANKED ? BY_NEW_KEY : BY_REUSED_KEY);
}

static int compare_claims(const void *a, const void *b) {
    const claim *first = a;
    const claim *second = b;
    if (first->equal_cells != second->equal_cells) return first->equal_cells > second->equal_cells ? -1 : 1;
    if (first->kind != second->kind) return first->kind < second->kind ? -1 : 1;
    return (first->row > second->row) - (first->row < second->row);
}

// An old row that has been deleted is merged with any row that has been added under its key since.
static void grant(const pairer *own, claim won) {
    tli_table_plan *plan = own->plan;
    const tl_id id = tli_id_with_mark(plan->merge, plan->merge->old_rows.data[won.old_row].entry.mark);
    const bool is_another =
        tl_table_has(plan->table, plan->ids[won.row]) && is_displaced(own, plan->ids[won.row]);
    if (!tl_id_is_nil(id) || is_another) plan->ids[won.row] = id;
    plan->merge->partners[won.row] = won.old_row;
}

static tl_status settle_claims(pairer *own) {
    tli_table_plan *plan = own->plan;
    if (!own->claims.count) return TL_OK;
    bool *has_won = tli_arena_array(&own->import->reading.arena, plan->sheet.height, sizeof *has_won);
    if (!has_won) return TL_ERR_NOMEM;
    qsort(own->claims.data, own->claims.count, sizeof(claim), compare_claims);
    for (size_t i = 0; i < own->claims.count; i++) {
        const claim next = own->claims.data[i];
        const uint64_t mark = plan->merge->old_rows.data[next.old_row].entry.mark;
        bool *is_taken = tl_table_get_mut(own->displaced, tli_id_of_mark(mark));
        if (has_won[next.row] || *is_taken) continue;
        has_won[next.row] = true;
        *is_taken = true;
        grant(own, next);
    }
    for (size_t i = 0; i < own->claims.count; i++) {
        const claim lost = own->claims.data[i];
        if (has_won[lost.row] || lost.kind == BY_FORMER_KEY) continue;
        return TLI_FAIL_CELL(
            TL_ERR_CONFLICT, &plan->sheet, lost.row, plan->keys[0],
            "the database has given the key '%s' to another of the file's rows; change one of the two",
            tli_excerpt(tli_cell(&plan->sheet, lost.row, plan->keys[0])).text);
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status pair_named_rows(pairer *own) {
    const tli_table_plan *plan = own->plan;
    const tli_table_merge *merge = plan->merge;
    if (plan->key_count) TLI_TRY(list_displaced(own));
    for (size_t i = 0; i < plan->origins.count; i++) {
        const tli_origin *origin = &plan->origins.data[i];
        for (size_t row = origin->first; row < origin->end; row++)
            TLI_TRY(pair_or_claim(own, origin, row));
    }
    TLI_TRY(settle_claims(own));
    for (size_t row = 0; row < plan->sheet.height; row++)
        if (merge->partners[row] != TLI_UNRANKED) merge->old_rows.data[merge->partners[row]].is_paired = true;
    return tli_string_status(&own->import->scratch);
}

tl_status tli_pair_rows(tli_import *import, tli_table_plan *plan) {
    tli_table_merge *merge = plan->merge;
    if (!merge->old_rows.count && !tl_table_count(plan->table)) return TL_OK;
    merge->partners = tli_arena_array(&import->reading.arena, plan->sheet.height, sizeof *merge->partners);
    pairer own = {.import = import,
                  .plan = plan,
                  .by_key = tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t)}),
                  .displaced = tl_table_new(&(tl_table_desc){.size = sizeof(bool)})};
    const tl_status status =
        merge->partners && own.by_key && own.displaced ? pair_named_rows(&own) : TL_ERR_NOMEM;
    tl_table_free(own.by_key);
    tl_table_free(own.displaced);
    TLI_RELEASE(TLI_HEAP, own.claims);
    TLI_TRY(status);
    return tli_pair_keyless_rows(import, plan);
}

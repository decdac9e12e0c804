// The rows that the old files had, and finding them and the table's rows by their marks.
#include "import/merge/merge.h"

uint64_t tli_mark_of_edge(tl_edge edge) {
    return tli_mark_of(tl_id_from_data(edge.from, &edge.to, sizeof edge.to));
}

uint32_t tli_first_old_row(const tli_table_merge *merge, uint64_t mark) {
    const uint32_t *first = tl_table_get(merge->first_by_mark, tli_id_of_mark(mark));
    return first ? *first : TLI_UNRANKED;
}

uint32_t tli_best_old_row(const tli_table_merge *merge, const tli_origin *origin, uint64_t mark) {
    const uint32_t first = tli_first_old_row(merge, mark);
    for (uint32_t at = first; at != TLI_UNRANKED; at = merge->old_rows.data[at].next)
        if (merge->old_rows.data[at].file == origin->old_file) return at;
    return first;
}

tl_id tli_id_with_mark(const tli_table_merge *merge, uint64_t mark) {
    const tl_id *id = tl_table_get(merge->ids_by_mark, tli_id_of_mark(mark));
    return id ? *id : tl_id_nil();
}

// What an old file said of a field that has been dropped since counts for nothing.
void tli_decode_old_row(const tli_table_merge *merge, uint32_t number, tli_cell_tokens *cells) {
    TLI_ASSERT(number < merge->old_rows.count);
    tli_decode_cells(merge->old_rows.data[number].entry.cells, cells, merge->slots.count);
    for (size_t slot = 0; slot < merge->slots.count; slot++)
        if (merge->field_of_slot[slot] == TLI_NO_POSITION) cells[slot] = (tli_cell_tokens){0};
}

bool tli_cells_have_key(const tli_table_plan *plan, const tli_cell_tokens *cells) {
    for (size_t i = 0; i < plan->key_count; i++) {
        const size_t slot = plan->merge->slot_of_column[plan->keys[i]];
        if (slot == TLI_NO_POSITION || !cells[slot].said) return false;
    }
    return plan->key_count != 0;
}

/* ---- A table of which nothing is remembered ---- */

static void write_own_rows(tli_import *import, const tli_table_plan *plan, tli_entry_writer *writer) {
    const tli_table_merge *merge = plan->merge;
    for (tl_id id = tl_table_id_at(plan->table, 0); !tl_id_is_nil(id);
         id = tl_table_id_after(plan->table, id)) {
        const void *row = tl_table_get(plan->table, id);
        for (size_t slot = 0; slot < merge->slots.count; slot++) {
            const size_t field = merge->field_of_slot[slot];
            const uint64_t token =
                field == TLI_NO_POSITION ? 0 : tli_token_of_field(import, plan->table, row, field);
            merge->cells[slot] = (tli_cell_tokens){token, token};
        }
        tli_write_entry(writer, tli_mark_of(id), merge->cells);
    }
}

// As if a file had said just what the table holds. So the file that is being imported wins.
static tl_status make_up_old_file(tli_import *import, tli_table_plan *plan) {
    tli_table_merge *merge = plan->merge;
    tli_entry_writer writer = {.arena = &import->reading.arena, .column_count = merge->slots.count};
    if (plan->is_link) {
        for (size_t i = 0; i < tli_count_edges(plan); i++)
            tli_write_entry(&writer, tli_mark_of_edge(tli_nth_edge(plan->link, i)), NULL);
    } else {
        write_own_rows(import, plan, &writer);
    }
    tli_old_file old = {
        .file.path = TLI_NAMELESS, .origin = TLI_NO_POSITION, .is_gone = true, .is_obsolete = true};
    TLI_TRY(tli_finish_entries(&writer, &old.file.rows));
    TLI_TRY(TLI_ROOM(TLI_HEAP, merge->old_files, 1));
    TLI_PUSH(merge->old_files, old);
    return tli_string_status(&import->scratch);
}

/* ---- The whole ---- */

static tl_status list_entries(tli_table_merge *merge, uint32_t number) {
    tli_old_file *old = &merge->old_files.data[number];
    tli_entry_reader reader = {.rows = old->file.rows};
    tli_old_row row = {.file = number};
    old->first = merge->old_rows.count;
    while (tli_next_entry(&reader, &row.entry)) {
        const uint32_t own = (uint32_t)merge->old_rows.count;
        row.next = tli_first_old_row(merge, row.entry.mark);
        TLI_TRY(TLI_ROOM(TLI_HEAP, merge->old_rows, 1));
        TLI_PUSH(merge->old_rows, row);
        TLI_TRY(tl_table_set(merge->first_by_mark, tli_id_of_mark(row.entry.mark), &own));
    }
    old->end = merge->old_rows.count;
    return TL_OK;
}

static tl_status list_marks(const tli_table_plan *plan) {
    tl_table *ids_by_mark = plan->merge->ids_by_mark;
    TLI_TRY(tl_table_reserve(ids_by_mark, tl_table_count(plan->table)));
    for (size_t i = 0; i < tl_table_count(plan->table); i++) {
        const tl_id id = tl_table_ids(plan->table)[i];
        TLI_TRY(tl_table_set(ids_by_mark, tli_id_of_mark(tli_mark_of(id)), &id));
    }
    return TL_OK;
}

tl_status tli_list_old_rows(tli_import *import, tli_table_plan *plan) {
    tli_table_merge *merge = plan->merge;
    const size_t count = plan->is_link ? tli_count_edges(plan) : tl_table_count(plan->table);
    if (!count && !merge->source) return TL_OK;
    if (!merge->source) TLI_TRY(make_up_old_file(import, plan));
    merge->first_by_mark = tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t)});
    merge->ids_by_mark = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    if (!merge->first_by_mark || !merge->ids_by_mark) return TL_ERR_NOMEM;
    TLI_TRY(tl_table_reserve(merge->first_by_mark, count));
    for (uint32_t i = 0; i < merge->old_files.count; i++)
        TLI_TRY(list_entries(merge, i));
    plan->old_marks = merge->first_by_mark;
    return list_marks(plan);
}

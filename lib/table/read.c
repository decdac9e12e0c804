// Reading one row, or the arrays.
//
// Look-ups in a large table overlap their cache misses only as far as the processor can see ahead, so the
// speed of a get is set by how few instructions it has. Whatever is rare is a tail call, to keep it free of a
// frame.
#include "table/table.h"

void tli_table_set_pending(tl_table *table, bool has_pending_writes) {
    static _Alignas(TLI_CACHE_LINE) const tli_group all_passed = {.passed = UINT16_MAX};
    table->has_pending_writes = has_pending_writes;
    table->front = has_pending_writes ? (tli_group *)&all_passed : table->index.groups;
    table->front_mask = has_pending_writes ? 0 : table->index.mask;
}

TLI_NOINLINE static const void *search(const tl_table *table, tl_id id) {
    const tli_place place = tli_index_search(&table->index, table->head.ids, id, tli_table_hash(table, id));
    const void *stored = place.group ? tli_table_row(table, tli_row_at(place)) : NULL;
    return table->has_pending_writes ? table->ops->look_up(table, id, stored) : stored;
}

TLI_INLINE const void *look_up(const tl_table *table, tl_id id) {
    if (TLI_UNLIKELY(!table)) return NULL;
    const tli_index front = {.groups = table->front, .mask = table->front_mask};
    tli_place place;
    const tli_guess guess = tli_index_guess(&front, table->head.ids, id, tli_table_hash(table, id), &place);
    if (TLI_LIKELY(guess == TLI_FOUND)) return tli_table_row(table, tli_row_at(place));
    return guess == TLI_ABSENT ? NULL : search(table, id);
}

const void *tl_table_get(const tl_table *table, tl_id id) {
    return look_up(table, id);
}

tl_status tl_private_table_lend(tl_table *table, const void *row) {
    return TLI_CALL_OP(table, lend, table, row);
}

TLI_NOINLINE static void *get_lent(tl_table *table, tl_id id) {
    const void *row = look_up(table, id);
    return row && tl_private_table_lend(table, row) == TL_OK ? (void *)row : NULL;
}

void *tl_table_get_mut(tl_table *table, tl_id id) {
    return table && table->head.lends ? get_lent(table, id) : (void *)look_up(table, id);
}

bool tl_table_has(const tl_table *table, tl_id id) {
    return look_up(table, id) != NULL;
}

const void *tl_table_get_or_default(const tl_table *table, tl_id id) {
    const void *row = look_up(table, id);
    return row || !table ? row : table->defaults;
}

size_t tl_table_count(const tl_table *table) {
    return table ? table->head.count : 0;
}

const tl_id *tl_table_ids(const tl_table *table) {
    return table ? table->head.ids : NULL;
}

const void *tl_table_rows(const tl_table *table) {
    return table ? table->head.rows : NULL;
}

void *tl_table_rows_mut(tl_table *table) {
    if (!table || (table->head.lends && tl_private_table_lend(table, NULL) != TL_OK)) return NULL;
    return table->head.rows;
}

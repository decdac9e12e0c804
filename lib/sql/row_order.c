// Listing the rows of an ordered table in its order, which a statement without ORDER BY then has too.
//
// Such rows mostly lie in memory in that order, so a row's position is first tried as its number.
#include <stdlib.h>

#include "sql/vtab.h"

void tli_sql_list_in_order(const tli_sql_relation *relation, size_t count, tli_sql_rows *rows) {
    TLI_ASSERT(rows->count == 0 && count <= rows->capacity);
    rows->count = tl_table_list(relation->info.table, 0, rows->ids, count);
    size_t located = 0;
    for (; located < rows->count && tli_sql_row_is_at(relation, located, rows->ids[located]); located++)
        rows->numbers[located] = (uint32_t)located;
    rows->located = located;
}

// That of a row that has gone comes after all others.
static size_t position_of(const tli_sql_relation *relation, const tli_sql_rows *rows, size_t at) {
    const tl_table *table = relation->info.table;
    const tl_id id = rows->ids[at];
    if (at < rows->located && tl_id_equal(tl_table_id_at(table, rows->numbers[at]), id))
        return rows->numbers[at];
    return tl_table_position(table, id);
}

static bool are_in_order(const tli_sql_relation *relation, const tli_sql_rows *rows) {
    size_t previous = 0;
    for (size_t at = 0; at < rows->count; at++) {
        const size_t position = position_of(relation, rows, at);
        if (position < previous) return false;
        previous = position;
    }
    return true;
}

typedef struct placed_row {
    tl_id id;
    size_t position;
} placed_row;

static int by_position(const void *first, const void *second) {
    const placed_row *a = first;
    const placed_row *b = second;
    if (a->position == b->position) return 0;
    return a->position < b->position ? -1 : 1;
}

void tli_sql_sort_by_position(const tli_sql_relation *relation, tli_sql_rows *rows) {
    if (rows->count < 2 || are_in_order(relation, rows)) return;
    const size_t size = rows->count * sizeof(placed_row);
    placed_row *placed = NULL;
    if (tli_array_fits(rows->count, sizeof *placed))
        placed = tli_alloc(&tli_sql_allocator, size, _Alignof(placed_row));
    if (!placed) {
        rows->failed = true;
        return;
    }
    for (size_t at = 0; at < rows->count; at++)
        placed[at] = (placed_row){rows->ids[at], position_of(relation, rows, at)};
    qsort(placed, rows->count, sizeof *placed, by_position);
    for (size_t at = 0; at < rows->count; at++)
        rows->ids[at] = placed[at].id;
    rows->located = 0;
    tli_free(&tli_sql_allocator, placed, size, _Alignof(placed_row));
}

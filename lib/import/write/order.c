// Putting a table's rows in the order of their files.
#include "import/write/write.h"

// The rows that a file has not moved stay where the table has them. Each other one follows the row that it
// follows in the file.
static tl_status write_file_order(tl_table *table, const tl_id *ids, const uint32_t *ranks, size_t count,
                                  tli_arena *arena) {
    const bool *stays = tli_longest_rise(ranks, count, arena);
    if (!stays) return TL_ERR_NOMEM;
    size_t first = 0;
    while (first < count && !stays[first])
        first++;
    if (first == count) return tl_table_arrange(table, ids, count);
    for (size_t row = 0; row < first; row++)
        TLI_TRY(tl_table_move(table, ids[row], ids[first]));
    for (size_t row = first + 1; row < count; row++) {
        if (stays[row]) continue;
        const tl_id next = tl_table_id_after(table, ids[row - 1]);
        if (!tl_id_equal(next, ids[row])) TLI_TRY(tl_table_move(table, ids[row], next));
    }
    return TL_OK;
}

tl_status tli_write_order(tli_import *import, const tli_table_plan *plan) {
    if (import->reading.desc->overwrite) return tl_table_arrange(plan->table, plan->ids, plan->sheet.height);
    tli_arena arena = {0};
    tl_status status = TL_OK;
    size_t first = 0;
    for (size_t i = 0; i < plan->origins.count && status == TL_OK; i++) {
        const size_t end = plan->origins.data[i].written_end;
        status =
            write_file_order(plan->table, plan->ids + first, plan->merge->ranks + first, end - first, &arena);
        tli_arena_reset(&arena);
        first = end;
    }
    tli_arena_free(&arena);
    return status;
}

// Comparing the orders of an ordered table's rows, for the diff and the merge.
#include "base/rise.h"
#include "text/diff/diff.h"
#include "tool/keys.h"

bool *tli_rows_that_stay(const tli_part *before, const tli_part *after, const tli_part *also_in,
                         tli_arena *arena) {
    TLI_ASSERT(before->ordered && after->ordered);
    uint32_t *ranks = tli_arena_array(arena, after->lines.count, sizeof *ranks);
    if (!ranks) return NULL;
    for (size_t i = 0; i < after->lines.count; i++) {
        const tli_line *row = &after->lines.data[i];
        const tli_line *old = tli_part_find(before, row);
        const bool counts = old && (!also_in || tli_part_find(also_in, row));
        ranks[i] = counts ? (uint32_t)(old - before->lines.data) : TLI_UNRANKED;
    }
    return tli_longest_rise(ranks, after->lines.count, arena);
}

void tli_name_place(tli_string *out, const tli_part *table, const tli_line *row, const tl_db *db) {
    tli_emit_text(out, "place of ");
    tli_name_line(out, table, row, db);
}

void tli_show_place(tli_string *out, const tli_part *table, const tli_line *row, const tl_db *db) {
    const size_t position = (size_t)(row - table->lines.data);
    TLI_ASSERT(position < table->lines.count);
    tli_string_format(out, "row %zu", position + 1);
    if (!position) return;
    tli_emit_text(out, ", after ");
    tli_string_entity(out, db, table->lines.data[position - 1].id);
}

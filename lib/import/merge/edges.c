// Merging a link's edges. An edge has no cells, so the two sides cannot be in conflict.
#include "import/merge/merge.h"

// If both ends are in one table, nothing else shows that the columns have changed places.
static void warn_of_reversal(const tli_import *import, const tli_table_plan *plan) {
    size_t reversed = 0;
    for (size_t row = 0; plan->link && row < plan->sheet.height; row++) {
        const tl_edge edge = tli_planned_edge(plan, row);
        if (tl_link_has(plan->link, edge.to, edge.from) && !tl_link_has(plan->link, edge.from, edge.to))
            reversed++;
    }
    if (2 * reversed > plan->sheet.height)
        tli_warn(&import->reading,
                 "%s: most of its edges are the reverse of those that '%s' has; its sources are taken from "
                 "the column '%s'",
                 plan->sheet.path, plan->sheet.table, plan->sheet.names[plan->source_column]);
}

static tl_status merge_edge(tli_import *import, tli_table_plan *plan, const tli_origin *origin, size_t row,
                            tli_entry_writer *writer) {
    tli_table_merge *merge = plan->merge;
    const tl_edge edge = tli_planned_edge(plan, row);
    const uint64_t mark = tli_mark_of_edge(tli_turn_edge(plan, edge));
    const bool is_repeat = tl_table_has(merge->edges, tli_id_of_mark(mark));
    const bool is_deleted = tli_first_old_row(merge, mark) != TLI_UNRANKED &&
                            !tl_link_has(plan->link, edge.from, edge.to) && !import->reading.desc->overwrite;
    if (is_repeat || is_deleted) plan->ids[2 * row] = tl_id_nil();
    if (is_repeat) return TL_OK;
    if (is_deleted) import->counts.kept++;
    tli_write_entry(writer, mark, NULL);
    tli_note_shared_row(plan, origin, mark);
    return tl_table_insert(merge->edges, tli_id_of_mark(mark), NULL);
}

static tl_status merge_origin(tli_import *import, tli_table_plan *plan, tli_origin *origin) {
    tli_entry_writer writer = {.arena = &import->entries};
    tl_status status = TL_OK;
    for (size_t row = origin->first; row < origin->end && status == TL_OK; row++)
        status = merge_edge(import, plan, origin, row, &writer);
    const tl_status finished = tli_finish_entries(&writer, &origin->file.rows);
    return status == TL_OK ? finished : status;
}

static tl_status list_stale_edges(const tli_import *import, tli_table_plan *plan) {
    tli_leftovers tally = {0};
    for (size_t i = 0; i < tli_count_edges(plan); i++) {
        const tl_edge edge = tli_nth_edge(plan->link, i);
        const uint64_t mark = tli_mark_of_edge(edge);
        if (tl_table_has(plan->merge->edges, tli_id_of_mark(mark))) continue;
        if (!tli_old_row_goes(import, plan, mark, false, &tally)) continue;
        TLI_TRY(TLI_ROOM(TLI_HEAP, plan->stale_edges, 1));
        TLI_PUSH(plan->stale_edges, tli_turn_edge(plan, edge));
    }
    tli_warn_of_leftovers(import, plan, tally);
    return TL_OK;
}

tl_status tli_merge_edges(tli_import *import, tli_table_plan *plan) {
    TLI_ASSERT(plan->is_link);
    warn_of_reversal(import, plan);
    plan->merge->edges = tl_table_new(&(tl_table_desc){0});
    if (!plan->merge->edges) return TL_ERR_NOMEM;
    for (size_t i = 0; i < plan->origins.count; i++)
        TLI_TRY(merge_origin(import, plan, &plan->origins.data[i]));
    const size_t repeats = plan->sheet.height - tl_table_count(plan->merge->edges);
    if (repeats)
        tli_warn(&import->reading, "%s: %zu row%s repeated an edge, which a link has only once",
                 plan->sheet.path, repeats, tli_plural(repeats));
    return list_stale_edges(import, plan);
}

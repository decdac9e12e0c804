// Planning a sheet of two references as the edges of a link.
#include "import/plan/importer.h"

size_t tli_count_edges(const tli_table_plan *plan) {
    return plan->link ? tl_table_count(tl_link_table(plan->link)) : 0;
}

tl_edge tli_planned_edge(const tli_table_plan *plan, size_t row) {
    TLI_ASSERT(row < plan->sheet.height);
    return (tl_edge){.from = plan->ids[2 * row], .to = plan->ids[2 * row + 1]};
}

tl_edge tli_turn_edge(const tli_table_plan *plan, tl_edge edge) {
    if (!plan->link || strcmp(tl_link_describe(plan->link)->name, plan->sheet.table) == 0) return edge;
    return (tl_edge){.from = edge.to, .to = edge.from};
}

typedef enum edge_end { SOURCE, TARGET } edge_end;

// A link does not record its tables, but its edges show them. NULL if there are none, or several.
static const char *table_at_end(const tl_db *db, const tli_table_plan *plan, edge_end end) {
    const tl_table *missing = tli_missing_table(db);
    const char *found = NULL;
    for (size_t i = 0; i < tli_count_edges(plan); i++) {
        const tl_edge edge = tli_turn_edge(plan, tli_nth_edge(plan->link, i));
        const char *name = tli_table_name_of_entity(db, missing, end == SOURCE ? edge.from : edge.to);
        if (!name || (found && strcmp(found, name) != 0)) return NULL;
        found = name;
    }
    return found;
}

// Whether a column's target is "TABLE" or "TABLE.KEY". `table` may be NULL.
static bool refers_to(const tli_column_plan *column, const char *table) {
    if (!table) return false;
    const size_t length = strlen(table);
    if (strncmp(column->target, table, length) != 0) return false;
    return column->target[length] == '\0' || column->target[length] == '.';
}

// Makes `table`, which may be NULL, the target of a column that has none.
static tl_status set_default_target(tli_import *import, tli_column_plan *column, const char *table) {
    if (column->target || !table) return TL_OK;
    column->target = tli_import_copy(import, table);
    return column->target ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_plan_link(tli_import *import, tli_table_plan *plan) {
    TLI_ASSERT(plan->is_link);
    const tli_sheet *sheet = &plan->sheet;
    tli_column_plan *columns = plan->columns;
    const char *source_table = table_at_end(import->db, plan, SOURCE);
    const char *target_table = table_at_end(import->db, plan, TARGET);
    // An export names the columns so.
    const size_t source = tli_find_column(sheet, "source");
    const size_t target = tli_find_column(sheet, "target");
    const bool named = sheet->width == 2 && source < 2 && target < 2;
    if (named) {
        TLI_TRY(set_default_target(import, &columns[source], source_table));
        TLI_TRY(set_default_target(import, &columns[target], target_table));
    }
    if (sheet->width != 2 || !columns[0].target || !columns[1].target)
        return TLI_FAIL_FILE(TL_ERR_ARG, sheet->path,
                             "the link '%s' takes just two columns, each with its --ref", sheet->table);
    if (named) {
        plan->source_column = source;
        return TL_OK;
    }
    const bool swapped = !refers_to(&columns[0], source_table) && refers_to(&columns[0], target_table) &&
                         refers_to(&columns[1], source_table);
    plan->source_column = swapped ? 1 : 0;
    return TL_OK;
}

// Importing a sheet of two references as the edges of a link.
#include "import/plan/importer.h"

// An edge of the link, in the direction of the sheet, which may be named after the link's inverse.
static tl_edge edge_as_in_sheet(const tli_table_plan *plan, size_t number) {
    const tl_edge edge = tli_nth_edge(plan->link, number);
    if (strcmp(tl_link_describe(plan->link)->name, plan->sheet.table) == 0) return edge;
    return (tl_edge){.from = edge.to, .to = edge.from};
}

static size_t count_edges(const tli_table_plan *plan) {
    return plan->link ? tl_table_count(tl_link_table(plan->link)) : 0;
}

/* ---- Planning ---- */

typedef enum edge_end { SOURCE, TARGET } edge_end;

// A link does not record its tables, but its edges show them. NULL if there are none, or several.
static const char *table_at_end(const tl_db *db, const tli_table_plan *plan, edge_end end) {
    const tl_table *missing = tli_missing_table(db);
    const char *found = NULL;
    for (size_t i = 0; i < count_edges(plan); i++) {
        const tl_edge edge = edge_as_in_sheet(plan, i);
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

/* ---- Writing ---- */

static tl_edge planned_edge(const tli_table_plan *plan, size_t row) {
    TLI_ASSERT(row < plan->sheet.height);
    return (tl_edge){.from = plan->ids[2 * row], .to = plan->ids[2 * row + 1]};
}

static tl_id hash_of_edge(tl_edge edge) {
    return tl_id_from_data(edge.from, &edge.to, sizeof edge.to);
}

// If both ends are in one table, nothing else shows that the columns have changed places.
static void warn_of_reversal(const tli_import *import, const tli_table_plan *plan) {
    size_t reversed = 0;
    for (size_t row = 0; row < plan->sheet.height; row++) {
        const tl_edge edge = planned_edge(plan, row);
        if (tl_link_has(plan->link, edge.to, edge.from) && !tl_link_has(plan->link, edge.from, edge.to))
            reversed++;
    }
    if (2 * reversed > plan->sheet.height)
        tli_warn(&import->reading,
                 "%s: most of its edges are the reverse of those that '%s' has; its sources are taken from "
                 "the column '%s'",
                 plan->sheet.path, plan->sheet.table, plan->sheet.names[plan->source_column]);
}

// `in_sheet` gets the hash of each edge.
static tl_status add_edges(tli_import *import, const tli_table_plan *plan, tl_table *in_sheet) {
    for (size_t row = 0; row < plan->sheet.height; row++) {
        const tl_edge edge = planned_edge(plan, row);
        if (!tl_link_has(plan->link, edge.from, edge.to)) import->counts.added++;
        TLI_TRY(tl_link_add(plan->link, edge.from, edge.to));
        TLI_TRY(tl_table_set(in_sheet, hash_of_edge(edge), NULL));
    }
    const size_t repeats = plan->sheet.height - tl_table_count(in_sheet);
    if (repeats)
        tli_warn(&import->reading, "%s: %zu row%s repeated an edge, which a link has only once",
                 plan->sheet.path, repeats, tli_plural(repeats));
    return TL_OK;
}

// Goes from the last edge, since a removal moves that one.
static tl_status prune_edges(tli_import *import, const tli_table_plan *plan, const tl_table *in_sheet) {
    size_t unpruned = 0;
    for (size_t left = count_edges(plan); left > 0; left--) {
        const tl_edge edge = edge_as_in_sheet(plan, left - 1);
        if (tl_table_has(in_sheet, hash_of_edge(edge))) continue;
        if (import->reading.desc->prune) {
            import->counts.removed++;
            TLI_TRY(tl_link_remove(plan->link, edge.from, edge.to));
        } else {
            unpruned++;
        }
    }
    tli_warn_of_unpruned(import, plan, unpruned);
    return TL_OK;
}

tl_status tli_write_edges(tli_import *import, const tli_table_plan *plan) {
    TLI_ASSERT(plan->is_link && plan->link);
    warn_of_reversal(import, plan);
    tl_table *in_sheet = tl_table_new(&(tl_table_desc){0});
    if (!in_sheet) return TL_ERR_NOMEM;
    tl_status status = add_edges(import, plan, in_sheet);
    if (status == TL_OK) status = prune_edges(import, plan, in_sheet);
    tl_table_free(in_sheet);
    return status;
}

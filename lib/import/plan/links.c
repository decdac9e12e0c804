// A table of two references as a link.
#include "import/plan/importer.h"

// The file may be named after the link's inverse.
static void ends_of_edge(const tli_plan *plan, size_t number, tl_id ends[2]) {
    const tl_table *edges = tl_link_table(plan->link);
    const bool backward = strcmp(tl_link_describe(plan->link)->name, plan->sheet.table) != 0;
    tl_edge edge;
    memcpy(&edge, (const char *)tl_table_rows(edges) + number * tl_table_row_size(edges), sizeof edge);
    ends[backward] = edge.from, ends[!backward] = edge.to;
}

// A link does not record its tables, but its edges show them. NULL if there are none, or several.
static const char *table_at_end(const tl_db *db, const tli_plan *plan, size_t end) {
    const tl_table *missing = tli_missing_table(db);
    const char *found = NULL;
    for (size_t i = 0; plan->link && i < tl_table_count(tl_link_table(plan->link)); i++) {
        tl_id ends[2];
        ends_of_edge(plan, i, ends);
        const tl_table *record = tl_entity_archetype(db, ends[end])->record;
        if (!record) return NULL;
        const tl_value name = record == missing
                                  ? tl_row_field(missing, tl_table_get(missing, ends[end]), TLI_MISSING_TABLE)
                                  : tl_text(tl_table_name(record));
        if (!name.type || (found && strcmp(found, name.as.text.chars) != 0)) return NULL;
        found = name.as.text.chars;
    }
    return found;
}

static bool is_called(const char *target, const char *table) {
    const size_t length = table ? strlen(table) : 0;
    return table && strncmp(target, table, length) == 0 && (!target[length] || target[length] == '.');
}

tl_status tli_plan_link(tli_import *import, tli_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const char *const tables[] = {table_at_end(import->db, plan, 0), table_at_end(import->db, plan, 1)};
    const size_t source = tli_find_name(sheet->names, sheet->width, "source"),
                 target = tli_find_name(sheet->names, sheet->width, "target");
    const bool named = sheet->width == 2 && source < 2 && target < 2;
    for (size_t i = 0; named && i < 2; i++)
        if (!plan->columns[i].target && tables[i != source] &&
            !(plan->columns[i].target = tli_arena_join(&import->reading.arena, tables[i != source], "", "")))
            return TL_ERR_NOMEM;
    if (sheet->width != 2 || !plan->columns[0].target || !plan->columns[1].target)
        return TLI_FAIL_FILE(TL_ERR_ARG, sheet->path,
                             "the link '%s' takes just two columns, each with its --ref", sheet->table);
    plan->source = named ? source
                         : !is_called(plan->columns[0].target, tables[0]) &&
                               is_called(plan->columns[0].target, tables[1]) &&
                               is_called(plan->columns[1].target, tables[0]);
    return TL_OK;
}

static tl_id pair_id(const tl_id ends[2]) {
    return tl_id_from_data(ends[0], &ends[1], sizeof(tl_id));
}

// Within one table, nothing else shows that the columns have changed places.
static void warn_of_reversal(const tli_import *import, const tli_plan *plan) {
    size_t reversed = 0;
    for (const tl_id *ends = plan->ids; ends < plan->ids + 2 * plan->sheet.height; ends += 2)
        reversed += tl_link_has(plan->link, ends[1], ends[0]) && !tl_link_has(plan->link, ends[0], ends[1]);
    if (2 * reversed > plan->sheet.height)
        tli_warn(&import->reading,
                 "%s: most of its edges are the reverse of those that '%s' has; its sources are taken from "
                 "the column '%s'",
                 plan->sheet.path, plan->sheet.table, plan->sheet.names[plan->source]);
}

tl_status tli_write_edges(tli_import *import, tli_plan *plan) {
    const tl_table *edges = tl_link_table(plan->link);
    warn_of_reversal(import, plan);
    if (!(plan->claimed = tl_table_new(&(tl_table_desc){0}))) return TL_ERR_NOMEM;
    for (const tl_id *ends = plan->ids; ends < plan->ids + 2 * plan->sheet.height; ends += 2) {
        import->counts.added += !tl_link_has(plan->link, ends[0], ends[1]);
        TLI_TRY(tl_link_add(plan->link, ends[0], ends[1]));
        TLI_TRY(tl_table_set(plan->claimed, pair_id(ends), NULL));
    }
    const size_t repeats = plan->sheet.height - tl_table_count(plan->claimed);
    if (repeats)
        tli_warn(&import->reading, "%s: %zu row%s repeated an edge, which a link has only once",
                 plan->sheet.path, repeats, tli_plural(repeats));
    size_t others = 0;
    for (size_t i = tl_table_count(edges); i--;) {
        tl_id ends[2];
        ends_of_edge(plan, i, ends);
        if (tl_table_has(plan->claimed, pair_id(ends))) continue;
        ++*(import->reading.desc->prune ? &import->counts.removed : &others);
        if (import->reading.desc->prune) TLI_TRY(tl_link_remove(plan->link, ends[0], ends[1]));
    }
    return tli_warn_of_others(import, plan, others), TL_OK;
}

// `taula check`: verifies a database, and lists its references to absent rows. Each absent row has a
// stand-in, in the table of missing rows.
#include "cli/cli.h"
#include "tool/nested.h"

typedef struct checker {
    const tl_db *db;
    tl_table *referenced; // the ids of the stand-ins that something refers to
    size_t reference_count;
    tli_string line;
} checker;

// Ends the line with the absent row, prints it, and counts it.
static tl_status report_reference(checker *self, tl_id absent) {
    tli_string_entity(&self->line, self->db, absent);
    cli_print("%s\n", tli_string_text(&self->line));
    self->line.count = 0;
    self->reference_count++;
    return tl_table_set(self->referenced, absent, NULL);
}

static tl_status report_edges(checker *self, tl_edge_iter edges, tl_id absent) {
    while (tl_edge_next(&edges)) {
        tli_string_entity(&self->line, self->db, edges.target);
        tli_string_format(&self->line, "\t%s\t", tl_link_describe(edges.link)->name);
        TLI_TRY(report_reference(self, absent));
    }
    return TL_OK;
}

// Reports the cells of a layer that hold a stand-in.
static tl_status report_cells(checker *self, const tl_table_info *info) {
    TLI_ASSERT(info->kind == TL_GRID_TABLE);
    const tl_layer *layer = tli_layer_of_table(self->db, info->table);
    if (!layer || tl_layer_describe(layer)->type != TL_REF) return TL_OK;
    tl_span span = tl_layer_stored_spans(layer, NULL);
    while (tl_span_next(&span)) {
        const tl_id *ids = span.cells;
        for (size_t i = 0; i < span.count; i++) {
            if (!tl_entity_is_stand_in(self->db, ids[i])) continue;
            const tl_cell cell = tl_span_cell(&span, i);
            tli_string_format(&self->line, "[%ld,%ld,%ld]\t%s\t", (long)cell.x, (long)cell.y, (long)cell.z,
                              cli_name_of(info));
            TLI_TRY(report_reference(self, ids[i]));
        }
    }
    return TL_OK;
}

static tl_status report_resource(void *ctx, const tl_table *resource, const tl_field *field, tl_id target) {
    checker *self = ctx;
    if (!tl_entity_is_stand_in(self->db, target)) return TL_OK;
    tli_string_format(&self->line, "%s\t%s.%s\t", tl_table_name(resource), tl_table_name(resource), field->name);
    return report_reference(self, target);
}

static tl_status report_all(checker *self, tli_arena *arena) {
    const tl_table *missing = tli_missing_table(self->db);
    if (!missing) return TL_OK;
    size_t table_count;
    const tl_table_info *catalog = tli_catalog_sorted(self->db, arena, &table_count);
    if (!catalog) return TL_ERR_NOMEM;
    for (size_t i = 0; i < table_count; i++)
        if (catalog[i].kind == TL_GRID_TABLE) TLI_TRY(report_cells(self, &catalog[i]));
    TLI_TRY(tli_each_resource_target(self->db, report_resource, self));
    for (size_t i = 0; i < tl_table_count(missing); i++) {
        const tl_id absent = tl_table_ids(missing)[i];
        TLI_TRY(report_edges(self, tl_entity_referrers(self->db, absent), absent));
        TLI_TRY(report_edges(self, tl_entity_references(self->db, absent), absent));
    }
    return TL_OK;
}

static tl_status check(const cli_call *call, const tl_db *db, tli_arena *arena) {
    TLI_TRY(tl_db_check(db));
    checker self = {.db = db};
    self.referenced = tl_table_new(&(tl_table_desc){.allocator = tli_arena_allocator(arena)});
    if (!self.referenced) return TL_ERR_NOMEM;
    const tl_status status = report_all(&self, arena);
    tli_string_free(&self.line);
    TLI_TRY(status);

    const char *path = call->operands[0];
    if (self.reference_count == 0) {
        cli_say("'%s' is intact, and no reference is missing", path);
        return TL_OK;
    }
    const size_t row_count = tl_table_count(self.referenced);
    TLI_ASSERT(row_count > 0 && row_count <= self.reference_count);
    tl_set_error(TL_ERR_NOT_FOUND, "'%s' is intact, but has %zu missing reference%s, to %zu row%s", path,
                 self.reference_count, cli_plural(self.reference_count), row_count, cli_plural(row_count));
    if (!cli_given(call, "allow-missing")) return TL_ERR_NOT_FOUND;
    cli_say("%s", tl_last_error());
    return TL_OK;
}

static int run(const cli_call *call) {
    return cli_run_reader(call, check);
}

const cli_command cli_check = {
    .name = "check",
    .operands = "DB",
    .summary = "Verify a database, and list its missing references",
    .details =
        "Reads the whole file and verifies its checksums, keys, indexes and links. Then lists each "
        "reference to an absent row: the row or cell that has it, the field, "
        "link or layer, and what it names, parted by tabs. The exit status is 1 if there is damage or such "
        "a reference.",
    .examples = "taula check game.json",
    .options =
        (const cli_option[]){{"allow-missing", NULL, "List missing references, but do not fail for them."},
                             {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

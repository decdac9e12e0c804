// taula check
#include "cli/cli.h"
#include "tool/keys.h"

static size_t print_users(const tl_db *db, tl_edge_iter it, tl_id absent, tli_string *line) {
    size_t count = 0;
    for (; tl_edge_next(&it); count++) {
        line->count = 0;
        tli_string_entity(line, db, it.target);
        tli_string_format(line, "\t%s\t", tl_link_describe(it.link)->name);
        tli_string_entity(line, db, absent);
        cli_print("%s\n", tli_string_text(line));
    }
    return count;
}

// Lists and counts the cells of a layer that hold a stand-in, and sets its row in `used`.
static void print_cells(const tl_db *db, const tl_table *table, tl_table *used, size_t *references,
                        tli_string *line) {
    const tl_layer *layer = tli_layer_of_table(db, table);
    if (!layer || tl_layer_describe(layer)->type != TL_REF) return;
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            const tl_id id = ((const tl_id *)it.cells)[i];
            if (!tl_entity_is_stand_in(db, id)) continue;
            const tl_cell cell = tl_span_cell(&it, i);
            line->count = 0;
            tli_string_format(line, "[%ld,%ld,%ld]\t%s\t", (long)cell.x, (long)cell.y, (long)cell.z,
                              tl_table_name(table) + strlen("$grid:"));
            tli_string_entity(line, db, id);
            cli_print("%s\n", tli_string_text(line));
            *(bool *)tl_table_get_mut(used, id) = true;
            ++*references;
        }
    }
}

static tl_status check(const cli_call *call, const tl_db *db, tli_arena *arena) {
    TLI_TRY(tl_db_check(db));
    const tl_table *missing = tli_missing_table(db);
    size_t tables, references = 0, rows = 0;
    const tl_table_info *catalog = tli_catalog_sorted(db, arena, &tables);
    tl_table *used =
        catalog
            ? tl_table_new(&(tl_table_desc){.size = sizeof(bool), .allocator = tli_arena_allocator(arena)})
            : NULL;
    if (!used) return TL_ERR_NOMEM;
    TLI_TRY(tl_table_set_many(used, tl_table_ids(missing), tl_table_count(missing), NULL));
    tli_string line = {0};
    for (size_t i = 0; missing && i < tables; i++)
        if (catalog[i].kind == TL_GRID_TABLE) print_cells(db, catalog[i].table, used, &references, &line);
    for (size_t i = 0; i < tl_table_count(missing); i++) {
        const tl_id id = tl_table_ids(missing)[i];
        const size_t count = print_users(db, tl_entity_referrers(db, id), id, &line) +
                             print_users(db, tl_entity_references(db, id), id, &line);
        references += count;
        rows += count || *(const bool *)tl_table_get(used, id);
    }
    tli_string_free(&line);
    if (!references) return cli_say("'%s' is intact, and no reference is missing", call->operands[0]), TL_OK;
    tl_set_error(TL_ERR_NOT_FOUND, "'%s' is intact, but has %zu missing reference%s, to %zu row%s",
                 call->operands[0], references, references == 1 ? "" : "s", rows, rows == 1 ? "" : "s");
    return cli_value(call, "allow-missing") ? cli_say("%s", tl_last_error()), TL_OK : TL_ERR_NOT_FOUND;
}

static int run(const cli_call *call) {
    return cli_read(call, check);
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
    .least = 1,
    .most = 1,
    .run = run,
};

// A database that an earlier release imported, beside the files that it was made from.
#include "import/project.h"
#include "persist/described.h"
#include "persist/dump.h"
#include "persist/sample_grid.h"

#define VERSION_1 FIXTURES "/1"

TestSuite(fixture, .init = project_start, .fini = project_finish);

// Version 1 had no order of rows, so its tables get that of the new import.
static void copy_orders(tl_db *stored) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table *table = infos[i].table;
        if (!tl_table_describe(table).ordered) continue;
        tl_table *twin = tl_db_find_table(stored, tl_table_name(table));
        tl_table_desc desc = tl_table_describe(twin);
        desc.ordered = true;
        OK(tl_table_set_fields(twin, &desc));
        for (size_t position = 0; position < tl_table_count(table); position++)
            OK(tl_table_move(twin, tl_table_id_at(table, position), tl_id_nil()));
    }
}

static void holds_the_fixture(void) {
    tl_db *stored = tl_db_new(NULL);
    OK(tl_db_load(stored, VERSION_1 "/imported.taula"));
    cr_assert(descriptions_equal(db, stored));
    copy_orders(stored);
    cr_assert(dumps_equal(db, stored));
    cr_assert_eq(sample_grid_digest(db), sample_grid_digest(stored));
    tl_db_free(stored);
}

Test(fixture, importing_into_a_database_of_version_1_again_changes_nothing) {
    OK(tl_db_load(db, VERSION_1 "/imported.taula"));
    for (int prune = 0; prune < 2; prune++) {
        OK(import_as_is((tl_import_desc){.paths = TEXTS(VERSION_1),
                                         .refs = TEXTS("makes.from=items", "makes.to=items"),
                                         .links = TEXTS("makes"),
                                         .reshape = true,
                                         .prune = prune,
                                         .forget = true}));
        cr_assert(counts.rows && !counts.added && !counts.removed, "%zu added, %zu removed", counts.added,
                  counts.removed);
        holds_the_fixture();
    }
    cr_assert_not(tl_table_describe(tl_db_find_table(db, "items")).ordered);
}

// Rows that are there are found by their keys, so only this shows how a key becomes an id.
Test(fixture, a_new_import_gives_the_ids_of_version_1) {
    OK(import_as_is(
        (tl_import_desc){.paths = TEXTS(VERSION_1),
                         .keys = TEXTS("stocks.item,zone", "hints.item", "icons.asset,item"),
                         .refs = TEXTS("stocks.item=items", "stocks.zone=zones", "hints.item=items",
                                       "drops.item=items", "drops.zone=zones", "icons.asset=assets",
                                       "icons.item=items", "makes.from=items", "makes.to=items"),
                         .links = TEXTS("makes"),
                         .reshape = true,
                         .forget = true}));
    holds_the_fixture();
}

Test(fixture, a_placeholder_of_version_1_reads_as_its_key_until_its_row_comes) {
    const char *hints = "[{'item':'ore','hint':'Dig for it'},{'item':'gem','hint':'Never seen'}]";
    const tl_id gem = tl_id_from_name(tl_id_from_name(tl_id_nil(), "items"), "gem");
    OK(tl_db_load(db, VERSION_1 "/imported.taula"));
    cr_assert(tl_table_has(tl_db_find_table(db, "missing"), gem));
    HOLDS("hints", hints);
    OK(IMPORT("items.csv", "id,price\ngem,900\n", PLAINLY));
    cr_assert(tl_table_has(tl_db_find_table(db, "items"), gem));
    cr_assert_not(tl_table_has(tl_db_find_table(db, "missing"), gem));
    HOLDS("hints", hints);
}

// If the tokens of an unchanged cell were to change, it would look edited by both sides.
Test(fixture, what_version_2_remembers_tells_the_edits_of_the_two_sides_apart) {
    OK(tl_db_load(db, FIXTURES "/2/imported.taula"));
    const tl_id ore = id_of_row("items", tl_text("ore"));
    tl_import_desc desc = {.paths = TEXTS(FIXTURES "/2"),
                           .root = FIXTURES "/2",
                           .refs = TEXTS("makes.from=items", "makes.to=items"),
                           .reshape = true,
                           .prune = true};
    OK(tl_table_set_value(tl_db_find_table(db, "items"), ore, "price", tl_int(12345)));
    OK(import_as_is(desc));
    cr_assert(counts.kept == 1 && !counts.added && !counts.removed, "%zu kept", counts.kept);
    cr_assert(strstr(as_csv("items"), "12345"));
}

// Files that earlier releases wrote. They are never written again: a new format gets a new folder.
#include "persist/described.h"
#include "persist/desk.h"
#include "persist/frames.h"
#include "persist/sample_grid.h"
#include "persist/sample_patches.h"
#include "persist/sample_recipes.h"
#include "persist/sample_rules.h"
#include "persist/sample_schema.h"

#define VERSION_1 FIXTURES "/1/"
#define VERSION_2 FIXTURES "/2/"

static void edit_as_the_fixtures_did(const sample *s) {
    for (int64_t tick = 1; tick <= SAMPLE_FIXTURE_TICKS; tick++)
        sample_edit(s, tick);
}

STORE_TEST(fixture, a_snapshot_of_version_1_loads) {
    const sample s = empty_sample();
    tl_db *tool = bare_db();
    file_copy(VERSION_1 SAVED, SAVED);
    OK(tl_db_load(s.db, SAVED));
    OK(tl_db_load(tool, SAVED));
    EQUAL(s.db, first.db);
    EQUAL(tool, first.db);
    READS(unknown_in(s.db), "");
    cr_assert(
        tl_table_add_index(first.things, &(tl_index_desc){.fields = "mood,part.weight", .ordered = true}));
    cr_assert(descriptions_equal(tool, first.db));
}

STORE_TEST(fixture, a_journal_of_version_1_is_replayed_and_carried_on) {
    const sample s = empty_sample();
    file_copy(VERSION_1 SAVED, SAVED);
    file_copy(VERSION_1 JOURNAL, JOURNAL);
    edit_as_the_fixtures_did(&first);
    OK(tl_db_open_journal(s.db, SAVED, NULL));
    EQUAL(s.db, first.db);
    OK(sample_commit(&s, -1));
    disk_holds(dumped(s.db));
}

STORE_TEST(fixture, records_of_version_2_are_appended_to_a_journal_of_version_1) {
    tl_db *tool = bare_db();
    file_copy(VERSION_1 SAVED, SAVED);
    file_copy(VERSION_1 JOURNAL, JOURNAL);
    const bytes old = contents(JOURNAL);
    OK(tl_db_open_journal(tool, SAVED, NULL));
    OK(tl_table_set_text(tl_db_find_table(tool, "clock"), tl_id_nil(), "tick", "99"));
    OK(tl_db_close_journal(tool));
    const bytes longer = contents(JOURNAL);
    cr_assert(longer.size > old.size && !memcmp(longer.data, old.data, old.size));
    cr_assert_eq(longer.data[old.size + VERSION_AT], 2);
    cr_assert(file_holds(SAVED, contents(VERSION_1 SAVED)));
    disk_holds(dumped(tool));
}

STORE_TEST(fixture, a_file_of_version_1_keeps_that_number_until_its_content_changes) {
    tl_db *tool = bare_db();
    file_copy(VERSION_1 "grid.taula", SAVED);
    OK(tl_db_load(tool, SAVED));
    OK(tl_db_save(tool, SAVED));
    cr_assert(file_holds(SAVED, contents(VERSION_1 "grid.taula")));
    OK(tl_entity_insert(tool, tl_id_new()));
    OK(tl_db_save(tool, SAVED));
    cr_assert_eq(contents(SAVED).data[VERSION_AT], 2);
}

STORE_TEST(fixture, a_change_set_of_version_1_applies_both_ways) {
    const sample s = filled_sample();
    const char *before = dumped(s.db);
    const bytes changes = contents(VERSION_1 "edits.changes");
    edit_as_the_fixtures_did(&first);
    OK(tl_db_apply(s.db, changes.data, changes.size, NULL));
    EQUAL(s.db, first.db);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(s.db, changes.data, changes.size, NULL));
    HOLDS(s.db, before);
}

STORE_TEST(fixture, patches_and_commits_of_version_2_load_and_apply_both_ways) {
    const sample s = filled_sample();
    const char *before = dumped(s.db);
    const bytes changes = contents(VERSION_2 "patches.changes");
    sample_patch(&first);
    file_copy(VERSION_2 "patches.taula", SAVED);
    file_copy(VERSION_2 "patches.taula.journal", JOURNAL);
    disk_is_current();
    tl_commit commits[2];
    size_t count;
    OK(tl_changes_commits(changes.data, changes.size, commits, 2, &count));
    cr_assert(count == 2 && commits[1].count == 9 && tl_id_equal(commits[1].author, SAMPLE_AUTHOR));
    READS(commits[1].label, "Patch");
    OK(tl_db_apply(s.db, changes.data, changes.size, NULL));
    EQUAL(s.db, first.db);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(s.db, changes.data, changes.size, NULL));
    HOLDS(s.db, before);
}

STORE_TEST(fixture, orders_nested_references_and_edge_fields_of_version_2_load_and_apply_both_ways) {
    tl_db *db = sample_recipes_fill(sample_recipes_add(bare_db()));
    const char *before = dumped(db);
    const bytes changes = contents(VERSION_2 "recipes.changes");
    file_copy(VERSION_2 "recipes.taula", SAVED);
    tool_finds(before);
    file_copy(VERSION_2 "recipes.taula.journal", JOURNAL);
    const char *after = dumped(sample_recipes_edit(sample_recipes_fill(sample_recipes_add(bare_db()))));
    tool_finds(after);
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    HOLDS(db, after);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    HOLDS(db, before);
}

STORE_TEST(fixture, schema_edits_of_version_2_load_and_apply_both_ways) {
    tl_db *db = bare_db();
    const char *before = dumped(db);
    const char *after = dumped(sample_schema_edit(bare_db()));
    const bytes changes = contents(VERSION_2 "schema.changes");
    file_copy(VERSION_2 "schema.taula", SAVED);
    tool_finds(after);
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    HOLDS(db, after);
    cr_assert_eq(tl_db_find_table(db, "spells"), tl_db_find_table(db, "magic"));
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    HOLDS(db, before);
    cr_assert_null(tl_db_find_table(db, "magic"));
}

/* ---- Grids ---- */

static tl_db *painted_db(void) {
    tl_db *db = bare_db();
    sample_grid_add(db);
    sample_grid_fill(db);
    return db;
}

#define SAME_CELLS(db, other) cr_assert_eq(sample_grid_digest(db), sample_grid_digest(other))

STORE_TEST(fixture, grids_of_version_1_load_without_and_with_their_journal) {
    tl_db *expected = painted_db(), *db = bare_db(), *tool = bare_db();
    sample_grid_add(db);
    file_copy(VERSION_1 "grid.taula", SAVED);
    OK(tl_db_load(db, SAVED));
    SAME_CELLS(db, expected);
    READS(unknown_in(db), "");
    sample_grid_commit(expected);
    cr_assert_neq(sample_grid_digest(db), sample_grid_digest(expected));
    file_copy(VERSION_1 "grid.taula.journal", JOURNAL);
    OK(tl_db_load(db, SAVED));
    OK(tl_db_load(tool, SAVED));
    SAME_CELLS(db, expected);
    SAME_CELLS(tool, expected);
}

STORE_TEST(fixture, changes_to_grids_of_version_1_apply_both_ways) {
    tl_db *db = painted_db(), *after = painted_db();
    const bytes changes = contents(VERSION_1 "grid.changes");
    sample_grid_commit(after);
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    SAME_CELLS(db, after);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    SAME_CELLS(db, painted_db());
}

/* ---- Keys, references and the rules of links ---- */

static tl_db *rules_before(void) {
    return sample_rules_fill(sample_rules_add(bare_db()));
}

static void load_as(const tl_db *expected) {
    tl_db *program = sample_rules_add(bare_db()), *tool = bare_db();
    OK(tl_db_load(program, SAVED));
    OK(tl_db_load(tool, SAVED));
    cr_assert(sample_rules_equal(program, expected));
    cr_assert(sample_rules_equal(tool, expected));
    READS(unknown_in(program), "");
}

STORE_TEST(fixture, rules_of_version_1_load_without_and_with_their_journal) {
    file_copy(VERSION_1 "rules.taula", SAVED);
    load_as(rules_before());
    file_copy(VERSION_1 "rules.taula.journal", JOURNAL);
    load_as(sample_rules_commit(rules_before()));
}

STORE_TEST(fixture, a_change_set_of_version_1_is_taken_back_by_its_stored_inverse) {
    tl_db *db = rules_before();
    const bytes changes = contents(VERSION_1 "rules.changes"),
                inverse = contents(VERSION_1 "rules_inverted.changes");
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    cr_assert(sample_rules_equal(db, sample_rules_commit(rules_before())));
    OK(tl_db_apply(db, inverse.data, inverse.size, NULL));
    cr_assert(sample_rules_equal(db, rules_before()));
}

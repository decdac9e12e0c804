// Tables that have several files, or whose file changes its name.
#include <stdio.h>

#include "import/merge/edits.h"

TestSuite(merged_files, .init = project_start, .fini = project_finish);

#define CAVE "mob,item,n\nrat,tail,1\nbat,wing,2\nimp,horn,3\n"
#define HILLS "mob,item,n\nogre,club,4\nwolf,fang,5\n"

Test(merged_files, each_file_changes_only_its_own_rows) {
    OK(IMPORT("cave.csv", CAVE, .table = "t"));
    OK(IMPORT("hills.csv", HILLS, .table = "t"));
    OK(IMPORT("cave.csv", "mob,item,n\nrat,tail,7\n", .table = "t", .prune = true));
    ROWS("t", "rat,tail,7 ogre,club,4 wolf,fang,5 ");
    cr_assert_eq(remove("hills.csv"), 0);
    OK(IMPORT("cave.csv", "mob,item,n\nrat,tail,7\n", .table = "t"));
    WARNED("also has 2 rows");
    OK(IMPORT("cave.csv", "mob,item,n\nrat,tail,7\n", .table = "t", .prune = true));
    ROWS("t", "rat,tail,7 ");
}

Test(merged_files, a_row_that_moves_to_another_file_keeps_its_id_and_edits) {
    put("a.csv", CAVE), put("b.csv", HILLS);
    const tl_import_desc both = {.paths = TEXTS("a.csv", "b.csv"), .table = "t", .reshape = true};
    OK(import_as_is(both));
    EDIT("t", 0, "n", "9");
    put("a.csv", "mob,item,n\nbat,wing,2\nimp,horn,3\n"), put("b.csv", HILLS "rat,tail,1\n");
    OK(import_as_is(both));
    cr_assert(!counts.added && !counts.removed);
    ROWS("t", "bat,wing,2 imp,horn,3 ogre,club,4 wolf,fang,5 rat,tail,9 ");
}

Test(merged_files, pruning_spares_a_row_that_another_file_has_taken_over) {
    OK(IMPORT("a.csv", "id\n1\n2\n", .table = "t"));
    OK(IMPORT("b.csv", "id\n3\n", .table = "t"));
    OK(IMPORT("b.csv", "id\n3\n2\n", .table = "t"));
    OK(IMPORT("a.csv", "id\n1\n", .table = "t", .prune = true));
    WARNED("since 'b.csv' has such");
    ROWS("t", "1 3 2 ");
    OK(IMPORT("b.csv", "id\n3\n", .table = "t", .prune = true));
    ROWS("t", "1 3 ");
}

Test(merged_files, a_file_that_may_be_a_new_version_is_refused_until_that_is_settled) {
    static const char next[] = "mob,item,n\nrat,tail,6\nbat,wing,7\n";
    for (int way = 0; way < 3; way++) {
        start_afresh();
        OK(IMPORT("cave.csv", CAVE, .table = "t"));
        FAILS(IMPORT("next.csv", next, .table = "t"), TL_ERR_CONFLICT, "--source");
        const char *const sources[] = {"next.csv", "cave.csv", NULL};
        OK(IMPORT("next.csv", next, .table = "t", .source = sources[way], .prune = way == 2));
        cr_assert_eq(counts.added, way ? 0 : 2);
        cr_assert_eq(tl_table_count(table_called("t")), way ? 2 : 5);
    }
}

Test(merged_files, a_renamed_file_is_known_by_its_rows) {
    OK(IMPORT("cave.csv", CAVE, .table = "t"));
    EDIT("t", 0, "n", "9");
    cr_assert_eq(remove("cave.csv"), 0);
    OK(IMPORT("grotto.csv", "mob,item,n\nrat,tail,1\nbat,wing,2\n", .table = "t"));
    ROWS("t", "rat,tail,9 bat,wing,2 ");
}

Test(merged_files, a_copy_of_a_stale_file_reverts_nothing) {
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2\nz,3\n", PLAINLY));
    EDIT("t", 0, "a", "9");
    DELETE("t", 2);
    OK(IMPORT("copy.csv", "id,a\nx,1\ny,5\nz,3\n", .table = "t"));
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2\nz,3\n", PLAINLY));
    ROWS("t", "x,9 y,5 ");
    OK(IMPORT("next.csv", "id,a\ny,6\n", .table = "t", .prune = true, .prefer = TL_PREFER_THEIRS));
    ROWS("t", "y,6 ");
}

Test(merged_files, files_may_each_have_some_columns_of_the_same_rows) {
    OK(IMPORT("en.csv", "id,en\n1,one\n", .table = "t"));
    OK(IMPORT("fr.csv", "id,fr\n1,un\n", .table = "t"));
    OK(IMPORT("fr2.csv", "id,fr\n1,une\n", .table = "t"));
    OK(IMPORT("en.csv", "id,en\n1,a\n", .table = "t"));
    cr_assert_str_eq(warnings, "");
    ROWS("t", "1,a,une ");
}

Test(merged_files, a_table_with_no_memory_takes_what_its_file_says_and_then_merges) {
    OK(IMPORT("t.csv", CAVE, .forget = true));
    cr_assert_null(tl_db_find_table(db, TL_SOURCES_TABLE));
    const tl_id rat = row_at("t", 0);
    OK(IMPORT("t.csv", "mob,item,n\nrat,tail,7\n", PLAINLY));
    cr_assert(tl_id_equal(row_at("t", 0), rat) && counts.removed == 2);
    EDIT("t", 0, "n", "9");
    OK(IMPORT("t.csv", "mob,item,n\nrat,tail,7\n", PLAINLY));
    ROWS("t", "rat,tail,9 ");
}

Test(merged_files, a_second_file_adds_to_such_a_table_too) {
    OK(IMPORT("cave.csv", CAVE, .table = "t", .forget = true));
    OK(IMPORT("hills.csv", HILLS, .table = "t"));
    OK(IMPORT("cave.csv", "mob,item,n\nrat,tail,1\nbat,wing,2\n", .table = "t"));
    ROWS("t", "rat,tail,1 bat,wing,2 ogre,club,4 wolf,fang,5 ");
}

Test(merged_files, one_file_cannot_be_given_twice) {
    put("t.csv", CAVE);
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("t.csv", "./t.csv"), .table = "t"}), TL_ERR_ARG,
          "twice");
}

Test(merged_files, pruning_by_one_languages_file_spares_the_rows_of_another) {
    OK(IMPORT("en.csv", "id,en\n1,one\n2,two\n", .table = "t"));
    OK(IMPORT("de.csv", "id,de\n1,eins\n", .table = "t", .prune = true));
    ROWS("t", "1,one,eins 2,two, ");
}

Test(merged_files, a_known_file_goes_to_its_table_with_no_option) {
    OK(IMPORT("t.csv", "id\n1\n", PLAINLY));
    OK(IMPORT("dlc.csv", "id\n2\n", .table = "t"));
    put("dlc.csv", "id\n2\n3\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS(".")}));
    OK(IMPORT("gear.csv", "id\n4\n1\n", .source = "t.csv"));
    ROWS("t", "4 1 2 3 ");
    cr_assert(!table_called("dlc") && !table_called("gear"));
    FAILS(IMPORT("gear.csv", "id\n1\n", .source = "none.csv"), TL_ERR_NOT_FOUND, "no table remembers");
}

Test(merged_files, the_file_that_another_is_a_version_of_reverts_nothing) {
    OK(IMPORT("t.csv", CAVE, PLAINLY));
    OK(IMPORT("out.csv", "mob,item,n\nrat,tail,6\nbat,wing,2\n", .source = "t.csv"));
    OK(IMPORT("t.csv", CAVE, PLAINLY));
    ROWS("t", "rat,tail,6 bat,wing,2 ");
}

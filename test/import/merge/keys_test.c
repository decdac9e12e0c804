// Importing again after the database has changed keys, or used them again.
#include "import/merge/edits.h"

TestSuite(merged_keys, .init = project_start, .fini = project_finish);

#define QUESTS "id,title\nq1,Boss\nq2,Cave\nq3,Dock\n"
#define LINES "id,quest\n1,q1\n2,q2\n"

static void import_both(const char *quests, const char *lines) {
    put("q.csv", quests), put("l.csv", lines);
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .refs = TEXTS("l.quest=q"), .reshape = true}));
}

Test(merged_keys, swapped_keys_stay_with_their_rows_whether_or_not_the_sheets_follow) {
    import_both(QUESTS, LINES);
    EDIT("q", 0, "id", "x");
    EDIT("q", 1, "id", "q1");
    EDIT("q", 0, "id", "q2");
    OK(IMPORT("l.csv", LINES "3,q1\n", PLAINLY));
    for (int round = 0; round < 4; round++) {
        if (round < 2) import_both(QUESTS, LINES "3,q1\n");
        if (round >= 2) import_both("id,title\nq2,Boss\nq1,Cave\nq3,Dock\n", "id,quest\n1,q2\n2,q1\n3,q2\n");
        ROWS("q", "q2,Boss q1,Cave q3,Dock ");
        ROWS("l", "1,q2 2,q1 3,q2 ");
    }
    OK(IMPORT("l.csv", "id,quest\n1,q3\n2,q1\n3,q1\n", PLAINLY));
    ROWS("l", "1,q3 2,q1 3,q1 ");
}

Test(merged_keys, renumbered_rows_are_not_doubled) {
    import_both(QUESTS, LINES);
    EDIT("q", 2, "id", "q4");
    EDIT("q", 1, "id", "q3");
    import_both("id,title\nq1,Boss\nq2,Cavern\nq3,Dock\n", LINES);
    cr_assert_str_eq(warnings, "");
    ROWS("q", "q1,Boss q3,Cavern q4,Dock ");
    ROWS("l", "1,q1 2,q3 ");
    FAILS(IMPORT("q.csv", "id,title\nq1,Boss\nq2,Cavern\nq3,Dock\nq4,Exit\n", PLAINLY), TL_ERR_CONFLICT,
          "line 5, column 1 (id): the database has given the key 'q4' to another");
}

Test(merged_keys, a_row_may_take_the_key_of_a_deleted_one) {
    OK(IMPORT("q.csv", QUESTS, PLAINLY));
    DELETE("q", 0);
    EDIT("q", 0, "id", "q1");
    for (int round = 0; round < 2; round++) {
        OK(IMPORT("q.csv", QUESTS, PLAINLY));
        ROWS("q", "q1,Cave q3,Dock ");
    }
}

Test(merged_keys, a_key_that_is_a_reference_follows_its_target) {
    static const char names[] = "item,language,name\nbow,en,Bow\nbow,de,Bogen\n";
    OK(IMPORT("items.csv", "id\nbow\n", PLAINLY));
    OK(IMPORT("n.csv", names, .refs = TEXTS("item=items"), .keys = TEXTS("item,language")));
    DELETE("n", 1);
    EDIT("items", 0, "id", "longbow");
    OK(IMPORT("n.csv", names, PLAINLY));
    put("items.csv", "id\nlongbow\n"), put("n.csv", "item,language,name\nlongbow,en,Bow\nlongbow,de,Bogen\n");
    for (int round = 0; round < 2; round++) {
        OK(import_as_is((tl_import_desc){.paths = TEXTS(".")}));
        ROWS("n", "longbow,en,Bow ");
    }
}

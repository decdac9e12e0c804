// What a spreadsheet does to cells that it takes for numbers is refused.
#include "import/project.h"

TestSuite(damage, .init = project_start, .fini = project_finish);

Test(damage, a_rounded_number_does_not_replace_an_integer) {
    OK(IMPORT("t.csv", "id,n\na,76561198012345678\nb,123456789012\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,n\na,7.65612E+16\n", PLAINLY), TL_ERR_FORMAT,
          "line 2, column 2 (n): '7.65612E+16'");
    FAILS(IMPORT("t.csv", "id,n\nb,1.23457E+11\n", PLAINLY), TL_ERR_FORMAT, "a spreadsheet has rounded");
    FAILS(IMPORT("t.csv", "id;n\nb;1,23457E+11\n", PLAINLY), TL_ERR_FORMAT, "--type 't.n=real'");
    FAILS(IMPORT("t.csv", "id,n\na,7.656119801234568e+16\n", PLAINLY), TL_ERR_FORMAT, "rounded");
    FAILS(IMPORT("t.csv", "id,n\na,76561198012345600.0\n", PLAINLY), TL_ERR_FORMAT, "rounded");
    FAILS(IMPORT("t.csv", "id,n\nb,1.23457E+11\n", .types = TEXTS("t.n=int")), TL_ERR_FORMAT, "rounded");
    HOLDS("t", "[{'id':'a','n':76561198012345678},{'id':'b','n':123456789012}]");
    OK(IMPORT("t.csv", "id,n\na,7.65612E+16\nb,1.23457E+11\n", .types = TEXTS("t.n=real")));
    OK(IMPORT("t.csv", "id,n\na,7.65612E+16\nb,1.23458E+11\n", PLAINLY));
    cr_assert_str_eq(types_of("t"), "Tr");
}

Test(damage, a_new_column_of_integers_has_no_rounded_number) {
    FAILS(IMPORT("t.csv", "id,n\na,5\nb,7.65612E+16\n", PLAINLY), TL_ERR_FORMAT, "line 3");
    FAILS(IMPORT("t.csv", "id,n\na,7.65611980123457E+016\n", PLAINLY), TL_ERR_FORMAT, "rounded");
    FAILS(IMPORT("t.csv", "id,n\n7.65612E+16,a\n", PLAINLY), TL_ERR_FORMAT, "rounded");
}

Test(damage, other_exponents_are_numbers) {
    OK(IMPORT("t.csv", "id,mass,cost\na,5.97E+24,0.5\nb,1.5E+15,1.5E+15\n", PLAINLY));
    cr_assert_str_eq(types_of("t"), "Trr");
    OK(IMPORT("u.csv", "id,n\na,1\n", PLAINLY));
    OK(IMPORT("u.csv", "id,n\na,2e12\nb,1.23456789012E+11\nc,1.2E+3\n", PLAINLY));
    HOLDS("u", "[{'id':'a','n':2000000000000},{'id':'b','n':123456789012},{'id':'c','n':1200}]");
}

Test(damage, widening_changes_no_stored_integer) {
    OK(IMPORT("t.csv", "id,n\na,76561198012345678\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,n\nb,1\nc,0.5\n", PLAINLY), TL_ERR_FORMAT, "line 3, column 2 (n): '0.5'");
    FAILS(IMPORT("t.json", "[{\"id\":\"b\",\"n\":0.5}]", PLAINLY), TL_ERR_FORMAT,
          "round its 76561198012345678");
    OK(IMPORT("t.csv", "id,n\nc,0.5\n", .types = TEXTS("t.n=text")));
    HOLDS("t", "[{'id':'a','n':'76561198012345678'},{'id':'c','n':'0.5'}]");
}

Test(damage, a_respelled_key_is_no_new_row) {
    OK(IMPORT("t.csv", "id,p\n007,1\n1.10,2\n76561198012345678,3\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,p\n7,1\n", PLAINLY), TL_ERR_FORMAT,
          "line 2, column 1 (id): '7' looks like the table's '007'");
    FAILS(IMPORT("t.csv", "id,p\n7,1\n", .prune = true, .types = TEXTS("t.id=text")), TL_ERR_FORMAT,
          "--prefer file");
    FAILS(IMPORT("t.csv", "id,p\n1.1,2\n", PLAINLY), TL_ERR_FORMAT, "'1.10'");
    FAILS(IMPORT("t.csv", "id,p\n7.65612E+16,3\n", PLAINLY), TL_ERR_FORMAT, "'76561198012345678'");
    OK(IMPORT("t.csv", "id,p\n7,1\n", .prune = true, .prefer = TL_PREFER_THEIRS));
    HOLDS("t", "[{'id':'7','p':1}]");
}

Test(damage, a_respelled_text_is_no_edit) {
    OK(IMPORT("t.csv", "id,zip\na,02134\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,zip\na,2134\n", PLAINLY), TL_ERR_FORMAT, "'02134'");
    OK(IMPORT("t.csv", "id,zip\na,2135\n", PLAINLY));
    HOLDS("t", "[{'id':'a','zip':'2135'}]");
}

Test(damage, a_file_may_have_both_spellings) {
    OK(IMPORT("t.csv", "id,p\n007,1\n", PLAINLY));
    OK(IMPORT("t.csv", "id,p\n007,1\n7,2\n", PLAINLY));
    OK(IMPORT("t.csv", "id,p\n7,2\n07,3\n", .prune = true));
    HOLDS("t", "[{'id':'7','p':2},{'id':'07','p':3}]");
}

Test(damage, zeros_that_the_database_has_added_are_an_edit) {
    OK(IMPORT("t.csv", "id,zip\na,2134\n", .types = TEXTS("t.zip=text")));
    tl_table *table = tl_db_find_table(db, "t");
    OK(tl_table_set_value(table, tl_table_ids(table)[0], "zip", tl_text("02134")));
    OK(IMPORT("t.csv", "id,zip\na,2134\n", PLAINLY));
    HOLDS("t", "[{'id':'a','zip':'02134'}]");
}

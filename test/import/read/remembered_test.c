// An option that a table remembers must not misread a file that has been saved anew.
#include "import/project.h"

TestSuite(remembered, .init = project_start, .fini = project_finish);

Test(remembered, an_encoding_is_not_used_for_utf8) {
    OK(IMPORT("t.csv", "id,name\n1,caf\xe9\n", .encoding = "windows-1252"));
    OK(IMPORT("t.csv", "id,name\n1,café\n2,thé\n", PLAINLY));
    HOLDS("t", "[{'id':1,'name':'café'},{'id':2,'name':'thé'}]");
    OK(IMPORT("t.csv", "id,name\n1,\xa3uk\n2,th\xe9\n", .encoding = "windows-1250"));
    HOLDS("t", "[{'id':1,'name':'Łuk'},{'id':2,'name':'thé'}]");
}

Test(remembered, a_separator_is_used_only_where_it_gives_the_columns) {
    OK(IMPORT("t.csv", "name:home\nrat:den\n", .separator = ':', .keys = TEXTS("name")));
    OK(IMPORT("t.csv", "name:home\nrat:a,b\n", PLAINLY));
    HOLDS("t", "[{'name':'rat','home':'a,b'}]");
    OK(IMPORT("t.csv", "name,home\nrat,a:b\n", PLAINLY));
    HOLDS("t", "[{'name':'rat','home':'a:b'}]");
}

Test(remembered, a_header_is_followed_when_it_moves) {
    OK(IMPORT("t.csv", "a,b\nc,d\nname,home\nrat,den\n", .header_line = 3, .keys = TEXTS("name")));
    OK(IMPORT("t.csv", "name,home\nrat,den\nbat,cave\nimp,pit\n", PLAINLY));
    HOLDS("t", "[{'name':'rat','home':'den'},{'name':'bat','home':'cave'},{'name':'imp','home':'pit'}]");
}

Test(remembered, rows_that_were_sorted_above_the_header_are_not_dropped) {
    OK(IMPORT("t.csv", "name,home\nrat,den\nbat,cave\n", PLAINLY));
    FAILS(IMPORT("t.csv", "bat,cave\nname,home\nrat,den\n", PLAINLY), TL_ERR_FORMAT, "line 1 or line 2");
}

Test(remembered, a_file_that_loses_or_gains_its_header_is_refused) {
    OK(IMPORT("t.csv", "name,home\nrat,den\n", PLAINLY));
    FAILS(IMPORT("t.csv", "rat,den\nbat,cave\n", PLAINLY), TL_ERR_FORMAT, "--no-header");
    OK(IMPORT("u.csv", "rat,3\n", .no_header = true));
    FAILS(IMPORT("u.csv", "name,hp\nrat,3\n", PLAINLY), TL_ERR_FORMAT, "--header-line 1");
}

Test(remembered, quotes_enclose_cells_again_once_a_spreadsheet_has_saved_the_file) {
    OK(IMPORT("t.tsv", "id\ta\n1\t\"Aye\"\n", .no_quotes = true));
    OK(IMPORT("t.tsv", "id\ta\n1\t\"\"\"Aye\"\"\"\n2\t\"a\nb\"\n", PLAINLY));
    HOLDS("t", "[{'id':1,'a':'\\'Aye\\''},{'id':2,'a':'a\\nb'}]");
}

Test(remembered, a_decimal_mark_gives_way_to_the_file) {
    OK(IMPORT("t.csv", "id;n\na;1.250\n", .decimal = ','));
    OK(IMPORT("t.csv", "id,n\na,\"1,251\"\n", PLAINLY));
    HOLDS("t", "[{'id':'a','n':1251}]");
    OK(IMPORT("u.csv", "id;n\na;1,250\n", .decimal = ','));
    OK(IMPORT("u.csv", "id,n\na,1.251\n", PLAINLY));
    HOLDS("u", "[{'id':'a','n':1.251}]");
    FAILS(IMPORT("u.csv", "id;n\na;1.252\n", PLAINLY), TL_ERR_FORMAT, "--decimal");
}

Test(remembered, a_file_of_references_has_no_part_in_it) {
    put("refs.csv", "table,column,target\nt,column_2,t\n");
    OK(IMPORT("t.csv", "1;1\n", .no_header = true, .keys = TEXTS("column_1")));
    OK(IMPORT("t.csv", "1;1\n", .ref_files = TEXTS("refs.csv")));
    cr_assert_str_eq(types_of("t"), "I>");
}

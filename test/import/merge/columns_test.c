// Importing again after either side has renamed or dropped a column.
#include "import/merge/edits.h"

TestSuite(merged_columns, .init = project_start, .fini = project_finish);

static void rename_field(const char *from, const char *to) {
    size_t count;
    const tl_field *field = tl_table_fields(table_called("t"), &count);
    while (strcmp(field->name, from) != 0)
        field++;
    tl_field renamed = *field;
    renamed.name = to;
    OK(tl_table_alter_field(table_called("t"), from, &renamed));
}

Test(merged_columns, a_column_follows_its_renamed_field_under_either_name) {
    OK(IMPORT("t.csv", "id,cost,price\nx,1,2\ny,3,4\n", PLAINLY));
    EDIT("t", 1, "cost", "9");
    rename_field("id", "code");
    rename_field("price", "resale");
    rename_field("cost", "price");
    OK(IMPORT("t.csv", "id,cost,price\nx,5,6\ny,3,4\n", .types = TEXTS("cost=int")));
    HOLDS("t", "[{'code':'x','price':5,'resale':6},{'code':'y','price':9,'resale':4}]");
    for (int round = 0; round < 2; round++) {
        OK(IMPORT("t.csv", "code,price,resale\nx,7,8\ny,3,4\n", PLAINLY));
        ROWS("t", "x,7,8 y,9,4 ");
    }
}

Test(merged_columns, rows_without_a_key_keep_their_ids_through_a_rename) {
    OK(IMPORT("t.csv", "name,hp\nrat,5\n", PLAINLY));
    rename_field("hp", "health");
    OK(IMPORT("t.csv", "title,hp\nrat,6\n", .renames = TEXTS("name=title")));
    cr_assert(!counts.added && !counts.removed);
    cr_assert(strstr(as_json("t"), "'title':'rat','health':6"), "%s", as_json("t"));
}

Test(merged_columns, a_field_follows_its_renamed_or_dropped_column_in_one_undo_step) {
    OK(IMPORT("t.csv", "id,cost,old\nx,1,a\ny,2,b\n", PLAINLY));
    EDIT("t", 1, "cost", "9");
    for (int round = 0; round < 2; round++) {
        OK(IMPORT("t.csv", "code,mana\nx,5\ny,2\n", .renames = TEXTS("t.cost=mana", "id=code"),
                  .drops = TEXTS("t.old"), .label = "Import"));
        HOLDS("t", "[{'code':'x','mana':5},{'code':'y','mana':9}]");
    }
    while (tl_db_history(db).done)
        OK(tl_db_undo(db));
    cr_assert_str_eq(as_csv("t"), "id,cost,old\nx,1,a\ny,9,b\n");
}

Test(merged_columns, a_dropped_column_counts_as_new_when_it_comes_back) {
    OK(IMPORT("t.csv", "id,a\nx,1\n", PLAINLY));
    OK(IMPORT("t.csv", "id\nx\n", .drops = TEXTS("a")));
    OK(IMPORT("t.csv", "id,a\nx,1\n", PLAINLY));
    ROWS("t", "x,1 ");
}

Test(merged_columns, a_field_that_the_database_has_dropped_stays_dropped_until_it_is_added) {
    OK(IMPORT("t.csv", "id,a,b\nx,1,2\n", PLAINLY));
    OK(tl_table_drop_field(table_called("t"), "a"));
    for (int round = 0; round < 2; round++) {
        OK(IMPORT("t.csv", "id,a,b\nx,1,3\n", .types = TEXTS("a=int")));
        WARNED("the column 'a' is left out");
        ROWS("t", "x,3 ");
    }
    OK(tl_table_add_field(table_called("t"), NULL,
                          &(tl_field){.name = "a", .type = TL_I64, .nullable = true}));
    OK(IMPORT("t.csv", "id,a,b\nx,1,3\n", PLAINLY));
    ROWS("t", "x,3,1 ");
}

Test(merged_columns, a_wrong_rule_changes_nothing) {
    OK(IMPORT("t.csv", "id,a,b\nx,1,2\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,c,b\nx,1,2\n", .renames = TEXTS("z=c")), TL_ERR_NOT_FOUND, "no field 'z'");
    FAILS(IMPORT("t.csv", "id,c,b\nx,1,2\n", .renames = TEXTS("a=d")), TL_ERR_NOT_FOUND, "no column 'd'");
    FAILS(IMPORT("t.csv", "id,b\nx,1\n", .renames = TEXTS("a=b")), TL_ERR_EXISTS, "both fields");
    FAILS(IMPORT("t.csv", "id,a,c\nx,1,2\n", .renames = TEXTS("a=c")), TL_ERR_EXISTS,
          "still has a column 'a'");
    FAILS(IMPORT("t.csv", "id,a\nx,1\n", .drops = TEXTS("a")), TL_ERR_EXISTS, "still has that column");
    FAILS(IMPORT("t.csv", "id,a\nx,1\n", .renames = TEXTS("a")), TL_ERR_ARG, "TABLE.OLD=NEW");
}

Test(merged_columns, a_member_that_no_object_has_any_more_is_null_but_only_for_its_own_file) {
    OK(IMPORT("t.json", "[{\"id\":1,\"a\":5,\"b\":1},{\"id\":2,\"a\":6}]", PLAINLY));
    OK(IMPORT("patch.json", "[{\"id\":1,\"c\":7}]", .table = "t"));
    ROWS("t", "1,5,1,7 2,6,, ");
    OK(IMPORT("t.json", "[{\"id\":1,\"a\":5},{\"id\":2,\"a\":6}]", PLAINLY));
    ROWS("t", "1,5,,7 2,6,, ");
    EDIT("t", 1, "a", "9");
    FAILS(IMPORT("t.json", "[{\"id\":1},{\"id\":2}]", PLAINLY), TL_ERR_CONFLICT, "t[2].a");
}

Test(merged_columns, a_type_that_settles_leading_zeros_is_remembered) {
    OK(IMPORT("t.csv", "id,n\nx,1\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id,n\nx,007\n", PLAINLY), TL_ERR_FORMAT, "--type");
    OK(IMPORT("t.csv", "id,n\nx,007\n", .types = TEXTS("n=int")));
    OK(IMPORT("t.csv", "id,n\nx,007\ny,008\n", PLAINLY));
    ROWS("t", "x,7 y,8 ");
}

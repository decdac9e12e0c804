// Keys, references, and importing again.
#include <stdio.h>

#include "import/project.h"

TestSuite(update, .init = project_start, .fini = project_finish);

#define GUID "0123456789abcdef0123456789ABCDEF"

static tl_id referent(const char *table, int64_t key, const char *field) {
    tl_value value;
    OK(tl_table_get_value(tl_db_find_table(db, table), id_of_row(table, tl_int(key)), field, &value));
    return value.type ? value.as.id : tl_id_nil();
}

static void import_shop(void) {
    put("items.csv", "id,name,price\n0,stick,1\n-1,sword,10\n");
    put("drops.csv", "id,item\n1,0\n2, -1\n3,\n4,9\n5,9\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .refs = TEXTS("drops.item=items")}));
}

Test(update, a_saved_spreadsheet_imports_again_and_a_bad_cell_changes_nothing) {
    static const char good[] =
        "\xef\xbb\xbfid;note;weight;part_of\r\n1;\"two\r\nlines; \"\"quoted\"\"\";1,5;\r\n2;\"\n\";2;1\r\n";
    OK(IMPORT("t.csv", good, .refs = TEXTS("part_of=t")));
    const tl_id first = id_of_row("t", tl_int(1)), second = id_of_row("t", tl_int(2));
    OK(IMPORT("t.csv", good, PLAINLY));
    HOLDS("t", "[{'id':1,'note':'two\\r\\nlines; "
               "\\'quoted\\'','weight':1.5,'part_of':null},{'id':2,'note':'\\n','weight':2,'part_of':1}]");
    cr_assert(counts.rows == 2 && !counts.added &&
              tl_link_has(tl_db_find_link(db, "t.part_of"), second, first));
    FAILS(IMPORT("t.csv", "id;note;weight;part_of\r\n1;\"a\r\nb\";9;\r\n2;\"\n\";2x;1\r\n", PLAINLY),
          TL_ERR_FORMAT, "t.csv: line 5, column 3 (weight): '2x' is not a number");
}

Test(update, ids_follow_from_the_table_and_key_for_ever) {
    tl_id guid;
    OK(IMPORT("t.csv", "id\n7\n", PLAINLY));
    cr_assert(
        tl_id_equal(id_of_row("t", tl_int(7)), tl_id_from_name(tl_id_from_name(tl_id_nil(), "t"), "7")));
    OK(IMPORT("assets.csv", "GUID,path\n" GUID ",a\n", PLAINLY));
    OK(tl_id_parse(GUID, &guid));
    cr_assert(tl_id_equal(id_of_row("assets", tl_text(GUID)), guid));
    OK(IMPORT("sizes.csv", "guid,bytes\n" GUID ",5\n", PLAINLY));
    WARNED("is an attribute");
    cr_assert(tl_table_has(tl_db_find_table(db, "sizes"), guid));
    char text[37];
    OK(IMPORT("bare.csv", "a,b\n1,x\n", PLAINLY));
    tl_id_format(*tl_table_ids(tl_db_find_table(db, "bare")), text);
    cr_assert_str_eq(text, "940e8c0c-3ad8-8c93-a28f-aef581c4b437");
}

Test(update, a_repeated_key_names_both_lines) {
    FAILS(IMPORT("t.csv", "id,n\n1,\"a\nb\"\n2,b\n 1,c\n", PLAINLY), TL_ERR_EXISTS,
          "line 5, column 1 (id): the key ' 1' is already on line 2");
    FAILS(IMPORT("t.csv", "a,b\n1,2\n1,3\n1,2\n", .keys = TEXTS("t.b,a")), TL_ERR_EXISTS,
          "line 4, column 1 (a): the key '1, 2' is already on line 2");
    OK(IMPORT("t.csv", "id\n1\n1\n", .keyless = TEXTS("t")));
    OK(IMPORT("t.csv", "id\n1\n1\n", PLAINLY));
    HOLDS("t", "[{'id':1},{'id':1}]");
}

Test(update, rows_without_a_key_are_not_doubled) {
    OK(IMPORT("t.csv", "a,b\n1,x\n1,x\n2,\n", PLAINLY));
    tl_table *table = tl_db_find_table(db, "t");
    const tl_id twin = tl_table_ids(table)[1];
    tl_id own;
    OK(tl_table_add(table, NULL, &own));
    OK(IMPORT("t.csv", "b,a\n,3\nx,1\nx,1.0\n", PLAINLY));
    cr_assert(counts.added == 1 && counts.removed == 1 && tl_table_count(table) == 4);
    cr_assert(tl_table_has(table, twin) && tl_table_has(table, own));
    for (int round = 0; round < 2; round++)
        OK(IMPORT("u.csv", "id,n\n1,1\n,2\n,2\n", PLAINLY));
    HOLDS("u", "[{'id':1,'n':1},{'id':null,'n':2},{'id':null,'n':2}]");
    WARNED("2 rows, from this one, had no key");
}

Test(update, a_missing_row_has_a_placeholder_until_it_comes) {
    import_shop();
    cr_assert(counts.references == 4 && counts.missing == 2);
    WARNED("drops.item: 2 references to rows that are missing from 'items'; the first is '9'");
    HOLDS("drops",
          "[{'id':1,'item':0},{'id':2,'item':-1},{'id':3,'item':null},{'id':4,'item':9},{'id':5,'item':9}]");
    tl_table *missing = tl_db_find_table(db, "missing");
    cr_assert(tl_table_count(missing) == 1 && tl_table_has(missing, referent("drops", 4, "item")));
    OK(IMPORT("items.csv", "id,name\n9,axe\n0,twig\n", PLAINLY));
    WARNED("also has 1 row that the file lacks");
    HOLDS("items", "[{'id':9,'name':'axe','price':null},{'id':0,'name':'twig','price':1},"
                   "{'id':-1,'name':'sword','price':10}]");
    cr_assert(!tl_table_count(missing) &&
              tl_id_equal(referent("drops", 5, "item"), id_of_row("items", tl_int(9))));
}

Test(update, a_placeholder_goes_with_its_last_reference) {
    import_shop();
    OK(IMPORT("drops.csv", "id,item\n4,0\n5,x\n", PLAINLY));
    cr_assert(strstr(as_csv("missing"), "items,x\n") && tl_table_count(tl_db_find_table(db, "missing")) == 1);
}

Test(update, pruning_loses_no_reference) {
    import_shop();
    OK(IMPORT("items.csv", "id,name,price\n0,stick,1\n", .prune = true));
    WARNED("1 of the rows removed is still referred to");
    HOLDS("items", "[{'id':0,'name':'stick','price':1}]");
    cr_assert(strstr(as_json("drops"), "{'id':2,'item':-1}"));
    OK(IMPORT("items.csv", "id\n-1\n", PLAINLY));
    cr_assert(tl_id_equal(referent("drops", 2, "item"), id_of_row("items", tl_int(-1))));
}

Test(update, a_table_may_come_after_those_that_refer_to_it) {
    OK(IMPORT("DT.csv", "---,item\na,None\nb,bow\n", .refs = TEXTS("DT.item=items.id")));
    WARNED("which is not a table yet");
    OK(IMPORT("items.csv", "id\nbow\n", PLAINLY));
    HOLDS("DT", "[{'---':'a','item':null},{'---':'b','item':'bow'}]");
    cr_assert_eq(tl_table_count(tl_db_find_table(db, "missing")), 0);
}

Test(update, columns_are_added_widened_and_retyped) {
    OK(IMPORT("t.csv", "id,n,later,code,next\n1,1,,7,2\n2,2,,8,\n", PLAINLY));
    OK(IMPORT("t.csv", "ID,n,later,code,next,extra\n1,1.5,4,007,2,x\n2,2,,8,,\n", .types = TEXTS("code=text"),
              .refs = TEXTS("next=t")));
    cr_assert_str_eq(types_of("t"), "Irit>t");
    HOLDS("t", "[{'id':1,'n':1.5,'later':4,'code':'007','next':2,'extra':'x'},{'id':2,'n':2,'later':null,'"
               "code':'8','next':null,'extra':null}]");
    FAILS(IMPORT("t.csv", "id,later\n2,1\n", .refs = TEXTS("later=t")), TL_ERR_CONFLICT, "--prune");
    FAILS(IMPORT("t.csv", "n\n2\n", PLAINLY), TL_ERR_NOT_FOUND, "no column 'id', which is the key");
    const tl_id first = id_of_row("t", tl_int(1));
    OK(IMPORT("t.csv", "id,code\n5,007\n", .keys = TEXTS("code")));
    cr_assert(tl_id_equal(id_of_row("t", tl_text("007")), first));
}

Test(update, what_may_be_a_slip_gets_a_warning) {
    OK(IMPORT("t.csv", "id,n,name\n1,7,a\n", PLAINLY));
    OK(IMPORT("t.csv", "id,n,title\n1,7,a\n", PLAINLY));
    WARNED("no column for 'name' of table 't'; the old values stay");
    OK(IMPORT("t.json", "[{\"id\":1,\"name\":[1]}]", PLAINLY));
    WARNED("--type 't.name=json'");
    OK(IMPORT("T.csv", "id\n1\n", PLAINLY));
    WARNED("'T' is a new table beside 't'");
}

Test(update, a_row_whose_key_was_edited_keeps_its_id) {
    OK(IMPORT("t.csv", "id\n1\n", PLAINLY));
    const tl_id first = id_of_row("t", tl_int(1));
    OK(tl_table_set_value(tl_db_find_table(db, "t"), first, "id", tl_int(2)));
    OK(IMPORT("t.csv", "id\n1\n2\n", PLAINLY));
    cr_assert(counts.added == 1 && tl_id_equal(id_of_row("t", tl_int(2)), first));
}

Test(update, a_join_table_becomes_a_link) {
    import_shop();
    const tl_texts ends = TEXTS("of=items", "needs=items");
    OK(IMPORT("parts.csv", "of,needs\n-1,7\n0,0\n-1,0\n-1,0\n", .refs = ends, .links = TEXTS("parts")));
    WARNED("1 row repeated an edge");
    cr_assert_str_eq(as_csv("$link:parts"), "source,target\n-1,7\n-1,0\n0,0\n");
    OK(IMPORT("parts.csv", "of,needs\n-1,0\n", .refs = ends, .prune = true));
    cr_assert_str_eq(as_csv("$link:parts"), "source,target\n-1,0\n");
    FAILS(IMPORT("parts.csv", "of,needs\n-1,\n", .refs = ends), TL_ERR_FORMAT,
          "line 2, column 2 (needs): an edge needs both");
    FAILS(IMPORT("parts.csv", "of,needs,n\n0,0,1\n", .refs = ends), TL_ERR_ARG, "just two columns");
}

Test(update, a_wrong_rule_says_what_is_there) {
    put("a.csv", "x,y\n1,2\n"), put("b.v2.csv", "id,n\n1,1\n");
    tl_import_desc desc = {.paths = TEXTS("a.csv", "b.v2.csv")};
    static const char *const wrong[][2] = {{"a.z=b.v2", "no column 'z'; it has x, y"},
                                           {"c.x=a", "does not start with a table"},
                                           {"a.x", "TABLE.COLUMN=TARGET"},
                                           {"b.v2.n=a", "table 'a' has no key"},
                                           {"a.x=b.v2.n", "'n' is not that of 'b.v2'"}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        desc.refs = (tl_texts){wrong[i], 1};
        cr_assert(import_as_is(desc) != TL_OK && strstr(tl_last_error(), wrong[i][1]), "%s", tl_last_error());
    }
    put("refs.csv", "table,column,target\nelsewhere,x,a\na,x,b.v2\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .ref_files = TEXTS("refs.csv")}));
    cr_assert(counts.tables == 2 && counts.references == 1 && !counts.missing);
    put("refs.csv", "table,column,target\na,w,b\n");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("."), .ref_files = TEXTS("refs.csv")}),
          TL_ERR_NOT_FOUND, "refs.csv: line 2, column 2");
}

typedef struct Item {
    const char *name;
    int16_t price;
    float weight;
    int32_t kind;
    tl_list tags;
    tl_id upgrade;
} Item;

Test(update, a_programs_own_table_is_filled_by_name_as_one_undo_step) {
    static const tl_name kinds[] = {{"tool", 0}, {"food", 1}};
    static const tl_field fields[] = {TL_FIELD(Item, name, TL_TEXT, .key = true),
                                      TL_FIELD(Item, price, TL_I16, .min = 0, .max = 99, .default_text = "7"),
                                      TL_FIELD(Item, weight, TL_F32),
                                      TL_FIELD(Item, kind, TL_ENUM, TL_NAMES(kinds)),
                                      TL_FIELD(Item, tags, TL_TEXT, .list = true),
                                      TL_FIELD(Item, upgrade, TL_REF, .target = "items", .acyclic = true)};
    tl_table *items =
        tl_db_add_table(db, &(tl_table_desc){.name = "items", .size = sizeof(Item), TL_FIELDS(fields)});
    const tl_import_desc desc = {.paths = TEXTS("items.csv"), .label = "Import"};
    tl_id axe;
    OK(tl_table_add(items, &(Item){.name = "axe"}, &axe));
    put("items.csv",
        "name;price;weight;kind;tags;upgrade\naxe;;0,1;tool;\"[\"\"a\"\"]\";\npie;5;2;food;;axe\n");
    OK(import_as_is(desc));
    HOLDS("items", "[{'name':'axe','price':7,'weight':0.1,'kind':'tool','tags':['a'],'upgrade':null},{'name':"
                   "'pie','price':5,'weight':2,'kind':'food','tags':[],'upgrade':'axe'}]");
    cr_assert_eq(((const Item *)tl_table_get(items, axe))->price, 7);
    put("items.csv", "name,price\naxe,100\n");
    FAILS(import_as_is(desc), TL_ERR_ARG, "line 2, column 2 (price)");
    put("items.csv", "name,colour\naxe,red\n");
    FAILS(import_as_is(desc), TL_ERR_CONFLICT, "no field for the column 'colour'");
    put("items.csv", "name,upgrade\naxe,pie\n");
    FAILS(import_as_is(desc), TL_ERR_CYCLE, "items.csv");
    OK(tl_db_undo(db));
    cr_assert(tl_table_count(items) == 1 && !((const Item *)tl_table_get(items, axe))->price);
}

Test(update, a_folder_is_imported_without_the_file_that_is_excepted) {
    put("items.csv", "id\n1\n"), put("game.json", "not a table");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .except = "game.json"}));
    cr_assert_eq(counts.tables, 1);
    HOLDS("items", "[{'id':1}]");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS(".")}), TL_ERR_FORMAT, "game.json");
}

Test(update, a_disposable_import_gives_the_same_rows_and_no_undo_step) {
    OK(IMPORT("t.csv", "id,n\n1,5\n", .label = "Import", .disposable = true));
    HOLDS("t", "[{'id':1,'n':5}]");
    cr_assert_eq(tl_db_history(db).steps, 0);
    OK(IMPORT("t.csv", "id,n\n1,6\n", .label = "Import"));
    OK(tl_db_undo(db));
    HOLDS("t", "[{'id':1,'n':5}]");
}

Test(update, a_refused_write_takes_back_the_rows_but_not_the_new_tables_and_fields) {
    OK(IMPORT("t.csv", "id,n\n1,5\n", PLAINLY));
    cr_assert(tl_table_add_index(tl_db_find_table(db, "t"), &(tl_index_desc){.fields = "n", .unique = true}));
    put("new.csv", "id\n1\n"), put("t.csv", "id,n,more\n2,5,x\n");
    FAILS(tl_import(db, &(tl_import_desc){.paths = TEXTS("new.csv", "t.csv"), .reshape = true}, NULL),
          TL_ERR_EXISTS, "t.csv");
    HOLDS("t", "[{'id':1,'n':5,'more':null}]");
    HOLDS("new", "[]");
}

typedef struct progress {
    const char *stage;
    double fraction;
    char stages[64];
} progress;

static void note_progress(const char *stage, double fraction, void *ctx) {
    progress *seen = ctx;
    cr_assert(fraction >= seen->fraction && fraction < 1, "%g after %g", fraction, seen->fraction);
    const size_t used = strlen(seen->stages);
    if (strcmp(stage, seen->stage) != 0)
        (void)snprintf(seen->stages + used, sizeof seen->stages - used, "%s ", stage);
    seen->stage = stage, seen->fraction = fraction;
}

Test(update, progress_rises_through_the_stages) {
    progress seen = {.stage = ""};
    put("a.csv", "id\n1\n"), put("b.csv", "id\n2\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .progress = note_progress, .ctx = &seen}));
    cr_assert_str_eq(seen.stages, "reading checking writing ");
    cr_assert_gt(seen.fraction, 0.5);
}

Test(update, a_file_from_before_a_rename_is_refused) {
    const tl_field fields[] = {{.name = "price", .type = TL_I64, .former_names = "cost"},
                               {.name = "resale", .type = TL_I64, .former_names = "price"}};
    cr_assert_not_null(tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(fields)}));
    FAILS(IMPORT("t.csv", "cost,price\n5,6\n", PLAINLY), TL_ERR_CONFLICT, "'cost' is now called 'price'");
    OK(IMPORT("t.csv", "price,resale\n5,6\n", PLAINLY));
}

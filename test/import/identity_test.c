// Which row a key means, as keys change and rows come and go.
#include "import/project.h"

TestSuite(identity, .init = project_start, .fini = project_finish);

#define GUID "0123456789abcdef0123456789abcdef"
#define LOUD "01234567-89AB-CDEF-0123-456789ABCDEF"
#define OTHER "1123456789abcdef0123456789abcdef"

static void change_key(const char *table, const char *from, const char *to) {
    OK(tl_table_set_value(tl_db_find_table(db, table), id_of_row(table, tl_text(from)), "id", tl_text(to)));
}

Test(identity, a_row_with_a_new_key_is_not_taken_for_the_old_one) {
    OK(IMPORT("t.csv", "id,n\nsword,1\n", .forget = true));
    change_key("t", "sword", "old");
    OK(IMPORT("d.csv", "id,t\n1,sword\n2,old\n", .refs = TEXTS("t=t")));
    HOLDS("d", "[{'id':1,'t':'sword'},{'id':2,'t':'old'}]");
    cr_assert_eq(counts.missing, 1);
    OK(IMPORT("t.csv", "id,n\nsword,2\n", PLAINLY));
    HOLDS("t", "[{'id':'old','n':1},{'id':'sword','n':2}]");
    HOLDS("missing", "[]");
}

Test(identity, nor_is_its_placeholder) {
    OK(IMPORT("t.csv", "id\nsword\n", .forget = true));
    OK(IMPORT("d.csv", "t\nsword\n", .refs = TEXTS("t=t")));
    change_key("t", "sword", "old");
    const tl_id old = id_of_row("t", tl_text("old"));
    OK(IMPORT("t.csv", "id\nbow\n", .prune = true));
    OK(IMPORT("t.csv", "id\nsword\n", PLAINLY));
    HOLDS("d", "[{'t':'old'}]");
    OK(IMPORT("t.csv", "id\nold\n", PLAINLY));
    cr_assert(tl_id_equal(id_of_row("t", tl_text("old")), old));
    HOLDS("missing", "[]");
}

Test(identity, rows_that_have_got_a_key_stay_when_a_file_lacks_them) {
    OK(IMPORT("t.csv", "name,n\na,1\nb,2\n", PLAINLY));
    OK(IMPORT("t.csv", "name,n\na,1\nb,2\n", .keys = TEXTS("name")));
    OK(IMPORT("t.csv", "name,n\na,3\n", PLAINLY));
    HOLDS("t", "[{'name':'a','n':3},{'name':'b','n':2}]");
}

Test(identity, a_change_of_key_does_not_double_the_rows) {
    OK(IMPORT("t.csv", "id\n1\n", PLAINLY));
    FAILS(IMPORT("t.csv", "id\n1\n1\n", .keyless = TEXTS("t")), TL_ERR_CONFLICT, "--prune");
    FAILS(IMPORT("t.csv", "id,code\n1,a\n", .keys = TEXTS("code")), TL_ERR_CONFLICT, "under the old key");
    OK(IMPORT("t.csv", "id\n1\n1\n", .keyless = TEXTS("t"), .prune = true));
    cr_assert_eq(tl_table_count(tl_db_find_table(db, "t")), 2);
}

Test(identity, a_missing_key_keeps_its_spelling_and_is_mended_in_any) {
    OK(IMPORT("d.csv", "n,to\n1,007\n2,1.10\n3,1.0\n", .refs = TEXTS("to=t")));
    cr_assert_str_eq(as_csv("d"), "n,to\n1,007\n2,1.10\n3,1.0\n");
    OK(IMPORT("t.csv", "id\n7\n1\n", PLAINLY));
    cr_assert_str_eq(as_csv("d"), "n,to\n1,7\n2,1.10\n3,1\n");
    OK(IMPORT("d.csv", "n,to\n1,007\n2,1.10\n3,1.0\n", PLAINLY));
    cr_assert(counts.missing == 1 && !counts.added);
    cr_assert_eq(tl_table_count(tl_db_find_table(db, "missing")), 1);
}

Test(identity, a_row_that_was_given_the_missing_key_mends_references_and_edges) {
    OK(IMPORT("t.csv", "id\nswrod\nbow\n", PLAINLY));
    OK(IMPORT("d.csv", "t\nsword\n", .refs = TEXTS("t=t")));
    OK(IMPORT("l.csv", "a,b\nsword,bow\nbow,sword\n", .refs = TEXTS("a=t", "b=t"), .links = TEXTS("l")));
    change_key("t", "swrod", "sword");
    OK(IMPORT("t.csv", "id\nsword\nbow\n", PLAINLY));
    const tl_id sword = id_of_row("t", tl_text("sword")), bow = id_of_row("t", tl_text("bow"));
    const tl_link *link = tl_db_find_link(db, "l");
    cr_assert(tl_link_has(link, sword, bow) && tl_link_has(link, bow, sword));
    HOLDS("d", "[{'t':'sword'}]");
    HOLDS("missing", "[]");
}

Test(identity, a_key_that_is_a_reference_is_read_as_its_targets_keys_are) {
    OK(IMPORT("v.csv", "id\n1.1\n1.10\n" GUID "\n", PLAINLY));
    OK(IMPORT("w.csv", "id\n1.1\n1.10\n", .refs = TEXTS("id=v")));
    HOLDS("w", "[{'id':'1.1'},{'id':'1.10'}]");
    OK(IMPORT("n.csv", "v,language,n\n" LOUD ",en,1\n", .refs = TEXTS("v=v"), .keys = TEXTS("v,language")));
    OK(IMPORT("n.csv", "v,language,n\n" GUID ",en,2\n", PLAINLY));
    HOLDS("n", "[{'v':'" GUID "','language':'en','n':2}]");
}

Test(identity, a_uuid_that_refers_to_a_row_is_not_the_id_of_another) {
    put("a.csv", "id\n" GUID "\n" OTHER "\n"), put("v.csv", "id\n" GUID "\n");
    for (int round = 0; round < 2; round++) {
        OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .refs = TEXTS("a.id=v")}));
        cr_assert(counts.missing == 1 && counts.added == (round ? 0 : 3));
        HOLDS("a", "[{'id':'" GUID "'},{'id':'" OTHER "'}]");
    }
    OK(IMPORT("v.csv", "id\n" OTHER "\n", PLAINLY));
    HOLDS("missing", "[]");
    OK(IMPORT("w.csv", "id\n" GUID "\n", .refs = TEXTS("id=v")));
    OK(IMPORT("d.csv", "w\n" OTHER "\n", .refs = TEXTS("w=w")));
    cr_assert_eq(counts.missing, 1);
}

Test(identity, a_key_survives_pruning_along_with_the_row_that_it_refers_to) {
    put("a.csv", "id\nx\n"), put("b.csv", "id\nx\n"), put("c.csv", "b\nx\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .refs = TEXTS("b.id=a", "c.b=b")}));
    put("a.csv", "id\n"), put("b.csv", "id\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("a.csv", "b.csv"), .prune = true}));
    HOLDS("c", "[{'b':'x'}]");
}

Test(identity, pruning_keeps_what_other_files_say_of_a_row) {
    OK(IMPORT("t.csv", "id\n1\n2\n", PLAINLY));
    OK(IMPORT("l.csv", "a,b\n1,2\n", .refs = TEXTS("a=t", "b=t"), .links = TEXTS("l")));
    OK(IMPORT("t.csv", "id\n2\n", .prune = true));
    cr_assert_str_eq(as_csv("$link:l"), "source,target\n1,2\n");

    OK(IMPORT("a.csv", "id\n" GUID "\n" OTHER "\n", PLAINLY));
    OK(IMPORT("b.csv", "id\n" GUID "\n" OTHER "\n", PLAINLY));
    put("a.csv", "id\n" OTHER "\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("a.csv", "b.csv"), .prune = true}));
    HOLDS("b", "[{'id':'" GUID "'},{'id':'" OTHER "'}]");
    OK(IMPORT("a.csv", "id\n", .prune = true));
    WARNED("took along their rows in the attribute 'b'");
}

Test(identity, a_row_that_is_named_by_its_id_keeps_it_through_export_and_pruning) {
    OK(IMPORT("a.csv", "x,y\n1,2\n", .keys = TEXTS("x,y")));
    const tl_id id = *tl_table_ids(tl_db_find_table(db, "a"));
    char text[64] = "a\n";
    tl_id_format(id, text + 2);
    OK(IMPORT("b.csv", text, .refs = TEXTS("a=a")));
    put("saved.csv", as_csv("a"));
    OK(IMPORT("a.csv", "x,y\n3,4\n", .prune = true));
    cr_assert(strstr(as_csv("b"), text));
    OK(IMPORT("a.csv", "x,y\n1,2\n", PLAINLY));
    HOLDS("missing", "[]");
    start_afresh();
    OK(import_as_is((tl_import_desc){.paths = TEXTS("saved.csv")}));
    cr_assert(tl_entity_alive(db, id));
}

Test(identity, a_link_keeps_its_direction_when_its_columns_change_places) {
    const tl_texts ends = TEXTS("a=a", "b=b");
    OK(IMPORT("a.csv", "id\n1\n2\n", PLAINLY));
    OK(IMPORT("l.csv", "a,b\n1,x\n", .refs = ends, .links = TEXTS("l")));
    OK(IMPORT("l.csv", "b,a\nx,1\ny,1\n", .refs = ends));
    OK(IMPORT("l.csv", "target,source\nz,2\n", PLAINLY));
    cr_assert_str_eq(as_csv("$link:l"), "source,target\n1,x\n1,y\n2,z\n");
    OK(IMPORT("s.csv", "p,q\n1,2\n", .refs = TEXTS("p=a", "q=a"), .links = TEXTS("s")));
    OK(IMPORT("s.csv", "q,p\n2,1\n", .refs = TEXTS("p=a", "q=a")));
    WARNED("its sources are taken from the column 'q'");
}

Test(identity, the_column_of_ids_may_be_named_as_the_key) {
    static const char text[] = "_id,hp\n01234567-89AB-CDEF-0123-456789ABCDEF,1\n";
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(IMPORT("units.csv", text, .keys = TEXTS("units._id")), TL_OK, "%s", tl_last_error());
        HOLDS("units", "[{'_id':'01234567-89ab-cdef-0123-456789abcdef','hp':1}]");
    }
}

Test(identity, references_whose_names_differ_only_in_case_each_keep_their_target) {
    cr_assert_eq(IMPORT("items.csv", "id\naxe\nbow\n", PLAINLY), TL_OK);
    cr_assert_eq(IMPORT("kits.csv", "id,Ab,aB\n1,axe,bow\n", .refs = TEXTS("kits.Ab=items", "kits.aB=items")),
                 TL_OK);
    cr_assert_eq(IMPORT("kits.csv", "id,ab,AB\n1,bow,axe\n", PLAINLY), TL_OK, "%s", tl_last_error());
    HOLDS("kits", "[{'id':1,'Ab':'bow','aB':'axe'}]");
}

/* ---- Renamed tables ---- */

static void rename_table(const char *from, const char *to) {
    OK(tl_table_rename(tl_db_find_table(db, from), to));
}

static tl_id imported_id(const char *table, const char *key) {
    return tl_id_from_name(tl_id_from_name(tl_id_nil(), table), key);
}

Test(identity, a_renamed_table_goes_on_giving_the_same_ids) {
    OK(IMPORT("items.csv", "id,n\nsword,1\n", PLAINLY));
    rename_table("items", "gear");
    OK(IMPORT("gear.csv", "id,n\nsword,1\nbow,3\n", PLAINLY));
    rename_table("gear", "wares");
    OK(IMPORT("items.csv", "id,n\nsword,4\nbow,3\naxe,5\n", .types = TEXTS("items.n=int")));
    WARNED("'items' is now called 'wares'");
    HOLDS("wares", "[{'id':'sword','n':4},{'id':'bow','n':3},{'id':'axe','n':5}]");
    static const char *const keys[] = {"sword", "bow", "axe"};
    for (size_t i = 0; i < 3; i++)
        cr_assert(tl_id_equal(id_of_row("wares", tl_text(keys[i])), imported_id("items", keys[i])), "%s",
                  keys[i]);
}

Test(identity, rows_without_a_key_keep_their_ids_in_a_renamed_table) {
    OK(IMPORT("waves.csv", "n\n1\n2\n", PLAINLY));
    const tl_table *table = tl_db_find_table(db, "waves");
    const tl_id first = tl_table_id_at(table, 0);
    const char *const names[] = {"waves", "raids", "waves", "rounds"};
    for (size_t i = 1; i < 4; i++) {
        rename_table(names[i - 1], names[i]);
        OK(IMPORT("any.csv", i % 2 ? "n\n1\n3\n" : "n\n1\n2\n", .table = names[i], .source = "waves.csv"));
        HOLDS(names[i], i % 2 ? "[{'n':1},{'n':3}]" : "[{'n':1},{'n':2}]");
        cr_assert(tl_id_equal(tl_table_id_at(table, 0), first));
    }
}

Test(identity, references_and_placeholders_follow_a_renamed_table) {
    OK(IMPORT("items.csv", "id\nsword\n", PLAINLY));
    OK(IMPORT("drops.csv", "id,item\n1,sword\n2,wand\n", .refs = TEXTS("item=items")));
    rename_table("items", "gear");
    OK(IMPORT("drops.csv", "id,item\n1,sword\n2,wand\n", .refs = TEXTS("item=items.id")));
    cr_assert_eq(tl_table_count(tl_db_find_table(db, "missing")), 1);
    cr_assert(strstr(as_json("missing"), "'table':'gear','key':'wand'"), "%s", as_json("missing"));
    OK(IMPORT("gear.csv", "id\nsword\nwand\n", PLAINLY));
    HOLDS("missing", "[]");
    HOLDS("drops", "[{'id':1,'item':'sword'},{'id':2,'item':'wand'}]");
}

Test(identity, a_table_that_takes_the_old_name_gets_other_ids) {
    OK(IMPORT("waves.csv", "n\n1\n", PLAINLY));
    rename_table("waves", "raids");
    cr_assert(tl_db_create_table(db, TL_RECORD_TABLE, &(tl_table_desc){.name = "waves", .ordered = true}));
    put("raids.csv", "n\n1\n2\n");
    put("waves.csv", "n\n1\n2\n");
    for (int round = 0; round < 2; round++) {
        OK(import_as_is((tl_import_desc){.paths = TEXTS("raids.csv", "waves.csv"), .reshape = true}));
        HOLDS("raids", "[{'n':1},{'n':2}]");
        HOLDS("waves", "[{'n':1},{'n':2}]");
    }
}

Test(identity, a_renamed_link_takes_its_old_file) {
    OK(IMPORT("t.csv", "id\na\nb\n", PLAINLY));
    OK(IMPORT("likes.csv", "source,target\na,b\n", .refs = TEXTS("source=t", "target=t"),
              .links = TEXTS("likes")));
    tl_link *link = tl_db_find_link(db, "likes");
    OK(tl_link_rename(link, "loves"));
    OK(IMPORT("likes.csv", "source,target\na,b\n", .links = TEXTS("likes"), .prune = true));
    cr_assert(tl_link_has(link, id_of_row("t", tl_text("a")), id_of_row("t", tl_text("b"))));
}

Test(identity, a_renamed_value_is_imported_by_either_name_and_exported_by_the_new) {
    static const tl_name grades[] = {{"plain", 0}, {"epic", 1}, {"rare", 1}};
    static const tl_field fields[] = {{.name = "grade", .type = TL_ENUM, TL_NAMES(grades)},
                                      {.name = "marks", .type = TL_FLAGS, TL_NAMES(grades)}};
    cr_assert(tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(fields), .ordered = true}));
    OK(IMPORT("t.csv", "grade,marks\nrare,epic\nepic,rare\n", PLAINLY));
    HOLDS("t", "[{'grade':'epic','marks':'epic'},{'grade':'epic','marks':'epic'}]");
}

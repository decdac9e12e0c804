// Files that are one JSON object: one row, or a row in each member.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <ftw.h>
#include <stdio.h>

#include <taula/schema.h>

#include "import/json/exports.h"

static int remove_below_top(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind;
    return place->level ? remove(path) : 0;
}

static void finish(void) {
    cr_assert_eq(nftw(".", remove_below_top, 8, FTW_DEPTH | FTW_PHYS), 0);
    project_finish();
}

TestSuite(objects, .init = project_start, .fini = finish);

#define DOUBTS(status) FAILS(status, TL_ERR_FORMAT, "--one-row or --keyed")
#define HAS_NO_TABLE(name) cr_assert_null(tl_db_find_table(db, name))

static void put_items(void) {
    put_json("items/sword.json", "{'id':'sword','atk':1}");
    put_json("items/axe.json", "{'id':'axe','atk':2}");
}

Test(objects, a_folder_of_rows_is_a_table_with_its_name) {
    put_items();
    const tl_import_desc ways[] = {{.paths = TEXTS("items")},
                                   {.paths = TEXTS("items/")},
                                   {.paths = TEXTS("items/.")},
                                   {.paths = TEXTS(".")},
                                   {.paths = TEXTS("items/axe.json", "./items/sword.json")},
                                   {.paths = TEXTS("items"), .table = "items"}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++, start_afresh()) {
        OK(import_as_is(ways[i]));
        GIVES("items", "[{'id':'axe','atk':2},{'id':'sword','atk':1}]");
        cr_assert_eq(counts.tables, 1);
    }
}

Test(objects, a_file_with_no_id_is_keyed_by_its_name) {
    put_json("items/sword.json", "{'name':'Sword','atk':1}");
    put_json("items/007.json", "{'name':'Gun','atk':7,'id':null}");
    put_json("items/axe.json", "{'name':'Axe','id':'hatchet'}");
    put_json("items/air.json", "{}");
    OK(IMPORT_PATH("items", PLAINLY));
    GIVES("items", "[{'name':'Gun','atk':7,'id':'007'},{'id':'air'},{'name':'Axe','id':'hatchet'},"
                   "{'name':'Sword','atk':1,'id':'sword'}]");
    put_json("rooms/1.json", "{'name':'Hall','doors':2}");
    put_json("rooms/2.json", "{'name':'Cell','doors':1}");
    OK(IMPORT_PATH("rooms", PLAINLY));
    cr_assert_str_eq(types_of("rooms"), "Iti");
}

Test(objects, the_options_for_keys_are_obeyed) {
    put_json("t/a.json", "{'name':'x','n':1}");
    put_json("t/b.json", "{'name':'y','n':1}");
    OK(IMPORT_PATH("t", .keys = TEXTS("t.name")));
    OK(IMPORT_PATH("t", PLAINLY));
    cr_assert_str_eq(types_of("t"), "Ti");
    OK(IMPORT_PATH("t", .table = "u", .keys = TEXTS("file")));
    GIVES("u", "[{'file':'a','name':'x','n':1},{'file':'b','name':'y','n':1}]");
    OK(IMPORT_PATH("t", .table = "v", .keyless = TEXTS("v")));
    cr_assert_str_eq(types_of("v"), "ti");
}

Test(objects, one_file_of_the_folder_updates_or_adds_its_row) {
    put_items();
    OK(IMPORT_PATH("items", PLAINLY));
    OK(IMPORT_JSON("items/sword.json", "{'id':'sword','def':{'a':1}}", PLAINLY));
    OK(IMPORT_JSON("items/tea.json", "{'heal':3}", PLAINLY));
    GIVES("items", "[{'id':'axe','atk':2},{'id':'sword','def':{'a':1}},{'id':'tea','heal':3}]");
    HAS_NO_TABLE("sword");
    HAS_NO_TABLE("tea");
}

Test(objects, a_file_finds_a_table_that_has_another_name) {
    put_json("data/weapons/sword.json", "{'atk':1}");
    put_json("data/tools/axe.json", "{'atk':2}");
    OK(IMPORT_PATH("data", .table = "items"));
    OK(tl_table_rename(tl_db_find_table(db, "items"), "gear"));
    OK(IMPORT_JSON("data/weapons/sword.json", "{'atk':5}", PLAINLY));
    OK(IMPORT_JSON("data/weapons/whip.json", "{'atk':3}", PLAINLY));
    OK(IMPORT_PATH("data", PLAINLY));
    GIVES("gear", "[{'id':'axe','atk':2},{'id':'sword','atk':5},{'id':'whip','atk':3}]");
    DOUBTS(IMPORT_JSON("data/weapons/settings.json", "{'volume':3}", PLAINLY));
    OK(IMPORT_PATH("data/weapons/settings.json", .keyed = true));
    OK(IMPORT_PATH("data", PLAINLY));
    GIVES("settings", "{'volume':3}");
}

Test(objects, tables_beside_each_other_stay_tables) {
    put_json("data/mobs.json", "{'rat':{'hp':1},'bat':{'hp':2}}");
    put_json("data/loot.json", "{'rat':{'gold':1},'bat':{'gold':2}}");
    put_json("data/prices.json", "{'axe':5,'bow':7}");
    put_json("data/settings.json", "{'title':'Rats','lives':3}");
    put_json("data/a.json", "{'data':[{'n':1}]}");
    put_json("data/b.json", "{'data':[{'n':2}]}");
    put_json("data/spells/bolt.json", "{'id':'bolt','mana':1}");
    OK(IMPORT_PATH("data", PLAINLY));
    cr_assert_eq(counts.tables, 7);
    HOLDS("loot", "[{'id':'rat','gold':1},{'id':'bat','gold':2}]");
    HOLDS("settings", "[{'id':'title','value':'Rats'},{'id':'lives','value':3}]");
    HOLDS("spells", "[{'id':'bolt','mana':1}]");
    OK(IMPORT_PATH("data", PLAINLY));
    cr_assert(counts.tables == 7 && counts.added == 0);
}

Test(objects, keyed_files_with_different_keys_join_one_table) {
    put_json("mobs/cave.json", "{'rat':{'hp':1},'bat':{'hp':2}}");
    put_json("mobs/wood.json", "{'elk':{'hp':3}}");
    OK(IMPORT_PATH("mobs", .table = "mobs"));
    GIVES("mobs", "{'rat':{'hp':1},'bat':{'hp':2},'elk':{'hp':3}}");
}

Test(objects, what_has_two_readings_is_refused_until_an_option_settles_it) {
    put_json("lang/de.json", "{'yes':'Ja','no':'Nein'}");
    put_json("lang/en.json", "{'yes':'Yes','no':'No'}");
    DOUBTS(IMPORT_PATH("lang", PLAINLY));
    FAILS(IMPORT_PATH("lang", .one_row = true, .keyed = true), TL_ERR_ARG, "exclude");
    OK(IMPORT_PATH("lang", .keyed = true));
    OK(IMPORT_PATH("lang", PLAINLY));
    HOLDS("de", "[{'id':'yes','value':'Ja'},{'id':'no','value':'Nein'}]");
    HAS_NO_TABLE("lang");
    start_afresh();
    OK(IMPORT_PATH("lang", .one_row = true));
    OK(IMPORT_PATH("lang", PLAINLY));
    HOLDS("lang", "[{'id':'de','yes':'Ja','no':'Nein'},{'id':'en','yes':'Yes','no':'No'}]");
    HAS_NO_TABLE("de");
}

Test(objects, other_doubtful_objects_are_refused_too) {
    DOUBTS(IMPORT_JSON("languages.json", "{'en':'English','id':'Indonesian'}", PLAINLY));
    DOUBTS(IMPORT_JSON("sword.json", "{'name':'Sword','atk':1}", .table = "items"));
    put_json("prefabs/a.json", "{'body':{'mass':1},'look':{'tint':2}}");
    put_json("prefabs/b.json", "{'body':{'mass':2},'look':{'tint':2}}");
    DOUBTS(IMPORT_PATH("prefabs", PLAINLY));
    DOUBTS(IMPORT_PATH("prefabs", .table = "t"));
    put_json("loot/a.json", "{'pools':[{'rolls':1}]}");
    put_json("loot/b.json", "{'pools':[{'rolls':2}]}");
    DOUBTS(IMPORT_PATH("loot", .table = "t"));
    put_items();
    put_json("items/more.json", "{'bow':{'atk':1},'sling':{'atk':2}}");
    DOUBTS(IMPORT_PATH("items", PLAINLY));
    DOUBTS(IMPORT_PATH("items", .table = "t"));
}

Test(objects, a_table_that_exists_tells_the_reading) {
    OK(IMPORT("items.csv", "id,atk,def\nbow,1,1\n", PLAINLY));
    OK(IMPORT_JSON("sword.json", "{'atk':2,'def':3}", .table = "items"));
    OK(IMPORT_JSON("items/axe.json", "{'atk':4}", PLAINLY));
    OK(IMPORT_JSON("more.json", "{'club':{'atk':5}}", .table = "items"));
    cr_assert_str_eq(as_csv("items"), "id,atk,def\nbow,1,1\nsword,2,3\naxe,4,\nclub,5,\n");
    // A table of keys and values that remembers no file stays one.
    OK(IMPORT("mod.csv", "id,value\nid,rats\nversion,1a\n", .forget = true));
    OK(IMPORT_JSON("mod.json", "{'id':'rats','version':'2a'}", .overwrite = true));
    HOLDS("mod", "[{'id':'id','value':'rats'},{'id':'version','value':'2a'}]");
}

Test(objects, a_fault_names_its_own_file) {
    put_items();
    put_json("items/bow.json", "{'id':'axe',\n'atk':3}");
    FAILS(IMPORT_PATH("items", PLAINLY), TL_ERR_EXISTS,
          "items/bow.json: line 1, column 1 (id): the key 'axe' is already on line 1 of items/axe.json");
    put_json("items/bow.json", "{'id':'bow',\n'id':3}");
    FAILS(IMPORT_PATH("items", PLAINLY), TL_ERR_FORMAT, "items/bow.json: line 2, column 1: this row already");
}

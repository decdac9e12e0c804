// Importing one file again, after both it and the database have changed.
#include <stdio.h>

#include "import/merge/edits.h"

TestSuite(merged_cells, .init = project_start, .fini = project_finish);

static void list_conflict(const tl_conflict *conflict, void *ctx) {
    char *list = ctx;
    const size_t used = strlen(list);
    (void)snprintf(list + used, 256 - used, "%s %s|%s;", conflict->subject,
                   conflict->ours ? conflict->ours : "-", conflict->theirs ? conflict->theirs : "-");
}

Test(merged_cells, each_side_keeps_its_own_changes_for_any_number_of_imports) {
    OK(IMPORT("t.csv", "id,a,b\nx,1,one\ny,2,two\n", PLAINLY));
    EDIT("t", 0, "a", "9");
    EDIT("t", 1, "b", NULL);
    for (int round = 0; round < 3; round++) {
        OK(IMPORT("t.csv", "id,a,b\nx,1,uno\ny,3,two\n", PLAINLY));
        ROWS("t", "x,9,uno y,3, ");
        cr_assert_eq(counts.kept, 2);
    }
    OK(IMPORT("t.csv", "id,a,b\nx,1,uno\ny,3,two\n", .overwrite = true));
    ROWS("t", "x,1,uno y,3,two ");
}

Test(merged_cells, all_conflicts_are_listed_and_a_preference_settles_only_them) {
    static const char changed[] = "id,a,b\nx,5,1\ny,6,7\n";
    for (tl_preference side = TL_PREFER_OURS; side <= TL_PREFER_THEIRS; side++) {
        start_afresh();
        OK(IMPORT("t.csv", "id,a,b\nx,1,1\ny,2,2\n", PLAINLY));
        EDIT("t", 0, "a", "8");
        EDIT("t", 0, "b", "4");
        EDIT("t", 1, "a", "9");
        char list[256] = "";
        FAILS(IMPORT("t.csv", changed, .on_conflict = list_conflict, .ctx = list), TL_ERR_CONFLICT,
              "2 conflicts");
        cr_assert_str_eq(list, "t[x].a 8|5;t[y].a 9|6;");
        cr_assert_eq(counts.conflicts, 2);
        OK(IMPORT("t.csv", changed, .prefer = side));
        OK(IMPORT("t.csv", changed, PLAINLY));
        ROWS("t", side == TL_PREFER_OURS ? "x,8,4 y,9,7 " : "x,5,4 y,6,7 ");
    }
}

Test(merged_cells, the_same_change_in_another_spelling_is_no_conflict) {
    OK(IMPORT("t.csv", "id,a,b\nx,1.5,true\n", .types = TEXTS("a=f32")));
    EDIT("t", 0, "a", "0.1");
    EDIT("t", 0, "b", "false");
    OK(IMPORT("t.csv", "id,a,b\nx,0.100000001,FALSE\n", PLAINLY));
    OK(IMPORT("t.csv", "id,a,b\nx,2,TRUE\n", PLAINLY));
    ROWS("t", "x,2.0,true ");
}

Test(merged_cells, a_file_that_is_only_saved_in_another_style_has_not_changed) {
    OK(IMPORT("t.csv", "id,a,b\nx,1.5,true\n", PLAINLY));
    EDIT("t", 0, "a", "7");
    EDIT("t", 0, "b", "false");
    OK(IMPORT("t.csv", "b;id;a\r\nTRUE;\"x\";1,50\r\n", .decimal = ','));
    ROWS("t", "x,7.0,false ");
    OK(IMPORT("u.json", "[{\"id\":1,\"v\":[1,\"a b\"]}]", PLAINLY));
    EDIT("u", 0, "v", "[2]");
    OK(IMPORT("u.json", "[{\"id\": 1, \"v\": [\n 1,\n \"a b\"\n]}]", PLAINLY));
    HOLDS("u", "[{'id':1,'v':[2]}]");
    FAILS(IMPORT("u.json", "[{\"id\":1,\"v\":[1,\"ab\"]}]", PLAINLY), TL_ERR_CONFLICT, "u[1].v");
}

Test(merged_cells, a_deleted_row_stays_deleted_unless_the_file_changes_it) {
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2\nz,3\n", PLAINLY));
    DELETE("t", 0);
    put("d.csv", "id,t\n1,x\n2,z\n");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .refs = TEXTS("d.t=t"), .reshape = true}));
    cr_assert_eq(counts.missing, 1);
    OK(IMPORT("t.csv", "id,a,b\nx,1,new\ny,2,\nz,4,\n", PLAINLY));
    ROWS("t", "y,2, z,4, ");
    FAILS(IMPORT("t.csv", "id,a,b\nx,5,new\ny,2,\nz,4,\n", PLAINLY), TL_ERR_CONFLICT, "t[x].a");
    OK(IMPORT("t.csv", "id,a,b\nx,5,new\ny,2,\nz,4,\n", .prefer = TL_PREFER_THEIRS));
    ROWS("t", "x,5,new y,2, z,4, ");
    HOLDS("missing", "[]");
}

Test(merged_cells, pruning_spares_added_rows_and_asks_about_edited_ones) {
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2\nz,3\n", PLAINLY));
    tl_id own;
    OK(tl_table_add(table_called("t"), NULL, &own));
    EDIT("t", 3, "id", "mine");
    EDIT("t", 1, "a", "9");
    OK(IMPORT("t.csv", "id,a\nx,1\n", PLAINLY));
    WARNED("also has 2 rows that the file lacks");
    FAILS(IMPORT("t.csv", "id,a\nx,1\n", .prune = true), TL_ERR_CONFLICT, "t[y].a");
    OK(IMPORT("t.csv", "id,a\nx,1\n", .prune = true, .prefer = TL_PREFER_OURS));
    OK(IMPORT("t.csv", "id,a\nx,1\n", .prune = true));
    ROWS("t", "x,1 y,9 mine, ");
    OK(IMPORT("t.csv", "id,a\nx,1\n", .prune = true, .overwrite = true));
    ROWS("t", "x,1 ");
}

Test(merged_cells, a_row_that_both_have_added_is_merged_by_cell) {
    OK(IMPORT("t.csv", "id,a,b\nx,1,1\n", PLAINLY));
    tl_id own;
    OK(tl_table_add(table_called("t"), NULL, &own));
    EDIT("t", 1, "id", "y");
    EDIT("t", 1, "a", "5");
    FAILS(IMPORT("t.csv", "id,a,b\nx,1,1\ny,6,2\n", PLAINLY), TL_ERR_CONFLICT, "t[y].a");
    OK(IMPORT("t.csv", "id,a,b\nx,1,1\ny,,2\n", PLAINLY));
    ROWS("t", "x,1,1 y,5,2 ");
    cr_assert(tl_id_equal(row_at("t", 1), own));
}

Test(merged_cells, a_key_that_the_database_has_changed_still_means_its_row) {
    put("t.csv", "id,a\nswrod,1\n");
    put("d.csv", "id,t\n1,swrod\n");
    const tl_import_desc both = {.paths = TEXTS("."), .refs = TEXTS("d.t=t"), .reshape = true};
    OK(import_as_is(both));
    EDIT("t", 0, "id", "sword");
    put("t.csv", "id,a\nswrod,2\n");
    put("d.csv", "id,t\n1,swrod\n2,swrod\n");
    OK(import_as_is(both));
    OK(import_as_is(both));
    ROWS("t", "sword,2 ");
    ROWS("d", "1,sword 2,sword ");
    OK(IMPORT("t.csv", "id,a\nsword,3\n", PLAINLY));
    ROWS("t", "sword,3 ");
}

Test(merged_cells, both_sides_may_move_rows) {
    OK(IMPORT("t.csv", "id\na\nb\nc\nd\ne\n", PLAINLY));
    OK(tl_table_move(table_called("t"), row_at("t", 4), row_at("t", 0)));
    OK(IMPORT("t.csv", "id\na\nb\nc\nd\ne\n", PLAINLY));
    ROWS("t", "e a b c d ");
    OK(IMPORT("t.csv", "id\nb\nnew\nc\na\nd\ne\n", PLAINLY));
    ROWS("t", "e b new c a d ");
}

Test(merged_cells, a_row_without_a_key_keeps_its_id_and_its_edits) {
    OK(IMPORT("t.csv", "name,hp,note\nrat,5,\nbat,7,\nrat,5,\nimp,9,\n", PLAINLY));
    const tl_id bat = row_at("t", 1);
    EDIT("t", 1, "note", "flies");
    DELETE("t", 3);
    OK(IMPORT("t.csv", "name,hp,note\norc,1,\nrat,5,\nbat,8,\nimp,9,\n", PLAINLY));
    ROWS("t", "orc,1, rat,5, bat,8,flies ");
    cr_assert(tl_id_equal(row_at("t", 2), bat));
    FAILS(IMPORT("t.csv", "name,hp,note\norc,1,\nrat,5,\nimp,9,\n", PLAINLY), TL_ERR_CONFLICT, "].note");
}

Test(merged_cells, rows_keep_their_ids_when_the_sheet_gains_a_key) {
    OK(IMPORT("t.csv", "name,hp\nrat,5\nbat,7\n", PLAINLY));
    const tl_id bat = row_at("t", 1);
    OK(IMPORT("t.csv", "code,name,hp\n1,rat,5\n2,bat,7\n", .keys = TEXTS("code")));
    cr_assert(tl_id_equal(id_of_row("t", tl_int(2)), bat) && !counts.added && !counts.removed);
}

Test(merged_cells, an_edit_survives_a_change_of_type) {
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2\n", PLAINLY));
    EDIT("t", 0, "a", "9");
    OK(IMPORT("t.csv", "id,a\nx,1\ny,2.5\n", PLAINLY));
    ROWS("t", "x,9 y,2.5 ");
    FAILS(IMPORT("t.csv", "id,a\nx,1\ny,2.5\n", .refs = TEXTS("a=u")), TL_ERR_CONFLICT, "has edits there");
}

Test(merged_cells, an_undo_takes_back_what_was_remembered) {
    OK(IMPORT("t.csv", "id,a\nx,1\n", PLAINLY));
    OK(IMPORT("t.csv", "id,a\nx,2\n", .label = "Import"));
    OK(tl_db_undo(db));
    OK(IMPORT("t.csv", "id,a\nx,2\n", PLAINLY));
    ROWS("t", "x,2 ");
}

Test(merged_cells, edges_are_merged_too) {
    OK(IMPORT("t.csv", "id\na\nb\nc\n", PLAINLY));
    const tl_texts ends = TEXTS("source=t", "target=t");
    OK(IMPORT("l.csv", "source,target\na,b\na,c\nb,c\n", .refs = ends, .links = TEXTS("l")));
    tl_link *link = tl_db_find_link(db, "l");
    OK(tl_link_remove(link, row_at("t", 0), row_at("t", 1)));
    OK(tl_link_add(link, row_at("t", 2), row_at("t", 2)));
    OK(IMPORT("l.csv", "source,target\na,b\na,c\n", PLAINLY));
    WARNED("also has 1 edge");
    OK(IMPORT("l.csv", "source,target\na,b\na,c\n", .prune = true));
    cr_assert(tl_table_count(tl_link_table(link)) == 2 && tl_link_has(link, row_at("t", 2), row_at("t", 2)) &&
              tl_link_has(link, row_at("t", 0), row_at("t", 2)));
}

static tl_status import_map(const char *cells, tl_preference prefer) {
    char text[512];
    (void)snprintf(
        text, sizeof text,
        "{\"type\":\"map\",\"tiledversion\":\"1.10\",\"tilewidth\":8,\"orientation\":\"orthogonal\","
        "\"layers\":[{\"id\":1,\"type\":\"tilelayer\",\"name\":\"floor\",\"chunks\":[{\"x\":-2,\"y\":-1,"
        "\"width\":3,\"height\":1,\"data\":[%s]}]}]}",
        cells);
    return IMPORT("cave.tmj", text, .prefer = prefer);
}

static uint32_t tile(int32_t x) {
    return *(const uint32_t *)tl_layer_get(tl_grid_layer(tl_db_find_grid(db, "cave"), 0),
                                           (tl_cell){x, -1, 0});
}

Test(merged_cells, so_are_the_tiles_of_a_map) {
    OK(import_map("1,2,3", TL_PREFER_NEITHER));
    OK(tl_layer_set(tl_grid_layer(tl_db_find_grid(db, "cave"), 0), (tl_cell){-2, -1, 0}, &(uint32_t){9}));
    OK(import_map("1,4,0", TL_PREFER_NEITHER));
    cr_assert(tile(-2) == 9 && tile(-1) == 4 && tile(0) == 0);
    FAILS(import_map("5,4,0", TL_PREFER_NEITHER), TL_ERR_CONFLICT, "cave:floor[-2,-1,0]");
    OK(import_map("5,4,0", TL_PREFER_THEIRS));
    cr_assert_eq(tile(-2), 5);
}

Test(merged_cells, rows_that_are_all_null_keep_their_ids_too) {
    OK(IMPORT("t.json", "[{\"n\":null},{}]", PLAINLY));
    OK(IMPORT("t.json", "[{\"n\":null},{}]", PLAINLY));
    cr_assert(!counts.added && !counts.removed);
}

Test(merged_cells, the_last_row_stays_deleted_too) {
    OK(IMPORT("t.csv", "id\nx\n", PLAINLY));
    DELETE("t", 0);
    OK(IMPORT("t.csv", "id\nx\ny\n", PLAINLY));
    ROWS("t", "y ");
    OK(IMPORT("t.csv", "id\nx\ny\n", .overwrite = true));
    ROWS("t", "x y ");
}

#define LOOT "mob,item,chance,n\n"

Test(merged_cells, an_edit_does_not_pass_to_a_row_that_shares_only_a_common_value) {
    OK(IMPORT("t.csv", LOOT "wolf,fang,50,1\nwolf,pelt,20,1\nbat,fang,10,1\n", PLAINLY));
    EDIT("t", 1, "n", "9");
    FAILS(IMPORT("t.csv", LOOT "wolf,fang,50,1\norc,axe,5,1\nbat,fang,10,1\n", PLAINLY), TL_ERR_CONFLICT,
          "t[wolf,pelt,20].n");
    OK(IMPORT("t.csv", LOOT "wolf,fang,50,1\nbat,pelt,5,1\nbat,fang,10,1\n", PLAINLY));
    ROWS("t", "wolf,fang,50,1 bat,pelt,5,9 bat,fang,10,1 ");
}

Test(merged_cells, rows_are_followed_through_a_sort_and_a_change_to_a_whole_column) {
    OK(IMPORT("t.csv", LOOT "wolf,fang,50,1\nwolf,pelt,20,1\nbat,fang,10,1\nbat,pelt,70,1\n", PLAINLY));
    EDIT("t", 1, "n", "9");
    OK(IMPORT("t.csv", LOOT "bat,fang,20,1\nbat,pelt,71,1\nwolf,fang,51,1\nwolf,pelt,21,1\n", PLAINLY));
    ROWS("t", "bat,fang,20,1 bat,pelt,71,1 wolf,fang,51,1 wolf,pelt,21,9 ");
    cr_assert_eq(counts.added, 0);
}

Test(merged_cells, a_row_without_a_key_that_both_have_made_alike_is_one_row) {
    OK(IMPORT("t.csv", "mob,n\nrat,1\nbat,2\n", PLAINLY));
    tl_id own;
    OK(tl_table_add(table_called("t"), NULL, &own));
    EDIT("t", 2, "mob", "imp");
    EDIT("t", 0, "mob", "orc");
    EDIT("t", 0, "n", "7");
    OK(IMPORT("t.csv", "mob,n\norc,7\nbat,2\nimp,\n", PLAINLY));
    OK(IMPORT("t.csv", "mob,n\norc,7\nbat,2\nimp,3\n", PLAINLY));
    ROWS("t", "orc,7 bat,2 imp,3 ");
    cr_assert(tl_id_equal(row_at("t", 2), own));
}

Test(merged_cells, a_changed_key_is_no_edit_of_the_cells_that_name_it_in_other_files) {
    OK(IMPORT("t.csv", "id\nbow\naxe\n", PLAINLY));
    OK(IMPORT("d.csv", "id,t,all\n1,bow,bow|axe\n2,bow,\n", .refs = TEXTS("t=t", "all=t")));
    EDIT("t", 0, "id", "longbow");
    for (int round = 0; round < 2; round++) {
        OK(IMPORT("d.csv", "id,t,all\n1,axe,bow\n2,bow,\n3,bow,\n", PLAINLY));
        HOLDS("d", "[{'id':1,'t':'axe','all':['longbow']},{'id':2,'t':'longbow','all':null},"
                   "{'id':3,'t':'longbow','all':null}]");
    }
}

Test(merged_cells, a_row_is_known_by_its_texts_before_its_numbers) {
    OK(IMPORT("t.csv", LOOT "wolf,fang,50,1\nwolf,pelt,20,1\n", PLAINLY));
    EDIT("t", 1, "n", "9");
    OK(IMPORT("t.csv", LOOT "wolf,fang,50,1\nwolf,claw,20,1\nwolf,pelt,15,1\n", PLAINLY));
    ROWS("t", "wolf,fang,50,1 wolf,claw,20,1 wolf,pelt,15,9 ");
}

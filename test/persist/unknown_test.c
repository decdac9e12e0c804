// An older program opens the sample: it knows three fields of "things", and only part of two of them.
#include "persist/desk.h"

static tl_db *older;
static tl_table *things;

static void open_older(void) {
    static const tl_field part[] = {FIELD("weight", TL_F32)};
    older = bare_db();
    things = TABLE(older, "things", FIELD("i16", TL_I16), FIELD("part", TL_STRUCT, TL_FIELDS(part)),
                   FIELD("parts", TL_STRUCT, .list = true, TL_FIELDS(part)));
}

static void load_older(void) {
    open_older();
    OK(carry(first.db, older));
}

static void put_in_both(tl_id id, const char *members) {
    put(things, id, members);
    put(first.things, id, members);
}

static void saves_as_the_newer_would(void) {
    const sample s = empty_sample();
    OK(carry(older, s.db));
    EQUAL(s.db, first.db);
}

STORE_TEST(unknown, a_table_a_link_and_a_field_are_reported_and_saved_again) {
    tl_db *newer = bare_db(), *db = bare_db(), *tool = bare_db();
    put(TABLE(newer, "units", FIELD("hp", TL_I32), FIELD("motto", TL_TEXT)), A, "{\"motto\":\"Onward\"}");
    put(TABLE(newer, "spells", FIELD("cost", TL_I32)), B, "{\"cost\":3}");
    OK(tl_link_add(tl_db_add_link(newer, &(tl_link_desc){.name = "knows"}), A, B));
    tl_table *units = TABLE(db, "units", FIELD("hp", TL_I32));
    OK(carry(newer, db));
    READS(unknown_in(db), "link:knows spells units.motto");
    cr_assert_eq(tl_table_row_size(units), sizeof(int32_t));
    OK(tl_table_set(units, A, &(int32_t){9}));
    OK(carry(db, tool));
    READS(text_at(tool, "units", A, ""), "{\"hp\":9,\"motto\":\"Onward\"}");
    READS(text_at(tool, "spells", B, "cost"), "3");
    cr_assert(tl_link_has(tl_db_find_link(tool, "knows"), A, B));
}

STORE_TEST(unknown, nested_members_are_reported_under_their_field) {
    load_older();
    const char *unknown = unknown_in(older);
    cr_assert(strstr(unknown, "things.part things.parts") && !strstr(unknown, "things.i16"), "%s", unknown);
    tl_unknown two[2] = {{0}};
    cr_assert_gt(tl_db_unknown(older, two, 1), 1);
    cr_assert((two[0].table || two[0].link) && !two[1].table && !two[1].link);
}

STORE_TEST(unknown, fields_and_members_survive_edits_and_further_loads) {
    load_older();
    saves_as_the_newer_would();
    put_in_both(B, "{\"i16\":4,\"part\":{\"weight\":8}}");
    OK(tl_table_set_text(things, B, "parts[0].weight", "3"));
    OK(tl_table_set_text(first.things, B, "parts[0].weight", "3"));
    saves_as_the_newer_would();
    OK(carry(older, older));
    saves_as_the_newer_would();
}

STORE_TEST(unknown, a_new_row_has_the_defaults_of_the_file) {
    load_older();
    put_in_both(id_of('f'), "{\"i16\":4}");
    saves_as_the_newer_would();
}

STORE_TEST(unknown, values_go_with_their_row_and_do_not_haunt_its_id) {
    load_older();
    OK(tl_entity_move(older, B, NULL, NULL));
    OK(tl_entity_move(first.db, B, NULL, NULL));
    put_in_both(B, "{}");
    saves_as_the_newer_would();
}

STORE_TEST(unknown, a_reference_does_not_dangle) {
    load_older();
    OK(tl_entity_destroy(older, A));
    OK(tl_entity_destroy(first.db, A));
    saves_as_the_newer_would();
}

STORE_TEST(unknown, undo_and_rollback_bring_values_back) {
    load_older();
    OK(tl_db_begin(older, NULL));
    OK(tl_table_clear(things));
    OK(tl_db_rollback(older));
    saves_as_the_newer_would();
    OK(tl_db_begin(older, "Delete"));
    OK(tl_entity_destroy(older, A));
    OK(tl_entity_destroy(older, B));
    OK(tl_db_commit(older));
    OK(tl_db_undo(older));
    saves_as_the_newer_would();
}

STORE_TEST(unknown, values_survive_the_journal_of_an_older_program) {
    OK(tl_db_save(first.db, SAVED));
    open_older();
    OK(tl_db_open_journal(older, SAVED, NULL));
    OK(tl_db_begin(older, "Delete"));
    OK(tl_entity_destroy(older, B));
    OK(tl_db_commit(older));
    OK(tl_db_undo(older));
    put_in_both(B, "{\"i16\":4,\"part\":{\"weight\":8}}");
    put_in_both(id_of('f'), "{\"i16\":5}");
    discard(older);

    const sample s = empty_sample();
    OK(tl_db_load(s.db, SAVED));
    EQUAL(s.db, first.db);
    open_older();
    OK(tl_db_open_journal(older, SAVED, NULL));
    saves_as_the_newer_would();
}

STORE_TEST(unknown, values_arrive_through_the_journal_of_a_newer_program) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    for (int64_t tick = 1; tick <= 40; tick++) {
        OK(sample_commit(&first, tick));
        open_older();
        OK(tl_db_load(older, SAVED));
        saves_as_the_newer_would();
    }
}

STORE_TEST(unknown, a_file_without_them_leaves_no_unknown_fields) {
    load_older();
    tl_db *plain = bare_db(), *tool = bare_db();
    put(TABLE(plain, "things", FIELD("i16", TL_I16)), B, "{\"i16\":1}");
    OK(carry(plain, older));
    cr_assert(!strstr(unknown_in(older), "things."), "%s", unknown_in(older));
    OK(carry(older, tool));
    READS(text_at(tool, "things", B, ""), "{\"i16\":1,\"part\":{\"weight\":0},\"parts\":[]}");
}

STORE_TEST(unknown, the_journal_and_a_save_agree_on_the_members_of_an_edited_list) {
    static const char *const lists[] = {"[{\"weight\":1.5},{\"weight\":-2},{\"weight\":4}]",
                                        "[{\"weight\":9},{\"weight\":-2},{\"weight\":4}]",
                                        "[{\"weight\":9}]",
                                        "[{\"weight\":9},{\"weight\":-2}]",
                                        "[]",
                                        "[{\"weight\":1.5}]"};
    OK(tl_db_save(first.db, SAVED));
    open_older();
    OK(tl_db_open_journal(older, SAVED, NULL));
    OK(tl_db_checkpoint(older));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        OK(tl_table_set_text(things, B, "parts", lists[i]));
        OK(tl_db_flush(older));
        OK(carry(older, first.db));
        disk_is_current();
    }
}

STORE_TEST(unknown, new_rows_that_share_the_default_of_an_unknown_key_can_be_loaded_again) {
    tl_db *newer = bare_db(), *db = bare_db(), *tool = bare_db();
    put(TABLE(newer, "units", FIELD("hp", TL_I32), FIELD("serial", TL_I32, .key = true)), A,
        "{\"serial\":1}");
    tl_table *units = TABLE(db, "units", FIELD("hp", TL_I32));
    OK(carry(newer, db));
    put(units, B, "{}");
    put(units, C, "{}");
    OK(carry(db, db));
    OK(carry(db, tool));
    READS(text_at(tool, "units", A, "serial"), "1");
}

STORE_TEST(unknown, a_reference_whose_link_names_are_taken_never_makes_a_file_that_cannot_be_loaded) {
    tl_db *db = bare_db(), *tool = bare_db();
    TABLE(db, "things", FIELD("keeper", TL_REF, .inverse_name = "owns"));
    OK(carry(first.db, db));
    OK(carry(db, tool));
    cr_assert(tl_link_has(tl_db_find_link(tool, "things.owner"), B, A));
    cr_assert(tl_db_add_link(db, &(tl_link_desc){.name = "things.owner"}));
    FAILS(tl_db_save(db, SAVED), TL_ERR_CONFLICT, "things.owner");
}

/* ---- A field that one program has renamed, at the top of a row, in a struct and in a list ---- */

static tl_table_desc shop_fields(bool renamed) {
    static const tl_field item[2][1] = {{FIELD("cost", TL_U8)},
                                        {FIELD("price", TL_U8, .former_names = "cost")}};
    static const tl_field fields[2][4] = {
        {FIELD("cost", TL_U8), FIELD("boss", TL_REF), FIELD("one", TL_STRUCT, TL_FIELDS(item[0])),
         FIELD("all", TL_STRUCT, .list = true, TL_FIELDS(item[0]))},
        {FIELD("price", TL_U8, .former_names = "cost"), FIELD("lord", TL_REF, .former_names = "boss"),
         FIELD("one", TL_STRUCT, TL_FIELDS(item[1])),
         FIELD("all", TL_STRUCT, .list = true, TL_FIELDS(item[1]))}};
    return (tl_table_desc){.name = "shop", TL_FIELDS(fields[renamed])};
}

static tl_db *shop_db(bool renamed) {
    tl_db *db = bare_db();
    const tl_table_desc desc = shop_fields(renamed);
    cr_assert(tl_db_add_table(db, &desc));
    return db;
}

// The older program, with a file that has both names.
static tl_db *shop_with_both_names(void) {
    static const tl_field item[] = {FIELD("cost", TL_U8), FIELD("price", TL_U8, .former_names = "cost")};
    tl_db *writer = bare_db(), *db = shop_db(false);
    tl_table *shop =
        TABLE(writer, "shop", item[0], item[1], FIELD("boss", TL_REF),
              FIELD("lord", TL_REF, .former_names = "boss"), FIELD("one", TL_STRUCT, TL_FIELDS(item)),
              FIELD("all", TL_STRUCT, .list = true, TL_FIELDS(item)));
    put(shop, A, "{\"price\":1,\"one\":{\"price\":2},\"all\":[{\"price\":3}]}");
    OK(tl_table_set_value(shop, A, "lord", tl_ref(A)));
    OK(carry(writer, db));
    put(tl_db_find_table(db, "shop"), A, "{\"cost\":7,\"one\":{\"cost\":8},\"all\":[{\"cost\":9}]}");
    return db;
}

static void has_the_new_values(const tl_db *db) {
    READS(text_at(db, "shop", A, "price"), "1");
    READS(text_at(db, "shop", A, "one.price"), "2");
    READS(text_at(db, "shop", A, "all[0].price"), "3");
    cr_assert(tl_link_has(tl_db_find_link(db, "shop.lord"), A, A));
}

static void saves_both(tl_db *db) {
    tl_db *tool = bare_db();
    OK(carry(db, tool));
    has_the_new_values(tool);
    READS(text_at(tool, "shop", A, "cost"), "7");
    READS(text_at(tool, "shop", A, "one.cost"), "8");
    READS(text_at(tool, "shop", A, "all[0].cost"), "9");
}

STORE_TEST(unknown, a_new_name_beside_the_old_one_survives_a_program_that_has_the_old) {
    saves_both(shop_with_both_names());
}

STORE_TEST(unknown, an_old_name_beside_the_new_one_is_another_field) {
    tl_db *db = shop_db(true), *clipboard = shop_db(true);
    OK(carry(shop_with_both_names(), db));
    has_the_new_values(db);
    READS(unknown_in(db), "shop.all shop.boss shop.cost shop.one");
    saves_both(db);
    OK(tl_db_copy(clipboard, db, &(tl_copy_desc){.keep_ids = true}));
    saves_both(clipboard);
    const tl_table_desc same = shop_fields(true);
    OK(tl_table_set_fields(tl_db_find_table(db, "shop"), &same));
    saves_both(db);
}

STORE_TEST(unknown, a_reload_takes_in_a_field_by_its_name_before_a_former_one) {
    tl_db *db = shop_with_both_names();
    const tl_table_desc renamed = shop_fields(true);
    OK(tl_table_set_fields(tl_db_find_table(db, "shop"), &renamed));
    has_the_new_values(db);
}

STORE_TEST(unknown, members_follow_their_items_through_any_edit_of_a_list) {
    static const tl_field both[] = {FIELD("n", TL_I32), FIELD("x", TL_I32)};
    static const char *const edits[][2] = {
        {"[{\"n\":2},{\"n\":3},{\"n\":1}]", "2:20 3:30 1:10 "},
        {"[{\"n\":3},{\"n\":2},{\"n\":1},{\"n\":1}]", "3:30 2:20 1:10 1:11 "},
        {"[{\"n\":9},{\"n\":1},{\"n\":2},{\"n\":3},{\"n\":1}]", "9:0 1:10 2:20 3:30 1:11 "},
        {"[{\"n\":1},{\"n\":8},{\"n\":3},{\"n\":1},{\"n\":9}]", "1:10 8:20 3:30 1:11 9:0 "},
        {"[{\"n\":5},{\"n\":6},{\"n\":7},{\"n\":8}]", "5:10 6:20 7:30 8:11 "},
    };
    tl_db *newer = bare_db(), *db = bare_db(), *tool = bare_db();
    put(TABLE(newer, "units", FIELD("drops", TL_STRUCT, .list = true, TL_FIELDS(both))), A,
        "{\"drops\":[{\"n\":1,\"x\":10},{\"n\":2,\"x\":20},{\"n\":3,\"x\":30},{\"n\":1,\"x\":11}]}");
    tl_table *units =
        TABLE(db, "units", FIELD("drops", TL_STRUCT, .list = true, .fields = both, .field_count = 1));
    OK(carry(newer, db));
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        OK(tl_table_set_text(units, A, "drops", edits[i][0]));
        OK(carry(db, tool));
        const tl_list *drops = tl_table_get(tl_db_find_table(tool, "units"), A);
        const int *values = drops->items;
        char found[64] = "";
        for (size_t item = 0; item < drops->count; item++)
            (void)snprintf(found + strlen(found), 12, "%d:%d ", values[2 * item], values[2 * item + 1]);
        READS(found, edits[i][1]);
    }
}

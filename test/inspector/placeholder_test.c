// Placeholders for absent rows: how they read, and how a row takes the place of one.
#include "inspector/shop.h"

enum { BOLT = 7, STAND_IN = 8 };

static tl_table *missing;

// The sword's ammo is the absent item "bolt", which the smith sells first. The arrow's is a stand-in, of
// which only the id is known.
static void open_with_placeholders(void) {
    static const tl_field fields[] = {{.name = "table", .type = TL_TEXT}, {.name = "key", .type = TL_TEXT}};
    shop_open();
    missing = tl_db_add_table(shop.db, &(tl_table_desc){.name = "missing", TL_FIELDS(fields)});
    cr_assert(tl_table_add_index(missing, &(tl_index_desc){.fields = "key"}));
    OK(tl_table_set(missing, shop_id(BOLT), (const char *[]){"items", "bolt"}));
    OK(tl_table_set(missing, shop_id(STAND_IN), NULL));
    OK(tl_table_set_value(shop.items, shop_id(BOW), "ammo", tl_null()));
    OK(tl_table_set_value(shop.items, shop_id(ARROW), "ammo", tl_ref(shop_id(STAND_IN))));
    OK(tl_table_set_value(shop.items, shop_id(SWORD), "ammo", tl_ref(shop_id(BOLT))));
    OK(tl_table_set_value(shop.items, shop_id(BOW), "ammo", tl_ref(shop_id(ARROW))));
    OK(tl_link_add(shop.sells, shop_id(SMITH), shop_id(BOLT)));
    OK(tl_link_move(shop.sells, shop_id(SMITH), shop_id(BOLT), shop_id(SWORD)));
}

TestSuite(placeholder, .init = open_with_placeholders, .fini = shop_close);

Test(placeholder, its_name_says_which_table_lacks_it) {
    ANSWERS(get("rows?table=items"), 200,
            "'@7':{'name':'bolt','table':'missing','key':'bolt','missing_from':'items'}");
    HAS(answer, "'@8':{'name':null,'table':'missing','missing_from':null}");
    ANSWERS(get("tables?table=items"), 200, "'target':'items'");
}

Test(placeholder, a_new_row_with_its_key_gets_its_id) {
    ANSWERS(post("create", "{'table':'items','texts':{'name':'bolt'}}"), 200, "{'id':'@7'");
    cr_assert(tl_table_has(shop.items, shop_id(BOLT)) && !tl_table_has(missing, shop_id(BOLT)));
    cr_assert_eq(post("undo", ""), 200, "%s", answer);
    ANSWERS(post("duplicate", "{'id':'@2','values':{'name':'bolt'}}"), 200, "{'id':'@7'");
    HAS(shop_text(shop.items, BOLT, ""), "{'name':'bolt','price':80");
    cr_assert_eq(tl_table_count(shop.parts), 2);
    ANSWERS(post("create", "{'table':'items','id':'@8'}"), 200, "{'id':'@8'");
    cr_assert_eq(tl_table_count(missing), 0);
}

Test(placeholder, any_other_new_row_gets_an_id_that_does_not_follow_from_its_key) {
    tl_id ids[2];
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(post("create", "{'table':'items','texts':{'name':'dart'}}"), 200, "%s", answer);
        ids[i] = answered_id("{'id':'");
        cr_assert_eq(post("undo", ""), 200, "%s", answer);
    }
    cr_assert(!tl_id_equal(ids[0], ids[1]));
}

Test(placeholder, a_row_that_is_renamed_to_its_key_takes_its_references) {
    cr_assert_eq(post("create", "{'table':'items','id':'@6'}"), 200, "%s", answer);
    cr_assert_eq(post("set", "{'table':'items','id':'@6','values':{'name':'bolt'}}"), 200, "%s", answer);
    HAS(shop_text(shop.items, SWORD, "ammo"), "@6");
    ANSWERS(get("edges?id=@4&link=sells"), 200, "'edges':[{'id':'@6'},{'id':'@1'},{'id':'@2'}]");
    cr_assert(!tl_entity_alive(shop.db, shop_id(BOLT)));
    cr_assert_eq(post("undo", ""), 200, "%s", answer);
    HAS(shop_text(shop.items, SWORD, "ammo"), "@7");
}

Test(placeholder, a_key_that_is_made_up_avoids_its_key) {
    OK(tl_table_set(missing, shop_id(9), (const char *[]){"people", "0"}));
    OK(tl_table_set(missing, shop_id(BOLT), (const char *[]){"people", "1"}));
    cr_assert_eq(post("create", "{'table':'people','id':'@6'}"), 200, "%s", answer);
    cr_assert_str_eq(shop_text(shop.people, SPARE, "number"), "2");
}

Test(placeholder, its_key_can_be_typed_where_all_references_lead_to_stand_ins) {
    OK(tl_table_set_value(shop.items, shop_id(BOW), "ammo", tl_null()));
    cr_assert_eq(post("set", "{'table':'items','id':'@2','texts':{'ammo':'bolt'}}"), 200, "%s", answer);
    HAS(shop_text(shop.items, BOW, "ammo"), "@7");
    ANSWERS(post("set", "{'table':'parts','id':'@5','texts':{'maker':'bolt'}}"), 404,
            "of no row in `people`");
    OK(tl_table_set(missing, shop_id(9), (const char *[]){"people", "bolt"}));
    ANSWERS(post("set", "{'table':'items','id':'@3','texts':{'ammo':'bolt'}}"), 400, "several stand-ins");
}

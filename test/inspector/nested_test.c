// References in lists and resources over HTTP.
#include "inspector/shop.h"

static tl_table *chests, *start;

static void open_with_chests(void) {
    static const tl_field fields[] = {{.name = "holds", .type = TL_REF, .list = true, .target = "items"}};
    static const tl_field start_fields[] = {
        {.name = "hero", .type = TL_REF, .on_target_destroy = TL_RESTRICT},
        {.name = "kit", .type = TL_REF, .list = true}};
    shop_open();
    chests = tl_db_add_table(shop.db, &(tl_table_desc){.name = "chests", TL_FIELDS(fields)});
    start = tl_db_add_resource(shop.db, &(tl_table_desc){.name = "start", TL_FIELDS(start_fields)});
    OK(tl_table_insert(chests, shop_id(9), NULL));
}

TestSuite(nested, .init = open_with_chests, .fini = shop_close);

Test(nested, a_list_takes_keys_and_its_targets_are_named) {
    cr_assert_eq(post("set", "{'table':'chests','id':'@9','texts':{'holds':'[\\'arrow\\',null,\\'@1\\']'}}"),
                 200, "%s", answer);
    ANSWERS(get("rows?table=chests"), 200, "['@3',null,'@1']");
    HAS(answer, "'@3':{'name':'arrow'");
    ANSWERS(post("set", "{'table':'chests','id':'@9','texts':{'holds':'[\\'gem\\']'}}"), 404, "of no row in");
    ANSWERS(post("preview", "{'ids':['@3']}"), 200, "'link':'chests.holds'");
}

Test(nested, a_preview_names_resources) {
    OK(tl_table_set_value(start, tl_id_nil(), "hero", tl_ref(shop_id(SMITH))));
    OK(tl_table_set_text(start, tl_id_nil(), "kit", shop_expand("['@3','@3']")));
    ANSWERS(post("preview", "{'ids':['@3']}"), 200, "'cleared':[{'resource':'start','count':2}]");
    ANSWERS(post("preview", "{'ids':['@4']}"), 200, "'forbidden':[{'resource':'start','count':1");
}

Test(nested, a_required_reference_in_a_resource_is_never_emptied) {
    static const tl_field slot[] = {{.name = "item", .type = TL_REF, .required = true},
                                    {.name = "spare", .type = TL_REF}};
    static const tl_field fields[] = {{.name = "slots", .type = TL_STRUCT, .list = true, TL_FIELDS(slot)}};
    tl_table *belt = tl_db_add_resource(shop.db, &(tl_table_desc){.name = "belt", TL_FIELDS(fields)});
    OK(tl_table_set_text(belt, tl_id_nil(), "slots", shop_expand("[{'item':'@3','spare':'@5'}]")));
    ANSWERS(post("preview", "{'id':'@3'}"), 200, "'forbidden':[{'resource':'belt','count':1");
    ANSWERS(post("delete", "{'id':'@3'}"), 409, "the resource `belt` needs");
    cr_assert(tl_entity_alive(shop.db, shop_id(ARROW)));
    ANSWERS(post("preview", "{'id':'@5'}"), 200, "'allowed':true,'cleared':[{'resource':'belt','count':1}]");
    ANSWERS(post("delete", "{'id':'@5'}"), 200, "'history'");
}

Test(nested, a_row_that_gets_the_key_of_a_placeholder_takes_its_items) {
    static const tl_field fields[] = {{.name = "table", .type = TL_TEXT}, {.name = "key", .type = TL_TEXT}};
    tl_table *missing = tl_db_add_table(shop.db, &(tl_table_desc){.name = "missing", TL_FIELDS(fields)});
    OK(tl_table_set(missing, shop_id(7), (const char *[]){"items", "bolt"}));
    OK(tl_table_set_text(chests, shop_id(9), "holds", shop_expand("['@7','@1','@7']")));
    OK(tl_table_set_text(start, tl_id_nil(), "kit", shop_expand("['@7']")));
    cr_assert_eq(post("set", "{'table':'items','id':'@3','texts':{'name':'bolt'}}"), 200, "%s", answer);
    HAS(shop_text(chests, 9, "holds"), "['@3','@1','@3']");
    tl_value first;
    OK(tl_table_get_value(start, tl_id_nil(), "kit[0]", &first));
    cr_assert(tl_id_equal(first.as.id, shop_id(ARROW)) && !tl_table_count(missing));
}

// Edge data that has fields, over HTTP.
#include <stdio.h>

#include "inspector/shop.h"

static tl_link *needs;

static void open_with_needs(void) {
    static const tl_field fields[] = {
        {.name = "count", .type = TL_I32, .min = 1, .max = 9, .default_text = "1"},
        {.name = "at", .type = TL_F32, .count = 2}};
    shop_open();
    needs = tl_db_add_link(shop.db,
                           &(tl_link_desc){.name = "needs", .inverse_name = "needed_by", TL_FIELDS(fields)});
    OK(tl_link_add(needs, shop_id(BOW), shop_id(ARROW)));
}

TestSuite(edge_fields, .init = open_with_needs, .fini = shop_close);

Test(edge_fields, the_operation_link_takes_values_through_either_side) {
    cr_assert_eq(post("link", "{'link':'needs','from':'@2','to':'@1','values':{'at':[0.5,2]}}"), 200, "%s",
                 answer);
    cr_assert_eq(post("link", "{'link':'needed_by','from':'@1','to':'@2','texts':{'count':'4'}}"), 200, "%s",
                 answer);
    ANSWERS(get("edges?id=@2&link=needs"), 200, "{'id':'@1','data':{'count':4,'at':[0.5,2]}}");
    ANSWERS(post("link", "{'link':'needs','from':'@1','to':'@2','values':{'count':10}}"), 400,
            "'field':'count'");
    cr_assert(!tl_link_has(needs, shop_id(SWORD), shop_id(BOW)));
    ANSWERS(post("link", "{'link':'sells','from':'@4','to':'@3','values':{'count':1}}"), 404, "no field");
}

Test(edge_fields, the_table_of_the_link_has_them_as_columns_that_can_be_set) {
    ANSWERS(get("rows?table=$link:needs&sort=at[1]"), 200, "'values':['@2','@3',1,[0,0]]");
    char id[37], body[200];
    tl_id_format(tl_table_ids(tl_link_table(needs))[0], id);
    const char *const format = "{'table':'$link:needs','id':'%s',%s}";
    (void)snprintf(body, sizeof body, format, id, "'values':{'count':3,'at[1]':7},'expect':{'count':1}");
    cr_assert_eq(post("set", body), 200, "%s", answer);
    ANSWERS(post("set", body), 409, "'actual':3");
    ANSWERS(get("rows?table=$link:needs&filter=at[1]:eq:7"), 200, "'values':['@2','@3',3,[0,7]]");
    (void)snprintf(body, sizeof body, format, id, "'values':{'to':'@1'}");
    ANSWERS(post("set", body), 400, "cannot be written");
    OK(tl_db_undo(shop.db));
    cr_assert_eq(*(const int32_t *)tl_link_get(needs, shop_id(BOW), shop_id(ARROW)), 1);
}

Test(edge_fields, a_value_that_breaks_a_rule_is_a_problem) {
    const struct {
        int32_t count;
        float at[2];
    } data = {20, {0, 0}};
    OK(tl_link_set(needs, shop_id(BOW), shop_id(ARROW), &data));
    ANSWERS(get("problems"), 200, "'rule':'range','table':'$link:needs'");
}

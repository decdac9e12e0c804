// Ordered tables: rows come in their order, and can be moved and inserted.
#include "inspector/shop.h"

static void open_ordered_shop(void) {
    shop_open();
    tl_table_desc desc = tl_table_describe(shop.items);
    desc.ordered = true;
    OK(tl_table_set_fields(shop.items, &desc));
}

TestSuite(ordered, .init = open_ordered_shop, .fini = shop_close);

#define LISTS(query, ids) ANSWERS(get("ids?table=items" query), 200, "[" ids "]")

Test(ordered, rows_move_before_or_after_others) {
    ANSWERS(get("tables"), 200, "'ordered':true");
    LISTS("", "'@1','@2','@3'");
    ANSWERS(post("move", "{'table':'items','id':'@3','before':'@1'}"), 200, "{");
    LISTS("", "'@3','@1','@2'");
    ANSWERS(get("position?table=items&id=@2"), 200, "'position':2");
    ANSWERS(post("move", "{'table':'items','ids':['@2','@1'],'after':null}"), 200, "{");
    LISTS("", "'@2','@1','@3'");
    ANSWERS(post("move", "{'table':'items','ids':['@3','@1'],'after':'@1'}"), 200, "{");
    LISTS("", "'@2','@3','@1'");
    ANSWERS(post("undo", "{}"), 200, "{");
    LISTS("", "'@2','@1','@3'");
}

Test(ordered, a_new_row_can_have_a_place) {
    ANSWERS(post("create", "{'table':'items','id':'@6','values':{'name':'axe'},'after':'@1'}"), 200, "'@6'");
    ANSWERS(post("create", "{'table':'items','id':'@7','values':{'name':'saw'},'before':'@1'}"), 200, "'@7'");
    LISTS("", "'@7','@1','@6','@2','@3'");
}

Test(ordered, a_filtered_view_follows_moves) {
    LISTS("&filter=name:ne:Bow", "'@1','@3'");
    OK(tl_table_move(shop.items, shop_id(ARROW), shop_id(SWORD)));
    OK(tl_db_flush(shop.db));
    LISTS("&filter=name:ne:Bow", "'@3','@1'");
}

Test(ordered, a_bad_place_is_refused) {
    ANSWERS(post("move", "{'table':'items','id':'@1'}"), 400, "either `before` or `after`");
    ANSWERS(post("move", "{'table':'items','id':'@1','before':'@4'}"), 404, "has no row");
    ANSWERS(post("move", "{'table':'items','ids':['@3','@4'],'before':'@1'}"), 404, "items");
    ANSWERS(post("create", "{'table':'people','id':'@6','before':null}"), 400, "is not ordered");
    cr_assert_not(tl_entity_alive(shop.db, shop_id(SPARE)));
    LISTS("", "'@1','@2','@3'");
}

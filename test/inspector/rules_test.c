// Edits obey the rules of fields.
#include "inspector/shop.h"

static tl_table *quests;

static void open_with_quests(void) {
    static const tl_field fields[] = {
        {.name = "title", .type = TL_TEXT, .required = true},
        {.name = "level", .type = TL_U8, .min = 1, .max = 9},
        {.name = "reward", .type = TL_REF, .target = "items", .inverse_name = "reward_of", .required = true}};
    shop_open();
    quests = tl_db_add_table(shop.db, &(tl_table_desc){.name = "quests", TL_FIELDS(fields)});
    cr_assert_not_null(quests);
}

TestSuite(rules, .init = open_with_quests, .fini = shop_close);

static void add_quest(void) {
    ANSWERS(post("create", "{'table':'quests','id':'@7','values':{'title':'Hunt','level':1,'reward':'@3'}}"),
            200, "'id':'@7'");
}

Test(rules, a_blank_row_can_be_filled_in_cell_by_cell) {
    ANSWERS(post("create", "{'table':'quests','id':'@7'}"), 200, "'id':'@7'");
    ANSWERS(post("set", "{'table':'quests','id':'@7','values':{'level':2}}"), 200, "'id':'@7'");
    ANSWERS(post("duplicate", "{'id':'@7'}"), 200, "'id':");
    ANSWERS(post("set", "{'table':'quests','id':'@7','texts':{'reward':'arrow'}}"), 200, "'id':'@7'");
    ANSWERS(post("set", "{'table':'quests','id':'@7','values':{'title':'Hunt'}}"), 200, "'id':'@7'");
    cr_assert_str_eq(shop_text(quests, 7, "title"), "Hunt");
}

Test(rules, no_value_that_is_given_may_break_a_rule) {
    add_quest();
    ANSWERS(post("create", "{'table':'quests','values':{'title':'Fish','reward':'@3'}}"), 400,
            "0 is outside the range 1 to 9','field':'level'");
    ANSWERS(post("set", "{'table':'quests','id':'@7','values':{'title':null}}"), 400,
            "a value is required','field':'title'");
    ANSWERS(post("set", "{'table':'quests','id':'@7','values':{'reward':'@4'}}"), 400,
            "people[7] is not a row of `items`");
    ANSWERS(post("set", "{'table':'items','id':'@1','values':{'rarity':5}}"), 400, "'field':'rarity'");
    ANSWERS(post("duplicate", "{'id':'@7','values':{'title':null}}"), 400, "'field':'title'");
    cr_assert_eq(tl_table_count(quests), 1);
}

Test(rules, edges_and_deletes_keep_a_reference_to_its_rules) {
    add_quest();
    ANSWERS(post("link", "{'link':'quests.reward','from':'@7','to':'@4'}"), 400, "is not a row of");
    ANSWERS(post("link", "{'link':'reward_of','from':'@4','to':'@7'}"), 400, "is not a row of");
    ANSWERS(post("unlink", "{'link':'reward_of','from':'@3','to':'@7'}"), 400, "a value is required");
    ANSWERS(post("preview", "{'id':'@3'}"), 200, "'forbidden':[{'link':'quests.reward'");
    ANSWERS(post("delete", "{'id':'@3'}"), 409, "that field is required");
    ANSWERS(post("link", "{'link':'reward_of','from':'@2','to':'@7'}"), 200, "'history'");
    ANSWERS(post("link", "{'link':'quests.reward','from':'@7','to':'@3'}"), 200, "'history'");
    ANSWERS(post("delete", "{'ids':['@3','@7']}"), 200, "'history'");
}

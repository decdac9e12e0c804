// Edits obey the rules of fields, and the problems are listed.
#include <poll.h>
#include <stdio.h>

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

/* ---- The list of problems ---- */

Test(rules, problems_are_listed_with_their_places_and_all_counted) {
    ANSWERS(get("problems"), 200, "{'problems':[],'total':0,'unfinished':[]");
    OK(tl_table_set(quests, shop_id(7), NULL));
    ANSWERS(get("problems?limit=2"), 200,
            "{'problems':[{'rule':'required','table':'quests','id':'@7','field':'title',"
            "'message':'a value is required'},{'rule':'range','table':'quests','id':'@7','field':'level',"
            "'message':'0 is outside the range 1 to 9'}],'total':3");
}

Test(rules, the_search_for_problems_is_cut_into_slices) {
    enum { ROWS = 4000 };
    for (size_t i = 0; i < ROWS; i++)
        OK(tl_table_add(quests, NULL, NULL));
    client request = client_request(shop.inspector, "problems?limit=0", NULL);
    struct pollfd socket = {.fd = request.socket, .events = POLLIN};
    size_t unfinished_polls = 0;
    while (poll(&socket, 1, 0) == 0)
        if (tl_inspector_poll(shop.inspector, 1e-9) == 0) unfinished_polls++;
    ANSWERS(shop_finish(&request), 200, "{'problems':[],'total':12000");
    cr_assert_gt(unfinished_polls, ROWS / 100);
}

static void add_check(const char *name, const char *sql) {
    char body[512];
    (void)snprintf(body, sizeof body, "{'sql':'INSERT INTO [$checks] VALUES (?, ?)','params':['%s','%s']}",
                   name, sql);
    ANSWERS(post("sql", body), 200, "'changes':1");
}

Test(rules, stored_checks_give_problems_and_are_undone) {
    add_check("dim", "SELECT _id, `glow` AS [table], `tint` AS field, 2 AS n FROM glow");
    ANSWERS(get("problems"), 200,
            "[{'rule':'check','check':'dim','table':'glow','id':'@1','field':'tint','message':'n = 2'}]");
    HAS(answer, "'name':'sword'");
    cr_assert_eq(post("undo", ""), 200);
    ANSWERS(get("problems"), 200, "'total':0");
}

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

Test(rules, a_check_is_stopped_at_the_limits_of_sql) {
    add_check("slow", ENDLESS "SELECT max(i) FROM n");
    ANSWERS(get("problems?check_ms=1"), 200, "'total':0,'unfinished':['slow']");
    shop_restart((tl_inspector_desc){.connections = 3, .sql_seconds = 0.01});
    ANSWERS(get("problems?check_ms=3600000"), 200, "'unfinished':['slow']");
    ANSWERS(post("sql", "{'sql':'UPDATE [$checks] SET sql = `SELECT zeroblob(1e8) || 1`'}"), 200, "'step'");
    ANSWERS(get("problems"), 200, "the check cannot run: string or blob too big");
}

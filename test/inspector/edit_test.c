// Edits, batches and the history.
#include <stdio.h>

#include "base/error.h"
#include "inspector/shop.h"

SHOP_SUITE(edit);

Test(edit, values_are_set_by_path) {
    ANSWERS(post("set",
                 "{'table':'items','id':'@1','label':'Tune','values':{'price':5,'rarity':0,'weight':null,"
                 "'uses':'cut|shoot','ammo':'@3','drops[0].odds':0.5}}"),
            200, "{'id':'@1','history':{'steps':1,'done':1,'undo':'Tune','redo':null}");
    HAS(shop_text(shop.items, SWORD, ""), "'price':5,'rarity':'common','ammo':'@3','weight':null,'uses':'cut|"
                                          "shoot','drops':[{'serial':0,'odds':0.5,");
    cr_assert_eq(post("set", "{'table':'rules','values':{'hard':true,'more':{'a':[1]},'seed':'00ff'}}"), 200,
                 "%s", answer);
    ANSWERS(get("rows?table=rules"), 200, "[true,0,0,'{\\'a\\':[1]}','00ff']");
}

Test(edit, a_refusal_names_the_field_and_changes_nothing) {
    static const struct {
        const char *values, *words;
        int status;
    } cases[] = {
        {"'price':1000", "outside the range 0 to 999','field':'price'", 400},
        {"'price':1.5", "'field':'price'", 400},
        {"'price':null", "cannot be null','field':'price'", 400},
        {"'rarity':'epic'", "'field':'rarity'", 400},
        {"'name':5", "a string is expected','field':'name'", 400},
        {"'name':'Bow'", "'field':'name'", 409},
        {"'ammo':'@9'", "no entity @9','field':'ammo'", 404},
        {"'drops[3].odds':1", "'field':'drops[3].odds'", 404},
        {"'colour':1", "no field `colour`','field':'colour'", 404},
        {"'$id':'@9'", "cannot be written", 400},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char body[256];
        snprintf(body, sizeof body, "{'table':'items','id':'@1','values':{'weight':7,%s}}", cases[i].values);
        ANSWERS(post("set", body), cases[i].status, cases[i].words);
    }
    ANSWERS(post("set", "{'table':'rules','values':{'more':'{'}}"), 400, "'field':'more'");
    ANSWERS(post("set", "{'table':'items','id':'@1','expct':{}}"), 400, "no argument `expct`");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "weight"), "0.1");
    cr_assert_eq(tl_db_history(shop.db).steps, 0);
}

Test(edit, whoever_comes_second_gets_a_conflict) {
    const char *body = "{'table':'items','id':'@1','values':{'price':1},'expect':{'price':120,'weight':0.1,'"
                       "ammo':null,'drops':[]}}";
    cr_assert_eq(post("set", body), 200, "%s", answer);
    ANSWERS(post("set", body), 409, "'code':'conflict'");
    HAS(answer, "'field':'price','actual':1}");
    ANSWERS(post("detach", "{'table':'glow','id':'@1','expect':{'tint':[1,0.5,1]}}"), 409,
            "'actual':[1,0.5,0]");
    ANSWERS(post("delete", "{'id':'@3','expect':{'name':'Arrow'}}"), 409, "'actual':'arrow'");
    ANSWERS(post("link", "{'link':'items.ammo','from':'@2','to':'@1','expect':null}"), 409, "'actual':'@3'");
    cr_assert_eq(post("delete", "{'id':'@3','expect':{'name':'arrow'}}"), 200);
    ANSWERS(post("set", "{'table':'items','id':'@3','expect':{'price':2}}"), 409, "any more");
    ANSWERS(post("set", "{'table':'items','id':'@3'}"), 404, "no row");
}

Test(edit, pasted_text_finds_references_by_key_or_name) {
    cr_assert_eq(post("batch",
                      "{'ops':[{'op':'set','table':'items','id':'@1','texts':{'price':' "
                      "7','weight':'','ammo':'arrow'}},"
                      "{'op':'set','table':'rules','texts':{'hard':'TRUE'}},"
                      "{'op':'set','table':'parts','id':'@5','texts':{'maker':'7'}},"
                      "{'op':'create','table':'parts','id':'@6','texts':{'of':'@1','maker':'Smith'}}]}"),
                 200, "%s", answer);
    HAS(shop_text(shop.items, SWORD, ""), "'price':7,'rarity':'rare','ammo':'@3','weight':null");
    cr_assert_str_eq(shop_text(shop.rules, 0, "hard"), "true");
    HAS(shop_text(shop.parts, STRING, "maker"), "@4");
    HAS(shop_text(shop.parts, SPARE, ""), "{'of':'@1','slot':0,'maker':'@4'}");
    ANSWERS(post("set", "{'table':'parts','id':'@5','texts':{'maker':'Baker'}}"), 404,
            "of no row in `people`','field':'maker'");
    cr_assert_eq(post("create", "{'table':'people','values':{'title':'Smith'}}"), 200);
    ANSWERS(post("set", "{'table':'parts','id':'@5','texts':{'maker':'Smith'}}"), 400, "several rows");
}

#define BATCH                                                                                                \
    "{'label':'Stock','ops':[{'op':'create','table':'items','id':'@6','values':{'name':'axe'}},"             \
    "{'op':'attach','table':'cursed','id':'@6'},{'op':'detach','table':'glow','id':'@1'},"                   \
    "{'op':'link','link':'sells','from':'@4','to':'@6','before':'@1'},"                                      \
    "{'op':'unlink','link':'sold_by','from':'@2','to':'@4'},{'op':'delete','id':'@2'}"

Test(edit, a_batch_is_all_or_nothing_and_one_undo_step) {
    ANSWERS(post("batch", BATCH ",{'op':'delete','id':'@1'}]}"), 409, "'op':6}");
    cr_assert(!tl_entity_alive(shop.db, shop_id(SPARE)) && tl_entity_alive(shop.db, shop_id(STRING)));
    ANSWERS(post("batch", BATCH "]}"), 200, "{'ids':['@6','@6',null,null,null,null],'history':{'steps':1,");
    ANSWERS(get("edges?id=@4&link=sells"), 200, "'edges':[{'id':'@6'},{'id':'@1'}]");
    cr_assert(tl_table_has(shop.cursed, shop_id(SPARE)) && !tl_table_count(shop.glow) &&
              !tl_table_count(shop.parts));
    ANSWERS(post("undo", ""), 200, "'done':0,'undo':null,'redo':'Stock'");
    cr_assert(!tl_entity_alive(shop.db, shop_id(SPARE)) && tl_entity_alive(shop.db, shop_id(STRING)));
    ANSWERS(post("redo", "{}"), 200, "'done':1");
    cr_assert(tl_entity_alive(shop.db, shop_id(SPARE)));
}

Test(edit, operations_suit_the_kind_of_table) {
    ANSWERS(post("create", "{'table':'glow'}"), 400, "whose kind is `attribute`");
    ANSWERS(post("detach", "{'table':'items','id':'@3'}"), 400, "whose kind is `record`");
    ANSWERS(post("attach", "{'table':'glow','id':'@1'}"), 409, "already has");
    ANSWERS(post("attach", "{'table':'glow','id':'@9'}"), 404, "@9");
    ANSWERS(post("create", "{'table':'items','id':'@4'}"), 409, "already exists");
    ANSWERS(post("batch", "{'ops':[{'op':'melt'}]}"), 400, "no operation `melt`','op':0");
}

Test(edit, new_rows_get_keys_that_are_free_unless_one_is_given) {
    ANSWERS(
        post("batch",
             "{'ops':[{'op':'create','table':'items','id':'@6'},{'op':'create','table':'items','id':'@7'},"
             "{'op':'create','table':'people'},{'op':'create','table':'people','id':'@8'}]}"),
        200, "'ids':['@6','@7',");
    cr_assert_str_eq(shop_text(shop.items, 6, "name"), "new");
    cr_assert_str_eq(shop_text(shop.items, 7, "name"), "new 2");
    cr_assert_str_eq(shop_text(shop.people, 8, "number"), "1");
    for (int i = 0; i < 40; i++)
        cr_assert_eq(
            post("batch", "{'ops':[{'op':'create','table':'people'},{'op':'create','table':'items'}]}"), 200,
            "%s", answer);
    ANSWERS(post("create", "{'table':'items','values':{'name':'new'}}"), 409, "'field':'name'");
}

Test(edit, a_duplicate_has_its_own_key_parts_attributes_and_edges) {
    OK(tl_table_set(shop.cursed, shop_id(BOW), NULL));
    cr_assert_eq(post("duplicate", "{'id':'@2','values':{'price':81}}"), 200, "%s", answer);
    const tl_id copy = answered_id("{'id':'"),
                part = tl_link_target(tl_link_inverse(tl_db_find_link(shop.db, "parts.of")), copy);
    char text[256];
    OK(tl_table_get_text(shop.items, copy, "", text, sizeof text, NULL));
    HAS(text, "{'name':'Bow 2','price':81,'rarity':'common','ammo':'@3'");
    cr_assert(tl_table_has(shop.cursed, copy) && tl_table_has(shop.parts, part) &&
              tl_table_count(shop.parts) == 2);
    HAS(shop_text(shop.parts, STRING, ""), "{'of':'@2','slot':1");
    cr_assert_eq(post("duplicate", "{'id':'@4'}"), 200, "%s", answer);
    cr_assert_eq(tl_link_targets(shop.sells, answered_id("{'id':'"), NULL, 0), 2);
    ANSWERS(post("duplicate", "{'id':'@1','values':{'name':'arrow'}}"), 409, "'field':'name'");
    ANSWERS(post("undo", "{'steps':2}"), 200, "'done':0");
    cr_assert_eq(tl_entity_count(shop.db), 5);
}

Test(edit, a_duplicate_of_a_disabled_entity_is_disabled) {
    OK(tl_entity_disable(shop.db, shop_id(BOW)));
    cr_assert_eq(post("duplicate", "{'id':'@2'}"), 200, "%s", answer);
    cr_assert(tl_entity_is_disabled(shop.db, answered_id("{'id':'")));
    ANSWERS(post("detach", "{'table':'$disabled','id':'@2'}"), 400, "cannot be written");
}

Test(edit, a_duplicate_of_a_row_keyed_by_a_guid_is_keyed_by_its_own) {
    static const char *const keys[] = {"07df4d63df340f74ca58824df3cab9ea",
                                       "{07DF4D63-DF34-0F74-CA58-824DF3CAB9EA}",
                                       "urn:uuid:07df4d63-df34-0f74-ca58-824df3cab9ea"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        OK(tl_table_set_text(shop.items, shop_id(ARROW), "name", keys[i]));
        cr_assert_eq(post("duplicate", "{'id':'@3'}"), 200, "%s", answer);
        const tl_id copy = answered_id("{'id':'");
        char key[64];
        tl_id spelled;
        OK(tl_table_get_text(shop.items, copy, "name", key, sizeof key, NULL));
        OK(tl_id_parse(key, &spelled));
        cr_assert(tl_id_equal(spelled, copy), "%s", key);
        cr_assert_eq(strlen(key), strlen(keys[i]));
        cr_assert_null(strpbrk(key, i == 1 ? "abcdef" : "ABCDEF"), "%s", key);
    }
}

Test(edit, rows_without_keys_and_transient_rows_are_duplicated_too) {
    for (int transient = 0; transient < 2; transient++) {
        tl_table *table =
            tl_db_add_table(shop.db, &(tl_table_desc){.name = transient ? "sparks" : "coins",
                                                      .transient = transient,
                                                      .fields = &(tl_field){.name = "n", .type = TL_I32},
                                                      .field_count = 1});
        OK(tl_table_set(table, shop_id(6 + transient), &(int32_t){5}));
        cr_assert_eq(post("duplicate", transient ? "{'id':'@7'}" : "{'id':'@6','values':{'n':6}}"), 200, "%s",
                     answer);
        cr_assert_eq(int_at(table, answered_id("{'id':'")), transient ? 5 : 6);
    }
}

Test(edit, the_history_is_listed_and_guards_against_other_tabs) {
    ANSWERS(post("undo", ""), 409, "0 steps to undo");
    cr_assert_eq(post("set", "{'table':'items','id':'@1','values':{'price':1},'label':'Drag'}"), 200);
    cr_assert_eq(post("set", "{'table':'items','id':'@1','values':{'price':2},'label':'Drag','amend':true}"),
                 200);
    cr_assert_eq(post("attach", "{'table':'cursed','id':'@1'}"), 200);
    ANSWERS(get("history"), 200, "'offset':0,'steps':[{'label':'Drag','changes':1,");
    ANSWERS(get("history?limit=1"), 200, "'offset':1,'steps':[{'label':'Attach',");
    ANSWERS(post("undo", "{'expect':1}"), 409, "'actual':2");
    OK(tl_table_set_text(shop.items, shop_id(SWORD), "price", "3"));
    ANSWERS(post("undo", "{'expect':2,'steps':2}"), 409, "'taken':1");
    cr_assert_eq(tl_table_count(shop.cursed), 0);
}

// Sets a price, and gives the id of the step that this has made, or "" for none.
static void set_price(int item, int price, const char *amend, char step[37]) {
    char body[256];
    snprintf(body, sizeof body, "{'table':'items','id':'@%d','values':{'price':%d},'label':'Drag'%s%s%s}",
             item, price, amend ? ",'amend':'" : "", amend ? amend : "", amend ? "'" : "");
    cr_assert_eq(post("set", body), 200, "%s", answer);
    step[0] = '\0';
    if (!strstr(answer, "\"step\":null")) tl_id_format(answered_id("'step':'"), step);
}

static int take_step(const char *way, const char *step) {
    char body[64];
    snprintf(body, sizeof body, "{'ids':['%s']}", step);
    return post(way, body);
}

Test(edit, a_step_is_undone_and_redone_by_its_id_past_later_ones) {
    char mine[37], theirs[37], blocker[37];
    set_price(SWORD, 1, NULL, mine);
    set_price(BOW, 2, NULL, theirs);
    ANSWERS(get("history?limit=1"), 200, theirs);
    ANSWERS(take_step("undo", mine), 200, "'steps':2,'done':1");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "120");
    cr_assert_str_eq(shop_text(shop.items, BOW, "price"), "2");
    ANSWERS(take_step("undo", mine), 404, "undone already");
    ANSWERS(take_step("redo", mine), 200, "'done':2");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "1");

    set_price(SWORD, 3, NULL, blocker);
    ANSWERS(take_step("undo", mine), 409, "'taken':0");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "3");
    ANSWERS(post("undo", "{'ids':[],'steps':1}"), 400, "not both");
    ANSWERS(post("undo", "{'ids':[7]}"), 400, "ids");
}

Test(edit, a_drag_joins_only_the_step_that_it_names) {
    char mine[37], theirs[37], next[37];
    set_price(SWORD, 1, NULL, mine);
    set_price(SWORD, 2, mine, next);
    cr_assert_str_empty(next);
    set_price(BOW, 3, NULL, theirs);
    set_price(SWORD, 4, mine, next);
    cr_assert_str_not_empty(next);
    cr_assert_eq(tl_db_history(shop.db).steps, 3);
    cr_assert_eq(take_step("undo", theirs), 200, "%s", answer);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "4");
}

Test(edit, the_id_of_a_step_names_none_in_another_database) {
    char step[37];
    set_price(SWORD, 1, NULL, step);
    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, shop.db, &(tl_copy_desc){.label = "Copy"}));
    cr_assert_eq(tl_db_step(other, 0).serial, tl_db_step(shop.db, 0).serial);
    OK(tl_inspector_set_db(shop.inspector, other));
    ANSWERS(take_step("undo", step), 404, "no longer has that step");
    OK(tl_inspector_set_db(shop.inspector, shop.db));
    tl_db_free(other);
}

#define RENAME(item, name) "{'op':'set','table':'items','id':'@" #item "','values':{'name':'" name "'}}"

Test(edit, the_rows_of_a_batch_may_exchange_their_keys) {
    ANSWERS(post("batch", "{'ops':[" RENAME(1, "Bow") "," RENAME(2, "sword") "," RENAME(3, "Bow") "]}"), 409,
            "'code':'exists'");
    ANSWERS(post("batch", "{'ops':[" RENAME(1, "Bow") "," RENAME(2, "arrow") ",{'op':'delete','id':'@5'}]}"),
            409, "'field':'name','op':1}");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "name"), "sword");

    cr_assert_eq(post("batch", "{'ops':[" RENAME(1, "Bow") "," RENAME(2, "arrow") "," RENAME(
                                   3, "sword") ","
                                               "{'op':'set','table':'items','id':'@1','values':{'price':1},'"
                                               "expect':{'name':'Bow'}}]}"),
                 200, "%s", answer);
    HAS(shop_text(shop.items, SWORD, ""), "{'name':'Bow','price':1,");
    cr_assert_str_eq(shop_text(shop.items, BOW, "name"), "arrow");
    cr_assert_eq(post("undo", ""), 200, "%s", answer);
    cr_assert_str_eq(shop_text(shop.items, ARROW, "name"), "arrow");
}

Test(edit, a_duplicate_keeps_the_order_of_edges_at_both_ends) {
    tl_link *of = tl_link_inverse(tl_db_find_link(shop.db, "parts.of"));
    tl_link *fits = tl_db_add_link(shop.db, &(tl_link_desc){.name = "fits"});
    for (int part = 6; part <= 7; part++) {
        OK(tl_table_set(shop.parts, shop_id(part), NULL));
        OK(tl_table_set_value(shop.parts, shop_id(part), "slot", tl_int(part)));
        OK(tl_table_set_value(shop.parts, shop_id(part), "of", tl_ref(shop_id(BOW))));
    }
    OK(tl_link_move(of, shop_id(BOW), shop_id(7), shop_id(STRING)));
    for (const int *part = (const int[]){6, STRING, 7, 0}; *part; part++)
        OK(tl_link_add(fits, shop_id(*part), shop_id(BOW)));

    cr_assert_eq(post("duplicate", "{'id':'@2'}"), 200, "%s", answer);
    const tl_id copy = answered_id("{'id':'");
    const tl_link *const links[] = {of, tl_link_inverse(fits)};
    const int slots[][3] = {{7, 1, 6}, {6, 1, 7}};
    for (size_t i = 0; i < 2; i++) {
        tl_id parts[3];
        cr_assert_eq(tl_link_targets(links[i], copy, parts, 3), 3);
        for (size_t k = 0; k < 3; k++)
            cr_assert_eq(tl_row_field(shop.parts, tl_table_get(shop.parts, parts[k]), 1).as.integer,
                         slots[i][k]);
    }
}

Test(edit, a_duplicate_keeps_the_order_of_its_edges_to_outsiders) {
    OK(tl_link_add(shop.sells, shop_id(SMITH), shop_id(ARROW)));
    OK(tl_link_move(shop.sells, shop_id(SMITH), shop_id(ARROW), shop_id(BOW)));
    cr_assert_eq(post("duplicate", "{'id':'@4'}"), 200, "%s", answer);
    char route[80];
    snprintf(route, sizeof route, "edges?link=sells&id=%s", tli_id_text(answered_id("{'id':'")).text);
    ANSWERS(get(route), 200, "'edges':[{'id':'@1'},{'id':'@3'},{'id':'@2'}]");
}

Test(edit, the_values_of_a_duplicate_never_mistake_the_copy_for_its_original) {
    ANSWERS(post("duplicate", "{'id':'@2','values':{'name':'Bow'}}"), 409, "'field':'name'");
    cr_assert_eq(tl_entity_count(shop.db), 5);
    cr_assert_eq(post("duplicate", "{'id':'@2','texts':{'ammo':'Bow'}}"), 200, "%s", answer);
    char text[256];
    OK(tl_table_get_text(shop.items, answered_id("{'id':'"), "", text, sizeof text, NULL));
    HAS(text, "{'name':'Bow 2','price':80,'rarity':'common','ammo':'@2'");
}

Test(edit, a_duplicate_gets_free_keys_in_its_attributes_and_parts_too) {
    static const tl_field code[] = {{.name = "code", .type = TL_TEXT, .key = true}};
    tl_table *codes = tl_db_add_attribute(shop.db, &(tl_table_desc){.name = "codes", TL_FIELDS(code)});
    OK(tl_table_set(codes, shop_id(BOW), (const char *[]){"B"}));
    OK(tl_table_set(codes, shop_id(STRING), (const char *[]){"S"}));
    cr_assert_eq(post("duplicate", "{'id':'@2','values':{'name':'Longbow'}}"), 200, "%s", answer);
    ANSWERS(get("rows?table=codes&sort=code"), 200, "'total':4");
    HAS(answer, "'name':'Longbow','values':['B 2']");
    HAS(answer, "'values':['S 2']");
}

// The ids are those that an import gives, so the row that is in use leaves a placeholder.
Test(edit, a_batch_knows_of_the_first_placeholder_once_it_has_made_that) {
    static const tl_field fields[] = {{.name = "name", .type = TL_TEXT, .key = true},
                                      {.name = "after", .type = TL_REF, .target = "quests"}};
    tl_table *quests = tl_db_add_table(shop.db, &(tl_table_desc){.name = "quests", TL_FIELDS(fields)});
    const tl_id space = tl_id_from_name(tl_id_nil(), "quests");
    const tl_id first = tl_id_from_name(space, "first");
    const tl_id second = tl_id_from_name(space, "second");
    OK(tl_table_set(quests, first, NULL));
    OK(tl_table_set_text(quests, first, "name", "first"));
    OK(tl_table_set(quests, second, NULL));
    OK(tl_table_set_text(quests, second, "name", "second"));
    OK(tl_table_set_value(quests, second, "after", tl_ref(first)));

    char body[200];
    snprintf(body, sizeof body,
             "{'ops':[{'op':'delete','id':'%s'},{'op':'create','table':'quests','values':{'name':'first'}}]}",
             tli_id_text(first).text);
    cr_assert_eq(post("batch", body), 200, "%s", answer);
    cr_assert(tl_id_equal(answered_id("'ids':[null,'"), first));
    ANSWERS(get("rows?table=missing"), 200, "'total':0");
}

Test(edit, a_preview_counts_the_cells_that_a_delete_would_clear) {
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "map", .db = shop.db});
    tl_layer *loot =
        tl_grid_add_layer(grid, &(tl_layer_desc){.name = "loot", .size = sizeof(tl_id), .type = TL_REF});
    const tl_id string = shop_id(STRING), sword = shop_id(SWORD);
    OK(tl_layer_fill(loot, &(tl_box){{-2, 0, 0}, {17, 1, 0}}, &string));
    OK(tl_layer_set(loot, (tl_cell){3, 1, 0}, &sword));
    ANSWERS(post("preview", "{'id':'@2'}"), 200, "'cleared':[{'grid':'map','layer':'loot','count':39}]");
    ANSWERS(post("preview", "{'id':'@3'}"), 200, "'cleared':[]");
}

static tl_status fail_second(void *calls) {
    if (++*(int *)calls == 2) tl_set_error(TL_ERR_IO, "the disk is full");
    return *(int *)calls == 2 ? TL_ERR_IO : TL_OK;
}

Test(edit, the_host_saves_before_the_answer_and_its_failure_is_the_answer) {
    static int calls;
    shop_restart(
        (tl_inspector_desc){.connections = 3, .edited = fail_second, .ctx = &calls, .sql_seconds = 60});
    cr_assert_eq(post("attach", "{'table':'cursed','id':'@1'}"), 200);
    cr_assert_eq(post("attach", "{'table':'cursed','id':'@1'}"), 409);
    cr_assert_eq(post("sql", "{'sql':'SELECT 1'}"), 200);
    cr_assert_eq(calls, 1);
    ANSWERS(post("undo", ""), 500, "'code':'io','message':'the disk is full'");
    cr_assert_eq(post("sql", "{'sql':'UPDATE items SET price = 1'}"), 200);
    cr_assert_eq(calls, 3);
}

static void add_table_and_poll(const tl_event *event, void *context) {
    (void)event, (void)context;
    (void)tl_db_add_table(shop.db, &(tl_table_desc){.name = "aftermath"});
    (void)tl_inspector_poll(shop.inspector, 1);
}

Test(edit, the_hosts_observers_may_answer_an_edit_as_they_like) {
    OK(tl_observer_add(shop.db, &(tl_observer_desc){.table = shop.items, .callback = add_table_and_poll},
                       NULL));
    ANSWERS(post("set", "{'table':'items','id':'@1','values':{'price':1}}"), 200, "'done':1");
    ANSWERS(get("rows?table=aftermath"), 200, "'total':0");
}

static void never_settle(const tl_event *event, void *count) {
    (void)event;
    OK(tl_table_set_value(shop.rules, tl_id_nil(), "big", tl_int(++*(int *)count)));
}

Test(edit, one_that_observers_answer_without_end_is_kept_with_a_warning) {
    ANSWERS(post("set", "{'table':'rules','values':{'real':1}}"), 200, "'steps':1");
    LACKS(answer, "warning");
    int count = 0;
    tl_id observer;
    OK(tl_observer_add(shop.db,
                       &(tl_observer_desc){.table = shop.rules, .callback = never_settle, .ctx = &count},
                       &observer));
    ANSWERS(post("set", "{'table':'rules','values':{'hard':true}}"), 200, "'warning':'");
    HAS(answer, "`rules`");
    cr_assert_str_eq(shop_text(shop.rules, 0, "hard"), "true");
    OK(tl_observer_remove(shop.db, observer));
}

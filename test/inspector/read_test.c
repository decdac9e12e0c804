// Schemas, values, entities and previews.
#include <stdio.h>

#include "inspector/shop.h"

SHOP_SUITE(read);

Test(read, tables_come_with_their_schemas) {
    ANSWERS(get("tables"), 200, "{'name':'items','kind':'record','count':3,'memory':{'total':");
    HAS(answer,
        "'label':'name','fields':[{'name':'name','type':'text','nullable':true,'key':true,'default':'new'}");
    HAS(answer, "{'name':'price','type':'i32','min':0,'max':999,'description':'In gold','default':10}");
    HAS(answer, "'names':[{'name':'common','value':0},{'name':'rare','value':1}],'default':'common'}");
    HAS(answer, "{'name':'ammo','type':'ref','nullable':true,'on_target_destroy':'unlink','target':'items'");
    HAS(answer, "{'name':'drops','type':'struct','list':true,'fields':[{'name':'serial','type':'u64'}");
    HAS(answer, "'indexes':[{'fields':['of','slot'],'unique':true,'ordered':false,'natural':true}]");
    HAS(answer, "'link':{'link':'sells','inverse_name':'sold_by','kind':'many_to_many','on_target_destroy':'"
                "restrict'");
    ANSWERS(get("tables?table=cursed&schemas=false"), 200,
            "'tables':[{'name':'cursed','kind':'attribute','count':0,");
    LACKS(answer, "'fields'");
    ANSWERS(get("tables?table=nothing"), 404, "no table `nothing`");
}

Test(read, kinds_have_the_same_words_as_in_sql) {
    cr_assert(tl_db_add_events(shop.db, &(tl_table_desc){.name = "hits", .size = 4}));
    cr_assert(tl_grid_add_layer(tl_grid_new(&(tl_grid_desc){.name = "map", .db = shop.db}),
                                &(tl_layer_desc){.name = "solid", .sparse = true}));
    ANSWERS(get("tables?schemas=false"), 200, "{'name':'hits','kind':'event',");
    HAS(answer, "{'name':'$grid:map:solid','kind':'layer',");
    ANSWERS(post("sql", "{'sql':'SELECT kind FROM [$catalog] WHERE name IN (?, ?) ORDER BY 1',"
                        "'params':['hits','$grid:map:solid']}"),
            200, "'rows':[['event'],['layer']]");
}

Test(read, max_bytes_is_the_longest_text_that_a_write_may_give) {
    static const tl_field code[] = {{.name = "code", .type = TL_CHARS, .item_size = 4}};
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "codes", TL_FIELDS(code)}));
    ANSWERS(get("tables?table=codes"), 200, "{'name':'code','type':'chars','max_bytes':3,");
    ANSWERS(post("create", "{'table':'codes','values':{'code':'abc'}}"), 200, "'id':");
    ANSWERS(post("create", "{'table':'codes','values':{'code':'abcd'}}"), 400, "'field':'code'");
}

Test(read, the_title_is_the_hosts) {
    ANSWERS(get("tables"), 200, "{'title':null,");
    char title[] = "Shop";
    shop_restart((tl_inspector_desc){.connections = 3, .title = title});
    title[0] = 'C';
    ANSWERS(get("tables"), 200, "{'title':'Shop',");
}

Test(read, rows_have_their_values_and_the_names_of_their_targets) {
    ANSWERS(get("rows?table=items"), 200,
            "{'total':3,'offset':0,'settled':true,'rows':[{'id':'@1','name':'sword','values':['sword',120,'"
            "rare',null,0.1,'cut',[]]}");
    HAS(answer, "['Bow',80,'common','@3',null,'0',[]]");
    HAS(answer, "'names':{'@3':{'name':'arrow','table':'items','key':'arrow'}}");
    ANSWERS(get("rows?table=items&offset=2&limit=5"), 200, "'rows':[{'id':'@3'");
    ANSWERS(get("rows?table=items&offset=9"), 200, "'rows':[]");
    ANSWERS(get("rows?table=parts"), 200, "'name':'Bow, 1'");
    ANSWERS(get("rows?table=glow"), 200, "{'id':'@1','name':'sword','values':[[1,0.5,0]]}");
}

static void ignore(const tl_event *event, void *context) {
    (void)event, (void)context;
}

Test(read, the_librarys_own_tables_show_what_their_pointers_lead_to) {
    cr_assert(tl_query_new(shop.db,
                           (tl_term[]){{.table = shop.glow, .access = TL_WRITE}, {.link = shop.sells}}, 2));
    OK(tl_observer_add(
        shop.db, &(tl_observer_desc){.table = shop.glow, .events = TL_ADDED | TL_REMOVED, .callback = ignore},
        NULL));
    tl_table *feed = tl_db_add_feed(shop.db, shop.cursed);
    OK(tl_table_set(shop.cursed, shop_id(SWORD), NULL));
    ANSWERS(get("rows?table=$catalog&filter=name:eq:items"), 200, "'values':['items','record',3,");
    ANSWERS(get("rows?table=$entities&search=sword"), 200,
            "'rows':[{'id':'@1','name':'sword','values':['items','glow, cursed']}]");
    ANSWERS(get("rows?table=$archetypes&sort=entities:desc&limit=1"), 200, "'values':['items','',2]");
    ANSWERS(get("rows?table=$queries"), 200, "'values':['write glow, read link sells']");
    ANSWERS(get("rows?table=$observers"), 200, "'values':['glow',null,false,null,'added, removed',false]");
    ANSWERS(get("rows?table=$link:sells&sort=to&limit=1"), 200, "'values':['@4','@2']");
    char route[64];
    snprintf(route, sizeof route, "rows?table=%s&sort=change", tl_table_name(feed));
    ANSWERS(get(route), 200, "'values':['added']");
    tl_table_free(feed);
    ANSWERS(get(route), 404, "no table");
    ANSWERS(post("set", "{'table':'$catalog','id':'@1'}"), 400, "the library`s own");
}

Test(read, opaque_rows_are_bytes_that_cannot_be_written) {
    tl_table *raw = tl_db_add_attribute(shop.db, &(tl_table_desc){.name = "raw", .size = 2});
    OK(tl_table_set(raw, shop_id(SWORD), "\x01\xfe"));
    ANSWERS(get("tables?table=raw"), 200, "'opaque':true");
    HAS(answer, "'row_size':2,'label':null,'fields':[{'name':'bytes','type':'bytes'}]");
    ANSWERS(get("rows?table=raw"), 200, "'values':['01fe']");
    ANSWERS(post("sql", "{'sql':'SELECT * FROM raw'}"), 200, "'columns':['bytes'],'rows':[['01fe']]");
    ANSWERS(post("set", "{'table':'raw','id':'@1','values':{'bytes':'0000'}}"), 400, "cannot be written");
}

Test(read, numbers_that_javascript_would_spoil_are_strings_both_ways) {
    static const char *const cases[][2] = {{"9007199254740991", "1e21"},
                                           {"'9007199254740992'", "'nan'"},
                                           {"'-9223372036854775808'", "'-0'"},
                                           {"-5", "'-inf'"}};
    for (size_t i = 0; i < 4; i++) {
        char text[256];
        snprintf(text, sizeof text, "{'table':'rules','values':{'big':%s,'real':%s}}", cases[i][0],
                 cases[i][1]);
        cr_assert_eq(post("set", text), 200, "%s", answer);
        snprintf(text, sizeof text, "'values':[false,%s,%s,null,'']", cases[i][0], cases[i][1]);
        ANSWERS(get("rows?table=rules"), 200, text);
        snprintf(text, sizeof text, "{'table':'rules','expect':{'big':%s,'real':%s}}", cases[i][0],
                 i ? cases[i][1] : "1e+21");
        cr_assert_eq(post("set", text), 200, "%s", answer);
    }
    const char *drops = "[{'serial':'18446744073709551615','odds':'-0','note':'-0, "
                        "\\'1\\''},{'serial':3,'odds':-0.25,'note':null}]";
    char body[256];
    snprintf(body, sizeof body, "{'table':'items','id':'@1','values':{'drops':%s}}", drops);
    cr_assert_eq(post("set", body), 200, "%s", answer);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "drops[0].serial"), "18446744073709551615");
    ANSWERS(get("rows?table=items"), 200, drops);
}

Test(read, text_that_is_not_utf8_survives_an_edit) {
    OK(tl_table_set_text(shop.items, shop_id(SWORD), "",
                         "{\"name\":\"caf\xe9\\t<b>\",\"drops\":[{\"note\":\"\xff\xc3\xa9\"}]}"));
    ANSWERS(get("rows?table=items"), 200, "['caf\\udce9\\u0009<b>',");
    HAS(answer, "'note':'\\udcff\xc3\xa9'");
    ANSWERS(post("set", "{'table':'items','id':'@1','expect':{'name':'caf\\udce9\\t<b>'},"
                        "'values':{'name':'\\udce9\\ud83d\\udca9\\\\udce9','drops':[{'note':'\\udcfe'}]}}"),
            200, "'id':'@1'");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "name"), "\xe9\xf0\x9f\x92\xa9\\udce9");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "drops[0].note"), "\xfe");
}

Test(read, an_entity_has_its_rows_and_its_links_both_ways) {
    ANSWERS(get("entity?id=@1"), 200, "{'id':'@1','rows':[{'table':'items','values':['sword',");
    HAS(answer, "{'table':'glow','values':[[1,0.5,0]]}]");
    ANSWERS(get("entity?id=@2"), 200, "'holder':'items','direction':'out','count':1,'edges':[{'id':'@3'}]}");
    HAS(answer,
        "'on_target_destroy':'cascade','acyclic':false,'holder':'parts','direction':'in','count':1,'edges':[{"
        "'id':'@5'}]}");
    HAS(answer, "'@4':{'name':'Smith','table':'people','key':7}");
    ANSWERS(get("entity?id=@4&limit=1"), 200, "'count':2,'edges':[{'id':'@1'}]");
    ANSWERS(get("edges?id=@4&link=sells&offset=1"), 200, "{'count':2,'edges':[{'id':'@2'}]");
    ANSWERS(get("edges?id=@2&link=sells&direction=in"), 200, "{'count':1,'edges':[{'id':'@4'}]");
    ANSWERS(get("edges?id=@2&link=buys"), 404, "buys");
    ANSWERS(get("entity?id=@9"), 404, "no entity @9");
    ANSWERS(get("entity?id=sword"), 400, "`id` must be a UUID");
}

Test(read, an_entity_with_no_name_is_known_by_what_it_refers_to) {
    static const tl_field fields[] = {{.name = "who", .type = TL_REF}, {.name = "what", .type = TL_REF}};
    tl_table *orders = tl_db_add_table(shop.db, &(tl_table_desc){.name = "orders", TL_FIELDS(fields)});
    OK(tl_table_set(orders, shop_id(SPARE), (tl_id[]){shop_id(SMITH), shop_id(BOW)}));
    ANSWERS(get("entity?id=@4"), 200, "'@6':{'name':null,'about':'Smith, Bow','table':'orders'}");
}

// As an import makes them: a number for a key, and often no other name.
static tl_table *add_numbered(const char *name) {
    static const tl_field fields[] = {{.name = "id", .type = TL_I32, .key = true},
                                      {.name = "name", .type = TL_TEXT},
                                      {.name = "of", .type = TL_REF}};
    return tl_db_add_table(shop.db, &(tl_table_desc){.name = name, TL_FIELDS(fields)});
}

Test(read, a_row_whose_name_is_a_number_is_known_and_found_by_what_it_refers_to) {
    cr_assert(add_numbered("stalls") && add_numbered("sales"));
    ANSWERS(post("batch",
                 "{'ops':[{'op':'create','table':'stalls','id':'@6','values':{'id':-1,'of':'@4'}},"
                 "{'op':'create','table':'stalls','id':'@7','values':{'id':2,'name':'back','of':'@4'}},"
                 "{'op':'create','table':'sales','id':'@8','values':{'id':30,'of':'@6'}}]}"),
            200, "'ids'");
    ANSWERS(get("entity?id=@4"), 200, "'@6':{'name':'-1','about':'Smith','table':'stalls','key':-1}");
    HAS(answer, "'@7':{'name':'back','table':'stalls','key':2}");
    ANSWERS(get("entity?id=@8"), 200, "'@8':{'name':'30','about':'Smith',");
    ANSWERS(get("search?table=stalls&text=smi"), 200, "{'total':2,'ids':['@6','@7']");
    HAS(answer, "'@7':{'name':'back','about':'Smith',");
    ANSWERS(get("search?table=stalls&text=smi+back"), 200, "{'total':1,'ids':['@7']");
    ANSWERS(get("search?text=smi"), 200, "{'total':1,'ids':['@4']");
}

Test(read, a_picker_takes_words_in_any_order_and_knows_a_path_by_its_end) {
    ANSWERS(post("batch",
                 "{'ops':[{'op':'create','table':'items','id':'@6','values':{'name':'art/maps/Main.png'}},"
                 "{'op':'create','table':'items','id':'@7','values':{'name':'domain.png'}},"
                 "{'op':'create','table':'items','id':'@8','values':{'name':'the long png main'}}]}"),
            200, "'ids'");
    ANSWERS(get("search?text=main"), 200, "'ids':['@6','@7','@8']");
    ANSWERS(get("search?text=png+main"), 200, "'ids':['@8','@7','@6']");
    ANSWERS(get("search?text=main++maps"), 200, "'ids':['@6']");
}

Test(read, a_picker_finds_keys_then_beginnings_then_parts) {
    cr_assert_eq(post("create", "{'table':'items','id':'@6','values':{'name':'Rowan staff'}}"), 200);
    ANSWERS(get("search?table=items&text=ROW"), 200, "{'total':3,'ids':['@6','@3','@2']"); // its ammo
    ANSWERS(get("search?table=items&text=ow&limit=1"), 200, "{'total':3,'ids':['@2']");
    ANSWERS(get("search?table=people&text=7"), 200, "'ids':['@4'],'names':{'@4':{'name':'Smith'");
    ANSWERS(get("search?text=bow"), 200, "'ids':['@2','@5']");
    ANSWERS(get("search?text=@3"), 200, "'ids':['@3']");
    ANSWERS(get("search?table=items&limit=2"), 200, "{'total':4,'ids':['@1','@2']");
    ANSWERS(get("search?table=rules"), 400, "not entities");
}

Test(read, a_preview_tells_what_a_delete_then_does) {
    ANSWERS(post("preview", "{'id':'@2'}"), 200,
            "{'count':2,'deleted':[{'table':'items','count':1,'ids':['@2']},{'table':'parts','count':1,'ids':"
            "['@5']}],"
            "'unlinked':[],'forbidden':[{'link':'sells','count':1,'edges':[{'from':'@4','to':'@2'}]}],'"
            "allowed':false");
    ANSWERS(post("delete", "{'id':'@2'}"), 409, "'code':'restricted'");
    HAS(answer, "'name':'Smith'");
    ANSWERS(post("preview", "{'id':'@3'}"), 200,
            "'unlinked':[{'link':'items.ammo','count':1,'edges':[{'from':'@2','to':'@3'}]}]");
    ANSWERS(post("preview", "{'ids':['@2','@5','@4']}"), 200, "{'count':3,");
    HAS(answer, "'allowed':true");
    cr_assert_eq(tl_entity_count(shop.db), 5);
    ANSWERS(post("delete", "{'ids':['@2','@5','@4']}"), 200, "'undo':'Delete'");
    cr_assert_eq(tl_entity_count(shop.db), 2);
}

// With no budget every request is cut at each place where it can be.
Test(read, answers_are_the_same_however_they_are_sliced) {
    tl_layer *layer =
        tl_grid_add_layer(tl_grid_new(&(tl_grid_desc){.name = "map", .db = shop.db}),
                          &(tl_layer_desc){.name = "a", .size = 1, .type = TL_U8, .sparse = true});
    OK(tl_layer_fill(layer, &(tl_box){{3, 3, 0}, {40, 40, 0}}, &(uint8_t){9}));
    for (int i = 10; i < 250; i++) {
        OK(tl_table_set(shop.parts, shop_id(i), NULL));
        OK(tl_table_set_value(shop.parts, shop_id(i), "slot", tl_int(i)));
        OK(tl_table_set_value(shop.parts, shop_id(i), "of", tl_ref(shop_id(BOW))));
    }
    static const char *const routes[] = {"tables",
                                         "rows?table=parts&limit=200",
                                         "entity?id=@2&limit=100",
                                         "edges?id=@2&link=parts.of&direction=in&offset=70",
                                         "search?text=bow,+1",
                                         "grids?grid=map",
                                         "cells?grid=map&layer=a&width=50&height=50",
                                         "preview"};
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        const bool posted = strcmp(routes[i], "preview") == 0;
        cr_assert_eq(posted ? post(routes[i], "{'id':'@2'}") : get(routes[i]), 200, "%s", answer);
        client sliced = client_request(shop.inspector, posted ? routes[i] : shop_expand(routes[i]),
                                       posted ? shop_expand("{'id':'@2'}") : NULL);
        while (tl_inspector_poll(shop.inspector, 0) != 0) {
        }
        while (tl_inspector_poll(shop.inspector, 0) == 0) {
        }
        cr_assert_eq(client_finish(&sliced), 200);
        cr_assert_str_eq(strstr(sliced.text, "\r\n\r\n") + 4, answer);
        client_close(&sliced);
    }
}

Test(read, ids_come_in_the_order_of_a_view_and_find_their_rows) {
    ANSWERS(get("ids?table=items&sort=price&offset=1&limit=200000"), 200,
            "{'total':3,'offset':1,'settled':true,'ids':['@2','@1']");
    ANSWERS(get("ids?table=items&offset=7"), 200, "'ids':[]");
    ANSWERS(post("lookup", "{'table':'items','ids':['@3','@4','@9','@1']}"), 200,
            "{'rows':[{'id':'@3','name':'arrow','values':['arrow',2,");
    HAS(answer, "},{'id':'@1','name':'sword'");
    LACKS(answer, "@4");

    for (int i = 0; i < 2500; i++) {
        const tl_id id = {1, (uint64_t)i};
        OK(tl_table_set(shop.people, id, NULL));
        OK(tl_table_set_value(shop.people, id, "number", tl_int(-1 - i)));
    }
    ANSWERS(get("ids?table=people&sort=number&limit=3000"), 200, "0000-000000000000','@4']");
    HAS(answer, "'ids':['00000000-0000-0001-0000-0000000009c3',");
}

Test(read, a_reference_is_found_by_its_key_or_its_name_in_any_case) {
    OK(tl_table_set_value(shop.parts, shop_id(STRING), "maker", tl_ref(shop_id(SMITH))));
    for (const char *const *query =
             (const char *[]){"filter=maker:is:sMITH", "filter=maker:is:7", "search=7",
                              "filter=maker:contains:7", "filter=maker:isnt:smit", NULL};
         *query; query++) {
        char route[64];
        snprintf(route, sizeof route, "rows?table=parts&%s", *query);
        ANSWERS(get(route), 200, "'total':1");
    }
    ANSWERS(get("rows?table=parts&filter=maker:eq:smith"), 200, "'total':0");
    ANSWERS(get("rows?table=parts&filter=maker:isnt:smith"), 200, "'total':0");
    ANSWERS(get("rows?table=parts&filter=of:eq:@1"), 200, "'rows':[],'names':{'@1':{'name':'sword'");
}

Test(read, an_edge_to_a_row_that_joins_others_names_those) {
    OK(tl_table_set_value(shop.parts, shop_id(STRING), "maker", tl_ref(shop_id(SMITH))));
    ANSWERS(get("entity?id=@2"), 200, "'edges':[{'id':'@5','joins':['@4']}]");
    ANSWERS(get("edges?id=@4&link=parts.maker&direction=in"), 200, "'edges':[{'id':'@5','joins':['@2']}]");
    ANSWERS(get("entity?id=@3"), 200, "'edges':[{'id':'@2'}]");
}

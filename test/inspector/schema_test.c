// Schema edits over HTTP, their previews, and what must outlast them.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "inspector/shop.h"

#define SUCCEEDS(call) cr_assert_eq(call, 200, "%s", answer)

// The bat (@7) drops nothing, and the orc (@8) the sword and the arrow.
static void open_with_mobs(void) {
    shop_open();
    SUCCEEDS(post("batch",
                  "{'label':'Mobs','ops':[{'op':'create_table','table':'mobs','fields':["
                  "{'name':'name','type':'text','key':true},"
                  "{'name':'hp','type':'i32','min':1,'default':5},"
                  "{'name':'kind','type':'enum','names':['beast','giant','ghost']},"
                  "{'name':'drops','type':'struct','list':true,'fields':["
                  "{'name':'item','type':'ref','target':'items'},{'name':'odds','type':'f32'}]}]},"
                  "{'op':'create','table':'mobs','id':'@7','values':{'name':'bat'}},"
                  "{'op':'create','table':'mobs','id':'@8','values':{'name':'orc','hp':300,'kind':'giant',"
                  "'drops':[{'item':'@1','odds':0.5},{'item':'@3','odds':1}]}}]}"));
}

TestSuite(schema, .init = open_with_mobs, .fini = shop_close);

static const char *mob_text(int number, const char *path) {
    return shop_text(tl_db_find_table(shop.db, "mobs"), number, path);
}

static int alter(const char *path, const char *properties) {
    char body[512];
    (void)snprintf(body, sizeof body, "{'table':'mobs','path':'%s','field':{%s}}", path, properties);
    return post("alter_field", body);
}

/* ---- The operations ---- */

Test(schema, a_new_table_is_ordered_and_one_step_with_its_rows) {
    ANSWERS(get("tables?table=mobs"), 200, "'fixed':false,'transient':false,'ordered':true");
    HAS(answer, "{'name':'hp','type':'i32','min':1,'max':'inf','default':5}");
    HAS(answer, "'undo':'Mobs'");
    SUCCEEDS(post("undo", ""));
    ANSWERS(get("rows?table=mobs"), 404, "not_found");
    SUCCEEDS(post("redo", ""));
    ANSWERS(get("rows?table=mobs"), 200, "'values':['bat',5,'beast',[]]");
    ANSWERS(post("create_table", "{'table':'mobs'}"), 409, "'exists'");
    ANSWERS(post("create_table", "{'table':'x','kind':'event'}"), 400, "record, attribute, resource");
}

Test(schema, attributes_and_resources_can_start_without_fields) {
    SUCCEEDS(post("create_table", "{'table':'wet','kind':'attribute'}"));
    SUCCEEDS(post("attach", "{'table':'wet','id':'@1'}"));
    SUCCEEDS(post("add_field", "{'table':'wet','field':{'name':'litres','type':'u8','default':2}}"));
    ANSWERS(get("rows?table=wet"), 200, "'values':[2]");
    SUCCEEDS(post("create_table", "{'table':'tuning','kind':'resource'}"));
    SUCCEEDS(post("add_field", "{'table':'tuning','field':{'name':'motto','type':'text','default':'hi'}}"));
    ANSWERS(get("rows?table=tuning"), 200, "'values':['hi']");
}

Test(schema, a_table_is_renamed_and_dropped_unless_something_refers_to_it) {
    ANSWERS(post("rename_table", "{'table':'mobs','name':'foes'}"), 200, "'undo':'Rename table'");
    ANSWERS(get("tables?table=foes"), 200, "'former_names':['mobs']");
    ANSWERS(post("drop_table", "{'table':'items'}"), 409, "'restricted'");
    ANSWERS(post("drop_table", "{'table':'foes','preview':true}"), 200, "'removed':2");
    ANSWERS(post("drop_table", "{'table':'foes'}"), 200, "'undo':'Drop table'");
    ANSWERS(get("entity?id=@8"), 404, "not_found");
    SUCCEEDS(post("undo", "{'steps':2}"));
    cr_assert_str_eq(mob_text(8, "hp"), "300");
    ANSWERS(post("drop_table", "{'table':'$entities'}"), 400, "invalid");
}

Test(schema, members_of_a_list_of_structs_are_added_changed_moved_and_dropped) {
    SUCCEEDS(
        post("add_field", "{'table':'mobs','within':'drops','field':{'name':'n','type':'u8','default':2}}"));
    SUCCEEDS(alter("drops.odds", "'name':'chance','type':'f64'"));
    SUCCEEDS(post("move_field", "{'table':'mobs','path':'drops.n','before':'item'}"));
    ANSWERS(post("drop_field", "{'table':'mobs','path':'drops.item','preview':true}"), 200, "'removed':2");
    SUCCEEDS(post("drop_field", "{'table':'mobs','path':'drops.item'}"));
    cr_assert_str_eq(mob_text(8, "drops[0]"), "{\"n\":2,\"chance\":0.5}");
    ANSWERS(get("tables?table=mobs"), 200, "{'name':'n','type':'u8','default_text':'2'}");
    HAS(answer, "{'name':'chance','type':'f64','former_names':['odds']}");
    SUCCEEDS(post("undo", "{'steps':4}"));
    ANSWERS(get("rows?table=mobs"), 200, "[{'item':'@1','odds':0.5},{'item':'@3','odds':1}]");
}

Test(schema, only_the_properties_that_are_given_change_and_null_takes_one_away) {
    SUCCEEDS(alter("hp", "'max':500,'description':'Health'"));
    ANSWERS(get("tables?table=mobs"), 200, "'min':1,'max':500,'description':'Health','default':5}");
    SUCCEEDS(alter("hp", "'min':null,'max':null,'default':null,'description':null"));
    ANSWERS(get("tables?table=mobs"), 200, "{'name':'hp','type':'i32','default':0}");
}

Test(schema, names_are_added_renamed_moved_and_dropped) {
    SUCCEEDS(alter("kind", "'names':['dragon',{'name':'ogre','was':'giant'},'beast']"));
    cr_assert_str_eq(mob_text(8, "kind"), "ogre");
    ANSWERS(get("tables?table=mobs"), 200,
            "[{'name':'dragon','value':3},{'name':'ogre','value':1},{'name':'beast','value':0},"
            "{'name':'giant','value':1}]");
    SUCCEEDS(alter("kind", "'names':['ogre','beast']"));
    ANSWERS(get("tables?table=mobs"), 200, "{'name':'beast','value':0},{'name':'giant','value':1}]");
    ANSWERS(alter("kind", "'names':['beast']"), 409, "orc");
}

Test(schema, an_index_is_made_and_dropped_but_that_of_the_key_stays) {
    SUCCEEDS(post("create_index", "{'table':'mobs','fields':['kind','hp'],'unique':true}"));
    ANSWERS(get("tables?table=mobs"), 200,
            "{'fields':['kind','hp'],'unique':true,'ordered':false,'natural':false}");
    ANSWERS(post("drop_field", "{'table':'mobs','path':'hp'}"), 409, "'restricted'");
    ANSWERS(post("drop_index", "{'table':'mobs','fields':['name']}"), 404, "no index on `name`");
    SUCCEEDS(post("drop_index", "{'table':'mobs','fields':['kind','hp']}"));
    SUCCEEDS(post("drop_field", "{'table':'mobs','path':'hp'}"));
}

Test(schema, a_link_is_made_renamed_and_dropped) {
    SUCCEEDS(post("batch", "{'ops':[{'op':'create_link','link':'eats','kind':'many_to_one','acyclic':true},"
                           "{'op':'link','link':'eats','from':'@8','to':'@7'},"
                           "{'op':'rename_link','link':'eats','name':'hunts'}]}"));
    ANSWERS(get("entity?id=@7"), 200, "'link':'hunts','inverse_name':null,'kind':'many_to_one'");
    ANSWERS(post("drop_link", "{'link':'hunts','preview':true}"), 200, "'removed':1");
    SUCCEEDS(post("drop_link", "{'link':'hunts'}"));
    ANSWERS(get("entity?id=@7"), 200, "'links':[]");
    SUCCEEDS(post("undo", ""));
    ANSWERS(get("edges?id=@8&link=hunts&direction=out"), 200, "'id':'@7'");
}

Test(schema, a_layer_is_made_with_its_grid_renamed_and_dropped) {
    ANSWERS(post("create_layer", "{'grid':'map','layer':'a','type':'u8'}"), 404, "map");
    ANSWERS(post("create_layer", "{'grid':'map','layer':'a','type':'text','width':4,'height':4}"), 400,
            "`type`");
    cr_assert_null(tl_db_find_grid(shop.db, "map"));
    SUCCEEDS(post("create_layer", "{'grid':'map','layer':'a','type':'u8','width':4,'height':4}"));
    ANSWERS(post("create_layer", "{'grid':'map','layer':'b','type':'u8','width':5,'height':4}"), 409,
            "4 by 4");
    SUCCEEDS(post("paint", "{'grid':'map','layer':'a','box':[[0,0],[2,0]],'value':7}"));
    SUCCEEDS(post("rename_layer", "{'grid':'map','layer':'a','name':'floor'}"));
    ANSWERS(post("drop_layer", "{'grid':'map','layer':'floor','preview':true}"), 200, "'removed':3");
    SUCCEEDS(post("drop_layer", "{'grid':'map','layer':'floor'}"));
    ANSWERS(get("cells?grid=map&layer=floor&width=4&height=1"), 404, "floor");
    SUCCEEDS(get("grids"));
    SUCCEEDS(post("undo", ""));
    ANSWERS(get("cells?grid=map&layer=floor&width=4&height=1"), 200, "'runs':[7,3,0,1]");
}

/* ---- Previews and refusals ---- */

static void count_event(const tl_event *event, void *count) {
    (void)event;
    *(int *)count += 1;
}

Test(schema, a_preview_tells_what_would_happen_and_leaves_no_trace) {
    tl_table *mobs = tl_db_find_table(shop.db, "mobs");
    int events = 0;
    OK(tl_observer_add(shop.db, &(tl_observer_desc){.table = mobs, .callback = count_event, .ctx = &events},
                       NULL));
    SUCCEEDS(post("set", "{'table':'mobs','id':'@7','values':{'hp':6}}"));
    SUCCEEDS(post("undo", ""));
    events = 0;

    ANSWERS(post("alter_field", "{'table':'mobs','path':'hp','field':{'type':'u16'},'preview':true}"), 200,
            "'removed':0,'converted':2");
    ANSWERS(post("alter_field", "{'table':'mobs','path':'hp','field':{'type':'u8'},'preview':true}"), 409,
            "orc");
    ANSWERS(post("drop_field", "{'table':'mobs','path':'drops','preview':true}"), 200, "'removed':2");
    ANSWERS(post("drop_table", "{'table':'mobs','preview':true}"), 200, "'removed':2");
    cr_assert_eq(events, 0);
    ANSWERS(get("tables?table=mobs"), 200, "{'name':'hp','type':'i32'");
    SUCCEEDS(post("redo", ""));
    cr_assert_eq(events, 1, "the program's observer must outlast the preview of a drop");
}

Test(schema, a_batch_that_fails_takes_its_schema_edits_back) {
    ANSWERS(post("batch", "{'ops':[{'op':'drop_field','table':'mobs','path':'kind'},"
                          "{'op':'set','table':'mobs','id':'@7','values':{'hp':9}},"
                          "{'op':'alter_field','table':'mobs','path':'hp','field':{'max':99}}]}"),
            409, "'op':2");
    ANSWERS(get("rows?table=mobs"), 200, "'values':['bat',5,'beast',[]]");
}

Test(schema, a_faulty_description_names_its_fault) {
    ANSWERS(alter("hp", "'type':'int'"), 400, "`type` must be one of: bool, i32");
    ANSWERS(alter("hp", "'requierd':true"), 400, "no argument `requierd`");
    ANSWERS(alter("hp", "'min':'low'"), 400, "`min` must be a number");
    ANSWERS(alter("hp", "'name':'a.b'"), 400, "name must not");
    ANSWERS(alter("hp", "'name':null"), 400, "`name` must be a string");
    ANSWERS(alter("kind", "'names':[1]"), 400, "a string or an object");
    ANSWERS(alter("mana", "'min':1"), 404, "no field `mana`");
    ANSWERS(post("add_field", "{'table':'mobs','field':{'name':'hp','type':'u8'}}"), 409, "already has");
    ANSWERS(post("add_field", "{'table':'mobs','field':{'type':'u8'}}"), 400, "needs a `name`");
    ANSWERS(post("add_field", "{'table':'mobs','within':'hp','field':{'name':'a','type':'u8'}}"), 400,
            "not a struct");
    ANSWERS(post("move_field", "{'table':'mobs','path':'hp'}"), 400, "`before` is missing");
    ANSWERS(post("create_index", "{'table':'mobs','fields':[]}"), 400, "1 to 16 paths");
    ANSWERS(get("history"), 200, "'history':{'steps':1,");
}

Test(schema, the_fields_of_a_declared_struct_are_fixed) {
    typedef struct spot {
        float x;
    } spot;
    static const tl_field fields[] = {TL_FIELD(spot, x, TL_F32)};
    cr_assert(
        tl_db_add_table(shop.db, &(tl_table_desc){.name = "spots", .size = sizeof(spot), TL_FIELDS(fields)}));
    ANSWERS(get("tables?table=spots"), 200, "'fixed':true");
    ANSWERS(post("drop_field", "{'table':'spots','path':'x'}"), 400, "program");
}

Test(schema, a_field_that_a_stored_check_reads_is_not_dropped) {
    SUCCEEDS(
        post("sql", "{'sql':'INSERT INTO [$checks] VALUES (`weak`, `SELECT _id FROM mobs WHERE hp < 2`)'}"));
    ANSWERS(post("drop_field", "{'table':'mobs','path':'hp'}"), 409, "weak");
    cr_assert_str_eq(mob_text(8, "hp"), "300");
}

Test(schema, a_read_only_inspector_refuses_edits_and_previews) {
    shop_restart((tl_inspector_desc){.connections = 3, .read_only = true});
    ANSWERS(post("create_table", "{'table':'x'}"), 403, "read_only");
    ANSWERS(post("drop_table", "{'table':'mobs','preview':true}"), 403, "read_only");
}

/* ---- What outlasts a schema edit ---- */

static void expect_event(client *stream, const char *words) {
    char *event = client_event(stream);
    cr_assert_not_null(event);
    HAS(event, words);
    free(event);
}

Test(schema, followers_and_views_outlast_a_drop_and_its_undo) {
    client stream = client_request(shop.inspector, "events", NULL);
    stream.polled = shop.inspector;
    expect_event(&stream, "event: hello");
    const char *sorted = "ids?table=mobs&sort=hp:desc";
    ANSWERS(get(sorted), 200, "['@8','@7']");
    static const char *const drops[][2] = {{"drop_field", "{'table':'mobs','path':'hp'}"},
                                           {"drop_table", "{'table':'mobs'}"}};
    for (size_t i = 0; i < 2; i++) {
        SUCCEEDS(post(drops[i][0], drops[i][1]));
        expect_event(&stream, "event: reload");
        ANSWERS(get(sorted), 404, "not_found");
        SUCCEEDS(post("undo", ""));
        expect_event(&stream, "event: reload");
        ANSWERS(get(sorted), 200, "['@8','@7']");
    }
    SUCCEEDS(post("set", "{'table':'mobs','id':'@7','values':{'hp':900}}"));
    expect_event(&stream, "'values':['bat',900,");
    ANSWERS(get(sorted), 200, "['@7','@8']");
    ANSWERS(post("sql", "{'sql':'SELECT sum(hp) FROM mobs'}"), 200, "[[1200]]");
    client_close(&stream);
}

Test(schema, a_steady_order_outlasts_a_rename) {
    SUCCEEDS(post("batch", "{'ops':[{'op':'create','table':'people','id':'@6'},"
                           "{'op':'create','table':'people','id':'@9'}]}"));
    ANSWERS(get("ids?table=people&steady=true"), 200, "['@4','@6','@9']");
    SUCCEEDS(post("delete", "{'id':'@4'}"));
    SUCCEEDS(post("rename_table", "{'table':'people','name':'folk'}"));
    ANSWERS(get("ids?table=folk"), 200, "['@9','@6']");
    ANSWERS(get("ids?table=folk&steady=true"), 200, "['@6','@9']");
}

// Polls until the request has had a few slices, and is not finished.
static client start_slowly(const char *route, const char *body) {
    client request = client_request(shop.inspector, route, body);
    for (int slices = 0; slices < 3;)
        if (tl_inspector_poll(shop.inspector, 1e-9) == 0) slices++;
    cr_assert_eq(poll(&(struct pollfd){.fd = request.socket, .events = POLLIN}, 1, 0), 0);
    return request;
}

Test(schema, requests_that_are_under_way_start_again) {
    tl_table *mobs = tl_db_find_table(shop.db, "mobs");
    for (size_t i = 0; i < 4000; i++)
        OK(tl_table_add(mobs, NULL, NULL));

    client request = start_slowly("rows?table=mobs&sort=hp:desc&limit=1", NULL);
    OK(tl_table_drop_field(mobs, "drops"));
    ANSWERS(shop_finish(&request), 200, "'values':['orc',300,'giant']");

    request = start_slowly("problems?limit=0", NULL);
    OK(tl_table_drop(mobs));
    ANSWERS(shop_finish(&request), 200, "'total':0");
}

static unsigned long schema_number(void) {
    SUCCEEDS(get("rows?table=people"));
    return strtoul(strstr(answer, "\"schema\":") + strlen("\"schema\":"), NULL, 10);
}

Test(schema, answers_tell_when_the_fields_may_have_changed) {
    const unsigned long before = schema_number();
    SUCCEEDS(post("set", "{'table':'mobs','id':'@7','values':{'hp':9}}"));
    cr_assert_eq(schema_number(), before);
    SUCCEEDS(alter("hp", "'name':'life'"));
    cr_assert_gt(schema_number(), before);
}

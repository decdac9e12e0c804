// The event stream.
#include <stdio.h>
#include <stdlib.h>

#include "inspector/follower.h"
#include "inspector/inspector.h"
#include "inspector/shop.h"
#include "schema/text.h"

static client stream;
static char *event;

static void close_all(void) {
    client_close(&stream);
    free(event);
    shop_close();
}

TestSuite(events, .init = shop_open, .fini = close_all);

static const char *next(void) {
    free(event);
    cr_assert_not_null(event = client_event(&stream));
    const char *data = strstr(event, "\ndata: ") + 7;
    cr_assert_eq(tli_json_check(data, strlen(data)), TL_OK, "%s", event);
    return event;
}

static const char *follow(const char *route) {
    client_close(&stream);
    stream = client_request(shop.inspector, route, NULL);
    stream.polled = shop.inspector;
    return next();
}

static size_t observers(void) {
    return tl_table_count(tl_db_find_table(shop.db, "$observers"));
}

#define NEXT_HAS(words)                                                                                      \
    do {                                                                                                     \
        next();                                                                                              \
        HAS(event, words);                                                                                   \
    } while (0)

Test(events, an_edit_is_an_event_with_its_rows_and_the_history) {
    cr_assert_str_eq(follow("events"), "id: 1\nevent: hello\ndata: {\"seq\":1}");
    ANSWERS(post("set", "{'table':'items','id':'@1','values':{'ammo':'@3'}}"), 200, "'seq':2}");
    NEXT_HAS("id: 2\nevent: change\n");
    HAS(event, "{'table':'$link:items.ammo','count':2,'edges':[{'kind':'added','from':'@1','to':'@3'}]}");
    HAS(event, "{'table':'items','count':3,'rows':[{'kind':'changed','id':'@1','name':'sword','values':['"
               "sword',120,'rare','@3',");
    HAS(event, "'history':{'steps':1,'done':1,'undo':'Edit','redo':null},'names':{'@3':{'name':'arrow'");
    ANSWERS(post("set", "{'table':'items','id':'@1','values':{'price':-1}}"), 400, "'seq':2}");
    OK(tl_db_clear_history(shop.db));
    NEXT_HAS("id: 3\nevent: change\ndata: {'tables':[],'history':{'steps':0,");
}

Test(events, the_hosts_writes_are_one_event_a_frame) {
    follow("events");
    OK(tl_db_begin(shop.db, NULL));
    OK(tl_table_set(shop.cursed, shop_id(BOW), NULL));
    OK(tl_db_rollback(shop.db));
    OK(tl_table_set(shop.people, shop_id(SPARE), NULL));
    OK(tl_table_remove(shop.people, shop_id(SPARE)));
    OK(tl_entity_destroy(shop.db, shop_id(STRING)));
    for (int i = 1; i < 4; i++)
        *(float *)tl_table_get_mut(shop.glow, shop_id(SWORD)) = (float)i, (void)tl_db_flush(shop.db);
    NEXT_HAS("{'table':'glow','count':1,'rows':[{'kind':'changed','id':'@1','name':'sword','values':[[3,0.5,"
             "0]]}]}");
    HAS(event, "{'table':'parts','count':0,'rows':[{'kind':'removed','id':'@5'}]}");
    HAS(event, "{'table':'$entities','count':4,'rows':[{'kind':'removed','id':'@5'}]}");
    LACKS(event, "@6");
    LACKS(event, "cursed");
    LACKS(event, "history");
}

Test(events, a_busy_table_is_named_without_its_rows_and_then_left_alone_for_a_while) {
    tl_table *units = add_units(shop.db, 3000);
    follow("events");
    const size_t watching = observers();
    for (unit *rows = tl_table_rows_mut(units), *row = rows; row < rows + 3000; row++)
        row->health--;
    OK(tl_db_flush(shop.db));
    (void)tl_inspector_poll(shop.inspector, 10);
    cr_assert_eq(observers(), watching - 1);
    NEXT_HAS("{'table':'units','count':3000,'rows':null}");
    while (!strstr(next(), "units")) {
    }
    HAS(event, "{'table':'units','count':3000,'rows':null}");
    cr_assert_eq(observers(), watching);
}

Test(events, a_busy_table_with_a_steady_view_is_heard_only_for_rows_that_come_and_go) {
    tl_table *units = add_units(shop.db, 3000);
    follow("events");
    ANSWERS(get("rows?table=units&steady=true&limit=0"), 200, "'total':3000");
    for (unit *rows = tl_table_rows_mut(units), *row = rows; row < rows + 3000; row++)
        row->health--;
    OK(tl_db_flush(shop.db));
    (void)tl_inspector_poll(shop.inspector, 10);
    const tl_table *all = tl_db_find_table(shop.db, "$observers");
    const tl_observer_desc *descs = tl_table_rows(all);
    for (size_t i = 0; i < tl_table_count(all); i++)
        if (descs[i].table == units) cr_assert_eq(descs[i].events, TL_ADDED | TL_REMOVED);

    OK(tl_table_remove(units, tl_table_ids(units)[0]));
    OK(tl_table_set(units, shop_id(SPARE), NULL));
    ANSWERS(get("ids?table=units&steady=true&offset=2999"), 200, "'ids':['@6']");
}

Test(events, a_new_warning_asks_for_a_reload) {
    follow("events");
    OK(tl_inspector_set_warning(shop.inspector, "the disk is full"));
    NEXT_HAS("event: reload");
    ANSWERS(get("tables?schemas=false"), 200, "'warning':'the disk is full'");
    OK(tl_inspector_set_warning(shop.inspector, "the disk is full"));
    OK(tl_table_set_value(shop.items, shop_id(SWORD), "price", tl_int(1)));
    NEXT_HAS("event: change");
    OK(tl_inspector_set_warning(shop.inspector, NULL));
    NEXT_HAS("event: reload");
    ANSWERS(get("tables?schemas=false"), 200, "'warning':null");
}

Test(events, new_tables_and_fields_ask_for_a_reload) {
    follow("events");
    tl_layer *layer = tl_grid_add_layer(tl_grid_new(&(tl_grid_desc){.name = "map", .db = shop.db}),
                                        &(tl_layer_desc){.name = "solid", .sparse = true});
    NEXT_HAS("event: reload\ndata: {'reason':'schema',");
    OK(tl_layer_set_bit(layer, (tl_cell){-3, 4, 0}, true));
    OK(tl_layer_set_bit(layer, (tl_cell){100, 9, 0}, true));
    NEXT_HAS("{'table':'$grid:map:solid','count':2,'box':[[-3,4,0],[100,9,0]]}");
    OK(tl_table_set_fields(shop.glow, &(tl_table_desc){.fields = &(tl_field){.name = "power", .type = TL_I8},
                                                       .field_count = 1}));
    OK(tl_table_set_value(shop.glow, shop_id(SWORD), "power", tl_int(1)));
    NEXT_HAS("'reason':'schema'");
    OK(tl_table_set_value(shop.glow, shop_id(SWORD), "power", tl_int(2)));
    NEXT_HAS("'values':[2]");
}

static void frames(int count) {
    for (int i = 0; i < count; i++)
        (void)tl_table_set_value(shop.rules, tl_id_nil(), "big", tl_int(i + 1)),
            (void)tl_inspector_poll(shop.inspector, 10);
}

Test(events, a_stream_resumes_where_it_can_and_otherwise_says_to_reload) {
    ANSWERS(get("tables"), 200, "'seq':0}");
    cr_assert_str_eq(follow("events?after=0"),
                     "id: 1\nevent: reload\ndata: {\"seq\":1,\"reason\":\"missed\"}");
    client_close(&stream);
    frames(3);
    cr_assert_str_eq(follow("events?after=2"), "id: 2\nevent: hello\ndata: {\"seq\":2}");
    NEXT_HAS("'values':[false,2,");
    NEXT_HAS("id: 4\n");
    cr_assert(strstr(follow("events?after=5"), "event: reload"));
    client_close(&stream);
    frames(TLI_RING_EVENTS);
    cr_assert(strstr(follow("events?after=3"), "event: reload"));
    cr_assert(strstr(follow("events?after=4"), "event: hello"));
    ANSWERS(get("events?after=soon"), 400, "`after` must be");
}

static const char *resume(const char *route, const char *last) {
    char head[512];
    const int size = snprintf(head, sizeof head,
                              "GET /api/v1/%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\nAuthorization: Bearer %s\r\n"
                              "Last-Event-ID: %s\r\n\r\n",
                              route, client_port(shop.inspector), client_token(shop.inspector), last);
    client_close(&stream);
    stream = client_connect(shop.inspector);
    stream.polled = shop.inspector;
    client_send(&stream, head, (size_t)size);
    return next();
}

Test(events, a_stream_resumes_by_its_last_event_id_rather_than_by_its_address) {
    follow("events");
    frames(3);
    cr_assert_str_eq(resume("events", "2"), "id: 2\nevent: hello\ndata: {\"seq\":2}");
    NEXT_HAS("id: 3\n");
    HAS(event, "'values':[false,2,");
    cr_assert_str_eq(resume("events?after=1", "3"), "id: 3\nevent: hello\ndata: {\"seq\":3}");
    NEXT_HAS("'values':[false,3,");
    cr_assert(strstr(resume("events", "99"), "\"reason\":\"missed\""));
}

Test(events, a_client_that_stops_reading_holds_nothing_up_and_is_told_to_reload) {
    static char text[100000];
    follow("events");
    memset(text, 'x', sizeof text - 1);
    // Far more than the socket's buffers and the backlog hold together.
    for (int i = 0; i < 400; i++) {
        text[0] = (char)('a' + i % 2);
        OK(tl_table_set_text(shop.items, shop_id(SWORD), "drops[0].note", text));
        (void)tl_inspector_poll(shop.inspector, 10);
    }
    cr_assert_leq(shop.inspector->channel.events.bytes, TLI_RING_BYTES);
    ANSWERS(get("rows?table=people"), 200, "'seq':401}");
    while (!strstr(next(), "event: reload"))
        LACKS(event, "id: 401\n");
    HAS(event, "'reason':'missed'");
}

// The clock is put forward by hand, so that the test need not wait.
Test(events, nothing_is_watched_unless_someone_follows_or_has_a_view) {
    cr_assert_eq(get("rows?table=items"), 200);
    cr_assert_eq(observers(), 0);
    cr_assert_gt(tl_inspector_poll(shop.inspector, 1), 1e9);
    cr_assert_eq(get("rows?table=items&sort=price"), 200);
    cr_assert_leq(observers(), 1);
    follow("events");
    cr_assert_gt(observers(), 6);
    client_close(&stream);
    while (shop.inspector->channel.events.followers)
        frames(2);
    tli_events_expire(&shop.inspector->poller, tli_now() + 6);
    tli_views_expire(&shop.inspector->poller.views, tli_now() + 6);
    OK(tli_watch_sync(&shop.inspector->poller));
    cr_assert_eq(observers(), 0);
    cr_assert_gt(tl_inspector_poll(shop.inspector, 1), 1e9);
    char route[64];
    snprintf(route, sizeof route, "events?after=%llu",
             (unsigned long long)shop.inspector->channel.events.last);
    cr_assert(strstr(follow(route), "event: reload"));
}

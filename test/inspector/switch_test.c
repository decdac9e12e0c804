// Pointing a running inspector at another database.
#include <stdlib.h>

#include "inspector/follower.h"
#include "inspector/inspector.h"
#include "inspector/shop.h"

SHOP_SUITE(switching);

static void switch_to_units(size_t count) {
    tl_db *db = tl_db_new(NULL);
    add_units(db, count);
    OK(tl_inspector_set_db(shop.inspector, db));
    tl_db_free(shop.db);
    shop.db = db;
}

static void expect_event(client *stream, const char *words) {
    char *event = client_event(stream);
    cr_assert_not_null(event);
    HAS(event, words);
    free(event);
}

Test(switching, followers_reload_and_then_hear_of_the_new_tables) {
    client stream = client_request(shop.inspector, "events", NULL);
    stream.polled = shop.inspector;
    expect_event(&stream, "event: hello");
    ANSWERS(post("sql", "{'sql':'SELECT count(*) FROM items'}"), 200, "[[3]]");
    switch_to_units(7);
    expect_event(&stream, "event: reload");
    ANSWERS(get("rows?table=items"), 404, "not_found");
    ANSWERS(post("sql", "{'sql':'SELECT count(*) FROM units'}"), 200, "[[7]]");
    ANSWERS(post("sql", "{'sql':'DELETE FROM units WHERE level = 0'}"), 200, "'done':1");
    expect_event(&stream, "{'table':'units','count':6");
    client_close(&stream);
}

Test(switching, a_request_that_has_begun_starts_again) {
    switch_to_units(50000);
    client request = client_request(shop.inspector, "search?text=nothing&table=units", NULL);
    const tli_job *job = NULL;
    while (!job || !job->state) {
        tl_inspector_poll(shop.inspector, 0);
        pthread_mutex_lock(&shop.inspector->channel.mailbox.lock);
        job = (const tli_job *)(const void *)shop.inspector->channel.mailbox.queue;
        pthread_mutex_unlock(&shop.inspector->channel.mailbox.lock);
    }
    switch_to_units(3);
    ANSWERS(shop_finish(&request), 200, "'total':0");
}

// Leaves a preview unfinished, with a cascade that the inspector holds.
static client begin_preview(void) {
    tl_link *owner =
        tl_db_add_link(shop.db, &(tl_link_desc){.name = "owner", .on_target_destroy = TL_CASCADE});
    for (int i = 0; i < 3200; i++) {
        tl_id owned;
        OK(tl_entity_create(shop.db, &owned));
        OK(tl_link_add(owner, owned, shop_id(ARROW)));
    }
    client request = client_request(shop.inspector, "preview", shop_expand("{'id':'@3'}"));
    while (!shop.inspector->poller.held)
        tl_inspector_poll(shop.inspector, 0);
    return request;
}

// The effects take 100 slices, and passing the edges and entities without an effect takes 200 more.
Test(switching, a_preview_is_sliced_even_where_it_finds_no_effects) {
    client request = begin_preview();
    int slices = 0;
    while (tl_inspector_poll(shop.inspector, 0) == 0)
        slices++;
    cr_assert_gt(slices, 250);
    cr_assert_null(shop.inspector->poller.held);
    ANSWERS(shop_finish(&request), 200, "{'count':3201,");
}

Test(switching, a_preview_that_has_begun_lets_go_of_the_former_database) {
    client request = begin_preview();
    switch_to_units(3);
    cr_assert_null(shop.inspector->poller.held);
    ANSWERS(shop_finish(&request), 404, "there is no entity @3");
}

Test(switching, a_preview_that_has_begun_starts_again_when_a_table_is_added) {
    client request = begin_preview();
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "aardvarks"}));
    ANSWERS(shop_finish(&request), 200, "{'count':3201,'deleted':[{'table':null,'count':3200,");
    cr_assert_null(shop.inspector->poller.held);
}

Test(switching, a_preview_that_has_begun_is_refused_when_the_inspector_stops) {
    client request = begin_preview();
    tl_inspector_free(shop.inspector);
    shop.inspector = NULL;
    ANSWERS(shop_finish(&request), 503, "the host has stopped");
}

Test(switching, it_is_refused_inside_a_transaction) {
    FAILS(tl_inspector_set_db(shop.inspector, NULL), TL_ERR_ARG, "db is NULL");
    OK(tl_db_begin(shop.db, NULL));
    FAILS(tl_inspector_set_db(shop.inspector, shop.db), TL_ERR_BUSY, "transaction");
    OK(tl_db_rollback(shop.db));
}

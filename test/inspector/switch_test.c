// Pointing a running inspector at another database.
#include <stdlib.h>

#include "inspector/follower.h"
#include "inspector/poll/api.h"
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
        pthread_mutex_lock(&shop.inspector->http.mailbox.lock);
        job = (const tli_job *)(const void *)shop.inspector->http.mailbox.queue;
        pthread_mutex_unlock(&shop.inspector->http.mailbox.lock);
    }
    switch_to_units(3);
    ANSWERS(shop_finish(&request), 200, "'total':0");
}

Test(switching, it_is_refused_inside_a_transaction) {
    FAILS(tl_inspector_set_db(shop.inspector, NULL), TL_ERR_ARG, "db is NULL");
    OK(tl_db_begin(shop.db, NULL));
    FAILS(tl_inspector_set_db(shop.inspector, shop.db), TL_ERR_BUSY, "transaction");
    OK(tl_db_rollback(shop.db));
}

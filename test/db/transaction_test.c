// Begin, commit and rollback, and what observers hear of them.
#include "db/write/write.h"

// Last, or the parameters above would shadow its `db`.
#include "db/picture.h"

static tl_table *nodes;
static tl_link *likes;

static void furnish(void) {
    nodes = add_nodes(db, TL_CASCADE);
    likes = LINK("likes", .data_size = sizeof(int));
    plant(nodes, "a ba ca");
    put(units, D, 4);
    spawn("e");
    put(hp, B, 2);
    join(likes, "da db dc eb ea");
}

static void rearrange(void) {
    OK(tl_link_move(likes, D, C, A));
    OK(tl_link_set(likes, E, A, &(int){7}));
    OK(tl_entity_destroy(db, B));
    plant(nodes, "fc ba");
    OK(tl_entity_move(db, D, items, NULL));
    OK(tl_table_set_text(nodes, C, "tags[1]", "more"));
    OK(tl_link_clear(likes, E));
    put(mp, A, 1);
    *writable(mp, A) = 2;
    writable_node(nodes, A)->weight = 3;
}

static void roll_back(void) {
    const size_t allocations = memory.allocations;
    OK(tl_db_rollback(db));
    cr_assert_eq(memory.allocations, allocations);
}

DB_TEST(transaction, a_rollback_restores_rows_entities_and_edge_order_without_allocating) {
    furnish();
    tl_query *query = QUERY({.table = nodes}, {.table = hp});
    const picture before = picture_of(db);
    OBSERVE(.callback = log_match);
    OK(tl_db_begin(db, "edit"));
    rearrange();
    READS(matches(query), "");
    roll_back();
    LOOKS_LIKE(db, before);
    READS(matches(query), "b");
    OK(tl_db_flush(db));
    HEARD("");
    cr_assert_eq(tl_db_history(db).steps, 0);
}

DB_TEST(transaction, a_rollback_refills_tables_that_were_cleared) {
    tl_link *next = LINK("next");
    spawn_crowd(500, hp);
    for (size_t n = 1; n < 500; n++)
        OK(tl_link_add(next, NTH(n), NTH(n / 2)));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_clear(hp));
    for (size_t n = 0; n < 500; n++)
        OK(tl_entity_destroy(db, NTH(n)));
    tl_query *late = QUERY({.table = hp}, {.link = next});
    cr_assert_eq(tl_query_count(late), 0);
    roll_back();
    cr_assert(tl_query_count(late) == 499 && int_at(hp, NTH(499)) == 499);
}

DB_TEST(transaction, an_inner_rollback_keeps_the_outer_work_and_an_outer_one_takes_all) {
    furnish();
    const picture before = picture_of(db);
    OK(tl_db_begin(db, NULL));
    *writable(hp, B) = 5;
    OK(tl_db_begin(db, NULL));
    const picture outer = picture_of(db);
    rearrange();
    roll_back();
    LOOKS_LIKE(db, outer);
    cr_assert_eq(int_at(hp, B), 5);
    STEP("inner", rearrange());
    roll_back();
    LOOKS_LIKE(db, before);
}

DB_TEST(transaction, transactions_nest_deeply) {
    put(units, A, 0);
    for (int n = 1; n <= 300; n++) {
        OK(tl_db_begin(db, NULL));
        put(units, A, n);
    }
    for (int n = 299; n >= 0; n--) {
        roll_back();
        cr_assert_eq(int_at(units, A), n);
    }
}

DB_TEST(transaction, a_write_through_a_pointer_before_the_begin_is_not_rolled_back) {
    put(units, A, 1);
    *writable(units, A) = 2;
    OK(tl_db_begin(db, NULL));
    *(int *)tl_table_rows_mut(units) = 3;
    roll_back();
    cr_assert_eq(int_at(units, A), 2);
}

DB_TEST(transaction, loops_resources_events_and_transient_rows_are_rolled_back) {
    tl_table *time = tl_db_add_resource(db, &(tl_table_desc){.name = "time", .size = sizeof(int)});
    tl_table *hits = tl_db_add_events(db, &(tl_table_desc){.name = "hits", .size = sizeof(int)});
    tl_table *selected = tl_db_add_attribute(db, &(tl_table_desc){.name = "selected", .transient = true});
    furnish();
    OK(tl_table_set(selected, B, NULL));
    OK(tl_table_add(hits, &(int){1}, NULL));
    tl_query *query = QUERY({.table = hp, .access = TL_WRITE});
    const picture before = picture_of(db);
    OK(tl_db_begin(db, NULL));
    put(time, NIL, 5);
    OK(tl_table_add(hits, &(int){2}, NULL));
    OK(tl_table_set(selected, A, NULL));
    TL_QUERY_EACH (query, id, (int, health)) {
        *health = 9;
        OK(tl_entity_destroy(db, id));
    }
    READS(living(), "acde");
    roll_back();
    LOOKS_LIKE(db, before);
}

DB_TEST(transaction, a_rollback_restores_the_order_of_sent_events) {
    tl_table *hits = tl_db_add_events(db, &(tl_table_desc){.name = "hits", .size = sizeof(int)});
    const int sent[] = {1, 2, 3, 4};
    for (size_t n = 0; n < 4; n++)
        OK(tl_table_add(hits, &sent[n], NULL));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_remove(hits, tl_table_ids(hits)[1]));
    OK(tl_table_add(hits, NULL, NULL));
    OK(tl_table_clear(hits));
    roll_back();
    cr_assert(tl_table_count(hits) == 4 && !memcmp(tl_table_rows(hits), sent, sizeof sent));
}

DB_TEST(transaction, observers_hear_the_net_change_after_the_outermost_commit) {
    spawn("abc");
    put(hp, A, 1), put(hp, B, 1), put(hp, C, 1);
    OBSERVE(.table = NULL);
    OK(tl_db_begin(db, NULL));
    STEP(NULL, put(hp, A, 2), put(hp, A, 3));
    put(hp, B, 2), put(hp, B, 1);
    put(units, D, 1);
    OK(tl_entity_destroy(db, D));
    OK(tl_table_remove(hp, C));
    put(hp, C, 5);
    put(mp, A, 1), put(mp, A, 2);
    HEARD("");
    OK(tl_db_commit(db));
    HEARD("~hp.a=1>3 ~hp.c=1>5 +mp.a=2");
}

DB_TEST(transaction, a_net_destroy_gives_the_oldest_rows_and_then_the_end) {
    put(units, A, 1);
    OBSERVE(.entity = A, .outlive = true);
    STEP(NULL, put(units, A, 2); put(hp, A, 1); OK(tl_entity_destroy(db, A)));
    HEARD("-units.a=1 !a");
    STEP(NULL, put(units, A, 1); OK(tl_entity_destroy(db, A)); put(units, A, 3));
    HEARD("+a +units.a=3");
    STEP(NULL, OK(tl_entity_destroy(db, A)); put(units, A, 4));
    HEARD("~units.a=3>4");
}

DB_TEST(transaction, an_edge_that_comes_back_is_heard_of_only_if_it_has_moved) {
    furnish();
    OBSERVE(.link = likes);
    STEP(NULL, join(likes, "ae"); OK(tl_link_remove(likes, A, E)));
    STEP(NULL, OK(tl_link_remove(likes, D, C)); join(likes, "dc"));
    HEARD("");
    STEP(NULL, OK(tl_link_remove(likes, D, A)); join(likes, "da"));
    HEARD("~likes.da");
}

DB_TEST(transaction, a_query_hears_only_of_matches_that_last) {
    spawn("abc");
    put(hp, A, 1), put(mp, A, 1), put(hp, C, 1), put(mp, C, 1);
    OBSERVE(.query = QUERY({.table = hp}, {.table = mp}), .callback = log_match);
    STEP(NULL, put(hp, B, 1); put(mp, B, 1); OK(tl_table_remove(hp, B)));
    STEP(NULL, OK(tl_table_remove(hp, A)); put(hp, A, 1));
    HEARD("");
    STEP(NULL, put(hp, B, 1); put(mp, B, 2));
    HEARD("+b");
    STEP(NULL, put(hp, C, 2); OK(tl_table_remove(mp, C)));
    HEARD("-c");
    STEP(NULL, OK(tl_table_remove(hp, A)); put(hp, A, 2));
    HEARD("~a");
}

DB_TEST(transaction, a_feed_gets_a_commit_and_not_a_rollback) {
    tl_table *feed = tl_db_add_feed(db, units);
    OK(tl_db_begin(db, NULL));
    put(units, A, 1);
    roll_back();
    STEP(NULL, put(units, B, 1));
    cr_assert(tl_table_count(feed) == 1 && tl_table_has(feed, B));
}

DB_TEST(transaction, a_replay_gives_what_the_transaction_leaves) {
    put(units, A, 1);
    OK(tl_db_begin(db, NULL));
    put(units, B, 2);
    OBSERVE(.table = units, .replay = true);
    put(units, A, 3);
    OK(tl_table_remove(units, B));
    OK(tl_db_commit(db));
    HEARD("+units.a=3");
    OK(tl_db_begin(db, NULL));
    put(hp, A, 2);
    OBSERVE(.table = hp, .replay = true);
    roll_back();
    HEARD("");
}

DB_TEST(transaction, an_entitys_observer_and_source_survive_a_destroy_that_is_rolled_back) {
    put(units, A, 1);
    OBSERVE(.entity = A);
    OK(tl_source_bind(db, &memory, A));
    OK(tl_db_begin(db, NULL));
    OK(tl_entity_destroy(db, A));
    roll_back();
    put(units, A, 2);
    HEARD("~units.a=1>2");
    SAME(tl_source_entity(db, &memory), A);
}

DB_TEST(transaction, a_source_does_not_outlast_an_entity_that_is_rolled_back) {
    OK(tl_db_begin(db, NULL));
    OK(tl_source_attach(db, &memory, NULL));
    roll_back();
    SAME(tl_source_entity(db, &memory), NIL);
    cr_assert_eq(tl_entity_count(db), 0);
}

DB_TEST(transaction, an_inner_rollback_spares_the_sources_of_entities_that_an_outer_one_revives) {
    static char objects[100];
    spawn_crowd(sizeof objects, NULL);
    OK(tl_db_begin(db, NULL));
    for (size_t n = 0; n < sizeof objects; n++) {
        OK(tl_source_bind(db, &objects[n], NTH(n)));
        OK(tl_entity_destroy(db, NTH(n)));
        OK(tl_db_begin(db, NULL));
        cr_assert_eq(tl_table_count(db->txn.destroyed), n + 1, "the rollback would have to search the log");
        OK(tl_entity_insert(db, NTH(n)));
        OK(tl_entity_insert(db, A));
        OK(tl_source_bind(db, &memory, A));
        roll_back();
        cr_assert_not(tli_source_known(db, A));
    }
    roll_back();
    for (size_t n = 0; n < sizeof objects; n++)
        SAME(tl_source_entity(db, &objects[n]), NTH(n));
}

DB_TEST(transaction, a_refused_write_leaves_the_transaction_open) {
    furnish();
    OK(tl_db_begin(db, "edit"));
    plant(nodes, "f");
    FAILS(tl_table_set(nodes, ID('g'), &(Node){.name = "f"}), TL_ERR_EXISTS, "name");
    OK(tl_db_commit(db));
    READS(living(), "abcdef");
}

static void answer_in_transactions(const tl_event *event, void *ctx) {
    (void)ctx;
    FAILS(tl_db_commit(db), TL_ERR_ARG, "transaction");
    OK(tl_db_begin(db, NULL));
    put(mp, event->id, 1);
    OK(tl_db_rollback(db));
    STEP(NULL, put(hp, event->id, 1), put(hp, event->id, 2));
}

DB_TEST(transaction, a_callback_may_have_transactions_of_its_own) {
    OBSERVE(.table = units, .callback = answer_in_transactions);
    OBSERVE(.table = hp);
    OBSERVE(.table = mp);
    STEP(NULL, put(units, A, 1), put(units, B, 1));
    put(units, C, 1);
    HEARD("+hp.a=2 +hp.b=2 +hp.c=2");
}

static tl_status edit_and_commit(void) {
    tl_status status = tl_db_begin(db, "edit");
    if (status) return status;
    if ((status = tl_table_set(nodes, ID('f'), &(Node){.name = "f", .parent = C})) ||
        (status = tl_link_move(likes, D, C, A)) || (status = tl_entity_destroy(db, B)) ||
        (status = tl_table_set_text(nodes, A, "name", "z")) ||
        (status = STATUS_OF(tl_table_get_mut(units, D)))) {
        roll_back();
        return status;
    }
    *writable(units, D) = 5;
    return tl_db_commit(db);
}

DB_TEST(transaction, whichever_allocation_fails_all_is_rolled_back) {
    furnish();
    size_t events = 0;
    OBSERVE(.callback = count_event, .ctx = &events);
    OBSERVE(.query = QUERY({.table = nodes}), .callback = log_match);
    STARVE_DB(edit_and_commit());
    HEARD("+f -b ~a");
    cr_assert_eq(tl_db_history(db).steps, 1);
}

DB_TEST(transaction, a_database_may_be_freed_with_transactions_open) {
    furnish();
    OK(tl_db_begin(db, "outer"));
    OK(tl_db_begin(db, "inner"));
    rearrange();
    tl_db_free(db);
    db = NULL;
    cr_assert_eq(memory.blocks, 0);
}

DB_TEST(transaction, a_begin_with_a_long_label_survives_each_failed_allocation) {
    char label[1000] = "";
    memset(label, 'x', sizeof label - 1);
    STARVE(tl_db_begin(db, label), cr_assert_not(tl_db_busy(db)))
    spawn("a");
    OK(tl_db_commit(db));
    READS(tl_db_step(db, 0).label, label);
}

static void raise_for_ever(const tl_event *event, void *ctx) {
    put(ctx, event->id, int_at(ctx, event->id) + 1);
}

DB_TEST(transaction, begins_although_earlier_writes_do_not_settle_and_the_flush_says_so) {
    put(units, A, 0);
    OBSERVE(.table = units, .callback = raise_for_ever, .ctx = units);
    *writable(units, A) = 1;
    STEP("Spawn", spawn("b"));
    FAILS(tl_db_flush(db), TL_ERR_UNSETTLED, "'units'");
    OK(tl_db_undo(db));
    READS(living(), "a");
    cr_assert_gt(int_at(units, A), 1);
}

DB_TEST(transaction, a_query_observer_that_has_missed_its_writes_needs_a_replay) {
    tl_query *query = QUERY({.table = hp});
    spawn("abc");
    put(hp, B, 1);
    OK(tl_db_begin(db, NULL));
    put(mp, A, 1);
    OBSERVE(.query = query, .callback = log_match, .ctx = "early:");
    put(hp, A, 1);
    OK(tl_table_remove(hp, B));
    FAILS(tl_observer_add(db, &(tl_observer_desc){.query = query, .callback = log_match}, NULL), TL_ERR_BUSY,
          "replay");
    OBSERVE(.query = query, .callback = log_match, .ctx = "late:", .replay = true, .events = TL_CHANGED);
    put(hp, A, 2);
    OK(tl_db_commit(db));
    HEARD("early:+a early:-b");
    put(hp, A, 3);
    HEARD("early:~a late:~a");
}

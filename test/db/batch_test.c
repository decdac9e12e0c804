// Creating and destroying many entities in one call.
#include "db/world.h"

#define COLUMNS(...) (tl_column[]){__VA_ARGS__}, sizeof((tl_column[]){__VA_ARGS__}) / sizeof(tl_column)
#define IDS(...) (tl_id[]){__VA_ARGS__}, sizeof((tl_id[]){__VA_ARGS__}) / sizeof(tl_id)

static int value_of(const tl_table *table, tl_id id) {
    const int *row = tl_table_get(table, id);
    return row ? *row : -1;
}

DB_TEST(batch, creates_entities_with_their_rows_or_the_defaults) {
    tl_query *query = QUERY({.table = units}, {.table = hp}, {.table = boss});
    cr_assert_eq(tl_query_count(query), 0);
    const int values[] = {7, 8, 9};
    tl_id ids[3];
    OK(tl_entity_create_many(db, ids, 3, COLUMNS({boss, NULL}, {hp, NULL}, {units, values})));
    for (size_t i = 0; i < 3; i++)
        cr_assert(value_of(units, ids[i]) == values[i] && value_of(hp, ids[i]) == 100);
    cr_assert_eq(tl_entity_archetype(db, ids[0])->record, units);
    OK(tl_entity_create_many(db, NULL, 2, NULL, 0));
    OK(tl_entity_create_many(db, NULL, 0, COLUMNS({hp, NULL})));
    cr_assert(tl_entity_count(db) == 5 && tl_query_count(query) == 3);
}

DB_TEST(batch, refuses_bad_columns_and_creates_nothing) {
    spawn("a");
    put(hp, A, 1);
    tl_table *events = tl_db_add_events(db, &(tl_table_desc){.name = "hits"});
    FAILS(tl_entity_create_many(db, NULL, 1, COLUMNS({hp, NULL}, {mp, NULL}, {hp, NULL})), TL_ERR_ARG,
          "'hp' is in two");
    FAILS(tl_entity_create_many(db, NULL, 1, COLUMNS({units, NULL}, {items, NULL})), TL_ERR_ARG,
          "both record");
    FAILS(tl_entity_create_many(db, NULL, 1, COLUMNS({events, NULL})), TL_ERR_ARG, "not a record table");
    FAILS(tl_entity_create_many(db, NULL, 1, COLUMNS({NULL, NULL})), TL_ERR_ARG, "table is NULL");
    FAILS(tl_entity_create_many(db, NULL, 1, NULL, 1), TL_ERR_ARG, "columns is NULL");
    FAILS(tl_entity_create_many(db, NULL, SIZE_MAX, NULL, 0), TL_ERR_LIMIT, "limit");
    FAILS(tl_entity_create_many(db, tl_table_rows_mut(hp), 1, COLUMNS({hp, NULL})), TL_ERR_ARG,
          "points into");
    READS(living(), "a");
}

DB_TEST(batch, refuses_bad_ids_and_creates_nothing) {
    spawn("a");
    put(hp, A, 1);
    FAILS(tl_entity_insert_many(db, IDS(B, A), COLUMNS({units, NULL})), TL_ERR_EXISTS, "already alive");
    FAILS(tl_entity_insert_many(db, IDS(B, C, B), COLUMNS({hp, NULL})), TL_ERR_EXISTS, "twice");
    FAILS(tl_entity_insert_many(db, IDS(B, NIL), COLUMNS({hp, NULL})), TL_ERR_ARG, "nil");
    FAILS(tl_entity_insert_many(db, IDS(B, NIL), COLUMNS({units, NULL})), TL_ERR_ARG, "nil");
    FAILS(tl_entity_destroy_many(db, NULL, 1), TL_ERR_ARG, "ids is NULL");
    READS(living(), "a");
    cr_assert_eq(tl_table_count(hp), 1);
}

DB_TEST(batch, its_rows_may_be_those_of_a_table_that_grows) {
    spawn_crowd(8, hp);
    tl_id ids[8];
    OK(tl_entity_create_many(db, ids, 8, COLUMNS({hp, tl_table_rows(hp)}, {mp, tl_table_rows(hp)})));
    for (int i = 0; i < 8; i++)
        cr_assert(value_of(hp, ids[i]) == i && value_of(mp, ids[i]) == i);
    OK(tl_entity_destroy_many(db, tl_table_ids(hp), tl_table_count(hp)));
    cr_assert_eq(tl_entity_count(db), 0);
}

DB_TEST(batch, is_observed_and_undone) {
    OBSERVE(.table = hp);
    OK(tl_db_begin(db, "Spawn"));
    OK(tl_entity_insert_many(db, IDS(A, B), COLUMNS({hp, (int[]){1, 2}})));
    OK(tl_db_commit(db));
    HEARD("+hp.a=1 +hp.b=2");
    OK(tl_db_undo(db));
    READS(living(), "");
    OK(tl_db_redo(db));
    take_log();
    spawn("c");
    OK(tl_entity_destroy_many(db, IDS(C, B, E, B)));
    HEARD("-hp.b=2");
    READS(living(), "a");
}

typedef struct node {
    const char *name;
    tl_id next;
} node;

static tl_table *add_nodes(void) {
    const tl_field fields[] = {TL_FIELD(node, name, TL_TEXT, .key = true), TL_FIELD(node, next, TL_REF)};
    return tl_db_add_attribute(db,
                               &(tl_table_desc){.name = "nodes", .size = sizeof(node), TL_FIELDS(fields)});
}

DB_TEST(batch, a_broken_rule_in_the_last_column_takes_all_back_but_not_a_pointer_write) {
    tl_table *nodes = add_nodes();
    spawn("c");
    put(hp, C, 1);
    OBSERVE(.table = hp);
    *writable(hp, C) = 2;
    FAILS(tl_entity_insert_many(db, IDS(A, B),
                                COLUMNS({units, NULL}, {hp, NULL}, {nodes, (node[]){{"x", B}, {"x", A}}})),
          TL_ERR_EXISTS, "already has");
    READS(living(), "c");
    OK(tl_db_flush(db));
    HEARD("~hp.c=1>2");
    OK(tl_entity_insert_many(db, IDS(A, B), COLUMNS({units, NULL}, {nodes, (node[]){{"x", B}, {"y", A}}})));
    READS(targets(tl_db_find_link(db, "nodes.next"), B), "a");
}

DB_TEST(batch, a_transient_record_table_makes_transient_entities) {
    tl_table *sparks = tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true});
    OK(tl_entity_insert_many(db, IDS(A, B), COLUMNS({sparks, NULL}, {hp, NULL})));
    FAILS(tl_entity_move(db, A, units, NULL), TL_ERR_ARG, "transient entity");
}

DB_TEST(batch, is_queued_in_a_loop_whole_or_not_at_all) {
    tl_table *nodes = add_nodes();
    spawn("c");
    put(hp, C, 1);
    tl_query *query = QUERY({.table = hp});
    tl_iter it = tl_query_iter(query);
    OK(tl_entity_insert_many(db, IDS(A, B), COLUMNS({hp, (int[]){1, 2}})));
    FAILS(tl_entity_insert_many(db, IDS(D), COLUMNS({hp, NULL}, {nodes, &(node){"x", E}})), TL_ERR_NOT_FOUND,
          "entity");
    OK(tl_entity_destroy_many(db, IDS(C, A, D, A)));
    cr_assert(value_of(hp, B) == 2 && tl_table_count(hp) == 1 && !tl_entity_alive(db, A));
    OK(tl_entity_insert(db, D));
    OK(tl_iter_end(&it));
    READS(living(), "bd");
    READS(matches(query), "b");
}

DB_TEST(batch, records_may_refer_to_later_ones_in_a_loop_too) {
    const tl_field fields[] = {TL_FIELD(node, name, TL_TEXT, .key = true), TL_FIELD(node, next, TL_REF)};
    tl_table_desc desc = {.name = "saved", .size = sizeof(node), TL_FIELDS(fields)};
    tl_table *saved = tl_db_add_table(db, &desc);
    desc.name = "passing";
    desc.transient = true;
    tl_table *passing = tl_db_add_table(db, &desc);
    tl_iter it = tl_query_iter(QUERY({.table = hp}));
    FAILS(tl_entity_insert_many(db, IDS(A, B), COLUMNS({saved, (node[]){{"x", B}, {"y", E}}})),
          TL_ERR_NOT_FOUND, "no entity");
    READS(living(), "");
    OK(tl_entity_insert_many(db, IDS(A, B), COLUMNS({saved, (node[]){{"x", B}, {"y", A}}})));
    OK(tl_entity_insert_many(db, IDS(C, D), COLUMNS({passing, (node[]){{"x", D}, {"y", C}}})));
    OK(tl_iter_end(&it));
    READS(targets(tl_db_find_link(db, "saved.next"), A), "b");
    READS(targets(tl_db_find_link(db, "saved.next"), B), "a");
    READS(targets(tl_db_find_link(db, "passing.next"), C), "d");
}

DB_TEST(batch, a_destroy_cascades_and_is_refused_whole) {
    spawn("abcde");
    join(LINK("owner", .on_target_destroy = TL_CASCADE), "ba");
    join(LINK("needs", .on_target_destroy = TL_RESTRICT), "cb");
    FAILS(tl_entity_destroy_many(db, IDS(D, A)), TL_ERR_RESTRICTED, "needs");
    READS(living(), "abcde");
    OK(tl_entity_destroy_many(db, IDS(D, A, C)));
    READS(living(), "e");
}

DB_TEST(batch, a_destroy_ends_the_observers_and_the_source_of_an_entity) {
    spawn("ab");
    static const int source;
    OK(tl_source_bind(db, &source, A));
    const tl_id observer = OBSERVE(.table = mp, .entity = B, .events = TL_ADDED);
    OK(tl_entity_destroy_many(db, IDS(A, B)));
    SAME(tl_source_entity(db, &source), NIL);
    FAILS(tl_observer_remove(db, observer), TL_ERR_NOT_FOUND, "observer");
}

// Without an observer the batches take their short paths, and with one the general ones.
static void churn_with_failures(bool observed) {
    enum { MOST = 150 };
    uint64_t stream = 5;
    size_t events = 0, alive = 0;
    tl_query *query = QUERY({.table = hp}, {.table = mp}, {.table = boss, .access = TL_WITHOUT});
    tl_query *scanning = QUERY({.table = hp}, {.link = LINK("likes"), .optional = true});
    if (observed) OBSERVE(.table = mp, .callback = count_event, .ctx = &events);
    for (int round = 0; round < 120; round++) {
        const size_t count = random_below(&stream, MOST);
        const tl_column columns[] = {{hp, NULL}, {mp, NULL}, {boss, NULL}};
        const size_t column_count = 2 + random_below(&stream, 2);
        tl_id ids[MOST];
        for (size_t i = 0; i < count && alive; i++)
            ids[i] = tl_table_ids(hp)[random_below(&stream, alive)];
        const bool creates = !alive || random_below(&stream, 3) != 0;
        tl_status status = TL_ERR_NOMEM;
        for (size_t fail_in = 1; status == TL_ERR_NOMEM; fail_in++) {
            cr_assert_eq(tl_entity_count(db), alive);
            cr_assert_eq(tl_table_count(mp), alive);
            memory.fail_in = fail_in;
            status = creates ? tl_entity_create_many(db, ids, count, columns, column_count)
                             : tl_entity_destroy_many(db, ids, count);
            memory.fail_in = 0;
        }
        OK(status);
        for (size_t i = 0; i < count; i++)
            cr_assert_eq(tl_table_has(mp, ids[i]), creates);
        alive = tl_entity_count(db);
        cr_assert_eq(tl_query_count(query), alive - tl_table_count(boss));
        cr_assert_eq(tl_query_count(scanning), alive);
        if (round % 8 == 0) OK(tl_db_check(db));
        if (round % 3 == 0) OK(tl_db_flush(db));
    }
    cr_assert_gt(alive, 1000);
    cr_assert_eq(events != 0, observed);
}

DB_TEST(batch, random_batches_change_nothing_when_memory_runs_out) {
    churn_with_failures(false);
}

DB_TEST(batch, and_nor_do_observed_ones) {
    churn_with_failures(true);
}

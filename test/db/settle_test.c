// Writes through pointers, and when observers hear of them.
#include "db/world.h"

static void watch_two_units(void) {
    put(units, A, 1), put(units, B, 2);
    OBSERVE(.table = units);
}

DB_TEST(settling, a_flush_reports_the_rows_that_differ) {
    watch_two_units();
    *writable(units, A) = 5;
    *writable(units, A) = 6;
    *writable(units, B) = 2;
    HEARD("");
    OK(tl_db_flush(db));
    HEARD("~units.a=1>6");
    *writable(units, B) = 3;
    ((int *)tl_table_rows_mut(units))[1]++;
    OK(tl_db_flush(db));
    OK(tl_db_flush(db));
    HEARD("~units.b=2>4");
}

DB_TEST(settling, comes_before_a_set_remove_destroy_or_pack) {
    watch_two_units();
    *writable(units, A) = 3;
    put(units, A, 4);
    HEARD("~units.a=1>3 ~units.a=3>4");
    *writable(units, A) = 5;
    OK(tl_db_pack(db));
    HEARD("~units.a=4>5");
    ((int *)tl_table_rows_mut(units))[1] = 6;
    OK(tl_table_remove(units, A));
    HEARD("~units.b=2>6 -units.a=5");
    *writable(units, B) = 7;
    OK(tl_entity_destroy(db, B));
    HEARD("~units.b=6>7 -units.b=7");
}

DB_TEST(settling, comes_before_a_new_observer_or_feed) {
    watch_two_units();
    *writable(units, A) = 3;
    OBSERVE(.table = units, .replay = true, .ctx = "new");
    HEARD("~units.a=1>3 new+units.a=3 new+units.b=2");
    *writable(units, A) = 4;
    const tl_table *feed = tl_db_add_feed(db, units);
    OK(tl_db_flush(db));
    cr_assert_eq(tl_table_count(feed), 0);
}

DB_TEST(settling, survives_a_reserve_or_shrink) {
    watch_two_units();
    *(int *)tl_table_rows_mut(units) = 3;
    OK(tl_table_reserve(units, 1000));
    *writable(units, B) = 4;
    OK(tl_table_shrink(units));
    OK(tl_db_flush(db));
    HEARD("~units.a=1>3 ~units.b=2>4");
}

static void hears_a_column_write(tl_query *query, tl_id observer) {
    TL_QUERY_EACH (query, id, (int, unit))
        ++*unit;
    OK(tl_db_flush(db));
    HEARD("~a");
    OK(tl_observer_remove(db, observer));
}

DB_TEST(settling, finds_writes_to_a_column_for_every_kind_of_observer) {
    tl_query *query = QUERY({.table = units, .access = TL_WRITE});
    put(units, A, 1);
    hears_a_column_write(query, OBSERVE(.callback = log_match));
    hears_a_column_write(query, OBSERVE(.callback = log_match, .table = units));
    hears_a_column_write(query, OBSERVE(.callback = log_match, .query = query));
    spawn_crowd(100, units);
    hears_a_column_write(query, OBSERVE(.callback = log_match, .entity = A));
}

DB_TEST(settling, finds_writes_through_a_join) {
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE);
    spawn_crowd(100, units);
    watch_two_units();
    spawn("c");
    join(parent, "ba ca");
    TL_QUERY_EACH (QUERY({.link = parent, .table = units, .access = TL_WRITE}), id, (int *, above))
        **above += 10;
    OK(tl_db_flush(db));
    HEARD("~units.a=1>21");
}

DB_TEST(settling, waits_for_the_end_of_a_loop) {
    watch_two_units();
    TL_QUERY_EACH (QUERY({.table = units, .access = TL_WRITE}), id, (int, unit)) {
        if (!tl_id_equal(id, A)) continue;
        put(units, B, 20);
        *unit = 10;
        OK(tl_entity_destroy(db, A));
        HEARD("");
    }
    HEARD("~units.b=2>20 ~units.a=1>10 -units.a=10");
}

DB_TEST(settling, serves_an_observer_added_in_a_loop) {
    put(units, A, 1);
    TL_QUERY_EACH (QUERY({.table = units, .access = TL_WRITE}), id, (int, unit)) {
        OBSERVE(.table = units);
        *unit = 2;
    }
    OK(tl_db_flush(db));
    HEARD("~units.a=1>2");
}

static void count_up(const tl_event *event, void *limit) {
    if (*(const int *)event->after < *(int *)limit) ++*writable(units, event->id);
}

DB_TEST(settling, a_flush_follows_callbacks_that_write_through_pointers) {
    int limit = 3;
    watch_two_units();
    OBSERVE(.table = units, .callback = count_up, .ctx = &limit);
    *writable(units, A) = 2;
    OK(tl_db_flush(db));
    HEARD("~units.a=1>2 ~units.a=2>3");
    limit = INT32_MAX;
    *writable(units, A) = 4;
    FAILS(tl_db_flush(db), TL_ERR_UNSETTLED, "'units'");
}

DB_TEST(settling, an_unwatched_table_keeps_no_old_bytes) {
    spawn_crowd(1000, hp);
    OBSERVE(.table = mp);
    OK(tl_observer_remove(db, OBSERVE(.table = hp)));
    const size_t allocations = memory.allocations;
    *writable(hp, NTH(0)) = -1;
    *(int *)tl_table_rows_mut(hp) = -2;
    put(hp, NTH(1), -3);
    cr_assert_eq(memory.allocations, allocations);
}

DB_TEST(settling, pointers_stay_writable_across_calls_that_do_not_touch_their_table) {
    watch_two_units();
    int *row = writable(units, A);
    spawn("c");
    put(hp, C, 1);
    join(LINK("likes"), "ac");
    matches(QUERY({.table = units}, {.table = hp}));
    OK(tl_entity_clone(db, C, NULL));
    *row = 3;
    OK(tl_db_flush(db));
    HEARD("~units.a=1>3");
}

DB_TEST(settling, comes_before_a_clone_of_the_row) {
    watch_two_units();
    *writable(units, A) = 3;
    OK(tl_entity_clone(db, A, NULL));
    HEARD("~units.a=1>3 +units.?=3");
}

DB_TEST(settling, sets_and_column_writes_in_a_loop_make_one_unbroken_history) {
    put(units, A, 1);
    OBSERVE(.table = units);
    TL_QUERY_EACH (QUERY({.table = units, .access = TL_WRITE}), id, (int, unit)) {
        *unit = 2;
        put(units, id, 3);
        *unit = 4;
    }
    OK(tl_db_flush(db));
    HEARD("~units.a=1>3 ~units.a=3>4");
}

DB_TEST(settling, finds_writes_by_the_parts_of_a_split) {
    tl_iter parts[2];
    watch_two_units();
    OK(tl_query_split(QUERY({.table = units, .access = TL_WRITE}), parts, 2));
    cr_assert(tl_iter_next(&parts[1]));
    *(int *)parts[1].columns[0] = 3;
    OK(tl_iter_end(&parts[0]));
    OK(tl_iter_end(&parts[1]));
    OK(tl_db_flush(db));
    HEARD("~units.b=2>3");
}

DB_TEST(settling, finds_a_write_to_the_row_that_one_watched_entity_joins) {
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE);
    spawn_crowd(100, units);
    put(units, A, 1);
    spawn("bc");
    join(parent, "ba ca");
    OBSERVE(.query = QUERY({.link = parent, .table = units}), .entity = B, .callback = log_match);
    *writable(units, A) = 2;
    OK(tl_db_flush(db));
    HEARD("~b");
}

DB_TEST(settling, finds_a_write_to_a_read_term_whose_type_in_the_loop_is_not_const) {
    watch_two_units();
    put(hp, A, 1);
    tl_query *query = QUERY({.table = hp}, {.table = units});
    READS(matches(query), "a");
    const size_t allocations = memory.allocations;
    TL_QUERY_EACH (query, id, (int, health), (const int, unit))
        *health = *unit;
    cr_assert_eq(memory.allocations, allocations);
    TL_QUERY_EACH (query, id, (const int, health), (int, unit))
        *unit += *health;
    OK(tl_db_flush(db));
    HEARD("~units.a=1>2");
}

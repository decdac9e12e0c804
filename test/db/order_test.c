// Queries that are ordered by a link.
#include "db/query/sequence.h"
#include "world.h"

static tl_link *parent;
static uint64_t stream = 1;

static void add_parent_link(void) {
    parent = LINK("parent", .kind = TL_MANY_TO_ONE);
}

// Each entity's `mp` becomes the sum of `hp` from its root down.
static tl_query *new_summing_query(void) {
    return QUERY({.table = hp}, {.table = mp, .access = TL_WRITE},
                 {.link = parent, .table = mp, .optional = true, .ordered = true});
}

static void sum_down(tl_query *query) {
    TL_QUERY_EACH (query, id, (const int, own), (int, sum), (const int *const, above))
        *sum = *own + (above ? **above : 0);
}

static void check_sums(void) {
    for (size_t row = 0; row < tl_table_count(mp); row++) {
        const tl_id id = tl_table_ids(mp)[row];
        const int *above = tl_table_get(mp, tl_link_target(parent, id));
        const int *own = tl_table_get(hp, id);
        const int *sum = tl_table_get(mp, id);
        if (*sum != *own + (above ? *above : 0)) cr_assert_fail("a sum is wrong in row %zu", row);
    }
}

static const char *in_order(tl_query *query) {
    static char text[32];
    size_t length = 0;
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);)
        for (size_t i = 0; i < it.count; i++)
            text[length++] = letter_of(it.ids[i]);
    text[length] = 0;
    return text;
}

// A parent has a higher number than its children, so the rows start in the wrong order.
static void reparent(tl_link *link, size_t n, size_t count) {
    OK(tl_link_add(link, NTH(n), NTH(n + 1 + random_below(&stream, count - n - 1))));
}

static void plant_forest(size_t count) {
    add_parent_link();
    spawn_crowd(count, hp);
    for (size_t n = 0; n < count; n++) {
        put(mp, NTH(n), 0);
        if (n < count - 20) reparent(parent, n, count);
    }
}

static void run_frames(tl_query *query, size_t frames) {
    for (size_t frame = 0; frame < frames; frame++) {
        sum_down(query);
        OK(tl_db_flush(db));
    }
}

DB_TEST(order, parents_come_first_and_follow_reparenting) {
    add_parent_link();
    spawn("abcd");
    join(parent, "ab bc cd");
    tl_query *query = QUERY({.link = parent, .optional = true, .ordered = true});
    READS(in_order(query), "dcba");
    OK(tl_link_remove(parent, B, C));
    join(parent, "da");
    READS(in_order(query), "badc");
    READS(in_order(QUERY({.link = parent, .ordered = true})), "adc");
    READS(in_order(QUERY({.link = tl_link_inverse(parent), .optional = true, .ordered = true})), "cdab");
}

DB_TEST(order, holds_through_entities_that_do_not_match) {
    add_parent_link();
    spawn("abcd");
    put(hp, A, 1);
    put(hp, D, 1);
    tl_query *query = QUERY({.table = hp}, {.link = parent, .optional = true, .ordered = true});
    READS(in_order(query), "ad");
    join(parent, "ab cd");
    (void)in_order(query);
    join(parent, "bc");
    READS(in_order(query), "da");
}

DB_TEST(order, dependencies_come_before_all_their_dependants) {
    tl_link *needs = LINK("needs");
    spawn("abcde");
    join(needs, "ab ac ae bd cb cd de");
    READS(in_order(QUERY({.link = needs, .optional = true, .ordered = true})), "edbca");
}

DB_TEST(order, a_cycle_comes_after_what_it_needs_and_before_what_needs_it) {
    tl_link *needs = LINK("needs");
    spawn("abcde");
    join(needs, "aa ab bc cb cd dd de");
    const char *order = in_order(QUERY({.link = needs, .optional = true, .ordered = true}));
    cr_assert(!strcmp(order, "edbca") || !strcmp(order, "edcba"), "%s", order);
}

DB_TEST(order, one_loop_goes_down_a_chain_100000_deep) {
    enum { DEPTH = 100000 };
    add_parent_link();
    tl_query *query = new_summing_query();
    spawn_crowd(DEPTH, NULL);
    for (size_t n = 0; n < DEPTH; n++) {
        put(hp, NTH(n), 1);
        put(mp, NTH(n), 0);
        if (n) OK(tl_link_add(parent, NTH(n - 1), NTH(n)));
    }
    sum_down(query);
    cr_assert_eq(int_at(mp, NTH(0)), DEPTH);
    OK(tl_link_add(parent, NTH(DEPTH - 1), NTH(0)));
    cr_assert_eq(tl_query_count(query), DEPTH);
}

DB_TEST(order, a_pack_makes_long_batches_in_every_cohort) {
    plant_forest(6000);
    (void)QUERY({.table = hp}, {.table = boss});
    for (size_t n = 0; n < 6000; n += 3)
        OK(tl_table_set(boss, NTH(n), NULL));
    tl_query *query = new_summing_query();
    cr_assert_gt(batch_count(query), 3000);
    OK(tl_db_pack(db));
    cr_assert_lt(batch_count(query), 250);
    sum_down(query);
    check_sums();
}

DB_TEST(order, flushes_bring_rows_into_order_and_keep_them_there) {
    plant_forest(6000);
    tl_query *query = new_summing_query();
    run_frames(query, 25);
    cr_assert_lt(batch_count(query), 150);
    for (size_t frame = 0; frame < 150; frame++) {
        for (size_t i = 0; i < 10; i++)
            reparent(parent, random_below(&stream, 3000), 6000);
        sum_down(query);
        if (frame % 10 == 0) check_sums();
        OK(tl_db_flush(db));
    }
    run_frames(query, 25);
    cr_assert_lt(batch_count(query), 1100);
    check_sums();
}

// A sort would put the leaf next to its parent, and not last.
DB_TEST(order, reparenting_a_leaf_leaves_the_other_batches_where_they_are) {
    plant_forest(3000);
    tl_query *query = new_summing_query();
    OK(tl_db_pack(db));
    const size_t before = batch_count(query);
    for (size_t frame = 0; frame < 20; frame++) {
        reparent(parent, 0, 3000);
        run_frames(query, 1);
        tl_id last = NIL;
        TL_QUERY_EACH (query, id, (const int, own))
            last = id;
        SAME(last, NTH(0));
    }
    cr_assert_leq(batch_count(query), before + 3);
    check_sums();
}

// Counts the sorts that have ended, and the frames that the quickest of them took.
typedef struct sort_tally {
    size_t length; // of the sequence, which only a sort reduces
    size_t sorts, frames, fewest_frames;
} sort_tally;

static void tally_frame(sort_tally *tally, const tl_query *query) {
    const tli_sequence *sequence = query->sequence;
    if (sequence->length < tally->length) {
        tally->sorts++;
        if (tally->frames < tally->fewest_frames) tally->fewest_frames = tally->frames;
        tally->frames = 0;
    }
    if (sequence->resort) tally->frames++;
    tally->length = sequence->length;
}

DB_TEST(order, sorting_again_is_spread_over_frames) {
    plant_forest(4000);
    tl_query *query = new_summing_query();
    OK(tl_db_pack(db));
    sort_tally tally = {.fewest_frames = SIZE_MAX};
    for (size_t frame = 0; frame < 250; frame++) {
        for (size_t i = 0; i < 5; i++)
            reparent(parent, random_below(&stream, 2000), 4000);
        put(hp, NTH(3999 - frame), (int)frame);
        sum_down(query);
        if (frame % 10 == 0) check_sums();
        OK(tl_db_flush(db));
        tally_frame(&tally, query);
    }
    cr_assert_geq(tally.sorts, 2);
    cr_assert_geq(tally.fewest_frames, 4);
}

static void resort_until_copying(tli_sequence *sequence) {
    OK(tli_resort_start(sequence));
    while (!tli_resort_next(sequence->resort)->length)
        OK(tli_sequence_resort_some(sequence));
}

DB_TEST(order, a_table_that_doubles_costs_no_sort) {
    plant_forest(2000);
    tl_query *query = new_summing_query();
    OK(tl_db_pack(db));
    for (size_t n = 2000; n < 2100; n++) {
        // So that the tables double while a resort has copied some of the positions.
        if (n == 2047) resort_until_copying(query->sequence);
        OK(tl_entity_insert(db, NTH(n)));
        put(hp, NTH(n), 1);
        put(mp, NTH(n), 0);
        OK(tl_link_add(parent, NTH(n), NTH(n - 100)));
        sum_down(query);
        if (n <= 2048) cr_assert_eq(query->sequence->sorted, 2000);
    }
    check_sums();
}

DB_TEST(order, flushes_end_a_sort_after_the_writes_have_stopped) {
    plant_forest(4000);
    tl_query *query = new_summing_query();
    OK(tl_db_pack(db));
    while (!query->sequence->resort) {
        reparent(parent, random_below(&stream, 2000), 4000);
        sum_down(query);
    }
    cr_assert_gt(batch_count(query), 400);
    run_frames(query, 40);
    cr_assert_lt(batch_count(query), 150);
    check_sums();
}

// Leaves come and go, so the positions run out. Each frame also writes one row, which is all that has
// changed.
DB_TEST(order, changes_are_neither_lost_nor_made_up_by_sorting_again) {
    plant_forest(2000);
    tl_query *query = QUERY({.table = hp, .changed = true}, {.table = mp, .access = TL_WRITE},
                            {.link = parent, .table = mp, .optional = true, .ordered = true});
    sum_down(query);
    sort_tally tally = {.fewest_frames = SIZE_MAX};
    for (size_t frame = 0; frame < 600; frame++) {
        const tl_id leaf = NTH(2000 + frame);
        OK(tl_entity_insert(db, leaf));
        put(hp, leaf, 1);
        put(mp, leaf, 0);
        OK(tl_link_add(parent, leaf, NTH(1 + random_below(&stream, 1999))));
        if (frame >= 30) OK(tl_entity_destroy(db, NTH(2000 + frame - 30)));
        put(hp, NTH(0), (int)frame + 1);
        (void)tl_query_count(query);
        OK(tl_db_flush(db));
        size_t visits = 0;
        TL_QUERY_EACH (query, id, (const int, own), (int, sum), (const int *const, above)) {
            *sum = *own + (above ? **above : 0);
            visits++;
        }
        cr_assert_eq(visits, 2);
        if (frame % 20 == 0) check_sums();
        tally_frame(&tally, query);
    }
    cr_assert_geq(tally.sorts, 1);
    cr_assert_geq(tally.fewest_frames, 2);
}

enum { CROWD = 200 };

// Edges lead to higher numbers. Some of the writes are refused, since their entities are dead.
static void write_at_random(tl_link *needs) {
    const size_t n = random_below(&stream, CROWD - 1);
    const tl_id id = NTH(n);
    const tl_id higher = NTH(n + 1 + random_below(&stream, CROWD - n - 1));
    switch (random_below(&stream, 12)) {
    case 0: (void)tl_entity_destroy(db, id); break;
    case 1: (void)tl_table_remove(hp, id); break;
    case 2: (void)tl_link_remove(needs, id, tl_link_target(needs, id)); break;
    case 3:
    case 4: (void)tl_link_add(needs, id, higher); break;
    case 5:
    case 6: (void)tl_link_add(parent, id, higher); break;
    case 7: (void)tl_entity_insert(db, id); break;
    default:
        (void)tl_entity_insert(db, id);
        put(hp, id, (int)random_below(&stream, 100));
        if (!tl_table_has(mp, id)) put(mp, id, 0);
    }
}

// Each row of `hp` is visited once, and after all that it needs, at any distance.
static void check_build_order(tl_query *query, const tl_link *needs) {
    size_t turns[CROWD] = {0};
    size_t visits = 0;
    TL_QUERY_EACH (query, id, (const int, own)) {
        size_t n = 0;
        while (!tl_id_equal(NTH(n), id))
            n++;
        if (own != tl_table_get(hp, id) || turns[n]) cr_assert_fail("the visit to %zu is wrong", n);
        turns[n] = ++visits;
    }
    if (visits != tl_table_count(hp)) cr_assert_fail("there are %zu visits", visits);
    for (size_t n = CROWD; n--;) {
        size_t latest = 0;
        for (tl_edge_iter it = tl_link_edges(needs, NTH(n)); tl_edge_next(&it);) {
            size_t target = n;
            while (!tl_id_equal(NTH(target), it.target))
                target++;
            if (turns[target] > latest) latest = turns[target];
        }
        if (turns[n] && turns[n] < latest) cr_assert_fail("%zu is too early", n);
        if (!turns[n]) turns[n] = latest;
    }
}

static void check_sums_of_matches(void) {
    for (size_t row = 0; row < tl_table_count(hp); row++) {
        const tl_id id = tl_table_ids(hp)[row];
        const int *above = tl_table_get(mp, tl_link_target(parent, id));
        if (int_at(mp, id) != int_at(hp, id) + (above ? *above : 0)) cr_assert_fail("row %zu is wrong", row);
    }
}

DB_TEST(order, sorts_in_progress_survive_any_writes_and_lack_of_memory) {
    add_parent_link();
    tl_link *needs = LINK("needs");
    tl_query *build = QUERY({.table = hp}, {.link = needs, .optional = true, .ordered = true});
    tl_query *sums = QUERY({.table = hp, .changed = true}, {.table = mp, .access = TL_WRITE},
                           {.link = parent, .table = mp, .optional = true, .ordered = true});
    size_t frames_in_sorts = 0;
    for (size_t frame = 0; frame < 1500; frame++) {
        OK(tl_db_begin(db, NULL));
        for (size_t i = 0; i < 4; i++)
            write_at_random(needs);
        if (frame % 7 == 0) (void)tl_query_count(build);
        OK(frame % 5 ? tl_db_commit(db) : tl_db_rollback(db));
        if (frame % 16 == 0) {
            memory.fail_in = 1 + random_below(&stream, 24);
            (void)tl_query_count(frame % 32 ? build : sums);
            memory.fail_in = 0;
        }
        check_build_order(build, needs);
        sum_down(sums);
        check_sums_of_matches();
        if (frame % 3 == 0) OK(tl_db_flush(db));
        if (build->sequence->resort) frames_in_sorts++;
        if (sums->sequence->resort) frames_in_sorts++;
    }
    cr_assert_gt(frames_in_sorts, 150);
}

DB_TEST(order, two_orders_of_the_same_rows_come_to_rest) {
    plant_forest(2000);
    tl_link *other = LINK("other", .kind = TL_MANY_TO_ONE);
    for (size_t n = 0; n < 1990; n++)
        reparent(other, n, 2000);
    tl_query *first = new_summing_query();
    tl_query *same = QUERY({.table = hp}, {.link = parent, .optional = true, .ordered = true});
    tl_query *rival = QUERY({.table = mp}, {.link = other, .optional = true, .ordered = true});
    static tl_id rows[2000];
    for (size_t frame = 0; frame < 30; frame++) {
        if (frame == 20) memcpy(rows, tl_table_ids(hp), sizeof rows);
        cr_assert(batch_count(same) && batch_count(rival));
        run_frames(first, 1);
        cr_assert(frame < 20 || !memcmp(rows, tl_table_ids(hp), sizeof rows));
    }
    cr_assert_lt(batch_count(first), 150);
    cr_assert_lt(batch_count(same), 400);
}

DB_TEST(order, bad_terms_and_splits_are_refused) {
    add_parent_link();
    const tl_term order = {.link = parent, .ordered = true};
    REFUSED(tl_query_new(db, (tl_term[]){order, order}, 2), TL_ERR_ARG, "term 1 is ordered, but so is");
    REFUSED(tl_query_new(db, &(tl_term){.table = hp, .ordered = true}, 1), TL_ERR_ARG, "needs a link");
    REFUSED(tl_query_new(db, &(tl_term){.link = parent, .target = A, .ordered = true}, 1), TL_ERR_ARG,
            "no target");
    REFUSED(tl_query_new(db, &(tl_term){.link = parent, .access = TL_WITHOUT, .ordered = true}, 1),
            TL_ERR_ARG, "TL_WITHOUT");
    tl_iter parts[2];
    FAILS(tl_query_split(new_query(&order, 1), parts, 2), TL_ERR_ARG, "ordered");
}

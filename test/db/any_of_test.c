#include "db/query/query.h"
#include "db/world.h"

// a: hp. b: hp and mp. c: hp, mp and boss. d: mp. e: nothing. f: boss.
static void populate(void) {
    spawn("abcdef");
    put(hp, A, 1);
    put(hp, B, 2);
    put(hp, C, 3);
    put(mp, B, 20);
    put(mp, C, 30);
    put(mp, D, 40);
    put(boss, C, 0);
    put(boss, ID('f'), 0);
}

static tl_query *hp_or_mp(void) {
    return QUERY({.table = hp, .any_of = 1}, {.table = mp, .any_of = 1});
}

DB_TEST(any_of, matches_each_entity_once) {
    populate();
    tl_query *query = hp_or_mp();
    READS(matches(query), "abcd");
    cr_assert_eq(tl_query_count(query), 4);
    cr_assert(tl_query_matches(query, D));
    cr_assert_not(tl_query_matches(query, E));
    READS(matches(QUERY({.table = hp, .any_of = 7})), "abc");
    READS(matches(QUERY({.table = hp, .any_of = 1}, {.table = hp, .any_of = 1})), "abc");
}

DB_TEST(any_of, combines_with_other_terms_and_groups) {
    populate();
    const tl_term either[] = {{.table = hp, .any_of = 1}, {.table = mp, .any_of = 1}};
    READS(matches(QUERY(either[0], either[1], {.table = boss})), "c");
    READS(matches(QUERY(either[0], either[1], {.table = boss, .access = TL_WITHOUT})), "abd");
    READS(matches(QUERY(either[0], {.table = boss, .optional = true}, either[1])), "abcd");
    READS(matches(QUERY(either[0], {.table = boss, .any_of = 255}, either[1], {.table = mp, .any_of = 255})),
          "bcd");
}

DB_TEST(any_of, takes_links_targets_and_joins) {
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE);
    populate();
    join(parent, "ac ed dc");
    const tl_term is_boss = {.table = boss, .any_of = 1};
    READS(matches(QUERY({.link = parent, .any_of = 1}, is_boss)), "acdef");
    READS(matches(QUERY(is_boss, {.link = parent, .target = D, .any_of = 1})), "cef");
    READS(matches(QUERY(is_boss, {.link = parent, .table = boss, .any_of = 1})), "acdf");
    READS(matches(QUERY({.table = hp}, is_boss, {.link = parent, .any_of = 1})), "ac");
}

DB_TEST(any_of, gives_every_column_that_an_entity_has) {
    populate();
    tl_query *query = hp_or_mp();
    int sums[4] = {0};
    TL_QUERY_EACH (query, id, (const int, health), (int, mana)) {
        sums[letter_of(id) - 'a'] = (health ? *health : 0) + (mana ? *mana : 0);
    }
    cr_assert_arr_eq(sums, ((int[]){1, 22, 33, 40}), sizeof sums);
}

DB_TEST(any_of, reports_writes_to_its_columns) {
    populate();
    tl_query *query = hp_or_mp();
    OBSERVE(.table = mp);
    TL_QUERY_EACH (query, id, (const int, health), (int, mana)) {
        if (!health) *mana += 1;
    }
    OK(tl_db_flush(db));
    HEARD("~mp.d=40>41");
}

DB_TEST(any_of, observers_hear_of_the_first_term_and_the_last) {
    spawn("a");
    OBSERVE(.query = hp_or_mp(), .callback = log_match);
    put(mp, A, 1);
    HEARD("+a");
    put(hp, A, 1);
    HEARD("~a");
    OK(tl_table_remove(mp, A));
    HEARD("~a");
    OK(tl_table_remove(hp, A));
    HEARD("-a");
}

DB_TEST(any_of, follows_a_change_of_row_size) {
    static const tl_field narrow[] = {{.name = "n", .type = TL_I32}};
    static const tl_field wide[] = {{.name = "n", .type = TL_I64}};
    tl_table *level = tl_db_add_attribute(db, &(tl_table_desc){.name = "level", TL_FIELDS(narrow)});
    populate();
    put(level, A, 5);
    put(level, E, 6);
    put(level, D, 7);
    tl_query *query = QUERY({.table = hp, .any_of = 1}, {.table = level, .any_of = 1});
    READS(matches(query), "abcde");
    OK(tl_table_set_fields(level, &(tl_table_desc){TL_FIELDS(wide)}));
    int64_t sum = 0;
    TL_QUERY_EACH (query, id, (const int, health), (const int64_t, n)) {
        if (n) sum += *n;
    }
    cr_assert_eq(sum, 18);
}

DB_TEST(any_of, packs_into_long_batches_and_ignores_other_entities) {
    tl_query *query = hp_or_mp();
    spawn_crowd(6000, NULL);
    for (int n = 0; n < 6000; n++) {
        if (n % 2 == 0) put(hp, NTH(n), n);
        if (n % 3 == 0) put(mp, NTH(n), n);
    }
    OK(tl_db_pack(db));
    cr_assert_eq(tl_query_count(query), 4000);
    cr_assert_leq(batch_count(query), 12);
    spawn("a");
    put(boss, A, 0);
    cr_assert(tli_query_is_fresh(query));
}

DB_TEST(any_of, refuses_optional_and_negated_terms) {
    REFUSED(tl_query_new(db, &(tl_term){.table = hp, .optional = true, .any_of = 1}, 1), TL_ERR_ARG,
            "term 0 is in an any_of group");
    REFUSED(tl_query_new(db, &(tl_term){.table = hp, .access = TL_WITHOUT, .any_of = 1}, 1), TL_ERR_ARG,
            "term 0 is in an any_of group");
}

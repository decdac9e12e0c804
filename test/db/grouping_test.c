// Many tags and tables: they must not defeat packing, nor pile archetypes up.
#include <stdio.h>

#include "db/world.h"

static void add_tags(tl_table **tags, size_t count) {
    for (size_t n = 0; n < count; n++) {
        char name[32];
        (void)snprintf(name, sizeof name, "tag %zu", n);
        tags[n] = tl_db_add_attribute(db, &(tl_table_desc){.name = name});
    }
}

// Each entity has hp and mp, and a random half of the tags.
static void spawn_tagged(tl_table **tags, size_t tag_count, size_t count) {
    uint64_t stream = 3;
    for (size_t n = 0; n < count; n++) {
        OK(tl_entity_insert(db, NTH(n)));
        put(hp, NTH(n), 0);
        for (size_t tag = 0; tag < tag_count; tag++)
            if (random_below(&stream, 2)) OK(tl_table_set(tags[tag], NTH(n), NULL));
    }
    for (size_t n = 0; n < count; n++)
        put(mp, NTH(n * 7919 % count), 0);
}

static void matches_both(tl_query *query, const tl_table *first, const tl_table *second) {
    size_t expected = 0, visited = 0;
    for (size_t i = 0; i < tl_table_count(first); i++)
        expected += tl_table_has(second, tl_table_ids(first)[i]);
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);)
        visited += it.count;
    cr_assert(visited == expected && tl_query_count(query) == expected);
}

DB_TEST(grouping, tags_in_every_combination_leave_other_queries_packed) {
    enum { TAGS = 12, MANY = 10000 };
    tl_table *tags[TAGS];
    tl_query *of_tags[TAGS];
    add_tags(tags, TAGS);
    for (size_t n = 0; n < TAGS; n++)
        of_tags[n] = QUERY({.table = tags[n]}, {.table = hp});
    tl_query *query = QUERY({.table = hp}, {.table = mp});
    spawn_tagged(tags, TAGS, MANY);
    for (int frame = 0; frame < 30; frame++)
        OK(tl_db_flush(db));
    cr_assert_lt(batch_count(query), MANY / 8);

    uint64_t stream = 4;
    for (int frame = 0; frame < 4; frame++) {
        for (size_t n = 0; n < TAGS; n++) {
            matches_both(of_tags[n], tags[n], hp);
            const tl_id id = NTH(random_below(&stream, MANY));
            if (tl_table_remove(tags[n], id) != TL_OK) OK(tl_table_set(tags[n], id, NULL));
        }
        OK(frame == 2 ? tl_db_pack(db) : tl_db_flush(db));
    }
}

DB_TEST(grouping, a_tag_that_splits_few_cohorts_keeps_its_query_packed) {
    enum { TABLES = 6, MANY = 6000 };
    uint64_t stream = 6;
    tl_query *query = QUERY({.table = boss}, {.table = hp});
    spawn_crowd(MANY, hp);
    for (size_t n = 0; n < MANY; n += 3)
        OK(tl_table_set(boss, NTH(n), NULL));
    for (size_t number = 0; number < TABLES; number++) {
        tl_table *table = numbered_attribute(number);
        (void)QUERY({.table = table}, {.table = hp});
        for (size_t n = 0; n < MANY; n++)
            if (n % 3 && random_below(&stream, 2)) put(table, NTH(n), 0);
    }
    for (int frame = 0; frame < 30; frame++)
        OK(tl_db_flush(db));
    cr_assert_lt(batch_count(query), 100);
}

DB_TEST(grouping, archetypes_that_entities_pass_through_go_before_any_flush) {
    enum { TAGS = 64, MANY = 3000 };
    tl_table *tags[TAGS];
    add_tags(tags, TAGS);
    for (size_t n = 0; n < TAGS; n++)
        (void)QUERY({.table = tags[n]}, {.table = hp});
    spawn_tagged(tags, TAGS, MANY);
    cr_assert_lt(rows_in("$archetypes"), 2 * MANY);
}

DB_TEST(grouping, but_one_that_the_program_was_given_stays_until_the_flush) {
    enum { TAGS = 40 };
    tl_table *tags[TAGS];
    add_tags(tags, TAGS);
    put(units, A, 0);
    put(mp, A, 0);
    const tl_archetype *had = tl_entity_archetype(db, A);
    OK(tl_entity_destroy(db, A));
    spawn_tagged(tags, TAGS, 1000);
    cr_assert_lt(rows_in("$archetypes"), 10000);
    const tl_archetype *const *all = tl_table_rows(tl_db_find_table(db, "$archetypes"));
    size_t found = 0;
    for (size_t i = 0; i < rows_in("$archetypes"); i++)
        found += all[i] == had;
    cr_assert(found == 1 && had->table_count == 2 && had->record == units);
}

DB_TEST(grouping, a_rollback_finds_its_archetypes_and_cohorts) {
    enum { TAGS = 40 };
    tl_table *tags[TAGS];
    add_tags(tags, TAGS);
    for (size_t n = 0; n < TAGS; n++)
        (void)QUERY({.table = tags[n]}, {.table = hp});
    OK(tl_db_begin(db, NULL));
    spawn_tagged(tags, TAGS, 300);
    OK(tl_db_rollback(db));
    cr_assert_eq(tl_entity_count(db), 0);
}

DB_TEST(grouping, thousands_of_tables_on_one_entity_take_linear_memory_in_any_order) {
    enum { TABLES = 2003 };
    static tl_table *tags[TABLES];
    add_tags(tags, TABLES);
    spawn("ab");
    for (size_t n = 0; n < TABLES; n++)
        OK(tl_table_set(tags[n], B, NULL));
    const size_t before = memory.bytes;
    for (size_t n = 0; n < TABLES; n++)
        OK(tl_table_set(tags[n * 701 % TABLES], A, NULL));
    cr_assert_lt(memory.bytes, before + 1000000); // a list for each step would be 16 MB
    cr_assert_eq(tl_entity_archetype(db, A), tl_entity_archetype(db, B));
}

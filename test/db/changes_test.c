// Queries of what has changed.
#include "world.h"

// The letters of the entities that one loop visits, in the order of the alphabet.
static const char *visited(tl_query *query) {
    static char text[32];
    size_t visits[128] = {0};
    tl_iter it = tl_query_iter(query);
    while (tl_iter_next(&it))
        for (size_t i = 0; i < it.count; i++)
            visits[(size_t)letter_of(it.ids[i])]++;
    OK(tl_iter_end(&it));
    size_t length = 0;
    for (size_t letter = 'a'; letter <= 'z'; letter++) {
        cr_assert_leq(visits[letter], 1);
        if (visits[letter]) text[length++] = (char)letter;
    }
    text[length] = 0;
    return text;
}

static void spawn_with_rows(const char *letters) {
    spawn(letters);
    for (const char *letter = letters; *letter; letter++) {
        put(hp, ID(*letter), 1);
        put(mp, ID(*letter), 1);
    }
}

// A query of the changes to `hp`, which has run once.
static tl_query *watch_abc(void) {
    spawn_with_rows("abc");
    tl_query *query = QUERY({.table = hp, .changed = true}, {.table = mp});
    READS(visited(query), "abc");
    return query;
}

DB_TEST(changes, each_query_visits_each_change_once) {
    tl_query *query = watch_abc();
    tl_query *other = QUERY({.table = hp, .changed = true});
    READS(visited(query), "");
    READS(visited(other), "abc");
    OBSERVE(.table = hp); // a lone observer has a short path
    put(hp, B, 2);
    put(hp, B, 3);
    put(hp, C, 1); // as it was
    put(mp, A, 2); // not watched
    cr_assert(tl_query_count(query) == 3 && tl_query_matches(query, A));
    OK(tl_db_flush(db));
    READS(visited(query), "b");
    READS(visited(query), "");
    READS(visited(other), "b");
}

DB_TEST(changes, writes_through_pointers_count_if_they_change_something) {
    spawn_with_rows("abc");
    int *early = writable(hp, C);
    tl_query *query = QUERY({.table = hp, .changed = true});
    READS(visited(query), "abc");
    *early = 7;
    *writable(hp, A) = 1;
    READS(visited(query), "c");
    *early = 8;
    READS(visited(query), "c");
    TL_QUERY_EACH (QUERY({.table = hp}), id, (int, row))
        if (tl_id_equal(id, B)) *row = 5;
    READS(visited(query), "b");
    ((int *)tl_table_rows_mut(hp))[0] = 9;
    OK(tl_db_flush(db));
    READS(visited(query), "a");
}

DB_TEST(changes, a_new_match_and_a_replaced_row_count) {
    spawn_with_rows("abc");
    OK(tl_table_set(boss, C, NULL));
    tl_query *query =
        QUERY({.table = hp, .changed = true}, {.table = mp}, {.table = boss, .access = TL_WITHOUT});
    READS(visited(query), "ab");
    OK(tl_table_remove(boss, C));
    OK(tl_table_remove(mp, A));
    put(mp, A, 0);
    put(hp, B, 2);
    OK(tl_entity_destroy(db, B));
    spawn_with_rows("d");
    READS(visited(query), "acd");
}

DB_TEST(changes, transactions_undo_and_rollback_count) {
    tl_query *query = watch_abc();
    OK(tl_db_begin(db, "edit"));
    put(hp, A, 2);
    READS(visited(query), "a");
    OK(tl_db_commit(db));
    READS(visited(query), "");
    OK(tl_db_undo(db));
    READS(visited(query), "a");
    OK(tl_db_redo(db));
    READS(visited(query), "a");

    put(hp, C, 2);
    OK(tl_db_begin(db, "edit"));
    *writable(hp, B) = 2;
    TL_QUERY_EACH (query, id, (const int, own), (int, copy))
        *copy = *own;
    OK(tl_db_rollback(db));
    READS(visited(query), "bc"); // the copy for c has been taken back too
}

DB_TEST(changes, a_load_counts_for_the_rows_that_it_changes) {
    tl_query *query = watch_abc();
    tl_buffer saved;
    OK(tl_db_save_memory(db, &saved));
    put(hp, B, 2);
    READS(visited(query), "b");
    OK(tl_db_load_memory(db, saved.data, saved.size));
    READS(visited(query), "b");

    put(hp, A, 2);
    TL_QUERY_EACH (query, id, (const int, own))
        for (const char *letter = "abc"; *letter; letter++)
            OK(tl_entity_destroy(db, ID(*letter)));
    OK(tl_db_load_memory(db, saved.data, saved.size)); // into an empty database, which makes no records
    READS(visited(query), "abc");
    tl_buffer_free(&saved);
}

DB_TEST(changes, packing_and_shrinking_neither_make_nor_lose_changes) {
    spawn_crowd(500, hp);
    tl_query *query = watch_abc();
    put(hp, B, 2);
    OK(tl_db_pack(db));
    OK(tl_db_shrink(db));
    put(hp, C, 2);
    READS(visited(query), "bc");
    OK(tl_db_pack(db));
    READS(visited(query), "");
}

DB_TEST(changes, a_change_of_fields_counts_for_every_row) {
    const tl_field narrow = {.name = "size", .type = TL_I32};
    const tl_field wide = {.name = "size", .type = TL_I64};
    tl_table *sizes =
        tl_db_add_table(db, &(tl_table_desc){.name = "sizes", .fields = &narrow, .field_count = 1});
    OK(tl_table_set(sizes, A, NULL));
    tl_query *query = QUERY({.table = sizes, .changed = true});
    READS(visited(query), "a");
    OK(tl_table_set_fields(sizes, &(tl_table_desc){.fields = &wide, .field_count = 1}));
    READS(visited(query), "a");
    READS(visited(query), "");
}

static void hurt_c(const tl_event *event, void *ctx) {
    (void)ctx;
    if (tl_id_equal(event->id, A)) put(hp, C, 50);
}

DB_TEST(changes, its_own_writes_do_not_count_but_new_matches_and_callbacks_do) {
    spawn_with_rows("abc");
    tl_query *query = QUERY({.table = hp, .access = TL_WRITE, .changed = true});
    tl_query *other = QUERY({.table = hp, .changed = true});
    READS(visited(other), "abc");
    TL_QUERY_EACH (query, id, (int, row)) {
        ++*row;
        put(hp, B, int_at(hp, B) + 1);
        ++*writable(hp, C);
    }
    OK(tl_db_flush(db));
    READS(visited(query), "");
    READS(visited(other), "abc");

    put(hp, A, 10);
    OBSERVE(.table = hp, .callback = hurt_c);
    TL_QUERY_EACH (query, id, (int, row)) {
        ++*row;
        spawn_with_rows("d");
    }
    READS(visited(query), "cd");
}

DB_TEST(changes, a_loop_that_is_left_early_keeps_them) {
    tl_query *query = watch_abc();
    put(hp, C, 2);
    TL_QUERY_EACH (query, id, (const int, row))
        break;
    READS(visited(query), "c");

    put(hp, A, 2);
    put(hp, B, 2);
    for (size_t finished = 1; finished <= 2; finished++) {
        tl_iter parts[2];
        OK(tl_query_split(query, parts, 2));
        for (size_t part = 0; part < finished; part++)
            cr_assert(tl_iter_next(&parts[part]) && parts[part].count == 1 && !tl_iter_next(&parts[part]));
        OK(tl_iter_end(&parts[1]));
        OK(tl_iter_end(&parts[0]));
    }
    READS(visited(query), "");
}

DB_TEST(changes, joined_rows_and_edge_data_count_if_their_terms_ask) {
    tl_link *owner = LINK("owner", .kind = TL_MANY_TO_ONE, .data_size = sizeof(int));
    spawn_with_rows("abcd");
    join(owner, "ac bc cd");
    tl_query *rows = QUERY({.link = owner, .table = hp, .changed = true});
    tl_query *edges = QUERY({.link = owner, .changed = true});
    READS(visited(rows), "abc");
    READS(visited(edges), "abc");
    put(hp, C, 2);
    OK(tl_link_set(owner, C, D, &(int){4}));
    READS(visited(rows), "ab");
    READS(visited(edges), "c");
    join(owner, "ad");
    READS(visited(rows), "a");
    READS(visited(edges), "a");
}

DB_TEST(changes, a_reference_that_is_written_through_a_pointer_counts) {
    const tl_field field = {.name = "parent", .type = TL_REF};
    tl_table *nodes =
        tl_db_add_table(db, &(tl_table_desc){.name = "nodes", .fields = &field, .field_count = 1});
    tl_link *parent = tl_db_find_link(db, "nodes.parent");
    spawn_with_rows("abc");
    OK(tl_table_set(nodes, A, NULL));
    OK(tl_table_set(nodes, B, (tl_id[]){A}));
    tl_query *query =
        QUERY({.table = hp, .changed = true}, {.link = parent, .optional = true, .ordered = true});
    READS(visited(query), "abc");
    *(tl_id *)tl_table_get_mut(nodes, A) = C;
    READS(visited(query), "ab");
}

DB_TEST(changes, bad_terms_and_inner_loops_are_refused) {
    tl_query *query = watch_abc();
    REFUSED(tl_query_new(db, &(tl_term){.table = hp, .access = TL_WITHOUT, .changed = true}, 1), TL_ERR_ARG,
            "TL_WITHOUT");
    put(hp, A, 2);
    tl_iter outer = tl_query_iter(QUERY({.table = mp}));
    tl_iter inner = tl_query_iter(query);
    cr_assert(!tl_iter_next(&inner));
    FAILS(tl_iter_end(&inner), TL_ERR_BUSY, "inside another");
    OK(tl_iter_end(&outer));
    READS(visited(query), "a");
}

/* ---- With an order ---- */

enum { NODES = 1500, TARGETS = 2 };

// A node's targets have higher numbers. NODES stands for none.
static size_t targets_of[NODES][TARGETS];
static bool moved[NODES + 1];
static uint64_t stream = 1;

// Every seventh node has no rows, and so does not match.
static bool has_rows(size_t n) {
    return n % 7 != 0;
}

static void choose_targets(tl_link *link, size_t n) {
    OK(tl_link_clear(link, NTH(n)));
    for (size_t i = 0; i < TARGETS; i++) {
        const bool has_target = i == 0 || !random_below(&stream, 6);
        targets_of[n][i] = has_target ? n + 1 + random_below(&stream, NODES - n) : NODES;
        if (targets_of[n][i] == NODES) continue;
        OK(tl_link_add(link, NTH(n), NTH(targets_of[n][i])));
        moved[n] = true;
    }
}

static void change_a_node(tl_link *link) {
    const size_t n = random_below(&stream, NODES);
    const size_t how = random_below(&stream, 4);
    if (how == 0) {
        if (!tl_id_is_nil(tl_link_target(link, NTH(n)))) moved[n] = true;
        choose_targets(link, n);
    } else if (how == 1) {
        OK(tl_table_has(boss, NTH(n)) ? tl_table_remove(boss, NTH(n)) : tl_table_set(boss, NTH(n), NULL));
    } else if (has_rows(n)) {
        ++*writable(hp, NTH(n));
        moved[n] = true;
    }
}

// Returns how many nodes the loop visited.
static size_t check_one_loop(tl_query *query) {
    static bool stale[NODES + 1];
    for (size_t n = NODES; n--;) {
        moved[n] = moved[n] || moved[targets_of[n][0]] || moved[targets_of[n][1]];
        stale[n] = moved[n] && has_rows(n);
    }
    size_t visits = 0;
    TL_QUERY_EACH (query, id, (const int, row)) {
        const size_t n = (size_t)(id.lo - FIRST_NUMBER);
        const bool in_order = !stale[targets_of[n][0]] && !stale[targets_of[n][1]];
        if (!stale[n] || !in_order || row != tl_table_get(hp, id)) cr_assert_fail("node %zu is wrong", n);
        stale[n] = false;
        visits++;
    }
    cr_assert_null(memchr(stale, true, sizeof stale));
    memset(moved, 0, sizeof moved);
    return visits;
}

DB_TEST(changes, an_ordered_loop_visits_exactly_the_changed_and_their_descendants) {
    tl_link *link = LINK("needs");
    spawn_crowd(NODES, NULL);
    for (size_t n = 0; n < NODES; n++) {
        if (has_rows(n)) put(hp, NTH(n), 0);
        choose_targets(link, n);
        moved[n] = true;
    }
    (void)QUERY({.table = hp}, {.table = boss}); // so that the tag moves rows
    tl_query *query =
        QUERY({.table = hp, .changed = true}, {.link = link, .optional = true, .ordered = true});
    size_t visits = 0;
    for (size_t frame = 0; frame < 400; frame++) {
        visits += check_one_loop(query);
        for (size_t left = random_below(&stream, 12); left; left--)
            change_a_node(link);
        OK(frame % 97 == 96 ? tl_db_pack(db) : tl_db_flush(db));
    }
    cr_assert(visits > (size_t)3 * NODES && visits < (size_t)100 * NODES, "%zu", visits);
}

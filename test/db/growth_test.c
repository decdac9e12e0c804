// Costs that must follow the work, and not its square. They are counted in bytes or in steps.
#include <stdio.h>

#include "db/index/index.h"
#include "db/link/link.h"
#include "db/world.h"

/* ---- The versions of texts and lists ---- */

typedef struct page {
    const char *title;
    tl_list lines;
    int edits;
} page;

static tl_table *add_pages(tl_db *owner) {
    static const tl_field fields[] = {TL_FIELD(page, title, TL_TEXT),
                                      TL_FIELD(page, lines, TL_I32, .list = true),
                                      TL_FIELD(page, edits, TL_I32)};
    tl_table *pages =
        tl_db_add_table(owner, &(tl_table_desc){.name = "pages", .size = sizeof(page), TL_FIELDS(fields)});
    cr_assert(tl_table_add_index(pages, &(tl_index_desc){.fields = "title", .unique = true}));
    OK(tl_table_set(pages, A, &(page){.title = "a"}));
    OK(tl_table_set(pages, B, &(page){.title = "b"}));
    return pages;
}

static size_t line_count(const tl_table *pages, tl_id id) {
    const page *row = tl_table_get(pages, id);
    const int32_t *lines = row->lines.items;
    for (size_t i = 0; i < row->lines.count; i++)
        if (lines[i] != (int32_t)i) cr_assert_fail("line %zu is wrong", i);
    return row->lines.count;
}

static void append_lines(tl_table *pages, tl_id id, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t number = ((const page *)tl_table_get(pages, id))->lines.count;
        char path[32];
        (void)snprintf(path, sizeof path, "lines[%zu]", number);
        if (tl_table_set_value(pages, id, path, tl_uint(number))) cr_assert_fail("%s", tl_last_error());
    }
}

// Every version of a list of this many lines would take 8,000 bytes a line.
#define LINES 4000
#define BYTES_PER_WRITE 700

DB_TEST(growth, a_transaction_keeps_few_versions_of_lists_that_grow_in_turn) {
    tl_table *pages = add_pages(db);
    size_t events = 0;
    OBSERVE(.table = pages, .callback = count_event, .ctx = &events);
    const size_t before = memory.bytes;
    OK(tl_db_begin(db, "Type"));
    for (size_t i = 0; i < LINES; i++) {
        append_lines(pages, A, 1);
        OK(tl_db_begin(db, NULL));
        append_lines(pages, B, 1);
        OK(tl_db_commit(db));
    }
    cr_assert_lt(memory.bytes - before, 2 * LINES * BYTES_PER_WRITE);
    OK(tl_db_commit(db));
    cr_assert_eq(events, 2);
    OK(tl_db_undo(db));
    cr_assert_eq(line_count(pages, A) + line_count(pages, B), 0);
    OK(tl_db_redo(db));
    cr_assert(line_count(pages, A) == LINES && line_count(pages, B) == LINES);
}

DB_TEST(growth, appends_seldom_copy_the_list) {
    tl_table *pages = add_pages(db);
    OK(tl_db_begin(db, "Type"));
    const size_t before = memory.allocations;
    append_lines(pages, A, LINES);
    cr_assert_lt(memory.allocations - before, LINES / 20);
    OK(tl_db_commit(db));
    cr_assert_eq(line_count(pages, A), LINES);
}

DB_TEST(growth, an_append_does_not_show_in_other_versions_of_the_list) {
    tl_table *pages = add_pages(db);
    append_lines(pages, A, 100);
    OK(tl_db_begin(db, "Type"));
    append_lines(pages, A, 1);
    OK(tl_db_commit(db));
    OK(tl_db_undo(db));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_set_value(pages, A, "lines[100]", tl_int(-1)));
    OK(tl_db_rollback(db));
    cr_assert_eq(line_count(pages, A), 100);
    OK(tl_db_redo(db));
    cr_assert_eq(line_count(pages, A), 101);
}

static tl_status append_word(tl_table *books, size_t number, const char *word) {
    char path[32];
    (void)snprintf(path, sizeof path, "words[%zu]", number);
    return tl_table_set_text(books, A, path, word);
}

// Closing the world checks that the texts of the versions that were given up are freed too.
DB_TEST(growth, appended_texts_belong_to_the_list_whatever_fails) {
    static const tl_field fields[] = {{.name = "words", .type = TL_TEXT, .list = true}};
    tl_table *books = tl_db_add_table(db, &(tl_table_desc){.name = "books", TL_FIELDS(fields)});
    OK(tl_table_set(books, A, NULL));
    OK(tl_db_begin(db, NULL));
    for (size_t i = 0; i < 200; i++) {
        char word[] = {(char)('a' + i % 26), 0};
        tl_status status = TL_ERR_NOMEM;
        for (size_t failing = 1; status == TL_ERR_NOMEM; failing++) {
            cr_assert_eq(((const tl_list *)tl_table_get(books, A))->count, i);
            memory.fail_in = failing;
            status = append_word(books, i, word);
            memory.fail_in = 0;
        }
        OK(status);
    }
    OK(tl_db_commit(db));
    OK(tl_db_begin(db, NULL));
    OK(append_word(books, 200, "given up"));
    OK(tl_db_rollback(db));
    const tl_list *list = tl_table_get(books, A);
    const char *const *words = list->items;
    cr_assert_eq(list->count, 200);
    for (size_t i = 0; i < list->count; i++)
        cr_assert(words[i][0] == (char)('a' + i % 26) && !words[i][1]);
}

DB_TEST(growth, each_rollback_finds_its_version_of_a_list) {
    tl_table *pages = add_pages(db);
    for (size_t level = 0; level < 4; level++) {
        OK(tl_db_begin(db, NULL));
        append_lines(pages, A, 300);
        OK(tl_table_set_text(pages, A, "title", level % 2 ? "odd" : "even"));
        append_lines(pages, A, 300);
    }
    for (size_t level = 4; level--;) {
        OK(tl_db_rollback(db));
        cr_assert_eq(line_count(pages, A), level * 600);
        OK(tl_db_check(db));
    }
}

DB_TEST(growth, a_list_that_ends_as_it_began_makes_no_step) {
    tl_table *pages = add_pages(db);
    OK(tl_db_begin(db, "Type"));
    append_lines(pages, A, 1000);
    OK(tl_table_set(pages, A, &(page){.title = "a"}));
    OK(tl_db_commit(db));
    cr_assert_eq(tl_db_history(db).done, 0);
}

DB_TEST(growth, a_change_set_has_few_versions_of_a_list) {
    tl_table *pages = add_pages(db);
    OK(tl_db_record_changes(db, true));
    for (int i = 0; i < LINES; i++) {
        append_lines(pages, A, 1);
        if (i % 100 == 0) OK(tl_table_set_value(pages, A, "edits", tl_int(i)));
    }
    tl_buffer changes;
    OK(tl_db_take_changes(db, &changes));
    cr_assert_lt(changes.size, LINES * BYTES_PER_WRITE);
    tl_db *other = tl_db_new(NULL);
    const tl_table *copies = add_pages(other);
    OK(tl_db_apply(other, changes.data, changes.size, NULL));
    cr_assert_eq(line_count(copies, A), LINES);
    cr_assert_eq(((const page *)tl_table_get(copies, A))->edits, LINES - 100);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(other, changes.data, changes.size, NULL));
    cr_assert_eq(line_count(copies, A), 0);
    tl_db_free(other);
    tl_buffer_free(&changes);
}

/* ---- Observed queries with a target ---- */

DB_TEST(growth, a_write_reaches_only_the_queries_of_its_targets) {
    enum { PARENTS = 200 };
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE);
    tl_link *team = LINK("team");
    size_t events[PARENTS] = {0};
    tl_query *queries[PARENTS];
    spawn("ab");
    spawn_crowd(PARENTS, NULL);
    for (size_t i = 0; i < PARENTS; i++) {
        queries[i] = QUERY({.table = hp}, {.link = team, .target = B}, {.link = parent, .target = NTH(i)});
        OBSERVE(.query = queries[i], .callback = count_event, .ctx = &events[i]);
    }
    OK(tl_link_add(parent, A, NTH(7)));
    OK(tl_db_begin(db, NULL));
    join(team, "ab");
    put(hp, A, 1);
    cr_assert_leq(tl_table_count(db->observe.matched), 2);
    OK(tl_db_commit(db));

    // The first queries hold the groups that the rest are in.
    for (size_t i = 0; i < 7; i++)
        tl_query_free(queries[i]);
    put(hp, A, 2);
    OK(tl_link_add(parent, A, NTH(9)));
    cr_assert(events[7] == 3 && events[9] == 1);
    for (size_t i = 0; i < PARENTS; i++)
        if (i != 7 && i != 9) cr_assert_eq(events[i], 0);
}

DB_TEST(growth, an_entity_with_more_edges_than_there_are_queries_reaches_its_own) {
    tl_link *likes = LINK("likes");
    spawn("ab");
    spawn_crowd(20, NULL);
    for (size_t i = 0; i < 20; i++)
        OK(tl_link_add(likes, A, NTH(i)));
    OBSERVE(.query = QUERY({.table = hp}, {.link = likes, .target = NTH(11)}), .callback = log_match);
    OBSERVE(.query = QUERY({.table = hp}, {.link = likes, .target = B}), .callback = log_match);
    put(hp, A, 1);
    HEARD("+a");
}

static void note_table(const tl_event *event, void *ctx) {
    *(const tl_table **)ctx = event->table;
}

DB_TEST(growth, a_query_with_a_target_reports_the_first_change_to_its_match) {
    static const tl_field fields[] = {{"up", .type = TL_REF}};
    tl_table *nodes = tl_db_add_attribute(db, &(tl_table_desc){.name = "nodes", TL_FIELDS(fields)});
    tl_link *up = tl_db_find_link(db, "nodes.up");
    const tl_table *reported = NULL;
    spawn("abc");
    put(hp, A, 1);
    OBSERVE(.query = QUERY({.table = hp}, {.table = nodes}, {.link = up, .target = B}),
            .callback = note_table, .ctx = (void *)&reported);
    const tl_id target = B;
    OK(tl_table_set(nodes, A, &target));
    cr_assert_eq(reported, nodes);
    OK(tl_db_begin(db, NULL));
    OK(tl_table_remove(hp, A));
    OK(tl_link_add(up, A, C));
    OK(tl_db_commit(db));
    cr_assert_eq(reported, hp);
}

/* ---- Many links on one entity ---- */

enum { LINKS = 40 };

static void add_links(tl_link **links) {
    for (size_t i = 0; i < LINKS; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "link%zu", i);
        links[i] = LINK(name);
    }
}

DB_TEST(growth, only_long_chains_of_lists_are_hashed) {
    tl_link *links[LINKS];
    add_links(links);
    spawn("ab");
    for (size_t i = 0; i < LINKS; i++) {
        join(links[i], "ab");
        const size_t beyond = i < TLI_NEAR_LISTS ? 0 : i + 1 - TLI_NEAR_LISTS;
        cr_assert_eq(tl_table_count(db->links.far_lists), 2 * beyond);
    }
    size_t seen = 0;
    for (tl_edge_iter it = tl_entity_references(db, A); tl_edge_next(&it); seen++)
        cr_assert_eq(it.link, links[seen]);
    cr_assert_eq(seen, LINKS);
    OK(tl_entity_destroy(db, A));
    OK(tl_entity_destroy(db, B));
    cr_assert_eq(tl_table_count(db->links.far_lists), 0);
}

// `targets` has for each link and entity a bit for each target.
static void edit_links(tl_link **links, unsigned targets[LINKS][3], uint64_t *random) {
    const size_t link = random_below(random, LINKS);
    const size_t from = random_below(random, 3);
    const size_t to = random_below(random, 3);
    if (random_below(random, 60) == 0) {
        OK(tl_entity_destroy(db, NTH(to)));
        OK(tl_entity_insert(db, NTH(to)));
        for (size_t i = 0; i < LINKS * 3; i++)
            targets[i / 3][i % 3] &= i % 3 == to ? 0 : ~(1U << to);
    } else if (random_below(random, 3) == 0) {
        OK(tl_link_clear(links[link], NTH(from)));
        targets[link][from] = 0;
    } else {
        OK(tl_link_add(links[link], NTH(from), NTH(to)));
        targets[link][from] |= 1U << to;
    }
}

DB_TEST(growth, long_chains_of_lists_follow_random_edits_and_rollbacks) {
    tl_link *links[LINKS];
    add_links(links);
    spawn_crowd(3, NULL);
    unsigned targets[LINKS][3] = {{0}};
    uint64_t random = 1;
    for (size_t round = 0; round < 150; round++) {
        unsigned edited[LINKS][3];
        memcpy(edited, targets, sizeof edited);
        OK(tl_db_begin(db, NULL));
        for (size_t i = 0; i < 40; i++)
            edit_links(links, edited, &random);
        const size_t allocations = memory.allocations;
        if (round % 2) {
            OK(tl_db_rollback(db));
            cr_assert_eq(memory.allocations, allocations);
        } else {
            OK(tl_db_commit(db));
            memcpy(targets, edited, sizeof edited);
        }
        if (round % 7 == 0) OK(tl_db_shrink(db));
        OK(tl_db_check(db));
        for (size_t i = 0; i < LINKS * 9; i++) {
            const bool wanted = targets[i / 9][i / 3 % 3] >> i % 3 & 1;
            const bool has_list = tl_link_targets(links[i / 9], NTH(i / 3 % 3), NULL, 0) != 0;
            if (wanted != tl_link_has(links[i / 9], NTH(i / 3 % 3), NTH(i % 3)) || (wanted && !has_list))
                cr_assert_fail("edge %zu is wrong in round %zu", i, round);
        }
    }
}

/* ---- Bulk writes to an acyclic link ---- */

enum { TASKS = 1500 };

// Each task needs the one before it, and three more of the last 30. The entities are made in a random order.
static tl_link *add_tasks(void) {
    tl_link *needs = LINK("needs", .on_target_destroy = TL_CASCADE, .acyclic = true);
    uint64_t random = 1;
    for (size_t i = 0; i < TASKS; i++)
        OK(tl_entity_insert(db, NTH(i * 691 % TASKS)));
    for (size_t i = 1; i < TASKS; i++) {
        OK(tl_link_add(needs, NTH(i), NTH(i - 1)));
        for (size_t k = 0; k < 3; k++)
            OK(tl_link_add(needs, NTH(i), NTH(i - 1 - random_below(&random, i < 30 ? i : 30))));
    }
    return needs;
}

static void unlink_tasks(void) {
    OK(tl_db_begin(db, "Unlink"));
    for (size_t i = 0; i < TASKS; i++)
        OK(tl_entity_unlink(db, NTH(i * 691 % TASKS)));
    OK(tl_db_commit(db));
}

// The last search may follow every edge from both ends.
static void searched_little(const tl_link *link, size_t edges) {
    cr_assert_eq(tl_table_count(tl_link_table(link)), edges);
    cr_assert_leq(link->edges->search_steps, 4 * edges);
}

DB_TEST(growth, bulk_writes_search_an_acyclic_link_about_once) {
    const tl_link *needs = add_tasks();
    const size_t edges = tl_table_count(tl_link_table(needs));
    tl_buffer saved;
    tl_buffer changes;
    OK(tl_db_save_memory(db, &saved));
    OK(tl_db_record_changes(db, true));
    unlink_tasks();
    OK(tl_db_take_changes(db, &changes));
    OK(tl_db_undo(db));
    searched_little(needs, edges);

    OK(tl_db_redo(db));
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    searched_little(needs, edges);

    unlink_tasks();
    OK(tl_db_load_memory(db, saved.data, saved.size));
    searched_little(needs, edges);

    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, db, NULL));
    searched_little(tl_db_find_link(other, "needs"), edges);
    tl_db_free(other);
    tl_buffer_free(&saved);
    tl_buffer_free(&changes);
}

DB_TEST(growth, a_clone_searches_an_acyclic_link_about_once) {
    const tl_link *needs = add_tasks();
    const size_t edges = tl_table_count(tl_link_table(needs));
    tl_id copy;
    OK(tl_entity_clone(db, NTH(0), &copy));
    searched_little(needs, 2 * edges);
}

// The edge that is added back last is the one that closes the cycle.
static tl_link *unlink_tasks_from(tl_id first) {
    tl_link *needs = add_tasks();
    OK(tl_entity_insert(db, first));
    OK(tl_link_add(needs, first, NTH(TASKS - 1)));
    OK(tl_db_begin(db, "Unlink"));
    OK(tl_entity_unlink(db, first));
    unlink_tasks();
    OK(tl_db_commit(db));
    return needs;
}

DB_TEST(growth, a_cycle_among_unchecked_edges_is_still_a_conflict) {
    tl_link *needs = unlink_tasks_from(A);
    OK(tl_link_add(needs, NTH(0), A));
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "would close a cycle");
    cr_assert_eq(tl_table_count(tl_link_table(needs)), 1);
    FAILS(tl_link_add(needs, A, NTH(0)), TL_ERR_CYCLE, "would close a cycle");
    OK(tl_link_remove(needs, NTH(0), A));
    OK(tl_db_undo(db));
}

DB_TEST(growth, a_transient_entity_on_such_a_cycle_loses_its_edges) {
    tl_link *needs = unlink_tasks_from(A);
    tl_table *tools = tl_db_add_table(db, &(tl_table_desc){.name = "tools", .transient = true});
    OK(tl_table_set(tools, B, NULL));
    OK(tl_link_add(needs, NTH(0), B));
    join(needs, "ba");
    OK(tl_db_undo(db));
    cr_assert(!tl_link_has(needs, B, A) && tl_link_has(needs, A, NTH(TASKS - 1)));
}

/* ---- A key that many rows share ---- */

DB_TEST(growth, a_plain_index_keeps_count_of_the_rows_of_each_key) {
    static const tl_field fields[] = {{"kind", .type = TL_I32}};
    tl_table *things = tl_db_add_table(db, &(tl_table_desc){.name = "things", TL_FIELDS(fields)});
    tl_index *by_kind = tl_table_add_index(things, &(tl_index_desc){.fields = "kind"});
    uint64_t random = 1;
    for (size_t step = 0; step < 600; step++) {
        const tl_id id = NTH(random_below(&random, 12));
        if (step % 5 == 0) OK(tl_db_begin(db, NULL));
        if (tl_table_has(things, id) && step % 3 == 0) {
            OK(tl_entity_destroy(db, id));
        } else {
            put(things, id, (int)random_below(&random, 3));
        }
        if (step % 5 == 4) OK(step % 2 ? tl_db_rollback(db) : tl_db_commit(db));
        const int *kinds = tl_table_rows(things);
        size_t count = 0;
        for (size_t i = 0; i < tl_table_count(things); i++)
            if (kinds[i] == 1) count++;
        tl_id ids[3];
        const tl_value key = tl_int(1);
        cr_assert_eq(tl_index_find_all(by_kind, &key, ids, 3), count);
        for (size_t i = 0; i < count && i < 3; i++)
            cr_assert_eq(int_at(things, ids[i]), 1);
        OK(tl_db_check(db));
    }
}

/* ---- Large tables ---- */

DB_TEST(growth, a_table_and_its_indexes_double_in_different_writes) {
    static const tl_field fields[] = {{.name = "key", .type = TL_U32, .key = true},
                                      {.name = "code", .type = TL_U32}};
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = "codes", TL_FIELDS(fields)});
    const tl_index *by_code = tl_table_add_index(table, &(tl_index_desc){.fields = "code"});
    const tl_index *by_key = (const tl_index *)tli_state_of(table)->indexes;
    cr_assert(by_code && by_key != by_code);
    const tl_table *const parts[] = {table, by_key->digests.firsts, by_code->digests.firsts};
    size_t capacities[3] = {0};
    size_t doublings = 0;
    for (uint32_t n = 0; n < 17000; n++) {
        if (tl_table_insert(table, NTH(n), (uint32_t[]){n, n})) cr_assert_fail("%s", tl_last_error());
        size_t grown = 0;
        for (size_t i = 0; i < 3; i++) {
            if (n > 10000 && parts[i]->capacity != capacities[i]) grown++;
            capacities[i] = parts[i]->capacity;
        }
        if (grown > 1) cr_assert_fail("insert %u has doubled %zu tables", (unsigned)n, grown);
        doublings += grown;
    }
    cr_assert_eq(doublings, 3);
}

/* ---- Pointers and transactions ---- */

DB_TEST(growth, a_begin_copies_only_the_rows_near_those_handed_out) {
    enum { ROWS = 5000 };
    tl_table *wide = tl_db_add_attribute(db, &(tl_table_desc){.name = "wide", .size = 1024});
    spawn_crowd(ROWS, NULL);
    for (size_t i = 0; i < ROWS; i++)
        OK(tl_table_set(wide, NTH(i), NULL));
    for (size_t turn = 0; turn < 20; turn++) {
        const tl_id ids[2] = {NTH(turn * 211), NTH(ROWS - 1 - turn)};
        int *rows[2] = {writable(wide, ids[0]), writable(wide, ids[1])};
        *rows[0] = 1;
        OK(tl_db_begin(db, NULL));
        if (turn > 0) cr_assert_eq(tli_state_of(wide)->loans.pages.count, 2);
        *rows[0] = 2;
        *rows[1] = 2;
        OK(tl_db_rollback(db));
        cr_assert(int_at(wide, ids[0]) == 1 && int_at(wide, ids[1]) == 0);
    }
    int *all = tl_table_rows_mut(wide);
    OK(tl_db_begin(db, NULL));
    all[4321 * 256] = 2;
    OK(tl_db_rollback(db));
    cr_assert_eq(int_at(wide, NTH(4321)), 0);
}

// How long a mutable pointer lasts, and what comes of a write through one that has ended.
#include "db/db.h"
#include "db/picture.h"
#include "support/misuse.h"

enum { CROWD = 300 };

static tl_table *nodes;
static tl_index *by_weight;

// NTH(n) weighs n.
static void open_crowd(bool ordered) {
    nodes = add_nodes(db, TL_CASCADE);
    for (int n = 0; n < CROWD; n++)
        OK(tl_table_set(nodes, NTH(n), &(Node){.weight = n}));
    by_weight =
        tl_table_add_index(nodes, &(tl_index_desc){.fields = "weight", .unique = true, .ordered = ordered});
    cr_assert_not_null(by_weight);
}

static tl_id weighing(int weight) {
    return tl_index_find(by_weight, (tl_value[]){tl_int(weight)});
}

static void look_up(void) {
    SAME(weighing(3), NTH(3));
}

static void nest_transactions(void) {
    const bool inside = tl_db_busy(db);
    OK(tl_db_begin(db, "outer"));
    STEP("inner", put(units, B, 1));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_set_value(nodes, NTH(7), "weight", tl_int(-7)));
    OK(tl_db_rollback(db));
    if (inside) OK(tl_db_commit(db));
}

static void add_listeners(void) {
    static size_t events;
    OBSERVE(.table = nodes, .callback = count_event, .ctx = &events);
    cr_assert_not_null(tl_db_add_feed(db, nodes));
}

static void write_other_rows(void) {
    OK(tl_table_set_value(nodes, NTH(8), "weight", tl_int(-8)));
    OK(tl_link_add(tl_db_find_link(db, "nodes.parent"), NTH(9), NTH(8)));
    OK(tl_table_set(nodes, C, &(Node){.weight = -1}));
    OK(tl_entity_destroy(db, NTH(8)));
    spawn("d");
    OK(tl_entity_clone(db, D, NULL));
    OK(tl_entity_unlink(db, D));
}

static void write_this_row(void) {
    OK(tl_table_set_text(nodes, NTH(7), "name", "seven"));
}

static void copy_out(void) {
    tl_db *clipboard = tl_db_new(NULL);
    OK(tl_db_copy(clipboard, db, NULL));
    tl_db_free(clipboard);
}

// The write is in the index and the undo step, whichever way the pointer was got.
static void outlasts(void (*call)(void)) {
    for (int way = 0; way < 6; way++) {
        world_open();
        open_crowd(way % 2);
        const bool early = way < 3;
        if (!early) OK(tl_db_begin(db, "outer"));
        Node *row = way % 3 ? writable_node(nodes, NTH(7)) : (Node *)tl_table_rows_mut(nodes) + 7;
        call();
        if (!tl_db_busy(db)) OK(tl_db_begin(db, "outer"));
        row->weight = 1000;
        OK(tl_db_commit(db));
        SAME(weighing(1000), NTH(7));
        OK(tl_db_undo(db));
        SAME(weighing(7), NTH(7));
        world_close();
    }
}

Test(pointers, outlast_a_look_up) {
    outlasts(look_up);
}

Test(pointers, outlast_a_begin_and_an_inner_commit_or_rollback) {
    outlasts(nest_transactions);
}

Test(pointers, outlast_a_new_observer_or_feed) {
    outlasts(add_listeners);
}

Test(pointers, outlast_writes_to_other_rows) {
    outlasts(write_other_rows);
}

Test(pointers, outlast_a_set_of_their_row) {
    outlasts(write_this_row);
}

Test(pointers, outlast_a_copy_to_another_database) {
    outlasts(copy_out);
}

DB_TEST(pointers, from_a_table_that_no_one_watched_are_found_by_whoever_comes) {
    spawn_crowd(100000, hp);
    put(units, A, 1);
    int *row = writable(hp, NTH(77777));
    *row = 1;
    STEP("edit", *row = 2);
    OK(tl_db_undo(db));
    cr_assert_eq(*row, 1);

    row = writable(units, A);
    *row = 2;
    const tl_id observer = OBSERVE(.entity = A);
    *row = 3;
    OK(tl_db_flush(db));
    HEARD("~units.a=2>3");
    OK(tl_observer_remove(db, observer));

    tl_buffer changes;
    TL_QUERY_EACH (QUERY({.table = units, .access = TL_WRITE}), id, (int, unit))
        row = unit;
    OK(tl_db_record_changes(db, true));
    *row = 4;
    OK(tl_db_take_changes(db, &changes));
    cr_assert_not(tl_changes_empty(changes.data, changes.size));
    tl_buffer_free(&changes);
}

DB_TEST(pointers, outlast_a_new_index) {
    tl_table *ranks = tl_db_add_table(db, LAID_OUT({.name = "rank", .type = TL_I32}));
    put(ranks, A, 1);
    int *rank = writable(ranks, A);
    tl_index *index = tl_table_add_index(ranks, &(tl_index_desc){.fields = "rank"});
    *rank = 2;
    OK(tl_db_flush(db));
    SAME(tl_index_find(index, (tl_value[]){tl_int(2)}), A);
}

DB_TEST(pointers, writes_fall_on_the_right_side_of_each_begin) {
    spawn_crowd(CROWD, hp);
    int *rows = tl_table_rows_mut(hp);
    rows[0] = -1;
    OK(tl_db_begin(db, "outer"));
    rows[1] = -1;
    OK(tl_db_begin(db, NULL));
    rows[2] = -1;
    OK(tl_db_rollback(db));
    cr_assert(rows[0] == -1 && rows[1] == -1 && rows[2] == 2);
    rows[3] = -1;
    OK(tl_db_rollback(db));
    cr_assert(rows[0] == -1 && rows[1] == 1 && rows[3] == 3);
}

static void answer_in_a_transaction(const tl_event *event, void *ctx) {
    (void)ctx;
    STEP(NULL, put(mp, event->id, 1));
}

DB_TEST(pointers, outlast_the_transaction_of_a_callback) {
    put(units, A, 1);
    OBSERVE(.table = hp, .callback = answer_in_a_transaction);
    OBSERVE(.table = units);
    int *row = writable(units, A);
    put(hp, A, 1);
    *row = 2;
    OK(tl_db_flush(db));
    HEARD("~units.a=1>2");
}

DB_TEST(pointers, to_an_array_follow_a_loop_that_removes_rows_from_it) {
    spawn_crowd(CROWD, hp);
    OK(tl_db_begin(db, "wound"));
    int *rows = tl_table_rows_mut(hp);
    for (size_t i = CROWD; i--;) {
        rows[i] -= 1000;
        if (i % 3 == 0) OK(tl_table_remove(hp, tl_table_ids(hp)[i]));
        if (i % 3 == 1) OK(tl_entity_destroy(db, tl_table_ids(hp)[i]));
    }
    OK(tl_db_commit(db));
    OK(tl_db_undo(db));
    for (int n = 0; n < CROWD; n++)
        cr_assert_eq(int_at(hp, NTH(n)), n);
}

DB_TEST(pointers, a_look_up_compares_only_the_new_and_the_recent) {
    open_crowd(false);
    Node *first = writable_node(nodes, NTH(0));
    look_up();
    for (int n = 1; n < TLI_RECENT_LOANS; n++)
        writable_node(nodes, NTH(n));
    first->weight = 1000;
    SAME(weighing(1000), NTH(0));
    writable_node(nodes, NTH(TLI_RECENT_LOANS));
    first->weight = 2000;
    SAME(weighing(2000), NIL);
    writable_node(nodes, NTH(0));
    SAME(weighing(2000), NTH(0));
    Node *rows = tl_table_rows_mut(nodes);
    for (int weight = 3000; weight < 3002; weight++) {
        rows[0].weight = weight;
        OK(tl_db_settle(db));
        SAME(weighing(weight), NTH(0));
    }
}

DB_TEST(pointers, a_key_that_an_unseen_write_has_freed_can_be_taken) {
    open_crowd(false);
    Node *rows = tl_table_rows_mut(nodes);
    look_up();
    rows[0].weight = 1000;
    writable_node(nodes, NTH(100))->weight = 0;
    SAME(weighing(0), NTH(100));
    OK(tl_db_flush(db));
}

DB_TEST(pointers, a_destroy_does_not_cascade_along_a_reference_that_an_unseen_write_has_changed) {
    open_crowd(false);
    OK(tl_link_add(tl_db_find_link(db, "nodes.parent"), NTH(1), NTH(0)));
    OK(tl_link_add(tl_db_find_link(db, "nodes.parent"), NTH(2), NTH(1)));
    Node *rows = tl_table_rows_mut(nodes);
    look_up();
    rows[2].parent = NTH(5);
    OK(tl_entity_destroy(db, NTH(0)));
    cr_assert(!tl_entity_alive(db, NTH(1)) && tl_entity_alive(db, NTH(2)));
    OK(tl_db_flush(db));
}

/* ---- After the end ---- */

static Node *ended_rows(void) {
    TOLERATE_MISUSE();
    Node *rows = tl_table_rows_mut(nodes);
    OK(tl_db_flush(db));
    return rows;
}

DB_TEST(late_writes, are_named_by_the_check_and_mended_by_a_save) {
    open_crowd(false);
    Node *rows = ended_rows();
    rows[5].weight = 1000;
    FAILS(tl_db_check(db), TL_ERR_FORMAT, text_of(NTH(5)));
    FAILED(TL_ERR_FORMAT, "pointer that had ended");
    rows[6].parent = NTH(5);
    FAILS(tl_db_check(db), TL_ERR_FORMAT, text_of(NTH(6)));
    tl_buffer file;
    OK(tl_db_save_memory(db, &file));
    SAME(weighing(1000), NTH(5));
    OK(tl_db_load_memory(db, file.data, file.size));
    SAME(node_at(nodes, NTH(6))->parent, NTH(5));
    tl_buffer_free(&file);
}

DB_TEST(late_writes, that_break_a_rule_fail_the_save_until_the_row_is_set) {
    open_crowd(true);
    tl_buffer file;
    ended_rows()[5].weight = 6;
    FAILS(tl_db_save_memory(db, &file), TL_ERR_CONFLICT, "weight '6'");
    OK(tl_table_set_value(nodes, NTH(5), "weight", tl_int(-5)));
    ended_rows()[5].parent = E;
    FAILS(tl_db_save_memory(db, &file), TL_ERR_CONFLICT, text_of(E));
    OK(tl_table_set_value(nodes, NTH(5), "parent", tl_null()));
    OK(tl_db_save_memory(db, &file));
    tl_buffer_free(&file);
}

// Whatever they do to the keys, the indexes hold just the table's rows once those have been set again.
DB_TEST(late_writes, never_corrupt_an_index) {
    TOLERATE_MISUSE();
    tl_table *ranks = tl_db_add_table(db, LAID_OUT({.name = "rank", .type = TL_I32}));
    tl_index *plain = tl_table_add_index(ranks, &(tl_index_desc){.fields = "rank"});
    tl_index *ordered = tl_table_add_index(ranks, &(tl_index_desc){.fields = "rank", .ordered = true});
    uint64_t state = 1;
    for (int round = 0; round < 200; round++) {
        const size_t spread = round % 2 ? 3 : 1000;
        for (int n = 0; n < 40; n++)
            put(ranks, NTH(n), (int)random_below(&state, round % 4 < 2 ? 3 : 1000));
        OK(tl_db_shrink(db)); // so that the indexes have no room to spare
        int *rows = tl_table_rows_mut(ranks);
        OK(tl_db_flush(db));
        for (size_t left = random_below(&state, 60); left; left--)
            rows[random_below(&state, 40)] = (int)random_below(&state, spread);
        OK(tl_db_begin(db, NULL));
        for (size_t left = 40; left; left--) {
            const tl_id id = NTH(random_below(&state, 40));
            if (random_below(&state, 4)) put(ranks, id, (int)random_below(&state, 3));
            if (!random_below(&state, 4)) (void)tl_table_remove(ranks, id);
        }
        OK(round % 3 ? tl_db_rollback(db) : tl_db_commit(db));
        for (size_t i = 0; i < tl_table_count(ranks); i++)
            put(ranks, tl_table_ids(ranks)[i], -1);
        cr_assert_eq(tl_index_find_all(plain, (tl_value[]){tl_int(-1)}, NULL, 0), tl_table_count(ranks));
        cr_assert_eq(tl_index_range(ordered, NULL, NULL, 0), tl_table_count(ranks));
        OK(tl_db_check(db));
    }
}

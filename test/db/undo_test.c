// Undo and redo: steps, amending, the budget, and what observers hear and write.
#include "db/db.h"
#include "db/picture.h"

#define HISTORY_IS(taken, all)                                                                               \
    cr_assert(tl_db_history(db).done == (taken) && tl_db_history(db).steps == (all))

DB_TEST(undo, only_an_outermost_label_that_changes_something_makes_a_step) {
    char label[] = "first";
    STEP(label, *label = '#'; STEP("inner", put(units, A, 1)));
    STEP(NULL, STEP("inner", put(units, B, 1)));
    STEP("nothing", put(units, A, 2), put(units, A, 1));
    STEP("second", put(units, A, 2), put(units, A, 3));
    HISTORY_IS(2, 2);
    READS(tl_db_step(db, 0).label, "first");
    READS(tl_db_step(db, 1).label, "second");
    cr_assert(tl_db_step(db, 0).changes == 2 && tl_db_step(db, 1).changes == 1 && !tl_db_step(db, 2).label);
    cr_assert_eq(tl_db_step(db, 0).bytes + tl_db_step(db, 1).bytes, tl_db_history(db).bytes);
}

DB_TEST(undo, steps_go_back_and_forth_and_a_new_one_ends_the_redo_list) {
    FAILS(tl_db_undo(db), TL_ERR_NOT_FOUND, "undo");
    STEP("add", put(units, A, 1));
    STEP("edit", *writable(units, A) = 2);
    FAILS(tl_db_redo(db), TL_ERR_NOT_FOUND, "redo");
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(units, A), 1);
    OK(tl_db_undo(db));
    READS(living(), "");
    OK(tl_db_redo(db));
    put(units, B, 1);
    HISTORY_IS(1, 2);
    STEP("other", put(units, A, 3));
    HISTORY_IS(2, 2);
    OK(tl_db_clear_history(db));
    cr_assert(!tl_db_history(db).steps && !tl_db_history(db).bytes && int_at(units, A) == 3);
}

// Destroys and restores a subtree that outsiders link to, among other rows. Returns the size of the step.
static size_t undo_a_subtree(size_t others) {
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    tl_link *likes = LINK("likes"), *children = tl_db_find_link(db, "children");
    for (size_t n = 0; n < others; n++)
        if (tl_table_set(nodes, NTH(n), NULL)) cr_assert_fail("%s", tl_last_error());
    plant(nodes, "r pr ar qr ba ca x y");
    join(likes, "xp xb xq xa yc xc yb by");
    STEP("delete", OK(tl_entity_destroy(db, A)));
    for (int round = 0; round < 2; round++) {
        if (round) OK(tl_db_redo(db));
        READS(living(), "pqrxy");
        OK(tl_db_undo(db));
        READS(targets(children, ID('r')), "paq");
        READS(targets(children, A), "bc");
        READS(targets(likes, ID('x')), "pbqac");
        READS(targets(tl_link_inverse(likes), C), "yx");
        READS(text_at(nodes, node_named(nodes, "b"), "tags"), "[\"b\"]");
    }
    return tl_db_history(db).bytes;
}

DB_TEST(undo, a_subtree_comes_back_at_a_cost_that_ignores_the_other_rows) {
    const size_t alone = undo_a_subtree(0);
    world_close();
    world_open();
    cr_assert_eq(undo_a_subtree(100000), alone);
    cr_assert_lt(alone, 8192);
}

DB_TEST(undo, every_kind_of_change_survives_each_failed_allocation) {
    tl_table *nodes = add_nodes(db, TL_UNLINK), *table = samples();
    tl_table *time = tl_db_add_resource(db, &(tl_table_desc){.name = "time", .size = sizeof(int)});
    tl_link *likes = LINK("likes", .data_size = sizeof(int)), *spouse = LINK("spouse", .kind = TL_ONE_TO_ONE);
    plant(nodes, "c dc ec");
    join(likes, "ac ad ae be bd");
    join(spouse, "ab cd");
    const picture before = picture_of(db);
    OK(tl_db_begin(db, "all"));
    put(time, NIL, 3);
    OK(tl_table_set_text(table, A, "drops", "[{\"item\":\"new\"}]"));
    OK(tl_link_move(likes, A, E, C));
    OK(tl_link_set(likes, B, D, &(int){5}));
    join(spouse, "ad");
    OK(tl_entity_move(db, B, units, NULL));
    OK(tl_entity_destroy(db, C));
    OK(tl_entity_clone(db, A, NULL));
    OK(tl_db_commit(db));
    const picture after = picture_of(db);
    OBSERVE(.callback = count_event, .ctx = &(size_t){0});
    OK(tl_db_shrink(db));
    STARVE_DB(tl_db_undo(db));
    LOOKS_LIKE(db, before);
    OK(tl_db_shrink(db));
    STARVE_DB(tl_db_redo(db));
    LOOKS_LIKE(db, after);
}

DB_TEST(undo, swapped_keys_and_reversed_parents_are_restored) {
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    plant(nodes, "a ba");
    const picture before = picture_of(db);
    OK(tl_db_begin(db, "swap"));
    OK(tl_table_set(nodes, B, &(Node){.name = "spare"}));
    OK(tl_table_set(nodes, A, &(Node){.name = "b", .parent = B}));
    OK(tl_table_set_text(nodes, B, "name", "a"));
    OK(tl_db_commit(db));
    const picture after = picture_of(db);
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, before);
    OK(tl_db_redo(db));
    LOOKS_LIKE(db, after);
}

DB_TEST(undo, members_without_a_field_are_left_alone) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a");
    STEP("scratch", writable_node(nodes, A)->scratch = 1);
    HISTORY_IS(0, 0);
    STEP("both", OK(tl_table_set(nodes, A, &(Node){.weight = 2, .scratch = 2})));
    OK(tl_db_undo(db));
    cr_assert(node_at(nodes, A)->weight == 0 && node_at(nodes, A)->scratch == 2);
}

static void drag(const char *label, int value) {
    OK(tl_db_begin(db, label));
    put(units, A, value);
    OK(tl_db_amend(db));
}

DB_TEST(undo, a_drag_is_one_step_that_does_not_grow) {
    put(units, A, 0);
    OBSERVE(.table = units, .callback = count_event, .ctx = &(size_t){0});
    STEP("drag", put(units, A, 1));
    drag("drag", 2);
    const size_t bytes = tl_db_history(db).bytes;
    for (int n = 3; n <= 200; n++)
        drag("drag", n);
    HISTORY_IS(1, 1);
    cr_assert(tl_db_history(db).bytes == bytes && tl_db_step(db, 0).changes == 1);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(units, A), 0);
    OK(tl_db_redo(db));
    cr_assert_eq(int_at(units, A), 200);
}

DB_TEST(undo, an_amend_starts_a_step_after_another_label_or_an_undo) {
    drag("drag", 1);
    drag("turn", 2);
    HISTORY_IS(2, 2);
    OK(tl_db_undo(db));
    drag("drag", 3);
    HISTORY_IS(2, 2);
    OK(tl_db_undo(db));
    OK(tl_db_redo(db));
    drag("drag", 4);
    HISTORY_IS(3, 3);
}

DB_TEST(undo, a_drag_whose_first_move_changes_nothing_does_not_join_the_one_before) {
    put(units, A, 0);
    for (int drag = 0; drag < 2; drag++) {
        STEP("drag", put(units, A, 10 * drag));
        for (int move = 1; move <= 10; move++) {
            OK(tl_db_begin(db, "drag"));
            put(units, A, 10 * drag + move);
            OK(tl_db_amend(db));
            STEP("hover", put(units, A, 10 * drag + move));
        }
    }
    HISTORY_IS(2, 2);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(units, A), 10);
}

DB_TEST(undo, an_amend_does_not_swallow_a_write_from_outside) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a");
    STEP("drag", writable_node(nodes, A)->weight = 1);
    OK(tl_table_set_text(nodes, A, "name", "outside"));
    OK(tl_db_begin(db, "drag"));
    writable_node(nodes, A)->weight = 2;
    OK(tl_db_amend(db));
    OK(tl_db_undo(db));
    READS(text_at(nodes, A, "weight"), "0");
    READS(text_at(nodes, A, "name"), "outside");
}

static tl_status amend_name(tl_table *nodes, const char *name) {
    tl_status status = tl_db_begin(db, "type");
    if (status) return status;
    if (!(status = tl_table_set_text(nodes, A, "name", name))) return tl_db_amend(db);
    OK(tl_db_rollback(db));
    return status;
}

DB_TEST(undo, an_amend_survives_each_failed_allocation) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    STEP("type", plant(nodes, "a"));
    STARVE_DB(amend_name(nodes, "ab"));
    STARVE_DB(amend_name(nodes, "abc"));
    OK(tl_db_undo(db));
    READS(living(), "");
    OK(tl_db_redo(db));
    SAME(node_named(nodes, "abc"), A);
}

DB_TEST(undo, the_budget_forgets_the_oldest_steps_but_not_the_last_or_those_to_redo) {
    cr_assert_eq(tl_db_history(db).budget, (size_t)64 << 20);
    put(units, A, 0);
    STEP("edit", put(units, A, 1));
    const size_t each = tl_db_history(db).bytes;
    OK(tl_db_limit_history(db, 5 * each));
    for (int n = 2; n <= 100; n++)
        STEP("edit", put(units, A, n));
    const tl_history full = tl_db_history(db);
    cr_assert(full.bytes <= full.budget && full.bytes + tl_db_step(db, 0).bytes > full.budget);
    OK(tl_db_undo(db));
    OK(tl_db_undo(db));
    OK(tl_db_limit_history(db, 0));
    HISTORY_IS(1, 3);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(units, A), 97);
}

DB_TEST(undo, a_step_counts_its_text_and_gives_it_back) {
    static char text[100000];
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    memset(text, 'x', sizeof text - 1);
    OK(tl_table_set(nodes, A, &(Node){.name = text}));
    STEP("delete", OK(tl_table_remove(nodes, A)));
    cr_assert_geq(tl_db_history(db).bytes, sizeof text);
    const size_t held = memory.bytes;
    OK(tl_db_clear_history(db));
    cr_assert_geq(held - memory.bytes, sizeof text);
}

static void log_origin(const tl_event *event, void *ctx) {
    static char *const origins[] = {[TL_BY_EDIT] = "edit", [TL_BY_UNDO] = "undo", [TL_BY_REDO] = "redo"};
    (void)ctx;
    log_event(event, origins[event->origin]);
}

DB_TEST(undo, observers_hear_where_a_change_came_from) {
    OBSERVE(.entity = A, .outlive = true, .callback = log_origin);
    STEP("add", put(units, A, 1));
    OK(tl_db_undo(db));
    OK(tl_db_redo(db));
    put(units, A, 2);
    HEARD("edit+a edit+units.a=1 undo-units.a=1 undo!a redo+a redo+units.a=1 edit~units.a=1>2");
}

// Keeps mp at twice the unit's value; with a `ctx`, only in answer to edits.
static void derive(const tl_event *event, void *ctx) {
    if (event->after && (!ctx || event->origin == TL_BY_EDIT))
        put(mp, event->id, 2 * *(const int *)event->after);
}

DB_TEST(undo, answers_to_a_commit_join_its_step) {
    OBSERVE(.table = units, .callback = derive, .ctx = db);
    put(units, A, 1);
    STEP("edit", put(units, A, 2));
    HISTORY_IS(1, 1);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(mp, A), 2);
    OK(tl_db_redo(db));
    cr_assert_eq(int_at(mp, A), 4);
}

static void count_in_a_step(const tl_event *event, void *ctx) {
    (void)event;
    STEP("answer", put(items, E, ++*(int *)ctx));
}

DB_TEST(undo, answers_to_an_undo_do_not_end_the_redo_list) {
    int count = 0;
    OBSERVE(.table = units, .callback = derive);
    STEP("add", put(units, A, 1));
    STEP("edit", put(units, A, 2));
    OBSERVE(.table = units, .callback = count_in_a_step, .ctx = &count);
    OK(tl_db_undo(db));
    HISTORY_IS(1, 2);
    OK(tl_db_redo(db));
    cr_assert(int_at(mp, A) == 4 && int_at(items, E) == 2);
}

DB_TEST(undo, a_source_is_not_restored_and_a_release_is_not_a_step) {
    put(units, A, 1), put(units, B, 1);
    OK(tl_source_bind(db, units, A));
    OK(tl_source_bind(db, items, B));
    STEP("delete", OK(tl_entity_destroy(db, A)));
    tl_source_release(db, items);
    OK(tl_db_flush(db));
    OK(tl_db_undo(db));
    READS(living(), "a");
    SAME(tl_source_entity(db, units), NIL);
}

DB_TEST(undo, a_long_stroke_is_amended_at_a_cost_that_follows_each_move) {
    const size_t rows = 1000;
    spawn_crowd(rows, hp);
    for (size_t move = 0; move < 2 * rows; move++)
        if (tl_db_begin(db, "paint") || tl_table_set(hp, NTH(move % rows), &(int){-1 - (int)move}) ||
            tl_db_amend(db))
            cr_assert_fail("%s", tl_last_error());
    cr_assert_eq(db->txn.history.remembered, rows, "the next move would go over the whole step again");
    OK(tl_db_shrink(db));
    OK(tl_db_begin(db, "paint"));
    put(hp, NTH(0), 5);
    OK(tl_db_amend(db));
    HISTORY_IS(1, 1);
    cr_assert_eq(tl_db_step(db, 0).changes, rows);
    STEP("other", put(hp, NTH(7), 1), put(hp, NTH(7), 2));
    cr_assert_eq(tl_db_step(db, 1).changes, 1);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(hp, NTH(7)), -8 - (int)rows);
    OK(tl_db_undo(db));
    cr_assert_eq(int_at(hp, NTH(7)), 7);
}

DB_TEST(undo, text_that_steps_leave_alone_does_not_use_up_the_budget) {
    static char text[100000];
    memset(text, 'x', sizeof text - 1);
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    OK(tl_table_set(nodes, A, &(Node){.name = text}));
    OK(tl_db_limit_history(db, 10 * sizeof text));
    for (int weight = 1; weight <= 200; weight++)
        STEP("weigh", OK(tl_table_set_value(nodes, A, "weight", tl_int(weight))));
    HISTORY_IS(200, 200);

    // Text that only the history keeps alive still counts.
    for (int weight = 1; weight <= 200; weight++) {
        text[weight] = 'y';
        OK(tl_table_set_text(nodes, A, "name", text));
        STEP("weigh", OK(tl_table_set_value(nodes, A, "weight", tl_int(weight))));
    }
    cr_assert_lt(tl_db_history(db).steps, 40);
}

DB_TEST(undo, an_edit_beside_a_long_list_takes_a_share_of_it_and_does_not_read_it_all) {
    enum { TAGS = 1000 };
    static const char *tags[TAGS];
    static char text[1000000];
    for (size_t i = 0; i < TAGS; i++)
        tags[i] = "tag";
    tags[1] = memset(text, 'x', sizeof text - 1); // only a walk of the whole list would meet it
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    OK(tl_table_set(nodes, A, &(Node){.name = "a", .tags = {tags, TAGS}}));
    STEP("weigh", OK(tl_table_set_value(nodes, A, "weight", tl_int(1))));
    cr_assert_gt(tl_db_step(db, 0).bytes, sizeof tags);
    cr_assert_lt(tl_db_step(db, 0).bytes, sizeof text / 10);
    STEP("untag", OK(tl_table_set_text(nodes, A, "tags", "[]")));
    cr_assert_gt(tl_db_step(db, 1).bytes, sizeof text);
}

static const char *labels(void) {
    static char text[64];
    size_t length = 0;
    for (size_t number = 0; number <= tl_db_history(db).steps; number++) {
        if (number == tl_db_history(db).done) text[length++] = '|';
        const char *label = tl_db_step(db, number).label;
        text[length++] = *(label ? label : "");
    }
    return text;
}

DB_TEST(undo, a_blocked_step_can_be_passed_over_or_dropped) {
    STEP("a", put(units, A, 1));
    STEP("b is longer", put(units, B, 1), put(hp, B, 2));
    STEP("c", put(units, C, 1));
    const uint64_t serial = tl_db_step(db, 0).serial;
    put(units, C, 2);
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "'c'");
    OK(tl_db_undo_step(db, 0));
    READS(living(), "bc");
    READS(labels(), "bc|a");
    cr_assert_eq(tl_db_step(db, 2).serial, serial);
    OK(tl_db_drop_step(db, 1));
    OK(tl_db_undo(db));
    READS(labels(), "|ba");
    OK(tl_db_redo_step(db, 1));
    READS(living(), "ac");
    READS(labels(), "a|b");
    cr_assert_eq(tl_db_step(db, 0).bytes + tl_db_step(db, 1).bytes, tl_db_history(db).bytes);
    OK(tl_db_clear_history(db));
    STEP("d", put(units, D, 1));
    cr_assert_gt(tl_db_step(db, 0).serial, serial + 2);
}

DB_TEST(undo, a_step_is_only_undone_if_done_and_redone_if_undone) {
    STEP("a", put(units, A, 1));
    STEP("b", put(units, B, 1));
    OK(tl_db_undo_step(db, 0));
    FAILS(tl_db_undo_step(db, 1), TL_ERR_NOT_FOUND, "'a' is undone");
    FAILS(tl_db_redo_step(db, 0), TL_ERR_NOT_FOUND, "is done");
    FAILS(tl_db_drop_step(db, 2), TL_ERR_NOT_FOUND, "no step 2");
}

DB_TEST(undo, a_step_that_a_later_one_builds_on_conflicts_and_keeps_its_place) {
    STEP("a", put(units, A, 1));
    STEP("b", put(hp, A, 1));
    FAILS(tl_db_undo_step(db, 0), TL_ERR_CONFLICT, "'a'");
    READS(labels(), "ab|");
    STEP("c", put(hp, A, 2));
    for (int step = 0; step < 3; step++)
        OK(tl_db_undo(db));
    READS(living(), "");
}

// Each step has an entity of its own, with text, a list and edges, so the steps commute.
DB_TEST(undo, steps_stay_whole_in_any_order) {
    enum { STEPS = 12 };
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    tl_link *likes = LINK("likes");
    char names[STEPS][STEPS + 1] = {0};
    spawn("x");
    for (size_t n = 0; n < STEPS; n++) {
        memset(names[n], 'a' + (int)n, n + 1);
        OK(tl_table_set(nodes, NTH(n), NULL));
        OK(tl_table_set_text(nodes, NTH(n), "tags[0]", names[n]));
        OK(tl_link_add(likes, NTH(n), ID('x')));
        STEP(names[n], OK(tl_entity_destroy(db, NTH(n))));
    }
    uint64_t state = 1;
    for (int round = 0; round < 400; round++) {
        const size_t number = random_below(&state, tl_db_history(db).steps);
        const size_t n = strlen(tl_db_step(db, number).label) - 1;
        const bool done = number < tl_db_history(db).done;
        if (round % 50 == 49) {
            OK(tl_db_drop_step(db, number));
            continue;
        }
        OK(done ? tl_db_undo_step(db, number) : tl_db_redo_step(db, number));
        cr_assert_eq(tl_link_has(likes, NTH(n), ID('x')), done);
        if (done) READS(text_at(nodes, NTH(n), "tags[0]"), names[n]);
    }
}

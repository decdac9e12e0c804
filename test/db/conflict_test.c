// Undo and redo among writes from outside the history, and among transient data.
#include "db/link/link.h"
#include "db/picture.h"

#define CONFLICTS(call, words)                                                                               \
    do {                                                                                                     \
        const picture content = picture_of(db);                                                              \
        const tl_history history = tl_db_history(db);                                                        \
        FAILS(call, TL_ERR_CONFLICT, words);                                                                 \
        check_unchanged(&content, history);                                                                  \
    } while (0)

DB_TEST(conflict, a_row_changed_outside_blocks_the_whole_step_until_it_is_restored) {
    put(units, A, 1), put(units, B, 1), put(units, C, 1);
    STEP("edit", put(units, A, 2), put(units, B, 2), put(units, C, 2));
    *writable(units, B) = 3;
    OBSERVE(.table = units, .entity = A);
    OBSERVE(.table = units, .entity = C);
    CONFLICTS(tl_db_undo(db), text_of(B));
    HEARD("");
    put(units, B, 2);
    OK(tl_db_undo(db));
    OK(tl_table_remove(units, B));
    CONFLICTS(tl_db_redo(db), "units");
}

DB_TEST(conflict, only_the_same_field_conflicts) {
    tl_table *table = samples();
    STEP("edit", OK(tl_table_set_text(table, A, "", "{\"i8\":1,\"best\":{\"item\":\"new\"}}")));
    OK(tl_table_set_text(table, A, "text", "outside"));
    OK(tl_db_undo(db));
    READS(text_at(table, A, "best.item"), "key");
    READS(text_at(table, A, "text"), "outside");
    OK(tl_table_set_text(table, A, "i8", "5"));
    CONFLICTS(tl_db_redo(db), "i8");
}

DB_TEST(conflict, an_entity_does_not_go_while_something_outside_depends_on_it) {
    tl_link *likes = LINK("likes");
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    plant(nodes, "b");
    STEP("add", put(units, A, 1));
    put(hp, A, 1);
    CONFLICTS(tl_db_undo(db), text_of(A));
    OK(tl_table_remove(hp, A));
    join(likes, "ba");
    CONFLICTS(tl_db_undo(db), "likes");
    OK(tl_link_clear(likes, B));
    plant(nodes, "ba");
    CONFLICTS(tl_db_undo(db), "nodes.parent");
    plant(nodes, "b");
    OK(tl_db_undo(db));
    READS(living(), "b");
}

DB_TEST(conflict, an_id_or_key_that_is_taken_again_blocks_a_return) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a");
    STEP("delete", OK(tl_entity_destroy(db, A)));
    spawn("a");
    CONFLICTS(tl_db_undo(db), text_of(A));
    OK(tl_entity_destroy(db, A));
    OK(tl_table_set(nodes, B, &(Node){.name = "a"}));
    CONFLICTS(tl_db_undo(db), "name");
}

DB_TEST(conflict, a_row_does_not_return_to_a_dead_owner_or_beside_another_record) {
    put(units, A, 1), put(hp, A, 1);
    STEP("out", OK(tl_entity_move(db, A, NULL, NULL)); OK(tl_table_remove(hp, A)));
    put(items, A, 1);
    CONFLICTS(tl_db_undo(db), text_of(A));
    OK(tl_entity_destroy(db, A));
    CONFLICTS(tl_db_undo(db), text_of(A));
}

DB_TEST(conflict, a_reference_does_not_return_to_a_dead_target_or_into_a_cycle) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a ba");
    STEP("cut", plant(nodes, "b"));
    plant(nodes, "ab");
    CONFLICTS(tl_db_undo(db), "parent");
    OK(tl_entity_destroy(db, A));
    CONFLICTS(tl_db_undo(db), "parent");
}

DB_TEST(conflict, an_edge_does_not_return_over_another_or_into_a_cycle) {
    tl_link *under = LINK("under", .kind = TL_MANY_TO_ONE, .acyclic = true);
    spawn("abc");
    join(under, "ab");
    STEP("cut", OK(tl_link_clear(under, A)));
    join(under, "ac");
    CONFLICTS(tl_db_undo(db), "under");
    OK(tl_link_clear(under, A));
    join(under, "ba");
    CONFLICTS(tl_db_undo(db), "under");
    OK(tl_entity_destroy(db, B));
    CONFLICTS(tl_db_undo(db), "under");
}

DB_TEST(conflict, an_edge_changed_outside_conflicts_and_its_neighbours_do_not) {
    tl_link *likes = LINK("likes", .data_size = sizeof(int));
    spawn("abcde");
    join(likes, "ab ac ad");
    STEP("edit", OK(tl_link_remove(likes, A, C)); join(likes, "ea"));
    OK(tl_link_set(likes, E, A, &(int){1}));
    CONFLICTS(tl_db_undo(db), "likes");
    OK(tl_link_set(likes, E, A, NULL));
    OK(tl_entity_destroy(db, D));
    OK(tl_db_undo(db));
    READS(targets(likes, A), "bc");
}

static tl_table *selected, *widgets;
static tl_link *hovers;

static void add_transients(tl_on_destroy policy) {
    selected =
        tl_db_add_attribute(db, &(tl_table_desc){.name = "selected", .size = sizeof(int), .transient = true});
    widgets = tl_db_add_table(
        db, &(tl_table_desc){.name = "widgets",
                             .transient = true,
                             FIELD_LIST({.name = "shows", .type = TL_REF, .on_target_destroy = policy})});
    hovers = LINK("hovers", .transient = true, .on_target_destroy = policy);
}

DB_TEST(conflict, transient_data_makes_no_step_and_is_not_restored) {
    add_transients(TL_UNLINK);
    tl_link *likes = LINK("likes");
    spawn("ab");
    STEP("select", put(selected, A, 1); join(hovers, "ab"); OK(tl_table_set(widgets, C, (tl_id[]){A}));
         put(hp, C, 1); join(likes, "ca bc"));
    cr_assert_eq(tl_db_history(db).steps, 0);
    STEP("delete", OK(tl_entity_destroy(db, A)); OK(tl_entity_destroy(db, C)));
    cr_assert_eq(tl_db_step(db, 0).changes, 1);
    OK(tl_db_undo(db));
    READS(living(), "ab");
    cr_assert(!tl_table_count(selected) && !tl_link_has(hovers, A, B) &&
              !tl_table_count(tl_link_table(likes)));
}

static void undo_under_transients(tl_on_destroy policy) {
    add_transients(policy);
    tl_link *likes = LINK("likes");
    spawn("b");
    STEP("add", put(units, A, 1));
    put(selected, A, 1);
    join(hovers, "ba ab");
    OK(tl_table_set(widgets, C, (tl_id[]){A}));
    join(likes, "ca");
    OBSERVE(.table = selected);
    STARVE_DB(tl_db_undo(db));
    HEARD("-selected.a=1");
    cr_assert(!tl_entity_alive(db, A) && tl_entity_alive(db, B));
    cr_assert(!tl_table_has(widgets, C) || !value_at(widgets, C, "shows").type);
    OK(tl_db_redo(db));
}

DB_TEST(conflict, transient_data_goes_with_an_entity_that_is_undone) {
    undo_under_transients(TL_UNLINK);
}

DB_TEST(conflict, a_transient_restriction_does_not_block_an_undo) {
    undo_under_transients(TL_RESTRICT);
}

DB_TEST(conflict, a_transient_cascade_takes_only_transient_entities) {
    undo_under_transients(TL_CASCADE);
    READS(living(), "ab");
}

DB_TEST(conflict, a_transient_edge_between_saved_ones_does_not_disturb_their_order) {
    add_transients(TL_UNLINK);
    tl_link *likes = LINK("likes");
    spawn("abd");
    OK(tl_table_set(widgets, C, NULL));
    join(likes, "ab ac ad");
    STEP("cut", OK(tl_link_remove(likes, A, B)));
    OK(tl_entity_destroy(db, C));
    OK(tl_db_undo(db));
    READS(targets(likes, A), "bd");
}

DB_TEST(conflict, a_stretch_of_transient_edges_is_remembered_until_its_end_goes_or_an_edge_is_placed) {
    add_transients(TL_UNLINK);
    tl_link *likes = LINK("likes");
    spawn("abcdefg");
    OK(tl_table_set(widgets, ID('x'), NULL));
    join(likes, "ab ac ad ax ae af");
    OK(tl_db_begin(db, "cut"));
    OK(tl_link_remove(likes, A, D));
    SAME(likes->edges->transient_runs[0].past, E);
    OK(tl_link_remove(likes, A, E));
    OK(tl_link_remove(likes, A, C));
    join(likes, "ag");
    OK(tl_link_move(likes, A, ID('g'), ID('f')));
    OK(tl_link_remove(likes, A, B));
    OK(tl_db_commit(db));
    OK(tl_entity_destroy(db, ID('x')));
    OK(tl_db_undo(db));
    READS(targets(likes, A), "bcdef");
}

DB_TEST(conflict, sent_events_stay_out_of_the_history) {
    tl_table *hits = tl_db_add_events(db, &(tl_table_desc){.name = "hits", .size = sizeof(int)});
    STEP("hit", put(units, A, 1); OK(tl_table_add(hits, NULL, NULL)));
    OK(tl_db_flush(db));
    OK(tl_db_undo(db));
    OK(tl_db_redo(db));
    cr_assert_eq(tl_table_count(hits), 0);
}

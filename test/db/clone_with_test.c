// Clones whose ids and keys the caller chooses.
#include <stdio.h>

#include "db/picture.h"

static tl_table *nodes;

static void plant_tree(void) {
    nodes = add_nodes(db, TL_CASCADE);
    plant(nodes, "e ae ba ca");
}

// Gives a node its name twice, unless that is the name at `ctx`.
static tl_status rename_copy(tl_table *table, tl_id copy, tl_id original, void *ctx) {
    if (table != nodes) return TL_OK;
    const char *name = node_at(nodes, copy)->name;
    cr_assert_str_eq(name, node_at(nodes, original)->name);
    if (ctx && strcmp(name, ctx) == 0) return TL_OK;
    char twice[8];
    (void)snprintf(twice, sizeof twice, "%s%s", name, name);
    return tl_table_set_text(nodes, copy, "name", twice);
}

static tl_status refuse_copy(tl_table *table, tl_id copy, tl_id original, void *ctx) {
    (void)table, (void)copy, (void)original, (void)ctx;
    tl_set_error(TL_ERR_LIMIT, "no more trees");
    return TL_ERR_LIMIT;
}

DB_TEST(clone_with, gives_every_copy_a_key_of_its_own) {
    plant_tree();
    put(hp, B, 7);
    OK(tl_link_move(tl_db_find_link(db, "children"), A, C, B));
    tl_id copy = NIL;
    FAILS(tl_entity_clone(db, A, &copy), TL_ERR_EXISTS, "name 'a'");
    STARVE_DB(tl_entity_clone_with(db, A, &(tl_clone_desc){.edit = rename_copy}, &copy));
    SAME(copy, node_named(nodes, "aa"));
    SAME(node_at(nodes, copy)->parent, E);
    SAME(node_at(nodes, node_named(nodes, "bb"))->parent, copy);
    SAME(tl_link_target(tl_db_find_link(db, "children"), copy), node_named(nodes, "cc"));
    cr_assert_eq(int_at(hp, node_named(nodes, "bb")), 7);
}

DB_TEST(clone_with, is_one_change_to_observers_and_to_undo) {
    plant_tree();
    const picture before = picture_of(db);
    size_t events = 0;
    OBSERVE(.table = nodes, .callback = count_event, .ctx = &events);
    STEP("copy", OK(tl_entity_clone_with(db, A, &(tl_clone_desc){.edit = rename_copy}, NULL)));
    cr_assert_eq(events, 3);
    const picture after = picture_of(db);
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, before);
    OK(tl_db_redo(db));
    LOOKS_LIKE(db, after);
}

DB_TEST(clone_with, is_taken_back_if_a_key_still_repeats_or_the_callback_fails) {
    plant_tree();
    const picture before = picture_of(db);
    FAILS(tl_entity_clone_with(db, A, &(tl_clone_desc){.edit = rename_copy, .ctx = "c"}, NULL), TL_ERR_EXISTS,
          "name 'c'");
    FAILS(tl_entity_clone_with(db, A, &(tl_clone_desc){.edit = refuse_copy}, NULL), TL_ERR_LIMIT,
          "no more trees");
    LOOKS_LIKE(db, before);
    FAILS(tl_table_set_text(nodes, B, "name", "c"), TL_ERR_EXISTS, "name 'c'");
}

DB_TEST(clone_with, takes_an_unused_id_and_refuses_one_that_is_alive) {
    put(units, A, 1);
    put(units, B, 2);
    FAILS(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = B}, NULL), TL_ERR_EXISTS, text_of(B));
    FAILS(tl_entity_clone_with(db, A, NULL, NULL), TL_ERR_ARG, "desc");
    OK(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = C}, NULL));
    cr_assert_eq(int_at(units, C), 1);
}

DB_TEST(clone_with, takes_the_place_of_a_stand_in) {
    static const tl_field fields[] = {{.name = "table", .type = TL_TEXT}, {.name = "key", .type = TL_TEXT}};
    tl_table *missing = tl_db_add_table(db, &(tl_table_desc){.name = "missing", TL_FIELDS(fields)});
    tl_link *likes = LINK("likes");
    put(units, A, 1);
    OK(tl_table_set(missing, B, NULL));
    join(likes, "ab");
    OK(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = B}, NULL));
    cr_assert(!tl_entity_is_stand_in(db, B) && int_at(units, B) == 1);
    READS(targets(likes, A), "b");
}

DB_TEST(clone_with, a_callback_is_refused_inside_a_loop) {
    put(units, A, 1);
    tl_iter it = tl_query_iter(QUERY({.table = units}));
    FAILS(tl_entity_clone_with(db, A, &(tl_clone_desc){.edit = refuse_copy}, NULL), TL_ERR_BUSY, "loop");
    OK(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = B}, NULL));
    OK(tl_iter_end(&it));
    READS(living(), "ab");
}

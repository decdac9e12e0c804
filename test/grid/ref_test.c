// Cells that hold entities.
#include "grid/level.h"

static uint64_t held(void) {
    return USED(w.owner) + USED(w.home) + USED(w.hover);
}

// It has one match, HERO, so its loop's body runs once.
static tl_query *heroes(void) {
    tl_table *hp = tl_db_add_attribute(db, &(tl_table_desc){.name = "hp", .size = sizeof(int)});
    OK(tl_table_set(hp, HERO, NULL));
    return tl_query_new(db, &(tl_term){.table = hp}, 1);
}

LEVEL_TEST(ref, is_cleared_by_a_destroy_and_restored_by_its_undo) {
    const tl_id hero = HERO;
    OK(tl_entity_insert(db, GHOST));
    OK(tl_layer_fill(w.owner, NULL, &hero));
    OK(level_put_owner(w, XY(3, 3), GHOST));
    OK(level_put_home(w, XY(1, 2), HERO));
    OK(level_put_hover(w, XY(1, 2), HERO));
    STEP(tl_entity_destroy(db, HERO));
    cr_assert(held() == 1 && CHUNKS(w.owner) == 1);
    OK(tl_db_undo(db));
    cr_assert(tl_layer_count(w.owner, NULL, &hero) == 4999 && USED(w.home) == 1 && !USED(w.hover));
    OK(tl_entity_destroy(db, HERO));
    cr_assert_eq(held(), 1);
}

LEVEL_TEST(ref, is_counted_by_the_preview_of_a_destroy) {
    const tl_id hero = HERO;
    OK(tl_layer_fill(w.owner, NULL, &hero));
    OK(level_put_hover(w, XY(1, 2), HERO));
    tl_cascade *cascade = tl_cascade_new(db, &hero, 1);
    tl_effect effects[3];
    for (size_t i = 0; i < 3; i++)
        cr_assert(tl_cascade_next(cascade, &effects[i]));
    cr_assert_not(tl_cascade_next(cascade, &(tl_effect){0}));
    OK(tl_cascade_end(cascade));
    cr_assert(effects[1].kind == TL_CLEARS && effects[1].layer == tl_layer_table(w.owner) &&
              effects[1].cells == 5000);
    cr_assert(effects[2].kind == TL_CLEARS && effects[2].layer == tl_layer_table(w.hover) &&
              effects[2].cells == 1);
}

LEVEL_TEST(ref, is_cleared_by_a_cascade_and_by_a_released_source) {
    static const int source;
    tl_link *parent = tl_db_add_link(db, &(tl_link_desc){.name = "parent", .on_target_destroy = TL_CASCADE});
    tl_id root;
    OK(tl_source_attach(db, &source, &root));
    OK(tl_link_add(parent, HERO, root));
    level_paint(w);
    OK(level_put_home(w, XY(0, 0), root));
    tl_source_release(db, &source);
    OK(tl_db_flush(db));
    cr_assert_eq(held(), 0);
}

LEVEL_TEST(ref, stays_when_the_destroy_is_refused_or_rolled_back) {
    tl_link *needs = tl_db_add_link(db, &(tl_link_desc){.name = "needs", .on_target_destroy = TL_RESTRICT});
    level_paint(w);
    OK(tl_db_begin(db, NULL));
    OK(tl_entity_destroy(db, HERO));
    OK(tl_db_rollback(db));
    OK(tl_entity_insert(db, GHOST));
    OK(tl_link_add(needs, GHOST, HERO));
    cr_assert_neq(tl_entity_destroy(db, HERO), TL_OK);
    cr_assert_eq(held(), 3);
}

LEVEL_TEST(ref, must_be_alive_however_it_is_written) {
    const tl_id hero = HERO, ghost = GHOST;
    tl_layer *ids = tl_grid_add_layer(w.raw, &(tl_layer_desc){"ids", sizeof(tl_id), .type = TL_ID});
    OK(tl_layer_fill(ids, NULL, &hero));
    OK(tl_layer_set(ids, XY(99, 49), &ghost));
    FAILS(level_put_home(w, XY(0, 0), GHOST), TL_ERR_NOT_FOUND, "no entity");
    FAILS(tl_layer_fill(w.owner, NULL, &ghost), TL_ERR_NOT_FOUND, "no entity");
    FAILS(tl_layer_copy(w.home, ids, NULL, XY(0, 0)), TL_ERR_NOT_FOUND, "no entity");
    cr_assert_eq(held(), 0);
}

LEVEL_TEST(ref, holds_up_the_undo_of_its_entitys_creation_unless_transient) {
    STEP(tl_entity_insert(db, GHOST));
    OK(level_put_home(w, XY(0, 0), GHOST));
    OK(level_put_hover(w, XY(0, 0), GHOST));
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "holds entity");
    cr_assert_eq(held(), 2);
    OK(level_put_home(w, XY(0, 0), tl_id_nil()));
    OK(tl_db_undo(db));
    cr_assert_eq(held(), 0);
}

LEVEL_TEST(ref, is_not_brought_back_by_an_undo_once_its_entity_is_gone) {
    OK(level_put_home(w, XY(0, 0), HERO));
    STEP(level_put_home(w, XY(0, 0), tl_id_nil()));
    OK(tl_entity_destroy(db, HERO));
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "no entity");
    cr_assert_eq(held(), 0);
}

LEVEL_TEST(ref, that_is_saved_cannot_be_a_transient_entity_even_a_queued_one) {
    tl_table *sparks = tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true});
    tl_query *query = heroes();
    tl_id spark = GHOST, lasting = GHOST;
    OK(tl_table_add(sparks, NULL, &spark));
    FAILS(level_put_home(w, XY(0, 0), spark), TL_ERR_ARG, "transient");
    OK(level_put_hover(w, XY(0, 0), spark));
    TL_QUERY_EACH (query, id, (const int, hp)) {
        OK(tl_table_add(sparks, NULL, &spark));
        FAILS(level_put_home(w, XY(0, 0), spark), TL_ERR_ARG, "transient");
        OK(tl_entity_create(db, &lasting));
        OK(tl_table_set(sparks, lasting, NULL));
        OK(level_put_home(w, XY(0, 0), lasting));
    }
    OK(carry(db, db));
    SAME_ID(level_get_home(w, XY(0, 0)), lasting);
    cr_assert_eq(held(), 1);
}

LEVEL_TEST(ref, is_written_at_once_in_a_loop_and_cleared_at_its_end) {
    tl_query *query = heroes();
    level_paint(w);
    TL_QUERY_EACH (query, id, (const int, hp)) {
        OK(tl_entity_insert(db, GHOST));
        OK(level_put_home(w, XY(0, 0), GHOST));
        OK(tl_entity_destroy(db, HERO));
        FAILS(level_put_home(w, XY(2, 0), HERO), TL_ERR_NOT_FOUND, "no entity");
        OK(tl_layer_copy(w.home, w.home, BOX(0, 0, 0, 0), XY(1, 0))); // into a chunk that still has HERO
        cr_assert_eq(held(), 5);
    }
    OK(tl_db_flush(db));
    cr_assert_eq(held(), 2);
    SAME_ID(level_get_home(w, XY(1, 0)), GHOST);
}

LEVEL_TEST(ref, that_is_written_through_a_pointer_for_reading_fails_the_check) {
    OK(level_put_home(w, XY(0, 0), HERO));
    tl_id *cells = (tl_id *)tl_layer_get(w.home, XY(0, 0));
    cells[0] = GHOST;
    FAILS(tl_db_check(db), TL_ERR_FORMAT, "is wrong about entity");
    cells[0] = cells[1] = HERO;
    FAILS(tl_db_check(db), TL_ERR_FORMAT, "has lost track of its cells");
    cells[1] = tl_id_nil();
}

// A query with one match, so that a loop over it has one turn.
static tl_iter open_loop(void) {
    tl_iter it = tl_query_iter(tl_query_new(db, NULL, 0));
    cr_assert(tl_iter_next(&it));
    return it;
}

LEVEL_TEST(cell_refs, an_entity_born_transient_in_a_loop_stays_so_when_it_leaves_its_table) {
    tl_table *sparks = tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true});
    tl_iter it = open_loop();
    OK(tl_table_set(sparks, GHOST, NULL));
    OK(tl_entity_move(db, GHOST, NULL, NULL));
    FAILS(level_put_home(w, XY(1, 1), GHOST), TL_ERR_ARG, "transient");
    OK(level_put_hover(w, XY(1, 1), GHOST));
    OK(tl_iter_end(&it));
    OK(carry(db, other_db()));
}

LEVEL_TEST(cell_refs, an_entity_made_again_in_a_loop_keeps_only_its_new_cells) {
    OK(tl_layer_fill(w.home, BOX(0, 0, 2, 0), &(tl_id[]){HERO}));
    OK(level_put_owner(w, XY(5, 5), HERO));
    tl_iter it = open_loop();
    OK(tl_entity_destroy(db, HERO));
    OK(tl_entity_insert(db, HERO));
    OK(level_put_home(w, XY(2, 0), HERO)); // where it was
    OK(tl_layer_fill(w.home, BOX(40, 0, 41, 0), &(tl_id[]){HERO}));
    OK(tl_iter_end(&it));
    cr_assert(USED(w.home) == 3 && !USED(w.owner));
    SAME_ID(level_get_home(w, XY(2, 0)), HERO);
    OK(tl_entity_destroy(db, HERO));
    cr_assert_eq(USED(w.home), 0);
}

LEVEL_TEST(cell_refs, an_entity_destroyed_yet_again_in_that_loop_loses_them) {
    for (int comes_back = 1; comes_back >= 0; comes_back--) {
        tl_iter it = open_loop();
        OK(tl_entity_destroy(db, HERO));
        OK(tl_entity_insert(db, HERO));
        OK(level_put_home(w, XY(2, 0), HERO));
        OK(tl_entity_destroy(db, HERO));
        if (comes_back) OK(tl_entity_insert(db, HERO));
        OK(tl_iter_end(&it));
        cr_assert_eq(USED(w.home), 0);
    }
}

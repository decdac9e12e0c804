// References to entities that are in another database.
#include "db/picture.h"

static tl_db *other;
static tl_table *nodes;
static tl_link *likes, *children;

// r has the children a, x and b, and a has c. a and b like e.
static void open_tree(void) {
    other = tl_db_new(NULL);
    nodes = add_nodes(db, TL_CASCADE);
    likes = LINK("likes", .inverse_name = "fans");
    children = tl_db_find_link(db, "children");
    plant(nodes, "r ar xr br ca");
    spawn("e");
    join(likes, "be xe ae ac ax");
}

#define STAND_IN_TEST(name)                                                                                  \
    static void name##_body(void);                                                                           \
    DB_TEST(stand_ins, name) {                                                                               \
        open_tree();                                                                                         \
        name##_body();                                                                                       \
        OK(tl_db_check(other));                                                                              \
        tl_db_free(other);                                                                                   \
    }                                                                                                        \
    static void name##_body(void)

static void copy_out(const char *letters) {
    tl_id ids[8];
    for (size_t i = 0; letters[i]; i++)
        ids[i] = ID(letters[i]);
    OK(tl_db_copy(other, db, &(tl_copy_desc){.ids = ids, .id_count = strlen(letters), .keep_ids = true}));
}

// Leaves `db` with only what was copied, and stand-ins.
static void keep_only(const char *letters) {
    tl_buffer file;
    copy_out(letters);
    OK(tl_db_save_memory(other, &file));
    OK(tl_db_load_memory(db, file.data, file.size));
    tl_buffer_free(&file);
}

STAND_IN_TEST(tell_the_table_and_key_of_what_they_stand_for) {
    copy_out("a");
    const tl_table *missing = tl_db_find_table(other, "missing");
    cr_assert(tl_table_count(missing) == 3 && tl_entity_count(other) == 5);
    READS(text_at(missing, ID('r'), ""), "{\"table\":\"nodes\",\"key\":\"r\"}");
    READS(text_at(missing, E, ""), "{\"table\":null,\"key\":null}");
    cr_assert(tl_entity_is_stand_in(other, E) && !tl_entity_is_stand_in(other, A) &&
              !tl_entity_is_stand_in(db, E));
    FAILS(tl_entity_clone(other, E, NULL), TL_ERR_ARG, "stands in");
}

STAND_IN_TEST(a_cut_and_paste_keeps_references_to_outsiders_and_their_order) {
    copy_out("ab");
    OK(tl_entity_destroy(db, A));
    OK(tl_entity_destroy(db, B));
    tl_table *copies = NULL;
    STARVE_DB(tl_db_copy(db, other, &(tl_copy_desc){.label = "Paste", .copies = &copies}));
    const tl_id a = node_named(nodes, "a"), b = node_named(nodes, "b");
    tl_id found[3];
    cr_assert(tl_table_count(copies) == 3 && tl_entity_count(db) == 6 && !tl_entity_alive(db, A));
    cr_assert_eq(tl_link_targets(children, ID('r'), found, 3), 3);
    cr_assert(tl_id_equal(found[1], a) && tl_id_equal(found[2], b));
    cr_assert_eq(tl_link_targets(tl_link_inverse(likes), E, found, 3), 3);
    cr_assert(tl_id_equal(found[1], b) && tl_id_equal(found[2], a));
    REFUSED(tl_db_find_table(db, "missing"), TL_ERR_NOT_FOUND, "missing");
    tl_table_free(copies);
}

STAND_IN_TEST(a_paste_whose_target_has_gone_keeps_the_reference) {
    copy_out("b");
    STEP("Delete", OK(tl_entity_destroy(db, ID('r'))));
    STARVE_DB(tl_db_copy(db, other, NULL));
    cr_assert(tl_entity_is_stand_in(db, ID('r')));
    SAME(node_at(nodes, node_named(nodes, "b"))->parent, ID('r'));
    OK(tl_table_set_text(nodes, node_named(nodes, "b"), "name", "pasted"));
    OK(tl_db_undo(db));
    cr_assert(!tl_entity_is_stand_in(db, ID('r')) && tl_link_targets(children, ID('r'), NULL, 0) == 4);
}

STAND_IN_TEST(applying_what_is_there_changes_nothing) {
    copy_out("ab");
    join(likes, "ar");
    plant(nodes, "da yr");
    OK(tl_link_move(likes, A, ID('r'), ID('x')));
    const picture before = picture_of(db);
    OBSERVE(.callback = log_match);
    OK(tl_db_copy(db, other, &(tl_copy_desc){.keep_ids = true, .label = "Load"}));
    LOOKS_LIKE(db, before);
    HEARD("");
    cr_assert_eq(tl_db_history(db).steps, 0);
}

STAND_IN_TEST(applying_a_saved_game_restores_order_and_owners) {
    tl_link *holds = LINK("holds", .kind = TL_ONE_TO_MANY);
    join(holds, "ae");
    copy_out("ab");
    join(holds, "xe");
    OK(tl_link_move(children, ID('r'), A, NIL));
    OK(tl_db_copy(db, other, &(tl_copy_desc){.keep_ids = true}));
    READS(targets(children, ID('r')), "xab");
    READS(targets(holds, A), "e");
}

STAND_IN_TEST(a_duplicate_by_way_of_a_clipboard_leaves_the_original_its_only_edge) {
    tl_link *holds = LINK("holds", .kind = TL_ONE_TO_MANY);
    join(holds, "be");
    copy_out("b");
    OK(tl_table_set_text(tl_db_find_table(other, "nodes"), B, "name", "twin"));
    OK(tl_db_copy(db, other, NULL));
    READS(targets(tl_link_inverse(holds), E), "b");
    cr_assert(tl_link_has(likes, node_named(nodes, "twin"), E));
}

STAND_IN_TEST(give_way_to_a_copy_of_the_real_entity) {
    tl_db *assets = tl_db_new(NULL);
    OK(tl_db_copy(assets, db, &(tl_copy_desc){.keep_ids = true}));
    keep_only("a");
    const picture scene = picture_of(db);
    OK(tl_db_copy(db, assets, &(tl_copy_desc){.keep_ids = true, .label = "Open"}));
    cr_assert_eq(rows_in("missing"), 0);
    READS(targets(children, ID('r')), "axb");
    READS(node_at(nodes, ID('r'))->name, "r");
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, scene);
    tl_db_free(assets);
}

STAND_IN_TEST(give_way_to_a_row_or_an_insert) {
    keep_only("a");
    put(hp, E, 1);
    tl_table *sparks = tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true});
    FAILS(tl_table_set(sparks, E, NULL), TL_ERR_EXISTS, "missing");
    FAILS(tl_table_set(nodes, ID('r'), &(Node){.name = "a"}), TL_ERR_EXISTS, "name");
    cr_assert_eq(rows_in("missing"), 3);
    STARVE_DB(tl_table_set_many(units, (tl_id[]){D, ID('r')}, 2, NULL));
    OK(tl_entity_insert(db, E));
    FAILS(tl_entity_insert(db, E), TL_ERR_EXISTS, "alive");
    TL_QUERY_EACH (QUERY({.table = hp}), id, (const int, health)) {
        OK(tl_table_insert(items, ID('x'), NULL));
        cr_assert_not(tl_entity_is_stand_in(db, ID('x')));
    }
    OK(tl_db_flush(db));
    cr_assert_eq(rows_in("missing"), 0);
    READS(targets(likes, A), "ecx");
}

STAND_IN_TEST(are_refused_where_the_program_has_taken_the_name_of_their_table) {
    cr_assert_not_null(tl_db_add_table(other, &(tl_table_desc){.name = "missing", .size = 4}));
    FAILS(tl_db_copy(other, db, &(tl_copy_desc){.ids = (tl_id[]){A}, .id_count = 1}), TL_ERR_CONFLICT,
          "'missing'");
    cr_assert_eq(tl_entity_count(other), 0);
}

STAND_IN_TEST(a_paste_can_be_undone_and_redone_after_the_real_entities_have_arrived) {
    for (int undone_first = 0; undone_first < 2; undone_first++) {
        tl_db *scene = tl_db_new(NULL);
        copy_out("c");
        OK(tl_db_copy(scene, other, &(tl_copy_desc){.label = "Paste"}));
        if (undone_first) OK(tl_db_undo(scene));
        OK(tl_entity_insert(scene, A));
        if (undone_first) OK(tl_db_redo(scene));
        cr_assert_eq(tl_link_targets(tl_db_find_link(scene, "children"), A, NULL, 0), 1);
        OK(tl_db_undo(scene));
        cr_assert(tl_entity_count(scene) == 1 && tl_entity_alive(scene, A) &&
                  !tl_entity_is_stand_in(scene, A));
        tl_db_free(scene);
    }
}

STAND_IN_TEST(an_undo_leaves_one_that_something_else_has_come_to_need) {
    copy_out("c");
    OK(tl_entity_destroy(db, A));
    OK(tl_db_copy(db, other, &(tl_copy_desc){.label = "Paste"}));
    join(likes, "xa");
    OK(tl_db_undo(db));
    cr_assert(tl_entity_is_stand_in(db, A) && tl_link_has(likes, ID('x'), A));
}

STAND_IN_TEST(a_change_set_that_makes_one_applies_where_the_entity_is_real) {
    tl_buffer changes;
    OK(tl_db_record_changes(other, true));
    copy_out("c");
    OK(tl_db_take_changes(other, &changes));
    OK(tl_entity_destroy(db, C));
    for (int inverted = 0; inverted < 2; inverted++) {
        OK(tl_db_apply(db, changes.data, changes.size, NULL));
        cr_assert(tl_entity_alive(db, C) == !inverted && node_at(nodes, A));
        OK(tl_changes_invert(changes.data, changes.size));
    }
    tl_buffer_free(&changes);
}

static tl_status restore(const char *name) {
    tl_table *table = tl_db_find_table(other, name);
    return tl_db_copy(db, other,
                      &(tl_copy_desc){.tables = &table, .table_count = 1, .replace = true, .label = "Load"});
}

STAND_IN_TEST(replacing_restores_a_saved_game_exactly) {
    tl_link *holds = LINK("holds", .kind = TL_MANY_TO_ONE, .acyclic = true, .on_target_destroy = TL_CASCADE);
    join(holds, "ab");
    const picture saved = picture_of(db);
    OK(tl_db_copy(other, db,
                  &(tl_copy_desc){.tables = (tl_table *[]){nodes, hp}, .table_count = 2, .keep_ids = true}));
    OK(tl_link_remove(holds, A, B));
    plant(nodes, "d");
    join(holds, "ba xd");
    join(likes, "ra bd");
    OK(tl_entity_destroy(db, C));
    put(hp, E, 1);
    const picture played = picture_of(db);
    STARVE_DB(restore("nodes"));
    OK(restore("hp"));
    LOOKS_LIKE(db, saved);
    OK(restore("nodes"));
    OK(tl_db_undo(db));
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, played);
}

STAND_IN_TEST(a_tree_that_has_been_turned_round_is_no_cycle) {
    tl_link *holds = LINK("holds", .kind = TL_MANY_TO_ONE, .acyclic = true);
    join(holds, "ab be");
    copy_out("ab");
    join(holds, "ae ba");
    OK(tl_db_copy(db, other, &(tl_copy_desc){.keep_ids = true}));
    READS(targets(holds, A), "b");
    READS(targets(holds, B), "e");
}

STAND_IN_TEST(replacing_keeps_a_scenes_file_in_step) {
    tl_table *props = tl_db_add_table(db, LAID_OUT({.name = "mesh", .type = TL_REF}));
    const tl_copy_desc save = {.tables = &props, .table_count = 1, .replace = true};
    OK(tl_table_set_many(props, (tl_id[]){NTH(0), NTH(1), NTH(2)}, 3, (tl_id[]){A, B, NTH(1)}));
    OK(tl_db_copy(other, db, &save));
    OK(tl_entity_move(db, NTH(1), units, NULL));
    OK(tl_table_set_text(nodes, A, "name", "oak"));
    OK(tl_db_copy(other, db, &save));
    const tl_table *missing = tl_db_find_table(other, "missing");
    cr_assert(tl_table_count(missing) == 2 && tl_entity_count(other) == 4);
    READS(text_at(missing, A, "key"), "oak");
    READS(text_at(missing, NTH(1), "table"), "units");
    OK(tl_table_clear(props));
    OK(tl_db_copy(other, db, &save));
    cr_assert_eq(tl_entity_count(other), 0);
}

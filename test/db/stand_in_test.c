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

// Copying from `source` into `db`.
#include "db/picture.h"

static tl_db *source;
static tl_table *source_nodes, *source_hp;
static tl_link *source_likes;

// a has the children c and b, and c the child d. e and a's parent r are outsiders to them.
static void run_with_source(void (*body)(void)) {
    world_open();
    source = tl_db_new(NULL);
    source_nodes = add_nodes(source, TL_CASCADE);
    source_hp = tl_db_add_attribute(source, &(tl_table_desc){.name = "hp", .size = sizeof(int)});
    source_likes = tl_db_add_link(source, &(tl_link_desc){.name = "likes", .data_size = sizeof(int)});
    plant(source_nodes, "r ar b ca ba dc e");
    put(source_hp, B, 2), put(source_hp, E, 5);
    join(source_likes, "ad ae ab ea");
    OK(tl_link_set(source_likes, A, B, &(int){7}));
    body();
    OK(tl_db_check(source));
    tl_db_free(source);
    world_close();
}

#define COPY_TEST(name)                                                                                      \
    static void name##_body(void);                                                                           \
    Test(copy, name) {                                                                                       \
        run_with_source(name##_body);                                                                        \
    }                                                                                                        \
    static void name##_body(void)

#define COPY(...) tl_db_copy(db, source, &(tl_copy_desc){__VA_ARGS__})
#define ONLY(id) .ids = (tl_id[]){id}, .id_count = 1

static tl_id copy_of(const tl_table *copies, tl_id original) {
    const tl_id *copy = tl_table_get(copies, original);
    cr_assert_not_null(copy);
    return copy ? *copy : NIL;
}

COPY_TEST(everything_with_its_ids_gives_the_same_content_in_one_step) {
    tl_table *time = tl_db_add_resource(source, &(tl_table_desc){.name = "time", .size = sizeof(int)});
    tl_db_add_resource(db, &(tl_table_desc){.name = "time", .size = sizeof(int)});
    put(time, NIL, 9);
    writable_node(source_nodes, E)->parent = D;
    const picture empty = picture_of(db);
    STARVE_DB(COPY(.keep_ids = true, .label = "Copy"));
    const picture original = picture_of(source);
    LOOKS_LIKE(db, original);
    READS(tl_db_step(db, 0).label, "Copy");
    OK(COPY(.keep_ids = true, .label = "Again"));
    cr_assert_eq(tl_db_history(db).steps, 1);
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, empty);
}

COPY_TEST(a_subtree_gets_new_ids_and_keeps_its_shape) {
    tl_table *copies = NULL;
    STARVE(COPY(ONLY(A), .label = "Paste", .copies = &copies), cr_assert(!copies && !tl_entity_count(db)))
    const tl_table *nodes = tl_db_find_table(db, "nodes");
    const tl_link *likes = tl_db_find_link(db, "likes");
    const tl_id a = copy_of(copies, A), b = copy_of(copies, B), c = copy_of(copies, C),
                d = copy_of(copies, D);
    tl_id found[3];
    cr_assert(tl_entity_count(db) == 6 && tl_table_count(copies) == 4 && int_at(hp, b) == 2);
    READS(living(), "er");
    SAME(node_named(nodes, "d"), d);
    SAME(node_at(nodes, a)->parent, ID('r'));
    cr_assert_eq(tl_link_targets(tl_db_find_link(db, "children"), a, found, 3), 2);
    cr_assert(tl_id_equal(found[0], c) && tl_id_equal(found[1], b));
    cr_assert_eq(tl_link_targets(likes, a, found, 3), 3);
    cr_assert(tl_id_equal(found[0], d) && tl_id_equal(found[1], E) &&
              *(const int *)tl_link_get(likes, a, b) == 7);
    READS(tl_db_step(db, 0).label, "Paste");
    tl_table_free(copies);
}

COPY_TEST(an_edge_that_an_outsider_has_no_room_for_is_refused_or_counted) {
    tl_link *spouse = LINK("spouse", .kind = TL_ONE_TO_ONE);
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    join(tl_db_add_link(source, tl_link_describe(spouse)), "ae br");
    spawn("erx");
    join(spouse, "xe");
    FAILS(COPY(ONLY(A)), TL_ERR_CONFLICT, "link 'spouse'");
    size_t left_out = 9;
    OK(COPY(ONLY(A), .left_out = &left_out));
    cr_assert_eq(left_out, 1);
    SAME(node_at(nodes, node_named(nodes, "a"))->parent, ID('r'));
    cr_assert(tl_link_has(tl_db_find_link(db, "likes"), node_named(nodes, "a"), E));
    cr_assert(tl_link_has(spouse, node_named(nodes, "b"), ID('r')));
    READS(targets(tl_link_inverse(spouse), E), "x");
}

COPY_TEST(kept_ids_join_and_overwrite_what_is_there) {
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    tl_link *likes = LINK("likes", .data_size = sizeof(int));
    plant(nodes, "x ex");
    put(hp, E, 1), put(mp, E, 1);
    spawn("a");
    join(likes, "ex");
    const picture before = picture_of(db);
    OK(COPY(ONLY(E), .keep_ids = true, .label = "Mod"));
    cr_assert(int_at(hp, E) == 5 && int_at(mp, E) == 1 && tl_id_is_nil(node_at(nodes, E)->parent));
    READS(targets(likes, E), "xa");
    OK(tl_db_undo(db));
    LOOKS_LIKE(db, before);
}

COPY_TEST(a_paste_leaves_a_resource_that_the_source_has_only_declared) {
    const tl_table_desc desc = {.name = "time", .size = sizeof(int)};
    tl_table *time = tl_db_add_resource(db, &desc);
    cr_assert_not_null(tl_db_add_resource(source, &desc));
    put(time, NIL, 9);
    OK(COPY(.label = "Paste"));
    cr_assert_eq(int_at(time, NIL), 9);
    OK(tl_db_undo(db));
    OK(COPY(.keep_ids = true));
    cr_assert_eq(int_at(time, NIL), 0);
}

COPY_TEST(without_a_label_is_no_undo_step) {
    OK(tl_db_copy(db, source, NULL));
    cr_assert_eq(tl_entity_count(db), tl_entity_count(source));
    cr_assert_eq(tl_db_history(db).steps, 0);
}

COPY_TEST(chosen_tables_bring_only_their_rows) {
    OK(COPY(.tables = &source_hp, .table_count = 1, .keep_ids = true, .label = "Load"));
    READS(living(), "abe");
    cr_assert(tl_entity_is_stand_in(db, A) && !tl_entity_is_stand_in(db, B));
    REFUSED(tl_db_find_table(db, "nodes"), TL_ERR_NOT_FOUND, "nodes");
    OK(tl_db_undo(db));
    OK(COPY(ONLY(A), .tables = &source_nodes, .table_count = 1, .keep_ids = true));
    READS(living(), "abcder");
    cr_assert_eq(tl_table_count(hp), 0);
}

COPY_TEST(a_second_paste_of_a_key_changes_nothing) {
    OK(tl_db_copy(db, source, NULL));
    const picture once = picture_of(db);
    cr_assert_eq(tl_entity_count(db), 6);
    FAILS(COPY(ONLY(C)), TL_ERR_CONFLICT, "name");
    LOOKS_LIKE(db, once);
}

COPY_TEST(fields_match_by_name_and_convert_exactly) {
    tl_table *from = tl_db_add_attribute(
        source, LAID_OUT({.name = "old", .type = TL_I32}, {.name = "s", .type = TL_TEXT}));
    tl_table *to = tl_db_add_attribute(db, LAID_OUT({.name = "extra", .type = TL_U8, .default_text = "3"},
                                                    {.name = "s", .type = TL_TEXT},
                                                    {.name = "new", .type = TL_U8, .former_names = "old"}));
    OK(tl_table_insert(from, E, NULL));
    OK(tl_table_set_text(from, E, "", "{\"old\":256,\"s\":\"t\"}"));
    FAILS(COPY(ONLY(E), .keep_ids = true), TL_ERR_CONFLICT, "things");
    READS(living(), "");
    OK(tl_table_set_text(from, E, "old", "255"));
    OK(COPY(ONLY(E), .keep_ids = true));
    READS(text_at(to, E, ""), "{\"extra\":3,\"s\":\"t\",\"new\":255}");
    OK(tl_table_set_fields(to, LAID_OUT({.name = "s", .type = TL_TEXT})));
    FAILS(COPY(ONLY(E), .keep_ids = true), TL_ERR_CONFLICT, "old");
}

COPY_TEST(a_table_or_link_of_another_kind_conflicts_and_nothing_is_added) {
    OK(tl_table_set(tl_db_add_attribute(source, &(tl_table_desc){.name = "units", .size = sizeof(int)}), D,
                    NULL));
    LINK("likes", .data_size = 2);
    spawn("a");
    const size_t tables = rows_in("$catalog");
    FAILS(COPY(ONLY(D)), TL_ERR_CONFLICT, "units");
    FAILS(COPY(ONLY(E), .keep_ids = true), TL_ERR_CONFLICT, "likes");
    cr_assert(rows_in("$catalog") == tables && tl_entity_count(db) == 1);
}

COPY_TEST(transient_data_stays_behind) {
    tl_table *widgets = tl_db_add_table(source, &(tl_table_desc){.name = "widgets", .transient = true});
    tl_table *selected = tl_db_add_attribute(source, &(tl_table_desc){.name = "selected", .transient = true});
    const picture saved = picture_of(source);
    OK(tl_table_set(widgets, ID('w'), NULL));
    OK(tl_table_set(selected, A, NULL));
    put(source_hp, ID('w'), 1);
    join(source_likes, "wa aw");
    join(tl_db_add_link(source, &(tl_link_desc){.name = "hovers", .transient = true}), "ab");
    OK(COPY(.keep_ids = true));
    LOOKS_LIKE(db, saved);
}

COPY_TEST(a_copy_inside_a_transaction_is_rolled_back_with_it) {
    OK(tl_db_begin(db, "cut and paste"));
    OK(COPY(ONLY(C)));
    cr_assert_eq(rows_in("nodes"), 2);
    OK(tl_db_rollback(db));
    cr_assert(!tl_entity_count(db) && !tl_db_history(db).steps);
}

COPY_TEST(bad_arguments_are_refused) {
    FAILS(tl_db_copy(NULL, source, NULL), TL_ERR_ARG, "NULL");
    FAILS(tl_db_copy(db, NULL, NULL), TL_ERR_ARG, "NULL");
    FAILS(tl_db_copy(db, db, NULL), TL_ERR_ARG, "");
    FAILS(COPY(.id_count = 1), TL_ERR_ARG, "ids");
    FAILS(COPY(.table_count = 1), TL_ERR_ARG, "tables");
    FAILS(COPY(.tables = &hp, .table_count = 1), TL_ERR_ARG, "");
    FAILS(COPY(.tables = (tl_table *[]){NULL}, .table_count = 1), TL_ERR_ARG, "");
    FAILS(COPY(ONLY(ID('z'))), TL_ERR_NOT_FOUND, text_of(ID('z')));
    OK(COPY(.ids = (tl_id[]){C, D, C}, .id_count = 3));
    cr_assert_eq(rows_in("nodes"), 2);
}

COPY_TEST(what_is_never_saved_is_refused) {
    tl_table *sparks = tl_db_add_table(source, &(tl_table_desc){.name = "sparks", .transient = true});
    tl_table *const unsaved[] = {sparks, tl_db_find_table(source, "$entities"),
                                 (tl_table *)tl_link_table(source_likes)};
    tl_table *copies = NULL;
    OK(tl_table_insert(sparks, ID('s'), NULL));
    const picture before = picture_of(db);
    for (size_t i = 0; i < 3; i++) {
        FAILS(COPY(.tables = &unsaved[i], .table_count = 1), TL_ERR_ARG,
              "is transient, or the library's own");
        FAILED(TL_ERR_ARG, tl_table_name(unsaved[i]));
    }
    FAILS(COPY(ONLY(ID('s')), .copies = &copies), TL_ERR_ARG, "is transient");
    FAILED(TL_ERR_ARG, text_of(ID('s')));
    FAILS(COPY(.id_count = 1), TL_ERR_ARG, "desc->ids is NULL");
    FAILS(COPY(.table_count = 1), TL_ERR_ARG, "desc->tables is NULL");
    FAILS(COPY(ONLY(A), .table_count = 1), TL_ERR_ARG, "desc->tables is NULL");
    cr_assert_null(copies);
    LOOKS_LIKE(db, before);
}

COPY_TEST(a_kept_id_may_not_be_that_of_a_transient_entity) {
    OK(tl_table_insert(tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true}), D, NULL));
    const picture before = picture_of(db);
    FAILS(COPY(.keep_ids = true), TL_ERR_CONFLICT, "is transient here");
    FAILED(TL_ERR_CONFLICT, text_of(D));
    LOOKS_LIKE(db, before);
}

COPY_TEST(edges_do_not_go_into_an_inverse_of_the_same_name) {
    LINK("liked by", .inverse_name = "likes", .data_size = sizeof(int));
    const picture before = picture_of(db);
    FAILS(COPY(.keep_ids = true), TL_ERR_CONFLICT, "link 'likes' is an inverse here");
    LOOKS_LIKE(db, before);
}

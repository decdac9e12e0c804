// TL_REF fields and the links that they keep.
#include "db/picture.h"

static tl_table *nodes;
static tl_link *parent, *children;

static void open_tree(tl_on_destroy policy, const char *tree) {
    nodes = add_nodes(db, policy);
    parent = tl_db_find_link(db, "nodes.parent");
    children = tl_db_find_link(db, "children");
    cr_assert(parent && children == tl_link_inverse(parent));
    plant(nodes, tree);
}

DB_TEST(ref, the_link_follows_the_member) {
    open_tree(TL_UNLINK, "a b ca da");
    cr_assert_eq(tl_link_describe(parent)->kind, TL_MANY_TO_ONE);
    READS(targets(children, A), "cd");
    OK(tl_table_set_value(nodes, C, "weight", tl_int(1)));
    READS(targets(children, A), "cd");
    OK(tl_table_set_value(nodes, C, "parent", tl_ref(B)));
    READS(matches(QUERY({.link = parent, .target = B})), "c");
    cr_assert_eq(value_at(nodes, C, "parent").type, TL_ID);
    OK(tl_table_set_text(nodes, C, "parent", ""));
    cr_assert_eq(value_at(nodes, C, "parent").type, 0);
    OK(tl_entity_move(db, D, units, NULL));
    cr_assert_eq(tl_table_count(tl_link_table(parent)), 0);
}

DB_TEST(ref, the_member_follows_the_link) {
    open_tree(TL_UNLINK, "a b c d");
    spawn("e");
    join(parent, "ca da");
    SAME(node_at(nodes, C)->parent, A);
    OK(tl_link_move(children, A, D, C));
    READS(targets(children, A), "dc");
    join(children, "bc");
    SAME(node_at(nodes, C)->parent, B);
    FAILS(tl_link_remove(parent, C, A), TL_ERR_NOT_FOUND, "");
    OK(tl_link_remove(parent, C, B));
    SAME(node_at(nodes, C)->parent, NIL);
    join(parent, "ca");
    OK(tl_link_clear(children, A));
    SAME(node_at(nodes, D)->parent, NIL);
    join(parent, "ba cb");
    OK(tl_entity_unlink(db, B));
    cr_assert(tl_id_is_nil(node_at(nodes, B)->parent) && tl_id_is_nil(node_at(nodes, C)->parent));
    FAILS(tl_link_add(parent, E, A), TL_ERR_NOT_FOUND, "nodes");
}

DB_TEST(ref, a_dead_target_or_a_cycle_is_refused) {
    open_tree(TL_UNLINK, "a ba cb");
    const picture before = picture_of(db);
    FAILS(tl_table_set_value(nodes, B, "parent", tl_ref(E)), TL_ERR_NOT_FOUND, text_of(E));
    FAILS(tl_table_set(nodes, D, &(Node){.name = "d", .parent = E}), TL_ERR_NOT_FOUND, "parent");
    FAILS(tl_table_set_value(nodes, A, "parent", tl_ref(C)), TL_ERR_CYCLE, "parent");
    FAILS(tl_table_set(nodes, D, &(Node){.name = "d", .parent = D}), TL_ERR_CYCLE, "parent");
    FAILS(tl_link_add(parent, A, A), TL_ERR_CYCLE, "parent");
    FAILS(tl_table_set_many(nodes, (tl_id[]){D, A}, 2, (Node[]){{.parent = C}, {.parent = D}}), TL_ERR_CYCLE,
          "parent");
    LOOKS_LIKE(db, before);
}

DB_TEST(ref, a_new_row_may_refer_to_itself_or_to_its_batch) {
    tl_table *ring = new_table(LAID_OUT({.name = "next", .type = TL_REF, .on_target_destroy = TL_CASCADE}));
    OK(tl_table_set(ring, A, (tl_id[]){A}));
    OK(tl_table_set_many(ring, (tl_id[]){C, B}, 2, (tl_id[]){B, A}));
    OK(tl_table_set(ring, A, (tl_id[]){C}));
    OK(tl_db_check(db));
    OK(tl_entity_destroy(db, B));
    READS(living(), "");
}

static void check_consistent(const tl_event *event, void *ctx) {
    OK(tl_db_check(db));
    log_match(event, ctx);
}

DB_TEST(ref, a_destroy_sets_unlinking_members_to_nil_and_observers_hear) {
    open_tree(TL_UNLINK, "a ba ca");
    OBSERVE(.table = nodes, .callback = check_consistent);
    OK(tl_entity_destroy(db, A));
    HEARD("~b ~c -a");
    READS(text_at(nodes, B, ""), "{\"name\":\"b\",\"weight\":0,\"tags\":[\"b\"],\"parent\":null}");
}

DB_TEST(ref, a_destroy_follows_cascading_members) {
    open_tree(TL_CASCADE, "a ba cb d");
    OK(tl_table_remove(nodes, A));
    READS(living(), "d");
    SAME(node_named(nodes, "c"), NIL);
}

DB_TEST(ref, a_restricting_member_refuses_a_destroy_but_not_a_release) {
    open_tree(TL_RESTRICT, "a ba c dc");
    FAILS(tl_entity_destroy(db, A), TL_ERR_RESTRICTED, "nodes.parent");
    OK(tl_source_bind(db, &memory, A));
    tl_source_release(db, &memory);
    OK(tl_db_flush(db));
    SAME(node_at(nodes, B)->parent, NIL);
    OK(tl_table_clear(nodes));
    READS(living(), "");
}

DB_TEST(ref, each_element_and_nested_member_has_a_link) {
    tl_table *gear = tl_db_add_attribute(
        db, LAID_OUT({.name = "hands", .type = TL_REF, .count = 2},
                     {.name = "bag", .type = TL_STRUCT, FIELD_LIST({.name = "in", .type = TL_REF})}));
    spawn("abc");
    OK(tl_table_set(gear, A, (tl_id[]){B, C, B}));
    READS(targets(tl_db_find_link(db, "things.hands[1]"), A), "c");
    READS(targets(tl_db_find_link(db, "things.bag.in"), A), "b");
    size_t events = 0;
    OBSERVE(.table = gear, .callback = count_event, .ctx = &events);
    OK(tl_entity_destroy(db, B));
    cr_assert(!value_at(gear, A, "hands[0]").type && !value_at(gear, A, "bag.in").type && events);
    SAME(value_at(gear, A, "hands[1]").as.id, C);
    OK(tl_table_remove(gear, A));
    READS(targets(tl_db_find_link(db, "things.hands[1]"), A), "");
}

DB_TEST(ref, places_that_cannot_keep_a_link_are_refused) {
    const tl_field to[] = {{.name = "to", .type = TL_REF}};
    const size_t tables = rows_in("$catalog");
    REFUSED(tl_db_add_resource(db, LAID_OUT({.name = "to", .type = TL_REF, .on_target_destroy = TL_CASCADE})),
            TL_ERR_ARG, "to");
    REFUSED(tl_db_add_resource(db, LAID_OUT({.name = "to", .type = TL_REF, .inverse_name = "i"})), TL_ERR_ARG,
            "to");
    REFUSED(tl_db_add_events(db, LAID_OUT(to[0])), TL_ERR_ARG, "to");
    REFUSED(tl_db_add_events(db, LAID_OUT({.name = "all", .type = TL_REF, .list = true})), TL_ERR_ARG, "all");
    REFUSED(try_table(LAID_OUT({.name = "two", .type = TL_REF, .count = 2, .inverse_name = "i"})), TL_ERR_ARG,
            "two");
    REFUSED(try_table(LAID_OUT({.name = "lot", .type = TL_REF, .count = TL_MAX_REFS + 1})), TL_ERR_LIMIT, "");
    LINK("taken");
    REFUSED(try_table(LAID_OUT(to[0], {.name = "by", .type = TL_REF, .inverse_name = "taken"})),
            TL_ERR_EXISTS, "taken");
    cr_assert_eq(rows_in("$catalog"), tables + 1);
    new_table(LAID_OUT(to[0]));
}

Test(ref, a_standalone_table_takes_any_id) {
    tl_table *table = tl_table_new(LAID_OUT({.name = "to", .type = TL_REF, .key = true}));
    OK(tl_table_set_many(table, (tl_id[]){A, B}, 2, (tl_id[]){E, E}));
    READS(text_at(table, B, "to"), text_of(E));
    tl_table_free(table);
}

DB_TEST(ref, a_saved_member_cannot_name_a_transient_entity) {
    open_tree(TL_UNLINK, "a");
    tl_table *widgets = tl_db_add_table(db, &(tl_table_desc){.name = "widgets",
                                                             .transient = true,
                                                             FIELD_LIST({.name = "shows", .type = TL_REF})});
    OK(tl_table_set(widgets, B, (tl_id[]){A}));
    cr_assert(tl_link_describe(tl_db_find_link(db, "widgets.shows"))->transient);
    FAILS(tl_link_add(parent, A, B), TL_ERR_ARG, "transient");
    FAILS(tl_table_set_value(nodes, A, "parent", tl_ref(B)), TL_ERR_ARG, "transient");
    FAILS(tl_entity_move(db, B, units, NULL), TL_ERR_ARG, "transient");
}

DB_TEST(ref, in_a_loop_the_row_changes_at_once_and_the_link_at_the_end) {
    open_tree(TL_UNLINK, "a b ca");
    tl_iter it = tl_query_iter(QUERY({.table = nodes}));
    OK(tl_table_set_value(nodes, C, "parent", tl_ref(B)));
    SAME(node_at(nodes, C)->parent, B);
    READS(targets(parent, C), "a");
    plant(nodes, "d ed ae");
    OK(tl_iter_end(&it));
    READS(targets(parent, C), "b");
    READS(targets(children, E), "a");
}

DB_TEST(ref, a_target_that_dies_in_the_same_loop_does_not_dangle) {
    open_tree(TL_UNLINK, "a b ca");
    tl_iter it = tl_query_iter(QUERY({.table = nodes}));
    OK(tl_table_set_value(nodes, C, "parent", tl_ref(B)));
    OK(tl_entity_destroy(db, B));
    FAILS(tl_table_set_value(nodes, A, "parent", tl_ref(B)), TL_ERR_NOT_FOUND, "parent");
    OK(tl_iter_end(&it));
    SAME(node_at(nodes, C)->parent, NIL);
}

DB_TEST(ref, a_cycle_closed_in_a_loop_is_reported_and_not_kept) {
    open_tree(TL_UNLINK, "a b");
    tl_iter it = tl_query_iter(QUERY({.table = nodes}));
    OK(tl_table_set_value(nodes, A, "parent", tl_ref(B)));
    tl_status status = tl_table_set_value(nodes, B, "parent", tl_ref(A));
    const tl_status ended = tl_iter_end(&it), flushed = tl_db_flush(db);
    if (!status) status = ended ? ended : flushed;
    cr_assert_eq(status, TL_ERR_CYCLE);
    cr_assert_eq(tl_table_count(tl_link_table(parent)), 1);
}

DB_TEST(ref, a_clone_refers_to_its_own_children_and_to_the_same_outsider) {
    tl_table *parts =
        new_table(LAID_OUT({.name = "of", .type = TL_REF, .on_target_destroy = TL_CASCADE},
                           {.name = "best", .type = TL_REF}, {.name = "maker", .type = TL_REF}));
    spawn("e");
    OK(tl_table_set(parts, A, (tl_id[]){NIL, NIL, E}));
    OK(tl_table_set(parts, B, (tl_id[]){A, NIL, E}));
    OK(tl_table_set_value(parts, A, "best", tl_ref(B)));
    tl_id copy = NIL;
    STARVE_DB(tl_entity_clone(db, A, &copy));
    const tl_id child = value_at(parts, copy, "best").as.id;
    cr_assert_eq(letter_of(child), '?');
    SAME(value_at(parts, child, "of").as.id, copy);
    SAME(value_at(parts, child, "maker").as.id, E);
}

DB_TEST(ref, writes_survive_each_failed_allocation) {
    open_tree(TL_UNLINK, "a");
    OBSERVE(.callback = count_event, .ctx = &(size_t){0});
    STARVE_DB(tl_table_set(nodes, B, &(Node){.name = "b", .parent = A}));
    STARVE_DB(tl_table_set_many(nodes, (tl_id[]){C, D}, 2,
                                (Node[]){{.name = "c", .parent = A}, {.name = "d", .parent = C}}));
    STARVE_DB(tl_link_add(parent, B, C));
    STARVE_DB(tl_link_clear(children, A));
    STARVE_DB(tl_entity_destroy(db, C));
    READS(living(), "abd");
    cr_assert_eq(tl_table_count(tl_link_table(parent)), 0);
}

DB_TEST(ref, a_batch_into_a_reserved_table_makes_room_for_the_edges_to_come) {
    enum { BATCH = 100, RESERVED = 2000 };
    tl_table *pets = tl_db_add_table(db, LAID_OUT({.name = "owner", .type = TL_REF}));
    const tl_table *edges = tl_link_table(tl_db_find_link(db, "things.owner"));
    tl_id ids[BATCH], owners[BATCH];
    spawn("a");
    for (size_t n = 0; n < BATCH; n++)
        ids[n] = NTH(n), owners[n] = A;
    OK(tl_table_reserve(pets, RESERVED));
    STARVE_DB(tl_table_set_many(pets, ids, BATCH, owners));
    cr_assert_eq(tl_table_count(edges), BATCH);
    cr_assert_geq(tl_table_memory(edges).capacity, RESERVED);
}

// Changing the fields of a table that a database's queries, indexes, links and observers use.
#include "db/picture.h"

static tl_table *nodes;

static void open_tree(void) {
    nodes = add_nodes(db, TL_CASCADE);
    plant(nodes, "a b ca ba");
    OK(tl_table_set_value(nodes, B, "weight", tl_int(2)));
}

static const tl_field name = {.name = "name", .type = TL_TEXT, .key = true};
static const tl_field mass = {.name = "mass", .type = TL_F64, .former_names = "weight"};
static const tl_field owner = {.name = "owner", .type = TL_REF, .former_names = "parent"};

DB_TEST(reshape, handles_and_the_history_stay_good) {
    open_tree();
    tl_index *key = tl_table_find_index(nodes, NULL);
    tl_index *by_weight = tl_table_add_index(nodes, &(tl_index_desc){.fields = "weight", .ordered = true});
    tl_query *query = QUERY({.table = nodes});
    READS(matches(query), "abc");
    STEP("edit", put(hp, A, 1));
    OBSERVE(.table = nodes, .callback = log_match);
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(mass, owner, name)));
    cr_assert_eq(tl_db_history(db).steps, 1);
    cr_assert(tl_table_find_index(nodes, NULL) == key && tl_table_find_index(nodes, "mass") == by_weight);
    SAME(tl_index_find(by_weight, (tl_value[]){tl_real(2)}), B);
    SAME(node_named(nodes, "c"), C);
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);)
        cr_assert_eq(it.columns[0], tl_table_get(nodes, it.ids[0]));
    HEARD("");
    STEP("edit", OK(tl_table_set_text(nodes, A, "mass", "0.5")));
    OK(tl_db_undo(db));
    HEARD("~a ~a");
}

DB_TEST(reshape, a_renamed_reference_keeps_its_link_and_order_and_takes_its_new_policy) {
    open_tree();
    tl_link *link = tl_db_find_link(db, "nodes.parent");
    OK(tl_table_set_fields(nodes, LAID_OUT(name, owner)));
    cr_assert(tl_db_find_link(db, "nodes.owner") == link && tl_db_find_link(db, "nodes.parent") == link);
    READS(targets(tl_link_inverse(link), A), "cb");
    OK(tl_entity_destroy(db, A));
    READS(living(), "bc");
    cr_assert_eq(value_at(nodes, B, "owner").type, 0);
}

DB_TEST(reshape, an_id_becomes_a_reference_if_all_its_targets_live) {
    open_tree();
    tl_link *link = tl_db_find_link(db, "nodes.parent");
    const tl_field reference = {.name = "parent", .type = TL_REF, .acyclic = true};
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT({.name = "parent", .type = TL_ID, .nullable = true})));
    READS(targets(link, B), "");
    OK(tl_table_set_value(nodes, A, "parent", tl_ref(E)));
    FAILS(tl_table_set_fields(nodes, LAID_OUT(reference)), TL_ERR_CONFLICT, "parent");
    OK(tl_table_set_value(nodes, A, "parent", tl_ref(B)));
    FAILS(tl_table_set_fields(nodes, LAID_OUT(reference)), TL_ERR_CONFLICT, "parent");
    OK(tl_table_set_value(nodes, A, "parent", tl_null()));
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(reference)));
    READS(targets(tl_db_find_link(db, "nodes.parent"), B), "a");
}

DB_TEST(reshape, a_dropped_reference_no_longer_cascades) {
    open_tree();
    OK(tl_table_set_fields(nodes, LAID_OUT(name)));
    OK(tl_entity_destroy(db, A));
    READS(living(), "bc");
}

DB_TEST(reshape, a_new_reference_gets_a_link) {
    open_tree();
    STARVE_DB(tl_table_set_fields(
        nodes, LAID_OUT(name, owner, {.name = "twin", .type = TL_REF, .inverse_name = "twins"})));
    join(tl_db_find_link(db, "twins"), "ab");
    SAME(value_at(nodes, B, "twin").as.id, A);
}

DB_TEST(reshape, a_kept_reference_may_gain_an_inverse_name_that_is_free) {
    open_tree();
    tl_field named = owner;
    named.inverse_name = tl_link_name(LINK("taken"));
    FAILS(tl_table_set_fields(nodes, LAID_OUT(name, named)), TL_ERR_EXISTS, "taken");
    named.inverse_name = "owned";
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(name, named)));
    READS(targets(tl_db_find_link(db, "owned"), A), "cb");
}

DB_TEST(reshape, a_reference_may_take_the_name_of_one_that_was_dropped) {
    open_tree();
    const tl_field parent = {.name = "parent", .type = TL_REF};
    OK(tl_table_set_fields(nodes, LAID_OUT(parent, {.name = "owner", .type = TL_REF})));
    OK(tl_table_set_fields(nodes, LAID_OUT(parent)));
    OK(tl_table_set_fields(nodes, LAID_OUT(owner)));
    READS(targets(tl_db_find_link(db, "nodes.owner"), B), "a");
}

DB_TEST(reshape, the_two_names_of_a_renamed_link_never_serve_two_references) {
    open_tree();
    const tl_table_desc *both = LAID_OUT(owner, {.name = "parent", .type = TL_REF});
    OK(tl_table_set_fields(nodes, LAID_OUT(name, owner)));
    FAILS(tl_table_set_fields(nodes, both), TL_ERR_EXISTS, "nodes.parent");
    OK(tl_table_set_fields(nodes, LAID_OUT(name)));
    FAILS(tl_table_set_fields(nodes, both), TL_ERR_EXISTS, "nodes.parent");
}

DB_TEST(reshape, the_natural_key_may_change_if_the_rows_allow) {
    open_tree();
    const tl_field plain = {.name = "name", .type = TL_TEXT},
                   weight = {.name = "weight", .type = TL_I32, .key = true};
    FAILS(tl_table_set_fields(nodes, LAID_OUT(plain, weight)), TL_ERR_CONFLICT, "weight");
    SAME(node_named(nodes, "c"), C);
    writable_node(nodes, C)->weight = 3;
    OK(tl_table_set_fields(nodes, LAID_OUT(plain, weight)));
    SAME(tl_index_find(tl_table_find_index(nodes, NULL), (tl_value[]){tl_int(3)}), C);
    OK(tl_table_set_text(nodes, C, "name", "a"));
    OK(tl_table_set_fields(nodes, LAID_OUT(plain)));
    REFUSED(tl_table_find_index(nodes, NULL), TL_ERR_NOT_FOUND, "nodes");
}

DB_TEST(reshape, an_index_on_a_dropped_field_and_recorded_changes_must_go_first) {
    open_tree();
    tl_index *index = tl_table_add_index(nodes, &(tl_index_desc){.fields = "weight"});
    tl_buffer changes = {0};
    FAILS(tl_table_set_fields(nodes, LAID_OUT(name)), TL_ERR_ARG, "weight");
    tl_index_free(index);
    OK(tl_db_record_changes(db, true));
    plant(nodes, "d");
    FAILS(tl_table_set_fields(nodes, LAID_OUT(name)), TL_ERR_BUSY, "changes");
    OK(tl_db_take_changes(db, &changes));
    tl_buffer_free(&changes);
    OK(tl_table_set_fields(nodes, LAID_OUT(name)));
}

DB_TEST(reshape, the_old_rows_of_a_feed_take_the_new_layout) {
    open_tree();
    tl_table *feed = tl_db_add_feed(db, nodes);
    tl_value value = {0};
    OK(tl_table_set_text(nodes, B, "", "{\"name\":\"z\",\"weight\":5}"));
    plant(nodes, "d");
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(mass, name)));
    OK(tl_row_get_value(nodes, tl_feed_before(feed, B), "mass", &value));
    cr_assert_eq(value.as.real, 2);
    OK(tl_table_set_text(nodes, B, "", "{\"name\":\"b\",\"mass\":2}"));
    cr_assert_eq(tl_table_count(feed), 1);
}

DB_TEST(reshape, an_empty_table_that_was_direct_outlasts_more_entities) {
    tl_table *masses =
        tl_db_add_attribute(db, &(tl_table_desc){.name = "masses", .fields = &mass, .field_count = 1});
    spawn_crowd(8, NULL);
    OK(tl_table_set(masses, NTH(0), NULL));
    OK(tl_table_clear(masses));
    OK(tl_table_set_fields(masses, LAID_OUT(mass, name)));
    OK(tl_entity_create_many(db, NULL, 5000, NULL, 0));
    OK(tl_table_set(masses, NTH(1), NULL));
    cr_assert_eq(tl_table_count(masses), 1);
}

// Loads a tree into a table that knows only its names.
static void load_tree(void) {
    tl_db *newer = tl_db_new(NULL);
    tl_buffer saved = {0};
    tl_table *theirs = add_nodes(newer, TL_CASCADE);
    plant(theirs, "a b ca ba");
    OK(tl_table_set_value(theirs, B, "weight", tl_int(2)));
    OK(tl_db_save_memory(newer, &saved));
    tl_db_free(newer);
    nodes = tl_db_add_table(db, &(tl_table_desc){.name = "nodes", .fields = &name, .field_count = 1});
    OK(tl_db_load_memory(db, saved.data, saved.size));
    tl_buffer_free(&saved);
    cr_assert_eq(tl_db_unknown(db, NULL, 0), 3);
}

DB_TEST(reshape, a_field_that_a_load_kept_aside_is_taken_in_and_leaves_no_trace) {
    load_tree();
    STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(name, mass, {.name = "parent", .type = TL_REF})));
    cr_assert_eq(tl_db_unknown(db, NULL, 0), 1);
    READS(text_at(nodes, B, "mass"), "2");
    READS(targets(tl_link_inverse(tl_db_find_link(db, "nodes.parent")), A), "cb");
    OK(tl_table_set_text(nodes, B, "", "{\"mass\":5,\"parent\":null}"));
    OK(tl_table_set_fields(nodes, LAID_OUT(name)));
    OK(tl_entity_destroy(db, A));
    READS(living(), "bc");
    OK(tl_table_set_fields(nodes, LAID_OUT(name, mass)));
    READS(text_at(nodes, B, "mass"), "0");
}

DB_TEST(reshape, what_is_still_unknown_is_saved_and_may_be_taken_in_later) {
    tl_buffer saved = {0};
    load_tree();
    OK(tl_table_set_fields(nodes, LAID_OUT(name, mass)));
    OK(tl_db_save_memory(db, &saved));
    const tl_field tags = {.name = "tags", .type = TL_TEXT, .list = true};
    for (int round = 0; round < 2; round++) {
        STARVE_DB(tl_table_set_fields(nodes, LAID_OUT(name, mass, tags, owner)));
        cr_assert_eq(tl_db_unknown(db, NULL, 0), 0);
        READS(text_at(nodes, C, "tags"), "[\"c\"]");
        READS(targets(tl_link_inverse(tl_db_find_link(db, "nodes.owner")), A), "cb");
        OK(tl_entity_destroy(db, A));
        READS(living(), "bc");
        OK(tl_table_set_fields(nodes, LAID_OUT(name, mass)));
        OK(tl_db_load_memory(db, saved.data, saved.size));
    }
    tl_buffer_free(&saved);
}

DB_TEST(reshape, resources_and_events_change_and_the_librarys_tables_do_not) {
    tl_table *time = tl_db_add_resource(
        db, &(tl_table_desc){.name = "time", FIELD_LIST({.name = "weight", .type = TL_I32})});
    tl_table *hits = tl_db_add_events(db, LAID_OUT({.name = "weight", .type = TL_I32}));
    tl_id sent;
    put(time, NIL, 3);
    OK(tl_table_add(hits, &(int){4}, &sent));
    OK(tl_table_set_fields(time, LAID_OUT(mass)));
    OK(tl_table_set_fields(hits, LAID_OUT(mass)));
    cr_assert(value_at(time, NIL, "mass").as.real == 3 && value_at(hits, sent, "mass").as.real == 4);
    FAILS(tl_table_set_fields(hits, LAID_OUT(mass, owner)), TL_ERR_ARG, "owner");
    FAILS(tl_table_set_fields(tl_db_find_table(db, "$entities"), LAID_OUT(mass)), TL_ERR_ARG, "$entities");
    FAILS(tl_table_set_fields(tl_db_add_feed(db, hp), LAID_OUT(mass)), TL_ERR_ARG, "");
}

DB_TEST(reshape, a_tag_in_a_query_gains_a_column) {
    spawn_crowd(200, hp);
    for (size_t n = 0; n < 200; n += 2)
        OK(tl_table_set(boss, NTH(n), NULL));
    tl_query *query = QUERY({.table = hp}, {.table = boss});
    OK(tl_db_pack(db));
    cr_assert_eq(tl_query_count(query), 100);
    OK(tl_table_set_fields(boss, LAID_OUT({.name = "rank", .type = TL_I32, .default_text = "3"})));
    int sum = 0;
    TL_QUERY_EACH (query, id, (const int, health), (const int, rank))
        sum += *health * *rank;
    cr_assert_eq(sum, 3 * 9900);
}

#include "db/world.h"

static tl_query *query_in(tl_disabled_mode mode, const tl_term *terms, size_t count) {
    const tl_query_desc desc = {.terms = terms, .term_count = count, .disabled = mode};
    tl_query *query = tl_query_new_with(db, &desc);
    cr_assert_not_null(query, "%s", tl_last_error());
    return query;
}

static tl_query *with_hp(tl_disabled_mode mode) {
    return query_in(mode, &(tl_term){.table = hp}, 1);
}

// a: hp. b and c: hp and mp. d: mp.
static void populate(void) {
    spawn("abcd");
    put(hp, A, 1);
    put(hp, B, 2);
    put(hp, C, 3);
    put(mp, B, 20);
    put(mp, C, 30);
    put(mp, D, 40);
}

static bool has_table(const tl_db *of) {
    return tl_db_find_table(of, TL_DISABLED_TABLE) != NULL;
}

DB_TEST(disabled, queries_made_earlier_pass_over_them_unless_they_ask) {
    populate();
    tl_query *skip = with_hp(TL_SKIP_DISABLED);
    tl_query *include = with_hp(TL_INCLUDE_DISABLED);
    tl_query *only = with_hp(TL_ONLY_DISABLED);
    tl_query *both = QUERY({.table = hp}, {.table = mp});
    tl_query *either = QUERY({.table = hp, .any_of = 1}, {.table = mp, .any_of = 1});
    tl_query *everything = new_query(NULL, 0);
    tl_query *all_disabled = query_in(TL_ONLY_DISABLED, NULL, 0);
    READS(matches(skip), "abc");
    READS(matches(only), "");
    READS(matches(either), "abcd");
    READS(matches(all_disabled), "");
    cr_assert_not(tl_query_matches(only, B));
    cr_assert_not(has_table(db));

    OK(tl_entity_disable(db, B));
    OK(tl_entity_disable(db, D));
    cr_assert_eq(tl_query_count(both), 1);
    READS(matches(skip), "ac");
    READS(matches(include), "abc");
    READS(matches(only), "b");
    READS(matches(both), "c");
    READS(matches(either), "ac");
    READS(matches(everything), "ac");
    READS(matches(all_disabled), "bd");
    READS(matches(with_hp(TL_SKIP_DISABLED)), "ac");

    OK(tl_entity_enable(db, B));
    READS(matches(skip), "abc");
    READS(matches(only), "");
}

DB_TEST(disabled, keep_their_rows_and_edges_and_leave_their_children_alone) {
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE, .on_target_destroy = TL_CASCADE);
    populate();
    join(parent, "ab cb");
    OK(tl_entity_disable(db, B));
    cr_assert(tl_entity_alive(db, B) && tl_entity_is_disabled(db, B));
    cr_assert_eq(*(const int *)tl_table_get(mp, B), 20);
    READS(targets(tl_link_inverse(parent), B), "ac");
    READS(matches(QUERY({.link = parent, .table = mp})), "ac");
    OK(tl_entity_disable(db, C));
    READS(matches(QUERY({.link = parent, .target = B})), "a");
    OK(tl_entity_destroy(db, B));
    READS(living(), "d");
    cr_assert_eq(rows_in(TL_DISABLED_TABLE), 0);
}

DB_TEST(disabled, take_none_of_the_sixteen_terms) {
    tl_term terms[TL_MAX_TERMS];
    spawn("abc");
    for (size_t t = 0; t < TL_MAX_TERMS; t++) {
        terms[t] = (tl_term){.table = numbered_attribute(t)};
        for (int letter = 'a'; letter <= 'c'; letter++)
            OK(tl_table_set(terms[t].table, ID(letter), NULL));
    }
    tl_query *skip = new_query(terms, TL_MAX_TERMS);
    OK(tl_entity_disable(db, B));
    READS(matches(skip), "ac");
    READS(matches(query_in(TL_ONLY_DISABLED, terms, TL_MAX_TERMS)), "b");
    const tl_query_info *infos = tl_table_rows(tl_db_find_table(db, "$queries"));
    cr_assert_eq(infos->term_count, TL_MAX_TERMS);
}

DB_TEST(disabled, observers_hear_them_leave_and_come_back) {
    populate();
    OBSERVE(.query = with_hp(TL_SKIP_DISABLED), .callback = log_match, .ctx = "skip");
    OBSERVE(.query = with_hp(TL_INCLUDE_DISABLED), .callback = log_match, .ctx = "include");
    OBSERVE(.query = with_hp(TL_ONLY_DISABLED), .callback = log_match, .ctx = "only");
    OK(tl_entity_disable(db, A));
    HEARD("skip-a only+a");
    OK(tl_entity_disable(db, A));
    OK(tl_entity_disable(db, D));
    HEARD("");
    put(hp, A, 9);
    HEARD("include~a only~a");
    OK(tl_entity_enable(db, A));
    HEARD("skip+a only-a");
}

DB_TEST(disabled, the_first_may_be_inside_a_loop) {
    populate();
    tl_query *query = with_hp(TL_SKIP_DISABLED);
    int sum = 0;
    TL_QUERY_EACH (query, id, (const int, health)) {
        OK(tl_entity_disable(db, id));
        cr_assert(tl_entity_is_disabled(db, id) && !tl_query_matches(query, id));
        cr_assert_eq(tl_query_count(query), 3);
        sum += *health;
    }
    cr_assert_eq(sum, 6);
    READS(matches(query), "");
}

DB_TEST(disabled, are_rolled_back_and_undone) {
    populate();
    tl_query *query = with_hp(TL_SKIP_DISABLED);
    OBSERVE(.query = query, .callback = log_match);
    OK(tl_db_begin(db, NULL));
    OK(tl_entity_disable(db, A));
    READS(matches(query), "bc");
    OK(tl_db_rollback(db));
    READS(matches(query), "abc");
    HEARD("");

    OK(tl_db_begin(db, "Disable"));
    OK(tl_entity_disable(db, B));
    OK(tl_db_commit(db));
    OK(tl_db_undo(db));
    OK(tl_db_redo(db));
    HEARD("-b +b -b");
    OK(tl_db_begin(db, "Destroy"));
    OK(tl_entity_destroy(db, B));
    OK(tl_db_commit(db));
    OK(tl_db_undo(db));
    cr_assert(tl_entity_is_disabled(db, B));
    HEARD("");
}

DB_TEST(disabled, are_packed_apart_from_the_others) {
    tl_query *query = with_hp(TL_SKIP_DISABLED);
    spawn_crowd(4000, NULL);
    for (int n = 0; n < 4000; n++)
        put(hp, NTH(n), n);
    for (int n = 0; n < 4000; n += 2)
        OK(tl_entity_disable(db, NTH(n)));
    cr_assert_eq(tl_query_count(query), 2000);
    OK(tl_db_pack(db));
    cr_assert_leq(batch_count(query), 3);
}

DB_TEST(disabled, clones_and_copies_are_as_their_originals) {
    populate();
    OK(tl_entity_disable(db, A));
    tl_id clone;
    OK(tl_entity_clone(db, A, &clone));
    cr_assert(tl_entity_is_disabled(db, clone));

    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, db, &(tl_copy_desc){.ids = (tl_id[]){B}, .id_count = 1, .keep_ids = true}));
    cr_assert_not(has_table(other));
    const tl_copy_desc only_hp = {.tables = &hp, .table_count = 1, .keep_ids = true};
    OK(tl_db_copy(other, db, &only_hp));
    cr_assert(tl_entity_is_disabled(other, A) && !tl_entity_is_disabled(other, C));

    OK(tl_entity_enable(db, A));
    OK(tl_db_copy(other, db, &only_hp));
    cr_assert(tl_entity_is_disabled(other, A));
    OK(tl_db_copy(other, db, &(tl_copy_desc){.keep_ids = true}));
    cr_assert(!tl_entity_is_disabled(other, A) && tl_entity_is_disabled(other, clone));
    OK(tl_db_check(other));
    tl_db_free(other);
}

// A save of a database like `db`, in which b is disabled.
static tl_buffer save_with_b_disabled(void) {
    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, db, &(tl_copy_desc){.keep_ids = true}));
    OK(tl_entity_disable(other, B));
    tl_buffer saved;
    OK(tl_db_save_memory(other, &saved));
    tl_db_free(other);
    return saved;
}

DB_TEST(disabled, a_load_brings_them_or_fails_and_leaves_no_table) {
    populate();
    tl_query *skip = QUERY({.table = hp}, {.table = mp});
    tl_query *only = with_hp(TL_ONLY_DISABLED);
    OBSERVE(.query = skip, .callback = log_match);
    tl_buffer enabled;
    OK(tl_db_save_memory(db, &enabled));
    tl_buffer saved = save_with_b_disabled();
    for (size_t attempt = 1;; attempt++) {
        memory.fail_in = attempt;
        const tl_status status = tl_db_load_memory(db, saved.data, saved.size);
        memory.fail_in = 0;
        if (status == TL_OK) break;
        cr_assert_eq(status, TL_ERR_NOMEM);
        cr_assert_not(has_table(db));
        READS(matches(skip), "bc");
        READS(matches(only), "");
    }
    HEARD("-b");
    READS(matches(only), "b");
    OK(tl_db_load_memory(db, enabled.data, enabled.size));
    HEARD("+b");
    tl_buffer_free(&saved);
    tl_buffer_free(&enabled);
}

DB_TEST(disabled, travel_in_change_sets) {
    populate();
    tl_db *replica = tl_db_new(NULL);
    OK(tl_db_copy(replica, db, &(tl_copy_desc){.keep_ids = true}));
    tl_query *everything = tl_query_new(replica, NULL, 0);
    OK(tl_db_record_changes(db, true));
    OK(tl_entity_disable(db, C));
    tl_buffer changes;
    OK(tl_db_take_changes(db, &changes));
    OK(tl_db_apply(replica, changes.data, changes.size, NULL));
    READS(matches(everything), "abd");
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(replica, changes.data, changes.size, NULL));
    READS(matches(everything), "abcd");
    tl_buffer_free(&changes);
    tl_db_free(replica);
}

DB_TEST(disabled, their_table_can_be_added_early_but_not_changed) {
    static const tl_field fields[] = {{.name = "why", .type = TL_I32}};
    const tl_table_desc plain = {.name = TL_DISABLED_TABLE};
    REFUSED(tl_db_add_table(db, &plain), TL_ERR_ARG, "can only be an attribute");
    REFUSED(tl_db_add_attribute(db, &(tl_table_desc){.name = TL_DISABLED_TABLE, .size = 4}), TL_ERR_ARG,
            "has no data");
    REFUSED(tl_db_add_attribute(db, &(tl_table_desc){.name = TL_DISABLED_TABLE, .transient = true}),
            TL_ERR_ARG, "that is saved");
    tl_table *table = tl_db_add_attribute(db, &plain);
    cr_assert(table && table == tl_db_add_attribute(db, &plain));
    FAILS(tl_table_set_fields(table, &(tl_table_desc){TL_FIELDS(fields)}), TL_ERR_ARG, "cannot have fields");
    spawn("a");
    OK(tl_entity_disable(db, A));
    OK(tl_table_clear(table));
    cr_assert_not(tl_entity_is_disabled(db, A));
}

DB_TEST(disabled, calls_that_disable_nothing_add_no_table) {
    spawn("a");
    FAILS(tl_entity_disable(db, B), TL_ERR_NOT_FOUND, "cannot disable: there is no entity");
    FAILS(tl_entity_enable(db, B), TL_ERR_NOT_FOUND, "cannot enable: there is no entity");
    FAILS(tl_entity_disable(NULL, A), TL_ERR_ARG, "db");
    FAILS(tl_entity_enable(NULL, A), TL_ERR_ARG, "db");
    OK(tl_entity_enable(db, A));
    cr_assert_not(tl_entity_is_disabled(db, A) || tl_entity_is_disabled(NULL, A));
    REFUSED(tl_query_new_with(db, NULL), TL_ERR_ARG, "desc");
    REFUSED(tl_query_new_with(db, &(tl_query_desc){.disabled = (tl_disabled_mode)3}), TL_ERR_ARG,
            "tl_disabled_mode");
    cr_assert_not(has_table(db));
}

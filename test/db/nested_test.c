// References in lists, in the structs of lists, in nullable structs and in resources.
#include "db/picture.h"

static tl_table *things;
static tl_link *list_link;

static tl_field ref_list(tl_on_destroy policy) {
    return (tl_field){.name = "all", .type = TL_REF, .list = true, .on_target_destroy = policy};
}

// Rows a to d, with empty lists.
static void open_lists(tl_field field) {
    things = tl_db_add_table(db, LAID_OUT(field));
    cr_assert_not_null(things, "%s", tl_last_error());
    for (const char *letter = "abcd"; *letter; letter++)
        OK(tl_table_insert(things, ID(*letter), NULL));
    list_link = tl_db_find_link(db, "things.all");
}

// A dot is nil.
static tl_status set_list(tl_table *table, tl_id id, const char *letters) {
    tl_id ids[8];
    const size_t count = strlen(letters);
    for (size_t i = 0; i < count; i++)
        ids[i] = letters[i] == '.' ? NIL : ID(letters[i]);
    return tl_table_set(table, id, &(tl_list){ids, count});
}

static const char *list_of(const tl_table *table, tl_id id) {
    static char letters[9];
    const tl_list *list = tl_table_get(table, id);
    const tl_id *ids = list->items;
    memset(letters, 0, sizeof letters);
    for (size_t i = 0; i < list->count; i++)
        letters[i] = (char)(tl_id_is_nil(ids[i]) ? '.' : letter_of(ids[i]));
    return letters;
}

DB_TEST(nested, a_list_has_one_edge_for_each_distinct_target) {
    open_lists(ref_list(TL_UNLINK));
    cr_assert_eq(tl_link_describe(list_link)->kind, TL_MANY_TO_MANY);
    STARVE_DB(set_list(things, A, "bc.b"));
    READS(targets(list_link, A), "bc");
    STARVE_DB(set_list(things, A, "bd"));
    READS(targets(list_link, A), "bd");
    FAILS(set_list(things, A, "ce"), TL_ERR_NOT_FOUND, "all");
    READS(list_of(things, A), "bd");
    OK(tl_table_remove(things, A));
    cr_assert_eq(tl_table_count(tl_link_table(list_link)), 0);
}

DB_TEST(nested, a_destroy_makes_items_nil_in_place_and_undo_restores_them) {
    open_lists(ref_list(TL_UNLINK));
    OK(set_list(things, A, "bcbd"));
    STEP("Destroy", STARVE_DB(tl_entity_destroy(db, B)));
    READS(list_of(things, A), ".c.d");
    OK(tl_db_undo(db));
    READS(list_of(things, A), "bcbd");
    cr_assert(tl_link_has(list_link, A, B));
    OK(tl_db_redo(db));
    READS(targets(list_link, A), "cd");
}

DB_TEST(nested, an_edge_can_be_removed_but_not_added) {
    open_lists(ref_list(TL_UNLINK));
    OK(set_list(things, A, "bcb"));
    FAILS(tl_link_add(list_link, A, D), TL_ERR_ARG, "write that field");
    OK(tl_link_remove(list_link, A, B));
    READS(list_of(things, A), ".c.");
    OK(tl_link_clear(tl_link_inverse(list_link), C));
    READS(list_of(things, A), "...");
}

DB_TEST(nested, a_destroy_cascades_and_its_preview_says_so) {
    open_lists(ref_list(TL_CASCADE));
    OK(set_list(things, A, "bbd"));
    OK(set_list(things, C, "a"));
    tl_cascade *cascade = tl_cascade_new(db, (tl_id[]){B}, 1);
    size_t destroyed = 0;
    for (tl_effect effect; tl_cascade_next(cascade, &effect);)
        destroyed += effect.kind == TL_DESTROYS;
    OK(tl_cascade_end(cascade));
    cr_assert_eq(destroyed, 3);
    OK(tl_entity_destroy(db, B));
    READS(living(), "d");
}

DB_TEST(nested, restrict_and_acyclic_hold) {
    tl_field field = ref_list(TL_RESTRICT);
    field.acyclic = true;
    open_lists(field);
    OK(set_list(things, A, "bc"));
    OK(set_list(things, C, "d"));
    FAILS(tl_entity_destroy(db, D), TL_ERR_RESTRICTED, "things.all");
    FAILS(set_list(things, D, "ba"), TL_ERR_CYCLE, "things.all");
    READS(list_of(things, D), "");
    OK(set_list(things, C, "."));
    OK(tl_entity_destroy(db, D));
}

DB_TEST(nested, a_clone_refers_to_the_copies_of_what_it_takes_along) {
    open_lists(ref_list(TL_UNLINK));
    tl_link *part_of = LINK("part_of", .kind = TL_MANY_TO_ONE, .on_target_destroy = TL_CASCADE);
    join(part_of, "ba");
    OK(set_list(things, A, "bdb"));
    OK(set_list(things, B, "a"));
    STARVE_DB(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = E}, NULL));
    const tl_id part = tl_link_target(tl_link_inverse(part_of), E);
    READS(list_of(things, E), "?d?");
    cr_assert(tl_link_has(list_link, E, part));
    READS(list_of(things, part), "e");
    READS(list_of(things, A), "bdb");
}

DB_TEST(nested, a_copy_brings_stand_ins) {
    open_lists(ref_list(TL_UNLINK));
    OK(set_list(things, A, "bab"));
    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, db, &(tl_copy_desc){.ids = (tl_id[]){A}, .id_count = 1, .keep_ids = true}));
    READS(list_of(tl_db_find_table(other, "things"), A), "bab");
    cr_assert(tl_entity_is_stand_in(other, B) && !tl_entity_alive(other, C));
    OK(tl_db_check(other));
    tl_db_free(other);
}

DB_TEST(nested, in_a_loop_the_edges_follow_at_the_end) {
    open_lists(ref_list(TL_UNLINK));
    OK(set_list(things, A, "b"));
    tl_iter it = tl_query_iter(QUERY({.table = things}));
    OK(set_list(things, A, "cd"));
    OK(tl_entity_destroy(db, D));
    READS(list_of(things, A), "cd");
    OK(tl_iter_end(&it));
    READS(list_of(things, A), "c.");
    READS(targets(list_link, A), "c");
}

DB_TEST(nested, structs_in_lists_and_nullable_structs_have_links_without_indexes) {
    const tl_field drop[] = {{.name = "item", .type = TL_REF}, {.name = "count", .type = TL_I32}};
    things =
        tl_db_add_table(db, LAID_OUT({.name = "drops", .type = TL_STRUCT, .list = true, TL_FIELDS(drop)},
                                     {.name = "best", .type = TL_STRUCT, .nullable = true, TL_FIELDS(drop)}));
    OK(tl_table_insert(things, A, NULL));
    spawn("bc");
    OK(tl_table_set_text(things, A, "drops", "[{\"count\":1},{\"count\":2}]"));
    OK(tl_table_set_value(things, A, "drops[1].item", tl_ref(B)));
    OK(tl_table_set_text(things, A, "best", "{\"count\":3}"));
    OK(tl_table_set_value(things, A, "best.item", tl_ref(C)));
    READS(targets(tl_db_find_link(db, "things.drops.item"), A), "b");
    READS(targets(tl_db_find_link(db, "things.best.item"), A), "c");
    OK(tl_table_set_value(things, A, "best", tl_null()));
    READS(targets(tl_db_find_link(db, "things.best.item"), A), "");
    OK(tl_entity_destroy(db, B));
    READS(text_at(things, A, "drops"), "[{\"item\":null,\"count\":1},{\"item\":null,\"count\":2}]");
}

DB_TEST(nested, a_change_of_fields_keeps_makes_and_drops_the_link) {
    open_lists((tl_field){.name = "all", .type = TL_REF, .count = 2});
    OK(tl_table_set(things, A, (tl_id[]){B, C}));
    STARVE_DB(tl_table_set_fields(things, LAID_OUT(ref_list(TL_UNLINK))));
    list_link = tl_db_find_link(db, "things.all");
    READS(targets(list_link, A), "bc");
    STARVE_DB(tl_table_set_fields(
        things, LAID_OUT({.name = "each", .former_names = "all", .type = TL_REF, .list = true})));
    cr_assert_eq(tl_db_find_link(db, "things.each"), list_link);
    OK(tl_entity_destroy(db, B));
    READS(list_of(things, A), ".c");
    OK(tl_table_set_fields(things, LAID_OUT({.name = "other", .type = TL_I32})));
    cr_assert_eq(tl_table_count(tl_link_table(list_link)), 0);
}

/* ---- Resources ---- */

static tl_table *add_resource(tl_on_destroy policy) {
    spawn("abc");
    tl_table *resource = tl_db_add_resource(db, LAID_OUT(ref_list(policy)));
    cr_assert_not_null(resource, "%s", tl_last_error());
    STARVE_DB(set_list(resource, NIL, "aba"));
    return resource;
}

static tl_effect effect_on_resource(tl_id id) {
    tl_effect found = {0};
    tl_cascade *cascade = tl_cascade_new(db, &id, 1);
    for (tl_effect effect; tl_cascade_next(cascade, &effect);)
        if (effect.resource) found = effect;
    OK(tl_cascade_end(cascade));
    return found;
}

DB_TEST(nested, a_destroy_clears_the_references_of_a_resource) {
    tl_table *resource = add_resource(TL_UNLINK);
    FAILS(set_list(resource, NIL, "e"), TL_ERR_NOT_FOUND, "all");
    const tl_effect effect = effect_on_resource(A);
    cr_assert(effect.kind == TL_CLEARS && effect.resource == resource && effect.cells == 2);
    cr_assert_null(effect_on_resource(C).resource);
    STEP("Destroy", STARVE_DB(tl_entity_destroy(db, A)));
    READS(list_of(resource, NIL), ".b.");
    OK(tl_db_undo(db));
    READS(list_of(resource, NIL), "aba");
}

DB_TEST(nested, a_resource_can_restrict_a_destroy) {
    tl_table *resource = add_resource(TL_RESTRICT);
    cr_assert_eq(effect_on_resource(B).kind, TL_FORBIDS);
    FAILS(tl_entity_destroy(db, B), TL_ERR_RESTRICTED, "resource 'things'");
    OK(set_list(resource, NIL, "a"));
    OK(tl_entity_destroy(db, B));
}

DB_TEST(nested, undo_does_not_take_away_what_a_resource_has_come_to_need) {
    tl_table *resource = add_resource(TL_UNLINK);
    STEP("Create", spawn("d"));
    OK(set_list(resource, NIL, "d"));
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "resource 'things'");
    READS(living(), "abcd");
}

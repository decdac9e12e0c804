// Differences between two databases.
#include "text/draft.h"

#define DIFFERS(expected, ...) READS(differences(db_of(shop), db_of(CHANGED(shop, __VA_ARGS__))), expected)

TEXT_TEST(diff, equal_databases_have_none) {
    READS(differences(whole_sample(NULL).db, whole_sample(NULL).db), "");
}

TEXT_TEST(diff, rows_and_references_go_by_their_keys) {
    DIFFERS("items[bow].price: 20 -> 25\n"
            "items[bow].ammo: items[arrow] -> items[dagger]\n"
            "items[bow].size.h: 5 -> 5.5\n"
            "hp(items[bow]): '09' -> '0a'\n",
            "20", "25", "'ammo': @a", "'ammo': @d", "'h': 5", "'h': 5.5", "'09'", "'0a'");
    DIFFERS(
        "items[club]: {'name': 'club', 'price': 3, 'grade': 'plain', 'ammo': null, 'size': null} -> none\n"
        "items[flail]: none -> {'name': 'flail', 'price': 3, 'grade': 'plain', 'ammo': null, 'size': null}\n"
        "entity @g: none -> \n",
        "'club'", "'flail'", "@c", "@f", "  @e,", "@e, @g,");
    DIFFERS("items[bolt].name: 'arrow' -> 'bolt'\n", "'arrow'", "'bolt'");
}

TEXT_TEST(diff, a_change_of_type_shows_once) {
    DIFFERS("field items.price (type): 'i32' -> 'f64'\n"
            "items[club].price: 3 -> 3.5\n",
            "'i32'", "'f64'", "'price': 3", "'price': 3.5");
}

// A table with one row, whose one field has this description and this value.
static tl_db *one_value(const char *field, const char *value) {
    static const char model[] = "{'taula': 1, 'content': [{'table': 't', 'fields': [{'name': 'v', FIELD}], "
                                "'rows': [{'v': VALUE, '$id': @a}]}]}";
    return db_of(CHANGED(model, "FIELD", field, "VALUE", value));
}

static bool value_differs(tl_db *before, tl_db *after) {
    return strstr(differences(before, after), "].v: ") != NULL;
}

TEXT_TEST(diff, a_value_is_the_same_as_what_a_load_would_make_of_it) {
    tl_db *integer = one_value("'type': 'i64'", "1099511627776");
    cr_assert(!value_differs(integer, one_value("'type': 'f32'", "1099511627776")));
    cr_assert(value_differs(integer, one_value("'type': 'f32'", "1099511800000")));

    tl_db *unnamed = one_value("'type': 'enum', 'names': [['a', 1]]", "0");
    const char *with_none = "'type': 'enum', 'names': [['none', 0], ['a', 1]]";
    cr_assert(!value_differs(unnamed, one_value(with_none, "'none'")));
    cr_assert(value_differs(unnamed, one_value(with_none, "'a'")));
}

TEXT_TEST(diff, a_number_that_its_name_has_left_is_another_value) {
    tl_db *named = one_value("'type': 'enum', 'names': [['x', 0]]", "'x'");
    const char *renumbered = "'type': 'enum', 'names': [['x', 3]]";
    cr_assert(!value_differs(named, one_value(renumbered, "'x'")));
    cr_assert(value_differs(named, one_value(renumbered, "0")));
    cr_assert(value_differs(one_value(renumbered, "0"), named));
}

TEXT_TEST(diff, a_value_is_the_same_if_only_its_type_was_edited) {
    tl_db *wide = one_value("'type': 'f64'", "0.1");
    cr_assert(!value_differs(wide, one_value("'type': 'f32'", "0.1")));
    cr_assert(value_differs(wide, one_value("'type': 'f32'", "0.2")));
}

TEXT_TEST(diff, a_new_field_shows_where_it_is_not_the_default) {
    DIFFERS("field items.mass: none -> {'name': 'mass', 'type': 'u8', 'default': 2}\n"
            "index of items: none -> {'fields': ['mass']}\n"
            "items[club].mass: none -> 9\n",
            "null], 'indexes': [",
            "{'name': 'mass', 'type': 'u8', 'default': 2}], 'indexes': [{'fields': ['mass']},", "'club'",
            "'club', 'mass': 9");
}

TEXT_TEST(diff, edges_and_their_order) {
    DIFFERS("likes(items[club] -> items[arrow]): none -> \n"
            "order of likes(items[bow] -> *): [items[arrow], items[dagger], @e] -> [items[dagger], "
            "items[arrow], @e]\n",
            "'to': @d},", "'to': @a}, {'from': @c, 'to': @a},", "'to': @a", "'to': @d");
    const sample before = whole_sample(NULL), after = whole_sample(NULL);
    OK(tl_link_move(tl_db_find_link(after.db, "owns"), A, B, C));
    OK(tl_link_move(tl_link_inverse(after.likes), B, A, D));
    READS(differences(before.db, after.db),
          "order of things.owner(* -> things[low]): [things[], things[high]] -> [things[high], things[]]\n"
          "order of likes(* -> things[high]): [@d, things[low]] -> [things[low], @d]\n");
}

TEXT_TEST(diff, grids_go_by_cell) {
    DIFFERS("map:tile[1,0,0]: 2 -> 7\nmap:tile[17,1,0]: 0 -> 4\nmap:wall[0,0,0]: false -> "
            "true\nmap:wall[3,0,0]: true -> false\n",
            "[[1,2,3]]}", "[[1,7,3]]}, {'at': [16, 0, 0], 'cells': [[], [0,4]]}", ".#.#", "##");
}

static tl_status stop(const tl_difference *difference, void *count) {
    ++*(int *)count;
    return difference->before ? TL_ERR_EXISTS : TL_OK;
}

TEXT_TEST(diff, the_callback_can_end_it) {
    int count = 0;
    cr_assert_eq(tl_db_diff(db_of(shop), new_db(), stop, &count), TL_ERR_EXISTS);
    cr_assert_eq(count, 1);
}

// Three-way merges of the shop.
#include "text/draft.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): drafts are joined from pieces

#define SHOP(...) CHANGED(shop, __VA_ARGS__)
#define CLUB "  {'name': 'club', 'price': 3, 'grade': 'plain', '$id': @c},\n"
#define NO_CLUB CLUB, ""
#define NEW_ROW(members) "null], 'rows': [\n", "null], 'rows': [\n{" members "},\n"
#define NEW_FIELD(members) "null], 'indexes'", "{" members "}, null], 'indexes'"
#define NEW_PART(members) "{'entities'", "{" members "}, {'entities'"
#define NEW_EDGE(last, members) last "},\nnull", last "}, {" members "},\nnull"
#define NO_PRICE                                                                                             \
    "  {'name': 'price', 'type': 'i32'},\n", "", "'price': 1, ", "", "'price': 20, ", "", "'price': 3, ",    \
        "", "'price': 4, ", ""
#define NO_HP "{'attribute': 'hp', 'size': 1, 'rows': [\n  {'$bytes': '09', '$id': @b},\nnull]},", ""

static void gives(outcome result, const char *expected) {
    cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
    READS(differences(db_of(expected), result.db), "");
    OK(tl_db_check(result.db));
}

static void merges_as(const char *ours, const char *theirs, const char *expected) {
    gives(merged(db_of(shop), db_of(ours), db_of(theirs), TL_PREFER_NEITHER), expected);
}

static void merges(const char *ours, const char *theirs, const char *expected) {
    merges_as(ours, theirs, expected);
    merges_as(theirs, ours, expected);
}

#define OUR_OWN                                                                                              \
    "'w': 1", "'w': 2", "'fields': [\n", "'fields': [{'name': 'first', 'type': 'u8'},\n", "'indexes': [",    \
        "'indexes': [{'fields': ['name', 'first'], 'unique': true},"
#define THEIR_OWN                                                                                            \
    "'h': 5", "'h': 6", "'w', 'type': 'f32'", "'w', 'type': 'f32', 'max': 9",                                \
        "]]},\nnull]},\n\n{'layer': 'wall'", "], [7]]},\nnull]},\n\n{'layer': 'wall'", "'link': 'likes',",   \
        "'link': 'likes', 'acyclic': true,"

// Each side also makes edits of its own, to values and to descriptions, which are kept whoever wins.
static void conflicts(const char *ours, const char *theirs, const char *report, const char *if_ours,
                      const char *if_theirs) {
    tl_db *base = db_of(shop), *sides[] = {db_of(CHANGED(ours, OUR_OWN)), db_of(CHANGED(theirs, THEIR_OWN))};
    const outcome result = merged(base, sides[0], sides[1], TL_PREFER_NEITHER);
    cr_assert_eq(result.status, TL_ERR_CONFLICT, "%s", report);
    cr_assert(strstr(result.conflicts, report), "got:\n%sexpected:\n%s", result.conflicts, report);
    cr_assert_eq(tl_db_unknown(result.db, NULL, 0), 0);
    for (int side = 0; side < 2; side++) {
        const char *expected = CHANGED(side ? if_theirs : if_ours, OUR_OWN, THEIR_OWN);
        gives(merged(base, sides[side], sides[!side], TL_PREFER_OURS), expected);
        gives(merged(base, sides[!side], sides[side], TL_PREFER_THEIRS), expected);
    }
}

static void one_side_wins(const char *ours, const char *theirs, const char *report) {
    conflicts(ours, theirs, report, ours, theirs);
}

/* ---- Rows ---- */

TEXT_TEST(merge, new_rows_and_different_fields_of_one_row_merge) {
    merges(SHOP(NEW_ROW("'name': 'flail', '$id': @f"), "20", "25", "'w': 1", "'w': 2"),
           SHOP(NEW_ROW("'name': 'glaive', '$id': @g"), "'bow'", "'longbow'", "'h': 5", "'h': 6", NO_CLUB),
           SHOP(NEW_ROW("'name': 'flail', '$id': @f}, {'name': 'glaive', '$id': @g"), "20", "25", "'bow'",
                "'longbow'", "'w': 1, 'h': 5", "'w': 2, 'h': 6", NO_CLUB));
}

TEXT_TEST(merge, one_field_changed_in_two_ways_conflicts) {
    one_side_wins(SHOP("20", "21"), SHOP("20", "22"), "items[bow].price: both changed it: 20 | 21 | 22\n");
    one_side_wins(SHOP("'09'", "'01'"), SHOP("'09'", "'02'"),
                  "hp(items[bow]): both changed it: '09' | '01' | '02'\n");
}

TEXT_TEST(merge, deleting_what_the_other_side_edits_conflicts) {
    one_side_wins(SHOP(NO_CLUB), SHOP("'price': 3", "'price': 5"),
                  "items[club]: ours deleted it, and theirs changed it: {'name': 'club', 'price': 3, "
                  "'grade': 'plain', 'ammo': null, 'size': null} | none | {'name': 'club', 'price': 5,");
}

TEXT_TEST(merge, deleting_what_the_other_side_links_to_conflicts) {
    one_side_wins(
        SHOP(NO_CLUB), SHOP("'dagger'", "'dagger', 'ammo': @c"),
        "items[dagger].ammo: theirs needs items[club], which ours deleted: null | null | items[club]\n");
    one_side_wins(SHOP(NO_CLUB), SHOP(NEW_EDGE("@b, 'to': @e", "'from': @a, 'to': @c")),
                  "likes(items[arrow] -> items[club]): theirs needs items[club], which ours deleted: none | "
                  "none | present\n");
    one_side_wins(SHOP(NO_CLUB), SHOP("{'$bytes'", "{'$id': @c}, {'$bytes'"),
                  "hp(items[club]): theirs needs items[club]");
}

#define NO_ARROW                                                                                             \
    "  {'name': 'arrow', 'price': 1, 'grade': 'plain', '$id': @a},\n", "", "'ammo': @a, ", "",               \
        "{'from': @b, 'to': @a},", ""

TEXT_TEST(merge, an_entity_that_is_kept_gets_its_edges_and_referrers_back) {
    one_side_wins(SHOP(NO_ARROW), SHOP("'price': 1", "'price': 2"), "items[arrow]: ours deleted it");
}

TEXT_TEST(merge, a_reference_emptied_by_a_destroy_is_no_edit) {
    merges(SHOP(NO_ARROW), SHOP("'ammo': @a", "'ammo': @c"), SHOP(NO_ARROW, "'bow'", "'bow', 'ammo': @c"));
}

TEXT_TEST(merge, keys_stay_unique) {
    one_side_wins(SHOP(NEW_ROW("'name': 'flail', '$id': @f")), SHOP(NEW_ROW("'name': 'flail', '$id': @g")),
                  "items[flail]: two rows of 'items' have the same unique key (name)");
    conflicts(SHOP("'club'", "'mace'"), SHOP("'dagger', 'price': 4", "'mace', 'price': 9"), "same unique key",
              SHOP("'club'", "'mace'", "'price': 4", "'price': 9"),
              SHOP("'dagger', 'price': 4", "'mace', 'price': 9"));
    one_side_wins(SHOP("'indexes': [", "'indexes': [{'fields': ['price'], 'unique': true},"),
                  SHOP("'price': 4", "'price': 3"), "same unique key (price)");
}

TEXT_TEST(merge, an_entity_stays_in_one_record_table) {
    conflicts(SHOP(NEW_ROW("'name': 'e', '$id': @e"), "  @e,", ""),
              SHOP(NEW_PART("'table': 'places', 'rows': [{'$id': @e}]"), "  @e,", ""),
              "it would be in both 'items' and 'places'",
              SHOP(NEW_ROW("'name': 'e', '$id': @e"), NEW_PART("'table': 'places'"), "  @e,", ""),
              SHOP(NEW_PART("'table': 'places', 'rows': [{'$id': @e}]"), "  @e,", ""));
}

#define MISSING                                                                                              \
    "'table': 'missing', 'fields': [{'name': 'table', 'type': 'text'}, {'name': 'key', 'type': 'text'}]"

TEXT_TEST(merge, a_placeholder_gives_way_to_its_row) {
    merges(SHOP(NEW_PART(MISSING ", 'rows': [{'$id': @f}]"), "'club'", "'club', 'ammo': @f"),
           SHOP(NEW_ROW("'name': 'flint', '$id': @f")),
           SHOP(NEW_PART(MISSING), "'club'", "'club', 'ammo': @f", NEW_ROW("'name': 'flint', '$id': @f")));
}

#define STAND_IN(members) NEW_PART(MISSING ", 'rows': [{" members "}]")
#define FLINT NEW_ROW("'name': 'flint', '$id': @f")
#define CLUB_USES(id) "'club'", "'club', 'ammo': " id

TEXT_TEST(merge, it_also_gives_way_to_a_new_row_with_its_key) {
    merges(SHOP(STAND_IN("'table': 'items', 'key': 'flint', '$id': @p"), CLUB_USES("@p"),
                NEW_EDGE("@d, 'to': @e", "'from': @p, 'to': @a")),
           SHOP(FLINT),
           SHOP(NEW_PART(MISSING), FLINT, CLUB_USES("@f"), NEW_EDGE("@d, 'to': @e", "'from': @f, 'to': @a")));
}

TEXT_TEST(merge, stand_ins_never_conflict) {
    merges(SHOP(STAND_IN("'$id': @p"), CLUB_USES("@p")),
           SHOP(STAND_IN("'table': 'elsewhere', 'key': 'k', '$id': @p"), "'dagger'", "'dagger', 'ammo': @p"),
           SHOP(STAND_IN("'table': 'elsewhere', 'key': 'k', '$id': @p"), CLUB_USES("@p"), "'dagger'",
                "'dagger', 'ammo': @p"));
    const char *old = SHOP(STAND_IN("'$id': @p"), CLUB_USES("@p"));
    const char *used = CHANGED(old, "'dagger'", "'dagger', 'ammo': @p");
    gives(merged(db_of(old), db_of(SHOP(NEW_PART(MISSING))), db_of(used), TL_PREFER_NEITHER),
          SHOP(STAND_IN("'$id': @p"), "'dagger'", "'dagger', 'ammo': @p"));
    gives(merged(db_of(old), db_of(used), db_of(SHOP("  @e,", "  @e, @p,")), TL_PREFER_NEITHER),
          SHOP("  @e,", "  @e, @p,", "'dagger'", "'dagger', 'ammo': @p"));
}

#define ARROW_MISSING                                                                                        \
    "  {'name': 'arrow', 'price': 1, 'grade': 'plain', '$id': @a},\n", "",                                   \
        STAND_IN("'table': 'items', 'key': 'arrow', '$id': @a")

TEXT_TEST(merge, a_row_that_became_a_placeholder_counts_as_deleted) {
    merges(SHOP(ARROW_MISSING), SHOP("20", "21"), SHOP(ARROW_MISSING, "20", "21"));
    conflicts(SHOP(ARROW_MISSING), SHOP("'price': 1", "'price': 2"), "items[arrow]: ours deleted it",
              SHOP(ARROW_MISSING), SHOP("'price': 1", "'price': 2", NEW_PART(MISSING)));
    conflicts(SHOP(ARROW_MISSING), SHOP(CLUB_USES("@a")), "theirs needs items[arrow], which ours deleted",
              SHOP(ARROW_MISSING), SHOP(CLUB_USES("@a"), NEW_PART(MISSING)));
}

TEXT_TEST(merge, a_reference_to_what_is_left_out_never_becomes_null) {
    one_side_wins(SHOP(NO_CLUB), SHOP("'ammo': @a", "'ammo': @c"),
                  "items[bow].ammo: theirs needs items[club]");
#define SLING(id) NEW_ROW("'name': 'sling', 'ammo': " id ", '$id': @s")
    conflicts(SHOP(NO_CLUB), SHOP(SLING("@c")), "items[sling].ammo: theirs needs items[club]",
              SHOP(NO_CLUB, SLING("@c"), STAND_IN("'table': 'items', 'key': 'club', '$id': @c")),
              SHOP(SLING("@c")));
    // With its key, the stand-in would read as the other side's row.
    conflicts(SHOP(FLINT), SHOP(NEW_ROW("'name': 'flint', '$id': @g"), SLING("@g")), "same unique key",
              SHOP(FLINT, SLING("@g"), STAND_IN("'table': 'items', '$id': @g")),
              SHOP(NEW_ROW("'name': 'flint', '$id': @g"), SLING("@g")));
    one_side_wins(SHOP(NO_CLUB), SHOP("@d, 'to': @e", "@d, 'to': @c"), "theirs needs items[club]");
}

TEXT_TEST(merge, with_no_ancestor_the_sides_are_joined) {
    gives(merged(NULL, db_of(SHOP(NO_CLUB)), db_of(SHOP(NO_HP)), TL_PREFER_NEITHER), shop);
    READS(merged(NULL, db_of(shop), db_of(SHOP("20", "21")), TL_PREFER_NEITHER).conflicts,
          "items[bow].price: both changed it: none | 20 | 21\n");
}

TEXT_TEST(merge, a_program_can_merge_into_its_own_database) {
    const sample ours = whole_sample(NULL), theirs = whole_sample(NULL);
    OK(tl_table_set_value(ours.things, A, "u8", tl_int(1)));
    OK(tl_table_set_value(theirs.things, A, "u16", tl_int(2)));
    OK(tl_db_merge(ours.db, &(tl_merge_desc){whole_sample(NULL).db, ours.db, .theirs = theirs.db}));
    const Thing *thing = tl_table_get(ours.things, A);
    cr_assert(thing->u8 == 1 && thing->u16 == 2);
}

/* ---- Links and grids ---- */

#define ORDER(a, b, c)                                                                                       \
    "{'from': @b, 'to': @a},\n  {'from': @b, 'to': @d},\n  {'from': @b, 'to': @e}",                          \
        "{'from': @b, 'to': " a "}, {'from': @b, 'to': " b "}, {'from': @b, 'to': " c "}"
#define ALSO "}, {'from': @b, 'to': "

TEXT_TEST(merge, edges_merge_with_their_order) {
    merges(SHOP(ORDER("@e", "@a", "@d")), SHOP(ORDER("@a", "@c" ALSO "@d", "@e")),
           SHOP(ORDER("@e", "@a", "@c" ALSO "@d")));
    merges_as(SHOP(ORDER("@a", "@e", "@c")), SHOP(ORDER("@a", "@d", "@e" ALSO "@b")),
              SHOP(ORDER("@a", "@e", "@c" ALSO "@b")));
    one_side_wins(
        SHOP(ORDER("@e", "@a", "@d")), SHOP(ORDER("@d", "@a", "@e")),
        "order of likes(items[bow] -> *): the sides have different orders: [items[arrow], items[dagger], @e] "
        "| [@e, items[arrow], items[dagger]] | [items[dagger], items[arrow], @e]");
}

TEXT_TEST(merge, kinds_of_link_and_cycles_are_checked) {
    one_side_wins(SHOP("@d, 'to': @e", "@d, 'to': @a"), SHOP("@d, 'to': @e", "@d, 'to': @b"),
                  "an entity has two targets in 'parent', which allows one, once both sides' changes are "
                  "made: none | parent(items[dagger] -> items[arrow]) | parent(items[dagger] -> items[bow])");
    one_side_wins(SHOP("@d, 'to': @e", "@d, 'to': @a"), SHOP("{'from': @d, 'to': @e},", ""),
                  "theirs removed the edge that ours replaced with this: [@e] | [items[arrow]] | none");
    one_side_wins(SHOP("@d, 'to': @e", "@d, 'to': @a"),
                  SHOP(NEW_EDGE("@d, 'to': @e", "'from': @a, 'to': @d")),
                  "'parent' is acyclic, but has a cycle");
    one_side_wins(SHOP("'arrow'", "'arrow', 'ammo': @c"), SHOP("'club'", "'club', 'ammo': @b"),
                  "'items.ammo' is acyclic, but has a cycle");
}

#define WIDTH(n) "'width': 20", "'width': " n, "'width': 20", "'width': " n

TEXT_TEST(merge, grids_merge_by_cell) {
    merges(SHOP("[1,2,3]", "[5,2,0]", ".#.#", "##.#"), SHOP("[1,2,3]", "[1,6,3]", ".#.#", ".##"),
           SHOP("[1,2,3]", "[5,6]", ".#.#", "###"));
    one_side_wins(SHOP("[1,2,3]", "[1,5,3]"), SHOP("[1,2,3]", "[1,6,3]"),
                  "map:tile[1,0,0]: both changed it: 2 | 5 | 6\n");
    merges(
        SHOP(WIDTH("30")),
        SHOP(NEW_PART("'layer': 'fog', 'grid': 'map', 'width': 20, 'height': 9, 'depth': 1")),
        SHOP(WIDTH("30"), NEW_PART("'layer': 'fog', 'grid': 'map', 'width': 30, 'height': 9, 'depth': 1")));
    conflicts(SHOP(WIDTH("4")), SHOP("[1,2,3]", "[1,2,3,4,5]"), "'map:tile' has cells outside its grid",
              SHOP(WIDTH("4"), "[1,2,3]", "[1,2,3,4]"), SHOP("[1,2,3]", "[1,2,3,4,5]"));
    conflicts(SHOP(WIDTH("4")), SHOP(".#.#", "##.#.#"), "'map:wall' has cells outside its grid",
              SHOP(WIDTH("4"), ".#.#", "##.#"), SHOP(".#.#", "##.#.#"));
    one_side_wins(SHOP(WIDTH("30")), SHOP(WIDTH("40")),
                  "grid map: the sides give it different sizes: 20 by 9 by 1 | 30 by 9 by 1 | 40 by 9 by 1");
}

/* ---- Descriptions ---- */

#define MASS NEW_FIELD("'name': 'mass', 'type': 'u8', 'default': 2"), "'club'", "'club', 'mass': 9"
#define FLAIL NEW_ROW("'name': 'flail', 'price': 7, '$id': @f")
#define BARE_FLAIL NEW_ROW("'name': 'flail', '$id': @f")

TEXT_TEST(merge, tables_and_fields_come_and_go_on_either_side) {
    merges(SHOP(MASS, NO_HP), SHOP(FLAIL, NEW_PART("'table': 'places', 'rows': [{'$id': @p}]")),
           SHOP(MASS, NO_HP, FLAIL, NEW_PART("'table': 'places', 'rows': [{'$id': @p}]")));
    merges_as(SHOP(MASS), SHOP(NEW_FIELD("'name': 'note', 'type': 'text'")),
              SHOP(MASS, NEW_FIELD("'name': 'note', 'type': 'text'")));
    merges(SHOP(NO_PRICE), SHOP(BARE_FLAIL), SHOP(NO_PRICE, BARE_FLAIL));
    conflicts(SHOP(NO_PRICE), SHOP(FLAIL),
              "items[flail].price: ours dropped the field, and theirs changed this",
              SHOP(NO_PRICE, BARE_FLAIL), SHOP(FLAIL));
    one_side_wins(
        SHOP(NO_PRICE), SHOP("20", "21"),
        "items[bow].price: ours dropped the field, and theirs changed this value: 20 | none | 21\n");
    one_side_wins(SHOP(NO_PRICE), SHOP("'i32'", "'i64'"),
                  "field items.price: ours dropped it, and theirs changed it");
    one_side_wins(SHOP(NO_HP), SHOP("'09'", "'01'"), "attribute hp: ours dropped it, and theirs changed it");
}

#define COST                                                                                                 \
    "'price', 'type'", "'cost', 'former_names': 'price', 'type'",                                            \
        "'price':", "'cost':", "'price':", "'cost':", "'price':", "'cost':", "'price':", "'cost':"

TEXT_TEST(merge, values_follow_a_new_type_or_name) {
    merges(SHOP("'i32'", "'f32'", "20", "20.5"), SHOP(FLAIL, "'price': 3", "'price': 8"),
           SHOP("'i32'", "'f32'", "20", "20.5", FLAIL, "'price': 3", "'price': 8"));
    merges(SHOP(COST), SHOP("20", "21"), SHOP(COST, "20", "21"));
    one_side_wins(SHOP("'i32'", "'u8'"), SHOP("20", "300"),
                  "items[bow].price: the value of theirs does not fit the field as ours has changed it: 20 | "
                  "20 | 300\n");
    one_side_wins(SHOP("'i32'", "'u8'"), SHOP("'i32'", "'f64'"),
                  "field items.price: the sides describe it differently");
}

TEXT_TEST(merge, names_of_an_enum_merge) {
    merges_as(SHOP("1]]", "1], ['epic', 2]]", "'rare', '$id'", "'epic', '$id'"),
              SHOP("1]]", "1], ['junk', 3]]", "'plain', '$id'", "'junk', '$id'"),
              SHOP("1]]", "1], ['epic', 2], ['junk', 3]]", "'rare', '$id'", "'epic', '$id'", "'plain', '$id'",
                   "'junk', '$id'"));
    one_side_wins(SHOP("1]]", "1], ['epic', 255]]"), SHOP("1]]", "1], ['junk', 255]]"),
                  "field items.grade: the sides describe it differently");
}

TEXT_TEST(merge, descriptions_that_do_not_go_together_conflict) {
    one_side_wins(SHOP(NEW_PART("'link': 'x', 'inverse_name': 'both'")),
                  SHOP(NEW_PART("'link': 'y', 'inverse_name': 'both'")), "already has a link 'both'");
    one_side_wins(SHOP(NO_PRICE), SHOP("'indexes': [", "'indexes': [{'fields': ['price']},"),
                  "there is no field '(dropped) price'");
}

TEXT_TEST(merge, a_rule_that_the_winners_rows_break_is_left_out_alone) {
    const char *unique =
        SHOP("'indexes': [", "'indexes': [{'fields': ['price'], 'unique': true},", "20", "21");
    conflicts(unique, SHOP("'price': 4", "'price': 21"), "same unique key (price)", unique,
              SHOP("20", "21", "'price': 4", "'price': 21"));
    const char *rekeyed = SHOP(", 'key': true", "", "'i32'", "'i32', 'key': true, 'description': 'in gold'");
    conflicts(rekeyed, SHOP("'price': 4", "'price': 3"), "same unique key (price)", rekeyed,
              SHOP("'price': 4", "'price': 3", "'i32'", "'i32', 'description': 'in gold'"));
    const char *narrowed = SHOP("'i32'", "'u8', 'description': 'in gold'");
    conflicts(narrowed, SHOP("20", "300"), "does not fit", narrowed,
              SHOP("20", "300", "'i32'", "'i32', 'description': 'in gold'"));
}

/* ---- Any mixture of these ---- */

#define EDIT(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const edits[] = {
    EDIT(NO_CLUB),
    EDIT(NO_ARROW),
    EDIT(NO_PRICE),
    EDIT(NO_HP),
    EDIT(MASS),
    EDIT(ARROW_MISSING),
    EDIT(STAND_IN("'table': 'items', 'key': 'flail', '$id': @p"), "'dagger'", "'dagger', 'ammo': @p"),
    EDIT(NEW_FIELD("'name': 'cost', 'type': 'u8'")),
    EDIT(FLAIL),
    EDIT(COST),
    EDIT(WIDTH("4")),
    EDIT(WIDTH("30")),
    EDIT(ORDER("@e", "@a", "@d")),
    EDIT(ORDER("@d", "@c", "@a")),
    EDIT(NEW_ROW("'name': 'flail', 'ammo': @c, '$id': @g")),
    EDIT(NEW_FIELD("'name': 'mass', 'type': 'text'")),
    EDIT(NEW_PART("'table': 'places', 'rows': [{'$id': @e}]"), "  @e,", ""),
    EDIT(NEW_ROW("'name': 'e', '$id': @e"), "  @e,", ""),
    EDIT(NEW_PART("'link': 'users'")),
    EDIT("'ref',", "'ref', 'inverse_name': 'users',"),
    EDIT("'ref',", "'id', 'nullable': true,"),
    EDIT("'i32'", "'u8'"),
    EDIT("'i32'", "'f32'", "'price': 4", "'price': 4.5"),
    EDIT("'i32'", "'i32', 'key': true"),
    EDIT(", 'key': true", ""),
    EDIT("'price': 3", "'price': 300"),
    EDIT("'price': 4", "'price': 1"),
    EDIT("'club'", "'mace'"),
    EDIT("'dagger'", "'club'"),
    EDIT("'arrow'", "'mace', 'ammo': @c"),
    EDIT("'$id': @c", "'ammo': @b, '$id': @c"),
    EDIT("'indexes': [", "'indexes': [{'fields': ['price'], 'unique': true},"),
    EDIT("1]]", "1], ['epic', 2]]", "'rare', '$id'", "'epic', '$id'"),
    EDIT(", ['rare', 1]", "", "'rare'", "'plain'"),
    EDIT("1]]", "1], ['junk', 2]]", "'plain', '$id'", "'junk', '$id'"),
    EDIT("['rare', 1]", "['fine', 1], ['rare', 1]"),
    EDIT("['rare', 1]", "['epic', 1], ['rare', 1]"),
    EDIT("['plain', 0]", "['plain', 2]"),
    EDIT("'link': 'likes',", "'link': 'users', 'former_names': 'likes',"),
    EDIT("'link': 'parent',", "'link': 'users', 'former_names': 'parent',"),
    EDIT("'attribute': 'hp',", "'attribute': 'places', 'former_names': 'hp',"),
    EDIT("'layer': 'tile',", "'layer': 'floor', 'former_names': 'tile',"),
    EDIT("'layer': 'wall',", "'layer': 'floor', 'former_names': 'wall',"),
    EDIT("'plain', '$id'", "'rare', '$id'"),
    EDIT("{'name': 'w', 'type': 'f32'},", "", "'w': 1, ", ""),
    EDIT("'w': 1", "'w': 2"),
    EDIT("'size': {", "'size': [{", "5}, '$id'", "5}], '$id'", "'struct',", "'struct', 'list': true,"),
    EDIT("'size': 1, 'rows'", "'size': 2, 'rows'", "'09'", "'0900'"),
    EDIT("{'$bytes'", "{'$id': @c}, {'$bytes'"),
    EDIT("'likes',", "'likes', 'kind': 'one_to_many', 'acyclic': true,"),
    EDIT("'edges': [", "'edges': [{'from': @a, 'to': @b}, {'from': @c, 'to': @d},"),
    EDIT("@d, 'to': @e", "@d, 'to': @c"),
    EDIT("{'from': @d,", "{'from': @c, 'to': @d}, {'from': @d,"),
    EDIT("[1,2,3]", "[1,2,3,4,5]"),
    EDIT("'u8', 'size': 1", "'i16', 'size': 2"),
};

static tl_db *mixture(uint64_t *state) {
    const char *draft = shop;
    for (size_t left = 2 + random_below(state, 6); left; left--) {
        const char *const *pair = edits[random_below(state, sizeof edits / sizeof *edits)], *next = draft;
        for (; *pair && strstr(next, *pair); pair += 2)
            next = CHANGED(next, pair[0], pair[1]);
        if (!*pair && load_draft(new_db(), next) == TL_OK) draft = next;
    }
    return db_of(draft);
}

TEXT_TEST(merge, any_mixture_of_edits_can_be_settled) {
    for (uint64_t seed = 0; seed < 2 * seeds(); seed++, draft_end()) {
        uint64_t state = seed * UINT64_C(0x9e3779b97f4a7c15);
        tl_db *base = seed % 4 ? db_of(shop) : mixture(&state), *ours = mixture(&state),
              *theirs = mixture(&state);
        // Nothing bears on these, so they are kept whatever else conflicts.
        theirs = db_of(CHANGED(draft_of(theirs), "'items', 'fields': [\n",
                               "'items', 'fields': [{'name': 'own', 'type': 'u8', 'default': 3},",
                               "'indexes': [", "'indexes': [{'fields': ['own']},", "'h': 5", "'h': 6"));
        for (int side = 0; side < 2; side++) {
            const outcome result = merged(base, ours, theirs, side ? TL_PREFER_THEIRS : TL_PREFER_OURS);
            const outcome alone = merged(base, side ? base : ours, side ? ours : base, TL_PREFER_NEITHER);
            cr_assert(result.status == TL_OK && alone.status == TL_OK, "seed %d: %s\n%s", (int)seed,
                      tl_last_error(), alone.conflicts);
            const char *text = draft_of(result.db);
            cr_assert(strstr(text, "'default': 3") && strstr(text, "{'fields': ['own']}"), "seed %d: %s",
                      (int)seed, result.conflicts);
            cr_assert(strstr(text, "'h': 6") || strstr(result.conflicts, "].size"), "seed %d: %s", (int)seed,
                      result.conflicts);
            cr_assert(!strcmp(text_of(alone.db), text_of(ours)), "seed %d: %s", (int)seed,
                      differences(ours, alone.db));
        }
    }
}

// NOLINTEND(bugprone-suspicious-missing-comma)

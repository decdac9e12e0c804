// Schema edits in both formats, in diffs and in merges.
#include "text/draft.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): drafts are joined from pieces

#define WORLD(...) CHANGED(shop_with_mobs(), __VA_ARGS__)
#define TABLE_AS(name)                                                                                       \
    "{'table': 'items', 'fields'", "{'table': '" name "', 'former_names': 'items', 'fields'",                \
        "'target': 'items'", "'target': '" name "'", "'target': 'items'", "'target': '" name "'",            \
        "'table': 'items', 'key'", "'table': '" name "', 'key'"
#define LINK_AS(name) "'link': 'likes',", "'link': '" name "', 'former_names': 'likes',"
#define LAYER_AS(name) "'layer': 'tile',", "'layer': '" name "', 'former_names': 'tile',"
#define NAMES(list) "[['plain', 0], ['rare', 1]]", "[" list "]"
#define RARE_AS(name) NAMES("['plain', 0], ['" name "', 1], ['rare', 1]")
#define NEW_ITEM(members) "null], 'rows': [\n", "null], 'rows': [\n{" members "},\n"
#define NEW_MOB(members) "{'kind': 'orc'", "{" members "}, {'kind': 'orc'"
#define NEW_FIELD(members) "null], 'indexes'", "{" members "}, null], 'indexes'"
#define NEW_PART(members) "{'entities'", "{" members "}, {'entities'"
#define NO_HP "{'attribute': 'hp', 'size': 1, 'rows': [\n  {'$bytes': '09', '$id': @b},\nnull]},", ""
#define PRICE "  {'name': 'price', 'type': 'i32'},\n"
#define AMMO "  {'name': 'ammo', 'type': 'ref', 'acyclic': true},\n"
#define FIRST(field) field, "", "'fields': [\n", "'fields': [\n" field
#define LAST(field) field, "", "null], 'indexes'", field "null], 'indexes'"

/* ---- Formats ---- */

TEXT_TEST(schema, former_names_come_back_from_both_formats) {
    tl_db *db = db_of(WORLD(TABLE_AS("gear"), LINK_AS("loves"), LAYER_AS("floor")));
    const char *draft = draft_of(db);
    cr_assert(strstr(draft, "{'table': 'gear', 'former_names': 'items', 'fields'") &&
                  strstr(draft, "{'link': 'loves', 'former_names': 'likes', 'edges'") &&
                  strstr(draft, "'size': 1, 'former_names': 'tile', 'chunks'"),
              "%s", draft);
    tl_buffer bytes;
    OK(tl_db_save_memory(db, &bytes));
    tl_db *loaded = new_db();
    OK(tl_db_load_memory(loaded, bytes.data, bytes.size));
    tl_buffer_free(&bytes);
    READS(draft_of(loaded), draft);
    cr_assert_str_eq(tl_table_name(tl_db_find_table(loaded, "items")), "gear");
}

TEXT_TEST(schema, a_value_is_read_by_any_name_and_written_by_its_first) {
    cr_assert(strstr(draft_of(db_of(WORLD(RARE_AS("epic")))), "'price': 4, 'grade': 'epic'"));
    const char *flags =
        draft_of(db_of(WORLD("'enum'", "'flags'", NAMES("['plain', 2], ['epic', 1], ['rare', 1]"),
                             "'grade': 'rare'", "'grade': 'rare|plain'")));
    cr_assert(strstr(flags, "'price': 4, 'grade': 'plain|epic'"), "%s", flags);
}

/* ---- Diffs ---- */

#define DIFFERS(expected, ...)                                                                               \
    READS(differences(db_of(shop_with_mobs()), db_of(WORLD(__VA_ARGS__))), expected)

TEXT_TEST(schema, a_rename_is_one_line_of_a_diff) {
    DIFFERS("rename of table items: items -> gear\n", TABLE_AS("gear"));
    DIFFERS("rename of link likes: likes -> loves\n", LINK_AS("loves"));
    DIFFERS("rename of layer map:tile: map:tile -> map:floor\n", LAYER_AS("floor"));
    DIFFERS("rename of value items.grade.rare: rare -> epic\n", RARE_AS("epic"));
    DIFFERS("rename of value items.grade.plain: plain -> dull\n",
            NAMES("['dull', 0], ['rare', 1], ['plain', 0]"));
    DIFFERS("rename of field mobs.level: level -> rank\n", "'name': 'level'",
            "'name': 'rank', 'former_names': 'level'", "['level']", "['rank']", "'level': 1", "'rank': 1",
            "'level': 6", "'rank': 6");
    DIFFERS("rename of field mobs.drops.n: n -> count\n", "'name': 'n'",
            "'name': 'count', 'former_names': 'n'", "'n': 2", "'count': 2");
    READS(differences(db_of(WORLD(TABLE_AS("gear"), RARE_AS("epic"))), db_of(shop_with_mobs())),
          "rename of table gear: gear -> items\nrename of value items.grade.epic: epic -> rare\n");
}

TEXT_TEST(schema, any_other_edit_is_one_line_too) {
    DIFFERS("field items.price (required): false -> true\nfield items.price (max): 0 -> 99\n"
            "field items.price (description): none -> 'In gold'\nfield items.price (default): 0 -> 5\n",
            "'i32'", "'i32', 'required': true, 'max': 99, 'description': 'In gold', 'default': 5");
    DIFFERS("field items.size.w (type): 'f32' -> 'f64'\n", "'f32'", "'f64'");
    DIFFERS("field mobs.loot (target): 'items' -> 'mobs'\n", "'target': 'items'", "'target': 'mobs'");
    DIFFERS("field mobs.drops.luck: none -> {'name': 'luck', 'type': 'u8', 'default_text': '7'}\n",
            "{'name': 'n'", "{'name': 'luck', 'type': 'u8', 'default_text': '7'}, {'name': 'n'", "'n': 2",
            "'n': 2, 'luck': 7");
    DIFFERS("order of the fields of items: [name, price, grade, ammo, size] -> [price, name, grade, ammo, "
            "size]\n",
            FIRST(PRICE));
    DIFFERS("value items.grade.rare: 1 -> 4\nvalue items.grade.junk: none -> 2\n"
            "order of the values of items.grade: [plain, rare] -> [rare, plain, junk]\n",
            NAMES("['rare', 4], ['plain', 0], ['junk', 2]"));
    DIFFERS("value items.grade.rare: 1 -> none\nitems[dagger].grade: 'rare' -> 'plain'\n",
            NAMES("['plain', 0]"), "'grade': 'rare'", "'grade': 'plain'");
    DIFFERS("field items.grade (names): plain = 0, rare = 1 -> plain = 0, rare = 1, odd = 1\n", "1]]",
            "1], ['odd', 1]]");
    DIFFERS("index of mobs: {'fields': ['level']} -> none\n", "{'fields': ['level']}", "");
    DIFFERS("index of mobs: {'fields': ['level']} -> none\n"
            "index of mobs: none -> {'name': 'by_level', 'fields': ['level']}\n",
            "{'fields': ['level']}", "{'name': 'by_level', 'fields': ['level']}");
    DIFFERS("link likes (acyclic): false -> true\nlink likes (former_names): none -> 'old'\n", "'likes',",
            "'likes', 'acyclic': true, 'former_names': 'old',");
    DIFFERS("attribute hp (default): '00' -> '05'\n", "'hp',", "'hp', 'default': '05',");
}

/* ---- Merges ---- */

static outcome merged_drafts(const char *ours, const char *theirs, tl_preference prefer) {
    return merged(db_of(shop_with_mobs()), db_of(ours), db_of(theirs), prefer);
}

static void gives(outcome result, const char *expected) {
    cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
    READS(draft_of(result.db), draft_of(db_of(expected)));
}

static void merges(const char *ours, const char *theirs, const char *expected) {
    gives(merged_drafts(ours, theirs, TL_PREFER_NEITHER), expected);
    gives(merged_drafts(theirs, ours, TL_PREFER_NEITHER), expected);
}

// There is such a conflict, and the side that is preferred keeps its version.
static void conflicts(const char *ours, const char *theirs, const char *words) {
    const outcome result = merged_drafts(ours, theirs, TL_PREFER_NEITHER);
    cr_assert(result.status == TL_ERR_CONFLICT && strstr(result.conflicts, words), "%s: %s", words,
              result.conflicts);
    gives(merged_drafts(ours, theirs, TL_PREFER_OURS), ours);
    gives(merged_drafts(ours, theirs, TL_PREFER_THEIRS), theirs);
}

TEXT_TEST(schema, the_names_of_indexes_merge) {
#define INDEXES(list) "{'fields': ['level']}", list
#define BY_LEVEL "{'name': 'by_level', 'fields': ['level']}"
#define RANKED "{'name': 'ranked', 'fields': ['level']}"
    const char *named = WORLD(INDEXES(BY_LEVEL));
    cr_assert(strstr(draft_of(db_of(named)), BY_LEVEL));
    merges(named, WORLD(TABLE_AS("gear")), WORLD(TABLE_AS("gear"), INDEXES(BY_LEVEL)));
    merges(named, named, named);
    merges(named, WORLD(INDEXES(RANKED)), WORLD(INDEXES(RANKED ", " BY_LEVEL)));
    FAILS(load_draft(new_db(), WORLD(INDEXES("{'name': '', 'fields': ['level']}"))), TL_ERR_FORMAT,
          "name of an index");
}

TEXT_TEST(schema, edits_under_old_names_follow_renames) {
#define RENAMES TABLE_AS("gear"), LINK_AS("loves"), LAYER_AS("floor"), RARE_AS("epic")
#define EDITS                                                                                                \
    "'price': 20", "'price': 25", NEW_ITEM("'name': 'flail', 'grade': 'rare', '$id': @f"), "[1,2,3]",        \
        "[1,7,3]", "{'from': @b, 'to': @e},", "{'from': @b, 'to': @e}, {'from': @f, 'to': @c},",             \
        "'indexes': [", "'indexes': [{'fields': ['price']},", "'loot': @b", "'loot': @f"
    merges(WORLD(RENAMES), WORLD(EDITS), WORLD(RENAMES, EDITS));
}

TEXT_TEST(schema, new_targets_and_stand_ins_follow_a_renamed_table) {
#define REFERRERS(table)                                                                                     \
    NEW_FIELD("'name': 'part', 'type': 'ref', 'target': '" table "'"),                                       \
        NEW_PART("'table': 'chests', 'fields': [{'name': 'all', 'type': 'struct', 'list': true, 'fields': [" \
                 "{'name': 'item', 'type': 'ref', 'target': '" table                                         \
                 "'}]}], 'rows': [{'all': [{'item': @x}], '$id': @h}]"),                                     \
        "'key': 'wand', '$id': @w}",                                                                         \
        "'key': 'rod', '$id': @w}, {'table': '" table "', 'key': 'axe', '$id': @x}"
    merges(WORLD(TABLE_AS("gear")), WORLD(REFERRERS("items")), WORLD(TABLE_AS("gear"), REFERRERS("gear")));
}

TEXT_TEST(schema, a_new_row_replaces_its_stand_in_across_a_rename) {
#define AXE NEW_ITEM("'name': 'axe', '$id': @v")
#define AWAITING(table)                                                                                      \
    "'loot': @b", "'loot': @x", "'$id': @w}", "'$id': @w}, {'table': '" table "', 'key': 'axe', '$id': @x}"
    const char *expected = WORLD(TABLE_AS("gear"), AXE, "'loot': @b", "'loot': @v");
    merges(WORLD(TABLE_AS("gear"), AWAITING("gear")), WORLD(AXE), expected);
    merges(WORLD(TABLE_AS("gear"), AXE), WORLD(AWAITING("items")), expected);
}

TEXT_TEST(schema, a_new_table_with_the_old_name_is_another_table) {
#define NEW_ITEMS                                                                                            \
    NEW_PART(                                                                                                \
        "'table': 'items', 'fields': [{'name': 'price', 'type': 'u8'}], 'rows': [{'price': 9, '$id': @n}]")
    merges(WORLD(TABLE_AS("gear"), NEW_ITEMS), WORLD("'price': 20", "'price': 25"),
           WORLD(TABLE_AS("gear"), NEW_ITEMS, "'price': 20", "'price': 25"));
}

TEXT_TEST(schema, one_rename_on_both_sides_keeps_the_former_names_of_both) {
    const char *roundabout = WORLD("'link': 'likes',", "'link': 'loves', 'former_names': 'wants,likes',");
    gives(merged_drafts(roundabout, WORLD(LINK_AS("loves")), TL_PREFER_NEITHER), roundabout);
    merges(WORLD(TABLE_AS("gear"), RARE_AS("epic")), WORLD(TABLE_AS("gear"), RARE_AS("epic")),
           WORLD(TABLE_AS("gear"), RARE_AS("epic")));
}

TEXT_TEST(schema, two_renames_of_one_thing_conflict) {
    conflicts(WORLD(TABLE_AS("gear")), WORLD(TABLE_AS("wares")),
              "table gear: the sides give it different names");
    conflicts(WORLD(LINK_AS("loves")), WORLD(LINK_AS("wants")),
              "link loves: the sides give it different names");
    conflicts(WORLD(LAYER_AS("floor")), WORLD(LAYER_AS("ground")),
              "layer map:floor: the sides give it different names");
    conflicts(WORLD(RARE_AS("epic")), WORLD(RARE_AS("fine")),
              "field items.grade: the sides describe it differently");
}

TEXT_TEST(schema, the_edits_of_a_side_whose_rename_loses_are_kept) {
#define THEIR_EDITS(table)                                                                                   \
    "'grade': 'plain'", "'grade': 'rare'", NEW_FIELD("'name': 'part', 'type': 'ref', 'target': '" table "'")
    gives(merged_drafts(WORLD(TABLE_AS("gear"), RARE_AS("epic")),
                        WORLD(TABLE_AS("wares"), RARE_AS("fine"), THEIR_EDITS("wares")), TL_PREFER_OURS),
          WORLD(TABLE_AS("gear"), RARE_AS("epic"), THEIR_EDITS("gear")));
}

TEXT_TEST(schema, one_name_for_two_things_conflicts) {
    conflicts(WORLD(TABLE_AS("gear")), WORLD(NEW_PART("'table': 'gear', 'rows': [{'$id': @n}]")), "gear");
    conflicts(WORLD(LINK_AS("loves")), WORLD(NEW_PART("'link': 'loves'")), "loves");
    conflicts(WORLD(LAYER_AS("floor")),
              WORLD("'layer': 'wall',", "'layer': 'floor', 'former_names': 'wall',"), "floor");
    conflicts(WORLD(RARE_AS("epic")), WORLD("1]]", "1], ['epic', 2]]"), "epic");
}

TEXT_TEST(schema, two_such_conflicts_take_no_other_edit_with_them) {
#define HARMLESS                                                                                             \
    NEW_FIELD("'name': 'mass', 'type': 'u8'"), "'indexes': [", "'indexes': [{'fields': ['mass']},"
#define OUR_NAMES RARE_AS("epic"), LINK_AS("loves")
    const char *theirs = WORLD(HARMLESS, "1]]", "1], ['epic', 2]]", NEW_PART("'link': 'loves'"));
    gives(merged_drafts(WORLD(OUR_NAMES), theirs, TL_PREFER_OURS), WORLD(OUR_NAMES, HARMLESS));
}

TEXT_TEST(schema, a_drop_conflicts_with_an_edit_of_what_is_dropped) {
    conflicts(WORLD(NO_HP), WORLD("'attribute': 'hp',", "'attribute': 'life', 'former_names': 'hp',"),
              "attribute life: ours dropped it, and theirs changed it");
    const char *without_rare = WORLD(NAMES("['plain', 0]"), "'grade': 'rare'", "'grade': 'plain'");
    cr_assert_eq(merged_drafts(without_rare, WORLD(RARE_AS("epic")), TL_PREFER_NEITHER).status,
                 TL_ERR_CONFLICT);
    const outcome used =
        merged_drafts(without_rare, WORLD("'grade': 'plain'", "'grade': 'rare'"), TL_PREFER_THEIRS);
    cr_assert(strstr(used.conflicts, "items[arrow].grade: the value of theirs does not fit"), "%s",
              used.conflicts);
    cr_assert(strstr(draft_of(used.db), "'price': 1, 'grade': 'rare'"));

    const char *referring = WORLD(NEW_FIELD("'name': 'victim', 'type': 'ref', 'target': 'hp'"));
    const outcome targeted = merged_drafts(WORLD(NO_HP), referring, TL_PREFER_THEIRS);
    cr_assert(
        strstr(targeted.conflicts, "attribute hp: ours dropped it, and theirs made it the target of a field"),
        "%s", targeted.conflicts);
    gives(targeted, referring);
}

TEXT_TEST(schema, values_of_an_enum_are_renamed_and_added_on_both_sides) {
    gives(merged_drafts(WORLD(NAMES("['dull', 0], ['rare', 1], ['plain', 0]")), WORLD(RARE_AS("epic")),
                        TL_PREFER_NEITHER),
          WORLD(NAMES("['dull', 0], ['epic', 1], ['plain', 0], ['rare', 1]")));
    // Both have taken the next number.
#define OUR_USE "'grade': 'plain'", "'grade': 'fire'"
#define THEIR_USE "'grade': 'rare'", "'grade': 'frost'"
    gives(merged_drafts(WORLD("1]]", "1], ['fire', 2]]", OUR_USE),
                        WORLD("1]]", "1], ['frost', 2]]", THEIR_USE), TL_PREFER_NEITHER),
          WORLD("1]]", "1], ['fire', 2], ['frost', 3]]", OUR_USE, THEIR_USE));
    // Both have replaced a name without keeping the old one.
    conflicts(WORLD("'rare'", "'epic'", "'rare'", "'epic'"), WORLD("'rare'", "'fine'", "'rare'", "'fine'"),
              "field items.grade: the sides describe it differently");
}

TEXT_TEST(schema, a_new_flag_moves_to_a_free_bit) {
#define FLAGS(more) "'enum'", "'flags'", NAMES("['plain', 1], ['rare', 2]" more)
#define FROZEN "'grade': 'rare'", "'grade': 'rare|frost'"
    tl_db *base = db_of(WORLD(FLAGS("")));
    tl_db *ours = db_of(WORLD(FLAGS(", ['fire', 4]")));
    gives(merged(base, ours, db_of(WORLD(FLAGS(", ['frost', 4]"), FROZEN)), TL_PREFER_NEITHER),
          WORLD(FLAGS(", ['fire', 4], ['frost', 8]"), FROZEN));
    const outcome masks = merged(base, db_of(WORLD(FLAGS(", ['fire', 4], ['hot', 5]"))),
                                 db_of(WORLD(FLAGS(", ['frost', 4], ['cold', 6]"))), TL_PREFER_NEITHER);
    cr_assert_eq(masks.status, TL_ERR_CONFLICT);
}

TEXT_TEST(schema, both_sides_can_move_fields) {
    merges(WORLD(FIRST(PRICE)), WORLD(LAST(AMMO)), WORLD(FIRST(PRICE), LAST(AMMO)));
#define GRADE "  {'name': 'grade', 'type': 'enum', 'item_size': 1, 'names': [['plain', 0], ['rare', 1]]},\n"
    conflicts(WORLD(FIRST(GRADE)), WORLD(LAST(GRADE)),
              "order of the fields of items: the sides have different orders");
}

TEXT_TEST(schema, a_new_member_of_a_list_has_its_default_in_the_items_of_the_other_side) {
#define LUCK "{'name': 'n'", "{'name': 'luck', 'type': 'u8', 'default_text': '7'}, {'name': 'n'"
#define BAT(luck) NEW_MOB("'kind': 'bat', 'drops': [{'item': null, 'n': 1" luck "}], '$id': @t")
    const char *edited = WORLD("'n': 2", "'n': 3", BAT(""));
    merges(WORLD(LUCK, "'n': 2", "'n': 2, 'luck': 7"), edited,
           WORLD(LUCK, "'n': 2", "'n': 3, 'luck': 7", BAT(", 'luck': 7")));
    cr_assert_eq(merged_drafts(WORLD(LUCK, "'n': 2", "'n': 2, 'luck': 0"), edited, TL_PREFER_NEITHER).status,
                 TL_ERR_CONFLICT);
}

// NOLINTEND(bugprone-suspicious-missing-comma)

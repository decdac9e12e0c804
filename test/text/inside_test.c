// Merges inside JSON values and lists. In their texts, ' stands for ".
#include <stdio.h>

#include "text/draft.h"

static const tl_field drop[] = {{.name = "item", .type = TL_TEXT}, {.name = "odds", .type = TL_U8}};
static const tl_field fields[] = {{.name = "id", .type = TL_TEXT, .key = true, .default_text = "orc"},
                                  {.name = "stats", .type = TL_JSON},
                                  {.name = "path", .type = TL_I32, .list = true, .nullable = true},
                                  {.name = "drops", .type = TL_STRUCT, .list = true, TL_FIELDS(drop)}};

// A database with one row, which has `text` in a field.
static tl_db *with(const char *field, const char *text) {
    tl_db *db = new_db();
    tl_table *mobs = tl_db_add_table(db, &(tl_table_desc){.name = "mobs", TL_FIELDS(fields)});
    OK(tl_table_set(mobs, id_of('a'), NULL));
    OK(tl_table_set_text(mobs, id_of('a'), field, undrafted(text)));
    return db;
}

static const char *value_in(outcome result, const char *field) {
    cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
    char text[512];
    OK(tl_table_get_text(tl_db_find_table(result.db, "mobs"), id_of('a'), field, text, sizeof text, NULL));
    return drafted(text);
}

static outcome merge(const char *field, const char *base, const char *ours, const char *theirs,
                     tl_preference prefer) {
    return merged(with(field, base), with(field, ours), with(field, theirs), prefer);
}

static void merges(const char *field, const char *base, const char *ours, const char *theirs,
                   const char *expected) {
    READS(value_in(merge(field, base, ours, theirs, TL_PREFER_NEITHER), field), expected);
}

static void conflicts_whole(const char *field, const char *base, const char *ours, const char *theirs) {
    const outcome result = merge(field, base, ours, theirs, TL_PREFER_THEIRS);
    char report[64];
    (void)snprintf(report, sizeof report, "mobs[orc].%s: both changed it", field);
    cr_assert(strstr(result.conflicts, report), "%s", result.conflicts);
    READS(value_in(result, field), theirs);
}

TEXT_TEST(inside, json_objects_merge_by_member) {
    merges("stats", "{'hp':5,'mp':1}", "{'hp':9,'mp':1}", "{'hp':5,'mp':4}", "{'hp':9,'mp':4}");
    merges("stats", "{'a':1,'b':2}", "{'b':2,'c':3}", "{'d':4,'a':1}", "{'c':3,'d':4}");
    merges("stats", "{'a':1,'b':2}", "{'b':2}", "{'a':1}", "{}");
    merges("stats", "{'a':{'x':1,'y':[1]}}", "{'a':{'x':2,'y':[1,2]}}", "{'a':{'x':1,'y':[0,1]}}",
           "{'a':{'x':2,'y':[0,1,2]}}");
}

TEXT_TEST(inside, the_spelling_of_json_is_no_change) {
    merges("stats", "{'a':[1,2],'b':'x y'}", "{ 'a': [1, 2], 'b': 'x \\' y\\\\', 'c': 1 }",
           "{'\\u0061':[3],'b':'x y'}", "{'a':[3],'b':'x \\' y\\\\','c':1}");
    merges("stats", "[1,2]", "[1, 2]", "[ 3 ]", "[ 3 ]");
}

TEXT_TEST(inside, only_the_member_that_both_change_conflicts) {
    const char *base = "{'a':{'x':1},'b':1,'c':1}";
    const char *ours = "{'a':{'x':2},'b':2,'c':1}";
    const char *theirs = "{'a':{},'b':1,'c':3}";
    const outcome result = merge("stats", base, ours, theirs, TL_PREFER_NEITHER);
    cr_assert_eq(result.status, TL_ERR_CONFLICT);
    READS(result.conflicts, "mobs[orc].stats.a.x: both changed it: 1 | 2 | none\n");
    READS(value_in(merge("stats", base, ours, theirs, TL_PREFER_OURS), "stats"), "{'a':{'x':2},'b':2,'c':3}");
    READS(value_in(merge("stats", base, ours, theirs, TL_PREFER_THEIRS), "stats"), "{'a':{},'b':2,'c':3}");
}

TEXT_TEST(inside, json_whose_members_cannot_be_matched_is_one_value) {
    conflicts_whole("stats", "{'a':1}", "{'a':1,'a':2}", "{'a':1,'b':1}");
    conflicts_whole("stats", "{'a':1}", "[1]", "{'a':2}");
    conflicts_whole("stats", "", "{'a':1}", "{'b':1}");
}

TEXT_TEST(inside, lists_that_both_add_to_merge_by_item) {
    merges("path", "[1,2]", "[1,2,3]", "[1,2,4]", "[1,2,3,4]");
    merges("path", "[1,2]", "[0,1,2]", "[1,5,2,0]", "[0,1,5,2,0]");
    merges("path", "[1]", "[1,7,8,9]", "[1,7,6,9]", "[1,7,8,6,9]");
    merges("path", "", "[1]", "[2]", "[1,2]");
    merges("drops", "[]", "[{'item':'fang','odds':1}]", "[{'item':'pelt','odds':2}]",
           "[{'item':'fang','odds':1},{'item':'pelt','odds':2}]");
}

TEXT_TEST(inside, a_list_that_one_side_does_more_to_is_one_value) {
    conflicts_whole("path", "[1,2]", "[1,2,3]", "[1]");
    conflicts_whole("path", "[1,2]", "[2,1,3]", "[1,2,4]");
    conflicts_whole("path", "[]", "[1]", "");
}

/* ---- A struct that can be null ---- */

static const tl_field hit[] = {{.name = "dice", .type = TL_TEXT},
                               {.name = "bonus", .type = TL_I32, .nullable = true},
                               {.name = "crit", .type = TL_I32, .default_text = "2"},
                               {.name = "$nulls", .type = TL_TEXT, .list = true, .nullable = true},
                               {.name = "tint", .type = TL_U8, .count = 1, .default_text = "[9]"}};

// A database with one row, whose struct has the first `count` of those members.
static tl_db *with_hit(size_t count, const char *text) {
    const tl_field columns[] = {
        fields[0], {.name = "hit", .type = TL_STRUCT, .nullable = true, .fields = hit, .field_count = count}};
    tl_db *db = new_db();
    tl_table *mobs = tl_db_add_table(db, &(tl_table_desc){.name = "mobs", TL_FIELDS(columns)});
    OK(tl_table_set(mobs, id_of('a'), NULL));
    OK(tl_table_set_text(mobs, id_of('a'), "hit", undrafted(text)));
    return db;
}

static outcome merge_hits(tl_db *base, size_t count, const char *ours, const char *theirs) {
    return merged(base, with_hit(count, ours), with_hit(count, theirs), TL_PREFER_NEITHER);
}

TEXT_TEST(inside, a_member_that_both_add_has_its_default_in_the_base) {
    READS(value_in(merge_hits(with_hit(1, "{'dice':'d6'}"), 3, "{'dice':'d6','bonus':1}",
                              "{'dice':'d6','crit':0}"),
                   "hit"),
          "{'dice':'d6','bonus':1,'crit':0}");
    READS(merge_hits(with_hit(1, "{}"), 3, "{'bonus':1}", "{'bonus':3}").conflicts,
          "mobs[orc].hit.bonus: both changed it: null | 1 | 3\n");
}

TEXT_TEST(inside, zeros_are_not_taken_for_the_default_of_an_added_array) {
    READS(merge_hits(with_hit(1, "{}"), 5, "{'tint':[9]}", "{'tint':[0]}").conflicts,
          "mobs[orc].hit.tint: both changed it: none | [9] | [0]\n");
}

TEXT_TEST(inside, a_struct_that_was_null_merges_by_member) {
    for (size_t count = 1; count <= 3; count++)
        READS(value_in(merge_hits(with_hit(count, ""), 3, "{'dice':'d6'}", "{'bonus':1,'crit':0}"), "hit"),
              "{'dice':'d6','bonus':1,'crit':0}");
    READS(merge_hits(with_hit(2, ""), 2, "{'bonus':1}", "{'bonus':3}").conflicts,
          "mobs[orc].hit.bonus: both changed it: null | 1 | 3\n");
    const outcome dropped =
        merged(with_hit(2, ""), with_hit(1, "{'dice':'d6'}"), with_hit(2, "{'bonus':3}"), TL_PREFER_NEITHER);
    cr_assert(strstr(dropped.conflicts, "hit.bonus: ours dropped the field"), "%s", dropped.conflicts);
}

TEXT_TEST(inside, the_names_of_null_members_merge_as_a_set) {
    static const char *const cases[][4] = {
        {"{}", "{'$nulls':['bonus']}", "{'$nulls':['dice','bonus']}", "['dice','bonus']"},
        {"{'$nulls':['dice']}", "{}", "{'$nulls':['dice','bonus']}", "['bonus']"},
        {"{'$nulls':['dice','bonus']}", "{'$nulls':['dice']}", "{'$nulls':['bonus']}", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        READS(value_in(merge_hits(with_hit(4, cases[i][0]), 4, cases[i][1], cases[i][2]), "hit.$nulls"),
              cases[i][3]);
}

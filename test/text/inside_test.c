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

// The rules of fields in files, diffs and merges.
#include "text/draft.h"

#define REQUIRED_AMMO "'ref', 'acyclic'", "'ref', 'required': true, 'acyclic'"

TEXT_TEST(rules, required_is_kept_by_both_formats_and_by_a_merge) {
    const char *draft = CHANGED(shop, REQUIRED_AMMO);
    tl_db *strict = db_of(draft);
    READS(draft_of(strict), draft);

    tl_buffer bytes;
    OK(tl_db_save_memory(strict, &bytes));
    tl_db *loaded = new_db();
    OK(tl_db_load_memory(loaded, bytes.data, bytes.size));
    tl_buffer_free(&bytes);
    const tl_field *fields = tl_table_fields(tl_db_find_table(loaded, "items"), NULL);
    cr_assert(fields[3].required && !fields[2].required);

    cr_assert(strstr(differences(db_of(shop), strict), "(required): false -> true"));
    const outcome result =
        merged(db_of(shop), db_of(CHANGED(shop, "'price': 3", "'price': 5")), strict, TL_PREFER_NEITHER);
    READS(draft_of(result.db), CHANGED(draft, "'price': 3", "'price': 5"));
}

#define RANGED "'type': 'i32'", "'type': 'i32', 'min': 1, 'max': 99"
#define DEAR_CLUB "'price': 3", "'price': 5000"
#define WIDER_BOW "'w': 1", "'w': 2"
#define NEW_ROW(members) "null], 'rows': [\n", "null], 'rows': [\n{" members "},\n"

static void gives(outcome result, const char *expected) {
    cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
    READS(differences(db_of(expected), result.db), "");
}

// The side that loses keeps its edit to the bow.
static void either_wins(const char *base, const char *a, const char *b, const char *report) {
    const outcome result = merged(db_of(base), db_of(a), db_of(b), TL_PREFER_NEITHER);
    cr_assert_eq(result.status, TL_ERR_CONFLICT, "%s", report);
    cr_assert(strstr(result.conflicts, report), "got:\n%sexpected:\n%s", result.conflicts, report);
    const char *const drafts[] = {a, b};
    for (size_t winner = 0; winner < 2; winner++) {
        tl_db *won = db_of(drafts[winner]);
        tl_db *lost = db_of(CHANGED(drafts[1 - winner], WIDER_BOW));
        gives(merged(db_of(base), won, lost, TL_PREFER_OURS), CHANGED(drafts[winner], WIDER_BOW));
        gives(merged(db_of(base), lost, won, TL_PREFER_THEIRS), CHANGED(drafts[winner], WIDER_BOW));
    }
}

TEXT_TEST(rules, a_new_rule_conflicts_with_a_value_that_breaks_it) {
    either_wins(shop, CHANGED(shop, RANGED), CHANGED(shop, DEAR_CLUB),
                "items[club].price: 5000 is outside the range 1 to 99, once both sides' changes are made: "
                "3 | 3 | 5000\n");
    either_wins(shop, CHANGED(shop, REQUIRED_AMMO), CHANGED(shop, "'ammo': @a, ", ""),
                "items[bow].ammo: a value is required");
    either_wins(shop, CHANGED(shop, "'ref',", "'ref', 'target': 'items',"),
                CHANGED(shop, "'ammo': @a", "'ammo': @e"), "items[bow].ammo: @e is not a row of 'items'");
    either_wins(shop, CHANGED(shop, "'h', 'type': 'f32'", "'h', 'type': 'f32', 'max': 6"),
                CHANGED(shop, "'h': 5", "'h': 7"), "items[bow].size.h: 7 is outside the range 0 to 6");
}

TEXT_TEST(rules, a_new_rule_conflicts_with_a_new_row_that_breaks_it) {
    either_wins(shop, CHANGED(shop, RANGED), CHANGED(shop, NEW_ROW("'name': 'flail', '$id': @f")),
                "items[flail].price: 0 is outside the range 1 to 99");
}

TEXT_TEST(rules, a_problem_that_a_side_had_already_is_no_conflict) {
    gives(merged(db_of(shop), db_of(CHANGED(shop, RANGED, DEAR_CLUB)),
                 db_of(CHANGED(shop, "'club'", "'mace'", "'i32'", "'i64'")), TL_PREFER_NEITHER),
          CHANGED(shop, RANGED, DEAR_CLUB, "'club'", "'mace'", "'i32'", "'i64'"));
}

#define NEW_NOTE "null], 'indexes'", "{'name': 'note', 'type': 'text', 'required': true}, null], 'indexes'"

TEXT_TEST(rules, a_new_required_field_and_a_new_row_merge) {
    const char *added = CHANGED(shop, NEW_ROW("'name': 'flail', '$id': @f"));
    gives(merged(db_of(shop), db_of(CHANGED(shop, NEW_NOTE)), db_of(added), TL_PREFER_NEITHER),
          CHANGED(added, NEW_NOTE));
}

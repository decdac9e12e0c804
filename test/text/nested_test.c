// References in lists and resources, in the text format and in merges.
#include "text/draft.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): drafts are joined from pieces

static const char camp[] =
    "{'taula': 1, 'content': ["
    "{'resource': 'editor', 'fields': [{'name': 'recent', 'type': 'ref', 'list': true}],"
    " 'rows': [{'recent': [@c, @a]}]},"
    "{'table': 'units', 'fields': [{'name': 'name', 'type': 'text', 'key': true},"
    " {'name': 'needs', 'type': 'ref', 'list': true, 'acyclic': true},"
    " {'name': 'order', 'type': 'struct', 'nullable': true, 'fields': [{'name': 'on', 'type': 'ref'}]}],"
    " 'rows': [{'name': 'c', '$id': @c}, {'name': 'a', 'needs': [@c, @b], '$id': @a},"
    " {'name': 'b', 'needs': [], '$id': @b}, {'name': 'd', 'needs': [], '$id': @d}]}]}";

#define NO_C                                                                                                 \
    "{'name': 'c', '$id': @c}, ", "", "'recent': [@c", "'recent': [null", "'needs': [@c", "'needs': [null"

static void merges(const char *ours, const char *theirs, tl_preference prefer, const char *expected) {
    const outcome result = merged(db_of(camp), db_of(ours), db_of(theirs), prefer);
    cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
    READS(differences(db_of(expected), result.db), "");
    OK(tl_db_check(result.db));
}

static void conflicts(const char *ours, const char *theirs, const char *words) {
    const outcome result = merged(db_of(camp), db_of(ours), db_of(theirs), TL_PREFER_NEITHER);
    cr_assert_eq(result.status, TL_ERR_CONFLICT);
    cr_assert(strstr(result.conflicts, words), "%s", result.conflicts);
}

TEXT_TEST(nested, they_survive_the_text_and_must_not_dangle) {
    tl_db *db = db_of(CHANGED(camp, "'name': 'd',", "'name': 'd', 'order': {'on': @a},"));
    tl_db *again = db_of(draft_of(db));
    READS(differences(db, again), "");
    cr_assert(tl_link_has(tl_db_find_link(again, "units.order.on"), id_of('d'), id_of('a')));
    cr_assert_neq(load_draft(new_db(), CHANGED(camp, "[@c, @b]", "[@c, @e]")), TL_OK);
    cr_assert(strstr(tl_last_error(), "there is no entity"), "%s", tl_last_error());
    cr_assert_neq(load_draft(new_db(), CHANGED(camp, "[@c, @a]", "[@e]")), TL_OK);
    cr_assert(strstr(tl_last_error(), "there is no entity"), "%s", tl_last_error());
}

TEXT_TEST(nested, a_destroy_on_one_side_clears_the_items_of_a_list_that_the_other_edited) {
    const char *destroyed = CHANGED(camp, NO_C);
    const char *edited = CHANGED(camp, "[@c, @b]", "[@d, @b, @c]", "[@c, @a]", "[@c]");
    const char *both = CHANGED(destroyed, "[null, @b]", "[@d, @b, null]", "[null, @a]", "[null]");
    merges(destroyed, edited, TL_PREFER_NEITHER, both);
    merges(edited, destroyed, TL_PREFER_NEITHER, both);
}

TEXT_TEST(nested, a_side_that_destroys_a_target_and_adds_an_item_has_only_added) {
    const char *destroyed = CHANGED(camp, NO_C);
    const char *ours = CHANGED(destroyed, "[null, @b]", "[null, @b, @d]", "[null, @a]", "[@d, null, @a]");
    const char *theirs = CHANGED(camp, "[@c, @b]", "[@b, @c, @b]", "[@c, @a]", "[@c, @a, @b]");
    const char *both = CHANGED(ours, "[null, @b, @d]", "[@b, null, @b, @d]", "null, @a]", "null, @a, @b]");
    merges(ours, theirs, TL_PREFER_NEITHER, both);
    merges(theirs, ours, TL_PREFER_NEITHER, both);
    merges(ours, CHANGED(destroyed, "[null, @b]", "[@b, null, @b]", "[null, @a]", "[null, @a, @b]"),
           TL_PREFER_NEITHER, both);
    // Emptying an item whose target stays is an edit.
    conflicts(CHANGED(camp, "[@c, @b]", "[null, @b, @d]"), theirs, "units[a].needs: both changed it");
}

TEXT_TEST(nested, a_target_that_is_restored_is_back_in_a_list_that_has_grown) {
    const char *ours = CHANGED(CHANGED(camp, NO_C), "[null, @b]", "[null, @b, @d]");
    const char *needy = CHANGED(camp, "[], '$id': @d", "[@c], '$id': @d");
    merges(ours, needy, TL_PREFER_THEIRS, CHANGED(needy, "[@c, @b]", "[@c, @b, @d]"));
}

TEXT_TEST(nested, a_new_item_that_refers_to_a_deleted_row_conflicts) {
    const char *destroyed = CHANGED(camp, NO_C);
    const char *needy = CHANGED(camp, "[], '$id': @d", "[@c], '$id': @d");
    conflicts(destroyed, needy, "theirs needs units[c], which ours deleted");
    conflicts(destroyed, CHANGED(camp, "[@c, @a]", "[@c, @a, @c]"),
              "theirs needs units[c], which ours deleted");
    merges(destroyed, needy, TL_PREFER_OURS, destroyed);
    merges(destroyed, needy, TL_PREFER_THEIRS, needy);
}

TEXT_TEST(nested, a_cycle_that_both_sides_make_loses_the_list_of_the_other) {
    const char *ours = CHANGED(camp, "[], '$id': @d", "[@a], '$id': @d");
    const char *theirs = CHANGED(camp, "[], '$id': @b", "[@c, @d], '$id': @b");
    conflicts(ours, theirs, "'units.needs' is acyclic, but has a cycle");
    merges(ours, theirs, TL_PREFER_OURS, ours);
    merges(ours, theirs, TL_PREFER_THEIRS, theirs);
}

// NOLINTEND(bugprone-suspicious-missing-comma)

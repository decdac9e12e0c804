// Diffs and merges of fields whose names chain, swap or are used again.
#include "text/draft.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): drafts are joined from pieces

#define TABLE(fields, indexes, rows)                                                                         \
    "{'taula': 1, 'content': [{'table': 't', 'fields': [" fields "], 'indexes': [" indexes                   \
    "], 'rows': [" rows "]}]}"
#define INT(name) "{'name': '" name "', 'type': 'i32'}"
#define WAS(name, former) "{'name': '" name "', 'type': 'i32', 'former_names': '" former "'}"
#define ROW(id, a, x, b, y) "{'" a "': " #x ", '" b "': " #y ", '$id': @" #id "}"
#define ON(name) "{'fields': ['" name "']}"

#define PLAIN INT("cost") "," INT("price")
#define CHAINED WAS("price", "cost") "," WAS("resale", "price")
#define SWAPPED WAS("price", "cost") "," WAS("cost", "price")

static const char base[] = TABLE(PLAIN, "", ROW(a, "cost", 5, "price", 6));
static const char edited[] =
    TABLE(PLAIN, ON("price"), ROW(a, "cost", 5, "price", 7) "," ROW(b, "cost", 1, "price", 2));
static const char chained[] = TABLE(CHAINED, "", ROW(a, "price", 5, "resale", 6));
static const char both[] =
    TABLE(CHAINED, ON("resale"), ROW(a, "price", 5, "resale", 7) "," ROW(b, "price", 1, "resale", 2));

static void merges(const char *old, const char *ours, const char *theirs, const char *expected) {
    for (int turn = 0; turn < 2; turn++) {
        const outcome result =
            merged(db_of(old), db_of(turn ? theirs : ours), db_of(turn ? ours : theirs), TL_PREFER_NEITHER);
        cr_assert_eq(result.status, TL_OK, "%s\n%s", tl_last_error(), result.conflicts);
        READS(draft_of(result.db), draft_of(db_of(expected)));
    }
}

TEXT_TEST(renames, edits_new_rows_and_indexes_follow_a_chain) {
    merges(base, chained, edited, both);
}

TEXT_TEST(renames, they_follow_it_back_when_it_is_reverted) {
    merges(chained, base, both, edited);
}

TEXT_TEST(renames, they_follow_a_swap) {
    merges(base, TABLE(SWAPPED, "", ROW(a, "price", 5, "cost", 6)), edited,
           TABLE(SWAPPED, ON("cost"), ROW(a, "price", 5, "cost", 7) "," ROW(b, "price", 1, "cost", 2)));
}

TEXT_TEST(renames, a_name_that_is_used_again_is_a_new_field) {
    merges(base,
           TABLE(INT("cost") "," WAS("old", "price") "," INT("price"), "",
                 "{'cost': 5, 'old': 6, 'price': 9, '$id': @a}"),
           TABLE(PLAIN, "", ROW(a, "cost", 5, "price", 7)),
           TABLE(INT("cost") "," WAS("old", "price") "," INT("price"), "",
                 "{'cost': 5, 'old': 7, 'price': 9, '$id': @a}"));
}

TEXT_TEST(renames, one_that_the_base_has_already_is_not_made_again) {
    const char *swapped = TABLE(SWAPPED, "", ROW(a, "price", 5, "cost", 6));
    merges(swapped, CHANGED(swapped, "5", "1"), CHANGED(swapped, "6", "2"),
           CHANGED(swapped, "5", "1", "6", "2"));
    merges(base, chained, both, both);
    merges(chained, TABLE(INT("price") "," INT("resale"), "", ROW(a, "price", 5, "resale", 6)),
           CHANGED(chained, "5", "1"),
           TABLE(INT("price") "," INT("resale"), "", ROW(a, "price", 1, "resale", 6)));
}

TEXT_TEST(renames, two_names_for_one_field_conflict_and_its_values_still_merge) {
    const char *ours = TABLE(INT("cost") "," WAS("fee", "price"), "", ROW(a, "cost", 5, "fee", 6));
    const char *theirs = TABLE(INT("cost") "," WAS("toll", "price"), "", ROW(a, "cost", 5, "toll", 7));
    const outcome result = merged(db_of(base), db_of(ours), db_of(theirs), TL_PREFER_OURS);
    cr_assert(strstr(result.conflicts, "field t.fee: the sides give it different names"), "%s",
              result.conflicts);
    READS(draft_of(result.db), draft_of(db_of(CHANGED(ours, "6", "7"))));
}

TEXT_TEST(renames, one_name_for_two_fields_conflicts) {
    const char *renamed = TABLE(INT("cost") "," WAS("fee", "price"), "", ROW(a, "cost", 5, "fee", 6));
    const char *added = TABLE(PLAIN "," INT("fee"), "", "{'cost': 5, 'price': 6, 'fee': 9, '$id': @a}");
    cr_assert_eq(merged(db_of(base), db_of(renamed), db_of(added), TL_PREFER_NEITHER).status,
                 TL_ERR_CONFLICT);
    READS(draft_of(merged(db_of(base), db_of(renamed), db_of(added), TL_PREFER_OURS).db),
          draft_of(db_of(renamed)));
    READS(draft_of(merged(db_of(base), db_of(renamed), db_of(added), TL_PREFER_THEIRS).db),
          draft_of(db_of(added)));
}

TEXT_TEST(renames, a_diff_shows_the_renames_and_only_the_values_that_changed) {
    READS(differences(db_of(base), db_of(CHANGED(chained, "6", "7"))),
          "rename of field t.cost: cost -> price\nrename of field t.price: price -> resale\nt[@a].resale: 6 "
          "-> 7\n");
    READS(differences(db_of(TABLE(SWAPPED, "", ROW(a, "price", 5, "cost", 6))), db_of(base)),
          "rename of field t.price: price -> cost\nrename of field t.cost: cost -> price\n");
}

TEXT_TEST(renames, a_field_can_take_the_name_of_one_that_was_dropped_for_it) {
    const char *replaced = TABLE(WAS("price", "cost"), "", "{'price': 5, '$id': @a}");
    merges(base, replaced, CHANGED(base, "5", "8"), CHANGED(replaced, "5", "8"));
    cr_assert_eq(
        merged(db_of(base), db_of(replaced), db_of(CHANGED(base, "6", "8")), TL_PREFER_NEITHER).status,
        TL_ERR_CONFLICT);
}

TEXT_TEST(renames, members_of_a_list_of_structs_follow_too) {
#define LIST(fields, items)                                                                                  \
    TABLE("{'name': 'l', 'type': 'struct', 'list': true, 'fields': [" fields "]}", "",                       \
          "{'l': [" items "], '$id': @a}")
    merges(LIST(PLAIN, "{'cost': 5, 'price': 6}"), LIST(SWAPPED, "{'price': 5, 'cost': 6}"),
           LIST(PLAIN, "{'cost': 5, 'price': 7}"), LIST(SWAPPED, "{'price': 5, 'cost': 7}"));
}

// NOLINTEND(bugprone-suspicious-missing-comma)

// Ordered tables in the text format, the diff and the merge.
#include "text/draft.h"

// The rows are named by letters. Each is owned by the row 'a', if there is one, and has an edge to it.
static tl_db *steps(const char *letters) {
    static const tl_field fields[] = {
        {.name = "name", .type = TL_TEXT, .key = true},
        {.name = "owner", .type = TL_REF, .inverse_name = "owns"},
    };
    tl_db *db = new_db();
    tl_table *table =
        tl_db_add_table(db, &(tl_table_desc){.name = "steps", TL_FIELDS(fields), .ordered = true});
    tl_link *needs = tl_db_add_link(db, &(tl_link_desc){.name = "needs"});
    cr_assert(table && needs, "%s", tl_last_error());
    for (const char *letter = letters; *letter; letter++) {
        const tl_id id = id_of((uint64_t)*letter);
        OK(tl_table_set(table, id, NULL));
        OK(tl_table_set_text(table, id, "name", (char[]){*letter, '\0'}));
    }
    for (uint64_t letter = 'e'; letter > 'a'; letter--) {
        if (!tl_table_has(table, id_of('a')) || !tl_table_has(table, id_of(letter))) continue;
        OK(tl_table_set_value(table, id_of(letter), "owner", tl_ref(id_of('a'))));
        OK(tl_link_add(needs, id_of(letter), id_of('a')));
    }
    return db;
}

static const char *order_in(const tl_db *db) {
    static char letters[27];
    const tl_table *table = tl_db_find_table(db, "steps");
    const size_t count = tl_table_count(table);
    cr_assert_lt(count, sizeof letters);
    for (size_t i = 0; i < count; i++)
        letters[i] = (char)tl_table_id_at(table, i).lo;
    letters[count] = '\0';
    return letters;
}

static const char *without_row(tl_db *db, const char *start) {
    const char *draft = draft_of(db);
    const char *row = strstr(draft, start);
    cr_assert_not_null(row, "%s", draft);
    char line[256] = "";
    memcpy(line, row, strcspn(row, "\n") + 1);
    return CHANGED(draft, line, "");
}

TEXT_TEST(row_order, the_text_has_the_rows_in_their_order) {
    tl_db *db = steps("dbeac");
    const char *draft = draft_of(db);
    cr_assert(strstr(draft, "{'table': 'steps', 'ordered': true, "), "%s", draft);
    tl_db *loaded = db_of(draft);
    READS(order_in(loaded), "dbeac");
    cr_assert(dumps_equal(loaded, db));
}

TEXT_TEST(row_order, moving_or_adding_a_row_touches_just_its_line) {
    const char *rest = without_row(steps("abcde"), "  {'name': 'd'");
    READS(without_row(steps("dabce"), "  {'name': 'd'"), rest);
    READS(without_row(steps("abced"), "  {'name': 'd'"), rest);
    READS(without_row(steps("abxcde"), "  {'name': 'x'"), draft_of(steps("abcde")));
}

TEXT_TEST(row_order, only_a_table_or_an_attribute_can_be_ordered) {
    FAILS(load_draft(new_db(), CHANGED(shop, "'likes',", "'likes', 'ordered': true,")), TL_ERR_FORMAT,
          "ordered");
    FAILS(load_draft(new_db(), "{'taula': 1, 'content': [{'resource': 'r', 'size': 1, 'ordered': true}]}"),
          TL_ERR_FORMAT, "ordered");
}

TEXT_TEST(row_order, a_diff_shows_the_fewest_moves) {
    READS(differences(steps("vwxyz"), steps("vwxyz")), "");
    READS(differences(steps("vwxyz"), steps("wxyzv")), "place of steps[v]: row 1 -> row 5, after steps[z]\n");
    cr_assert_null(strstr(differences(steps("vwxyz"), steps("uwxtz")), "place"));
}

static const char *merged_order(const char *base, const char *ours, const char *theirs,
                                tl_preference prefer) {
    const outcome result = merged(steps(base), steps(ours), steps(theirs), prefer);
    cr_assert_eq(result.status, TL_OK, "%s", result.conflicts);
    return order_in(result.db);
}

TEXT_TEST(row_order, a_merge_keeps_both_sides_inserts_and_moves) {
    static const char *const cases[][4] = {
        {"pqr", "pxqr", "pqyr", "pxqyr"},   {"pqr", "pxwqr", "pyzqr", "pxwyzqr"},
        {"pqr", "pr", "pqyr", "pyr"},       {"pqrstu", "qrsptu", "pquryst", "quryspt"},
        {"pqrs", "qrsp", "pxqrs", "xqrsp"}, {"pqrs", "qrsp", "qrsp", "qrsp"},
        {"pqrs", "qrsp", "qrs", "qrs"},     {"", "xw", "zy", "xwzy"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        READS(merged_order(cases[i][0], cases[i][1], cases[i][2], TL_PREFER_NEITHER), cases[i][3]);
}

TEXT_TEST(row_order, a_row_that_is_put_in_two_places_is_a_conflict) {
    const outcome result = merged(steps("pqrst"), steps("qrpst"), steps("qrstp"), TL_PREFER_NEITHER);
    cr_assert_eq(result.status, TL_ERR_CONFLICT);
    READS(result.conflicts, "place of steps[p]: the sides put it in different places: "
                            "row 1 | row 3, after steps[r] | row 5, after steps[t]\n");
    READS(merged_order("pqrst", "qrpst", "qrstp", TL_PREFER_OURS), "qrpst");
    READS(merged_order("pqrst", "qrpst", "qrstp", TL_PREFER_THEIRS), "qrstp");
}

// How many of the rows 'f' to 'k' come before `end`.
static size_t walls_before(const char *letters, const char *end) {
    size_t count = 0;
    for (; letters < end; letters++)
        if (*letters <= 'k') count++;
    return count;
}

// Moves or removes a row, or adds it if it is absent. The walls stay in pairs, so that it is clear which row
// has moved.
static void edit_row(char *letters, char row, uint64_t *state) {
    char *old = strchr(letters, row);
    if (old) memmove(old, old + 1, strlen(old));
    if (!random_below(state, 4)) return;
    char *place;
    do {
        place = letters + random_below(state, strlen(letters) + 1);
    } while (walls_before(letters, place) % 2);
    memmove(place + 1, place, strlen(place) + 1);
    *place = row;
}

static size_t gap_of(const char *letters, char row) {
    const char *found = strchr(letters, row);
    return found ? walls_before(letters, found) : SIZE_MAX;
}

TEXT_TEST(row_order, random_edits_of_different_rows_are_all_kept) {
    static const char own[2][3] = {"mx", "ny"};
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        uint64_t state = seed;
        char sides[2][16] = {"fgmhinjk", "fgmhinjk"};
        for (int s = 0; s < 2; s++)
            for (const char *row = own[s]; *row; row++)
                edit_row(sides[s], *row, &state);
        const char *order = merged_order("fgmhinjk", sides[0], sides[1], TL_PREFER_NEITHER);
        for (int s = 0; s < 2; s++)
            for (const char *row = own[s]; *row; row++)
                cr_assert_eq(gap_of(order, *row), gap_of(sides[s], *row), "%s and %s gave %s", sides[0],
                             sides[1], order);
    }
}

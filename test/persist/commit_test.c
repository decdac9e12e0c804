// The authors, counts, labels and bounds of commits.
#include "persist/desk.h"

enum { MOST_COMMITS = 8 };

// As "a1 Label; b2 (foreign)", with the letter of each author, or - for nil.
static const char *commits_of(tl_buffer changes) {
    static char text[256];
    tl_commit commits[MOST_COMMITS];
    size_t count;
    OK(tl_changes_commits(changes.data, changes.size, commits, MOST_COMMITS, &count));
    cr_assert_leq(count, MOST_COMMITS);
    size_t length = 0;
    text[0] = '\0';
    for (const tl_commit *commit = commits; commit < commits + count; commit++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%c%d%s%s%s%s", length ? "; " : "",
                                   commit->author.lo ? (int)commit->author.lo : '-', (int)commit->count,
                                   commit->label ? " " : "", commit->label ? commit->label : "",
                                   commit->local ? "" : " (foreign)", commit->inverted ? " (inverted)" : "");
    return text;
}

static void start_as(const sample *s, tl_id author, uint64_t count) {
    OK(tl_db_set_author(s->db, author, count));
    OK(tl_db_record_changes(s->db, true));
}

static void tick(const sample *s) {
    OK(tl_table_set_value(s->clock, tl_id_nil(), "tick", tl_int(sample_tick(s) + 1)));
}

static tl_status commit_tick(const sample *s, const char *label) {
    OK(tl_db_begin(s->db, label));
    tick(s);
    return tl_db_commit(s->db);
}

STORE_TEST(commit, each_transaction_is_one_and_so_are_the_writes_between_two) {
    start_as(&first, A, 4);
    tick(&first);
    tick(&first);
    OK(commit_tick(&first, "Tick"));
    OK(tl_db_undo(first.db));
    tick(&first);
    OK(tl_db_set_author(first.db, B, 0));
    OK(tl_db_begin(first.db, "Outer"));
    OK(commit_tick(&first, "Inner"));
    tick(&first);
    OK(tl_db_commit(first.db));
    READS(commits_of(taken(first.db)), "a5; a6 Tick; a7; a8; b1 Outer");
    READS(commits_of(taken(first.db)), "");
}

STORE_TEST(commit, what_changes_no_saved_data_is_not_counted) {
    OK(tl_db_record_changes(first.db, true));
    OK(tl_db_begin(first.db, "Select"));
    OK(tl_table_set(first.selected, A, NULL));
    OK(tl_db_commit(first.db));
    OK(tl_db_begin(first.db, "Cancelled"));
    tick(&first);
    OK(tl_db_rollback(first.db));
    OK(commit_tick(&first, "Tick"));
    READS(commits_of(taken(first.db)), "-1 Tick");
}

STORE_TEST(commit, one_that_the_journal_refuses_leaves_no_gap) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    start_as(&first, A, 0);
    OK(commit_tick(&first, "Kept"));
    file_write(SAVED, "other", 5);
    cr_assert_eq(commit_tick(&first, "Refused"), TL_ERR_CONFLICT);
    tick(&first);
    READS(commits_of(taken(first.db)), "a1 Kept; a2");
}

static void flag_boss(const tl_event *event, void *ctx) {
    (void)event;
    const sample *s = ctx;
    OK(tl_db_begin(s->db, "Answer"));
    OK(tl_table_has(s->boss, E) ? tl_table_remove(s->boss, E) : tl_table_set(s->boss, E, NULL));
    OK(tl_db_commit(s->db));
}

STORE_TEST(commit, answers_join_a_local_one_and_follow_a_foreign_one) {
    sample s = filled_sample();
    OK(tl_observer_add(s.db, &(tl_observer_desc){.table = s.clock, .callback = flag_boss, .ctx = &s}, NULL));
    start_as(&first, A, 0);
    start_as(&s, B, 0);
    OK(commit_tick(&first, "One"));
    OK(commit_tick(&first, "Two"));
    const tl_buffer changes = taken(first.db);
    OK(tl_db_apply(s.db, changes.data, changes.size, "Pull"));
    OK(commit_tick(&s, "Three"));
    const tl_buffer relayed = taken(s.db);
    READS(commits_of(relayed), "a1 One (foreign); a2 Two (foreign); b1 Pull; b2 Three");
    const sample third = filled_sample();
    OK(tl_db_apply(third.db, relayed.data, relayed.size, NULL));
    EQUAL(third.db, s.db);
}

STORE_TEST(commit, an_inverse_and_a_set_inside_a_transaction_are_local) {
    const sample s = filled_sample();
    start_as(&first, A, 0);
    start_as(&s, B, 0);
    OK(commit_tick(&first, "Tick"));
    const tl_buffer changes = taken(first.db);
    OK(tl_db_begin(s.db, "Merge"));
    OK(tl_db_apply(s.db, changes.data, changes.size, NULL));
    OK(tl_db_commit(s.db));
    cr_assert_eq(tl_db_apply(s.db, changes.data, changes.size, NULL), TL_ERR_CONFLICT);
    OK(tl_changes_invert(changes.data, changes.size));
    READS(commits_of(changes), "a1 Tick (inverted)");
    OK(tl_db_apply(s.db, changes.data, changes.size, "Revert"));
    READS(commits_of(taken(s.db)), "b1 Merge; b2 Revert");
}

STORE_TEST(commit, a_set_of_version_1_is_one_with_no_author) {
    const bytes old = contents(FIXTURES "/1/edits.changes");
    READS(commits_of((tl_buffer){.data = old.data, .size = old.size}), "-0");
    size_t count;
    FAILS(tl_changes_commits(old.data, old.size - 1, NULL, 0, &count), TL_ERR_FORMAT, "truncated");
}

STORE_TEST(commit, a_lack_of_memory_loses_none_and_repeats_no_description) {
    for (size_t nth = 1; nth < 12; nth++) {
        const sample s = filled_sample(), replica = filled_sample();
        start_as(&s, A, 0);
        OK(commit_tick(&s, "One"));
        OK(tl_db_begin(s.db, "Two"));
        tick(&s);
        put(s.things, A, "{\"u8\":3}");
        memory.fail_in = nth;
        const tl_status status = tl_db_commit(s.db);
        memory.fail_in = 0;
        put(s.things, B, "{\"u8\":4}");
        const tl_buffer changes = taken(s.db);
        READS(commits_of(changes), status == TL_OK ? "a1 One; a2 Two; a3" : "a1 One; a2");
        OK(tl_db_apply(replica.db, changes.data, changes.size, NULL));
        EQUAL(replica.db, s.db);
    }
}

// Files that another program replaces, restores or removes. test/drivers/files does so at random.
#include <glob.h>

#include "persist/desk.h"

#define CHANGED "another program has changed"

// As git does it.
static void check_out(bytes version) {
    remove(SAVED);
    file_write(SAVED, version.data, version.size);
}

static bytes version_at(int64_t tick) {
    const sample s = filled_sample();
    sample_edit(&s, tick);
    const tl_buffer buffer = saved(s.db);
    return (bytes){buffer.data, buffer.size};
}

static int64_t tick_on_disk(void) {
    const sample s = empty_sample();
    OK(tl_db_load(s.db, SAVED));
    const int64_t tick = sample_tick(&s);
    discard(s.db);
    return tick;
}

// Leaves a version whose journal has the tick 1, and returns it.
static bytes leave_a_journal(void) {
    const sample s = filled_sample();
    OK(tl_db_open_journal(s.db, SAVED, NULL));
    OK(sample_commit(&s, 1));
    discard(s.db);
    return contents(SAVED);
}

static size_t kept_journals(void) {
    glob_t found;
    const size_t count = glob(JOURNAL ".*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

/* ---- Saves ---- */

STORE_TEST(outsider, a_save_over_a_new_version_is_refused_until_that_is_loaded_or_forgotten) {
    const bytes theirs = version_at(7);
    FAILS(tl_db_check_file(first.db, SAVED), TL_ERR_ARG, "neither loaded nor saved");
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_check_file(first.db, SAVED));
    check_out(theirs);
    OK(tl_db_save(first.db, "backup"));
    FAILS(tl_db_check_file(first.db, SAVED), TL_ERR_CONFLICT, CHANGED);
    FAILS(tl_db_save(first.db, "./" SAVED), TL_ERR_CONFLICT, CHANGED);
    FAILS(tl_db_write_file(first.db, SAVED, "text", 4), TL_ERR_CONFLICT, CHANGED);
    cr_assert(file_holds(SAVED, theirs) && folder_count() == 2);
    OK(tl_db_load(first.db, SAVED));
    sample_edit(&first, 8);
    OK(tl_db_save(first.db, SAVED));
    check_out(theirs);
    OK(tl_db_forget_file(first.db, SAVED));
    OK(tl_db_save(first.db, SAVED));
    cr_assert_eq(tick_on_disk(), 8);
}

STORE_TEST(outsider, the_same_bytes_under_a_new_time_are_no_new_version) {
    OK(tl_db_save(first.db, SAVED));
    check_out(contents(SAVED));
    OK(tl_db_check_file(first.db, SAVED));
    OK(tl_db_save(first.db, SAVED));
}

STORE_TEST(outsider, a_path_that_was_never_used_is_overwritten_and_one_that_was_removed_is_made_again) {
    leave_a_journal();
    sample_edit(&first, 5);
    OK(tl_db_save(first.db, SAVED));
    cr_assert(tick_on_disk() == 5 && folder_count() == 1);
    cr_assert(!rename(SAVED, "backup"));
    FAILS(tl_db_check_file(first.db, SAVED), TL_ERR_NOT_FOUND, "another program has removed");
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
}

STORE_TEST(outsider, of_two_that_find_no_file_only_the_first_creates_it) {
    const sample s = filled_sample();
    FAILS(tl_db_load(first.db, SAVED), TL_ERR_NOT_FOUND, "no such file");
    FAILS(tl_db_load(s.db, SAVED), TL_ERR_NOT_FOUND, "no such file");
    OK(tl_db_save(first.db, SAVED));
    FAILS(tl_db_save(s.db, SAVED), TL_ERR_CONFLICT, CHANGED);
}

STORE_TEST(outsider, commits_that_reach_the_journal_after_a_load_are_a_new_version) {
    OK(tl_db_save(first.db, SAVED));
    leave_a_journal();
    FAILS(tl_db_check_file(first.db, SAVED), TL_ERR_CONFLICT, CHANGED);
    FAILS(tl_db_save(first.db, SAVED), TL_ERR_CONFLICT, CHANGED);
    cr_assert_eq(tick_on_disk(), 1);
}

static tl_status take_word(const void *data, size_t size, void *word) {
    if (size != 4) return TL_ERR_FORMAT;
    memcpy(word, data, size);
    return TL_OK;
}

STORE_TEST(outsider, a_format_of_the_programs_own_counts_as_read_only_if_it_loads) {
    char word[5] = "";
    FAILS(tl_db_read_file(first.db, SAVED, take_word, word), TL_ERR_NOT_FOUND, "no such file");
    OK(tl_db_write_file(first.db, SAVED, "ours", 4));
    file_write(SAVED, "their", 5);
    cr_assert_eq(tl_db_read_file(first.db, SAVED, take_word, word), TL_ERR_FORMAT);
    FAILS(tl_db_write_file(first.db, SAVED, NULL, 0), TL_ERR_CONFLICT, CHANGED);
    file_write(SAVED, "hers", 4);
    OK(tl_db_read_file(first.db, SAVED, take_word, word));
    READS(word, "hers");
    OK(tl_db_write_file(first.db, SAVED, NULL, 0));
    cr_assert_eq(file_size(SAVED), 0);
}

/* ---- An open journal ---- */

STORE_TEST(outsider, a_commit_to_a_replaced_or_removed_file_is_refused_until_a_load) {
    const bytes theirs = version_at(7);
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    const bytes ours = contents(SAVED);
    remove(SAVED);
    FAILS(sample_commit(&first, 2), TL_ERR_CONFLICT, "another program has removed");
    check_out(theirs);
    FAILS(sample_commit(&first, 2), TL_ERR_CONFLICT, CHANGED);
    FAILS(tl_db_checkpoint(first.db), TL_ERR_CONFLICT, CHANGED);
    cr_assert_eq(sample_tick(&first), 1);
    OK(tl_db_load(first.db, SAVED));
    OK(tl_db_flush(first.db));
    OK(sample_commit(&first, 8));
    cr_assert(file_holds(SAVED, theirs) && tick_on_disk() == 8);
    check_out(ours);
    cr_assert_eq(tick_on_disk(), 1);
    OK(tl_db_load(first.db, SAVED));
    OK(sample_commit(&first, 2));
    disk_is_current();
    check_out(theirs);
    cr_assert_eq(tick_on_disk(), 8);
}

STORE_TEST(outsider, overwriting_on_purpose_ends_the_journal_that_it_saves) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    const bytes ours = contents(SAVED);
    check_out(version_at(7));
    OK(tl_db_forget_file(first.db, SAVED));
    OK(sample_commit(&first, 2));
    disk_is_current();
    check_out(ours);
    cr_assert(tick_on_disk() == 0 && !kept_journals());
}

STORE_TEST(outsider, commits_whose_journal_is_removed_are_saved_by_the_next_commit_or_the_close) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    cr_assert(!remove(JOURNAL));
    OK(tl_db_check_file(first.db, SAVED));
    OK(sample_commit(&first, 2));
    disk_is_current();
    OK(sample_commit(&first, 3));
    file_write(JOURNAL, "", 0);
    OK(tl_db_close_journal(first.db));
    disk_is_current();
}

STORE_TEST(outsider, a_file_with_other_tables_is_not_written_until_there_is_a_commit) {
    OK(tl_db_save(first.db, SAVED));
    const bytes file = contents(SAVED);
    TABLE(first.db, "others", FIELD("n", TL_U8));
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(tl_db_flush(first.db));
    cr_assert(file_holds(SAVED, file));
    OK(sample_commit(&first, 1));
    disk_is_current();
}

/* ---- Journals that are kept ---- */

STORE_TEST(outsider, a_kept_journal_is_replayed_once_and_not_after_it_has_been_saved) {
    const bytes ours = leave_a_journal();
    check_out(version_at(7));
    OK(tl_db_load(first.db, SAVED));
    OK(tl_db_save(first.db, SAVED));
    cr_assert(tick_on_disk() == 7 && kept_journals() == 1);
    check_out(ours);
    OK(tl_db_load(first.db, SAVED));
    cr_assert_eq(sample_tick(&first), 1);
    OK(tl_db_save(first.db, SAVED));
    cr_assert_eq(folder_count(), 1);
    check_out(ours);
    cr_assert_eq(tick_on_disk(), 0);
}

STORE_TEST(outsider, saving_the_content_of_its_version_neither_replays_nor_ends_a_kept_journal) {
    const bytes ours = leave_a_journal();
    check_out(version_at(7));
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
    check_out(ours);
    cr_assert_eq(tick_on_disk(), 1);

    // Bytes that are given cannot be varied, so the journal is only kept.
    check_out(version_at(7));
    OK(tl_db_write_file(bare_db(), SAVED, ours.data, ours.size));
    cr_assert(tick_on_disk() == 0 && kept_journals() == 1);
}

static void set_aside_by_a_save(void) {
    check_out(version_at(7));
    OK(tl_db_save(bare_db(), SAVED));
}

STORE_TEST(outsider, of_two_journals_for_one_version_the_longer_is_kept_unless_they_differ) {
    const bytes ours = leave_a_journal(), shorter = contents(JOURNAL);
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 2));
    OK(tl_db_close_journal(first.db));
    const bytes longer = contents(JOURNAL), order[] = {shorter, longer, shorter, longer};
    for (size_t i = 0; i < 4; i++) {
        file_write(JOURNAL, order[i].data, order[i].size);
        set_aside_by_a_save();
        check_out(ours);
        cr_assert(tick_on_disk() == (i ? 2 : 1) && folder_count() == 2);
    }
    file_write(JOURNAL, shorter.data, shorter.size);
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 3));
    OK(tl_db_close_journal(first.db));
    check_out(version_at(7));
    FAILS(tl_db_save(bare_db(), SAVED), TL_ERR_CONFLICT, "different edits to one version");
    cr_assert(tick_on_disk() == 7 && folder_count() == 3);
}

/* ---- A journal on demand ---- */

STORE_TEST(outsider, a_file_that_is_opened_has_a_journal_only_from_a_commit_to_a_checkpoint) {
    const sample s = empty_sample();
    FAILS(tl_db_open_file(first.db, SAVED, 0), TL_ERR_NOT_FOUND, "no such file");
    cr_assert_eq(folder_count(), 0);
    OK(tl_db_save(first.db, SAVED));
    const bytes file = contents(SAVED);
    OK(tl_db_open_file(first.db, SAVED, 0));
    OK(tl_db_open_file(s.db, SAVED, 0));
    OK(sample_commit(&first, 1));
    cr_assert(file_holds(SAVED, file) && tick_on_disk() == 1);
    FAILS(sample_commit(&s, 2), TL_ERR_BUSY, "another writer");
    OK(tl_db_checkpoint(first.db));
    cr_assert_eq(folder_count(), 1);
    FAILS(sample_commit(&s, 2), TL_ERR_CONFLICT, CHANGED);
    OK(tl_db_checkpoint(s.db));
    cr_assert(tick_on_disk() == 1 && folder_count() == 1);
}

STORE_TEST(outsider, a_small_file_that_is_opened_is_saved_at_each_commit_and_never_created) {
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_open_file(first.db, SAVED, SIZE_MAX));
    OK(sample_commit(&first, 1));
    cr_assert(tick_on_disk() == 1 && folder_count() == 1);
    remove(SAVED);
    FAILS(sample_commit(&first, 2), TL_ERR_CONFLICT, "another program has removed");
    FAILS(tl_db_save(first.db, SAVED), TL_ERR_CONFLICT, "another program has removed");
    cr_assert_eq(folder_count(), 0);
}

STORE_TEST(outsider, closing_a_file_that_is_under_version_control_brings_it_up_to_date) {
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_open_file(first.db, SAVED, 0));
    OK(sample_commit(&first, 1));
    OK(tl_db_close_journal(first.db));
    const bytes file = contents(SAVED);
    const sample reader = empty_sample();
    OK(tl_db_load_memory(reader.db, file.data, file.size));
    EQUAL(reader.db, first.db);
}

STORE_TEST(outsider, the_binary_format_never_goes_under_a_name_that_git_takes_for_text) {
    FAILS(tl_db_save(first.db, "game.json"), TL_ERR_ARG, "tl_db_save_any");
    FAILS(tl_db_open_journal(first.db, "game.json", NULL), TL_ERR_ARG, "binary");
    FAILS(tl_db_load(first.db, "game.json"), TL_ERR_NOT_FOUND, "no such file");
}

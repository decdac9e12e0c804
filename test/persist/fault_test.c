// Saving and journalling on a disk that fails, and among what killed programs leave behind.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "persist/desk.h"
#include "persist/faults.h"

// Returns whether anything failed.
static bool mend_disk(void) {
    const bool failed = faults.failed;
    faults = (fault_plan){0};
    return failed;
}

static void calls_were(const char *expected) {
    READS(faults.calls, expected);
    mend_disk();
}

STORE_TEST(fault, a_save_is_synced_before_the_rename_and_the_folder_after) {
    OK(tl_db_save(first.db, SAVED));
    calls_were("wwsrf");
}

STORE_TEST(fault, a_save_that_fails_after_any_number_of_bytes_leaves_the_old_file) {
    OK(tl_db_save(first.db, SAVED));
    const bytes old = contents(SAVED);
    sample_edit(&first, 1);
    const size_t size = saved(first.db).size;
    for (size_t room = 0; room < size; room++) {
        faults = (fault_plan){.limited = true, .room = room};
        FAILS(tl_db_save(first.db, SAVED), TL_ERR_IO, strerror(ENOSPC));
        cr_assert(file_holds(SAVED, old) && folder_count() == 1);
    }
    faults = (fault_plan){.limited = true, .room = size};
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
}

STORE_TEST(fault, each_call_of_a_save_may_fail) {
    OK(tl_db_save(first.db, SAVED));
    const bytes old = contents(SAVED);
    for (uint64_t n = 0; n < 5000; n++) // several buffers full
        OK(tl_entity_insert(first.db, id_of(1000 + n)));
    mend_disk();
    for (size_t nth = 1; !strchr(faults.calls, 'f'); nth++) {
        faults = (fault_plan){.fail_in = nth};
        FAILS(tl_db_save(first.db, SAVED), TL_ERR_IO, strerror(EIO));
        cr_assert_eq(file_holds(SAVED, old), !strchr(faults.calls, 'f'));
        cr_assert_eq(folder_count(), 1);
    }
    calls_were("wwwwwsrf");
    disk_is_current();
}

STORE_TEST(fault, short_and_interrupted_writes_are_carried_on) {
    faults.grudging = true;
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    disk_is_current();
}

STORE_TEST(fault, what_a_killed_save_leaves_blocks_nothing) {
    static const char rubbish[100000] = "Taula";
    OK(tl_db_save(first.db, SAVED));
    file_write(SAVED ".saving", rubbish, sizeof rubbish);
    disk_is_current();
    sample_edit(&first, 1);
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
    cr_assert_eq(folder_count(), 1);

    cr_assert(!mkdir(SAVED ".saving", 0700));
    sample_edit(&first, 2);
    OK(tl_db_save(first.db, SAVED));
    disk_is_current();
    cr_assert_eq(folder_count(), 2);
}

STORE_TEST(fault, a_save_keeps_permissions_and_symbolic_links) {
    struct stat facts;
    OK(tl_db_save(first.db, SAVED));
    cr_assert(!chmod(SAVED, 0600) && !symlink(SAVED, "alias"));
    sample_edit(&first, 1);
    OK(tl_db_save(first.db, "alias"));
    disk_is_current();
    cr_assert(!stat(SAVED, &facts) && (facts.st_mode & 0777) == 0600);
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    cr_assert(!stat(JOURNAL, &facts) && (facts.st_mode & 0777) == 0600);
}

STORE_TEST(fault, reopening_with_the_same_tables_does_not_write_the_file_again) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    discard(first.db);
    first = empty_sample();
    mend_disk();
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    calls_were("twsfws");
}

STORE_TEST(fault, a_commit_is_synced_alone_or_in_a_group) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    mend_disk();
    OK(sample_commit(&first, 1));
    OK(tl_db_undo(first.db));
    OK(tl_db_close_journal(first.db));
    calls_were("wsws");
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.group = 3}));
    mend_disk();
    for (int64_t tick = 1; tick <= 7; tick++)
        OK(sample_commit(&first, tick));
    calls_were("wwwswwwsw");
    disk_is_current();
    OK(tl_db_flush(first.db));
    OK(tl_db_flush(first.db));
    calls_were("s");
    OK(sample_commit(&first, 8));
    OK(tl_db_close_journal(first.db));
    calls_were("ws");
}

/* ---- Each way to write to a journal, with each of its calls failed ---- */

static tl_status commit(void) {
    return sample_commit(&first, 3);
}

static tl_status undo(void) {
    return tl_db_undo(first.db);
}

static tl_status redo(void) {
    return tl_db_redo(first.db);
}

static tl_status checkpoint(void) {
    return tl_db_checkpoint(first.db);
}

static tl_status close_journal(void) {
    return tl_db_close_journal(first.db);
}

static tl_status commit_to_a_new_table(void) {
    tl_table *others = TABLE(first.db, "others", FIELD("n", TL_U8));
    OK(tl_db_begin(first.db, NULL));
    put(others, id_of('o'), "{}");
    return tl_db_commit(first.db);
}

static tl_status load(void) {
    return carry(filled_sample().db, first.db);
}

static tl_status (*const writes[])(void) = {
    commit, undo, redo, checkpoint, close_journal, commit_to_a_new_table, load};
#define WRITES (sizeof writes / sizeof *writes)

// Returns the content, which has a step to undo and one to redo.
static const char *start_afresh(size_t checkpoint_bytes) {
    discard(first.db);
    remove(SAVED);
    remove(JOURNAL);
    first = filled_sample();
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.checkpoint_bytes = checkpoint_bytes}));
    OK(sample_commit(&first, 1));
    OK(sample_commit(&first, 2));
    OK(tl_db_undo(first.db));
    mend_disk();
    return dumped(first.db);
}

STORE_TEST(fault, a_write_that_fails_is_neither_in_memory_nor_on_the_disk) {
    for (size_t i = 0; i < 2 * WRITES; i++) {
        for (size_t nth = 1, failed = true; failed; nth++) {
            const char *before = start_afresh(i % 2);
            faults.fail_in = nth;
            const tl_status status = writes[i / 2]();
            // A rename or truncation whose sync fails cannot be taken back. The next write puts it right.
            const char *renamed = strchr(faults.calls, 'r');
            const bool in_doubt = renamed && (!strcmp(renamed, "rf") || !strcmp(renamed, "rfts"));
            failed = mend_disk();
            if (status != TL_OK) {
                cr_assert(failed && status == TL_ERR_IO, "%s", tl_last_error());
                HOLDS(first.db, before);
            }
            if (in_doubt) OK(tl_db_flush(first.db));
            disk_is_current();
            if (status == TL_OK && writes[i / 2] == close_journal) continue;
            OK(sample_commit(&first, 4));
            disk_is_current();
        }
    }
}

STORE_TEST(fault, the_journal_recovers_once_a_dead_disk_is_back) {
    for (size_t i = 0; i < WRITES; i++) {
        for (size_t nth = 1; writes[i] != close_journal; nth++) {
            start_afresh(0);
            faults = (fault_plan){.fail_in = nth, .lasting = true};
            (void)writes[i]();
            if (!faults.failed) break;
            OK(tl_entity_insert(first.db, id_of(6000))); // for the close to write
            const char *before = dumped(first.db);
            FAILS(sample_commit(&first, 4), TL_ERR_IO, SAVED);
            FAILS(tl_db_close_journal(first.db), TL_ERR_IO, SAVED);
            HOLDS(first.db, before);
            mend_disk();
            OK(sample_commit(&first, 5));
            disk_is_current();
        }
        mend_disk();
    }
}

STORE_TEST(fault, a_checkpoint_back_to_the_content_of_the_file_succeeds_only_if_the_records_go) {
    const tl_buffer original = saved(first.db);
    for (size_t nth = 1, failed = true; failed; nth++) {
        OK(tl_db_open_journal(first.db, SAVED, NULL));
        OK(tl_table_set(first.clock, tl_id_nil(), &(int64_t){1}));
        OK(tl_db_flush(first.db));
        faults.fail_in = nth;
        const tl_status status = tl_db_load_memory(first.db, original.data, original.size);
        failed = mend_disk();
        if (status == TL_OK) disk_is_current();
        cr_assert_eq(sample_tick(&first), status != TL_OK);
        OK(tl_db_load_memory(first.db, original.data, original.size));
        OK(tl_db_close_journal(first.db));
        cr_assert(file_holds(SAVED, (bytes){original.data, original.size}));
    }
}

static void crown(const tl_event *event, void *ctx) {
    (void)ctx;
    if (event->origin == TL_BY_EDIT) OK(tl_table_set(first.boss, event->id, NULL));
}

STORE_TEST(fault, a_commit_that_cannot_be_written_goes_with_the_answers_to_it) {
    const char *before = dumped(first.db);
    OK(tl_observer_add(first.db, &(tl_observer_desc){.table = first.hp, .callback = crown}, NULL));
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(tl_db_begin(first.db, "Heal"));
    OK(tl_table_set(first.hp, E, NULL));
    faults.fail_in = 2;
    FAILS(tl_db_commit(first.db), TL_ERR_IO, JOURNAL);
    HOLDS(first.db, before);
    disk_is_current();
    cr_assert_eq(tl_db_history(first.db).steps, 0);
    OK(sample_commit(&first, 1));
    disk_is_current();
}

STORE_TEST(fault, a_flush_that_fails_keeps_its_writes_for_the_next) {
    start_afresh(0);
    sample_edit(&first, 3);
    const char *expected = dumped(first.db);
    faults = (fault_plan){.limited = true, .room = 50};
    FAILS(tl_db_flush(first.db), TL_ERR_IO, SAVED);
    mend_disk();
    OK(tl_db_flush(first.db));
    disk_holds(expected);
}

STORE_TEST(fault, each_call_of_an_opening_may_fail) {
    for (size_t i = 0; i < 3; i++) { // with no file, with no journal, and with both
        for (size_t nth = 1, failed = true; failed; nth++) {
            const char *before = start_afresh(0);
            if (i < 2) OK(tl_db_checkpoint(first.db));
            OK(tl_db_close_journal(first.db));
            if (i < 2) remove(i ? JOURNAL : SAVED);
            faults.fail_in = nth;
            const tl_status status = tl_db_open_journal(first.db, SAVED, NULL);
            failed = mend_disk();
            cr_assert(status == TL_OK || (failed && status == TL_ERR_IO));
            if (status != TL_OK) OK(tl_db_open_journal(first.db, SAVED, NULL));
            HOLDS(first.db, before);
            OK(sample_commit(&first, 4));
            disk_is_current();
        }
    }
}

/* ---- What a program would leave that died between any two calls ---- */

static const char *states[32];
static size_t state_count;

static void note_state(void) {
    const sample s = empty_sample();
    OK(tl_db_load(s.db, SAVED));
    cr_assert_lt(state_count, sizeof states / sizeof *states);
    states[state_count++] = dumped(s.db);
    discard(s.db);
}

static void went_in_one_step(const char *before, const char *after) {
    size_t i = 0;
    note_state();
    while (i < state_count && !strcmp(states[i], before))
        i++;
    for (; i < state_count; i++)
        READS(states[i], after);
    READS(states[state_count - 1], after);
    state_count = 0;
}

STORE_TEST(fault, between_any_two_calls_the_disk_has_the_old_content_or_the_new) {
    for (size_t i = 0; i < 2 * WRITES; i++) {
        const char *before = start_afresh(i % 2);
        faults.before = note_state;
        OK(writes[i / 2]());
        mend_disk();
        went_in_one_step(before, dumped(first.db));
    }
    const char *before = start_afresh(0);
    OK(tl_db_close_journal(first.db));
    sample_edit(&first, 3);
    faults.before = note_state;
    OK(tl_db_save(first.db, SAVED));
    went_in_one_step(before, dumped(first.db));
}

static void note_state_if_any(void) {
    if (!access(SAVED, F_OK)) note_state();
}

STORE_TEST(fault, a_new_file_never_meets_the_journal_of_a_deleted_one) {
    start_afresh(0);
    discard(first.db);
    cr_assert(!remove(SAVED));
    first = filled_sample();
    faults.before = note_state_if_any;
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    went_in_one_step(dumped(first.db), dumped(first.db));
}

static bytes journal_at_death;

static void die_after_the_rename(void) {
    if (!strcmp(faults.calls + strlen(faults.calls) - 1, "f") && !journal_at_death.data)
        journal_at_death = contents(JOURNAL);
}

STORE_TEST(fault, the_journal_of_a_checkpoint_that_died_does_not_return_with_the_old_file) {
    start_afresh(0);
    const bytes old = contents(SAVED);
    faults.before = die_after_the_rename;
    OK(tl_db_checkpoint(first.db));
    mend_disk();
    OK(tl_db_close_journal(first.db));
    cr_assert_gt(journal_at_death.size, file_size(JOURNAL));
    file_write(JOURNAL, journal_at_death.data, journal_at_death.size);
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(tl_db_close_journal(first.db));
    cr_assert_eq(folder_count(), 2);
    file_write(SAVED, old.data, old.size);
    disk_holds(dumped(filled_sample().db));
}

/* ---- Another program in the middle of a save ---- */

static char call_to_interrupt;

static void replace_the_file(void) {
    if (faults.calls[strlen(faults.calls) - 1] != call_to_interrupt) return;
    call_to_interrupt = 0;
    remove(SAVED);
    file_write(SAVED, "theirs", 6);
}

// Without a rename that swaps, the last check is after the sync.
STORE_TEST(fault, a_version_that_arrives_during_a_save_stays) {
    for (size_t i = 0; i < 4; i++) {
        const sample s = filled_sample();
        remove(SAVED);
        faults = (fault_plan){.plain_renames = i % 2, .before = replace_the_file};
        FAILS(tl_db_load(s.db, SAVED), TL_ERR_NOT_FOUND, "no such file");
        if (i < 2) OK(tl_db_save(s.db, SAVED));
        call_to_interrupt = faults.plain_renames ? 's' : 'r';
        FAILS(tl_db_save(s.db, SAVED), TL_ERR_CONFLICT, "another program has changed");
        cr_assert(file_size(SAVED) == 6 && folder_count() == 1);
    }
}

static void count_event(const tl_event *event, void *count) {
    (void)event;
    ++*(int *)count;
}

STORE_TEST(fault, a_refused_commit_is_taken_back_even_if_no_observer_hears_of_that) {
    int removals = 0;
    const tl_observer_desc desc = {
        .table = first.things, .events = TL_REMOVED, .callback = count_event, .ctx = &removals};
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(tl_observer_add(first.db, &desc, NULL));
    const char *before = dumped(first.db);
    OK(tl_db_begin(first.db, "Clear"));
    OK(tl_table_clear(first.things));
    faults = (fault_plan){.fail_in = 1, .lasting = true};
    cr_assert_eq(tl_db_commit(first.db), TL_ERR_IO);
    faults = (fault_plan){0};
    HOLDS(first.db, before);
    cr_assert(removals > 0 && !tl_db_history(first.db).steps);
    OK(tl_db_flush(first.db));
    disk_is_current();
}

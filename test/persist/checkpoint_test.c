// Checkpoints that advance in slices, and what may come between the slices.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "persist/desk.h"
#include "persist/faults.h"
#include "support/misuse.h"

enum { ROWS = 2000, ROWS_PER_FRAME = 20, MOST_FRAMES = 20000 };

static size_t rows;
static uint32_t writes;

static tl_id row_id(size_t number) {
    return (tl_id){1, 1 + number % rows};
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void add_rows(size_t count) {
    rows = count;
    for (size_t i = 0; i < rows; i++) {
        OK(tl_entity_insert(first.db, row_id(i)));
        OK(tl_table_set(first.hp, row_id(i), NULL));
    }
}

static void open_with_rows(size_t count) {
    add_rows(count);
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
}

static void change_rows(size_t count) {
    for (size_t i = 0; i < count; i++) {
        writes++;
        OK(tl_table_set(first.hp, row_id((size_t)writes * 7), &writes));
    }
}

static void play_frame(void) {
    change_rows(ROWS_PER_FRAME);
    OK(tl_db_flush(first.db));
}

static void play_until(const char *path, bool is_there) {
    for (size_t frames = 0; exists(path) != is_there; frames++) {
        cr_assert_lt(frames, MOST_FRAMES);
        play_frame();
    }
}

static void idle_until_done(tl_db *db) {
    for (size_t frames = 0; exists(DRAFT); frames++) {
        cr_assert_lt(frames, MOST_FRAMES);
        OK(tl_db_flush(db));
    }
}

// Calls `event` while the new file is written, and again while the new journal is.
static void interrupt_with(void (*event)(void)) {
    const char *const drafts[] = {DRAFT, JOURNAL_DRAFT};
    for (size_t i = 0; i < 2; i++) {
        play_until(DRAFT, false);
        play_until(drafts[i], true);
        if (i == 0) play_frame();
        cr_assert(exists(drafts[i]));
        event();
        play_frame();
        disk_is_current();
    }
    play_until(DRAFT, true);
    play_until(DRAFT, false);
    disk_is_current();
    cr_assert_eq(folder_count(), 2);
}

/* ---- The work of one flush ---- */

// Plays a whole checkpoint, and returns the most bytes that one frame wrote.
static size_t most_bytes_per_frame(void) {
    size_t most = 0;
    play_until(DRAFT, true);
    for (size_t frames = 0; exists(DRAFT); frames++) {
        cr_assert_lt(frames, MOST_FRAMES);
        faults = (fault_plan){.limited = true, .room = SIZE_MAX};
        play_frame();
        if (SIZE_MAX - faults.room > most) most = SIZE_MAX - faults.room;
    }
    faults = (fault_plan){0};
    return most;
}

STORE_TEST(checkpoint, a_flush_writes_a_bounded_part_of_a_large_file_even_of_one_long_list) {
    add_rows(10 * ROWS);
    for (size_t i = 1; i < rows; i++)
        OK(tl_link_add(first.likes, row_id(i), row_id(0)));
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
    cr_assert_gt(file_size(SAVED), 800000);
    change_rows(file_size(SAVED) / 28);
    const size_t most = most_bytes_per_frame();
    cr_assert_lt(most, 70000, "%zu", most);
    disk_is_current();
}

STORE_TEST(checkpoint, it_keeps_up_with_commits_of_any_size_and_no_flushes) {
    open_with_rows(ROWS);
    for (size_t per_commit = 1; per_commit <= ROWS; per_commit *= 10) {
        size_t checkpoints = 0, last = 0;
        for (size_t changes = 0; changes < 8 * ROWS; changes += per_commit) {
            OK(tl_db_begin(first.db, NULL));
            change_rows(per_commit);
            OK(tl_db_commit(first.db));
            const size_t size = file_size(JOURNAL);
            cr_assert_lt(size, 3 * file_size(SAVED) + 6 * 30 * per_commit);
            if (size < last) checkpoints++;
            last = size;
            if (checkpoints == 2) break;
        }
        cr_assert_eq(checkpoints, 2);
    }
    disk_is_current();
}

STORE_TEST(checkpoint, it_leaves_a_journal_far_shorter_than_the_one_that_started_it) {
    open_with_rows(10 * ROWS);
    play_until(DRAFT, true);
    const size_t at_start = file_size(JOURNAL);
    play_until(DRAFT, false);
    cr_assert_lt(file_size(JOURNAL), at_start / 2);
    disk_is_current();
}

STORE_TEST(checkpoint, idle_flushes_finish_it_and_the_file_alone_is_the_database_at_its_start) {
    open_with_rows(ROWS);
    play_until(DRAFT, true);
    const char *at_start = dumped(first.db);
    play_frame();
    OK(tl_entity_destroy(first.db, A));
    idle_until_done(first.db);
    disk_is_current();
    cr_assert_lt(file_size(JOURNAL), 3000);
    file_copy(SAVED, "alone");
    const sample alone = empty_sample();
    OK(tl_db_load(alone.db, "alone"));
    HOLDS(alone.db, at_start);
}

STORE_TEST(checkpoint, a_file_that_is_opened_for_an_editor_loses_its_journal_once_that_is_empty) {
    add_rows(ROWS);
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_open_file(first.db, SAVED, 0));
    static unsigned char blob[1 << 20];
    Thing thing = sample_lowest;
    thing.blob = (tl_list){blob, sizeof blob};
    for (size_t frames = 0; !exists(DRAFT); frames++) {
        cr_assert_lt(frames, 20);
        memset(blob, (int)frames, sizeof blob);
        OK(tl_table_set(first.things, A, &thing));
        OK(tl_db_flush(first.db));
    }
    idle_until_done(first.db);
    cr_assert_eq(folder_count(), 1);
    play_frame();
    disk_is_current();
}

STORE_TEST(checkpoint, it_ends_although_the_content_is_that_of_the_old_file) {
    open_with_rows(ROWS);
    size_t last = 0;
    for (size_t frames = 0; file_size(JOURNAL) >= last; frames++) {
        cr_assert_lt(frames, MOST_FRAMES);
        last = file_size(JOURNAL);
        for (size_t i = 0; i < ROWS_PER_FRAME; i++) {
            OK(tl_table_set(first.hp, row_id(i), "some"));
            OK(tl_table_set(first.hp, row_id(i), NULL));
        }
        OK(tl_db_flush(first.db));
    }
    cr_assert_gt(file_size(JOURNAL), 1000); // so it was made in slices
    disk_is_current();
}

/* ---- The database's own calls in the middle ---- */

static void checkpoint_at_once(void) {
    OK(tl_db_checkpoint(first.db));
    cr_assert(folder_count() == 2 && file_size(JOURNAL) < 100);
}

static void add_table(void) {
    put(TABLE(first.db, exists(JOURNAL_DRAFT) ? "later" : "sooner", FIELD("n", TL_I32)), id_of(writes), "{}");
}

static void add_transient_table(void) {
    const char *name = exists(JOURNAL_DRAFT) ? "later hints" : "sooner hints";
    OK(tl_table_set(tl_db_add_attribute(first.db, &(tl_table_desc){.name = name, .transient = true}), A,
                    NULL));
}

static void reload(void) {
    OK(tl_db_load(first.db, SAVED));
}

static void load_other(void) {
    const tl_buffer earlier = saved(first.db);
    play_frame();
    OK(tl_db_load_memory(first.db, earlier.data, earlier.size));
}

static void reopen(void) {
    OK(tl_db_close_journal(first.db));
    cr_assert(folder_count() == 2 && file_size(JOURNAL) < file_size(SAVED));
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
}

STORE_TEST(checkpoint, other_calls_may_come_in_the_middle) {
    void (*const events[])(void) = {checkpoint_at_once, add_table, add_transient_table, reload,
                                    load_other,         reopen};
    open_with_rows(ROWS);
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        interrupt_with(events[i]);
}

STORE_TEST(checkpoint, transient_tables_do_not_disturb_it) {
    open_with_rows(ROWS);
    play_until(DRAFT, true);
    add_transient_table();
    play_frame();
    cr_assert(exists(DRAFT));
}

STORE_TEST(checkpoint, unknown_fields_are_saved_as_they_were_at_its_start) {
    add_rows(ROWS);
    OK(tl_db_save(first.db, SAVED));
    tl_db *older = bare_db();
    tl_table *things = TABLE(older, "things", FIELD("i16", TL_I16), FIELD("note", TL_TEXT));
    OK(tl_db_open_journal(older, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
    tl_table *hp = tl_db_find_table(older, "hp");
    for (uint32_t i = 0; !exists(DRAFT); i++) {
        cr_assert_lt(i, MOST_FRAMES);
        OK(tl_table_set(hp, row_id(i), &i));
        OK(tl_table_set(first.hp, row_id(i), &i));
        if (i % ROWS_PER_FRAME == 0) OK(tl_db_flush(older));
    }
    const char *at_start = dumped(first.db);
    put(things, C, "{\"note\":\"changed\"}");
    put(first.things, C, "{\"note\":\"changed\"}");
    OK(tl_entity_destroy(older, B));
    OK(tl_entity_destroy(first.db, B));
    idle_until_done(older);
    disk_is_current();
    file_copy(SAVED, "alone");
    const sample alone = empty_sample();
    OK(tl_db_load(alone.db, "alone"));
    HOLDS(alone.db, at_start);
}

STORE_TEST(checkpoint, a_write_through_a_pointer_that_had_ended_makes_no_file_that_cannot_load) {
    TOLERATE_MISUSE();
    open_with_rows(ROWS);
    Thing *thing = tl_table_get_mut(first.things, B);
    play_until(DRAFT, true);
    thing->owner = id_of(12345);
    idle_until_done(first.db);
    OK(tl_db_load(empty_sample().db, SAVED));
    thing->owner = A;
    const char *name = thing->name;
    play_until(DRAFT, true);
    thing->name = ((const Thing *)tl_table_get(first.things, A))->name;
    idle_until_done(first.db);
    OK(tl_db_load(empty_sample().db, SAVED));
    thing->name = name;
}

/* ---- Failures ---- */

// Opens a new journal, and stops one idle flush before a checkpoint replaces the file.
static void stop_before_switch(void) {
    if (exists(SAVED)) {
        discard(first.db);
        cr_assert(!remove(SAVED) && !remove(JOURNAL));
        first = filled_sample();
    }
    open_with_rows(ROWS);
    change_rows(2 * ROWS);
    play_until(DRAFT, true);
    play_frame();
    for (size_t frames = 0; !exists(JOURNAL_DRAFT); frames++) {
        cr_assert_lt(frames, MOST_FRAMES);
        OK(tl_db_flush(first.db));
    }
}

STORE_TEST(checkpoint, no_failure_of_the_last_step_loses_a_commit_or_fails_one) {
    size_t nth = 0;
    for (bool failed = true; failed;) {
        stop_before_switch();
        faults = (fault_plan){.fail_in = ++nth};
        OK(tl_db_flush(first.db));
        failed = faults.failed;
        // The journal is durable under its name before the file is replaced, and that before the old one
        // goes.
        if (!failed) READS(faults.calls, "wswrfsrfrrf");
        faults = (fault_plan){0};
        disk_is_current();
        OK(sample_commit(&first, 1));
        disk_is_current();
        OK(tl_db_close_journal(first.db));
        cr_assert_eq(folder_count(), 2);
    }
}

STORE_TEST(checkpoint, no_lack_of_memory_loses_a_commit_or_leaves_a_draft) {
    open_with_rows(ROWS);
    for (size_t nth = 1, failed = true; failed; nth++) {
        OK(tl_db_checkpoint(first.db));
        change_rows(2 * ROWS);
        OK(tl_db_flush(first.db));
        memory.failed = false;
        memory.fail_in = nth;
        for (size_t frames = 0; frames == 0 || exists(DRAFT); frames++) {
            writes++;
            (void)tl_table_set(first.hp, row_id(writes), &writes);
            (void)tl_db_flush(first.db);
        }
        failed = memory.failed;
        memory.fail_in = 0;
        cr_assert_eq(folder_count(), 2);
        OK(tl_db_flush(first.db));
        disk_is_current();
    }
}

/* ---- Other programs ---- */

static void remove_drafts(void) {
    cr_assert(!remove(exists(JOURNAL_DRAFT) ? JOURNAL_DRAFT : DRAFT));
}

static void remove_journal(void) {
    cr_assert(!remove(JOURNAL));
}

static void try_to_write(void) {
    FAILS(tl_db_save(filled_sample().db, SAVED), TL_ERR_BUSY, "locked");
    FAILS(tl_db_open_journal(bare_db(), SAVED, NULL), TL_ERR_BUSY, "locked");
    cr_assert(exists(DRAFT));
}

STORE_TEST(checkpoint, other_programs_may_remove_files_or_try_to_write_in_the_middle) {
    open_with_rows(ROWS);
    interrupt_with(remove_drafts);
    interrupt_with(remove_journal);
    interrupt_with(try_to_write);
    FAILS(tl_db_open_journal(bare_db(), SAVED, NULL), TL_ERR_BUSY, "locked");
}

STORE_TEST(checkpoint, a_version_that_git_has_put_in_place_stays_and_the_journal_is_kept_for_its_own) {
    stop_before_switch();
    const char *ours = dumped(first.db);
    OK(tl_db_save(filled_sample().db, "theirs"));
    const bytes theirs = contents("theirs");
    cr_assert(!rename(SAVED, "ours") && !rename("theirs", SAVED));
    idle_until_done(first.db);
    cr_assert(file_holds(SAVED, theirs) && folder_count() == 3);
    FAILS(sample_commit(&first, 1), TL_ERR_CONFLICT, SAVED);
    OK(tl_db_load(first.db, SAVED));
    cr_assert(!rename("ours", SAVED));
    disk_holds(ours);
}

STORE_TEST(checkpoint, damage_to_the_old_journal_is_not_copied) {
    stop_before_switch();
    const int journal = open(JOURNAL, O_WRONLY);
    cr_assert(lseek(journal, -4, SEEK_END) > 0 && write(journal, "oops", 4) == 4 && !close(journal));
    idle_until_done(first.db);
    play_until(DRAFT, true);
    idle_until_done(first.db);
    disk_is_current();
}

STORE_TEST(checkpoint, the_new_files_have_the_permissions_that_the_file_has_at_the_end) {
    stop_before_switch();
    cr_assert(!chmod(SAVED, 0740));
    idle_until_done(first.db);
    struct stat file, journal;
    cr_assert(!stat(SAVED, &file) && !stat(JOURNAL, &journal) && journal.st_size < 3000);
    cr_assert((file.st_mode & 0777) == 0740 && (journal.st_mode & 0777) == 0640);
}

STORE_TEST(checkpoint, the_old_files_stay_whole_for_hard_links_and_readers) {
    stop_before_switch();
    const bytes file = contents(SAVED);
    const size_t journal_size = file_size(JOURNAL);
    const int reader = open(JOURNAL, O_RDONLY);
    cr_assert(reader >= 0 && !link(SAVED, "backup"));
    idle_until_done(first.db);
    for (int i = 0; i < 10; i++)
        play_frame();
    cr_assert(file_holds("backup", file) && lseek(reader, 0, SEEK_END) >= (off_t)journal_size);
    close(reader);
}

// A reader asks for this much memory once it has opened the journal, and before it opens the file.
static size_t journal_bytes;

static void *switch_when_journal_is_read(void *ctx, void *block, size_t old_size, size_t new_size,
                                         size_t align) {
    if (new_size && new_size == journal_bytes) {
        journal_bytes = 0;
        idle_until_done(first.db);
    }
    return heap_allocator(ctx).resize(ctx, block, old_size, new_size, align);
}

STORE_TEST(checkpoint, a_reader_that_it_overtakes_finds_every_commit) {
    stop_before_switch();
    journal_bytes = file_size(JOURNAL);
    tl_db *reader = tl_db_new(&(tl_db_desc){.allocator = {switch_when_journal_is_read, &memory}});
    OK(tl_db_load(reader, SAVED));
    cr_assert(!journal_bytes);
    EQUAL(reader, first.db);
    tl_db_free(reader);
}

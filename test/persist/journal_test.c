// The journal, while the disk behaves.
#include "persist/desk.h"
#include "support/misuse.h"

static void open_first(void) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
}

STORE_TEST(journal, each_commit_undo_and_redo_is_there_when_it_returns) {
    open_first();
    const bytes file = contents(SAVED);
    disk_is_current();
    for (int64_t tick = 1; tick <= 60; tick++) {
        OK(sample_commit(&first, tick));
        disk_is_current();
        if (tick % 3) continue;
        OK(tl_db_undo(first.db));
        OK(tl_db_undo(first.db));
        disk_is_current();
        OK(tl_db_redo(first.db));
        disk_is_current();
    }
    cr_assert(file_holds(SAVED, file));
    tl_db *tool = bare_db();
    OK(tl_db_load(tool, SAVED));
    EQUAL(tool, first.db);
}

STORE_TEST(journal, keeps_which_entities_are_disabled) {
    open_first();
    tl_id ids[2];
    for (size_t i = 0; i < 2; i++) {
        OK(tl_db_begin(first.db, NULL));
        OK(tl_entity_create(first.db, &ids[i]));
        OK(tl_entity_disable(first.db, ids[i]));
        OK(tl_db_commit(first.db));
    }
    const bytes file = contents(SAVED);
    OK(tl_entity_enable(first.db, ids[0]));
    OK(tl_db_flush(first.db));
    cr_assert(file_holds(SAVED, file));
    tl_db *tool = bare_db();
    OK(tl_db_load(tool, SAVED));
    cr_assert(tl_entity_alive(tool, ids[0]) && !tl_entity_is_disabled(tool, ids[0]));
    cr_assert(tl_entity_is_disabled(tool, ids[1]));
}

STORE_TEST(journal, opening_replays_it_and_carries_on) {
    open_first();
    for (int64_t tick = 1; tick <= 20; tick++) {
        OK(sample_commit(&first, tick));
        const char *expected = dumped(first.db);
        discard(first.db);
        first = tick % 2 ? empty_sample() : filled_sample();
        open_first();
        HOLDS(first.db, expected);
        cr_assert_eq(tl_db_history(first.db).steps, 0);
    }
}

STORE_TEST(journal, writes_outside_transactions_go_with_the_next_commit_flush_or_close) {
    open_first();
    const char *before = dumped(first.db);
    sample_edit(&first, 1);
    disk_holds(before);
    OK(sample_commit(&first, 2));
    disk_is_current();
    sample_edit(&first, 3);
    OK(tl_db_flush(first.db));
    disk_is_current();
    sample_edit(&first, 4);
    OK(tl_db_close_journal(first.db));
    disk_is_current();

    open_first();
    OK(tl_table_set(first.things, A, NULL));
    ((Thing *)tl_table_get_mut(first.things, A))->u8 = 3;
    const char *last = dumped(first.db);
    discard(first.db);
    disk_holds(last);
}

STORE_TEST(journal, a_transaction_left_open_is_not_written_by_the_free) {
    open_first();
    sample_edit(&first, 1);
    const char *before = dumped(first.db);
    OK(tl_db_begin(first.db, NULL));
    sample_edit(&first, 2);
    discard(first.db);
    disk_holds(before);
}

STORE_TEST(journal, rolled_back_and_transient_writes_add_nothing) {
    open_first();
    OK(sample_commit(&first, 1));
    const bytes journal = contents(JOURNAL);
    OK(tl_db_begin(first.db, "Select"));
    OK(tl_table_set(first.selected, tl_table_ids(first.things)[0], NULL));
    OK(sample_commit(&first, 2));
    OK(tl_db_rollback(first.db));
    OK(tl_db_begin(first.db, "Select"));
    OK(tl_table_set(first.selected, tl_table_ids(first.things)[0], NULL));
    OK(tl_db_commit(first.db));
    OK(tl_db_flush(first.db));
    cr_assert(file_holds(JOURNAL, journal));
}

static void crown(const tl_event *event, void *ctx) {
    OK(tl_table_set(ctx, event->id, NULL));
}

STORE_TEST(journal, answers_to_a_commit_are_in_its_record) {
    OK(tl_observer_add(
        first.db,
        &(tl_observer_desc){.table = first.hp, .events = TL_ADDED, .callback = crown, .ctx = first.boss},
        NULL));
    const char *before = dumped(first.db);
    open_first();
    OK(tl_db_begin(first.db, NULL));
    OK(tl_table_set(first.hp, E, NULL));
    OK(tl_db_commit(first.db));
    cr_assert(tl_table_has(first.boss, E));
    disk_is_current();
    discard(first.db);
    const bytes journal = contents(JOURNAL);
    file_write(JOURNAL, journal.data, journal.size - 1);
    disk_holds(before);
}

STORE_TEST(journal, answers_to_the_opening_are_journalled) {
    OK(tl_db_save(first.db, SAVED));
    first = empty_sample();
    OK(tl_observer_add(first.db, &(tl_observer_desc){.table = first.hp, .callback = crown, .ctx = first.boss},
                       NULL));
    open_first();
    cr_assert(tl_table_has(first.boss, D));
    OK(tl_db_flush(first.db));
    disk_is_current();
}

STORE_TEST(journal, a_checkpoint_or_a_save_to_its_path_empties_it) {
    open_first();
    const size_t empty = file_size(JOURNAL);
    const char *const spellings[] = {NULL, SAVED, "./" SAVED};
    for (int64_t i = 0; i < 3; i++) {
        OK(sample_commit(&first, i + 1));
        sample_edit(&first, -i);
        cr_assert_gt(file_size(JOURNAL), empty);
        OK(i ? tl_db_save(first.db, spellings[i]) : tl_db_checkpoint(first.db));
        cr_assert_eq(file_size(JOURNAL), empty);
        disk_is_current();
    }
    OK(sample_commit(&first, 9));
    disk_is_current();
}

STORE_TEST(journal, a_save_to_another_path_leaves_it_whole) {
    open_first();
    sample_edit(&first, 1);
    OK(tl_db_save(first.db, "copy"));
    OK(sample_commit(&first, 2));
    disk_is_current();
}

STORE_TEST(journal, it_makes_its_own_checkpoints) {
    enum { LIMIT = 10000, RECORD = 6000 };
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.checkpoint_bytes = LIMIT}));
    size_t checkpoints = 0, last = 0;
    for (int64_t tick = 1; tick <= 300; tick++) {
        OK(sample_commit(&first, tick));
        const size_t size = file_size(JOURNAL);
        cr_assert_lt(size, LIMIT + RECORD);
        if (size < last) {
            cr_assert_gt(last, LIMIT - RECORD);
            disk_is_current();
            checkpoints++;
        }
        last = size;
    }
    cr_assert_gt(checkpoints, 2);
}

STORE_TEST(journal, one_from_before_a_checkpoint_is_not_replayed) {
    open_first();
    OK(sample_commit(&first, 1));
    const bytes old = contents(JOURNAL);
    OK(tl_db_checkpoint(first.db));
    OK(tl_db_close_journal(first.db));
    file_write(JOURNAL, old.data, old.size);
    disk_is_current();
    open_first();
    OK(sample_commit(&first, 2));
    disk_is_current();
}

STORE_TEST(journal, a_save_of_the_same_content_ends_a_closed_one) {
    const sample s = filled_sample();
    open_first();
    OK(sample_commit(&first, 1));
    OK(tl_db_close_journal(first.db));
    OK(tl_db_save(s.db, SAVED));
    disk_holds(dumped(s.db));
}

STORE_TEST(journal, one_whose_file_was_deleted_is_not_replayed) {
    open_first();
    OK(sample_commit(&first, 1));
    discard(first.db);
    cr_assert(!remove(SAVED));
    first = filled_sample();
    open_first();
    cr_assert_eq(sample_tick(&first), 0);
    disk_is_current();
}

STORE_TEST(journal, a_second_writer_is_refused_until_the_first_has_closed) {
    const sample s = empty_sample();
    open_first();
    for (int64_t tick = 1; tick <= 2; tick++) {
        OK(sample_commit(&first, tick));
        FAILS(tl_db_open_journal(s.db, SAVED, NULL), TL_ERR_BUSY, SAVED);
        FAILS(tl_db_save(s.db, "./" SAVED), TL_ERR_BUSY, SAVED);
        FAILS(tl_db_save(s.db, SAVED ".journal"), TL_ERR_BUSY, "a journal that is open");
        disk_is_current();
        OK(tl_db_checkpoint(first.db));
    }
    cr_assert_eq(tl_entity_count(s.db), 0);
    OK(tl_db_close_journal(first.db));
    OK(tl_db_open_journal(s.db, SAVED, NULL));
    EQUAL(s.db, first.db);
}

STORE_TEST(journal, a_database_has_at_most_one) {
    FAILS(tl_db_checkpoint(first.db), TL_ERR_ARG, "journal");
    open_first();
    FAILS(tl_db_open_journal(first.db, "other", NULL), TL_ERR_BUSY, "journal");
    cr_assert_eq(folder_count(), 2);
}

STORE_TEST(journal, loads_and_change_sets_are_journalled) {
    const sample s = filled_sample();
    open_first();
    OK(tl_db_record_changes(s.db, true));
    sample_edit(&s, 1);
    const tl_buffer changes = taken(s.db);
    OK(tl_db_apply(first.db, changes.data, changes.size, NULL));
    disk_is_current();
    sample_edit(&s, 2);
    put(TABLE(s.db, "others", FIELD("n", TL_U8)), id_of('o'), "{\"n\":1}");
    OK(carry(s.db, first.db));
    disk_holds(dumped(s.db));
    sample_edit(&first, 3);
    OK(tl_db_load(first.db, SAVED));
    EQUAL(first.db, s.db);
    OK(sample_commit(&first, 4));
    disk_is_current();
}

STORE_TEST(journal, an_opening_that_runs_out_of_memory_changes_nothing_and_keeps_no_lock) {
    open_first();
    OK(sample_commit(&first, 1));
    OK(tl_db_close_journal(first.db));
    const sample s = filled_sample();
    const char *before = dumped(s.db);
    tl_status status;
    for (size_t nth = 1; memory.fail_in = nth, (status = tl_db_open_journal(s.db, SAVED, NULL)) != TL_OK;
         nth++) {
        memory.fail_in = 0;
        cr_assert_eq(status, TL_ERR_NOMEM, "%s", tl_last_error());
        HOLDS(s.db, before);
    }
    memory.fail_in = 0;
    cr_assert(memory.failed);
    EQUAL(s.db, first.db);
    disk_is_current();
}

STORE_TEST(journal, a_commit_that_runs_out_of_memory_is_in_neither_place) {
    open_first();
    const char *before = dumped(first.db);
    for (size_t nth = 1;; nth++) {
        OK(tl_db_begin(first.db, "Edit"));
        sample_edit(&first, 1);
        memory.fail_in = nth;
        const tl_status status = tl_db_commit(first.db);
        memory.fail_in = 0;
        if (status == TL_OK) break;
        cr_assert_eq(status, TL_ERR_NOMEM, "%s", tl_last_error());
        HOLDS(first.db, before);
        disk_holds(before);
    }
    cr_assert(memory.failed && sample_tick(&first) == 1);
    disk_is_current();
}

STORE_TEST(journal, a_write_through_a_pointer_that_had_ended_does_not_keep_it_from_loading) {
    TOLERATE_MISUSE();
    tl_db *db = bare_db(), *reader = bare_db();
    tl_table *units = TABLE(db, "units", FIELD("hp", TL_I32));
    OK(tl_table_set_many(units, (tl_id[]){A, B}, 2, NULL));
    OK(tl_db_open_journal(db, SAVED, NULL));
    int *rows = tl_table_rows_mut(units);
    OK(tl_db_flush(db));
    rows[0] = rows[1] = 5;
    put(units, A, "{\"hp\":6}");
    OK(tl_entity_destroy(db, B));
    OK(tl_db_flush(db));
    OK(tl_db_load(reader, SAVED));
    EQUAL(reader, db);
}

// The order of an ordered table, in the journal and in bytes that have been tampered with.
#include "persist/desk.h"
#include "persist/frames.h"

static tl_table *add_steps(tl_db *db, bool ordered) {
    tl_table *steps = tl_db_add_table(db, &(tl_table_desc){.name = "steps", .size = 1, .ordered = ordered});
    cr_assert_not_null(steps, "%s", tl_last_error());
    return steps;
}

// Leaves the order 4 3 1.
static void write_steps(tl_table *steps) {
    for (uint64_t n = 1; n <= 3; n++)
        OK(tl_table_set(steps, id_of(n), NULL));
    OK(tl_table_move(steps, id_of(3), id_of(1)));
    OK(tl_table_insert_before(steps, id_of(4), NULL, id_of(3)));
    OK(tl_table_move(steps, id_of(2), id_of(4)));
    OK(tl_table_remove(steps, id_of(2)));
}

STORE_TEST(row_order, the_journal_has_the_order_and_any_program_keeps_it) {
    tl_db *writer = bare_db();
    tl_table *steps = add_steps(writer, true);
    OK(tl_db_open_journal(writer, SAVED, NULL));
    write_steps(steps);
    OK(tl_db_flush(writer));
    tool_finds(dumped(writer));
    OK(tl_db_close_journal(writer));

    tl_db *older = bare_db();
    tl_table *plain = add_steps(older, false);
    OK(tl_db_open_journal(older, SAVED, NULL));
    OK(tl_table_remove(plain, id_of(4)));
    OK(tl_db_checkpoint(older));
    OK(tl_db_close_journal(older));
    OK(tl_table_remove(steps, id_of(4)));
    tool_finds(dumped(writer));
    cr_assert(tl_id_equal(tl_table_id_at(steps, 0), id_of(3)));
}

// Gives each byte of the body some other values. Returns how many of those were read.
static size_t tamper(tl_buffer good, bool is_change_set) {
    static const unsigned char flips[] = {1, 2, 7, 16};
    const bytes frame = {good.data, good.size};
    size_t accepted = 0;
    for (size_t at = HEADER_SIZE; at < frame.size; at++) {
        for (size_t i = 0; i < sizeof flips; i++) {
            frame.data[at] ^= flips[i];
            frame_mend(frame);
            tl_db *db = bare_db();
            const tl_status status = is_change_set ? tl_db_apply(db, frame.data, frame.size, "Apply")
                                                   : tl_db_load_memory(db, frame.data, frame.size);
            if (status == TL_OK) accepted++;
            if (status != TL_OK && tl_entity_count(db)) cr_assert_fail("byte %zu has left rows", at);
            if (status == TL_OK && tl_db_history(db).done) OK(tl_db_undo(db));
            discard(db);
            frame.data[at] ^= flips[i];
        }
    }
    return accepted;
}

STORE_TEST(row_order, changed_bytes_are_refused_or_give_a_sound_order) {
    tl_db *db = bare_db();
    tl_table *steps = add_steps(db, true);
    OK(tl_db_record_changes(db, true));
    write_steps(steps);
    cr_assert_gt(tamper(taken(db), true), 100);
    cr_assert_gt(tamper(saved(db), false), 100);
}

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

static tl_table *five_steps(tl_db *db) {
    tl_table *steps = add_steps(db, true);
    for (uint64_t n = 1; n <= 5; n++)
        OK(tl_table_set(steps, id_of(n), NULL));
    return steps;
}

static void shuffle_steps(tl_db *db, tl_table *steps, uint64_t *stream, size_t edits) {
    for (; edits; edits--) {
        const tl_id step = id_of(1 + random_below(stream, 8));
        const tl_id before = tl_table_id_at(steps, random_below(stream, 6));
        if (!tl_table_has(steps, step)) {
            OK(tl_table_insert_before(steps, step, NULL, before));
        } else if (random_below(stream, 3)) {
            OK(tl_table_move(steps, step, before));
        } else {
            OK(tl_entity_destroy(db, step));
        }
    }
}

// The numbers of the rows, as the digits of one.
static uint64_t order_of_steps(const tl_table *steps) {
    uint64_t digits = 0;
    for (size_t i = 0; i < tl_table_count(steps); i++)
        digits = 10 * digits + tl_table_id_at(steps, i).lo;
    return digits;
}

STORE_TEST(row_order, an_inverse_restores_an_order_that_the_author_never_saw) {
    uint64_t stream = 1;
    size_t applied = 0, undone = 0;
    for (size_t round = 0; round < 300; round++) {
        tl_db *author = bare_db(), *db = bare_db();
        tl_table *written = five_steps(author), *other = five_steps(db);
        OK(tl_db_record_changes(author, true));
        OK(tl_db_begin(author, "Shuffle"));
        shuffle_steps(author, written, &stream, 1 + round % 3);
        OK(tl_db_commit(author));
        const tl_buffer changes = taken(author);

        shuffle_steps(db, other, &stream, 3);
        const uint64_t before = order_of_steps(other);
        if (tl_db_apply(db, changes.data, changes.size, NULL) == TL_OK) {
            applied++;
            OK(tl_changes_invert(changes.data, changes.size));
            OK(tl_db_apply(db, changes.data, changes.size, NULL));
            cr_assert_eq(order_of_steps(other), before, "round %zu", round);
        }

        shuffle_steps(author, written, &stream, 3);
        const uint64_t latest = order_of_steps(written);
        if (tl_db_undo(author) == TL_OK) {
            undone++;
            OK(tl_db_redo(author));
            cr_assert_eq(order_of_steps(written), latest, "round %zu", round);
        }
        discard(author);
        discard(db);
    }
    cr_assert(applied > 100 && undone > 100);
}

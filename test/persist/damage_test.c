// Bytes that are empty, damaged, cut short, from a newer version or of the wrong kind.
#include "persist/desk.h"
#include "persist/frames.h"

static bytes snapshot(void) {
    OK(tl_db_save(first.db, SAVED));
    return contents(SAVED);
}

static bytes change_set(void) {
    const sample s = filled_sample();
    OK(tl_db_record_changes(s.db, true));
    OK(tl_entity_destroy(s.db, B));
    const tl_buffer changes = taken(s.db);
    return (bytes){changes.data, changes.size};
}

// A file is read into a block of just its size, so a sanitizer sees a read past the end.
static void file_is_refused(bytes file, const char *words) {
    file_write(SAVED, file.data, file.size);
    FAILS(tl_db_load(first.db, SAVED), TL_ERR_FORMAT, words);
    FAILED(TL_ERR_FORMAT, SAVED);
    FAILS(tl_db_load_memory(first.db, file.data, file.size), TL_ERR_FORMAT, words);
    FAILS(tl_db_open_journal(first.db, SAVED, NULL), TL_ERR_FORMAT, words);
    cr_assert(file_holds(SAVED, file));
}

static void changes_are_refused(bytes changes, const char *words) {
    FAILS(tl_db_apply(first.db, changes.data, changes.size, NULL), TL_ERR_FORMAT, words);
    FAILS(tl_changes_invert(changes.data, changes.size), TL_ERR_FORMAT, words);
}

static void spoil_in_every_way(bytes good, void (*refused)(bytes, const char *)) {
    const char *before = dumped(first.db);
    for (size_t i = 0; i < good.size; i++) {
        refused((bytes){good.data, i}, i ? "truncated" : "empty");
        good.data[i] ^= (unsigned char)(1U << i % 8);
        refused(good, "damaged");
        good.data[i] ^= (unsigned char)(1U << i % 8);
    }
    const bytes longer = {calloc(good.size + 1, 1), good.size + 1};
    memcpy(longer.data, good.data, good.size);
    refused(longer, "after its end");
    free(longer.data);
    good.data[VERSION_AT]++;
    frame_mend(good);
    refused(good, "newer");
    refused((bytes){(unsigned char[]){"id,name\n1,sword\n"}, 16}, "not from Taula");
    refused((bytes){(unsigned char[]){"{\"taula\": 1, \"content\": []}\n"}, 28}, "tl_db_load_any");
    HOLDS(first.db, before);
}

STORE_TEST(damage, a_file_is_refused_with_the_cause) {
    spoil_in_every_way(snapshot(), file_is_refused);
}

STORE_TEST(damage, a_change_set_is_refused_with_the_cause) {
    spoil_in_every_way(change_set(), changes_are_refused);
}

STORE_TEST(damage, one_kind_of_bytes_is_not_taken_for_another) {
    changes_are_refused(snapshot(), "a saved database");
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    OK(tl_db_close_journal(first.db));
    file_is_refused(contents(JOURNAL), "a journal");
    file_is_refused(change_set(), "a change set");
}

/* ---- The journal ---- */

#define RECORDS 3

static const char *states[RECORDS + 1]; // after so many records
static size_t ends[RECORDS + 1];

static bytes short_journal(size_t group) {
    OK(tl_db_open_journal(first.db, SAVED, &(tl_journal_desc){.group = group}));
    for (size_t i = 0; i <= RECORDS; i++) {
        OK(tl_db_begin(first.db, NULL));
        if (i) OK(tl_table_set(first.hp, id_of('a' + i), &"abcdefg"[i]));
        if (i) OK(tl_link_add(first.likes, E, id_of('a' + i)));
        OK(tl_db_commit(first.db));
        states[i] = dumped(first.db), ends[i] = file_size(JOURNAL);
    }
    OK(tl_db_close_journal(first.db));
    return contents(JOURNAL);
}

static void opens_as_and_carries_on(const char *expected) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    HOLDS(first.db, expected);
    OK(tl_table_set(first.boss, E, NULL));
    OK(tl_db_close_journal(first.db));
    disk_is_current();
}

STORE_TEST(damage, a_torn_tail_of_any_length_is_dropped) {
    const bytes journal = short_journal(1);
    for (size_t size = 0, whole = 0; size <= journal.size; size++) {
        whole += size == ends[whole + 1];
        file_write(JOURNAL, journal.data, size);
        opens_as_and_carries_on(states[whole]);
    }
}

STORE_TEST(damage, a_tail_that_a_crash_left_as_zeros_is_dropped) {
    const bytes journal = short_journal(1);
    for (size_t at = journal.size; at-- > ends[RECORDS - 1];) {
        if (!journal.data[at]) continue;
        journal.data[at] = 0;
        file_write(JOURNAL, journal.data, journal.size);
        opens_as_and_carries_on(states[RECORDS - 1]);
    }
}

STORE_TEST(damage, a_journal_that_is_damaged_before_its_last_record_is_reported_and_left_alone) {
    const bytes journal = short_journal(1);
    const sample s = empty_sample();
    for (size_t i = 0; i < ends[RECORDS - 1]; i++) {
        journal.data[i] ^= 0x10;
        file_write(JOURNAL, journal.data, journal.size);
        FAILS(tl_db_load(s.db, SAVED), TL_ERR_FORMAT, "damaged");
        FAILS(tl_db_open_journal(s.db, SAVED, NULL), TL_ERR_FORMAT, "its journal");
        cr_assert(file_holds(JOURNAL, journal));
        journal.data[i] ^= 0x10;
    }
    OK(tl_db_check(s.db));
    EQUAL(s.db, empty_sample().db);
}

STORE_TEST(damage, a_hole_in_the_last_group_is_a_torn_tail) {
    const bytes journal = short_journal(RECORDS);
    for (size_t whole = RECORDS - 1; whole--;) {
        memset(journal.data + ends[whole], 0, ends[whole + 1] - ends[whole]);
        file_write(JOURNAL, journal.data, journal.size);
        opens_as_and_carries_on(states[whole]);
    }
}

STORE_TEST(damage, a_hole_in_an_earlier_group_is_damage) {
    const bytes journal = short_journal(RECORDS - 1);
    memset(journal.data + ends[0], 0, ends[1] - ends[0]);
    file_write(JOURNAL, journal.data, journal.size);
    FAILS(tl_db_load(first.db, SAVED), TL_ERR_FORMAT, "damaged");
}

STORE_TEST(damage, a_newer_journal_is_refused) {
    const bytes journal = short_journal(1);
    const size_t starts[] = {0, ends[RECORDS - 1]};
    for (size_t i = 0; i < 2; i++) {
        journal.data[starts[i] + VERSION_AT]++;
        journal_mend(journal, contents(SAVED));
        file_write(JOURNAL, journal.data, journal.size);
        FAILS(tl_db_open_journal(first.db, SAVED, NULL), TL_ERR_FORMAT, "newer");
        journal.data[starts[i] + VERSION_AT]--;
    }
}

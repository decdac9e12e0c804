// A checked build stops at a write through a pointer that has ended.
#include <signal.h>

#include "db/picture.h"

#ifdef TLI_CHECKED
#include <criterion/redirect.h>

static void open_crowd(void) {
    cr_redirect_stderr();
    world_open();
    spawn_crowd(1000, hp);
}

TestSuite(guard, .init = open_crowd);

Test(guard, stops_at_the_next_flush, .signal = SIGABRT) {
    int *row = writable(hp, NTH(1));
    OK(tl_db_flush(db));
    ++*row;
    (void)tl_db_flush(db);
}

Test(guard, stops_before_a_set_hides_the_write, .signal = SIGABRT) {
    OK(tl_db_begin(db, NULL));
    int *row = writable(hp, NTH(1));
    OK(tl_db_commit(db));
    put(hp, NTH(2), 5);
    ++*row;
    put(hp, NTH(1), 5);
}

Test(guard, stops_at_any_row_of_an_array, .signal = SIGABRT) {
    int *rows = tl_table_rows_mut(hp);
    OK(tl_db_flush(db));
    rows[777]++;
    (void)tl_db_save_memory(db, &(tl_buffer){0});
}

Test(guard, lets_a_new_pointer_and_the_librarys_own_writes_pass) {
    for (int round = 0; round < 3; round++) {
        ++*writable(hp, NTH(1));
        ((int *)tl_table_rows_mut(hp))[777]++;
        OK(tl_db_flush(db));
        put(hp, NTH(1), round);
        OK(tl_table_remove(hp, NTH(round + 2)));
        OK(tl_db_flush(db));
    }
    cr_assert_eq(int_at(hp, NTH(777)), 780);
    world_close();
}
#endif

// Handles: ids with a hint of where their rows are.
#include "db/world.h"

static int read_int(const tl_table *table, tl_handle *handle) {
    const int *row = tl_handle_get(table, handle);
    return row ? *row : -1;
}

DB_TEST(handle, follows_a_row_that_moves_goes_and_comes_back) {
    spawn("abc");
    put(hp, A, 1);
    put(hp, B, 2);
    put(hp, C, 3);
    tl_handle handle = tl_handle_of(C);
    cr_assert(read_int(hp, &handle) == 3 && handle.hint == 2);
    OK(tl_table_remove(hp, A));
    cr_assert(read_int(hp, &handle) == 3 && handle.hint == 0);
    OK(tl_table_remove(hp, C)); // b takes its place
    cr_assert_eq(read_int(hp, &handle), -1);
    OK(tl_table_remove(hp, B)); // its id stays in the array, past the end
    handle.id = B;
    cr_assert_eq(read_int(hp, &handle), -1);
    put(hp, B, 4);
    cr_assert_eq(read_int(hp, &handle), 4);
}

DB_TEST(handle, any_hint_is_safe_with_any_table) {
    spawn("a");
    put(hp, A, 1);
    OK(tl_table_set(boss, A, NULL));
    tl_handle handle = {A, UINT32_MAX};
    cr_assert_eq(read_int(hp, &handle), 1);
    cr_assert_eq(read_int(mp, &handle), -1);
    cr_assert_not_null(tl_handle_get(boss, &handle));
    cr_assert_null(tl_handle_get(NULL, &handle));
    cr_assert_null(tl_handle_get_mut(NULL, &handle));
    cr_assert_null(tl_handle_get(hp, &(tl_handle){0}));
}

DB_TEST(handle, sees_what_a_loop_has_queued) {
    spawn("ab");
    put(hp, A, 1);
    tl_handle a = tl_handle_of(A), b = tl_handle_of(B);
    cr_assert_eq(read_int(hp, &a), 1);
    tl_iter it = tl_query_iter(QUERY({.table = hp}));
    OK(tl_table_remove(hp, A));
    put(hp, B, 2);
    cr_assert(read_int(hp, &a) == -1 && read_int(hp, &b) == 2);
    OK(tl_iter_end(&it));
    cr_assert(read_int(hp, &a) == -1 && read_int(hp, &b) == 2);
}

DB_TEST(handle, a_write_through_one_is_observed_and_undone) {
    spawn("a");
    put(hp, A, 1);
    OBSERVE(.table = hp);
    tl_handle handle = tl_handle_of(A);
    OK(tl_db_begin(db, "Heal"));
    *(int *)tl_handle_get_mut(hp, &handle) = 5;
    OK(tl_db_commit(db));
    HEARD("~hp.a=1>5");
    OK(tl_db_undo(db));
    cr_assert_eq(read_int(hp, &handle), 1);
    cr_assert_null(tl_handle_get_mut(tl_db_find_table(db, "$entities"), &handle));
}

DB_TEST(handle, follows_a_change_of_fields) {
    const tl_field narrow[] = {{"n", .type = TL_I32}};
    const tl_field wide[] = {{"n", .type = TL_I32}, {"more", .type = TL_ID}};
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(narrow)});
    put(table, A, 1);
    put(table, B, 2);
    tl_handle handle = tl_handle_of(B);
    cr_assert_eq(read_int(table, &handle), 2);
    OK(tl_table_set_fields(table, &(tl_table_desc){TL_FIELDS(wide)}));
    cr_assert_eq(tl_handle_get(table, &handle), tl_table_get(table, B));
}

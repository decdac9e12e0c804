#include "support/unit.h"

Test(batch, get_many_agrees_with_get_at_any_length) {
    enum { COUNT = 10001 };
    static tl_id ids[COUNT];
    static const void *rows[COUNT];
    tl_table *table = numbers(4096, NULL);
    uint64_t stream = 1;
    size_t present = 0;
    for (size_t i = 0; i < COUNT; i++) {
        ids[i] = id_of(random_below(&stream, 8192));
        present += ids[i].lo < 4096;
    }
    cr_assert_eq(tl_table_get_many(table, ids, COUNT, rows), present);
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += rows[i] != tl_table_get(table, ids[i]);
    for (size_t length = 1; length <= 130; length++) {
        const void *part[131] = {0};
        size_t found = tl_table_get_many(table, ids + length, length, part);
        for (size_t i = 0; i < length; i++)
            found -= rows[length + i] != NULL;
        wrong += found || part[length] || memcmp(part, rows + length, length * sizeof *part) != 0;
    }
    cr_assert_eq(wrong, 0);
    tl_table_free(table);
}

Test(batch, the_last_of_a_repeated_id_wins) {
    tl_table *table = numbers(0, NULL);
    OK(tl_table_set_many(table, (tl_id[]){id_of(1), id_of(2), id_of(1)}, 3, (int[]){10, 20, 30}));
    cr_assert(tl_table_count(table) == 2 && int_at(table, id_of(1)) == 30);
    tl_table_free(table);
}

Test(batch, overwriting_a_full_table_does_not_move_it) {
    tl_table *table = numbers(64, NULL);
    const void *rows = tl_table_rows(table);
    OK(tl_table_set_many(table, tl_table_ids(table), 64, NULL));
    cr_assert(tl_table_rows(table) == rows && int_at(table, id_of(63)) == -1);
    tl_table_free(table);
}

Test(batch, a_table_can_be_given_its_own_ids_to_remove) {
    tl_table *table = numbers(300, NULL);
    size_t removed = 0;
    OK(tl_table_remove_many(table, tl_table_ids(table), 200, &removed));
    cr_assert(removed == 200 && !tl_table_has(table, id_of(199)) && tl_table_has(table, id_of(200)));
    tl_table_free(table);
}

Test(batch, empty_batches_succeed_and_missing_arrays_are_refused) {
    tl_table *table = numbers(1, NULL);
    size_t removed = 1;
    OK(tl_table_set_many(table, NULL, 0, NULL));
    OK(tl_table_remove_many(table, NULL, 0, &removed));
    cr_assert_eq(removed + tl_table_get_many(table, NULL, 0, NULL), 0);
    FAILS(tl_table_set_many(table, NULL, 1, NULL), TL_ERR_ARG, "ids is NULL");
    FAILS(tl_table_remove_many(table, NULL, 1, NULL), TL_ERR_ARG, "ids is NULL");
    FAILS(tl_table_set_many(table, &(tl_id){0}, SIZE_MAX, NULL), TL_ERR_LIMIT, "over the limit");
    cr_assert_eq(tl_table_get_many(table, &(tl_id){0}, 1, NULL), 0);
    FAILED(TL_ERR_ARG, "rows is NULL");
    tl_table_free(table);
}

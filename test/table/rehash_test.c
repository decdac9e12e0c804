// Large tables, which rebuild their index a step at a time.
#include "support/unit.h"
#include "table/table.h"

// The least number of rows at which a table doubles in steps.
enum { FULL = 1 << 16 };

static void append_number(tl_table *table, int number) {
    if (tl_table_insert(table, id_of((uint64_t)number), &number) != TL_OK)
        cr_assert_fail("%s", tl_last_error());
}

// A table of numbers that has doubled, and has taken rows until it is well into `stage`.
static tl_table *table_in_stage(tli_rehash_stage stage, heap *memory) {
    tl_table *table = numbers(FULL + 1, memory);
    while (table->rehash_stage != stage ||
           (stage == TLI_REHASH_FILLING && table->rehash.rows_done < FULL / 2)) {
        if (!tli_table_is_rehashing(table)) cr_assert_fail("stage %d was left out", (int)stage);
        append_number(table, (int)table->head.count);
    }
    return table;
}

static void assert_whole(const tl_table *table) {
    OK(tl_table_check(table));
    const int *rows = tl_table_rows(table);
    size_t wrong = 0;
    for (size_t row = 0; row < tl_table_count(table); row++)
        wrong += tl_table_get(table, id_of((uint64_t)rows[row])) != &rows[row];
    cr_assert_eq(wrong, 0);
}

static size_t rows_in_newest_index(const tl_table *table, size_t new_bytes) {
    return tli_index_bytes(&table->index) == new_bytes ? table->head.count : table->rehash.rows_done;
}

Test(rehash, no_insert_indexes_more_than_a_few_thousand_rows) {
    for (int full = FULL; full <= 4 * FULL; full *= 4) {
        tl_table *table = numbers(full, NULL);
        const size_t new_bytes = 2 * tli_index_bytes(&table->index);
        size_t most = 0;
        do {
            const size_t before = rows_in_newest_index(table, new_bytes);
            append_number(table, (int)table->head.count);
            most = tli_max(most, rows_in_newest_index(table, new_bytes) - before);
        } while (tli_table_is_rehashing(table));
        cr_assert_leq(most, 4097);
        cr_assert_eq(tli_index_bytes(&table->index), new_bytes);
        cr_assert_lt(tl_table_count(table), (size_t)(full + full / 32));
        assert_whole(table);
        tl_table_free(table);
    }
}

Test(rehash, random_writes_keep_both_indexes_right) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        tl_table *table = numbers(FULL + 1, NULL);
        int next = FULL + 1;
        size_t count = FULL + 1, checks = 0;
        const tli_hash_key key = tli_hash_key_of(seed);
        for (uint64_t write = 0; tli_table_is_rehashing(table); write++) {
            const uint64_t random = tli_hash_id(id_of(write), &key);
            const size_t row = (size_t)(random >> 8) % count;
            const size_t other = (size_t)(random >> 36) % count;
            if (random % 4 < seed - 1) {
                append_number(table, next++);
                count++;
            } else if (random % 4 == 3 && row != other) {
                tli_table_swap(table, row, other);
            } else {
                OK(tl_table_remove(table, table->head.ids[row]));
                count--;
            }
            if (write % 200 != 0 || table->rehash_stage != TLI_REHASH_FILLING) continue;
            OK(tl_table_check(table));
            checks++;
        }
        cr_assert(checks > 0 && tl_table_count(table) == count);
        assert_whole(table);
        tl_table_free(table);
    }
}

Test(rehash, removals_may_reach_the_rows_that_are_done) {
    tl_table *table = table_in_stage(TLI_REHASH_FILLING, NULL);
    while (table->head.count - table->rehash.rows_done > 4096)
        append_number(table, (int)table->head.count);
    cr_assert_eq(table->rehash_stage, TLI_REHASH_FILLING);
    while (table->rehash_stage == TLI_REHASH_FILLING) {
        table->rehash.moves = 0; // no step falls due
        OK(tl_table_remove(table, table->head.ids[0]));
    }
    assert_whole(table);
    tl_table_free(table);
}

static int descending(const void *a, const void *b, void *ctx) {
    (void)ctx;
    return *(const int *)b - *(const int *)a;
}

Test(rehash, calls_on_the_whole_table_work_in_every_stage) {
    enum { SORT, CLEAR, SHRINK, RESERVE, ERASE_IN_ORDER, CLONE, CALLS };
    for (int stage = TLI_REHASH_CLEARING; stage <= TLI_REHASH_FREEING; stage++) {
        for (int call = 0; call < CALLS; call++) {
            heap memory = {0};
            tl_table *table = table_in_stage((tli_rehash_stage)stage, &memory);
            cr_assert_eq(tl_table_memory(table).total, memory.bytes);
            size_t count = tl_table_count(table);
            if (call == SORT) OK(tl_table_sort(table, descending, NULL));
            if (call == SHRINK) OK(tl_table_shrink(table));
            if (call == RESERVE) OK(tl_table_reserve(table, 3 * (size_t)FULL));
            if (call == CLEAR) {
                OK(tl_table_clear(table));
                count = 0;
            }
            if (call == ERASE_IN_ORDER) {
                tli_table_erase_in_order(table, (tl_id[]){id_of(5), id_of(FULL)}, 2);
                count -= 2;
            }
            if (call == CLONE) {
                tl_table *clone = tl_table_clone(table);
                tl_table_free(table);
                table = clone;
            }
            cr_assert(!tli_table_is_rehashing(table) && tl_table_count(table) == count);
            assert_whole(table);
            tl_table_free(table);
            cr_assert_eq(memory.bytes, 0);
        }
    }
}

Test(rehash, only_the_doubling_allocates_and_each_of_its_allocations_can_fail) {
    heap memory = {0};
    tl_table *table = numbers(FULL, &memory);
    const size_t bytes = memory.bytes;
    const void *rows = tl_table_rows(table);
    for (size_t failing = 1; failing <= 5; failing++) {
        memory.fail_in = failing;
        FAILS(tl_table_set(table, id_of(FULL), NULL), TL_ERR_NOMEM, "no memory");
        cr_assert(memory.bytes == bytes && tl_table_rows(table) == rows && !tli_table_is_rehashing(table));
    }
    append_number(table, FULL);
    const size_t allocations = memory.allocations;
    while (table->head.count < tl_table_memory(table).capacity)
        append_number(table, (int)table->head.count);
    cr_assert_eq(memory.allocations, allocations);
    assert_whole(table);
    tl_table_free(table);
}

Test(rehash, a_rollback_crosses_the_doubling_of_a_database) {
    tl_db *db = tl_db_new(NULL);
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = "numbers", .size = sizeof(int)});
    for (int number = 1; number < FULL; number++)
        append_number(table, number);
    OK(tl_db_begin(db, NULL));
    for (int number = FULL; number < FULL + 800; number++)
        append_number(table, number);
    for (uint64_t number = 1; number < 100; number++)
        OK(tl_entity_destroy(db, id_of(number)));
    cr_assert_eq(table->keys->rehash_stage, TLI_REHASH_FILLING);
    OK(tl_db_rollback(db));
    cr_assert_eq(tl_table_count(table), FULL - 1);
    assert_whole(table);
    OK(tl_db_check(db));
    tl_db_free(db);
}

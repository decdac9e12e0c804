#define _GNU_SOURCE
#include <sys/mman.h>

#include "support/unit.h"
#include "table/table.h"

Test(capacity, growing_to_the_reserved_size_allocates_nothing) {
    heap memory = {0};
    tl_table *table = numbers(0, &memory);
    OK(tl_table_reserve(table, 1000));
    const size_t before = memory.allocations;
    for (int n = 0; n < 1000; n++)
        OK(tl_table_add(table, &n, NULL));
    cr_assert_eq(memory.allocations, before);
    tl_table_free(table);
    cr_assert_eq(memory.bytes, 0);
}

Test(capacity, reserving_one_more_each_time_still_doubles) {
    heap memory = {0};
    tl_table *table = numbers(0, &memory);
    for (size_t rows = 1; rows <= 5000; rows++)
        OK(tl_table_reserve(table, rows));
    cr_assert_lt(memory.allocations, 60);
    tl_table_free(table);
}

Test(capacity, shrink_gives_back_what_removals_freed) {
    heap memory = {0};
    tl_table *table = numbers(0, &memory);
    const size_t empty = memory.bytes;
    OK(tl_table_reserve(table, 10000));
    OK(tl_table_set(table, id_of(1), NULL));
    OK(tl_table_shrink(table));
    cr_assert(tl_table_memory(table).spare == 0 && memory.bytes < empty + 100);
    OK(tl_table_clear(table));
    OK(tl_table_shrink(table));
    cr_assert_eq(memory.bytes, empty);
    tl_table_free(table);
}

Test(capacity, impossible_sizes_leave_the_table_as_it_was) {
    heap memory = {0};
    tl_table *table = numbers(10, &memory);
    const void *rows = tl_table_rows(table);
    FAILS(tl_table_reserve(table, TL_MAX_ROWS + 1), TL_ERR_LIMIT, "cannot have more than 2147483648 rows");
    FAILS(tl_table_reserve(table, SIZE_MAX), TL_ERR_LIMIT, "'numbers'");
    const size_t most = sizeof(size_t) > 4 ? TL_MAX_ROWS : PTRDIFF_MAX / sizeof(tl_id);
    FAILS(tl_table_reserve(table, most), TL_ERR_NOMEM, "'numbers': no memory");
    cr_assert(tl_table_rows(table) == rows && int_at(table, id_of(9)) == 9);
    OK(tl_table_check(table));
    tl_table_free(table);
}

// No machine could hold such rows, or that many, so the table is told that it has them.
Test(capacity, overflow_and_the_row_limit_are_refused_before_any_allocation) {
    heap memory = {0};
    tl_table *table = numbers(8, &memory);
    const tl_table real = *table;
    const size_t before = memory.allocations;
    table->size = (size_t)PTRDIFF_MAX / 10;
    FAILS(tl_table_reserve(table, 2000), TL_ERR_LIMIT, "overflow");
    FAILS(tl_table_add(table, NULL, NULL), TL_ERR_LIMIT, "overflow");
    *table = real;
    table->head.count = table->capacity = TL_MAX_ROWS;
    FAILS(tl_table_add(table, NULL, NULL), TL_ERR_LIMIT, "cannot have more than");
    *table = real;
    cr_assert_eq(memory.allocations, before);
    OK(tl_table_check(table));
    tl_table_free(table);
}

Test(capacity, rows_keep_their_alignment_and_bytes_through_every_kind_of_block) {
    for (size_t align = 16; align <= TL_MAX_ALIGN; align *= 4) {
        heap memory = {0};
        for (int custom = 0; custom < 2; custom++) {
            tl_table *table = tl_table_new(
                &(tl_table_desc){.size = align,
                                 .align = align,
                                 .allocator = custom ? heap_allocator(&memory) : (tl_allocator){0}});
            const size_t count = ((size_t)5 << 20) / align;
            size_t wrong = (uintptr_t)tl_table_get_or_default(table, id_of(0)) % align;
            for (size_t n = 0; n < count; n++) {
                wrong +=
                    tl_table_set(table, id_of(n), NULL) != TL_OK || (uintptr_t)tl_table_rows(table) % align;
                *(size_t *)tl_table_get_mut(table, id_of(n)) = n;
            }
            OK(tl_table_shrink(table));
            tl_table *clone = tl_table_clone(table);
            for (size_t n = 0; n < count; n++)
                wrong += *(const size_t *)tl_table_get(clone, id_of(n)) != n;
            cr_assert_eq(wrong + (uintptr_t)tl_table_rows(clone) % align, 0);
            tl_table_free(clone);
            tl_table_free(table);
        }
    }
}

Test(capacity, rows_that_the_host_has_advised_the_kernel_on_still_grow) {
    tl_table *table = numbers(1 << 20, NULL);
    char *page = (char *)tl_table_rows_mut(table) + 65536;
    cr_assert_eq(madvise(page - (uintptr_t)page % 65536, 65536, MADV_RANDOM), 0);
    OK(tl_table_add(table, NULL, NULL));
    cr_assert_eq(int_at(table, id_of(1000000)), 1000000);
    tl_table_free(table);
}

Test(capacity, bookkeeping_is_at_most_20_bytes_a_row_at_a_million_and_24_unless_rehashing) {
    tl_table *table = numbers(8, NULL);
    const size_t fixed = tl_table_memory(table).index;
    size_t over = 0;
    for (size_t count = 9; count <= 1000000; count++) {
        over += tl_table_add(table, NULL, NULL) != TL_OK;
        const size_t most = tli_table_is_rehashing(table) ? 40 : 24;
        over += tl_table_memory(table).index > fixed + most * count;
    }
    cr_assert_eq(over, 0);
    const tl_memory memory = tl_table_memory(table);
    cr_assert_leq(memory.total - memory.rows - memory.ids, 20 * 1000000);
    tl_table_free(table);
}

Test(capacity, a_table_too_large_for_the_cache_loses_just_the_rows_removed) {
    enum { COUNT = 140000 };
    tl_table *table = numbers(COUNT, NULL);
    size_t wrong = 0;
    for (uint64_t i = 0; i < COUNT; i += 7)
        wrong += tl_table_remove(table, id_of(i)) != TL_OK;
    for (uint64_t i = 0; i < COUNT; i++)
        wrong += tl_table_has(table, id_of(i)) != (i % 7 != 0);
    cr_assert_eq(wrong, 0);
    OK(tl_table_check(table));
    tl_table_free(table);
}

Test(capacity, each_allocation_of_a_new_table_can_fail) {
    for (size_t failing = 1; failing <= 2; failing++) {
        heap memory = {.fail_in = failing};
        cr_assert_null(
            tl_table_new(&(tl_table_desc){.name = "t", .size = 4, .allocator = heap_allocator(&memory)}));
        FAILED(TL_ERR_NOMEM, "'t'");
        cr_assert_eq(memory.blocks, 0);
    }
}

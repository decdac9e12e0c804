// A table finds its rows through "$entities" or through a hash index of its own, and changes between the two.
#include <taula/handle.h>

#include "table/table.h"

// Last, or the parameters above would shadow its globals.
#include "db/picture.h"

static void create_crowd(size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        OK(tl_entity_insert(db, NTH(i)));
}

DB_TEST(direct, a_table_that_few_entities_have_takes_memory_by_its_rows) {
    spawn_crowd(20, hp);
    cr_assert(tli_table_is_direct(hp));
    const int *row = tl_table_get(hp, NTH(7));
    create_crowd(20, 20000);
    cr_assert_lt(tl_table_memory(hp).total, 2000);
    cr_assert_eq(tl_table_get(hp, NTH(7)), row, "creating entities moved a row");

    for (size_t i = 20; i < 20000; i++)
        put(hp, NTH(i), (int)i);
    cr_assert_lt(tl_table_memory(hp).index, 8 * 20000);
    for (size_t i = 20; i < 20000; i++)
        OK(tl_table_remove(hp, NTH(i)));
    OK(tl_db_shrink(db));
    cr_assert_lt(tl_table_memory(hp).total, 2000);
    cr_assert_eq(*(const int *)tl_table_get(hp, NTH(7)), 7);
}

DB_TEST(direct, a_table_that_was_reserved_first_becomes_direct) {
    OK(tl_table_reserve(hp, 5000));
    spawn_crowd(100, hp);
    cr_assert(tli_table_is_direct(hp));
}

DB_TEST(direct, a_large_table_keeps_its_kind_while_it_grows) {
    spawn_crowd(TLI_LARGE_ROWS + 1, hp);
    OK(tl_entity_create_many(db, NULL, 33 * TLI_LARGE_ROWS, NULL, 0));
    cr_assert(tli_table_is_direct(hp));
    OK(tl_table_shrink(hp));
    cr_assert(!tli_table_is_direct(hp));
    cr_assert_eq(*(const int *)tl_table_get(hp, NTH(77)), 77);
    OK(tl_table_check(hp));
    OK(tl_entity_destroy_many(db, tl_table_ids(tl_db_find_table(db, "$entities")), tl_entity_count(db)));
}

/* ---- Against a model ---- */

enum { CROWD = 700, TABLES = 4 };

typedef struct model {
    bool alive[CROWD];
    int values[TABLES][CROWD]; // 0: no row
} model;

static tl_table *tables[TABLES];
static uint64_t dice;

static void compare(const model *expected) {
    OK(tl_db_check(db));
    tl_id ids[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        ids[i] = NTH(i);
    for (size_t t = 0; t < TABLES; t++) {
        const void *rows[CROWD];
        (void)tl_table_get_many(tables[t], ids, CROWD, rows);
        bool agree = true;
        for (size_t i = 0; i < CROWD; i++) {
            tl_handle handle = tl_handle_of(ids[i]);
            const int *row = tl_table_get(tables[t], ids[i]);
            agree &= row == rows[i] && row == tl_handle_get(tables[t], &handle);
            agree &= (row ? *row : 0) == expected->values[t][i];
        }
        cr_assert(agree, "table %zu", t);
    }
}

static void destroy_some(model *now, size_t count) {
    tl_id ids[CROWD];
    for (size_t i = 0; i < count; i++) {
        const size_t number = random_below(&dice, CROWD);
        ids[i] = NTH(number);
        now->alive[number] = false;
        for (size_t t = 0; t < TABLES; t++)
            now->values[t][number] = 0;
    }
    if (count == 1 && tl_entity_alive(db, *ids)) {
        STARVE(tl_entity_destroy(db, *ids), OK(tl_db_check(db)))
    } else {
        STARVE(tl_entity_destroy_many(db, ids, count), OK(tl_db_check(db)))
    }
}

// Each table is rarer than the one before.
static void write_one(model *now) {
    const size_t number = random_below(&dice, CROWD);
    const tl_id id = NTH(number);
    if (!now->alive[number]) STARVE(tl_entity_insert(db, id), OK(tl_db_check(db)))
    now->alive[number] = true;
    for (size_t t = 0; t < TABLES; t++) {
        const int value = random_below(&dice, (size_t)2 << 2 * t) ? 0 : 1 + (int)random_below(&dice, 1000);
        if (value) {
            STARVE(tl_table_set(tables[t], id, &value), OK(tl_db_check(db)))
        } else if (now->values[t][number]) {
            STARVE(tl_table_remove(tables[t], id), OK(tl_db_check(db)))
        }
        now->values[t][number] = value;
    }
}

static void write_some(model *now) {
    for (size_t left = random_below(&dice, 300); left > 0; left--) {
        write_one(now);
        if (!random_below(&dice, 5)) destroy_some(now, 1);
    }
    if (!random_below(&dice, 3)) destroy_some(now, random_below(&dice, CROWD));
}

// A rollback gets no memory.
static void write_and_roll_back(const model *before) {
    model scratch = *before;
    OK(tl_db_begin(db, NULL));
    write_some(&scratch);
    compare(&scratch);
    memory.fail_in = 1, memory.failed = false;
    OK(tl_db_rollback(db));
    cr_assert(!memory.failed);
    memory.fail_in = 0;
}

DB_TEST(direct, random_writes_agree_with_a_model_through_changes_of_kind) {
    static model now;
    size_t changes[2] = {0, 0};
    for (size_t t = 0; t < TABLES; t++)
        tables[t] = numbered_attribute(t);
    QUERY({.table = tables[0]}, {.table = tables[1]});
    for (size_t round = 0; round < 120; round++) {
        const bool was_direct = tli_table_is_direct(tables[2]);
        const size_t choice = random_below(&dice, 10);
        if (choice < 3) {
            write_some(&now);
        } else if (choice < 6) {
            write_and_roll_back(&now);
        } else if (choice < 8) {
            destroy_some(&now, CROWD);
            STARVE(tl_db_shrink(db), compare(&now))
        } else if (choice < 9) {
            OK(tl_db_pack(db));
        } else {
            OK(tl_table_clear(tables[round % TABLES]));
            memset(now.values[round % TABLES], 0, sizeof now.values[0]);
        }
        OK(tl_db_flush(db));
        compare(&now);
        changes[was_direct] += was_direct != tli_table_is_direct(tables[2]);
    }
    cr_assert(changes[0] >= 3 && changes[1] >= 3, "%zu and %zu", changes[0], changes[1]);
}

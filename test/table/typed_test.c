#include "support/unit.h"

typedef struct Item {
    int price;
} Item;

typedef struct Matrix {
    _Alignas(128) float cells[16];
} Matrix;

TL_TABLE(item_table, Item)
TL_TABLE(matrix_table, Matrix)
TL_TABLE(name_table, const char *)

static item_table priced(int count) {
    return item_table_from(numbers(count, NULL));
}

static int dearest_first(const Item *a, const Item *b, void *calls) {
    ++*(int *)calls;
    return b->price - a->price;
}

Test(typed, every_call_has_a_typed_form) {
    item_table items = item_table_new_with(&(tl_table_desc){.defaults = &(Item){5}});
    tl_id ids[] = {id_of(1), id_of(2), id_of(3), id_of(4), id_of(5)};
    const Item *rows[5];
    Item taken;
    int calls = 0;
    cr_assert_str_eq(item_table_name(items), "item_table");
    cr_assert_eq(item_table_row_size(items), sizeof(Item));
    OK(item_table_reserve(items, 10));
    OK(item_table_add(items, NULL, &ids[0]));
    OK(item_table_insert(items, ids[1], &(Item){20}));
    OK(item_table_set(items, ids[2], &(Item){30}));
    OK(item_table_set_many(items, ids + 3, 2, (Item[]){{40}, {50}}));
    item_table_get_mut(items, ids[1])->price++;
    item_table_rows_mut(items)[2].price++;
    OK(item_table_sort(items, dearest_first, &calls));
    cr_assert(calls && item_table_rows(items)[2].price == 31 &&
              tl_id_equal(item_table_ids(items)[4], ids[0]));

    item_table copy = item_table_clone(items);
    OK(item_table_take(items, ids[1], &taken));
    OK(item_table_remove(items, ids[2]));
    OK(item_table_remove_many(items, ids + 3, 1, NULL));
    OK(item_table_shrink(items));
    OK(item_table_check(items));
    cr_assert(item_table_get_many(items, ids, 5, rows) == 2 && rows[4]->price == 50 && taken.price == 21);
    cr_assert(item_table_memory(items).capacity == 2 && item_table_get_or_default(items, ids[1])->price == 5);
    OK(item_table_clear(items));
    cr_assert(!item_table_has(items, ids[0]) && item_table_count(copy) == 5);
    cr_assert_eq(item_table_get(copy, ids[3])->price, 40);
    item_table_free(items);
    item_table_free(copy);
}

Test(typed, rows_may_be_over_aligned_or_pointers) {
    matrix_table matrices = matrix_table_new();
    name_table names = name_table_new();
    OK(matrix_table_set(matrices, id_of(1), NULL));
    OK(name_table_set(names, id_of(1), &(const char *){"axe"}));
    cr_assert_eq((uintptr_t)matrix_table_get(matrices, id_of(1)) % 128, 0);
    cr_assert_str_eq(*name_table_get(names, id_of(1)), "axe");
    cr_assert_null(item_table_from(matrices.raw).raw);
    FAILED(TL_ERR_ARG, "'matrix_table' has rows of 128 bytes, but those of item_table have 4");
    matrix_table_free(matrices);
    name_table_free(names);
}

Test(typed, a_loop_goes_in_order_nests_and_breaks) {
    item_table items = priced(10);
    int visits = 0;
    TL_EACH_MUT (item_table, items, outer) {
        cr_assert_eq(outer.id.lo, (uint64_t)outer.row->price);
        TL_EACH (item_table, items, inner) {
            if (tl_id_equal(inner.id, outer.id)) break;
            visits++;
        }
        outer.row->price = visits;
    }
    cr_assert_eq(item_table_get(items, id_of(9))->price, 45);
    TL_EACH (item_table, (item_table){0}, it)
        cr_assert_fail();
    item_table_free(items);
}

Test(typed, removing_any_set_of_current_rows_visits_each_row_once) {
    for (unsigned doomed = 0; doomed < 128; doomed++) {
        item_table items = priced(7);
        unsigned seen = 0;
        TL_EACH (item_table, items, it) {
            const unsigned bit = 1U << it.row->price;
            cr_assert_not(seen & bit);
            seen |= bit;
            if (doomed & bit) OK(item_table_remove(items, it.id));
        }
        cr_assert_eq(seen, 127);
        for (unsigned n = 0; n < 7; n++)
            cr_assert_eq(item_table_has(items, id_of(n)), !(doomed >> n & 1));
        item_table_free(items);
    }
}

Test(typed, a_loop_survives_rows_being_replaced_added_and_cleared) {
    item_table items = priced(8);
    int sum = 0;
    TL_EACH (item_table, items, it) {
        const int price = it.row->price;
        sum += price;
        if (price >= 100) continue;
        OK(item_table_add(items, &(Item){100}, NULL));
        if (price % 2) OK(item_table_remove(items, it.id));
    }
    cr_assert_eq(sum, 28 + 800);
    sum = 0;
    TL_EACH (item_table, items, it) {
        sum++;
        OK(item_table_clear(items));
        OK(item_table_shrink(items));
    }
    cr_assert_eq(sum, 1);
    item_table_free(items);
}

/* ---- Changes of layout ---- */

typedef struct Stats {
    int32_t hp, mana;
} Stats;

typedef struct Swapped {
    int32_t mana, hp;
} Swapped;

TL_TABLE(stats_table, Stats)
TL_TABLE(swapped_table, Swapped)

static const tl_field stats_fields[] = {TL_FIELD(Stats, hp, TL_I32), TL_FIELD(Stats, mana, TL_I32)};
static const tl_field swapped_fields[] = {TL_FIELD(Swapped, mana, TL_I32), TL_FIELD(Swapped, hp, TL_I32)};
static const tl_table_desc swapped_desc = {.size = sizeof(Swapped), TL_FIELDS(swapped_fields)};

static stats_table two_stats(void) {
    const stats_table stats = stats_table_new_with(&(tl_table_desc){TL_FIELDS(stats_fields)});
    OK(stats_table_set(stats, id_of(1), &(Stats){10, 20}));
    OK(stats_table_set(stats, id_of(2), &(Stats){30, 40}));
    return stats;
}

#define OUTDATED "table 'stats_table': the layout of its rows has changed"
#define FINDS_NOTHING(call)                                                                                  \
    do {                                                                                                     \
        tl_set_error(TL_ERR_IO, "an earlier error");                                                         \
        cr_assert(!(call));                                                                                  \
        FAILED(TL_ERR_ARG, OUTDATED);                                                                        \
    } while (0)

Test(typed, a_handle_of_an_old_layout_gets_an_error_and_not_the_wrong_member) {
    const stats_table old = two_stats();
    OK(tl_table_set_fields(old.raw, &swapped_desc));
    tl_id id = id_of(1);
    Stats row = {1, 2};
    const Stats *found = &row;
    size_t removed = 9;
    FAILS(stats_table_add(old, &row, NULL), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_insert(old, id_of(3), &row), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_set(old, id, &row), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_set_many(old, &id, 1, &row), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_take(old, id, &row), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_remove(old, id), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_remove_many(old, &id, 1, &removed), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_clear(old), TL_ERR_ARG, OUTDATED);
    FAILS(stats_table_sort(old, NULL, NULL), TL_ERR_ARG, OUTDATED);
    FINDS_NOTHING(stats_table_has(old, id));
    FINDS_NOTHING(stats_table_get(old, id));
    FINDS_NOTHING(stats_table_get_mut(old, id));
    FINDS_NOTHING(stats_table_get_or_default(old, id));
    FINDS_NOTHING(stats_table_get_many(old, &id, 1, &found));
    FINDS_NOTHING(stats_table_count(old));
    FINDS_NOTHING(stats_table_rows(old));
    FINDS_NOTHING(stats_table_rows_mut(old));
    FINDS_NOTHING(stats_table_clone(old).raw);
    cr_assert(!found && !removed);
    TL_EACH (stats_table, old, it)
        cr_assert_fail();
    TL_EACH_MUT (stats_table, old, it)
        cr_assert_fail();

    const swapped_table fresh = swapped_table_from(old.raw);
    cr_assert(swapped_table_count(fresh) == 2 && swapped_table_get(fresh, id)->hp == 10);
    cr_assert_eq(swapped_table_get((swapped_table){.raw = old.raw}, id)->mana, 20);
    stats_table_free(old);
}

Test(typed, a_loop_ends_when_its_body_changes_the_layout) {
    const stats_table stats = two_stats();
    int visits = 0;
    TL_EACH (stats_table, stats, it) {
        visits++;
        OK(tl_table_set_fields(stats.raw, &swapped_desc));
    }
    cr_assert_eq(visits, 1);
    FAILED(TL_ERR_ARG, OUTDATED);
    stats_table_free(stats);
}

Test(typed, a_handle_outlasts_renames_new_rules_and_a_change_that_fails) {
    const stats_table stats = two_stats();
    tl_field fields[] = {stats_fields[1], stats_fields[0]};
    fields[0].name = "magic";
    fields[0].former_names = "mana";
    fields[1].max = 99;
    const tl_table_desc desc = {.size = sizeof(Stats), TL_FIELDS(fields)};
    OK(tl_table_set_fields(stats.raw, &desc));
    fields[1].type = TL_REF;
    cr_assert_neq(tl_table_set_fields(stats.raw, &desc), TL_OK);
    cr_assert_eq(stats_table_get(stats, id_of(1))->mana, 20);
    stats_table_free(stats);
}

Test(typed, a_name_that_gets_another_number_is_a_change_of_layout) {
    tl_name names[] = {{"calm", 0}, {"glad", 1}, {"sad", 2}};
    tl_field mood = {.name = "mood", .type = TL_ENUM, .size = sizeof(int), .names = names, .name_count = 2};
    const tl_table_desc desc = {.size = sizeof(Item), .fields = &mood, .field_count = 1};
    const item_table items = item_table_new_with(&desc);
    mood.name_count = 3;
    OK(tl_table_set_fields(items.raw, &desc));
    OK(item_table_set(items, id_of(1), &(Item){1}));
    names[1].value = 5;
    OK(tl_table_set_fields(items.raw, &desc));
    FAILS(item_table_set(items, id_of(1), &(Item){1}), TL_ERR_ARG, "layout");
    item_table_free(items);
}

Test(typed, a_query_loop_does_not_run_with_what_may_be_the_old_type) {
    tl_db *db = tl_db_new(NULL);
    const stats_table stats = stats_table_in(db, tl_db_add_table, &(tl_table_desc){TL_FIELDS(stats_fields)});
    OK(stats_table_add(stats, &(Stats){10, 20}, NULL));
    tl_query *old = tl_query_new(db, &(tl_term){.table = stats.raw}, 1);
    OK(tl_table_set_fields(stats.raw, &swapped_desc));
    FINDS_NOTHING(stats_table_count(stats));
    TL_QUERY_EACH (old, id, (const Stats, row))
        cr_assert_fail();
    FAILS(tl_db_flush(db), TL_ERR_ARG, "the layout of table 'stats_table' has changed");

    int sum = 0;
    tl_query *fresh = tl_query_new(db, &(tl_term){.table = stats.raw}, 1);
    TL_QUERY_EACH (fresh, id, (const Swapped, row))
        sum += row->hp;
    // A type of another size cannot be the old one.
    const tl_field hp = {.name = "hp", .type = TL_I32};
    OK(tl_table_set_fields(stats.raw, &(tl_table_desc){.fields = &hp, .field_count = 1}));
    TL_QUERY_EACH (old, id, (const int32_t, row))
        sum += *row;
    cr_assert_eq(sum, 20);
    OK(tl_db_flush(db));
    tl_db_free(db);
}

Test(typed, a_handle_of_which_only_raw_was_set_works_until_the_layout_changes) {
    stats_table stats;
    memset(&stats, 0xab, sizeof stats);
    stats.raw = two_stats().raw;
    cr_assert_eq(stats_table_get(stats, id_of(1))->mana, 20);
    OK(tl_table_set_fields(stats.raw, &swapped_desc));
    FINDS_NOTHING(stats_table_get(stats, id_of(1)));
    stats_table_free(stats);
}

// Queries that packing cannot serve keep their batches current by patching. tl_db_check compares each cached
// batch with the tables, so these tests only have to keep changing things.
#include "db/query/query.h"
#include "db/world.h"

enum { CROWD = 3000 };

static uint64_t stream;

static tl_id anyone(void) {
    return NTH(random_below(&stream, CROWD));
}

static void toggle(tl_table *table, tl_id id) {
    OK(tl_table_has(table, id) ? tl_table_remove(table, id) : tl_table_set(table, id, NULL));
}

static void change_something(tl_link *parent) {
    const tl_id id = anyone();
    const size_t what = random_below(&stream, 8);
    if (what < 4) toggle((tl_table *[]){hp, mp, mp, boss}[what], id);
    if (what == 4 || what == 5) OK(tl_link_add(parent, id, anyone()));
    if (what == 6) OK(tl_link_clear(parent, id));
    if (what < 7) return;
    OK(tl_entity_destroy(db, id));
    put(units, id, 0);
}

DB_TEST(patching, keeps_every_kind_of_query_right_through_any_amount_of_change) {
    tl_link *parent = LINK("parent", .kind = TL_MANY_TO_ONE);
    tl_query *queries[] = {
        QUERY({.table = hp}, {.table = mp}),
        QUERY({.table = units}, {.table = mp, .optional = true}, {.table = boss, .access = TL_WITHOUT}),
        QUERY({.table = units}, {.link = parent, .table = hp},
              {.link = parent, .table = mp, .optional = true}),
        QUERY({.table = hp}, {.link = tl_link_inverse(parent), .access = TL_WITHOUT}, {.table = units}),
        QUERY({.table = mp}, {.link = parent, .table = mp, .access = TL_WITHOUT}),
    };
    size_t patches[5] = {0};
    spawn_crowd(CROWD, units);
    for (size_t n = 0; n < CROWD; n++) // in order, so that there are long batches to cut
        put(hp, NTH(n), 0), put(mp, NTH(n), 0);
    for (int round = 0; round < 400; round++) {
        for (size_t changes = round % 50 == 49 ? CROWD : random_below(&stream, 60); changes--;)
            change_something(parent);
        if (round > 200 && round % 40 == 0) OK(round % 80 ? tl_db_flush(db) : tl_db_pack(db));
        if (round == 300) OK(tl_db_shrink(db));
        for (size_t q = 0; q < 5; q++) {
            const void *before = queries[q]->batches.data;
            if (random_below(&stream, 3)) (void)batch_count(queries[q]);
            patches[q] += before && before == queries[q]->old_batches.data;
        }
        OK(tl_db_check(db));
    }
    for (size_t q = 0; q < 5; q++)
        cr_assert_gt(patches[q], 50, "query %zu was patched %zu times", q, patches[q]);
}

DB_TEST(patching, is_not_needed_for_a_rare_link) {
    tl_link *selected = LINK("selected");
    tl_query *query = QUERY({.table = units}, {.link = selected});
    spawn_crowd(CROWD, units);
    OK(tl_link_add(selected, NTH(5), NTH(6)));
    cr_assert(tl_query_count(query) == 1 && !query->scanned);
}

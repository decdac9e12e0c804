// Reading a table: one row, many rows, or the arrays.
//
// In a table that is larger than the cache, successive look-ups overlap their cache misses only as far as the
// processor can see ahead. So the speed of a get is set by how few instructions it has. Whatever is rare is a
// tail call, which leaves the common case without a stack frame.
#include <taula/handle.h>

#include "table/table.h"

/* ---- One row ---- */

TLI_NOINLINE static const void *look_up_slowly(const tl_table *table, tl_id id) {
    const void *stored = tli_table_stored(table, id);
    if (!table->head.has_pending_writes) return stored;
    TLI_ASSERT(table->ops && table->ops->look_up);
    return table->ops->look_up(table, id, stored);
}

// For a table that has no `lookup_groups`.
TLI_NOINLINE static const void *look_up_by_key(const tl_table *table, tl_id id) {
    if (TLI_UNLIKELY(table->head.has_pending_writes)) return look_up_slowly(table, id);
    const tl_table *keys = table->keys;
    tli_place place;
    const tli_guess guess =
        tli_index_guess(&keys->index, keys->head.ids, id, tli_table_hash(keys, id), &place);
    if (TLI_UNLIKELY(guess != TLI_GUESS_FOUND))
        return guess == TLI_GUESS_ABSENT ? NULL : look_up_slowly(table, id);
    const uint32_t number = tli_direct_row(table, tli_row_at(place));
    return number == TLI_NO_NUMBER ? NULL : tli_table_row(table, number);
}

TLI_INLINE const void *look_up(const tl_table *table, tl_id id) {
    if (TLI_UNLIKELY(!table)) return NULL;
    if (TLI_UNLIKELY(!table->lookup_groups)) return look_up_by_key(table, id);
    TLI_ASSERT(!table->head.has_pending_writes && table->lookup_groups == table->index.groups);
    const tli_index start = {.groups = table->lookup_groups, .mask = table->index.mask};
    tli_place place;
    const tli_guess guess = tli_index_guess(&start, table->head.ids, id, tli_table_hash(table, id), &place);
    if (TLI_LIKELY(guess == TLI_GUESS_FOUND)) return tli_table_row(table, tli_row_at(place));
    return guess == TLI_GUESS_ABSENT ? NULL : look_up_slowly(table, id);
}

const void *tl_table_get(const tl_table *table, tl_id id) {
    return look_up(table, id);
}

bool tl_table_has(const tl_table *table, tl_id id) {
    return look_up(table, id) != NULL;
}

const void *tl_table_get_or_default(const tl_table *table, tl_id id) {
    const void *row = look_up(table, id);
    return row || !table ? row : table->defaults;
}

tl_status tl_private_table_lend(tl_table *table, const void *row) {
    TLI_ASSERT(table->ops);
    return TLI_CALL_OP(table, lend, table, row);
}

TLI_NOINLINE static void *look_up_and_lend(tl_table *table, tl_id id) {
    const void *row = look_up(table, id);
    if (!row || tl_private_table_lend(table, row) != TL_OK) return NULL;
    return (void *)row;
}

void *tl_table_get_mut(tl_table *table, tl_id id) {
    if (table && table->head.lends) return look_up_and_lend(table, id);
    return (void *)look_up(table, id);
}

const void *tl_private_handle_mend(const tl_table *table, tl_handle *handle) {
    if (!table) return NULL;
    const uint32_t number = tli_table_number(table, handle->id, tli_table_hash(table, handle->id));
    const void *stored = NULL;
    if (number != TLI_NO_NUMBER) {
        handle->hint = number;
        stored = tli_table_row(table, handle->hint);
    }
    if (!table->head.has_pending_writes) return stored;
    return table->ops->look_up(table, handle->id, stored);
}

uint32_t tli_table_search_key(const tl_table *table, size_t key) {
    const tl_id id = table->keys->head.ids[key];
    return tli_table_number(table, id, tli_table_hash(table, id));
}

/* ---- Many rows ---- */

enum { STAGE_GAP = 24, RING_SIZE = 64 };
_Static_assert(RING_SIZE > 2 * STAGE_GAP, "a hash is kept until its id's last stage");

// Looks up ids in a table that is not empty, and returns how many are there. It stores each row's number or
// its address, according to which of the two arrays is given.
//
// Each id goes through three stages: its group is prefetched, its likely id and row are prefetched, and the
// id is compared. The stages run `gap` ids apart, so that the work on some ids overlaps the waits of others.
// In a direct table, they find the key, and the row is prefetched at the end.
TLI_INLINE size_t find_all(const tl_table *table, bool is_direct, const tl_id *ids, size_t count,
                           uint32_t *numbers, const void **rows) {
    TLI_ASSERT(table->head.count > 0 && is_direct == tli_table_is_direct(table));
    const tl_table *hashed = is_direct ? table->keys : table;
    // Stores to `rows` may alias the tables' members, but not these copies.
    const tl_table local = *table;
    const tli_index index = hashed->index;
    const tl_id *hashed_ids = hashed->head.ids;
    const size_t gap = count < STAGE_GAP ? count : STAGE_GAP;
    size_t found = 0;
    uint64_t hashes[RING_SIZE] = {0};
    uint32_t likely[RING_SIZE] = {0};
    for (size_t first = 0; first < count + 2 * gap; first++) {
        // The id that is in each stage. Before a stage has started, its number wraps round, and is over
        // `count`.
        const size_t second = first - gap;
        const size_t third = second - gap;
        if (first < count) hashes[first % RING_SIZE] = tli_index_prefetch(&index, ids[first]);
        if (second < count) {
            const uint32_t guess = tli_index_likely_row(&index, hashes[second % RING_SIZE]);
            likely[second % RING_SIZE] = guess;
            tli_prefetch(hashed_ids + guess);
            tli_prefetch(is_direct ? (void *)(local.direct.rows + guess)
                                   : (void *)tli_table_row(&local, guess));
        }
        if (third >= count) continue;
        uint32_t number = likely[third % RING_SIZE];
        if (TLI_UNLIKELY(!tl_id_equal(hashed_ids[number], ids[third]))) {
            number = tli_table_number(table, ids[third], hashes[third % RING_SIZE]);
        } else if (is_direct) {
            number = tli_direct_row(&local, number);
        }
        const void *row = number == TLI_NO_NUMBER ? NULL : tli_table_row(&local, number);
        if (is_direct) tli_prefetch(row);
        found += number != TLI_NO_NUMBER;
        if (numbers) numbers[third] = number;
        if (rows) rows[third] = row;
    }
    return found;
}

void tli_table_find_many(const tl_table *table, const tl_id *ids, size_t count, uint32_t *numbers) {
    if (!table->head.count) {
        memset(numbers, 0xff, count * sizeof *numbers); // TLI_NO_NUMBER
    } else if (tli_table_is_direct(table)) {
        (void)find_all(table, true, ids, count, numbers, NULL);
    } else {
        (void)find_all(table, false, ids, count, numbers, NULL);
    }
}

// For a table that is NULL or empty, or has pending writes.
TLI_NOINLINE static size_t get_one_by_one(const tl_table *table, const tl_id *ids, size_t count,
                                          const void **rows) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = look_up(table, ids[i]);
        if (rows[i]) found++;
    }
    return found;
}

size_t tl_table_get_many(const tl_table *table, const tl_id *ids, size_t count, const void **rows) {
    if (!count) return 0;
    if (!ids || !rows) {
        (void)TLI_FAIL_NULL(ids ? "rows" : "ids");
        return 0;
    }
    if (!table || !table->head.count || table->head.has_pending_writes)
        return get_one_by_one(table, ids, count, rows);
    if (tli_table_is_direct(table)) return find_all(table, true, ids, count, NULL, rows);
    return find_all(table, false, ids, count, NULL, rows);
}

/* ---- The arrays ---- */

size_t tl_table_count(const tl_table *table) {
    return table ? table->head.count : 0;
}

const tl_id *tl_table_ids(const tl_table *table) {
    return table ? table->head.ids : NULL;
}

const void *tl_table_rows(const tl_table *table) {
    return table ? table->head.rows : NULL;
}

void *tl_table_rows_mut(tl_table *table) {
    if (!table) return NULL;
    if (table->head.lends && tl_private_table_lend(table, NULL) != TL_OK) return NULL;
    return table->head.rows;
}

// Calls on many ids, which ask for memory before they need it.
#include "table/table.h"

enum { LEAD = 24, RING = 64 };
_Static_assert(RING > 2 * LEAD, "a hash is kept until its id's last stage");

static size_t block_length(size_t left) {
    return left < TLI_BATCH ? left : TLI_BATCH;
}

TLI_INLINE uint64_t fetch_group(const tli_index *index, tl_id id) {
    const uint64_t hash = tli_index_hash(index, id);
    tli_prefetch(tli_index_home(index, hash));
    return hash;
}

TLI_INLINE void fetch_groups(const tl_table *table, const tl_id *ids, size_t count, uint64_t *hashes) {
    const tli_index index = table->index;
    for (size_t i = 0; i < count; i++)
        hashes[i] = fetch_group(&index, ids[i]);
}

// For a table that is not empty. Stores a row's number, or its address, according to which array is given.
// An id goes through three stages, `lead` ids apart, so that the hashing of some overlaps the waits of
// others.
TLI_INLINE size_t find_all(const tl_table *table, const tl_id *ids, size_t count, uint32_t *numbers,
                           const void **rows) {
    const tl_table local = *table; // stores to `rows` may alias the table's members, but not these
    const size_t lead = count < LEAD ? count : LEAD;
    size_t found = count;
    uint64_t hashes[RING] = {0};
    uint32_t likely[RING] = {0};
    for (size_t step = 0; step < count + 2 * lead; step++) {
        const size_t fetched = step - lead, done = fetched - lead;
        if (step < count) hashes[step % RING] = fetch_group(&local.index, ids[step]);
        if (fetched < count) likely[fetched % RING] = tli_table_fetch_row(&local, hashes[fetched % RING]);
        if (done >= count) continue;
        uint32_t number = likely[done % RING];
        if (TLI_UNLIKELY(!tl_id_equal(local.head.ids[number], ids[done]))) {
            const tli_place place = tli_table_find(table, ids[done], hashes[done % RING]);
            number = place.group ? (uint32_t)tli_row_at(place) : TLI_NO_NUMBER;
            found -= !place.group;
        }
        if (numbers) numbers[done] = number;
        if (rows) rows[done] = number == TLI_NO_NUMBER ? NULL : tli_table_row(&local, number);
    }
    return found;
}

void tli_table_find_many(const tl_table *table, const tl_id *ids, size_t count, uint32_t *numbers) {
    if (table->head.count) {
        (void)find_all(table, ids, count, numbers, NULL);
    } else {
        memset(numbers, 0xff, count * sizeof *numbers);
    }
}

size_t tl_table_get_many(const tl_table *table, const tl_id *ids, size_t count, const void **rows) {
    if (!count) return 0;
    if (!ids || !rows) return (void)TLI_FAIL_NULL(ids ? "rows" : "ids"), 0;
    if (table && table->head.count && !table->has_pending_writes)
        return find_all(table, ids, count, NULL, rows);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += (rows[i] = tl_table_get(table, ids[i])) != NULL;
    return found;
}

// Counting first keeps a batch of overwrites from moving the table.
tl_status tli_table_grow_for(tl_table *table, const tl_id *ids, size_t count) {
    if (count <= table->capacity - table->head.count) return TL_OK;
    size_t absent = count;
    for (size_t start = 0; start < count && table->head.count; start += TLI_BATCH) {
        const void *rows[TLI_BATCH];
        absent -= tl_table_get_many(table, ids + start, block_length(count - start), rows);
    }
    return tli_table_grow(table, absent, NULL);
}

// If `*array` is part of the table, which the batch is about to change, points it at a copy.
static tl_status detach(const tl_table *table, const void **array, size_t count, size_t size,
                        tli_scratch *copy) {
    if (!*array || !size || !tli_table_contains(table, *array)) return TL_OK;
    TLI_TRY(tli_scratch_new(table, count, size, copy));
    *array = memcpy(copy->data, *array, copy->size);
    return TL_OK;
}

static tl_status plain_put_many(tl_table *table, const tl_id *ids, size_t count, const unsigned char *rows) {
    TLI_TRY(tli_table_grow_for(table, ids, count));
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t length = block_length(count - start);
        uint64_t hashes[TLI_BATCH];
        fetch_groups(table, ids + start, length, hashes);
        for (size_t i = 0; i < length; i++) {
            const void *row = rows ? rows + (start + i) * table->size : table->defaults;
            const tli_place place = tli_table_find(table, ids[start + i], hashes[i]);
            if (place.group) {
                tli_copy(tli_table_row(table, tli_row_at(place)), row, table->size);
            } else {
                tli_table_append(table, ids[start + i], hashes[i], row);
            }
        }
    }
    return TL_OK;
}

tl_status tl_table_set_many(tl_table *table, const tl_id *ids, size_t count, const void *rows) {
    if (!table) return TLI_FAIL_NULL("table");
    if (!count) return TL_OK;
    if (!ids) return TLI_FAIL_NULL("ids");
    if (count > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': a batch of %zu rows is over the limit of %zu",
                        tli_table_label(table), count, TL_MAX_ROWS);
    if (rows && table->hooks.drop && !table->hooks.copy && tli_table_contains(table, rows))
        return tli_table_fail_shared(table);
    const void *keys = ids;
    tli_scratch ids_copy = {0}, rows_copy = {0};
    tl_status status = detach(table, &keys, count, sizeof *ids, &ids_copy);
    if (status == TL_OK) status = detach(table, &rows, count, table->size, &rows_copy);
    if (status == TL_OK)
        status = table->ops ? TLI_CALL_OP(table, put_many, table, keys, count, rows)
                            : plain_put_many(table, keys, count, rows);
    tli_scratch_free(table, ids_copy);
    tli_scratch_free(table, rows_copy);
    return status;
}

static tl_status plain_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    const size_t before = table->head.count;
    for (size_t start = 0; start < count && table->head.count; start += TLI_BATCH) {
        const size_t length = block_length(count - start);
        uint64_t hashes[TLI_BATCH];
        fetch_groups(table, ids + start, length, hashes);
        for (size_t i = 0; i < length; i++)
            (void)tli_table_fetch_row(table, hashes[i]);
        for (size_t i = 0; i < length; i++) {
            const tli_place place = tli_table_find(table, ids[start + i], hashes[i]);
            if (place.group) tli_table_erase(table, place);
        }
    }
    *removed = before - table->head.count;
    return TL_OK;
}

tl_status tl_table_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    size_t gone = 0;
    if (!table) return TLI_FAIL_NULL("table");
    if (!ids && count) return TLI_FAIL_NULL("ids");
    const void *keys = ids;
    tli_scratch copy = {0};
    tl_status status = count ? detach(table, &keys, count, sizeof *ids, &copy) : TL_OK;
    if (count && status == TL_OK)
        status = table->ops ? TLI_CALL_OP(table, remove_many, table, keys, count, &gone)
                            : plain_remove_many(table, keys, count, &gone);
    tli_scratch_free(table, copy);
    if (removed && (status == TL_OK || status == TL_ERR_UNSETTLED)) *removed = gone;
    return status;
}

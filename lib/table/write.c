// Writing to a table: setting and removing rows, one or many at a time. Each public call passes the write on
// to the table's ops if it has any, and otherwise carries it out.
//
// As in read.c, the common case of a call on one row is straight-line code, and the rest is a tail call.
#include "base/id.h"
#include "table/table.h"

// A table with no more rows than this is likely to be in the cache.
#define CACHED_ROWS ((size_t)1 << 17)

TLI_NOINLINE tl_status tli_finish_any_size(void *to, const void *from, size_t size) {
    tli_copy(to, from, size);
    return TL_OK;
}

/* ---- Setting one row ---- */

TLI_NOINLINE static tl_status put_slowly(tl_table *table, tl_id id, const void *row, bool overwrite) {
    TLI_ASSERT(!table->ops && row);
    const uint64_t hash = tli_table_hash(table, id);
    const tli_place place = tli_table_find(table, id, hash);
    if (place.group) {
        if (!overwrite) return tli_table_fail_present(table, id);
        tli_copy(tli_table_row(table, tli_row_at(place)), row, table->size);
        return TL_OK;
    }
    if (table->head.count == table->capacity) TLI_TRY(tli_table_grow(table, 1, &row));
    tli_table_append(table, id, hash, row);
    return TL_OK;
}

TLI_INLINE tl_status put_plainly(tl_table *table, tl_id id, const void *row, bool overwrite) {
    const uint64_t hash = tli_table_hash(table, id);
    const tli_tag tag = tli_tag_of(hash);
    tli_group *group = tli_index_home(&table->index, hash);
    // Tuned: if the home group is full, the wait for the next one overlaps the wait for this one.
    tli_prefetch(group + 1);
    const tli_slots matches = tli_group_match(group, tag);
    const tli_slots vacant = tli_group_vacant(group);
    // No entry passes a group that has a free slot, so if no tag matches there, the id is absent.
    if (TLI_LIKELY(!matches && vacant && !tli_table_append_is_slow(table))) {
        TLI_ASSERT(!group->passed);
        const size_t last = tli_table_push_id(table, id);
        tli_index_put(&table->index, group, tli_first_slot(vacant), tag, last);
        return tli_finish_with_copy(tli_table_row(table, last), row, table->size);
    }
    if (overwrite && matches) {
        const size_t likely = group->rows[tli_first_slot(matches)];
        if (tl_id_equal(table->head.ids[likely], id))
            return tli_finish_with_copy(tli_table_row(table, likely), row, table->size);
    }
    return put_slowly(table, id, row, overwrite);
}

// Functions of their own, so that a table with ops does not pay for saving the registers that these need.
TLI_NOINLINE static tl_status insert_plainly(tl_table *table, tl_id id, const void *row) {
    return put_plainly(table, id, row, false);
}

TLI_NOINLINE static tl_status set_plainly(tl_table *table, tl_id id, const void *row) {
    return put_plainly(table, id, row, true);
}

TLI_INLINE tl_status put_one(tl_table *table, tl_id id, const void *row, bool overwrite) {
    if (TLI_UNLIKELY(!row)) row = table->defaults;
    if (table->ops) return TLI_CALL_OP(table, put, table, id, row, overwrite);
    return overwrite ? set_plainly(table, id, row) : insert_plainly(table, id, row);
}

tl_status tl_table_insert(tl_table *table, tl_id id, const void *row) {
    if (TLI_UNLIKELY(!table)) return TLI_FAIL_NULL("table");
    return put_one(table, id, row, false);
}

tl_status tl_table_set(tl_table *table, tl_id id, const void *row) {
    if (TLI_UNLIKELY(!table)) return TLI_FAIL_NULL("table");
    return put_one(table, id, row, true);
}

tl_status tl_table_add(tl_table *table, const void *row, tl_id *id) {
    if (TLI_UNLIKELY(!table)) return TLI_FAIL_NULL("table");
    if (table->ops && table->ops->add) return table->ops->add(table, row, id);
    tli_result_ptr out = {.pointer = id};
    tli_result_track(&out, table);
    // Only a replay can give an id that is in use, so only then is it looked up.
    tl_id fresh;
    bool replayed;
    do {
        fresh = tli_id_new(&replayed);
    } while (replayed && tl_table_has(table, fresh));
    TLI_TRY(put_one(table, fresh, row, false));
    tli_result_write(&out, &fresh, sizeof fresh);
    return TL_OK;
}

tl_status tli_table_push(tl_table *table, tl_id id, const void *row) {
    TLI_ASSERT(!table->size || !tli_table_contains(table, row));
    if (table->head.count == table->capacity) TLI_TRY(tli_table_grow(table, 1, NULL));
    tli_table_append(table, id, tli_table_hash(table, id), row);
    return TL_OK;
}

/* ---- Removing one row ---- */

TLI_NOINLINE static tl_status take_slowly(tl_table *table, tl_id id, void *row) {
    TLI_ASSERT(!table->ops);
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (!place.group) return tli_table_fail_absent(table, id);
    if (row) tli_copy(row, tli_table_row(table, tli_row_at(place)), table->size);
    tli_table_erase(table, place);
    return TL_OK;
}

// Tuned. In a large table, comparing the id waits for memory, and the next call overlaps that wait only if
// few instructions lie in between. Stores that miss the cache would wait one after another. So this first
// prefetches all that it will write, and the index entry of a row that a later removal will move, and only
// then compares.
tl_status tl_table_remove(tl_table *table, tl_id id) {
    if (TLI_UNLIKELY(!table)) return TLI_FAIL_NULL("table");
    if (TLI_UNLIKELY(table->ops)) return TLI_CALL_OP(table, take, table, id, NULL);
    const uint64_t hash = tli_table_hash(table, id);
    tli_group *group = tli_index_home(&table->index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    if (TLI_UNLIKELY(!matches || group->passed)) return take_slowly(table, id, NULL);
    const size_t slot = tli_first_slot(matches);
    const size_t row = group->rows[slot];
    if (table->head.count > CACHED_ROWS) {
        tli_prefetch(table->head.ids + row);
        tli_prefetch(tli_table_row(table, row));
        tli_prefetch(table->index.entries + row);
        tli_prefetch(tli_index_entry(&table->index, table->head.count - 8));
    }
    if (TLI_UNLIKELY(!tl_id_equal(table->head.ids[row], id))) return take_slowly(table, id, NULL);
    // Tested this late, since any earlier it costs the function another register.
    if (TLI_UNLIKELY(tli_table_is_rehashing(table))) return take_slowly(table, id, NULL);
    const size_t last = tli_table_pop_id(table, row);
    // The entry is in its home group, and no other has passed that, so freeing its slot is enough.
    TLI_ASSERT(!(group->displaced >> slot & 1));
    group->tags[slot] = 0;
    return tli_finish_with_copy(tli_table_row(table, row), tli_table_row(table, last), table->size);
}

tl_status tl_table_take(tl_table *table, tl_id id, void *row) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->ops) return TLI_CALL_OP(table, take, table, id, row);
    return take_slowly(table, id, row);
}

void tli_table_delete(tl_table *table, tl_id id) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (place.group) tli_table_erase(table, place);
}

/* ---- Setting many rows. These work TLI_BATCH ids at a time, and prefetch for each batch first. ---- */

TLI_INLINE void prefetch_groups(const tl_table *table, const tl_id *ids, size_t count, uint64_t *hashes) {
    const tli_index index = table->index; // stores to `hashes` may alias the table's key, but not this copy
    for (size_t i = 0; i < count; i++)
        hashes[i] = tli_index_prefetch(&index, ids[i]);
}

// The absent ids are counted first, so that a call which only overwrites rows never moves the table.
tl_status tli_table_grow_for(tl_table *table, const tl_id *ids, size_t count) {
    TLI_ASSERT(!table->head.has_pending_writes); // or else a row that is only queued would count as present
    if (count <= table->capacity - table->head.count) return TL_OK;
    size_t absent = count;
    for (size_t start = 0; start < count && table->head.count; start += TLI_BATCH) {
        const void *rows[TLI_BATCH];
        absent -= tl_table_get_many(table, ids + start, tli_min(count - start, TLI_BATCH), rows);
    }
    return tli_table_grow(table, absent, NULL);
}

// An argument may point into the table that is about to change. If `*array` does, this points it at a copy,
// which the caller must free.
static tl_status copy_if_in_table(const tl_table *table, const void **array, size_t count, size_t size,
                                  tli_scratch *copy) {
    if (!*array || !size || !tli_table_contains(table, *array)) return TL_OK;
    TLI_TRY(tli_scratch_new(table, count, size, copy));
    *array = memcpy(copy->data, *array, copy->size);
    return TL_OK;
}

TLI_NOINLINE static tl_status put_batches(tl_table *table, const tl_id *ids, size_t count,
                                          const unsigned char *rows) {
    TLI_TRY(tli_table_grow_for(table, ids, count));
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t length = tli_min(count - start, TLI_BATCH);
        uint64_t hashes[TLI_BATCH];
        prefetch_groups(table, ids + start, length, hashes);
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

static tl_status dispatch_put_many(tl_table *table, const tl_id *ids, size_t count, const void *rows) {
    TLI_ASSERT(count > 0 && !tli_table_contains(table, ids));
    if (table->ops) return TLI_CALL_OP(table, put_many, table, ids, count, rows);
    return put_batches(table, ids, count, rows);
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
    const void *safe_ids = ids;
    tli_scratch ids_copy = {0}, rows_copy = {0};
    tl_status status = copy_if_in_table(table, &safe_ids, count, sizeof *ids, &ids_copy);
    if (status == TL_OK) status = copy_if_in_table(table, &rows, count, table->size, &rows_copy);
    if (status == TL_OK) status = dispatch_put_many(table, safe_ids, count, rows);
    tli_scratch_free(table, ids_copy);
    tli_scratch_free(table, rows_copy);
    return status;
}

/* ---- Removing many rows ---- */

TLI_NOINLINE static tl_status remove_batches(tl_table *table, const tl_id *ids, size_t count,
                                             size_t *removed) {
    const size_t before = table->head.count;
    for (size_t start = 0; start < count && table->head.count; start += TLI_BATCH) {
        const size_t length = tli_min(count - start, TLI_BATCH);
        uint64_t hashes[TLI_BATCH];
        prefetch_groups(table, ids + start, length, hashes);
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

static tl_status dispatch_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    TLI_ASSERT(count > 0 && !tli_table_contains(table, ids));
    if (table->ops) return TLI_CALL_OP(table, remove_many, table, ids, count, removed);
    return remove_batches(table, ids, count, removed);
}

tl_status tl_table_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    if (!table) return TLI_FAIL_NULL("table");
    if (!ids && count) return TLI_FAIL_NULL("ids");
    size_t gone = 0;
    tl_status status = TL_OK;
    if (count) {
        const void *safe_ids = ids;
        tli_scratch copy = {0};
        status = copy_if_in_table(table, &safe_ids, count, sizeof *ids, &copy);
        if (status == TL_OK) status = dispatch_remove_many(table, safe_ids, count, &gone);
        tli_scratch_free(table, copy);
    }
    if (removed && (status == TL_OK || status == TL_ERR_UNSETTLED)) *removed = gone;
    return status;
}

void tli_table_erase_in_order(tl_table *table, const tl_id *ids, size_t count) {
    tli_rehash_finish(table);
    // Remove the index entries, and find the first gap.
    size_t kept = table->head.count;
    for (size_t i = 0; i < count; i++) {
        const tli_place place = tli_table_locate(table, ids[i]);
        if (tli_row_at(place) < kept) kept = tli_row_at(place);
        tli_index_remove(&table->index, table->head.ids, place);
    }
    // Move down the rows that stay, which are those that the index still finds.
    for (size_t row = kept; row < table->head.count; row++) {
        if (!tli_table_stored(table, table->head.ids[row])) continue;
        table->head.ids[kept] = table->head.ids[row];
        tli_copy(tli_table_row(table, kept), tli_table_row(table, row), table->size);
        tli_index_renumber(&table->index, row, kept);
        kept++;
    }
    TLI_ASSERT(kept == table->head.count - count);
    table->head.count = kept;
    table->head.removals += count;
}

void tli_table_erase_all(tl_table *table) {
    if (tli_table_is_direct(table)) {
        tli_direct_clear(table);
    } else {
        tli_rehash_finish(table);
        tli_index_clear(&table->index, table->head.ids, table->head.count);
    }
    table->head.removals += table->head.count;
    table->head.count = 0;
}

tl_status tl_table_clear(tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->ops) return TLI_CALL_OP(table, clear, table);
    tli_table_erase_all(table);
    return TL_OK;
}

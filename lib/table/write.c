// Writing one row. As in read.c, the common case is straight-line code and the rest is a tail call.
#include "base/id.h"
#include "table/table.h"

#define CACHED_ROWS ((size_t)1 << 17) // a table of no more is likely to be in the cache

TLI_NOINLINE static tl_status put_slowly(tl_table *table, tl_id id, const void *row, bool overwrite) {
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

TLI_NOINLINE static tl_status put_otherwise(tl_table *table, tl_id id, const void *row, bool overwrite) {
    if (!row) row = table->defaults;
    return table->ops ? TLI_CALL_OP(table, put, table, id, row, overwrite)
                      : put_slowly(table, id, row, overwrite);
}

TLI_NOINLINE static tl_status finish_any_size(void *to, const void *from, size_t size) {
    tli_copy(to, from, size);
    return TL_OK;
}

// The last step of a write. Calling memmove() from the hot function itself would cost it a frame.
TLI_INLINE tl_status finish_with_copy(void *to, const void *from, size_t size) {
    if (TLI_UNLIKELY(size - 16 > 16)) return finish_any_size(to, from, size);
    tli_copy_ends(to, from, size, 16);
    return TL_OK;
}

TLI_INLINE tl_status put_one(tl_table *table, tl_id id, const void *row, bool overwrite) {
    if (TLI_UNLIKELY(table->ops || !row)) return put_otherwise(table, id, row, overwrite);
    const uint64_t hash = tli_table_hash(table, id);
    const tli_tag tag = tli_tag_of(hash);
    tli_group *group = tli_index_home(&table->index, hash);
    const tli_slots matches = tli_group_match(group, tag), vacant = tli_group_free(group);
    // No entry passes a group that has a free slot, so here the id is absent.
    if (TLI_LIKELY(!matches && vacant && table->head.count < table->capacity)) {
        const size_t last = tli_table_push_id(table, id);
        tli_index_put(&table->index, group, tli_first_slot(vacant), tag, last);
        return finish_with_copy(tli_table_row(table, last), row, table->size);
    }
    if (overwrite && matches) {
        const size_t first = group->rows[tli_first_slot(matches)];
        if (tl_id_equal(table->head.ids[first], id))
            return finish_with_copy(tli_table_row(table, first), row, table->size);
    }
    return put_slowly(table, id, row, overwrite);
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
    tl_id fresh;
    for (bool replayed = true; replayed; replayed = replayed && tl_table_has(table, fresh))
        fresh = tli_id_new(&replayed);
    TLI_TRY(put_one(table, fresh, row, false));
    tli_result_write(&out, &fresh, sizeof fresh);
    return TL_OK;
}

TLI_NOINLINE static tl_status take_slowly(tl_table *table, tl_id id, void *row) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (!place.group) return tli_table_fail_absent(table, id);
    if (row) tli_copy(row, tli_table_row(table, tli_row_at(place)), table->size);
    tli_table_erase(table, place);
    return TL_OK;
}

// In a large table the comparison of ids waits for memory, and the next call overlaps that wait only if few
// instructions lie between. Stores would wait one after another. So the comparison comes last, after asking
// for all that will be written, and for the entry of a row that a later removal will move.
tl_status tl_table_remove(tl_table *table, tl_id id) {
    if (TLI_UNLIKELY(!table)) return TLI_FAIL_NULL("table");
    if (TLI_UNLIKELY(table->ops)) return TLI_CALL_OP(table, take, table, id, NULL);
    const uint64_t hash = tli_table_hash(table, id);
    tli_group *group = tli_index_home(&table->index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    if (TLI_UNLIKELY(!matches || group->passed)) return take_slowly(table, id, NULL);
    const size_t slot = tli_first_slot(matches), row = group->rows[slot];
    if (table->head.count > CACHED_ROWS) {
        tli_prefetch(table->head.ids + row);
        tli_prefetch(tli_table_row(table, row));
        tli_prefetch(table->index.entries + row);
        tli_prefetch(tli_index_entry(&table->index, table->head.count - 8));
    }
    if (TLI_UNLIKELY(!tl_id_equal(table->head.ids[row], id))) return take_slowly(table, id, NULL);
    const size_t last = tli_table_pop_id(table, row);
    group->tags[slot] = 0; // the entry is in its home group, and none passes that
    return finish_with_copy(tli_table_row(table, row), tli_table_row(table, last), table->size);
}

tl_status tl_table_take(tl_table *table, tl_id id, void *row) {
    if (!table) return TLI_FAIL_NULL("table");
    return table->ops ? TLI_CALL_OP(table, take, table, id, row) : take_slowly(table, id, row);
}

tl_status tli_table_push(tl_table *table, tl_id id, const void *row) {
    if (table->head.count == table->capacity) TLI_TRY(tli_table_grow(table, 1, NULL));
    tli_table_append(table, id, tli_table_hash(table, id), row);
    return TL_OK;
}

void tli_table_delete(tl_table *table, tl_id id) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (place.group) tli_table_erase(table, place);
}

void tli_table_erase_all(tl_table *table) {
    tli_index_clear(&table->index, table->head.ids, table->head.count);
    table->head.removals += table->head.count;
    table->head.count = 0;
}

// A row that stays is one that the index still finds.
void tli_table_erase_in_order(tl_table *table, const tl_id *ids, size_t count) {
    size_t kept = table->head.count;
    for (size_t i = 0; i < count; i++) {
        const tli_place place = tli_table_locate(table, ids[i]);
        if (tli_row_at(place) < kept) kept = tli_row_at(place);
        tli_index_remove(&table->index, table->head.ids, place);
    }
    for (size_t row = kept; row < table->head.count; row++) {
        if (!tli_table_stored(table, table->head.ids[row])) continue;
        table->head.ids[kept] = table->head.ids[row];
        tli_copy(tli_table_row(table, kept), tli_table_row(table, row), table->size);
        tli_index_renumber(&table->index, row, kept++);
    }
    table->head.count = kept;
    table->head.removals += count;
}

tl_status tl_table_clear(tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->ops) return TLI_CALL_OP(table, clear, table);
    tli_table_erase_all(table);
    return TL_OK;
}

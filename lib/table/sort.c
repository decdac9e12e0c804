// Sorting a table: a stable merge sort of the row numbers, and then one pass that moves each row once.
#include "table/table.h"

typedef struct ordering {
    const tl_table *table;
    int (*compare)(const void *a, const void *b, void *ctx); // NULL: by id
    void *ctx;
} ordering;

static bool is_after(const ordering *by, uint32_t a, uint32_t b) {
    const tl_table *table = by->table;
    if (!by->compare) return tl_id_compare(table->head.ids[a], table->head.ids[b]) > 0;
    return by->compare(tli_table_row(table, a), tli_table_row(table, b), by->ctx) > 0;
}

// Merges two sorted runs of `from`, which meet at `middle`, into the same range of `to`.
static void merge_runs(const ordering *by, const uint32_t *from, size_t start, size_t middle, size_t end,
                       uint32_t *to) {
    TLI_ASSERT(start < middle && middle <= end);
    size_t left = start;
    size_t right = middle;
    size_t out = start;
    // Runs that are already in order are only copied.
    if (middle < end && is_after(by, from[middle - 1], from[middle])) {
        while (left < middle && right < end) {
            if (is_after(by, from[left], from[right])) {
                to[out] = from[right++];
            } else {
                to[out] = from[left++];
            }
            out++;
        }
    }
    memcpy(to + out, from + left, (middle - left) * sizeof *to);
    memcpy(to + right, from + right, (end - right) * sizeof *to);
}

// `work` has room for twice `count` numbers. Returns whichever half of it ends up with the row numbers in
// order. They are a permutation even if the comparator is inconsistent.
static uint32_t *sorted_numbers(const ordering *by, uint32_t *work, size_t count) {
    uint32_t *from = work;
    uint32_t *to = work + count;
    for (size_t row = 0; row < count; row++)
        from[row] = (uint32_t)row;
    for (size_t width = 1; width < count; width *= 2) {
        size_t start = 0;
        while (start < count) {
            const size_t middle = count - start < width ? count : start + width;
            const size_t end = count - middle < width ? count : middle + width;
            merge_runs(by, from, start, middle, end, to);
            start = end;
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

// Moves the old row `source[i]` to place i, one cycle of the permutation at a time. A place that is done is
// marked by setting `source[i]` to i. `held_row` is working space for one row.
static void permute(tl_table *table, uint32_t *source, void *held_row) {
    tl_id *ids = table->head.ids;
    for (size_t first = 0; first < table->head.count; first++) {
        if (source[first] == first) continue;
        const tl_id held_id = ids[first];
        tli_copy(held_row, tli_table_row(table, first), table->size);
        size_t at = first;
        while (source[at] != first) {
            const size_t next = source[at];
            TLI_ASSERT(next != at && next < table->head.count); // or else it is not a permutation
            ids[at] = ids[next];
            tli_copy(tli_table_row(table, at), tli_table_row(table, next), table->size);
            source[at] = (uint32_t)at;
            at = next;
        }
        ids[at] = held_id;
        tli_copy(tli_table_row(table, at), held_row, table->size);
        source[at] = (uint32_t)at;
    }
}

tl_status tl_table_sort(tl_table *table, int (*compare)(const void *a, const void *b, void *ctx), void *ctx) {
    if (!table) return TLI_FAIL_NULL("table");
    tl_status status = TL_OK;
    if (!tli_table_permit(table, TLI_SORT, &status)) return status;
    const size_t count = table->head.count;
    if (count < 2) return TL_OK;
    tli_scratch work; // two arrays of row numbers, then one row
    TLI_TRY(tli_scratch_new(table, 1, 2 * count * sizeof(uint32_t) + table->size, &work));

    // The comparator must not change the table.
    const tli_table_ops *ops = table->ops;
    table->ops = &tli_busy_ops;
    uint32_t *source = sorted_numbers(&(ordering){table, compare, ctx}, work.data, count);
    table->ops = ops;

    tli_rehash_finish(table);
    tli_index_clear(&table->index, table->head.ids, count);
    permute(table, source, (uint32_t *)work.data + 2 * count);
    tli_index_fill(&table->index, table->head.ids, count);
    tli_scratch_free(table, work);
    return TL_OK;
}

// Rebuilding the index of a large table a step at a time, so that no one write waits for all of it.
//
// When the table doubles, its old index stays in use, and takes the new rows in the third of its slots that
// are normally free. Every few writes, one step is taken on a *spare* index:
//
// 1. Clearing: its groups are zeroed, which also brings their pages in.
// 2. Filling: rows are added to it in order. When it has them all, the two indexes trade places.
// 3. Freeing: the pages of the old index, which is now the spare one, are given back.
//
// Look-ups never see the spare index. All its memory is allocated when the table doubles, so no step can
// fail. With these sizes, a table gains under 3% more rows before the trade.
#include "table/table.h"

#define WRITES_PER_STEP 64
#define BYTES_CLEARED_PER_STEP ((size_t)128 << 10)
#define ROWS_FILLED_PER_STEP 4096
#define BYTES_FREED_PER_STEP ((size_t)256 << 10)

static size_t entries_bytes(const tl_table *table) {
    return table->capacity * sizeof(uint32_t);
}

static tli_pages spare_groups(const tl_table *table) {
    const tli_index *spare = &table->rehash.spare;
    return (tli_pages){spare->groups, tli_index_bytes(spare), TLI_CACHE_LINE};
}

static tli_pages spare_entries(const tl_table *table) {
    return (tli_pages){table->rehash.spare.entries, entries_bytes(table), TLI_CACHE_LINE};
}

size_t tli_rehash_bytes(const tl_table *table) {
    if (!tli_table_is_rehashing(table)) return 0;
    return spare_groups(table).size + spare_entries(table).size;
}

/* ---- Starting and stopping ---- */

void tli_rehash_start(tl_table *table, tli_pages groups, tli_pages entries) {
    TLI_ASSERT(!tli_table_is_rehashing(table));
    TLI_ASSERT(groups.size == 2 * tli_index_bytes(&table->index) && entries.size == entries_bytes(table));
    const tli_index spare = {groups.data, groups.size - sizeof(tli_group), table->index.key, entries.data};
    table->rehash = (tli_rehash){.spare = spare};
    table->rehash_stage = TLI_REHASH_CLEARING;
    table->append_limit = table->head.count + WRITES_PER_STEP;
}

void tli_rehash_abandon(tl_table *table) {
    if (!tli_table_is_rehashing(table)) return;
    tli_pages_free(&table->block_allocator, spare_groups(table));
    tli_pages_free(&table->block_allocator, spare_entries(table));
    table->rehash = (tli_rehash){0};
    table->rehash_stage = TLI_REHASH_NONE;
}

/* ---- Steps ---- */

static void clear_some(tl_table *table) {
    tli_rehash *rehash = &table->rehash;
    const tli_pages groups = spare_groups(table);
    const size_t end = tli_min(rehash->bytes_done + BYTES_CLEARED_PER_STEP, groups.size);
    tli_pages_zero(&table->block_allocator, groups, rehash->bytes_done, end);
    rehash->bytes_done = end;
    if (end == groups.size) table->rehash_stage = TLI_REHASH_FILLING;
}

static void trade_indexes(tl_table *table) {
    const tli_index old = table->index;
    table->index = table->rehash.spare;
    table->rehash = (tli_rehash){.spare = old};
    table->rehash_stage = TLI_REHASH_FREEING;
    tli_table_set_pending(table, table->head.has_pending_writes); // so that look-ups start at the new groups
}

static void fill_some(tl_table *table) {
    tli_rehash *rehash = &table->rehash;
    const size_t first = rehash->rows_done;
    const size_t end = tli_min(first + ROWS_FILLED_PER_STEP, table->head.count);
    tli_pages_touch(&table->block_allocator, spare_entries(table), first * sizeof(uint32_t),
                    end * sizeof(uint32_t));
    tli_index_fill_range(&rehash->spare, table->head.ids, first, end);
    rehash->rows_done = end;
    if (end == table->head.count) trade_indexes(table);
}

static void free_some(tl_table *table) {
    const size_t start = table->rehash.bytes_done;
    const size_t end = start + BYTES_FREED_PER_STEP;
    TLI_ASSERT(spare_entries(table).size == spare_groups(table).size);
    if (end >= spare_groups(table).size) {
        tli_rehash_abandon(table);
        return;
    }
    tli_pages_discard(&table->block_allocator, spare_groups(table), start, end);
    tli_pages_discard(&table->block_allocator, spare_entries(table), start, end);
    table->rehash.bytes_done = end;
}

static void take_step(tl_table *table) {
    TLI_ASSERT(tli_table_is_rehashing(table));
    if (table->rehash_stage == TLI_REHASH_CLEARING) {
        clear_some(table);
    } else if (table->rehash_stage == TLI_REHASH_FILLING) {
        fill_some(table);
    } else {
        free_some(table);
    }
}

void tli_rehash_before_append(tl_table *table) {
    take_step(table);
    table->append_limit = tli_min(table->head.count + WRITES_PER_STEP, table->capacity);
}

void tli_rehash_finish(tl_table *table) {
    while (table->rehash_stage == TLI_REHASH_CLEARING || table->rehash_stage == TLI_REHASH_FILLING)
        take_step(table);
    tli_rehash_abandon(table);
}

/* ---- Moving rows. The spare index must go on holding exactly the first `rows_done` of them. ---- */

// To be called before another id takes the place `row`.
static void unlist_row(tl_table *table, size_t row) {
    tli_index *spare = &table->rehash.spare;
    if (row < table->rehash.rows_done)
        tli_index_remove(spare, table->head.ids, tli_index_place_of(spare, row));
}

// To be called afterwards.
static void relist_row(tl_table *table, size_t row) {
    tli_index *spare = &table->rehash.spare;
    if (row < table->rehash.rows_done) tli_index_add(spare, tli_index_hash(spare, table->head.ids[row]), row);
}

// Moves take steps too, so that they are not slowed for long in a table that has stopped growing.
static void count_move(tl_table *table) {
    tli_rehash *rehash = &table->rehash;
    rehash->moves++;
    if (rehash->moves % WRITES_PER_STEP == 0 || rehash->rows_done == table->head.count) take_step(table);
}

void tli_rehash_erase(tl_table *table, tli_place place) {
    TLI_ASSERT(table->rehash.rows_done < table->head.count); // so the last row is not in the spare index
    const size_t row = tli_row_at(place);
    unlist_row(table, row);
    tli_table_erase_plainly(table, place);
    relist_row(table, row);
    count_move(table);
}

void tli_rehash_swap(tl_table *table, size_t a, size_t b) {
    unlist_row(table, a);
    unlist_row(table, b);
    tli_index_swap(&table->index, a, b);
    tli_table_swap_content(table, a, b);
    relist_row(table, a);
    relist_row(table, b);
    count_move(table);
}

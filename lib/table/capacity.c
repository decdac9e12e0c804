// Growing and shrinking a table's storage.
#include "table/table.h"

// The blocks of a table: three arrays with an element for each row, and the groups of the index.
enum { IDS, ROWS, ENTRIES, GROUPS, BLOCKS };

typedef struct block {
    void *data; // NULL if the size is 0
    size_t size;
} block;

static size_t power_of_two_rows(size_t at_least) {
    size_t rows = TLI_ROWS_PER_GROUP;
    while (rows < at_least)
        rows *= 2;
    return rows;
}

static size_t block_size(const tl_table *table, int which, size_t rows) {
    const size_t per_row[] = {[IDS] = sizeof(tl_id), [ROWS] = table->size, [ENTRIES] = sizeof(uint32_t)};
    if (which != GROUPS) return rows * per_row[which];
    return rows ? power_of_two_rows(rows) / TLI_ROWS_PER_GROUP * sizeof(tli_group) : 0;
}

static size_t block_align(const tl_table *table, int which) {
    return which == ROWS ? table->align : TLI_CACHE_LINE;
}

static void get_blocks(const tl_table *table, block blocks[BLOCKS]) {
    void *const data[] = {table->head.ids, table->head.rows, table->index.entries, table->index.groups};
    for (int which = 0; which < BLOCKS; which++) {
        const size_t size = block_size(table, which, table->capacity);
        blocks[which] = (block){size ? data[which] : NULL, size};
    }
}

static void set_blocks(tl_table *table, const block blocks[BLOCKS], size_t capacity) {
    table->capacity = capacity;
    table->head.ids = blocks[IDS].data;
    table->head.rows = blocks[ROWS].data ? blocks[ROWS].data : table->defaults;
    table->index.entries = blocks[ENTRIES].data;
    table->index.groups = capacity ? blocks[GROUPS].data : (tli_group *)&tli_no_groups;
    table->index.mask = capacity ? blocks[GROUPS].size - sizeof(tli_group) : 0;
    tli_table_set_pending(table, table->has_pending_writes);
}

static void free_blocks(const tl_table *table, const block blocks[BLOCKS]) {
    for (int which = 0; which < BLOCKS; which++)
        tli_free(&table->allocator, blocks[which].data, blocks[which].size, block_align(table, which));
}

void tli_table_release(tl_table *table) {
    block blocks[BLOCKS];
    get_blocks(table, blocks);
    free_blocks(table, blocks);
    table->head.count = 0;
    set_blocks(table, (block[BLOCKS]){{0}}, 0);
}

static tl_status fail_too_many(const tl_table *table) {
    return TLI_FAIL(TL_ERR_LIMIT, "table '%s' cannot have more than %zu rows", tli_table_label(table),
                    TL_MAX_ROWS);
}

// Leaves the groups out if the present ones are of the right size.
static tl_status new_blocks(const tl_table *table, size_t capacity, block fresh[BLOCKS]) {
    if (capacity > TL_MAX_ROWS) return fail_too_many(table);
    if (!tli_array_fits(capacity, table->size) || !tli_array_fits(capacity, sizeof(tl_id)))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': %zu rows of %zu bytes overflow the address space",
                        tli_table_label(table), capacity, table->size);
    for (int which = 0; which < BLOCKS; which++) {
        const size_t size = block_size(table, which, capacity);
        if (!size || (which == GROUPS && size == tli_index_bytes(&table->index))) continue;
        void *(*alloc)(const tl_allocator *, size_t, size_t) = which == GROUPS ? tli_alloc_zeroed : tli_alloc;
        fresh[which] = (block){alloc(&table->allocator, size, block_align(table, which)), size};
        if (fresh[which].data) continue;
        free_blocks(table, fresh);
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for %zu rows of %zu bytes",
                        tli_table_label(table), capacity, table->size);
    }
    return TL_OK;
}

// Every new block is in hand before an old one is touched, so a failure leaves even the pointers good.
tl_status tli_table_resize(tl_table *table, size_t capacity) {
    if (capacity == table->capacity) return TL_OK;
    if (!capacity) return tli_table_release(table), TL_OK;
    block old[BLOCKS], fresh[BLOCKS] = {{0}};
    TLI_TRY(new_blocks(table, capacity, fresh));
    get_blocks(table, old);
    for (int which = 0; which < GROUPS; which++)
        tli_move(&table->allocator, fresh[which].data, fresh[which].size, old[which].data, old[which].size,
                 block_size(table, which, table->head.count), block_align(table, which));
    const bool rehash = fresh[GROUPS].data != NULL;
    if (rehash) {
        tli_free(&table->allocator, old[GROUPS].data, old[GROUPS].size, block_align(table, GROUPS));
    } else {
        fresh[GROUPS] = old[GROUPS];
    }
    set_blocks(table, fresh, capacity);
    if (rehash) tli_index_fill(&table->index, table->head.ids, table->head.count);
    return TL_OK;
}

tl_status tli_table_grow(tl_table *table, size_t more, const void **follow) {
    if (more <= table->capacity - table->head.count) return TL_OK;
    if (more > TL_MAX_ROWS - table->head.count) return fail_too_many(table);
    const uintptr_t pointer = follow ? (uintptr_t)*follow : 0;
    const size_t in_rows = pointer - (uintptr_t)table->head.rows,
                 in_ids = pointer - (uintptr_t)table->head.ids;
    const size_t count = table->head.count;
    TLI_TRY(tli_table_resize(table, power_of_two_rows(count + more)));
    if (!pointer) return TL_OK;
    if (in_rows < count * table->size) *follow = table->head.rows + in_rows;
    if (in_ids < count * sizeof(tl_id)) *follow = (const char *)table->head.ids + in_ids;
    return TL_OK;
}

tl_status tl_table_reserve(tl_table *table, size_t rows) {
    if (!table) return TLI_FAIL_NULL("table");
    if (rows <= table->capacity) return TL_OK;
    tl_status status = TL_OK;
    if (!tli_table_permit(table, TLI_RESERVE, &status)) return status;
    // A program that reserves a little more each time must not pay for a move each time.
    const bool small_step = rows / 2 < table->capacity && rows <= TL_MAX_ROWS;
    return tli_table_resize(table, small_step ? power_of_two_rows(rows) : rows);
}

tl_status tl_table_shrink(tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    tl_status status = TL_OK;
    if (!tli_table_permit(table, TLI_SHRINK, &status)) return status;
    return tli_table_resize(table, table->head.count);
}

tl_status tli_scratch_new(const tl_table *table, size_t count, size_t size, tli_scratch *scratch) {
    *scratch = (tli_scratch){NULL, 0};
    if (!count || !size) return TL_OK;
    if (!tli_array_fits(count, size))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': %zu items of %zu bytes overflow the address space",
                        tli_table_label(table), count, size);
    *scratch = (tli_scratch){tli_alloc(&table->allocator, count * size, table->align), count * size};
    if (scratch->data) return TL_OK;
    return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for %zu bytes of working space",
                    tli_table_label(table), count * size);
}

void tli_scratch_free(const tl_table *table, tli_scratch scratch) {
    tli_free(&table->allocator, scratch.data, scratch.size, table->align);
}

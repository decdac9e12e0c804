// *Direct* tables, which find a row through the hash index of their key table and an array.
//
// In a database the key table is "$entities". An entity with many rows is then hashed into one index instead
// of many, and the array, which takes 4 bytes for each key, never has to be rehashed. That suits a table in
// which a fair share of the keys have rows. Other tables keep a hash index, and a table changes its kind when
// it or its key table gets a new capacity.
//
// The array always covers the key table's capacity, so that a rollback, which gives entities other numbers,
// needs no memory. Whoever moves a row of the key table must move its element in each array.
#include "table/table.h"

// A table becomes direct when there are at most this many keys for each row, going by their capacities. It
// stays direct up to twice as many.
#define KEYS_PER_ROW 8

static tli_pages array_of(tli_direct direct) {
    return (tli_pages){direct.rows, direct.length * sizeof *direct.rows, TLI_CACHE_LINE};
}

static bool suits(const tl_table *table, size_t capacity, size_t keys) {
    const size_t keys_per_row = tli_table_is_direct(table) ? 2 * KEYS_PER_ROW : KEYS_PER_ROW;
    return keys > 0 && capacity > 0 && capacity >= keys / keys_per_row;
}

bool tli_direct_suits(const tl_table *table, size_t capacity, bool must_be_quick) {
    if (must_be_quick) return tli_table_is_direct(table);
    return table->keys && suits(table, capacity, table->keys->capacity);
}

void tli_direct_free(tl_table *table) {
    tli_pages_free(&table->block_allocator, array_of(table->direct));
    table->direct = (tli_direct){0};
}

// Gives the table an array of this length, with the elements that it had.
static tl_status resize_array(tl_table *table, size_t length) {
    TLI_ASSERT(length >= table->keys->capacity);
    if (length == table->direct.length) return TL_OK;
    const tli_pages old = array_of(table->direct);
    tli_pages fresh = array_of((tli_direct){NULL, length});
    fresh.data = tli_alloc(&table->block_allocator, fresh.size, fresh.align);
    if (!fresh.data)
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for an index of %zu entities",
                        tli_table_label(table), length);
    const size_t kept = tli_min(old.size, fresh.size);
    tli_move(&table->block_allocator, fresh.data, fresh.size, old.data, old.size, kept, old.align);
    if (!tli_pages_are_mapped(&table->block_allocator, fresh))
        memset((char *)fresh.data + kept, 0, fresh.size - kept);
    table->direct = (tli_direct){fresh.data, length};
    return TL_OK;
}

// Sets each row's element: with `present` to its number, and otherwise to none.
static void set_all(tl_table *table, bool present) {
    for (size_t start = 0; start < table->head.count; start += TLI_BATCH) {
        const size_t count = tli_min(table->head.count - start, TLI_BATCH);
        uint32_t keys[TLI_BATCH];
        tli_table_find_many(table->keys, table->head.ids + start, count, keys);
        for (size_t i = 0; i < count; i++)
            tli_direct_set(table, keys[i], present ? start + i : TLI_NO_NUMBER);
    }
}

void tli_direct_clear(tl_table *table) {
    set_all(table, false);
}

static tl_status use_array_of(tl_table *table, size_t length) {
    const bool was_direct = tli_table_is_direct(table);
    TLI_TRY(resize_array(table, length));
    if (was_direct) return TL_OK;
    tli_table_drop_hash(table);
    set_all(table, true);
    return TL_OK;
}

tl_status tli_table_use_direct(tl_table *table) {
    return use_array_of(table, table->keys->capacity);
}

tl_status tli_table_expect_keys(tl_table *table, size_t capacity) {
    const bool is_direct = tli_table_is_direct(table);
    const bool is_large = table->head.count >= TLI_LARGE_ROWS;
    const bool will_be_direct = is_large ? is_direct : suits(table, table->capacity, capacity);
    if (will_be_direct) return use_array_of(table, capacity);
    return is_direct ? tli_table_use_hash(table) : TL_OK;
}

void tli_direct_append_many(tl_table *table, const tl_id *ids, size_t first_key, size_t count,
                            const unsigned char *rows) {
    TLI_ASSERT(count <= table->capacity - table->head.count);
    for (size_t done = 0; done < count;) {
        if (tli_table_append_is_slow(table)) tli_table_prepare_append(table);
        const size_t first = table->head.count;
        const size_t length = tli_min(count - done, table->append_limit - first);
        memcpy(table->head.ids + first, ids + done, length * sizeof *ids);
        memcpy(tli_table_row(table, first), rows + done * table->size, length * table->size);
        for (size_t i = 0; i < length; i++)
            tli_direct_set(table, first_key + done + i, first + i);
        table->head.count += length;
        done += length;
    }
}

TLI_NOINLINE static uint32_t search_key(const tl_table *table, size_t row) {
    return (uint32_t)tli_row_at(tli_table_locate(table->keys, table->head.ids[row]));
}

// Tuned: the id is known to be in the key table, so a lone matching tag needs no comparison.
uint32_t tli_direct_key(const tl_table *table, size_t row) {
    const tl_table *keys = table->keys;
    const uint64_t hash = tli_table_hash(keys, table->head.ids[row]);
    const tli_group *group = tli_index_home(&keys->index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    if (TLI_UNLIKELY((matches & (matches - 1)) | (group->passed & tli_pass_bit(hash))))
        return search_key(table, row);
    TLI_ASSUME(matches);
    return group->rows[tli_first_slot(matches)];
}

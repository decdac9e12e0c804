// A table as a whole: its storage, and making and freeing it.
#include "table/table.h"

#include "base/id.h"

/* ---- The blocks of memory ---- */

// A table has four blocks: three arrays with an element for each row, and the groups of the index. While it
// is rehashing, the spare index has two more. A direct table has only the first two.
enum { IDS, ROWS, ENTRIES, GROUPS, SPARE_ENTRIES, BLOCKS };

// How many bytes of the widest array are brought in at a time, ahead of the appends that fill them.
#define BYTES_AHEAD ((size_t)16 << 10)

// The smallest power of two that is at least `at_least`, and at least one group's worth.
static size_t power_of_two_rows(size_t at_least) {
    TLI_ASSERT(at_least <= TL_MAX_ROWS);
    size_t rows = TLI_ROWS_PER_GROUP;
    while (rows < at_least)
        rows *= 2;
    return rows;
}

static size_t element_size(const tl_table *table, int which) {
    TLI_ASSERT(which != GROUPS);
    if (which == IDS) return sizeof(tl_id);
    return which == ROWS ? table->size : sizeof(uint32_t);
}

static size_t block_size(const tl_table *table, int which, size_t rows) {
    if (which != GROUPS) return rows * element_size(table, which);
    return rows ? power_of_two_rows(rows) / TLI_ROWS_PER_GROUP * sizeof(tli_group) : 0;
}

static tli_pages describe_block(const tl_table *table, int which, void *data, size_t size) {
    const size_t align = which == ROWS ? table->align : TLI_CACHE_LINE;
    return (tli_pages){size ? data : NULL, size, align};
}

// One of the four blocks that the table has now.
static tli_pages block_of(const tl_table *table, int which) {
    TLI_ASSERT(which <= GROUPS);
    if (which == GROUPS)
        return describe_block(table, which, table->index.groups, tli_index_bytes(&table->index));
    void *const arrays[] = {table->head.ids, table->head.rows, table->index.entries};
    const size_t size = arrays[which] ? block_size(table, which, table->capacity) : 0;
    return describe_block(table, which, arrays[which], size);
}

void tli_table_set_pending(tl_table *table, bool has_pending_writes) {
    table->head.has_pending_writes = has_pending_writes;
    table->lookup_groups = has_pending_writes || tli_table_is_direct(table) ? NULL : table->index.groups;
}

static void set_index(tl_table *table, tli_pages groups, tli_pages entries) {
    table->index.entries = entries.data;
    table->index.groups = groups.data ? groups.data : (tli_group *)&tli_no_groups;
    table->index.mask = groups.data ? groups.size - sizeof(tli_group) : 0;
    tli_table_set_pending(table, table->head.has_pending_writes); // so that look-ups start at the new groups
}

static void set_arrays(tl_table *table, const tli_pages blocks[BLOCKS], size_t capacity) {
    table->capacity = capacity;
    table->append_limit = table->head.count;
    table->head.ids = blocks[IDS].data;
    table->head.rows = blocks[ROWS].data ? blocks[ROWS].data : table->defaults;
}

static tl_status fail_too_many(const tl_table *table) {
    return TLI_FAIL(TL_ERR_LIMIT, "table '%s' cannot have more than %zu rows", tli_table_label(table),
                    TL_MAX_ROWS);
}

static void free_blocks(const tl_table *table, const tli_pages blocks[BLOCKS]) {
    for (int which = 0; which < BLOCKS; which++)
        tli_pages_free(&table->block_allocator, blocks[which]);
}

// Allocates the blocks from `first` to just before `end` for `capacity` rows, or none. `fresh` starts as
// zeros. The groups are left out if the present ones are of the right size.
static tl_status allocate_blocks(const tl_table *table, size_t capacity, int first, int end,
                                 tli_pages fresh[BLOCKS]) {
    if (capacity > TL_MAX_ROWS) return fail_too_many(table);
    if (!tli_array_fits(capacity, table->size) || !tli_array_fits(capacity, sizeof(tl_id)))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': %zu rows of %zu bytes overflow the address space",
                        tli_table_label(table), capacity, table->size);
    const size_t index_bytes = tli_index_bytes(&table->index);
    for (int which = first; which < end; which++) {
        const size_t size = block_size(table, which, capacity);
        if (!size || (which == GROUPS && size == index_bytes)) continue;
        fresh[which] = describe_block(table, which, NULL, size);
        fresh[which].data = tli_alloc(&table->block_allocator, size, fresh[which].align);
        if (fresh[which].data) continue;
        free_blocks(table, fresh);
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for %zu rows of %zu bytes",
                        tli_table_label(table), capacity, table->size);
    }
    return TL_OK;
}

/* ---- Growing and shrinking ---- */

void tli_table_drop_hash(tl_table *table) {
    tli_rehash_abandon(table);
    tli_pages_free(&table->block_allocator, block_of(table, ENTRIES));
    tli_pages_free(&table->block_allocator, block_of(table, GROUPS));
    set_index(table, (tli_pages){0}, (tli_pages){0});
}

void tli_table_release(tl_table *table) {
    tli_direct_free(table);
    tli_table_drop_hash(table);
    tli_pages_free(&table->block_allocator, block_of(table, IDS));
    tli_pages_free(&table->block_allocator, block_of(table, ROWS));
    table->head.count = 0;
    set_arrays(table, (tli_pages[BLOCKS]){{0}}, 0);
}

// Fills an index whose groups are newly allocated. Mapped groups are zeros already, and if the rows are few,
// most of their pages need not become resident yet.
static void build_index(tl_table *table) {
    const tli_pages groups = block_of(table, GROUPS);
    const bool is_sparse = table->head.count < tli_index_group_count(&table->index) / 64;
    if (!is_sparse || !tli_pages_are_mapped(&table->block_allocator, groups))
        tli_pages_zero(&table->block_allocator, groups, 0, groups.size);
    tli_index_fill(&table->index, table->head.ids, table->head.count);
}

tl_status tli_table_use_hash(tl_table *table) {
    TLI_ASSERT(tli_table_is_direct(table));
    tli_pages fresh[BLOCKS] = {{0}};
    TLI_TRY(allocate_blocks(table, table->capacity, ENTRIES, SPARE_ENTRIES, fresh));
    tli_direct_free(table);
    set_index(table, fresh[GROUPS], fresh[ENTRIES]);
    build_index(table);
    return TL_OK;
}

// Moves the arrays before `end` to their fresh blocks.
static void move_arrays(tl_table *table, const tli_pages fresh[BLOCKS], int end, size_t capacity) {
    for (int which = 0; which < end; which++) {
        const tli_pages old = block_of(table, which);
        const size_t used = old.data ? block_size(table, which, table->head.count) : 0;
        tli_move(&table->block_allocator, fresh[which].data, fresh[which].size, old.data, old.size, used,
                 old.align);
    }
    set_arrays(table, fresh, capacity);
}

static tl_status move_as_direct(tl_table *table, size_t capacity) {
    tli_pages fresh[BLOCKS] = {{0}};
    TLI_TRY(allocate_blocks(table, capacity, IDS, ENTRIES, fresh));
    const tl_status status = tli_table_use_direct(table);
    if (status == TL_OK) {
        move_arrays(table, fresh, ENTRIES, capacity);
    } else {
        free_blocks(table, fresh);
    }
    return status;
}

static tl_status move_as_hashed(tl_table *table, size_t capacity, bool must_be_quick) {
    const tli_pages old_groups = block_of(table, GROUPS);
    const bool takes_steps = must_be_quick && block_size(table, GROUPS, capacity) == 2 * old_groups.size;
    tli_pages fresh[BLOCKS] = {{0}};
    TLI_TRY(allocate_blocks(table, capacity, IDS, takes_steps ? BLOCKS : SPARE_ENTRIES, fresh));
    tli_direct_free(table);
    tli_rehash_abandon(table);
    move_arrays(table, fresh, GROUPS, capacity);
    // The entries of an index that is being replaced get too few more rows to be worth a huge page.
    tli_pages_choose_size(&table->block_allocator, fresh[ENTRIES], !takes_steps);

    if (fresh[GROUPS].data && !takes_steps) {
        tli_pages_free(&table->block_allocator, old_groups);
        set_index(table, fresh[GROUPS], fresh[ENTRIES]);
        build_index(table);
        return TL_OK;
    }
    set_index(table, old_groups, fresh[ENTRIES]);
    if (takes_steps) tli_rehash_start(table, fresh[GROUPS], fresh[SPARE_ENTRIES]);
    return TL_OK;
}

// Every new block is allocated before an old one is touched, so a failure leaves even pointers into the table
// valid.
static tl_status move_to_new_blocks(tl_table *table, size_t capacity, bool must_be_quick) {
    if (tli_direct_suits(table, capacity, must_be_quick)) return move_as_direct(table, capacity);
    return move_as_hashed(table, capacity, must_be_quick);
}

tl_status tli_table_resize(tl_table *table, size_t capacity) {
    TLI_ASSERT(capacity >= table->head.count);
    if (capacity == table->capacity) return TL_OK;
    if (capacity) return move_to_new_blocks(table, capacity, false);
    tli_table_release(table);
    return TL_OK;
}

// Each array looks further ahead than the one before, so that no one append waits for a huge page of each.
static void touch_array(tl_table *table, int which) {
    const size_t count = table->head.count;
    const size_t ahead = (table->append_limit - count) * (size_t)(which + 1);
    const size_t end = count + tli_min(ahead, table->capacity - count);
    tli_pages_touch(&table->block_allocator, block_of(table, which), block_size(table, which, count),
                    block_size(table, which, end));
}

// Brings in the pages for the next rows. The steps of a rehash set their own limit.
static void touch_next_rows(tl_table *table) {
    const size_t widest = tli_max(table->size, sizeof(tl_id));
    if (!tli_table_is_rehashing(table))
        table->append_limit = tli_min(table->head.count + tli_max(BYTES_AHEAD / widest, 1), table->capacity);
    const int end = tli_table_is_direct(table) ? ENTRIES : GROUPS;
    for (int which = 0; which < end; which++)
        touch_array(table, which);
}

TLI_NOINLINE void tli_table_prepare_append(tl_table *table) {
    TLI_ASSERT(table->head.count < table->capacity);
    if (tli_table_is_rehashing(table)) {
        tli_rehash_before_append(table);
        touch_next_rows(table);
    } else if (tli_pages_are_mapped(&table->block_allocator, block_of(table, IDS)) ||
               tli_pages_are_mapped(&table->block_allocator, block_of(table, ROWS))) {
        touch_next_rows(table);
    } else {
        table->append_limit = table->capacity;
    }
}

size_t tli_table_grown_capacity(const tl_table *table, size_t more) {
    TLI_ASSERT(more > table->capacity - table->head.count && more <= TL_MAX_ROWS - table->head.count);
    return power_of_two_rows(table->head.count + more);
}

tl_status tli_table_grow(tl_table *table, size_t more, const void **follow) {
    TLI_ASSERT(table->head.count <= table->capacity);
    if (more <= table->capacity - table->head.count) return TL_OK;
    if (more > TL_MAX_ROWS - table->head.count) return fail_too_many(table);
    // If the pointer is outside an array, its offset in that array is too large, or wraps round to be so.
    const uintptr_t pointer = follow ? (uintptr_t)*follow : 0;
    const size_t offset_in_rows = pointer - (uintptr_t)table->head.rows;
    const size_t offset_in_ids = pointer - (uintptr_t)table->head.ids;
    const size_t count = table->head.count;
    const bool must_be_quick = count >= TLI_LARGE_ROWS && more <= count;
    TLI_TRY(move_to_new_blocks(table, tli_table_grown_capacity(table, more), must_be_quick));
    if (!pointer) return TL_OK;
    if (offset_in_rows < count * table->size) *follow = table->head.rows + offset_in_rows;
    if (offset_in_ids < count * sizeof(tl_id)) *follow = (const char *)table->head.ids + offset_in_ids;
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

/* ---- Working space ---- */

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

/* ---- Making, copying and freeing ---- */

// The struct and its name share one block.
static size_t header_bytes(const char *name) {
    return sizeof(tl_table) + strlen(name) + 1;
}

static bool has_hooks(const tl_row_hooks *hooks) {
    return hooks->drop || hooks->copy;
}

// The size of the block at `table->defaults`.
static size_t defaults_bytes(const tl_table *table) {
    if (!table->size) return 1; // a tag that is present reads as a pointer to this block
    if (!has_hooks(&table->hooks)) return table->size;
    return table->size * (table->keeps_taken ? 3 : 2);
}

static tl_status check_desc(const tl_table_desc *desc, const char *label) {
    if (desc->align && !tli_is_power_of_two(desc->align))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': align %zu is not a power of two", label, desc->align);
    if (desc->align > TL_MAX_ALIGN)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': align %zu is over the limit of %d", label, desc->align,
                        TL_MAX_ALIGN);
    if (desc->align && desc->size % desc->align)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': size %zu is not a multiple of align %zu", label, desc->size,
                        desc->align);
    if (!tli_array_fits(2, desc->size))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': size %zu is too large for a row", label, desc->size);
    if (!desc->size && has_hooks(&desc->hooks))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': hooks need rows, but size is 0", label);
    return TL_OK;
}

static void free_header_and_defaults(tl_table *table) {
    TLI_ASSERT(table->capacity == 0);
    const tl_allocator allocator = table->allocator;
    tli_free(&allocator, table->defaults, defaults_bytes(table), table->align);
    tli_free(&allocator, table, header_bytes((const char *)(table + 1)), TLI_CACHE_LINE);
}

static tl_status set_defaults(tl_table *table, const void *defaults) {
    table->defaults = tli_alloc_zeroed(&table->allocator, defaults_bytes(table), table->align);
    table->head.rows = table->defaults;
    if (!table->defaults)
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for a row of %zu bytes", tli_table_label(table),
                        table->size);
    if (defaults) return tli_table_copy_row(table, table->defaults, defaults);
    if (!table->hooks.copy) return TL_OK;
    // Zeros go through the copy hook too, so that every row that the drop hook gets is one that the copy hook
    // made.
    const unsigned char *zeros = table->defaults + table->size;
    return tli_table_copy_row(table, table->defaults, zeros);
}

tl_table *tli_table_new(const tl_table_desc *desc, struct tli_schema *schema) {
    const char *name = desc->name ? desc->name : "";
    const char *label = *name ? name : "(unnamed)";
    if (check_desc(desc, label) != TL_OK) return NULL;
    tl_table *table = tli_alloc(&desc->allocator, header_bytes(name), TLI_CACHE_LINE);
    if (!table) {
        tli_set_error(TL_ERR_NOMEM, "no memory for table '%s'", label);
        return NULL;
    }
    char *own_name = (char *)(table + 1);
    memcpy(own_name, name, strlen(name) + 1);
    *table = (tl_table){
        .head = {.layout = 1, .row_size = desc->size},
        .size = desc->size,
        .index = {.groups = (tli_group *)&tli_no_groups, .key = tli_hash_key_of(tli_hash_seed())},
        .ops = has_hooks(&desc->hooks) ? &tli_hook_ops : NULL,
        .align = desc->align > TLI_CACHE_LINE ? desc->align : TLI_CACHE_LINE,
        .name = own_name,
        .allocator = desc->allocator,
        .block_allocator = desc->allocator,
        .hooks = desc->hooks,
        .schema = schema,
        .keeps_taken = schema && desc->hooks.ctx == schema,
        .transient = desc->transient,
    };
    TLI_ASSERT(!table->keeps_taken || has_hooks(&table->hooks));
    tli_table_set_pending(table, false);
    if (set_defaults(table, desc->defaults) == TL_OK) return table;
    free_header_and_defaults(table);
    return NULL;
}

void tli_table_free(tl_table *table) {
    TLI_ASSERT(table->ops != &tli_busy_ops);
    if (table->keeps_taken) tli_table_drop_rows(table, tli_table_taken(table), 1);
    tli_table_drop_rows(table, table->head.rows, table->head.count);
    // Without a copy hook, the defaults own nothing.
    if (table->hooks.copy) tli_table_drop_rows(table, table->defaults, 1);
    tli_table_release(table);
    free_header_and_defaults(table);
}

tl_status tli_table_copy_content(tl_table *to, const tl_table *from) {
    TLI_ASSERT(to->head.count == 0 && to->size == from->size);
    const size_t count = from->head.count;
    if (!count) return TL_OK;
    TLI_TRY(tli_table_resize(to, count));
    if (from->hooks.copy) {
        for (size_t row = 0; row < count; row++) {
            TLI_TRY(tli_table_copy_row(to, tli_table_row(to, row), tli_table_row(from, row)));
            to->head.count++; // so that after a failure, freeing `to` drops just the copies that were made
        }
    } else {
        memcpy(to->head.rows, from->head.rows, count * from->size);
    }
    memcpy(to->head.ids, from->head.ids, count * sizeof(tl_id));
    to->head.count = count;
    tli_index_fill(&to->index, to->head.ids, count);
    return TL_OK;
}

/* ---- Inspection ---- */

const char *tl_table_name(const tl_table *table) {
    return table ? table->name : "";
}

size_t tl_table_row_size(const tl_table *table) {
    return table ? table->size : 0;
}

tl_table *tl_private_table_of_size(tl_table *table, size_t size, const char *type) {
    if (!table || table->size == size) return table;
    tli_set_error(TL_ERR_ARG, "table '%s' has rows of %zu bytes, but those of %s have %zu",
                  tli_table_label(table), table->size, type, size);
    return NULL;
}

void tl_private_table_outdated(const tl_table *table) {
    tli_set_error(
        TL_ERR_ARG,
        "table '%s': the layout of its rows has changed since this typed handle was made; make a new "
        "one with NAME_from(), for the new struct",
        tli_table_label(table));
}

tl_memory tl_table_memory(const tl_table *table) {
    if (!table) return (tl_memory){0};
    tl_memory memory = {
        .rows = table->head.count * table->size,
        .ids = table->head.count * sizeof(tl_id),
        .spare = (table->capacity - table->head.count) * (table->size + sizeof(tl_id)),
        .index = tli_index_bytes(&table->index) + block_of(table, ENTRIES).size +
                 table->direct.length * sizeof(uint32_t) + tli_rehash_bytes(table) +
                 header_bytes((const char *)(table + 1)) + defaults_bytes(table),
        .capacity = table->capacity,
    };
    memory.total = memory.rows + memory.ids + memory.spare + memory.index;
    return memory;
}

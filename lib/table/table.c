// A table as a whole: its storage, making and freeing it, and its integrity check.
#include "table/table.h"

#include "base/id.h"

/* ---- The blocks of memory ---- */

// A table has four blocks: three arrays with an element for each row, and the groups of the index. While it
// is rehashing, the spare index has two more.
enum { IDS, ROWS, ENTRIES, GROUPS, SPARE_ENTRIES, BLOCKS };

// A table with fewer rows than this rebuilds its index at once.
#define LEAST_ROWS_TO_REHASH_IN_STEPS ((size_t)1 << 16)

// How many bytes of the widest array are brought in at a time, ahead of the appends that fill them.
#define BYTES_AHEAD ((size_t)64 << 10)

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
    return describe_block(table, which, arrays[which], block_size(table, which, table->capacity));
}

void tli_table_set_pending(tl_table *table, bool has_pending_writes) {
    // No tag matches here and every pass bit is set, so a guess is always unsure.
    static _Alignas(TLI_CACHE_LINE) const tli_group all_passed = {.passed = UINT16_MAX};
    table->head.has_pending_writes = has_pending_writes;
    table->lookup_groups = has_pending_writes ? (tli_group *)&all_passed : table->index.groups;
    table->lookup_mask = has_pending_writes ? 0 : table->index.mask;
}

static void set_blocks(tl_table *table, const tli_pages blocks[BLOCKS], size_t capacity) {
    table->capacity = capacity;
    table->append_limit = table->head.count;
    table->head.ids = blocks[IDS].data;
    table->head.rows = blocks[ROWS].data ? blocks[ROWS].data : table->defaults;
    table->index.entries = blocks[ENTRIES].data;
    table->index.groups = capacity ? blocks[GROUPS].data : (tli_group *)&tli_no_groups;
    table->index.mask = capacity ? blocks[GROUPS].size - sizeof(tli_group) : 0;
    tli_table_set_pending(table, table->head.has_pending_writes); // so that look-ups start at the new groups
}

static tl_status fail_too_many(const tl_table *table) {
    return TLI_FAIL(TL_ERR_LIMIT, "table '%s' cannot have more than %zu rows", tli_table_label(table),
                    TL_MAX_ROWS);
}

// Allocates all the blocks for `capacity` rows, or none. `fresh` starts as zeros. The groups are left out if
// the present ones are of the right size, and the spare entries unless the index is to be rebuilt in steps.
static tl_status allocate_blocks(const tl_table *table, size_t capacity, bool may_take_steps,
                                 tli_pages fresh[BLOCKS]) {
    if (capacity > TL_MAX_ROWS) return fail_too_many(table);
    if (!tli_array_fits(capacity, table->size) || !tli_array_fits(capacity, sizeof(tl_id)))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': %zu rows of %zu bytes overflow the address space",
                        tli_table_label(table), capacity, table->size);
    const size_t index_bytes = tli_index_bytes(&table->index);
    const bool takes_steps = may_take_steps && block_size(table, GROUPS, capacity) == 2 * index_bytes;
    for (int which = 0; which < BLOCKS; which++) {
        const size_t size = block_size(table, which, capacity);
        if (!size || (which == GROUPS && size == index_bytes)) continue;
        if (which == SPARE_ENTRIES && !takes_steps) continue;
        fresh[which] = describe_block(table, which, NULL, size);
        fresh[which].data = tli_alloc(&table->allocator, size, fresh[which].align);
        if (fresh[which].data) continue;
        for (int made = 0; made < which; made++)
            tli_pages_free(&table->allocator, fresh[made]);
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for %zu rows of %zu bytes",
                        tli_table_label(table), capacity, table->size);
    }
    return TL_OK;
}

/* ---- Growing and shrinking ---- */

void tli_table_release(tl_table *table) {
    tli_rehash_abandon(table);
    for (int which = 0; which <= GROUPS; which++)
        tli_pages_free(&table->allocator, block_of(table, which));
    table->head.count = 0;
    set_blocks(table, (tli_pages[BLOCKS]){{0}}, 0);
}

// Fills an index whose groups are newly allocated. Mapped groups are zeros already, and if the rows are few,
// most of their pages need not become resident yet.
static void build_index(tl_table *table) {
    const tli_pages groups = block_of(table, GROUPS);
    const bool is_sparse = table->head.count < tli_index_group_count(&table->index) / 64;
    if (!is_sparse || !tli_pages_are_mapped(&table->allocator, groups))
        tli_pages_zero(&table->allocator, groups, 0, groups.size);
    tli_index_fill(&table->index, table->head.ids, table->head.count);
}

// Every new block is allocated before an old one is touched, so a failure leaves even pointers into the table
// valid.
static tl_status move_to_new_blocks(tl_table *table, size_t capacity, bool may_take_steps) {
    tli_pages fresh[BLOCKS] = {{0}};
    TLI_TRY(allocate_blocks(table, capacity, may_take_steps, fresh));
    tli_rehash_abandon(table);
    for (int which = 0; which < GROUPS; which++) {
        const tli_pages old = block_of(table, which);
        tli_move(&table->allocator, fresh[which].data, fresh[which].size, old.data, old.size,
                 block_size(table, which, table->head.count), old.align);
    }
    // The entries of an index that is being replaced get too few more rows to be worth a huge page.
    tli_pages_choose_size(&table->allocator, fresh[ENTRIES], fresh[SPARE_ENTRIES].data == NULL);

    const tli_pages new_groups = fresh[GROUPS];
    if (new_groups.data && !fresh[SPARE_ENTRIES].data) {
        tli_pages_free(&table->allocator, block_of(table, GROUPS));
        set_blocks(table, fresh, capacity);
        build_index(table);
        return TL_OK;
    }
    fresh[GROUPS] = block_of(table, GROUPS);
    set_blocks(table, fresh, capacity);
    if (new_groups.data) tli_rehash_start(table, new_groups, fresh[SPARE_ENTRIES]);
    return TL_OK;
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
    tli_pages_touch(&table->allocator, block_of(table, which), block_size(table, which, count),
                    block_size(table, which, end));
}

// Brings in the pages for the next rows. The steps of a rehash set their own limit.
static void touch_next_rows(tl_table *table) {
    const size_t widest = tli_max(table->size, sizeof(tl_id));
    if (!tli_table_is_rehashing(table))
        table->append_limit = tli_min(table->head.count + tli_max(BYTES_AHEAD / widest, 1), table->capacity);
    for (int which = 0; which < GROUPS; which++)
        touch_array(table, which);
}

TLI_NOINLINE void tli_table_prepare_append(tl_table *table) {
    TLI_ASSERT(table->head.count < table->capacity);
    if (tli_table_is_rehashing(table)) {
        tli_rehash_before_append(table);
        touch_next_rows(table);
    } else if (tli_pages_are_mapped(&table->allocator, block_of(table, IDS)) ||
               tli_pages_are_mapped(&table->allocator, block_of(table, ROWS))) {
        touch_next_rows(table);
    } else {
        table->append_limit = table->capacity;
    }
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
    const bool may_take_steps = count >= LEAST_ROWS_TO_REHASH_IN_STEPS && more <= count;
    TLI_TRY(move_to_new_blocks(table, power_of_two_rows(count + more), may_take_steps));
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
    tli_free(&allocator, table, header_bytes(table->name), TLI_CACHE_LINE);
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
        .head = {.row_size = desc->size},
        .size = desc->size,
        .index = {.groups = (tli_group *)&tli_no_groups, .key = tli_hash_key_of(tli_hash_seed())},
        .ops = has_hooks(&desc->hooks) ? &tli_hook_ops : NULL,
        .align = desc->align > TLI_CACHE_LINE ? desc->align : TLI_CACHE_LINE,
        .name = own_name,
        .allocator = desc->allocator,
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

tl_memory tl_table_memory(const tl_table *table) {
    if (!table) return (tl_memory){0};
    tl_memory memory = {
        .rows = table->head.count * table->size,
        .ids = table->head.count * sizeof(tl_id),
        .spare = (table->capacity - table->head.count) * (table->size + sizeof(tl_id)),
        .index = tli_index_bytes(&table->index) + table->capacity * sizeof(uint32_t) +
                 tli_rehash_bytes(table) + header_bytes(table->name) + defaults_bytes(table),
        .capacity = table->capacity,
    };
    memory.total = memory.rows + memory.ids + memory.spare + memory.index;
    return memory;
}

/* ---- The integrity check ---- */

static tl_status fail_damaged(const tl_table *table, const char *what, size_t number, const char *fault) {
    return TLI_FAIL(TL_ERR_FORMAT, "table '%s' is damaged: %s %zu %s", tli_table_label(table), what, number,
                    fault);
}

// Checks what a search relies on to stay in bounds and to end, so this must come before any search.
static tl_status check_groups(const tl_table *table, const tli_index *index, size_t rows) {
    size_t entries = 0;
    for (size_t number = 0; number < tli_index_group_count(index); number++) {
        const tli_group *group = &index->groups[number];
        unsigned displaced = 0;
        for (unsigned slot = 0; slot < TLI_SLOTS; slot++) {
            if (!group->tags[slot]) continue;
            if (group->rows[slot] >= rows)
                return fail_damaged(table, "index group", number, "refers to a row past the end");
            const uint64_t hash = tli_index_hash(index, table->head.ids[group->rows[slot]]);
            if (tli_index_home(index, hash) != group) displaced |= 1U << slot;
            entries++;
        }
        if (displaced != group->displaced)
            return fail_damaged(table, "index group", number, "holds an entry that does not belong there");
        if (group->passed && tli_group_vacant(group))
            return fail_damaged(table, "index group", number, "is passed although it has room");
    }
    if (entries != rows) return fail_damaged(table, "its index has", entries, "entries, not one a row");
    return TL_OK;
}

// Checks that an index holds exactly the first `rows` rows.
static tl_status check_index(const tl_table *table, const tli_index *index, size_t rows) {
    TLI_TRY(check_groups(table, index, rows));
    for (size_t row = 0; row < rows; row++) {
        const tl_id id = table->head.ids[row];
        const tli_place place = tli_index_find(index, table->head.ids, id, tli_index_hash(index, id));
        if (!place.group || tli_row_at(place) != row)
            return fail_damaged(table, "row", row, "is not found by its id");
        if (tli_index_entry(index, row) != &place.group->rows[place.slot])
            return fail_damaged(table, "row", row, "does not know its place in the index");
    }
    return TL_OK;
}

tl_status tl_table_check(const tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->head.count > table->capacity)
        return fail_damaged(table, "count", table->head.count, "is over capacity");
    const bool is_filling = table->rehash_stage == TLI_REHASH_FILLING;
    const bool awaits_spare = is_filling || table->rehash_stage == TLI_REHASH_CLEARING;
    const tli_index *largest = awaits_spare ? &table->rehash.spare : &table->index;
    if (table->capacity > tli_index_group_count(largest) * TLI_ROWS_PER_GROUP)
        return fail_damaged(table, "capacity", table->capacity, "is more than the index holds");
    TLI_TRY(check_index(table, &table->index, table->head.count));
    if (is_filling) return check_index(table, &table->rehash.spare, table->rehash.rows_done);
    return TL_OK;
}

// The inside of a table, and the raw operations that every kind of table is built from.
//
// A table is a dense array of rows, a parallel array of ids, and a hash index from id to row number. The raw
// operations, `tli_table_*`, act on those directly: they check no arguments, and do not go through the
// table's ops.
//
// A table whose ids are all in another, its *key table*, may do without a hash index; see direct.c.
#ifndef TLI_TABLE_H
#define TLI_TABLE_H

#include <taula/typed.h>

#include "base/error.h"
#include "base/memory.h"
#include "table/index.h"

/* ---- Table ops ---- */

// The public calls that reserve, shrink, sort or free a table. They write no rows, so the ops only allow or
// refuse them.
typedef enum tli_upkeep { TLI_RESERVE, TLI_SHRINK, TLI_SORT, TLI_FREE } tli_upkeep;

// The one way to change what a table's public calls do. Row hooks use it, and so does the database.
//
// A table that has ops checks the arguments of each public write, and passes it on to them. They carry it out
// with the raw operations. A table without ops pays for this with a single test. Where an op is NULL,
// `refuse` is called in its place, unless the op is marked as optional.
typedef struct tli_table_ops {
    // A set, or with `overwrite` false an insert. `row` is never NULL.
    tl_status (*put)(tl_table *table, tl_id id, const void *row, bool overwrite);
    // Optional. Without it, an add is a `put` under a new id.
    tl_status (*add)(tl_table *table, const void *row, tl_id *id);
    tl_status (*put_many)(tl_table *table, const tl_id *ids, size_t count, const void *rows);
    // A take, or with a NULL `row` a removal.
    tl_status (*take)(tl_table *table, tl_id id, void *row);
    tl_status (*remove_many)(tl_table *table, const tl_id *ids, size_t count, size_t *removed);
    tl_status (*clear)(tl_table *table);
    tl_status (*set_fields)(tl_table *table, const tl_table_desc *desc);
    // Returns whether the table is to carry the call out. If not, the call returns `*status`.
    bool (*permit)(tl_table *table, tli_upkeep upkeep, tl_status *status);
    // Sets an error, and returns its status.
    tl_status (*refuse)(const tl_table *table);
    // Called if `head.lends` is set, before `row` is handed out for writing. NULL stands for every row.
    tl_status (*lend)(tl_table *table, const void *row);
    // Optional. Called before a stored row is read as the starting point of a write. Anything that was
    // written to it through a pointer must by then have been accepted or put back. `*is_owned` is set if its
    // text and lists are sure to be the table's own.
    tl_status (*settle)(tl_table *table, tl_id id, bool *is_owned);
    // Called while `has_pending_writes` is set. Returns what a look-up of `id` is to give. `stored` is the
    // row that the table itself has, or NULL.
    const void *(*look_up)(const tl_table *table, tl_id id, const void *stored);
} tli_table_ops;

// Calls one of a table's ops, or `refuse` if that one is NULL.
#define TLI_CALL_OP(table, op, ...)                                                                          \
    ((table)->ops->op ? (table)->ops->op(__VA_ARGS__) : (table)->ops->refuse(table))

// The ops of a standalone table that has drop or copy hooks.
extern const tli_table_ops tli_hook_ops;

// Ops that refuse everything with TL_ERR_BUSY. A table has these while one of its hooks, or a comparator, is
// running.
extern const tli_table_ops tli_busy_ops;

/* ---- The table ---- */

// A large table rebuilds its index a step at a time. rehash.c explains the stages.
typedef enum tli_rehash_stage {
    TLI_REHASH_NONE,
    TLI_REHASH_CLEARING,
    TLI_REHASH_FILLING,
    TLI_REHASH_FREEING
} tli_rehash_stage;

typedef struct tli_rehash {
    tli_index spare;
    size_t bytes_done; // how many of its bytes have been cleared, or freed
    size_t rows_done;  // how many of the first rows it holds
    size_t moves;      // counts removals and swaps
} tli_rehash;

// For each *key*, which is a row number in the key table: 1 more than the number of the row with that id
// here, or 0 if there is none.
typedef struct tli_direct {
    uint32_t *rows; // NULL if the table has a hash index
    size_t length;  // at least the key table's capacity
} tli_direct;

struct tl_table {
    // The arrays and the count, which inline loops read. `head.rows` is never NULL: while no memory is
    // allocated for rows, it is `defaults`.
    tl_private_head head;
    size_t size; // of one row; `head.row_size` is a copy

    // The groups of the index, or NULL if the table is direct or has pending writes. So one test sends a
    // public look-up off the shortest path.
    tli_group *lookup_groups;

    tli_index index;      // has room for `capacity` rows, or is replaced by one that has before it is full
    const tl_table *keys; // the key table, or NULL
    tli_direct direct;
    const tli_table_ops *ops; // may be NULL
    void *owner;              // for the ops' own use
    size_t append_limit;      // at this count, an append has other work to do first; at most `capacity`
    tli_rehash_stage rehash_stage;
    size_t capacity;
    size_t align;

    // The default row. If there are hooks, a scratch row follows it; and if `keeps_taken` is set, the row
    // that was last taken follows that.
    unsigned char *defaults;
    const char *name;         // the text that follows this struct, unless a database has renamed the table
    const char *former_names; // only kept for tl_table_describe(); the text is its database's
    tl_allocator allocator;
    tl_allocator block_allocator; // for the arrays and the index
    tl_row_hooks hooks;
    struct tli_schema *schema; // NULL if the rows are opaque bytes

    // The hooks are the schema's, which manage text and lists. The table then keeps those of a taken row
    // alive until the next take.
    bool keeps_taken;
    bool transient; // only kept for tl_table_describe()
    bool ordered;   // its database keeps an order of its rows

    tli_rehash rehash;
};

// These ignore the fields of `desc`, and do not own the schema. lib/schema sees to both, in the public forms
// of these calls.
tl_table *tli_table_new(const tl_table_desc *desc, struct tli_schema *schema);
void tli_table_free(tl_table *table);

// Copies all the rows of `from` to an empty table with the same layout and hooks. After a failure, `to` can
// only be freed.
tl_status tli_table_copy_content(tl_table *to, const tl_table *from);

// Sets `has_pending_writes`. While it is set, public look-ups are answered by the `look_up` op.
void tli_table_set_pending(tl_table *table, bool has_pending_writes);

// Asks the ops, if there are any, whether an upkeep call may go ahead. If not, the call is to return
// `*status`.
TLI_INLINE bool tli_table_permit(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    if (!table->ops) return true;
    if (table->ops->permit) return table->ops->permit(table, upkeep, status);
    *status = table->ops->refuse(table);
    return false;
}

/* ---- Finding rows. These see only what is stored, and not pending writes. ---- */

// The address of the row with this number.
TLI_INLINE unsigned char *tli_table_row(const tl_table *table, size_t row) {
    TLI_ASSERT(row <= table->capacity);
    return table->head.rows + row * table->size;
}

TLI_INLINE uint64_t tli_table_hash(const tl_table *table, tl_id id) {
    return tli_index_hash(&table->index, id);
}

TLI_INLINE bool tli_table_is_direct(const tl_table *table) {
    return table->direct.rows != NULL;
}

#define TLI_NO_NUMBER UINT32_MAX

// Returns the index entry of `id`, whose group is NULL if the id is absent.
TLI_INLINE tli_place tli_table_find(const tl_table *table, tl_id id, uint64_t hash) {
    TLI_ASSERT(!tli_table_is_direct(table));
    return tli_index_find(&table->index, table->head.ids, id, hash);
}

// Returns the index entry of an id that is known to be there.
TLI_INLINE tli_place tli_table_locate(const tl_table *table, tl_id id) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    TLI_ASSUME(place.group);
    return place;
}

// The row number of a key in a direct table, or TLI_NO_NUMBER.
TLI_INLINE uint32_t tli_direct_row(const tl_table *table, size_t key) {
    TLI_ASSERT(key < table->direct.length);
    return table->direct.rows[key] - 1;
}

// With TLI_NO_NUMBER, the key has no row.
TLI_INLINE void tli_direct_set(tl_table *table, size_t key, size_t row) {
    TLI_ASSERT(key < table->direct.length);
    table->direct.rows[key] = (uint32_t)row + 1;
}

// The key of a row.
uint32_t tli_direct_key(const tl_table *table, size_t row);

// Finds nearly every key of a direct table, in straight-line code. False for the rest, and for other tables.
TLI_INLINE bool tli_direct_guess_key(const tl_table *table, tl_id id, size_t *key) {
    if (!tli_table_is_direct(table)) return false;
    const tl_table *keys = table->keys;
    // An entity mostly gets its rows just after it is made, and reading a group that has just been written
    // stalls.
    *key = keys->head.count - 1;
    if (keys->head.count && tl_id_equal(keys->head.ids[*key], id)) return true;
    tli_place place;
    if (tli_index_guess(&keys->index, keys->head.ids, id, tli_table_hash(keys, id), &place) !=
        TLI_GUESS_FOUND)
        return false;
    *key = tli_row_at(place);
    return true;
}

// Returns the row number of `id` in any table, or TLI_NO_NUMBER.
TLI_INLINE uint32_t tli_table_number(const tl_table *table, tl_id id, uint64_t hash) {
    const bool is_direct = tli_table_is_direct(table);
    const tli_place place = tli_table_find(is_direct ? table->keys : table, id, hash);
    if (!place.group) return TLI_NO_NUMBER;
    return is_direct ? tli_direct_row(table, tli_row_at(place)) : (uint32_t)tli_row_at(place);
}

// The rarer half of the next call, for a table with a hash index.
uint32_t tli_table_search_key(const tl_table *table, size_t key);

// Returns the row number of the id that has this key, or TLI_NO_NUMBER.
TLI_INLINE uint32_t tli_table_number_of_key(const tl_table *table, size_t key) {
    if (TLI_LIKELY(tli_table_is_direct(table))) return tli_direct_row(table, key);
    return tli_table_search_key(table, key);
}

// Returns the row that is stored under `id`, or NULL.
TLI_INLINE void *tli_table_stored(const tl_table *table, tl_id id) {
    const uint32_t number = tli_table_number(table, id, tli_table_hash(table, id));
    return number == TLI_NO_NUMBER ? NULL : tli_table_row(table, number);
}

// Prefetches what a look-up of the id with this hash reads first.
TLI_INLINE void tli_table_prefetch(const tl_table *table, uint64_t hash) {
    const tl_table *hashed = tli_table_is_direct(table) ? table->keys : table;
    tli_prefetch(tli_index_home(&hashed->index, hash));
}

// Prefetches what moving a row writes in the table's arrays.
TLI_INLINE void tli_table_prefetch_row(const tl_table *table, size_t row) {
    tli_prefetch(table->head.ids + row);
    tli_prefetch(tli_table_row(table, row));
    if (!tli_table_is_direct(table)) tli_prefetch(table->index.entries + row);
}

// Returns the number of the row that a hash most likely belongs to, and prefetches that row and its id. The
// table must be neither empty nor direct.
TLI_INLINE uint32_t tli_table_fetch_row(const tl_table *table, uint64_t hash) {
    const uint32_t row = tli_index_likely_row(&table->index, hash);
    tli_prefetch(table->head.ids + row);
    tli_prefetch(tli_table_row(table, row));
    return row;
}

// How many ids a batched call prefetches for at a time.
#define TLI_BATCH 64

// Stores the row number of each id, or TLI_NO_NUMBER for one that is absent.
void tli_table_find_many(const tl_table *table, const tl_id *ids, size_t count, uint32_t *numbers);

// Whether `pointer` points into the table's array of rows or of ids.
TLI_INLINE bool tli_table_contains(const tl_table *table, const void *pointer) {
    return tli_points_into(pointer, table->head.rows, table->capacity * table->size) ||
           tli_points_into(pointer, table->head.ids, table->capacity * sizeof(tl_id));
}

/* ---- Capacity. A call that fails leaves the table as it was, and pointers into it valid. ---- */

// From this many rows on, a table that grows does nothing to its whole index at once.
#define TLI_LARGE_ROWS ((size_t)1 << 16)

// Gives the table room for exactly `capacity` rows, which must be at least as many as it has.
tl_status tli_table_resize(tl_table *table, size_t capacity);

// Makes room for `more` further rows, by doubling. If `*follow` points into the table, it is updated to point
// at the same bytes afterwards. `follow` may be NULL.
tl_status tli_table_grow(tl_table *table, size_t more, const void **follow);

// The capacity that tli_table_grow() would give. The table has no room for that many more rows.
size_t tli_table_grown_capacity(const tl_table *table, size_t more);

// Makes room for those of `ids` that are absent.
tl_status tli_table_grow_for(tl_table *table, const tl_id *ids, size_t count);

// Frees the arrays and the index, which leaves the table empty. It runs no hooks.
void tli_table_release(tl_table *table);

// Does the work that is due at `append_limit`, and raises that. The table must have room for a row.
void tli_table_prepare_append(tl_table *table);

// Gives a direct table a hash index instead. No row moves.
tl_status tli_table_use_hash(tl_table *table);

// Frees the hash index of a table that is, or is becoming, direct.
void tli_table_drop_hash(tl_table *table);

/* ---- direct.c ---- */

// Whether a table that is getting this capacity is to be direct. With `must_be_quick`, it stays as it is.
bool tli_direct_suits(const tl_table *table, size_t capacity, bool must_be_quick);

// Makes a table direct, with an array of the right length. No row moves.
tl_status tli_table_use_direct(tl_table *table);

// To be called for each table of a key table, before that grows to `capacity`. No row moves.
tl_status tli_table_expect_keys(tl_table *table, size_t capacity);

// Appends the rows of successive keys to a table that has room.
void tli_direct_append_many(tl_table *table, const tl_id *ids, size_t first_key, size_t count,
                            const unsigned char *rows);

// Notes that no key has a row. The ids must still be there.
void tli_direct_clear(tl_table *table);
void tli_direct_free(tl_table *table);

/* ---- Rebuilding the index in steps. A step may replace the index, which makes every tli_place stale. ----
 */

TLI_INLINE bool tli_table_is_rehashing(const tl_table *table) {
    return table->rehash_stage != TLI_REHASH_NONE;
}

// Takes over the blocks of the next index, for a table that has just doubled.
void tli_rehash_start(tl_table *table, tli_pages groups, tli_pages entries);

// Takes all the steps that are left, if any. This must come before any change to the ids or the index that
// is not an append, an erase or a swap.
void tli_rehash_finish(tl_table *table);

// Frees the spare index, if there is one. The index that stays may be too small for the table's capacity.
void tli_rehash_abandon(tl_table *table);

// The memory that the spare index holds.
size_t tli_rehash_bytes(const tl_table *table);

// What tli_table_prepare_append(), tli_table_erase() and tli_table_swap() do while the table is rehashing.
void tli_rehash_before_append(tl_table *table);
void tli_rehash_erase(tl_table *table, tli_place place);
void tli_rehash_swap(tl_table *table, size_t a, size_t b);

/* ---- Adding, removing and moving rows. These run no hooks. ---- */

// Copies a row, and returns TL_OK.
tl_status tli_finish_any_size(void *to, const void *from, size_t size);

// The same, as the last step of a write. Only rows of 16 to 32 bytes are copied inline, since calling
// memmove() from the hot function itself would cost it a stack frame.
TLI_INLINE tl_status tli_finish_with_copy(void *to, const void *from, size_t size) {
    if (TLI_UNLIKELY(size - 16 > 16)) return tli_finish_any_size(to, from, size);
    tli_copy_ends(to, from, size, 16);
    return TL_OK;
}

// Whether the next append has more to do than to store its row. A short path leaves such an append to the
// general one, which calls tli_table_grow() and then appends as usual.
TLI_INLINE bool tli_table_append_is_slow(const tl_table *table) {
    return table->head.count >= table->append_limit;
}

// Appends an id to a table that has room, and returns its row number. The caller must then write the row, and
// add the index entry. Every append but one that is known not to be slow must come through here, and no
// tli_place may be kept across one.
TLI_INLINE size_t tli_table_push_id(tl_table *table, tl_id id) {
    TLI_ASSERT(table->head.count < table->capacity);
    if (TLI_UNLIKELY(tli_table_append_is_slow(table))) tli_table_prepare_append(table);
    const size_t last = table->head.count++;
    table->head.ids[last] = id;
    return last;
}

// Moves the last id into the place of row `row`, and returns the number that it had. The caller must then
// move the last row likewise, and remove the index entry that `row` had. It leaves a spare index behind.
TLI_INLINE size_t tli_table_pop_id(tl_table *table, size_t row) {
    TLI_ASSERT(row < table->head.count);
    const size_t last = --table->head.count;
    table->head.removals++;
    table->head.ids[row] = table->head.ids[last];
    tli_index_renumber(&table->index, last, row);
    return last;
}

// Appends a row whose id is absent, to a table that has room.
TLI_INLINE void tli_table_append(tl_table *table, tl_id id, uint64_t hash, const void *row) {
    TLI_ASSERT(hash == tli_table_hash(table, id));
    TLI_ASSERT(tli_table_number(table, id, hash) == TLI_NO_NUMBER);
    const size_t last = tli_table_push_id(table, id);
    if (tli_table_is_direct(table)) {
        tli_direct_set(table, tli_direct_key(table, last), last);
    } else {
        tli_index_add(&table->index, hash, last);
    }
    tli_copy(tli_table_row(table, last), row, table->size);
}

// The same for an id whose key is known.
TLI_INLINE void tli_table_append_by_key(tl_table *table, tl_id id, size_t key, const void *row) {
    TLI_ASSERT(tl_id_equal(table->keys->head.ids[key], id));
    TLI_ASSERT(tli_table_number_of_key(table, key) == TLI_NO_NUMBER);
    const size_t last = tli_table_push_id(table, id);
    if (TLI_LIKELY(tli_table_is_direct(table))) {
        tli_direct_set(table, key, last);
    } else {
        tli_index_fill_one(&table->index, id, last);
    }
    tli_copy(tli_table_row(table, last), row, table->size);
}

// Appends a row whose id is absent, and grows the table if need be. So `row` must not point into the table.
tl_status tli_table_push(tl_table *table, tl_id id, const void *row);

// tli_table_erase(), with no regard to a spare index.
TLI_INLINE void tli_table_erase_plainly(tl_table *table, tli_place place) {
    TLI_ASSERT(tli_points_into(place.group, table->index.groups, tli_index_bytes(&table->index)));
    const size_t row = tli_row_at(place);
    const size_t last = tli_table_pop_id(table, row);
    tli_index_remove(&table->index, table->head.ids, place);
    tli_copy(tli_table_row(table, row), tli_table_row(table, last), table->size);
}

// Removes the row of an index entry, and moves the last row into the gap.
TLI_INLINE void tli_table_erase(tl_table *table, tli_place place) {
    if (TLI_UNLIKELY(tli_table_is_rehashing(table))) {
        tli_rehash_erase(table, place);
    } else {
        tli_table_erase_plainly(table, place);
    }
}

// How many rows before the last one a removal prefetches, since later removals will move those.
#define TLI_ROWS_BEHIND 8

// tli_table_erase() for the row of a key in a direct table. Tuned: where entities come with their rows, the
// last row is the last key's, and then its key takes no look-up.
TLI_INLINE void tli_direct_erase(tl_table *table, size_t key) {
    const size_t last = table->head.count - 1;
    size_t key_of_last = table->keys->head.count - 1;
    if (tli_direct_row(table, key_of_last) != last) key_of_last = tli_direct_key(table, last);
    tli_table_prefetch_row(table, last - tli_min(last, TLI_ROWS_BEHIND));
    const size_t row = tli_direct_row(table, key);
    TLI_ASSERT(row <= last);
    tli_direct_set(table, key_of_last, row);
    tli_direct_set(table, key, TLI_NO_NUMBER);
    table->head.count = last;
    table->head.removals++;
    table->head.ids[row] = table->head.ids[last];
    tli_copy(tli_table_row(table, row), tli_table_row(table, last), table->size);
}

// Removes the row of `id`, if there is one, from a table that is not direct.
void tli_table_delete(tl_table *table, tl_id id);

// Removes every row, and keeps the memory.
void tli_table_erase_all(tl_table *table);

// Removes the rows of `ids`, and keeps the order of the rest. The ids must be present and distinct.
void tli_table_erase_in_order(tl_table *table, const tl_id *ids, size_t count);

// Exchanges two different rows and their ids, and leaves the index to the caller.
TLI_INLINE void tli_table_swap_content(tl_table *table, size_t a, size_t b) {
    TLI_ASSERT(a != b && a < table->head.count && b < table->head.count);
    const tl_id id = table->head.ids[a];
    table->head.ids[a] = table->head.ids[b];
    table->head.ids[b] = id;
    tli_swap(tli_table_row(table, a), tli_table_row(table, b), table->size);
}

// Exchanges the places of two different rows. Only a direct table needs `key_of_a`.
TLI_INLINE void tli_table_swap_by_key(tl_table *table, size_t a, size_t b, size_t key_of_a) {
    if (TLI_UNLIKELY(tli_table_is_rehashing(table))) {
        tli_rehash_swap(table, a, b);
        return;
    }
    if (tli_table_is_direct(table)) {
        TLI_ASSERT(tli_direct_row(table, key_of_a) == a);
        tli_direct_set(table, tli_direct_key(table, b), a);
        tli_direct_set(table, key_of_a, b);
    } else {
        tli_index_swap(&table->index, a, b);
    }
    tli_table_swap_content(table, a, b);
}

// The same where the key is not known.
TLI_INLINE void tli_table_swap(tl_table *table, size_t a, size_t b) {
    tli_table_swap_by_key(table, a, b, tli_table_is_direct(table) ? tli_direct_key(table, a) : 0);
}

/* ---- Results that are stored through a pointer ---- */

// Where a call is to store a result, such as a new id. That may be inside a row which the call itself moves
// or settles, so such a place is remembered by the row's id.
typedef struct tli_result_ptr {
    void *pointer;   // as the caller gave it; may be NULL
    tl_table *table; // NULL if the pointer is in no row
    tl_id id;
    size_t offset; // within the row
} tli_result_ptr;

// To be called before the change. It notes whether the pointer is inside a row of `table`.
TLI_INLINE void tli_result_track(tli_result_ptr *out, tl_table *table) {
    const size_t offset = (uintptr_t)out->pointer - (uintptr_t)table->head.rows;
    if (TLI_LIKELY(offset >= table->head.count * table->size)) return;
    *out = (tli_result_ptr){out->pointer, table, table->head.ids[offset / table->size], offset % table->size};
}

// To be called after the change. It stores the result, unless the pointer is NULL or its row has gone.
TLI_INLINE void tli_result_write(const tli_result_ptr *out, const void *result, size_t size) {
    unsigned char *to = out->pointer;
    if (out->table) to = tl_table_get_mut(out->table, out->id);
    if (to) tli_copy(to + out->offset, result, size);
}

/* ---- Working space ---- */

// A temporary block from the table's allocator, aligned as its rows are.
typedef struct tli_scratch {
    void *data;
    size_t size;
} tli_scratch;

// Allocates `count` items of `size` bytes. If that is 0 bytes, it succeeds with a NULL `data`.
tl_status tli_scratch_new(const tl_table *table, size_t count, size_t size, tli_scratch *scratch);
void tli_scratch_free(const tl_table *table, tli_scratch scratch);

/* ---- Hooks ---- */

// Copies a row's bytes, and then runs the copy hook if there is one.
tl_status tli_table_copy_row(tl_table *table, void *to, const void *from);

// Runs the drop hook, if there is one, on an array of `count` rows.
void tli_table_drop_rows(tl_table *table, unsigned char *rows, size_t count);

// The row that was last taken from a table that has `keeps_taken`.
TLI_INLINE unsigned char *tli_table_taken(const tl_table *table) {
    TLI_ASSERT(table->keeps_taken);
    return table->defaults + 2 * table->size;
}

// Keeps the text and lists of a row that is being taken, and drops those of the row that was taken before.
void tli_table_keep_taken(tl_table *table, const void *row);

/* ---- Errors ---- */

// The table's name as messages give it.
TLI_INLINE const char *tli_table_label(const tl_table *table) {
    return *table->name ? table->name : "(unnamed)";
}

TLI_INLINE tl_status tli_table_fail_absent(const tl_table *table, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "table '%s' has no row %s", tli_table_label(table), id);
}

TLI_INLINE tl_status tli_table_fail_present(const tl_table *table, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_EXISTS, "table '%s' already has a row %s", tli_table_label(table), id);
}

// For a write that would leave two rows owning the same things.
TLI_INLINE tl_status tli_table_fail_shared(const tl_table *table) {
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s' has no copy hook, so one of its rows cannot be stored a second time",
                    tli_table_label(table));
}

#endif

// The inside of a table, and the plain operations that every kind of table is built from.
#ifndef TLI_TABLE_H
#define TLI_TABLE_H

#include <taula/typed.h>

#include "base/error.h"
#include "base/memory.h"
#include "table/index.h"

// Calls that change a table's storage or order, but not its content.
typedef enum tli_upkeep { TLI_RESERVE, TLI_SHRINK, TLI_SORT, TLI_FREE } tli_upkeep;

// The one seam. A table that has a keeper hands it every public write, with the arguments checked, and the
// keeper carries it out with the plain operations below. A table without one pays a single test. A write that
// is left NULL is answered by `refuse`.
typedef struct tli_table_ops {
    tl_status (*put)(tl_table *table, tl_id id, const void *row, bool overwrite);
    tl_status (*add)(tl_table *table, const void *row, tl_id *id); // optional: by default, a `put`
    tl_status (*put_many)(tl_table *table, const tl_id *ids, size_t count, const void *rows);
    tl_status (*take)(tl_table *table, tl_id id, void *row); // `row` NULL: a removal
    tl_status (*remove_many)(tl_table *table, const tl_id *ids, size_t count, size_t *removed);
    tl_status (*clear)(tl_table *table);
    tl_status (*set_fields)(tl_table *table, const tl_table_desc *desc);
    // Whether the table is to carry the call out; if not, the call returns `*status`.
    bool (*permit)(tl_table *table, tli_upkeep upkeep, tl_status *status);
    tl_status (*refuse)(const tl_table *table);
    // If `head.lends`: `row`, or with NULL every row, is about to be handed out for writing.
    tl_status (*lend)(tl_table *table, const void *row);
    // Optional: a stored row is about to be read as the start of a write, and must be one that may stay.
    tl_status (*settle)(tl_table *table, tl_id id);
    // While the table is veiled: what a look-up of `id` gives, where the table itself has `stored`.
    const void *(*look_up)(const tl_table *table, tl_id id, const void *stored);
} tli_table_ops;

#define TLI_CALL_OP(table, write, ...)                                                                       \
    ((table)->ops->write ? (table)->ops->write(__VA_ARGS__) : (table)->ops->refuse(table))

struct tl_table {
    tl_private_head head; // with no room for rows, `rows` is `defaults`: never NULL
    size_t size;
    // Where public look-ups start: the index, or while the table is veiled a group that sends them all down
    // the slow path. That way they need no test for it.
    tli_group *front;
    size_t front_mask;
    tli_index index; // always has room for `capacity` rows
    const tli_table_ops *ops;
    void *owner; // the keeper's own
    size_t capacity;
    size_t align;
    unsigned char *defaults; // one row, and after it a scratch row if there are hooks
    const char *name;
    tl_allocator allocator;
    tl_row_hooks hooks;
    struct tli_schema *schema; // NULL: the rows are opaque
    bool keeps_taken; // the hooks are the schema's, and a third row after `defaults` is the last one taken
    bool has_pending_writes;
    bool transient; // only kept for tl_table_describe()
};

// The fields of `desc` are the schema layer's business, as are the public forms of these.
tl_table *tli_table_new(const tl_table_desc *desc, struct tli_schema *schema);
void tli_table_free(tl_table *table);
// Into an empty table of the same layout.
tl_status tli_table_copy_content(tl_table *to, const tl_table *from);

// Runs drop and copy hooks.
extern const tli_table_ops tli_hook_ops;
// Refuses everything: stands in while a hook or comparator runs.
extern const tli_table_ops tli_busy_ops;

TLI_INLINE unsigned char *tli_table_row(const tl_table *table, size_t row) {
    return table->head.rows + row * table->size;
}

TLI_INLINE unsigned char *tli_table_taken(const tl_table *table) {
    return table->defaults + 2 * table->size;
}

TLI_INLINE tli_place tli_table_find(const tl_table *table, tl_id id, uint64_t hash) {
    return tli_index_find(&table->index, table->head.ids, id, hash);
}

TLI_INLINE uint64_t tli_table_hash(const tl_table *table, tl_id id) {
    return tli_index_hash(&table->index, id);
}

// The place of an id that is known to be there.
TLI_INLINE tli_place tli_table_locate(const tl_table *table, tl_id id) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    TLI_ASSUME(place.group);
    return place;
}

// Returns the likely row of a hash, in a table that is not empty, and asks for it. With no matching tag that
// is row 0, so that a mix of hits and misses takes no branch.
TLI_INLINE uint32_t tli_table_fetch_row(const tl_table *table, uint64_t hash) {
    const tli_group *group = tli_index_home(&table->index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    const size_t slot = tli_first_slot(matches | (tli_slots)1 << (TLI_SLOTS - 1) * TLI_SLOT_BITS);
    const uint32_t row = group->rows[slot] & (0U - (matches != 0));
    tli_prefetch(table->head.ids + row);
    tli_prefetch(tli_table_row(table, row));
    return row;
}

TLI_INLINE bool tli_table_contains(const tl_table *table, const void *pointer) {
    return tli_points_into(pointer, table->head.rows, table->capacity * table->size) ||
           tli_points_into(pointer, table->head.ids, table->capacity * sizeof(tl_id));
}

TLI_INLINE size_t tli_table_push_id(tl_table *table, tl_id id) {
    const size_t last = table->head.count++;
    table->head.ids[last].hi = id.hi;
    table->head.ids[last].lo = id.lo;
    return last;
}

// Gives the number `row` to the last id, and returns the number that it had.
TLI_INLINE size_t tli_table_pop_id(tl_table *table, size_t row) {
    const size_t last = --table->head.count;
    table->head.removals++;
    table->head.ids[row] = table->head.ids[last];
    tli_index_renumber(&table->index, last, row);
    return last;
}

// Appends a row whose id is absent, to a table that has room.
TLI_INLINE void tli_table_append(tl_table *table, tl_id id, uint64_t hash, const void *row) {
    const size_t last = tli_table_push_id(table, id);
    tli_index_add(&table->index, hash, last);
    tli_copy(tli_table_row(table, last), row, table->size);
}

// Swap-remove.
TLI_INLINE void tli_table_erase(tl_table *table, tli_place place) {
    const size_t row = tli_row_at(place), last = tli_table_pop_id(table, row);
    tli_index_remove(&table->index, table->head.ids, place);
    tli_copy(tli_table_row(table, row), tli_table_row(table, last), table->size);
}

void tli_table_erase_all(tl_table *table);

// Removes distinct rows that are there, and closes the gaps without changing the order of the rest.
void tli_table_erase_in_order(tl_table *table, const tl_id *ids, size_t count);

// Rows `a` and `b`, which differ, trade places.
TLI_INLINE void tli_table_swap(tl_table *table, size_t a, size_t b) {
    const tl_id id = table->head.ids[a];
    table->head.ids[a] = table->head.ids[b];
    table->head.ids[b] = id;
    tli_index_swap(&table->index, a, b);
    tli_swap(tli_table_row(table, a), tli_table_row(table, b), table->size);
}

// The row that the table itself has for `id`, veiled or not; NULL if none.
TLI_INLINE void *tli_table_stored(const tl_table *table, tl_id id) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    return place.group ? tli_table_row(table, tli_row_at(place)) : NULL;
}

#define TLI_NO_NUMBER UINT32_MAX
#define TLI_BATCH 64

// The row numbers of ids, veiled or not; TLI_NO_NUMBER for an absent one.
void tli_table_find_many(const tl_table *table, const tl_id *ids, size_t count, uint32_t *numbers);

// Where a call is to store a result. That may be in a row, which the call may move or settle first.
typedef struct tli_result_ptr {
    void *pointer;
    tl_table *table; // NULL: in no row
    tl_id id;
    size_t offset;
} tli_result_ptr;

// Before the change: notes whether the spot is in a row of `table`.
TLI_INLINE void tli_result_track(tli_result_ptr *out, tl_table *table) {
    const size_t offset = (uintptr_t)out->pointer - (uintptr_t)table->head.rows;
    if (TLI_LIKELY(offset >= table->head.count * table->size)) return;
    *out = (tli_result_ptr){out->pointer, table, table->head.ids[offset / table->size], offset % table->size};
}

// After it: stores the result, unless the pointer is NULL or its row has gone.
TLI_INLINE void tli_result_write(const tli_result_ptr *out, const void *result, size_t size) {
    unsigned char *to = out->table ? tl_table_get_mut(out->table, out->id) : out->pointer;
    if (to) tli_copy(to + out->offset, result, size);
}

// Turns the keeper's `see` on or off.
void tli_table_set_pending(tl_table *table, bool has_pending_writes);

// Gives the table room for exactly `capacity` rows, no fewer than it has.
tl_status tli_table_resize(tl_table *table, size_t capacity);

// Makes room for `more` further rows, in steps that double. If `*follow` points into the table, it is kept
// pointing at the same bytes; `follow` may be NULL.
tl_status tli_table_grow(tl_table *table, size_t more, const void **follow);

// Appends a row whose id is absent, growing if need be; `row` is not in the table.
tl_status tli_table_push(tl_table *table, tl_id id, const void *row);
// Removes the row of `id`, if there is one.
void tli_table_delete(tl_table *table, tl_id id);

// Makes room for those of `ids` that are absent.
tl_status tli_table_grow_for(tl_table *table, const tl_id *ids, size_t count);

// Frees the arrays and the index.
void tli_table_release(tl_table *table);

// A block of the table's allocator that lasts for one call.
typedef struct tli_scratch {
    void *data;
    size_t size;
} tli_scratch;

tl_status tli_scratch_new(const tl_table *table, size_t count, size_t size, tli_scratch *scratch);
void tli_scratch_free(const tl_table *table, tli_scratch scratch);

// Copies a row through the copy hook, if there is one.
tl_status tli_table_copy_row(tl_table *table, void *to, const void *from);
// Takes over a row that is handed out, until the next.
void tli_table_keep_taken(tl_table *table, const void *row);
// Hands `count` rows to the drop hook, if there is one.
void tli_table_drop_rows(tl_table *table, unsigned char *rows, size_t count);

TLI_INLINE bool tli_table_permit(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    if (!table->ops) return true;
    if (table->ops->permit) return table->ops->permit(table, upkeep, status);
    *status = table->ops->refuse(table);
    return false;
}

// The table's name as messages give it.
TLI_INLINE const char *tli_table_label(const tl_table *table) {
    return *table->name ? table->name : "(unnamed)";
}

TLI_INLINE tl_status tli_table_fail_absent(const tl_table *table, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "table '%s' has no row %s", tli_table_label(table), id);
}

TLI_INLINE tl_status tli_table_fail_shared(const tl_table *table) {
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s' has no copy hook, so one of its rows cannot be stored a second time",
                    tli_table_label(table));
}

TLI_INLINE tl_status tli_table_fail_present(const tl_table *table, tl_id id) {
    return TLI_FAIL_ID(TL_ERR_EXISTS, "table '%s' already has a row %s", tli_table_label(table), id);
}

#endif

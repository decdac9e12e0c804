/// A table stores rows of one size under ids. It can be used by itself, as a fast map from id to struct, or
/// as part of a database. It is a dense array of rows, a parallel array of their ids, and a hash index from
/// id to row.
///
/// These rules hold for every call:
/// - A pointer into a table is valid until the table gains, loses or reorders rows, or is reserved or shrunk.
///   A database adds a few more cases; see db.h.
/// - A call that fails leaves the table as it was, and those pointers valid.
/// - Any argument may point into the table that the call changes.
/// - Any number of threads may make calls that take the table as `const`, while no thread writes to it.
/// - A NULL table reads as empty, and a write to it fails with TL_ERR_ARG.
#ifndef TAULA_TABLE_H
#define TAULA_TABLE_H

#include "allocator.h"
#include "field.h"

TL_BEGIN_C

#define TL_MAX_ROWS ((size_t)1 << 31) ///< The most rows in one table.
#define TL_MAX_ALIGN 4096             ///< The largest alignment of a row.

typedef struct tl_table tl_table;

/// Hooks for rows that own something, such as heap memory or a handle. Both hooks must accept the default
/// row, even if that is all zeros. A hook must not use its own table: a write to it fails with TL_ERR_BUSY.
/// Nor may it change a table that is being cloned.
typedef struct tl_row_hooks {
    /// Releases what `row` owns. It is called when the row is overwritten, removed or cleared, and when the
    /// table is freed.
    void (*drop)(void *row, void *ctx);
    /// Gives `to` its own copies of what `from` owns. `to` starts with the same bytes as `from`. If the hook
    /// fails, `to` must own nothing, and the write fails with the hook's status.
    ///
    /// With this hook, every row that enters the table is copied, and the caller keeps the original. With
    /// `drop` alone, a write that succeeds takes over what the row owns. The row must then share nothing with
    /// the one that it replaces, the defaults must own nothing, and the table cannot be cloned.
    tl_status (*copy)(void *to, const void *from, void *ctx);
    void *ctx; ///< Passed to both hooks.
} tl_row_hooks;

/// The description of a table. Every member may be left as zero. The table copies the name, the defaults and
/// the fields.
typedef struct tl_table_desc {
    const char *name; ///< Used in messages. A table in a database must have one.
    /// The bytes in one row. If it is 0, the row is laid out from the fields. With no fields either, the
    /// table is a tag table, which holds only ids.
    size_t size;
    /// The alignment of a row: a power of two that divides `size`. 0 suits any ordinary type.
    size_t align;
    const void *defaults;   ///< The row that is stored when a write gives none. NULL means zeros.
    const tl_field *fields; ///< The members of a row; see field.h. With none, rows are opaque bytes.
    size_t field_count;
    tl_allocator allocator; ///< Only for a standalone table.
    /// The table is run-time state, which is never saved, cloned, undone or put in a change set.
    bool transient;
    tl_row_hooks hooks; ///< Only for a standalone table that has no fields of text or lists.
    /// The rows keep an order that their users choose; see order.h. Only for the record tables and attributes
    /// of a database. A standalone table ignores it.
    bool ordered;
    /// Earlier names of a table in a database, separated by commas. A load, a copy and a change set take a
    /// table that has one of them for this one.
    const char *former_names;
} tl_table_desc;

/* ---- Making and freeing ---- */

/// Creates an empty standalone table, which the caller frees with tl_table_free(). In such a table, any 128
/// bits are a valid id. Returns NULL on failure, with TL_ERR_ARG or TL_ERR_LIMIT for a bad description.
TL_API tl_table *tl_table_new(const tl_table_desc *desc);

/// Creates a standalone table with the same description, and the same rows in the same order. The caller
/// frees it with tl_table_free(). Returns NULL on failure, with TL_ERR_ARG if the table has a drop hook but
/// no copy hook.
TL_API tl_table *tl_table_clone(const tl_table *table);

/// Frees a standalone table, or ends a feed. `table` may be NULL. The other tables of a database cannot be
/// freed: they last as long as it does.
TL_API void tl_table_free(tl_table *table);

/* ---- Writing ---- */

// A write copies the row that it is given, and a NULL `row` stands for the table's defaults. A write that
// makes the table grow can fail with TL_ERR_NOMEM, or with TL_ERR_LIMIT past TL_MAX_ROWS.

/// Appends `row` under a new random id. Stores the id in `*id`, unless that is NULL.
TL_API tl_status tl_table_add(tl_table *table, const void *row, tl_id *id);

/// Appends `row` under `id`. Fails with TL_ERR_EXISTS if the table already has that id.
TL_API tl_status tl_table_insert(tl_table *table, tl_id id, const void *row);

/// Overwrites the row of `id` in place, or appends a row if the id is absent.
TL_API tl_status tl_table_set(tl_table *table, tl_id id, const void *row);

/// Sets the row of `ids[i]` to element i of the array `rows`, in order. It sets either all of them or none.
TL_API tl_status tl_table_set_many(tl_table *table, const tl_id *ids, size_t count, const void *rows);

/// Removes the row of `id`, and moves the last row into its place. Fails with TL_ERR_NOT_FOUND if the id is
/// absent.
TL_API tl_status tl_table_remove(tl_table *table, tl_id id);

/// As tl_table_remove(), but first copies the row to `*row`. If the table has hooks, the caller then owns
/// what the row owns, and `drop` is not called. The text and lists of the row's fields still belong to the
/// table, and are valid until its next take.
TL_API tl_status tl_table_take(tl_table *table, tl_id id, void *row);

/// Removes the rows of those `ids` that are present, and ignores the rest. Stores how many it removed in
/// `*removed`, unless that is NULL.
TL_API tl_status tl_table_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed);

/// Removes every row, and keeps the memory for reuse.
TL_API tl_status tl_table_clear(tl_table *table);

/// Makes room for `rows` rows in all, so that the table can grow to that many without allocating.
TL_API tl_status tl_table_reserve(tl_table *table, size_t rows);

/// Gives back the memory that the present rows do not need.
TL_API tl_status tl_table_shrink(tl_table *table);

/// Sorts the rows, and keeps equal ones in their present order. `compare` orders two rows as for qsort(), and
/// is also passed `ctx`. If it is NULL, the rows are ordered by id. A later removal disturbs the order. The
/// tables of a database cannot be sorted (TL_ERR_ARG); order.h has the calls for their order.
TL_API tl_status tl_table_sort(tl_table *table, int (*compare)(const void *a, const void *b, void *ctx),
                               void *ctx);

/* ---- Reading ---- */

// The pointers that these calls return belong to the table. The top of this file says how long they are
// valid.

/// Returns whether the table has a row under `id`.
TL_API bool tl_table_has(const tl_table *table, tl_id id);

/// Returns the row of `id`, or NULL if there is none. In a tag table, an id that is present gives a pointer
/// that is not NULL.
TL_API const void *tl_table_get(const tl_table *table, tl_id id);

/// As tl_table_get(), but the row may be written through the pointer. In a database it also returns NULL, and
/// sets an error, for a table whose name starts with `$`, or if there is no memory to keep the row's old
/// bytes for an observer.
TL_API void *tl_table_get_mut(tl_table *table, tl_id id);

/// Returns the row of `id`, or the table's default row if there is none.
TL_API const void *tl_table_get_or_default(const tl_table *table, tl_id id);

/// Looks up `count` ids. Sets `rows[i]` to the row of `ids[i]`, or to NULL if that is absent, and returns how
/// many it found. On a table that is larger than the cache, this is much faster than a loop of gets.
TL_API size_t tl_table_get_many(const tl_table *table, const tl_id *ids, size_t count, const void **rows);

/// Returns how many rows the table has.
TL_API size_t tl_table_count(const tl_table *table);

/// Returns the array of ids, which has tl_table_count() elements. Id i belongs to row i.
TL_API const tl_id *tl_table_ids(const tl_table *table);

/// Returns the array of rows, which has tl_table_count() elements.
TL_API const void *tl_table_rows(const tl_table *table);

/// As tl_table_rows(), but the rows may be written. In a database it can fail as tl_table_get_mut() does.
TL_API void *tl_table_rows_mut(tl_table *table);

/* ---- Inspection ---- */

/// Returns the table's name, or "" if it was given none. The text belongs to the table.
TL_API const char *tl_table_name(const tl_table *table);

/// Returns the bytes in one row.
TL_API size_t tl_table_row_size(const tl_table *table);

/// Returns a description from which an empty table like this one can be made. What it points at belongs to
/// the table, and is valid until the table's fields change.
TL_API tl_table_desc tl_table_describe(const tl_table *table);

/// The bytes that a table holds from its allocator. What its rows own, such as their text, is not counted.
typedef struct tl_memory {
    size_t total;    ///< The sum of the next four.
    size_t rows;     ///< The rows that are in use.
    size_t ids;      ///< The ids of those rows.
    size_t spare;    ///< The room for further rows and ids.
    size_t index;    ///< The hash index and all other bookkeeping.
    size_t capacity; ///< Not bytes, but how many rows fit before the next allocation.
} tl_memory;

/// Returns how much memory the table holds.
TL_API tl_memory tl_table_memory(const tl_table *table);

/// Verifies every invariant of the table, in time that is linear in its size. If one is broken, this fails
/// with TL_ERR_FORMAT, and the message names the first.
TL_API tl_status tl_table_check(const tl_table *table);

TL_END_C
#endif

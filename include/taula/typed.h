/// Typed tables. TL_TABLE declares inline forms of the table calls for one row type, so that the compiler
/// checks the rows that are passed. TL_EACH loops over such a table.
///
///     TL_TABLE(item_table, Item)
///
///     item_table items = item_table_new();       // items.raw is the tl_table, NULL on failure
///     item_table_set(items, id, &(Item){...});
///     TL_EACH(item_table, items, it) {
///         if (it.row->price == 0) item_table_remove(items, it.id);
///     }
#ifndef TAULA_TYPED_H
#define TAULA_TYPED_H

#include <string.h>

#include "db.h"

/// Loops over the rows of a typed table in order, with the current one as `it.id` and `it.row`. The body may
/// break, return, and remove the current row. Rows that it adds are visited too. If it removes an earlier
/// row, the loop misses one.
#define TL_EACH(name, table, it) for (name##_cursor it = name##_each(table); name##_next(&(it));)

/// As TL_EACH, but `it.row` may be written.
#define TL_EACH_MUT(name, table, it)                                                                         \
    for (name##_cursor_mut it = name##_each_mut(table); name##_next_mut(&(it));)

/// Declares a typed table whose rows are of `Type`. Use it at file scope, with no semicolon after it.
///
/// The handle `name` is a struct with the member `tl_table *raw`. For each of these `tl_table_x`, there is a
/// `name_x` that takes the handle, and takes and returns `Type` for rows: add, insert, set, set_many, remove,
/// take, remove_many, clear, has, get, get_mut, get_or_default, get_many, count, ids, rows, rows_mut, sort,
/// reserve, shrink, memory, name, row_size, check, clone and free. Pass `raw` to any other call.
///
/// Four more calls make a handle. If one fails, `raw` is NULL and an error is set.
/// - `name_new(void)` creates a standalone table whose defaults are zeros.
/// - `name_new_with(desc)` creates one from a description. It fills in the size, the alignment, and the name
///   if that is NULL.
/// - `name_in(db, add, desc)` does the same in a database. `add` is tl_db_add_table(), or the call that adds
///   another kind of table.
/// - `name_from(tl_table *)` wraps an existing table. It fails with TL_ERR_ARG if the size of a row differs.
///
/// A handle is for the layout that its table had when one of these calls made it. Once tl_table_set_fields()
/// has changed that, its writes fail with TL_ERR_ARG, and its reads and loops set that error and find no
/// rows. Only name, row_size, memory, check and free still work. Make a new handle with `name_from(old.raw)`.
///
/// The macro also takes the names `name_row`, `name_compare` and `name_private_*`, and `name_cursor`,
/// `name_each` and `name_next` with their `_mut` forms. No later release will declare more, so any other
/// `name_y` is free for the program.
#define TL_TABLE(name, Type)                                                                                 \
    TL_PRIVATE_STRICT(Type)                                                                                  \
    typedef Type name##_row;                                                                                 \
    typedef struct {                                                                                         \
        tl_table *raw;                                                                                       \
        uint32_t private_layout;                                                                             \
    } name;                                                                                                  \
    TL_PRIVATE_LIFE(name)                                                                                    \
    TL_PRIVATE_WRITES(name)                                                                                  \
    TL_PRIVATE_READS(name)                                                                                   \
    TL_PRIVATE_SORT(name)                                                                                    \
    TL_PRIVATE_CURSOR(name, , const name##_row, false)                                                       \
    TL_PRIVATE_CURSOR(name, _mut, name##_row, true)

/* ---- The rest of this file is private to the macros above. ---- */

TL_BEGIN_C

/// The first member of every table, which lets a loop run with no call for each row.
typedef struct tl_private_head {
    tl_id *ids;
    unsigned char *rows;
    size_t count;
    size_t removals;         // how many rows have ever been removed, by which a loop notices a removal
    bool lends;              // whether handing out a row for writing takes a call to tl_private_table_lend()
    bool has_pending_writes; // a query loop has queued writes to the table, which look-ups must show
    uint32_t layout;         // starts at 1, and rises when the layout of a row changes
    size_t row_size;
} tl_private_head;

typedef struct tl_private_cursor {
    tl_table *table;
    size_t next, removals;
    tl_id id;
    bool lends;
    uint32_t layout;
} tl_private_cursor;

// Tells the table that `row`, or with NULL every row, is about to be written through a pointer.
TL_API tl_status tl_private_table_lend(tl_table *table, const void *row);

// Returns `table`, or NULL with an error if its rows are not of this size.
TL_API tl_table *tl_private_table_of_size(tl_table *table, size_t size, const char *type);

// Sets the error for a handle or a loop that is from before a change of the table's layout.
TL_API void tl_private_table_outdated(const tl_table *table);

TL_END_C

#ifdef __GNUC__
#define TL_PRIVATE_HOT_INLINE TL_INLINE __attribute__((always_inline))
#define TL_PRIVATE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define TL_PRIVATE_HOT_INLINE TL_INLINE
#define TL_PRIVATE_LIKELY(condition) (condition)
#endif

TL_PRIVATE_HOT_INLINE uint32_t tl_private_layout(const tl_table *table) {
    return TL_PRIVATE_LIKELY(table) ? ((const tl_private_head *)(const void *)table)->layout : 0;
}

// The output of release 0.1.0's `taula header` sets only a handle's `raw`, and may leave its layout
// uninitialised. So that is not read until the table has changed, and GCC is told not to warn of it.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// Whether the table no longer has this layout, in which case it sets an error. A layout of 0 is not checked.
TL_PRIVATE_HOT_INLINE bool tl_private_is_outdated(const tl_table *table, const uint32_t *layout) {
    if (TL_PRIVATE_LIKELY(tl_private_layout(table) <= 1)) return false;
    // Without `volatile`, GCC joins this test to the one above, and so makes it in every call.
    const uint32_t present = ((const volatile tl_private_head *)(const void *)table)->layout;
    if (present == *layout || !*layout) return false;
    tl_private_table_outdated(table);
    return true;
}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

// The table for a read. That is NULL, which reads as empty, if the layout is outdated.
TL_PRIVATE_HOT_INLINE tl_table *tl_private_if_current(tl_table *table, const uint32_t *layout) {
    return tl_private_is_outdated(table, layout) ? NULL : table;
}

// For an outdated handle, the cursor starts past the end. With `?:` for each member in place of the early
// return, Clang keeps the test for removals in a loop that only reads.
TL_PRIVATE_HOT_INLINE tl_private_cursor tl_private_cursor_start(tl_table *table, const uint32_t *layout) {
    const tl_private_head *head = (const tl_private_head *)(void *)table;
    tl_private_cursor cursor = {table, 0, 0, {0, 0}, false, 0};
    if (!head) return cursor;
    if (tl_private_is_outdated(table, layout)) cursor.next = SIZE_MAX;
    cursor.removals = head->removals;
    cursor.lends = head->lends;
    cursor.layout = head->layout;
    return cursor;
}

TL_INLINE bool tl_private_cursor_step(tl_private_cursor *cursor, size_t size, bool writes, void **row) {
    const tl_private_head *head = (const tl_private_head *)(void *)cursor->table;
    if (!head) return false;
    if (head->removals != cursor->removals) {
        // If the current row was removed, the table's last row has taken its place and is still to be
        // visited.
        size_t last = cursor->next - 1;
        if (last >= head->count || !tl_id_equal(head->ids[last], cursor->id))
            cursor->next -= cursor->next > 0;
        // A change of layout counts as a removal, so that it takes no test of its own in each step.
        if (head->layout != cursor->layout) cursor->next = SIZE_MAX;
    }
    cursor->removals = head->removals;
    if (cursor->next >= head->count) {
        if (head->layout != cursor->layout) tl_private_table_outdated(cursor->table);
        return false;
    }
    cursor->id = head->ids[cursor->next];
    *row = head->rows + cursor->next++ * size;
    return !writes || !cursor->lends || tl_private_table_lend(cursor->table, *row) == TL_OK;
}

// C forbids passing a pointer of the wrong type, but older compilers only warn. TL_TABLE makes that an error
// for the rest of the file, unless TL_LENIENT_POINTERS is defined.
// clang-format off
#if defined(__cplusplus)
#include <type_traits>
#define TL_PRIVATE_STRICT(Type) static_assert(std::is_trivially_copyable<Type>::value, "rows are moved as bytes");
#elif defined(TL_LENIENT_POINTERS)
#define TL_PRIVATE_STRICT(Type)
#elif defined(__clang__)
#define TL_PRIVATE_STRICT(Type)                                                                              \
    _Pragma("clang diagnostic error \"-Wint-conversion\"")                                                   \
    _Pragma("clang diagnostic error \"-Wincompatible-pointer-types\"")                                       \
    _Pragma("clang diagnostic ignored \"-Wincompatible-pointer-types-discards-qualifiers\"")                 \
    _Pragma("clang diagnostic warning \"-Wincompatible-pointer-types-discards-qualifiers\"")
#elif defined(__GNUC__)
#define TL_PRIVATE_STRICT(Type)                                                                              \
    _Pragma("GCC diagnostic error \"-Wint-conversion\"")                                                     \
    _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")
#elif defined(_MSC_VER)
#define TL_PRIVATE_STRICT(Type) __pragma(warning(error : 4133))
#else
#define TL_PRIVATE_STRICT(Type)
#endif

#ifdef __cplusplus
#define TL_PRIVATE_ALIGNOF(Type) alignof(Type)
#else
#define TL_PRIVATE_ALIGNOF(Type) _Alignof(Type)
#endif

#define TL_PRIVATE_OUTDATED(handle) tl_private_is_outdated((handle).raw, &(handle).private_layout)
#define TL_PRIVATE_CURRENT(handle) tl_private_if_current((handle).raw, &(handle).private_layout)

#define TL_PRIVATE_LIFE(T)                                                                                   \
    TL_INLINE T T##_from(tl_table *raw) {                                                                    \
        tl_table *tl_sized = tl_private_table_of_size(raw, sizeof(T##_row), #T);                             \
        T tl_t = {tl_sized, tl_private_layout(tl_sized)};                                                    \
        return tl_t;                                                                                         \
    }                                                                                                        \
    TL_INLINE tl_table_desc T##_private_desc(const tl_table_desc *tl_desc) {                                 \
        tl_table_desc tl_full;                                                                               \
        if (tl_desc) tl_full = *tl_desc;                                                                     \
        else memset(&tl_full, 0, sizeof tl_full);                                                            \
        if (!tl_full.name) tl_full.name = #T;                                                                \
        if (tl_full.align < TL_PRIVATE_ALIGNOF(T##_row)) tl_full.align = TL_PRIVATE_ALIGNOF(T##_row);        \
        tl_full.size = sizeof(T##_row);                                                                      \
        return tl_full;                                                                                      \
    }                                                                                                        \
    TL_INLINE T T##_new_with(const tl_table_desc *tl_desc) {                                                 \
        const tl_table_desc tl_full = T##_private_desc(tl_desc);                                             \
        return T##_from(tl_table_new(&tl_full));                                                             \
    }                                                                                                        \
    TL_INLINE T T##_in(tl_db *tl_in, tl_table *(*tl_add)(tl_db *, const tl_table_desc *),                    \
                       const tl_table_desc *tl_desc) {                                                       \
        const tl_table_desc tl_full = T##_private_desc(tl_desc);                                             \
        return T##_from(tl_add(tl_in, &tl_full));                                                            \
    }                                                                                                        \
    TL_INLINE T T##_new(void) { return T##_new_with(NULL); }                                                 \
    TL_INLINE T T##_clone(T tl_t) {                                                                          \
        return T##_from(TL_PRIVATE_OUTDATED(tl_t) ? NULL : tl_table_clone(tl_t.raw));                        \
    }                                                                                                        \
    TL_INLINE void T##_free(T tl_t) { tl_table_free(tl_t.raw); }

#define TL_PRIVATE_WRITES(T)                                                                                 \
    TL_INLINE tl_status T##_add(T tl_t, const T##_row *tl_row, tl_id *tl_key) {                              \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_add(tl_t.raw, tl_row, tl_key);              \
    }                                                                                                        \
    TL_INLINE tl_status T##_insert(T tl_t, tl_id tl_key, const T##_row *tl_row) {                            \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_insert(tl_t.raw, tl_key, tl_row);           \
    }                                                                                                        \
    TL_INLINE tl_status T##_set(T tl_t, tl_id tl_key, const T##_row *tl_row) {                               \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_set(tl_t.raw, tl_key, tl_row);              \
    }                                                                                                        \
    TL_INLINE tl_status T##_set_many(T tl_t, const tl_id *tl_keys, size_t tl_n, const T##_row *tl_rows) {    \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_set_many(tl_t.raw, tl_keys, tl_n, tl_rows); \
    }                                                                                                        \
    TL_INLINE tl_status T##_remove(T tl_t, tl_id tl_key) {                                                   \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_remove(tl_t.raw, tl_key);                   \
    }                                                                                                        \
    TL_INLINE tl_status T##_take(T tl_t, tl_id tl_key, T##_row *tl_row) {                                    \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_take(tl_t.raw, tl_key, tl_row);             \
    }                                                                                                        \
    TL_INLINE tl_status T##_remove_many(T tl_t, const tl_id *tl_keys, size_t tl_n, size_t *tl_removed) {     \
        if (!TL_PRIVATE_OUTDATED(tl_t)) return tl_table_remove_many(tl_t.raw, tl_keys, tl_n, tl_removed);    \
        if (tl_removed) *tl_removed = 0;                                                                     \
        return TL_ERR_ARG;                                                                                   \
    }                                                                                                        \
    TL_INLINE tl_status T##_clear(T tl_t) {                                                                  \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_clear(tl_t.raw);                            \
    }                                                                                                        \
    TL_INLINE tl_status T##_reserve(T tl_t, size_t tl_n) {                                                   \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_reserve(tl_t.raw, tl_n);                    \
    }                                                                                                        \
    TL_INLINE tl_status T##_shrink(T tl_t) {                                                                 \
        return TL_PRIVATE_OUTDATED(tl_t) ? TL_ERR_ARG : tl_table_shrink(tl_t.raw);                           \
    }

#define TL_PRIVATE_READS(T)                                                                                  \
    TL_INLINE bool T##_has(T tl_t, tl_id tl_key) { return tl_table_has(TL_PRIVATE_CURRENT(tl_t), tl_key); }  \
    TL_INLINE const T##_row *T##_get(T tl_t, tl_id tl_key) {                                                 \
        return TL_PRIVATE_OUTDATED(tl_t) ? NULL : (const T##_row *)tl_table_get(tl_t.raw, tl_key);           \
    }                                                                                                        \
    TL_INLINE T##_row *T##_get_mut(T tl_t, tl_id tl_key) {                                                   \
        return TL_PRIVATE_OUTDATED(tl_t) ? NULL : (T##_row *)tl_table_get_mut(tl_t.raw, tl_key);             \
    }                                                                                                        \
    TL_INLINE const T##_row *T##_get_or_default(T tl_t, tl_id tl_key) {                                      \
        return (const T##_row *)tl_table_get_or_default(TL_PRIVATE_CURRENT(tl_t), tl_key);                   \
    }                                                                                                        \
    TL_INLINE size_t T##_get_many(T tl_t, const tl_id *tl_keys, size_t tl_n, const T##_row **tl_rows) {      \
        return tl_table_get_many(TL_PRIVATE_CURRENT(tl_t), tl_keys, tl_n, (const void **)(void *)tl_rows);   \
    }                                                                                                        \
    TL_INLINE size_t T##_count(T tl_t) { return tl_table_count(TL_PRIVATE_CURRENT(tl_t)); }                  \
    TL_INLINE const tl_id *T##_ids(T tl_t) { return tl_table_ids(TL_PRIVATE_CURRENT(tl_t)); }                \
    TL_INLINE const T##_row *T##_rows(T tl_t) {                                                              \
        return (const T##_row *)tl_table_rows(TL_PRIVATE_CURRENT(tl_t));                                     \
    }                                                                                                        \
    TL_INLINE T##_row *T##_rows_mut(T tl_t) {                                                                \
        return (T##_row *)tl_table_rows_mut(TL_PRIVATE_CURRENT(tl_t));                                       \
    }                                                                                                        \
    TL_INLINE const char *T##_name(T tl_t) { return tl_table_name(tl_t.raw); }                               \
    TL_INLINE size_t T##_row_size(T tl_t) { return tl_table_row_size(tl_t.raw); }                            \
    TL_INLINE tl_memory T##_memory(T tl_t) { return tl_table_memory(tl_t.raw); }                             \
    TL_INLINE tl_status T##_check(T tl_t) { return tl_table_check(tl_t.raw); }

// Calling a typed comparator through an untyped function pointer is undefined, so a relay function calls it.
#define TL_PRIVATE_SORT(T)                                                                                   \
    typedef int (*T##_compare)(const T##_row *, const T##_row *, void *);                                    \
    typedef struct { T##_compare compare; void *ctx; } T##_private_order;                                    \
    TL_INLINE int T##_private_relay(const void *tl_a, const void *tl_b, void *tl_ctx) {                      \
        const T##_private_order *tl_order = (const T##_private_order *)tl_ctx;                               \
        return tl_order->compare((const T##_row *)tl_a, (const T##_row *)tl_b, tl_order->ctx);               \
    }                                                                                                        \
    TL_INLINE tl_status T##_sort(T tl_t, T##_compare tl_compare, void *tl_ctx) {                             \
        T##_private_order tl_order = {tl_compare, tl_ctx};                                                   \
        if (TL_PRIVATE_OUTDATED(tl_t)) return TL_ERR_ARG;                                                    \
        return tl_table_sort(tl_t.raw, tl_compare ? T##_private_relay : NULL, &tl_order);                    \
    }

#define TL_PRIVATE_CURSOR(T, suffix, Row, writes)                                                            \
    typedef struct { tl_id id; Row *row; tl_private_cursor private_state; } T##_cursor##suffix;              \
    TL_INLINE T##_cursor##suffix T##_each##suffix(T tl_t) {                                                  \
        T##_cursor##suffix tl_it = {{0, 0}, NULL, tl_private_cursor_start(tl_t.raw, &tl_t.private_layout)};  \
        return tl_it;                                                                                        \
    }                                                                                                        \
    TL_INLINE bool T##_next##suffix(T##_cursor##suffix *tl_it) {                                             \
        void *tl_row;                                                                                        \
        if (!tl_private_cursor_step(&tl_it->private_state, sizeof(T##_row), writes, &tl_row)) return false;  \
        tl_it->id = tl_it->private_state.id;                                                                 \
        tl_it->row = (Row *)tl_row;                                                                          \
        return true;                                                                                         \
    }
// clang-format on

#endif

/// Handles, for an id that is looked up again and again, such as the target that a missile follows.
///
/// A handle is an id with a hint of where its row was last found. While the hint is right, a look-up takes a
/// few inline instructions and no hashing. When rows have moved, the next look-up finds the row by its id and
/// mends the hint. So a handle is never wrong: it gives exactly what tl_table_get() gives for its id.
///
/// A handle is a plain value. It owns nothing, and can be copied, or outlive its entity.
#ifndef TAULA_HANDLE_H
#define TAULA_HANDLE_H

#include "typed.h"

/// An id, and a hint for one table. It works with any table, but to be fast keep one handle for each table
/// that you read. Any hint is safe, so you may assign to `id`, and a handle of zeros is one for the nil id.
typedef struct tl_handle {
    tl_id id;
    uint32_t hint;
} tl_handle;

TL_BEGIN_C

// Looks up the handle's id as tl_table_get() does, and mends its hint.
TL_API const void *tl_private_handle_mend(const tl_table *table, tl_handle *handle);

TL_END_C

/// Returns a handle for `id`. Its first look-up finds the hint.
TL_INLINE tl_handle tl_handle_of(tl_id id) {
    const tl_handle handle = {id, 0};
    return handle;
}

/// As tl_table_get() for the handle's id. It may write to `*handle`, which must not be NULL, so two threads
/// must not use one handle at the same time.
TL_INLINE const void *tl_handle_get(const tl_table *table, tl_handle *handle) {
    const tl_private_head *head = (const tl_private_head *)(const void *)table;
    const size_t row = handle->hint;
    if (head && row < head->count && !head->has_pending_writes && tl_id_equal(head->ids[row], handle->id))
        return head->rows + row * head->row_size;
    return tl_private_handle_mend(table, handle);
}

/// As tl_table_get_mut() for the handle's id.
TL_INLINE void *tl_handle_get_mut(tl_table *table, tl_handle *handle) {
    const void *row = tl_handle_get(table, handle);
    if (!row) return NULL;
    const tl_private_head *head = (const tl_private_head *)(void *)table;
    if (head->lends && tl_private_table_lend(table, row) != TL_OK) return NULL;
    return (void *)(uintptr_t)row; // NOLINT(performance-no-int-to-ptr): a plain cast would trip -Wcast-qual
}

#endif

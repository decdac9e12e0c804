// Lists of change records.
#include "db/log/log.h"

size_t tli_changes_add_bytes(tli_change_list *list, const void *bytes, size_t size, size_t align) {
    if (!bytes) return TLI_NO_BYTES;
    TLI_ASSERT(align && !(align & (align - 1)));
    const size_t offset = (list->bytes.count + align - 1) & ~(align - 1);
    TLI_ASSERT(offset + size <= list->bytes.capacity);
    tli_copy(list->bytes.data + offset, bytes, size);
    list->bytes.count = offset + size;
    return offset;
}

tli_change *tli_changes_add(tli_change_list *list, tli_table_state *state, tl_event_kind kind, tl_id id,
                            const void *before, const void *after, size_t align) {
    TLI_ASSERT(list->items.count < list->items.capacity);
    TLI_ASSERT(kind != TL_ADDED || !before);
    TLI_ASSERT(kind == TL_ADDED || kind == TL_CHANGED || !after);
    const tl_table *table = state->table;
    tli_change *change = &list->items.data[list->items.count++];
    change->table_state = state;
    change->id.hi = id.hi;
    change->id.lo = id.lo;
    change->start = list->bytes.count;
    change->before = tli_changes_add_bytes(list, before, table->size, align);
    change->after = tli_changes_add_bytes(list, after, table->size, align);
    change->kind = (uint8_t)kind;
    if (TLI_UNLIKELY(tli_owns(table))) {
        list->shares = true;
        tli_row_retain(table, before);
        tli_row_retain(table, after);
    }
    return change;
}

void tli_changes_release_rows(tli_change_list *list, size_t first, size_t end) {
    TLI_ASSERT(first <= end && end <= list->items.count);
    if (!list->shares) return;
    for (size_t i = first; i < end; i++) {
        tli_change *change = &list->items.data[i];
        tli_row_release(change->table_state->table, tli_before(list, change));
        tli_row_release(change->table_state->table, tli_after(list, change));
        change->before = TLI_NO_BYTES;
        change->after = TLI_NO_BYTES;
    }
}

void tli_changes_cut(tli_change_list *list, size_t first) {
    TLI_ASSERT(first <= list->items.count);
    if (first == list->items.count) return;
    if (list->shares) tli_changes_release_rows(list, first, list->items.count);
    if (first == 0) list->shares = false;
    list->bytes.count = list->items.data[first].start;
    list->items.count = first;
}

void tli_changes_free(tl_db *db, tli_change_list *list) {
    tli_changes_cut(list, 0);
    TLI_RELEASE(&db->allocator, list->items);
    TLI_RELEASE_ALIGNED(&db->allocator, list->bytes, TL_MAX_ALIGN);
}

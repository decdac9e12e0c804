// The tl_table_* writes on a database's tables. The commonest have a short path of their own; the others get
// their arguments into a safe form for rows.c.
#include "db/archetype.h"
#include "db/changes.h"
#include "db/rows.h"

TLI_NOINLINE static tl_status put_generally(tli_store *store, tl_id id, const void *row, bool overwrite) {
    if (!overwrite && tl_table_has(store->table, id)) return tli_table_fail_present(store->table, id);
    tli_copy(store->scratch, row, store->table->size);
    return tli_finish(store->db, tli_put_rows(store, &id, 1, store->scratch));
}

TLI_NOINLINE static tl_status overwrite_heeded(tli_store *store, tl_id id, void *stored, const void *row) {
    const tli_write write = tli_write_begin(store->db);
    const tl_status status = tli_announce_change(store, id, stored, row);
    if (status == TL_OK) tli_copy(stored, row, store->table->size);
    return tli_finish(store->db, tli_write_end(store->db, write, status));
}

// Whether an attribute's row can come or go with no record, queue or settling.
TLI_INLINE bool is_quiet(const tli_store *store, tl_event_kind kind) {
    return store->kind == TL_ATTRIBUTE_TABLE && !store->db->loops && !store->lending.prev &&
           !store->supplement && !tli_heeded(store, kind);
}

TLI_NOINLINE static tl_status put_absent(tli_store *store, tl_id id, const void *row, uint64_t hash) {
    tl_table *table = store->table;
    tl_entity_info *entity;
    if (!is_quiet(store, TL_ADDED) || table->head.count == table->capacity ||
        !(entity = tli_entity_by_hash(store->db, id, hash)))
        return put_generally(store, id, row, true);
    TLI_TRY(tli_retype(store->db, entity, store, NULL));
    tli_table_append(table, id, hash, row);
    tli_note_moved(store, id);
    return TL_OK;
}

static tl_status put(tl_table *table, tl_id id, const void *row, bool overwrite) {
    tli_store *store = tli_store_of(table);
    if (TLI_UNLIKELY(table->has_pending_writes || store->lending.prev || store->any.forced))
        return put_generally(store, id, row, overwrite);
    const uint64_t hash = tli_table_hash(table, id);
    tli_prefetch(tli_index_home(&store->db->entities->table->index, hash));
    const tli_place place = tli_table_find(table, id, hash);
    if (!place.group) return put_absent(store, id, row, hash);
    void *stored = tli_table_row(table, tli_row_at(place));
    if (!overwrite) return tli_table_fail_present(table, id);
    if (tli_heeded(store, TL_CHANGED)) return overwrite_heeded(store, id, stored, row);
    tli_copy(stored, row, table->size);
    return TL_OK;
}

// A standalone copy of a batch has each id once, and stays put.
static tl_status new_stage(const tli_store *store, size_t size, tl_table **stage) {
    *stage = NULL;
    return tli_db_ensure(store->db, stage, tli_name(store), size, 0);
}

static tl_status put_many(tl_table *table, const tl_id *ids, size_t count, const void *rows) {
    tli_store *store = tli_store_of(table);
    tl_table *stage;
    TLI_TRY(new_stage(store, rows ? table->size : 0, &stage));
    tl_status status = tl_table_set_many(stage, ids, count, rows);
    if (status == TL_OK)
        status = tli_put_rows(store, stage->head.ids, stage->head.count, rows ? stage->head.rows : NULL);
    tl_table_free(stage);
    return tli_finish(store->db, status);
}

static tl_status add(tl_table *table, const void *row, tl_id *id) {
    tli_store *store = tli_store_of(table);
    tli_result_ptr out = {.pointer = id};
    tli_result_track(&out, table);
    const tl_id fresh = tli_unused_id(store->db, table);
    tli_copy(store->scratch, row ? row : table->defaults, table->size);
    const tl_status status = tli_put_rows(store, &fresh, 1, store->scratch);
    if (status == TL_OK) tli_result_write(&out, &fresh, sizeof fresh);
    return tli_finish(store->db, status);
}

TLI_NOINLINE static tl_status take_generally(tli_store *store, tl_id id, void *taken) {
    tl_table *table = store->table;
    const void *row = tl_table_get(table, id);
    if (!row) return tli_table_fail_absent(table, id);
    tli_result_ptr out = {.pointer = taken};
    tli_result_track(&out, table);
    tli_result_track_lent(&out, store->db);
    tli_copy(store->scratch, row, table->size);
    const bool keeps = taken && tli_owns(table);
    if (keeps) TLI_TRY(tli_row_own(table, &table->allocator, store->scratch, NULL));
    const tl_status status = tli_remove_rows(store, &id, 1);
    if (keeps && status == TL_OK) tli_table_keep_taken(table, store->scratch);
    if (keeps && status != TL_OK) tli_row_release(table, store->scratch);
    if (status == TL_OK) tli_result_write(&out, store->scratch, table->size);
    return tli_finish(store->db, status);
}

static tl_status take(tl_table *table, tl_id id, void *taken) {
    tli_store *store = tli_store_of(table);
    if (TLI_UNLIKELY(taken || !is_quiet(store, TL_REMOVED))) return take_generally(store, id, taken);
    const uint64_t hash = tli_table_hash(table, id);
    tl_entity_info *entity = tli_entity_by_hash(store->db, id, hash);
    const tli_place place = tli_table_find(table, id, hash);
    if (!place.group || !entity) return tli_table_fail_absent(table, id);
    TLI_TRY(tli_retype(store->db, entity, NULL, store));
    tli_store_erase(store, place);
    return TL_OK;
}

static tl_status stage_present(const tl_table *table, const tl_id *ids, size_t count, tl_table *stage) {
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(table, ids[i])) TLI_TRY(tl_table_set(stage, ids[i], NULL));
    return TL_OK;
}

static tl_status remove_both(tl_table *table, const tl_id *ids, size_t count, const tl_table *more,
                             size_t *removed) {
    tli_store *store = tli_store_of(table);
    tl_table *stage;
    TLI_TRY(new_stage(store, 0, &stage));
    tl_status status = stage_present(table, ids, count, stage);
    if (status == TL_OK) status = stage_present(table, tl_table_ids(more), tl_table_count(more), stage);
    *removed = stage->head.count;
    if (status == TL_OK && *removed) status = tli_remove_rows(store, stage->head.ids, *removed);
    tl_table_free(stage);
    return tli_finish(store->db, status);
}

static tl_status remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    return remove_both(table, ids, count, NULL, removed);
}

static tl_status clear(tl_table *table) {
    return remove_both(table, table->head.ids, table->head.count, tli_store_of(table)->queued, &(size_t){0});
}

static bool permit(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    tli_store *store = tli_store_of(table);
    if (upkeep == TLI_SORT || upkeep == TLI_FREE) {
        *status = TLI_FAIL(TL_ERR_ARG, "table '%s' belongs to a database, which %s", table->name,
                           upkeep == TLI_SORT ? "keeps its own order of rows" : "frees it");
        return false;
    }
    if (upkeep == TLI_SHRINK && (*status = tli_db_idle(store->db, "shrink a table")) != TL_OK) return false;
    if (store->db->loops) return false; // reserving is only advice, and would move the loop's columns
    tli_note_all_moved(store);
    return true;
}

static const void *look_up(const tl_table *table, tl_id id, const void *stored) {
    const void *const *queued = tli_table_stored(tli_store_of(table)->queued, id);
    return queued ? *queued : stored;
}

static tl_status settle(tl_table *table, tl_id id) {
    return tli_settle_rows(tli_store_of(table), &id, 1);
}

const tli_table_ops tli_row_ops = {
    .put = put,
    .add = add,
    .put_many = put_many,
    .take = take,
    .remove_many = remove_many,
    .clear = clear,
    .set_fields = tli_set_fields,
    .permit = permit,
    .lend = tli_lend,
    .settle = settle,
    .look_up = look_up,
};

// Standalone tables whose rows own something: running the drop and copy hooks, and the table ops that do so
// on each write.
#include "table/table.h"

/* ---- Running hooks. While one runs, the table's ops refuse every write. ---- */

static tl_status refuse_as_busy(const tl_table *table) {
    return TLI_FAIL(TL_ERR_BUSY, "table '%s' cannot be changed from inside its own hook or comparator",
                    tli_table_label(table));
}

const tli_table_ops tli_busy_ops = {.refuse = refuse_as_busy};

tl_status tli_table_copy_row(tl_table *table, void *to, const void *from) {
    tli_copy(to, from, table->size);
    if (!table->hooks.copy) return TL_OK;
    const tli_table_ops *ops = table->ops;
    table->ops = &tli_busy_ops;
    const tl_status status = table->hooks.copy(to, from, table->hooks.ctx);
    table->ops = ops;
    if (status == TL_OK) return TL_OK;
    // The schema's hook is known to set a message. A program's hook may not have.
    if (table->keeps_taken)
        return TLI_FAIL(status, "table '%s': %s", tli_table_label(table), tl_last_error());
    return TLI_FAIL(status, "table '%s': the copy hook failed with status %d", tli_table_label(table),
                    (int)status);
}

void tli_table_drop_rows(tl_table *table, unsigned char *rows, size_t count) {
    if (!table->hooks.drop) return;
    const tli_table_ops *ops = table->ops;
    table->ops = &tli_busy_ops;
    for (size_t i = 0; i < count; i++)
        table->hooks.drop(rows + i * table->size, table->hooks.ctx);
    table->ops = ops;
}

void tli_table_keep_taken(tl_table *table, const void *row) {
    tli_table_drop_rows(table, tli_table_taken(table), 1);
    tli_copy(tli_table_taken(table), row, table->size);
}

/* ---- The ops. A *staged* row is one that has been copied, and is ready to be stored. ---- */

// Without a copy hook, what a staged row owns is still the caller's.
static void discard_staged(tl_table *table, unsigned char *staged, size_t count) {
    if (table->hooks.copy) tli_table_drop_rows(table, staged, count);
}

// The table takes over what the row owns. It must have room for the row.
static void store_staged(tl_table *table, tl_id id, const void *staged) {
    const uint64_t hash = tli_table_hash(table, id);
    const tli_place place = tli_table_find(table, id, hash);
    if (!place.group) {
        tli_table_append(table, id, hash, staged);
        return;
    }
    unsigned char *row = tli_table_row(table, tli_row_at(place));
    tli_table_drop_rows(table, row, 1);
    tli_copy(row, staged, table->size);
}

// `staged` is working space for `count` rows. Every copy is made before the table changes, since a copy can
// fail, and may read what an old row owns.
static tl_status stage_and_put(tl_table *table, const tl_id *ids, size_t count, const unsigned char *rows,
                               unsigned char *staged) {
    TLI_ASSERT(table->size > 0 && !tli_table_contains(table, staged));
    tl_status status = TL_OK;
    size_t made = 0;
    for (; made < count; made++) {
        const size_t offset = made * table->size;
        status = tli_table_copy_row(table, staged + offset, rows ? rows + offset : table->defaults);
        if (status != TL_OK) break;
    }
    if (status == TL_OK) status = tli_table_grow_for(table, ids, count);
    if (status != TL_OK) {
        discard_staged(table, staged, made);
        return status;
    }
    for (size_t i = 0; i < count; i++)
        store_staged(table, ids[i], staged + i * table->size);
    return TL_OK;
}

static tl_status hooked_put(tl_table *table, tl_id id, const void *row, bool overwrite) {
    const void *present = tl_table_get(table, id);
    if (present && !overwrite) return tli_table_fail_present(table, id);
    if (present == row) return TL_OK;
    if (!table->hooks.copy && tli_table_contains(table, row)) return tli_table_fail_shared(table);
    unsigned char *scratch_row = table->defaults + table->size;
    return stage_and_put(table, &id, 1, row, scratch_row);
}

// The ids of a batch are copied, since they may lie in memory that a row owns, and that dropping it frees.
static tl_status copy_ids(const tl_table *table, const tl_id *ids, size_t count, tli_scratch *copy) {
    TLI_ASSERT(count > 0);
    TLI_TRY(tli_scratch_new(table, count, sizeof *ids, copy));
    memcpy(copy->data, ids, copy->size);
    return TL_OK;
}

static tl_status hooked_put_many(tl_table *table, const tl_id *ids, size_t count, const void *rows) {
    tli_scratch copy, staged;
    TLI_TRY(copy_ids(table, ids, count, &copy));
    tl_status status = tli_scratch_new(table, count, table->size, &staged);
    if (status == TL_OK) status = stage_and_put(table, copy.data, count, rows, staged.data);
    tli_scratch_free(table, staged);
    tli_scratch_free(table, copy);
    return status;
}

static tl_status hooked_take(tl_table *table, tl_id id, void *taken) {
    const tli_place place = tli_table_find(table, id, tli_table_hash(table, id));
    if (!place.group) return tli_table_fail_absent(table, id);
    unsigned char *row = tli_table_row(table, tli_row_at(place));
    if (taken && taken != row) {
        // A row may be taken into another row of the same table, which it then replaces.
        const bool stays_in_table = tli_table_contains(table, taken);
        if (stays_in_table) tli_table_drop_rows(table, taken, 1);
        tli_copy(taken, row, table->size);
        if (table->keeps_taken && !stays_in_table) tli_table_keep_taken(table, row);
    } else {
        tli_table_drop_rows(table, row, 1);
    }
    tli_table_erase(table, place);
    return TL_OK;
}

static tl_status hooked_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed) {
    tli_scratch copy;
    TLI_TRY(copy_ids(table, ids, count, &copy));
    ids = copy.data;
    for (size_t i = 0; i < count; i++) {
        if (!tl_table_has(table, ids[i])) continue;
        TLI_CANNOT_FAIL(hooked_take(table, ids[i], NULL));
        *removed += 1;
    }
    tli_scratch_free(table, copy);
    return TL_OK;
}

static tl_status hooked_clear(tl_table *table) {
    tli_table_drop_rows(table, table->head.rows, table->head.count);
    tli_table_erase_all(table);
    return TL_OK;
}

static bool hooked_permit(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    (void)table;
    (void)upkeep;
    (void)status;
    return true;
}

const tli_table_ops tli_hook_ops = {
    .put = hooked_put,
    .put_many = hooked_put_many,
    .take = hooked_take,
    .remove_many = hooked_remove_many,
    .clear = hooked_clear,
    .permit = hooked_permit,
};

// The flush, which ends a frame, and the calls that lay out or give back a database's memory.
#include "db/query/query.h"
#include "db/storage/storage.h"
#include "db/upkeep/upkeep.h"

/* ---- The flush ---- */

static tl_status destroy_released(tl_db *db) {
    for (;;) {
        const tl_id id = tli_source_released(db);
        if (tl_id_is_nil(id)) return TL_OK;
        if (tli_entity(db, id)) TLI_TRY(tli_destroy(db, &id, 1, true, db->serial));
        tli_source_forget(db, id, db->serial);
    }
}

// Also ends the pointers that the callbacks get, unless one of them has left something open.
static tl_status run_callbacks(tl_db *db) {
    TLI_TRY(tli_dispatch(db, TL_OK, true));
    if (!tl_db_busy(db)) tli_loans_end_all(db);
    return TL_OK;
}

// Every step is taken even if an earlier one has failed. A callback may have left a loop or a transaction
// open, or rows lent, and then no row may move.
tl_status tl_db_flush(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_check_idle(db, "flush"));
    tli_error *first = &db->deferred_error;
    tli_loops_defer_error(db);
    tli_keep_first_error(first, tli_end_pointers(db));
    tli_keep_first_error(first, tli_clear_events(db));
    tli_keep_first_error(first, destroy_released(db));
    tli_keep_first_error(first, run_callbacks(db));
    if (!tl_db_busy(db)) (void)tli_limit_cohorts(db);
    if (!tl_db_busy(db) && !db->loans.tables) tli_keep_first_error(first, tli_pack_some_in_order(db));
    if (!tli_in_transaction(db)) tli_archetypes_sweep(db, true);
    if (!tl_db_busy(db) && db->log.cursors) {
        tli_keep_first_error(first, tli_log_commit(db, true));
        tli_log_trim(db);
    }
    tli_loops_defer_error(db);
    const tl_status status = tli_raise_first_error(first);
    first->status = TL_OK;
    return status;
}

/* ---- Packing and shrinking ---- */

tl_status tl_db_pack(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_quiesce(db, "pack"));
    TLI_TRY(tli_edges_pack(db));
    return tli_pack_all_in_order(db);
}

static tl_status shrink_table(tli_table_state *state) {
    tli_state_drop_caches(state);
    TLI_EACH_NODE (tl_index, index, state->indexes)
        TLI_TRY(tli_index_shrink(index));
    if (state->order) TLI_TRY(tl_table_shrink(state->order->nodes));
    if (state->feed) return tl_table_shrink(state->table);
    return tli_table_resize(state->table, tli_row_count(state));
}

tl_status tl_db_shrink(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_quiesce(db, "shrink"));
    tli_archetypes_sweep_all(db);
    tli_loans_shrink(db);
    tli_defer_free(db);
    tli_transactions_free(db);
    tli_history_shrink(db);
    tli_log_shrink(db);
    tli_ghosts_sweep(db);
    tli_discard_table(&db->work[0]);
    tli_discard_table(&db->work[1]);
    for (size_t number = 0; number < tli_row_count(db->queries); number++)
        tli_query_drop_batches(tli_query_at(db, number));
    TLI_TRY(tli_observe_shrink(db));
    for (size_t number = 0; number < tli_all_tables_count(db); number++)
        TLI_TRY(shrink_table(tli_any_state_at(db, number)));
    TLI_TRY(tli_storage_shrink(db));
    TLI_TRY(tli_sources_shrink(db));
    return tli_links_shrink(db);
}

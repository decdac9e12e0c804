// Making sure that a save will load, even after writes through pointers that had ended. Those have no old
// bytes to put back, so the rows stay, and the links and indexes are made to agree with them.
#include "db/upkeep/upkeep.h"

// No record has the writes that these two follow, so a journal could not be replayed past them.
static tl_status mend_links(tli_table_state *state) {
    tli_log_gap(state->db);
    for (size_t ref = 0; ref < state->refs.count; ref++)
        for (tli_sync_phase phase = 0; phase < TLI_SYNC_PHASES; phase++)
            for (size_t i = 0; i < tli_row_count(state); i++)
                TLI_TRY(tli_ref_sync_at(state, ref, state->table->head.ids[i], phase));
    return tli_resource_check(state);
}

static tl_status mend_indexes(tli_table_state *state) {
    tli_log_gap(state->db);
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        tl_index *replacement;
        TLI_TRY(tli_index_new(index, state->table, &replacement));
        tli_index_replace(index, replacement);
    }
    return TL_OK;
}

static tl_status mend(tli_table_state *state) {
    // A journal's checkpoint may come in the middle of a commit, when nothing else can be written.
    if (state->db->log.exact || state->db->txn.step.open) {
        TLI_TRY(tli_check_refs(state));
        return tli_indexes_check(state);
    }
    if (tli_check_refs(state) != TL_OK) TLI_TRY(mend_links(state));
    return tli_indexes_check(state) == TL_OK ? TL_OK : mend_indexes(state);
}

tl_status tli_ensure_loadable(tl_db *db) {
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        if (state->transient) continue;
        if (state->layer) TLI_TRY(tli_cells_check_all_refs(state));
        if (state->layer || !state->loans.ever_lent) continue;
        const tl_status status = mend(state);
        if (status == TL_ERR_NOMEM) return status;
        if (status != TL_OK)
            return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' was written through a pointer that had ended: %s",
                            tli_name(state), tl_last_error());
    }
    return TL_OK;
}

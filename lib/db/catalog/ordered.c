// Giving a table an order of rows, and taking that away.
#include "db/catalog/catalog.h"

tli_row_order *tli_swap_row_order(tli_table_state *state, tli_row_order *order) {
    TLI_ASSERT(tli_holds_entities(state));
    TLI_ASSERT(!order || tl_table_count(order->nodes) == tli_row_count(state));
    tli_row_order *old = state->order;
    state->order = order;
    state->table->ordered = order != NULL;
    tli_state_reconfigure(state);
    return old;
}

tl_status tli_add_row_order(tli_table_state *state) {
    TLI_ASSERT(!state->order);
    tli_row_order *order = tli_row_order_new(state->db, state->table->head.ids, tli_row_count(state));
    if (!order) return TL_ERR_NOMEM;
    (void)tli_swap_row_order(state, order);
    return TL_OK;
}

tl_status tli_check_may_be_ordered(const char *name, tl_table_kind kind) {
    const bool holds_entities = kind == TL_RECORD_TABLE || kind == TL_ATTRIBUTE_TABLE;
    if (holds_entities && *name != '$') return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is %s, which cannot be ordered", name,
                    *name == '$' ? "the library's own" : tli_kind_name(kind));
}

// The order comes first, since changing the fields cannot be taken back.
tl_status tli_set_fields_and_order(tl_table *table, const tl_table_desc *desc) {
    if (!desc->ordered) return tli_set_fields(table, desc);
    tli_table_state *state = tli_state_of(table);
    TLI_TRY(tli_check_may_be_ordered(table->name, state->kind));
    TLI_TRY(tli_db_quiesce(state->db, "change a table's fields"));
    const bool was_ordered = state->order != NULL;
    if (!was_ordered) TLI_TRY(tli_add_row_order(state));
    const tl_status status = tli_set_fields(table, desc);
    if (status == TL_OK || status == TL_ERR_UNSETTLED) {
        state->declared_ordered = true;
    } else if (!was_ordered) {
        tli_row_order_free(state->db, tli_swap_row_order(state, NULL));
    }
    return status;
}

// Making one schema edit, taking it back, and letting go of its old side once it has been committed.
#include "db/alter/alter.h"
#include "db/query/query.h"

// Events that are queued or being delivered have rows of the present layouts.
tl_status tli_check_may_alter(const tl_db *db) {
    const bool undoes_refused_step = db->txn.step.open && db->txn.step.abandoned;
    const bool has_events = tli_queue_end(db).changes || db->observe.running.changes.items.count;
    if (tli_in_loop(db)) return tli_check_idle(db, "change the schema");
    if ((db->observe.calling && !undoes_refused_step) || (has_events && tli_in_transaction(db)))
        return TLI_FAIL(TL_ERR_BUSY, "cannot change the schema while an observer's callback runs");
    return TL_OK;
}

tl_status tli_check_editable(const tli_table_state *state) {
    const char *noun = tli_noun_for(state);
    const char *name = tli_label_of(state).name;
    TLI_TRY(tli_check_listed(state));
    if (state->link && state->link->edges->holder)
        return TLI_FAIL(TL_ERR_ARG, "link '%s' belongs to a reference, and follows that field", name);
    if ((*name == '$' && !state->layer) || state == state->db->catalog.stand_ins)
        return TLI_FAIL(TL_ERR_ARG, "%s '%s' is the library's own, so a schema edit cannot change it", noun,
                        name);
    if (state->transient)
        return TLI_FAIL(TL_ERR_ARG, "%s '%s' is transient, so a schema edit cannot change it", noun, name);
    return TL_OK;
}

tli_table_state *tli_editable_table(const tl_table *table) {
    if (!table) {
        (void)TLI_FAIL_NULL("table");
        return NULL;
    }
    tli_table_state *state = table->owner ? tli_state_of(table) : NULL;
    if (!state || state->link || state->layer) {
        tli_set_error(TL_ERR_ARG, "table '%s' is %s, so a schema edit cannot change it",
                      tli_table_label(table), state ? "the library's own" : "not in a database");
        return NULL;
    }
    return tli_check_editable(state) == TL_OK ? state : NULL;
}

tl_status tli_alter(tl_db *db, tl_status (*work)(tl_db *db, void *ctx), void *ctx) {
    TLI_TRY(tli_check_may_alter(db));
    return tli_transact(db, NULL, TL_BY_EDIT, work, ctx);
}

/* ---- The swap ---- */

// A rollback brings the same rows back, but not to the same places.
static void follow_order_of(tl_table *table, const tl_table *model) {
    TLI_ASSERT(table->head.count == model->head.count);
    for (size_t row = 0; row < model->head.count; row++) {
        const tl_id id = model->head.ids[row];
        if (!tl_id_equal(table->head.ids[row], id))
            tli_table_swap(table, row, tli_row_at(tli_table_locate(table, id)));
    }
}

static void trade_links(tli_open_edit *edit) {
    tli_table_state *state = edit->table_state;
    const size_t old_count = state->refs.count;
    for (size_t i = 0; i < old_count || i < edit->link_count; i++) {
        tl_link *old = i < old_count ? state->refs.data[i] : NULL;
        if (old) tli_ref_detach(old);
        state->refs.data[i] = edit->links[i];
        edit->links[i] = old;
    }
    state->refs.count = edit->link_count;
    edit->link_count = old_count;
}

static void trade_layout(tli_open_edit *edit) {
    tli_table_state *state = edit->table_state;
    TLI_GUARD(tli_guard_release_all(state));
    tli_state_drop_caches(state);
    follow_order_of(edit->rows, state->table);
    tli_table_trade(state->table, edit->rows);
    unsigned char *scratch = state->scratch;
    state->scratch = edit->scratch;
    edit->scratch = scratch;
    const uint64_t layout = state->layout;
    state->layout = edit->layout;
    edit->layout = layout;
    for (size_t i = 0; i < edit->trade_count; i++)
        tli_index_trade(edit->trades[i].live, edit->trades[i].other);
    trade_links(edit);
    for (size_t i = 0; i < state->refs.count; i++)
        tli_ref_attach(state->refs.data[i], state, &state->table->schema->refs[i]);
    tli_queries_follow_layout(state);
}

static void toggle_index(tl_index *index, size_t position) {
    tli_node **list = &index->table_state->indexes;
    if (index->node.prev) {
        tli_list_remove(list, &index->node);
        return;
    }
    tli_node *later = *list;
    for (size_t i = 0; later && i < position; i++)
        later = later->next;
    tli_list_append(list, &index->node);
    while (later && later != &index->node) {
        tli_node *next = later->next;
        tli_list_remove(list, later);
        tli_list_append(list, later);
        later = next;
    }
}

static void swap_sides(tli_open_edit *edit) {
    if (edit->rows) trade_layout(edit);
    if (edit->lone_index) {
        toggle_index(edit->lone_index, edit->lone_position);
        edit->owns_lone_index = !edit->owns_lone_index;
    }
    tli_swap_namings(edit->namings, edit->naming_count);
    for (size_t i = 0; i < edit->naming_count; i++)
        tli_state_reconfigure(edit->namings[i].table_state);
    tli_state_reconfigure(edit->table_state);
}

// With what is on its other side.
static void free_edit(tli_open_edit *edit) {
    tl_db *db = edit->table_state->db;
    if (edit->owns_lone_index) tli_index_destroy(edit->lone_index);
    for (size_t i = 0; i < edit->trade_count; i++)
        tli_index_destroy(edit->trades[i].other);
    if (edit->scratch) tli_db_free(db, edit->scratch, tli_scratch_bytes(edit->rows));
    tl_table_free(edit->rows);
    tli_arena_free(&edit->arena);
    tli_db_free(db, edit, sizeof *edit);
}

/* ---- Making ---- */

static tl_status record_edit(tli_open_edit *edit) {
    tli_table_state *state = edit->table_state;
    tl_db *db = state->db;
    tli_table_state *after = NULL;
    if (!state->unlisted) TLI_TRY(tli_ghost_new(state, &after));
    const tli_write write = tli_write_begin(db);
    // The earlier records must be readable when the write ends.
    const tl_status status = tli_log_append_schema_edit(db, edit->before, after);
    if (status == TL_OK && edit->before) tli_records_to_ghost(edit->before);
    return tli_write_end(db, write, status);
}

static tl_status prepare_and_swap(tli_open_edit *edit,
                                  tl_status (*prepare)(tli_open_edit *edit, const void *ctx),
                                  const void *ctx) {
    tli_table_state *state = edit->table_state;
    TLI_TRY(tli_catalog_room(state->db));
    if (!state->unlisted) TLI_TRY(tli_ghost_new(state, &edit->before));
    TLI_TRY(prepare(edit, ctx));
    TLI_TRY(tli_check_namings(edit->namings, edit->naming_count));
    TLI_TRY(tli_catalog_room(state->db));
    swap_sides(edit);
    const tl_status status = record_edit(edit);
    if (status != TL_OK) swap_sides(edit);
    return status;
}

tl_status tli_make_edit(tli_table_state *state, tl_status (*prepare)(tli_open_edit *edit, const void *ctx),
                        const void *ctx) {
    tl_db *db = state->db;
    TLI_ASSERT(tli_in_transaction(db) && !db->write.depth);
    TLI_TRY(tli_check_may_alter(db));
    TLI_TRY(tli_end_pointers(db));
    tli_ghosts_sweep(db);
    tli_open_edit *edit = tli_db_alloc(db, sizeof *edit);
    if (!edit) return TL_ERR_NOMEM;
    edit->table_state = state;
    edit->arena.allocator = db->allocator;
    const tl_status status = prepare_and_swap(edit, prepare, ctx);
    if (status != TL_OK) {
        free_edit(edit);
        return status;
    }
    memset(state->described, 0, sizeof state->described);
    edit->previous = db->catalog.open_edits;
    db->catalog.open_edits = edit;
    return TL_OK;
}

/* ---- Ending ---- */

static void free_doomed_indexes(tl_db *db) {
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        for (tli_node *node = tli_any_state_at(db, number)->indexes, *next; node; node = next) {
            tl_index *index = (tl_index *)node;
            next = node->next;
            if (index->doomed) tl_index_free(index);
        }
    }
}

static void close_newest_edit(tl_db *db) {
    tli_open_edit *edit = db->catalog.open_edits;
    db->catalog.open_edits = edit->previous;
    free_edit(edit);
    if (db->catalog.open_edits) return;
    free_doomed_indexes(db);
    tli_observers_end_with_dropped(db);
}

void tli_alter_take_back(tl_db *db) {
    tli_open_edit *edit = db->catalog.open_edits;
    swap_sides(edit);
    if (edit->before) {
        tli_records_to_origin(edit->before);
        memcpy(edit->table_state->described, edit->before->described, sizeof edit->before->described);
    }
    close_newest_edit(db);
}

void tli_alter_conclude(tl_db *db) {
    while (db->catalog.open_edits) {
        // Without memory, a feed catches up when it is next used.
        (void)tli_feeds_follow_layout(db->catalog.open_edits->table_state);
        close_newest_edit(db);
    }
}

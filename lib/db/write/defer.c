// The queue of writes that a loop holds back, and the *view* of rows and entities as the queue will leave
// them, which look-ups inside the loop read.
#include "db/index/index.h"
#include "db/write/write.h"

void *tli_defer_alloc(tl_db *db, size_t size, size_t align) {
    return tli_arena_alloc(&db->write.arena, size, align);
}

void tli_defer_free(tl_db *db) {
    TLI_ASSERT(!db->write.first_command);
    tli_arena_free(&db->write.arena);
    tli_discard_table(&db->write.queued_entities);
    tli_discard_table(&db->write.respawned);
    tli_discard_table(&db->write.stale[0]);
    tli_discard_table(&db->write.stale[1]);
}

void tli_defer_free_table(tli_table_state *state) {
    tli_discard_table(&state->write.queued);
}

/* ---- The view ---- */

// `row` NULL: the row is going to be absent.
static tl_status show_row(tli_table_state *state, tl_id id, const void *row) {
    tl_db *db = state->db;
    TLI_TRY(tli_ensure_table(db, &state->write.queued, tli_name(state), sizeof row));
    if (!state->table->head.has_pending_writes) {
        tli_table_set_pending(state->table, true);
        state->write.next_queued = db->write.queued_tables;
        db->write.queued_tables = state;
    }
    return tl_table_set(state->write.queued, id, &row);
}

static tl_status show_entity(tl_db *db, tl_id id, tli_table_state *record, const tli_command *command) {
    TLI_TRY(tli_ensure_table(db, &db->write.queued_entities, "$entities", sizeof(tli_queued_entity)));
    const tli_queued_entity *known = tl_table_get_or_default(db->write.queued_entities, id);
    tli_queued_entity shown = *known;
    if (!tl_entity_alive(db, id)) {
        shown.created_by = command->number;
        shown.created_transient = record && record->transient;
    }
    shown.record = record;
    shown.alive = command->verb != TLI_DESTROY;
    if (command->verb == TLI_DESTROY) {
        shown.destroyed_at = command->serial;
        shown.destroyed = true;
        shown.keeps_cells = false;
    } else if (command->verb == TLI_KEEP_CELLS) {
        shown.keeps_cells = true;
    }
    return tl_table_set(db->write.queued_entities, id, &shown);
}

static tl_status show_destroyed(tl_db *db, tl_id id, const tli_command *destroy) {
    for (tli_table_state *state = db->write.queued_tables; state; state = state->write.next_queued)
        if (tli_holds_entities(state) && tl_table_has(state->write.queued, id))
            TLI_TRY(show_row(state, id, NULL));
    const tl_entity_info *entity = tli_entity(db, id);
    if (entity)
        for (size_t i = 0; i < entity->archetype->table_count; i++)
            TLI_TRY(show_row(tli_state_of(entity->archetype->tables[i]), id, NULL));
    return show_entity(db, id, NULL, destroy);
}

static tl_status show_move(tl_db *db, const tli_command *command) {
    tli_table_state *from = tli_entity_record(db, command->id);
    if (from) TLI_TRY(show_row(from, command->id, NULL));
    if (command->table_state) TLI_TRY(show_row(command->table_state, command->id, command->data));
    return show_entity(db, command->id, command->table_state, command);
}

static tl_status show_put(tl_db *db, const tli_command *command) {
    if (command->table_state->kind == TL_RECORD_TABLE) {
        if (tl_entity_is_stand_in(db, command->id))
            TLI_TRY(show_row(db->catalog.stand_ins, command->id, NULL));
        TLI_TRY(show_entity(db, command->id, command->table_state, command));
    }
    return show_row(command->table_state, command->id, command->data);
}

// Edges have no view: they change when the loop ends.
static tl_status show(tl_db *db, const tli_command *command) {
    const tl_id *ids = command->data;
    switch (command->verb) {
    case TLI_CREATE: return show_entity(db, command->id, NULL, command);
    case TLI_MOVE: return show_move(db, command);
    case TLI_PUT: return show_put(db, command);
    case TLI_KEEP_CELLS: return show_entity(db, command->id, tli_entity_record(db, command->id), command);
    case TLI_DESTROY:
        for (size_t i = 0; i < command->count; i++)
            TLI_TRY(show_destroyed(db, ids[i], command));
        return TL_OK;
    case TLI_REMOVE:
        for (size_t i = 0; i < command->count; i++)
            TLI_TRY(show_row(command->table_state, ids[i], NULL));
        return TL_OK;
    default: return TL_OK;
    }
}

static void clear_view_of_rows(tl_db *db, void (*empty)(tl_table *)) {
    for (tli_table_state *state = db->write.queued_tables; state; state = state->write.next_queued) {
        tli_table_set_pending(state->table, false);
        empty(state->write.queued);
    }
    db->write.queued_tables = NULL;
}

/* ---- Queueing ---- */

// Makes `next`, which may be NULL, follow `last`, or with a NULL `last` start the queue.
static void link_command(tl_db *db, tli_command *last, tli_command *next) {
    if (last) {
        last->next = next;
    } else {
        db->write.first_command = next;
    }
}

// The view is made again from the commands that stay. Its tables keep their memory.
void tli_defer_cancel(tl_db *db, tli_command *last) {
    if (db->write.last_command == last) return;
    link_command(db, last, NULL);
    db->write.last_command = last;
    clear_view_of_rows(db, tli_table_erase_all);
    if (db->write.queued_entities) tli_table_erase_all(db->write.queued_entities);
    for (const tli_command *command = db->write.first_command; command; command = command->next)
        TLI_CANNOT_FAIL(show(db, command));
}

static bool has_row(const tli_command *command) {
    return command->table_state && (command->verb == TLI_PUT || command->verb == TLI_MOVE);
}

// Even a row of no bytes needs an address, since the view takes NULL for an absent one.
static tl_status copy_row(tl_db *db, tli_command *command) {
    const tl_table *table = command->table_state->table;
    const size_t size = table->size;
    unsigned char *row = tli_defer_alloc(db, tli_owns(table) ? 2 * size : size, tli_row_align(table));
    if (!row) return TL_ERR_NOMEM;
    if (command->data) tli_copy(row, command->data, size);
    command->data = row;
    if (!tli_owns(table)) return TL_OK;
    const tl_allocator arena = tli_arena_allocator(&db->write.arena);
    TLI_TRY(tli_row_own(table, &arena, row, NULL));
    memcpy(row + size, row, size);
    return TL_OK;
}

static tl_status copy_data(tl_db *db, tli_command *command) {
    if (has_row(command)) return copy_row(db, command);
    if (!command->data) return TL_OK;
    const size_t size =
        command->verb == TLI_LINK ? command->link->edges->desc.data_size : command->count * sizeof(tl_id);
    void *data = tli_defer_alloc(db, size, sizeof(tl_id));
    if (!data) return TL_ERR_NOMEM;
    tli_copy(data, command->data, size);
    command->data = data;
    return TL_OK;
}

tl_status tli_defer(tl_db *db, const tli_command *command) {
    TLI_ASSERT(!command->next);
    tli_command *queued = tli_defer_alloc(db, sizeof *queued, _Alignof(tli_command));
    if (!queued) return TL_ERR_NOMEM;
    *queued = *command;
    queued->number = ++db->write.command_count;
    TLI_TRY(copy_data(db, queued));
    tli_command *last = db->write.last_command;
    link_command(db, last, queued);
    db->write.last_command = queued;
    const tl_status status = show(db, queued);
    if (status != TL_OK) tli_defer_cancel(db, last);
    return status;
}

/* ---- References to entities that a later command creates ----
 *
 * A fixed reference is set to nil, and a command at the end of the queue sets it again. A nested one stays,
 * and gets its edge at the end; see nested.c. */

// `number` is that of the command which stores the row, or 0 for a row that is stored already.
static void postpone_refs(tli_table_state *state, tl_id id, void *row, uint64_t number) {
    for (size_t ref = 0; ref < tli_fixed_link_count(state); ref++) {
        tl_link *link = state->refs.data[ref];
        const tl_id target = tli_ref_in(link, row);
        const tli_queued_entity *queued = tli_queued_entity_of(state->db, target);
        if (!queued || !queued->alive || queued->created_by <= number) continue;
        const bool is_final = tl_table_get(state->table, id) == row;
        const tli_command later = {.verb = TLI_LINK, .link = link, .id = id, .to = target};
        if (!is_final || tli_defer(state->db, &later) == TL_OK) tli_set_ref_in(link, row, tl_id_nil());
    }
}

static void postpone_lent_refs(tli_table_state *state) {
    const tl_db *db = state->db;
    tli_loans_recheck_recent(state);
    if (tli_loans_list_written(state) != TL_OK) return;
    for (size_t i = 0; i < db->loans.written.count; i++) {
        const size_t number = db->loans.written.data[i];
        postpone_refs(state, state->table->head.ids[number], tli_table_row(state->table, number), 0);
    }
}

static void postpone_all_refs(tl_db *db) {
    for (const tli_command *command = db->write.first_command; command; command = command->next)
        if (has_row(command))
            postpone_refs(command->table_state, command->id, (void *)command->data, command->number);
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables)
        if (state->refs.count) postpone_lent_refs(state);
}

/* ---- Cells that hold entities which the loop has destroyed and made again ---- */

// Leaves in db->write.respawned those that have not been destroyed yet again.
static void forget_destroyed_again(tl_db *db) {
    tl_table *respawned = db->write.respawned;
    for (size_t left = tl_table_count(respawned); left--;) {
        const tl_id id = respawned->head.ids[left];
        const tli_queued_entity *queued = tli_queued_entity_of(db, id);
        if (!queued || !queued->keeps_cells) tli_table_delete(respawned, id);
    }
}

// Clears the cells of those that did not come back after all, or came back as transient.
static void end_respawns(tl_db *db) {
    while (tl_table_count(db->write.respawned)) {
        const tl_id id = *db->write.respawned->head.ids;
        tli_table_delete(db->write.respawned, id);
        if (!tli_entity(db, id) || (tli_is_transient(db, id) && tli_cells_hold(db, id)))
            (void)tli_cells_clear(db, id, true);
    }
}

/* ---- Running. To remove what a cascade has taken meanwhile is no failure. ---- */

static tl_status remove_remaining(tli_table_state *state, tl_id *ids, size_t count) {
    size_t remaining = 0;
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(state->table, ids[i])) ids[remaining++] = ids[i];
    return remaining ? tli_remove_rows(state, ids, remaining) : TL_OK;
}

static tl_status run(tl_db *db, const tli_command *command) {
    tli_table_state *state = command->table_state;
    const tl_id id = command->id;
    if (has_row(command)) {
        unsigned char *row = (unsigned char *)command->data;
        tli_put_back_pointers(state, id, row, row + state->table->size);
    }
    switch (command->verb) {
    case TLI_CREATE: return tli_entity_insert(db, id);
    case TLI_DESTROY: return tli_destroy(db, command->data, command->count, false, command->serial);
    case TLI_MOVE: return tli_entity_move(db, id, state, command->data);
    case TLI_PUT: return tli_write_rows(state, &id, 1, command->data);
    case TLI_REMOVE: return remove_remaining(state, (tl_id *)command->data, command->count);
    case TLI_LINK: return tli_link_put(command->link, id, command->to, command->data);
    case TLI_UNLINK:
        if (!tli_entity(db, id) || !tli_entity(db, command->to)) return TL_OK;
        return tli_link_remove(command->link, id, command->to);
    case TLI_REORDER: return tli_link_move(command->link, id, command->to, command->before);
    case TLI_MOVE_ROW:
        return tl_table_has(state->table, id) ? tli_move_row(state, id, command->before) : TL_OK;
    case TLI_PLACE_ROW: return tli_place_new_row(state, id, (tli_row_place){command->to, command->before});
    case TLI_UNLINK_ALL: return tli_entity(db, id) ? tli_unlink_all(db, command->link, id) : TL_OK;
    case TLI_KEEP_CELLS: return TL_OK;
    }
    return TL_OK;
}

static tl_status run_queue(tl_db *db, bool stop_at_failure) {
    TLI_ASSERT(!tli_in_loop(db));
    const tli_command *command = db->write.first_command;
    if (command) {
        forget_destroyed_again(db);
        clear_view_of_rows(db, tli_reset_table);
        db->write.awaited_from = command->number;
    }
    db->write.first_command = NULL;
    db->write.last_command = NULL;

    tli_error first;
    first.status = TL_OK;
    // A destroy tries this again, and so does the end of the queue.
    (void)tli_settle_stale(db);
    for (; command; command = command->next) {
        db->write.awaited_from = command->number + 1;
        const tl_status status = run(db, command);
        if (status == TL_OK) continue;
        tli_keep_first_error(&first, status);
        // A cell is written at once, so it may hold an entity that has now failed to be created.
        if (!tli_entity(db, command->id)) (void)tli_cells_clear(db, command->id, true);
        if (stop_at_failure) break;
    }
    db->write.awaited_from = 0;
    tli_reset_table(db->write.queued_entities);
    if (first.status == TL_OK || !stop_at_failure) tli_keep_first_error(&first, tli_settle_stale(db));
    end_respawns(db);
    tli_arena_reset(&db->write.arena);
    return tli_raise_first_error(&first);
}

tl_status tli_defer_run(tl_db *db) {
    if (db->write.first_command && db->catalog.has_refs) postpone_all_refs(db);
    return run_queue(db, false);
}

tl_status tli_defer_run_atomic(tl_db *db, bool check_keys) {
    TLI_ASSERT(check_keys || tli_in_transaction(db));
    const tli_write write = tli_atomic_begin(db);
    db->write.keys_unchecked = !check_keys;
    tli_links_begin_bulk(db);
    const tl_status status = tli_bulk_end(db, run_queue(db, true));
    db->write.keys_unchecked = false;
    tli_stale_forget(db); // any are from this write, which is then taken back
    return tli_atomic_end(db, write, status);
}

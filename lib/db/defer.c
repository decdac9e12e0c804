#include "db/defer.h"

#include "db/changes.h"
#include "db/refs.h"
#include "db/rows.h"
#include "db/tiles.h"

void *tli_defer_alloc(tl_db *db, size_t size, size_t align) {
    return tli_arena_alloc(&db->arena, size, align);
}

void tli_defer_free(tl_db *db) {
    tli_arena_free(&db->arena);
    tl_table_free(db->queued_entities);
    tl_table_free(db->respawned);
    db->queued_entities = db->respawned = NULL;
}

/* ---- The queued view ---- */

static tl_status show_row(tli_store *store, tl_id id, const void *row) {
    tl_db *db = store->db;
    TLI_TRY(tli_db_ensure(db, &store->queued, tli_name(store), sizeof row, 0));
    if (!store->table->has_pending_writes) {
        tli_table_set_pending(store->table, true);
        store->next_queued = db->queued_stores;
        db->queued_stores = store;
    }
    return tl_table_set(store->queued, id, &row);
}

static tl_status show_entity(tl_db *db, tl_id id, tli_store *record, const tli_command *command) {
    TLI_TRY(tli_db_ensure(db, &db->queued_entities, "$entities", sizeof(tli_queued_entity), 0));
    tli_queued_entity shown = *(const tli_queued_entity *)tl_table_get_or_default(db->queued_entities, id);
    if (!tl_entity_alive(db, id)) {
        shown.born_at = command->number;
        shown.born_transient = record && record->transient;
    }
    shown.record = record;
    shown.alive = command->verb != TLI_DESTROY;
    if (!shown.alive) {
        shown.destroyed_at = command->serial;
        shown.destroyed = true;
    }
    shown.keeps_cells = shown.alive && (shown.keeps_cells || command->verb == TLI_KEEP_CELLS);
    return tl_table_set(db->queued_entities, id, &shown);
}

static tl_status show_destroyed(tl_db *db, tl_id id, const tli_command *destroy) {
    const tl_entity_info *entity = tli_entity(db, id);
    for (tli_store *store = db->queued_stores; store; store = store->next_queued)
        if (tli_holds_entities(store) && tl_table_has(store->queued, id)) TLI_TRY(show_row(store, id, NULL));
    for (size_t i = 0; entity && i < entity->archetype->table_count; i++)
        TLI_TRY(show_row(tli_store_of(entity->archetype->tables[i]), id, NULL));
    return show_entity(db, id, NULL, destroy);
}

static tl_status show(tl_db *db, const tli_command *command) {
    tli_store *store = command->store, *record;
    switch (command->verb) {
    case TLI_CREATE: return show_entity(db, command->id, NULL, command);
    case TLI_DESTROY:
        for (size_t i = 0; i < command->count; i++)
            TLI_TRY(show_destroyed(db, ((const tl_id *)command->data)[i], command));
        return TL_OK;
    case TLI_MOVE:
        if ((record = tli_entity_record(db, command->id))) TLI_TRY(show_row(record, command->id, NULL));
        if (store) TLI_TRY(show_row(store, command->id, command->data));
        return show_entity(db, command->id, store, command);
    case TLI_PUT:
        if (store->kind != TL_RECORD_TABLE) return show_row(store, command->id, command->data);
        if (tl_entity_is_stand_in(db, command->id)) TLI_TRY(show_row(db->stand_ins, command->id, NULL));
        TLI_TRY(show_entity(db, command->id, store, command));
        return show_row(store, command->id, command->data);
    case TLI_REMOVE:
        for (size_t i = 0; i < command->count; i++)
            TLI_TRY(show_row(store, ((const tl_id *)command->data)[i], NULL));
        return TL_OK;
    case TLI_KEEP_CELLS: return show_entity(db, command->id, tli_entity_record(db, command->id), command);
    default: return TL_OK; // links catch up at the end
    }
}

static void hide_all(tl_db *db, void (*empty)(tl_table *)) {
    for (tli_store *store = db->queued_stores; store; store = store->next_queued) {
        tli_table_set_pending(store->table, false);
        empty(store->queued);
    }
    db->queued_stores = NULL;
    if (db->queued_entities) empty(db->queued_entities);
}

// The view is made again from the commands that stay. Its tables keep their memory, so that cannot fail.
void tli_defer_cancel(tl_db *db, tli_command *last) {
    if (db->last_command == last) return;
    db->last_command = last;
    *(last ? &last->next : &db->first_command) = NULL;
    hide_all(db, tli_table_erase_all);
    for (const tli_command *command = db->first_command; command; command = command->next)
        (void)show(db, command);
}

/* ---- Commands ---- */

static size_t data_size(const tli_command *command) {
    if (command->verb == TLI_DESTROY || command->verb == TLI_REMOVE) return command->count * sizeof(tl_id);
    if (command->verb == TLI_LINK) return command->link->edges->desc.data_size;
    return command->store ? command->store->table->size : 0;
}

static bool has_row(const tli_command *command) {
    return command->store && command->verb != TLI_REMOVE;
}

static tl_status copy_data(tl_db *db, tli_command *command) {
    const tl_table *table = command->store && command->verb != TLI_REMOVE ? command->store->table : NULL;
    if (!command->data && !table) return TL_OK; // a tag needs an address too
    const size_t size = data_size(command);
    const bool owns = table && tli_owns(table);
    unsigned char *data = tli_defer_alloc(db, size << owns, table ? tli_row_align(table) : sizeof(tl_id));
    if (!data) return TL_ERR_NOMEM;
    if (command->data) tli_copy(data, command->data, size);
    command->data = data;
    if (!owns) return TL_OK;
    const tl_allocator arena = tli_arena_allocator(&db->arena);
    TLI_TRY(tli_row_own(table, &arena, data, NULL));
    memcpy(data + size, data, size);
    return TL_OK;
}

tl_status tli_defer(tl_db *db, const tli_command *command) {
    tli_command *queued = tli_defer_alloc(db, sizeof *queued, _Alignof(tli_command)),
                *last = db->last_command;
    if (!queued) return TL_ERR_NOMEM;
    *queued = *command;
    queued->number = ++db->commands;
    TLI_TRY(copy_data(db, queued));
    *(last ? &last->next : &db->first_command) = queued;
    db->last_command = queued;
    const tl_status status = show(db, queued);
    if (status != TL_OK) tli_defer_cancel(db, last);
    return status;
}

static tl_status remove_remaining(tli_store *store, tl_id *ids, size_t count) {
    size_t remaining = 0;
    for (size_t i = 0; i < count; i++)
        if (tl_table_has(store->table, ids[i])) ids[remaining++] = ids[i];
    return remaining ? tli_remove_rows(store, ids, remaining) : TL_OK;
}

// Removing what a cascade has taken meanwhile is no failure.
static tl_status run(tl_db *db, const tli_command *command) {
    const tl_id id = command->id;
    if (has_row(command)) {
        unsigned char *row = (unsigned char *)command->data;
        tli_put_back_pointers(command->store, id, row, row + command->store->table->size);
    }
    switch (command->verb) {
    case TLI_CREATE: return tli_entity_insert(db, id);
    case TLI_DESTROY: return tli_destroy(db, command->data, command->count, false, command->serial);
    case TLI_MOVE: return tli_entity_move(db, id, command->store, command->data);
    case TLI_PUT: return tli_put_rows(command->store, &id, 1, command->data);
    case TLI_REMOVE: return remove_remaining(command->store, (tl_id *)command->data, command->count);
    case TLI_LINK: return tli_link_put(command->link, id, command->to, command->data);
    case TLI_UNLINK:
        return tli_entity(db, id) && tli_entity(db, command->to)
                   ? tli_link_remove(command->link, id, command->to)
                   : TL_OK;
    case TLI_REORDER: return tli_link_move(command->link, id, command->to, command->before);
    case TLI_UNLINK_ALL: return tli_entity(db, id) ? tli_unlink_all(db, command->link, id) : TL_OK;
    case TLI_KEEP_CELLS: return TL_OK;
    }
    return TL_OK;
}

// A row may have come to refer to an entity that only a later command creates. Such a reference is nil until
// the end.
static void postpone_refs(tli_store *store, tl_id id, void *row, uint64_t number) {
    for (size_t i = 0; i < store->refs.count; i++) {
        tl_link *link = store->refs.data[i];
        const tl_id target = tli_ref_in(link, row);
        const tli_queued_entity *queued = tli_queued_entity_of(store->db, target);
        if (!queued || !queued->alive || queued->born_at <= number) continue;
        if (tl_table_get(store->table, id) != row ||
            tli_defer(store->db, &(tli_command){.verb = TLI_LINK, .link = link, .id = id, .to = target}) ==
                TL_OK)
            tli_set_ref_in(link, row, tl_id_nil());
    }
}

static void postpone_all_refs(tl_db *db) {
    for (const tli_command *command = db->first_command; command; command = command->next)
        if (has_row(command))
            postpone_refs(command->store, command->id, (void *)command->data, command->number);
    TLI_EACH_NODE (tli_store, store, db->lending) {
        if (!store->refs.count) continue;
        tli_loans_review_recent(store);
        if (tli_loans_list_written(store) != TL_OK) continue;
        for (size_t i = 0; i < db->written.count; i++) {
            const size_t number = db->written.data[i];
            postpone_refs(store, store->table->head.ids[number], tli_table_row(store->table, number), 0);
        }
    }
}

// Leaves in db->respawned those that have not been destroyed yet again.
static void forget_lapsed_cells(tl_db *db) {
    for (size_t left = db->respawned->head.count; left--;) {
        const tl_id id = db->respawned->head.ids[left];
        const tli_queued_entity *queued = tli_queued_entity_of(db, id);
        if (!queued || !queued->keeps_cells) tli_table_delete(db->respawned, id);
    }
}

// Clears the cells of those that did not come back after all, or did not stay.
static void release_cells(tl_db *db) {
    while (tl_table_count(db->respawned)) {
        const tl_id id = *db->respawned->head.ids;
        tli_table_delete(db->respawned, id);
        if (!tli_entity(db, id) || (tli_is_fleeting(db, id) && tli_tiles_hold(db, id)))
            (void)tli_tiles_clear(db, id, true);
    }
}

tl_status tli_defer_run(tl_db *db, bool stop) {
    tli_error first;
    first.status = TL_OK;
    const tli_command *command = db->first_command;
    if (command && db->has_refs && !stop) postpone_all_refs(db);
    if (command && tl_table_count(db->respawned)) forget_lapsed_cells(db);
    if (command) hide_all(db, tli_db_reset);
    db->first_command = db->last_command = NULL;
    for (; command && !(stop && first.status != TL_OK); command = command->next) {
        if (run(db, command) == TL_OK) continue;
        if (first.status == TL_OK) tli_save_error(&first);
        if (!tli_entity(db, command->id))
            (void)tli_tiles_clear(db, command->id, true); // it was never created
    }
    release_cells(db);
    tli_arena_reset(&db->arena);
    return first.status == TL_OK ? TL_OK : tli_raise_error(&first);
}

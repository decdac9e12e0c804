// Walking the log back. It passes through the states that the database has been in, and nothing is shrunk or
// swept while the log may be walked, so all the memory that it needs is still there.
#include "db/index/index.h"
#include "db/log/log.h"
#include "db/query/query.h"
#include "db/storage/storage.h"

static void restore_entity(tl_db *db, const tli_change *change) {
    if (change->kind == TL_ADDED) {
        tli_entity_erase(db, tli_entity(db, change->id));
        return;
    }
    TLI_CANNOT_FAIL(tli_entity_append(db, change->id, !change->persistent));
    tli_set_archetype(db, tli_entity(db, change->id), change->was.archetype);
}

// Puts an edge just ahead of the one that leads to `next`, or last, in the list that `link` reads.
static void put_ahead_of(const tl_link *link, const tl_edge *edge, tl_id next) {
    const tl_id owner = tli_edge_end(edge, link->backward);
    const uint32_t number = tli_edge_find(link, owner, tli_edge_end(edge, !link->backward));
    tli_edge_reorder(link, number, tli_edge_find(link, owner, next));
}

static void restore_edge(tl_db *db, const tli_change *change) {
    tl_link *sides = change->table_state->link;
    tl_table *table = change->table_state->table;
    if (change->kind == TL_ADDED) {
        const tl_edge *edge = tli_logged_after(db, change);
        tli_edge_erase(sides->edges, tli_edge_find(sides, edge->from, edge->to));
        tli_edge_list_drop_if_empty(&sides[0], edge->from);
        tli_edge_list_drop_if_empty(&sides[1], edge->to);
        return;
    }
    const tl_edge *edge = tli_logged_before(db, change);
    if (change->kind == TL_REMOVED) {
        tl_entity_info *const entities[2] = {tli_entity(db, edge->from), tli_entity(db, edge->to)};
        tli_edge_append(sides->edges, change->id, edge, entities);
    } else {
        tli_copy(tli_table_stored(table, change->id), edge, table->size);
    }
    for (int side = 0; side < 2; side++)
        if (change->kind == TL_REMOVED || change->moved == 1 + side)
            put_ahead_of(&sides[side], edge, tli_exact_places_of(db, change)->next[side]);
}

static void restore_row(tl_db *db, const tli_change *change) {
    tli_table_state *state = change->table_state;
    tl_table *table = state->table;
    const void *before = tli_logged_before(db, change);
    tli_row_retain(table, before);
    if (change->kind == TL_CHANGED) {
        TLI_GUARD(tli_guard_release(state, change->id));
        void *row = tli_table_stored(table, change->id);
        tli_row_release(table, row);
        tli_copy(row, before, table->size);
        tli_loan_refresh(state, row);
        return;
    }
    if (tli_holds_entities(state)) tli_set_archetype(db, tli_entity(db, change->id), change->was.archetype);
    if (change->kind == TL_ADDED) {
        tli_delete_row(state, change->id);
    } else {
        tli_table_append(table, change->id, tli_table_hash(table, change->id), before);
        tli_note_moved(state, change->id);
    }
}

// Puts back a batch of removed events, whose records end at `end` and have rising positions. It fills the
// table from its new end, with either a removed event or the last one that stayed. Returns where the records
// start.
static size_t restore_events(tl_db *db, size_t end) {
    size_t first = end - 1;
    while (!tli_log_at(db, first)->opens_batch)
        first--;
    tli_table_state *state = tli_log_at(db, first)->table_state;
    tl_table *table = state->table;
    tli_loans_end(state);

    tli_rehash_finish(table);
    size_t stayed = table->head.count;
    table->head.count += end - first;
    TLI_ASSERT(table->head.count <= table->capacity);
    for (size_t place = table->head.count - 1; end > first; place--) {
        const tli_change *change = tli_log_at(db, end - 1);
        if (place == change->was.position) {
            const void *row = tli_logged_before(db, change);
            table->head.ids[place] = change->id;
            tli_copy(tli_table_row(table, place), row, table->size);
            tli_row_retain(table, row);
            tli_index_add(&table->index, tli_table_hash(table, change->id), place);
            end--;
        } else {
            stayed--;
            table->head.ids[place] = table->head.ids[stayed];
            tli_copy(tli_table_row(table, place), tli_table_row(table, stayed), table->size);
            tli_index_renumber(&table->index, stayed, place);
        }
    }
    tli_note_all_moved(state);
    return first;
}

static void tell_watchers(const tl_db *db, const tli_change *change) {
    const void *row = change->kind == TL_ADDED ? tli_logged_after(db, change) : tli_logged_before(db, change);
    tli_watchers_note_rollback(change->table_state, (tl_event_kind)change->kind, change->id, row);
}

// Indexes and orders have followed every record, even one whose change has not been made.
void tli_walk_back(tl_db *db, size_t first) {
    TLI_ASSERT(first <= tli_log_count(db));
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        TLI_ASSERT(cursor->next <= first);
    size_t released = tli_log_count(db);
    for (size_t end = tli_log_count(db); end > first;) {
        const tli_change *change = tli_log_at(db, --end);
        tli_table_state *state = change->table_state;
        if (state->indexes)
            tli_indexes_update(state, change->id, tli_logged_after(db, change),
                               tli_logged_before(db, change));
        if (state->order) tli_order_walk_back(db, change);
        if (end >= db->log.applied || tli_moves_row(change)) continue;
        if (state->watchers.list) tell_watchers(db, change);
        if (state == db->entities) {
            restore_entity(db, change);
        } else if (tli_is_schema_edit(db, change)) {
            // The rows of the later records can be read only while their layout lasts.
            tli_changes_release_rows(&db->log.changes, end + 1, released);
            released = end + 1;
            db->catalog.calls->take_back(db);
        } else if (state->link) {
            restore_edge(db, change);
        } else if (state->kind == TL_EVENT_TABLE && change->kind == TL_REMOVED) {
            end = restore_events(db, end + 1);
        } else {
            restore_row(db, change);
        }
    }
    tli_changes_cut(&db->log.changes, first);
    tli_log_revoke_commits(db, first);
    db->log.applied = first;
}

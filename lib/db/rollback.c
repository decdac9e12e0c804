// Walking the log back. It passes through the states that the database has been in, and nothing is shrunk or
// swept while the log may be walked, so all the memory that it needs is still there.
#include "db/archetype.h"
#include "db/index.h"
#include "db/link.h"
#include "db/log.h"
#include "db/rows.h"

static void restore_entity(tl_db *db, const tli_change *change) {
    if (change->kind == TL_ADDED) {
        tli_entity_erase(db, tli_entity(db, change->id));
        return;
    }
    (void)tli_entity_append(db, change->id, !change->lasting);
    tli_set_archetype(db, tli_entity(db, change->id), change->was.archetype);
}

static void put_ahead_of(const tl_link *link, const tl_edge *edge, tl_id next) {
    const tl_id owner = tli_edge_end(edge, link->backward);
    tli_edge_reorder(link, tli_edge_find(link, owner, tli_edge_end(edge, !link->backward)),
                     tli_edge_find(link, owner, next));
}

static void restore_edge(tl_db *db, const tli_change *change, const tl_edge *before) {
    tl_link *sides = change->store->link;
    tli_edges *edges = sides->edges;
    if (change->kind == TL_ADDED) {
        const tl_edge *edge = tli_queued_row(&db->log, change->after);
        tli_edge_erase(edges, tli_edge_find(sides, edge->from, edge->to));
        tli_end_drop_if_empty(&sides[0], edge->from);
        tli_end_drop_if_empty(&sides[1], edge->to);
        return;
    }
    if (change->kind == TL_REMOVED)
        tli_edge_append(edges, change->id, before,
                        (tl_entity_info *[]){tli_entity(db, before->from), tli_entity(db, before->to)});
    tli_copy(tli_table_stored(edges->store->table, change->id), before, edges->store->table->size);
    for (int side = 0; side < 2; side++)
        if (change->kind == TL_REMOVED || change->moved == 1 + side)
            put_ahead_of(&sides[side], before, tli_places_of(&db->log, change)[1].next[side]);
}

static void restore_row(tl_db *db, const tli_change *change, const void *before) {
    tli_store *store = change->store;
    tl_table *table = store->table;
    tli_row_retain(table, before);
    if (change->kind == TL_CHANGED) {
        void *row = tli_table_stored(table, change->id);
        tli_row_release(table, row);
        tli_copy(row, before, table->size);
        tli_loan_refresh(store, row);
        return;
    }
    if (tli_holds_entities(store)) tli_set_archetype(db, tli_entity(db, change->id), change->was.archetype);
    if (change->kind == TL_ADDED) {
        tli_store_delete(store, change->id);
    } else {
        tli_table_append(table, change->id, tli_table_hash(table, change->id), before);
        tli_note_moved(store, change->id);
    }
}

// The records that end at `end` took events from rising positions. Returns where they start.
static size_t restore_events(tl_db *db, size_t end) {
    const tli_change *changes = db->log.changes.data;
    size_t first = end - 1;
    while (!changes[first].opens_batch)
        first--;
    tli_store *store = changes[first].store;
    tl_table *table = store->table;
    tli_loans_end(store);
    size_t unmoved = table->head.count, place = table->head.count += end - first;
    while (end > first) {
        const tli_change *change = &changes[end - 1];
        const bool returns = --place == change->was.position;
        const void *row =
            returns ? tli_queued_row(&db->log, change->before) : tli_table_row(table, --unmoved);
        table->head.ids[place] = returns ? change->id : table->head.ids[unmoved];
        tli_copy(tli_table_row(table, place), row, table->size);
        if (returns) {
            tli_row_retain(table, row);
            tli_index_add(&table->index, tli_table_hash(table, change->id), place);
            end--;
        } else {
            tli_index_renumber(&table->index, unmoved, place);
        }
    }
    tli_note_all_moved(store);
    return first;
}

void tli_walk_back(tl_db *db, size_t first) {
    for (size_t end = db->log.changes.count; end > first;) {
        const tli_change *change = &db->log.changes.data[--end];
        tli_store *store = change->store;
        const void *before = tli_queued_row(&db->log, change->before);
        if (store->indexes)
            tli_indexes_update(store, change->id, tli_queued_row(&db->log, change->after), before);
        if (end >= db->applied) continue;
        if (store == db->entities) {
            restore_entity(db, change);
        } else if (store->link) {
            restore_edge(db, change, before);
        } else if (store->kind == TL_EVENT_TABLE && change->kind == TL_REMOVED) {
            end = restore_events(db, end + 1);
        } else {
            restore_row(db, change, before);
        }
    }
    tli_queue_cut(&db->log, first);
    db->applied = first;
}

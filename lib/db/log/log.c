// Appending to the log. Besides its rows, a record keeps what a rollback needs to restore the storage.
#include "db/log/log.h"

#include <stdlib.h>

#include "db/index/index.h"
#include "db/storage/storage.h"

// After this many edges to transient entities, the search for an edge's predecessor gives up.
#define MAX_SKIPPED_EDGES 16

static tli_change *last_record(const tl_db *db) {
    TLI_ASSERT(tli_log_count(db) > db->log.applied);
    return &db->log.changes.items.data[tli_log_count(db) - 1];
}

static bool is_persistent(const tli_table_state *state, tl_id id, const void *row) {
    const tl_db *db = state->db;
    if (state->transient) return false;
    if (!state->link) return !tli_is_transient(db, id);
    const tl_edge *edge = row;
    return !tli_is_transient(db, edge->from) && !tli_is_transient(db, edge->to);
}

// The places of an edge are only filled in when it is erased or moved.
static void note_old_storage(tl_db *db, tli_change *change) {
    static const tli_places no_places[2];
    const tli_table_state *state = change->table_state;
    change->was.archetype = NULL;
    if (state->link) {
        if (change->kind == TL_ADDED) return;
        change->was.places =
            tli_changes_add_bytes(&db->log.changes, no_places, sizeof no_places, TLI_LOG_ALIGN);
    } else if (state->kind == TL_EVENT_TABLE) {
        if (change->kind != TL_REMOVED) return;
        change->was.position = tli_row_at(tli_table_locate(state->table, change->id));
    } else if (change->kind != TL_CHANGED) {
        const tl_entity_info *entity = tli_entity(db, change->id);
        change->was.archetype = entity ? tli_archetype_of(entity) : db->storage.bare;
    }
}

static void announce_change(tl_db *db, const tli_change *change) {
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->changing) cursor->changing(db, change);
}

tl_status tli_log_append(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before,
                         const void *after) {
    tl_db *db = state->db;
    TLI_ASSERT(db->write.depth > 0 && tli_is_logged(state));
    if (TLI_UNLIKELY(state->unlisted)) return tli_check_listed(state);
    if (state->order) TLI_TRY(tli_log_prepare_order(state, kind, id, before));
    const size_t most_bytes = 2 * state->table->size + 2 * sizeof(tli_places) + 3 * TLI_LOG_ALIGN;
    TLI_TRY(tli_changes_room(db, &db->log.changes, 1, most_bytes));
    if (state->indexes) TLI_TRY(tli_indexes_room(state));

    tli_change *change = tli_changes_add(&db->log.changes, state, kind, id, before, after, TLI_LOG_ALIGN);
    change->origin = (uint8_t)db->log.origin;
    change->moved = 0;
    change->opens_batch = false;
    change->undescribed = false;
    change->persistent = is_persistent(state, id, after ? after : before);
    note_old_storage(db, change);
    announce_change(db, change);
    if (state->indexes) tli_indexes_update(state, id, before, after);
    if (state->order) tli_order_follow(change);

    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->appended) TLI_TRY(cursor->appended(db));
    return TL_OK;
}

tl_status tli_log_append_undescribed(tli_table_state *state, tl_id id, const void *before,
                                     const void *after) {
    TLI_TRY(tli_log_append(state, TL_CHANGED, id, before, after));
    tli_change *change = last_record(state->db);
    change->persistent = false;
    change->undescribed = true;
    return TL_OK;
}

tl_status tli_log_append_schema_edit(tl_db *db, const tli_table_state *before, const tli_table_state *after) {
    TLI_ASSERT(before || after);
    const tl_table_info rows[2] = {{.table = before ? before->table : NULL},
                                   {.table = after ? after->table : NULL}};
    tl_event_kind kind = TL_CHANGED;
    if (!before) kind = TL_ADDED;
    if (!after) kind = TL_REMOVED;
    tli_log_gap(db);
    db->serial++;
    TLI_TRY(tli_log_append(db->catalog.table_state, kind, (tl_id){0, db->serial}, before ? &rows[0] : NULL,
                           after ? &rows[1] : NULL));
    last_record(db)->persistent = true;
    return TL_OK;
}

void tli_log_mark_transient(tl_db *db) {
    tli_change *change = last_record(db);
    TLI_ASSERT(change->table_state == db->entities && change->kind == TL_ADDED);
    change->persistent = false;
}

/* ---- The places of edges ---- */

// The target of the edge `number`, or nil for TLI_NONE. The history and files know no transient entities, so
// this skips ahead to the next edge whose target is persistent.
static tl_id persistent_target(const tl_link *link, uint32_t number) {
    const tl_id target = tli_target_or_nil(link, number);
    if (!tli_is_transient(link->edges->db, target)) return target;
    return tli_next_persistent_target(link, number);
}

// As tli_places has it.
static tl_id persistent_predecessor(const tl_link *link, uint32_t number) {
    uint32_t earlier = number;
    for (size_t skipped = 0; skipped <= MAX_SKIPPED_EDGES; skipped++) {
        earlier = tli_edge_before(link, earlier);
        if (earlier == TLI_NONE) return tli_target_at(link, number);
        const tl_id target = tli_target_at(link, earlier);
        if (!tli_is_transient(link->edges->db, target)) return target;
    }
    return tl_id_nil();
}

tli_places tli_persistent_places(const tl_link *sides, uint32_t number) {
    tli_places places = {0};
    for (int side = 0; side < 2; side++) {
        places.next[side] = persistent_target(&sides[side], tli_edge_after(&sides[side], number));
        places.prev[side] = persistent_predecessor(&sides[side], number);
    }
    return places;
}

static void note_neighbours(const tl_db *db, const tli_change *change, uint32_t number) {
    const tl_link *sides = change->table_state->link;
    tli_places *exact = tli_exact_places_of(db, change);
    for (int side = 0; side < 2; side++)
        exact->next[side] = tli_target_or_nil(&sides[side], tli_edge_after(&sides[side], number));
    *tli_places_of(&db->log.changes, change) =
        change->persistent ? tli_persistent_places(sides, number) : *exact;
}

void tli_log_move(const tl_link *link, uint32_t number, uint32_t before) {
    tl_db *db = link->edges->db;
    tli_change *change = last_record(db);
    TLI_ASSERT(change->table_state == link->edges->table_state && change->kind == TL_CHANGED);
    note_neighbours(db, change, number);
    change->moved = link->backward ? 2 : 1;
    tli_exact_places_of(db, change)->to = tli_target_or_nil(link, before);

    tli_places *places = tli_places_of(&db->log.changes, change);
    places->to = change->persistent ? persistent_target(link, before) : tli_target_or_nil(link, before);
    // It only moves past edges to transient entities, so among the others it stays where it is.
    if (tl_id_equal(places->to, tli_target_at(link, number))) places->to = places->next[link->backward];
    announce_change(db, change);
}

void tli_erase_logged_edges(tl_db *db) {
    for (size_t i = db->log.applied; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        const tli_table_state *state = change->table_state;
        if (!state->link || change->kind != TL_REMOVED) continue;
        const uint32_t number = (uint32_t)tli_row_at(tli_table_locate(state->table, change->id));
        note_neighbours(db, change, number);
        tli_edge_erase(state->link->edges, number);
    }
}

/* ---- Ending a write ---- */

static int by_position(const void *left, const void *right) {
    const tli_change *a = left, *b = right;
    if (a->was.position == b->was.position) return 0;
    return a->was.position < b->was.position ? -1 : 1;
}

void tli_log_sort_events(tl_db *db, size_t first) {
    if (first == tli_log_count(db)) return;
    tli_change *batch = &db->log.changes.items.data[first];
    TLI_ASSERT(batch->table_state->kind == TL_EVENT_TABLE && batch->kind == TL_REMOVED);
    const size_t start = batch->start; // a cut takes this from the first record
    qsort(batch, tli_log_count(db) - first, sizeof *batch, by_position);
    batch->start = start;
    batch->opens_batch = true;
}

void tli_log_conclude(tl_db *db, size_t first, bool failed) {
    if (failed) tli_walk_back(db, first);
    db->log.applied = tli_log_count(db);
    if (!db->log.exact) tli_log_trim(db);
    if (db->log.changes.shares && !db->write.depth && !failed) tli_log_thin(db, first);
}

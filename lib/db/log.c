#include "db/log.h"

#include <stdlib.h>

#include "db/archetype.h"
#include "db/index.h"
#include "db/link.h"

// A log that one large transaction has swollen is not kept.
#define KEPT_RECORDS ((size_t)1 << 16)

void tli_log_hold(tl_db *db, unsigned *users, int step) {
    *users += (unsigned)step;
    tli_interest_force(&db->any, db->exact || db->keeping);
}

static bool lasts(const tli_store *store, tl_id id, const tl_edge *edge) {
    const tl_db *db = store->db;
    if (store->transient) return false;
    return store->link ? !tli_is_fleeting(db, edge->from) && !tli_is_fleeting(db, edge->to)
                       : !tli_is_fleeting(db, id);
}

static size_t keep_places(tli_queue *log) {
    static const tli_places none[2];
    return tli_queue_keep(log, none, sizeof none, TLI_LOG_ALIGN);
}

static void note_state(tl_db *db, tli_change *change) {
    const tli_store *store = change->store;
    if (store->link) {
        if (change->kind != TL_ADDED) change->was.places = keep_places(&db->log);
    } else if (store->kind == TL_EVENT_TABLE) {
        if (change->kind == TL_REMOVED)
            change->was.position = tli_row_at(tli_table_locate(store->table, change->id));
    } else if (change->kind != TL_CHANGED) {
        const tl_entity_info *entity = tli_entity(db, change->id);
        change->was.archetype = entity ? tli_archetype_of(entity) : db->bare;
    }
}

tl_status tli_log(tli_store *store, tl_event_kind kind, tl_id id, const void *before, const void *after) {
    tl_db *db = store->db;
    TLI_TRY(
        tli_queue_room(db, &db->log, 1, 2 * (store->table->size + sizeof(tli_places)) + 3 * TLI_LOG_ALIGN));
    if (store->indexes) TLI_TRY(tli_indexes_room(store));
    tli_change *change = tli_queue_add(&db->log, store, kind, id, before, after, TLI_LOG_ALIGN);
    change->origin = (uint8_t)db->origin;
    change->moved = 0;
    change->opens_batch = change->undescribed = false;
    change->lasting = lasts(store, id, after ? after : before);
    change->was.archetype = NULL;
    note_state(db, change);
    if (store->indexes) tli_indexes_update(store, id, before, after);
    return db->step.open && db->step.labelled ? tli_history_reserve(db, db->step.given) : TL_OK;
}

static tl_id target_or_nil(const tl_link *link, uint32_t number) {
    return number == TLI_NONE ? tl_id_nil() : tli_target_at(link, number);
}

// The first target that lasts after the transient one at `number`. Edges that are removed from the last to
// the first all have the same stretch after them, so it is remembered.
static tl_id past_transients(const tl_link *link, uint32_t number) {
    tli_edges *edges = link->edges;
    tli_stretch *known = &edges->stretches[link->backward];
    const tl_id owner = tli_target_at(tli_inverse(link), number), first = tli_target_at(link, number);
    if (known->placings == edges->placings && tl_id_equal(known->owner, owner) &&
        tl_id_equal(known->first, first) &&
        (tl_id_is_nil(known->past) || tli_edge_find(link, owner, known->past) != TLI_NONE))
        return known->past;
    while (number != TLI_NONE && tli_is_fleeting(edges->db, tli_target_at(link, number)))
        number = tli_edge_after(link, number);
    *known = (tli_stretch){owner, first, target_or_nil(link, number), edges->placings};
    return known->past;
}

static void note_place(const tl_link *link, uint32_t number, bool lasting, tl_id *exact,
                       tl_id *passing_over) {
    *exact = target_or_nil(link, number);
    *passing_over =
        lasting && tli_is_fleeting(link->edges->db, *exact) ? past_transients(link, number) : *exact;
}

static tli_places *note_places(const tli_change *change, uint32_t number) {
    tli_places *places = tli_places_of(&change->store->db->log, change);
    for (int side = 0; side < 2; side++) {
        const tl_link *link = &change->store->link[side];
        note_place(link, tli_edge_after(link, number), change->lasting, &places[1].next[side],
                   &places[0].next[side]);
    }
    return places;
}

void tli_log_move(const tl_link *link, uint32_t number, uint32_t before) {
    tli_change *change = tli_last_logged(link->edges->db);
    tli_places *places = note_places(change, number);
    change->moved = (uint8_t)(1 + link->backward);
    note_place(link, before, change->lasting, &places[1].to, &places[0].to);
    if (tl_id_equal(places->to, tli_target_at(link, number))) places->to = places->next[link->backward];
}

void tli_erase_logged_edges(tl_db *db) {
    for (size_t i = db->applied; i < db->log.changes.count; i++) {
        const tli_change *change = &db->log.changes.data[i];
        if (!change->store->link || change->kind != TL_REMOVED) continue;
        const uint32_t number = (uint32_t)tli_row_at(tli_table_locate(change->store->table, change->id));
        (void)note_places(change, number);
        tli_edge_erase(change->store->link->edges, number);
    }
}

static int by_position(const void *left, const void *right) {
    const tli_change *a = left, *b = right;
    return (a->was.position > b->was.position) - (a->was.position < b->was.position);
}

void tli_log_sort_events(tl_db *db, size_t first) {
    if (first == db->log.changes.count) return;
    tli_change *batch = &db->log.changes.data[first];
    const size_t start = batch->start;
    qsort(batch, db->log.changes.count - first, sizeof *batch, by_position);
    batch->start = start;
    batch->opens_batch = true;
}

void tli_log_trim(tl_db *db) {
    if (db->exact || db->write_depth || db->step.open) return;
    if (db->recording && db->taken != db->log.changes.count) return;
    if (db->journal && db->journalled != db->log.changes.count) return;
    tli_queue_cut(&db->log, 0);
    if (db->log.changes.capacity > KEPT_RECORDS) tli_queue_release(db, &db->log);
    db->applied = db->journalled = db->taken = 0;
}

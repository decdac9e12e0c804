// Putting edges, and the rows of ordered tables, back where they were.
//
// A record tells an edge's neighbours at the time that it was made. If others have been added or moved since,
// a step or a change set finds the edge elsewhere, and its record cannot say where. So the database remembers
// those places, and the inverse uses them. The same goes for rows.
#include "db/index/index.h"
#include "db/txn/txn.h"

// For how many applications it does. Those that find everything in its recorded place do not count.
#define REMEMBERED_APPLICATIONS 256

typedef struct tli_displaced {
    size_t number; // of the edit that took it from there
    union {
        tli_places places; // of an edge
        tli_row_place row;
    };
} tli_displaced;

// The edge that is to follow the edge `number`, or TLI_NONE.
static uint32_t find_successor(const tl_link *link, tl_id owner, uint32_t number, tl_id prev, tl_id next) {
    if (!tl_id_is_nil(prev)) {
        const uint32_t predecessor = tli_edge_find(link, owner, prev);
        if (predecessor == number) return tli_first_edge(tli_edge_list_of(link, owner));
        if (predecessor != TLI_NONE) return tli_edge_after(link, predecessor);
    }
    return tli_edge_find(link, owner, next);
}

tl_status tli_place_edge(const tl_link *link, tl_edge edge, tl_id prev, tl_id next) {
    const tl_id owner = tli_edge_end(&edge, link->backward);
    const uint32_t number = tli_edge_find(link, owner, tli_edge_end(&edge, !link->backward));
    return tli_edge_move(link, number, find_successor(link, owner, number, prev, next));
}

/* ---- Remembering ---- */

// NULL if there are none.
static tli_displacements *find_displacements(const tl_db *db, tl_id source, bool backward) {
    for (size_t i = 0; i < db->txn.displacements.count; i++) {
        tli_displacements *known = &db->txn.displacements.data[i];
        if (tl_id_equal(known->source, source) && known->backward == backward) return known;
    }
    return NULL;
}

static void forget_displacements(tl_db *db, tli_displacements *known) {
    TLI_RELEASE(&db->allocator, known->items);
    db->txn.displacements.count--;
    const tli_displacements *end = db->txn.displacements.data + db->txn.displacements.count;
    memmove(known, known + 1, (size_t)(end - known) * sizeof *known);
}

void tli_displacements_free(tl_db *db) {
    for (size_t i = 0; i < db->txn.displacements.count; i++)
        TLI_RELEASE(&db->allocator, db->txn.displacements.data[i].items);
    TLI_RELEASE(&db->allocator, db->txn.displacements);
}

/* ---- Tracking ---- */

tli_place_tracker tli_place_tracker_for(tl_db *db, tl_id source, bool backward) {
    tli_place_tracker tracker = {.db = db, .found = {.source = source, .backward = backward}};
    const tli_displacements *opposite = find_displacements(db, source, !backward);
    if (opposite) {
        tracker.opposite = opposite->items.data;
        tracker.opposite_count = opposite->items.count;
    }
    return tracker;
}

// The place from which the inverse of this edit took the edge or row, or NULL if that was the recorded one.
static const tli_displaced *recall_place(tli_place_tracker *tracker, size_t number) {
    for (; tracker->opposite_count; tracker->opposite_count--) {
        const tli_displaced *known = &tracker->opposite[tracker->opposite_count - 1];
        if (known->number == number) return known;
        const bool is_to_come = tracker->found.backward ? known->number < number : known->number > number;
        if (is_to_come) break;
    }
    return NULL;
}

static bool is_as_recorded(const tli_edit *edit, const tli_places *found) {
    const tli_places *recorded = &edit->places;
    for (unsigned side = 0; side < 2; side++) {
        if (edit->moved && edit->moved != side + 1) continue;
        if (!tl_id_equal(recorded->next[side], found->next[side])) return false;
        if (!tl_id_is_nil(recorded->prev[side]) && !tl_id_equal(recorded->prev[side], found->prev[side]))
            return false;
    }
    return true;
}

static tl_status note_departure(tli_place_tracker *tracker, size_t number, const tli_edit *edit) {
    const tl_link *sides = edit->table_state->link;
    const tl_edge *edge = edit->before;
    TLI_ASSUME(edge);
    const uint32_t present = tli_edge_find(sides, edge->from, edge->to);
    if (present == TLI_NONE) return TL_OK;
    const tli_displaced found = {number, .places = tli_persistent_places(sides, present)};
    if (is_as_recorded(edit, &found.places)) return TL_OK;
    TLI_TRY(TLI_ROOM(&tracker->db->allocator, tracker->found.items, 1));
    TLI_PUSH(tracker->found.items, found);
    return TL_OK;
}

tl_status tli_track_place(tli_place_tracker *tracker, size_t number, tli_edit *edit) {
    TLI_ASSERT(edit->table_state->link);
    if (tl_id_is_nil(tracker->found.source)) return TL_OK;
    if (edit->kind == TL_REMOVED || edit->moved) TLI_TRY(note_departure(tracker, number, edit));
    const tli_displaced *known = recall_place(tracker, number);
    if (!known) return TL_OK;
    const tli_places *former = &known->places;
    if (edit->moved) {
        edit->places.to = former->next[edit->moved - 1];
        edit->to_prev = former->prev[edit->moved - 1];
    } else {
        edit->places = *former;
    }
    return TL_OK;
}

// A row is recorded as removed from the end.
static tl_status note_row_departure(tli_place_tracker *tracker, size_t number, const tli_edit *edit) {
    const tli_table_state *state = edit->table_state;
    if (!tli_table_stored(state->table, edit->id)) return TL_OK;
    const tli_row_place exact = {tli_row_order_previous(state->order, edit->id),
                                 tli_row_order_next(state->order, edit->id)};
    const tli_displaced found = {number, .row = tli_persistent_row_place(state, edit->id, exact)};
    if (tl_id_equal(found.row.next, edit->moved ? edit->move.from.next : tl_id_nil())) return TL_OK;
    TLI_TRY(TLI_ROOM(&tracker->db->allocator, tracker->found.items, 1));
    TLI_PUSH(tracker->found.items, found);
    return TL_OK;
}

tl_status tli_track_row_place(tli_place_tracker *tracker, size_t number, const tli_edit *edit,
                              const tli_row_place **former) {
    TLI_ASSERT(edit->table_state->order && !*former);
    if (tl_id_is_nil(tracker->found.source)) return TL_OK;
    if (edit->kind == TL_REMOVED || edit->moved) TLI_TRY(note_row_departure(tracker, number, edit));
    const tli_displaced *known = recall_place(tracker, number);
    if (known) *former = &known->row;
    return TL_OK;
}

tl_status tli_place_tracker_end(tli_place_tracker *tracker, tl_status status) {
    tl_db *db = tracker->db;
    tli_displacements *found = &tracker->found;
    if (status == TL_OK && found->items.count) status = TLI_ROOM(&db->allocator, db->txn.displacements, 1);
    if (status != TL_OK) {
        TLI_RELEASE(&db->allocator, found->items);
        return status;
    }
    tli_displacements *earlier = find_displacements(db, found->source, found->backward);
    if (earlier) forget_displacements(db, earlier);
    if (!found->items.count) return TL_OK;
    if (db->txn.displacements.count == REMEMBERED_APPLICATIONS)
        forget_displacements(db, db->txn.displacements.data);
    TLI_PUSH(db->txn.displacements, *found);
    return TL_OK;
}

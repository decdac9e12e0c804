// Ordered queries, and queries of changes: which entities a loop must visit, and in what order.
#include <string.h>

#include "driver.h"

// What a query of changes has seen.
typedef struct last_visit {
    model model;         // after its last loop
    bool matched[SLOTS]; // when that began
    bool owed[SLOTS];    // what that was to visit, if it was left early
} last_visit;

static last_visit seen[QUERIES];
static last_visit *running; // that of the open loop over changes

// A bit for each slot to which the order's link leads from a slot.
static uint64_t reach[SLOTS][SLOTS / 64];

static const term *order_of(const query *q) {
    for (size_t t = 0; t < q->count; t++)
        if (q->terms[t].ordered) return &q->terms[t];
    return NULL;
}

bool is_ordered(const query *q) {
    return order_of(q) != NULL;
}

bool is_of_changes(const query *q) {
    for (size_t t = 0; t < q->count; t++)
        if (q->terms[t].changed) return true;
    return false;
}

void choose_sequence_terms(query *q) {
    if (q->count < TERMS && !below(3)) {
        term order = {.table = NO_TABLE, .link = below(LINKS), .side = below(2), .ordered = true};
        order.optional = below(4) != 0;
        if (is_single(order.link, order.side) && below(2)) order.table = choose_table() % RESOURCE;
        q->terms[q->count++] = order;
    }
    if (below(3)) return;
    for (size_t t = 0; t < q->count; t++)
        q->terms[t].changed = q->terms[t].access != TL_WITHOUT && below(3);
}

/* ---- The order ---- */

static bool reaches(size_t from, size_t to) {
    return (reach[from][to / 64] >> to % 64 & 1) != 0;
}

// Returns whether `from` has come to reach more.
static bool extend_reach(size_t from, size_t to) {
    bool grew = !reaches(from, to);
    reach[from][to / 64] |= UINT64_C(1) << to % 64;
    for (size_t word = 0; word * 64 < slot_count; word++) {
        if (reach[to][word] & ~reach[from][word]) grew = true;
        reach[from][word] |= reach[to][word];
    }
    return grew;
}

static void find_reach(const term *order) {
    memset(reach, 0, slot_count * sizeof *reach);
    const edge_list *edges = &stored.edges[order->link][order->side];
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < edges->count; i++)
            if (extend_reach(edges->at[i].from, edges->at[i].to)) grew = true;
    }
}

static void check_order(const uint16_t *visits, size_t count) {
    for (size_t later = 0; later < count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            const bool forward = reaches(visits[later], visits[earlier]);
            const bool backward = reaches(visits[earlier], visits[later]);
            REQUIRE(forward || !backward);
            feats[ORDERED_PAIR] += forward;
            feats[ORDERED_CYCLE] += backward;
        }
    }
}

/* ---- What has changed ---- */

// Whether `a` has an edge of the slot, among those that the term names, that `b` lacks or has with other
// data.
static bool has_other_edge(const model *a, const model *b, const term *t, size_t slot) {
    const edge_list *edges = &a->edges[t->link][t->side];
    for (const edge *e = edges->at; e < edges->at + edges->count; e++) {
        if (e->from != slot || (t->target != NIL && e->to != t->target)) continue;
        const edge *twin = model_edge(b, t->link, t->side, slot, e->to);
        if (!twin || (t->changed && t->table == NO_TABLE && twin->value != e->value)) return true;
    }
    return false;
}

static bool term_differs(const model *old, const term *t, size_t slot) {
    if (t->link != LINKS && (has_other_edge(old, &stored, t, slot) || has_other_edge(&stored, old, t, slot)))
        return true;
    if (t->table == NO_TABLE) return false;
    const size_t owner = model_term(&stored, t, slot);
    if (owner != model_term(old, t, slot)) return true;
    return t->changed && stored.rows[t->table][owner] != old->rows[t->table][owner];
}

static bool has_changed(const query *q, const last_visit *last, size_t slot, bool matches) {
    if (matches && (last->owed[slot] || !last->matched[slot])) return true;
    for (size_t t = 0; t < q->count; t++)
        if (term_differs(&last->model, &q->terms[t], slot)) return true;
    return false;
}

// A loop may also visit an entity that was changed and then changed back, which the model cannot tell.
static void check_changes(const query *q, last_visit *last, const bool *matches, const bool *visited) {
    for (size_t slot = 1; slot < slot_count; slot++) {
        feats[UNCHANGED_SKIPPED] += matches[slot] && !visited[slot];
        if (!stored.alive[slot] || !has_changed(q, last, slot, matches[slot])) continue;
        REQUIRE(visited[slot] == matches[slot]);
        feats[CHANGE_VISITED] += visited[slot];
        feats[CHANGES_KEPT] += visited[slot] && last->owed[slot];
        for (size_t source = 1; source < slot_count && is_ordered(q); source++) {
            if (!reaches(source, slot)) continue;
            REQUIRE(visited[source] == matches[source]);
            feats[CHANGE_INHERITED] += visited[source];
        }
    }
    memcpy(last->matched, matches, sizeof last->matched);
    memcpy(last->owed, visited, sizeof last->owed);
    running = last;
}

void note_visits_end(bool finished) {
    if (running && finished) memset(running->owed, 0, sizeof running->owed);
}

void note_own_writes(void) {
    if (running) running->model = stored;
    running = NULL;
}

void forget_visits(size_t number) {
    if (running == &seen[number]) running = NULL;
    memset(&seen[number], 0, sizeof seen[number]);
}

void require_no_changes(size_t number) {
    if (!queries[number].handle || !is_of_changes(&queries[number])) return;
    tl_iter it = tl_query_iter(queries[number].handle);
    REQUIRE(!tl_iter_next(&it));
    REQUIRE_OK(tl_iter_end(&it));
}

/* ---- One loop ---- */

// Reads a copy of the loop as if it were a part, which leaves the loop open.
static size_t list_visits(tl_iter copy, uint16_t *visits, size_t count) {
    copy.private_state.part = true;
    while (tl_iter_next(&copy)) {
        REQUIRE(copy.count <= SLOTS - count);
        for (size_t i = 0; i < copy.count; i++)
            visits[count++] = (uint16_t)slot_of(copy.ids[i]);
    }
    return count;
}

size_t check_visits(size_t number, const tl_iter *parts, size_t part_count, bool pending[SLOTS]) {
    const query *q = &queries[number];
    uint16_t visits[SLOTS];
    size_t count = 0;
    for (size_t part = 0; part < part_count; part++)
        count = list_visits(parts[part], visits, count);
    if (is_ordered(q)) {
        find_reach(order_of(q));
        check_order(visits, count);
    }
    if (!is_of_changes(q)) return count;
    bool visited[SLOTS] = {false};
    for (size_t i = 0; i < count; i++) {
        REQUIRE(pending[visits[i]]);
        visited[visits[i]] = true;
    }
    check_changes(q, &seen[number], pending, visited);
    memcpy(pending, visited, sizeof visited);
    return count;
}

// Observers of every kind. Each keeps a mirror of its subject, built from nothing but its events.
#include "driver.h"

enum { OBSERVERS = 6 };

// What a fact in a mirror is about: a table's number, or one of these.
enum { FIRST_LINK = TABLES, ENTITIES = FIRST_LINK + LINKS, MATCHES, EVERYTHING };

typedef struct observer {
    tl_table *mirror; // NULL if this one is not in use
    tl_observer_desc desc;
    tl_id id;
    size_t subject, side, slot, query;
    bool added, removed, heard_destroyed;
    bool provisional;        // added in a transaction, whose net change may say nothing of its entity's end
    uint64_t columns[SLOTS]; // a digest of each match's rows; 0 if there has been an event since
} observer;

size_t events_heard;
static observer observers[OBSERVERS], *adding;

static tl_id key_of(size_t subject, tl_id id, tl_id target) {
    return (tl_id){id.hi + 3 * target.hi + subject, id.lo + UINT64_C(0x9e3779b97f4a7c15) * target.lo};
}

static size_t subject_of(const tl_table *table) {
    for (size_t i = 0; i < ENTITIES; i++)
        if (table == (i < TABLES ? tables[i] : tl_link_table(links[i - FIRST_LINK][0]))) return i;
    REQUIRE(table == entities);
    return ENTITIES;
}

static uint8_t value_in(size_t subject, const void *row) {
    if (subject < TABLES) return read_row(row, size_of(subject));
    return row ? read_row((const tl_edge *)row + 1, link_descs[subject - FIRST_LINK].data_size) : 0;
}

static void change_fact(observer *w, tl_id key, uint8_t before, uint8_t after) {
    const uint8_t *known = tl_table_get(w->mirror, key);
    REQUIRE(before == (known ? *known : 0));
    REQUIRE_OK(after ? tl_table_set(w->mirror, key, &after) : tl_table_remove(w->mirror, key));
}

static void reflect(observer *w, const tl_event *event) {
    const bool had = event->kind != TL_ADDED, has = event->kind == TL_ADDED || event->kind == TL_CHANGED;
    const size_t subject =
        w->subject == MATCHES && event->kind != TL_DESTROYED ? MATCHES : subject_of(event->table);
    if (w->subject != subject && w->subject != EVERYTHING) {
        REQUIRE(event->kind == TL_DESTROYED);
    } else if (subject >= ENTITIES) {
        w->columns[slot_of(event->id)] = 0;
        feats[QUERY_EVENT] += subject == MATCHES;
        change_fact(w, key_of(subject, event->id, tl_id_nil()), had, has);
    } else {
        const uint8_t before = value_in(subject, event->before), after = value_in(subject, event->after);
        REQUIRE((before != 0) == had && (after != 0) == has);
        REQUIRE(before != after || subject >= FIRST_LINK); // an edge may have moved
        change_fact(w, key_of(subject, event->id, event->target), before, after);
    }
}

static void hear(const tl_event *event, void *ctx) {
    observer *w = ctx;
    find_disabled_table();
    REQUIRE(w->mirror && !w->removed && !tl_id_is_nil(w->id));
    REQUIRE(!w->heard_destroyed || w->desc.outlive);
    REQUIRE(event->origin == TL_BY_EDIT || (event->origin == TL_BY_REPLAY && w->desc.replay));
    REQUIRE(!w->desc.events || w->desc.events & event->kind);
    events_heard++;
    feats[REPLAYED] += event->origin == TL_BY_REPLAY;
    feats[OUTLIVED] += w->heard_destroyed;
    if (!w->desc.events) reflect(w, event);
    if (w->slot != NIL && event->kind == TL_DESTROYED) {
        REQUIRE(tl_id_equal(event->id, ids[w->slot]));
        REQUIRE(w->subject == RESOURCE || w->subject == EVENTS || w->subject == EVERYTHING ||
                !tl_table_count(w->mirror));
        w->heard_destroyed = true;
    }
    const size_t subject = subject_of(event->table);
    const uint8_t before = subject < ENTITIES ? value_in(subject, event->before) : 0;
    on_callback();
    REQUIRE(subject == ENTITIES || value_in(subject, event->before) == before);
}

static void ended(void *ctx) {
    observer *w = ctx;
    REQUIRE(w->mirror && (w->removed || ((w->heard_destroyed || w->provisional) && !w->desc.outlive)));
    feats[ENDED_WITH_ENTITY] += !w->removed;
    tl_table_free(w->mirror);
    w->mirror = NULL;
}

/* ---- What a mirror should hold ---- */

typedef void fact_visitor(observer *w, tl_id key, uint8_t value);

static size_t visit_edges(observer *w, size_t subject, fact_visitor *visit) {
    const edge_list *list = &committed()->edges[subject - FIRST_LINK][w->side];
    size_t count = 0;
    for (const edge *e = list->at; e < list->at + list->count; e++)
        if (w->slot == NIL || e->from == w->slot || (w->subject == EVERYTHING && e->to == w->slot))
            visit(w, key_of(subject, ids[e->from], ids[e->to]), e->value), count++;
    return count;
}

static size_t visit_facts(observer *w, fact_visitor *visit) {
    const query *q = &queries[w->query];
    const model *m = committed();
    size_t count = 0;
    for (size_t subject = 0; subject <= MATCHES; subject++) {
        if (w->subject == EVERYTHING ? subject == MATCHES : subject != w->subject) continue;
        if (subject >= FIRST_LINK && subject < ENTITIES) {
            count += visit_edges(w, subject, visit);
            continue;
        }
        for (size_t slot = w->slot; slot < (w->slot == NIL ? slot_count : w->slot + 1); slot++) {
            const uint8_t value = subject < TABLES ? m->rows[subject][slot]
                                  : subject == ENTITIES
                                      ? m->alive[slot]
                                      : model_matches(m, q->terms, q->count, q->disabled, slot);
            if (value) visit(w, key_of(subject, ids[slot], tl_id_nil()), value), count++;
        }
    }
    return count;
}

static void learn(observer *w, tl_id key, uint8_t value) {
    change_fact(w, key, 0, value);
}

static void verify(observer *w, tl_id key, uint8_t value) {
    const uint8_t *known = tl_table_get(w->mirror, key);
    REQUIRE(known && (unsettled || *known == value));
}

// The rows of a match do not change without an event.
static void verify_columns(observer *w) {
    const query *q = &queries[w->query];
    for (size_t slot = 1; slot < fixed_slots; slot++) {
        if (!tl_table_has(w->mirror, key_of(MATCHES, ids[slot], tl_id_nil()))) continue;
        uint64_t digest = 1;
        for (const term *t = q->terms; t < q->terms + q->count; t++)
            if (t->table != NO_TABLE)
                digest = digest << 8 | stored.rows[t->table][model_term(&stored, t, slot)];
        REQUIRE(!w->columns[slot] || w->columns[slot] == digest);
        w->columns[slot] = digest;
    }
}

void compare_mirrors(void) {
    for (observer *w = observers; w < observers + OBSERVERS; w++) {
        if (!w->mirror || !w->added) continue;
        REQUIRE(!w->removed && (w->slot == NIL || w->desc.outlive || !w->heard_destroyed));
        if (!w->desc.events) REQUIRE(visit_facts(w, verify) == tl_table_count(w->mirror));
        if (!w->desc.events && w->subject == MATCHES && !unsettled) verify_columns(w);
    }
}

/* ---- Adding and removing ---- */

static tl_status call_add(const op *o) {
    (void)o;
    return tl_observer_add(db, &adding->desc, &adding->id);
}

static tl_status expect_add(const op *o) {
    (void)o;
    observer *w = adding;
    w->added = w->slot == NIL || w->desc.outlive || visible()->alive[w->slot];
    if (w->added) return TL_OK;
    tl_table_free(w->mirror);
    w->mirror = NULL;
    return TL_ERR_NOT_FOUND;
}

static void choose_subject(observer *w, const op *o) {
    const size_t kind = below(8);
    w->query = below(QUERIES);
    w->subject = kind ? EVERYTHING : ENTITIES;
    if (!kind) w->desc.table = entities;
    if (kind == 1 || kind == 2) w->desc.table = tables[w->subject = o->table];
    if (kind == 3) w->subject = FIRST_LINK + o->link, w->desc.link = links[o->link][w->side = o->side];
    if (kind > 4 && (w->desc.query = queries[w->query].handle)) w->subject = MATCHES;
    if (!below(3) && o->slot < fixed_slots && !queue_mentions(o->slot)) w->slot = o->slot;
    w->desc.entity = ids[w->slot];
    w->desc.outlive = w->slot != NIL && below(2);
}

void observer_new(op *o) {
    observer *w = &observers[below(OBSERVERS)];
    if (w->mirror) return;
    *w = (observer){.desc = {.callback = hear, .ctx = w, .free_ctx = ended}};
    w->mirror = tl_table_new(&(tl_table_desc){.size = 1});
    choose_subject(w, o);
    if (w->slot == NIL && w->subject != ENTITIES && !below(6)) w->desc.events = 1U << below(3);
    // Settling waits for the end of a loop, so there only a replay says which rows the events start from.
    w->desc.replay = below(2) || (open_loops && unsettled);
    // An event row under an entity's id is not the entity's, and is not replayed with it.
    if (w->slot != NIL && w->subject == EVERYTHING) w->desc.replay &= !stored.rows[EVENTS][w->slot];
    if (!w->desc.replay && open_loops && unsettled) w->desc.events = TL_DESTROYED;
    // In a transaction, events tell of all of it, so a query's mirror needs a replay to start from.
    if (open_transactions && w->subject == MATCHES) w->desc.replay = true;
    if (open_transactions && w->slot != NIL && w->subject == EVERYTHING) w->desc.replay = false;
    w->provisional = open_transactions && w->slot != NIL;
    replay_waits |= open_transactions && w->desc.replay;
    if (!w->desc.replay) visit_facts(w, learn);
    // An observer that ends with its entity never hears of that entity's creation.
    if (w->desc.replay && w->slot != NIL && w->subject == EVERYTHING && !w->desc.outlive &&
        stored.alive[w->slot])
        learn(w, key_of(ENTITIES, ids[w->slot], tl_id_nil()), 1);
    if (w->desc.events) REQUIRE_OK(tl_table_clear(w->mirror));
    adding = w;
    perform(o, (action){call_add, expect_add});
}

void observer_remove(void) {
    observer *w = &observers[below(OBSERVERS)];
    if (!w->mirror) return;
    const tl_status expected = w->removed ? TL_ERR_NOT_FOUND : TL_OK;
    w->removed = true;
    REQUIRE(tl_observer_remove(db, w->id) == expected);
}

void observers_end_with(const tl_query *query_ended) {
    for (observer *w = observers; w < observers + OBSERVERS; w++)
        w->removed |= !query_ended || w->desc.query == query_ended;
}

void require_no_observers(void) {
    for (const observer *w = observers; w < observers + OBSERVERS; w++)
        REQUIRE(!w->mirror);
}

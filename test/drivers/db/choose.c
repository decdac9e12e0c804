// Random operations, leaning towards those that succeed.
#include "driver.h"

size_t choose_slot(void) {
    size_t slot = below(slot_count);
    for (size_t tries = below(5); tries && !visible()->alive[slot]; tries--)
        slot = below(slot_count);
    return slot;
}

size_t choose_table(void) {
    const size_t table = below(crowded && below(8) ? WIDE + 1 : TABLES);
    return tables[table] ? table : TAG;
}

static verb choose_verb(void) {
#define VERB_WEIGHT(name, weight) weight,
    static const size_t weights[] = {VERBS(VERB_WEIGHT)};
    for (;;) {
        const size_t candidate = below(VERB_COUNT);
        if (below(24) < weights[candidate]) return (verb)candidate;
    }
}

static void choose_rows(op *o) {
    if (o->table == RESOURCE && o->verb != ADD && below(4)) o->slot = NIL;
    o->count = o->verb == SET_MANY || o->verb == REMOVE_MANY ? below(below(4) ? 4 : 12) : 1;
    for (size_t i = 0; i < o->count; i++) {
        o->slots[i] = (uint16_t)(i ? choose_slot() : o->slot);
        o->values[i] = o->defaults ? default_value(size_of(o->table)) : random_value(size_of(o->table));
    }
}

static bool choose_edge(op *o) {
    const edge_list *list = &stored.edges[o->link][o->side];
    const size_t size = link_descs[o->link].data_size;
    o->value = o->defaults || o->verb == LINK_ADD ? default_value(size) : random_value(size);
    o->to = choose_slot();
    if (!list->count) return true;
    const edge *e = &list->at[below(list->count)];
    if (below(3)) o->slot = below(4) ? e->from : e->to;
    if (o->verb == LINK_ADD ? !below(8) : below(4)) o->to = e->to;
    for (size_t tries = below(3) ? 8 : 0; o->verb == LINK_MOVE && tries; tries--) {
        e = &list->at[below(list->count)];
        if (e->from == o->slot || !below(40)) o->before = e->to;
    }
    return list->count < EDGES / 4;
}

// Names a free slot after the id that the library will make next.
static bool foresee_id(const op *o, size_t *slot) {
    uint16_t slots[SLOTS];
    if (!free_slots(slots)) return false;
    tl_id_seed(o->id_seed);
    name_slot(*slot = slots[0], tl_id_new());
    return true;
}

// Not modelled: a binding whose entity a loop has queued to go or come.
static bool binding_is_plain(const op *o) {
    for (size_t slot = 0; slot < slot_count; slot++)
        if (stored.source[slot] == o->source && queue_mentions(slot)) return false;
    return !queue_mentions(o->slot);
}

bool choose(op *o) {
    *o = (op){.verb = choose_verb()};
    o->table = choose_table();
    o->link = below(LINKS);
    o->side = below(2);
    o->source = 1 + below(SOURCES);
    o->slot = o->verb == ENTITY_INSERT ? below(fixed_slots) : choose_slot();
    o->defaults = !below(8);
    o->id_seed = (uint64_t)below(UINT32_MAX) << 32;
    o->id_seed |= below(UINT32_MAX);
    if ((o->verb == ADD || o->verb == CREATE || o->verb == ATTACH) && !foresee_id(o, &o->slot)) return false;
    if (o->verb <= ROWS_MUT || o->verb == DESTROY) choose_rows(o);
    if (o->verb >= LINK_ADD && o->verb <= LINK_MOVE) return choose_edge(o);
    switch (o->verb) {
    case CLEAR:
        o->count = 0;
        for (size_t slot = 0; slot < slot_count; slot++)
            if (visible()->rows[o->table][slot]) o->slots[o->count++] = (uint16_t)slot;
        return !crowded || (o->table != UNITS && !below(4));
    case MOVE:
        o->table = below(4) ? (below(2) ? UNITS : PROPS) : NO_TABLE;
        o->value = o->defaults ? DEFAULT_VALUE : random_value(1);
        return true;
    case DISABLE:
    case ENABLE:
        o->table = DISABLED;
        for (size_t tries = 8; o->verb == ENABLE && tries && !visible()->rows[DISABLED][o->slot]; tries--)
            o->slot = choose_slot();
        choose_rows(o);
        return may_disable || o->verb == ENABLE;
    case CLONE: return clone_fits(o);
    case ATTACH:
    case BIND: return binding_is_plain(o);
    default: return true;
    }
}

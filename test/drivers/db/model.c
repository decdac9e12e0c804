// The rules for each write, outside a loop.
#include <string.h>

#include "driver.h"

size_t model_record(const model *m, size_t slot) {
    return m->rows[UNITS][slot] ? UNITS : m->rows[PROPS][slot] ? PROPS : NO_TABLE;
}

const edge *model_edge(const model *m, size_t link, size_t side, size_t from, size_t to) {
    const edge_list *list = &m->edges[link][side];
    for (const edge *e = list->at; e < list->at + list->count; e++)
        if (e->from == from && (to == NIL || e->to == to)) return e;
    return NULL;
}

/* ---- Edges ---- */

static edge *find_edge(model *m, size_t link, size_t side, size_t from, size_t to) {
    return to == NIL ? NULL : (edge *)model_edge(m, link, side, from, to);
}

static void list_remove(edge_list *list, edge *e) {
    memmove(e, e + 1, (size_t)(list->at + --list->count - e) * sizeof *e);
}

static void list_insert(edge_list *list, edge *before, edge e) {
    REQUIRE(list->count < EDGES);
    if (!before) before = list->at + list->count;
    memmove(before + 1, before, (size_t)(list->at + list->count++ - before) * sizeof e);
    *before = e;
}

static void cut(model *m, size_t link, size_t side, edge e) {
    list_remove(&m->edges[link][side], find_edge(m, link, side, e.from, e.to));
    list_remove(&m->edges[link][!side], find_edge(m, link, !side, e.to, e.from));
}

static void cut_all(model *m, size_t link, size_t side, size_t from) {
    for (const edge *e; (e = model_edge(m, link, side, from, NIL));)
        cut(m, link, side, *e);
}

static void unlink_entity(model *m, size_t slot) {
    for (size_t link = 0; link < LINKS; link++)
        cut_all(m, link, 0, slot), cut_all(m, link, 1, slot);
}

// Marks the targets of marked slots, and says whether any was new.
static bool spread(const edge_list *list, bool marked[SLOTS]) {
    bool grew = false;
    for (const edge *e = list->at; e < list->at + list->count; e++)
        if (marked[e->from] && !marked[e->to]) grew = marked[e->to] = true;
    return grew;
}

static bool reaches(const edge_list *list, size_t from, size_t to) {
    bool marked[SLOTS] = {false};
    marked[from] = true;
    while (spread(list, marked)) {
    }
    return marked[to];
}

static tl_status put_edge(model *m, const op *o) {
    if (!m->alive[o->slot] || !m->alive[o->to]) return TL_ERR_NOT_FOUND;
    edge *present = find_edge(m, o->link, o->side, o->slot, o->to);
    if (present) {
        if (o->verb == LINK_SET)
            present->value = find_edge(m, o->link, !o->side, o->to, o->slot)->value = o->value;
        return TL_OK;
    }
    if (link_descs[o->link].acyclic && reaches(&m->edges[o->link][o->side], o->to, o->slot))
        return TL_ERR_CYCLE;
    if (is_single(o->link, o->side)) cut_all(m, o->link, o->side, o->slot);
    if (is_single(o->link, !o->side)) cut_all(m, o->link, !o->side, o->to);
    list_insert(&m->edges[o->link][o->side], NULL, (edge){(uint16_t)o->slot, (uint16_t)o->to, o->value});
    list_insert(&m->edges[o->link][!o->side], NULL, (edge){(uint16_t)o->to, (uint16_t)o->slot, o->value});
    return TL_OK;
}

static tl_status move_edge(model *m, const op *o) {
    edge *e = find_edge(m, o->link, o->side, o->slot, o->to);
    if (!e || (o->before != NIL && !find_edge(m, o->link, o->side, o->slot, o->before)))
        return TL_ERR_NOT_FOUND;
    if (o->before == o->to) return TL_OK;
    const edge moved = *e;
    list_remove(&m->edges[o->link][o->side], e);
    list_insert(&m->edges[o->link][o->side], find_edge(m, o->link, o->side, o->slot, o->before), moved);
    return TL_OK;
}

/* ---- Entities and rows ---- */

void model_cascade(const model *m, bool doomed[SLOTS], bool with_transient) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t link = 0; link < LINKS; link++)
            if (link_descs[link].on_target_destroy == TL_CASCADE &&
                (with_transient || !link_descs[link].transient))
                grew |= spread(&m->edges[link][1], doomed);
    }
}

void model_forget(model *m, size_t slot) {
    m->alive[slot] = false;
    if (!open_transactions) m->source[slot] = 0, m->released[slot] = false; // or else it may yet come back
    for (size_t table = 0; table < RESOURCE; table++)
        m->rows[table][slot] = 0;
}

static tl_status destroy(model *m, bool doomed[SLOTS], bool force) {
    model_cascade(m, doomed, true);
    for (size_t link = 0; link < LINKS && !force; link++) {
        const edge_list *list = &m->edges[link][0];
        for (size_t i = 0; i < list->count && link_descs[link].on_target_destroy == TL_RESTRICT; i++)
            if (doomed[list->at[i].to] && !doomed[list->at[i].from]) return TL_ERR_RESTRICTED;
    }
    for (size_t slot = 0; slot < slot_count; slot++)
        if (doomed[slot]) unlink_entity(m, slot), model_forget(m, slot);
    return TL_OK;
}

tl_status model_check_put(const model *m, size_t table, size_t slot) {
    if (m->rows[table][slot] || table == EVENTS) return TL_OK;
    if (table == RESOURCE) return TL_ERR_ARG;
    if (!is_record(table)) return m->alive[slot] ? TL_OK : TL_ERR_NOT_FOUND;
    if (slot == NIL) return TL_ERR_ARG;
    return model_record(m, slot) == NO_TABLE ? TL_OK : TL_ERR_EXISTS;
}

static tl_status put_rows(model *m, const op *o) {
    for (size_t i = 0; i < o->count; i++) {
        const tl_status status = model_check_put(m, o->table, o->slots[i]);
        if (status != TL_OK) return status;
    }
    for (size_t i = 0; i < o->count; i++) {
        const size_t slot = o->slots[i];
        if (o->table == EVENTS && !m->rows[EVENTS][slot]) m->sent_at[slot] = ++m->clock;
        if (is_record(o->table)) m->alive[slot] = true;
        m->rows[o->table][slot] = o->values[i];
    }
    return TL_OK;
}

// Rows, or with DESTROY entities; those that are absent are passed over.
static tl_status remove_listed(model *m, const op *o) {
    bool listed[SLOTS] = {false};
    for (size_t i = 0; i < o->count; i++)
        listed[o->slots[i]] = o->verb == DESTROY ? m->alive[o->slots[i]] : m->rows[o->table][o->slots[i]];
    if (o->verb == DESTROY || is_record(o->table)) return destroy(m, listed, false);
    if (o->table == RESOURCE) return listed[NIL] ? TL_ERR_ARG : TL_OK;
    for (size_t slot = 0; slot < slot_count; slot++)
        if (listed[slot]) m->rows[o->table][slot] = 0;
    return TL_OK;
}

size_t model_bound(const model *m, size_t source) {
    const uint8_t *found = memchr(m->source, (int)source, SLOTS);
    return found && m->alive[found - m->source] ? (size_t)(found - m->source) : NIL;
}

void model_bind(model *m, size_t source, size_t slot) {
    uint8_t *old = memchr(m->source, (int)source, SLOTS);
    if (old) *old = 0;
    m->source[slot] = (uint8_t)source;
    m->released[slot] = false;
}

static tl_status bind(model *m, const op *o) {
    if (!m->alive[o->slot]) return TL_ERR_NOT_FOUND;
    if (m->source[o->slot] == o->source) return TL_OK;
    if (m->source[o->slot] || model_bound(m, o->source) != NIL) return TL_ERR_EXISTS;
    model_bind(m, o->source, o->slot);
    return TL_OK;
}

static tl_status apply_to_entity(model *m, const op *o) {
    if (!m->alive[o->slot]) return TL_ERR_NOT_FOUND;
    if (o->verb == LINK_CLEAR) cut_all(m, o->link, o->side, o->slot);
    if (o->verb == UNLINK) unlink_entity(m, o->slot);
    if (o->verb == MOVE) {
        m->rows[UNITS][o->slot] = m->rows[PROPS][o->slot] = 0;
        if (o->table != NO_TABLE) m->rows[o->table][o->slot] = o->value;
    }
    return TL_OK;
}

tl_status model_apply(model *m, const op *o) {
    switch (o->verb) {
    case SET_MANY: return put_rows(m, o);
    case REMOVE_MANY:
    case DESTROY: return remove_listed(m, o);
    case ENTITY_INSERT:
        if (o->slot == NIL || m->alive[o->slot]) return o->slot == NIL ? TL_ERR_ARG : TL_ERR_EXISTS;
        m->alive[o->slot] = true;
        return TL_OK;
    case BIND: return bind(m, o);
    case RELEASE:
        for (size_t slot = 0; slot < slot_count; slot++)
            if (m->source[slot] == o->source) m->source[slot] = 0, m->released[slot] = true;
        return TL_OK;
    case LINK_ADD:
    case LINK_SET: return put_edge(m, o);
    case LINK_MOVE: return move_edge(m, o);
    case LINK_REMOVE: {
        const edge *e = find_edge(m, o->link, o->side, o->slot, o->to);
        return e ? (cut(m, o->link, o->side, *e), TL_OK) : TL_ERR_NOT_FOUND;
    }
    case FLUSH: {
        bool doomed[SLOTS];
        memset(m->rows[EVENTS], 0, SLOTS);
        return destroy(m, memcpy(doomed, m->released, sizeof doomed), true);
    }
    default: REQUIRE(o->verb == MOVE || o->verb == LINK_CLEAR || o->verb == UNLINK);
    }
    return apply_to_entity(m, o);
}

/* ---- Queries ---- */

size_t model_term(const model *m, const term *t, size_t slot) {
    if (t->link != LINKS) {
        const edge *e = model_edge(m, t->link, t->side, slot, t->target);
        if (!e) return NIL;
        slot = e->to;
    }
    return t->table == NO_TABLE || m->rows[t->table][slot] ? slot : NIL;
}

static bool has_any(const model *m, const term *terms, size_t count, uint8_t group, size_t slot) {
    for (const term *t = terms; t < terms + count; t++)
        if (t->any_of == group && model_term(m, t, slot) != NIL) return true;
    return false;
}

bool model_matches(const model *m, const term *terms, size_t count, tl_disabled_mode mode, size_t slot) {
    const bool disabled = m->rows[DISABLED][slot];
    if (mode == (disabled ? TL_SKIP_DISABLED : TL_ONLY_DISABLED)) return false;
    for (const term *t = terms; t < terms + count && m->alive[slot]; t++) {
        const bool has =
            t->any_of ? has_any(m, terms, count, t->any_of, slot) : model_term(m, t, slot) != NIL;
        if (!t->optional && has == (t->access == TL_WITHOUT)) return false;
    }
    return m->alive[slot];
}

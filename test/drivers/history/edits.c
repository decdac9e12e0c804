// Random calls that write rows, entities and edges.
#include "driver.h"

enum { BATCH = 3, CROWD = 30 };

// clang-format off
#define VERBS(X)                                                                                             \
    X(SET, 24) X(INSERT_BEFORE, 8) X(SET_MANY, 4) X(SET_FIELD, 10) X(MOVE_ROW, 14) X(ARRANGE, 5)             \
    X(REMOVE, 5) X(TAKE, 1) X(REMOVE_MANY, 2) X(CLEAR, 1) X(SPLICE, 8)                                       \
    X(CREATE, 2) X(DESTROY, 4) X(CLONE, 3) X(MOVE, 3) X(UNLINK, 1)                                           \
    X(LINK_ADD, 20) X(LINK_SET, 6) X(LINK_REMOVE, 4) X(LINK_MOVE, 12) X(LINK_CLEAR, 1)
#define VERB_NAME(name, weight) name,
#define VERB_TEXT(name, weight) #name,
#define VERB_WEIGHT(name, weight) weight,
typedef enum verb { VERBS(VERB_NAME) VERB_COUNT } verb;
// clang-format on

typedef struct op {
    verb verb;
    size_t table;
    tl_link *link;
    tl_id ids[BATCH]; // for an edge: from, to and before
    any_row rows[BATCH];
    bool defaults;
    const char *path, *text;
    size_t first, removed; // of a splice
    tl_list inserted;
} op;

static tl_status set_many(const op *o, tl_table *table) {
    _Alignas(any_row) char rows[BATCH * sizeof o->rows[0].as];
    const size_t size = tl_table_row_size(table);
    for (size_t i = 0; i < BATCH; i++)
        memcpy(rows + i * size, &o->rows[i].as, size);
    return tl_table_set_many(table, o->ids, BATCH, o->defaults ? NULL : rows);
}

static tl_status make(void *ctx) {
    op *o = ctx;
    tl_table *table = live.tables[o->table];
    const void *row = o->defaults ? NULL : &o->rows[0].as;
    const tl_id id = o->ids[0], to = o->ids[1];
    switch (o->verb) {
    case SET: return tl_table_set(table, id, row);
    case INSERT_BEFORE: return tl_table_insert_before(table, id, row, to);
    case MOVE_ROW: return tl_table_move(table, id, to);
    case ARRANGE: return tl_table_arrange(table, o->ids, BATCH);
    case SET_MANY: return set_many(o, table);
    case SET_FIELD: return tl_table_set_text(table, id, o->path, o->text);
    case REMOVE: return tl_table_remove(table, id);
    case TAKE: return tl_table_take(table, id, &o->rows[0].as);
    case REMOVE_MANY: return tl_table_remove_many(table, o->ids, BATCH, NULL);
    case CLEAR: return tl_table_clear(table);
    case SPLICE: return tl_table_splice(table, id, o->path, o->first, o->removed, o->inserted);
    case CREATE: return tl_entity_insert(live.db, id);
    case DESTROY: return tl_entity_destroy(live.db, id);
    case CLONE: return tl_entity_clone(live.db, id, NULL);
    case MOVE: return tl_entity_move(live.db, id, o->table == NOTES ? NULL : table, row);
    case UNLINK: return tl_entity_unlink(live.db, id);
    case LINK_ADD: return tl_link_add(o->link, id, to);
    case LINK_SET: return tl_link_set(o->link, id, to, row);
    case LINK_REMOVE: return tl_link_remove(o->link, id, to);
    case LINK_MOVE: return tl_link_move(o->link, id, to, o->ids[2]);
    default: return tl_link_clear(o->link, id);
    }
}

static verb choose_verb(void) {
    static const size_t weights[] = {VERBS(VERB_WEIGHT)};
    for (;;) {
        const size_t candidate = below(VERB_COUNT);
        if (below(24) < weights[candidate]) return (verb)candidate;
    }
}

// Transient ids come to life only in the transient table, and no others do.
static tl_id choose_subject(const op *o) {
    const bool creates = o->verb <= SET_MANY && o->table <= PLAIN;
    if (o->table == SETTINGS && o->verb <= SET_FIELD) return tl_id_nil();
    if (o->table == WIDGETS && o->verb <= SET_MANY) return fixed_id(true);
    if (o->verb == CREATE || (creates && below(2))) return fixed_id(false);
    if (o->verb > CLEAR || (o->verb <= SET_MANY && !creates)) return choose_id();
    return choose_row_id(live.tables[o->table]);
}

#define FIRST_ID "00000000-0000-0000-0000-000000000001"
#define SECOND_ID "00000000-0000-0000-0000-000000000002"

static void choose_field(op *o) {
    static const struct {
        size_t table;
        const char *path, *texts[3];
    } choices[] = {
        {ASSETS, "name", {"a", "c", NULL}},
        {ASSETS, "size", {"0", "1", "-7"}},
        {ASSETS, "tags[0]", {"a", "", NULL}},
        {ASSETS, "tags", {"[]", "[\"x\",\"y\"]", "["}},
        {NODES, "label", {"a", "", NULL}},
        {NODES, "code", {"1", "2", NULL}},
        {NODES, "rank", {"0", "1", "99999"}},
        {NODES, "parts[0].name", {"a", "b", NULL}},
        {NODES, "parent", {NULL, "", "?"}},
        {NOTES, "subject.page", {"0", "1", "2"}},
        {NOTES, "bytes", {"", "00", "c0ffee"}},
        {SETTINGS, "title", {"a", "", NULL}},
        {SETTINGS, "volume", {"0", "1", "2"}},
        {ASSETS, "related[0]", {NULL, FIRST_ID, SECOND_ID}},
        {NODES, "parts[1].maker", {NULL, FIRST_ID, SECOND_ID}},
        {SETTINGS, "recent[0]", {NULL, FIRST_ID, SECOND_ID}},
    };
    const size_t chosen = below(sizeof choices / sizeof *choices);
    o->table = choices[chosen].table;
    o->path = choices[chosen].path;
    o->text = choices[chosen].texts[below(3)];
}

// The lists stay short enough to dump, and get long enough to need several splices.
static void choose_splice(op *o) {
    enum { LONG_LIST = 20, FEW = 3 };
    static const char *tags[LONG_LIST];
    static part parts[LONG_LIST];
    for (size_t i = 0; i < LONG_LIST; i++) {
        tags[i] = &"abc"[below(4)];
        parts[i] = (part){(uint8_t)below(3), tags[i], tl_id_nil()};
    }
    o->table = below(2) ? ASSETS : NODES;
    o->path = o->table == ASSETS ? "tags" : "parts";
    o->ids[0] = choose_row_id(live.tables[o->table]);
    const void *row = lent ? NULL : tl_table_get(live.tables[o->table], o->ids[0]);
    tl_value list = tl_null();
    if (row) REQUIRE_OK(tl_row_get_value(live.tables[o->table], row, o->path, &list));
    const size_t length = row ? list.as.list.count : 0;
    o->first = below(length + 1);
    o->removed = below(FEW);
    o->inserted.items = o->table == ASSETS ? (const void *)tags : (const void *)parts;
    o->inserted.count = length < LONG_LIST && below(2) ? LONG_LIST : below(FEW);
    feats[SPLICED_LONG_LIST] += length >= LONG_LIST;
}

static tl_id choose_target(const tl_link *link, tl_id from) {
    tl_id targets[8];
    const size_t count = tl_link_targets(link, from, targets, 8);
    return count ? targets[below(count < 8 ? count : 8)] : choose_id();
}

static void choose_edge(op *o, size_t number) {
    const tl_table *edges = tl_link_table(live.links[number]);
    const bool inverse = below(2), adding = o->verb == LINK_ADD || (o->verb == LINK_SET && below(2));
    o->link = inverse ? tl_link_inverse(live.links[number]) : live.links[number];
    if (tl_table_count(edges) && below(adding ? 2 : 12)) {
        const tl_edge *edge = tl_table_get(edges, tl_table_ids(edges)[below(tl_table_count(edges))]);
        o->ids[0] = inverse ? edge->to : edge->from;
    }
    if (number >= PLAIN_LINKS && adding && below(4))
        o->ids[inverse] = choose_row_id(live.tables[ref_specs[number - PLAIN_LINKS].table]);
    if (!adding) o->ids[1] = choose_target(o->link, o->ids[0]);
    o->ids[2] = below(3) ? choose_target(o->link, o->ids[0]) : tl_id_nil();
}

static bool choose(op *o, bool only_transient) {
    o->verb = choose_verb();
    o->table = only_transient ? SELECTED + below(2) : below(3) ? below(TABLES) : below(NODES + 1);
    o->defaults = !below(10);
    o->path = o->text = "";
    if (o->verb == SET_FIELD) choose_field(o);
    if (o->verb == MOVE) o->table = below(5) ? below(NOTES + 1) : WIDGETS; // NOTES stands for none
    for (size_t i = 0; i < BATCH; i++) {
        o->ids[i] = choose_subject(o);
        choose_row(o->table, &o->rows[i]);
        const void *stored = tl_table_get(live.tables[o->table], choose_row_id(live.tables[o->table]));
        if (stored && !lent && o->verb <= SET_MANY && !below(6)) // with text that the table owns
            memcpy(&o->rows[i].as, stored, tl_table_row_size(live.tables[o->table]));
    }
    if (o->verb == SET && o->table == NODES && !below(6)) o->rows[0].as.node.parent = o->ids[0]; // a cycle
    if (o->verb == SPLICE) choose_splice(o);
    if (o->verb == INSERT_BEFORE || o->verb == MOVE_ROW)
        o->ids[1] = below(4) ? choose_row_id(live.tables[o->table]) : tl_id_nil();
    if (o->verb == ARRANGE && open_loops) return false;
    if (o->verb >= LINK_ADD)
        choose_edge(o, only_transient ? TRANSIENT_LINK : below(below(2) ? PLAIN_LINKS : LINKS));
    if (only_transient) return o->verb == SET || o->verb >= LINK_ADD;
    if (o->verb == CLONE) return tl_entity_count(live.db) < CROWD && !is_transient(o->ids[0]);
    for (size_t i = 0; i < BATCH; i++)
        if (o->verb <= SET_MANY && o->table <= PLAIN && is_transient(o->ids[i])) return false;
    return o->verb != CLEAR || !below(3);
}

static void trace(const op *o) {
    static const char *const names[] = {VERBS(VERB_TEXT)};
    TRACE("  %s %s %s %x %x %x\n", names[o->verb],
          o->verb >= LINK_ADD ? tl_link_name(o->link) : tl_table_name(live.tables[o->table]),
          o->verb >= LINK_ADD ? tl_table_name(tl_link_table(o->link)) : o->path, SHORT(o->ids[0]),
          SHORT(o->ids[1]), SHORT(o->ids[2]));
}

void add_plenty(void) {
    for (size_t left = 10 * id_count; left;) {
        op o;
        if (!choose(&o, false) || (o.verb != SET && o.verb != LINK_ADD && o.verb != LINK_MOVE)) continue;
        trace(&o);
        REQUIRE(make(&o) <= TL_ERR_CYCLE);
        left--;
    }
}

void edit(bool only_transient) {
    op o;
    while (!choose(&o, only_transient)) {
    }
    trace(&o);
    const tl_status status = starve(&live, make, &o);
    REQUIRE(status <= TL_ERR_CYCLE || (status == TL_ERR_FORMAT && o.verb == SET_FIELD));
    feats[DUPLICATE] += status == TL_ERR_EXISTS && o.verb == SET && o.table == NOTES;
    feats[DEAD_END] += status == TL_ERR_NOT_FOUND && o.verb == SET && o.table == NODES;
    feats[CYCLE] += status == TL_ERR_CYCLE && o.verb == SET;
    feats[RESTRICTED] += status == TL_ERR_RESTRICTED;
    feats[ROW_INSERTED] += status == TL_OK && o.verb == INSERT_BEFORE;
    feats[ROW_MOVED] += status == TL_OK && o.verb == MOVE_ROW;
    feats[ARRANGED] += status == TL_OK && o.verb == ARRANGE;
    feats[CLONED] += status == TL_OK && o.verb == CLONE;
}

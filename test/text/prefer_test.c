// A merge with a preferred side keeps every change that is not itself in conflict. Here that is judged by the
// core: a change may be missing from the result only if making it there is refused.
#include <stdio.h>

#include "text/draft.h"

enum { NODES = 14, IN_BASE = 8 };

static const tl_field node_fields[] = {{.name = "key", .type = TL_I32, .key = true},
                                       {.name = "slot", .type = TL_I32, .nullable = true},
                                       {.name = "free", .type = TL_I32},
                                       {.name = "boss", .type = TL_REF, .acyclic = true},
                                       {.name = "friend", .type = TL_REF}};
static const tl_link_desc links[] = {{.name = "needs", .acyclic = true},
                                     {.name = "parent", .kind = TL_MANY_TO_ONE, .acyclic = true},
                                     {.name = "owns", .kind = TL_ONE_TO_MANY, .acyclic = true},
                                     {.name = "pair", .kind = TL_ONE_TO_ONE}};
enum { KEY, SLOT, FREE, BOSS, FRIEND, FIELDS, LINKS = 4 };

static tl_table *nodes_of(tl_db *db) {
    return tl_db_find_table(db, "nodes");
}

static tl_db *empty_graph(void) {
    tl_db *db = new_db();
    tl_table *nodes = tl_db_add_table(db, &(tl_table_desc){.name = "nodes", TL_FIELDS(node_fields)});
    cr_assert(tl_table_add_index(nodes, &(tl_index_desc){.fields = "slot", .unique = true}));
    for (size_t i = 0; i < LINKS; i++)
        cr_assert(tl_db_add_link(db, &links[i]));
    return db;
}

// Through this handle, an end that allows one edge is the source.
static tl_link *link_of(tl_db *db, size_t number) {
    tl_link *link = tl_db_find_link(db, links[number].name);
    return links[number].kind == TL_ONE_TO_MANY ? tl_link_inverse(link) : link;
}

static tl_value value_of(tl_db *db, tl_id id, size_t field) {
    return tl_row_field(nodes_of(db), tl_table_get(nodes_of(db), id), field);
}

static tl_status set(tl_db *db, tl_id id, size_t field, tl_value value) {
    return tl_table_set_value(nodes_of(db), id, node_fields[field].name, value);
}

static void add_node(tl_db *db, tl_id id, int64_t key) {
    if (tl_table_insert(nodes_of(db), id, NULL) != TL_OK) return;
    if (set(db, id, KEY, tl_int(key)) != TL_OK) OK(tl_table_remove(nodes_of(db), id));
}

// Raises each key from `least` on by one.
static void shift_keys(tl_db *db, int64_t least, int64_t most) {
    tl_index *index = tl_table_find_index(nodes_of(db), NULL);
    for (int64_t key = most; key >= least; key--) {
        const tl_id id = tl_index_find(index, &(tl_value){TL_I64, {.integer = key}});
        if (!tl_id_is_nil(id)) (void)set(db, id, KEY, tl_int(key + 1));
    }
}

// Each branch has three ids of its own to add. Whatever is refused changes nothing.
static void edit_at_random(tl_db *db, uint64_t branch, uint64_t *state) {
    tl_id ids[2];
    for (size_t i = 0; i < 2; i++) {
        const uint64_t number = random_below(state, IN_BASE + (branch ? 3 : 0));
        ids[i] = id_of(1 + number + (number >= IN_BASE ? 3 * (branch - 1) : 0));
    }
    const int64_t small = 1 + (int64_t)random_below(state, 12);
    tl_link *link = link_of(db, random_below(state, LINKS));
    switch (random_below(state, 14)) {
    case 0: (void)set(db, ids[0], KEY, tl_int(small)); break;
    case 1: (void)set(db, ids[0], SLOT, tl_int(small % 5)); break;
    case 2: (void)set(db, ids[0], FREE, tl_int(small)); break;
    case 3:
    case 4: (void)set(db, ids[0], BOSS, tl_ref(ids[1])); break;
    case 5: (void)set(db, ids[0], FRIEND, tl_ref(ids[1])); break;
    case 6:
        if (branch) shift_keys(db, small, 14);
        break;
    case 7:
        if (branch && small < 5) (void)tl_entity_destroy(db, ids[0]);
        break;
    case 8:
        if (branch) add_node(db, id_of(1 + IN_BASE + 3 * (branch - 1) + (uint64_t)small % 3), small);
        break;
    case 9: (void)tl_link_clear(link, ids[0]); break;
    default: (void)tl_link_add(link, ids[0], ids[1]);
    }
}

// The branch 0 is the base.
static tl_db *version(uint64_t seed, uint64_t branch) {
    tl_db *db = empty_graph();
    uint64_t state = seed;
    for (int64_t i = 1; i <= IN_BASE; i++)
        add_node(db, id_of((uint64_t)i), i);
    for (int i = 0; i < 50; i++)
        edit_at_random(db, 0, &state);
    state += branch << 40;
    for (size_t left = branch ? 1 + random_below(&state, 24) : 0; left; left--)
        edit_at_random(db, branch, &state);
    return db;
}

/* ---- Judging a result ---- */

typedef struct merge_case {
    tl_db *base, *winner, *loser, *result;
    const char *conflicts;
    int seed;
    size_t changes, refused, needless; // of the loser's alone; those that are lost with and without cause
} merge_case;

static bool has(tl_db *db, tl_id id) {
    return tl_table_has(nodes_of(db), id);
}

static bool same(tl_value a, tl_value b) {
    if (a.type != b.type) return false;
    return a.type == TL_ID ? tl_id_equal(a.as.id, b.as.id) : !a.type || a.as.integer == b.as.integer;
}

static bool is_listed(const merge_case *own, tl_id id) {
    tl_db *const sides[] = {own->base, own->winner, own->loser};
    for (size_t i = 0; i < 3; i++) {
        char name[32];
        if (!has(sides[i], id)) continue;
        snprintf(name, sizeof name, "nodes[%d]", (int)value_of(sides[i], id, KEY).as.integer);
        if (strstr(own->conflicts, name)) return true;
    }
    return false;
}

static void note_loss(merge_case *own, tl_id id, bool refused) {
    cr_assert(is_listed(own, id), "seed %d: node %d lost a change in silence:\n%s", own->seed, (int)id.lo,
              own->conflicts);
    ++*(refused ? &own->refused : &own->needless);
}

// A side that deletes an entity does not choose to lose what led to it.
static bool went_with(tl_db *side, tl_db *base, tl_id id) {
    return has(base, id) && !has(side, id);
}

static void judge_value(merge_case *own, tl_id id, size_t field) {
    const tl_value winners = value_of(own->winner, id, field), losers = value_of(own->loser, id, field);
    const tl_value old = value_of(own->base, id, field), merged = value_of(own->result, id, field);
    const bool emptied = old.type == TL_ID && !winners.type && went_with(own->winner, own->base, old.as.id);
    if (!same(winners, old) && !emptied) {
        cr_assert(same(merged, winners), "seed %d: the winner's %s is lost", own->seed,
                  node_fields[field].name);
        return;
    }
    if (same(losers, old) ||
        (old.type == TL_ID && !losers.type && went_with(own->loser, own->base, old.as.id)))
        return;
    own->changes++;
    if (same(merged, losers)) return;
    cr_assert(field != FREE && same(merged, winners), "seed %d: %s is lost", own->seed,
              node_fields[field].name);
    OK(tl_db_begin(own->result, NULL));
    const bool dead = losers.type == TL_ID && !has(own->result, losers.as.id);
    note_loss(own, id, dead || set(own->result, id, field, losers) != TL_OK);
    OK(tl_db_rollback(own->result));
}

static void judge_edge(merge_case *own, size_t number, tl_id from, tl_id to) {
    tl_link *link = link_of(own->result, number);
    const bool old = tl_link_has(link_of(own->base, number), from, to);
    const bool winners = tl_link_has(link_of(own->winner, number), from, to);
    const bool losers = tl_link_has(link_of(own->loser, number), from, to);
    const bool merged = tl_link_has(link, from, to);
    if (winners != old) cr_assert_eq(merged, winners, "seed %d: the winner's edge is lost", own->seed);
    if (winners != old || losers == old || !has(own->loser, from) || !has(own->loser, to)) return;
    own->changes++;
    if (merged == losers) return;
    const bool single = links[number].kind != TL_MANY_TO_MANY;
    if (!losers) { // it is back, so what replaced it must be in conflict
        cr_assert(single && !tl_id_is_nil(tl_link_target(link_of(own->loser, number), from)),
                  "seed %d: an edge is back in '%s'", own->seed, links[number].name);
        return;
    }
    const bool replaced_both = single && !tl_id_equal(tl_link_target(link_of(own->winner, number), from),
                                                      tl_link_target(link_of(own->base, number), from));
    const bool taken =
        links[number].kind == TL_ONE_TO_ONE && tl_link_targets(tl_link_inverse(link), to, NULL, 0);
    const bool removed_rival = links[number].kind == TL_ONE_TO_ONE &&
                               !tl_id_equal(tl_link_target(tl_link_inverse(link_of(own->winner, number)), to),
                                            tl_link_target(tl_link_inverse(link_of(own->base, number)), to));
    OK(tl_db_begin(own->result, NULL));
    const bool dead = !has(own->result, from) || !has(own->result, to);
    note_loss(own, from,
              replaced_both || taken || removed_rival || dead || tl_link_add(link, from, to) != TL_OK);
    OK(tl_db_rollback(own->result));
}

static void judge_new_row(merge_case *own, tl_id id) {
    own->changes++;
    if (has(own->result, id)) {
        for (size_t field = 0; field < FIELDS; field++)
            cr_assert(field == BOSS ||
                          same(value_of(own->result, id, field), value_of(own->loser, id, field)),
                      "seed %d: a new row's %s has changed", own->seed, node_fields[field].name);
        return;
    }
    bool taken = false;
    for (size_t field = KEY; field <= SLOT; field++) {
        const tl_value value = value_of(own->loser, id, field);
        tl_index *index = tl_table_find_index(nodes_of(own->result), node_fields[field].name);
        taken |= value.type && !tl_id_is_nil(tl_index_find(index, &value));
    }
    note_loss(own, id, taken);
}

static void judge(merge_case *own) {
    for (uint64_t number = 1; number <= NODES; number++) {
        const tl_id id = id_of(number);
        const bool old = has(own->base, id), winners = has(own->winner, id), losers = has(own->loser, id);
        if (winners != old || losers == old)
            cr_assert_eq(has(own->result, id), winners, "seed %d", own->seed);
        if (losers && !old) judge_new_row(own, id);
        if (old && !losers && has(own->result, id)) cr_assert(*own->conflicts, "seed %d", own->seed);
        for (size_t field = 0; winners && losers && field < FIELDS; field++)
            judge_value(own, id, field);
        for (size_t link = 0; link < LINKS; link++)
            for (uint64_t to = 1; to <= NODES; to++)
                judge_edge(own, link, id, id_of(to));
    }
}

TEXT_TEST(prefer, only_changes_that_are_in_conflict_are_lost) {
    merge_case own = {0};
    for (uint64_t seed = 0; seed < 5 * seeds(); seed++, draft_end()) {
        own.seed = (int)seed;
        own.base = version(seed, 0);
        own.winner = version(seed, 1);
        own.loser = version(seed, 2);
        const outcome result = seed % 2 ? merged(own.base, own.winner, own.loser, TL_PREFER_OURS)
                                        : merged(own.base, own.loser, own.winner, TL_PREFER_THEIRS);
        cr_assert_eq(result.status, TL_OK, "seed %d: %s\n%s", own.seed, tl_last_error(), result.conflicts);
        OK(tl_db_check(result.db));
        own.result = result.db;
        own.conflicts = result.conflicts;
        judge(&own);
    }
    // A change may have given way to another that was then lost to a conflict of its own.
    cr_assert(own.refused > own.changes / 50 && own.needless <= own.refused / 25,
              "of %zu changes, %zu were refused, and %zu more were lost", own.changes, own.refused,
              own.needless);
}

/* ---- Long chains. A round for each step would allocate far more often. ---- */

enum { LENGTH = 600 };

static tl_db *chain(void) {
    tl_db *db = empty_graph();
    for (uint64_t i = 1; i <= LENGTH; i++) {
        add_node(db, id_of(i), (int64_t)i);
        if (i == 1) continue;
        OK(set(db, id_of(i), BOSS, tl_ref(id_of(i - 1))));
        OK(tl_link_add(link_of(db, 1), id_of(i), id_of(i - 1)));
        OK(tl_link_add(link_of(db, 3), id_of(i), id_of(i)));
    }
    add_node(db, id_of(LENGTH + 1), -1);
    return db;
}

// The loser also changes a value in every row, which must stay.
static void goes_back_in_few_rounds(tl_db *winner, tl_db *loser) {
    static heap memory;
    for (uint64_t i = 1; i <= LENGTH; i++)
        OK(set(loser, id_of(i), FREE, tl_int(7)));
    tl_db *into = kept(tl_db_new(&(tl_db_desc){heap_allocator(&memory)}));
    memory.fail_in = 5000;
    OK(tl_db_merge(into, &(tl_merge_desc){chain(), loser, winner, .prefer = TL_PREFER_THEIRS}));
    memory.fail_in = 0;
    for (uint64_t i = 1; i <= LENGTH; i++)
        OK(set(winner, id_of(i), FREE, tl_int(7)));
    READS(differences(winner, into), "");
}

TEXT_TEST(prefer, shifted_keys_go_back_and_nothing_else_does) {
    tl_db *winner = chain(), *loser = chain();
    shift_keys(loser, 1, LENGTH);
    add_node(winner, id_of(LENGTH + 2), LENGTH + 1);
    goes_back_in_few_rounds(winner, loser);
}

TEXT_TEST(prefer, so_do_shifted_pairs) {
    tl_db *winner = chain(), *loser = chain();
    for (uint64_t i = LENGTH; i > 1; i--)
        OK(tl_link_add(link_of(loser, 3), id_of(i), id_of(i + 1)));
    OK(tl_link_add(link_of(winner, 3), id_of(1), id_of(LENGTH + 1)));
    goes_back_in_few_rounds(winner, loser);
}

TEXT_TEST(prefer, so_does_a_chain_that_was_turned_round) {
    tl_db *winner = chain(), *loser = chain();
    const tl_id last = id_of(LENGTH), extra = id_of(LENGTH + 1);
    for (uint64_t i = 1; i <= LENGTH; i++) {
        OK(set(loser, id_of(i), BOSS, tl_null()));
        OK(tl_link_clear(link_of(loser, 1), id_of(i)));
    }
    for (uint64_t i = 1; i <= LENGTH; i++) {
        OK(set(loser, id_of(i), BOSS, tl_ref(id_of(i + 1))));
        OK(tl_link_add(link_of(loser, 1), id_of(i), id_of(i + 1)));
    }
    OK(set(winner, extra, BOSS, tl_ref(last)));
    OK(tl_link_add(link_of(winner, 1), extra, last));
    goes_back_in_few_rounds(winner, loser);
}

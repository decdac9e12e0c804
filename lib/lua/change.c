// Changes to what only Lua has: keeping what they need, and replaying them.
#include <stdlib.h>

#include "world.h"

bool tll_changes_add(tll_changes *changes, const tll_change *added, size_t count) {
    if (count > changes->capacity - changes->count) {
        const size_t capacity = 2 * changes->count + count;
        tll_change *data = realloc(changes->data, capacity * sizeof *data);
        if (!data) return false;
        changes->data = data;
        changes->capacity = capacity;
    }
    if (count) memcpy(changes->data + changes->count, added, count * sizeof *added);
    changes->count += count;
    return true;
}

static tl_edge edge_of(const tll_change *change) {
    return (tl_edge){change->id, change->target};
}

bool tll_change_has_entities(const tll_world *world, const tll_change *change) {
    if (change->kind == TLL_EDGE && !tl_entity_alive(world->db, change->target)) return false;
    return tl_entity_alive(world->db, change->id);
}

/* ---- Holding ---- */

// False if there is no memory, and then it holds nothing.
static bool hold(tll_world *world, tll_change *change) {
    if (change->kind == TLL_SOURCE) change->before = tll_bag_pin(world, change->id);
    if (change->kind == TLL_CALLBACK) {
        tll_listener *listener = tll_listener_find(world, change->target);
        if (listener) listener->holds++;
    }
    if (change->kind != TLL_VALUE) return true;
    if (!tll_bag_retain(world, change->before)) return false;
    if (tll_bag_retain(world, change->after)) return true;
    tll_bag_release(world, change->id, change->before, change->table);
    return false;
}

static void release(tll_world *world, const tll_change *change) {
    if (change->kind == TLL_SOURCE) tll_bag_unpin(world, change->before);
    if (change->kind == TLL_CALLBACK) {
        tll_listener *listener = tll_listener_find(world, change->target);
        if (listener) listener->holds--;
        tll_bag_loosen_listener(world, change->target);
    }
    if (change->kind != TLL_VALUE) return;
    tll_bag_release(world, change->id, change->before, change->table);
    tll_bag_release(world, change->id, change->after, change->table);
}

void tll_changes_hold(tll_world *world, tll_changes *changes) {
    if (changes->held) return;
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (hold(world, &changes->data[i])) changes->data[kept++] = changes->data[i];
    if (kept < changes->count) world->starved = true;
    changes->count = kept;
    changes->held = true;
}

void tll_changes_clear(tll_world *world, tll_changes *changes) {
    for (size_t i = 0; changes->held && !world->closed && i < changes->count; i++)
        release(world, &changes->data[i]);
    changes->count = 0;
    changes->held = false;
}

static void drop_spent(tll_world *world, tll_changes *changes) {
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (!changes->data[i].spent) {
            changes->data[kept++] = changes->data[i];
        } else if (changes->held) {
            release(world, &changes->data[i]);
        }
    }
    changes->count = kept;
}

/* ---- Comparing ---- */

static lua_Integer present_ticket(const tll_change *change) {
    const lua_Integer *row = tl_table_get(change->table, change->id);
    return row ? *row : 0;
}

static bool same_value(const tll_world *world, tl_id id, lua_Integer a, lua_Integer b) {
    if (a == b || !a || !b) return a == b;
    tll_bag_push(world->anchor, world, id, a);
    tll_bag_push(world->anchor, world, id, b);
    const bool same = tll_same_value(world->anchor, -1, -2);
    lua_pop(world->anchor, 2);
    return same;
}

void tll_changes_settle(tll_world *world, tll_changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (change->with_entity || !tll_change_has_entities(world, change)) continue;
        if (change->kind == TLL_EDGE) {
            change->after = tll_rank_of(world, change->link, edge_of(change));
            change->spent = change->after == change->before;
        } else {
            change->after = present_ticket(change);
            change->spent = same_value(world, change->id, change->before, change->after);
        }
    }
    drop_spent(world, changes);
}

static bool is_due(const tll_change *change, bool done) {
    return change->with_entity || change->undone == done;
}

bool tll_changes_due(const tll_changes *changes, bool done) {
    for (size_t i = 0; i < changes->count; i++)
        if (is_due(&changes->data[i], done)) return true;
    return false;
}

void tll_changes_supersede(tll_world *world, tll_changes *changes, bool done, const tll_changes *remains) {
    if (!remains->count || !tll_changes_due(changes, done)) return;
    tl_table *destroyed = tl_table_new(&(tl_table_desc){.name = "destroyed"});
    for (size_t i = 0; destroyed && i < remains->count; i++) {
        const tll_change *change = &remains->data[i];
        if (!tl_entity_alive(world->db, change->id)) (void)tl_table_set(destroyed, change->id, NULL);
        if (change->kind == TLL_EDGE && !tl_entity_alive(world->db, change->target))
            (void)tl_table_set(destroyed, change->target, NULL);
    }
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (change->with_entity || !is_due(change, done)) continue;
        change->spent = tl_table_has(destroyed, change->id) || tl_table_has(destroyed, change->target);
    }
    tl_table_free(destroyed);
    drop_spent(world, changes);
}

/* ---- Replaying. TL_ERR_CONFLICT says that something else is there than the change expects. ---- */

static tl_status write_value(tll_world *world, const tll_change *change, lua_Integer from, lua_Integer to) {
    if (!same_value(world, change->id, present_ticket(change), from)) return TL_ERR_CONFLICT;
    return to ? tl_table_set(change->table, change->id, &to) : tl_table_remove(change->table, change->id);
}

static bool would_replace_an_edge(tl_link *link, tl_edge edge) {
    if (tll_has_one_target(link, false) && !tl_id_is_nil(tl_link_target(link, edge.from))) return true;
    return tll_has_one_target(link, true) && !tl_id_is_nil(tl_link_target(tl_link_inverse(link), edge.to));
}

static tl_status write_edge(tll_world *world, const tll_change *change, lua_Integer from, lua_Integer to) {
    const tl_edge edge = edge_of(change);
    if (tl_link_has(change->link, edge.from, edge.to) != (from != 0)) return TL_ERR_CONFLICT;
    if (!to) return tl_link_remove(change->link, edge.from, edge.to);
    if (from) return tll_rank_change(world, change->link, edge, to);
    if (would_replace_an_edge(change->link, edge)) return TL_ERR_CONFLICT;
    const tl_status status = tl_link_add(change->link, edge.from, edge.to);
    if (status == TL_ERR_CYCLE) return TL_ERR_CONFLICT;
    return status == TL_OK ? tll_rank_add(world, change->link, edge, to) : status;
}

static tl_status write_change(tll_world *world, const tll_change *change) {
    const lua_Integer from = change->undone ? change->before : change->after;
    const lua_Integer to = change->undone ? change->after : change->before;
    switch (change->kind) {
    case TLL_VALUE: return write_value(world, change, from, to);
    case TLL_EDGE: return write_edge(world, change, from, to);
    case TLL_SOURCE: return tl_table_set(change->table, change->id, NULL);
    default: return TL_OK;
    }
}

// One change may be in the way of another until it has been made itself, so this goes on while any succeeds.
static tl_status write_all(tll_world *world, tll_changes *changes, bool done) {
    for (bool progress = true; progress;) {
        progress = false;
        for (size_t i = 0; i < changes->count; i++) {
            tll_change *change = &changes->data[done ? i : changes->count - 1 - i];
            if (!change->spent || change->applied) continue;
            const tl_status status = write_change(world, change);
            if (status == TL_ERR_CONFLICT) continue;
            if (status != TL_OK) return status;
            change->applied = true;
            progress = true;
        }
    }
    tl_status status = TL_OK;
    for (size_t i = 0; i < changes->count && status == TL_OK; i++) {
        const tll_change *change = &changes->data[i];
        if (change->applied && change->kind == TLL_EDGE)
            status = tll_rank_place(world, change->link, edge_of(change));
    }
    return status;
}

static tl_status write_as_transaction(tll_world *world, tll_changes *changes, bool done) {
    tl_status status = tl_db_begin(world->db, NULL);
    if (status != TL_OK) return status;
    status = write_all(world, changes, done);
    if (status == TL_OK) return tl_db_commit(world->db);
    (void)tl_db_rollback(world->db);
    return status;
}

// What a rollback could not have taken back.
static void confirm(tll_world *world, tll_change *change) {
    if (change->kind == TLL_SOURCE && tll_tie_again(world, change->id) != TL_OK) world->starved = true;
    if (change->kind == TLL_CALLBACK) {
        tll_listener *listener = tll_listener_find(world, change->target);
        if (listener) listener->asleep = false;
    }
    change->spent = change->with_entity;
    change->undone = !change->undone;
}

void tll_changes_replay(tll_world *world, tll_changes *changes, bool done) {
    bool any = false;
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        change->spent = is_due(change, done) && tll_change_has_entities(world, change);
        any |= change->spent;
    }
    if (!any) return;
    const bool written = write_as_transaction(world, changes, done) == TL_OK;
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (written && change->applied) confirm(world, change);
        if (!written) change->spent = false;
        change->applied = false;
    }
    if (!written) world->starved = true;
    drop_spent(world, changes);
}

// Lists of changes to what only Lua has: retaining what they need, trimming them, and replaying them.
#include <stdlib.h>

#include "world.h"

/* ---- Lists ---- */

bool tll_changes_add(tll_changes *changes, const tll_change *added, size_t count) {
    if (count > changes->capacity - changes->count) {
        const size_t capacity = 2 * changes->count + count;
        tll_change *data = realloc(changes->data, capacity * sizeof *data);
        if (!data) return false;
        changes->data = data;
        changes->capacity = capacity;
    }
    if (count > 0) memcpy(changes->data + changes->count, added, count * sizeof *added);
    changes->count += count;
    return true;
}

static tl_edge edge_of(const tll_change *change) {
    TLI_ASSERT(change->kind == TLL_EDGE);
    return (tl_edge){change->id, change->target};
}

bool tll_change_entities_alive(const tll_world *world, const tll_change *change) {
    if (change->kind == TLL_EDGE && !tl_entity_alive(world->db, change->target)) return false;
    return tl_entity_alive(world->db, change->id);
}

static bool is_pending(const tll_change *change, bool done) {
    return change->lost_with_entity || change->undone == done;
}

bool tll_changes_any_pending(const tll_changes *changes, bool done) {
    for (size_t i = 0; i < changes->count; i++)
        if (is_pending(&changes->data[i], done)) return true;
    return false;
}

bool tll_changes_any_of_live_entity(const tll_changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (!changes->data[i].lost_with_entity) return true;
    return false;
}

/* ---- Retaining ---- */

static bool retain_values(tll_world *world, const tll_change *change) {
    if (!tll_value_retain(world, change->before)) return false;
    if (tll_value_retain(world, change->after)) return true;
    tll_value_release(world, change->id, change->before, change->table);
    return false;
}

// False if there is no memory, and then it retains nothing.
static bool retain(tll_world *world, tll_change *change) {
    if (change->kind == TLL_VALUE) return retain_values(world, change);
    if (change->kind == TLL_SOURCE) change->before = tll_values_pin(world, change->id);
    if (change->kind == TLL_CALLBACK) {
        tll_listener *listener = tll_listener_find(world, change->target);
        if (listener) listener->retain_count++;
    }
    return true;
}

static void release_callback(tll_world *world, tl_id observer) {
    tll_listener *listener = tll_listener_find(world, observer);
    if (listener) {
        TLI_ASSERT(listener->retain_count > 0);
        listener->retain_count--;
    }
    tll_sweep_listener_later(world, observer);
}

static void release(tll_world *world, const tll_change *change) {
    switch (change->kind) {
    case TLL_VALUE:
        tll_value_release(world, change->id, change->before, change->table);
        tll_value_release(world, change->id, change->after, change->table);
        break;
    case TLL_SOURCE: tll_values_unpin(world, change->before); break;
    case TLL_CALLBACK: release_callback(world, change->target); break;
    case TLL_EDGE: break;
    }
}

// A change that there is no memory to retain is dropped.
void tll_changes_retain(tll_world *world, tll_changes *changes) {
    if (changes->retained) return;
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (retain(world, &changes->data[i])) changes->data[kept++] = changes->data[i];
    if (kept < changes->count) world->out_of_memory = true;
    changes->count = kept;
    changes->retained = true;
}

void tll_changes_clear(tll_world *world, tll_changes *changes) {
    if (changes->retained && !world->closed) {
        for (size_t i = 0; i < changes->count; i++)
            release(world, &changes->data[i]);
    }
    changes->count = 0;
    changes->retained = false;
}

static void drop_marked(tll_world *world, tll_changes *changes) {
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (!changes->data[i].marked) {
            changes->data[kept++] = changes->data[i];
        } else if (changes->retained) {
            release(world, &changes->data[i]);
        }
    }
    changes->count = kept;
}

/* ---- Trimming ---- */

// The key of the value that the change's entity has now, or 0.
static lua_Integer present_key(const tll_change *change) {
    TLI_ASSERT(change->kind == TLL_VALUE);
    const lua_Integer *row = tl_table_get(change->table, change->id);
    return row ? *row : 0;
}

// Whether two keys of an entity are both 0, or lead to identical values.
static bool same_value(const tll_world *world, tl_id id, lua_Integer a, lua_Integer b) {
    if (a == b) return true;
    if (a == 0 || b == 0) return false;
    lua_State *L = world->scratch;
    tll_value_push(L, world, id, a);
    tll_value_push(L, world, id, b);
    const bool same = tll_same_value(L, -1, -2);
    lua_pop(L, 2);
    return same;
}

void tll_changes_make_net(tll_world *world, tll_changes *changes) {
    TLI_ASSERT(!changes->retained || changes->count == 0); // the keys are about to change
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (change->lost_with_entity || !tll_change_entities_alive(world, change)) continue;
        if (change->kind == TLL_EDGE) {
            change->after = tll_rank_of(world, change->link, edge_of(change));
            change->marked = change->after == change->before;
        } else {
            change->after = present_key(change);
            change->marked = same_value(world, change->id, change->before, change->after);
        }
    }
    drop_marked(world, changes);
}

// The entities of some changes that are not alive. NULL if there is no memory.
static tl_table *dead_entities_of(const tll_world *world, const tll_changes *changes) {
    tl_table *dead = tl_table_new(&(tl_table_desc){.name = "destroyed"});
    if (!dead) return NULL;
    for (size_t i = 0; i < changes->count; i++) {
        const tll_change *change = &changes->data[i];
        if (!tl_entity_alive(world->db, change->id)) (void)tl_table_set(dead, change->id, NULL);
        if (change->kind == TLL_EDGE && !tl_entity_alive(world->db, change->target))
            (void)tl_table_set(dead, change->target, NULL);
    }
    return dead;
}

void tll_changes_drop_superseded(tll_world *world, tll_changes *changes, bool done, const tll_changes *lost) {
    if (lost->count == 0 || !tll_changes_any_pending(changes, done)) return;
    tl_table *dead = dead_entities_of(world, lost);
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (change->lost_with_entity || !is_pending(change, done)) continue;
        change->marked = tl_table_has(dead, change->id) || tl_table_has(dead, change->target);
    }
    tl_table_free(dead);
    drop_marked(world, changes);
}

/* ---- Replaying. A write gives TL_ERR_CONFLICT if it does not find what the change expects. ---- */

static tl_status write_value(tll_world *world, const tll_change *change, lua_Integer from, lua_Integer to) {
    if (!same_value(world, change->id, present_key(change), from)) return TL_ERR_CONFLICT;
    if (to == 0) return tl_table_remove(change->table, change->id);
    return tl_table_set(change->table, change->id, &to);
}

static bool would_replace_an_edge(tl_link *link, tl_edge edge) {
    if (tll_has_one_target(link, false) && !tl_id_is_nil(tl_link_target(link, edge.from))) return true;
    return tll_has_one_target(link, true) && !tl_id_is_nil(tl_link_target(tl_link_inverse(link), edge.to));
}

// `from` and `to` are ranks, of which 0 means that there is no edge.
static tl_status write_edge(tll_world *world, const tll_change *change, lua_Integer from, lua_Integer to) {
    const tl_edge edge = edge_of(change);
    const bool expects_edge = from != 0;
    if (tl_link_has(change->link, edge.from, edge.to) != expects_edge) return TL_ERR_CONFLICT;
    if (to == 0) return tl_link_remove(change->link, edge.from, edge.to);
    if (expects_edge) return tll_rank_change(world, change->link, edge, to);
    if (would_replace_an_edge(change->link, edge)) return TL_ERR_CONFLICT;
    const tl_status status = tl_link_add(change->link, edge.from, edge.to);
    if (status == TL_ERR_CYCLE) return TL_ERR_CONFLICT;
    if (status != TL_OK) return status;
    return tll_rank_add(world, change->link, edge, to);
}

// Redoes a change that is undone, and otherwise undoes it.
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

// In their order for a redo, and in reverse for an undo. A change may conflict until another has been
// written, so this makes passes for as long as any is.
static tl_status write_marked(tll_world *world, tll_changes *changes, bool done) {
    bool wrote_any = true;
    while (wrote_any) {
        wrote_any = false;
        for (size_t i = 0; i < changes->count; i++) {
            tll_change *change = &changes->data[done ? i : changes->count - 1 - i];
            if (!change->marked || change->applied) continue;
            const tl_status status = write_change(world, change);
            if (status == TL_ERR_CONFLICT) continue;
            if (status != TL_OK) return status;
            change->applied = true;
            wrote_any = true;
        }
    }
    return TL_OK;
}

static tl_status place_edges(tll_world *world, const tll_changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const tll_change *change = &changes->data[i];
        if (!change->applied || change->kind != TLL_EDGE) continue;
        const tl_status status = tll_rank_place(world, change->link, edge_of(change));
        if (status != TL_OK) return status;
    }
    return TL_OK;
}

static tl_status write_as_transaction(tll_world *world, tll_changes *changes, bool done) {
    tl_status status = tl_db_begin(world->db, NULL);
    if (status != TL_OK) return status;
    status = write_marked(world, changes, done);
    if (status == TL_OK) status = place_edges(world, changes);
    if (status == TL_OK) return tl_db_commit(world->db);
    (void)tl_db_rollback(world->db);
    return status;
}

// After the commit: the part of a change that a rollback could not have taken back.
static void finish_change(tll_world *world, tll_change *change) {
    if (change->kind == TLL_SOURCE && tll_rebind_source(world, change->id) != TL_OK)
        world->out_of_memory = true;
    if (change->kind == TLL_CALLBACK) {
        tll_listener *listener = tll_listener_find(world, change->target);
        if (listener) listener->suspended = false;
    }
    change->marked = change->lost_with_entity;
    change->undone = !change->undone;
}

// A change that conflicts stays marked, and so is dropped. If the transaction fails, all stay as they were.
void tll_changes_replay(tll_world *world, tll_changes *changes, bool done) {
    TLI_ASSERT(tl_db_busy(world->db));
    bool any_marked = false;
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        TLI_ASSERT(!change->marked && !change->applied);
        change->marked = is_pending(change, done) && tll_change_entities_alive(world, change);
        if (change->marked) any_marked = true;
    }
    if (!any_marked) return;

    const bool written = write_as_transaction(world, changes, done) == TL_OK;
    if (!written) world->out_of_memory = true;
    for (size_t i = 0; i < changes->count; i++) {
        tll_change *change = &changes->data[i];
        if (!written) {
            change->marked = false;
        } else if (change->applied) {
            finish_change(world, change);
        }
        change->applied = false;
    }
    drop_marked(world, changes);
}

// Transactions and undo, as Lua calls them.
#include <stdlib.h>

#include "world.h"

/* ---- Transactions ---- */

// The count drops first, since a commit runs callbacks.
static tl_status end_level(tll_world *world, tl_status (*end)(tl_db *)) {
    world->levels--;
    const tl_status status = end(world->db);
    if (status == TL_ERR_BUSY || status == TL_ERR_ARG) world->levels++;
    return status;
}

void tll_unwind(tll_world *world, lua_Integer levels) {
    while (!world->closed && world->levels > levels && end_level(world, tl_db_rollback) == TL_OK) {
    }
}

static void drop_draft(tll_world *world) {
    free(world->undo.draft);
    world->undo.draft = NULL;
}

static void unwind(lua_State *L, tll_world *world, lua_Integer levels) {
    const tll_call call = tll_enter(L, world);
    tll_unwind(world, levels);
    (void)tll_leave(call, TL_OK);
    if (!world->levels && !world->calling) drop_draft(world);
}

int tll_begin(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *label = lua_isnoneornil(L, 1) ? NULL : tll_check_text(L, 1);
    const bool outermost = !tl_db_busy(world->db);
    const tll_call call = tll_enter(L, world);
    tl_status status = tll_leave(call, tl_db_begin(world->db, label));
    if (status != TL_OK) tll_report(L, world, status);
    world->levels++;
    if (outermost) drop_draft(world);
    if (outermost && label) {
        world->undo.draft = tll_step_new(label);
        if (!world->undo.draft) status = TL_ERR_NOMEM;
    }
    // An error is about to be raised, so the caller will not end this transaction.
    if (status != TL_OK || tll_error_is_due(world)) unwind(L, world, world->levels - 1);
    tll_report(L, world, status);
    return 0;
}

static void end_transaction(lua_State *L, tll_world *world, tl_status (*end)(tl_db *)) {
    const tll_call call = tll_enter(L, world);
    const bool outermost = world->levels == 1 && !call.outer && !world->calling;
    if (outermost) world->undo.committing = end == tl_db_commit;
    tl_status status = end_level(world, end);
    if (outermost) world->undo.committing = false;
    status = tll_leave(call, status);
    if (outermost && !world->levels) drop_draft(world);
    tll_report(L, world, status);
}

int tll_commit(lua_State *L) {
    end_transaction(L, tll_this_world(L), tl_db_commit);
    return 0;
}

int tll_rollback(lua_State *L) {
    end_transaction(L, tll_this_world(L), tl_db_rollback);
    return 0;
}

int tll_transaction(lua_State *L) {
    tll_world *world = tll_this_world(L);
    if (!lua_isstring(L, 1) && !lua_isnil(L, 1)) {
        luaL_checktype(L, 1, LUA_TFUNCTION);
        lua_pushnil(L);
        lua_insert(L, 1);
    }
    luaL_checktype(L, 2, LUA_TFUNCTION);
    (void)tll_begin(L);
    const lua_Integer levels = world->levels;
    const int outcome = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    const bool balanced = world->levels == levels, has_room = lua_checkstack(L, LUA_MINSTACK);
    if (outcome != LUA_OK || !balanced || !has_room) unwind(L, world, levels - 1);
    if (outcome != LUA_OK) return lua_error(L);
    if (!has_room) {
        lua_settop(L, 0);
        return luaL_error(L, "not enough memory");
    }
    tll_check_open(L, world);
    if (!balanced) return luaL_error(L, "the transaction's function must end just the ones that it begins");
    end_transaction(L, world, tl_db_commit);
    return lua_gettop(L) - 1;
}

/* ---- Finding steps. Lua numbers them from 1, the library's and its own together. ---- */

static lua_Integer count_steps(const tll_world *world, bool done) {
    lua_Integer count = 0;
    for (tll_walk walk = tll_walk_from(world, done); tll_walk_next(&walk);)
        count++;
    return count;
}

// Of the number at index 1.
static tll_walk check_step(lua_State *L, const tll_world *world) {
    const lua_Integer number = luaL_checkinteger(L, 1), done = count_steps(world, true);
    tll_walk walk = tll_walk_from(world, number <= done);
    bool found = number > 0;
    if (found) {
        lua_Integer distance = walk.done ? done - number + 1 : number - done;
        while (found && distance--)
            found = tll_walk_next(&walk);
    }
    luaL_argcheck(L, found, 1, "the history has no such step");
    return walk;
}

static tll_world *check_idle(lua_State *L, const char *what) {
    tll_world *world = tll_this_world(L);
    if (tl_db_busy(world->db)) luaL_error(L, "cannot %s while a transaction, loop or callback is open", what);
    (void)tll_leave(tll_enter(L, world), TL_OK);
    tll_check_open(L, world);
    return world;
}

// The labels are copied first, since making Lua strings may run a finalizer that changes the history.
int tll_history(lua_State *L) {
    tll_world *world = tll_this_world(L);
    tll_box *box = tll_push_box(L);
    tll_check_open(L, world);
    tll_round_catch_up(world);
    lua_Integer counts[2] = {0};
    for (int done = 1; done >= 0; done--) {
        for (tll_walk walk = tll_walk_from(world, done); tll_walk_next(&walk); counts[done]++) {
            const size_t size = strlen(walk.label) + 1;
            memcpy(tll_box_extend(L, box, size), walk.label, size);
        }
    }
    lua_newtable(L);
    const char *label = box->bytes;
    for (lua_Integer i = 0; i < counts[true] + counts[false]; i++, label += strlen(label) + 1) {
        lua_pushstring(L, label);
        lua_rawseti(L, -2, i < counts[true] ? counts[true] - i : i + 1);
    }
    lua_pushinteger(L, counts[true]);
    return 2;
}

/* ---- Undo and redo ---- */

static bool is_bare(const tll_world *world, tl_id id) {
    const tl_archetype *has = tl_entity_archetype(world->db, id);
    if (!has || has->table_count != 1 || has->tables[0] != world->undo.sourced) return false;
    tl_edge_iter references = tl_entity_references(world->db, id);
    tl_edge_iter referrers = tl_entity_referrers(world->db, id);
    return !tl_edge_next(&references) && !tl_edge_next(&referrers);
}

// Merely asking for a source's id makes its destroyed entity again, and that is in the way of the step that
// would bring it back. Returns whether it has destroyed any such entity.
static bool destroy_remade_entities(tll_world *world, uint64_t serial) {
    bool any = false;
    for (size_t i = 0; !world->closed; i++) {
        const tll_step *step = tll_step_find(world, serial);
        if (!step || i >= step->changes.count) break;
        const tll_change change = step->changes.data[i];
        if (change.kind == TLL_SOURCE && is_bare(world, change.id))
            any |= tl_entity_destroy(world->db, change.id) == TL_OK;
    }
    return any;
}

static tl_status ask_library(lua_State *L, tll_world *world, size_t number, bool done) {
    const tll_call call = tll_enter(L, world);
    return tll_leave(call, done ? tl_db_redo_step(world->db, number) : tl_db_undo_step(world->db, number));
}

static tl_status replay(lua_State *L, tll_world *world, tll_step *step, bool done) {
    const tll_call call = tll_enter(L, world);
    return tll_leave(call, tll_round_take(world, step, done));
}

static tl_status take_library_step(lua_State *L, tll_world *world, size_t number, bool done) {
    const uint64_t serial = tl_db_step(world->db, number).serial, takings = world->undo.takings;
    tl_status status = ask_library(L, world, number, done);
    if (status == TL_ERR_CONFLICT && !world->closed) {
        const tll_call call = tll_enter(L, world);
        const bool cleared = destroy_remade_entities(world, serial);
        status = tll_leave(call, status);
        if (cleared && !world->closed && tl_db_step(world->db, number).serial == serial)
            status = ask_library(L, world, number, done);
    }
    if (world->closed || tl_db_busy(world->db)) return status;

    tll_step *step = tll_step_find(world, serial);
    if (status != TL_OK && status != TL_ERR_UNSETTLED) {
        // The library takes back a step that its journal refuses, after the events of it.
        if (step && step->done == done) {
            const tll_call call = tll_enter(L, world);
            (void)tll_round_take(world, step, !done);
            status = tll_leave(call, status);
        }
        return status;
    }
    const bool unheard = world->undo.takings == takings && (step || world->undo.steps.waiting);
    return unheard && status == TL_OK ? replay(L, world, step, done) : status;
}

static int travel(lua_State *L, bool done) {
    tll_world *world = check_idle(L, done ? "redo" : "undo");
    tll_walk walk = tll_walk_from(world, !done);
    bool found = true;
    if (lua_isnoneornil(L, 1)) {
        found = tll_walk_next(&walk);
    } else {
        walk = check_step(L, world);
        luaL_argcheck(L, walk.done != done, 1,
                      done ? "the step is done already" : "the step is undone already");
    }
    tl_status status = TL_OK;
    if (found && walk.lua_step) status = replay(L, world, walk.lua_step, done);
    if (found && !walk.lua_step) status = take_library_step(L, world, walk.number, done);
    tll_report(L, world, status);
    lua_pushboolean(L, found);
    return 1;
}

int tll_undo(lua_State *L) {
    return travel(L, false);
}

int tll_redo(lua_State *L) {
    return travel(L, true);
}

/* ---- Forgetting ---- */

int tll_drop_step(lua_State *L) {
    tll_world *world = check_idle(L, "drop a step");
    const tll_walk walk = check_step(L, world);
    const tll_call call = tll_enter(L, world);
    if (walk.lua_step) {
        tll_step_drop(world, walk.lua_step);
        tll_finish(call, TL_OK);
        return 0;
    }
    const uint64_t serial = tl_db_step(world->db, walk.number).serial;
    const tl_status status = tll_leave(call, tl_db_drop_step(world->db, walk.number));
    tll_step *step = status == TL_OK && !tl_db_busy(world->db) ? tll_step_find(world, serial) : NULL;
    if (step) tll_step_drop(world, step);
    tll_finish(tll_enter(L, world), status);
    return 0;
}

int tll_clear_history(lua_State *L) {
    tll_world *world = check_idle(L, "clear the history");
    tll_steps_clear(world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_clear_history(world->db));
    return 0;
}

int tll_origin(lua_State *L) {
    static const char *const names[] = {[TL_BY_EDIT] = "edit",
                                        [TL_BY_UNDO] = "undo",
                                        [TL_BY_REDO] = "redo",
                                        [TL_BY_LOAD] = "load",
                                        [TL_BY_APPLY] = "apply"};
    const tll_world *world = tll_this_world(L);
    const bool known = world->calling && (size_t)world->origin < sizeof names / sizeof *names;
    lua_pushstring(L, known ? names[world->origin] : NULL);
    return 1;
}

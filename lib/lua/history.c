// The world's functions for transactions and for the undo history.
#include <stdlib.h>

#include "world.h"

/* ---- Transactions ---- */

// `end` is tl_db_commit() or tl_db_rollback(). The count drops first, since a commit runs callbacks.
static tl_status end_innermost(tll_world *world, tl_status (*end)(tl_db *)) {
    world->transactions--;
    const tl_status status = end(world->db);
    const bool was_refused = status == TL_ERR_BUSY || status == TL_ERR_ARG;
    if (was_refused) world->transactions++;
    return status;
}

void tll_roll_back_to(tll_world *world, lua_Integer depth) {
    while (!world->closed && world->transactions > depth)
        if (end_innermost(world, tl_db_rollback) != TL_OK) return;
}

static void drop_open_step(tll_world *world) {
    TLI_ASSERT(!world->undo.open_step || !world->undo.open_step->changes.data);
    free(world->undo.open_step);
    world->undo.open_step = NULL;
}

// For a function that is about to raise an error.
static void abandon_transactions(lua_State *L, tll_world *world, lua_Integer depth) {
    const tll_call call = tll_enter(L, world);
    tll_roll_back_to(world, depth);
    (void)tll_leave(call, TL_OK);
    if (world->transactions == 0 && world->callback_depth == 0) drop_open_step(world);
}

int tll_begin(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *label = NULL;
    if (!lua_isnoneornil(L, 1)) label = tll_check_text(L, 1);
    const bool outermost = !tl_db_busy(world->db);
    const tll_call call = tll_enter(L, world);
    tl_status status = tll_leave(call, tl_db_begin(world->db, label));
    if (status != TL_OK) tll_report(L, world, status);
    world->transactions++;
    if (outermost) drop_open_step(world);
    if (outermost && label) {
        world->undo.open_step = tll_step_new(label);
        if (!world->undo.open_step) status = TL_ERR_NOMEM;
    }
    // After an error, the caller will not end this transaction.
    if (status != TL_OK || tll_has_pending_error(world))
        abandon_transactions(L, world, world->transactions - 1);
    tll_report(L, world, status);
    return 0;
}

static void end_transaction(lua_State *L, tll_world *world, tl_status (*end)(tl_db *)) {
    const tll_call call = tll_enter(L, world);
    const bool outermost = world->transactions == 1 && !call.outer && world->callback_depth == 0;
    if (outermost) world->undo.committing = end == tl_db_commit;
    tl_status status = end_innermost(world, end);
    if (outermost) world->undo.committing = false;
    status = tll_leave(call, status);
    if (outermost && world->transactions == 0) drop_open_step(world);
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

// world.transaction([label,] fn, ...). The label, or nil, stays at index 1, and the results follow it.
int tll_transaction(lua_State *L) {
    tll_world *world = tll_this_world(L);
    if (!lua_isstring(L, 1) && !lua_isnil(L, 1)) {
        luaL_checktype(L, 1, LUA_TFUNCTION);
        lua_pushnil(L);
        lua_insert(L, 1);
    }
    luaL_checktype(L, 2, LUA_TFUNCTION);
    const int top = lua_gettop(L);
    (void)tll_begin(L);
    TLL_ASSERT_PUSHED(L, top, 0);

    const lua_Integer depth = world->transactions;
    const int outcome = lua_pcall(L, top - 2, LUA_MULTRET, 0);
    const bool balanced = world->transactions == depth;
    const bool has_room = lua_checkstack(L, LUA_MINSTACK); // the results may have filled the stack
    if (outcome != LUA_OK || !balanced || !has_room) abandon_transactions(L, world, depth - 1);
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

static lua_Integer count_done_steps(const tll_world *world) {
    lua_Integer count = 0;
    tll_step_iter it = tll_steps_iter(world, true);
    while (tll_step_next(&it))
        count++;
    return count;
}

// Moves to the step with that number. False if there is none.
static bool find_step(const tll_world *world, lua_Integer number, tll_step_iter *it) {
    const lua_Integer done_count = count_done_steps(world);
    *it = tll_steps_iter(world, number <= done_count);
    if (number <= 0) return false;
    const lua_Integer distance = it->done ? done_count - number + 1 : number - done_count;
    for (lua_Integer i = 0; i < distance; i++)
        if (!tll_step_next(it)) return false;
    return true;
}

// The step whose number is at index 1.
static tll_step_iter check_step(lua_State *L, const tll_world *world) {
    tll_step_iter it;
    const bool found = find_step(world, luaL_checkinteger(L, 1), &it);
    luaL_argcheck(L, found, 1, "the history has no such step");
    return it;
}

// Also brings the module's steps up to date with the library's, by an empty call.
static tll_world *check_idle(lua_State *L, const char *action) {
    tll_world *world = tll_this_world(L);
    if (tl_db_busy(world->db))
        luaL_error(L, "cannot %s while a transaction, loop or callback is open", action);
    const tll_call call = tll_enter(L, world);
    (void)tll_leave(call, TL_OK);
    tll_check_open(L, world);
    return world;
}

// Appends the labels of the done or the undone steps, each with its NUL, and returns how many they are.
static lua_Integer copy_labels(lua_State *L, const tll_world *world, bool done, tll_buffer *labels) {
    lua_Integer count = 0;
    tll_step_iter it = tll_steps_iter(world, done);
    while (tll_step_next(&it)) {
        const size_t size = strlen(it.label) + 1;
        memcpy(tll_buffer_extend(L, labels, size), it.label, size);
        count++;
    }
    return count;
}

// The labels are copied first, since making Lua strings may run a finalizer that changes the history.
int tll_history(lua_State *L) {
    tll_world *world = tll_this_world(L);
    tll_buffer *labels = tll_push_buffer(L);
    tll_check_open(L, world);
    tll_round_catch_up(world);
    const lua_Integer done_count = copy_labels(L, world, true, labels);
    const lua_Integer undone_count = copy_labels(L, world, false, labels);
    lua_newtable(L);
    const char *label = labels->bytes;
    for (lua_Integer i = 0; i < done_count + undone_count; i++) {
        TLI_ASSERT(label < labels->bytes + labels->size);
        lua_pushstring(L, label);
        lua_rawseti(L, -2, i < done_count ? done_count - i : i + 1); // the done ones came newest first
        label += strlen(label) + 1;
    }
    lua_pushinteger(L, done_count);
    return 2;
}

/* ---- Undo and redo ---- */

// Whether an entity has nothing but its source.
static bool has_only_source(const tll_world *world, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(world->db, id);
    if (!archetype || archetype->table_count != 1 || archetype->tables[0] != world->undo.source_tag)
        return false;
    tl_edge_iter references = tl_entity_references(world->db, id);
    tl_edge_iter referrers = tl_entity_referrers(world->db, id);
    return !tl_edge_next(&references) && !tl_edge_next(&referrers);
}

// Merely asking for a source's id creates its destroyed entity again, and that conflicts with the step that
// would bring it back. This destroys such entities, and returns whether there were any.
static bool destroy_recreated_entities(tll_world *world, uint64_t serial) {
    bool destroyed_any = false;
    for (size_t i = 0; !world->closed; i++) {
        const tll_step *step = tll_step_find(world, serial); // each time, since a destroy runs callbacks
        if (!step || i >= step->changes.count) break;
        const tll_change change = step->changes.data[i];
        if (change.kind != TLL_SOURCE || !has_only_source(world, change.id)) continue;
        if (tl_entity_destroy(world->db, change.id) == TL_OK) destroyed_any = true;
    }
    return destroyed_any;
}

static tl_status ask_library(lua_State *L, tll_world *world, size_t number, bool done) {
    const tll_call call = tll_enter(L, world);
    if (done) return tll_leave(call, tl_db_redo_step(world->db, number));
    return tll_leave(call, tl_db_undo_step(world->db, number));
}

// After a conflict: tries again if there were recreated entities to destroy.
static tl_status retry_after_conflict(lua_State *L, tll_world *world, size_t number, uint64_t serial,
                                      bool done) {
    const tll_call call = tll_enter(L, world);
    const bool destroyed_any = destroy_recreated_entities(world, serial);
    const tl_status status = tll_leave(call, TL_ERR_CONFLICT);
    if (!destroyed_any || world->closed || tl_db_step(world->db, number).serial != serial) return status;
    return ask_library(L, world, number, done);
}

static tl_status replay_without_library(lua_State *L, tll_world *world, tll_step *step, bool done) {
    const tll_call call = tll_enter(L, world);
    return tll_leave(call, tll_round_replay(world, step, done));
}

static tl_status undo_or_redo_library_step(lua_State *L, tll_world *world, size_t number, bool done) {
    const uint64_t serial = tl_db_step(world->db, number).serial;
    const uint64_t replay_count = world->undo.replay_count;
    TLI_ASSERT(serial != 0);
    tl_status status = ask_library(L, world, number, done);
    if (status == TL_ERR_CONFLICT && !world->closed)
        status = retry_after_conflict(L, world, number, serial, done);
    if (world->closed || tl_db_busy(world->db)) return status;

    tll_step *step = tll_step_find(world, serial);
    if (status == TL_OK) {
        // If no event has reached the module, it has yet to replay its own part.
        const bool heard = world->undo.replay_count != replay_count;
        if (heard || (!step && !world->undo.steps.waiting)) return TL_OK;
        return replay_without_library(L, world, step, done);
    }
    if (status != TL_ERR_UNSETTLED && step && step->done == done) {
        // The journal has refused the step after its events, so the library has taken it back. The module
        // follows.
        const tll_call call = tll_enter(L, world);
        (void)tll_round_replay(world, step, !done);
        return tll_leave(call, status);
    }
    return status;
}

static int undo_or_redo(lua_State *L, bool done) {
    tll_world *world = check_idle(L, done ? "redo" : "undo");
    tll_step_iter it = tll_steps_iter(world, !done);
    bool found = true;
    if (lua_isnoneornil(L, 1)) {
        found = tll_step_next(&it);
    } else {
        it = check_step(L, world);
        luaL_argcheck(L, it.done != done, 1,
                      done ? "the step is done already" : "the step is undone already");
    }
    tl_status status = TL_OK;
    if (found && it.lua_step) {
        status = replay_without_library(L, world, it.lua_step, done);
    } else if (found) {
        status = undo_or_redo_library_step(L, world, it.number, done);
    }
    tll_report(L, world, status);
    lua_pushboolean(L, found);
    return 1;
}

int tll_undo(lua_State *L) {
    return undo_or_redo(L, false);
}

int tll_redo(lua_State *L) {
    return undo_or_redo(L, true);
}

/* ---- Dropping steps ---- */

int tll_drop_step(lua_State *L) {
    tll_world *world = check_idle(L, "drop a step");
    const tll_step_iter it = check_step(L, world);
    const tll_call call = tll_enter(L, world);
    if (it.lua_step) {
        tll_step_drop(world, it.lua_step);
        tll_finish(call, TL_OK);
        return 0;
    }
    const uint64_t serial = tl_db_step(world->db, it.number).serial;
    const tl_status status = tll_leave(call, tl_db_drop_step(world->db, it.number));
    if (status == TL_OK && !tl_db_busy(world->db)) {
        // In a long history, pruning may not come to it for a while.
        tll_step *step = tll_step_find(world, serial);
        if (step) tll_step_drop(world, step);
    }
    const tll_call sweeping = tll_enter(L, world);
    tll_finish(sweeping, status);
    return 0;
}

int tll_clear_history(lua_State *L) {
    tll_world *world = check_idle(L, "clear the history");
    tll_steps_clear(world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_clear_history(world->db));
    return 0;
}

/* ---- world.origin() ---- */

int tll_origin(lua_State *L) {
    static const char *const names[] = {[TL_BY_EDIT] = "edit",
                                        [TL_BY_UNDO] = "undo",
                                        [TL_BY_REDO] = "redo",
                                        [TL_BY_LOAD] = "load",
                                        [TL_BY_APPLY] = "apply"};
    const tll_world *world = tll_this_world(L);
    if (world->callback_depth > 0 && (size_t)world->origin < sizeof names / sizeof *names) {
        lua_pushstring(L, names[world->origin]);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

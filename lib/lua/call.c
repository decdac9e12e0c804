// Calls into the library, and the callbacks that it makes meanwhile.
//
// A hook and its count belong to one thread, and debug.sethook() keeps its function by thread too. So a
// callback obeys the caller's hook only if it runs on the caller's own thread.
#include <stdio.h>

#include "world.h"

#define MESSAGE_SIZE 512

tll_call tll_enter(lua_State *L, tll_world *world) {
    const tll_call call = {L, world, world->caller};
    tll_round_catch_up(world);
    world->caller = L;
    return call;
}

tl_status tll_leave(tll_call call, tl_status status) {
    char message[MESSAGE_SIZE];
    if (status != TL_OK) (void)snprintf(message, sizeof message, "%s", tl_last_error());
    call.world->caller = call.outer;
    tll_round_leave(call.world);
    if (status != TL_OK) tl_set_error(status, "%s", message);
    return status;
}

int tll_fail(lua_State *L) {
    char message[MESSAGE_SIZE]; // making the error may run a finalizer, whose own failure would replace the
                                // text
    (void)snprintf(message, sizeof message, "%s", tl_last_error());
    return luaL_error(L, "%s", message);
}

bool tll_error_is_due(const tll_world *world) {
    return (world->failed || world->starved) && !world->calling;
}

void tll_report(lua_State *L, tll_world *world, tl_status status) {
    if (tll_error_is_due(world) && world->failed) {
        world->failed = false;
        tll_push_world(L, world);
        lua_getiuservalue(L, -1, TLL_ERROR);
        lua_pushnil(L);
        lua_setiuservalue(L, -3, TLL_ERROR);
        lua_error(L);
    }
    if (tll_error_is_due(world)) {
        world->starved = false;
        luaL_error(L, "not enough memory for a callback, or for the history of Lua's values");
    }
    if (status == TL_ERR_NOMEM) luaL_error(L, "not enough memory");
    if (status != TL_OK) tll_fail(L);
}

void tll_finish(tll_call call, tl_status status) {
    tll_report(call.L, call.world, tll_leave(call, status));
}

/* ---- The thread of a host's write ---- */

// Threads that have resumed one another, the last first.
typedef struct chain {
    lua_State *thread;
    const struct chain *resumer;
} chain;

// Whether `thread` is running, or has resumed another, and is not yet in the chain.
static bool continues(const chain *known, lua_State *thread) {
    lua_Debug frame;
    if (!thread || lua_status(thread) != LUA_OK || !lua_getstack(thread, 0, &frame)) return false;
    while (known && known->thread != thread)
        known = known->resumer;
    return !known;
}

// coroutine.wrap() has the thread as an upvalue. coroutine.resume() has it on the stack, as a host may.
static lua_State *find_resumed(const chain *known) {
    lua_State *L = known->thread;
    lua_Debug frame;
    if (lua_getstack(L, 0, &frame)) {
        (void)lua_getinfo(L, "S", &frame);
        if (strcmp(frame.what, "C") != 0) return NULL;
        lua_State *wrapped = lua_tothread(L, lua_upvalueindex(1));
        if (continues(known, wrapped)) return wrapped;
    }
    for (int index = 1; index <= lua_gettop(L); index++)
        if (continues(known, lua_tothread(L, index))) return lua_tothread(L, index);
    return NULL;
}

static lua_State *follow(const chain *known) {
    lua_State *resumed = find_resumed(known);
    return resumed ? follow(&(chain){resumed, known}) : known->thread;
}

// Lua has no call that tells which thread is running, so this follows the resumes from the main one.
static lua_State *running_thread(const tll_world *world) {
    lua_rawgeti(world->anchor, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main_thread = lua_tothread(world->anchor, -1);
    lua_pop(world->anchor, 1);
    if (lua_status(main_thread) != LUA_OK) return world->thread; // the host has used it as a coroutine
    return follow(&(chain){main_thread, NULL});
}

void tll_protect(tll_world *world, lua_CFunction work, void *data) {
    if (world->closed) return;
    lua_State *L = world->caller ? world->caller : running_thread(world);
    if (!lua_checkstack(L, 4)) {
        world->starved = true;
        return;
    }
    const int top = lua_gettop(L);
    tll_push_world(L, world); // so that it outlasts the call
    lua_pushcfunction(L, work);
    lua_pushlightuserdata(L, data);
    const lua_Integer levels = world->levels;
    world->calling++;
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        tll_unwind(world, levels);
        if (!world->failed) lua_setiuservalue(L, top + 1, TLL_ERROR);
        world->failed = true;
    }
    world->calling--;
    lua_settop(L, top);
}

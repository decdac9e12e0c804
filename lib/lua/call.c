// Calls from Lua into the library, their errors, and the callbacks that the library makes meanwhile.
#include <stdio.h>

#include "world.h"

#define MESSAGE_SIZE 512

/* ---- Calls ---- */

tll_call tll_enter(lua_State *L, tll_world *world) {
    const tll_call call = {.L = L, .world = world, .outer = world->caller};
    tll_round_catch_up(world);
    world->caller = L;
    return call;
}

tl_status tll_leave(tll_call call, tl_status status) {
    TLI_ASSERT(call.world->caller == call.L);
    char message[MESSAGE_SIZE];
    if (status != TL_OK) (void)snprintf(message, sizeof message, "%s", tl_last_error());
    call.world->caller = call.outer;
    tll_round_leave(call.world);
    if (status != TL_OK) tl_set_error(status, "%s", message);
    return status;
}

// The message is copied, since making the error may run a finalizer, whose own failure would replace it.
int tll_fail(lua_State *L) {
    char message[MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s", tl_last_error());
    return luaL_error(L, "%s", message);
}

// Inside a callback, the error is left for the call that made the first write.
bool tll_has_pending_error(const tll_world *world) {
    return (world->callback_failed || world->out_of_memory) && world->callback_depth == 0;
}

static int raise_pending_error(lua_State *L, tll_world *world) {
    if (!world->callback_failed) {
        world->out_of_memory = false;
        return luaL_error(L, "not enough memory for a callback, or for the history of Lua's values");
    }
    world->callback_failed = false;
    tll_push_world(L, world);
    lua_getiuservalue(L, -1, TLL_ERROR);
    lua_pushnil(L);
    lua_setiuservalue(L, -3, TLL_ERROR);
    return lua_error(L);
}

void tll_report(lua_State *L, tll_world *world, tl_status status) {
    if (tll_has_pending_error(world)) raise_pending_error(L, world);
    if (status == TL_ERR_NOMEM) luaL_error(L, "not enough memory");
    if (status != TL_OK) tll_fail(L);
}

void tll_finish(tll_call call, tl_status status) {
    tll_report(call.L, call.world, tll_leave(call, status));
}

/* ---- Finding the thread of a host's write ----
 *
 * A debug hook and its count belong to one thread, and debug.sethook() keeps its function by thread too. So a
 * callback obeys the hook of the code that made the write only if it runs on that same thread. */

// Threads that have resumed one another, from the last to the first.
typedef struct resume_chain {
    lua_State *thread;
    const struct resume_chain *resumer;
} resume_chain;

static bool is_in_chain(const resume_chain *chain, const lua_State *thread) {
    for (; chain; chain = chain->resumer)
        if (chain->thread == thread) return true;
    return false;
}

// Whether `thread` is running, or has resumed another, and is not yet in the chain. It may be NULL.
static bool continues_chain(const resume_chain *chain, lua_State *thread) {
    lua_Debug frame;
    if (!thread || lua_status(thread) != LUA_OK || !lua_getstack(thread, 0, &frame)) return false;
    return !is_in_chain(chain, thread);
}

// The thread that the last of the chain has resumed, or NULL. The function of coroutine.wrap() has that as an
// upvalue. coroutine.resume() has it on the stack, as a host may.
static lua_State *find_resumed(const resume_chain *chain) {
    lua_State *L = chain->thread;
    lua_Debug frame;
    if (lua_getstack(L, 0, &frame)) {
        (void)lua_getinfo(L, "S", &frame);
        if (strcmp(frame.what, "C") != 0) return NULL;
        lua_State *wrapped = lua_tothread(L, lua_upvalueindex(1));
        if (continues_chain(chain, wrapped)) return wrapped;
    }
    for (int index = 1; index <= lua_gettop(L); index++) {
        lua_State *thread = lua_tothread(L, index);
        if (continues_chain(chain, thread)) return thread;
    }
    return NULL;
}

static lua_State *end_of_chain(const resume_chain *chain) {
    lua_State *resumed = find_resumed(chain);
    if (!resumed) return chain->thread;
    const resume_chain longer = {.thread = resumed, .resumer = chain};
    return end_of_chain(&longer);
}

// Lua has no call that tells which thread is running, so this follows the resumes from the main one.
static lua_State *running_thread(const tll_world *world) {
    lua_rawgeti(world->scratch, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main_thread = lua_tothread(world->scratch, -1);
    lua_pop(world->scratch, 1);
    if (lua_status(main_thread) != LUA_OK) return world->hookless; // the host has used it as a coroutine
    const resume_chain chain = {.thread = main_thread};
    return end_of_chain(&chain);
}

/* ---- Callbacks ---- */

void tll_run_callback(tll_world *world, lua_CFunction work, void *data) {
    if (world->closed) return;
    TLI_ASSERT(lua_gettop(world->scratch) == 1);
    lua_State *L = world->caller ? world->caller : running_thread(world);
    if (!lua_checkstack(L, 4)) {
        world->out_of_memory = true;
        return;
    }
    const int top = lua_gettop(L);
    const int world_index = top + 1;
    tll_push_world(L, world); // so that it outlasts the call
    lua_pushcfunction(L, work);
    lua_pushlightuserdata(L, data);
    const lua_Integer transactions = world->transactions;
    world->callback_depth++;
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        tll_roll_back_to(world, transactions);
        TLL_ASSERT_PUSHED(L, world_index, 1);
        if (!world->callback_failed) lua_setiuservalue(L, world_index, TLL_ERROR);
        world->callback_failed = true;
    }
    world->callback_depth--;
    lua_settop(L, top);
}

// world.id(), and entities that are destroyed when a Lua object, their *source*, is collected.
//
// A table with weak keys leads from a source to its *sentinel*, a userdata with a finalizer. The sentinel's
// address is what the library knows as the source. The sentinel owns the entity's value table, so what is in
// that does not keep the source alive. When it is collected, it hands the value table to the world, for the
// callbacks of the next flush.
#include "world.h"

#define SENTINEL "taula.sentinel"

typedef struct source_sentinel {
    tll_world *world;
    tl_id id;
    bool active; // it owns the value table, and has not been finalized
} source_sentinel;

/* ---- Sentinels ---- */

static int finalize_sentinel(lua_State *L) {
    source_sentinel *sentinel = luaL_checkudata(L, 1, SENTINEL);
    if (!sentinel->active || sentinel->world->closed) return 0;
    sentinel->active = false;
    tl_source_release(sentinel->world->db, sentinel);
    tll_values_take_back(L, sentinel->world, sentinel->id);
    return 0;
}

void tll_define_sentinel(lua_State *L) {
    tll_define_private_type(L, SENTINEL, finalize_sentinel);
}

void tll_release_sources(lua_State *L, const tll_world *world) {
    tll_push_part(L, world, TLL_SOURCES);
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        tl_source_release(world->db, lua_touserdata(L, -1));
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

// The sentinel of the source at index 1, which keeps it alive. NULL if there is none.
static source_sentinel *find_sentinel(lua_State *L, const tll_world *world) {
    const int mark = TLL_MARK_STACK(L);
    tll_push_part(L, world, TLL_SOURCES);
    lua_pushvalue(L, 1);
    lua_rawget(L, -2);
    source_sentinel *sentinel = lua_touserdata(L, -1);
    lua_pop(L, 2);
    TLL_ASSERT_PUSHED(L, mark, 0);
    TLI_ASSERT(!sentinel || sentinel->world == world);
    return sentinel;
}

// For the source at index 1. A source that has been resurrected gets a new sentinel, with its old id. What
// this pushes stays on the stack.
static source_sentinel *add_sentinel(lua_State *L, tll_world *world) {
    source_sentinel *sentinel = lua_newuserdatauv(L, sizeof *sentinel, TLL_SENTINEL_VALUES);
    const int index = lua_gettop(L);
    *sentinel = (source_sentinel){.world = world, .id = tl_id_new()};
    tll_push_world(L, world);
    lua_setiuservalue(L, index, TLL_SENTINEL_WORLD);
    luaL_setmetatable(L, SENTINEL);
    lua_newtable(L);
    lua_setiuservalue(L, index, TLL_SENTINEL_VALUES);
    tll_push_weak_table(L);

    // Making those objects may have run finalizers, so the source is looked up only now.
    source_sentinel *known = find_sentinel(L, world);
    if (known && known->active) return known;
    if (known) sentinel->id = known->id;
    tll_push_part(L, world, TLL_SOURCES);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, index);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    tll_values_give_to_sentinel(L, world, sentinel->id, index);
    TLL_ASSERT_PUSHED(L, index, 0);
    sentinel->active = true;
    // When it is out of memory, Lua frees an object without calling its finalizer. So the library may still
    // know this address, as that of an earlier sentinel.
    tl_source_release(world->db, sentinel);
    return sentinel;
}

/* ---- Binding entities to sources ---- */

tl_status tll_rebind_source(tll_world *world, tl_id id) {
    if (tl_entity_source(world->db, id)) return TL_OK;
    const source_sentinel *sentinel = tll_values_sentinel(world, id);
    if (sentinel && tl_id_equal(sentinel->id, id)) return tl_source_bind(world->db, sentinel, id);

    // The source has been collected. So the entity is bound to an address that is no source's, which is
    // released.
    const void *no_source = &world->undo;
    const tl_status status = tl_source_bind(world->db, no_source, id);
    tl_source_release(world->db, no_source);
    return status;
}

// Creates the entity if it is not alive. Each write may run callbacks, which may destroy it or close the
// world.
static tl_status bind_entity(tll_world *world, const source_sentinel *sentinel) {
    tl_status status = tll_watch_sources(world);
    if (status != TL_OK || world->closed) return status;
    const bool is_new = !tl_entity_alive(world->db, sentinel->id);
    if (is_new) status = tl_entity_insert(world->db, sentinel->id);
    if (status != TL_OK || world->closed || !tl_entity_alive(world->db, sentinel->id)) return status;
    status = tl_source_bind(world->db, sentinel, sentinel->id);
    if (status == TL_OK) status = tl_table_set(world->undo.source_tag, sentinel->id, NULL);
    const bool failed = status != TL_OK && status != TL_ERR_UNSETTLED;
    if (failed && is_new) (void)tl_entity_destroy(world->db, sentinel->id);
    return status;
}

static bool is_bound(const tll_world *world, const source_sentinel *sentinel) {
    return tl_table_has(world->undo.source_tag, sentinel->id) &&
           tl_entity_source(world->db, sentinel->id) == sentinel;
}

/* ---- world.id() ---- */

// A source keeps its id for life. If the entity has been destroyed meanwhile, it is created again.
static void push_id_of_source(lua_State *L, tll_world *world) {
    const source_sentinel *sentinel = find_sentinel(L, world);
    if (!sentinel || !sentinel->active) sentinel = add_sentinel(L, world);
    tll_push_id(L, sentinel->id);
    tll_check_open(L, world);
    if (!sentinel->active) return; // its finalizer was due, and making the id's text has just run it
    if (is_bound(world, sentinel)) {
        tll_report(L, world, TL_OK);
        return;
    }
    const tll_call call = tll_enter(L, world);
    tll_finish(call, bind_entity(world, sentinel));
}

// The text is made first, so that running out of memory leaves no entity behind.
static void push_new_id(lua_State *L, tll_world *world) {
    const tl_id id = tl_id_new();
    tll_push_id(L, id);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_insert(world->db, id));
}

static bool can_be_source(int type) {
    return type == LUA_TTABLE || type == LUA_TUSERDATA || type == LUA_TLIGHTUSERDATA ||
           type == LUA_TFUNCTION || type == LUA_TTHREAD;
}

int tll_id(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const int type = lua_type(L, 1);
    if (type == LUA_TNONE) {
        push_new_id(L, world);
    } else {
        luaL_argexpected(L, can_be_source(type), 1, "table, userdata, function or thread");
        push_id_of_source(L, world);
    }
    TLI_ASSERT(lua_type(L, -1) == LUA_TSTRING);
    return 1;
}

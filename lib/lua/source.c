// world.id(), and entities that follow the collector.
//
// A source leads to its *sentinel* through a table with weak keys, and the sentinel owns the entity's bag. So
// what is in the bag does not keep the source alive. The sentinel's address is what the library knows as the
// source. When it is collected, it hands the bag to the world, for the callbacks of the next flush.
#include "world.h"

#define SENTINEL "taula.sentinel"

typedef struct sentinel {
    tll_world *world;
    tl_id id;
    bool active; // it has the bag, and has not been finalized
} sentinel;

static int sentinel_gc(lua_State *L) {
    sentinel *own = luaL_checkudata(L, 1, SENTINEL);
    if (!own->active || own->world->closed) return 0;
    own->active = false;
    tl_source_release(own->world->db, own);
    tll_bag_hold(L, own->world, own->id);
    return 0;
}

void tll_define_sentinel(lua_State *L) {
    tll_define_hidden(L, SENTINEL, sentinel_gc);
}

void tll_release_sources(lua_State *L, const tll_world *world) {
    tll_push_part(L, world, TLL_SOURCES);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        tl_source_release(world->db, lua_touserdata(L, -1));
    lua_pop(L, 1);
}

// Of the source at index 1, which keeps it alive. NULL if there is none.
static sentinel *find_sentinel(lua_State *L, const tll_world *world) {
    tll_push_part(L, world, TLL_SOURCES);
    lua_pushvalue(L, 1), lua_rawget(L, -2);
    sentinel *own = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return own;
}

// A source that has come back from the collector gets a new sentinel for its old id.
static sentinel *add_sentinel(lua_State *L, tll_world *world) {
    sentinel *own = lua_newuserdatauv(L, sizeof *own, TLL_SENTINEL_BAG);
    const int index = lua_gettop(L);
    *own = (sentinel){world, tl_id_new(), false};
    tll_push_world(L, world), lua_setiuservalue(L, index, TLL_SENTINEL_WORLD);
    luaL_setmetatable(L, SENTINEL);
    lua_newtable(L), lua_setiuservalue(L, index, TLL_SENTINEL_BAG);
    tll_push_weak_table(L);

    sentinel *known = find_sentinel(L, world); // only now, since finalizers may have run
    if (known && known->active) return known;
    if (known) own->id = known->id;
    tll_push_part(L, world, TLL_SOURCES);
    lua_pushvalue(L, 1), lua_pushvalue(L, index), lua_rawset(L, -3);
    lua_pop(L, 1);
    tll_bag_tether(L, world, own->id, index);
    own->active = true;
    tl_source_release(world->db, own); // out of memory, Lua frees an object without calling its finalizer
    return own;
}

tl_status tll_tie_again(tll_world *world, tl_id id) {
    const sentinel *own = tll_bag_owner(world, id);
    if (tl_entity_source(world->db, id)) return TL_OK;
    if (own && tl_id_equal(own->id, id)) return tl_source_bind(world->db, own, id);
    const tl_status status = tl_source_bind(world->db, &world->undo, id); // any address that is no source
    tl_source_release(world->db, &world->undo);
    return status;
}

// Callbacks may run at each write, and destroy the entity or close the world.
static tl_status tie(tll_world *world, const sentinel *own) {
    tl_status status = tll_watch_sources(world);
    if (status != TL_OK || world->closed) return status;
    const bool is_new = !tl_entity_alive(world->db, own->id);
    if (is_new) status = tl_entity_insert(world->db, own->id);
    if (status != TL_OK || world->closed || !tl_entity_alive(world->db, own->id)) return status;
    status = tl_source_bind(world->db, own, own->id);
    if (status == TL_OK) status = tl_table_set(world->undo.sourced, own->id, NULL);
    if (status != TL_OK && status != TL_ERR_UNSETTLED && is_new) (void)tl_entity_destroy(world->db, own->id);
    return status;
}

static bool is_tied(const tll_world *world, const sentinel *own) {
    return tl_table_has(world->undo.sourced, own->id) && tl_entity_source(world->db, own->id) == own;
}

// A source keeps its id for life. If the entity has been destroyed meanwhile, it is made again.
static void push_id_of_source(lua_State *L, tll_world *world) {
    const sentinel *own = find_sentinel(L, world);
    if (!own || !own->active) own = add_sentinel(L, world);
    tll_push_id(L, own->id);
    tll_check_open(L, world);
    if (!own->active) return; // its finalizer was due, and has just run
    if (is_tied(world, own)) {
        tll_report(L, world, TL_OK);
        return;
    }
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tie(world, own));
}

// The text comes first, so that running out of memory leaves no entity behind.
static void push_new_id(lua_State *L, tll_world *world) {
    const tl_id id = tl_id_new();
    tll_push_id(L, id);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_insert(world->db, id));
}

int tll_id(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const int type = lua_type(L, 1);
    luaL_argexpected(L,
                     type == LUA_TNONE || type == LUA_TTABLE || type == LUA_TUSERDATA ||
                         type == LUA_TLIGHTUSERDATA || type == LUA_TFUNCTION || type == LUA_TTHREAD,
                     1, "table, userdata, function or thread");
    if (type == LUA_TNONE) {
        push_new_id(L, world);
    } else {
        push_id_of_source(L, world);
    }
    return 1;
}

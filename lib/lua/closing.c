// Closing a Lua state: what its worlds leave in their hosts' databases, and worlds that are made meanwhile.
//
// By then a new object's finalizer is never called, and a host's database would go on pointing at the world.
// So the registry lists every world, in a table that is finalized after all that is younger than the module.
#include "world.h"

// The list's key in the registry. The value is false once the list has been finalized.
static const char worlds = 0;

// Finalizing a world or a vault for a second time does nothing.
static int end_worlds(lua_State *L) {
    lua_pushboolean(L, false), lua_rawsetp(L, LUA_REGISTRYINDEX, &worlds);
    for (lua_pushnil(L); lua_next(L, 1); lua_settop(L, 2)) {
        (void)luaL_callmeta(L, 2, "__gc");
        if (lua_getiuservalue(L, 2, TLL_VAULT) == LUA_TUSERDATA) (void)luaL_callmeta(L, -1, "__gc");
    }
    return 0;
}

// The finalizer is set last: a list that has not reached the registry must not have one.
void tll_watch_closing(lua_State *L) {
    const int top = lua_gettop(L);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &worlds) == LUA_TNIL) {
        lua_newtable(L), lua_newtable(L);
        lua_pushliteral(L, "k"), lua_setfield(L, -2, "__mode");
        lua_pushcfunction(L, end_worlds), lua_setfield(L, -2, "__gc");
        lua_pushvalue(L, -2), lua_rawsetp(L, LUA_REGISTRYINDEX, &worlds);
        lua_setmetatable(L, -2);
    }
    lua_settop(L, top);
}

void tll_enrol_world(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &worlds) != LUA_TTABLE) luaL_error(L, "the Lua state is closing");
    lua_pushvalue(L, -2), lua_pushboolean(L, true), lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* ---- Leaving a host's database ---- */

// The entities that go at the next flush, with the world's sources or by cascade. NULL if there is no memory.
static tl_table *find_doomed(const tll_world *world) {
    const tl_table *sourced = world->undo.sourced;
    tl_table *doomed = sourced ? tl_table_clone(sourced) : NULL;
    for (size_t i = 0; i < tl_table_count(doomed); i++)
        for (tl_edge_iter it = tl_entity_referrers(world->db, tl_table_ids(doomed)[i]); tl_edge_next(&it);)
            if (tl_link_describe(it.link)->on_target_destroy == TL_CASCADE)
                (void)tl_table_set(doomed, it.target, NULL);
    return doomed;
}

// An edge that stayed would go on cascading or restricting, and no script could remove it.
static void clear_link(tl_link *link, const tl_table *doomed) {
    const tl_table *edges = tl_link_table(link);
    for (size_t left = tl_table_count(edges); left--;) {
        if (left >= tl_table_count(edges)) continue; // a host's callback has removed some
        const tl_edge edge = ((const tl_edge *)tl_table_rows(edges))[left];
        if (!tl_table_has(doomed, edge.to)) (void)tl_link_remove(link, edge.from, edge.to);
    }
}

void tll_withdraw(lua_State *L, tll_world *world) {
    tl_table *doomed = find_doomed(world);
    tll_release_sources(L, world);
    tll_free_queries(L, world);
    if (world->undo.sourced) (void)tl_table_clear(world->undo.sourced);
    tll_push_part(L, world, TLL_HANDLES);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const tll_handle *handle = lua_touserdata(L, -1);
        if (handle->holds_values[0]) (void)tl_table_clear(handle->terms->table);
        if (handle->owns_link) clear_link(handle->terms->link, doomed);
    }
    lua_pop(L, 1);
    tl_table_free(doomed);
}

// Archetypes that are ordered by a link, and those that match only what has changed.
#include "world.h"

#define QUERY_OWNER "taula.query"

/* ---- The terms ---- */

static tll_handle *push_copy(lua_State *L, const tll_handle *handle) {
    tll_handle *archetype = tll_push_handle(L, handle->world, TLL_ARCHETYPE, (tl_term){0});
    *archetype = *handle;
    return archetype;
}

int tll_ordered(lua_State *L) {
    const tll_handle *side = tll_check_handle_of(L, 1, tll_this_world(L));
    const bool is_side = luaL_testudata(L, 1, TLL_ONE) || luaL_testudata(L, 1, TLL_MANY);
    luaL_argexpected(L, is_side, 1, "side of a link");
    tll_handle *archetype = push_copy(L, side);
    archetype->terms[0].ordered = true;
    archetype->terms[0].optional = true;
    return 1;
}

int tll_changed(lua_State *L) {
    tll_handle *archetype = push_copy(L, tll_check_handle_of(L, 1, tll_this_world(L)));
    for (size_t i = 0; i < archetype->count; i++)
        if (archetype->terms[i].access != TL_WITHOUT) archetype->terms[i].changed = true;
    return 1;
}

bool tll_is_of_changes(const tll_handle *handle) {
    for (size_t i = 0; i < handle->count; i++)
        if (handle->terms[i].changed) return true;
    return false;
}

/* ---- The query of an archetype of changes ----
 *
 * A query remembers what its loops have seen, so archetypes with the same terms cannot share one. The
 * archetype keeps an owner, whose finalizer frees the query. The query is also in TLL_QUERIES, so that it
 * goes if the world closes first. */

typedef struct query_owner {
    tll_world *world; // which the owner keeps alive, as its user value
    tl_query *query;  // NULL until the first loop
} query_owner;

static int finalize_query_owner(lua_State *L) {
    query_owner *owner = luaL_checkudata(L, 1, QUERY_OWNER);
    tl_query *query = owner->query;
    owner->query = NULL;
    if (!query || owner->world->closed) return 0;
    tll_push_part(L, owner->world, TLL_QUERIES);
    lua_pushnil(L);
    lua_rawsetp(L, -2, owner);
    const tll_call call = tll_enter(L, owner->world);
    if (!owner->world->closed) tl_query_free(query);
    (void)tll_leave(call, TL_OK);
    return 0;
}

void tll_define_query_owner(lua_State *L) {
    tll_define_private_type(L, QUERY_OWNER, finalize_query_owner);
}

// The owner of the archetype at index 1, or NULL if it has none yet.
static query_owner *find_owner(lua_State *L) {
    lua_getiuservalue(L, 1, TLL_ARCHETYPE_QUERY);
    query_owner *owner = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return owner;
}

static query_owner *add_owner(lua_State *L, tll_world *world) {
    query_owner *owner = lua_newuserdatauv(L, sizeof *owner, 1);
    *owner = (query_owner){.world = world};
    tll_push_world(L, world);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, QUERY_OWNER);
    // Making it may have run a finalizer that has looped over this archetype.
    if (find_owner(L)) {
        lua_pop(L, 1);
    } else {
        lua_setiuservalue(L, 1, TLL_ARCHETYPE_QUERY);
    }
    return find_owner(L);
}

tl_query *tll_own_query(lua_State *L, const tll_handle *handle) {
    TLI_ASSERT(lua_touserdata(L, 1) == handle);
    query_owner *owner = find_owner(L);
    if (!owner) owner = add_owner(L, handle->world);
    tll_check_open(L, handle->world);
    if (owner->query) return owner->query;

    // The entry is made first, so that no memory error can come between making the query and keeping it.
    tll_push_part(L, handle->world, TLL_QUERIES);
    lua_pushboolean(L, false);
    lua_rawsetp(L, -2, owner);
    owner->query = tll_new_query(handle);
    if (!owner->query) tll_fail(L);
    lua_pushlightuserdata(L, owner->query);
    lua_rawsetp(L, -2, owner);
    lua_pop(L, 1);
    return owner->query;
}

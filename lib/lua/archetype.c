// Archetypes, written `a + b - c`, and loops over them.
#include "world.h"

static int join(lua_State *L, bool without) {
    const tll_handle *left = tll_check_handle(L, 1, NULL), *right = tll_check_own_handle(L, 2, left->world);
    if (left->count + right->count > TL_MAX_TERMS)
        return luaL_error(L, "an archetype has at most %d terms", TL_MAX_TERMS);
    if (without && right->count > 1)
        return luaL_error(L, "only a single term can be taken from an archetype");
    tll_handle *both = tll_push_handle(L, left->world, TLL_ARCHETYPE, (tl_term){0});
    *both = *left;
    for (size_t i = 0; i < right->count; i++, both->count++) {
        both->terms[both->count] = right->terms[i];
        both->holds_values[both->count] = right->holds_values[i];
        both->gives_target[both->count] = right->gives_target[i];
        if (without) both->terms[both->count].access = TL_WITHOUT;
    }
    return 1;
}

int tll_with(lua_State *L) {
    return join(L, false);
}

int tll_without(lua_State *L) {
    return join(L, true);
}

int tll_push_columns(lua_State *L, const tll_handle *handle, tl_id id) {
    const int top = lua_gettop(L);
    luaL_checkstack(L, TL_MAX_TERMS + LUA_MINSTACK, NULL);
    for (size_t t = 0; t < handle->count; t++) {
        const tl_term *term = &handle->terms[t];
        if (term->access == TL_WITHOUT) continue;
        if (handle->gives_target[t]) tll_push_id(L, tl_link_target(term->link, id));
        if (term->table) tll_push_row(L, handle, t, id, NULL);
    }
    return lua_gettop(L) - top;
}

// A query is kept for its terms, unless one of them names an entity: there may be any number of those.
static tl_query *query_for(lua_State *L, const tll_handle *handle, bool *kept) {
    const void *key[3 * TL_MAX_TERMS];
    *kept = true;
    for (size_t t = 0; t < handle->count; t++) {
        const tl_term *term = &handle->terms[t];
        key[3 * t] = term->table, key[3 * t + 1] = term->link,
                key[3 * t + 2] = term->access == TL_WITHOUT ? &tll_null : NULL;
        *kept &= tl_id_is_nil(term->target);
    }
    tll_push_part(L, handle->world, TLL_QUERIES);
    lua_pushlstring(L, (const char *)key, 3 * handle->count * sizeof *key);
    lua_pushvalue(L, -1);
    tl_query *query = lua_rawget(L, -3) == LUA_TLIGHTUSERDATA && *kept ? lua_touserdata(L, -1) : NULL;
    // The entry is made first, so that no memory error comes between making the query and keeping it.
    if (!query && *kept) lua_pushvalue(L, -2), lua_pushboolean(L, false), lua_rawset(L, -5);
    if (!query && !(query = tl_query_new(handle->world->db, handle->terms, handle->count))) tll_fail(L);
    if (*kept) lua_pushvalue(L, -2), lua_pushlightuserdata(L, query), lua_rawset(L, -5);
    lua_pop(L, 3);
    return query;
}

void tll_free_queries(lua_State *L, const tll_world *world) {
    tll_push_part(L, world, TLL_QUERIES);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        tl_query_free(lua_touserdata(L, -1));
    lua_pop(L, 1);
}

// Calls `body` with a loop over the archetype, the archetype, and the value at index 2.
static int run_loop(lua_State *L, const tll_handle *handle, lua_CFunction body) {
    tll_world *world = handle->world;
    bool kept;
    lua_settop(L, 2);
    tl_query *query = query_for(L, handle, &kept);
    const tll_call call = tll_enter(L, world);
    const bool failed = world->failed;
    tl_iter it = tl_query_iter(query);
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, &it);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    const int outcome = lua_pcall(L, 3, 1, 0);
    tl_status status = TL_OK;
    if (!world->closed) {
        if (!kept) tl_query_free(query);
        status = tl_iter_end(&it);
    }
    status = tll_leave(call, status);
    tll_check_open(L, world);
    if (outcome != LUA_OK) {
        world->failed = failed; // the loop's error came first, so a callback's is not kept for a later call
        return lua_error(L);
    }
    tll_report(L, world, status);
    return 1;
}

// The library would visit an entity that the loop has destroyed, but in Lua every use of that id is an error.
static bool is_still_there(const tll_handle *handle, tl_id id) {
    for (const tl_term *term = handle->terms; term < handle->terms + handle->count; term++)
        if (term->table && term->access != TL_WITHOUT && !tl_table_has(term->table, id)) return false;
    return tl_entity_alive(handle->world->db, id);
}

static int call_each(lua_State *L) {
    tl_iter *it = lua_touserdata(L, 1);
    const tll_handle *handle = lua_touserdata(L, 2);
    while (tl_iter_next(it)) {
        for (size_t i = 0; i < it->count; i++) {
            const tl_id id = it->ids[i];
            if (!is_still_there(handle, id)) continue;
            lua_pushvalue(L, 3);
            tll_push_id(L, id);
            lua_call(L, 1 + tll_push_columns(L, handle, id), 0);
            tll_check_open(L, handle->world);
        }
    }
    return 0;
}

int tll_map(lua_State *L) {
    const tll_handle *handle = tll_check_own_handle(L, 1, tll_this_world(L));
    luaL_checktype(L, 2, LUA_TFUNCTION);
    (void)run_loop(L, handle, call_each);
    return 0;
}

static int list_each(lua_State *L) {
    tl_iter *it = lua_touserdata(L, 1);
    tll_box *box = tll_push_box(L);
    while (tl_iter_next(it))
        memcpy(tll_box_extend(L, box, it->count * sizeof(tl_id)), it->ids, it->count * sizeof(tl_id));
    return tll_push_ids(L, box);
}

static int all(lua_State *L) {
    return run_loop(L, tll_check_handle(L, 1, TLL_ARCHETYPE), list_each);
}

const luaL_Reg tll_archetype_methods[] = {{"all", all}, {NULL, NULL}};

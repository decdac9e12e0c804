// What Lua calls archetypes: queries that are written `a + b - c`, and loops over them.
#include "world.h"

/* ---- The operators ---- */

static int combine(lua_State *L, bool without) {
    const tll_handle *left = tll_check_handle(L, 1, NULL);
    const tll_handle *right = tll_check_handle_of(L, 2, left->world);
    if (left->count + right->count > TL_MAX_TERMS)
        return luaL_error(L, "an archetype has at most %d terms", TL_MAX_TERMS);
    if (without && right->count > 1)
        return luaL_error(L, "only a single term can be taken from an archetype");
    tll_handle *both = tll_push_handle(L, left->world, TLL_ARCHETYPE, (tl_term){0});
    *both = *left;
    for (size_t i = 0; i < right->count; i++) {
        const size_t added = left->count + i;
        both->terms[added] = right->terms[i];
        both->holds_values[added] = right->holds_values[i];
        both->gives_target[added] = right->gives_target[i];
        if (without) both->terms[added].access = TL_WITHOUT;
    }
    both->count = left->count + right->count;
    return 1;
}

int tll_with(lua_State *L) {
    return combine(L, false);
}

int tll_without(lua_State *L) {
    return combine(L, true);
}

/* ---- Queries ---- */

// A query is cached for its terms, unless one of them names an entity: there may be any number of those.
static bool is_cached(const tll_handle *handle) {
    for (size_t i = 0; i < handle->count; i++)
        if (!tl_id_is_nil(handle->terms[i].target)) return false;
    return true;
}

static tl_query *new_query(lua_State *L, const tll_handle *handle) {
    tl_query *query = tl_query_new(handle->world->db, handle->terms, handle->count);
    if (!query) tll_fail(L);
    return query;
}

// The key in TLL_QUERIES: a string with three pointers for each term.
static void push_query_key(lua_State *L, const tll_handle *handle) {
    const void *key[3 * TL_MAX_TERMS];
    for (size_t i = 0; i < handle->count; i++) {
        const tl_term *term = &handle->terms[i];
        key[3 * i] = term->table;
        key[3 * i + 1] = term->link;
        key[3 * i + 2] = term->access == TL_WITHOUT ? &tll_null : NULL;
    }
    lua_pushlstring(L, (const char *)key, 3 * handle->count * sizeof *key);
}

static tl_query *cached_query(lua_State *L, const tll_handle *handle) {
    const int mark = TLL_MARK_STACK(L);
    tll_push_part(L, handle->world, TLL_QUERIES);
    push_query_key(L, handle);
    lua_pushvalue(L, -1);
    lua_rawget(L, -3);
    tl_query *query = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (!query) {
        // The entry is made first, so that no memory error can come between making the query and keeping it.
        lua_pushvalue(L, -1);
        lua_pushboolean(L, false);
        lua_rawset(L, -4);
        query = new_query(L, handle);
        lua_pushvalue(L, -1);
        lua_pushlightuserdata(L, query);
        lua_rawset(L, -4);
    }
    lua_pop(L, 2);
    TLL_ASSERT_PUSHED(L, mark, 0);
    return query;
}

void tll_free_queries(lua_State *L, const tll_world *world) {
    tll_push_part(L, world, TLL_QUERIES);
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        tl_query_free(lua_touserdata(L, -1));
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* ---- Loops ---- */

// The arguments of the body of a loop.
enum { BODY_ITER = 1, BODY_HANDLE, BODY_FUNCTION };

// Runs `body` in a query loop, and returns its one result. The handle is at index 1, and any function at
// index 2.
static int run_loop(lua_State *L, const tll_handle *handle, lua_CFunction body) {
    TLI_ASSERT(lua_touserdata(L, 1) == handle);
    tll_world *world = handle->world;
    lua_settop(L, 2);
    const bool cached = is_cached(handle);
    tl_query *query;
    if (cached) {
        query = cached_query(L, handle);
    } else {
        query = new_query(L, handle);
    }

    const tll_call call = tll_enter(L, world);
    const bool had_callback_error = world->callback_failed;
    tl_iter it = tl_query_iter(query);
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, &it);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    const int outcome = lua_pcall(L, BODY_FUNCTION, 1, 0);
    tl_status status = TL_OK;
    if (!world->closed) {
        if (!cached) tl_query_free(query);
        status = tl_iter_end(&it);
    }
    status = tll_leave(call, status);
    TLI_ASSERT(lua_gettop(L) == 3);

    tll_check_open(L, world);
    if (outcome != LUA_OK) {
        // The loop's error came first, so that of a callback after it is not kept for a later call.
        world->callback_failed = had_callback_error;
        return lua_error(L);
    }
    tll_report(L, world, status);
    return 1;
}

int tll_push_columns(lua_State *L, const tll_handle *handle, tl_id id) {
    const int top = lua_gettop(L);
    luaL_checkstack(L, TL_MAX_TERMS + LUA_MINSTACK, NULL);
    for (size_t i = 0; i < handle->count; i++) {
        const tl_term *term = &handle->terms[i];
        if (term->access == TL_WITHOUT) continue;
        if (handle->gives_target[i]) tll_push_id(L, tl_link_target(term->link, id));
        if (term->table) tll_push_row(L, handle, i, id, NULL);
    }
    const int count = lua_gettop(L) - top;
    TLI_ASSERT((size_t)count <= handle->count);
    return count;
}

// The library would visit an entity that the loop has destroyed, but in Lua every use of that id is an error.
static bool is_still_there(const tll_handle *handle, tl_id id) {
    for (size_t i = 0; i < handle->count; i++) {
        const tl_term *term = &handle->terms[i];
        if (term->table && term->access != TL_WITHOUT && !tl_table_has(term->table, id)) return false;
    }
    return tl_entity_alive(handle->world->db, id);
}

static int call_for_each(lua_State *L) {
    tl_iter *it = lua_touserdata(L, BODY_ITER);
    const tll_handle *handle = lua_touserdata(L, BODY_HANDLE);
    while (tl_iter_next(it)) {
        for (size_t i = 0; i < it->count; i++) {
            const tl_id id = it->ids[i];
            if (!is_still_there(handle, id)) continue;
            lua_pushvalue(L, BODY_FUNCTION);
            tll_push_id(L, id);
            const int columns = tll_push_columns(L, handle, id);
            lua_call(L, 1 + columns, 0);
            TLI_ASSERT(lua_gettop(L) == BODY_FUNCTION);
            tll_check_open(L, handle->world);
        }
    }
    return 0;
}

int tll_map(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    const tll_handle *handle = tll_check_handle_of(L, 1, world);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    (void)run_loop(L, handle, call_for_each);
    return 0;
}

static int list_matches(lua_State *L) {
    tl_iter *it = lua_touserdata(L, BODY_ITER);
    tll_buffer *buffer = tll_push_buffer(L);
    while (tl_iter_next(it)) {
        const size_t size = it->count * sizeof(tl_id);
        memcpy(tll_buffer_extend(L, buffer, size), it->ids, size);
    }
    return tll_push_ids(L, buffer);
}

static int archetype_all(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_ARCHETYPE);
    return run_loop(L, handle, list_matches);
}

const luaL_Reg tll_archetype_methods[] = {{"all", archetype_all}, {NULL, NULL}};

// What Lua calls archetypes: queries that are written `a + (b | c) - d`, and loops over them.
#include "world.h"

/* ---- The operators ---- */

// Whether it is a single term that is to be present, or a single group of terms.
static bool is_term_or_group(const tll_handle *handle) {
    const uint8_t group = handle->terms[0].any_of;
    if (!group) return handle->count == 1;
    for (size_t i = 1; i < handle->count; i++)
        if (handle->terms[i].any_of != group) return false;
    return true;
}

// Pushes an archetype with the terms of both. A group's number is that of its first term, counted from 1.
static tll_handle *push_both(lua_State *L, const tll_handle *left, const tll_handle *right) {
    if (left->count + right->count > TL_MAX_TERMS)
        luaL_error(L, "an archetype has at most %d terms", TL_MAX_TERMS);
    if (left->disabled && right->disabled && left->disabled != right->disabled)
        luaL_error(L, "an archetype cannot be both with_disabled and only_disabled");
    tll_handle *both = tll_push_handle(L, left->world, TLL_ARCHETYPE, (tl_term){0});
    *both = *left;
    if (right->disabled) both->disabled = right->disabled;
    for (size_t i = 0; i < right->count; i++) {
        const size_t added = left->count + i;
        both->terms[added] = right->terms[i];
        both->holds_values[added] = right->holds_values[i];
        both->gives_target[added] = right->gives_target[i];
        if (right->terms[i].any_of) both->terms[added].any_of += (uint8_t)left->count;
    }
    both->count = left->count + right->count;
    return both;
}

int tll_with(lua_State *L) {
    const tll_handle *left = tll_check_handle(L, 1, NULL);
    const tll_handle *right = tll_check_handle_of(L, 2, left->world);
    (void)push_both(L, left, right);
    return 1;
}

// To lack a group is to lack each of its terms.
int tll_without(lua_State *L) {
    const tll_handle *left = tll_check_handle(L, 1, NULL);
    const tll_handle *right = tll_check_handle_of(L, 2, left->world);
    if (!is_term_or_group(right))
        return luaL_error(L,
                          "only a single term, or a group such as (a | b), can be taken from an archetype");
    if (right->disabled) return luaL_error(L, "with_disabled and only_disabled apply to a whole archetype");
    if (right->terms[0].ordered || tll_is_of_changes(right))
        return luaL_error(L, "an ordered or changed term cannot be taken from an archetype");
    tll_handle *both = push_both(L, left, right);
    for (size_t i = left->count; i < both->count; i++) {
        both->terms[i].access = TL_WITHOUT;
        both->terms[i].any_of = 0;
    }
    return 1;
}

int tll_any_of(lua_State *L) {
    const tll_handle *left = tll_check_handle(L, 1, NULL);
    const tll_handle *right = tll_check_handle_of(L, 2, left->world);
    if (!is_term_or_group(left) || !is_term_or_group(right))
        return luaL_error(L, "only single terms can be joined with |; use parentheses, as in a + (b | c)");
    if (left->disabled || right->disabled)
        return luaL_error(L, "with_disabled and only_disabled apply to a whole archetype");
    if (left->terms[0].ordered || right->terms[0].ordered)
        return luaL_error(L, "an ordered term cannot be joined with |");
    tll_handle *both = push_both(L, left, right);
    for (size_t i = 0; i < both->count; i++)
        both->terms[i].any_of = 1;
    return 1;
}

static int push_with_mode(lua_State *L, tl_disabled_mode mode) {
    tll_world *world = tll_this_world(L);
    const tll_handle *handle = tll_check_handle_of(L, 1, world);
    tll_handle *archetype = tll_push_handle(L, world, TLL_ARCHETYPE, (tl_term){0});
    *archetype = *handle;
    archetype->disabled = mode;
    return 1;
}

int tll_with_disabled(lua_State *L) {
    return push_with_mode(L, TL_INCLUDE_DISABLED);
}

int tll_only_disabled(lua_State *L) {
    return push_with_mode(L, TL_ONLY_DISABLED);
}

/* ---- Queries ---- */

tl_query *tll_new_query(const tll_handle *handle) {
    const tl_query_desc desc = {
        .terms = handle->terms, .term_count = handle->count, .disabled = handle->disabled};
    return tl_query_new_with(handle->world->db, &desc);
}

// A query is cached for its terms, unless one of them names an entity: there may be any number of those.
static bool is_cached(const tll_handle *handle) {
    for (size_t i = 0; i < handle->count; i++)
        if (!tl_id_is_nil(handle->terms[i].target)) return false;
    return true;
}

static tl_query *new_query(lua_State *L, const tll_handle *handle) {
    tl_query *query = tll_new_query(handle);
    if (!query) tll_fail(L);
    return query;
}

// The key in TLL_QUERIES: a string with a word for the mode, and five for each term.
static void push_query_key(lua_State *L, const tll_handle *handle) {
    uintptr_t key[1 + 5 * TL_MAX_TERMS];
    size_t count = 0;
    key[count++] = handle->disabled;
    for (size_t i = 0; i < handle->count; i++) {
        const tl_term *term = &handle->terms[i];
        key[count++] = (uintptr_t)term->table;
        key[count++] = (uintptr_t)term->link;
        key[count++] = term->access;
        key[count++] = term->any_of;
        key[count++] = term->ordered;
    }
    lua_pushlstring(L, (const char *)key, count * sizeof *key);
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
    const bool cached = tll_is_of_changes(handle) || is_cached(handle);
    tl_query *query;
    if (tll_is_of_changes(handle)) {
        query = tll_own_query(L, handle);
    } else if (cached) {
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

// Whether a match lacks a term now. Edges stay until the loop ends, so it still has those that are required.
static bool lacks_term(const tl_term *term, tl_id id) {
    if (term->table) return !tl_table_has(term->table, id);
    if (!term->any_of) return false;
    if (tl_id_is_nil(term->target)) return tl_id_is_nil(tl_link_target(term->link, id));
    return !tl_link_has(term->link, id, term->target);
}

// The library would visit an entity that the loop has destroyed, but in Lua every use of that id is an error.
static bool is_still_there(const tll_handle *handle, tl_id id) {
    uint32_t groups = 0; // a bit for the number of each
    uint32_t groups_present = 0;
    for (size_t i = 0; i < handle->count; i++) {
        const tl_term *term = &handle->terms[i];
        if (term->access == TL_WITHOUT) continue;
        const bool lacks = lacks_term(term, id);
        if (term->any_of) {
            groups |= UINT32_C(1) << term->any_of;
            if (!lacks) groups_present |= UINT32_C(1) << term->any_of;
        } else if (lacks) {
            return false;
        }
    }
    return groups_present == groups && tl_entity_alive(handle->world->db, id);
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

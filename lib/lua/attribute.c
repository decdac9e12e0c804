// Attributes of any Lua value, and the methods that they share with tables.
#include <math.h>
#include <stdio.h>

#include "world.h"

static tll_handle *check_rows(lua_State *L) {
    return tll_check_handle(L, 1, luaL_testudata(L, 1, TLL_TABLE) ? TLL_TABLE : TLL_ATTRIBUTE);
}

// A table's rows need not be entities.
static tl_id check_key(lua_State *L, const tll_handle *handle) {
    return handle->holds_values[0] ? tll_check_entity(L, handle->world, 2) : tll_check_row_id(L, handle, 2);
}

int tll_find(lua_State *L) {
    const tll_handle *handle = check_rows(L);
    tll_push_row(L, handle, 0, check_key(L, handle), NULL);
    return 1;
}

int tll_has(lua_State *L) {
    const tll_handle *handle = check_rows(L);
    lua_pushboolean(L, tl_table_has(handle->terms->table, tll_check_id(L, 2)));
    return 1;
}

int tll_remove(lua_State *L) {
    const tll_handle *handle = check_rows(L);
    const tl_id id = check_key(L, handle);
    const bool there = tl_table_has(handle->terms->table, id);
    const tll_call call = tll_enter(L, handle->world);
    tll_finish(call, there ? tl_table_remove(handle->terms->table, id) : TL_OK);
    lua_pushboolean(L, there);
    return 1;
}

int tll_count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_table_count(check_rows(L)->terms->table));
    return 1;
}

int tll_all(lua_State *L) {
    const tl_table *table = check_rows(L)->terms->table;
    lua_settop(L, 2);
    tll_box *box = tll_push_box(L);
    const size_t size = tl_table_count(table) * sizeof(tl_id);
    if (size) memcpy(tll_box_extend(L, box, size), tl_table_ids(table), size);
    return tll_push_ids(L, box);
}

static int step(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, lua_upvalueindex(TLL_ITER_HANDLE), NULL);
    for (tl_id id; tll_next_id(L, &id);)
        if (tl_table_has(handle->terms->table, id)) return tll_push_row(L, handle, 0, id, NULL), 2;
    return 0;
}

int tll_iter(lua_State *L) {
    (void)tll_all(L);
    return tll_iterate(L, step);
}

/* ---- Values ---- */

// Of the value on top.
static int store(lua_State *L, const tll_handle *handle, tl_id id) {
    tl_table *table = handle->terms->table;
    const lua_Integer ticket = tll_bag_add(L, handle->world, id);
    const tll_call call = tll_enter(L, handle->world);
    const tl_status status = tl_table_set(table, id, &ticket);
    if (status != TL_OK || tl_db_busy(handle->world->db))
        tll_bag_loosen(handle->world, id, ticket, table); // it may be taken back
    tll_finish(call, status);
    return 0;
}

// Lua's equality does not tell 1 from 1.0, nor 0.0 from -0.0.
bool tll_same_value(lua_State *L, int a, int b) {
    if (!lua_rawequal(L, a, b)) return false;
    return lua_type(L, a) != LUA_TNUMBER || (lua_isinteger(L, a) == lua_isinteger(L, b) &&
                                             !signbit(lua_tonumber(L, a)) == !signbit(lua_tonumber(L, b)));
}

static int set(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_ATTRIBUTE);
    const tl_id id = tll_check_entity(L, handle->world, 2);
    luaL_checkany(L, 3);
    lua_settop(L, 3);
    tll_push_row(L, handle, 0, id, NULL);
    const bool same = tll_same_value(L, 3, 4);
    lua_pop(L, 1);
    return same && tl_table_has(handle->terms->table, id) ? 0 : store(L, handle, id);
}

// Replaces the value on top with a copy. Tables are copied in depth, with their metatables, but not as keys.
static void copy_value(lua_State *L) {
    const int value = lua_gettop(L), copies = value + 1, pending = value + 2;
    if (!lua_istable(L, value)) return;
    lua_newtable(L), lua_newtable(L);
    lua_pushvalue(L, value), lua_newtable(L), lua_rawset(L, copies);
    lua_pushvalue(L, value), lua_rawseti(L, pending, 1);
    for (lua_Integer done = 0, count = 1; done < count; lua_settop(L, pending)) {
        const int original = pending + 1, copy = pending + 2;
        lua_rawgeti(L, pending, ++done);
        lua_pushvalue(L, original), lua_rawget(L, copies);
        for (lua_pushnil(L); lua_next(L, original); lua_rawset(L, copy)) {
            lua_pushvalue(L, -2), lua_insert(L, -2); // the key twice, and the value
            if (!lua_istable(L, -1)) continue;
            lua_pushvalue(L, -1);
            if (lua_rawget(L, copies) == LUA_TNIL) {
                lua_pop(L, 1), lua_newtable(L);
                lua_pushvalue(L, -2), lua_pushvalue(L, -2), lua_rawset(L, copies);
                lua_pushvalue(L, -2), lua_rawseti(L, pending, ++count);
            }
            lua_remove(L, -2);
        }
        if (lua_getmetatable(L, original)) lua_setmetatable(L, copy);
    }
    lua_pushvalue(L, value), lua_rawget(L, copies);
    lua_replace(L, value);
    lua_settop(L, value);
}

static int add(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_ATTRIBUTE);
    const tl_id id = tll_check_entity(L, handle->world, 2);
    lua_settop(L, 2);
    if (tl_table_has(handle->terms->table, id)) return tll_push_row(L, handle, 0, id, NULL), 1;
    lua_getiuservalue(L, 1, 2);
    copy_value(L);
    lua_pushvalue(L, -1);
    (void)store(L, handle, id);
    return 1;
}

const luaL_Reg tll_attribute_methods[] = {{"set", set},       {"add", add},           {"find", tll_find},
                                          {"has", tll_has},   {"remove", tll_remove}, {"all", tll_all},
                                          {"iter", tll_iter}, {"count", tll_count},   {NULL, NULL}};

void tll_unused_name(const tll_world *world, const char *kind, char name[64]) {
    size_t number = tl_table_count(tl_db_find_table(world->db, "$catalog"));
    do
        (void)snprintf(name, 64, "lua.%s.%zu", kind, number++);
    while (tl_db_find_table(world->db, name) || tl_db_find_link(world->db, name));
}

int tll_any(lua_State *L) {
    tll_world *world = tll_this_world(L);
    char name[64];
    lua_settop(L, 1);
    tll_unused_name(world, "any", name);
    tl_table *table = tl_db_add_attribute(
        world->db, &(tl_table_desc){.name = name, .size = sizeof(lua_Integer), .transient = true});
    if (!table) return tll_fail(L);
    tll_push_handle(L, world, TLL_ATTRIBUTE, (tl_term){.table = table})->holds_values[0] = true;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 2);
    tll_check_open(L, world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tll_watch_attribute(world, table));
    return 1;
}

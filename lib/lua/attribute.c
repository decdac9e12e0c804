// Attributes that hold any Lua value (world.any), and the methods that they share with tables.
#include <math.h>
#include <stdio.h>

#include "world.h"

/* ---- The methods of both attributes and tables ---- */

static tll_handle *check_attribute_or_table(lua_State *L) {
    const char *type = luaL_testudata(L, 1, TLL_TABLE) ? TLL_TABLE : TLL_ATTRIBUTE;
    return tll_check_handle(L, 1, type);
}

// The id at index 2. A table's rows need not be entities.
static tl_id check_id_argument(lua_State *L, const tll_handle *handle) {
    if (handle->holds_values[0]) return tll_check_entity(L, handle->world, 2);
    return tll_check_row_id(L, handle, 2);
}

int tll_find(lua_State *L) {
    const tll_handle *handle = check_attribute_or_table(L);
    const tl_id id = check_id_argument(L, handle);
    tll_push_row(L, handle, 0, id, NULL);
    return 1;
}

int tll_has(lua_State *L) {
    const tll_handle *handle = check_attribute_or_table(L);
    const tl_id id = tll_check_id(L, 2);
    lua_pushboolean(L, tl_table_has(handle->terms[0].table, id));
    return 1;
}

int tll_remove(lua_State *L) {
    const tll_handle *handle = check_attribute_or_table(L);
    const tl_id id = check_id_argument(L, handle);
    tl_table *table = handle->terms[0].table;
    const bool was_there = tl_table_has(table, id);
    const tll_call call = tll_enter(L, handle->world);
    tl_status status = TL_OK;
    if (was_there) status = tl_table_remove(table, id);
    tll_finish(call, status);
    lua_pushboolean(L, was_there);
    return 1;
}

int tll_count(lua_State *L) {
    const tll_handle *handle = check_attribute_or_table(L);
    lua_pushinteger(L, (lua_Integer)tl_table_count(handle->terms[0].table));
    return 1;
}

// The ids are copied first, since making Lua strings may run a finalizer that changes the table.
int tll_all(lua_State *L) {
    const tl_table *table = check_attribute_or_table(L)->terms[0].table;
    lua_settop(L, 2);
    tll_buffer *buffer = tll_push_buffer(L);
    const size_t count = tl_table_count(table);
    if (count > 0) (void)tl_table_list(table, 0, tll_buffer_extend(L, buffer, count * sizeof(tl_id)), count);
    return tll_push_ids(L, buffer);
}

static int next_row(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, lua_upvalueindex(TLL_ITER_HANDLE), NULL);
    tl_id id;
    while (tll_next_id(L, &id)) {
        if (!tl_table_has(handle->terms[0].table, id)) continue;
        tll_push_row(L, handle, 0, id, NULL);
        TLI_ASSERT(lua_gettop(L) == 2);
        return 2;
    }
    return 0;
}

int tll_iter(lua_State *L) {
    (void)tll_all(L);
    return tll_push_iterator(L, next_row);
}

/* ---- Copying a default ---- */

// A deep copy in progress. The members other than `count` are indexes on the stack.
typedef struct deep_copy {
    int copies;        // a table from each table that has been met to its copy
    int queue;         // an array of those originals, whose copies are filled in that order
    lua_Integer count; // the length of that
} deep_copy;

// Replaces the table on top with its copy. The copy of a table that is new starts empty, and that joins the
// queue.
static void replace_with_copy(lua_State *L, deep_copy *state) {
    const int mark = TLL_MARK_STACK(L);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, state->copies) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, state->copies);
        state->count++;
        lua_pushvalue(L, -2);
        lua_rawseti(L, state->queue, state->count);
    }
    lua_remove(L, -2);
    TLL_ASSERT_PUSHED(L, mark, 0);
}

// Fills the copy of the table at that position in the queue.
static void fill_copy(lua_State *L, deep_copy *state, lua_Integer position) {
    lua_rawgeti(L, state->queue, position);
    const int original = lua_gettop(L);
    const int copy = original + 1;
    lua_pushvalue(L, original);
    lua_rawget(L, state->copies);
    lua_pushnil(L);
    while (lua_next(L, original)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2); // the key twice, and then the value
        if (lua_istable(L, -1)) replace_with_copy(L, state);
        lua_rawset(L, copy);
    }
    if (lua_getmetatable(L, original)) lua_setmetatable(L, copy);
    TLL_ASSERT_PUSHED(L, copy, 0);
    lua_pop(L, 2);
}

// Replaces the value on top with a deep copy. Keys and metatables are shared with the original, and not
// copied.
static void copy_value(lua_State *L) {
    const int value = lua_gettop(L);
    if (!lua_istable(L, value)) return;
    deep_copy state = {.copies = value + 1, .queue = value + 2};
    lua_newtable(L);
    lua_newtable(L);
    lua_pushvalue(L, value);
    replace_with_copy(L, &state);
    lua_replace(L, value);
    for (lua_Integer position = 1; position <= state.count; position++)
        fill_copy(L, &state, position);
    lua_settop(L, value);
}

/* ---- The methods of attributes alone ---- */

// Pops the value.
static void store_value(lua_State *L, const tll_handle *handle, tl_id id) {
    TLI_ASSERT(handle->holds_values[0]);
    tll_world *world = handle->world;
    tl_table *table = handle->terms[0].table;
    const lua_Integer key = tll_value_add(L, world, id);
    const tll_call call = tll_enter(L, world);
    const tl_status status = tl_table_set(table, id, &key);
    // If the write has failed, or may yet be rolled back, no event will tell that the value is unused.
    if (status != TL_OK || tl_db_busy(world->db)) tll_sweep_value_later(world, id, key, table);
    tll_finish(call, status);
}

// Lua's equality does not tell 1 from 1.0, nor 0.0 from -0.0.
bool tll_same_value(lua_State *L, int a, int b) {
    if (!lua_rawequal(L, a, b)) return false;
    if (lua_type(L, a) != LUA_TNUMBER) return true;
    const bool a_is_negative = signbit(lua_tonumber(L, a));
    const bool b_is_negative = signbit(lua_tonumber(L, b));
    return lua_isinteger(L, a) == lua_isinteger(L, b) && a_is_negative == b_is_negative;
}

static int attribute_set(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_ATTRIBUTE);
    const tl_id id = tll_check_entity(L, handle->world, 2);
    luaL_checkany(L, 3);
    lua_settop(L, 3);
    tll_push_row(L, handle, 0, id, NULL);
    const bool same = tll_same_value(L, 3, 4);
    lua_pop(L, 1);
    // An absent value reads as nil too.
    if (!same || !tl_table_has(handle->terms[0].table, id)) store_value(L, handle, id);
    return 0;
}

static int attribute_add(lua_State *L) {
    const tll_handle *handle = tll_check_handle(L, 1, TLL_ATTRIBUTE);
    const tl_id id = tll_check_entity(L, handle->world, 2);
    lua_settop(L, 2);
    if (tl_table_has(handle->terms[0].table, id)) {
        tll_push_row(L, handle, 0, id, NULL);
        return 1;
    }
    lua_getiuservalue(L, 1, TLL_HANDLE_DEFAULT);
    copy_value(L);
    lua_pushvalue(L, -1);
    store_value(L, handle, id);
    TLI_ASSERT(lua_gettop(L) == 3);
    return 1;
}

const luaL_Reg tll_attribute_methods[] = {{"set", attribute_set}, {"add", attribute_add}, {"find", tll_find},
                                          {"has", tll_has},       {"remove", tll_remove}, {"all", tll_all},
                                          {"iter", tll_iter},     {"count", tll_count},   {NULL, NULL}};

/* ---- world.any() ---- */

void tll_unused_name(const tll_world *world, const char *kind, char name[TLL_NAME_SIZE]) {
    size_t number = tl_table_count(tl_db_find_table(world->db, "$catalog"));
    do {
        (void)snprintf(name, TLL_NAME_SIZE, "lua.%s.%zu", kind, number);
        number++;
    } while (tl_db_find_table(world->db, name) || tl_db_find_link(world->db, name));
}

int tll_any(lua_State *L) {
    tll_world *world = tll_this_world(L);
    lua_settop(L, 1);
    char name[TLL_NAME_SIZE];
    tll_unused_name(world, "any", name);
    tl_table *table = tl_db_add_attribute(
        world->db, &(tl_table_desc){.name = name, .size = sizeof(lua_Integer), .transient = true});
    if (!table) return tll_fail(L);
    TLI_ASSERT(tll_is_module_table(table));

    tll_handle *handle = tll_push_handle(L, world, TLL_ATTRIBUTE, (tl_term){.table = table});
    handle->holds_values[0] = true;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, TLL_HANDLE_DEFAULT);
    tll_check_open(L, world);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tll_watch_attribute(world, table));
    return 1;
}

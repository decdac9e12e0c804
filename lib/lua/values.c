// Where Lua values live, and when they are freed.
//
// The values of an entity, and the functions of the callbacks on its id, are in one Lua table: its *value
// table*. Each is under a key that the world gives out only once, and the row of an attribute holds just that
// key. So the library's events and rollbacks deal in keys, and an old value stays until a *sweep* finds it
// unused.
//
// The world has an entry for each value table in TLL_VALUE_TABLES. Normally that is the table itself. But the
// values of an entity with a source must not keep the source alive. So the source's sentinel (see source.c)
// owns its value table, and the entry is a table whose one weak key is that sentinel. A weak value would not
// do, since the collector clears those before finalizers have run.
#include <stdlib.h>

#include "world.h"

typedef enum table_owner { NO_VALUE_TABLE, OWNED_BY_WORLD, OWNED_BY_SENTINEL } table_owner;

/* ---- Value tables ---- */

// The entry's key is an integer, since that takes no allocation. Ids with the same integer can share a value
// table, as the keys in it are unique in the world. The id of a source is random, so that shares with no
// other.
static lua_Integer entry_key(tl_id id) {
    return (lua_Integer)(id.hi ^ id.lo);
}

// Pops the entry for `id`.
static void set_entry(lua_State *L, const tll_world *world, tl_id id) {
    TLI_ASSERT(lua_istable(L, -1) || lua_isnil(L, -1));
    tll_push_part(L, world, TLL_VALUE_TABLES);
    lua_insert(L, -2);
    lua_rawseti(L, -2, entry_key(id));
    lua_pop(L, 1);
}

// Pushes nil if there is none.
static table_owner push_value_table(lua_State *L, const tll_world *world, tl_id id) {
    const int result = lua_gettop(L) + 1;
    const int entry = result + 1;
    tll_push_part(L, world, TLL_VALUE_TABLES);
    table_owner owner = NO_VALUE_TABLE;
    if (lua_rawgeti(L, result, entry_key(id)) == LUA_TTABLE) owner = OWNED_BY_WORLD;
    if (owner == OWNED_BY_WORLD && lua_getmetatable(L, entry)) { // only a weak table has one
        lua_pushnil(L);
        if (lua_next(L, entry)) {
            owner = OWNED_BY_SENTINEL;
            lua_getiuservalue(L, -2, TLL_SENTINEL_VALUES);
        } else {
            owner = NO_VALUE_TABLE;
            lua_pushnil(L);
        }
    }
    lua_replace(L, result);
    lua_settop(L, result);
    TLI_ASSERT(lua_type(L, result) == (owner == NO_VALUE_TABLE ? LUA_TNIL : LUA_TTABLE));
    return owner;
}

static bool top_table_is_empty(lua_State *L) {
    lua_pushnil(L);
    if (!lua_next(L, -2)) return true;
    lua_pop(L, 2);
    return false;
}

// Removes a key from the table on top. It looks first, since setting an absent key to nil may allocate.
static void remove_key(lua_State *L, lua_Integer key) {
    const bool is_there = lua_rawgeti(L, -1, key) != LUA_TNIL;
    lua_pop(L, 1);
    if (!is_there) return;
    lua_pushnil(L);
    lua_rawseti(L, -2, key);
}

lua_Integer tll_value_add(lua_State *L, tll_world *world, tl_id id) {
    const int value = lua_gettop(L);
    if (push_value_table(L, world, id) == NO_VALUE_TABLE) {
        lua_newtable(L);
        // Making that may have run a finalizer, which may have given the entity a value table.
        if (push_value_table(L, world, id) == NO_VALUE_TABLE) {
            lua_pop(L, 1);
            lua_pushvalue(L, -1);
            set_entry(L, world, id);
        }
    }
    TLI_ASSERT(lua_istable(L, -1));
    world->counter++;
    lua_pushvalue(L, value);
    lua_rawseti(L, -2, world->counter);
    lua_settop(L, value - 1);
    return world->counter;
}

void tll_value_push(lua_State *L, const tll_world *world, tl_id id, lua_Integer key) {
    const int mark = TLL_MARK_STACK(L);
    if (push_value_table(L, world, id) != NO_VALUE_TABLE) {
        lua_rawgeti(L, -1, key);
        lua_remove(L, -2);
    }
    TLL_ASSERT_PUSHED(L, mark, 1);
}

/* ---- Sentinels as owners ---- */

void tll_values_give_to_sentinel(lua_State *L, const tll_world *world, tl_id id, int sentinel) {
    TLI_ASSERT(sentinel > 0 && lua_isuserdata(L, sentinel) && lua_istable(L, -1));
    const int mark = TLL_MARK_STACK(L);
    if (push_value_table(L, world, id) == NO_VALUE_TABLE) {
        lua_pop(L, 1);
    } else {
        lua_setiuservalue(L, sentinel, TLL_SENTINEL_VALUES);
    }
    lua_pushvalue(L, sentinel);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    set_entry(L, world, id);
    TLL_ASSERT_PUSHED(L, mark, -1);
}

void tll_values_take_back(lua_State *L, const tll_world *world, tl_id id) {
    const int mark = TLL_MARK_STACK(L);
    if (push_value_table(L, world, id) != NO_VALUE_TABLE && top_table_is_empty(L)) {
        lua_pop(L, 1);
        lua_pushnil(L);
    }
    set_entry(L, world, id);
    TLL_ASSERT_PUSHED(L, mark, 0);
}

void *tll_values_sentinel(const tll_world *world, tl_id id) {
    lua_State *L = world->scratch;
    const int top = lua_gettop(L);
    void *sentinel = NULL;
    tll_push_part(L, world, TLL_VALUE_TABLES);
    if (lua_rawgeti(L, -1, entry_key(id)) == LUA_TTABLE && lua_getmetatable(L, -1)) {
        lua_pushnil(L);
        if (lua_next(L, -3)) sentinel = lua_touserdata(L, -2);
    }
    lua_settop(L, top);
    return sentinel;
}

/* ---- Keeping values for the history ---- */

// Takes a table, a key and a value.
static int raw_set(lua_State *L) {
    TLI_ASSERT(lua_gettop(L) == 3);
    lua_rawset(L, 1);
    return 0;
}

// This runs inside the library, so the write is protected. With room on the stack, that call runs no
// finalizer.
lua_Integer tll_values_pin(tll_world *world, tl_id id) {
    lua_State *L = world->hookless;
    if (!tll_values_sentinel(world, id) || !lua_checkstack(L, 3 * LUA_MINSTACK)) return 0;
    const int top = lua_gettop(L);
    world->counter++;
    const lua_Integer pin = world->counter;
    lua_pushcfunction(L, raw_set);
    tll_push_part(L, world, TLL_PINS);
    lua_pushinteger(L, pin);
    (void)push_value_table(L, world, id);
    const bool pinned = lua_pcall(L, 3, 0, 0) == LUA_OK;
    lua_settop(L, top);
    return pinned ? pin : 0;
}

void tll_values_unpin(const tll_world *world, lua_Integer pin) {
    lua_State *L = world->scratch;
    const int mark = TLL_MARK_STACK(L);
    tll_push_part(L, world, TLL_PINS);
    remove_key(L, pin);
    lua_pop(L, 1);
    TLL_ASSERT_PUSHED(L, mark, 0);
}

// What a value's count is under in `retain_counts`.
static tl_id id_of_key(lua_Integer key) {
    return (tl_id){0, (uint64_t)key};
}

bool tll_value_retain(tll_world *world, lua_Integer key) {
    if (key == 0) return true;
    tll_undo_state *undo = &world->undo;
    if (!undo->retain_counts) undo->retain_counts = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!undo->retain_counts) return false;
    const size_t *before = tl_table_get_or_default(undo->retain_counts, id_of_key(key));
    const size_t count = *before + 1;
    return tl_table_set(undo->retain_counts, id_of_key(key), &count) == TL_OK;
}

void tll_value_release(tll_world *world, tl_id id, lua_Integer key, const tl_table *table) {
    if (key == 0) return;
    size_t *count = tl_table_get_mut(world->undo.retain_counts, id_of_key(key));
    if (!count) return;
    TLI_ASSERT(*count > 0);
    *count -= 1;
    if (*count > 0) return;
    (void)tl_table_remove(world->undo.retain_counts, id_of_key(key));
    tll_sweep_value_later(world, id, key, table);
}

/* ---- Sweeping ---- */

// Without the memory to note it, the item lasts as long as the world.
static void sweep_later(tll_world *world, tll_sweep_item item) {
    if (world->closed) return;
    if (world->sweep_count == world->sweep_capacity) {
        const size_t capacity = 2 * world->sweep_capacity + 16;
        tll_sweep_item *items = realloc(world->sweep_items, capacity * sizeof *items);
        if (!items) return;
        world->sweep_items = items;
        world->sweep_capacity = capacity;
    }
    world->sweep_items[world->sweep_count++] = item;
}

void tll_sweep_value_later(tll_world *world, tl_id id, lua_Integer key, const tl_table *table) {
    TLI_ASSERT(key != 0);
    sweep_later(world, (tll_sweep_item){.id = id, .key = key, .table = table});
}

void tll_sweep_listener_later(tll_world *world, tl_id observer) {
    sweep_later(world, (tll_sweep_item){.id = observer});
}

static void free_value_if_unused(const tll_world *world, tll_sweep_item item) {
    const lua_Integer *row = tl_table_get(item.table, item.id);
    if (row && *row == item.key) return;
    if (tl_table_has(world->undo.retain_counts, id_of_key(item.key))) return;

    lua_State *L = world->scratch;
    const int mark = TLL_MARK_STACK(L);
    const table_owner owner = push_value_table(L, world, item.id);
    if (owner != NO_VALUE_TABLE) remove_key(L, item.key);
    if (owner == OWNED_BY_WORLD && top_table_is_empty(L)) {
        lua_pushnil(L);
        set_entry(L, world, item.id);
    }
    lua_pop(L, 1);
    TLL_ASSERT_PUSHED(L, mark, 0);
}

void tll_sweep(tll_world *world) {
    while (!world->closed && world->sweep_count > 0) {
        world->sweep_count--;
        const tll_sweep_item item = world->sweep_items[world->sweep_count];
        if (item.key != 0) {
            free_value_if_unused(world, item);
        } else {
            tll_listener_end_if_unused(world, item.id);
        }
    }
}

// Where Lua values live, and when they are let go.
//
// The world finds a bag under its entity's key. If the entity has a source, the source's sentinel owns the
// bag, and the world has only a *tether*: a table whose one weak key is that sentinel. A weak value would not
// do, since the collector clears those before finalizers have run.
#include <stdlib.h>

#include "world.h"

// An integer takes no allocation. Tickets are unique in a world, so ids with one key can share a bag, and the
// id of a source is random.
static lua_Integer key_of(tl_id id) {
    return (lua_Integer)(id.hi ^ id.lo);
}

// Pops what the world is to have under `id`.
static void list(lua_State *L, const tll_world *world, tl_id id) {
    tll_push_part(L, world, TLL_BAGS);
    lua_insert(L, -2);
    lua_rawseti(L, -2, key_of(id));
    lua_pop(L, 1);
}

typedef enum bag_kind { NO_BAG, HELD, TETHERED } bag_kind;

// Pushes nil if there is none.
static bag_kind push_bag(lua_State *L, const tll_world *world, tl_id id) {
    const int result = lua_gettop(L) + 1, entry = result + 1;
    tll_push_part(L, world, TLL_BAGS);
    bag_kind kind = lua_rawgeti(L, result, key_of(id)) == LUA_TTABLE ? HELD : NO_BAG;
    if (kind == HELD && lua_getmetatable(L, entry)) {
        lua_pushnil(L);
        kind = lua_next(L, entry) ? TETHERED : NO_BAG;
        if (kind == TETHERED) lua_getiuservalue(L, -2, TLL_SENTINEL_BAG);
        if (kind == NO_BAG) lua_pushnil(L);
    }
    lua_replace(L, result);
    lua_settop(L, result);
    return kind;
}

static bool top_is_empty(lua_State *L) {
    lua_pushnil(L);
    return lua_next(L, -2) ? (lua_pop(L, 2), false) : true;
}

void tll_bag_tether(lua_State *L, const tll_world *world, tl_id id, int sentinel) {
    if (push_bag(L, world, id) == NO_BAG) lua_pop(L, 1), lua_getiuservalue(L, sentinel, TLL_SENTINEL_BAG);
    lua_setiuservalue(L, sentinel, TLL_SENTINEL_BAG);
    lua_pushvalue(L, sentinel), lua_pushboolean(L, true), lua_rawset(L, -3);
    list(L, world, id);
}

void tll_bag_hold(lua_State *L, const tll_world *world, tl_id id) {
    if (push_bag(L, world, id) == NO_BAG || top_is_empty(L)) lua_pop(L, 1), lua_pushnil(L);
    list(L, world, id);
}

lua_Integer tll_bag_add(lua_State *L, tll_world *world, tl_id id) {
    const int value = lua_gettop(L);
    if (push_bag(L, world, id) == NO_BAG) {
        lua_newtable(L);
        if (push_bag(L, world, id) == NO_BAG) { // still, though finalizers may have run
            lua_pop(L, 1), lua_pushvalue(L, -1);
            list(L, world, id);
        }
    }
    lua_pushvalue(L, value);
    lua_rawseti(L, -2, ++world->tickets);
    lua_settop(L, value - 1);
    return world->tickets;
}

void tll_bag_push(lua_State *L, const tll_world *world, tl_id id, lua_Integer ticket) {
    if (push_bag(L, world, id) != NO_BAG) lua_rawgeti(L, -1, ticket), lua_remove(L, -2);
}

void *tll_bag_owner(const tll_world *world, tl_id id) {
    lua_State *L = world->anchor;
    const int top = lua_gettop(L);
    void *owner = NULL;
    tll_push_part(L, world, TLL_BAGS);
    if (lua_rawgeti(L, -1, key_of(id)) == LUA_TTABLE && lua_getmetatable(L, -1)) {
        lua_pushnil(L);
        if (lua_next(L, -3)) owner = lua_touserdata(L, -2);
    }
    lua_settop(L, top);
    return owner;
}

/* ---- Keeping values for the history ---- */

// Takes a table, a key and a value.
static int set_protected(lua_State *L) {
    lua_rawset(L, 1);
    return 0;
}

// With room on the stack, the call runs no finalizer.
lua_Integer tll_bag_pin(tll_world *world, tl_id id) {
    lua_State *L = world->thread;
    if (!tll_bag_owner(world, id) || !lua_checkstack(L, 3 * LUA_MINSTACK)) return 0;
    const int top = lua_gettop(L);
    const lua_Integer pin = ++world->tickets;
    lua_pushcfunction(L, set_protected);
    tll_push_part(L, world, TLL_PINS);
    lua_pushinteger(L, pin);
    (void)push_bag(L, world, id);
    const bool pinned = lua_pcall(L, 3, 0, 0) == LUA_OK;
    lua_settop(L, top);
    return pinned ? pin : 0;
}

// Of the table on top. Setting an absent key to nil may allocate.
static void erase(lua_State *L, lua_Integer key) {
    const bool there = lua_rawgeti(L, -1, key) != LUA_TNIL;
    lua_pop(L, 1);
    if (!there) return;
    lua_pushnil(L);
    lua_rawseti(L, -2, key);
}

void tll_bag_unpin(const tll_world *world, lua_Integer pin) {
    tll_push_part(world->anchor, world, TLL_PINS);
    erase(world->anchor, pin);
    lua_pop(world->anchor, 1);
}

static tl_id key_of_ticket(lua_Integer ticket) {
    return (tl_id){0, (uint64_t)ticket};
}

bool tll_bag_retain(tll_world *world, lua_Integer ticket) {
    tl_table **holds = &world->undo.holds;
    if (!ticket) return true;
    if (!*holds) *holds = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!*holds) return false;
    const size_t count = *(const size_t *)tl_table_get_or_default(*holds, key_of_ticket(ticket)) + 1;
    return tl_table_set(*holds, key_of_ticket(ticket), &count) == TL_OK;
}

void tll_bag_release(tll_world *world, tl_id id, lua_Integer ticket, const tl_table *table) {
    size_t *count = ticket ? tl_table_get_mut(world->undo.holds, key_of_ticket(ticket)) : NULL;
    if (!count || --*count) return;
    (void)tl_table_remove(world->undo.holds, key_of_ticket(ticket));
    tll_bag_loosen(world, id, ticket, table);
}

/* ---- Letting go ---- */

void tll_bag_loosen(tll_world *world, tl_id id, lua_Integer ticket, const tl_table *table) {
    if (world->closed) return;
    if (world->loose_count == world->loose_capacity) {
        const size_t capacity = 2 * world->loose_capacity + 16;
        tll_loose *loose = realloc(world->loose, capacity * sizeof *loose);
        if (!loose) return; // the value then lasts as long as the world
        world->loose = loose;
        world->loose_capacity = capacity;
    }
    world->loose[world->loose_count++] = (tll_loose){id, ticket, table};
}

void tll_bag_loosen_listener(tll_world *world, tl_id observer) {
    tll_bag_loosen(world, observer, 0, NULL);
}

static void drop_if_unused(const tll_world *world, tll_loose loose) {
    lua_State *L = world->anchor;
    const lua_Integer *row = tl_table_get(loose.table, loose.id);
    if (row && *row == loose.ticket) return;
    if (tl_table_has(world->undo.holds, key_of_ticket(loose.ticket))) return;
    const bag_kind kind = push_bag(L, world, loose.id);
    if (kind != NO_BAG) erase(L, loose.ticket);
    if (kind == HELD && top_is_empty(L)) {
        lua_pushnil(L);
        list(L, world, loose.id);
    }
    lua_pop(L, 1);
}

void tll_bag_sweep(tll_world *world) {
    while (!world->closed && world->loose_count) {
        const tll_loose loose = world->loose[--world->loose_count];
        if (loose.ticket) {
            drop_if_unused(world, loose);
        } else {
            tll_listener_review(world, loose.id);
        }
    }
}

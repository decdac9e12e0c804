// What the module passes to and from Lua: strings, ids, handles, and buffers of C memory.
#include <stdlib.h>

#include "world.h"

#define BUFFER "taula.buffer"

// A UUID's text and its NUL.
#define ID_TEXT_SIZE 37

// Lua's error calls do not return, but are not declared so.
#ifdef __GNUC__
#define TLL_UNREACHABLE() __builtin_unreachable()
#else
#define TLL_UNREACHABLE() (void)0
#endif

/* ---- Strings for the library ---- */

const char *tll_to_text(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING) return NULL;
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    return strlen(text) == length ? text : NULL;
}

const char *tll_check_text(lua_State *L, int index) {
    const char *text = luaL_checkstring(L, index);
    luaL_argcheck(L, tll_to_text(L, index), index, "it cannot hold a NUL");
    return text;
}

/* ---- Ids. In Lua, an id is its text, which Lua interns. ---- */

void tll_push_id(lua_State *L, tl_id id) {
    if (tl_id_is_nil(id)) {
        lua_pushnil(L);
        return;
    }
    char text[ID_TEXT_SIZE];
    tl_id_format(id, text);
    lua_pushstring(L, text);
}

tl_id tll_check_id(lua_State *L, int index) {
    luaL_argexpected(L, lua_type(L, index) == LUA_TSTRING, index, "id");
    const char *text = tll_to_text(L, index);
    tl_id id = tl_id_nil();
    const bool parsed = text && tl_id_parse(text, &id) == TL_OK;
    luaL_argcheck(L, parsed, index, "not an id");
    return id;
}

tl_id tll_check_entity(lua_State *L, const tll_world *world, int index) {
    const tl_id id = tll_check_id(L, index);
    if (!tl_entity_alive(world->db, id)) {
        const char *text = lua_tostring(L, index);
        luaL_argerror(L, index,
                      lua_pushfstring(L, "entity %s has been destroyed, or is not of this world", text));
    }
    return id;
}

// The nil id, under which a resource has its row, is pushed as text too.
int tll_push_ids(lua_State *L, const tll_buffer *buffer) {
    TLI_ASSERT(buffer->size % sizeof(tl_id) == 0);
    const size_t count = buffer->size / sizeof(tl_id);
    lua_createtable(L, count < INT_MAX ? (int)count : INT_MAX, 0);
    for (size_t i = 0; i < count; i++) {
        tl_id id;
        char text[ID_TEXT_SIZE];
        memcpy(&id, buffer->bytes + i * sizeof id, sizeof id);
        tl_id_format(id, text);
        lua_pushstring(L, text);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

int tll_push_iterator(lua_State *L, lua_CFunction step) {
    TLI_ASSERT(lua_gettop(L) > 2 && lua_istable(L, -1));
    lua_pushinteger(L, 0);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_pushcclosure(L, step, TLL_ITER_ARGUMENT);
    return 1;
}

bool tll_next_id(lua_State *L, tl_id *id) {
    const lua_Integer position = lua_tointeger(L, lua_upvalueindex(TLL_ITER_POSITION)) + 1;
    lua_settop(L, 0);
    if (lua_rawgeti(L, lua_upvalueindex(TLL_ITER_IDS), position) != LUA_TSTRING) return false;
    lua_pushinteger(L, position);
    lua_replace(L, lua_upvalueindex(TLL_ITER_POSITION));
    *id = tll_check_id(L, 1);
    return true;
}

/* ---- Handles ---- */

static tll_handle *push_new_handle(lua_State *L, tll_world *world, const char *type, tl_term term) {
    tll_handle *handle = lua_newuserdatauv(L, sizeof *handle, TLL_HANDLE_DEFAULT);
    *handle = (tll_handle){.world = world, .count = 1, .terms = {term}};
    tll_push_world(L, world);
    lua_setiuservalue(L, -2, TLL_HANDLE_WORLD);
    luaL_setmetatable(L, type);
    handle->gives_target[0] = strcmp(type, TLL_ONE) == 0;
    return handle;
}

tll_handle *tll_push_handle(lua_State *L, tll_world *world, const char *type, tl_term term) {
    if (strcmp(type, TLL_ARCHETYPE) == 0) return push_new_handle(L, world, type, term);
    TLI_ASSERT(!term.table != !term.link);
    const int mark = TLL_MARK_STACK(L);
    const void *key = term.table ? (const void *)term.table : (const void *)term.link;
    tll_push_part(L, world, TLL_HANDLES);
    if (lua_rawgetp(L, -1, key) != LUA_TUSERDATA) {
        lua_pop(L, 1);
        (void)push_new_handle(L, world, type, term);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, key);
    }
    lua_remove(L, -2);
    TLL_ASSERT_PUSHED(L, mark, 1);
    return lua_touserdata(L, -1);
}

tll_handle *tll_push_existing_handle(lua_State *L, const tll_world *world, const tl_table *table) {
    tll_push_part(L, world, TLL_HANDLES);
    lua_rawgetp(L, -1, table);
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

static tll_handle *check_any_handle(lua_State *L, int index) {
    static const char *const types[] = {TLL_ATTRIBUTE, TLL_TABLE, TLL_ONE, TLL_MANY, TLL_ARCHETYPE};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        tll_handle *handle = luaL_testudata(L, index, types[i]);
        if (handle) return handle;
    }
    luaL_typeerror(L, index, "attribute, table, link or archetype");
    TLL_UNREACHABLE();
    return NULL;
}

tll_handle *tll_check_handle(lua_State *L, int index, const char *type) {
    tll_handle *handle;
    if (type) {
        handle = luaL_checkudata(L, index, type);
    } else {
        handle = check_any_handle(L, index);
    }
    TLI_ASSERT(handle->count >= 1 && handle->count <= TL_MAX_TERMS);
    tll_check_open(L, handle->world);
    return handle;
}

tll_handle *tll_check_handle_of(lua_State *L, int index, const tll_world *world) {
    tll_handle *handle = tll_check_handle(L, index, NULL);
    luaL_argcheck(L, handle->world == world, index, "it is of another world");
    return handle;
}

/* ---- Metatables ---- */

// Hides the metatable on top from scripts, and pops it.
static void lock_metatable(lua_State *L) {
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pop(L, 1);
}

void tll_define_handle_type(lua_State *L, const char *type, const luaL_Reg *methods) {
    static const luaL_Reg operators[] = {
        {"__add", tll_with}, {"__sub", tll_without}, {"__bor", tll_any_of}, {NULL, NULL}};
    luaL_newmetatable(L, type);
    luaL_setfuncs(L, operators, 0);
    lua_newtable(L);
    luaL_setfuncs(L, methods, 0);
    lua_setfield(L, -2, "__index");
    lock_metatable(L);
}

void tll_define_private_type(lua_State *L, const char *type, lua_CFunction finalizer) {
    const luaL_Reg methods[] = {{"__gc", finalizer}, {"__close", finalizer}, {NULL, NULL}};
    luaL_newmetatable(L, type);
    luaL_setfuncs(L, methods, 0);
    lock_metatable(L);
}

void tll_push_weak_table(lua_State *L) {
    lua_createtable(L, 0, 1);
    luaL_setmetatable(L, TLL_WEAK);
}

/* ---- Buffers ---- */

static int close_buffer(lua_State *L) {
    tll_buffer *buffer = luaL_checkudata(L, 1, BUFFER);
    free(buffer->bytes);
    tl_table_free(buffer->table);
    *buffer = (tll_buffer){0};
    return 0;
}

void tll_define_buffer(lua_State *L) {
    tll_define_private_type(L, BUFFER, close_buffer);
}

tll_buffer *tll_push_buffer(lua_State *L) {
    tll_buffer *buffer = lua_newuserdatauv(L, sizeof *buffer, 0);
    *buffer = (tll_buffer){0};
    luaL_setmetatable(L, BUFFER);
    lua_toclose(L, -1);
    return buffer;
}

static void grow_buffer(lua_State *L, tll_buffer *buffer, size_t more) {
    const size_t capacity = 2 * (buffer->size + more) + 64;
    char *bytes = NULL;
    if (more < SIZE_MAX / 4 - buffer->size) bytes = realloc(buffer->bytes, capacity);
    if (!bytes) {
        luaL_error(L, "not enough memory");
        TLL_UNREACHABLE();
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
}

// Even for a size of 0, the result is not NULL.
void *tll_buffer_extend(lua_State *L, tll_buffer *buffer, size_t size) {
    TLI_ASSERT(buffer->size <= buffer->capacity);
    if (!buffer->bytes || size > buffer->capacity - buffer->size) grow_buffer(L, buffer, size);
    char *added = buffer->bytes + buffer->size;
    buffer->size += size;
    return added;
}

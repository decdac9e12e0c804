// The module, a world's life, and the calls on a whole database.
#include <stdlib.h>

#include "world.h"

#define VAULT "taula.vault"

// The registry has a table under this address, from each database to its vault or to its host's world.
static const char pins = 0;

void tll_check_open(lua_State *L, const tll_world *world) {
    if (world->closed) luaL_error(L, "the world's database has been freed");
}

// With a colon, world:id() would take the world for a source, and give the same id every time.
tll_world *tll_this_world(lua_State *L) {
    tll_world *world = lua_touserdata(L, lua_upvalueindex(1));
    tll_check_open(L, world);
    if (lua_rawequal(L, 1, lua_upvalueindex(2)))
        luaL_error(L, "call a world's functions with a dot, not a colon");
    return world;
}

void tll_push_world(lua_State *L, const tll_world *world) {
    lua_pushvalue(world->anchor, 1);
    lua_xmove(world->anchor, L, 1);
}

void tll_push_part(lua_State *L, const tll_world *world, int part) {
    tll_push_world(L, world);
    lua_getiuservalue(L, -1, part);
    lua_remove(L, -2);
}

/* ---- Calls on the database ---- */

static int flush(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_flush(world->db));
    return 0;
}

static int check(lua_State *L) {
    tll_world *world = tll_this_world(L);
    tll_report(L, world, tl_db_check(world->db));
    return 0;
}

static int save(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_save(world->db, path));
    return 0;
}

static int forget_file(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_forget_file(world->db, path));
    return 0;
}

static int load(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    tll_call call = tll_enter(L, world);
    const tl_status status = tll_leave(call, tl_db_load(world->db, path));
    call = tll_enter(L, world);
    if (status == TL_OK && world->undo.round.state == TLL_NO_ROUND) tll_steps_clear(world);
    tll_finish(call, status);
    return 0;
}

static int destroy(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tl_id id = tll_check_entity(L, world, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_destroy(world->db, id));
    return 0;
}

static int alive(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_pushboolean(L, tl_entity_alive(world->db, tll_check_id(L, 1)));
    return 1;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_entity_count(tll_this_world(L)->db));
    return 1;
}

static const luaL_Reg world_functions[] = {{"id", tll_id},
                                           {"destroy", destroy},
                                           {"alive", alive},
                                           {"count", count},
                                           {"flush", flush},
                                           {"check", check},
                                           {"any", tll_any},
                                           {"xref", tll_xref},
                                           {"xrefs", tll_xrefs},
                                           {"ref", tll_ref},
                                           {"refs", tll_refs},
                                           {"link", tll_link},
                                           {"table", tll_table},
                                           {"tables", tll_tables},
                                           {"map", tll_map},
                                           {"on_add", tll_on_add},
                                           {"on_change", tll_on_change},
                                           {"on_remove", tll_on_remove},
                                           {"on_destroy", tll_on_destroy},
                                           {"begin", tll_begin},
                                           {"commit", tll_commit},
                                           {"rollback", tll_rollback},
                                           {"transaction", tll_transaction},
                                           {"undo", tll_undo},
                                           {"redo", tll_redo},
                                           {"history", tll_history},
                                           {"drop_step", tll_drop_step},
                                           {"clear_history", tll_clear_history},
                                           {"origin", tll_origin},
                                           {"save", save},
                                           {"forget_file", forget_file},
                                           {"load", load},
                                           {NULL, NULL}};

/* ---- Making and freeing worlds ---- */

// Pops what is to be pinned. Nil takes no memory.
static void pin(lua_State *L, const tl_db *db) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &pins);
    lua_insert(L, -2);
    lua_rawsetp(L, -2, db);
    lua_pop(L, 1);
}

void tll_unpin(const tll_world *world) {
    lua_pushnil(world->anchor);
    pin(world->anchor, world->db);
}

// Another finalizer may have brought the world back, and so this one may run in the middle of a call. That is
// why it only unpins the vault, which the world keeps alive for as long as a call can be using the database.
static int world_gc(lua_State *L) {
    tll_world *world = luaL_checkudata(L, 1, TLL_WORLD);
    const bool was_open = !world->closed;
    if (world->hosted) tll_unwind(world, 0);
    world->closed = true;
    free(world->loose);
    world->loose = NULL;
    world->loose_count = 0;
    tll_end_listeners(world);
    tll_round_free(world);
    if (!was_open) return 0;
    tll_unpin(world);
    if (world->hosted) tll_withdraw(L, world);
    return 0;
}

static int vault_gc(lua_State *L) {
    tl_db **db = luaL_checkudata(L, 1, VAULT);
    tl_db_free(*db);
    *db = NULL;
    return 0;
}

// It is closed until it has a database.
static tll_world *push_world(lua_State *L) {
    tll_world *world = lua_newuserdatauv(L, sizeof *world, TLL_USER_VALUES);
    *world = (tll_world){.closed = true};
    luaL_setmetatable(L, TLL_WORLD);
    tll_enrol_world(L);
    world->thread = lua_newthread(L);
    lua_sethook(world->thread, NULL, 0, 0);
    lua_setiuservalue(L, -2, TLL_THREAD);
    world->anchor = lua_newthread(L);
    lua_setiuservalue(L, -2, TLL_ANCHOR);
    lua_pushvalue(L, -1);
    lua_xmove(L, world->anchor, 1);
    tll_push_weak_table(L), lua_setiuservalue(L, -2, TLL_SOURCES);
    for (int part = TLL_BAGS; part <= TLL_USER_VALUES; part++)
        lua_newtable(L), lua_setiuservalue(L, -2, part);
    luaL_newlibtable(L, world_functions);
    lua_pushvalue(L, -2), lua_pushvalue(L, -2);
    luaL_setfuncs(L, world_functions, 2);
    lua_setiuservalue(L, -2, TLL_FUNCTIONS);
    return world;
}

// The vault is made first, so that closing the Lua state finalizes it last.
static tll_world *push_own_world(lua_State *L) {
    tl_db **db = lua_newuserdatauv(L, sizeof *db, 0);
    *db = NULL;
    luaL_setmetatable(L, VAULT);
    tll_world *world = push_world(L);
    lua_pushvalue(L, -2), lua_setiuservalue(L, -2, TLL_VAULT);
    if (!(world->db = *db = tl_db_new(NULL))) tll_fail(L);
    lua_pushvalue(L, -2), pin(L, world->db);
    world->closed = false;
    return world;
}

// A host's world is pinned for as long as its database lives, since that may call it at any time.
static void push_hosted_world(lua_State *L, tl_db *db) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &pins);
    if (lua_rawgetp(L, -1, db) != LUA_TNIL) return;
    tll_world *world = push_world(L);
    world->db = db, world->hosted = true;
    lua_pushvalue(L, -1), pin(L, db);
    world->closed = false;
    const tl_status status = tll_watch_host(world);
    if (status != TL_OK) world->closed = true, tll_unpin(world);
    tll_report(L, world, status);
}

static int new_world(lua_State *L) {
    void *db = lua_islightuserdata(L, 1) ? lua_touserdata(L, 1) : NULL;
    luaL_argexpected(L, db ? db != &tll_null : lua_isnoneornil(L, 1), 1, "nothing, or a host's database");
    if (db) push_hosted_world(L, db);
    if (!db) (void)push_own_world(L);
    lua_getiuservalue(L, -1, TLL_FUNCTIONS);
    return 1;
}

static int open_world(lua_State *L) {
    const char *path = tll_check_text(L, 1);
    if (tl_db_load(push_own_world(L)->db, path) != TL_OK) return tll_fail(L);
    lua_getiuservalue(L, -1, TLL_FUNCTIONS);
    return 1;
}

#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
LUAMOD_API int
luaopen_taula(lua_State *L);

LUAMOD_API int luaopen_taula(lua_State *L) {
    static const luaL_Reg functions[] = {{"world", new_world}, {"open", open_world}, {NULL, NULL}};
    tll_define_hidden(L, TLL_WORLD, world_gc);
    tll_define_hidden(L, VAULT, vault_gc);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &pins) == LUA_TNIL)
        lua_newtable(L), lua_rawsetp(L, LUA_REGISTRYINDEX, &pins);
    tll_watch_closing(L);
    luaL_newmetatable(L, TLL_WEAK);
    lua_pushliteral(L, "k"), lua_setfield(L, -2, "__mode");
    tll_define_box(L);
    tll_define_sentinel(L);
    tll_define(L, TLL_ATTRIBUTE, tll_attribute_methods);
    tll_define(L, TLL_TABLE, tll_table_methods);
    tll_define(L, TLL_ONE, tll_one_methods);
    tll_define(L, TLL_MANY, tll_many_methods);
    tll_define(L, TLL_ARCHETYPE, tll_archetype_methods);
    luaL_newlib(L, functions);
    lua_pushlightuserdata(L, (void *)&tll_null);
    lua_setfield(L, -2, "null");
    return 1;
}

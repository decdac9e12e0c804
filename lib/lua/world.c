// The module's entry point, a world's life, and the functions on a whole database.
#include <stdlib.h>

#include "world.h"

// The metatable of the userdata that owns a database which is not a host's.
#define DB_OWNER "taula.db_owner"

// The addresses of these are keys in the registry.

// A table that keeps alive, for each database, its owner or else its host's world.
static const char anchors_key = 0;

// A table with every world as a weak key. It is replaced with false when the Lua state closes.
static const char worlds_key = 0;

/* ---- Reaching the world ---- */

void tll_check_open(lua_State *L, const tll_world *world) {
    if (world->closed) luaL_error(L, "the world's database has been freed");
}

// The upvalues of a world's functions are the world and the table of those functions.
tll_world *tll_this_world(lua_State *L) {
    tll_world *world = lua_touserdata(L, lua_upvalueindex(1));
    TLI_ASSERT(world && lua_istable(L, lua_upvalueindex(2)));
    tll_check_open(L, world);
    // With a colon, world:id() would take the world for a source, and give the same id every time.
    if (lua_rawequal(L, 1, lua_upvalueindex(2)))
        luaL_error(L, "call a world's functions with a dot, not a colon");
    return world;
}

void tll_push_world(lua_State *L, const tll_world *world) {
    TLI_ASSERT(lua_touserdata(world->scratch, 1) == world);
    lua_pushvalue(world->scratch, 1);
    lua_xmove(world->scratch, L, 1);
}

void tll_push_part(lua_State *L, const tll_world *world, int part) {
    TLI_ASSERT(part >= 1 && part <= TLL_USER_VALUES);
    tll_push_world(L, world);
    lua_getiuservalue(L, -1, part);
    lua_remove(L, -2);
}

/* ---- Functions on the database ---- */

static int world_flush(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_flush(world->db));
    return 0;
}

static int world_check(lua_State *L) {
    tll_world *world = tll_this_world(L);
    tll_report(L, world, tl_db_check(world->db));
    return 0;
}

static int world_save(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_save(world->db, path));
    return 0;
}

static int world_forget_file(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_db_forget_file(world->db, path));
    return 0;
}

static int world_load(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const char *path = tll_check_text(L, 1);
    const tll_call load = tll_enter(L, world);
    const tl_status status = tll_leave(load, tl_db_load(world->db, path));
    // A load clears the history. The module does the same at its first event, but there may have been none.
    const tll_call clearing = tll_enter(L, world);
    if (status == TL_OK && world->undo.round.state == TLL_NO_ROUND) tll_steps_clear(world);
    tll_finish(clearing, status);
    return 0;
}

static int world_destroy(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tl_id id = tll_check_entity(L, world, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_destroy(world->db, id));
    return 0;
}

static int world_alive(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_pushboolean(L, tl_entity_alive(world->db, tll_check_id(L, 1)));
    return 1;
}

static int world_disable(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tl_id id = tll_check_entity(L, world, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_disable(world->db, id));
    return 0;
}

static int world_enable(lua_State *L) {
    tll_world *world = tll_this_world(L);
    const tl_id id = tll_check_entity(L, world, 1);
    const tll_call call = tll_enter(L, world);
    tll_finish(call, tl_entity_enable(world->db, id));
    return 0;
}

static int world_is_disabled(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_pushboolean(L, tl_entity_is_disabled(world->db, tll_check_entity(L, world, 1)));
    return 1;
}

static int world_count(lua_State *L) {
    const tll_world *world = tll_this_world(L);
    lua_pushinteger(L, (lua_Integer)tl_entity_count(world->db));
    return 1;
}

static const luaL_Reg world_functions[] = {{"id", tll_id},
                                           {"destroy", world_destroy},
                                           {"alive", world_alive},
                                           {"disable", world_disable},
                                           {"enable", world_enable},
                                           {"is_disabled", world_is_disabled},
                                           {"with_disabled", tll_with_disabled},
                                           {"only_disabled", tll_only_disabled},
                                           {"count", world_count},
                                           {"flush", world_flush},
                                           {"check", world_check},
                                           {"any", tll_any},
                                           {"xref", tll_xref},
                                           {"xrefs", tll_xrefs},
                                           {"ref", tll_ref},
                                           {"refs", tll_refs},
                                           {"link", tll_link},
                                           {"table", tll_table},
                                           {"tables", tll_tables},
                                           {"map", tll_map},
                                           {"ordered", tll_ordered},
                                           {"changed", tll_changed},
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
                                           {"save", world_save},
                                           {"forget_file", world_forget_file},
                                           {"load", world_load},
                                           {NULL, NULL}};

/* ---- Anchors ---- */

// Pops a value, which the registry keeps alive under `db`. Nil removes the entry, and takes no memory.
static void anchor(lua_State *L, const tl_db *db) {
    const int mark = TLL_MARK_STACK(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &anchors_key);
    TLI_ASSERT(lua_istable(L, -1));
    lua_insert(L, -2);
    lua_rawsetp(L, -2, db);
    lua_pop(L, 1);
    TLL_ASSERT_PUSHED(L, mark, -1);
}

void tll_unanchor(const tll_world *world) {
    lua_pushnil(world->scratch);
    anchor(world->scratch, world->db);
}

/* ---- Leaving a host's database ---- */

// The entities that the next flush will destroy, with the world's sources or by cascade. NULL if there are no
// sources, or no memory.
static tl_table *find_entities_to_be_destroyed(const tll_world *world) {
    if (!world->undo.source_tag) return NULL;
    tl_table *found = tl_table_clone(world->undo.source_tag);
    for (size_t i = 0; i < tl_table_count(found); i++) { // the table grows meanwhile
        tl_edge_iter referrers = tl_entity_referrers(world->db, tl_table_ids(found)[i]);
        while (tl_edge_next(&referrers))
            if (tl_link_describe(referrers.link)->on_target_destroy == TL_CASCADE)
                (void)tl_table_set(found, referrers.target, NULL);
    }
    return found;
}

// An edge that stayed would go on cascading or restricting, and no script could remove it. But one whose
// target is about to be destroyed stays, so that it has its effect then.
static void clear_link(tl_link *link, const tl_table *to_be_destroyed) {
    const tl_table *edges = tl_link_table(link);
    TLI_ASSERT(tl_table_row_size(edges) == sizeof(tl_edge));
    for (size_t left = tl_table_count(edges); left > 0; left--) {
        if (left > tl_table_count(edges)) continue; // a host's callback has removed some
        const tl_edge edge = ((const tl_edge *)tl_table_rows(edges))[left - 1];
        if (!tl_table_has(to_be_destroyed, edge.to)) (void)tl_link_remove(link, edge.from, edge.to);
    }
}

// Takes the world's sources, queries, values and unnamed edges out of its host's database.
static void leave_host(lua_State *L, tll_world *world) {
    TLI_ASSERT(world->closed && !world->listeners);
    const int mark = TLL_MARK_STACK(L);
    tl_table *to_be_destroyed = find_entities_to_be_destroyed(world);
    tll_release_sources(L, world);
    tll_free_queries(L, world);
    if (world->undo.source_tag) (void)tl_table_clear(world->undo.source_tag);
    tll_push_part(L, world, TLL_HANDLES);
    lua_pushnil(L);
    while (lua_next(L, -2)) {
        const tll_handle *handle = lua_touserdata(L, -1);
        if (handle->holds_values[0]) (void)tl_table_clear(handle->terms[0].table);
        if (handle->owns_link) clear_link(handle->terms[0].link, to_be_destroyed);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    tl_table_free(to_be_destroyed);
    TLL_ASSERT_PUSHED(L, mark, 0);
}

/* ---- Finalizers. Each does nothing the second time. ---- */

// Another finalizer may have resurrected the world, so this one may run in the middle of a call. That is why
// it does not free the database, but only unanchors its owner. The world keeps that alive for as long as a
// call can be using it.
static int finalize_world(lua_State *L) {
    tll_world *world = luaL_checkudata(L, 1, TLL_WORLD);
    const bool was_open = !world->closed;
    if (world->hosted) tll_roll_back_to(world, 0);
    world->closed = true;
    free(world->sweep_items);
    world->sweep_items = NULL;
    world->sweep_count = 0;
    tll_cancel_listeners(world);
    tll_round_free(world);
    if (!was_open) return 0;
    tll_unanchor(world);
    if (world->hosted) leave_host(L, world);
    return 0;
}

static int finalize_db_owner(lua_State *L) {
    tl_db **db = luaL_checkudata(L, 1, DB_OWNER);
    tl_db_free(*db);
    *db = NULL;
    return 0;
}

/* ---- Closing the Lua state ----
 *
 * Once that has started, Lua never calls the finalizer of a new object. So a host's database would go on
 * pointing at a world that another finalizer has made. The table of all worlds prevents that: Lua finalizes
 * it after all that is younger than the module, and it finalizes whatever worlds are left. */

static int finalize_all_worlds(lua_State *L) {
    enum { WORLDS = 1, WORLD };
    TLI_ASSERT(lua_gettop(L) == WORLDS);
    lua_pushboolean(L, false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &worlds_key);
    lua_pushnil(L);
    while (lua_next(L, WORLDS)) {
        (void)luaL_callmeta(L, WORLD, "__gc");
        if (lua_getiuservalue(L, WORLD, TLL_DB_OWNER) == LUA_TUSERDATA) (void)luaL_callmeta(L, -1, "__gc");
        lua_settop(L, WORLD);
    }
    return 0;
}

static void make_table_of_worlds(lua_State *L) {
    const int top = lua_gettop(L);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &worlds_key) == LUA_TNIL) {
        lua_newtable(L);
        lua_newtable(L); // its metatable
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_pushcfunction(L, finalize_all_worlds);
        lua_setfield(L, -2, "__gc");
        lua_pushvalue(L, -2);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &worlds_key);
        // The finalizer is set last: a table that has not reached the registry must not have one.
        lua_setmetatable(L, -2);
    }
    lua_settop(L, top);
}

// Makes sure that the world on top will be finalized, or raises an error if it is too late for that.
static void register_world(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &worlds_key) != LUA_TTABLE)
        luaL_error(L, "the Lua state is closing");
    lua_pushvalue(L, -2);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* ---- Making worlds ---- */

// It is closed until it has a database.
static tll_world *push_closed_world(lua_State *L) {
    tll_world *world = lua_newuserdatauv(L, sizeof *world, TLL_USER_VALUES);
    const int index = lua_gettop(L);
    *world = (tll_world){.closed = true};
    luaL_setmetatable(L, TLL_WORLD);
    register_world(L);

    world->hookless = lua_newthread(L);
    lua_sethook(world->hookless, NULL, 0, 0);
    lua_setiuservalue(L, index, TLL_HOOKLESS_THREAD);
    world->scratch = lua_newthread(L);
    lua_setiuservalue(L, index, TLL_SCRATCH_THREAD);
    lua_pushvalue(L, index);
    lua_xmove(L, world->scratch, 1);

    tll_push_weak_table(L);
    lua_setiuservalue(L, index, TLL_SOURCES);
    for (int part = TLL_VALUE_TABLES; part <= TLL_USER_VALUES; part++) {
        lua_newtable(L);
        lua_setiuservalue(L, index, part);
    }

    luaL_newlibtable(L, world_functions);
    lua_pushvalue(L, index);
    lua_pushvalue(L, -2);
    luaL_setfuncs(L, world_functions, 2);
    lua_setiuservalue(L, index, TLL_FUNCTIONS);
    TLL_ASSERT_PUSHED(L, index, 0);
    return world;
}

// Pushes the owner of a new database, and then its world. The owner is made first, so that closing the Lua
// state finalizes it last.
static tll_world *push_standalone_world(lua_State *L) {
    tl_db **db = lua_newuserdatauv(L, sizeof *db, 0);
    const int owner = lua_gettop(L);
    *db = NULL;
    luaL_setmetatable(L, DB_OWNER);
    tll_world *world = push_closed_world(L);
    lua_pushvalue(L, owner);
    lua_setiuservalue(L, -2, TLL_DB_OWNER);
    *db = tl_db_new(NULL);
    if (!*db) tll_fail(L);
    world->db = *db;
    lua_pushvalue(L, owner);
    anchor(L, world->db);
    world->closed = false;
    TLL_ASSERT_PUSHED(L, owner, 1);
    return world;
}

// Leaves the one world of a host's database on top. It is anchored for as long as the database lives, since
// that may call it at any time.
static void push_hosted_world(lua_State *L, tl_db *db) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &anchors_key);
    if (lua_rawgetp(L, -1, db) != LUA_TNIL) return;
    tll_world *world = push_closed_world(L);
    world->db = db;
    world->hosted = true;
    lua_pushvalue(L, -1);
    anchor(L, db);
    world->closed = false;
    const tl_status status = tll_watch_host(world);
    if (status != TL_OK) {
        world->closed = true;
        tll_unanchor(world);
    }
    tll_report(L, world, status);
}

// taula.world()
static int new_world(lua_State *L) {
    void *db = lua_islightuserdata(L, 1) ? lua_touserdata(L, 1) : NULL;
    const bool is_database = db && db != &tll_null;
    luaL_argexpected(L, is_database || lua_isnoneornil(L, 1), 1, "nothing, or a host's database");
    if (is_database) {
        push_hosted_world(L, db);
    } else {
        (void)push_standalone_world(L);
    }
    lua_getiuservalue(L, -1, TLL_FUNCTIONS);
    return 1;
}

// taula.open()
static int open_world(lua_State *L) {
    const char *path = tll_check_text(L, 1);
    const tll_world *world = push_standalone_world(L);
    if (tl_db_load(world->db, path) != TL_OK) return tll_fail(L);
    lua_getiuservalue(L, -1, TLL_FUNCTIONS);
    return 1;
}

/* ---- The entry point ---- */

#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
LUAMOD_API int
luaopen_taula(lua_State *L);

LUAMOD_API int luaopen_taula(lua_State *L) {
    static const luaL_Reg functions[] = {{"world", new_world}, {"open", open_world}, {NULL, NULL}};
    const int mark = TLL_MARK_STACK(L);
    tll_define_private_type(L, TLL_WORLD, finalize_world);
    tll_define_private_type(L, DB_OWNER, finalize_db_owner);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &anchors_key) == LUA_TNIL) {
        lua_newtable(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &anchors_key);
    }
    lua_pop(L, 1);
    make_table_of_worlds(L);

    luaL_newmetatable(L, TLL_WEAK);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_pop(L, 1);
    tll_define_buffer(L);
    tll_define_sentinel(L);
    tll_define_query_owner(L);
    tll_define_handle_type(L, TLL_ATTRIBUTE, tll_attribute_methods);
    tll_define_handle_type(L, TLL_TABLE, tll_table_methods);
    tll_define_handle_type(L, TLL_ONE, tll_one_methods);
    tll_define_handle_type(L, TLL_MANY, tll_many_methods);
    tll_define_handle_type(L, TLL_ARCHETYPE, tll_archetype_methods);

    luaL_newlib(L, functions);
    lua_pushlightuserdata(L, (void *)&tll_null);
    lua_setfield(L, -2, "null");
    TLL_ASSERT_PUSHED(L, mark, 1);
    return 1;
}

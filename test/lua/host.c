// The C side of a game, as a Lua module so that scripts can drive it. It has one database at a time.
#include <signal.h>
#include <sys/resource.h>

#include <lauxlib.h>
#include <lualib.h>

#include <taula/taula.h>

#include "schema.h"
#include "support/heap.h"
#include "support/require.h"

static tl_db *db;
static heap db_heap;

static int free_db(lua_State *L) {
    (void)L;
    tl_db_free(db);
    db = NULL;
    REQUIRE(db_heap.blocks == 0);
    return 0;
}

static int new_db(lua_State *L) {
    free_db(L);
    REQUIRE((db = tl_db_new(&(tl_db_desc){heap_allocator(&db_heap)})));
    declare_schema(db);
    lua_pushlightuserdata(L, db);
    return 1;
}

static tl_id check_id(lua_State *L, int index) {
    tl_id id;
    REQUIRE_OK(tl_id_parse(luaL_checkstring(L, index), &id));
    return id;
}

static tl_table *check_table(lua_State *L) {
    tl_table *table = tl_db_find_table(db, luaL_checkstring(L, 1));
    REQUIRE(table);
    return table;
}

// get(table, id, path): a value's text form.
static int get(lua_State *L) {
    char text[256];
    REQUIRE_OK(
        tl_table_get_text(check_table(L), check_id(L, 2), luaL_checkstring(L, 3), text, sizeof text, NULL));
    lua_pushstring(L, text);
    return 1;
}

// set(table, id, path, text)
static int set(lua_State *L) {
    REQUIRE_OK(
        tl_table_set_text(check_table(L), check_id(L, 2), luaL_checkstring(L, 3), luaL_checkstring(L, 4)));
    return 0;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_table_count(check_table(L)));
    return 1;
}

static int destroy(lua_State *L) {
    REQUIRE_OK(tl_entity_destroy(db, check_id(L, 1)));
    return 0;
}

static int begin(lua_State *L) {
    REQUIRE_OK(tl_db_begin(db, luaL_optstring(L, 1, NULL)));
    return 0;
}

static int commit(lua_State *L) {
    (void)L;
    REQUIRE_OK(tl_db_commit(db));
    return 0;
}

static int flush(lua_State *L) {
    (void)L;
    REQUIRE_OK(tl_db_flush(db));
    REQUIRE_OK(tl_db_check(db));
    return 0;
}

static int amend(lua_State *L) {
    (void)L;
    REQUIRE_OK(tl_db_amend(db));
    return 0;
}

static int rollback(lua_State *L) {
    (void)L;
    REQUIRE_OK(tl_db_rollback(db));
    return 0;
}

static int load(lua_State *L) {
    REQUIRE_OK(tl_db_load(db, luaL_checkstring(L, 1)));
    return 0;
}

/* ---- The history. Steps are numbered from 1. ---- */

static size_t check_step(lua_State *L) {
    return (size_t)luaL_checkinteger(L, 1) - 1;
}

static int undo(lua_State *L) {
    REQUIRE_OK(lua_isnone(L, 1) ? tl_db_undo(db) : tl_db_undo_step(db, check_step(L)));
    return 0;
}

static int redo(lua_State *L) {
    REQUIRE_OK(lua_isnone(L, 1) ? tl_db_redo(db) : tl_db_redo_step(db, check_step(L)));
    return 0;
}

static int drop_step(lua_State *L) {
    REQUIRE_OK(tl_db_drop_step(db, check_step(L)));
    return 0;
}

static int clear_history(lua_State *L) {
    (void)L;
    REQUIRE_OK(tl_db_clear_history(db));
    return 0;
}

static int limit_history(lua_State *L) {
    REQUIRE_OK(tl_db_limit_history(db, (size_t)luaL_checkinteger(L, 1)));
    return 0;
}

// How many steps are done, and how many there are.
static int steps(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_db_history(db).done);
    lua_pushinteger(L, (lua_Integer)tl_db_history(db).steps);
    return 2;
}

static void destroy_clicked(const tl_event *event, void *ctx) {
    (void)ctx;
    REQUIRE_OK(tl_entity_destroy(db, event->id));
}

// delete_by_click(id): one step, whose transaction only sends an event. An observer destroys the entity.
static int delete_by_click(lua_State *L) {
    tl_table *clicks = tl_db_find_table(db, "clicks");
    const tl_observer_desc desc = {.table = clicks, .events = TL_ADDED, .callback = destroy_clicked};
    tl_id observer;
    REQUIRE_OK(tl_observer_add(db, &desc, &observer));
    REQUIRE_OK(tl_db_begin(db, "Delete"));
    REQUIRE_OK(tl_table_set(clicks, check_id(L, 1), NULL));
    REQUIRE_OK(tl_db_commit(db));
    REQUIRE_OK(tl_observer_remove(db, observer));
    return 0;
}

static int open_journal(lua_State *L) {
    REQUIRE_OK(tl_db_open_journal(db, luaL_checkstring(L, 1), NULL));
    return 0;
}

// with_file_limit(bytes, fn): returns what pcall() would, with no results.
static int with_file_limit(lua_State *L) {
    const rlim_t bytes = (rlim_t)luaL_checkinteger(L, 1);
    lua_remove(L, 1);
    struct rlimit usual;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}) == 0);
    const int outcome = lua_pcall(L, 0, 0, 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    lua_pushboolean(L, outcome == LUA_OK);
    lua_insert(L, 1);
    return lua_gettop(L);
}

/* ---- Hooks ---- */

static void stop_script(lua_State *L, lua_Debug *event) {
    (void)event;
    luaL_error(L, "out of time");
}

// set_time_limit([instructions]): a hook in C, on the calling thread.
static int set_time_limit(lua_State *L) {
    const int count = (int)luaL_optinteger(L, 1, 0);
    lua_sethook(L, stop_script, count ? LUA_MASKCOUNT : 0, count);
    return 0;
}

// schedule(fn): runs it on a thread of the host's making, to which nothing on a stack leads.
static int schedule(lua_State *L) {
    lua_State *thread = lua_newthread(L);
    const int reference = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_xmove(L, thread, 1);
    int results = 0;
    const bool failed = lua_resume(thread, L, 0, &results) != LUA_OK;
    if (failed) lua_xmove(thread, L, 1);
    luaL_unref(L, LUA_REGISTRYINDEX, reference);
    return failed ? lua_error(L) : 0;
}

// in_new_state(code): runs it with the database as its argument, and closes that state.
static int in_new_state(lua_State *L) {
    lua_State *other = luaL_newstate();
    REQUIRE(other);
    luaL_openlibs(other);
    REQUIRE(luaL_loadstring(other, luaL_checkstring(L, 1)) == LUA_OK);
    lua_pushlightuserdata(other, db);
    const bool failed = lua_pcall(other, 1, 0, 0) != LUA_OK;
    if (failed) lua_pushstring(L, lua_tostring(other, -1));
    lua_close(other);
    return failed ? lua_error(L) : 0;
}

/* ---- starve_*(n, fn) call `fn` with its nth allocation refused. They return whether that was reached, and
 * then what pcall() would. ---- */

static int push_outcome(lua_State *L, bool refused, int outcome) {
    lua_pushboolean(L, refused);
    lua_pushboolean(L, outcome == LUA_OK);
    lua_pushvalue(L, -3);
    return 3;
}

static int starve_db(lua_State *L) {
    db_heap.fail_in = (size_t)luaL_checkinteger(L, 1), db_heap.failed = false;
    const int outcome = lua_pcall(L, 0, 1, 0);
    db_heap.fail_in = 0;
    return push_outcome(L, db_heap.failed, outcome);
}

typedef struct ration {
    lua_Alloc allocate;
    void *ctx;
    lua_Integer left;
} ration;

// Lua tries again after a collection, so all later ones are refused too.
static void *allocate_rationed(void *ctx, void *block, size_t old_size, size_t new_size) {
    ration *own = ctx;
    if (new_size > (block ? old_size : 0) && --own->left <= 0) return NULL;
    return own->allocate(own->ctx, block, old_size, new_size);
}

static int starve_lua(lua_State *L) {
    ration own = {.left = luaL_checkinteger(L, 1)};
    own.allocate = lua_getallocf(L, &own.ctx);
    lua_setallocf(L, allocate_rationed, &own);
    const int outcome = lua_pcall(L, 0, 1, 0);
    lua_setallocf(L, own.allocate, own.ctx);
    return push_outcome(L, own.left <= 0, outcome);
}

int luaopen_host(lua_State *L);

int luaopen_host(lua_State *L) {
    static const luaL_Reg functions[] = {{"new_db", new_db},
                                         {"free_db", free_db},
                                         {"get", get},
                                         {"set", set},
                                         {"count", count},
                                         {"destroy", destroy},
                                         {"begin", begin},
                                         {"commit", commit},
                                         {"flush", flush},
                                         {"amend", amend},
                                         {"rollback", rollback},
                                         {"load", load},
                                         {"undo", undo},
                                         {"redo", redo},
                                         {"drop_step", drop_step},
                                         {"clear_history", clear_history},
                                         {"limit_history", limit_history},
                                         {"steps", steps},
                                         {"delete_by_click", delete_by_click},
                                         {"open_journal", open_journal},
                                         {"with_file_limit", with_file_limit},
                                         {"set_time_limit", set_time_limit},
                                         {"schedule", schedule},
                                         {"in_new_state", in_new_state},
                                         {"starve_db", starve_db},
                                         {"starve_lua", starve_lua},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}

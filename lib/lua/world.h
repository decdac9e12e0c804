// The Lua module, which uses only the library's public calls.
//
// Any Lua call that makes an object may run a finalizer, and that may use the world. So no pointer into a
// table is held across one. And no Lua error may pass through the library: callbacks and loops run under
// lua_pcall().
#ifndef TLL_WORLD_H
#define TLL_WORLD_H

#include <limits.h>
#include <string.h>

#include <lauxlib.h>
#include <lua.h>

#include <taula/taula.h>

#include "undo.h"

_Static_assert(sizeof(lua_Integer) == sizeof(int64_t), "the module needs a Lua with 64-bit integers");

#define TLL_WORLD "taula.world"
#define TLL_WEAK "taula.weak"
#define TLL_ATTRIBUTE "taula.attribute"
#define TLL_TABLE "taula.table"
#define TLL_ONE "taula.one"
#define TLL_MANY "taula.many"
#define TLL_ARCHETYPE "taula.archetype"

// The world's user values.
enum {
    TLL_THREAD = 1, // has no hook, and runs what must not meet one
    TLL_ANCHOR,     // a thread that runs nothing: it holds the world for C code, and lends its stack
    TLL_ERROR,      // the first that a callback has raised
    TLL_FUNCTIONS,  // what Lua code knows as the world
    TLL_VAULT,      // frees a database that is not a host's
    TLL_SOURCES,    // weak keys: a source to its sentinel
    TLL_BAGS,       // by their entities
    TLL_PINS,       // the bags of destroyed entities that an undo may bring back
    TLL_HANDLES,    // by their table or link
    TLL_QUERIES,    // by their terms
    TLL_USER_VALUES = TLL_QUERIES
};

// A sentinel's user values.
enum { TLL_SENTINEL_WORLD = 1, TLL_SENTINEL_BAG };

// A ticket, or with none the observer `id`, that may no longer be in use.
typedef struct tll_loose {
    tl_id id;
    lua_Integer ticket;
    const tl_table *table;
} tll_loose;

struct tll_world {
    tl_db *db;
    bool hosted;
    bool closed;  // no call may start
    bool failed;  // a callback has
    bool starved; // memory ran out where no error could be raised
    unsigned calling;
    tl_origin origin;   // of the running callback
    lua_Integer levels; // transactions that Lua has begun, less those that it has ended
    lua_Integer tickets;
    lua_State *thread, *anchor;
    lua_State *caller; // whose call is in the library, if any
    tll_listener *listeners;
    tll_loose *loose;
    size_t loose_count, loose_capacity;
    tll_undo_state undo;
};

// An attribute, a table, one side of a link, or an archetype. Its user values are the world and a default.
typedef struct tll_handle {
    tll_world *world;
    bool holds_values[TL_MAX_TERMS]; // the term's table is an attribute of Lua values
    bool gives_target[TL_MAX_TERMS]; // it is the "one" side of a link
    bool owns_link;                  // it is the forward side of an unnamed link that this world made
    tl_table_kind kind;
    size_t count;
    tl_term terms[TL_MAX_TERMS];
} tll_handle;

// The context of each observer that a world adds. The library frees it, perhaps after the world has gone.
struct tll_listener {
    tll_world *world; // NULL by then
    tll_listener *next, **place;
    tll_listener **holder;            // if not NULL, points at it until it ends
    void (*on_end)(tll_world *world); // unless it is cancelled
    unsigned owners;                  // the library, and the call that is adding it
    tl_id observer;
    tl_event_kind kind; // that its function hears of
    bool retargets;     // it tells of a "one" side's new target
    bool asleep;        // its entity has been destroyed
    unsigned holds;     // changes that may wake it
    tll_handle subject; // with no terms: an id
    tl_query *query;
    tl_table *old_targets; // of entities whose new ones it is about to hear of
    tl_id entity;
    lua_Integer ticket; // of its function, or 0
};

// Bytes, and a table, that are freed when the calling function returns or fails.
typedef struct tll_box {
    char *bytes;
    size_t size, capacity;
    tl_table *table;
} tll_box;

/* ---- world.c ---- */

// The world of one of its own functions.
tll_world *tll_this_world(lua_State *L);
void tll_push_world(lua_State *L, const tll_world *world);
void tll_push_part(lua_State *L, const tll_world *world, int part);
void tll_check_open(lua_State *L, const tll_world *world);

// Lets the collector have the world of a database that its host has freed.
void tll_unpin(const tll_world *world);

/* ---- call.c ---- */

// A call of the library that may run callbacks. No Lua error may be raised between entering and leaving.
typedef struct tll_call {
    lua_State *L;
    tll_world *world;
    lua_State *outer;
} tll_call;

tll_call tll_enter(lua_State *L, tll_world *world);
// Frees what is no longer used, and returns `status`.
tl_status tll_leave(tll_call call, tl_status status);
// Raises a callback's error, or else the library's.
void tll_report(lua_State *L, tll_world *world, tl_status status);
// Leaves and reports.
void tll_finish(tll_call call, tl_status status);
bool tll_error_is_due(const tll_world *world);
int tll_fail(lua_State *L);

// Runs `work` on the thread that wrote, with `data` as its one argument, and keeps its error for
// tll_report().
void tll_protect(tll_world *world, lua_CFunction work, void *data);

/* ---- listener.c ---- */

// Adds an observer with a copy of `model`, or else frees what that holds.
tl_status tll_observe(const tll_listener *model, tl_observer_desc desc);
tll_listener *tll_listener_find(const tll_world *world, tl_id observer); // NULL if it has ended
void tll_listener_cancel(const tll_world *world, tll_listener *own);
// Ends a callback on an id if its entity has gone, and no step can bring that back.
void tll_listener_review(tll_world *world, tl_id observer);
// Closes the world when its host frees the database.
tl_status tll_watch_host(tll_world *world);
// Afterwards nothing in the database points at the world.
void tll_end_listeners(tll_world *world);

/* ---- closing.c ---- */

void tll_watch_closing(lua_State *L);

// Sees to it that the world on top is finalized, or fails if it is too late for that.
void tll_enrol_world(lua_State *L);

// Takes what is the world's out of its host's database.
void tll_withdraw(lua_State *L, tll_world *world);

/* ---- history.c ---- */

int tll_begin(lua_State *L);
int tll_commit(lua_State *L);
int tll_rollback(lua_State *L);
int tll_transaction(lua_State *L);
int tll_undo(lua_State *L);
int tll_redo(lua_State *L);
int tll_history(lua_State *L);
int tll_drop_step(lua_State *L);
int tll_clear_history(lua_State *L);
int tll_origin(lua_State *L);

// Rolls back until `world->levels` is no more than `levels`.
void tll_unwind(tll_world *world, lua_Integer levels);

/* ---- handle.c ---- */

// NULL unless the value is a string, with no NUL to cut it short. It converts nothing, so it suits a key.
const char *tll_to_text(lua_State *L, int index);
const char *tll_check_text(lua_State *L, int index);

void tll_push_id(lua_State *L, tl_id id); // nil for nil
tl_id tll_check_id(lua_State *L, int index);
tl_id tll_check_entity(lua_State *L, const tll_world *world, int index);

// Pushes an array of the ids in a box.
int tll_push_ids(lua_State *L, const tll_box *box);

// Turns that array into an iterator, which also keeps the first two arguments.
enum { TLL_ITER_IDS = 1, TLL_ITER_DONE, TLL_ITER_HANDLE, TLL_ITER_ARGUMENT };
int tll_iterate(lua_State *L, lua_CFunction step);
// For `step`: leaves the next id alone on the stack.
bool tll_next_id(lua_State *L, tl_id *id);

// There is one for each table and side of a link, and any number of archetypes.
tll_handle *tll_push_handle(lua_State *L, tll_world *world, const char *type, tl_term term);
tll_handle *tll_check_handle(lua_State *L, int index, const char *type); // `type` NULL: any
tll_handle *tll_check_own_handle(lua_State *L, int index, const tll_world *world);

void tll_define(lua_State *L, const char *type, const luaL_Reg *methods);
void tll_define_hidden(lua_State *L, const char *type, lua_CFunction finalizer);
void tll_define_box(lua_State *L);
void tll_push_weak_table(lua_State *L); // its keys are weak

tll_box *tll_push_box(lua_State *L);
void *tll_box_extend(lua_State *L, tll_box *box, size_t size);

/* ---- source.c ---- */

int tll_id(lua_State *L);
void tll_define_sentinel(lua_State *L);
void tll_release_sources(lua_State *L, const tll_world *world);
// Ties an entity that has come back to its source. If that has been collected, the next flush destroys it.
tl_status tll_tie_again(tll_world *world, tl_id id);

/* ---- bag.c. An entity's Lua values are in its *bag*, under tickets, which are what rows hold. ---- */

// Pops a value into the bag of `id` (nil: the world's own), and returns its ticket. No other call here runs
// finalizers.
lua_Integer tll_bag_add(lua_State *L, tll_world *world, tl_id id);
void tll_bag_push(lua_State *L, const tll_world *world, tl_id id, lua_Integer ticket);

// Gives the bag of `id` to a sentinel, whose own is used if there is none. Pops an empty weak table.
void tll_bag_tether(lua_State *L, const tll_world *world, tl_id id, int sentinel);
// Takes it back, and allocates nothing.
void tll_bag_hold(lua_State *L, const tll_world *world, tl_id id);

// The sentinel that has it, or NULL.
void *tll_bag_owner(const tll_world *world, tl_id id);

// Keeps all that is in the bag of `id` from the collector, and returns the pin for that; 0 if there is no
// need.
lua_Integer tll_bag_pin(tll_world *world, tl_id id);
void tll_bag_unpin(const tll_world *world, lua_Integer pin);

// A retained ticket passes the sweep. Both calls ignore the ticket 0. False if there is no memory.
bool tll_bag_retain(tll_world *world, lua_Integer ticket);
void tll_bag_release(tll_world *world, tl_id id, lua_Integer ticket, const tl_table *table);

// The value goes at the next sweep, unless the row of `id` in `table` has that ticket then. There must be no
// sweep while an event or a rollback may need old values.
void tll_bag_loosen(tll_world *world, tl_id id, lua_Integer ticket, const tl_table *table);
void tll_bag_loosen_listener(tll_world *world, tl_id observer);
void tll_bag_sweep(tll_world *world);

/* ---- attribute.c, link.c and table.c ---- */

int tll_any(lua_State *L);
bool tll_same_value(lua_State *L, int a, int b);
void tll_unused_name(const tll_world *world, const char *kind, char name[64]);
int tll_find(lua_State *L);
int tll_iter(lua_State *L);
int tll_has(lua_State *L);
int tll_remove(lua_State *L);
int tll_all(lua_State *L);
int tll_count(lua_State *L);
extern const luaL_Reg tll_attribute_methods[], tll_one_methods[], tll_many_methods[], tll_table_methods[];

int tll_xref(lua_State *L);
int tll_xrefs(lua_State *L);
int tll_ref(lua_State *L);
int tll_refs(lua_State *L);
int tll_link(lua_State *L);

tl_table_info tll_table_info(const tll_world *world, const tl_table *table);
// Whether the module made it, in any Lua state: for values, an unnamed link or its own use.
bool tll_is_own_table(const tl_table *table);
int tll_table(lua_State *L);
int tll_tables(lua_State *L);
tl_id tll_check_row_id(lua_State *L, const tll_handle *handle, int index);
const tll_handle *tll_push_side(lua_State *L, tll_world *world, tl_link *link);

// Pushes the handle of a table, or of a side of the link whose table it is. NULL if Lua has none for it.
const tll_handle *tll_push_known(lua_State *L, tll_world *world, const tl_table *table, bool backward);

/* ---- row.c ---- */

// Its address is `taula.null`.
extern const char tll_null;

// Pushes what a term's table has for `id`: `row`, which must stay put, or with NULL its present row.
void tll_push_row(lua_State *L, const tll_handle *handle, size_t term, tl_id id, const void *row);

// Writes the members of the Lua table at `index` over a copy of the row of `id`, and returns the result,
// which lasts as long as `box`.
const void *tll_build_row(lua_State *L, const tll_handle *handle, tl_id id, int index, tll_box *box);

/* ---- archetype.c and observer.c ---- */

int tll_with(lua_State *L);
int tll_without(lua_State *L);
int tll_map(lua_State *L);
void tll_free_queries(lua_State *L, const tll_world *world);
extern const luaL_Reg tll_archetype_methods[];

// Pushes the values of an entity for the terms that have one, and returns how many they are.
int tll_push_columns(lua_State *L, const tll_handle *handle, tl_id id);

int tll_on_add(lua_State *L);
int tll_on_change(lua_State *L);
int tll_on_remove(lua_State *L);
int tll_on_destroy(lua_State *L);

#endif

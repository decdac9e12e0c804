// The Lua module. A *world* is a database as Lua sees it. The module uses only the library's public calls.
//
// Two rules hold throughout:
// - Any Lua call that makes an object may run a finalizer, and that may use the world. So no pointer into a
//   table is held across one.
// - No Lua error may unwind through the library. So callbacks and loops run under lua_pcall().
#ifndef TLL_WORLD_H
#define TLL_WORLD_H

#include <limits.h>
#include <string.h>

#include <lauxlib.h>
#include <lua.h>

#include <taula/taula.h>

#include "base/assertion.h"
#include "undo.h"

_Static_assert(sizeof(lua_Integer) == sizeof(int64_t), "the module needs a Lua with 64-bit integers");

// To assert that a function leaves the stack as it should: take a mark first, and later say how many values
// have been pushed since. Only a checked build reads the stack.
#ifdef TLI_CHECKED
#define TLL_MARK_STACK(L) lua_gettop(L)
#else
#define TLL_MARK_STACK(L) 0
#endif
#define TLL_ASSERT_PUSHED(L, mark, count) TLI_ASSERT(lua_gettop(L) == (mark) + (count))

// The names of metatables.
#define TLL_WORLD "taula.world"
#define TLL_WEAK "taula.weak"
#define TLL_ATTRIBUTE "taula.attribute"
#define TLL_TABLE "taula.table"
#define TLL_ONE "taula.one"
#define TLL_MANY "taula.many"
#define TLL_ARCHETYPE "taula.archetype"

// The size of the name of a table or link that the module makes.
#define TLL_NAME_SIZE 64

// The world's user values. Those from TLL_SOURCES on are tables.
enum {
    TLL_HOOKLESS_THREAD = 1,
    TLL_SCRATCH_THREAD,
    TLL_ERROR,        // the first that a callback has raised
    TLL_FUNCTIONS,    // the table that Lua code knows as the world
    TLL_DB_OWNER,     // frees the database, unless that is a host's
    TLL_SOURCES,      // from a source to its sentinel, with weak keys
    TLL_VALUE_TABLES, // by their entities. See values.c
    TLL_PINS,         // the value tables of destroyed entities that an undo may bring back
    TLL_HANDLES,      // by their table or link
    TLL_QUERIES,      // by their terms, or by the owner of one that an archetype has to itself
    TLL_USER_VALUES = TLL_QUERIES
};

// The user values of a sentinel, and of a handle.
enum { TLL_SENTINEL_WORLD = 1, TLL_SENTINEL_VALUES };
enum { TLL_HANDLE_WORLD = 1, TLL_HANDLE_DEFAULT };
enum { TLL_ARCHETYPE_QUERY = TLL_HANDLE_DEFAULT }; // see sequence.c

// Something that may no longer be in use, for the next sweep to look at.
typedef struct tll_sweep_item {
    tl_id id;              // the value's entity, or else an observer
    lua_Integer key;       // the value's; 0 for an observer
    const tl_table *table; // the attribute whose row may still have that key, or NULL
} tll_sweep_item;

struct tll_world {
    tl_db *db;
    bool hosted;              // the database is a C host's
    bool closed;              // no call may start
    bool callback_failed;     // its error is in TLL_ERROR, and has yet to be raised
    bool out_of_memory;       // that happened where no error could be raised
    unsigned callback_depth;  // Lua callbacks that are running
    tl_origin origin;         // of the running callback
    lua_Integer transactions; // those that Lua has begun, less those that it has ended
    lua_Integer counter;      // the last number that was given out as a value's key, a pin or an edge's rank
    lua_State *hookless;      // a thread with no debug hook, for code that must not run into one
    lua_State *scratch; // a thread that runs nothing: it has the world at index 1, and lends its stack to C
    lua_State *caller;  // the thread whose call is in the library, or NULL
    tll_listener *listeners;
    tll_sweep_item *sweep_items;
    size_t sweep_count, sweep_capacity;
    tll_undo_state undo;
};

// The userdata for an attribute, a table, one side of a link, or an archetype. Only an archetype has several
// terms.
typedef struct tll_handle {
    tll_world *world;
    bool holds_values[TL_MAX_TERMS]; // the term's table is an attribute of Lua values
    bool gives_target[TL_MAX_TERMS]; // the term is the "one" side of a link
    bool owns_link;                  // it is the forward side of an unnamed link that this world made
    tl_table_kind kind;              // of a table
    tl_disabled_mode disabled;       // of an archetype
    size_t count;
    tl_term terms[TL_MAX_TERMS];
} tll_handle;

// The context of each observer that a world adds. The library frees it, perhaps after the world has gone.
struct tll_listener {
    tll_world *world; // NULL once the listener has ended, or has been cancelled
    tll_listener *next;
    tll_listener **place;             // what points at it in the world's list
    tll_listener **tracker;           // if not NULL, another pointer to it, which is cleared when it ends
    void (*on_end)(tll_world *world); // not called if it is cancelled
    unsigned owners;                  // the library, and the call that is adding it
    tl_id observer;

    // For a Lua callback.
    tl_event_kind kind;    // of the events that it is called for
    bool reports_target;   // it is an on_change of a "one" side, and is told of a new target
    bool suspended;        // its entity has been destroyed
    unsigned retain_count; // the changes in the history that may resume it
    tll_handle observed;   // has no terms for a callback on an id
    tl_query *query;       // for an archetype
    tl_table *old_targets; // of entities whose new targets it is about to hear of
    tl_id entity;          // for a callback on an id
    lua_Integer key;       // of the Lua function, among the values of `entity`; 0: it has none
};

// C memory that is freed when the calling function returns, or raises an error.
typedef struct tll_buffer {
    char *bytes;
    size_t size, capacity;
    tl_table *table;
} tll_buffer;

/* ---- world.c ---- */

// For the functions in a world's table: the world that the running one belongs to. Checks that it is open.
tll_world *tll_this_world(lua_State *L);
void tll_push_world(lua_State *L, const tll_world *world);

// Pushes one of the world's user values.
void tll_push_part(lua_State *L, const tll_world *world, int part);
void tll_check_open(lua_State *L, const tll_world *world);

// Takes the entry for the world's database out of the registry, so that what that kept alive can be
// collected.
void tll_unanchor(const tll_world *world);

/* ---- call.c ---- */

// A call of the library that may run callbacks. No Lua error may be raised between entering and leaving.
typedef struct tll_call {
    lua_State *L;
    tll_world *world;
    lua_State *outer; // the world's caller before this call
} tll_call;

tll_call tll_enter(lua_State *L, tll_world *world);

// Updates the history, and frees what is no longer used. Returns `status`, whose message it keeps.
tl_status tll_leave(tll_call call, tl_status status);

// Raises a callback's error if one is pending, or else the library's if `status` is not TL_OK.
void tll_report(lua_State *L, tll_world *world, tl_status status);

// Leaves and reports.
void tll_finish(tll_call call, tl_status status);

// Whether tll_report() would raise an error even for TL_OK.
bool tll_has_pending_error(const tll_world *world);

// Raises the library's last error.
int tll_fail(lua_State *L);

// Runs `work` on the thread that made the write, with `data` as its one argument. An error is kept for
// tll_report().
void tll_run_callback(tll_world *world, lua_CFunction work, void *data);

/* ---- handle.c ---- */

// NULL unless the value is a string with no NUL in it. It converts nothing, so it is safe on a key in
// lua_next().
const char *tll_to_text(lua_State *L, int index);
const char *tll_check_text(lua_State *L, int index);

// Pushes nil for the nil id.
void tll_push_id(lua_State *L, tl_id id);
tl_id tll_check_id(lua_State *L, int index);

// The id of an entity that is alive.
tl_id tll_check_entity(lua_State *L, const tll_world *world, int index);

// Pushes an array of the ids in a buffer, and returns 1.
int tll_push_ids(lua_State *L, const tll_buffer *buffer);

// Replaces such an array with an iterator, and returns 1. The iterator's upvalues are the array, its
// position, and the first two arguments of the running function.
enum { TLL_ITER_IDS = 1, TLL_ITER_POSITION, TLL_ITER_HANDLE, TLL_ITER_ARGUMENT };
int tll_push_iterator(lua_State *L, lua_CFunction step);

// For `step`: leaves the next id as the only value on the stack. False at the end.
bool tll_next_id(lua_State *L, tl_id *id);

// Each table, and each side of a link, has one handle. An archetype always gets a new one.
tll_handle *tll_push_handle(lua_State *L, tll_world *world, const char *type, tl_term term);

// The handle that a table has already, or NULL and nil.
tll_handle *tll_push_existing_handle(lua_State *L, const tll_world *world, const tl_table *table);

// A NULL `type` allows any. Both check that the handle's world is open.
tll_handle *tll_check_handle(lua_State *L, int index, const char *type);
tll_handle *tll_check_handle_of(lua_State *L, int index, const tll_world *world);

void tll_define_handle_type(lua_State *L, const char *type, const luaL_Reg *methods);

// For userdata that scripts never see.
void tll_define_private_type(lua_State *L, const char *type, lua_CFunction finalizer);
void tll_define_buffer(lua_State *L);

// Its keys are weak.
void tll_push_weak_table(lua_State *L);

// It is a to-be-closed value, so it must stay on the stack.
tll_buffer *tll_push_buffer(lua_State *L);

// Adds `size` bytes to its end, and returns them.
void *tll_buffer_extend(lua_State *L, tll_buffer *buffer, size_t size);

/* ---- values.c ----
 *
 * Each entity's Lua values are in its *value table*. An attribute's row holds a value's key. */

// Pops a value into the value table of `id` (nil: the world's own), and returns its key. This is the only
// call of values.c that may run finalizers.
lua_Integer tll_value_add(lua_State *L, tll_world *world, tl_id id);
void tll_value_push(lua_State *L, const tll_world *world, tl_id id, lua_Integer key);

// Makes the sentinel at that index the owner of the value table of `id`. If there is none, the sentinel's own
// empty table is used. Pops an empty weak table.
void tll_values_give_to_sentinel(lua_State *L, const tll_world *world, tl_id id, int sentinel);

// Makes the world its owner again. Allocates nothing.
void tll_values_take_back(lua_State *L, const tll_world *world, tl_id id);

// The sentinel that owns it, or NULL.
void *tll_values_sentinel(const tll_world *world, tl_id id);

// Keeps the value table of `id` from the collector even if its source goes, and returns a number to unpin it
// by. 0 if no sentinel owns it, or if there is no memory.
lua_Integer tll_values_pin(tll_world *world, tl_id id);
void tll_values_unpin(const tll_world *world, lua_Integer pin);

// A sweep leaves a value that is retained. Both calls ignore the key 0. False if there is no memory.
bool tll_value_retain(tll_world *world, lua_Integer key);
void tll_value_release(tll_world *world, tl_id id, lua_Integer key, const tl_table *table);

// The next sweep frees the value, unless it is retained, or the row of `id` in `table` has its key then.
void tll_sweep_value_later(tll_world *world, tl_id id, lua_Integer key, const tl_table *table);

// The next sweep calls tll_listener_end_if_unused().
void tll_sweep_listener_later(tll_world *world, tl_id observer);

// Must not run while an event or a rollback may still need old values.
void tll_sweep(tll_world *world);

/* ---- source.c ---- */

int tll_id(lua_State *L);
void tll_define_sentinel(lua_State *L);
void tll_release_sources(lua_State *L, const tll_world *world);

// Binds an entity that has come back to its source. If that has been collected, the next flush destroys it.
tl_status tll_rebind_source(tll_world *world, tl_id id);

/* ---- attribute.c ---- */

extern const luaL_Reg tll_attribute_methods[];
int tll_any(lua_State *L);

// Whether the values at two indexes are identical.
bool tll_same_value(lua_State *L, int a, int b);

// "lua.KIND.NUMBER", which no table or link has.
void tll_unused_name(const tll_world *world, const char *kind, char name[TLL_NAME_SIZE]);

// The methods that attributes and tables share.
int tll_find(lua_State *L);
int tll_iter(lua_State *L);
int tll_has(lua_State *L);
int tll_remove(lua_State *L);
int tll_all(lua_State *L);
int tll_count(lua_State *L);

/* ---- link.c ---- */

extern const luaL_Reg tll_one_methods[];
extern const luaL_Reg tll_many_methods[];
int tll_xref(lua_State *L);
int tll_xrefs(lua_State *L);
int tll_ref(lua_State *L);
int tll_refs(lua_State *L);
int tll_link(lua_State *L);

// Whether that side of a link is a "one" side.
bool tll_has_one_target(const tl_link *link, bool backward);
const tll_handle *tll_push_side(lua_State *L, tll_world *world, tl_link *link);

/* ---- table.c ---- */

extern const luaL_Reg tll_table_methods[];
int tll_table(lua_State *L);
int tll_tables(lua_State *L);

// Its row of "$catalog".
tl_table_info tll_table_info(const tll_world *world, const tl_table *table);

// Whether the module made the table, in any Lua state: for values, for an unnamed link, or for its own use.
bool tll_is_module_table(const tl_table *table);
tl_id tll_check_row_id(lua_State *L, const tll_handle *handle, int index);

// Pushes the handle of a table, or of a side of the link whose table it is. NULL and nil if Lua has none for
// it.
const tll_handle *tll_push_handle_for(lua_State *L, tll_world *world, const tl_table *table, bool backward);

/* ---- row.c ---- */

// Its address is `taula.null`.
extern const char tll_null;

// Pushes what a term's table has for `id`. That is `row`, which must not move, or with NULL the present row.
void tll_push_row(lua_State *L, const tll_handle *handle, size_t term, tl_id id, const void *row);

// Writes the members of the Lua table at `index` over a copy of the row of `id`, and returns the result,
// which lasts as long as `buffer`.
const void *tll_build_row(lua_State *L, const tll_handle *handle, tl_id id, int index, tll_buffer *buffer);

/* ---- archetype.c ---- */

extern const luaL_Reg tll_archetype_methods[];
int tll_with(lua_State *L);
int tll_without(lua_State *L);
int tll_any_of(lua_State *L);
int tll_with_disabled(lua_State *L);
int tll_only_disabled(lua_State *L);
// NULL on failure.
tl_query *tll_new_query(const tll_handle *handle);
int tll_map(lua_State *L);
void tll_free_queries(lua_State *L, const tll_world *world);

/* ---- sequence.c ---- */

int tll_ordered(lua_State *L);
int tll_changed(lua_State *L);
bool tll_is_of_changes(const tll_handle *handle);
void tll_define_query_owner(lua_State *L);
// The query that the archetype at index 1 has to itself.
tl_query *tll_own_query(lua_State *L, const tll_handle *handle);

// Pushes an entity's values for the terms that have one, and returns how many they are.
int tll_push_columns(lua_State *L, const tll_handle *handle, tl_id id);

/* ---- observer.c ---- */

// Adds an observer whose context is a copy of `model`. If it cannot, it frees what `model` holds.
tl_status tll_observe(const tll_listener *model, tl_observer_desc desc);

// NULL if it has ended.
tll_listener *tll_listener_find(const tll_world *world, tl_id observer);
void tll_listener_cancel(const tll_world *world, tll_listener *listener);

// Ends a callback on an id if its entity has gone, and no step of the history can bring that back.
void tll_listener_end_if_unused(tll_world *world, tl_id observer);

// Afterwards nothing in the database points at the world.
void tll_cancel_listeners(tll_world *world);

// Has the world closed when its host frees the database.
tl_status tll_watch_host(tll_world *world);

int tll_on_add(lua_State *L);
int tll_on_change(lua_State *L);
int tll_on_remove(lua_State *L);
int tll_on_destroy(lua_State *L);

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

// Rolls back until `world->transactions` is no more than `depth`, or the library refuses.
void tll_roll_back_to(tll_world *world, lua_Integer depth);

#endif

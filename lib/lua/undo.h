// Undo for what only Lua has: values, unnamed links, the bindings of sources, and callbacks on ids.
//
// To the library all of that is transient, so its history leaves it out. The module keeps those changes
// itself (change.c), under the serial numbers of the library's steps (step.c). It learns of them from events,
// whether Lua or the host wrote (round.c). When a step is undone or redone, its changes are replayed at the
// first event, before any Lua callback runs.
//
// Throughout, `done` is the state that a step is in or is going to: true after a redo, and false after an
// undo.
#ifndef TLL_UNDO_H
#define TLL_UNDO_H

#include <lua.h>

#include <taula/taula.h>

typedef struct tll_world tll_world;
typedef struct tll_listener tll_listener;

/* ---- change.c ---- */

typedef enum tll_change_kind { TLL_VALUE, TLL_EDGE, TLL_SOURCE, TLL_CALLBACK } tll_change_kind;

// A change is *pending* if it has yet to be replayed for the data to agree with its step.
typedef struct tll_change {
    tll_change_kind kind;
    // What it records was lost when an entity was destroyed. It is put back once, when that returns, and the
    // change is then dropped. Any other change is undone and redone with its step, any number of times.
    bool lost_with_entity;
    bool undone;
    bool applied;    // the running replay has written it
    bool marked;     // the running pass has picked it; it is dropped if it is still marked at the end
    tl_table *table; // of a value or source
    tl_link *link;   // of an edge
    tl_id id;
    tl_id target;              // of an edge; for a callback, its observer
    lua_Integer before, after; // a value's key, an edge's rank or a source's pin; 0: none
} tll_change;

typedef struct tll_changes {
    tll_change *data;
    size_t count, capacity;
    bool retained; // their values and callbacks are safe from the sweep
} tll_changes;

// False if there is no memory.
bool tll_changes_add(tll_changes *changes, const tll_change *added, size_t count);
void tll_changes_retain(tll_world *world, tll_changes *changes);

// Releases what they retain, and keeps the array.
void tll_changes_clear(tll_world *world, tll_changes *changes);

// Makes each change end in what is there now, and drops those that then change nothing.
void tll_changes_make_net(tll_world *world, tll_changes *changes);

// Writes the pending changes. This must run in a callback of the library, so that no other callback runs
// meanwhile. A change whose entity is dead stays pending. One that finds something other than it expects is
// dropped.
void tll_changes_replay(tll_world *world, tll_changes *changes, bool done);
bool tll_changes_any_pending(const tll_changes *changes, bool done);

// Whether any is not `lost_with_entity`.
bool tll_changes_any_of_live_entity(const tll_changes *changes);

// `lost` has all the content of the entities that have just been destroyed. Drops the pending changes of
// those.
void tll_changes_drop_superseded(tll_world *world, tll_changes *changes, bool done, const tll_changes *lost);

bool tll_change_entities_alive(const tll_world *world, const tll_change *change);

/* ---- rank.c ----
 *
 * Events do not tell where an edge stood in its lists. But Lua adds edges only at their ends, so each list is
 * in the order of *rank*: the number that an edge takes from the world's counter when it is added. */

// 0 if it has none.
lua_Integer tll_rank_of(const tll_world *world, const tl_link *link, tl_edge edge);
void tll_rank_forget(tll_world *world, tl_link *link, tl_edge edge);

// These give a rank to an edge that has just been added, and to one that was there. Unless it is the highest
// rank so far, call tll_rank_place() after the last of a batch.
tl_status tll_rank_add(tll_world *world, tl_link *link, tl_edge edge, lua_Integer rank);
tl_status tll_rank_change(tll_world *world, const tl_link *link, tl_edge edge, lua_Integer rank);
tl_status tll_rank_place(tll_world *world, tl_link *link, tl_edge edge);

/* ---- step.c ---- */

// The changes that go with a step of the library. Or else a *Lua step*: a labelled transaction that changed
// only what Lua has, and of which the library therefore made no step.
typedef struct tll_step {
    struct tll_step *previous, *next; // Lua steps only
    struct tll_step *next_waiting;
    uint64_t serial; // for a Lua step, the last that the library had given out before it
    size_t bytes;    // of a Lua step; 0 for any other
    bool done;
    bool waiting;               // it has pending changes, for entities that another step may bring back
    bool changes_live_entities; // so undoing it need not create or destroy an entity
    bool may_be_misfiled;       // its changes may really be those of the step after it
    bool seen;                  // in the library's history, by the running tll_steps_prune()
    tll_changes changes;
    char label[];
} tll_step;

typedef struct tll_step_list {
    tll_step *first, *last; // the last is the next to undo, or to redo
} tll_step_list;

typedef struct tll_steps {
    tl_table *by_serial;        // the library's steps that have changes; may be NULL
    tll_step_list lua_steps[2]; // by `done`
    tll_step *waiting;
    size_t lua_bytes;  // of all Lua steps
    size_t live_count; // steps with `changes_live_entities`
    size_t gone_count; // steps that have left the library's history since the last pruning

    // The library's history when it was last read.
    tl_history history;
    tl_step last_done;
    uint64_t last_serial;
} tll_steps;

// What has happened to the library's history since it was last read. Each is a step's serial number, or 0.
typedef struct tll_history_diff {
    uint64_t grown;     // the step that was the last one done, if it has more changes now
    uint64_t first_new; // the oldest of the steps that have been made
    uint64_t current;   // the last one done, if it is new or has grown
} tll_history_diff;

tll_history_diff tll_steps_read_history(tll_world *world);

// Frees the changes of steps that have left the library's history.
void tll_steps_prune(tll_world *world);
void tll_steps_clear(tll_world *world);
void tll_steps_free(tll_world *world);

// NULL if there is no memory.
tll_step *tll_step_new(const char *label);

// NULL if the module has no changes for that step of the library.
tll_step *tll_step_find(const tll_world *world, uint64_t serial);

// Moves `changes` to the library's step `serial`. If there is no memory, it leaves them, and returns NULL.
tll_step *tll_step_extend(tll_world *world, uint64_t serial, bool done, tll_changes *changes);

// Moves them to `step`, which becomes the newest of the history. If there is no memory, it frees the step
// instead.
bool tll_step_add_lua(tll_world *world, tll_step *step, tll_changes *changes);
void tll_step_drop(tll_world *world, tll_step *step);

// Undoes or redoes its changes.
void tll_step_set_done(tll_world *world, tll_step *step, bool done);

// Puts it on the list of waiting steps, or takes it off.
void tll_step_update_waiting(tll_world *world, tll_step *step);
void tll_steps_retry_waiting(tll_world *world);

// Walks the steps of both kinds. With `done` it goes back from the next to undo, and otherwise on from the
// next to redo.
typedef struct tll_step_iter {
    const tl_db *db;
    bool done;
    size_t passed;           // steps of the library
    tll_step *next_lua_step; // the first that has not been passed

    // The step that it is at.
    const char *label;
    tll_step *lua_step; // NULL for a step of the library
    size_t number;      // of that, in the library's history
} tll_step_iter;

tll_step_iter tll_steps_iter(const tll_world *world, bool done);
bool tll_step_next(tll_step_iter *it);

/* ---- round.c ---- */

// A round that has ended waits for its step, since the library may start that only after the last callback.
typedef enum tll_round_state { TLL_NO_ROUND, TLL_ROUND_OPEN, TLL_ROUND_ENDED } tll_round_state;

// A *round* is the events of one call of the library, and those of what its callbacks write in response.
typedef struct tll_round {
    tll_round_state state;
    tl_origin origin;
    bool by_lua;           // a call of the module started it, and will end it
    bool labelled;         // it is the commit of the transaction that `open_step` is for
    bool in_commit;        // the events are still those of a step's transaction, and not of callbacks' writes
    uint64_t serial;       // of its step, where that is known
    tll_step *replayed;    // the step that it undoes or redoes, or NULL
    bool replays_at_fence; // there is no event to do that at
    lua_Integer counter;   // the world's, when it opened
    tll_listener *fence;   // NULL if it has none, or that has ended
} tll_round;

typedef struct tll_undo_state {
    tl_table *fence_table;   // NULL until the world has something to keep
    tl_table *source_tag;    // a tag on each entity that is bound to a source; NULL until there is one
    tl_table *retain_counts; // by a value's key: how many changes need it
    tl_table *ranks;
    tll_listener *undo_listener; // hears of the host's undo and redo
    bool listens_to_all;         // it observes the whole database, and not only "$entities"
    tll_step *open_step;   // for the labelled transaction that Lua has open, should it become a Lua step
    bool committing;       // Lua is committing its outermost transaction, and no round has opened yet
    uint64_t replay_count; // of undos and redos that the module has followed
    tll_round round;
    tll_changes changes; // of the round
    tll_steps steps;
} tll_undo_state;

// Finds or adds the table that fences observe. That cannot be left until an event needs it.
tl_status tll_round_prepare(tll_world *world);

// These start to record changes.
tl_status tll_watch_attribute(tll_world *world, tl_table *table);
tl_status tll_watch_link(tll_world *world, tl_link *link);
tl_status tll_watch_sources(tll_world *world);

// Comes before each Lua callback. Returns the origin to report, in which an undo includes what the module
// replays.
tl_origin tll_round_before_callback(tll_world *world, const tl_event *event);

// Whether the event only tells that a load took something of Lua's away, or that the module put it back.
bool tll_round_hides(const tll_world *world, const tl_event *event);

// Suspends a callback whose entity has been destroyed, and records that.
void tll_round_suspend_callback(tll_world *world, tll_listener *listener, const tl_event *event);

// Reads the library's history, and gives an ended round's changes to their step.
void tll_round_catch_up(tll_world *world);

// Comes after each call of the library.
void tll_round_leave(tll_world *world);

// Outside callbacks: undoes or redoes a step of which no event has told. With NULL it only retries those that
// wait.
tl_status tll_round_replay(tll_world *world, tll_step *step, bool done);
void tll_round_free(tll_world *world);

#endif

// Undo for what only Lua has: values, unnamed links, ties to sources, and callbacks on ids.
//
// To the library all of that is transient, so the module keeps its *changes* itself, under the serial numbers
// of the library's steps. It learns of them from events, whoever wrote, one *round* of callbacks at a time.
// When a step is undone or redone, the first event has its changes replayed, before any Lua callback runs.
#ifndef TLL_UNDO_H
#define TLL_UNDO_H

#include <lua.h>

#include <taula/taula.h>

typedef struct tll_world tll_world;
typedef struct tll_listener tll_listener;

/* ---- change.c ---- */

typedef enum tll_change_kind { TLL_VALUE, TLL_EDGE, TLL_SOURCE, TLL_CALLBACK } tll_change_kind;

typedef struct tll_change {
    tll_change_kind kind;
    // It went with a destroyed entity, and is put back, once, when that returns. Other changes go to and fro.
    bool with_entity;
    bool undone;
    bool applied, spent; // during a replay
    tl_table *table;     // of a value or source
    tl_link *link;       // of an edge
    tl_id id;
    tl_id target;              // of an edge; for a callback, its observer
    lua_Integer before, after; // a value's ticket, an edge's rank or a source's pin; 0: none
} tll_change;

typedef struct tll_changes {
    tll_change *data;
    size_t count, capacity;
    bool held; // their values and callbacks are safe from the sweep
} tll_changes;

bool tll_changes_add(tll_changes *changes, const tll_change *added, size_t count);
void tll_changes_hold(tll_world *world, tll_changes *changes);
// Lets go of what they hold, and keeps the array.
void tll_changes_clear(tll_world *world, tll_changes *changes);

// Has each change end in what is there now, and drops those that then change nothing.
void tll_changes_settle(tll_world *world, tll_changes *changes);

// In a callback of the library, so that no other runs: makes the data as it is with the changes done, or
// undone. One whose entity is dead stays due. One that finds something else than it expects is dropped.
void tll_changes_replay(tll_world *world, tll_changes *changes, bool done);
bool tll_changes_due(const tll_changes *changes, bool done);

// Drops those that are due for an entity whose whole content is in `remains`.
void tll_changes_supersede(tll_world *world, tll_changes *changes, bool done, const tll_changes *remains);

bool tll_change_has_entities(const tll_world *world, const tll_change *change);

/* ---- rank.c. Events do not tell where an edge stood. But Lua adds edges only at the ends of their lists, so
 * each list is in the order of *rank*: the ticket that an edge draws when it is added. ---- */

lua_Integer tll_rank_of(const tll_world *world, const tl_link *link, tl_edge edge); // 0: none
void tll_rank_forget(tll_world *world, tl_link *link, tl_edge edge);
// Of an edge that has just been added, and of one that was there. Either may need tll_rank_place() later,
// unless its rank is a new one.
tl_status tll_rank_add(tll_world *world, tl_link *link, tl_edge edge, lua_Integer rank);
tl_status tll_rank_change(tll_world *world, const tl_link *link, tl_edge edge, lua_Integer rank);
tl_status tll_rank_place(tll_world *world, tl_link *link, tl_edge edge);
bool tll_has_one_target(const tl_link *link, bool backward);

/* ---- step.c ---- */

// The changes that go with a step of the library. Or else a *Lua step*: a labelled transaction that changed
// nothing else, and of which the library therefore made no step.
typedef struct tll_step {
    struct tll_step *previous, *next; // Lua steps only
    struct tll_step *next_waiting;
    uint64_t serial; // of a Lua step: the last that the library had given out
    size_t bytes;    // of a Lua step
    bool done;
    bool waiting; // changes are due, for entities that another step may bring back
    bool broad;   // undoing it need not create or destroy an entity
    bool unsure;  // its changes may be those of the step after it
    bool listed;  // during a search for steps that have gone
    tll_changes changes;
    char label[];
} tll_step;

typedef struct tll_step_list {
    tll_step *first, *last; // the last is the next to take
} tll_step_list;

typedef struct tll_steps {
    tl_table *by_serial;
    tll_step_list lua_steps[2]; // by `done`
    tll_step *waiting;
    size_t lua_bytes;
    size_t broad;
    size_t gone; // steps that have left the library's history since the last search
    // The library's history when it was last read.
    tl_history history;
    tl_step last_done;
    uint64_t last_serial;
} tll_steps;

// What has happened to the library's history: serial numbers, or 0.
typedef struct tll_news {
    uint64_t grown;     // the step that was the last one done, if it has more changes now
    uint64_t first_new; // the oldest of the steps that have been made
    uint64_t current;   // the last one done, if it is new or has grown
} tll_news;

tll_news tll_steps_read(tll_world *world);
// Frees the changes of steps that have left the library's history.
void tll_steps_prune(tll_world *world);
void tll_steps_clear(tll_world *world);
void tll_steps_free(tll_world *world);

tll_step *tll_step_new(const char *label);
tll_step *tll_step_find(const tll_world *world, uint64_t serial);
// Moves `changes` to the library's step `serial`. NULL, with them left alone, if there is no memory.
tll_step *tll_step_extend(tll_world *world, uint64_t serial, bool done, tll_changes *changes);
// Moves them to `step`, which becomes the newest of the history. Without memory, it frees the step instead.
bool tll_step_add(tll_world *world, tll_step *step, tll_changes *changes);
void tll_step_drop(tll_world *world, tll_step *step);
void tll_step_turn(tll_world *world, tll_step *step, bool done);
void tll_step_note_waiting(tll_world *world, tll_step *step);
void tll_steps_retry(tll_world *world);

// Walks the steps of both kinds, from the next to undo back, or from the next to redo on.
typedef struct tll_walk {
    const tl_db *db;
    bool done;
    size_t passed;
    tll_step *ahead;
    // The step that it is at:
    const char *label;
    tll_step *lua_step; // or if this is NULL
    size_t number;      // in the library's history
} tll_walk;

tll_walk tll_walk_from(const tll_world *world, bool done);
bool tll_walk_next(tll_walk *walk);

/* ---- round.c ---- */

// An ended round waits for its step, since the library may start that only after the last callback.
typedef enum tll_round_state { TLL_NO_ROUND, TLL_ROUND_OPEN, TLL_ROUND_ENDED } tll_round_state;

typedef struct tll_round {
    tll_round_state state;
    tl_origin origin;
    bool by_lua;     // a call of the module started it, and will end it
    bool labelled;   // it is that of the draft's commit
    bool committed;  // events are still those of a step's transaction, and not of callbacks' answers
    uint64_t serial; // of its step, where that is known
    tll_step *taken;
    bool takes_at_fence;
    lua_Integer last_ticket; // when it opened
    tll_listener *fence;
} tll_round;

typedef struct tll_undo_state {
    tl_table *fence_table; // NULL until the world has something to keep
    tl_table *sourced;     // a tag on each entity that is tied to a source
    tl_table *holds;       // by ticket: how many changes need the value
    tl_table *ranks;
    tll_listener *watcher; // hears of a host's undo
    bool watches_all;
    tll_step *draft; // for the labelled transaction that Lua has open
    bool committing; // Lua is committing its outermost transaction, and no round has opened yet
    uint64_t takings;
    tll_round round;
    tll_changes changes; // of the round
    tll_steps steps;
} tll_undo_state;

// Comes before the calls below that watch.
tl_status tll_round_prepare(tll_world *world);
tl_status tll_watch_attribute(tll_world *world, tl_table *table);
tl_status tll_watch_link(tll_world *world, tl_link *link);
tl_status tll_watch_sources(tll_world *world);

// Comes before each Lua callback. Returns the origin to report, in which undo includes what it replays.
tl_origin tll_round_notice(tll_world *world, const tl_event *event);
// Whether the event only tells that a load took something of Lua's away, or that it was put back.
bool tll_round_hides(const tll_world *world, const tl_event *event);
// The entity of a callback has been destroyed.
void tll_round_note_callback(tll_world *world, tll_listener *own, const tl_event *event);

void tll_round_catch_up(tll_world *world);
void tll_round_leave(tll_world *world);
// Outside callbacks: replays a step (NULL: only those that wait) of which no event has told.
tl_status tll_round_take(tll_world *world, tll_step *step, bool done);
void tll_round_free(tll_world *world);

#endif

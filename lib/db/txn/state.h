// The part of a database that keeps its transactions and its undo history.
#ifndef TLI_TXN_STATE_H
#define TLI_TXN_STATE_H

#include "db/log/state.h"

// One open transaction.
typedef struct tli_level {
    size_t first;             // where in the log it starts
    tli_error deferred_error; // for its commit to return
} tli_level;

// The outermost transaction, from its beginning until the callbacks that answer its commit have run.
typedef struct tli_current_step {
    bool labelled;
    bool loads;      // it replaces the database's content
    bool open;       // it has been committed, and callbacks are answering
    bool amends;     // it joins the last step of the history
    bool in_history; // it has a step there
    bool abandoned;  // it is being taken back

    // While it is open: where its records start, and where those of the callbacks do.
    tli_cursor start, answers;

    // What callbacks write belongs to the commit that they answer, so the dispatch that runs them calls this
    // to end the open step. It returns `status` unless that fails.
    tl_status (*seal)(tl_db *db, tl_status status);
} tli_current_step;

// One step of the history.
typedef struct tli_step_info {
    size_t first; // record
    size_t label; // the offset of its label, at which its bytes start
    size_t bytes; // that count against the budget
    uint64_t serial;
} tli_step_info;

typedef struct tli_history {
    tli_change_list records;
    TLI_VEC(tli_step_info) steps;
    size_t forgotten; // steps at the start that are no longer there
    size_t done;      // those after them that can be undone
    size_t bytes, budget;
    uint64_t serial; // of the newest step
    bool amendable;

    tl_table *folds;   // each row's last record in the step that is being added to, counted from its first
    size_t remembered; // how many records of that step `folds` has seen
} tli_history;

// The edges and rows that one application of a step or a change set has found in other places than were
// recorded.
typedef struct tli_displacements {
    tl_id source;
    bool backward;
    TLI_VEC(struct tli_displaced) items; // in the order of applying
} tli_displacements;

typedef struct tli_txn_state {
    TLI_VEC(tli_level) levels; // outermost first
    TLI_VEC(char) label;
    tli_current_step step;
    tli_history history;
    TLI_VEC(tli_displacements) displacements; // oldest first
    uint64_t commits;
    tl_table *chains;      // for net changes; empty between calls
    tl_table *destroyed;   // from an entity to the record of its first destroy in the open transactions
    size_t destroys_noted; // how much of the log that covers
} tli_txn_state;

#endif

// The part of a database, and of each table, that keeps observers, feeds and the events that they are owed.
#ifndef TLI_OBSERVE_STATE_H
#define TLI_OBSERVE_STATE_H

#include "db/log/state.h"

typedef struct tli_feed tli_feed;
typedef struct tli_observer tli_observer;

// One call of an observer's callback.
typedef struct tli_delivery {
    tli_observer *observer;
    tl_id id, target;
    size_t change; // its number in the queue
    unsigned kind; // a tl_event_kind; for a query, until the write ends, flags of route.c
} tli_delivery;

typedef struct tli_event_queue {
    tli_change_list changes;
    TLI_VEC(tli_delivery) deliveries;
} tli_event_queue;

// Those inputs of observed queries that read one table, and that a change finds in the same way.
typedef struct tli_input_group {
    tli_node node;
    bool by_target;      // if not, every change goes to every member, and the two links are NULL
    const tl_link *gate; // the link whose edges lead to the members' targets; NULL if the change itself does
    const tl_link *link; // of the members' terms, or NULL
    tli_node *members;
    size_t count;
} tli_input_group;

typedef struct tli_observed_input {
    tli_node node;   // among those that have its target
    tli_node member; // among all of its group
    const struct tli_query_input *input;
    tl_id target;
    tli_input_group group; // the group itself in its first member, and in the others only its description
} tli_observed_input;

typedef struct tli_table_listeners {
    tli_node *observers;
    tli_node *query_inputs; // the groups of those of the observed queries that read the table
    tli_node *feeds;
} tli_table_listeners;

typedef struct tli_observe_state {
    tli_event_queue queue;    // the events that wait
    tli_event_queue running;  // those that are being delivered
    tli_node *ended;          // observers that queued deliveries may still point at
    bool calling;             // a callback runs, or may
    bool caller_has_pointers; // mutable pointers were out when the running callbacks started

    struct tli_table_state *table_state; // "$observers"
    tl_table *objects;                   // from an observer's id to its tli_observer *, until that is freed
    tli_node *everywhere;                // the observers with no subject and no entity
    tl_table *by_entity;                 // from an entity to a list of observers
    TLI_VEC(tl_id) waiting;              // observers whose replay waits for the end of the transaction
    size_t feed_count;
    tl_table *by_target;  // from a side and a target to a list of observed inputs
    tl_table *departures; // the edges to such targets that this transaction has removed

    // Both are keyed by pairs of a query's observer and an entity.
    tl_table *touched; // the pairs of this write, to whether a row that the query reads was altered
    tl_table *matched; // those of this transaction, to whether the entity matched before it
} tli_observe_state;

#endif

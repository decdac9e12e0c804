// The part of a database, and of each table, that writes and query loops keep.
#ifndef TLI_WRITE_STATE_H
#define TLI_WRITE_STATE_H

#include <taula/taula.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct tli_command tli_command;
typedef struct tli_follower tli_follower;

#define TLI_MAX_FOLLOWERS 2

// What a loop's queue is going to do to an entity.
typedef struct tli_queued_entity {
    struct tli_table_state *record;
    uint64_t destroyed_at; // the database's serial at its last queued destroy, or 0
    uint64_t created_by;   // the number of the last command that creates it, or 0
    bool alive;
    bool destroyed;         // by some command
    bool created_transient; // by the last that creates it
    bool keeps_cells;       // there has been a TLI_KEEP_CELLS since its last destroy
} tli_queued_entity;

typedef struct tli_table_writes {
    uint8_t follower_count;
    bool has_write_follower; // one of them follows rows that are stored, and not just rows that go
    bool has_events;         // it is in the database's list of event tables with rows
    const tli_follower *followers[TLI_MAX_FOLLOWERS];

    tl_table *queued; // inside a loop: from an id to the row that it is going to have, or to NULL
    struct tli_table_state *next_queued, *next_with_events;

    // Of a resource with references; see resources.c.
    struct tli_table_state *next_referring;
    tl_table *target_counts; // of tli_holding
    void *counted_row;
} tli_table_writes;

typedef struct tli_write_state {
    size_t loops;        // that are open
    unsigned depth;      // of writes inside writes
    uint64_t number;     // counts the outermost ones
    bool keys_unchecked; // a duplicate key is let through, since the caller checks the keys later
    struct tli_table_state *with_events;
    struct tli_sources *sources;
    struct tli_table_state *referring_resources;

    // The rows whose nested references have yet to get their edges; see nested.c.
    bool has_stale;
    tl_table *stale[2];
    uint64_t awaited_from; // while the queue runs, the number of the next command; otherwise 0

    // What the open loops have queued.
    tli_command *first_command, *last_command;
    uint64_t command_count; // ever
    tli_arena arena;
    struct tli_table_state *queued_tables;
    tl_table *queued_entities; // of tli_queued_entity
    tl_table *respawned;       // the entities for which a TLI_KEEP_CELLS is queued
    tli_error loop_error;      // for tl_iter_end() to return
} tli_write_state;

#endif

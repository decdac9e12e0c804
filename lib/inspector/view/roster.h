// The ids of a table's rows, in the order in which they were first seen. A table's own order changes with
// each removal and each load, so a steady view takes its order from the roster of the view before it.
#ifndef TLI_ROSTER_H
#define TLI_ROSTER_H

#include <stdatomic.h>

#include "inspector/channel/threads.h"

// Only its maker appends to it. It may list rows that have gone.
typedef struct tli_roster {
    atomic_size_t owners;
    size_t count;
    tl_id ids[];
} tli_roster;

// NULL if there is no memory.
tli_roster *tli_roster_new(size_t capacity);

// Adds an owner. Takes and returns NULL too.
tli_roster *tli_roster_share(tli_roster *roster);

// The last owner frees it. Any thread may do this.
void tli_roster_release(void *own);

/* ---- The latest roster of each table. They go by name, so that they outlast a database. ---- */

// NULL if there is none.
tli_roster *tli_rosters_find(tli_node *rosters, const char *table);
tl_status tli_rosters_set(tli_node **rosters, const char *table, tli_roster *roster, tli_janitor *janitor);
void tli_rosters_free(tli_node **rosters);

#endif

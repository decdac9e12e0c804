// A *roster* lists the ids of a table's rows in the order in which they were first seen. A table's own order
// changes with each removal and each load, so a *steady* view takes its order from the roster of the steady
// view before it.
#ifndef TLI_INSPECTOR_ROSTER_H
#define TLI_INSPECTOR_ROSTER_H

#include "inspector/channel/channel.h"

// Only the order that made it appends to it. It may list rows that have gone.
typedef struct tli_roster {
    atomic_size_t owners;
    size_t count;
    tl_id ids[];
} tli_roster;

// NULL if there is no memory.
tli_roster *tli_roster_new(size_t capacity);

// Adds an owner, and returns `roster`, which may be NULL.
tli_roster *tli_roster_share(tli_roster *roster);

// Removes an owner; the last one frees the roster. Any thread may do this.
void tli_roster_release(void *object);

/* ---- The latest roster of each table. They are kept by name, so that they outlast a database. ---- */

// The table's own, or else the one that it had before a rename. NULL if there is none.
tli_roster *tli_rosters_find(tli_node *rosters, const tl_table *table);
tl_status tli_rosters_set(tli_node **rosters, const char *table, tli_roster *roster, tli_janitor *janitor);
void tli_rosters_free(tli_node **rosters);

#endif

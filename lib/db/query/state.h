// The part of a database, and of each table, that keeps ordered queries and queries of changes.
#ifndef TLI_QUERY_STATE_H
#define TLI_QUERY_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

typedef struct tli_sequence tli_sequence;

typedef struct tli_table_watchers {
    tli_node *list;         // of the queries of changes that read the table
    uint32_t of_overwrites; // how many of those want TL_CHANGED
} tli_table_watchers;

typedef struct tli_query_state {
    tli_node *ordered; // the sequences of the ordered queries, oldest first
    uint64_t sweeps;   // numbers their sweeps
    tl_query *running; // the query of changes whose loop is open, or whose queued writes are being made
} tli_query_state;

#endif

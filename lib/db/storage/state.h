// The part of a database, and of each table, that keeps archetypes and cohorts.
#ifndef TLI_STORAGE_STATE_H
#define TLI_STORAGE_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

typedef struct tli_archetype tli_archetype;
typedef struct tli_cohort tli_cohort;

// The owner of a block of rows: a chunk of a cohort.
typedef struct tli_block {
    tli_cohort *cohort;
    uint32_t chunk, column;
} tli_block;

typedef struct tli_table_storage {
    // Whether the table is one of those that define cohorts. It is set by the table's first query, and
    // cleared by a full pack after its last.
    bool grouped;
    bool left_out;                 // it is a tag that is queried, but would split the cohorts too finely
    size_t mergers, members;       // scratch space for tli_limit_cohorts()
    size_t grouping_queries;       // how many queries need that
    TLI_VEC(tli_cohort *) cohorts; // those that have this table
    uint64_t cohorts_freed;        // how many have been removed from `cohorts`
    TLI_VEC(tli_block) blocks;     // in the order of the rows
    size_t packed_at;              // during a full pack: the next row to fill
} tli_table_storage;

#define TLI_RECENT_ARCHETYPES 256

typedef struct tli_storage_state {
    struct tli_table_state *archetypes; // "$archetypes"
    tli_archetype *bare;                // of entities with no rows

    tli_archetype *recent[TLI_RECENT_ARCHETYPES]; // by their ids; `bare` where there is none

    // Archetypes that have lately had no entity, oldest first. Those that still have none are swept away.
    tli_archetype *first_idle, *last_idle;
    size_t idle_bytes;
    size_t newly_idle_bytes; // since the last sweep
    uint32_t frame;          // counts flushes, and is never 0

    // How many cohorts and entities there were when tli_limit_cohorts() last found nothing to do.
    size_t cohorts_checked, entities_checked;
    size_t entities_at_leaving; // how many there were when a tag was last left out

    tl_table *cohorts;   // from an id to a tli_cohort *
    tli_node *unpacked;  // the cohorts in which packing has work to do
    tl_table *transient; // the entities that transient tables created
} tli_storage_state;

#endif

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

typedef struct tli_storage_state {
    struct tli_table_state *archetypes; // "$archetypes"
    tli_archetype *bare;                // of entities with no rows

    // Unused archetypes are swept away, a few at a time.
    size_t bytes;       // that all the archetypes take
    size_t new_bytes;   // that have been added since the last step of sweeping
    size_t sweep_above; // a sweep starts when `bytes` is over this
    size_t sweep_left;  // the number of the next archetype to look at; 0 between sweeps
    uint32_t frame;     // counts flushes, and is never 0

    // How many cohorts and entities there were when tli_limit_cohorts() last found nothing to do.
    size_t cohorts_checked, entities_checked;
    size_t entities_at_leaving; // how many there were when a tag was last left out

    tl_table *cohorts;   // from an id to a tli_cohort *
    tli_node *unpacked;  // the cohorts in which packing has work to do
    tl_table *transient; // the entities that transient tables created
} tli_storage_state;

#endif

// The part of a database, and of each table, that keeps archetypes and cohorts.
#ifndef TLI_STORAGE_STATE_H
#define TLI_STORAGE_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

typedef struct tli_archetype tli_archetype;
typedef struct tli_cohort tli_cohort;

// Which chunk of which cohort a block of rows is set aside for.
typedef struct tli_block {
    tli_cohort *cohort;
    uint32_t chunk, column;
} tli_block;

typedef struct tli_table_storage {
    bool grouped; // it divides cohorts: from its first query, to a full pack after its last
    size_t grouping_queries;
    TLI_VEC(tli_cohort *) cohorts;
    uint64_t cohorts_freed;
    TLI_VEC(tli_block) blocks;
    size_t packed_at; // for a full pack
} tli_table_storage;

typedef struct tli_storage_state {
    struct tli_table_state *archetypes; // "$archetypes"
    tli_archetype *bare;                // of entities with no rows
    size_t sweep_above, sweep_left, archetypes_made;
    tl_table *cohorts;   // from an id to a tli_cohort *
    tli_node *unpacked;  // the cohorts in which packing has work to do
    tl_table *transient; // the entities that transient tables created
} tli_storage_state;

#endif

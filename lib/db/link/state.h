// The links' part of a database.
#ifndef TLI_LINK_STATE_H
#define TLI_LINK_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

// The list of one entity's edges on one side of one link.
typedef struct tli_edge_list {
    uint32_t side : 31; // the number of the link's handle
    uint32_t mixed : 1; // the row numbers may not rise along the list
    uint32_t first, last, count;
    uint32_t next; // the entity's next list, or the next free one
} tli_edge_list;

typedef struct tli_link_state {
    TLI_VEC(tl_link *) sides; // the two handles of each link: forward, and then backward
    TLI_VEC(tli_edge_list) lists;
    uint32_t free_list;  // the first unused one of `lists`
    uint64_t version;    // grows whenever an edge or a list comes, goes or moves
    tl_table *far_lists; // by entity and side: the lists that are not among the first few of their chains
    bool skips_edges;    // see tl_private_db_skip_edges()

    // See cycles.c.
    bool in_bulk_write;
    uint64_t bulk_writes;        // counts them
    struct tli_edges *unchecked; // the links that the present one has not checked for cycles
} tli_link_state;

#endif

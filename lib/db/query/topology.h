// Sorting a graph so that the target of each edge comes before its source.
#ifndef TLI_TOPOLOGY_H
#define TLI_TOPOLOGY_H

#include "db/db.h"

typedef struct tli_graph_edge {
    uint32_t source, target; // numbers of nodes
    uint32_t next;           // set by the sort: the target's next edge
} tli_graph_edge;

typedef struct tli_graph_node {
    uint32_t group; // set by the caller

    // The results.
    uint32_t rank;       // its place in the order
    uint32_t releaser;   // the last of its targets; TLI_NONE if it has none, or leads to a cycle
    uint32_t first_edge; // of those that lead to it

    uint32_t waiting; // how many of its targets have no rank yet
    uint32_t below;   // the next node in the stack that it is on
} tli_graph_node;

typedef struct tli_graph {
    TLI_VEC(tli_graph_node) nodes;
    TLI_VEC(tli_graph_edge) edges;
    size_t group_count;
} tli_graph;

// Ranks the nodes. A node comes after every node that it leads to, unless that one leads back to it. As far
// as that allows, the nodes of a group stay together, and within it come depth first. Roots keep the order of
// their numbers, and siblings that of their edges.
tl_status tli_graph_sort(tl_db *db, tli_graph *graph);

#endif

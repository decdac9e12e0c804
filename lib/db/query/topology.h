// Sorting a graph so that the target of each edge comes before its source.
#ifndef TLI_TOPOLOGY_H
#define TLI_TOPOLOGY_H

#include "db/db.h"

typedef struct tli_graph_edge {
    uint32_t source, target; // numbers of nodes; an edge whose source is TLI_NONE is left out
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

typedef struct tli_graph_group {
    uint32_t top;  // of the stack of its nodes whose targets all have ranks
    uint32_t next; // in the queue of groups
    bool queued;   // or being emptied
} tli_graph_group;

typedef struct tli_graph {
    TLI_VEC(tli_graph_node) nodes;
    TLI_VEC(tli_graph_edge) edges;
    size_t group_count;
    TLI_VEC(uint32_t) by_rank; // the result: numbers of nodes

    TLI_VEC(tli_graph_group) groups;
    uint32_t first_group, last_group; // of the queue
} tli_graph;

// Needs room in `nodes`.
TLI_INLINE void tli_graph_add_node(tli_graph *graph) {
    const tli_graph_node node = {.rank = TLI_NONE, .releaser = TLI_NONE, .first_edge = TLI_NONE};
    TLI_PUSH(graph->nodes, node);
}

// Ranks the nodes. A node comes after every node that it leads to, unless that one leads back to it. As far
// as that allows, the nodes of a group stay together, and within it come depth first. Roots keep the order of
// their numbers, and siblings that of their edges.
tl_status tli_graph_sort(tl_db *db, tli_graph *graph);

// The same sort in parts. After the start, each of the other three is called for adjacent ranges from 0 on:
// the first up to the number of edges, and the rest up to that of nodes.
tl_status tli_graph_start_sort(tl_db *db, tli_graph *graph);
void tli_graph_chain_edges(tli_graph *graph, size_t first, size_t end);
void tli_graph_find_roots(tli_graph *graph, size_t first, size_t end);
tl_status tli_graph_rank(tl_db *db, tli_graph *graph, size_t end);

void tli_graph_release(tl_db *db, tli_graph *graph);

#endif

// A topological sort: Kahn's algorithm, and then Tarjan's for the nodes that cycles have held up.
#include "db/query/topology.h"

/* ---- The nodes that lead to no cycle ---- */

static void queue_group(tli_graph *graph, uint32_t number) {
    tli_graph_group *group = &graph->groups.data[number];
    if (group->queued) return;
    group->queued = true;
    group->next = TLI_NONE;
    if (graph->first_group == TLI_NONE) {
        graph->first_group = number;
    } else {
        graph->groups.data[graph->last_group].next = number;
    }
    graph->last_group = number;
}

static void push_ready(tli_graph *graph, uint32_t number) {
    tli_graph_node *node = &graph->nodes.data[number];
    TLI_ASSERT(node->group < graph->group_count);
    node->below = graph->groups.data[node->group].top;
    graph->groups.data[node->group].top = number;
}

tl_status tli_graph_start_sort(tl_db *db, tli_graph *graph) {
    TLI_ASSUME(graph->group_count > 0);
    TLI_TRY(TLI_ROOM(&db->allocator, graph->by_rank, graph->nodes.count));
    TLI_TRY(TLI_ROOM(&db->allocator, graph->groups, graph->group_count));
    for (size_t i = 0; i < graph->group_count; i++)
        TLI_PUSH(graph->groups, ((tli_graph_group){.top = TLI_NONE}));
    graph->first_group = TLI_NONE;
    return TL_OK;
}

// Each node's list has its edges last first, so that they come off a stack in their order.
void tli_graph_chain_edges(tli_graph *graph, size_t first, size_t end) {
    tli_graph_node *nodes = graph->nodes.data;
    for (size_t i = first; i < end; i++) {
        tli_graph_edge *edge = &graph->edges.data[i];
        if (edge->source == TLI_NONE) continue;
        edge->next = nodes[edge->target].first_edge;
        nodes[edge->target].first_edge = (uint32_t)i;
        nodes[edge->source].waiting++;
    }
}

// The range counts from the last node, for the same reason.
void tli_graph_find_roots(tli_graph *graph, size_t first, size_t end) {
    const size_t count = graph->nodes.count;
    for (size_t left = count - first; left > count - end; left--)
        if (!graph->nodes.data[left - 1].waiting) push_ready(graph, (uint32_t)(left - 1));
    if (end < count) return;
    for (size_t i = 0; i < graph->group_count; i++)
        if (graph->groups.data[i].top != TLI_NONE) queue_group(graph, (uint32_t)i);
}

static void release_sources(tli_graph *graph, uint32_t target) {
    const tli_graph_edge *edges = graph->edges.data;
    for (uint32_t edge = graph->nodes.data[target].first_edge; edge != TLI_NONE; edge = edges[edge].next) {
        tli_graph_node *source = &graph->nodes.data[edges[edge].source];
        source->waiting--;
        if (source->waiting) continue;
        source->releaser = target;
        push_ready(graph, edges[edge].source);
        queue_group(graph, source->group);
    }
}

// Goes on until `end` nodes have ranks, or all the others lead to cycles.
static void rank_acyclic(tli_graph *graph, size_t end) {
    while (graph->by_rank.count < end && graph->first_group != TLI_NONE) {
        tli_graph_group *group = &graph->groups.data[graph->first_group];
        const uint32_t number = group->top;
        if (number == TLI_NONE) {
            group->queued = false;
            graph->first_group = group->next;
            continue;
        }
        group->top = graph->nodes.data[number].below;
        graph->nodes.data[number].rank = (uint32_t)graph->by_rank.count;
        TLI_PUSH(graph->by_rank, number);
        release_sources(graph, number);
    }
}

/* ---- The rest. The search goes from targets to sources, and so gives out ranks from the last down. ---- */

typedef struct search_mark {
    uint32_t index;  // in the order of finding, from 1; 0 if it has not been found
    uint32_t low;    // the lowest index of an unranked node that the search has reached from it
    uint32_t parent; // the node from which it was found
    uint32_t edge;   // the next of its edges to follow
} search_mark;

typedef struct cycle_search {
    tli_graph *graph;
    search_mark *marks;
    uint32_t found;
    uint32_t top;       // of the stack of nodes that are found, and have no rank
    uint32_t last_rank; // that has been given out
} cycle_search;

static void enter_node(cycle_search *search, uint32_t number, uint32_t parent) {
    search->found++;
    tli_graph_node *node = &search->graph->nodes.data[number];
    search->marks[number] = (search_mark){search->found, search->found, parent, node->first_edge};
    node->below = search->top;
    search->top = number;
}

// If the node is the first of a strongly connected component, this ranks the component.
static void leave_node(cycle_search *search, uint32_t number) {
    tli_graph_node *nodes = search->graph->nodes.data;
    const search_mark *mark = &search->marks[number];
    if (mark->low < mark->index) {
        search_mark *parent = &search->marks[mark->parent];
        if (mark->low < parent->low) parent->low = mark->low;
        return;
    }
    while (nodes[number].rank == TLI_NONE) {
        search->last_rank--;
        nodes[search->top].rank = search->last_rank;
        search->graph->by_rank.data[search->last_rank] = search->top;
        search->top = nodes[search->top].below;
    }
}

static void search_from(cycle_search *search, uint32_t start) {
    const tli_graph_node *nodes = search->graph->nodes.data;
    search_mark *marks = search->marks;
    enter_node(search, start, TLI_NONE);
    uint32_t current = start;
    while (current != TLI_NONE) {
        if (marks[current].edge == TLI_NONE) {
            leave_node(search, current);
            current = marks[current].parent;
            continue;
        }
        const tli_graph_edge *edge = &search->graph->edges.data[marks[current].edge];
        marks[current].edge = edge->next;
        if (!marks[edge->source].index) {
            enter_node(search, edge->source, current);
            current = edge->source;
        } else if (nodes[edge->source].rank == TLI_NONE && marks[edge->source].index < marks[current].low) {
            marks[current].low = marks[edge->source].index;
        }
    }
}

static tl_status rank_cycles(tl_db *db, tli_graph *graph) {
    const size_t count = graph->nodes.count;
    TLI_VEC(search_mark) marks = {0};
    TLI_TRY(TLI_ROOM(&db->allocator, marks, count));
    TLI_ASSUME(marks.data);
    memset(marks.data, 0, count * sizeof *marks.data);
    cycle_search search = {graph, marks.data, 0, TLI_NONE, (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        if (graph->nodes.data[i].rank == TLI_NONE) search_from(&search, (uint32_t)i);
    TLI_RELEASE(&db->allocator, marks);
    graph->by_rank.count = count;
    return TL_OK;
}

/* ---- The whole ---- */

tl_status tli_graph_rank(tl_db *db, tli_graph *graph, size_t end) {
    rank_acyclic(graph, end);
    return graph->by_rank.count < end ? rank_cycles(db, graph) : TL_OK;
}

tl_status tli_graph_sort(tl_db *db, tli_graph *graph) {
    TLI_TRY(tli_graph_start_sort(db, graph));
    tli_graph_chain_edges(graph, 0, graph->edges.count);
    tli_graph_find_roots(graph, 0, graph->nodes.count);
    return tli_graph_rank(db, graph, graph->nodes.count);
}

void tli_graph_release(tl_db *db, tli_graph *graph) {
    TLI_RELEASE(&db->allocator, graph->nodes);
    TLI_RELEASE(&db->allocator, graph->edges);
    TLI_RELEASE(&db->allocator, graph->by_rank);
    TLI_RELEASE(&db->allocator, graph->groups);
}

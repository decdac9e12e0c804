// A topological sort: Kahn's algorithm, and then Tarjan's for the nodes that cycles have held up.
#include "db/query/topology.h"

/* ---- The nodes that lead to no cycle ---- */

typedef struct node_group {
    uint32_t top;  // of the stack of its nodes whose targets all have ranks
    uint32_t next; // in the queue of groups
    bool queued;   // or being emptied
} node_group;

typedef struct group_queue {
    node_group *groups;
    uint32_t first, last;
} group_queue;

static void queue_group(group_queue *queue, uint32_t number) {
    node_group *group = &queue->groups[number];
    if (group->queued) return;
    group->queued = true;
    group->next = TLI_NONE;
    if (queue->first == TLI_NONE) {
        queue->first = number;
    } else {
        queue->groups[queue->last].next = number;
    }
    queue->last = number;
}

static void push_ready(tli_graph *graph, group_queue *queue, uint32_t number) {
    tli_graph_node *node = &graph->nodes.data[number];
    node->below = queue->groups[node->group].top;
    queue->groups[node->group].top = number;
}

// Each node's list has its edges last first, so that they come off a stack in their order.
static void chain_edges_by_target(tli_graph *graph) {
    tli_graph_node *nodes = graph->nodes.data;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        TLI_ASSERT(nodes[i].group < graph->group_count);
        nodes[i] = (tli_graph_node){
            .group = nodes[i].group, .rank = TLI_NONE, .releaser = TLI_NONE, .first_edge = TLI_NONE};
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        tli_graph_edge *edge = &graph->edges.data[i];
        edge->next = nodes[edge->target].first_edge;
        nodes[edge->target].first_edge = (uint32_t)i;
        nodes[edge->source].waiting++;
    }
}

static void release_sources(tli_graph *graph, group_queue *queue, uint32_t target) {
    const tli_graph_edge *edges = graph->edges.data;
    for (uint32_t edge = graph->nodes.data[target].first_edge; edge != TLI_NONE; edge = edges[edge].next) {
        tli_graph_node *source = &graph->nodes.data[edges[edge].source];
        source->waiting--;
        if (source->waiting) continue;
        source->releaser = target;
        push_ready(graph, queue, edges[edge].source);
        queue_group(queue, source->group);
    }
}

// Returns how many nodes it has ranked.
static size_t rank_acyclic(tli_graph *graph, node_group *groups) {
    group_queue queue = {groups, TLI_NONE, TLI_NONE};
    for (size_t i = 0; i < graph->group_count; i++)
        groups[i] = (node_group){.top = TLI_NONE};
    for (size_t left = graph->nodes.count; left--;)
        if (!graph->nodes.data[left].waiting) push_ready(graph, &queue, (uint32_t)left);
    for (size_t i = 0; i < graph->group_count; i++)
        if (groups[i].top != TLI_NONE) queue_group(&queue, (uint32_t)i);

    uint32_t ranked = 0;
    while (queue.first != TLI_NONE) {
        node_group *group = &groups[queue.first];
        while (group->top != TLI_NONE) {
            const uint32_t number = group->top;
            group->top = graph->nodes.data[number].below;
            graph->nodes.data[number].rank = ranked++;
            release_sources(graph, &queue, number);
        }
        group->queued = false;
        queue.first = group->next;
    }
    return ranked;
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
    return TL_OK;
}

tl_status tli_graph_sort(tl_db *db, tli_graph *graph) {
    TLI_ASSUME(graph->group_count > 0);
    TLI_VEC(node_group) groups = {0};
    TLI_TRY(TLI_ROOM(&db->allocator, groups, graph->group_count));
    chain_edges_by_target(graph);
    const size_t ranked = rank_acyclic(graph, groups.data);
    TLI_RELEASE(&db->allocator, groups);
    return ranked == graph->nodes.count ? TL_OK : rank_cycles(db, graph);
}

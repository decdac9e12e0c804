// What every sort of a sequence does: it puts the nodes of a graph in groups, and turns the sorted graph into
// spans and arcs.
#include "db/link/link.h"
#include "db/query/sequence.h"
#include "db/storage/storage.h"

/* ---- Making the graph ---- */

void tli_sequence_edge_ends(const tli_sequence *sequence, size_t first, size_t count, tl_id *ends) {
    TLI_ASSERT(2 * count <= TLI_BATCH);
    for (size_t i = 0; i < count; i++) {
        ends[2 * i] = tli_target_at(tli_inverse(sequence->link), first + i);
        ends[2 * i + 1] = tli_target_at(sequence->link, first + i);
    }
}

// The entities of a run are of one cohort, and if the order is a join they are all roots or none are. So each
// cohort has two groups, which the sort keeps together where it can.
size_t tli_sequence_group_count(const tli_sequence *sequence, size_t count) {
    const size_t cohorts = tli_cohort_count(sequence->query->db);
    return sequence->link && cohorts <= count ? 2 * (cohorts + 1) : 1;
}

// During a resort, an entity may have died, or be in a cohort that is too new to have groups.
void tli_sequence_group_nodes(const tli_sequence *sequence, tli_graph *graph, size_t first, const tl_id *ids,
                              size_t count) {
    const tl_db *db = sequence->query->db;
    TLI_ASSERT(count <= TLI_BATCH && graph->group_count > 1);
    uint32_t entities[TLI_BATCH];
    tli_table_find_many(db->entities->table, ids, count, entities);
    const tli_cohort *known = NULL;
    size_t group = 0; // the first of `known`
    for (size_t i = 0; i < count; i++) {
        if (entities[i] == TLI_NO_NUMBER) continue;
        const tli_cohort *cohort = tli_archetype_of(tli_entity_at(db, entities[i]))->cohort;
        if (cohort != known) {
            known = cohort;
            group = cohort ? 2 * (tli_row_at(tli_table_locate(db->storage.cohorts, cohort->id)) + 1) : 0;
            if (group >= graph->group_count) group = 0;
        }
        tli_graph_node *node = &graph->nodes.data[first + i];
        node->group = (uint32_t)group + (node->waiting != 0);
    }
}

/* ---- Reading the sorted graph ---- */

// A node's span takes in those of the nodes that it released, for as long as they follow one another.
void tli_sequence_find_spans(tli_sequence *sequence, const tli_graph *graph, size_t base, size_t first,
                             size_t end) {
    const uint32_t *by_rank = graph->by_rank.data;
    uint32_t *ends = sequence->span_ends.data + base;
    for (size_t rank = end; rank-- > first;) {
        size_t next = rank + 1;
        while (next < graph->nodes.count && graph->nodes.data[by_rank[next]].releaser == by_rank[rank])
            next = ends[next] - base;
        ends[rank] = (uint32_t)(base + next);
    }
}

tl_status tli_sequence_add_arc(tli_sequence *sequence, size_t source, size_t target) {
    if (source > target && source < sequence->span_ends.data[target]) return TL_OK;
    TLI_TRY(TLI_ROOM(&sequence->query->db->allocator, sequence->arcs, 1));
    const uint32_t next = tli_first_arc(sequence, target);
    tli_page_at(sequence, target)->has_arcs |= tli_position_bit(target);
    if (sequence->resort) tli_position_add(sequence, TLI_TOUCHED, target);
    sequence->first_arcs.data[target] = (uint32_t)sequence->arcs.count;
    TLI_PUSH(sequence->arcs, ((tli_arc){(uint32_t)source, next}));
    return TL_OK;
}

// The arcs of each target lie together.
tl_status tli_sequence_add_arcs(tli_sequence *sequence, const tli_graph *graph, size_t base, size_t first,
                                size_t end) {
    const tli_graph_node *nodes = graph->nodes.data;
    const tli_graph_edge *edges = graph->edges.data;
    for (size_t rank = first; rank < end; rank++) {
        const tli_graph_node *target = &nodes[graph->by_rank.data[rank]];
        for (uint32_t edge = target->first_edge; edge != TLI_NONE; edge = edges[edge].next)
            TLI_TRY(tli_sequence_add_arc(sequence, base + nodes[edges[edge].source].rank, base + rank));
    }
    return TL_OK;
}

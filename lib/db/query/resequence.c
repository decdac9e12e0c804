// Bringing a sequence up to date. Entities that need a position are queued, sorted and appended: a few for a
// patch, and all of them for a rebuild.
#include "db/query/builder.h"
#include "db/query/sequence.h"
#include "db/query/topology.h"
#include "db/storage/storage.h"

// A sequence has room for this many more entities than it is built with, and for a quarter as many again.
#define SPARE_POSITIONS 64

// The query's tables remember a move for each position up to this many, which covers what one flush moves.
#define REMEMBERED_MOVES 8192

typedef struct resequencer {
    tli_sequence *sequence;
    tl_db *db;
    TLI_VEC(uint32_t) queue;           // row numbers in `entries`, which therefore loses no row meanwhile
    tli_graph graph;                   // a node for each of `queue`
    TLI_VEC(tli_graph_edge) old_edges; // from nodes to positions
    TLI_VEC(uint32_t) by_rank;         // numbers of nodes
    TLI_VEC(tl_id) dead;               // entities whose entries are to go
} resequencer;

static tli_sequence_entry *entry_at(const tli_sequence *sequence, size_t row) {
    return (void *)tli_table_row(sequence->entries, row);
}

static uint32_t entry_row(const tli_sequence *sequence, const tli_sequence_entry *entry) {
    return (uint32_t)(entry - entry_at(sequence, 0));
}

/* ---- The queue ---- */

// Queues an entity that has no position, unless it is queued. `*row` is that of its entry, or TLI_NO_NUMBER
// if it had none when that was looked up.
static tl_status enqueue_found(resequencer *work, tl_id id, uint32_t *row) {
    tli_sequence *sequence = work->sequence;
    if (*row == TLI_NO_NUMBER) {
        const tli_sequence_entry new_entry = {.number = TLI_NONE, .changed = true};
        if (!tli_table_stored(sequence->entries, id))
            TLI_TRY(tli_table_push(sequence->entries, id, &new_entry));
        *row = entry_row(sequence, tli_table_stored(sequence->entries, id));
    }
    tli_sequence_entry *entry = entry_at(sequence, *row);
    TLI_ASSERT(!entry->placed);
    if (entry->number != TLI_NONE) return TL_OK;
    TLI_TRY(TLI_ROOM(&work->db->allocator, work->queue, 1));
    entry->number = (uint32_t)work->queue.count;
    TLI_PUSH(work->queue, *row);
    return TL_OK;
}

static tl_status enqueue_entity(resequencer *work, tl_id id) {
    uint32_t row = TLI_NO_NUMBER;
    return enqueue_found(work, id, &row);
}

// Queues up to 64 entities, and stores their places in the queue.
static tl_status enqueue_many(resequencer *work, const tl_id *ids, size_t count, uint32_t *places) {
    tli_table_find_many(work->sequence->entries, ids, count, places);
    for (size_t i = 0; i < count; i++) {
        TLI_TRY(enqueue_found(work, ids[i], &places[i]));
        places[i] = entry_at(work->sequence, places[i])->number;
    }
    return TL_OK;
}

static tl_id queued_id(const resequencer *work, size_t place) {
    return work->sequence->entries->head.ids[work->queue.data[place]];
}

/* ---- Appending the queue ---- */

// Gives each queued entity a node, all in one group.
static tl_status add_nodes(resequencer *work) {
    tli_graph *graph = &work->graph;
    TLI_TRY(TLI_ROOM(&work->db->allocator, graph->nodes, work->queue.count));
    for (size_t i = 0; i < work->queue.count; i++)
        TLI_PUSH(graph->nodes, ((tli_graph_node){.group = 0}));
    graph->group_count = 1;
    return TL_OK;
}

static void place_entity(tli_sequence *sequence, size_t row, size_t position) {
    tli_sequence_entry *entry = entry_at(sequence, row);
    sequence->ids.data[position] = sequence->entries->head.ids[row];
    if (entry->changed) tli_position_add(sequence, TLI_CHANGED, position);
    if (entry->matches) {
        tli_page_at(sequence, position)->matches |= tli_position_bit(position);
        sequence->matches++;
    }
    *entry = (tli_sequence_entry){.number = (uint32_t)position, .placed = true};
    tli_position_add(sequence, TLI_SELECTED, position);
}

// A node's span takes in those of the nodes that it released, for as long as they follow one another.
static void find_spans(const resequencer *work, size_t first) {
    const size_t count = work->queue.count;
    uint32_t *ends = work->sequence->span_ends.data + first;
    for (size_t rank = count; rank--;) {
        const uint32_t node = work->by_rank.data[rank];
        size_t next = rank + 1;
        while (next < count && work->graph.nodes.data[work->by_rank.data[next]].releaser == node)
            next = ends[next] - first;
        ends[rank] = (uint32_t)(first + next);
    }
}

// Adds an arc for an edge between two positions, unless the target's span covers it.
static tl_status add_arc(tli_sequence *sequence, size_t source, size_t target) {
    if (source >= target && source < sequence->span_ends.data[target]) return TL_OK;
    TLI_TRY(TLI_ROOM(&sequence->query->db->allocator, sequence->arcs, 1));
    tli_sequence_page *page = tli_page_at(sequence, target);
    const uint32_t next =
        page->has_arcs & tli_position_bit(target) ? sequence->first_arcs.data[target] : TLI_NONE;
    page->has_arcs |= tli_position_bit(target);
    sequence->first_arcs.data[target] = (uint32_t)sequence->arcs.count;
    TLI_PUSH(sequence->arcs, ((tli_arc){(uint32_t)source, next}));
    return TL_OK;
}

// The arcs of each new target lie together.
static tl_status add_arcs(const resequencer *work, size_t first) {
    const tli_graph_node *nodes = work->graph.nodes.data;
    const tli_graph_edge *edges = work->graph.edges.data;
    for (size_t rank = 0; rank < work->queue.count; rank++) {
        const tli_graph_node *target = &nodes[work->by_rank.data[rank]];
        for (uint32_t edge = target->first_edge; edge != TLI_NONE; edge = edges[edge].next)
            TLI_TRY(add_arc(work->sequence, first + nodes[edges[edge].source].rank, first + rank));
    }
    for (size_t i = 0; i < work->old_edges.count; i++) {
        const tli_graph_edge *edge = &work->old_edges.data[i];
        TLI_TRY(add_arc(work->sequence, first + nodes[edge->source].rank, edge->target));
    }
    return TL_OK;
}

// Sorts the graph, and gives the queued entities the next positions, which it selects.
static tl_status append_queue(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    const size_t first = sequence->length;
    const size_t count = work->queue.count;
    TLI_ASSERT(count <= sequence->room - first && count == work->graph.nodes.count);
    if (!count) return TL_OK;
    TLI_TRY(tli_graph_sort(work->db, &work->graph));
    TLI_TRY(TLI_ROOM(&work->db->allocator, work->by_rank, count));
    sequence->length += count;
    for (size_t node = 0; node < count; node++) {
        const size_t rank = work->graph.nodes.data[node].rank;
        work->by_rank.data[rank] = (uint32_t)node;
        place_entity(sequence, work->queue.data[node], first + rank);
    }
    if (!sequence->link) return TL_OK;
    find_spans(work, first);
    return add_arcs(work, first);
}

/* ---- Rebuilding ---- */

static tl_status enqueue_table(resequencer *work, const tl_table *table) {
    uint32_t places[TLI_BATCH];
    for (size_t row = 0; row < table->head.count; row += TLI_BATCH)
        TLI_TRY(
            enqueue_many(work, table->head.ids + row, tli_min(TLI_BATCH, table->head.count - row), places));
    return TL_OK;
}

// Queues the entities that have a term's edges, or else its rows.
static tl_status enqueue_term(resequencer *work, const tl_term *term) {
    if (!term->link) return enqueue_table(work, term->table);
    const tl_link *back = tli_inverse(term->link);
    if (tl_id_is_nil(term->target)) {
        for (size_t number = 0; number < back->edges->nodes.count; number++)
            TLI_TRY(enqueue_entity(work, tli_target_at(back, number)));
        return TL_OK;
    }
    TLI_EACH_EDGE (number, back, tli_edge_list_of(back, term->target))
        TLI_TRY(enqueue_entity(work, tli_target_at(back, number)));
    return TL_OK;
}

// Queues every entity that may match.
static tl_status enqueue_candidates(resequencer *work) {
    const tl_query *query = work->sequence->query;
    const tl_term *lead = query->lead;
    if (query->driver == TLI_BY_NOTHING) return TL_OK;
    if (lead) return enqueue_term(work, lead->link ? lead : tli_smallest_table(query, lead));
    if (!query->group_count) return enqueue_table(work, work->db->entities->table);
    for (uint32_t left = query->groups[0]; left; left &= left - 1)
        TLI_TRY(enqueue_term(work, &query->terms[tli_lowest_bit(left)]));
    return TL_OK;
}

// Queues both ends of every edge of the order, and adds the edges to the graph.
static tl_status enqueue_edges(resequencer *work) {
    const tl_link *link = work->sequence->link;
    const size_t total = link->edges->nodes.count;
    TLI_TRY(TLI_ROOM(&work->db->allocator, work->graph.edges, total));
    for (size_t first = 0; first < total; first += TLI_BATCH / 2) {
        const size_t count = tli_min(TLI_BATCH / 2, total - first);
        tl_id ends[TLI_BATCH];
        uint32_t nodes[TLI_BATCH];
        for (size_t i = 0; i < count; i++) {
            ends[2 * i] = tli_target_at(tli_inverse(link), first + i);
            ends[2 * i + 1] = tli_target_at(link, first + i);
        }
        TLI_TRY(enqueue_many(work, ends, 2 * count, nodes));
        for (size_t i = 0; i < count; i++)
            TLI_PUSH(work->graph.edges,
                     ((tli_graph_edge){.source = nodes[2 * i], .target = nodes[2 * i + 1]}));
    }
    return TL_OK;
}

// The entities of a run are of one cohort, and if the order is a join they are all roots or none are. So each
// cohort has two groups, which the sort keeps together where it can.
static void group_by_cohort(resequencer *work) {
    const tl_db *db = work->db;
    const size_t total = work->queue.count;
    if (tli_cohort_count(db) > total) return;
    work->graph.group_count = 2 * (tli_cohort_count(db) + 1);
    for (size_t first = 0; first < total; first += TLI_BATCH) {
        const size_t count = tli_min(TLI_BATCH, total - first);
        tl_id ids[TLI_BATCH];
        uint32_t entities[TLI_BATCH];
        for (size_t i = 0; i < count; i++)
            ids[i] = queued_id(work, first + i);
        tli_table_find_many(db->entities->table, ids, count, entities);
        for (size_t i = 0; i < count; i++) {
            const tli_cohort *cohort = tli_archetype_of(tli_entity_at(db, entities[i]))->cohort;
            if (!cohort) continue;
            const size_t number = tli_row_at(tli_table_locate(db->storage.cohorts, cohort->id));
            work->graph.nodes.data[first + i].group = 2 * ((uint32_t)number + 1);
        }
    }
    for (size_t i = 0; i < work->graph.edges.count; i++)
        work->graph.nodes.data[work->graph.edges.data[i].source].group |= 1;
}

// Removes the entries of the entities that a rebuild has not placed.
static tl_status forget_unplaced(tli_sequence *sequence) {
    tl_table *entries = sequence->entries;
    for (size_t row = entries->head.count; row--;)
        if (!entry_at(sequence, row)->placed) tli_table_delete(entries, entries->head.ids[row]);
    if (entries->capacity / 4 <= entries->head.count + SPARE_POSITIONS) return TL_OK;
    return tli_table_resize(entries, entries->head.count);
}

static tl_status rebuild_sequence(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    tli_sequence_drop(sequence);
    sequence->best_runs = 0;
    TLI_TRY(enqueue_candidates(work));
    if (sequence->link) TLI_TRY(enqueue_edges(work));
    TLI_TRY(add_nodes(work));
    if (sequence->link) group_by_cohort(work);

    const size_t count = work->queue.count;
    const size_t room = tli_min(count + count / 4 + SPARE_POSITIONS, TLI_NONE);
    TLI_TRY(tli_sequence_reserve(sequence, room));
    TLI_TRY(append_queue(work));
    TLI_TRY(forget_unplaced(sequence));
    TLI_TRY(tli_sequence_look_up_selected(sequence));
    return tli_query_remember_moves(sequence->query, tli_max(tli_min(room, REMEMBERED_MOVES), room / 4));
}

/* ---- Patching ---- */

// Makes a hole of an entity's position. If it is alive, it is queued.
static tl_status displace_entity(resequencer *work, tl_id id) {
    tli_sequence_entry *entry = tli_table_stored(work->sequence->entries, id);
    tli_sequence_unplace(work->sequence, entry);
    uint32_t row = entry_row(work->sequence, entry);
    if (tli_entity(work->db, id)) return enqueue_found(work, id, &row);
    TLI_TRY(TLI_ROOM(&work->db->allocator, work->dead, 1));
    TLI_PUSH(work->dead, id);
    return TL_OK;
}

// Displaces the entities whose targets in the order have changed, and their descendants.
static tl_status displace_relinked(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    const tli_table_state *edges = sequence->link->edges->table_state;
    const tli_query_input *input = sequence->query->inputs;
    while (input->table_state != edges)
        input++;
    // A link notes the `from` of each edge, and then its `to`.
    TLI_ASSERT((edges->version - input->version) % 2 == 0);
    for (uint64_t version = input->version; version < edges->version; version += 2) {
        const tl_id source = tli_moved_at(edges, version + sequence->link->backward);
        const tli_sequence_entry *entry = tli_table_stored(sequence->entries, source);
        if (entry) tli_select_span(sequence, entry->number);
    }
    tli_select_along_arcs(sequence);
    TLI_EACH_PAGE(page, sequence, TLI_SELECTED) {
        for (uint64_t left = sequence->pages.data[page].sets[TLI_SELECTED]; left; left &= left - 1) {
            const tl_id id = sequence->ids.data[page * TLI_PAGE_POSITIONS + tli_lowest_bit(left)];
            if (!tl_id_is_nil(id)) TLI_TRY(displace_entity(work, id));
        }
    }
    tli_positions_clear(sequence, TLI_SELECTED);
    return TL_OK;
}

static bool needs_position(const tli_sequence *sequence, tl_id id) {
    const tl_link *link = sequence->link;
    if (link && tli_first_edge(tli_edge_list_of(link, id)) != TLI_NONE) return true;
    if (link && tli_first_edge(tli_edge_list_of(tli_inverse(link), id)) != TLI_NONE) return true;
    return tli_query_matches(sequence->query, id, false);
}

// Deals with an entity whose rows or edges have moved. If it keeps its position, that is selected.
static tl_status follow_entity(resequencer *work, tl_id id) {
    tli_sequence *sequence = work->sequence;
    const tli_sequence_entry *entry = tli_table_stored(sequence->entries, id);
    if (!entry) return needs_position(sequence, id) ? enqueue_entity(work, id) : TL_OK;
    if (!entry->placed) return TL_OK;
    if (tli_page_at(sequence, entry->number)->sets[TLI_SELECTED] & tli_position_bit(entry->number))
        return TL_OK;
    if (!tli_entity(work->db, id)) return displace_entity(work, id);
    tli_position_add(sequence, TLI_SELECTED, entry->number);
    return TL_OK;
}

// Stops early, with `*steps` at 0, if it would have to look at more entities than that.
static tl_status follow_moves(resequencer *work, const tli_query_input *input, size_t *steps) {
    const tli_table_state *state = input->table_state;
    for (uint64_t version = input->version; version < state->version && *steps; version++) {
        const tl_id id = tli_moved_at(state, version);
        if (!tli_input_is_joined(input)) {
            TLI_TRY(follow_entity(work, id));
            continue;
        }
        const tl_link *back = tli_inverse(input->term->link);
        const tli_edge_list *sources = tli_edge_list_of(back, id);
        if (sources) *steps -= tli_min(*steps, sources->count);
        TLI_EACH_EDGE (number, back, sources)
            TLI_TRY(follow_entity(work, tli_target_at(back, number)));
    }
    return TL_OK;
}

// Reads the edges of the queued entities. Every target has a position, or is queued.
static tl_status read_queued_edges(resequencer *work) {
    const tl_allocator *allocator = &work->db->allocator;
    const tl_link *link = work->sequence->link;
    for (size_t node = 0; node < work->queue.count; node++) {
        TLI_EACH_EDGE (number, link, tli_edge_list_of(link, queued_id(work, node))) {
            const tli_sequence_entry *target =
                tli_table_stored(work->sequence->entries, tli_target_at(link, number));
            TLI_ASSUME(target && target->number != TLI_NONE);
            const tli_graph_edge edge = {.source = (uint32_t)node, .target = target->number};
            if (target->placed) {
                TLI_TRY(TLI_ROOM(allocator, work->old_edges, 1));
                TLI_PUSH(work->old_edges, edge);
            } else {
                TLI_TRY(TLI_ROOM(allocator, work->graph.edges, 1));
                TLI_PUSH(work->graph.edges, edge);
            }
        }
    }
    return TL_OK;
}

// Arcs to holes pile up, and only a rebuild removes them.
static bool has_too_many_arcs(const tli_sequence *sequence) {
    return sequence->link && sequence->arcs.count > 2 * sequence->link->edges->nodes.count + sequence->room;
}

// If it does not set `*patched`, a rebuild has to follow.
static tl_status patch_sequence(resequencer *work, bool *patched) {
    tli_sequence *sequence = work->sequence;
    const tl_query *query = sequence->query;
    if (!tli_query_knows_moves(query) || has_too_many_arcs(sequence)) return TL_OK;
    if (sequence->link) TLI_TRY(displace_relinked(work));
    size_t steps = 4 * sequence->room;
    for (size_t i = 0; i < query->input_count; i++)
        TLI_TRY(follow_moves(work, &query->inputs[i], &steps));
    if (!steps || work->queue.count > sequence->room - sequence->length) return TL_OK;

    if (sequence->link) TLI_TRY(read_queued_edges(work));
    TLI_TRY(add_nodes(work));
    TLI_TRY(append_queue(work));
    for (size_t i = 0; i < work->dead.count; i++)
        tli_table_delete(sequence->entries, work->dead.data[i]);
    TLI_TRY(tli_sequence_look_up_selected(sequence));
    sequence->best_runs = tli_min(sequence->best_runs, sequence->runs);
    *patched = true;
    return TL_OK;
}

/* ---- Choosing ---- */

static void release_work(resequencer *work) {
    const tl_allocator *allocator = &work->db->allocator;
    TLI_RELEASE(allocator, work->queue);
    TLI_RELEASE(allocator, work->graph.nodes);
    TLI_RELEASE(allocator, work->graph.edges);
    TLI_RELEASE(allocator, work->old_edges);
    TLI_RELEASE(allocator, work->by_rank);
    TLI_RELEASE(allocator, work->dead);
}

// A sweep starts from a fresh sort, which has no holes, and has each subtree in one piece.
tl_status tli_sequence_refresh(tli_sequence *sequence, bool may_patch) {
    resequencer work = {.sequence = sequence, .db = sequence->query->db};
    bool patched = false;
    tl_status status = may_patch ? patch_sequence(&work, &patched) : TL_OK;
    release_work(&work);
    TLI_TRY(status);
    if (!patched || tli_sweep_is_due(sequence)) {
        status = rebuild_sequence(&work);
        release_work(&work);
        TLI_TRY(status);
        if (tli_sweep_is_due(sequence)) tli_sweep_start(sequence);
    }
    return sequence->query->of_changes ? TL_OK : tli_sequence_make_batches(sequence);
}

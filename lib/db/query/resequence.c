// Bringing a sequence up to date. Entities that need a position are queued, sorted and appended: a few for a
// patch, and all of them for a rebuild.
#include "db/link/link.h"
#include "db/query/builder.h"
#include "db/query/sequence.h"

// The table of entries is not shrunk for the sake of this many.
#define SPARE_ENTRIES 64

// The query's tables remember a move for each position up to this many, which covers what one flush moves.
#define REMEMBERED_MOVES 8192

typedef struct resequencer {
    tli_sequence *sequence;
    tl_db *db;
    TLI_VEC(uint32_t) queue;           // row numbers in `entries`, which therefore loses no row meanwhile
    tli_graph graph;                   // a node for each of `queue`
    TLI_VEC(tli_graph_edge) old_edges; // from nodes to positions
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
        tli_graph_add_node(graph);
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

// Gives the queued entities, whose graph is sorted, the next positions, and selects those.
static tl_status append_queue(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    const tli_graph *graph = &work->graph;
    const size_t first = sequence->length;
    const size_t count = work->queue.count;
    TLI_ASSERT(count <= sequence->room - first && count == graph->by_rank.count);
    sequence->length += count;
    for (size_t node = 0; node < count; node++)
        place_entity(sequence, work->queue.data[node], first + graph->nodes.data[node].rank);
    if (!sequence->link) return TL_OK;
    tli_sequence_find_spans(sequence, graph, first, 0, count);
    TLI_TRY(tli_sequence_add_arcs(sequence, graph, first, 0, count));
    for (size_t i = 0; i < work->old_edges.count; i++) {
        const tli_graph_edge *edge = &work->old_edges.data[i];
        TLI_TRY(tli_sequence_add_arc(sequence, first + graph->nodes.data[edge->source].rank, edge->target));
    }
    return TL_OK;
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
        tli_sequence_edge_ends(work->sequence, first, count, ends);
        TLI_TRY(enqueue_many(work, ends, 2 * count, nodes));
        for (size_t i = 0; i < count; i++)
            TLI_PUSH(work->graph.edges,
                     ((tli_graph_edge){.source = nodes[2 * i], .target = nodes[2 * i + 1]}));
    }
    return TL_OK;
}

static tl_status sort_by_groups(resequencer *work) {
    tli_graph *graph = &work->graph;
    const size_t total = work->queue.count;
    graph->group_count = tli_sequence_group_count(work->sequence, total);
    TLI_TRY(tli_graph_start_sort(work->db, graph));
    tli_graph_chain_edges(graph, 0, graph->edges.count);
    for (size_t first = 0; graph->group_count > 1 && first < total; first += TLI_BATCH) {
        const size_t count = tli_min(TLI_BATCH, total - first);
        tl_id ids[TLI_BATCH];
        for (size_t i = 0; i < count; i++)
            ids[i] = queued_id(work, first + i);
        tli_sequence_group_nodes(work->sequence, graph, first, ids, count);
    }
    tli_graph_find_roots(graph, 0, total);
    return tli_graph_rank(work->db, graph, total);
}

// Removes the entries of the entities that a rebuild has not placed.
static tl_status forget_unplaced(tli_sequence *sequence) {
    tl_table *entries = sequence->entries;
    for (size_t row = entries->head.count; row--;)
        if (!entry_at(sequence, row)->placed) tli_table_delete(entries, entries->head.ids[row]);
    if (entries->capacity / 4 <= entries->head.count + SPARE_ENTRIES) return TL_OK;
    return tli_table_resize(entries, entries->head.count);
}

// What follows every sort. A sweep starts from one, since it has no holes, and has each subtree in one piece.
static tl_status follow_sort(tli_sequence *sequence) {
    const size_t room = sequence->room;
    sequence->best_runs = 0;
    if (tli_sweep_is_due(sequence)) tli_sweep_start(sequence);
    return tli_query_remember_moves(sequence->query, tli_max(tli_min(room, REMEMBERED_MOVES), room / 4));
}

static tl_status rebuild_sequence(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    tli_sequence_drop(sequence);
    TLI_TRY(enqueue_candidates(work));
    if (sequence->link) TLI_TRY(enqueue_edges(work));
    TLI_TRY(add_nodes(work));
    TLI_TRY(sort_by_groups(work));

    TLI_TRY(tli_sequence_reserve(sequence, work->queue.count));
    TLI_TRY(append_queue(work));
    sequence->sorted = sequence->length;
    TLI_TRY(forget_unplaced(sequence));
    TLI_TRY(tli_sequence_look_up_selected(sequence));
    return follow_sort(sequence);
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
    TLI_EACH_POSITION (position, sequence, TLI_SELECTED) {
        const tl_id id = sequence->ids.data[position];
        if (!tl_id_is_nil(id)) TLI_TRY(displace_entity(work, id));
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

// Deals with up to 64 entities whose rows or edges have moved. Those that keep their positions are selected.
static tl_status follow_entities(resequencer *work, const tl_id *ids, size_t count) {
    tli_sequence *sequence = work->sequence;
    uint32_t rows[TLI_BATCH];
    uint32_t entities[TLI_BATCH];
    tli_table_find_many(sequence->entries, ids, count, rows);
    tli_table_find_many(work->db->entities->table, ids, count, entities);
    for (size_t i = 0; i < count; i++) {
        const tli_sequence_entry *entry = rows[i] == TLI_NO_NUMBER ? NULL : entry_at(sequence, rows[i]);
        if (!entry) {
            if (needs_position(sequence, ids[i])) TLI_TRY(enqueue_entity(work, ids[i]));
        } else if (entry->placed && entities[i] == TLI_NO_NUMBER) {
            TLI_TRY(displace_entity(work, ids[i]));
        } else if (entry->placed) {
            tli_position_add(sequence, TLI_SELECTED, entry->number);
        }
    }
    return TL_OK;
}

// For a join along the order. There an entity has one target, so its sources start the spans
// directly within its own, or are at the ends of its arcs. Returns how many positions it has selected.
static size_t select_sources(tli_sequence *sequence, size_t target) {
    const uint32_t *ends = sequence->span_ends.data;
    size_t count = 0;
    for (size_t source = target + 1; source < ends[target]; source = ends[source]) {
        tli_position_add(sequence, TLI_SELECTED, source);
        count++;
    }
    for (uint32_t arc = tli_first_arc(sequence, target); arc != TLI_NONE;
         arc = sequence->arcs.data[arc].next) {
        tli_position_add(sequence, TLI_SELECTED, sequence->arcs.data[arc].source);
        count++;
    }
    return count;
}

// The sources of an entity that has no position have none either, and are queued.
static void follow_targets_in_order(tli_sequence *sequence, const tl_id *ids, size_t count, size_t *steps) {
    uint32_t rows[TLI_BATCH];
    tli_table_find_many(sequence->entries, ids, count, rows);
    for (size_t i = 0; i < count && *steps; i++) {
        if (rows[i] == TLI_NO_NUMBER || !entry_at(sequence, rows[i])->placed) continue;
        const size_t selected = select_sources(sequence, entry_at(sequence, rows[i])->number);
        *steps -= tli_min(*steps, selected);
    }
}

// For a join along any other link.
static tl_status follow_targets(resequencer *work, const tl_link *link, const tl_id *ids, size_t count,
                                size_t *steps) {
    const tl_link *back = tli_inverse(link);
    tl_id sources[TLI_BATCH];
    size_t waiting = 0;
    for (size_t i = 0; i < count && *steps; i++) {
        const tli_edge_list *list = tli_edge_list_of(back, ids[i]);
        if (list) *steps -= tli_min(*steps, list->count);
        TLI_EACH_EDGE (number, back, list) {
            sources[waiting++] = tli_target_at(back, number);
            if (waiting < TLI_BATCH) continue;
            TLI_TRY(follow_entities(work, sources, waiting));
            waiting = 0;
        }
    }
    return waiting ? follow_entities(work, sources, waiting) : TL_OK;
}

// Stops early, with `*steps` at 0, if it would have to look at more sources than that.
static tl_status follow_moves(resequencer *work, const tli_query_input *input, size_t *steps) {
    const tli_table_state *state = input->table_state;
    for (uint64_t version = input->version; version < state->version && *steps; version += TLI_BATCH) {
        const size_t count = tli_min(TLI_BATCH, (size_t)(state->version - version));
        tl_id ids[TLI_BATCH];
        for (size_t i = 0; i < count; i++)
            ids[i] = tli_moved_at(state, version + i);
        if (!tli_input_is_joined(input)) {
            TLI_TRY(follow_entities(work, ids, count));
        } else if (input->term->link == work->sequence->link) {
            follow_targets_in_order(work->sequence, ids, count, steps);
        } else {
            TLI_TRY(follow_targets(work, input->term->link, ids, count, steps));
        }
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

// Gives the queued entities positions at the end, and looks those and the other selected ones up.
static tl_status place_queue(resequencer *work) {
    tli_sequence *sequence = work->sequence;
    if (work->queue.count) {
        if (sequence->link) TLI_TRY(read_queued_edges(work));
        TLI_TRY(add_nodes(work));
        TLI_TRY(tli_graph_sort(work->db, &work->graph));
        TLI_TRY(append_queue(work));
    }
    for (size_t i = 0; i < work->dead.count; i++)
        tli_table_delete(sequence->entries, work->dead.data[i]);
    return tli_sequence_look_up_selected(sequence);
}

// A table that grows by an insert keeps its rows in their order, but may move the whole array.
static void follow_growth(tli_sequence *sequence) {
    tl_query *query = sequence->query;
    for (size_t i = 0; i < query->input_count; i++) {
        tli_query_input *input = &query->inputs[i];
        const tli_table_state *state = input->table_state;
        const void *rows = state->table->head.rows;
        if (!input->term || state->link || input->rows == rows || input->version < state->moved_from)
            continue;
        const size_t t = (size_t)(input->term - query->terms);
        tli_sequence_follow_rows(sequence, t, input->rows);
        if (sequence->resort) tli_sequence_follow_rows(tli_resort_next(sequence->resort), t, input->rows);
        input->rows = rows;
    }
}

// If it does not set `*patched`, a rebuild has to follow.
static tl_status patch_sequence(resequencer *work, bool *patched) {
    tli_sequence *sequence = work->sequence;
    const tl_query *query = sequence->query;
    follow_growth(sequence);
    if (!tli_query_knows_moves(query)) return TL_OK;
    if (sequence->link) TLI_TRY(displace_relinked(work));
    size_t steps = 4 * sequence->room;
    for (size_t i = 0; i < query->input_count; i++)
        TLI_TRY(follow_moves(work, &query->inputs[i], &steps));
    if (!steps || work->queue.count > sequence->room - sequence->length) return TL_OK;
    TLI_TRY(place_queue(work));
    sequence->best_runs = tli_min(sequence->best_runs, sequence->runs);
    *patched = true;
    return TL_OK;
}

/* ---- Resorting ---- */

// Arcs to holes pile up, and only a sort removes them.
static bool has_too_many_arcs(const tli_sequence *sequence) {
    return sequence->link && sequence->arcs.count > 2 * sequence->link->edges->nodes.count + sequence->room;
}

static bool resort_is_due(const tli_sequence *sequence) {
    const bool is_half_used = sequence->length - sequence->sorted > sequence->room - sequence->length;
    return is_half_used || has_too_many_arcs(sequence) || tli_sweep_is_due(sequence);
}

// Sets `*is_ready` if the resort has ended, and so the sequence has new positions.
static tl_status advance_resort(resequencer *work, bool *is_ready) {
    tli_sequence *sequence = work->sequence;
    TLI_TRY(tli_resort_advance(sequence, is_ready));
    if (!*is_ready) return TL_OK;
    bool fits = false;
    TLI_TRY(tli_resort_finish(sequence, &fits));
    return fits ? follow_sort(sequence) : rebuild_sequence(work);
}

/* ---- Choosing ---- */

static void release_work(resequencer *work) {
    const tl_allocator *allocator = &work->db->allocator;
    TLI_RELEASE(allocator, work->queue);
    tli_graph_release(work->db, &work->graph);
    TLI_RELEASE(allocator, work->old_edges);
    TLI_RELEASE(allocator, work->dead);
}

static tl_status update_positions(resequencer *work, bool may_patch) {
    tli_sequence *sequence = work->sequence;
    bool patched = false;
    if (may_patch) TLI_TRY(patch_sequence(work, &patched));
    release_work(work);
    if (!patched) return rebuild_sequence(work);
    if (!sequence->resort && resort_is_due(sequence)) TLI_TRY(tli_resort_start(sequence));
    bool is_ready = false;
    return sequence->resort ? advance_resort(work, &is_ready) : TL_OK;
}

tl_status tli_sequence_refresh(tli_sequence *sequence, bool may_patch) {
    resequencer work = {.sequence = sequence, .db = sequence->query->db};
    const tl_status status = update_positions(&work, may_patch);
    release_work(&work);
    TLI_TRY(status);
    return sequence->query->of_changes ? TL_OK : tli_sequence_make_batches(sequence);
}

tl_status tli_sequence_resort_some(tli_sequence *sequence) {
    tl_query *query = sequence->query;
    TLI_ASSERT(sequence->resort && tli_query_is_fresh(query));
    resequencer work = {.sequence = sequence, .db = query->db};
    bool is_ready = false;
    tl_status status = advance_resort(&work, &is_ready);
    release_work(&work);
    if (status == TL_OK && is_ready && !query->of_changes) status = tli_sequence_make_batches(sequence);
    query->built = status == TL_OK;
    return status;
}

// Sorting a sequence again, a part at a time, so that no one frame pays for all of it.
//
// The resort covers the positions that were in use when it began. Meanwhile the sequence is patched as usual,
// which can make holes of those, or give them other rows, but never moves one. An entity that still has such
// a position at the end has kept its targets, and so have they. So whatever else the resort has seen, its
// order holds for those entities, and the rest are holes in it.
#include "db/link/link.h"
#include "db/query/builder.h"
#include "db/query/sequence.h"

// Work is counted in units of a few nanoseconds. A part has this many for each position, up to the limit.
#define WORK_PER_POSITION 4
#define MOST_WORK 32768

// Each position that is used up adds this much to a debt, so that a resort ends before the room does. A part
// pays a share of the debt, if that is more than its usual work.
#define WORK_PER_APPEND 640
#define PARTS_PER_DEBT 16

struct tli_resort {
    tli_sequence *old;
    tli_sequence *next; // it has only positions
    size_t covered;     // the old positions below this one
    size_t length_seen; // of `old`, at the last part
    uint64_t debt;
    size_t stage, done; // `done` counts the items of that stage
    size_t total;       // and this is how many it has
    tli_graph graph;
    TLI_VEC(uint32_t) numbers;   // by old position: TLI_NONE, or its node, or once copied its new position
    TLI_VEC(uint32_t) positions; // by node: the old one
};

tli_sequence *tli_resort_next(const tli_resort *resort) {
    return resort->next;
}

static tl_db *db_of(const tli_resort *resort) {
    return resort->old->query->db;
}

/* ---- Making the graph. Nodes and edges are in the order that a rebuild gives them. ---- */

static size_t count_covered(const tli_resort *resort) {
    return resort->covered;
}

static tl_status clear_numbers(tli_resort *resort, size_t first, size_t end) {
    for (size_t position = first; position < end; position++)
        TLI_PUSH(resort->numbers, TLI_NONE);
    return TL_OK;
}

static uint32_t node_for(tli_resort *resort, size_t position) {
    uint32_t *number = &resort->numbers.data[position];
    if (*number == TLI_NONE) {
        *number = (uint32_t)resort->positions.count;
        TLI_PUSH(resort->positions, (uint32_t)position);
        tli_graph_add_node(&resort->graph);
    }
    return *number;
}

// Finds the nodes of up to 64 entities, or TLI_NONE for those that are not covered.
static void find_nodes(tli_resort *resort, const tl_id *ids, size_t count, uint32_t *nodes) {
    const tl_table *table = resort->old->entries;
    const tli_sequence_entry *entries = (const void *)table->head.rows;
    uint32_t rows[TLI_BATCH];
    tli_table_find_many(table, ids, count, rows);
    for (size_t i = 0; i < count; i++) {
        const uint32_t position = rows[i] == TLI_NO_NUMBER ? TLI_NONE : entries[rows[i]].number;
        nodes[i] = position < resort->covered ? node_for(resort, position) : TLI_NONE;
    }
}

// The table whose rows give the roots their order, or NULL.
static const tl_table *leading_table(const tli_resort *resort) {
    const tl_query *query = resort->old->query;
    if (query->driver == TLI_BY_NOTHING || !query->lead || query->lead->link) return NULL;
    return tli_smallest_table(query, query->lead)->table;
}

static size_t count_leading_rows(const tli_resort *resort) {
    return tl_table_count(leading_table(resort));
}

static tl_status add_leading_rows(tli_resort *resort, size_t first, size_t end) {
    const tl_table *table = leading_table(resort);
    end = tli_min(end, tl_table_count(table));
    uint32_t nodes[TLI_BATCH];
    for (size_t row = first; row < end; row += TLI_BATCH)
        find_nodes(resort, table->head.ids + row, tli_min(TLI_BATCH, end - row), nodes);
    return TL_OK;
}

// For those that are not in that table, or whose rows have moved meanwhile.
static tl_status add_matches(tli_resort *resort, size_t first, size_t end) {
    for (size_t position = first; position < end; position++)
        if (tli_matches_at(resort->old, position)) (void)node_for(resort, position);
    return TL_OK;
}

static size_t count_edges(const tli_resort *resort) {
    return resort->graph.edges.count;
}

// The range counts from the last edge. A removal moves the link's last edge down, so in this direction an
// edge may be seen twice, but none is missed.
static tl_status add_edges(tli_resort *resort, size_t first, size_t end) {
    tli_graph_edge *edges = resort->graph.edges.data;
    const size_t low = count_edges(resort) - end;
    size_t high = count_edges(resort) - first;
    for (; high > low && high > resort->old->link->edges->nodes.count; high--)
        edges[high - 1].source = TLI_NONE;
    while (high > low) {
        const size_t count = tli_min(TLI_BATCH / 2, high - low);
        high -= count;
        tl_id ends[TLI_BATCH];
        uint32_t nodes[TLI_BATCH] = {0};
        tli_sequence_edge_ends(resort->old, high, count, ends);
        find_nodes(resort, ends, 2 * count, nodes);
        for (size_t i = 0; i < count; i++) {
            const uint32_t target = nodes[2 * i + 1];
            const uint32_t source = target == TLI_NONE ? TLI_NONE : nodes[2 * i];
            edges[high + i] = (tli_graph_edge){.source = source, .target = target};
        }
    }
    return TL_OK;
}

/* ---- Sorting it ---- */

static size_t count_one(const tli_resort *resort) {
    (void)resort;
    return 1;
}

static size_t count_nodes(const tli_resort *resort) {
    return resort->graph.nodes.count;
}

static tl_status start_sorting(tli_resort *resort, size_t first, size_t end) {
    (void)first;
    (void)end;
    resort->graph.group_count = tli_sequence_group_count(resort->old, count_nodes(resort));
    TLI_TRY(tli_graph_start_sort(db_of(resort), &resort->graph));
    TLI_USE_SMALL_PAGES(&db_of(resort)->allocator, resort->graph.by_rank);
    return TL_OK;
}

static tl_status chain_edges(tli_resort *resort, size_t first, size_t end) {
    tli_graph_chain_edges(&resort->graph, first, end);
    return TL_OK;
}

static tl_status group_nodes(tli_resort *resort, size_t first, size_t end) {
    for (size_t node = first; resort->graph.group_count > 1 && node < end; node += TLI_BATCH) {
        const size_t count = tli_min(TLI_BATCH, end - node);
        tl_id ids[TLI_BATCH];
        for (size_t i = 0; i < count; i++)
            ids[i] = resort->old->ids.data[resort->positions.data[node + i]];
        tli_sequence_group_nodes(resort->old, &resort->graph, node, ids, count);
    }
    return TL_OK;
}

static tl_status find_roots(tli_resort *resort, size_t first, size_t end) {
    tli_graph_find_roots(&resort->graph, first, end);
    return TL_OK;
}

static tl_status rank_nodes(tli_resort *resort, size_t first, size_t end) {
    (void)first;
    return tli_graph_rank(db_of(resort), &resort->graph, end);
}

/* ---- Making the new positions ---- */

// Besides the nodes, there must be room for what has been appended to the old sequence.
static tl_status reserve_positions(tli_resort *resort, size_t first, size_t end) {
    (void)first;
    (void)end;
    const tl_allocator *allocator = &db_of(resort)->allocator;
    tli_sequence *next = resort->next;
    TLI_TRY(tli_sequence_reserve(next, count_nodes(resort) + resort->old->length - resort->covered));
    TLI_USE_SMALL_PAGES(allocator, next->ids);
    TLI_USE_SMALL_PAGES(allocator, next->cells);
    TLI_USE_SMALL_PAGES(allocator, next->span_ends);
    TLI_USE_SMALL_PAGES(allocator, next->first_arcs);
    return TL_OK;
}

static tl_status copy_positions(tli_resort *resort, size_t first, size_t end) {
    resort->next->length = end;
    for (size_t rank = first; rank < end; rank++) {
        const size_t old = resort->positions.data[resort->graph.by_rank.data[rank]];
        resort->numbers.data[old] = (uint32_t)rank;
        tli_sequence_copy_position(resort->next, rank, resort->old, old);
    }
    return TL_OK;
}

static size_t count_linked_nodes(const tli_resort *resort) {
    return resort->old->link ? count_nodes(resort) : 0;
}

static tl_status find_spans(tli_resort *resort, size_t first, size_t end) {
    const size_t count = count_nodes(resort);
    tli_sequence_find_spans(resort->next, &resort->graph, 0, count - end, count - first);
    return TL_OK;
}

static tl_status add_arcs(tli_resort *resort, size_t first, size_t end) {
    return tli_sequence_add_arcs(resort->next, &resort->graph, 0, first, end);
}

/* ---- The stages ---- */

static const struct {
    size_t (*count)(const tli_resort *resort); // of its items, when it starts
    tl_status (*run)(tli_resort *resort, size_t first, size_t end);
    size_t work; // for each item
} stages[] = {
    {count_covered, clear_numbers, 1}, {count_leading_rows, add_leading_rows, 6},
    {count_covered, add_matches, 1},   {count_edges, add_edges, 8},
    {count_one, start_sorting, 1},     {count_edges, chain_edges, 1},
    {count_nodes, group_nodes, 4},     {count_nodes, find_roots, 1},
    {count_nodes, rank_nodes, 14},     {count_one, reserve_positions, 1},
    {count_nodes, copy_positions, 8},  {count_linked_nodes, find_spans, 2},
    {count_linked_nodes, add_arcs, 6},
};

#define STAGES (sizeof stages / sizeof *stages)

static tl_status reserve_graph(tli_resort *resort) {
    const tl_allocator *allocator = &db_of(resort)->allocator;
    const tl_link *link = resort->old->link;
    const size_t edges = link ? link->edges->nodes.count : 0;
    TLI_TRY(TLI_ROOM(allocator, resort->numbers, resort->old->room));
    TLI_TRY(TLI_ROOM(allocator, resort->positions, resort->covered));
    TLI_TRY(TLI_ROOM(allocator, resort->graph.nodes, resort->covered));
    TLI_TRY(TLI_ROOM(allocator, resort->graph.edges, edges));
    TLI_USE_SMALL_PAGES(allocator, resort->numbers);
    TLI_USE_SMALL_PAGES(allocator, resort->positions);
    TLI_USE_SMALL_PAGES(allocator, resort->graph.nodes);
    TLI_USE_SMALL_PAGES(allocator, resort->graph.edges);
    resort->graph.edges.count = edges; // later edges are from entities that are not covered
    return TL_OK;
}

// After a failure here or in a part, the query is rebuilt, which cancels the resort.
tl_status tli_resort_start(tli_sequence *sequence) {
    tl_db *db = sequence->query->db;
    TLI_ASSERT(!sequence->resort);
    tli_resort *resort = tli_db_alloc(db, sizeof *resort);
    if (!resort) return TL_ERR_NOMEM;
    sequence->resort = resort;
    resort->old = sequence;
    resort->covered = sequence->length;
    resort->length_seen = sequence->length;
    resort->next = tli_db_alloc(db, sizeof *resort->next);
    if (!resort->next) return TL_ERR_NOMEM;
    resort->next->query = sequence->query;
    resort->next->link = sequence->link;
    return reserve_graph(resort);
}

tl_status tli_resort_advance(tli_sequence *sequence, bool *is_ready) {
    tli_resort *resort = sequence->resort;
    resort->debt += (uint64_t)(sequence->length - resort->length_seen) * WORK_PER_APPEND;
    resort->length_seen = sequence->length;
    uint64_t work = tli_min(sequence->room, MOST_WORK / WORK_PER_POSITION) * WORK_PER_POSITION;
    if (work < resort->debt / PARTS_PER_DEBT) work = resort->debt / PARTS_PER_DEBT;
    resort->debt = resort->debt > work ? resort->debt - work : 0;
    while (resort->stage < STAGES) {
        if (!resort->done) resort->total = stages[resort->stage].count(resort);
        const uint64_t affordable = work / stages[resort->stage].work;
        const size_t left = resort->total - resort->done;
        const size_t items = affordable < left ? (size_t)affordable : left;
        if (items) TLI_TRY(stages[resort->stage].run(resort, resort->done, resort->done + items));
        resort->done += items;
        if (items < left) break;
        work -= (uint64_t)items * stages[resort->stage].work;
        resort->stage++;
        resort->done = 0;
    }
    *is_ready = resort->stage == STAGES;
    return TL_OK;
}

/* ---- The end: catching up with what has happened to the old sequence ---- */

// Returns false if there is no room.
static bool append_position(tli_resort *resort, size_t old, size_t span) {
    tli_sequence *next = resort->next;
    if (next->length == next->room) return false;
    const size_t position = next->length++;
    resort->numbers.data[old] = (uint32_t)position;
    tli_sequence_copy_position(next, position, resort->old, old);
    if (next->link) next->span_ends.data[position] = (uint32_t)(position + span);
    return true;
}

// An entity that was left out had no edges and did not match. If it has been touched, that may have changed,
// but it still has no target.
static bool copy_touched(tli_resort *resort) {
    const tli_sequence *old = resort->old;
    TLI_EACH_POSITION (position, old, TLI_TOUCHED) {
        if (position >= resort->covered) break;
        const size_t number = resort->numbers.data[position];
        if (number != TLI_NONE) {
            tli_sequence_copy_position(resort->next, number, old, position);
            tli_sequence_update_start(resort->next, number + 1);
        } else if (!tl_id_is_nil(old->ids.data[position]) && !append_position(resort, position, 1)) {
            return false;
        }
    }
    return true;
}

// What has been appended to the old sequence goes last in the new one too, holes included.
static bool copy_appended(tli_resort *resort) {
    const tli_sequence *old = resort->old;
    for (size_t position = resort->covered; position < old->length; position++) {
        const size_t span = old->link ? old->span_ends.data[position] - position : 1;
        if (!append_position(resort, position, span)) return false;
    }
    return true;
}

// The newest arcs of a target come first, and are those from what has been appended.
static tl_status copy_new_arcs(const tli_resort *resort) {
    const tli_sequence *old = resort->old;
    const tli_arc *arcs = old->arcs.data;
    const uint32_t *numbers = resort->numbers.data;
    TLI_EACH_POSITION (target, old, TLI_TOUCHED) {
        uint32_t arc = tli_first_arc(old, target);
        for (; arc != TLI_NONE && arcs[arc].source >= resort->covered; arc = arcs[arc].next)
            TLI_TRY(tli_sequence_add_arc(resort->next, numbers[arcs[arc].source], numbers[target]));
    }
    return TL_OK;
}

static void copy_changed(const tli_resort *resort) {
    TLI_EACH_POSITION (position, resort->old, TLI_CHANGED) {
        const uint32_t number = resort->numbers.data[position];
        if (number != TLI_NONE) tli_position_add(resort->next, TLI_CHANGED, number);
    }
}

// The entities that are left out lose their entries.
static void renumber_entries(const tli_resort *resort) {
    tl_table *table = resort->old->entries;
    tli_sequence_entry *entries = (void *)table->head.rows;
    for (size_t row = table->head.count; row--;) {
        TLI_ASSERT(entries[row].placed);
        entries[row].number = resort->numbers.data[entries[row].number];
        if (entries[row].number == TLI_NONE) tli_table_delete(table, table->head.ids[row]);
    }
}

tl_status tli_resort_finish(tli_sequence *sequence, bool *fits) {
    tli_resort *resort = sequence->resort;
    TLI_ASSERT(resort->stage == STAGES);
    if (!copy_touched(resort) || !copy_appended(resort)) return TL_OK;
    TLI_TRY(copy_new_arcs(resort));
    if (sequence->query->of_changes) copy_changed(resort);
    renumber_entries(resort);
    tli_sequence_take_positions(sequence, resort->next);
    tli_resort_cancel(sequence);
    *fits = true;
    return TL_OK;
}

void tli_resort_cancel(tli_sequence *sequence) {
    tli_resort *resort = sequence->resort;
    if (!resort) return;
    tl_db *db = sequence->query->db;
    if (resort->next) {
        tli_sequence_release(resort->next);
        tli_db_free(db, resort->next, sizeof *resort->next);
    }
    tli_graph_release(db, &resort->graph);
    TLI_RELEASE(&db->allocator, resort->numbers);
    TLI_RELEASE(&db->allocator, resort->positions);
    tli_db_free(db, resort, sizeof *resort);
    sequence->resort = NULL;
}

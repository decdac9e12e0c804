// The plan of a query that is ordered by a link, or that visits only what has changed.
//
// Such a query keeps a *sequence* of entities: those that may match, and all that have an edge in the link of
// its order. Each has a *position*, which is after those of its targets. An entity whose targets change
// leaves a *hole*, and goes to the end with all its descendants. Before the sequence runs out of room, a
// *resort* makes a new one without holes, a part at a time.
//
// The sort is depth first, so an entity's descendants mostly lie right after it, as its *span*. For an edge
// whose source is not further on in the target's span, the target has an *arc*.
//
// A *run* is matches at adjacent positions whose rows are adjacent too. The batches are the runs, or for a
// loop over changes the parts of them that have changed.
#ifndef TLI_SEQUENCE_H
#define TLI_SEQUENCE_H

#include "db/query/query.h"
#include "db/query/topology.h"

#define TLI_PAGE_POSITIONS 64

// The sets of positions that are usually small. They can be walked without looking at every page.
typedef enum tli_position_set {
    TLI_CHANGED,  // since the last loop
    TLI_SELECTED, // for one step of work, after which it is empty again
    TLI_TOUCHED,  // since the resort began: looked up, made a hole, or given an arc
    TLI_POSITION_SETS
} tli_position_set;

// Each word has a bit for each of 64 positions.
typedef struct tli_sequence_page {
    uint64_t sets[TLI_POSITION_SETS];
    uint64_t matches;
    uint64_t starts; // of runs
    uint64_t has_arcs;
} tli_sequence_page;

// Each word has a bit for each of 64 pages, which is set if the page may have a member of the set.
typedef struct tli_page_summary {
    uint64_t sets[TLI_POSITION_SETS];
} tli_page_summary;

// Where an entity is. While it has no position, this holds the bits that it must not lose.
typedef struct tli_sequence_entry {
    uint32_t number; // its position if it is `placed`; otherwise its place in a refresh's queue, or TLI_NONE
    bool placed;
    bool matches, changed;
} tli_sequence_entry;

typedef struct tli_arc {
    uint32_t source; // a position
    uint32_t next;   // the target's next arc
} tli_arc;

// Has a table's change records passed to a query of changes.
typedef struct tli_watcher {
    tli_node node; // among the table's `watchers`
    const tli_query_input *input;
    unsigned kinds;
    tl_table
        *targets; // for a joined table: the entities with changed rows, whose sources are yet to be marked
} tli_watcher;

typedef struct tli_resort tli_resort;

struct tli_sequence {
    tli_node node; // among the database's `ordered`
    tl_query *query;
    const tl_link *link; // of the order, or NULL

    tl_table *entries; // of tli_sequence_entry, by entity
    size_t room;       // how many positions the arrays below have
    size_t length;     // how many of them are in use, holes included
    size_t sorted;     // how many of those the last sort gave out
    size_t matches, runs;
    TLI_VEC(tl_id) ids;           // nil for a hole
    TLI_VEC(uint32_t) span_ends;  // the position after the span
    TLI_VEC(uint32_t) first_arcs; // set only where `has_arcs` is
    TLI_VEC(void *) cells;        // holds `rows`
    void **rows[TL_MAX_TERMS];    // for each term that has a column: each match's row, or NULL
    TLI_VEC(tli_sequence_page) pages;
    TLI_VEC(tli_page_summary) summaries;
    TLI_VEC(tli_arc) arcs;
    TLI_VEC(uint32_t) unfollowed; // a queue of the selected positions that have arcs

    tli_resort *resort; // the one in progress, or NULL

    // See sweep.c.
    size_t best_runs;   // the fewest since the last sweep ended
    uint64_t sweep;     // the number of the sweep in progress, or 0
    size_t swept;       // the positions before this one are done
    bool sweep_swapped; // it has changed a cohort

    // See changes.c.
    bool all_changed;
    bool left_early; // a part of the open loop was
    size_t unmarked_count;
    tl_id unmarked[TLI_BATCH]; // entities that have changed, and are yet to be looked up
    size_t watcher_count, watcher_room;
    tli_watcher watchers[];
};

TLI_INLINE tli_sequence_page *tli_page_at(const tli_sequence *sequence, size_t position) {
    TLI_ASSERT(position < sequence->room);
    return &sequence->pages.data[position / TLI_PAGE_POSITIONS];
}

TLI_INLINE uint64_t tli_position_bit(size_t position) {
    return UINT64_C(1) << position % TLI_PAGE_POSITIONS;
}

TLI_INLINE size_t tli_pages_in_use(const tli_sequence *sequence) {
    return (sequence->length + TLI_PAGE_POSITIONS - 1) / TLI_PAGE_POSITIONS;
}

TLI_INLINE bool tli_matches_at(const tli_sequence *sequence, size_t position) {
    return (tli_page_at(sequence, position)->matches & tli_position_bit(position)) != 0;
}

// The newest arc of a target, or TLI_NONE.
TLI_INLINE uint32_t tli_first_arc(const tli_sequence *sequence, size_t target) {
    const bool has_arcs = (tli_page_at(sequence, target)->has_arcs & tli_position_bit(target)) != 0;
    return has_arcs ? sequence->first_arcs.data[target] : TLI_NONE;
}

// Adds some positions of one page to a set.
TLI_INLINE void tli_positions_add(tli_sequence *sequence, tli_position_set set, size_t page, uint64_t bits) {
    sequence->pages.data[page].sets[set] |= bits;
    sequence->summaries.data[page / 64].sets[set] |= UINT64_C(1) << page % 64;
}

TLI_INLINE void tli_position_add(tli_sequence *sequence, tli_position_set set, size_t position) {
    TLI_ASSERT(position < sequence->length);
    tli_positions_add(sequence, set, position / TLI_PAGE_POSITIONS, tli_position_bit(position));
}

// The first page from `page` on that may have a member of the set, or SIZE_MAX.
TLI_INLINE size_t tli_next_page(const tli_sequence *sequence, tli_position_set set, size_t page) {
    uint64_t wanted = UINT64_MAX << page % 64;
    for (size_t summary = page / 64; summary < sequence->summaries.count; summary++) {
        const uint64_t bits = sequence->summaries.data[summary].sets[set] & wanted;
        if (bits) return summary * 64 + tli_lowest_bit(bits);
        wanted = UINT64_MAX;
    }
    return SIZE_MAX;
}

#define TLI_EACH_PAGE(page, sequence, set)                                                                   \
    for (size_t page = tli_next_page(sequence, set, 0); page != SIZE_MAX;                                    \
         page = tli_next_page(sequence, set, page + 1))

// The first member of the set from `position` on, or SIZE_MAX.
TLI_INLINE size_t tli_next_position(const tli_sequence *sequence, tli_position_set set, size_t position) {
    size_t page = position / TLI_PAGE_POSITIONS;
    uint64_t bits = sequence->pages.data[page].sets[set] & UINT64_MAX << position % TLI_PAGE_POSITIONS;
    while (!bits) {
        page = tli_next_page(sequence, set, page + 1);
        if (page == SIZE_MAX) return SIZE_MAX;
        bits = sequence->pages.data[page].sets[set];
    }
    return page * TLI_PAGE_POSITIONS + tli_lowest_bit(bits);
}

#define TLI_EACH_POSITION(position, sequence, set)                                                           \
    for (size_t position = tli_next_position(sequence, set, 0); position != SIZE_MAX;                        \
         position = tli_next_position(sequence, set, position + 1))

/* ---- sequence.c: the positions, and the batches that they give ---- */

// Gives a new query its sequence.
tl_status tli_sequence_new(tl_query *query);
void tli_sequence_free(tl_query *query);

// Takes every entity's position away, and frees the arrays. What has changed is not forgotten.
void tli_sequence_drop(tli_sequence *sequence);
// Gives a sequence that has no arrays some, with room for `count` entities and for more to come.
tl_status tli_sequence_reserve(tli_sequence *sequence, size_t count);
// Frees the arrays, whatever the entries say.
void tli_sequence_release(tli_sequence *sequence);
// Frees them, and takes those of `from` instead.
void tli_sequence_take_positions(tli_sequence *sequence, tli_sequence *from);
// Gives a position the entity and the rows of one in another sequence of the same query.
void tli_sequence_copy_position(tli_sequence *sequence, size_t position, const tli_sequence *from,
                                size_t old);
// The table of term `t` has grown, and its array of rows has moved from there.
void tli_sequence_follow_rows(tli_sequence *sequence, size_t t, const void *old_rows);
// Finds again whether a position starts a run. It may be the one after the last.
void tli_sequence_update_start(tli_sequence *sequence, size_t position);

// Makes a hole of an entity's position.
void tli_sequence_unplace(tli_sequence *sequence, tli_sequence_entry *entry);

// Finds again whether the entities at the selected positions match, and their rows. It clears the selection.
tl_status tli_sequence_look_up_selected(tli_sequence *sequence);

void tli_positions_clear(tli_sequence *sequence, tli_position_set set);
// To select entities with their descendants, start from an empty selection, select the span of each, and then
// select along the arcs.
void tli_select_span(tli_sequence *sequence, size_t position);
void tli_select_along_arcs(tli_sequence *sequence);

// Makes the query's batches of all the matches, or for a query of changes of those that have changed.
tl_status tli_sequence_make_batches(tli_sequence *sequence);

// Calls `visit` for each match, until one call fails.
tl_status tli_sequence_visit(const tli_sequence *sequence, tl_status (*visit)(tl_id id, void *ctx),
                             void *ctx);

/* ---- spans.c: from a sequence's entities to a graph, and from the sorted graph to spans and arcs ---- */

// Reads the two ends of up to 32 edges of the order: the source of each, and then its target.
void tli_sequence_edge_ends(const tli_sequence *sequence, size_t first, size_t count, tl_id *ends);

// How many groups a graph of `count` nodes is to have.
size_t tli_sequence_group_count(const tli_sequence *sequence, size_t count);
// Puts up to 64 nodes, from `first` on, in their groups. The graph's edges have been chained.
void tli_sequence_group_nodes(const tli_sequence *sequence, tli_graph *graph, size_t first, const tl_id *ids,
                              size_t count);

// For a sorted graph whose nodes have the positions from `base` on, these go through a range of ranks. Spans
// are found from the last range down, and all of them before any arc.
void tli_sequence_find_spans(tli_sequence *sequence, const tli_graph *graph, size_t base, size_t first,
                             size_t end);
tl_status tli_sequence_add_arcs(tli_sequence *sequence, const tli_graph *graph, size_t base, size_t first,
                                size_t end);
// Adds an arc for an edge between two positions, unless the target's span covers it.
tl_status tli_sequence_add_arc(tli_sequence *sequence, size_t source, size_t target);

/* ---- resort.c. But for the last two, these need a sequence that is up to date. ---- */

tl_status tli_resort_start(tli_sequence *sequence);
// Does a part of the work, which is larger if many positions have been used up since the last part.
tl_status tli_resort_advance(tli_sequence *sequence, bool *is_ready);
// Replaces the sequence's positions by those of a resort that is ready, and ends that. If they lack room for
// what has come since, it changes nothing, and does not set `*fits`.
tl_status tli_resort_finish(tli_sequence *sequence, bool *fits);
// The sequence that is being built.
tli_sequence *tli_resort_next(const tli_resort *resort);
// Ends the resort, if there is one.
void tli_resort_cancel(tli_sequence *sequence);

/* ---- resequence.c ---- */

// In place of the other plans of tli_query_refresh(). With `may_patch`, it is as the last refresh left it.
tl_status tli_sequence_refresh(tli_sequence *sequence, bool may_patch);
// Advances the resort of a query that is up to date, and so would not be refreshed.
tl_status tli_sequence_resort_some(tli_sequence *sequence);

/* ---- sweep.c ---- */

// Whether the matches are in so many runs that a sweep is worth its cost.
bool tli_sweep_is_due(const tli_sequence *sequence);
void tli_sweep_start(tli_sequence *sequence);

/* ---- changes.c ---- */

// These have a query of changes start and stop watching its inputs. In between, the inputs after those of the
// program's terms may change.
void tli_changes_watch(tli_sequence *sequence);
void tli_changes_unwatch(tli_sequence *sequence);

#endif

// Queries. A query keeps its matches as a list of *batches*: runs of entities whose rows lie together in
// every table that it reads. It makes them again when one of those tables or links has a new version. So a
// write knows nothing of queries, unless they have observers or ask for changes.
//
// A batch is a count, a pointer to its ids, and then a pointer to each column, all as tl_private_word.
#ifndef TLI_QUERY_H
#define TLI_QUERY_H

#include "db/db.h"

// Where a query's candidates come from: the first of these that its required terms allow.
typedef enum tli_driver {
    TLI_BY_TARGET,   // the sources of a link's target
    TLI_BY_TABLE,    // the rows of its only table
    TLI_BY_COHORTS,  // the members of the matching cohorts
    TLI_BY_EDGES,    // whatever has an edge in a link
    TLI_BY_BRANCHES, // the matches of one query for each term of a group
    TLI_BY_ENTITIES,
    TLI_BY_NOTHING // it wants only disabled entities, and there is no table of those
} tli_driver;

// After the terms that it was given, a query may have one for the table of disabled entities. That has no
// column, nor a place for one in a batch.
#define TLI_MAX_TERMS (TL_MAX_TERMS + 1)

// A table that a term reads.
typedef struct tli_query_input {
    tl_query *query;
    const tl_term *term; // NULL if the table is "$entities"
    tli_table_state *table_state;
    uint64_t version; // of the table, when the batches were made
    const void *rows; // where its rows were then
} tli_query_input;

// What the type that TL_QUERY_EACH gives a column was written for.
typedef struct tli_column_layout {
    uint32_t layout; // as in the table's head
    size_t stride;
} tli_column_layout;

struct tl_query {
    tl_db *db;
    tl_id id;

    // What the terms say.
    size_t term_count;
    size_t given_count; // the terms that the program gave
    tl_disabled_mode disabled;
    size_t width; // the columns of a batch: 2, 4, 8 or 16
    tl_term terms[TLI_MAX_TERMS];
    size_t strides[TLI_MAX_TERMS]; // of the columns
    tli_column_layout typed[TLI_MAX_TERMS];
    tli_driver driver;
    bool awaits_grouping;  // its terms have changed, and it scans a table until they are grouped
    const tl_term *lead;   // the term that drives; NULL if none is required
    const tl_term *anchor; // the first required table, whose ids the batches use; NULL if none
    const tl_term *linked; // the first required link with no target
    size_t links;          // terms with a link
    size_t joins;          // those with a table too
    bool writes;
    bool of_changes;        // a term is `changed`
    const tl_term *order;   // the term that is `ordered`, or NULL
    tli_sequence *sequence; // if there is either; see sequence.h
    size_t group_count, branch_count;
    uint32_t groups[TL_MAX_TERMS];    // for each "any of" group, the bits of its terms
    tl_query *branches[TL_MAX_TERMS]; // see any_of.c

    // The matches.
    bool built;
    const tl_term
        *scanned; // if not NULL, the batches are in the order of this table's rows, and can be patched
    const tl_id *scanned_ids;
    size_t scanned_capacity;
    TLI_VEC(tl_private_word) old_batches; // for patching
    TLI_VEC(uint64_t) stale;              // likewise: a bit for each scanned row
    size_t count;
    TLI_VEC(tl_private_word) batches;
    TLI_VEC(void *) joined;        // the columns of joins
    TLI_VEC(tl_id) ids;            // the matches' ids, if there is no anchor
    TLI_VEC(tli_cohort *) cohorts; // those that match
    size_t cohorts_seen;           // how many of the anchor's cohorts have been tested
    uint64_t cohorts_freed;        // the anchor's count of that, at the time

    size_t loops; // that are open
    bool freed;   // by the program; it goes when its loops end

    // Once it has had an observer; see observe/inputs.c.
    TLI_VEC(tli_observed_input) observed; // room for one for each input
    const tl_term *gate;

    tli_node *observers;     // those with no entity
    tli_node *all_observers; // by their `sibling`
    size_t observer_count, input_count;
    tli_query_input inputs[2 * TL_MAX_TERMS + 2];
};

TLI_INLINE tl_query *tli_query_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < tli_row_count(db->queries));
    const tl_query_info *infos = tl_table_rows(db->queries->table);
    return infos[number].query;
}

// A set of terms has a bit for each.
TLI_INLINE uint32_t tli_term_bit(size_t t) {
    return UINT32_C(1) << t;
}

// Whether a term, taken alone, lets an entity match with or without what it names.
TLI_INLINE bool tli_term_may_be_absent(const tl_term *term) {
    return term->optional || term->any_of;
}

TLI_INLINE bool tli_term_required(const tl_term *term) {
    return !tli_term_may_be_absent(term) && term->access != TL_WITHOUT;
}

// Whether an entity passes a term, given whether it has what the term names.
TLI_INLINE bool tli_term_passes(const tl_term *term, bool present) {
    if (tli_term_may_be_absent(term)) return true;
    return term->access == TL_WITHOUT ? !present : present;
}

// Whether an entity that has the set of terms `present` has a term of each group.
TLI_INLINE bool tli_groups_pass(const tl_query *query, uint32_t present) {
    for (size_t i = 0; i < query->group_count; i++)
        if (!(query->groups[i] & present)) return false;
    return true;
}

// Whether an input is the table of a join, whose rows matter to the entities that are linked to their own.
TLI_INLINE bool tli_input_is_joined(const tli_query_input *input) {
    return input->term && input->term->link && !input->table_state->link;
}

// The words of a batch.
enum { TLI_BATCH_COUNT, TLI_BATCH_IDS, TLI_BATCH_COLUMNS };

TLI_INLINE size_t tli_batch_words(const tl_query *query) {
    return TLI_BATCH_COLUMNS + query->width;
}

#define TLI_EACH_BATCH(batch, query)                                                                         \
    for (const tl_private_word *batch = (query)->batches.data; batch != tli_batches_end(query);              \
         batch += tli_batch_words(query))

TLI_INLINE const tl_private_word *tli_batches_end(const tl_query *query) {
    // The array may be NULL, to which not even 0 may be added.
    return query->batches.count ? query->batches.data + query->batches.count : query->batches.data;
}

// Writes to `out` a batch of `count` matches of `batch`, from `first` on. Returns the end of what it wrote.
TLI_INLINE tl_private_word *tli_batch_cut(const tl_query *query, const tl_private_word *batch, size_t first,
                                          size_t count, tl_private_word *out) {
    TLI_ASSERT(first + count <= batch[TLI_BATCH_COUNT].count);
    out[TLI_BATCH_COUNT].count = count;
    out[TLI_BATCH_IDS].pointer = (tl_id *)batch[TLI_BATCH_IDS].pointer + first;
    for (size_t t = 0; t < query->width; t++) {
        char *column = batch[TLI_BATCH_COLUMNS + t].pointer;
        out[TLI_BATCH_COLUMNS + t].pointer = column ? column + first * query->strides[t] : NULL;
    }
    return out + tli_batch_words(query);
}

// Whether its matches can be found from cohorts. A tag that has been left out of those has to be looked up.
TLI_INLINE bool tli_query_uses_cohorts(const tl_query *query) {
    if (query->driver != TLI_BY_COHORTS) return false;
    for (size_t t = 0; t < query->term_count; t++)
        if (!query->terms[t].link && !tli_state_of(query->terms[t].table)->storage.grouped) return false;
    return true;
}

// Whether the batches are up to date. This runs at the start of every loop, and so has no branches.
TLI_INLINE bool tli_query_is_fresh(const tl_query *query) {
    bool fresh = query->built;
    for (size_t i = 0; i < query->input_count; i++)
        fresh &= query->inputs[i].version == query->inputs[i].table_state->version;
    return fresh;
}

/* ---- query.c ---- */

// Makes a query from a description that has been checked. It has no row in "$queries".
tl_status tli_query_make(tl_db *db, const tl_query_desc *desc, tl_query **made);

// The table of disabled entities, which is empty, has come or gone. The batches stay as they are, since a
// loop may be open. The query's inputs must be in no list.
void tli_query_follow_disabled(tl_query *query);
// For a query that `awaits_grouping`: lets cohorts drive it.
tl_status tli_query_regroup(tl_query *query);

// With `queued`, rows and entities count as a loop's queue will leave them.
bool tli_query_matches(const tl_query *query, tl_id id, bool queued);
bool tli_query_matches_cohort(const tl_query *query, const tli_cohort *cohort);

// How many matches a query that is up to date has.
size_t tli_query_match_count(const tl_query *query);
// Calls `visit` for each match, until one call fails.
tl_status tli_query_visit(tl_query *query, tl_status (*visit)(tl_id id, void *ctx), void *ctx);
void tli_query_drop_batches(tl_query *query);
// Tells the queries that the size of a table's rows has changed.
void tli_queries_follow_layout(const tli_table_state *state);
void tli_query_destroy(tl_query *query);
void tli_queries_free(tl_db *db);

/* ---- any_of.c ---- */

// Fills in `groups`.
void tli_query_find_groups(tl_query *query);
// For a query that has a group, but no required term.
tl_status tli_query_add_branches(tl_query *query);
// Brings the branches up to date, and makes the query's batches of theirs.
tl_status tli_query_join_branches(tl_query *query);

/* ---- refresh.c ---- */

// Brings `cohorts` up to date.
tl_status tli_query_find_cohorts(tl_query *query);
// Brings the batches up to date.
tl_status tli_query_refresh(tl_query *query);

/* ---- sweep.c: packing that also puts rows in the order of the ordered queries ---- */

tl_status tli_pack_some_in_order(tl_db *db);
tl_status tli_pack_all_in_order(tl_db *db);

/* ---- changes.c: queries of what has changed ---- */

// These tell a table's watchers of a change that is being made, or rolled back. `row` is its row, before or
// after.
tl_status tli_watchers_note(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row);
void tli_watchers_note_rollback(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row);
// Any of the table's rows may have changed, with no change records.
void tli_watchers_note_all(const tli_table_state *state);

// Calls `visit` for each table in which a write through a pointer may be a change for the query. In a
// transaction that is any of its tables, since a rollback tells it only of writes that have been settled.
tl_status tli_changes_each_table(tl_query *query, tl_status (*visit)(tli_table_state *state));
// Makes the batches of a query that is up to date, out of the matches that have changed.
tl_status tli_changes_select(tl_query *query);
// From now on, writes are those of this query's loop, and so are not changes for it. `query` may be NULL.
void tli_changes_set_running(tl_db *db, tl_query *query);
// The query's loop, or a part of it, has ended. If every part has `finished`, its changes are forgotten.
void tli_changes_end_part(tl_query *query, bool finished);

#endif

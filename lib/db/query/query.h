// Queries. A query keeps its batches, and makes them again when a table or link that it reads has a new
// version. Writes therefore know nothing of queries that no one observes.
#ifndef TLI_QUERY_H
#define TLI_QUERY_H

#include "db/db.h"

// Where a query's candidates come from: the first of these that its required terms allow.
typedef enum tli_driver {
    TLI_BY_TARGET,  // the sources of a link's target
    TLI_BY_TABLE,   // the rows of its only table
    TLI_BY_COHORTS, // the members of the matching cohorts
    TLI_BY_EDGES,   // whatever has an edge in a link
    TLI_BY_ENTITIES
} tli_driver;

// A table that a term reads. While the query has observers, this is in that table's list.
typedef struct tli_query_input {
    tli_node node;
    tl_query *query;
    const tl_term *term; // NULL: for entities as such
    tli_table_state *table_state;
    uint64_t version; // of the table, when the batches were made
    const void *rows; // and where its rows were
} tli_query_input;

struct tl_query {

    tl_db *db;
    tl_id id;
    size_t term_count, width; // a batch has `width` columns, 2, 4, 8 or 16
    tl_term terms[TL_MAX_TERMS];
    size_t strides[TL_MAX_TERMS]; // of the columns
    tli_driver driver;
    const tl_term *lead;   // the term that drives
    const tl_term *anchor; // the first required table, whose ids the batches use; NULL if none
    const tl_term *linked; // the first required link with no target
    size_t links, joins;   // terms with a link; those with a table too
    bool writes;

    bool built;
    const tl_term *scanned; // not NULL: the batches are in the order of this table's rows, and can be patched
    const tl_id *scanned_ids;
    size_t scanned_capacity;
    TLI_VEC(tl_private_word) old_batches; // for patching
    TLI_VEC(uint64_t) stale;              // likewise: a bit for each scanned row
    size_t count;
    TLI_VEC(tl_private_word) batches;
    TLI_VEC(void *) joined; // the columns of joins
    TLI_VEC(tl_id) ids;     // where there is no anchor
    TLI_VEC(tli_cohort *) cohorts;
    size_t cohorts_seen;
    uint64_t cohorts_freed;

    size_t loops;
    bool freed; // and waiting for its loops to end

    tli_node *observers;     // those with no entity
    tli_node *all_observers; // by their `sibling`
    size_t observer_count, input_count;
    tli_query_input inputs[2 * TL_MAX_TERMS + 1];
};

TLI_INLINE tl_query *tli_query_at(const tl_db *db, size_t number) {
    return ((const tl_query_info *)tl_table_rows(db->queries->table))[number].query;
}

TLI_INLINE bool tli_term_required(const tl_term *term) {
    return !term->optional && term->access != TL_WITHOUT;
}

// Whether an entity for which the term is `present`, or not, passes it.
TLI_INLINE bool tli_term_passes(const tl_term *term, bool present) {
    return term->optional || present != (term->access == TL_WITHOUT);
}

#define TLI_EACH_BATCH(batch, query)                                                                         \
    for (const tl_private_word *batch = (query)->batches.data; batch != tli_batches_end(query);              \
         batch += 2 + (query)->width)

TLI_INLINE const tl_private_word *tli_batches_end(const tl_query *query) {
    return query->batches.count ? query->batches.data + query->batches.count : query->batches.data;
}

// Copies `count` matches of `batch`, from `first` on, to `out`, and returns the end of the copy.
TLI_INLINE tl_private_word *tli_batch_cut(const tl_query *query, const tl_private_word *batch, size_t first,
                                          size_t count, tl_private_word *out) {
    out[0].count = count;
    out[1].pointer = (tl_id *)batch[1].pointer + first;
    for (size_t t = 0; t < query->width; t++)
        out[2 + t].pointer =
            batch[2 + t].pointer ? (char *)batch[2 + t].pointer + first * query->strides[t] : NULL;
    return out + 2 + query->width;
}

TLI_INLINE bool tli_query_is_fresh(const tl_query *query) {
    bool fresh = query->built;
    for (size_t i = 0; i < query->input_count; i++)
        fresh &= query->inputs[i].version == query->inputs[i].table_state->version;
    return fresh;
}

/* ---- query.c ---- */

// With `queued`, rows and entities count as a loop's queue will leave them.
bool tli_query_matches(const tl_query *query, tl_id id, bool queued);
bool tli_query_matches_cohort(const tl_query *query, const tli_cohort *cohort);

tl_status tli_query_visit(tl_query *query, tl_status (*visit)(tl_id id, void *ctx), void *ctx);
void tli_query_drop_batches(tl_query *query);
// The size of a table's rows has changed.
void tli_queries_follow_layout(const tli_table_state *state);
void tli_query_destroy(tl_query *query);
void tli_queries_free(tl_db *db);

/* ---- refresh.c ---- */

// Brings `cohorts`, or that and the batches, up to date.
tl_status tli_query_find_cohorts(tl_query *query);
tl_status tli_query_refresh(tl_query *query);

#endif

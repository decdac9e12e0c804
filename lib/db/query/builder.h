// Making a query's batches: candidates are looked up 64 at a time, and joined into one batch wherever their
// rows turn out to lie together.
#ifndef TLI_BUILDER_H
#define TLI_BUILDER_H

#include "db/query/query.h"

// The *arrays* of a query are those of its terms, and after them that of its ids. For up to 64 matches, a
// numbering gives the index of each in each array, or TLI_NO_NUMBER where it has no row.
#define TLI_ARRAYS (TLI_MAX_TERMS + 1)
typedef uint32_t tli_numbering[TLI_ARRAYS][TLI_BATCH];

typedef struct tli_builder {
    tl_query *query;
    const tl_term *anchor;   // whose table's ids the batches use; NULL for the query's own copy
    char *bases[TLI_ARRAYS]; // NULL for a term with no column
    size_t strides[TLI_ARRAYS];
    uint32_t absent; // a bit for each term that no candidate has
    size_t waiting;  // candidates in `ids`
    tl_id ids[TLI_BATCH];
} tli_builder;

// Starts a builder for at most `bound` matches. If the query has a scanned table, its rows are the bound.
tl_status tli_builder_start(tli_builder *builder, tl_query *query, size_t bound);

// Takes the waiting candidates, numbers those that match, and returns how many they are.
size_t tli_builder_match(tli_builder *builder, tli_numbering numbers);

// Takes in a batch that has been written just past the last: appends it, or joins it to that one.
void tli_batch_keep(tl_query *query);

// Appends one numbered match, and the `count` - 1 whose rows come next. Needs room for a batch.
void tli_builder_emit(tli_builder *builder, tli_numbering numbers, size_t match, size_t count);

// Matches and appends the waiting candidates.
tl_status tli_builder_flush(tli_builder *builder);

// NULL if there is no such array or element.
TLI_INLINE char *tli_builder_element(const tli_builder *builder, size_t array, uint32_t number) {
    if (!builder->bases[array] || number == TLI_NO_NUMBER) return NULL;
    return builder->bases[array] + number * builder->strides[array];
}

// Adds a candidate.
TLI_INLINE tl_status tli_builder_consider(tli_builder *builder, tl_id id) {
    TLI_ASSERT(builder->waiting < TLI_BATCH);
    builder->ids[builder->waiting++] = id;
    if (builder->waiting < TLI_BATCH) return TL_OK;
    return tli_builder_flush(builder);
}

TLI_INLINE tl_status tli_batches_room(tl_query *query, size_t batches) {
    return TLI_ROOM(&query->db->allocator, query->batches, batches * tli_batch_words(query));
}

/* ---- refresh.c ---- */

// `smallest`, unless a required table has fewer than half as many rows.
const tl_term *tli_smallest_table(const tl_query *query, const tl_term *smallest);

/* ---- patch.c ---- */

// Has each of the query's tables remember whose rows move, for at least this many moves.
tl_status tli_query_remember_moves(tl_query *query, size_t moves);
// Whether they remember every move since the last refresh, and their arrays of rows are where they were.
bool tli_query_knows_moves(const tl_query *query);

// Has the query's tables remember whose rows move, so that the next refresh may be a patch.
tl_status tli_patch_prepare(tl_query *query);

// Brings the batches up to date by looking again only at entities whose rows have moved, unless too much has
// changed.
tl_status tli_patch(tl_query *query, bool *patched);

#endif

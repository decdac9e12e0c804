// Making a query's batches: candidates are looked up 64 at a time, and joined into one batch wherever their
// rows turn out to lie together.
#ifndef TLI_BUILDER_H
#define TLI_BUILDER_H

#include "db/query/query.h"

// The arrays of a batch are its columns, and after them its ids. For some matches, a numbering says where
// each is in each array, or TLI_NO_NUMBER where it is absent.
#define TLI_ARRAYS (TL_MAX_TERMS + 1)
typedef uint32_t tli_numbering[TLI_ARRAYS][TLI_BATCH];

typedef struct tli_builder {
    tl_query *query;
    const tl_term *anchor;   // whose table's ids the batches use; NULL: the query's own copy
    char *bases[TLI_ARRAYS]; // NULL: no such column
    size_t strides[TLI_ARRAYS];
    uint32_t absent; // a bit for each term that no candidate has
    size_t waiting;
    tl_id ids[TLI_BATCH];
} tli_builder;

// For at most `bound` matches, or if the query has a scanned table, for that table's rows.
tl_status tli_builder_start(tli_builder *own, tl_query *query, size_t bound);

// Numbers the waiting candidates that match, moved to the front, and returns how many they are.
size_t tli_builder_match(tli_builder *own, tli_numbering numbers);

// Appends a batch that has been written just past the last, or joins it to that one.
void tli_batch_keep(tl_query *query);

// Appends one match, and the `count` - 1 whose rows follow its. There is room for a batch.
void tli_builder_emit(tli_builder *own, tli_numbering numbers, size_t match, size_t count);

// Matches and appends the waiting candidates.
tl_status tli_builder_flush(tli_builder *own);

TLI_INLINE tl_status tli_builder_consider(tli_builder *own, tl_id id) {
    own->ids[own->waiting++] = id;
    return own->waiting == TLI_BATCH ? tli_builder_flush(own) : TL_OK;
}

TLI_INLINE tl_status tli_batches_room(tl_query *query, size_t batches) {
    return TLI_ROOM(&query->db->allocator, query->batches, batches * (2 + query->width));
}

/* ---- patch.c ---- */

// Has the watched tables remember whose rows move, so that the next refresh may be a patch.
tl_status tli_patch_prepare(tl_query *query);

// Brings the batches up to date by looking again only at entities whose rows have moved, unless too much has
// changed.
tl_status tli_patch(tl_query *query, bool *patched);

#endif

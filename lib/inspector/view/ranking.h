// A *ranking* is a sorted list of sort keys that can be read by position. It is both built and changed in
// small steps, so that no step stalls a frame.
#ifndef TLI_INSPECTOR_RANKING_H
#define TLI_INSPECTOR_RANKING_H

#include "tool/buffer.h"

// How many bytes of its key a rank holds itself.
#define TLI_RANK_BYTES 12

// The size of the length that starts the rest of a key. It is big-endian.
#define TLI_REST_HEADER 2

// A sort key, and the row that it belongs to. Ranks with equal keys are in the order of `member`.
typedef struct tli_rank {
    uint64_t high;             // the key's first 8 bytes, as a big-endian number
    uint32_t low;              // its next 4
    uint32_t member;           // the row's number in its order
    const unsigned char *rest; // NULL, or the number of further bytes and then those bytes
} tli_rank;

// A bottom-up merge sort that can be paused. Start it with `from`, `to` and `count`, and otherwise zeros. The
// result ends up in `from`.
typedef struct tli_merge_sort {
    tli_rank *from, *to;
    size_t count;
    size_t width;       // of the sorted runs that this pass merges in pairs
    size_t out;         // how many ranks this pass has written
    size_t left, right; // how many of those came from each run of the current pair
} tli_merge_sort;

// Moves about `work` ranks. True once they are sorted.
bool tli_merge_sort_step(tli_merge_sort *sort, size_t work);

typedef struct tli_rank_block {
    tli_rank *ranks;
    size_t count; // never 0
} tli_rank_block;

// All zeros is empty.
typedef struct tli_ranking {
    TLI_VEC(tli_rank_block) blocks;
    size_t count;
} tli_ranking;

// Takes one block's worth from the start of `ranks`, which are sorted and come after all that it has.
tl_status tli_ranking_append(tli_ranking *ranking, const tli_rank *ranks, size_t count);
tl_status tli_ranking_insert(tli_ranking *ranking, const tli_rank *rank);

// For these two, the rank must be there.
void tli_ranking_remove(tli_ranking *ranking, const tli_rank *rank);
size_t tli_ranking_position(const tli_ranking *ranking, const tli_rank *rank);

// For each of the `count` ranks from `offset` on, writes `member_ids[rank.member]` to `ids`.
void tli_ranking_read(const tli_ranking *ranking, size_t offset, size_t count, const tl_id *member_ids,
                      tl_id *ids);
void tli_ranking_free(tli_ranking *ranking);

#endif

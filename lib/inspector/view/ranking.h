// A sorted list of sort keys that is read by position, and both built and changed in small steps.
#ifndef TLI_RANKING_H
#define TLI_RANKING_H

#include "tool/buffer.h"

#define TLI_RANK_BYTES 12

// The first bytes of a key, as numbers, and the row that it belongs to. Equal keys go by `member`.
typedef struct tli_rank {
    uint64_t high;
    uint32_t low, member;
    const unsigned char *rest; // NULL, or two bytes of length and then the further bytes
} tli_rank;

// All zeros, but for `from`, `to` and `count`, is the start. The result ends up in `from`.
typedef struct tli_merge_sort {
    tli_rank *from, *to;
    size_t count, width, left, right, out;
} tli_merge_sort;

// Moves about `work` ranks. True once they are sorted.
bool tli_merge_sort_step(tli_merge_sort *sort, size_t work);

typedef struct tli_rank_block {
    tli_rank *ranks;
    size_t count; // never 0
} tli_rank_block;

typedef struct tli_ranking {
    TLI_VEC(tli_rank_block) blocks;
    size_t count;
} tli_ranking;

// Takes one block's worth from the start of `ranks`, which come after all that it has.
tl_status tli_ranking_append(tli_ranking *ranking, const tli_rank *ranks, size_t count);
tl_status tli_ranking_insert(tli_ranking *ranking, const tli_rank *rank);

// The rank must be there.
void tli_ranking_remove(tli_ranking *ranking, const tli_rank *rank);
size_t tli_ranking_position(const tli_ranking *ranking, const tli_rank *rank);

// Writes the members of up to `capacity` ranks from `offset` on, and returns how many.
size_t tli_ranking_read(const tli_ranking *ranking, size_t offset, uint32_t *members, size_t capacity);
void tli_ranking_free(tli_ranking *ranking);

#endif

// Sorting ranks a step at a time, and keeping them sorted in a list of blocks.
#include "inspector/view/ranking.h"

#include <stdlib.h>

#define BLOCK_RANKS 256

// An appended block has room left, so that the next insertion does not split it.
#define APPENDED_RANKS (BLOCK_RANKS * 7 / 8)

#define PREFETCH_DISTANCE 8

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* ---- Comparing ---- */

static size_t length_of_rest(const unsigned char *rest) {
    return (size_t)rest[0] << 8 | rest[1];
}

// For ranks with the same `high`. No key is a prefix of another, so two that start alike either both have a
// rest or both have none.
static bool tie_precedes(const tli_rank *a, const tli_rank *b) {
    if (a->low != b->low) return a->low < b->low;
    if (a->rest && b->rest) {
        const size_t shared = least(length_of_rest(a->rest), length_of_rest(b->rest));
        const int order = memcmp(a->rest + TLI_REST_HEADER, b->rest + TLI_REST_HEADER, shared);
        if (order) return order < 0;
    }
    return a->member < b->member;
}

TLI_INLINE bool precedes(const tli_rank *a, const tli_rank *b) {
    return a->high == b->high ? tie_precedes(a, b) : a->high < b->high;
}

/* ---- Sorting ---- */

// Goes on merging the current pair of runs, for at most `work` ranks. Returns how many it has moved.
static size_t merge_some(tli_merge_sort *sort, size_t work) {
    const size_t start = sort->out - sort->left - sort->right;
    const size_t middle = least(start + sort->width, sort->count);
    const size_t end = least(middle + sort->width, sort->count);
    const size_t moved = least(end - sort->out, work);
    TLI_ASSERT(moved > 0);

    const tli_rank *left = sort->from + start + sort->left;
    const tli_rank *right = sort->from + middle + sort->right;
    const tli_rank *const left_end = sort->from + middle;
    const tli_rank *const right_end = sort->from + end;
    tli_rank *out = sort->to + sort->out;
    const tli_rank *const out_end = out + moved;
    while (out < out_end && left < left_end && right < right_end) {
        if (left_end - left > PREFETCH_DISTANCE) tli_prefetch(left[PREFETCH_DISTANCE].rest);
        if (right_end - right > PREFETCH_DISTANCE) tli_prefetch(right[PREFETCH_DISTANCE].rest);
        // This has no branch, because the processor could not predict which run is next.
        const bool from_right = precedes(right, left);
        *out++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    while (out < out_end && left < left_end)
        *out++ = *left++;
    while (out < out_end)
        *out++ = *right++;
    TLI_ASSERT(right <= right_end);

    sort->out += moved;
    if (sort->out == end) {
        sort->left = 0;
        sort->right = 0;
    } else {
        sort->left = (size_t)(left - sort->from) - start;
        sort->right = (size_t)(right - sort->from) - middle;
    }
    return moved;
}

static void start_next_pass(tli_merge_sort *sort) {
    *sort =
        (tli_merge_sort){.from = sort->to, .to = sort->from, .count = sort->count, .width = 2 * sort->width};
}

bool tli_merge_sort_step(tli_merge_sort *sort, size_t work) {
    if (!sort->width) sort->width = 1;
    while (work && sort->width < sort->count) {
        work -= merge_some(sort, work);
        if (sort->out == sort->count) start_next_pass(sort);
    }
    return sort->width >= sort->count;
}

/* ---- The list of blocks ---- */

// Where a rank is, or where it belongs.
typedef struct rank_place {
    size_t block;
    size_t index;
} rank_place;

static rank_place find_place(const tli_ranking *ranking, const tli_rank *rank) {
    TLI_ASSERT(ranking->blocks.count > 0);
    const tli_rank_block *blocks = ranking->blocks.data;
    // The last block whose first rank is not after this one, or else the first block.
    size_t number = 0;
    for (size_t count = ranking->blocks.count; count > 1; count -= count / 2)
        if (!precedes(rank, blocks[number + count / 2].ranks)) number += count / 2;

    size_t low = 0;
    size_t high = blocks[number].count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (precedes(&blocks[number].ranks[middle], rank)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (rank_place){number, low};
}

static bool is_at(const tli_ranking *ranking, rank_place place, const tli_rank *rank) {
    const tli_rank_block *block = &ranking->blocks.data[place.block];
    return place.index < block->count && block->ranks[place.index].member == rank->member;
}

// Inserts a block, with a copy of `ranks`, as the block `number`.
static tl_status insert_block(tli_ranking *ranking, size_t number, const tli_rank *ranks, size_t count) {
    TLI_ASSERT(count > 0 && count <= BLOCK_RANKS && number <= ranking->blocks.count);
    TLI_TRY(TLI_ROOM(TLI_HEAP, ranking->blocks, 1));
    tli_rank *copy = malloc(BLOCK_RANKS * sizeof *ranks);
    if (!copy) return TLI_FAIL(TL_ERR_NOMEM, "no memory to order %zu rows", ranking->count);
    memcpy(copy, ranks, count * sizeof *ranks);
    tli_rank_block *at = ranking->blocks.data + number;
    memmove(at + 1, at, (ranking->blocks.count - number) * sizeof *at);
    *at = (tli_rank_block){copy, count};
    ranking->blocks.count++;
    return TL_OK;
}

static void remove_block(tli_ranking *ranking, size_t number) {
    tli_rank_block *at = ranking->blocks.data + number;
    free(at->ranks);
    ranking->blocks.count--;
    memmove(at, at + 1, (ranking->blocks.count - number) * sizeof *at);
}

static tl_status split_block(tli_ranking *ranking, size_t number) {
    const size_t half = BLOCK_RANKS / 2;
    TLI_TRY(insert_block(ranking, number + 1, ranking->blocks.data[number].ranks + half, half));
    ranking->blocks.data[number].count = half;
    return TL_OK;
}

static const tli_rank *last_rank(const tli_ranking *ranking) {
    const tli_rank_block *block = &ranking->blocks.data[ranking->blocks.count - 1];
    return &block->ranks[block->count - 1];
}

tl_status tli_ranking_append(tli_ranking *ranking, const tli_rank *ranks, size_t count) {
    TLI_ASSERT(!ranking->count || precedes(last_rank(ranking), ranks));
    const size_t taken = least(count, APPENDED_RANKS);
    TLI_TRY(insert_block(ranking, ranking->blocks.count, ranks, taken));
    ranking->count += taken;
    return TL_OK;
}

tl_status tli_ranking_insert(tli_ranking *ranking, const tli_rank *rank) {
    if (!ranking->count) return tli_ranking_append(ranking, rank, 1);
    rank_place place = find_place(ranking, rank);
    TLI_ASSERT(!is_at(ranking, place, rank));
    if (ranking->blocks.data[place.block].count == BLOCK_RANKS) {
        TLI_TRY(split_block(ranking, place.block));
        place = find_place(ranking, rank);
    }
    tli_rank_block *block = &ranking->blocks.data[place.block];
    tli_rank *at = block->ranks + place.index;
    memmove(at + 1, at, (block->count - place.index) * sizeof *at);
    *at = *rank;
    block->count++;
    ranking->count++;
    return TL_OK;
}

void tli_ranking_remove(tli_ranking *ranking, const tli_rank *rank) {
    const rank_place place = find_place(ranking, rank);
    TLI_ASSERT(is_at(ranking, place, rank));
    tli_rank_block *block = &ranking->blocks.data[place.block];
    tli_rank *at = block->ranks + place.index;
    block->count--;
    ranking->count--;
    memmove(at, at + 1, (block->count - place.index) * sizeof *at);
    if (!block->count) remove_block(ranking, place.block);
}

size_t tli_ranking_position(const tli_ranking *ranking, const tli_rank *rank) {
    const rank_place place = find_place(ranking, rank);
    TLI_ASSERT(is_at(ranking, place, rank));
    size_t position = place.index;
    for (size_t i = 0; i < place.block; i++)
        position += ranking->blocks.data[i].count;
    return position;
}

void tli_ranking_read(const tli_ranking *ranking, size_t offset, size_t count, const tl_id *member_ids,
                      tl_id *ids) {
    TLI_ASSERT(!count || offset + count <= ranking->count);
    size_t done = 0;
    for (size_t number = 0; done < count; number++) {
        const tli_rank_block *block = &ranking->blocks.data[number];
        for (size_t i = offset; i < block->count && done < count; i++)
            ids[done++] = member_ids[block->ranks[i].member];
        offset -= least(offset, block->count);
    }
}

void tli_ranking_free(tli_ranking *ranking) {
    for (size_t i = 0; i < ranking->blocks.count; i++)
        free(ranking->blocks.data[i].ranks);
    TLI_RELEASE(TLI_HEAP, ranking->blocks);
}

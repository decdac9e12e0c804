#include "inspector/view/ranking.h"

#include <stdlib.h>

#define BLOCK 256

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// No key is the start of another, so keys that start alike both have a rest, or both have none.
static bool tie_precedes(const tli_rank *a, const tli_rank *b) {
    if (a->low != b->low) return a->low < b->low;
    const int order =
        a->rest && b->rest
            ? memcmp(a->rest + 2, b->rest + 2,
                     least((size_t)a->rest[0] << 8 | a->rest[1], (size_t)b->rest[0] << 8 | b->rest[1]))
            : 0;
    return order ? order < 0 : a->member < b->member;
}

TLI_INLINE bool precedes(const tli_rank *a, const tli_rank *b) {
    return a->high == b->high ? tie_precedes(a, b) : a->high < b->high;
}

// `left` and `right` count what has been taken from the two runs that `out` is in.
static size_t merge_some(tli_merge_sort *sort, size_t work) {
    const size_t start = sort->out - sort->left - sort->right,
                 middle = least(start + sort->width, sort->count),
                 end = least(middle + sort->width, sort->count), moved = least(end - sort->out, work);
    const tli_rank *a = sort->from + start + sort->left, *const a_end = sort->from + middle;
    const tli_rank *b = a_end + sort->right, *const b_end = sort->from + end;
    tli_rank *out = sort->to + sort->out, *const stop = out + moved;
    while (out < stop && a < a_end && b < b_end) {
        if (a_end - a > 8) tli_prefetch(a[8].rest);
        if (b_end - b > 8) tli_prefetch(b[8].rest);
        const bool second = precedes(b, a);
        *out++ = *(second ? b : a);
        b += second, a += !second;
    }
    while (out < stop)
        *out++ = a < a_end ? *a++ : *b++;
    sort->out += moved;
    sort->left = sort->out == end ? 0 : (size_t)(a - sort->from) - start;
    sort->right = sort->out == end ? 0 : (size_t)(b - a_end);
    return moved;
}

bool tli_merge_sort_step(tli_merge_sort *sort, size_t work) {
    if (!sort->width) sort->width = 1;
    while (work && sort->width < sort->count) {
        work -= merge_some(sort, work);
        if (sort->out == sort->count)
            *sort = (tli_merge_sort){sort->to, sort->from, sort->count, .width = 2 * sort->width};
    }
    return sort->width >= sort->count;
}

static tl_status add_block(tli_ranking *ranking, size_t place, const tli_rank *ranks, size_t count) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, ranking->blocks, 1));
    tli_rank_block *at = ranking->blocks.data + place;
    const tli_rank_block block = {malloc(BLOCK * sizeof *ranks), count};
    if (!block.ranks) return TLI_FAIL(TL_ERR_NOMEM, "no memory to order %zu rows", ranking->count);
    memcpy(block.ranks, ranks, count * sizeof *ranks);
    memmove(at + 1, at, (ranking->blocks.count++ - place) * sizeof *at);
    *at = block;
    return TL_OK;
}

tl_status tli_ranking_append(tli_ranking *ranking, const tli_rank *ranks, size_t count) {
    count = least(count, BLOCK * 7 / 8);
    TLI_TRY(add_block(ranking, ranking->blocks.count, ranks, count));
    ranking->count += count;
    return TL_OK;
}

// The block in which `rank` is or belongs, and its place there. There must be a block.
static tli_rank_block *find(const tli_ranking *ranking, const tli_rank *rank, size_t *place) {
    tli_rank_block *block = ranking->blocks.data;
    for (size_t count = ranking->blocks.count; count > 1; count -= count / 2)
        if (!precedes(rank, block[count / 2].ranks)) block += count / 2;
    *place = 0;
    for (size_t end = block->count; *place < end;) {
        const size_t middle = (*place + end) / 2;
        const bool before = precedes(&block->ranks[middle], rank);
        *place = before ? middle + 1 : *place, end = before ? end : middle;
    }
    return block;
}

tl_status tli_ranking_insert(tli_ranking *ranking, const tli_rank *rank) {
    if (!ranking->count) return tli_ranking_append(ranking, rank, 1);
    size_t place;
    tli_rank_block *block = find(ranking, rank, &place);
    if (block->count == BLOCK) {
        const size_t number = (size_t)(block - ranking->blocks.data);
        TLI_TRY(add_block(ranking, number + 1, block->ranks + BLOCK / 2, BLOCK / 2));
        ranking->blocks.data[number].count = BLOCK / 2;
        block = find(ranking, rank, &place);
    }
    memmove(block->ranks + place + 1, block->ranks + place, (block->count++ - place) * sizeof *rank);
    block->ranks[place] = *rank;
    ranking->count++;
    return TL_OK;
}

void tli_ranking_remove(tli_ranking *ranking, const tli_rank *rank) {
    size_t place;
    tli_rank_block *block = find(ranking, rank, &place);
    memmove(block->ranks + place, block->ranks + place + 1, (--block->count - place) * sizeof *rank);
    ranking->count--;
    if (block->count) return;
    free(block->ranks);
    memmove(block, block + 1,
            (size_t)(ranking->blocks.data + --ranking->blocks.count - block) * sizeof *block);
}

size_t tli_ranking_position(const tli_ranking *ranking, const tli_rank *rank) {
    size_t position;
    for (const tli_rank_block *block = find(ranking, rank, &position); block > ranking->blocks.data;)
        position += (--block)->count;
    return position;
}

size_t tli_ranking_read(const tli_ranking *ranking, size_t offset, uint32_t *members, size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < ranking->blocks.count && count < capacity; i++) {
        const tli_rank_block *block = &ranking->blocks.data[i];
        for (; offset < block->count && count < capacity; offset++)
            members[count++] = block->ranks[offset].member;
        offset -= least(offset, block->count);
    }
    return count;
}

void tli_ranking_free(tli_ranking *ranking) {
    for (size_t i = 0; i < ranking->blocks.count; i++)
        free(ranking->blocks.data[i].ranks);
    TLI_RELEASE(TLI_HEAP, ranking->blocks);
}

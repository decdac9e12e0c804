// The longest increasing subsequence, by patience sorting.
#include "base/rise.h"

// How many of the subsequences that end at `ends` can be continued by `rank`.
static size_t count_continuable(const uint32_t *ranks, const uint32_t *ends, size_t count, uint32_t rank) {
    if (!count || ranks[ends[count - 1]] < rank) return count; // as in a list that is mostly in order
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (ranks[ends[middle]] < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool *tli_longest_rise(const uint32_t *ranks, size_t count, tli_arena *arena) {
    TLI_ASSERT(count < UINT32_MAX);
    // `ends[n]` is the item of the lowest rank that ends a subsequence of n + 1 items.
    uint32_t *ends = tli_arena_array(arena, count, sizeof *ends);
    uint32_t *predecessors = tli_arena_array(arena, count, sizeof *predecessors);
    bool *stays = tli_arena_array(arena, count, sizeof *stays);
    if (!ends || !predecessors || !stays) return NULL;
    size_t longest = 0;
    for (uint32_t item = 0; item < count; item++) {
        if (ranks[item] == TLI_UNRANKED) continue;
        const size_t length = count_continuable(ranks, ends, longest, ranks[item]);
        if (length) predecessors[item] = ends[length - 1];
        ends[length] = item;
        if (length == longest) longest++;
    }
    uint32_t item = longest ? ends[longest - 1] : 0;
    for (size_t left = longest; left > 0; left--) {
        stays[item] = true;
        item = predecessors[item];
    }
    return stays;
}

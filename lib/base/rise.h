// Finding the fewest items that have to move to turn one order into another. Those that can stay are a
// longest increasing subsequence.
#ifndef TLI_RISE_H
#define TLI_RISE_H

#include "base/arena.h"

// The rank of an item that the old order lacks. Such an item never stays.
#define TLI_UNRANKED UINT32_MAX

// `ranks` has each item's position in the old order, and is listed in the new. Returns a flag for each item,
// which is set if it can stay. Of several equally good answers, it gives the one whose ranks are lowest. All
// the memory comes from `arena`. NULL on failure.
bool *tli_longest_rise(const uint32_t *ranks, size_t count, tli_arena *arena);

#endif

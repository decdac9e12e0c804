// The parts of the hash index that are too rare or too long to be inline: searches that leave the home group,
// displaced entries, and filling or emptying a whole index.
#include "table/index.h"

#include <string.h>

// 0 marks a free slot, so a hash whose top byte is 0 gets the tag 1.
#define TAG(n) (((n) ? (n) : 1) * UINT32_C(0x01010101))
#define TAGS4(n) TAG(n), TAG((n) + 1), TAG((n) + 2), TAG((n) + 3)
#define TAGS16(n) TAGS4(n), TAGS4((n) + 4), TAGS4((n) + 8), TAGS4((n) + 12)
#define TAGS64(n) TAGS16(n), TAGS16((n) + 16), TAGS16((n) + 32), TAGS16((n) + 48)

const tli_tag tli_tags[256] = {TAGS64(0), TAGS64(64), TAGS64(128), TAGS64(192)};
_Alignas(TLI_CACHE_LINE) const tli_group tli_no_groups = {{0}, 0, 0, {0}};

tli_place tli_index_search(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash) {
    for (tli_group *group = tli_index_home(index, hash);; group = tli_index_after(index, group)) {
        for (tli_slots matches = tli_group_match(group, tli_tag_of(hash)); matches; matches &= matches - 1) {
            const size_t slot = tli_first_slot(matches);
            if (tl_id_equal(ids[group->rows[slot]], id)) return (tli_place){group, slot};
        }
        if (!(group->passed & tli_pass_bit(hash))) return (tli_place){NULL, 0};
    }
}

void tli_index_add_displaced(tli_index *index, uint64_t hash, size_t row) {
    tli_group *group = tli_index_home(index, hash);
    TLI_ASSERT(!tli_group_vacant(group));
    tli_slots vacant;
    do {
        group->passed |= (uint16_t)tli_pass_bit(hash);
        group = tli_index_after(index, group);
        TLI_ASSERT(group != tli_index_home(index, hash)); // or else the whole index is full
        vacant = tli_group_vacant(group);
    } while (!vacant);
    const size_t slot = tli_first_slot(vacant);
    tli_index_put(index, group, slot, tli_tag_of(hash), row);
    group->displaced |= (uint16_t)(1U << slot);
}

void tli_index_fill_one(tli_index *index, tl_id id, size_t row) {
    tli_index_add(index, tli_index_hash(index, id), row);
}

/* ---- Removing ---- */

// How far a probe goes from one group to another, in bytes.
static size_t probe_distance(const tli_index *index, const tli_group *from, const tli_group *to) {
    return (size_t)((const char *)to - (const char *)from) & index->mask;
}

static tli_group *group_before(const tli_index *index, const tli_group *group) {
    return tli_index_home(index, probe_distance(index, index->groups, group) - sizeof *group);
}

// Finds an entry that has passed the group `gap`, and stores its home group in `*home`. The result's group is
// NULL if there is none.
static tli_place find_entry_that_passed(const tli_index *index, const tl_id *ids, tli_group *gap,
                                        const tli_group **home) {
    tli_group *group = gap;
    while (group->passed) {
        group = tli_index_after(index, group);
        if (group == gap) break;
        for (unsigned slots = group->displaced; slots; slots &= slots - 1) {
            const size_t slot = tli_lowest_bit(slots);
            *home = tli_index_home(index, tli_index_hash(index, ids[group->rows[slot]]));
            if (probe_distance(index, *home, group) >= probe_distance(index, gap, group))
                return (tli_place){group, slot};
        }
    }
    return (tli_place){NULL, 0};
}

// Recomputes the pass bits of the run of passed groups that ends at `last`.
static void recompute_pass_bits(tli_index *index, const tl_id *ids, tli_group *last) {
    // Go back to the start of the run, clearing the bits. A run that goes all the way round starts after
    // `last`.
    tli_group *group = last;
    do {
        group->passed = 0;
        group = group_before(index, group);
    } while (group->passed);

    // Go forward again, and have each displaced entry mark the groups that it has passed.
    do {
        group = tli_index_after(index, group);
        for (unsigned slots = group->displaced; slots; slots &= slots - 1) {
            const uint64_t hash = tli_index_hash(index, ids[group->rows[tli_lowest_bit(slots)]]);
            for (tli_group *on = tli_index_home(index, hash); on != group; on = tli_index_after(index, on))
                on->passed |= (uint16_t)tli_pass_bit(hash);
        }
    } while (group != last);
}

// The hole is filled with an entry that has passed its group. That leaves a hole further on, which is filled
// in the same way, until no entry has passed the hole's group.
void tli_index_remove_from_run(tli_index *index, const tl_id *ids, tli_place hole) {
    const tli_group *home = NULL;
    while (true) {
        hole.group->tags[hole.slot] = 0;
        hole.group->displaced &= (uint16_t) ~(1U << hole.slot);
        const tli_place moved = find_entry_that_passed(index, ids, hole.group, &home);
        if (!moved.group) break;
        tli_index_put(index, hole.group, hole.slot, moved.group->tags[moved.slot], tli_row_at(moved));
        // Tuned: whether the entry is still displaced is unpredictable, so its bit is set without a branch.
        const unsigned is_displaced = home != hole.group;
        hole.group->displaced |= (uint16_t)(is_displaced << hole.slot);
        hole = moved;
    }
    recompute_pass_bits(index, ids, hole.group);
    TLI_ASSERT(!hole.group->passed);
}

/* ---- Whole indexes ---- */

// Hashing runs ahead of adding, so that each group is on its way from memory before it is needed.
void tli_index_fill_range(tli_index *index, const tl_id *ids, size_t first, size_t end) {
    enum { AHEAD = 32 };
    uint64_t hashes[AHEAD];
    tli_index local = *index; // stores to tags may alias anything, but not this copy
    for (size_t row = first; row < end + AHEAD; row++) {
        uint64_t *hash = &hashes[row % AHEAD];
        if (row >= first + AHEAD) tli_index_add(&local, *hash, row - AHEAD);
        if (row >= end) continue;
        *hash = tli_index_hash(&local, ids[row]);
        tli_prefetch(tli_index_home(&local, *hash));
    }
}

void tli_index_clear(tli_index *index, const tl_id *ids, size_t count) {
    if (count > tli_index_group_count(index) / 8) {
        memset(index->groups, 0, tli_index_bytes(index));
        return;
    }
    // With a few rows in a large index, it is quicker to wipe only the run of groups that starts at each
    // row's home.
    for (size_t row = 0; row < count; row++) {
        tli_group *group = tli_index_home(index, tli_index_hash(index, ids[row]));
        bool was_passed;
        do {
            was_passed = group->passed != 0;
            memset(group, 0, offsetof(tli_group, rows));
            group = tli_index_after(index, group);
        } while (was_passed);
    }
}

// A table's hash index, from id to row number. It uses open addressing over groups of slots, with linear
// probing.
//
// An id's hash picks its *home* group. Its entry is there unless that group is full; then the entry is
// *displaced* to the next group with room, and is said to have *passed* the groups in between. Only full
// groups are passed. A removal keeps this true by pulling a displaced entry back, so there are no tombstones,
// and probes are as short after any number of removals as in a new index.
//
// The index holds no ids. Calls that compare or rehash ids are given the table's array of them.
#ifndef TLI_INDEX_H
#define TLI_INDEX_H

#include "base/hash.h"
#include "table/group.h"

// The index has a group for each 8 rows of capacity, so at most two thirds of its slots are used. Then at
// most one group in nine is full, and the groups take 8 to 16 bytes a row. An index that is being replaced
// takes a few rows more; see rehash.c.
#define TLI_ROWS_PER_GROUP 8

typedef struct tli_index {
    tli_group *groups; // their number is a power of two
    size_t mask;       // the byte offset of the last group
    tli_hash_key key;
    // For each row, where its entry is, counted in 32-bit words from `groups`. So moving a row needs no
    // search.
    uint32_t *entries;
} tli_index;

// Where an entry is. If there is none, `group` is NULL.
typedef struct tli_place {
    tli_group *group;
    size_t slot;
} tli_place;

// The one empty group of every index that has no memory, so that look-ups need no special case. It is never
// written.
extern _Alignas(TLI_CACHE_LINE) const tli_group tli_no_groups;

// The size of the block that holds the groups.
TLI_INLINE size_t tli_index_bytes(const tli_index *index) {
    return index->groups == &tli_no_groups ? 0 : index->mask + sizeof(tli_group);
}

TLI_INLINE size_t tli_index_group_count(const tli_index *index) {
    return tli_index_bytes(index) / sizeof(tli_group);
}

/* ---- Hashes. The home group, the tag and the pass bit each come from their own bits of the hash. ---- */

TLI_INLINE uint64_t tli_index_hash(const tli_index *index, tl_id id) {
    return tli_hash_id(id, &index->key);
}

TLI_INLINE tli_group *tli_index_home(const tli_index *index, uint64_t hash) {
    return (tli_group *)(void *)((char *)index->groups + (hash & index->mask));
}

TLI_INLINE tli_tag tli_tag_of(uint64_t hash) {
    return tli_tags[hash >> 56];
}

// The bit that an entry sets in the `passed` of each group that it passes. A search goes on to the next group
// only if its own bit is set.
TLI_INLINE unsigned tli_pass_bit(uint64_t hash) {
    return 1U << (hash & 15);
}

// Returns the hash of `id`, and prefetches its home group.
TLI_INLINE uint64_t tli_index_prefetch(const tli_index *index, tl_id id) {
    const uint64_t hash = tli_index_hash(index, id);
    tli_prefetch(tli_index_home(index, hash));
    return hash;
}

// The next group to probe. After the last comes the first.
TLI_INLINE tli_group *tli_index_after(const tli_index *index, const tli_group *group) {
    const uint64_t offset = (uint64_t)((const char *)(group + 1) - (const char *)index->groups);
    return tli_index_home(index, offset);
}

/* ---- Finding ---- */

// The complete search. Hot calls first try tli_index_guess(), which decides nearly every look-up.
tli_place tli_index_search(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash);

typedef enum tli_guess { TLI_GUESS_FOUND, TLI_GUESS_ABSENT, TLI_GUESS_UNSURE } tli_guess;

// Looks only at the first matching tag of the home group, in straight-line code that needs few registers. If
// the id is found, `*place` is its entry; if it is absent, `*place` is left alone.
TLI_INLINE tli_guess tli_index_guess(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash,
                                     tli_place *place) {
    tli_group *group = tli_index_home(index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    if (TLI_UNLIKELY(!matches))
        return TLI_UNLIKELY(group->passed & tli_pass_bit(hash)) ? TLI_GUESS_UNSURE : TLI_GUESS_ABSENT;
    *place = (tli_place){group, tli_first_slot(matches)};
    return TLI_LIKELY(tl_id_equal(ids[group->rows[place->slot]], id)) ? TLI_GUESS_FOUND : TLI_GUESS_UNSURE;
}

TLI_INLINE tli_place tli_index_find(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash) {
    tli_place place = {NULL, 0};
    const tli_guess guess = tli_index_guess(index, ids, id, hash, &place);
    return guess == TLI_GUESS_UNSURE ? tli_index_search(index, ids, id, hash) : place;
}

// The row that a hash most likely belongs to.
//
// Tuned: if no tag matches, the last slot is read and masked to row 0, so that a mix of hits and misses takes
// no branch.
TLI_INLINE uint32_t tli_index_likely_row(const tli_index *index, uint64_t hash) {
    const tli_group *group = tli_index_home(index, hash);
    const tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    const tli_slots last_slot = (tli_slots)1 << (TLI_SLOTS - 1) * TLI_SLOT_BITS;
    const size_t slot = tli_first_slot(matches | last_slot);
    return group->rows[slot] & (0U - (matches != 0));
}

// The number of the row that an entry stands for.
TLI_INLINE size_t tli_row_at(tli_place place) {
    TLI_ASSERT(place.group && place.slot < TLI_SLOTS);
    TLI_ASSERT(place.group->tags[place.slot] != 0); // or else a removal has made the place stale
    return place.group->rows[place.slot];
}

// The word in a group that holds the number `row`.
TLI_INLINE uint32_t *tli_index_entry(const tli_index *index, size_t row) {
    return (uint32_t *)(void *)index->groups + index->entries[row];
}

// Where the entry of a row is. This takes no search.
TLI_INLINE tli_place tli_index_place_of(const tli_index *index, size_t row) {
    TLI_ASSERT(*tli_index_entry(index, row) == row);
    const size_t words_per_group = sizeof(tli_group) / sizeof(uint32_t);
    const size_t words_before_rows = offsetof(tli_group, rows) / sizeof(uint32_t);
    const size_t entry = index->entries[row];
    return (tli_place){index->groups + entry / words_per_group, entry % words_per_group - words_before_rows};
}

/* ---- Changing ---- */

// Fills a free slot with the entry for `row`.
TLI_INLINE void tli_index_put(tli_index *index, tli_group *group, size_t slot, tli_tag tag, size_t row) {
    TLI_ASSERT(group != &tli_no_groups);
    TLI_ASSERT(slot < TLI_SLOTS && group->tags[slot] == 0 && (uint8_t)tag != 0);
    const size_t first_entry = ((uintptr_t)group->rows - (uintptr_t)index->groups) / sizeof(uint32_t);
    index->entries[row] = (uint32_t)(first_entry + slot);
    group->rows[slot] = (uint32_t)row;
    group->tags[slot] = (uint8_t)tag;
}

// Records that row `from` has moved, and is now row `to`.
TLI_INLINE void tli_index_renumber(tli_index *index, size_t from, size_t to) {
    uint32_t *entry = tli_index_entry(index, from);
    TLI_ASSERT(*entry == from);
    index->entries[to] = index->entries[from];
    *entry = (uint32_t)to;
}

// Records that rows `a` and `b` have traded places.
TLI_INLINE void tli_index_swap(tli_index *index, size_t a, size_t b) {
    const uint32_t entry = index->entries[a];
    tli_index_renumber(index, b, a);
    index->entries[b] = entry;
    *tli_index_entry(index, b) = (uint32_t)b;
}

// The rare part of tli_index_add(), for when the home group is full.
void tli_index_add_displaced(tli_index *index, uint64_t hash, size_t row);

// Adds the entry for `row`, whose id must be absent, to an index that has room for it.
TLI_INLINE void tli_index_add(tli_index *index, uint64_t hash, size_t row) {
    TLI_ASSERT(row < tli_index_group_count(index) * (TLI_ROWS_PER_GROUP + 1));
    tli_group *group = tli_index_home(index, hash);
    const tli_slots vacant = tli_group_vacant(group);
    if (TLI_LIKELY(vacant)) {
        tli_index_put(index, group, tli_first_slot(vacant), tli_tag_of(hash), row);
    } else {
        tli_index_add_displaced(index, hash, row);
    }
}

// The rare part of tli_index_remove(), for an entry that is displaced, or in a group that others have passed.
void tli_index_remove_from_run(tli_index *index, const tl_id *ids, tli_place hole);

// Removes an entry. Other entries may move, which makes every tli_place in this index stale.
TLI_INLINE void tli_index_remove(tli_index *index, const tl_id *ids, tli_place place) {
    TLI_ASSERT(place.group && place.group->tags[place.slot] != 0);
    if (TLI_UNLIKELY(place.group->passed || place.group->displaced >> place.slot & 1)) {
        tli_index_remove_from_run(index, ids, place);
    } else {
        place.group->tags[place.slot] = 0;
    }
}

// tli_index_add(), out of line, for an id whose hash is not at hand.
void tli_index_fill_one(tli_index *index, tl_id id, size_t row);

// Adds entries for the rows from `first` to just before `end`.
void tli_index_fill_range(tli_index *index, const tl_id *ids, size_t first, size_t end);

// Adds entries for the first `count` rows to an empty index.
TLI_INLINE void tli_index_fill(tli_index *index, const tl_id *ids, size_t count) {
    tli_index_fill_range(index, ids, 0, count);
}

// Empties an index that holds the entries of the first `count` rows.
void tli_index_clear(tli_index *index, const tl_id *ids, size_t count);

#endif

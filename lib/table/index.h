// The index from id to row number: open addressing over groups, probed in a line.
//
// An entry is in its home group unless that is full, and passes only full groups. A removal restores this by
// pulling an entry back, so there are no tombstones, and probes are as short after any churn as in a new
// index. The index keeps no ids: calls that compare or rehash them are given the table's array.
#ifndef TLI_INDEX_H
#define TLI_INDEX_H

#include "base/hash.h"
#include "table/group.h"

// Two thirds of the slots: at most one group in nine is full, for 8 to 16 bytes a row.
#define TLI_ROWS_PER_GROUP 8

typedef struct tli_index {
    tli_group *groups;
    size_t mask; // the byte offset of the last group; their number is a power of two
    tli_hash_key key;
    uint32_t
        *entries; // for each row, where its entry is, in words from `groups`: moving a row needs no probe
} tli_index;

// Where an entry is; `group` is NULL for none.
typedef struct tli_place {
    tli_group *group;
    size_t slot;
} tli_place;

// What an index with no memory points at, so that look-ups need no special case. Never written.
extern _Alignas(TLI_CACHE_LINE) const tli_group tli_no_groups;

TLI_INLINE size_t tli_index_bytes(const tli_index *index) {
    return index->groups == &tli_no_groups ? 0 : index->mask + sizeof(tli_group);
}

TLI_INLINE uint64_t tli_index_hash(const tli_index *index, tl_id id) {
    return tli_hash_id(id, &index->key);
}

// The home group, the tag and the pass bit each use their own bits of the hash.
TLI_INLINE tli_group *tli_index_home(const tli_index *index, uint64_t hash) {
    return (tli_group *)(void *)((char *)index->groups + (hash & index->mask));
}

TLI_INLINE tli_tag tli_tag_of(uint64_t hash) {
    return tli_tags[hash >> 56];
}

TLI_INLINE unsigned tli_pass_bit(uint64_t hash) {
    return 1U << (hash & 15);
}

TLI_INLINE tli_group *tli_index_after(const tli_index *index, const tli_group *group) {
    return tli_index_home(index, (uint64_t)((const char *)(group + 1) - (const char *)index->groups));
}

// The whole search. Hot calls first try tli_index_guess(), which settles nearly every look-up.
tli_place tli_index_search(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash);

typedef enum tli_guess { TLI_FOUND, TLI_ABSENT, TLI_UNSURE } tli_guess;

// Looks at the first matching tag of the home group, in straight-line code that needs few registers.
TLI_INLINE tli_guess tli_index_guess(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash,
                                     tli_place *place) {
    tli_group *group = tli_index_home(index, hash);
    tli_slots matches = tli_group_match(group, tli_tag_of(hash));
    if (TLI_UNLIKELY(!matches))
        return TLI_UNLIKELY(group->passed & tli_pass_bit(hash)) ? TLI_UNSURE : TLI_ABSENT;
    *place = (tli_place){group, tli_first_slot(matches)};
    return TLI_LIKELY(tl_id_equal(ids[group->rows[place->slot]], id)) ? TLI_FOUND : TLI_UNSURE;
}

TLI_INLINE tli_place tli_index_find(const tli_index *index, const tl_id *ids, tl_id id, uint64_t hash) {
    tli_place place = {NULL, 0};
    tli_guess guess = tli_index_guess(index, ids, id, hash, &place);
    return guess == TLI_UNSURE ? tli_index_search(index, ids, id, hash) : place;
}

TLI_INLINE size_t tli_row_at(tli_place place) {
    return place.group->rows[place.slot];
}

TLI_INLINE void tli_index_put(tli_index *index, tli_group *group, size_t slot, tli_tag tag, size_t row) {
    index->entries[row] = (uint32_t)(((uintptr_t)&group->rows[slot] - (uintptr_t)index->groups) / 4);
    group->rows[slot] = (uint32_t)row;
    group->tags[slot] = (uint8_t)tag;
}

// The word of a group that holds the number `row`.
TLI_INLINE uint32_t *tli_index_entry(const tli_index *index, size_t row) {
    return (uint32_t *)(void *)index->groups + index->entries[row];
}

// Row `from` is now row `to`.
TLI_INLINE void tli_index_renumber(tli_index *index, size_t from, size_t to) {
    uint32_t *entry = tli_index_entry(index, from);
    index->entries[to] = index->entries[from];
    *entry = (uint32_t)to;
}

TLI_INLINE tli_place tli_index_place_of(const tli_index *index, size_t row) {
    const size_t words = sizeof(tli_group) / sizeof(uint32_t), entry = index->entries[row];
    return (tli_place){index->groups + entry / words,
                       entry % words - offsetof(tli_group, rows) / sizeof(uint32_t)};
}

TLI_INLINE void tli_index_swap(tli_index *index, size_t a, size_t b) {
    const uint32_t entry = index->entries[a];
    tli_index_renumber(index, b, a);
    index->entries[b] = entry;
    *tli_index_entry(index, b) = (uint32_t)b;
}

void tli_index_add_displaced(tli_index *index, uint64_t hash, size_t row);

// Adds an entry that is known to be absent, to an index that has room.
TLI_INLINE void tli_index_add(tli_index *index, uint64_t hash, size_t row) {
    tli_group *group = tli_index_home(index, hash);
    tli_slots vacant = tli_group_free(group);
    if (TLI_LIKELY(vacant)) {
        tli_index_put(index, group, tli_first_slot(vacant), tli_tag_of(hash), row);
    } else {
        tli_index_add_displaced(index, hash, row);
    }
}

void tli_index_remove_from_run(tli_index *index, const tl_id *ids, tli_place hole);

// Other entries may move, which ends their places.
TLI_INLINE void tli_index_remove(tli_index *index, const tl_id *ids, tli_place place) {
    if (TLI_UNLIKELY(place.group->passed || place.group->displaced >> place.slot & 1)) {
        tli_index_remove_from_run(index, ids, place);
    } else {
        place.group->tags[place.slot] = 0;
    }
}

// Adds rows 0 to `count` to an empty index.
void tli_index_fill(tli_index *index, const tl_id *ids, size_t count);

// Empties an index that holds rows 0 to `count`.
void tli_index_clear(tli_index *index, const tl_id *ids, size_t count);

#endif

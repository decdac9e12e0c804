// The index for equality. Two keys are taken to be equal if their seeded 128-bit digests are, so it holds no
// keys and reads no rows.
#include <math.h>

#include "db/index/index.h"

typedef struct neighbours {
    tl_id prev, next;
    bool first;
} neighbours;

static XXH128_hash_t digest_value(const tl_value *value, uint64_t seed) {
    uint64_t word = 0;
    switch (value->type) {
    case TL_TEXT: return XXH3_128bits_withSeed(value->as.text.chars, value->as.text.length, seed);
    case TL_BYTES: return XXH3_128bits_withSeed(value->as.list.items, value->as.list.count, seed);
    case TL_ID: return XXH3_128bits_withSeed(&value->as.id, sizeof(tl_id), seed);
    case TL_BOOL: word = value->as.boolean; break;
    case TL_F64:
        word = isnan(value->as.real) ? UINT64_MAX : value->as.real == 0 ? 0 : value->as.natural;
        break;
    case TL_I64:
    case TL_U64: word = value->as.natural; break;
    default: return (XXH128_hash_t){seed, 0};
    }
    return (XXH128_hash_t){word, ~seed};
}

tl_id tli_digests_find_text(const tl_index *index, const char *text, size_t length) {
    const XXH128_hash_t digest = XXH3_128bits_withSeed(text, length, index->table_state->db->key.second);
    const tl_id *first = tl_table_get(index->digests.firsts, (tl_id){digest.high64, digest.low64});
    return first ? (tl_id){first->hi, first->lo} : tl_id_nil();
}

tl_id tli_digest(const tl_index *index, const tl_value *key) {
    const uint64_t seed = index->table_state->db->key.second;
    XXH128_hash_t parts[TL_MAX_KEY_FIELDS];
    parts[0] = digest_value(key, seed);
    for (size_t i = 1; i < index->count; i++)
        parts[i] = digest_value(&key[i], seed);
    if (index->count > 1) parts[0] = XXH3_128bits_withSeed(parts, index->count * sizeof *parts, seed);
    return (tl_id){parts->high64, parts->low64};
}

tl_status tli_digests_room(tl_index *index, size_t keys) {
    tli_digests *own = &index->digests;
    TLI_TRY(tli_ensure_table(index->table_state->db, &own->firsts, "$index", sizeof(tl_id)));
    TLI_TRY(tli_ensure_table(index->table_state->db, &own->chains, "$index", sizeof(neighbours)));
    TLI_TRY(tli_table_grow(own->firsts, keys, NULL));
    return tli_table_grow(own->chains, 2 * keys, NULL);
}

static neighbours *neighbours_of(const tli_digests *digests, tl_id id) {
    return digests->chains->head.count ? tli_table_stored(digests->chains, id) : NULL;
}

// A chain is a ring, and a new row goes last. There is room, unless a rollback brings back a key that a late
// write had kept out of the index.
void tli_digests_add(tli_digests *digests, tl_id digest, tl_id id) {
    const uint64_t hash = tli_table_hash(digests->firsts, digest);
    const tli_place place = tli_table_find(digests->firsts, digest, hash);
    if (!place.group) {
        if (TLI_UNLIKELY(digests->firsts->head.count == digests->firsts->capacity) &&
            tli_table_grow(digests->firsts, 1, NULL) != TL_OK)
            return;
        const size_t number = tli_table_push_id(digests->firsts, digest);
        tl_id *row = (tl_id *)(void *)digests->firsts->head.rows + number;
        row->hi = id.hi, row->lo = id.lo;
        tli_index_add(&digests->firsts->index, hash, number);
        return;
    }
    const tl_id first = tli_id_at(tli_table_row(digests->firsts, tli_row_at(place)));
    const bool alone = !neighbours_of(digests, first);
    if (tli_table_grow(digests->chains, alone ? 2 : 1, NULL) != TL_OK) return;
    if (alone) (void)tli_table_push(digests->chains, first, &(neighbours){first, first, true});
    const tl_id last = neighbours_of(digests, first)->prev;
    (void)tli_table_push(digests->chains, id, &(neighbours){last, first, false});
    neighbours_of(digests, last)->next = neighbours_of(digests, first)->prev = id;
}

// The entry of `firsts` that holds `id`. That is under `digest`, unless the row's key was changed through a
// pointer that had ended.
static tli_place entry_of(const tl_table *firsts, tl_id digest, tl_id id) {
    const tl_id *rows = (const tl_id *)(const void *)firsts->head.rows;
    const tli_place place = tli_table_find(firsts, digest, tli_table_hash(firsts, digest));
    if (TLI_LIKELY(place.group && tl_id_equal(rows[tli_row_at(place)], id))) return place;
    for (size_t row = 0; row < firsts->head.count; row++)
        if (tl_id_equal(rows[row], id)) return tli_index_place_of(&firsts->index, row);
    return (tli_place){0};
}

void tli_digests_remove(tli_digests *digests, tl_id digest, tl_id id) {
    const neighbours *found = neighbours_of(digests, id);
    if (!found) {
        const tli_place entry = entry_of(digests->firsts, digest, id);
        if (entry.group) tli_table_erase(digests->firsts, entry);
        return;
    }
    const neighbours own = *found;
    if (own.first) {
        const size_t entry = tli_row_at(entry_of(digests->firsts, digest, id));
        memcpy(tli_table_row(digests->firsts, entry), &own.next, sizeof own.next);
        neighbours_of(digests, own.next)->first = true;
    }
    neighbours_of(digests, own.prev)->next = own.next;
    neighbours_of(digests, own.next)->prev = own.prev;
    tli_table_delete(digests->chains, id);
    if (tl_id_equal(own.prev, own.next)) tli_table_delete(digests->chains, own.next);
}

size_t tli_digests_list(const tli_digests *digests, tl_id digest, tl_id *ids, size_t capacity, size_t limit) {
    const tl_id *first = tl_table_get(digests->firsts, digest);
    if (!first) return 0;
    size_t count = 0;
    for (tl_id id = *first;;) {
        if (count < capacity) ids[count] = id;
        const neighbours *own = ++count < limit ? neighbours_of(digests, id) : NULL;
        if (!own || tl_id_equal(id = own->next, *first)) return count;
    }
}

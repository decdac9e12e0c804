// The hash index. Two keys are taken to be equal if their seeded 128-bit digests are, so it holds no keys and
// reads no rows.
#include <math.h>

#include "db/index/index.h"

// The rows that share a key are in a ring, in the order of adding.
typedef struct chain_node {
    tl_id prev, next;
    uint32_t count; // of the ring, in its first node; 0 in the others
    uint32_t check; // some bits of the digest's hash
} chain_node;

// All NaNs count as one value, as do the two zeros.
static uint64_t real_bits(const tl_value *value) {
    if (isnan(value->as.real)) return UINT64_MAX;
    if (value->as.real == 0) return 0;
    return value->as.natural;
}

// A value that fits a word is its own digest, since the table hashes it again.
static XXH128_hash_t digest_value(const tl_value *value, uint64_t seed) {
    switch (value->type) {
    case TL_TEXT: return XXH3_128bits_withSeed(value->as.text.chars, value->as.text.length, seed);
    case TL_BYTES: return XXH3_128bits_withSeed(value->as.list.items, value->as.list.count, seed);
    case TL_ID: return XXH3_128bits_withSeed(&value->as.id, sizeof(tl_id), seed);
    case TL_BOOL: return (XXH128_hash_t){value->as.boolean, ~seed};
    case TL_F64: return (XXH128_hash_t){real_bits(value), ~seed};
    case TL_I64:
    case TL_U64: return (XXH128_hash_t){value->as.natural, ~seed};
    default: return (XXH128_hash_t){seed, 0}; // null
    }
}

tl_id tli_digests_find_text(const tl_index *index, const char *text, size_t length) {
    TLI_ASSERT(index->count == 1 && !index->ordered);
    const XXH128_hash_t digest = XXH3_128bits_withSeed(text, length, index->table_state->db->key.second);
    const tl_id *first = tl_table_get(index->digests.firsts, (tl_id){digest.high64, digest.low64});
    return first ? (tl_id){first->hi, first->lo} : tl_id_nil();
}

tl_id tli_digest(const tl_index *index, const tl_value *key) {
    TLI_ASSERT(index->count > 0);
    const uint64_t seed = index->table_state->db->key.second;
    XXH128_hash_t parts[TL_MAX_KEY_FIELDS];
    parts[0] = digest_value(&key[0], seed);
    if (index->count == 1) return (tl_id){parts[0].high64, parts[0].low64};
    for (size_t i = 1; i < index->count; i++)
        parts[i] = digest_value(&key[i], seed);
    const XXH128_hash_t whole = XXH3_128bits_withSeed(parts, index->count * sizeof *parts, seed);
    return (tl_id){whole.high64, whole.low64};
}

// The second row of a key starts a chain of two.
tl_status tli_digests_room(tl_index *index, size_t keys) {
    tli_digests *digests = &index->digests;
    TLI_TRY(tli_ensure_table(index->table_state->db, &digests->firsts, "$index", sizeof(tl_id)));
    TLI_TRY(tli_ensure_table(index->table_state->db, &digests->chains, "$index", sizeof(chain_node)));
    TLI_TRY(tli_table_grow(digests->firsts, keys, NULL));
    return tli_table_grow(digests->chains, 2 * keys, NULL);
}

// NULL if the row shares its key with no other.
static chain_node *chain_node_of(const tli_digests *digests, tl_id id) {
    if (!digests->chains->head.count) return NULL;
    return tli_table_stored(digests->chains, id);
}

TLI_INLINE void add_first(tl_table *firsts, tl_id digest, uint64_t hash, tl_id id) {
    if (TLI_UNLIKELY(firsts->head.count == firsts->capacity) && tli_table_grow(firsts, 1, NULL) != TL_OK)
        return;
    const size_t number = tli_table_push_id(firsts, digest);
    tl_id *row = (tl_id *)(void *)firsts->head.rows + number;
    row->hi = id.hi; // by halves, since a vector load of an id that came in registers would stall
    row->lo = id.lo;
    tli_index_add(&firsts->index, hash, number);
}

static void add_to_chain(tli_digests *digests, tl_id first, uint64_t hash, tl_id id) {
    const bool alone = !chain_node_of(digests, first);
    const uint32_t check = (uint32_t)hash;
    if (tli_table_grow(digests->chains, alone ? 2 : 1, NULL) != TL_OK) return;
    if (alone) TLI_CANNOT_FAIL(tli_table_push(digests->chains, first, &(chain_node){first, first, 1, check}));
    chain_node *head = chain_node_of(digests, first);
    const tl_id last = head->prev;
    head->prev = id;
    head->count++;
    chain_node_of(digests, last)->next = id;
    TLI_CANNOT_FAIL(tli_table_push(digests->chains, id, &(chain_node){last, first, 0, check}));
}

// The caller has made room, except where a rollback brings back a key that a write through an ended pointer
// had kept out of the index. If there is no memory then, the key stays out.
void tli_digests_add(tli_digests *digests, tl_id digest, tl_id id) {
    tl_table *firsts = digests->firsts;
    const uint64_t hash = tli_table_hash(firsts, digest);
    const tli_place place = tli_table_find(firsts, digest, hash);
    if (place.group) {
        add_to_chain(digests, tli_id_at(tli_table_row(firsts, tli_row_at(place))), hash, id);
    } else {
        add_first(firsts, digest, hash, id);
    }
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

// The first node of a ring. As above, the digest may be wrong, and then this goes round the ring.
static chain_node *head_of(const tli_digests *digests, tl_id digest, const chain_node *node) {
    const uint64_t hash = tli_table_hash(digests->firsts, digest);
    const tli_place place = tli_table_find(digests->firsts, digest, hash);
    chain_node *head = NULL;
    if (place.group && node->check == (uint32_t)hash)
        head = chain_node_of(digests, tli_id_at(tli_table_row(digests->firsts, tli_row_at(place))));
    if (!head) head = chain_node_of(digests, node->prev);
    while (!head->count)
        head = chain_node_of(digests, head->prev);
    return head;
}

void tli_digests_remove(tli_digests *digests, tl_id digest, tl_id id) {
    const chain_node *found = chain_node_of(digests, id);
    if (!found) {
        const tli_place entry = entry_of(digests->firsts, digest, id);
        if (entry.group) tli_table_erase(digests->firsts, entry);
        return;
    }
    const chain_node node = *found;
    if (node.count) {
        const tli_place entry = entry_of(digests->firsts, digest, id);
        TLI_ASSUME(entry.group);
        memcpy(tli_table_row(digests->firsts, tli_row_at(entry)), &node.next, sizeof node.next);
        chain_node_of(digests, node.next)->count = node.count - 1;
    } else {
        head_of(digests, digest, &node)->count--;
    }
    chain_node_of(digests, node.prev)->next = node.next;
    chain_node_of(digests, node.next)->prev = node.prev;
    tli_table_delete(digests->chains, id);
    const bool one_left = tl_id_equal(node.prev, node.next);
    if (one_left) tli_table_delete(digests->chains, node.next);
}

size_t tli_digests_list(const tli_digests *digests, tl_id digest, tl_id *ids, size_t capacity) {
    const tl_id *first = tl_table_get(digests->firsts, digest);
    if (!first) return 0;
    const chain_node *node = chain_node_of(digests, *first);
    const size_t count = node ? node->count : 1;
    if (capacity) ids[0] = *first;
    for (size_t i = 1; i < count && i < capacity; i++) {
        if (i > 1) node = chain_node_of(digests, ids[i - 1]);
        ids[i] = node->next;
    }
    return count;
}

size_t tli_digests_check_chain(const tli_digests *digests, tl_id first) {
    const chain_node *head = chain_node_of(digests, first);
    if (!head) return 1;
    const chain_node *node = head;
    for (size_t length = 1; node && length <= head->count; length++) {
        node = chain_node_of(digests, node->next);
        if (node == head) return length == head->count ? length : 0;
    }
    return 0;
}

// Hashing. xxHash is compiled in from its header, so that hashing an id takes only a few instructions.
#ifndef TLI_HASH_H
#define TLI_HASH_H

#include <taula/id.h>

#include "base/compiler.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// A seed, prepared for hashing ids. For 16 bytes of input, XXH3 adds the seed to one word of its secret and
// subtracts it from another; these are the two results.
typedef struct tli_hash_key {
    uint64_t first, second;
} tli_hash_key;

TLI_INLINE tli_hash_key tli_hash_key_of(uint64_t seed) {
    const tli_hash_key key = {UINT64_C(0x6782737bea4239b9) + seed, UINT64_C(0xaf56bc3b0996523a) - seed};
    return key;
}

// The seeded XXH3 of an id. These hashes are never stored, so byte order does not matter.
TLI_INLINE uint64_t tli_hash_id_portable(tl_id id, const tli_hash_key *key) {
    const uint64_t seed = key->first - tli_hash_key_of(0).first;
    return XXH3_64bits_withSeed(&id, sizeof id, seed);
}

// The same hash, which a test verifies. Starting from the prepared key saves a tenth of the instructions of a
// look-up.
TLI_INLINE uint64_t tli_hash_id(tl_id id, const tli_hash_key *key) {
#if defined(__SIZEOF_INT128__) && !defined(__wasm__) && !defined(TLI_PORTABLE)
    __extension__ typedef unsigned __int128 wide;
    const uint64_t a = id.hi ^ key->first;
    const uint64_t b = id.lo ^ key->second;
    const wide product = (wide)a * b;
    uint64_t mixed = sizeof id + __builtin_bswap64(a) + b + ((uint64_t)product ^ (uint64_t)(product >> 64));
    mixed = (mixed ^ mixed >> 37) * UINT64_C(0x165667919e3779f9);
    return mixed ^ mixed >> 32;
#else
    return tli_hash_id_portable(id, key);
#endif
}

#endif

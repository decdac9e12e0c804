// Random ids and hash seeds. Each thread has one generator for each, seeded by the operating system.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define _CRT_RAND_S

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file_system.h"
#include "base/hash.h"
#include "base/id.h"

/* ---- What the operating system provides ---- */

#ifdef _WIN32
#include "base/win32.h"

static bool read_os_entropy(uint64_t words[TLI_ENTROPY_WORDS]) {
    for (size_t i = 0; i < TLI_ENTROPY_WORDS; i++) {
        unsigned high, low;
        if (rand_s(&high) != 0 || rand_s(&low) != 0) return false;
        words[i] = (uint64_t)high << 32 | low;
    }
    return true;
}

static uint64_t fine_time(void) {
    LARGE_INTEGER ticks;
    (void)QueryPerformanceCounter(&ticks);
    return (uint64_t)ticks.QuadPart;
}

static void reseed_after_forks(void) {}

#else
#include <pthread.h>
#include <unistd.h>

static bool read_os_entropy(uint64_t words[TLI_ENTROPY_WORDS]) {
#ifdef __APPLE__ // iOS has no public getentropy()
    arc4random_buf(words, TLI_ENTROPY_WORDS * sizeof *words);
    return true;
#else
    if (getentropy(words, TLI_ENTROPY_WORDS * sizeof *words) == 0) return true;
    FILE *device = fopen("/dev/urandom", "rb");
    if (!device) return false;
    const size_t count = fread(words, sizeof *words, TLI_ENTROPY_WORDS, device);
    (void)fclose(device);
    return count == TLI_ENTROPY_WORDS;
#endif
}

static uint64_t fine_time(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_nsec;
}

// The thread that forked is the only one in the child, so only its generators need new seeds.
static void register_fork_handler(void) {
    (void)pthread_atfork(NULL, NULL, tl_id_unseed);
}

// Keeps the child of a fork from making the same ids as its parent. May be called any number of times.
static void reseed_after_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, register_fork_handler);
}
#endif

bool tli_entropy(uint64_t words[TLI_ENTROPY_WORDS]) {
    if (read_os_entropy(words)) return true;
    const uint64_t facts[] = {(uint64_t)time(NULL), fine_time(), (uint64_t)clock(), tli_process_number(),
                              (uintptr_t)words};
    for (size_t i = 0; i < TLI_ENTROPY_WORDS; i++)
        words[i] = XXH3_64bits_withSeed(facts, sizeof facts, i);
    return false;
}

/* ---- The generators ---- */

typedef struct generators {
    uint64_t ids[4];   // the state of the generator of ids
    uint64_t seeds[4]; // the state of the generator of hash seeds
    bool seeded;
    bool replaying; // tl_id_seed() has set `ids`
} generators;

static TLI_THREAD_LOCAL generators thread_generators;

static uint64_t rotate_left(uint64_t word, unsigned by) {
    return word << by | word >> (64 - by);
}

// One step of xoshiro256++, an algorithm by Blackman and Vigna.
TLI_INLINE uint64_t next_random(uint64_t state[4]) {
    const uint64_t a = state[0];
    const uint64_t b = state[1];
    const uint64_t c = state[2] ^ a;
    const uint64_t d = state[3];
    state[0] = a ^ b ^ d;
    state[1] = b ^ c;
    state[2] = c ^ b << 17;
    state[3] = rotate_left(b ^ d, 45);
    return rotate_left(a + d, 23) + a;
}

// Sets a state to four outputs of SplitMix64. They are never all zero, which is the one state that xoshiro
// cannot leave.
static void expand_seed(uint64_t seed, uint64_t state[4]) {
    for (uint64_t i = 0; i < 4; i++) {
        uint64_t word = seed + (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
        state[i] = word ^ word >> 31;
    }
    TLI_ASSERT(state[0] || state[1] || state[2] || state[3]);
}

TLI_COLD static void seed_from_os(generators *own) {
    uint64_t words[TLI_ENTROPY_WORDS];
    reseed_after_forks();
    (void)tli_entropy(words); // it fills the words in either way
    memcpy(own->ids, words, sizeof own->ids);
    memcpy(own->seeds, words + 4, sizeof own->seeds);
    own->seeded = true;
    own->replaying = false;
}

TLI_INLINE generators *seeded_generators(void) {
    generators *own = &thread_generators;
    if (TLI_UNLIKELY(!own->seeded)) seed_from_os(own);
    return own;
}

tl_id tli_id_new(bool *replayed) {
    generators *own = seeded_generators();
    const uint64_t hi = next_random(own->ids);
    *replayed = own->replaying;
    const uint64_t lo = next_random(own->ids);
    return tli_id_with_version(hi, lo, 4);
}

bool tli_ids_new(tl_id *ids, size_t count) {
    generators *own = seeded_generators();
    if (own->replaying) return false;
    uint64_t state[4]; // stores to `ids` may alias the generator's, but not this copy
    memcpy(state, own->ids, sizeof state);
    for (size_t i = 0; i < count; i++) {
        const uint64_t hi = next_random(state);
        const uint64_t lo = next_random(state);
        ids[i] = tli_id_with_version(hi, lo, 4);
    }
    memcpy(own->ids, state, sizeof state);
    return true;
}

tl_id tl_id_new(void) {
    bool replayed;
    return tli_id_new(&replayed);
}

void tl_id_seed(uint64_t seed) {
    generators *own = seeded_generators();
    expand_seed(seed, own->ids);
    own->replaying = true;
}

void tl_id_unseed(void) {
    thread_generators.seeded = false;
}

uint64_t tli_hash_seed(void) {
    return next_random(seeded_generators()->seeds);
}

void tli_fix_hash_seeds(uint64_t seed) {
    expand_seed(~seed, seeded_generators()->seeds);
}

// What the library needs of ids and random numbers, beyond the public calls.
#ifndef TLI_ID_H
#define TLI_ID_H

#include <stdbool.h>

#include <taula/id.h>

#include "base/compiler.h"

// Makes a UUID of 128 bits, by overwriting the version and variant bits of RFC 9562.
TLI_INLINE tl_id tli_id_with_version(uint64_t hi, uint64_t lo, uint64_t version) {
    TLI_ASSERT(version < 16);
    return (tl_id){(hi & ~UINT64_C(0xf000)) | version << 12, (lo & UINT64_MAX >> 2) | UINT64_C(1) << 63};
}

/* ---- Reading text ---- */

// The value of a hexadecimal digit in either case, or -1. Tuned: ids are most of a text file, and a test for
// digit or letter would defeat branch prediction.
TLI_INLINE int tli_hex_digit(char digit) {
    // clang-format off
    static const signed char value_plus_one[256] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
        ['A'] = 11, 12, 13, 14, 15, 16,
        ['a'] = 11, 12, 13, 14, 15, 16};
    // clang-format on
    return value_plus_one[(unsigned char)digit] - 1;
}

// Shifts up to `count` hexadecimal digits into `*bits`, and returns how many there were.
TLI_INLINE size_t tli_hex_scan(const char *text, size_t count, uint64_t *bits) {
    uint64_t sum = *bits;
    size_t done = 0;
    for (; done < count; done++) {
        const int digit = tli_hex_digit(text[done]);
        if (digit < 0) break;
        sum = sum << 4 | (uint64_t)digit;
    }
    *bits = sum;
    return done;
}

enum { TLI_ID_DIGITS = 32, TLI_ID_LENGTH = 36 }; // the length of an id's text without its dashes, and with

// Reads an id's digits, with or without their dashes, and sets no error. Returns how many characters it read:
// one of the two lengths above, or else the place of the first that is wrong.
TLI_INLINE size_t tli_id_scan(const char *text, bool dashed, tl_id *id) {
    static const unsigned char groups[] = {8, 4, 4, 4, 12};
    *id = (tl_id){0, 0};
    size_t at = 0;
    for (size_t group = 0; group < sizeof groups; group++) {
        if (dashed && group > 0) {
            if (text[at] != '-') break;
            at++;
        }
        const size_t digits = tli_hex_scan(text + at, groups[group], group < 3 ? &id->hi : &id->lo);
        at += digits;
        if (digits < groups[group]) break;
    }
    return at;
}

/* ---- Random numbers ---- */

// As tl_id_new(). `*replayed` tells whether tl_id_seed() is in force, in which case the id may already be in
// use.
tl_id tli_id_new(bool *replayed);

// Fills `ids` as that many calls would, and returns true; or, while tl_id_seed() is in force, returns false.
bool tli_ids_new(tl_id *ids, size_t count);

// Returns a random seed for a hash index. Seeds have a generator of their own, so they neither follow
// tl_id_seed() nor disturb its sequence, and ids do not reveal them.
uint64_t tli_hash_seed(void);

// Fixes the sequence of this thread's hash seeds, for tests that must repeat exactly.
void tli_fix_hash_seeds(uint64_t seed);

#define TLI_ENTROPY_WORDS 8

// Fills `words` with random bits from the operating system. If that gives none, this returns false, and makes
// the words from the clock, the process number and an address.
bool tli_entropy(uint64_t words[TLI_ENTROPY_WORDS]);

#endif

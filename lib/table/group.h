// A group of the hash index: twelve slots in one cache line, whose tags are all compared at once. index.h
// explains the terms.
#ifndef TLI_GROUP_H
#define TLI_GROUP_H

#include <stdint.h>

#include "base/compiler.h"

#if !defined(TLI_PORTABLE) && (defined(__SSE2__) || defined(_M_X64))
#define TLI_SSE2
#include <emmintrin.h>
#elif !defined(TLI_PORTABLE) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define TLI_NEON
#include <arm_neon.h>
#endif

#define TLI_SLOTS 12

typedef struct tli_group {
    uint8_t tags[TLI_SLOTS];  // one byte of each entry's hash, or 0 if the slot is free
    uint16_t displaced;       // a bit for each slot whose entry has its home in an earlier group
    uint16_t passed;          // the tli_pass_bit() of every entry that has passed this group
    uint32_t rows[TLI_SLOTS]; // each entry's row number
} tli_group;

_Static_assert(sizeof(tli_group) == TLI_CACHE_LINE, "a group is one cache line");

// A tag in each of four bytes, which is the cheapest form to spread across a vector.
typedef uint32_t tli_tag;

// The tag for each value of a hash's top byte. None is 0.
extern const tli_tag tli_tags[256];

// A set of slots, with slot n at bit n * TLI_SLOT_BITS.
#ifdef TLI_NEON
typedef uint64_t tli_slots;
#else
typedef uint32_t tli_slots;
#endif

// Bit n is set if byte n of `word` is 0.
TLI_INLINE uint64_t tli_zero_bytes(uint64_t word) {
    const uint64_t low = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t tops = ~(((word & low) + low) | word | low);
    return (tops >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

// What tli_group_match() does, in standard C, with one bit for each slot.
TLI_INLINE tli_slots tli_group_match_portable(const tli_group *group, tli_tag tag) {
    uint64_t words[2] = {0, 0};
    const uint64_t wanted = (uint64_t)tag << 32 | tag;
    for (unsigned slot = 0; slot < TLI_SLOTS; slot++)
        words[slot / 8] |= (uint64_t)group->tags[slot] << slot % 8 * 8;
    return (tli_slots)(tli_zero_bytes(words[0] ^ wanted) | tli_zero_bytes(words[1] ^ wanted) << 8) & 0xfff;
}

// tli_group_match() returns the slots that have this tag.
#if defined(TLI_SSE2)
#define TLI_SLOT_BITS 1
TLI_INLINE tli_slots tli_group_match(const tli_group *group, tli_tag tag) {
    __m128i tags = _mm_load_si128((const __m128i *)(const void *)group);
    return (tli_slots)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_set1_epi32((int)tag), tags)) & 0xfff;
}
#elif defined(TLI_NEON)
#define TLI_SLOT_BITS 4
// NEON has nothing like SSE2's movemask. Instead, a narrowing shift leaves four bits of each byte.
TLI_INLINE tli_slots tli_group_match(const tli_group *group, tli_tag tag) {
    uint8x16_t equal = vceqq_u8(vld1q_u8((const uint8_t *)group), vreinterpretq_u8_u32(vdupq_n_u32(tag)));
    uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(equal), 4);
    return vget_lane_u64(vreinterpret_u64_u8(nibbles), 0) & UINT64_C(0x111111111111);
}
#else
#define TLI_SLOT_BITS 1
TLI_INLINE tli_slots tli_group_match(const tli_group *group, tli_tag tag) {
    return tli_group_match_portable(group, tag);
}
#endif

// Returns the slots that are free.
TLI_INLINE tli_slots tli_group_vacant(const tli_group *group) {
    return tli_group_match(group, 0);
}

// Returns the lowest slot of a set that is not empty.
TLI_INLINE size_t tli_first_slot(tli_slots slots) {
    return tli_lowest_bit(slots) / TLI_SLOT_BITS;
}

#endif

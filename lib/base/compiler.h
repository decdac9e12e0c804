// Compiler extensions, each with a fallback in standard C, and small operations on numbers.
#ifndef TLI_COMPILER_H
#define TLI_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <taula/linkage.h>

#include "base/assertion.h"

// Inlining is forced only in optimised builds. In others it would leave in branches that cannot be taken, and
// GCC warns of those.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define TLI_INLINE static inline __attribute__((always_inline, unused))
#else
#define TLI_INLINE TL_INLINE
#endif

#ifdef __GNUC__
#define TLI_NOINLINE __attribute__((noinline))
#define TLI_COLD __attribute__((cold, noinline))
#define TLI_PRINTF(text, first) TL_PRIVATE_PRINTF(text, first)
#define TLI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TLI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define TLI_NOINLINE
#define TLI_COLD
#define TLI_PRINTF(text, first)
#define TLI_LIKELY(condition) (condition)
#define TLI_UNLIKELY(condition) (condition)
#endif

#ifdef _MSC_VER
#define TLI_THREAD_LOCAL __declspec(thread)
#else
#define TLI_THREAD_LOCAL _Thread_local
#endif

#define TLI_CACHE_LINE 64

// Starts to bring an address into the cache. The address need not be valid.
TLI_INLINE void tli_prefetch(const void *address) {
#if defined(__GNUC__) && !defined(TLI_PORTABLE)
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

TLI_INLINE size_t tli_min(size_t a, size_t b) {
    return a < b ? a : b;
}

TLI_INLINE size_t tli_max(size_t a, size_t b) {
    return a > b ? a : b;
}

TLI_INLINE bool tli_is_power_of_two(size_t number) {
    return number != 0 && (number & (number - 1)) == 0;
}

// Returns the position of the lowest set bit.
TLI_INLINE size_t tli_lowest_bit(uint64_t bits) {
    TLI_ASSERT(bits != 0);
#if defined(__GNUC__) && !defined(TLI_PORTABLE)
    return (unsigned)__builtin_ctzll(bits);
#else
    size_t position = 0;
    for (unsigned width = 32; width; width /= 2) {
        if (bits & ((UINT64_C(1) << width) - 1)) continue;
        bits >>= width;
        position += width;
    }
    return position;
#endif
}

#endif

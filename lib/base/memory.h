// Allocation through a tl_allocator, and copying and comparing short runs of bytes.
//
// Growing a block takes two steps, tli_alloc() and then tli_move(), so that a caller can get every block that
// it needs before it changes anything.
#ifndef TLI_MEMORY_H
#define TLI_MEMORY_H

#include <stdbool.h>
#include <string.h>

#include <taula/allocator.h>

#include "base/compiler.h"

// These return NULL on failure, and set no error, since only the caller knows what to name in the message.
// `size` must not be 0.
void *tli_alloc(const tl_allocator *allocator, size_t size, size_t align);
void *tli_alloc_zeroed(const tl_allocator *allocator, size_t size, size_t align);

// `size` and `align` must be those that the block was allocated with. `block` may be NULL.
void tli_free(const tl_allocator *allocator, void *block, size_t size, size_t align);

// Moves the first `used` bytes of `from` to the block `to`, and frees `from`, which may be NULL. It cannot
// fail.
void tli_move(const tl_allocator *allocator, void *to, size_t to_size, void *from, size_t from_size,
              size_t used, size_t align);

// The same allocator, for arrays that will grow for a long time. The built-in one then maps smaller blocks
// too, whose unused ends take no memory. For other blocks, the heap's reuse of pages is worth more.
tl_allocator tli_allocator_for_lasting(tl_allocator allocator);

/* ---- The pages of a block ---- */

// A block from tli_alloc(), whose pages its owner brings in and gives back a few at a time.
typedef struct tli_pages {
    void *data; // NULL if there is no block
    size_t size, align;
} tli_pages;

TLI_INLINE void tli_pages_free(const tl_allocator *allocator, tli_pages pages) {
    tli_free(allocator, pages.data, pages.size, pages.align);
}

// Whether the block is mapped. If so it starts as zeros, and a page takes memory only once it is used.
// Otherwise the advice below has no effect.
bool tli_pages_are_mapped(const tl_allocator *allocator, tli_pages pages);

// Says whether the pages that come in from now on are to be huge, as they are at first.
void tli_pages_choose_size(const tl_allocator *allocator, tli_pages pages, bool huge);

// Says that the bytes from `start` to `end` are about to be written. One call for many pages costs much less
// than a fault for each.
void tli_pages_touch(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end);

// The same for bytes that have never been written, which are zeros afterwards.
void tli_pages_zero(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end);

// Says that those bytes will not be used again, which makes freeing the block quicker. `start` and `end` must
// be multiples of 64 KiB.
void tli_pages_discard(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end);

/* ---- Sizes and short runs of bytes ---- */

// Whether an array of `count` elements of `size` bytes is small enough to be a C object.
TLI_INLINE bool tli_array_fits(size_t count, size_t size) {
    return size == 0 || count <= PTRDIFF_MAX / size;
}

TLI_INLINE bool tli_points_into(const void *pointer, const void *block, size_t size) {
    return (uintptr_t)pointer - (uintptr_t)block < size;
}

// Copies from `piece` to 2 * `piece` bytes, as a head and a tail of `piece` bytes each, which may overlap.
// With a constant `piece` that is two loads and two stores.
TLI_INLINE void tli_copy_ends(unsigned char *to, const unsigned char *from, size_t size, size_t piece) {
    unsigned char head[16], tail[16];
    TLI_ASSERT(piece <= sizeof head && piece <= size && size <= 2 * piece);
    memcpy(head, from, piece);
    memcpy(tail, from + size - piece, piece);
    memcpy(to, head, piece);
    memcpy(to + size - piece, tail, piece);
}

// As memmove(), but with no call for 4 to 32 bytes, which most rows have. Unsigned subtraction tests a range
// in one comparison: `size - 16 <= 16` means from 16 to 32.
TLI_INLINE void tli_copy(void *to, const void *from, size_t size) {
    if (TLI_LIKELY(size - 16 <= 16)) {
        tli_copy_ends(to, from, size, 16);
    } else if (size - 8 < 8) {
        tli_copy_ends(to, from, size, 8);
    } else if (size - 4 < 4) {
        tli_copy_ends(to, from, size, 4);
    } else if (size) {
        memmove(to, from, size);
    }
}

// Compares from `piece` to 2 * `piece` bytes, in the way that tli_copy_ends() copies them.
TLI_INLINE bool tli_same_ends(const unsigned char *a, const unsigned char *b, size_t size, size_t piece) {
    return memcmp(a, b, piece) == 0 && memcmp(a + size - piece, b + size - piece, piece) == 0;
}

// Whether memcmp() would return 0, but with no call for 4 to 32 bytes, which most rows and members have.
TLI_INLINE bool tli_same_bytes(const void *a, const void *b, size_t size) {
    if (size - 16 <= 16) return tli_same_ends(a, b, size, 16);
    if (size - 8 < 8) return tli_same_ends(a, b, size, 8);
    if (size - 4 < 4) return tli_same_ends(a, b, size, 4);
    return memcmp(a, b, size) == 0;
}

// Exchanges two runs of `size` bytes, which must not overlap.
TLI_INLINE void tli_swap(unsigned char *a, unsigned char *b, size_t size) {
    unsigned char held[16];
    TLI_ASSERT(!tli_points_into(a, b, size) && !tli_points_into(b, a, size));
    while (size >= sizeof held) {
        memcpy(held, a, sizeof held);
        memcpy(a, b, sizeof held);
        memcpy(b, held, sizeof held);
        size -= sizeof held;
        a += sizeof held;
        b += sizeof held;
    }
    tli_copy(held, a, size);
    tli_copy(a, b, size);
    tli_copy(b, held, size);
}

#endif

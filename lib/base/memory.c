// Allocation through a tl_allocator, and the built-in allocator that an all-zero one stands for.
//
// The built-in allocator uses the C heap, except that on Linux it maps large blocks straight from the kernel.
// Those grow by remapping instead of copying, take memory only as far as they are used, and if they are large
// enough get huge pages.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/memory.h"

#include <stdlib.h>

/* ---- The C heap ---- */

#ifdef _WIN32
#include <malloc.h>

static void *heap_alloc(size_t size, size_t align) {
    return _aligned_malloc(size, align);
}

static void heap_free(void *block) {
    _aligned_free(block);
}
#else
static void *heap_alloc(size_t size, size_t align) {
    void *block;
    if (align < sizeof block) align = sizeof block; // the least that posix_memalign() accepts
    if (posix_memalign(&block, align, size) != 0) return NULL;
    return block;
}

static void heap_free(void *block) {
    free(block);
}
#endif

/* ---- Mapped blocks ---- */

#define HUGE_PAGE ((size_t)2 << 20)

#if defined(__linux__) && !defined(TLI_PORTABLE)
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_SMALL_PAGE ((size_t)64 << 10)

// Every sanitizer's runtime defines this, so its address tells whether one is present. Sanitizers neither
// scan mapped blocks for pointers nor follow mremap(), so with mapped blocks they would report leaks and
// races in the host's program that are not there.
__attribute__((weak, visibility("default"))) void __sanitizer_print_stack_trace(void);

static bool can_map(void) {
    return !__sanitizer_print_stack_trace;
}

static size_t round_up_to_pages(size_t size) {
    const size_t page = size < HUGE_PAGE ? LARGEST_SMALL_PAGE : HUGE_PAGE;
    return (size + page - 1) & ~(page - 1);
}

static void advise_page_size(void *block, size_t size, bool huge) {
    if (size >= HUGE_PAGE)
        (void)madvise(block, round_up_to_pages(size), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

// Returns zeroed memory, or NULL. Only an aligned range can be given huge pages, so for those this maps one
// page too many and trims both ends.
static void *map_pages(size_t size) {
    size = round_up_to_pages(size);
    const size_t spare = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    char *start = mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (!spare) return start;
    const size_t padding = (0 - (uintptr_t)start) % HUGE_PAGE;
    if (padding) (void)munmap(start, padding);
    (void)munmap(start + padding + size, HUGE_PAGE - padding);
    advise_page_size(start + padding, size, true);
    return start + padding;
}

static void unmap_pages(void *block, size_t size) {
    TLI_ASSERT(size < HUGE_PAGE ||
               (uintptr_t)block % HUGE_PAGE == 0); // or else it was allocated with another size
    (void)munmap(block, round_up_to_pages(size));
}

// Returns false if the pages are not all resident, as on kernels before 5.14.
static bool populate_pages(void *block, size_t start, size_t end) {
#ifdef MADV_POPULATE_WRITE
    start -= start % (size_t)sysconf(_SC_PAGESIZE);
    return madvise((char *)block + start, end - start, MADV_POPULATE_WRITE) == 0;
#else
    (void)block;
    return start == end;
#endif
}

static void discard_pages(void *block, size_t start, size_t end) {
    TLI_ASSERT(start % (size_t)sysconf(_SC_PAGESIZE) == 0);
    (void)madvise((char *)block + start, end - start, MADV_DONTNEED);
}

// Moves the pages of `from` to the start of the larger block `to`, which frees `from`. If this returns false,
// both are as they were.
//
// Older kernels drop the pages of `to` before they look at `from`, so the move itself must not be what fails.
// Trying to grow `from` in place first makes the same checks (that the host has not split or locked the
// range), and does no harm.
static bool move_pages(void *to, size_t to_size, void *from, size_t from_size) {
    TLI_ASSERT(to_size >= from_size);
    const size_t new_size = round_up_to_pages(to_size);
    const size_t old_size = round_up_to_pages(from_size);
    if (new_size == old_size) return false;
    const bool has_grown = mremap(from, old_size, new_size, 0) == from;
    if (!has_grown && errno != ENOMEM) return false;
    const size_t present_size = has_grown ? new_size : old_size;
    if (mremap(from, present_size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to) {
        (void)mremap(from, present_size, old_size, 0);
        return false;
    }
    if (old_size < HUGE_PAGE)
        advise_page_size(to, new_size, true); // the range has the advice that `from` had
    return true;
}

#else
// On other systems, and in a portable build, nothing is mapped.

static bool can_map(void) {
    return false;
}

static void *map_pages(size_t size) {
    (void)size;
    return NULL;
}

static void unmap_pages(void *block, size_t size) {
    (void)block;
    (void)size;
}

static void advise_page_size(void *block, size_t size, bool huge) {
    (void)block;
    (void)size;
    (void)huge;
}

static bool populate_pages(void *block, size_t start, size_t end) {
    (void)block;
    return start == end;
}

static void discard_pages(void *block, size_t start, size_t end) {
    (void)block;
    (void)start;
    (void)end;
}

static bool move_pages(void *to, size_t to_size, void *from, size_t from_size) {
    (void)to;
    (void)to_size;
    (void)from;
    (void)from_size;
    return false;
}
#endif

/* ---- Allocating ---- */

#define LEAST_MAPPED_IF_LASTING ((size_t)256 << 10)

// Its address is the `ctx` of the built-in allocator for blocks that last.
static char lasting;

tl_allocator tli_allocator_for_lasting(tl_allocator allocator) {
    if (!allocator.resize) allocator.ctx = &lasting;
    return allocator;
}

static bool is_mapped(const tl_allocator *allocator, size_t size) {
    const size_t least = allocator->ctx == &lasting ? LEAST_MAPPED_IF_LASTING : HUGE_PAGE;
    return !allocator->resize && size >= least && can_map();
}

void *tli_alloc(const tl_allocator *allocator, size_t size, size_t align) {
    TLI_ASSERT(size > 0); // to a program's allocator, a size of 0 means "free"
    TLI_ASSERT(tli_is_power_of_two(align));
    if (allocator->resize) return allocator->resize(allocator->ctx, NULL, 0, size, align);
    if (is_mapped(allocator, size)) return map_pages(size);
    return heap_alloc(size, align);
}

void *tli_alloc_zeroed(const tl_allocator *allocator, size_t size, size_t align) {
    void *block = tli_alloc(allocator, size, align);
    if (block && !is_mapped(allocator, size)) memset(block, 0, size);
    return block;
}

void tli_free(const tl_allocator *allocator, void *block, size_t size, size_t align) {
    if (!block) return;
    TLI_ASSERT(size > 0 && tli_is_power_of_two(align));
    if (allocator->resize) {
        (void)allocator->resize(allocator->ctx, block, size, 0, align);
    } else if (is_mapped(allocator, size)) {
        unmap_pages(block, size);
    } else {
        heap_free(block);
    }
}

void tli_move(const tl_allocator *allocator, void *to, size_t to_size, void *from, size_t from_size,
              size_t used, size_t align) {
    TLI_ASSERT(used <= from_size && used <= to_size);
    const bool both_are_mapped = to_size >= from_size && is_mapped(allocator, from_size);
    if (both_are_mapped && move_pages(to, to_size, from, from_size)) return;
    if (used) memcpy(to, from, used);
    tli_free(allocator, from, from_size, align);
}

/* ---- The pages of a block ---- */

bool tli_pages_are_mapped(const tl_allocator *allocator, tli_pages pages) {
    return is_mapped(allocator, pages.size);
}

void tli_pages_choose_size(const tl_allocator *allocator, tli_pages pages, bool huge) {
    if (is_mapped(allocator, pages.size)) advise_page_size(pages.data, pages.size, huge);
}

void tli_pages_touch(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start <= end && end <= pages.size);
    if (start < end && is_mapped(allocator, pages.size)) (void)populate_pages(pages.data, start, end);
}

void tli_pages_zero(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start < end && end <= pages.size);
    if (is_mapped(allocator, pages.size) && populate_pages(pages.data, start, end)) return;
    memset((char *)pages.data + start, 0, end - start);
}

void tli_pages_discard(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start < end && end <= pages.size);
    if (is_mapped(allocator, pages.size)) discard_pages(pages.data, start, end);
}

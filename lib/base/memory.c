// Allocation through a tl_allocator, and the built-in allocator that an all-zero one stands for.
//
// The built-in allocator uses the C heap, except that on Linux it maps large blocks straight from the kernel.
// Those grow by remapping instead of copying, and the largest get huge pages.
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

// The least size that is mapped. An ordinary block may be freed and allocated again in every frame, which the
// heap does without a fault. But the heap keeps resident whatever a growing array leaves behind.
#define LEAST_MAPPED_BLOCK TLI_HUGE_PAGE
#define LEAST_MAPPED_PAGES ((size_t)256 << 10)

#if defined(__linux__) && !defined(TLI_PORTABLE)
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// A multiple of the size of an ordinary page, on every processor.
#define LARGEST_SMALL_PAGE ((size_t)64 << 10)

// Every sanitizer's runtime defines this, so its address tells whether one is present. Sanitizers neither
// scan mapped blocks for pointers nor follow mremap(), so with mapped blocks they would report leaks and
// races in the host's program that are not there.
__attribute__((weak, visibility("default"))) void __sanitizer_print_stack_trace(void);

static bool can_map(void) {
    return !__sanitizer_print_stack_trace;
}

static size_t round_up_to(size_t size, size_t unit) {
    return (size + unit - 1) & ~(unit - 1);
}

static size_t round_up_to_pages(size_t size) {
    return round_up_to(size, size < TLI_HUGE_PAGE ? LARGEST_SMALL_PAGE : TLI_HUGE_PAGE);
}

// Returns zeroed memory, or NULL. Only an aligned range can be given huge pages, or be moved a whole page
// table at a time. So for a large block this maps one huge page too many, and trims both ends.
static void *map_pages(size_t size) {
    size = round_up_to_pages(size);
    const size_t extra = size < TLI_HUGE_PAGE ? 0 : TLI_HUGE_PAGE;
    char *start = mmap(NULL, size + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (!extra) return start;
    const size_t padding = round_up_to((uintptr_t)start, TLI_HUGE_PAGE) - (uintptr_t)start;
    if (padding) (void)munmap(start, padding);
    (void)munmap(start + padding + size, TLI_HUGE_PAGE - padding);
    return start + padding;
}

static void unmap_pages(void *block, size_t size) {
    TLI_ASSERT(size < TLI_HUGE_PAGE || (uintptr_t)block % TLI_HUGE_PAGE == 0); // or else it had another size
    (void)munmap(block, round_up_to_pages(size));
}

static void advise_page_size(void *block, size_t size, bool huge) {
    (void)madvise(block, round_up_to_pages(size), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

// Returns false if the pages are not all resident, as on kernels before 5.14.
static bool populate_pages(char *block, size_t start, size_t end) {
#ifdef MADV_POPULATE_WRITE
    start -= start % (size_t)sysconf(_SC_PAGESIZE);
    return madvise(block + start, end - start, MADV_POPULATE_WRITE) == 0;
#else
    (void)block;
    return start == end;
#endif
}

static void discard_pages(char *block, size_t start, size_t end) {
    TLI_ASSERT(start % LARGEST_SMALL_PAGE == 0);
    (void)madvise(block + start, end - start, MADV_DONTNEED);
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
    if (mremap(from, present_size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to) return true;
    (void)mremap(from, present_size, old_size, 0);
    return false;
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
    (void)huge;
    (void)block;
    (void)size;
}

static bool populate_pages(char *block, size_t start, size_t end) {
    (void)block;
    return start == end;
}

static void discard_pages(char *block, size_t start, size_t end) {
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

static bool is_mapped(const tl_allocator *allocator, size_t size) {
    return !allocator->resize && size >= LEAST_MAPPED_BLOCK && can_map();
}

void *tli_alloc(const tl_allocator *allocator, size_t size, size_t align) {
    TLI_ASSERT(size > 0); // to a program's allocator, a size of 0 means "free"
    TLI_ASSERT(tli_is_power_of_two(align));
    if (allocator->resize) return allocator->resize(allocator->ctx, NULL, 0, size, align);
    if (!is_mapped(allocator, size)) return heap_alloc(size, align);
    void *block = map_pages(size);
    if (block) advise_page_size(block, size, true);
    return block;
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

/* ---- Blocks whose pages are managed ---- */

bool tli_pages_are_mapped(const tl_allocator *allocator, tli_pages pages) {
    return !allocator->resize && pages.size >= LEAST_MAPPED_PAGES && can_map();
}

static void choose_page_size(tli_pages pages) {
    if (pages.size >= TLI_HUGE_PAGE) advise_page_size(pages.data, pages.size, !pages.small_pages);
}

bool tli_pages_alloc(const tl_allocator *allocator, tli_pages *pages) {
    if (tli_pages_are_mapped(allocator, *pages)) {
        pages->data = map_pages(pages->size);
        if (pages->data) choose_page_size(*pages);
    } else {
        pages->data = tli_alloc(allocator, pages->size, pages->align);
    }
    return pages->data != NULL;
}

void tli_pages_free(const tl_allocator *allocator, tli_pages pages) {
    if (pages.data && tli_pages_are_mapped(allocator, pages)) {
        unmap_pages(pages.data, pages.size);
    } else {
        tli_free(allocator, pages.data, pages.size, pages.align);
    }
}

void tli_pages_move(const tl_allocator *allocator, tli_pages to, tli_pages from, size_t used) {
    TLI_ASSERT(used <= from.size && used <= to.size);
    const bool both_are_mapped = to.size >= from.size && tli_pages_are_mapped(allocator, from);
    if (both_are_mapped && move_pages(to.data, to.size, from.data, from.size)) {
        choose_page_size(to); // the move has brought along the choice for `from`
        return;
    }
    tli_pages_touch(allocator, to, 0, used);
    if (used) memcpy(to.data, from.data, used);
    tli_pages_free(allocator, from);
}

void tli_pages_touch(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start <= end && end <= pages.size);
    if (start < end && tli_pages_are_mapped(allocator, pages)) (void)populate_pages(pages.data, start, end);
}

void tli_pages_zero(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start < end && end <= pages.size);
    if (tli_pages_are_mapped(allocator, pages) && populate_pages(pages.data, start, end)) return;
    memset((char *)pages.data + start, 0, end - start);
}

void tli_pages_discard(const tl_allocator *allocator, tli_pages pages, size_t start, size_t end) {
    TLI_ASSERT(start < end && end <= pages.size);
    if (tli_pages_are_mapped(allocator, pages)) discard_pages(pages.data, start, end);
}

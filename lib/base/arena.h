// An arena: many small allocations that never move, and that are all freed at once.
#ifndef TLI_ARENA_H
#define TLI_ARENA_H

#include "base/error.h"
#include "base/memory.h"

// To make an empty arena, set `allocator` and leave the rest zero.
typedef struct tli_arena {
    tl_allocator allocator;
    unsigned char *start, *at, *end; // the current block, of which the bytes from `at` on are free
    struct tli_arena_block *blocks;  // newest first
} tli_arena;

// An arena that uses up the array `buffer` before it allocates anything.
#define TLI_ARENA_IN(allocator, buffer)                                                                      \
    ((tli_arena){allocator, buffer, buffer, (buffer) + sizeof(buffer), NULL})

// The next four calls return NULL only on failure, even for 0 bytes, and then set TL_ERR_NOMEM.

// Returns `size` bytes that are not initialised. `align` is a power of two.
void *tli_arena_alloc(tli_arena *arena, size_t size, size_t align);

// Returns an array of `count` zeroed elements, aligned for any ordinary type.
void *tli_arena_array(tli_arena *arena, size_t count, size_t size);

// Returns a copy of `length` bytes of `text`, with a NUL after them.
char *tli_arena_text(tli_arena *arena, const char *text, size_t length);

// Returns the three strings joined into one.
char *tli_arena_join(tli_arena *arena, const char *first, const char *second, const char *third);

// Returns an allocator that takes its memory from the arena. Freeing through it does nothing.
tl_allocator tli_arena_allocator(tli_arena *arena);

// Invalidates everything that the arena has handed out. Its newest block is kept for reuse, unless that is
// very large.
void tli_arena_reset(tli_arena *arena);

// Frees every block. The arena is then empty, and can be used again.
void tli_arena_free(tli_arena *arena);

#endif

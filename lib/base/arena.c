// The arena: allocation by advancing a pointer through blocks that double in size.
#include "base/arena.h"

#define FIRST_BLOCK_SIZE ((size_t)1 << 10)
// Blocks stop doubling at this size, and a reset does not keep a larger one.
#define LARGE_BLOCK_SIZE ((size_t)16 << 20)

// The header at the start of each block.
typedef struct tli_arena_block {
    struct tli_arena_block *older;
    size_t size; // including this header
} tli_arena_block;

static bool add_block(tli_arena *arena, size_t needed) {
    size_t spare = FIRST_BLOCK_SIZE;
    if (arena->blocks && arena->blocks->size < LARGE_BLOCK_SIZE) spare = 2 * arena->blocks->size;
    tli_arena_block *block = tli_alloc(&arena->allocator, spare + needed, TLI_CACHE_LINE);
    if (!block) return false;
    *block = (tli_arena_block){arena->blocks, spare + needed};
    arena->blocks = block;
    arena->start = (unsigned char *)(block + 1);
    arena->at = arena->start;
    arena->end = (unsigned char *)block + block->size;
    return true;
}

void *tli_arena_alloc(tli_arena *arena, size_t size, size_t align) {
    TLI_ASSERT(tli_is_power_of_two(align));
    const size_t left = (size_t)((uintptr_t)arena->end - (uintptr_t)arena->at);
    if (!tli_array_fits(2, size) || (left < size + align && !add_block(arena, size + align))) {
        tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of working space", size);
        return NULL;
    }
    const size_t padding = (0 - (uintptr_t)arena->at) & (align - 1);
    unsigned char *start = arena->at + padding;
    arena->at = start + size;
    TLI_ASSERT(arena->at <= arena->end);
    return start;
}

void *tli_arena_array(tli_arena *arena, size_t count, size_t size) {
    if (!tli_array_fits(count, size)) return tli_arena_alloc(arena, SIZE_MAX, 16); // which is refused
    const size_t bytes = count * size;
    void *array = tli_arena_alloc(arena, bytes, 16);
    if (array) memset(array, 0, bytes);
    return array;
}

char *tli_arena_text(tli_arena *arena, const char *text, size_t length) {
    char *copy = tli_arena_alloc(arena, length + 1, 1);
    if (!copy) return NULL;
    tli_copy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *tli_arena_join(tli_arena *arena, const char *first, const char *second, const char *third) {
    const size_t first_length = strlen(first);
    const size_t second_length = strlen(second);
    const size_t third_length = strlen(third);
    char *joined = tli_arena_alloc(arena, first_length + second_length + third_length + 1, 1);
    if (!joined) return NULL;
    tli_copy(joined, first, first_length);
    tli_copy(joined + first_length, second, second_length);
    tli_copy(joined + first_length + second_length, third, third_length + 1);
    return joined;
}

static void *resize_in_arena(void *arena, void *block, size_t old_size, size_t new_size, size_t align) {
    if (!new_size) return NULL;
    void *fresh = tli_arena_alloc(arena, new_size, align);
    if (fresh && block) memcpy(fresh, block, old_size < new_size ? old_size : new_size);
    return fresh;
}

tl_allocator tli_arena_allocator(tli_arena *arena) {
    return (tl_allocator){resize_in_arena, arena};
}

// Frees `*list` and all the blocks that are older, and leaves `*list` NULL.
static void free_block_list(const tli_arena *arena, tli_arena_block **list) {
    while (*list) {
        tli_arena_block *block = *list;
        *list = block->older;
        tli_free(&arena->allocator, block, block->size, TLI_CACHE_LINE);
    }
}

void tli_arena_free(tli_arena *arena) {
    free_block_list(arena, &arena->blocks);
    arena->start = NULL;
    arena->at = NULL;
    arena->end = NULL;
}

void tli_arena_reset(tli_arena *arena) {
    arena->at = arena->start;
    if (!arena->blocks) return;
    free_block_list(arena, &arena->blocks->older);
    if (arena->blocks->size > LARGE_BLOCK_SIZE) tli_arena_free(arena);
}

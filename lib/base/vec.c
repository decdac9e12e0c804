// Growing and trimming the arrays of TLI_VEC.
#include "base/vec.h"

// Moves the elements to a block for `wanted` of them, and returns that. On failure it returns `data`.
static void *reallocate(const tl_allocator *allocator, void *data, size_t count, size_t *capacity,
                        size_t wanted, size_t size, size_t align) {
    TLI_ASSERT(count <= *capacity);
    void *fresh = NULL;
    if (wanted && tli_array_fits(wanted, size)) fresh = tli_alloc(allocator, wanted * size, align);
    if (wanted && !fresh) {
        tli_set_error(TL_ERR_NOMEM, "no memory for %zu items of %zu bytes", wanted, size);
        return data;
    }
    tli_move(allocator, fresh, wanted * size, data, *capacity * size, count * size, align);
    *capacity = wanted;
    return fresh;
}

void *tli_vec_grow(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t more,
                   size_t size, size_t align) {
    size_t wanted = *capacity ? *capacity : 4;
    while (wanted - count < more && tli_array_fits(wanted, size))
        wanted *= 2;
    return reallocate(allocator, data, count, capacity, wanted, size, align);
}

void *tli_vec_reserve(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t total,
                      size_t size) {
    if (total <= *capacity) return data;
    return reallocate(allocator, data, count, capacity, total, size, TLI_CACHE_LINE);
}

void *tli_vec_trim(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t size) {
    if (count == *capacity) return data;
    return reallocate(allocator, data, count, capacity, count, size, TLI_CACHE_LINE);
}

/// Custom allocation. Give a table, grid or database an allocator, and it takes all of its memory from that:
/// to track a budget, or to use an engine's own heap.
#ifndef TAULA_ALLOCATOR_H
#define TAULA_ALLOCATOR_H

#include <stddef.h>

/// An allocator is copied by whatever it is given to, and `ctx` must stay valid as long as that does. One
/// that is all zero selects the built-in allocator.
typedef struct tl_allocator {
    /// Allocates a block if `block` is NULL, frees it if `new_size` is 0, and otherwise resizes it.
    /// `old_size` and `align` are those that the block was last given. `align` is a power of two, and must be
    /// honoured.
    ///
    /// To refuse, return NULL and leave `block` as it was. The call that needed the memory then fails with
    /// TL_ERR_NOMEM.
    void *(*resize)(void *ctx, void *block, size_t old_size, size_t new_size, size_t align);
    void *ctx; ///< Passed to `resize`.
} tl_allocator;

#endif

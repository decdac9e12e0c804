// Growable arrays and intrusive lists.
#ifndef TLI_VEC_H
#define TLI_VEC_H

#include "base/error.h"
#include "base/memory.h"

/* ---- Growable arrays ---- */

// An array of `Type`. All zeros is an empty one. The macros below may evaluate their arguments more than
// once.
#define TLI_VEC(Type)                                                                                        \
    struct {                                                                                                 \
        Type *data;                                                                                          \
        size_t count, capacity;                                                                              \
    }

// For TLI_ROOM. Returns a block with room for `more` further elements. On failure it sets an error, leaves
// `*capacity` as it was, and returns the old block.
void *tli_vec_grow(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t more,
                   size_t size, size_t align);

// For TLI_TRIM. As tli_vec_grow(), but the new block has room for exactly `count` elements.
void *tli_vec_trim(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t size);

// For TLI_RESERVE. As tli_vec_grow(), but a new block has room for exactly `total` elements.
void *tli_vec_reserve(const tl_allocator *allocator, void *data, size_t count, size_t *capacity, size_t total,
                      size_t size);

// Makes room for `total` elements in all, and no more. Its value is TL_OK or TL_ERR_NOMEM.
#define TLI_RESERVE(allocator, vec, total)                                                                   \
    ((vec).data =                                                                                            \
         tli_vec_reserve(allocator, (vec).data, (vec).count, &(vec).capacity, total, sizeof *(vec).data),    \
     (vec).capacity >= (total) ? TL_OK : TL_ERR_NOMEM)

// Gives back an array's spare capacity. Its value is TL_OK or TL_ERR_NOMEM.
#define TLI_TRIM(allocator, vec)                                                                             \
    ((vec).data = tli_vec_trim(allocator, (vec).data, (vec).count, &(vec).capacity, sizeof *(vec).data),     \
     (vec).capacity == (vec).count ? TL_OK : TL_ERR_NOMEM)

// Makes room for `more` further elements. Its value is TL_OK or TL_ERR_NOMEM. It must both assign a pointer
// of any type and have a value, which in standard C takes a comma expression.
#define TLI_ROOM_ALIGNED(allocator, vec, more, align)                                                        \
    (TLI_LIKELY((vec).capacity - (vec).count >= (more)) ||                                                   \
             ((vec).data = tli_vec_grow(allocator, (vec).data, (vec).count, &(vec).capacity, more,           \
                                        sizeof *(vec).data, align),                                          \
              (vec).capacity - (vec).count >= (more))                                                        \
         ? TL_OK                                                                                             \
         : TL_ERR_NOMEM)
#define TLI_ROOM(allocator, vec, more) TLI_ROOM_ALIGNED(allocator, vec, more, TLI_CACHE_LINE)

// Frees an array, and leaves it empty.
#define TLI_RELEASE_ALIGNED(allocator, vec, align)                                                           \
    do {                                                                                                     \
        tli_free(allocator, (void *)(vec).data, (vec).capacity * sizeof *(vec).data, align);                 \
        (vec).data = NULL;                                                                                   \
        (vec).count = 0;                                                                                     \
        (vec).capacity = 0;                                                                                  \
    } while (0)
#define TLI_RELEASE(allocator, vec) TLI_RELEASE_ALIGNED(allocator, vec, TLI_CACHE_LINE)

// Asks for small pages, for an array that is filled a little at a time and must never wait for a huge one.
#define TLI_USE_SMALL_PAGES(allocator, vec)                                                                  \
    tli_pages_choose_size(                                                                                   \
        allocator, (tli_pages){(void *)(vec).data, (vec).capacity * sizeof *(vec).data, TLI_CACHE_LINE},     \
        false)

// Appends an element, for which TLI_ROOM must have made room.
#define TLI_PUSH(vec, value) (TLI_ASSERT((vec).count < (vec).capacity), (vec).data[(vec).count++] = (value))

/* ---- Intrusive lists ---- */

// A node is the first member of the struct that it puts in a list. The list itself is only a pointer to its
// first node, so it can be kept in a row that moves.
//
// The first node's `prev` is the last node, and the last node's `next` is NULL. A node that is in no list has
// a NULL `prev`.
typedef struct tli_node {
    struct tli_node *prev, *next;
} tli_node;

TLI_INLINE void tli_list_append(tli_node **list, tli_node *node) {
    tli_node *first = *list;
    TLI_ASSERT(!first || (first != node && first->prev != node && !first->prev->next));
    *node = (tli_node){first ? first->prev : node, NULL};
    if (first) {
        first->prev->next = node;
        first->prev = node;
    } else {
        *list = node;
    }
}

// Removing a node that is in no list does nothing.
TLI_INLINE void tli_list_remove(tli_node **list, tli_node *node) {
    if (!node->prev) return;
    TLI_ASSERT(*list == node || node->prev->next == node);
    TLI_ASSERT(node->next || (*list && (*list)->prev == node)); // or else it is in another list
    tli_node *successor = node->next ? node->next : *list;
    successor->prev = node->prev;
    if (*list == node) {
        *list = node->next;
    } else {
        node->prev->next = node->next;
    }
    *node = (tli_node){NULL, NULL};
}

// Removes and returns the first node. Returns NULL if the list is empty.
TLI_INLINE void *tli_list_pop(tli_node **list) {
    tli_node *first = *list;
    if (first) tli_list_remove(list, first);
    return first;
}

// Loops over a list, with `item` as a `Type *`. The body must not remove the current item and then go on.
#define TLI_EACH_NODE(Type, item, list)                                                                      \
    for (Type *item = (Type *)(void *)(list); item;                                                          \
         item = (Type *)(void *)((const tli_node *)(const void *)item)->next)

#endif

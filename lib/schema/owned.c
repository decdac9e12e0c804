// The text and lists that rows own. Each is an immutable block with a count of its owners, so that a change
// record or an undo step keeps a row alive without allocating. Counts are not atomic: `const` calls leave
// them alone, and no block is shared between databases.
//
// A long list that is being appended to has a *growable* block, with room for more items. Its versions share
// that block, and differ in their counts.
#include "schema/schema.h"

/* ---- Blocks and slabs ---- */

// Comes just before a block. One that is cut from a slab has only the last two members. A slab is itself a
// block, whose owners are the texts in it and the load that is still filling it.
typedef struct header {
    _Alignas(16) uint64_t size; // with the bit GROWABLE
    uint32_t owners;            // an owner is a row or a record, so there are never 2^32 of them
    uint32_t place;             // the block's offset in its slab; 0 if it has its own memory
} header;

// Such a block ends with a size_t: how many items it owns, which is the count of its longest version.
#define GROWABLE (UINT64_C(1) << 63)
#define LEAST_GROWABLE_BYTES 256

#define SHORT_HEADER (2 * sizeof(uint32_t))
#define SLAB_SIZE ((size_t)2 << 20)

_Static_assert(offsetof(header, owners) == sizeof(header) - SHORT_HEADER,
               "the short header ends a whole one");

static uint32_t *owners_of(const void *block) {
    return (uint32_t *)block - 2;
}

static uint32_t *place_of(const void *block) {
    return (uint32_t *)block - 1;
}

static header *header_of(const void *block) {
    TLI_ASSERT(*place_of(block) == 0);
    return (header *)block - 1;
}

// Of a block that has its own memory, header included.
static size_t allocated_size(const void *block) {
    return (size_t)(header_of(block)->size & ~GROWABLE);
}

// Where a growable block counts its items, or NULL for any other block.
static size_t *owned_count_of(const void *block) {
    if (!block || *place_of(block) || !(header_of(block)->size & GROWABLE)) return NULL;
    return (size_t *)(void *)((char *)header_of(block) + allocated_size(block)) - 1;
}

TLI_INLINE void add_owner(const void *block) {
    TLI_ASSERT(*owners_of(block) > 0 && *owners_of(block) < UINT32_MAX);
    ++*owners_of(block);
}

// Returns whether that was the last.
TLI_INLINE bool drop_owner(const void *block) {
    TLI_ASSERT(*owners_of(block) > 0);
    --*owners_of(block);
    return *owners_of(block) == 0;
}

void *tli_block_new(const tl_allocator *allocator, size_t size) {
    header *made = NULL;
    if (tli_array_fits(2, size)) made = tli_alloc(allocator, sizeof *made + size, _Alignof(header));
    if (!made) {
        tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of text or items", size);
        return NULL;
    }
    *made = (header){.size = sizeof *made + size, .owners = 1};
    return made + 1;
}

static void block_free(const tl_allocator *allocator, const void *block) {
    TLI_ASSERT(*owners_of(block) == 0);
    if (*place_of(block)) {
        const char *slab = (const char *)block - *place_of(block);
        if (!drop_owner(slab)) return;
        block = slab;
    }
    tli_free(allocator, header_of(block), allocated_size(block), _Alignof(header));
}

void tli_slab_close(tli_slab *slab) {
    if (slab->start && drop_owner(slab->start)) block_free(slab->allocator, slab->start);
    slab->start = NULL;
    slab->used = 0;
    slab->size = 0;
}

char *tli_slab_text(tli_slab *slab, size_t size, size_t to_come) {
    TLI_ASSERT(slab->used <= slab->size);
    const size_t taken = SHORT_HEADER + (size + 3) / 4 * 4;
    if (TLI_UNLIKELY(taken > slab->size - slab->used)) {
        // A long text, or the last few, would waste much of a slab.
        if (size > SLAB_SIZE / 64 || to_come < SLAB_SIZE) return tli_block_new(slab->allocator, size);
        tli_slab_close(slab);
        slab->start = tli_block_new(slab->allocator, SLAB_SIZE - sizeof(header));
        if (!slab->start) return NULL;
        slab->size = SLAB_SIZE - sizeof(header);
    }
    char *text = slab->start + slab->used + SHORT_HEADER;
    *owners_of(text) = 1;
    *place_of(text) = (uint32_t)(slab->used + SHORT_HEADER);
    add_owner(slab->start);
    slab->used += taken;
    return text;
}

/* ---- Finding the blocks in a value ---- */

// Whether a shape that owns something is itself a text or list, and not a struct or array with some inside.
static bool is_block(const tli_shape *shape) {
    TLI_ASSERT(shape->owns || shape->type == TL_STRUCT);
    return shape->type != TL_STRUCT && shape->type != TLI_ARRAY;
}

// NULL if there is none. A tl_list starts with its pointer, so it is read as a text is.
static const void *block_in(const tli_shape *shape, const unsigned char *base) {
    return tli_text_at(base + shape->offset);
}

// The *parts* of a value are its members, or its items if those own anything. Each is a shape and a base.
static size_t part_count(const tli_shape *shape, const unsigned char *base) {
    if (shape->type == TL_STRUCT) return shape->count;
    return shape->inner && shape->inner->owns ? tli_items(shape, base).count : 0;
}

static const tli_shape *part_shape(const tli_shape *shape, size_t number) {
    return shape->type == TL_STRUCT ? &shape->inner[number] : shape->inner;
}

static unsigned char *part_base(const tli_shape *shape, const unsigned char *base, size_t number) {
    if (shape->type == TL_STRUCT) return (unsigned char *)base + shape->offset;
    return tli_item(shape, tli_items(shape, base), number);
}

#define EACH_OWNING_PART(i, shape, base)                                                                     \
    for (size_t i = 0, parts = part_count(shape, base); i < parts; i++)                                      \
        if (part_shape(shape, i)->owns)

// Every change record retains and releases its rows. With this, a struct's own texts and lists need no call.
#define EACH_OWNING_MEMBER(member, shape)                                                                    \
    for (const tli_shape *member = (shape)->inner, *end = member + (shape)->count; member < end; member++)   \
        if (member->owns)

/* ---- Counting owners ---- */

TLI_INLINE void retain_block(const void *block) {
    if (block) add_owner(block);
}

TLI_NOINLINE void tli_retain(const tli_shape *shape, const unsigned char *base) {
    if (shape->type == TL_STRUCT) {
        EACH_OWNING_MEMBER (member, shape) {
            if (is_block(member)) {
                retain_block(block_in(member, base + shape->offset));
            } else {
                tli_retain(member, base + shape->offset);
            }
        }
    } else if (is_block(shape)) {
        retain_block(block_in(shape, base));
    } else {
        EACH_OWNING_PART (i, shape, base)
            tli_retain(shape->inner, part_base(shape, base, i));
    }
}

TLI_NOINLINE static void release(const tli_shape *shape, const tl_allocator *allocator,
                                 const unsigned char *base) {
    const void *block = NULL;
    if (is_block(shape)) {
        block = block_in(shape, base);
        if (!block || !drop_owner(block)) return;
    }
    if (shape->type == TL_LIST) {
        const size_t *owned = owned_count_of(block);
        const tl_list list = {block, owned ? *owned : tli_items(shape, base).count};
        for (size_t i = 0; shape->inner->owns && i < list.count; i++)
            release(shape->inner, allocator, tli_item(shape, list, i));
    } else {
        EACH_OWNING_PART (i, shape, base)
            release(part_shape(shape, i), allocator, part_base(shape, base, i));
    }
    if (block) block_free(allocator, block);
}

void tli_release(const tli_shape *shape, const tl_allocator *allocator, const unsigned char *base) {
    if (shape->type != TL_STRUCT) {
        release(shape, allocator, base);
        return;
    }
    EACH_OWNING_MEMBER (member, shape) {
        const void *block = is_block(member) ? block_in(member, base + shape->offset) : NULL;
        if (block && *owners_of(block) > 1) {
            --*owners_of(block);
        } else {
            release(member, allocator, base + shape->offset);
        }
    }
}

void tli_fetch_blocks(const tli_shape *row, const unsigned char *base) {
    EACH_OWNING_MEMBER (member, row)
        if (is_block(member) && block_in(member, base)) tli_prefetch(owners_of(block_in(member, base)));
}

/* ---- Measuring ---- */

// How many items of a shared list are measured.
#define SHARED_SAMPLES 16

static size_t block_size(const void *block) {
    if (!block) return 0;
    if (*place_of(block)) return SHORT_HEADER + strlen(block) + 1;
    return allocated_size(block);
}

// Of a list with more than `samples` items, only about that many are measured, and stand for the rest.
static size_t measure(const tli_shape *shape, const unsigned char *base, size_t samples) {
    const void *block = is_block(shape) ? block_in(shape, base) : NULL;
    const size_t parts = part_count(shape, base);
    const size_t stride = block ? parts / samples + 1 : 1;
    size_t bytes = block_size(block);
    for (size_t i = 0; i < parts; i += stride) {
        if (!part_shape(shape, i)->owns) continue;
        const size_t stands_for = parts - i < stride ? parts - i : stride;
        bytes += stands_for * measure(part_shape(shape, i), part_base(shape, base, i), samples);
    }
    return bytes;
}

size_t tli_owned_bytes(const tli_shape *shape, const unsigned char *base) {
    return measure(shape, base, SIZE_MAX);
}

size_t tli_changed_bytes(const tli_shape *shape, const unsigned char *before, const unsigned char *after,
                         size_t *shared) {
    size_t bytes = 0;
    if (!is_block(shape)) {
        EACH_OWNING_PART (i, shape, before)
            bytes += tli_changed_bytes(part_shape(shape, i), part_base(shape, before, i),
                                       part_base(shape, after, i), shared);
        return bytes;
    }
    const void *block = block_in(shape, before);
    if (block != block_in(shape, after))
        return tli_owned_bytes(shape, before) + tli_owned_bytes(shape, after);
    // An estimate, so that an edit does not pay for the length of a list that it leaves alone.
    if (block) *shared += 2 * measure(shape, before, SHARED_SAMPLES) / *owners_of(block);
    return 0;
}

size_t tli_replaced_bytes(const tli_shape *shape, const unsigned char *before, const unsigned char *after) {
    if (is_block(shape)) {
        const bool is_same = tli_same_bytes(before + shape->offset, after + shape->offset, shape->size);
        return is_same ? 0 : measure(shape, before, SHARED_SAMPLES);
    }
    size_t bytes = 0;
    EACH_OWNING_PART (i, shape, before)
        bytes +=
            tli_replaced_bytes(part_shape(shape, i), part_base(shape, before, i), part_base(shape, after, i));
    return bytes;
}

/* ---- Undoing a write to a pointer ---- */

const tl_field *tli_restore_pointers(const tli_shape *shape, unsigned char *base, const unsigned char *old) {
    if (is_block(shape)) {
        if (tli_same_bytes(base + shape->offset, old + shape->offset, shape->size)) return NULL;
        tli_copy_value(shape, base, old);
        return shape->field;
    }
    const tl_field *altered = NULL;
    EACH_OWNING_PART (i, shape, base) {
        const tl_field *field =
            tli_restore_pointers(part_shape(shape, i), part_base(shape, base, i), part_base(shape, old, i));
        if (!altered) altered = field;
    }
    return altered;
}

/* ---- Taking copies ---- */

static tl_status copy_text(const tli_shape *shape, const tl_allocator *allocator, const char *text,
                           void **copy) {
    const size_t length = strlen(text);
    if (shape->type == TL_JSON && tli_json_check(text, length) != TL_OK)
        return TLI_FAIL_FIELD(tl_last_status(), shape, "%s", tl_last_error());
    *copy = tli_block_new(allocator, length + 1);
    if (!*copy) return TL_ERR_NOMEM;
    memcpy(*copy, text, length + 1);
    return TL_OK;
}

// A block for `count` items that take `bytes`, with room for half as much again.
static void *growable_block_new(const tl_allocator *allocator, size_t count, size_t bytes) {
    const size_t words = (bytes + bytes / 2) / sizeof(size_t) + 1;
    void *block = tli_block_new(allocator, words * sizeof(size_t));
    if (!block) return NULL;
    header_of(block)->size |= GROWABLE;
    size_t *owned = owned_count_of(block);
    TLI_ASSUME(owned);
    *owned = count;
    return block;
}

static tl_status copy_items(const tli_shape *shape, const tl_allocator *allocator, tl_list list,
                            bool is_growing, void **copy) {
    const size_t size = shape->inner ? shape->inner->size : 1;
    if (!list.items) return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "count is %zu, but items is NULL", list.count);
    if (!tli_array_fits(list.count, 2 * size))
        return TLI_FAIL_FIELD(TL_ERR_LIMIT, shape, "%zu items overflow the address space", list.count);
    const size_t bytes = list.count * size;
    if (is_growing && bytes >= LEAST_GROWABLE_BYTES) {
        *copy = growable_block_new(allocator, list.count, bytes);
    } else {
        *copy = tli_block_new(allocator, bytes);
    }
    if (!*copy) return TL_ERR_NOMEM;
    memcpy(*copy, list.items, bytes);
    return TL_OK;
}

static bool has_one_more_item(const tli_shape *shape, const unsigned char *base, const unsigned char *old) {
    return old && shape->type == TL_LIST && tli_items(shape, base).count == tli_items(shape, old).count + 1;
}

// Replaces a borrowed text or list by a block with a copy of it. On failure it leaves none.
static tl_status copy_block(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                            const unsigned char *old) {
    void *copy = NULL;
    tl_status status = TL_OK;
    if (tli_is_pointer(shape)) {
        const char *text = block_in(shape, base);
        if (text) status = copy_text(shape, allocator, text, &copy);
        memcpy(base + shape->offset, (const void *)&copy, sizeof copy);
    } else {
        const tl_list list = tli_items(shape, base);
        if (list.count)
            status = copy_items(shape, allocator, list, has_one_more_item(shape, base, old), &copy);
        memcpy(base + shape->offset, &(tl_list){copy, copy ? list.count : 0}, sizeof(tl_list));
    }
    return status;
}

static bool can_share(const tli_shape *shape, const unsigned char *base, const unsigned char *old) {
    const void *block = block_in(shape, base);
    if (!block) return false;
    if (block == block_in(shape, old) && has_one_more_item(shape, base, old)) {
        const size_t *owned = owned_count_of(block);
        return owned && tli_items(shape, base).count <= *owned;
    }
    // Structs that are equal may still differ in members that no field describes.
    const bool of_structs = shape->inner && shape->inner->type == TL_STRUCT;
    if (of_structs && block != block_in(shape, old)) return false;
    return tli_equal(shape, base, old);
}

// Pointers that are not `wanted` are cleared: those inside a null, and all that come after a failure, so that
// the whole can then be released.
static void take_ownership(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                           const unsigned char *old, bool wanted, tl_status *status) {
    if (*status != TL_OK || tli_is_flagged_null(shape, base)) wanted = false;
    if (is_block(shape)) {
        if (!wanted) {
            memset(base + shape->offset, 0, shape->size);
            return;
        }
        if (old && can_share(shape, base, old)) {
            if (!has_one_more_item(shape, base, old)) tli_copy_value(shape, base, old);
            tli_retain(shape, base);
            return;
        }
        *status = copy_block(shape, allocator, base, old);
    }
    const size_t old_parts = old ? part_count(shape, old) : 0;
    EACH_OWNING_PART (i, shape, base) {
        const unsigned char *old_part = i < old_parts ? part_base(shape, old, i) : NULL;
        take_ownership(part_shape(shape, i), allocator, part_base(shape, base, i), old_part, wanted, status);
    }
}

tl_status tli_own(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                  const unsigned char *old) {
    tl_status status = TL_OK;
    take_ownership(shape, allocator, base, old, true, &status);
    if (status != TL_OK) tli_release(shape, allocator, base);
    return status;
}

tl_status tli_row_own(const tl_table *table, const tl_allocator *allocator, void *row, const void *old) {
    if (!tli_owns(table)) return TL_OK;
    tli_update_optional(table->schema, row);
    if (tli_own(&table->schema->row, allocator, row, old) == TL_OK) return TL_OK;
    return tli_in_table(tli_table_label(table));
}

/* ---- Appending ---- */

bool tli_list_has_room(const tli_shape *shape, tl_list list) {
    const size_t *owned = owned_count_of(list.items);
    if (!owned || *owned != list.count) return false;
    const size_t room = (size_t)((const char *)owned - (const char *)list.items);
    return (list.count + 1) * shape->inner->size <= room;
}

tl_status tli_list_append_in_place(const tli_shape *shape, const tl_allocator *allocator, tl_list *list,
                                   const void *item) {
    TLI_ASSERT(tli_list_has_room(shape, *list));
    const tl_list longer = {list->items, list->count + 1};
    unsigned char *place = tli_item(shape, longer, list->count);
    memcpy(place, item, shape->inner->size);
    if (shape->inner->owns) TLI_TRY(tli_own(shape->inner, allocator, place, NULL));
    size_t *owned = owned_count_of(list->items);
    TLI_ASSUME(owned);
    *owned = longer.count;
    *list = longer;
    return TL_OK;
}

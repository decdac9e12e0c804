// The text and lists that rows own. Each is an immutable block with a count of its owners, so that a change
// record or an undo step keeps a row alive without allocating. Counts are not atomic: `const` calls leave
// them alone, and no block is shared between databases.
#include "schema/text.h"

// A block that is cut from a slab has only the last two members, and a slab starts with a whole header.
typedef struct header {
    _Alignas(16) uint64_t size;
    uint32_t owners;
    uint32_t place; // of the block in its slab; 0 if it has its own memory
} header;

#define SLAB_SIZE ((size_t)2 << 20)
#define SHARED_SAMPLES 16
#define SHORT_HEADER (2 * sizeof(uint32_t))

// An owner is a row or a record, so there are never 2^32 of them.
static uint32_t *owners_of(const void *block) {
    return (uint32_t *)block - 2;
}

static uint32_t place_of(const void *block) {
    return ((const uint32_t *)block)[-1];
}

static header *header_of(const void *block) {
    return (header *)block - 1;
}

void *tli_block_new(const tl_allocator *allocator, size_t size) {
    header *made =
        tli_array_fits(2, size) ? tli_alloc(allocator, sizeof *made + size, _Alignof(header)) : NULL;
    if (!made) return tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of text or items", size), NULL;
    *made = (header){sizeof *made + size, 1, 0};
    return made + 1;
}

static void block_free(const tl_allocator *allocator, const void *block) {
    if (place_of(block) && --*owners_of(block = (const char *)block - place_of(block))) return;
    tli_free(allocator, header_of(block), (size_t)header_of(block)->size, _Alignof(header));
}

void tli_slab_close(tli_slab *slab) {
    if (slab->start && !--*owners_of(slab->start)) block_free(slab->allocator, slab->start);
    slab->start = NULL;
    slab->used = slab->size = 0;
}

char *tli_slab_text(tli_slab *slab, size_t size, size_t to_come) {
    const size_t taken = SHORT_HEADER + (size + 3) / 4 * 4;
    if (TLI_UNLIKELY(taken > slab->size - slab->used)) {
        if (size > SLAB_SIZE / 64 || to_come < SLAB_SIZE) return tli_block_new(slab->allocator, size);
        tli_slab_close(slab);
        if (!(slab->start = tli_block_new(slab->allocator, SLAB_SIZE - sizeof(header)))) return NULL;
        slab->size = SLAB_SIZE - sizeof(header);
    }
    char *text = slab->start + slab->used + SHORT_HEADER;
    owners_of(text)[0] = 1;
    owners_of(text)[1] = (uint32_t)(slab->used + SHORT_HEADER);
    ++*owners_of(slab->start);
    slab->used += taken;
    return text;
}

static bool is_block(const tli_shape *shape) {
    return shape->type != TL_STRUCT && shape->type != TLI_ARRAY;
}

// A tl_list starts with its pointer, too.
static const void *block_in(const tli_shape *shape, const unsigned char *base) {
    return tli_text_at(base + shape->offset);
}

// The parts of a struct, array or list, each as a shape and a base.
static size_t part_count(const tli_shape *shape, const unsigned char *base) {
    if (shape->type == TL_STRUCT) return shape->count;
    return shape->inner && shape->inner->owns ? tli_items(shape, base).count : 0;
}

static const tli_shape *part_shape(const tli_shape *shape, size_t number) {
    return shape->inner + (shape->type == TL_STRUCT ? number : 0);
}

static unsigned char *part_base(const tli_shape *shape, const unsigned char *base, size_t number) {
    if (shape->type == TL_STRUCT) return (unsigned char *)base + shape->offset;
    return tli_item(shape, tli_items(shape, base), number);
}

#define EACH_OWNING_PART(i, shape, base)                                                                     \
    for (size_t i = 0, parts = part_count(shape, base); i < parts; i++)                                      \
        if (part_shape(shape, i)->owns)

// Every record of a row retains and releases it, so a struct's own texts and lists take no further call.
#define EACH_OWNING_MEMBER(member, shape)                                                                    \
    for (const tli_shape *member = (shape)->inner, *end = member + (shape)->count; member < end; member++)   \
        if (member->owns)

TLI_INLINE void retain_block(const void *block) {
    if (block) ++*owners_of(block);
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
    const void *block = is_block(shape) ? block_in(shape, base) : NULL;
    if (is_block(shape) && (!block || --*owners_of(block))) return;
    EACH_OWNING_PART (i, shape, base)
        release(part_shape(shape, i), allocator, part_base(shape, base, i));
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

// Of a list with more than `samples` items, only about that many are weighed, and stand for the rest.
static size_t weigh(const tli_shape *shape, const unsigned char *base, size_t samples) {
    const void *block = is_block(shape) ? block_in(shape, base) : NULL;
    size_t bytes = !block            ? 0
                   : place_of(block) ? SHORT_HEADER + strlen(block) + 1
                                     : (size_t)header_of(block)->size;
    const size_t parts = part_count(shape, base), stride = block ? parts / samples + 1 : 1;
    for (size_t i = 0; i < parts; i += stride)
        if (part_shape(shape, i)->owns)
            bytes += weigh(part_shape(shape, i), part_base(shape, base, i), samples) *
                     (parts - i < stride ? parts - i : stride);
    return bytes;
}

size_t tli_owned_bytes(const tli_shape *shape, const unsigned char *base) {
    return weigh(shape, base, SIZE_MAX);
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
    if (block) *shared += 2 * weigh(shape, before, SHARED_SAMPLES) / *owners_of(block);
    return 0;
}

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
    if (!(*copy = tli_block_new(allocator, length + 1))) return TL_ERR_NOMEM;
    memcpy(*copy, text, length + 1);
    return TL_OK;
}

static tl_status copy_items(const tli_shape *shape, const tl_allocator *allocator, tl_list list,
                            void **copy) {
    const size_t size = shape->inner ? shape->inner->size : 1;
    if (!list.items) return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "count is %zu, but items is NULL", list.count);
    if (!tli_array_fits(list.count, 2 * size))
        return TLI_FAIL_FIELD(TL_ERR_LIMIT, shape, "%zu items overflow the address space", list.count);
    if (!(*copy = tli_block_new(allocator, list.count * size))) return TL_ERR_NOMEM;
    memcpy(*copy, list.items, list.count * size);
    return TL_OK;
}

static tl_status copy_block(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                            bool wanted) {
    const tl_list list = tli_is_pointer(shape) ? (tl_list){block_in(shape, base), 0} : tli_items(shape, base);
    void *copy = NULL;
    tl_status status = TL_OK;
    if (wanted && tli_is_pointer(shape) && list.items)
        status = copy_text(shape, allocator, list.items, &copy);
    if (wanted && list.count) status = copy_items(shape, allocator, list, &copy);
    memcpy(base + shape->offset, &(tl_list){copy, copy ? list.count : 0}, shape->size);
    return status;
}

// Structs that are equal may still differ in members that no field describes.
static bool can_share(const tli_shape *shape, const unsigned char *base, const unsigned char *old) {
    const bool of_structs = shape->inner && shape->inner->type == TL_STRUCT;
    return block_in(shape, base) && (!of_structs || block_in(shape, base) == block_in(shape, old)) &&
           tli_equal(shape, base, old);
}

// After a failure the remaining pointers are cleared, so that the whole can be released.
static void own(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                const unsigned char *old, bool wanted, tl_status *status) {
    wanted = wanted && *status == TL_OK && !tli_is_flagged_null(shape, base);
    if (is_block(shape) && wanted && old && can_share(shape, base, old)) {
        tli_copy_value(shape, base, old);
        tli_retain(shape, base);
        return;
    }
    const tl_status copied = is_block(shape) ? copy_block(shape, allocator, base, wanted) : TL_OK;
    if (copied != TL_OK) *status = copied;
    const size_t old_parts = old ? part_count(shape, old) : 0;
    EACH_OWNING_PART (i, shape, base)
        own(part_shape(shape, i), allocator, part_base(shape, base, i),
            i < old_parts ? part_base(shape, old, i) : NULL, wanted, status);
}

tl_status tli_own(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                  const unsigned char *old) {
    tl_status status = TL_OK;
    own(shape, allocator, base, old, true, &status);
    if (status != TL_OK) tli_release(shape, allocator, base);
    return status;
}

tl_status tli_row_own(const tl_table *table, const tl_allocator *allocator, void *row, const void *old) {
    if (!tli_owns(table) || tli_own(&table->schema->row, allocator, row, old) == TL_OK) return TL_OK;
    return tli_in_table(tli_table_label(table));
}

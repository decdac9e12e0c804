// Writing and reading a table's rows as the bytes of a file. Every value takes at least a sixteenth of its
// size in memory, even a null, so that a file's size bounds what reading it allocates.
#include "persist/persist.h"

/* ---- Writing ---- */

static void put_value(tli_writer *out, const tli_shape *shape, const unsigned char *base);

// Of a list, an array or bytes.
static void put_items(tli_writer *out, const tli_shape *shape, const unsigned char *base) {
    const tl_list list = tli_items(shape, base);
    if (shape->type != TLI_ARRAY) tli_put_count(out, list.count);
    if (shape->type == TL_BYTES) {
        tli_put(out, list.items, list.count);
        return;
    }
    for (size_t i = 0; i < list.count; i++)
        put_value(out, shape->inner, tli_item(shape, list, i));
}

// Whatever follows the NUL in memory is written as zeros.
static void put_chars(tli_writer *out, const tli_shape *shape, const unsigned char *base) {
    const tl_value value = tli_read(shape, base);
    tli_put(out, value.as.text.chars, value.as.text.length);
    tli_put_zeros(out, shape->size - value.as.text.length);
}

static void put_value(tli_writer *out, const tli_shape *shape, const unsigned char *base) {
    const unsigned char *at = base + shape->offset;
    if (shape->present != TLI_ALWAYS) {
        const bool present = base[shape->present];
        tli_put_fixed(out, present, 1);
        if (!present) {
            tli_put_zeros(out, shape->stored - 1);
            return;
        }
    }
    switch ((int)shape->type) {
    case TL_STRUCT:
        for (size_t i = 0; i < shape->count; i++)
            put_value(out, &shape->inner[i], at);
        break;
    case TL_LIST:
    case TLI_ARRAY:
    case TL_BYTES: put_items(out, shape, base); break;
    case TL_TEXT:
    case TL_JSON: tli_put_text(out, tli_text_at(at)); break;
    case TL_CHARS: put_chars(out, shape, base); break;
    case TL_ID:
    case TL_REF: tli_put_id(out, tli_id_at(at)); break;
    case TL_BOOL: tli_put_fixed(out, *at != 0, 1); break;
    default: tli_put_fixed(out, tli_load_bits(at, shape->size), shape->size); break;
    }
}

void tli_put_value(tli_writer *out, const tli_shape *shape, const void *base) {
    put_value(out, shape, base);
}

void tli_put_row(tli_writer *out, const tl_table *table, const void *row) {
    if (table->schema) {
        put_value(out, &table->schema->row, row);
    } else {
        tli_put(out, row, table->size);
    }
}

/* ---- Reading. Every pointer gets a block or NULL, also after a failure. ---- */

static void get_value(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab);

// NULL for null, or on failure.
TLI_INLINE char *get_text_block(tli_reader *in, const tli_shape *shape, tli_slab *slab) {
    size_t length;
    const char *text = tli_get_text(in, &length);
    if (!text) return NULL;
    if (shape->type == TL_JSON && tli_reader_try(in, tli_json_check(text, length)) != TL_OK) return NULL;
    TLI_ASSERT(in->status == TL_OK);
    char *copy = tli_slab_text(slab, length + 1, slab->wanted ? tli_left(in) : 0);
    if (!copy) {
        (void)tli_reader_try(in, TL_ERR_NOMEM);
        return NULL;
    }
    tli_copy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void get_text(tli_reader *in, const tli_shape *shape, unsigned char *at, tli_slab *slab) {
    const char *text = get_text_block(in, shape, slab);
    memcpy(at, (const void *)&text, sizeof text);
}

static void get_bytes(tli_reader *in, void *to, size_t size) {
    const unsigned char *bytes = tli_get(in, size);
    if (bytes) tli_copy(to, bytes, size);
}

static bool get_bool(tli_reader *in) {
    const uint64_t byte = tli_get_fixed(in, 1);
    if (byte > 1) (void)tli_malformed(in, "a bool is neither 0 nor 1");
    return byte == 1;
}

// Tuned: numbers of 4 and 8 bytes, and texts, are most of a file, and are read here without recursion. A
// value that takes as much in the file as in memory has no null flag.
TLI_INLINE void get_member(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab) {
    const bool as_in_memory = shape->size == shape->stored && !shape->inner && shape->type != TL_CHARS;
    if (as_in_memory && shape->size == 4) {
        memcpy(base + shape->offset, &(uint32_t){(uint32_t)tli_get_fixed(in, 4)}, 4);
    } else if (as_in_memory && shape->size == 8) {
        memcpy(base + shape->offset, &(uint64_t){tli_get_fixed(in, 8)}, 8);
    } else if (tli_is_pointer(shape)) {
        get_text(in, shape, base + shape->offset, slab);
    } else {
        get_value(in, shape, base, slab);
    }
}

// Reads the count of a list or bytes, and makes a block for that many items of `size` bytes, each of which
// takes at least `stored` in the file.
static tl_list get_list_block(tli_reader *in, size_t size, size_t stored, const tli_slab *slab) {
    const size_t count = tli_get_count(in, stored);
    if (!count) return (tl_list){0};
    void *items = tli_block_new(slab->allocator, tli_array_fits(count, size) ? count * size : SIZE_MAX);
    if (items) return (tl_list){items, count};
    (void)tli_reader_try(in, TL_ERR_NOMEM);
    return (tl_list){0};
}

static void get_items(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab) {
    if (shape->type == TL_LIST) {
        const tl_list fresh = get_list_block(in, shape->inner->size, shape->inner->stored, slab);
        if (fresh.count) memset((void *)fresh.items, 0, fresh.count * shape->inner->size);
        memcpy(base + shape->offset, &fresh, sizeof fresh);
    }
    const tl_list list = tli_items(shape, base);
    for (size_t i = 0; i < list.count; i++)
        get_member(in, shape->inner, tli_item(shape, list, i), slab);
}

static void get_value(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab) {
    TLI_ASSERT(!tli_is_pointer(shape));
    unsigned char *at = base + shape->offset;
    // A null is followed by zeros, which are read as any value is.
    if (shape->present != TLI_ALWAYS) base[shape->present] = get_bool(in);
    switch ((int)shape->type) {
    case TL_STRUCT:
        for (size_t i = 0; i < shape->count; i++)
            get_member(in, &shape->inner[i], at, slab);
        break;
    case TL_LIST:
    case TLI_ARRAY: get_items(in, shape, base, slab); break;
    case TL_BYTES: {
        const tl_list bytes = get_list_block(in, 1, 1, slab);
        if (bytes.count) get_bytes(in, (void *)bytes.items, bytes.count);
        memcpy(at, &bytes, sizeof bytes);
        break;
    }
    case TL_CHARS: get_bytes(in, at, shape->size); break;
    case TL_ID:
    case TL_REF: {
        const tl_id id = tli_get_id(in);
        memcpy(at, &id, sizeof id);
        break;
    }
    case TL_BOOL: *at = get_bool(in); break;
    default: tli_store_bits(at, shape->size, tli_get_fixed(in, shape->size)); break;
    }
}

void tli_get_row_into(tli_reader *in, const tl_table *table, void *row, tli_slab *slab) {
    if (!table->schema) {
        get_bytes(in, row, table->size);
        return;
    }
    const tli_shape *whole = &table->schema->row;
    for (size_t i = 0; i < whole->count; i++)
        get_member(in, &whole->inner[i], row, slab);
    tli_update_optional(table->schema, row);
}

void tli_get_row(tli_reader *in, const tl_table *table, void *row, const tl_allocator *allocator) {
    tli_get_row_into(in, table, row, &(tli_slab){.allocator = allocator});
}

void tli_get_value(tli_reader *in, const tli_shape *shape, void *base, const tl_allocator *allocator) {
    get_member(in, shape, base, &(tli_slab){.allocator = allocator});
}

void tli_get_edge_data(tli_reader *in, const tli_edges *edges, tl_edge *row) {
    const tl_table *table = edges->table_state->table;
    if (!table->schema) {
        get_bytes(in, row + 1, edges->desc.data_size);
        return;
    }
    memcpy(row + 1, edges->desc.data_defaults, edges->desc.data_size);
    tli_get_row(in, table, row, &table->allocator);
}

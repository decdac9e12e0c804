// Rows as bytes. Every value takes at least a sixteenth of its size in memory, even a null, so that a file's
// size bounds what reading it allocates.
#include "persist/persist.h"
#include "schema/text.h"

static void put_value(tli_writer *out, const tli_shape *shape, const unsigned char *base) {
    const unsigned char *at = base + shape->offset;
    if (shape->present != TLI_ALWAYS) tli_put_fixed(out, base[shape->present] != 0, 1);
    if (tli_is_flagged_null(shape, base)) {
        tli_put_slowly(out, NULL, shape->stored - 1);
    } else if (shape->type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++)
            put_value(out, &shape->inner[i], at);
    } else if (tli_is_sequence(shape) || shape->type == TL_BYTES) {
        const tl_list list = tli_items(shape, base);
        if (shape->type != TLI_ARRAY) tli_put_count(out, list.count);
        if (!shape->inner) tli_put(out, list.items, list.count);
        for (size_t i = 0; shape->inner && i < list.count; i++)
            put_value(out, shape->inner, tli_item(shape, list, i));
    } else if (tli_is_pointer(shape)) {
        tli_put_text(out, tli_text_at(at));
    } else if (shape->type == TL_CHARS) {
        const size_t length = tli_read(shape, base).as.text.length;
        tli_put(out, at, length);
        tli_put_slowly(out, NULL, shape->size - length);
    } else if (shape->size == sizeof(tl_id)) {
        tli_put_id(out, tli_id_at(at));
    } else {
        tli_put_fixed(out, shape->type == TL_BOOL ? *at != 0 : tli_load_bits(at, shape->size), shape->size);
    }
}

void tli_put_row(tli_writer *out, const tl_table *table, const void *row) {
    if (table->schema) put_value(out, &table->schema->row, row);
    if (!table->schema) tli_put(out, row, table->size);
}

static void *get_block(tli_reader *in, tli_slab *slab, size_t size) {
    void *block = in->status == TL_OK ? tli_block_new(slab->allocator, size) : NULL;
    if (!block) (void)tli_reader_try(in, TL_ERR_NOMEM);
    return block;
}

static void get_text(tli_reader *in, const tli_shape *shape, unsigned char *at, tli_slab *slab) {
    size_t length;
    const char *text = tli_get_text(in, &length);
    if (text && shape->type == TL_JSON) (void)tli_reader_try(in, tli_json_check(text, length));
    char *copy =
        text && in->status == TL_OK ? tli_slab_text(slab, length + 1, slab->wanted ? tli_left(in) : 0) : NULL;
    if (text && !copy) (void)tli_reader_try(in, TL_ERR_NOMEM);
    if (copy) tli_copy(copy, text, length), copy[length] = '\0';
    memcpy(at, (void *)&copy, sizeof copy);
}

static void get_bytes(tli_reader *in, void *to, size_t size) {
    const unsigned char *bytes = tli_get(in, size);
    if (bytes) tli_copy(to, bytes, size);
}

static void get_list(tli_reader *in, const tli_shape *shape, unsigned char *at, tli_slab *slab) {
    const size_t count = tli_get_count(in, shape->inner ? shape->inner->stored : 1),
                 size = shape->inner ? shape->inner->size : 1;
    void *items = count ? get_block(in, slab, tli_array_fits(count, size) ? count * size : SIZE_MAX) : NULL;
    if (items && shape->inner) memset(items, 0, count * size);
    if (items && !shape->inner) get_bytes(in, items, count);
    memcpy(at, &(tl_list){items, items ? count : 0}, sizeof(tl_list));
}

static unsigned char get_bool(tli_reader *in) {
    const uint64_t byte = tli_get_fixed(in, 1);
    if (byte > 1) (void)tli_malformed(in, "a bool is neither 0 nor 1");
    return byte == 1;
}

static void get_value(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab);

TLI_INLINE void get_member(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab) {
    const bool number = shape->size == shape->stored && !shape->inner && shape->type != TL_CHARS;
    if (number && shape->size == 4) {
        memcpy(base + shape->offset, &(uint32_t){(uint32_t)tli_get_fixed(in, 4)}, 4);
    } else if (number && shape->size == 8) {
        memcpy(base + shape->offset, &(uint64_t){tli_get_fixed(in, 8)}, 8);
    } else if (tli_is_pointer(shape)) {
        get_text(in, shape, base + shape->offset, slab);
    } else {
        get_value(in, shape, base, slab);
    }
}

static void get_value(tli_reader *in, const tli_shape *shape, unsigned char *base, tli_slab *slab) {
    unsigned char *at = base + shape->offset;
    if (shape->present != TLI_ALWAYS) base[shape->present] = get_bool(in);
    if (shape->type == TL_STRUCT) {
        for (size_t i = 0; shape->inner && i < shape->count; i++)
            get_member(in, &shape->inner[i], at, slab);
    } else if (tli_is_sequence(shape) || shape->type == TL_BYTES) {
        if (shape->type != TLI_ARRAY) get_list(in, shape, at, slab);
        const tl_list list = tli_items(shape, base);
        for (size_t i = 0; shape->inner && i < list.count; i++)
            get_member(in, shape->inner, tli_item(shape, list, i), slab);
    } else if (shape->type == TL_CHARS) {
        get_bytes(in, at, shape->size);
    } else if (shape->size == sizeof(tl_id)) {
        const tl_id id = tli_get_id(in);
        memcpy(at, &id, sizeof id);
    } else {
        tli_store_bits(at, shape->size,
                       shape->type == TL_BOOL ? get_bool(in) : tli_get_fixed(in, shape->size));
    }
}

void tli_get_row_into(tli_reader *in, const tl_table *table, void *row, tli_slab *slab) {
    if (!table->schema) get_bytes(in, row, table->size);
    for (size_t i = 0; table->schema && i < table->schema->row.count; i++)
        get_member(in, &table->schema->row.inner[i], row, slab);
}

void tli_get_row(tli_reader *in, const tl_table *table, void *row, const tl_allocator *allocator) {
    tli_get_row_into(in, table, row, &(tli_slab){.allocator = allocator});
}

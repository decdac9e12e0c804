// What only large files, rows and commits reach: shared blocks of text, and working space that must grow.
#include "persist/desk.h"

#define MEBIBYTE ((size_t)1 << 20)

// Refuses each of the call's allocations in turn. After each failure, `unchanged` must be true.
#define STARVE(call, unchanged)                                                                              \
    for (size_t nth = 1;; nth++) {                                                                           \
        memory.fail_in = nth;                                                                                \
        const tl_status starved = call;                                                                      \
        memory.fail_in = 0;                                                                                  \
        if (starved == TL_OK) break;                                                                         \
        cr_assert(starved == TL_ERR_NOMEM && (unchanged), "at %zu: %s", nth, tl_last_error());               \
    }

enum { LINES = 50000, LINE_SIZE = 90, SLAB_SIZE = 2 << 20 };

static bool refusing_slabs;

static void *resize(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    if (refusing_slabs && new_size == SLAB_SIZE) return NULL;
    return heap_allocator(ctx).resize(ctx, block, old_size, new_size, align);
}

// Good until the next call.
static const char *line(uint64_t n) {
    static char text[LINE_SIZE];
    (void)snprintf(text, sizeof text, "%0*u", LINE_SIZE - 1, (unsigned)n);
    return text;
}

STORE_TEST(large, loaded_texts_share_blocks_that_last_until_their_last_row_goes) {
    tl_db *from = bare_db(), *to = tl_db_new(&(tl_db_desc){.allocator = {resize, &memory}});
    tl_table *written = TABLE(from, "lines", FIELD("text", TL_TEXT)),
             *read = TABLE(to, "lines", FIELD("text", TL_TEXT));
    for (uint64_t n = 1; n <= LINES; n++)
        if (tl_table_insert(written, id_of(n), &(const char *){line(n)}))
            cr_assert_fail("%s", tl_last_error());
    const tl_buffer file = saved(from);
    refusing_slabs = true;
    FAILS(tl_db_load_memory(to, file.data, file.size), TL_ERR_NOMEM, "bytes of text");
    cr_assert_eq(tl_entity_count(to), 0);
    refusing_slabs = false;

    const size_t blocks = memory.blocks;
    OK(tl_db_load_memory(to, file.data, file.size));
    cr_assert_lt(memory.blocks, blocks + LINES / 2);
    const char *const *texts = tl_table_rows(read);
    for (size_t i = 0; i < LINES; i++)
        if (strcmp(texts[i], line(tl_table_ids(read)[i].lo)) != 0) cr_assert_fail("row %zu is wrong", i);
    OK(tl_table_remove(read, id_of(1)));
    READS(text_at(to, "lines", id_of(2), "text"), line(2));
    tl_db_free(to);
}

STORE_TEST(large, a_journal_does_not_keep_the_buffer_of_a_large_commit) {
    tl_db *db = bare_db(), *reader = bare_db();
    tl_table *blobs = TABLE(db, "blobs", FIELD("data", TL_BYTES));
    void *data = calloc(2, MEBIBYTE);
    OK(tl_db_open_journal(db, SAVED, NULL));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_set(blobs, A, &(tl_list){data, 2 * MEBIBYTE}));
    free(data);
    const size_t held = memory.bytes;
    OK(tl_db_commit(db));
    cr_assert_lt(memory.bytes, held + MEBIBYTE);
    OK(tl_table_set(blobs, B, NULL));
    OK(tl_db_close_journal(db));
    OK(tl_db_load(reader, SAVED));
    const tl_table *read = tl_db_find_table(reader, "blobs");
    cr_assert(tl_table_has(read, B) && ((const tl_list *)tl_table_get(read, A))->count == 2 * MEBIBYTE);
}

STORE_TEST(large, a_save_that_leaves_out_one_of_many_entities_survives_each_failed_allocation) {
    enum { MANY = 20000 };
    tl_db *db = bare_db(), *reader = bare_db();
    tl_buffer file = {0};
    OK(tl_table_add(tl_db_add_table(db, &(tl_table_desc){.name = "sparks", .transient = true}), NULL, NULL));
    for (uint64_t n = 1; n <= MANY; n++)
        if (tl_entity_insert(db, id_of(n))) cr_assert_fail("%s", tl_last_error());
    STARVE(tl_db_save_memory(db, &file), !file.data)
    OK(tl_db_load_memory(reader, file.data, file.size));
    cr_assert_eq(tl_entity_count(reader), MANY);
    tl_buffer_free(&file);
}

STORE_TEST(large, unknown_fields_of_wide_rows_survive_each_failed_allocation) {
    const tl_field fields[] = {FIELD("n", TL_I32), FIELD("left", TL_CHARS, .size = 20000),
                               FIELD("right", TL_CHARS, .size = 60000)};
    tl_db *from = bare_db(), *to = bare_db(), *reader = bare_db();
    put(new_table(from, "things", fields, 3), A, "{\"n\":1,\"left\":\"l\",\"right\":\"r\"}");
    tl_table *things = new_table(to, "things", fields, 1);
    const tl_buffer file = saved(from);
    tl_buffer again = {0};
    STARVE(tl_db_load_memory(to, file.data, file.size), !tl_entity_count(to))
    STARVE(tl_db_save_memory(to, &again), !again.data)
    OK(tl_db_load_memory(reader, again.data, again.size));
    tl_buffer_free(&again);
    EQUAL(reader, from);
    for (size_t known = 2; known <= 3; known++)
        STARVE(tl_table_set_fields(things, &(tl_table_desc){.fields = fields, .field_count = known}),
               tl_db_unknown(to, NULL, 0) == 4 - known)
    EQUAL(to, from);
}

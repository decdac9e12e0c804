// How much memory saving takes, and how much a file can make a reader take.
#include "persist/desk.h"
#include "persist/frames.h"

// A row in memory may be 16 times its bytes, and is held more than once.
#define BYTES_PER_BYTE 200
#define OVERHEAD 200000

static size_t peak; // counts what is asked for, given or not

static void *resize(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    if (new_size > peak || memory.bytes + new_size > peak) peak = memory.bytes + new_size;
    return heap_allocator(ctx).resize(ctx, block, old_size, new_size, align);
}

static tl_db *measured_db(void) {
    return tl_db_new(&(tl_db_desc){.allocator = {resize, &memory}});
}

STORE_TEST(memory, saving_needs_at_most_a_tenth_more) {
    for (uint64_t n = 0; n < 5000; n++) {
        Thing thing = sample_highest;
        thing.name = NULL;
        OK(tl_table_set(first.things, id_of(1000 + n), &thing));
        OK(tl_link_add(first.likes, id_of(1000 + n), A));
    }
    const size_t others = memory.bytes;
    tl_db *db = measured_db();
    TABLE(db, "things", FIELD("i16", TL_I16)); // so that rows are joined with their unknown fields
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_load(db, SAVED));
    OK(tl_table_add(tl_db_add_table(db, &(tl_table_desc){.name = "widgets", .transient = true}), NULL, NULL));
    OK(tl_db_shrink(db));
    peak = memory.bytes;
    OK(tl_db_save(db, SAVED));
    cr_assert_leq(peak - memory.bytes, (memory.bytes - others) / 10);
    tl_db_free(db);
    disk_is_current();
}

static tl_status apply(tl_db *db, const void *data, size_t size) {
    return tl_db_apply(db, data, size, NULL);
}

typedef enum route { INTO_EMPTY, INTO_USED, AS_CHANGES, AS_A_DESTROY, AS_ITS_INVERSE } route;

static size_t peak_for_tags(size_t count, route way) {
    tl_db *db = bare_db(), *tool = measured_db();
    OK(tl_db_record_changes(db, true));
    OK(tl_entity_insert(db, A));
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%zu", i);
        OK(tl_table_set(tl_db_add_attribute(db, &(tl_table_desc){.name = name}), A, NULL));
    }
    if (way == INTO_USED) OK(tl_entity_insert(tool, B));
    tl_buffer file = way >= AS_CHANGES ? taken(db) : saved(db);
    if (way >= AS_A_DESTROY) {
        const tl_buffer whole = saved(db);
        OK(tl_entity_destroy(db, A));
        file = taken(db);
        OK(carry(db, tool));
        OK(tl_db_load_memory(way == AS_A_DESTROY ? tool : db, whole.data, whole.size));
        OK(tl_db_shrink(tool)); // so that it has none of the archetypes on the way
        if (way == AS_ITS_INVERSE) OK(tl_changes_invert(file.data, file.size));
    }
    const size_t start = peak = memory.bytes;
    OK((way >= AS_CHANGES ? apply : tl_db_load_memory)(tool, file.data, file.size));
    const size_t needed = peak - start;
    OK(tl_db_check(tool));
    EQUAL(tool, db);
    tl_db_free(tool);
    return needed;
}

STORE_TEST(memory, an_entity_in_many_tables_takes_memory_in_proportion) {
    for (route way = INTO_EMPTY; way <= AS_ITS_INVERSE; way++)
        cr_assert_lt(peak_for_tags(2000, way), 5 * peak_for_tags(500, way), "route %d", (int)way);
}

// Puts a large number in the place of each byte in turn.
static void tell_lies(tl_buffer good, tl_status (*read)(tl_db *, const void *, size_t)) {
    static const char *const numbers[] = {"\xff\xff\x3f", "\xff\xff\xff\xff\x07"};
    size_t refused = 0;
    for (size_t i = 2 * HEADER_SIZE; i < 2 * good.size; i++) {
        const size_t at = i / 2, length = strlen(numbers[i % 2]);
        const bytes lie = {malloc(good.size + length - 1), good.size + length - 1};
        memcpy(lie.data, good.data, at);
        memcpy(lie.data + at, numbers[i % 2], length);
        memcpy(lie.data + at + length, (char *)good.data + at + 1, good.size - at - 1);
        frame_mend(lie);
        const size_t start = peak = memory.bytes;
        tl_db *db = measured_db();
        const tl_status status = read(db, lie.data, lie.size);
        cr_assert(status == TL_OK || status == TL_ERR_FORMAT || status == TL_ERR_CONFLICT, "byte %zu: %s", at,
                  tl_last_error());
        cr_assert_leq(peak - start, OVERHEAD + BYTES_PER_BYTE * lie.size, "byte %zu: %zu", at, peak - start);
        refused += status == TL_ERR_FORMAT && strstr(tl_last_error(), "could hold");
        OK(tl_db_check(db));
        tl_db_free(db);
        free(lie.data);
    }
    cr_assert_gt(refused, 20);
}

STORE_TEST(memory, no_length_in_a_file_is_believed) {
    tell_lies(saved(first.db), tl_db_load_memory);
}

STORE_TEST(memory, a_default_text_cannot_ask_for_more_than_the_file_holds) {
    static const tl_field members[] = {FIELD("code", TL_CHARS, .item_size = 2),
                                       FIELD("n", TL_U8, .count = 1)};
    tl_db *db = bare_db();
    for (const char *name = "abcdefgh"; *name; name++)
        TABLE(db, name,
              FIELD("items", TL_STRUCT, .list = true, TL_FIELDS(members), .default_text = "[{},{}]"));
    tell_lies(saved(db), tl_db_load_memory);
}

STORE_TEST(memory, honest_descriptions_of_the_largest_kinds_are_taken) {
    static const tl_field wide[] = {FIELD("code", TL_CHARS, .item_size = 1 << 20)};
    static const tl_field far[] = {FIELD("to", TL_REF, .count = TL_MAX_REFS)};
    static tl_field many[TL_MAX_FIELDS];
    static char names[TL_MAX_FIELDS][8];
    for (size_t i = 0; i < TL_MAX_FIELDS; i++) {
        snprintf(names[i], sizeof names[i], "%zx", i);
        many[i] = (tl_field)FIELD(names[i], TL_TEXT, .list = true);
    }
    const tl_field kinds[] = {
        FIELD("texts", TL_TEXT, .count = 100000),
        FIELD("items", TL_STRUCT, .list = true, TL_FIELDS(wide)),
        FIELD("inner", TL_STRUCT, TL_FIELDS(many)),
        FIELD("a name that the path of each reference repeats", TL_STRUCT, TL_FIELDS(far)),
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        tl_db *db = bare_db(), *tool = bare_db();
        put(new_table(db, "large", &kinds[i], 1), A, "{}");
        OK(carry(db, tool));
        EQUAL(tool, db);
    }
}

STORE_TEST(memory, no_length_in_a_change_set_is_believed) {
    const sample s = empty_sample();
    OK(tl_db_record_changes(s.db, true));
    sample_fill(&s);
    tell_lies(taken(s.db), apply);
}

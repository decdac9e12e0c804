// Natural keys and value indexes: equality, uniqueness and the order of values.
#include <math.h>

#include "db/picture.h"

#define KEY(...) ((tl_value[]){__VA_ARGS__})

static tl_index *new_index(tl_table *table, tl_index_desc desc) {
    tl_index *index = tl_table_add_index(table, &desc);
    cr_assert_not_null(index, "%s", tl_last_error());
    return index;
}
#define INDEX(table, ...) new_index(table, (tl_index_desc){.fields = __VA_ARGS__})

static const char *in_range(tl_index *index, const tl_range *range) {
    static char text[27];
    tl_id ids[26];
    const size_t count = tl_index_range(index, range, ids, 26);
    cr_assert_leq(count, 26);
    for (size_t i = 0; i < count; i++)
        text[i] = letter_of(ids[i]);
    text[count] = 0;
    return text;
}
#define FROM(value) (&(tl_range){.low = KEY(value), .low_count = 1})
#define UP_TO(value) (&(tl_range){.high = KEY(value), .high_count = 1})

// Rows from a on, with these texts in one field.
static tl_table *column(const char *path, const char *const *texts, size_t count) {
    tl_table *table = new_table(&sample_desc);
    for (size_t i = 0; i < count; i++) {
        OK(tl_table_insert(table, ID('a' + i), NULL));
        OK(tl_table_set_text(table, ID('a' + i), path, texts[i]));
    }
    return table;
}
#define COLUMN(path, ...)                                                                                    \
    column(path, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

DB_TEST(value_index, a_duplicate_key_is_refused_and_changes_nothing) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a b");
    spawn("e");
    const picture before = picture_of(db);
    OBSERVE(.callback = log_match);
    FAILS(tl_table_set(nodes, C, &(Node){.name = "a", .parent = A}), TL_ERR_EXISTS, "name");
    FAILS(tl_table_set_text(nodes, B, "name", "a"), TL_ERR_EXISTS, "nodes");
    FAILS(tl_table_set_many(nodes, (tl_id[]){C, D}, 2, (Node[]){{.name = "c"}, {.name = "c"}}), TL_ERR_EXISTS,
          "name");
    FAILS(tl_entity_move(db, E, nodes, &(Node){.name = "a"}), TL_ERR_EXISTS, "name");
    FAILS(tl_entity_clone(db, A, NULL), TL_ERR_EXISTS, "name");
    LOOKS_LIKE(db, before);
    HEARD("");
    SAME(node_named(nodes, "a"), A);
    SAME(node_named(nodes, "c"), NIL);
}

DB_TEST(value_index, a_key_that_is_given_up_is_free_again) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a b a");
    OK(tl_table_set_many(nodes, (tl_id[]){A, B}, 2, (Node[]){{.name = "z"}, {.name = "a"}}));
    SAME(node_named(nodes, "a"), B);
    OK(tl_table_set_many(nodes, (tl_id[]){A, B}, 2, (Node[]){{.name = "a"}, {.name = "z"}}));
    OK(tl_table_set_many(nodes, (tl_id[]){A, B}, 2, (Node[]){{.name = "z"}, {.name = "a"}}));
    OK(tl_entity_move(db, A, units, NULL));
    OK(tl_table_set_text(nodes, B, "name", "z"));
    OK(tl_table_clear(nodes));
    SAME(node_named(nodes, "z"), NIL);
}

DB_TEST(value_index, a_key_of_several_fields_may_repeat_with_a_null_in_it) {
    tl_table *files = new_table(LAID_OUT({.name = "folder", .type = TL_TEXT, .key = true},
                                         {.name = "name", .type = TL_TEXT, .key = true}));
    const char *const rows[][2] = {{"ab", "c"}, {"a", "bc"}, {NULL, "c"}, {NULL, "c"}, {"", "c"}};
    OK(tl_table_set_many(files, (tl_id[]){A, B, C, D, E}, 5, rows));
    tl_index *key = tl_table_find_index(files, NULL);
    cr_assert_eq(key, tl_table_find_index(files, "folder,name"));
    SAME(tl_index_find(key, KEY(tl_text("a"), tl_text("bc"))), B);
    SAME(tl_index_find(key, KEY(tl_text(""), tl_text("c"))), E);
    cr_assert_eq(tl_index_find_all(key, KEY(tl_null(), tl_text("c")), NULL, 0), 2);
    FAILS(tl_table_set_text(files, C, "folder", ""), TL_ERR_EXISTS, "folder");
}

static void check_number_keys(bool ordered) {
    tl_table *table = samples();
    OK(tl_table_set_text(
        table, B, "",
        "{\"f32\":-0.0,\"f64\":\"nan\",\"u64\":18446744073709551615,\"i64\":9007199254740993}"));
#define FINDS(path, value, id) SAME(tl_index_find(INDEX(table, path, .ordered = ordered), KEY(value)), id)
    FINDS("i8", tl_real(-8), A);
    FINDS("i8", tl_real(-8.5), NIL);
    FINDS("u8", tl_uint(8), A);
    FINDS("u8", tl_int(264), NIL);
    FINDS("u64", tl_real(64), A);
    FINDS("u64", tl_int(-1), NIL);
    FINDS("u64", tl_uint(UINT64_MAX), B);
    FINDS("i64", tl_real(0x1p53), NIL);
    FINDS("f32", tl_int(0), B);
    FINDS("f32", tl_real(0.1), A);
    FINDS("f64", tl_real(-NAN), B);
    FINDS("flag", tl_bool(true), A);
    FINDS("rarity", tl_text("epic"), A);
    FINDS("rarity", tl_int(200), A);
    FINDS("code", tl_text("abc"), A);
    FINDS("id", tl_ref(id_of(1)), A);
    FINDS("level", tl_null(), B);
    FINDS("level", tl_int(0), NIL);
    FINDS("best.item", tl_text("key"), A);
    FINDS("grid[1]", tl_int(2), A);
    FINDS("bytes", value_at(table, A, "bytes"), A);
    FINDS("text", tl_int(0), NIL);
}

DB_TEST(value_index, keys_compare_by_value_whatever_their_types) {
    check_number_keys(false);
}

DB_TEST(value_index, ordered_keys_compare_by_value_whatever_their_types) {
    check_number_keys(true);
}

DB_TEST(value_index, null_comes_first_and_nan_last) {
    tl_table *table = COLUMN("f64", "nan", "inf", "0", "-0", "-inf", "1e-300", "-1");
    tl_index *index = INDEX(table, "f64", .ordered = true);
    READS(in_range(index, NULL), "egcdfba");
    READS(in_range(index, FROM(tl_int(0))), "cdfba");
    OK(tl_table_set_text(table, A, "level", "-2147483648"));
    READS(in_range(INDEX(table, "level,f64", .ordered = true), &(tl_range){.descending = true}), "abfdcge");
}

DB_TEST(value_index, text_is_ordered_by_its_bytes) {
    tl_table *table =
        COLUMN("text", "\xc3\xa9", "a long shared start, z", "a long shared start", "Z", "", NULL, "a");
    tl_index *index = INDEX(table, "text", .ordered = true);
    READS(in_range(index, NULL), "fedgcba");
    READS(in_range(index, FROM(tl_text("a long shared start,"))), "ba");
    READS(in_range(index, UP_TO(tl_null())), "f");
}

DB_TEST(value_index, a_bound_need_not_be_a_value_that_the_field_can_hold) {
    tl_table *table =
        COLUMN("i64", "-9223372036854775808", "1", "2", "9007199254740993", "9223372036854775807");
    tl_index *index = INDEX(table, "i64", .ordered = true);
    READS(in_range(index, FROM(tl_real(1.5))), "cde");
    READS(in_range(index, UP_TO(tl_real(0x1p53))), "abc");
    READS(in_range(index, FROM(tl_real(0x1p63))), "");
    READS(in_range(index, UP_TO(tl_uint(UINT64_MAX))), "abcde");
    READS(in_range(index, UP_TO(tl_real(-1e30))), "");
    READS(in_range(index, FROM(tl_real(NAN))), "");
    READS(in_range(INDEX(table, "u8", .ordered = true), FROM(tl_int(-1))), "abcde");
}

DB_TEST(value_index, an_enum_is_ordered_by_its_number) {
    tl_index *index = INDEX(COLUMN("mood", "glad", "sad", "calm"), "mood", .ordered = true);
    READS(in_range(index, NULL), "bca");
    READS(in_range(index, FROM(tl_text("calm"))), "ca");
}

static void check_no_range(tl_index *index, const tl_range *range, const char *words) {
    FAILS(tl_db_undo(db), TL_ERR_NOT_FOUND, ""); // so that the last error is not an earlier range's
    cr_assert_eq(tl_index_range(index, range, NULL, 0), 0);
    FAILED(TL_ERR_ARG, words);
}

DB_TEST(value_index, a_range_that_makes_no_sense_is_empty_and_says_why) {
    tl_table *table = samples();
    tl_index *index = INDEX(table, "rarity", .ordered = true);
    check_no_range(INDEX(table, "i8"), NULL, "ordered");
    check_no_range(index, FROM(tl_ref(A)), "rarity");
    check_no_range(index, UP_TO(tl_text("mythic")), "rarity");
    check_no_range(index, (&(tl_range){.low = KEY(tl_int(0), tl_int(0)), .low_count = 2}), "");
    check_no_range(index, &(tl_range){.high_count = 1}, "");
    check_no_range(NULL, NULL, "NULL");
    SAME(tl_index_find(NULL, KEY(tl_int(0))), NIL);
    SAME(tl_index_find(index, NULL), NIL);
    cr_assert(!tl_index_find_all(NULL, KEY(tl_int(0)), NULL, 0) && !tl_index_find_all(index, NULL, NULL, 0));
    tl_index_free(NULL);
}

DB_TEST(value_index, a_key_is_made_of_single_values_outside_lists) {
    tl_table *table = samples();
#define NO_INDEX(paths, status, words)                                                                       \
    REFUSED(tl_table_add_index(table, &(tl_index_desc){.fields = paths}), status, words)
    NO_INDEX(NULL, TL_ERR_ARG, "fields");
    NO_INDEX("", TL_ERR_ARG, "");
    NO_INDEX("i8,", TL_ERR_ARG, "");
    NO_INDEX("i8,nope", TL_ERR_NOT_FOUND, "nope");
    NO_INDEX("scores", TL_ERR_ARG, "scores");
    NO_INDEX("scores[0]", TL_ERR_NOT_FOUND, "scores");
    NO_INDEX("grid", TL_ERR_ARG, "grid");
    NO_INDEX("best", TL_ERR_ARG, "best");
    NO_INDEX("i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8,i8", TL_ERR_LIMIT, "16");
}

DB_TEST(value_index, only_a_record_or_attribute_table_of_a_database_has_indexes) {
    tl_table *table = samples(), *alone = tl_table_clone(table);
    const tl_index_desc good = {.fields = "i8"};
    REFUSED(tl_table_add_index(NULL, &good), TL_ERR_ARG, "table is NULL");
    REFUSED(tl_table_add_index(table, NULL), TL_ERR_ARG, "desc is NULL");
    REFUSED(tl_table_add_index(alone, &good), TL_ERR_ARG, "database");
    REFUSED(tl_table_add_index(tl_db_add_events(db, LAID_OUT({.name = "i8", .type = TL_I8})), &good),
            TL_ERR_ARG, "things");
    REFUSED(try_table(LAID_OUT({.name = "many", .type = TL_I8, .list = true, .key = true})), TL_ERR_ARG,
            "many");
    REFUSED(tl_table_find_index(table, NULL), TL_ERR_NOT_FOUND, "samples");
    REFUSED(tl_table_find_index(alone, "i8"), TL_ERR_ARG, "database");
    tl_table_free(alone);
}

DB_TEST(value_index, a_unique_index_is_refused_over_duplicates_and_binds_until_it_is_freed) {
    tl_table *table = COLUMN("i8", "1", "2", "1");
    REFUSED(tl_table_add_index(table, &(tl_index_desc){.fields = "i8", .unique = true}), TL_ERR_EXISTS, "i8");
    REFUSED(tl_table_add_index(table, &(tl_index_desc){.fields = "i8", .unique = true, .ordered = true}),
            TL_ERR_EXISTS, "i8");
    ((Sample *)tl_table_get_mut(table, C))->i8 = 3;
    tl_index *index = INDEX(table, "i8", .unique = true, .ordered = true);
    cr_assert_eq(tl_table_find_index(table, "i8"), index);
    REFUSED(tl_table_find_index(table, "i8,i16"), TL_ERR_NOT_FOUND, "i8,i16");
    FAILS(tl_table_set_text(table, C, "i8", "1"), TL_ERR_EXISTS, "i8");
    tl_index_free(index);
    OK(tl_table_set_text(table, C, "i8", "1"));
}

DB_TEST(value_index, a_table_has_up_to_the_limit_of_indexes_besides_its_key) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    for (int n = 0; n < TL_MAX_INDEXES; n++)
        INDEX(nodes, "weight", .unique = true, .ordered = n % 2);
    REFUSED(tl_table_add_index(nodes, &(tl_index_desc){.fields = "weight"}), TL_ERR_LIMIT, "64");
    plant(nodes, "a");
    OK(tl_table_set(nodes, B, &(Node){.weight = 1}));
    writable_node(nodes, B)->weight = 0;
    FAILS(tl_db_flush(db), TL_ERR_EXISTS, "row a already has weight");
}

DB_TEST(value_index, the_natural_keys_index_is_not_freed) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    tl_index_free(tl_table_find_index(nodes, NULL));
    plant(nodes, "a");
    SAME(node_named(nodes, "a"), A);
}

DB_TEST(value_index, in_a_loop_overwrites_are_found_and_queued_rows_are_not) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    plant(nodes, "a b");
    tl_iter it = tl_query_iter(QUERY({.table = nodes}));
    OK(tl_table_set_text(nodes, A, "name", "z"));
    FAILS(tl_table_set_text(nodes, B, "name", "z"), TL_ERR_EXISTS, "name");
    plant(nodes, "c");
    OK(tl_table_set(nodes, D, &(Node){.name = "c"}));
    SAME(node_named(nodes, "z"), A);
    SAME(node_named(nodes, "c"), NIL);
    FAILS(tl_iter_end(&it), TL_ERR_EXISTS, "name");
    SAME(node_named(nodes, "c"), C);
    READS(living(), "abc");
}

DB_TEST(value_index, an_index_on_a_reference_follows_its_link) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    tl_index *index = INDEX(nodes, "parent", .unique = true);
    plant(nodes, "a ba c");
    FAILS(tl_link_add(tl_db_find_link(db, "children"), A, C), TL_ERR_EXISTS, "parent");
    OK(tl_entity_destroy(db, A));
    cr_assert_eq(tl_index_find_all(index, KEY(tl_null()), NULL, 0), 2);
    cr_assert_eq(tl_index_find_all(index, KEY(tl_ref(NIL)), NULL, 0), 2);
}

DB_TEST(value_index, a_look_up_allocates_nothing) {
    tl_table *table = samples();
    tl_index *hashed = INDEX(table, "text"), *ordered = INDEX(table, "traits", .ordered = true);
    const size_t before = memory.allocations;
    SAME(tl_index_find(hashed, KEY(tl_text("hello"))), A);
    READS(in_range(ordered, FROM(tl_text("hot|big"))), "a");
    cr_assert_eq(memory.allocations, before);
}

DB_TEST(value_index, made_over_texts_with_a_long_common_start_is_in_order) {
    enum { COUNT = 20 };
    tl_table *files = tl_db_add_table(db, LAID_OUT({.name = "path", .type = TL_TEXT}));
    char path[] = "assets/textures/terrain/?";
    tl_id ids[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t n = i * 7 % COUNT;
        path[sizeof path - 2] = (char)('a' + n);
        OK(tl_table_set(files, NTH(COUNT - n), &(const char *){path}));
    }
    tl_index *index = tl_table_add_index(files, &(tl_index_desc){"path", .ordered = true});
    cr_assert_eq(tl_index_range(index, &(tl_range){0}, ids, COUNT), COUNT);
    for (size_t n = 0; n < COUNT; n++)
        SAME(ids[n], NTH(COUNT - n));
}

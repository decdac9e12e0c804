// Typed values by path.
#include <math.h>
#include <stdio.h>

#include "schema/sample.h"

static void takes(tl_table *table, const char *path, tl_value value, const char *expected) {
    OK(tl_table_set_value(table, B, path, value));
    READS(text_at(table, B, path), expected);
}

static void rejects(tl_table *table, const char *path, tl_value value, int line) {
    cr_assert_eq(tl_table_set_value(table, A, path, value), TL_ERR_ARG, "line %d", line);
    FAILED(TL_ERR_ARG, "field");
}

#define TAKES(path, value, expected) takes(table, path, value, expected)
#define REJECTS(path, value) rejects(table, path, value, __LINE__)

static bool is_int(tl_value value, int64_t expected) {
    return value.type == TL_I64 && value.as.integer == expected;
}

static bool is_text(tl_value value, const char *expected) {
    return value.type == TL_TEXT && value.as.text.length == strlen(expected) &&
           !memcmp(value.as.text.chars, expected, strlen(expected));
}

#define AT(path) value_at(table, A, path)

TABLE_TEST(value, a_read_widens) {
    const tl_table *table = samples();
    cr_assert(AT("flag").type == TL_BOOL && AT("flag").as.boolean);
    cr_assert(is_int(AT("i8"), -8) && is_int(AT("i16"), -16) && is_int(AT("i32"), -32) &&
              is_int(AT("i64"), -64));
    cr_assert(is_int(AT("u8"), 8) && is_int(AT("u16"), 16) && is_int(AT("u32"), 32));
    cr_assert(is_int(AT("rarity"), 200) && is_int(AT("mood"), -1) && is_int(AT("level"), 5));
    cr_assert(AT("u64").type == TL_U64 && AT("u64").as.natural == 64);
    cr_assert(AT("traits").type == TL_U64 && AT("traits").as.natural == 9);
    cr_assert(AT("f32").type == TL_F64 && AT("f32").as.real == (double)0.1F && AT("f64").as.real == 2.5);
    cr_assert(AT("id").type == TL_ID && AT("id").as.id.lo == 1);
    cr_assert(is_text(AT("text"), "hello") && is_text(AT("json"), "[1]") && is_text(AT("code"), "abc"));
}

TABLE_TEST(value, lists_and_structs_point_into_the_row) {
    const tl_table *table = samples();
    const Sample *row = sample_at(table, A);
    cr_assert(AT("bytes").type == TL_BYTES && AT("bytes").as.list.count == 2);
    cr_assert(AT("grid").type == TL_LIST && AT("grid").as.list.items == row->grid &&
              AT("grid").as.list.count == 3);
    cr_assert(AT("drops").type == TL_LIST && AT("drops").as.list.items == row->drops.items);
    cr_assert(AT("best").type == TL_STRUCT && AT("best").as.list.items == &row->best &&
              AT("best").as.list.count == 1);
    cr_assert(AT("").type == TL_STRUCT && AT("").as.list.items == row);
    cr_assert(is_text(AT("drops[0].notes[1]"), "bent") && is_int(AT("grid[2]"), 3));
}

TABLE_TEST(value, what_is_read_can_be_written) {
    tl_table *table = samples();
    size_t count = 0;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++)
        OK(tl_table_set_value(table, B, fields[i].name, AT(fields[i].name)));
    READS(text_at(table, B, ""), full_text);
}

TABLE_TEST(value, a_path_that_names_nothing_is_not_found) {
    static const char *const paths[] = {
        "nope",         "i",          "i8x",          "scratch",    "i8.x",      "i8[0]",
        "best.nope",    "best.",      ".best",        "best[0]",    "grid[3]",   "grid[]",
        "grid[-1]",     "grid[1",     "grid[1]x",     "grid[ 1]",   "grid[1].x", "scores[3]",
        "text[0]",      "drops.item", "drops[0]item", "grid[0][0]", "[0]",       "grid[18446744073709551616]",
        "drops[3].item"};
    tl_table *table = samples();
    tl_value value;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        cr_assert_eq(tl_table_get_value(table, A, paths[i], &value), TL_ERR_NOT_FOUND, "%s", paths[i]);
        cr_assert_eq(tl_table_set_value(table, A, paths[i], tl_int(1)), TL_ERR_NOT_FOUND, "%s", paths[i]);
    }
    FAILS(tl_table_get_value(table, A, "scores[2]", &value), TL_ERR_NOT_FOUND, "scores");
    FAILS(tl_table_get_value(table, C, "i8", &value), TL_ERR_NOT_FOUND, text_of(C));
    FAILS(tl_table_set_value(table, C, "i8", tl_int(1)), TL_ERR_NOT_FOUND, text_of(C));
    READS(text_at(table, A, ""), full_text);
}

TABLE_TEST(value, a_name_may_be_any_text) {
    tl_table *table = new_table(LAID_OUT({.name = "a", .type = TL_I32}, {.name = "a.b", .type = TL_I32},
                                         {.name = "size [cm]", .type = TL_I32, .count = 2},
                                         {.name = "\"q\"", .type = TL_I32}));
    OK(tl_table_insert(table, B, NULL));
    TAKES("a.b", tl_int(1), "1");
    TAKES("size [cm][1]", tl_int(2), "2");
    OK(tl_table_set_text(table, B, "", "{\"\\\"q\\\"\":3}"));
    READS(text_at(table, B, ""), "{\"a\":0,\"a.b\":1,\"size [cm]\":[0,2],\"\\\"q\\\"\":3}");
}

TABLE_TEST(value, a_number_of_any_type_is_taken_if_it_fits_exactly) {
    tl_table *table = samples();
    TAKES("i8", tl_real(-128), "-128");
    TAKES("i8", tl_uint(127), "127");
    TAKES("u32", tl_int(UINT32_MAX), "4294967295");
    TAKES("i64", tl_real(-0x1p63), "-9223372036854775808");
    TAKES("u64", tl_real(0x1p63), "9223372036854775808");
    TAKES("f64", tl_int(INT64_C(1) << 53), "9007199254740992");
    TAKES("f32", tl_uint(1 << 24), "16777216");
    TAKES("f32", tl_real(0.1), "0.1");
    TAKES("f32", tl_real(-INFINITY), "-inf");
    TAKES("flag", tl_int(1), "true");
    TAKES("rarity", tl_int(7), "7");
    TAKES("rarity", tl_text("rare"), "rare");
    TAKES("traits", tl_text("big|hot"), "hot|big");
}

TABLE_TEST(value, a_number_that_does_not_fit_is_refused) {
    tl_table *table = samples();
    REJECTS("i8", tl_int(128));
    REJECTS("i8", tl_int(-129));
    REJECTS("u8", tl_int(-1));
    REJECTS("u64", tl_int(-1));
    REJECTS("u64", tl_real(0x1p64));
    REJECTS("i64", tl_uint(UINT64_C(1) << 63));
    REJECTS("i64", tl_real(0x1p63));
    REJECTS("i32", tl_real(0.5));
    REJECTS("i32", tl_real(NAN));
    REJECTS("i32", tl_real(INFINITY));
    REJECTS("f64", tl_int((INT64_C(1) << 53) + 1));
    REJECTS("f64", tl_int(INT64_MAX));
    REJECTS("f64", tl_uint(UINT64_MAX));
    REJECTS("f32", tl_int((1 << 24) + 1));
    REJECTS("f32", tl_real(1e39));
    REJECTS("flag", tl_int(2));
    REJECTS("rarity", tl_int(256));
    REJECTS("traits", tl_int(-1));
    READS(text_at(table, A, ""), full_text);
}

TABLE_TEST(value, a_value_of_another_kind_is_refused) {
    tl_table *table = samples();
    REJECTS("i32", tl_text("1"));
    REJECTS("text", tl_int(1));
    REJECTS("id", tl_int(1));
    REJECTS("i64", tl_ref(A));
    REJECTS("rarity", tl_text("mythic"));
    REJECTS("grid", tl_int(1));
    REJECTS("best", tl_int(1));
    REJECTS("code", tl_text("abcde"));
    REJECTS("i32", tl_null());
    REJECTS("code", tl_null());
    REJECTS("scores", tl_null());
    REJECTS("i32", ((tl_value){.type = (tl_type)99}));
    REJECTS("text", ((tl_value){.type = TL_TEXT, .as.text = {"a\0b", 3}}));

    REJECTS("bytes", ((tl_value){.type = TL_BYTES, .as.list = {NULL, 3}}));
    REJECTS("grid", ((tl_value){.type = TL_LIST, .as.list = {(int16_t[4]){0}, 4}}));
    READS(text_at(table, A, ""), full_text);
}

TABLE_TEST(value, text_is_taken_by_its_length_and_only_the_program_fills_chars) {
    tl_table *table = samples();
    REJECTS("code", tl_text("abcd"));
    OK(tl_table_set(table, B, &(Sample){.code = {'a', 'b', 'c', 'd'}}));
    TAKES("code", tl_text("abcd"), "abcd");
    OK(tl_table_set_text(table, B, "", text_at(table, B, "")));
    TAKES("text", value_at(table, B, "code"), "abcd");
    TAKES("code", tl_text("z"), "z");
    TAKES("text", ((tl_value){.type = TL_TEXT, .as.text = {"long", 2}}), "lo");
    TAKES("json", ((tl_value){.type = TL_TEXT, .as.text = {"12x", 2}}), "12");
}

TABLE_TEST(value, the_first_unused_index_of_a_list_appends) {
    tl_table *table = samples();
    for (int n = 0; n < 3; n++)
        OK(tl_table_set_value(table, B, (char[]){'s', 'c', 'o', 'r', 'e', 's', '[', (char)('0' + n), ']', 0},
                              tl_int(n)));
    TAKES("scores[1]", tl_int(9), "9");
    READS(text_at(table, B, "scores"), "[0,9,2]");
    TAKES("drops[0].notes[0]", tl_text("deep"), "deep");
    REJECTS("scores[2]", tl_text("x"));
    READS(text_at(table, A, "scores"), "[7,-8]");
}

TABLE_TEST(value, a_splice_inside_a_new_item_appends_it_unless_refused) {
    tl_table *table = samples();
    const char *const notes[] = {"a", "b"};
    for (size_t n = 0; n < 40; n++) {
        char path[32];
        (void)snprintf(path, sizeof path, "drops[%zu].notes", n);
        FAILS(tl_table_splice(table, B, path, 1, 0, (tl_list){notes, 2}), TL_ERR_NOT_FOUND, "among its 0");
        cr_assert_eq(sample_at(table, B)->drops.count, n);
        OK(tl_table_splice(table, B, path, 0, 0, (tl_list){notes, 2}));
        cr_assert_eq(sample_at(table, B)->drops.count, n + 1);
        READS(text_at(table, B, path), "[\"a\",\"b\"]");
    }
}

TABLE_TEST(value, null_is_neither_zero_nor_empty_text) {
    tl_table *table = samples();
    cr_assert(!value_at(table, B, "level").type && !value_at(table, B, "text").type && !tl_text(NULL).type);
    cr_assert(value_at(table, B, "id").type == TL_ID && value_at(table, B, "bytes").type == TL_BYTES);
    TAKES("level", tl_int(0), "0");
    TAKES("text", tl_text(""), "");
    cr_assert(sample_at(table, B)->has_level && is_text(value_at(table, B, "text"), ""));
    TAKES("level", tl_null(), "");
    TAKES("text", tl_null(), "");
    cr_assert(!sample_at(table, B)->has_level && !sample_at(table, B)->text);
}

TABLE_TEST(value, a_struct_or_list_may_be_null) {
    tl_table *table =
        new_table(LAID_OUT({.name = "box",
                            .type = TL_STRUCT,
                            .nullable = true,
                            FIELD_LIST({.name = "s", .type = TL_TEXT}, {.name = "n", .type = TL_I32})},
                           {.name = "list", .type = TL_TEXT, .list = true, .nullable = true}));
    OK(tl_table_insert(table, B, NULL));
    READS(text_at(table, B, ""), "{\"box\":null,\"list\":null}");
    cr_assert_eq(value_at(table, B, "box.n").type, 0);
    TAKES("box.s", tl_text("in"), "in");
    TAKES("list[0]", tl_text("it"), "it");
    READS(text_at(table, B, ""), "{\"box\":{\"s\":\"in\",\"n\":0},\"list\":[\"it\"]}");
    TAKES("box", tl_null(), "");
    TAKES("list", tl_null(), "");
    TAKES("box.n", tl_int(1), "1");
    OK(tl_table_set_text(table, B, "list", "[]"));
    READS(text_at(table, B, ""), "{\"box\":{\"s\":null,\"n\":1},\"list\":[]}");
}

TABLE_TEST(value, a_range_binds_writes_by_field_only) {
    tl_table *table = new_table(ROWS_OF(Sample, TL_FIELD(Sample, i32, TL_I32, .min = -1, .max = 9),
                                        TL_FIELD(Sample, f32, TL_F32, .min = 0, .max = 0.1),
                                        TL_FIELD(Sample, i64, TL_I64, .min = 0, .max = 0x1p53),
                                        TL_FIELD(Sample, scores, TL_I32, .list = true, .max = 5)));
    OK(tl_table_set(table, A, &(Sample){.i32 = 100}));
    OK(tl_table_set(table, B, sample_at(table, A)));
    TAKES("f32", tl_real(0.1), "0.1");
    TAKES("i32", tl_int(-1), "-1");
    TAKES("i32", tl_int(9), "9");
    FAILS(tl_table_set_value(table, A, "i32", tl_int(10)), TL_ERR_ARG, "10 is outside the range -1 to 9");
    REJECTS("i32", tl_int(-2));
    REJECTS("f32", tl_real(NAN));
    REJECTS("i64", tl_int((INT64_C(1) << 53) + 1));
    REJECTS("scores[0]", tl_int(6));
    REJECTS("scores", ((tl_value){.type = TL_LIST, .as.list = {(int32_t[]){1, 6}, 2}}));
    FAILS(tl_table_set_text(table, A, "scores", "[1,6]"), TL_ERR_ARG, "range");
    FAILS(tl_table_set_text(table, A, "", "{\"i32\":10}"), TL_ERR_ARG, "range");
}

TABLE_TEST(value, null_arguments_are_refused) {
    tl_table *table = samples();
    tl_value value;
    FAILS(tl_table_get_value(NULL, A, "i8", &value), TL_ERR_ARG, "table is NULL");
    FAILS(tl_table_get_value(table, A, NULL, &value), TL_ERR_ARG, "path is NULL");
    FAILS(tl_table_get_value(table, A, "i8", NULL), TL_ERR_ARG, "value is NULL");
    FAILS(tl_table_set_value(NULL, A, "i8", tl_int(1)), TL_ERR_ARG, "table is NULL");
    FAILS(tl_table_set_value(table, A, NULL, tl_int(1)), TL_ERR_ARG, "path is NULL");
    FAILS(tl_table_set_text(NULL, A, "i8", "1"), TL_ERR_ARG, "table is NULL");
    FAILS(tl_table_set_text(table, A, NULL, "1"), TL_ERR_ARG, "path is NULL");
    FAILS(tl_table_get_text(table, A, "i8", NULL, 8, NULL), TL_ERR_ARG, "text is NULL");
    FAILS(tl_table_set_fields(NULL, &sample_desc), TL_ERR_ARG, "table is NULL");
    FAILS(tl_table_set_fields(table, NULL), TL_ERR_ARG, "desc is NULL");
}

TABLE_TEST(value, calls_on_a_row_name_the_null_argument) {
    const tl_table *table = samples();
    tl_value value;
    FAILS(tl_row_get_value(table, NULL, "i8", &value), TL_ERR_ARG, "row is NULL");
    FAILS(tl_row_get_value(NULL, &full_sample, "i8", &value), TL_ERR_ARG, "table is NULL");
    FAILS(tl_row_get_value(table, &full_sample, NULL, &value), TL_ERR_ARG, "path is NULL");
    FAILS(tl_row_get_value(table, &full_sample, "i8", NULL), TL_ERR_ARG, "value is NULL");
    FAILS(tl_row_get_text(NULL, &full_sample, "i8", NULL, 0, NULL), TL_ERR_ARG, "table is NULL");
    FAILS(tl_row_get_text(table, NULL, "i8", NULL, 0, NULL), TL_ERR_ARG, "row is NULL");
    FAILS(tl_row_get_text(table, &full_sample, NULL, NULL, 0, NULL), TL_ERR_ARG, "path is NULL");
}

TABLE_TEST(value, opaque_rows_have_no_values) {
    tl_table *opaque = new_table(&(tl_table_desc){.name = "opaque", .size = 4});
    char text[8];
    size_t count = 1;
    OK(tl_table_insert(opaque, C, NULL));
    cr_assert(!tl_table_fields(opaque, &count) && !count && !tl_table_fields(NULL, NULL));
    FAILS(tl_table_get_text(opaque, C, "", text, sizeof text, NULL), TL_ERR_NOT_FOUND, "no fields");
    FAILS(tl_table_set_value(opaque, C, "x", tl_int(1)), TL_ERR_NOT_FOUND, "no fields");
}

TABLE_TEST(value, a_path_names_only_one_field) {
    tl_table *table = samples();
    FAILS(tl_table_set_value(table, A, "i8,i16", tl_int(1)), TL_ERR_NOT_FOUND, "no field 'i8,i16'");
    READS(text_at(table, A, ""), full_text);
}

static void count_drop(void *row, void *ctx) {
    (void)row;
    ++*(int *)ctx;
}

Test(value, a_table_with_hooks_takes_values_without_running_them_and_keeps_its_fields) {
    int drops = 0;
    tl_table_desc desc = *LAID_OUT({.name = "n", .type = TL_I32});
    tl_table *plain = tl_table_new(&desc);
    desc.hooks = (tl_row_hooks){.drop = count_drop, .ctx = &drops};
    tl_table *hooked = tl_table_new(&desc);
    put(hooked, A, 1);
    OK(tl_table_set_value(hooked, A, "n", tl_int(2)));
    FAILS(tl_table_set_fields(hooked, LAID_OUT({.name = "n", .type = TL_I64})), TL_ERR_ARG, "hooks");
    FAILS(tl_table_set_fields(plain, &desc), TL_ERR_ARG, "hooks");
    cr_assert(int_at(hooked, A) == 2 && drops == 0);
    tl_table_free(hooked), tl_table_free(plain);
    cr_assert_eq(drops, 1);
}

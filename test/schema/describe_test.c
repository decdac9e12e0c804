// Descriptions: what a table makes of good ones, and how it refuses bad ones.
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/picture.h"

static void check_refused(const tl_table_desc *desc, const char *words) {
    cr_assert_null(try_table(desc), "the fault with '%s' was missed", words);
    FAILED(TL_ERR_ARG, words);
}

#define MISFIT(member, ...) check_refused(ROWS_OF(Sample, TL_FIELD(Sample, member, __VA_ARGS__)), #member)

static const tl_name two_names[] = {{"off", 0}, {"on", 1}};

TABLE_TEST(describe, a_type_of_the_wrong_size_is_refused) {
    MISFIT(i32, TL_I64);
    MISFIT(i64, TL_I32);
    MISFIT(f32, TL_F64);
    MISFIT(u16, TL_U8);
    MISFIT(grid, TL_I16);
    MISFIT(grid, TL_I16, .count = 2);
    MISFIT(grid, TL_I16, .count = 4);
    MISFIT(i32, TL_I32, .list = true);
}

TABLE_TEST(describe, a_type_of_the_right_size_and_the_wrong_kind_is_refused) {
    MISFIT(f32, TL_I32);
    MISFIT(i32, TL_F32);
    MISFIT(i32, TL_U32);
    MISFIT(u64, TL_I64);
    MISFIT(u8, TL_BOOL);
    MISFIT(flag, TL_U8);
    MISFIT(u64, TL_TEXT);
    MISFIT(text, TL_U64);
    MISFIT(text, TL_CHARS);
    MISFIT(id, TL_BYTES);
    MISFIT(id, TL_I32, .list = true);
    MISFIT(scores, TL_ID);
    MISFIT(f32, TL_ENUM, TL_NAMES(two_names));
    MISFIT(grid, TL_U16, .count = 3);
}

TABLE_TEST(describe, a_misfit_is_named_with_its_type) {
    check_refused(ROWS_OF(Sample, TL_FIELD(Sample, level, TL_F32)), "level");
    FAILED(TL_ERR_ARG, "TL_F32");
}

TABLE_TEST(describe, a_c_enum_passes_as_either_sign) {
    typedef struct Lamp {
        enum { OFF, ON } state;
    } Lamp;
    new_table(ROWS_OF(Lamp, TL_FIELD(Lamp, state, TL_I32)));
    new_table(ROWS_OF(Lamp, TL_FIELD(Lamp, state, TL_U32)));
    tl_table *lamps = new_table(ROWS_OF(Lamp, TL_FIELD(Lamp, state, TL_ENUM, TL_NAMES(two_names))));
    OK(tl_table_set(lamps, A, &(Lamp){ON}));
    READS(text_at(lamps, A, "state"), "on");
}

TABLE_TEST(describe, a_field_needs_a_name_of_its_own_and_a_type) {
    check_refused(LAID_OUT({.type = TL_I32}), "name");
    check_refused(LAID_OUT({.name = "", .type = TL_I32}), "name");
    check_refused(LAID_OUT({.name = "twin", .type = TL_I32}, {.name = "twin", .type = TL_F32}), "twin");
    check_refused(LAID_OUT({.name = "odd"}), "odd");
    check_refused(LAID_OUT({.name = "odd", .type = TL_LIST}), "odd");
    check_refused(LAID_OUT({.name = "odd", .type = (tl_type)99}), "odd");
    check_refused(LAID_OUT({.name = "odd", .type = TL_STRUCT}), "odd");
    check_refused(LAID_OUT({.name = "odd", .type = TL_CHARS}), "odd");
    check_refused(LAID_OUT({.name = "odd", .type = TL_I32, .count = 2, .list = true}), "odd");
    check_refused((&(tl_table_desc){.name = "things", .size = 4, .field_count = 1}), "fields");
}

TABLE_TEST(describe, fields_must_lie_apart_inside_the_row) {
    check_refused(ROWS_OF(int32_t, {.name = "far", .type = TL_I32, .size = 4, .offset = 4}), "far");
    check_refused(ROWS_OF(int32_t, {.name = "far", .type = TL_I32, .size = 4, .offset = SIZE_MAX - 3}),
                  "far");
    check_refused(ROWS_OF(int32_t, {.name = "all", .type = TL_I32, .size = 4},
                          {.name = "again", .type = TL_U8, .size = 1, .offset = 1}),
                  "again");

    MISFIT(level, TL_I32, .nullable = true, .present_offset = sizeof(Sample));
    MISFIT(level, TL_I32, .nullable = true, .present_offset = offsetof(Sample, level));
    const tl_field beyond[] = {TL_FIELD(Sample, level, TL_I32)};
    check_refused(ROWS_OF(Sample, TL_FIELD(Sample, best, TL_STRUCT, TL_FIELDS(beyond))), "level");
}

static tl_table *try_names(tl_type type, size_t size, const tl_name *names, size_t count) {
    return try_table(
        LAID_OUT({.name = "state", .type = type, .item_size = size, .names = names, .name_count = count}));
}

#define BAD_NAMES(type, size, ...)                                                                           \
    REFUSED(                                                                                                 \
        try_names(type, size, (tl_name[]){__VA_ARGS__}, sizeof((tl_name[]){__VA_ARGS__}) / sizeof(tl_name)), \
        TL_ERR_ARG, "state")

TABLE_TEST(describe, names_that_could_not_be_read_back_are_refused) {
    BAD_NAMES(TL_ENUM, 0, {"1st", 1});
    BAD_NAMES(TL_ENUM, 0, {"-a", 1});
    BAD_NAMES(TL_ENUM, 0, {"", 1});
    BAD_NAMES(TL_ENUM, 0, {NULL, 1});
    BAD_NAMES(TL_ENUM, 0, {"a", 1}, {"a", 2});
    BAD_NAMES(TL_FLAGS, 0, {"a|b", 1});
    BAD_NAMES(TL_ENUM, 1, {"a", 256});
    BAD_NAMES(TL_ENUM, 1, {"a", -1}, {"b", 128});
    BAD_NAMES(TL_FLAGS, 1, {"a", 256});
    BAD_NAMES(TL_ENUM, 3, {"a", 1});
    check_refused(LAID_OUT({.name = "state", .type = TL_ENUM, .name_count = 1}), "state");
}

TABLE_TEST(describe, a_range_or_default_that_makes_no_sense_is_refused) {
    check_refused(LAID_OUT({.name = "odd", .type = TL_I32, .min = 2, .max = 1}), "odd");
    cr_assert_null(try_table(LAID_OUT({.name = "odd", .type = TL_I32, .default_text = "ten"})));
    cr_assert_not_null(strstr(tl_last_error(), "odd"), "%s", tl_last_error());
    cr_assert_null(try_table(LAID_OUT({.name = "odd", .type = TL_U8, .default_text = "256"})));
    cr_assert_null(try_table(LAID_OUT({.name = "odd", .type = TL_JSON, .default_text = "{"})));
}

TABLE_TEST(describe, a_bad_default_in_a_list_is_refused_before_any_item_needs_it) {
    tl_field inner[] = {{.name = "odd", .type = TL_I32, .default_text = "ten"}};
    const tl_table_desc *desc = LAID_OUT({.name = "many", .type = TL_STRUCT, .list = true, TL_FIELDS(inner)});
    REFUSED(try_table(desc), TL_ERR_FORMAT, "odd");
    inner->type = TL_JSON;
    REFUSED(try_table(desc), TL_ERR_FORMAT, "odd");
}

static void drop_nothing(void *row, void *ctx) {
    (void)row, (void)ctx;
}

Test(describe, hooks_do_not_mix_with_owned_fields) {
    tl_table_desc desc = sample_desc;
    desc.hooks.drop = drop_nothing;
    REFUSED(tl_table_new(&desc), TL_ERR_ARG, "hooks");
}

static tl_table *try_fields(const tl_field *fields, size_t count) {
    return try_table(&(tl_table_desc){.name = "things", .fields = fields, .field_count = count});
}

TABLE_TEST(describe, structs_nest_to_the_limit_and_no_further) {
    tl_field chain[TL_MAX_NESTING + 2] = {{.name = "leaf", .type = TL_I32}};
    for (size_t i = 1; i < TL_MAX_NESTING + 2; i++)
        chain[i] = (tl_field){.name = "in", .type = TL_STRUCT, .fields = &chain[i - 1], .field_count = 1};
    cr_assert_not_null(try_fields(&chain[TL_MAX_NESTING - 1], 1), "%s", tl_last_error());
    REFUSED(try_fields(&chain[TL_MAX_NESTING + 1], 1), TL_ERR_LIMIT, "nest");
    chain[1].fields = &chain[1];
    chain[1].list = true;
    REFUSED(try_fields(&chain[1], 1), TL_ERR_LIMIT, "nest");
}

TABLE_TEST(describe, a_struct_has_up_to_the_limit_of_fields) {
    static tl_field fields[TL_MAX_FIELDS + 1];
    static char names[TL_MAX_FIELDS + 1][8];
    for (size_t i = 0; i <= TL_MAX_FIELDS; i++) {
        snprintf(names[i], sizeof *names, "f%zu", i);
        fields[i] = (tl_field){.name = names[i], .type = TL_U8};
    }
    REFUSED(try_fields(fields, TL_MAX_FIELDS + 1), TL_ERR_LIMIT, "fields");
    cr_assert_eq(tl_table_row_size(try_fields(fields, TL_MAX_FIELDS)), TL_MAX_FIELDS);
}

TABLE_TEST(describe, a_row_too_large_is_refused_without_overflow) {
    REFUSED(try_table(LAID_OUT({.name = "big", .type = TL_U8, .count = TL_MAX_FIELDED_SIZE + 1})),
            TL_ERR_LIMIT, "big");
    REFUSED(try_table(LAID_OUT({.name = "big", .type = TL_I64, .count = SIZE_MAX / 8 + 2})), TL_ERR_LIMIT,
            "big");
    REFUSED(try_table(LAID_OUT({.name = "big", .type = TL_CHARS, .item_size = SIZE_MAX})), TL_ERR_LIMIT,
            "big");
}

TABLE_TEST(describe, a_table_lays_out_aligned_fields_that_do_not_overlap) {
    tl_table *table = new_table(LAID_OUT(
        {.name = "a", .type = TL_BOOL}, {.name = "b", .type = TL_F64, .nullable = true},
        {.name = "c", .type = TL_CHARS, .item_size = 3}, {.name = "d", .type = TL_I16, .count = 3},
        {.name = "e", .type = TL_ENUM, TL_NAMES(two_names)},
        {.name = "f", .type = TL_FLAGS, TL_NAMES(two_names)}, {.name = "g", .type = TL_U8, .list = true}));
    const size_t sizes[] = {1, 8, 3, 6, 4, 8, sizeof(tl_list)};
    const size_t aligns[] = {1, alignof(double), 1, 2, 4, alignof(uint64_t), alignof(tl_list)};
    size_t count = 0;
    bool used[128] = {0};
    const tl_field *fields = tl_table_fields(table, &count);
    cr_assert(count == 7 && tl_table_row_size(table) <= sizeof used);
    used[fields[1].present_offset] = true;
    for (size_t i = 0; i < count; i++) {
        cr_assert(fields[i].size == sizes[i] && fields[i].offset % aligns[i] == 0, "%s", fields[i].name);
        for (size_t at = fields[i].offset; at < fields[i].offset + sizes[i]; at++) {
            cr_assert(at < tl_table_row_size(table) && !used[at], "%s", fields[i].name);
            used[at] = true;
        }
    }
    OK(tl_table_insert(table, A, NULL));
    READS(text_at(table, A, ""),
          "{\"a\":false,\"b\":null,\"c\":\"\",\"d\":[0,0,0],\"e\":\"off\",\"f\":\"0\",\"g\":[]}");
}

TABLE_TEST(describe, the_fields_of_one_table_describe_another) {
    tl_table_desc desc = {.name = "twin"};
    desc.fields = tl_table_fields(samples(), &desc.field_count);
    for (size_t compiled = 0; compiled < 2; compiled++) {
        desc.size = compiled * sizeof(Sample);
        tl_table *twin = new_table(&desc);
        OK(tl_table_insert(twin, NTH(compiled), NULL));
        OK(tl_table_set_text(twin, NTH(compiled), "", full_text));
        READS(text_at(twin, NTH(compiled), ""), full_text);
    }
}

TABLE_TEST(describe, all_that_a_description_points_at_is_copied) {
    char words[] = "outer\0inner\0on\0about\0was\0units";
    tl_name names[] = {{words + 12, 1}};
    tl_field inner[] = {{.name = words + 6, .type = TL_ENUM, TL_NAMES(names), .default_text = words + 12}};
    tl_field outer[] = {{.name = words, .type = TL_STRUCT, TL_FIELDS(inner), .description = words + 15},
                        {.name = "to", .type = TL_REF, .former_names = words + 21, .target = words + 25}};
    tl_table *table = try_fields(outer, 2);
    memset(words, '#', sizeof words);
    memset(names, 0, sizeof names);
    memset(inner, 0, sizeof inner);
    memset(outer, 0, sizeof outer);
    OK(tl_table_insert(table, A, NULL));
    READS(text_at(table, A, "outer.inner"), "on");
    const tl_field *kept = tl_table_fields(table, NULL);
    READS(kept[0].description, "about");
    READS(kept[0].fields[0].default_text, "on");
    READS(kept[1].former_names, "was");
    READS(kept[1].target, "units");
}

TABLE_TEST(describe, a_default_text_takes_the_place_of_that_member_of_the_defaults) {
    tl_table_desc desc =
        *ROWS_OF(Sample, TL_FIELD(Sample, i32, TL_I32, .default_text = "10"), TL_FIELD(Sample, i64, TL_I64),
                 TL_FIELD(Sample, text, TL_TEXT), TL_FIELD(Sample, json, TL_JSON, .default_text = "{}"),
                 TL_FIELD(Sample, scores, TL_I32, .list = true, .default_text = "[4]"),
                 TL_FIELD(Sample, level, TL_I32, TL_NULLABLE(Sample, has_level), .default_text = "0"));
    char text[] = "mine";
    desc.defaults = &(Sample){.i32 = 1, .i64 = 2, .text = text, .json = "1", .scratch = 3};
    tl_table *table = new_table(&desc);
    *text = '#';
    OK(tl_table_insert(table, A, NULL));
    READS(text_at(table, A, ""),
          "{\"i32\":10,\"i64\":2,\"text\":\"mine\",\"json\":\"{}\",\"scores\":[4],\"level\":0}");
    cr_assert_eq(sample_at(table, A)->scratch, 3);
    OK(tl_table_remove(table, A));
    READS(((const Sample *)tl_table_get_or_default(table, A))->text, "mine");
}

TABLE_TEST(describe, nested_defaults_reach_arrays_and_new_list_items) {
    const tl_field inner[] = {{.name = "n", .type = TL_I32, .default_text = "3"},
                              {.name = "s", .type = TL_TEXT, .default_text = "x"}};
    tl_table *table = new_table(LAID_OUT({.name = "two", .type = TL_STRUCT, TL_FIELDS(inner), .count = 2},
                                         {.name = "any", .type = TL_STRUCT, TL_FIELDS(inner), .list = true}));
    OK(tl_table_insert(table, A, NULL));
    READS(text_at(table, A, "two"), "[{\"n\":3,\"s\":\"x\"},{\"n\":3,\"s\":\"x\"}]");
    OK(tl_table_set_text(table, A, "any", "[{\"n\":1}]"));
    OK(tl_table_set_text(table, A, "any[1].s", "y"));
    READS(text_at(table, A, "any"), "[{\"n\":1,\"s\":\"x\"},{\"n\":3,\"s\":\"y\"}]");
}

TABLE_TEST(describe, making_a_table_survives_each_failed_allocation) {
    tl_table_desc desc = sample_desc;
    tl_table *table = NULL;
    desc.defaults = &full_sample;
    STARVE(STATUS_OF(table = try_table(&desc)), cr_assert(db ? !tl_db_check(db) : !memory.blocks))
    OK(tl_table_insert(table, A, NULL));
    READS(text_at(table, A, ""), full_text);
}

TABLE_TEST(describe, a_member_needs_a_row_size_and_a_reference_a_known_rule) {
    REFUSED(try_table(LAID_OUT(TL_FIELD(Sample, i32, TL_I32))), TL_ERR_ARG, "the table's size is 0");
    REFUSED(try_table(LAID_OUT({.name = "owner", .type = TL_REF, .on_target_destroy = (tl_on_destroy)3})),
            TL_ERR_ARG, "not a tl_on_destroy");
}

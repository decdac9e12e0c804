// Renames that pass a name from one field to another.
#include "persist/desk.h"

#define NUMBER(name, former) FIELD(name, TL_I32, .former_names = former)
#define FIELDS(...)                                                                                          \
    (tl_table_desc) {                                                                                        \
        .name = "items", .fields = (tl_field[]){__VA_ARGS__},                                                \
        .field_count = sizeof((tl_field[]){__VA_ARGS__}) / sizeof(tl_field)                                  \
    }

static tl_db *with_row(tl_table_desc desc, const char *row) {
    tl_db *db = bare_db();
    tl_table *items = tl_db_add_table(db, &desc);
    OK(tl_db_record_changes(db, true));
    if (row) put(items, A, row);
    return db;
}

static void arrives(tl_status status, tl_db *db, const char *expected) {
    cr_assert_eq(status, expected ? TL_OK : TL_ERR_CONFLICT, "%s", tl_last_error());
    if (expected) READS(text_at(db, "items", A, ""), expected);
    if (!expected) FAILED(TL_ERR_CONFLICT, "passed from one field to another");
}

// By a load, a copy, a change set, a late declaration and a change of fields. NULL: each is refused.
static void becomes(tl_table_desc from, const char *row, tl_table_desc to, const char *expected) {
    tl_db *source = with_row(from, row), *db = with_row(to, NULL);
    const tl_buffer changes = taken(source);
    arrives(carry(source, db), db, expected);
    if (expected) {
        tl_db *again = with_row(to, NULL);
        arrives(carry(db, again), again, expected);
    }
    db = with_row(to, NULL);
    arrives(tl_db_copy(db, source, &(tl_copy_desc){.keep_ids = true}), db, expected);
    db = with_row(to, NULL);
    arrives(tl_db_apply(db, changes.data, changes.size, NULL), db, expected);
    db = bare_db();
    OK(carry(source, db));
    arrives(tl_db_add_table(db, &to) ? TL_OK : tl_last_status(), db, expected);
    for (int time = 0; time < 2; time++)
        arrives(tl_table_set_fields(tl_db_find_table(source, "items"), &to), source, expected);
}

#define PLAIN FIELDS(NUMBER("a", NULL), NUMBER("b", NULL))
#define CHAINED FIELDS(NUMBER("b", "a"), NUMBER("c", "b"))
#define SWAPPED FIELDS(NUMBER("a", "b"), NUMBER("b", "a"))

STORE_TEST(renames, a_chain_moves_each_value_once) {
    becomes(PLAIN, "{\"a\":1,\"b\":2}", CHAINED, "{\"b\":1,\"c\":2}");
}

STORE_TEST(renames, a_swap_happens_once) {
    becomes(PLAIN, "{\"a\":1,\"b\":2}", SWAPPED, "{\"a\":2,\"b\":1}");
}

STORE_TEST(renames, a_new_field_under_an_old_name_starts_with_its_default) {
    becomes(FIELDS(NUMBER("a", NULL)), "{\"a\":1}", FIELDS(NUMBER("a", NULL), NUMBER("b", "a")),
            "{\"a\":0,\"b\":1}");
}

STORE_TEST(renames, a_later_rename_passes_over_a_name_that_has_been_used_again) {
    becomes(FIELDS(NUMBER("a", NULL), NUMBER("b", "a")), "{\"a\":1,\"b\":2}",
            FIELDS(NUMBER("a", NULL), NUMBER("c", "a,b")), "{\"a\":1,\"c\":2}");
}

STORE_TEST(renames, the_former_names_of_a_chain_may_be_left_out_later) {
    becomes(CHAINED, "{\"b\":1,\"c\":2}", FIELDS(NUMBER("b", NULL), NUMBER("c", NULL)), "{\"b\":1,\"c\":2}");
}

STORE_TEST(renames, inside_a_struct_they_do_the_same) {
    const tl_table_desc plain = PLAIN, chained = CHAINED;
    becomes(FIELDS(FIELD("s", TL_STRUCT, .list = true, .fields = plain.fields, .field_count = 2)),
            "{\"s\":[{\"a\":1,\"b\":2}]}",
            FIELDS(FIELD("s", TL_STRUCT, .list = true, .fields = chained.fields, .field_count = 2)),
            "{\"s\":[{\"b\":1,\"c\":2}]}");
}

STORE_TEST(renames, a_program_from_before_them_refuses_the_data) {
    becomes(CHAINED, "{\"b\":1,\"c\":2}", PLAIN, NULL);
    becomes(SWAPPED, "{\"a\":1,\"b\":2}", PLAIN, NULL);
    becomes(CHAINED, "{\"b\":1,\"c\":2}", FIELDS(NUMBER("b", NULL)), NULL);
}

STORE_TEST(renames, a_chain_that_ends_on_a_name_in_use_is_refused) {
    becomes(FIELDS(NUMBER("a", NULL), NUMBER("b", NULL), NUMBER("c", NULL)), "{\"a\":1}", CHAINED, NULL);
}

STORE_TEST(renames, a_program_from_before_a_plain_one_gets_its_values_and_hands_its_edits_on) {
    const tl_table_desc before = FIELDS(NUMBER("cost", NULL)), after = FIELDS(NUMBER("price", "cost"));
    becomes(after, "{\"price\":1}", before, "{\"cost\":1}");
    tl_db *newer = with_row(after, "{\"price\":1}"), *older = with_row(before, NULL);
    OK(carry(newer, older));
    put(tl_db_find_table(older, "items"), A, "{\"cost\":2}");
    arrives(carry(older, newer), newer, "{\"price\":2}");
}

STORE_TEST(renames, a_file_with_both_names_keeps_both_through_either_program) {
    const tl_table_desc both = FIELDS(NUMBER("cost", NULL), NUMBER("price", "cost"));
    const tl_table_desc programs[] = {FIELDS(NUMBER("cost", NULL)), FIELDS(NUMBER("price", "cost"))};
    for (size_t i = 0; i < 2; i++) {
        tl_db *db = with_row(programs[i], NULL), *tool = bare_db();
        arrives(carry(with_row(both, "{\"cost\":1,\"price\":2}"), db), db,
                i ? "{\"price\":2}" : "{\"cost\":1}");
        OK(carry(db, tool));
        READS(text_at(tool, "items", A, "cost"), "1");
        READS(text_at(tool, "items", A, "price"), "2");
    }
}

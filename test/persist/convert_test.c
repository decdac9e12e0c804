// Files from a program whose structs were different.
#include "persist/desk.h"

STORE_TEST(convert, values_follow_their_names_and_former_names) {
    tl_db *old = bare_db(), *new = bare_db();
    put(TABLE(old, "units", FIELD("hp", TL_U32), FIELD("mp", TL_U32), FIELD("title", TL_TEXT)), A,
        "{\"hp\":1,\"mp\":2,\"title\":\"Sir\"}");
    TABLE(new, "units", FIELD("rank", TL_TEXT, .former_names = "style,title"),
          FIELD("speed", TL_U32, .default_text = "7"), FIELD("mp", TL_U32), FIELD("hp", TL_F32));
    OK(carry(old, new));
    READS(text_at(new, "units", A, ""), "{\"rank\":\"Sir\",\"speed\":7,\"mp\":2,\"hp\":1}");
    READS(unknown_in(new), "");
}

STORE_TEST(convert, a_renamed_reference_keeps_its_edges_in_order) {
    tl_db *old = bare_db(), *new = bare_db();
    tl_table *units = TABLE(old, "units", FIELD("boss", TL_REF));
    for (uint64_t letter = 'a'; letter <= 'c'; letter++)
        put(units, id_of(letter), "{}");
    OK(tl_table_set_value(units, C, "boss", tl_ref(A)));
    OK(tl_table_set_value(units, B, "boss", tl_ref(A)));
    TABLE(new, "units", FIELD("chief", TL_REF, .former_names = "boss", .inverse_name = "staff"));
    OK(carry(old, new));
    tl_id staff[2];
    cr_assert_eq(tl_link_targets(tl_db_find_link(new, "staff"), A, staff, 2), 2);
    cr_assert_arr_eq(staff, ((tl_id[]){C, B}), sizeof staff);
    READS(unknown_in(new), "");
}

static const tl_name two[] = {{"red", 1}, {"blue", 2}};
static const tl_name three[] = {{"red", 1}, {"green", 2}, {"blue", 4}};

typedef struct conversion {
    tl_field from, to;
    const char *value, *result; // no result: refused
} conversion;

#define AS(...) FIELD("value", __VA_ARGS__)

static const conversion conversions[] = {
    {AS(TL_U32), AS(TL_F32), "16777216", "16777216"},
    {AS(TL_U32), AS(TL_F32), "16777217", NULL},
    {AS(TL_F32), AS(TL_U32), "3", "3"},
    {AS(TL_F32), AS(TL_U32), "0.5", NULL},
    {AS(TL_F64), AS(TL_F32), "0.1", NULL},
    {AS(TL_I32), AS(TL_U32), "-1", NULL},
    {AS(TL_I64), AS(TL_I8), "-128", "-128"},
    {AS(TL_I64), AS(TL_I8), "128", NULL},
    {AS(TL_U64), AS(TL_I64), "18446744073709551615", NULL},
    {AS(TL_U8), AS(TL_BOOL), "2", NULL},
    {AS(TL_ENUM, TL_NAMES(two)), AS(TL_ENUM, TL_NAMES(three)), "blue", "blue"},
    {AS(TL_ENUM, TL_NAMES(three)), AS(TL_ENUM, TL_NAMES(two)), "green", NULL},
    {AS(TL_ENUM, TL_NAMES(two)), AS(TL_ENUM, TL_NAMES(three)), "4", NULL},
    {AS(TL_FLAGS, TL_NAMES(two)), AS(TL_FLAGS, TL_NAMES(three)), "red|blue", "red|blue"},
    {AS(TL_I32), AS(TL_TEXT), "-12", "-12"},
    {AS(TL_TEXT), AS(TL_I32), "12 apples", NULL},
    {AS(TL_TEXT), AS(TL_JSON), "{", NULL},
    {AS(TL_TEXT), AS(TL_CHARS, .item_size = 4), "one", "one"},
    {AS(TL_TEXT), AS(TL_CHARS, .item_size = 4), "seven", NULL},
    {AS(TL_I32, .nullable = true), AS(TL_I32), "", NULL},
    {AS(TL_I32), AS(TL_I32, .nullable = true), "0", "0"},
    {AS(TL_U8, .list = true), AS(TL_F64, .count = 3), "[1,2]", "[1,2,0]"},
    {AS(TL_U8, .list = true), AS(TL_U8, .count = 1), "[1,2]", NULL},
    {AS(TL_U8, .count = 2), AS(TL_TEXT, .list = true), "[1,2]", "[\"1\",\"2\"]"},
    {AS(TL_U64, .count = 2), AS(TL_ID), "[1,2]", NULL},
    {AS(TL_ID), AS(TL_REF), "00000000-0000-0000-0000-000000000061", "00000000-0000-0000-0000-000000000061"},
    {AS(TL_ID), AS(TL_REF), "00000000-0000-0000-0000-000000000062", NULL},
};

// By each of the three ways that rows travel.
STORE_TEST(convert, a_conversion_is_exact_or_refused) {
    for (size_t i = 0; i < 3 * sizeof conversions / sizeof *conversions; i++) {
        const conversion *c = &conversions[i / 3];
        tl_db *old = bare_db(), *new = bare_db();
        tl_table *units = new_table(old, "units", &c->from, 1);
        new_table(new, "units", &c->to, 1);
        tl_table *draft = tl_table_new(&(tl_table_desc){.fields = &c->from, .field_count = 1});
        put(draft, A, "{}");
        OK(tl_table_set_text(draft, A, "value", c->value));
        remove(SAVED);
        OK(tl_db_open_journal(old, SAVED, NULL));
        OK(tl_db_record_changes(old, true));
        OK(tl_db_begin(old, NULL));
        OK(tl_table_set(units, A, tl_table_get(draft, A)));
        tl_table_free(draft);
        OK(tl_db_commit(old));
        const tl_buffer changes = taken(old);
        const tl_status status = i % 3 == 0   ? carry(old, new)
                                 : i % 3 == 1 ? tl_db_load(new, SAVED)
                                              : tl_db_apply(new, changes.data, changes.size, NULL);
        cr_assert_eq(status, c->result ? TL_OK : TL_ERR_CONFLICT, "case %zu.%zu: %s", i / 3, i % 3,
                     tl_last_error());
        if (c->result) {
            READS(text_at(new, "units", A, "value"), c->result);
        } else {
            FAILED(TL_ERR_CONFLICT, "units");
            FAILED(TL_ERR_CONFLICT, "value");
            HOLDS(new, "resources\n");
        }
        discard(old);
        discard(new);
    }
}

STORE_TEST(convert, opaque_bytes_are_never_read_as_fields) {
    tl_db *db = bare_db();
    const tl_field fields[] = {FIELD("points", TL_U32)};
    tl_table *hp = tl_db_add_attribute(db, &(tl_table_desc){.name = "hp", TL_FIELDS(fields)});
    FAILS(carry(first.db, db), TL_ERR_CONFLICT, "hp");
    OK(tl_entity_insert(db, A));
    put(hp, A, "{}");
    FAILS(carry(db, first.db), TL_ERR_CONFLICT, "hp");
}

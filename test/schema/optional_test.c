// Optional fields: a value counts without its null flag, and clearing the flag still gives null.
#include "schema/sample.h"

typedef struct size {
    int8_t width;
    int32_t height;
} size;

typedef struct ware {
    int64_t price;
    size size;
    tl_list tags;
    bool has_price, has_size, has_tags;
    bool seen[3];
} ware;

static const tl_field size_fields[] = {TL_FIELD(size, width, TL_I8), TL_FIELD(size, height, TL_I32)};

static const tl_field ware_fields[] = {
    TL_FIELD(ware, price, TL_I64, TL_NULLABLE(ware, has_price), TL_OPTIONAL(ware, seen[0])),
    TL_FIELD(ware, size, TL_STRUCT, TL_FIELDS(size_fields), TL_NULLABLE(ware, has_size),
             TL_OPTIONAL(ware, seen[1])),
    TL_FIELD(ware, tags, TL_I32, .list = true, TL_NULLABLE(ware, has_tags), TL_OPTIONAL(ware, seen[2])),
};

static const tl_table_desc wares = {.name = "wares", .size = sizeof(ware), TL_FIELDS(ware_fields)};

// With no field that the table would own anyway.
static const tl_table_desc prices = {
    .name = "prices", .size = sizeof(ware), .fields = ware_fields, .field_count = 1};

static ware copy_of(const tl_table *table, tl_id id) {
    return *(const ware *)tl_table_get(table, id);
}

TABLE_TEST(optional, a_value_counts_without_its_flag) {
    tl_table *table = new_table(&wares);
    OK(tl_table_set(table, NTH(0), &(ware){.price = 5, .size.height = 2, .tags = {(int32_t[]){3}, 1}}));
    READS(text_at(table, NTH(0), "price"), "5");
    READS(text_at(table, NTH(0), "size.height"), "2");
    READS(text_at(table, NTH(0), "tags"), "[3]");
    OK(tl_table_set(table, NTH(0), &(ware){.price = 5}));
    const ware row = copy_of(table, NTH(0));
    cr_assert(row.has_price && row.price == 5 && !row.has_size && !row.has_tags);
}

TABLE_TEST(optional, zero_needs_its_flag_and_padding_is_no_value) {
    tl_table *table = new_table(&wares);
    ware row = {.has_price = true};
    ((unsigned char *)&row.size)[1] = 1;
    OK(tl_table_set(table, NTH(0), &row));
    READS(text_at(table, NTH(0), "price"), "0");
    cr_assert_not(copy_of(table, NTH(0)).has_size);
}

TABLE_TEST(optional, clearing_the_flag_of_a_stored_row_gives_null) {
    tl_table *table = new_table(&wares);
    OK(tl_table_set(table, NTH(0), &(ware){.price = 5, .tags = {(int32_t[]){3}, 1}}));
    ware row = copy_of(table, NTH(0));
    row.has_price = false;
    row.has_tags = false;
    OK(tl_table_set(table, NTH(1), &row));
    row = copy_of(table, NTH(1));
    cr_assert(!row.has_price && !row.has_tags);
    row.price = 5;
    OK(tl_table_set(table, NTH(1), &row));
    READS(text_at(table, NTH(1), "price"), "5");
    OK(tl_table_set_value(table, NTH(1), "price", tl_null()));
    cr_assert_not(copy_of(table, NTH(1)).has_price);
}

DB_TEST(optional, a_write_through_a_pointer_is_indexed_undone_and_saved) {
    tl_table *table = tl_db_add_table(db, &prices);
    tl_index *index = tl_table_add_index(table, &(tl_index_desc){.fields = "price"});
    OK(tl_table_insert(table, NTH(0), NULL));
    OK(tl_db_begin(db, "price it"));
    ((ware *)tl_table_get_mut(table, NTH(0)))->price = 5;
    OK(tl_db_commit(db));
    const tl_value five = tl_int(5);
    cr_assert(tl_id_equal(tl_index_find(index, &five), NTH(0)));
    OK(tl_db_undo(db));
    cr_assert_not(copy_of(table, NTH(0)).has_price);
    OK(tl_db_redo(db));
    tl_buffer saved;
    OK(tl_db_save_memory(db, &saved));
    OK(tl_table_clear(table));
    OK(tl_db_load_memory(db, saved.data, saved.size));
    READS(text_at(table, NTH(0), "price"), "5");
    ((ware *)tl_table_get_mut(table, NTH(0)))->has_price = false;
    OK(tl_db_settle(db));
    cr_assert_not(copy_of(table, NTH(0)).has_price);
    tl_buffer_free(&saved);
}

DB_TEST(optional, query_loops_and_batches_keep_values_too) {
    tl_table *table = tl_db_add_table(db, &prices);
    OK(tl_table_set_many(table, (tl_id[]){NTH(0), NTH(1)}, 2, (ware[]){{.price = 1}, {.price = 0}}));
    cr_assert(copy_of(table, NTH(0)).has_price && !copy_of(table, NTH(1)).has_price);
    tl_query *query = tl_query_new(db, &(tl_term){.table = table, .access = TL_WRITE}, 1);
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);) {
        ware *rows = it.columns[0];
        for (size_t i = 0; i < it.count; i++)
            rows[i].price += 10;
        OK(tl_table_set(table, NTH(2), &(ware){.price = 3}));
    }
    OK(tl_db_flush(db));
    READS(text_at(table, NTH(1), "price"), "10");
    READS(text_at(table, NTH(2), "price"), "3");
    tl_query_free(query);
}

DB_TEST(optional, a_flag_in_the_wrong_place_is_refused) {
    tl_field fields[] = {ware_fields[0], ware_fields[1]};
    const size_t places[] = {sizeof(ware), 1, offsetof(ware, has_size), offsetof(ware, seen[1])};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        fields[0].seen_offset = places[i];
        cr_assert_null(tl_table_new(&(tl_table_desc){.size = sizeof(ware), TL_FIELDS(fields)}));
        FAILED(TL_ERR_ARG, "'price'");
    }
    const tl_field outer = {.name = "ware", .size = sizeof(ware), .type = TL_STRUCT, TL_FIELDS(ware_fields)};
    cr_assert_null(tl_table_new(&(tl_table_desc){.size = sizeof(ware), .fields = &outer, .field_count = 1}));
    FAILED(TL_ERR_ARG, "inside a struct");
    const tl_link_desc link = {
        .name = "sells", .data_size = sizeof(ware), .fields = ware_fields, .field_count = 1};
    cr_assert_null(tl_db_add_link(db, &link));
    FAILED(TL_ERR_ARG, "TL_OPTIONAL");
}

// Changes by value and by splice, in change sets and journals.
#include "persist/desk.h"
#include "persist/sample_patches.h"

enum { VERTICES = 250000, SMALL_RECORD = 200 };

static tl_status apply(tl_db *db, tl_buffer changes) {
    return tl_db_apply(db, changes.data, changes.size, NULL);
}

static tl_buffer inverted(tl_buffer changes) {
    OK(tl_changes_invert(changes.data, changes.size));
    return changes;
}

static tl_list list_at(const tl_table *table, const char *path) {
    tl_value value;
    OK(tl_table_get_value(table, A, path, &value));
    return value.as.list;
}

static bool same_vertices(const tl_table *a, const tl_table *b) {
    const tl_list left = list_at(a, "vertices");
    const tl_list right = list_at(b, "vertices");
    return left.count == right.count &&
           (!left.count || !memcmp(left.items, right.items, left.count * sizeof(float)));
}

// The row A has the vertices 0, 1, 2 and so on.
static tl_table *add_mesh(tl_db *db, size_t count) {
    static float vertices[VERTICES];
    for (size_t i = 0; i < count; i++)
        vertices[i] = (float)i;
    tl_table *meshes = TABLE(db, "meshes", FIELD("name", TL_TEXT, .key = true), FIELD("scale", TL_F32),
                             FIELD("vertices", TL_F32, .list = true));
    put(meshes, A, "{\"name\":\"teapot\"}");
    OK(tl_table_splice(meshes, A, "vertices", 0, 0, (tl_list){vertices, count}));
    return meshes;
}

static void disk_has_mesh(const tl_table *meshes) {
    tl_db *reader = bare_db();
    OK(tl_db_load(reader, SAVED));
    cr_assert(same_vertices(tl_db_find_table(reader, "meshes"), meshes));
    discard(reader);
}

/* ---- The public call ---- */

STORE_TEST(splice, it_inserts_removes_and_replaces) {
    put(first.things, C, "{\"tags\":[\"a\",\"b\",\"c\"],\"blob\":\"010203\"}");
    OK(tl_table_splice(first.things, C, "tags", 1, 0, (tl_list){(const char *[]){"x", "y"}, 2}));
    READS(text_at(first.db, "things", C, "tags"), "[\"a\",\"x\",\"y\",\"b\",\"c\"]");
    OK(tl_table_splice(first.things, C, "tags", 2, 3, (tl_list){0}));
    READS(text_at(first.db, "things", C, "tags"), "[\"a\",\"x\"]");
    tl_value own;
    OK(tl_table_get_value(first.things, C, "tags", &own));
    OK(tl_table_splice(first.things, C, "tags", 0, 1, own.as.list));
    READS(text_at(first.db, "things", C, "tags"), "[\"a\",\"x\",\"x\"]");
    OK(tl_table_splice(first.things, C, "blob", 1, 1, (tl_list){"\xff\xfe", 2}));
    READS(text_at(first.db, "things", C, "blob"), "01fffe03");
}

STORE_TEST(splice, a_bad_one_is_refused_and_changes_nothing) {
    tl_db *db = bare_db();
    tl_table *table =
        TABLE(db, "t", FIELD("levels", TL_U8, .list = true, .nullable = true, .min = 1, .max = 9),
              FIELD("pair", TL_U8, .count = 2));
    put(table, A, "{}");
    OK(tl_table_splice(table, A, "levels", 0, 0, (tl_list){"\1\2", 2}));
    FAILS(tl_table_splice(table, A, "levels", 3, 0, (tl_list){0}), TL_ERR_NOT_FOUND, "among its 2");
    FAILS(tl_table_splice(table, A, "levels", 1, SIZE_MAX, (tl_list){0}), TL_ERR_NOT_FOUND, "levels");
    FAILS(tl_table_splice(table, A, "levels", 0, 0, (tl_list){"\12", 1}), TL_ERR_ARG, "range");
    FAILS(tl_table_splice(table, A, "levels", 0, 0, (tl_list){NULL, 1}), TL_ERR_ARG, "NULL");
    FAILS(tl_table_splice(table, A, "levels", 0, 0, (tl_list){"", SIZE_MAX}), TL_ERR_LIMIT, "overflow");
    FAILS(tl_table_splice(table, A, "pair", 0, 0, (tl_list){0}), TL_ERR_ARG, "only a list");
    FAILS(tl_table_splice(table, B, "levels", 0, 0, (tl_list){0}), TL_ERR_NOT_FOUND, "'t'");
    READS(text_at(db, "t", A, "levels"), "[1,2]");
}

/* ---- Sizes ---- */

STORE_TEST(patch, a_float_beside_a_long_list_makes_a_short_record) {
    tl_db *db = bare_db();
    tl_table *meshes = add_mesh(db, VERTICES);
    OK(tl_db_open_journal(db, SAVED, NULL));
    OK(tl_db_set_author(db, B, 0));
    OK(tl_db_record_changes(db, true));
    size_t sizes[2];
    for (int i = 0; i < 2; i++) { // the first brings the description
        OK(tl_db_begin(db, "Scale"));
        OK(tl_table_set_value(meshes, A, "scale", tl_int(i + 2)));
        OK(tl_db_commit(db));
        sizes[i] = file_size(JOURNAL);
    }
    cr_assert_lt(sizes[1] - sizes[0], SMALL_RECORD);
    cr_assert_lt(taken(db).size, 2 * SMALL_RECORD);
    tl_db *reader = bare_db();
    OK(tl_db_load(reader, SAVED));
    READS(text_at(reader, "meshes", A, "scale"), "3");
}

STORE_TEST(patch, a_few_items_far_apart_are_all_that_is_carried) {
    tl_db *db = bare_db(), *replica = bare_db();
    tl_table *meshes = add_mesh(db, VERTICES);
    const tl_table *copies = add_mesh(replica, VERTICES);
    OK(tl_db_open_journal(db, SAVED, NULL));
    OK(tl_db_record_changes(db, true));
    OK(tl_db_begin(db, NULL));
    OK(tl_table_set_value(meshes, A, "vertices[3]", tl_real(-1)));
    OK(tl_table_splice(meshes, A, "vertices", 1000, 2, (tl_list){(float[]){7, 7, 7, 7, 7}, 5}));
    OK(tl_table_splice(meshes, A, "vertices", 90000, 20, (tl_list){0}));
    OK(tl_table_splice(meshes, A, "vertices", 200000, 0, (tl_list){(float[]){8}, 1}));
    OK(tl_db_commit(db));
    const tl_buffer changes = taken(db);
    cr_assert_lt(changes.size, 500);
    cr_assert_lt(file_size(JOURNAL), 600);
    disk_has_mesh(meshes);
    OK(apply(replica, changes));
    cr_assert(same_vertices(copies, meshes));
    OK(apply(replica, inverted(changes)));
    cr_assert(same_vertices(copies, add_mesh(bare_db(), VERTICES)));
}

STORE_TEST(patch, random_splices_reach_a_replica_and_the_journal_and_invert) {
    enum { ROUNDS = 150 };
    tl_db *db = bare_db(), *replica = bare_db();
    tl_table *meshes = add_mesh(db, 300);
    const tl_table *copies = add_mesh(replica, 300);
    OK(tl_db_open_journal(db, SAVED, &(tl_journal_desc){.group = ROUNDS}));
    OK(tl_db_record_changes(db, true));
    tl_buffer sets[ROUNDS];
    uint64_t stream = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        OK(tl_db_begin(db, NULL));
        for (size_t left = 1 + random_below(&stream, 4); left; left--) {
            float items[40];
            const size_t length = list_at(meshes, "vertices").count;
            const size_t at = random_below(&stream, length + 1);
            const size_t longest = random_below(&stream, 3) ? 3 : 40;
            const size_t removed = random_below(&stream, length - at < longest ? length - at + 1 : longest);
            const size_t added = random_below(&stream, longest);
            for (size_t i = 0; i < added; i++)
                items[i] = (float)random_below(&stream, 1 + round % 3); // runs of equal items mislead a diff
            OK(tl_table_splice(meshes, A, "vertices", at, removed, (tl_list){items, added}));
        }
        OK(tl_db_commit(db));
        sets[round] = taken(db);
        OK(apply(replica, sets[round]));
        cr_assert(same_vertices(copies, meshes));
    }
    disk_has_mesh(meshes);
    for (size_t left = ROUNDS; left; left--)
        OK(apply(replica, inverted(sets[left - 1])));
    cr_assert(same_vertices(copies, add_mesh(bare_db(), 300)));
}

/* ---- Memory and work ---- */

static void edit_vertices(tl_db *db, tl_table *meshes, int commits) {
    for (int i = 1; i <= commits; i++) {
        OK(tl_db_begin(db, NULL));
        OK(tl_table_set_value(meshes, A, "vertices[5]", tl_int(-i)));
        OK(tl_db_commit(db));
    }
}

STORE_TEST(patch, recorded_applied_and_replayed_commits_keep_no_versions_of_a_list) {
    enum { ITEMS = 25000, COMMITS = 100, FEW_VERSIONS = 4 * ITEMS * sizeof(float) };
    tl_db *db = bare_db(), *replica = bare_db();
    tl_table *meshes = add_mesh(db, ITEMS);
    const tl_table *copies = add_mesh(replica, ITEMS);
    OK(tl_db_record_changes(db, true));
    const size_t start = memory.bytes;
    edit_vertices(db, meshes, COMMITS);
    cr_assert_lt(memory.bytes, start + FEW_VERSIONS);
    OK(tl_db_begin(replica, NULL));
    OK(apply(replica, taken(db)));
    cr_assert_lt(memory.bytes, start + FEW_VERSIONS);
    OK(tl_db_commit(replica));
    cr_assert(same_vertices(copies, meshes));
}

STORE_TEST(patch, short_records_that_are_slow_to_replay_bring_a_checkpoint_even_across_runs) {
    const tl_journal_desc desc = {.group = 100, .checkpoint_bytes = 50000};
    tl_db *db = bare_db();
    tl_table *meshes = add_mesh(db, 10000);
    OK(tl_db_save(db, SAVED));
    const bytes file = contents(SAVED);
    for (int run = 0; run < 6; run++) {
        OK(tl_db_open_journal(db, SAVED, &desc));
        edit_vertices(db, meshes, 10);
        OK(tl_db_close_journal(db));
        if (run == 1) cr_assert(file_holds(SAVED, file));
    }
    cr_assert_not(file_holds(SAVED, file));
    disk_has_mesh(meshes);
}

/* ---- Merging and converting ---- */

STORE_TEST(patch, other_items_and_other_members_of_a_nullable_struct_do_not_conflict) {
    static const tl_field point[] = {FIELD("x", TL_I32), FIELD("y", TL_I32)};
    tl_db *const both[] = {bare_db(), bare_db()};
    tl_table *tables[2];
    for (size_t i = 0; i < 2; i++) {
        tables[i] = TABLE(both[i], "t", FIELD("at", TL_STRUCT, .nullable = true, TL_FIELDS(point)),
                          FIELD("tags", TL_TEXT, .list = true));
        put(tables[i], A, "{\"at\":{\"x\":1,\"y\":2},\"tags\":[\"a\",\"b\"]}");
    }
    OK(tl_db_record_changes(both[0], true));
    put(tables[0], A, "{\"at\":{\"x\":5},\"tags\":[\"c\",\"b\"]}");
    put(tables[1], A, "{\"at\":{\"y\":6},\"tags\":[\"a\",\"d\"]}");
    const tl_buffer changes = taken(both[0]);
    OK(apply(both[1], changes));
    READS(text_at(both[1], "t", A, ""), "{\"at\":{\"x\":5,\"y\":6},\"tags\":[\"c\",\"d\"]}");
    put(tables[1], A, "{\"at\":null}");
    FAILS(apply(both[1], inverted(changes)), TL_ERR_CONFLICT, "field 'at'");
}

STORE_TEST(patch, spliced_items_are_converted_and_keep_their_other_members_when_they_move) {
    static const tl_field narrow[] = {FIELD("n", TL_U8)};
    static const tl_field wide[] = {FIELD("note", TL_TEXT, .default_text = "new"),
                                    FIELD("count", TL_F64, .former_names = "n")};
    tl_db *from = bare_db(), *to = bare_db();
    tl_table *sent = TABLE(from, "t", FIELD("items", TL_STRUCT, .list = true, TL_FIELDS(narrow)));
    put(sent, A, "{\"items\":[{\"n\":1},{\"n\":2},{\"n\":3}]}");
    put(TABLE(to, "t", FIELD("items", TL_STRUCT, .list = true, TL_FIELDS(wide))), A,
        "{\"items\":[{\"note\":\"a\",\"count\":1},{\"note\":\"b\",\"count\":2},{\"note\":\"c\",\"count\":3}]"
        "}");
    OK(tl_db_record_changes(from, true));
    put(sent, A, "{\"items\":[{\"n\":3},{\"n\":2},{\"n\":1}]}");
    OK(tl_table_set_text(sent, A, "items[3].n", "4"));
    OK(apply(to, taken(from)));
    READS(text_at(to, "t", A, "items"), "[{\"note\":\"c\",\"count\":3},{\"note\":\"b\",\"count\":2},"
                                        "{\"note\":\"a\",\"count\":1},{\"note\":\"new\",\"count\":4}]");
}

STORE_TEST(patch, lists_and_arrays_convert_into_each_other_as_far_as_they_fit) {
    tl_db *from = bare_db(), *to = bare_db();
    tl_table *sent =
        TABLE(from, "t", FIELD("list", TL_I32, .list = true), FIELD("array", TL_TEXT, .count = 2));
    TABLE(to, "t", FIELD("list", TL_U8, .count = 3), FIELD("array", TL_TEXT, .list = true));
    OK(tl_db_record_changes(from, true));
    put(sent, A, "{\"list\":[1,2],\"array\":[\"a\",\"b\"]}");
    OK(apply(to, taken(from)));
    put(sent, A, "{\"list\":[7,1,2],\"array\":[\"a\",\"c\"]}");
    OK(apply(to, taken(from)));
    READS(text_at(to, "t", A, ""), "{\"list\":[7,1,2],\"array\":[\"a\",\"c\"]}");
    OK(tl_table_set_text(sent, A, "list[0]", "-1"));
    FAILS(apply(to, taken(from)), TL_ERR_CONFLICT, "cannot hold -1");
    OK(tl_table_set_text(sent, A, "list[3]", "4"));
    FAILS(apply(to, taken(from)), TL_ERR_CONFLICT, "4 items do not fit an array of 3");
}

STORE_TEST(patch, running_out_of_memory_applies_none) {
    const sample s = filled_sample();
    OK(tl_db_record_changes(first.db, true));
    sample_patch(&first);
    const tl_buffer changes = taken(first.db);
    const char *before = dumped(s.db);
    OK(tl_db_record_changes(s.db, true));
    for (size_t nth = 1;; nth++) {
        memory.fail_in = nth;
        const tl_status status = apply(s.db, changes);
        memory.fail_in = 0;
        if (status == TL_OK) break;
        cr_assert_eq(status, TL_ERR_NOMEM, "%s", tl_last_error());
        HOLDS(s.db, before);
    }
    EQUAL(s.db, first.db);
    const sample third = filled_sample();
    OK(apply(third.db, taken(s.db)));
    EQUAL(third.db, first.db);
}

/* ---- Writes through pointers that have ended, which are in no record ---- */

typedef struct seat {
    uint8_t row, number;
    tl_id guest;
    float price;
} seat;

static tl_table *add_journalled_seats(tl_db *db) {
    static const tl_field fields[] = {TL_FIELD(seat, row, TL_U8, .key = true),
                                      TL_FIELD(seat, number, TL_U8, .key = true),
                                      TL_FIELD(seat, guest, TL_REF), TL_FIELD(seat, price, TL_F32)};
    tl_table *seats =
        tl_db_add_table(db, &(tl_table_desc){.name = "seats", .size = sizeof(seat), TL_FIELDS(fields)});
    OK(tl_entity_insert(db, C));
    OK(tl_entity_insert(db, D));
    OK(tl_table_set(seats, A, &(seat){.row = 1, .number = 1, .guest = C}));
    OK(tl_table_set(seats, B, &(seat){.row = 1, .number = 2}));
    OK(tl_db_open_journal(db, SAVED, NULL));
    return seats;
}

// It does not come from a mutable look-up, so a checked build does not stop at it.
static seat *unnoticed(const tl_table *seats) {
    return (seat *)tl_table_get(seats, A);
}

STORE_TEST(patch, a_journal_has_the_rest_of_a_key_that_changes) {
    tl_db *db = bare_db();
    tl_table *seats = add_journalled_seats(db);
    unnoticed(seats)->row = 2;
    OK(tl_table_set_value(seats, A, "number", tl_int(2)));
    OK(tl_db_flush(db));
    tool_finds(dumped(db));
}

STORE_TEST(patch, a_journal_has_a_reference_whose_edge_has_caught_up) {
    tl_db *db = bare_db();
    tl_table *seats = add_journalled_seats(db);
    unnoticed(seats)->guest = D;
    OK(tl_table_set_value(seats, A, "price", tl_int(2)));
    OK(tl_entity_destroy(db, C));
    OK(tl_db_flush(db));
    tool_finds(dumped(db));
}

STORE_TEST(patch, a_journal_splices_whatever_list_it_finds) {
    tl_db *db = bare_db(), *reader = bare_db();
    tl_table *meshes = add_mesh(db, 4);
    OK(tl_db_open_journal(db, SAVED, NULL));
    const size_t offset = tl_table_fields(meshes, NULL)[2].offset;
    ((tl_list *)(void *)((char *)tl_table_get(meshes, A) + offset))->count = 2;
    OK(tl_table_set_value(meshes, A, "vertices[1]", tl_int(9)));
    OK(tl_db_flush(db));
    OK(tl_db_load(reader, SAVED));
    READS(text_at(reader, "meshes", A, "vertices"), "[0,9,2,3]");
}

// Ordered tables.
#include "db/world.h"

static tl_table *add_steps(tl_db *to, bool ordered) {
    tl_table *table =
        tl_db_add_table(to, &(tl_table_desc){.name = "steps", .size = sizeof(int), .ordered = ordered});
    cr_assert_not_null(table, "%s", tl_last_error());
    return table;
}

static tl_table *steps_of(const char *letters) {
    tl_table *table = add_steps(db, true);
    for (; *letters; letters++)
        put(table, ID(*letters), *letters);
    return table;
}

// Also checks that all ways to read the order agree.
static const char *order_of(const tl_table *table) {
    static char letters[27];
    tl_id ids[26];
    const size_t count = tl_table_list(table, 0, ids, 26);
    cr_assert_eq(count, tl_table_count(table));
    for (size_t i = 0; i < count; i++) {
        letters[i] = letter_of(ids[i]);
        cr_assert_eq(tl_table_position(table, ids[i]), i);
        SAME(tl_table_id_at(table, i), ids[i]);
        SAME(tl_table_id_after(table, ids[i]), i + 1 < count ? ids[i + 1] : NIL);
    }
    SAME(tl_table_id_at(table, count), NIL);
    letters[count] = '\0';
    return letters;
}

static void carry(tl_db *from, tl_db *to) {
    tl_buffer file;
    OK(tl_db_save_memory(from, &file));
    OK(tl_db_load_memory(to, file.data, file.size));
    OK(tl_db_check(to));
    tl_buffer_free(&file);
}

DB_TEST(row_order, rows_stay_where_they_are_put) {
    tl_table *steps = steps_of("cab");
    READS(order_of(steps), "cab");
    OK(tl_table_insert_before(steps, D, &(int){4}, C));
    OK(tl_table_insert_before(steps, E, NULL, NIL));
    READS(order_of(steps), "dcabe");
    cr_assert_eq(int_at(steps, D), 4);
    OK(tl_table_move(steps, D, NIL));
    OK(tl_table_move(steps, B, A));
    OK(tl_table_move(steps, B, B));
    READS(order_of(steps), "cbaed");
    OK(tl_table_remove(steps, C));
    OK(tl_entity_destroy(db, A));
    put(steps, B, 7);
    OK(tl_db_pack(db));
    READS(order_of(steps), "bed");
    cr_assert_eq(tl_table_position(steps, A), TL_NO_POSITION);
    SAME(tl_table_id_after(steps, A), NIL);
    cr_assert_eq(tl_table_list(steps, 3, &(tl_id){0}, 1), 0);
}

DB_TEST(row_order, misuse_is_refused_and_changes_nothing) {
    tl_table *steps = steps_of("abc");
    put(units, D, 1);
    FAILS(tl_table_move(units, D, NIL), TL_ERR_ARG, "'units' is not ordered");
    FAILS(tl_table_move(NULL, D, NIL), TL_ERR_ARG, "table");
    FAILS(tl_table_move(steps, D, A), TL_ERR_NOT_FOUND, "steps");
    FAILS(tl_table_move(steps, A, D), TL_ERR_NOT_FOUND, "steps");
    FAILS(tl_table_insert_before(steps, A, NULL, B), TL_ERR_EXISTS, "steps");
    FAILS(tl_table_insert_before(steps, E, NULL, D), TL_ERR_NOT_FOUND, "steps");
    FAILS(tl_table_arrange(steps, ((tl_id[]){C, A, C}), 3), TL_ERR_ARG, "listed twice");
    FAILS(tl_table_arrange(steps, ((tl_id[]){C, A, D}), 3), TL_ERR_NOT_FOUND, "steps");
    REFUSED(tl_db_add_resource(db, &(tl_table_desc){.name = "clock", .size = 1, .ordered = true}), TL_ERR_ARG,
            "cannot be ordered");
    READS(order_of(steps), "abc");
    READS(order_of(units), "d");
    READS(living(), "abcd");
}

DB_TEST(row_order, observers_hear_of_just_the_rows_that_move) {
    tl_table *steps = add_steps(db, true);
    for (int i = 0; i < 4; i++)
        put(steps, ID('a' + i), i);
    OBSERVE(.table = steps);
    OK(tl_table_move(steps, A, B));
    HEARD("");
    OK(tl_table_arrange(steps, ((tl_id[]){B, C, D, A}), 4));
    HEARD("~steps.a=0>0");
    OK(tl_table_insert_before(steps, E, &(int){4}, B));
    HEARD("+steps.e=4");
    OK(tl_table_remove(steps, C));
    HEARD("-steps.c=2");
    READS(order_of(steps), "ebda");
}

DB_TEST(row_order, a_deleted_row_comes_back_in_its_place) {
    tl_table *steps = steps_of("abcd");
    OK(tl_db_begin(db, "Delete"));
    OK(tl_table_remove(steps, B));
    OK(tl_db_commit(db));
    OK(tl_table_insert_before(steps, E, NULL, A));
    OK(tl_db_undo(db));
    READS(order_of(steps), "eabcd");
    OK(tl_db_redo(db));
    OK(tl_table_remove(steps, C)); // the row that it was ahead of
    OK(tl_db_undo(db));
    READS(order_of(steps), "eabd");
}

DB_TEST(row_order, a_loop_queues_moves_and_inserts) {
    tl_table *steps = steps_of("abc");
    tl_query *query = QUERY({.table = steps});
    bool has_written = false;
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);) {
        if (has_written) continue;
        has_written = true;
        OK(tl_table_move(steps, C, A));
        OK(tl_table_insert_before(steps, D, NULL, B));
        FAILS(tl_table_arrange(steps, ((tl_id[]){B, A}), 2), TL_ERR_BUSY, "arrange rows");
        READS(order_of(steps), "abc");
    }
    READS(order_of(steps), "cadb");
}

DB_TEST(row_order, a_clone_follows_its_original) {
    tl_table *steps = steps_of("abc");
    OK(tl_entity_clone_with(db, A, &(tl_clone_desc){.id = D}, NULL));
    OK(tl_entity_clone_with(db, C, &(tl_clone_desc){.id = E}, NULL));
    READS(order_of(steps), "adbce");
}

DB_TEST(row_order, copies_keep_their_order_among_themselves) {
    tl_table *steps = steps_of("abcd");
    OK(tl_table_move(steps, D, A));
    tl_db *other = tl_db_new(NULL);
    OK(tl_db_copy(other, db, &(tl_copy_desc){.ids = (tl_id[]){C, A, D}, .id_count = 3, .keep_ids = true}));
    const tl_table *copied = tl_db_find_table(other, "steps");
    cr_assert(tl_table_describe(copied).ordered);
    READS(order_of(copied), "dac");
    tl_db_free(other);
}

DB_TEST(row_order, a_program_that_declares_no_order_keeps_the_files) {
    tl_table *steps = steps_of("abcd");
    OK(tl_table_move(steps, D, A));
    tl_db *older = tl_db_new(NULL);
    tl_table *plain = add_steps(older, false);
    carry(db, older);
    OK(tl_table_remove(plain, A));
    put(plain, E, 5);
    carry(older, db);
    READS(order_of(steps), "dbce");

    // The order came with the file, and so it goes with the next.
    tl_db *unordered = tl_db_new(NULL);
    put(add_steps(unordered, false), A, 1);
    carry(unordered, older);
    carry(unordered, db);
    cr_assert(!tl_table_describe(plain).ordered && tl_table_describe(steps).ordered);
    READS(order_of(steps), "a");
    tl_db_free(unordered);
    tl_db_free(older);
}

DB_TEST(row_order, new_fields_keep_the_order) {
    const tl_field narrow[] = {{.name = "n", .type = TL_I16}};
    const tl_field wide[] = {{.name = "n", .type = TL_I64}};
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = "steps", TL_FIELDS(narrow)});
    for (int i = 0; i < 3; i++)
        OK(tl_table_set(table, ID('a' + i), NULL));
    OK(tl_table_set_fields(table, &(tl_table_desc){TL_FIELDS(narrow), .ordered = true}));
    OK(tl_table_move(table, C, A));
    OK(tl_table_set_fields(table, &(tl_table_desc){TL_FIELDS(wide)}));
    READS(order_of(table), "cab");
}

DB_TEST(row_order, change_sets_that_insert_at_one_place_keep_both_rows) {
    tl_table *steps = steps_of("abc");
    tl_db *peers[2];
    tl_buffer sets[2];
    for (int i = 0; i < 2; i++) {
        peers[i] = tl_db_new(NULL);
        carry(db, peers[i]);
        OK(tl_db_record_changes(peers[i], true));
        tl_table *own = tl_db_find_table(peers[i], "steps");
        OK(tl_table_insert_before(own, ID('d' + i), NULL, B));
        if (i == 0) OK(tl_table_remove(own, B));
        OK(tl_db_take_changes(peers[i], &sets[i]));
    }
    for (int i = 0; i < 2; i++) {
        OK(tl_db_apply(db, sets[i].data, sets[i].size, NULL));
        tl_buffer_free(&sets[i]);
        tl_db_free(peers[i]);
    }
    READS(order_of(steps), "aedc");
}

DB_TEST(row_order, inserts_at_one_place_take_no_more_room_than_others) {
    size_t sizes[2];
    for (int at_one_place = 0; at_one_place < 2; at_one_place++) {
        tl_db *own = tl_db_new(NULL);
        tl_table *table = add_steps(own, true);
        for (size_t n = 0; n < 3000; n++) {
            const tl_id before = at_one_place ? tl_table_id_at(table, n / 2) : NIL;
            OK(tl_table_insert_before(table, NTH(n), NULL, before));
        }
        OK(tl_db_check(own)); // which checks the balance
        tl_buffer file;
        OK(tl_db_save_memory(own, &file));
        sizes[at_one_place] = file.size;
        tl_buffer_free(&file);
        tl_db_free(own);
    }
    cr_assert_eq(sizes[0], sizes[1]);
}

/* ---- Against an array ---- */

enum { MOST_ROWS = 300 };

typedef struct row_model {
    tl_id ids[MOST_ROWS + 1]; // nil after the last
    size_t count;
} row_model;

static void model_insert(row_model *model, size_t at, tl_id id) {
    memmove(&model->ids[at + 1], &model->ids[at], (model->count - at) * sizeof id);
    model->ids[at] = id;
    model->count++;
}

static tl_id model_take(row_model *model, size_t at) {
    const tl_id id = model->ids[at];
    memmove(&model->ids[at], &model->ids[at + 1], (model->count - at) * sizeof id);
    model->count--;
    return id;
}

static void edit_both(tl_table *table, row_model *model, uint64_t *state, tl_id unused) {
    const size_t kind = random_below(state, 5);
    if (!model->count || (kind < 2 && model->count < MOST_ROWS)) {
        const size_t at = random_below(state, model->count + 1);
        OK(tl_table_insert_before(table, unused, NULL, model->ids[at]));
        model_insert(model, at, unused);
        return;
    }
    const tl_id id = model_take(model, random_below(state, model->count));
    if (kind == 2) {
        OK(tl_table_remove(table, id));
        return;
    }
    const size_t at = random_below(state, model->count + 1);
    OK(tl_table_move(table, id, model->ids[at]));
    model_insert(model, at, id);
}

static void matches_model(const tl_table *table, const row_model *model) {
    tl_id ids[MOST_ROWS];
    bool same = tl_table_list(table, 0, ids, MOST_ROWS) == model->count;
    for (size_t i = 0; same && i < model->count; i++)
        same = tl_id_equal(ids[i], model->ids[i]) && tl_table_position(table, ids[i]) == i &&
               tl_id_equal(tl_table_id_at(table, i), ids[i]);
    cr_assert(same);
    OK(tl_db_check(db));
}

DB_TEST(row_order, random_edits_rollbacks_and_undos_match_an_array) {
    tl_table *table = add_steps(db, true);
    row_model model = {0};
    uint64_t state = 1;
    size_t made = 0;
    for (int round = 0; round < 150; round++) {
        const row_model before = model;
        OK(tl_db_begin(db, "Edit"));
        edit_both(table, &model, &state, NTH(made++));
        for (size_t left = random_below(&state, 30); left; left--)
            edit_both(table, &model, &state, NTH(made++));
        matches_model(table, &model);
        if (round % 4 == 3) {
            const size_t allocations = memory.allocations;
            OK(tl_db_rollback(db));
            cr_assert_eq(memory.allocations, allocations);
            model = before;
        } else {
            const size_t steps = tl_db_history(db).done;
            OK(tl_db_commit(db));
            if (tl_db_history(db).done == steps) continue;
            OK(tl_db_undo(db));
            matches_model(table, &before);
            OK(tl_db_redo(db));
        }
        matches_model(table, &model);
    }
    cr_assert_gt(model.count, 100);
}

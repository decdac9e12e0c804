// Saving and loading between databases that declare the same things, or nothing.
#include <errno.h>
#include <sys/stat.h>

#include "persist/desk.h"

STORE_TEST(load, every_type_comes_back_bit_for_bit) {
    const sample s = empty_sample();
    const uint64_t payload = UINT64_C(0x7ff4000000000123); // a signalling NaN
    memcpy(&((Thing *)tl_table_get_mut(first.things, C))->f64, &payload, sizeof payload);
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_load(s.db, SAVED));
    EQUAL(s.db, first.db);
    const Thing *low = tl_table_get(s.things, A), *high = tl_table_get(s.things, B);
    const Thing *plain = tl_table_get(s.things, C);
    cr_assert_arr_eq(&plain->f64, &payload, sizeof payload);
    cr_assert(low->i64 == INT64_MIN && high->u64 == UINT64_MAX);
    cr_assert(low->note && !*low->note && !plain->note);
    cr_assert(low->has_maybe && !plain->has_maybe);
    cr_assert_arr_eq(high->blob.items, sample_highest.blob.items, 3);
    READS(unknown_in(s.db), "");
    cr_assert_eq(folder_count(), 1);
}

STORE_TEST(load, one_file_gives_the_same_ids_counts_and_edges_each_time) {
    const char *expected = dumped(first.db);
    const sample s = empty_sample();
    OK(tl_db_save(first.db, SAVED));
    for (int i = 0; i < 3; i++) {
        tl_db *db = i < 2 ? first.db : s.db;
        OK(tl_db_load(db, SAVED));
        HOLDS(db, expected);
        cr_assert_eq(tl_entity_count(db), 5);
        cr_assert_eq(tl_table_count(tl_link_table(tl_db_find_link(db, "likes"))), 4);
    }
}

STORE_TEST(load, any_content_replaces_any_other) {
    const sample s = filled_sample();
    for (int64_t tick = 1; tick <= 200; tick++) {
        sample_edit(&first, tick);
        sample_edit(&s, -tick);
        OK(carry(first.db, s.db));
        EQUAL(s.db, first.db);
        OK(tl_db_check(s.db));
    }
}

STORE_TEST(load, a_file_and_a_buffer_hold_the_same_bytes) {
    const tl_buffer buffer = saved(first.db);
    OK(tl_db_save(first.db, SAVED));
    cr_assert(file_holds(SAVED, (bytes){buffer.data, buffer.size}));
}

STORE_TEST(load, a_buffer_outlives_its_database) {
    const char *expected = dumped(first.db);
    tl_buffer buffer = {0};
    OK(tl_db_save_memory(first.db, &buffer));
    discard(first.db);
    tl_db *db = bare_db();
    OK(tl_db_load_memory(db, buffer.data, buffer.size));
    tl_buffer_free(&buffer);
    cr_assert(!buffer.data && !buffer.size);
    HOLDS(db, expected);
}

STORE_TEST(load, the_file_of_an_empty_database_empties_another) {
    sample_edit(&first, 1);
    OK(carry(bare_db(), first.db));
    EQUAL(first.db, empty_sample().db);
}

STORE_TEST(load, a_tool_needs_no_declared_types) {
    tl_db *tool = bare_db();
    OK(carry(first.db, tool));
    EQUAL(tool, first.db);
    READS(unknown_in(tool), "boss clock hp link:likes link:parent things");

    tl_table *things = tl_db_find_table(tool, "things");
    const tl_field *fields = tl_table_fields(things, &(size_t){0});
    READS(fields[0].description, "What it is called");
    READS(fields[19].target, "things");
    FAILS(tl_table_set_text(things, A, "i32", "100"), TL_ERR_ARG, "range");
    FAILS(tl_table_set_text(things, A, "name", "high"), TL_ERR_EXISTS, "things");
    FAILS(tl_link_add(tl_db_find_link(tool, "parent"), B, C), TL_ERR_CYCLE, "parent");
    cr_assert(tl_link_has(tl_db_find_link(tool, "owns"), A, B));
    cr_assert(tl_link_has(tl_db_find_link(tool, "fans"), B, A));

    tl_db *both[] = {tool, first.db};
    for (size_t i = 0; i < 2; i++) {
        put(tl_db_find_table(both[i], "things"), id_of('f'), "{\"mood\":\"glad\",\"tags\":[\"new\"]}");
        OK(tl_table_set(tl_db_find_table(both[i], "hp"), E, NULL));
        OK(tl_entity_destroy(both[i], B));
    }
    const sample s = empty_sample();
    OK(carry(tool, s.db));
    EQUAL(s.db, first.db);
}

STORE_TEST(load, transient_things_stay_out_of_the_file) {
    const char *expected = dumped(first.db);
    tl_table *widgets = tl_db_add_table(first.db, &(tl_table_desc){.name = "widgets", .transient = true});
    tl_table *hits = tl_db_add_events(first.db, &(tl_table_desc){.name = "hits"});
    const tl_id widget = id_of('w');
    OK(tl_table_add(hits, NULL, NULL));
    OK(tl_table_set(widgets, widget, NULL));
    OK(tl_table_set(first.hp, widget, NULL));
    OK(tl_link_add(first.likes, widget, A));
    OK(tl_link_add(first.likes, A, widget));
    OK(tl_table_set(first.selected, A, NULL));
    OK(tl_link_add(first.hovers, A, B));
    tl_db *tool = bare_db();
    OK(carry(first.db, tool));
    HOLDS(tool, expected);
    READS(unknown_in(tool), "boss clock hp link:likes link:parent things");
}

STORE_TEST(load, sources_transient_rows_and_the_history_are_cleared) {
    OK(tl_source_bind(first.db, &first, E));
    OK(tl_db_begin(first.db, "Promote"));
    OK(tl_table_set(first.boss, A, NULL));
    OK(tl_db_commit(first.db));
    OK(tl_table_set(first.selected, A, NULL));
    OK(tl_link_add(first.hovers, A, B));
    OK(tl_source_bind(first.db, &memory, D));
    tl_source_release(first.db, &memory);
    OK(carry(first.db, first.db));
    cr_assert_null(tl_entity_source(first.db, E));
    cr_assert(!tl_table_has(first.selected, A) && !tl_link_has(first.hovers, A, B));
    cr_assert_eq(tl_db_history(first.db).steps, 0);
    OK(tl_db_flush(first.db));
    cr_assert(tl_entity_alive(first.db, D));
}

STORE_TEST(load, observers_hear_of_the_difference) {
    const sample s = filled_sample();
    listen_to(s.db, TL_BY_LOAD);
    OK(carry(first.db, s.db));
    READS(heard(), "");
    OK(tl_entity_destroy(first.db, D));
    OK(tl_table_set(first.things, id_of('f'), NULL));
    OK(tl_table_set(first.hp, A, "less"));
    OK(tl_link_add(first.parent, E, A));
    OK(carry(first.db, s.db));
    READS(heard(), "!d +f +parent.ea +things.f -hp.d -likes.ad -likes.db ~hp.a");
}

STORE_TEST(load, queries_indexes_and_feeds_follow) {
    const sample s = empty_sample();
    tl_query *query = tl_query_new(s.db, (tl_term[]){{.table = s.things}, {.table = s.hp}}, 2);
    tl_index *by_size = tl_table_add_index(s.things, &(tl_index_desc){.fields = "i64", .ordered = true});
    const tl_table *feed = tl_db_add_feed(s.db, s.hp);
    cr_assert_eq(tl_query_count(query), 0);
    OK(carry(first.db, s.db));
    cr_assert(tl_query_count(query) == 1 && tl_query_matches(query, A));
    tl_id ids[3];
    cr_assert_eq(tl_index_range(by_size, NULL, ids, 3), 3);
    cr_assert_arr_eq(ids, ((tl_id[]){A, C, B}), sizeof ids);
    const tl_value key = tl_text("high");
    cr_assert(tl_id_equal(tl_index_find(tl_table_find_index(s.things, NULL), &key), B));
    cr_assert_eq(tl_table_count(feed), 2);
}

STORE_TEST(load, rows_may_swap_keys_and_tables_and_edges_may_turn_round) {
    const sample s = filled_sample();
    put(first.things, A, "{\"name\":null}");
    put(first.things, B, "{\"name\":\"low\",\"owner\":null}");
    put(first.things, A, "{\"name\":\"high\"}");
    OK(tl_link_remove(first.parent, C, B));
    OK(tl_link_add(first.parent, B, C));
    OK(tl_entity_move(first.db, C, TABLE(first.db, "others", FIELD("n", TL_U8)), NULL));
    OK(carry(first.db, s.db));
    EQUAL(s.db, first.db);
}

static size_t table_count(const tl_db *db) {
    return tl_table_count(tl_db_find_table(db, "$catalog"));
}

// Loads with each allocation refused in turn.
static void load_short_of_memory(tl_db *db) {
    const char *before = dumped(db);
    const size_t steps = tl_db_history(db).steps, unknown = tl_db_unknown(db, NULL, 0);
    const size_t tables = table_count(db);
    for (size_t nth = 1;; nth++) {
        memory.fail_in = nth;
        const tl_status status = tl_db_load(db, SAVED);
        memory.fail_in = 0;
        if (status == TL_OK) break;
        cr_assert_eq(status, TL_ERR_NOMEM, "%s", tl_last_error());
        OK(tl_db_check(db));
        HOLDS(db, before);
        READS(heard(), "");
        cr_assert_eq(table_count(db), tables);
        cr_assert_eq(tl_db_unknown(db, NULL, 0), unknown);
        cr_assert_eq(tl_db_history(db).steps, steps);
    }
    cr_assert(memory.failed);
}

STORE_TEST(load, running_out_of_memory_leaves_a_new_database_bare) {
    tl_db *db = bare_db();
    OK(tl_db_save(first.db, SAVED));
    load_short_of_memory(db);
    EQUAL(db, first.db);
}

STORE_TEST(load, running_out_of_memory_leaves_declared_tables_empty) {
    const sample s = empty_sample();
    OK(tl_db_save(first.db, SAVED));
    load_short_of_memory(s.db);
    EQUAL(s.db, first.db);
}

STORE_TEST(load, running_out_of_memory_leaves_content_and_history_and_tells_no_observer) {
    const sample s = filled_sample();
    for (int64_t tick = 1; tick <= 4; tick++)
        OK(sample_commit(&s, -tick));
    put(TABLE(first.db, "others", FIELD("text", TL_TEXT)), id_of('o'), "{\"text\":\"new\"}");
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    for (int64_t tick = 1; tick <= 3; tick++)
        OK(sample_commit(&first, tick));
    listen_to(s.db, TL_BY_LOAD);
    load_short_of_memory(s.db);
    EQUAL(s.db, first.db);
    cr_assert(strstr(heard(), "+others.o"));
}

STORE_TEST(load, running_out_of_memory_leaves_no_unknown_field) {
    tl_db *db = bare_db();
    put(TABLE(db, "things", FIELD("note", TL_TEXT)), id_of('x'), "{\"note\":\"mine\"}");
    OK(tl_db_save(first.db, SAVED));
    load_short_of_memory(db);
    const sample s = empty_sample();
    OK(carry(db, s.db));
    EQUAL(s.db, first.db);
}

STORE_TEST(load, a_save_that_runs_out_of_memory_leaves_the_old_file) {
    OK(tl_db_save(first.db, SAVED));
    const bytes old = contents(SAVED);
    sample_edit(&first, 1);
    tl_status status;
    for (size_t nth = 1; memory.fail_in = nth, (status = tl_db_save(first.db, SAVED)) != TL_OK; nth++)
        cr_assert(status == TL_ERR_NOMEM && file_holds(SAVED, old) && folder_count() == 1);
    tl_buffer buffer = {0};
    for (size_t nth = 1; memory.fail_in = nth, (status = tl_db_save_memory(first.db, &buffer)) != TL_OK;
         nth++)
        cr_assert(status == TL_ERR_NOMEM && !buffer.data);
    memory.fail_in = 0;
    cr_assert(memory.failed && file_holds(SAVED, (bytes){buffer.data, buffer.size}));
    tl_buffer_free(&buffer);
}

STORE_TEST(load, content_that_breaks_a_rule_of_this_database_is_a_conflict) {
    OK(tl_link_add(first.likes, B, A));
    const tl_link_desc links[] = {
        {.name = "likes", .data_size = 4, .kind = TL_MANY_TO_ONE},
        {.name = "likes", .data_size = 4, .kind = TL_ONE_TO_MANY},
        {.name = "likes", .data_size = 4, .acyclic = true},
        {.name = "likes", .data_size = 8},
    };
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        tl_db *db = bare_db();
        cr_assert(tl_db_add_link(db, &links[i]));
        FAILS(carry(first.db, db), TL_ERR_CONFLICT, "likes");
        HOLDS(db, "resources\n");
    }
    const sample s = empty_sample();
    cr_assert(tl_table_add_index(s.things, &(tl_index_desc){.fields = "flag", .unique = true}));
    FAILS(carry(first.db, s.db), TL_ERR_CONFLICT, "things");
    cr_assert_eq(tl_entity_count(s.db), 0);

    tl_db *wider = bare_db(), *other_kind = bare_db();
    cr_assert(tl_db_add_attribute(wider, &(tl_table_desc){.name = "hp", .size = 8}));
    FAILS(carry(first.db, wider), TL_ERR_CONFLICT, "hp");
    cr_assert(tl_db_add_resource(other_kind, &(tl_table_desc){.name = "hp", .size = 4}));
    FAILS(carry(first.db, other_kind), TL_ERR_CONFLICT, "hp");
}

STORE_TEST(load, tells_an_absent_file_from_one_that_cannot_be_read) {
    FAILS(tl_db_load(first.db, "absent"), TL_ERR_NOT_FOUND, "'absent': there is no such file");
    FAILS(tl_db_load(first.db, "./saves/one/slot"), TL_ERR_NOT_FOUND, "'./saves/one/slot'");
    file_write("plain", "x", 1);
    FAILS(tl_db_load(first.db, "plain/one/slot"), TL_ERR_IO, strerror(ENOTDIR));
}

STORE_TEST(load, a_path_that_cannot_be_used_is_named) {
    FAILS(tl_db_load(first.db, "."), TL_ERR_IO, strerror(EISDIR));
    FAILS(tl_db_save(first.db, "absent/file"), TL_ERR_IO, "absent/file");
    FAILS(tl_db_open_journal(first.db, "absent/file", NULL), TL_ERR_IO, "absent/file");
    cr_assert_eq(folder_count(), 0);
}

STORE_TEST(load, a_pipe_is_refused_as_one) {
    cr_assert_eq(mkfifo("fifo", 0600), 0);
    FAILS(tl_db_load(first.db, "fifo"), TL_ERR_IO, "fifo': it is a pipe");
    FAILS(tl_db_save(first.db, "fifo"), TL_ERR_IO, "fifo': it is a pipe");
}

STORE_TEST(load, success_leaves_the_last_error_alone) {
    FAILS(tl_db_checkpoint(first.db), TL_ERR_ARG, "checkpoint");
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_load(first.db, SAVED));
    OK(tl_db_open_journal(first.db, "new", NULL));
    FAILED(TL_ERR_ARG, "checkpoint");
}

STORE_TEST(load, calls_are_busy_inside_a_transaction) {
    tl_buffer buffer = saved(first.db), other = {0};
    OK(tl_db_save(first.db, SAVED));
    OK(tl_db_record_changes(first.db, true));
    OK(tl_db_begin(first.db, NULL));
    FAILS(tl_db_save(first.db, SAVED), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_save_memory(first.db, &other), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_load(first.db, SAVED), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_load_memory(first.db, buffer.data, buffer.size), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_record_changes(first.db, false), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_take_changes(first.db, &other), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_open_journal(first.db, SAVED, NULL), TL_ERR_BUSY, "transaction");
    OK(tl_db_rollback(first.db));
}

STORE_TEST(load, null_arguments_are_refused) {
    tl_buffer buffer = {0};
    const tl_status results[] = {
        tl_db_save(NULL, SAVED),
        tl_db_save(first.db, NULL),
        tl_db_save_memory(NULL, &buffer),
        tl_db_save_memory(first.db, NULL),
        tl_db_load(NULL, SAVED),
        tl_db_load(first.db, NULL),
        tl_db_load_memory(NULL, "x", 1),
        tl_db_load_memory(first.db, NULL, 1),
        tl_db_record_changes(NULL, true),
        tl_db_take_changes(NULL, &buffer),
        tl_db_take_changes(first.db, NULL),
        tl_changes_invert(NULL, 1),
        tl_db_apply(NULL, "x", 1, NULL),
        tl_db_apply(first.db, NULL, 1, NULL),
        tl_db_open_journal(NULL, SAVED, NULL),
        tl_db_open_journal(first.db, NULL, NULL),
        tl_db_checkpoint(NULL),
        tl_db_close_journal(NULL),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        cr_assert_eq(results[i], TL_ERR_ARG, "call %zu", i);
    cr_assert_eq(tl_db_unknown(NULL, NULL, 0), 0);
    tl_buffer_free(NULL);
}

STORE_TEST(load, calls_that_take_bytes_name_the_null_argument) {
    FAILS(tl_db_load_memory(NULL, "", 1), TL_ERR_ARG, "db is NULL");
    FAILS(tl_db_load_memory(first.db, NULL, 1), TL_ERR_ARG, "data is NULL");
    FAILS(tl_db_load_memory(first.db, NULL, 0), TL_ERR_FORMAT, "empty");
    FAILS(tl_db_apply(NULL, "", 1, NULL), TL_ERR_ARG, "db is NULL");
    FAILS(tl_db_apply(first.db, NULL, 1, NULL), TL_ERR_ARG, "data is NULL");
    FAILS(tl_db_apply(first.db, NULL, 0, NULL), TL_ERR_FORMAT, "empty");
    FAILS(tl_changes_invert(NULL, 1), TL_ERR_ARG, "data is NULL");
    FAILS(tl_changes_invert(NULL, 0), TL_ERR_FORMAT, "empty");
}

static void count_for_ever(const tl_event *event, void *ctx) {
    OK(tl_table_set(ctx, event->id, &(int){int_at(ctx, event->id) + 1}));
}

STORE_TEST(load, what_arrives_is_kept_although_observers_do_not_settle) {
    enum { LOAD, APPLY, JOURNALLED, COPY, WAYS };
    tl_db *from = bare_db();
    OK(tl_db_record_changes(from, true));
    put(TABLE(from, "counts", FIELD("n", TL_I32)), A, "{\"n\":1}");
    const tl_buffer changes = taken(from);
    OK(tl_db_save(from, SAVED));
    for (int way = 0; way < WAYS; way++) {
        tl_db *to = bare_db();
        tl_table *counts = TABLE(to, "counts", FIELD("n", TL_I32)), *copies = NULL;
        OK(tl_observer_add(
            to, &(tl_observer_desc){.table = counts, .callback = count_for_ever, .ctx = counts}, NULL));
        const tl_status status =
            way == LOAD         ? tl_db_load(to, SAVED)
            : way == APPLY      ? tl_db_apply(to, changes.data, changes.size, NULL)
            : way == JOURNALLED ? tl_db_open_journal(to, SAVED, NULL)
                                : tl_db_copy(to, from, &(tl_copy_desc){.keep_ids = true, .copies = &copies});
        FAILS(status, TL_ERR_UNSETTLED, "'counts'");
        cr_assert(int_at(counts, A) > 1 && tl_table_count(copies) == (way == COPY));
        if (way == JOURNALLED) OK(tl_db_close_journal(to));
        tl_table_free(copies);
    }
}

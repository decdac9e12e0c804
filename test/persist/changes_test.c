// Change sets: taking, inverting and applying them.
#include "persist/desk.h"

static tl_status apply(tl_db *db, tl_buffer changes) {
    return tl_db_apply(db, changes.data, changes.size, NULL);
}

static tl_buffer inverted(tl_buffer changes) {
    OK(tl_changes_invert(changes.data, changes.size));
    return changes;
}

STORE_TEST(changes, they_are_kept_only_while_recording) {
    const sample s = filled_sample();
    FAILS(tl_db_take_changes(first.db, &(tl_buffer){0}), TL_ERR_ARG, "record");
    OK(tl_db_record_changes(first.db, true));
    sample_edit(&first, 1);
    OK(tl_db_record_changes(first.db, false));
    OK(tl_db_record_changes(first.db, true));
    listen_to(s.db, TL_BY_APPLY);
    OK(apply(s.db, taken(first.db)));
    READS(heard(), "");
}

STORE_TEST(changes, only_a_whole_set_with_nothing_in_it_is_empty) {
    OK(tl_db_record_changes(first.db, true));
    const tl_buffer none = taken(first.db);
    sample_edit(&first, 1);
    const tl_buffer some = taken(first.db);
    cr_assert(tl_changes_empty(none.data, none.size));
    cr_assert(tl_changes_empty(inverted(none).data, none.size));
    cr_assert(!tl_changes_empty(some.data, some.size));
    cr_assert(!tl_changes_empty(some.data, none.size));
    cr_assert(!tl_changes_empty(NULL, 0));
}

STORE_TEST(changes, a_replica_follows_them_forward_and_their_inverses_back) {
    enum { STEPS = 150 };
    const sample s = filled_sample();
    tl_buffer steps[STEPS];
    const char *before[STEPS];
    OK(tl_db_record_changes(first.db, true));
    for (int64_t i = 0; i < STEPS; i++) {
        before[i] = dumped(s.db);
        if (i % 2) sample_edit(&first, -i);
        OK(sample_commit(&first, i));
        if (i % 5 == 4) OK(tl_db_undo(first.db));
        OK(apply(s.db, steps[i] = taken(first.db)));
        EQUAL(s.db, first.db);
    }
    for (size_t i = STEPS; i--;) {
        OK(apply(s.db, inverted(steps[i])));
        HOLDS(s.db, before[i]);
    }
}

STORE_TEST(changes, inverting_twice_gives_the_same_bytes) {
    OK(tl_db_record_changes(first.db, true));
    sample_edit(&first, 1);
    const tl_buffer changes = taken(first.db);
    file_write("changes", changes.data, changes.size);
    cr_assert(!file_holds("changes", (bytes){inverted(changes).data, changes.size}));
    cr_assert(file_holds("changes", (bytes){inverted(changes).data, changes.size}));
}

STORE_TEST(changes, they_bring_their_tables_and_links) {
    const sample s = empty_sample();
    tl_db *tool = bare_db();
    OK(tl_db_record_changes(s.db, true));
    sample_fill(&s);
    sample_edit(&s, 1);
    OK(apply(tool, taken(s.db)));
    EQUAL(tool, s.db);
    READS(unknown_in(tool), "boss clock hp link:likes link:parent things");
}

STORE_TEST(changes, transient_and_rolled_back_writes_are_left_out) {
    const sample s = filled_sample();
    OK(tl_db_record_changes(first.db, true));
    OK(tl_table_set(first.selected, A, NULL));
    OK(tl_link_add(first.hovers, A, B));
    OK(tl_db_begin(first.db, NULL));
    sample_edit(&first, 1);
    OK(tl_db_rollback(first.db));
    OK(tl_table_set(first.boss, E, NULL));
    listen_to(s.db, TL_BY_APPLY);
    OK(apply(s.db, taken(first.db)));
    READS(heard(), "+boss.e");
}

STORE_TEST(changes, a_load_is_recorded_too) {
    const sample s = filled_sample(), other = filled_sample();
    for (int64_t tick = 1; tick <= 20; tick++)
        sample_edit(&other, tick);
    OK(tl_db_record_changes(first.db, true));
    OK(carry(other.db, first.db));
    OK(apply(s.db, taken(first.db)));
    EQUAL(s.db, other.db);
}

STORE_TEST(changes, a_label_makes_an_undo_step_and_a_transaction_can_take_them_back) {
    const sample s = filled_sample();
    const char *before = dumped(s.db);
    OK(tl_db_record_changes(first.db, true));
    OK(tl_entity_destroy(first.db, B));
    const tl_buffer changes = taken(first.db);
    OK(tl_db_begin(s.db, NULL));
    OK(apply(s.db, changes));
    EQUAL(s.db, first.db);
    OK(tl_db_rollback(s.db));
    OK(tl_db_apply(s.db, changes.data, changes.size, "Pull"));
    READS(tl_db_step(s.db, 0).label, "Pull");
    OK(tl_db_undo(s.db));
    HOLDS(s.db, before);
}

static void conflicts(const sample *s, tl_buffer changes, const char *words) {
    const char *before = dumped(s->db);
    FAILS(apply(s->db, changes), TL_ERR_CONFLICT, words);
    HOLDS(s->db, before);
}

STORE_TEST(changes, a_conflict_is_named_and_changes_nothing) {
    OK(tl_db_record_changes(first.db, true));
    OK(tl_table_set(first.boss, A, NULL));
    put(first.things, A, "{\"u8\":1,\"name\":\"lower\"}");
    OK(tl_link_add(first.parent, A, C));
    OK(tl_link_remove(first.likes, D, B));
    OK(tl_entity_destroy(first.db, E));
    OK(tl_entity_insert(first.db, id_of('f')));
    const tl_buffer changes = taken(first.db);
    sample s[8];
    for (size_t i = 0; i < 8; i++)
        s[i] = filled_sample();
    put(s[0].things, A, "{\"u8\":2}");
    conflicts(&s[0], changes, "u8");
    put(s[1].things, C, "{\"name\":\"lower\"}");
    conflicts(&s[1], changes, "things");
    OK(tl_link_add(s[2].parent, B, A));
    conflicts(&s[2], changes, "parent");
    OK(tl_link_add(s[3].parent, A, D));
    conflicts(&s[3], changes, "parent");
    OK(tl_link_set(s[4].likes, D, B, "else"));
    conflicts(&s[4], changes, "likes");
    OK(tl_table_set(s[5].hp, E, NULL));
    conflicts(&s[5], changes, "000000000065");
    OK(tl_entity_insert(s[6].db, id_of('f')));
    conflicts(&s[6], changes, "000000000066");
    OK(tl_entity_destroy(s[7].db, C));
    conflicts(&s[7], changes, "000000000063");
}

STORE_TEST(changes, other_fields_and_transient_rows_do_not_conflict) {
    const sample s = filled_sample();
    OK(tl_db_record_changes(first.db, true));
    put(first.things, A, "{\"u8\":1}");
    OK(tl_entity_destroy(first.db, E));
    put(s.things, A, "{\"note\":\"mine\"}");
    OK(tl_table_set(s.selected, E, NULL));
    OK(tl_link_add(s.hovers, A, E));
    OK(apply(s.db, taken(first.db)));
    put(first.things, A, "{\"note\":\"mine\"}");
    EQUAL(s.db, first.db);
}

STORE_TEST(changes, they_apply_to_another_layout) {
    tl_db *old = bare_db(), *new = bare_db(), *narrow = bare_db();
    tl_table *units = TABLE(old, "units", FIELD("hp", TL_U32), FIELD("title", TL_TEXT));
    tl_table *theirs = TABLE(new, "units", FIELD("speed", TL_U8, .default_text = "7"),
                             FIELD("rank", TL_TEXT, .former_names = "title"), FIELD("hp", TL_F64));
    TABLE(narrow, "units", FIELD("hp", TL_U32));
    OK(tl_db_record_changes(old, true));
    put(units, A, "{\"hp\":1,\"title\":\"Sir\"}");
    const tl_buffer adding = taken(old);
    FAILS(apply(narrow, adding), TL_ERR_CONFLICT, "title");
    OK(apply(new, adding));
    READS(text_at(new, "units", A, ""), "{\"speed\":7,\"rank\":\"Sir\",\"hp\":1}");
    put(theirs, A, "{\"speed\":8}");
    put(units, A, "{\"hp\":2}");
    OK(apply(new, taken(old)));
    READS(text_at(new, "units", A, ""), "{\"speed\":8,\"rank\":\"Sir\",\"hp\":2}");
}

STORE_TEST(changes, running_out_of_memory_loses_none_and_applies_none) {
    const sample s = empty_sample();
    tl_db *tool = bare_db();
    OK(tl_db_record_changes(s.db, true));
    sample_fill(&s);
    sample_edit(&s, 1);
    OK(tl_db_flush(s.db));
    tl_buffer changes = {0};
    tl_status status;
    for (size_t nth = 1; memory.fail_in = nth, (status = tl_db_take_changes(s.db, &changes)) != TL_OK; nth++)
        cr_assert(status == TL_ERR_NOMEM && !changes.data);
    for (size_t nth = 1; memory.fail_in = nth, (status = apply(tool, changes)) != TL_OK; nth++) {
        memory.fail_in = 0;
        cr_assert_eq(status, TL_ERR_NOMEM, "%s", tl_last_error());
        OK(tl_db_check(tool));
        HOLDS(tool, "resources\n");
        READS(unknown_in(tool), "");
    }
    memory.fail_in = 0;
    cr_assert(memory.failed);
    EQUAL(tool, s.db);
    tl_buffer_free(&changes);
}

STORE_TEST(changes, of_edges_without_data_leave_the_data_to_the_receiver) {
    tl_db *from = bare_db(), *to = bare_db();
    tl_link *plain = tl_db_add_link(from, &(tl_link_desc){.name = "likes"});
    tl_link *weighted = tl_db_add_link(
        to, &(tl_link_desc){.name = "likes", .data_size = sizeof(int), .data_defaults = &(int){5}});
    OK(tl_db_record_changes(from, true));
    OK(tl_entity_insert(from, A));
    OK(tl_entity_insert(from, B));
    OK(tl_link_add(plain, A, B));
    OK(apply(to, taken(from)));
    cr_assert_eq(*(const int *)tl_link_get(weighted, A, B), 5);
    OK(tl_link_set(weighted, A, B, &(int){9}));
    OK(tl_link_remove(plain, A, B));
    const tl_buffer removal = taken(from);
    tl_status status;
    for (size_t nth = 1; memory.fail_in = nth, (status = apply(to, removal)) != TL_OK; nth++)
        cr_assert(status == TL_ERR_NOMEM && *(const int *)tl_link_get(weighted, A, B) == 9);
    memory.fail_in = 0;
    cr_assert_not(tl_link_has(weighted, A, B));
}

STORE_TEST(changes, to_a_table_with_a_field_that_the_receiver_lacks_are_a_conflict) {
    tl_db *from = bare_db(), *to = bare_db();
    tl_table *wide = TABLE(from, "things", FIELD("size", TL_I32), FIELD("mass", TL_I32));
    TABLE(to, "things", FIELD("size", TL_I32));
    put(wide, A, "{\"size\":1,\"mass\":2}");
    OK(carry(from, to));
    const char *before = dumped(to);
    OK(tl_db_record_changes(from, true));
    put(wide, A, "{\"mass\":3}");
    FAILS(apply(to, taken(from)), TL_ERR_CONFLICT, "table 'things' has no field 'mass'");
    HOLDS(to, before);
}

STORE_TEST(changes, that_destroy_an_entity_which_is_not_there_are_a_conflict) {
    tl_db *from = bare_db();
    const char *before = dumped(first.db);
    OK(tl_entity_insert(from, id_of('z')));
    OK(tl_db_record_changes(from, true));
    OK(tl_entity_destroy(from, id_of('z')));
    FAILS(apply(first.db, taken(from)), TL_ERR_CONFLICT, "there is no entity");
    HOLDS(first.db, before);
}

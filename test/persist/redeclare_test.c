// The journal, when tables, fields and rules change under it.
#include "persist/desk.h"

STORE_TEST(redeclare, tables_and_links_may_be_added_while_a_journal_is_open) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    OK(sample_commit(&first, 1));
    put(TABLE(first.db, "others", FIELD("n", TL_U8)), id_of('o'), "{\"n\":1}");
    OK(tl_link_add(tl_db_add_link(first.db, &(tl_link_desc){.name = "sees"}), id_of('o'), id_of('o')));
    cr_assert(tl_db_add_resource(first.db, &(tl_table_desc){.name = "seed", .size = 4, .defaults = "abcd"}));
    OK(tl_db_flush(first.db));
    OK(tl_table_set(tl_db_find_table(first.db, "seed"), tl_id_nil(), "efgh"));
    OK(tl_db_flush(first.db));
    disk_is_current();
}

STORE_TEST(redeclare, fields_may_change_while_a_journal_is_open) {
    const tl_field later[] = {FIELD("rank", TL_TEXT, .former_names = "title"), FIELD("hp", TL_F32),
                              FIELD("speed", TL_U8, .default_text = "7")};
    tl_table *units =
        TABLE(first.db, "units", FIELD("hp", TL_U8), FIELD("mp", TL_U8), FIELD("title", TL_TEXT));
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    put(units, id_of('u'), "{\"hp\":1,\"mp\":2,\"title\":\"Sir\"}");
    OK(tl_db_flush(first.db));
    put(units, id_of('v'), "{\"hp\":3}");
    OK(tl_table_set_fields(units, &(tl_table_desc){TL_FIELDS(later)}));
    OK(tl_db_begin(first.db, NULL));
    put(units, id_of('u'), "{\"hp\":0.5,\"speed\":8}");
    OK(tl_db_commit(first.db));
    disk_is_current();
}

STORE_TEST(redeclare, changing_a_transient_table_loses_no_write_that_waits_for_the_journal) {
    const tl_field before[] = {FIELD("n", TL_U8)}, after[] = {FIELD("n", TL_F32)};
    tl_table *tables[] = {
        tl_db_add_attribute(first.db, &(tl_table_desc){.name = "glow", TL_FIELDS(before), .transient = true}),
        tl_db_add_events(first.db, &(tl_table_desc){.name = "clicks", TL_FIELDS(before)})};
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    for (size_t i = 0; i < 2; i++) {
        OK(tl_entity_create(first.db, NULL));
        OK(tl_table_set_fields(tables[i], &(tl_table_desc){TL_FIELDS(after)}));
        OK(tl_db_flush(first.db));
        disk_is_current();
    }
}

STORE_TEST(redeclare, a_later_program_with_other_fields_carries_a_journal_on) {
    tl_db *old = bare_db(), *new = bare_db(), *tool = bare_db();
    tl_table *units = TABLE(old, "units", FIELD("hp", TL_U8), FIELD("title", TL_TEXT));
    put(units, A, "{\"hp\":1}");
    OK(tl_db_open_journal(old, SAVED, NULL));
    put(units, A, "{\"title\":\"Sir\"}");
    discard(old);
    units = TABLE(new, "units", FIELD("rank", TL_TEXT, .former_names = "title"), FIELD("hp", TL_F32),
                  FIELD("speed", TL_U8, .default_text = "7"));
    OK(tl_db_open_journal(new, SAVED, NULL));
    put(units, A, "{\"hp\":0.5,\"speed\":8}");
    OK(tl_db_flush(new));
    OK(tl_db_load(tool, SAVED));
    READS(text_at(tool, "units", A, ""), "{\"rank\":\"Sir\",\"hp\":0.5,\"speed\":8}");
}

static tl_status load_beside_an_entity(tl_db *reader) {
    OK(tl_entity_insert(reader, E)); // so that the file is read as its writer had it
    return tl_db_load(reader, SAVED);
}

STORE_TEST(redeclare, a_rule_that_has_been_dropped_does_not_block_the_replay) {
    for (int rule = 0; rule < 5; rule++) {
        tl_db *dbs[] = {bare_db(), bare_db()}, *reader = bare_db();
        for (int i = 0; i < 2; i++) {
            tl_table *units = TABLE(dbs[i], "units", FIELD("n", TL_U8, .key = rule == 0 && !i),
                                    FIELD("boss", TL_REF, .acyclic = rule == 1 && !i));
            cr_assert(tl_db_add_link(dbs[i], &(tl_link_desc){.name = "sees", .acyclic = rule == 2 && !i}));
            if (rule == 4 || (rule == 3 && !i))
                cr_assert(tl_table_add_index(units, &(tl_index_desc){.fields = "n", .unique = true}));
        }
        OK(tl_db_save(dbs[0], SAVED));
        OK(tl_db_open_journal(dbs[1], SAVED, NULL));
        tl_table *units = tl_db_find_table(dbs[1], "units");
        tl_index_free(rule == 4 ? tl_table_find_index(units, "n") : NULL);
        put(units, A, "{}");
        put(units, B, "{}");
        OK(tl_table_set_value(units, A, "boss", tl_ref(A)));
        OK(tl_link_add(tl_db_find_link(dbs[1], "sees"), A, A));
        OK(tl_db_close_journal(dbs[1]));
        cr_assert_eq(load_beside_an_entity(reader), TL_OK, "rule %d: %s", rule, tl_last_error());
        EQUAL(reader, dbs[1]);
    }
}

STORE_TEST(redeclare, a_new_rule_is_held_against_the_result_and_not_each_record) {
    OK(tl_db_open_journal(first.db, SAVED, NULL));
    put(first.things, C, "{\"i64\":9223372036854775807}");
    OK(tl_db_flush(first.db));
    put(first.things, C, "{\"i64\":1}");
    OK(tl_db_flush(first.db));
    const sample s = empty_sample();
    cr_assert(tl_table_add_index(s.things, &(tl_index_desc){.fields = "i64", .unique = true}));
    OK(tl_db_load(s.db, SAVED));
    EQUAL(s.db, first.db);
}

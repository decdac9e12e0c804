// References in lists and resources, through files, change sets, journals and programs that lack them.
#include "persist/desk.h"

#define QUOTED(letter) "\"00000000-0000-0000-0000-0000000000" letter "\""
#define TO_B QUOTED("62")
#define TO_C QUOTED("63")

static const tl_field drop[] = {FIELD("count", TL_I32), FIELD("item", TL_REF)};

static tl_db *cave(void) {
    static const tl_field recent[] = {FIELD("recent", TL_REF, .list = true)};
    tl_db *db = bare_db();
    tl_table *monsters = TABLE(db, "monsters", FIELD("hp", TL_I32), FIELD("likes", TL_REF, .list = true),
                               FIELD("drops", TL_STRUCT, .list = true, TL_FIELDS(drop)));
    tl_table *editor = tl_db_add_resource(db, &(tl_table_desc){.name = "editor", TL_FIELDS(recent)});
    OK(tl_db_record_changes(db, true));
    put(monsters, B, "{}");
    put(monsters, C, "{}");
    put(monsters, A, "{\"likes\":[" TO_B "," TO_C "," TO_B "],\"drops\":[{\"count\":2,\"item\":" TO_B "}]}");
    put(editor, tl_id_nil(), "{\"recent\":[" TO_B "," TO_C "]}");
    return db;
}

static void lacks_only_b(const tl_db *db) {
    READS(text_at(db, "monsters", A, "likes"), "[null," TO_C ",null]");
    READS(text_at(db, "monsters", A, "drops"), "[{\"count\":2,\"item\":null}]");
    READS(text_at(db, "editor", tl_id_nil(), "recent"), "[null," TO_C "]");
    cr_assert_eq(tl_table_count(tl_link_table(tl_db_find_link(db, "monsters.likes"))), 1);
    OK(tl_db_check(db));
}

STORE_TEST(nested, a_file_brings_the_links_to_a_tool) {
    tl_db *tool = bare_db();
    OK(carry(cave(), tool));
    OK(tl_entity_destroy(tool, B));
    lacks_only_b(tool);
}

STORE_TEST(nested, change_sets_carry_them_both_ways) {
    tl_db *db = cave(), *replica = bare_db();
    const tl_buffer made = taken(db);
    OK(tl_db_apply(replica, made.data, made.size, NULL));
    OK(tl_entity_destroy(db, B));
    const tl_buffer destroyed = taken(db);
    OK(tl_db_apply(replica, destroyed.data, destroyed.size, NULL));
    lacks_only_b(replica);
    OK(tl_changes_invert(destroyed.data, destroyed.size));
    OK(tl_db_apply(replica, destroyed.data, destroyed.size, NULL));
    READS(text_at(replica, "monsters", A, "likes"), "[" TO_B "," TO_C "," TO_B "]");
    cr_assert(tl_link_has(tl_db_find_link(replica, "monsters.drops.item"), A, B));
}

STORE_TEST(nested, a_program_that_lacks_the_fields_leaves_none_dangling) {
    tl_db *older = bare_db(), *tool = bare_db();
    TABLE(older, "monsters", FIELD("hp", TL_I32),
          FIELD("drops", TL_STRUCT, .list = true, .fields = drop, .field_count = 1));
    OK(carry(cave(), older));
    OK(tl_entity_destroy(older, B));
    OK(carry(older, tool));
    lacks_only_b(tool);
}

STORE_TEST(nested, a_journal_and_its_checkpoints_in_slices_keep_them) {
    enum { CROWD = 1500 };
    tl_db *db = cave(), *reader = bare_db();
    tl_table *monsters = tl_db_find_table(db, "monsters");
    OK(tl_db_record_changes(db, false));
    for (uint64_t i = 1; i <= CROWD; i++)
        put(monsters, (tl_id){1, i}, "{\"likes\":[" TO_B "]}");
    OK(tl_db_open_journal(db, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
    for (uint64_t i = 1; i <= CROWD; i++) {
        if (i == CROWD / 2) OK(tl_entity_destroy(db, B));
        put(monsters, (tl_id){1, i}, i % 2 ? "{\"likes\":[]}" : "{\"likes\":[null]}");
        if (i % 25) continue;
        OK(tl_db_flush(db));
        if (i % 250) continue;
        OK(tl_db_load(reader, SAVED));
        cr_assert_eq(tl_table_count(tl_link_table(tl_db_find_link(reader, "monsters.likes"))),
                     tl_table_count(tl_link_table(tl_db_find_link(db, "monsters.likes"))));
    }
    lacks_only_b(reader);
    OK(tl_db_close_journal(db));
}

STORE_TEST(nested, a_conflict_names_the_item_that_refers_to_nothing) {
    tl_db *db = cave(), *replica = bare_db();
    OK(carry(db, replica));
    OK(tl_entity_destroy(replica, C));
    (void)taken(db);
    put(tl_db_find_table(db, "monsters"), B, "{\"drops\":[{\"item\":" TO_B "},{\"item\":" TO_C "}]}");
    const tl_buffer changes = taken(db);
    cr_assert_eq(tl_db_apply(replica, changes.data, changes.size, NULL), TL_ERR_CONFLICT);
    const tl_mismatch *conflict = tl_db_last_conflict(replica);
    cr_assert(conflict->kind == TL_MISMATCH_RULE && tl_id_equal(conflict->id, B) &&
              tl_id_equal(conflict->target, C));
    READS(conflict->table, "monsters");
    READS(conflict->field, "drops[1].item");
}

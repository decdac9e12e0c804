// Deleting what imported references name, and reading placeholders of every kind.
#include "sql/desk.h"

static tl_id derived(const char *table, const char *key) {
    return tl_id_from_name(tl_id_from_name(tl_id_nil(), table), key);
}

static void add_imported(const char *table, const char *key) {
    OK(tl_table_insert(tl_db_find_table(db, table), derived(table, key), NULL));
    OK(tl_table_set_text(tl_db_find_table(db, table), derived(table, key), "id", key));
}

// What an import of three sheets leaves, with no table of placeholders.
static void open_import(void) {
    open_desk();
    TABLE("items", {"id", .type = TL_TEXT, .key = true}, {"ammo", .type = TL_REF, .target = "items"});
    TABLE("mobs", {"id", .type = TL_TEXT, .key = true}, {"loot", .type = TL_REF, .target = "items"});
    cr_assert(tl_db_add_link(db, &(tl_link_desc){.name = "fears"}));
    add_imported("items", "bow");
    add_imported("items", "arrow");
    add_imported("items", "rope");
    add_imported("mobs", "rat");
    OK(tl_sql_attach(db, connection));
    run("UPDATE mobs SET loot = 'bow'; UPDATE items SET ammo = 'arrow' WHERE id = 'bow'");
}

TestSuite(placeholders, .init = open_import, .fini = close_desk);

static void are_missing(const char *rows) {
    OK(tl_sql_attach(db, connection));
    gives("SELECT * FROM missing ORDER BY 1, 2", rows);
}

Test(placeholders, a_deleted_row_leaves_one_until_its_key_comes_back) {
    gives("DELETE FROM items WHERE id IN ('bow', 'rope'); SELECT changes(); SELECT id FROM items",
          "2;'arrow'");
    gives("SELECT loot FROM mobs", "'bow'");
    are_missing("'items','bow'");
    OK(tl_db_undo(db));
    gives("SELECT ammo FROM mobs JOIN items ON items.id = loot", "'arrow'");
    are_missing("");
    OK(tl_db_redo(db));
    gives("INSERT INTO items(id) VALUES ('bow'); SELECT items.id FROM mobs JOIN items ON items.id = loot",
          "'bow'");
    are_missing("");
    cr_assert(tl_table_has(tl_db_find_table(db, "items"), derived("items", "bow")));
}

Test(placeholders, so_does_a_row_that_was_added_by_hand_within_one_transaction) {
    run("BEGIN; INSERT INTO items(id) VALUES ('axe'); INSERT INTO mobs VALUES ('orc', 'axe');"
        "DELETE FROM mobs WHERE id = 'rat'; DELETE FROM items WHERE id = 'axe'");
    gives("SELECT loot FROM mobs; SELECT id FROM mobs WHERE loot = 'axe'", "'axe';'orc'");
    gives("INSERT INTO items(id) VALUES ('axe'); COMMIT;"
          "SELECT mobs.id FROM mobs JOIN items ON items.id = loot",
          "'orc'");
    are_missing("");
}

Test(placeholders, an_edit_of_other_fields_does_not_turn_that_into_a_null) {
    const tl_field items[] = {{"id", .type = TL_TEXT, .key = true},
                              {"ammo", .type = TL_REF, .target = "items"},
                              {"weight", .type = TL_F32}};
    const tl_field mobs[] = {{"id", .type = TL_TEXT, .key = true},
                             {"loot", .type = TL_REF, .target = "items"},
                             {"home", .type = TL_REF, .target = "mobs", .on_target_destroy = TL_CASCADE}};
    OK(tl_table_set_fields(tl_db_find_table(db, "items"), &(tl_table_desc){TL_FIELDS(items)}));
    OK(tl_table_set_fields(tl_db_find_table(db, "mobs"), &(tl_table_desc){TL_FIELDS(mobs)}));
    OK(tl_sql_attach(db, connection));
    gives("DELETE FROM items WHERE id = 'bow'; SELECT loot FROM mobs", "'bow'");
    are_missing("'items','bow'");
}

Test(placeholders, either_end_of_an_edge_leaves_one) {
    gives(
        "INSERT INTO fears VALUES ('rat', 'rope'); DELETE FROM mobs; DELETE FROM items; SELECT * FROM fears",
        "'rat','rope'");
    are_missing("'items','rope';'mobs','rat'");
}

Test(placeholders, none_is_left_for_referrers_that_go_too) {
    run("UPDATE items SET ammo = 'bow' WHERE id = 'arrow'; UPDATE items SET ammo = id WHERE id = 'rope';"
        "DELETE FROM mobs; DELETE FROM items");
    cr_assert_eq(tl_entity_count(db), 0);
}

Test(placeholders, one_that_is_in_use_cannot_be_deleted) {
    run("DELETE FROM items");
    are_missing("'items','bow'");
    refused("DELETE FROM missing", "missing[items,bow], which mobs[rat] needs in 'mobs.loot'");
    gives("UPDATE mobs SET loot = NULL; DELETE FROM missing; SELECT count(*) FROM missing", "0");
}

Test(placeholders, a_table_of_the_users_own_in_their_place_makes_the_delete_fail) {
    TABLE("missing", {"person", .type = TL_TEXT});
    refused("DELETE FROM items", "is used for something else");
    gives("SELECT count(*) FROM items; SELECT loot FROM mobs", "3;'bow'");
}

Test(placeholders, a_programs_own_references_keep_their_policies) {
    TABLE("bags", {"n", .type = TL_I32}, {"holds", .type = TL_REF, .target = "items"},
          {"guards", .type = TL_REF, .target = "items", .on_target_destroy = TL_RESTRICT},
          {"inside", .type = TL_REF, .target = "items", .on_target_destroy = TL_CASCADE});
    cr_assert(tl_db_add_attribute(db, &(tl_table_desc){.name = "seen"}));
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO bags VALUES (1, 'bow', 'bow', NULL), (2, NULL, NULL, 'bow');"
        "INSERT INTO seen SELECT _id FROM items WHERE id = 'bow';"
        "INSERT INTO fears(_source, target) SELECT _id, 'bow' FROM bags");
    refused("DELETE FROM items WHERE id = 'bow'", "'bags.guards'");
    run("UPDATE bags SET guards = NULL; DELETE FROM items WHERE id = 'bow'");
    gives("SELECT n, holds FROM bags; SELECT * FROM seen; SELECT * FROM fears; SELECT loot FROM mobs",
          "1,NULL;'bow'");
}

Test(placeholders, a_programs_tables_with_the_fields_of_an_import_are_told_by_their_ids) {
    TABLE("cars", {"id", .type = TL_TEXT, .key = true}, {"tows", .type = TL_REF, .target = "cars"});
    OK(tl_sql_attach(db, connection));
    gives("INSERT INTO cars VALUES ('a', NULL), ('b', 'a'); DELETE FROM cars WHERE id = 'a'; SELECT * FROM "
          "cars",
          "'b',NULL");
}

Test(placeholders, a_failed_delete_changes_nothing) {
    add_placeholders();
    OK(tl_sql_attach(db, connection));
    size_t failures = 0;
    for (bool failed = true; failed; failures++) {
        db_heap.fail_in = failures + 1;
        db_heap.failed = false;
        failed = *ask(connection, "DELETE FROM items WHERE id = 'bow'") != '\0';
        db_heap.fail_in = 0;
        gives("SELECT loot, (SELECT count(*) FROM missing) FROM mobs", failed ? "'bow',0" : "'bow',1");
    }
    cr_assert_gt(failures, 1);
}

Test(placeholders, any_id_table_and_key_can_be_read_and_found) {
    tl_table *missing = add_placeholders();
    static const char *const rows[] = {"{\"table\":\"items\",\"key\":\"gem\"}", "{\"table\":\"items\"}",
                                       "{\"key\":\"gem\"}", "{}", "{\"table\":\"gone\",\"key\":\"fog\"}"};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        OK(tl_table_insert(missing, id_of(i + 1), NULL));
        OK(tl_table_set_text(missing, id_of(i + 1), "", rows[i]));
    }
    OK(tl_sql_attach(db, connection));
    run("DELETE FROM mobs; INSERT INTO mobs SELECT substr(_id, -1), _id FROM missing;"
        "INSERT INTO fears(source, _target) SELECT '1', _id FROM missing");
    for (int indexed = 0; indexed < 2; indexed++) {
        gives("SELECT id, substr(loot, -3) FROM mobs ORDER BY 1",
              "'1','gem';'2','002';'3','003';'4','004';'5','005'");
        gives("SELECT substr(target, -3) FROM fears ORDER BY _target", "'gem';'002';'003';'004';'fog'");
        gives("SELECT count(*) FROM mobs a CROSS JOIN mobs b ON b.loot = a.loot;"
              "SELECT count(*) FROM fears a CROSS JOIN fears b ON b.target = a.target",
              "5;5");
        cr_assert(tl_table_add_index(missing, &(tl_index_desc){.fields = "key"}));
    }
    run("INSERT INTO items(id) VALUES ('gem');"
        "INSERT INTO items(id, _id) VALUES ('ore', '00000000000000000000000000000002')");
    gives("SELECT items.id FROM mobs JOIN items ON items.id = loot ORDER BY 1", "'gem';'ore'");
}

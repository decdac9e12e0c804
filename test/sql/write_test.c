// INSERT, UPDATE and DELETE on each kind of table.
#include "sql/desk.h"

TestSuite(writing, .init = open_shop, .fini = close_desk);

Test(writing, a_new_row_gets_its_defaults_and_a_random_id) {
    gives("INSERT INTO items(name) VALUES ('nail'); SELECT * FROM items WHERE name = 'nail'",
          "'nail',10,NULL,NULL");
    const tl_id first = item("nail");
    run("DELETE FROM items WHERE name = 'nail'; INSERT INTO items(name) VALUES ('nail')");
    cr_assert(!tl_id_equal(item("nail"), first) && !tl_id_is_nil(item("nail")));
    run("INSERT INTO items(name) VALUES ('00000000000000000000000000000009')");
    cr_assert(tl_id_equal(item("00000000000000000000000000000009"), id_of(9)), "a UUID is its row's id");
    run("INSERT INTO items(name, _id) VALUES ('pin', '00000000000000000000000000000007'); INSERT INTO kinds "
        "VALUES ('3.0', 5)");
    cr_assert(tl_id_equal(item("pin"), id_of(7)));
    gives("SELECT * FROM kinds WHERE id = 3", "3,'5'");
    refused("INSERT INTO kinds(name) VALUES ('keyless')", "field 'id': it cannot be null");
    refused("UPDATE items SET _id = '00000000000000000000000000000008'", "_id cannot be changed");
}

Test(writing, a_new_row_takes_over_its_placeholder) {
    run("INSERT INTO missing VALUES ('kinds', '9'); UPDATE items SET kind = 9 WHERE name = 'lamp'");
    static const char query[] = "SELECT kind, k.name, (SELECT count(*) FROM missing) FROM items LEFT JOIN "
                                "kinds k ON id = kind WHERE kind = 9";
    gives(query, "9,NULL,1");
    run("INSERT INTO kinds VALUES (9, 'light')");
    gives(query, "9,'light',0");
}

Test(writing, a_reference_is_given_by_key_or_id_and_follows_a_new_key) {
    run("UPDATE items SET kind = '2', part_of = (SELECT _id FROM items WHERE name = 'rope') WHERE name = "
        "'lamp';"
        "UPDATE kinds SET id = 20 WHERE id = 2; INSERT INTO items(name, part_of) VALUES ('ring', 'ring')");
    gives("SELECT kind, part_of FROM items WHERE name IN ('lamp', 'ring')", "20,'rope';NULL,'ring'");
    refused("UPDATE items SET kind = 2", "field 'kind': kinds has no row with the key '2'");
}

Test(writing, changing_every_key_leaves_references_within_the_table_alone) {
    gives("SELECT count(part_of) FROM items; UPDATE items SET name = upper(name); SELECT name FROM items "
          "WHERE part_of = 'SWORD'",
          "1;'BLADE'");
}

Test(writing, constraints_refuse_with_our_words) {
    refused("INSERT INTO items(name) VALUES ('rope')", "rope");
    cr_assert_eq(sqlite3_extended_errcode(connection), SQLITE_CONSTRAINT_UNIQUE);
    refused("UPDATE items SET price = 10000", "outside the range 0 to 9999");
    refused("UPDATE items SET price = 1.5", "cannot hold 1.5 exactly");
    refused("UPDATE items SET price = 'dear'", "'dear' is not a number");
    refused("UPDATE items SET price = NULL", "it cannot be null");
    refused("UPDATE items SET name = 'a' || char(0) || name", "text cannot hold a NUL");
    refused("DELETE FROM kinds", "items.kind");
    gives("SELECT sum(price), (SELECT count(*) FROM kinds) FROM items", "235,2");
    cr_assert_eq(tl_db_history(db).steps, 0);
}

Test(writing, conflict_clauses_ignore_fail_and_replace) {
    const tl_id sword = item("sword");
    run("INSERT OR IGNORE INTO items(name) VALUES ('a'), ('rope'), ('b'); REPLACE INTO items(name, price) "
        "VALUES ('sword', 1)");
    refused("INSERT OR FAIL INTO items(name) VALUES ('c'), ('rope'), ('d')", "rope");
    run("UPDATE OR IGNORE items SET name = 'z' WHERE name IN ('a', 'b')");
    gives("SELECT name FROM items WHERE price <= 10 ORDER BY 1", "'b';'c';'rope';'sword';'z'");
    cr_assert(tl_id_equal(item("sword"), sword) && !tl_id_is_nil(item("blade")));
}

Test(writing, a_delete_passes_over_rows_that_its_own_cascade_took) {
    gives("DELETE FROM items WHERE price > 20; SELECT name FROM items", "'rope'");
}

Test(writing, attributes_resources_and_events) {
    run("INSERT INTO glow(_id, level) SELECT _id, price FROM items WHERE kind IS NOT 1; DELETE FROM glow "
        "WHERE level = 5;"
        "UPDATE rules SET gravity = 9.8; INSERT INTO hits VALUES (3), (1), (2)");
    gives("SELECT name, level FROM items JOIN glow USING (_id); SELECT * FROM rules; SELECT * FROM hits",
          "'lamp',30;9.8;3;1;2");
    cr_assert_not(tl_id_is_nil(item("rope")));
    refused("INSERT INTO glow VALUES (1)", "give the _id");
    refused("INSERT INTO rules VALUES (1)", "rules");
    refused("DELETE FROM rules", "rules");
}

Test(writing, opaque_rows_are_blobs_and_tags_are_ids) {
    cr_assert(tl_db_add_table(db, &(tl_table_desc){.name = "raw", .size = 3, .align = 1}) &&
              tl_db_add_attribute(db, &(tl_table_desc){.name = "seen"}));
    OK(tl_sql_attach(db, connection));
    gives("INSERT INTO raw(bytes, _id) VALUES (x'010203', '00000000000000000000000000000007'); INSERT INTO "
          "seen SELECT _id FROM raw;"
          "SELECT * FROM raw, seen",
          "x010203,'00000000-0000-0000-0000-000000000007'");
    refused("UPDATE raw SET bytes = x'01'", "a blob of 3 bytes");
}

Test(writing, edges_are_added_moved_and_removed) {
    const tl_link *needs = tl_db_find_link(db, "needs");
    run("INSERT INTO needs VALUES ('sword', 'rope', x'0102'), ('rope', 'lamp', NULL); UPDATE needs SET "
        "target = 'blade' WHERE source = 'sword'");
    cr_assert(memcmp(tl_link_get(needs, item("sword"), item("blade")), "\1\2", 2) == 0);
    refused("INSERT INTO needs(source, target) VALUES ('rope', 'lamp')", "already has this edge");
    refused("INSERT INTO needs(source) VALUES ('rope')", "needs a target");
    refused("INSERT INTO needs(source, target) VALUES ('rope', 'oil')",
            "no table has a row with the key 'oil'");
    run("UPDATE OR IGNORE needs SET target = source");
    gives("DELETE FROM needs WHERE target = 'blade'; SELECT * FROM needs", "'rope','lamp',x0000");
}

Test(writing, a_key_that_several_tables_have_goes_to_the_links_usual_one) {
    TABLE("levels", {"id", .type = TL_I64, .key = true});
    OK(tl_sql_attach(db, connection));
    refused("INSERT INTO levels VALUES (1), (2); INSERT INTO needs(source, target) VALUES ('rope', 1)",
            "several tables");
    gives("INSERT INTO needs(source, _target) SELECT 'rope', _id FROM levels WHERE id = 1; INSERT INTO "
          "needs(source, target) VALUES ('rope', 2);"
          "SELECT count(*) FROM needs JOIN levels ON levels._id = _target",
          "2");
}

Test(writing, cells_are_set_moved_and_cleared) {
    run("INSERT INTO \"map:height\"(x, y, value) VALUES (1, 2, -7), (39, 39, 4); INSERT INTO \"map:solid\" "
        "SELECT x, y, z, 1 FROM \"map:height\";"
        "UPDATE \"map:height\" SET x = 20, value = value * 2 WHERE y = 2; DELETE FROM \"map:solid\" WHERE x "
        "> 38.5");
    cr_assert_eq(*(const int16_t *)tl_layer_get(tl_grid_find_layer(tl_db_find_grid(db, "map"), "height"),
                                                (tl_cell){20, 2, 0}),
                 -14);
    gives("SELECT * FROM \"map:height\"; SELECT * FROM \"map:solid\"", "20,2,0,-14;39,39,0,4;1,2,0,1");
    refused("INSERT INTO \"map:height\" VALUES (39, 39, 0, 1)", "already has a value at 39, 39, 0");
    refused("INSERT INTO \"map:height\" VALUES (0.5, 0, 0, 1)", "x must be a 32-bit integer");
    refused("INSERT INTO \"map:height\" VALUES (0, 0, 0, 40000)", "cannot hold 40000");
    gives("UPDATE OR IGNORE \"map:height\" SET x = x + 1; SELECT x FROM \"map:height\"", "21;39");
}

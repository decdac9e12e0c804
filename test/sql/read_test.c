// What each kind of table and field reads as, and how its rows are found.
#include <stdio.h>

#include "sql/desk.h"

TestSuite(reading, .init = open_shop, .fini = close_desk);

static tl_id add_row(tl_table *table, const char *json) {
    tl_id id;
    OK(tl_table_add(table, NULL, &id));
    OK(tl_table_set_text(table, id, "", json));
    return id;
}

Test(reading, each_type_has_its_form) {
    static const tl_name names[] = {{"low", 1}, {"high", 2}};
    static const tl_field place[] = {{"x", .type = TL_I8}};
    tl_table *table = TABLE(
        "all", {"bool", .type = TL_BOOL}, {"i8", .type = TL_I8}, {"u32", .type = TL_U32},
        {"f32", .type = TL_F32}, {"f64", .type = TL_F64}, {"maybe", .type = TL_I64, .nullable = true},
        {"enum", .type = TL_ENUM, TL_NAMES(names)}, {"flags", .type = TL_FLAGS, TL_NAMES(names)},
        {"chars", .type = TL_CHARS, .item_size = 4}, {"bytes", .type = TL_BYTES}, {"json", .type = TL_JSON},
        {"list", .type = TL_TEXT, .list = true}, {"at", .type = TL_STRUCT, TL_FIELDS(place)});
    add_row(table,
            "{\"bool\":true,\"i8\":-3,\"u32\":4000000000,\"f32\":0.1,\"f64\":\"nan\",\"enum\":\"high\","
            "\"flags\":\"low|high\","
            "\"chars\":\"abc\",\"bytes\":\"00ff\",\"json\":\"[1]\",\"list\":[\"a\"],\"at\":{\"x\":2}}");
    add_row(table, "{\"maybe\":0,\"enum\":7,\"f32\":3e30}");
    OK(tl_sql_attach(db, connection));
    static const char rows[] =
        "1,-3,4000000000,0.1,'nan',NULL,'high','low|high','abc',x00ff,'[1]','[\"a\"]','{\"x\":2}';"
        "0,0,0,3.0e+30,0.0,0,'7','0','',x,NULL,'[]','{\"x\":0}'";
    gives("SELECT * FROM \"all\"", rows);
    gives("SELECT at ->> 'x' FROM \"all\" WHERE f32 = 0.1 AND f32 + 0 = 0.1", "2");
    // Every form can be written back, except a number that has no name.
    run("CREATE TEMP TABLE copy AS SELECT * FROM \"all\"; DELETE FROM \"all\"");
    refused("INSERT INTO \"all\" SELECT * FROM copy", "7 is not one of the enum's values");
    run("UPDATE copy SET enum = '1' WHERE enum = '7'; INSERT INTO \"all\" SELECT * FROM copy");
    OK(tl_table_set_value(table, tl_table_ids(table)[1], "enum", tl_int(7)));
    gives("SELECT * FROM \"all\"", rows);
}

Test(reading, large_unsigned_values_keep_their_digits_and_their_order) {
    TABLE("hashes", {"key", .type = TL_U64, .key = true}, {"other", .type = TL_U64});
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO hashes SELECT column1, column1 FROM (VALUES ('18446744073709551615'), "
        "('18446744073709551614'), "
        "('9223372036854775808'), (7))");
    gives("SELECT other FROM hashes ORDER BY other",
          "7;'9223372036854775808';'18446744073709551614';'18446744073709551615'");
    gives("SELECT count(*) FROM hashes WHERE key = '18446744073709551615'", "1");
    gives("SELECT count(*) FROM hashes WHERE other = '18446744073709551615'", "1");
    gives("SELECT count(*) FROM hashes a JOIN hashes b ON a.key = b.other", "4");
    gives("SELECT count(*) FROM hashes WHERE key > 7", "3");
    refused("INSERT INTO hashes VALUES (-1, 0)", "cannot hold -1");
}

Test(reading, conditions_on_large_unsigned_values_are_exact_or_refused) {
    tl_table *table = TABLE("hashes", {"n", .type = TL_I32}, {"h", .type = TL_U64, .nullable = true});
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO hashes VALUES (1, 7), (2, '9223372036854775808'), (4, '18446744073709551614'), "
        "(8, '18446744073709551615'), (16, NULL)");
    static const char *const cases[][2] = {
        {"h > '18446744073709551614'", "8"},
        {"h >= '18446744073709551615'", "8"},
        {"h < '18446744073709551615'", "7"},
        {"h <= '18446744073709551614' AND h > 7", "6"},
        {"h BETWEEN '9223372036854775809' AND '18446744073709551614'", "4"},
        {"h != '18446744073709551615'", "7"},
        {"h IS NOT '18446744073709551615'", "23"},
        {"h IN ('9223372036854775808', 7)", "3"},
        {"n > 1 AND h = '18446744073709551614'", "4"},
        {"h > 9223372036854775807", "14"},
        {"h > '6' AND h < 7.5", "1"},
        {"h > -1 AND h < 'text' AND h < 1e30", "15"},
        {"h < 1e19", "3"},
        {"h != NULL", "NULL"},
        {"h IS NULL", "16"},
        {"h > (SELECT h FROM hashes WHERE n = 4)", "8"},
    };
    for (int indexed = 0; indexed < 2; indexed++) {
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            char sql[200];
            snprintf(sql, sizeof sql, "SELECT sum(n) FROM hashes WHERE %s", cases[i][0]);
            gives(sql, cases[i][1]);
        }
        gives("SELECT count(*) FROM hashes a JOIN hashes b ON a.h < b.h", "6");
        refused("DELETE FROM hashes WHERE h = 18446744073709551615", "put quotes around");
        refused("SELECT n FROM hashes WHERE h IN ('18446744073709551615', 7)", "in place of IN");
        refused("SELECT n FROM hashes WHERE h >= 18446744073709551615", "put quotes around");
        cr_assert(tl_table_add_index(table, &(tl_index_desc){.fields = "h", .ordered = true}));
    }
}

// The library keeps 4 bytes a row for a reference that a query follows, which it does not for an UPDATE.
Test(reading, a_join_is_not_taken_for_an_update) {
    run("WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 20000) "
        "INSERT INTO items SELECT i, 1, 1, NULL FROM n");
    const sqlite3_int64 before = sqlite3_memory_used();
    gives("SELECT count(i._id) FROM items i CROSS JOIN kinds k ON k.id = i.kind", "20003");
    cr_assert_geq(sqlite3_memory_used() - before, 4 * 20000);
}

Test(reading, look_ups_and_joins_use_keys_indexes_and_links) {
    run("WITH RECURSIVE n(i) AS (VALUES (3) UNION ALL SELECT i + 1 FROM n WHERE i < 99) INSERT INTO kinds "
        "SELECT i, i FROM n;"
        "INSERT INTO items SELECT a.id || '/' || b.id, a.id, b.id, NULL FROM kinds a, kinds b WHERE a.id < "
        "9");
    planned("SELECT * FROM items WHERE _id = ?", "id _id=?");
    planned("SELECT * FROM items WHERE name = 'rope'", "key(name) name=?");
    planned("SELECT * FROM items WHERE name IN ('rope', 'lamp')", "key(name) name IN ?");
    planned("SELECT * FROM items WHERE price > 5 AND price <= ? ORDER BY price DESC",
            "index(price) price>? price<=? descending");
    planned("SELECT * FROM items i LEFT JOIN kinds k ON k.id = i.kind", "key(id) id=?");
    planned("SELECT * FROM items i JOIN kinds k ON k.id = i.kind WHERE k.name = 'tool'", "link kind=?");
    planned("SELECT * FROM kinds a JOIN kinds b ON a.name = b.name", "hash name=?");
    planned("SELECT * FROM needs WHERE target = 'rope'", "link target=?");
    planned("SELECT * FROM \"map:height\" WHERE x = 1 AND y BETWEEN 2 AND 3", "box x=? y>=? y<=?");
    gives("SELECT price FROM items ORDER BY price DESC LIMIT 3", "120;80;30");
    gives("SELECT count(*), count(DISTINCT name) FROM (SELECT name FROM items WHERE price >= 2 ORDER BY "
          "price LIMIT 5000)",
          "697,697");
}

Test(reading, a_reference_outside_its_target_reads_as_its_id) {
    OK(tl_table_set_value(tl_db_find_table(db, "items"), item("lamp"), "kind", tl_ref(item("rope"))));
    gives("SELECT a.name, b.name FROM items a JOIN items b ON a.kind = b._id", "'lamp','rope'");
    gives("SELECT name FROM items WHERE kind = (SELECT _id FROM items WHERE name = 'rope')", "'lamp'");
    gives("SELECT name FROM items WHERE kind = (SELECT _id FROM kinds WHERE id = 1)", "");
}

Test(reading, a_look_up_by_link_sees_a_write_through_a_pointer) {
    tl_table *items = tl_db_find_table(db, "items");
    const tl_value key = tl_int(3);
    run("INSERT INTO kinds VALUES (3, 'light')");
    const tl_id light = tl_index_find(tl_table_find_index(tl_db_find_table(db, "kinds"), NULL), &key);
    planned("SELECT name FROM items WHERE kind = 3", "link kind=?");
    sqlite3_stmt *statement = prepare("SELECT name FROM items WHERE kind = 3");
    char *lamp = tl_table_get_mut(items, item("lamp"));
    memcpy(lamp + tl_table_fields(items, NULL)[2].offset, &light, sizeof light);
    cr_assert_eq(sqlite3_step(statement), SQLITE_ROW);
    cr_assert_str_eq((const char *)sqlite3_column_text(statement, 0), "lamp");
    sqlite3_finalize(statement);
}

Test(reading, a_link_finds_keys_in_every_table) {
    run("INSERT INTO items(name) VALUES ('1'); INSERT INTO missing VALUES ('items', 'oil');"
        "INSERT INTO needs(source, target) VALUES ('lamp', 1), ('lamp', '1'), ('lamp', 'oil'), (2, 'oil')");
    gives("SELECT target FROM needs WHERE source = 'lamp'", "1;'1';'oil'");
    gives("SELECT source FROM needs WHERE target = 'oil'", "'lamp';2");
    gives("SELECT target FROM needs WHERE target = 1", "1");
    gives("SELECT target FROM needs WHERE target IN (1, '1') ORDER BY 1", "1;'1'");
    gives("SELECT count(*) FROM needs n JOIN kinds k ON n.target = k.id", "2");
    gives("SELECT k.name FROM needs n JOIN kinds k ON n._target = k._id", "'weapon'");
    gives("SELECT n.target FROM kinds k CROSS JOIN needs n ON n._source = k._id", "'oil'");
}

Test(reading, the_librarys_own_tables_describe_the_database) {
    run("INSERT INTO glow(_id) SELECT _id FROM items WHERE name = 'lamp'");
    gives("SELECT sql_name, kind, rows FROM \"$catalog\" WHERE name IN ('items', '$link:needs', '$queries') "
          "ORDER BY 1",
          "NULL,'system',0;'items','record',4;'needs','link',0");
    gives("SELECT e.record, e.tables FROM \"$entities\" e JOIN glow USING (_id)",
          "'items','[\"items\",\"glow\"]'");
    gives("SELECT entities FROM \"$archetypes\" WHERE record = 'kinds'", "2");
    refused("DELETE FROM \"$entities\"", "can only be read");
}

static tl_table *add_numbers(int count) {
    tl_table *table = TABLE("numbers", {"n", .type = TL_I32});
    for (int n = 0; n < count; n++)
        OK(tl_table_insert(table, id_of((uint64_t)n + 1), &n));
    cr_assert_not_null(tl_table_add_index(table, &(tl_index_desc){.fields = "n", .ordered = true}));
    OK(tl_sql_attach(db, connection));
    return table;
}

static void check_removals_under(const char *sql) {
    tl_table *table = add_numbers(1200);
    sqlite3_stmt *statement = prepare(sql);
    int seen[1200] = {0};
    while (sqlite3_step(statement) == SQLITE_ROW) {
        const int n = sqlite3_column_int(statement, 0);
        seen[n]++;
        if (n % 3 == 0)
            OK(tl_table_remove_many(table, (tl_id[]){id_of((uint64_t)n + 1), id_of((uint64_t)n + 2)}, 2,
                                    NULL));
        if (n % 100 == 0) OK(tl_db_shrink(db));
    }
    cr_assert_eq(sqlite3_finalize(statement), SQLITE_OK);
    for (int n = 0; n < 1200; n++)
        cr_assert(n % 3 == 1 ? seen[n] <= 1 : seen[n] == 1, "%d was seen %d times", n, seen[n]);
}

Test(reading, a_scan_gives_each_survivor_once_while_the_host_removes_rows) {
    check_removals_under("SELECT n FROM numbers");
}

Test(reading, so_does_a_range) {
    check_removals_under("SELECT n FROM numbers WHERE n >= 0 ORDER BY n");
}

Test(reading, a_row_that_a_cascade_takes_from_under_a_join_reads_as_null) {
    sqlite3_stmt *statement =
        prepare("SELECT i.name, k.id FROM items i CROSS JOIN kinds k WHERE i.name = 'blade'");
    cr_assert_eq(sqlite3_step(statement), SQLITE_ROW);
    run("DELETE FROM items WHERE name = 'sword'");
    cr_assert_str_eq((const char *)sqlite3_column_text(statement, 0), "blade");
    cr_assert_eq(sqlite3_step(statement), SQLITE_ROW);
    cr_assert_eq(sqlite3_column_type(statement, 0), SQLITE_NULL);
    cr_assert_eq(sqlite3_finalize(statement), SQLITE_OK);
}

Test(reading, a_hashed_column_is_not_kept_for_the_next_run) {
    sqlite3_stmt *statement =
        prepare("SELECT sum((SELECT count(*) FROM kinds b WHERE b.name = a.name)) FROM kinds a");
    for (int expected = 2; expected <= 4; expected += 2) {
        cr_assert_eq(sqlite3_step(statement), SQLITE_ROW);
        cr_assert_eq(sqlite3_column_int(statement, 0), expected);
        sqlite3_reset(statement);
        run("UPDATE kinds SET name = 'same'");
    }
    sqlite3_finalize(statement);
}

// Enough rows for hints and groups, with references that are nil, stand-ins and strays, and then many
// changes.
// Makes some items their own kind. SQL refuses that, but a program may do it.
static void refer_outside_the_target(void) {
    tl_table *items = tl_db_find_table(db, "items");
    for (size_t i = 0; i < tl_table_count(items); i += 31) {
        const tl_id id = tl_table_ids(items)[i];
        OK(tl_table_set_value(items, id, "kind", tl_ref(id)));
    }
}

Test(reading, joins_stay_right_as_rows_move) {
    static const char forwards[] =
        "SELECT count(*), sum(price * k.id) FROM items CROSS JOIN kinds k ON k.id = kind",
                      backwards[] =
                          "SELECT count(*), sum(price * k.id) FROM kinds k CROSS JOIN items ON k.id = kind",
                      slowly[] = "SELECT count(*), sum(price * k.id) FROM (SELECT price, +kind kind, _id "
                                 "FROM items LIMIT -1) CROSS JOIN kinds k ON +k.id = kind";
    static const char *const changes[] = {
        "INSERT INTO kinds SELECT i, i FROM n WHERE i BETWEEN 3 AND 40; INSERT INTO items SELECT i, i, "
        "nullif(i * i % 41, 0), NULL FROM n",
        "DELETE FROM items WHERE kind % 5 = 0 OR price % 7 = 0; DELETE FROM kinds WHERE id % 5 = 0",
        "UPDATE items SET kind = 3 WHERE price % 4 = 0; UPDATE kinds SET id = id + 100 WHERE id < 9",
        "INSERT INTO missing VALUES ('kinds', '77'); INSERT INTO items SELECT -i, i, 11, NULL FROM n;"
        "UPDATE items SET kind = (SELECT _id FROM missing) WHERE price % 9 = 0"};
    run("CREATE TEMP VIEW n AS WITH RECURSIVE m(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM m LIMIT 600) "
        "SELECT i FROM m");
    const size_t count = sizeof changes / sizeof *changes;
    for (size_t i = 0; i < count; i++) {
        run(changes[i]);
        if (i == count - 1) refer_outside_the_target();
        OK(tl_db_pack(db));
        char expected[64];
        snprintf(expected, sizeof expected, "%s", ask(connection, slowly));
        cr_assert_neq(*expected, 'e', "%s", expected);
        gives(backwards, expected), gives(forwards, expected), gives(backwards, expected);
    }
}

Test(reading, the_first_rows_of_a_common_key_are_found_without_listing_the_rest) {
    tl_table *table = TABLE("bolts", {"plain", .type = TL_I32}, {"sorted", .type = TL_I32},
                            {"loose", .type = TL_I32}, {"owner", .type = TL_REF, .target = "items"});
    cr_assert(tl_table_add_index(table, &(tl_index_desc){.fields = "plain"}));
    cr_assert(tl_table_add_index(table, &(tl_index_desc){.fields = "sorted", .ordered = true}));
    for (int i = 0; i < 9000; i++) {
        const tl_id id = add_row(table, i % 2 ? "{\"plain\":1,\"sorted\":1,\"loose\":1}" : "{}");
        if (i % 2) OK(tl_link_add(tl_db_find_link(db, "bolts.owner"), id, item("rope")));
    }
    OK(tl_sql_attach(db, connection));
    static const char *const tests[] = {"plain = 1", "sorted = 1", "owner = 'rope'", "loose = 1"};
    for (size_t i = 0; i < 4; i++) {
        char sql[100];
        (void)snprintf(sql, sizeof sql, "SELECT count(*), count(DISTINCT _id) FROM bolts WHERE %s", tests[i]);
        gives(sql, "4500,4500");
        (void)snprintf(sql, sizeof sql, "SELECT plain FROM bolts WHERE %s", tests[i]);
        const sqlite3_int64 for_all = memory_to_run(sql);
        (void)snprintf(sql, sizeof sql, "SELECT plain FROM bolts WHERE %s LIMIT 5", tests[i]);
        cr_assert_lt(memory_to_run(sql), for_all / 8, "%s", sql);
    }
    gives("SELECT count(*) FROM items AS a, items AS b CROSS JOIN bolts WHERE bolts.owner = b.name", "18000");
}

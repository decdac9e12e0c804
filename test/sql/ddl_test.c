// Schema edits from SQL, as the program and the inspector run them.
#include "sandbox/ddl.h"
#include "sql/desk.h"
#include "tool/design.h"

TestSuite(ddl, .init = open_shop, .fini = close_desk);

// `sql` is one statement.
static tl_status edit(const char *sql) {
    tli_sql_session *session;
    cr_assert_eq(tli_sql_find_session(connection, &session), SQLITE_OK);
    tli_ddl ddl;
    tl_status status = tli_ddl_prepare(&ddl, session, sql);
    cr_assert(status != TL_OK || ddl.is_edit, "%s", sql);
    if (status == TL_OK) status = tli_ddl_run(&ddl);
    tli_ddl_free(&ddl);
    return status;
}

static bool is_edit(const char *sql) {
    tli_sql_session *session;
    cr_assert_eq(tli_sql_find_session(connection, &session), SQLITE_OK);
    tli_ddl ddl;
    OK(tli_ddl_prepare(&ddl, session, sql));
    tli_ddl_free(&ddl);
    return ddl.is_edit;
}

static const tl_field *field(const char *table, const char *path) {
    const tl_field *found = tli_field_at(tl_db_find_table(db, table), path);
    cr_assert_not_null(found, "%s.%s", table, path);
    return found;
}

static void undo(void) {
    OK(tl_db_undo(db));
    OK(tl_sql_attach(db, connection));
}

Test(ddl, columns_become_fields) {
    OK(edit(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, a U8 NOT NULL, b real DEFAULT (-1 / 2.0), c json, d f32[3],"
        "e text[], f chars (8) DEFAULT 'it''s', g BLOB DEFAULT x'00ff', h TEXT DEFAULT 5, i BOOLEAN,"
        "j bool DEFAULT TRUE, k INT DEFAULT NULL, \"check\" TEXT COLLATE BINARY /* CHECK */) WITHOUT ROWID"));
    cr_assert(tl_table_describe(tl_db_find_table(db, "t")).ordered);
    cr_assert(field("t", "id")->type == TL_I64 && field("t", "id")->key && !field("t", "id")->nullable);
    cr_assert(field("t", "a")->type == TL_U8 && field("t", "a")->required && !field("t", "a")->nullable);
    cr_assert(field("t", "c")->type == TL_JSON && field("t", "d")->count == 3 && field("t", "e")->list);
    cr_assert(field("t", "f")->item_size == 8 && field("t", "i")->nullable && field("t", "k")->nullable);
    run("INSERT INTO t(id, a) VALUES (1, 2)");
    gives("SELECT * FROM t", "1,2,-0.5,NULL,NULL,'[]','it''s',x00ff,'5',NULL,1,NULL,NULL");
    refused("INSERT INTO t(id) VALUES (2)", "field 'a'");
    refused("INSERT INTO t(a) VALUES (2)", "field 'id'");
}

Test(ddl, constraints_become_keys_indexes_and_references) {
    OK(edit(
        "CREATE TABLE t (a INT, b TEXT, c TEXT UNIQUE, kind INTEGER REFERENCES KINDS(id) ON DELETE CASCADE,"
        "item REFERENCES items ON UPDATE CASCADE, tools ref[] REFERENCES items, up REFERENCES t(_id),"
        "PRIMARY KEY (a, b), UNIQUE (kind, item), FOREIGN KEY (c) REFERENCES items ON DELETE RESTRICT)"));
    cr_assert_str_eq(field("t", "kind")->target, "kinds");
    cr_assert(field("t", "kind")->on_target_destroy == TL_CASCADE);
    cr_assert(field("t", "c")->on_target_destroy == TL_RESTRICT);
    cr_assert(field("t", "item")->on_target_destroy == TL_UNLINK);
    cr_assert_str_eq(field("t", "up")->target, "t");
    run("INSERT INTO t VALUES (1, 'x', 'rope', 2, 'lamp', '[\"lamp\"]', NULL)");
    refused("INSERT INTO t(a, b) VALUES (1, 'x')", "already");
    refused("INSERT INTO t(a, b, c) VALUES (2, 'x', 'rope')", "already");
    refused("INSERT INTO t(a, b, kind, item) VALUES (2, 'x', 2, 'lamp')", "already");
    cr_assert_eq(tl_db_history(db).steps, 2);
}

Test(ddl, a_new_table_may_refer_to_a_later_one) {
    OK(edit("CREATE TABLE pragma_table_xinfo (name TEXT PRIMARY KEY, home REFERENCES towns(name))"));
    OK(edit("CREATE TABLE towns (name TEXT PRIMARY KEY, mayor REFERENCES pragma_table_xinfo)"));
    run("INSERT INTO towns VALUES ('Vic', NULL); INSERT INTO pragma_table_xinfo VALUES ('Pau', 'Vic')");
    refused("UPDATE pragma_table_xinfo SET home = 'rope'", "towns has no row");
}

Test(ddl, what_cannot_be_kept_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"CREATE TABLE t (a INT CHECK (a > 0))", "--min and --max"},
        {"CREATE TABLE t (a INT, b INT AS (a + 1))", "generated column"},
        {"CREATE TABLE t (a TEXT COLLATE NOCASE)", "COLLATE NOCASE"},
        {"CREATE TABLE t (a TEXT, UNIQUE (a COLLATE RTRIM))", "COLLATE RTRIM"},
        {"CREATE TABLE t (a TEXT, PRIMARY KEY (a COLLATE NOCASE))", "COLLATE NOCASE"},
        {"CREATE TABLE t (a INTEGER PRIMARY KEY AUTOINCREMENT)", "AUTOINCREMENT"},
        {"CREATE TABLE t (a INT UNIQUE ON /* ! */ CONFLICT REPLACE)", "ON CONFLICT"},
        {"CREATE TABLE t (a INT, b INT, PRIMARY KEY (b, a))", "in the order"},
        {"CREATE TABLE t (a)", "needs a type"},
        {"CREATE TABLE t (a DATETIME)", "no type DATETIME"},
        {"CREATE TABLE t (a VARCHAR(20))", "the size in VARCHAR(20)"},
        {"CREATE TABLE t (a chars)", "chars(16)"},
        {"CREATE TABLE t (a u8[x])", "f32[3]"},
        {"CREATE TABLE t (a enum)", "t.a --type enum --names"},
        {"CREATE TABLE t (a struct)", "t.a.MEMBER"},
        {"CREATE TABLE t (a TEXT DEFAULT CURRENT_TIMESTAMP)", "a default must be"},
        {"CREATE TABLE t (a INT DEFAULT (random()))", "a default must be"},
        {"CREATE TABLE t (a u8 DEFAULT 300)", "300"},
        {"CREATE TABLE t (a INT DEFAULT x'01')", "only a BLOB"},
        {"CREATE TABLE t (a REFERENCES items DEFAULT 'rope')", "cannot have a default"},
        {"ALTER TABLE items ADD a REFERENCES absent", "no table 'absent'"},
        {"CREATE TABLE t (a REFERENCES needs)", "not entities"},
        {"CREATE TABLE t (a REFERENCES items(price))", "'price' is not the key"},
        {"CREATE TABLE t (a REFERENCES items REFERENCES kinds)", "one target"},
        {"CREATE TABLE t (a INT, b INT, FOREIGN KEY (a, b) REFERENCES items(name, price))", "one column"},
        {"CREATE TABLE t (a REFERENCES items ON DELETE SET DEFAULT)", "SET DEFAULT"},
        {"CREATE TABLE t (a REFERENCES items ON DELETE NO ACTION)", "NO ACTION"},
        {"CREATE TABLE t (a REFERENCES items ON UPDATE RESTRICT)", "ON UPDATE RESTRICT"},
        {"CREATE TABLE t (a REFERENCES items DEFERRABLE INITIALLY DEFERRED)", "deferred"},
        {"CREATE TABLE t (a text[] UNIQUE)", "'a'"},
        {"CREATE TABLE t AS SELECT * FROM items", "INSERT INTO"},
        {"CREATE TABLE \"$t\" (a INT)", "the library's own"},
        {"CREATE TABLE ITEMS (a INT)", "already exists"},
        {"ALTER TABLE items ADD a INT CHECK (a > 0)", "CHECK"},
        {"ALTER TABLE items ADD a INT NOT NULL", "needs a DEFAULT"},
        {"ALTER TABLE items DROP _id", "not a field"},
        {"ALTER TABLE items DROP absent", "no such column"},
        {"ALTER TABLE needs ADD a INT", "is a link"},
        {"ALTER TABLE \"map:solid\" RENAME value TO v", "is a layer"},
        {"ALTER TABLE \"map:solid\" RENAME TO \"other:solid\"", "another grid"},
        {"DROP TABLE \"$catalog\"", "the library's own"},
        {"DROP TABLE kinds", "items"},
        {"CREATE INDEX i ON items(kind) WHERE price > 1", "partial index"},
        {"CREATE INDEX i ON items(price + 1)", "expression"},
        {"CREATE INDEX i ON items(name COLLATE NOCASE)", "COLLATE NOCASE"},
        {"CREATE INDEX i ON items(_id)", "not a field"},
        {"CREATE INDEX items_price ON items(kind)", "already exists"},
        {"CREATE INDEX \"$i\" ON items(kind)", "start with $"},
        {"CREATE UNIQUE INDEX i ON items(kind)", "kind"},
        {"DROP INDEX i", "the database has items_price"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_neq(edit(cases[i][0]), TL_OK, "%s", cases[i][0]);
        cr_expect(strstr(tl_last_error(), cases[i][1]), "%s\n  gave %s", cases[i][0], tl_last_error());
        cr_assert(sqlite3_get_autocommit(connection) && !tl_db_busy(db));
    }
    cr_assert_eq(tl_db_history(db).steps, 0);
    refused("SELECT * FROM t", "no such table");
    gives("SELECT * FROM items WHERE name = 'blade'", "'blade',80,1,'sword'");
}

Test(ddl, each_statement_is_one_undo_step) {
    OK(edit("ALTER TABLE items ADD COLUMN mass f32 NOT NULL DEFAULT 1.5"));
    OK(edit("ALTER TABLE ITEMS RENAME COLUMN PRICE TO \"cost.gold\""));
    OK(edit("ALTER TABLE items DROP COLUMN part_of"));
    OK(edit("ALTER TABLE kinds RENAME TO sorts"));
    OK(edit("ALTER TABLE items RENAME TO wares"));
    gives("SELECT * FROM wares WHERE \"cost.gold\" = 80", "'blade',80,1,1.5");
    OK(edit("DROP TABLE glow"));
    refused("SELECT * FROM glow", "no such table");
    cr_assert_eq(tl_db_history(db).steps, 6);
    for (int i = 0; i < 6; i++)
        undo();
    gives("SELECT * FROM items WHERE price = 80; SELECT count(*) FROM glow, kinds", "'blade',80,1,'sword';0");
}

Test(ddl, links_and_layers_are_renamed_and_dropped) {
    run("INSERT INTO needs(source, target) VALUES ('lamp', 'rope'); INSERT INTO \"map:solid\" VALUES (1, 2, "
        "0, 1)");
    OK(edit("ALTER TABLE needs RENAME TO wants"));
    OK(edit("ALTER TABLE \"map:solid\" RENAME TO \"map:walls\""));
    OK(edit("ALTER TABLE \"map:height\" RENAME TO floor"));
    gives("SELECT target FROM wants; SELECT y FROM \"map:walls\"; SELECT count(*) FROM \"map:floor\"",
          "'rope';2;0");
    OK(edit("DROP TABLE wants"));
    OK(edit("DROP TABLE \"map:walls\""));
    cr_assert(!tl_db_find_link(db, "wants") && !tl_grid_find_layer(tl_db_find_grid(db, "map"), "walls"));
}

Test(ddl, an_index_keeps_its_name) {
    OK(edit("CREATE INDEX by_name ON kinds(name DESC, id)"));
    planned("SELECT * FROM kinds WHERE name > 'a' ORDER BY name", "index");
    OK(edit("CREATE INDEX IF NOT EXISTS BY_NAME ON kinds(name)"));
    FAILS(edit("CREATE INDEX by_name ON items(name)"), TL_ERR_FORMAT, "already exists");
    OK(edit("CREATE UNIQUE INDEX \"an \"\"odd\"\"; one\" ON kinds(name, id)"));
    cr_assert_eq(tl_db_history(db).steps, 2);
    FAILS(edit("ALTER TABLE kinds DROP name"), TL_ERR_RESTRICTED, "index");
    OK(edit("ALTER TABLE kinds RENAME name TO title"));
    OK(edit("DROP INDEX [an \"odd\"; one]"));
    OK(edit("DROP INDEX /* ; */ 'By_Name'"));
    undo();
    const tl_index *index = tl_table_find_index(tl_db_find_table(db, "kinds"), "title,id");
    cr_assert_str_eq(tl_index_describe(index).name, "by_name");
    OK(edit("DROP INDEX by_name"));
    OK(edit("ALTER TABLE kinds DROP title"));
}

Test(ddl, an_index_whose_name_is_absent_or_taken_gets_one) {
    tl_table *kinds = tl_db_find_table(db, "kinds");
    OK(tl_table_create_index(kinds, &(tl_index_desc){.fields = "name"}));
    OK(tl_table_create_index(kinds, &(tl_index_desc){.fields = "id", .name = "kinds_name"}));
    OK(tl_table_create_index(kinds, &(tl_index_desc){.fields = "id", .name = "Items"}));
    OK(tl_sql_attach(db, connection));
    FAILS(edit("DROP INDEX absent"), TL_ERR_FORMAT, "has kinds_name, Items_2, items_price, kinds_name_2");
    OK(edit("DROP INDEX kinds_name_2"));
    cr_assert_null(tl_table_find_index(kinds, "name"));
}

static int count_virtual_tables(void *count, int action, const char *first, const char *second,
                                const char *schema, const char *view) {
    (void)first, (void)second, (void)schema, (void)view;
    if (action == SQLITE_CREATE_VTABLE) ++*(int *)count;
    return SQLITE_OK;
}

Test(ddl, only_the_virtual_tables_that_change_are_made_again) {
    int made = 0;
    sqlite3_set_authorizer(connection, count_virtual_tables, &made);
    OK(edit("CREATE TABLE pets (name TEXT, home REFERENCES towns)"));
    OK(edit("CREATE INDEX by_name ON pets(name)"));
    cr_assert_eq(made, 1);
    OK(edit("CREATE TABLE towns (id INTEGER PRIMARY KEY)")); // which gives `home` a type
    cr_assert_eq(made, 3);
    run("INSERT INTO towns VALUES (7); INSERT INTO pets VALUES ('rex', 7); BEGIN");
    OK(edit("ALTER TABLE pets ADD age INT"));
    run("ROLLBACK");
    OK(edit("ALTER TABLE pets ADD age INT DEFAULT 2"));
    gives("SELECT * FROM pets WHERE home = '7'", "'rex',7,2");
}

Test(ddl, other_statements_are_left_to_the_connection) {
    run("CREATE TEMP TABLE t(x); CREATE INDEX i ON t(x); ATTACH ':memory:' AS side");
    static const char *const others[] = {"SELECT 1",
                                         "-- CREATE TABLE u(a INT)",
                                         "CREATE TEMP TABLE u(x)",
                                         "CREATE TABLE temp.u(x)",
                                         "CREATE TABLE temp.u AS SELECT * FROM t",
                                         "CREATE TABLE side.u(x)",
                                         "CREATE INDEX k ON t(x)",
                                         "ALTER TABLE t ADD y",
                                         "DROP INDEX i",
                                         "DROP TABLE IF EXISTS t",
                                         "DROP TABLE absent"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        cr_expect_not(is_edit(others[i]), "%s", others[i]);
    cr_assert(is_edit("/* first */ create\n-- then\ntable main.u(a INT)"));

    OK(edit("CREATE TABLE IF NOT EXISTS Items (other INT)"));
    FAILS(edit("CREATE TABLE t (a INT)"), TL_ERR_EXISTS, "a TEMP table");
    FAILS(edit("ALTER TABLE glow RENAME TO t"), TL_ERR_EXISTS, "a TEMP table");
    cr_assert(!tl_db_find_table(db, "t") && tl_db_history(db).steps == 0);
    gives("SELECT count(*) FROM t, glow", "0");
}

Test(ddl, edits_follow_transactions_and_savepoints) {
    run("BEGIN; SAVEPOINT early");
    OK(edit("CREATE TABLE t (a INT)"));
    run("INSERT INTO t VALUES (1); UPDATE items SET price = 1; SAVEPOINT late");
    OK(edit("ALTER TABLE t RENAME a TO b"));
    OK(edit("DROP TABLE glow"));
    run("INSERT INTO t(b) VALUES (2); ROLLBACK TO late");
    gives("SELECT a FROM t", "1");
    // SQLite has not connected this table since the rollback.
    OK(edit("DROP TABLE glow"));
    run("UPDATE t SET a = 3");
    FAILS(edit("ALTER TABLE items DROP name"), TL_ERR_RESTRICTED, "key");
    gives("SELECT a FROM t; SELECT sum(price) FROM items", "3;4");
    run("ROLLBACK TO early");
    refused("SELECT * FROM t", "no such table");
    OK(edit("CREATE TABLE t (c TEXT)"));
    run("INSERT INTO t VALUES ('x'); COMMIT");
    gives("SELECT c FROM t; SELECT sum(price) FROM items; SELECT count(*) FROM glow", "'x';235;0");
    cr_assert_eq(tl_db_history(db).steps, 1);

    run("BEGIN; DELETE FROM t");
    OK(edit("DROP TABLE t"));
    run("ROLLBACK");
    gives("SELECT c FROM t", "'x'");
    cr_assert_eq(tl_db_history(db).steps, 1);
}

Test(ddl, an_edit_may_not_break_a_check) {
    run("INSERT INTO \"$checks\" VALUES ('dear', 'SELECT * FROM items WHERE \"price\" > 999'),"
        "('loose', 'SELECT 1 FROM kinds WHERE name = \"x\"'), ('dark', 'SELECT 1 FROM glow')");
    FAILS(edit("ALTER TABLE items RENAME price TO cost"), TL_ERR_RESTRICTED, "'dear' (no such column");
    FAILS(edit("ALTER TABLE kinds DROP name"), TL_ERR_RESTRICTED, "the check 'loose'");
    FAILS(edit("ALTER TABLE glow RENAME TO shine"), TL_ERR_RESTRICTED, "the check 'dark'");
    FAILS(edit("DROP TABLE glow"), TL_ERR_RESTRICTED, "the check 'dark'");
    OK(edit("ALTER TABLE items DROP part_of"));

    // A check that is broken already holds nothing up.
    OK(tl_table_drop(tl_db_find_table(db, "glow")));
    OK(edit("DROP TABLE needs"));
}

Test(ddl, an_edit_without_memory_changes_nothing) {
    static const char *const statements[] = {
        "CREATE TABLE t (a TEXT PRIMARY KEY, b u8 UNIQUE, c REFERENCES items)",
        "ALTER TABLE items ADD note TEXT DEFAULT 'none'", "CREATE INDEX i ON items(note)", "DROP TABLE t"};
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++) {
        for (size_t n = 1;; n++) {
            db_heap.fail_in = n;
            const tl_status status = edit(statements[i]);
            const bool failed = db_heap.failed;
            db_heap.fail_in = 0;
            db_heap.failed = false;
            if (status == TL_OK) break;
            cr_assert(failed && status == TL_ERR_NOMEM, "%s, %zu: %s", statements[i], n, tl_last_error());
            cr_assert(sqlite3_get_autocommit(connection) && !tl_db_busy(db) && tl_db_history(db).steps == i);
            OK(tl_db_check(db));
        }
    }
    gives("SELECT count(*) FROM items WHERE note = 'none'", "4");
}

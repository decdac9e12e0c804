// SQL, and what it may not do.
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inspector/shop.h"

SHOP_SUITE(sql);

static int sql(const char *text) {
    char body[1024];
    snprintf(body, sizeof body, "{'sql':'%s'}", text);
    return post("sql", body);
}

Test(sql, results_have_columns_rows_and_names) {
    ANSWERS(post("sql", "{'sql':'SELECT name, price FROM items WHERE price > ? AND name != ? ORDER BY 2; -- "
                        "done','params':[1,'Bow']}"),
            200,
            "{'results':[{'columns':['name','price'],'rows':[['arrow',2],['sword',120]],'cut':false,'changes'"
            ":0}]");
    ANSWERS(sql("SELECT 9007199254740993, 1e999, x`00ff`, NULL, ``, `@4`"), 200,
            "[['9007199254740993','inf','00ff',null,'','@4']]");
    HAS(answer, "'name':'Smith'");
    ANSWERS(post("sql", "{'sql':'SELECT price FROM items','limit':2}"), 200,
            "'rows':[[120],[80]],'cut':true");
    ANSWERS(sql("SELECT count(*) FROM json_each(`[1,2]`), pragma_table_info(`glow`) WHERE name = `tint`"),
            200, "'rows':[[");
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "later"}));
    ANSWERS(sql("SELECT count(*) FROM later"), 200, "'rows':[[0]]");
    ANSWERS(sql("SELECT 1; SELECT colour FROM items"), 400, "no such column: colour','offset':17");
    ANSWERS(sql("SELECT ?"), 400, "more parameters");
}

Test(sql, an_error_that_sqlite_does_not_place_is_at_the_start_of_its_statement) {
    ANSWERS(sql("SELECT 1;  SELECT * FROM nowhere"), 400, "'offset':11");
    ANSWERS(sql("SELECT 1; UPDATE items SET name = `same`; SELECT 2"), 409, "'offset':10");
}

Test(sql, a_request_is_one_transaction_and_one_undo_step) {
    ANSWERS(sql("UPDATE items SET price = 1; UPDATE items SET name = `same`"), 409, "'code':'constraint'");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "120");
    ANSWERS(sql("UPDATE items SET price = price + 1; DELETE FROM glow"), 200, "'changes':3}");
    HAS(answer, "'history':{'steps':1,'done':1,'undo':'SQL'");
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "121");
    cr_assert_eq(post("undo", ""), 200);
    cr_assert(tl_table_count(shop.glow) == 1 && strcmp(shop_text(shop.items, SWORD, "price"), "120") == 0);
}

Test(sql, a_schema_edit_is_one_undo_step_with_the_writes_of_its_request) {
    ANSWERS(sql("CREATE TABLE spells (id TEXT PRIMARY KEY, cost u8 UNIQUE, needs REFERENCES items);"
                "INSERT INTO spells VALUES (`bolt`, 3, `sword`); SELECT * FROM spells"),
            200, "'rows':[['bolt',3,'sword']]");
    HAS(answer, "{'results':[{'columns':[],'rows':[],'cut':false,'changes':0},");
    HAS(answer, "'history':{'steps':1,'done':1,'undo':'SQL'");
    ANSWERS(sql("ALTER TABLE spells RENAME COLUMN cost TO mana"), 200, "'steps':2");
    ANSWERS(sql("CREATE INDEX quick ON spells(needs)"), 200, "'steps':3");
    ANSWERS(sql("DROP TABLE spells"), 200, "'steps':4");
    ANSWERS(post("undo", "{'steps':3}"), 200, "'done':1");
    ANSWERS(sql("SELECT cost FROM spells"), 200, "'rows':[[3]]");
    cr_assert_eq(post("undo", ""), 200, "%s", answer);
    ANSWERS(sql("SELECT * FROM spells"), 400, "no such table");
}

Test(sql, a_request_that_fails_takes_its_schema_edits_back) {
    ANSWERS(sql("CREATE TABLE spells (cost u8); INSERT INTO spells VALUES (300)"), 400, "'offset':31");
    ANSWERS(sql("SELECT * FROM spells"), 400, "no such table");
    ANSWERS(sql("SELECT 1; CREATE TABLE spells (cost u8,)"), 400, "'code':'sql'");
    HAS(answer, "'offset':39");
    ANSWERS(sql("CREATE TABLE spells (cost u8 CHECK (cost > 0))"), 400, "'code':'invalid'");
    static const tl_field fields[] = {{.name = "n", .type = TL_I32, .size = sizeof(int32_t)}};
    cr_assert(tl_db_add_table(shop.db,
                              &(tl_table_desc){.name = "fixed", .size = sizeof(int32_t), TL_FIELDS(fields)}));
    ANSWERS(sql("ALTER TABLE fixed ADD COLUMN mass REAL"), 400, "program");
    cr_assert(!tl_db_busy(shop.db) && tl_db_history(shop.db).steps == 0);

    shop_restart((tl_inspector_desc){.connections = 3, .read_only = true});
    ANSWERS(sql("CREATE TABLE spells (cost u8)"), 403, "'code':'read_only'");
    ANSWERS(sql("DROP TABLE glow"), 403, "'code':'read_only'");
}

Test(sql, it_reaches_no_file_and_keeps_no_state) {
    char folder[] = "/tmp/taula-sql-XXXXXX", text[256];
    cr_assert_not_null(mkdtemp(folder));
    snprintf(text, sizeof text, "ATTACH `%s/attached` AS other", folder);
    ANSWERS(sql(text), 403, "'code':'sql_denied'");
    snprintf(text, sizeof text, "VACUUM INTO `%s/vacuumed`", folder);
    ANSWERS(sql(text), 403, "'code':'sql_denied'");
    snprintf(text, sizeof text, "SELECT load_extension(`%s/absent`)", folder);
    ANSWERS(sql(text), 403, "not allowed");
    ANSWERS(sql("PRAGMA temp_store = FILE"), 403, "only SELECT");
    ANSWERS(sql("CREATE TEMP TABLE mine(a)"), 403, "only SELECT");
    ANSWERS(sql("CREATE TABLE temp.mine(a)"), 403, "only SELECT");
    ANSWERS(sql("CREATE VIEW mine AS SELECT 1"), 403, "only SELECT");
    ANSWERS(sql("DROP TABLE temp.items"), 403, "only SELECT");
    ANSWERS(sql("BEGIN"), 403, "one transaction already");
    ANSWERS(sql("SELECT zeroblob(1e8) || `x`"), 422, "1 MiB");
    cr_assert_eq(rmdir(folder), 0, "the folder is not empty");
    cr_assert(!tl_db_busy(shop.db));
    ANSWERS(sql("SELECT count(*) FROM items"), 200, "[[3]]");
}

Test(sql, what_runs_for_ever_is_stopped_and_taken_back) {
    shop_restart((tl_inspector_desc){.connections = 3, .sql_seconds = 0.02});
    ANSWERS(sql("UPDATE items SET price = 1; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
                "SELECT max(i) FROM n"),
            422, "'code':'timeout'");
    ANSWERS(sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO items(name) "
                "SELECT i FROM n"),
            422, "stopped after 20 ms");
    cr_assert(!tl_db_busy(shop.db) && tl_table_count(shop.items) == 3);
    cr_assert_str_eq(shop_text(shop.items, SWORD, "price"), "120");
}

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

Test(sql, what_takes_ever_more_memory_is_stopped_whatever_the_host_has) {
    void *hosts = sqlite3_malloc(300 << 20);
    cr_assert_not_null(hosts);
    ANSWERS(sql(ENDLESS "SELECT count(*) FROM (SELECT i FROM n LIMIT 1000)"), 200, "[[1000]]");
    sqlite3_free(hosts);
    (void)sqlite3_memory_highwater(true);
    ANSWERS(sql(ENDLESS "SELECT zeroblob(900000) || i FROM n ORDER BY i DESC"), 422, "256 MiB of memory");
    cr_assert_lt(sqlite3_memory_highwater(false), 300 << 20);
    ANSWERS(sql(ENDLESS "INSERT INTO items(name) SELECT hex(zeroblob(400000)) || i FROM n"), 422,
            "256 MiB of memory");
    cr_assert(!tl_db_busy(shop.db) && tl_table_count(shop.items) == 3);
    cr_assert(sqlite3_hard_heap_limit64(-1) == 0 && sqlite3_soft_heap_limit64(-1) == 0);
    ANSWERS(sql("SELECT count(*) FROM items"), 200, "[[3]]");
}

Test(sql, a_delete_by_either_route_leaves_a_placeholder_for_an_imported_reference) {
    static const tl_field kind_fields[] = {{.name = "id", .type = TL_I64, .nullable = true, .key = true}};
    static const tl_field mob_fields[] = {{.name = "hp", .type = TL_I64, .nullable = true},
                                          {.name = "kind", .type = TL_REF, .target = "kinds"}};
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "kinds", TL_FIELDS(kind_fields)}) &&
              tl_db_add_table(shop.db, &(tl_table_desc){.name = "mobs", TL_FIELDS(mob_fields)}));
    ANSWERS(
        sql("INSERT INTO kinds(id, _id) VALUES (1, `@7`), (2, `@8`); INSERT INTO mobs VALUES (1, 1), (2, 2)"),
        200, "'changes':2");
    cr_assert_eq(post("delete", "{'id':'@7'}"), 200, "%s", answer);
    ANSWERS(sql("DELETE FROM kinds; SELECT kind FROM mobs"), 200, "'rows':[[1],[2]]");
    ANSWERS(post("preview", "{'id':'@7'}"), 200, "'allowed':false");
    ANSWERS(post("delete", "{'id':'@7'}"), 409, "mobs.kind");
    cr_assert(post("undo", "") == 200 && post("undo", "") == 200);
    ANSWERS(sql("SELECT count(*) FROM mobs JOIN kinds ON kinds.id = kind"), 200, "[[2]]");
}

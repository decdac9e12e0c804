// Writing an ordinary SQLite file.
#include <math.h>
#include <stdio.h>

#include "sql/desk.h"

static char path[256], log_path[sizeof path + 8];
static sqlite3 *file;

static void start(void) {
    open_shop();
    char id[37];
    tl_id_format(tl_id_new(), id);
    snprintf(path, sizeof path, "taula-%s.sqlite", id);
    snprintf(log_path, sizeof log_path, "%s-wal", path);
}

static void finish(void) {
    sqlite3_close(file);
    remove(path), remove(log_path);
    close_desk();
}

TestSuite(exporting, .init = start, .fini = finish);

static void export(void) {
    sqlite3_close(file);
    OK(tl_sql_export(db, path));
    cr_assert_eq(sqlite3_open(path, &file), SQLITE_OK);
}

static void file_gives(const char *sql, const char *rows) {
    const char *given = ask(file, sql);
    cr_assert_str_eq(given, rows, "%s gave %s", sql, given);
}

Test(exporting, the_file_has_the_same_rows_with_keys_and_foreign_keys) {
    run("INSERT INTO needs VALUES ('sword', 'rope', x'0102'); INSERT INTO glow(_id) SELECT _id FROM items "
        "WHERE name = 'lamp';"
        "INSERT INTO \"map:solid\" VALUES (1, 2, 0, 1); INSERT INTO hits VALUES (1)");
    export();
    file_gives("SELECT name, price, kind, part_of FROM items",
               "'sword',120,1,NULL;'blade',80,1,'sword';'rope',5,2,NULL;'lamp',30,NULL,NULL");
    file_gives("SELECT name FROM glow JOIN items USING (_id); SELECT source, target, data FROM needs; SELECT "
               "* FROM \"map:solid\";"
               "SELECT * FROM rules; SELECT count(*) FROM sqlite_master WHERE name IN ('hits', '$catalog')",
               "'lamp';'sword','rope',x0102;1,2,0,1;0.0;0");
    file_gives("SELECT name, type FROM pragma_table_info('kinds') WHERE pk", "'id','INTEGER'");
    file_gives("SELECT \"from\", \"table\", \"to\" FROM pragma_foreign_key_list('items') ORDER BY 1",
               "'kind','kinds','id';'part_of','items','name'");
    file_gives("PRAGMA integrity_check; PRAGMA foreign_key_check", "'ok'");
}

Test(exporting, no_value_is_converted_or_made_up) {
    TABLE("odd", {"kind", .type = TL_REF, .target = "kinds", .key = true}, {"hash", .type = TL_U64});
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO missing VALUES ('kinds', '9'); INSERT INTO odd VALUES (NULL, '18446744073709551615'), "
        "(9, 1)");
    export();
    file_gives("SELECT kind, hash FROM odd; SELECT \"table\" FROM pragma_foreign_key_check",
               "NULL,'18446744073709551615';9,1;'odd'");
}

Test(exporting, negative_zero_and_any_bytes_of_text_are_kept) {
    tl_table *odd = TABLE("odd", {"real", .type = TL_F64}, {"text", .type = TL_TEXT});
    OK(tl_table_insert(odd, id_of(1), NULL));
    OK(tl_table_set_value(odd, id_of(1), "real", tl_real(-0.0)));
    OK(tl_table_set_text(odd, id_of(1), "text", "caf\xe9"));
    export();
    sqlite3_stmt *statement;
    cr_assert_eq(sqlite3_prepare_v2(file, "SELECT real, text FROM odd", -1, &statement, NULL), SQLITE_OK);
    cr_assert_eq(sqlite3_step(statement), SQLITE_ROW);
    cr_assert(signbit(sqlite3_column_double(statement, 0)));
    cr_assert_str_eq((const char *)sqlite3_column_text(statement, 1), "caf\xe9");
    sqlite3_finalize(statement);
}

Test(exporting, a_key_that_two_tables_have_is_written_as_an_id) {
    TABLE("levels", {"id", .type = TL_I64, .key = true});
    TABLE("pins", {"n", .type = TL_I32}, {"on", .type = TL_REF});
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO levels VALUES (1); INSERT INTO pins VALUES (1, 'rope'), (2, (SELECT _id FROM levels))");
    export();
    file_gives("SELECT \"on\" FROM pins WHERE n = 1; SELECT n FROM pins JOIN levels ON \"on\" = levels._id",
               "'rope';2");
}

Test(exporting, the_old_file_is_replaced_whole_or_not_at_all) {
    export();
    run("DELETE FROM items");
    file_gives("PRAGMA journal_mode = WAL; DELETE FROM items WHERE price = 5", "'wal'");
    FAILS(tl_sql_export(db, path), TL_ERR_BUSY, "-wal");
    file_gives("SELECT count(*) FROM items", "3");
    export();
    file_gives("SELECT count(*) FROM items", "0");
    FAILS(tl_sql_export(db, "absent/folder.sqlite"), TL_ERR_IO, "absent");
    FAILS(tl_sql_export(NULL, path), TL_ERR_ARG, "db");
}

Test(exporting, indexes_keep_their_names) {
    tl_table *kinds = tl_db_find_table(db, "kinds");
    cr_assert(tl_table_add_index(kinds, &(tl_index_desc){.fields = "name", .name = "by \"name\""}));
    cr_assert(tl_table_add_index(kinds, &(tl_index_desc){.fields = "name,id", .name = "items"}));
    cr_assert(tl_table_add_index(kinds, &(tl_index_desc){.fields = "id", .name = "sqlite_id"}));
    export();
    file_gives("SELECT name FROM pragma_index_list('kinds') WHERE origin = 'c' ORDER BY 1",
               "'_sqlite_id';'by \"name\"';'items_2'");
}

// The table of stored checks.
#include "sql/desk.h"

TestSuite(checks, .init = open_shop, .fini = close_desk);

#define ALL "SELECT * FROM \"$checks\""
#define ADD(values) "INSERT INTO \"$checks\" VALUES " values

Test(checks, are_written_as_rows_before_and_after_their_table_is_there) {
    gives(ALL, "");
    cr_assert_null(tl_db_find_table(db, TL_CHECKS_TABLE));
    gives(ADD("('b', 'SELECT 2'), ('a', 'SELECT 1'); ") ALL, "'a','SELECT 1';'b','SELECT 2'");
    gives("SELECT count(*) FROM items", "4");
    OK(tl_sql_attach(db, connection));
    refused(ADD("('c', 'SELECT 3'), ('a', 'SELECT 3')"), "already a check called 'a'");
    refused(ADD("('c', NULL)"), "a value is required");
    refused(ADD("('c', 'SELECT ?')"), "parameters");
    refused("UPDATE \"$checks\" SET name = 'same'", "already a check");
    gives(ALL, "'a','SELECT 1';'b','SELECT 2'");
    run("INSERT OR REPLACE INTO \"$checks\" VALUES ('a', 'SELECT 4')");
    run("UPDATE \"$checks\" SET name = 'c' WHERE name = 'b'; " ADD("('b', 'SELECT 5')"));
    gives("DELETE FROM \"$checks\" WHERE name = 'c'; " ALL, "'a','SELECT 4';'b','SELECT 5'");
}

Test(checks, are_rolled_back_and_undone) {
    run(ADD("('a', 'SELECT 1')"));
    gives("BEGIN; " ADD("('b', 'SELECT 2')") "; UPDATE items SET price = 1; ROLLBACK; " ALL,
          "'a','SELECT 1'");
    run("DELETE FROM \"$checks\"");
    OK(tl_db_undo(db));
    gives(ALL, "'a','SELECT 1'");
    OK(tl_db_undo(db));
    gives(ALL, "");
    OK(tl_db_redo(db));
    gives(ALL, "'a','SELECT 1'");
}

Test(checks, are_out_of_reach_once_the_database_is_detached) {
    run(ADD("('a', 'SELECT 1')"));
    OK(tl_sql_attach(NULL, connection));
    refused(ALL, "no Taula database");
    OK(tl_sql_attach(db, connection));
    gives(ALL, "'a','SELECT 1'");
}

// Statements without ORDER BY follow the order of an ordered table.
#include <stdio.h>

#include "sql/desk.h"

static tl_table *steps;

// The rows 1 to 6, with 5 moved to the front, and then 2. The odd ones use the sword.
static void open_steps(void) {
    static const tl_field fields[] = {
        {.name = "n", .type = TL_I32, .key = true},
        {.name = "odd", .type = TL_I32},
        {.name = "uses", .type = TL_REF, .target = "items"},
    };
    open_shop();
    steps = tl_db_add_table(db, &(tl_table_desc){.name = "steps", TL_FIELDS(fields), .ordered = true});
    for (int n = 1; n <= 6; n++) {
        const tl_id id = id_of((uint64_t)n);
        OK(tl_table_set(steps, id, NULL));
        OK(tl_table_set_value(steps, id, "n", tl_int(n)));
        OK(tl_table_set_value(steps, id, "odd", tl_int(n % 2)));
        if (n % 2) OK(tl_table_set_value(steps, id, "uses", tl_ref(item("sword"))));
    }
    OK(tl_table_move(steps, id_of(5), id_of(1)));
    OK(tl_table_move(steps, id_of(2), id_of(5)));
    cr_assert(tl_table_add_index(steps, &(tl_index_desc){.fields = "odd"}));
    OK(tl_sql_attach(db, connection));
}

TestSuite(ordered, .init = open_steps, .fini = close_desk);

Test(ordered, a_scan_follows_the_order) {
    gives("SELECT n FROM steps", "2;5;1;3;4;6");
    gives("SELECT n FROM steps LIMIT 2 OFFSET 1", "5;1");
    gives("SELECT n FROM steps ORDER BY n DESC", "6;5;4;3;2;1");
}

Test(ordered, so_does_a_look_up) {
    gives("SELECT n FROM steps WHERE odd = 1", "5;1;3");
    gives("SELECT n FROM steps WHERE odd = 1 LIMIT 1", "5");
    gives("SELECT n FROM steps WHERE n > 1", "2;5;3;4;6");
    gives("SELECT n FROM items CROSS JOIN steps ON uses = items.name", "5;1;3");
}

Test(ordered, writes_keep_it) {
    run("DELETE FROM steps WHERE n = 5; UPDATE steps SET n = 9 WHERE n = 1; INSERT INTO steps(n) VALUES (0)");
    gives("SELECT n FROM steps", "2;9;3;4;6;0");
    run("BEGIN; DELETE FROM steps WHERE n < 5; ROLLBACK");
    gives("SELECT n FROM steps", "2;9;3;4;6;0");
}

// Adds the steps 7 to 9000, and moves the last of them to the front.
static void add_many_steps(const char *odd) {
    char sql[300];
    (void)snprintf(sql, sizeof sql,
                   "WITH RECURSIVE m(i) AS (VALUES (7) UNION ALL SELECT i + 1 FROM m WHERE i < 9000) "
                   "INSERT INTO steps SELECT i, %s, iif(%s, 'sword', 'rope') FROM m",
                   odd, odd);
    run(sql);
    OK(tl_table_move(steps, tl_table_id_at(steps, 8999), id_of(2)));
}

// The look-up gives the rows that a scan does, in the same order.
static void finds_as_a_scan_does(const char *condition) {
    static const char format[] = "SELECT count(*), sum(n * place) FROM "
                                 "(SELECT n, row_number() OVER () AS place FROM steps WHERE %s%s)";
    char sql[200];
    char expected[64];
    (void)snprintf(sql, sizeof sql, format, "+", condition);
    (void)snprintf(expected, sizeof expected, "%s", ask(connection, sql));
    cr_assert_neq(*expected, 'e', "%s", expected);
    (void)snprintf(sql, sizeof sql, format, "", condition);
    gives(sql, expected);
}

Test(ordered, the_first_rows_of_a_common_key_are_found_without_listing_the_rest) {
    add_many_steps("i % 3 <> 1");
    cr_assert(tl_table_add_index(steps, &(tl_index_desc){.fields = "n", .ordered = true}));
    static const char *const conditions[] = {"odd = 1", "uses = 'sword'", "n > 2"};
    for (size_t i = 0; i < 3; i++) {
        char sql[100];
        finds_as_a_scan_does(conditions[i]);
        (void)snprintf(sql, sizeof sql, "SELECT n FROM steps WHERE %s", conditions[i]);
        const sqlite3_int64 for_all = memory_to_run(sql);
        (void)snprintf(sql, sizeof sql, "SELECT n FROM steps WHERE %s LIMIT 2", conditions[i]);
        gives(sql, "9000;5");
        cr_assert_lt(memory_to_run(sql), for_all / 8, "%s", sql);
    }
}

Test(ordered, a_common_key_may_have_its_rows_at_the_end) {
    add_many_steps("i > 6000");
    gives("SELECT n FROM steps WHERE odd = 1 LIMIT 5", "9000;5;1;3;6001");
    finds_as_a_scan_does("odd = 1");
    finds_as_a_scan_does("uses = 'sword'");
}

Test(ordered, a_join_that_groups_the_rows_follows_the_order) {
    add_many_steps("i % 2");
    gives("SELECT (SELECT group_concat(n) FROM (SELECT n FROM steps WHERE uses = b.name AND n NOT BETWEEN 9 "
          "AND 8999)) "
          "AS found FROM items AS a CROSS JOIN items AS b WHERE b.name IN ('sword', 'rope') GROUP BY found",
          "'5,1,3,7';'9000,8'");
    gives(
        "SELECT group_concat(n, '') FROM items AS a CROSS JOIN items AS b CROSS JOIN steps ON uses = b.name "
        "WHERE +n < 6",
        "'513513513513'");
}

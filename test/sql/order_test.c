// Statements without ORDER BY follow the order of an ordered table.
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

#include "sql/desk.h"

tl_db *db;
sqlite3 *connection;
heap db_heap;

static char *answer;

void open_desk(void) {
    db = tl_db_new(&(tl_db_desc){heap_allocator(&db_heap)});
    cr_assert_eq(sqlite3_open(":memory:", &connection), SQLITE_OK);
}

void close_desk(void) {
    cr_assert_eq(sqlite3_close(connection), SQLITE_OK);
    cr_assert_not(tl_db_busy(db));
    OK(tl_db_check(db));
    tl_db_free(db);
    sqlite3_free(answer), answer = NULL;
    cr_assert_eq(db_heap.blocks, 0);
}

tl_table *add_table(const char *name, const tl_field *fields, size_t count) {
    tl_table *table =
        tl_db_add_table(db, &(tl_table_desc){.name = name, .fields = fields, .field_count = count});
    cr_assert_not_null(table, "%s", tl_last_error());
    return table;
}

tl_table *add_placeholders(void) {
    return TABLE("missing", {"table", .type = TL_TEXT}, {"key", .type = TL_TEXT});
}

static tl_table_desc one_number(const char *name, const tl_field *field) {
    return (tl_table_desc){.name = name, .fields = field, .field_count = 1};
}

void open_shop(void) {
    open_desk();
    TABLE("kinds", {"id", .type = TL_I32, .key = true}, {"name", .type = TL_TEXT});
    tl_table *items = TABLE("items", {"name", .type = TL_TEXT, .key = true},
                            {"price", .type = TL_I32, .max = 9999, .default_text = "10"},
                            {"kind", .type = TL_REF, .target = "kinds", .on_target_destroy = TL_RESTRICT},
                            {"part_of", .type = TL_REF, .target = "items", .on_target_destroy = TL_CASCADE});
    static const tl_field fields[] = {
        {"level", .type = TL_I32}, {"gravity", .type = TL_F32}, {"amount", .type = TL_I32}};
    const tl_table_desc glow = one_number("glow", fields), rules = one_number("rules", fields + 1),
                        hits = one_number("hits", fields + 2);
    tl_grid *map = tl_grid_new(&(tl_grid_desc){"map", db, .width = 40, .height = 40});
    cr_assert(tl_table_add_index(items, &(tl_index_desc){.fields = "price", .ordered = true}) &&
              tl_db_add_attribute(db, &glow) && tl_db_add_resource(db, &rules) &&
              tl_db_add_events(db, &hits) &&
              tl_db_add_link(db, &(tl_link_desc){.name = "needs", .acyclic = true, .data_size = 2}) &&
              tl_grid_add_layer(map, &(tl_layer_desc){"height", 2, .type = TL_I16}) &&
              tl_grid_add_layer(map, &(tl_layer_desc){"solid", .sparse = true}));
    add_placeholders();
    OK(tl_sql_attach(db, connection));
    run("INSERT INTO kinds VALUES (1, 'weapon'), (2, 'tool');"
        "INSERT INTO items VALUES ('sword', 120, 1, NULL), ('blade', 80, 1, 'sword'), ('rope', 5, 2, NULL), "
        "('lamp', 30, NULL, NULL)");
    OK(tl_db_clear_history(db));
}

tl_id item(const char *name) {
    const tl_value key = tl_text(name);
    return tl_index_find(tl_table_find_index(tl_db_find_table(db, "items"), NULL), &key);
}

static void add_row(sqlite3_str *rows, sqlite3_stmt *statement) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const int type = sqlite3_column_type(statement, i);
        sqlite3_str_appendall(rows, i ? "," : sqlite3_str_length(rows) ? ";" : "");
        if (type != SQLITE_BLOB)
            sqlite3_str_appendf(rows, type == SQLITE_TEXT || type == SQLITE_NULL ? "%Q" : "%s",
                                sqlite3_column_text(statement, i));
        for (int at = -1; type == SQLITE_BLOB && at < sqlite3_column_bytes(statement, i); at++)
            sqlite3_str_appendf(rows, at < 0 ? "x" : "%02x",
                                at < 0 ? 0 : ((const unsigned char *)sqlite3_column_blob(statement, i))[at]);
    }
}

const char *ask(sqlite3 *asked, const char *sql) {
    sqlite3_str *rows = sqlite3_str_new(NULL);
    int code = SQLITE_OK;
    for (sqlite3_stmt *statement; *sql && code == SQLITE_OK;) {
        if ((code = sqlite3_prepare_v2(asked, sql, -1, &statement, &sql)) != SQLITE_OK) break;
        while (sqlite3_step(statement) == SQLITE_ROW)
            add_row(rows, statement);
        code = sqlite3_finalize(statement);
    }
    if (code != SQLITE_OK)
        sqlite3_str_reset(rows), sqlite3_str_appendf(rows, "error: %s", sqlite3_errmsg(asked));
    sqlite3_free(answer);
    answer = sqlite3_str_finish(rows);
    return answer ? answer : "";
}

void gives(const char *sql, const char *rows) {
    const char *given = ask(connection, sql);
    cr_assert_str_eq(given, rows, "%s\n  gave %s\n  not  %s", sql, given, rows);
}

void run(const char *sql) {
    gives(sql, "");
}

void refused(const char *sql, const char *words) {
    const char *given = ask(connection, sql);
    cr_assert(strncmp(given, "error: ", 7) == 0 && strstr(given, words), "%s\n  gave %s", sql, given);
}

void planned(const char *sql, const char *words) {
    char *explained = sqlite3_mprintf("EXPLAIN QUERY PLAN %s", sql);
    const char *plan = ask(connection, explained);
    sqlite3_free(explained);
    cr_assert(strstr(plan, words) && !strstr(plan, "TEMP B-TREE"), "%s\n  is planned as %s", sql, plan);
}

sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement;
    cr_assert_eq(sqlite3_prepare_v2(connection, sql, -1, &statement, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(connection));
    return statement;
}

sqlite3_int64 memory_to_run(const char *sql) {
    sqlite3_stmt *statement = prepare(sql);
    const sqlite3_int64 before = sqlite3_memory_used();
    (void)sqlite3_memory_highwater(true);
    while (sqlite3_step(statement) == SQLITE_ROW)
        continue;
    cr_assert_eq(sqlite3_finalize(statement), SQLITE_OK);
    return sqlite3_memory_highwater(false) - before;
}

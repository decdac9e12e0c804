// Random statements, run on our tables and on plain SQLite tables that hold the same rows.
#include <stdio.h>
#include <stdlib.h>

#include "sql/desk.h"

static sqlite3 *plain;
static uint64_t state;

static const char plain_schema[] =
    "PRAGMA automatic_index = OFF;"
    "CREATE TABLE kinds(id INT UNIQUE, name TEXT); CREATE TABLE tags(name TEXT UNIQUE, rank INT);"
    "CREATE TABLE notes(kind INT UNIQUE, n INT); CREATE TABLE pairs(kind INT, tag TEXT, n INT, UNIQUE (kind, "
    "tag));"
    "CREATE TABLE things(id INT UNIQUE, kind INT, tag TEXT, note INT, n INT, r REAL, f REAL, s TEXT, u TEXT, "
    "e TEXT, b INT);"
    "CREATE TABLE near(source INT, target TEXT, UNIQUE (source, target));"
    "CREATE TABLE \"g:c\"(x INT, y INT, z INT, value INT, UNIQUE (x, y));"
    "CREATE TRIGGER unlink AFTER DELETE ON things BEGIN DELETE FROM near WHERE source = old.id; END";

static const struct {
    const char *name, *columns;
} tables[] = {{"things", "id kind tag note n r f s u e b"},
              {"things", "n r f s"},
              {"kinds", "id name"},
              {"tags", "name rank"},
              {"notes", "kind n"},
              {"pairs", "kind tag n"},
              {"near", "source target"},
              {"\"g:c\"", "x y value"}};

// Kinds 8 and 9, and the tags '9' and 'gone', are placeholders.
static const char kinds[] = "-1 0 1 2 3 5 8 9", tags[] = "'5' '05' '5.0' 'a' 'A' '' '1' 'b' '9' 'gone'",
                  integers[] = "NULL -1 0 1 2 5 5 9 10 50", reals[] = "NULL -1.5 0 0.1 1 2.5 5 5.0",
                  texts[] = "NULL '' '5' '05' '5.0' '5e0' '50' '0.1' 'a' 'A' 'ab' 'b' 'low'",
                  operands[] = "NULL -1 0 1 2 5 8 9 50 5.0 2.5 0.1 0.10000000149011612 -0.0 1e19 "
                               "9223372036854775807 '5' '05' '5.0' '+5' "
                               "'9' '1' '2.5' '0.1' '' 'a' 'A' 'b' 'gone' 'low' 'alias' x'35' "
                               "CAST(5/**/AS/**/INT) CAST(5/**/AS/**/TEXT) (2+3)";

// One of some words. The last few results stay good.
static const char *pick(const char *words) {
    static char picked[32][32];
    static size_t next;
    size_t count = 1;
    for (const char *at = words; *at; at++)
        count += *at == ' ';
    for (size_t skip = random_below(&state, count); skip; words++)
        skip -= *words == ' ';
    char *word = picked[next++ % 32];
    return snprintf(word, sizeof *picked, "%.*s", (int)strcspn(words, " "), words), word;
}

// A plus keeps SQLite from taking a column of its own for constant, where '5' and '05' both equal 5.
static void compare(const char *sql) {
    char *cautious = sqlite3_mprintf("%s", sql);
    for (char *gap = cautious; (gap = strstr(gap, "  "));)
        gap[1] = '+';
    char *expected = sqlite3_mprintf("%s", ask(plain, cautious));
    sqlite3_free(cautious);
    const char *given = ask(connection, sql);
    const bool refusal = strstr(expected, "error: UNIQUE") != NULL;
    cr_assert(refusal ? strncmp(given, "error: ", 7) == 0
                      : strncmp(expected, "error", 5) != 0 && strcmp(given, expected) == 0,
              "%s\n  gave %s\n  not  %s", sql, given, expected);
    sqlite3_free(expected);
}

// In a template, each `#` is the next of `lists`, picked in that order so that every compiler agrees.
static void fill(sqlite3_str *sql, const char *template, const char *const *lists) {
    for (; *template; template ++)
        *template == '#' ? sqlite3_str_appendall(sql, pick(*lists++))
                         : sqlite3_str_appendchar(sql, 1, *template);
}

#define FILL(sql, template, ...) fill(sql, template, (const char *const[]){__VA_ARGS__})

static void compare_and_free(sqlite3_str *sql) {
    compare(sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
}

// SQL refuses to write an enum's number that has no name, but a program may have written one.
static void give_unnamed_number(size_t id) {
    tl_table *things = tl_db_find_table(db, "things");
    const tl_value key = tl_int((int64_t)id);
    OK(tl_table_set_value(things, tl_index_find(tl_table_find_index(things, NULL), &key), "e", tl_int(5)));
    char sql[64];
    (void)snprintf(sql, sizeof sql, "UPDATE things SET e = '5' WHERE id = %zu", id);
    cr_assert_str_eq(ask(plain, sql), "");
}

static void add_thing(size_t id) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT INTO things VALUES (%d", (int)id);
    FILL(sql, ", nullif(#, 3), nullif(#, 'b'), #, #, #, #, #, #, #, #);", kinds, tags, "NULL 1 5 9", integers,
         reals, reals + 5, texts, texts, "'low' 'high'", "0 1");
    sqlite3_str_appendf(sql, "INSERT OR IGNORE INTO near VALUES (%d", (int)id);
    FILL(sql, ", #); INSERT OR IGNORE INTO pairs VALUES (#, #, #); REPLACE INTO \"g:c\" VALUES (#, #, 0, #)",
         "'a' 'A' '05' 'gone' ''", kinds, tags, integers, integers + 5, integers + 5, "1 2 5");
    compare_and_free(sql);
}

static void add_index(tl_table *table, const char *fields, bool ordered) {
    cr_assert_not_null(tl_table_add_index(table, &(tl_index_desc){.fields = fields, .ordered = ordered}));
}

static void start(void) {
    static const tl_name names[] = {{"low", 2}, {"high", 1}};
    open_desk();
    TABLE("kinds", {"id", .type = TL_I64, .key = true}, {"name", .type = TL_TEXT});
    TABLE("tags", {"name", .type = TL_TEXT, .key = true}, {"rank", .type = TL_I16, .nullable = true});
    TABLE("notes", {"kind", .type = TL_REF, .target = "kinds", .key = true}, {"n", .type = TL_I32});
    tl_table *pairs = TABLE("pairs", {"kind", .type = TL_REF, .target = "kinds", .key = true},
                            {"tag", .type = TL_REF, .target = "tags", .key = true},
                            {"n", .type = TL_I32, .nullable = true});
    tl_table *things =
        TABLE("things", {"id", .type = TL_I32, .key = true}, {"kind", .type = TL_REF, .target = "kinds"},
              {"tag", .type = TL_REF, .target = "tags"}, {"note", .type = TL_REF, .target = "notes"},
              {"n", .type = TL_I64, .nullable = true}, {"r", .type = TL_F64, .nullable = true},
              {"f", .type = TL_F32}, {"s", .type = TL_TEXT}, {"u", .type = TL_TEXT},
              {"e", .type = TL_ENUM, TL_NAMES(names)}, {"b", .type = TL_BOOL});
    add_index(things, "n,r", true), add_index(things, "r", true), add_index(things, "f", true),
        add_index(things, "s,n", true);
    add_index(things, "e", true), add_index(things, "b", false), add_index(pairs, "kind,n", true);
    add_placeholders();
    cr_assert(tl_db_add_link(db, &(tl_link_desc){.name = "near"}) &&
              tl_grid_add_layer(tl_grid_new(&(tl_grid_desc){"g", .db = db}),
                                &(tl_layer_desc){"c", 4, TL_I32, .sparse = true}));
    OK(tl_sql_attach(db, connection));
    cr_assert_eq(sqlite3_open(":memory:", &plain), SQLITE_OK);
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, plain, ~0U); // some go wrong on mixed affinities
    cr_assert_str_eq(ask(plain, plain_schema), "");
    run("INSERT INTO missing VALUES ('kinds', '8'), ('kinds', '9'), ('tags', '9'), ('tags', 'gone')");
    compare("INSERT INTO kinds VALUES (-1, '5'), (0, NULL), (1, 'a'), (2, 'A'), (3, 'a'), (5, '05');"
            "INSERT INTO tags VALUES ('5', 5), ('05', NULL), ('5.0', 0), ('a', 1), ('A', 1), ('', 2), ('1', "
            "9), ('b', 50);"
            "INSERT INTO notes VALUES (1, 5), (5, 1), (9, 9)");
    add_thing(10);
    OK(tl_sql_attach(NULL, connection)); // so that the link's columns get the types of its first edge
    OK(tl_sql_attach(db, connection));
    for (size_t id = 11; id < 51; id++)
        add_thing(id);
    for (size_t id = 10; id < 51; id += 3)
        give_unnamed_number(id);
}

static void finish(void) {
    sqlite3_close(plain);
    close_desk();
}

TestSuite(differential, .init = start, .fini = finish);

static void add_condition(sqlite3_str *sql, const char *alias, const char *columns) {
    const char *column = pick(columns);
    switch (random_below(&state, 14)) {
    case 0: FILL(sql, "#.# IN (#, #, #)", alias, column, operands, operands, operands); break;
    case 1: FILL(sql, "#.# IN (SELECT # FROM things WHERE id < 15)", alias, column, tables->columns); break;
    case 2: FILL(sql, "#.# BETWEEN # AND #", alias, column, operands, operands); break;
    case 3: FILL(sql, "#.# # # COLLATE #", alias, column, "= < >=", operands, "NOCASE RTRIM"); break;
    case 4: FILL(sql, "#.# #", alias, column, "ISNULL NOTNULL"); break;
    case 5:
        FILL(sql, "(#.#, #.#) # (#, #)", alias, column, alias, columns, "= > <=", operands, operands);
        break;
    case 6: // without the pluses, SQLite compares text with numbers in another way for a virtual table
        FILL(sql, "(#.#, #.#) IN (SELECT +#, +# FROM things WHERE id < 25)", alias, column, alias, columns,
             tables->columns, tables->columns);
        break;
    case 7: FILL(sql, "#.# # #", alias, column, "LIKE GLOB", "'a%' 'a*' '5%' '5*' 'A' '0*' 'lo*'"); break;
    case 8:
        FILL(sql, "#.# IN (SELECT # COLLATE # FROM things WHERE id < 15)", alias, column, tables->columns,
             "NOCASE BINARY");
        break;
    default: FILL(sql, "#.# # #", alias, column, "= = = IS < <= > >= !=", operands);
    }
}

static void add_conditions(sqlite3_str *sql, const char *alias, const char *columns) {
    add_condition(sql, alias, columns);
    while (!random_below(&state, 3))
        FILL(sql, " # ", "AND AND OR"), add_condition(sql, alias, columns);
}

static void compare_query(void) {
    const size_t a = random_below(&state, sizeof tables / sizeof *tables),
                 b = random_below(&state, sizeof tables / sizeof *tables);
    const char *first = tables[a].columns, *second = tables[b].columns;
    const size_t form = random_below(&state, 4);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    if (form == 0) FILL(sql, "SELECT a.# p, a.# q FROM # a WHERE ", first, first, tables[a].name);
    if (form == 1)
        FILL(sql, "SELECT a.# p, (SELECT count(*) FROM # b WHERE b.# # a.#) q FROM # a WHERE ", first,
             tables[b].name, second, "= = IS >", first, tables[a].name);
    if (form >= 2) {
        FILL(sql, "SELECT a.# p, b.# q FROM # a # JOIN # b ON b.# # a.# AND (", first, second, tables[a].name,
             sqlite3_libversion_number() < 3039000 ? "INNER CROSS LEFT" : "INNER CROSS LEFT LEFT FULL",
             tables[b].name, second, "= = = IS >=", first);
        form == 2 ? sqlite3_str_appendall(sql, "1") : add_conditions(sql, "b", second);
        sqlite3_str_appendall(sql, ") WHERE ");
    }
    random_below(&state, 3) ? add_conditions(sql, "a", first) : sqlite3_str_appendall(sql, "1");
    const char *direction = pick("ASC DESC");
    FILL(sql, " ORDER BY  p #,  q #", direction, random_below(&state, 4) ? direction : "DESC");
    compare_and_free(sql);
}

// These spare the rows that subqueries read, which SQLite 3.40 may read halfway through a write of its own.
static void compare_write(void) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    const size_t form = random_below(&state, 5);
    if (form == 0) FILL(sql, "DELETE FROM things AS a WHERE id > 14 AND id % 7 = # AND (", "0 1 2 3");
    if (form == 1)
        FILL(sql, "UPDATE things AS a SET n = #, s = #, kind = # WHERE id > 14 AND id % 3 = 0 AND (",
             integers, texts, kinds);
    if (form == 2)
        FILL(sql, "UPDATE things AS a SET r = #, tag = #, u = s WHERE id > 14 AND id % 3 = 1 AND (", reals,
             tags);
    if (form == 3)
        FILL(sql,
             "UPDATE things AS a SET n = k.id FROM kinds k WHERE k.id = a.kind AND a.id > 14 AND a.id % # = "
             "1 AND (",
             "2 3");
    if (form == 4) FILL(sql, "DELETE FROM pairs AS a WHERE kind = # AND (", kinds);
    add_conditions(sql, "a", form == 4 ? "kind tag n" : tables->columns);
    sqlite3_str_appendall(sql, "); SELECT changes(); SELECT * FROM things ORDER BY id");
    compare_and_free(sql);
}

// TAULA_SEED gives a longer run of other statements. Read both answers: in a few, plain SQLite is the wrong
// one.
Test(differential, random_statements_give_the_same_answers) {
    const char *seed = getenv("TAULA_SEED");
    if (seed) state = strtoull(seed, NULL, 10);
    for (size_t round = 0; round < (seed ? 1000 : 40); round++) {
        // Placeholders are found in another way once they have the index that an import gives them.
        if (round == 20) add_index(tl_db_find_table(db, "missing"), "key", false);
        OK(tl_sql_attach(db, connection));
        compare("BEGIN; SAVEPOINT s");
        compare_write();
        if (!random_below(&state, 3)) compare("ROLLBACK TO s");
        add_thing(10 + random_below(&state, 50));
        for (int i = 0; i < 50; i++)
            compare_query();
        compare(random_below(&state, 4) ? "COMMIT" : "ROLLBACK");
    }
}

// A database with a connection to it, and ways to ask it things.
#ifndef TEST_SQL_DESK_H
#define TEST_SQL_DESK_H

#include <sqlite3.h>

#include <taula/sql.h>

#include "support/unit.h"

extern tl_db *db;
extern sqlite3 *connection;
extern heap db_heap;

void open_desk(void);

// The same, with the tables below attached:
//   kinds(id, name): 1 weapon, 2 tool
//   items(name, price, kind -> kinds, part_of -> items): sword 120 1, blade 80 1 sword, rope 5 2, lamp 30
//   the attribute glow(level), the resource rules(gravity), the events hits(amount), the link needs with two
//   bytes of data, the layers map:height and map:solid, and an empty table of placeholders.
// A price is 0 to 9999, 10 by default, and has an ordered index. A kind restricts, and part_of cascades.
void open_shop(void);

// Checks the database.
void close_desk(void);

tl_table *add_table(const char *name, const tl_field *fields, size_t count);
#define TABLE(name, ...)                                                                                     \
    add_table(name, (const tl_field[]){__VA_ARGS__},                                                         \
              sizeof((const tl_field[]){__VA_ARGS__}) / sizeof(tl_field))

tl_table *add_placeholders(void);
tl_id item(const char *name);

// The rows of some statements, as "1,'a';2,NULL", or "error: WHY". Good until the next call.
const char *ask(sqlite3 *asked, const char *sql);

void gives(const char *sql, const char *rows);
void run(const char *sql);
void refused(const char *sql, const char *words);
void planned(const char *sql, const char *words);
sqlite3_stmt *prepare(const char *sql);

// The most memory that SQLite takes, beyond what it has, to run a statement.
sqlite3_int64 memory_to_run(const char *sql);

#endif

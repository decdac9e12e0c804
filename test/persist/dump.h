// All that a file must keep of a database, as text that does not depend on the order of tables or rows.
#ifndef TEST_DUMP_H
#define TEST_DUMP_H

#include <stdio.h>

#include <taula/taula.h>

// A line for each entity, row and end of an edge, read through the public calls. The caller frees it.
char *dump(const tl_db *db);

// Whether `db` has that dump, or that of `other`. If not, these print the first line that differs.
bool dump_is(const tl_db *db, const char *expected);
bool dumps_equal(const tl_db *db, const tl_db *other);

// The same text, and the only call here that Windows has.
void dump_to(FILE *out, const tl_db *db);

#endif

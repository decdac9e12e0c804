// A sample of what version 2 adds to the entries: an ordered table, nested references, and edges with fields.
#ifndef TEST_SAMPLE_RECIPES_H
#define TEST_SAMPLE_RECIPES_H

#include <taula/taula.h>

// Adds the tables and the link to an empty database. Each call returns `db`.
tl_db *sample_recipes_add(tl_db *db);

// Two rounds of edits, of which the second needs the first.
tl_db *sample_recipes_fill(tl_db *db);
tl_db *sample_recipes_edit(tl_db *db);

#endif

// A database that is made by schema edits alone.
#ifndef TEST_SAMPLE_SCHEMA_H
#define TEST_SAMPLE_SCHEMA_H

#include <taula/taula.h>

// Makes every kind of schema edit in an empty database, with writes between them, and returns it.
tl_db *sample_schema_edit(tl_db *db);

#endif

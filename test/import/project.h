// A database, and a folder of files to import into it.
#ifndef TEST_PROJECT_H
#define TEST_PROJECT_H

#include <taula/export.h>
#include <taula/import.h>

#include "persist/disk.h"
#include "support/unit.h"

#define TEXTS(...)                                                                                           \
    { (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) }

extern tl_db *db;
extern tl_import_counts counts;
extern char warnings[4096]; // of the last import

void project_start(void);
void project_finish(void);
void start_afresh(void);

void put(const char *path, const char *text);

// Checks the database afterwards, and that a failure has left it as it was.
tl_status import_as_is(tl_import_desc desc);

// Of one file, with `reshape` and any further members.
#define IMPORT(path, text, ...)                                                                              \
    (put(path, text), import_as_is((tl_import_desc){.paths = TEXTS(path), .reshape = true, __VA_ARGS__}))
#define PLAINLY .ctx = NULL

// Good until the next call. JSON is on one line, with apostrophes for its quotes.
const char *as_json(const char *table);
const char *as_csv(const char *table);

// The fields' types, a letter each: integer, unsigned, real, bool, text, JSON or reference (>). A key's is a
// capital.
const char *types_of(const char *table);

tl_id id_of_row(const char *table, tl_value key);

#define HOLDS(table, json) cr_assert_str_eq(as_json(table), json, "%s holds %s", table, as_json(table))
#define WARNED(words) cr_assert(strstr(warnings, words), "the warnings are: %s", warnings)

#endif

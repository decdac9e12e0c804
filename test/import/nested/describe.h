// What the tests of nested values share.
#ifndef TEST_DESCRIBE_H
#define TEST_DESCRIBE_H

#include "import/project.h"

// The text with quotes for its apostrophes. Good until the next call.
const char *quoted(const char *json);

#define IMPORT_JSON(path, json, ...) IMPORT(path, quoted(json), __VA_ARGS__)

// The type of a table's last field, as in "{item:ref(items),tags:text[]}[]". Good until the next call.
const char *last_type(const char *table);

#define IS_TYPED(table, type) cr_assert_str_eq(last_type(table), type, "the type is %s", last_type(table))

#endif

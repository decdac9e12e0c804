// JSON files, and exports in their shapes.
#ifndef TEST_JSON_EXPORTS_H
#define TEST_JSON_EXPORTS_H

#include "import/project.h"

// As as_json(), but in the shape that was imported.
const char *in_shape(const char *table);

// Writes the export in the table's shape to a file.
void export_to(const char *table, const char *path);

// As put(), with apostrophes for quotes. It makes the file's folder.
void put_json(const char *path, const char *text);

#define GIVES(table, json) cr_assert_str_eq(in_shape(table), json, "%s gives %s", table, in_shape(table))

// Of a file or a folder, with `reshape` and any further members.
#define IMPORT_PATH(path, ...)                                                                               \
    import_as_is((tl_import_desc){.paths = TEXTS(path), .reshape = true, __VA_ARGS__})
#define IMPORT_JSON(path, text, ...) (put_json(path, text), IMPORT_PATH(path, __VA_ARGS__))

#endif

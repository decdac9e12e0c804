// Reading JSON files into sheets, and the shapes that an export gives back. `text` ends in a NUL.
#ifndef TLI_IMPORT_JSON_H
#define TLI_IMPORT_JSON_H

#include "import/read/sheet.h"

/* ---- clean.c ---- */

// Blanks comments and trailing commas, and checks the syntax of the values that are left, which it counts.
tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *value_count);

/* ---- shape.c ---- */

typedef enum tli_json_form {
    TLI_SHAPE_UNKNOWN, // the table is not known to be from JSON
    TLI_SHAPE_ARRAY,   // [ROW, ...]
    TLI_SHAPE_WRAPPED, // {"items": [ROW, ...]}
    TLI_SHAPE_KEYED,   // {"KEY": ROW, ...}
    TLI_SHAPE_VALUES,  // {"KEY": VALUE, ...}
    TLI_SHAPE_LINES,   // a row on each line
    TLI_SHAPE_ROW,     // one row, and no more
    TLI_SHAPE_FILES    // a row in each file of a folder
} tli_json_form;

// A column in which some row said `null`, and did not just lack the member.
typedef struct tli_null_habit {
    const char *column;
    bool writes_null;        // as most of its rows without a value did
    const char **exceptions; // the rows that did otherwise, by their cells in the column `label`
    size_t exception_count;
} tli_null_habit;

// How a table's rows were laid out in JSON. A name of a column may be NULL.
typedef struct tli_json_shape {
    tli_json_form form;
    tli_json wrapper;        // the source of the name of the member that has the array
    const char *key, *value; // the columns of a keyed object's names, and of its values if they are not rows
    bool repeats_key;        // each row has its key as a member too
    bool null_rows;          // a row with nothing but its key is `null`, and not `{}`
    size_t
        places; // if not 0, the array had this length, with each row at the index `label` and nulls between
    const char *label;
    const tli_null_habit *habits;
    size_t habit_count;
} tli_json_shape;

// The shape that is remembered for a table, which may be NULL. Its columns are called as their fields are
// now.
tl_status tli_json_recall_shape(const tl_db *db, const tl_table *table, tli_arena *arena,
                                tli_json_shape *shape);

/* ---- objects.c ---- */

typedef enum tli_json_content {
    TLI_JSON_ONE_VALUE,   // that is not an object
    TLI_JSON_MANY_VALUES, // one after the other
    TLI_JSON_AN_OBJECT,   // which is still to be settled as one of the next two
    TLI_JSON_KEYED_ROWS,  // or an array that is wrapped
    TLI_JSON_ONE_ROW
} tli_json_content;

typedef struct tli_json_folder {
    const char *name;
    tl_id id;          // the same by whatever path it is reached
    const char *table; // the one whose rows are remembered as files here, or NULL
    size_t file_count; // of any format, in this import
} tli_json_folder;

typedef struct tli_json_file {
    const char *path;
    const char *name; // without its folder and extension
    const char *text; // cleaned
    size_t size;
    const char *table;
    tli_json_content content;
    const tli_json_folder *folder;
    bool was_found;    // in its folder, and not named by itself
    bool was_one_row;  // of `table`, at an earlier import
    bool is_of_folder; // `table` is its folder's
} tli_json_file;

// Sets `content`. With `lines`, an object at the top is known to be a row among others.
void tli_json_note_content(tli_json_file *file, bool lines);

// Settles the content of files that are each one object, and gives those that are rows their tables. They are
// all such files of one folder or, if the import is into one table, of the import. Fails, naming the options,
// if one could be read in two ways.
tl_status tli_json_settle_objects(tli_reading *reading, const tl_db *db, tli_json_file *const *files,
                                  size_t count);

/* ---- folders.c ---- */

// The folders of an import, and what the database remembers of files that are one row each. Starts as zeros,
// but for the first two members.
typedef struct tli_json_folders {
    tli_reading *reading;
    const tl_db *db;
    tl_table *folders; // by their ids
    tl_table *tables;  // the names of tables, by the ids of files and folders
    const char *last_path;
    tli_json_folder *last; // the folder of that file
} tli_json_folders;

// Gives a file with a path its folder, which counts it. If it was one row before, it also gets that table,
// unless the import names another.
tl_status tli_json_locate(tli_json_folders *folders, tli_json_file *file);

void tli_json_folders_free(tli_json_folders *folders);

/* ---- json.c. `sheet` starts with no more than its table, path and precedent. ---- */

// Reads one file, or any number that are one row each.
tl_status tli_json_read(tli_reading *reading, const tl_db *db, const tli_json_file *files, size_t count,
                        tli_sheet *sheet);

// Reads clean text that is no file of its own, so the sheet gets no shape. With `lines`, an object at the top
// is one row, and not rows by their keys.
tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet);

#endif

// What the readers of projects share.
#ifndef TLI_PROJECT_H
#define TLI_PROJECT_H

#include "import/editors/editors.h"
#include "tool/catalog.h"

#define TLI_MAX_MAP_LAYERS 4096

// The width and the height of a grid's chunk.
#define TLI_CHUNK_SIDE 16

// The bounds of a position or a size, which let one be added to the other.
#define TLI_LEAST_POSITION (INT32_MIN / 2)
#define TLI_MOST_POSITION (INT32_MAX / 2)

// Fails with the line and column of the byte `at` of the file that is being read.
#define TLI_FAIL_AT(status, project, at, ...)                                                                \
    TLI_FAIL_TEXT(status, (project)->file.path, (project)->file.text, at, __VA_ARGS__)

/* ---- project.c: names ---- */

// "NAME_SUFFIX", where NAME is the project's. NULL on failure.
const char *tli_project_table_name(tli_project *project, const char *suffix);

// "NAME_NUMBER". NULL on failure.
const char *tli_project_numbered(tli_project *project, const char *name, int64_t number);

// The database's table that has this name, or had it. NULL if there is none.
const tl_table *tli_project_old_table(const tli_project *project, const char *name);

bool tli_cannot_name_table(const char *name);

/* ---- project.c: reading JSON. A value that is absent is all zeros. ---- */

TLI_INLINE bool tli_is_true(tli_json value) {
    return value.at && *value.at == 't';
}

TLI_INLINE bool tli_is_absent_or_null(tli_json value) {
    return !value.at || *value.at == 'n';
}

// Finds several members in one pass. One that is null counts as absent. Fails unless `object` is an object
// with the first `required` of them.
tl_status tli_project_members(const tli_project *project, tli_json object, const char *const *names,
                              size_t count, size_t required, tli_json *values);

// Gives the items of an array that must have two.
tl_status tli_project_pair(const tli_project *project, tli_json array, tli_json items[2]);

// Both fail unless the value is an array, or absent.
tl_status tli_project_array(const tli_project *project, tli_json array);
tl_status tli_project_count(const tli_project *project, tli_json array, size_t *count);

tl_status tli_project_integer(const tli_project *project, tli_json value, int64_t least, int64_t most,
                              int64_t *integer);

// A string that is absent gives "". One that is there gives a copy in the arena.
tl_status tli_project_string(const tli_project *project, tli_json value, const char **text);

// The line of a byte of the file. It is quick if that is near the last one asked for.
size_t tli_project_line(tli_project *project, const char *at);

/* ---- project.c: results and limits ---- */

// Adds to the bytes that the project's tables are reckoned to take. Fails if they are out of all proportion
// to its files, as they can be where many rows leave out most of many fields.
tl_status tli_project_spend(tli_project *project, uint64_t bytes);

// Adds to the chunks that the project's grids need, and fails past the limit.
tl_status tli_project_add_chunks(tli_project *project, const char *at, uint64_t chunks);

// The same for a rectangle of cells.
tl_status tli_project_add_area(tli_project *project, const char *at, int64_t width, int64_t height);

// Reads an array that must have `count` numbers. With `cells` NULL it only checks them.
tl_status tli_project_cells(const tli_project *project, tli_json data, uint32_t *cells, size_t count);

// `part` names the sheet within the project, and stays the same from one import to the next. A sheet that is
// left empty removes the rows that it had.
tl_status tli_project_add_sheet(tli_project *project, const char *table, const char *part, tli_sheet **sheet);

// The map is valid until the next is added.
tl_status tli_project_add_map(tli_project *project, const char *name, tli_tiled_map **map);

tl_status tli_map_add_layer(const tli_project *project, tli_tiled_map *map, const char *at, const char *name,
                            const char *id);

// The text of the number that an editor knows a layer by, and then `suffix`. NULL if there is no number.
tl_status tli_layer_id(const tli_project *project, tli_json number, const char *suffix, const char **id);

/* ---- tables.c: sheets whose columns the file declares ---- */

// What a value, a field or one of an enum's names is reckoned to take in a table, for tli_project_spend().
#define TLI_BYTES_PER_VALUE 48
#define TLI_BYTES_PER_FIELD 2048
#define TLI_BYTES_PER_NAME 128

// The most names that an enum is given. With more, its field holds text.
#define TLI_MOST_ENUM_NAMES 4096

// Gives the sheet its columns. It keeps `fields`, which may be changed until the project has been read.
tl_status tli_declare_columns(tli_project *project, tli_sheet *sheet, const tl_field *fields, size_t count);

// Adds a row of nulls, which starts at the byte `at` of the file.
tl_status tli_add_row(tli_project *project, tli_sheet *sheet, const char *at);

// These three set a cell of the last row. The first takes a value of the file, which may be absent. The
// second takes the JSON in `project->scratch`, and empties that. The third keeps `text`, which may be NULL.
tl_status tli_set_cell(tli_project *project, tli_sheet *sheet, size_t column, tli_json value);
tl_status tli_set_cell_from_scratch(tli_project *project, tli_sheet *sheet, size_t column, const char *at);
void tli_set_text_cell(tli_sheet *sheet, size_t column, const char *text);

// Appends JSON without its white space, so that how a file is indented makes no difference.
void tli_string_compact(tli_string *out, tli_json value);

// Appends a comma, unless `out` has just opened an array or an object.
void tli_string_comma(tli_string *out);

// Appends a comma if one is needed, a member's name and a colon.
void tli_string_member_name(tli_string *out, tli_json name);

// Appends the members of `object` that are not among `names`, to an object that `out` has opened.
void tli_string_other_members(tli_string *out, tli_json object, const char *const *names, size_t count);

// Closes the object that `project->scratch` has opened, and makes it a cell. One with no members is null.
tl_status tli_set_object_cell(tli_project *project, tli_sheet *sheet, size_t column, const char *at);

// Makes a cell of the members of `object` that are not among `names`.
tl_status tli_set_other_members(tli_project *project, tli_sheet *sheet, size_t column, tli_json object,
                                const char *const *names, size_t count);

// `table` may be NULL.
bool tli_has_field(const tl_table *table, const char *name);

// The value of a row's field in the database. Null if there is none, or `table` is NULL.
tl_value tli_old_value(const tl_table *table, size_t row, const char *field);

// A text or JSON in the database, which is good until the import writes. "" if there is none, or `table` is
// NULL.
const char *tli_old_text(const tl_table *table, size_t row, const char *field);

// For a part that the project no longer has: removes the rows that it gave. It comes after all the other
// sheets.
tl_status tli_project_empty_table(tli_project *project, const char *table, const char *part);

// Whether a text is one that an enum or flags can have as a name.
bool tli_can_name_value(const char *text);

// Sets `*repeats` if two of the names are the same.
tl_status tli_find_repeated_name(const tl_name *names, size_t count, bool *repeats);

/* ---- retyping.c ---- */

// Once the sheets are complete: where someone has given a field another type, makes its sheet declare that
// one. `column` of the last row of `rows` remembers what the file itself has declared.
tl_status tli_settle_types(tli_project *project, tli_sheet *rows, size_t column);

/* ---- unpack.c ---- */

typedef enum tli_packing { TLI_UNPACKED, TLI_DEFLATED, TLI_ZSTD } tli_packing;

// Decodes in place, and returns the size. SIZE_MAX if the text is not base64.
size_t tli_decode_base64(char *text);

// Fails, without a message, unless the bytes give exactly `wanted` bytes. With `out` NULL it only checks
// that, in little memory.
tl_status tli_unpack(tli_packing packing, const char *bytes, size_t size, void *out, size_t wanted);

#endif

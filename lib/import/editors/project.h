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

// Fails unless the value is an array, or absent.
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

// The results are valid until the next is added.
tl_status tli_project_add_sheet(tli_project *project, const char *table, tli_sheet **sheet);
tl_status tli_project_add_map(tli_project *project, const char *name, tli_tiled_map **map);

tl_status tli_map_add_layer(const tli_project *project, tli_tiled_map *map, const char *at, const char *name);

/* ---- unpack.c ---- */

typedef enum tli_packing { TLI_UNPACKED, TLI_DEFLATED, TLI_ZSTD } tli_packing;

// Decodes in place, and returns the size. SIZE_MAX if the text is not base64.
size_t tli_decode_base64(char *text);

// Fails, without a message, unless the bytes give exactly `wanted` bytes. With `out` NULL it only checks
// that, in little memory.
tl_status tli_unpack(tli_packing packing, const char *bytes, size_t size, void *out, size_t wanted);

#endif

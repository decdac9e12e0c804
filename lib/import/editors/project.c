// What the readers of projects share: reading values with errors that name their places, and the limits.
#include "import/editors/project.h"

#include "schema/text.h"
#include "schema/types.h"
#include "tool/numerals.h"
#include "tool/placeholders.h"

#define MAX_CELLS (UINT64_C(1) << 28)
#define MAX_TABLES 4096

// A project's tables may take this many bytes, and so many more for each byte of its files.
#define FREE_BYTES (UINT64_C(128) << 20)
#define BYTES_PER_BYTE 8

/* ---- Names ---- */

tl_id tli_table_name_id(const char *name) {
    tl_id id = tl_id_nil();
    do {
        char lower[64];
        size_t length = 0;
        for (; *name && length < sizeof lower; name++)
            lower[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        id = tl_id_from_data(id, lower, length);
    } while (*name);
    return id;
}

tl_id tli_grid_name_id(const char *name) {
    return tl_id_from_name(tli_table_name_id(name), "grid");
}

const char *tli_project_table_name(tli_project *project, const char *suffix) {
    return tli_arena_join(&project->reading->arena, project->name, "_", suffix);
}

const char *tli_project_numbered(tli_project *project, const char *name, int64_t number) {
    const tl_value value = tl_int(number);
    return tli_arena_join(&project->reading->arena, name, "_", tli_number_text(&value, false).text);
}

const tl_table *tli_project_old_table(const tli_project *project, const char *name) {
    return tli_table_called(project->db, tli_present_name(project->db, name));
}

bool tli_cannot_name_table(const char *name) {
    return !*name || *name == '$' || tli_same_letters(name, TLI_MISSING);
}

/* ---- Reading JSON ---- */

tl_status tli_project_members(const tli_project *project, tli_json object, const char *const *names,
                              size_t count, size_t required, tli_json *values) {
    TLI_ASSERT(object.at && required <= count);
    memset(values, 0, count * sizeof *values);
    if (*object.at != '{')
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, object.at, "%s", "an object is expected");
    tli_json rest = object;
    tli_json name, value;
    while (tli_json_next(&rest, &name, &value)) {
        if (tli_is_absent_or_null(value)) continue;
        for (size_t i = 0; i < count; i++)
            if (!values[i].at && tli_json_is(name, names[i])) values[i] = value;
    }
    for (size_t i = 0; i < required; i++)
        if (!values[i].at)
            return TLI_FAIL_AT(TL_ERR_FORMAT, project, object.at, "this object has no '%s'", names[i]);
    return TL_OK;
}

tl_status tli_project_pair(const tli_project *project, tli_json array, tli_json items[2]) {
    tli_json rest = array;
    tli_json third;
    const bool has_two = tli_json_next(&rest, NULL, &items[0]) && tli_json_next(&rest, NULL, &items[1]);
    if (has_two && !tli_json_next(&rest, NULL, &third)) return TL_OK;
    return TLI_FAIL_AT(TL_ERR_FORMAT, project, array.at, "%s", "an array of two numbers is expected");
}

tl_status tli_project_array(const tli_project *project, tli_json array) {
    if (!array.at || *array.at == '[') return TL_OK;
    return TLI_FAIL_AT(TL_ERR_FORMAT, project, array.at, "%s", "an array is expected");
}

tl_status tli_project_count(const tli_project *project, tli_json array, size_t *count) {
    *count = 0;
    TLI_TRY(tli_project_array(project, array));
    tli_json item;
    while (array.at && tli_json_next(&array, NULL, &item))
        ++*count;
    return TL_OK;
}

tl_status tli_project_integer(const tli_project *project, tli_json value, int64_t least, int64_t most,
                              int64_t *integer) {
    TLI_ASSERT(value.at);
    tl_value number;
    const bool is_integer = tli_number_parse(value.at, (size_t)(value.end - value.at), false, &number) &&
                            tli_make_integer(&number) && number.type == TL_I64;
    if (!is_integer || number.as.integer < least || number.as.integer > most)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, value.at, "a whole number from %lld to %lld is expected",
                           (long long)least, (long long)most);
    *integer = number.as.integer;
    return TL_OK;
}

tl_status tli_project_string(const tli_project *project, tli_json value, const char **text) {
    *text = "";
    if (!value.at) return TL_OK;
    tl_value content;
    if (*value.at != '"' || tli_json_unquote(value, &project->reading->arena, &content) != TL_OK)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, value.at, "%s", "a string is expected");
    if (strlen(content.as.text.chars) != content.as.text.length)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, value.at, "%s", "this string cannot have a NUL in it");
    *text = content.as.text.chars;
    return TL_OK;
}

size_t tli_project_line(tli_project *project, const char *at) {
    tli_project_file *file = &project->file;
    if (at >= file->counted) {
        file->line += tli_count_lines(file->counted, at);
    } else {
        file->line -= tli_count_lines(at, file->counted);
    }
    file->counted = at;
    return file->line;
}

tl_status tli_project_cells(const tli_project *project, tli_json data, uint32_t *cells, size_t count) {
    size_t found = 0;
    tli_json rest = data;
    tli_json item;
    while (tli_json_next(&rest, NULL, &item)) {
        int64_t cell;
        TLI_TRY(tli_project_integer(project, item, 0, UINT32_MAX, &cell));
        if (cells && found < count) cells[found] = (uint32_t)cell;
        found++;
    }
    if (found == count) return TL_OK;
    return TLI_FAIL_AT(TL_ERR_FORMAT, project, data.at, "the layer's data has %zu cells, but its size is %zu",
                       found, count);
}

/* ---- Limits ---- */

tl_status tli_project_spend(tli_project *project, uint64_t bytes) {
    project->spent += bytes;
    if (project->spent <= FREE_BYTES + BYTES_PER_BYTE * project->size) return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_LIMIT, project->file.path, "%s",
        "its tables and layers would take more memory than the limit for a file of this size");
}

tl_status tli_project_add_chunks(tli_project *project, const char *at, uint64_t chunks) {
    const uint64_t cells_per_chunk = (uint64_t)TLI_CHUNK_SIDE * TLI_CHUNK_SIDE;
    if (chunks > (MAX_CELLS - project->cell_count) / cells_per_chunk)
        return TLI_FAIL_AT(TL_ERR_LIMIT, project, at, "the map has more than the limit of %llu cells",
                           (unsigned long long)MAX_CELLS);
    project->cell_count += chunks * cells_per_chunk;
    return TL_OK;
}

tl_status tli_project_add_area(tli_project *project, const char *at, int64_t width, int64_t height) {
    TLI_ASSERT(width >= 0 && width <= TLI_MOST_POSITION && height >= 0 && height <= TLI_MOST_POSITION);
    const int64_t columns = (width + TLI_CHUNK_SIDE - 1) / TLI_CHUNK_SIDE;
    const int64_t rows = (height + TLI_CHUNK_SIDE - 1) / TLI_CHUNK_SIDE;
    return tli_project_add_chunks(project, at, (uint64_t)(columns * rows));
}

/* ---- Results ---- */

tl_status tli_project_add_sheet(tli_project *project, const char *table, const char *part,
                                tli_sheet **sheet) {
    if (project->sheets.count == MAX_TABLES)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, project->file.path, "it has more than the limit of %d tables",
                             MAX_TABLES);
    TLI_TRY(TLI_ROOM(TLI_HEAP, project->sheets, 1));
    *sheet = tli_arena_array(&project->reading->arena, 1, sizeof **sheet);
    if (!*sheet) return TL_ERR_NOMEM;
    const char *path = project->file.path;
    **sheet = (tli_sheet){
        .table = table, .path = path, .file = path, .part = part, .omits_nulls = true, .replaces_rows = true};
    TLI_PUSH(project->sheets, *sheet);
    return TL_OK;
}

tl_status tli_project_add_map(tli_project *project, const char *name, tli_tiled_map **map) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, project->maps, 1));
    TLI_PUSH(project->maps, ((tli_tiled_map){.name = name, .path = project->file.path}));
    *map = &project->maps.data[project->maps.count - 1];
    return TL_OK;
}

tl_status tli_map_add_layer(const tli_project *project, tli_tiled_map *map, const char *at, const char *name,
                            const char *id) {
    if (map->layers.count >= TLI_MAX_MAP_LAYERS)
        return TLI_FAIL_AT(TL_ERR_LIMIT, project, at, "the map has more than the limit of %d tile layers",
                           TLI_MAX_MAP_LAYERS);
    const size_t capacity = map->layers.capacity;
    TLI_TRY(TLI_ROOM(TLI_HEAP, map->layers, 1));
    if (map->layers.capacity != capacity) {
        const char **ids = tli_arena_array(&project->reading->arena, map->layers.capacity, sizeof *ids);
        if (!ids) return TL_ERR_NOMEM;
        tli_copy((void *)ids, (const void *)map->layer_ids, map->layers.count * sizeof *ids);
        map->layer_ids = ids;
    }
    map->layer_ids[map->layers.count] = id;
    TLI_PUSH(map->layers, name);
    return TL_OK;
}

tl_status tli_layer_id(const tli_project *project, tli_json number, const char *suffix, const char **id) {
    *id = NULL;
    tl_value value;
    if (!number.at || !tli_number_parse(number.at, (size_t)(number.end - number.at), false, &value))
        return TL_OK;
    *id = tli_arena_join(&project->reading->arena, tli_number_text(&value, false).text, suffix, "");
    return *id ? TL_OK : TL_ERR_NOMEM;
}

// Reading Tiled's JSON maps. The tile layers become the layers of a grid. All the rest becomes three tables:
// the map itself, its layers and its objects.
#include "import/editors/project.h"
#include "schema/text.h"

// Where the cells of a patch are in the file.
typedef struct patch_source {
    tli_json data;
    tli_packing packing;
    const char *bytes; // decoded from base64; NULL for a list
    size_t size;
} patch_source;

typedef struct map_reader {
    tli_project *project;
    tli_tiled_map *map;
    TLI_VEC(patch_source) sources;                // one for each patch
    tli_string map_rows, layer_rows, object_rows; // the three tables, as a JSON object a line
} map_reader;

#define FAIL_AT(status, in, at, ...) TLI_FAIL_AT(status, (in)->project, at, __VA_ARGS__)

/* ---- Tiles ---- */

// With `cells` NULL it only checks them.
static tl_status read_cells(const map_reader *in, const patch_source *source, uint32_t *cells, size_t count) {
    if (!source->bytes) return tli_project_cells(in->project, source->data, cells, count);
    const tl_status status =
        tli_unpack(source->packing, source->bytes, source->size, cells, count * sizeof *cells);
    if (status == TL_ERR_NOMEM)
        return FAIL_AT(status, in, source->data.at, "%s", "no memory to decompress the layer's data");
    if (status != TL_OK)
        return FAIL_AT(TL_ERR_FORMAT, in, source->data.at,
                       "the layer's data is damaged, or is not the %zu cells of its size", count);
    // The tiles are little-endian.
    for (size_t i = 0; cells && i < count; i++) {
        const unsigned char *bytes = (const unsigned char *)&cells[i];
        cells[i] = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    }
    return TL_OK;
}

// All the patches are checked before any gets its memory, since a small file can ask for a gigabyte.
static tl_status fill_patches(const map_reader *in) {
    tli_tile_patch *patches = in->map->patches.data;
    for (size_t i = 0; i < in->sources.count; i++)
        TLI_TRY(read_cells(in, &in->sources.data[i], NULL, patches[i].count));
    for (size_t i = 0; i < in->sources.count; i++) {
        uint32_t *cells =
            tli_arena_alloc(&in->project->reading->arena, patches[i].count * sizeof *cells, sizeof *cells);
        if (!cells) return TL_ERR_NOMEM;
        TLI_TRY(read_cells(in, &in->sources.data[i], cells, patches[i].count));
        patches[i].cells = cells;
    }
    return TL_OK;
}

static tl_status add_source(map_reader *in, tli_json data, tli_packing packing) {
    patch_source source = {.data = data, .packing = packing};
    if (*data.at != '[') {
        TLI_TRY(tli_project_string(in->project, data, &source.bytes));
        source.size = tli_decode_base64((char *)source.bytes);
        if (source.size == SIZE_MAX)
            return FAIL_AT(TL_ERR_FORMAT, in, data.at, "%s", "the layer's data is not base64");
    }
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->sources, 1));
    TLI_PUSH(in->sources, source);
    return TL_OK;
}

// Adds a patch, as yet without cells, to the map's last layer. `object` is that layer, or one of its chunks.
static tl_status read_patch(map_reader *in, tli_json object, tli_packing packing) {
    TLI_ASSERT(in->map->layers.count);
    enum { X, Y, WIDTH, HEIGHT, DATA, MEMBER_COUNT };
    static const char *const names[] = {"x", "y", "width", "height", "data"};
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(in->project, object, names, MEMBER_COUNT, 0, members));
    int64_t measures[DATA] = {0};
    for (size_t i = 0; i < DATA; i++) {
        const int64_t least = i < WIDTH ? TLI_LEAST_POSITION : 0;
        if (members[i].at)
            TLI_TRY(tli_project_integer(in->project, members[i], least, TLI_MOST_POSITION, &measures[i]));
    }
    if (!members[DATA].at) return FAIL_AT(TL_ERR_FORMAT, in, object.at, "%s", "this tile layer has no data");
    TLI_TRY(tli_project_add_area(in->project, object.at, measures[WIDTH], measures[HEIGHT]));
    const tli_tile_patch patch = {.layer = in->map->layers.count - 1,
                                  .x = (int32_t)measures[X],
                                  .y = (int32_t)measures[Y],
                                  .width = (size_t)measures[WIDTH],
                                  .count = (size_t)(measures[WIDTH] * measures[HEIGHT])};
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->map->patches, 1));
    TLI_PUSH(in->map->patches, patch);
    return add_source(in, members[DATA], packing);
}

static tl_status read_packing(const map_reader *in, tli_json layer, const char *name, tli_packing *packing) {
    const tli_json member = tli_json_member(layer, "compression");
    const char *word;
    TLI_TRY(tli_project_string(in->project, member, &word));
    if (!*word) {
        *packing = TLI_UNPACKED;
    } else if (strcmp(word, "zlib") == 0 || strcmp(word, "gzip") == 0) {
        *packing = TLI_DEFLATED;
    } else if (strcmp(word, "zstd") == 0) {
        *packing = TLI_ZSTD;
    } else {
        return FAIL_AT(TL_ERR_FORMAT, in, member.at,
                       "layer '%s' is compressed with %s, and not with zlib, gzip or zstd",
                       tli_excerpt(name).text, tli_excerpt(word).text);
    }
    return TL_OK;
}

// Tiled lets layers share a name, so a later one gets a number. With many layers the numbers go up in larger
// steps, which keeps the search short. NULL on failure.
static const char *unused_layer_name(const map_reader *in, const char *given) {
    const size_t count = in->map->layers.count;
    const char *name = given;
    tl_value number = tl_int(2);
    while (name && tli_find_name(in->map->layers.data, count, name) < count) {
        name = tli_arena_join(&in->project->reading->arena, given, "_", tli_number_text(&number, false).text);
        number.as.integer += (int64_t)(count / 64 + 1);
    }
    return name;
}

// `*name` becomes the name that the grid's layer is to have.
static tl_status read_tile_layer(map_reader *in, tli_json layer, const char **name) {
    const char *given = **name ? *name : "layer";
    tli_packing packing;
    TLI_TRY(read_packing(in, layer, given, &packing));
    *name = unused_layer_name(in, given);
    if (!*name) return TL_ERR_NOMEM;
    const char *id;
    TLI_TRY(tli_layer_id(in->project, tli_json_member(layer, "id"), "", &id));
    TLI_TRY(tli_map_add_layer(in->project, in->map, layer.at, *name, id));

    tli_json chunks = tli_json_member(layer, "chunks");
    if (!chunks.at) return read_patch(in, layer, packing);
    tli_json chunk;
    while (tli_json_next(&chunks, NULL, &chunk))
        TLI_TRY(read_patch(in, chunk, packing));
    return TL_OK;
}

/* ---- The tables ---- */

// Whether a member is imported as something other than a column of its object's row.
static bool is_kept_elsewhere(tli_json name) {
    static const char *const names[] = {"layers", "objects", "data", "chunks", "encoding", "compression"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (tli_json_is(name, names[i])) return true;
    return false;
}

// Appends a line of JSON: a member of our own, with `text` as its value, and then those of `object`.
static void add_row(tli_string *rows, const char *member, const char *text, tli_json object) {
    tli_string_format(rows, "{\"%s\":", member);
    tli_string_quote(rows, text, strlen(text));
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        if (tli_json_is(name, member) || is_kept_elsewhere(name)) continue;
        tli_string_put(rows, ",");
        tli_string_add(rows, name.at, (size_t)(value.end - name.at));
    }
    tli_string_put(rows, "}\n");
}

// Reads the layers of a map, or of the group with the name `group`. A layer in a group is called
// "GROUP/NAME".
static tl_status read_layers(map_reader *in, tli_json parent, const char *group) {
    tli_json layers = tli_json_member(parent, "layers");
    tli_json layer;
    while (layers.at && tli_json_next(&layers, NULL, &layer)) {
        if (*layer.at != '{') return FAIL_AT(TL_ERR_FORMAT, in, layer.at, "%s", "a layer is expected");
        const char *name;
        TLI_TRY(tli_project_string(in->project, tli_json_member(layer, "name"), &name));
        name = tli_arena_join(&in->project->reading->arena, group, *group ? "/" : "", name);
        if (!name) return TL_ERR_NOMEM;
        if (tli_json_is(tli_json_member(layer, "type"), "tilelayer"))
            TLI_TRY(read_tile_layer(in, layer, &name));
        add_row(&in->layer_rows, "layer", name, layer);

        tli_json objects = tli_json_member(layer, "objects");
        tli_json object;
        while (objects.at && tli_json_next(&objects, NULL, &object))
            add_row(&in->object_rows, "layer", name, object);
        TLI_TRY(read_layers(in, layer, name));
    }
    return TL_OK;
}

// A table with no rows is not made, but one that exists is emptied.
static tl_status add_table(const map_reader *in, const char *table, const char *part, tli_string *rows) {
    const char *text = tli_string_text(rows);
    TLI_TRY(tli_string_status(rows));
    const tl_db *db = in->project->db;
    if (!rows->count && !tli_info_called(db, tli_present_name(db, table))) return TL_OK;
    tli_sheet *sheet;
    TLI_TRY(tli_project_add_sheet(in->project, table, part, &sheet));
    return tli_json_sheet(in->project->reading, text, rows->count, true, sheet);
}

static tl_status read_map(map_reader *in, tli_json whole) {
    tli_tiled_map *map = in->map;
    map->layer_table = tli_arena_join(&in->project->reading->arena, map->name, "_layers", "");
    const char *object_table = tli_arena_join(&in->project->reading->arena, map->name, "_objects", "");
    if (!map->layer_table || !object_table) return TL_ERR_NOMEM;
    add_row(&in->map_rows, "id", map->name, whole);
    TLI_TRY(read_layers(in, whole, ""));
    TLI_TRY(fill_patches(in));
    TLI_TRY(add_table(in, map->name, "map", &in->map_rows));
    TLI_TRY(add_table(in, map->layer_table, "layers", &in->layer_rows));
    return add_table(in, object_table, "objects", &in->object_rows);
}

tl_status tli_read_tiled(tli_project *project, tli_json whole) {
    map_reader in = {.project = project};
    TLI_TRY(tli_project_add_map(project, project->name, &in.map));
    const tl_status status = read_map(&in, whole);
    TLI_RELEASE(TLI_HEAP, in.sources);
    tli_string_free(&in.map_rows);
    tli_string_free(&in.layer_rows);
    tli_string_free(&in.object_rows);
    return status;
}

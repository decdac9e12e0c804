// Reading Tiled's JSON maps. The tile layers become the layers of a grid. All the rest becomes three tables:
// the map itself, its layers and its objects.
#include <zlib.h>

#include "import/plan/importer.h"
#include "schema/text.h"

// The limits of one map.
#define MAX_CELLS ((size_t)1 << 28)
#define MAX_LAYERS 4096

// Deflate cannot compress by more than this factor.
#define BEST_COMPRESSION 1032

typedef struct map_reader {
    tli_import *import;
    tli_tiled_map *map;
    const char *text;
    size_t cell_count;                            // so far
    tli_string map_rows, layer_rows, object_rows; // the three tables, as a JSON object a line
} map_reader;

#define FAIL_AT(status, in, at, ...) TLI_FAIL_TEXT(status, (in)->map->path, (in)->text, at, __VA_ARGS__)

bool tli_is_tiled_map(const char *text, size_t size) {
    // This spares most other files a walk through their members.
    if (!strstr(text, "\"tilewidth\"")) return false;
    const tli_json whole = {text, text, text + size};
    const tli_json layers = tli_json_member(whole, "layers");
    return layers.at && *layers.at == '[' && tli_json_member(whole, "tilewidth").at;
}

static tl_status read_integer(const map_reader *in, tli_json value, int64_t least, int64_t most,
                              int64_t *integer) {
    tl_value number;
    const bool is_integer = tli_number_parse(value.at, (size_t)(value.end - value.at), false, &number) &&
                            tli_make_integer(&number) && number.type == TL_I64;
    if (!is_integer || number.as.integer < least || number.as.integer > most)
        return FAIL_AT(TL_ERR_FORMAT, in, value.at, "a whole number from %lld to %lld is expected",
                       (long long)least, (long long)most);
    *integer = number.as.integer;
    return TL_OK;
}

// A string that is absent gives "". One that is there gives a copy in the arena.
static tl_status read_string(const map_reader *in, tli_json value, const char **text) {
    *text = "";
    if (!value.at) return TL_OK;
    tl_value content;
    if (*value.at != '"' || tli_json_unquote(value, &in->import->reading.arena, &content) != TL_OK)
        return FAIL_AT(TL_ERR_FORMAT, in, value.at, "%s", "a string is expected");
    *text = content.as.text.chars;
    return TL_OK;
}

/* ---- Tiles ---- */

// Decodes in place, and returns the size. SIZE_MAX if the text is not base64.
static size_t decode_base64(char *text) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    unsigned pending = 0;
    unsigned pending_bits = 0;
    for (const char *at = text; *at; at++) {
        const char *digit = strchr(alphabet, *at);
        if (!digit && !strchr("= \r\n", *at)) return SIZE_MAX;
        if (!digit) continue;
        pending = (pending << 6 | (unsigned)(digit - alphabet)) & 0xffff;
        pending_bits += 6;
        if (pending_bits < 8) continue;
        pending_bits -= 8;
        text[size++] = (char)(pending >> pending_bits);
    }
    return size;
}

// Fails, without a message, unless `bytes` are one stream of `wanted` bytes and nothing more.
static tl_status inflate_exactly(const char *bytes, size_t size, void *out, size_t wanted) {
    TLI_ASSERT(size == (uInt)size && wanted == (uInt)wanted);
    z_stream stream = {
        .next_in = (Bytef *)bytes, .avail_in = (uInt)size, .next_out = out, .avail_out = (uInt)wanted};
    int result = inflateInit2(&stream, MAX_WBITS + 32); // + 32: with a zlib or a gzip header
    if (result == Z_OK) {
        result = inflate(&stream, Z_FINISH);
        (void)inflateEnd(&stream);
    }
    if (result == Z_MEM_ERROR) return TL_ERR_NOMEM;
    return result == Z_STREAM_END && !stream.avail_out && !stream.avail_in ? TL_OK : TL_ERR_FORMAT;
}

// Fails, without a message, unless the bytes give just `wanted` bytes.
static tl_status unpack(const char *bytes, size_t size, bool compressed, void *out, size_t wanted) {
    if (compressed) return inflate_exactly(bytes, size, out, wanted);
    if (size != wanted) return TL_ERR_FORMAT;
    tli_copy(out, bytes, size);
    return TL_OK;
}

static tl_status read_base64_cells(const map_reader *in, tli_json data, bool compressed, uint32_t *cells,
                                   size_t count) {
    TLI_ASSERT(data.at); // So the text is a copy, which may be written.
    const char *text;
    TLI_TRY(read_string(in, data, &text));
    const size_t size = decode_base64((char *)text);
    if (size == SIZE_MAX) return FAIL_AT(TL_ERR_FORMAT, in, data.at, "%s", "the layer's data is not base64");
    const tl_status status = unpack(text, size, compressed, cells, count * sizeof *cells);
    if (status == TL_ERR_NOMEM)
        return FAIL_AT(status, in, data.at, "%s", "no memory to decompress the layer's data");
    if (status != TL_OK)
        return FAIL_AT(TL_ERR_FORMAT, in, data.at,
                       "the layer's data is damaged, or is not the %zu cells of its size", count);
    // The tiles are little-endian.
    for (size_t i = 0; i < count; i++) {
        const unsigned char *bytes = (const unsigned char *)&cells[i];
        cells[i] = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    }
    return TL_OK;
}

static tl_status read_listed_cells(const map_reader *in, tli_json data, uint32_t *cells, size_t count) {
    size_t found = 0;
    tli_json rest = data;
    tli_json item;
    while (tli_json_next(&rest, NULL, &item)) {
        int64_t tile;
        TLI_TRY(read_integer(in, item, 0, UINT32_MAX, &tile));
        if (found < count) cells[found] = (uint32_t)tile;
        found++;
    }
    if (found == count) return TL_OK;
    return FAIL_AT(TL_ERR_FORMAT, in, data.at, "the layer's data has %zu cells, but its size is %zu", found,
                   count);
}

// A position or a size, which is 0 if it is absent. The bounds let one be added to the other.
static tl_status read_measure(const map_reader *in, tli_json object, const char *name, int64_t least,
                              int64_t *measure) {
    const tli_json value = tli_json_member(object, name);
    *measure = 0;
    if (!value.at) return TL_OK;
    return read_integer(in, value, least, INT32_MAX / 2, measure);
}

// Adds a patch to the map's last layer. `object` is that layer, or one of its chunks.
static tl_status read_patch(map_reader *in, tli_json object, bool compressed) {
    TLI_ASSERT(in->map->layers.count && in->cell_count <= MAX_CELLS);
    int64_t x, y, width, height;
    TLI_TRY(read_measure(in, object, "x", INT32_MIN / 2, &x));
    TLI_TRY(read_measure(in, object, "y", INT32_MIN / 2, &y));
    TLI_TRY(read_measure(in, object, "width", 0, &width));
    TLI_TRY(read_measure(in, object, "height", 0, &height));
    const tli_json data = tli_json_member(object, "data");
    if (!data.at) return FAIL_AT(TL_ERR_FORMAT, in, object.at, "%s", "this tile layer has no data");
    const uint64_t area = (uint64_t)(width * height);
    if (area > MAX_CELLS - in->cell_count)
        return FAIL_AT(TL_ERR_LIMIT, in, object.at, "the map has more than the limit of %zu cells",
                       MAX_CELLS);
    const size_t count = (size_t)area;
    if (area > (uint64_t)(data.end - data.at) * BEST_COMPRESSION)
        return FAIL_AT(TL_ERR_FORMAT, in, data.at,
                       "the layer's data is too short for the %zu cells of its size", count);

    uint32_t *cells = tli_arena_alloc(&in->import->reading.arena, count * sizeof *cells, sizeof *cells);
    if (!cells) return TL_ERR_NOMEM;
    in->cell_count += count;
    if (*data.at == '[') {
        TLI_TRY(read_listed_cells(in, data, cells, count));
    } else {
        TLI_TRY(read_base64_cells(in, data, compressed, cells, count));
    }
    const tli_tile_patch patch = {.layer = in->map->layers.count - 1,
                                  .x = (int32_t)x,
                                  .y = (int32_t)y,
                                  .width = (size_t)width,
                                  .count = count,
                                  .cells = cells};
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->map->patches, 1));
    TLI_PUSH(in->map->patches, patch);
    return TL_OK;
}

// Tiled lets layers share a name, so a later one gets a number. With many layers the numbers go up in larger
// steps, which keeps the search short. NULL on failure.
static const char *unused_layer_name(const map_reader *in, const char *given) {
    const size_t count = in->map->layers.count;
    const char *name = given;
    tl_value number = tl_int(2);
    while (name && tli_find_name(in->map->layers.data, count, name) < count) {
        name = tli_arena_join(&in->import->reading.arena, given, "_", tli_number_text(&number, false).text);
        number.as.integer += (int64_t)(count / 64 + 1);
    }
    return name;
}

// `*name` becomes the name that the grid's layer is to have.
static tl_status read_tile_layer(map_reader *in, tli_json layer, const char **name) {
    const char *given = **name ? *name : "layer";
    const tli_json member = tli_json_member(layer, "compression");
    const char *compression;
    TLI_TRY(read_string(in, member, &compression));
    const bool compressed = *compression != '\0';
    if (compressed && strcmp(compression, "zlib") != 0 && strcmp(compression, "gzip") != 0)
        return FAIL_AT(TL_ERR_FORMAT, in, member.at,
                       "layer '%s' is compressed with %s, which is not supported; in Tiled, set the map's "
                       "Tile Layer Format to CSV, zlib or gzip",
                       tli_excerpt(given).text, tli_excerpt(compression).text);
    if (in->map->layers.count == MAX_LAYERS)
        return FAIL_AT(TL_ERR_LIMIT, in, layer.at, "the map has more than the limit of %d tile layers",
                       MAX_LAYERS);
    *name = unused_layer_name(in, given);
    if (!*name) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->map->layers, 1));
    TLI_PUSH(in->map->layers, *name);

    tli_json chunks = tli_json_member(layer, "chunks");
    if (!chunks.at) return read_patch(in, layer, compressed);
    tli_json chunk;
    while (tli_json_next(&chunks, NULL, &chunk))
        TLI_TRY(read_patch(in, chunk, compressed));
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
        TLI_TRY(read_string(in, tli_json_member(layer, "name"), &name));
        name = tli_arena_join(&in->import->reading.arena, group, *group ? "/" : "", name);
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
static tl_status add_table(const map_reader *in, const char *table, tli_string *rows) {
    const char *text = tli_string_text(rows);
    TLI_TRY(tli_string_status(rows));
    if (!rows->count && !tli_info_called(in->import->db, tli_present_name(in->import->db, table)))
        return TL_OK;
    tli_sheet sheet = {.table = table, .path = in->map->path, .replaces_rows = true};
    const tl_status status = tli_json_sheet(&in->import->reading, text, rows->count, true, &sheet);
    if (status == TL_OK) return tli_import_add_sheet(in->import, &sheet);
    tli_sheet_free(&sheet);
    return status;
}

static tl_status read_map(map_reader *in, tli_json whole) {
    tli_tiled_map *map = in->map;
    map->layer_table = tli_arena_join(&in->import->reading.arena, map->name, "_layers", "");
    const char *object_table = tli_arena_join(&in->import->reading.arena, map->name, "_objects", "");
    if (!map->layer_table || !object_table) return TL_ERR_NOMEM;
    add_row(&in->map_rows, "id", map->name, whole);
    TLI_TRY(read_layers(in, whole, ""));
    TLI_TRY(add_table(in, map->name, &in->map_rows));
    TLI_TRY(add_table(in, map->layer_table, &in->layer_rows));
    return add_table(in, object_table, &in->object_rows);
}

tl_status tli_import_read_map(tli_import *import, const char *name, const char *path, const char *text,
                              size_t size) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->maps, 1));
    TLI_PUSH(import->maps, ((tli_tiled_map){.name = name, .path = path}));
    map_reader in = {.import = import, .map = &import->maps.data[import->maps.count - 1], .text = text};
    const tl_status status = read_map(&in, (tli_json){text, text, text + size});
    tli_string_free(&in.map_rows);
    tli_string_free(&in.layer_rows);
    tli_string_free(&in.object_rows);
    return status;
}

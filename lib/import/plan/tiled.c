// Tiled's JSON maps. The tile layers become a grid's, and all the rest three tables.
#include <zlib.h>

#include "import/plan/importer.h"
#include "schema/text.h"

#define MOST_CELLS ((size_t)1 << 28) // in a map
#define MOST_LAYERS 4096
#define BEST_RATIO 1032 // that deflate can reach

typedef struct reader {
    tli_import *import;
    tli_map *map;
    const char *text;
    size_t cells;
    tli_string layers, objects; // JSON rows
} reader;

#define REFUSE(status, in, at, format, ...)                                                                  \
    TLI_FAIL(status, "%s: " format, tli_text_place((in)->map->path, (in)->text, at).text, __VA_ARGS__)

bool tli_is_tiled_map(const char *text, size_t size) {
    const tli_json whole = {text, text, text + size};
    if (!strstr(text, "\"tilewidth\"")) return false;
    const tli_json layers = tli_json_member(whole, "layers");
    return layers.at && *layers.at == '[' && tli_json_member(whole, "tilewidth").at;
}

static tl_status read_integer(const reader *in, tli_json value, int64_t least, int64_t most,
                              int64_t *integer) {
    tl_value number;
    if (tli_number_parse(value.at, (size_t)(value.end - value.at), false, &number) &&
        tli_make_integer(&number) && number.type == TL_I64 && number.as.integer >= least &&
        number.as.integer <= most)
        return *integer = number.as.integer, TL_OK;
    return REFUSE(TL_ERR_FORMAT, in, value.at, "a whole number from %lld to %lld is expected",
                  (long long)least, (long long)most);
}

static tl_status read_string(const reader *in, tli_json value, const char **text) {
    tl_value content = tl_text("");
    if (value.at &&
        (*value.at != '"' || tli_json_unquote(value, &in->import->reading.arena, &content) != TL_OK))
        return REFUSE(TL_ERR_FORMAT, in, value.at, "%s", "a string is expected");
    return *text = content.as.text.chars, TL_OK;
}

// In place. SIZE_MAX if it is not base64.
static size_t decode_base64(char *text) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    unsigned held = 0, bits = 0;
    for (const char *at = text; *at; at++) {
        const char *digit = strchr(alphabet, *at);
        if (!digit && !strchr("= \r\n", *at)) return SIZE_MAX;
        if (digit) held = (held << 6 | (unsigned)(digit - alphabet)) & 0xffff, bits += 6;
        if (bits >= 8) text[size++] = (char)(held >> (bits -= 8));
    }
    return size;
}

// Fails, without a message, unless `bytes` are one stream of `wanted` bytes and nothing more.
static tl_status inflate_exactly(const char *bytes, size_t size, void *out, size_t wanted) {
    z_stream stream = {
        .next_in = (Bytef *)bytes, .avail_in = (uInt)size, .next_out = out, .avail_out = (uInt)wanted};
    int result = inflateInit2(&stream, MAX_WBITS + 32); // + 32: with either header
    if (result == Z_OK) {
        result = inflate(&stream, Z_FINISH);
        (void)inflateEnd(&stream);
    }
    if (result == Z_MEM_ERROR) return TL_ERR_NOMEM;
    return result == Z_STREAM_END && !stream.avail_out && !stream.avail_in ? TL_OK : TL_ERR_FORMAT;
}

static tl_status read_packed(const reader *in, tli_json data, const char *compression, uint32_t *cells,
                             size_t count) {
    const char *text;
    TLI_TRY(read_string(in, data, &text));
    const size_t size = decode_base64((char *)text), wanted = count * sizeof *cells;
    if (size == SIZE_MAX) return REFUSE(TL_ERR_FORMAT, in, data.at, "%s", "the layer's data is not base64");
    const tl_status status = *compression     ? inflate_exactly(text, size, cells, wanted)
                             : size == wanted ? TL_OK
                                              : TL_ERR_FORMAT;
    if (status == TL_ERR_NOMEM)
        return REFUSE(status, in, data.at, "%s", "no memory to decompress the layer's data");
    if (status != TL_OK)
        return REFUSE(TL_ERR_FORMAT, in, data.at,
                      "the layer's data is damaged, or is not the %zu cells of its size", count);
    if (!*compression) tli_copy(cells, text, wanted);
    for (size_t i = 0; i < count; i++) {
        const unsigned char *bytes = (const unsigned char *)&cells[i];
        cells[i] = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    }
    return TL_OK;
}

static tl_status read_listed(const reader *in, tli_json data, uint32_t *cells, size_t count) {
    const char *start = data.at;
    size_t found = 0;
    for (tli_json item; tli_json_next(&data, NULL, &item); found++) {
        int64_t tile;
        TLI_TRY(read_integer(in, item, 0, UINT32_MAX, &tile));
        if (found < count) cells[found] = (uint32_t)tile;
    }
    return found == count ? TL_OK
                          : REFUSE(TL_ERR_FORMAT, in, start,
                                   "the layer's data has %zu cells, but its size is %zu", found, count);
}

// `holder` is a layer, or one of its chunks.
static tl_status read_patch(reader *in, tli_json holder, const char *compression) {
    static const char *const names[] = {"x", "y", "width", "height"};
    int64_t box[4] = {0};
    for (size_t i = 0; i < 4; i++) {
        const tli_json value = tli_json_member(holder, names[i]);
        if (value.at) TLI_TRY(read_integer(in, value, i < 2 ? INT32_MIN / 2 : 0, INT32_MAX / 2, &box[i]));
    }
    const tli_json data = tli_json_member(holder, "data");
    if (!data.at) return REFUSE(TL_ERR_FORMAT, in, holder.at, "%s", "this tile layer has no data");
    const uint64_t count = (uint64_t)(box[2] * box[3]);
    if (count > MOST_CELLS - in->cells)
        return REFUSE(TL_ERR_LIMIT, in, holder.at, "the map has more than the limit of %zu cells",
                      MOST_CELLS);
    if (count > (uint64_t)(data.end - data.at) * BEST_RATIO)
        return REFUSE(TL_ERR_FORMAT, in, data.at,
                      "the layer's data is too short for the %zu cells of its size", (size_t)count);
    uint32_t *cells =
        tli_arena_alloc(&in->import->reading.arena, (size_t)count * sizeof *cells, sizeof *cells);
    if (!cells) return TL_ERR_NOMEM;
    in->cells += (size_t)count;
    TLI_TRY(*data.at == '[' ? read_listed(in, data, cells, (size_t)count)
                            : read_packed(in, data, compression, cells, (size_t)count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->map->patches, 1));
    TLI_PUSH(in->map->patches, ((tli_patch){in->map->layers.count - 1, (int32_t)box[0], (int32_t)box[1],
                                            (size_t)box[2], (size_t)count, cells}));
    return TL_OK;
}

// Tiled lets layers share a name.
static tl_status read_tiles(reader *in, tli_json layer, const char **name) {
    const tli_json packing = tli_json_member(layer, "compression");
    tli_json chunks = tli_json_member(layer, "chunks"), chunk;
    const char *compression, *const given = **name ? *name : "layer";
    TLI_TRY(read_string(in, packing, &compression));
    if (*compression && strcmp(compression, "zlib") != 0 && strcmp(compression, "gzip") != 0)
        return REFUSE(TL_ERR_FORMAT, in, packing.at,
                      "layer '%s' is compressed with %s, which is not supported; in Tiled, set the map's "
                      "Tile Layer Format to CSV, zlib or gzip",
                      tli_excerpt(given).text, tli_excerpt(compression).text);
    const size_t count = in->map->layers.count;
    if (count == MOST_LAYERS)
        return REFUSE(TL_ERR_LIMIT, in, layer.at, "the map has more than the limit of %d tile layers",
                      MOST_LAYERS);
    *name = given;
    for (tl_value number = tl_int(2); *name && tli_find_name(in->map->layers.data, count, *name) < count;
         number.as.integer += (int64_t)(count / 64 + 1))
        *name = tli_arena_join(&in->import->reading.arena, given, "_", tli_number_text(&number, false).text);
    TLI_TRY(*name ? TLI_ROOM(TLI_HEAP, in->map->layers, 1) : TL_ERR_NOMEM);
    TLI_PUSH(in->map->layers, *name);
    if (!chunks.at) return read_patch(in, layer, compression);
    while (tli_json_next(&chunks, NULL, &chunk))
        TLI_TRY(read_patch(in, chunk, compression));
    return TL_OK;
}

// A line of JSON: one member of our own, and those of `object` that are not kept elsewhere.
static void add_row(tli_string *rows, const char *member, const char *text, tli_json object) {
    static const char *const elsewhere[] = {"layers", "objects", "data", "chunks", "encoding", "compression"};
    tli_string_format(rows, "{\"%s\":", member);
    tli_string_quote(rows, text, strlen(text));
    for (tli_json name, value; tli_json_next(&object, &name, &value);) {
        bool kept = !tli_json_is(name, member);
        for (size_t i = 0; i < sizeof elsewhere / sizeof *elsewhere; i++)
            kept &= !tli_json_is(name, elsewhere[i]);
        if (kept) tli_string_put(rows, ","), tli_string_add(rows, name.at, (size_t)(value.end - name.at));
    }
    tli_string_put(rows, "}\n");
}

static tl_status read_layers(reader *in, tli_json layers, const char *group) {
    for (tli_json layer, object; layers.at && tli_json_next(&layers, NULL, &layer);) {
        const char *name;
        if (*layer.at != '{') return REFUSE(TL_ERR_FORMAT, in, layer.at, "%s", "a layer is expected");
        TLI_TRY(read_string(in, tli_json_member(layer, "name"), &name));
        if (!(name = tli_arena_join(&in->import->reading.arena, group, *group ? "/" : "", name)))
            return TL_ERR_NOMEM;
        if (tli_json_is(tli_json_member(layer, "type"), "tilelayer")) TLI_TRY(read_tiles(in, layer, &name));
        add_row(&in->layers, "layer", name, layer);
        for (tli_json objects = tli_json_member(layer, "objects");
             objects.at && tli_json_next(&objects, NULL, &object);)
            add_row(&in->objects, "layer", name, object);
        TLI_TRY(read_layers(in, tli_json_member(layer, "layers"), name));
    }
    return TL_OK;
}

static tl_status add_table(const reader *in, const char *suffix, tli_string *rows) {
    tli_reading *reading = &in->import->reading;
    tli_sheet sheet = {.table = tli_arena_join(&reading->arena, in->map->name, suffix, ""),
                       .path = in->map->path,
                       .whole = true};
    const char *text = tli_string_text(rows);
    TLI_TRY(sheet.table ? tli_string_status(rows) : TL_ERR_NOMEM);
    if (!rows->count && !tli_info_called(in->import->db, sheet.table)) return TL_OK;
    const tl_status status = tli_json_sheet(reading, text, rows->count, true, &sheet);
    if (status != TL_OK) tli_sheet_free(&sheet);
    return status == TL_OK ? tli_import_add_sheet(in->import, &sheet) : status;
}

tl_status tli_import_read_map(tli_import *import, const char *name, const char *path, const char *text,
                              size_t size) {
    const tli_json whole = {text, text, text + size};
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->maps, 1));
    const char *layer_table = tli_arena_join(&import->reading.arena, name, "_layers", "");
    if (!layer_table) return TL_ERR_NOMEM;
    TLI_PUSH(import->maps, ((tli_map){.name = name, .path = path, .layer_table = layer_table}));
    reader in = {import, &import->maps.data[import->maps.count - 1], text, .cells = 0};
    tli_string own = {0};
    add_row(&own, "id", name, whole);
    tl_status status = read_layers(&in, tli_json_member(whole, "layers"), "");
    if (status == TL_OK) status = add_table(&in, "", &own);
    if (status == TL_OK) status = add_table(&in, "_layers", &in.layers);
    if (status == TL_OK) status = add_table(&in, "_objects", &in.objects);
    tli_string_free(&own), tli_string_free(&in.layers), tli_string_free(&in.objects);
    return status;
}

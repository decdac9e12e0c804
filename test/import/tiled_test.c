// Tiled maps.
#include <stdio.h>

#include "import/project.h"

TestSuite(tiled, .init = project_start, .fini = project_finish);

static tl_status import_layers(const char *layers) {
    char text[1024];
    (void)snprintf(text, sizeof text, "{\"type\":\"map\",\"tilewidth\":8,\n\"layers\":[%s]}", layers);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return IMPORT("cave.tmj", text, PLAINLY);
}

#define LAYER(rest) "{'type':'tilelayer','id':1,'name':'floor','width':2,'height':2," rest "}"
#define PACKED(how, data) LAYER("'encoding':'base64','compression':'" how "','data':'" data "'")

Test(tiled, every_encoding_gives_the_same_cells) {
    static const char *const forms[] = {
        LAYER("'data':[1,0,0,2147483650]"), PACKED("", "AQAAAAAAAAAAAAAAAgAAgA=="),
        PACKED("zlib", "eJxjZEAAJgaGBgAAqACE"), PACKED("gzip", "H4sIAAAAAAACA2NkQAAmBoYGAG+RYgUQAAAA"),
        PACKED("zstd", "KLUv/SAQZQAAMAEAAgAAgAEAG8AC")};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++, start_afresh()) {
        OK(import_layers(forms[i]));
        cr_assert_str_eq(as_csv("$grid:cave:floor"), "x,y,z,value\n0,0,0,1\n1,1,0,2147483650\n");
        HOLDS("cave", "[{'id':'cave','type':'map','tilewidth':8}]");
    }
}

Test(tiled, groups_chunks_and_objects_are_kept_and_replaced) {
    OK(import_layers("{'type':'group','id':2,'name':'g','layers':[" LAYER(
        "'chunks':[{'x':-17,'y':-1,'width':1,'height':1,'data':[5]}]") ","
                                                                       "{'type':'tilelayer','id':4,'name':'"
                                                                       "floor','width':1,'height':1,'data':["
                                                                       "6]},"
                                                                       "{'type':'objectgroup','id':3,'name':'"
                                                                       "things','objects':[{'id':1,'x':1.5}]}"
                                                                       "]}"));
    cr_assert_str_eq(as_csv("$grid:cave:g/floor"), "x,y,z,value\n-17,-1,0,5\n");
    cr_assert_str_eq(as_csv("$grid:cave:g/floor_2"), "x,y,z,value\n0,0,0,6\n");
    HOLDS("cave_objects", "[{'layer':'g/things','id':1,'x':1.5}]");
    OK(import_layers("{'type':'group','id':2,'name':'g','layers':[" LAYER("'data':[0,3,0,0]") "]}"));
    cr_assert_str_eq(as_csv("$grid:cave:g/floor"), "x,y,z,value\n1,0,0,3\n");
    cr_assert_str_eq(as_csv("$grid:cave:g/floor_2"), "x,y,z,value\n");
    HOLDS("cave_objects", "[]");
}

Test(tiled, a_fault_is_named) {
    FAILS(import_layers(PACKED("zstd", "KLUv")), TL_ERR_FORMAT, "damaged");
    FAILS(import_layers(PACKED("lz4", "KLUv")), TL_ERR_FORMAT, "layer 'floor' is compressed with lz4");
    FAILS(import_layers(PACKED("zlib", "eJxjZA==")), TL_ERR_FORMAT, "damaged");
    FAILS(import_layers(PACKED("", "!")), TL_ERR_FORMAT, "not base64");
    FAILS(import_layers(LAYER("'data':[1,2,3]")), TL_ERR_FORMAT, "has 3 cells, but its size is 4");
    FAILS(import_layers(LAYER("'data':[1,2,3,-4]")), TL_ERR_FORMAT, "line 2, column 88");
    FAILS(import_layers("{'type':'tilelayer','width':100000,'height':100000,'data':[]}"), TL_ERR_LIMIT,
          "limit");
    FAILS(import_layers("{'type':'tilelayer','width':10000,'height':10000,'data':[]}"), TL_ERR_FORMAT,
          "has 0 cells");
}

Test(tiled, a_byte_after_the_compressed_stream_is_damage) {
    OK(import_layers(LAYER("'data':[0,3,0,0]")));
    FAILS(import_layers(PACKED("zlib", "eJxjZEAAJgaGBgAAqACEAA==")), TL_ERR_FORMAT, "damaged");
    FAILS(import_layers(PACKED("gzip", "H4sIAAAAAAACA2NkQAAmBoYGAG+RYgUQAAAAAA==")), TL_ERR_FORMAT,
          "damaged");
    cr_assert_str_eq(as_csv("$grid:cave:floor"), "x,y,z,value\n1,0,0,3\n");
}

Test(tiled, zstd_must_give_exactly_the_cells_of_the_layer) {
    // A byte after the frame, a frame cut short, three cells, and a megabyte of zeros.
    FAILS(import_layers(PACKED("zstd", "KLUv/SAQZQAAMAEAAgAAgAEAG8ACAA==")), TL_ERR_FORMAT, "damaged");
    FAILS(import_layers(PACKED("zstd", "KLUv/SAQZQAAMAEAAgAAgAEAG8A=")), TL_ERR_FORMAT, "damaged");
    FAILS(import_layers(PACKED("zstd", "KLUv/SAMRQAAEAEAAQAbwAI=")), TL_ERR_FORMAT, "not the 4 cells");
    FAILS(
        import_layers(PACKED("zstd", "KLUv/aAAABAAVAAAEAAAAQD7/znAAgIAEAACABAAAgAQAAIAEAACABAAAgAQAAMAEAA=")),
        TL_ERR_FORMAT, "not the 4 cells");
}

Test(tiled, the_limit_of_cells_counts_whole_chunks_and_comes_before_any_data_is_read) {
    FAILS(import_layers("{'type':'tilelayer','width':16384,'height':16384,'data':[]}," LAYER("'data':[]")),
          TL_ERR_LIMIT, "limit");
    FAILS(import_layers("{'type':'tilelayer','width':1,'height':20000000,'data':[]}"), TL_ERR_LIMIT, "limit");
}

Test(tiled, a_map_that_a_newer_tiled_has_saved_imports_again) {
    OK(IMPORT("m.tmj", "{\"version\":1,\"tilewidth\":8,\"layers\":[]}", PLAINLY));
    OK(IMPORT("m.tmj", "{\"version\":\"1.10\",\"tilewidth\":8,\"layers\":[]}", PLAINLY));
    HOLDS("m", "[{'id':'m','version':'1.10','tilewidth':8}]");
}

Test(tiled, a_map_imports_again_into_its_renamed_layers_and_tables) {
    OK(import_layers(LAYER("'data':[0,3,0,0]")));
    OK(tl_layer_rename(tl_grid_find_layer(tl_db_find_grid(db, "cave"), "floor"), "ground"));
    OK(tl_table_rename(tl_db_find_table(db, "cave"), "level"));
    OK(import_layers(LAYER("'data':[4,0,0,0]")));
    cr_assert_str_eq(as_csv("$grid:cave:ground"), "x,y,z,value\n0,0,0,4\n");
    HOLDS("level", "[{'id':'cave','type':'map','tilewidth':8}]");
}

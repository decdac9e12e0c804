#include "schema.h"

#include <taula/taula.h>

#include "support/require.h"

static const tl_name colours[] = {{"red", 0}, {"green", 1}, {"blue", 7}};
static const tl_name traits[] = {{"sharp", 1}, {"heavy", 2}, {"rare", 8}};

static const tl_field point_fields[] = {{.name = "x", .type = TL_F32}, {.name = "y", .type = TL_F32}};
static const tl_field drop_fields[] = {{.name = "what", .type = TL_TEXT},
                                       {.name = "odds", .type = TL_U8, .list = true}};

static const tl_field item_fields[] = {
    {.name = "name", .type = TL_TEXT, .key = true},
    {.name = "price", .type = TL_I32, .min = 0, .max = 9999, .default_text = "10"},
};

static const tl_field sample_fields[] = {
    {.name = "flag", .type = TL_BOOL},
    {.name = "i8", .type = TL_I8},
    {.name = "i16", .type = TL_I16},
    {.name = "i32", .type = TL_I32},
    {.name = "i64", .type = TL_I64},
    {.name = "u8", .type = TL_U8},
    {.name = "u16", .type = TL_U16},
    {.name = "u32", .type = TL_U32},
    {.name = "u64", .type = TL_U64},
    {.name = "f32", .type = TL_F32},
    {.name = "f64", .type = TL_F64},
    {.name = "text", .type = TL_TEXT},
    {.name = "json", .type = TL_JSON},
    {.name = "code", .type = TL_CHARS, .item_size = 4},
    {.name = "bytes", .type = TL_BYTES},
    {.name = "item", .type = TL_REF},
    {.name = "guid", .type = TL_ID},
    {.name = "colour", .type = TL_ENUM, TL_NAMES(colours)},
    {.name = "traits", .type = TL_FLAGS, TL_NAMES(traits)},
    {.name = "at", .type = TL_STRUCT, TL_FIELDS(point_fields)},
    {.name = "pair", .type = TL_I32, .count = 2},
    {.name = "slots", .type = TL_REF, .count = 2},
    {.name = "kit", .type = TL_REF, .list = true},
    {.name = "words", .type = TL_TEXT, .list = true},
    {.name = "moods", .type = TL_FLAGS, TL_NAMES(traits), .list = true},
    {.name = "drops", .type = TL_STRUCT, TL_FIELDS(drop_fields), .list = true},
    {.name = "limit", .type = TL_I32, .nullable = true},
    {.name = "goal", .type = TL_STRUCT, TL_FIELDS(point_fields), .nullable = true},
    {.name = "kg. \"net\"", .type = TL_I32},
};

void declare_schema(tl_db *db) {
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "items", TL_FIELDS(item_fields), .ordered = true}));
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "samples", TL_FIELDS(sample_fields)}));
    REQUIRE(tl_db_add_attribute(db, &(tl_table_desc){.name = "position", TL_FIELDS(point_fields)}));
    REQUIRE(tl_db_add_attribute(db, &(tl_table_desc){.name = "opaque", .size = 4}));
    REQUIRE(tl_db_add_attribute(db, &(tl_table_desc){.name = "hidden"}));
    REQUIRE(tl_db_add_resource(db, &(tl_table_desc){.name = "wind", TL_FIELDS(point_fields)}));
    REQUIRE(tl_db_add_events(db, &(tl_table_desc){.name = "clicks", TL_FIELDS(point_fields)}));
    REQUIRE(tl_db_add_link(
        db, &(tl_link_desc){.name = "parent", .inverse_name = "children", .kind = TL_MANY_TO_ONE}));
}

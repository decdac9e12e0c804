#include "persist/sample_rules.h"

#include <math.h>
#include <string.h>

#include "persist/described.h"
#include "persist/dump.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "support/require.h"

#define F id_of('f')
#define L id_of('l')

typedef struct Span {
    uint8_t ends[2];
} Span;

typedef struct Socket {
    tl_id holds;
    Span span;
} Socket;

typedef struct Asset {
    const char *folder, *name;
    uint32_t serial;
    tl_id source, licence, variants[2];
    Socket hand, belt[2];
    Span crop;
    bool has_crop;
    tl_list grades, codes, pages;
} Asset;

typedef struct Oddity {
    const char *text;
    double wide[3];
    float narrow[2];
    int32_t dollar, proto, latin;
} Oddity;

static const tl_name grades[] = {{"poor", 1}, {"fine", 300}};
static const tl_field span_fields[] = {TL_FIELD(Span, ends, TL_U8, .count = 2)};
static const tl_field socket_fields[] = {TL_FIELD(Socket, holds, TL_REF),
                                         TL_FIELD(Socket, span, TL_STRUCT, TL_FIELDS(span_fields))};
static const tl_field asset_fields[] = {
    TL_FIELD(Asset, folder, TL_TEXT, .key = true),
    TL_FIELD(Asset, name, TL_TEXT, .key = true, .former_names = "title,label"),
    TL_FIELD(Asset, serial, TL_U32, .min = 0.5, .max = INFINITY),
    TL_FIELD(Asset, source, TL_REF, .inverse_name = "derived", .on_target_destroy = TL_CASCADE,
             .acyclic = true),
    TL_FIELD(Asset, licence, TL_REF, .inverse_name = "covers", .on_target_destroy = TL_RESTRICT),
    TL_FIELD(Asset, variants, TL_REF, .count = 2, .target = "assets"),
    TL_FIELD(Asset, hand, TL_STRUCT, TL_FIELDS(socket_fields)),
    TL_FIELD(Asset, belt, TL_STRUCT, .count = 2, TL_FIELDS(socket_fields)),
    TL_FIELD(Asset, crop, TL_STRUCT, TL_FIELDS(span_fields), TL_NULLABLE(Asset, has_crop)),
    TL_FIELD(Asset, grades, TL_ENUM, .list = true, .item_size = 2, TL_NAMES(grades)),
    TL_FIELD(Asset, codes, TL_CHARS, .list = true, .item_size = 3),
    TL_FIELD(Asset, pages, TL_BYTES, .list = true),
};
static const tl_field oddity_fields[] = {
    TL_FIELD(Oddity, text, TL_TEXT),
    TL_FIELD(Oddity, wide, TL_F64, .count = 3),
    TL_FIELD(Oddity, narrow, TL_F32, .count = 2),
    {.name = "$id", .offset = offsetof(Oddity, dollar), .size = 4, .type = TL_I32},
    {.name = "__proto__", .offset = offsetof(Oddity, proto), .size = 4, .type = TL_I32},
    {.name = "caf\xe9", .offset = offsetof(Oddity, latin), .size = 4, .type = TL_I32},
};
static const tl_field wearer_fields[] = {{.name = "by", .type = TL_REF, .inverse_name = "wears"}};

static tl_table *table(const tl_db *db, const char *name) {
    return tl_db_find_table(db, name);
}

static tl_link *edges(const tl_db *db, const char *name) {
    return tl_db_find_link(db, name);
}

static tl_layer *layer(const tl_db *db, const char *name) {
    return tl_grid_find_layer(tl_db_find_grid(db, "yard"), name);
}

tl_db *sample_rules_add(tl_db *db) {
    static const tl_link_desc links[] = {
        {"twin", .kind = TL_ONE_TO_ONE},
        {"packs", "packed_in", TL_ONE_TO_MANY, .data_size = 2, .data_defaults = "x1"},
        {"needs", "needed_by", .on_target_destroy = TL_RESTRICT, .acyclic = true},
    };
    tl_table *assets =
        tl_db_add_table(db, &(tl_table_desc){.name = "assets",
                                             .size = sizeof(Asset),
                                             .defaults = &(Asset){.folder = "new", .serial = 9},
                                             TL_FIELDS(asset_fields)});
    tl_table *oddity = tl_db_add_attribute(
        db, &(tl_table_desc){.name = "oddity", .size = sizeof(Oddity), TL_FIELDS(oddity_fields)});
    REQUIRE(tl_table_add_index(assets,
                               &(tl_index_desc){"name,hand.span.ends[1]", .unique = true, .ordered = true}));
    REQUIRE(tl_table_add_index(assets, &(tl_index_desc){"serial", .unique = true}));
    REQUIRE(tl_table_add_index(oddity, &(tl_index_desc){.fields = "text"}));
    REQUIRE(tl_db_add_attribute(db, &(tl_table_desc){.name = "worn", TL_FIELDS(wearer_fields)}));
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "licences", .size = 3}));
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "unused"}));
    REQUIRE(tl_db_add_resource(db, &(tl_table_desc){.name = "seed", .size = 2, .defaults = "ab"}));
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        REQUIRE(tl_db_add_link(db, &links[i]));
    tl_grid *yard = tl_grid_new(&(tl_grid_desc){"yard", db, .width = 3, .height = 2});
    REQUIRE(tl_grid_add_layer(yard, &(tl_layer_desc){"height", 4, .type = TL_F32}));
    REQUIRE(tl_grid_add_layer(yard, &(tl_layer_desc){"wet", 1, .type = TL_BOOL}));
    REQUIRE(tl_grid_add_layer(yard, &(tl_layer_desc){"seen", .sparse = true}));
    return db;
}

static void fill_assets(tl_db *db) {
    const Asset rows[] = {
        {"art", "axe", 1, .licence = L},
        {"art",
         "bow",
         2,
         A,
         L,
         {A, C},
         {D, {{1, 2}}},
         {{A, {{3, 4}}}, {L, {{5, 6}}}},
         .crop = {{7, 8}},
         .has_crop = true,
         .grades = {(uint16_t[]){300, 1, 2}, 3},
         .codes = {"abcd\0", 2},
         .pages = {(tl_list[]){{"\1\2", 2}, {NULL, 0}}, 2}},
        {"old", "axe", 3, A, L, .hand = {.span = {{0, 1}}}},
        {"old", "cap", 4, .source = A},
    };
    REQUIRE_OK(tl_table_set(table(db, "licences"), L, "MIT"));
    REQUIRE_OK(tl_table_set(table(db, "assets"), A, &rows[0]));
    REQUIRE_OK(tl_table_set(table(db, "assets"), D, &rows[3]));
    REQUIRE_OK(tl_table_set(table(db, "assets"), C, &rows[2]));
    REQUIRE_OK(tl_table_set(table(db, "assets"), B, &rows[1]));
    // Neither list of referrers is in the order of the ids, the keys or the writes.
    REQUIRE_OK(tl_link_move(edges(db, "derived"), A, B, C));
    REQUIRE_OK(tl_link_move(edges(db, "covers"), L, C, A));
}

tl_db *sample_rules_fill(tl_db *db) {
    Oddity odd = {"caf\xe9 \x01\xf0\x9f\x8e\xb2", .dollar = 1, .proto = 2, .latin = 3};
    memcpy(odd.wide, (uint64_t[]){0x7ff0000000000001, 0xfff8000000000000, 0x7ff0000000000000},
           sizeof odd.wide);
    memcpy(odd.narrow, (uint32_t[]){0x7f800001, 0xffc00abc}, sizeof odd.narrow);
    fill_assets(db);
    REQUIRE_OK(tl_entity_insert(db, E));
    REQUIRE_OK(tl_table_set(table(db, "oddity"), A, &odd));
    REQUIRE_OK(tl_table_set(table(db, "worn"), D, NULL));
    REQUIRE_OK(tl_link_add(edges(db, "wears"), E, D));
    REQUIRE_OK(tl_table_set(table(db, "seed"), tl_id_nil(), "cd"));
    REQUIRE_OK(tl_link_add(edges(db, "twin"), A, C));
    REQUIRE_OK(tl_link_set(edges(db, "packs"), E, C, "x3"));
    REQUIRE_OK(tl_link_add(edges(db, "packs"), E, A));
    REQUIRE_OK(tl_link_add(edges(db, "needs"), C, A));
    REQUIRE_OK(tl_link_add(edges(db, "needs"), B, A));
    REQUIRE_OK(tl_link_add(edges(db, "needs"), E, A));
    REQUIRE_OK(tl_layer_set(layer(db, "height"), (tl_cell){2, 1, 0}, &(float){-1.25F}));
    REQUIRE_OK(tl_layer_set(layer(db, "wet"), (tl_cell){1, 0, 0}, &(bool){true}));
    REQUIRE_OK(tl_layer_set_bit(layer(db, "seen"), (tl_cell){2, 0, 0}, true));
    return db;
}

tl_db *sample_rules_commit(tl_db *db) {
    REQUIRE_OK(tl_db_begin(db, "Rework"));
    REQUIRE_OK(tl_table_set(table(db, "assets"), F, &(Asset){"new", "fan", 5, .source = D, .licence = L}));
    REQUIRE_OK(tl_table_set_value(table(db, "assets"), C, "belt[1].holds", tl_ref(E)));
    REQUIRE_OK(tl_table_set_value(table(db, "assets"), B, "variants[1]", tl_ref(B)));
    REQUIRE_OK(tl_link_move(edges(db, "covers"), L, B, C));
    REQUIRE_OK(tl_link_move(edges(db, "needed_by"), A, E, B));
    REQUIRE_OK(tl_link_move(edges(db, "packs"), E, A, C));
    REQUIRE_OK(tl_link_set(edges(db, "packs"), E, A, "x2"));
    REQUIRE_OK(tl_link_remove(edges(db, "needs"), C, A));
    REQUIRE_OK(tl_link_add(edges(db, "twin"), B, C));
    REQUIRE_OK(tl_table_set(table(db, "seed"), tl_id_nil(), "ef"));
    REQUIRE_OK(tl_entity_destroy(db, D));
    REQUIRE_OK(tl_db_commit(db));
    return db;
}

// A dump has the text of a NaN, which is the same for all of them.
bool sample_rules_equal(const tl_db *db, const tl_db *other) {
    bool same = descriptions_equal(db, other) && dumps_equal(db, other) &&
                sample_grid_digest(db) == sample_grid_digest(other);
    const tl_table *tables[] = {table(db, "oddity"), table(other, "oddity")};
    for (size_t number = 1; same && number <= 2; number++) {
        const char *bits[2];
        for (size_t i = 0; i < 2; i++)
            bits[i] =
                (const char *)tl_table_get(tables[i], A) + tl_table_fields(tables[i], NULL)[number].offset;
        same = !memcmp(bits[0], bits[1], oddity_fields[number].size);
    }
    return same;
}

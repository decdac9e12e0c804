#include "persist/sample_grid.h"

#include <string.h>

#include "support/require.h"

static const tl_id keeper = {0, 'z'};

static tl_layer *layer(const tl_db *db, const char *grid, const char *name) {
    return tl_grid_find_layer(tl_db_find_grid(db, grid), name);
}

void sample_grid_add(tl_db *db) {
    tl_grid *room = tl_grid_new(&(tl_grid_desc){"room", db, 20, 9, .depth = 2});
    tl_grid *land = tl_grid_new(&(tl_grid_desc){"land", .db = db});
    REQUIRE(tl_grid_add_layer(room, &(tl_layer_desc){"tile", 2, .type = TL_I16}));
    REQUIRE(tl_grid_add_layer(room, &(tl_layer_desc){.name = "solid"}));
    REQUIRE(tl_grid_add_layer(room, &(tl_layer_desc){"owner", sizeof(tl_id), TL_REF, .sparse = true}));
    REQUIRE(tl_grid_add_layer(room, &(tl_layer_desc){"lit", .transient = true}));
    REQUIRE(tl_grid_add_layer(land, &(tl_layer_desc){"mark", .size = 1}));
}

void sample_grid_fill(tl_db *db) {
    REQUIRE_OK(tl_entity_insert(db, keeper));
    REQUIRE_OK(tl_layer_fill(layer(db, "room", "tile"), &(tl_box){{17, 2, 1}, {19, 8, 1}}, &(int16_t){-300}));
    REQUIRE_OK(tl_layer_set_bit(layer(db, "room", "solid"), (tl_cell){19, 8, 0}, true));
    REQUIRE_OK(tl_layer_set(layer(db, "room", "owner"), (tl_cell){1, 2, 0}, &keeper));
    REQUIRE_OK(tl_layer_set(layer(db, "land", "mark"), (tl_cell){-1, INT32_MIN, -7}, "x"));
}

void sample_grid_commit(tl_db *db) {
    REQUIRE_OK(tl_db_begin(db, "Paint"));
    REQUIRE_OK(tl_layer_set(layer(db, "room", "tile"), (tl_cell){16, 2, 1}, &(int16_t){5}));
    REQUIRE_OK(tl_layer_set_bit(layer(db, "room", "solid"), (tl_cell){0, 1, 1}, true));
    REQUIRE_OK(tl_layer_set(layer(db, "land", "mark"), (tl_cell){INT32_MAX, 3, 0}, "y"));
    REQUIRE_OK(tl_entity_destroy(db, keeper));
    REQUIRE_OK(tl_db_commit(db));
}

static uint64_t mix(uint64_t digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        digest = (digest + ((const unsigned char *)data)[i] + 1) * UINT64_C(0x9e3779b97f4a7c15),
        digest ^= digest >> 29;
    return digest;
}

// A sum, since the order of chunks is the database's own.
static uint64_t digest_of(const tl_table *table) {
    const size_t size = tl_table_row_size(table);
    const uint64_t name = mix(0, tl_table_name(table), strlen(tl_table_name(table)));
    uint64_t sum = 0;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const unsigned char *chunk = (const unsigned char *)tl_table_rows(table) + i * size;
        if (chunk[0] || memcmp(chunk, chunk + 1, size - 1) != 0)
            sum += mix(mix(name, &tl_table_ids(table)[i], sizeof(tl_id)), chunk, size);
    }
    return sum;
}

uint64_t sample_grid_digest(const tl_db *db) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *tables = tl_table_rows(catalog);
    uint64_t sum = 0;
    for (size_t i = 0; i < tl_table_count(catalog); i++)
        if (tables[i].kind == TL_GRID_TABLE && !tables[i].transient) sum += digest_of(tables[i].table);
    return sum;
}

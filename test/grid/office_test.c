// A real map, made in Tiled.
#include <stdio.h>
#include <stdlib.h>

#include "grid/level.h"
#include "persist/disk.h"

enum { WIDTH = 31, HEIGHT = 21, LAYERS = 11, COLLISIONS = 1 };

static uint32_t tiles[LAYERS][HEIGHT][WIDTH];

// The file's tile layers are its only "data" members, and each is a plain array of numbers.
static void read_tiles(const char *path) {
    const bytes file = file_read(path);
    char *text = calloc(file.size + 1, 1), *at = text;
    cr_assert_not_null(text);
    memcpy(text, file.data, file.size);
    for (size_t layer = 0; layer < LAYERS; layer++) {
        cr_assert_not_null(at = strstr(at, "\"data\":["));
        at = strchr(at, '[');
        for (size_t i = 0; i < WIDTH * HEIGHT; i++)
            tiles[layer][i / WIDTH][i % WIDTH] = (uint32_t)strtoul(at + 1, &at, 10);
        cr_assert_eq(*at, ']');
    }
    cr_assert_null(strstr(at, "\"data\""));
    free(text);
    free(file.data);
}

static void read_office(void) {
    const char *data = getenv("TAULA_DATA");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/tiled/workadventure/office.tmj",
                   data ? data : SOURCE_ROOT "/../shared/data");
    FILE *file = fopen(path, "rb");
    if (!file) cr_skip_test("there is no %s", path);
    (void)fclose(file);
    read_tiles(path);
}

// The map's layers lie at rising z.
static tl_layer *build(tl_grid_desc grid, tl_cell origin) {
    tl_layer *layer = tl_grid_add_layer(tl_grid_new(&grid), &(tl_layer_desc){"gid", 4, .type = TL_U32});
    for (int32_t z = 0; z < LAYERS; z++)
        for (int32_t y = 0; y < HEIGHT; y++)
            for (int32_t x = 0; x < WIDTH; x++)
                if (tl_layer_set(layer, (tl_cell){origin.x + x, origin.y + y, origin.z + z}, &tiles[z][y][x]))
                    cr_assert_fail("%s", tl_last_error());
    return layer;
}

static void has_the_known_answers(const tl_layer *layer) {
    uint64_t sum = 0;
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);)
        for (size_t i = 0; i < it.count; i++)
            sum += ((const uint32_t *)it.cells)[i];
    cr_assert_eq(USED(layer), 1394);
    cr_assert_eq(sum, UINT64_C(25770999264));
}

Test(office, has_its_known_answers_when_dense_unbounded_undone_and_reloaded) {
    read_office();
    level_open();
    tl_db *tool = other_db();
    tl_layer *dense = build((tl_grid_desc){"dense", db, WIDTH, HEIGHT, .depth = LAYERS}, XY(0, 0));
    tl_layer *endless = build((tl_grid_desc){"endless", .db = db}, (tl_cell){-20, -7, -5});
    has_the_known_answers(dense), has_the_known_answers(endless);
    STEP(tl_layer_fill(endless, NULL, NULL));
    cr_assert_eq(CHUNKS(endless), 0);
    OK(tl_db_undo(db));
    OK(tl_layer_fill(dense, NULL, &(uint32_t){1}));
    OK(tl_layer_copy(dense, endless, NULL, (tl_cell){20, 7, 5}));
    cr_assert_eq(*(const uint32_t *)tl_layer_get(dense, (tl_cell){9, 9, 2}), tiles[2][9][9]);
    OK(carry(db, tool));
    has_the_known_answers(tl_grid_layer(tl_db_find_grid(tool, "dense"), 0));
    has_the_known_answers(tl_grid_layer(tl_db_find_grid(tool, "endless"), 0));
    level_close();
}

Test(office, gives_its_collisions_as_bits) {
    read_office();
    const level own = level_in(NULL, WIDTH, HEIGHT);
    size_t left = 0;
    for (int32_t y = 0; y < HEIGHT; y++)
        for (int32_t x = 0; x < WIDTH; x++) {
            OK(level_put_solid(own, XY(x, y), tiles[COLLISIONS][y][x] != 0));
            left += tiles[COLLISIONS][y][x] != 0;
        }
    cr_assert(left && USED(own.solid) == left);
    for (tl_bit_iter it = tl_layer_bits(own.solid, NULL); tl_bit_next(&it); left--)
        cr_assert(tiles[COLLISIONS][it.cell.y][it.cell.x]);
    cr_assert_eq(left, 0);
    level_free(own);
}

#include "grid/level.h"

#include "persist/disk.h"

heap memory;
tl_db *db;
level w;

static tl_db *databases[16];
static size_t database_count;

tl_db *other_db(void) {
    cr_assert_lt(database_count, sizeof databases / sizeof *databases);
    return databases[database_count++] = tl_db_new(&(tl_db_desc){.allocator = heap_allocator(&memory)});
}

level level_in(tl_db *in, uint32_t width, uint32_t height) {
    const level own = level_new(&(tl_grid_desc){.name = "level", .db = in, .width = width, .height = height});
    cr_assert_not_null(own.raw, "%s", tl_last_error());
    return own;
}

tl_layer *layer_in(tl_db *in, uint32_t width, tl_layer_desc desc) {
    tl_grid *grid =
        tl_grid_new(&(tl_grid_desc){.name = "level", .db = in, .width = width, .height = width ? 50 : 0});
    tl_layer *layer = tl_grid_add_layer(grid, &desc);
    cr_assert_not_null(layer, "%s", tl_last_error());
    return layer;
}

tl_layer *found_in(const tl_db *in, const char *name) {
    tl_layer *layer = tl_grid_find_layer(tl_db_find_grid(in, "level"), name);
    cr_assert_not_null(layer, "%s", tl_last_error());
    return layer;
}

void level_paint(level own) {
    OK(tl_layer_fill(own.tile, BOX(10, 10, 29, 19), &(uint16_t){300}));
    OK(level_put_solid(own, XY(99, 49), true));
    OK(level_put_decal(own, XY(17, 3), 9));
    OK(level_put_owner(own, XY(40, 40), HERO));
    OK(level_put_home(own, XY(1, 2), HERO));
    OK(level_put_hover(own, XY(5, 5), HERO));
}

static void holds_only(const tl_layer *layer, const tl_box *box, const void *value, uint64_t count) {
    cr_assert(tl_layer_count(layer, box, value) == count && USED(layer) == count, "layer %s",
              tl_layer_describe(layer)->name);
}

void level_is_painted(const tl_db *in) {
    const tl_id hero = HERO;
    holds_only(found_in(in, "tile"), BOX(10, 10, 29, 19), &(uint16_t){300}, 200);
    holds_only(found_in(in, "solid"), BOX(99, 49, 99, 49), &(bool){true}, 1);
    holds_only(found_in(in, "decal"), BOX(17, 3, 17, 3), &(uint8_t){9}, 1);
    holds_only(found_in(in, "owner"), BOX(40, 40, 40, 40), &hero, 1);
    holds_only(found_in(in, "home"), BOX(1, 2, 1, 2), &hero, 1);
    OK(tl_db_check(in));
}

tl_status carry(tl_db *from, tl_db *to) {
    tl_buffer file;
    OK(tl_db_save_memory(from, &file));
    const tl_status status = tl_db_load_memory(to, file.data, file.size);
    tl_buffer_free(&file);
    return status;
}

tl_status send_changes(tl_db *from, tl_db *to) {
    tl_buffer changes;
    OK(tl_db_take_changes(from, &changes));
    const tl_status status = tl_db_apply(to, changes.data, changes.size, "Apply");
    tl_buffer_free(&changes);
    return status;
}

void level_open(void) {
    folder_enter();
    w = level_in(db = other_db(), 100, 50);
    OK(tl_entity_insert(db, HERO));
}

void level_close(void) {
    while (database_count) {
        OK(tl_db_check(databases[--database_count]));
        tl_db_free(databases[database_count]);
    }
    folder_leave();
    cr_assert_eq(memory.blocks, 0, "%zu bytes were not given back", memory.bytes);
}

// Layers on their way between databases: by file, change set, journal and copy.
#include "grid/level.h"
#include "persist/disk.h"

LEVEL_TEST(file, a_load_replaces_every_cell_and_clears_transient_layers) {
    tl_db *reader = other_db();
    const level own = level_in(reader, 100, 50);
    level_paint(w);
    OK(tl_layer_fill(own.tile, NULL, &(uint16_t){1}));
    OK(tl_layer_fill(own.decal, NULL, &(uint8_t){1}));
    const void *cell = tl_layer_get(own.tile, XY(10, 10));
    OK(carry(db, reader));
    level_is_painted(reader);
    cr_assert_eq(CHUNKS(own.decal), 1);
    cr_assert_eq(tl_layer_get(own.tile, XY(10, 10)), cell);
    OK(carry(db, db));
    level_is_painted(db);
    cr_assert_eq(USED(w.hover), 0);
}

LEVEL_TEST(file, a_layer_that_the_file_lacks_is_emptied) {
    level_paint(w);
    OK(carry(other_db(), db));
    for (size_t i = 0; tl_grid_layer(w.raw, i); i++)
        cr_assert_eq(USED(tl_grid_layer(w.raw, i)), 0);
}

LEVEL_TEST(file, a_tool_reads_edits_and_saves_a_grid_that_it_never_declared) {
    tl_db *tool = other_db();
    level_paint(w);
    OK(carry(db, tool));
    level_is_painted(tool);
    cr_assert_eq(tl_db_unknown(tool, NULL, 0), 5);
    cr_assert_eq(tl_grid_describe(tl_db_find_grid(tool, "level"))->width, 100);
    cr_assert_eq(tl_layer_describe(found_in(tool, "tile"))->type, TL_U16);
    cr_assert_eq(CHUNKS(found_in(tool, "tile")), 4);
    FAILS(tl_layer_set(found_in(tool, "tile"), XY(100, 0), NULL), TL_ERR_NOT_FOUND, "outside");
    OK(tl_layer_set(found_in(tool, "tile"), XY(99, 0), &(uint16_t){5}));
    OK(tl_entity_destroy(tool, HERO));
    OK(carry(tool, db));
    cr_assert_eq(level_get_tile(w, XY(99, 0)), 5);
    cr_assert_eq(USED(w.owner) + USED(w.home), 0);
}

LEVEL_TEST(file, a_grid_that_came_from_a_file_keeps_its_size_until_it_is_declared) {
    tl_db *tool = other_db(), *larger = other_db();
    OK(level_put_tile(level_in(larger, 200, 30), XY(199, 0), 1));
    OK(carry(db, tool));
    FAILS(carry(larger, tool), TL_ERR_CONFLICT, "outside grid 'level'");
    level_in(tool, 200, 50);
    OK(carry(larger, tool));
    cr_assert_null(level_new(&(tl_grid_desc){.name = "level", .db = tool}).raw);
    FAILED(TL_ERR_EXISTS, "already has a grid");
}

LEVEL_TEST(file, a_grid_may_be_declared_after_the_load) {
    tl_db *late = other_db();
    level_paint(w);
    OK(carry(db, late));
    cr_assert_null(level_new(&(tl_grid_desc){.name = "level", .db = late, .width = 11, .height = 11}).raw);
    FAILED(TL_ERR_CONFLICT, "outside grid 'level'");
    const level own = level_in(late, 120, 50);
    level_is_painted(late);
    cr_assert(CHUNKS(own.tile) == 8 * 4 && CHUNKS(own.decal) == 1 && !tl_db_unknown(late, NULL, 0));
    cr_assert_eq(level_get_tile(own, XY(10, 10)), level_get_tile(w, XY(10, 10)));
    OK(tl_entity_destroy(late, HERO));
    cr_assert_eq(USED(own.owner) + USED(own.home), 0);
}

LEVEL_TEST(file, a_layer_that_is_declared_after_the_load_converts_exactly_or_not_at_all) {
    tl_db *late = other_db();
    level_paint(w);
    OK(carry(db, late));
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "level", .db = late, .width = 100, .height = 50});
    cr_assert_null(tl_grid_add_layer(grid, &(tl_layer_desc){"tile", 1, .type = TL_U8}));
    FAILED(TL_ERR_CONFLICT, "300");
    cr_assert_null(tl_grid_add_layer(grid, &(tl_layer_desc){"solid", 1, .type = TL_U8}));
    FAILED(TL_ERR_CONFLICT, "another kind");
    cr_assert_null(tl_grid_add_layer(grid, &(tl_layer_desc){"tile", 2, .type = TL_U16, .transient = true}));
    FAILED(TL_ERR_CONFLICT, "transient");
    level_is_painted(late);
    tl_layer *floats = tl_grid_add_layer(grid, &(tl_layer_desc){"tile", 8, .type = TL_F64});
    cr_assert_eq(tl_layer_count(floats, NULL, &(double){300}), 200);
    OK(tl_layer_fill(floats, BOX(90, 40, 99, 49), &(double){0.5}));
    cr_assert_eq(USED(floats), 300);
}

LEVEL_TEST(file, numbers_convert_exactly_or_not_at_all) {
    tl_db *wide = other_db(), *narrow = other_db();
    const tl_layer *floats = layer_in(wide, 100, (tl_layer_desc){"tile", 8, .type = TL_F64});
    const tl_layer *small = layer_in(narrow, 100, (tl_layer_desc){"tile", 1, .type = TL_U8});
    level_paint(w);
    OK(carry(db, wide));
    cr_assert_eq(tl_layer_count(floats, NULL, &(double){300}), 200);
    cr_assert_eq(tl_db_unknown(wide, NULL, 0), 4);
    FAILS(carry(db, narrow), TL_ERR_CONFLICT, "300");
    cr_assert_eq(USED(small), 0);
    cr_assert_null(tl_grid_layer(tl_db_find_grid(narrow, "level"), 1));
    OK(carry(wide, db));
    level_is_painted(db);
}

LEVEL_TEST(file, cells_that_have_no_conversion_are_refused) {
    const tl_layer_desc others[] = {{"tile", .size = 0},          {"tile", .size = 3},
                                    {"tile", 16, .type = TL_REF}, {"solid", .size = 2},
                                    {"solid", 8, .type = TL_U64}, {"owner", 8, .type = TL_U64}};
    level_paint(w);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        tl_db *reader = other_db();
        const tl_layer *layer = layer_in(reader, 100, others[i]);
        cr_assert_eq(carry(db, reader), TL_ERR_CONFLICT, "%zu: %s", i, tl_last_error());
        FAILED(TL_ERR_CONFLICT, others[i].name);
        cr_assert_eq(USED(layer), 0);
    }
}

LEVEL_TEST(file, opaque_cells_need_the_same_size) {
    tl_db *writer = other_db(), *same = other_db(), *wider = other_db(), *typed = other_db();
    OK(tl_layer_set(layer_in(writer, 100, (tl_layer_desc){"tile", .size = 3}), XY(1, 1), "abc"));
    const tl_layer *layer = layer_in(same, 0, (tl_layer_desc){"tile", .size = 3});
    layer_in(wider, 100, (tl_layer_desc){"tile", .size = 4});
    layer_in(typed, 100, (tl_layer_desc){"tile", 4, .type = TL_U32});
    OK(carry(writer, same));
    cr_assert(!memcmp(tl_layer_get(layer, XY(1, 1)), "abc", 3));
    FAILS(carry(writer, wider), TL_ERR_CONFLICT, "tile");
    FAILS(carry(writer, typed), TL_ERR_CONFLICT, "tile");
}

LEVEL_TEST(file, a_grid_may_have_any_size_that_holds_the_content) {
    tl_db *larger = other_db(), *endless = other_db(), *smaller = other_db();
    level_in(larger, 300, 70), level_in(endless, 0, 0);
    const level small = level_in(smaller, 99, 50);
    level_paint(w);
    OK(carry(db, larger));
    OK(carry(larger, endless));
    OK(carry(endless, db));
    level_is_painted(larger), level_is_painted(endless), level_is_painted(db);
    FAILS(carry(db, smaller), TL_ERR_CONFLICT, "outside grid 'level'");
    cr_assert_eq(USED(small.tile) + tl_entity_count(smaller), 0);
    OK(level_put_solid(w, XY(99, 49), false));
    OK(carry(db, smaller));
    cr_assert_eq(USED(small.tile), 200);
}

LEVEL_TEST(file, an_id_that_is_no_entity_does_not_load_as_a_reference) {
    tl_db *writer = other_db();
    const tl_id ghost = GHOST;
    OK(tl_layer_set(layer_in(writer, 100, (tl_layer_desc){"home", 16, .type = TL_ID}), XY(1, 1), &ghost));
    FAILS(carry(writer, db), TL_ERR_CONFLICT, "no entity");
    OK(tl_entity_insert(writer, GHOST));
    OK(carry(writer, db));
    SAME_ID(level_get_home(w, XY(1, 1)), GHOST);
}

LEVEL_TEST(file, a_byte_that_is_no_bool_never_makes_a_file_unreadable) {
    tl_db *writer = other_db();
    tl_layer *flags = layer_in(writer, 100, (tl_layer_desc){"flags", 1, .type = TL_BOOL});
    OK(tl_layer_set(flags, XY(1, 1), &(uint8_t){2}));
    OK(carry(writer, db));
    cr_assert_eq(tl_layer_count(found_in(db, "flags"), NULL, &(bool){true}), 1);
}

LEVEL_TEST(file, a_load_that_runs_out_of_memory_changes_nothing) {
    tl_db *reader = other_db(), *tool = other_db();
    const level own = level_in(reader, 100, 50);
    level_paint(w);
    OK(tl_db_save(db, SAVED));
    OK(level_put_decal(own, XY(90, 40), 1));
    for (size_t attempt = 1; memory.fail_in = attempt, tl_db_load(reader, SAVED) != TL_OK; attempt++) {
        cr_assert_eq(tl_last_status(), TL_ERR_NOMEM, "%s", tl_last_error());
        cr_assert(level_get_decal(own, XY(90, 40)) && USED(own.decal) == 1 && !USED(own.tile) &&
                  !USED(own.home));
        OK(tl_db_check(reader));
    }
    for (size_t attempt = 1; memory.fail_in = attempt, tl_db_load(tool, SAVED) != TL_OK; attempt++) {
        cr_assert_eq(tl_last_status(), TL_ERR_NOMEM, "%s", tl_last_error());
        cr_assert_null(tl_db_find_grid(tool, "level"));
    }
    memory.fail_in = 0;
    level_is_painted(reader), level_is_painted(tool);
}

/* ---- Change sets ---- */

LEVEL_TEST(changes, apply_to_a_tool_and_invert) {
    tl_db *tool = other_db();
    tl_buffer changes;
    OK(tl_entity_insert(tool, HERO));
    OK(tl_db_record_changes(db, true));
    level_paint(w);
    OK(tl_db_take_changes(db, &changes));
    OK(tl_db_apply(tool, changes.data, changes.size, NULL));
    level_is_painted(tool);
    FAILS(tl_db_apply(tool, changes.data, changes.size, NULL), TL_ERR_CONFLICT, "has changed");
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(db, changes.data, changes.size, NULL));
    cr_assert_eq(USED(w.tile) + USED(w.solid) + USED(w.home) + CHUNKS(w.decal) + CHUNKS(w.owner), 0);
    tl_buffer_free(&changes);
}

LEVEL_TEST(changes, merge_by_cell_into_a_layer_of_another_type) {
    tl_db *peer = other_db();
    tl_layer *tile = layer_in(peer, 0, (tl_layer_desc){"tile", 4, .type = TL_I32});
    OK(tl_layer_set(tile, XY(2, 2), &(int32_t){-1}));
    OK(tl_db_record_changes(db, true));
    OK(level_put_tile(w, XY(1, 1), 7));
    OK(send_changes(db, peer));
    cr_assert(tl_layer_count(tile, BOX(1, 1, 1, 1), &(int32_t){7}) && USED(tile) == 2);
    OK(level_put_tile(w, XY(2, 2), 8));
    FAILS(send_changes(db, peer), TL_ERR_CONFLICT, "has changed");
}

LEVEL_TEST(changes, are_refused_outside_the_grid_and_for_absent_entities) {
    tl_db *peer = other_db();
    const level own = level_in(peer, 20, 20);
    OK(tl_db_record_changes(db, true));
    OK(tl_layer_fill(w.tile, BOX(0, 0, 20, 0), &(uint16_t){1}));
    FAILS(send_changes(db, peer), TL_ERR_CONFLICT, "outside");
    OK(level_put_home(w, XY(0, 0), HERO));
    FAILS(send_changes(db, peer), TL_ERR_CONFLICT, "no entity");
    cr_assert_eq(USED(own.tile) + USED(own.home), 0);
}

/* ---- The journal ---- */

LEVEL_TEST(journal, keeps_commits_undos_and_loose_writes) {
    tl_db *reader = other_db(), *tool = other_db();
    level_in(reader, 100, 50);
    OK(tl_db_open_journal(db, SAVED, NULL));
    level_paint(w);
    STEP(tl_layer_fill(w.decal, NULL, &(uint8_t){1}));
    STEP(tl_entity_destroy(db, HERO));
    OK(tl_db_load(reader, SAVED));
    cr_assert(USED(found_in(reader, "decal")) == 5000 && !USED(found_in(reader, "home")));
    OK(tl_db_undo(db));
    OK(tl_db_undo(db));
    OK(tl_db_load(reader, SAVED));
    OK(tl_db_load(tool, SAVED));
    level_is_painted(reader), level_is_painted(tool);
}

LEVEL_TEST(journal, carries_on_after_the_grid_has_grown) {
    tl_db *newer = other_db(), *reader = other_db(), *tool = other_db();
    const level own = level_in(newer, 200, 50), read = level_in(reader, 200, 50);
    OK(tl_db_open_journal(db, SAVED, NULL));
    level_paint(w);
    OK(tl_db_close_journal(db));
    OK(tl_db_open_journal(newer, SAVED, NULL));
    OK(level_put_tile(own, XY(199, 0), 1));
    OK(tl_db_flush(newer));
    OK(tl_db_load(reader, SAVED));
    OK(tl_db_load(tool, SAVED));
    cr_assert(level_get_tile(read, XY(199, 0)) == 1 && USED(read.tile) == 201);
    cr_assert_eq(USED(found_in(tool, "tile")), 201);
}

LEVEL_TEST(journal, carries_on_after_a_layer_has_widened) {
    tl_db *newer = other_db(), *tool = other_db();
    tl_layer *tile = layer_in(newer, 100, (tl_layer_desc){"tile", 4, .type = TL_U32});
    OK(tl_db_open_journal(db, SAVED, NULL));
    level_paint(w);
    OK(tl_db_close_journal(db));
    OK(tl_db_open_journal(newer, SAVED, NULL));
    OK(tl_layer_set(tile, XY(10, 10), &(uint32_t){1 << 20}));
    OK(tl_db_flush(newer));
    OK(tl_db_load(tool, SAVED));
    cr_assert_eq(tl_layer_count(found_in(tool, "tile"), NULL, &(uint32_t){1 << 20}), 1);
}

LEVEL_TEST(journal, takes_in_a_layer_that_is_added_while_it_is_open) {
    tl_db *tool = other_db();
    OK(tl_db_open_journal(db, SAVED, NULL));
    tl_layer *late = tl_grid_add_layer(w.raw, &(tl_layer_desc){.name = "late"});
    STEP(tl_layer_fill(late, NULL, &(bool){true}));
    OK(tl_db_load(tool, SAVED));
    cr_assert_eq(USED(found_in(tool, "late")), 5000);
}

/* ---- Copies ---- */

LEVEL_TEST(copy, of_everything_replaces_layers_and_is_one_undo_step) {
    tl_db *to = other_db(), *bare = other_db();
    const level own = level_in(to, 100, 50);
    level_paint(w);
    OK(level_put_tile(own, XY(99, 0), 1));
    OK(tl_db_copy(to, db, &(tl_copy_desc){.keep_ids = true, .label = "Copy"}));
    OK(tl_db_copy(bare, db, &(tl_copy_desc){.keep_ids = true}));
    level_is_painted(to), level_is_painted(bare);
    cr_assert_eq(USED(own.hover), 0);
    OK(tl_db_undo(to));
    cr_assert(level_get_tile(own, XY(99, 0)) == 1 && USED(own.tile) == 1 && !USED(own.home));
}

LEVEL_TEST(copy, makes_cells_refer_to_the_copies) {
    tl_db *to = other_db();
    tl_table *copies;
    level_paint(w);
    OK(tl_db_copy(to, db, &(tl_copy_desc){.copies = &copies}));
    cr_assert_not(tl_entity_alive(to, HERO));
    cr_assert_eq(tl_layer_count(found_in(to, "owner"), NULL, tl_table_get(copies, HERO)), 1);
    tl_table_free(copies);
}

LEVEL_TEST(copy, of_one_layer_or_of_entities_leaves_the_other_layers) {
    tl_db *to = other_db();
    const level own = level_in(to, 100, 50);
    tl_table *const tables[] = {tl_layer_table(w.tile), tl_layer_table(w.home)};
    const tl_id hero = HERO;
    level_paint(w);
    OK(tl_db_copy(to, db, &(tl_copy_desc){.ids = &hero, .id_count = 1}));
    cr_assert_eq(USED(own.tile), 0);
    OK(tl_db_copy(to, db, &(tl_copy_desc){.tables = tables, .table_count = 2}));
    cr_assert(USED(own.tile) == 200 && !USED(own.solid));
    cr_assert(tl_layer_count(own.home, NULL, &hero) == USED(w.home) && tl_entity_is_stand_in(to, HERO));
}

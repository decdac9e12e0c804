// `taula layer`: adds a layer to a grid, and the grid if that is absent.
#include <stdlib.h>

#include "cli/cli.h"
#include "schema/types.h"
#include "tool/words.h"

static const char *const cell_types[] = {"bit", "bool", "i8",  "i16", "i32", "i64", "u8", "u16",
                                         "u32", "u64",  "f32", "f64", "id",  "ref", NULL};

// 0 for "bit".
static tl_type type_called(const char *word) {
    for (size_t i = 1; tli_type_words[i]; i++)
        if (strcmp(tli_type_words[i], word) == 0) return (tl_type)i;
    return 0;
}

// Reads "WxH" or "WxHxD".
static bool parse_size(const char *text, tl_grid_desc *grid) {
    uint32_t *const sides[] = {&grid->width, &grid->height, &grid->depth};
    for (size_t i = 0; i < 3; i++) {
        char *end;
        const unsigned long long side = strtoull(text, &end, 10);
        if (*text < '0' || *text > '9' || side == 0 || side > UINT32_MAX) return false;
        *sides[i] = (uint32_t)side;
        if (*end != 'x') return !*end && i > 0;
        text = end + 1;
    }
    return false;
}

// A depth of 0 means 1.
static bool has_size(const tl_grid_desc *grid, const tl_grid_desc *size) {
    const bool both_flat = grid->depth <= 1 && size->depth <= 1;
    return grid->width == size->width && grid->height == size->height &&
           (both_flat || grid->depth == size->depth);
}

static tl_status add_layer(cli_database *database, tl_grid_desc wanted, const tl_layer_desc *layer) {
    wanted.db = database->db;
    tl_grid *grid = tl_db_find_grid(database->db, wanted.name);
    if (grid && wanted.width && !has_size(tl_grid_describe(grid), &wanted))
        return TLI_FAIL(TL_ERR_CONFLICT, "grid '%s' has another size; --size is for a new grid", wanted.name);
    if (!grid) grid = tl_grid_new(&wanted);
    if (!grid || !tl_grid_create_layer(grid, layer)) return tl_last_status();
    TLI_TRY(cli_save(database));
    cli_say("added the layer %s:%s", wanted.name, layer->name);
    return TL_OK;
}

static int run(const cli_call *call) {
    const char *name = call->operands[1];
    const char *colon = strchr(name, ':');
    if (!colon) return cli_misused(call->command, "name the layer as GRID:LAYER, not '%s'", name);
    if (!cli_given(call, "type")) return cli_misused(call->command, "a layer needs a --type");
    const int choice = cli_choice(call, "type", cell_types);
    if (choice < 0) return CLI_MISUSED;
    tl_grid_desc grid = {0};
    const char *size = cli_value(call, "size");
    if (size && !parse_size(size, &grid))
        return cli_misused(call->command, "--size takes WIDTHxHEIGHT or WIDTHxHEIGHTxDEPTH, not '%s'", size);

    const tl_type type = type_called(cell_types[choice]);
    const tl_layer_desc layer = {
        .name = colon + 1, .size = tli_type_width(type), .type = type, .sparse = true};
    tli_arena arena = {0};
    grid.name = tli_arena_text(&arena, name, (size_t)(colon - name));
    if (!grid.name) return cli_report(TL_ERR_NOMEM);
    cli_database database;
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK) status = add_layer(&database, grid, &layer);
    cli_abandon(&database);
    tli_arena_free(&arena);
    return cli_report(status);
}

const cli_command cli_layer = {
    .name = "layer",
    .operands = "DB GRID:LAYER",
    .summary = "Add a layer of cells",
    .details =
        "Adds a layer to a grid, and the grid too if it is absent. In SQL the layer is a table with the "
        "columns x, y, z and value, and ALTER TABLE and DROP TABLE rename and drop it.",
    .examples = "taula layer game.json level:ground --type u16 --size 40x20\n"
                "taula layer game.json level:solid --type bit",
    .options =
        (const cli_option[]){
            {"type", "TYPE",
             "Of a cell: bit, bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, id or ref."},
            {"size", "WxH[xD]", "The size of a new grid, in cells. Without it, the grid is unbounded."},
            {0}},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};

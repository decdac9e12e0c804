// A maze: carved into a bit layer, solved by a flood, and unsolved by an undo.
#include <stdio.h>
#include <stdlib.h>

#include <taula/taula.h>

enum { WIDTH = 21, HEIGHT = 7 };

TL_GRID(maze, (wall, bool), (unseen, bool, .transient = true), (steps, uint16_t),
        (path, bool, .sparse = true))

static const tl_cell start = {1, HEIGHT - 2, 0}, goal = {WIDTH - 2, HEIGHT - 2, 0};

static void check(tl_status status) {
    if (status == TL_OK) return;
    (void)fprintf(stderr, "%s\n", tl_last_error());
    exit(1);
}

static tl_cell beside(tl_cell cell, int side) {
    return (tl_cell){cell.x + (side == 0) - (side == 1), cell.y + (side == 2) - (side == 3), 0};
}

// Every room but the last opens to the east or to the north.
static void carve(maze m) {
    uint32_t random = 7;
    check(tl_layer_fill(m.wall, NULL, &(bool){true}));
    for (int32_t y = 1; y < HEIGHT; y += 2)
        for (int32_t x = 1; x < WIDTH; x += 2) {
            random = random * 1664525 + 1013904223;
            const bool east = x < WIDTH - 2 && (y == 1 || random >> 31);
            const tl_box room = {{x, y - (!east && y > 1), 0}, {x + east, y, 0}};
            check(tl_layer_fill(m.wall, &room, NULL));
        }
}

// Gives each open cell its distance from the goal. Outside the grid, a get is just false or 0.
static void flood(maze m) {
    check(tl_layer_fill(m.unseen, NULL, &(bool){true}));
    check(tl_layer_combine(m.unseen, m.wall, NULL, TL_AND_NOT));
    check(maze_put_steps(m, goal, 1));
    check(maze_put_unseen(m, goal, false));
    for (uint16_t steps = 1; maze_get_unseen(m, start); steps++)
        for (tl_bit_iter it = tl_layer_bits(m.unseen, NULL); tl_bit_next(&it);)
            for (int side = 0; side < 4; side++) {
                if (maze_get_steps(m, beside(it.cell, side)) != steps) continue;
                check(maze_put_steps(m, it.cell, (uint16_t)(steps + 1)));
                check(maze_put_unseen(m, it.cell, false));
            }
}

static void walk(maze m) {
    tl_cell at = start;
    check(maze_put_path(m, at, true));
    for (int side = 0; maze_get_steps(m, at) > 1; side = (side + 1) % 4)
        if (maze_get_steps(m, beside(at, side)) == maze_get_steps(m, at) - 1)
            check(maze_put_path(m, at = beside(at, side), true));
}

static void draw(maze m) {
    for (tl_cell at = {0, 0, 0}; at.y < HEIGHT; at.y++, putchar('\n'))
        for (at.x = 0; at.x < WIDTH; at.x++)
            putchar(maze_get_wall(m, at) ? '#' : maze_get_path(m, at) ? '.' : ' ');
}

static void report(maze m) {
    printf("%d walls, and a path of %d cells\n", (int)tl_layer_count(m.wall, NULL, NULL),
           (int)tl_layer_count(m.path, NULL, NULL));
}

int main(void) {
    tl_db *db = tl_db_new(NULL);
    const maze m = maze_new(&(tl_grid_desc){.name = "maze", .db = db, .width = WIDTH, .height = HEIGHT});
    if (!db || !m.raw) {
        (void)fprintf(stderr, "%s\n", tl_last_error());
        return 1;
    }
    carve(m);

    check(tl_db_begin(db, "Solve"));
    flood(m);
    walk(m);
    check(tl_db_commit(db));
    draw(m);
    report(m);

    check(tl_db_undo(db));
    report(m);
    tl_db_free(db);
}

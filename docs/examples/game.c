// A game loop: a ship that launches rockets from its turret, in a scene tree. The clock is a resource, and
// bursts are events.
#include <stdio.h>
#include <stdlib.h>

#include <taula/taula.h>

typedef struct {
    float x, y;
} Vector;
typedef struct {
    float left;
} Timer;
typedef struct {
    int frame;
    float step;
} Clock;
typedef struct {
    Vector at;
} Burst;

TL_TABLE(vector_table, Vector)
TL_TABLE(timer_table, Timer)
TL_TABLE(clock_table, Clock)
TL_TABLE(burst_table, Burst)

enum { ROCKETS = 3, FRAMES_BETWEEN_LAUNCHES = 4 };

typedef struct {
    tl_db *db;
    vector_table offsets;   // from the parent
    vector_table positions; // in the world, which follow from the offsets
    vector_table velocities;
    timer_table fuses;
    tl_table *flames, *lamps; // tags
    clock_table clock;
    burst_table bursts;
    tl_link *parent;
    tl_query *movers, *moved, *burning, *lights;
} Game;

static void must(bool done) {
    if (done) return;
    fprintf(stderr, "%s\n", tl_last_error());
    exit(1);
}

static void add_tables(Game *game) {
    tl_db *db = game->db;
    game->offsets = vector_table_in(db, tl_db_add_attribute, &(tl_table_desc){.name = "offset"});
    game->positions =
        vector_table_in(db, tl_db_add_attribute, &(tl_table_desc){.name = "position", .transient = true});
    game->velocities = vector_table_in(db, tl_db_add_attribute, &(tl_table_desc){.name = "velocity"});
    game->fuses = timer_table_in(db, tl_db_add_attribute, &(tl_table_desc){.name = "fuse"});
    game->flames = tl_db_add_attribute(db, &(tl_table_desc){.name = "flame"});
    game->lamps = tl_db_add_attribute(db, &(tl_table_desc){.name = "lamp"});
    game->clock = clock_table_in(db, tl_db_add_resource, &(tl_table_desc){.defaults = &(Clock){0, 0.25F}});
    game->bursts = burst_table_in(db, tl_db_add_events, NULL);
    game->parent = tl_db_add_link(
        db, &(tl_link_desc){
                .name = "parent", .kind = TL_MANY_TO_ONE, .on_target_destroy = TL_CASCADE, .acyclic = true});
    must(game->clock.raw && game->bursts.raw && game->parent);
}

static void add_queries(Game *game) {
    const tl_term movers[] = {{.table = game->offsets.raw, .access = TL_WRITE},
                              {.table = game->velocities.raw}};
    // The nodes whose offsets have changed, and their descendants, with parents first.
    const tl_term moved[] = {
        {.table = game->offsets.raw, .changed = true},
        {.table = game->positions.raw, .access = TL_WRITE},
        {.link = game->parent, .table = game->positions.raw, .optional = true, .ordered = true}};
    const tl_term burning[] = {{.table = game->fuses.raw, .access = TL_WRITE},
                               {.table = game->positions.raw}};
    const tl_term lights[] = {{.table = game->flames, .any_of = 1}, {.table = game->lamps, .any_of = 1}};
    game->movers = tl_query_new(game->db, movers, 2);
    game->moved = tl_query_new(game->db, moved, 3);
    game->burning = tl_query_new(game->db, burning, 2);
    game->lights = tl_query_new(game->db, lights, 2);
    must(game->movers && game->moved && game->burning && game->lights);
}

// `parent` is nil for a root.
static tl_id add_node(const Game *game, tl_id parent, Vector offset) {
    tl_id node;
    must(!tl_entity_create(game->db, &node));
    must(!vector_table_set(game->offsets, node, &offset) && !vector_table_set(game->positions, node, NULL));
    if (!tl_id_is_nil(parent)) must(!tl_link_add(game->parent, node, parent));
    return node;
}

// A rocket waits on the turret. Its flame is disabled, and so is in no query.
static tl_id add_rocket(const Game *game, tl_id turret) {
    const tl_id rocket = add_node(game, turret, (Vector){0, 1});
    const tl_id flame = add_node(game, rocket, (Vector){0, -1});
    must(!tl_table_set(game->flames, flame, NULL) && !tl_entity_disable(game->db, flame));
    return rocket;
}

// The rocket becomes a root, where it is now, and its flame comes on.
static void launch(const Game *game, tl_id rocket, float seconds) {
    must(!vector_table_set(game->offsets, rocket, vector_table_get(game->positions, rocket)));
    must(!tl_link_clear(game->parent, rocket));
    must(!vector_table_set(game->velocities, rocket, &(Vector){0, 10}));
    must(!timer_table_set(game->fuses, rocket, &(Timer){seconds}));
    must(!tl_entity_enable(game->db, tl_link_target(tl_link_inverse(game->parent), rocket)));
}

// Returns how many nodes had to be placed again.
static int place_nodes(const Game *game) {
    int placed = 0;
    TL_QUERY_EACH (game->moved, id, (const Vector, offset), (Vector, position),
                   (const Vector *const, above)) {
        const Vector origin = above ? **above : (Vector){0, 0};
        *position = (Vector){origin.x + offset->x, origin.y + offset->y};
        placed++;
    }
    return placed;
}

static void run_frame(const Game *game, const Clock *now) {
    TL_QUERY_EACH (game->movers, id, (Vector, offset), (const Vector, velocity)) {
        offset->x += velocity->x * now->step;
        offset->y += velocity->y * now->step;
    }
    const int placed = place_nodes(game);
    TL_QUERY_EACH (game->burning, id, (Timer, fuse), (const Vector, position)) {
        fuse->left -= now->step;
        if (fuse->left > 0) continue;
        must(!burst_table_add(game->bursts, &(Burst){*position}, NULL));
        must(!tl_entity_destroy(game->db, id)); // and its flame with it
    }
    TL_EACH (burst_table, game->bursts, it)
        printf("frame %d: a burst at (%g, %g); nodes moved: %d, lights on: %zu\n", now->frame, it.row->at.x,
               it.row->at.y, placed, tl_query_count(game->lights));
}

int main(void) {
    Game game = {.db = tl_db_new(NULL)};
    add_tables(&game);
    add_queries(&game);

    const tl_id lighthouse = add_node(&game, tl_id_nil(), (Vector){-20, 0});
    must(!tl_table_set(game.lamps, add_node(&game, lighthouse, (Vector){0, 8}), NULL));
    const tl_id ship = add_node(&game, tl_id_nil(), (Vector){0, 0});
    must(!vector_table_set(game.velocities, ship, &(Vector){4, 0}));
    const tl_id turret = add_node(&game, ship, (Vector){1, 2});
    tl_id rockets[ROCKETS];
    for (int n = 0; n < ROCKETS; n++)
        rockets[n] = add_rocket(&game, turret);

    int launched = 0;
    while (launched < ROCKETS || timer_table_count(game.fuses)) {
        Clock *now = clock_table_get_mut(game.clock, tl_id_nil());
        now->frame++;
        run_frame(&game, now);
        if (launched < ROCKETS && now->frame % FRAMES_BETWEEN_LAUNCHES == 0) {
            launch(&game, rockets[launched], (float)(launched + 2));
            launched++;
        }
        must(!tl_db_flush(game.db)); // clears the bursts
    }
    tl_db_free(game.db);
    return 0;
}

// Seeded random transactions, undos, change sets, files and copies, over tables with fields, references and
// indexes. A dump of the database is the oracle, and each call is first run with its allocations failing.
// usage: history_driver [SEEDS [STEPS [FIRST_SEED [trace]]]]
#include "driver.h"

#include "base/id.h"

enum { DEFAULT_SEEDS = 16, DEFAULT_STEPS = 150 };

size_t feats[FEAT_COUNT], failed_allocations;
bool tracing;

static size_t seed, step_number;
static bool running;

static void say_where(void) {
    if (running)
        fprintf(stderr, "to see the operations: history_driver 1 %zu %zu trace\n", step_number + 1, seed);
}

static void require_coverage(void) {
#define FEAT_TEXT(name) #name,
    static const char *const names[] = {FEATS(FEAT_TEXT)};
    size_t missed = 0;
    for (size_t i = 0; i < FEAT_COUNT; i++)
        if (!feats[i]) fprintf(stderr, "never reached: %s\n", names[i]), missed++;
    REQUIRE(missed == 0);
}

static void run_seed(size_t steps) {
    tli_fix_hash_seeds(seed);
    tl_id_seed(seed);
    stream = seed;
    disciplined = seed % 2;
    thorough = seed % 16 >= 14;
    id_count = seed % 3 ? 8 : 16;
    choose_schema();
    live = world_new(true);
    if (below(4)) observe();
    replica_new();
    note_no_history();
    settled();
    pointers_ended();
    risky_writes = 0;
    for (step_number = 0; step_number < steps; step_number++)
        step();
    travel_all_the_way();
    replicate();
    if (below(2)) { // freeing must cope with an open transaction
        REQUIRE_OK(tl_db_begin(live.db, "Unfinished"));
        edit(false);
    }
    tl_db_free(live.db);
    replica_free();
    stop_observing();
    REQUIRE(memory.blocks == 0);
}

int main(int argc, char **argv) {
    const size_t seeds = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_SEEDS;
    const size_t steps = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_STEPS;
    const size_t first = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    tracing = argc > 4;
    running = true;
    REQUIRE(atexit(say_where) == 0);
    for (seed = first; seed < first + seeds; seed++)
        run_seed(steps);
    running = false;
    if (seeds >= DEFAULT_SEEDS && steps >= DEFAULT_STEPS) require_coverage();
    printf("%zu seeds of %zu steps hold, through %zu commits, %zu events and %zu failed allocations\n", seeds,
           steps, feats[COMMITTED], events_heard, failed_allocations);
    return 0;
}

// Seeded random operations on a database, also from inside its transactions, loops and callbacks, compared
// with a naive model after every step. Each is first run with each of its allocations failing in turn.
// usage: db_driver [SEEDS [STEPS [FIRST_SEED]]]; with FIRST_SEED, every operation is printed.
#include "driver.h"

#include "base/id.h"

enum { DEFAULT_SEEDS = 24, DEFAULT_STEPS = 1000 };

size_t outcomes[CONTEXTS][VERB_COUNT][TL_ERR_UNSETTLED + 1], feats[FEAT_COUNT];

#define VERB_TEXT(name, weight) #name,
#define FEAT_TEXT(name) #name,
static const char *const verb_names[] = {VERBS(VERB_TEXT)}, *const feat_names[] = {FEATS(FEAT_TEXT)};
static const char *const context_names[] = {"at the top", "in a loop", "in a callback", "in a transaction"};

static size_t seed, step_number;
static bool tracing, running;

void trace(const op *o, context where) {
    if (!tracing) return;
    fprintf(stderr, "%zu %s: %s table %zu, link %zu/%zu, slots %zu %zu %zu, source %zu, batch of %zu\n",
            step_number, context_names[where], verb_names[o->verb], o->table, o->link, o->side, o->slot,
            o->to, o->before, o->source, o->count);
}

static void say_where(void) {
    if (running) fprintf(stderr, "to see the operations: db_driver 1 %zu %zu\n", step_number + 1, seed);
}

static size_t count_missed(verb v, tl_status status) {
    size_t count = 0;
    for (size_t where = 0; where < CONTEXTS; where++)
        count += outcomes[where][v][status];
    if (!count) fprintf(stderr, "never reached: %s with status %d\n", verb_names[v], (int)status);
    return !count;
}

static void require_coverage(void) {
    enum { NOMEM = 1 << TL_ERR_NOMEM, ARG = 1 << TL_ERR_ARG, ABSENT = 1 << TL_ERR_NOT_FOUND };
    enum { EXISTS = 1 << TL_ERR_EXISTS, RESTRICTED = 1 << TL_ERR_RESTRICTED, CYCLE = 1 << TL_ERR_CYCLE };
    static const unsigned failures[VERB_COUNT] = {
        [ADD] = NOMEM | ARG | ABSENT,
        [INSERT] = NOMEM | ARG | ABSENT | EXISTS,
        [SET] = NOMEM | ARG | ABSENT | EXISTS,
        [SET_MANY] = NOMEM | ARG | ABSENT | EXISTS,
        [REMOVE] = NOMEM | ARG | ABSENT | RESTRICTED,
        [TAKE] = ARG | ABSENT,
        [REMOVE_MANY] = NOMEM | ARG | RESTRICTED,
        [CLEAR] = NOMEM | ARG | RESTRICTED,
        [RESERVE] = NOMEM,
        [SHRINK] = NOMEM,
        [GET_MUT] = NOMEM | ABSENT,
        [ROWS_MUT] = NOMEM,
        [ENTITY_INSERT] = NOMEM | ARG | EXISTS,
        [DESTROY] = NOMEM | ABSENT | RESTRICTED,
        [CLONE] = NOMEM | ABSENT,
        [MOVE] = NOMEM | ABSENT,
        [ATTACH] = NOMEM,
        [BIND] = NOMEM | ABSENT | EXISTS,
        [DISABLE] = NOMEM | ABSENT,
        [ENABLE] = ABSENT,
        [LINK_ADD] = NOMEM | ABSENT | CYCLE,
        [LINK_SET] = NOMEM | ABSENT | CYCLE,
        [LINK_REMOVE] = ABSENT,
        [LINK_MOVE] = ABSENT,
        [LINK_CLEAR] = ABSENT,
        [UNLINK] = ABSENT,
        [FLUSH] = NOMEM,
        [QUERY_NEW] = NOMEM,
        [LOOP] = NOMEM | ARG,
        [OBSERVE] = NOMEM | ABSENT,
        [FEED_NEW] = NOMEM,
        [BEGIN] = NOMEM,
        [COMMIT] = NOMEM,
        [LOOP_END] = NOMEM | ABSENT | RESTRICTED | CYCLE,
    };
    size_t missed = 0;
    for (size_t v = 0; v < VERB_COUNT; v++) {
        for (unsigned status = 0; status <= TL_ERR_UNSETTLED; status++)
            if (failures[v] >> status & 1) missed += count_missed((verb)v, (tl_status)status);
        for (size_t where = 0; where < CONTEXTS; where++) {
            const bool refused = (where != AT_TOP && (v == SHRINK || v == FLUSH || v == PACK)) ||
                                 (where == IN_LOOP && v == BEGIN);
            if (where == IN_LOOP && (v == COMMIT || v == ROLLBACK)) continue;
            if (outcomes[where][v][refused ? TL_ERR_BUSY : TL_OK]) continue;
            fprintf(stderr, "never reached: %s %s\n", verb_names[v], context_names[where]);
            missed++;
        }
    }
    for (size_t f = 0; f < FEAT_COUNT; f++)
        if (!feats[f]) fprintf(stderr, "never reached: %s\n", feat_names[f]), missed++;
    REQUIRE(missed == 0);
}

int main(int argc, char **argv) {
    const size_t seeds = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_SEEDS;
    const size_t steps = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_STEPS;
    const size_t first = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    tracing = argc > 3;
    running = true;
    REQUIRE(atexit(say_where) == 0);
    for (seed = first; seed < first + seeds; seed++) {
        tli_fix_hash_seeds(seed);
        world_new(seed);
        for (step_number = 0; step_number < steps; step_number++) {
            may_disable = step_number >= 100 * (seed % 7);
            step();
        }
        world_free();
    }
    running = false;
    if (seeds >= DEFAULT_SEEDS && steps >= DEFAULT_STEPS) require_coverage();
    size_t starved = 0;
    for (size_t i = 0; i < (size_t)CONTEXTS * VERB_COUNT; i++)
        starved += outcomes[i / VERB_COUNT][i % VERB_COUNT][TL_ERR_NOMEM];
    printf("%zu seeds of %zu steps agree with the model, through %zu events and %zu failed allocations\n",
           seeds, steps, events_heard, starved);
    return 0;
}

// Seeded random steps of schema edits, writes and row moves. Each step, undo, redo and change set is first
// run with its allocations failing in turn. A dump is the oracle: rollbacks, undo to the start, redo to the
// end, both formats, the journal, a replica and the inverses of change sets must all agree with it. usage:
// schema_driver [SEEDS [STEPS [FIRST_SEED [trace]]]]
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <unistd.h>

#include <taula/text.h>

#include "base/id.h"
#include "driver.h"

enum { DEFAULT_SEEDS = 12, DEFAULT_STEPS = 60, MAX_STEPS = 1000, ALWAYS_FAILED = 8 };

bool tracing;

static size_t seed, failed_allocations, events_heard;
static bool running;
static heap memory;
static tl_db *live, *replica;
static tl_table *feed, *fed;
static tl_query *query;
static char *dumps[MAX_STEPS + 1]; // after each number of steps of the history
static char *replicated;           // as of the last change set

/* ---- Watching: whatever is handed out must have the present layout ---- */

static void read_row(const tl_table *table, const void *row) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; row && i < count; i++) {
        char text[1024];
        if (tl_row_field(table, row, i).type)
            REQUIRE_OK(tl_row_get_text(table, row, fields[i].name, text, sizeof text, NULL));
    }
}

static void hear(const tl_event *event, void *ctx) {
    (void)ctx;
    events_heard++;
    read_row(event->table, event->before);
    read_row(event->table, event->after);
}

static void check_watchers(void) {
    for (size_t i = 0; i < tl_table_count(feed); i++)
        read_row(fed, tl_feed_before(feed, tl_table_ids(feed)[i]));
    if (query) REQUIRE(tl_query_count(query) == tl_table_count(fed));
    if (feed && below(10)) return;
    tl_table_free(feed);
    tl_query_free(query);
    fed = choose_table(live);
    feed = fed ? tl_db_add_feed(live, fed) : NULL;
    query = fed ? tl_query_new(live, &(tl_term){.table = fed}, 1) : NULL;
}

/* ---- Starving ---- */

// Makes a call with its allocations failing in turn, and then for good. No failure may change anything.
static tl_status starve(tl_db *db, tl_status (*call)(void *ctx), void *ctx) {
    const uint64_t start = stream;
    const bool thorough = db == live && !below(60);
    char *before = dump_new(db);
    tl_status status = TL_ERR_NOMEM;
    for (size_t fail_in = 1; status == TL_ERR_NOMEM;) {
        stream = start;
        memory.fail_in = fail_in;
        status = call(ctx);
        REQUIRE(memory.failed || status != TL_ERR_NOMEM);
        failed_allocations += memory.failed;
        memory.failed = false;
        memory.fail_in = 0;
        REQUIRE_OK(tl_db_check(db));
        REQUIRE(status == TL_OK || holds(db, before));
        stream += fail_in;
        fail_in += thorough || fail_in < ALWAYS_FAILED ? 1 : 1 + below(fail_in / 2);
    }
    free(before);
    return status;
}

/* ---- Steps ---- */

static tl_status edit_or_change_nothing(void) {
    char *before = dump_new(live);
    const tl_status status = edit(live);
    REQUIRE(status == TL_OK || holds(live, before));
    free(before);
    return status == TL_ERR_NOMEM ? status : TL_OK;
}

static tl_status edit_and_roll_back(void) {
    char *before = dump_new(live);
    tl_status status = tl_db_begin(live, NULL);
    if (status == TL_OK) {
        TRACE("  begin\n");
        for (size_t left = 1 + below(4); left && status == TL_OK; left--)
            status = edit_or_change_nothing();
        TRACE("  roll back\n");
        const size_t allocations = memory.allocations;
        REQUIRE_OK(tl_db_rollback(live));
        REQUIRE(memory.allocations == allocations);
    }
    REQUIRE(holds(live, before));
    free(before);
    return status;
}

static tl_status make_step(void *ctx) {
    (void)ctx;
    TRACE("step\n");
    tl_status status = tl_db_begin(live, "Step");
    if (status != TL_OK) return status;
    for (size_t left = 1 + below(8); left && status == TL_OK; left--)
        status = below(10) ? edit_or_change_nothing() : edit_and_roll_back();
    if (status == TL_OK) return tl_db_commit(live);
    REQUIRE_OK(tl_db_rollback(live));
    return status;
}

static void step(void) {
    const tl_history before = tl_db_history(live);
    REQUIRE_OK(starve(live, make_step, NULL));
    const size_t done = tl_db_history(live).done;
    if (done == before.done) {
        REQUIRE(holds(live, dumps[done]));
        return;
    }
    free(dumps[done]);
    dumps[done] = dump_new(live);
}

static tl_status undo_or_redo(void *back) {
    return *(const bool *)back ? tl_db_undo(live) : tl_db_redo(live);
}

static void travel(bool back, size_t steps) {
    for (; steps; steps--) {
        const tl_history history = tl_db_history(live);
        if (history.done == (back ? 0 : history.steps)) return;
        TRACE("%s\n", back ? "undo" : "redo");
        REQUIRE_OK(starve(live, undo_or_redo, &back));
        REQUIRE(holds(live, dumps[tl_db_history(live).done]));
    }
}

/* ---- Other copies ---- */

static tl_status apply_to_replica(void *ctx) {
    const tl_buffer *changes = ctx;
    return tl_db_apply(replica, changes->data, changes->size, NULL);
}

static void replicate(void) {
    TRACE("replicate\n");
    const char *present = dumps[tl_db_history(live).done];
    tl_buffer changes;
    REQUIRE_OK(tl_db_take_changes(live, &changes));
    REQUIRE_OK(starve(replica, apply_to_replica, &changes));
    REQUIRE(holds(replica, present));
    for (int turn = 0; turn < 2; turn++) {
        REQUIRE_OK(tl_changes_invert(changes.data, changes.size));
        REQUIRE_OK(apply_to_replica(&changes));
        REQUIRE(holds(replica, turn ? present : replicated));
    }
    tl_buffer_free(&changes);
    free(replicated);
    replicated = dump_new(replica);
}

static void require_loaded(tl_db *copy, tl_status status) {
    REQUIRE_OK(status);
    REQUIRE_OK(tl_db_check(copy));
    char *expected = dump_new(live);
    REQUIRE(holds(copy, expected));
    free(expected);
    tl_db_free(copy);
}

static void save_and_load(const char *journalled) {
    TRACE("save and load\n");
    tl_buffer file;
    tl_db *copy = tl_db_new(NULL);
    REQUIRE_OK(tl_db_save_memory(live, &file));
    require_loaded(copy, tl_db_load_memory(copy, file.data, file.size));
    tl_buffer_free(&file);
    copy = tl_db_new(NULL);
    REQUIRE_OK(tl_db_save_text(live, &file));
    as_text = true;
    require_loaded(copy, tl_db_load_text(copy, file.data, file.size));
    as_text = false;
    tl_buffer_free(&file);
    if (!journalled) return;
    copy = tl_db_new(NULL);
    require_loaded(copy, tl_db_load(copy, journalled));
}

/* ---- One seed ---- */

static void set_up(const char *journalled) {
    const tl_db_desc desc = {heap_allocator(&memory)};
    live = tl_db_new(&desc);
    replica = tl_db_new(&desc);
    REQUIRE(tl_grid_new(&(tl_grid_desc){.name = GRID, .db = live, .width = GRID_SIDE, .height = GRID_SIDE}));
    if (journalled) REQUIRE_OK(tl_db_open_journal(live, journalled, &(tl_journal_desc){.group = 1000}));
    REQUIRE_OK(tl_db_record_changes(live, true));
    if (seed % 3) REQUIRE_OK(tl_observer_add(live, &(tl_observer_desc){.callback = hear}, NULL));
    feed = NULL;
    query = NULL;
    dumps[0] = dump_new(live);
    replicated = dump_new(replica);
}

static void tear_down(void) {
    REQUIRE_OK(tl_db_begin(live, "Unfinished"));
    for (size_t left = below(4); left; left--)
        (void)edit(live);
    tl_db_free(live);
    tl_db_free(replica);
    REQUIRE(memory.blocks == 0);
    free(replicated);
    for (size_t i = 0; i <= MAX_STEPS; i++) {
        free(dumps[i]);
        dumps[i] = NULL;
    }
}

static void run_seed(size_t steps, const char *journalled) {
    tli_fix_hash_seeds(seed);
    tl_id_seed(seed);
    stream = seed << 32;
    set_up(journalled);
    for (size_t i = 0; i < steps; i++) {
        step();
        check_watchers();
        if (!below(6)) travel(true, 1 + below(3));
        if (!below(6)) travel(false, 1 + below(3));
        if (!below(4)) replicate();
        if (!below(8)) save_and_load(journalled);
        if (!below(5)) REQUIRE_OK(below(4) ? tl_db_flush(live) : tl_db_shrink(live));
    }
    travel(true, SIZE_MAX);
    replicate();
    travel(false, SIZE_MAX);
    replicate();
    save_and_load(journalled);
    tear_down();
}

static void run_seed_with_journal(size_t steps) {
    char folder[] = "schema-driver-XXXXXX";
    char path[64];
    REQUIRE(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/db", folder);
    run_seed(steps, path);
    REQUIRE(unlink(path) == 0);
    (void)snprintf(path, sizeof path, "%s/db.journal", folder);
    (void)unlink(path);
    REQUIRE(rmdir(folder) == 0);
}

static void say_where(void) {
    if (running) fprintf(stderr, "to see the operations: schema_driver 1 STEPS %zu trace\n", seed);
}

int main(int argc, char **argv) {
    const size_t seeds = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_SEEDS;
    const size_t steps = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_STEPS;
    const size_t first = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    tracing = argc > 4;
    running = true;
    REQUIRE(steps <= MAX_STEPS && atexit(say_where) == 0);
    for (seed = first; seed < first + seeds; seed++) {
        if (seed % 4 == 3) {
            run_seed_with_journal(steps);
        } else {
            run_seed(steps, NULL);
        }
    }
    running = false;
    for (size_t i = 0; seeds >= DEFAULT_SEEDS && steps >= DEFAULT_STEPS && i < FEAT_COUNT; i++)
        REQUIRE(feats[i] > 0);
    printf("%zu seeds of %zu steps hold, through %zu events and %zu failed allocations\n", seeds, steps,
           events_heard, failed_allocations);
    return 0;
}

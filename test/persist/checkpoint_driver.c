// Seeded random writes of every kind while checkpoints advance in slices.
//
// A new file alone must hold what the database did when its checkpoint began. The files as they are before
// any call on the system, which is what a crash would leave, must hold the last frame or this one. The model
// is a save to memory, which is written at once.
//
// usage: checkpoint_driver [SEEDS [FIRST_SEED]]
#define _GNU_SOURCE
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "persist/disk.h"
#include "persist/dump.h"
#include "persist/faults.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "support/require.h"

enum { IDS = 900, CHECKPOINTS_PER_SEED = 3, MOST_FRAMES = 5000, MOST_CRASHES = 64 };

#define CRASHED "crashed"

static struct {
    uint64_t random;
    heap memory;
    sample s;
    tl_table *ghosts; // a transient record table
    tl_table *rare;   // an attribute that few entities have
    bool has_ghosts, has_faults;

    uint64_t crashes[MOST_CRASHES]; // the content that was found after each, in this frame
    size_t crash_count;
} run;

static struct { size_t frames, sliced, crashes, faults; } totals;

static size_t below(size_t limit) {
    return random_below(&run.random, limit);
}

// The first few are hubs.
static tl_id any_id(void) {
    return (tl_id){1, 1 + below(below(6) ? IDS : 3)};
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* ---- Content, as a hash ---- */

// Frees the database.
static uint64_t content_of_loaded(tl_db *db) {
    REQUIRE_OK(tl_db_check(db));
    char *text = dump(db);
    const uint64_t hash = tl_id_from_name(tl_id_nil(), text).lo + sample_grid_digest(db);
    free(text);
    tl_db_free(db);
    return hash;
}

static uint64_t content_of_bytes(const void *data, size_t size) {
    tl_db *db = tl_db_new(NULL);
    REQUIRE_OK(tl_db_load_memory(db, data, size));
    return content_of_loaded(db);
}

static uint64_t content_in_memory(void) {
    tl_buffer buffer;
    REQUIRE_OK(tl_db_save_memory(run.s.db, &buffer));
    const uint64_t hash = content_of_bytes(buffer.data, buffer.size);
    tl_buffer_free(&buffer);
    return hash;
}

static uint64_t content_of_file_alone(void) {
    const bytes file = file_read(SAVED);
    const uint64_t hash = content_of_bytes(file.data, file.size);
    free(file.data);
    return hash;
}

static uint64_t content_on_disk(void) {
    tl_db *db = tl_db_new(NULL);
    REQUIRE_OK(tl_db_load(db, SAVED));
    return content_of_loaded(db);
}

/* ---- Writes. Many are refused, and that is fine. ---- */

static void set_thing(tl_id id) {
    char name[32];
    Thing thing = below(2) ? sample_lowest : sample_highest;
    (void)snprintf(name, sizeof name, "thing %zu", below(4 * IDS));
    thing.name = name;
    thing.u32 = (uint32_t)below(1000);
    thing.owner = any_id();
    if (!tl_entity_alive(run.s.db, thing.owner)) thing.owner = tl_id_nil();
    (void)tl_table_set(run.s.things, id, &thing);
}

static void toggle(tl_table *table, tl_id id) {
    if (tl_table_has(table, id)) {
        (void)tl_table_remove(table, id);
    } else {
        (void)tl_table_set(table, id, NULL);
    }
}

static tl_id some_target(tl_link *link, tl_id from) {
    tl_id target = tl_id_nil();
    size_t seen = 0;
    for (tl_edge_iter it = tl_link_edges(link, from); tl_edge_next(&it);)
        if (!below(++seen)) target = it.target;
    return target;
}

static void write_edge(tl_id id) {
    tl_link *const links[] = {run.s.likes, run.s.likes, run.s.parent, tl_db_find_link(run.s.db, "owns")};
    tl_link *link = links[below(4)];
    if (below(2)) link = tl_link_inverse(link);
    const tl_id target = some_target(link, id);
    const size_t kind = below(6);
    if (kind == 0) {
        (void)tl_link_remove(link, id, target);
    } else if (kind == 1) {
        (void)tl_link_move(link, id, target, below(3) ? some_target(link, id) : tl_id_nil());
    } else if (kind == 2) {
        (void)tl_link_set(run.s.likes, id, some_target(run.s.likes, id), &"abcdefgh"[below(4)]);
    } else if (link != run.s.parent && link != tl_link_inverse(run.s.parent)) {
        (void)tl_link_add(link, id, any_id());
    } else if (!below(3)) { // few, since a destroy cascades along them
        (void)tl_link_add(run.s.parent, id, (tl_id){1, 4 + below(IDS)});
    }
}

static void write_cell(void) {
    tl_grid *room = tl_db_find_grid(run.s.db, "room");
    tl_layer *marks = tl_grid_find_layer(tl_db_find_grid(run.s.db, "land"), "mark");
    const tl_cell cell = {(int32_t)below(20), (int32_t)below(9), (int32_t)below(2)};
    const tl_id id = any_id();
    (void)tl_layer_set(marks, (tl_cell){16 * (int32_t)below(40), 0, 0}, &(uint8_t){(uint8_t)below(2)});
    if (below(3)) return;
    (void)tl_layer_set(tl_grid_find_layer(room, "tile"), cell, &(int16_t){(int16_t)below(3)});
    (void)tl_layer_set(tl_grid_find_layer(room, "owner"), cell, &id);
}

static void write_through_pointer(tl_id id) {
    Thing *thing = tl_table_get_mut(run.s.things, id);
    if (thing) thing->u16++;
    if (thing && below(2))
        thing->owner = tl_entity_alive(run.s.db, (tl_id){1, 1}) ? (tl_id){1, 1} : tl_id_nil();
}

static void move_row(tl_id id) {
    tl_table *const tables[] = {run.s.things, run.s.boss, run.rare};
    tl_table *table = tables[below(3)];
    if (!tl_table_has(table, id)) id = tl_table_id_at(table, below(tl_table_count(table)));
    (void)tl_table_move(table, id, tl_table_id_at(table, below(tl_table_count(table) + 1)));
}

static void spawn(tl_id id) {
    const size_t kind = below(4);
    if (kind == 0 && run.has_ghosts) {
        (void)tl_table_set(run.ghosts, id, NULL);
    } else if (kind == 1) {
        (void)tl_entity_insert(run.s.db, id);
    } else {
        set_thing(id);
    }
    if (below(4)) (void)tl_table_set(run.s.hp, id, NULL);
}

static void write_once(void) {
    const sample *s = &run.s;
    const tl_id id = any_id();
    if (!tl_entity_alive(s->db, id)) {
        spawn(id);
        return;
    }
    const tl_id several[] = {{1, 4 + below(IDS)}, {1, 4 + below(IDS)}, {1, 4 + below(IDS)}};
    switch (below(22)) {
    case 0: (void)tl_entity_destroy(s->db, below(10) ? several[0] : id); break;
    case 1: (void)tl_table_remove_many(s->things, several, below(8) ? 0 : 3, NULL); break;
    case 2: set_thing(id); break;
    case 3: (void)tl_table_set(s->hp, id, &"abcdefgh"[below(4)]); break;
    case 4: toggle(s->hp, id); break;
    case 5:
    case 6: toggle(s->boss, id); break;
    case 7: toggle(run.rare, (tl_id){1, 1 + below(60)}); break;
    case 8: write_through_pointer(id); break;
    case 9: write_cell(); break;
    case 10: (void)tl_table_set(s->clock, tl_id_nil(), &(int64_t){(int64_t)below(1000)}); break;
    case 11: (void)tl_link_add(s->hovers, id, any_id()); break;
    case 12:
    case 13: move_row(id); break;
    default: write_edge(id); break;
    }
}

static void write_some(size_t most) {
    for (size_t left = 1 + below(most); left; left--)
        write_once();
}

// Makes one commit to the journal at most.
static void play_frame(void) {
    tl_db *db = run.s.db;
    const size_t kind = below(40);
    if (kind < 16) {
        if (tl_db_begin(db, "Edit") != TL_OK) return;
        write_some(6);
        if (!below(4) && tl_db_begin(db, NULL) == TL_OK) {
            write_some(10);
            REQUIRE_OK(tl_db_rollback(db));
        }
        (void)(below(5) ? tl_db_commit(db) : tl_db_rollback(db));
    } else if (kind < 18) {
        (void)(below(3) ? tl_db_undo(db) : tl_db_redo(db));
    } else if (kind == 18) {
        (void)(below(2) ? tl_db_pack(db) : tl_db_shrink(db));
    } else if (kind < 36) {
        write_some(8);
    }
    (void)tl_db_flush(db);
}

/* ---- Crashes ---- */

static void copy_files_to(const char *folder) {
    DIR *listing = opendir(".");
    REQUIRE(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strncmp(entry->d_name, SAVED, strlen(SAVED)) != 0) continue;
        char to[300];
        (void)snprintf(to, sizeof to, "%s/%s", folder, entry->d_name);
        file_copy(entry->d_name, to);
    }
    closedir(listing);
}

// Reads a copy of the files, and then opens them for writing, which must leave nothing else behind.
static void crash_now(void) {
    const fault_plan plan = faults;
    faults = (fault_plan){0};
    REQUIRE(run.crash_count < MOST_CRASHES && mkdir(CRASHED, 0700) == 0);
    copy_files_to(CRASHED);
    REQUIRE(chdir(CRASHED) == 0);
    const uint64_t read = content_on_disk();
    tl_db *db = tl_db_new(NULL);
    REQUIRE_OK(tl_db_open_journal(db, SAVED, NULL));
    REQUIRE_OK(tl_db_close_journal(db));
    tl_db_free(db);
    REQUIRE(content_on_disk() == read);
    (void)remove(SAVED ".saving"); // of a whole save, which the next one removes
    REQUIRE(remove(SAVED) == 0 && remove(JOURNAL) == 0 && chdir("..") == 0 && rmdir(CRASHED) == 0);
    run.crashes[run.crash_count++] = read;
    totals.crashes++;
    faults = plan;
}

static void play_frame_with_crashes(void) {
    const uint64_t before = content_in_memory();
    run.crash_count = 0;
    faults.before = crash_now;
    play_frame();
    faults.before = NULL;
    const uint64_t after = content_in_memory();
    REQUIRE(content_on_disk() == after);
    bool is_written = false;
    for (size_t i = 0; i < run.crash_count; i++) {
        if (run.crashes[i] == after) is_written = true;
        REQUIRE(run.crashes[i] == (is_written ? after : before));
    }
}

// Returns whether the fault was met.
static bool play_frame_with_fault(void) {
    if (below(2)) {
        run.memory.fail_in = 1 + below(3);
    } else {
        faults.fail_in = 1 + below(exists(JOURNAL_DRAFT) ? 14 : 3);
    }
    play_frame();
    const bool met = run.memory.failed || faults.failed;
    totals.faults += met;
    run.memory.fail_in = 0;
    run.memory.failed = false;
    faults.fail_in = 0;
    faults.failed = false;
    (void)tl_db_flush(run.s.db); // it may report an error that was deferred
    REQUIRE_OK(tl_db_flush(run.s.db));
    REQUIRE(content_on_disk() == content_in_memory());
    return met;
}

/* ---- A run ---- */

static void make_ordered(tl_table *table) {
    tl_table_desc desc = tl_table_describe(table);
    desc.ordered = true;
    REQUIRE_OK(tl_table_set_fields(table, &desc));
}

static void make_world(uint64_t seed) {
    memset(&run, 0, sizeof run);
    run.random = seed * UINT64_C(0x9e3779b97f4a7c15);
    run.has_ghosts = seed % 2;
    run.has_faults = seed % 3 == 0;
    faults = (fault_plan){.plain_renames = seed % 4 == 2};
    run.s = sample_new(&run.memory);
    tl_db *db = run.s.db;
    sample_grid_add(db);
    run.ghosts = tl_db_add_table(db, &(tl_table_desc){.name = "ghosts", .transient = true});
    run.rare =
        tl_db_add_attribute(db, &(tl_table_desc){.name = "rare", .size = 200, .ordered = seed % 3 != 2});
    if (seed % 4 < 2) {
        make_ordered(run.s.things);
        make_ordered(run.s.boss);
    }
    // Flushes pack the tables of a query.
    const tl_term terms[] = {{.table = run.s.hp}, {.table = run.s.things}, {.table = run.s.boss}};
    REQUIRE(run.ghosts && run.rare && tl_query_new(db, terms, 3));
    const tl_journal_desc desc = {.group = below(2) * 4, .checkpoint_bytes = 1};
    REQUIRE_OK(tl_db_open_journal(db, SAVED, &desc));
    for (size_t i = 0; i < 5 * IDS; i++)
        write_once();
    (void)tl_db_flush(db);
    REQUIRE_OK(tl_db_checkpoint(db));
}

static ino_t file_number(void) {
    struct stat facts;
    REQUIRE(stat(SAVED, &facts) == 0);
    return facts.st_ino;
}

// Plays frames until the file has been replaced.
static void play_one_checkpoint(bool with_crashes) {
    const ino_t old_file = file_number();
    uint64_t frozen = 0;
    bool faulted = false;
    for (size_t frames = 0; file_number() == old_file; frames++) {
        REQUIRE(frames < MOST_FRAMES);
        const bool under_way = exists(DRAFT);
        const bool near_end = exists(JOURNAL_DRAFT);
        // Without a fault, a checkpoint is never given up.
        REQUIRE(under_way || !frozen || faulted);
        if (run.has_faults && under_way && !below(near_end ? 2 : 150)) {
            if (play_frame_with_fault()) faulted = true;
        } else if (with_crashes && under_way && (near_end || !below(100))) {
            play_frame_with_crashes();
        } else {
            play_frame();
        }
        if (!under_way && exists(DRAFT)) frozen = content_in_memory();
        totals.frames++;
    }
    REQUIRE(content_on_disk() == content_in_memory());
    if (faulted) return;
    REQUIRE(frozen && content_of_file_alone() == frozen);
    totals.sliced++;
}

static void run_seed(uint64_t seed) {
    make_world(seed);
    for (int i = 0; i < CHECKPOINTS_PER_SEED; i++)
        play_one_checkpoint(i == 0);
    const uint64_t last = content_in_memory();
    tl_db_free(run.s.db);
    REQUIRE(run.memory.blocks == 0 && content_on_disk() == last);
    REQUIRE(remove(SAVED) == 0 && remove(JOURNAL) == 0 && folder_count() == 0);
}

int main(int argc, char **argv) {
    const uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 6;
    const uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    folder_enter();
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        fprintf(stderr, "seed %llu\n", (unsigned long long)seed);
        run_seed(seed);
    }
    printf("%zu frames, %zu checkpoints in slices without a fault, %zu crashes, %zu faults\n", totals.frames,
           totals.sliced, totals.crashes, totals.faults);
    folder_leave();
    return 0;
}

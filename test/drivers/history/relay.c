// A database that gets the live one's change sets. Its own change sets must have the same commits, as foreign
// ones, and its journal must load as what it holds.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "driver.h"

#if !defined(_WIN32) && !defined(__EMSCRIPTEN__)
#include <unistd.h>
#define HAS_FOLDER 1
#else
#define HAS_FOLDER 0
#endif

enum { MAX_COMMITS = 1024, MAX_PATH_SIZE = 512 };

static const tl_id author = {7, 7};
static world relay;
static uint64_t last_count;

/* ---- The journal ---- */

#if HAS_FOLDER
static char folder[MAX_PATH_SIZE];

static const char *path_of(const char *name) {
    static char path[2 * MAX_PATH_SIZE];
    REQUIRE(snprintf(path, sizeof path, "%s/%s", folder, name) > 0);
    return path;
}

static void open_journal(void) {
    const char *temporary = getenv("TMPDIR");
    REQUIRE(snprintf(folder, sizeof folder, "%s/taula-XXXXXX", temporary ? temporary : "/tmp") > 0);
    REQUIRE(mkdtemp(folder));
    REQUIRE_OK(tl_db_open_journal(relay.db, path_of("relay"), &(tl_journal_desc){.group = MAX_COMMITS}));
}

static void compare_journal(const dump *expected) {
    const world reader = world_new(below(2));
    REQUIRE_OK(tl_db_load(reader.db, path_of("relay")));
    REQUIRE(holds_saved(reader.db, expected));
    verify(&reader);
    tl_db_free(reader.db);
}

static void remove_files(void) {
    REQUIRE(remove(path_of("relay")) == 0 && remove(path_of("relay.journal")) == 0 && rmdir(folder) == 0);
}
#else
static void open_journal(void) {}

static void compare_journal(const dump *expected) {
    (void)expected;
    (void)below(2);
}

static void remove_files(void) {}
#endif

/* ---- Commits ---- */

void relay_new(void) {
    relay = world_new(true);
    open_journal();
    REQUIRE_OK(tl_db_record_changes(relay.db, true));
    REQUIRE_OK(tl_db_set_author(live.db, author, 0));
    last_count = 0;
}

void relay_free(void) {
    if (!relay.db) return;
    tl_db_free(relay.db);
    relay = (world){0};
    remove_files();
}

static size_t list_commits(tl_buffer changes, tl_commit commits[MAX_COMMITS]) {
    size_t count;
    REQUIRE_OK(tl_changes_commits(changes.data, changes.size, commits, MAX_COMMITS, &count));
    REQUIRE(count <= MAX_COMMITS);
    return count;
}

static bool same_label(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

// A commit that changes nothing in the relay is not passed on.
static void compare_commits(tl_buffer changes, tl_buffer passed_on) {
    static tl_commit sent[MAX_COMMITS], relayed[MAX_COMMITS];
    const size_t sent_count = list_commits(changes, sent);
    const size_t relayed_count = list_commits(passed_on, relayed);
    size_t matched = 0;
    for (size_t i = 0; i < sent_count; i++) {
        last_count++;
        REQUIRE(sent[i].local && tl_id_equal(sent[i].author, author) && sent[i].count == last_count);
        if (matched == relayed_count || relayed[matched].count != last_count) continue;
        const tl_commit *own = &relayed[matched++];
        REQUIRE(!own->local && tl_id_equal(own->author, author) && same_label(own->label, sent[i].label));
    }
    REQUIRE(matched == relayed_count);
    feats[RELAYED_SEVERAL] += matched > 1;
}

void pass_to_relay(tl_buffer changes, const dump *expected) {
    tl_buffer passed_on;
    REQUIRE_OK(tl_db_apply(relay.db, changes.data, changes.size, NULL));
    REQUIRE_OK(tl_db_take_changes(relay.db, &passed_on));
    compare_commits(changes, passed_on);
    tl_buffer_free(&passed_on);
    if (!below(3)) compare_journal(expected);
}

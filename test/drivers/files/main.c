// The writer's steps, and what must hold after each.
// usage: files_driver [SEEDS [FIRST_SEED]]
#include <string.h>

#include "driver.h"

#define STEPS 40

typedef enum way { SAVES, SAVES_TEXT, JOURNAL_ALWAYS, JOURNAL_ON_DEMAND, SAVES_COMMITS, WAYS } way;

static scene here;
static way chosen;
static tl_db *writer; // NULL while it has no file open

// The plan for one step.
static size_t calls, acts_at[2], killed_at;
static bool disturbed, killed;
static folder_copy remains;

static struct { size_t acknowledged, refused, disturbed, killed; } totals[WAYS];

static void interfere(void) {
    calls++;
    if (calls == acts_at[0] || calls == acts_at[1]) {
        outsider_act(&here, true);
        disturbed = true;
    }
    if (calls == killed_at) {
        folder_remember(&remains);
        killed = true;
    }
}

static bool is_journalled(void) {
    return chosen >= JOURNAL_ALWAYS;
}

static void close_writer(void) {
    tl_db_free(writer);
    writer = NULL;
}

static void open_writer(void) {
    const tl_journal_desc desc = {.group = random_below(&here.random, 2) * 3,
                                  .checkpoint_bytes = random_below(&here.random, 3) ? 0 : 1};
    close_writer();
    writer = new_database();
    tl_status status;
    if (chosen == JOURNAL_ALWAYS) {
        status = tl_db_open_journal(writer, here.path, &desc);
    } else if (is_journalled()) {
        status = tl_db_open_file(writer, here.path, chosen == SAVES_COMMITS ? SIZE_MAX : 0);
    } else {
        status = tl_db_load_any(writer, here.path);
        if (status == TL_ERR_NOT_FOUND) status = TL_OK;
    }
    if (status == TL_OK) return;
    REQUIRE(disturbed || status == TL_ERR_NOT_FOUND);
    close_writer();
}

static tl_status edit(tl_db *db, marks mark, bool commits) {
    REQUIRE_OK(tl_db_begin(db, NULL));
    add_marks(db, mark);
    const tl_status status = tl_db_commit(db);
    return commits || status != TL_OK ? status : tl_db_save_any(db, here.path);
}

static bool is_refusal(tl_status status) {
    return status == TL_ERR_CONFLICT || status == TL_ERR_BUSY;
}

// An edit that is acknowledged is there, unless the outsider has taken it away since.
static void judge_edit(tl_status status, marks mark) {
    const marks found = load_marks(here.path);
    if (status != TL_OK) {
        REQUIRE(is_refusal(status) || (disturbed && status == TL_ERR_IO));
        REQUIRE(disturbed || !(found & mark));
        here.refused |= mark;
        totals[chosen].refused++;
        return;
    }
    REQUIRE((found | here.seen) & mark);
    if (!disturbed) REQUIRE(found == marks_in(writer));
    if (found & mark) here.current |= found;
    here.owed |= here.journal_changed ? recoverable(&here, mark) : mark;
    totals[chosen].acknowledged++;
}

// Another database in the same place, which saves, or commits and leaves its journal behind.
static void let_second_writer_edit(void) {
    const bool commits = !here.text && random_below(&here.random, 2);
    const marks mark = new_mark(&here);
    tl_db *db = new_database();
    tl_status status = commits ? tl_db_open_journal(db, here.path, NULL) : tl_db_load_any(db, here.path);
    if (status == TL_OK || status == TL_ERR_NOT_FOUND) status = edit(db, mark, commits);
    REQUIRE(status == TL_OK || (status == TL_ERR_BUSY && writer && is_journalled()));
    if (status == TL_OK) {
        here.current |= marks_in(db);
        here.owed |= mark;
    }
    tl_db_free(db);
}

static void plan_step(void) {
    const size_t choice = random_below(&here.random, 10), span = random_below(&here.random, 2) ? 20 : 90;
    const size_t when = 1 + random_below(&here.random, span);
    calls = 0;
    acts_at[0] = choice < 4 ? when : 0;
    acts_at[1] = choice < 2 ? when + 1 + random_below(&here.random, 8) : 0;
    killed_at = choice == 4 ? when : 0;
    disturbed = killed = false;
}

static void let_writer_step(void) {
    const bool up_to_date = writer && tl_db_check_file(writer, here.path) == TL_OK;
    const size_t choice = writer ? random_below(&here.random, up_to_date ? 12 : 6) : 0;
    const bool reloads = choice == 1 || choice == 2;
    const marks mark = choice > 3 ? new_mark(&here) : 0;
    tl_status status = TL_OK;
    plan_step();
    before_call = interfere;
    if (choice == 0) open_writer();
    if (reloads) (void)tl_db_load_any(writer, here.path);
    if (choice == 3 && is_journalled()) status = tl_db_checkpoint(writer);
    if (mark) status = edit(writer, mark, is_journalled());
    before_call = NULL;
    totals[chosen].disturbed += disturbed;
    if (killed) {
        close_writer();
        folder_restore(&remains);
        totals[chosen].killed++;
        return;
    }
    if (up_to_date && !disturbed) REQUIRE_OK(status);
    if (mark) judge_edit(status, mark);
}

static void check_nothing_is_lost(void) {
    const marks found = load_marks(here.path);
    REQUIRE(!(here.placed & ~found));
    REQUIRE(!(here.current & ~found));
    REQUIRE(recoverable(&here, here.owed) == here.owed);
}

// One more save, after which only the file and journals may be there.
static void check_nothing_is_left(void) {
    folder_copy copy;
    close_writer();
    let_second_writer_edit();
    tl_db *db = new_database();
    REQUIRE_OK(tl_db_load_any(db, here.path));
    REQUIRE_OK(tl_db_save_any(db, here.path));
    tl_db_free(db);
    folder_remember(&copy);
    for (size_t i = 0; i < copy.count; i++) {
        REQUIRE(!strstr(copy.names[i], ".saving") && strcmp(copy.names[i], here.journal) != 0);
        free(copy.contents[i].data);
    }
}

static void run(uint64_t seed) {
    chosen = (way)(seed % WAYS);
    locks_work = seed / WAYS % 4 != 0;
    here = (scene){.random = seed, .text = chosen == SAVES_TEXT};
    here.path = here.text ? "world.json" : SAVED;
    here.journal = here.text ? "world.json.journal" : JOURNAL;
    for (size_t step = 0; step < STEPS && here.next_mark + 4 < MAX_MARKS; step++) {
        const size_t choice = random_below(&here.random, 10);
        here.seen = 0;
        here.journal_changed = false;
        if (choice == 0) outsider_act(&here, false);
        if (choice == 1 || !step) let_second_writer_edit();
        if (choice > 1) let_writer_step();
        check_nothing_is_lost();
    }
    check_nothing_is_left();
    check_nothing_is_lost();
    outsider_free(&here);
    folder_empty();
}

static uint64_t running;

static void name_the_seed(void) {
    if (running) fprintf(stderr, "at seed %llu\n", (unsigned long long)running);
}

int main(int argc, char **argv) {
    const uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 300;
    const uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    folder_enter();
    REQUIRE(!atexit(name_the_seed));
    for (running = first; running < first + seeds; running++)
        run(running);
    running = 0;
    folder_leave();
    for (size_t i = 0; i < WAYS; i++) {
        printf("way %zu: %zu edits acknowledged, %zu refused; %zu steps disturbed, %zu killed\n", i,
               totals[i].acknowledged, totals[i].refused, totals[i].disturbed, totals[i].killed);
        REQUIRE(seeds < 100 ||
                (totals[i].acknowledged && totals[i].refused && totals[i].disturbed && totals[i].killed));
    }
    return 0;
}

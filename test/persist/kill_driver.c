// Kills a journalling child at random moments. No acknowledged commit may be lost, and none be half there.
#define _GNU_SOURCE
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "persist/disk.h"
#include "persist/dump.h"
#include "persist/sample.h"
#include "support/require.h"

#define KILLS 200

// Writes the number of each commit to `out` once it has returned, after that of the one that it found. If the
// parent goes, so does the pipe, and that ends the child.
_Noreturn static void commit_for_ever(int out, const tl_journal_desc *desc) {
    const sample s = sample_new(NULL);
    REQUIRE(write(out, &(int64_t){0}, sizeof(int64_t)) == sizeof(int64_t));
    REQUIRE_OK(tl_db_open_journal(s.db, SAVED, desc));
    for (int64_t tick = sample_tick(&s);;) {
        REQUIRE(write(out, &tick, sizeof tick) == sizeof tick);
        REQUIRE_OK(sample_commit(&s, ++tick));
    }
}

static bool read_tick(int in, int64_t *highest) {
    int64_t tick = 0;
    if (read(in, &tick, sizeof tick) != sizeof tick) return false;
    if (tick > *highest) *highest = tick;
    return true;
}

// Returns the last commit that is known to have returned.
static int64_t run_and_kill(uint64_t *state, int64_t acknowledged) {
    const tl_journal_desc desc = {.group = random_below(state, 2) * 4,
                                  .checkpoint_bytes = random_below(state, 2) ? 1 : 30000};
    int ends[2], status = 0;
    REQUIRE(!pipe(ends));
    const pid_t child = fork();
    REQUIRE(child >= 0);
    close(ends[child ? 1 : 0]);
    if (!child) commit_for_ever(ends[1], &desc);

    // A quarter of the kills aim at the opening.
    for (size_t wanted = random_below(state, 4) ? 2 + random_below(state, 20) : 1; wanted; wanted--)
        REQUIRE(read_tick(ends[0], &acknowledged));
    nanosleep(&(struct timespec){.tv_nsec = (long)random_below(state, 1000000)}, NULL);
    REQUIRE(!kill(child, SIGKILL) && waitpid(child, &status, 0) == child);
    REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    while (read_tick(ends[0], &acknowledged)) {
    }
    close(ends[0]);
    return acknowledged;
}

int main(void) {
    const sample model = sample_new(NULL);
    uint64_t state = 1;
    size_t unacknowledged = 0;
    folder_enter();
    sample_fill(&model);
    REQUIRE_OK(tl_db_save(model.db, SAVED));
    for (int round = 0; round < KILLS; round++) {
        const int64_t acknowledged = run_and_kill(&state, sample_tick(&model));
        const sample found = sample_new(NULL);
        REQUIRE_OK(tl_db_load(found.db, SAVED));
        REQUIRE_OK(tl_db_check(found.db));
        REQUIRE(sample_tick(&found) == acknowledged || sample_tick(&found) == acknowledged + 1);
        unacknowledged += sample_tick(&found) > acknowledged;
        while (sample_tick(&model) < sample_tick(&found))
            sample_edit(&model, sample_tick(&model) + 1);
        REQUIRE(dumps_equal(found.db, model.db));
        tl_db_free(found.db);
    }
    printf("%d kills in %lld commits; %zu came between a write and its acknowledgement\n", KILLS,
           (long long)sample_tick(&model), unacknowledged);
    REQUIRE(sample_tick(&model) > KILLS);
    tl_db_free(model.db);
    folder_leave();
    return 0;
}

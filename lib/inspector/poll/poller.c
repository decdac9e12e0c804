// One poll: dropping what is no longer used, publishing changes, and giving each waiting job a slice of time.
#include <math.h>
#include <stdlib.h>

#include "inspector/poll/poll.h"

// Work can only stop between steps, so it aims for this share of the budget.
#define BUDGET_SHARE 0.9

// In seconds.
#define SLICE 0.0005             // for one job, before the next has its turn
#define VIEW_LIFE 5.0            // how long an unused view is kept
#define FOLLOWED_VIEW_LIFE 300.0 // the same, while a client follows the events
#define BUSY_WAIT 0.01           // how soon to poll again if the database was busy
#define LONGEST_WAIT 1.0         // the same, while there are views or followers that may expire

tl_status tli_poller_start(tli_poller *poller) {
    poller->models.db = poller->db;
    poller->publisher.throttle_ends = INFINITY;
    return tli_views_start(&poller->views);
}

void tli_poller_stop(tli_poller *poller) {
    TLI_ASSERT(!poller->polling && poller->channel->mailbox.closed);
    tli_jobs_release_unused(poller);
    TLI_ASSERT(!poller->held);
    tli_watch_clear(poller);
    tli_views_stop(&poller->views);
    tli_reply_free(&poller->publisher.event);
    tli_string_free(&poller->publisher.history);
    tli_string_free(&poller->publisher.reported_history);
    free(poller->warning);
}

bool tli_poller_is_busy(const tli_poller *poller) {
    return poller->polling || tl_db_busy(poller->db);
}

/* ---- Polling ---- */

// Even with no time left it takes one step, so that no job waits for ever.
static void run_jobs(tli_poller *poller, double deadline) {
    tli_mailbox *mailbox = &poller->channel->mailbox;
    double now = tli_now();
    while (!tl_db_busy(poller->db)) {
        tli_message *message = tli_mailbox_take(mailbox);
        if (!message) break;
        const double slice_ends = now + SLICE < deadline ? now + SLICE : deadline;
        const bool answered = tli_job_step(poller, (tli_job *)message, slice_ends);
        tli_mailbox_give_back(mailbox, message, answered);
        now = tli_now();
        if (!(now < deadline)) break; // also for a budget that is NaN
    }
}

static void work(tli_poller *poller, double budget) {
    const double now = tli_now();
    tli_events_expire(poller, now);
    const double view_life = poller->publisher.active ? FOLLOWED_VIEW_LIFE : VIEW_LIFE;
    tli_views_expire(&poller->views, now - view_life);
    if (tli_watch_is_due(poller)) (void)tli_watch_sync(poller); // a job would try again, and report a failure
    tli_events_publish(poller, now + budget / 2, true);
    run_jobs(poller, now + BUDGET_SHARE * budget);
    tli_jobs_release_unused(poller);
}

// Whether there is work even without a request.
static bool needs_upkeep(const tli_poller *poller) {
    return poller->publisher.active || poller->views.list || poller->held;
}

static double seconds_to_next_poll(const tli_poller *poller) {
    if (poller->channel->mailbox.queued) return 0;
    if (!needs_upkeep(poller)) return INFINITY;
    const double wait = poller->publisher.throttle_ends - tli_now();
    if (wait < 0) return 0;
    return wait < LONGEST_WAIT ? wait : LONGEST_WAIT;
}

double tli_poller_poll(tli_poller *poller, double budget) {
    TLI_ASSERT(tli_on_host_thread());
    if (!poller->channel->mailbox.queued && !needs_upkeep(poller)) return INFINITY;
    if (tli_poller_is_busy(poller)) return BUSY_WAIT;
    poller->polling = true;
    work(poller, budget);
    poller->polling = false;
    return seconds_to_next_poll(poller);
}

/* ---- What the host may change ---- */

// A job restarts by itself when the catalog's version changes, but two databases may be at the same version.
static void restart_job(tli_message *message, void *ctx) {
    (void)ctx;
    tli_job *job = (tli_job *)message;
    job->version = 0;
    job->number = 0;
}

void tli_poller_set_db(tli_poller *poller, tl_db *db) {
    TLI_ASSERT(!tli_poller_is_busy(poller));
    tli_watch_clear(poller);
    tli_mailbox_visit(&poller->channel->mailbox, restart_job, NULL);
    tli_jobs_release_unused(poller);
    TLI_ASSERT(!poller->held);
    poller->db = db;
    poller->models.db = db;
}

tl_status tli_poller_set_warning(tli_poller *poller, const char *text) {
    if (!text) text = "";
    const char *old = poller->warning ? poller->warning : "";
    if (strcmp(text, old) == 0) return TL_OK;
    char *copy = NULL;
    if (*text) {
        copy = strdup(text);
        if (!copy) return TLI_FAIL(TL_ERR_NOMEM, "no memory for the inspector's warning");
    }
    free(poller->warning);
    poller->warning = copy;
    poller->publisher.reload_due = true;
    return TL_OK;
}

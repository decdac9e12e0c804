// The public calls.
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "inspector/poll/api.h"

#define SLICE 0.0005  // seconds for one job, before the next has its turn
#define MARGIN 0.9    // of the budget: work is cut off only between steps
#define VIEW_LIFE 5.0 // seconds without use
#define FOLLOWED_VIEW_LIFE 300.0

// Threads take their signal mask from their maker, and the host's signals should stay the host's.
static tl_status start_threads(tl_inspector *inspector, const tl_inspector_desc *desc) {
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        (void)sigdelset(&blocked, *fault);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    tl_status status = tli_http_start(&inspector->http, desc);
    if (status == TL_OK) status = tli_janitor_start(&inspector->janitor);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

tl_inspector *tl_inspector_new(tl_db *db, const tl_inspector_desc *desc) {
    if (!db) return (void)TLI_FAIL_NULL("db"), NULL;
    tl_inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector || (desc && desc->title && !(inspector->title = strdup(desc->title))))
        return free(inspector), tli_set_error(TL_ERR_NOMEM, "no memory for an inspector"), NULL;
    inspector->db = inspector->models.db = db;
    inspector->rest_ends = INFINITY;
    if (start_threads(inspector, desc ? desc : &(tl_inspector_desc){0}) == TL_OK) return inspector;
    tl_inspector_free(inspector);
    return NULL;
}

const char *tl_inspector_address(const tl_inspector *inspector) {
    return inspector ? inspector->http.address : "";
}

static void work(tl_inspector *inspector, double budget) {
    double now = tli_now();
    const double deadline = now + MARGIN * budget;
    tli_events_expire(inspector, now);
    tli_views_expire(inspector, now - (inspector->following ? FOLLOWED_VIEW_LIFE : VIEW_LIFE));
    if (inspector->unreviewed) (void)tli_watch_sync(inspector);
    tli_events_publish(inspector, now + budget / 2, true);
    // Even with no budget one step is taken, so that nothing waits for ever.
    for (bool first = true; ((now = tli_now()) < deadline || first) && !tl_db_busy(inspector->db);
         first = false) {
        tli_letter *letter = tli_mailbox_take(&inspector->http.mailbox);
        if (!letter) break;
        tli_mailbox_return(
            &inspector->http.mailbox, letter,
            tli_job_step(inspector, (tli_job *)letter, now + SLICE < deadline ? now + SLICE : deadline));
    }
}

double tl_inspector_poll(tl_inspector *inspector, double budget) {
    if (!inspector) return INFINITY;
    if (!inspector->http.mailbox.queued && !inspector->following && !inspector->views) return INFINITY;
    if (inspector->polling || tl_db_busy(inspector->db)) return 0.01;
    inspector->polling = true;
    work(inspector, budget);
    inspector->polling = false;
    if (inspector->http.mailbox.queued) return 0;
    if (!inspector->following && !inspector->views) return INFINITY;
    const double rest = inspector->rest_ends - tli_now();
    return rest < 0 ? 0 : rest < 1 ? rest : 1;
}

// A job starts again when its version is not the catalog's, but two databases may be at the same version.
static void restart_jobs(tli_mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    TLI_EACH_NODE (tli_letter, letter, mailbox->queue)
        ((tli_job *)letter)->version = 0;
    pthread_mutex_unlock(&mailbox->lock);
}

tl_status tl_inspector_set_db(tl_inspector *inspector, tl_db *db) {
    if (!inspector || !db) return TLI_FAIL_NULL(inspector ? "db" : "inspector");
    if (inspector->polling || tl_db_busy(inspector->db))
        return TLI_FAIL(
            TL_ERR_BUSY,
            "cannot change the inspector's database inside a poll, transaction, loop or callback");
    tli_sql_route_close(inspector);
    tli_watch_clear(inspector);
    restart_jobs(&inspector->http.mailbox);
    inspector->db = db;
    inspector->models.db = db;
    inspector->step_prefix = 0;
    return TL_OK;
}

tl_status tl_inspector_set_warning(tl_inspector *inspector, const char *text) {
    if (!inspector) return TLI_FAIL_NULL("inspector");
    if (!text) text = "";
    if (strcmp(text, inspector->warning ? inspector->warning : "") == 0) return TL_OK;
    char *copy = *text ? strdup(text) : NULL;
    if (*text && !copy) return TLI_FAIL(TL_ERR_NOMEM, "no memory for the inspector's warning");
    free(inspector->warning);
    inspector->warning = copy;
    inspector->outdated = true;
    return TL_OK;
}

void tl_inspector_free(tl_inspector *inspector) {
    if (!inspector) return;
    tli_http_stop(&inspector->http);
    tli_sql_route_close(inspector);
    tli_watch_clear(inspector);
    tli_janitor_stop(&inspector->janitor);
    tli_rosters_free(&inspector->rosters);
    tli_reply_free(&inspector->event);
    tli_string_free(&inspector->history);
    tli_string_free(&inspector->history_told);
    free(inspector->title);
    free(inspector->warning);
    free(inspector);
}

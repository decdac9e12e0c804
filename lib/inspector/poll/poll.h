// The side of the inspector that runs in tl_inspector_poll(), on the host's thread: it runs requests as jobs,
// observes the tables, and publishes their changes as events.
#ifndef TLI_INSPECTOR_POLL_H
#define TLI_INSPECTOR_POLL_H

#include <taula/inspector.h>

#include "inspector/view/view.h"

// The part of a poller that events.c owns.
typedef struct tli_publisher {
    bool active;          // events are being made, because there is a follower or lately was one
    bool reload_due;      // followers are yet to be told that the catalog or the warning has changed
    double last_followed; // when there was last a follower
    double throttle_ends; // the earliest of any table's
    tli_reply event;      // the one being written
    tli_string history;   // a summary of the undo history, as it is now
    tli_string reported_history;
} tli_publisher;

// All that the host's thread keeps.
typedef struct tli_poller {
    tl_db *db;
    const tl_inspector_desc *desc; // with the defaults filled in
    tli_channel *channel;
    struct tli_route_state *routes; // for routes/, which defines it
    char *warning;                  // may be NULL
    bool polling;
    bool observers_outdated; // some table may need an observer that it lacks, or the reverse
    tli_models models;
    uint64_t schema_number; // how often the models have been read; it goes on growing in another database
    tli_views views;
    tli_publisher publisher;
    uint64_t jobs_started;
    tli_node *held; // see tli_job_hold()
} tli_poller;

typedef struct tli_job tli_job;

// Works on a job, and writes to its reply. Unless it sets `job->again`, it has finished.
typedef tl_status tli_route_run(tli_poller *poller, tli_job *job);

typedef struct tli_api_route {
    const char *name;
    const char *takes; // the names of its arguments; NULL if it checks them itself
    tli_route_run *run;
    bool posted;  // its method is POST, and not GET
    bool writes;  // a read-only inspector refuses it
    bool follows; // its answer is the stream of events
} tli_api_route;

// A request. Its route may be run many times, with the host writing in between; if the catalog changes, it
// starts afresh. It owns nothing of the database's, so its sender can free it whenever it is not being run.
struct tli_job {
    tli_message message;
    const tli_api_route *route;
    const tli_arg *args;
    tli_arena arena;

    // Set each time that it starts.
    uint64_t number;
    uint64_t version; // of the catalog
    double started;

    // For its route.
    double deadline; // of this slice
    bool again;      // it is unfinished
    bool wrote;      // it has changed the database
    void *state;     // in the arena; NULL at each start
    tl_table *table; // a standalone one, which is freed with the job; NULL at each start

    // Its answer.
    tli_reply reply;
    uint64_t seq;             // the last event that the answer is sure to reflect
    tli_response_code code;   // a route that fails may choose it; otherwise it follows from the status
    tli_string error_details; // further members of the error, if it fails
};

/* ---- poller.c: the work behind the public calls of the same names ---- */

// `poller` has its first four members, and otherwise zeros. Stop it even if this fails, after the server.
tl_status tli_poller_start(tli_poller *poller);
void tli_poller_stop(tli_poller *poller);

double tli_poller_poll(tli_poller *poller, double budget);
tl_status tli_poller_set_warning(tli_poller *poller, const char *text);

// Whether the caller is inside a poll, or a transaction, loop or callback of the database.
bool tli_poller_is_busy(const tli_poller *poller);

// The poller must not be busy.
void tli_poller_set_db(tli_poller *poller, tl_db *db);

/* ---- job.c ---- */

// Runs a job until `deadline`. True if it has its answer.
bool tli_job_step(tli_poller *poller, tli_job *job, double deadline);

// For its sender.
void tli_job_free(tli_job *job);

// Whether its time is up. If so, it will be run again after the route returns TL_OK.
bool tli_job_pause(tli_job *job);

// Gives `job->state` this many zeros, and returns it. NULL on failure.
void *tli_job_new_state(tli_job *job, size_t size);

// For a job that needs something of the database's from one slice to the next. The poller owns `object`, and
// releases it on the host's thread once the job has ended, started afresh or been withdrawn. If this fails,
// it does so at once.
tl_status tli_job_hold(tli_poller *poller, const tli_job *job, void (*release)(void *), void *object);

// Gives a held object back to the route, without releasing it.
void tli_job_take_back(tli_poller *poller, const void *object);

// Releases what is held for jobs that are no longer in the mailbox. No job may be running.
void tli_jobs_release_unused(tli_poller *poller);

// Returns `status`. If that is a failure, the error names this field as its cause.
tl_status tli_job_blame_field(tli_job *job, tl_status status, const char *path);

// Has the answer say that it reflects every event so far.
void tli_job_mark_current(const tli_poller *poller, tli_job *job);

/* ---- watch.c ---- */

// An event lists at most this many changes of one table.
#define TLI_LISTED_CHANGES 200

// A row of `tli_table_watch.changed`.
typedef struct tli_changed_row {
    tl_id id;     // of the row, or an edge's source
    tl_id target; // of an edge
    bool existed; // at the last event
} tli_changed_row;

// Whether a view or follower has come or gone since the observers were last adjusted.
TLI_INLINE bool tli_watch_is_due(const tli_poller *poller) {
    return poller->observers_outdated || poller->views.changed;
}

// Brings the models and their observers up to date. It may run the host's callbacks. After a failure nothing
// is observed, and the next call starts again.
tl_status tli_watch_sync(tli_poller *poller);

// Drops the models, with their observers and views.
void tli_watch_clear(tli_poller *poller);

/* ---- events.c ---- */

// Starts to make events, if no one follows yet. The server's thread then sends them.
tli_route_run tli_route_events;

// Makes an event of what has changed, if anyone follows. After `deadline`, tables are named without their
// rows. `may_throttle` is for the host's own changes, which may recur in every frame.
void tli_events_publish(tli_poller *poller, double deadline, bool may_throttle);

// Stops making events once no one has followed for a while.
void tli_events_expire(tli_poller *poller, double now);

#endif

// The side of the inspector that runs in the poll, and the jobs that the other side hands it.
#ifndef TLI_API_H
#define TLI_API_H

#include "inspector/http/http.h"
#include "inspector/view/order.h"

#define TLI_READ_ONLY "the inspector is read-only"

typedef struct tli_job tli_job;

typedef struct tli_route {
    const char *name;
    const char *takes; // its arguments; NULL if it checks them itself
    tl_status (*run)(tl_inspector *inspector, tli_job *job);
    bool posted, writes, follows;
} tli_route;

typedef struct tli_refusal {
    int status;
    const char *code;
} tli_refusal;

// A request. Its route may run many times, with the host writing in between; if the catalog changes it starts
// afresh. It owns nothing of the database's, so its sender can free it whenever it is not being run.
struct tli_job {
    tli_letter letter;
    const tli_route *route;
    const tli_arg *args;
    tli_arena arena;
    tli_reply reply;
    uint64_t version, seq; // at its start
    double started, deadline;
    bool again, wrote;
    void *state;         // the route's, in the arena; NULL at first
    tl_table *work;      // the route's
    tli_refusal refusal; // a route may choose it; otherwise it follows from the status
    tli_string blame;    // further members of the error
};

typedef struct tli_view {
    tli_node node;
    tli_table_model *model;
    tli_string key;
    tli_criteria criteria;
    tli_order *shown, *next; // `next` is being built, because `shown` is absent or spent
    double used, built;
    bool steady; // it takes its order from the table's roster
} tli_view;

struct tl_inspector {
    tli_http http;
    tli_janitor janitor;
    tl_db *db;
    char *title, *warning; // may be NULL
    tli_models models;
    bool polling;
    bool following;  // events are being made
    bool unreviewed; // some table may need an observer that it lacks, or the reverse
    bool outdated;   // followers have yet to hear that the catalog or the warning has changed
    double followed; // when there was last a follower
    double rest_ends;
    tli_node *views;
    tli_node *rosters;
    size_t name_views; // those that depend on the names of entities
    tli_reply event;
    tli_string history, history_told;
    uint64_t step_prefix; // the random half of the ids of this database's undo steps; 0 until it is needed
    struct sqlite3 *sql;
};

/* ---- routes.c ---- */

const tli_route *tli_route_called(const char *name);
tli_refusal tli_refusal_of(tl_status status);

// Writes an error but for its last two braces.
void tli_error_open(tli_string *out, const char *code, const char *message);

/* ---- job.c ---- */

// Runs a job until `deadline`. True if it has its answer.
bool tli_job_step(tl_inspector *inspector, tli_job *job, double deadline);
void tli_job_free(tli_job *job);

// Whether its time is up. If so, it will be run again after the route returns TL_OK.
bool tli_job_pause(tli_job *job);

// Zeros for `job->state`, or NULL.
void *tli_job_new_state(tli_job *job, size_t size);

// Passes `status` on. If that is a failure, the error gets this member.
tl_status tli_job_blame(tli_job *job, tl_status status, const char *key, const char *text);

// The table that the member "table" names.
tl_status tli_job_table(tl_inspector *inspector, const tli_arg *args, tli_table_model **model);

/* ---- watch.c ---- */

#define TLI_LISTED_CHANGES 200

// A row of `tli_table_watch.changed`.
typedef struct tli_noted {
    tl_edge ends; // `from` is a row's id
    bool was_there;
} tli_noted;

// Brings the models and their observers up to date. It may run the host's callbacks.
tl_status tli_watch_sync(tl_inspector *inspector);

// Forgets the models, with their observers and views.
void tli_watch_clear(tl_inspector *inspector);

/* ---- events.c ---- */

// Makes an event of what has changed, if anyone follows. Rows are no longer listed after `deadline`.
void tli_events_publish(tl_inspector *inspector, double deadline, bool by_host);

// Stops making events once no one has followed for a while.
void tli_events_expire(tl_inspector *inspector, double now);

/* ---- views.c ---- */

// The view that the job's arguments describe, with as much work done on it as the job has time for. NULL if
// they describe just the table, or if the job is to be run again.
tl_status tli_view_get(tl_inspector *inspector, tli_job *job, tli_table_model *model,
                       const tli_order **order);
void tli_views_hear(tl_inspector *inspector, const tli_table_model *model, const tl_event *event);

// Drops those that have not been used since `before`.
void tli_views_expire(tl_inspector *inspector, double before);

/* ---- history.c ---- */

// The member "history".
void tli_history_summary(const tl_db *db, tli_string *out);

// Reads the argument "amend": whether the edit may join the last step.
tl_status tli_edit_amends(tl_inspector *inspector, const tli_arg *args, bool *amend);

// Around an edit's writes. The end commits, or with a failure rolls back, and has the host save.
tl_status tli_edit_begin(tl_inspector *inspector, const char *label);
tl_status tli_edit_end(tl_inspector *inspector, tli_job *job, tl_status status, bool amend);

/* ---- tables.c ---- */

// The members that describe a link, as it was added.
void tli_link_summary(const tl_link *link, tli_string *out);

/* ---- grids.c ---- */

tl_status tli_job_layer(tl_inspector *inspector, const tli_arg *args, tli_table_model **model);

// A standalone table whose rows are like the layer's cells, for the core to convert them. NULL on failure.
tl_table *tli_cell_table(const tl_layer *layer);
tl_value tli_cell_value(const tl_table *cells, const tl_layer *layer, tl_cell cell);
void tli_out_box(tli_string *out, const char *key, tl_box box);

#define TLI_NO_BOX ((tl_box){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}})
void tli_box_include(tl_box *box, tl_box other);

/* ---- sql.c ---- */

void tli_sql_route_close(tl_inspector *inspector);

/* ---- The routes ---- */

typedef tl_status tli_route_run(tl_inspector *inspector, tli_job *job);
tli_route_run tli_route_tables, tli_route_rows, tli_route_ids, tli_route_lookup, tli_route_position,
    tli_route_search, tli_route_entity, tli_route_edges, tli_route_preview, tli_route_batch, tli_route_single,
    tli_route_history, tli_route_undo, tli_route_sql, tli_route_grids, tli_route_cells, tli_route_events;

#endif

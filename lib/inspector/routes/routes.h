// The routes that read, undo and run SQL, and what the routes in edit/ share with them. All run on the host's
// thread. docs/http.md has their arguments and answers.
//
// A route that reads keeps its place in `job->state`, and returns whenever tli_job_pause() tells it to.
#ifndef TLI_INSPECTOR_ROUTES_H
#define TLI_INSPECTOR_ROUTES_H

#include "inspector/poll/poll.h"

// What the routes keep between requests, for one database. It starts as zeros.
typedef struct tli_route_state {
    uint64_t step_prefix; // the random half of the ids of undo steps; 0 until it is needed
    struct sqlite3 *sql;  // NULL until it is needed
} tli_route_state;

/* ---- tables.c ---- */

tli_route_run tli_route_tables;

// Finds the table that the member "table" of `args` names.
tl_status tli_arg_table(const tli_arg *args, const tli_models *all, tli_table_model **model);

/* ---- rows.c ---- */

tli_route_run tli_route_rows, tli_route_ids, tli_route_lookup, tli_route_position;

/* ---- entity.c ---- */

tli_route_run tli_route_entity, tli_route_edges;

// TL_ERR_NOT_FOUND unless the entity is alive.
tl_status tli_require_entity(const tl_db *db, tl_id id);

/* ---- search.c and preview.c ---- */

tli_route_run tli_route_search, tli_route_preview;

/* ---- problems.c ---- */

tli_route_run tli_route_problems;

/* ---- grids.c ---- */

tli_route_run tli_route_grids, tli_route_cells;

// Finds the layer that the members "grid" and "layer" of `args` name.
tl_status tli_arg_layer(const tli_arg *args, const tli_models *all, tli_table_model **model);

/* ---- history.c ---- */

tli_route_run tli_route_history, tli_route_undo, tli_route_redo;

// Reads the member "amend" of `args`: whether an edit may join the last undo step.
tl_status tli_arg_amend(const tli_arg *args, tli_poller *poller, bool *amend);

// Opens the transaction of an edit. If this succeeds, tli_end_edit() must follow.
tl_status tli_begin_edit(tli_poller *poller, const char *label);

// If `status` is a failure, rolls back and returns it. Otherwise commits, has the host save, and writes the
// members "history" and "step".
tl_status tli_end_edit(tli_poller *poller, tli_job *job, tl_status status, bool amend);

/* ---- sql.c ---- */

tli_route_run tli_route_sql;

// Closes the connection, and makes the state zeros again.
void tli_route_state_clear(tli_route_state *state);

#endif

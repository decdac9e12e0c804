// Edits as undo steps: opening and closing them, listing them, and undoing and redoing them.
#include "inspector/routes/routes.h"

#define DEFAULT_LIMIT 100

/* ---- The ids of steps ---- */

// Serials start again in each database. With a random prefix, an id that a client has kept from before a
// restart or a change of database names no step.
static tl_id step_id(tli_poller *poller, uint64_t serial) {
    tli_route_state *state = poller->routes;
    while (!state->step_prefix)
        state->step_prefix = tl_id_new().hi;
    return (tl_id){state->step_prefix, serial};
}

// 0 if no step is done.
static uint64_t last_done_serial(const tl_db *db) {
    const size_t done = tl_db_history(db).done;
    return done ? tl_db_step(db, done - 1).serial : 0;
}

// It is either a flag, or the id of a step, which must still be the last.
tl_status tli_arg_amend(const tli_arg *args, tli_poller *poller, bool *amend) {
    const tli_arg *given = tli_arg_called(args, "amend");
    tl_id step;
    if (!given || given->kind != TLI_ARG_STRING || tl_id_parse(given->text, &step) != TL_OK)
        return tli_arg_flag(args, "amend", amend);
    *amend = tl_id_equal(step, step_id(poller, last_done_serial(poller->db)));
    return TL_OK;
}

/* ---- Making a step ---- */

// Returns `status`, with the error that was set for it.
static tl_status roll_back(tl_db *db, tl_status status) {
    TLI_ASSERT(status != TL_OK);
    tli_error cause;
    tli_save_error(&cause);
    cause.status = status;
    (void)tl_db_rollback(db);
    return tli_raise_error(&cause);
}

tl_status tli_begin_edit(tli_poller *poller, const char *label) {
    TLI_ASSERT(poller->polling && !poller->desc->read_only);
    TLI_TRY(tl_db_begin(poller->db, label));
    // Beginning may have run the host's callbacks, and those may have changed the catalog.
    const tl_status status = tli_watch_sync(poller);
    if (status != TL_OK) return roll_back(poller->db, status);
    return TL_OK;
}

// If the host's observers never settle, the write is kept even so. That must not look like a failure.
static tl_status warn_if_unsettled(tli_job *job, tl_status status) {
    if (status != TL_ERR_UNSETTLED) return status;
    tli_out_text(&job->reply.out, "warning", tl_last_error());
    return TL_OK;
}

// Has the host save, and writes the member "history".
static tl_status finish_write(tli_poller *poller, tli_job *job) {
    const tl_inspector_desc *desc = poller->desc;
    job->wrote = true;
    if (desc->edited) TLI_TRY(desc->edited(desc->ctx));
    tli_out_history(&job->reply.out, poller->db);
    return TL_OK;
}

static tl_status commit(tl_db *db, bool amend) {
    if (amend) return tl_db_amend(db);
    return tl_db_commit(db);
}

tl_status tli_end_edit(tli_poller *poller, tli_job *job, tl_status status, bool amend) {
    tl_db *db = poller->db;
    if (status == TL_OK) status = tli_string_status(&job->reply.out);
    if (status != TL_OK) return roll_back(db, status);

    const uint64_t before = last_done_serial(db);
    TLI_TRY(warn_if_unsettled(job, commit(db, amend)));
    const uint64_t after = last_done_serial(db);
    tl_value step = tl_null();
    if (after && after != before) step = tl_ref(step_id(poller, after));
    TLI_TRY(finish_write(poller, job));
    tli_out_member(&job->reply.out, "step", step);
    return TL_OK;
}

/* ---- Undo and redo ---- */

typedef enum step_direction { UNDO, REDO } step_direction;

static tl_status check_expected(const tl_db *db, tli_job *job) {
    const size_t done = tl_db_history(db).done;
    size_t expected = done;
    TLI_TRY(tli_arg_size(job->args, "expect", TL_MAX_ROWS, &expected));
    if (expected == done) return TL_OK;
    tli_out_count(&job->error_details, "actual", done);
    return TLI_FAIL(TL_ERR_CONFLICT, "the history has moved meanwhile: %zu steps are done, not %zu", done,
                    expected);
}

// Finds how many steps the request takes. `*ids` gets the array of their ids, or NULL if it takes the next
// ones.
static tl_status count_steps(const tl_db *db, tli_job *job, step_direction direction, const tli_arg **ids,
                             size_t *count) {
    TLI_TRY(tli_arg_group(job->args, "ids", TLI_ARG_ARRAY, ids));
    if (*ids && tli_arg_called(job->args, "steps"))
        return TLI_FAIL(TL_ERR_ARG, "give 'steps' or 'ids', not both");
    *count = *ids ? (*ids)->count : 1;
    TLI_TRY(tli_arg_size(job->args, "steps", TL_MAX_ROWS, count));
    TLI_TRY(check_expected(db, job));
    const tl_history history = tl_db_history(db);
    const size_t possible = direction == UNDO ? history.done : history.steps - history.done;
    if (*ids || *count <= possible) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "there are %zu steps to %s, not %zu", possible, job->route->name,
                    *count);
}

// Searches from the newest step.
static tl_status find_step(tli_poller *poller, const tli_arg *given, size_t *number) {
    tl_id id;
    TLI_TRY(tli_arg_as_id(given, "ids", &id));
    for (size_t count = tl_db_history(poller->db).steps; count > 0; count--) {
        *number = count - 1;
        if (tl_id_equal(id, step_id(poller, tl_db_step(poller->db, *number).serial))) return TL_OK;
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "the history no longer has that step");
}

// With a NULL `id`, it takes the next step.
static tl_status take_step(tli_poller *poller, step_direction direction, const tli_arg *id) {
    tl_db *db = poller->db;
    if (!id) {
        if (direction == UNDO) return tl_db_undo(db);
        return tl_db_redo(db);
    }
    size_t number;
    TLI_TRY(find_step(poller, id, &number));
    if (direction == UNDO) return tl_db_undo_step(db, number);
    return tl_db_redo_step(db, number);
}

// Each step is all or nothing, and those before one that fails are kept.
static tl_status take_steps(tli_poller *poller, tli_job *job, step_direction direction) {
    const tli_arg *ids;
    size_t count;
    TLI_TRY(count_steps(poller->db, job, direction, &ids, &count));
    tli_error failure = {TL_OK, ""};
    const tli_arg *id = tli_arg_first(ids);
    size_t taken = 0;
    while (taken < count) {
        if (warn_if_unsettled(job, take_step(poller, direction, id)) != TL_OK) {
            tli_save_error(&failure);
            break;
        }
        if (id) id = id->next;
        taken++;
    }
    if (taken || !count) TLI_TRY(finish_write(poller, job));
    if (failure.status == TL_OK) return TL_OK;
    tli_out_count(&job->error_details, "taken", taken);
    return tli_raise_error(&failure);
}

tl_status tli_route_undo(tli_poller *poller, tli_job *job) {
    return take_steps(poller, job, UNDO);
}

tl_status tli_route_redo(tli_poller *poller, tli_job *job) {
    return take_steps(poller, job, REDO);
}

/* ---- The list ---- */

tl_status tli_route_history(tli_poller *poller, tli_job *job) {
    const tl_history history = tl_db_history(poller->db);
    size_t limit = DEFAULT_LIMIT;
    TLI_TRY(tli_arg_size(job->args, "limit", TLI_MAX_PAGE, &limit));
    size_t offset = history.steps > limit ? history.steps - limit : 0;
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &offset));

    tli_string *out = &job->reply.out;
    tli_out_history(out, poller->db);
    tli_out_count(out, "offset", offset);
    tli_out_open(out, "steps", "[");
    for (size_t number = offset; number < history.steps && number - offset < limit; number++) {
        const tl_step step = tl_db_step(poller->db, number);
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "label", step.label);
        tli_out_count(out, "changes", step.changes);
        tli_out_count(out, "bytes", step.bytes);
        tli_out_id(out, "id", step_id(poller, step.serial));
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
    return TL_OK;
}

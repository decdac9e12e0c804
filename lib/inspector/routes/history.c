// Edits as undo steps: opening and closing them, listing them, and taking them back.
#include "inspector/poll/api.h"

void tli_history_summary(const tl_db *db, tli_string *out) {
    const tl_history history = tl_db_history(db);
    tli_out_open(out, "history", "{");
    tli_out_count(out, "steps", history.steps);
    tli_out_count(out, "done", history.done);
    tli_out_text(out, "undo", history.done ? tl_db_step(db, history.done - 1).label : NULL);
    tli_out_text(out, "redo", tl_db_step(db, history.done).label);
    tli_string_put(out, "}");
}

// Serials start again in each database. With a random prefix, an id that a client has kept from before a
// restart or a change of database names no step.
static tl_id step_id(tl_inspector *inspector, uint64_t serial) {
    while (!inspector->step_prefix)
        inspector->step_prefix = tl_id_new().hi;
    return (tl_id){inspector->step_prefix, serial};
}

// 0 if no step is done.
static uint64_t last_done_serial(const tl_db *db) {
    const size_t done = tl_db_history(db).done;
    return done ? tl_db_step(db, done - 1).serial : 0;
}

tl_status tli_edit_amends(tl_inspector *inspector, const tli_arg *args, bool *amend) {
    const tli_arg *given = tli_arg_called(args, "amend");
    tl_id step;
    if (!given || given->kind != TLI_ARG_STRING || tl_id_parse(given->text, &step) != TL_OK)
        return tli_arg_flag(args, "amend", amend);
    *amend = tl_id_equal(step, step_id(inspector, last_done_serial(inspector->db)));
    return TL_OK;
}

tl_status tli_edit_begin(tl_inspector *inspector, const char *label) {
    TLI_TRY(tl_db_begin(inspector->db, label));
    const tl_status status = tli_watch_sync(inspector); // beginning may have run the host's callbacks
    if (status != TL_OK) (void)tl_db_rollback(inspector->db);
    return status;
}

// The write is kept even so, and must not look like a failure.
static tl_status forgive_unsettled(tli_job *job, tl_status status) {
    if (status == TL_ERR_UNSETTLED) tli_out_text(&job->reply.out, "warning", tl_last_error());
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}

static tl_status have_saved(tl_inspector *inspector, tli_job *job) {
    const tl_inspector_desc *desc = &inspector->http.desc;
    job->wrote = true;
    if (desc->edited) TLI_TRY(desc->edited(desc->ctx));
    tli_history_summary(inspector->db, &job->reply.out);
    return TL_OK;
}

tl_status tli_edit_end(tl_inspector *inspector, tli_job *job, tl_status status, bool amend) {
    if (status == TL_OK) status = tli_string_status(&job->reply.out);
    if (status != TL_OK) {
        tli_error cause;
        tli_save_error(&cause), cause.status = status;
        (void)tl_db_rollback(inspector->db);
        return tli_raise_error(&cause);
    }
    tl_db *db = inspector->db;
    const uint64_t before = last_done_serial(db);
    TLI_TRY(forgive_unsettled(job, amend ? tl_db_amend(db) : tl_db_commit(db)));
    const uint64_t after = last_done_serial(db);
    const tl_id step = step_id(inspector, after);
    TLI_TRY(have_saved(inspector, job));
    tli_out_key(&job->reply.out, "step");
    tli_out_value(&job->reply.out, after && after != before ? tl_ref(step) : tl_null(), false);
    return TL_OK;
}

static tl_status check_expected(const tl_db *db, tli_job *job) {
    const size_t done = tl_db_history(db).done;
    size_t expected = done;
    TLI_TRY(tli_arg_size(job->args, "expect", TL_MAX_ROWS, &expected));
    if (expected == done) return TL_OK;
    tli_out_count(&job->blame, "actual", done);
    return TLI_FAIL(TL_ERR_CONFLICT, "the history has moved meanwhile: %zu steps are done, not %zu", done,
                    expected);
}

static tl_status take_named_step(tl_inspector *inspector, const tli_arg *name, bool back) {
    tl_db *db = inspector->db;
    const tl_history history = tl_db_history(db);
    tl_id id;
    TLI_TRY(tli_arg_as_id(name, "ids", &id));
    for (size_t number = history.steps; number--;) {
        const tl_step step = tl_db_step(db, number);
        if (!tl_id_equal(id, step_id(inspector, step.serial))) continue;
        return back ? tl_db_undo_step(db, number) : tl_db_redo_step(db, number);
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "the history no longer has that step");
}

// How many steps the request takes. `*named` gets the list of their ids, or NULL if it takes the next ones.
static tl_status count_steps(const tl_db *db, tli_job *job, bool back, const tli_arg **named, size_t *steps) {
    TLI_TRY(tli_arg_group(job->args, "ids", TLI_ARG_ARRAY, named));
    if (*named && tli_arg_called(job->args, "steps"))
        return TLI_FAIL(TL_ERR_ARG, "give 'steps' or 'ids', not both");
    *steps = *named ? (*named)->count : 1;
    TLI_TRY(tli_arg_size(job->args, "steps", TL_MAX_ROWS, steps));
    TLI_TRY(check_expected(db, job));
    const tl_history history = tl_db_history(db);
    const size_t possible = back ? history.done : history.steps - history.done;
    if (*named || *steps <= possible) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "there are %zu steps to %s, not %zu", possible, job->route->name,
                    *steps);
}

// Each step is whole, and those before one that fails are kept.
tl_status tli_route_undo(tl_inspector *inspector, tli_job *job) {
    tl_db *db = inspector->db;
    const bool back = strcmp(job->route->name, "undo") == 0;
    const tli_arg *named;
    size_t steps, taken = 0;
    TLI_TRY(count_steps(db, job, back, &named, &steps));
    tli_error stop = {TL_OK, ""};
    for (const tli_arg *name = tli_arg_first(named); taken < steps; taken++) {
        tl_status status;
        if (name) {
            status = take_named_step(inspector, name, back);
            name = name->next;
        } else {
            status = back ? tl_db_undo(db) : tl_db_redo(db);
        }
        if (forgive_unsettled(job, status) != TL_OK) {
            tli_save_error(&stop);
            break;
        }
    }
    if (taken || !steps) TLI_TRY(have_saved(inspector, job));
    if (stop.status == TL_OK) return TL_OK;
    tli_out_count(&job->blame, "taken", taken);
    return tli_raise_error(&stop);
}

tl_status tli_route_history(tl_inspector *inspector, tli_job *job) {
    const tl_history history = tl_db_history(inspector->db);
    tli_string *out = &job->reply.out;
    size_t limit = 100;
    TLI_TRY(tli_arg_size(job->args, "limit", TLI_MAX_PAGE, &limit));
    size_t offset = history.steps > limit ? history.steps - limit : 0;
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &offset));
    tli_history_summary(inspector->db, out);
    tli_out_count(out, "offset", offset);
    tli_out_open(out, "steps", "[");
    for (size_t number = offset; number < history.steps && number - offset < limit; number++) {
        const tl_step step = tl_db_step(inspector->db, number);
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "label", step.label);
        tli_out_count(out, "changes", step.changes);
        tli_out_count(out, "bytes", step.bytes);
        tli_out_id(out, "id", step_id(inspector, step.serial));
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
    return TL_OK;
}

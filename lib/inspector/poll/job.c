// Running a request a slice at a time, and closing its answer.
#include "inspector/poll/api.h"

#define MAX_ANSWER ((size_t)64 << 20)

static void start(tl_inspector *inspector, tli_job *job) {
    tli_reply_open(&job->reply, &inspector->models);
    tl_table_free(job->work);
    job->state = job->work = NULL;
    job->version = inspector->models.version;
    job->seq = inspector->http.events.last;
    job->started = tli_now();
}

static void write_error(tli_job *job, const tli_error *error) {
    tli_string *out = &job->reply.out;
    if (!job->refusal.status) job->refusal = tli_refusal_of(error->status);
    out->count = 0, out->failed = job->blame.failed;
    tli_error_open(out, job->refusal.code, error->text);
    if (job->blame.count) tli_out_raw(out, tli_string_text(&job->blame));
    tli_string_put(out, "}");
    tli_reply_mention_within(&job->reply, error->text); // the core's messages give ids, and people want names
}

bool tli_job_step(tl_inspector *inspector, tli_job *job, double deadline) {
    tl_status status = tli_watch_sync(inspector);
    if (job->version != inspector->models.version || status != TL_OK) start(inspector, job);
    job->again = false, job->deadline = deadline;
    if (status == TL_OK) status = job->route->run(inspector, job);
    if (status == TL_OK && job->reply.out.count > MAX_ANSWER && !job->wrote)
        status = TLI_FAIL(TL_ERR_LIMIT, "the answer is larger than 64 MiB; ask for fewer rows");
    if (status == TL_OK && job->again) return false;

    tli_error error;
    if (status != TL_OK) tli_save_error(&error), error.status = status;
    (void)tli_watch_sync(inspector); // the host's callbacks may have run
    if (job->wrote)
        tli_events_publish(inspector, tli_now() + 1, false), job->seq = inspector->http.events.last;
    if (status != TL_OK) write_error(job, &error);
    if (status == TL_OK) job->refusal = tli_refusal_of(TL_OK);
    tli_reply_close(&job->reply, job->seq);
    return true;
}

void tli_job_free(tli_job *job) {
    tli_reply_free(&job->reply);
    tli_string_free(&job->blame);
    tl_table_free(job->work);
    tli_arena_free(&job->arena);
}

bool tli_job_pause(tli_job *job) {
    return job->again = tli_now() >= job->deadline;
}

void *tli_job_new_state(tli_job *job, size_t size) {
    return job->state = tli_arena_array(&job->arena, 1, size);
}

tl_status tli_job_blame(tli_job *job, tl_status status, const char *key, const char *text) {
    if (status != TL_OK) tli_out_text(&job->blame, key, text);
    return status;
}

tl_status tli_job_table(tl_inspector *inspector, const tli_arg *args, tli_table_model **model) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(args, "table", true, &name));
    return (*model = tli_model_called(&inspector->models, name)) ? TL_OK : TL_ERR_NOT_FOUND;
}

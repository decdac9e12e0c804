// Running a request a slice at a time, and finishing its answer.
#include <stdlib.h>

#include "inspector/poll/poll.h"

#define MAX_ANSWER_BYTES ((size_t)64 << 20)

/* ---- Running ---- */

static void start_job(tli_poller *poller, tli_job *job) {
    tli_reply_open(&job->reply, &poller->models);
    tl_table_free(job->table);
    job->table = NULL;
    job->state = NULL;
    job->number = ++poller->jobs_started;
    job->version = poller->models.version;
    job->started = tli_now();
    tli_job_mark_current(poller, job);
}

static tl_status run_slice(tli_poller *poller, tli_job *job) {
    const tl_status status = tli_watch_sync(poller);
    if (status != TL_OK || job->version != poller->models.version) start_job(poller, job);
    TLI_TRY(status);
    TLI_TRY(job->route->run(poller, job));
    // An edit is never cut into slices, and one that has been made must not look like a failure.
    TLI_ASSERT(!job->wrote || !job->again);
    if (job->reply.out.count > MAX_ANSWER_BYTES && !job->wrote)
        return TLI_FAIL(TL_ERR_LIMIT, "the answer is larger than 64 MiB; ask for fewer rows");
    return TL_OK;
}

// Replaces what the route has written.
static void write_error(tli_job *job, const tli_error *error) {
    if (!job->code.status) job->code = tli_response_code_of(error->status);
    tli_string *out = &job->reply.out;
    out->count = 0;
    out->failed = job->error_details.failed;
    tli_out_open_error(out, job->code.word, error->text);
    if (job->error_details.count) tli_out_raw(out, tli_string_text(&job->error_details));
    tli_string_put(out, "}");
    tli_reply_mention_within(&job->reply, error->text); // the core's messages give ids, and people want names
}

static void finish_job(tli_poller *poller, tli_job *job, tl_status status) {
    tli_error error;
    if (status != TL_OK) tli_save_error(&error);
    error.status = status;

    (void)tli_watch_sync(poller); // the host's callbacks may have changed the catalog
    if (job->wrote) {
        tli_events_publish(poller, tli_now() + 1, false);
        tli_job_mark_current(poller, job);
    }
    if (status == TL_OK) {
        job->code = tli_response_code_of(TL_OK);
    } else {
        write_error(job, &error);
    }
    tli_reply_close(&job->reply, poller->schema_number, job->seq);
}

bool tli_job_step(tli_poller *poller, tli_job *job, double deadline) {
    TLI_ASSERT(poller->polling && !tl_db_busy(poller->db) && job->message.state == TLI_TAKEN);
    job->again = false;
    job->deadline = deadline;
    const tl_status status = run_slice(poller, job);
    if (status == TL_OK && job->again) return false;
    finish_job(poller, job, status);
    return true;
}

void tli_job_free(tli_job *job) {
    TLI_ASSERT(job->message.state != TLI_TAKEN && !job->message.node.prev);
    tli_reply_free(&job->reply);
    tli_string_free(&job->error_details);
    tl_table_free(job->table);
    tli_arena_free(&job->arena);
}

/* ---- For routes ---- */

bool tli_job_pause(tli_job *job) {
    job->again = tli_now() >= job->deadline;
    return job->again;
}

void *tli_job_new_state(tli_job *job, size_t size) {
    TLI_ASSERT(!job->state);
    job->state = tli_arena_array(&job->arena, 1, size);
    return job->state;
}

tl_status tli_job_blame_field(tli_job *job, tl_status status, const char *path) {
    if (status != TL_OK) tli_out_text(&job->error_details, "field", path);
    return status;
}

void tli_job_mark_current(const tli_poller *poller, tli_job *job) {
    job->seq = poller->channel->events.last;
}

/* ---- Objects that are held for jobs ---- */

// It knows its job only by number, since a sender may withdraw and free that at any moment.
typedef struct held_object {
    tli_node node;
    uint64_t job_number;
    bool in_use;
    void (*release)(void *);
    void *object;
} held_object;

tl_status tli_job_hold(tli_poller *poller, const tli_job *job, void (*release)(void *), void *object) {
    TLI_ASSERT(job->number != 0);
    held_object *held = malloc(sizeof *held);
    if (!held) {
        release(object);
        return TLI_FAIL(TL_ERR_NOMEM, "no memory for a request");
    }
    *held = (held_object){.job_number = job->number, .release = release, .object = object};
    tli_list_append(&poller->held, &held->node);
    return TL_OK;
}

void tli_job_take_back(tli_poller *poller, const void *object) {
    held_object *found = NULL;
    TLI_EACH_NODE (held_object, held, poller->held)
        if (held->object == object) found = held;
    TLI_ASSUME(found);
    tli_list_remove(&poller->held, &found->node);
    free(found);
}

static void mark_objects_in_use(tli_message *message, void *ctx) {
    const tli_job *job = (const tli_job *)message;
    const tli_poller *poller = ctx;
    TLI_EACH_NODE (held_object, held, poller->held)
        if (held->job_number == job->number) held->in_use = true;
}

void tli_jobs_release_unused(tli_poller *poller) {
    if (!poller->held) return;
    tli_mailbox_visit(&poller->channel->mailbox, mark_objects_in_use, poller);
    tli_node *node = poller->held;
    poller->held = NULL;
    while (node) {
        held_object *held = (held_object *)(void *)node;
        node = node->next;
        if (held->in_use) {
            held->in_use = false;
            tli_list_append(&poller->held, &held->node);
        } else {
            held->release(held->object);
            free(held);
        }
    }
}

// Turning the changes that the observers have recorded into events for the followers.
#include <math.h>

#include "inspector/poll/poll.h"

// Once an event is this large, further tables are named without their rows.
#define MAX_EVENT_BYTES ((size_t)128 << 10)

#define ROWS_PER_CLOCK_READ 16

// Events go on for this long after the last follower has left, so that it can resume.
#define RESUME_SECONDS 5.0

// A table with this many changes in a frame is throttled. Its followers would only read it again anyway, and
// the host is spared the copying and comparing.
#define CHANGES_TO_THROTTLE 2000
#define THROTTLE_SECONDS 0.1

/* ---- What followers have been told ---- */

static void mark_reported(tli_table_model *model) {
    tli_table_watch *watch = &model->watch;
    if (watch->changed) TLI_CANNOT_FAIL(tl_table_clear(watch->changed));
    watch->changes = 0;
    watch->reported_count = tl_table_count(model->info.table);
    watch->box = TLI_NO_BOX;
}

// Returns whether the history has changed since the last call. Its size in bytes tells apart two steps that
// have the same label.
static bool mark_history_reported(tli_poller *poller) {
    tli_string *now = &poller->publisher.history;
    tli_string *reported = &poller->publisher.reported_history;
    now->count = 0;
    tli_out_history(now, poller->db);
    tli_out_count(now, NULL, tl_db_history(poller->db).bytes);
    if (strcmp(tli_string_text(now), tli_string_text(reported)) == 0) return false;
    reported->count = 0;
    tli_string_put(reported, tli_string_text(now));
    return true;
}

static void mark_all_reported(tli_poller *poller) {
    TLI_EACH_MODEL (model, &poller->models)
        mark_reported(model);
    (void)mark_history_reported(poller);
    poller->publisher.reload_due = false;
}

/* ---- Starting and stopping ---- */

tl_status tli_route_events(tli_poller *poller, tli_job *job) {
    tli_publisher *publisher = &poller->publisher;
    publisher->last_followed = tli_now();
    if (publisher->active) return TL_OK;
    publisher->active = true;
    poller->observers_outdated = true;
    const tl_status status = tli_watch_sync(poller);
    mark_all_reported(poller);
    // The changes since the last event are unknown, so a gap keeps clients from resuming there.
    tli_event_ring_add(&poller->channel->events, NULL, 0);
    tli_job_mark_current(poller, job);
    return status;
}

void tli_events_expire(tli_poller *poller, double now) {
    tli_publisher *publisher = &poller->publisher;
    if (poller->channel->events.followers) publisher->last_followed = now;
    if (!publisher->active || now < publisher->last_followed + RESUME_SECONDS) return;
    publisher->active = false;
    publisher->throttle_ends = INFINITY;
    poller->observers_outdated = true;
    TLI_EACH_MODEL (model, &poller->models)
        model->watch.throttle = TLI_UNTHROTTLED;
}

/* ---- Throttling ---- */

static void wake_by(tli_publisher *publisher, double time) {
    if (time < publisher->throttle_ends) publisher->throttle_ends = time;
}

static void throttle(tli_poller *poller, tli_table_watch *watch, double now) {
    TLI_ASSERT(watch->throttle == TLI_UNTHROTTLED);
    watch->throttle = TLI_THROTTLED;
    watch->throttle_ends = now + THROTTLE_SECONDS;
    wake_by(&poller->publisher, watch->throttle_ends);
    poller->observers_outdated = true;
}

static void end_throttles(tli_poller *poller, double now) {
    poller->publisher.throttle_ends = INFINITY;
    poller->observers_outdated = true;
    TLI_EACH_MODEL (model, &poller->models) {
        tli_table_watch *watch = &model->watch;
        if (watch->throttle == TLI_PROBING) {
            watch->throttle = TLI_UNTHROTTLED;
            watch->changes += TLI_LISTED_CHANGES + 1; // it was unobserved, so its changes cannot be listed
        } else if (watch->throttle == TLI_THROTTLED && watch->throttle_ends <= now) {
            watch->throttle = TLI_PROBING;
            watch->changes = 0;
        }
        if (watch->throttle != TLI_UNTHROTTLED) wake_by(&poller->publisher, watch->throttle_ends);
    }
}

/* ---- Writing an event ---- */

static tl_event_kind net_change(bool existed, bool exists) {
    TLI_ASSERT(existed || exists);
    if (!exists) return TL_REMOVED;
    return existed ? TL_CHANGED : TL_ADDED;
}

static const void *current_row(const tli_table_model *model, const tli_changed_row *changed) {
    if (model->info.link) return tl_link_get(model->info.link, changed->id, changed->target);
    return tl_table_get(model->info.table, changed->id);
}

static void write_change(tli_reply *event, const tli_table_model *model, const tli_changed_row *changed) {
    const void *row = current_row(model, changed);
    if (!row && !changed->existed) return;
    tli_string *out = &event->out;
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "kind", tli_event_name(net_change(changed->existed, row != NULL)));
    if (model->info.link) {
        tli_out_id(out, "from", changed->id);
        tli_out_id(out, "to", changed->target);
    } else if (row && !tli_model_is_unobservable(model)) {
        tli_reply_row(event, model, changed->id, row);
    } else {
        tli_out_id(out, "id", changed->id);
    }
    tli_string_put(out, "}");
}

// Writes the array of a table's changes, or a layer's box. If it returns false, they are too many or there is
// no time, and what it has written must be dropped.
static bool write_changes(tli_reply *event, const tli_table_model *model, double deadline) {
    const tli_table_watch *watch = &model->watch;
    if (!watch->changes || watch->changes > TLI_LISTED_CHANGES) return false;
    tli_string *out = &event->out;
    if (model->layer) {
        tli_out_box(out, NULL, watch->box);
        return true;
    }
    const tli_changed_row *changed = tl_table_rows(watch->changed);
    const size_t count = tl_table_count(watch->changed);
    TLI_ASSERT(count <= watch->changes);
    tli_out_open(out, NULL, "[");
    for (size_t i = 0; i < count; i++) {
        write_change(event, model, &changed[i]);
        if (out->count + event->names.count > MAX_EVENT_BYTES) return false;
        if ((i + 1) % ROWS_PER_CLOCK_READ == 0 && tli_now() >= deadline) return false;
    }
    tli_string_put(out, "]");
    return true;
}

static const char *key_of_changes(const tli_table_model *model) {
    if (model->layer) return "box";
    return model->info.link ? "edges" : "rows";
}

static void write_table(tli_reply *event, const tli_table_model *model, double deadline) {
    tli_string *out = &event->out;
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "table", model->name);
    tli_out_count(out, "count", tl_table_count(model->info.table));
    tli_out_key(out, key_of_changes(model));
    const size_t start = out->count;
    if (!write_changes(event, model, deadline)) {
        out->count = start;
        tli_out_raw(out, "null");
    }
    tli_string_put(out, "}");
}

// A table without an observer is still reported if its number of rows has changed.
static bool has_news(const tli_table_model *model) {
    const tli_table_watch *watch = &model->watch;
    if (watch->throttle != TLI_UNTHROTTLED) return false;
    return watch->changes || watch->reported_count != tl_table_count(model->info.table);
}

// Returns whether any has changed.
static bool write_tables(tli_poller *poller, double now, double deadline, bool may_throttle) {
    tli_reply *event = &poller->publisher.event;
    bool any = false;
    tli_out_open(&event->out, "tables", "[");
    TLI_EACH_MODEL (model, &poller->models) {
        if (!has_news(model)) continue;
        any = true;
        write_table(event, model, deadline);
        if (may_throttle && model->watch.changes >= CHANGES_TO_THROTTLE) throttle(poller, &model->watch, now);
        mark_reported(model);
    }
    tli_string_put(&event->out, "]");
    return any;
}

// Adds the written event to the ring, as a server-sent event. If memory has run out, it adds a gap.
static void post_event(tli_poller *poller, const char *kind) {
    tli_event_ring *ring = &poller->channel->events;
    tli_reply *event = &poller->publisher.event;
    const uint64_t seq = ring->last + 1;
    tli_reply_close(event, poller->schema_number, seq);
    tli_string *text = &event->scratch;
    text->count = 0;
    tli_string_format(text, "id: %llu\nevent: %s\ndata: ", (unsigned long long)seq, kind);
    tli_string_put(text, tli_string_text(&event->out));
    tli_string_put(text, "\n\n");
    const bool failed = event->out.failed || text->failed;
    tli_event_ring_add(ring, failed ? NULL : text->data, text->count);
}

void tli_events_publish(tli_poller *poller, double deadline, bool may_throttle) {
    tli_publisher *publisher = &poller->publisher;
    if (!publisher->active) return;
    const double now = tli_now();
    if (now >= publisher->throttle_ends) end_throttles(poller, now);
    if (tli_watch_sync(poller) != TL_OK) return;

    tli_reply *event = &publisher->event;
    tli_reply_open(event, &poller->models);
    if (publisher->reload_due) {
        mark_all_reported(poller);
        tli_out_text(&event->out, "reason", "schema");
        post_event(poller, "reload");
        return;
    }
    const bool tables_changed = write_tables(poller, now, deadline, may_throttle);
    const bool history_changed = mark_history_reported(poller);
    if (history_changed) tli_out_history(&event->out, poller->db);
    if (tables_changed || history_changed) post_event(poller, "change");
    (void)tli_watch_sync(poller); // stops observing the tables that have just been throttled
}

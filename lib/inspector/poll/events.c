// Turning what the observers have noted into events.
#include <math.h>

#include "inspector/poll/api.h"

#define MAX_EVENT ((size_t)128 << 10) // past this, tables are named without their rows
#define LINGER 5.0                    // seconds for which a follower can still resume

// A table with this many changes in a frame is left alone for a while. Its followers would only read it
// again anyway, and the host is spared the copying and comparing.
#define CHANGES_TO_REST 2000
#define REST 0.1

static void forget_changes(tli_table_model *model) {
    tli_table_watch *watch = &model->watch;
    if (watch->changed) (void)tl_table_clear(watch->changed);
    watch->changes = 0;
    watch->told_count = tl_table_count(model->info.table);
    watch->box = TLI_NO_BOX;
}

// The bytes tell apart two steps with one label.
static bool history_has_changed(tl_inspector *inspector) {
    tli_string *now = &inspector->history, *told = &inspector->history_told;
    now->count = 0;
    tli_history_summary(inspector->db, now);
    tli_out_count(now, NULL, tl_db_history(inspector->db).bytes);
    if (strcmp(tli_string_text(now), tli_string_text(told)) == 0) return false;
    told->count = 0, tli_string_put(told, tli_string_text(now));
    return true;
}

static void start_afresh(tl_inspector *inspector) {
    TLI_EACH_MODEL (model, &inspector->models)
        forget_changes(model);
    (void)history_has_changed(inspector);
    inspector->outdated = false;
}

tl_status tli_route_events(tl_inspector *inspector, tli_job *job) {
    inspector->followed = tli_now();
    if (inspector->following) return TL_OK;
    inspector->following = inspector->unreviewed = true;
    const tl_status status = tli_watch_sync(inspector);
    start_afresh(inspector);
    tli_event_ring_add(&inspector->http.events, NULL,
                       0); // no one knows what has changed since the last number
    job->seq = inspector->http.events.last;
    return status;
}

void tli_events_expire(tl_inspector *inspector, double now) {
    if (inspector->http.events.followers) inspector->followed = now;
    if (!inspector->following || now < inspector->followed + LINGER) return;
    inspector->following = false, inspector->unreviewed = true;
    inspector->rest_ends = INFINITY;
    TLI_EACH_MODEL (model, &inspector->models)
        model->watch.rest = TLI_AWAKE;
}

static void list_change(tli_reply *event, const tli_table_model *model, const tli_noted *noted) {
    const tl_edge *ends = &noted->ends;
    const tl_link *link = model->info.link;
    const void *row =
        link ? tl_link_get(link, ends->from, ends->to) : tl_table_get(model->info.table, ends->from);
    if (!row && !noted->was_there) return;
    tli_out_open(&event->out, NULL, "{");
    tli_out_text(&event->out, "kind",
                 tli_event_name(!row               ? TL_REMOVED
                                : noted->was_there ? TL_CHANGED
                                                   : TL_ADDED));
    if (link) {
        tli_out_id(&event->out, "from", ends->from), tli_out_id(&event->out, "to", ends->to);
    } else if (row && !tli_model_is_unobservable(model)) {
        tli_reply_row(event, model, ends->from, row);
    } else {
        tli_out_id(&event->out, "id", ends->from);
    }
    tli_string_put(&event->out, "}");
}

static void tell(tli_reply *event, const tli_table_model *model, double deadline) {
    const tli_table_watch *watch = &model->watch;
    tli_string *out = &event->out;
    bool known = watch->changes && watch->changes <= TLI_LISTED_CHANGES;
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "table", model->name);
    tli_out_count(out, "count", tl_table_count(model->info.table));
    tli_out_key(out, model->layer ? "box" : model->info.link ? "edges" : "rows");
    const size_t mark = out->count;
    if (model->layer) {
        tli_out_box(out, NULL, watch->box);
    } else {
        const tli_noted *noted = tl_table_rows(watch->changed);
        tli_out_open(out, NULL, "[");
        for (size_t i = 0; known && i < tl_table_count(watch->changed); i++) {
            list_change(event, model, &noted[i]);
            known = out->count + event->names.count <= MAX_EVENT && (i % 16 != 15 || tli_now() < deadline);
        }
        tli_string_put(out, "]");
    }
    if (!known) out->count = mark, tli_out_raw(out, "null");
    tli_string_put(out, "}");
}

static void post(tl_inspector *inspector, const char *kind) {
    tli_event_ring *ring = &inspector->http.events;
    tli_reply *event = &inspector->event;
    tli_reply_close(event, ring->last + 1);
    tli_string *text = &event->scratch;
    text->count = 0;
    tli_string_format(text, "id: %llu\nevent: %s\ndata: ", (unsigned long long)ring->last + 1, kind);
    tli_string_put(text, tli_string_text(&event->out));
    tli_string_put(text, "\n\n");
    tli_event_ring_add(ring, event->out.failed || text->failed ? NULL : text->data, text->count);
}

// A table is observed again for one frame before it is told of, which shows whether it should rest again.
static void end_rests(tl_inspector *inspector, double now) {
    inspector->rest_ends = INFINITY, inspector->unreviewed = true;
    TLI_EACH_MODEL (model, &inspector->models) {
        tli_table_watch *watch = &model->watch;
        if (watch->rest == TLI_WAKING) watch->rest = TLI_AWAKE, watch->changes += TLI_LISTED_CHANGES + 1;
        if (watch->rest == TLI_RESTING && watch->rest_ends <= now)
            watch->rest = TLI_WAKING, watch->changes = 0;
        if (watch->rest != TLI_AWAKE && watch->rest_ends < inspector->rest_ends)
            inspector->rest_ends = watch->rest_ends;
    }
}

static bool tell_tables(tl_inspector *inspector, double now, double deadline, bool by_host) {
    bool any = false;
    tli_out_open(&inspector->event.out, "tables", "[");
    TLI_EACH_MODEL (model, &inspector->models) {
        tli_table_watch *watch = &model->watch;
        if (watch->rest != TLI_AWAKE ||
            (!watch->changes && watch->told_count == tl_table_count(model->info.table)))
            continue;
        tell(&inspector->event, model, deadline), any = true;
        if (by_host && watch->changes >= CHANGES_TO_REST) {
            watch->rest = TLI_RESTING, watch->rest_ends = now + REST, inspector->unreviewed = true;
            if (watch->rest_ends < inspector->rest_ends) inspector->rest_ends = watch->rest_ends;
        }
        forget_changes(model);
    }
    tli_string_put(&inspector->event.out, "]");
    return any;
}

void tli_events_publish(tl_inspector *inspector, double deadline, bool by_host) {
    if (!inspector->following) return;
    const double now = tli_now();
    if (now >= inspector->rest_ends) end_rests(inspector, now);
    if (tli_watch_sync(inspector) != TL_OK) return;
    tli_reply *event = &inspector->event;
    tli_reply_open(event, &inspector->models);
    if (inspector->outdated) {
        start_afresh(inspector);
        tli_out_text(&event->out, "reason", "schema");
        post(inspector, "reload");
        return;
    }
    const bool tables = tell_tables(inspector, now, deadline, by_host),
               history = history_has_changed(inspector);
    if (history) tli_history_summary(inspector->db, &event->out);
    if (tables || history) post(inspector, "change");
    (void)tli_watch_sync(inspector);
}

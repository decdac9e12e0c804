// Observing tables, each only while a follower or a view needs it. The callback runs in the host's own
// writes, so it does next to nothing once a frame has had more changes than an event lists.
#include <math.h>

#include "inspector/poll/api.h"

static tl_inspector *owner_of(const tli_subject *subject) {
    return (tl_inspector *)(void *)((char *)subject->all - offsetof(tl_inspector, subjects));
}

static void note(tli_subject *subject, const tl_event *event) {
    tli_watch *watch = &subject->watch;
    if (subject->layer) {
        tli_box_include(&watch->box,
                        tl_layer_changed(subject->layer, event->id, event->before, event->after));
        return;
    }
    const tli_noted noted = {{event->id, event->target}, event->kind != TL_ADDED};
    const tl_id key =
        subject->info.link ? tl_id_from_data(event->id, &event->target, sizeof(tl_id)) : event->id;
    if (!watch->changed) watch->changed = tl_table_new(&(tl_table_desc){.size = sizeof noted});
    if (!tl_table_has(watch->changed, key) && tl_table_insert(watch->changed, key, &noted) != TL_OK)
        watch->changes += TLI_LISTED_CHANGES;
}

static void on_event(const tl_event *event, void *own) {
    tli_subject *subject = own;
    tl_inspector *inspector = owner_of(subject);
    const bool listed = inspector->following && ++subject->watch.changes <= TLI_LISTED_CHANGES;
    const size_t views = event->kind == TL_CHANGED ? subject->watch.value_views : subject->watch.views;
    const bool viewed = views || inspector->name_views;
    if ((!listed && !viewed) || tli_subjects_outdated(subject->all)) return;
    if (listed) note(subject, event);
    if (viewed) tli_views_hear(inspector, subject, event);
}

static bool wants_values(const tl_inspector *inspector, const tli_subject *subject) {
    return (inspector->following && subject->watch.rest != TLI_RESTING) || subject->watch.value_views ||
           (inspector->name_views && (subject->keyed || subject->refers || subject->label != TLI_NO_COLUMN));
}

static bool is_wanted(const tl_inspector *inspector, const tli_subject *subject) {
    if (tli_subject_is_silent(subject) && !tli_subject_has_entities(subject)) return false;
    return subject->watch.views || wants_values(inspector, subject);
}

static void unwatch(tl_inspector *inspector, tli_watch *watch) {
    if (!tl_id_is_nil(watch->observer)) (void)tl_observer_remove(inspector->db, watch->observer);
    watch->observer = tl_id_nil();
}

// An observer that does not ask for changed values spares the host the copying and comparing of rows.
static tl_status observe(tl_inspector *inspector, tli_subject *subject) {
    tli_watch *watch = &subject->watch;
    const bool values = wants_values(inspector, subject);
    if (!tl_id_is_nil(watch->observer) && watch->hears_values == values) return TL_OK;
    const tl_observer_desc desc = {.table = subject->info.table,
                                   .events = values ? 0 : TL_ADDED | TL_REMOVED,
                                   .callback = on_event,
                                   .ctx = subject};
    // Adding one may run the host's callbacks, so the old one listens until then.
    tl_id added = tl_id_nil();
    const tl_status status = tl_observer_add(inspector->db, &desc, &added);
    unwatch(inspector, watch);
    watch->observer = added;
    watch->hears_values = values;
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}

static tl_status review(tl_inspector *inspector) {
    inspector->unreviewed = false;
    TLI_EACH_SUBJECT (subject, &inspector->subjects) {
        if (tli_subjects_outdated(subject->all)) break;
        if (is_wanted(inspector, subject)) {
            TLI_TRY(observe(inspector, subject));
        } else {
            unwatch(inspector, &subject->watch);
        }
    }
    return TL_OK;
}

void tli_watch_clear(tl_inspector *inspector) {
    tli_views_expire(inspector, INFINITY);
    TLI_EACH_SUBJECT (subject, &inspector->subjects) {
        unwatch(inspector, &subject->watch);
        tl_table_free(subject->watch.changed);
    }
    tli_subjects_clear(&inspector->subjects);
    inspector->rest_ends = INFINITY;
}

// After a failure nothing is watched, and the next call starts again.
tl_status tli_watch_sync(tl_inspector *inspector) {
    tl_status status = TL_OK;
    for (int round = 0;
         status == TL_OK && (inspector->unreviewed || tli_subjects_outdated(&inspector->subjects)); round++) {
        if (round == 4)
            status = TLI_FAIL(TL_ERR_BUSY, "the host's observers keep changing the set of tables");
        if (status == TL_OK && tli_subjects_outdated(&inspector->subjects))
            tli_watch_clear(inspector), status = tli_subjects_read(&inspector->subjects),
                                        inspector->outdated = true;
        if (status == TL_OK) status = review(inspector);
    }
    if (status != TL_OK) tli_watch_clear(inspector);
    return status;
}

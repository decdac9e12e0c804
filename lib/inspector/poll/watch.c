// Observing each table, but only while a follower or a view needs that. The callback runs inside the host's
// own writes, so it does next to nothing once a frame has had more changes than an event can list.
#include <math.h>

#include "inspector/poll/poll.h"

// Adding an observer may run the host's callbacks, and those may change the catalog again. It gives up after
// this many rounds.
#define MAX_SYNC_ROUNDS 4

/* ---- The observers' callback ---- */

static tli_poller *poller_of(const tli_table_model *model) {
    return (tli_poller *)(void *)((char *)model->all - offsetof(tli_poller, models));
}

// Only a row's first change is kept, since that tells whether the row existed at the last event.
static void record_change(tli_table_model *model, const tl_event *event) {
    tli_table_watch *watch = &model->watch;
    if (model->layer) {
        tli_box_include(&watch->box, tl_layer_changed(model->layer, event->id, event->before, event->after));
        return;
    }
    tl_id key = event->id;
    if (model->info.link) key = tl_id_from_data(event->id, &event->target, sizeof event->target);
    if (tl_table_has(watch->changed, key)) return;
    const tli_changed_row row = {
        .id = event->id, .target = event->target, .existed = event->kind != TL_ADDED};
    if (!watch->changed) watch->changed = tl_table_new(&(tl_table_desc){.size = sizeof row});
    // Without memory, the table counts as having too many changes to list.
    if (tl_table_insert(watch->changed, key, &row) != TL_OK) watch->changes += TLI_LISTED_CHANGES;
}

static void on_event(const tl_event *event, void *ctx) {
    tli_table_model *model = ctx;
    tli_poller *poller = poller_of(model);
    bool listed = false;
    if (poller->publisher.active) {
        model->watch.changes++;
        listed = model->watch.changes <= TLI_LISTED_CHANGES;
    }
    const size_t views = event->kind == TL_CHANGED ? model->views.of_values : model->views.all;
    const bool viewed = views || poller->views.using_names;
    if (!listed && !viewed) return;
    if (tli_models_outdated(model->all)) return;
    if (listed) record_change(model, event);
    if (viewed) tli_views_notify(&poller->views, model, event);
}

/* ---- Which tables are observed ---- */

// Whether changes within its rows matter, and not only rows that come and go.
static bool needs_values(const tli_poller *poller, const tli_table_model *model) {
    if (poller->publisher.active && model->watch.throttle != TLI_THROTTLED) return true;
    if (model->views.of_values) return true;
    const bool affects_names = model->keyed || model->refers || model->label != TLI_NO_COLUMN;
    return affects_names && poller->views.using_names;
}

// "$entities" is the one system table that has events.
static bool needs_observer(const tli_poller *poller, const tli_table_model *model) {
    if (tli_model_is_unobservable(model) && !tli_model_has_entities(model)) return false;
    return model->views.all || needs_values(poller, model);
}

// The observer may have ended already, with its table.
static void remove_observer(tli_poller *poller, tli_table_watch *watch) {
    if (!tl_id_is_nil(watch->observer)) (void)tl_observer_remove(poller->db, watch->observer);
    watch->observer = tl_id_nil();
}

// An observer that does not ask for changed values spares the host the copying and comparing of rows.
static tl_status ensure_observer(tli_poller *poller, tli_table_model *model) {
    tli_table_watch *watch = &model->watch;
    const bool values = needs_values(poller, model);
    if (!tl_id_is_nil(watch->observer) && watch->observes_values == values) return TL_OK;
    const tl_observer_desc desc = {.table = model->info.table,
                                   .events = values ? 0 : TL_ADDED | TL_REMOVED,
                                   .callback = on_event,
                                   .ctx = model};
    // Adding one may run the host's callbacks, so the old one is removed only afterwards.
    tl_id added = tl_id_nil();
    const tl_status status = tl_observer_add(poller->db, &desc, &added);
    remove_observer(poller, watch);
    watch->observer = added;
    watch->observes_values = values;
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}

static tl_status adjust_observers(tli_poller *poller) {
    poller->observers_outdated = false;
    poller->views.changed = false;
    TLI_EACH_MODEL (model, &poller->models) {
        if (tli_models_outdated(&poller->models)) break;
        if (needs_observer(poller, model)) {
            TLI_TRY(ensure_observer(poller, model));
        } else {
            remove_observer(poller, &model->watch);
        }
    }
    return TL_OK;
}

void tli_watch_clear(tli_poller *poller) {
    tli_views_expire(&poller->views, INFINITY);
    TLI_EACH_MODEL (model, &poller->models) {
        remove_observer(poller, &model->watch);
        tl_table_free(model->watch.changed);
    }
    tli_models_clear(&poller->models);
    poller->publisher.throttle_ends = INFINITY;
}

static tl_status sync_once(tli_poller *poller) {
    if (tli_models_outdated(&poller->models)) {
        tli_watch_clear(poller);
        poller->publisher.reload_due = true;
        poller->schema_number++;
        TLI_TRY(tli_models_read(&poller->models));
    }
    return adjust_observers(poller);
}

static tl_status sync_until_stable(tli_poller *poller) {
    int rounds = 0;
    while (tli_watch_is_due(poller) || tli_models_outdated(&poller->models)) {
        if (rounds == MAX_SYNC_ROUNDS)
            return TLI_FAIL(TL_ERR_BUSY, "the host's observers keep changing the set of tables");
        TLI_TRY(sync_once(poller));
        rounds++;
    }
    return TL_OK;
}

tl_status tli_watch_sync(tli_poller *poller) {
    TLI_ASSERT(tli_on_host_thread() && poller->models.db == poller->db);
    const tl_status status = sync_until_stable(poller);
    if (status != TL_OK) tli_watch_clear(poller);
    return status;
}

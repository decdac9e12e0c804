// Observing tables, each only while a follower or a view needs it. The callback runs in the host's own
// writes, so it does next to nothing once a frame has had more changes than an event lists.
#include <math.h>

#include "inspector/poll/api.h"

static tl_inspector *owner_of(const tli_table_model *model) {
    return (tl_inspector *)(void *)((char *)model->all - offsetof(tl_inspector, models));
}

static void note(tli_table_model *model, const tl_event *event) {
    tli_table_watch *watch = &model->watch;
    if (model->layer) {
        tli_box_include(&watch->box, tl_layer_changed(model->layer, event->id, event->before, event->after));
        return;
    }
    const tli_noted noted = {{event->id, event->target}, event->kind != TL_ADDED};
    const tl_id key =
        model->info.link ? tl_id_from_data(event->id, &event->target, sizeof(tl_id)) : event->id;
    if (!watch->changed) watch->changed = tl_table_new(&(tl_table_desc){.size = sizeof noted});
    if (!tl_table_has(watch->changed, key) && tl_table_insert(watch->changed, key, &noted) != TL_OK)
        watch->changes += TLI_LISTED_CHANGES;
}

static void on_event(const tl_event *event, void *own) {
    tli_table_model *model = own;
    tl_inspector *inspector = owner_of(model);
    const bool listed = inspector->following && ++model->watch.changes <= TLI_LISTED_CHANGES;
    const size_t views = event->kind == TL_CHANGED ? model->watch.value_views : model->watch.views;
    const bool viewed = views || inspector->name_views;
    if ((!listed && !viewed) || tli_models_outdated(model->all)) return;
    if (listed) note(model, event);
    if (viewed) tli_views_hear(inspector, model, event);
}

static bool wants_values(const tl_inspector *inspector, const tli_table_model *model) {
    return (inspector->following && model->watch.rest != TLI_RESTING) || model->watch.value_views ||
           (inspector->name_views && (model->keyed || model->refers || model->label != TLI_NO_COLUMN));
}

static bool is_wanted(const tl_inspector *inspector, const tli_table_model *model) {
    if (tli_model_is_unobservable(model) && !tli_model_has_entities(model)) return false;
    return model->watch.views || wants_values(inspector, model);
}

static void unwatch(tl_inspector *inspector, tli_table_watch *watch) {
    if (!tl_id_is_nil(watch->observer)) (void)tl_observer_remove(inspector->db, watch->observer);
    watch->observer = tl_id_nil();
}

// An observer that does not ask for changed values spares the host the copying and comparing of rows.
static tl_status observe(tl_inspector *inspector, tli_table_model *model) {
    tli_table_watch *watch = &model->watch;
    const bool values = wants_values(inspector, model);
    if (!tl_id_is_nil(watch->observer) && watch->hears_values == values) return TL_OK;
    const tl_observer_desc desc = {.table = model->info.table,
                                   .events = values ? 0 : TL_ADDED | TL_REMOVED,
                                   .callback = on_event,
                                   .ctx = model};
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
    TLI_EACH_MODEL (model, &inspector->models) {
        if (tli_models_outdated(model->all)) break;
        if (is_wanted(inspector, model)) {
            TLI_TRY(observe(inspector, model));
        } else {
            unwatch(inspector, &model->watch);
        }
    }
    return TL_OK;
}

void tli_watch_clear(tl_inspector *inspector) {
    tli_views_expire(inspector, INFINITY);
    TLI_EACH_MODEL (model, &inspector->models) {
        unwatch(inspector, &model->watch);
        tl_table_free(model->watch.changed);
    }
    tli_models_clear(&inspector->models);
    inspector->rest_ends = INFINITY;
}

// After a failure nothing is watched, and the next call starts again.
tl_status tli_watch_sync(tl_inspector *inspector) {
    tl_status status = TL_OK;
    for (int round = 0; status == TL_OK && (inspector->unreviewed || tli_models_outdated(&inspector->models));
         round++) {
        if (round == 4)
            status = TLI_FAIL(TL_ERR_BUSY, "the host's observers keep changing the set of tables");
        if (status == TL_OK && tli_models_outdated(&inspector->models))
            tli_watch_clear(inspector), status = tli_models_read(&inspector->models),
                                        inspector->outdated = true;
        if (status == TL_OK) status = review(inspector);
    }
    if (status != TL_OK) tli_watch_clear(inspector);
    return status;
}

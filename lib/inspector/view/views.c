// The cache of sorted, filtered and steady views. Only requests drive their work, so one that no one looks at
// costs the poll nothing.
#include <stdlib.h>

#include "inspector/poll/api.h"

#define MAX_VIEWS 64
#define MAX_VIEWED_ROWS ((size_t)4 << 20)
#define SETTLING 0.1   // seconds for which a request waits for a view that is behind
#define SILENT_AGE 1.0 // seconds for which a view of a silent table is believed

static bool reads_values(const tli_view *view) {
    return view->criteria.sort_count || view->criteria.filter_count || view->criteria.word_count;
}

static void drop(tl_inspector *inspector, tli_view *view) {
    tli_list_remove(&inspector->views, &view->node);
    view->model->watch.views--;
    view->model->watch.value_views -= reads_values(view);
    inspector->name_views -= view->criteria.uses_names;
    inspector->unreviewed = true;
    tli_janitor_discard(&inspector->janitor, tli_order_free, view->shown);
    tli_janitor_discard(&inspector->janitor, tli_order_free, view->next);
    tli_criteria_free(&view->criteria);
    tli_string_free(&view->key);
    free(view);
}

// The list is in the order of use.
void tli_views_expire(tl_inspector *inspector, double before) {
    while (inspector->views && ((tli_view *)inspector->views)->used < before)
        drop(inspector, (tli_view *)inspector->views);
}

// A view that a request is still waiting for is spared, or many at once would only undo each other's work.
static bool make_room(tl_inspector *inspector, size_t rows, double now) {
    for (;;) {
        tli_view *oldest = NULL;
        size_t count = 0, total = rows;
        TLI_EACH_NODE (tli_view, view, inspector->views) {
            count++, total += tl_table_count(view->model->info.table);
            if (!oldest && (view->shown || view->used < now - 1)) oldest = view;
        }
        if (!count || (count < MAX_VIEWS && total <= MAX_VIEWED_ROWS)) return true;
        if (!oldest) return false;
        drop(inspector, oldest);
    }
}

// Takes `key` over.
static tl_status add(tl_inspector *inspector, tli_job *job, tli_table_model *model, tli_string *key,
                     bool steady) {
    tli_view *view = calloc(1, sizeof *view);
    if (!view) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a view");
    const tl_status status = tli_criteria_parse(&view->criteria, model, job->args);
    if (view->criteria.blamed) (void)tli_job_blame(job, status, "field", view->criteria.blamed);
    view->used = tli_now();
    if (status != TL_OK || !make_room(inspector, tl_table_count(model->info.table), view->used))
        return tli_criteria_free(&view->criteria), free(view), status;
    view->model = model, view->key = *key, *key = (tli_string){0};
    view->steady = steady;
    tli_list_append(&inspector->views, &view->node);
    model->watch.views++;
    model->watch.value_views += reads_values(view);
    inspector->name_views += view->criteria.uses_names;
    inspector->unreviewed = true;
    return TL_OK;
}

static tl_status advance(tl_inspector *inspector, tli_view *view, double deadline) {
    if (view->shown && tli_model_is_unobservable(view->model) && view->used > view->built + SILENT_AGE)
        tli_order_touch(view->shown, NULL);
    const char *table = view->model->name;
    if (!view->next && (!view->shown || tli_order_is_spent(view->shown))) {
        tli_roster *earlier = view->steady ? tli_rosters_find(inspector->rosters, table) : NULL;
        view->next = tli_order_new(&view->criteria, earlier, &inspector->janitor);
        if (!view->next) return TL_ERR_NOMEM;
    }
    TLI_TRY(tli_order_advance(view->next ? view->next : view->shown, deadline));
    if (view->next) {
        if (!tli_order_is_built(view->next)) return TL_OK;
        tli_janitor_discard(&inspector->janitor, tli_order_free, view->shown);
        view->shown = view->next;
        view->next = NULL;
        view->built = view->used;
    }
    if (!view->steady) return TL_OK;
    return tli_rosters_set(&inspector->rosters, table, tli_order_roster(view->shown), &inspector->janitor);
}

static tl_status find(tl_inspector *inspector, tli_job *job, tli_table_model *model, tli_view **found) {
    bool steady = false;
    TLI_TRY(tli_arg_flag(job->args, "steady", &steady));
    // Merely looking at a huge table must not cost its host that much memory.
    if (tl_table_count(model->info.table) > MAX_VIEWED_ROWS) steady = false;
    tli_string key = {0};
    if (steady) tli_out_flag(&key, "steady", true);
    TLI_EACH_ARG (arg, job->args)
        if (strcmp(arg->name, "sort") == 0 || strcmp(arg->name, "filter") == 0 ||
            (strcmp(arg->name, "search") == 0 && arg->length))
            tli_out_text(&key, arg->name, arg->text);
    const char *text = tli_string_text(&key);
    TLI_EACH_NODE (tli_view, view, inspector->views)
        if (view->model == model && strcmp(tli_string_text(&view->key), text) == 0) *found = view;
    // Its observers must be there before its work starts, and the next step sees to that.
    job->again = !*found && key.count;
    const tl_status status = key.failed   ? tli_string_status(&key)
                             : job->again ? add(inspector, job, model, &key, steady)
                                          : TL_OK;
    tli_string_free(&key);
    return status;
}

tl_status tli_view_get(tl_inspector *inspector, tli_job *job, tli_table_model *model,
                       const tli_order **order) {
    tli_view *view = NULL;
    *order = NULL;
    TLI_TRY(find(inspector, job, model, &view));
    if (!view) return TL_OK;
    view->used = tli_now();
    tli_list_remove(&inspector->views, &view->node);
    tli_list_append(&inspector->views, &view->node);
    const tl_status status = advance(inspector, view, job->deadline);
    if (status != TL_OK) return drop(inspector, view), status;
    job->again = !view->shown || (!tli_order_is_settled(view->shown) && view->used < job->started + SETTLING);
    if (!job->again) *order = view->shown;
    return TL_OK;
}

// Equal text may have another pointer, which only makes for a needless update.
static bool differs(const tl_field *field, const tl_event *event) {
    const unsigned char *before = event->before, *after = event->after;
    return memcmp(before + field->offset, after + field->offset, field->size) != 0 ||
           (field->nullable && before[field->present_offset] != after[field->present_offset]);
}

static bool bears_on(const tli_view *view, const tl_event *event) {
    const tli_table_model *model = view->model;
    if (event->kind != TL_CHANGED) return true;
    if (model->read) return reads_values(view);
    for (size_t i = 0; i < model->field_count; i++)
        if (view->criteria.reads[i] && differs(&model->fields[i], event)) return true;
    return false;
}

// A record's row comes and goes with its entity, and what refers to that has events of its own.
static bool renames(const tli_table_model *model, const tl_event *event) {
    if (!model->keyed && model->label == TLI_NO_COLUMN) return false;
    if (event->kind != TL_CHANGED) return model->info.kind == TL_ATTRIBUTE_TABLE;
    for (size_t i = 0; i < model->field_count; i++) {
        if (!tli_field_names(model, i) || !differs(&model->fields[i], event)) continue;
        const tl_value old = tl_row_field(event->table, event->before, i),
                       now = tl_row_field(event->table, event->after, i);
        if (old.type != TL_TEXT || now.type != TL_TEXT || old.as.text.length != now.as.text.length ||
            memcmp(old.as.text.chars, now.as.text.chars, now.as.text.length) != 0)
            return true;
    }
    return false;
}

// Whether it changes what an entity is about, where another row shows that in place of a name.
static bool redirects(const tli_table_model *model, const tl_event *event, tli_string *scratch) {
    bool moved = false;
    for (size_t i = 0; model->refers && event->kind == TL_CHANGED && i < model->field_count; i++)
        moved |= model->fields[i].type == TL_REF && differs(&model->fields[i], event);
    if (!moved || !tli_name_says_nothing(tli_entity_name(model->all, event->id, scratch))) return false;
    tl_edge_iter referrers = tl_entity_referrers(model->all->db, event->id);
    return tl_edge_next(&referrers);
}

// An edge's event does not give the id of its row.
void tli_views_hear(tl_inspector *inspector, const tli_table_model *model, const tl_event *event) {
    const bool renamed = inspector->name_views && renames(model, event);
    if (!renamed && !model->refers && !model->watch.views) return;
    TLI_EACH_NODE (tli_view, view, inspector->views) {
        tli_order *order = view->next ? view->next : view->shown;
        if (order && renamed && view->criteria.uses_names) tli_order_touch(order, NULL);
        if (order && view->criteria.met_about && redirects(model, event, &view->criteria.scratch))
            tli_order_touch(order, NULL);
        if (order && view->model == model && bears_on(view, event))
            tli_order_touch(order, model->info.link ? NULL : &event->id);
    }
}

// The cache of views, and which changes affect them.
#include <stdlib.h>

#include "inspector/view/order.h"

#define MAX_VIEWS 64
#define MAX_VIEWED_ROWS ((size_t)4 << 20) // in all views together

// In seconds.
#define SETTLING_WAIT 0.1     // how long a request waits for a view that is behind its table
#define UNOBSERVABLE_AGE 1.0  // how long a view is trusted if its table changes without events
#define BUILDING_INTEREST 1.0 // how long after its last use an unbuilt view counts as being waited for

typedef struct cached_view {
    tli_node node;
    tli_table_model *model;
    tli_string key; // the arguments that describe it
    tli_criteria criteria;
    tli_order *shown; // built; NULL at first
    tli_order *next;  // being built, because `shown` is NULL or stale
    double last_used;
    double built_at;
    bool steady; // it takes its order from the table's roster
} cached_view;

tl_status tli_views_start(tli_views *views) {
    return tli_janitor_start(&views->janitor);
}

void tli_views_stop(tli_views *views) {
    TLI_ASSERT(!views->list && !views->using_names);
    tli_janitor_stop(&views->janitor);
    tli_rosters_free(&views->rosters);
}

/* ---- Adding and dropping ---- */

static bool reads_values(const cached_view *view) {
    return view->criteria.sort_count || view->criteria.filter_count || view->criteria.word_count;
}

static void free_view(cached_view *view) {
    tli_criteria_free(&view->criteria);
    tli_string_free(&view->key);
    free(view);
}

static void add_to_cache(tli_views *views, cached_view *view) {
    tli_list_append(&views->list, &view->node);
    view->model->views.all++;
    if (reads_values(view)) view->model->views.of_values++;
    if (view->criteria.uses_names) views->using_names++;
    views->changed = true;
}

static void drop_view(tli_views *views, cached_view *view) {
    tli_view_counts *counts = &view->model->views;
    TLI_ASSERT(counts->all > 0);
    tli_list_remove(&views->list, &view->node);
    counts->all--;
    if (reads_values(view)) counts->of_values--;
    if (view->criteria.uses_names) views->using_names--;
    TLI_ASSERT(counts->of_values <= counts->all);
    views->changed = true;
    tli_janitor_discard(&views->janitor, tli_order_free, view->shown);
    tli_janitor_discard(&views->janitor, tli_order_free, view->next);
    free_view(view);
}

void tli_views_expire(tli_views *views, double before) {
    while (views->list) {
        cached_view *oldest = (cached_view *)(void *)views->list;
        if (oldest->last_used >= before) break;
        drop_view(views, oldest);
    }
}

// An empty cache takes a view of any size.
static bool has_room(const tli_views *views, size_t rows) {
    size_t count = 0;
    TLI_EACH_NODE (const cached_view, view, views->list) {
        count++;
        rows += tl_table_count(view->model->info.table);
    }
    return count == 0 || (count < MAX_VIEWS && rows <= MAX_VIEWED_ROWS);
}

// A view that a request is still waiting for is spared, or many such requests would only undo each other's
// work.
static cached_view *oldest_evictable(const tli_views *views, double now) {
    TLI_EACH_NODE (cached_view, view, views->list)
        if (view->shown || view->last_used < now - BUILDING_INTEREST) return view;
    return NULL;
}

static bool make_room(tli_views *views, size_t rows, double now) {
    while (!has_room(views, rows)) {
        cached_view *oldest = oldest_evictable(views, now);
        if (!oldest) return false;
        drop_view(views, oldest);
    }
    return true;
}

// If there is no room yet, this succeeds without adding the view. Otherwise it takes `key` over.
static tl_status add_view(tli_views *views, const tli_view_request *request, tli_string *key, bool steady) {
    cached_view *view = calloc(1, sizeof *view);
    if (!view) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a view");
    const tl_status status = tli_criteria_parse(&view->criteria, request->model, request->args);
    if (status != TL_OK && view->criteria.faulty_path)
        tli_out_text(request->error_details, "field", view->criteria.faulty_path);
    const double now = tli_now();
    if (status != TL_OK || !make_room(views, tl_table_count(request->model->info.table), now)) {
        free_view(view);
        return status;
    }
    view->model = request->model;
    view->last_used = now;
    view->steady = steady;
    view->key = *key;
    *key = (tli_string){0};
    add_to_cache(views, view);
    return TL_OK;
}

/* ---- Answering a request ---- */

// Leaves `key` empty if the arguments describe just the table.
static void write_key(tli_string *key, const tli_arg *args, bool steady) {
    if (steady) tli_out_flag(key, "steady", true);
    TLI_EACH_ARG (arg, args) {
        const bool searches = strcmp(arg->name, "search") == 0 && arg->length;
        if (searches || strcmp(arg->name, "sort") == 0 || strcmp(arg->name, "filter") == 0)
            tli_out_text(key, arg->name, arg->text);
    }
}

static cached_view *find_view(const tli_views *views, const tli_table_model *model, const char *key) {
    TLI_EACH_NODE (cached_view, view, views->list)
        if (view->model == model && strcmp(tli_string_text(&view->key), key) == 0) return view;
    return NULL;
}

// A view that is added is only `*pending`, and not `*found`: its table must be observed before its work
// starts.
static tl_status find_or_add(tli_views *views, const tli_view_request *request, cached_view **found,
                             bool *pending) {
    bool steady = false;
    TLI_TRY(tli_arg_flag(request->args, "steady", &steady));
    // Merely looking at a huge table must not cost its host the memory for a roster.
    if (tl_table_count(request->model->info.table) > MAX_VIEWED_ROWS) steady = false;
    if (request->model->ordered) steady = false; // its own order is steady
    tli_string key = {0};
    write_key(&key, request->args, steady);
    tl_status status = tli_string_status(&key);
    if (status == TL_OK && key.count) {
        *found = find_view(views, request->model, tli_string_text(&key));
        *pending = !*found;
        if (*pending) status = add_view(views, request, &key, steady);
    }
    tli_string_free(&key);
    return status;
}

static tl_status start_next_order(tli_views *views, cached_view *view) {
    tli_roster *inherited = view->steady ? tli_rosters_find(views->rosters, view->model->info.table) : NULL;
    view->next = tli_order_new(&view->criteria, inherited, &views->janitor);
    return view->next ? TL_OK : TL_ERR_NOMEM;
}

static void show_next_order(tli_views *views, cached_view *view) {
    tli_janitor_discard(&views->janitor, tli_order_free, view->shown);
    view->shown = view->next;
    view->next = NULL;
    view->built_at = view->last_used;
}

static tl_status advance_view(tli_views *views, cached_view *view, double deadline) {
    const bool is_old = view->last_used > view->built_at + UNOBSERVABLE_AGE;
    if (view->shown && is_old && tli_model_is_unobservable(view->model)) tli_order_make_stale(view->shown);

    if (view->shown && !tli_order_is_stale(view->shown)) {
        TLI_ASSERT(!view->next);
        TLI_TRY(tli_order_advance(view->shown, deadline));
    } else {
        if (!view->next) TLI_TRY(start_next_order(views, view));
        TLI_TRY(tli_order_advance(view->next, deadline));
        if (!tli_order_is_built(view->next)) return TL_OK;
        show_next_order(views, view);
    }
    if (!view->steady) return TL_OK;
    return tli_rosters_set(&views->rosters, view->model->name, tli_order_roster(view->shown),
                           &views->janitor);
}

static bool is_ready(const cached_view *view, const tli_view_request *request) {
    if (!view->shown) return false;
    return tli_order_is_settled(view->shown) || view->last_used >= request->started + SETTLING_WAIT;
}

tl_status tli_views_get(tli_views *views, const tli_view_request *request, const tli_order **order,
                        bool *pending) {
    TLI_ASSERT(tli_on_host_thread() && !views->changed);
    *order = NULL;
    *pending = false;
    cached_view *view = NULL;
    TLI_TRY(find_or_add(views, request, &view, pending));
    if (!view) return TL_OK;

    view->last_used = tli_now();
    tli_list_remove(&views->list, &view->node);
    tli_list_append(&views->list, &view->node);
    const tl_status status = advance_view(views, view, request->deadline);
    if (status != TL_OK) {
        drop_view(views, view);
        return status;
    }
    *pending = !is_ready(view, request);
    if (!*pending) *order = view->shown;
    return TL_OK;
}

/* ---- Changes ---- */

// Equal text may be at another address, which only causes a needless update.
static bool bytes_differ(const tl_field *field, const tl_event *event) {
    TLI_ASSERT(event->kind == TL_CHANGED);
    const unsigned char *before = event->before;
    const unsigned char *after = event->after;
    if (memcmp(before + field->offset, after + field->offset, field->size) != 0) return true;
    return field->nullable && before[field->present_offset] != after[field->present_offset];
}

static bool has_same_text(const tl_event *event, size_t field) {
    const tl_value before = tl_row_field(event->table, event->before, field);
    const tl_value after = tl_row_field(event->table, event->after, field);
    if (before.type != TL_TEXT || after.type != TL_TEXT) return false;
    return before.as.text.length == after.as.text.length &&
           memcmp(before.as.text.chars, after.as.text.chars, after.as.text.length) == 0;
}

// For an event of the view's own table.
static bool affects(const cached_view *view, const tl_event *event) {
    const tli_table_model *model = view->model;
    if (event->kind != TL_CHANGED || model->ordered) return true; // the row may have moved
    if (model->read) return reads_values(view);
    for (size_t i = 0; i < model->field_count; i++)
        if (view->criteria.reads_field[i] && bytes_differ(&model->fields[i], event)) return true;
    return false;
}

// Adding or removing a record does not count: it comes and goes with its entity, and then the rows that refer
// to that have events of their own.
static bool changes_name(const tli_table_model *model, const tl_event *event) {
    if (!model->keyed && model->label == TLI_NO_COLUMN) return false;
    if (event->kind != TL_CHANGED) return model->info.kind == TL_ATTRIBUTE_TABLE;
    for (size_t i = 0; i < model->field_count; i++)
        if (tli_field_names(model, i) && bytes_differ(&model->fields[i], event) && !has_same_text(event, i))
            return true;
    return false;
}

static bool changes_reference(const tli_table_model *model, const tl_event *event) {
    if (!model->refers || event->kind != TL_CHANGED) return false;
    for (size_t i = 0; i < model->field_count; i++)
        if (model->fields[i].type == TL_REF && bytes_differ(&model->fields[i], event)) return true;
    return false;
}

// Whether it changes tli_entity_about() for an entity that another row shows by that, for want of a name.
static bool changes_shown_about(const tli_table_model *model, const tl_event *event, tli_string *scratch) {
    if (!changes_reference(model, event)) return false;
    if (!tli_name_says_nothing(tli_entity_name(model->all, event->id, scratch))) return false;
    tl_edge_iter referrers = tl_entity_referrers(model->all->db, event->id);
    return tl_edge_next(&referrers);
}

void tli_views_notify(tli_views *views, const tli_table_model *model, const tl_event *event) {
    TLI_ASSERT(event->table == model->info.table && !tli_models_outdated(model->all));
    const bool renamed = views->using_names && changes_name(model, event);
    if (!renamed && !model->refers && !model->views.all) return;
    TLI_EACH_NODE (cached_view, view, views->list) {
        tli_order *order = view->next ? view->next : view->shown;
        if (!order) continue;
        tli_criteria *criteria = &view->criteria;
        if (renamed && criteria->uses_names) tli_order_make_stale(order);
        if (criteria->uses_about && changes_shown_about(model, event, &criteria->scratch))
            tli_order_make_stale(order);
        if (view->model != model || !affects(view, event)) continue;
        if (model->info.link) {
            tli_order_make_stale(order); // an edge's event does not give the id of its row
        } else {
            tli_order_note_change(order, event->id);
        }
    }
}

// What a delete would do: the effects that the core's tl_cascade finds, added up by table, link and layer.
#include "inspector/routes/routes.h"
#include "tool/placeholders.h"

// How many examples each group has.
#define DEFAULT_LIMIT 10
#define MAX_LIMIT 100

// How much of the cascade is searched between two looks at the clock: so many effects, or so many steps
// without one.
#define EFFECTS_PER_CLOCK_READ 32
#define STEPS_PER_SEEK 32

#define EFFECT_KINDS (TL_CLEARS + 1)

// The effects of one kind on one table.
typedef struct effect_group {
    size_t count;      // of entities, edges or cells
    tl_edge *examples; // `to` is the entity that would go, and `from` its referrer if there is one
} effect_group;

typedef struct delete_preview {
    const tli_models *all;
    tl_cascade *cascade; // the poller holds it until the last effect
    size_t limit;
    size_t deleted;
    effect_group (*groups)[EFFECT_KINDS]; // for each model
} delete_preview;

static effect_group *group_of(const delete_preview *preview, const tli_table_model *model,
                              tl_effect_kind kind) {
    TLI_ASSERT(model && model->all == preview->all && kind < EFFECT_KINDS);
    return &preview->groups[model - preview->all->items][kind];
}

/* ---- Adding up ---- */

static tl_status add_example(tli_job *job, effect_group *group, const tl_effect *effect) {
    const delete_preview *preview = job->state;
    if (!group->examples) group->examples = tli_arena_array(&job->arena, preview->limit, sizeof(tl_edge));
    if (!group->examples) return TL_ERR_NOMEM;
    if (group->count < preview->limit)
        group->examples[group->count] = (tl_edge){.from = effect->referrer, .to = effect->id};
    group->count++;
    return TL_OK;
}

// Entities without a record are counted under "$entities".
static const tli_table_model *record_model(const tli_models *all, tl_id id) {
    const tl_table *record = tli_record_table_of(all->db, id);
    if (record) return tli_model_of(all, record);
    return tli_model_called(all, "$entities");
}

// The tools' delete also refuses to destroy a placeholder that an imported edge still leads to, and to empty
// a required reference. An imported one is not emptied, but leads to a placeholder.
static tl_effect_kind kind_for_tools(const tli_models *all, const tl_effect *effect) {
    if (effect->kind != TL_UNLINKS) return effect->kind;
    const bool is_placeholder = tl_table_has(all->missing, effect->id);
    const bool required = tli_link_is_required(all->db, effect->link);
    if (!is_placeholder && !required) return TL_UNLINKS;
    if (is_placeholder && required) return TL_FORBIDS;
    const bool imported = tli_is_imported_edge(NULL, all->db, effect->link, effect->referrer, effect->id);
    const bool forbids = is_placeholder ? imported : !imported;
    return forbids ? TL_FORBIDS : TL_UNLINKS;
}

static tl_status add_effect(tli_job *job, const tl_effect *effect) {
    delete_preview *preview = job->state;
    const tli_models *all = preview->all;
    if (effect->kind == TL_DESTROYS) {
        preview->deleted++;
        return add_example(job, group_of(preview, record_model(all, effect->id), TL_DESTROYS), effect);
    }
    if (effect->kind == TL_CLEARS && !tli_resource_forbids_clearing(all->db, effect)) {
        const tli_table_model *holder =
            tli_model_of(all, effect->resource ? effect->resource : effect->layer);
        if (!holder->info.transient) group_of(preview, holder, TL_CLEARS)->count += effect->cells;
        return TL_OK;
    }
    if (effect->resource)
        return add_example(job, group_of(preview, tli_model_of(all, effect->resource), TL_FORBIDS), effect);
    const tli_table_model *edges = tli_model_of(all, tl_link_table(effect->link));
    return add_example(job, group_of(preview, edges, kind_for_tools(all, effect)), effect);
}

/* ---- Searching ---- */

static void end_cascade(void *cascade) {
    (void)tl_cascade_end(cascade);
}

static tl_status start_preview(tli_poller *poller, tli_job *job) {
    delete_preview *preview = tli_job_new_state(job, sizeof *preview);
    if (!preview) return TL_ERR_NOMEM;
    preview->all = &poller->models;
    preview->groups = tli_arena_array(&job->arena, poller->models.count, sizeof *preview->groups);
    if (!preview->groups) return TL_ERR_NOMEM;

    tl_id *ids;
    size_t count;
    preview->limit = DEFAULT_LIMIT;
    TLI_TRY(tli_arg_size(job->args, "limit", MAX_LIMIT, &preview->limit));
    TLI_TRY(tli_arg_ids(job->args, &job->arena, &ids, &count));
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tli_require_entity(poller->db, ids[i]));
    preview->cascade = tl_cascade_new(poller->db, ids, count);
    if (!preview->cascade) return tl_last_status();
    return tli_job_hold(poller, job, end_cascade, preview->cascade);
}

// Goes on until the last effect, or until the job pauses.
static tl_status add_effects(tli_poller *poller, tli_job *job, delete_preview *preview) {
    do {
        for (int i = 0; i < EFFECTS_PER_CLOCK_READ; i++) {
            if (!tl_cascade_seek(preview->cascade, STEPS_PER_SEEK)) break;
            tl_effect effect;
            if (!tl_cascade_next(preview->cascade, &effect)) {
                tli_job_take_back(poller, preview->cascade);
                return tl_cascade_end(preview->cascade);
            }
            TLI_TRY(add_effect(job, &effect));
        }
    } while (!tli_job_pause(job));
    return TL_OK;
}

/* ---- The answer ---- */

// Entities are written as ids, and edges as objects.
static void write_examples(tli_reply *reply, const effect_group *group, size_t limit, tl_effect_kind kind) {
    tli_string *out = &reply->out;
    tli_out_open(out, kind == TL_DESTROYS ? "ids" : "edges", "[");
    for (size_t i = 0; i < group->count && i < limit; i++) {
        const tl_edge *example = &group->examples[i];
        if (kind == TL_DESTROYS) {
            tli_reply_entity(reply, NULL, example->to);
            continue;
        }
        tli_out_open(out, NULL, "{");
        tli_reply_entity(reply, "from", example->from);
        tli_reply_entity(reply, "to", example->to);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

static void write_group_name(tli_string *out, const tli_table_model *model, tl_effect_kind kind) {
    if (kind == TL_DESTROYS) {
        tli_out_text(out, "table", tli_model_is_system(model) ? NULL : model->name);
    } else if (model->info.kind == TL_RESOURCE_TABLE) {
        tli_out_text(out, "resource", model->name);
    } else if (kind == TL_CLEARS) {
        tli_out_text(out, "grid", tl_grid_describe(model->grid)->name);
        tli_out_text(out, "layer", tl_layer_describe(model->layer)->name);
    } else {
        tli_out_text(out, "link", tl_link_describe(model->info.link)->name);
    }
}

// Returns whether there is any.
static bool write_groups(tli_reply *reply, const delete_preview *preview, const char *key,
                         tl_effect_kind kind) {
    tli_string *out = &reply->out;
    bool any = false;
    tli_out_open(out, key, "[");
    TLI_EACH_MODEL (model, preview->all) {
        const effect_group *group = group_of(preview, model, kind);
        if (!group->count) continue;
        any = true;
        tli_out_open(out, NULL, "{");
        write_group_name(out, model, kind);
        tli_out_count(out, "count", group->count);
        if (kind != TL_CLEARS) write_examples(reply, group, preview->limit, kind);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
    return any;
}

tl_status tli_route_preview(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_preview(poller, job));
    delete_preview *preview = job->state;
    TLI_TRY(add_effects(poller, job, preview));
    if (job->again) return TL_OK;

    tli_reply *reply = &job->reply;
    tli_out_count(&reply->out, "count", preview->deleted);
    (void)write_groups(reply, preview, "deleted", TL_DESTROYS);
    (void)write_groups(reply, preview, "unlinked", TL_UNLINKS);
    const bool forbidden = write_groups(reply, preview, "forbidden", TL_FORBIDS);
    tli_out_flag(&reply->out, "allowed", !forbidden);
    (void)write_groups(reply, preview, "cleared", TL_CLEARS);
    return TL_OK;
}

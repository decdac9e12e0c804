// What a delete would do, found by reading alone: a trial that is rolled back could not be sliced, would
// reorder rows, and would stop at the first edge that forbids it.
#include "inspector/poll/api.h"
#include "tool/placeholders.h"

typedef enum effect { DELETED, UNLINKED, FORBIDDEN, CLEARED, EFFECTS } effect;

// For one table or link.
typedef struct tally {
    size_t count;
    tl_edge *samples;
} tally;

// The job's table holds those that would go.
typedef struct preview {
    size_t limit, next;
    bool gathered, walking;
    tl_edge_iter edges;
    tally (*tallies)[EFFECTS]; // by model
    size_t layer, chunk;       // the next to be searched: a model, and a row of it
} preview;

static tl_status count(tli_job *job, const tl_table *table, effect what, tl_edge sample) {
    const preview *own = job->state;
    const tli_models *all = job->reply.all;
    tally *sum = &own->tallies[(table ? tli_model_of(all, table) : tli_model_called(all, "$entities")) -
                               all->items][what];
    if (!sum->samples && !(sum->samples = tli_arena_array(&job->arena, own->limit, sizeof sample)))
        return TL_ERR_NOMEM;
    if (sum->count++ < own->limit) sum->samples[sum->count - 1] = sample;
    return TL_OK;
}

static tl_status doom(tli_job *job, tl_id id) {
    if (tl_table_has(job->work, id)) return TL_OK;
    const tl_archetype *archetype = tl_entity_archetype(job->reply.all->db, id);
    if (!archetype) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is no entity %s", tli_id_text(id).text);
    TLI_TRY(tl_table_insert(job->work, id, NULL));
    return count(job, archetype->record, DELETED, (tl_edge){id, id});
}

static tl_status start(tl_inspector *inspector, tli_job *job) {
    preview *own = tli_job_new_state(job, sizeof *own);
    if (!own ||
        !(own->tallies = tli_arena_array(&job->arena, inspector->models.count, sizeof *own->tallies)) ||
        !(job->work = tl_table_new(&(tl_table_desc){0})))
        return TL_ERR_NOMEM;
    tl_id *ids;
    size_t id_count;
    own->limit = 10;
    TLI_TRY(tli_arg_size(job->args, "limit", 100, &own->limit));
    TLI_TRY(tli_arg_ids(job->args, &job->arena, &ids, &id_count));
    for (size_t i = 0; i < id_count; i++)
        TLI_TRY(doom(job, ids[i]));
    return TL_OK;
}

// The first pass follows the cascades, and the second sees what is left pointing at them.
static tl_status step(tl_db *db, tli_job *job, preview *own) {
    const tl_id id = tl_table_ids(job->work)[own->next];
    if (!own->walking) own->edges = tl_entity_referrers(db, id);
    if (!(own->walking = tl_edge_next(&own->edges))) {
        if (++own->next == tl_table_count(job->work) && !own->gathered) own->gathered = true, own->next = 0;
        return TL_OK;
    }
    const tl_on_destroy policy = tl_link_describe(own->edges.link)->on_target_destroy;
    const tl_id referrer = own->edges.target;
    if (!own->gathered) return policy == TL_CASCADE ? doom(job, referrer) : TL_OK;
    if (policy == TL_CASCADE || tl_table_has(job->work, referrer)) return TL_OK;
    const bool needed = tl_table_has(job->reply.all->missing, id) &&
                        tli_is_imported_edge(NULL, db, own->edges.link, referrer, id);
    return count(job, tl_link_table(own->edges.link), policy == TL_RESTRICT || needed ? FORBIDDEN : UNLINKED,
                 (tl_edge){referrer, id});
}

static size_t count_doomed_cells(const tli_table_model *model, size_t chunk, const tl_table *doomed) {
    const tl_id id = tl_table_ids(model->info.table)[chunk];
    const tl_box box = tl_layer_changed(model->layer, id, NULL, tl_table_get(model->info.table, id));
    size_t found = 0;
    for (int64_t y = box.min.y; y <= box.max.y; y++) {
        for (int64_t x = box.min.x; x <= box.max.x; x++) {
            const tl_id *entity = tl_layer_get(model->layer, (tl_cell){(int32_t)x, (int32_t)y, box.min.z});
            found += entity && tl_table_has(doomed, *entity);
        }
    }
    return found;
}

// False if it has paused.
static bool search_layers(tli_job *job, preview *own) {
    const tli_models *all = job->reply.all;
    for (; own->layer < all->count; own->layer++) {
        const tli_table_model *model = &all->items[own->layer];
        if (!tli_model_is_saved_entity_layer(model)) continue;
        while (own->chunk < tl_table_count(model->info.table)) {
            own->tallies[own->layer][CLEARED].count += count_doomed_cells(model, own->chunk++, job->work);
            if (tli_job_pause(job)) return false;
        }
        own->chunk = 0;
    }
    return true;
}

static void report_cleared(tli_reply *reply, const preview *own) {
    tli_string *out = &reply->out;
    tli_out_open(out, "cleared", "[");
    TLI_EACH_MODEL (model, reply->all) {
        const size_t cells = own->tallies[model - reply->all->items][CLEARED].count;
        if (!cells) continue;
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "grid", tl_grid_describe(model->grid)->name);
        tli_out_text(out, "layer", tl_layer_describe(model->layer)->name);
        tli_out_count(out, "count", cells);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

// Returns whether there is any.
static bool report(tli_reply *reply, const preview *own, const char *key, effect what) {
    tli_string *out = &reply->out;
    bool any = false;
    tli_out_open(out, key, "[");
    TLI_EACH_MODEL (model, reply->all) {
        const tally *sum = &own->tallies[model - reply->all->items][what];
        if (!sum->count) continue;
        any = true;
        tli_out_open(out, NULL, "{");
        if (what == DELETED) tli_out_text(out, "table", tli_model_is_system(model) ? NULL : model->name);
        if (what != DELETED) tli_out_text(out, "link", tl_link_describe(model->info.link)->name);
        tli_out_count(out, "count", sum->count);
        tli_out_open(out, what == DELETED ? "ids" : "edges", "[");
        for (size_t i = 0; i < sum->count && i < own->limit; i++) {
            if (what != DELETED) tli_out_open(out, NULL, "{");
            tli_reply_entity(reply, what == DELETED ? NULL : "from", sum->samples[i].from);
            if (what != DELETED) tli_reply_entity(reply, "to", sum->samples[i].to), tli_string_put(out, "}");
        }
        tli_string_put(out, "]}");
    }
    tli_string_put(out, "]");
    return any;
}

tl_status tli_route_preview(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(start(inspector, job));
    preview *own = job->state;
    for (size_t steps = 1; own->next < tl_table_count(job->work); steps++) {
        TLI_TRY(step(inspector->db, job, own));
        if (steps % 32 == 0 && tli_job_pause(job)) return TL_OK;
    }
    if (!search_layers(job, own)) return TL_OK;
    tli_out_count(&job->reply.out, "count", tl_table_count(job->work));
    (void)report(&job->reply, own, "deleted", DELETED);
    (void)report(&job->reply, own, "unlinked", UNLINKED);
    const bool forbidden = report(&job->reply, own, "forbidden", FORBIDDEN);
    tli_out_flag(&job->reply.out, "allowed", !forbidden);
    report_cleared(&job->reply, own);
    return TL_OK;
}

// One entity: its rows, and its edges both ways.
#include "inspector/poll/api.h"

typedef struct walk {
    tl_id id;
    size_t skip, limit, left;
    size_t side; // twice the number of a model, plus 1 for the edges that come in
    bool listing;
    tl_edge_iter edges; // it finds its place again after writes
} walk;

static tl_status start(tl_inspector *inspector, tli_job *job, size_t limit) {
    walk *own = tli_job_new_state(job, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own->limit = limit;
    TLI_TRY(tli_arg_id(job->args, "id", true, &own->id));
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &own->skip));
    TLI_TRY(tli_arg_size(job->args, "limit", TLI_MAX_PAGE, &own->limit));
    return tl_entity_alive(inspector->db, own->id)
               ? TL_OK
               : TLI_FAIL(TL_ERR_NOT_FOUND, "there is no entity %s", tli_id_text(own->id).text);
}

static void open_edges(tli_reply *reply, walk *own, const tl_link *link) {
    tli_out_count(&reply->out, "count", tl_link_targets(link, own->id, NULL, 0));
    tli_out_open(&reply->out, "edges", "[");
    own->edges = tl_link_edges(link, own->id), own->left = own->limit, own->listing = true;
}

static void list_joined(tli_reply *reply, tl_id neighbour, tl_id end) {
    tl_id others[TLI_MAX_JOINED];
    const size_t count = tli_entity_joins(reply->all, neighbour, end, others, &reply->scratch);
    if (!count) return;
    tli_out_open(&reply->out, "joins", "[");
    for (size_t i = 0; i < count; i++)
        tli_reply_entity(reply, NULL, others[i]);
    tli_string_put(&reply->out, "]");
}

// False if it has paused.
static bool list_edges(tli_job *job, walk *own) {
    tli_string *out = &job->reply.out;
    for (size_t steps = 1; own->left && tl_edge_next(&own->edges); steps++) {
        if (own->skip) {
            own->skip--;
        } else {
            const size_t size = tl_link_describe(own->edges.link)->data_size;
            tli_out_open(out, NULL, "{");
            tli_reply_entity(&job->reply, "id", own->edges.target);
            list_joined(&job->reply, own->edges.target, own->id);
            if (size)
                tli_out_key(out, "data"),
                    tli_out_value(out, (tl_value){TL_BYTES, {.list = {own->edges.data, size}}}, false);
            tli_string_put(out, "}");
            own->left--;
        }
        if (steps % 32 == 0 && tli_job_pause(job)) return false;
    }
    tli_string_put(out, "]");
    own->listing = false;
    return true;
}

static void list_rows(tli_reply *reply, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(reply->all->db, id);
    tli_reply_entity(reply, "id", id);
    tli_out_open(&reply->out, "rows", "[");
    for (size_t i = 0; i < archetype->table_count; i++) {
        const tli_table_model *model = tli_model_of(reply->all, archetype->tables[i]);
        tli_out_open(&reply->out, NULL, "{");
        tli_out_text(&reply->out, "table", model->name);
        tli_reply_values(reply, model, id, tl_table_get(model->info.table, id));
        tli_string_put(&reply->out, "}");
    }
    tli_string_put(&reply->out, "]");
}

tl_status tli_route_entity(tl_inspector *inspector, tli_job *job) {
    tli_string *out = &job->reply.out;
    if (!job->state) {
        TLI_TRY(start(inspector, job, 20));
        list_rows(&job->reply, ((walk *)job->state)->id);
        tli_out_open(out, "links", "[");
    }
    for (walk *own = job->state; own->side < 2 * inspector->models.count;) {
        const tl_table_info *info = &inspector->models.items[own->side / 2].info;
        const tl_link *link = info->link && own->side % 2 ? tl_link_inverse(info->link) : info->link;
        if (!own->listing && (!link || !tl_link_targets(link, own->id, NULL, 0))) {
            own->side++;
            continue;
        }
        if (!own->listing) {
            tli_out_open(out, NULL, "{");
            tli_link_summary(info->link, out);
            tli_out_text(out, "holder", info->holder ? tl_table_name(info->holder) : NULL);
            tli_out_text(out, "direction", own->side % 2 ? "in" : "out");
            open_edges(&job->reply, own, link);
        }
        if (!list_edges(job, own)) return TL_OK;
        tli_string_put(out, "}");
        own->side++;
        if (tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(out, "]");
    return TL_OK;
}

tl_status tli_route_edges(tl_inspector *inspector, tli_job *job) {
    if (!job->state) {
        const char *name = NULL, *direction = "out";
        TLI_TRY(tli_arg_text(job->args, "link", true, &name));
        TLI_TRY(tli_arg_text(job->args, "direction", false, &direction));
        if (strcmp(direction, "in") != 0 && strcmp(direction, "out") != 0)
            return TLI_FAIL(TL_ERR_ARG, "'direction' must be in or out");
        tl_link *link = tl_db_find_link(inspector->db, name);
        if (!link) return TL_ERR_NOT_FOUND;
        TLI_TRY(start(inspector, job, 100));
        open_edges(&job->reply, job->state, *direction == 'i' ? tl_link_inverse(link) : link);
    }
    (void)list_edges(job, job->state);
    return TL_OK;
}

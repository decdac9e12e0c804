// One entity: its rows, and its edges in both directions.
#include "inspector/routes/routes.h"

// The default numbers of edges to list, for each link and direction.
#define ENTITY_LIMIT 20
#define EDGES_LIMIT 100

// How many edges are passed between two looks at the clock.
#define EDGES_PER_STEP 32

typedef struct edge_listing {
    tl_id id;
    size_t limit;

    // For "entity", which goes through every link: the one in hand.
    size_t model_number;
    bool incoming;

    // The array of edges that is being written.
    bool open;
    size_t to_skip;
    size_t to_write;
    tl_edge_iter edges; // it finds its place again after the host has written
} edge_listing;

tl_status tli_require_entity(const tl_db *db, tl_id id) {
    if (tl_entity_alive(db, id)) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "there is no entity %s", tli_id_text(id).text);
}

static tl_status start_listing(tli_poller *poller, tli_job *job, size_t default_limit) {
    edge_listing *listing = tli_job_new_state(job, sizeof *listing);
    if (!listing) return TL_ERR_NOMEM;
    listing->limit = default_limit;
    TLI_TRY(tli_arg_id(job->args, "id", true, &listing->id));
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &listing->to_skip));
    TLI_TRY(tli_arg_size(job->args, "limit", TLI_MAX_PAGE, &listing->limit));
    return tli_require_entity(poller->db, listing->id);
}

/* ---- The edges of one link ---- */

static size_t count_edges(const tl_link *link, tl_id id) {
    return tl_link_targets(link, id, NULL, 0);
}

static void open_edges(tli_string *out, edge_listing *listing, const tl_link *link) {
    TLI_ASSERT(!listing->open);
    tli_out_count(out, "count", count_edges(link, listing->id));
    tli_out_open(out, "edges", "[");
    listing->edges = tl_link_edges(link, listing->id);
    listing->to_write = listing->limit;
    listing->open = true;
}

// If the neighbour is only a row that joins `id` to other entities, this writes those.
static void write_joined(tli_reply *reply, tl_id neighbour, tl_id id) {
    tl_id others[TLI_MAX_JOINED];
    const size_t count = tli_entity_joins(reply->all, neighbour, id, others, &reply->scratch);
    if (!count) return;
    tli_out_open(&reply->out, "joins", "[");
    for (size_t i = 0; i < count; i++)
        tli_reply_entity(reply, NULL, others[i]);
    tli_string_put(&reply->out, "]");
}

// An object with a member for each field.
static void write_edge_fields(tli_reply *reply, const tl_edge_iter *edge) {
    const tli_table_model *model = tli_model_of(reply->all, tl_link_table(edge->link));
    tli_out_open(&reply->out, "data", "{");
    for (size_t i = TLI_EDGE_END_COLUMNS; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        tli_out_key(&reply->out, column.path);
        tli_reply_cell(reply, model, &column, tl_id_nil(), (const tl_edge *)edge->data - 1);
    }
    tli_string_put(&reply->out, "}");
}

static void write_edge(tli_reply *reply, tl_id id, const tl_edge_iter *edge) {
    const tl_link_desc *desc = tl_link_describe(edge->link);
    tli_out_open(&reply->out, NULL, "{");
    tli_reply_entity(reply, "id", edge->target);
    write_joined(reply, edge->target, id);
    if (desc->field_count) {
        write_edge_fields(reply, edge);
    } else if (desc->data_size) {
        tli_out_member(&reply->out, "data", (tl_value){TL_BYTES, {.list = {edge->data, desc->data_size}}});
    }
    tli_string_put(&reply->out, "}");
}

// Closes the array, unless the job pauses first.
static void write_edges(tli_job *job, edge_listing *listing) {
    TLI_ASSERT(listing->open);
    size_t steps = 0;
    while (listing->to_write && tl_edge_next(&listing->edges)) {
        if (listing->to_skip) {
            listing->to_skip--;
        } else {
            write_edge(&job->reply, listing->id, &listing->edges);
            listing->to_write--;
        }
        steps++;
        if (steps % EDGES_PER_STEP == 0 && tli_job_pause(job)) return;
    }
    tli_string_put(&job->reply.out, "]");
    listing->open = false;
}

static tl_status start_edges(tli_poller *poller, tli_job *job) {
    const char *name = NULL;
    const char *direction = "out";
    TLI_TRY(tli_arg_text(job->args, "link", true, &name));
    TLI_TRY(tli_arg_text(job->args, "direction", false, &direction));
    const bool incoming = strcmp(direction, "in") == 0;
    if (!incoming && strcmp(direction, "out") != 0)
        return TLI_FAIL(TL_ERR_ARG, "'direction' must be in or out");
    tl_link *link = tl_db_find_link(poller->db, name);
    if (!link) return TL_ERR_NOT_FOUND;
    TLI_TRY(start_listing(poller, job, EDGES_LIMIT));
    open_edges(&job->reply.out, job->state, incoming ? tl_link_inverse(link) : link);
    return TL_OK;
}

tl_status tli_route_edges(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_edges(poller, job));
    write_edges(job, job->state);
    return TL_OK;
}

/* ---- The whole entity ---- */

static void write_entity_rows(tli_reply *reply, tl_id id) {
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

// Opens the object for a link and direction, if the table is a link's and the entity has such edges.
static void open_link(tli_string *out, edge_listing *listing, const tli_table_model *model) {
    tl_link *link = model->info.link;
    if (!link) return;
    if (listing->incoming) link = tl_link_inverse(link);
    if (!count_edges(link, listing->id)) return;
    tli_out_open(out, NULL, "{");
    tli_out_link(out, model);
    tli_out_text(out, "direction", listing->incoming ? "in" : "out");
    open_edges(out, listing, link);
}

// A link's outgoing edges come before its incoming ones.
static void next_direction(edge_listing *listing) {
    if (listing->incoming) listing->model_number++;
    listing->incoming = !listing->incoming;
}

tl_status tli_route_entity(tli_poller *poller, tli_job *job) {
    tli_string *out = &job->reply.out;
    const bool is_new = !job->state;
    if (is_new) TLI_TRY(start_listing(poller, job, ENTITY_LIMIT));
    edge_listing *listing = job->state;
    if (is_new) {
        write_entity_rows(&job->reply, listing->id);
        tli_out_open(out, "links", "[");
    }
    while (listing->model_number < poller->models.count) {
        if (!listing->open) open_link(out, listing, &poller->models.items[listing->model_number]);
        if (!listing->open) {
            next_direction(listing);
            continue;
        }
        write_edges(job, listing);
        if (job->again) return TL_OK;
        tli_string_put(out, "}");
        next_direction(listing);
        if (tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(out, "]");
    return TL_OK;
}

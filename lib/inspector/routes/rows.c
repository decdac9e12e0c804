// Pages of rows or of their ids, rows by id, and a row's place among them.
#include "inspector/poll/api.h"

#define IDS_PER_STEP 4096
#define MAX_IDS 200000

typedef struct page {
    const tli_table_model *model;
    tl_id *ids;
    const void **rows;
    size_t count, done;
} page;

static size_t read_ids(const tl_table *table, const tli_order *order, size_t offset, tl_id *ids,
                       size_t count) {
    if (!order) {
        if (count) memcpy(ids, tl_table_ids(table) + offset, count * sizeof *ids);
        return count;
    }
    size_t done = 0;
    for (size_t got = 1; got && done < count; done += got) {
        const size_t left = count - done;
        got = tli_order_read(order, offset + done, ids + done, left < TLI_MAX_PAGE ? left : TLI_MAX_PAGE);
    }
    return done;
}

// Takes the page's ids all at one moment, and opens the array `key`. Until the view is built, the job gets no
// state.
static tl_status choose_page(tl_inspector *inspector, tli_job *job, size_t most, const char *key) {
    tli_table_model *model;
    const tli_order *order;
    size_t offset = 0, limit = 100;
    TLI_TRY(tli_job_table(inspector, job->args, &model));
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &offset));
    TLI_TRY(tli_arg_size(job->args, "limit", most, &limit));
    TLI_TRY(tli_view_get(inspector, job, model, &order));
    if (job->again) return TL_OK;
    const size_t total = order ? tli_order_count(order) : tl_table_count(model->info.table);
    const size_t left = offset < total ? total - offset : 0;
    if (limit > left) limit = left;
    page *own = tli_job_new_state(job, sizeof *own);
    if (!own || !(own->ids = tli_arena_array(&job->arena, limit, sizeof(tl_id)))) return TL_ERR_NOMEM;
    own->model = model;
    own->count = read_ids(model->info.table, order, offset, own->ids, limit);
    TLI_EACH_ARG (arg, job->args)
        if (strcmp(arg->name, "filter") == 0) tli_reply_mention_within(&job->reply, arg->text);
    tli_string *out = &job->reply.out;
    tli_out_count(out, "total", total);
    tli_out_count(out, "offset", offset);
    tli_out_flag(out, "settled", !order || tli_order_is_settled(order));
    tli_out_open(out, key, "[");
    job->seq = inspector->http.events.last;
    return TL_OK;
}

// In a large table each row, and each text in it, is a cache miss. Asked for together, they overlap.
static void fetch_rows(page *own, size_t end) {
    const tli_table_model *model = own->model;
    (void)tl_table_get_many(model->info.table, own->ids + own->done, end - own->done, own->rows + own->done);
    for (size_t i = own->done; i < end; i++)
        tli_prefetch(own->rows[i]);
    for (const tl_field *field = model->fields; !model->read && field < model->fields + model->field_count;
         field++) {
        for (size_t i = own->done; field->type == TL_TEXT && tli_field_is_single(field) && i < end; i++) {
            const char *text = NULL;
            if (own->rows[i]) memcpy((void *)&text, (const char *)own->rows[i] + field->offset, sizeof text);
            tli_prefetch(text);
        }
    }
}

// Those that have gone are left out.
static tl_status list_rows(tli_job *job) {
    page *own = job->state;
    if (!own->rows && !(own->rows = tli_arena_array(&job->arena, own->count, sizeof(void *))))
        return TL_ERR_NOMEM;
    for (size_t fetched = own->done; own->done < own->count;) {
        if (own->done == fetched)
            fetch_rows(own, fetched = own->count - fetched > 32 ? fetched + 32 : own->count);
        const size_t i = own->done++;
        if (!own->rows[i]) continue;
        tli_out_open(&job->reply.out, NULL, "{");
        tli_reply_row(&job->reply, own->model, own->ids[i], own->rows[i]);
        tli_string_put(&job->reply.out, "}");
        if (own->done < own->count && tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

tl_status tli_route_rows(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(choose_page(inspector, job, TLI_MAX_PAGE, "rows"));
    return job->state ? list_rows(job) : TL_OK;
}

tl_status tli_route_ids(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(choose_page(inspector, job, MAX_IDS, "ids"));
    page *own = job->state;
    if (!own) return TL_OK;
    while (own->done < own->count) {
        tli_out_id(&job->reply.out, NULL, own->ids[own->done++]);
        if (own->done % 256 == 0 && tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

static tl_status choose_by_id(tl_inspector *inspector, tli_job *job) {
    tli_table_model *model;
    TLI_TRY(tli_job_table(inspector, job->args, &model));
    page *own = tli_job_new_state(job, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own->model = model;
    TLI_TRY(tli_arg_ids(job->args, &job->arena, &own->ids, &own->count));
    if (own->count > TLI_MAX_PAGE) return TLI_FAIL(TL_ERR_LIMIT, "'ids' has at most %d ids", TLI_MAX_PAGE);
    tli_out_open(&job->reply.out, "rows", "[");
    return TL_OK;
}

tl_status tli_route_lookup(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(choose_by_id(inspector, job));
    return list_rows(job);
}

// A tag has no row whose address would tell, so its id is looked for.
static tl_status place_in_table(tli_job *job, const tl_table *table, tl_id id, size_t *position) {
    const char *row = tl_table_get(table, id);
    const size_t size = tl_table_row_size(table), count = tl_table_count(table);
    *position = row && size ? (size_t)(row - (const char *)tl_table_rows(table)) / size : SIZE_MAX;
    if (!row || size) return TL_OK;
    size_t *cursor = job->state ? job->state : tli_job_new_state(job, sizeof *cursor);
    if (!cursor) return TL_ERR_NOMEM;
    const tl_id *ids = tl_table_ids(table);
    do {
        for (int i = 0; i < IDS_PER_STEP; i++, ++*cursor) {
            if (*cursor >= count) *cursor = 0;
            if (tl_id_equal(ids[*cursor], id)) return *position = *cursor, TL_OK;
        }
    } while (!tli_job_pause(job));
    return TL_OK;
}

tl_status tli_route_position(tl_inspector *inspector, tli_job *job) {
    tli_table_model *model;
    const tli_order *order;
    tl_id id;
    TLI_TRY(tli_job_table(inspector, job->args, &model));
    TLI_TRY(tli_arg_id(job->args, "id", true, &id));
    TLI_TRY(tli_view_get(inspector, job, model, &order));
    size_t position = order ? tli_order_position(order, id) : SIZE_MAX;
    if (!order && !job->again) TLI_TRY(place_in_table(job, model->info.table, id, &position));
    if (job->again) return TL_OK;
    tli_string *out = &job->reply.out;
    tli_out_key(out, "position"),
        tli_out_value(out, position == SIZE_MAX ? tl_null() : tl_uint(position), false);
    tli_out_count(out, "total", order ? tli_order_count(order) : tl_table_count(model->info.table));
    tli_out_flag(out, "settled", !order || tli_order_is_settled(order));
    job->seq = inspector->http.events.last;
    return TL_OK;
}

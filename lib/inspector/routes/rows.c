// Pages of rows or of their ids, rows by id, and a row's position among them.
#include "inspector/routes/routes.h"

#define DEFAULT_LIMIT 100
#define MAX_IDS 200000

#define ROWS_PER_FETCH 32

// How much is done between two looks at the clock.
#define IDS_WRITTEN_PER_STEP 256

/* ---- A table, or a view of it ---- */

typedef struct row_source {
    tli_table_model *model;
    const tli_order *order; // NULL: the table's own
} row_source;

// Fills in the order for the model. If that is not ready yet, this sets `job->again`.
static tl_status find_order(tli_poller *poller, tli_job *job, row_source *source) {
    const tli_view_request request = {.model = source->model,
                                      .args = job->args,
                                      .started = job->started,
                                      .deadline = job->deadline,
                                      .error_details = &job->error_details};
    return tli_views_get(&poller->views, &request, &source->order, &job->again);
}

static size_t count_rows(const row_source *source) {
    if (source->order) return tli_order_count(source->order);
    return tl_table_count(source->model->info.table);
}

static bool is_settled(const row_source *source) {
    return !source->order || tli_order_is_settled(source->order);
}

static void read_ids(const row_source *source, size_t offset, tl_id *ids, size_t count) {
    if (!count) return;
    TLI_ASSERT(offset + count <= count_rows(source));
    if (source->order) {
        tli_order_read(source->order, offset, ids, count);
    } else {
        (void)tl_table_list(source->model->info.table, offset, ids, count);
    }
}

/* ---- Pages ---- */

typedef struct row_page {
    const tli_table_model *model;
    tl_id *ids;
    size_t count;
    size_t done;
} row_page;

// Takes the page's ids all at one moment, and opens the array `key`. Until the view is ready, it only sets
// `job->again`, and the job gets no state.
static tl_status choose_page(tli_poller *poller, tli_job *job, size_t max_limit, const char *key) {
    row_source source;
    size_t offset = 0;
    size_t limit = DEFAULT_LIMIT;
    TLI_TRY(tli_arg_table(job->args, &poller->models, &source.model));
    TLI_TRY(tli_arg_size(job->args, "offset", TL_MAX_ROWS, &offset));
    TLI_TRY(tli_arg_size(job->args, "limit", max_limit, &limit));
    TLI_TRY(find_order(poller, job, &source));
    if (job->again) return TL_OK;

    const size_t total = count_rows(&source);
    const size_t left = offset < total ? total - offset : 0;
    row_page *page = tli_job_new_state(job, sizeof *page);
    if (!page) return TL_ERR_NOMEM;
    page->model = source.model;
    page->count = limit < left ? limit : left;
    page->ids = tli_arena_array(&job->arena, page->count, sizeof(tl_id));
    if (!page->ids) return TL_ERR_NOMEM;
    read_ids(&source, offset, page->ids, page->count);
    tli_job_mark_current(poller, job);

    // A filter may give an entity by its id, and the client wants to show its name.
    TLI_EACH_ARG (arg, job->args)
        if (strcmp(arg->name, "filter") == 0) tli_reply_mention_within(&job->reply, arg->text);
    tli_string *out = &job->reply.out;
    tli_out_count(out, "total", total);
    tli_out_count(out, "offset", offset);
    tli_out_flag(out, "settled", is_settled(&source));
    tli_out_open(out, key, "[");
    return TL_OK;
}

static void prefetch_texts(const tl_field *field, const void *const *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!rows[i]) continue;
        const char *text;
        memcpy((void *)&text, (const char *)rows[i] + field->offset, sizeof text);
        tli_prefetch(text);
    }
}

// In a large table each row, and each text in it, is a cache miss. Asked for together, the misses overlap.
static void fetch_rows(const tli_table_model *model, const tl_id *ids, size_t count, const void **rows) {
    (void)tl_table_get_many(model->info.table, ids, count, rows);
    for (size_t i = 0; i < count; i++)
        tli_prefetch(rows[i]);
    if (model->read) return;
    for (size_t number = 0; number < model->field_count; number++) {
        const tl_field *field = &model->fields[number];
        if (field->type == TL_TEXT && tli_field_is_single(field)) prefetch_texts(field, rows, count);
    }
}

// Rows that have gone are left out. Pointers to rows do not outlast a slice, so each slice fetches its own.
static void write_rows(tli_job *job, row_page *page) {
    tli_string *out = &job->reply.out;
    while (page->done < page->count) {
        const tl_id *ids = page->ids + page->done;
        const size_t left = page->count - page->done;
        const size_t count = left < ROWS_PER_FETCH ? left : ROWS_PER_FETCH;
        const void *rows[ROWS_PER_FETCH];
        fetch_rows(page->model, ids, count, rows);
        for (size_t i = 0; i < count; i++) {
            page->done++;
            if (!rows[i]) continue;
            tli_out_open(out, NULL, "{");
            tli_reply_row(&job->reply, page->model, ids[i], rows[i]);
            tli_string_put(out, "}");
            if (page->done < page->count && tli_job_pause(job)) return;
        }
    }
    tli_string_put(out, "]");
}

static void write_ids(tli_job *job, row_page *page) {
    while (page->done < page->count) {
        tli_out_id(&job->reply.out, NULL, page->ids[page->done]);
        page->done++;
        if (page->done % IDS_WRITTEN_PER_STEP == 0 && tli_job_pause(job)) return;
    }
    tli_string_put(&job->reply.out, "]");
}

tl_status tli_route_rows(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(choose_page(poller, job, TLI_MAX_PAGE, "rows"));
    if (job->state) write_rows(job, job->state);
    return TL_OK;
}

tl_status tli_route_ids(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(choose_page(poller, job, MAX_IDS, "ids"));
    if (job->state) write_ids(job, job->state);
    return TL_OK;
}

static tl_status choose_by_id(tli_poller *poller, tli_job *job) {
    tli_table_model *model;
    TLI_TRY(tli_arg_table(job->args, &poller->models, &model));
    row_page *page = tli_job_new_state(job, sizeof *page);
    if (!page) return TL_ERR_NOMEM;
    page->model = model;
    TLI_TRY(tli_arg_ids(job->args, &job->arena, &page->ids, &page->count));
    if (page->count > TLI_MAX_PAGE) return TLI_FAIL(TL_ERR_LIMIT, "'ids' has at most %d ids", TLI_MAX_PAGE);
    tli_out_open(&job->reply.out, "rows", "[");
    return TL_OK;
}

tl_status tli_route_lookup(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(choose_by_id(poller, job));
    write_rows(job, job->state);
    return TL_OK;
}

/* ---- Positions ---- */

// SIZE_MAX if the row is absent.
static size_t find_position(const row_source *source, tl_id id) {
    if (source->order) return tli_order_position(source->order, id);
    return tl_table_position(source->model->info.table, id);
}

tl_status tli_route_position(tli_poller *poller, tli_job *job) {
    row_source source;
    tl_id id;
    TLI_TRY(tli_arg_table(job->args, &poller->models, &source.model));
    TLI_TRY(tli_arg_id(job->args, "id", true, &id));
    TLI_TRY(find_order(poller, job, &source));
    if (job->again) return TL_OK;
    const size_t position = find_position(&source, id);

    tli_string *out = &job->reply.out;
    tli_out_member(out, "position", position == SIZE_MAX ? tl_null() : tl_uint(position));
    tli_out_count(out, "total", count_rows(&source));
    tli_out_flag(out, "settled", is_settled(&source));
    tli_job_mark_current(poller, job);
    return TL_OK;
}

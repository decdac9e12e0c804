// Grids, their extents, and the cells of a region.
#include "inspector/poll/api.h"
#include "tool/words.h"

#define MAX_REGION ((int64_t)1 << 20)

static int32_t least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static int32_t most(int32_t a, int32_t b) {
    return a > b ? a : b;
}

void tli_box_include(tl_box *box, tl_box other) {
    if (other.min.x > other.max.x) return;
    *box = (tl_box){
        {least(box->min.x, other.min.x), least(box->min.y, other.min.y), least(box->min.z, other.min.z)},
        {most(box->max.x, other.max.x), most(box->max.y, other.max.y), most(box->max.z, other.max.z)}};
}

void tli_out_box(tli_string *out, const char *key, tl_box box) {
    tli_out_open(out, key, box.min.x > box.max.x ? "null" : "[");
    if (box.min.x > box.max.x) return;
    tli_string_format(out, "[%ld,%ld,%ld],[%ld,%ld,%ld]]", (long)box.min.x, (long)box.min.y, (long)box.min.z,
                      (long)box.max.x, (long)box.max.y, (long)box.max.z);
}

tl_status tli_job_layer(tl_inspector *inspector, const tli_arg *args, tli_table_model **model) {
    const char *grid_name = NULL, *layer_name = NULL;
    TLI_TRY(tli_arg_text(args, "grid", true, &grid_name));
    TLI_TRY(tli_arg_text(args, "layer", true, &layer_name));
    const tl_grid *grid = tl_db_find_grid(inspector->db, grid_name);
    const tl_layer *layer = grid ? tl_grid_find_layer(grid, layer_name) : NULL;
    *model = layer ? tli_model_of(&inspector->models, tl_layer_table(layer)) : NULL;
    return *model ? TL_OK : TL_ERR_NOT_FOUND;
}

static tl_type type_of(const tl_layer_desc *desc) {
    return !desc->size ? TL_BOOL : desc->type ? desc->type : TL_BYTES;
}

tl_table *tli_cell_table(const tl_layer *layer) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    const tl_field field = {.name = "value", .type = type_of(desc)};
    return tl_table_new(&(tl_table_desc){.name = desc->name, .fields = &field, .field_count = 1});
}

// NULL outside the grid, though for bits that is only zeros.
static const void *cell_at(const tl_layer *layer, size_t size, tl_cell cell) {
    static const bool bits[] = {false, true};
    return size ? tl_layer_get(layer, cell) : &bits[tl_layer_get_bit(layer, cell)];
}

static tl_value value_of(const tl_table *cells, const tl_layer_desc *desc, const void *bytes) {
    if (type_of(desc) == TL_BYTES && bytes) return (tl_value){TL_BYTES, {.list = {bytes, desc->size}}};
    return tl_row_field(cells, bytes, 0);
}

tl_value tli_cell_value(const tl_table *cells, const tl_layer *layer, tl_cell cell) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    return value_of(cells, desc, cell_at(layer, desc->size, cell));
}

/* ---- The list ---- */

typedef struct survey {
    const tl_grid *only, *grid;
    size_t model, layer, chunk;
    tl_box extent;
} survey;

static void open_grid(const tl_grid *grid, tli_string *out) {
    const tl_grid_desc *desc = tl_grid_describe(grid);
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "name", desc->name);
    tli_out_box(out, "bounds",
                !desc->width ? TLI_NO_BOX
                             : (tl_box){{0, 0, 0},
                                        {(int32_t)(desc->width - 1), (int32_t)(desc->height - 1),
                                         (int32_t)(desc->depth ? desc->depth - 1 : 0)}});
    tli_out_open(out, "layers", "[");
}

// False if it has paused.
static bool describe_layer(tli_job *job, survey *own, const tl_layer *layer) {
    const tl_table *table = tl_layer_table(layer);
    if (!own->chunk) own->extent = TLI_NO_BOX;
    while (own->only && own->chunk < tl_table_count(table)) {
        const tl_id id = tl_table_ids(table)[own->chunk++];
        tli_box_include(&own->extent, tl_layer_changed(layer, id, NULL, tl_table_get(table, id)));
        if (tli_job_pause(job)) return false;
    }
    const tl_layer_desc *desc = tl_layer_describe(layer);
    tli_string *out = &job->reply.out;
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "name", desc->name);
    tli_out_text(out, "table", tl_table_name(table));
    tli_out_text(out, "type", tli_type_word(type_of(desc)));
    tli_out_count(out, "size", desc->size);
    tli_out_flag(out, "transient", desc->transient);
    if (own->only) tli_out_box(out, "extent", own->extent);
    tli_string_put(out, "}");
    return true;
}

// Grids are found through their layers' tables, which sort together by name.
tl_status tli_route_grids(tl_inspector *inspector, tli_job *job) {
    survey *own = job->state;
    if (!own) {
        const char *name = NULL;
        if (!(own = tli_job_new_state(job, sizeof *own))) return TL_ERR_NOMEM;
        TLI_TRY(tli_arg_text(job->args, "grid", false, &name));
        if (name && !(own->only = tl_db_find_grid(inspector->db, name))) return TL_ERR_NOT_FOUND;
        tli_out_open(&job->reply.out, "grids", "[");
    }
    for (; own->model < inspector->models.count; own->model++) {
        const tli_table_model *model = &inspector->models.items[own->model];
        if (!model->grid || model->layer != tl_grid_layer(model->grid, 0) ||
            (own->only && own->only != model->grid))
            continue;
        if (own->grid != model->grid) open_grid(own->grid = model->grid, &job->reply.out), own->layer = 0;
        for (const tl_layer *layer; (layer = tl_grid_layer(own->grid, own->layer));
             own->layer++, own->chunk = 0)
            if (!describe_layer(job, own, layer)) return TL_OK;
        tli_string_put(&job->reply.out, "]}");
    }
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

/* ---- Regions ---- */

typedef struct region {
    const tl_layer *layer;
    int64_t x, y, z, width, height, step, done;
    size_t run;
    bool inside; // the run's cells are in the grid
    _Alignas(16) unsigned char value[TL_MAX_CELL_SIZE];
} region;

static tl_status optional(const tli_arg *args, const char *name, int64_t from, int64_t to, int64_t *number) {
    const tli_arg *arg = tli_arg_called(args, name);
    return arg ? tli_arg_as_integer(arg, name, from, to, number) : TL_OK;
}

static tl_status start_region(tl_inspector *inspector, tli_job *job) {
    const tli_arg *args = job->args;
    region *own = tli_job_new_state(job, sizeof *own);
    tli_table_model *model;
    if (!own) return TL_ERR_NOMEM;
    TLI_TRY(tli_job_layer(inspector, args, &model));
    own->layer = model->layer, own->step = 1;
    TLI_TRY(optional(args, "x", INT32_MIN, INT32_MAX, &own->x));
    TLI_TRY(optional(args, "y", INT32_MIN, INT32_MAX, &own->y));
    TLI_TRY(optional(args, "z", INT32_MIN, INT32_MAX, &own->z));
    TLI_TRY(optional(args, "step", 1, INT32_MAX, &own->step));
    TLI_TRY(tli_arg_as_integer(tli_arg_called(args, "width"), "width", 1, MAX_REGION, &own->width));
    TLI_TRY(tli_arg_as_integer(tli_arg_called(args, "height"), "height", 1, MAX_REGION, &own->height));
    if (own->width * own->height > MAX_REGION)
        return TLI_FAIL(TL_ERR_LIMIT, "a region has at most %lld cells; use 'step'", (long long)MAX_REGION);
    tli_out_open(&job->reply.out, "runs", "[");
    return (job->work = tli_cell_table(own->layer)) ? TL_OK : TL_ERR_NOMEM;
}

static void end_run(tli_job *job, region *own) {
    if (!own->run) return;
    const tl_layer_desc *desc = tl_layer_describe(own->layer);
    const tl_value value = value_of(job->work, desc, own->inside ? own->value : NULL);
    tli_out_value(&job->reply.out, value, desc->type == TL_F32);
    tli_out_count(&job->reply.out, NULL, own->run);
    if (value.type == TL_ID) tli_reply_mention(&job->reply, value.as.id);
    own->run = 0;
}

static bool is_inside(const tl_grid_desc *grid, int64_t x, int64_t y, int64_t z) {
    if (!grid->width) return x <= INT32_MAX && y <= INT32_MAX;
    return x >= 0 && x < grid->width && y >= 0 && y < grid->height && z >= 0 &&
           z < (grid->depth ? grid->depth : 1);
}

tl_status tli_route_cells(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(start_region(inspector, job));
    region *own = job->state;
    const tl_grid_desc *grid =
        tl_grid_describe(tli_model_of(&inspector->models, tl_layer_table(own->layer))->grid);
    const size_t size = tl_layer_describe(own->layer)->size, bytes = size ? size : 1;
    while (own->done < own->width * own->height) {
        const int64_t x = own->x + own->done % own->width * own->step,
                      y = own->y + own->done / own->width * own->step;
        const void *cell = is_inside(grid, x, y, own->z)
                               ? cell_at(own->layer, size, (tl_cell){(int32_t)x, (int32_t)y, (int32_t)own->z})
                               : NULL;
        if (own->inside != (cell != NULL) || (cell && memcmp(cell, own->value, bytes) != 0))
            end_run(job, own);
        if (!own->run++ && (own->inside = cell != NULL)) memcpy(own->value, cell, bytes);
        if (++own->done % 128 == 0 && tli_job_pause(job)) return TL_OK;
    }
    end_run(job, own);
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

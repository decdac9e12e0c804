// The list of grids with their layers, and the cells of a region.
#include "inspector/routes/routes.h"
#include "tool/words.h"

#define MAX_REGION_CELLS ((int64_t)1 << 20)

// How many cells are read between two looks at the clock.
#define CELLS_PER_STEP 128

tl_status tli_arg_layer(const tli_arg *args, const tli_models *all, tli_table_model **model) {
    const char *grid_name = NULL;
    const char *layer_name = NULL;
    TLI_TRY(tli_arg_text(args, "grid", true, &grid_name));
    TLI_TRY(tli_arg_text(args, "layer", true, &layer_name));
    const tl_grid *grid = tl_db_find_grid(all->db, grid_name);
    if (!grid) return TL_ERR_NOT_FOUND;
    const tl_layer *layer = tl_grid_find_layer(grid, layer_name);
    if (!layer) return TL_ERR_NOT_FOUND;
    *model = tli_model_of(all, tl_layer_table(layer));
    TLI_ASSERT(*model && (*model)->layer == layer);
    return TL_OK;
}

// For a grid that has a size.
static tl_box bounds_of(const tl_grid_desc *grid) {
    TLI_ASSERT(grid->width && grid->height);
    const int32_t last_z = grid->depth ? (int32_t)(grid->depth - 1) : 0;
    return (tl_box){{0, 0, 0}, {(int32_t)(grid->width - 1), (int32_t)(grid->height - 1), last_z}};
}

/* ---- The list ---- */

typedef struct grid_listing {
    const tl_grid *only; // NULL: all grids, but without their layers' extents
    size_t model_number;
    bool open; // the object of that model's grid is being written
    size_t layer_number;
    size_t chunk_number;
    tl_box extent; // of the layer's chunks so far
} grid_listing;

// Goes on until the layer's last chunk, or until the job pauses.
static void measure_layer(tli_job *job, grid_listing *listing, const tl_layer *layer) {
    const tl_table *chunks = tl_layer_table(layer);
    if (listing->chunk_number == 0) listing->extent = TLI_NO_BOX;
    while (listing->chunk_number < tl_table_count(chunks)) {
        const tl_id id = tl_table_ids(chunks)[listing->chunk_number];
        tli_box_include(&listing->extent, tl_layer_changed(layer, id, NULL, tl_table_get(chunks, id)));
        listing->chunk_number++;
        if (tli_job_pause(job)) return;
    }
}

static void write_layer(tli_string *out, const grid_listing *listing, const tl_layer *layer) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "name", desc->name);
    tli_out_text(out, "table", tl_table_name(tl_layer_table(layer)));
    tli_out_text(out, "type", tli_type_word(tli_cell_type(desc)));
    tli_out_count(out, "size", desc->size);
    tli_out_flag(out, "transient", desc->transient);
    if (listing->only) tli_out_box(out, "extent", listing->extent);
    tli_string_put(out, "}");
}

static void open_grid(tli_string *out, const tl_grid *grid) {
    const tl_grid_desc *desc = tl_grid_describe(grid);
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "name", desc->name);
    tli_out_box(out, "bounds", desc->width ? bounds_of(desc) : TLI_NO_BOX);
    tli_out_open(out, "layers", "[");
}

// Goes on until the grid's object is closed, or until the job pauses.
static void write_grid(tli_job *job, grid_listing *listing, const tl_grid *grid) {
    tli_string *out = &job->reply.out;
    if (!listing->open) {
        open_grid(out, grid);
        listing->open = true;
        listing->layer_number = 0;
    }
    while (tl_grid_layer(grid, listing->layer_number)) {
        const tl_layer *layer = tl_grid_layer(grid, listing->layer_number);
        if (listing->only) measure_layer(job, listing, layer);
        if (job->again) return;
        write_layer(out, listing, layer);
        listing->layer_number++;
        listing->chunk_number = 0;
    }
    tli_string_put(out, "]}");
    listing->open = false;
}

static tl_status start_listing(tli_poller *poller, tli_job *job) {
    grid_listing *listing = tli_job_new_state(job, sizeof *listing);
    if (!listing) return TL_ERR_NOMEM;
    const char *name = NULL;
    TLI_TRY(tli_arg_text(job->args, "grid", false, &name));
    if (name) {
        listing->only = tl_db_find_grid(poller->db, name);
        if (!listing->only) return TL_ERR_NOT_FOUND;
    }
    tli_out_open(&job->reply.out, "grids", "[");
    return TL_OK;
}

// Each grid is found by way of the table of its first layer.
tl_status tli_route_grids(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_listing(poller, job));
    grid_listing *listing = job->state;
    for (; listing->model_number < poller->models.count; listing->model_number++) {
        const tli_table_model *model = &poller->models.items[listing->model_number];
        if (!model->grid || model->layer != tl_grid_layer(model->grid, 0)) continue;
        if (listing->only && listing->only != model->grid) continue;
        write_grid(job, listing, model->grid);
        if (job->again) return TL_OK;
    }
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

/* ---- A region, as runs of equal cells. The job's table is the layer's converter. ---- */

typedef struct cell_region {
    const tl_layer *layer;
    const tl_layer_desc *layer_desc;
    const tl_grid_desc *grid_desc;
    int64_t x, y, z;
    int64_t width, height; // in samples
    int64_t step;          // between samples
    int64_t done;          // samples, row by row

    size_t run_length;
    bool run_is_inside; // the grid; if not, its cells have no bytes
    _Alignas(16) unsigned char run_bytes[TL_MAX_CELL_SIZE];
} cell_region;

static tl_status start_region(tli_poller *poller, tli_job *job) {
    const tli_arg *args = job->args;
    cell_region *region = tli_job_new_state(job, sizeof *region);
    if (!region) return TL_ERR_NOMEM;
    tli_table_model *model;
    TLI_TRY(tli_arg_layer(args, &poller->models, &model));
    region->layer = model->layer;
    region->layer_desc = tl_layer_describe(model->layer);
    region->grid_desc = tl_grid_describe(model->grid);
    TLI_ASSERT(region->layer_desc->size <= sizeof region->run_bytes);

    region->step = 1;
    TLI_TRY(tli_arg_integer(args, "x", INT32_MIN, INT32_MAX, &region->x));
    TLI_TRY(tli_arg_integer(args, "y", INT32_MIN, INT32_MAX, &region->y));
    TLI_TRY(tli_arg_integer(args, "z", INT32_MIN, INT32_MAX, &region->z));
    TLI_TRY(tli_arg_integer(args, "step", 1, INT32_MAX, &region->step));
    TLI_TRY(tli_arg_as_integer(tli_arg_called(args, "width"), "width", 1, MAX_REGION_CELLS, &region->width));
    TLI_TRY(
        tli_arg_as_integer(tli_arg_called(args, "height"), "height", 1, MAX_REGION_CELLS, &region->height));
    if (region->width * region->height > MAX_REGION_CELLS)
        return TLI_FAIL(TL_ERR_LIMIT, "a region has at most %lld cells; use 'step'",
                        (long long)MAX_REGION_CELLS);

    tli_out_open(&job->reply.out, "runs", "[");
    job->table = tli_cell_converter(region->layer);
    return job->table ? TL_OK : TL_ERR_NOMEM;
}

static bool is_inside(const tl_grid_desc *grid, int64_t x, int64_t y, int64_t z) {
    if (!grid->width) return x <= INT32_MAX && y <= INT32_MAX;
    const tl_cell last = bounds_of(grid).max;
    return x >= 0 && x <= last.x && y >= 0 && y <= last.y && z >= 0 && z <= last.z;
}

// The bytes of the next sample; NULL outside the grid.
static const void *next_sample(cell_region *region) {
    const int64_t x = region->x + region->done % region->width * region->step;
    const int64_t y = region->y + region->done / region->width * region->step;
    region->done++;
    if (!is_inside(region->grid_desc, x, y, region->z)) return NULL;
    const tl_cell cell = {(int32_t)x, (int32_t)y, (int32_t)region->z};
    return tli_cell_bytes(region->layer, region->layer_desc, cell);
}

static size_t sample_size(const cell_region *region) {
    return region->layer_desc->size ? region->layer_desc->size : sizeof(bool);
}

static bool continues_run(const cell_region *region, const void *bytes) {
    if (!region->run_length) return false;
    if (!bytes) return !region->run_is_inside;
    return region->run_is_inside && memcmp(bytes, region->run_bytes, sample_size(region)) == 0;
}

static void start_run(cell_region *region, const void *bytes) {
    region->run_length = 1;
    region->run_is_inside = bytes != NULL;
    if (bytes) memcpy(region->run_bytes, bytes, sample_size(region));
}

// A run is written as its value and its length.
static void write_run(tli_job *job, const cell_region *region) {
    if (!region->run_length) return;
    const void *bytes = region->run_is_inside ? region->run_bytes : NULL;
    const tl_value value = tli_cell_value(job->table, region->layer_desc, bytes);
    tli_out_value(&job->reply.out, value, region->layer_desc->type == TL_F32);
    tli_out_count(&job->reply.out, NULL, region->run_length);
    if (value.type == TL_ID) tli_reply_mention(&job->reply, value.as.id);
}

tl_status tli_route_cells(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_region(poller, job));
    cell_region *region = job->state;
    while (region->done < region->width * region->height) {
        const void *bytes = next_sample(region);
        if (continues_run(region, bytes)) {
            region->run_length++;
        } else {
            write_run(job, region);
            start_run(region, bytes);
        }
        if (region->done % CELLS_PER_STEP == 0 && tli_job_pause(job)) return TL_OK;
    }
    write_run(job, region);
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}

// The descriptions of tables and links, which make a file readable without the program that wrote it.
#include "grid/grid.h"
#include "persist/persist.h"

enum { RATION = 64 << 10, RATION_PER_BYTE = 64 };

static void put_index(tli_writer *out, const tl_index *index) {
    const tli_schema *schema = index->table_state->table->schema;
    tli_arena arena = {.allocator = index->table_state->db->allocator};
    tli_put_count(out, (index->unique ? TLI_WIRE_UNIQUE : 0U) | (index->ordered ? TLI_WIRE_ORDERED : 0U));
    tli_put_count(out, index->count);
    for (size_t i = 0; i < index->count && out->status == TL_OK; i++) {
        tli_shape part;
        tli_sink path = {0};
        (void)tli_shape_at(schema, index->parts[i].offset, &part, &path);
        path = (tli_sink){tli_arena_array(&arena, path.length + 1, 1), path.length, 0};
        if (!path.text) out->status = TL_ERR_NOMEM;
        if (path.text && tli_shape_at(schema, index->parts[i].offset, &part, &path))
            tli_put_text(out, path.text);
    }
    tli_arena_free(&arena);
}

static void put_link(tli_writer *out, const tl_link_desc *desc) {
    tli_put_text(out, desc->name);
    tli_put_text(out, desc->inverse_name);
    tli_put_count(out, desc->kind);
    tli_put_count(out, desc->on_target_destroy);
    tli_put_count(out, desc->acyclic);
    tli_put_count(out, desc->data_size);
    tli_put(out, desc->data_defaults, desc->data_size);
}

// The zeros make the entry's size follow that of a chunk, which a reader has to allocate.
static void put_layer(tli_writer *out, const tl_layer *layer) {
    const tl_grid_desc *grid = &layer->grid->desc;
    const size_t numbers[] = {grid->width,      grid->height,     grid->depth,
                              layer->desc.size, layer->desc.type, layer->desc.sparse};
    tli_put_text(out, grid->name);
    tli_put_text(out, layer->desc.name);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        tli_put_count(out, numbers[i]);
    tli_put_slowly(out, NULL, layer->table->size / 16);
}

void tli_put_entry(tli_writer *out, const tli_table_state *state, const tl_table *layout) {
    tli_put_count(out, state->kind);
    if (state->link) put_link(out, &state->link->edges->desc);
    if (state->tiles) put_layer(out, tli_layer_of(state));
    if (state->link || state->tiles) return;
    size_t count, indexes = 0;
    const tl_field *fields = tl_table_fields(layout, &count);
    tli_put_text(out, tli_name(state));
    tli_put_fields(out, fields, count);
    if (!count) tli_put_count(out, layout->size);
    tli_put_row(out, layout, layout->defaults);
    TLI_EACH_NODE (tl_index, index, state->indexes)
        indexes += !index->natural;
    tli_put_count(out, indexes);
    TLI_EACH_NODE (tl_index, index, state->indexes)
        if (!index->natural) put_index(out, index);
}

/* ---- Reading ---- */

typedef struct ration {
    const tl_allocator *allocator;
    size_t left;
    bool exceeded;
} ration;

static void *resize_within(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    ration *own = ctx;
    if (new_size > own->left) return own->exceeded = true, NULL;
    void *fresh = new_size ? tli_alloc(own->allocator, new_size, align) : NULL;
    if (fresh)
        tli_move(own->allocator, fresh, new_size, block, old_size, old_size < new_size ? old_size : new_size,
                 align);
    if (!new_size) tli_free(own->allocator, block, old_size, align);
    if (fresh || !new_size) own->left += old_size - new_size;
    return fresh;
}

// Sizes and default texts can ask for any amount of memory. An honest entry ends with the defaults that they
// come to, so the table is first made on a ration that follows from the `size` of what is left.
static tl_status check_size(tli_reader *in, tl_table_desc desc, size_t size) {
    const tl_allocator allocator = desc.allocator;
    ration own = {&allocator,
                  tli_array_fits(size, RATION_PER_BYTE) ? RATION + size * RATION_PER_BYTE : SIZE_MAX / 2,
                  false};
    desc.allocator = (tl_allocator){resize_within, &own};
    tl_table *trial = tl_table_new(&desc);
    if (own.exceeded || (trial && tli_stored_size(trial) > tli_left(in)))
        (void)tli_malformed(in, "a row is larger than the rest could hold");
    if (!trial) (void)tli_reader_try(in, tl_last_status());
    tl_table_free(trial);
    return in->status;
}

static tl_status get_index(tli_reader *in, tli_table_state *state, tli_arena *arena) {
    const size_t flags = tli_get_number(in, TLI_WIRE_UNIQUE | TLI_WIRE_ORDERED);
    tl_index model = {.table_state = state,
                      .unique = flags & TLI_WIRE_UNIQUE,
                      .ordered = flags & TLI_WIRE_ORDERED},
             *index;
    if (!(model.count = tli_get_number(in, TL_MAX_KEY_FIELDS)))
        return tli_malformed(in, "an index has no fields");
    for (size_t i = 0; i < model.count; i++) {
        const char *path = tli_get_name(in, arena);
        tli_target target;
        if (!path) return tli_malformed(in, "an index has no fields");
        TLI_TRY(tli_reader_try(in, tli_follow(state->table, state->table->defaults, &path, NULL, &target)));
        if (!target.fixed) return tli_malformed(in, "an index is on a field that cannot have one");
        model.parts[i].offset = (size_t)(target.base - state->table->defaults) + target.shape->offset;
    }
    return tli_reader_try(in, tli_index_add_like(&model, &index));
}

static tli_table_state *get_table(tli_reader *in, tl_db *db, tl_table_kind kind, tli_arena *arena) {
    const size_t size = tli_left(in);
    tl_table_desc desc = {.name = tli_get_name(in, arena), .allocator = db->allocator};
    if (!desc.name || !*desc.name || *desc.name == '$')
        return (void)tli_malformed(in, "a table has no proper name"), NULL;
    desc.fields = tli_get_fields(in, arena, 0, &desc.field_count);
    if (!desc.field_count) desc.size = tli_get_count(in, 1);
    if (in->status != TL_OK || check_size(in, desc, size) != TL_OK) return NULL;
    tli_table_state *state = tli_add_table(db, &desc, kind, NULL);
    void *defaults = state ? tli_arena_array(arena, 1, state->table->size) : NULL;
    if (!defaults) return (void)tli_reader_try(in, tl_last_status()), NULL;
    const tl_allocator borrowed = tli_arena_allocator(arena);
    tli_get_row(in, state->table, defaults, &borrowed);
    if (in->status == TL_OK) (void)tli_reader_try(in, tli_table_set_defaults(state->table, defaults));
    for (size_t left = tli_get_number(in, TL_MAX_INDEXES); left-- && get_index(in, state, arena) == TL_OK;) {
    }
    return state;
}

static tli_table_state *get_link(tli_reader *in, tl_db *db, tli_arena *arena) {
    tl_link_desc desc = {.name = tli_get_name(in, arena)};
    desc.inverse_name = tli_get_name(in, arena);
    desc.kind = (tl_link_kind)tli_get_number(in, TL_ONE_TO_ONE);
    desc.on_target_destroy = (tl_on_destroy)tli_get_number(in, TL_RESTRICT);
    desc.acyclic = tli_get_number(in, 1);
    desc.data_size = tli_get_count(in, 1);
    desc.data_defaults = tli_get(in, desc.data_size);
    const tl_link *link = in->status == TL_OK ? tl_db_add_link(db, &desc) : NULL;
    return link ? link->edges->table_state : ((void)tli_reader_try(in, tl_last_status()), NULL);
}

static tli_table_state *get_layer(tli_reader *in, tl_db *db, tli_arena *arena) {
    tl_grid_desc grid = {.name = tli_get_name(in, arena), .db = db};
    tl_layer_desc layer = {.name = tli_get_name(in, arena)};
    grid.width = (uint32_t)tli_get_number(in, UINT32_MAX);
    grid.height = (uint32_t)tli_get_number(in, UINT32_MAX);
    grid.depth = (uint32_t)tli_get_number(in, UINT32_MAX);
    layer.size = tli_get_number(in, TL_MAX_CELL_SIZE);
    layer.type = (tl_type)tli_get_number(in, TL_STRUCT);
    layer.sparse = tli_get_number(in, 1);
    tli_table_state *state = NULL;
    if (tli_get(in, layer.size ? 16 * layer.size : 32))
        (void)tli_reader_try(in, tli_layer_adopt(&grid, &layer, &state));
    return state;
}

tli_table_state *tli_get_entry(tli_reader *in, tl_db *db) {
    tli_arena arena = {.allocator = db->allocator};
    const size_t kind = tli_get_number(in, TL_GRID_TABLE);
    if (kind == TL_EVENT_TABLE || kind == TL_FEED_TABLE || kind == TL_SYSTEM_TABLE)
        (void)tli_malformed(in, "it has a kind of table that is never saved");
    tli_table_state *state = kind == TL_LINK_TABLE   ? get_link(in, db, &arena)
                             : kind == TL_GRID_TABLE ? get_layer(in, db, &arena)
                                                     : get_table(in, db, (tl_table_kind)kind, &arena);
    tli_arena_free(&arena);
    return in->status == TL_OK ? state : NULL;
}

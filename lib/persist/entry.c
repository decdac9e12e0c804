// Writing the entry that describes a table, link or layer of a database, and adding one to a database from
// its entry. Entries make a file readable without the program that wrote it.
#include "grid/grid.h"
#include "persist/persist.h"

/* ---- Writing ---- */

// NULL on failure.
static const char *path_at(const tli_schema *schema, size_t offset, tli_arena *arena) {
    tli_shape part;
    tli_sink counter = {0};
    const bool found = tli_shape_at(schema, offset, &part, &counter);
    TLI_ASSERT(found);
    tli_sink path = {tli_arena_array(arena, counter.length + 1, 1), counter.length, 0};
    if (path.text) (void)tli_shape_at(schema, offset, &part, &path);
    return path.text;
}

static tl_status describe_index(const tl_index *index, tli_arena *arena, tli_key *key) {
    const char **paths = tli_arena_array(arena, index->count, sizeof *paths);
    if (!paths) return TL_ERR_NOMEM;
    for (size_t i = 0; i < index->count; i++) {
        paths[i] = path_at(index->table_state->table->schema, index->parts[i].offset, arena);
        if (!paths[i]) return TL_ERR_NOMEM;
    }
    *key = (tli_key){paths, index->count, index->unique, index->ordered, index->name};
    return TL_OK;
}

static tl_status put_indexes(tli_writer *out, const tli_table_state *state, tli_arena *arena) {
    tli_key keys[TL_MAX_INDEXES];
    size_t count = 0;
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (index->natural) continue;
        TLI_ASSERT(count < TL_MAX_INDEXES);
        TLI_TRY(describe_index(index, arena, &keys[count]));
        count++;
    }
    tli_put_indexes(out, count ? keys : NULL, count);
    return TL_OK;
}

static tli_entry_head head_of(const tli_table_state *state, const tl_table *layout) {
    tli_entry_head head = {.kind = state->kind};
    if (state->kind == TL_LINK_TABLE) {
        head.link = state->link->edges->desc;
    } else if (state->kind == TL_GRID_TABLE) {
        const tl_layer *layer = tli_layer_of(state);
        TLI_ASSERT(layer->table->size == tli_stored_chunk_size(&layer->desc));
        head.grid = layer->grid->desc;
        head.layer = layer->desc;
    } else {
        head.table = tl_table_describe(layout);
        head.table.name = tli_name(state);
        head.table.ordered = state->order != NULL;
    }
    return head;
}

void tli_put_entry(tli_writer *out, const tli_table_state *state, const tl_table *layout) {
    const tli_entry_head head = head_of(state, layout);
    tli_put_entry_head(out, &head);
    if (head.link.field_count) tli_put_row(out, layout, layout->defaults);
    if (head.kind == TL_LINK_TABLE || head.kind == TL_GRID_TABLE) return;
    tli_put_row(out, layout, layout->defaults);
    if (out->status != TL_OK) return;
    tli_arena arena = {.allocator = state->db->allocator};
    const tl_status status = put_indexes(out, state, &arena);
    if (status != TL_OK) out->status = status;
    tli_arena_free(&arena);
}

/* ---- Reading ---- */

// What a table may take when it is tried out: this much, and more for each byte that is left of the file.
enum { TRIAL_BUDGET = 64 << 10, TRIAL_BUDGET_PER_BYTE = 64 };

// An allocator that gives out only so much at a time.
typedef struct budget {
    const tl_allocator *allocator;
    size_t left;
    bool exceeded;
} budget;

static void *resize_within(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    budget *own = ctx;
    if (new_size > own->left) {
        own->exceeded = true;
        return NULL;
    }
    void *fresh = NULL;
    if (new_size) {
        fresh = tli_alloc(own->allocator, new_size, align);
        if (!fresh) return NULL;
        const size_t kept = old_size < new_size ? old_size : new_size;
        tli_move(own->allocator, fresh, new_size, block, old_size, kept, align);
    } else {
        tli_free(own->allocator, block, old_size, align);
    }
    own->left = own->left - new_size + old_size;
    return fresh;
}

// Sizes and default texts can ask for any amount of memory. An honest entry goes on with the default row that
// they come to, so the table is first made on a budget that follows from `size`, the bytes from the entry's
// start to the end of the frame.
static tl_status check_size(tli_reader *in, tl_table_desc desc, size_t size) {
    const tl_allocator allocator = desc.allocator;
    budget own = {.allocator = &allocator, .left = SIZE_MAX / 2};
    if (tli_array_fits(size, TRIAL_BUDGET_PER_BYTE)) own.left = TRIAL_BUDGET + size * TRIAL_BUDGET_PER_BYTE;
    desc.allocator = (tl_allocator){resize_within, &own};
    tl_table *trial = tl_table_new(&desc);
    if (own.exceeded || (trial && tli_stored_size(trial) > tli_left(in)))
        (void)tli_malformed(in, "a row is larger than the rest could hold");
    if (!trial) (void)tli_reader_try(in, tl_last_status());
    tl_table_free(trial);
    return in->status;
}

static tl_status get_defaults(tli_reader *in, tl_table *table, tli_arena *arena) {
    void *defaults = tli_arena_array(arena, 1, table->size);
    if (!defaults) return tli_reader_try(in, TL_ERR_NOMEM);
    const tl_allocator borrowed = tli_arena_allocator(arena);
    tli_get_row(in, table, defaults, &borrowed);
    TLI_TRY(in->status);
    return tli_reader_try(in, tli_table_set_defaults(table, defaults));
}

static tl_status add_index(tli_reader *in, tli_table_state *state, const tli_key *key) {
    TLI_ASSERT(key->count >= 1 && key->count <= TL_MAX_KEY_FIELDS);
    const tl_table *table = state->table;
    tl_index model = {
        .table_state = state, .name = key->name, .unique = key->unique, .ordered = key->ordered};
    model.count = key->count;
    for (size_t i = 0; i < key->count; i++) {
        const char *path = key->paths[i];
        tli_target target;
        TLI_TRY(tli_reader_try(in, tli_follow(table, table->defaults, &path, NULL, &target)));
        if (!target.fixed) return tli_malformed(in, "an index is on a field that cannot have one");
        model.parts[i].offset = (size_t)(target.base - table->defaults) + target.shape->offset;
    }
    tl_index *index;
    return tli_reader_try(in, tli_index_add_like(&model, &index));
}

// Adds the table, and reads the rest of its entry. `size` is as for check_size().
static tl_status add_table(tli_reader *in, tl_db *db, tli_entry_head *head, size_t size, tli_arena *arena,
                           tli_table_state **state) {
    head->table.allocator = db->allocator;
    TLI_TRY(check_size(in, head->table, size));
    *state = tli_add_table(db, &head->table, head->kind, NULL);
    if (!*state) return tli_reader_try(in, tl_last_status());
    TLI_TRY(get_defaults(in, (*state)->table, arena));
    tli_key *indexes;
    size_t count;
    TLI_TRY(tli_get_indexes(in, arena, &indexes, &count));
    for (size_t i = 0; i < count; i++)
        TLI_TRY(add_index(in, *state, &indexes[i]));
    return TL_OK;
}

// Likewise a link.
static tl_status add_link(tli_reader *in, tl_db *db, const tl_link_desc *desc, size_t size, tli_arena *arena,
                          tli_table_state **state) {
    const tl_table_desc data = {.name = desc->name,
                                .fields = desc->fields,
                                .field_count = desc->field_count,
                                .allocator = db->allocator};
    if (desc->field_count) TLI_TRY(check_size(in, data, size));
    const tl_link *link = tl_db_add_link(db, desc);
    if (!link) return tli_reader_try(in, tl_last_status());
    *state = link->edges->table_state;
    return desc->field_count ? get_defaults(in, (*state)->table, arena) : TL_OK;
}

static tl_status add_entry(tli_reader *in, tl_db *db, tli_arena *arena, tli_table_state **state) {
    const size_t size = tli_left(in);
    tli_entry_head head;
    TLI_TRY(tli_get_entry_head(in, arena, &head));
    if (head.kind == TL_GRID_TABLE) {
        head.grid.db = db;
        return tli_reader_try(in, tli_layer_adopt(&head.grid, &head.layer, state));
    }
    if (head.kind != TL_LINK_TABLE) return add_table(in, db, &head, size, arena, state);
    return add_link(in, db, &head.link, size, arena, state);
}

tli_table_state *tli_get_entry(tli_reader *in, tl_db *db) {
    tli_arena arena = {.allocator = db->allocator};
    tli_table_state *state = NULL;
    const tl_status status = add_entry(in, db, &arena, &state);
    TLI_ASSERT(status == in->status);
    tli_arena_free(&arena);
    return status == TL_OK ? state : NULL;
}

// Writing a snapshot. It streams, and rows and edges name entities by number.
#include "db/upkeep/upkeep.h"
#include "persist/persist.h"

// A table as the file has it.
typedef struct entry {
    const tli_table_state *table_state;
    tl_table *joined; // not NULL: the layout, which has the unknown fields too
    tli_conversion known, unknown;
} entry;

typedef struct saver {
    tli_writer *out;
    tl_db *db;
    tli_arena arena, row_arena;
    entry *entries;
    size_t count;
    uint64_t *skipped; // a bit for each transient entity; NULL if there are none
    uint32_t *before;  // how many of those come before each word
} saver;

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static tl_status number_entities(saver *own) {
    const tl_table *fleeting = own->db->storage.transient;
    const size_t words = tl_entity_count(own->db) / 64 + 1;
    if (!tl_table_count(fleeting)) return TL_OK;
    own->skipped = tli_arena_array(&own->arena, words, sizeof *own->skipped);
    own->before = tli_arena_array(&own->arena, words, sizeof *own->before);
    if (!own->skipped || !own->before) return TL_ERR_NOMEM;
    for (size_t i = 0; i < fleeting->head.count; i++) {
        const uint32_t row = tli_entity_number(own->db, tli_entity(own->db, fleeting->head.ids[i]));
        own->skipped[row / 64] |= UINT64_C(1) << row % 64;
    }
    for (size_t word = 1; word < words; word++)
        own->before[word] = own->before[word - 1] + count_bits(own->skipped[word - 1]);
    return TL_OK;
}

// TLI_NONE for an entity that is not saved.
static uint32_t number_of_row(const saver *own, uint32_t row) {
    if (!own->skipped) return row;
    const uint64_t word = own->skipped[row / 64], bit = UINT64_C(1) << row % 64;
    return word & bit ? TLI_NONE : row - own->before[row / 64] - count_bits(word & (bit - 1));
}

static uint32_t number_of(const saver *own, tl_id id) {
    return number_of_row(own, tli_entity_number(own->db, tli_entity(own->db, id)));
}

/* ---- Rows ---- */

static tl_status join_row(saver *own, const entry *table, tl_id id, const void *known, const void *unknown,
                          void **row) {
    tli_arena_reset(&own->row_arena);
    if (!(*row = tli_arena_array(&own->row_arena, 1, table->joined->size))) return TL_ERR_NOMEM;
    TLI_TRY(tli_convert(&table->unknown, id, *row, unknown, &own->row_arena));
    return tli_convert(&table->known, id, *row, known, &own->row_arena);
}

static const tl_link *link_at(const tli_table_state *state, const tli_conversion *conversion, size_t wanted) {
    for (size_t i = 0; i < state->refs.count; i++) {
        size_t offset = state->refs.data[i]->edges->offset;
        if ((!conversion || tli_convert_offset(conversion, &offset)) && offset == wanted)
            return tli_inverse(state->refs.data[i]);
    }
    return NULL;
}

static const tli_table_state *link_named(const tl_db *db, const char *name) {
    tl_link *const *link = tl_table_get(db->catalog.links, tli_id_of_name(name));
    return link ? (*link)->edges->table_state : NULL;
}

// The link of an unknown reference holds no names here, but a reader will need them free. An inverse can do
// without.
static tl_status part_link_names(saver *own, const entry *table) {
    const tli_schema *schema = table->joined->schema;
    for (const tli_ref *ref = schema->refs; ref && ref < schema->refs + schema->ref_count; ref++) {
        if (link_at(table->table_state, &table->known, ref->offset)) continue;
        if (ref->field->inverse_name && link_named(own->db, ref->field->inverse_name))
            ((tl_field *)ref->field)->inverse_name = NULL;
        const char *name = tli_arena_join(&own->arena, tli_name(table->table_state), ".", ref->path);
        if (!name) return TL_ERR_NOMEM;
        const tli_table_state *rival = link_named(own->db, name);
        if (rival && tli_is_saved(rival))
            return TLI_FAIL(TL_ERR_CONFLICT, "cannot save: '%s' is both a link and an unknown reference",
                            name);
    }
    return TL_OK;
}

static tl_status join_layout(saver *own, entry *table) {
    const tl_table *known = table->table_state->table, *unknown = table->table_state->unknown_fields->table;
    tl_table_desc desc;
    void *defaults;
    TLI_TRY(tli_fields_joined(known, unknown, &own->arena, &desc));
    if (!(table->joined = tl_table_new(&desc))) return tl_last_status();
    TLI_TRY(tli_conversion_new(table->joined, known, &own->arena, &table->known));
    TLI_TRY(tli_conversion_new(table->joined, unknown, &own->arena, &table->unknown));
    TLI_TRY(part_link_names(own, table));
    TLI_TRY(join_row(own, table, tl_id_nil(), known->defaults, unknown->defaults, &defaults));
    return tli_table_set_defaults(table->joined, defaults);
}

static tl_status put_row(saver *own, const entry *table, size_t number) {
    const tl_table *rows = table->table_state->table;
    const tl_id id = rows->head.ids[number];
    void *row = tli_table_row(rows, number);
    if (table->joined)
        TLI_TRY(join_row(own, table, id, row,
                         tl_table_get_or_default(table->table_state->unknown_fields->table, id), &row));
    tli_put_row(own->out, table->joined ? table->joined : rows, row);
    return TL_OK;
}

static tl_status put_rows(saver *own, const entry *table) {
    const tl_table *rows = table->table_state->table;
    size_t saved = rows->head.count;
    for (size_t i = 0; own->skipped && i < rows->head.count; i++)
        saved -= tli_is_transient(own->db, rows->head.ids[i]);
    tli_put_count(own->out, saved);
    for (size_t start = 0; start < rows->head.count && own->out->status == TL_OK; start += TLI_BATCH) {
        const size_t count = rows->head.count - start < TLI_BATCH ? rows->head.count - start : TLI_BATCH;
        uint32_t entities[TLI_BATCH];
        tli_table_find_many(own->db->entities->table, rows->head.ids + start, count, entities);
        for (size_t i = 0; i < count; i++) {
            const uint32_t number = number_of_row(own, entities[i]);
            if (number == TLI_NONE) continue;
            tli_put_fixed(own->out, number, 4);
            TLI_TRY(put_row(own, table, start + i));
        }
    }
    return TL_OK;
}

// Chunks of zeros are left out.
static void put_chunks(const saver *own, const tl_table *table) {
    for (size_t i = 0; i < table->head.count; i++) {
        if (memcmp(tli_table_row(table, i), table->defaults, table->size) == 0) continue;
        tli_put_id(own->out, table->head.ids[i]);
        tli_put_row(own->out, table, tli_table_row(table, i));
    }
    tli_put_id(own->out, tl_id_nil());
}

/* ---- Edges, a list at a time ---- */

typedef enum edge_form { WHOLE_EDGES, ORDER_OF_SOURCES, HOLDERS } edge_form;

static void put_list(const saver *own, const tl_link *link, uint32_t edge, edge_form form) {
    if (form == ORDER_OF_SOURCES && tli_edge_after(link, edge) == TLI_NONE) return;
    const uint32_t owner = number_of(own, tli_target_at(tli_inverse(link), edge));
    while (owner != TLI_NONE && edge != TLI_NONE) {
        uint32_t edges[TLI_BATCH], rows[TLI_BATCH];
        tl_id others[TLI_BATCH];
        size_t count = 0;
        for (; count < TLI_BATCH && edge != TLI_NONE; edge = tli_edge_after(link, edge))
            edges[count] = edge, others[count++] = tli_target_at(link, edge);
        tli_table_find_many(own->db->entities->table, others, count, rows);
        for (size_t i = 0; i < count; i++) {
            const uint32_t other = number_of_row(own, rows[i]);
            if (other == TLI_NONE) continue;
            if (form != HOLDERS) tli_put_fixed(own->out, owner, 4);
            tli_put_fixed(own->out, other, 4);
            if (form == WHOLE_EDGES)
                tli_put(own->out, tli_edge_at(link->edges, edges[i]) + 1, link->edges->desc.data_size);
        }
    }
}

static void put_lists(const saver *own, const tl_link *link, edge_form form) {
    for (uint32_t edge = 0; link && edge < link->edges->nodes.count; edge++)
        if (tli_edge_is_first(link, edge)) put_list(own, link, edge, form);
    tli_put_fixed(own->out, TLI_NONE, 4);
}

static void put_refs(const saver *own, const entry *table) {
    const tli_schema *schema = (table->joined ? table->joined : table->table_state->table)->schema;
    for (size_t i = 0; schema && i < schema->ref_count; i++) {
        const tl_link *link =
            link_at(table->table_state, table->joined ? &table->known : NULL, schema->refs[i].offset);
        put_lists(own,
                  link || !table->joined
                      ? link
                      : link_at(table->table_state->unknown_fields, &table->unknown, schema->refs[i].offset),
                  HOLDERS);
    }
}

/* ---- The whole ---- */

static tl_status list_entries(saver *own) {
    const size_t states = tli_catalog_count(own->db);
    if (!(own->entries = tli_arena_array(&own->arena, states, sizeof *own->entries))) return TL_ERR_NOMEM;
    for (size_t number = 0; number < states; number++) {
        const tli_table_state *state = tli_state_at(own->db, number);
        if (!tli_is_saved(state)) continue;
        own->entries[own->count++].table_state = state;
        if (state->unknown_fields) TLI_TRY(join_layout(own, &own->entries[own->count - 1]));
    }
    return TL_OK;
}

// LEB128 allows leading zeros.
static void put_padded_count(tli_writer *out, uint64_t count, unsigned padding) {
    for (; padding; padding--, count >>= 7)
        tli_put_fixed(out, count | 0x80, 1);
    tli_put_count(out, count);
}

static tl_status put_body(saver *own, unsigned padding) {
    const tl_table *entities = own->db->entities->table;
    TLI_TRY(tli_ensure_loadable(own->db));
    TLI_TRY(number_entities(own));
    TLI_TRY(list_entries(own));
    const entry *const end = own->entries + own->count;
    put_padded_count(own->out, own->count, padding);
    for (const entry *at = own->entries; at < end; at++) {
        tli_put_entry(own->out, at->table_state, at->joined ? at->joined : at->table_state->table);
        if (at->table_state->kind == TL_RESOURCE_TABLE) TLI_TRY(put_row(own, at, 0));
        if (at->table_state->tiles) put_chunks(own, at->table_state->table);
    }
    tli_put_count(own->out, entities->head.count - tl_table_count(own->db->storage.transient));
    for (uint32_t row = 0; row < entities->head.count; row++)
        if (number_of_row(own, row) != TLI_NONE) tli_put_id(own->out, entities->head.ids[row]);
    for (const entry *at = own->entries; at < end; at++) {
        const tl_link *link = at->table_state->link;
        if (link) put_lists(own, link, WHOLE_EDGES), put_lists(own, tli_inverse(link), ORDER_OF_SOURCES);
        if (!tli_holds_entities(at->table_state)) continue;
        TLI_TRY(put_rows(own, at));
        put_refs(own, at);
    }
    return TL_OK;
}

static tl_status put_snapshot(tli_writer *out, tl_db *db, unsigned padding, tli_frame *frame) {
    saver own = {out, db, .arena.allocator = db->allocator, .row_arena.allocator = db->allocator};
    const tl_status status = put_body(&own, padding);
    for (size_t i = 0; i < own.count; i++)
        tl_table_free(own.entries[i].joined);
    tli_arena_free(&own.arena);
    tli_arena_free(&own.row_arena);
    return status == TL_OK ? tli_write_frame(out, TLI_SNAPSHOT, 0, frame) : status;
}

// Not inlined, so that its buffer is off the stack while the rest of a save runs.
TLI_NOINLINE tl_status tli_write_snapshot(tl_db *db, const tli_file *file, unsigned padding,
                                          tli_frame *frame) {
    unsigned char space[24 << 10];
    tli_writer out;
    tli_write_to_file(&out, file, space, sizeof space);
    return put_snapshot(&out, db, padding, frame);
}

void tl_buffer_free(tl_buffer *buffer) {
    if (!buffer) return;
    tli_free(&buffer->private_state.allocator, buffer->data, buffer->private_state.capacity, TLI_CACHE_LINE);
    *buffer = (tl_buffer){0};
}

tl_status tl_db_save_memory(tl_db *db, tl_buffer *buffer) {
    if (!db || !buffer) return TLI_FAIL_NULL(db ? "buffer" : "db");
    *buffer = (tl_buffer){0};
    TLI_TRY(tli_db_quiesce(db, "save"));
    buffer->private_state.allocator = db->allocator;
    tli_writer out;
    tli_write_to_buffer(&out, buffer);
    const tl_status status = put_snapshot(&out, db, 0, &(tli_frame){0});
    if (status != TL_OK) tl_buffer_free(buffer);
    return status;
}

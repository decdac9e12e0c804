// Writing a database as a snapshot. It streams, so a save to a file needs little memory of its own.
#include "persist/save.h"
#include "db/upkeep/upkeep.h"

/* ---- Entities. One's number in the file is that of its row, less the transient ones before it. ---- */

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static uint32_t row_of_entity(const tli_saver *own, tl_id id) {
    return tli_entity_number(own->db, tli_entity(own->db, id));
}

static tl_status mark_transient_entities(tli_saver *own) {
    const tl_table *transient = own->db->storage.transient;
    if (!tl_table_count(transient)) return TL_OK;
    const size_t words = tl_entity_count(own->db) / 64 + 1;
    own->transient = tli_arena_array(&own->arena, words, sizeof *own->transient);
    own->transient_before = tli_arena_array(&own->arena, words, sizeof *own->transient_before);
    if (!own->transient || !own->transient_before) return TL_ERR_NOMEM;
    for (size_t i = 0; i < transient->head.count; i++) {
        const uint32_t row = row_of_entity(own, transient->head.ids[i]);
        own->transient[row / 64] |= UINT64_C(1) << row % 64;
    }
    for (size_t word = 1; word < words; word++)
        own->transient_before[word] = own->transient_before[word - 1] + count_bits(own->transient[word - 1]);
    return TL_OK;
}

uint32_t tli_saved_number(const tli_saver *own, uint32_t row) {
    TLI_ASSERT(row != TLI_NONE);
    if (!own->transient) return row;
    const uint64_t word = own->transient[row / 64];
    const uint64_t bit = UINT64_C(1) << row % 64;
    if (word & bit) return TLI_NONE;
    return row - own->transient_before[row / 64] - count_bits(word & (bit - 1));
}

static tl_status put_entities(void *ctx) {
    const tli_saver *own = ctx;
    const tl_table *entities = own->db->entities->table;
    tli_put_count(own->out, entities->head.count - tl_table_count(own->db->storage.transient));
    for (uint32_t row = 0; row < entities->head.count; row++)
        if (tli_saved_number(own, row) != TLI_NONE) tli_put_id(own->out, entities->head.ids[row]);
    return TL_OK;
}

/* ---- Joining a table's unknown fields on again ---- */

// `*row` lasts until the next call.
static tl_status join_row(tli_saver *own, const tli_saved_table *table, tl_id id, const void *known,
                          const void *unknown, void **row) {
    tli_arena_reset(&own->row_arena);
    *row = tli_arena_array(&own->row_arena, 1, table->joined->size);
    if (!*row) return TL_ERR_NOMEM;
    TLI_TRY(tli_convert(&table->unknown, id, *row, unknown, &own->row_arena));
    return tli_convert(&table->known, id, *row, known, &own->row_arena);
}

const tl_link *tli_saved_ref_link(const tli_saved_table *table, size_t ref) {
    if (!table->joined) return table->state->refs.data[ref];
    const tli_ref *saved = &table->joined->schema->refs[ref];
    const tl_link *link = tli_ref_source(table->state, &table->known, saved);
    if (link) return link;
    return tli_ref_source(table->state->unknown_fields, &table->unknown, saved);
}

static const tli_table_state *link_named(const tl_db *db, const char *name) {
    const tl_link *link = tli_link_named(db, name);
    return link ? link->edges->table_state : NULL;
}

// In this database the link of an unknown reference has no names, so others may have taken them. A reader of
// the file will need them. An inverse name that is taken is left out; the reference's own name cannot be.
static tl_status check_unknown_ref_names(tli_saver *own, const tli_saved_table *table) {
    const tli_schema *schema = table->joined->schema;
    for (size_t i = 0; i < tli_link_count_for(table->state, table->joined); i++) {
        const tli_ref *ref = &schema->refs[i];
        if (tli_ref_source(table->state, &table->known, ref)) continue;
        if (ref->field->inverse_name && link_named(own->db, ref->field->inverse_name))
            ((tl_field *)ref->field)->inverse_name = NULL;
        const char *name = tli_arena_join(&own->arena, tli_name(table->state), ".", ref->path);
        if (!name) return TL_ERR_NOMEM;
        const tli_table_state *rival = link_named(own->db, name);
        if (rival && tli_is_saved(rival))
            return TLI_FAIL(TL_ERR_CONFLICT, "cannot save: '%s' is both a link and an unknown reference",
                            name);
    }
    return TL_OK;
}

static tl_status join_layout(tli_saver *own, tli_saved_table *table) {
    const tl_table *known = table->state->table;
    const tl_table *unknown = table->state->unknown_fields->table;
    tl_table_desc desc;
    TLI_TRY(tli_fields_joined(known, unknown, &own->arena, &desc));
    table->joined = tl_table_new(&desc);
    if (!table->joined) return tl_last_status();
    TLI_TRY(tli_conversion_new(table->joined, known, &own->arena, &table->known));
    TLI_TRY(tli_conversion_new(table->joined, unknown, &own->arena, &table->unknown));
    if (table->joined->schema) TLI_TRY(check_unknown_ref_names(own, table));
    void *defaults;
    TLI_TRY(join_row(own, table, tl_id_nil(), known->defaults, unknown->defaults, &defaults));
    return tli_table_set_defaults(table->joined, defaults);
}

/* ---- Rows ---- */

tl_status tli_put_joined_row(tli_saver *own, const tli_saved_table *table, tl_id id, const void *known,
                             const void *unknown) {
    void *row;
    TLI_TRY(join_row(own, table, id, known, unknown, &row));
    tli_put_row(own->out, table->joined, row);
    return TL_OK;
}

TLI_INLINE tl_status put_row(tli_saver *own, const tli_saved_table *table, size_t number) {
    const tl_table *rows = table->state->table;
    TLI_ASSERT(number < rows->head.count);
    if (table->joined) {
        const tl_id id = rows->head.ids[number];
        const void *unknown = tl_table_get_or_default(table->state->unknown_fields->table, id);
        return tli_put_joined_row(own, table, id, tli_table_row(rows, number), unknown);
    }
    tli_put_row(own->out, rows, tli_table_row(rows, number));
    return TL_OK;
}

static size_t count_saved_rows(const tli_saver *own, const tl_table *rows) {
    if (!own->transient) return rows->head.count;
    size_t count = 0;
    for (size_t i = 0; i < rows->head.count; i++)
        if (!tli_is_transient(own->db, rows->head.ids[i])) count++;
    return count;
}

// Lists the ids and numbers of `count` rows from the position `start` on. An ordered table's rows mostly lie
// in memory in their order, and then need no look-up.
static void list_rows_to_save(const tl_table *rows, size_t start, size_t count, tl_id *ids,
                              uint32_t *numbers) {
    (void)tl_table_list(rows, start, ids, count);
    if (rows->ordered && memcmp(ids, rows->head.ids + start, count * sizeof *ids) != 0) {
        tli_table_find_many(rows, ids, count, numbers);
        return;
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)(start + i);
}

// The entities are looked up in batches, so that their cache misses overlap.
static tl_status put_rows(void *ctx, size_t entry) {
    tli_saver *own = ctx;
    const tli_saved_table *table = &own->entries[entry];
    const tl_table *rows = table->state->table;
    tli_put_count(own->out, count_saved_rows(own, rows));
    for (size_t start = 0; start < rows->head.count && own->out->status == TL_OK; start += TLI_BATCH) {
        const size_t count = tli_min(rows->head.count - start, TLI_BATCH);
        tl_id ids[TLI_BATCH];
        uint32_t row_numbers[TLI_BATCH];
        uint32_t entity_rows[TLI_BATCH];
        list_rows_to_save(rows, start, count, ids, row_numbers);
        tli_table_find_many(own->db->entities->table, ids, count, entity_rows);
        for (size_t i = 0; i < count; i++) {
            const uint32_t number = tli_saved_number(own, entity_rows[i]);
            if (number == TLI_NONE) continue;
            tli_put_entity(own->out, number);
            TLI_TRY(put_row(own, table, row_numbers[i]));
        }
    }
    return TL_OK;
}

/* ---- Edges, a list at a time ---- */

// `edge` is the first of a list.
static void put_list(const tli_saver *own, const tl_link *link, uint32_t edge, tli_list_section section) {
    if (section == TLI_EDGE_PLACES && tli_edge_after(link, edge) == TLI_NONE) return;
    const uint32_t owner = tli_saved_number(own, row_of_entity(own, tli_target_at(tli_inverse(link), edge)));
    if (owner == TLI_NONE) return;
    while (edge != TLI_NONE) {
        uint32_t edges[TLI_BATCH];
        tl_id others[TLI_BATCH];
        size_t count = 0;
        while (count < TLI_BATCH && edge != TLI_NONE) {
            edges[count] = edge;
            others[count] = tli_target_at(link, edge);
            count++;
            edge = tli_edge_after(link, edge);
        }
        uint32_t entity_rows[TLI_BATCH];
        tli_table_find_many(own->db->entities->table, others, count, entity_rows);
        for (size_t i = 0; i < count; i++) {
            const uint32_t other = tli_saved_number(own, entity_rows[i]);
            if (other == TLI_NONE) continue;
            const void *data = tli_edge_at(link->edges, edges[i]) + 1;
            tli_put_listed_edge(own->out, section, owner, other, data, link->edges);
        }
    }
}

static void put_lists(const tli_saver *own, const tl_link *link, tli_list_section section) {
    for (uint32_t edge = 0; edge < link->edges->nodes.count; edge++)
        if (tli_edge_is_first(link, edge)) put_list(own, link, edge, section);
}

static tl_status put_edges(void *ctx, size_t entry) {
    const tli_saver *own = ctx;
    put_lists(own, own->entries[entry].state->link, TLI_EDGES);
    tli_put_list_end(own->out);
    return TL_OK;
}

static tl_status put_edge_places(void *ctx, size_t entry) {
    const tli_saver *own = ctx;
    put_lists(own, tli_inverse(own->entries[entry].state->link), TLI_EDGE_PLACES);
    tli_put_list_end(own->out);
    return TL_OK;
}

static tl_status put_referrers(void *ctx, size_t entry, size_t ref) {
    const tli_saver *own = ctx;
    const tli_saved_table *table = &own->entries[entry];
    const tl_link *link = tli_saved_ref_link(table, ref);
    if (own->db->links.skips_edges) {
        TLI_TRY(tli_put_referrers_from_rows(own, link));
    } else if (link) {
        put_lists(own, tli_inverse(link), TLI_REFERRERS);
    }
    tli_put_list_end(own->out);
    return TL_OK;
}

/* ---- Entries ---- */

tl_status tli_saver_list_entries(tli_saver *own) {
    const size_t states = tli_catalog_count(own->db);
    own->entries = tli_arena_array(&own->arena, states, sizeof *own->entries);
    if (!own->entries) return TL_ERR_NOMEM;
    for (size_t number = 0; number < states; number++) {
        const tli_table_state *state = tli_state_at(own->db, number);
        if (!tli_is_saved(state)) continue;
        tli_saved_table *table = &own->entries[own->count++];
        table->state = state;
        if (state->unknown_fields) TLI_TRY(join_layout(own, table));
    }
    return TL_OK;
}

static tl_status put_description(void *ctx, size_t entry, tl_table_kind *kind) {
    const tli_saver *own = ctx;
    const tli_saved_table *table = &own->entries[entry];
    tli_put_entry(own->out, table->state, tli_saved_layout(table));
    *kind = table->state->kind;
    return TL_OK;
}

static tl_status put_resource_row(void *ctx, size_t entry) {
    tli_saver *own = ctx;
    return put_row(own, &own->entries[entry], 0);
}

static tl_status put_chunks(void *ctx, size_t entry) {
    const tli_saver *own = ctx;
    const tl_table *table = own->entries[entry].state->table;
    for (size_t i = 0; i < table->head.count; i++) {
        const bool all_zeros = memcmp(tli_table_row(table, i), table->defaults, table->size) == 0;
        if (all_zeros) continue;
        tli_put_id(own->out, table->head.ids[i]);
        tli_put_row(own->out, table, tli_table_row(table, i));
    }
    tli_put_chunks_end(own->out);
    return TL_OK;
}

tli_entry_outline tli_saved_outline(const tli_saved_table *table) {
    const tli_schema *schema = tli_saved_layout(table)->schema;
    return (tli_entry_outline){table->state->kind, schema ? schema->fixed_ref_count : 0};
}

static tli_entry_outline outline_of(void *ctx, size_t entry) {
    const tli_saver *own = ctx;
    return tli_saved_outline(&own->entries[entry]);
}

/* ---- The whole ---- */

tli_saver tli_saver_for(tl_db *db, tli_writer *out) {
    return (tli_saver){out, db, .arena.allocator = db->allocator, .row_arena.allocator = db->allocator};
}

void tli_saver_free(tli_saver *own) {
    for (size_t i = 0; i < own->count; i++)
        tl_table_free(own->entries[i].joined);
    tli_arena_free(&own->arena);
    tli_arena_free(&own->row_arena);
}

static tl_status put_body(tli_saver *own, unsigned padding) {
    static const tli_entry_sections entries = {put_description, put_resource_row, put_chunks};
    static const tli_content_sections content = {outline_of,      put_entities, put_edges,
                                                 put_edge_places, put_rows,     put_referrers};
    TLI_TRY(tli_ensure_loadable(own->db));
    TLI_TRY(mark_transient_entities(own));
    TLI_TRY(tli_saver_list_entries(own));
    tli_put_entry_count(own->out, own->count, padding);
    TLI_TRY(tli_walk_entries(&entries, own, own->count));
    return tli_walk_content(&content, own, own->count);
}

static tl_status put_snapshot(tli_writer *out, tl_db *db, unsigned padding, tli_frame *frame) {
    tli_saver own = tli_saver_for(db, out);
    const tl_status status = put_body(&own, padding);
    tli_saver_free(&own);
    TLI_TRY(status);
    return tli_write_frame(out, TLI_SNAPSHOT, 0, frame);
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

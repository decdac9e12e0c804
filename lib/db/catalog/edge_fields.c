// Edge data that fields describe. The link's table then has those fields, behind the tl_edge, which no field
// describes. So whatever reads, compares or converts rows serves for edges too.
#include "db/catalog/catalog.h"
#include "db/query/query.h"

/* ---- Converting ---- */

tl_status tli_edge_conversion_new(const tl_table *to, size_t data_size, const tli_edges *from,
                                  tli_arena *arena, tli_conversion *conversion) {
    const tl_table *source = from->table_state->table;
    const char *name = from->desc.name;
    *conversion = (tli_conversion){.to = to, .from = source};
    if (!source->schema) {
        conversion->plan.same = !to->schema && data_size == from->desc.data_size;
        if (!from->desc.data_size || from->desc.data_size == data_size) return TL_OK;
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' has %zu bytes on an edge here, but comes with %zu", name,
                        data_size, from->desc.data_size);
    }
    const tl_field *unknown = from->desc.fields;
    if (to->schema) {
        TLI_TRY(tli_check_renames(to, source));
        TLI_TRY(tli_conversion_new(to, source, arena, conversion));
        unknown = conversion->unknown;
    }
    if (!unknown) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' has no field '%s' here, but its edges come with one", name,
                    unknown->name);
}

tl_status tli_convert_edge(const tli_conversion *conversion, const tl_edge *edge, const void *base,
                           tli_arena *arena, const tl_edge **converted) {
    const size_t size = conversion->to->size;
    tl_edge *fresh = tli_arena_alloc(arena, size, 16);
    if (!fresh) return TL_ERR_NOMEM;
    *converted = fresh;
    *fresh = *edge;
    tli_copy(fresh + 1, base, size - sizeof *fresh);
    if (conversion->from->schema) return tli_convert(conversion, tli_edge_id(*edge), fresh, edge, arena);
    tli_copy(fresh + 1, edge + 1, conversion->from->size - sizeof *edge);
    return TL_OK;
}

/* ---- Checking ---- */

// What the tools call the ends of an edge.
static bool names_an_end(const char *name) {
    static const char *const ends[] = {"from", "to", "source", "target"};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (strcmp(name, ends[i]) == 0) return true;
    return false;
}

// Why an edge cannot have this member, or NULL if it can.
static const char *objection_to_edge_field(const tli_shape *member) {
    if (member->owns) return "edge data cannot hold text, bytes or lists; TL_CHARS and fixed arrays will do";
    if (member->field->seen_offset) return "edge data cannot have TL_OPTIONAL";
    if (member->field->key) return "an edge has no key but its ends";
    if (names_an_end(member->field->name)) return "that is the name of an edge's end";
    return NULL;
}

static tl_status check_edge_fields(const char *link, const tli_schema *schema) {
    for (size_t i = 0; i < schema->row.count; i++) {
        const tli_shape *member = &schema->row.inner[i];
        const char *objection = objection_to_edge_field(member);
        if (objection)
            return TLI_FAIL(TL_ERR_ARG, "link '%s', field '%s': %s", link, member->field->name, objection);
    }
    if (!schema->ref_count) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "link '%s', field '%s': edge data cannot hold a TL_REF; use TL_ID", link,
                    schema->refs[0].path);
}

/* ---- Preparing a new layout ---- */

// A copy of a table's fields, in which the row starts at `to` instead of `from`. NULL on failure.
static tl_field *rebased_fields(const tl_table *table, size_t from, size_t to, tli_arena *arena) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    tl_field *copy = tli_arena_array(arena, count, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = fields[i];
        copy[i].offset = fields[i].offset - from + to;
        if (fields[i].nullable) copy[i].present_offset = fields[i].present_offset - from + to;
    }
    return copy;
}

// Describes rows that are a tl_edge and then a row of `data`.
static tl_status describe_edge_rows(tli_edge_relayout *relayout, const tl_table *data) {
    const size_t size = tli_edge_row_size(data->size);
    unsigned char *defaults = tli_arena_array(&relayout->arena, 1, size);
    const tl_field *fields = rebased_fields(data, 0, sizeof(tl_edge), &relayout->arena);
    if (!defaults || !fields) return TL_ERR_NOMEM;
    memcpy(defaults + sizeof(tl_edge), data->defaults, data->size);
    relayout->data_size = data->size;
    relayout->rows = (tl_table_desc){.name = tli_name(relayout->edges->table_state),
                                     .size = size,
                                     .defaults = defaults,
                                     .fields = fields,
                                     .field_count = data->schema->row.count,
                                     .allocator = relayout->arena.allocator};
    return TL_OK;
}

// `old` is the link's table, or one of a feed's old rows.
static tl_status convert_edge_rows(const tli_edge_relayout *relayout, const tl_table *old, tli_arena *arena,
                                   tl_table **fresh) {
    *fresh = tl_table_new(&relayout->rows);
    if (!*fresh) return tl_last_status();
    (*fresh)->index.key = old->index.key;
    (*fresh)->block_allocator = old->block_allocator;
    tli_conversion conversion;
    TLI_TRY(tli_edge_conversion_new(*fresh, relayout->data_size, relayout->edges, arena, &conversion));
    const void *defaults = (*fresh)->defaults + sizeof(tl_edge);
    tli_arena row_arena = {.allocator = arena->allocator};
    tl_status status = tli_table_resize(*fresh, old->head.count);
    for (size_t i = 0; i < old->head.count && status == TL_OK; i++) {
        const void *row = tli_table_row(old, i);
        const tl_edge *edge;
        status = tli_convert_edge(&conversion, row, defaults, &row_arena, &edge);
        if (status == TL_OK) status = tl_table_insert(*fresh, old->head.ids[i], edge);
        tli_arena_reset(&row_arena);
    }
    tli_arena_free(&row_arena);
    return status;
}

// `data` is an empty table whose rows are the new edge data.
static tl_status prepare_edge_tables(tli_edge_relayout *relayout, const tl_table *data) {
    tli_table_state *state = relayout->edges->table_state;
    TLI_TRY(check_edge_fields(relayout->edges->desc.name, data->schema));
    TLI_TRY(describe_edge_rows(relayout, data));
    TLI_TRY(convert_edge_rows(relayout, state->table, &relayout->arena, &relayout->fresh));
    TLI_EACH_NODE (tli_feed, feed, state->observe.feeds)
        TLI_TRY(convert_edge_rows(relayout, feed->before, &relayout->arena, &feed->converted));
    relayout->fields = rebased_fields(relayout->fresh, sizeof(tl_edge), 0, &relayout->fresh->schema->arena);
    if (!relayout->fields) return TL_ERR_NOMEM;
    relayout->scratch = tli_db_alloc(state->db, tli_scratch_bytes(relayout->fresh));
    return relayout->scratch ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_edge_relayout_prepare(tli_edge_relayout *relayout, tli_edges *edges, const tl_link_desc *desc) {
    TLI_ASSERT(desc->field_count && !edges->holder);
    *relayout = (tli_edge_relayout){.edges = edges, .arena.allocator = edges->db->allocator};
    tl_table *data = tl_table_new(&(tl_table_desc){.name = desc->name,
                                                   .size = desc->data_size,
                                                   .defaults = desc->data_defaults,
                                                   .fields = desc->fields,
                                                   .field_count = desc->field_count,
                                                   .allocator = edges->db->allocator});
    if (!data) return tl_last_status();
    const tl_status status = prepare_edge_tables(relayout, data);
    tl_table_free(data);
    return status;
}

/* ---- Swapping it in, which cannot fail ---- */

// Leaves the old rows and scratch rows in `relayout`, to be freed.
static void swap_edge_layout(tli_edge_relayout *relayout) {
    tli_edges *edges = relayout->edges;
    tli_table_state *state = edges->table_state;
    tli_state_drop_caches(state);
    unsigned char *old_scratch = state->scratch;
    state->scratch = relayout->scratch;
    relayout->scratch = old_scratch;
    tli_table_trade(state->table, relayout->fresh);
    edges->desc.data_size = relayout->data_size;
    edges->desc.data_defaults = state->table->defaults + sizeof(tl_edge);
    edges->desc.fields = relayout->fields;
    edges->desc.field_count = relayout->rows.field_count;
    tli_queries_follow_layout(state);
}

tl_status tli_edge_relayout_end(tli_edge_relayout *relayout, tl_status status) {
    tli_table_state *state = relayout->edges->table_state;
    if (status == TL_OK) swap_edge_layout(relayout);
    tli_feeds_end_converting(state, status == TL_OK);
    if (relayout->scratch) tli_db_free(state->db, relayout->scratch, tli_scratch_bytes(relayout->fresh));
    tl_table_free(relayout->fresh);
    tli_arena_free(&relayout->arena);
    return status;
}

// Unknown fields: those that a file has and the program lacks. Their values are kept in a table of their own,
// whose rows follow those of the table that they belong to. A save joins the two again.
#include <stdio.h>

#include "db/catalog/catalog.h"

// A borrowed row that is laid out as `kept` is: its defaults, overlaid with what each source has. A NULL `id`
// takes the sources' defaults.
static tl_status gather_row(const tli_table_state *kept, const tli_conversion *sources, size_t count,
                            const tl_id *id, tli_arena *arena, void **row) {
    const tl_table *table = kept->table;
    *row = tli_arena_alloc(arena, table->size, 16);
    if (!*row) return TL_ERR_NOMEM;
    tli_copy(*row, table->defaults, table->size);
    for (size_t i = 0; i < count; i++) {
        const tl_table *from = sources[i].from;
        const void *source = id ? tl_table_get_or_default(from, *id) : from->defaults;
        TLI_TRY(tli_convert(&sources[i], id ? *id : tl_id_nil(), *row, source, arena));
    }
    return TL_OK;
}

tl_status tli_unknown_fields_add(tli_table_state *state, tl_table_desc desc, tli_conversion *sources,
                                 size_t count, tli_arena *arena, tli_table_state **kept) {
    tl_db *db = state->db;
    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "$unknown:%lu:", (unsigned long)db->catalog.tables_added + 1);
    desc.name = tli_arena_join(arena, prefix, tli_name(state), "");
    if (!desc.name) return TL_ERR_NOMEM;
    const tl_table_kind kind = tli_holds_entities(state) ? TL_ATTRIBUTE_TABLE : TL_RESOURCE_TABLE;
    *kept = tli_add_table(db, &desc, kind, state);
    if (!*kept) return tl_last_status();
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tli_conversion_new((*kept)->table, sources[i].from, arena, &sources[i]));
    void *defaults;
    TLI_TRY(gather_row(*kept, sources, count, NULL, arena, &defaults));
    return tli_table_set_defaults((*kept)->table, defaults);
}

/* ---- For a table that the program declares after a load has added it ---- */

// Describes the fields that `declared` lacks, among the table's own and its unknown ones. The description may
// point into `*joined`, which the caller frees.
static tl_status describe_unknown(const tli_table_state *state, const tl_table *declared, tli_arena *arena,
                                  tl_table **joined, tl_table_desc *desc) {
    if (!state->unknown_fields) return tli_fields_unknown(declared, state->table, arena, desc);
    TLI_TRY(tli_fields_joined(state->table, state->unknown_fields->table, arena, desc));
    *joined = tl_table_new(desc);
    if (!*joined) return tl_last_status();
    return tli_fields_unknown(declared, *joined, arena, desc);
}

static tl_status fill_unknown_rows(const tl_table *whole, tli_table_state *kept,
                                   const tli_conversion *sources, size_t count) {
    tli_arena row_arena = {.allocator = whole->allocator};
    tl_status status = TL_OK;
    for (size_t i = 0; i < whole->head.count && status == TL_OK; i++) {
        void *row;
        tli_arena_reset(&row_arena);
        status = gather_row(kept, sources, count, &whole->head.ids[i], &row_arena, &row);
        if (status == TL_OK) status = tli_write_rows_raw(kept, &whole->head.ids[i], 1, row, false);
    }
    tli_arena_free(&row_arena);
    return status;
}

// Each target gets its referrers in the order that it has them in `from`.
static tl_status copy_ref_edges(const tl_link *from, tl_link *to) {
    const tl_link *inverse = tli_inverse(from);
    for (uint32_t first = 0; first < from->edges->nodes.count; first++) {
        if (!tli_edge_is_first(inverse, first)) continue;
        for (uint32_t number = first; number != TLI_NONE; number = tli_edge_after(inverse, number)) {
            const tl_edge edge = *tli_edge_at(from->edges, number);
            TLI_TRY(tli_edge_put(to, edge.from, edge.to, NULL));
        }
    }
    return TL_OK;
}

static tl_status fill_unknown_links(tli_table_state *kept, const tli_conversion *sources, size_t count) {
    for (size_t ref = 0; ref < kept->refs.count; ref++) {
        tl_link *link = kept->refs.data[ref];
        if (tli_is_nested(link)) {
            TLI_TRY(tli_ref_fill_nested(link, kept, kept->table, link->edges->ref));
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            const tl_link *from =
                tli_ref_source(tli_state_of(sources[i].from), &sources[i], link->edges->ref);
            if (from) TLI_TRY(copy_ref_edges(from, link));
        }
    }
    return TL_OK;
}

tl_status tli_unknown_fields_split(tli_table_state *state, const tl_table *declared, tli_arena *arena,
                                   tli_table_state **kept) {
    tli_conversion sources[2];
    size_t count = 0;
    if (state->unknown_fields) sources[count++].from = state->unknown_fields->table;
    sources[count++].from = state->table;
    tl_table *joined = NULL;
    tl_table_desc desc;
    tl_status status = describe_unknown(state, declared, arena, &joined, &desc);
    if (status == TL_OK) status = tli_unknown_fields_add(state, desc, sources, count, arena, kept);
    tl_table_free(joined);
    TLI_TRY(status);
    TLI_ASSUME(*kept);
    TLI_TRY(fill_unknown_rows(state->table, *kept, sources, count));
    return fill_unknown_links(*kept, sources, count);
}

void tli_unknown_fields_attach(tli_table_state *state, tli_table_state *kept) {
    TLI_ASSERT(!kept || kept->unknown_fields_of == state);
    if (state->unknown_fields == kept) return;
    state->unknown_fields = kept;
    tli_state_reconfigure(state);
}

/* ---- The follower ---- */

static tl_status settle_unknown_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    return tli_settle_leaving(state->unknown_fields, ids, count);
}

static tl_status remove_unknown_row(tli_table_state *state, tl_id id) {
    tli_table_state *kept = state->unknown_fields;
    if (!tli_table_stored(kept->table, id)) return TL_OK;
    TLI_TRY(tli_followers_leaving(kept, id));
    return tli_remove_row_raw(kept, id);
}

const tli_follower tli_unknown_fields_follower = {.settle = settle_unknown_rows,
                                                  .leaving = remove_unknown_row};

/* ---- tl_db_unknown() ---- */

typedef struct unknown_list {
    tl_unknown *items;
    size_t capacity;
    size_t count; // may pass the capacity
} unknown_list;

static void list_unknown(unknown_list *list, tl_unknown item) {
    if (list->count < list->capacity) list->items[list->count] = item;
    list->count++;
}

// A struct that the program has is listed, under its present name, if some of its members are unknown.
static void list_unknown_fields(unknown_list *list, const tli_table_state *state) {
    const tli_shape *unknown = &state->unknown_fields->table->schema->row;
    const tli_schema *schema = state->table->schema;
    for (size_t i = 0; i < unknown->count; i++) {
        const tli_shape *member = &unknown->inner[i];
        const tli_shape *known = schema ? tli_destination_of(&schema->row, unknown, member) : NULL;
        if (known && known->field->type != TL_STRUCT) continue;
        const char *name = known ? known->field->name : member->field->name;
        list_unknown(list, (tl_unknown){.table = state->table, .field = name});
    }
}

size_t tl_db_unknown(const tl_db *db, tl_unknown *unknown, size_t capacity) {
    if (!db) return 0;
    unknown_list list = {.items = unknown, .capacity = unknown ? capacity : 0};
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        const tli_table_state *state = tli_state_at(db, number);
        if (state->undeclared && state->link) list_unknown(&list, (tl_unknown){.link = state->link});
        if (state->undeclared && !state->link) list_unknown(&list, (tl_unknown){.table = state->table});
        if (state->unknown_fields) list_unknown_fields(&list, state);
    }
    return list.count;
}

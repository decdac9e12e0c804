// Supplements: the tables that keep the fields which a file has and the program lacks.
#include <stdio.h>

#include "db/bridge.h"
#include "db/refs.h"
#include "db/rows.h"

// A borrowed row that is laid out as `kept` is: its defaults, overlaid with what each source has. A NULL `id`
// takes the sources' defaults.
static tl_status gather_row(const tli_store *kept, const tli_conversion *sources, size_t count,
                            const tl_id *id, tli_arena *arena, void **row) {
    const tl_table *table = kept->table;
    if (!(*row = tli_arena_alloc(arena, table->size, 16))) return TL_ERR_NOMEM;
    tli_copy(*row, table->defaults, table->size);
    for (size_t i = 0; i < count; i++) {
        const tl_table *from = sources[i].from;
        const void *source = id ? tl_table_get_or_default(from, *id) : from->defaults;
        TLI_TRY(tli_convert(&sources[i], id ? *id : tl_id_nil(), *row, source, arena));
    }
    return TL_OK;
}

tl_status tli_supplement_add(tli_store *store, tl_table_desc desc, tli_conversion *sources, size_t count,
                             tli_arena *arena, tli_store **kept) {
    tl_db *db = store->db;
    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "$unknown:%lu:", (unsigned long)db->tables_added + 1);
    if (!(desc.name = tli_arena_join(arena, prefix, tli_name(store), ""))) return TL_ERR_NOMEM;
    *kept =
        tli_store_add(db, &desc, tli_holds_entities(store) ? TL_ATTRIBUTE_TABLE : TL_RESOURCE_TABLE, store);
    if (!*kept) return tl_last_status();
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tli_conversion_new((*kept)->table, sources[i].from, arena, &sources[i]));
    void *defaults;
    TLI_TRY(gather_row(*kept, sources, count, NULL, arena, &defaults));
    return tli_table_set_defaults((*kept)->table, defaults);
}

/* ---- For a table that the program declares after a load has added it ---- */

// The fields that `declared` lacks, of those that the store has or keeps aside.
static tl_status describe_unknown(const tli_store *store, const tl_table *declared, tli_arena *arena,
                                  tl_table **joined, tl_table_desc *desc) {
    if (!store->supplement) return tli_fields_unknown(declared, store->table, arena, desc);
    TLI_TRY(tli_fields_joined(store->table, store->supplement->table, arena, desc));
    if (!(*joined = tl_table_new(desc))) return tl_last_status();
    return tli_fields_unknown(declared, *joined, arena, desc);
}

static tl_status fill_rows(const tl_table *whole, tli_store *kept, const tli_conversion *sources,
                           size_t count) {
    tli_arena passing = {.allocator = whole->allocator};
    tl_status status = TL_OK;
    for (size_t i = 0; i < whole->head.count && status == TL_OK; i++) {
        void *row;
        tli_arena_reset(&passing);
        status = gather_row(kept, sources, count, &whole->head.ids[i], &passing, &row);
        if (status == TL_OK) status = tli_store_rows(kept, &whole->head.ids[i], 1, row, false);
    }
    tli_arena_free(&passing);
    return status;
}

// Each target gets its referrers in the order that it has them in `from`.
static tl_status copy_edges(const tl_link *from, tl_link *to) {
    const tl_link *inverse = tli_inverse(from);
    for (uint32_t first = 0; first < from->edges->threads.count; first++) {
        if (!tli_edge_is_first(inverse, first)) continue;
        for (uint32_t number = first; number != TLI_NONE; number = tli_edge_after(inverse, number)) {
            const tl_edge edge = *tli_edge_at(from->edges, number);
            TLI_TRY(tli_edge_put(to, edge.from, edge.to, NULL));
        }
    }
    return TL_OK;
}

static tl_status fill_links(tli_store *kept, const tli_conversion *sources, size_t count) {
    for (size_t ref = 0; ref < kept->refs.count; ref++) {
        tl_link *link = kept->refs.data[ref];
        for (size_t i = 0; i < count; i++) {
            const tl_link *from =
                tli_ref_source(tli_store_of(sources[i].from), &sources[i], link->edges->offset);
            if (from) TLI_TRY(copy_edges(from, link));
        }
    }
    return TL_OK;
}

tl_status tli_supplement_split(tli_store *store, const tl_table *declared, tli_arena *arena,
                               tli_store **kept) {
    tli_conversion sources[2];
    size_t count = 0;
    if (store->supplement) sources[count++].from = store->supplement->table;
    sources[count++].from = store->table;
    tl_table *joined = NULL;
    tl_table_desc desc;
    tl_status status = describe_unknown(store, declared, arena, &joined, &desc);
    if (status == TL_OK) status = tli_supplement_add(store, desc, sources, count, arena, kept);
    tl_table_free(joined);
    TLI_TRY(status);
    TLI_ASSUME(*kept);
    TLI_TRY(fill_rows(store->table, *kept, sources, count));
    return fill_links(*kept, sources, count);
}

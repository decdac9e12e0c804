// Reading a snapshot's content into an empty database, in bulk and with no change records. An entity's number
// in the file is also that of its row in the entity table.
#include "db/query/query.h"
#include "db/storage/storage.h"
#include "persist/persist.h"

// A table with fewer rows gives each text its own memory, since a slab could be mostly waste.
#define SLAB_ROWS 50000

typedef struct filler {
    tli_reader *in;
    tl_db *db;
    tli_table_state *const *states; // for each entry
} filler;

/* ---- Entities ---- */

// The ids are hashed a batch ahead of their insertion, so that the cache misses overlap.
static tl_status get_entities(void *ctx) {
    const filler *own = ctx;
    tli_reader *in = own->in;
    tl_db *db = own->db;
    tl_table *entities = db->entities->table;
    const size_t count = tli_get_entity_count(in);
    TLI_TRY(tli_entities_grow(db, count));
    tli_note_all_moved(db->entities);
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t length = tli_min(count - start, TLI_BATCH);
        tl_id ids[TLI_BATCH];
        uint64_t hashes[TLI_BATCH];
        for (size_t i = 0; i < length; i++) {
            ids[i] = tli_get_id(in);
            hashes[i] = tli_table_hash(entities, ids[i]);
            tli_prefetch(tli_index_home(&entities->index, hashes[i]));
        }
        for (size_t i = 0; i < length; i++) {
            if (tl_id_is_nil(ids[i]) || tli_table_find(entities, ids[i], hashes[i]).group)
                return tli_malformed(in, "an entity is nil, or is there twice");
            tli_entity_append_bare(db, ids[i], hashes[i]);
        }
    }
    return in->status;
}

/* ---- Rows ---- */

static bool can_gain(const tl_archetype *archetype, const tli_table_state *state) {
    for (size_t i = 0; i < archetype->table_count; i++)
        if (archetype->tables[i] == state->table) return false;
    return state->kind != TL_RECORD_TABLE || !archetype->record;
}

// The table has room for them. A hash index is left to the caller.
static tl_status append_rows(tli_reader *in, tli_table_state *state, size_t count, tli_slab *slab) {
    tl_db *db = state->db;
    tl_table *table = state->table;
    const tl_table *entities = db->entities->table;
    for (size_t i = 0; i < count; i++) {
        uint32_t number;
        if (!tli_get_entity(in, entities->head.count, &number) ||
            !can_gain(tli_entity_at(db, number)->archetype, state))
            return tli_malformed(in, "an entity has a row twice, or is in two record tables");
        TLI_TRY(tli_change_archetype(db, tli_entity_at(db, number), state, NULL));
        if (tli_tidying_is_due(db)) tli_archetypes_sweep(db, false);
        const size_t last = tli_table_push_id(table, entities->head.ids[number]);
        if (tli_table_is_direct(table)) tli_direct_set(table, number, last);
        unsigned char *row = tli_table_row(table, last);
        tli_copy(row, table->defaults, table->size);
        tli_get_row_into(in, table, row, slab);
    }
    return in->status;
}

static tl_status link_nested_refs(tli_reader *in, const tli_table_state *state);

static tl_status get_rows(void *ctx, size_t entry) {
    const filler *own = ctx;
    tli_table_state *state = own->states[entry];
    tl_table *table = state->table;
    TLI_ASSERT(table->head.count == 0);
    const size_t count = tli_get_row_count(own->in, tli_stored_size(table));
    TLI_TRY(tli_table_grow(table, count, NULL));
    tli_slab slab = {&own->db->allocator, .wanted = count >= SLAB_ROWS};
    const tl_status status = append_rows(own->in, state, count, &slab);
    tli_slab_close(&slab);
    // Also after a failure, since tli_wipe() has to find the rows.
    if (!tli_table_is_direct(table)) tli_index_fill(&table->index, table->head.ids, table->head.count);
    tli_note_all_moved(state);
    tli_watchers_note_all(state);
    TLI_TRY(status);
    if (state->order) TLI_TRY(tli_row_order_fill(state->order, table->head.ids, table->head.count));
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        tli_index_empty(index);
        TLI_TRY(tli_as_conflict(tli_index_fill_from(index, table)));
    }
    return link_nested_refs(own->in, state);
}

/* ---- Edges. Cycles are looked for once, when a link has all its edges. ---- */

// `ends` are the source and the target.
static tl_status append_edge(tli_reader *in, tl_link *link, tl_entity_info *const ends[2],
                             const tl_edge *row) {
    TLI_ASSERT(ends[0] && ends[1]);
    const tl_id id = tli_edge_id(*row);
    if (tli_table_stored(link->edges->table_state->table, id))
        return tli_malformed(in, "an edge is there twice");
    for (int side = 0; side < 2; side++)
        if (link[side].single && tli_first_edge(tli_edge_list_in(&link[side], ends[side])) != TLI_NONE)
            return tli_malformed(in, "an entity has several edges where it can have one");
    TLI_TRY(tli_edge_room(link->edges));
    tli_edge_append(link->edges, id, row, ends);
    return TL_OK;
}

static tl_status check_cycles(const tl_link *link) {
    if (!link->edges->desc.acyclic || !link->edges->nodes.count) return TL_OK;
    const tl_status status = tli_check_acyclic(link);
    if (status != TL_ERR_FORMAT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is acyclic, but comes with a cycle", link->name);
}

static tl_status get_edges(void *ctx, size_t entry) {
    const filler *own = ctx;
    tli_reader *in = own->in;
    tl_db *db = own->db;
    tl_link *link = own->states[entry]->link;
    TLI_ASSERT(link->edges->nodes.count == 0);
    const tl_id *ids = db->entities->table->head.ids;
    const size_t entities = db->entities->table->head.count;
    const bool has_data = link->edges->desc.data_size > 0;
    tl_edge *row = (tl_edge *)(void *)link->edges->table_state->scratch;
    tli_stored_edge edge;
    while (tli_get_edge(in, entities, 0, &edge)) {
        *row = (tl_edge){ids[edge.from], ids[edge.to]};
        if (has_data) {
            tli_get_edge_data(in, link->edges, row);
            TLI_TRY(in->status);
        }
        tl_entity_info *const ends[2] = {tli_entity_at(db, edge.from), tli_entity_at(db, edge.to)};
        TLI_TRY(append_edge(in, link, ends, row));
    }
    return in->status;
}

// Each edge in turn moves to the end of its target's list.
static tl_status get_edge_places(void *ctx, size_t entry) {
    const filler *own = ctx;
    tl_link *link = own->states[entry]->link;
    const tl_table *entities = own->db->entities->table;
    tli_stored_edge place;
    while (tli_get_edge_place(own->in, entities->head.count, &place)) {
        const uint32_t edge =
            tli_edge_find(link, entities->head.ids[place.from], entities->head.ids[place.to]);
        if (edge == TLI_NONE) return tli_refuse_edge_place(own->in);
        tli_edge_reorder(tli_inverse(link), edge, TLI_NONE);
    }
    TLI_TRY(own->in->status);
    return check_cycles(link);
}

static tl_status add_reference(tli_reader *in, tl_link *link, tl_id from, tl_id to) {
    tl_entity_info *const ends[2] = {tli_entity(link->edges->db, from), tli_entity(link->edges->db, to)};
    if (!ends[1]) return tli_malformed(in, "a reference is to no entity");
    return append_edge(in, link, ends, &(tl_edge){from, to});
}

static size_t count_references(const tl_link *link, const tl_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < table->head.count; i++)
        if (!tl_id_is_nil(tli_ref_in(link, tli_table_row(table, i)))) count++;
    return count;
}

// The rows say which edges a reference has. This section only gives their order.
static tl_status get_referrers(void *ctx, size_t entry, size_t ref) {
    const filler *own = ctx;
    tli_reader *in = own->in;
    const tl_table *table = own->states[entry]->table;
    const tl_table *entities = own->db->entities->table;
    tl_link *link = own->states[entry]->refs.data[ref];
    TLI_ASSERT(link->edges->holder == own->states[entry]);
    const size_t wanted = count_references(link, table);
    TLI_TRY(tli_table_grow(link->edges->table_state->table, wanted, NULL));
    uint32_t number;
    while (tli_get_entity(in, entities->head.count, &number)) {
        const tl_id from = entities->head.ids[number];
        TLI_TRY(add_reference(in, link, from, tli_ref_of(link, from)));
    }
    TLI_TRY(in->status);
    for (size_t i = 0; i < table->head.count && link->edges->nodes.count < wanted; i++) {
        const tl_id from = table->head.ids[i];
        const tl_id to = tli_ref_in(link, tli_table_row(table, i));
        if (!tl_id_is_nil(to) && !tl_link_has(link, from, to)) TLI_TRY(add_reference(in, link, from, to));
    }
    TLI_ASSERT(link->edges->nodes.count == wanted);
    return check_cycles(link);
}

typedef struct nested_filler {
    tli_reader *in;
    tl_link *link;
    tl_id from;
} nested_filler;

static tl_status add_nested_reference(void *ctx, tl_id to) {
    const nested_filler *own = ctx;
    return tl_link_has(own->link, own->from, to) ? TL_OK : add_reference(own->in, own->link, own->from, to);
}

// The edges of nested references have no section, and get the order of the rows.
static tl_status link_nested_refs(tli_reader *in, const tli_table_state *state) {
    const tl_table *table = state->table;
    for (size_t ref = tli_fixed_link_count(state); ref < state->refs.count; ref++) {
        tl_link *link = state->refs.data[ref];
        for (size_t i = 0; i < table->head.count; i++) {
            nested_filler own = {in, link, table->head.ids[i]};
            TLI_TRY(
                tli_ref_each(link->edges->ref, tli_table_row(table, i), NULL, add_nested_reference, &own));
        }
        TLI_TRY(check_cycles(link));
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tli_entry_outline begin_entry(void *ctx, size_t entry) {
    const filler *own = ctx;
    const tli_table_state *state = own->states[entry];
    TLI_ASSERT(state->db == own->db);
    TLI_ASSERT(tli_holds_entities(state) || !state->refs.count);
    return (tli_entry_outline){state->kind, tli_fixed_link_count(state)};
}

tl_status tli_fill(tli_reader *in, tl_db *db, tli_table_state *const *states, size_t count) {
    static const tli_content_sections sections = {begin_entry,     get_entities, get_edges,
                                                  get_edge_places, get_rows,     get_referrers};
    TLI_ASSERT(tl_entity_count(db) == 0);
    filler own = {.in = in, .db = db, .states = states};
    TLI_TRY(tli_walk_content(&sections, &own, count));
    if (tli_left(in)) return tli_malformed(in, "there are bytes after its content");
    return in->status;
}

void tli_wipe(tl_db *db) {
    while (tl_entity_count(db))
        tli_entity_erase(db, tli_entity_at(db, tl_entity_count(db) - 1));
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        const tli_table_state *state = tli_state_at(db, number);
        TLI_EACH_NODE (tl_index, index, state->indexes)
            tli_index_empty(index);
        if (state->order) tli_row_order_empty(state->order);
    }
}

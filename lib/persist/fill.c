// Reading a snapshot's content into an empty database, in bulk and with no change records. An entity's number
// in the file is its row number there.
#include "db/storage/storage.h"
#include "persist/persist.h"

// In a smaller table a slab could be mostly waste.
#define SLAB_ROWS 50000

static tl_status get_entities(tli_reader *in, tl_db *db) {
    tl_table *entities = db->entities->table;
    const size_t count = tli_get_count(in, sizeof(tl_id));
    const tl_entity_info bare = {&db->storage.bare->info, 0, TLI_NONE};
    TLI_TRY(tli_table_grow(entities, count, NULL));
    tli_note_all_moved(db->entities);
    for (size_t start = 0; start < count; start += TLI_BATCH) {
        const size_t length = count - start < TLI_BATCH ? count - start : TLI_BATCH;
        tl_id ids[TLI_BATCH];
        uint64_t hashes[TLI_BATCH];
        for (size_t i = 0; i < length; i++) {
            hashes[i] = tli_table_hash(entities, ids[i] = tli_get_id(in));
            tli_prefetch(tli_index_home(&entities->index, hashes[i]));
        }
        for (size_t i = 0; i < length; i++, db->storage.bare->info.entity_count++) {
            if (tl_id_is_nil(ids[i]) || tli_table_find(entities, ids[i], hashes[i]).group)
                return tli_malformed(in, "an entity is nil, or is there twice");
            tli_table_append(entities, ids[i], hashes[i], &bare);
        }
    }
    return in->status;
}

// TLI_NONE at the end of a list, or on failure.
static uint32_t get_entity(tli_reader *in, const tl_db *db) {
    const uint32_t number = (uint32_t)tli_get_fixed(in, 4);
    if (number != TLI_NONE && number >= db->entities->table->head.count)
        (void)tli_malformed(in, "an entity's number is too large");
    return in->status == TL_OK ? number : TLI_NONE;
}

static bool can_gain(const tl_archetype *archetype, const tli_table_state *state) {
    for (size_t i = 0; i < archetype->table_count; i++)
        if (archetype->tables[i] == state->table) return false;
    return state->kind != TL_RECORD_TABLE || !archetype->record;
}

// The table's own index is left to the caller.
static tl_status append_rows(tli_reader *in, tli_table_state *state, size_t count, tli_slab *slab) {
    tl_db *db = state->db;
    tl_table *table = state->table;
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = get_entity(in, db);
        if (number == TLI_NONE || !can_gain(tli_entity_at(db, number)->archetype, state))
            return tli_malformed(in, "an entity has a row twice, or is in two record tables");
        TLI_TRY(tli_change_archetype(db, tli_entity_at(db, number), state, NULL));
        unsigned char *row =
            tli_table_row(table, tli_table_push_id(table, db->entities->table->head.ids[number]));
        tli_copy(row, table->defaults, table->size);
        tli_get_row_into(in, table, row, slab);
    }
    return in->status;
}

static tl_status get_rows(tli_reader *in, tli_table_state *state) {
    tl_table *table = state->table;
    const size_t count = tli_get_count(in, 4 + tli_stored_size(table));
    TLI_TRY(tli_table_grow(table, count, NULL));
    tli_slab slab = {&state->db->allocator, .wanted = count >= SLAB_ROWS};
    const tl_status status = append_rows(in, state, count, &slab);
    tli_slab_close(&slab);
    tli_index_fill(&table->index, table->head.ids, table->head.count);
    tli_note_all_moved(state);
    TLI_TRY(status);
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        tli_index_empty(index);
        TLI_TRY(tli_as_conflict(tli_index_fill_from(index, table)));
    }
    return TL_OK;
}

/* ---- Edges. Cycles are looked for once, at the end. ---- */

static tl_status append_edge(tli_reader *in, tl_link *link, tl_entity_info *const ends[2],
                             const tl_edge *row) {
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
    return status == TL_ERR_FORMAT
               ? TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is acyclic, but comes with a cycle", link->name)
               : status;
}

static tl_status get_edges(tli_reader *in, tl_link *link) {
    tl_db *db = link->edges->db;
    const tl_id *ids = db->entities->table->head.ids;
    const size_t data_size = link->edges->desc.data_size;
    tl_edge *row = (tl_edge *)(void *)link->edges->table_state->scratch;
    for (uint32_t from; (from = get_entity(in, db)) != TLI_NONE;) {
        const uint32_t to = get_entity(in, db);
        const void *data = tli_get(in, data_size);
        if (to == TLI_NONE || !data) return tli_malformed(in, "an edge has one end");
        *row = (tl_edge){ids[from], ids[to]};
        tli_copy(row + 1, data, data_size);
        TLI_TRY(
            append_edge(in, link, (tl_entity_info *[]){tli_entity_at(db, from), tli_entity_at(db, to)}, row));
    }
    for (uint32_t to; (to = get_entity(in, db)) != TLI_NONE;) {
        const uint32_t from = get_entity(in, db),
                       edge = from == TLI_NONE ? from : tli_edge_find(link, ids[from], ids[to]);
        if (edge == TLI_NONE) return tli_malformed(in, "it orders an edge that is not there");
        tli_edge_reorder(tli_inverse(link), edge, TLI_NONE);
    }
    return in->status == TL_OK ? check_cycles(link) : in->status;
}

static tl_status add_reference(tli_reader *in, tl_link *link, tl_id from, tl_id to) {
    tl_entity_info *const ends[2] = {tli_entity(link->edges->db, from), tli_entity(link->edges->db, to)};
    return ends[1] ? append_edge(in, link, ends, &(tl_edge){from, to})
                   : tli_malformed(in, "a reference is to no entity");
}

// The file gives the order of the edges, and the rows give the edges.
static tl_status get_references(tli_reader *in, tl_link *link) {
    const tl_table *table = link->edges->holder->table, *entities = link->edges->db->entities->table;
    size_t wanted = 0;
    for (size_t i = 0; i < table->head.count; i++)
        wanted += !tl_id_is_nil(tli_ref_in(link, tli_table_row(table, i)));
    TLI_TRY(tli_table_grow(link->edges->table_state->table, wanted, NULL));
    for (uint32_t from; (from = get_entity(in, link->edges->db)) != TLI_NONE;)
        TLI_TRY(
            add_reference(in, link, entities->head.ids[from], tli_ref_of(link, entities->head.ids[from])));
    for (size_t i = 0; i < table->head.count && link->edges->nodes.count < wanted && in->status == TL_OK;
         i++) {
        const tl_id from = table->head.ids[i], to = tli_ref_in(link, tli_table_row(table, i));
        if (!tl_id_is_nil(to) && !tl_link_has(link, from, to)) TLI_TRY(add_reference(in, link, from, to));
    }
    return in->status == TL_OK ? check_cycles(link) : in->status;
}

// An entity passes through an archetype for each table that it gains, which would take memory by the square
// of their number. They are swept once they may outweigh the cost of a sweep. Returns how many were last
// kept.
static size_t sweep_passed_archetypes(tl_db *db, size_t kept, size_t tables) {
    const size_t count = tl_table_count(db->storage.archetypes->table);
    if ((uint64_t)(count - kept) * tables <= (uint64_t)count * 64) return kept;
    tli_archetypes_sweep_all(db);
    return tl_table_count(db->storage.archetypes->table);
}

tl_status tli_fill(tli_reader *in, tl_db *db, tli_table_state *const *states, size_t count) {
    TLI_TRY(get_entities(in, db));
    for (size_t i = 0, kept = 0; i < count; i++) {
        kept = sweep_passed_archetypes(db, kept, i);
        if (states[i]->link) TLI_TRY(get_edges(in, states[i]->link));
        if (tli_holds_entities(states[i])) TLI_TRY(get_rows(in, states[i]));
        for (size_t ref = 0; ref < states[i]->refs.count; ref++)
            TLI_TRY(get_references(in, states[i]->refs.data[ref]));
    }
    return tli_left(in) ? tli_malformed(in, "there are bytes after its content") : in->status;
}

void tli_wipe(tl_db *db) {
    while (tl_entity_count(db))
        tli_entity_erase(db, tli_entity_at(db, tl_entity_count(db) - 1));
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        TLI_EACH_NODE (tl_index, index, tli_state_at(db, number)->indexes)
            tli_index_empty(index);
}

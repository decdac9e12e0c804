// Loading a snapshot. It is read into a scratch database, as its writer had it, and the difference from that
// is then made in one transaction. If the database is empty, unobserved and described just as in the file,
// the load is *direct*: the content goes straight into it.
#include "persist/persist.h"

typedef struct loader {
    tli_schema_map map; // from the scratch database to the one that is being loaded
    tli_reader in;
    const unsigned char *journal;
    size_t journal_size;
    tli_loaded *loaded;
    size_t count;                 // of the file's entries
    tli_table_state **in_scratch; // for each entry
    tli_table_state **in_target;  // likewise; NULL where the target has no such table
    bool direct;
} loader;

/* ---- Entries, which always go into the scratch database ---- */

static tl_status get_description(void *ctx, size_t entry, tl_table_kind *kind) {
    loader *load = ctx;
    tli_table_state *state = tli_get_entry(&load->in, load->map.from);
    TLI_TRY(load->in.status);
    TLI_ASSUME(state);
    load->in_scratch[entry] = state;
    *kind = state->kind;
    return TL_OK;
}

static tl_status get_resource_row(void *ctx, size_t entry) {
    loader *load = ctx;
    tli_table_state *state = load->in_scratch[entry];
    const tl_allocator borrowed = tli_arena_allocator(&load->map.row_arena);
    const tl_id nil = tl_id_nil();
    tli_get_row(&load->in, state->table, state->scratch, &borrowed);
    TLI_TRY(load->in.status);
    // The entities that it refers to come later, so its references are checked at the end of the load.
    return tli_write_rows_raw(state, &nil, 1, state->scratch, false);
}

static tl_status get_chunks(void *ctx, size_t entry) {
    loader *load = ctx;
    tli_reader *in = &load->in;
    tli_table_state *state = load->in_scratch[entry];
    TLI_ASSERT(!tli_owns(state->table));
    tl_id id;
    while (tli_get_chunk_id(in, &id)) {
        tli_get_row(in, state->table, state->scratch, &state->db->allocator);
        TLI_TRY(in->status);
        TLI_TRY(tli_reader_try(in, state->layer->put(state, id, state->scratch)));
    }
    return in->status;
}

static tl_status get_entries(loader *load) {
    static const tli_entry_sections sections = {get_description, get_resource_row, get_chunks};
    load->count = tli_get_entry_count(&load->in);
    load->in_scratch = tli_arena_array(&load->map.arena, 2 * load->count, sizeof *load->in_scratch);
    if (!load->in_scratch) return TL_ERR_NOMEM;
    load->in_target = load->in_scratch + load->count;
    TLI_TRY(tli_walk_entries(&sections, load, load->count));
    return load->in.status;
}

static tl_status write_entries(tli_table_state *const *states, size_t count, tl_buffer *buffer) {
    tli_writer out;
    tli_write_to_buffer(&out, buffer);
    for (size_t i = 0; i < count; i++)
        tli_put_entry(&out, states[i], states[i]->table);
    return tli_write_frame(&out, TLI_SNAPSHOT, 0, &(tli_frame){0});
}

// Finds out whether the target would write the same entries as the file has. Keys, indexes and the rules of
// links count too, since a journal is replayed under those of its snapshot.
static tl_status compare_entries(loader *load) {
    tl_buffer of_file = {.private_state.allocator = load->map.to->allocator};
    tl_buffer of_target = of_file;
    tl_status status = write_entries(load->in_scratch, load->count, &of_file);
    if (status == TL_OK) status = write_entries(load->in_target, load->count, &of_target);
    load->loaded->alike = status == TL_OK && of_file.size == of_target.size &&
                          memcmp(of_file.data, of_target.data, of_file.size) == 0;
    tl_buffer_free(&of_file);
    tl_buffer_free(&of_target);
    return status;
}

static size_t count_saved_tables(const tl_db *db) {
    size_t count = 0;
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        if (tli_is_saved(tli_state_at(db, number))) count++;
    return count;
}

// Finds the target's table for each entry, and decides whether the load is direct.
static tl_status match_entries(loader *load) {
    const tl_db *db = load->map.to;
    bool same = true;
    for (size_t i = 0; i < load->count; i++) {
        const tli_table_map *table_map;
        TLI_TRY(tli_as_conflict(tli_map_table(&load->map, load->in_scratch[i], &table_map)));
        load->in_target[i] = table_map->to;
        if (!table_map->to || !table_map->rows.plan.same) same = false;
    }
    load->direct =
        same && !tl_entity_count(db) && !tli_is_observed(db) && !tli_cursor_is_open(&db->persist.recorder);
    if (!db->persist.journal || !same || count_saved_tables(db) != load->count) return TL_OK;
    return compare_entries(load);
}

/* ---- Content ---- */

// The body of a transaction, on whichever database has the snapshot's content.
static tl_status replay(tl_db *db, void *ctx) {
    loader *load = ctx;
    return tli_replay_journal(db, load->journal, load->journal_size, load->loaded);
}

// The body of the target's transaction.
static tl_status replace(tl_db *db, void *ctx) {
    loader *load = ctx;
    TLI_ASSERT(db == load->map.to);
    tli_transaction_loads(db);
    tli_log_gap(db);
    if (!load->direct) TLI_TRY(tli_replace_entities(&load->map));
    TLI_TRY(tli_replace_resources(&load->map));
    if (load->direct) TLI_TRY(replay(db, load));
    return TL_OK;
}

// It leaves `load->in` where it was, so that the other way can still be tried.
static tl_status load_directly(loader *load) {
    tl_db *db = load->map.to;
    tli_reader in = load->in;
    tl_status status = tli_fill(&in, db, load->in_target, load->count);
    if (status == TL_OK) status = tli_transact(db, NULL, TL_BY_LOAD, replace, load);
    if (status != TL_OK) tli_wipe(db);
    return status;
}

static tl_status load_through_scratch(loader *load) {
    TLI_ASSERT(!load->direct);
    tl_db *scratch = load->map.from;
    TLI_TRY(tli_fill(&load->in, scratch, load->in_scratch, load->count));
    TLI_TRY(tli_transact(scratch, NULL, TL_BY_LOAD, replay, load));
    return tli_transact(load->map.to, NULL, TL_BY_LOAD, replace, load);
}

static tl_status run(loader *load) {
    TLI_TRY(get_entries(load));
    TLI_TRY(match_entries(load));
    if (load->direct) {
        const tl_status status = load_directly(load);
        if (status != TL_ERR_CONFLICT || !load->journal_size) return status;
        // The target's rules apply to the result, and not to each state that a journal passes through.
        load->direct = false;
    }
    return load_through_scratch(load);
}

tl_status tli_load_bytes(tl_db *db, const void *data, size_t size, const unsigned char *journal,
                         size_t journal_size, tli_loaded *loaded) {
    TLI_ASSERT(journal || !journal_size);
    loader load = {.journal = journal, .journal_size = journal_size, .loaded = loaded};
    TLI_TRY(tli_frame_open(data, size, TLI_SNAPSHOT, TLI_SNAPSHOT, &loaded->snapshot, &load.in));
    tl_db *scratch = tl_db_new(&(tl_db_desc){db->allocator});
    if (!scratch) return TL_ERR_NOMEM;
    load.map = tli_schema_map_between(db, scratch, true);
    const tl_status status = tli_schema_map_end(&load.map, run(&load));
    tl_db_free(scratch);
    return status;
}

tl_status tl_db_load_memory(tl_db *db, const void *data, size_t size) {
    if (!db || (!data && size)) return TLI_FAIL_NULL(db ? "data" : "db");
    TLI_TRY(tli_db_quiesce(db, "load"));
    const tl_status status = tli_load_bytes(db, data, size, NULL, 0, &(tli_loaded){0});
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL(status, "cannot load from memory: %s", tl_last_error());
}

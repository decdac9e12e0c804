// Loading. A file is read into a scratch database, as its writer had it, and the difference is then made in
// one transaction. Where the database is empty, unwatched and described just as in the file, the content goes
// straight in.
#include "persist/persist.h"

typedef struct loader {
    tli_schema_map map;
    tli_reader in;
    const unsigned char *journal;
    size_t journal_size;
    tli_loaded *loaded;
    size_t count;
    tli_table_state **own, **ours; // for each entry: in the scratch database, and in the one that is loaded
    bool direct;
} loader;

static tl_status get_resource(loader *load, tli_table_state *state) {
    const tl_allocator borrowed = tli_arena_allocator(&load->map.row_arena);
    const tl_id nil = tl_id_nil();
    tli_get_row(&load->in, state->table, state->scratch, &borrowed);
    TLI_TRY(load->in.status);
    return tli_write_rows(state, &nil, 1, state->scratch);
}

static tl_status get_chunks(tli_reader *in, tli_table_state *state) {
    for (tl_id id; !tl_id_is_nil(id = tli_get_id(in));) {
        tli_get_row(in, state->table, state->scratch, &state->db->allocator);
        if (in->status == TL_OK) (void)tli_reader_try(in, state->tiles->put(state, id, state->scratch));
    }
    return in->status;
}

static tl_status get_entries(loader *load) {
    load->count = tli_get_count(&load->in, 6);
    load->own = tli_arena_array(&load->map.arena, 2 * load->count, sizeof *load->own);
    if (!load->own) return TL_ERR_NOMEM;
    load->ours = load->own + load->count;
    for (size_t i = 0; i < load->count; i++) {
        if (!(load->own[i] = tli_get_entry(&load->in, load->map.from))) return load->in.status;
        if (load->own[i]->kind == TL_RESOURCE_TABLE) TLI_TRY(get_resource(load, load->own[i]));
        if (load->own[i]->tiles) TLI_TRY(get_chunks(&load->in, load->own[i]));
    }
    return load->in.status;
}

// Keys, indexes and the rules of links count too: a journal is replayed under those of its snapshot.
static tl_status compare_entries(loader *load) {
    tl_buffer buffers[2] = {{.private_state.allocator = load->map.to->allocator},
                            {.private_state.allocator = load->map.to->allocator}};
    tl_status status = TL_OK;
    for (size_t side = 0; side < 2 && status == TL_OK; side++) {
        tli_table_state *const *states = side ? load->ours : load->own;
        tli_writer out;
        tli_write_to_buffer(&out, &buffers[side]);
        for (size_t i = 0; i < load->count; i++)
            tli_put_entry(&out, states[i], states[i]->table);
        status = tli_write_frame(&out, TLI_SNAPSHOT, 0, &(tli_frame){0});
    }
    load->loaded->alike = status == TL_OK && buffers[0].size == buffers[1].size &&
                          memcmp(buffers[0].data, buffers[1].data, buffers[0].size) == 0;
    tl_buffer_free(&buffers[0]);
    tl_buffer_free(&buffers[1]);
    return status;
}

static tl_status match_entries(loader *load) {
    const tl_db *db = load->map.to;
    bool same = true;
    size_t saved = 0;
    for (size_t i = 0; i < load->count; i++) {
        const tli_table_map *table_map;
        TLI_TRY(tli_as_conflict(tli_map_table(&load->map, load->own[i], &table_map)));
        load->ours[i] = table_map->to;
        same = same && table_map->to && table_map->rows.plan.same;
    }
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        saved += tli_is_saved(tli_state_at(db, number));
    load->direct =
        same && !tl_entity_count(db) && !tli_is_observed(db) && !tli_cursor_is_open(&db->persist.recorder);
    return db->persist.journal && same && saved == load->count ? compare_entries(load) : TL_OK;
}

static tl_status replay(tl_db *db, void *ctx) {
    loader *load = ctx;
    return tli_replay_journal(db, load->journal, load->journal_size, load->loaded->snapshot.checksum,
                              &load->loaded->journal_size);
}

static tl_status replace(tl_db *db, void *ctx) {
    loader *load = ctx;
    tli_transaction_loads(db);
    tli_log_gap(db);
    if (!load->direct) TLI_TRY(tli_replace_entities(&load->map));
    TLI_TRY(tli_replace_resources(&load->map));
    return load->direct ? replay(db, load) : TL_OK;
}

static tl_status go_straight_in(loader *load) {
    tl_db *db = load->map.to;
    tli_reader in = load->in;
    tl_status status = tli_fill(&in, db, load->ours, load->count);
    if (status == TL_OK) status = tli_transact(db, NULL, TL_BY_LOAD, replace, load);
    if (status != TL_OK) tli_wipe(db);
    return status;
}

static tl_status run(loader *load) {
    tl_db *db = load->map.to, *scratch = load->map.from;
    TLI_TRY(get_entries(load));
    TLI_TRY(match_entries(load));
    if (load->direct) {
        // This database's rules bind the result, and not each state that a journal passes through.
        const tl_status status = go_straight_in(load);
        if (status != TL_ERR_CONFLICT || !load->journal_size) return status;
        load->direct = false;
    }
    TLI_TRY(tli_fill(&load->in, scratch, load->own, load->count));
    TLI_TRY(tli_transact(scratch, NULL, TL_BY_LOAD, replay, load));
    return tli_transact(db, NULL, TL_BY_LOAD, replace, load);
}

tl_status tli_load_bytes(tl_db *db, const void *data, size_t size, const unsigned char *journal,
                         size_t journal_size, tli_loaded *loaded) {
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

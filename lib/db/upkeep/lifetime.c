// Making and freeing a database.
#include "base/id.h"
#include "db/alter/alter.h"
#include "db/query/query.h"
#include "db/storage/storage.h"
#include "db/upkeep/upkeep.h"

#define DEFAULT_HISTORY_BUDGET ((size_t)64 << 20)

// The catalog comes first, since it lists them all.
static tl_status add_system_tables(tl_db *db) {
    const struct {
        tli_table_state **state;
        tl_table_desc desc;
    } tables[] = {
        {&db->catalog.table_state, {.name = "$catalog", .size = sizeof(tl_table_info), .transient = true}},
        {&db->entities, {.name = "$entities", .size = sizeof(tl_entity_info)}},
        {&db->storage.archetypes, {.name = "$archetypes", .size = sizeof(tl_archetype *), .transient = true}},
        {&db->queries, {.name = "$queries", .size = sizeof(tl_query_info), .transient = true}},
        {&db->observe.table_state,
         {.name = "$observers", .size = sizeof(tl_observer_desc), .transient = true}},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        *tables[i].state = tli_state_new(db, &tables[i].desc, TL_SYSTEM_TABLE, &tli_system_ops);
        if (!*tables[i].state) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

static tl_status set_up(tl_db *db) {
    TLI_TRY(add_system_tables(db));
    TLI_TRY(tli_ensure_table(db, &db->catalog.links, "$links", sizeof(tl_link *)));
    TLI_TRY(tli_archetypes_start(db));
    return tli_sources_new(db);
}

static const tli_schema_calls schema_calls = {.db_new = tl_db_new,
                                              .db_free = tl_db_free,
                                              .take_back = tli_alter_take_back,
                                              .conclude = tli_alter_conclude,
                                              .apply = tli_alter_apply_record};

tl_db *tl_db_new(const tl_db_desc *desc) {
    const tl_allocator allocator = desc ? desc->allocator : (tl_allocator){0};
    const tli_hash_key key = tli_hash_key_of(tli_hash_seed());
    tl_db *db = tli_alloc(&allocator, sizeof *db, TLI_CACHE_LINE);
    if (!db) {
        tli_set_error(TL_ERR_NOMEM, "no memory for a database");
        return NULL;
    }
    *db = (tl_db){
        .allocator = allocator,
        .key = key,
        .links.free_list = TLI_NONE,
        .write.arena.allocator = allocator,
        .catalog = {.calls = &schema_calls, .names.allocator = allocator},
        .conflict.arena.allocator = allocator,
        .txn.history.budget = DEFAULT_HISTORY_BUDGET,
    };
    if (set_up(db) == TL_OK) return db;
    tl_db_free(db);
    return NULL;
}

// Whatever the program has left open is dropped. This may still run the program's code: each observer's
// free_ctx.
static void wind_down(tl_db *db) {
    tli_loops_abandon(db);
    tli_transactions_abandon(db);
    tli_log_close_readers(db);
    tli_observers_free(db);
    tli_transactions_abandon(db); // a free_ctx may have begun one
    tli_loans_recall_all(db);
    tli_loans_end_all(db);
}

// Records share text with rows, and need their tables to release it, so the tables go last.
void tl_db_free(tl_db *db) {
    if (!db) return;
    if (db->observe.calling) {
        (void)tli_check_idle(db, "free the database");
        return;
    }
    wind_down(db);
    tli_transactions_free(db);
    tli_history_clear(db);
    tli_displacements_free(db);
    tli_queries_free(db);
    tli_defer_free(db);
    tli_archetypes_free(db);
    tli_links_free(db);
    tli_sources_free(db);
    tli_feeds_free(db);
    tli_observe_free(db);
    tli_log_free(db);
    tli_ghosts_sweep(db);
    tli_unlisted_free(db);
    tli_loans_shrink(db);
    tl_table_free(db->persist.files);
    tl_table_free(db->work[0]);
    tl_table_free(db->work[1]);
    for (size_t left = db->catalog.table_state ? tli_catalog_count(db) : 0; left--;)
        tli_state_free(tli_state_at(db, left));
    if (db->catalog.grids) db->catalog.free_grids(db);
    tli_names_free(db);
    const tl_allocator allocator = db->allocator;
    tli_free(&allocator, db, sizeof *db, TLI_CACHE_LINE);
}

// The memory of a database: making it, its own blocks and tables, and freeing it.
#include "db/db.h"

#include "base/id.h"
#include "db/archetype.h"
#include "db/changes.h"
#include "db/defer.h"
#include "db/link.h"
#include "db/log.h"
#include "db/observer.h"
#include "db/query.h"

void *tli_db_alloc(tl_db *db, size_t size) {
    void *block = tli_alloc_zeroed(&db->allocator, size, TLI_CACHE_LINE);
    if (!block) tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of the database's own", size);
    return block;
}

void tli_db_free(tl_db *db, void *block, size_t size) {
    tli_free(&db->allocator, block, size, TLI_CACHE_LINE);
}

tl_status tli_db_ensure(tl_db *db, tl_table **table, const char *name, size_t size, size_t align) {
    if (*table) return TL_OK;
    *table = tl_table_new(&(tl_table_desc){
        .name = name, .size = size, .align = align > TLI_CACHE_LINE ? align : 0, .allocator = db->allocator});
    if (!*table) return TL_ERR_NOMEM;
    (*table)->index.key = db->key;
    return TL_OK;
}

void tli_db_reset(tl_table *table) {
    if (!table) return;
    if (table->capacity > 4096 && table->head.count < table->capacity / 8) {
        tli_table_release(table);
    } else if (table->head.count) {
        tli_table_erase_all(table);
    }
}

static tl_status add_own_tables(tl_db *db) {
    const struct {
        tli_store **store;
        const char *name;
        size_t size;
    } tables[] = {
        {&db->catalog, "$catalog", sizeof(tl_table_info)},
        {&db->entities, "$entities", sizeof(tl_entity_info)},
        {&db->archetypes, "$archetypes", sizeof(tl_archetype *)},
        {&db->queries, "$queries", sizeof(tl_query_info)},
        {&db->observers, "$observers", sizeof(tl_observer_desc)},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const tl_table_desc desc = {.name = tables[i].name, .size = tables[i].size, .transient = i != 1};
        *tables[i].store = tli_store_new(db, &desc, TL_SYSTEM_TABLE, &tli_system_ops);
        if (!*tables[i].store) return TL_ERR_NOMEM;
    }
    TLI_TRY(tli_db_ensure(db, &db->cohorts, "$cohorts", sizeof(tli_cohort *), 0));
    TLI_TRY(tli_db_ensure(db, &db->links, "$links", sizeof(tl_link *), 0));
    TLI_TRY(tli_archetypes_start(db));
    return tli_sources_new(db);
}

tl_db *tl_db_new(const tl_db_desc *desc) {
    const tl_db start = {
        .allocator = desc ? desc->allocator : (tl_allocator){0},
        .key = tli_hash_key_of(tli_hash_seed()),
        .free_end = TLI_NONE,
        .history.budget = (size_t)64 << 20,
        .arena.allocator = desc ? desc->allocator : (tl_allocator){0},
    };
    tl_db *db = tli_alloc(&start.allocator, sizeof *db, TLI_CACHE_LINE);
    if (!db) return tli_set_error(TL_ERR_NOMEM, "no memory for a database"), NULL;
    *db = start;
    if (add_own_tables(db) == TL_OK) return db;
    tl_db_free(db);
    return NULL;
}

void tl_db_free(tl_db *db) {
    if (!db) return;
    if (db->calling) {
        (void)tli_db_idle(db, "free the database");
        return;
    }
    tli_defer_cancel(db, NULL);
    db->loops = 0;
    tli_transactions_free(db);
    if (db->journal) db->journal->close(db);
    tli_observers_free(db);
    tli_transactions_free(db); // a free_ctx may have begun one
    tli_loans_recall_all(db);
    tli_loans_end_all(db);
    tli_history_clear(db);
    tli_queries_free(db);
    tli_defer_free(db);
    tli_archetypes_free(db);
    tli_links_free(db);
    tli_sources_free(db);
    tli_changes_free(db);
    tl_table_free(db->fleeting);
    tl_table_free(db->files);
    tl_table_free(db->work[0]);
    tl_table_free(db->work[1]);
    for (size_t left = db->catalog ? db->catalog->table->head.count : 0;
         left--;) // the catalog itself is first
        tli_store_free(tli_store_at(db, left));
    if (db->grids) db->free_grids(db);
    const tl_allocator allocator = db->allocator;
    tli_free(&allocator, db, sizeof *db, TLI_CACHE_LINE);
}

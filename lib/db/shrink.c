// Giving memory back.
#include "db/archetype.h"
#include "db/changes.h"
#include "db/defer.h"
#include "db/index.h"
#include "db/link.h"
#include "db/log.h"
#include "db/query.h"

static void drop(tl_table **table) {
    tl_table_free(*table);
    *table = NULL;
}

static tl_status shrink_store(tli_store *store) {
    const tl_allocator *allocator = &store->db->allocator;
    tli_store_drop_caches(store);
    TLI_EACH_NODE (tl_index, index, store->indexes)
        TLI_TRY(tli_index_shrink(index));
    TLI_TRY(TLI_TRIM(allocator, store->blocks));
    if (store->link) TLI_TRY(TLI_TRIM(allocator, store->link->edges->threads));
    return store->feed ? tl_table_shrink(store->table)
                       : tli_table_resize(store->table, store->table->head.count);
}

static tl_status shrink_cohorts(tl_db *db) {
    for (size_t number = 0; number < db->cohorts->head.count; number++) {
        tli_cohort *cohort = tli_cohort_at(db, number);
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->members));
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->dirty));
        TLI_TRY(TLI_TRIM(&db->allocator, cohort->blocks));
    }
    return tl_table_shrink(db->cohorts);
}

// Copies the ends that entities have to a new array, which leaves the free ones out.
static tl_status shrink_ends(tl_db *db) {
    TLI_VEC(tli_end) kept = {0};
    size_t used = db->ends.count;
    for (const tli_end *end = tli_end_at(db, db->free_end); end; end = tli_end_at(db, end->next))
        used--;
    TLI_TRY(TLI_ROOM(&db->allocator, kept, used));
    for (size_t number = 0; number < tl_entity_count(db) && kept.count < used; number++) {
        uint32_t *slot = &tli_entity_at(db, number)->private_ends;
        for (const tli_end *end; (end = tli_end_at(db, *slot)); slot = &kept.data[*slot].next) {
            const tl_link *link = db->sides.data[end->side];
            TLI_EACH_EDGE (edge, link, end)
                link->edges->threads.data[edge].end[link->backward] = (uint32_t)kept.count;
            *slot = (uint32_t)kept.count;
            TLI_PUSH(kept, *end);
        }
    }
    TLI_RELEASE(&db->allocator, db->ends);
    db->ends.data = kept.data, db->ends.count = kept.count, db->ends.capacity = kept.capacity;
    db->free_end = TLI_NONE;
    db->link_version++;
    return TLI_TRIM(&db->allocator, db->ends);
}

tl_status tl_db_shrink(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_come_to_rest(db, "shrink"));
    tli_archetypes_sweep_all(db);
    tli_queue_release(db, &db->queue);
    tli_queue_release(db, &db->running);
    TLI_RELEASE(&db->allocator, db->written);
    tli_defer_free(db);
    tli_transactions_free(db);
    if (!db->log.changes.count) tli_queue_release(db, &db->log);
    if (db->fleeting) TLI_TRY(tl_table_shrink(db->fleeting));
    drop(&db->touched), drop(&db->work[0]), drop(&db->work[1]);
    for (size_t number = 0; number < db->queries->table->head.count; number++)
        tli_query_drop_batches(tli_query_at(db, number));
    for (size_t number = 0; number < db->catalog->table->head.count; number++)
        TLI_TRY(shrink_store(tli_store_at(db, number)));
    if (db->by_entity) TLI_TRY(tl_table_shrink(db->by_entity));
    if (db->observer_objects) TLI_TRY(tl_table_shrink(db->observer_objects));
    TLI_TRY(shrink_cohorts(db));
    TLI_TRY(tli_sources_shrink(db));
    return shrink_ends(db);
}

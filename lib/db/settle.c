// Turning writes made through pointers into change records, and choosing which rows a call has to compare.
#include "db/changes.h"
#include "db/link.h"
#include "db/rows.h"

tl_status tli_announce_written(tli_store *store) {
    const tl_db *db = store->db;
    for (size_t i = 0; i < db->written.count; i++) {
        const size_t number = db->written.data[i];
        const void *row = tli_table_row(store->table, number);
        TLI_TRY(tli_announce_change(store, store->table->head.ids[number], tli_old_row(store, number), row));
    }
    return TL_OK;
}

// A rule may only seem broken, because of a write to a row that is not due. So nothing is put back until all
// the rows have been compared.
static tl_status record_strictly(tli_store *store) {
    bool broken = false;
    TLI_TRY(tli_settle_strictly(store, false, &broken));
    if (!broken) return TL_OK;
    tli_loans_review_all(store);
    TLI_TRY(tli_loans_list_written(store));
    return tli_settle_strictly(store, true, &broken);
}

static tl_status record(tli_store *store) {
    if (store->any.forced) return record_strictly(store);
    const tli_write write = tli_write_begin(store->db);
    return tli_write_end(store->db, write, tli_announce_written(store));
}

tl_status tli_settle_lent(tli_store *store, const tl_id *ids, size_t count) {
    tl_db *db = store->db;
    for (size_t i = 0; i < count; i++)
        tli_loans_review_id(store, ids[i]);
    if (db->loops) {
        store->loans.settle_after_loop = true;
        return TL_OK;
    }
    tli_loans_review_recent(store);
    if (!store->loans.due.count) return TL_OK;
    TLI_TRY(tli_loans_list_written(store));
    if (db->written.count) TLI_TRY(record(store));
    tli_loans_accept_written(store);
    return TL_OK;
}

tl_status tli_settle_due(tl_db *db) {
    TLI_EACH_NODE (tli_store, store, db->lending)
        TLI_TRY(tli_settle(store));
    return TL_OK;
}

tl_status tli_settle_table(tli_store *store) {
    tli_loans_review_all(store);
    return tli_settle(store);
}

tl_status tli_settle_all(tl_db *db) {
    TLI_EACH_NODE (tli_store, store, db->lending)
        TLI_TRY(tli_settle_table(store));
    return TL_OK;
}

tl_status tli_settle_leaving(tli_store *store, const tl_id *ids, size_t count) {
    if (!store->lending.prev) return TL_OK;
    // An event table keeps its order, so any of its rows may move.
    if (store->kind == TL_EVENT_TABLE) return tli_settle_table(store);
    const size_t rows = store->table->head.count;
    for (size_t i = 0; i < count && i < rows; i++)
        tli_loans_review(store, rows - 1 - i);
    return tli_settle_rows(store, ids, count);
}

static void review_edges(tl_db *db, const tl_link *only, tl_id id) {
    TLI_EACH_END (end, db, tli_entity(db, id)) {
        const tl_link *link = db->sides.data[end->side];
        tli_store *holder = link->edges->holder;
        if (!holder || !holder->lending.prev || (only && link != only)) continue;
        TLI_EACH_EDGE (number, link, end)
            tli_loans_review_id(holder, tli_edge_at(link->edges, number)->from);
    }
}

tl_status tli_settle_edges(tl_db *db, const tl_link *link, tl_id id) {
    // Settling may give the entity further edges, but only from rows that are then settled.
    review_edges(db, link, id);
    if (link && link->edges->holder) return tli_settle_rows(link->edges->holder, &id, 1);
    return link ? TL_OK : tli_settle_due(db);
}

static void review_entity(tl_db *db, tl_id id) {
    const tl_entity_info *entity = tli_entity(db, id);
    for (size_t i = 0; entity && i < entity->archetype->table_count; i++) {
        tli_store *store = tli_store_of(entity->archetype->tables[i]);
        if (!store->lending.prev) continue;
        tli_loans_review_id(store, id);
        tli_loans_review(store, store->table->head.count - ++store->loans.leaving);
    }
    review_edges(db, NULL, id);
}

// Sets `*due` if one of those rows has been written.
static tl_status review_cascade(tl_db *db, const tl_id *ids, size_t count, bool *due) {
    const tl_status status = tli_gather_cascade(db, ids, count, TLI_REACH_ALL, &(uint32_t){0});
    for (size_t i = 0; status == TL_OK && i < db->work[0]->head.count; i++)
        review_entity(db, db->work[0]->head.ids[i]);
    tli_db_reset(db->work[0]);
    *due = false;
    TLI_EACH_NODE (tli_store, store, db->lending) {
        store->loans.leaving = 0;
        *due |= store->loans.due.count != 0;
    }
    return status;
}

// A reference that is settled may change what cascades, so this repeats until it finds nothing.
tl_status tli_settle_cascade(tl_db *db, const tl_id *ids, size_t count) {
    for (bool due = db->lending && !db->loops; due;) {
        TLI_TRY(tli_settle_due(db));
        TLI_TRY(review_cascade(db, ids, count, &due));
    }
    return TL_OK;
}

tl_status tl_db_settle(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    return tli_settle_all(db);
}

// Cloning. A clone is queued as ordinary commands, as if in a loop. Outside one they then run as a single
// write, which is walked back if one fails.
#include "db/changes.h"
#include "db/defer.h"
#include "db/refs.h"
#include "db/rows.h"

// `copies` maps each original to its copy.
static tl_id copy_of(const tl_table *copies, tl_id id) {
    const tl_id *copy = tl_table_get(copies, id);
    return copy ? *copy : tl_id_nil();
}

// A reference to another original is nil until its edge is copied.
static tl_status queue_row(tl_db *db, tli_store *store, tl_id id, tl_id copy) {
    const void *row = tli_holds_entities(store) && !store->transient ? tl_table_get(store->table, id) : NULL;
    if (!row) return TL_OK;
    if (store->refs.count) row = memcpy(store->scratch, row, store->table->size);
    for (size_t i = 0; i < store->refs.count; i++) {
        const tl_id target = tli_ref_in(store->refs.data[i], row);
        if (tl_table_has(db->work[0], target) || !tl_entity_alive(db, target))
            tli_set_ref_in(store->refs.data[i], store->scratch, tl_id_nil());
    }
    return tli_defer(db, &(tli_command){.verb = TLI_PUT, .store = store, .id = copy, .data = row});
}

// `queued` lists the tables in which an enclosing loop may have given it further rows.
static tl_status queue_entity(tl_db *db, tl_id id, tl_id copy, tli_store *queued) {
    TLI_TRY(tli_defer(db, &(tli_command){.verb = TLI_CREATE, .id = copy}));
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    for (size_t i = 0; i < archetype->table_count; i++)
        TLI_TRY(queue_row(db, tli_store_of(archetype->tables[i]), id, copy));
    for (; queued; queued = queued->next_queued)
        if (!tli_table_stored(queued->table, id)) TLI_TRY(queue_row(db, queued, id, copy));
    return TL_OK;
}

static tl_status queue_edges(tl_db *db, const tl_table *copies, tl_link *link, const tli_end *end,
                             tl_id copy) {
    TLI_EACH_EDGE (number, link, end) {
        const tl_id target = tli_target_at(link, number), inner = copy_of(copies, target);
        if (tl_id_is_nil(inner) && (tli_inverse(link)->single || !tl_entity_alive(db, target))) continue;
        TLI_TRY(tli_defer(db, &(tli_command){.verb = TLI_LINK,
                                             .link = link,
                                             .id = copy,
                                             .to = tl_id_is_nil(inner) ? target : inner,
                                             .data = tli_edge_at(link->edges, number) + 1}));
    }
    return TL_OK;
}

// Edges arrive in the order of their sources, which need not be the order that the target had them in.
static tl_status queue_order(tl_db *db, const tl_table *copies, tl_link *link, const tli_end *end,
                             tl_id copy) {
    tl_id before = tl_id_nil();
    for (uint32_t number = end->count > 1 ? end->last : TLI_NONE; number != TLI_NONE;) {
        const tl_id source = copy_of(copies, tli_target_at(link, number));
        number = link->edges->threads.data[number].prev[link->backward];
        if (tl_id_is_nil(source)) continue;
        TLI_TRY(tli_defer(
            db,
            &(tli_command){.verb = TLI_REORDER, .link = link, .id = copy, .to = source, .before = before}));
        before = source;
    }
    return TL_OK;
}

static tl_status queue_links(tl_db *db, const tl_table *copies, bool backward) {
    for (size_t i = 0; i < copies->head.count; i++) {
        const tl_id id = copies->head.ids[i];
        TLI_EACH_END (end, db, tli_entity(db, id)) {
            tl_link *link = db->sides.data[end->side];
            if (link->backward == backward && !link->edges->desc.transient)
                TLI_TRY((backward ? queue_order : queue_edges)(db, copies, link, end, copy_of(copies, id)));
        }
    }
    return TL_OK;
}

static tl_status queue_clone(tl_db *db, tl_id root, tl_table *copies) {
    tli_store *const queued = db->queued_stores;
    TLI_TRY(tli_gather_cascade(db, &root, 1, TLI_REACH_LASTING, &(uint32_t){0}));
    for (size_t i = 0; i < db->work[0]->head.count; i++) {
        const tl_id id = db->work[0]->head.ids[i], copy = tli_unused_id(db, NULL);
        TLI_TRY(tl_table_insert(copies, id, &copy));
        TLI_TRY(queue_entity(db, id, copy, queued));
    }
    TLI_TRY(queue_links(db, copies, false));
    return queue_links(db, copies, true);
}

static tl_status run_as_one(tl_db *db) {
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, tli_defer_run(db, true));
}

static tl_status clone(tl_db *db, tl_id id, tl_id *copy) {
    tl_table *copies = NULL;
    tli_result_ptr result = {.pointer = copy};
    TLI_TRY(tli_settle_cascade(db, &id, 1));
    TLI_TRY(tli_db_ensure(db, &copies, "$copies", sizeof(tl_id), 0));
    tli_command *const last_command = db->last_command;
    tl_status status = queue_clone(db, id, copies);
    tli_db_reset(db->work[0]);
    for (tli_store *growing = db->queued_stores; growing; growing = growing->next_queued)
        tli_result_track(&result, growing->table);
    if (status != TL_OK) tli_defer_cancel(db, last_command);
    if (status == TL_OK && !db->loops) status = run_as_one(db);
    if (status == TL_OK)
        tli_result_write(&result, tl_table_rows(copies), sizeof *copy); // the root's is the first
    tl_table_free(copies);
    return status;
}

tl_status tl_entity_clone(tl_db *db, tl_id id, tl_id *copy) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot clone", id);
    if (tl_entity_is_stand_in(db, id))
        return TLI_FAIL_ID(TL_ERR_ARG, "%scannot clone %s, which only stands in for an entity elsewhere", "",
                           id);
    return tli_finish(db, clone(db, id, copy));
}

// Destroying entities: find all that must go, see that nothing forbids it, record it, and only then erase.
#include "db/storage/storage.h"
#include "db/write/write.h"

typedef struct destruction {
    tl_db *db;
    tli_reach reach;
    bool force;      // restricting edges do not count
    uint64_t serial; // as for tli_destroy()
    tli_cascade doomed;
} destruction;

static tl_id id_of_visit(const tli_cascade *doomed, uint32_t number) {
    return doomed->visits->head.ids[number];
}

static tl_status check_unrestricted(const tli_cascade *doomed, tl_id id) {
    TLI_EACH_EDGE_LIST (list, doomed->db, tli_entity(doomed->db, id)) {
        const tl_link *link = tli_link_of(doomed->db, list);
        if (!tli_refers_with(link, TL_RESTRICT)) continue;
        TLI_EACH_EDGE (number, link, list) {
            const tl_id from = tli_target_at(link, number);
            if (tli_table_stored(doomed->visits, from)) continue;
            return TLI_FAIL(TL_ERR_RESTRICTED,
                            "cannot destroy %s: link '%s' has a restricting edge from %s to %s",
                            tli_id_text(id_of_visit(doomed, 0)).text, link->edges->desc.name,
                            tli_id_text(from).text, tli_id_text(id).text);
        }
    }
    return tli_resources_check_unrestricted(doomed->db, id);
}

// Sets to nil the references to `id` in the rows that stay.
static tl_status clear_refs_to(const tli_cascade *doomed, tl_id id) {
    TLI_EACH_EDGE_LIST (list, doomed->db, tli_entity(doomed->db, id)) {
        const tl_link *link = tli_link_of(doomed->db, list);
        if (link->backward && link->edges->holder) TLI_TRY(tli_refs_clear(link, id, doomed->visits));
    }
    return TL_OK;
}

// An edge between two entities that go is recorded with the one that goes first, and a loop only once.
static tl_status record_edges(const tli_cascade *doomed, const tl_entity_info *entity, uint32_t rank) {
    TLI_EACH_EDGE_LIST (list, doomed->db, entity) {
        const tl_link *link = tli_link_of(doomed->db, list);
        if (!tli_needs_record(link->edges->table_state, TL_REMOVED)) continue;
        TLI_EACH_EDGE (number, link, list) {
            const tli_visit *other = tli_table_stored(doomed->visits, tli_target_at(link, number));
            if (!other || other->rank > rank || (other->rank == rank && !link->backward))
                TLI_TRY(tli_record_unlink(link->edges, number));
        }
    }
    return TL_OK;
}

static tl_status record_rows_and_entity(tl_db *db, tl_id id, const tl_entity_info *entity) {
    for (size_t i = 0; i < entity->archetype->table_count; i++) {
        tli_table_state *state = tli_state_of(entity->archetype->tables[i]);
        if (tli_needs_record(state, TL_REMOVED))
            TLI_TRY(tli_make_record(state, TL_REMOVED, id, tli_table_stored(state->table, id), NULL));
    }
    return tli_record(db->entities, TL_DESTROYED, id, NULL, NULL);
}

void tli_detach_dead(tl_db *db, tl_id id, uint64_t serial) {
    TLI_ASSERT(!tli_entity(db, id));
    if (db->observe.by_entity) tli_observers_end_with(db, id, serial);
    tli_source_forget(db, id, serial);
}

// A transaction may yet be rolled back, so there it is the commit that detaches the entity.
static void erase(tl_db *db, tl_id id, tl_entity_info *entity, uint64_t serial) {
    tli_entity_erase(db, entity);
    if (!tli_in_transaction(db)) tli_detach_dead(db, id, serial);
}

static tl_status clear_cells(const destruction *job, tl_id id) {
    if (!job->db->catalog.referring_layers) return TL_OK;
    return tli_cells_clear(job->db, id, job->reach == TLI_REACH_ALL);
}

// The short path, for one entity that has never had an edge.
static tl_status destroy_unlinked(const destruction *job, tl_id id, tl_entity_info *entity) {
    if (job->db->write.referring_resources) {
        if (!job->force) TLI_TRY(tli_resources_check_unrestricted(job->db, id));
        TLI_TRY(tli_resources_clear(job->db, id, NULL, job->reach == TLI_REACH_ALL));
    }
    TLI_TRY(clear_cells(job, id));
    TLI_TRY(record_rows_and_entity(job->db, id, entity));
    erase(job->db, id, entity, job->serial);
    return TL_OK;
}

static tl_status destroy_gathered(const destruction *job) {
    tl_db *db = job->db;
    const tli_cascade *doomed = &job->doomed;
    if (!job->force)
        TLI_EACH_VISIT (number, doomed)
            TLI_TRY(check_unrestricted(doomed, id_of_visit(doomed, number)));
    if (db->catalog.has_refs)
        TLI_EACH_VISIT (number, doomed)
            TLI_TRY(clear_refs_to(doomed, id_of_visit(doomed, number)));
    if (db->write.referring_resources)
        TLI_EACH_VISIT (number, doomed)
            TLI_TRY(tli_resources_clear(db, id_of_visit(doomed, number), doomed->visits,
                                        job->reach == TLI_REACH_ALL));
    if (db->catalog.referring_layers)
        TLI_EACH_VISIT (number, doomed)
            TLI_TRY(clear_cells(job, id_of_visit(doomed, number)));
    TLI_EACH_VISIT (number, doomed) {
        const tl_id id = id_of_visit(doomed, number);
        const tl_entity_info *entity = tli_entity(db, id);
        TLI_TRY(record_edges(doomed, entity, tli_visit_at(doomed, number)->rank));
        TLI_TRY(record_rows_and_entity(db, id, entity));
    }

    tli_erase_logged_edges(db);
    TLI_EACH_VISIT (number, doomed) {
        const tl_id id = id_of_visit(doomed, number);
        erase(db, id, tli_entity(db, id), tli_visit_at(doomed, number)->root ? job->serial : db->serial);
    }
    return TL_OK;
}

static tl_status destroy_now(tl_db *db, const tl_id *ids, size_t count, tli_reach reach, bool force,
                             uint64_t serial) {
    TLI_ASSERT(!tli_in_loop(db));
    destruction job; // the walk is filled in only if there is one
    job.db = db;
    job.reach = reach;
    job.force = force;
    job.serial = serial;
    const tli_write write = tli_write_begin(db);
    tl_entity_info *only = count == 1 ? tli_entity(db, *ids) : NULL;
    if (only && only->private_ends == TLI_NONE)
        return tli_write_end(db, write, destroy_unlinked(&job, *ids, only));

    tl_status status = tli_cascade_gather(db, ids, count, reach, &job.doomed);
    if (status == TL_OK) status = destroy_gathered(&job);
    tli_reset_table(db->work[0]);
    return tli_write_end(db, write, status);
}

tl_status tli_destroy_alone(tl_db *db, tl_id id) {
    return destroy_now(db, &id, 1, TLI_REACH_TRANSIENT, true, db->serial);
}

tl_status tli_destroy(tl_db *db, const tl_id *ids, size_t count, bool force, uint64_t serial) {
    if (tli_may_be_unsettled(db)) TLI_TRY(tli_settle_cascade(db, ids, count));
    if (tli_in_loop(db))
        return tli_defer(db,
                         &(tli_command){.verb = TLI_DESTROY, .data = ids, .count = count, .serial = serial});
    return destroy_now(db, ids, count, TLI_REACH_ALL, force, serial);
}

/* ---- The public calls, and their short path ---- */

// Whether destroying an entity may need no more than erasing it.
TLI_INLINE bool may_erase_quietly(const tl_db *db) {
    return !tli_in_loop(db) && !tli_may_be_unsettled(db) && !db->catalog.referring_layers &&
           !db->write.referring_resources && !tli_needs_record(db->entities, TL_DESTROYED) &&
           !(db->interest.kinds & TL_REMOVED);
}

// Then, whether that holds for this one: it has never had an edge, and nothing wants a record of its rows.
TLI_INLINE bool is_quiet_entity(const tl_entity_info *entity) {
    if (entity->private_ends != TLI_NONE) return false;
    unsigned wanted = 0;
    for (size_t i = 0; i < entity->archetype->table_count; i++)
        wanted |= tli_state_of(entity->archetype->tables[i])->interest.kinds;
    return !(wanted & TL_REMOVED);
}

TLI_INLINE void erase_quietly(tl_db *db, tl_id id, tli_place place) {
    TLI_ASSERT(!tli_in_transaction(db));
    tli_entity_erase_at(db, place);
    tli_detach_dead(db, id, db->serial);
}

tl_status tl_entity_destroy(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_ASSERT(!db->links.skips_edges);
    if (may_erase_quietly(db)) {
        const uint64_t hash = tli_table_hash(db->entities->table, id);
        const tli_place place = tli_table_find(db->entities->table, id, hash);
        const tl_entity_info *entity = place.group ? tli_entity_at(db, tli_row_at(place)) : NULL;
        if (entity && is_quiet_entity(entity)) {
            tli_entity_prefetch_rows(db, tli_row_at(place));
            erase_quietly(db, id, place);
            return tli_finish(db, TL_OK);
        }
    }
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot destroy", id);
    return tli_finish(db, tli_destroy(db, &id, 1, false, db->serial));
}

// A copy of the ids that a call is to destroy, and the numbers that their entities had at first.
typedef struct destroy_batch {
    tl_id *ids;
    uint32_t *numbers;
    size_t count;
} destroy_batch;

// Finds the numbers, and reorders the batch so that the entities that are not quiet come first. Returns how
// many they are.
static size_t put_loud_first(const tl_db *db, destroy_batch batch) {
    tli_table_find_many(db->entities->table, batch.ids, batch.count, batch.numbers);
    size_t loud = 0;
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.numbers[i] == TLI_NO_NUMBER || is_quiet_entity(tli_entity_at(db, batch.numbers[i])))
            continue;
        const tl_id id = batch.ids[i];
        batch.ids[i] = batch.ids[loud];
        batch.numbers[i] = batch.numbers[loud];
        batch.ids[loud++] = id;
    }
    return loud;
}

// How many entities lie between the two prefetches for one, and between the second and its erasing.
#define PREFETCH_GAP 6

// The numbers are only hints, since each entity that goes gives another its number.
static void erase_many_quietly(tl_db *db, destroy_batch batch, size_t first) {
    const tl_table *entities = db->entities->table;
    for (size_t i = first; i < batch.count; i++) {
        const size_t soon = i + PREFETCH_GAP;
        const size_t later = soon + PREFETCH_GAP;
        if (later < batch.count && batch.numbers[later] < entities->head.count)
            tli_entity_prefetch_places(db, batch.numbers[later]);
        if (soon < batch.count && batch.numbers[soon] < entities->head.count)
            tli_entity_prefetch_rows(db, batch.numbers[soon]);
        const tl_id id = batch.ids[i];
        size_t number = batch.numbers[i];
        if (number >= entities->head.count || !tl_id_equal(entities->head.ids[number], id))
            number = tli_table_number(entities, id, tli_table_hash(entities, id));
        if (number != TLI_NO_NUMBER) erase_quietly(db, id, tli_index_place_of(&entities->index, number));
    }
}

// The others go first, since only they can fail. No cascade or restriction involves a quiet entity.
static tl_status destroy_copied(tl_db *db, destroy_batch batch) {
    if (!may_erase_quietly(db)) return tli_destroy(db, batch.ids, batch.count, false, db->serial);
    const size_t loud = put_loud_first(db, batch);
    if (loud) TLI_TRY(tli_destroy(db, batch.ids, loud, false, db->serial));
    erase_many_quietly(db, batch, loud);
    return TL_OK;
}

// A loop queues a destroy only for entities that are alive.
static size_t copy_ids_to_destroy(const tl_db *db, tl_id *to, const tl_id *ids, size_t count) {
    if (!tli_in_loop(db)) {
        memcpy(to, ids, count * sizeof *ids);
        return count;
    }
    size_t alive = 0;
    for (size_t i = 0; i < count; i++)
        if (tl_entity_alive(db, ids[i])) to[alive++] = ids[i];
    return alive;
}

// The ids are copied, since they may be those of a table.
tl_status tl_entity_destroy_many(tl_db *db, const tl_id *ids, size_t count) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!count) return TL_OK;
    if (!ids) return TLI_FAIL_NULL("ids");
    if (count > TL_MAX_ROWS)
        return TLI_FAIL(TL_ERR_LIMIT, "cannot destroy %zu entities at once; the limit is %zu", count,
                        TL_MAX_ROWS);
    tli_scratch copy;
    TLI_TRY(tli_scratch_new(db->entities->table, count, sizeof *ids + sizeof(uint32_t), &copy));
    destroy_batch batch = {.ids = copy.data};
    batch.numbers = (uint32_t *)(batch.ids + count);
    batch.count = copy_ids_to_destroy(db, batch.ids, ids, count);
    const tl_status status = batch.count ? destroy_copied(db, batch) : TL_OK;
    tli_scratch_free(db->entities->table, copy);
    return tli_finish(db, status);
}

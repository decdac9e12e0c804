// Cloning. A clone is queued as ordinary commands, as if in a loop. Outside a loop they then run as one
// write.
#include "db/exchange/exchange.h"
#include "db/index/index.h"

typedef struct cloner {
    tl_db *db;
    tl_id root;
    const tl_clone_desc *desc;
    tl_table *copies; // from each original to its copy, the root first
    tli_result_ptr result;
} cloner;

// Nil for an entity that is not an original.
static tl_id copy_of(const cloner *job, tl_id id) {
    const tl_id *copy = tl_table_get(job->copies, id);
    return copy ? *copy : tl_id_nil();
}

/* ---- Queueing rows ---- */

static tl_status choose_ids(cloner *job) {
    tl_db *db = job->db;
    tli_cascade originals;
    tl_status status = tli_cascade_gather(db, &job->root, 1, TLI_REACH_PERSISTENT, &originals);
    for (size_t i = 0; status == TL_OK && i < tl_table_count(originals.visits); i++) {
        const bool is_given = i == 0 && !tl_id_is_nil(job->desc->id);
        const tl_id copy = is_given ? job->desc->id : tli_unused_id(db, NULL);
        status = tl_table_insert(job->copies, tl_table_ids(originals.visits)[i], &copy);
    }
    tli_reset_table(db->work[0]);
    return status;
}

static tl_status map_cloned_target(void *ctx, tl_id *target) {
    const cloner *job = ctx;
    if (tl_table_has(job->copies, *target)) {
        *target = copy_of(job, *target);
    } else if (!tl_entity_alive(job->db, *target)) {
        *target = tl_id_nil();
    }
    return TL_OK;
}

// A fixed reference to another original is nil until its edge is copied. A nested one leads to the copy from
// the start, and gets its edge when that has been created.
static tl_status map_cloned_refs(const cloner *job, const tli_table_state *state, void *row,
                                 tli_arena *arena) {
    for (size_t ref = 0; ref < state->refs.count; ref++) {
        const tl_link *link = state->refs.data[ref];
        if (tli_is_nested(link)) {
            TLI_TRY(tli_ref_map(link->edges->ref, row, arena, map_cloned_target, (void *)job));
            continue;
        }
        const tl_id target = tli_ref_in(link, row);
        if (tl_table_has(job->copies, target) || !tl_entity_alive(job->db, target))
            tli_set_ref_in(link, row, tl_id_nil());
    }
    return TL_OK;
}

static tl_status queue_row(const cloner *job, tli_table_state *state, tl_id id) {
    if (!tli_holds_entities(state) || state->transient) return TL_OK;
    const void *row = tl_table_get(state->table, id);
    if (!row) return TL_OK;
    if (state->refs.count) {
        void *mapped = memcpy(tli_scratch_row(state, TLI_ARGUMENT_ROW), row, state->table->size);
        TLI_TRY(map_cloned_refs(job, state, mapped, &job->db->write.arena));
        row = mapped;
    }
    const tl_id copy = copy_of(job, id);
    TLI_TRY(
        tli_defer(job->db, &(tli_command){.verb = TLI_PUT, .table_state = state, .id = copy, .data = row}));
    if (!state->order) return TL_OK;
    return tli_defer(job->db,
                     &(tli_command){.verb = TLI_PLACE_ROW, .table_state = state, .id = copy, .to = id});
}

// `queued` lists the tables in which an enclosing loop may have given the entity further rows.
static tl_status queue_entity(const cloner *job, tl_id id, tli_table_state *queued) {
    TLI_TRY(tli_defer(job->db, &(tli_command){.verb = TLI_CREATE, .id = copy_of(job, id)}));
    const tl_archetype *archetype = tl_entity_archetype(job->db, id);
    for (size_t i = 0; i < archetype->table_count; i++)
        TLI_TRY(queue_row(job, tli_state_of(archetype->tables[i]), id));
    for (; queued; queued = queued->write.next_queued)
        if (!tli_table_stored(queued->table, id)) TLI_TRY(queue_row(job, queued, id));
    return TL_OK;
}

/* ---- Queueing edges ---- */

static tl_status queue_edges(const cloner *job, tl_link *link, const tli_edge_list *list, tl_id copy) {
    TLI_EACH_EDGE (number, link, list) {
        const tl_id target = tli_target_at(link, number);
        tli_command command = {.verb = TLI_LINK, .link = link, .id = copy, .to = copy_of(job, target)};
        if (tl_id_is_nil(command.to)) {
            if (tli_inverse(link)->single || !tl_entity_alive(job->db, target)) continue;
            command.to = target;
        }
        command.data = tli_edge_at(link->edges, number) + 1;
        TLI_TRY(tli_defer(job->db, &command));
    }
    return TL_OK;
}

// Edges arrive in the order of their sources, which need not be the order that the target had them in.
static tl_status queue_order(const cloner *job, tl_link *link, const tli_edge_list *list, tl_id copy) {
    if (list->count < 2) return TL_OK;
    tli_command command = {.verb = TLI_REORDER, .link = link, .id = copy, .before = tl_id_nil()};
    for (uint32_t number = list->last; number != TLI_NONE; number = tli_edge_before(link, number)) {
        command.to = copy_of(job, tli_target_at(link, number));
        if (tl_id_is_nil(command.to)) continue;
        TLI_TRY(tli_defer(job->db, &command));
        command.before = command.to;
    }
    return TL_OK;
}

// The edges from the originals, or with `backward` the order of those that lead to them.
static tl_status queue_lists(const cloner *job, bool backward) {
    for (size_t i = 0; i < tl_table_count(job->copies); i++) {
        const tl_id id = tl_table_ids(job->copies)[i];
        TLI_EACH_EDGE_LIST (list, job->db, tli_entity(job->db, id)) {
            tl_link *link = tli_link_of(job->db, list);
            if (link->backward != backward || link->edges->desc.transient || tli_is_nested(link)) continue;
            const tl_id copy = copy_of(job, id);
            TLI_TRY(backward ? queue_order(job, link, list, copy) : queue_edges(job, link, list, copy));
        }
    }
    return TL_OK;
}

static tl_status queue_clone(cloner *job) {
    tli_table_state *const queued = job->db->write.queued_tables;
    TLI_TRY(choose_ids(job));
    for (size_t i = 0; i < tl_table_count(job->copies); i++)
        TLI_TRY(queue_entity(job, tl_table_ids(job->copies)[i], queued));
    TLI_TRY(queue_lists(job, false));
    return queue_lists(job, true);
}

/* ---- Running ---- */

static tl_status check_ids(const cloner *job) {
    const tl_db *db = job->db;
    if (!tl_entity_alive(db, job->root)) return tli_fail_dead("cannot clone", job->root);
    if (tl_entity_is_stand_in(db, job->root))
        return TLI_FAIL_ID(TL_ERR_ARG, "%scannot clone %s, which only stands in for an entity elsewhere", "",
                           job->root);
    if (tl_entity_alive(db, job->desc->id) && !tl_entity_is_stand_in(db, job->desc->id))
        return TLI_FAIL_ID(TL_ERR_EXISTS, "%scannot clone: entity %s is already alive", "", job->desc->id);
    return TL_OK;
}

static tl_status make_copies(cloner *job, bool check_keys) {
    tl_db *db = job->db;
    TLI_TRY(check_ids(job));
    TLI_TRY(tli_settle_cascade(db, &job->root, 1));
    tli_command *const last_command = db->write.last_command;
    const tl_status status = queue_clone(job);
    if (status != TL_OK) {
        tli_defer_cancel(db, last_command);
        return status;
    }
    for (tli_table_state *growing = db->write.queued_tables; growing; growing = growing->write.next_queued)
        tli_result_track(&job->result, growing->table);
    return tli_in_loop(db) ? TL_OK : tli_defer_run_atomic(db, check_keys);
}

// Archetypes stay as they are until a flush, whatever the callback writes.
static tl_status edit_copy(const cloner *job, tl_id original, tl_id copy) {
    const tl_archetype *archetype = tl_entity_archetype(job->db, copy);
    for (size_t i = 0; archetype && i < archetype->table_count; i++) {
        tl_table *table = archetype->tables[i];
        if (tli_state_of(table)->unknown_fields_of || !tl_table_has(table, copy)) continue;
        TLI_TRY(job->desc->edit(table, copy, original, job->desc->ctx));
        TLI_TRY(tli_in_loop(job->db) ? tli_check_idle(job->db, "go on with a clone") : TL_OK);
    }
    return TL_OK;
}

static tl_status check_keys_of(const tl_db *db, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    for (size_t i = 0; archetype && i < archetype->table_count; i++) {
        tli_table_state *state = tli_state_of(archetype->tables[i]);
        TLI_TRY(tli_settle_rows(state, &id, 1));
        TLI_TRY(tli_indexes_check_unique(state, id, tli_table_stored(state->table, id)));
    }
    return TL_OK;
}

static tl_status make_and_edit_copies(tl_db *db, void *ctx) {
    cloner *job = ctx;
    TLI_TRY(make_copies(job, false));
    const tl_id *copies = tl_table_rows(job->copies);
    for (size_t i = 0; i < tl_table_count(job->copies); i++)
        TLI_TRY(edit_copy(job, tl_table_ids(job->copies)[i], copies[i]));
    for (size_t i = 0; i < tl_table_count(job->copies); i++)
        TLI_TRY(check_keys_of(db, copies[i]));
    return TL_OK;
}

static tl_status clone(tl_db *db, tl_id id, const tl_clone_desc *desc, tl_id *copy) {
    cloner job = {.db = db, .root = id, .desc = desc, .result.pointer = copy};
    TLI_TRY(check_ids(&job));
    TLI_TRY(tli_ensure_table(db, &job.copies, "$copies", sizeof(tl_id)));
    const tl_status status =
        desc->edit ? tli_transact(db, NULL, TL_BY_EDIT, make_and_edit_copies, &job) : make_copies(&job, true);
    if (status == TL_OK) tli_result_write(&job.result, tl_table_rows(job.copies), sizeof *copy);
    tl_table_free(job.copies);
    return tli_finish(db, status);
}

tl_status tl_entity_clone(tl_db *db, tl_id id, tl_id *copy) {
    if (!db) return TLI_FAIL_NULL("db");
    return clone(db, id, &(tl_clone_desc){0}, copy);
}

tl_status tl_entity_clone_with(tl_db *db, tl_id id, const tl_clone_desc *desc, tl_id *copy) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!desc) return TLI_FAIL_NULL("desc");
    return clone(db, id, desc, copy);
}

// Nested references: keeping one edge for each distinct target that a row has in such a field. The references
// of resources have no edges, but are held to their rules in the same way.
//
// A write outside a loop brings the edges up to date at once, from what differs between the row's versions.
// Where edges cannot follow yet, the row is noted as *stale*, and compared with its edges later.
#include <stdlib.h>

#include "db/write/write.h"

// Enough for the targets of most rows.
#define TARGET_BUFFER_BYTES 2048

// One reference of one row.
typedef struct ref_site {
    tli_table_state *table_state;
    size_t number; // among the schema's references
    tl_id id;
    bool verifies; // a failure is the conflict of an undo or a change set
} ref_site;

static tl_mismatch mismatch_at_site(const ref_site *site) {
    const char *table = tli_name(tli_named_table(site->table_state));
    return (tl_mismatch){.kind = TL_MISMATCH_RULE, .table = table, .id = site->id};
}

static const tli_ref *ref_of_site(const ref_site *site) {
    return &site->table_state->table->schema->refs[site->number];
}

// NULL in a resource.
static tl_link *link_of_site(const ref_site *site) {
    const tli_table_state *state = site->table_state;
    return state->refs.count ? state->refs.data[site->number] : NULL;
}

// Goes through the references of a row that this file looks after.
#define EACH_SITE(site, state, row_id)                                                                       \
    for (ref_site site = {state, tli_fixed_link_count(state), row_id, false};                                \
         site.number < tli_ref_count((state)->table); site.number++)

/* ---- Stale rows ---- */

// Those of the second kind refer to an entity that a queued command is yet to create.
typedef enum stale_kind { STALE_NOW, STALE_WAITING } stale_kind;

typedef struct stale_row {
    tli_table_state *table_state;
    tl_id id;
} stale_row;

static tl_status note_stale(tli_table_state *state, tl_id id, stale_kind kind) {
    tl_db *db = state->db;
    TLI_TRY(tli_ensure_table(db, &db->write.stale[kind], "$stale", sizeof(stale_row)));
    db->write.has_stale = true;
    return tl_table_set(db->write.stale[kind], tli_chain_key(db, state->number, id), &(stale_row){state, id});
}

bool tli_is_stale(const tli_table_state *state, tl_id id) {
    const tl_db *db = state->db;
    if (!db->write.has_stale) return false;
    const tl_id key = tli_chain_key(db, state->number, id);
    return tl_table_has(db->write.stale[STALE_NOW], key) || tl_table_has(db->write.stale[STALE_WAITING], key);
}

void tli_stale_forget(tl_db *db) {
    if (!db->write.has_stale) return;
    for (size_t kind = STALE_NOW; kind <= STALE_WAITING; kind++)
        if (db->write.stale[kind]) tli_table_erase_all(db->write.stale[kind]);
    db->write.has_stale = false;
}

tl_status tli_stale_note_change(tli_table_state *state, tl_id id, const void *before, const void *after) {
    EACH_SITE (site, state, id)
        if (tli_ref_differs(ref_of_site(&site), before, after)) return note_stale(state, id, STALE_NOW);
    return TL_OK;
}

/* ---- Which of some targets a row holds ---- */

typedef struct target_search {
    tli_id_list targets; // sorted, and distinct
    bool *held;
    bool has_others; // the row also holds one that is not among them
} target_search;

static int compare_targets(const void *a, const void *b) {
    return tl_id_compare(*(const tl_id *)a, *(const tl_id *)b);
}

static tl_status mark_held(void *ctx, tl_id target) {
    target_search *search = ctx;
    const tli_id_list targets = search->targets;
    const tl_id *found =
        targets.count ? bsearch(&target, targets.ids, targets.count, sizeof target, compare_targets) : NULL;
    if (found) {
        search->held[found - targets.ids] = true;
    } else {
        search->has_others = true;
    }
    return TL_OK;
}

static tl_status search_row(const tli_ref *ref, const void *row, tli_id_list targets, tli_arena *arena,
                            target_search *search) {
    *search = (target_search){.targets.ids = targets.ids};
    if (targets.count) qsort(targets.ids, targets.count, sizeof *targets.ids, compare_targets);
    for (size_t i = 0; i < targets.count; i++)
        if (i == 0 || !tl_id_equal(targets.ids[i], targets.ids[search->targets.count - 1]))
            targets.ids[search->targets.count++] = targets.ids[i];
    search->held = tli_arena_array(arena, search->targets.count, sizeof *search->held);
    if (!search->held) return TL_ERR_NOMEM;
    return tli_ref_each(ref, row, NULL, mark_held, search);
}

static tl_status gather_edges(const tl_link *link, tl_id id, tli_arena *arena, tli_id_list *targets) {
    targets->count = tl_link_targets(link, id, NULL, 0);
    targets->ids = tli_arena_array(arena, targets->count, sizeof *targets->ids);
    if (!targets->ids) return TL_ERR_NOMEM;
    (void)tl_link_targets(link, id, targets->ids, targets->count);
    return TL_OK;
}

/* ---- One reference of one row. `old` is the version of the row that the edges agree with, and is NULL if
 * that is not known. It is read before any write, since it may lie in the log. ---- */

static tl_status remove_lost_edges(const ref_site *site, const void *row, const void *old, tli_arena *arena) {
    const tl_link *link = link_of_site(site);
    if (!link) return TL_OK;
    tli_id_list doubtful;
    if (old) {
        TLI_TRY(tli_ref_gather(ref_of_site(site), old, row, arena, &doubtful));
    } else {
        TLI_TRY(gather_edges(link, site->id, arena, &doubtful));
    }
    if (!doubtful.count) return TL_OK;
    target_search search;
    TLI_TRY(search_row(ref_of_site(site), row, doubtful, arena, &search));
    for (size_t i = 0; i < search.targets.count; i++) {
        const uint32_t edge = search.held[i] ? TLI_NONE : tli_edge_find(link, site->id, doubtful.ids[i]);
        if (edge != TLI_NONE) TLI_TRY(tli_edge_remove(link->edges, edge));
    }
    return TL_OK;
}

static tl_status accept_target(const ref_site *site, tl_id target) {
    tli_table_state *state = site->table_state;
    if (tli_is_awaited(state->db, target)) return note_stale(state, site->id, STALE_WAITING);
    tl_link *link = link_of_site(site);
    if (link) return tli_edge_put(link, site->id, target, NULL);
    return tli_check_target(state, ref_of_site(site), site->id, target);
}

// Looks for `target` from the shape `*route` on. TL_OK if it is not there.
// NOLINTNEXTLINE(misc-no-recursion): as deep as structs and lists nest
static tl_status note_place_of_target(const ref_site *site, const tli_shape *const *route,
                                      const unsigned char *base, const tli_trail *trail, tl_id target) {
    const tli_shape *shape = *route;
    if (tli_is_flagged_null(shape, base)) return TL_OK;
    if (shape->type == TL_STRUCT) {
        const tli_trail member = {trail, route[1]->field->name, 0};
        return note_place_of_target(site, route + 1, base + shape->offset, &member, target);
    }
    if (shape->type == TL_REF) {
        if (!tl_id_equal(tli_id_at(base + shape->offset), target)) return TL_OK;
        tl_mismatch mismatch = mismatch_at_site(site);
        mismatch.target = target;
        return tli_note_mismatch(site->table_state->db, mismatch, trail);
    }
    const tl_list items = tli_items(shape, base);
    for (size_t i = 0; i < items.count; i++)
        TLI_TRY(note_place_of_target(site, route + 1, tli_item(shape, items, i), &(tli_trail){trail, NULL, i},
                                     target));
    return TL_OK;
}

// Notes the first item that has the target as the place of the conflict.
static tl_status blame_target(const ref_site *site, const void *row, tl_id target, tl_status failure) {
    const tli_ref *ref = ref_of_site(site);
    if (failure == TL_ERR_NOMEM || failure == TL_ERR_LIMIT || !ref->nested) return failure;
    const tli_trail field = {.member = ref->route[0]->field->name};
    return note_place_of_target(site, ref->route, row, &field, target) == TL_ERR_NOMEM ? TL_ERR_NOMEM
                                                                                       : failure;
}

static tl_status accept_new_targets(const ref_site *site, const void *row, const void *old,
                                    tli_arena *arena) {
    tli_id_list targets;
    TLI_TRY(tli_ref_gather(ref_of_site(site), row, old, arena, &targets));
    for (size_t i = 0; i < targets.count; i++) {
        const tl_status status = accept_target(site, targets.ids[i]);
        if (status != TL_OK) return site->verifies ? blame_target(site, row, targets.ids[i], status) : status;
    }
    return TL_OK;
}

static tl_status sync_site(const ref_site *site, const void *row, const void *old, tli_sync_phase phase) {
    unsigned char buffer[TARGET_BUFFER_BYTES];
    tli_arena arena = TLI_ARENA_IN(site->table_state->db->allocator, buffer);
    const tl_status status = phase == TLI_REMOVE_OLD ? remove_lost_edges(site, row, old, &arena)
                                                     : accept_new_targets(site, row, old, &arena);
    tli_arena_free(&arena);
    return status;
}

tl_status tli_nested_sync(tli_table_state *state, size_t number, tl_id id, const void *row,
                          tli_sync_phase phase) {
    TLI_ASSERT(number >= tli_fixed_link_count(state) && number < tli_ref_count(state->table));
    return sync_site(&(ref_site){state, number, id, false}, row, NULL, phase);
}

tl_status tli_nested_follow(tli_table_state *state, size_t first) {
    const tl_db *db = state->db;
    if (state->refs.count == tli_fixed_link_count(state)) return TL_OK;
    const size_t end = tli_log_count(db);
    for (tli_sync_phase phase = 0; phase < TLI_SYNC_PHASES; phase++) {
        for (size_t i = first; i < end; i++) {
            if (tli_log_at(db, i)->table_state != state) continue;
            const tl_id id = tli_log_at(db, i)->id;
            const void *row = tli_table_stored(state->table, id);
            EACH_SITE (site, state, id)
                TLI_TRY(sync_site(&site, row, tli_logged_before(db, tli_log_at(db, i)), phase));
        }
    }
    return TL_OK;
}

/* ---- Refusing a row before it is stored ---- */

static tl_status check_site_target(void *ctx, tl_id target) {
    const ref_site *site = ctx;
    return tli_check_target(site->table_state, ref_of_site(site), site->id, target);
}

tl_status tli_nested_check(const tli_table_state *state, tl_id id, const void *row) {
    const void *old = tli_recorded_row(state, id);
    EACH_SITE (site, (tli_table_state *)state, id)
        TLI_TRY(tli_ref_each(ref_of_site(&site), row, old, check_site_target, &site));
    return TL_OK;
}

/* ---- Catching up with the stale rows ---- */

// What to do about a target that breaks a rule.
typedef enum refusal { FAIL_THE_CALL, SET_TO_NIL } refusal;

// `*refused` is made when it is first needed.
static tl_status list_refused_targets(const ref_site *site, tli_arena *arena, tl_table **refused) {
    tl_db *db = site->table_state->db;
    tli_id_list targets;
    const void *row = tli_recorded_row(site->table_state, site->id);
    TLI_TRY(tli_ref_gather(ref_of_site(site), row, NULL, arena, &targets));
    for (size_t i = 0; i < targets.count; i++) {
        const tl_status status = accept_target(site, targets.ids[i]);
        if (status == TL_OK) continue;
        if (status == TL_ERR_NOMEM || status == TL_ERR_LIMIT) return status;
        tli_set_error(status, "a reference that a query loop wrote in table '%s' was set to nil: %s",
                      tli_name(site->table_state), tl_last_error());
        tli_defer_error(db);
        TLI_TRY(tli_ensure_table(db, refused, "$refused", 0));
        TLI_TRY(tl_table_set(*refused, targets.ids[i], NULL));
    }
    return TL_OK;
}

static tl_status accept_or_clear_targets(const ref_site *site) {
    unsigned char buffer[TARGET_BUFFER_BYTES];
    tli_arena arena = TLI_ARENA_IN(site->table_state->db->allocator, buffer);
    tl_table *refused = NULL;
    tl_status status = list_refused_targets(site, &arena, &refused);
    if (status == TL_OK && refused)
        status = tli_ref_clear(site->table_state, ref_of_site(site), site->id, *refused->head.ids, refused);
    tl_table_free(refused);
    tli_arena_free(&arena);
    return status;
}

static tl_status as_broken_reference(const ref_site *site, tl_status failure) {
    const tl_status status = tli_as_conflict(failure);
    if (status != TL_ERR_CONFLICT) return status;
    return tli_note_mismatch(site->table_state->db, mismatch_at_site(site),
                             &(tli_trail){.member = ref_of_site(site)->path});
}

static tl_status catch_up_row(stale_row stale, tli_sync_phase phase, refusal how) {
    EACH_SITE (site, stale.table_state, stale.id) {
        site.verifies = how == FAIL_THE_CALL;
        if (phase == TLI_ADD_NEW && how == SET_TO_NIL) {
            TLI_TRY(accept_or_clear_targets(&site));
        } else {
            const tl_status status =
                sync_site(&site, tli_recorded_row(stale.table_state, stale.id), NULL, phase);
            if (status != TL_OK) return how == FAIL_THE_CALL ? as_broken_reference(&site, status) : status;
        }
    }
    return TL_OK;
}

// After a failure the rows stay stale.
static tl_status catch_up_rows(tl_table *stale, refusal how) {
    for (tli_sync_phase phase = 0; phase < TLI_SYNC_PHASES; phase++)
        for (size_t i = 0; i < tl_table_count(stale); i++)
            TLI_TRY(catch_up_row(((const stale_row *)tl_table_rows(stale))[i], phase, how));
    tli_reset_table(stale);
    return TL_OK;
}

tl_status tli_settle_stale(tl_db *db) {
    if (!db->write.has_stale || tli_in_loop(db)) return TL_OK;
    TLI_TRY(catch_up_rows(db->write.stale[STALE_NOW], SET_TO_NIL));
    if (db->write.awaited_from) return TL_OK;
    TLI_TRY(catch_up_rows(db->write.stale[STALE_WAITING], SET_TO_NIL));
    db->write.has_stale = false;
    return TL_OK;
}

/* ---- After raw writes ---- */

static tl_status note_raw_change(tl_db *db, const tli_change *change) {
    tli_table_state *state = change->table_state;
    const void *before = tli_logged_before(db, change);
    const void *after = tli_logged_after(db, change);
    if (change->kind == TL_DESTROYED && !tli_entity(db, change->id))
        return tli_resources_check_unused(db, change->id);
    if (!state->link) return tli_stale_note_change(state, change->id, before, after);
    if (!tli_is_nested(state->link)) return TL_OK;
    const tl_edge *edge = after ? after : before;
    TLI_ASSUME(edge);
    return note_stale(state->link->edges->holder, edge->from, STALE_NOW);
}

// A row is compared with its edges once, however many records the two have.
tl_status tli_nested_verify(tl_db *db, size_t first) {
    if (!db->catalog.has_nested_refs) return TL_OK;
    TLI_ASSERT(!db->write.has_stale);
    tl_status status = TL_OK;
    for (size_t i = first; i < tli_log_count(db) && status == TL_OK; i++)
        status = note_raw_change(db, tli_log_at(db, i));
    if (status == TL_OK) status = catch_up_rows(db->write.stale[STALE_NOW], FAIL_THE_CALL);
    tli_stale_forget(db);
    return status;
}

/* ---- The integrity check ---- */

static tl_status check_row_edges(const tl_link *link, tl_id id, tli_arena *arena) {
    const tli_table_state *state = link->edges->holder;
    tli_id_list edges;
    target_search search;
    TLI_TRY(gather_edges(link, id, arena, &edges));
    TLI_TRY(search_row(link->edges->ref, tli_recorded_row(state, id), edges, arena, &search));
    if (!search.has_others && !memchr(search.held, false, edges.count)) return TL_OK;
    return TLI_DAMAGED("link '%s' disagrees with row %s%s", link->name, tli_id_text(id).text,
                       tli_late_hint(state));
}

tl_status tli_nested_check_link(const tl_link *link) {
    const tli_table_state *state = link->edges->holder;
    size_t edges = 0;
    for (size_t i = 0; i < tli_row_count(state); i++) {
        const tl_id id = state->table->head.ids[i];
        edges += tl_link_targets(link, id, NULL, 0);
        if (tli_is_stale(state, id)) continue;
        unsigned char buffer[TARGET_BUFFER_BYTES];
        tli_arena arena = TLI_ARENA_IN(state->db->allocator, buffer);
        const tl_status status = check_row_edges(link, id, &arena);
        tli_arena_free(&arena);
        TLI_TRY(status);
    }
    if (edges == link->edges->nodes.count) return TL_OK;
    return TLI_DAMAGED("link '%s' has an edge without a row", link->name);
}

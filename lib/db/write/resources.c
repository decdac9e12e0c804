// The references in resources. A resource is no entity, so they have no edges. Instead a destroy asks each
// resource that has references whether it holds the entity.
//
// So that the question does not cost as much as the resource's lists are long, the resource counts its
// targets. It keeps the version of its row that it has counted, and catches up when it is asked.
#include "db/write/write.h"

static bool is_referring_resource(const tli_table_state *state) {
    if (state->kind != TL_RESOURCE_TABLE || !tli_ref_count(state->table)) return false;
    return !state->unknown_fields_of || state->unknown_fields_of->unknown_fields == state;
}

void tli_resources_relist(tl_db *db) {
    db->write.referring_resources = NULL;
    for (size_t left = tli_catalog_count(db); left > 0; left--) {
        tli_table_state *state = tli_state_at(db, left - 1);
        if (!is_referring_resource(state)) continue;
        state->write.next_referring = db->write.referring_resources;
        db->write.referring_resources = state;
    }
}

/* ---- Counting targets ---- */

typedef struct target_counter {
    tli_table_state *table_state;
    bool restricts;     // the reference in hand does
    bool adds;          // or else subtracts
    tl_id wanted;       // for a scan
    tli_holding result; // of a scan
} target_counter;

static void count_holding(const target_counter *counter, tli_holding *holding) {
    const size_t step = counter->adds ? 1 : SIZE_MAX;
    holding->all += step;
    if (counter->restricts) holding->restricting += step;
}

static tl_status count_in_table(void *ctx, tl_id target) {
    const target_counter *counter = ctx;
    tl_table *counts = counter->table_state->write.target_counts;
    tli_holding holding = *(const tli_holding *)tl_table_get_or_default(counts, target);
    count_holding(counter, &holding);
    if (holding.all) return tl_table_set(counts, target, &holding);
    tli_table_delete(counts, target);
    return TL_OK;
}

static tl_status count_if_wanted(void *ctx, tl_id target) {
    target_counter *counter = ctx;
    if (tl_id_equal(target, counter->wanted)) count_holding(counter, &counter->result);
    return TL_OK;
}

// Counts the targets that `row` has, and `other`, which may be NULL, has not in the same places.
static tl_status count_targets(target_counter *counter, const void *row, const void *other,
                               tli_ref_visit *count) {
    const tli_schema *schema = counter->table_state->table->schema;
    for (size_t i = 0; i < schema->ref_count; i++) {
        counter->restricts = schema->refs[i].field->on_target_destroy == TL_RESTRICT;
        TLI_TRY(tli_ref_each(&schema->refs[i], row, other, count, counter));
    }
    return TL_OK;
}

void tli_resource_drop_counts(tli_table_state *state) {
    tli_discard_table(&state->write.target_counts);
    if (!state->write.counted_row) return;
    tli_row_release(state->table, state->write.counted_row);
    tli_db_free(state->db, state->write.counted_row, state->table->size);
    state->write.counted_row = NULL;
}

// The counted row starts as zeros, which refer to nothing.
static tl_status update_counts(tli_table_state *state, const void *row) {
    const tl_table *table = state->table;
    TLI_TRY(tli_ensure_table(state->db, &state->write.target_counts, "$counts", sizeof(tli_holding)));
    if (!state->write.counted_row) state->write.counted_row = tli_db_alloc(state->db, table->size);
    void *counted = state->write.counted_row;
    if (!counted) return TL_ERR_NOMEM;
    if (tli_same_bytes(counted, row, table->size)) return TL_OK;
    TLI_TRY(
        count_targets(&(target_counter){.table_state = state, .adds = true}, row, counted, count_in_table));
    TLI_TRY(count_targets(&(target_counter){.table_state = state}, counted, row, count_in_table));
    tli_row_retain(table, row);
    tli_row_release(table, counted);
    tli_copy(counted, row, table->size);
    return TL_OK;
}

// Without the memory for the counts, it reads the row.
tli_holding tli_resource_holding(tli_table_state *state, tl_id target) {
    const void *row = tli_recorded_row(state, tl_id_nil());
    if (update_counts(state, row) == TL_OK)
        return *(const tli_holding *)tl_table_get_or_default(state->write.target_counts, target);
    tli_resource_drop_counts(state);
    target_counter counter = {.table_state = state, .adds = true, .wanted = target};
    TLI_CANNOT_FAIL(count_targets(&counter, row, NULL, count_if_wanted));
    return counter.result;
}

/* ---- Destroying ---- */

// A loop may destroy an entity, create it again, and then refer to it. The queued destroy leaves that alone.
static tli_holding holding_for_destroy(tli_table_state *state, tl_id id) {
    if (tli_is_awaited(state->db, id) && tli_is_stale(state, tl_id_nil())) return (tli_holding){0};
    return tli_resource_holding(state, id);
}

tl_status tli_resources_check_unrestricted(const tl_db *db, tl_id id) {
    TLI_EACH_REFERRING_RESOURCE (state, db)
        if (holding_for_destroy(state, id).restricting)
            return TLI_FAIL(TL_ERR_RESTRICTED,
                            "cannot destroy %s: resource '%s' has a restricting reference to it",
                            tli_id_text(id).text, tli_name(tli_named_table(state)));
    return TL_OK;
}

tl_status tli_resources_clear(tl_db *db, tl_id id, const tl_table *doomed, bool all) {
    TLI_EACH_REFERRING_RESOURCE (state, db) {
        if (!(all || state->transient) || !holding_for_destroy(state, id).all) continue;
        TLI_TRY(tli_ref_clear(state, NULL, tl_id_nil(), id, doomed));
    }
    return TL_OK;
}

const tli_table_state *tli_resources_hold(const tl_db *db, tl_id id) {
    TLI_EACH_REFERRING_RESOURCE (state, db)
        if (!state->transient && tli_resource_holding(state, id).all) return state;
    return NULL;
}

tl_status tli_resources_check_unused(const tl_db *db, tl_id id) {
    const tli_table_state *state = tli_resources_hold(db, id);
    if (!state) return TL_OK;
    const tl_mismatch mismatch = {
        .kind = TL_MISMATCH_IN_USE, .table = tli_name(tli_named_table(state)), .id = id};
    tli_set_error(TL_ERR_CONFLICT, "resource '%s' refers to entity %s", mismatch.table, tli_id_text(id).text);
    return tli_note_mismatch(state->db, mismatch, NULL);
}

/* ---- Checking ---- */

// A row that is stored needs nothing more.
static tl_status resource_stored(tli_table_state *state, const tl_id *ids, size_t count) {
    (void)state;
    (void)ids;
    (void)count;
    return TL_OK;
}

const tli_follower tli_resource_refs_follower = {.check = tli_nested_check, .stored = resource_stored};

typedef struct resource_check {
    const tli_table_state *table_state;
    const tli_ref *ref;
} resource_check;

// An entity whose destroy a loop has only queued is still there.
static tl_status check_stored_target(void *ctx, tl_id target) {
    const resource_check *check = ctx;
    const tl_db *db = check->table_state->db;
    if (tli_in_loop(db) && tli_entity(db, target)) return TL_OK;
    return tli_check_target(check->table_state, check->ref, tl_id_nil(), target);
}

tl_status tli_resource_check_row(const tli_table_state *state, const tl_table *layout, const void *row) {
    for (size_t i = 0; i < tli_ref_count(layout); i++) {
        resource_check check = {state, &layout->schema->refs[i]};
        TLI_TRY(tli_ref_each(check.ref, row, NULL, check_stored_target, &check));
    }
    return TL_OK;
}

tl_status tli_resource_check(const tli_table_state *state) {
    if (!is_referring_resource(state) || tli_is_stale(state, tl_id_nil())) return TL_OK;
    return tli_resource_check_row(state, state->table, tli_recorded_row(state, tl_id_nil()));
}

// Which tables define cohorts.
//
// A table does so from its first query on. But tags that entities have in every combination would split the
// cohorts until few could fill a chunk, and every query would be slow. So such tags are *left out*. Only the
// queries that read them pay for that: they scan a table, as queries with links do.
#include "db/storage/storage.h"

// Loose members do no harm below this number, nor below this share of all members.
#define FEW_LOOSE 1024
#define SMALL_LOOSE_SHARE 64

// From this number on, if most members are loose, even a tag that merges no cohorts by itself is left out.
#define MANY_LOOSE 4096

/* ---- Regrouping: when a table starts or stops defining cohorts ---- */

static tl_status promise_members(tl_db *db, tli_cohort *cohort, size_t count) {
    if (!cohort) return TL_OK;
    cohort->promised += count;
    return TLI_ROOM(&db->allocator, cohort->members, cohort->promised);
}

// A rollback cannot fail, and may bring entities back to archetypes that they have left. So the new cohorts
// of those need room for them.
static tl_status promise_rollback(tl_db *db) {
    if (!tli_in_transaction(db)) return TL_OK;
    for (size_t i = db->txn.levels.data[0].first; i < db->log.changes.items.count; i++) {
        const tli_change *change = &db->log.changes.items.data[i];
        if (!tli_holds_entities(change->table_state)) continue;
        const tli_archetype *left = change->was.archetype;
        if (left && left->regrouping) TLI_TRY(promise_members(db, left->next_cohort, 1));
    }
    return TL_OK;
}

// Finds the next cohort of each archetype that has the table, and makes room in it.
static tl_status prepare_cohorts(tli_table_state *state) {
    tl_db *db = state->db;
    for (size_t number = 0; number < tli_archetype_count(db); number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        TLI_ASSERT(!archetype->regrouping);
        if (!tli_archetype_has(archetype, state)) continue;
        const tl_archetype *info = &archetype->info;
        TLI_TRY(tli_cohort_acquire(db, info->tables, info->table_count, &archetype->next_cohort));
        archetype->regrouping = true;
        TLI_TRY(promise_members(db, archetype->next_cohort, info->entity_count));
    }
    return promise_rollback(db);
}

// Goes in the table's order, so that rows that already lie together stay together.
static void move_members(tli_table_state *state) {
    tl_db *db = state->db;
    const tl_table *table = state->table;
    for (size_t start = 0; start < table->head.count; start += TLI_BATCH) {
        const size_t count = tli_min(table->head.count - start, TLI_BATCH);
        uint32_t numbers[TLI_BATCH];
        tli_table_find_many(db->entities->table, table->head.ids + start, count, numbers);
        for (size_t i = 0; i < count; i++) {
            TLI_ASSERT(numbers[i] != TLI_NO_NUMBER);
            tl_entity_info *entity = tli_entity_at(db, numbers[i]);
            const tli_archetype *archetype = tli_archetype_of(entity);
            TLI_ASSERT(archetype->regrouping);
            if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
            if (archetype->next_cohort) tli_cohort_join(db, archetype->next_cohort, entity);
        }
    }
}

// Each archetype keeps its next cohort if the members have `moved`, and otherwise its old one.
static void end_regrouping(tl_db *db, bool moved) {
    for (size_t number = 0; number < tli_archetype_count(db); number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        if (!archetype->regrouping) continue;
        archetype->regrouping = false;
        if (archetype->next_cohort) archetype->next_cohort->promised = 0;
        if (moved) {
            tli_cohort_release(db, archetype->cohort);
            archetype->cohort = archetype->next_cohort;
        } else {
            tli_cohort_release(db, archetype->next_cohort);
        }
    }
}

// The cost is in proportion to the table's rows, and to the archetypes.
static tl_status set_grouped(tli_table_state *state, bool grouped) {
    if (state->storage.grouped == grouped) return TL_OK;
    TLI_ASSERT(tli_holds_entities(state));
    state->storage.grouped = grouped;
    const tl_status status = prepare_cohorts(state);
    if (status == TL_OK) {
        move_members(state);
    } else {
        state->storage.grouped = !grouped;
    }
    end_regrouping(state->db, status == TL_OK);
    return status;
}

tl_status tli_group_queried_table(tli_table_state *state) {
    if (state->storage.left_out) return TL_OK;
    return set_grouped(state, true);
}

/* ---- Leaving tags out ---- */

typedef struct cohort_census {
    size_t cohorts; // that have members
    size_t members;
    size_t loose; // members that would be loose even after a full pack
} cohort_census;

static cohort_census take_census(const tl_db *db) {
    cohort_census census = {0};
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        const size_t members = tli_cohort_at(db, number)->members.count;
        if (!members) continue;
        const size_t chunks = members < TLI_LOOSE_SLACK ? 0 : (members - TLI_LOOSE_SLACK) / TLI_CHUNK;
        census.cohorts++;
        census.members += members;
        census.loose += members - chunks * TLI_CHUNK;
    }
    return census;
}

static bool is_grouped_tag(const tli_table_state *state) {
    return state->storage.grouped && !state->table->size;
}

// Counts for each tag the members that have it, and the cohorts that would merge with another without it.
static void count_splits(const tl_db *db) {
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        tli_table_storage *storage = &tli_any_state_at(db, number)->storage;
        storage->mergers = 0;
        storage->members = 0;
    }
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        const tli_cohort *cohort = tli_cohort_at(db, number);
        for (size_t column = 0; column < cohort->width && cohort->members.count; column++) {
            tli_table_state *state = cohort->columns[column].table_state;
            if (!is_grouped_tag(state)) continue;
            tli_cohort *const *twin =
                tli_table_stored(db->storage.cohorts, tli_set_without(cohort->id, state));
            if (twin && (*twin)->members.count) state->storage.mergers++;
            state->storage.members += cohort->members.count;
        }
    }
}

// How much would be gained by leaving a tag out; 0 if too little. A tag that only ever comes with certain
// other tables merges nothing, and stays.
static size_t gain_of_leaving(const tli_table_storage *tag, cohort_census census) {
    if (tag->mergers >= census.cohorts / 4) return census.members + tag->mergers;
    // With very many tags, no two entities may differ by just one.
    if (census.loose < MANY_LOOSE || census.loose < census.members / 2) return 0;
    const size_t smaller_side = tli_min(tag->members, census.members - tag->members);
    return smaller_side >= census.members / 16 ? smaller_side : 0;
}

// Of tags that are as good, it takes the one that was added last. NULL if none.
static tli_table_state *find_tag_to_leave(const tl_db *db) {
    const cohort_census census = take_census(db);
    if (census.loose < FEW_LOOSE || census.loose < census.members / SMALL_LOOSE_SHARE) return NULL;
    count_splits(db);
    tli_table_state *best = NULL;
    size_t best_gain = 1;
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        tli_table_state *state = tli_any_state_at(db, number);
        const size_t gain = is_grouped_tag(state) ? gain_of_leaving(&state->storage, census) : 0;
        if (gain < best_gain) continue;
        best = state;
        best_gain = gain;
    }
    return best;
}

// This is only for speed, so a lack of memory is no failure: the tag just stays.
static bool leave_one_out(tl_db *db) {
    tli_table_state *tag = find_tag_to_leave(db);
    if (tag && set_grouped(tag, false) == TL_OK) {
        tag->storage.left_out = true;
        db->storage.entities_at_leaving = tli_row_count(db->entities);
        return true;
    }
    db->storage.cohorts_checked = tli_cohort_count(db);
    db->storage.entities_checked = tli_row_count(db->entities);
    return false;
}

static bool has_grown_by_half(size_t now, size_t before) {
    return now > before + before / 2;
}

// Looking takes time for each cohort, so it is done only when they or the entities have grown by half.
bool tli_limit_cohorts(tl_db *db) {
    const tli_storage_state *storage = &db->storage;
    if (tli_cohort_count(db) < FEW_LOOSE / (TLI_CHUNK + TLI_LOOSE_SLACK)) return false;
    const bool due = has_grown_by_half(tli_cohort_count(db), storage->cohorts_checked) ||
                     has_grown_by_half(tli_row_count(db->entities), storage->entities_checked);
    if (!due) return false;
    db->storage.cohorts_checked = 0; // if a tag is left out, the next call looks again
    return leave_one_out(db);
}

// With many more entities than when a tag was left out, the cohorts may be large enough to take it again.
tl_status tli_regroup_all(tl_db *db) {
    const bool reconsider = tli_row_count(db->entities) / 4 > db->storage.entities_at_leaving;
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        tli_table_state *state = tli_any_state_at(db, number);
        const bool queried = state->storage.grouping_queries != 0;
        const bool left_out = queried && state->storage.left_out && !reconsider;
        TLI_TRY(set_grouped(state, queried && !left_out));
        state->storage.left_out = left_out;
    }
    while (leave_one_out(db))
        continue;
    return TL_OK;
}

// A write that is under way, or a transaction, may have to go back through the archetypes that it has left.
void tli_storage_tidy(tl_db *db) {
    if (db->write.depth || db->log.exact || tli_in_loop(db)) return;
    tli_archetypes_sweep(db, false);
    (void)tli_limit_cohorts(db);
}

// Making, finding and freeing archetypes, and moving their entities between cohorts.
#include "db/storage/storage.h"

// No sweep starts below this many archetypes.
#define SWEEP_FLOOR 1024
// A flush looks at this many, and more if many have been made since the last.
#define SWEEP_STEP 256

/* ---- Lists of tables ---- */

// The tables of one or more archetypes, in the order of their numbers. Each archetype uses a range of it.
//
// An entity that gains or loses many tables in one transaction passes through an archetype for each, and a
// rollback needs them all. With a list each, their memory would grow with the square of their number. But
// loads, undos and change sets go through the tables in order or in reverse, so it is enough that archetypes
// which differ only at one end share a list.
typedef struct tli_table_list {
    size_t users, capacity;
    tl_table **first, **end; // the part that is filled; it may grow, but never changes
    tl_table *room[];
} table_list;

// How a new archetype differs from a known one.
typedef struct archetype_step {
    const tli_archetype *from;
    const tli_table_state *with, *without; // either may be NULL
} archetype_step;

static size_t list_bytes(size_t capacity) {
    return sizeof(table_list) + capacity * sizeof(tl_table *);
}

// Gives `to` a list of its own, with spare room at each end.
static tl_status copy_tables(tl_db *db, tli_archetype *to, archetype_step step, size_t spare_before,
                             size_t spare_after) {
    const size_t capacity = spare_before + to->info.table_count + spare_after;
    table_list *list = tli_db_alloc(db, list_bytes(capacity));
    if (!list) return TL_ERR_NOMEM;
    list->capacity = capacity;
    list->first = list->room + spare_before;
    list->end = list->first;

    const tli_table_state *to_insert = step.with;
    for (size_t i = 0; i < step.from->info.table_count; i++) {
        const tli_table_state *state = tli_state_of(step.from->info.tables[i]);
        TLI_ASSERT(state != step.with);
        if (to_insert && to_insert->number < state->number) {
            *list->end++ = to_insert->table;
            to_insert = NULL;
        }
        if (state != step.without) *list->end++ = state->table;
    }
    if (to_insert) *list->end++ = to_insert->table;
    TLI_ASSERT(list->end == list->first + to->info.table_count);
    to->list = list;
    to->info.tables = list->first;
    return TL_OK;
}

// Whether `table` stands at `end` in the list, or could be added there.
static bool extend_after(table_list *list, tl_table *const *end, tl_table *table) {
    if (end == list->end && end < list->room + list->capacity) *list->end++ = table;
    return end < list->end && *end == table;
}

// The same, just before `first`.
static bool extend_before(table_list *list, tl_table *const *first, tl_table *table) {
    if (first == list->first && first > list->room) *--list->first = table;
    return first > list->first && first[-1] == table;
}

static tl_status share_tables(tli_archetype *to, table_list *list, tl_table *const *first) {
    TLI_ASSERT(first >= list->first && first + to->info.table_count <= list->end);
    to->list = list;
    to->info.tables = first;
    return TL_OK;
}

// Gives `to` its list: a range of the known archetype's if it can, or else a copy.
static tl_status list_tables(tl_db *db, tli_archetype *to, archetype_step step) {
    const size_t had = step.from->info.table_count;
    if (!had || (step.with && step.without)) return copy_tables(db, to, step, 0, 0);
    table_list *list = step.from->list;
    tl_table *const *first = step.from->info.tables;
    const tli_table_state *lowest = tli_state_of(first[0]);
    const tli_table_state *highest = tli_state_of(first[had - 1]);

    if (step.without == lowest) return share_tables(to, list, first + 1);
    if (step.without == highest) return share_tables(to, list, first);
    if (step.with && step.with->number > highest->number) {
        if (extend_after(list, first + had, step.with->table)) return share_tables(to, list, first);
        return copy_tables(db, to, step, 0, had / 2);
    }
    if (step.with && step.with->number < lowest->number) {
        if (extend_before(list, first, step.with->table)) return share_tables(to, list, first - 1);
        return copy_tables(db, to, step, had / 2, 0);
    }
    return copy_tables(db, to, step, 0, 0);
}

/* ---- Making and freeing ---- */

static void archetype_free(tl_db *db, tli_archetype *archetype) {
    tli_table_delete(db->storage.archetypes->table, archetype->id);
    db->storage.archetypes->version++; // which empties every cache of transitions
    tli_cohort_release(db, archetype->cohort);
    table_list *list = archetype->list;
    TLI_ASSERT(list->users > 0);
    list->users--;
    if (!list->users) tli_db_free(db, list, list_bytes(list->capacity));
    tli_db_free(db, archetype, sizeof *archetype);
}

// All that a new archetype's description needs but its list of tables.
static tl_archetype describe_archetype(archetype_step step) {
    tl_archetype info = {.table_count = step.from->info.table_count, .record = step.from->info.record};
    if (step.without) {
        TLI_ASSERT(info.table_count > 0);
        info.table_count--;
        if (step.without->kind == TL_RECORD_TABLE) info.record = NULL;
    }
    if (step.with) {
        info.table_count++;
        if (step.with->kind == TL_RECORD_TABLE) info.record = step.with->table;
    }
    return info;
}

static tli_archetype *archetype_new(tl_db *db, archetype_step step, tl_id id) {
    tli_archetype *archetype = tli_db_alloc(db, sizeof *archetype);
    if (!archetype) return NULL;
    archetype->id = id;
    archetype->info = describe_archetype(step);
    if (list_tables(db, archetype, step) != TL_OK) {
        tli_db_free(db, archetype, sizeof *archetype);
        return NULL;
    }
    archetype->list->users++;
    db->storage.archetypes_made++;

    tl_status status =
        tli_cohort_acquire(db, archetype->info.tables, archetype->info.table_count, &archetype->cohort);
    if (status == TL_OK) status = tli_table_push(db->storage.archetypes->table, id, &archetype);
    if (status != TL_OK) {
        archetype_free(db, archetype);
        return NULL;
    }
    return archetype;
}

static void cache_transition(const tl_db *db, tli_archetype *from, const tli_table_state *state,
                             tli_archetype *to) {
    if (from->transitions_version != db->storage.archetypes->version) {
        memset(from->transitions, 0, sizeof from->transitions);
        from->transitions_version = db->storage.archetypes->version;
    }
    from->transitions[state->number % TLI_TRANSITIONS] = (tli_transition){state, to};
}

tli_archetype *tli_archetype_find(tl_db *db, tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without) {
    tl_id id = from->id;
    if (with) id = tli_set_with(id, with);
    if (without) id = tli_set_without(id, without);
    tli_archetype *const *known = tli_table_stored(db->storage.archetypes->table, id);
    tli_archetype *to = known ? *known : archetype_new(db, (archetype_step){from, with, without}, id);
    if (!to) return NULL;
    if (with && !without) cache_transition(db, from, with, to);
    if (without && !with) cache_transition(db, from, without, to);
    return to;
}

tl_status tli_archetypes_start(tl_db *db) {
    static const tli_archetype nothing;
    TLI_TRY(tli_ensure_table(db, &db->storage.cohorts, "$cohorts", sizeof(tli_cohort *)));
    db->storage.sweep_above = SWEEP_FLOOR;
    db->storage.bare = archetype_new(db, (archetype_step){.from = &nothing}, tl_id_nil());
    return db->storage.bare ? TL_OK : TL_ERR_NOMEM;
}

void tli_archetypes_free(tl_db *db) {
    while (db->storage.archetypes && tli_archetype_count(db))
        archetype_free(db, tli_archetype_at(db, tli_archetype_count(db) - 1));
    tl_table_free(db->storage.cohorts);
    tl_table_free(db->storage.transient);
}

/* ---- Sweeping ---- */

// A sweep starts when the number of archetypes has doubled. It goes from the last down to the bare one, which
// is the first and always stays. It looks at four for each that is made, so that it comes to an end.
void tli_archetypes_sweep(tl_db *db) {
    tli_storage_state *storage = &db->storage;
    TLI_ASSERT(tli_archetype_at(db, 0) == storage->bare);
    const size_t steps = SWEEP_STEP + 4 * storage->archetypes_made;
    storage->archetypes_made = 0;
    if (!storage->sweep_left) {
        if (tli_archetype_count(db) <= storage->sweep_above) return;
        storage->sweep_left = tli_archetype_count(db) - 1;
    }
    for (size_t step = 0; step < steps && storage->sweep_left; step++) {
        tli_archetype *archetype = tli_archetype_at(db, storage->sweep_left);
        storage->sweep_left--;
        if (!archetype->info.entity_count) archetype_free(db, archetype);
    }
    if (!storage->sweep_left) storage->sweep_above = SWEEP_FLOOR + 2 * tli_archetype_count(db);
}

void tli_archetypes_sweep_all(tl_db *db) {
    db->storage.sweep_left = tli_archetype_count(db) - 1;
    db->storage.archetypes_made = db->storage.sweep_left; // so that one sweep has steps enough
    tli_archetypes_sweep(db);
}

static bool has_table(const tli_archetype *archetype, const tl_table *table) {
    for (size_t i = 0; i < archetype->info.table_count; i++)
        if (archetype->info.tables[i] == table) return true;
    return false;
}

void tli_archetypes_drop_with(const tli_table_state *state) {
    tl_db *db = state->db;
    db->storage.sweep_left = 0;
    for (size_t left = tli_archetype_count(db); left > 0; left--) {
        tli_archetype *archetype = tli_archetype_at(db, left - 1);
        if (!has_table(archetype, state->table)) continue;
        TLI_ASSERT(!archetype->info.entity_count);
        archetype_free(db, archetype);
    }
}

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
        if (!has_table(archetype, state->table)) continue;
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

tl_status tli_set_grouped(tli_table_state *state, bool grouped) {
    if (state->storage.grouped == grouped) return TL_OK;
    TLI_ASSERT(tli_holds_entities(state));
    TLI_ASSERT(!state->storage.grouping_queries);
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

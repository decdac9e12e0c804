// Making, finding and freeing archetypes, and moving their entities between cohorts.
#include "db/storage/storage.h"

#define SWEEP_FLOOR 1024
#define SWEEP_STEP 256

// An entity that gains or loses many tables in one transaction passes through an archetype for each, and a
// rollback needs them all. Loads, undos and change sets go through the tables in order, or in reverse. So
// archetypes that differ only at one end share a list, or they would take memory by the square of their
// number.
typedef struct tli_table_list {
    size_t users, capacity;
    tl_table **first, **end; // the part that is filled, and never changes
    tl_table *room[];
} table_list;

static size_t list_bytes(size_t capacity) {
    return sizeof(table_list) + capacity * sizeof(tl_table *);
}

static void archetype_free(tl_db *db, tli_archetype *archetype) {
    tli_table_delete(db->storage.archetypes->table, archetype->id);
    db->storage.archetypes->version++;
    tli_cohort_release(db, archetype->cohort);
    if (!--archetype->list->users) tli_db_free(db, archetype->list, list_bytes(archetype->list->capacity));
    tli_db_free(db, archetype, sizeof *archetype);
}

static bool copy_tables(tl_db *db, tli_archetype *to, const tli_archetype *from, const tli_table_state *with,
                        const tli_table_state *without, size_t spare_before, size_t spare_after) {
    const size_t capacity = spare_before + to->info.table_count + spare_after;
    table_list *list = to->list = tli_db_alloc(db, list_bytes(capacity));
    if (!list) return false;
    list->capacity = capacity;
    to->info.tables = list->first = list->end = list->room + spare_before;
    for (size_t i = 0; i < from->info.table_count; i++) {
        const tli_table_state *state = tli_state_of(from->info.tables[i]);
        if (with && with->number < state->number) *list->end++ = with->table, with = NULL;
        if (state != without) *list->end++ = state->table;
    }
    if (with) *list->end++ = with->table;
    return true;
}

// Gives `to` its list. False on failure.
static bool list_tables(tl_db *db, tli_archetype *to, const tli_archetype *from, const tli_table_state *with,
                        const tli_table_state *without) {
    const size_t had = from->info.table_count;
    if (!had || (with && without)) return copy_tables(db, to, from, with, without, 0, 0);
    tl_table *const *first = from->info.tables, *const *end = first + had;
    const tli_table_state *lowest = tli_state_of(*first), *highest = tli_state_of(end[-1]);
    table_list *list = to->list = from->list;
    if (without == lowest || without == highest) return to->info.tables = first + (without == lowest), true;
    if (with && with->number > highest->number) {
        if (end == list->end && end < list->room + list->capacity) *list->end++ = with->table;
        if (end < list->end && *end == with->table) return to->info.tables = first, true;
        return copy_tables(db, to, from, with, NULL, 0, had / 2);
    }
    if (with && with->number < lowest->number) {
        if (first == list->first && first > list->room) *--list->first = with->table;
        if (first > list->first && first[-1] == with->table) return to->info.tables = first - 1, true;
        return copy_tables(db, to, from, with, NULL, had / 2, 0);
    }
    return copy_tables(db, to, from, with, without, 0, 0);
}

static tli_archetype *archetype_new(tl_db *db, const tli_archetype *from, const tli_table_state *with,
                                    const tli_table_state *without, tl_id id) {
    const size_t count = from->info.table_count + (with != NULL) - (without != NULL);
    tli_archetype *archetype = tli_db_alloc(db, sizeof *archetype);
    if (!archetype) return NULL;
    archetype->info = (tl_archetype){.table_count = count, .record = from->info.record};
    if (!list_tables(db, archetype, from, with, without))
        return tli_db_free(db, archetype, sizeof *archetype), NULL;
    archetype->list->users++;
    db->storage.archetypes_made++;
    archetype->id = id;
    if (without && without->kind == TL_RECORD_TABLE) archetype->info.record = NULL;
    if (with && with->kind == TL_RECORD_TABLE) archetype->info.record = with->table;
    if (tli_cohort_acquire(db, archetype->info.tables, count, &archetype->cohort) == TL_OK &&
        tli_table_push(db->storage.archetypes->table, id, &archetype) == TL_OK)
        return archetype;
    archetype_free(db, archetype);
    return NULL;
}

tli_archetype *tli_archetype_find(tl_db *db, tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without) {
    tl_id id = with ? tli_set_with(from->id, with) : from->id;
    if (without) id = tli_set_without(id, without);
    tli_archetype *const *known = tli_table_stored(db->storage.archetypes->table, id);
    tli_archetype *to = known ? *known : archetype_new(db, from, with, without, id);
    const tli_table_state *state = with ? with : without;
    if (!to || !state || (with && without)) return to;
    if (from->steps_version != db->storage.archetypes->version) memset(from->steps, 0, sizeof from->steps);
    from->steps_version = db->storage.archetypes->version;
    from->steps[state->number % TLI_TRANSITIONS] = (tli_transition){state, to};
    return to;
}

tl_status tli_archetypes_start(tl_db *db) {
    static const tli_archetype nothing;
    TLI_TRY(tli_ensure_table(db, &db->storage.cohorts, "$cohorts", sizeof(tli_cohort *)));
    db->storage.sweep_above = SWEEP_FLOOR;
    db->storage.bare = archetype_new(db, &nothing, NULL, NULL, tl_id_nil());
    return db->storage.bare ? TL_OK : TL_ERR_NOMEM;
}

void tli_archetypes_free(tl_db *db) {
    for (size_t left = db->storage.archetypes ? db->storage.archetypes->table->head.count : 0; left--;)
        archetype_free(db, tli_archetype_at(db, left));
    tl_table_free(db->storage.cohorts);
    tl_table_free(db->storage.transient);
}

// A sweep starts when the number of archetypes has doubled, and goes from the last down to the bare one. It
// outruns the making of new ones.
void tli_archetypes_sweep(tl_db *db) {
    const size_t steps = SWEEP_STEP + 4 * db->storage.archetypes_made;
    db->storage.archetypes_made = 0;
    const tl_table *table = db->storage.archetypes->table;
    if (!db->storage.sweep_left && table->head.count <= db->storage.sweep_above) return;
    if (!db->storage.sweep_left) db->storage.sweep_left = table->head.count - 1;
    for (size_t step = 0; step < steps && db->storage.sweep_left; step++) {
        tli_archetype *archetype = tli_archetype_at(db, db->storage.sweep_left--);
        if (!archetype->info.entity_count) archetype_free(db, archetype);
    }
    if (!db->storage.sweep_left) db->storage.sweep_above = SWEEP_FLOOR + 2 * table->head.count;
}

void tli_archetypes_sweep_all(tl_db *db) {
    db->storage.archetypes_made = db->storage.sweep_left = db->storage.archetypes->table->head.count - 1;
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
    for (size_t left = db->storage.archetypes->table->head.count; left--;)
        if (has_table(tli_archetype_at(db, left), state->table))
            archetype_free(db, tli_archetype_at(db, left));
}

// A rollback may bring entities back to the archetypes that they have left.
static tl_status promise_returns(tl_db *db) {
    for (size_t i = tli_in_transaction(db) ? db->txn.levels.data->first : db->log.changes.items.count;
         i < db->log.changes.items.count; i++) {
        const tli_change *change = &db->log.changes.items.data[i];
        const tli_archetype *left = tli_holds_entities(change->table_state) ? change->was.archetype : NULL;
        tli_cohort *next = left && left->regrouping ? left->next_cohort : NULL;
        if (!next) continue;
        next->promised++;
        TLI_TRY(TLI_ROOM(&db->allocator, next->members, next->promised));
    }
    return TL_OK;
}

static tl_status prepare_cohorts(tli_table_state *state) {
    tl_db *db = state->db;
    for (size_t number = 0; number < db->storage.archetypes->table->head.count; number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        if (!has_table(archetype, state->table)) continue;
        TLI_TRY(tli_cohort_acquire(db, archetype->info.tables, archetype->info.table_count,
                                   &archetype->next_cohort));
        archetype->regrouping = true;
        tli_cohort *next = archetype->next_cohort;
        if (!next) continue;
        next->promised += archetype->info.entity_count;
        TLI_TRY(TLI_ROOM(&db->allocator, next->members, next->promised));
    }
    return promise_returns(db);
}

// In the table's order, so that rows that already lie together stay together.
static void move_members(tli_table_state *state) {
    tl_db *db = state->db;
    const tl_table *table = state->table;
    for (size_t start = 0; start < table->head.count; start += TLI_BATCH) {
        const size_t count = table->head.count - start < TLI_BATCH ? table->head.count - start : TLI_BATCH;
        uint32_t numbers[TLI_BATCH];
        tli_table_find_many(db->entities->table, table->head.ids + start, count, numbers);
        for (size_t i = 0; i < count; i++) {
            tl_entity_info *entity = tli_entity_at(db, numbers[i]);
            const tli_archetype *archetype = tli_archetype_of(entity);
            if (archetype->cohort) tli_cohort_leave(db, archetype->cohort, entity);
            if (archetype->next_cohort) tli_cohort_join(db, archetype->next_cohort, entity);
        }
    }
}

tl_status tli_set_grouped(tli_table_state *state, bool grouped) {
    if (state->storage.grouped == grouped) return TL_OK;
    tl_db *db = state->db;
    state->storage.grouped = grouped;
    const tl_status status = prepare_cohorts(state);
    if (status == TL_OK) move_members(state);
    if (status != TL_OK) state->storage.grouped = !grouped;
    for (size_t number = 0; number < db->storage.archetypes->table->head.count; number++) {
        tli_archetype *archetype = tli_archetype_at(db, number);
        if (!archetype->regrouping) continue;
        if (archetype->next_cohort) archetype->next_cohort->promised = 0;
        tli_cohort_release(db, status == TL_OK ? archetype->cohort : archetype->next_cohort);
        if (status == TL_OK) archetype->cohort = archetype->next_cohort;
        archetype->regrouping = false;
    }
    return status;
}

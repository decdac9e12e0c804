// Making, finding and freeing archetypes.
#include "db/storage/storage.h"

// No sweep starts while the archetypes take fewer bytes than this.
#define SWEEP_FLOOR ((size_t)256 << 10)
// A step of sweeping looks at this many, and at more if many have been made since the last.
#define SWEEP_STEP 256

// Blocks of the archetypes' own, which are too many to give each whole cache lines.
static void *archetype_alloc(tl_db *db, size_t size) {
    void *block = tli_alloc_zeroed(&db->allocator, size, _Alignof(tl_id));
    if (!block) {
        tli_set_error(TL_ERR_NOMEM, "no memory for an archetype");
        return NULL;
    }
    db->storage.bytes += size;
    db->storage.new_bytes += size;
    return block;
}

static void archetype_dealloc(tl_db *db, void *block, size_t size) {
    TLI_ASSERT(db->storage.bytes >= size);
    db->storage.bytes -= size;
    tli_free(&db->allocator, block, size, _Alignof(tl_id));
}

/* ---- Lists of tables ---- */

// The tables of one or more archetypes, in the order of their numbers. Each archetype uses a range of it.
//
// An entity that gains or loses many tables in one transaction passes through an archetype for each, and a
// rollback needs them all. With a list each, their memory would grow with the square of their number. But
// loads, undos and change sets go through the tables in order or in reverse, so it is enough that archetypes
// which differ only at one end share a list.
typedef struct tli_table_list {
    uint32_t users, capacity;
    uint32_t first, end; // the part of `room` that is filled; it may grow, but never changes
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

// Where a table is in an archetype's list, or would go.
static size_t place_in_list(const tl_archetype *info, const tli_table_state *state) {
    size_t low = 0;
    size_t high = info->table_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (tli_state_of(info->tables[middle])->number < state->number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool tli_archetype_has(const tli_archetype *archetype, const tli_table_state *state) {
    const size_t place = place_in_list(&archetype->info, state);
    return place < archetype->info.table_count && archetype->info.tables[place] == state->table;
}

// Copies a list to `tables`, which has room for one more, with the changes of `step`.
static void write_tables(tl_table **tables, archetype_step step) {
    const tl_archetype *from = &step.from->info;
    tl_archetype copy = {.tables = tables, .table_count = from->table_count};
    const size_t gone = step.without ? place_in_list(from, step.without) : from->table_count;
    if (gone) memcpy(tables, from->tables, gone * sizeof *tables);
    if (step.without) {
        TLI_ASSERT(from->tables[gone] == step.without->table);
        copy.table_count--;
        memcpy(tables + gone, from->tables + gone + 1, (copy.table_count - gone) * sizeof *tables);
    }
    if (!step.with) return;
    TLI_ASSERT(!tli_archetype_has(step.from, step.with));
    const size_t place = place_in_list(&copy, step.with);
    memmove(tables + place + 1, tables + place, (copy.table_count - place) * sizeof *tables);
    tables[place] = step.with->table;
}

// Gives `to` a list of its own, with spare room at each end.
static tl_status copy_tables(tl_db *db, tli_archetype *to, archetype_step step, size_t spare_before,
                             size_t spare_after) {
    const size_t capacity = spare_before + to->info.table_count + spare_after;
    table_list *list = archetype_alloc(db, list_bytes(capacity));
    if (!list) return TL_ERR_NOMEM;
    list->capacity = (uint32_t)capacity;
    list->first = (uint32_t)spare_before;
    list->end = (uint32_t)(spare_before + to->info.table_count);
    write_tables(list->room + list->first, step);
    to->list = list;
    to->info.tables = list->room + list->first;
    return TL_OK;
}

// Whether `table` stands at the place `end` in the list, or could be added there.
static bool extend_after(table_list *list, size_t end, tl_table *table) {
    if (end == list->end && end < list->capacity) list->room[list->end++] = table;
    return end < list->end && list->room[end] == table;
}

// The same, just before the place `first`.
static bool extend_before(table_list *list, size_t first, tl_table *table) {
    if (first == list->first && first > 0) list->room[--list->first] = table;
    return first > list->first && list->room[first - 1] == table;
}

static tl_status share_tables(tli_archetype *to, table_list *list, size_t first) {
    TLI_ASSERT(first >= list->first && first + to->info.table_count <= list->end);
    to->list = list;
    to->info.tables = list->room + first;
    return TL_OK;
}

// A short list gets no spare room. Sharing it would save little, and most such lists are never extended.
static size_t spare_room(size_t count) {
    return count < 16 ? 0 : count / 2;
}

// Gives `to` its list: a range of the known archetype's if it can, or else a copy.
static tl_status list_tables(tl_db *db, tli_archetype *to, archetype_step step) {
    const size_t had = step.from->info.table_count;
    if (!had || (step.with && step.without)) return copy_tables(db, to, step, 0, 0);
    table_list *list = step.from->list;
    const size_t first = (size_t)(step.from->info.tables - list->room);
    const tli_table_state *lowest = tli_state_of(list->room[first]);
    const tli_table_state *highest = tli_state_of(list->room[first + had - 1]);

    if (step.without == lowest) return share_tables(to, list, first + 1);
    if (step.without == highest) return share_tables(to, list, first);
    if (step.with && step.with->number > highest->number) {
        if (extend_after(list, first + had, step.with->table)) return share_tables(to, list, first);
        return copy_tables(db, to, step, 0, spare_room(had));
    }
    if (step.with && step.with->number < lowest->number) {
        if (extend_before(list, first, step.with->table)) return share_tables(to, list, first - 1);
        return copy_tables(db, to, step, spare_room(had), 0);
    }
    return copy_tables(db, to, step, 0, 0);
}

/* ---- Making and freeing ---- */

static void archetype_free(tl_db *db, tli_archetype *archetype) {
    tli_table_delete(db->storage.archetypes->table, archetype->id);
    db->storage.archetypes->version++; // which makes every archetype forget its `last`
    tli_cohort_release(db, archetype->cohort);
    table_list *list = archetype->list;
    TLI_ASSERT(list->users > 0);
    list->users--;
    if (!list->users) archetype_dealloc(db, list, list_bytes(list->capacity));
    archetype_dealloc(db, archetype, sizeof *archetype);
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

static tl_status find_cohort(tl_db *db, tli_archetype *archetype, archetype_step step) {
    const bool gains_grouped = step.with && step.with->storage.grouped;
    const bool loses_grouped = step.without && step.without->storage.grouped;
    if (gains_grouped || loses_grouped)
        return tli_cohort_acquire(db, archetype->info.tables, archetype->info.table_count,
                                  &archetype->cohort);
    archetype->cohort = step.from->cohort;
    if (archetype->cohort) archetype->cohort->users++;
    return TL_OK;
}

static tli_archetype *archetype_new(tl_db *db, archetype_step step, tl_id id) {
    tli_archetype *archetype = archetype_alloc(db, sizeof *archetype);
    if (!archetype) return NULL;
    archetype->id = id;
    archetype->info = describe_archetype(step);
    if (list_tables(db, archetype, step) != TL_OK) {
        archetype_dealloc(db, archetype, sizeof *archetype);
        return NULL;
    }
    archetype->list->users++;

    tl_status status = find_cohort(db, archetype, step);
    if (status == TL_OK) status = tli_table_push(db->storage.archetypes->table, id, &archetype);
    if (status != TL_OK) {
        archetype_free(db, archetype);
        return NULL;
    }
    return archetype;
}

tli_archetype *tli_archetype_find(tl_db *db, tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without) {
    tl_id id = from->id;
    if (with) id = tli_set_with(id, with);
    if (without) id = tli_set_without(id, without);
    tli_archetype *const *known = tli_table_stored(db->storage.archetypes->table, id);
    tli_archetype *to = known ? *known : archetype_new(db, (archetype_step){from, with, without}, id);
    if (!to || (with && without)) return to;
    from->last.table_state = with ? with : without;
    from->last.to = to;
    from->last.version = db->storage.archetypes->version;
    return to;
}

tl_status tli_archetypes_start(tl_db *db) {
    static const tli_archetype nothing;
    TLI_TRY(tli_ensure_table(db, &db->storage.cohorts, "$cohorts", sizeof(tli_cohort *)));
    db->storage.sweep_above = SWEEP_FLOOR;
    db->storage.frame = 1;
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

// Many threads may ask at once, but they all store the same value.
const tl_archetype *tli_archetype_hand_out(const tl_db *db, tli_archetype *archetype) {
#ifdef __GNUC__
    __atomic_store_n(&archetype->handed_out, db->storage.frame, __ATOMIC_RELAXED);
#else
    *(volatile uint32_t *)&archetype->handed_out = db->storage.frame;
#endif
    return &archetype->info;
}

// A sweep goes from the last archetype down to the bare one, which is the first and always stays.
static void sweep_some(tl_db *db, size_t steps) {
    tli_storage_state *storage = &db->storage;
    TLI_ASSERT(tli_archetype_at(db, 0) == storage->bare);
    for (size_t step = 0; step < steps && storage->sweep_left; step++) {
        tli_archetype *archetype = tli_archetype_at(db, storage->sweep_left);
        storage->sweep_left--;
        if (!archetype->info.entity_count && archetype->handed_out != storage->frame)
            archetype_free(db, archetype);
    }
    if (!storage->sweep_left) storage->sweep_above = SWEEP_FLOOR + storage->bytes + storage->bytes / 8;
}

static void end_frame(tli_storage_state *storage) {
    storage->frame++;
    if (!storage->frame) storage->frame = 1;
}

// A sweep starts when the archetypes have grown by an eighth. It then looks at several for each that is made,
// so that it comes to an end.
void tli_archetypes_sweep(tl_db *db, bool frame_ends) {
    tli_storage_state *storage = &db->storage;
    if (frame_ends) end_frame(storage);
    const size_t steps = SWEEP_STEP + 16 * (storage->new_bytes / sizeof(tli_archetype));
    storage->new_bytes = 0;
    if (!storage->sweep_left) {
        if (storage->bytes <= storage->sweep_above) return;
        storage->sweep_left = tli_archetype_count(db) - 1;
    }
    sweep_some(db, steps);
}

void tli_archetypes_sweep_all(tl_db *db) {
    end_frame(&db->storage);
    db->storage.new_bytes = 0;
    db->storage.sweep_left = tli_archetype_count(db) - 1;
    sweep_some(db, SIZE_MAX);
}

void tli_archetypes_drop_with(const tli_table_state *state) {
    tl_db *db = state->db;
    db->storage.sweep_left = 0;
    for (size_t left = tli_archetype_count(db); left > 0; left--) {
        tli_archetype *archetype = tli_archetype_at(db, left - 1);
        if (!tli_archetype_has(archetype, state)) continue;
        TLI_ASSERT(!archetype->info.entity_count);
        archetype_free(db, archetype);
    }
}

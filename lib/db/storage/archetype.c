// Making, finding and freeing archetypes.
#include "db/storage/storage.h"

// Idle archetypes are kept up to this size, since entities may soon pass through them again.
#define KEPT_IDLE_BYTES ((size_t)256 << 10)
// A sweep goes through twice as many bytes as have become idle since the last, and at a flush this many more.
#define SWEEP_BYTES ((size_t)32 << 10)

// Blocks of the archetypes' own, which are too many to give each whole cache lines.
static void *archetype_alloc(tl_db *db, size_t size) {
    void *block = tli_alloc(&db->allocator, size, _Alignof(tl_id));
    if (!block) tli_set_error(TL_ERR_NOMEM, "no memory for an archetype");
    return block;
}

static void archetype_dealloc(tl_db *db, void *block, size_t size) {
    tli_free(&db->allocator, block, size, _Alignof(tl_id));
}

/* ---- Lists of tables ---- */

// An archetype with up to this many tables has them right after it, in its own block. Any other has a pointer
// to a list there.
#define FEW_TABLES 32

// The tables of one or more archetypes, in the order of their numbers. Each archetype uses a range of it.
//
// An entity that gains or loses many tables in one transaction passes through an archetype for each, and a
// rollback needs them all. With a list each, their memory would grow with the square of their number. But
// loads, undos and change sets go through the tables in order or in reverse, so it is enough that archetypes
// which differ only at one end share a list.
typedef struct table_list {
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

static size_t archetype_bytes(size_t table_count) {
    return sizeof(tli_archetype) + (table_count <= FEW_TABLES ? table_count : 1) * sizeof(void *);
}

static table_list **list_of(const tli_archetype *archetype) {
    TLI_ASSERT(archetype->info.table_count > FEW_TABLES);
    return (table_list **)(archetype + 1);
}

// Where a table is in an archetype's list, or would go. Tuned: the search takes no branch on what it finds.
static size_t place_in_list(const tl_archetype *info, const tli_table_state *state) {
    if (!info->table_count) return 0;
    size_t low = 0;
    for (size_t left = info->table_count; left > 1; left -= left / 2) {
        const size_t middle = low + left / 2;
        low = tli_state_of(info->tables[middle])->number < state->number ? middle : low;
    }
    return low + (tli_state_of(info->tables[low])->number < state->number);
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
    list->users = 1;
    list->capacity = (uint32_t)capacity;
    list->first = (uint32_t)spare_before;
    list->end = (uint32_t)(spare_before + to->info.table_count);
    write_tables(list->room + list->first, step);
    *list_of(to) = list;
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
    list->users++;
    *list_of(to) = list;
    to->info.tables = list->room + first;
    return TL_OK;
}

// Gives `to` its tables: a range of the known archetype's list if it can, or else a copy.
static tl_status list_tables(tl_db *db, tli_archetype *to, archetype_step step) {
    if (to->info.table_count <= FEW_TABLES) {
        tl_table **tables = (tl_table **)(to + 1);
        write_tables(tables, step);
        to->info.tables = tables;
        return TL_OK;
    }
    const size_t had = step.from->info.table_count;
    if (had <= FEW_TABLES || (step.with && step.without)) return copy_tables(db, to, step, 0, 0);
    table_list *list = *list_of(step.from);
    const size_t first = (size_t)(step.from->info.tables - list->room);
    const tli_table_state *lowest = tli_state_of(list->room[first]);
    const tli_table_state *highest = tli_state_of(list->room[first + had - 1]);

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

static void release_list(tl_db *db, table_list *list) {
    TLI_ASSERT(list->users > 0);
    list->users--;
    if (!list->users) archetype_dealloc(db, list, list_bytes(list->capacity));
}

// It must not be in the queue of idle ones, unless that is not used again.
static void archetype_free(tl_db *db, tli_archetype *archetype) {
    tli_table_delete(db->storage.archetypes->table, archetype->id);
    db->storage.archetypes->version++;
    tli_archetype **recent = &db->storage.recent[archetype->id.lo % TLI_RECENT_ARCHETYPES];
    if (*recent == archetype) *recent = db->storage.bare;
    tli_cohort_release(db, archetype->cohort);
    if (archetype->info.table_count > FEW_TABLES) release_list(db, *list_of(archetype));
    archetype_dealloc(db, archetype, archetype_bytes(archetype->info.table_count));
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
    tl_id id = step.from->cohort ? step.from->cohort->id : tl_id_nil();
    if (step.with && step.with->storage.grouped) id = tli_set_with(id, step.with);
    if (step.without && step.without->storage.grouped) id = tli_set_without(id, step.without);
    if (tl_id_is_nil(id)) return TL_OK;
    tli_cohort *const *known = tli_table_stored(db->storage.cohorts, id);
    if (!known)
        return tli_cohort_acquire(db, archetype->info.tables, archetype->info.table_count,
                                  &archetype->cohort);
    archetype->cohort = *known;
    archetype->cohort->users++;
    return TL_OK;
}

static tli_archetype *archetype_new(tl_db *db, archetype_step step, tl_id id) {
    const tl_archetype info = describe_archetype(step);
    tli_archetype *archetype = archetype_alloc(db, archetype_bytes(info.table_count));
    if (!archetype) return NULL;
    *archetype = (tli_archetype){.info = info, .id = id};
    if (list_tables(db, archetype, step) != TL_OK) {
        archetype_dealloc(db, archetype, archetype_bytes(info.table_count));
        return NULL;
    }

    tl_status status = find_cohort(db, archetype, step);
    if (status == TL_OK) status = tli_table_push(db->storage.archetypes->table, id, &archetype);
    if (status != TL_OK) {
        archetype_free(db, archetype);
        return NULL;
    }
    return archetype;
}

tli_archetype *tli_archetype_find(tl_db *db, const tli_archetype *from, const tli_table_state *with,
                                  const tli_table_state *without) {
    tl_id id = from->id;
    if (with) id = tli_set_with(id, with);
    if (without) id = tli_set_without(id, without);
    tli_archetype *const *known = tli_table_stored(db->storage.archetypes->table, id);
    tli_archetype *to = known ? *known : archetype_new(db, (archetype_step){from, with, without}, id);
    if (!to) return NULL;
    if (!known) tli_archetype_set_idle(db, to);
    db->storage.recent[id.lo % TLI_RECENT_ARCHETYPES] = to;
    return to;
}

tl_status tli_archetypes_start(tl_db *db) {
    static const tli_archetype nothing;
    tli_storage_state *storage = &db->storage;
    TLI_TRY(tli_ensure_table(db, &storage->cohorts, "$cohorts", sizeof(tli_cohort *)));
    storage->frame = 1;
    storage->bare = archetype_new(db, (archetype_step){.from = &nothing}, tl_id_nil());
    if (!storage->bare) return TL_ERR_NOMEM;
    storage->bare->idle = true; // so it never joins the queue, and always stays
    for (size_t i = 0; i < TLI_RECENT_ARCHETYPES; i++)
        storage->recent[i] = storage->bare;
    return TL_OK;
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

// What an archetype would take with a list of its own.
static size_t weight_of(const tli_archetype *archetype) {
    return sizeof *archetype + archetype->info.table_count * sizeof(tl_table *);
}

static void push_idle(tli_storage_state *storage, tli_archetype *archetype) {
    TLI_ASSERT(!archetype->idle);
    archetype->idle = true;
    archetype->next_idle = NULL;
    if (storage->first_idle) {
        storage->last_idle->next_idle = archetype;
    } else {
        storage->first_idle = archetype;
    }
    storage->last_idle = archetype;
    storage->idle_bytes += weight_of(archetype);
}

static tli_archetype *pop_idle(tli_storage_state *storage) {
    tli_archetype *archetype = storage->first_idle;
    TLI_ASSUME(archetype);
    archetype->idle = false;
    storage->first_idle = archetype->next_idle;
    storage->idle_bytes -= weight_of(archetype);
    return archetype;
}

void tli_archetype_set_idle(tl_db *db, tli_archetype *archetype) {
    push_idle(&db->storage, archetype);
    db->storage.newly_idle_bytes += weight_of(archetype);
}

// Goes through about this many bytes of the queue, which has at least so many.
static void sweep(tl_db *db, size_t bytes) {
    tli_storage_state *storage = &db->storage;
    storage->newly_idle_bytes = 0;
    for (size_t done = 0; done < bytes;) {
        tli_archetype *archetype = pop_idle(storage);
        done += weight_of(archetype);
        if (archetype->info.entity_count) continue;
        if (archetype->handed_out == storage->frame) {
            push_idle(storage, archetype);
        } else {
            archetype_free(db, archetype);
        }
    }
}

static void end_frame(tli_storage_state *storage) {
    storage->frame++;
    if (!storage->frame) storage->frame = 1;
}

void tli_archetypes_sweep(tl_db *db, bool frame_ends) {
    tli_storage_state *storage = &db->storage;
    if (frame_ends) end_frame(storage);
    const size_t surplus = storage->idle_bytes - tli_min(storage->idle_bytes, KEPT_IDLE_BYTES);
    const size_t allowed = 2 * storage->newly_idle_bytes + (frame_ends ? SWEEP_BYTES : 0);
    sweep(db, tli_min(surplus, allowed));
}

void tli_archetypes_sweep_all(tl_db *db) {
    end_frame(&db->storage);
    sweep(db, db->storage.idle_bytes);
}

// No entity has the table, so all its archetypes are idle.
void tli_archetypes_drop_with(const tli_table_state *state) {
    tli_storage_state *storage = &state->db->storage;
    for (size_t left = storage->idle_bytes; left > 0;) {
        tli_archetype *archetype = pop_idle(storage);
        left -= weight_of(archetype);
        if (!tli_archetype_has(archetype, state)) {
            push_idle(storage, archetype);
            continue;
        }
        TLI_ASSERT(!archetype->info.entity_count);
        archetype_free(state->db, archetype);
    }
}

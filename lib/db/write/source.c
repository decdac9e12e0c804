// Entities that stand for host objects.
//
// A release may come from any thread, or from a collector that runs inside the allocator. So the lock is
// never held across an allocation: the tables are replaced by larger ones, never grown, and nothing under the
// lock can fail.
#include "base/lock.h"
#include "db/write/write.h"

// Every row is an id: in BY_SOURCE the entity, and in the others, which are keyed by entity, the binding's
// serial number and the pointer.
enum { BY_SOURCE, BY_ENTITY, RELEASED, TABLES };

typedef struct tli_sources {
    tli_lock lock;
    tl_table *tables[TABLES]; // each with room for all that are bound or released
    size_t room;              // the owner's thread alone uses this
} tli_sources;

static tl_id key_of(const void *source) {
    return (tl_id){0, (uintptr_t)source};
}

static tl_id look_up(const tl_db *db, int table, tl_id key) {
    tli_lock_acquire(&db->write.sources->lock);
    const tl_id *found = tl_table_get(db->write.sources->tables[table], key);
    const tl_id value = found ? *found : tl_id_nil();
    tli_lock_release(&db->write.sources->lock);
    return value;
}

tl_status tli_sources_new(tl_db *db) {
    db->write.sources = tli_db_alloc(db, sizeof *db->write.sources);
    if (!db->write.sources) return TL_ERR_NOMEM;
    tli_lock_init(&db->write.sources->lock);
    return TL_OK;
}

static void trade_tables(tli_sources *sources, tl_table *tables[TABLES], bool carry_rows) {
    tli_lock_acquire(&sources->lock);
    for (int i = 0; i < TABLES; i++) {
        tl_table *old = sources->tables[i];
        if (carry_rows)
            TLI_CANNOT_FAIL(
                tl_table_set_many(tables[i], tl_table_ids(old), tl_table_count(old), tl_table_rows(old)));
        sources->tables[i] = tables[i];
        tables[i] = old;
    }
    tli_lock_release(&sources->lock);
}

static void free_tables(tl_table *tables[TABLES]) {
    for (int i = 0; i < TABLES; i++)
        tl_table_free(tables[i]);
}

void tli_sources_free(tl_db *db) {
    tli_sources *sources = db->write.sources;
    if (!sources) return;
    tl_table *tables[TABLES] = {NULL};
    trade_tables(sources, tables, false);
    free_tables(tables);
    db->write.sources = NULL;
    tli_lock_destroy(&sources->lock);
    tli_db_free(db, sources, sizeof *sources);
}

static tl_status make_tables(const tl_db *db, tl_table *tables[TABLES], size_t room) {
    for (int i = 0; i < TABLES; i++) {
        TLI_TRY(tli_ensure_table(db, &tables[i], "$sources", sizeof(tl_id)));
        TLI_TRY(tl_table_reserve(tables[i], room));
    }
    return TL_OK;
}

// Makes room for one more binding. With `anew`, it makes new tables even if there is room, to give memory
// back.
static tl_status make_room(tl_db *db, bool anew) {
    tli_sources *sources = db->write.sources;
    tli_lock_acquire(&sources->lock);
    const size_t used =
        tl_table_count(sources->tables[BY_ENTITY]) + tl_table_count(sources->tables[RELEASED]);
    tli_lock_release(&sources->lock);
    if (used < sources->room && !anew) return TL_OK;
    const size_t room = used ? 2 * used : TLI_ROWS_PER_GROUP;
    tl_table *tables[TABLES] = {NULL};
    const tl_status status = make_tables(db, tables, room);
    if (status == TL_OK) {
        trade_tables(sources, tables, true);
        sources->room = room;
    }
    free_tables(tables);
    return status;
}

void tli_sources_clear(tl_db *db) {
    tli_sources *sources = db->write.sources;
    if (!sources->room) return;
    tli_lock_acquire(&sources->lock);
    for (int i = 0; i < TABLES; i++)
        tli_table_erase_all(sources->tables[i]);
    tli_lock_release(&sources->lock);
}

tl_status tli_sources_shrink(tl_db *db) {
    return db->write.sources->room ? make_room(db, true) : TL_OK;
}

// Under the lock.
static void unbind(tli_sources *sources, tl_id id) {
    const tl_id *key = tl_table_get(sources->tables[BY_ENTITY], id);
    if (key) tli_table_delete(sources->tables[BY_SOURCE], (tl_id){0, key->lo});
    tli_table_delete(sources->tables[BY_ENTITY], id);
    tli_table_delete(sources->tables[RELEASED], id);
}

// There is room. An old binding of the pointer is to an entity that a loop has destroyed.
static void bind(tl_db *db, const void *source, tl_id id) {
    tli_sources *sources = db->write.sources;
    const tl_id key = key_of(source);
    tli_lock_acquire(&sources->lock);
    const tl_id *old = tl_table_get(sources->tables[BY_SOURCE], key);
    if (old) unbind(sources, *old);
    unbind(sources, id);
    TLI_ASSERT(tl_table_count(sources->tables[BY_ENTITY]) < sources->room);
    TLI_CANNOT_FAIL(tl_table_set(sources->tables[BY_SOURCE], key, &id));
    TLI_CANNOT_FAIL(tl_table_set(sources->tables[BY_ENTITY], id, &(tl_id){++db->serial, key.lo}));
    tli_lock_release(&sources->lock);
}

void tli_source_forget(tl_db *db, tl_id id, uint64_t up_to) {
    if (!db->write.sources->room) return;
    tli_lock_acquire(&db->write.sources->lock);
    const tl_id *binding = tl_table_get(db->write.sources->tables[BY_ENTITY], id);
    if (!binding) binding = tl_table_get(db->write.sources->tables[RELEASED], id);
    if (binding && binding->hi <= up_to) unbind(db->write.sources, id);
    tli_lock_release(&db->write.sources->lock);
}

bool tli_source_known(const tl_db *db, tl_id id) {
    // In this order, since another thread's release moves it from the first to the second.
    return db->write.sources->room && (look_up(db, BY_ENTITY, id).hi || look_up(db, RELEASED, id).hi);
}

tl_id tli_source_released(tl_db *db) {
    if (!db->write.sources->room) return tl_id_nil();
    tli_lock_acquire(&db->write.sources->lock);
    const tl_table *released = db->write.sources->tables[RELEASED];
    const tl_id id = released->head.count ? released->head.ids[released->head.count - 1] : tl_id_nil();
    tli_lock_release(&db->write.sources->lock);
    return id;
}

void tl_source_release(tl_db *db, const void *source) {
    tli_sources *sources = db ? db->write.sources : NULL;
    if (!sources) return;
    tli_lock_acquire(&sources->lock);
    const tl_id *found = tl_table_get(sources->tables[BY_SOURCE], key_of(source));
    if (found) {
        const tl_id id = *found;
        const tl_id binding = *(const tl_id *)tl_table_get_or_default(sources->tables[BY_ENTITY], id);
        unbind(sources, id);
        TLI_CANNOT_FAIL(tl_table_set(sources->tables[RELEASED], id, &binding));
    }
    tli_lock_release(&sources->lock);
}

// Inside a loop, a binding may be of an entity that is queued to go, even if a new one has taken its id.
static tl_id live_binding(const tl_db *db, tl_id id) {
    if (!tl_entity_alive(db, id)) return tl_id_nil();
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    const tl_id binding = look_up(db, BY_ENTITY, id);
    return queued && binding.hi <= queued->destroyed_at ? tl_id_nil() : binding;
}

tl_id tl_source_entity(const tl_db *db, const void *source) {
    const tl_id id = db ? look_up(db, BY_SOURCE, key_of(source)) : tl_id_nil();
    return tl_id_is_nil(live_binding(db, id)) ? tl_id_nil() : id;
}

const void *tl_entity_source(const tl_db *db, tl_id id) {
    return (const void *)(uintptr_t)live_binding(db, id).lo; // NOLINT(performance-no-int-to-ptr): it was one
}

tl_status tl_source_attach(tl_db *db, const void *source, tl_id *id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!source) return TLI_FAIL_NULL("source");
    tl_id entity = tl_source_entity(db, source);
    if (tl_id_is_nil(entity)) {
        TLI_TRY(make_room(db, false));
        entity = tli_unused_id(db, NULL);
        TLI_TRY(tli_entity_insert(db, entity));
        bind(db, source, entity);
    }
    if (id) *id = entity;
    return tli_finish(db, TL_OK);
}

tl_status tl_source_bind(tl_db *db, const void *source, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!source) return TLI_FAIL_NULL("source");
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot bind a source", id);
    const tl_id bound = tl_source_entity(db, source);
    if (tl_id_equal(bound, id)) return TL_OK;
    if (!tl_id_is_nil(bound))
        return TLI_FAIL_ID(TL_ERR_EXISTS, "%sthe source is already bound to entity %s", "", bound);
    if (tl_entity_source(db, id))
        return TLI_FAIL_ID(TL_ERR_EXISTS, "%sentity %s already has a source", "", id);
    TLI_TRY(make_room(db, false));
    bind(db, source, id);
    return TL_OK;
}

tl_status tli_sources_check(const tl_db *db) {
    tl_table *const *tables = db->write.sources->tables;
    tli_lock_acquire(&db->write.sources->lock);
    const size_t count = tl_table_count(tables[BY_ENTITY]);
    bool sound = tl_table_count(tables[BY_SOURCE]) == count &&
                 count + tl_table_count(tables[RELEASED]) <= db->write.sources->room;
    for (size_t i = 0; i < count && sound; i++) {
        const tl_id key = {0, ((const tl_id *)tl_table_rows(tables[BY_ENTITY]))[i].lo};
        const tl_id *back = tl_table_get(tables[BY_SOURCE], key);
        sound = back && tl_id_equal(*back, tables[BY_ENTITY]->head.ids[i]);
    }
    tli_lock_release(&db->write.sources->lock);
    return sound ? TL_OK : TLI_DAMAGED("sources and their entities do not agree");
}

// What every folder of lib/db needs: memory, interest, what is open, and which entities are alive.
#include "db/db.h"

#include "base/id.h"

// A scratch table that has grown past this many rows gives its memory back once it is mostly unused.
#define KEPT_SCRATCH_ROWS 4096

/* ---- Memory ---- */

void *tli_db_alloc(tl_db *db, size_t size) {
    void *block = tli_alloc_zeroed(&db->allocator, size, TLI_CACHE_LINE);
    if (!block) tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of the database's own", size);
    return block;
}

void tli_db_free(tl_db *db, void *block, size_t size) {
    tli_free(&db->allocator, block, size, TLI_CACHE_LINE);
}

tl_status tli_ensure_table(const tl_db *db, tl_table **table, const char *name, size_t row_size) {
    if (*table) return TL_OK;
    *table = tl_table_new(&(tl_table_desc){.name = name, .size = row_size, .allocator = db->allocator});
    if (!*table) return TL_ERR_NOMEM;
    (*table)->index.key = db->key;
    return TL_OK;
}

tl_id tli_chain_key(const tl_db *db, uint32_t number, tl_id id) {
    const uint64_t words[] = {id.hi, id.lo, number};
    const XXH128_hash_t hash = XXH3_128bits_withSeed(words, sizeof words, db->key.first);
    return (tl_id){hash.high64, hash.low64};
}

void tli_reset_table(tl_table *table) {
    if (!table) return;
    TLI_ASSERT(!table->owner);
    if (table->capacity > KEPT_SCRATCH_ROWS && table->head.count < table->capacity / 8) {
        tli_table_release(table);
    } else if (table->head.count) {
        tli_table_erase_all(table);
    }
}

void tli_discard_table(tl_table **table) {
    tl_table_free(*table);
    *table = NULL;
}

/* ---- Tables ---- */

tli_table_state *tli_state_in(const tl_db *db, const tl_table *table, const char *what) {
    if (!table) {
        tli_set_error(TL_ERR_ARG, "%s: table is NULL", what);
        return NULL;
    }
    if (!table->owner || tli_state_of(table)->db != db) {
        tli_set_error(TL_ERR_ARG, "%s: table '%s' is not in this database", what, tli_table_label(table));
        return NULL;
    }
    return tli_check_listed(tli_state_of(table)) == TL_OK ? tli_state_of(table) : NULL;
}

tl_status tli_check_listed(const tli_table_state *state) {
    if (!state->unlisted) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has been dropped", tli_name(state));
}

void tli_interest_count(tli_interest *interest, unsigned kinds, int step) {
    TLI_ASSERT(step == 1 || step == -1);
    interest->listened = 0;
    for (unsigned bit = 0; bit < 4; bit++) {
        const unsigned kind = 1U << bit;
        if (kinds & kind) {
            TLI_ASSERT(step > 0 || interest->listeners[bit] > 0);
            interest->listeners[bit] += (uint32_t)step;
        }
        if (interest->listeners[bit]) interest->listened |= kind;
    }
    tli_interest_set_always(interest, interest->always);
}

/* ---- What is open ---- */

bool tl_db_busy(const tl_db *db) {
    return db && (tli_in_loop(db) || db->observe.calling || tli_in_transaction(db));
}

static const char *why_busy(const tl_db *db) {
    if (tli_in_loop(db)) return "a query loop is open (after a break, call tl_iter_end)";
    if (db->observe.calling) return "an observer's callback runs";
    return "a transaction is open";
}

tl_status tli_check_idle(const tl_db *db, const char *what) {
    if (!tl_db_busy(db)) return TL_OK;
    return TLI_FAIL(TL_ERR_BUSY, "cannot %s while %s", what, why_busy(db));
}

void tli_defer_error(tl_db *db) {
    tli_error *first = &db->deferred_error;
    if (tli_in_transaction(db)) first = &db->txn.levels.data[db->txn.levels.count - 1].deferred_error;
    if (first->status == TL_OK) tli_save_error(first);
}

tl_status tli_as_conflict(tl_status status) {
    if (status == TL_OK || status == TL_ERR_NOMEM || status == TL_ERR_LIMIT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "%s", tl_last_error());
}

/* ---- Entities ---- */

bool tl_entity_alive(const tl_db *db, tl_id id) {
    if (!db) return false;
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    return queued ? queued->alive : tl_table_has(db->entities->table, id);
}

bool tl_entity_is_stand_in(const tl_db *db, tl_id id) {
    return db && db->catalog.stand_ins && tl_table_has(db->catalog.stand_ins->table, id);
}

size_t tl_entity_count(const tl_db *db) {
    return db ? tli_row_count(db->entities) : 0;
}

tli_table_state *tli_entity_record(const tl_db *db, tl_id id) {
    const tli_queued_entity *queued = tli_queued_entity_of(db, id);
    if (queued) return queued->record;
    const tl_entity_info *entity = tli_entity(db, id);
    if (!entity || !entity->archetype->record) return NULL;
    return tli_state_of(entity->archetype->record);
}

// Only a seeded generator can repeat an id, so only then is it looked up.
tl_id tli_unused_id(const tl_db *db, const tl_table *table) {
    for (;;) {
        bool seeded;
        const tl_id id = tli_id_new(&seeded);
        if (!seeded || (!tl_entity_alive(db, id) && !tl_table_has(table, id))) return id;
    }
}

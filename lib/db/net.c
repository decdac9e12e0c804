// The net change of a part of the log. The records of one row make a chain, of which only the ends matter.
#include "db/archetype.h"
#include "db/link.h"
#include "db/log.h"

// Its event takes the place of the last record that added or removed the row, or else of the first.
typedef struct chain {
    size_t first, last, place;
    bool reordered;
} chain;

// No store that makes records has this number. Under it, a chain starts at the first record that tells which
// tables an entity had.
#define TABLES_HAD 0

tl_id tli_chain_key(const tl_db *db, uint32_t store_number, tl_id id) {
    const uint64_t words[] = {id.hi, id.lo, store_number};
    const XXH128_hash_t hash = XXH3_128bits_withSeed(words, sizeof words, db->key.first);
    return (tl_id){hash.high64, hash.low64};
}

static void extend(chain *own, const tli_change *change, size_t number) {
    own->last = number;
    if (change->kind != TL_CHANGED) own->place = number;
    own->reordered |= tli_has_places(change);
}

static chain chain_from(const tli_change *change, size_t number) {
    return (chain){number, number, number, tli_has_places(change)};
}

static tl_status note(tl_db *db, uint32_t store_number, size_t number) {
    const tli_change *change = &db->log.changes.data[number];
    const tl_id key = tli_chain_key(db, store_number, change->id);
    TLI_TRY(tli_db_ensure(db, &db->chains, "$chains", sizeof(chain), 0));
    chain *known = tli_table_stored(db->chains, key);
    if (known) return extend(known, change, number), TL_OK;
    const chain fresh = chain_from(change, number);
    return tli_table_push(db->chains, key, &fresh);
}

static bool is_back_in_place(const tl_db *db, const tli_change *first) {
    if (!tli_has_places(first)) return false;
    const tl_edge *edge = tli_queued_row(&db->log, first->before);
    const uint32_t number = tli_edge_find(first->store->link, edge->from, edge->to);
    for (int side = 0; side < 2; side++) {
        const tl_link *link = &first->store->link[side];
        const uint32_t next = tli_edge_after(link, number);
        if (!tl_id_equal(tli_places_of(&db->log, first)[1].next[side],
                         next == TLI_NONE ? tl_id_nil() : tli_target_at(link, next)))
            return false;
    }
    return true;
}

// 0 if the row is as it was.
static unsigned kind_of(const tl_db *db, const chain *own) {
    const tli_change *first = &db->log.changes.data[own->first], *last = &db->log.changes.data[own->last];
    const bool was = first->kind != TL_ADDED, is = last->kind == TL_ADDED || last->kind == TL_CHANGED;
    if (was != is) return is ? TL_ADDED : last->kind;
    if (!is || first->store == db->entities) return 0;
    if (first == last) return TL_CHANGED;
    const bool equal = tli_rows_equal(first->store->table, tli_queued_row(&db->log, first->before),
                                      tli_queued_row(&db->log, last->after));
    return equal && (!own->reordered || is_back_in_place(db, first)) ? 0 : TL_CHANGED;
}

static tl_status publish(tl_db *db, const chain *own) {
    const tli_change *first = &db->log.changes.data[own->first], *last = &db->log.changes.data[own->last];
    const unsigned kind = kind_of(db, own);
    if (!tli_heard(first->store, kind)) return TL_OK;
    const chain *had =
        kind == TL_DESTROYED ? tl_table_get(db->chains, tli_chain_key(db, TABLES_HAD, first->id)) : NULL;
    return tli_publish(first->store, (tl_event_kind)kind, (tl_origin)last->origin, first->id,
                       tli_queued_row(&db->log, first->before), tli_queued_row(&db->log, last->after),
                       had ? &db->log.changes.data[had->first].was.archetype->info : NULL);
}

static tl_status publish_all(tl_db *db, size_t first) {
    const tli_change *changes = db->log.changes.data;
    for (size_t i = first; i < db->log.changes.count; i++) {
        const tli_store *store = changes[i].store;
        if (changes[i].undescribed) continue;
        if (tli_heard(store, TLI_ALL_EVENTS)) TLI_TRY(note(db, store->number, i));
        if (db->entities->any.heard & TL_DESTROYED && changes[i].kind != TL_CHANGED &&
            (store == db->entities || tli_holds_entities(store)))
            TLI_TRY(note(db, TABLES_HAD, i));
    }
    for (size_t i = first; tl_table_count(db->chains) && i < db->log.changes.count; i++) {
        const chain *own =
            tli_table_stored(db->chains, tli_chain_key(db, changes[i].store->number, changes[i].id));
        if (own && own->place == i) TLI_TRY(publish(db, own));
    }
    return TL_OK;
}

tl_status tli_publish_net(tl_db *db, size_t first) {
    const tl_status status = publish_all(db, first);
    tli_db_reset(db->chains);
    return status;
}

// The first chain nearly always settles it, and needs no table.
bool tli_net_is_void(tl_db *db, size_t first) {
    const tli_change *changes = db->log.changes.data;
    const size_t end = db->log.changes.count;
    while (first < end && !changes[first].lasting)
        first++;
    if (first == end) return true;
    chain own = chain_from(&changes[first], first);
    for (size_t i = first + 1; i < end; i++)
        if (changes[i].store == changes[first].store && tl_id_equal(changes[i].id, changes[first].id))
            extend(&own, &changes[i], i);
    bool is_void = !kind_of(db, &own);
    for (size_t i = first; i < end && is_void; i++)
        is_void = !changes[i].lasting || note(db, changes[i].store->number, i) == TL_OK;
    for (size_t i = 0; i < tl_table_count(db->chains) && is_void; i++)
        is_void = !kind_of(db, (const chain *)tl_table_rows(db->chains) + i);
    tli_db_reset(db->chains);
    return is_void;
}
